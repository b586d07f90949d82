/* The batch: its making and its end, and adding to it. */
#pragma once
#include "batch/graph.h"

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
