/* Generated from src/ by `cmake -P cmake/Join.cmake`. Edit the parts there, not this file. */

/* cuda_launch_batch.h: run a loop's GPU work at the speed of a CUDA graph, with two lines around unchanged
 * code.
 *
 *     cuda_launch_batch *batch;
 *     CUDA_REQUIRE(cuda_launch_batch_create(&batch));
 *     for (int token = 0; token < tokens; token++) {
 *         CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
 *         forward(model, token, stream);
 *         CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
 *     }
 *     CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
 *
 * What lies between the two lines is a step. It gives the result that it gives without them, or an error.
 *
 * In a step:        cuda_launch_batch_lane(batch, lane);  cuda_launch_batch_join(batch);
 *                   CUDA_BATCH_CAPTURE_ONCE(batch, stream, keys...) { ... }
 *
 * To end a step:    cuda_launch_batch_submit_while(batch, stream, go_on, most_turns);
 *
 * At any time:      cuda_launch_batch_counters counters = cuda_launch_batch_stats(batch);
 *
 * One thread uses a batch at a time; separate batches are independent.
 */
#ifndef CUDA_LAUNCH_BATCH_H
#define CUDA_LAUNCH_BATCH_H

#define CULI_COMPANION
#include "cuda_launch.h"

#ifdef __cplusplus
extern "C++" {
#endif

/* ======== batch/api.h: The public names. */

typedef struct cuda_launch_batch cuda_launch_batch;

/* Totals since the batch was created, and two sentences about its last step. */
typedef struct cuda_launch_batch_counters {
    uint64_t replays;         /* submits that ran as a graph */
    uint64_t patches;         /* launches and captured stretches that had to be updated in a graph */
    uint64_t rebuilds;        /* graphs built */
    uint64_t direct_launches; /* launches made one by one */
    uint64_t blocks_recorded; /* times that a CUDA_BATCH_CAPTURE_ONCE block's code ran */
    uint64_t blocks_skipped;  /* and that it did not */
    const char *why_no_graph; /* "" if the step ran as a graph */
    const char *why_no_skip;  /* "" unless one of its blocks cannot be skipped */
} cuda_launch_batch_counters;

CULI_FUNCTION cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch);

/* Opens a step: all that this thread sends to `stream` until the submit belongs to it, in order. It returns a
 * cudaError_t, and is a macro so that the step's errors can name its line. */
#define cuda_launch_batch_begin(batch, stream) \
    culi_result(CULI_STRICT(cudaError_t, culi_begin_step(batch, stream, __FILE__, __LINE__)))

/* Closes the step, and starts its work. After a failure, nothing that follows it in the step is started. */
CULI_STATIC CULI_MUST_USE cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch, cudaStream_t stream);

/* The same, and again for as long as the device's `*go_on` is not zero, at most `most_turns` times in all. */
CULI_STATIC CULI_MUST_USE cudaError_t cuda_launch_batch_submit_while(cuda_launch_batch *batch,
                                                                     cudaStream_t stream, const int *go_on,
                                                                     uint64_t most_turns);

/* What follows `lane` goes to that lane. A lane keeps its own order and may run beside others, after all that
 * came before the lanes. `join` leaves the lanes, and what follows waits for them. So does a submit. */
CULI_FUNCTION cudaError_t cuda_launch_batch_lane(cuda_launch_batch *batch, unsigned lane);
CULI_FUNCTION cudaError_t cuda_launch_batch_join(cuda_launch_batch *batch);

/* CUDA_BATCH_CAPTURE_ONCE(batch, stream, keys...) { ... } promises that the block sends the same work to
 * `stream` whenever its keys have the same bytes. Once that has been seen, its code is skipped. */
#define CUDA_BATCH_CAPTURE_ONCE(batch, ...) CULI_ONCE(batch, __VA_ARGS__, 0)

CULI_FUNCTION cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch);

/* Frees the batch; what is in flight still runs. A step that is still open is submitted, and reported with
 * cudaErrorIllegalState. */
CULI_FUNCTION cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch);

/* ======== batch/calls.h: What a call inside CUDA_REQUIRE means to an open step, by the names of the runtime's functions in its text.
 */

/* Each asks more of the step than the one before it. */
enum culi_call {
    CULI_CAPTURED_CALL, /* CUDA captures it, or it has nothing to do with streams */
    CULI_COPY_CALL,     /* the same, unless it turns out to use ordinary host memory */
    CULI_ORDERED_CALL,  /* the step's work must have been started */
    CULI_WAITING_CALL,  /* that work must be done */
    CULI_FINAL_CALL     /* and the rest of the step is plain code */
};

/* `name` follows "cuda", and is matched by its start. For a function that is not listed, waiting is right. */
CULI_FUNCTION enum culi_call culi_classify_function(const char *name) {
    static const char *const starts[CULI_FINAL_CALL + 1][12] = {
        {"Get", "Peek", "Launch", "MemsetAsync", "Memset2DAsync", "Memset3DAsync", "Func", "Occupancy",
         "DeviceGet", "SetDevice(", "EventCreate"},
        {"MemcpyAsync", "Memcpy2DAsync", "Memcpy3DAsync", "MemcpyToSymbolAsync", "MemcpyFromSymbolAsync"},
        {"Event", "StreamWaitEvent", "StreamQuery", "MallocAsync", "MallocFromPoolAsync", "FreeAsync",
         "MemPrefetch", "GraphLaunch"},
        {NULL},
        {"StreamBeginCapture", "StreamDestroy", "DeviceReset"}};
    for (int call = 0; call <= CULI_FINAL_CALL; call++)
        for (const char *const *start = starts[call]; *start; start++)
            if (*name == **start && strncmp(name, *start, strlen(*start)) == 0)
                return (enum culi_call)call;
    return CULI_WAITING_CALL;
}

/* A function of the user's own may do anything. Its calls count as they would outside CUDA_REQUIRE. */
CULI_FUNCTION enum culi_call culi_classify(const char *text) {
    enum culi_call most = CULI_CAPTURED_CALL;
    while ((text = strstr(text, "cuda")) != NULL) {
        text += 4;
        const char *end = text + strcspn(text, "(),");
        if (*text >= 'A' && *text <= 'Z' && *end == '(' && text + strcspn(text, " ") >= end - 1) {
            const enum culi_call call = culi_classify_function(text);
            most = call > most ? call : most;
        }
    }
    return most;
}

/* ======== batch/records.h: What a batch holds. */

enum {
    CULI_STANDS_ALONE = 1, /* no other graph can hold it, as when it allocates */
    CULI_KEEPS_MEMORY = 2, /* it does not free what it allocates, so it can be launched only once */
    CULI_OF_LIBRARY = 4,   /* it has a library's kernel, which may use its handle's one workspace */
    CULI_BORROWED = 8      /* a recording owns its graph */
};

/* A stretch of a step that CUDA has captured. */
struct culi_piece {
    cudaGraph_t graph; /* NULL if nothing was captured */
    uint64_t version;  /* tells that graph from all others of the batch */
    uint64_t shape;    /* a hash of what an update cannot change */
    size_t node_count;
    unsigned traits;
};

/* An element of a step's list: a piece, or else a launch of ours. */
struct culi_task {
    struct culi_piece piece;
    struct culi_site site;
    struct culi_kernel kernel;
    cuda_launch_config config;
    uint64_t shape;     /* a hash of what a patch cannot change */
    size_t offset, end; /* of its values: a piece's version; or culi_sizes, and the arguments unpadded */
    int starts_section; /* a section follows the one before it, and its branches run side by side */
    unsigned branch;
};

/* Tasks that follow each other in the list. */
struct culi_span {
    struct culi_task *first, *end;
    int loops; /* they are a while node's body, and the last is its condition */
};

/* A shape of span that has been seen, and its graph once it has earned one. */
struct culi_graph {
    uint64_t shape, last_used;
    int sightings; /* negative after CUDA has refused the graph */
    struct culi_context context;
    cudaGraphExec_t exec;
    cudaGraph_t source;           /* its nodes name those of `exec`; NULL for a lone piece */
    cudaGraphNode_t *nodes;       /* one for each task */
    struct culi_buffer values;    /* those that `exec` holds */
    unsigned long long condition; /* its while node's handle; 0 if it has none */
};

/* What a CUDA_BATCH_CAPTURE_ONCE block has done under one set of keys. */
struct culi_recording {
    uint64_t name; /* a hash of the block, its keys and the setting */
    uint64_t work; /* a hash of all that the piece does */
    uint64_t passes, last_step;
    int was_skipped;
    const char *why_no_skip; /* once set, for good */
    struct culi_context context;
    struct culi_piece piece;
};

/* On an H100, 11 and 17 branches were slower. A prime spreads lanes evenly whatever their stride. */
enum { CULI_BRANCHES = 13 };

/* All that a begin clears. */
struct culi_step {
    struct culi_step_hooks hooks;           /* first, so that they lead to the batch */
    struct culi_step_hooks **chain, *outer; /* the thread's open steps; no chain while this one is closed */
    const void *thread;
    struct culi_site site;
    cudaStream_t stream;
    struct culi_context context;
    uint64_t setting;            /* a hash of what the stream gives its launches */
    int is_captured;             /* by us, now */
    unsigned long long capture;  /* the id of that capture */
    unsigned pauses;             /* calls under way that run as plain code */
    const char *why_split;       /* why some of its work was started before the submit */
    cudaGraphNode_t before_copy; /* the last node, as a copy inside CUDA_REQUIRE was called */
    cudaGraphNode_t awaited;     /* a copy for which the host is about to wait */
    int has_replayed;

    const int *go_on; /* NULL unless it is submitted as a loop */
    uint64_t most_turns;

    int starts_section; /* these four are about the next task */
    unsigned branch, lane_count, lanes[CULI_BRANCHES];

    struct culi_recording *recording; /* of the block that is being recorded */
    struct culi_site block;
    const char *why_no_skip; /* what that block has done that a recording would miss */

    cudaError_t failure; /* the first; the work after it is dropped */
};

enum { CULI_GRAPHS = 64 };

struct cuda_launch_batch {
    struct culi_step step;
    struct culi_buffer tasks, values; /* of the step, as far as they have not been started */
    struct culi_buffer nodes, edges;  /* of the piece that was examined last */
    char message[CULI_TEXT_SIZE];     /* about the step's failure */
    struct culi_driver_calls driver;
    struct culi_graph graphs[CULI_GRAPHS];
    struct culi_recording *recordings;
    size_t recording_count, last_found;
    uint64_t steps, clock; /* the second numbers pieces and the uses of graphs */
    cuda_launch_batch_counters counters;
};

/* Makes a failure, which the thread's message is about, the step's. */
CULI_COLD void culi_defer(cuda_launch_batch *batch, cudaError_t status) {
    if (status == cudaSuccess || batch->step.failure != cudaSuccess)
        return;
    batch->step.failure = status;
    memcpy(batch->message, culi_message(), sizeof batch->message);
}

CULI_COLD void culi_fail_step(cuda_launch_batch *batch, struct culi_site site, cudaError_t status,
                              const char *cause) {
    culi_defer(batch, culi_fail(site, status, "%s", cause));
}

/* Takes the status of a call to the runtime. */
CULI_FUNCTION void culi_check_call(cuda_launch_batch *batch, cudaError_t status) {
    if (status != cudaSuccess)
        culi_defer(batch, culi_report(batch->step.site, status));
}

CULI_FUNCTION cudaError_t culi_failure_of(const cuda_launch_batch *batch, struct culi_thread *thread) {
    const cudaError_t status = batch->step.failure;
    return status == cudaSuccess ? status : culi_fail_again(thread, status, batch->message);
}

/* ======== batch/capture.h: Questions about streams and captures, in the spelling of each toolkit. */

#if CUDART_VERSION >= 13000
#define CULI_NO_EDGE_DATA NULL,
#else
#define CULI_NO_EDGE_DATA
#endif

struct culi_capture {
    enum cudaStreamCaptureStatus state;
    unsigned long long id;
    cudaGraph_t graph;
    const cudaGraphNode_t *last; /* the nodes that the stream's next work would follow */
    size_t count;
};

/* Each launch asks this, and the driver answers in a third of the runtime's time. */
CULI_FUNCTION struct culi_capture culi_capture_of(const cuda_launch_batch *batch, cudaStream_t stream) {
    struct culi_capture now = {cudaStreamCaptureStatusNone, 0, NULL, NULL, 0};
    if (batch->driver.capture_info(stream, &now.state, &now.id, &now.graph, &now.last, &now.count) !=
        cudaSuccess)
        now.state = cudaStreamCaptureStatusInvalidated;
    return now;
}

/* Makes a captured stream's next work follow these nodes. */
CULI_FUNCTION cudaError_t culi_follow(cudaStream_t stream, cudaGraphNode_t *nodes, size_t count) {
    return cudaStreamUpdateCaptureDependencies(stream, nodes, CULI_NO_EDGE_DATA count,
                                               cudaStreamSetCaptureDependencies);
}

/* `data` takes 8 bytes for each edge. */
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

CULI_FUNCTION enum cudaGraphNodeType culi_node_type(cudaGraphNode_t node) {
    enum cudaGraphNodeType type = cudaGraphNodeTypeCount;
    (void)cudaGraphNodeGetType(node, &type);
    return type;
}

/* It may be NULL. */
CULI_FUNCTION void culi_destroy_graph(cudaGraph_t graph) {
    if (graph)
        CULI_RELAXED((void)cudaGraphDestroy(graph));
}

CULI_FUNCTION uint64_t culi_mix_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = culi_mix(hash, word);
    }
    return hash;
}

/* Hashes what a graph's nodes take from the stream as they are made. Its id is part of that, since launches
 * of one graph take turns even on different streams. */
CULI_FUNCTION cudaError_t culi_read_setting(struct culi_step *step) {
    struct {
        unsigned long long id;
        int priority;
        cudaLaunchAttributeValue window, domain, map;
    } setting;
    memset(&setting, 0, sizeof setting);
    CULI_PASS(cudaStreamGetId(step->stream, &setting.id));
    CULI_PASS(cudaStreamGetPriority(step->stream, &setting.priority));
    CULI_PASS(cudaStreamGetAttribute(step->stream, cudaLaunchAttributeAccessPolicyWindow, &setting.window));
    CULI_PASS(cudaStreamGetAttribute(step->stream, cudaLaunchAttributeMemSyncDomain, &setting.domain));
    CULI_PASS(cudaStreamGetAttribute(step->stream, cudaLaunchAttributeMemSyncDomainMap, &setting.map));
    step->setting = culi_mix_bytes(0, &setting, sizeof setting);
    return cudaSuccess;
}

#if defined(__linux__) && defined(__GNUC__)

/* The start of <link.h>'s dl_phdr_info. That header declares it only under _GNU_SOURCE. */
struct culi_loader_info {
    const void *address, *name, *headers;
    unsigned short header_count;
    unsigned long long loads, unloads;
};
typedef int culi_visitor(const struct culi_loader_info *, size_t, void *);
int culi_visit_libraries(culi_visitor *visit, void *unused) __asm__("dl_iterate_phdr");

CULI_FUNCTION int culi_count_unloads(const struct culi_loader_info *info, size_t size, void *unused) {
    (void)size, (void)unused;
    return (int)(info->unloads % INT_MAX) + 1;
}
#define CULI_UNLOADS (unsigned)culi_visit_libraries(culi_count_unloads, NULL)

#else
#define CULI_UNLOADS 0u
#endif

/* What each graph and recording depends on besides its work. After a bind, or the end of a module or a
 * plug-in, the same address may be another kernel's. */
CULI_FUNCTION uint64_t culi_setting_of(const struct culi_step *step) {
    const uint64_t code = (uint64_t)CULI_UNLOADS << 32 | CULI_ACQUIRE(CULI_BINDS);
    return culi_mix(culi_mix(step->setting, step->context.id), code);
}

/* ======== batch/list.h: A step's list of tasks: adding to it, its lanes, and making a launch in it a command again. */

enum { CULI_MOST_LISTED_ARGUMENTS = 72 }; /* a launch with more is left to the capture */

CULI_FUNCTION struct culi_span culi_all_tasks(const cuda_launch_batch *batch) {
    struct culi_task *first = (struct culi_task *)(void *)batch->tasks.bytes;
    const size_t count = batch->tasks.length / sizeof(struct culi_task);
    const struct culi_span all = {first, count ? &first[count] : first, 0};
    return all;
}

/* The first lanes of a section get a branch each, and the rest are dealt out among those. */
CULI_FUNCTION void culi_enter_lane(struct culi_step *step, unsigned lane) {
    step->starts_section |= !step->lane_count;
    for (step->branch = 0; step->branch < step->lane_count; step->branch++)
        if (step->lanes[step->branch] == lane)
            return;
    if (step->lane_count < CULI_BRANCHES)
        step->lanes[step->lane_count++] = lane;
    else
        step->branch = lane % CULI_BRANCHES;
}

CULI_FUNCTION void culi_leave_lanes(struct culi_step *step) {
    step->starts_section |= step->lane_count != 0;
    step->branch = step->lane_count = 0;
}

/* Appends a task with `size` bytes of values, for the caller to fill. With no memory, the step fails. */
CULI_FUNCTION struct culi_task *culi_add_task(cuda_launch_batch *batch, size_t size, uint64_t shape) {
    struct culi_step *step = &batch->step;
    struct culi_task *task = culi_extend(&batch->values, size)
                                 ? (struct culi_task *)(void *)culi_extend(&batch->tasks, sizeof *task)
                                 : NULL;
    if (!task) {
        culi_defer(batch, culi_no_memory(step->site));
        return NULL;
    }
    task->shape = culi_mix(shape, (uint64_t)size << 8 | step->branch << 1 | (unsigned)step->starts_section);
    task->end = batch->values.length;
    task->offset = task->end - size;
    task->starts_section = step->starts_section;
    task->branch = step->branch;
    step->starts_section = 0;
    return task;
}

/* Takes over the piece's graph, unless that is borrowed. */
CULI_FUNCTION void culi_add_piece(cuda_launch_batch *batch, struct culi_piece piece) {
    const uint64_t shape = culi_mix(piece.shape, piece.traits & ~(unsigned)CULI_BORROWED);
    struct culi_task *task = NULL;
    if (piece.graph && batch->step.failure == cudaSuccess)
        task = culi_add_task(batch, sizeof piece.version, shape);
    if (task) {
        task->piece = piece;
        memcpy(batch->values.bytes + task->offset, &piece.version, sizeof piece.version);
    } else if (!(piece.traits & CULI_BORROWED)) {
        culi_destroy_graph(piece.graph);
    }
}

/* A patch is not checked against a cluster or a cooperative grid, so with those the sizes count too. */
CULI_COLD uint64_t culi_mix_options(uint64_t shape, const cuda_launch_config *config,
                                    const struct culi_sizes *sizes) {
    if (config->cooperative || culi_is_set(config->cluster))
        shape = culi_mix_bytes(shape, sizes, sizeof *sizes);
    return culi_mix_bytes(shape, (const char *)config + CULI_OPTIONS_START,
                          offsetof(cuda_launch_config, attributes) - CULI_OPTIONS_START);
}

/* Copies a resolved launch out of its maker's frame. */
CULI_FUNCTION void culi_add_launch(cuda_launch_batch *batch, const struct culi_plan *plan) {
    const struct culi_command *command = plan->command;
    const struct culi_signature signature = command->kernel.signature;
    const struct culi_sizes sizes = {plan->launch.gridDim, plan->launch.blockDim,
                                     (unsigned)plan->launch.dynamicSmemBytes};
    uint64_t shape = culi_mix(0, (uintptr_t)plan->handle);
    size_t size = sizeof sizes;
    for (size_t i = 0; i < signature.count; i++)
        size += signature.parameters[i].size;
    if (culi_has_options(command->config))
        shape = culi_mix_options(shape, command->config, &sizes);
    struct culi_task *task = culi_add_task(batch, size, shape);
    if (!task)
        return;
    memset(&task->piece, 0, sizeof task->piece);
    task->site = command->site;
    task->kernel = command->kernel;
    task->kernel.handle = plan->handle; /* a slot may be bound again before the submit */
    task->config = *command->config;
    char *at = batch->values.bytes + task->offset;
    memcpy(at, &sizes, sizeof sizes);
    at += sizeof sizes;
    for (size_t i = 0; i < signature.count; at += signature.parameters[i++].size)
        memcpy(at, command->values[i], signature.parameters[i].size);
}

CULI_FUNCTION void culi_find_arguments(const cuda_launch_batch *batch, const struct culi_task *task,
                                       void **values) {
    const struct culi_signature signature = task->kernel.signature;
    char *at = batch->values.bytes + task->offset + sizeof(struct culi_sizes);
    CULI_INVARIANT(!task->piece.graph && signature.count <= CULI_MOST_LISTED_ARGUMENTS);
    for (size_t i = 0; i < signature.count; at += signature.parameters[i++].size)
        values[i] = at;
}

/* Gives a launch to the stream, which runs it or captures it. */
CULI_FUNCTION cudaError_t culi_execute_task(const cuda_launch_batch *batch, const struct culi_task *task,
                                            int overlaps) {
    void *values[CULI_MOST_LISTED_ARGUMENTS];
    cuda_launch_config config = task->config;
    const struct culi_command command = {task->site, task->kernel,       &config,
                                         values,     batch->step.stream, &CULI_THREAD};
    config.overlap_previous = overlaps;
    culi_find_arguments(batch, task, values);
    return task->kernel.exported->execute(&command);
}

CULI_FUNCTION void culi_drop_tasks(cuda_launch_batch *batch) {
    const struct culi_span all = culi_all_tasks(batch);
    for (const struct culi_task *task = all.first; task != all.end; task++)
        if (!(task->piece.traits & CULI_BORROWED))
            culi_destroy_graph(task->piece.graph);
    culi_clear(&batch->tasks);
    culi_clear(&batch->values);
}

/* ======== batch/retire.h: Destroying graphs. That of a loop waits for all that runs on the device, and another loop may be waiting
 * for this host. So it is put off while any loop runs, until the next is started or retired. */

/* Either the end of a loop that was started, or a graph to destroy. */
struct culi_remnant {
    struct culi_context context;
    cudaEvent_t end;
    cudaGraphExec_t exec;
    cudaGraph_t source;
};

/* What the loops of all batches share. */
struct culi_while_state {
    culi_mutex mutex;
    struct culi_buffer remnants;
    struct CUkern_st *condition; /* a cudaKernel_t, which CUDA 12.0 does not name */
};
CULI_ONE_COPY(struct culi_while_state CULI_VERSIONED(while_state));

CULI_COLD void culi_destroy_remnant(const cuda_launch_batch *batch, struct culi_remnant remnant) {
    if (culi_is_gone(&batch->driver, remnant.context))
        return;
    if (remnant.end)
        (void)cudaEventDestroy(remnant.end);
    if (remnant.exec)
        CULI_RELAXED((void)cudaGraphExecDestroy(remnant.exec));
    culi_destroy_graph(remnant.source);
}

CULI_COLD int culi_is_running(const cuda_launch_batch *batch, struct culi_remnant remnant) {
    cudaError_t status = cudaSuccess;
    if (remnant.end && !culi_is_gone(&batch->driver, remnant.context))
        CULI_RELAXED(status = cudaEventQuery(remnant.end));
    return status == cudaErrorNotReady;
}

CULI_COLD void culi_retire(const cuda_launch_batch *batch, struct culi_remnant remnant) {
    struct culi_while_state *loops = &CULI_VERSIONED(while_state);
    size_t kept = 0;
    int any_runs = 0;
    culi_lock(&loops->mutex);
    culi_append(&loops->remnants, &remnant, sizeof remnant);
    struct culi_remnant *all = (struct culi_remnant *)(void *)loops->remnants.bytes;
    const size_t count = loops->remnants.length / sizeof remnant;
    for (size_t i = 0; i < count; i++)
        any_runs |= culi_is_running(batch, all[i]);
    for (size_t i = 0; i < count; i++)
        if (any_runs && (!all[i].end || culi_is_running(batch, all[i])))
            all[kept++] = all[i];
        else
            culi_destroy_remnant(batch, all[i]);
    loops->remnants.length = kept * sizeof remnant;
    culi_unlock(&loops->mutex);
}

/* ======== batch/condition.h: A while node, and the kernel that ends each of its turns by deciding on the next. */

#if CUDART_VERSION >= 12080

#define CULI_CONDITION_PTX                                                                                \
    ".version 8.0\n.target sm_52\n.address_size 64\n"                                                     \
    ".extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);\n"                     \
    ".visible .entry cuda_launch_batch_go_on(.param .u64 handle, .param .u64 go_on, .param .u64 turns,\n" \
    "                                        .param .u64 most) {\n"                                       \
    "    .reg .pred again;\n    .reg .b32 flag;\n    .reg .b64 done, given;\n"                            \
    "    ld.param.u64 given, [turns];\n    ld.u64 done, [given];\n"                                       \
    "    add.u64 done, done, 1;\n    st.u64 [given], done;\n"                                             \
    "    ld.param.u64 given, [most];\n    setp.lt.u64 again, done, given;\n"                              \
    "    ld.param.u64 given, [go_on];\n    ld.volatile.b32 flag, [given];\n"                              \
    "    setp.ne.and.b32 again, flag, 0, again;\n"                                                        \
    "    ld.param.u64 given, [handle];\n    selp.b32 flag, 1, 0, again;\n"                                \
    "    call.uni cudaGraphSetConditional, (given, flag);\n    ret;\n}\n"

/* It is loaded once and never unloaded, since either waits for all that runs on the device. */
CULI_COLD const void *culi_condition_kernel(void) {
    struct culi_while_state *loops = &CULI_VERSIONED(while_state);
    cudaLibrary_t library = NULL;
    culi_lock(&loops->mutex);
    if (!loops->condition &&
        cudaLibraryLoadData(&library, CULI_CONDITION_PTX, NULL, NULL, 0, NULL, NULL, 0) == cudaSuccess)
        (void)cudaLibraryGetKernel(&loops->condition, library, "cuda_launch_batch_go_on");
    const void *kernel = loops->condition;
    culi_unlock(&loops->mutex);
    return kernel;
}

/* Gives a new graph one while node, and starts to capture its body. */
CULI_COLD cudaError_t culi_begin_while(struct culi_graph *graph, cudaStream_t stream) {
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
    cudaError_t status = cudaGraphAddNode(&node, graph->source, NULL, CULI_NO_EDGE_DATA 0, values);
    if (status == cudaSuccess)
        status = cudaStreamBeginCaptureToGraph(stream, values->conditional.phGraph_out[0], NULL, NULL, 0,
                                               cudaStreamCaptureModeRelaxed);
    free(values);
    return status;
}

#else

#define culi_condition_kernel() NULL
#define culi_begin_while(graph, stream) cudaErrorNotSupported

#endif

/* Ends the list with the condition, whose first argument waits for a graph. `turns` is on the device. */
CULI_COLD void culi_add_condition(cuda_launch_batch *batch, const void *kernel, void *turns) {
    static const struct culi_parameter words[] = {{8, 0}, {8, 0}, {8, 0}, {8, 0}};
    static const struct culi_export exported = CULI_OWN_EXPORT(NULL, 4, words);
    const struct culi_kernel condition = {&exported, kernel, {4, words}, ""};
    const cuda_launch_config config = culi_config(culi_from_number(1), culi_from_number(1), 0, NULL);
    uint64_t handle = 0;
    void *const values[] = {&handle, (void *)&batch->step.go_on, (void *)&turns, &batch->step.most_turns};
    const struct culi_command command = {batch->step.site, condition,          &config,
                                         values,           batch->step.stream, &CULI_THREAD};
    struct culi_plan plan;
    culi_start_plan(&plan, &command);
    culi_leave_lanes(&batch->step);
    culi_add_launch(batch, &plan);
}

CULI_FUNCTION void culi_aim_condition(cuda_launch_batch *batch, const struct culi_graph *graph,
                                      struct culi_span span) {
    if (span.loops)
        memcpy(batch->values.bytes + span.end[-1].offset + sizeof(struct culi_sizes), &graph->condition,
               sizeof graph->condition);
}

/* ======== batch/graph.h: Building a span's graph, and patching it. Launches become nodes by being captured, which gives them the
 * stream's context, priority and other attributes, as it gives them to a plain launch. */

/* Keeps the shape and its sightings. */
CULI_COLD void culi_free_graph(const cuda_launch_batch *batch, struct culi_graph *graph) {
    const struct culi_remnant remnant = {graph->context, NULL, graph->exec, graph->source};
    if (graph->condition)
        culi_retire(batch, remnant);
    else if (graph->exec || graph->source)
        culi_destroy_remnant(batch, remnant);
    free((void *)graph->nodes);
    free(graph->values.bytes);
    memset(&graph->exec, 0, sizeof *graph - offsetof(struct culi_graph, exec));
}

/* The nodes that the next task may have to follow. */
struct culi_front {
    cudaGraphNode_t before[CULI_BRANCHES]; /* the ends of the section before */
    size_t count;
    cudaGraphNode_t last[CULI_BRANCHES]; /* of each branch of this one */
    cudaGraphNode_t library;             /* the last piece with a library's kernel */
};

CULI_COLD void culi_end_section(struct culi_front *front) {
    front->count = 0;
    for (int branch = 0; branch < CULI_BRANCHES; branch++)
        if (front->last[branch])
            front->before[front->count++] = front->last[branch];
    memset((void *)front->last, 0, sizeof front->last);
    front->library = NULL;
}

/* Gives the nodes that a task follows, and returns their number. A library takes its calls on one stream to
 * run in turn, and shares a workspace among them, so they do so in lanes too. */
CULI_COLD size_t culi_predecessors(const struct culi_front *front, const struct culi_task *task,
                                   cudaGraphNode_t *after) {
    cudaGraphNode_t last = front->last[task->branch];
    size_t count = last ? 1 : front->count;
    memcpy((void *)after, (const void *)(last ? &last : front->before), count * sizeof(cudaGraphNode_t));
    if (task->piece.traits & CULI_OF_LIBRARY && front->library && front->library != last)
        after[count++] = front->library;
    return count;
}

/* A kernel that waits for its own inputs gets a programmatic edge without asking for one. */
CULI_COLD cudaError_t culi_add_node(const cuda_launch_batch *batch, const struct culi_task *task, int loops,
                                    const struct culi_front *front, cudaGraphNode_t *node) {
    cudaStream_t stream = batch->step.stream;
    cudaGraphNode_t after[CULI_BRANCHES + 1];
    const size_t count = culi_predecessors(front, task, after);
    struct culi_capture capture = culi_capture_of(batch, stream);
    if (!capture.graph)
        return cudaErrorStreamCaptureInvalidated;
    if (task->piece.graph)
        return cudaGraphAddChildGraphNode(node, capture.graph, count ? after : NULL, count,
                                          task->piece.graph);
    const int may_overlap =
        task->config.overlap_previous || (task->kernel.exported->flags & CULI_WAITS_FOR_INPUTS && !loops);
    CULI_PASS(culi_follow(stream, count ? after : NULL, count));
    CULI_PASS(culi_execute_task(batch, task,
                                CUDART_VERSION >= 12030 && may_overlap && count == 1 &&
                                    culi_node_type(*after) == cudaGraphNodeTypeKernel));
    capture = culi_capture_of(batch, stream);
    if (capture.count != 1)
        return cudaErrorNotSupported;
    *node = *capture.last;
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_add_nodes(const cuda_launch_batch *batch, struct culi_span span,
                                     cudaGraphNode_t *node) {
    struct culi_front front = {{NULL}, 0, {NULL}, NULL};
    for (const struct culi_task *task = span.first; task != span.end; task++, node++) {
        if (task->starts_section)
            culi_end_section(&front);
        CULI_PASS(culi_add_node(batch, task, span.loops, &front, node));
        front.last[task->branch] = *node;
        if (task->piece.traits & CULI_OF_LIBRARY)
            front.library = *node;
    }
    culi_end_section(&front);
    return culi_follow(batch->step.stream, front.before, front.count);
}

CULI_COLD cudaError_t culi_capture_span(cuda_launch_batch *batch, struct culi_graph *graph,
                                        struct culi_span span) {
    cudaStream_t stream = batch->step.stream;
    cudaGraph_t captured = NULL;
    graph->nodes = (cudaGraphNode_t *)calloc((size_t)(span.end - span.first), sizeof(cudaGraphNode_t));
    if (!graph->nodes)
        return cudaErrorMemoryAllocation;
    CULI_PASS(span.loops ? culi_begin_while(graph, stream)
                         : cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    culi_aim_condition(batch, graph, span);
    const cudaError_t status = culi_add_nodes(batch, span, graph->nodes);
    CULI_PASS(cudaStreamEndCapture(stream, &captured));
    graph->source = span.loops ? graph->source : captured;
    return status;
}

CULI_COLD cudaError_t culi_build_graph(cuda_launch_batch *batch, struct culi_graph *graph,
                                       struct culi_span span) {
    const struct culi_span trial = {span.first, span.end, 0};
    cudaGraphExec_t exec = NULL;
    culi_free_graph(batch, graph);
    graph->context = batch->step.context;
    if (span.loops) { /* the driver crashes after a launch has failed in a while node's body */
        CULI_PASS(culi_capture_span(batch, graph, trial));
        culi_free_graph(batch, graph);
    }
    if (span.end - span.first > 1)
        CULI_PASS(culi_capture_span(batch, graph, span));
    culi_append(&graph->values, batch->values.bytes + span.first->offset,
                span.end[-1].end - span.first->offset);
    if (graph->values.failed)
        return cudaErrorMemoryAllocation;
    CULI_PASS(cudaGraphInstantiateWithFlags(&exec, graph->source ? graph->source : span.first->piece.graph,
                                            cudaGraphInstantiateFlagUseNodePriority));
    graph->exec = exec;
    batch->counters.rebuilds++;
    return cudaSuccess;
}

/* The driver's calls keep the node in the stream's context, which may be a green one. */
CULI_FUNCTION cudaError_t culi_patch_launch(const cuda_launch_batch *batch, const struct culi_task *task,
                                            cudaGraphExec_t exec, cudaGraphNode_t node) {
    void *values[CULI_MOST_LISTED_ARGUMENTS];
    struct culi_node_values kernel;
    CULI_PASS(batch->driver.get_kernel_node(node, &kernel));
    memcpy((void *)&kernel.sizes, batch->values.bytes + task->offset, sizeof kernel.sizes);
    culi_find_arguments(batch, task, values);
    kernel.values = values;
    kernel.extra = NULL;
    return batch->driver.set_kernel_node(exec, node, &kernel);
}

/* Gives a graph the values that have changed. A struct's padding can cost a patch, and nothing else. */
CULI_FUNCTION cudaError_t culi_patch_graph(cuda_launch_batch *batch, struct culi_graph *graph,
                                           struct culi_span span) {
    const char *now = batch->values.bytes + span.first->offset;
    char *held = graph->values.bytes;
    cudaGraphExecUpdateResultInfo result;
    CULI_INVARIANT(graph->values.length == span.end[-1].end - span.first->offset);
    culi_aim_condition(batch, graph, span);
    if (memcmp(held, now, graph->values.length) == 0)
        return cudaSuccess;
    for (const struct culi_task *task = span.first; task != span.end; task++) {
        const size_t at = task->offset - span.first->offset, size = task->end - task->offset;
        if (memcmp(held + at, now + at, size) == 0)
            continue;
        if (!graph->source)
            CULI_PASS(cudaGraphExecUpdate(graph->exec, task->piece.graph, &result));
        else if (task->piece.graph)
            CULI_PASS(cudaGraphExecChildGraphNodeSetParams(graph->exec, graph->nodes[task - span.first],
                                                           task->piece.graph));
        else
            CULI_PASS(culi_patch_launch(batch, task, graph->exec, graph->nodes[task - span.first]));
        memcpy(held + at, now + at, size);
        batch->counters.patches++;
    }
    return cudaSuccess;
}

/* ======== batch/start.h: Starting a step's tasks: deciding between a graph and direct launches, and then acting on that. A graph is
 * only ever a shortcut: if anything about it fails, the tasks go one by one, and that reports the failure. */

/* Building a node costs about two launches and a replay saves most of one, so a shape must first repeat. */
enum { CULI_SIGHTINGS_FOR_A_GRAPH = 3, CULI_SIGHTINGS_AFTER_A_REFUSAL = 32 };

/* Counts a sighting of the span's shape. A new shape takes the place of the one that was seen longest ago. */
CULI_FUNCTION struct culi_graph *culi_sight(cuda_launch_batch *batch, struct culi_span span) {
    struct culi_graph *graph = batch->graphs, *stalest = graph, *const end = graph + CULI_GRAPHS;
    uint64_t shape = culi_mix(culi_setting_of(&batch->step), (unsigned)span.loops);
    for (const struct culi_task *task = span.first; task != span.end; task++)
        shape = culi_mix(shape, task->shape);
    for (; graph != end && graph->shape != shape; graph++)
        stalest = graph->last_used < stalest->last_used ? graph : stalest;
    if (graph == end) {
        graph = stalest;
        culi_free_graph(batch, graph);
        graph->shape = shape;
        graph->sightings = 0;
    }
    graph->last_used = ++batch->clock;
    graph->sightings += graph->sightings < CULI_SIGHTINGS_FOR_A_GRAPH;
    return graph;
}

/* A piece can run only as a graph anyway, and a long loop repeats by itself. */
CULI_FUNCTION int culi_pays_at_once(const struct culi_step *step, struct culi_span span) {
    while (span.first != span.end && !span.first->piece.graph)
        span.first++;
    return span.first != span.end || (span.loops && step->most_turns >= 16);
}

#define CULI_REFUSED_BY_CUDA "CUDA refused a graph of the step"

/* Returns why a span is to run without a graph; or NULL. */
CULI_FUNCTION const char *culi_why_no_graph(const struct culi_step *step, struct culi_span span,
                                            const struct culi_graph *graph) {
    if (culi_modes(&CULI_THREAD) & (CULI_DEBUG | CULI_TRACE))
        return "debug or trace mode is on";
    if (span.end - span.first == 1 && !span.first->piece.graph)
        return step->why_split ? step->why_split : "the step has only one launch";
    if (graph->sightings < 0)
        return CULI_REFUSED_BY_CUDA;
    if (!graph->exec && graph->sightings < CULI_SIGHTINGS_FOR_A_GRAPH && !culi_pays_at_once(step, span))
        return "the step's kernels, in this order, have not yet repeated";
    return NULL;
}

/* Makes a graph hold the span, and launches it. After a failure, nothing has been started. */
CULI_FUNCTION cudaError_t culi_replay(cuda_launch_batch *batch, struct culi_graph *graph,
                                      struct culi_span span) {
    const struct culi_step *step = &batch->step;
    const cudaError_t pending = cudaPeekAtLastError();
    struct culi_timer timer;
    const int is_current = graph->exec && !(span.first->piece.traits & CULI_KEEPS_MEMORY) &&
                           culi_patch_graph(batch, graph, span) == cudaSuccess;
    cudaError_t status = is_current ? cudaSuccess : culi_build_graph(batch, graph, span);
    if (status == cudaSuccess) {
        culi_start_timer(&timer, step->stream, (culi_modes(&CULI_THREAD) & CULI_PROFILE) != 0);
        status = cudaGraphLaunch(graph->exec, step->stream);
        culi_stop_timer(&timer, step->stream, &step->site, status);
    }
    culi_leave_no_error(pending);
    if (status != cudaSuccess) {
        culi_free_graph(batch, graph);
        graph->sightings = -CULI_SIGHTINGS_AFTER_A_REFUSAL;
        return status;
    }
    batch->step.has_replayed = 1;
    if (is_current && span.end - span.first > CULI_RECENT)
        span.first = span.end - CULI_RECENT;
    for (; is_current && span.first != span.end; span.first++) /* a captured launch was noted at its call */
        if (!span.first->piece.graph)
            culi_note(&CULI_THREAD, &span.first->site);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_start_piece(cuda_launch_batch *batch, struct culi_task *task) {
    const struct culi_span lone = {task, task + 1, 0};
    const struct culi_step *step = &batch->step;
    CULI_PASS(culi_report(step->site, culi_replay(batch, culi_sight(batch, lone), lone)));
    const cudaError_t status = culi_modes(&CULI_THREAD) & CULI_DEBUG ? culi_wait(step->stream) : cudaSuccess;
    if (!culi_is_fault(status))
        return culi_report(step->site, status);
    return culi_fail(step->site, status,
                     "the device faulted while work that it had captured ran"
                     "\n  fix: to stop at the guilty launch, run without the begin and the submit");
}

/* Returns why the span has not been started; or NULL. */
CULI_FUNCTION const char *culi_try_graph(cuda_launch_batch *batch, struct culi_span span) {
    struct culi_graph *graph = culi_sight(batch, span);
    const char *why = culi_why_no_graph(&batch->step, span, graph);
    if (why)
        return why;
    return culi_replay(batch, graph, span) == cudaSuccess ? NULL : CULI_REFUSED_BY_CUDA;
}

CULI_FUNCTION cudaError_t culi_start_span(cuda_launch_batch *batch, struct culi_span span) {
    const char *why = culi_try_graph(batch, span);
    if (!why)
        return cudaSuccess;
    if (!*batch->counters.why_no_graph)
        batch->counters.why_no_graph = why;
    for (struct culi_task *task = span.first; task != span.end; task++) {
        CULI_PASS(task->piece.graph ? culi_start_piece(batch, task)
                                    : culi_execute_task(batch, task, task->config.overlap_previous));
        batch->counters.direct_launches += !task->piece.graph;
    }
    return cudaSuccess;
}

#define CULI_ALLOCATES "the step allocates memory, as cuBLAS does without a workspace, and so ran in parts"

/* A piece that stands alone cuts the list into spans. */
CULI_FUNCTION cudaError_t culi_start_tasks(cuda_launch_batch *batch) {
    const struct culi_span all = culi_all_tasks(batch);
    struct culi_span span = {all.first, all.first, 0};
    for (; span.first != all.end; span.first = span.end) {
        span.end++;
        while (span.end != all.end &&
               !((span.first->piece.traits | span.end->piece.traits) & CULI_STANDS_ALONE))
            span.end++;
        if (span.end != all.end)
            batch->counters.why_no_graph = CULI_ALLOCATES;
        CULI_PASS(culi_start_span(batch, span));
    }
    return cudaSuccess;
}

/* ======== batch/loop.h: Starting a step's tasks as a loop: on the device if it can be, and otherwise from the host. */

/* Returns why the host has to run the loop; or NULL, once the device has it. */
CULI_COLD const char *culi_loop_on_device(cuda_launch_batch *batch) {
    const size_t tasks = batch->tasks.length, values = batch->values.length;
    const char *why = CUDART_VERSION < 12080 ? "a loop on the device needs CUDA 12.8" : CULI_REFUSED_BY_CUDA;
    struct culi_span span = culi_all_tasks(batch);
    struct culi_remnant started = {batch->step.context, NULL, NULL, NULL};
    cudaStream_t stream = batch->step.stream;
    void *turns = NULL;
    for (const struct culi_task *task = span.first; task != span.end; task++)
        if (task->piece.traits & CULI_STANDS_ALONE)
            return CULI_ALLOCATES;
    const void *kernel = culi_condition_kernel();
    if (!kernel || cudaMallocAsync(&turns, sizeof(uint64_t), stream) != cudaSuccess)
        return why;
    culi_add_condition(batch, kernel, turns);
    if (batch->step.failure == cudaSuccess &&
        cudaMemsetAsync(turns, 0, sizeof(uint64_t), stream) == cudaSuccess) {
        span = culi_all_tasks(batch);
        span.loops = 1;
        why = culi_try_graph(batch, span);
    }
    batch->tasks.length = tasks;
    batch->values.length = values;
    (void)cudaFreeAsync(turns, stream);
    if (!why && cudaEventCreate(&started.end) == cudaSuccess) {
        (void)cudaEventRecord(started.end, stream);
        culi_retire(batch, started);
    }
    return why;
}

CULI_COLD cudaError_t culi_start_loop(cuda_launch_batch *batch) {
    const struct culi_step *step = &batch->step;
    const cudaError_t pending = cudaPeekAtLastError();
    const char *why = culi_loop_on_device(batch);
    int go_on = 1;
    culi_leave_no_error(pending);
    if (!why)
        return cudaSuccess;
    batch->counters.why_no_graph = why;
    for (uint64_t turn = 1; go_on; turn++) {
        CULI_PASS(culi_start_tasks(batch));
        if (turn == step->most_turns)
            break;
        const cudaError_t status =
            cudaMemcpyAsync(&go_on, step->go_on, sizeof go_on, cudaMemcpyDefault, step->stream);
        CULI_PASS(culi_report(step->site, status == cudaSuccess ? culi_wait(step->stream) : status));
    }
    return cudaSuccess;
}

/* ======== batch/piece.h: Examining a captured graph: what shape it has, and whether it may run later than its calls. */

/* The nodes of the piece that was examined last, in the order of their making. */
#define CULI_NODES(batch) ((cudaGraphNode_t *)(void *)(batch)->nodes.bytes)

/* Whether an address lies in what the first `count` of them allocate. The driver learns that when they run.
 */
CULI_COLD int culi_is_allocated_by(const cuda_launch_batch *batch, size_t count, const void *address) {
    struct cudaMemAllocNodeParams memory;
    for (size_t i = 0; i < count; i++)
        if (culi_node_type(CULI_NODES(batch)[i]) == cudaGraphNodeTypeMemAlloc &&
            cudaGraphMemAllocNodeGetParams(CULI_NODES(batch)[i], &memory) == cudaSuccess &&
            (uintptr_t)address - (uintptr_t)memory.dptr < memory.bytesize)
            return 1;
    return 0;
}

/* Whether plain code is done with a copy's host memory when the call returns, as with pageable memory and
 * between two host buffers. No update can change the kind of memory, so that goes into `shape`. */
CULI_FUNCTION int culi_is_blocking_copy(const cuda_launch_batch *batch, size_t count, cudaGraphNode_t node,
                                        uint64_t *shape) {
    struct cudaMemcpy3DParms copy;
    int pageable = 0, on_host = 0;
    if (cudaGraphMemcpyNodeGetParams(node, &copy) != cudaSuccess)
        return 1;
    for (int is_target = 0; is_target < 2; is_target++) {
        const void *end = is_target ? copy.dstPtr.ptr : copy.srcPtr.ptr;
        const struct culi_allocation found = culi_allocation_of(&batch->driver, end);
        const int on_device = copy.kind == cudaMemcpyDeviceToDevice ||
                              copy.kind == (is_target ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
        pageable |=
            end && found.memory == CULI_PAGEABLE && !on_device && !culi_is_allocated_by(batch, count, end);
        on_host += found.is_pinned;
        *shape = culi_mix(culi_mix(*shape, found.memory), (unsigned)found.is_pinned);
    }
    return pageable || on_host == 2;
}

/* An update to another cluster succeeds, and leaves the old one in place. */
CULI_FUNCTION uint64_t culi_mix_cluster(uint64_t shape, cudaGraphNode_t node) {
    cudaLaunchAttributeValue value;
    if (cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &value) != cudaSuccess)
        return shape;
    return culi_mix_bytes(shape, &value.clusterDim, sizeof value.clusterDim);
}

/* Nor does the driver promise to compare the types of edges. Each end is sought from the one before it. */
CULI_FUNCTION cudaError_t culi_mix_edges(cuda_launch_batch *batch, struct culi_piece *piece) {
    size_t count = 0;
    CULI_PASS(culi_get_edges(piece->graph, NULL, NULL, NULL, &count));
    const size_t size = count * (2 * sizeof(cudaGraphNode_t) + 8);
    culi_clear(&batch->edges);
    cudaGraphNode_t *ends = (cudaGraphNode_t *)(void *)culi_extend(&batch->edges, size);
    if (!ends)
        return cudaErrorMemoryAllocation;
    memset((void *)ends, 0, size);
    if (count)
        CULI_PASS(culi_get_edges(piece->graph, ends, ends + count, (void *)(ends + 2 * count), &count));
    for (size_t i = 0, at = 0; i < 2 * count; i++) {
        while (CULI_NODES(batch)[at] != ends[i])
            at = at + 1 < piece->node_count ? at + 1 : 0;
        piece->shape = culi_mix(piece->shape, at);
    }
    piece->shape = culi_mix_bytes(piece->shape, (const void *)(ends + 2 * count), count * 8);
    return cudaSuccess;
}

/* The runtime describes only its own kernels. Asking would overwrite an error that is yet to be read. */
CULI_COLD int culi_may_be_a_librarys(cudaGraphNode_t node) {
    struct cudaKernelNodeParams values;
    if (cudaPeekAtLastError() != cudaSuccess)
        return 1;
    (void)cudaGraphKernelNodeGetParams(node, &values);
    return cudaGetLastError() != cudaSuccess;
}

/* What a node allocates, as an address, or minus what it frees. */
CULI_COLD uintptr_t culi_memory_taken(cudaGraphNode_t node, enum cudaGraphNodeType type) {
    struct cudaMemAllocNodeParams allocated;
    void *freed = NULL;
    if (type == cudaGraphNodeTypeMemAlloc && cudaGraphMemAllocNodeGetParams(node, &allocated) == cudaSuccess)
        return (uintptr_t)allocated.dptr;
    if (type == cudaGraphNodeTypeMemFree)
        (void)cudaGraphMemFreeNodeGetParams(node, (void *)&freed);
    return 0 - (uintptr_t)freed;
}

/* Fills in the rest of a piece from its graph. */
CULI_FUNCTION cudaError_t culi_examine(cuda_launch_batch *batch, struct culi_piece *piece) {
    const struct culi_step *step = &batch->step;
    uintptr_t kept = 0;
    piece->version = ++batch->clock;
    CULI_PASS(cudaGraphGetNodes(piece->graph, NULL, &piece->node_count));
    if (!piece->node_count)
        return cudaSuccess;
    culi_clear(&batch->nodes);
    if (!culi_extend(&batch->nodes, piece->node_count * sizeof(cudaGraphNode_t)))
        return cudaErrorMemoryAllocation;
    CULI_PASS(cudaGraphGetNodes(piece->graph, CULI_NODES(batch), &piece->node_count));
    for (size_t i = 0; i < piece->node_count; i++) {
        cudaGraphNode_t node = CULI_NODES(batch)[i];
        const enum cudaGraphNodeType type = culi_node_type(node);
        piece->shape = culi_mix(piece->shape, type);
        if (type == cudaGraphNodeTypeKernel) {
            piece->shape = culi_mix_cluster(piece->shape, node);
            if ((step->lane_count || step->recording) && culi_may_be_a_librarys(node))
                piece->traits |= CULI_OF_LIBRARY;
        } else if (type > cudaGraphNodeTypeEmpty) {
            piece->traits |= CULI_STANDS_ALONE;
            kept += culi_memory_taken(node, type);
        } else if (type == cudaGraphNodeTypeMemcpy &&
                   culi_is_blocking_copy(batch, piece->node_count, node, &piece->shape) &&
                   node != step->awaited) {
            culi_fail_step(batch, step->site, cudaErrorInvalidValue,
                           "a copy in it uses ordinary host memory, and would run later than its call"
                           "\n  fix: put that call inside CUDA_REQUIRE; if a library makes it, submit before "
                           "the library's call and begin again after it");
        }
    }
    if (kept)
        piece->traits |= CULI_KEEPS_MEMORY;
    return culi_mix_edges(batch, piece);
}

/* ======== batch/step.h: An open step's capture: holding the stream in it, cutting pieces from it, and handing work to the GPU. */

/* In this mode CUDA refuses the thread's calls that would come too early, such as a wait or a cudaFree. */
CULI_FUNCTION void culi_hold_stream(cuda_launch_batch *batch) {
    struct culi_step *step = &batch->step;
    CULI_INVARIANT(!step->is_captured && !step->pauses);
    const cudaError_t status = cudaStreamBeginCapture(step->stream, cudaStreamCaptureModeThreadLocal);
    culi_check_call(batch, status);
    step->is_captured = status == cudaSuccess;
    step->capture = culi_capture_of(batch, step->stream).id;
}

/* Ends the capture, and returns what it held. After a failure that is nothing. */
CULI_FUNCTION struct culi_piece culi_release_stream(cuda_launch_batch *batch) {
    struct culi_step *step = &batch->step;
    struct culi_piece piece = {NULL, 0, 0, 0, 0};
    if (!step->is_captured)
        return piece;
    step->is_captured = 0;
    const cudaError_t status = cudaStreamEndCapture(step->stream, &piece.graph);
    if (status == cudaErrorStreamCaptureUnjoined)
        culi_fail_step(batch, step->site, status,
                       "another stream was forked from it by an event, and had not joined it again"
                       "\n  fix: put each cudaEventRecord and cudaStreamWaitEvent inside CUDA_REQUIRE");
    else if (status == cudaErrorStreamCaptureInvalidated)
        culi_fail_step(batch, step->site, status,
                       "a call in it failed, or did what cannot be put off: it waited for the device or for "
                       "an event, allocated or freed memory, or used the legacy stream"
                       "\n  fix: put CUDA's calls inside CUDA_REQUIRE, and give them the step's stream; if a "
                       "library makes the call, as cuRAND does at its first use, submit before the library's "
                       "call and begin again after it");
    else
        culi_check_call(batch, status == cudaSuccess ? culi_examine(batch, &piece) : status);
    if (step->failure != cudaSuccess || !piece.node_count) {
        culi_destroy_graph(status == cudaSuccess ? piece.graph : NULL);
        piece.graph = NULL;
    }
    return piece;
}

/* Makes what has been captured a task, and captures on. */
CULI_FUNCTION void culi_cut_piece(cuda_launch_batch *batch) {
    culi_add_piece(batch, culi_release_stream(batch));
    culi_hold_stream(batch);
}

/* Makes way for another task. Cutting for nothing would drop a stream that has just been forked. */
CULI_FUNCTION void culi_cut_if_captured(cuda_launch_batch *batch) {
    if (batch->step.is_captured && culi_capture_of(batch, batch->step.stream).count)
        culi_cut_piece(batch);
}

/* The step's code may have left another device current. Returns that one. */
CULI_FUNCTION int culi_switch_device(int device) {
    int current = device;
    if (cudaGetDevice(&current) == cudaSuccess && current != device)
        (void)cudaSetDevice(device);
    return current;
}

CULI_FUNCTION void culi_start_all(cuda_launch_batch *batch) {
    struct culi_step *step = &batch->step;
    if (!batch->tasks.length || (step->go_on && (!step->most_turns || step->failure != cudaSuccess)))
        return;
    const cudaError_t status = step->most_turns > 1 ? culi_start_loop(batch) : culi_start_tasks(batch);
    if (status != cudaSuccess) {
        step->failure = cudaSuccess; /* this one comes earlier in the step */
        culi_say(culi_message(), "\n  batch: the step's work before this was started, and none after it");
        culi_defer(batch, status);
    }
}

/* Ends the capture, and starts all that the step holds. If the host `waits` too, a stream that had been
 * forked and has now left the capture cannot get ahead. */
CULI_FUNCTION void culi_hand_over(cuda_launch_batch *batch, int waits) {
    struct culi_step *step = &batch->step;
    if (!step->is_captured && !batch->tasks.length)
        return;
    const int device = culi_switch_device(step->context.device);
    culi_add_piece(batch, culi_release_stream(batch));
    CULI_RELAXED(culi_start_all(batch));
    culi_drop_tasks(batch);
    step->awaited = NULL;
    if (waits)
        culi_check_call(batch, culi_wait(step->stream));
    (void)culi_switch_device(device);
}

/* Between these two the step is plain code. They nest. */
CULI_COLD void culi_pause(cuda_launch_batch *batch, int waits) {
    batch->step.why_no_skip = "a block waits, or makes another call that cannot be recorded";
    if (!batch->step.why_split)
        batch->step.why_split = "a call that cannot be put off, such as a wait, cut the step into parts";
    batch->step.pauses++;
    culi_hand_over(batch, waits);
}

CULI_FUNCTION void culi_resume(cuda_launch_batch *batch) {
    struct culi_step *step = &batch->step;
    step->pauses -= step->pauses > 0;
    if (step->pauses || step->is_captured)
        return;
    const int device = culi_switch_device(step->context.device);
    culi_check_call(batch, culi_read_setting(step));
    culi_hold_stream(batch);
    (void)culi_switch_device(device);
}

/* ======== batch/hooks.h: What the core tells this thread's open steps: each launch, and each call inside CUDA_REQUIRE. */

#define CULI_EACH_OPEN_BATCH(batch)                                       \
    for (cuda_launch_batch *batch = culi_batch_of(CULI_OPEN_STEP); batch; \
         batch = culi_batch_of(batch->step.outer))
#define culi_batch_of(hooks) ((cuda_launch_batch *)(void *)(hooks))

#define CULI_USES_ANOTHER_STREAM "a block sends work to another stream than the step's"

/* Blocking streams are in order with the legacy stream, whose work no capture can hold. */
CULI_COLD cudaError_t culi_launch_between_steps(const struct culi_command *command) {
    CULI_EACH_OPEN_BATCH (batch)
        culi_pause(batch, 0);
    const cudaError_t status = command->kernel.exported->execute(command);
    CULI_EACH_OPEN_BATCH (batch)
        culi_resume(batch);
    return status;
}

/* The list is a shortcut, and any launch is right in the capture. Another library may be unloaded before the
 * submit, another cudart has to resolve its own kernels, and a trace is printed in the order of execution. */
CULI_FUNCTION int culi_may_list(const struct culi_command *command) {
    return command->thread == &CULI_THREAD && command->kernel.exported->runtime == cudaPeekAtLastError &&
           !command->config->attribute_count &&
           command->kernel.signature.count <= CULI_MOST_LISTED_ARGUMENTS &&
           !(command->thread->modes & CULI_TRACE);
}

/* Ending a capture that has been invalidated makes the step fail, with the best account of it. */
CULI_COLD void culi_notice_break(cuda_launch_batch *batch) {
    if (culi_capture_of(batch, batch->step.stream).state == cudaStreamCaptureStatusInvalidated)
        culi_cut_piece(batch);
}

/* Returns whether the step has dealt with a launch: by listing it, or by having failed. Once something has
 * been captured, the launches after it are captured too, which keeps their order. */
CULI_FUNCTION int culi_offer_launch(cuda_launch_batch *batch, const struct culi_command *command) {
    struct culi_step *step = &batch->step;
    struct culi_plan plan;
    if (!step->is_captured)
        return 0;
    const struct culi_capture capture = culi_capture_of(batch, command->stream);
    if (capture.state == cudaStreamCaptureStatusInvalidated) {
        culi_notice_break(batch);
    } else if (capture.state == cudaStreamCaptureStatusNone || capture.id != step->capture) {
        step->why_no_skip = CULI_USES_ANOTHER_STREAM;
        return 0;
    } else if (command->stream == step->stream && step->failure == cudaSuccess && !capture.count &&
               !step->recording && culi_may_list(command) && culi_resolve(&plan, command) == cudaSuccess) {
        culi_add_launch(batch, &plan);
        return 1;
    }
    return step->failure != cudaSuccess;
}

CULI_FUNCTION int culi_take_launch(const struct culi_command *command, cudaError_t *status) {
    if (command->stream == cudaStreamLegacy) {
        *status = culi_launch_between_steps(command);
        return 1;
    }
    CULI_EACH_OPEN_BATCH (batch)
        if (culi_offer_launch(batch, command)) {
            *status = culi_failure_of(batch, command->thread);
            return 1;
        }
    return 0;
}

/* The node that was captured last on the step's stream, or NULL. */
CULI_FUNCTION cudaGraphNode_t culi_last_node(const cuda_launch_batch *batch) {
    const struct culi_capture capture = culi_capture_of(batch, batch->step.stream);
    return capture.count == 1 ? *capture.last : NULL;
}

CULI_FUNCTION void culi_before_step_call(const char *text) {
    const enum culi_call call = culi_classify(text);
    CULI_EACH_OPEN_BATCH (batch)
        if (call >= CULI_ORDERED_CALL)
            culi_pause(batch, call >= CULI_WAITING_CALL);
        else if (call == CULI_COPY_CALL && batch->step.is_captured)
            batch->step.before_copy = culi_last_node(batch);
}

/* Only its node tells what memory a copy uses. If plain code would be done with that now, so must we be. */
CULI_FUNCTION void culi_finish_copy(cuda_launch_batch *batch) {
    cudaGraphNode_t node = culi_last_node(batch);
    uint64_t shape = 0;
    if (!node || node == batch->step.before_copy) {
        batch->step.why_no_skip = CULI_USES_ANOTHER_STREAM;
    } else if (culi_node_type(node) == cudaGraphNodeTypeMemcpy &&
               culi_is_blocking_copy(batch, 0, node, &shape)) {
        batch->step.awaited = node;
        culi_pause(batch, 1);
        culi_resume(batch);
    }
}

/* Where a call has broken a capture, or met a broken one, the step knows better what went wrong. */
CULI_FUNCTION cudaError_t culi_after_step_call(const char *text, cudaError_t status,
                                               struct culi_thread *thread) {
    const enum culi_call call = culi_classify(text);
    const int of_capture = status >= cudaErrorStreamCaptureUnsupported && status <= cudaErrorCapturedEvent;
    const cuda_launch_batch *failed = NULL;
    CULI_EACH_OPEN_BATCH (batch) {
        const struct culi_step *step = &batch->step;
        if (call == CULI_ORDERED_CALL || call == CULI_WAITING_CALL)
            culi_resume(batch);
        else if (step->is_captured && of_capture)
            culi_notice_break(batch);
        else if (step->is_captured && call == CULI_COPY_CALL && status == cudaSuccess)
            culi_finish_copy(batch);
        failed = step->failure != cudaSuccess ? batch : failed;
    }
    return failed && (status == cudaSuccess || of_capture) ? culi_failure_of(failed, thread) : status;
}

/* ======== batch/compare.h: A hash of all that a piece does, by which two recordings of a block are compared. */

/* A library's structs have bytes that it never sets, and which hold what was on the stack. This makes that
 * the same for each recording, but for the addresses that the block's own calls leave there. */
CULI_OUT_OF_LINE void culi_clear_stack(void) {
    volatile uint64_t stack[4096];
    for (size_t i = 0; i < sizeof stack / sizeof *stack; i++)
        stack[i] = 0;
}

/* Whether a word looks like such an address, of the host's heap, stack or libraries. */
CULI_COLD int culi_is_leftover(const cuda_launch_batch *batch, const char *word) {
    const void *address = NULL;
    memcpy((void *)&address, word, sizeof address);
    const uint64_t top = (uint64_t)(uintptr_t)address >> 40;
    return (top == (uint64_t)(uintptr_t)batch >> 40 || top == (uint64_t)(uintptr_t)&address >> 40) && top &&
           culi_allocation_of(&batch->driver, address).memory == CULI_PAGEABLE;
}

CULI_COLD uint64_t culi_mix_argument(const cuda_launch_batch *batch, uint64_t hash, const char *bytes,
                                     size_t size) {
    const size_t word = sizeof(void *);
    size_t at = 0;
    for (; size > word && at + word <= size; at += word)
        hash =
            culi_is_leftover(batch, bytes + at) ? culi_mix(hash, 0) : culi_mix_bytes(hash, bytes + at, word);
    return culi_mix_bytes(hash, bytes + at, size - at);
}

/* Returns whether the kernel's arguments could be read. */
CULI_COLD int culi_mix_kernel(const cuda_launch_batch *batch, uint64_t *hash, cudaGraphNode_t node) {
    const struct culi_driver_calls *driver = &batch->driver;
    struct culi_node_values kernel;
    size_t offset = 0, size = 0;
    if (!driver->function_parameter || driver->get_kernel_node(node, &kernel) != cudaSuccess ||
        !kernel.function)
        return 0;
    *hash = culi_mix_bytes(culi_mix(*hash, (uintptr_t)kernel.function), &kernel.sizes, sizeof kernel.sizes);
    const char *packed = NULL; /* the driver also takes the arguments as one buffer, under the tag 1 */
    for (char *const *extra = (char *const *)kernel.extra; extra && extra[0]; extra += 2)
        packed = (uintptr_t)extra[0] == 1 ? extra[1] : packed;
    for (size_t i = 0; driver->function_parameter(kernel.function, i, &offset, &size) == cudaSuccess; i++) {
        if (!kernel.values && !packed)
            return 0;
        *hash = culi_mix_argument(batch, *hash,
                                  kernel.values ? (const char *)kernel.values[i] : packed + offset, size);
    }
    return 1;
}

/* Returns whether the node is of a kind that can be compared. */
CULI_COLD int culi_mix_node(const cuda_launch_batch *batch, uint64_t *hash, cudaGraphNode_t node) {
    const enum cudaGraphNodeType type = culi_node_type(node);
    union {
        struct cudaMemcpy3DParms copy;
        struct cudaMemsetParams fill;
    } values;
    memset(&values, 0, sizeof values);
    if (type == cudaGraphNodeTypeKernel)
        return culi_mix_kernel(batch, hash, node);
    const cudaError_t status =
        type == cudaGraphNodeTypeMemcpy   ? cudaGraphMemcpyNodeGetParams(node, &values.copy)
        : type == cudaGraphNodeTypeMemset ? cudaGraphMemsetNodeGetParams(node, &values.fill)
                                          : cudaErrorNotSupported;
    *hash = culi_mix_bytes(*hash, &values, sizeof values);
    return status == cudaSuccess || type == cudaGraphNodeTypeEmpty;
}

/* Returns why the last piece cannot stand for its block; or NULL, having set `work`. */
CULI_COLD const char *culi_hash_work(cuda_launch_batch *batch, const struct culi_piece *piece,
                                     uint64_t *work) {
    if (!piece->graph)
        return "a block sends no work to the step's stream";
    if (piece->traits & CULI_STANDS_ALONE)
        return "a block allocates memory, as cuBLAS does without a workspace";
    *work = piece->shape;
    for (size_t i = 0; i < piece->node_count; i++)
        if (!culi_mix_node(batch, work, CULI_NODES(batch)[i]))
            return "a block's work cannot be compared, as with a host function, or before CUDA 12.4";
    return NULL;
}

/* ======== batch/once.h: CUDA_BATCH_CAPTURE_ONCE. Under each set of keys, a block is recorded at its 1st, 2nd, 4th, 8th pass and so
 * on, and compared with the first recording. While all agree, it is skipped at the other passes. */

struct culi_key {
    const void *bytes; /* NULL ends a list */
    size_t size;
};

/* The variable of a block's `for`. */
struct culi_pass {
    int runs;
    cuda_launch_batch *recorder; /* NULL if it runs as plain code */
};

enum { CULI_MOST_RECORDINGS = 4096 }; /* beyond these, a submit keeps only those of its own step */

/* Finds or makes one; NULL with no memory. Steps repeat, so the search goes on from the last one found. */
CULI_FUNCTION struct culi_recording *culi_find_recording(cuda_launch_batch *batch, const void *where,
                                                         const struct culi_key *keys) {
    const size_t count = batch->recording_count;
    uint64_t name = culi_mix(culi_setting_of(&batch->step), (uintptr_t)where);
    for (; keys->bytes; keys++)
        name = culi_mix_bytes(name, keys->bytes, keys->size);
    for (size_t tried = 0; tried < count; tried++)
        if (batch->recordings[++batch->last_found % count].name == name)
            return &batch->recordings[batch->last_found % count];
    const struct culi_recording fresh = {name, 0, 0, 0, 0, NULL, batch->step.context, {NULL, 0, 0, 0, 0}};
    struct culi_recording *all =
        (struct culi_recording *)realloc(batch->recordings, (count + 1) * sizeof fresh);
    if (!all)
        return NULL;
    batch->recordings = all;
    all[batch->recording_count++] = fresh;
    return &all[count];
}

/* Forgets the recordings that were last used before step `oldest`. */
CULI_COLD void culi_forget_recordings(cuda_launch_batch *batch, uint64_t oldest) {
    struct culi_recording *all = batch->recordings;
    size_t kept = 0;
    CULI_INVARIANT(!batch->tasks.length);
    for (size_t i = 0; i < batch->recording_count; i++)
        if (all[i].last_step >= oldest)
            all[kept++] = all[i];
        else if (!culi_is_gone(&batch->driver, all[i].context))
            culi_destroy_graph(all[i].piece.graph);
    batch->recording_count = kept;
}

/* A block inside another is part of the outer one's work. */
CULI_FUNCTION struct culi_pass culi_begin_pass(cuda_launch_batch *batch, cudaStream_t stream,
                                               struct culi_site site, const void *where,
                                               const struct culi_key *keys) {
    struct culi_pass pass = {1, NULL};
    if (!batch || !batch->step.chain || batch->step.recording)
        return pass;
    struct culi_step *step = &batch->step;
    const int is_held = stream == step->stream && step->is_captured && step->failure == cudaSuccess;
    struct culi_recording *recording = is_held ? culi_find_recording(batch, where, keys) : NULL;
    const char *why = "a block's stream is not the step's, or the step is running as plain code";
    if (recording) {
        recording->last_step = batch->steps;
        recording->passes++;
        why = recording->why_no_skip;
    }
    if (why) {
        batch->counters.why_no_skip = why;
    } else if (recording->passes & (recording->passes - 1) && !(culi_modes(&CULI_THREAD) & CULI_DEBUG)) {
        culi_cut_if_captured(batch);
        culi_add_piece(batch, recording->piece);
        recording->was_skipped = 1;
        pass.runs = 0;
    } else {
        culi_cut_piece(batch);
        step->recording = recording;
        step->block = site;
        step->why_no_skip = NULL;
        pass.recorder = batch;
    }
    ++*(pass.runs ? &batch->counters.blocks_recorded : &batch->counters.blocks_skipped);
    return pass;
}

CULI_COLD void culi_end_recording(cuda_launch_batch *batch) {
    struct culi_step *step = &batch->step;
    struct culi_recording *recording = step->recording;
    const int was_captured = step->is_captured;
    struct culi_piece piece = culi_release_stream(batch);
    uint64_t work = 0;
    const char *why = step->why_no_skip ? step->why_no_skip : culi_hash_work(batch, &piece, &work);
    if (!why && recording->piece.graph && work != recording->work)
        why = "a block's work differs under equal keys, as with cuRAND or a forgotten key";
    if (step->failure != cudaSuccess) {
        recording->passes--;
    } else if (why) {
        recording->why_no_skip = batch->counters.why_no_skip = why;
        if (recording->was_skipped)
            culi_fail_step(
                batch, step->block, cudaErrorIllegalState,
                "its work has changed while its keys have not, so steps that skipped it may be wrong"
                "\n  fix: make a key of each value that it depends on, or take the macro away");
    } else if (recording->piece.graph) {
        culi_destroy_graph(piece.graph);
        piece = recording->piece;
    } else {
        piece.traits |= CULI_BORROWED;
        recording->piece = piece;
        recording->work = work;
    }
    culi_add_piece(batch, piece);
    step->recording = NULL;
    if (was_captured)
        culi_hold_stream(batch);
}

CULI_STATIC struct culi_pass culi_begin_block(cuda_launch_batch *batch, cudaStream_t stream, const char *file,
                                              size_t line, const void *where, const struct culi_key *keys) {
    const struct culi_site site = {file, line, "CUDA_BATCH_CAPTURE_ONCE"};
    const struct culi_pass pass =
        culi_begin_pass(batch, stream ? stream : CULI_DEFAULT_STREAM, site, where, keys);
    if (pass.recorder)
        culi_clear_stack();
    return pass;
}

/* The block may have submitted its own step. */
CULI_FUNCTION void culi_end_block(struct culi_pass *pass) {
    if (pass->recorder && pass->recorder->step.recording)
        culi_end_recording(pass->recorder);
    pass->runs = 0;
}

#define CULI_FOR_PASS(begin) \
    for (struct culi_pass culi_block = begin; culi_block.runs; culi_end_block(&culi_block))

/* WHERE is an address that no other block has, even on the same line or in the same template. */
#ifdef __cplusplus

template <class... Key>
static culi_pass culi_begin_once(cuda_launch_batch *batch, cudaStream_t stream, const char *file, size_t line,
                                 const void *where, Key... key) {
    const culi_key keys[] = {{CULI_ADDRESS(key), sizeof key}..., {nullptr, 0}};
    (void)sizeof(::culi::typed<void(Key...)>); /* a std::string's bytes are not its value */
    return culi_begin_block(batch, stream, file, line, where, keys);
}

#define CULI_WHERE         \
    [] {                   \
        static char where; \
        return &where;     \
    }()
#define CULI_ONCE(batch, stream, ...) \
    CULI_FOR_PASS(culi_begin_once(batch, stream, __FILE__, __LINE__, CULI_WHERE, __VA_ARGS__))

#else

#if defined(__GNUC__) || defined(__clang__)
#define CULI_WHERE              \
    __extension__({             \
        static char culi_where; \
        &culi_where;            \
    })
#else
#define CULI_WHERE __FILE__ CULI_TEXT(__LINE__ __COUNTER__)
#endif
#define CULI_ONCE(batch, stream, ...)                                                                  \
    CULI_FOR_PASS(                                                                                     \
        CULI_STRICT(struct culi_pass, culi_begin_block(batch, CULI_STREAM(stream), __FILE__, __LINE__, \
                                                       CULI_WHERE, CULI_KEYS(__VA_ARGS__))))
#define CULI_KEYS(...)                                                          \
    (CULI_ASSERT(CULI_COUNT(__VA_ARGS__) <= 64, a_block_takes_at_most_63_keys), \
     (const struct culi_key[]){CULI_EACH(CULI_LENGTH(__VA_ARGS__), CULI_KEY, __VA_ARGS__){NULL, 0}})
#define CULI_KEY(n, key) {(__typeof__(((void)0, key))[1]){key}, sizeof(__typeof__(((void)0, key)))},

#endif

/* ======== batch/batch.h: A batch, and the opening and closing of its steps. A step's work goes this way:
 *
 *     step.h     the begin puts the stream into a capture, so that CUDA records or refuses what we cannot see
 *     hooks.h    a launch of ours goes into a list instead, unless it has to follow something captured;
 *                a call that cannot be put off has the work so far started first
 *     piece.h    what was captured is checked, and joins the list as a piece
 *     once.h     so does the recording of a block that is skipped
 *     start.h    the submit finds the graph of the list's shape, or launches one by one
 *     graph.h    that graph is patched where the list's values have changed
 *
 * Invariants:
 * - Each task comes before all that the capture holds.
 * - The stream is captured from the begin to the submit, except during a pause. In a pause the list is empty.
 * - Two spans of one shape have the same tasks with values of the same sizes, and may share a graph.
 * - A step keeps its first failure, and starts nothing that comes after it. */

#include <errno.h>

/* An address that is this thread's own, and the same in each shared library. */
#define CULI_THIS_THREAD ((const void *)&errno)

/* What each call on an open step starts with. */
CULI_FUNCTION cudaError_t culi_check_open(const cuda_launch_batch *batch, const char *function) {
    if (!batch)
        return culi_refuse_null(culi_at(NULL, 0, function), "the batch");
    if (!batch->step.chain)
        return culi_fail(culi_at(NULL, 0, function), cudaErrorIllegalState,
                         "no step is open\n  fix: call cuda_launch_batch_begin before the step's work");
    if (batch->step.thread != CULI_THIS_THREAD)
        return culi_fail(
            culi_at(NULL, 0, function), cudaErrorStreamCaptureWrongThread,
            "another thread has a step open, since %s:%zu\n  fix: submit on the thread that began",
            batch->step.site.file, batch->step.site.line);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_close_step(cuda_launch_batch *batch) {
    struct culi_step *step = &batch->step;
    struct culi_step_hooks **link = step->chain;
    if (step->recording) {
        step->recording->passes--;
        step->recording = NULL;
        culi_fail_step(batch, step->block, cudaErrorIllegalState,
                       "the block was left before its end, or the step was submitted inside it"
                       "\n  fix: let it run to its closing brace; `break` applies to the block");
    }
    culi_hand_over(batch, 0);
    while (*link != &step->hooks)
        link = &culi_batch_of(*link)->step.outer;
    *link = step->outer;
    step->chain = NULL;
    if (!step->has_replayed && !*batch->counters.why_no_graph)
        batch->counters.why_no_graph =
            step->why_split ? step->why_split : "the step started no work on its stream";
    batch->counters.replays += !*batch->counters.why_no_graph;
    if (batch->recording_count > CULI_MOST_RECORDINGS)
        culi_forget_recordings(batch, batch->steps);
    return culi_failure_of(batch, &CULI_THREAD);
}

/* Plain code would have started the work, so that is done before the step is reported. */
CULI_COLD cudaError_t culi_close_abandoned_step(cuda_launch_batch *batch, struct culi_site site) {
    CULI_PASS(culi_check_open(batch, site.name));
    CULI_PASS(culi_close_step(batch));
    return culi_fail(site, cudaErrorIllegalState,
                     "the step that began at %s:%zu was never submitted, so its work has started only now"
                     "\n  fix: call cuda_launch_batch_submit on each way out of the step",
                     batch->step.site.file, batch->step.site.line);
}

/* Inside another capture, the step is one long pause. */
CULI_FUNCTION cudaError_t culi_open_step(cuda_launch_batch *batch, cudaStream_t stream,
                                         struct culi_site site) {
    const struct culi_step_hooks hooks = {culi_take_launch, culi_before_step_call, culi_after_step_call};
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    struct culi_step *step = &batch->step;
    memset(step, 0, sizeof *step);
    step->hooks = hooks;
    step->thread = CULI_THIS_THREAD;
    step->site = site;
    step->stream = stream;
    if (!batch->driver.set_kernel_node)
        CULI_PASS(culi_report(site, culi_find_driver(&batch->driver)));
    CULI_PASS(culi_report(site, cudaGetDevice(&step->context.device)));
    CULI_PASS(culi_report(site, cudaStreamIsCapturing(stream, &state)));
    step->context = culi_context_of(&batch->driver, step->context.device);
    step->pauses = 1;
    if (state == cudaStreamCaptureStatusNone)
        culi_resume(batch);
    else
        step->why_split = "the step is inside another capture or step";
    if (!step->is_captured)
        CULI_PASS(culi_failure_of(batch, &CULI_THREAD));
    step->chain = &CULI_OPEN_STEP;
    step->outer = CULI_OPEN_STEP;
    CULI_OPEN_STEP = &step->hooks;
    batch->steps++;
    (void)culi_modes(&CULI_THREAD);
    batch->counters.why_no_graph = batch->counters.why_no_skip = "";
    return cudaSuccess;
}

CULI_STATIC cudaError_t culi_begin_step(cuda_launch_batch *batch, cudaStream_t stream, const char *file,
                                        size_t line) {
    const struct culi_site site = {file, line, "cuda_launch_batch_begin"};
    stream = stream ? stream : CULI_DEFAULT_STREAM;
    if (!batch)
        return culi_refuse_null(site, "the batch");
    if (batch->step.chain)
        return culi_close_abandoned_step(batch, site);
    if (stream == cudaStreamLegacy)
        return culi_fail(
            site, cudaErrorStreamCaptureUnsupported,
            "the stream is the legacy default stream, which CUDA cannot capture"
            "\n  fix: give the step and its work a stream from cudaStreamCreate; or keep stream 0, "
            "and build each file for the per-thread default stream, with "
            "-DCUDA_API_PER_THREAD_DEFAULT_STREAM (nvcc: --default-stream per-thread)");
    return culi_open_step(batch, stream, culi_at(file, line, "the batch's step"));
}

/* A call that is refused leaves the step open. */
CULI_FUNCTION cudaError_t culi_check_submit(const cuda_launch_batch *batch, cudaStream_t stream,
                                            const char *function) {
    CULI_PASS(culi_check_open(batch, function));
    if (stream == batch->step.stream)
        return cudaSuccess;
    return culi_fail(culi_at(NULL, 0, function), cudaErrorInvalidValue,
                     "the step that began at %s:%zu is on another stream, and is still open"
                     "\n  fix: give the submit the stream that the begin had",
                     batch->step.site.file, batch->step.site.line);
}

CULI_STATIC cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch, cudaStream_t stream) {
    CULI_PASS(culi_check_submit(batch, stream ? stream : CULI_DEFAULT_STREAM, "cuda_launch_batch_submit"));
    return culi_close_step(batch);
}

CULI_STATIC cudaError_t cuda_launch_batch_submit_while(cuda_launch_batch *batch, cudaStream_t stream,
                                                       const int *go_on, uint64_t most_turns) {
    const struct culi_site site = {NULL, 0, "cuda_launch_batch_submit_while"};
    struct cudaPointerAttributes memory;
    CULI_PASS(culi_check_submit(batch, stream ? stream : CULI_DEFAULT_STREAM, site.name));
    if (!go_on || (cudaPointerGetAttributes(&memory, go_on) == cudaSuccess && !memory.devicePointer))
        return culi_fail(site, cudaErrorInvalidValue,
                         "go_on is %p, which the device cannot reach; the step is still open"
                         "\n  fix: pass an int from cudaMalloc, cudaMallocHost or cudaMallocManaged",
                         (const void *)go_on);
    if (batch->step.why_split && most_turns != 1 && batch->step.failure == cudaSuccess)
        culi_defer(batch,
                   culi_fail(batch->step.site, cudaErrorStreamCaptureUnsupported,
                             "it cannot be repeated, because %s"
                             "\n  fix: write the loop on the host, with cuda_launch_batch_submit in it",
                             batch->step.why_split));
    batch->step.go_on = go_on;
    batch->step.most_turns = most_turns;
    return culi_close_step(batch);
}

/* What has been captured belongs to the lane that is being left. */
CULI_FUNCTION cudaError_t culi_change_lane(cuda_launch_batch *batch, const char *function) {
    CULI_PASS(culi_check_open(batch, function));
    batch->step.why_no_skip = "a block changes lanes";
    culi_cut_if_captured(batch);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t cuda_launch_batch_lane(cuda_launch_batch *batch, unsigned lane) {
    CULI_PASS(culi_change_lane(batch, "cuda_launch_batch_lane"));
    culi_enter_lane(&batch->step, lane);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t cuda_launch_batch_join(cuda_launch_batch *batch) {
    CULI_PASS(culi_change_lane(batch, "cuda_launch_batch_join"));
    culi_leave_lanes(&batch->step);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch) {
    const struct culi_site site = {NULL, 0, "cuda_launch_batch_create"};
    if (!batch)
        return culi_refuse_null(site, "the batch");
    *batch = (cuda_launch_batch *)calloc(1, sizeof **batch);
    if (!*batch)
        return culi_no_memory(site);
    (*batch)->counters = cuda_launch_batch_stats(NULL);
    return cudaSuccess;
}

CULI_FUNCTION cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch) {
    const cuda_launch_batch_counters none = {0, 0, 0, 0, 0, 0, "", ""};
    return batch ? batch->counters : none;
}

/* Only the thread that began a step can end its capture, so another one leaves the batch as it is. */
CULI_FUNCTION cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch) {
    const struct culi_site site = {NULL, 0, "cuda_launch_batch_destroy"};
    if (!batch)
        return cudaSuccess;
    const cudaError_t status = batch->step.chain ? culi_close_abandoned_step(batch, site) : cudaSuccess;
    if (batch->step.chain)
        return status;
    for (int i = 0; i < CULI_GRAPHS; i++)
        culi_free_graph(batch, &batch->graphs[i]);
    culi_forget_recordings(batch, UINT64_MAX);
    free(batch->recordings);
    free(batch->tasks.bytes);
    free(batch->values.bytes);
    free(batch->nodes.bytes);
    free(batch->edges.bytes);
    free(batch);
    return status;
}

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_BATCH_H */
