/* Building a span's graph, and patching it. Launches become nodes by being captured, which gives them the
 * stream's context, priority and other attributes, as it gives them to a plain launch. */
#pragma once
#include "batch/condition.h"

/* Keeps the shape and its sightings. */
CULI_COLD void culi_free_graph(const cuda_launch_batch *batch, struct culi_graph *graph) {
    const struct culi_remnant remnant = {graph->context, NULL, graph->exec, graph->source};
    if (graph->condition)
        culi_retire(batch, remnant);
    else if (graph->exec || graph->source)
        culi_destroy_remnant(batch, remnant);
    free((void *)graph->nodes);
    free(graph->values.bytes);
    memset(&graph->exec, 0, sizeof *graph - offsetof(struct culi_graph, exec));
}

/* The nodes that the next task may have to follow. */
struct culi_front {
    cudaGraphNode_t before[CULI_BRANCHES]; /* the ends of the section before */
    size_t count;
    cudaGraphNode_t last[CULI_BRANCHES]; /* of each branch of this one */
    cudaGraphNode_t library;             /* the last piece with a library's kernel */
};

CULI_COLD void culi_end_section(struct culi_front *front) {
    front->count = 0;
    for (int branch = 0; branch < CULI_BRANCHES; branch++)
        if (front->last[branch])
            front->before[front->count++] = front->last[branch];
    memset((void *)front->last, 0, sizeof front->last);
    front->library = NULL;
}

/* Gives the nodes that a task follows, and returns their number. A library takes its calls on one stream to
 * run in turn, and shares a workspace among them, so they do so in lanes too. */
CULI_COLD size_t culi_predecessors(const struct culi_front *front, const struct culi_task *task,
                                   cudaGraphNode_t *after) {
    cudaGraphNode_t last = front->last[task->branch];
    size_t count = last ? 1 : front->count;
    memcpy((void *)after, (const void *)(last ? &last : front->before), count * sizeof(cudaGraphNode_t));
    if (task->piece.traits & CULI_OF_LIBRARY && front->library && front->library != last)
        after[count++] = front->library;
    return count;
}

/* A kernel that waits for its own inputs gets a programmatic edge without asking for one. */
CULI_COLD cudaError_t culi_add_node(const cuda_launch_batch *batch, const struct culi_task *task, int loops,
                                    const struct culi_front *front, cudaGraphNode_t *node) {
    cudaStream_t stream = batch->step.stream;
    cudaGraphNode_t after[CULI_BRANCHES + 1];
    const size_t count = culi_predecessors(front, task, after);
    struct culi_capture capture = culi_capture_of(batch, stream);
    if (!capture.graph)
        return cudaErrorStreamCaptureInvalidated;
    if (task->piece.graph)
        return cudaGraphAddChildGraphNode(node, capture.graph, count ? after : NULL, count,
                                          task->piece.graph);
    const int may_overlap =
        task->config.overlap_previous || (task->kernel.exported->flags & CULI_WAITS_FOR_INPUTS && !loops);
    CULI_PASS(culi_follow(stream, count ? after : NULL, count));
    CULI_PASS(culi_execute_task(batch, task,
                                CUDART_VERSION >= 12030 && may_overlap && count == 1 &&
                                    culi_node_type(*after) == cudaGraphNodeTypeKernel));
    capture = culi_capture_of(batch, stream);
    if (capture.count != 1)
        return cudaErrorNotSupported;
    *node = *capture.last;
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_add_nodes(const cuda_launch_batch *batch, struct culi_span span,
                                     cudaGraphNode_t *node) {
    struct culi_front front = {{NULL}, 0, {NULL}, NULL};
    for (const struct culi_task *task = span.first; task != span.end; task++, node++) {
        if (task->starts_section)
            culi_end_section(&front);
        CULI_PASS(culi_add_node(batch, task, span.loops, &front, node));
        front.last[task->branch] = *node;
        if (task->piece.traits & CULI_OF_LIBRARY)
            front.library = *node;
    }
    culi_end_section(&front);
    return culi_follow(batch->step.stream, front.before, front.count);
}

CULI_COLD cudaError_t culi_capture_span(cuda_launch_batch *batch, struct culi_graph *graph,
                                        struct culi_span span) {
    cudaStream_t stream = batch->step.stream;
    cudaGraph_t captured = NULL;
    graph->nodes = (cudaGraphNode_t *)calloc((size_t)(span.end - span.first), sizeof(cudaGraphNode_t));
    if (!graph->nodes)
        return cudaErrorMemoryAllocation;
    CULI_PASS(span.loops ? culi_begin_while(graph, stream)
                         : cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    culi_aim_condition(batch, graph, span);
    const cudaError_t status = culi_add_nodes(batch, span, graph->nodes);
    CULI_PASS(cudaStreamEndCapture(stream, &captured));
    graph->source = span.loops ? graph->source : captured;
    return status;
}

CULI_COLD cudaError_t culi_build_graph(cuda_launch_batch *batch, struct culi_graph *graph,
                                       struct culi_span span) {
    const struct culi_span trial = {span.first, span.end, 0};
    cudaGraphExec_t exec = NULL;
    culi_free_graph(batch, graph);
    graph->context = batch->step.context;
    if (span.loops) { /* the driver crashes after a launch has failed in a while node's body */
        CULI_PASS(culi_capture_span(batch, graph, trial));
        culi_free_graph(batch, graph);
    }
    if (span.end - span.first > 1)
        CULI_PASS(culi_capture_span(batch, graph, span));
    culi_append(&graph->values, batch->values.bytes + span.first->offset,
                span.end[-1].end - span.first->offset);
    if (graph->values.failed)
        return cudaErrorMemoryAllocation;
    CULI_PASS(cudaGraphInstantiateWithFlags(&exec, graph->source ? graph->source : span.first->piece.graph,
                                            cudaGraphInstantiateFlagUseNodePriority));
    graph->exec = exec;
    batch->counters.rebuilds++;
    return cudaSuccess;
}

/* The driver's calls keep the node in the stream's context, which may be a green one. */
CULI_FUNCTION cudaError_t culi_patch_launch(const cuda_launch_batch *batch, const struct culi_task *task,
                                            cudaGraphExec_t exec, cudaGraphNode_t node) {
    void *values[CULI_MOST_LISTED_ARGUMENTS];
    struct culi_node_values kernel;
    CULI_PASS(batch->driver.get_kernel_node(node, &kernel));
    memcpy((void *)&kernel.sizes, batch->values.bytes + task->offset, sizeof kernel.sizes);
    culi_find_arguments(batch, task, values);
    kernel.values = values;
    kernel.extra = NULL;
    return batch->driver.set_kernel_node(exec, node, &kernel);
}

/* Gives a graph the values that have changed. A struct's padding can cost a patch, and nothing else. */
CULI_FUNCTION cudaError_t culi_patch_graph(cuda_launch_batch *batch, struct culi_graph *graph,
                                           struct culi_span span) {
    const char *now = batch->values.bytes + span.first->offset;
    char *held = graph->values.bytes;
    cudaGraphExecUpdateResultInfo result;
    CULI_INVARIANT(graph->values.length == span.end[-1].end - span.first->offset);
    culi_aim_condition(batch, graph, span);
    if (memcmp(held, now, graph->values.length) == 0)
        return cudaSuccess;
    for (const struct culi_task *task = span.first; task != span.end; task++) {
        const size_t at = task->offset - span.first->offset, size = task->end - task->offset;
        if (memcmp(held + at, now + at, size) == 0)
            continue;
        if (!graph->source)
            CULI_PASS(cudaGraphExecUpdate(graph->exec, task->piece.graph, &result));
        else if (task->piece.graph)
            CULI_PASS(cudaGraphExecChildGraphNodeSetParams(graph->exec, graph->nodes[task - span.first],
                                                           task->piece.graph));
        else
            CULI_PASS(culi_patch_launch(batch, task, graph->exec, graph->nodes[task - span.first]));
        memcpy(held + at, now + at, size);
        batch->counters.patches++;
    }
    return cudaSuccess;
}
