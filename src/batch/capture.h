/* Examines what CUDA has recorded during a hold.
 *
 * A capture is used as a whole, as a child of the hold's graph, since its nodes may have attributes that we
 * do not know. Three things must be found out first: whether it may run later than its calls were made,
 * whether another graph can have it as a child, and its shape. The shape is what decides whether a graph that
 * has one capture can be updated to have another. CUDA checks most of that itself, but not all. */
#pragma once
#include "batch/tasks.h"

/* Lists a graph's nodes in the batch's buffer, in the order of their making, and sets `nodes` to them. */
CULI_FUNCTION cudaError_t culi_list_nodes(cuda_launch_batch *batch, const struct culi_capture *capture,
                                          cudaGraphNode_t **nodes) {
    size_t count = capture->node_count;
    culi_clear(&batch->nodes);
    *nodes = (cudaGraphNode_t *)(void *)culi_extend(&batch->nodes, count * sizeof(cudaGraphNode_t));
    return *nodes ? cudaGraphGetNodes(capture->graph, *nodes, &count) : cudaErrorMemoryAllocation;
}

/* Returns a node's kind. The driver is asked, since cudart fails on a kind that it has no name for. */
CULI_FUNCTION enum cudaGraphNodeType culi_node_type(const cuda_launch_batch *batch, cudaGraphNode_t node) {
    enum cudaGraphNodeType type = cudaGraphNodeTypeCount;
    (void)batch->driver.GraphNodeGetType(node, &type);
    return type;
}

/* Returns the kind of memory at one end of a copy. The driver learns of memory that the capture itself
 * allocates only when that runs, so the capture's nodes are searched too. A NULL address stands for a CUDA
 * array. */
CULI_FUNCTION enum culi_memory_kind culi_memory_kind_at(const cuda_launch_batch *batch,
                                                        const cudaGraphNode_t *nodes, size_t count,
                                                        const void *address) {
    const enum culi_memory_kind kind =
        address ? culi_allocation_at(&batch->driver, address).kind : CULI_DEVICE_MEMORY;
    for (size_t i = 0; kind == CULI_PAGEABLE_MEMORY && i < count; i++) {
        struct cudaMemAllocNodeParams memory;
        if (culi_node_type(batch, nodes[i]) == cudaGraphNodeTypeMemAlloc &&
            cudaGraphMemAllocNodeGetParams(nodes[i], &memory) == cudaSuccess &&
            (uintptr_t)address - (uintptr_t)memory.dptr < memory.bytesize)
            return CULI_DEVICE_MEMORY;
    }
    return kind;
}

/* Adds the kinds of a copy's memory to the shape, and fails the step if the copy must not be delayed. In
 * plain code, CUDA is done with pageable memory when the call returns, and makes a copy between two buffers
 * of the host at once. A recorded copy would be too late for either. */
CULI_FUNCTION cudaError_t culi_examine_copy(cuda_launch_batch *batch, struct culi_capture *capture,
                                            const cudaGraphNode_t *nodes, size_t index) {
    struct cudaMemcpy3DParms copy;
    enum culi_memory_kind to = CULI_DEVICE_MEMORY;
    enum culi_memory_kind from = CULI_DEVICE_MEMORY;
    CULI_PASS(cudaGraphMemcpyNodeGetParams(nodes[index], &copy));
    if (copy.kind != cudaMemcpyDeviceToDevice && copy.kind != cudaMemcpyHostToDevice)
        to = culi_memory_kind_at(batch, nodes, capture->node_count, copy.dstPtr.ptr);
    if (copy.kind != cudaMemcpyDeviceToDevice && copy.kind != cudaMemcpyDeviceToHost)
        from = culi_memory_kind_at(batch, nodes, capture->node_count, copy.srcPtr.ptr);
    culi_append(&capture->shape, &to, sizeof to);
    culi_append(&capture->shape, &from, sizeof from);
    if (to == CULI_PAGEABLE_MEMORY || from == CULI_PAGEABLE_MEMORY ||
        (to == CULI_PINNED_MEMORY && from == CULI_PINNED_MEMORY))
        culi_fail_step(batch,
                       culi_fail(batch->step.site, cudaErrorInvalidValue,
                                 "a copy in it uses ordinary host memory, and would run later than its call"
                                 "\n  fix: submit before the call that makes the copy, such as a library's, "
                                 "and begin again after it"));
    return cudaSuccess;
}

/* Adds a kernel's cluster to the shape, because an update of a graph would silently keep the old one. */
CULI_FUNCTION void culi_examine_kernel(const cuda_launch_batch *batch, struct culi_capture *capture,
                                       cudaGraphNode_t node) {
    cudaLaunchAttributeValue cluster;
    capture->kernel_count++;
    if (batch->driver.GraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &cluster) ==
        cudaSuccess)
        culi_append(&capture->shape, &cluster.clusterDim, sizeof cluster.clusterDim);
}

CULI_FUNCTION int culi_frees(const cuda_launch_batch *batch, const cudaGraphNode_t *nodes, size_t count,
                             const void *address) {
    for (size_t i = 0; i < count; i++) {
        void *freed = NULL;
        if (culi_node_type(batch, nodes[i]) == cudaGraphNodeTypeMemFree &&
            cudaGraphMemFreeNodeGetParams(nodes[i], (void *)&freed) == cudaSuccess && freed == address)
            return 1;
    }
    return 0;
}

/* Returns whether the nodes may leave an allocation behind. CUDA may give one address to several allocations
 * of a graph in turn, so neither the addresses nor the counts tell that alone. */
CULI_FUNCTION int culi_keeps_memory(const cuda_launch_batch *batch, const cudaGraphNode_t *nodes,
                                    size_t count) {
    size_t allocated = 0;
    size_t freed = 0;
    for (size_t i = 0; i < count; i++) {
        const enum cudaGraphNodeType type = culi_node_type(batch, nodes[i]);
        struct cudaMemAllocNodeParams memory;
        freed += type == cudaGraphNodeTypeMemFree;
        if (type != cudaGraphNodeTypeMemAlloc)
            continue;
        allocated++;
        if (cudaGraphMemAllocNodeGetParams(nodes[i], &memory) != cudaSuccess ||
            !culi_frees(batch, nodes, count, memory.dptr))
            return 1;
    }
    return allocated > freed;
}

/* Each edge has this many bytes of data, which say whether its end may start early. */
enum { CULI_EDGE_DATA_SIZE = 8 };

CULI_FUNCTION cudaError_t culi_get_edges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                                         void *data, size_t *count) {
#if CUDART_VERSION >= 13000
    return cudaGraphGetEdges(graph, from, to, (cudaGraphEdgeData *)data, count);
#elif CUDART_VERSION >= 12030
    return cudaGraphGetEdges_v2(graph, from, to, (cudaGraphEdgeData *)data, count);
#else
    (void)data;
    return cudaGraphGetEdges(graph, from, to, count);
#endif
}

/* Adds the edges to the shape, as the indices of their ends and then their data. */
CULI_FUNCTION cudaError_t culi_examine_edges(cuda_launch_batch *batch, struct culi_capture *capture,
                                             const cudaGraphNode_t *nodes) {
    size_t count = 0;
    CULI_PASS(culi_get_edges(capture->graph, NULL, NULL, NULL, &count));
    if (count == 0)
        return cudaSuccess;
    culi_clear(&batch->edges);
    const size_t size = count * (2 * sizeof(cudaGraphNode_t) + CULI_EDGE_DATA_SIZE);
    cudaGraphNode_t *ends = (cudaGraphNode_t *)(void *)culi_extend(&batch->edges, size);
    if (!ends)
        return cudaErrorMemoryAllocation;
    void *data = (void *)(ends + 2 * count);
    memset(data, 0, count * CULI_EDGE_DATA_SIZE);
    CULI_PASS(culi_get_edges(capture->graph, ends, ends + count, data, &count));
    CULI_INVARIANT(count == 0 || capture->node_count > 0);
    size_t index = 0; /* most edges join neighbours, so each search goes on from the last */
    for (size_t i = 0; i < 2 * count; i++) {
        while (nodes[index] != ends[i])
            index = (index + 1) % capture->node_count;
        culi_append(&capture->shape, &index, sizeof index);
    }
    culi_append(&capture->shape, data, count * CULI_EDGE_DATA_SIZE);
    return cudaSuccess;
}

/* Fills in a capture whose graph and number of nodes are set. It may fail the step. */
CULI_FUNCTION cudaError_t culi_examine_capture(cuda_launch_batch *batch, struct culi_capture *capture) {
    cudaGraphNode_t *nodes = NULL;
    CULI_PASS(culi_list_nodes(batch, capture, &nodes));
    for (size_t i = 0; i < capture->node_count; i++) {
        const enum cudaGraphNodeType type = culi_node_type(batch, nodes[i]);
        culi_append(&capture->shape, &type, sizeof type);
        if (type == cudaGraphNodeTypeKernel)
            culi_examine_kernel(batch, capture, nodes[i]);
        else if (type == cudaGraphNodeTypeMemcpy)
            CULI_PASS(culi_examine_copy(batch, capture, nodes, i));
        else if (type != cudaGraphNodeTypeMemset && type != cudaGraphNodeTypeEmpty)
            capture->is_unusual = 1;
    }
    if (capture->is_unusual)
        capture->keeps_memory = culi_keeps_memory(batch, nodes, capture->node_count);
    CULI_PASS(culi_examine_edges(batch, capture, nodes));
    return capture->shape.failed ? cudaErrorMemoryAllocation : cudaSuccess;
}
