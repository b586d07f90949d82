/* Examining a captured graph: what shape it has, and whether it may run later than its calls. */
#pragma once
#include "batch/capture.h"

/* A graph's nodes, in the order of their making. */
struct culi_nodes {
    cudaGraphNode_t *each;
    size_t count;
};

/* The list lasts until the next is made. */
CULI_FUNCTION cudaError_t culi_list_nodes(cuda_launch_batch *batch, cudaGraph_t graph,
                                          struct culi_nodes *nodes) {
    CULI_PASS(cudaGraphGetNodes(graph, NULL, &nodes->count));
    culi_clear(&batch->nodes);
    nodes->each =
        (cudaGraphNode_t *)(void *)culi_extend(&batch->nodes, nodes->count * sizeof(cudaGraphNode_t));
    if (!nodes->each)
        return cudaErrorMemoryAllocation;
    return nodes->count ? cudaGraphGetNodes(graph, nodes->each, &nodes->count) : cudaSuccess;
}

/* Whether an address lies in what these nodes allocate, which the driver does not know until they run. */
CULI_COLD int culi_is_allocated_by(struct culi_nodes nodes, const void *address) {
    struct cudaMemAllocNodeParams memory;
    for (size_t i = 0; i < nodes.count; i++)
        if (culi_node_type(nodes.each[i]) == cudaGraphNodeTypeMemAlloc &&
            cudaGraphMemAllocNodeGetParams(nodes.each[i], &memory) == cudaSuccess &&
            (uintptr_t)address - (uintptr_t)memory.dptr < memory.bytesize)
            return 1;
    return 0;
}

/* Whether plain code is done with a copy's host memory when the call returns, as it is with pageable memory
 * and between two host buffers. A node cannot be updated to another kind of memory, so that goes into
 * `shape`. */
CULI_FUNCTION int culi_is_blocking_copy(const cuda_launch_batch *batch, struct culi_nodes nodes,
                                        cudaGraphNode_t node, uint64_t *shape) {
    struct cudaMemcpy3DParms copy;
    int pageable = 0, on_host = 0;
    if (cudaGraphMemcpyNodeGetParams(node, &copy) != cudaSuccess)
        return 1;
    for (int is_target = 0; is_target < 2; is_target++) {
        const void *end = is_target ? copy.dstPtr.ptr : copy.srcPtr.ptr;
        const struct culi_allocation found = culi_allocation_of(&batch->driver, end);
        const int on_device = copy.kind == cudaMemcpyDeviceToDevice ||
                              copy.kind == (is_target ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
        pageable |= end && found.memory == CULI_PAGEABLE && !on_device && !culi_is_allocated_by(nodes, end);
        on_host += found.is_pinned;
        *shape = culi_mix(culi_mix(*shape, found.memory), (unsigned)found.is_pinned);
    }
    return pageable || on_host == 2;
}

/* An update to another cluster succeeds, and leaves the old one in place. */
CULI_FUNCTION uint64_t culi_mix_cluster(uint64_t shape, cudaGraphNode_t node) {
    cudaLaunchAttributeValue value;
    if (cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &value) != cudaSuccess)
        return shape;
    return culi_mix_bytes(shape, &value.clusterDim, sizeof value.clusterDim);
}

/* Nor does the driver promise to compare the types of edges. Each end is sought from the one before it. */
CULI_FUNCTION cudaError_t culi_mix_edges(cuda_launch_batch *batch, struct culi_piece *piece,
                                         struct culi_nodes nodes) {
    size_t count = 0;
    CULI_PASS(culi_get_edges(piece->graph, NULL, NULL, NULL, &count));
    const size_t size = count * (2 * sizeof(cudaGraphNode_t) + 8);
    culi_clear(&batch->edges);
    cudaGraphNode_t *ends = (cudaGraphNode_t *)(void *)culi_extend(&batch->edges, size);
    if (!ends)
        return cudaErrorMemoryAllocation;
    memset((void *)ends, 0, size);
    if (count)
        CULI_PASS(culi_get_edges(piece->graph, ends, ends + count, (void *)(ends + 2 * count), &count));
    for (size_t i = 0, at = 0; i < 2 * count; i++) {
        while (nodes.each[at] != ends[i])
            at = at + 1 < nodes.count ? at + 1 : 0;
        piece->shape = culi_mix(piece->shape, at);
    }
    piece->shape = culi_mix_bytes(piece->shape, (const void *)(ends + 2 * count), count * 8);
    return cudaSuccess;
}

/* The runtime describes only its own kernels. Asking would overwrite an error that the user has yet to read.
 */
CULI_COLD int culi_may_be_a_librarys(cudaGraphNode_t node) {
    struct cudaKernelNodeParams values;
    if (cudaPeekAtLastError() != cudaSuccess)
        return 1;
    (void)cudaGraphKernelNodeGetParams(node, &values);
    return cudaGetLastError() != cudaSuccess;
}

/* What a node allocates, as an address, or minus what it frees. */
CULI_COLD uintptr_t culi_memory_taken(cudaGraphNode_t node, enum cudaGraphNodeType type) {
    struct cudaMemAllocNodeParams allocated;
    void *freed = NULL;
    if (type == cudaGraphNodeTypeMemAlloc && cudaGraphMemAllocNodeGetParams(node, &allocated) == cudaSuccess)
        return (uintptr_t)allocated.dptr;
    if (type == cudaGraphNodeTypeMemFree)
        (void)cudaGraphMemFreeNodeGetParams(node, (void *)&freed);
    return 0 - (uintptr_t)freed;
}

/* Fills in the rest of a piece from its graph. */
CULI_FUNCTION cudaError_t culi_examine(cuda_launch_batch *batch, struct culi_piece *piece,
                                       struct culi_nodes nodes) {
    const struct culi_step *step = &batch->step;
    uintptr_t kept = 0;
    piece->version = ++batch->clock;
    for (size_t i = 0; i < nodes.count; i++) {
        cudaGraphNode_t node = nodes.each[i];
        const enum cudaGraphNodeType type = culi_node_type(node);
        piece->shape = culi_mix(piece->shape, type);
        if (type == cudaGraphNodeTypeKernel) {
            piece->shape = culi_mix_cluster(piece->shape, node);
            if ((step->lane_count || step->recording) && culi_may_be_a_librarys(node))
                piece->traits |= CULI_OF_LIBRARY;
        } else if (type > cudaGraphNodeTypeEmpty) {
            piece->traits |= CULI_STANDS_ALONE;
            kept += culi_memory_taken(node, type);
        } else if (type == cudaGraphNodeTypeMemcpy &&
                   culi_is_blocking_copy(batch, nodes, node, &piece->shape) && node != step->awaited) {
            return culi_fail(
                step->site, cudaErrorInvalidValue,
                "a copy in it uses ordinary host memory, and would run later than its call"
                "\n  fix: put that call inside CUDA_REQUIRE; if a library makes it, submit before "
                "the library's call and begin again after it");
        }
    }
    if (kept)
        piece->traits |= CULI_KEEPS_MEMORY;
    return culi_report(step->site, culi_mix_edges(batch, piece, nodes));
}
