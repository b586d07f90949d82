/* Starting a step's tasks as a loop: on the device if it can be, and otherwise from the host. */
#pragma once
#include "batch/start.h"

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
