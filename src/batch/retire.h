/* Destroying graphs. That of a loop waits for all that runs on the device, and another loop may be waiting
 * for this host. So it is put off while any loop runs, until the next is started or retired. */
#pragma once
#include "batch/capture.h"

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
