/* The batch: adding to it, and choosing at each submit between a graph and direct launches. */
#pragma once
#include "batch/graph.h"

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
