/* Starts a hold's tasks, as a graph if it has earned one, and otherwise one by one.
 *
 * A graph is only ever a shortcut. If anything about it fails, nothing has been started yet, and the tasks go
 * one by one. A failure there is real, and is the step's. */
#pragma once
#include "batch/graphs.h"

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
