/* Destroys the graphs of loops at a safe time.
 *
 * Destroying a graph that has a while node waits for all that runs on the device. A loop that is running may
 * be waiting for this host to clear its flag, and then neither would go on. So such a graph is only retired,
 * and the retired graphs are destroyed when no loop of any batch is found running. That is tried before each
 * new loop. */
#pragma once
#include "batch/own_calls.h"

struct culi_retired_graph {
    struct culi_context context;
    cudaGraphExec_t exec;
    cudaGraph_t source;
};

/* If loops always overlap, the host waits for them rather than keep more graphs than this. */
enum { CULI_MOST_RETIRED_GRAPHS = 256 };

/* What the loops of all batches share. */
struct culi_loops {
    culi_mutex mutex;
    struct culi_buffer ends;            /* a culi_marker after each loop that may still be running */
    struct culi_buffer retired;         /* of culi_retired_graph */
    struct CUkern_st *condition_kernel; /* a cudaKernel_t, which CUDA 12.0 does not name */
};

#define CULI_LOOPS CULI_VERSIONED(loops)
CULI_ONE_COPY(struct culi_loops CULI_LOOPS);

CULI_FUNCTION void culi_destroy_graph(const cuda_launch_batch *batch, struct culi_retired_graph graph) {
    if (culi_is_gone(&batch->driver.common, graph.context))
        return;
    if (graph.exec)
        (void)cudaGraphExecDestroy(graph.exec);
    if (graph.source)
        (void)cudaGraphDestroy(graph.source);
}

CULI_FUNCTION void culi_destroy_marker(const cuda_launch_batch *batch, struct culi_marker *marker) {
    if (marker->event && !culi_is_gone(&batch->driver.common, marker->context))
        (void)cudaEventDestroy(marker->event);
    marker->event = NULL;
}

/* Records a marker's event on a stream of the hold's context. If that fails, the marker is left empty. */
CULI_FUNCTION void culi_set_marker(const cuda_launch_batch *batch, struct culi_marker *marker,
                                   cudaStream_t stream) {
    if (marker->context.id != batch->hold.context.id)
        culi_destroy_marker(batch, marker);
    marker->context = batch->hold.context;
    if (!marker->event && cudaEventCreateWithFlags(&marker->event, cudaEventDisableTiming) != cudaSuccess)
        marker->event = NULL;
    if (marker->event && cudaEventRecord(marker->event, stream) != cudaSuccess)
        culi_destroy_marker(batch, marker);
}

/* Drops the markers of the loops that have ended, and returns how many loops still run. The caller must have
 * locked the mutex. */
CULI_FUNCTION size_t culi_count_running_loops(const cuda_launch_batch *batch) {
    struct culi_marker *ends = (struct culi_marker *)(void *)CULI_LOOPS.ends.bytes;
    const size_t count = CULI_LOOPS.ends.length / sizeof *ends;
    size_t running = 0;
    for (size_t i = 0; i < count; i++) {
        if (!culi_is_gone(&batch->driver.common, ends[i].context) &&
            cudaEventQuery(ends[i].event) == cudaErrorNotReady)
            ends[running++] = ends[i];
        else
            culi_destroy_marker(batch, &ends[i]);
    }
    CULI_LOOPS.ends.length = running * sizeof *ends;
    return running;
}

CULI_FUNCTION void culi_destroy_retired_graphs(const cuda_launch_batch *batch) {
    culi_lock(&CULI_LOOPS.mutex);
    const struct culi_retired_graph *retired = (struct culi_retired_graph *)(void *)CULI_LOOPS.retired.bytes;
    const size_t count = CULI_LOOPS.retired.length / sizeof *retired;
    if (culi_count_running_loops(batch) == 0 || count > CULI_MOST_RETIRED_GRAPHS) {
        for (size_t i = 0; i < count; i++)
            culi_destroy_graph(batch, retired[i]);
        culi_clear(&CULI_LOOPS.retired);
    }
    culi_unlock(&CULI_LOOPS.mutex);
}

/* Adds an item to one of the lists in CULI_LOOPS. Returns 0 if there is no memory for it. */
CULI_FUNCTION int culi_add_to_loops(struct culi_buffer *list, const void *item, size_t size) {
    culi_lock(&CULI_LOOPS.mutex);
    culi_append(list, item, size);
    const int is_added = !list->failed;
    list->failed = 0;
    culi_unlock(&CULI_LOOPS.mutex);
    return is_added;
}

CULI_FUNCTION void culi_retire_graph(const cuda_launch_batch *batch, struct culi_retired_graph graph) {
    if (!culi_add_to_loops(&CULI_LOOPS.retired, &graph, sizeof graph))
        culi_destroy_graph(batch, graph);
    culi_destroy_retired_graphs(batch);
}

/* Notes that a loop has just been launched on `stream`. */
CULI_FUNCTION void culi_note_running_loop(const cuda_launch_batch *batch, cudaStream_t stream) {
    struct culi_marker end = {NULL, batch->hold.context};
    culi_set_marker(batch, &end, stream);
    if (end.event && !culi_add_to_loops(&CULI_LOOPS.ends, &end, sizeof end))
        culi_destroy_marker(batch, &end);
}
