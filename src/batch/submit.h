/* Choosing, at each submit, between a graph and direct launches. */
#pragma once
#include "batch/batch.h"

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
