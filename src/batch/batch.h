/* A batch, and the opening and closing of its steps. A step's work goes this way:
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
#pragma once
#include "batch/hooks.h"
#include "batch/once.h"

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
