/* Examining a captured graph: what shape it has, and whether it may run later than its calls. */
#pragma once
#include "batch/capture.h"

/* The nodes of the piece that was examined last, in the order of their making. */
#define CULI_NODES(batch) ((cudaGraphNode_t *)(void *)(batch)->nodes.bytes)

/* Whether an address lies in what the first `count` of them allocate. The driver learns that when they run.
 */
CULI_COLD int culi_is_allocated_by(const cuda_launch_batch *batch, size_t count, const void *address) {
    struct cudaMemAllocNodeParams memory;
    for (size_t i = 0; i < count; i++)
        if (culi_node_type(CULI_NODES(batch)[i]) == cudaGraphNodeTypeMemAlloc &&
            cudaGraphMemAllocNodeGetParams(CULI_NODES(batch)[i], &memory) == cudaSuccess &&
            (uintptr_t)address - (uintptr_t)memory.dptr < memory.bytesize)
            return 1;
    return 0;
}

/* Whether plain code is done with a copy's host memory when the call returns, as with pageable memory and
 * between two host buffers. No update can change the kind of memory, so that goes into `shape`. */
CULI_FUNCTION int culi_is_blocking_copy(const cuda_launch_batch *batch, size_t count, cudaGraphNode_t node,
                                        uint64_t *shape) {
    struct cudaMemcpy3DParms copy;
    int pageable = 0, on_host = 0;
    if (cudaGraphMemcpyNodeGetParams(node, &copy) != cudaSuccess)
        return 1;
    for (int is_target = 0; is_target < 2; is_target++) {
        const void *end = is_target ? copy.dstPtr.ptr : copy.srcPtr.ptr;
        const struct culi_allocation found = culi_allocation_of(&batch->driver, end);
        const int on_device = copy.kind == cudaMemcpyDeviceToDevice ||
                              copy.kind == (is_target ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
        pageable |=
            end && found.memory == CULI_PAGEABLE && !on_device && !culi_is_allocated_by(batch, count, end);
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
CULI_FUNCTION cudaError_t culi_mix_edges(cuda_launch_batch *batch, struct culi_piece *piece) {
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
        while (CULI_NODES(batch)[at] != ends[i])
            at = at + 1 < piece->node_count ? at + 1 : 0;
        piece->shape = culi_mix(piece->shape, at);
    }
    piece->shape = culi_mix_bytes(piece->shape, (const void *)(ends + 2 * count), count * 8);
    return cudaSuccess;
}

/* The runtime describes only its own kernels. Asking would overwrite an error that is yet to be read. */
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
CULI_FUNCTION cudaError_t culi_examine(cuda_launch_batch *batch, struct culi_piece *piece) {
    const struct culi_step *step = &batch->step;
    uintptr_t kept = 0;
    piece->version = ++batch->clock;
    CULI_PASS(cudaGraphGetNodes(piece->graph, NULL, &piece->node_count));
    if (!piece->node_count)
        return cudaSuccess;
    culi_clear(&batch->nodes);
    if (!culi_extend(&batch->nodes, piece->node_count * sizeof(cudaGraphNode_t)))
        return cudaErrorMemoryAllocation;
    CULI_PASS(cudaGraphGetNodes(piece->graph, CULI_NODES(batch), &piece->node_count));
    for (size_t i = 0; i < piece->node_count; i++) {
        cudaGraphNode_t node = CULI_NODES(batch)[i];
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
                   culi_is_blocking_copy(batch, piece->node_count, node, &piece->shape) &&
                   node != step->awaited) {
            culi_fail_step(batch, step->site, cudaErrorInvalidValue,
                           "a copy in it uses ordinary host memory, and would run later than its call"
                           "\n  fix: put that call inside CUDA_REQUIRE; if a library makes it, submit before "
                           "the library's call and begin again after it");
        }
    }
    if (kept)
        piece->traits |= CULI_KEEPS_MEMORY;
    return culi_mix_edges(batch, piece);
}
