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
 * order and their attributes. A shape that keeps coming back gets a graph, which remembers the step that it
 * last ran, so that the next one patches only what differs.
 *
 * A graph is only ever a shortcut. If anything about it fails, the step is launched directly, and that is the
 * one place where a failure is reported.
 *
 * One thread uses a batch at a time; separate batches are independent. Like a stream, a batch must be
 * destroyed before cudaDeviceReset.
 */
#ifndef CUDA_LAUNCH_BATCH_H
#define CUDA_LAUNCH_BATCH_H

#include "cuda_launch.h"

/* ======== batch/api.h: The public names. */

typedef struct cuda_launch_batch cuda_launch_batch;

/* Totals since the batch was created. Copies and memsets count as launches. */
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

CULI_FUNCTION cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch);

/* These add a copy within device memory, and a memset. Their result may be ignored: the submit repeats it. */
CULI_FUNCTION cudaError_t cuda_launch_batch_copy(cuda_launch_batch *batch, void *to, const void *from,
                                                 size_t bytes);
CULI_FUNCTION cudaError_t cuda_launch_batch_memset(cuda_launch_batch *batch, void *to, int value,
                                                   size_t bytes);

/* Runs what was added, in order, on `stream`, and empties the batch. It returns the first failure: all that
 * came before that one was launched, and nothing after it. */
CULI_FUNCTION CULI_MUST_USE cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch,
                                                                 cudaStream_t stream);

CULI_FUNCTION cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch);

/* Frees the batch; what is in flight still runs. If launches were added and never submitted, it says so with
 * cudaErrorIllegalState. */
CULI_FUNCTION cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch);

/* ======== batch/step.h: A step: the commands that were added between two submits, kept without their pointers into the caller's
 * frame. */

/* The rows of culi_verb_of's table. */
enum culi_work { CULI_A_LAUNCH, CULI_A_COPY, CULI_A_MEMSET };

/* A command's values lie in the step's bytes, after its raw attributes. Every byte of both is set, so that
 * when nothing has changed two calls of memcmp can say so. */
struct culi_kept {
    enum culi_work work;
    unsigned serial; /* with `handle`, the kernel as it is at the submit */
    const void *handle;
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

/* A step that is being filled. */
struct culi_open_step {
    struct culi_step step;
    void **values; /* room for those of any one command */
    size_t command_room, byte_room, value_room;
    struct culi_site lost; /* the first command for which there was no memory; later ones are dropped */
};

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

/* Appends a copy of a command. Returns whether there was memory for it. */
CULI_FUNCTION int culi_keep(struct culi_open_step *open, enum culi_work work,
                            const struct culi_command *command) {
    struct culi_step *step = &open->step;
    const struct culi_signature signature = command->kernel.signature;
    const size_t attribute_bytes = culi_attribute_bytes(command->config);
    size_t end = step->size + attribute_bytes;
    for (size_t i = 0; i < signature.count; i++)
        end += signature.parameters[i].size;
    end = end / 8 * 8 + 8; /* keeps the next command's attributes aligned */
    if (open->lost.name)
        return 0;
    if ((open->command_room <= step->count || open->byte_room < end || open->value_room < signature.count) &&
        !culi_enlarge(open, end, signature.count)) {
        open->lost = command->site;
        return 0;
    }

    struct culi_kept *kept = &step->commands[step->count++];
    kept->work = work;
    kept->serial = 0;
    kept->handle = NULL;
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
        memcpy(at, command->config->attributes, attribute_bytes);
    at += attribute_bytes;
    for (size_t i = 0; i < signature.count; i++) {
        const size_t size = signature.parameters[i].size;
        if (size == 8) /* a copy of a constant size is one move */
            memcpy(at, command->values[i], 8);
        else if (size == 4)
            memcpy(at, command->values[i], 4);
        else
            memcpy(at, command->values[i], size);
        at += size;
    }
    return 1;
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
    return command;
}

CULI_FUNCTION void culi_free_step(struct culi_step *step) {
    free(step->commands);
    free(step->bytes);
}

/* ======== batch/shape.h: A step's shape: what a graph cannot change. */

/* Notes each kernel, which may have been bound anew, and says whether the step can have a graph. */
CULI_FUNCTION int culi_survey(struct culi_step *step) {
    for (struct culi_kept *kept = step->commands; kept < step->commands + step->count; kept++) {
        if (kept->work != CULI_A_LAUNCH)
            continue;
        if (kept->config.stream || !culi_is_ours(&kept->kernel))
            return 0;
        kept->handle = culi_handle(&kept->kernel);
        kept->serial = kept->kernel.exported->serial;
    }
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
CULI_FUNCTION uint64_t culi_shape(const struct culi_step *step, int device) {
    uint64_t hash = (uint64_t)device;
    for (const struct culi_kept *kept = step->commands; kept < step->commands + step->count; kept++) {
        hash = culi_mix(hash + (uintptr_t)kept->handle + kept->work + ((uint64_t)kept->serial << 40));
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
        if (a->work != b->work || a->handle != b->handle || a->serial != b->serial || a->offset != b->offset)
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

/* ======== batch/verbs.h: For each kind of command: how to execute it, and how to put it in a graph. */

/* A command's place in a graph. While there is no `exec` it becomes a new node, and afterwards a patch. */
struct culi_place {
    cudaGraph_t source;
    cudaGraphExec_t exec;
    cudaGraphNode_t *node, *previous; /* the first has no previous */
    int may_overlap;                  /* the previous node is a kernel, on a device with programmatic edges */
    unsigned *flags;                  /* for the instantiation */
};

/* Launches */

/* Gives a new kernel node its attributes. */
CULI_FUNCTION cudaError_t culi_dress(const struct culi_place *place, const struct culi_plan *plan) {
    if (culi_attribute(plan, cudaLaunchAttributePriority))
        *place->flags = cudaGraphInstantiateFlagUseNodePriority;
    for (const cudaLaunchAttribute *at = plan->attributes; at < plan->attributes + plan->launch.numAttrs;
         at++)
        switch (at->id) {
        case cudaLaunchAttributeIgnore:
        case cudaLaunchAttributeProgrammaticStreamSerialization: /* becomes the edge */
            break;
        case cudaLaunchAttributeAccessPolicyWindow:
        case cudaLaunchAttributeClusterDimension:
        case cudaLaunchAttributeClusterSchedulingPolicyPreference:
        case cudaLaunchAttributeCooperative:
        case cudaLaunchAttributeMemSyncDomain:
        case cudaLaunchAttributeMemSyncDomainMap:
        case cudaLaunchAttributePriority:
            CULI_PASS(cudaGraphKernelNodeSetAttribute(*place->node, at->id, &at->val));
            break;
        default: /* an event, say, means something else in a graph */
            return cudaErrorNotSupported;
        }
    return cudaSuccess;
}

/* Adds a kernel after the node before it: with a programmatic edge, if it asks for one and can have one. */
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
        return cudaGraphAddDependencies(place->source, place->previous, place->node, &edge, 1);
#else
        return cudaGraphAddDependencies_v2(place->source, place->previous, place->node, &edge, 1);
#endif
    }
#endif
    (void)plan;
    return cudaGraphAddKernelNode(place->node, place->source, place->previous, place->previous != NULL,
                                  values);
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

CULI_FUNCTION cudaError_t culi_put_copy(const struct culi_command *command, const struct culi_place *place) {
    const struct culi_transfer *copy = culi_transfer_of(command);
    if (place->exec)
        return cudaGraphExecMemcpyNodeSetParams1D(place->exec, *place->node, copy->to, copy->from,
                                                  copy->bytes, cudaMemcpyDeviceToDevice);
    return cudaGraphAddMemcpyNode1D(place->node, place->source, place->previous, place->previous != NULL,
                                    copy->to, copy->from, copy->bytes, cudaMemcpyDeviceToDevice);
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
    return cudaGraphAddMemsetNode(place->node, place->source, place->previous, place->previous != NULL,
                                  &values);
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
        {{"", culi_run_copy, culi_describe_copy, NULL, NULL, NULL, NULL}, culi_put_copy, 1},
        {{"", culi_run_memset, culi_describe_memset, NULL, NULL, NULL, NULL}, culi_put_memset, 1},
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

/* ======== batch/graph.h: Building a step's graph, and patching it. */

struct culi_graph {
    uint64_t shape, last_used, replays;
    int device, put_every_time;
    unsigned flags;     /* for the instantiation */
    cudaGraph_t source; /* its nodes name those of `exec` */
    cudaGraphExec_t exec;
    cudaGraphNode_t *nodes;
    struct culi_step step; /* the values that `exec` holds */
};

/* Destroying and instantiating a graph would invalidate any capture, unless the thread's mode is relaxed. */
CULI_FUNCTION void culi_free_graph(struct culi_graph *graph) {
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    if (graph->exec)
        (void)cudaGraphExecDestroy(graph->exec);
    if (graph->source)
        (void)cudaGraphDestroy(graph->source);
    culi_capture_mode(mode);
    free((void *)graph->nodes);
    culi_free_step(&graph->step);
    memset(graph, 0, sizeof *graph);
}

/* Gives node `i` the values of command `i`. */
CULI_FUNCTION cudaError_t culi_put(const struct culi_open_step *open, struct culi_graph *graph, size_t i,
                                   cudaStream_t stream) {
    const struct culi_kept *kept = &open->step.commands[i];
    const int may_overlap = !graph->exec && i > 0 && kept[-1].work == CULI_A_LAUNCH &&
                            culi_has_options(&kept->config) && culi_capability(graph->device) >= 90;
    const struct culi_place place = {graph->source,    graph->exec,
                                     &graph->nodes[i], i ? &graph->nodes[i - 1] : NULL,
                                     may_overlap,      &graph->flags};
    cuda_launch_config config;
    const struct culi_command command = culi_revive(open, kept, &config, stream);
    graph->put_every_time |= culi_verb_of(kept)->put_every_time;
    return culi_verb_of(kept)->put(&command, &place);
}

CULI_FUNCTION void *culi_copy_of(const void *bytes, size_t size) {
    void *copy = malloc(size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

CULI_FUNCTION cudaError_t culi_build_graph(const struct culi_open_step *open, struct culi_graph *graph,
                                           cudaStream_t stream) {
    const struct culi_step *step = &open->step;
    cudaGraphExec_t exec = NULL;
    graph->step = *step;
    graph->step.commands =
        (struct culi_kept *)culi_copy_of(step->commands, step->count * sizeof *step->commands);
    graph->step.bytes = (unsigned char *)culi_copy_of(step->bytes, step->size);
    graph->nodes = (cudaGraphNode_t *)malloc(step->count * sizeof(cudaGraphNode_t));
    if (!graph->step.commands || !graph->step.bytes || !graph->nodes)
        return cudaErrorMemoryAllocation;
    CULI_PASS(cudaGraphCreate(&graph->source, 0));
    for (size_t i = 0; i < step->count; i++)
        CULI_PASS(culi_put(open, graph, i, stream));
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t status = cudaGraphInstantiateWithFlags(&exec, graph->source, graph->flags);
    culi_capture_mode(mode);
    CULI_PASS(status);
    graph->exec = exec;

    return cudaSuccess;
}

/* A struct's padding can make equal values differ, which costs a patch and nothing else. */
CULI_FUNCTION cudaError_t culi_patch(const struct culi_open_step *open, struct culi_graph *graph,
                                     cudaStream_t stream, uint64_t *patches) {
    for (size_t i = 0; i < open->step.count; i++) {
        const struct culi_kept *now = &open->step.commands[i];
        struct culi_kept *then = &graph->step.commands[i];
        const unsigned char *values = open->step.bytes + now->offset;
        unsigned char *held = graph->step.bytes + now->offset;
        const size_t size = culi_bytes_of(&open->step, i);
        const int changed = memcmp(values, held, size) != 0 || !culi_same_config(&now->config, &then->config);
        if (changed || culi_verb_of(now)->put_every_time)
            CULI_PASS(culi_put(open, graph, i, stream));
        if (changed) {
            memcpy(held, values, size);
            ++*patches;
        }
        *then = *now;
    }
    return cudaSuccess;
}

/* ======== batch/submit.h: The batch: adding to it, and choosing at each submit between a graph and direct launches. */

/* Building a node costs about two direct launches, and a replay saves most of one. So a shape must run a few
 * times to earn a graph, and each graph that did not pay doubles that patience. */
enum {
    CULI_GRAPHS = 8,
    CULI_SIGHTINGS = 16,
    CULI_LEAST_PATIENCE = 2,
    CULI_MOST_PATIENCE = 1024,
    CULI_REPLAYS_TO_PAY = 8
};

struct cuda_launch_batch {
    struct culi_stamp stamp;
    struct culi_open_step open;
    struct culi_graph graphs[CULI_GRAPHS], *latest;
    struct {
        uint64_t shape;
        unsigned runs;
    } sightings[CULI_SIGHTINGS]; /* a ring of the shapes that have no graph */
    unsigned next_sighting, patience;
    cuda_launch_batch_counters counters;
};

CULI_FUNCTION cuda_launch_batch *culi_batch(cuda_launch_batch *batch) { return batch; }

CULI_FUNCTION cudaError_t culi_check_batch(const cuda_launch_batch *batch, const char *function) {
    const struct culi_site site = culi_at(NULL, 0, function);
    return batch ? culi_check_stamp(&batch->stamp, site) : culi_refuse_null(site, "the batch");
}

/* A batch that cannot be added to is the submit's to report. */
CULI_FUNCTION cudaError_t culi_add_launch(void *context, const struct culi_command *command) {
    cuda_launch_batch *batch = (cuda_launch_batch *)context;
    if (batch && culi_is_stamped(&batch->stamp) && (command->config->stream || !culi_is_empty(command)))
        culi_keep(&batch->open, CULI_A_LAUNCH, command);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_add_transfer(cuda_launch_batch *batch, enum culi_work work,
                                            const char *function, struct culi_transfer transfer) {
    static const struct culi_parameter parameter = {sizeof transfer, CULI_BYTES};
    const struct culi_kernel none = {NULL, NULL, {1, &parameter}, ""};
    const cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1);
    void *const value = &transfer;
    const struct culi_command command = culi_make_command(culi_at(NULL, 0, function), none, &config, &value);
    CULI_PASS(culi_check_batch(batch, function));
    if (!transfer.bytes || culi_keep(&batch->open, work, &command))
        return cudaSuccess;
    return culi_no_memory(command.site);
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
    if (status == cudaSuccess && open->lost.name)
        status = culi_fail_command(open->lost, cudaErrorMemoryAllocation, "the host is out of memory");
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
    culi_free_graph(graph);
}

/* The step's graph; or an empty place for it, once it has earned one; or NULL. */
CULI_FUNCTION struct culi_graph *culi_choose(cuda_launch_batch *batch, uint64_t shape, int device) {
    struct culi_graph *stalest = batch->graphs;
    for (struct culi_graph *graph = batch->graphs; graph < batch->graphs + CULI_GRAPHS; graph++) {
        if (graph->shape == shape && graph->device == device &&
            culi_same_shape(&batch->open.step, &graph->step))
            return graph;
        if (graph->last_used < stalest->last_used)
            stalest = graph;
    }
    unsigned *runs = culi_runs(batch, shape);
    if (*runs < batch->patience)
        return NULL;
    *runs = 0;
    culi_drop(batch, stalest);
    stalest->shape = shape;
    stalest->device = device;
    return stalest;
}

/* Returns whether the step ran; if not, nothing did. A `current` graph already holds the step's values. */
CULI_FUNCTION int culi_replay(cuda_launch_batch *batch, struct culi_graph *graph, int current,
                              cudaStream_t stream) {
    const struct culi_step *step = &batch->open.step;
    const cudaError_t pending = cudaPeekAtLastError();
    cudaError_t status = cudaSuccess;
    if (!graph->exec) {
        status = culi_build_graph(&batch->open, graph, stream);
        batch->counters.rebuilds += status == cudaSuccess;
    } else if (!current) {
        status = culi_patch(&batch->open, graph, stream, &batch->counters.patches);
    }
    if (status != cudaSuccess || cudaGraphLaunch(graph->exec, stream) != cudaSuccess) {
        culi_drop(batch, graph);
        culi_leave_no_error(pending);
        return 0;
    }
    batch->latest = graph;
    graph->replays++;
    graph->last_used = ++batch->counters.replays;
    for (size_t i = step->count > CULI_RECENT ? step->count - CULI_RECENT : 0; i < step->count; i++)
        culi_ran(step->commands[i].site, culi_alias(&step->commands[i]));
    return 1;
}

/* One launch gains nothing from a graph; debug and trace go one by one; a capture makes its own. */
CULI_FUNCTION cudaError_t culi_submit(cuda_launch_batch *batch, cudaStream_t stream) {
    struct culi_step *step = &batch->open.step;
    struct culi_graph *graph = batch->latest;
    int device = 0;
    if (step->count < 2 || batch->open.lost.name || culi_is_watched() || culi_is_capturing(stream) ||
        cudaGetDevice(&device) != cudaSuccess || !culi_survey(step))
        return culi_submit_directly(batch, stream);
    if (graph->device == device && !graph->put_every_time && culi_same_step(step, &graph->step) &&
        culi_replay(batch, graph, 1, stream))
        return cudaSuccess;

    const uint64_t shape = culi_shape(step, device);
    graph = culi_choose(batch, shape, device);
    if (graph && culi_replay(batch, graph, 0, stream))
        return cudaSuccess;
    CULI_PASS(culi_submit_directly(batch, stream));
    ++*culi_runs(batch, shape);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch, cudaStream_t stream) {
    CULI_PASS(culi_check_batch(batch, "cuda_launch_batch_submit"));
    const cudaError_t status = culi_submit(batch, stream ? stream : CULI_DEFAULT_STREAM);
    batch->open.step.count = batch->open.step.size = 0;
    batch->open.lost.name = NULL;
    return status;
}

CULI_FUNCTION cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_batch_create");
    if (!batch)
        return culi_check_batch(NULL, site.name);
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
    CULI_PASS(culi_check_batch(batch, site.name));
    const struct culi_open_step *open = &batch->open;
    const struct culi_site first = open->step.count ? open->step.commands[0].site : open->lost;
    if (first.name) {
        culi_fail(site, cudaErrorIllegalState, "work was added and never submitted, starting with %s",
                  first.name);
        if (first.file)
            culi_say(culi_message(), " at %s:%zu", first.file, first.line);
        culi_say(culi_message(), "\n  fix: call cuda_launch_batch_submit first");
    }
    for (int i = 0; i < CULI_GRAPHS; i++)
        culi_drop(batch, &batch->graphs[i]);
    culi_free_step(&batch->open.step);
    free((void *)batch->open.values);
    free(batch);
    return first.name ? cudaErrorIllegalState : cudaSuccess;
}

#endif /* CUDA_LAUNCH_BATCH_H */
