/* Finds, builds and patches the graph for a hold's tasks.
 *
 * Building a node costs about two launches. Giving it new arguments costs a fraction of one, and giving it
 * another kernel about half of one. So the second time that the same kernels are handed over in the same
 * order, they get a graph of their own. Kernels whose order does not repeat share one graph with all other
 * lists of their shape.
 *
 * A batch remembers the last 64 such lists by a hash. Before a graph is used, its tasks are compared with the
 * hold's byte by byte, and it is patched where they differ. Everything here is called between
 * culi_begin_own_calls and culi_end_own_calls, while the hold's stream is claimed and not captured. */
#pragma once
#include "batch/capture.h"
#include "batch/lanes.h"
#include "batch/retire.h"

enum { CULI_SIGHTINGS_FOR_A_GRAPH = 2 };

/* Frees an entry's graph. A loop's graph is retired, as retire.h explains, and any other is destroyed at
 * once. The time of building a graph is not counted against holding while the graph is kept, since it may yet
 * be repaid. It is added to the hold's cost here. */
CULI_FUNCTION void culi_free_graph(cuda_launch_batch *batch, struct culi_graph *graph) {
    const struct culi_retired_graph old = {graph->context, graph->exec, graph->source};
    if (graph->condition)
        culi_retire_graph(batch, old);
    else if (graph->source)
        culi_destroy_graph(batch, old);
    culi_free_list(batch, &graph->list);
    free((void *)graph->nodes);
    batch->hold.cost += graph->build_time;
    graph->exec = NULL;
    graph->source = NULL;
    graph->nodes = NULL;
    graph->build_time = 0;
    graph->condition = 0;
}

/* Returns the entry with that hash, and counts a sighting. If there is none, the entry that has been unused
 * for longest is emptied and given that hash. */
CULI_FUNCTION struct culi_graph *culi_find_graph(cuda_launch_batch *batch, uint64_t hash) {
    struct culi_graph *found = NULL;
    struct culi_graph *stalest = &batch->graphs[0];
    for (size_t i = 0; i < CULI_GRAPHS && !found; i++) {
        if (batch->graphs[i].hash == hash)
            found = &batch->graphs[i];
        if (batch->graphs[i].last_use < stalest->last_use)
            stalest = &batch->graphs[i];
    }
    if (!found) {
        found = stalest;
        culi_free_graph(batch, found);
        found->hash = hash;
        found->sightings = 0;
        found->was_refused = 0;
    }
    batch->graph_uses++;
    found->last_use = batch->graph_uses;
    if (found->sightings < CULI_SIGHTINGS_FOR_A_GRAPH)
        found->sightings++;
    return found;
}

/* A list is looked up under two hashes. That of its kernels leads to a graph of its own. That of its shape
 * leads to the graph that it shares with lists of other kernels. */
struct culi_list_hashes {
    uint64_t shape;   /* of the setting, and of what a patch cannot change */
    uint64_t kernels; /* of that, and of the kernels in their order */
};

CULI_FUNCTION struct culi_list_hashes culi_hash_hold(const struct culi_hold *hold) {
    struct culi_list_hashes hashes = {culi_mix_bytes(0, &hold->setting, sizeof hold->setting), 0};
    for (size_t i = 0; i < culi_task_count(&hold->list); i++) {
        const struct culi_task *task = culi_task_at(&hold->list, i);
        uint64_t shape = culi_mix_bytes(0, &task->shape, sizeof task->shape);
        if (task->shape.is_rigid)
            shape = culi_mix_bytes(shape, &task->values, sizeof task->values);
        if (task->capture)
            shape = culi_mix_bytes(shape, task->capture->shape.bytes, task->capture->shape.length);
        hashes.shape = culi_mix(hashes.shape, shape);
        hashes.kernels = culi_mix(hashes.kernels, task->capture ? task->capture->kernels_hash
                                                                : (uintptr_t)task->values.function);
    }
    hashes.kernels = culi_mix(hashes.kernels, hashes.shape);
    return hashes;
}

/* ---- Building ---- */

/* Makes a captured stream's next work follow these nodes, and no others. */
CULI_FUNCTION cudaError_t culi_set_dependencies(cudaStream_t stream, cudaGraphNode_t *nodes, size_t count) {
    return cudaStreamUpdateCaptureDependencies(stream, CULI_DEPENDENCIES(count ? nodes : NULL, count),
                                               cudaStreamSetCaptureDependencies);
}

/* Whether a task's node may start before the node that it follows has ended. `after` has the `count` nodes
 * that it follows. CUDA allows that from 12.3 on, between two kernels. */
CULI_FUNCTION int culi_may_overlap(const cuda_launch_batch *batch, const struct culi_task *task,
                                   const cudaGraphNode_t *after, size_t count) {
    const int wants_to =
        task->shape.options.overlap_previous || (task->shape.waits_for_inputs && !culi_is_turn(batch));
    return CUDART_VERSION >= 12030 && wants_to && count == 1 &&
           culi_node_type(batch, after[0]) == cudaGraphNodeTypeKernel;
}

/* A task becomes a node by being captured. That gives the node the stream's context, priority and other
 * attributes, just as the stream gives them to a plain launch. */
CULI_FUNCTION cudaError_t culi_add_node(const cuda_launch_batch *batch, const struct culi_task *task,
                                        struct culi_front *front, cudaGraphNode_t *node) {
    cudaStream_t stream = batch->hold.claim.stream;
    cudaGraphNode_t after[CULI_BRANCHES + 1];
    const size_t count = culi_predecessors(front, task, after);
    if (task->capture) {
        cudaGraph_t graph = culi_capture_info_of(&batch->driver, stream).graph;
        return cudaGraphAddChildGraphNode(node, graph, count ? after : NULL, count, task->capture->graph);
    }
    CULI_PASS(culi_set_dependencies(stream, after, count));
    CULI_PASS(culi_send_task(batch, task, stream, culi_may_overlap(batch, task, after, count)));
    const struct culi_capture_info info = culi_capture_info_of(&batch->driver, stream);
    if (info.end_count != 1)
        return cudaErrorNotSupported;
    *node = info.ends[0];
    return cudaSuccess;
}

/* Adds the hold's tasks to the stream capture that the caller has begun. */
CULI_FUNCTION cudaError_t culi_add_nodes(const cuda_launch_batch *batch, struct culi_graph *graph) {
    const struct culi_list *list = &batch->hold.list;
    struct culi_front front;
    memset(&front, 0, sizeof front);
    CULI_INVARIANT(culi_task_count(list) > 0);
    graph->nodes = (cudaGraphNode_t *)calloc(culi_task_count(list), sizeof(cudaGraphNode_t));
    if (!graph->nodes)
        return cudaErrorMemoryAllocation;
    for (size_t i = 0; i < culi_task_count(list); i++) {
        CULI_PASS(culi_add_node(batch, culi_task_at(list, i), &front, &graph->nodes[i]));
        culi_advance_front(&front, culi_task_at(list, i), graph->nodes[i]);
    }
    culi_end_section(&front);
    return culi_set_dependencies(batch->hold.claim.stream, front.before, front.before_count);
}

/* Notes that a graph now runs the hold's tasks, by copying them into its list. */
CULI_FUNCTION cudaError_t culi_copy_hold(const cuda_launch_batch *batch, struct culi_graph *graph) {
    culi_truncate_list(batch, &graph->list, 0);
    return culi_add_tasks(&graph->list, &batch->hold.list, 0) ? cudaSuccess : cudaErrorMemoryAllocation;
}

/* Makes an executable graph of a source whose nodes are the hold's tasks. */
CULI_FUNCTION cudaError_t culi_instantiate(cuda_launch_batch *batch, struct culi_graph *graph) {
    cudaGraphExec_t exec = NULL;
    CULI_PASS(culi_copy_hold(batch, graph));
    CULI_PASS(cudaGraphInstantiateWithFlags(&exec, graph->source, cudaGraphInstantiateFlagUseNodePriority));
    graph->exec = exec;
    memcpy(&graph->setting, &batch->hold.setting, sizeof graph->setting);
    batch->counters.rebuilds++;
    return cudaSuccess;
}

/* Builds an entry's graph anew from the hold's tasks. After a failure, the caller must free the graph. */
CULI_FUNCTION cudaError_t culi_build_graph(cuda_launch_batch *batch, struct culi_graph *graph) {
    cudaStream_t stream = batch->hold.claim.stream;
    cudaGraph_t source = NULL;
    culi_free_graph(batch, graph);
    graph->context = batch->hold.context;
    const culi_time began = culi_now();
    CULI_PASS(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    const cudaError_t added = culi_add_nodes(batch, graph);
    CULI_PASS(cudaStreamEndCapture(stream, &source));
    graph->source = source;
    CULI_PASS(added);
    CULI_PASS(culi_instantiate(batch, graph));
    graph->build_time = culi_now() - began;
    batch->hold.excused += graph->build_time;
    return cudaSuccess;
}

/* ---- Patching ---- */

/* Gives a kernel's node a task's kernel, sizes and arguments. The node's parameters are read first and then
 * changed, so that it stays in the stream's context, which may be a green one. */
CULI_FUNCTION cudaError_t culi_patch_launch(const cuda_launch_batch *batch, const struct culi_task *task,
                                            cudaGraphExec_t exec, cudaGraphNode_t node) {
    struct culi_node_parameters kernel;
    struct culi_driver_arguments arguments;
    CULI_PASS(batch->driver.GraphKernelNodeGetParams(node, &kernel));
    if (!task->shape.is_rigid && kernel.function != task->values.function) {
        kernel.function = task->values.function;
        kernel.kernel = NULL;
    }
    kernel.sizes = task->values.sizes;
    cudaError_t status = culi_fill_driver_arguments(batch, task, &arguments);
    kernel.addresses = arguments.addresses;
    kernel.extra = arguments.extra;
    if (status == cudaSuccess)
        status = batch->driver.GraphExecKernelNodeSetParams(exec, node, &kernel);
    free((void *)arguments.addresses);
    return status;
}

CULI_FUNCTION cudaError_t culi_patch_node(const cuda_launch_batch *batch, const struct culi_task *task,
                                          cudaGraphExec_t exec, cudaGraphNode_t node) {
    const struct culi_values *values = &task->values;
    if (task->shape.kind == CULI_LAUNCH_TASK)
        return culi_patch_launch(batch, task, exec, node);
    if (task->shape.kind == CULI_CAPTURE_TASK)
        return cudaGraphExecChildGraphNodeSetParams(exec, node, task->capture->graph);
    if (task->shape.kind == CULI_COPY_TASK)
        return cudaGraphExecMemcpyNodeSetParams1D(exec, node, values->to, values->from, values->size,
                                                  cudaMemcpyDefault);
    const struct cudaMemsetParams one_row = {values->to, 0, (unsigned)values->value, 1, values->size, 1};
    return cudaGraphExecMemsetNodeSetParams(exec, node, &one_row);
}

/* Makes a graph run the hold's tasks. Returns 0 if it has not been built, or has to be built anew. */
CULI_FUNCTION int culi_patch_graph(cuda_launch_batch *batch, struct culi_graph *graph) {
    const struct culi_list *list = &batch->hold.list;
    const uint64_t patches_before = batch->counters.patches;
    if (!graph->exec || culi_task_count(&graph->list) != culi_task_count(list) ||
        !culi_is_same_setting(&graph->setting, &batch->hold.setting))
        return 0;
    for (size_t i = 0; i < culi_task_count(list); i++) {
        const struct culi_task *task = culi_task_at(list, i);
        if (!culi_same_shape(culi_task_at(&graph->list, i), task))
            return 0;
        if (culi_same_values(&graph->list, list, i))
            continue;
        if (culi_patch_node(batch, task, graph->exec, graph->nodes[i]) != cudaSuccess)
            return 0;
        batch->counters.patches++;
    }
    return batch->counters.patches == patches_before || culi_copy_hold(batch, graph) == cudaSuccess;
}

/* Returns the entry whose graph should run the hold's tasks, or NULL if they have not earned one. A capture
 * can run only as a graph anyway, so with `has_capture` there always is one. */
CULI_FUNCTION struct culi_graph *culi_choose_graph(cuda_launch_batch *batch, int has_capture) {
    const struct culi_list_hashes hashes = culi_hash_hold(&batch->hold);
    struct culi_graph *own = culi_find_graph(batch, hashes.kernels);
    if (own->sightings == CULI_SIGHTINGS_FOR_A_GRAPH)
        return own;
    struct culi_graph *shared = culi_find_graph(batch, hashes.shape);
    return shared->sightings == CULI_SIGHTINGS_FOR_A_GRAPH || has_capture ? shared : NULL;
}
