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

/* 1. Interface ------------------------------------------------------------------------------------------ */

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
#define CUDA_BATCH_ADD(batch, kernel, ...)                                                            \
    (void)CUDA_LAUNCH_IMPL_CALL(cuda_launch_impl_add_launch, cuda_launch_impl_batch(batch), (kernel), \
                                __VA_ARGS__)

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch);

/* These add a copy within device memory, and a memset. Their result may be ignored: the submit repeats it. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_batch_copy(cuda_launch_batch *batch, void *to,
                                                             const void *from, size_t bytes);
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_batch_memset(cuda_launch_batch *batch, void *to, int value,
                                                               size_t bytes);

/* Runs what was added, in order, on `stream`, and empties the batch. It returns the first failure: all that
 * came before that one was launched, and nothing after it. */
CUDA_LAUNCH_IMPL_FUNCTION CUDA_LAUNCH_IMPL_MUST_USE cudaError_t
cuda_launch_batch_submit(cuda_launch_batch *batch, cudaStream_t stream);

CUDA_LAUNCH_IMPL_FUNCTION cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch);

/* Frees the batch; what is in flight still runs. If launches were added and never submitted, it says so with
 * cudaErrorIllegalState. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch);

/* 2. Records -------------------------------------------------------------------------------------------- */

enum cuda_launch_impl_work { CUDA_LAUNCH_IMPL_A_KERNEL, CUDA_LAUNCH_IMPL_A_COPY, CUDA_LAUNCH_IMPL_A_MEMSET };

/* The values of a copy or a memset. Like a config, it has no padding, so memcmp compares two. */
struct cuda_launch_impl_transfer {
    void *to;
    const void *from;
    size_t bytes, value;
};

/* A call without its pointers into the caller's frame, or a transfer. Its values lie in the step's bytes: a
 * launch's raw attributes and then its arguments. Every byte of both is set, so that when nothing has changed
 * two calls of memcmp can say so. */
struct cuda_launch_impl_item {
    enum cuda_launch_impl_work work;
    unsigned serial; /* with `handle`, the kernel as it is at the submit */
    const void *handle;
    const struct cuda_launch_impl_kernel *kernel;
    const struct cuda_launch_impl_signature *declared;
    const char *site, *labels;
    const struct cuda_launch_impl_thread *adder; /* only ever compared */
    size_t offset, size;
    cuda_launch_config config; /* `attributes` only says whether there were any */
};

struct cuda_launch_impl_step {
    struct cuda_launch_impl_item *items;
    unsigned char *bytes;
    size_t count, size;
};

struct cuda_launch_impl_graph {
    uint64_t shape, last_used, replays;
    int device, has_transfers;
    unsigned flags;     /* for the instantiation */
    cudaGraph_t source; /* its nodes name those of `exec` */
    cudaGraphExec_t exec;
    cudaGraphNode_t *nodes;
    struct cuda_launch_impl_step step; /* the values that `exec` holds */
};

/* Building a node costs about two direct launches, and a replay saves most of one. So a shape must run a few
 * times to earn a graph, and each graph that did not pay doubles that patience. */
enum {
    CUDA_LAUNCH_IMPL_GRAPHS = 8,
    CUDA_LAUNCH_IMPL_SIGHTINGS = 16,
    CUDA_LAUNCH_IMPL_LEAST_PATIENCE = 2,
    CUDA_LAUNCH_IMPL_MOST_PATIENCE = 1024,
    CUDA_LAUNCH_IMPL_REPLAYS_TO_PAY = 8
};

struct cuda_launch_batch {
    struct cuda_launch_impl_step step;
    void **addresses; /* room for the arguments of any one item */
    size_t item_room, byte_room, address_room;
    const char *lost; /* the site of the first item for which there was no memory; later ones are dropped */
    struct cuda_launch_impl_graph graphs[CUDA_LAUNCH_IMPL_GRAPHS], *latest;
    struct {
        uint64_t shape;
        unsigned runs;
    } sightings[CUDA_LAUNCH_IMPL_SIGHTINGS]; /* a ring of the shapes that have no graph */
    unsigned next_sighting, patience;
    cuda_launch_batch_counters counters;
};

/* 3. Add ------------------------------------------------------------------------------------------------ */

CUDA_LAUNCH_IMPL_FUNCTION cuda_launch_batch *cuda_launch_impl_batch(cuda_launch_batch *batch) {
    return batch;
}

/* Makes an array hold at least `wanted` elements, and returns it. If it cannot, `room` stays too small. */
CUDA_LAUNCH_IMPL_FUNCTION void *cuda_launch_impl_make_room(void *array, size_t *room, size_t wanted,
                                                           size_t size) {
    void *grown = wanted > *room ? realloc(array, 2 * wanted * size) : NULL;
    if (grown)
        *room = 2 * wanted;
    return grown ? grown : array;
}

CUDA_LAUNCH_IMPL_COLD int cuda_launch_impl_enlarge(cuda_launch_batch *batch, size_t bytes, size_t arguments) {
    struct cuda_launch_impl_step *step = &batch->step;
    step->items = (struct cuda_launch_impl_item *)cuda_launch_impl_make_room(
        step->items, &batch->item_room, step->count + 1, sizeof *step->items);
    step->bytes = (unsigned char *)cuda_launch_impl_make_room(step->bytes, &batch->byte_room, bytes, 1);
    batch->addresses = (void **)cuda_launch_impl_make_room(batch->addresses, &batch->address_room, arguments,
                                                           sizeof(void *));
    return batch->item_room > step->count && batch->byte_room >= bytes && batch->address_room >= arguments;
}

/* Appends an item with room for `size` bytes of values, for the caller to fill in; or returns NULL. */
CUDA_LAUNCH_IMPL_HOT struct cuda_launch_impl_item *
cuda_launch_impl_push(cuda_launch_batch *batch, const char *site, size_t size, size_t arguments) {
    if (!batch || batch->lost)
        return NULL;
    struct cuda_launch_impl_step *step = &batch->step;
    const size_t end = step->size + size / 8 * 8 + 8; /* keeps the next item's values aligned */
    if (!CUDA_LAUNCH_IMPL_LIKELY(batch->item_room > step->count && batch->byte_room >= end &&
                                 batch->address_room >= arguments) &&
        !cuda_launch_impl_enlarge(batch, end, arguments)) {
        batch->lost = site;
        return NULL;
    }
    struct cuda_launch_impl_item *item = &step->items[step->count++];
    item->site = site;
    item->adder = &cuda_launch_v1_thread;
    item->offset = step->size;
    item->size = size;
    step->size = end;
    memset(step->bytes + end - 8, 0, 8);
    return item;
}

/* A count that the submit will refuse is not copied. */
CUDA_LAUNCH_IMPL_HOT size_t cuda_launch_impl_attribute_bytes(const cuda_launch_config *config) {
    const int sound = config->attributes && config->attribute_count <= CUDA_LAUNCH_IMPL_MAX_ATTRIBUTES;
    return sound ? config->attribute_count * sizeof(cudaLaunchAttribute) : 0;
}

CUDA_LAUNCH_IMPL_HOT cudaError_t cuda_launch_impl_add_launch(void *context,
                                                             struct cuda_launch_impl_call call) {
    cuda_launch_batch *batch = (cuda_launch_batch *)context;
    const struct cuda_launch_impl_signature *declared = call.declared;
    const size_t attribute_bytes = cuda_launch_impl_attribute_bytes(call.config);
    size_t total = attribute_bytes;
    for (size_t i = 0; i < declared->count; i++)
        total += declared->parameters[i].size;
    struct cuda_launch_impl_item *item =
        cuda_launch_impl_is_empty(&call) && !call.config->stream
            ? NULL
            : cuda_launch_impl_push(batch, call.site, total, declared->count);
    if (!item)
        return cudaSuccess;
    item->work = CUDA_LAUNCH_IMPL_A_KERNEL;
    item->serial = 0;
    item->handle = call.handle;
    item->kernel = call.kernel;
    item->declared = declared;
    item->labels = call.labels;
    cuda_launch_impl_copy_config(&item->config, call.config);
    if (item->config.attributes) /* their address must not make two steps differ */
        item->config.attributes = (const cudaLaunchAttribute *)context;

    unsigned char *at = batch->step.bytes + item->offset;
    if (attribute_bytes) {
        memcpy(at, call.config->attributes, attribute_bytes);
        at += attribute_bytes;
    }
    for (size_t i = 0; i < declared->count; i++) {
        const size_t size = declared->parameters[i].size;
        if (size == 8) /* a copy of a constant size is one move */
            memcpy(at, call.arguments[i], 8);
        else if (size == 4)
            memcpy(at, call.arguments[i], 4);
        else
            memcpy(at, call.arguments[i], size);
        at += size;
    }
    return cudaSuccess;
}

/* Starts the message for a failure at a site, or, where the site has no line, in a function. */
CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_batch_failure(cudaError_t status, const char *site,
                                                                 const char *rest) {
    char *text = cuda_launch_impl_heading(&cuda_launch_v1_thread, status, site, *site ? "launch of " : "",
                                          cuda_launch_impl_kernel_name(site));
    cuda_launch_impl_say(text, "%s", rest);
    return status;
}

#define CUDA_LAUNCH_IMPL_NO_BATCH "\n  cause: the batch is NULL"
#define CUDA_LAUNCH_IMPL_NO_MEMORY "\n  cause: the host is out of memory"

CUDA_LAUNCH_IMPL_FUNCTION
cudaError_t cuda_launch_impl_add_transfer(cuda_launch_batch *batch, enum cuda_launch_impl_work work,
                                          const char *site, struct cuda_launch_impl_transfer transfer) {
    if (!batch)
        return cuda_launch_impl_batch_failure(cudaErrorInvalidValue, site, CUDA_LAUNCH_IMPL_NO_BATCH);
    if (!transfer.bytes)
        return cudaSuccess;
    struct cuda_launch_impl_item *item = cuda_launch_impl_push(batch, site, sizeof transfer, 0);
    if (!item)
        return cuda_launch_impl_batch_failure(cudaErrorMemoryAllocation, site, CUDA_LAUNCH_IMPL_NO_MEMORY);
    const struct cuda_launch_impl_item whole = {work,
                                                0,
                                                NULL,
                                                NULL,
                                                NULL,
                                                site,
                                                NULL,
                                                item->adder,
                                                item->offset,
                                                item->size,
                                                CUDA_LAUNCH_CONFIG(1, 1)};
    *item = whole;
    memcpy(batch->step.bytes + item->offset, &transfer, sizeof transfer);
    return cudaSuccess;
}

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_batch_copy(cuda_launch_batch *batch, void *to,
                                                             const void *from, size_t bytes) {
    const struct cuda_launch_impl_transfer transfer = {to, from, bytes, 0};
    return cuda_launch_impl_add_transfer(batch, CUDA_LAUNCH_IMPL_A_COPY, "\0cuda_launch_batch_copy",
                                         transfer);
}

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_batch_memset(cuda_launch_batch *batch, void *to, int value,
                                                               size_t bytes) {
    const struct cuda_launch_impl_transfer transfer = {to, NULL, bytes, (unsigned char)value};
    return cuda_launch_impl_add_transfer(batch, CUDA_LAUNCH_IMPL_A_MEMSET, "\0cuda_launch_batch_memset",
                                         transfer);
}

/* 4. Launch directly ------------------------------------------------------------------------------------ */

CUDA_LAUNCH_IMPL_FUNCTION struct cuda_launch_impl_transfer
cuda_launch_impl_transfer_in(const cuda_launch_batch *batch, const struct cuda_launch_impl_item *item) {
    struct cuda_launch_impl_transfer transfer;
    memcpy(&transfer, batch->step.bytes + item->offset, sizeof transfer);
    return transfer;
}

/* For the list of recent launches. An item that another library added has its text there, and that library
 * may be unloaded before the list is read. */
CUDA_LAUNCH_IMPL_FUNCTION const char *
cuda_launch_impl_lasting_site(const struct cuda_launch_impl_item *item) {
    return item->adder == &cuda_launch_v1_thread ? item->site
                                                 : "\0a batch that another thread or library filled";
}

/* Makes an item a call again, of this thread's and on `stream`. It lasts until the next one is revived. */
CUDA_LAUNCH_IMPL_FUNCTION struct cuda_launch_impl_call
cuda_launch_impl_revive(const cuda_launch_batch *batch, const struct cuda_launch_impl_item *item,
                        cuda_launch_config *config, cudaStream_t stream) {
    struct cuda_launch_impl_call call =
        cuda_launch_impl_record(item->kernel, item->kernel->handle ? NULL : item->handle, item->declared,
                                config, batch->addresses, item->site, item->labels);
    unsigned char *at = batch->step.bytes + item->offset;
    *config = item->config;
    config->attributes = config->attributes ? (const cudaLaunchAttribute *)(void *)at : NULL;
    at += cuda_launch_impl_attribute_bytes(config);
    for (size_t i = 0; i < call.declared->count; at += call.declared->parameters[i++].size)
        batch->addresses[i] = at;
    call.default_stream = stream;
    return call;
}

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_transfer_directly(
    const cuda_launch_batch *batch, const struct cuda_launch_impl_item *item, cudaStream_t stream) {
    const struct cuda_launch_impl_transfer transfer = cuda_launch_impl_transfer_in(batch, item);
    const int copy = item->work == CUDA_LAUNCH_IMPL_A_COPY;
    const cudaError_t status =
        copy ? cudaMemcpyAsync(transfer.to, transfer.from, transfer.bytes, cudaMemcpyDeviceToDevice, stream)
             : cudaMemsetAsync(transfer.to, (int)transfer.value, transfer.bytes, stream);
    if (status != cudaSuccess) {
        cuda_launch_impl_batch_failure(status, item->site, "");
        cuda_launch_impl_explain_status(&cuda_launch_v1_thread, status);
        cuda_launch_impl_say(cuda_launch_v1_thread.message, "\n  %s: %zu bytes to %p",
                             copy ? "copy" : "memset", transfer.bytes, transfer.to);
        if (copy)
            cuda_launch_impl_say(cuda_launch_v1_thread.message, " from %p", transfer.from);
    }
    return status;
}

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_run_directly(const cuda_launch_batch *batch,
                                                                    const struct cuda_launch_impl_item *item,
                                                                    cudaStream_t stream) {
    if (item->work != CUDA_LAUNCH_IMPL_A_KERNEL)
        return cuda_launch_impl_transfer_directly(batch, item, stream);
    if (item->config.stream)
        return cuda_launch_impl_batch_failure(cudaErrorInvalidValue, item->site,
                                              "\n  cause: a config in a batch names a stream"
                                              "\n  fix: give the stream to cuda_launch_batch_submit instead");
    cuda_launch_config config;
    const struct cuda_launch_impl_call call = cuda_launch_impl_revive(batch, item, &config, stream);
    const unsigned next = call.thread->launches;
    const cudaError_t status = call.kernel->launch_carefully(&call, cudaSuccess);
    if (call.thread->launches != next)
        call.thread->recent[next % CUDA_LAUNCH_IMPL_RECENT] = cuda_launch_impl_lasting_site(item);
    return status;
}

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_submit_directly(cuda_launch_batch *batch,
                                                                       cudaStream_t stream) {
    cudaError_t status = cudaSuccess;
    size_t done = 0;
    while (done < batch->step.count &&
           (status = cuda_launch_impl_run_directly(batch, &batch->step.items[done], stream)) == cudaSuccess)
        done++;
    batch->counters.direct_launches += done;
    if (status == cudaSuccess && batch->lost)
        status = cuda_launch_impl_batch_failure(cudaErrorMemoryAllocation, batch->lost,
                                                CUDA_LAUNCH_IMPL_NO_MEMORY);
    if (status != cudaSuccess)
        cuda_launch_impl_say(cuda_launch_v1_thread.message,
                             "\n  batch: launched the %zu before this one, and none after it", done);
    return status;
}

/* 5. Shapes --------------------------------------------------------------------------------------------- */

/* A patch checks a new grid against the device, but not against a launch's attributes. So where those limit
 * the grid, it is part of the shape, and runs directly before it runs in a graph. */
CUDA_LAUNCH_IMPL_FUNCTION int cuda_launch_impl_is_rigid(const cuda_launch_config *config) {
    return config->cooperative || config->attribute_count ||
           (config->cluster.x | config->cluster.y | config->cluster.z) > 1;
}

CUDA_LAUNCH_IMPL_FUNCTION int cuda_launch_impl_same_config(const cuda_launch_config *a,
                                                           const cuda_launch_config *b) {
    return memcmp((const void *)a, (const void *)b, sizeof *a) == 0;
}

CUDA_LAUNCH_IMPL_FUNCTION uint64_t cuda_launch_impl_hash_bytes(uint64_t hash, const void *bytes,
                                                               size_t size) {
    for (size_t at = 0; at < size; at++)
        hash = CUDA_LAUNCH_IMPL_MIX(hash + ((const unsigned char *)bytes)[at]);
    return hash;
}

/* Notes each item's kernel, which may have been bound anew, and says whether the step can have a graph. One
 * is built by this file's cudart, which would not know the handles of another copy. */
CUDA_LAUNCH_IMPL_FUNCTION int cuda_launch_impl_survey(struct cuda_launch_impl_step *step) {
    for (struct cuda_launch_impl_item *item = step->items; item < step->items + step->count; item++) {
        const struct cuda_launch_impl_kernel *kernel = item->kernel;
        if (!kernel)
            continue;
        if (item->config.stream || kernel->runtime != cudaPeekAtLastError ||
            kernel->signature.layout != item->declared->layout)
            return 0;
        if (kernel->handle)
            item->handle = kernel->handle;
        item->serial = kernel->serial;
    }
    return 1;
}

/* Never 0. */
CUDA_LAUNCH_IMPL_FUNCTION uint64_t cuda_launch_impl_shape(const struct cuda_launch_impl_step *step,
                                                          int device) {
    uint64_t hash = (uint64_t)device;
    for (const struct cuda_launch_impl_item *item = step->items; item < step->items + step->count; item++) {
        const cuda_launch_config *config = &item->config;
        hash = CUDA_LAUNCH_IMPL_MIX(hash + (uintptr_t)item->handle + item->work +
                                    ((uint64_t)item->serial << 40));
        hash = CUDA_LAUNCH_IMPL_MIX(hash + (unsigned)config->priority +
                                    ((uint64_t)(unsigned)config->overlap_previous << 32));
        if (cuda_launch_impl_is_rigid(config)) {
            hash = cuda_launch_impl_hash_bytes(hash, config, sizeof *config);
            hash = cuda_launch_impl_hash_bytes(hash, step->bytes + item->offset,
                                               cuda_launch_impl_attribute_bytes(config));
        }
    }
    return hash | 1;
}

CUDA_LAUNCH_IMPL_FUNCTION int cuda_launch_impl_same_step(const struct cuda_launch_impl_step *now,
                                                         const struct cuda_launch_impl_step *then) {
    return now->count == then->count && now->size == then->size &&
           memcmp((const void *)now->items, (const void *)then->items, now->count * sizeof *now->items) ==
               0 &&
           memcmp(now->bytes, then->bytes, now->size) == 0;
}

/* The hash finds a graph; this makes sure of it. */
CUDA_LAUNCH_IMPL_FUNCTION int cuda_launch_impl_same_shape(const struct cuda_launch_impl_step *now,
                                                          const struct cuda_launch_impl_step *then) {
    if (now->count != then->count)
        return 0;
    for (size_t i = 0; i < now->count; i++) {
        const struct cuda_launch_impl_item *a = &now->items[i], *b = &then->items[i];
        if (a->work != b->work || a->handle != b->handle || a->serial != b->serial || a->size != b->size ||
            a->config.priority != b->config.priority ||
            a->config.overlap_previous != b->config.overlap_previous)
            return 0;
        if ((cuda_launch_impl_is_rigid(&a->config) || cuda_launch_impl_is_rigid(&b->config)) &&
            (!cuda_launch_impl_same_config(&a->config, &b->config) ||
             memcmp(now->bytes + a->offset, then->bytes + b->offset,
                    cuda_launch_impl_attribute_bytes(&a->config)) != 0))
            return 0;
    }
    return 1;
}

/* How often this shape has run directly of late. */
CUDA_LAUNCH_IMPL_FUNCTION unsigned *cuda_launch_impl_runs(cuda_launch_batch *batch, uint64_t shape) {
    for (int i = 0; i < CUDA_LAUNCH_IMPL_SIGHTINGS; i++)
        if (batch->sightings[i].shape == shape)
            return &batch->sightings[i].runs;
    const unsigned oldest = batch->next_sighting++ % CUDA_LAUNCH_IMPL_SIGHTINGS;
    batch->sightings[oldest].shape = shape;
    batch->sightings[oldest].runs = 0;
    return &batch->sightings[oldest].runs;
}

/* 6. Graphs --------------------------------------------------------------------------------------------- */

/* Destroying and instantiating a graph would invalidate any capture, unless the thread's mode is relaxed. */
CUDA_LAUNCH_IMPL_FUNCTION void cuda_launch_impl_drop(cuda_launch_batch *batch,
                                                     struct cuda_launch_impl_graph *graph) {
    if (!graph->shape)
        return;
    const enum cudaStreamCaptureMode mode = cuda_launch_impl_capture_mode(cudaStreamCaptureModeRelaxed);
    if (graph->exec)
        (void)cudaGraphExecDestroy(graph->exec);
    if (graph->source)
        (void)cudaGraphDestroy(graph->source);
    cuda_launch_impl_capture_mode(mode);
    if (graph->replays >= CUDA_LAUNCH_IMPL_REPLAYS_TO_PAY)
        batch->patience = CUDA_LAUNCH_IMPL_LEAST_PATIENCE;
    else if (batch->patience < CUDA_LAUNCH_IMPL_MOST_PATIENCE)
        batch->patience *= 2;
    free(graph->nodes);
    free(graph->step.items);
    free(graph->step.bytes);
    memset(graph, 0, sizeof *graph);
}

/* Gives a new kernel node its attributes. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_dress(struct cuda_launch_impl_graph *graph, size_t i,
                                                             const struct cuda_launch_impl_plan *plan) {
    if (cuda_launch_impl_attribute(plan, cudaLaunchAttributePriority))
        graph->flags = cudaGraphInstantiateFlagUseNodePriority;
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
            CUDA_LAUNCH_IMPL_PASS(cudaGraphKernelNodeSetAttribute(graph->nodes[i], at->id, &at->val));
            break;
        default: /* an event, say, means something else in a graph */
            return cudaErrorNotSupported;
        }
    return cudaSuccess;
}

/* Adds a kernel after the node before it: with a programmatic edge, if it asks for one and can have one. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_add_kernel_node(
    const struct cuda_launch_impl_graph *graph, size_t i, const struct cuda_launch_impl_plan *plan,
    const struct cudaKernelNodeParams *values) {
    cudaGraphNode_t *node = &graph->nodes[i];
#if CUDART_VERSION >= 12040
    const cudaLaunchAttributeValue *overlap =
        cuda_launch_impl_attribute(plan, cudaLaunchAttributeProgrammaticStreamSerialization);
    if (overlap && overlap->programmaticStreamSerializationAllowed && i > 0 &&
        graph->step.items[i - 1].work == CUDA_LAUNCH_IMPL_A_KERNEL &&
        cuda_launch_impl_capability(graph->device) >= 90) {
        const cudaGraphEdgeData edge = {
            cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic, {0}};
        CUDA_LAUNCH_IMPL_PASS(cudaGraphAddKernelNode(node, graph->source, NULL, 0, values));
#if CUDART_VERSION >= 13000
        return cudaGraphAddDependencies(graph->source, node - 1, node, &edge, 1);
#else
        return cudaGraphAddDependencies_v2(graph->source, node - 1, node, &edge, 1);
#endif
    }
#else
    (void)plan;
#endif
    return cudaGraphAddKernelNode(node, graph->source, i ? node - 1 : NULL, i > 0, values);
}

/* Gives node `i` the values of item `i`: a new node while the graph is being built, and later a patch. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_put_kernel(const cuda_launch_batch *batch,
                                                                  struct cuda_launch_impl_graph *graph,
                                                                  size_t i, cudaStream_t stream) {
    cuda_launch_config config;
    struct cuda_launch_impl_plan plan;
    const struct cuda_launch_impl_call call =
        cuda_launch_impl_revive(batch, &batch->step.items[i], &config, stream);
    cuda_launch_impl_begin(&plan, &call);
    CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_resolve(&plan));
    const struct cudaKernelNodeParams values = {
        cuda_launch_impl_writable(plan.handle), plan.launch.gridDim, plan.launch.blockDim,
        (unsigned)plan.launch.dynamicSmemBytes, call.arguments,      NULL};
    if (graph->exec)
        return cudaGraphExecKernelNodeSetParams(graph->exec, graph->nodes[i], &values);
    CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_add_kernel_node(graph, i, &plan, &values));
    return cuda_launch_impl_dress(graph, i, &plan);
}

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_put(const cuda_launch_batch *batch,
                                                           struct cuda_launch_impl_graph *graph, size_t i,
                                                           cudaStream_t stream) {
    const struct cuda_launch_impl_item *item = &batch->step.items[i];
    if (item->work == CUDA_LAUNCH_IMPL_A_KERNEL)
        return cuda_launch_impl_put_kernel(batch, graph, i, stream);
    graph->has_transfers = 1;
    const struct cuda_launch_impl_transfer transfer = cuda_launch_impl_transfer_in(batch, item);
    cudaGraphNode_t *node = &graph->nodes[i], *previous = i ? node - 1 : NULL;
    if (item->work == CUDA_LAUNCH_IMPL_A_COPY)
        return graph->exec
                   ? cudaGraphExecMemcpyNodeSetParams1D(graph->exec, *node, transfer.to, transfer.from,
                                                        transfer.bytes, cudaMemcpyDeviceToDevice)
                   : cudaGraphAddMemcpyNode1D(node, graph->source, previous, i > 0, transfer.to,
                                              transfer.from, transfer.bytes, cudaMemcpyDeviceToDevice);
    const struct cudaMemsetParams fill = {transfer.to, 0, (unsigned)transfer.value, 1, transfer.bytes, 1};
    return graph->exec ? cudaGraphExecMemsetNodeSetParams(graph->exec, *node, &fill)
                       : cudaGraphAddMemsetNode(node, graph->source, previous, i > 0, &fill);
}

CUDA_LAUNCH_IMPL_FUNCTION void *cuda_launch_impl_copy_of(const void *bytes, size_t size) {
    void *copy = malloc(size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_build_graph(cuda_launch_batch *batch,
                                                                   struct cuda_launch_impl_graph *graph,
                                                                   cudaStream_t stream) {
    const struct cuda_launch_impl_step *step = &batch->step;
    cudaGraphExec_t exec = NULL;
    graph->step = *step;
    graph->step.items = (struct cuda_launch_impl_item *)cuda_launch_impl_copy_of(
        step->items, step->count * sizeof *step->items);
    graph->step.bytes = (unsigned char *)cuda_launch_impl_copy_of(step->bytes, step->size);
    graph->nodes = (cudaGraphNode_t *)malloc(step->count * sizeof(cudaGraphNode_t));
    if (!graph->step.items || !graph->step.bytes || !graph->nodes)
        return cudaErrorMemoryAllocation;
    CUDA_LAUNCH_IMPL_PASS(cudaGraphCreate(&graph->source, 0));
    for (size_t i = 0; i < step->count; i++)
        CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_put(batch, graph, i, stream));
    const enum cudaStreamCaptureMode mode = cuda_launch_impl_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t status = cudaGraphInstantiateWithFlags(&exec, graph->source, graph->flags);
    cuda_launch_impl_capture_mode(mode);
    CUDA_LAUNCH_IMPL_PASS(status);
    graph->exec = exec;
    batch->counters.rebuilds++;
    return cudaSuccess;
}

/* A struct's padding can make equal values differ, which costs a patch and nothing else. A transfer is set
 * every time, because its node is tied to allocations, and an address may have been freed and given out
 * again. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_patch(cuda_launch_batch *batch,
                                                             struct cuda_launch_impl_graph *graph,
                                                             cudaStream_t stream) {
    for (size_t i = 0; i < batch->step.count; i++) {
        const struct cuda_launch_impl_item *now = &batch->step.items[i];
        struct cuda_launch_impl_item *then = &graph->step.items[i];
        const unsigned char *values = batch->step.bytes + now->offset;
        unsigned char *held = graph->step.bytes + now->offset;
        const int changed = memcmp(values, held, now->size) != 0 ||
                            !cuda_launch_impl_same_config(&now->config, &then->config);
        if (changed || now->work != CUDA_LAUNCH_IMPL_A_KERNEL)
            CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_put(batch, graph, i, stream));
        if (changed) {
            memcpy(held, values, now->size);
            batch->counters.patches++;
        }
        *then = *now;
    }
    return cudaSuccess;
}

/* 7. Submit --------------------------------------------------------------------------------------------- */

/* The step's graph; or an empty place for it, once it has earned one; or NULL. */
CUDA_LAUNCH_IMPL_FUNCTION struct cuda_launch_impl_graph *cuda_launch_impl_choose(cuda_launch_batch *batch,
                                                                                 uint64_t shape, int device) {
    struct cuda_launch_impl_graph *stalest = batch->graphs;
    for (struct cuda_launch_impl_graph *graph = batch->graphs;
         graph < batch->graphs + CUDA_LAUNCH_IMPL_GRAPHS; graph++) {
        if (graph->shape == shape && graph->device == device &&
            cuda_launch_impl_same_shape(&batch->step, &graph->step))
            return graph;
        if (graph->last_used < stalest->last_used)
            stalest = graph;
    }
    unsigned *runs = cuda_launch_impl_runs(batch, shape);
    if (*runs < batch->patience)
        return NULL;
    *runs = 0;
    cuda_launch_impl_drop(batch, stalest);
    stalest->shape = shape;
    stalest->device = device;
    return stalest;
}

/* Returns whether the step ran; if not, nothing did. A `current` graph already holds the step's values. */
CUDA_LAUNCH_IMPL_FUNCTION int cuda_launch_impl_replay(cuda_launch_batch *batch,
                                                      struct cuda_launch_impl_graph *graph, int current,
                                                      cudaStream_t stream) {
    const struct cuda_launch_impl_step *step = &batch->step;
    const cudaError_t pending = cudaPeekAtLastError();
    const cudaError_t status = current       ? cudaSuccess
                               : graph->exec ? cuda_launch_impl_patch(batch, graph, stream)
                                             : cuda_launch_impl_build_graph(batch, graph, stream);
    if (status != cudaSuccess || cudaGraphLaunch(graph->exec, stream) != cudaSuccess) {
        cuda_launch_impl_drop(batch, graph);
        cuda_launch_impl_leave_no_error(pending);
        return 0;
    }
    batch->latest = graph;
    graph->replays++;
    graph->last_used = ++batch->counters.replays;
    for (size_t i = step->count > CUDA_LAUNCH_IMPL_RECENT ? step->count - CUDA_LAUNCH_IMPL_RECENT : 0;
         i < step->count; i++)
        cuda_launch_impl_note(&cuda_launch_v1_thread, cuda_launch_impl_lasting_site(&step->items[i]));
    return 1;
}

/* One launch gains nothing from a graph; debugging and tracing go launch by launch; a capture makes its own.
 */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_submit(cuda_launch_batch *batch, cudaStream_t stream) {
    struct cuda_launch_impl_step *step = &batch->step;
    struct cuda_launch_impl_graph *graph = batch->latest;
    int device = 0;
    if (step->count < 2 || batch->lost ||
        cuda_launch_impl_mode(&cuda_launch_v1_thread) != CUDA_LAUNCH_IMPL_MODE_READ ||
        cuda_launch_impl_is_capturing(stream) || cudaGetDevice(&device) != cudaSuccess ||
        !cuda_launch_impl_survey(step))
        return cuda_launch_impl_submit_directly(batch, stream);
    if (graph->device == device && !graph->has_transfers && cuda_launch_impl_same_step(step, &graph->step) &&
        cuda_launch_impl_replay(batch, graph, 1, stream))
        return cudaSuccess;

    const uint64_t shape = cuda_launch_impl_shape(step, device);
    graph = cuda_launch_impl_choose(batch, shape, device);
    if (graph && cuda_launch_impl_replay(batch, graph, 0, stream))
        return cudaSuccess;
    CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_submit_directly(batch, stream));
    ++*cuda_launch_impl_runs(batch, shape);
    return cudaSuccess;
}

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch,
                                                               cudaStream_t stream) {
    if (!batch)
        return cuda_launch_impl_batch_failure(cudaErrorInvalidValue, "\0cuda_launch_batch_submit",
                                              CUDA_LAUNCH_IMPL_NO_BATCH);
    const cudaError_t status =
        cuda_launch_impl_submit(batch, stream ? stream : CUDA_LAUNCH_IMPL_DEFAULT_STREAM);
    batch->step.count = batch->step.size = 0;
    batch->lost = NULL;
    return status;
}

/* 8. Lifetime ------------------------------------------------------------------------------------------- */

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch) {
    const char *site = "\0cuda_launch_batch_create";
    if (!batch)
        return cuda_launch_impl_batch_failure(cudaErrorInvalidValue, site, CUDA_LAUNCH_IMPL_NO_BATCH);
    *batch = (cuda_launch_batch *)calloc(1, sizeof **batch);
    if (!*batch)
        return cuda_launch_impl_batch_failure(cudaErrorMemoryAllocation, site, CUDA_LAUNCH_IMPL_NO_MEMORY);
    (*batch)->latest = (*batch)->graphs;
    (*batch)->patience = CUDA_LAUNCH_IMPL_LEAST_PATIENCE;
    return cudaSuccess;
}

CUDA_LAUNCH_IMPL_FUNCTION cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch) {
    const cuda_launch_batch_counters none = {0, 0, 0, 0};
    return batch ? batch->counters : none;
}

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch) {
    if (!batch)
        return cudaSuccess;
    const char *first = batch->step.count ? batch->step.items[0].site : batch->lost;
    if (first) {
        cuda_launch_impl_batch_failure(cudaErrorIllegalState, "\0cuda_launch_batch_destroy", "");
        cuda_launch_impl_say(cuda_launch_v1_thread.message,
                             "\n  cause: work was added and never submitted, starting with %s%s%s"
                             "\n  fix: call cuda_launch_batch_submit first",
                             cuda_launch_impl_kernel_name(first), *first ? " at " : "", first);
    }
    for (int i = 0; i < CUDA_LAUNCH_IMPL_GRAPHS; i++)
        cuda_launch_impl_drop(batch, &batch->graphs[i]);
    free(batch->step.items);
    free(batch->step.bytes);
    free(batch->addresses);
    free(batch);
    return first ? cudaErrorIllegalState : cudaSuccess;
}

#endif /* CUDA_LAUNCH_BATCH_H */
