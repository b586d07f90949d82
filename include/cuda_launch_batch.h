/* Generated from src/ by `cmake -P cmake/Join.cmake`. Edit the parts there, not this file. */

/* cuda_launch_batch.h: run a loop's launches at the speed of a CUDA graph, with the results of plain
 * launches.
 *
 *     cuda_launch_batch *batch;
 *     CUDA_REQUIRE(cuda_launch_batch_create(&batch));
 *     for (int step = 0; step < steps; step++) {
 *         CUDA_BATCH_ADD(batch, flux, (grid, block), u, f);
 *         CUDA_BATCH_ADD(batch, update, (grid, block), u, f, dt(step));
 *         CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
 *     }
 *     CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
 *
 * What was added between two submits is a step. Its shape is what a graph cannot change: the kernels, their
 * order, lanes and attributes, and the stream. A shape that keeps coming back gets a graph, which remembers
 * the step that it last ran, so that the next one patches only what differs.
 *
 * A graph is only ever a shortcut. If anything about it fails, the step is launched directly, and that is the
 * one place where a failure is reported.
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

/* Totals since the batch was created. Copies, memsets and blocks count as launches. */
typedef struct cuda_launch_batch_counters {
    uint64_t replays;         /* submits that ran as a graph */
    uint64_t patches;         /* launches whose values had changed, in those */
    uint64_t rebuilds;        /* graphs built */
    uint64_t direct_launches; /* launches made one by one */
} cuda_launch_batch_counters;

/* CUDA_BATCH_ADD(batch, kernel, config, arguments...) is checked like CUDA_LAUNCH. It copies the arguments
 * and runs nothing. Its config names no stream. A failure waits for the submit. */
#define CUDA_BATCH_ADD(batch, kernel, ...) \
    (void)CULI_PACK(culi_add_launch, culi_batch(batch), (__VA_ARGS__), kernel)

/* CUDA_BATCH_CAPTURE(batch, stream) { ... } runs the block. What it sends to `stream` becomes the batch's
 * next command, and runs at the submit. It may not wait for the device, use the batch or be left early. */
#define CUDA_BATCH_CAPTURE(batch, stream) \
    CULI_BLOCK_LOOP(culi_begin_block(batch, CULI_BLOCK_STREAM(stream), CULI_BLOCK_SITE(""), NULL))

/* CUDA_BATCH_CAPTURE_ONCE(batch, stream, keys...) { ... } is the same, but skips the block and reuses its
 * work if this line has been reached with that stream and these keys. They are compared as bytes. */
#define CUDA_BATCH_CAPTURE_ONCE(batch, ...) CULI_ONCE(batch, __VA_ARGS__, 0)

CULI_FUNCTION cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch);

/* These add a copy and a memset, of device or pinned memory. The submit repeats a failure of theirs. */
CULI_FUNCTION cudaError_t cuda_launch_batch_copy(cuda_launch_batch *batch, void *to, const void *from,
                                                 size_t bytes);
CULI_FUNCTION cudaError_t cuda_launch_batch_memset(cuda_launch_batch *batch, void *to, int value,
                                                   size_t bytes);

/* What is added after `lane` goes to that lane. A lane keeps its own order and may run beside others, after
 * all that was added outside a lane. `join` leaves the lanes, and what follows waits for them. So does a
 * submit. */
CULI_FUNCTION cudaError_t cuda_launch_batch_lane(cuda_launch_batch *batch, unsigned lane);
CULI_FUNCTION cudaError_t cuda_launch_batch_join(cuda_launch_batch *batch);

/* Runs what was added, in order, on `stream`, and empties the batch. It returns the first failure: all that
 * came before that one was launched, and nothing after it. */
CULI_FUNCTION CULI_MUST_USE cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch,
                                                                 cudaStream_t stream);

/* The same, and again for as long as the device's `*go_on` is not zero, at most `most_turns` times in all. */
CULI_FUNCTION CULI_MUST_USE cudaError_t cuda_launch_batch_submit_while(cuda_launch_batch *batch,
                                                                       cudaStream_t stream, const int *go_on,
                                                                       uint64_t most_turns);

CULI_FUNCTION cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch);

/* Frees the batch; what is in flight still runs. If launches were added and never submitted, it says so with
 * cudaErrorIllegalState. */
CULI_FUNCTION cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch);

/* ======== batch/stream.h: What a stream gives the work that is launched on it. A graph's nodes get none of it unless they are told.
 */

/* A copy's node cannot be patched from one of these kinds to another. Pools and mapped memory are virtual. */
enum culi_memory { CULI_PAGEABLE, CULI_ALLOCATED, CULI_VIRTUAL };

CULI_FUNCTION unsigned culi_memory_of(const struct culi_context_calls *calls, const void *pointer) {
    int questions[] = {1, 2}; /* CU_POINTER_ATTRIBUTE_CONTEXT and _MEMORY_TYPE */
    void *context = NULL;
    unsigned type = 0;
    void *answers[] = {(void *)&context, &type};
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it misses that the calls have been loaded */
    (void)calls->of_pointer(2, questions, answers, pointer);
    return !type ? CULI_PAGEABLE : context ? CULI_ALLOCATED : CULI_VIRTUAL;
}

/* All that a graph depends on besides its step. It has no padding, so memcmp compares two. */
struct culi_setting {
    unsigned long long stream; /* its id: launches of one graph take turns, even on different streams */
    struct culi_home home;
    int priority, loops;
    cudaLaunchAttributeValue window, domain, domain_map;
};

/* Renews what no stream can change. That takes one question, if it is the same stream as before. */
CULI_FUNCTION cudaError_t culi_identify(struct culi_context_calls *calls, struct culi_setting *setting,
                                        cudaStream_t stream) {
    unsigned long long id = 0;
    CULI_PASS(cudaStreamGetId(stream, &id));
    if (id == setting->stream && setting->home.context)
        return cudaSuccess;
    struct culi_home home = {NULL, 0};
    memset(setting, 0, sizeof *setting);
    CULI_PASS(culi_find_home(calls, stream, &home));
    CULI_PASS(cudaStreamGetPriority(stream, &setting->priority));
    setting->stream = id;
    setting->home = home;
    return cudaSuccess;
}

/* Renews the rest, which only a step that may run as a graph needs. */
CULI_FUNCTION cudaError_t culi_read_setting(struct culi_setting *setting, cudaStream_t stream) {
    CULI_PASS(cudaStreamGetAttribute(stream, cudaLaunchAttributeAccessPolicyWindow, &setting->window));
    CULI_PASS(cudaStreamGetAttribute(stream, cudaLaunchAttributeMemSyncDomain, &setting->domain));
    return cudaStreamGetAttribute(stream, cudaLaunchAttributeMemSyncDomainMap, &setting->domain_map);
}

/* Gives a kernel's node what the stream would have given its launch. */
CULI_FUNCTION cudaError_t culi_inherit(cudaGraphNode_t node, const struct culi_setting *setting) {
    cudaLaunchAttributeValue priority;
    priority.priority = setting->priority;
    if (setting->priority)
        CULI_PASS(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributePriority, &priority));
    if (setting->window.accessPolicyWindow.num_bytes)
        CULI_PASS(
            cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeAccessPolicyWindow, &setting->window));
    if (setting->domain.memSyncDomain != cudaLaunchMemSyncDomainDefault)
        CULI_PASS(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeMemSyncDomain, &setting->domain));
    return cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeMemSyncDomainMap, &setting->domain_map);
}

/* Instantiating and destroying a graph would invalidate any capture, unless the thread's mode is relaxed. */
CULI_FUNCTION cudaError_t culi_instantiate(cudaGraphExec_t *exec, cudaGraph_t graph) {
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t status =
        cudaGraphInstantiateWithFlags(exec, graph, cudaGraphInstantiateFlagUseNodePriority);
    culi_capture_mode(mode);
    *exec = status == cudaSuccess ? *exec : NULL;
    return status;
}

/* Either may be NULL. */
CULI_FUNCTION void culi_destroy(cudaGraphExec_t exec, cudaGraph_t graph) {
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    if (exec)
        (void)cudaGraphExecDestroy(exec);
    if (graph)
        (void)cudaGraphDestroy(graph);
    culi_capture_mode(mode);
}

CULI_FUNCTION enum cudaGraphNodeType culi_type_of(cudaGraphNode_t node) {
    enum cudaGraphNodeType type = cudaGraphNodeTypeCount;
    (void)cudaGraphNodeGetType(node, &type);
    return type;
}

/* ======== batch/block.h: The work that captured blocks have left, and the table that finds it by their keys. */

struct culi_key {
    const void *bytes; /* NULL ends a list */
    size_t size;
};

/* Which block, and on which stream. One that runs every time has its place in the step for a key. */
struct culi_block_name {
    const void *where;
    unsigned long long stream, place; /* 0 for a ONCE block */
};

/* The bytes of its keys follow it. */
struct culi_block {
    struct culi_block *next;
    struct culi_block_name name;
    struct culi_home home;
    uint64_t used;     /* in this step */
    cudaGraph_t graph; /* NULL until a capture has succeeded */
    uint64_t version;  /* tells that graph from all others of the batch */
    unsigned topology; /* a hash of what an update cannot change */
    int empty, warned;
    int alone; /* no other graph can hold it, as when it allocates */
    struct {
        cudaGraphExec_t exec;
        uint64_t version;
        unsigned long long stream;
        unsigned topology;
    } own; /* for running it outside a step's graph */
};

enum { CULI_BUCKETS = 512, CULI_MOST_BLOCKS = 4096 };

struct culi_blocks {
    struct culi_block *buckets[CULI_BUCKETS];
    size_t count;
    uint64_t steps, versions, places;
    cudaGraphNode_t *nodes; /* room for those of any one graph */
    size_t node_room;
};

CULI_FUNCTION int culi_has_keys(const struct culi_block *block, const struct culi_key *keys) {
    for (const char *at = (const char *)(block + 1); keys && keys->bytes; at += keys++->size)
        if (memcmp(at, keys->bytes, keys->size) != 0)
            return 0;
    return 1;
}

/* Finds or makes a block; NULL if there is no memory. `keys` may be NULL. */
CULI_FUNCTION struct culi_block *culi_find_block(struct culi_blocks *blocks, struct culi_block_name name,
                                                 const struct culi_key *keys) {
    uint64_t hash = culi_mix(culi_mix((uintptr_t)name.where + name.place) + name.stream);
    size_t size = 0;
    for (const struct culi_key *key = keys; key && key->bytes; size += key++->size)
        for (size_t i = 0; i < key->size; i++) /* NOLINTNEXTLINE(clang-analyzer-core.Undefined*) */
            hash = culi_mix(hash + ((const unsigned char *)key->bytes)[i]);
    struct culi_block **bucket = &blocks->buckets[(hash >> 32) % CULI_BUCKETS], *block = *bucket;
    while (block && (memcmp(&block->name, &name, sizeof name) != 0 || !culi_has_keys(block, keys)))
        block = block->next;
    if (!block) {
        block = (struct culi_block *)calloc(1, sizeof *block + size);
        if (!block)
            return NULL;
        for (char *at = (char *)(block + 1); keys && keys->bytes; at += keys++->size)
            memcpy(at, keys->bytes, keys->size);
        block->name = name;
        block->next = *bucket;
        *bucket = block;
        blocks->count++;
    }
    block->used = blocks->steps;
    return block;
}

/* Forgets the blocks last used before step `oldest`, and those whose context is gone. */
CULI_COLD void culi_forget_blocks(struct culi_blocks *blocks, const struct culi_context_calls *calls,
                                  uint64_t oldest) {
    for (int i = 0; i < CULI_BUCKETS; i++)
        for (struct culi_block **link = &blocks->buckets[i], *block; (block = *link) != NULL;) {
            const int gone = culi_is_gone(calls, block->home);

            if (!gone && block->used >= oldest) {
                link = &block->next;
                continue;
            }
            if (!gone)
                culi_destroy(block->own.exec, block->graph);
            *link = block->next;
            free(block);
            blocks->count--;
        }
}

/* Launches a block as a graph of its own. One that allocates keeps it on any stream, since a second
 * instance would use the same addresses at the same time. */
CULI_FUNCTION cudaError_t culi_launch_block(struct culi_block *block, cudaStream_t stream) {
    unsigned long long id = 0;
    CULI_PASS(cudaStreamGetId(stream, &id));
    int fits = block->own.exec && block->own.topology == block->topology &&
               (block->own.stream == id || block->alone);
    if (fits && block->own.version != block->version) {
        const cudaError_t pending = cudaPeekAtLastError();
        const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
        cudaGraphExecUpdateResultInfo result;
        fits = cudaGraphExecUpdate(block->own.exec, block->graph, &result) == cudaSuccess;
        culi_capture_mode(mode);
        culi_leave_no_error(pending);
    }
    if (!fits) {
        culi_destroy(block->own.exec, NULL);
        CULI_PASS(culi_instantiate(&block->own.exec, block->graph));
    }
    block->own.version = block->version;
    block->own.stream = id;
    block->own.topology = block->topology;
    return cudaGraphLaunch(block->own.exec, stream);
}

/* ======== batch/step.h: A step: the commands that were added between two submits, kept without their pointers into the caller's
 * frame. */

/* The rows of culi_verb_of's table. */
enum culi_work { CULI_A_LAUNCH, CULI_A_COPY, CULI_A_MEMSET, CULI_A_BLOCK };

/* A command's values lie in the step's bytes, after its raw attributes. Every byte of both is set, so that
 * when nothing has changed two calls of memcmp can say so. */
struct culi_kept {
    enum culi_work work;
    unsigned serial; /* with `handle`, what a patch cannot change, as it is at the submit */
    const void *handle;
    unsigned section, branch; /* each section follows the one before it, and its branches run side by side */
    struct culi_site site;
    struct culi_kernel kernel; /* of any other command than a launch, only the signature */
    const void *adder;         /* culi_caller() */
    size_t offset;
    cuda_launch_config config; /* `attributes` only says whether there were any */
};

struct culi_step {
    struct culi_kept *commands;
    unsigned char *bytes;
    size_t count, size;
};

/* On an H100, 11 and 17 branches were slower. A prime spreads lanes evenly whatever their stride. */
enum { CULI_BRANCHES = 13 };

/* A step that is being filled. */
struct culi_open_step {
    struct culi_step step;
    void **values; /* room for those of any one command */
    size_t command_room, byte_room, value_room;
    unsigned section, branch, lane_count, lanes[CULI_BRANCHES]; /* of what is added next */
    cudaError_t failure; /* the first; all that is added after it is dropped */
    struct culi_site failed;
    char message[CULI_TEXT_SIZE];
};

/* Keeps a failure, which the thread's message is about, for the submit. */
CULI_COLD void culi_defer(struct culi_open_step *open, struct culi_site site, cudaError_t status) {
    if (open->failure != cudaSuccess)
        return;
    open->failure = status;
    open->failed = site;
    snprintf(open->message, sizeof open->message, "%s", culi_message());
}

/* The first lanes of a section get a branch each, and the rest are dealt out among those. */
CULI_FUNCTION void culi_enter_lane(struct culi_open_step *open, unsigned lane) {
    open->section += !open->lane_count;
    for (open->branch = 0; open->branch < open->lane_count; open->branch++)
        if (open->lanes[open->branch] == lane)
            return;
    if (open->lane_count < CULI_BRANCHES)
        open->lanes[open->lane_count++] = lane;
    else
        open->branch = lane % CULI_BRANCHES;
}

CULI_FUNCTION void culi_leave_lanes(struct culi_open_step *open) {
    open->section += open->lane_count != 0;
    open->branch = open->lane_count = 0;
}

CULI_FUNCTION void culi_empty(struct culi_open_step *open) {
    open->step.count = open->step.size = 0;
    open->section = open->branch = open->lane_count = 0;
    open->failure = cudaSuccess;
    culi_set_waiting(open, NULL);
}

/* Makes an array hold at least `wanted` elements, and returns it. If it cannot, `room` stays too small. */
CULI_FUNCTION void *culi_make_room(void *array, size_t *room, size_t wanted, size_t size) {
    void *grown = wanted > *room ? realloc(array, 2 * wanted * size) : NULL;
    if (grown)
        *room = 2 * wanted;
    return grown ? grown : array;
}

CULI_COLD int culi_enlarge(struct culi_open_step *open, size_t bytes, size_t values) {
    struct culi_step *step = &open->step;
    step->commands = (struct culi_kept *)culi_make_room(step->commands, &open->command_room, step->count + 1,
                                                        sizeof *step->commands);
    step->bytes = (unsigned char *)culi_make_room(step->bytes, &open->byte_room, bytes, 1);
    open->values = (void **)culi_make_room((void *)open->values, &open->value_room, values, sizeof(void *));
    return open->command_room > step->count && open->byte_room >= bytes && open->value_room >= values;
}

/* A count that the submit will refuse is not copied. */
CULI_FUNCTION size_t culi_attribute_bytes(const cuda_launch_config *config) {
    const int sound = config->attributes && config->attribute_count <= CULI_MAX_ATTRIBUTES;
    return sound ? config->attribute_count * sizeof(cudaLaunchAttribute) : 0;
}

/* How many bytes of its union an attribute uses, if a graph's node can have it; otherwise all of them. */
CULI_FUNCTION size_t culi_value_size(cudaLaunchAttributeID id) {
    switch (id) {
    case cudaLaunchAttributeIgnore:
        return 0;
    case cudaLaunchAttributeMemSyncDomainMap:
        return sizeof(cudaLaunchMemSyncDomainMap);
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeCooperative:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
        return sizeof(int);
    case cudaLaunchAttributeClusterDimension:
        return sizeof(dim3);
    case cudaLaunchAttributeAccessPolicyWindow:
        return offsetof(struct cudaAccessPolicyWindow, missProp) + sizeof(int);
    default: /* an event, say, means something else in a graph */
        return sizeof(cudaLaunchAttributeValue);
    }
}

/* The bytes that an attribute does not use must not make two steps differ. */
CULI_FUNCTION void culi_copy_attributes(cudaLaunchAttribute *to, const cuda_launch_config *config) {
    memset(to, 0, config->attribute_count * sizeof *to);
    for (unsigned i = 0; i < config->attribute_count; i++) {
        to[i].id = config->attributes[i].id;
        memcpy(&to[i].val, &config->attributes[i].val, culi_value_size(to[i].id));
    }
}

/* Appends a copy of a command, unless that or an earlier one has failed. */
CULI_FUNCTION void culi_keep(struct culi_open_step *open, enum culi_work work,
                             const struct culi_command *command) {
    struct culi_step *step = &open->step;
    const struct culi_signature signature = command->kernel.signature;
    const size_t attribute_bytes = culi_attribute_bytes(command->config);
    size_t end = step->size + attribute_bytes;
    for (size_t i = 0; i < signature.count; i++)
        end += signature.parameters[i].size;
    end = end / 8 * 8 + 8; /* keeps the next command's attributes aligned */
    if (open->failure != cudaSuccess)
        return;
    if ((open->command_room <= step->count || open->byte_room < end || open->value_room < signature.count) &&
        !culi_enlarge(open, end, signature.count)) {
        const struct culi_site site = command->site;
        culi_defer(open, site,
                   work == CULI_A_LAUNCH
                       ? culi_fail_command(site, cudaErrorMemoryAllocation, "the host is out of memory")
                       : culi_no_memory(site));
        return;
    }

    struct culi_kept *kept = &step->commands[step->count++];
    kept->work = work;
    kept->serial = 0;
    kept->handle = NULL;
    kept->section = open->section;
    kept->branch = open->branch;
    kept->site = command->site;
    kept->kernel = command->kernel;
    kept->adder = culi_caller();
    kept->offset = step->size;
    kept->config = *command->config;
    if (kept->config.attributes) /* their address must not make two steps differ */
        kept->config.attributes = (const cudaLaunchAttribute *)(void *)open;

    unsigned char *at = step->bytes + step->size;
    step->size = end;
    memset(step->bytes + end - 8, 0, 8);
    if (attribute_bytes)
        culi_copy_attributes((cudaLaunchAttribute *)(void *)at, command->config);
    at += attribute_bytes;
    for (size_t i = 0; i < signature.count; i++) {
        const size_t size = signature.parameters[i].size;
        const void *value = command->values[i]; /* NOLINT(clang-analyzer-core.uninitialized.Assign) */
        if (size == 8)                          /* a copy of a constant size is one move */
            memcpy(at, value, 8);
        else if (size == 4)
            memcpy(at, value, 4);
        else
            memcpy(at, value, size);
        at += size;
    }
    culi_set_waiting(open, &command->site);
}

/* The same for a command that is no launch. Its one value may have no padding. */
CULI_FUNCTION void culi_keep_value(struct culi_open_step *open, enum culi_work work, struct culi_site site,
                                   void *value, const struct culi_parameter *type) {
    const struct culi_kernel none = {NULL, NULL, {1, type}, ""};
    const cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1);
    const struct culi_command command = culi_make_command(site, none, &config, &value);
    culi_keep(open, work, &command);
}

/* How many of the step's bytes are command i's. */
CULI_FUNCTION size_t culi_bytes_of(const struct culi_step *step, size_t i) {
    return (i + 1 < step->count ? step->commands[i + 1].offset : step->size) - step->commands[i].offset;
}

/* A command that another library added has its text there, and that library may be unloaded before the list
 * of recent work is read. */
CULI_FUNCTION const char *culi_alias(const struct culi_kept *kept) {
    return kept->adder == culi_caller() ? NULL : "a batch that another thread or library filled";
}

/* Makes a kept command whole again, as this thread's and on `stream`. It lasts until the next is revived. */
CULI_FUNCTION struct culi_command culi_revive(const struct culi_open_step *open, const struct culi_kept *kept,
                                              cuda_launch_config *config, cudaStream_t stream) {
    struct culi_command command = culi_make_command(kept->site, kept->kernel, config, open->values);
    const struct culi_signature signature = kept->kernel.signature;
    unsigned char *at = open->step.bytes + kept->offset;
    *config = kept->config;
    config->attributes = config->attributes ? (const cudaLaunchAttribute *)(void *)at : NULL;
    at += culi_attribute_bytes(config);
    for (size_t i = 0; i < signature.count; at += signature.parameters[i++].size)
        open->values[i] = at;
    command.default_stream = stream;
    command.alias = culi_alias(kept);
    command.batched = 1;
    return command;
}

CULI_FUNCTION void culi_free_step(struct culi_step *step) {
    free(step->commands);
    free(step->bytes);
}

/* ======== batch/verbs.h: For each kind of command: how to execute it, and how to put it in a graph. */

/* A command's place in a graph. While there is no `exec` it becomes a new node, and afterwards a patch. */
struct culi_place {
    cudaGraph_t source;
    cudaGraphExec_t exec;
    cudaGraphNode_t *node;
    const cudaGraphNode_t *after; /* the nodes that it follows */
    size_t count;
    int may_overlap; /* that is one kernel, on a device with programmatic edges */
    const struct culi_setting *setting;
};

/* Launches */

/* Gives a new kernel node the stream's attributes, and then its own. */
CULI_FUNCTION cudaError_t culi_dress(const struct culi_place *place, const struct culi_plan *plan) {
    CULI_PASS(culi_inherit(*place->node, place->setting));
    for (const cudaLaunchAttribute *at = plan->attributes; at < plan->attributes + plan->launch.numAttrs;
         at++) {
        if (culi_value_size(at->id) == sizeof at->val)
            return cudaErrorNotSupported;
        if (culi_value_size(at->id) && at->id != cudaLaunchAttributeProgrammaticStreamSerialization)
            CULI_PASS(cudaGraphKernelNodeSetAttribute(*place->node, at->id, &at->val));
    }
    return cudaSuccess;
}

/* Adds a kernel: with a programmatic edge, if it asks for one and can have one. */
CULI_FUNCTION cudaError_t culi_add_kernel_node(const struct culi_place *place, const struct culi_plan *plan,
                                               const struct cudaKernelNodeParams *values) {
#if CUDART_VERSION >= 12040
    const cudaLaunchAttributeValue *overlap =
        culi_attribute(plan, cudaLaunchAttributeProgrammaticStreamSerialization);
    if (overlap && overlap->programmaticStreamSerializationAllowed && place->may_overlap) {
        const cudaGraphEdgeData edge = {
            cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic, {0}};
        CULI_PASS(cudaGraphAddKernelNode(place->node, place->source, NULL, 0, values));
#if CUDART_VERSION >= 13000
        return cudaGraphAddDependencies(place->source, place->after, place->node, &edge, 1);
#else
        return cudaGraphAddDependencies_v2(place->source, place->after, place->node, &edge, 1);
#endif
    }
#endif
    (void)plan;
    return cudaGraphAddKernelNode(place->node, place->source, place->after, place->count, values);
}

CULI_FUNCTION cudaError_t culi_put_launch(const struct culi_command *command,
                                          const struct culi_place *place) {
    struct culi_plan plan;
    CULI_PASS(culi_preview(&plan, command));
    const struct cudaKernelNodeParams values = {culi_writable(plan.handle),
                                                plan.launch.gridDim,
                                                plan.launch.blockDim,
                                                (unsigned)plan.launch.dynamicSmemBytes,
                                                (void **)culi_writable((const void *)command->values),
                                                NULL};
    if (place->exec)
        return cudaGraphExecKernelNodeSetParams(place->exec, *place->node, &values);
    CULI_PASS(culi_add_kernel_node(place, &plan, &values));
    return culi_dress(place, &plan);
}

/* Copies and memsets */

/* The one value of either. It has no padding, so memcmp compares two. */
struct culi_transfer {
    void *to;
    const void *from;
    size_t bytes, value;
};

CULI_FUNCTION const struct culi_transfer *culi_transfer_of(const struct culi_command *command) {
    return (const struct culi_transfer *)command->values[0];
}

CULI_FUNCTION cudaError_t culi_run_copy(struct culi_plan *plan) {
    const struct culi_transfer *copy = culi_transfer_of(plan->command);
    return cudaMemcpyAsync(copy->to, copy->from, copy->bytes, cudaMemcpyDeviceToDevice, plan->launch.stream);
}

CULI_COLD void culi_describe_copy(char *text, const struct culi_plan *plan) {
    const struct culi_transfer *copy = culi_transfer_of(plan->command);
    culi_say(text, "\n  copy: %zu bytes to %p from %p", copy->bytes, copy->to, copy->from);
}

CULI_COLD void culi_find_transfer_cause(struct culi_plan *plan, cudaError_t status) {
    const struct culi_transfer *transfer = culi_transfer_of(plan->command);
    const void *const ends[] = {transfer->to, transfer->from ? transfer->from : transfer->to};
    struct cudaPointerAttributes memory;
    for (int i = 0; status == cudaErrorInvalidValue && i < 2; i++)
        if (cudaPointerGetAttributes(&memory, ends[i]) == cudaSuccess &&
            memory.type == cudaMemoryTypeUnregistered) {
            culi_refuse(plan, status,
                        "`%s` is pageable host memory, or none at all"
                        "\n  fix: use memory from cudaMalloc, cudaMallocHost or cudaMallocManaged",
                        i ? "from" : "to");
            return;
        }
}

CULI_FUNCTION cudaError_t culi_put_copy(const struct culi_command *command, const struct culi_place *place) {
    const struct culi_transfer *copy = culi_transfer_of(command);
    if (place->exec)
        return cudaGraphExecMemcpyNodeSetParams1D(place->exec, *place->node, copy->to, copy->from,
                                                  copy->bytes, cudaMemcpyDeviceToDevice);
    return cudaGraphAddMemcpyNode1D(place->node, place->source, place->after, place->count, copy->to,
                                    copy->from, copy->bytes, cudaMemcpyDeviceToDevice);
}

CULI_FUNCTION cudaError_t culi_run_memset(struct culi_plan *plan) {
    const struct culi_transfer *fill = culi_transfer_of(plan->command);
    return cudaMemsetAsync(fill->to, (int)fill->value, fill->bytes, plan->launch.stream);
}

CULI_COLD void culi_describe_memset(char *text, const struct culi_plan *plan) {
    const struct culi_transfer *fill = culi_transfer_of(plan->command);
    culi_say(text, "\n  memset: %zu bytes to %p", fill->bytes, fill->to);
}

CULI_FUNCTION cudaError_t culi_put_memset(const struct culi_command *command,
                                          const struct culi_place *place) {
    const struct culi_transfer *fill = culi_transfer_of(command);
    const struct cudaMemsetParams values = {fill->to, 0, (unsigned)fill->value, 1, fill->bytes, 1};
    if (place->exec)
        return cudaGraphExecMemsetNodeSetParams(place->exec, *place->node, &values);
    return cudaGraphAddMemsetNode(place->node, place->source, place->after, place->count, &values);
}

/* Blocks */

struct culi_captured {
    struct culi_block *block;
    uint64_t version;
};

CULI_FUNCTION struct culi_block *culi_block_of(const void *value) {
    return ((const struct culi_captured *)value)->block;
}

CULI_FUNCTION cudaError_t culi_run_block(struct culi_plan *plan) {
    return culi_launch_block(culi_block_of(plan->command->values[0]), plan->launch.stream);
}

CULI_FUNCTION cudaError_t culi_put_block(const struct culi_command *command, const struct culi_place *place) {
    cudaGraph_t graph = culi_block_of(command->values[0])->graph;
    if (place->exec)
        return cudaGraphExecChildGraphNodeSetParams(place->exec, *place->node, graph);
    return cudaGraphAddChildGraphNode(place->node, place->source, place->after, place->count, graph);
}

/* The table */

struct culi_batch_verb {
    struct culi_verb verb; /* a launch has its export's */
    cudaError_t (*put)(const struct culi_command *, const struct culi_place *);
    int put_every_time; /* its node is tied to allocations, and an address may be freed and given out again */
};

CULI_FUNCTION const struct culi_batch_verb *culi_verb_of(const struct culi_kept *kept) {
    static const struct culi_batch_verb verbs[] = {
        {{"", NULL, NULL, NULL, NULL, NULL, NULL}, culi_put_launch, 0},
        {{"", culi_run_copy, culi_describe_copy, NULL, NULL, NULL, culi_find_transfer_cause},
         culi_put_copy,
         1},
        {{"", culi_run_memset, culi_describe_memset, NULL, NULL, NULL, culi_find_transfer_cause},
         culi_put_memset,
         1},
        {{"", culi_run_block, NULL, NULL, NULL, NULL, NULL}, culi_put_block, 0},
    };
    return &verbs[kept->work];
}

CULI_FUNCTION cudaError_t culi_execute_kept(const struct culi_kept *kept,
                                            const struct culi_command *command) {
    if (command->config->stream)
        return culi_fail_command(command->site, cudaErrorInvalidValue,
                                 "a config in a batch names a stream"
                                 "\n  fix: give the stream to cuda_launch_batch_submit instead");
    return kept->work == CULI_A_LAUNCH ? culi_launch(command)
                                       : culi_execute(&culi_verb_of(kept)->verb, command);
}

/* ======== batch/loop.h: A while node, and the kernel that ends each of its turns by deciding on the next. */

struct culi_until {
    const int *go_on;
    uint64_t most_turns;
};

struct culi_condition {
    struct culi_until until; /* what the node holds */
    void *library, *kernel;
    unsigned long long handle;
    cudaGraphNode_t node;
};

#if CUDART_VERSION >= 12080

/* Each graph loads its own copy, and so has its own count of turns, which the last turn sets back to 0. */
#define CULI_CONDITION_PTX                                                                                 \
    ".version 8.0\n.target sm_52\n.address_size 64\n"                                                      \
    ".extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);\n"                      \
    ".global .u64 turns;\n"                                                                                \
    ".visible .entry cuda_launch_batch_go_on(.param .u64 handle, .param .u64 go_on, .param .u64 most) {\n" \
    "    .reg .pred again;\n    .reg .b32 flag;\n    .reg .b64 done, given;\n"                             \
    "    ld.global.u64 done, [turns];\n    add.u64 done, done, 1;\n"                                       \
    "    ld.param.u64 given, [most];\n    setp.lt.u64 again, done, given;\n"                               \
    "    ld.param.u64 given, [go_on];\n    ld.volatile.b32 flag, [given];\n"                               \
    "    setp.ne.and.b32 again, flag, 0, again;\n"                                                         \
    "    selp.b64 done, done, 0, again;\n    st.global.u64 [turns], done;\n"                               \
    "    ld.param.u64 given, [handle];\n    selp.b32 flag, 1, 0, again;\n"                                 \
    "    call.uni cudaGraphSetConditional, (given, flag);\n    ret;\n}\n"

/* Adds the while node to an empty graph, and gives its body. */
CULI_COLD cudaError_t culi_add_while(struct culi_condition *condition, cudaGraph_t graph, cudaGraph_t *body) {
    cudaLibrary_t library = NULL;
    cudaKernel_t kernel = NULL;
    cudaGraphNode_t node = NULL;
    CULI_PASS(cudaGraphConditionalHandleCreate(&condition->handle, graph, 1, cudaGraphCondAssignDefault));
    CULI_PASS(cudaLibraryLoadData(&library, CULI_CONDITION_PTX, NULL, NULL, 0, NULL, NULL, 0));
    condition->library = library;
    CULI_PASS(cudaLibraryGetKernel(&kernel, library, "cuda_launch_batch_go_on"));
    condition->kernel = kernel;

    /* C++ cannot declare one of these without naming all that its union holds. */
    struct cudaGraphNodeParams *values = (struct cudaGraphNodeParams *)calloc(1, sizeof *values);
    if (!values)
        return cudaErrorMemoryAllocation;
    values->type = cudaGraphNodeTypeConditional;
    values->conditional.handle = condition->handle;
    values->conditional.type = cudaGraphCondTypeWhile;
    values->conditional.size = 1;
#if CUDART_VERSION >= 13000
    const cudaError_t status = cudaGraphAddNode(&node, graph, NULL, NULL, 0, values);
#else
    const cudaError_t status = cudaGraphAddNode(&node, graph, NULL, 0, values);
#endif
    *body = status == cudaSuccess ? values->conditional.phGraph_out[0] : NULL;
    free(values);
    return status;
}

/* This waits for the loop to end. */
CULI_FUNCTION void culi_free_condition(const struct culi_condition *condition) {
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    if (condition->library)
        (void)cudaLibraryUnload((cudaLibrary_t)condition->library);
    culi_capture_mode(mode);
}

#else

#define culi_add_while(condition, graph, body) cudaErrorNotSupported
#define culi_free_condition(condition) (void)0

#endif

CULI_FUNCTION cudaError_t culi_put_condition(struct culi_condition *condition, struct culi_until until,
                                             const struct culi_place *place) {
    void *arguments[] = {&condition->handle, (void *)&until.go_on, &until.most_turns};
    const struct cudaKernelNodeParams values = {condition->kernel, {1, 1, 1}, {1, 1, 1}, 0, arguments, NULL};
    condition->until = until;
    if (place->exec)
        return cudaGraphExecKernelNodeSetParams(place->exec, condition->node, &values);
    CULI_PASS(cudaGraphAddKernelNode(&condition->node, place->source, place->after, place->count, &values));
    return culi_inherit(condition->node, place->setting);
}

/* ======== batch/shape.h: A step's shape: what a graph cannot change. */

/* Notes what may have changed since the commands were added: a kernel may have been bound anew. */
CULI_FUNCTION void culi_survey(struct culi_step *step, const struct culi_context_calls *calls) {
    for (struct culi_kept *kept = step->commands; kept < step->commands + step->count; kept++) {
        const void *value = step->bytes + kept->offset;
        if (kept->work == CULI_A_LAUNCH) {
            kept->handle = culi_handle(&kept->kernel);
            kept->serial = kept->kernel.exported->serial;
        } else if (kept->work == CULI_A_COPY) {
            const struct culi_transfer *copy = (const struct culi_transfer *)value;
            kept->serial = culi_memory_of(calls, copy->to) * 4 + culi_memory_of(calls, copy->from);
        } else if (kept->work == CULI_A_BLOCK) {
            kept->serial = culi_block_of(value)->topology;
        }
    }
}

CULI_FUNCTION int culi_can_have_graph(const struct culi_step *step) {
    for (const struct culi_kept *kept = step->commands; kept < step->commands + step->count; kept++)
        if (kept->config.stream || (kept->work == CULI_A_LAUNCH && !culi_is_ours(&kept->kernel)) ||
            (kept->work == CULI_A_BLOCK && culi_block_of(step->bytes + kept->offset)->alone))
            return 0;
    return 1;
}

/* `size` is a multiple of 8. */
CULI_FUNCTION uint64_t culi_hash(uint64_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        hash = culi_mix(hash + word);
    }
    return hash;
}

/* Never 0. */
CULI_FUNCTION uint64_t culi_shape(const struct culi_step *step, const struct culi_setting *setting) {
    uint64_t hash = culi_mix(setting->stream * 2 + (unsigned)setting->loops);
    for (const struct culi_kept *kept = step->commands; kept < step->commands + step->count; kept++) {
        hash = culi_mix(hash + (uintptr_t)kept->handle + kept->work + ((uint64_t)kept->serial << 32));
        hash += kept->section * CULI_BRANCHES + kept->branch;
        if (culi_has_options(&kept->config)) {
            const cuda_launch_config fixed = culi_fixed_part(&kept->config);
            hash = culi_hash(hash, &fixed, sizeof fixed);
            hash = culi_hash(hash, step->bytes + kept->offset, culi_attribute_bytes(&fixed));
        }
    }
    return hash | 1;
}

CULI_FUNCTION int culi_same_config(const cuda_launch_config *a, const cuda_launch_config *b) {
    return memcmp((const void *)a, (const void *)b, sizeof *a) == 0;
}

CULI_FUNCTION int culi_same_step(const struct culi_step *now, const struct culi_step *then) {
    return now->count == then->count && now->size == then->size &&
           memcmp((const void *)now->commands, (const void *)then->commands,
                  now->count * sizeof *now->commands) == 0 &&
           memcmp(now->bytes, then->bytes, now->size) == 0;
}

/* The hash finds a graph; this makes sure of it. */
CULI_FUNCTION int culi_same_shape(const struct culi_step *now, const struct culi_step *then) {
    if (now->count != then->count || now->size != then->size)
        return 0;
    for (size_t i = 0; i < now->count; i++) {
        const struct culi_kept *a = &now->commands[i], *b = &then->commands[i];
        if (a->work != b->work || a->handle != b->handle || a->serial != b->serial ||
            a->offset != b->offset || a->section != b->section || a->branch != b->branch)
            return 0;
        if (!culi_has_options(&a->config) && !culi_has_options(&b->config))
            continue;
        const cuda_launch_config fixed = culi_fixed_part(&a->config), other = culi_fixed_part(&b->config);
        if (!culi_same_config(&fixed, &other) ||
            memcmp(now->bytes + a->offset, then->bytes + b->offset, culi_attribute_bytes(&fixed)) != 0)
            return 0;
    }
    return 1;
}

/* ======== batch/graph.h: Building a step's graph, and patching it. */

struct culi_graph {
    uint64_t shape, last_used, replays;
    struct culi_setting setting;
    int put_every_time;
    unsigned passed_over; /* steps that were too large to patch */
    cudaGraph_t source;   /* its nodes name those of `exec` */
    cudaGraphExec_t exec;
    cudaGraphNode_t *nodes;
    struct culi_step step; /* the values that `exec` holds */
    struct culi_condition condition;
};

CULI_FUNCTION void culi_free_graph(struct culi_graph *graph, const struct culi_context_calls *calls) {
    if (!culi_is_gone(calls, graph->setting.home))
        culi_destroy(graph->exec, graph->source);
    culi_free_condition(&graph->condition);
    free((void *)graph->nodes);
    culi_free_step(&graph->step);
    memset(graph, 0, sizeof *graph);
}

/* Gives node `i` the values of command `i`. */
CULI_FUNCTION cudaError_t culi_put(const struct culi_open_step *open, struct culi_graph *graph, size_t i,
                                   struct culi_place place, cudaStream_t stream) {
    const struct culi_kept *kept = &open->step.commands[i];
    cuda_launch_config config;
    const struct culi_command command = culi_revive(open, kept, &config, stream);
    place.node = &graph->nodes[i];
    graph->put_every_time |= culi_verb_of(kept)->put_every_time;
    return culi_verb_of(kept)->put(&command, &place);
}

/* The last nodes of the section before, and of each branch of this one. */
struct culi_front {
    unsigned section;
    size_t count;
    cudaGraphNode_t before[CULI_BRANCHES], last[CULI_BRANCHES];
};

CULI_FUNCTION void culi_end_section(struct culi_front *front) {
    front->count = 0;
    for (int branch = 0; branch < CULI_BRANCHES; branch++)
        if (front->last[branch])
            front->before[front->count++] = front->last[branch];
    memset((void *)front->last, 0, sizeof front->last);
}

CULI_FUNCTION cudaError_t culi_add_nodes(const struct culi_open_step *open, struct culi_graph *graph,
                                         struct culi_until until, cudaStream_t stream) {
    struct culi_place place = {graph->source, NULL, NULL, NULL, 0, 0, &graph->setting};
    struct culi_front front = {0, 0, {NULL}, {NULL}};
    int device = 0;
    CULI_PASS(cudaGetDevice(&device));
    const int has_programmatic_edges = culi_capability(device) >= 90;
    if (until.go_on)
        CULI_PASS(culi_add_while(&graph->condition, graph->source, &place.source));
    for (size_t i = 0; i < open->step.count; i++) {
        const struct culi_kept *kept = &open->step.commands[i];
        if (kept->section != front.section)
            culi_end_section(&front);
        front.section = kept->section;
        cudaGraphNode_t *last = &front.last[kept->branch];
        place.after = *last ? last : front.before;
        place.count = *last ? 1 : front.count;
        place.may_overlap = has_programmatic_edges && place.count == 1 && culi_has_options(&kept->config) &&
                            culi_type_of(*place.after) == cudaGraphNodeTypeKernel;
        CULI_PASS(culi_put(open, graph, i, place, stream));
        *last = graph->nodes[i];
    }
    culi_end_section(&front);
    place.after = front.before;
    place.count = front.count;
    return until.go_on ? culi_put_condition(&graph->condition, until, &place) : cudaSuccess;
}

CULI_FUNCTION void *culi_copy_of(const void *bytes, size_t size) {
    void *copy = malloc(size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

CULI_FUNCTION cudaError_t culi_build_graph(const struct culi_open_step *open, struct culi_graph *graph,
                                           struct culi_until until, cudaStream_t stream) {
    const struct culi_step *step = &open->step;
    graph->step = *step;
    graph->step.commands =
        (struct culi_kept *)culi_copy_of(step->commands, step->count * sizeof *step->commands);
    graph->step.bytes = (unsigned char *)culi_copy_of(step->bytes, step->size);
    graph->nodes = (cudaGraphNode_t *)malloc(step->count * sizeof(cudaGraphNode_t));
    if (!graph->step.commands || !graph->step.bytes || !graph->nodes)
        return cudaErrorMemoryAllocation;
    CULI_PASS(cudaGraphCreate(&graph->source, 0));
    CULI_PASS(culi_add_nodes(open, graph, until, stream));
    return culi_instantiate(&graph->exec, graph->source);
}

/* A struct's padding can make equal values differ, which costs a patch and nothing else. */
CULI_FUNCTION int culi_has_changed(const struct culi_step *now, const struct culi_step *then, size_t i) {
    const size_t offset = now->commands[i].offset;
    return memcmp(now->bytes + offset, then->bytes + offset, culi_bytes_of(now, i)) != 0 ||
           !culi_same_config(&now->commands[i].config, &then->commands[i].config);
}

/* A patch costs three times as much for each byte as a launch does, so past 6 KB a launch it loses. Now and
 * then one is made anyway, in case the values have settled. */
CULI_FUNCTION int culi_is_worth_patching(const struct culi_step *step, struct culi_graph *graph) {
    const size_t most = step->count * 6000;
    size_t changed = 0;
    for (size_t i = 0; step->size > most && changed <= most && i < step->count; i++)
        changed += culi_has_changed(step, &graph->step, i) ? culi_bytes_of(step, i) : 0;
    return changed <= most || ++graph->passed_over % 32 == 0;
}

CULI_FUNCTION cudaError_t culi_patch(const struct culi_open_step *open, struct culi_graph *graph,
                                     struct culi_until until, cudaStream_t stream, uint64_t *patches) {
    const struct culi_place place = {graph->source, graph->exec, NULL, NULL, 0, 0, &graph->setting};
    const struct culi_step *step = &open->step;
    for (size_t i = 0; i < step->count; i++) {
        const struct culi_kept *now = &step->commands[i];
        const int changed = culi_has_changed(step, &graph->step, i);
        if (changed || culi_verb_of(now)->put_every_time)
            CULI_PASS(culi_put(open, graph, i, place, stream));
        if (changed) {
            memcpy(graph->step.bytes + now->offset, step->bytes + now->offset, culi_bytes_of(step, i));
            ++*patches;
        }
        graph->step.commands[i] = *now;
    }
    const int same_end =
        memcmp((const void *)&until, (const void *)&graph->condition.until, sizeof until) == 0;
    return same_end ? cudaSuccess : culi_put_condition(&graph->condition, until, &place);
}

/* ======== batch/batch.h: The batch: its making and its end, and adding to it. */

/* Building a node costs about two direct launches, and a replay saves most of one. So a shape must run a few
 * times to earn a graph, and each graph that did not pay doubles that patience. */
enum {
    CULI_GRAPHS = 32,
    CULI_GRAPHS_OF_A_STREAM = 8,
    CULI_SIGHTINGS = 64,
    CULI_LEAST_PATIENCE = 2,
    CULI_MOST_PATIENCE = 1024,
    CULI_REPLAYS_TO_PAY = 8
};

/* The block that is being captured. */
struct culi_capture_state {
    struct culi_block *block; /* NULL if none is */
    struct culi_block *first; /* in debug mode, what a ONCE block did the first time; or NULL */
    struct culi_site site;
    cudaStream_t stream, trap;
};

struct cuda_launch_batch {
    struct culi_stamp stamp;
    struct culi_open_step open;
    struct culi_capture_state capture;
    struct culi_context_calls calls;
    struct culi_setting setting; /* of the latest stream */
    struct culi_home block_home; /* of the latest block */
    struct culi_blocks blocks;
    struct culi_graph graphs[CULI_GRAPHS], *latest;
    struct {
        uint64_t shape;
        unsigned runs;
    } sightings[CULI_SIGHTINGS]; /* a ring of the shapes that have no graph */
    unsigned graphs_used, next_sighting, patience;
    cuda_launch_batch_counters counters;
};

/* Ends the open block's capture, and gives its graph. `stray` is a launch that missed the block's stream. */
CULI_FUNCTION cudaError_t culi_end_capture(struct culi_capture_state *capture, cudaGraph_t *graph,
                                           struct culi_site *stray) {
    cudaError_t status = cudaStreamEndCapture(capture->stream, graph);
    *graph = status == cudaSuccess ? *graph : NULL;
    if (capture->trap) {
        cudaGraph_t nothing = NULL;
        if (cudaStreamEndCapture(capture->trap, &nothing) == cudaSuccess)
            culi_destroy(NULL, nothing);
        else if (status == cudaSuccess)
            status = cudaErrorStreamCaptureImplicit;
        (void)cudaStreamDestroy(capture->trap);
    }
    *stray = culi_leave_block();
    capture->block = NULL;
    return status;
}

/* After a longjmp the two cases look the same. */
CULI_COLD void culi_abandon_block(cuda_launch_batch *batch) {
    const struct culi_site site = batch->capture.site;
    struct culi_site stray;
    cudaGraph_t graph = NULL;
    (void)culi_end_capture(&batch->capture, &graph, &stray);
    culi_destroy(NULL, graph);
    culi_defer(
        &batch->open, site,
        culi_fail(
            site, cudaErrorIllegalState,
            "the block was left before its end, or the batch was used inside it"
            "\n  fix: let the block run to its closing brace, and call the batch's functions outside it"));
}

/* What each use of a batch starts with. */
CULI_FUNCTION cudaError_t culi_use(cuda_launch_batch *batch, const char *function) {
    if (!batch)
        return culi_refuse_null(culi_at(NULL, 0, function), "the batch");
    if (!culi_is_stamped(&batch->stamp))
        return culi_check_stamp(&batch->stamp, culi_at(NULL, 0, function));
    if (batch->capture.block)
        culi_abandon_block(batch);
    return cudaSuccess;
}

/* Gives up all that was in a context that is gone, and the step with it. */
CULI_COLD cudaError_t culi_after_reset(cuda_launch_batch *batch, struct culi_site site) {
    for (unsigned i = 0; i < batch->graphs_used; i++)
        if (culi_is_gone(&batch->calls, batch->graphs[i].setting.home))
            culi_free_graph(&batch->graphs[i], &batch->calls);
    culi_forget_blocks(&batch->blocks, &batch->calls, 0);
    batch->block_home.context = NULL;
    culi_empty(&batch->open);
    return culi_fail(
        site, cudaErrorContextIsDestroyed,
        "the batch had graphs in a context that is gone, as after cudaDeviceReset; it has let go of them"
        "\n  fix: destroy a batch before the reset, and make another after it");
}

CULI_FUNCTION cudaError_t culi_check_reset(cuda_launch_batch *batch, struct culi_site site) {
    struct culi_home checked = batch->block_home;
    int gone = culi_is_gone(&batch->calls, checked);
    for (unsigned i = 0; i < batch->graphs_used; i++)
        if (batch->graphs[i].setting.home.id != checked.id || !checked.context) {
            checked = batch->graphs[i].setting.home;
            gone |= culi_is_gone(&batch->calls, checked);
        }
    return gone ? culi_after_reset(batch, site) : cudaSuccess;
}

CULI_FUNCTION cuda_launch_batch *culi_batch(cuda_launch_batch *batch) { return batch; }

/* A batch that cannot be added to is the submit's to report. */
CULI_FUNCTION cudaError_t culi_add_launch(void *context, const struct culi_command *command) {
    cuda_launch_batch *batch = (cuda_launch_batch *)context;
    if (culi_use(batch, "CUDA_BATCH_ADD") == cudaSuccess &&
        (command->config->stream || !culi_is_empty(command)))
        culi_keep(&batch->open, CULI_A_LAUNCH, command);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_add_transfer(cuda_launch_batch *batch, enum culi_work work,
                                            const char *function, struct culi_transfer transfer) {
    static const struct culi_parameter type = {sizeof transfer, CULI_BYTES, 0};
    CULI_PASS(culi_use(batch, function));
    if (transfer.bytes)
        culi_keep_value(&batch->open, work, culi_at(NULL, 0, function), &transfer, &type);
    return batch->open.failure == cudaSuccess ? cudaSuccess
                                              : culi_fail_again(batch->open.failure, batch->open.message);
}

CULI_FUNCTION cudaError_t cuda_launch_batch_copy(cuda_launch_batch *batch, void *to, const void *from,
                                                 size_t bytes) {
    const struct culi_transfer transfer = {to, from, bytes, 0};
    return culi_add_transfer(batch, CULI_A_COPY, "cuda_launch_batch_copy", transfer);
}

CULI_FUNCTION cudaError_t cuda_launch_batch_memset(cuda_launch_batch *batch, void *to, int value,
                                                   size_t bytes) {
    const struct culi_transfer transfer = {to, NULL, bytes, (unsigned char)value};
    return culi_add_transfer(batch, CULI_A_MEMSET, "cuda_launch_batch_memset", transfer);
}

CULI_FUNCTION cudaError_t cuda_launch_batch_lane(cuda_launch_batch *batch, unsigned lane) {
    CULI_PASS(culi_use(batch, "cuda_launch_batch_lane"));
    culi_enter_lane(&batch->open, lane);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t cuda_launch_batch_join(cuda_launch_batch *batch) {
    CULI_PASS(culi_use(batch, "cuda_launch_batch_join"));
    culi_leave_lanes(&batch->open);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_batch_create");
    if (!batch)
        return culi_refuse_null(site, "the batch");
    *batch = (cuda_launch_batch *)calloc(1, sizeof **batch);
    if (!*batch)
        return culi_no_memory(site);
    culi_put_stamp(&(*batch)->stamp);
    (*batch)->latest = (*batch)->graphs;
    (*batch)->patience = CULI_LEAST_PATIENCE;
    return cudaSuccess;
}

CULI_FUNCTION cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch) {
    const cuda_launch_batch_counters none = {0, 0, 0, 0};
    return batch && culi_is_stamped(&batch->stamp) ? batch->counters : none;
}

CULI_FUNCTION cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_batch_destroy");
    if (!batch)
        return cudaSuccess;
    CULI_PASS(culi_use(batch, site.name));
    struct culi_open_step *open = &batch->open;
    cudaError_t status = culi_check_reset(batch, site);
    if (open->step.count || open->failure != cudaSuccess) {
        const struct culi_site first = open->step.count ? open->step.commands[0].site : open->failed;
        status = culi_fail(site, cudaErrorIllegalState,
                           "work was added and never submitted, starting with %s", first.name);
        if (first.file)
            culi_say(culi_message(), " at %s:%zu", first.file, first.line);
        culi_say(culi_message(), "\n  fix: call cuda_launch_batch_submit first");
    }
    culi_empty(open);
    for (unsigned i = 0; i < batch->graphs_used; i++)
        culi_free_graph(&batch->graphs[i], &batch->calls);
    culi_forget_blocks(&batch->blocks, &batch->calls, UINT64_MAX);
    culi_free_step(&open->step);
    free((void *)open->values);
    free((void *)batch->blocks.nodes);
    free(batch);
    return status;
}

/* ======== batch/watch.h: What CUDA_LAUNCH_DEBUG checks of a block. */

#ifdef __linux__
#include <dirent.h>
#endif

/* Whether this is the program's only thread. The driver's own have names that start with "cuda". */
CULI_FUNCTION int culi_is_only_thread(void) {
    int threads = 0;
#ifdef __linux__
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks)) != NULL;) {
        char path[300], name[32] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
        FILE *file = task->d_name[0] != '.' ? fopen(path, "r") : NULL;
        if (!file)
            continue;
        threads += !fgets(name, sizeof name, file) || strncmp(name, "cuda", 4) != 0 || !strchr("-0", name[4]);
        fclose(file);
    }
    if (tasks)
        closedir(tasks);
#endif
    return threads == 1;
}

/* Beside a non-blocking stream's capture, work on stream 0 runs at once and in silence. While a blocking
 * stream is captured too, it fails instead, but in every thread. Returns that stream, or NULL. */
CULI_COLD cudaStream_t culi_set_trap(void) {
    cudaStream_t trap = NULL;
    if (!culi_is_only_thread() || cudaStreamCreate(&trap) != cudaSuccess)
        return NULL;
    if (cudaStreamBeginCapture(trap, cudaStreamCaptureModeRelaxed) == cudaSuccess)
        return trap;
    (void)cudaStreamDestroy(trap);
    return NULL;
}

/* A captured graph's nodes, in the order of their making. */
struct culi_nodes {
    cudaGraphNode_t *each;
    size_t count;
};

/* The driver's CUDA_KERNEL_NODE_PARAMS. The runtime refuses to describe another library's kernel. */
struct culi_kernel_node {
    void *function;
    unsigned sizes[7];
    char **arguments;
    void *extra, *kernel, *context;
};

struct culi_comparison {
    struct culi_nodes graphs[2];
    const struct culi_context_calls *calls;
    cudaError_t(CUDARTAPI *describe)(cudaGraphNode_t, struct culi_kernel_node *);
    cudaError_t(CUDARTAPI *parameter)(void *, size_t, size_t *, size_t *); /* NULL before CUDA 12.4 */
};

/* Whether an address lies in what a graph allocates, which is elsewhere at each capture, and which the driver
 * does not know until the graph runs. */
CULI_COLD int culi_is_scratch(struct culi_nodes nodes, const void *address) {
    struct cudaMemAllocNodeParams memory;
    for (size_t i = 0; i < nodes.count; i++)
        if (culi_type_of(nodes.each[i]) == cudaGraphNodeTypeMemAlloc &&
            cudaGraphMemAllocNodeGetParams(nodes.each[i], &memory) == cudaSuccess &&
            (uintptr_t)address - (uintptr_t)memory.dptr <= memory.bytesize)
            return 1;
    return 0;
}

/* A library's structs may hold bytes that it never set, so of those only the pointers are compared. */
CULI_COLD int culi_same_value(const struct culi_comparison *both, const void *a, const void *b, size_t size,
                              int only_pointers) {
    for (size_t at = 0; at < size; at += sizeof(void *)) {
        const size_t width = size - at < sizeof(void *) ? size - at : sizeof(void *);
        const void *words[2] = {NULL, NULL};
        memcpy((void *)&words[0], (const char *)a + at, width);
        memcpy((void *)&words[1], (const char *)b + at, width);
        if (words[0] != words[1] && !culi_is_scratch(both->graphs[0], words[0]) &&
            !culi_is_scratch(both->graphs[1], words[1]) &&
            (!only_pointers ||
             (culi_memory_of(both->calls, words[0]) && culi_memory_of(both->calls, words[1]))))
            return 0;
    }
    return 1;
}

CULI_COLD int culi_same_kernel(const struct culi_comparison *both, cudaGraphNode_t first,
                               cudaGraphNode_t second) {
    struct culi_kernel_node a, b;
    struct cudaKernelNodeParams ours;
    size_t offset = 0, size = 0;
    if (both->describe(first, &a) != cudaSuccess || both->describe(second, &b) != cudaSuccess)
        return 1;
    if (a.function != b.function || memcmp(a.sizes, b.sizes, sizeof a.sizes) != 0)
        return 0;
    if (!both->parameter || !a.arguments || !b.arguments)
        return 1;
    const int foreign = cudaGraphKernelNodeGetParams(first, &ours) != cudaSuccess;
    for (size_t i = 0; both->parameter(a.function, i, &offset, &size) == cudaSuccess; i++)
        if (!culi_same_value(both, a.arguments[i], b.arguments[i], size, foreign && size > sizeof(void *)))
            return 0;
    return 1;
}

CULI_COLD int culi_same_node(const struct culi_comparison *both, cudaGraphNode_t first,
                             cudaGraphNode_t second) {
    const enum cudaGraphNodeType type = culi_type_of(first);
    union {
        struct cudaMemcpy3DParms copy;
        struct cudaMemsetParams fill;
    } a, b;
    memset(&a, 0, sizeof a);
    memset(&b, 0, sizeof b);
    if (type != culi_type_of(second))
        return 0;
    if (type == cudaGraphNodeTypeKernel)
        return culi_same_kernel(both, first, second);
    if (type == cudaGraphNodeTypeMemcpy && cudaGraphMemcpyNodeGetParams(first, &a.copy) == cudaSuccess)
        (void)cudaGraphMemcpyNodeGetParams(second, &b.copy);
    if (type == cudaGraphNodeTypeMemset && cudaGraphMemsetNodeGetParams(first, &a.fill) == cudaSuccess)
        (void)cudaGraphMemsetNodeGetParams(second, &b.fill);
    return culi_same_value(both, &a, &b, sizeof a, 0);
}

/* What cannot be compared counts as the same. */
CULI_COLD int culi_same_work(const struct culi_context_calls *calls, cudaGraph_t first,
                             struct culi_nodes second) {
    struct culi_comparison both = {{{NULL, 0}, second}, calls, NULL, NULL};
    const cudaError_t pending = cudaPeekAtLastError();
    size_t count = second.count;
    int same = cudaGraphGetNodes(first, NULL, &count) != cudaSuccess || count == second.count;
    cudaGraphNode_t *nodes = (cudaGraphNode_t *)calloc(second.count + 1, sizeof(cudaGraphNode_t));
    if (same && nodes && cudaGraphGetNodes(first, nodes, &count) == cudaSuccess && count == second.count &&
        culi_from_driver(&both.describe, "cuGraphKernelNodeGetParams", 12000) == cudaSuccess) {
        (void)culi_from_driver(&both.parameter, "cuFuncGetParamInfo", 12040);
        both.graphs[0].each = nodes;
        both.graphs[0].count = count;
        for (size_t i = 0; same && i < second.count; i++)
            same = culi_same_node(&both, nodes[i], second.each[i]);
    }
    free((void *)nodes);
    culi_leave_no_error(pending);
    return same;
}

/* ======== batch/capture.h: Capturing a block. */

CULI_FUNCTION void culi_add_block(cuda_launch_batch *batch, struct culi_site site, struct culi_block *block) {
    static const struct culi_parameter type = {sizeof(struct culi_captured), CULI_BYTES, 0};
    struct culi_captured value = {block, block->version};
    batch->block_home = block->home;
    if (!block->empty)
        culi_keep_value(&batch->open, CULI_A_BLOCK, site, &value, &type);
}

CULI_FUNCTION cudaError_t culi_check_block(cuda_launch_batch *batch, struct culi_site site,
                                           cudaStream_t stream) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    if (stream == cudaStreamLegacy)
        return culi_fail(site, cudaErrorStreamCaptureUnsupported,
                         "the stream is 0, which cannot be captured"
                         "\n  fix: use a stream from cudaStreamCreate, in the block too");
    CULI_PASS(culi_check_reset(batch, site));
    CULI_PASS(culi_report(site, cudaStreamIsCapturing(stream, &state)));
    if (state != cudaStreamCaptureStatusNone)
        return culi_fail(site, cudaErrorIllegalState,
                         "the stream is already being captured"
                         "\n  fix: inside a capture of your own, run the block's code plainly");
    return culi_report(site, culi_identify(&batch->calls, &batch->setting, stream));
}

/* Starts the capture, unless the block's earlier work will do. Debug mode runs a ONCE block again, as if it
 * were a plain one. The capture forbids this thread's unsafe calls, such as a cudaFree that would come early.
 */
CULI_FUNCTION cudaError_t culi_start_capture(cuda_launch_batch *batch, cudaStream_t stream,
                                             struct culi_site site, const void *where,
                                             const struct culi_key *keys) {
    struct culi_capture_state capture = {NULL, NULL, site, stream, NULL};
    CULI_PASS(culi_check_block(batch, site, stream));
    struct culi_block_name name = {where, batch->setting.stream, 0};
    capture.block = keys ? culi_find_block(&batch->blocks, name, keys) : NULL;
    if (capture.block && capture.block->graph) {
        capture.first = capture.block;
        if (!culi_is_debugging()) {
            culi_add_block(batch, site, capture.block);
            return cudaSuccess;
        }
    }
    if (!keys || capture.first) {
        name.place = ++batch->blocks.places;
        capture.block = culi_find_block(&batch->blocks, name, NULL);
    }
    if (!capture.block)
        return culi_no_memory(site);
    capture.block->home = batch->setting.home;
    CULI_PASS(culi_report(site, cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal)));
    capture.trap = culi_is_debugging() ? culi_set_trap() : NULL;
    batch->capture = capture;
    culi_enter_block(site, stream);
    return cudaSuccess;
}

/* Returns the batch if the block's code is to run. The outer one of two nested blocks goes on capturing, so
 * that the rest of its work does not run. A block that meets itself was left by longjmp. */
CULI_FUNCTION cuda_launch_batch *culi_begin_block(cuda_launch_batch *batch, cudaStream_t stream,
                                                  const char *file, size_t line, const char *macro,
                                                  const void *where, const struct culi_key *keys) {
    const struct culi_site site = culi_at(file, line, macro), *outer = culi_open_block();
    if (outer && batch && culi_is_stamped(&batch->stamp) &&
        (outer->file != file || outer->line != line || !batch->capture.block)) {
        culi_defer(&batch->open, site,
                   culi_fail(site, cudaErrorIllegalState,
                             "the block at %s:%zu is still open, and blocks do not nest"
                             "\n  fix: inside a block, run this code plainly",
                             outer->file, outer->line));
        return NULL;
    }
    if (culi_use(batch, macro) != cudaSuccess || batch->open.failure != cudaSuccess)
        return NULL;
    const cudaError_t status =
        culi_start_capture(batch, stream ? stream : CULI_DEFAULT_STREAM, site, where, keys);
    if (status != cudaSuccess)
        culi_defer(&batch->open, site, status);
    return batch->capture.block ? batch : NULL;
}

/* A plain copy reads or fills pageable memory at the call, and a captured one whenever the graph runs. */
CULI_FUNCTION cudaError_t culi_check_copy(const cuda_launch_batch *batch, struct culi_nodes nodes,
                                          cudaGraphNode_t node, uint64_t *topology) {
    const struct culi_site site = batch->capture.site;
    struct cudaMemcpy3DParms copy;
    CULI_PASS(culi_report(site, cudaGraphMemcpyNodeGetParams(node, &copy)));
    const void *const ends[] = {copy.srcPtr.ptr, copy.dstPtr.ptr};
    for (int i = 0; i < 2; i++) {
        const unsigned memory = culi_memory_of(&batch->calls, ends[i]);
        *topology = culi_mix(*topology + memory);
        const int on_device = copy.kind == cudaMemcpyDeviceToDevice ||
                              copy.kind == (i ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
        if (ends[i] && memory == CULI_PAGEABLE && !on_device && !culi_is_scratch(nodes, ends[i]))
            return culi_fail(
                site, cudaErrorInvalidValue,
                "it copies %s pageable host memory at %p, which would happen only when the batch runs"
                "\n  fix: use memory from cudaMallocHost, or copy outside the batch",
                i ? "to" : "from", ends[i]);
    }
    return cudaSuccess;
}

/* An update to another cluster, or to none, succeeds and leaves the old one in place. */
CULI_FUNCTION uint64_t culi_hash_cluster(uint64_t hash, cudaGraphNode_t node) {
    cudaLaunchAttributeValue value;
    if (cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &value) != cudaSuccess)
        return hash;
    return culi_mix(culi_mix(culi_mix(hash + value.clusterDim.x) + value.clusterDim.y) + value.clusterDim.z);
}

/* Checks a captured graph, and makes it the block's. */
CULI_FUNCTION cudaError_t culi_adopt(cuda_launch_batch *batch, struct culi_block *block, cudaGraph_t graph) {
    const struct culi_site site = batch->capture.site;
    struct culi_blocks *blocks = &batch->blocks;
    struct culi_block *first = batch->capture.first;
    struct culi_nodes nodes = {NULL, 0};
    uint64_t topology = 1;
    int alone = 0;
    CULI_PASS(culi_report(site, cudaGraphGetNodes(graph, NULL, &nodes.count)));
    nodes.each = blocks->nodes = (cudaGraphNode_t *)culi_make_room((void *)blocks->nodes, &blocks->node_room,
                                                                   nodes.count, sizeof(cudaGraphNode_t));
    if (blocks->node_room < nodes.count)
        return culi_no_memory(site);
    if (nodes.count)
        CULI_PASS(culi_report(site, cudaGraphGetNodes(graph, nodes.each, &nodes.count)));
    for (size_t i = 0; i < nodes.count; i++) {
        const enum cudaGraphNodeType type = culi_type_of(nodes.each[i]);
        topology = culi_mix(topology + type);
        if (type == cudaGraphNodeTypeKernel)
            topology = culi_hash_cluster(topology, nodes.each[i]);
        alone |= type > cudaGraphNodeTypeEmpty;
        if (type == cudaGraphNodeTypeMemcpy)
            CULI_PASS(culi_check_copy(batch, nodes, nodes.each[i], &topology));
    }
    if (first && !first->warned && !culi_same_work(&batch->calls, first->graph, nodes)) {
        first->warned = 1;
        fprintf(stderr,
                "%s:%zu: warning: CUDA: the work of %s has changed, but its keys have not"
                "\n  fix: make a key of each value that the block depends on, or use CUDA_BATCH_CAPTURE\n",
                site.file, site.line, site.name);
    }
    culi_destroy(NULL, block->graph);
    block->graph = graph;
    block->version = ++blocks->versions;
    block->topology = (unsigned)(topology >> 32);
    block->empty = !nodes.count;
    block->alone = alone;
    return cudaSuccess;
}

/* `last` is the runtime's last error from inside the block. Another library's calls do not set it. */
CULI_COLD cudaError_t culi_explain_block(struct culi_site site, cudaError_t status, cudaError_t last,
                                         struct culi_site stray) {
    if (stray.name) {
        culi_fail(site, cudaErrorStreamCaptureIsolation,
                  "a launch in it went to a stream that is not being captured: ");
        culi_say_place(culi_message(), stray);
        culi_say(culi_message(), "%s\n  fix: name the block's stream in the config", stray.name);
        return cudaErrorStreamCaptureIsolation;
    }
    if (status != cudaErrorStreamCaptureInvalidated)
        return culi_report(site, status);
    if (last == cudaErrorStreamCaptureUnsupported || last == cudaErrorStreamCaptureImplicit)
        return culi_report(site, last);
    return culi_fail(
        site, status,
        "a call in it failed, used stream 0, or waited for the device, as one that returns a result does"
        "\n  fix: check each call's status; give a library the block's stream, and device memory for "
        "results");
}

CULI_FUNCTION cuda_launch_batch *culi_end_block(cuda_launch_batch *batch) {
    const struct culi_site site = batch->capture.site;
    const cudaError_t last = cudaPeekAtLastError();
    struct culi_block *block = batch->capture.block;
    struct culi_site stray;
    cudaGraph_t graph = NULL;
    if (!block) /* it has failed already */
        return NULL;
    cudaError_t status = culi_end_capture(&batch->capture, &graph, &stray);
    if (status != cudaSuccess || stray.name)
        status = culi_explain_block(site, status, last, stray);
    else if (batch->open.failure != cudaSuccess)
        status = batch->open.failure;
    else
        status = culi_adopt(batch, block, graph);
    if (status == cudaSuccess) {
        culi_add_block(batch, site, block);
    } else {
        culi_destroy(NULL, graph);
        culi_defer(&batch->open, site, status);
    }
    return NULL;
}

/* Where the compiler can, a block that is left early ends its capture at once. If the thread is in no block
 * by then, the batch may have been destroyed. */
CULI_FUNCTION void culi_left_block(cuda_launch_batch *const *batch) {
    if (*batch && culi_open_block())
        (void)culi_use(*batch, "");
}

#ifdef __cplusplus
namespace {
struct culi_guard {
    cuda_launch_batch *batch;
    ~culi_guard() { culi_left_block(&batch); }
};
} // namespace
#define CULI_BLOCK_LOOP(begin)                                      \
    for (culi_guard culi_capturing = {begin}; culi_capturing.batch; \
         culi_capturing.batch = culi_end_block(culi_capturing.batch))
#else
#if defined(__GNUC__) || defined(__clang__)
#define CULI_ON_LEAVING __attribute__((cleanup(culi_left_block)))
#else
#define CULI_ON_LEAVING
#endif
#define CULI_BLOCK_LOOP(begin)                                                                        \
    for (cuda_launch_batch *culi_capturing CULI_ON_LEAVING = CULI_STRICT(cuda_launch_batch *, begin); \
         culi_capturing; culi_capturing = culi_end_block(culi_capturing))
#endif

#define CULI_BLOCK_SITE(suffix) __FILE__, __LINE__, "CUDA_BATCH_CAPTURE" suffix, CULI_WHERE

/* WHERE is an address that no other block has, even on the same line or in the same template. */
#ifdef __cplusplus

template <class... Key>
static cuda_launch_batch *culi_begin_once(cuda_launch_batch *batch, cudaStream_t stream, const char *file,
                                          size_t line, const char *macro, const void *where, Key... key) {
    const culi_key keys[] = {{&reinterpret_cast<const char &>(key), sizeof key}..., {nullptr, 0}};
    (void)sizeof(::culi::typed<void(Key...)>); /* a std::string's bytes are not its value */
    return culi_begin_block(batch, stream, file, line, macro, where, keys);
}

#define CULI_WHERE         \
    [] {                   \
        static char where; \
        return &where;     \
    }()
#define CULI_BLOCK_STREAM(stream) stream
#define CULI_ONCE(batch, stream, ...) \
    CULI_BLOCK_LOOP(culi_begin_once(batch, stream, CULI_BLOCK_SITE("_ONCE"), __VA_ARGS__))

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
#define CULI_BLOCK_STREAM CULI_STREAM
#define CULI_ONCE(batch, stream, ...)                                                      \
    CULI_BLOCK_LOOP(culi_begin_block(batch, CULI_STREAM(stream), CULI_BLOCK_SITE("_ONCE"), \
                                     CULI_KEYS(CULI_COUNT(__VA_ARGS__), __VA_ARGS__)))
#define CULI_KEYS(count, ...)                                 \
    (CULI_ASSERT(count <= 64, a_block_takes_at_most_63_keys), \
     (const struct culi_key[]){CULI_CAT(CULI_EACH_, count)(CULI_KEY, __VA_ARGS__, ~){NULL, 0}})
#define CULI_KEY(n, key) {(__typeof__(((void)0, key))[1]){key}, sizeof(__typeof__(((void)0, key)))},

#endif

/* ======== batch/submit.h: Choosing, at each submit, between a graph and direct launches. */

CULI_FUNCTION cudaError_t culi_submit_directly(cuda_launch_batch *batch, cudaStream_t stream) {
    const struct culi_open_step *open = &batch->open;
    cudaError_t status = cudaSuccess;
    size_t done = 0;
    for (; done < open->step.count; done++) {
        const struct culi_kept *kept = &open->step.commands[done];
        cuda_launch_config config;
        const struct culi_command command = culi_revive(open, kept, &config, stream);
        status = culi_execute_kept(kept, &command);
        if (status != cudaSuccess)
            break;
    }
    batch->counters.direct_launches += done;
    if (status == cudaSuccess && open->failure != cudaSuccess)
        status = culi_fail_again(open->failure, open->message);
    if (status != cudaSuccess)
        culi_say(culi_message(), "\n  batch: launched the %zu before this one, and none after it", done);
    return status;
}

/* How often this shape has run directly of late. */
CULI_FUNCTION unsigned *culi_runs(cuda_launch_batch *batch, uint64_t shape) {
    for (int i = 0; i < CULI_SIGHTINGS; i++)
        if (batch->sightings[i].shape == shape)
            return &batch->sightings[i].runs;
    const unsigned oldest = batch->next_sighting++ % CULI_SIGHTINGS;
    batch->sightings[oldest].shape = shape;
    batch->sightings[oldest].runs = 0;
    return &batch->sightings[oldest].runs;
}

CULI_FUNCTION void culi_drop(cuda_launch_batch *batch, struct culi_graph *graph) {
    if (!graph->shape)
        return;
    if (graph->replays >= CULI_REPLAYS_TO_PAY)
        batch->patience = CULI_LEAST_PATIENCE;
    else if (batch->patience < CULI_MOST_PATIENCE)
        batch->patience *= 2;
    culi_free_graph(graph, &batch->calls);
}

/* Whether a graph was built for this stream, as it is now. */
CULI_FUNCTION int culi_suits(const struct culi_graph *graph, struct culi_setting *now, cudaStream_t stream) {
    return culi_read_setting(now, stream) == cudaSuccess &&
           memcmp((const void *)now, (const void *)&graph->setting, sizeof *now) == 0;
}

/* The step's graph; or an empty place for it, once it has earned one; or NULL. A loop of many turns has. */
CULI_FUNCTION struct culi_graph *culi_choose(cuda_launch_batch *batch, uint64_t shape, int many_turns,
                                             cudaStream_t stream) {
    struct culi_graph *stalest = batch->graphs, *stalest_here = NULL;
    int here = 0;
    const unsigned places = batch->graphs_used + (batch->graphs_used < CULI_GRAPHS);
    for (struct culi_graph *graph = batch->graphs; graph < batch->graphs + places; graph++) {
        if (graph->shape == shape && culi_same_shape(&batch->open.step, &graph->step) &&
            culi_suits(graph, &batch->setting, stream))
            return graph;
        if (graph->last_used < stalest->last_used)
            stalest = graph;
        if (graph->shape && graph->setting.stream == batch->setting.stream &&
            (!here++ || graph->last_used < stalest_here->last_used))
            stalest_here = graph;
    }
    unsigned *runs = culi_runs(batch, shape);
    if (*runs + (many_turns ? (unsigned)CULI_LEAST_PATIENCE : 0u) < batch->patience ||
        culi_read_setting(&batch->setting, stream) != cudaSuccess)
        return NULL;
    *runs = 0;
    struct culi_graph *graph = here >= CULI_GRAPHS_OF_A_STREAM ? stalest_here : stalest;
    culi_drop(batch, graph);
    batch->graphs_used += graph == batch->graphs + batch->graphs_used;
    graph->shape = shape;
    graph->setting = batch->setting;
    return graph;
}

/* Makes a graph hold the step. Nodes belong to the current context, and a green context's stream has its own.
 */
CULI_FUNCTION cudaError_t culi_renew(cuda_launch_batch *batch, struct culi_graph *graph,
                                     struct culi_until until, cudaStream_t stream) {
    const int is_new = !graph->exec;
    void *context = graph->setting.home.context;
    CULI_PASS(batch->calls.push(context));
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t status = is_new
                                   ? culi_build_graph(&batch->open, graph, until, stream)
                                   : culi_patch(&batch->open, graph, until, stream, &batch->counters.patches);
    culi_capture_mode(mode);
    (void)batch->calls.pop(&context);
    batch->counters.rebuilds += is_new && status == cudaSuccess;
    return status;
}

/* In a profile, the graph's row has the line of its first command. */
CULI_FUNCTION cudaError_t culi_launch_graph(const struct culi_graph *graph, struct culi_site first,
                                            cudaStream_t stream) {
    if (!culi_is_profiling())
        return cudaGraphLaunch(graph->exec, stream);
    const struct culi_timer timer = culi_start_timer(stream);
    const cudaError_t status = cudaGraphLaunch(graph->exec, stream);
    culi_stop_timer(timer, stream, first, "a batch from ", status);
    return status;
}

/* Returns whether the step ran; if not, nothing did. A `current` graph already holds the step's values. */
CULI_FUNCTION int culi_replay(cuda_launch_batch *batch, struct culi_graph *graph, int current,
                              struct culi_until until, cudaStream_t stream) {
    const struct culi_step *step = &batch->open.step;
    const cudaError_t pending = cudaPeekAtLastError();
    if ((!current && culi_renew(batch, graph, until, stream) != cudaSuccess) ||
        culi_launch_graph(graph, step->commands[0].site, stream) != cudaSuccess) {
        culi_drop(batch, graph);
        culi_leave_no_error(pending);
        return 0;
    }
    batch->latest = graph;
    graph->replays += until.go_on ? CULI_REPLAYS_TO_PAY : 1;
    graph->last_used = ++batch->counters.replays;
    for (size_t i = step->count > CULI_RECENT ? step->count - CULI_RECENT : 0; i < step->count; i++)
        culi_ran(step->commands[i].site, culi_alias(&step->commands[i]));
    return 1;
}

/* Returns whether the step ran as a graph. If not, `shape` is what a direct run counts towards, or 0. One
 * command gains nothing from a graph; debug and trace go one by one; a capture makes its own. */
CULI_FUNCTION int culi_try_graph(cuda_launch_batch *batch, struct culi_until until, cudaStream_t stream,
                                 uint64_t *shape) {
    struct culi_step *step = &batch->open.step;
    struct culi_graph *graph = batch->latest;
    *shape = 0;
    if (until.go_on && CUDART_VERSION < 12080)
        return 0;
    if (step->count < (until.go_on ? 1u : 2u) || batch->open.failure != cudaSuccess || culi_is_watched() ||
        culi_is_capturing(stream) || culi_identify(&batch->calls, &batch->setting, stream) != cudaSuccess)
        return 0;
    batch->setting.loops = until.go_on != NULL;
    culi_survey(step, &batch->calls);
    if (!until.go_on && !graph->put_every_time && culi_same_step(step, &graph->step) &&
        culi_suits(graph, &batch->setting, stream))
        return culi_replay(batch, graph, 1, until, stream);
    if (!culi_can_have_graph(step))
        return 0;
    *shape = culi_shape(step, &batch->setting);
    graph = culi_choose(batch, *shape, until.most_turns >= 16, stream);
    return graph && (!graph->exec || until.go_on || culi_is_worth_patching(step, graph)) &&
           culi_replay(batch, graph, 0, until, stream);
}

CULI_FUNCTION cudaError_t culi_read_flag(const int *on_device, int *flag, cudaStream_t stream) {
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t status = cudaMemcpyAsync(flag, on_device, sizeof *flag, cudaMemcpyDefault, stream);
    culi_capture_mode(mode);
    return culi_report(culi_at(NULL, 0, "cuda_launch_batch_submit_while"),
                       status == cudaSuccess ? culi_wait(stream) : status);
}

/* Runs the step once, or, with `until.go_on`, as a loop: on the device if it can, and otherwise from here. */
CULI_FUNCTION cudaError_t culi_run_step(cuda_launch_batch *batch, struct culi_until until,
                                        cudaStream_t stream) {
    const struct culi_until once = {NULL, 0};
    uint64_t shape = 0;
    int go_on = 1;
    if (culi_try_graph(batch, until, stream, &shape))
        return cudaSuccess;
    if (!until.go_on)
        CULI_PASS(culi_submit_directly(batch, stream));
    for (uint64_t turn = 1; go_on && turn <= until.most_turns; turn++) {
        CULI_PASS(culi_run_step(batch, once, stream));
        if (turn < until.most_turns)
            CULI_PASS(culi_read_flag(until.go_on, &go_on, stream));
    }
    if (shape)
        ++*culi_runs(batch, shape);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_submit(cuda_launch_batch *batch, struct culi_site site,
                                      struct culi_until until, cudaStream_t stream) {
    struct culi_open_step *open = &batch->open;
    struct culi_blocks *blocks = &batch->blocks;
    cudaError_t status = culi_check_reset(batch, site);
    if (until.go_on && !until.most_turns)
        open->step.count = 0;
    if (!open->step.count || until.most_turns == 1) {
        until.go_on = NULL;
        until.most_turns = 0;
    }
    if (status == cudaSuccess)
        status = culi_run_step(batch, until, stream);
    culi_empty(open);
    if (blocks->count > CULI_MOST_BLOCKS)
        culi_forget_blocks(blocks, &batch->calls, blocks->steps);
    blocks->steps++;
    blocks->places = 0;
    return status;
}

CULI_FUNCTION cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch, cudaStream_t stream) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_batch_submit");
    const struct culi_until once = {NULL, 0};
    CULI_PASS(culi_use(batch, site.name));
    return culi_submit(batch, site, once, stream ? stream : CULI_DEFAULT_STREAM);
}

CULI_FUNCTION cudaError_t cuda_launch_batch_submit_while(cuda_launch_batch *batch, cudaStream_t stream,
                                                         const int *go_on, uint64_t most_turns) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_batch_submit_while");
    const struct culi_until until = {go_on, most_turns};
    struct cudaPointerAttributes memory;
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    stream = stream ? stream : CULI_DEFAULT_STREAM;
    CULI_PASS(culi_use(batch, site.name));
    if (!go_on || (cudaPointerGetAttributes(&memory, go_on) == cudaSuccess && !memory.devicePointer))
        return culi_fail(site, cudaErrorInvalidValue,
                         "go_on is %p, which the device cannot reach; the batch keeps its work"
                         "\n  fix: pass an int from cudaMalloc, cudaMallocHost or cudaMallocManaged",
                         (const void *)go_on);
    if (cudaStreamIsCapturing(stream, &capture) == cudaSuccess && capture != cudaStreamCaptureStatusNone)
        return culi_fail(site, cudaErrorStreamCaptureUnsupported,
                         "the stream is being captured; the batch keeps its work"
                         "\n  fix: submit the loop outside the capture");
    return culi_submit(batch, site, until, stream);
}

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_BATCH_H */
