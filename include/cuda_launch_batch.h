/* Generated from src/ by `cmake -P cmake/Join.cmake`. Edit the parts there, not this file. */

/* cuda_launch_batch.h: run many small kernels at the speed of a CUDA graph, with two lines round unchanged
 * code.
 *
 *     cuda_launch_batch *batch;
 *     CUDA_REQUIRE(cuda_launch_batch_create(&batch));
 *     CUDA_REQUIRE(cuda_launch_batch_begin(batch, 0));
 *     for (int position = 0; position < length; position++)
 *         forward(model, position);
 *     CUDA_REQUIRE(cuda_launch_batch_submit(batch, 0));
 *     CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
 *
 * Link with `cc @cuda_launch_batch.flags`, or with CMake's target cuda_launch::batch. The flags let the batch
 * see the program's calls of cudart. It needs Linux with glibc, and gcc or Clang for the host.
 *
 * The public names come next, each with its contract. An overview follows them, and then the machinery.
 */
#ifndef CUDA_LAUNCH_BATCH_H
#define CUDA_LAUNCH_BATCH_H

#define CULI_COMPANION
#include "cuda_launch.h"

#if CUDA_LAUNCH_VERSION != 400
#error \
    "cuda_launch_batch.h and cuda_launch.h are of different versions: copy all the headers from one release"
#endif
#if !CULI_HAS_GLIBC
#error "cuda_launch_batch.h needs Linux, and gcc or Clang for the host"
#endif

#ifdef __cplusplus
extern "C++" { /* undoes an includer's extern "C" */
#endif

#ifndef CULI_COMMON_BUFFER_H
#define CULI_COMMON_BUFFER_H

/* ======== common/buffer.h: A buffer is an array of bytes that grows as it is appended to. The other headers keep texts in it, and
 * arrays of any type. Growing may move the bytes, and the owner ends by calling free(buffer.bytes).
 *
 * Once memory has run out, a buffer takes nothing more. So its user may append many times, and check `failed`
 * only at the end. */

/* A buffer that is all zeros is empty. */
struct culi_buffer {
    char *bytes;     /* is NULL before the first append; afterwards, a '\0' follows the bytes */
    size_t length;   /* does not count the '\0' */
    size_t capacity; /* is the size of the allocation */
    int failed;      /* whether memory has run out */
};

/* Makes room for `more` bytes and the '\0'. */
CULI_FUNCTION void culi_grow(struct culi_buffer *buffer, size_t more) {
    const size_t capacity = buffer->length * 2 + more + 256;
    char *bytes = more < SIZE_MAX / 4 ? (char *)realloc(buffer->bytes, capacity) : NULL;
    if (bytes) {
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    } else {
        buffer->failed = 1;
    }
}

/* Adds `more` bytes for the caller to fill, and returns their address. Returns NULL if memory has run out. */
CULI_FUNCTION char *culi_extend(struct culi_buffer *buffer, size_t more) {
    if (!buffer->failed && more >= buffer->capacity - buffer->length)
        culi_grow(buffer, more);
    if (buffer->failed)
        return NULL;
    char *added = buffer->bytes + buffer->length;
    buffer->length += more;
    added[more] = '\0';
    return added;
}

CULI_FUNCTION void culi_append(struct culi_buffer *buffer, const void *bytes, size_t size) {
    char *added = culi_extend(buffer, size);
    if (added && size)
        memcpy(added, bytes, size);
}

/* Appends text, as printf formats it. */
CULI_COLD CULI_PRINTF(2, 3) void culi_write(struct culi_buffer *buffer, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *added = culi_extend(buffer, size);
    va_start(values, format);
    if (added)
        vsnprintf(added, size + 1, format, values);
    va_end(values);
}

/* Empties a buffer, and keeps its memory for the next use. */
CULI_FUNCTION void culi_clear(struct culi_buffer *buffer) {
    if (buffer->bytes)
        buffer->bytes[0] = '\0';
    buffer->length = 0;
    buffer->failed = 0;
}

#endif /* CULI_COMMON_BUFFER_H */

#ifndef CULI_COMMON_FAILURE_H
#define CULI_COMMON_FAILURE_H

/* ======== common/failure.h: How a function of the batch, module and inline headers fails.
 *
 * It writes a message into the calling thread's state, where cuda_launch_last_message() finds it, and returns
 * the status. culi_fail starts the message, and culi_say(culi_message(), ...) adds to it. A `site` is what
 * the message's heading names: the public function or the kernel, and its file and line if those are
 * known. */

/* Starts this thread's message, and returns `status`. `cause` is a printf format. */
CULI_COLD CULI_PRINTF(3, 4) cudaError_t
    culi_fail(struct culi_site site, cudaError_t status, const char *cause, ...) {
    char *text = culi_heading(culi_this_thread(), status, site, "");
    va_list values;
    va_start(values, cause);
    culi_say(text, "\n  cause: ");
    culi_vsay(text, cause, values);
    va_end(values);
    return status;
}

/* Gives a thread a message that was saved from an earlier failure, and returns `status`. */
CULI_COLD cudaError_t culi_fail_again(struct culi_thread *thread, cudaError_t status, const char *message) {
    thread->explained = status;
    snprintf(thread->message, sizeof thread->message, "%s", message);
    return status;
}

/* These two return a constant, and not culi_fail's result, so that the compiler's warnings can tell that they
 * never return cudaSuccess. */
CULI_COLD cudaError_t culi_no_memory(struct culi_site site) {
    culi_fail(site, cudaErrorMemoryAllocation, "the host is out of memory");
    return cudaErrorMemoryAllocation;
}

CULI_COLD cudaError_t culi_refuse_null(struct culi_site site, const char *argument) {
    culi_fail(site, cudaErrorInvalidValue, "%s is NULL", argument);
    return cudaErrorInvalidValue;
}

#endif /* CULI_COMMON_FAILURE_H */

/* ======== batch/api.h: The public names of cuda_launch_batch.h, each with its contract. */

/* A batch keeps the graphs that it has built for work that repeats. One thread uses it at a time, with any
 * streams. */
typedef struct cuda_launch_batch cuda_launch_batch;

/* Makes an empty batch. This makes no call to CUDA. */
CULI_DECLARED_ONCE cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch);

/* Frees the batch. Work that has been started still runs. A step that is still open is submitted first, and
 * is reported with cudaErrorIllegalState. */
CULI_DECLARED_ONCE cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch);

/* cudaError_t cuda_launch_batch_begin(cuda_launch_batch *batch, cudaStream_t stream)
 *
 * Opens a step. Until the submit, the batch may hold back what this thread sends to `stream`, and start it
 * later in a graph. The result is that of plain code. This is a macro so that the step's errors can name its
 * line. */
#define cuda_launch_batch_begin(batch, stream) \
    CULI_WITH_FLAGS(culi_begin_step(batch, stream, CULI_DEFAULT_STREAM, __FILE__, __LINE__))

/* cudaError_t cuda_launch_batch_begin_while(cuda_launch_batch *batch, cudaStream_t stream, const int *go_on,
 *                                           uint64_t most_turns)
 *
 * Opens a step that is one turn of a loop on the device. From the submit on, the turn runs again and again
 * until it leaves 0 in `*go_on`, and at most `most_turns` times. The device must be able to reach `go_on`. A
 * turn may have launches, memsets and copies on `stream`. Any other call is refused, and then the loop does
 * not run. */
#define cuda_launch_batch_begin_while(batch, stream, go_on, most_turns) \
    CULI_WITH_FLAGS(                                                    \
        culi_begin_turn(batch, stream, CULI_DEFAULT_STREAM, go_on, most_turns, __FILE__, __LINE__))

/* Closes the step. When this returns, all of the step's work has been started, as it would have been in plain
 * code. If some of it was lost, this returns the cause, and no later launch has been started. */
CULI_DECLARED_ONCE CULI_MUST_USE cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch,
                                                                      cudaStream_t stream);

/* The work that follows goes to that lane. A lane keeps its own order and may run beside the other lanes,
 * after all the work that came before the first of them. */
CULI_DECLARED_ONCE cudaError_t cuda_launch_batch_lane(cuda_launch_batch *batch, unsigned lane);

/* Leaves the lanes, as a submit does too. The work that follows waits for all of them. */
CULI_DECLARED_ONCE cudaError_t cuda_launch_batch_join(cuda_launch_batch *batch);

/* CUDA_BATCH_CAPTURE_ONCE(batch, stream, keys...) { ... }
 *
 * Promises that the block sends the same work to `stream`, and does nothing else that matters, whenever its
 * keys have the same bytes. Once the batch has seen that to be so, it may start the work without running the
 * code. */
#define CUDA_BATCH_CAPTURE_ONCE(batch, ...) CULI_ONCE(batch, __VA_ARGS__, 0)

/* The numbers are totals since the batch was created. Each sentence is "" if there is nothing to explain. */
typedef struct cuda_launch_batch_counters {
    uint64_t replays;            /* steps in which a graph was launched */
    uint64_t patches;            /* nodes of a graph that were given new values */
    uint64_t rebuilds;           /* graphs that were built */
    uint64_t direct_launches;    /* launches in a step that were made one by one */
    uint64_t blocks_recorded;    /* times that a CUDA_BATCH_CAPTURE_ONCE block ran its code in a step */
    uint64_t blocks_skipped;     /* times that it was skipped */
    const char *why_no_graph;    /* why the last step launched no graph */
    const char *why_no_skip;     /* why a block of the last step cannot be skipped */
    uint64_t launches_in_graphs; /* launches that went in a graph, those of libraries too */
    const char *why_direct;      /* the reason for most of the direct launches, and what to do about it */
} cuda_launch_batch_counters;

CULI_DECLARED_ONCE cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch);

/* The two macros above call these. `default_stream` is what stream 0 means in the caller's file. */
CULI_DECLARED_ONCE cudaError_t culi_begin_step(cuda_launch_batch *batch, cudaStream_t stream,
                                               cudaStream_t default_stream, const char *file, size_t line);
CULI_DECLARED_ONCE cudaError_t culi_begin_turn(cuda_launch_batch *batch, cudaStream_t stream,
                                               cudaStream_t default_stream, const int *go_on,
                                               uint64_t most_turns, const char *file, size_t line);

/* Nothing defines this function. The flags turn a call of it into a call of its wrapper, so a link without
 * them fails at the program's begin, and the linker quotes the name. */
CULI_EXTERN void cuda_launch_batch_needs_the_link_flags_in_cuda_launch_batch_flags(void);
#define CULI_WITH_FLAGS(begin)                                                        \
    culi_result((cuda_launch_batch_needs_the_link_flags_in_cuda_launch_batch_flags(), \
                 CULI_STRICT(cudaError_t, begin)))

/* ======== batch/overview.h: How a batch works.
 *
 * A launch costs the host a few microseconds, and so does the launch of a whole graph. A batch therefore
 * holds launches back, and starts many of them as one graph. The rest of this header is about doing that
 * without changing the program's result, and only while it is faster. It uses these words:
 *
 *     step        All that a thread does between a begin and its submit.
 *     wrapper     Our function in the place of one of cudart's. The linker's --wrap sends each call to it.
 *     unseen      Said of a call that passes no wrapper, as those inside cuBLAS do.
 *     task        A launch, a memset or a copy that is being held back, with a copy of its arguments.
 *     hold        The time during which a step has tasks that have not been started. Throughout a hold, the
 *                 step's stream is in a stream capture, so that CUDA records or refuses each unseen call.
 *     capture     What CUDA recorded in that way. It becomes one task.
 *     hand over   To end a hold, by starting its tasks. A graph is used if the same tasks have come before.
 *     plain       Said of a call that is passed on to cudart at once, as if there were no batch.
 *     cut         To hand over because the hold is long enough. The next hold may begin at once.
 *     shape       What two lists of tasks must have in common for one graph to serve both.
 *     patch       To give a node of such a graph another task's kernel, sizes or arguments.
 *     setting     The context, and the stream with its attributes. A graph serves only one setting.
 *     precedent   A plain launch that CUDA accepted, by which similar launches are known to be sound.
 *     rigid       Said of a launch with a cluster or a cooperative grid. A patch changes only its arguments.
 *     run         The launches between two plain calls or submits.
 *     pause       A time in which a batch begins no hold by itself, because holding has not paid.
 *     marker      An event of ours, which tells how far the GPU has come.
 *     claim       A hold's entry in the process's list, which keeps other threads off its stream.
 *     turn        A step that cuda_launch_batch_begin_while opened. It is one hold, which the device repeats.
 *     block       The body of a CUDA_BATCH_CAPTURE_ONCE. The tasks that are kept of it are its recording.
 *     pass        One time that the program comes to a block, whether the block then runs or is skipped.
 *
 * A call goes through these parts:
 *
 *     wrapped_calls.h   Its wrapper says what kind of call it is.
 *     route.h           A launch on a step's stream may become a task. Any other call has the tasks handed
 *                       over first, and is then plain.
 *     policy.h          A hold begins if it is safe and if it pays, and it is cut when it is long enough.
 *     kernels.h         A launch that has a precedent becomes a task. copies.h does so for the other work.
 *     hold.h            At the hand-over, the hold's stream capture ends.
 *     start.h           The tasks are started, as a graph or one by one.
 *     graphs.h          A graph of the same shape is patched with the tasks' values, and launched.
 *
 * These always hold:
 *
 * - A thread has at most one hold, and that ends before the thread makes any plain call.
 * - A launch becomes a task only if CUDA is known to accept it, so that a bad one fails at its own call.
 * - Each task comes before all that the hold's stream capture has recorded so far.
 * - Times and hashes decide only how work is started. What work is started is decided by comparing bytes.
 * - A step fails only if some of its work was lost, or if a skipped block turns out to have changed. The
 *   wrappers then refuse all of the thread's launches, memsets and copies. */

/* ======== batch/block_macro.h: What CUDA_BATCH_CAPTURE_ONCE expands to.
 *
 * It is the head of a `for` statement that runs its body once or not at all. The loop's variable has a
 * cleanup function, so the batch learns of the block's end even after a `break`, a `return` or an exception.
 * The keys are copied into temporaries, and listed by their addresses and sizes. api.h ends them with a 0, so
 * that there always is one. */

/* A key of the program's. A list of these ends with NULL bytes. */
struct culi_key {
    const void *bytes;
    size_t size;
};

/* The variable of the `for` statement. */
struct culi_pass {
    int culi_runs;            /* whether the block's code is yet to run */
    cuda_launch_batch *batch; /* NULL unless the block is being recorded, which the rest describe */
    struct culi_block *block;
    struct culi_site site;
    size_t first_task; /* the index of the block's first task in the hold's list */
    int64_t began;     /* the culi_time at which the block's code began */
};

CULI_DECLARED_ONCE struct culi_pass culi_begin_pass(cuda_launch_batch *batch, cudaStream_t stream,
                                                    const char *file, size_t line, const void *place,
                                                    const struct culi_key *keys);
CULI_DECLARED_ONCE void culi_end_pass(const struct culi_pass *pass);

#define CULI_FOR_ONE_PASS(begin)                                                              \
    for (struct culi_pass culi_this_pass __attribute__((__cleanup__(culi_end_pass))) = begin; \
         culi_this_pass.culi_runs; culi_this_pass.culi_runs = 0)

/* C++ and C each have their own form of the two macros below. CULI_PLACE_OF_BLOCK is an address that no other
 * block has, even on the same line or in the same template. CULI_ONCE is the head of the `for` statement. */
#ifdef __cplusplus

template <class... Key>
static culi_pass culi_begin_once(cuda_launch_batch *batch, cudaStream_t stream, const char *file, size_t line,
                                 const void *place, Key... key) {
    const culi_key keys[] = {{::culi::culi_address_of(key), sizeof key}..., {nullptr, 0}};
    /* This refuses a key of a type such as std::string, whose bytes are not its value. */
    (void)sizeof(::culi::culi_typed<void(Key...)>);
    return culi_begin_pass(batch, stream, file, line, place, keys);
}

#define CULI_PLACE_OF_BLOCK     \
    [] {                        \
        static char culi_place; \
        return &culi_place;     \
    }()
#define CULI_ONCE(batch, stream, ...) \
    CULI_FOR_ONE_PASS(culi_begin_once(batch, stream, __FILE__, __LINE__, CULI_PLACE_OF_BLOCK, __VA_ARGS__))

#else

#define CULI_PLACE_OF_BLOCK     \
    __extension__({             \
        static char culi_place; \
        &culi_place;            \
    })
#define CULI_ONCE(batch, stream, ...)                                                                 \
    CULI_FOR_ONE_PASS(                                                                                \
        CULI_STRICT(struct culi_pass, culi_begin_pass(batch, CULI_STREAM(stream), __FILE__, __LINE__, \
                                                      CULI_PLACE_OF_BLOCK, CULI_KEYS(__VA_ARGS__))))
#define CULI_KEYS(...)                                                          \
    (CULI_ASSERT(CULI_COUNT(__VA_ARGS__) <= 64, a_block_takes_at_most_63_keys), \
     (const struct culi_key[]){CULI_EACH(CULI_LENGTH(__VA_ARGS__), CULI_KEY, __VA_ARGS__){NULL, 0}})

/* The comma turns an array into its address, and drops any qualifier. */
#define CULI_KEY(n, key) {(__typeof__(((void)0, key))[1]){key}, sizeof(__typeof__(((void)0, key)))},

#endif

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_BATCH_H */

/* The rest is the machinery. With CUDA_LAUNCH_NO_IMPLEMENTATION, a file leaves it to one that defines
 * CUDA_LAUNCH_IMPLEMENTATION and includes this header. The pass that compiles device code has no use for it.
 */
#if !defined(CULI_HAS_BATCH_MACHINERY) && !defined(__CUDA_ARCH__) && \
    (!defined(CUDA_LAUNCH_NO_IMPLEMENTATION) || defined(CUDA_LAUNCH_IMPLEMENTATION))
#define CULI_HAS_BATCH_MACHINERY

#ifdef __cplusplus
extern "C++" {
#endif

/* ======== batch/driver.h: The driver's functions that a batch needs beside cudart's.
 *
 * cudart knows only the kernels that were registered with it, and a process may have several copies of
 * cudart. The driver knows every kernel, so tasks are launched and patched through it. It also answers a
 * question about a stream or a node in a third of cudart's time. As in the core's driver.h, the types that
 * are needed are copies of the driver's. */

/* The driver's CUlaunchConfig. */
struct culi_driver_config {
    struct culi_sizes sizes;
    cudaStream_t stream;
    cudaLaunchAttribute *attributes;
    unsigned attribute_count;
};

/* The driver's CU_LAUNCH_PARAM_*. In `extra`, each of these tags is followed by its value. */
enum culi_extra_tag { CULI_EXTRA_END, CULI_EXTRA_BUFFER, CULI_EXTRA_BUFFER_SIZE };

/* Each member has the driver's name for the function, without its `cu`. */
struct culi_batch_driver {
    struct culi_driver_calls common;
    cudaError_t (*CtxSetCurrent)(void *context);
    cudaError_t (*FuncGetParamInfo)(void *function, size_t index, size_t *offset, size_t *size); /* or NULL */
    cudaError_t (*LaunchKernelEx)(const struct culi_driver_config *, void *function, void **addresses,
                                  void **extra);
    cudaError_t (*StreamGetCaptureInfo)(cudaStream_t, enum cudaStreamCaptureStatus *, unsigned long long *id,
                                        cudaGraph_t *, const cudaGraphNode_t **ends, size_t *end_count);
    cudaError_t (*GraphNodeGetType)(cudaGraphNode_t, enum cudaGraphNodeType *);
    cudaError_t (*GraphKernelNodeGetAttribute)(cudaGraphNode_t, cudaLaunchAttributeID,
                                               cudaLaunchAttributeValue *);
    cudaError_t (*GraphKernelNodeGetParams)(cudaGraphNode_t, struct culi_node_parameters *);
    cudaError_t (*GraphExecKernelNodeSetParams)(cudaGraphExec_t, cudaGraphNode_t,
                                                const struct culi_node_parameters *);
};

/* Finds the driver's functions. The last one must stay last; see culi_has_batch_driver. */
CULI_FUNCTION cudaError_t culi_find_batch_driver(struct culi_batch_driver *driver) {
    CULI_PASS(culi_find_driver(&driver->common));
    (void)culi_from_driver((void *)&driver->FuncGetParamInfo, "cuFuncGetParamInfo", 12040);
    CULI_PASS(CULI_FROM_DRIVER(driver, CtxSetCurrent));
    CULI_PASS(CULI_FROM_DRIVER(driver, LaunchKernelEx));
    CULI_PASS(CULI_FROM_DRIVER(driver, StreamGetCaptureInfo));
    CULI_PASS(CULI_FROM_DRIVER(driver, GraphNodeGetType));
    CULI_PASS(CULI_FROM_DRIVER(driver, GraphKernelNodeGetAttribute));
    CULI_PASS(CULI_FROM_DRIVER(driver, GraphKernelNodeGetParams));
    return CULI_FROM_DRIVER(driver, GraphExecKernelNodeSetParams);
}

/* Whether culi_find_batch_driver has succeeded. It sets this function only after all the others. */
CULI_FUNCTION int culi_has_batch_driver(const struct culi_batch_driver *driver) {
    return driver->GraphExecKernelNodeSetParams != NULL;
}

/* What a stream's capture looks like now. */
struct culi_capture_info {
    enum cudaStreamCaptureStatus status;
    unsigned long long id;
    cudaGraph_t graph;
    const cudaGraphNode_t *ends; /* the nodes that the stream's next work would follow */
    size_t end_count;
    int has_work; /* CUDA has recorded something */
};

CULI_FUNCTION struct culi_capture_info culi_capture_info_of(const struct culi_batch_driver *driver,
                                                            cudaStream_t stream) {
    struct culi_capture_info info = {cudaStreamCaptureStatusNone, 0, NULL, NULL, 0, 0};
    if (driver->StreamGetCaptureInfo(stream, &info.status, &info.id, &info.graph, &info.ends,
                                     &info.end_count) != cudaSuccess)
        info.status = cudaStreamCaptureStatusInvalidated;
    info.has_work = info.end_count > 0;
    return info;
}

/* CUDA 13 gave several of cudart's functions one more parameter, for data about a graph's edges. */
#if CUDART_VERSION >= 13000
#define CULI_DEPENDENCIES(nodes, count) nodes, NULL, count
#else
#define CULI_DEPENDENCIES(nodes, count) nodes, count
#endif

enum culi_memory_kind { CULI_PAGEABLE_MEMORY, CULI_PINNED_MEMORY, CULI_DEVICE_MEMORY, CULI_MANAGED_MEMORY };

/* The allocation that an address lies in. */
struct culi_allocation_info {
    enum culi_memory_kind kind;
    int device;
    int is_virtual;    /* it is from a pool or has been mapped by the program, and so belongs to no context */
    size_t bytes_left; /* from the address to the allocation's end */
    unsigned long long id; /* differs between two allocations, even if they had the same address */
};

/* An address that the driver does not know counts as pageable memory, with no bytes left. */
CULI_FUNCTION struct culi_allocation_info culi_allocation_at(const struct culi_batch_driver *driver,
                                                             const void *address) {
    /* These are the driver's CU_POINTER_ATTRIBUTE_* and CU_MEMORYTYPE_*. */
    enum {
        CONTEXT = 1,
        MEMORY_TYPE = 2,
        BUFFER_ID = 7,
        IS_MANAGED = 8,
        DEVICE_ORDINAL = 9,
        RANGE_START_ADDR = 11,
        RANGE_SIZE = 12
    };
    enum { TYPE_HOST = 1, TYPE_DEVICE = 2 };
    static const int questions[] = {CONTEXT,   MEMORY_TYPE,      IS_MANAGED, DEVICE_ORDINAL,
                                    BUFFER_ID, RANGE_START_ADDR, RANGE_SIZE};
    struct culi_allocation_info info = {CULI_PAGEABLE_MEMORY, 0, 0, 0, 0};
    void *context = NULL;
    unsigned type = 0;
    unsigned is_managed = 0;
    uintptr_t start = 0;
    size_t size = 0;
    void *answers[] = {(void *)&context, &type, &is_managed, &info.device, &info.id, &start, &size};
    (void)driver->common.PointerGetAttributes(7, questions, answers, address);
    info.is_virtual = !context;
    if (is_managed)
        info.kind = CULI_MANAGED_MEMORY;
    else if (type == TYPE_HOST)
        info.kind = CULI_PINNED_MEMORY;
    else if (type == TYPE_DEVICE)
        info.kind = CULI_DEVICE_MEMORY;
    if ((uintptr_t)address - start < size)
        info.bytes_left = size - ((uintptr_t)address - start);
    return info;
}

/* ======== batch/loader.h: The few records of the dynamic loader's that libraries.h reads.
 *
 * <link.h> has them too. It would bring thousands of macros into the program, such as an EV_NONE that clashes
 * with libev's, and it declares dl_iterate_phdr only under _GNU_SOURCE. tests/batch/driver_types.c compares
 * these copies with it. */

enum { CULI_PT_LOAD = 1, CULI_PT_DYNAMIC = 2, CULI_DT_NULL = 0, CULI_DT_STRTAB = 5, CULI_DT_STRSZ = 10 };

/* This is Elf64_Phdr. */
struct culi_segment {
    uint32_t type, flags;
    uint64_t offset, address, physical_address, file_size, memory_size, alignment;
};

/* This is Elf64_Dyn. */
struct culi_dynamic_entry {
    int64_t tag;
    uint64_t value;
};

/* This is the start of dl_phdr_info. */
struct culi_loaded_file {
    uintptr_t base;
    const char *path;
    const struct culi_segment *segments;
    uint16_t segment_count;
    unsigned long long loads, unloads; /* how many files the process has ever loaded, and unloaded */
};

typedef int culi_file_visitor(const struct culi_loaded_file *file, size_t size, void *data);
int culi_visit_loaded_files(culi_file_visitor *visit, void *data) __asm__("dl_iterate_phdr");

/* Whether an address lies in one of a file's segments. */
CULI_FUNCTION int culi_file_has(const struct culi_loaded_file *file, uintptr_t address) {
    for (size_t i = 0; i < file->segment_count; i++) {
        const struct culi_segment *segment = &file->segments[i];
        if (segment->type == CULI_PT_LOAD && address - (file->base + segment->address) < segment->memory_size)
            return 1;
    }
    return 0;
}

/* Returns a file's table for the dynamic linker, or NULL. */
CULI_FUNCTION const struct culi_dynamic_entry *culi_dynamic_table(const struct culi_loaded_file *file) {
    for (size_t i = 0; i < file->segment_count; i++)
        if (file->segments[i].type == CULI_PT_DYNAMIC) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            return (const struct culi_dynamic_entry *)(file->base + file->segments[i].address);
    return NULL;
}

/* ======== batch/libraries.h: Finds out whether the process has code that can call CUDA unseen.
 *
 * During a hold, CUDA records unseen work on the step's stream, and the order is kept. It cannot record work
 * on stream 0, so there it fails the library's call. A step on stream 0 must therefore be plain if any
 * library could make such a call. The loader's list of shared libraries is searched for three signs of that:
 * the name of one of NVIDIA's libraries, a link to the driver or to the shared cudart, and an import of
 * dlvsym, which the static cudart uses and little else does. The search is repeated when another
 * library has been loaded. */

struct culi_libraries {
    unsigned long long loads, unloads; /* the loader's counts at the last search */
    int may_call_cuda;                 /* some library can call CUDA unseen */

    /* One of NVIDIA's libraries is linked statically, so its calls of cudart pass our wrappers and look like
     * the program's own. */
    int are_static;

    /* cuSPARSE or NCCL is among them, and neither is safe in a stream capture that it does not expect.
     * cuSPARSE's analysis succeeds in one, and the solve that follows crashes. NCCL needs all ranks to agree
     * on whether a call is captured. */
    int are_fragile;
};

/* A static library is in no such list, so it is known by one of its functions. A weak reference is NULL
 * unless the link has that function anyway. */
#define CULI_WEAK_REFERENCE(name) static void culi_weak_##name(void) __attribute__((weakref(#name)))
CULI_WEAK_REFERENCE(cublasCreate_v2);
CULI_WEAK_REFERENCE(cublasLtCreate);
CULI_WEAK_REFERENCE(cudnnCreate);
CULI_WEAK_REFERENCE(cufftDestroy);
CULI_WEAK_REFERENCE(curandCreateGenerator);
CULI_WEAK_REFERENCE(cusparseCreate);
CULI_WEAK_REFERENCE(ncclCommDestroy);
CULI_WEAK_REFERENCE(cuInit);

/* Looks for the libraries that this binary was linked with. One whose function lies in `own` is static. */
CULI_FUNCTION void culi_examine_own_file(struct culi_libraries *libraries,
                                         const struct culi_loaded_file *own) {
    void (*const functions[])(void) = {culi_weak_cublasCreate_v2,       culi_weak_cublasLtCreate,
                                       culi_weak_cudnnCreate,           culi_weak_cufftDestroy,
                                       culi_weak_curandCreateGenerator, culi_weak_cusparseCreate,
                                       culi_weak_ncclCommDestroy,       culi_weak_cuInit};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        const uintptr_t address = (uintptr_t)functions[i];
        if (address)
            libraries->may_call_cuda = 1;
        if (address && culi_file_has(own, address))
            libraries->are_static = 1;
    }
    if (culi_weak_cusparseCreate || culi_weak_ncclCommDestroy)
        libraries->are_fragile = 1;
}

/* `prefixes` ends with NULL. */
CULI_FUNCTION int culi_starts_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return 1;
    return 0;
}

/* Whether a file links to the driver or to cudart, or imports dlvsym. Its dynamic table leads to one list of
 * strings, which names both the libraries that the file needs and all its symbols. */
CULI_FUNCTION int culi_imports_cuda(const struct culi_loaded_file *file,
                                    const struct culi_dynamic_entry *table) {
    static const char *const signs[] = {"libcuda.so", "libcudart.so", "dlvsym", NULL};
    uintptr_t start = 0;
    size_t size = 0;
    for (; table->tag != CULI_DT_NULL; table++) {
        if (table->tag == CULI_DT_STRTAB)
            start = table->value;
        if (table->tag == CULI_DT_STRSZ)
            size = table->value;
    }
    if (start < file->base) /* the loader leaves the addresses in a read-only table relative */
        start += file->base;
    const char *names = (const char *)start; /* NOLINT(performance-no-int-to-ptr) */
    for (size_t at = 0; names && at < size; at += strlen(names + at) + 1)
        if (culi_starts_with_any(names + at, signs))
            return 1;
    return 0;
}

/* Examines one loaded file. `data` is the culi_libraries. It returns 0 so that the visit goes on. */
CULI_FUNCTION int culi_examine_file(const struct culi_loaded_file *file, size_t size, void *data) {
    static const char *const fragile[] = {"libcusparse", "libnccl", NULL};
    static const char *const of_toolkit[] = {"libcublas",   "libcudnn", "libcufft", "libcurand",
                                             "libcusparse", "libnccl",  "libnpp",   NULL};
    static const char *const harmless[] = {"libcuda.so", "libcudart.so", "libnvidia-",   "libnvrtc",
                                           "libc.so",    "libdl.so",     "libstdc++.so", "libasan.so",
                                           "libtsan.so", "libubsan.so",  "liblsan.so",   NULL};
    struct culi_libraries *libraries = (struct culi_libraries *)data;
    const char *slash = strrchr(file->path, '/');
    const char *name = slash ? slash + 1 : file->path;
    const struct culi_dynamic_entry *table = culi_dynamic_table(file);
    const int has_our_wrappers = culi_file_has(file, (uintptr_t)culi_examine_file);
    (void)size;
    if (has_our_wrappers)
        culi_examine_own_file(libraries, file);
    if (culi_starts_with_any(name, fragile))
        libraries->are_fragile = 1;
    if (libraries->may_call_cuda || !table || has_our_wrappers || culi_starts_with_any(name, harmless))
        return 0;
    libraries->may_call_cuda = culi_starts_with_any(name, of_toolkit) || culi_imports_cuda(file, table);
    return 0;
}

/* Each file carries the same counts, so the visit stops at the first. */
CULI_FUNCTION int culi_read_loader_counts(const struct culi_loaded_file *file, size_t size, void *data) {
    struct culi_libraries *libraries = (struct culi_libraries *)data;
    (void)size;
    libraries->loads = file->loads;
    libraries->unloads = file->unloads;
    return 1;
}

/* Searches the loaded files again, if one has been loaded since the last search. What has been found once
 * stays found, even if the library is unloaded. */
CULI_FUNCTION void culi_update_libraries(struct culi_libraries *libraries) {
    const unsigned long long loads_before = libraries->loads;
    (void)culi_visit_loaded_files(culi_read_loader_counts, libraries);
    if (libraries->loads == loads_before)
        return;
    (void)culi_visit_loaded_files(culi_examine_file, libraries);
}

/* ======== batch/map.h: A hash table whose keys are strings of bytes. A batch has one for its kernels and one for its blocks.
 *
 * An item is one allocation: a header, the value and the key. Items are never removed singly. When a map is
 * full, its owner clears it, and so loses only what it can learn again. */

enum { CULI_MAP_BUCKETS = 2048, CULI_MOST_MAP_ITEMS = 8192 };

struct culi_map_item {
    struct culi_map_item *next; /* in the same bucket */
    const char *key;
    size_t key_size;
};

/* Zeros are an empty map. */
struct culi_map {
    struct culi_map_item *buckets[CULI_MAP_BUCKETS];
    size_t count;
};

/* Mixes bytes into a hash. Each word is multiplied by another power of one odd number, and the products are
 * added, so that no word has to wait for the mixing of the one before. */
CULI_FUNCTION uint64_t culi_mix_bytes(uint64_t hash, const void *bytes, size_t size) {
    const uint64_t odd = 0x9E3779B97F4A7C15u;
    const char *at = (const char *)bytes;
    uint64_t power = odd;
    uint64_t sum = 0;
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        sum += word * power;
        power *= odd;
        at += sizeof word;
    }
    for (size_t i = 0; i < size; i++)
        sum = culi_mix(sum, (unsigned char)at[i]);
    return culi_mix(hash, sum);
}

CULI_FUNCTION struct culi_map_item **culi_bucket(struct culi_map *map, const void *key, size_t key_size) {
    return &map->buckets[culi_mix_bytes(0, key, key_size) % CULI_MAP_BUCKETS];
}

/* Returns the value under a key, or NULL. */
CULI_FUNCTION void *culi_map_find(struct culi_map *map, const void *key, size_t key_size) {
    for (struct culi_map_item *item = *culi_bucket(map, key, key_size); item; item = item->next)
        if (item->key_size == key_size && memcmp(item->key, key, key_size) == 0)
            return item + 1;
    return NULL;
}

/* Adds a zeroed value and returns it, or NULL if there is no memory. It hides any older value of that key. */
CULI_FUNCTION void *culi_map_add(struct culi_map *map, const void *key, size_t key_size, size_t value_size) {
    struct culi_map_item **bucket = culi_bucket(map, key, key_size);
    struct culi_map_item *item = (struct culi_map_item *)malloc(sizeof *item + value_size + key_size);
    if (!item)
        return NULL;
    char *value = (char *)(item + 1);
    memset(value, 0, value_size);
    memcpy(value + value_size, key, key_size);
    item->key = value + value_size;
    item->key_size = key_size;
    item->next = *bucket;
    *bucket = item;
    map->count++;
    return value;
}

/* Empties the map. If its values own anything, `release` is given each of them first, along with `owner`. */
CULI_FUNCTION void culi_map_clear(struct culi_map *map, void (*release)(cuda_launch_batch *, void *value),
                                  cuda_launch_batch *owner) {
    for (size_t i = 0; i < CULI_MAP_BUCKETS; i++)
        while (map->buckets[i]) {
            struct culi_map_item *item = map->buckets[i];
            map->buckets[i] = item->next;
            if (release)
                release(owner, item + 1);
            free(item);
        }
    map->count = 0;
}

CULI_FUNCTION int culi_same_bytes(const struct culi_buffer *a, const struct culi_buffer *b) {
    return a->length == b->length && (a->length == 0 || memcmp(a->bytes, b->bytes, a->length) == 0);
}

/* ======== batch/clock.h: The clock by which a batch judges what pays, and bounds its waits. */

#include <pthread.h>
#include <time.h>

/* Times and durations are in nanoseconds. */
typedef int64_t culi_time;
enum { CULI_MICROSECOND = 1000 };

/* The project's tests set the time themselves, so that they always take the same path. */
#ifdef CULI_TEST_CLOCK

CULI_EXTERN culi_time culi_now(void);

#else

#ifndef CLOCK_MONOTONIC /* under -std=c99, <time.h> hides what POSIX adds to it */
int clock_gettime(int clock, struct timespec *time);
#endif

CULI_FUNCTION culi_time culi_now(void) {
    const int monotonic_clock = 1;
    struct timespec now = {0, 0};
    (void)clock_gettime(monotonic_clock, &now);
    return (culi_time)now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif

/* ======== batch/payoff.h: Judges whether holding launches pays, from what it has saved and cost so far.
 *
 * A hold saves the host the time of its launches, less the time of handing them over. It also starts them
 * later than plain code would. That delay costs nothing as long as the program does not have to wait for the
 * GPU. When it does wait, the loss is at most the length of that wait, and at most the delay.
 *
 * So the savings are added up until the next wait, and are then settled against it. The result goes to a
 * small credit. If the credit runs out, the batch is plain for a pause. Each pause is longer than the one
 * before, up to 64 times what was lost, so that a program which never gains loses under 2% to the trials. */

enum {
    CULI_TRIAL_CREDIT = 50 * CULI_MICROSECOND, /* what a trial may lose */
    CULI_MOST_CREDIT = 300 * CULI_MICROSECOND, /* so that old gains do not pay for long losses */
    CULI_FIRST_PAUSE_FACTOR = 8,
    CULI_MOST_PAUSE_FACTOR = 64,
    CULI_LEAST_LAUNCH_TIME = CULI_MICROSECOND,
    CULI_USUAL_LAUNCH_TIME = 3 * CULI_MICROSECOND
};

struct culi_payoff {
    culi_time launch_time; /* of a plain launch, on the host */
    culi_time saved;       /* since the last settling; negative if the hand-overs took longer than launches */
    culi_time delay;       /* the longest hold since then */
    culi_time credit;      /* what holding may still lose before the next pause */
    culi_time paused_until;
    culi_time pause_factor; /* the next pause is this many times what was lost */
    int gpu_keeps_up;       /* since the last pause, the GPU has been seen to finish a launch promptly */
};

CULI_FUNCTION void culi_init_payoff(struct culi_payoff *payoff) {
    payoff->launch_time = CULI_USUAL_LAUNCH_TIME;
    payoff->credit = CULI_TRIAL_CREDIT;
    payoff->pause_factor = CULI_FIRST_PAUSE_FACTOR;
}

/* Recording a launch in a stream capture costs the host about a quarter of making it. */
CULI_FUNCTION culi_time culi_saved_by_capturing(const struct culi_payoff *payoff) {
    return payoff->launch_time * 3 / 4;
}

/* Moves the estimate one small stride towards a plain launch's time. It so comes to rest at the median, and
 * the odd launch that loads a module does not throw it off. */
CULI_FUNCTION void culi_note_launch_time(struct culi_payoff *payoff, culi_time time) {
    const culi_time stride = payoff->launch_time / 32;
    if (time > payoff->launch_time)
        payoff->launch_time += stride;
    else if (payoff->launch_time > CULI_LEAST_LAUNCH_TIME)
        payoff->launch_time -= stride;
}

/* Begins a pause, whose length is a multiple of what was `lost`. Launches are plain until it is over. */
CULI_FUNCTION void culi_pause_holding(struct culi_payoff *payoff, culi_time lost) {
    payoff->paused_until = culi_now() + lost * payoff->pause_factor;
    if (payoff->pause_factor < CULI_MOST_PAUSE_FACTOR)
        payoff->pause_factor *= 2;
    payoff->credit = CULI_TRIAL_CREDIT;
    payoff->gpu_keeps_up = 0;
}

/* Settles the savings so far against a wait for the GPU. */
CULI_FUNCTION void culi_settle(struct culi_payoff *payoff, culi_time waited) {
    /* If the host was only waiting for the GPU, the time that it saved went into this wait. So the loss may
     * be as large as the savings and the delay together. */
    const culi_time most_loss = payoff->delay + (payoff->saved > 0 ? payoff->saved : 0);
    const culi_time loss = waited < most_loss ? waited : most_loss;
    payoff->credit += payoff->saved - loss;
    payoff->saved = 0;
    payoff->delay = 0;
    if (payoff->credit < 0) {
        culi_pause_holding(payoff, CULI_TRIAL_CREDIT - payoff->credit);
    } else if (payoff->credit >= CULI_MOST_CREDIT) {
        payoff->credit = CULI_MOST_CREDIT;
        payoff->pause_factor = CULI_FIRST_PAUSE_FACTOR;
    }
}

/* Takes the figures of one hold. A loss on the host needs no wait to be a loss, so it is settled at once. */
CULI_FUNCTION void culi_note_hold(struct culi_payoff *payoff, culi_time saved, culi_time delay) {
    payoff->saved += saved;
    if (delay > payoff->delay)
        payoff->delay = delay;
    if (payoff->saved < 0) {
        const culi_time longest_delay = payoff->delay; /* which the next real wait must still pay for */
        culi_settle(payoff, 0);
        payoff->delay = longest_delay;
    }
}

/* ======== batch/reasons.h: Why a launch in a step was made by itself, and not in a graph.
 *
 * Each function that decides against a hold or a graph returns one of these. The batch counts the launches
 * under each reason, and cuda_launch_batch_stats shows the sentence of the commonest. */

enum culi_reason {
    CULI_NO_REASON, /* nothing speaks against holding the launch */
    CULI_WARMING_UP,
    CULI_SHORT_RUNS,
    CULI_GPU_IS_UNTRIED,
    CULI_GPU_IS_BEHIND,
    CULI_DOES_NOT_PAY,
    CULI_NEW_KERNEL,
    CULI_NEW_SHAPE,
    CULI_UNUSUAL_ATTRIBUTE,
    CULI_OLD_DRIVER,
    CULI_OTHER_STREAM,
    CULI_BLOCKING_STREAM,
    CULI_LIBRARY_ON_STREAM_0,
    CULI_FRAGILE_LIBRARY,
    CULI_LIBRARY_ALLOCATES,
    CULI_LIBRARY_HAS_NO_FLAGS,
    CULI_SECOND_THREAD,
    CULI_THREAD_HAD_TO_WAIT,
    CULI_MANY_THREADS,
    CULI_IN_USERS_CAPTURE,
    CULI_DEBUG_MODE,
    CULI_NO_DEVICE_LOOP,
    CULI_REFUSED_BY_CUDA,
    CULI_REASON_COUNT
};

CULI_FUNCTION const char *culi_reason_text(enum culi_reason reason) {
    switch (reason) {
    case CULI_WARMING_UP:
        return "a batch's first few hundred launches are plain, since a graph would cost more than they do; "
               "fix: keep one batch for the whole run";
    case CULI_SHORT_RUNS:
        return "only a few launches come between two waits, submits or other calls; "
               "fix: wait less often, and put the begin and the submit round the whole loop";
    case CULI_GPU_IS_UNTRIED:
        return "the batch was finding out whether the GPU keeps up with the launches";
    case CULI_GPU_IS_BEHIND:
        return "the kernels take longer than their launches, so there is nothing to gain";
    case CULI_DOES_NOT_PAY:
        return "holding the launches back was tried, and saved no time";
    case CULI_NEW_KERNEL:
        return "a kernel's first launch with each block and stream is plain, so that CUDA can check it; "
               "fix: keep the same streams, and set a kernel's attributes only once";
    case CULI_NEW_SHAPE:
        return "the launches had not yet repeated, and so had no graph";
    case CULI_UNUSUAL_ATTRIBUTE:
        return "a launch has an attribute other than a cluster, a priority, cooperative or overlap_previous";
    case CULI_OLD_DRIVER:
        return "the driver is older than CUDA 12.4, and does not tell a kernel's parameters; fix: update it";
    case CULI_OTHER_STREAM:
        return "the launches are on another stream than the step's; fix: give the begin their stream";
    case CULI_BLOCKING_STREAM:
        return "the program has a blocking stream, whose work could overtake what is held for stream 0; "
               "fix: create each stream with cudaStreamNonBlocking";
    case CULI_LIBRARY_ON_STREAM_0:
        return "a shared library that can call CUDA, such as cuBLAS, is loaded, and CUDA would refuse its "
               "work on stream 0 while launches are held; fix: give each library cudaStreamPerThread, as "
               "with cublasSetStream, and pass that stream to the begin and the submit";
    case CULI_FRAGILE_LIBRARY:
        return "cuSPARSE or NCCL is loaded, and some of their calls go wrong while launches are held; "
               "fix: put the work that is safe to capture in CUDA_BATCH_CAPTURE_ONCE blocks";
    case CULI_LIBRARY_ALLOCATES:
        return "a library's work cannot be kept in a graph, as when cuBLAS allocates memory for lack of a "
               "workspace; fix: call cublasSetWorkspace after cublasSetStream";
    case CULI_LIBRARY_HAS_NO_FLAGS:
        return "the kernels are in a shared library that was linked without the batch's flags; "
               "fix: link it with them, and include cuda_launch_batch.h in one of its files";
    case CULI_SECOND_THREAD:
        return "a second thread uses CUDA, and the step's stream is a default or a blocking one; "
               "fix: give the step and its work a stream that was created with cudaStreamNonBlocking";
    case CULI_THREAD_HAD_TO_WAIT:
        return "another thread used the step's stream or the whole device; "
               "fix: let each thread keep to its own streams, and not call cudaDeviceSynchronize or cudaFree";
    case CULI_MANY_THREADS:
        return "many threads are in steps at once, and would only wait for each other inside the driver; "
               "fix: send the work from fewer threads";
    case CULI_IN_USERS_CAPTURE:
        return "the program is capturing the step's stream itself";
    case CULI_DEBUG_MODE:
        return "CUDA_LAUNCH_DEBUG is set";
    case CULI_NO_DEVICE_LOOP:
        return "a loop on the device needs CUDA 12.8, so the host ran it";
    case CULI_REFUSED_BY_CUDA:
        return "CUDA refused a graph of the launches";
    case CULI_NO_REASON:
    case CULI_REASON_COUNT:
        break;
    }
    return "";
}

/* ======== batch/threads.h: Keeps the calls of other threads away from a hold.
 *
 * Only the thread that began a hold can end it, since that thread may be in the middle of an unseen call. If
 * another thread used the held stream or waited for the device meanwhile, its call would overtake the tasks,
 * or break the stream capture. Holds and such calls therefore exclude each other:
 *
 * - A thread that wants to hold first enters a claim in the process's list, and then looks for calls that are
 *   under way. If there is one that conflicts, it withdraws the claim.
 * - A thread that wants to call first counts its call as under way, and then looks for claims. If there
 *   is one that conflicts, it takes its count back, asks for a hand-over, and waits for that.
 *
 * Each side writes before it reads, so at least one of them notices the other. While there is no claim, a
 * call pays for two atomic additions and takes no lock. */

#include <sched.h>

/* What a call of cudart must come after. */
enum culi_scope {
    CULI_NO_STREAM,   /* no stream's work; but CUDA forbids the call to a thread that is capturing */
    CULI_ONE_STREAM,  /* the work of the stream that it names */
    CULI_ALL_STREAMS, /* all work */
    CULI_ALL_KERNELS  /* all work, and it may change which launches CUDA accepts or how it runs them */
};

struct culi_claim {
    struct culi_claim *next;
    cudaStream_t stream;   /* the one that is captured; cudaStreamPerThread stands for both default streams */
    int is_blocking;       /* it is in order with the legacy default stream */
    struct culi_site site; /* of the step's begin */
    int is_wanted;         /* atomic: another thread has had to wait for it */
};

enum { CULI_STREAM_COUNTERS = 1021 };

/* What the threads of a process share. The numbers are atomic. */
struct culi_batch_process {
    culi_mutex mutex; /* guards the list of claims */
    struct culi_claim *claims;
    unsigned claim_count;
    unsigned thread_count;     /* threads that have ever made a wrapped call */
    unsigned threads_in_steps; /* threads that have a step open now */
    unsigned kernel_changes;   /* calls of the scope CULI_ALL_KERNELS so far */
    int has_blocking_stream;   /* the program has created one */

    /* These count the calls that are under way. Two streams seldom share a counter. If they do, a call on one
     * delays a hold on the other. */
    unsigned calls_on_all_streams;
    unsigned calls_on_stream[CULI_STREAM_COUNTERS];
};

#define CULI_BATCH_PROCESS CULI_VERSIONED(batch_process)
CULI_SHARED_COPY(struct culi_batch_process CULI_BATCH_PROCESS);

#define CULI_LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define CULI_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
#define CULI_COUNT_UP(place) (void)__atomic_add_fetch(&(place), 1, __ATOMIC_SEQ_CST)
#define CULI_COUNT_DOWN(place) (void)__atomic_sub_fetch(&(place), 1, __ATOMIC_SEQ_CST)

/* A thread waits this long for another. The other may be waiting for it in turn, as in pthread_join. */
enum { CULI_PATIENCE_SECONDS = 5 };

CULI_FUNCTION int culi_is_out_of_patience(culi_time since) {
    return culi_now() - since > (culi_time)CULI_PATIENCE_SECONDS * 1000000000;
}

CULI_FUNCTION unsigned *culi_calls_on(cudaStream_t stream) {
    return &CULI_BATCH_PROCESS.calls_on_stream[(uintptr_t)stream % CULI_STREAM_COUNTERS];
}

CULI_FUNCTION int culi_is_default_stream(cudaStream_t stream) {
    return stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

/* Whether another thread's call, of that scope and on that stream, must wait for a claim's hold.
 *
 * A hold on a default stream may have work for the legacy one, which each blocking stream must follow. The
 * flags of the call's stream are not known here, so once the program has a blocking stream, any stream may be
 * one. */
CULI_FUNCTION int culi_conflicts(const struct culi_claim *claim, enum culi_scope scope, cudaStream_t stream) {
    if (scope != CULI_ONE_STREAM)
        return scope != CULI_NO_STREAM;
    if (claim->stream == cudaStreamPerThread)
        return culi_is_default_stream(stream) || CULI_LOAD(CULI_BATCH_PROCESS.has_blocking_stream);
    return stream == claim->stream || (stream == cudaStreamLegacy && claim->is_blocking);
}

/* Asks each hold that conflicts with a call to end. Returns whether there is one, and sets `site` to its
 * step's. */
CULI_FUNCTION int culi_ask_for_hand_over(enum culi_scope scope, cudaStream_t stream, struct culi_site *site) {
    int found = 0;
    if (CULI_LOAD(CULI_BATCH_PROCESS.claim_count) == 0)
        return 0;
    culi_lock(&CULI_BATCH_PROCESS.mutex);
    for (struct culi_claim *claim = CULI_BATCH_PROCESS.claims; claim; claim = claim->next)
        if (culi_conflicts(claim, scope, stream)) {
            CULI_STORE(claim->is_wanted, 1);
            *site = claim->site;
            found = 1;
        }
    culi_unlock(&CULI_BATCH_PROCESS.mutex);
    return found;
}

/* Counts a call as under way, once no other thread's hold conflicts with it. Returns the counter, which the
 * caller counts down after the call. If a hold did not end in time, returns NULL and sets `site` to its
 * step's. */
CULI_FUNCTION unsigned *culi_wait_for_holds(enum culi_scope scope, cudaStream_t stream,
                                            struct culi_site *site) {
    unsigned *counter =
        scope == CULI_ONE_STREAM ? culi_calls_on(stream) : &CULI_BATCH_PROCESS.calls_on_all_streams;
    CULI_INVARIANT(scope != CULI_NO_STREAM);
    for (;;) {
        CULI_COUNT_UP(*counter);
        if (!culi_ask_for_hand_over(scope, stream, site))
            return counter;
        CULI_COUNT_DOWN(*counter);
        const culi_time since = culi_now();
        while (culi_ask_for_hand_over(scope, stream, site)) {
            if (culi_is_out_of_patience(since))
                return NULL;
            (void)sched_yield();
        }
    }
}

/* Enters a claim in the list, and returns whether it did. It does not if another claim is on the same stream,
 * or if both are on blocking streams, which are in order with the legacy stream. */
CULI_FUNCTION int culi_enter_claim(struct culi_claim *claim) {
    int is_free = 1;
    culi_lock(&CULI_BATCH_PROCESS.mutex);
    for (const struct culi_claim *other = CULI_BATCH_PROCESS.claims; other; other = other->next)
        if (other->stream == claim->stream || (other->is_blocking && claim->is_blocking))
            is_free = 0;
    if (is_free) {
        CULI_STORE(claim->is_wanted, 0);
        claim->next = CULI_BATCH_PROCESS.claims;
        CULI_BATCH_PROCESS.claims = claim;
        CULI_COUNT_UP(CULI_BATCH_PROCESS.claim_count);
    }
    culi_unlock(&CULI_BATCH_PROCESS.mutex);
    return is_free;
}

CULI_FUNCTION void culi_withdraw_claim(struct culi_claim *claim) {
    culi_lock(&CULI_BATCH_PROCESS.mutex);
    struct culi_claim **link = &CULI_BATCH_PROCESS.claims;
    while (*link != claim)
        link = &(*link)->next;
    *link = claim->next;
    CULI_COUNT_DOWN(CULI_BATCH_PROCESS.claim_count);
    culi_unlock(&CULI_BATCH_PROCESS.mutex);
}

CULI_FUNCTION int culi_has_calls_under_way(const struct culi_claim *claim) {
    return CULI_LOAD(CULI_BATCH_PROCESS.calls_on_all_streams) || CULI_LOAD(*culi_calls_on(claim->stream)) ||
           (claim->is_blocking && CULI_LOAD(*culi_calls_on(cudaStreamLegacy)));
}

/* Returns whether the stream could be claimed now. A blocking stream never can once a second thread uses
 * CUDA, since that thread's unseen calls on the legacy stream would fail. */
CULI_FUNCTION int culi_try_claim(struct culi_claim *claim) {
    if (!culi_enter_claim(claim))
        return 0;
    if (!culi_has_calls_under_way(claim) &&
        !(claim->is_blocking && CULI_LOAD(CULI_BATCH_PROCESS.thread_count) > 1))
        return 1;
    culi_withdraw_claim(claim);
    return 0;
}

/* A turn cannot be plain, so it waits for the other threads. Returns whether they made way in time. */
CULI_FUNCTION int culi_wait_for_claim(struct culi_claim *claim) {
    const culi_time since = culi_now();
    while (!culi_enter_claim(claim)) {
        if (culi_is_out_of_patience(since))
            return 0;
        (void)sched_yield();
    }
    while (culi_has_calls_under_way(claim)) {
        if (culi_is_out_of_patience(since)) {
            culi_withdraw_claim(claim);
            return 0;
        }
        (void)sched_yield();
    }
    return 1;
}

/* ======== batch/records.h: What a batch and a thread remember.
 *
 * A batch has one step and one hold, whose records it uses again and again. The hold has a list of tasks. The
 * batch also keeps what it has learnt: its graphs, its kernels' precedents and its blocks' recordings. A
 * thread knows which batches have a step open on it, and which one of them is holding. That is how a wrapper
 * finds them. Only one thread uses any of these at a time; what threads share is in threads.h. */

/* ---- Tasks ---- */

enum culi_task_kind { CULI_LAUNCH_TASK, CULI_MEMSET_TASK, CULI_COPY_TASK, CULI_CAPTURE_TASK };

/* The attributes that a launch may have and still become a task. A task keeps no other trace of them, so a
 * new one needs all of these:
 *
 * - It has a member here. That must leave no padding, since the options are compared as bytes.
 * - culi_read_options, in kernels.h, reads it from the program's launch.
 * - culi_send_launch, in tasks.h, gives it to the driver, and CULI_MOST_TASK_ATTRIBUTES counts it.
 * - If it makes CUDA's limits depend on the grid, culi_add_precedent marks the launch as rigid.
 * - The sentence for CULI_UNUSUAL_ATTRIBUTE, in reasons.h, names it.
 *
 * The options are part of a task's shape, so each new value needs a new precedent and a new graph. */
struct culi_options {
    dim3 cluster; /* zeros for none */
    int cooperative;
    int overlap_previous; /* CUDA calls this programmatic stream serialization */
    int has_priority;     /* without one, the launch has its stream's */
    int priority;
};

/* What a patch cannot change in a task's node. It has no padding, since it is compared as bytes. */
struct culi_shape {
    enum culi_task_kind kind;
    int starts_section; /* lanes.h explains sections and their branches */
    unsigned branch;
    struct culi_options options;
    int waits_for_inputs; /* the kernel is right even if it starts before the one before it has ended */
    int is_rigid;         /* the task's values count as shape too, so only its arguments may differ */
    enum culi_memory_kind to_kind, from_kind; /* of a memset or a copy */
    int to_is_virtual, from_is_virtual;       /* see culi_allocation_info */
};

/* What a patch can change, beside a launch's arguments. It is zeroed first, since it is compared as bytes. */
struct culi_values {
    void *function; /* the driver's handle of the kernel */
    struct culi_sizes sizes;
    int value; /* that a memset writes */
    void *to;
    const void *from;
    size_t size;

    /* These identify the two allocations. CUDA may tie a node to an allocation, so the node is patched when
     * memory has been allocated again at the same address. They must come last; see culi_describe_task. */
    unsigned long long to_id, from_id;
};

/* Work that CUDA has recorded during a hold. The lists that have it as a task share it. */
struct culi_capture {
    unsigned references;
    cudaGraph_t graph;
    struct culi_context context;
    size_t node_count;
    size_t kernel_count;
    struct culi_buffer shape; /* all that an update of a graph cannot change, as bytes to compare */
    uint64_t kernels_hash;    /* the hold's kernels_in_capture when the capture ended */
    int has_unseen_work;      /* some of its nodes come from calls that passed no wrapper */
    int is_unusual;           /* it cannot be a child graph, as when it has an allocation */
    int keeps_memory;         /* it allocates memory that it does not free */
    cudaGraphExec_t exec;     /* only if it has had to be launched by itself */
};

struct culi_task {
    struct culi_shape shape;
    struct culi_values values;
    size_t arguments_at; /* a launch's arguments lie in the list's buffer, as the kernel receives them */
    size_t arguments_size;
    struct culi_capture *capture; /* NULL unless the task is a capture */
    struct culi_site site;        /* of its CUDA_LAUNCH, or else of the step's begin */
};

/* Zeros are an empty list. */
struct culi_list {
    struct culi_buffer tasks;
    struct culi_buffer arguments;
};

/* ---- Graphs ---- */

/* All that decides how CUDA treats a launch, beside the launch itself. What a batch has learnt or built under
 * one setting is not used under another. It is zeroed first, since it is compared as bytes. */
struct culi_setting {
    unsigned long long context_id;

    /* The launches of one graph run one after another, so two streams must not share a graph. */
    unsigned long long stream_id;

    unsigned long long changes; /* grows whenever a kernel may have been changed or unloaded */

    /* These are the stream's priority, its access policy window, and its memory synchronization domain. */
    int priority;
    cudaLaunchAttributeValue window, domain, domain_map;
};

/* A setting is zeroed before it is filled, so its padding compares equal too. */
CULI_FUNCTION int culi_is_same_setting(const struct culi_setting *a, const struct culi_setting *b) {
    return memcmp((const char *)a, (const char *)b, sizeof *a) == 0;
}

/* An entry of the batch's table of graphs. It counts how often lists with one hash have been handed over, and
 * has a graph for them once they repeat. */
struct culi_graph {
    uint64_t hash;
    uint64_t last_use;  /* the batch's graph_uses at that time */
    unsigned sightings; /* the hand-overs with that hash, up to CULI_SIGHTINGS_FOR_A_GRAPH */
    int was_refused;    /* by CUDA, so that it is not tried again */

    cudaGraphExec_t exec;        /* NULL until it is built; the members below describe it */
    cudaGraph_t source;          /* from which it was instantiated; a patch names a node of this */
    cudaGraphNode_t *nodes;      /* one for each task */
    struct culi_list list;       /* the tasks that it would run now */
    struct culi_setting setting; /* under which it was built */
    struct culi_context context;
    culi_time build_time;
    unsigned long long condition; /* the handle of its while node, if it is a loop; otherwise 0 */
};

/* A batch's table has this many entries. */
enum { CULI_GRAPHS = 64 };

/* An event that tells how far the GPU has come with a batch's graphs. */
struct culi_marker {
    cudaEvent_t event;
    struct culi_context context;
};

/* ---- Steps ---- */

/* Lanes are dealt out among this many branches of a graph. On an H100, 11 and 17 were slower, and a prime
 * spreads the lanes evenly whatever their stride. */
enum { CULI_BRANCHES = 13 };

/* Where the step's next task goes. */
struct culi_lanes {
    unsigned count;                  /* of the branches in use; 0 outside the lanes */
    unsigned lane_of[CULI_BRANCHES]; /* the first lane that each of them was given */
    unsigned branch;                 /* that of the current lane */
    int starts_section;              /* the next task is the first of a section */
};

/* How far a step has come with a block. In the last three states, the block's code is still running, but its
 * recording has failed. After an interruption the next pass tries again, and otherwise none does. */
enum culi_block_state {
    CULI_OUTSIDE_BLOCK,
    CULI_BLOCK_ASKS,            /* a block is about to be recorded or skipped, and asks for a hold */
    CULI_RECORDING,             /* all of the block's work so far is in the hold */
    CULI_RECORDING_INTERRUPTED, /* the hold was cut, or ended for a kernel's first launch */
    CULI_RECORDING_TOO_LONG,    /* the block has too much work */
    CULI_RECORDING_SPOILT       /* the block made a call that a recording cannot have */
};

enum culi_step_state { CULI_STEP_CLOSED, CULI_STEP_OPEN, CULI_STEP_ABANDONED /* its thread has ended */ };

/* All that a begin clears. */
struct culi_step {
    enum culi_step_state state;
    struct culi_batch_thread *thread;
    cuda_launch_batch *outer; /* the next of that thread's open steps */
    struct culi_site site;
    cudaStream_t stream; /* never 0 */
    int is_on_stream_0;  /* the begin was given 0 or cudaStreamLegacy, and not cudaStreamPerThread */
    const int *go_on;    /* NULL unless the step is a turn */
    uint64_t most_turns;

    struct culi_lanes lanes;
    enum culi_block_state block_state;
    size_t nodes_before_block; /* in the hold, when the recording of a block began */

    int has_launched_graph;
    enum culi_reason last_reason;     /* why the last launch outside a graph was not in one */
    enum culi_reason why_host_looped; /* if it is a turn that the device could not repeat by itself */
    const char *why_no_skip;          /* or NULL */
    cudaError_t failure;              /* the first; the batch has its message */
    int failure_was_told;             /* a call has returned it to the program */
};

/* The state of a batch's hold. After the hand-over, it still describes the last one. */
struct culi_hold {
    struct culi_claim claim;    /* its stream is the one that is captured */
    int uses_legacy_stream;     /* so its tasks must be started there */
    int uses_per_thread_stream; /* so that stream must follow them */
    struct culi_context context;
    struct culi_setting setting;
    unsigned long long capture_id;         /* of the stream capture that we began */
    struct culi_capture_info capture_info; /* as of the last culi_refresh_capture_info */
    size_t seen_in_capture;                /* the calls that we have let into that capture */
    uint64_t kernels_in_capture;           /* a hash of the kernels that culi_keep_task sent there */
    struct culi_list list;
    size_t node_count; /* of the list, with those inside its captures */

    /* This is the culi_hand_over of the binary that began the hold. The wrappers of dlopen and dlclose call
     * it, because their own binary may have another copy of cudart, which is still starting. */
    void (*hand_over)(const char *call);

    culi_time began, last_call;
    culi_time saved;   /* the host's time that plain launches of the tasks would have taken */
    culi_time cost;    /* the host's time that holding and starting them has taken */
    culi_time excused; /* the time of building graphs and of waiting for the marker, which `cost` omits */
};

/* How the program's launches are grouped, from which policy.h guesses how many more will come. A run is the
 * launches between two plain calls or submits. A streak is those between two plain calls, whatever submits
 * lie among them. The batch expects each to be as long as the one before it. Held memsets and copies count
 * too. */
struct culi_rhythm {
    uint64_t launches; /* since the batch was created */
    uint64_t run, last_run;
    uint64_t streak, last_streak;
    uint64_t cheap_holds; /* in this streak; see culi_cut_length */
    uint64_t plain_calls; /* the thread's count, as of the last launch */
};

struct cuda_launch_batch {
    struct culi_step step;
    struct culi_hold hold;
    struct culi_rhythm rhythm;
    struct culi_payoff payoff;
    enum culi_reason why_paused;      /* during a pause of the payoff's */
    enum culi_reason why_never_again; /* once this is set, only a turn is held */

    struct culi_batch_driver driver;
    struct culi_map kernels; /* of culi_precedent; see kernels.h */
    struct culi_map blocks;  /* of culi_block; see blocks.h */
    struct culi_graph graphs[CULI_GRAPHS];
    uint64_t graph_uses;                  /* the look-ups in that table so far */
    uint64_t graph_launches;              /* these say when the marker is due */
    struct culi_marker marker;            /* see culi_bound_graphs_in_flight */
    struct culi_marker per_thread_marker; /* see culi_keep_per_thread_stream_behind */
    int marker_is_late;                   /* the host has waited for the marker in vain */

    struct culi_buffer block_key;    /* of the block that is being looked up */
    struct culi_buffer block_work;   /* a description of what the block that is being recorded has sent */
    struct culi_buffer nodes, edges; /* of the capture that was examined last */

    cuda_launch_batch_counters counters; /* the numbers only */
    uint64_t direct_launches_by_reason[CULI_REASON_COUNT];
    char message[CULI_TEXT_SIZE]; /* about the step's failure */
};

/* ---- Threads ---- */

struct culi_batch_thread {
    struct culi_step_hook for_core; /* CULI_OPEN_STEP points to this while a step is open */
    cuda_launch_batch *steps;       /* the open ones, newest first */
    cuda_launch_batch *holder;      /* the one that has a hold, or NULL */
    int is_busy;    /* the thread is inside a wrapper or a batch, whose own calls pass straight on */
    int is_counted; /* in the process's thread_count */
    int has_exit_handler;
    cudaError_t last_error; /* a refusal of ours, for cudaGetLastError to return */

    uint64_t plain_calls;   /* so far, without the work that a step was offered and did not hold */
    unsigned calls_to_time; /* after a hand-over, a few calls are timed to see whether they wait */
    culi_time waited;       /* the time of the one that did, until a batch has settled it */

    struct culi_libraries libraries;
};

#define CULI_BATCH_THREAD CULI_VERSIONED(batch_thread)
CULI_SHARED_COPY(__thread struct culi_batch_thread CULI_BATCH_THREAD);

CULI_FUNCTION int culi_is_turn(const cuda_launch_batch *batch) { return batch->step.go_on != NULL; }

CULI_FUNCTION int culi_is_debugging(void) { return (culi_modes(culi_this_thread()) & CULI_DEBUG) != 0; }
CULI_FUNCTION int culi_is_profiling(void) { return (culi_modes(culi_this_thread()) & CULI_PROFILE) != 0; }

/* Starts a timer for the profile, or returns one that culi_stop_timer will ignore. */
CULI_FUNCTION struct culi_timer culi_timer_if_profiling(cudaStream_t stream) {
    struct culi_timer timer;
    timer.is_counted = 0;
    if (culi_is_profiling())
        culi_start_timer(&timer, stream);
    return timer;
}

/* Counts launches that were made in a step, but not in a graph. */
CULI_FUNCTION void culi_count_direct(cuda_launch_batch *batch, enum culi_reason reason, uint64_t launches) {
    batch->step.last_reason = reason;
    batch->counters.direct_launches += launches;
    batch->direct_launches_by_reason[reason] += launches;
}

/* Saves a failure and the thread's message about it, if that is the step's first failure. */
CULI_FUNCTION void culi_fail_step(cuda_launch_batch *batch, cudaError_t status) {
    if (status == cudaSuccess || batch->step.failure != cudaSuccess)
        return;
    batch->step.failure = status;
    memcpy(batch->message, culi_message(), sizeof batch->message);
}

/* Saves a failure to start held tasks. It replaces any failure that the step has, because those tasks came
 * before whatever else has failed. */
CULI_FUNCTION void culi_replace_failure(cuda_launch_batch *batch, cudaError_t status) {
    if (status != cudaSuccess)
        batch->step.failure = cudaSuccess;
    culi_fail_step(batch, status);
}

/* Makes the step's message the thread's again, and returns the step's status. */
CULI_FUNCTION cudaError_t culi_tell_failure(cuda_launch_batch *batch) {
    if (batch->step.failure == cudaSuccess)
        return cudaSuccess;
    batch->step.failure_was_told = 1;
    return culi_fail_again(culi_this_thread(), batch->step.failure, batch->message);
}

/* ======== batch/own_calls.h: Lets a batch call cudart without the program noticing.
 *
 * Between culi_begin_own_calls and culi_end_own_calls, three things are different. The wrappers pass each
 * call straight on. The thread's capture mode is relaxed, or else building a graph would break a stream
 * capture of the program's. And a call that fails does not change what cudaGetLastError will tell the
 * program. */

/* What is put back afterwards. */
struct culi_own_calls {
    int was_busy;
    enum cudaStreamCaptureMode capture_mode;
    cudaError_t last_error;
};

CULI_FUNCTION struct culi_own_calls culi_begin_own_calls(void) {
    struct culi_own_calls before = {CULI_BATCH_THREAD.is_busy, cudaStreamCaptureModeRelaxed, cudaSuccess};
    CULI_BATCH_THREAD.is_busy = 1;
    before.last_error = cudaPeekAtLastError();
    (void)cudaThreadExchangeStreamCaptureMode(&before.capture_mode);
    return before;
}

/* cudart cannot be given an error back, so one that was overwritten is kept for our cudaGetLastError. */
CULI_FUNCTION void culi_end_own_calls(struct culi_own_calls before) {
    (void)cudaThreadExchangeStreamCaptureMode(&before.capture_mode);
    if (cudaPeekAtLastError() != before.last_error) {
        (void)cudaGetLastError();
        if (before.last_error != cudaSuccess)
            CULI_BATCH_THREAD.last_error = before.last_error;
    }
    CULI_BATCH_THREAD.is_busy = before.was_busy;
}

/* Finds the driver's functions, unless the batch has them. It looks only when it first needs them, so that a
 * step of a few launches costs nothing. */
CULI_FUNCTION cudaError_t culi_need_driver(cuda_launch_batch *batch) {
    if (culi_has_batch_driver(&batch->driver))
        return cudaSuccess;
    const struct culi_own_calls before = culi_begin_own_calls();
    const cudaError_t status = culi_find_batch_driver(&batch->driver);
    culi_end_own_calls(before);
    return status;
}

/* ======== batch/tasks.h: Lists of tasks: adding to one, comparing two tasks, and sending a task to a stream.
 *
 * A list owns its tasks' arguments, and has a reference to each of their captures. It so depends on nothing
 * in the caller's frame. The hold has a list, and so does each graph and each recorded block. */

CULI_FUNCTION size_t culi_task_count(const struct culi_list *list) {
    return list->tasks.length / sizeof(struct culi_task);
}

CULI_FUNCTION struct culi_task *culi_task_at(const struct culi_list *list, size_t index) {
    CULI_INVARIANT(index < culi_task_count(list));
    return (struct culi_task *)(void *)list->tasks.bytes + index;
}

CULI_FUNCTION char *culi_arguments_of(const struct culi_list *list, const struct culi_task *task) {
    return list->arguments.bytes + task->arguments_at;
}

/* Drops a reference to a capture, and frees it with the last one. Destroying a graph lets CUDA reuse the
 * memory that the graph allocated, even if the library that asked for it has not freed it. A graph that keeps
 * memory is therefore not destroyed, and lasts as long as its context. */
CULI_FUNCTION void culi_release_capture(const cuda_launch_batch *batch, struct culi_capture *capture) {
    capture->references--;
    if (capture->references > 0)
        return;
    if (!capture->keeps_memory && !culi_is_gone(&batch->driver.common, capture->context)) {
        if (capture->exec)
            (void)cudaGraphExecDestroy(capture->exec);
        (void)cudaGraphDestroy(capture->graph);
    }
    free(capture->shape.bytes);
    free(capture);
}

/* Drops all but the first `count` tasks. */
CULI_FUNCTION void culi_truncate_list(const cuda_launch_batch *batch, struct culi_list *list, size_t count) {
    const size_t old_count = culi_task_count(list);
    if (count < old_count)
        list->arguments.length = culi_task_at(list, count)->arguments_at;
    for (size_t i = count; i < old_count; i++)
        if (culi_task_at(list, i)->capture)
            culi_release_capture(batch, culi_task_at(list, i)->capture);
    list->tasks.length = count * sizeof(struct culi_task);
}

CULI_FUNCTION void culi_free_list(const cuda_launch_batch *batch, struct culi_list *list) {
    culi_truncate_list(batch, list, 0);
    free(list->tasks.bytes);
    free(list->arguments.bytes);
    memset(list, 0, sizeof *list);
}

/* Adds a copy of a task, with room for its arguments, and returns it. With no memory, returns NULL and leaves
 * the list as it was. */
CULI_FUNCTION struct culi_task *culi_add_task(struct culi_list *list, const struct culi_task *model) {
    const size_t arguments_at = list->arguments.length;
    struct culi_task *task = NULL;
    if (culi_extend(&list->arguments, model->arguments_size))
        task = (struct culi_task *)(void *)culi_extend(&list->tasks, sizeof *task);
    if (!task) {
        list->arguments.length = arguments_at;
        list->arguments.failed = 0;
        list->tasks.failed = 0;
        return NULL;
    }
    memcpy((void *)task, model, sizeof *task);
    task->arguments_at = arguments_at;
    if (task->capture)
        task->capture->references++;
    return task;
}

/* Adds copies of the tasks of `from`, from index `first` on. Returns 0 if memory ran out on the way. */
CULI_FUNCTION int culi_add_tasks(struct culi_list *to, const struct culi_list *from, size_t first) {
    for (size_t i = first; i < culi_task_count(from); i++) {
        const struct culi_task *model = culi_task_at(from, i);
        const struct culi_task *task = culi_add_task(to, model);
        if (!task)
            return 0;
        memcpy(culi_arguments_of(to, task), culi_arguments_of(from, model), model->arguments_size);
    }
    return 1;
}

/* Whether the node of one task can be patched to do the other. */
CULI_FUNCTION int culi_same_shape(const struct culi_task *a, const struct culi_task *b) {
    if (memcmp(&a->shape, &b->shape, sizeof a->shape) != 0)
        return 0;
    if (a->shape.is_rigid)
        return memcmp(&a->values, &b->values, sizeof a->values) == 0;
    return a->capture == b->capture || (a->capture->has_unseen_work == b->capture->has_unseen_work &&
                                        culi_same_bytes(&a->capture->shape, &b->capture->shape));
}

/* Whether the tasks at that index of two lists do the same work, given that they have the same shape. */
CULI_FUNCTION int culi_same_values(const struct culi_list *a_list, const struct culi_list *b_list,
                                   size_t index) {
    const struct culi_task *a = culi_task_at(a_list, index);
    const struct culi_task *b = culi_task_at(b_list, index);
    return a->capture == b->capture && memcmp(&a->values, &b->values, sizeof a->values) == 0 &&
           a->arguments_size == b->arguments_size &&
           memcmp(culi_arguments_of(a_list, a), culi_arguments_of(b_list, b), a->arguments_size) == 0;
}

/* A launch's arguments as the driver takes them. At most one of the first two members is set. */
struct culi_driver_arguments {
    void **addresses; /* of each argument; the caller frees this */
    void **extra;     /* points to `words`, which give all the arguments as one buffer */
    void *words[5];
    size_t size;
};

CULI_FUNCTION void *culi_extra_word(enum culi_extra_tag tag) {
    return (void *)(uintptr_t)tag; /* NOLINT(performance-no-int-to-ptr) */
}

/* Lists the address of each of a task's arguments. A cooperative launch needs that, because in a capture or a
 * graph the driver refuses one whose arguments are one buffer. */
CULI_FUNCTION cudaError_t culi_list_addresses(const cuda_launch_batch *batch, const struct culi_task *task,
                                              struct culi_driver_arguments *arguments) {
    size_t offset = 0;
    size_t size = 0;
    const size_t most_arguments = task->arguments_size; /* since each has a byte or more */
    arguments->addresses = (void **)calloc(most_arguments, sizeof(void *));
    if (!arguments->addresses)
        return cudaErrorMemoryAllocation;
    for (size_t i = 0; offset + size < task->arguments_size; i++) {
        CULI_PASS(batch->driver.FuncGetParamInfo(task->values.function, i, &offset, &size));
        arguments->addresses[i] = culi_arguments_of(&batch->hold.list, task) + offset;
    }
    return cudaSuccess;
}

/* Fills in `arguments` for a task of the hold. */
CULI_FUNCTION cudaError_t culi_fill_driver_arguments(const cuda_launch_batch *batch,
                                                     const struct culi_task *task,
                                                     struct culi_driver_arguments *arguments) {
    arguments->addresses = NULL;
    arguments->extra = NULL;
    if (task->arguments_size == 0)
        return cudaSuccess;
    if (task->shape.options.cooperative)
        return culi_list_addresses(batch, task, arguments);
    arguments->size = task->arguments_size;
    arguments->words[0] = culi_extra_word(CULI_EXTRA_BUFFER);
    arguments->words[1] = culi_arguments_of(&batch->hold.list, task);
    arguments->words[2] = culi_extra_word(CULI_EXTRA_BUFFER_SIZE);
    arguments->words[3] = &arguments->size;
    arguments->words[4] = culi_extra_word(CULI_EXTRA_END);
    arguments->extra = arguments->words;
    return cudaSuccess;
}

/* A launch task has at most one attribute for each of the options in culi_options. */
enum { CULI_MOST_TASK_ATTRIBUTES = 4 };

/* Adds an attribute to a config, and returns its zeroed value for the caller to fill. */
CULI_FUNCTION cudaLaunchAttributeValue *culi_next_attribute(struct culi_driver_config *config,
                                                            cudaLaunchAttributeID id) {
    CULI_INVARIANT(config->attribute_count < CULI_MOST_TASK_ATTRIBUTES);
    cudaLaunchAttribute *attribute = &config->attributes[config->attribute_count];
    config->attribute_count++;
    memset(attribute, 0, sizeof *attribute);
    attribute->id = id;
    return &attribute->val;
}

/* Turns a task's options back into attributes, and launches it through the driver. Each launch task passes
 * here, whether it is started by itself or captured as a graph's node. */
CULI_FUNCTION cudaError_t culi_send_launch(const cuda_launch_batch *batch, const struct culi_task *task,
                                           cudaStream_t stream, int may_overlap) {
    const struct culi_options *options = &task->shape.options;
    cudaLaunchAttribute attributes[CULI_MOST_TASK_ATTRIBUTES];
    struct culi_driver_config config = {task->values.sizes, stream, attributes, 0};
    struct culi_driver_arguments arguments;
    if (culi_is_set(options->cluster))
        memcpy(culi_next_attribute(&config, cudaLaunchAttributeClusterDimension), &options->cluster,
               sizeof(dim3));
    if (options->cooperative)
        culi_next_attribute(&config, cudaLaunchAttributeCooperative)->cooperative = 1;
    if (options->has_priority)
        culi_next_attribute(&config, cudaLaunchAttributePriority)->priority = options->priority;
    if (may_overlap)
        culi_next_attribute(&config, cudaLaunchAttributeProgrammaticStreamSerialization)
            ->programmaticStreamSerializationAllowed = 1;
    cudaError_t status = culi_fill_driver_arguments(batch, task, &arguments);
    if (status == cudaSuccess)
        status = batch->driver.LaunchKernelEx(&config, task->values.function, arguments.addresses,
                                              arguments.extra);
    free((void *)arguments.addresses);
    return status;
}

/* Sends a task of the hold to a stream, which runs it or records it. The task is not a capture. With
 * `may_overlap`, a kernel may start before the one before it has ended. */
CULI_FUNCTION cudaError_t culi_send_task(const cuda_launch_batch *batch, const struct culi_task *task,
                                         cudaStream_t stream, int may_overlap) {
    const struct culi_values *values = &task->values;
    CULI_INVARIANT(task->shape.kind != CULI_CAPTURE_TASK);
    if (task->shape.kind == CULI_MEMSET_TASK)
        return cudaMemsetAsync(values->to, values->value, values->size, stream);
    if (task->shape.kind == CULI_COPY_TASK)
        return cudaMemcpyAsync(values->to, values->from, values->size, cudaMemcpyDefault, stream);
    return culi_send_launch(batch, task, stream, may_overlap);
}

/* Returns how many kernels a task launches. */
CULI_FUNCTION size_t culi_launches_in(const struct culi_task *task) {
    if (task->capture)
        return task->capture->kernel_count;
    return task->shape.kind == CULI_LAUNCH_TASK;
}

/* ======== batch/capture.h: Examines what CUDA has recorded during a hold.
 *
 * A capture is used as a whole, as a child of the hold's graph, since its nodes may have attributes that we
 * do not know. Three things must be found out first: whether it may run later than its calls were made,
 * whether another graph can have it as a child, and its shape. The shape is what decides whether a graph that
 * has one capture can be updated to have another. CUDA checks most of that itself, but not all. */

/* Lists a graph's nodes in the batch's buffer, in the order of their making, and sets `nodes` to them. */
CULI_FUNCTION cudaError_t culi_list_nodes(cuda_launch_batch *batch, const struct culi_capture *capture,
                                          cudaGraphNode_t **nodes) {
    size_t count = capture->node_count;
    culi_clear(&batch->nodes);
    *nodes = (cudaGraphNode_t *)(void *)culi_extend(&batch->nodes, count * sizeof(cudaGraphNode_t));
    return *nodes ? cudaGraphGetNodes(capture->graph, *nodes, &count) : cudaErrorMemoryAllocation;
}

/* Returns a node's kind. The driver is asked, since cudart fails on a kind that it has no name for. */
CULI_FUNCTION enum cudaGraphNodeType culi_node_type(const cuda_launch_batch *batch, cudaGraphNode_t node) {
    enum cudaGraphNodeType type = cudaGraphNodeTypeCount;
    (void)batch->driver.GraphNodeGetType(node, &type);
    return type;
}

/* Returns the kind of memory at one end of a copy. The driver learns of memory that the capture itself
 * allocates only when that runs, so the capture's nodes are searched too. A NULL address stands for a CUDA
 * array. */
CULI_FUNCTION enum culi_memory_kind culi_memory_kind_at(const cuda_launch_batch *batch,
                                                        const cudaGraphNode_t *nodes, size_t count,
                                                        const void *address) {
    const enum culi_memory_kind kind =
        address ? culi_allocation_at(&batch->driver, address).kind : CULI_DEVICE_MEMORY;
    for (size_t i = 0; kind == CULI_PAGEABLE_MEMORY && i < count; i++) {
        struct cudaMemAllocNodeParams memory;
        if (culi_node_type(batch, nodes[i]) == cudaGraphNodeTypeMemAlloc &&
            cudaGraphMemAllocNodeGetParams(nodes[i], &memory) == cudaSuccess &&
            (uintptr_t)address - (uintptr_t)memory.dptr < memory.bytesize)
            return CULI_DEVICE_MEMORY;
    }
    return kind;
}

/* Adds the kinds of a copy's memory to the shape, and fails the step if the copy must not be delayed. In
 * plain code, CUDA is done with pageable memory when the call returns, and makes a copy between two buffers
 * of the host at once. A recorded copy would be too late for either. */
CULI_FUNCTION cudaError_t culi_examine_copy(cuda_launch_batch *batch, struct culi_capture *capture,
                                            const cudaGraphNode_t *nodes, size_t index) {
    struct cudaMemcpy3DParms copy;
    enum culi_memory_kind to = CULI_DEVICE_MEMORY;
    enum culi_memory_kind from = CULI_DEVICE_MEMORY;
    CULI_PASS(cudaGraphMemcpyNodeGetParams(nodes[index], &copy));
    if (copy.kind != cudaMemcpyDeviceToDevice && copy.kind != cudaMemcpyHostToDevice)
        to = culi_memory_kind_at(batch, nodes, capture->node_count, copy.dstPtr.ptr);
    if (copy.kind != cudaMemcpyDeviceToDevice && copy.kind != cudaMemcpyDeviceToHost)
        from = culi_memory_kind_at(batch, nodes, capture->node_count, copy.srcPtr.ptr);
    culi_append(&capture->shape, &to, sizeof to);
    culi_append(&capture->shape, &from, sizeof from);
    if (to == CULI_PAGEABLE_MEMORY || from == CULI_PAGEABLE_MEMORY ||
        (to == CULI_PINNED_MEMORY && from == CULI_PINNED_MEMORY))
        culi_fail_step(batch,
                       culi_fail(batch->step.site, cudaErrorInvalidValue,
                                 "a copy in it uses ordinary host memory, and would run later than its call"
                                 "\n  fix: submit before the call that makes the copy, such as a library's, "
                                 "and begin again after it"));
    return cudaSuccess;
}

/* Adds a kernel's cluster to the shape, because an update of a graph would silently keep the old one. */
CULI_FUNCTION void culi_examine_kernel(const cuda_launch_batch *batch, struct culi_capture *capture,
                                       cudaGraphNode_t node) {
    cudaLaunchAttributeValue cluster;
    capture->kernel_count++;
    if (batch->driver.GraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &cluster) ==
        cudaSuccess)
        culi_append(&capture->shape, &cluster.clusterDim, sizeof cluster.clusterDim);
}

CULI_FUNCTION int culi_frees(const cuda_launch_batch *batch, const cudaGraphNode_t *nodes, size_t count,
                             const void *address) {
    for (size_t i = 0; i < count; i++) {
        void *freed = NULL;
        if (culi_node_type(batch, nodes[i]) == cudaGraphNodeTypeMemFree &&
            cudaGraphMemFreeNodeGetParams(nodes[i], (void *)&freed) == cudaSuccess && freed == address)
            return 1;
    }
    return 0;
}

/* Returns whether the nodes may leave an allocation behind. CUDA may give one address to several allocations
 * of a graph in turn, so neither the addresses nor the counts tell that alone. */
CULI_FUNCTION int culi_keeps_memory(const cuda_launch_batch *batch, const cudaGraphNode_t *nodes,
                                    size_t count) {
    size_t allocated = 0;
    size_t freed = 0;
    for (size_t i = 0; i < count; i++) {
        const enum cudaGraphNodeType type = culi_node_type(batch, nodes[i]);
        struct cudaMemAllocNodeParams memory;
        freed += type == cudaGraphNodeTypeMemFree;
        if (type != cudaGraphNodeTypeMemAlloc)
            continue;
        allocated++;
        if (cudaGraphMemAllocNodeGetParams(nodes[i], &memory) != cudaSuccess ||
            !culi_frees(batch, nodes, count, memory.dptr))
            return 1;
    }
    return allocated > freed;
}

/* Each edge has this many bytes of data, which say whether its end may start early. */
enum { CULI_EDGE_DATA_SIZE = 8 };

CULI_FUNCTION cudaError_t culi_get_edges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                                         void *data, size_t *count) {
#if CUDART_VERSION >= 13000
    return cudaGraphGetEdges(graph, from, to, (cudaGraphEdgeData *)data, count);
#elif CUDART_VERSION >= 12030
    return cudaGraphGetEdges_v2(graph, from, to, (cudaGraphEdgeData *)data, count);
#else
    (void)data;
    return cudaGraphGetEdges(graph, from, to, count);
#endif
}

/* Adds the edges to the shape, as the indices of their ends and then their data. */
CULI_FUNCTION cudaError_t culi_examine_edges(cuda_launch_batch *batch, struct culi_capture *capture,
                                             const cudaGraphNode_t *nodes) {
    size_t count = 0;
    CULI_PASS(culi_get_edges(capture->graph, NULL, NULL, NULL, &count));
    if (count == 0)
        return cudaSuccess;
    culi_clear(&batch->edges);
    const size_t size = count * (2 * sizeof(cudaGraphNode_t) + CULI_EDGE_DATA_SIZE);
    cudaGraphNode_t *ends = (cudaGraphNode_t *)(void *)culi_extend(&batch->edges, size);
    if (!ends)
        return cudaErrorMemoryAllocation;
    void *data = (void *)(ends + 2 * count);
    memset(data, 0, count * CULI_EDGE_DATA_SIZE);
    CULI_PASS(culi_get_edges(capture->graph, ends, ends + count, data, &count));
    CULI_INVARIANT(count == 0 || capture->node_count > 0);
    size_t index = 0; /* most edges join neighbours, so each search goes on from the last */
    for (size_t i = 0; i < 2 * count; i++) {
        while (nodes[index] != ends[i])
            index = (index + 1) % capture->node_count;
        culi_append(&capture->shape, &index, sizeof index);
    }
    culi_append(&capture->shape, data, count * CULI_EDGE_DATA_SIZE);
    return cudaSuccess;
}

/* Fills in a capture whose graph and number of nodes are set. It may fail the step. */
CULI_FUNCTION cudaError_t culi_examine_capture(cuda_launch_batch *batch, struct culi_capture *capture) {
    cudaGraphNode_t *nodes = NULL;
    CULI_PASS(culi_list_nodes(batch, capture, &nodes));
    for (size_t i = 0; i < capture->node_count; i++) {
        const enum cudaGraphNodeType type = culi_node_type(batch, nodes[i]);
        culi_append(&capture->shape, &type, sizeof type);
        if (type == cudaGraphNodeTypeKernel)
            culi_examine_kernel(batch, capture, nodes[i]);
        else if (type == cudaGraphNodeTypeMemcpy)
            CULI_PASS(culi_examine_copy(batch, capture, nodes, i));
        else if (type != cudaGraphNodeTypeMemset && type != cudaGraphNodeTypeEmpty)
            capture->is_unusual = 1;
    }
    if (capture->is_unusual)
        capture->keeps_memory = culi_keeps_memory(batch, nodes, capture->node_count);
    CULI_PASS(culi_examine_edges(batch, capture, nodes));
    return capture->shape.failed ? cudaErrorMemoryAllocation : cudaSuccess;
}

/* ======== batch/block_work.h: Describes a block's captured work as bytes, so that two of its recordings can be compared.
 *
 * The launches, memsets and copies that pass our wrappers are described exactly, where they become tasks.
 * This part is for what CUDA recorded, which is mostly libraries' work. A library's kernel often takes a
 * struct with bytes that the library never sets, and which hold whatever was on the stack. Two measures keep
 * those from looking like a difference: the stack is cleared before each recording, and a word inside a
 * struct is left out if it is an address in the host's own memory, which the library's calls leave there and
 * no kernel could use. */

/* Zeroes the 32 KiB of stack below the caller, in which the block's calls are about to have their frames. */
static __attribute__((unused, noinline)) void culi_clear_stack(void) {
    volatile uint64_t stack[4096];
    for (size_t i = 0; i < sizeof stack / sizeof *stack; i++)
        stack[i] = 0;
}

/* Whether a word is an address in the host's pageable memory. Asking the driver takes time, so it is asked
 * only about a word that looks like one. An address in the heap has the same top bits as the batch. One on
 * the stack or in a library has the same as a local variable. */
CULI_FUNCTION int culi_is_host_address(const cuda_launch_batch *batch, const void *word) {
    const unsigned low_bits = 40;
    const uintptr_t top = (uintptr_t)word >> low_bits;
    if (top == 0 || (top != (uintptr_t)batch >> low_bits && top != (uintptr_t)&word >> low_bits))
        return 0;
    return culi_allocation_at(&batch->driver, word).kind == CULI_PAGEABLE_MEMORY;
}

/* Adds an argument's bytes to the description. An argument that is larger than a pointer is taken for a
 * struct, and each host address in it is replaced with zeros. */
CULI_FUNCTION void culi_describe_argument(cuda_launch_batch *batch, const char *bytes, size_t size) {
    char *copy = culi_extend(&batch->block_work, size);
    const void *word = NULL;
    if (!copy)
        return;
    memcpy(copy, bytes, size);
    for (size_t at = 0; size > sizeof word && at + sizeof word <= size; at += sizeof word) {
        memcpy((void *)&word, bytes + at, sizeof word);
        if (culi_is_host_address(batch, word))
            memset(copy + at, 0, sizeof word);
    }
}

/* Returns the one buffer that holds a node's arguments, or NULL if it has them by their addresses. */
CULI_FUNCTION const char *culi_packed_arguments(const struct culi_node_parameters *kernel) {
    for (void *const *word = kernel->extra; word && (uintptr_t)word[0] != CULI_EXTRA_END; word += 2)
        if ((uintptr_t)word[0] == CULI_EXTRA_BUFFER)
            return (const char *)word[1];
    return NULL;
}

/* These three return whether the work could be read. */
CULI_FUNCTION int culi_describe_kernel_node(cuda_launch_batch *batch, cudaGraphNode_t node) {
    const struct culi_batch_driver *driver = &batch->driver;
    struct culi_node_parameters kernel;
    size_t offset = 0;
    size_t size = 0;
    if (!driver->FuncGetParamInfo || driver->GraphKernelNodeGetParams(node, &kernel) != cudaSuccess ||
        !kernel.function)
        return 0;
    culi_append(&batch->block_work, (const void *)&kernel.function, sizeof kernel.function);
    culi_append(&batch->block_work, &kernel.sizes, sizeof kernel.sizes);
    const char *packed = culi_packed_arguments(&kernel);
    for (size_t i = 0; driver->FuncGetParamInfo(kernel.function, i, &offset, &size) == cudaSuccess; i++) {
        if (!kernel.addresses && !packed)
            return 0;
        culi_describe_argument(batch, kernel.addresses ? (const char *)kernel.addresses[i] : packed + offset,
                               size);
    }
    return 1;
}

CULI_FUNCTION int culi_describe_node(cuda_launch_batch *batch, cudaGraphNode_t node) {
    const enum cudaGraphNodeType type = culi_node_type(batch, node);
    cudaError_t status = cudaSuccess;
    union {
        struct cudaMemcpy3DParms copy;
        struct cudaMemsetParams memset;
    } values;
    if (type == cudaGraphNodeTypeKernel)
        return culi_describe_kernel_node(batch, node);
    memset(&values, 0, sizeof values);
    if (type == cudaGraphNodeTypeMemcpy)
        status = cudaGraphMemcpyNodeGetParams(node, &values.copy);
    else if (type == cudaGraphNodeTypeMemset)
        status = cudaGraphMemsetNodeGetParams(node, &values.memset);
    culi_append(&batch->block_work, &values, sizeof values);
    return status == cudaSuccess;
}

CULI_FUNCTION int culi_describe_capture(cuda_launch_batch *batch, const struct culi_capture *capture) {
    cudaGraphNode_t *nodes = NULL;
    CULI_INVARIANT(!capture->is_unusual);
    if (culi_list_nodes(batch, capture, &nodes) != cudaSuccess)
        return 0;
    culi_append(&batch->block_work, capture->shape.bytes, capture->shape.length);
    for (size_t i = 0; i < capture->node_count; i++)
        if (!culi_describe_node(batch, nodes[i]))
            return 0;
    return 1;
}

/* ======== batch/call.h: A call of cudart, as its wrapper describes it.
 *
 * A wrapper makes one of these records, and has one of the functions below fill in what kind of call it is.
 * They are the second column of the table in wrapped_calls.h. A stream is given by the address of the
 * wrapper's parameter, so that the call can be sent to the stream that is being captured.
 *
 * For a new row, take the first of these that fits:
 *
 *     culi_changes_kernels     It may change which launches CUDA accepts, or how it runs them.
 *     culi_on_all_streams      It waits for the device, must follow several streams, or takes away
 *                              something that held work may use, other than a stream.
 *     culi_as_capturable       It is a memset or a copy that takes a stream, and that CUDA can capture.
 *     culi_on_stream           It takes a stream.
 *     culi_on_default_stream   It takes no stream, but is in order with stream 0, as cudaMemcpy2D is.
 *     culi_on_no_stream        It follows no work, but CUDA forbids it to a thread that is capturing.
 *
 * If none fits, the function needs no row, and is listed in tests/batch/unwrapped.txt instead.
 *
 * Outside a turn, a call of any of these kinds ends its own thread's hold. The kind decides which holds of
 * other threads it waits for. The other functions below are for calls that a batch must understand in full,
 * such as a launch or the creation of a stream. */

/* The work that a call sends to its stream, as far as a batch could hold it. */
enum culi_work {
    CULI_NO_WORK,
    CULI_LAUNCH_WORK,
    CULI_MEMSET_WORK,
    CULI_COPY_WORK,
    CULI_CAPTURABLE_WORK /* any other memset or copy; only a turn holds it, by letting CUDA capture it */
};

/* What becomes of a call. route.h decides that, unless the function that describes the call has done so. */
enum culi_route {
    CULI_UNDECIDED,
    CULI_PASSED_ON,  /* the real function is called, and the batch does nothing before or after it */
    CULI_PLAIN_CALL, /* the real function is called, after a hand-over */
    CULI_CAPTURED,   /* the real function is called on the stream that is being captured */
    CULI_ANSWERED    /* the real function is not called: the work is a task now, or has been refused */
};

struct culi_call {
    const char *name;
    enum culi_scope scope;
    enum culi_work work;
    cudaStream_t stream;           /* never 0: the default is spelled out as the caller's file means it */
    cudaStream_t *stream_argument; /* NULL if the function has no such parameter */

    /* These describe a launch. */
    const void *kernel;
    void **arguments;
    cudaLaunchConfig_t config;
    int is_cooperative;

    /* These describe a memset or a copy. */
    void *to;
    const void *from;
    size_t size;
    int value;
    enum cudaMemcpyKind direction;

    /* These are set on the call's way through route.h. */
    enum culi_route route;
    cudaError_t status;       /* that the wrapper returns */
    int made_thread_busy;     /* so culi_leave must clear the thread's is_busy */
    cuda_launch_batch *batch; /* whose step is on the call's stream, if the call has work */
    enum culi_reason reason;  /* why that step did not hold it */
    unsigned *under_way;      /* the counter that keeps other threads from starting a hold, or NULL */
    int is_timed;             /* the host's time for the call is measured, from `began` */
    culi_time began;
    struct culi_timer timer; /* for CUDA_LAUNCH_PROFILE */
};

/* Every wrapper calls these, so inlining them would multiply the code and the time of compiling it. */
#define CULI_FOR_WRAPPERS static __attribute__((unused, noinline))

CULI_FOR_WRAPPERS void culi_init_call(struct culi_call *call, const char *name, cudaStream_t default_stream) {
    memset((void *)call, 0, sizeof *call);
    call->name = name;
    call->stream = default_stream;
}

/* These say what a call must come after; see culi_scope. A row need not say whether the call blocks the host,
 * since route.h finds that out by timing it. */
CULI_FUNCTION void culi_on_no_stream(struct culi_call *call) { call->scope = CULI_NO_STREAM; }
CULI_FUNCTION void culi_on_default_stream(struct culi_call *call) { call->scope = CULI_ONE_STREAM; }
CULI_FUNCTION void culi_on_all_streams(struct culi_call *call) { call->scope = CULI_ALL_STREAMS; }
CULI_FUNCTION void culi_changes_kernels(struct culi_call *call) { call->scope = CULI_ALL_KERNELS; }

/* `stream` is NULL for a function that always uses the default stream. */
CULI_FOR_WRAPPERS void culi_on_stream(struct culi_call *call, cudaStream_t *stream) {
    call->scope = CULI_ONE_STREAM;
    call->stream_argument = stream;
    if (stream && *stream)
        call->stream = *stream;
}

CULI_FUNCTION void culi_as_capturable(struct culi_call *call, cudaStream_t *stream) {
    culi_on_stream(call, stream);
    call->work = CULI_CAPTURABLE_WORK;
}

CULI_FUNCTION void culi_as_memset(struct culi_call *call, void *to, int value, size_t size,
                                  cudaStream_t *stream) {
    culi_on_stream(call, stream);
    call->work = CULI_MEMSET_WORK;
    call->to = to;
    call->value = value;
    call->size = size;
}

CULI_FUNCTION void culi_as_copy(struct culi_call *call, void *to, const void *from, size_t size,
                                enum cudaMemcpyKind direction, cudaStream_t *stream) {
    culi_on_stream(call, stream);
    call->work = CULI_COPY_WORK;
    call->to = to;
    call->from = from;
    call->size = size;
    call->direction = direction;
}

CULI_FUNCTION void culi_as_launch(struct culi_call *call, const void *kernel, dim3 grid, dim3 block,
                                  void **arguments, size_t shared, cudaStream_t *stream) {
    culi_on_stream(call, stream);
    call->work = CULI_LAUNCH_WORK;
    call->kernel = kernel;
    call->arguments = arguments;
    call->config.gridDim = grid;
    call->config.blockDim = block;
    call->config.dynamicSmemBytes = shared;
}

CULI_FUNCTION void culi_as_cooperative_launch(struct culi_call *call, const void *kernel, dim3 grid,
                                              dim3 block, void **arguments, size_t shared,
                                              cudaStream_t *stream) {
    culi_as_launch(call, kernel, grid, block, arguments, shared, stream);
    call->is_cooperative = 1;
}

/* A call may have to be sent to another stream, but the caller's config is const. So the wrapper's parameter
 * is pointed at a copy. */
CULI_FUNCTION void culi_as_launch_with_config(struct culi_call *call, const cudaLaunchConfig_t **config,
                                              const void *kernel, void **arguments) {
    if (!*config)
        return; /* cudart will refuse it */
    call->config = **config;
    *config = &call->config;
    culi_on_stream(call, &call->config.stream);
    call->work = CULI_LAUNCH_WORK;
    call->kernel = kernel;
    call->arguments = arguments;
}

/* Notes whether the new stream is a blocking one, since such a stream is in order with stream 0. */
CULI_FUNCTION void culi_creates_stream(struct culi_call *call, unsigned flags) {
    culi_on_no_stream(call);
    if (!(flags & cudaStreamNonBlocking))
        CULI_STORE(CULI_BATCH_PROCESS.has_blocking_stream, 1);
}

/* Returns the batch whose hold a call of the program's would end, or NULL. */
CULI_FUNCTION cuda_launch_batch *culi_holder(void) {
    return CULI_BATCH_THREAD.is_busy ? NULL : CULI_BATCH_THREAD.holder;
}

/* Many programs set the same device again before each piece of work. That need not end a hold. */
CULI_FUNCTION void culi_sets_device(struct culi_call *call, int device) {
    const cuda_launch_batch *holder = culi_holder();
    culi_on_no_stream(call);
    if (holder && holder->hold.context.device == device)
        call->route = CULI_PASSED_ON;
}

/* Describes cudaStreamIsCapturing, from which the program must not learn of the hold's stream capture. CUDA
 * would report it for the held stream, and, if that is a blocking one, for the legacy stream. For those two
 * the answer is given here. A question about any other stream is passed on, and the hold goes on. */
CULI_FUNCTION void culi_asks_if_capturing(struct culi_call *call, cudaStream_t stream,
                                          enum cudaStreamCaptureStatus *status) {
    const cuda_launch_batch *holder = culi_holder();
    cudaStream_t asked = stream ? stream : call->stream;
    call->route = CULI_PASSED_ON;
    if (!holder || !status)
        return;
    if (asked == holder->hold.claim.stream || (asked == cudaStreamLegacy && holder->hold.claim.is_blocking)) {
        *status = cudaStreamCaptureStatusNone;
        call->route = CULI_ANSWERED;
    }
}

/* ======== batch/copies.h: Knows which memsets and copies may be held, and turns those into tasks.
 *
 * One may be held if CUDA is sure to accept it, and if plain code would return before it has run. That is so
 * if it stays inside allocations of the current device. An asynchronous copy may have pinned memory at one
 * end. With any other memory, plain code may be done with the host's bytes when the call returns, and the
 * program may rely on that. */

/* Whether a copy between these two kinds of memory returns before it has run, and has been given a direction
 * that fits them. */
CULI_FUNCTION int culi_is_asynchronous_copy(const struct culi_call *call, enum culi_memory_kind to,
                                            enum culi_memory_kind from) {
    const int is_async = call->stream_argument != NULL;
    enum cudaMemcpyKind direction = cudaMemcpyDeviceToDevice;
    if (to == CULI_DEVICE_MEMORY && from == CULI_PINNED_MEMORY && is_async)
        direction = cudaMemcpyHostToDevice;
    else if (to == CULI_PINNED_MEMORY && from == CULI_DEVICE_MEMORY && is_async)
        direction = cudaMemcpyDeviceToHost;
    else if (to != CULI_DEVICE_MEMORY || from != CULI_DEVICE_MEMORY)
        return 0;
    return call->direction == direction || call->direction == cudaMemcpyDefault;
}

/* Whether `size` bytes lie inside an allocation, and that is not on another device than `device`. */
CULI_FUNCTION int culi_fits_allocation(struct culi_allocation_info allocation, size_t size, int device) {
    return size > 0 && size <= allocation.bytes_left &&
           (allocation.kind != CULI_DEVICE_MEMORY || allocation.device == device);
}

/* Fills in the task for a memset or a copy. Returns 0 if it may not be held. */
CULI_FUNCTION int culi_make_memset_or_copy_task(cuda_launch_batch *batch, const struct culi_call *call,
                                                struct culi_task *task) {
    const int is_copy = call->work == CULI_COPY_WORK;
    const int is_async = call->stream_argument != NULL;
    const int surely_waits = is_copy && !is_async && call->direction != cudaMemcpyDeviceToDevice &&
                             call->direction != cudaMemcpyDefault;
    int device = 0;
    if (surely_waits || culi_need_driver(batch) != cudaSuccess ||
        batch->driver.common.CtxGetDevice(&device) != cudaSuccess)
        return 0;
    const struct culi_allocation_info to = culi_allocation_at(&batch->driver, call->to);
    if (!culi_fits_allocation(to, call->size, device))
        return 0;
    memset((void *)task, 0, sizeof *task);
    task->site = batch->step.site;
    task->shape.to_kind = to.kind;
    task->shape.to_is_virtual = to.is_virtual;
    task->values.to = call->to;
    task->values.to_id = to.id;
    task->values.size = call->size;
    if (!is_copy) {
        task->shape.kind = CULI_MEMSET_TASK;
        task->values.value = (unsigned char)call->value;
        /* A turn has no plain calls to fall back on, so it holds a memset of managed memory too. */
        return to.kind == CULI_DEVICE_MEMORY || (to.kind == CULI_MANAGED_MEMORY && culi_is_turn(batch));
    }
    const struct culi_allocation_info from = culi_allocation_at(&batch->driver, call->from);
    task->shape.kind = CULI_COPY_TASK;
    task->shape.from_kind = from.kind;
    task->shape.from_is_virtual = from.is_virtual;
    task->values.from = call->from;
    task->values.from_id = from.id;
    return culi_fits_allocation(from, call->size, device) &&
           culi_is_asynchronous_copy(call, to.kind, from.kind);
}

/* Whether a list's memsets and copies still have the allocations with which they were held. A new allocation
 * may have the address of a freed one, and a graph's node must then be patched. */
CULI_FUNCTION int culi_has_same_allocations(const cuda_launch_batch *batch, const struct culi_list *list) {
    for (size_t i = 0; i < culi_task_count(list); i++) {
        const struct culi_task *task = culi_task_at(list, i);
        const struct culi_values *values = &task->values;
        const int is_copy = task->shape.kind == CULI_COPY_TASK;
        if (!is_copy && task->shape.kind != CULI_MEMSET_TASK)
            continue;
        if (culi_allocation_at(&batch->driver, values->to).id != values->to_id)
            return 0;
        if (is_copy && culi_allocation_at(&batch->driver, values->from).id != values->from_id)
            return 0;
    }
    return 1;
}

/* ======== batch/kernels.h: Knows which launches CUDA will accept, and turns those into tasks.
 *
 * A launch that CUDA refuses must fail at its own call, so it must not be held. CUDA's rules are many, and
 * some cannot be asked for. The batch therefore goes by precedent. A kernel's first launch with a given
 * block, stream and options is plain. If that succeeds, later ones may differ in their arguments, in their
 * grid and in their shared memory, whose limits are simple. With a cluster or a cooperative grid the limits
 * are not simple, and such a launch is called rigid: its precedent must have had the same grid and shared
 * memory too. */

/* What a precedent is filed under. It is zeroed first, since it is compared as bytes. */
struct culi_precedent_key {
    unsigned long long context_id, stream_id, changes; /* from the setting */
    const void *kernel;                                /* as cudart knows it */
    struct culi_sizes sizes;                           /* only the block, unless the launch is rigid */
    struct culi_options options;
};

struct culi_parameter_place {
    size_t offset, size;
};

/* In the map, each of these is followed by the places of the kernel's parameters. */
struct culi_precedent {
    void *function;     /* as the driver knows it */
    size_t most_shared; /* the kernel's limit of dynamic shared memory */
    int is_rigid;
    size_t parameter_count;
    size_t arguments_size; /* up to the end of the last parameter */
};

CULI_FUNCTION struct culi_parameter_place *culi_parameter_places(struct culi_precedent *precedent) {
    return (struct culi_parameter_place *)(void *)(precedent + 1);
}

/* Fills in `options`, which the caller has zeroed. Returns 0 if the launch has an attribute that a task
 * cannot carry, such as an event. The comment on culi_options says how to add one. */
CULI_FUNCTION int culi_read_options(const struct culi_call *call, struct culi_options *options) {
    options->cooperative = call->is_cooperative;
    if (call->config.numAttrs > 0 && !call->config.attrs)
        return 0;
    for (unsigned i = 0; i < call->config.numAttrs; i++) {
        const cudaLaunchAttributeValue *value = &call->config.attrs[i].val;
        const cudaLaunchAttributeID id = call->config.attrs[i].id;
        if (id == cudaLaunchAttributeClusterDimension && value->clusterDim.x > 0) {
            options->cluster = culi_dim3(value->clusterDim.x, value->clusterDim.y, value->clusterDim.z);
        } else if (id == cudaLaunchAttributeCooperative) {
            options->cooperative = value->cooperative;
        } else if (id == cudaLaunchAttributeProgrammaticStreamSerialization) {
            options->overlap_previous = value->programmaticStreamSerializationAllowed;
        } else if (id == cudaLaunchAttributePriority) {
            options->has_priority = 1;
            options->priority = value->priority;
        } else if (id != cudaLaunchAttributeIgnore) {
            return 0;
        }
    }
    return 1;
}

/* Makes the key for a launch that is not rigid. Returns 0 if the launch cannot become a task. */
CULI_FUNCTION int culi_make_precedent_key(const cuda_launch_batch *batch, const struct culi_call *call,
                                          struct culi_precedent_key *key) {
    memset((void *)key, 0, sizeof *key);
    key->context_id = batch->hold.setting.context_id;
    key->stream_id = batch->hold.setting.stream_id;
    key->changes = batch->hold.setting.changes;
    key->kernel = call->kernel;
    key->sizes.block = call->config.blockDim;
    return culi_read_options(call, &key->options);
}

CULI_FUNCTION struct culi_sizes culi_sizes_of(const struct culi_call *call) {
    const struct culi_sizes sizes = {call->config.gridDim, call->config.blockDim,
                                     (unsigned)call->config.dynamicSmemBytes};
    return sizes;
}

/* Every GPU that CUDA 12 supports has these limits. */
CULI_FUNCTION int culi_is_valid_grid(dim3 grid) {
    return grid.x >= 1 && grid.x <= INT_MAX && grid.y >= 1 && grid.y <= 65535 && grid.z >= 1 &&
           grid.z <= 65535;
}

/* Returns the precedent by which CUDA is sure to accept a launch, or NULL. It may change the key. */
CULI_FUNCTION struct culi_precedent *
culi_find_precedent(cuda_launch_batch *batch, const struct culi_call *call, struct culi_precedent_key *key) {
    void *found = culi_map_find(&batch->kernels, key, sizeof *key);
    if (!found) { /* a rigid launch is filed under all of its sizes */
        key->sizes = culi_sizes_of(call);
        found = culi_map_find(&batch->kernels, key, sizeof *key);
    }
    struct culi_precedent *precedent = (struct culi_precedent *)found;
    if (!precedent || !culi_is_valid_grid(call->config.gridDim) ||
        call->config.dynamicSmemBytes > precedent->most_shared)
        return NULL;
    return call->arguments || precedent->parameter_count == 0 ? precedent : NULL;
}

/* Adds a launch to the hold's list, and sets `task`. Otherwise returns why it cannot be a task. */
CULI_FUNCTION enum culi_reason culi_add_launch(cuda_launch_batch *batch, const struct culi_call *call,
                                               struct culi_task **task) {
    struct culi_precedent_key key;
    struct culi_task model;
    if (!culi_make_precedent_key(batch, call, &key))
        return CULI_UNUSUAL_ATTRIBUTE;
    struct culi_precedent *precedent = culi_find_precedent(batch, call, &key);
    if (!precedent)
        return CULI_NEW_KERNEL;
    if (!batch->driver.FuncGetParamInfo)
        return CULI_OLD_DRIVER;

    memset((void *)&model, 0, sizeof model);
    model.shape.kind = CULI_LAUNCH_TASK;
    model.shape.options = key.options;
    model.shape.is_rigid = precedent->is_rigid;
    model.values.function = precedent->function;
    model.values.sizes = culi_sizes_of(call);
    model.arguments_size = precedent->arguments_size;
    model.site = batch->step.site;
    if (culi_this_thread()->launching) {
        const struct culi_command *command = culi_this_thread()->launching->command;
        model.site = command->site;
        model.shape.waits_for_inputs = (command->kernel.exported->flags & CULI_WAITS_FOR_INPUTS) != 0;
    }
    *task = culi_add_task(&batch->hold.list, &model);
    if (!*task)
        return CULI_REFUSED_BY_CUDA;

    const struct culi_parameter_place *places = culi_parameter_places(precedent);
    char *arguments = culi_arguments_of(&batch->hold.list, *task);
    memset(arguments, 0, precedent->arguments_size);
    for (size_t i = 0; i < precedent->parameter_count; i++)
        memcpy(arguments + places[i].offset, call->arguments[i], places[i].size);
    return CULI_NO_REASON;
}

/* Returns the driver's handle of a launch's kernel, or NULL. A launch names its kernel by a host function's
 * address, or else by a cudaKernel_t. */
CULI_FUNCTION void *culi_function_of(const struct culi_batch_driver *driver, const void *kernel) {
    cudaFunction_t by_symbol = NULL;
    void *by_kernel = NULL;
    if (cudaGetFuncBySymbol(&by_symbol, kernel) == cudaSuccess)
        return by_symbol;
    return driver->common.KernelGetFunction(&by_kernel, kernel) == cudaSuccess ? by_kernel : NULL;
}

/* Asks the driver about a kernel, and appends the places of its parameters. Returns whether it answered. */
CULI_FUNCTION int culi_ask_about_kernel(const struct culi_batch_driver *driver,
                                        struct culi_precedent *precedent, struct culi_buffer *places) {
    void *function = precedent->function;
    int most_shared = 0;
    int needs_cluster = 0;
    int cluster_width = 0;
    if (driver->common.FuncGetAttribute(&most_shared, CULI_MAX_DYNAMIC_SHARED_SIZE_BYTES, function) !=
            cudaSuccess ||
        driver->common.FuncGetAttribute(&needs_cluster, CULI_CLUSTER_SIZE_MUST_BE_SET, function) !=
            cudaSuccess ||
        driver->common.FuncGetAttribute(&cluster_width, CULI_REQUIRED_CLUSTER_WIDTH, function) != cudaSuccess)
        return 0;
    precedent->most_shared = (size_t)most_shared;
    precedent->is_rigid = needs_cluster || cluster_width;
    if (!driver->FuncGetParamInfo)
        return 1;
    for (;;) {
        struct culi_parameter_place place = {0, 0};
        const cudaError_t status =
            driver->FuncGetParamInfo(function, precedent->parameter_count, &place.offset, &place.size);
        if (status != cudaSuccess) /* an invalid index is the only sign that there are no more parameters */
            return status == cudaErrorInvalidValue && !places->failed;
        culi_append(places, &place, sizeof place);
        precedent->parameter_count++;
        precedent->arguments_size = place.offset + place.size;
    }
}

/* Files a plain launch that has just succeeded, under the setting of the hold that it ended. */
CULI_FUNCTION void culi_add_precedent(cuda_launch_batch *batch, const struct culi_call *call) {
    struct culi_precedent precedent = {culi_function_of(&batch->driver, call->kernel), 0, 0, 0, 0};
    struct culi_buffer places = {NULL, 0, 0, 0};
    struct culi_precedent_key key;
    if (precedent.function && culi_make_precedent_key(batch, call, &key) &&
        culi_ask_about_kernel(&batch->driver, &precedent, &places)) {
        if (key.options.cooperative || culi_is_set(key.options.cluster))
            precedent.is_rigid = 1;
        if (precedent.is_rigid)
            key.sizes = culi_sizes_of(call);
        if (batch->kernels.count >= CULI_MOST_MAP_ITEMS)
            culi_map_clear(&batch->kernels, NULL, NULL);
        char *filed =
            (char *)culi_map_add(&batch->kernels, &key, sizeof key, sizeof precedent + places.length);
        if (filed)
            memcpy(filed, &precedent, sizeof precedent);
        if (filed && places.length > 0)
            memcpy(filed + sizeof precedent, places.bytes, places.length);
    }
    free(places.bytes);
}

/* Describes a call of cudaFuncSetAttribute. In general it ends the hold, and puts all precedents and graphs
 * out of date. But many programs set a kernel's limit of shared memory again before each launch. Unless that
 * lowers the limit, each launch that CUDA accepted before is still sound, so such a call is passed on. */
CULI_FUNCTION void culi_sets_attribute(struct culi_call *call, const void *kernel,
                                       enum cudaFuncAttribute attribute, int value) {
    cuda_launch_batch *batch = CULI_BATCH_THREAD.steps;
    int limit = INT_MAX;
    culi_changes_kernels(call);
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
        return;
    const int has_driver = batch && culi_need_driver(batch) == cudaSuccess;
    const struct culi_own_calls before = culi_begin_own_calls();
    struct cudaFuncAttributes attributes;
    cudaFunction_t function = NULL;
    if (has_driver && cudaGetFuncBySymbol(&function, kernel) == cudaSuccess) /* faster than cudart */
        (void)batch->driver.common.FuncGetAttribute(&limit, CULI_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
    else if (cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess)
        limit = attributes.maxDynamicSharedSizeBytes;
    culi_end_own_calls(before);
    if (value >= limit)
        call->route = CULI_PASSED_ON;
}

/* ======== batch/lanes.h: Turns lanes into the edges of a graph.
 *
 * A list is a row of sections. Outside the lanes, a section is one chain of tasks. The first lane starts a
 * new section, whose branches run side by side, and the join starts another. Each task is marked with its
 * branch, and with whether it starts a section. Started one by one, the tasks run in the list's order, which
 * is right too. */

/* The first lanes of a section get a branch each, and the rest are dealt out among those. */
CULI_FUNCTION void culi_enter_lane(struct culi_lanes *lanes, unsigned lane) {
    if (lanes->count == 0)
        lanes->starts_section = 1;
    for (lanes->branch = 0; lanes->branch < lanes->count; lanes->branch++)
        if (lanes->lane_of[lanes->branch] == lane)
            return;
    if (lanes->count < CULI_BRANCHES) {
        lanes->lane_of[lanes->count] = lane;
        lanes->count++;
    } else {
        lanes->branch = lane % CULI_BRANCHES;
    }
}

CULI_FUNCTION void culi_leave_lanes(struct culi_lanes *lanes) {
    if (lanes->count > 0)
        lanes->starts_section = 1;
    lanes->count = 0;
    lanes->branch = 0;
}

/* Marks a task that has just been added to the hold with the place that the step has come to. */
CULI_FUNCTION void culi_place_task(cuda_launch_batch *batch, struct culi_task *task) {
    struct culi_lanes *lanes = &batch->step.lanes;
    task->shape.branch = lanes->branch;
    task->shape.starts_section = lanes->starts_section;
    lanes->starts_section = 0;
    batch->hold.node_count += task->capture ? task->capture->node_count : 1;
}

/* While a graph is being built, these are the nodes that a later one may have to follow. */
struct culi_front {
    cudaGraphNode_t before[CULI_BRANCHES]; /* the ends of the section before this one */
    size_t before_count;
    cudaGraphNode_t last[CULI_BRANCHES]; /* of each branch of this section, or NULL */
    cudaGraphNode_t last_unseen;         /* this section's last capture that has unseen work, or NULL */
};

CULI_FUNCTION void culi_end_section(struct culi_front *front) {
    front->before_count = 0;
    for (size_t branch = 0; branch < CULI_BRANCHES; branch++) {
        if (front->last[branch])
            front->before[front->before_count++] = front->last[branch];
        front->last[branch] = NULL;
    }
    front->last_unseen = NULL;
}

/* Whether a task may be a library's work. Such tasks stay in order even in different lanes, because a library
 * assumes that its calls on one stream never overlap, and lets them share a workspace. */
CULI_FUNCTION int culi_keeps_order_across_lanes(const struct culi_task *task) {
    return task->capture && task->capture->has_unseen_work;
}

/* Fills `after` with the nodes that a task's node must follow, and returns their number. */
CULI_FUNCTION size_t culi_predecessors(struct culi_front *front, const struct culi_task *task,
                                       cudaGraphNode_t after[CULI_BRANCHES + 1]) {
    size_t count = 0;
    if (task->shape.starts_section)
        culi_end_section(front);
    cudaGraphNode_t last = front->last[task->shape.branch];
    if (last) {
        after[count++] = last;
    } else {
        for (; count < front->before_count; count++)
            after[count] = front->before[count];
    }
    if (culi_keeps_order_across_lanes(task) && front->last_unseen && front->last_unseen != last)
        after[count++] = front->last_unseen;
    return count;
}

CULI_FUNCTION void culi_advance_front(struct culi_front *front, const struct culi_task *task,
                                      cudaGraphNode_t node) {
    front->last[task->shape.branch] = node;
    if (culi_keeps_order_across_lanes(task))
        front->last_unseen = node;
}

/* ======== batch/retire.h: Destroys the graphs of loops at a safe time.
 *
 * Destroying a graph that has a while node waits for all that runs on the device. A loop that is running may
 * be waiting for this host to clear its flag, and then neither would go on. So such a graph is only retired,
 * and the retired graphs are destroyed when no loop of any batch is found running. That is tried before each
 * new loop. */

struct culi_retired_graph {
    struct culi_context context;
    cudaGraphExec_t exec;
    cudaGraph_t source;
};

/* If loops always overlap, the host waits for them rather than keep more graphs than this. */
enum { CULI_MOST_RETIRED_GRAPHS = 256 };

/* What the loops of all batches share. */
struct culi_loops {
    culi_mutex mutex;
    struct culi_buffer ends;            /* a culi_marker after each loop that may still be running */
    struct culi_buffer retired;         /* of culi_retired_graph */
    struct CUkern_st *condition_kernel; /* a cudaKernel_t, which CUDA 12.0 does not name */
};

#define CULI_LOOPS CULI_VERSIONED(loops)
CULI_ONE_COPY(struct culi_loops CULI_LOOPS);

CULI_FUNCTION void culi_destroy_graph(const cuda_launch_batch *batch, struct culi_retired_graph graph) {
    if (culi_is_gone(&batch->driver.common, graph.context))
        return;
    if (graph.exec)
        (void)cudaGraphExecDestroy(graph.exec);
    if (graph.source)
        (void)cudaGraphDestroy(graph.source);
}

CULI_FUNCTION void culi_destroy_marker(const cuda_launch_batch *batch, struct culi_marker *marker) {
    if (marker->event && !culi_is_gone(&batch->driver.common, marker->context))
        (void)cudaEventDestroy(marker->event);
    marker->event = NULL;
}

/* Records a marker's event on a stream of the hold's context. If that fails, the marker is left empty. */
CULI_FUNCTION void culi_set_marker(const cuda_launch_batch *batch, struct culi_marker *marker,
                                   cudaStream_t stream) {
    if (marker->context.id != batch->hold.context.id)
        culi_destroy_marker(batch, marker);
    marker->context = batch->hold.context;
    if (!marker->event && cudaEventCreateWithFlags(&marker->event, cudaEventDisableTiming) != cudaSuccess)
        marker->event = NULL;
    if (marker->event && cudaEventRecord(marker->event, stream) != cudaSuccess)
        culi_destroy_marker(batch, marker);
}

/* Drops the markers of the loops that have ended, and returns how many loops still run. The caller must have
 * locked the mutex. */
CULI_FUNCTION size_t culi_count_running_loops(const cuda_launch_batch *batch) {
    struct culi_marker *ends = (struct culi_marker *)(void *)CULI_LOOPS.ends.bytes;
    const size_t count = CULI_LOOPS.ends.length / sizeof *ends;
    size_t running = 0;
    for (size_t i = 0; i < count; i++) {
        if (!culi_is_gone(&batch->driver.common, ends[i].context) &&
            cudaEventQuery(ends[i].event) == cudaErrorNotReady)
            ends[running++] = ends[i];
        else
            culi_destroy_marker(batch, &ends[i]);
    }
    CULI_LOOPS.ends.length = running * sizeof *ends;
    return running;
}

CULI_FUNCTION void culi_destroy_retired_graphs(const cuda_launch_batch *batch) {
    culi_lock(&CULI_LOOPS.mutex);
    const struct culi_retired_graph *retired = (struct culi_retired_graph *)(void *)CULI_LOOPS.retired.bytes;
    const size_t count = CULI_LOOPS.retired.length / sizeof *retired;
    if (culi_count_running_loops(batch) == 0 || count > CULI_MOST_RETIRED_GRAPHS) {
        for (size_t i = 0; i < count; i++)
            culi_destroy_graph(batch, retired[i]);
        culi_clear(&CULI_LOOPS.retired);
    }
    culi_unlock(&CULI_LOOPS.mutex);
}

/* Adds an item to one of the lists in CULI_LOOPS. Returns 0 if there is no memory for it. */
CULI_FUNCTION int culi_add_to_loops(struct culi_buffer *list, const void *item, size_t size) {
    culi_lock(&CULI_LOOPS.mutex);
    culi_append(list, item, size);
    const int is_added = !list->failed;
    list->failed = 0;
    culi_unlock(&CULI_LOOPS.mutex);
    return is_added;
}

CULI_FUNCTION void culi_retire_graph(const cuda_launch_batch *batch, struct culi_retired_graph graph) {
    if (!culi_add_to_loops(&CULI_LOOPS.retired, &graph, sizeof graph))
        culi_destroy_graph(batch, graph);
    culi_destroy_retired_graphs(batch);
}

/* Notes that a loop has just been launched on `stream`. */
CULI_FUNCTION void culi_note_running_loop(const cuda_launch_batch *batch, cudaStream_t stream) {
    struct culi_marker end = {NULL, batch->hold.context};
    culi_set_marker(batch, &end, stream);
    if (end.event && !culi_add_to_loops(&CULI_LOOPS.ends, &end, sizeof end))
        culi_destroy_marker(batch, &end);
}

/* ======== batch/graphs.h: Finds, builds and patches the graph for a hold's tasks.
 *
 * Building a node costs about two launches. Giving it new arguments costs a fraction of one, and giving it
 * another kernel about half of one. So the second time that the same kernels are handed over in the same
 * order, they get a graph of their own. Kernels whose order does not repeat share one graph with all other
 * lists of their shape.
 *
 * A batch remembers the last 64 such lists by a hash. Before a graph is used, its tasks are compared with the
 * hold's byte by byte, and it is patched where they differ. Everything here is called between
 * culi_begin_own_calls and culi_end_own_calls, while the hold's stream is claimed and not captured. */

enum { CULI_SIGHTINGS_FOR_A_GRAPH = 2 };

/* Frees an entry's graph. A loop's graph is retired, as retire.h explains, and any other is destroyed at
 * once. The time of building a graph is not counted against holding while the graph is kept, since it may yet
 * be repaid. It is added to the hold's cost here. */
CULI_FUNCTION void culi_free_graph(cuda_launch_batch *batch, struct culi_graph *graph) {
    const struct culi_retired_graph old = {graph->context, graph->exec, graph->source};
    if (graph->condition)
        culi_retire_graph(batch, old);
    else if (graph->source)
        culi_destroy_graph(batch, old);
    culi_free_list(batch, &graph->list);
    free((void *)graph->nodes);
    batch->hold.cost += graph->build_time;
    graph->exec = NULL;
    graph->source = NULL;
    graph->nodes = NULL;
    graph->build_time = 0;
    graph->condition = 0;
}

/* Returns the entry with that hash, and counts a sighting. If there is none, the entry that has been unused
 * for longest is emptied and given that hash. */
CULI_FUNCTION struct culi_graph *culi_find_graph(cuda_launch_batch *batch, uint64_t hash) {
    struct culi_graph *found = NULL;
    struct culi_graph *stalest = &batch->graphs[0];
    for (size_t i = 0; i < CULI_GRAPHS && !found; i++) {
        if (batch->graphs[i].hash == hash)
            found = &batch->graphs[i];
        if (batch->graphs[i].last_use < stalest->last_use)
            stalest = &batch->graphs[i];
    }
    if (!found) {
        found = stalest;
        culi_free_graph(batch, found);
        found->hash = hash;
        found->sightings = 0;
        found->was_refused = 0;
    }
    batch->graph_uses++;
    found->last_use = batch->graph_uses;
    if (found->sightings < CULI_SIGHTINGS_FOR_A_GRAPH)
        found->sightings++;
    return found;
}

/* A list is looked up under two hashes. That of its kernels leads to a graph of its own. That of its shape
 * leads to the graph that it shares with lists of other kernels. */
struct culi_list_hashes {
    uint64_t shape;   /* of the setting, and of what a patch cannot change */
    uint64_t kernels; /* of that, and of the kernels in their order */
};

CULI_FUNCTION struct culi_list_hashes culi_hash_hold(const struct culi_hold *hold) {
    struct culi_list_hashes hashes = {culi_mix_bytes(0, &hold->setting, sizeof hold->setting), 0};
    for (size_t i = 0; i < culi_task_count(&hold->list); i++) {
        const struct culi_task *task = culi_task_at(&hold->list, i);
        uint64_t shape = culi_mix_bytes(0, &task->shape, sizeof task->shape);
        if (task->shape.is_rigid)
            shape = culi_mix_bytes(shape, &task->values, sizeof task->values);
        if (task->capture)
            shape = culi_mix_bytes(shape, task->capture->shape.bytes, task->capture->shape.length);
        hashes.shape = culi_mix(hashes.shape, shape);
        hashes.kernels = culi_mix(hashes.kernels, task->capture ? task->capture->kernels_hash
                                                                : (uintptr_t)task->values.function);
    }
    hashes.kernels = culi_mix(hashes.kernels, hashes.shape);
    return hashes;
}

/* ---- Building ---- */

/* Makes a captured stream's next work follow these nodes, and no others. */
CULI_FUNCTION cudaError_t culi_set_dependencies(cudaStream_t stream, cudaGraphNode_t *nodes, size_t count) {
    return cudaStreamUpdateCaptureDependencies(stream, CULI_DEPENDENCIES(count ? nodes : NULL, count),
                                               cudaStreamSetCaptureDependencies);
}

/* Whether a task's node may start before the node that it follows has ended. `after` has the `count` nodes
 * that it follows. CUDA allows that from 12.3 on, between two kernels. */
CULI_FUNCTION int culi_may_overlap(const cuda_launch_batch *batch, const struct culi_task *task,
                                   const cudaGraphNode_t *after, size_t count) {
    const int wants_to =
        task->shape.options.overlap_previous || (task->shape.waits_for_inputs && !culi_is_turn(batch));
    return CUDART_VERSION >= 12030 && wants_to && count == 1 &&
           culi_node_type(batch, after[0]) == cudaGraphNodeTypeKernel;
}

/* A task becomes a node by being captured. That gives the node the stream's context, priority and other
 * attributes, just as the stream gives them to a plain launch. */
CULI_FUNCTION cudaError_t culi_add_node(const cuda_launch_batch *batch, const struct culi_task *task,
                                        struct culi_front *front, cudaGraphNode_t *node) {
    cudaStream_t stream = batch->hold.claim.stream;
    cudaGraphNode_t after[CULI_BRANCHES + 1];
    const size_t count = culi_predecessors(front, task, after);
    if (task->capture) {
        cudaGraph_t graph = culi_capture_info_of(&batch->driver, stream).graph;
        return cudaGraphAddChildGraphNode(node, graph, count ? after : NULL, count, task->capture->graph);
    }
    CULI_PASS(culi_set_dependencies(stream, after, count));
    CULI_PASS(culi_send_task(batch, task, stream, culi_may_overlap(batch, task, after, count)));
    const struct culi_capture_info info = culi_capture_info_of(&batch->driver, stream);
    if (info.end_count != 1)
        return cudaErrorNotSupported;
    *node = info.ends[0];
    return cudaSuccess;
}

/* Adds the hold's tasks to the stream capture that the caller has begun. */
CULI_FUNCTION cudaError_t culi_add_nodes(const cuda_launch_batch *batch, struct culi_graph *graph) {
    const struct culi_list *list = &batch->hold.list;
    struct culi_front front;
    memset(&front, 0, sizeof front);
    CULI_INVARIANT(culi_task_count(list) > 0);
    graph->nodes = (cudaGraphNode_t *)calloc(culi_task_count(list), sizeof(cudaGraphNode_t));
    if (!graph->nodes)
        return cudaErrorMemoryAllocation;
    for (size_t i = 0; i < culi_task_count(list); i++) {
        CULI_PASS(culi_add_node(batch, culi_task_at(list, i), &front, &graph->nodes[i]));
        culi_advance_front(&front, culi_task_at(list, i), graph->nodes[i]);
    }
    culi_end_section(&front);
    return culi_set_dependencies(batch->hold.claim.stream, front.before, front.before_count);
}

/* Notes that a graph now runs the hold's tasks, by copying them into its list. */
CULI_FUNCTION cudaError_t culi_copy_hold(const cuda_launch_batch *batch, struct culi_graph *graph) {
    culi_truncate_list(batch, &graph->list, 0);
    return culi_add_tasks(&graph->list, &batch->hold.list, 0) ? cudaSuccess : cudaErrorMemoryAllocation;
}

/* Makes an executable graph of a source whose nodes are the hold's tasks. */
CULI_FUNCTION cudaError_t culi_instantiate(cuda_launch_batch *batch, struct culi_graph *graph) {
    cudaGraphExec_t exec = NULL;
    CULI_PASS(culi_copy_hold(batch, graph));
    CULI_PASS(cudaGraphInstantiateWithFlags(&exec, graph->source, cudaGraphInstantiateFlagUseNodePriority));
    graph->exec = exec;
    memcpy(&graph->setting, &batch->hold.setting, sizeof graph->setting);
    batch->counters.rebuilds++;
    return cudaSuccess;
}

/* Builds an entry's graph anew from the hold's tasks. After a failure, the caller must free the graph. */
CULI_FUNCTION cudaError_t culi_build_graph(cuda_launch_batch *batch, struct culi_graph *graph) {
    cudaStream_t stream = batch->hold.claim.stream;
    cudaGraph_t source = NULL;
    culi_free_graph(batch, graph);
    graph->context = batch->hold.context;
    const culi_time began = culi_now();
    CULI_PASS(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    const cudaError_t added = culi_add_nodes(batch, graph);
    CULI_PASS(cudaStreamEndCapture(stream, &source));
    graph->source = source;
    CULI_PASS(added);
    CULI_PASS(culi_instantiate(batch, graph));
    graph->build_time = culi_now() - began;
    batch->hold.excused += graph->build_time;
    return cudaSuccess;
}

/* ---- Patching ---- */

/* Gives a kernel's node a task's kernel, sizes and arguments. The node's parameters are read first and then
 * changed, so that it stays in the stream's context, which may be a green one. */
CULI_FUNCTION cudaError_t culi_patch_launch(const cuda_launch_batch *batch, const struct culi_task *task,
                                            cudaGraphExec_t exec, cudaGraphNode_t node) {
    struct culi_node_parameters kernel;
    struct culi_driver_arguments arguments;
    CULI_PASS(batch->driver.GraphKernelNodeGetParams(node, &kernel));
    if (!task->shape.is_rigid && kernel.function != task->values.function) {
        kernel.function = task->values.function;
        kernel.kernel = NULL;
    }
    kernel.sizes = task->values.sizes;
    cudaError_t status = culi_fill_driver_arguments(batch, task, &arguments);
    kernel.addresses = arguments.addresses;
    kernel.extra = arguments.extra;
    if (status == cudaSuccess)
        status = batch->driver.GraphExecKernelNodeSetParams(exec, node, &kernel);
    free((void *)arguments.addresses);
    return status;
}

CULI_FUNCTION cudaError_t culi_patch_node(const cuda_launch_batch *batch, const struct culi_task *task,
                                          cudaGraphExec_t exec, cudaGraphNode_t node) {
    const struct culi_values *values = &task->values;
    if (task->shape.kind == CULI_LAUNCH_TASK)
        return culi_patch_launch(batch, task, exec, node);
    if (task->shape.kind == CULI_CAPTURE_TASK)
        return cudaGraphExecChildGraphNodeSetParams(exec, node, task->capture->graph);
    if (task->shape.kind == CULI_COPY_TASK)
        return cudaGraphExecMemcpyNodeSetParams1D(exec, node, values->to, values->from, values->size,
                                                  cudaMemcpyDefault);
    const struct cudaMemsetParams one_row = {values->to, 0, (unsigned)values->value, 1, values->size, 1};
    return cudaGraphExecMemsetNodeSetParams(exec, node, &one_row);
}

/* Makes a graph run the hold's tasks. Returns 0 if it has not been built, or has to be built anew. */
CULI_FUNCTION int culi_patch_graph(cuda_launch_batch *batch, struct culi_graph *graph) {
    const struct culi_list *list = &batch->hold.list;
    const uint64_t patches_before = batch->counters.patches;
    if (!graph->exec || culi_task_count(&graph->list) != culi_task_count(list) ||
        !culi_is_same_setting(&graph->setting, &batch->hold.setting))
        return 0;
    for (size_t i = 0; i < culi_task_count(list); i++) {
        const struct culi_task *task = culi_task_at(list, i);
        if (!culi_same_shape(culi_task_at(&graph->list, i), task))
            return 0;
        if (culi_same_values(&graph->list, list, i))
            continue;
        if (culi_patch_node(batch, task, graph->exec, graph->nodes[i]) != cudaSuccess)
            return 0;
        batch->counters.patches++;
    }
    return batch->counters.patches == patches_before || culi_copy_hold(batch, graph) == cudaSuccess;
}

/* Returns the entry whose graph should run the hold's tasks, or NULL if they have not earned one. A capture
 * can run only as a graph anyway, so with `has_capture` there always is one. */
CULI_FUNCTION struct culi_graph *culi_choose_graph(cuda_launch_batch *batch, int has_capture) {
    const struct culi_list_hashes hashes = culi_hash_hold(&batch->hold);
    struct culi_graph *own = culi_find_graph(batch, hashes.kernels);
    if (own->sightings == CULI_SIGHTINGS_FOR_A_GRAPH)
        return own;
    struct culi_graph *shared = culi_find_graph(batch, hashes.shape);
    return shared->sightings == CULI_SIGHTINGS_FOR_A_GRAPH || has_capture ? shared : NULL;
}

/* ======== batch/start.h: Starts a hold's tasks, as a graph if it has earned one, and otherwise one by one.
 *
 * A graph is only ever a shortcut. If anything about it fails, nothing has been started yet, and the tasks go
 * one by one. A failure there is real, and is the step's. */

/* Returns the stream on which the hold's tasks are started. If any was meant for the legacy stream, all go
 * there, since that is in order with the per-thread stream too. */
CULI_FUNCTION cudaStream_t culi_target_stream(const cuda_launch_batch *batch) {
    return batch->hold.uses_legacy_stream ? cudaStreamLegacy : batch->hold.claim.stream;
}

/* Launches a capture as a graph of its own, which is instantiated the first time. */
CULI_FUNCTION cudaError_t culi_launch_capture(struct culi_capture *capture, cudaStream_t stream) {
    cudaGraphExec_t exec = capture->exec;
    if (!exec)
        CULI_PASS(
            cudaGraphInstantiateWithFlags(&exec, capture->graph, cudaGraphInstantiateFlagUseNodePriority));
    capture->exec = exec;
    return cudaGraphLaunch(exec, stream);
}

/* CUDA_LAUNCH_DEBUG waits for each task, so that a fault is blamed on the right line. */
CULI_FUNCTION cudaError_t culi_wait_for_task(const struct culi_task *task, cudaStream_t stream) {
    const cudaError_t status = cudaStreamSynchronize(stream);
    if (!culi_is_fault(status))
        return culi_report(task->site, status);
    return culi_fail(task->site, status,
                     "the device faulted while this ran"
                     "\n  fix: run under compute-sanitizer to find the line in the kernel");
}

CULI_FUNCTION cudaError_t culi_start_task(cuda_launch_batch *batch, const struct culi_task *task) {
    cudaStream_t stream = culi_target_stream(batch);
    struct culi_timer timer = culi_timer_if_profiling(stream);
    const cudaError_t status =
        task->capture ? culi_launch_capture(task->capture, stream)
                      : culi_send_task(batch, task, stream, task->shape.options.overlap_previous);
    culi_stop_timer(&timer, stream, &task->site, status);
    CULI_PASS(culi_report(task->site, status));
    return culi_is_debugging() ? culi_wait_for_task(task, stream) : cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_start_one_by_one(cuda_launch_batch *batch, enum culi_reason reason) {
    for (size_t i = 0; i < culi_task_count(&batch->hold.list); i++) {
        const struct culi_task *task = culi_task_at(&batch->hold.list, i);
        CULI_PASS(culi_start_task(batch, task));
        culi_count_direct(batch, reason, culi_launches_in(task));
    }
    return cudaSuccess;
}

/* Launches a graph that has been made to run the hold's tasks. */
CULI_FUNCTION cudaError_t culi_launch_graph(cuda_launch_batch *batch, const struct culi_graph *graph) {
    cudaStream_t stream = culi_target_stream(batch);
    struct culi_timer timer = culi_timer_if_profiling(stream);
    const cudaError_t status = cudaGraphLaunch(graph->exec, stream);
    culi_stop_timer(&timer, stream, &batch->step.site, status);
    CULI_PASS(status);
    if (!batch->step.has_launched_graph)
        batch->counters.replays++;
    batch->step.has_launched_graph = 1;
    for (size_t i = 0; i < culi_task_count(&batch->hold.list); i++)
        batch->counters.launches_in_graphs += culi_launches_in(culi_task_at(&batch->hold.list, i));
    return cudaSuccess;
}

/* The marker is set after this many launches of graphs. The number is a prime, so that a batch which takes
 * several streams in rotation sets its marker on each of them. */
enum { CULI_GRAPHS_BETWEEN_MARKERS = 17 };

enum { CULI_PATIENCE_FOR_MARKER = 1000000 * CULI_MICROSECOND };

/* Returns cudaErrorNotReady if the GPU does not reach the marker in time. The wait has a limit, because a
 * kernel may be waiting for something that the host is yet to do. */
CULI_FUNCTION cudaError_t culi_wait_for_marker(const cuda_launch_batch *batch) {
    const culi_time deadline = culi_now() + (batch->marker_is_late ? 0 : CULI_PATIENCE_FOR_MARKER);
    if (!batch->marker.event || culi_is_gone(&batch->driver.common, batch->marker.context))
        return cudaSuccess;
    cudaError_t status = cudaEventQuery(batch->marker.event);
    while (status == cudaErrorNotReady && culi_now() < deadline) {
        (void)sched_yield();
        status = cudaEventQuery(batch->marker.event);
    }
    return status;
}

/* The driver crashes in cudaGraphLaunch if a kernel faults while the host is hundreds of graphs ahead. So
 * every so often the host waits for the marker that it set the last time, and sets it again. Returns the
 * fault if there has been one, and cudaErrorNotReady if no graph may be launched now. */
CULI_FUNCTION cudaError_t culi_bound_graphs_in_flight(cuda_launch_batch *batch) {
    batch->graph_launches++;
    if (batch->graph_launches % CULI_GRAPHS_BETWEEN_MARKERS != 0 && !batch->marker_is_late)
        return cudaSuccess;
    const culi_time began = culi_now();
    const cudaError_t status = culi_wait_for_marker(batch);
    const culi_time waited = culi_now() - began;
    batch->marker_is_late = status == cudaErrorNotReady;
    if (status == cudaSuccess)
        culi_set_marker(batch, &batch->marker, culi_target_stream(batch));

    /* The GPU was busy throughout this wait, so only a quarter of it is settled against the savings. Holding
     * then stops only where the kernels take several times as long as their launches. The wait is also taken
     * out of the hold's cost and of its length, or it would count again there. */
    culi_settle(&batch->payoff, waited / 4);
    batch->hold.excused += waited;
    batch->hold.began += waited;
    return status;
}

/* Returns why no graph may have the hold's tasks, whatever their number. Sets whether one is a capture. */
CULI_FUNCTION enum culi_reason culi_why_no_graph(const cuda_launch_batch *batch, int *has_capture) {
    *has_capture = 0;
    for (size_t i = 0; i < culi_task_count(&batch->hold.list); i++) {
        const struct culi_capture *capture = culi_task_at(&batch->hold.list, i)->capture;
        if (capture && capture->is_unusual)
            return CULI_LIBRARY_ALLOCATES;
        if (capture)
            *has_capture = 1;
    }
    return culi_is_debugging() ? CULI_DEBUG_MODE : CULI_NO_REASON;
}

/* Sets `graph` to one that is ready to run the hold's tasks, or returns why there is none. */
CULI_FUNCTION enum culi_reason culi_prepare_graph(cuda_launch_batch *batch, struct culi_graph **graph) {
    int has_capture = 0;
    const enum culi_reason reason = culi_why_no_graph(batch, &has_capture);
    if (reason != CULI_NO_REASON)
        return reason;
    if (culi_task_count(&batch->hold.list) == 1 && !has_capture)
        return CULI_SHORT_RUNS;
    *graph = culi_choose_graph(batch, has_capture);
    if (!*graph)
        return CULI_NEW_SHAPE;
    if ((*graph)->was_refused)
        return CULI_REFUSED_BY_CUDA;
    if (culi_patch_graph(batch, *graph) || culi_build_graph(batch, *graph) == cudaSuccess)
        return CULI_NO_REASON;
    culi_free_graph(batch, *graph);
    (*graph)->was_refused = 1;
    return CULI_REFUSED_BY_CUDA;
}

/* Starts the tasks once. After a failure, the thread's message is about it. */
CULI_FUNCTION cudaError_t culi_start_tasks(cuda_launch_batch *batch) {
    struct culi_graph *graph = NULL;
    const enum culi_reason reason = culi_prepare_graph(batch, &graph);
    if (reason == CULI_LIBRARY_ALLOCATES && !culi_is_turn(batch))
        batch->why_never_again = reason;
    if (reason != CULI_NO_REASON)
        return culi_start_one_by_one(batch, reason);
    const cudaError_t status = culi_bound_graphs_in_flight(batch);
    if (status == cudaErrorNotReady)
        return culi_start_one_by_one(batch, CULI_GPU_IS_BEHIND);
    CULI_PASS(culi_report(batch->step.site, status));
    if (culi_launch_graph(batch, graph) == cudaSuccess)
        return cudaSuccess;
    return culi_start_one_by_one(batch, CULI_REFUSED_BY_CUDA);
}

/* ======== batch/loop.h: Starts a turn's tasks as a loop.
 *
 * From CUDA 12.8 on, the loop is a graph with one while node. Its body is the turn, and after that a kernel
 * of ours, which counts the turn, reads the program's flag, and tells the while node whether to go on. If
 * there can be no such graph, the host runs the loop, and reads the flag after each turn. */

#if CUDART_VERSION >= 12080

struct culi_condition_arguments {
    unsigned long long condition; /* the while node's handle */
    const int *go_on;
    void *turns_done; /* a uint64_t on the device */
    uint64_t most_turns;
};

/* A C file cannot hold a kernel, so this one is PTX. In CUDA C++ its body would be:
 *
 *     cudaGraphSetConditional(condition, ++*turns_done < most_turns && *go_on);
 *
 * It is loaded once and never unloaded, since either waits for all that runs on the device. */
CULI_FUNCTION void *culi_condition_kernel(void) {
    static const char ptx[] =
        ".version 8.0\n"
        ".target sm_52\n"
        ".address_size 64\n"
        ".extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);\n"
        ".visible .entry cuda_launch_batch_go_on(.param .u64 condition, .param .u64 go_on,\n"
        "                                        .param .u64 turns_done, .param .u64 most_turns) {\n"
        "    .reg .pred again;\n"
        "    .reg .b32 flag;\n"
        "    .reg .b64 done, given;\n"
        "    ld.param.u64 given, [turns_done];\n"
        "    ld.u64 done, [given];\n"
        "    add.u64 done, done, 1;\n"
        "    st.u64 [given], done;\n"
        "    ld.param.u64 given, [most_turns];\n"
        "    setp.lt.u64 again, done, given;\n"
        "    ld.param.u64 given, [go_on];\n"
        "    ld.volatile.b32 flag, [given];\n"
        "    setp.ne.and.b32 again, flag, 0, again;\n"
        "    ld.param.u64 given, [condition];\n"
        "    selp.b32 flag, 1, 0, again;\n"
        "    call.uni cudaGraphSetConditional, (given, flag);\n"
        "    ret;\n"
        "}\n";
    cudaLibrary_t library = NULL;
    culi_lock(&CULI_LOOPS.mutex);
    if (!CULI_LOOPS.condition_kernel &&
        cudaLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0) == cudaSuccess)
        (void)cudaLibraryGetKernel(&CULI_LOOPS.condition_kernel, library, "cuda_launch_batch_go_on");
    void *kernel = CULI_LOOPS.condition_kernel;
    culi_unlock(&CULI_LOOPS.mutex);
    return kernel;
}

/* Ends the hold's list with the condition's launch. Its arguments are set once there is a while node. */
CULI_FUNCTION int culi_add_condition(cuda_launch_batch *batch) {
    struct culi_task model;
    memset((void *)&model, 0, sizeof model);
    model.shape.kind = CULI_LAUNCH_TASK;
    model.shape.starts_section = 1;
    model.shape.is_rigid = 1;
    model.values.function = culi_condition_kernel();
    model.values.sizes.grid = culi_dim3(1, 1, 1);
    model.values.sizes.block = culi_dim3(1, 1, 1);
    model.arguments_size = sizeof(struct culi_condition_arguments);
    model.site = batch->step.site;
    return model.values.function && culi_add_task(&batch->hold.list, &model);
}

/* Writes the arguments of the condition's launch, which is the hold's last task. */
CULI_FUNCTION void culi_set_condition(cuda_launch_batch *batch, const struct culi_graph *graph,
                                      void *turns_done) {
    const struct culi_list *list = &batch->hold.list;
    const struct culi_condition_arguments arguments = {graph->condition, batch->step.go_on, turns_done,
                                                       batch->step.most_turns};
    memcpy(culi_arguments_of(list, culi_task_at(list, culi_task_count(list) - 1)), &arguments,
           sizeof arguments);
}

/* Gives a graph a new source with one while node, and sets `body` to that node's empty body. */
CULI_FUNCTION cudaError_t culi_add_while_node(struct culi_graph *graph, cudaGraph_t *body) {
    cudaGraphNode_t node = NULL;
    CULI_PASS(cudaGraphCreate(&graph->source, 0));
    CULI_PASS(
        cudaGraphConditionalHandleCreate(&graph->condition, graph->source, 1, cudaGraphCondAssignDefault));

    /* C++ cannot declare one of these without naming all that its union holds. */
    struct cudaGraphNodeParams *values = (struct cudaGraphNodeParams *)calloc(1, sizeof *values);
    if (!values)
        return cudaErrorMemoryAllocation;
    values->type = cudaGraphNodeTypeConditional;
    values->conditional.handle = graph->condition;
    values->conditional.type = cudaGraphCondTypeWhile;
    values->conditional.size = 1;
    const cudaError_t status = cudaGraphAddNode(&node, graph->source, CULI_DEPENDENCIES(NULL, 0), values);
    if (status == cudaSuccess)
        *body = values->conditional.phGraph_out[0];
    free(values);
    return status;
}

CULI_FUNCTION cudaError_t culi_build_loop(cuda_launch_batch *batch, struct culi_graph *graph,
                                          void *turns_done) {
    cudaStream_t stream = batch->hold.claim.stream;
    cudaGraph_t body = NULL;
    culi_free_graph(batch, graph);
    graph->context = batch->hold.context;
    CULI_PASS(culi_add_while_node(graph, &body));
    culi_set_condition(batch, graph, turns_done);
    CULI_PASS(cudaStreamBeginCaptureToGraph(stream, body, NULL, NULL, 0, cudaStreamCaptureModeRelaxed));
    const cudaError_t added = culi_add_nodes(batch, graph);
    CULI_PASS(cudaStreamEndCapture(stream, &body));
    CULI_PASS(added);
    return culi_instantiate(batch, graph);
}

/* Patches or builds the loop's graph, and launches it. The hold's list must end with the condition's launch.
 * `turns_done` is device memory for the count of turns. */
CULI_FUNCTION cudaError_t culi_launch_loop(cuda_launch_batch *batch, void *turns_done) {
    cudaStream_t stream = culi_target_stream(batch);
    struct culi_graph *graph = culi_find_graph(batch, culi_hash_hold(&batch->hold).kernels);
    culi_set_condition(batch, graph, turns_done);
    if (!culi_patch_graph(batch, graph)) {
        const cudaError_t status = culi_build_loop(batch, graph, turns_done);
        if (status != cudaSuccess) {
            culi_free_graph(batch, graph);
            return status;
        }
    }
    CULI_PASS(cudaMemsetAsync(turns_done, 0, sizeof(uint64_t), stream));
    CULI_PASS(culi_launch_graph(batch, graph));
    batch->counters.launches_in_graphs--; /* the condition's launch is not the program's */
    culi_note_running_loop(batch, stream);
    return cudaSuccess;
}

/* Returns why the host has to run the loop, or CULI_NO_REASON once the device has it. */
CULI_FUNCTION enum culi_reason culi_loop_on_device(cuda_launch_batch *batch) {
    const size_t task_count = culi_task_count(&batch->hold.list);
    cudaStream_t stream = culi_target_stream(batch);
    cudaError_t status = cudaErrorNotSupported;
    void *turns_done = NULL;
    culi_destroy_retired_graphs(batch);
    if (culi_add_condition(batch) && cudaMallocAsync(&turns_done, sizeof(uint64_t), stream) == cudaSuccess) {
        status = culi_launch_loop(batch, turns_done);
        (void)cudaFreeAsync(turns_done, stream);
    }
    culi_truncate_list(batch, &batch->hold.list, task_count);
    return status == cudaSuccess ? CULI_NO_REASON : CULI_REFUSED_BY_CUDA;
}

#else

CULI_FUNCTION enum culi_reason culi_loop_on_device(cuda_launch_batch *batch) {
    (void)batch;
    return CULI_NO_DEVICE_LOOP;
}

#endif

CULI_FUNCTION cudaError_t culi_loop_on_host(cuda_launch_batch *batch) {
    const struct culi_step *step = &batch->step;
    cudaStream_t stream = culi_target_stream(batch);
    int go_on = 1;
    for (uint64_t turn = 1; go_on; turn++) {
        CULI_PASS(culi_start_tasks(batch));
        if (turn == step->most_turns)
            break;
        CULI_PASS(culi_report(step->site,
                              cudaMemcpyAsync(&go_on, step->go_on, sizeof go_on, cudaMemcpyDefault, stream)));
        CULI_PASS(culi_report(step->site, cudaStreamSynchronize(stream)));
    }
    return cudaSuccess;
}

/* Starts a turn's tasks as a loop, on the device if it can, and otherwise on the host. After a failure, the
 * thread's message is about it. */
CULI_FUNCTION cudaError_t culi_start_loop(cuda_launch_batch *batch) {
    int has_capture = 0;
    if (batch->step.most_turns == 0 || batch->step.failure != cudaSuccess)
        return cudaSuccess;
    if (batch->step.most_turns == 1)
        return culi_start_tasks(batch);
    enum culi_reason reason = culi_why_no_graph(batch, &has_capture);
    if (reason == CULI_NO_REASON)
        reason = culi_loop_on_device(batch);
    if (reason == CULI_NO_REASON)
        return cudaSuccess;
    const cudaError_t status = culi_loop_on_host(batch);
    batch->step.why_host_looped = reason;
    return status;
}

/* ======== batch/hold.h: Begins a hold, and ends it.
 *
 * A hold claims its stream against other threads, and then puts the stream into a capture. The capture is in
 * thread-local mode, so CUDA records the unseen work on that stream, and refuses the thread's unseen calls
 * that would come too early, such as a wait or a cudaFree. The legacy stream cannot be captured. A hold for
 * it captures the per-thread stream, and while that lasts, CUDA refuses unseen work on the legacy one.
 *
 * At the end, what CUDA has recorded becomes the last task. The tasks are then started or dropped, the claim
 * is withdrawn, and payoff.h is told what the hold has saved and cost. */

/* Returns a number that grows whenever a kernel may have been changed, bound anew or unloaded. */
CULI_FUNCTION unsigned long long culi_changes_to_kernels(void) {
    return CULI_BATCH_THREAD.libraries.unloads + CULI_LOAD(CULI_BATCH_PROCESS.kernel_changes) +
           culi_bind_count();
}

/* Reads what the stream gives to its launches now. */
CULI_FUNCTION cudaError_t culi_read_setting(cuda_launch_batch *batch) {
    struct culi_hold *hold = &batch->hold;
    struct culi_setting *setting = &hold->setting;
    cudaStream_t stream = hold->claim.stream;
    memset(setting, 0, sizeof *setting);
    CULI_PASS(cudaStreamGetId(stream, &setting->stream_id));
    CULI_PASS(cudaStreamGetPriority(stream, &setting->priority));
    CULI_PASS(cudaStreamGetAttribute(stream, cudaLaunchAttributeAccessPolicyWindow, &setting->window));
    CULI_PASS(cudaStreamGetAttribute(stream, cudaLaunchAttributeMemSyncDomain, &setting->domain));
    CULI_PASS(cudaStreamGetAttribute(stream, cudaLaunchAttributeMemSyncDomainMap, &setting->domain_map));
    hold->context = culi_current_context(&batch->driver.common);
    setting->context_id = hold->context.id;
    setting->changes = culi_changes_to_kernels();
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_begin_capture(cuda_launch_batch *batch) {
    struct culi_hold *hold = &batch->hold;
    CULI_PASS(cudaStreamBeginCapture(hold->claim.stream, cudaStreamCaptureModeThreadLocal));
    hold->capture_info = culi_capture_info_of(&batch->driver, hold->claim.stream);
    hold->capture_id = hold->capture_info.id;
    hold->seen_in_capture = 0;
    hold->kernels_in_capture = 0;
    return cudaSuccess;
}

/* Whether a stream capture of the program's own is in the way of a hold on `stream`. */
CULI_FUNCTION int culi_user_is_capturing(cudaStream_t stream) {
    /* CUDA answers with an error for the legacy stream while any blocking stream is being captured. */
    return culi_is_capturing(culi_is_default_stream(stream) ? cudaStreamLegacy : stream);
}

/* Claims the step's stream and begins to capture it, or returns why not. */
CULI_FUNCTION enum culi_reason culi_claim_and_capture(cuda_launch_batch *batch) {
    struct culi_claim *claim = &batch->hold.claim;
    unsigned flags = cudaStreamDefault;
    claim->stream = culi_is_default_stream(batch->step.stream) ? cudaStreamPerThread : batch->step.stream;
    claim->site = batch->step.site;
    if (claim->stream != cudaStreamPerThread) {
        if (culi_is_capturing(claim->stream)) /* asking for the flags could break that capture */
            return CULI_IN_USERS_CAPTURE;
        if (cudaStreamGetFlags(claim->stream, &flags) != cudaSuccess)
            return CULI_REFUSED_BY_CUDA;
    }
    claim->is_blocking = !(flags & cudaStreamNonBlocking);
    if (!(culi_is_turn(batch) ? culi_wait_for_claim(claim) : culi_try_claim(claim)))
        return claim->is_blocking ? CULI_SECOND_THREAD : CULI_THREAD_HAD_TO_WAIT;
    enum culi_reason reason = CULI_NO_REASON;
    if (claim->stream == cudaStreamPerThread && culi_user_is_capturing(claim->stream))
        reason = CULI_IN_USERS_CAPTURE;
    else if (culi_read_setting(batch) != cudaSuccess || culi_begin_capture(batch) != cudaSuccess)
        reason = CULI_REFUSED_BY_CUDA;
    if (reason != CULI_NO_REASON)
        culi_withdraw_claim(claim);
    return reason;
}

CULI_FUNCTION void culi_set_holder(cuda_launch_batch *batch) {
    CULI_BATCH_THREAD.holder = batch;
    CULI_BATCH_THREAD.for_core.holds_work = batch != NULL;
}

/* Notes that the hold has work that was meant for `stream`. */
CULI_FUNCTION void culi_note_stream(struct culi_hold *hold, cudaStream_t stream) {
    if (stream == cudaStreamLegacy)
        hold->uses_legacy_stream = 1;
    if (stream == cudaStreamPerThread)
        hold->uses_per_thread_stream = 1;
}

CULI_FUNCTION void culi_hand_over(const char *call);

/* Begins a hold, or returns why that is not possible now. */
CULI_FUNCTION enum culi_reason culi_begin_hold(cuda_launch_batch *batch) {
    struct culi_hold *hold = &batch->hold;
    CULI_INVARIANT(!CULI_BATCH_THREAD.holder && culi_task_count(&hold->list) == 0);
    if (culi_need_driver(batch) != cudaSuccess)
        return CULI_REFUSED_BY_CUDA;
    hold->began = culi_now();
    const struct culi_own_calls before = culi_begin_own_calls();
    const enum culi_reason reason = culi_claim_and_capture(batch);
    culi_end_own_calls(before);
    if (reason != CULI_NO_REASON)
        return reason;
    culi_set_holder(batch);
    hold->uses_legacy_stream = 0;
    hold->uses_per_thread_stream = 0;
    culi_note_stream(hold, batch->step.stream);
    hold->node_count = 0;
    hold->last_call = culi_now();
    hold->hand_over = culi_hand_over;
    hold->saved = 0;
    hold->cost = hold->last_call - hold->began;
    hold->excused = 0;
    return CULI_NO_REASON;
}

/* Takes a new look at the hold's stream capture, and returns whether it is still the one that we began. It is
 * not if CUDA has refused an unseen call and so broken it. Nor is it if the hold is on cudaStreamPerThread
 * and an unseen call has made another context current, since that name then means another stream. */
CULI_FUNCTION int culi_refresh_capture_info(cuda_launch_batch *batch) {
    struct culi_hold *hold = &batch->hold;
    hold->capture_info = culi_capture_info_of(&batch->driver, hold->claim.stream);
    return hold->capture_info.status == cudaStreamCaptureStatusActive &&
           hold->capture_info.id == hold->capture_id;
}

/* Makes a graph that CUDA has recorded the hold's next task, unless it is empty. The task takes it over. */
CULI_FUNCTION cudaError_t culi_add_capture(cuda_launch_batch *batch, cudaGraph_t graph) {
    struct culi_hold *hold = &batch->hold;
    struct culi_task model;
    size_t node_count = 0;
    cudaError_t status = cudaGraphGetNodes(graph, NULL, &node_count);
    struct culi_capture *capture = node_count ? (struct culi_capture *)calloc(1, sizeof *capture) : NULL;
    if (!capture) {
        (void)cudaGraphDestroy(graph);
        return node_count ? cudaErrorMemoryAllocation : status;
    }
    culi_note_stream(hold, hold->claim.stream);
    capture->references = 1;
    capture->graph = graph;
    capture->context = hold->context;
    capture->node_count = node_count;
    capture->kernels_hash = hold->kernels_in_capture;
    capture->has_unseen_work = node_count != hold->seen_in_capture;
    status = culi_examine_capture(batch, capture);
    if (status == cudaSuccess && batch->step.failure == cudaSuccess) {
        memset((void *)&model, 0, sizeof model);
        model.shape.kind = CULI_CAPTURE_TASK;
        model.capture = capture;
        model.site = batch->step.site;
        struct culi_task *task = culi_add_task(&hold->list, &model);
        if (task)
            culi_place_task(batch, task);
        else
            status = cudaErrorMemoryAllocation;
    }
    culi_release_capture(batch, capture);
    hold->saved += (culi_time)node_count * culi_saved_by_capturing(&batch->payoff);
    return status;
}

/* Ends the stream capture, and makes a task of what it has recorded. If CUDA has broken the capture, that
 * work is lost, and the step fails. */
CULI_FUNCTION void culi_end_capture(cuda_launch_batch *batch) {
    cudaGraph_t graph = NULL;
    cudaError_t status = cudaStreamEndCapture(batch->hold.claim.stream, &graph);
    if (status == cudaSuccess)
        status = culi_add_capture(batch, graph);
    if (status == cudaErrorStreamCaptureInvalidated || status == cudaErrorStreamCaptureUnjoined)
        culi_fail(
            batch->step.site, status,
            "CUDA refused a library's call while the batch was holding work, because the call used stream 0 "
            "or an event, waited for the device, or allocated or freed memory; or a library on another "
            "thread waited for the whole device, as cublasDestroy does"
            "\n  fix: give the library the step's stream; if the call must wait or allocate, as cublasSdot "
            "into host memory does, submit before the library's call and begin again after it");
    else
        culi_report(batch->step.site, status);
    culi_fail_step(batch, status);
}

/* A starter is culi_start_tasks, which runs a hold's tasks once, or culi_start_loop, which repeats them.
 * After a failure, the thread's message is about it. */
typedef cudaError_t culi_starter(cuda_launch_batch *batch);

/* After a hand-over, the program's next few calls are timed, to see whether one of them waits for the GPU. */
enum { CULI_CALLS_TO_TIME = 8 };

/* A hold that has kept another thread waiting is taken to have lost this much. */
enum { CULI_COST_OF_A_WAITING_THREAD = 1000 * CULI_MICROSECOND };

/* Work for the per-thread stream may just have been started on the legacy one. A wait for the per-thread
 * stream would miss it, unless that stream is told to wait for it. */
CULI_FUNCTION void culi_keep_per_thread_stream_behind(cuda_launch_batch *batch) {
    if (!batch->hold.uses_legacy_stream || !batch->hold.uses_per_thread_stream)
        return;
    culi_set_marker(batch, &batch->per_thread_marker, cudaStreamLegacy);
    if (batch->per_thread_marker.event)
        (void)cudaStreamWaitEvent(cudaStreamPerThread, batch->per_thread_marker.event, 0);
    else
        (void)cudaStreamSynchronize(cudaStreamLegacy);
}

/* Finishes a hold whose capture has ended. If `start` is NULL, the tasks are dropped. */
CULI_FUNCTION void culi_finish_hold(cuda_launch_batch *batch, culi_starter *start) {
    struct culi_hold *hold = &batch->hold;
    if (start && culi_task_count(&hold->list) > 0)
        culi_replace_failure(batch, start(batch));
    culi_keep_per_thread_stream_behind(batch);
    culi_truncate_list(batch, &hold->list, 0);
    culi_withdraw_claim(&hold->claim);
    culi_set_holder(NULL);
    if (CULI_LOAD(hold->claim.is_wanted)) {
        CULI_STORE(hold->claim.is_wanted, 0);
        culi_pause_holding(&batch->payoff, CULI_COST_OF_A_WAITING_THREAD);
        batch->why_paused = CULI_THREAD_HAD_TO_WAIT;
    }
    if (batch->step.block_state == CULI_RECORDING)
        batch->step.block_state = CULI_RECORDING_SPOILT;
}

/* Ends the batch's hold, in the context in which it began. If `start` is NULL, the tasks are dropped. */
CULI_FUNCTION void culi_end_hold(cuda_launch_batch *batch, culi_starter *start) {
    struct culi_hold *hold = &batch->hold;
    const culi_time began = culi_now();
    const struct culi_own_calls before = culi_begin_own_calls();
    void *current = NULL;
    CULI_INVARIANT(CULI_BATCH_THREAD.holder == batch);
    (void)batch->driver.common.CtxGetCurrent(&current);
    if (current != hold->context.handle)
        (void)batch->driver.CtxSetCurrent(hold->context.handle);
    culi_end_capture(batch);
    culi_finish_hold(batch, start);
    if (current != hold->context.handle)
        (void)batch->driver.CtxSetCurrent(current);
    culi_end_own_calls(before);
    if (!culi_is_turn(batch)) {
        const culi_time ended = culi_now();
        hold->cost += ended - began - hold->excused;
        culi_note_hold(&batch->payoff, hold->saved - hold->cost, ended - hold->began);
        CULI_BATCH_THREAD.calls_to_time = CULI_CALLS_TO_TIME;
    }
}

/* Refuses a call that a turn cannot have. The loop would be wrong without it, so none of the loop runs. */
CULI_FUNCTION void culi_refuse_in_turn(cuda_launch_batch *batch, const char *call) {
    culi_end_hold(batch, NULL);
    culi_fail_step(
        batch, culi_fail(batch->step.site, cudaErrorStreamCaptureUnsupported,
                         "it is a turn of a loop on the device, which cannot repeat %s; a turn may have "
                         "only launches, and asynchronous memsets and copies, on its own stream"
                         "\n  fix: make that call before the begin or after the submit, or write the loop "
                         "on the host, inside cuda_launch_batch_begin",
                         call));
}

/* Makes way for a plain call, by starting whatever the thread holds. A turn cannot make way, and fails with a
 * message that quotes `call`. */
CULI_FUNCTION void culi_hand_over(const char *call) {
    cuda_launch_batch *holder = CULI_BATCH_THREAD.holder;
    if (holder && culi_is_turn(holder))
        culi_refuse_in_turn(holder, call);
    else if (holder)
        culi_end_hold(holder, culi_start_tasks);
}

/* Makes a task of what has been recorded so far, so that the next task can follow it in the list. The hold
 * goes on, unless that fails. */
CULI_FUNCTION void culi_split_capture(cuda_launch_batch *batch) {
    if (!culi_refresh_capture_info(batch)) {
        culi_hand_over("a change of context");
        return;
    }
    if (!batch->hold.capture_info.has_work)
        return;
    const struct culi_own_calls before = culi_begin_own_calls();
    culi_end_capture(batch);
    if (batch->step.failure == cudaSuccess)
        culi_fail_step(batch, culi_report(batch->step.site, culi_begin_capture(batch)));
    if (batch->step.failure != cudaSuccess)
        culi_finish_hold(batch, culi_is_turn(batch) ? NULL : culi_start_tasks);
    culi_end_own_calls(before);
}

/* ======== batch/policy.h: Decides when a step begins a hold, and when it cuts one.
 *
 * A hold begins at a launch, if three things are true. It must be safe, which depends on the stream, the
 * other threads and the libraries that are loaded. Enough launches must be expected to follow. And holding
 * must be paying, as payoff.h judges. Lanes and blocks are the program's own request for a hold, and skip
 * some of this.
 *
 * A hold is cut when it is long enough, and the next one may begin at once. Short holds get the GPU going
 * early, which matters to a program that will soon wait. Long ones leave fewer gaps between graphs. */

enum {
    /* A batch's first launches are plain. This many take about as long as building the first graph. */
    CULI_WARM_UP_LAUNCHES = 256,

    /* After a streak of this many launches, the program's next wait is taken to be far off. */
    CULI_LONG_STREAK = 1024,

    /* If more threads than this are in steps, none of them begins a hold by itself. A hold would slow the
     * other threads down, and its own payoff does not show that. */
    CULI_MOST_THREADS = 4,

    /* A hold begins only if the run is expected to have this many launches. */
    CULI_LEAST_RUN_BEFORE_WAIT = 8, /* if the program may wait soon */
    CULI_LEAST_RUN = 2,             /* if its next wait is far off */

    /* A hold is cut at this many nodes. culi_cut_length chooses among the first three. Many loops have a
     * number of launches that divides 120. Each long hold of such a loop is then alike, and one graph serves
     * all. */
    CULI_SHORT_CUT = 16,
    CULI_MIDDLE_CUT = 48,
    CULI_LONG_CUT = 120,
    CULI_CUT_IN_LANES = 512,
    CULI_CUT_IN_BLOCK = 4096,

    /* A hold is also cut after this long a gap between two launches, since the host has work of its own. */
    CULI_LONG_GAP = 100 * CULI_MICROSECOND,

    /* The GPU keeps up if a stream is idle this soon after a launch. */
    CULI_PROMPT_FINISH = 30 * CULI_MICROSECOND
};

CULI_FUNCTION void culi_end_run(struct culi_rhythm *rhythm) {
    if (rhythm->run > 0)
        rhythm->last_run = rhythm->run;
    rhythm->run = 0;
}

/* Catches up with the plain calls that the thread has made since the batch last looked. */
CULI_FUNCTION void culi_notice_plain_calls(cuda_launch_batch *batch) {
    struct culi_batch_thread *thread = batch->step.thread;
    struct culi_rhythm *rhythm = &batch->rhythm;
    if (rhythm->plain_calls == thread->plain_calls)
        return;
    rhythm->plain_calls = thread->plain_calls;
    culi_end_run(rhythm);
    rhythm->last_streak = rhythm->streak;
    rhythm->streak = 0;
    rhythm->cheap_holds = 0;
    if (thread->waited > 0)
        culi_settle(&batch->payoff, thread->waited);
    thread->waited = 0;
}

CULI_FUNCTION void culi_count_launches(cuda_launch_batch *batch, uint64_t count) {
    culi_notice_plain_calls(batch);
    batch->rhythm.launches += count;
    batch->rhythm.run += count;
    batch->rhythm.streak += count;
}

CULI_FUNCTION int culi_wait_is_far_off(const struct culi_rhythm *rhythm) {
    return rhythm->streak >= CULI_LONG_STREAK || rhythm->last_streak >= CULI_LONG_STREAK;
}

/* Whether unseen work could overtake what is held for `stream`. A library's work on a blocking stream must
 * follow the legacy stream's, but during a hold CUDA neither records nor refuses it. */
CULI_FUNCTION int culi_could_be_overtaken(cudaStream_t stream) {
    return stream == cudaStreamLegacy && CULI_LOAD(CULI_BATCH_PROCESS.has_blocking_stream);
}

/* Returns why it would be unsafe to hold work for `stream`, as far as that is known without asking CUDA. */
CULI_FUNCTION enum culi_reason culi_why_unsafe(const cuda_launch_batch *batch, cudaStream_t stream) {
    if (batch->why_never_again != CULI_NO_REASON)
        return batch->why_never_again;
    if (batch->step.is_on_stream_0 && batch->step.thread->libraries.may_call_cuda)
        return CULI_LIBRARY_ON_STREAM_0;
    if (culi_could_be_overtaken(stream))
        return CULI_BLOCKING_STREAM;
    if (CULI_LOAD(CULI_BATCH_PROCESS.thread_count) > 1) {
        const struct culi_claim *last = &batch->hold.claim; /* which has learnt its stream's flags */
        if (culi_is_default_stream(stream) || (last->stream == stream && last->is_blocking))
            return CULI_SECOND_THREAD;
    }
    return CULI_NO_REASON;
}

/* Returns why work may be held only in a block or a turn. */
CULI_FUNCTION enum culi_reason culi_why_only_blocks(const cuda_launch_batch *batch) {
    if (batch->step.thread->libraries.are_fragile)
        return CULI_FRAGILE_LIBRARY;
    return culi_is_debugging() ? CULI_DEBUG_MODE : CULI_NO_REASON;
}

/* Each pause clears gpu_keeps_up, so testing that first spares most launches a look at the clock. */
CULI_FUNCTION int culi_is_paused(const cuda_launch_batch *batch) {
    return !batch->payoff.gpu_keeps_up && culi_now() < batch->payoff.paused_until;
}

/* Returns why a hold that nobody asked for would not be worth it. */
CULI_FUNCTION enum culi_reason culi_why_not_worth_it(const cuda_launch_batch *batch) {
    const struct culi_rhythm *rhythm = &batch->rhythm;
    const uint64_t least_run = culi_wait_is_far_off(rhythm) ? CULI_LEAST_RUN : CULI_LEAST_RUN_BEFORE_WAIT;
    const enum culi_reason reason = culi_why_only_blocks(batch);
    if (reason != CULI_NO_REASON)
        return reason;
    if (CULI_LOAD(CULI_BATCH_PROCESS.threads_in_steps) > CULI_MOST_THREADS)
        return CULI_MANY_THREADS;
    if (rhythm->launches < CULI_WARM_UP_LAUNCHES)
        return CULI_WARMING_UP;
    if (rhythm->run <= least_run && rhythm->last_run < least_run)
        return CULI_SHORT_RUNS;
    if (culi_is_paused(batch))
        return batch->why_paused;
    return batch->payoff.gpu_keeps_up ? CULI_NO_REASON : CULI_GPU_IS_UNTRIED;
}

/* Returns why no hold should begin for work on `stream`. Each hold must be safe, and one that neither lanes
 * nor a block have asked for must also be worth it.
 *
 * Lanes save time on the GPU, where payoff.h cannot see it, so they are held even during a pause. They are
 * not if each launch is followed by a plain call, since a hold would then have only one task. */
CULI_FUNCTION enum culi_reason culi_why_not_hold(const cuda_launch_batch *batch, cudaStream_t stream) {
    const enum culi_reason reason = culi_why_unsafe(batch, stream);
    if (reason != CULI_NO_REASON)
        return reason;
    /* culi_prepare_graph gives CULI_SHORT_RUNS for a hold of one task. */
    const int launches_come_singly = batch->rhythm.run == 1 && batch->step.last_reason == CULI_SHORT_RUNS;
    if (batch->step.lanes.count > 0 && !launches_come_singly && culi_why_only_blocks(batch) == CULI_NO_REASON)
        return CULI_NO_REASON;
    if (batch->step.block_state != CULI_OUTSIDE_BLOCK)
        return culi_is_paused(batch) ? batch->why_paused : CULI_NO_REASON;
    return culi_why_not_worth_it(batch);
}

/* Polls the stream for a moment after a plain launch. Holding may begin only if the stream becomes idle in
 * that time. Holding long kernels would gain nothing, and would keep them from running beside the host's own
 * work. */
CULI_FUNCTION void culi_check_gpu_keeps_up(cuda_launch_batch *batch, cudaStream_t stream) {
    const culi_time began = culi_now();
    if (culi_user_is_capturing(stream)) {
        batch->why_paused = CULI_IN_USERS_CAPTURE;
    } else {
        cudaError_t status = cudaErrorNotReady;
        while (status == cudaErrorNotReady && culi_now() - began < CULI_PROMPT_FINISH)
            status = cudaStreamQuery(stream);
        batch->payoff.gpu_keeps_up = status == cudaSuccess;
        /* If the GPU keeps up, no pause begins here, and the reason is kept for one that payoff.h begins. */
        batch->why_paused = status == cudaSuccess ? CULI_DOES_NOT_PAY : CULI_GPU_IS_BEHIND;
    }
    if (!batch->payoff.gpu_keeps_up)
        culi_pause_holding(&batch->payoff, CULI_PROMPT_FINISH);
}

/* After a wait the GPU is idle, so the first hold is short. If that one was cheap for the host, the host is
 * now ahead of the GPU, and has time for a longer one. */
CULI_FUNCTION size_t culi_cut_length(const struct culi_rhythm *rhythm) {
    if (culi_wait_is_far_off(rhythm) || rhythm->cheap_holds > 1)
        return CULI_LONG_CUT;
    return rhythm->cheap_holds == 1 ? CULI_MIDDLE_CUT : CULI_SHORT_CUT;
}

/* Cuts a hold that is long enough. It was cheap if the host had to neither record nor patch much of it. */
CULI_FUNCTION void culi_cut_hold(cuda_launch_batch *batch) {
    const uint64_t patches_before = batch->counters.patches;
    const int has_recorded = batch->hold.capture_info.has_work;
    if (batch->step.block_state == CULI_RECORDING)
        batch->step.block_state = CULI_RECORDING_INTERRUPTED;
    culi_end_hold(batch, culi_start_tasks);
    if (!has_recorded && batch->counters.patches - patches_before < batch->hold.node_count / 2)
        batch->rhythm.cheap_holds++;
}

/* Whether the hold has that many nodes. CUDA walks through a capture's nodes to count them, so a long hold
 * asks only at every eighth call. */
CULI_FUNCTION int culi_has_nodes(const struct culi_hold *hold, size_t count) {
    size_t captured = 0;
    if (hold->capture_info.has_work && (count == CULI_SHORT_CUT || hold->seen_in_capture % 8 == 0))
        (void)cudaGraphGetNodes(hold->capture_info.graph, NULL, &captured);
    return hold->node_count + captured >= count;
}

/* Notes the time of a call, and returns whether the hold should be cut before it. The hold's capture_info
 * must be fresh. A cut spoils a block's recording, so that is cut only when it is far too long. */
CULI_FUNCTION int culi_note_call_and_check_length(cuda_launch_batch *batch) {
    struct culi_hold *hold = &batch->hold;
    if (batch->step.block_state == CULI_RECORDING) {
        if (culi_has_nodes(hold, batch->step.nodes_before_block + CULI_CUT_IN_BLOCK))
            batch->step.block_state = CULI_RECORDING_TOO_LONG;
        return batch->step.block_state == CULI_RECORDING_TOO_LONG;
    }
    if (CULI_LOAD(hold->claim.is_wanted))
        return 1;
    if (batch->step.lanes.count > 0)
        return culi_has_nodes(hold, CULI_CUT_IN_LANES);
    const culi_time call_before = hold->last_call;
    hold->last_call = culi_now();
    return hold->last_call - call_before > CULI_LONG_GAP ||
           culi_has_nodes(hold, culi_cut_length(&batch->rhythm));
}

/* Begins a hold if nothing speaks against it. The loaded libraries are looked at last, since that takes a
 * lock. */
CULI_FUNCTION enum culi_reason culi_consider_hold(cuda_launch_batch *batch, cudaStream_t stream) {
    enum culi_reason reason = culi_why_not_hold(batch, stream);
    if (reason != CULI_NO_REASON)
        return reason;
    culi_update_libraries(&batch->step.thread->libraries);
    reason = culi_why_not_hold(batch, stream);
    return reason != CULI_NO_REASON ? reason : culi_begin_hold(batch);
}

/* Makes sure that the batch has a hold which can take more work for `stream`, or returns why it has not. On
 * the way, a hold may be handed over, and that may fail the step. */
CULI_FUNCTION enum culi_reason culi_need_hold(cuda_launch_batch *batch, cudaStream_t stream) {
    const struct culi_batch_thread *thread = batch->step.thread;
    if (thread->holder && thread->holder != batch)
        culi_hand_over("the work of another step");
    else if (thread->holder && !culi_refresh_capture_info(batch))
        culi_hand_over("a change of context");
    else if (thread->holder && !culi_is_turn(batch) &&
             (culi_could_be_overtaken(stream) || culi_note_call_and_check_length(batch)))
        culi_cut_hold(batch);
    if (!thread->holder) {
        if (batch->step.failure != cudaSuccess)
            return CULI_REFUSED_BY_CUDA;
        const enum culi_reason reason = culi_consider_hold(batch, stream);
        if (reason != CULI_NO_REASON)
            return reason;
    }
    culi_note_stream(&batch->hold, stream);
    return CULI_NO_REASON;
}

/* Is called after a block. Where work may be held only in blocks, this ends the hold that the block asked
 * for. Elsewhere the hold goes on. */
CULI_FUNCTION void culi_end_hold_after_block(cuda_launch_batch *batch) {
    if (batch->step.thread->holder == batch && !culi_is_turn(batch) &&
        batch->step.block_state == CULI_OUTSIDE_BLOCK && culi_why_only_blocks(batch) != CULI_NO_REASON)
        culi_end_hold(batch, culi_start_tasks);
}

/* ======== batch/route.h: Decides what becomes of each wrapped call.
 *
 * A wrapper calls culi_enter, then the real function if culi_enter says so, and then culi_leave. Work on the
 * stream of one of the thread's steps is offered to that step. Every other call, and all work that the step
 * does not take, is plain: the thread's hold is handed over, other threads' holds are waited for, and the
 * call is made as it stands. */

/* The two default streams are in order with each other, so a step on either takes the work of both. */
CULI_FUNCTION int culi_takes_stream(const struct culi_step *step, cudaStream_t stream) {
    return stream == step->stream || (culi_is_default_stream(stream) && culi_is_default_stream(step->stream));
}

/* Returns the step that takes this thread's work on `stream`, or NULL. Of nested steps, the outermost sees
 * the most and so takes it. During a turn, no other step takes anything. */
CULI_FUNCTION cuda_launch_batch *culi_step_for(const struct culi_batch_thread *thread, cudaStream_t stream) {
    cuda_launch_batch *found = NULL;
    if (thread->holder && culi_is_turn(thread->holder))
        return culi_takes_stream(&thread->holder->step, stream) ? thread->holder : NULL;
    for (cuda_launch_batch *batch = thread->steps; batch; batch = batch->step.outer)
        if (culi_takes_stream(&batch->step, stream))
            found = batch;
    return found;
}

/* Returns the newest of the thread's open steps that has failed, or NULL. */
CULI_FUNCTION cuda_launch_batch *culi_failed_step(const struct culi_batch_thread *thread) {
    cuda_launch_batch *batch = thread->steps;
    while (batch && batch->step.failure == cudaSuccess)
        batch = batch->step.outer;
    return batch;
}

/* Makes a call return `status`, and makes that the last error. The thread's message must be about it already.
 *
 * That message has to reach the user. If a CUDA_LAUNCH is making the call, the message is given to it, and is
 * copied if that launch stands in another binary, which has its own state for this thread. If a CUDA_REQUIRE
 * is making the call, it will report the message. A program's own check knows nothing of the message, so then
 * it is printed here. `is_news` is 0 if the program has been told of this failure before, and nothing is
 * printed. */
CULI_FUNCTION void culi_fail_call(struct culi_call *call, cudaError_t status, int is_news) {
    struct culi_plan *plan = culi_this_thread()->launching;
    call->status = status;
    (void)cudaGetLastError();
    CULI_BATCH_THREAD.last_error = status;
    if (plan) {
        if (plan->command->thread != culi_this_thread())
            (void)culi_fail_again(plan->command->thread, status, culi_message());
        plan->message = plan->command->thread->message;
    } else if (is_news && !culi_this_thread()->is_requiring) {
        fprintf(stderr, "%s\n", culi_message());
    }
}

/* Makes a call return the failure of a step. */
CULI_FUNCTION void culi_fail_with_step(struct culi_call *call, cuda_launch_batch *failed) {
    const int is_news = !failed->step.failure_was_told;
    culi_fail_call(call, culi_tell_failure(failed), is_news);
}

/* ---- Work that a step takes ---- */

/* Adds a task to the description of the block that is being recorded. The allocations' ids are left out,
 * since memory that is allocated again at one address is no change of the work. */
CULI_FUNCTION void culi_describe_task(cuda_launch_batch *batch, const struct culi_task *task) {
    culi_append(&batch->block_work, &task->shape, sizeof task->shape);
    culi_append(&batch->block_work, &task->values, offsetof(struct culi_values, to_id));
    culi_append(&batch->block_work, culi_arguments_of(&batch->hold.list, task), task->arguments_size);
}

/* Keeps the task that has just been added to the hold's list. The list is started before whatever is in the
 * stream capture. So if CUDA has recorded unseen work there, the task would overtake it, and is moved from
 * the list to the end of the capture. Returns 0, having dropped the task, if CUDA refuses that. */
CULI_FUNCTION int culi_keep_task(cuda_launch_batch *batch, struct culi_task *task) {
    struct culi_hold *hold = &batch->hold;
    if (batch->step.block_state == CULI_RECORDING)
        culi_describe_task(batch, task);
    if (!hold->capture_info.has_work) {
        culi_place_task(batch, task);
        hold->saved += batch->payoff.launch_time;
        return 1;
    }
    const cudaError_t status = culi_send_task(batch, task, hold->claim.stream, 0);
    hold->seen_in_capture++;
    hold->kernels_in_capture = culi_mix(hold->kernels_in_capture, (uintptr_t)task->values.function);
    culi_truncate_list(batch, &hold->list, culi_task_count(&hold->list) - 1);
    return status == cudaSuccess;
}

/* Has the real function called on the stream that is being captured. Returns 0 if the function takes no
 * stream, or if the capture is broken. */
CULI_FUNCTION int culi_route_into_capture(cuda_launch_batch *batch, struct culi_call *call) {
    if (!call->stream_argument || !culi_refresh_capture_info(batch))
        return 0;
    culi_note_stream(&batch->hold, call->stream);
    *call->stream_argument = batch->hold.claim.stream;
    batch->hold.seen_in_capture++;
    call->route = CULI_CAPTURED;
    return 1;
}

/* Counts a call's work, and makes sure of a hold for it. Returns 0, with the reason in the call, if there is
 * none. */
CULI_FUNCTION int culi_need_hold_for_call(cuda_launch_batch *batch, struct culi_call *call) {
    call->batch = batch;
    culi_count_launches(batch, 1);
    call->reason = culi_need_hold(batch, call->stream);
    return call->reason == CULI_NO_REASON;
}

/* Lets a task stand for the call. If `task` is NULL or cannot be kept, the call is left to be plain. */
CULI_FUNCTION void culi_answer_with_task(cuda_launch_batch *batch, struct culi_call *call,
                                         struct culi_task *task) {
    if (task && culi_keep_task(batch, task))
        call->route = CULI_ANSWERED;
    else
        call->reason = CULI_REFUSED_BY_CUDA;
}

/* These two offer a call's work to the step on its stream. They set the call's route if the step takes it. A
 * launch that cannot be a task is recorded by CUDA instead, if this is a turn or if the driver is too old to
 * list its parameters. */
CULI_FUNCTION void culi_offer_launch(cuda_launch_batch *batch, struct culi_call *call) {
    struct culi_task *task = NULL;
    if (!culi_need_hold_for_call(batch, call))
        return;
    call->reason = culi_add_launch(batch, call, &task);
    if (task)
        culi_answer_with_task(batch, call, task);
    else if (culi_is_turn(batch) || call->reason == CULI_OLD_DRIVER)
        (void)culi_route_into_capture(batch, call);
    else if (call->reason == CULI_NEW_KERNEL && batch->step.block_state == CULI_RECORDING)
        batch->step.block_state = CULI_RECORDING_INTERRUPTED;
}

CULI_FUNCTION void culi_offer_memset_or_copy(cuda_launch_batch *batch, struct culi_call *call) {
    struct culi_task model;
    const int can_be_task =
        call->work != CULI_CAPTURABLE_WORK && culi_make_memset_or_copy_task(batch, call, &model);
    if (can_be_task && culi_need_hold_for_call(batch, call))
        culi_answer_with_task(batch, call, culi_add_task(&batch->hold.list, &model));
    else if (!can_be_task && culi_is_turn(batch))
        (void)culi_route_into_capture(batch, call);
}

/* Offers a call to a step. If none takes it, the held work is started. After a step has failed, new work is
 * refused. */
CULI_FUNCTION void culi_route_in_step(struct culi_batch_thread *thread, struct culi_call *call) {
    const int has_work = call->work != CULI_NO_WORK;
    cuda_launch_batch *batch =
        has_work && !culi_failed_step(thread) ? culi_step_for(thread, call->stream) : NULL;
    if (batch && call->work == CULI_LAUNCH_WORK)
        culi_offer_launch(batch, call);
    else if (batch)
        culi_offer_memset_or_copy(batch, call);
    if (call->route != CULI_UNDECIDED)
        return;
    const int is_in_turn = thread->holder && culi_is_turn(thread->holder);
    culi_hand_over(call->work == CULI_LAUNCH_WORK && !batch ? "a launch on another stream" : call->name);
    cuda_launch_batch *failed = culi_failed_step(thread);
    if (failed && (has_work || is_in_turn)) {
        culi_fail_with_step(call, failed);
        call->route = CULI_ANSWERED;
    }
}

/* ---- Plain calls ---- */

/* A plain call that takes longer than this has waited for the GPU. */
enum { CULI_LEAST_WAIT = 6 * CULI_MICROSECOND };

/* Counts a thread, once, among those that use CUDA. The count does not fall when the thread ends. */
CULI_FUNCTION void culi_count_thread(struct culi_batch_thread *thread) {
    if (!thread->is_counted)
        CULI_COUNT_UP(CULI_BATCH_PROCESS.thread_count);
    thread->is_counted = 1;
}

/* Returns whether the call may be made, which it may not if another thread's hold is in its way. */
CULI_FUNCTION int culi_wait_for_other_threads(struct culi_call *call) {
    struct culi_site step = {NULL, 0, NULL};
    if (call->scope == CULI_NO_STREAM)
        return 1;
    call->under_way = culi_wait_for_holds(call->scope, call->stream, &step);
    if (call->under_way)
        return 1;
    culi_fail(culi_at(NULL, 0, call->name), cudaErrorTimeout,
              "it must follow work that another thread's step, open since %s:%zu, "
              "has held for %d s without a call to CUDA"
              "\n  fix: submit that step before its thread waits for this one; "
              "or give the step a stream from cudaStreamCreateWithFlags with cudaStreamNonBlocking, "
              "and keep other threads to streams of their own",
              step.file, step.line, (int)CULI_PATIENCE_SECONDS);
    culi_fail_call(call, cudaErrorTimeout, 1);
    return 0;
}

/* Whether a launch that is plain for this reason may soon be followed by a hold. Only such a launch is timed,
 * since its time serves only to judge holds. */
CULI_FUNCTION int culi_hold_may_follow(enum culi_reason reason) {
    return reason == CULI_WARMING_UP || reason == CULI_GPU_IS_UNTRIED || reason == CULI_DOES_NOT_PAY;
}

/* Waits for other threads' holds, and starts the call's timers. A launch that a step did not hold is timed to
 * learn what a launch costs. The first few other calls after a hand-over are timed to see if they wait. */
CULI_FUNCTION void culi_begin_plain_call(struct culi_batch_thread *thread, struct culi_call *call) {
    call->route = culi_wait_for_other_threads(call) ? CULI_PLAIN_CALL : CULI_ANSWERED;
    if (call->route == CULI_ANSWERED)
        return;
    if (call->batch) {
        call->is_timed = call->work == CULI_LAUNCH_WORK && culi_hold_may_follow(call->reason);
    } else {
        thread->plain_calls++;
        call->is_timed = thread->calls_to_time > 0;
    }
    if (thread->steps && culi_this_thread()->launching && culi_is_profiling() &&
        !culi_is_capturing(call->stream))
        culi_start_timer(&call->timer, call->stream);
    if (call->is_timed)
        call->began = culi_now();
}

/* Learns what it can from a launch that a step did not hold, and that CUDA has accepted. */
CULI_FUNCTION void culi_learn_from_launch(cuda_launch_batch *batch, const struct culi_call *call) {
    if (call->is_timed)
        culi_note_launch_time(&batch->payoff, culi_now() - call->began);
    if (call->reason == CULI_NEW_KERNEL || call->reason == CULI_GPU_IS_UNTRIED) {
        const struct culi_own_calls before = culi_begin_own_calls();
        if (call->reason == CULI_NEW_KERNEL)
            culi_add_precedent(batch, call);
        else
            culi_check_gpu_keeps_up(batch, call->stream);
        culi_end_own_calls(before);
    }
    culi_count_direct(batch, call->reason, 1);
}

/* Takes the time of a call that followed a hand-over. Once one has waited for the GPU, no more are timed. */
CULI_FUNCTION void culi_note_wait(struct culi_batch_thread *thread, culi_time duration) {
    thread->calls_to_time--;
    if (duration > CULI_LEAST_WAIT) {
        thread->waited = duration;
        thread->calls_to_time = 0;
    }
}

CULI_FUNCTION void culi_end_plain_call(struct culi_batch_thread *thread, struct culi_call *call) {
    const int has_launched = call->work == CULI_LAUNCH_WORK && call->status == cudaSuccess;
    if (call->is_timed && !call->batch)
        culi_note_wait(thread, culi_now() - call->began);
    if (call->timer.is_counted)
        culi_stop_timer(&call->timer, call->stream, &culi_this_thread()->launching->command->site,
                        call->status);
    if (has_launched && call->batch)
        culi_learn_from_launch(call->batch, call);
    else if (has_launched && thread->steps)
        culi_count_direct(thread->steps, CULI_OTHER_STREAM, 1);
    if (call->scope == CULI_ALL_KERNELS)
        CULI_COUNT_UP(CULI_BATCH_PROCESS.kernel_changes);
    if (call->under_way)
        CULI_COUNT_DOWN(*call->under_way);

    /* The call has been made, so that the program can clean up. It returns the step's failure all the same,
     * or a wait would report success for work that never ran. */
    cuda_launch_batch *failed = call->scope == CULI_NO_STREAM ? NULL : culi_failed_step(thread);
    if (failed)
        culi_fail_with_step(call, failed);
}

/* A call that fails breaks the stream capture, and what that had recorded is lost. The caller gets CUDA's own
 * status, as in plain code, and the step fails too. */
CULI_FUNCTION void culi_end_captured_call(cuda_launch_batch *holder, const struct culi_call *call) {
    if (call->status == cudaSuccess)
        return;
    culi_fail_step(holder,
                   culi_fail(holder->step.site, call->status,
                             "a call of %s in it failed, and the work that was being held is lost"
                             "\n  fix: check that call's result, or make it by CUDA_LAUNCH to be told why",
                             call->name));
    culi_end_hold(holder, NULL);
    culi_this_thread()->explained = cudaSuccess; /* the call's own failure is yet to be explained */
}

/* ---- The two ends of a wrapper ---- */

/* Returns whether the real function is to be called. */
CULI_FOR_WRAPPERS int culi_enter(struct culi_call *call) {
    struct culi_batch_thread *thread = &CULI_BATCH_THREAD;
    if (call->route == CULI_UNDECIDED && thread->is_busy)
        call->route = CULI_PASSED_ON;
    if (call->route == CULI_UNDECIDED) {
        thread->is_busy = 1;
        call->made_thread_busy = 1;
        culi_count_thread(thread);
        if (thread->steps)
            culi_route_in_step(thread, call);
        if (call->route == CULI_UNDECIDED)
            culi_begin_plain_call(thread, call);
    }
    return call->route != CULI_ANSWERED;
}

/* Returns the call's status. */
CULI_FOR_WRAPPERS cudaError_t culi_leave(struct culi_call *call) {
    struct culi_batch_thread *thread = &CULI_BATCH_THREAD;
    if (call->route == CULI_PLAIN_CALL)
        culi_end_plain_call(thread, call);
    else if (call->route == CULI_CAPTURED)
        culi_end_captured_call(thread->holder, call);
    if (call->made_thread_busy)
        thread->is_busy = 0;
    return call->status;
}

/* The core calls this in a binary that has no wrappers: before a launch with its stream, and before a
 * CUDA_REQUIRE with NULL. A launch on the held stream is left for CUDA to capture. So is any call in a turn,
 * which CUDA records or refuses. Anything else has the hold handed over first.
 *
 * A call that is not left to a hold ends the run, as a plain call does. The exception is a launch on a step's
 * stream other than the legacy one, since a later hold could capture such a launch. */
CULI_FUNCTION void culi_before_unseen_call(cudaStream_t stream) {
    struct culi_batch_thread *thread = &CULI_BATCH_THREAD;
    const cuda_launch_batch *holder = culi_holder();
    if (holder && (culi_is_turn(holder) || stream == holder->hold.claim.stream))
        return;
    if (holder)
        culi_hand_over("an unseen call");
    cuda_launch_batch *batch = stream ? culi_step_for(thread, stream) : NULL;
    if (batch)
        culi_count_direct(batch, CULI_LIBRARY_HAS_NO_FLAGS, 1);
    if (!batch || stream == cudaStreamLegacy)
        thread->plain_calls++;
}

/* ======== batch/blocks.h: Records the blocks of CUDA_BATCH_CAPTURE_ONCE, checks them, and skips them.
 *
 * A block is known by its place in the source, its stream and its keys. Each time that the program comes to
 * it is a pass. The first pass is ordinary code, so that keys which never repeat cost only a look-up. After
 * that, the block is recorded: it runs inside a hold, and its tasks are kept, along with a description of
 * them. Once two recordings agree, a pass adds the kept tasks to the hold, and the block's code is skipped.
 * Every 16th pass is still recorded and compared, since the program may have forgotten a key. */

enum { CULI_AGREEMENTS_FOR_A_SKIP = 2, CULI_PASSES_BETWEEN_CHECKS = 16 };

/* What a block has done under one set of keys. */
struct culi_block {
    /* This grows with each pass, and says when a check is due. Blocks start at different numbers, so that
     * their checks are spread out. */
    uint64_t phase;

    /* These are copied from the hold in which the block was last recorded. */
    int uses_legacy_stream, uses_per_thread_stream;

    unsigned agreements;          /* recordings in a row that were equal */
    int was_skipped;              /* so a difference now means that earlier results may be wrong */
    const char *why_no_skip;      /* once this is set, the block is ordinary code for good */
    struct culi_list list;        /* the tasks of its first recording */
    struct culi_buffer work;      /* their description */
    struct culi_setting *setting; /* under which they were recorded */
    culi_time host_time;          /* that the block's code took the last time */
};

/* Frees a block's recording. `value` is the block, in the type that culi_map_clear gives. */
CULI_FUNCTION void culi_forget_recording(cuda_launch_batch *batch, void *value) {
    struct culi_block *block = (struct culi_block *)value;
    culi_free_list(batch, &block->list);
    free(block->work.bytes);
    free(block->setting);
    memset(&block->work, 0, sizeof block->work);
    block->setting = NULL;
    block->agreements = 0;
}

/* Returns the block. At its first pass, this files it and returns NULL, and a full map is cleared for it.
 * `place` is an address that no other block has. */
CULI_FUNCTION struct culi_block *culi_find_block(cuda_launch_batch *batch, const void *place,
                                                 cudaStream_t stream, const struct culi_key *keys) {
    struct culi_buffer *key = &batch->block_key;
    culi_clear(key);
    culi_append(key, (const void *)&place, sizeof place);
    culi_append(key, (const void *)&stream, sizeof(cudaStream_t));
    for (; keys->bytes; keys++)
        culi_append(key, keys->bytes, keys->size);
    if (key->failed)
        return NULL;
    struct culi_block *block = (struct culi_block *)culi_map_find(&batch->blocks, key->bytes, key->length);
    if (block)
        return block;
    if (batch->blocks.count >= CULI_MOST_MAP_ITEMS) {
        const struct culi_own_calls before = culi_begin_own_calls();
        culi_map_clear(&batch->blocks, culi_forget_recording, batch);
        culi_end_own_calls(before);
    }
    block = (struct culi_block *)culi_map_add(&batch->blocks, key->bytes, key->length, sizeof *block);
    if (block)
        block->phase = batch->blocks.count;
    return NULL;
}

/* Adds a block's kept tasks to the hold. Returns 0, having added none, if there is no memory. */
CULI_FUNCTION int culi_add_recording(cuda_launch_batch *batch, const struct culi_block *block) {
    struct culi_list *list = &batch->hold.list;
    const size_t first = culi_task_count(list);
    if (!culi_add_tasks(list, &block->list, 0)) {
        culi_truncate_list(batch, list, first);
        return 0;
    }
    for (size_t i = first; i < culi_task_count(list); i++)
        culi_place_task(batch, culi_task_at(list, i));
    return 1;
}

/* Adds the block's kept tasks to the hold, if they can be trusted and no check is due. Returns whether it
 * did. */
CULI_FUNCTION int culi_skip_block(cuda_launch_batch *batch, struct culi_block *block) {
    const size_t nodes_before = batch->hold.node_count;
    if (block->agreements < CULI_AGREEMENTS_FOR_A_SKIP || block->phase % CULI_PASSES_BETWEEN_CHECKS == 0 ||
        culi_is_debugging())
        return 0;
    if (!culi_add_recording(batch, block))
        return 0;
    const size_t nodes = batch->hold.node_count - nodes_before;
    culi_count_launches(batch, nodes);
    batch->hold.saved += block->host_time + (culi_time)nodes * culi_saved_by_capturing(&batch->payoff);
    if (block->uses_per_thread_stream)
        culi_note_stream(&batch->hold, cudaStreamPerThread);
    block->was_skipped = 1;
    return 1;
}

/* Gets a hold whose stream capture is empty, so that a block's tasks are apart from what came before it. */
CULI_FUNCTION int culi_need_hold_for_block(cuda_launch_batch *batch, cudaStream_t stream) {
    /* If a slot has been bound since the hold began, a recording may have the wrong kernel. */
    if (batch->step.thread->holder == batch && batch->hold.setting.changes != culi_changes_to_kernels())
        culi_end_hold(batch, culi_start_tasks);
    batch->step.block_state = CULI_BLOCK_ASKS;
    culi_notice_plain_calls(batch);
    const enum culi_reason reason = culi_need_hold(batch, stream);
    batch->step.block_state = CULI_OUTSIDE_BLOCK;
    if (reason != CULI_NO_REASON)
        batch->step.why_no_skip = culi_reason_text(reason);
    else if (batch->hold.capture_info.has_work)
        culi_split_capture(batch);
    return batch->step.thread->holder == batch;
}

/* Whether a block's recording, if it has one, was made under another setting or with memory that has been
 * freed since. */
CULI_FUNCTION int culi_is_outdated(const cuda_launch_batch *batch, const struct culi_block *block) {
    if (!block->setting)
        return 0;
    return !culi_is_same_setting(block->setting, &batch->hold.setting) ||
           !culi_has_same_allocations(batch, &block->list);
}

/* Decides whether a block that has been seen before is skipped, recorded or run as ordinary code. */
CULI_FUNCTION void culi_skip_or_record(cuda_launch_batch *batch, cudaStream_t stream,
                                       struct culi_pass *pass) {
    struct culi_block *block = pass->block;
    if (block->why_no_skip) {
        batch->step.why_no_skip = block->why_no_skip;
        return;
    }
    if (!culi_need_hold_for_block(batch, block->uses_legacy_stream ? cudaStreamLegacy : stream))
        return;
    if (culi_is_outdated(batch, block)) {
        const struct culi_own_calls before = culi_begin_own_calls();
        culi_forget_recording(batch, block);
        culi_end_own_calls(before);
        block->was_skipped = 0;
    }
    block->phase++;
    if (culi_skip_block(batch, block)) {
        pass->culi_runs = 0;
        culi_end_hold_after_block(batch);
        return;
    }
    batch->step.block_state = CULI_RECORDING;
    batch->step.nodes_before_block = batch->hold.node_count;
    culi_clear(&batch->block_work);
    pass->batch = batch;
    pass->first_task = culi_task_count(&batch->hold.list);
    pass->began = culi_now();
}

/* Begins a pass, and says in the result whether the block's code is to run. It is ordinary code outside a
 * step, and in a turn, whose code runs only once anyway. So is a block inside one that is being recorded,
 * since it is part of that one's work. */
CULI_DEFINED_ONCE struct culi_pass culi_begin_pass(cuda_launch_batch *batch, cudaStream_t stream,
                                                   const char *file, size_t line, const void *place,
                                                   const struct culi_key *keys) {
    struct culi_pass pass = {1, NULL, NULL, {file, line, "CUDA_BATCH_CAPTURE_ONCE"}, 0, 0};
    if (!stream && batch) /* the block's own launches decide which of the two default streams 0 is */
        stream = culi_is_default_stream(batch->step.stream) ? batch->step.stream : cudaStreamLegacy;
    const struct culi_batch_thread *thread = &CULI_BATCH_THREAD;
    if (!batch || batch->step.state != CULI_STEP_OPEN || batch->step.thread != thread ||
        batch->step.block_state != CULI_OUTSIDE_BLOCK)
        return pass;
    if (culi_step_for(thread, stream) != batch)
        batch->step.why_no_skip = "a block's stream is not the step's, or the step is inside another";
    else if (!culi_is_turn(batch) && batch->step.failure == cudaSuccess)
        pass.block = culi_find_block(batch, place, stream, keys);
    if (pass.block)
        culi_skip_or_record(batch, stream, &pass);
    if (pass.culi_runs)
        batch->counters.blocks_recorded++;
    else
        batch->counters.blocks_skipped++;
    if (pass.batch)
        culi_clear_stack();
    return pass;
}

/* Completes the description of what a block has just sent. Returns why that can never be skipped, or NULL. */
CULI_FUNCTION const char *culi_describe_recording(cuda_launch_batch *batch, const struct culi_pass *pass) {
    const struct culi_list *list = &batch->hold.list;
    if (culi_task_count(list) == pass->first_task)
        return "a block sends no work to the step's stream";
    for (size_t i = pass->first_task; i < culi_task_count(list); i++) {
        const struct culi_capture *capture = culi_task_at(list, i)->capture;
        if (capture && capture->is_unusual)
            return culi_reason_text(CULI_LIBRARY_ALLOCATES);
        if (capture && !culi_describe_capture(batch, capture))
            return "a block's work cannot be read, as with a driver older than CUDA 12.4";
    }
    if (pass->block->setting && !batch->block_work.failed &&
        !culi_same_bytes(&batch->block_work, &pass->block->work))
        return "a block's work differs under equal keys, as with cuRAND or a forgotten key";
    return NULL;
}

/* Keeps the tasks that a block has just sent. A later recording that agrees leaves the first in place. */
CULI_FUNCTION void culi_keep_recording(cuda_launch_batch *batch, const struct culi_pass *pass) {
    struct culi_block *block = pass->block;
    if (!block->setting) {
        block->setting = (struct culi_setting *)malloc(sizeof *block->setting);
        culi_append(&block->work, batch->block_work.bytes, batch->block_work.length);
        if (!block->setting || block->work.failed ||
            !culi_add_tasks(&block->list, &batch->hold.list, pass->first_task)) {
            culi_forget_recording(batch, block);
            return;
        }
        memcpy(block->setting, &batch->hold.setting, sizeof *block->setting);
    }
    if (block->agreements < CULI_AGREEMENTS_FOR_A_SKIP)
        block->agreements++;
    block->uses_legacy_stream = batch->hold.uses_legacy_stream;
    block->uses_per_thread_stream = batch->hold.uses_per_thread_stream;
    block->host_time = culi_now() - pass->began;
}

/* Notes that a block will never be skipped again. If it has been, the program's promise was broken. */
CULI_FUNCTION void culi_give_up_block(cuda_launch_batch *batch, const struct culi_pass *pass,
                                      const char *why) {
    culi_forget_recording(batch, pass->block);
    pass->block->why_no_skip = why;
    batch->step.why_no_skip = why;
    if (!pass->block->was_skipped)
        return;
    culi_hand_over("a block");
    culi_fail_step(batch,
                   culi_fail(pass->site, cudaErrorIllegalState,
                             "its work has changed while its keys have not, so passes that skipped it may be "
                             "wrong"
                             "\n  fix: make a key of each value that it depends on, and clear the padding of "
                             "any struct that it passes to a kernel; or take the macro away"));
}

/* Ends a pass that was being recorded. The recording is kept, or is to be tried again, or is given up. */
CULI_FUNCTION void culi_end_recording(cuda_launch_batch *batch, const struct culi_pass *pass) {
    struct culi_step *step = &batch->step;
    if (step->block_state == CULI_RECORDING)
        culi_split_capture(batch);
    const enum culi_block_state state = step->block_state;
    step->block_state = CULI_OUTSIDE_BLOCK;
    if (state == CULI_RECORDING_INTERRUPTED || step->failure != cudaSuccess || batch->block_work.failed) {
        pass->block->agreements = 0;
        return;
    }
    const struct culi_own_calls before = culi_begin_own_calls();
    const char *why = "a block waits, uses another stream, changes lanes, or makes another call that a "
                      "recording cannot have";
    if (state == CULI_RECORDING_TOO_LONG)
        why = "a block makes more than 4,096 calls; fix: split it into smaller blocks";
    else if (state == CULI_RECORDING)
        why = culi_describe_recording(batch, pass);
    if (why)
        culi_give_up_block(batch, pass, why);
    else if (!batch->block_work.failed)
        culi_keep_recording(batch, pass);
    culi_end_own_calls(before);
}

/* Is called when a block's `for` statement is left, by whatever way. The block may have submitted its step or
 * destroyed its batch, so the batch is first sought among those that are still open. */
CULI_DEFINED_ONCE void culi_end_pass(const struct culi_pass *pass) {
    for (cuda_launch_batch *batch = pass->batch ? CULI_BATCH_THREAD.steps : NULL; batch;
         batch = batch->step.outer)
        if (batch == pass->batch && batch->step.block_state != CULI_OUTSIDE_BLOCK) {
            culi_end_recording(batch, pass);
            culi_end_hold_after_block(batch);
        }
}

/* ======== batch/step.h: The public functions: a batch's life, and the opening and closing of its steps.
 *
 * An ordinary begin makes no call to CUDA. It only enters the step in its thread's list, where the wrappers
 * find it. The submit hands over whatever is still held, and takes the step out of the list. */

/* glibc's way to have a function called when a thread ends, or calls exit. It runs before the thread's state
 * in the driver is destroyed, and before cudart's exit handler. It also keeps our code loaded until then. */
int culi_at_thread_exit(void (*function)(void *), void *argument,
                        void *binary) __asm__("__cxa_thread_atexit_impl");

/* Takes a step out of its thread's list. Steps need not end in the order of their beginning. */
CULI_FUNCTION void culi_unlink_step(cuda_launch_batch *batch, enum culi_step_state state) {
    struct culi_batch_thread *thread = batch->step.thread;
    cuda_launch_batch **link = &thread->steps;
    while (*link != batch)
        link = &(*link)->step.outer;
    *link = batch->step.outer;
    batch->step.state = state;
    if (!thread->steps) {
        CULI_OPEN_STEP = NULL;
        CULI_COUNT_DOWN(CULI_BATCH_PROCESS.threads_in_steps);
    }
}

/* Ends the hold of a step that will never be submitted. An ordinary step's work is started, as plain code
 * would have done. A turn may still lack the kernel that ends its loop, and so is dropped. */
CULI_FUNCTION void culi_end_unsubmitted_hold(cuda_launch_batch *batch) {
    culi_end_hold(batch, culi_is_turn(batch) ? NULL : culi_start_tasks);
}

/* Ends the thread's open steps, when the thread or the process is about to end. Held work is started, as
 * plain code would have done. A failure that no call has returned is printed, since the program may be ending
 * because its own check saw a library's call fail, and only our message has the cause. */
CULI_FUNCTION void culi_abandon_steps(void *unused) {
    struct culi_batch_thread *thread = &CULI_BATCH_THREAD;
    (void)unused;
    while (thread->steps && !thread->is_busy) {
        cuda_launch_batch *batch = thread->steps;
        const struct culi_step *step = &batch->step;
        if (thread->holder == batch)
            culi_end_unsubmitted_hold(batch);
        /* CUDA gives this error after a fork, and it is the parent that will report the step. */
        const int is_forked_child = step->failure == cudaErrorInitializationError;
        if (step->failure != cudaSuccess && !step->failure_was_told && !is_forked_child)
            fprintf(stderr, "%s\n", batch->message);
        culi_unlink_step(batch, CULI_STEP_ABANDONED);
    }
}

CULI_FUNCTION void culi_open_step(cuda_launch_batch *batch, cudaStream_t stream, struct culi_site site) {
    struct culi_batch_thread *thread = &CULI_BATCH_THREAD;
    struct culi_step *step = &batch->step;
    static char in_this_binary; /* its address tells glibc which binary to keep loaded */
    if (!thread->has_exit_handler)
        thread->has_exit_handler = culi_at_thread_exit(culi_abandon_steps, NULL, &in_this_binary) == 0;
    culi_count_thread(thread);
    if (!thread->steps)
        CULI_COUNT_UP(CULI_BATCH_PROCESS.threads_in_steps);
    memset(step, 0, sizeof *step);
    step->state = CULI_STEP_OPEN;
    step->thread = thread;
    step->outer = thread->steps;
    step->site = site;
    step->site.name = "the batch's step";
    step->stream = stream;
    thread->steps = batch;
    thread->for_core.before_unseen_call = culi_before_unseen_call;
    CULI_OPEN_STEP = &thread->for_core;
}

/* Starts the step's held work, closes the step, and returns its failure. If the step is inside another on the
 * same stream, it is that one which holds its work, and which knows whether any was lost. */
CULI_FUNCTION cudaError_t culi_close_step(cuda_launch_batch *batch) {
    cuda_launch_batch *holder = batch->step.thread->holder;
    if (holder == batch && culi_is_turn(batch))
        culi_end_hold(batch, culi_start_loop);
    else if (holder && !culi_is_turn(holder) && culi_takes_stream(&holder->step, batch->step.stream))
        culi_end_hold(holder, culi_start_tasks);
    culi_end_run(&batch->rhythm);
    culi_unlink_step(batch, CULI_STEP_CLOSED);
    cuda_launch_batch *outer = culi_step_for(batch->step.thread, batch->step.stream);
    return culi_tell_failure(outer && batch->step.failure == cudaSuccess ? outer : batch);
}

/* Checks that this thread has a step of the batch open. */
CULI_FUNCTION cudaError_t culi_check_open(const cuda_launch_batch *batch, const char *function) {
    const struct culi_site site = {NULL, 0, function};
    if (!batch)
        return culi_refuse_null(site, "the batch");
    if (batch->step.state != CULI_STEP_OPEN)
        return culi_fail(site, cudaErrorIllegalState,
                         "no step is open\n  fix: call cuda_launch_batch_begin before the step's work");
    if (batch->step.thread != &CULI_BATCH_THREAD)
        return culi_fail(
            site, cudaErrorStreamCaptureWrongThread,
            "another thread has a step open, since %s:%zu\n  fix: submit on the thread that began",
            batch->step.site.file, batch->step.site.line);
    return cudaSuccess;
}

/* Closes and reports a step that was left with no submit. Another thread's open step is left as it is. */
CULI_FUNCTION cudaError_t culi_check_closed(cuda_launch_batch *batch, struct culi_site site) {
    if (batch->step.state == CULI_STEP_CLOSED)
        return cudaSuccess;
    if (batch->step.state == CULI_STEP_OPEN) {
        CULI_PASS(culi_check_open(batch, site.name));
        if (batch->step.thread->holder == batch)
            culi_end_unsubmitted_hold(batch);
        CULI_PASS(culi_close_step(batch));
    }
    batch->step.state = CULI_STEP_CLOSED;
    return culi_fail(site, cudaErrorIllegalState,
                     "the step that began at %s:%zu was never submitted, so %s"
                     "\n  fix: call cuda_launch_batch_submit on each way out of the step",
                     batch->step.site.file, batch->step.site.line,
                     culi_is_turn(batch) ? "its loop has not run" : "some of its work may have started late");
}

CULI_DEFINED_ONCE cudaError_t culi_begin_step(cuda_launch_batch *batch, cudaStream_t stream,
                                              cudaStream_t default_stream, const char *file, size_t line) {
    const struct culi_site site = {file, line, "cuda_launch_batch_begin"};
    if (!batch)
        return culi_refuse_null(site, "the batch");
    CULI_PASS(culi_check_closed(batch, site));
    culi_open_step(batch, stream ? stream : default_stream, site);
    batch->step.is_on_stream_0 = !stream || stream == cudaStreamLegacy;
    return cudaSuccess;
}

/* Begins the one hold of a turn that has just been opened. */
CULI_FUNCTION cudaError_t culi_hold_turn(cuda_launch_batch *batch, struct culi_site site) {
    CULI_PASS(culi_report(site, culi_need_driver(batch)));
    culi_update_libraries(&batch->step.thread->libraries);
    const enum culi_reason reason = culi_begin_hold(batch);
    if (reason == CULI_NO_REASON)
        return cudaSuccess;
    return culi_fail(site, cudaErrorStreamCaptureUnsupported, "the turn cannot be held, because %s",
                     reason == CULI_REFUSED_BY_CUDA ? "CUDA refused to capture its stream"
                                                    : culi_reason_text(reason));
}

CULI_DEFINED_ONCE cudaError_t culi_begin_turn(cuda_launch_batch *batch, cudaStream_t stream,
                                              cudaStream_t default_stream, const int *go_on,
                                              uint64_t most_turns, const char *file, size_t line) {
    const struct culi_site site = {file, line, "cuda_launch_batch_begin_while"};
    struct cudaPointerAttributes memory;
    if (!batch)
        return culi_refuse_null(site, "the batch");
    CULI_PASS(culi_check_closed(batch, site));
    if (go_on)
        CULI_PASS(culi_report(site, cudaPointerGetAttributes(&memory, go_on)));
    if (!go_on || !memory.devicePointer)
        return culi_fail(site, cudaErrorInvalidValue,
                         "go_on is %p, which the device cannot reach"
                         "\n  fix: pass an int from cudaMalloc, cudaMallocHost or cudaMallocManaged",
                         (const void *)go_on);
    culi_hand_over("another loop");
    if (culi_failed_step(&CULI_BATCH_THREAD))
        return culi_tell_failure(culi_failed_step(&CULI_BATCH_THREAD));
    culi_open_step(batch, stream ? stream : default_stream, site);
    batch->step.go_on = (const int *)memory.devicePointer;
    batch->step.most_turns = most_turns;
    const cudaError_t status = culi_hold_turn(batch, site);
    if (status != cudaSuccess)
        culi_unlink_step(batch, CULI_STEP_CLOSED);
    return status;
}

CULI_DEFINED_ONCE cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch, cudaStream_t stream) {
    const struct culi_site site = {NULL, 0, "cuda_launch_batch_submit"};
    /* A submit in an exit handler comes after culi_abandon_steps, which has started the work already. */
    if (batch && batch->step.state == CULI_STEP_ABANDONED && !culi_is_turn(batch)) {
        batch->step.state = CULI_STEP_CLOSED;
        return culi_tell_failure(batch);
    }
    CULI_PASS(culi_check_open(batch, site.name));
    if (culi_takes_stream(&batch->step, stream ? stream : cudaStreamLegacy))
        return culi_close_step(batch);
    return culi_fail(site, cudaErrorInvalidValue,
                     "the step that began at %s:%zu is on another stream, and is still open"
                     "\n  fix: give the submit the stream that the begin had",
                     batch->step.site.file, batch->step.site.line);
}

/* Prepares for a change of lane. What CUDA has recorded so far belongs to the lane that is being left, and so
 * becomes a task now. A block that changes lanes cannot be recorded. */
CULI_FUNCTION cudaError_t culi_before_lane_change(cuda_launch_batch *batch, const char *function) {
    CULI_PASS(culi_check_open(batch, function));
    if (batch->step.block_state != CULI_OUTSIDE_BLOCK)
        batch->step.block_state = CULI_RECORDING_SPOILT;
    if (batch->step.thread->holder == batch)
        culi_split_capture(batch);
    return cudaSuccess;
}

/* The calls of a static library cannot be told from the program's, and they may share a workspace. So with
 * such a library, all lanes are one. */
CULI_DEFINED_ONCE cudaError_t cuda_launch_batch_lane(cuda_launch_batch *batch, unsigned lane) {
    CULI_PASS(culi_before_lane_change(batch, "cuda_launch_batch_lane"));
    struct culi_libraries *libraries = &batch->step.thread->libraries;
    if (batch->step.lanes.count == 0)
        culi_update_libraries(libraries);
    culi_enter_lane(&batch->step.lanes, libraries->are_static ? 0 : lane);
    return cudaSuccess;
}

CULI_DEFINED_ONCE cudaError_t cuda_launch_batch_join(cuda_launch_batch *batch) {
    CULI_PASS(culi_before_lane_change(batch, "cuda_launch_batch_join"));
    culi_leave_lanes(&batch->step.lanes);
    return cudaSuccess;
}

CULI_DEFINED_ONCE cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch) {
    const struct culi_site site = {NULL, 0, "cuda_launch_batch_create"};
    if (!batch)
        return culi_refuse_null(site, "the batch");
    *batch = (cuda_launch_batch *)calloc(1, sizeof **batch);
    if (!*batch)
        return culi_no_memory(site);
    culi_init_payoff(&(*batch)->payoff);
    (*batch)->why_paused = CULI_DOES_NOT_PAY;
    return cudaSuccess;
}

/* Frees what a batch has of CUDA's. A batch that has never looked for the driver has nothing. */
CULI_FUNCTION void culi_free_graphs(cuda_launch_batch *batch) {
    if (!culi_has_batch_driver(&batch->driver))
        return;
    const struct culi_own_calls before = culi_begin_own_calls();
    for (size_t i = 0; i < CULI_GRAPHS; i++)
        culi_free_graph(batch, &batch->graphs[i]);
    culi_map_clear(&batch->blocks, culi_forget_recording, batch);
    culi_destroy_marker(batch, &batch->marker);
    culi_destroy_marker(batch, &batch->per_thread_marker);
    culi_end_own_calls(before);
}

CULI_DEFINED_ONCE cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch) {
    const struct culi_site site = {NULL, 0, "cuda_launch_batch_destroy"};
    if (!batch)
        return cudaSuccess;
    const cudaError_t status = culi_check_closed(batch, site);
    if (batch->step.state == CULI_STEP_OPEN) /* on another thread */
        return status;
    culi_free_graphs(batch);
    culi_map_clear(&batch->blocks, NULL, NULL);
    culi_map_clear(&batch->kernels, NULL, NULL);
    culi_free_list(batch, &batch->hold.list);
    free(batch->block_key.bytes);
    free(batch->block_work.bytes);
    free(batch->nodes.bytes);
    free(batch->edges.bytes);
    free(batch);
    return status;
}

CULI_FUNCTION const char *culi_why_step_had_no_graph(const struct culi_step *step) {
    if (step->why_host_looped != CULI_NO_REASON)
        return culi_reason_text(step->why_host_looped);
    if (step->has_launched_graph || !step->thread)
        return "";
    if (step->last_reason == CULI_NO_REASON)
        return "the step made no launch on its stream, or it is inside another step";
    return culi_reason_text(step->last_reason);
}

CULI_DEFINED_ONCE cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch) {
    cuda_launch_batch_counters counters = {0, 0, 0, 0, 0, 0, "", "", 0, ""};
    if (!batch)
        return counters;
    const uint64_t *by_reason = batch->direct_launches_by_reason;
    int commonest = CULI_NO_REASON;
    for (int reason = 0; reason < CULI_REASON_COUNT; reason++)
        if (by_reason[reason] > by_reason[commonest])
            commonest = reason;
    counters = batch->counters;
    counters.why_no_graph = culi_why_step_had_no_graph(&batch->step);
    counters.why_no_skip = batch->step.why_no_skip ? batch->step.why_no_skip : "";
    counters.why_direct = culi_reason_text((enum culi_reason)commonest);
    return counters;
}

/* ======== batch/wrapper.h: How a row of the table in wrapped_calls.h becomes a wrapper.
 *
 * With --wrap=NAME, the linker sends each call of NAME in the link to __wrap_NAME, and a call of __real_NAME
 * to the real function. A row has the function's name, a statement that describes the call, and the
 * parameters' types. The parameters are called p1, p2 and so on. So this row:
 *
 *     CULI_WRAP(cudaStreamDestroy, culi_on_stream(&call, &p1), cudaStream_t)
 *
 * gives this function:
 *
 *     cudaError_t __wrap_cudaStreamDestroy(cudaStream_t p1) {
 *         struct culi_call call;
 *         culi_init_call(&call, "cudaStreamDestroy", cudaStreamLegacy);
 *         culi_on_stream(&call, &p1);
 *         if (culi_enter(&call))
 *             call.status = __real_cudaStreamDestroy(p1);
 *         return culi_leave(&call);
 *     }
 *
 * A wrapper is weak and hidden, so each executable or shared library keeps one copy of its own. The real
 * function is declared weak too, because no __real_NAME exists in a link without the flags. That link
 * then reports only the missing symbol of CULI_WITH_FLAGS, whose name says what to do, and not hundreds. */

#define CULI_WRAPPER CULI_EXTERN __attribute__((used)) CULI_ONE_DEFINITION
#define CULI_REAL CULI_EXTERN __attribute__((weak))

/* In a file that is built for the per-thread default stream, the toolkit's header renames many functions to
 * twins that end in _ptsz or _ptds. CULI_WRAP_TWINS takes that ending as its second argument, and wraps
 * both functions. In the twin's wrapper, stream 0 means cudaStreamPerThread. */
#define CULI_WRAP(name, describe, ...)                     \
    CULI_CHECK_SIGNATURE(name, __wrap_##name, __VA_ARGS__) \
    CULI_DEFINE_WRAPPER(__wrap_##name, __real_##name, #name, cudaStreamLegacy, describe, __VA_ARGS__)
#define CULI_WRAP_TWINS(name, twin, describe, ...)                                                      \
    CULI_CHECK_SIGNATURE(name, __wrap_##name, __VA_ARGS__)                                              \
    CULI_DEFINE_WRAPPER(__wrap_##name, __real_##name, #name, cudaStreamLegacy, describe, __VA_ARGS__)   \
    CULI_DEFINE_WRAPPER(__wrap_##name##twin, __real_##name##twin, #name, cudaStreamPerThread, describe, \
                        __VA_ARGS__)

#define CULI_DEFINE_WRAPPER(wrapper, real, text, default_stream, describe, ...)          \
    CULI_REAL cudaError_t real(__VA_ARGS__);                                             \
    CULI_WRAPPER cudaError_t wrapper(__VA_ARGS__);                                       \
    CULI_C_LINKAGE cudaError_t wrapper(CULI_NUMBERED(CULI_TYPE_AND_NAME, __VA_ARGS__)) { \
        struct culi_call call;                                                           \
        culi_init_call(&call, text, default_stream);                                     \
        describe;                                                                        \
        if (culi_enter(&call))                                                           \
            call.status = real(CULI_NUMBERED(CULI_NAME_ALONE, __VA_ARGS__));             \
        return culi_leave(&call);                                                        \
    }

/* Has the compiler compare a row with the toolkit's declaration. Under the per-thread default stream, some of
 * the names in the table are not declared. */
#if defined(__CUDART_API_PER_THREAD_DEFAULT_STREAM)
#define CULI_CHECK_SIGNATURE(name, wrapper, ...)
#elif defined(__cplusplus)
#define CULI_CHECK_SIGNATURE(name, wrapper, ...)                                \
    static_assert(sizeof(static_cast<cudaError_t (*)(__VA_ARGS__)>(&name)) > 0, \
                  "the row matches the toolkit");
#else
#define CULI_CHECK_SIGNATURE(name, wrapper, ...) extern __typeof__(name) wrapper;
#endif

/* CULI_NUMBERED(f, A, B, C) is f(A, p1), f(B, p2), f(C, p3). */
#define CULI_TYPE_AND_NAME(type, name) type name
#define CULI_NAME_ALONE(type, name) name
#define CULI_NUMBERED(f, ...) CULI_CAT(CULI_NUMBERED_, CULI_COUNT(__VA_ARGS__))(f, __VA_ARGS__)
#define CULI_NUMBERED_1(f, a) f(a, p1)
#define CULI_NUMBERED_2(f, a, b) CULI_NUMBERED_1(f, a), f(b, p2)
#define CULI_NUMBERED_3(f, a, b, c) CULI_NUMBERED_2(f, a, b), f(c, p3)
#define CULI_NUMBERED_4(f, a, b, c, d) CULI_NUMBERED_3(f, a, b, c), f(d, p4)
#define CULI_NUMBERED_5(f, a, b, c, d, e) CULI_NUMBERED_4(f, a, b, c, d), f(e, p5)
#define CULI_NUMBERED_6(f, a, b, c, d, e, g) CULI_NUMBERED_5(f, a, b, c, d, e), f(g, p6)
#define CULI_NUMBERED_7(f, a, b, c, d, e, g, h) CULI_NUMBERED_6(f, a, b, c, d, e, g), f(h, p7)
#define CULI_NUMBERED_8(f, a, b, c, d, e, g, h, i) CULI_NUMBERED_7(f, a, b, c, d, e, g, h), f(i, p8)
#define CULI_NUMBERED_9(f, a, b, c, d, e, g, h, i, j) CULI_NUMBERED_8(f, a, b, c, d, e, g, h, i), f(j, p9)

/* ======== batch/other_wrappers.h: The wrappers that do not fit the table in wrapped_calls.h.
 *
 * A row of that table needs a function of cudart's that has parameters and a public declaration. This file
 * wraps the functions that lack either, those that tell the last error, and a few of the C library's.
 * cuda_launch_batch.flags gets each name that is spelled out after __wrap_ in this file, and each row of
 * CULI_WRAP_NO_PARAMETERS. */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */

/* Each begin calls this, so that a link without the flags fails; see CULI_WITH_FLAGS in api.h. */
CULI_WRAPPER void __wrap_cuda_launch_batch_needs_the_link_flags_in_cuda_launch_batch_flags(void);
CULI_C_LINKAGE void __wrap_cuda_launch_batch_needs_the_link_flags_in_cuda_launch_batch_flags(void) {}

/* The core tells from this function's address that the batch sees this binary's calls. */
CULI_WRAPPER void __wrap_cuda_launch_v1_has_batch_flags(void);
CULI_C_LINKAGE void __wrap_cuda_launch_v1_has_batch_flags(void) {}

/* ---- Functions with no parameters ---- */

CULI_FUNCTION cudaError_t culi_call_with_no_arguments(cudaError_t (*real_function)(void), const char *name,
                                                      enum culi_scope scope) {
    struct culi_call call;
    culi_init_call(&call, name, cudaStreamLegacy);
    call.scope = scope;
    if (culi_enter(&call))
        call.status = real_function();
    return culi_leave(&call);
}

#define CULI_WRAP_NO_PARAMETERS(name, scope)                             \
    CULI_REAL cudaError_t __real_##name(void);                           \
    CULI_WRAPPER cudaError_t __wrap_##name(void);                        \
    CULI_C_LINKAGE cudaError_t __wrap_##name(void) {                     \
        return culi_call_with_no_arguments(__real_##name, #name, scope); \
    }

CULI_WRAP_NO_PARAMETERS(cudaDeviceSynchronize, CULI_ALL_STREAMS)
CULI_WRAP_NO_PARAMETERS(cudaCtxResetPersistingL2Cache, CULI_ALL_STREAMS)
CULI_WRAP_NO_PARAMETERS(cudaDeviceReset, CULI_ALL_KERNELS)
CULI_WRAP_NO_PARAMETERS(cudaProfilerStart, CULI_ALL_STREAMS)
CULI_WRAP_NO_PARAMETERS(cudaProfilerStop, CULI_ALL_STREAMS)
#if CUDART_VERSION < 13000
CULI_WRAP_NO_PARAMETERS(cudaThreadSynchronize, CULI_ALL_STREAMS)
CULI_WRAP_NO_PARAMETERS(cudaThreadExit, CULI_ALL_KERNELS)
#endif

/* ---- The last error ---- */

/* Chevrons report only through the last error, so that must tell of our refusals too. cudart's own is the
 * newer of the two, since it is cleared whenever ours is set. */
CULI_REAL cudaError_t __real_cudaPeekAtLastError(void);
CULI_WRAPPER cudaError_t __wrap_cudaPeekAtLastError(void);
CULI_C_LINKAGE cudaError_t __wrap_cudaPeekAtLastError(void) {
    const cudaError_t status = __real_cudaPeekAtLastError();
    return status != cudaSuccess || CULI_BATCH_THREAD.is_busy ? status : CULI_BATCH_THREAD.last_error;
}

CULI_REAL cudaError_t __real_cudaGetLastError(void);
CULI_WRAPPER cudaError_t __wrap_cudaGetLastError(void);
CULI_C_LINKAGE cudaError_t __wrap_cudaGetLastError(void) {
    const cudaError_t status = __real_cudaGetLastError();
    const cudaError_t ours = CULI_BATCH_THREAD.last_error;
    if (CULI_BATCH_THREAD.is_busy)
        return status;
    CULI_BATCH_THREAD.last_error = cudaSuccess;
    return status != cudaSuccess ? status : ours;
}

/* ---- The C library ---- */

/* A new library could call CUDA unseen, so the hold ends, and the next one looks at the libraries again. A
 * static cudart calls dlopen and dlclose while it starts, when it must not be called itself. These two
 * wrappers therefore hand over through the binary that began the hold, whose cudart has started. */
CULI_REAL void *__real_dlopen(const char *path, int flags);
CULI_WRAPPER void *__wrap_dlopen(const char *path, int flags);
CULI_C_LINKAGE void *__wrap_dlopen(const char *path, int flags) {
    if (culi_holder() && !culi_is_turn(culi_holder()))
        culi_holder()->hold.hand_over("dlopen");
    return __real_dlopen(path, flags);
}

/* The hold may have launches of the library's kernels. */
CULI_REAL int __real_dlclose(void *library);
CULI_WRAPPER int __wrap_dlclose(void *library);
CULI_C_LINKAGE int __wrap_dlclose(void *library) {
    if (culi_holder())
        culi_holder()->hold.hand_over("dlclose");
    return __real_dlclose(library);
}

/* When a library's call fails, the program's own check may call abort or fail an assert. Neither runs an exit
 * handler, so these two wrappers end the thread's steps, which prints the cause of a step's failure. */
CULI_REAL __attribute__((noreturn)) void __real_abort(void);
CULI_WRAPPER __attribute__((noreturn)) void __wrap_abort(void);
CULI_C_LINKAGE void __wrap_abort(void) {
    culi_abandon_steps(NULL);
    __real_abort();
}

CULI_REAL __attribute__((noreturn)) void __real___assert_fail(const char *, const char *, unsigned,
                                                              const char *);
CULI_WRAPPER __attribute__((noreturn)) void __wrap___assert_fail(const char *, const char *, unsigned,
                                                                 const char *);
CULI_C_LINKAGE void __wrap___assert_fail(const char *condition, const char *file, unsigned line,
                                         const char *function) {
    culi_abandon_steps(NULL);
    __real___assert_fail(condition, file, line, function);
}

/* ---- Chevrons ---- */

/* nvcc 13 compiles chevrons to calls of these two functions, which no public header declares. Their first
 * parameter is a cudaKernel_t. */
#define CULI_WRAP_CHEVRONS(wrapper, real, default_stream)                                                  \
    CULI_DEFINE_WRAPPER(wrapper, real, "a launch", default_stream,                                         \
                        culi_as_launch(&call, p1, p2, p3, p4, p5, &p6), const void *, dim3, dim3, void **, \
                        size_t, cudaStream_t)
CULI_WRAP_CHEVRONS(__wrap___cudaLaunchKernel, __real___cudaLaunchKernel, cudaStreamLegacy)
CULI_WRAP_CHEVRONS(__wrap___cudaLaunchKernel_ptsz, __real___cudaLaunchKernel_ptsz, cudaStreamPerThread)

/* NOLINTEND(bugprone-reserved-identifier) */

/* ======== batch/wrapped_calls.h: The table of cudart's functions that a batch sees.
 *
 * wrapper.h says what a row means, and call.h says how to choose the statement in it. The table also gives
 * the linker's flags: cmake/BatchFlags.cmake writes one for each name here into cuda_launch_batch.flags. It
 * finds only rows that start a line, and takes no notice of any #if, so that the flags serve all toolkits.
 *
 * A test compares the table with the toolkit's header. It fails unless each function there is wrapped, or is
 * listed in tests/batch/unwrapped.txt with the reason why it need not be. */

/* Some of the functions are deprecated, and programs call them all the same. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
#endif

/* ---- Launches, memsets and copies, which a step may hold ---- */

CULI_WRAP_TWINS(cudaLaunchKernel, _ptsz, culi_as_launch(&call, p1, p2, p3, p4, p5, &p6), const void *, dim3,
                dim3, void **, size_t, cudaStream_t)
CULI_WRAP_TWINS(cudaLaunchCooperativeKernel, _ptsz,
                culi_as_cooperative_launch(&call, p1, p2, p3, p4, p5, &p6), const void *, dim3, dim3, void **,
                size_t, cudaStream_t)
CULI_WRAP_TWINS(cudaLaunchKernelExC, _ptsz, culi_as_launch_with_config(&call, &p1, p2, p3),
                const cudaLaunchConfig_t *, const void *, void **)
CULI_WRAP_TWINS(cudaMemsetAsync, _ptsz, culi_as_memset(&call, p1, p2, p3, &p4), void *, int, size_t,
                cudaStream_t)
CULI_WRAP_TWINS(cudaMemset, _ptds, culi_as_memset(&call, p1, p2, p3, NULL), void *, int, size_t)
CULI_WRAP_TWINS(cudaMemcpyAsync, _ptsz, culi_as_copy(&call, p1, p2, p3, p4, &p5), void *, const void *,
                size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy, _ptds, culi_as_copy(&call, p1, p2, p3, p4, NULL), void *, const void *, size_t,
                enum cudaMemcpyKind)

/* ---- Memsets and copies that only a turn holds ---- */

CULI_WRAP_TWINS(cudaMemcpy3DAsync, _ptsz, culi_as_capturable(&call, &p2), const struct cudaMemcpy3DParms *,
                cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy3DPeerAsync, _ptsz, culi_as_capturable(&call, &p2),
                const struct cudaMemcpy3DPeerParms *, cudaStream_t)
CULI_WRAP(cudaMemcpyPeerAsync, culi_as_capturable(&call, &p6), void *, int, const void *, int, size_t,
          cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy2DAsync, _ptsz, culi_as_capturable(&call, &p8), void *, size_t, const void *,
                size_t, size_t, size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy2DToArrayAsync, _ptsz, culi_as_capturable(&call, &p9), cudaArray_t, size_t, size_t,
                const void *, size_t, size_t, size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy2DFromArrayAsync, _ptsz, culi_as_capturable(&call, &p9), void *, size_t,
                cudaArray_const_t, size_t, size_t, size_t, size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpyToSymbolAsync, _ptsz, culi_as_capturable(&call, &p6), const void *, const void *,
                size_t, size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpyFromSymbolAsync, _ptsz, culi_as_capturable(&call, &p6), void *, const void *,
                size_t, size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemset2DAsync, _ptsz, culi_as_capturable(&call, &p6), void *, size_t, int, size_t, size_t,
                cudaStream_t)
CULI_WRAP_TWINS(cudaMemset3DAsync, _ptsz, culi_as_capturable(&call, &p4), struct cudaPitchedPtr, int,
                struct cudaExtent, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpyToArrayAsync, _ptsz, culi_as_capturable(&call, &p7), cudaArray_t, size_t, size_t,
                const void *, size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpyFromArrayAsync, _ptsz, culi_as_capturable(&call, &p7), void *, cudaArray_const_t,
                size_t, size_t, size_t, enum cudaMemcpyKind, cudaStream_t)

/* ---- Calls that need not end a hold, or that tell a batch something ---- */

CULI_WRAP(cudaSetDevice, culi_sets_device(&call, p1), int)
CULI_WRAP(cudaFuncSetAttribute, culi_sets_attribute(&call, p1, p2, p3), const void *, enum cudaFuncAttribute,
          int)
CULI_WRAP_TWINS(cudaStreamIsCapturing, _ptsz, culi_asks_if_capturing(&call, p1, p2), cudaStream_t,
                enum cudaStreamCaptureStatus *)
CULI_WRAP(cudaStreamCreate, culi_creates_stream(&call, cudaStreamDefault), cudaStream_t *)
CULI_WRAP(cudaStreamCreateWithFlags, culi_creates_stream(&call, p2), cudaStream_t *, unsigned)
CULI_WRAP(cudaStreamCreateWithPriority, culi_creates_stream(&call, p2), cudaStream_t *, unsigned, int)
#if CUDART_VERSION >= 13010
CULI_WRAP(cudaExecutionCtxStreamCreate, culi_creates_stream(&call, p3), cudaStream_t *,
          cudaExecutionContext_t, unsigned, int)
#endif

/* ---- Other calls on one stream ---- */

CULI_WRAP_TWINS(cudaStreamGetPriority, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, int *)
CULI_WRAP_TWINS(cudaStreamGetFlags, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, unsigned *)
CULI_WRAP_TWINS(cudaStreamGetId, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, unsigned long long *)
CULI_WRAP_TWINS(cudaStreamGetAttribute, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                cudaLaunchAttributeID, cudaLaunchAttributeValue *)
CULI_WRAP_TWINS(cudaStreamSetAttribute, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                cudaLaunchAttributeID, const cudaLaunchAttributeValue *)
CULI_WRAP(cudaStreamDestroy, culi_on_stream(&call, &p1), cudaStream_t)
CULI_WRAP_TWINS(cudaStreamWaitEvent, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaEvent_t, unsigned)
CULI_WRAP_TWINS(cudaStreamAddCallback, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaStreamCallback_t,
                void *, unsigned)
CULI_WRAP_TWINS(cudaStreamSynchronize, _ptsz, culi_on_stream(&call, &p1), cudaStream_t)
CULI_WRAP_TWINS(cudaStreamQuery, _ptsz, culi_on_stream(&call, &p1), cudaStream_t)
CULI_WRAP_TWINS(cudaStreamAttachMemAsync, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, void *, size_t,
                unsigned)
CULI_WRAP_TWINS(cudaStreamBeginCapture, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                enum cudaStreamCaptureMode)
CULI_WRAP_TWINS(cudaStreamEndCapture, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaGraph_t *)
CULI_WRAP_TWINS(cudaEventRecord, _ptsz, culi_on_stream(&call, &p2), cudaEvent_t, cudaStream_t)
CULI_WRAP_TWINS(cudaEventRecordWithFlags, _ptsz, culi_on_stream(&call, &p2), cudaEvent_t, cudaStream_t,
                unsigned)
CULI_WRAP_TWINS(cudaLaunchHostFunc, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaHostFn_t, void *)
CULI_WRAP_TWINS(cudaMallocAsync, _ptsz, culi_on_stream(&call, &p3), void **, size_t, cudaStream_t)
CULI_WRAP_TWINS(cudaFreeAsync, _ptsz, culi_on_stream(&call, &p2), void *, cudaStream_t)
CULI_WRAP_TWINS(cudaMallocFromPoolAsync, _ptsz, culi_on_stream(&call, &p4), void **, size_t, cudaMemPool_t,
                cudaStream_t)
CULI_WRAP(cudaGraphicsMapResources, culi_on_stream(&call, &p3), int, cudaGraphicsResource_t *, cudaStream_t)
CULI_WRAP(cudaGraphicsUnmapResources, culi_on_stream(&call, &p3), int, cudaGraphicsResource_t *, cudaStream_t)
CULI_WRAP_TWINS(cudaGraphUpload, _ptsz, culi_on_stream(&call, &p2), cudaGraphExec_t, cudaStream_t)
CULI_WRAP_TWINS(cudaGraphLaunch, _ptsz, culi_on_stream(&call, &p2), cudaGraphExec_t, cudaStream_t)
#if CUDART_VERSION < 13000
CULI_WRAP_TWINS(cudaStreamGetCaptureInfo_v2, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                enum cudaStreamCaptureStatus *, unsigned long long *, cudaGraph_t *, const cudaGraphNode_t **,
                size_t *)
CULI_WRAP_TWINS(cudaStreamUpdateCaptureDependencies, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                cudaGraphNode_t *, size_t, unsigned)
CULI_WRAP_TWINS(cudaSignalExternalSemaphoresAsync_v2, _ptsz, culi_on_stream(&call, &p4),
                const cudaExternalSemaphore_t *, const struct cudaExternalSemaphoreSignalParams *, unsigned,
                cudaStream_t)
CULI_WRAP_TWINS(cudaWaitExternalSemaphoresAsync_v2, _ptsz, culi_on_stream(&call, &p4),
                const cudaExternalSemaphore_t *, const struct cudaExternalSemaphoreWaitParams *, unsigned,
                cudaStream_t)
CULI_WRAP_TWINS(cudaMemPrefetchAsync, _ptsz, culi_on_stream(&call, &p4), const void *, size_t, int,
                cudaStream_t)
#endif
#if CUDART_VERSION >= 12020 && CUDART_VERSION < 13000
CULI_WRAP_TWINS(cudaMemPrefetchAsync_v2, _ptsz, culi_on_stream(&call, &p5), const void *, size_t,
                struct cudaMemLocation, unsigned, cudaStream_t)
#endif
#if CUDART_VERSION >= 12030
CULI_WRAP_TWINS(cudaStreamBeginCaptureToGraph, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaGraph_t,
                const cudaGraphNode_t *, const cudaGraphEdgeData *, size_t, enum cudaStreamCaptureMode)
#endif
#if CUDART_VERSION >= 12030 && CUDART_VERSION < 13000
CULI_WRAP_TWINS(cudaStreamGetCaptureInfo_v3, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                enum cudaStreamCaptureStatus *, unsigned long long *, cudaGraph_t *, const cudaGraphNode_t **,
                const cudaGraphEdgeData **, size_t *)
CULI_WRAP_TWINS(cudaStreamUpdateCaptureDependencies_v2, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                cudaGraphNode_t *, const cudaGraphEdgeData *, size_t, unsigned)
#endif
#if CUDART_VERSION >= 12080
CULI_WRAP_TWINS(cudaStreamGetDevice, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, int *)
#endif
#if CUDART_VERSION >= 12080 && CUDART_VERSION < 13000
CULI_WRAP_TWINS(cudaMemcpyBatchAsync, _ptsz, culi_on_stream(&call, &p9), void **, void **, size_t *, size_t,
                struct cudaMemcpyAttributes *, size_t *, size_t, size_t *, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy3DBatchAsync, _ptsz, culi_on_stream(&call, &p5), size_t,
                struct cudaMemcpy3DBatchOp *, size_t *, unsigned long long, cudaStream_t)
#endif
#if CUDART_VERSION >= 13000
CULI_WRAP_TWINS(cudaStreamUpdateCaptureDependencies, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                cudaGraphNode_t *, const cudaGraphEdgeData *, size_t, unsigned)
CULI_WRAP_TWINS(cudaMemPrefetchAsync, _ptsz, culi_on_stream(&call, &p5), const void *, size_t,
                struct cudaMemLocation, unsigned, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpyBatchAsync, _ptsz, culi_on_stream(&call, &p8), void *const *, const void *const *,
                const size_t *, size_t, struct cudaMemcpyAttributes *, size_t *, size_t, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy3DBatchAsync, _ptsz, culi_on_stream(&call, &p4), size_t,
                struct cudaMemcpy3DBatchOp *, unsigned long long, cudaStream_t)
CULI_WRAP_TWINS(cudaStreamGetCaptureInfo, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                enum cudaStreamCaptureStatus *, unsigned long long *, cudaGraph_t *, const cudaGraphNode_t **,
                const cudaGraphEdgeData **, size_t *)
CULI_WRAP_TWINS(cudaSignalExternalSemaphoresAsync, _ptsz, culi_on_stream(&call, &p4),
                const cudaExternalSemaphore_t *, const struct cudaExternalSemaphoreSignalParams *, unsigned,
                cudaStream_t)
CULI_WRAP_TWINS(cudaWaitExternalSemaphoresAsync, _ptsz, culi_on_stream(&call, &p4),
                const cudaExternalSemaphore_t *, const struct cudaExternalSemaphoreWaitParams *, unsigned,
                cudaStream_t)
CULI_WRAP_TWINS(cudaMemPrefetchBatchAsync, _ptsz, culi_on_stream(&call, &p8), void **, size_t *, size_t,
                struct cudaMemLocation *, size_t *, size_t, unsigned long long, cudaStream_t)
CULI_WRAP_TWINS(cudaMemDiscardBatchAsync, _ptsz, culi_on_stream(&call, &p5), void **, size_t *, size_t,
                unsigned long long, cudaStream_t)
CULI_WRAP_TWINS(cudaMemDiscardAndPrefetchBatchAsync, _ptsz, culi_on_stream(&call, &p8), void **, size_t *,
                size_t, struct cudaMemLocation *, size_t *, size_t, unsigned long long, cudaStream_t)
#endif
#if CUDART_VERSION >= 13010
CULI_WRAP_TWINS(cudaStreamGetDevResource, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaDevResource *,
                enum cudaDevResourceType)
#endif
#if CUDART_VERSION >= 13020
CULI_WRAP_TWINS(cudaLaunchHostFunc_v2, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaHostFn_t, void *,
                unsigned)
CULI_WRAP_TWINS(cudaMemcpyWithAttributesAsync, _ptsz, culi_on_stream(&call, &p5), void *, const void *,
                size_t, struct cudaMemcpyAttributes *, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy3DWithAttributesAsync, _ptsz, culi_on_stream(&call, &p3),
                struct cudaMemcpy3DBatchOp *, unsigned long long, cudaStream_t)
#endif
#if CUDART_VERSION >= 13030
CULI_WRAP_TWINS(cudaStreamBeginRecaptureToGraph, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                enum cudaStreamCaptureMode, cudaGraph_t, struct cudaGraphRecaptureCallbackData *)
#endif

/* ---- Other calls on the default stream ---- */

CULI_WRAP_TWINS(cudaMemcpy3D, _ptds, culi_on_default_stream(&call), const struct cudaMemcpy3DParms *)
CULI_WRAP_TWINS(cudaMemcpy2D, _ptds, culi_on_default_stream(&call), void *, size_t, const void *, size_t,
                size_t, size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpy2DToArray, _ptds, culi_on_default_stream(&call), cudaArray_t, size_t, size_t,
                const void *, size_t, size_t, size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpy2DFromArray, _ptds, culi_on_default_stream(&call), void *, size_t,
                cudaArray_const_t, size_t, size_t, size_t, size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpy2DArrayToArray, _ptds, culi_on_default_stream(&call), cudaArray_t, size_t, size_t,
                cudaArray_const_t, size_t, size_t, size_t, size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpyToSymbol, _ptds, culi_on_default_stream(&call), const void *, const void *, size_t,
                size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpyFromSymbol, _ptds, culi_on_default_stream(&call), void *, const void *, size_t,
                size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemset2D, _ptds, culi_on_default_stream(&call), void *, size_t, int, size_t, size_t)
CULI_WRAP_TWINS(cudaMemset3D, _ptds, culi_on_default_stream(&call), struct cudaPitchedPtr, int,
                struct cudaExtent)
CULI_WRAP_TWINS(cudaMemcpyToArray, _ptds, culi_on_default_stream(&call), cudaArray_t, size_t, size_t,
                const void *, size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpyFromArray, _ptds, culi_on_default_stream(&call), void *, cudaArray_const_t, size_t,
                size_t, size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpyArrayToArray, _ptds, culi_on_default_stream(&call), cudaArray_t, size_t, size_t,
                cudaArray_const_t, size_t, size_t, size_t, enum cudaMemcpyKind)

/* ---- Calls that change how kernels run ---- */

CULI_WRAP(cudaDeviceSetLimit, culi_changes_kernels(&call), enum cudaLimit, size_t)
CULI_WRAP(cudaDeviceSetCacheConfig, culi_changes_kernels(&call), enum cudaFuncCache)
CULI_WRAP(cudaDeviceSetSharedMemConfig, culi_changes_kernels(&call), enum cudaSharedMemConfig)
CULI_WRAP(cudaSetDeviceFlags, culi_changes_kernels(&call), unsigned)
CULI_WRAP(cudaFuncSetCacheConfig, culi_changes_kernels(&call), const void *, enum cudaFuncCache)
CULI_WRAP(cudaFuncSetSharedMemConfig, culi_changes_kernels(&call), const void *, enum cudaSharedMemConfig)
CULI_WRAP(cudaDeviceEnablePeerAccess, culi_changes_kernels(&call), int, unsigned)
CULI_WRAP(cudaDeviceDisablePeerAccess, culi_changes_kernels(&call), int)
#if CUDART_VERSION < 13000
CULI_WRAP(cudaThreadSetLimit, culi_changes_kernels(&call), enum cudaLimit, size_t)
CULI_WRAP(cudaThreadSetCacheConfig, culi_changes_kernels(&call), enum cudaFuncCache)
#endif
#if CUDART_VERSION >= 12080
CULI_WRAP(cudaLibraryUnload, culi_changes_kernels(&call), cudaLibrary_t)
CULI_WRAP(cudaKernelSetAttributeForDevice, culi_changes_kernels(&call), cudaKernel_t, enum cudaFuncAttribute,
          int, int)
#endif
#if CUDART_VERSION >= 13010
CULI_WRAP(cudaExecutionCtxDestroy, culi_changes_kernels(&call), cudaExecutionContext_t)
#endif

/* ---- Calls that wait for the device, or take away something that held work may use ---- */

CULI_WRAP(cudaIpcCloseMemHandle, culi_on_all_streams(&call), void *)
CULI_WRAP(cudaDeviceFlushGPUDirectRDMAWrites, culi_on_all_streams(&call),
          enum cudaFlushGPUDirectRDMAWritesTarget, enum cudaFlushGPUDirectRDMAWritesScope)
CULI_WRAP_TWINS(cudaStreamCopyAttributes, _ptsz, culi_on_all_streams(&call), cudaStream_t, cudaStream_t)
CULI_WRAP(cudaDestroyExternalMemory, culi_on_all_streams(&call), cudaExternalMemory_t)
CULI_WRAP(cudaDestroyExternalSemaphore, culi_on_all_streams(&call), cudaExternalSemaphore_t)
CULI_WRAP(cudaFree, culi_on_all_streams(&call), void *)
CULI_WRAP(cudaFreeHost, culi_on_all_streams(&call), void *)
CULI_WRAP(cudaFreeArray, culi_on_all_streams(&call), cudaArray_t)
CULI_WRAP(cudaFreeMipmappedArray, culi_on_all_streams(&call), cudaMipmappedArray_t)
CULI_WRAP(cudaHostUnregister, culi_on_all_streams(&call), void *)
CULI_WRAP(cudaMemPoolSetAccess, culi_on_all_streams(&call), cudaMemPool_t, const struct cudaMemAccessDesc *,
          size_t)
CULI_WRAP_TWINS(cudaMemcpy3DPeer, _ptds, culi_on_all_streams(&call), const struct cudaMemcpy3DPeerParms *)
CULI_WRAP(cudaMemcpyPeer, culi_on_all_streams(&call), void *, int, const void *, int, size_t)
CULI_WRAP(cudaMemPoolDestroy, culi_on_all_streams(&call), cudaMemPool_t)
CULI_WRAP(cudaGraphicsResourceSetMapFlags, culi_on_all_streams(&call), cudaGraphicsResource_t, unsigned)
CULI_WRAP(cudaGraphicsUnregisterResource, culi_on_all_streams(&call), cudaGraphicsResource_t)
CULI_WRAP(cudaDestroyTextureObject, culi_on_all_streams(&call), cudaTextureObject_t)
CULI_WRAP(cudaDestroySurfaceObject, culi_on_all_streams(&call), cudaSurfaceObject_t)
#if CUDART_VERSION < 13000
CULI_WRAP(cudaLaunchCooperativeKernelMultiDevice, culi_on_all_streams(&call), struct cudaLaunchParams *,
          unsigned, unsigned)
CULI_WRAP(cudaMemAdvise, culi_on_all_streams(&call), const void *, size_t, enum cudaMemoryAdvise, int)
#endif
#if CUDART_VERSION >= 12020 && CUDART_VERSION < 13000
CULI_WRAP(cudaMemAdvise_v2, culi_on_all_streams(&call), const void *, size_t, enum cudaMemoryAdvise,
          struct cudaMemLocation)
#endif
#if CUDART_VERSION >= 13000
CULI_WRAP(cudaMemAdvise, culi_on_all_streams(&call), const void *, size_t, enum cudaMemoryAdvise,
          struct cudaMemLocation)
#endif
#if CUDART_VERSION >= 13010
CULI_WRAP(cudaExecutionCtxSynchronize, culi_on_all_streams(&call), cudaExecutionContext_t)
CULI_WRAP(cudaExecutionCtxRecordEvent, culi_on_all_streams(&call), cudaExecutionContext_t, cudaEvent_t)
CULI_WRAP(cudaExecutionCtxWaitEvent, culi_on_all_streams(&call), cudaExecutionContext_t, cudaEvent_t)
#endif

/* ---- Calls that follow no stream's work, but that a thread may not make while it captures ---- */

CULI_WRAP(cudaIpcGetEventHandle, culi_on_no_stream(&call), cudaIpcEventHandle_t *, cudaEvent_t)
CULI_WRAP(cudaIpcOpenEventHandle, culi_on_no_stream(&call), cudaEvent_t *, cudaIpcEventHandle_t)
CULI_WRAP(cudaIpcGetMemHandle, culi_on_no_stream(&call), cudaIpcMemHandle_t *, void *)
CULI_WRAP(cudaIpcOpenMemHandle, culi_on_no_stream(&call), void **, cudaIpcMemHandle_t, unsigned)
CULI_WRAP(cudaInitDevice, culi_on_no_stream(&call), int, unsigned, unsigned)
CULI_WRAP(cudaEventQuery, culi_on_no_stream(&call), cudaEvent_t)
CULI_WRAP(cudaEventSynchronize, culi_on_no_stream(&call), cudaEvent_t)
CULI_WRAP(cudaEventElapsedTime, culi_on_no_stream(&call), float *, cudaEvent_t, cudaEvent_t)
CULI_WRAP(cudaImportExternalMemory, culi_on_no_stream(&call), cudaExternalMemory_t *,
          const struct cudaExternalMemoryHandleDesc *)
CULI_WRAP(cudaExternalMemoryGetMappedBuffer, culi_on_no_stream(&call), void **, cudaExternalMemory_t,
          const struct cudaExternalMemoryBufferDesc *)
CULI_WRAP(cudaExternalMemoryGetMappedMipmappedArray, culi_on_no_stream(&call), cudaMipmappedArray_t *,
          cudaExternalMemory_t, const struct cudaExternalMemoryMipmappedArrayDesc *)
CULI_WRAP(cudaImportExternalSemaphore, culi_on_no_stream(&call), cudaExternalSemaphore_t *,
          const struct cudaExternalSemaphoreHandleDesc *)
CULI_WRAP(cudaMallocManaged, culi_on_no_stream(&call), void **, size_t, unsigned)
CULI_WRAP(cudaMalloc, culi_on_no_stream(&call), void **, size_t)
CULI_WRAP(cudaMallocHost, culi_on_no_stream(&call), void **, size_t)
CULI_WRAP(cudaMallocPitch, culi_on_no_stream(&call), void **, size_t *, size_t, size_t)
CULI_WRAP(cudaMallocArray, culi_on_no_stream(&call), cudaArray_t *, const struct cudaChannelFormatDesc *,
          size_t, size_t, unsigned)
CULI_WRAP(cudaHostAlloc, culi_on_no_stream(&call), void **, size_t, unsigned)
CULI_WRAP(cudaHostRegister, culi_on_no_stream(&call), void *, size_t, unsigned)
CULI_WRAP(cudaMalloc3D, culi_on_no_stream(&call), struct cudaPitchedPtr *, struct cudaExtent)
CULI_WRAP(cudaMalloc3DArray, culi_on_no_stream(&call), cudaArray_t *, const struct cudaChannelFormatDesc *,
          struct cudaExtent, unsigned)
CULI_WRAP(cudaMallocMipmappedArray, culi_on_no_stream(&call), cudaMipmappedArray_t *,
          const struct cudaChannelFormatDesc *, struct cudaExtent, unsigned, unsigned)
CULI_WRAP(cudaMemGetInfo, culi_on_no_stream(&call), size_t *, size_t *)
CULI_WRAP(cudaDeviceSetMemPool, culi_on_no_stream(&call), int, cudaMemPool_t)
CULI_WRAP(cudaMemPoolGetAccess, culi_on_no_stream(&call), enum cudaMemAccessFlags *, cudaMemPool_t,
          struct cudaMemLocation *)
CULI_WRAP(cudaMemPoolGetAttribute, culi_on_no_stream(&call), cudaMemPool_t, enum cudaMemPoolAttr, void *)
CULI_WRAP(cudaMemPoolSetAttribute, culi_on_no_stream(&call), cudaMemPool_t, enum cudaMemPoolAttr, void *)
CULI_WRAP(cudaMemPoolTrimTo, culi_on_no_stream(&call), cudaMemPool_t, size_t)
CULI_WRAP(cudaMemPoolCreate, culi_on_no_stream(&call), cudaMemPool_t *, const struct cudaMemPoolProps *)
CULI_WRAP(cudaMemPoolExportToShareableHandle, culi_on_no_stream(&call), void *, cudaMemPool_t,
          enum cudaMemAllocationHandleType, unsigned)
CULI_WRAP(cudaMemPoolImportFromShareableHandle, culi_on_no_stream(&call), cudaMemPool_t *, void *,
          enum cudaMemAllocationHandleType, unsigned)
CULI_WRAP(cudaMemPoolExportPointer, culi_on_no_stream(&call), struct cudaMemPoolPtrExportData *, void *)
CULI_WRAP(cudaMemPoolImportPointer, culi_on_no_stream(&call), void **, cudaMemPool_t,
          struct cudaMemPoolPtrExportData *)
CULI_WRAP(cudaCreateTextureObject, culi_on_no_stream(&call), cudaTextureObject_t *,
          const struct cudaResourceDesc *, const struct cudaTextureDesc *,
          const struct cudaResourceViewDesc *)
CULI_WRAP(cudaCreateSurfaceObject, culi_on_no_stream(&call), cudaSurfaceObject_t *,
          const struct cudaResourceDesc *)
CULI_WRAP(cudaGraphAddMemAllocNode, culi_on_no_stream(&call), cudaGraphNode_t *, cudaGraph_t,
          const cudaGraphNode_t *, size_t, struct cudaMemAllocNodeParams *)
CULI_WRAP(cudaGraphAddMemFreeNode, culi_on_no_stream(&call), cudaGraphNode_t *, cudaGraph_t,
          const cudaGraphNode_t *, size_t, void *)
CULI_WRAP(cudaDeviceGraphMemTrim, culi_on_no_stream(&call), int)
CULI_WRAP(cudaGraphInstantiate, culi_on_no_stream(&call), cudaGraphExec_t *, cudaGraph_t, unsigned long long)
CULI_WRAP(cudaGraphInstantiateWithFlags, culi_on_no_stream(&call), cudaGraphExec_t *, cudaGraph_t,
          unsigned long long)
CULI_WRAP_TWINS(cudaGraphInstantiateWithParams, _ptsz, culi_on_no_stream(&call), cudaGraphExec_t *,
                cudaGraph_t, cudaGraphInstantiateParams *)
CULI_WRAP(cudaGraphExecDestroy, culi_on_no_stream(&call), cudaGraphExec_t)
CULI_WRAP(cudaGraphDestroy, culi_on_no_stream(&call), cudaGraph_t)
#if CUDART_VERSION >= 12080 && CUDART_VERSION < 13000
CULI_WRAP(cudaEventElapsedTime_v2, culi_on_no_stream(&call), float *, cudaEvent_t, cudaEvent_t)
#endif
#if CUDART_VERSION >= 13000
CULI_WRAP(cudaMemSetMemPool, culi_on_no_stream(&call), struct cudaMemLocation *, enum cudaMemAllocationType,
          cudaMemPool_t)
#endif
#if CUDART_VERSION >= 13010
CULI_WRAP(cudaGreenCtxCreate, culi_on_no_stream(&call), cudaExecutionContext_t *, cudaDevResourceDesc_t, int,
          unsigned)
#endif

#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
#pragma GCC diagnostic pop

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CULI_HAS_BATCH_MACHINERY */
