/* A hash of all that a piece does, by which two recordings of a block are compared. */
#pragma once
#include "batch/piece.h"

/* A library's structs have bytes that it never sets, and which hold what was on the stack. This makes that
 * the same for each recording, but for the addresses that the block's own calls leave there. */
CULI_OUT_OF_LINE void culi_clear_stack(void) {
    volatile uint64_t stack[4096];
    for (size_t i = 0; i < sizeof stack / sizeof *stack; i++)
        stack[i] = 0;
}

/* Whether a word looks like such an address, of the host's heap, stack or libraries. */
CULI_COLD int culi_is_leftover(const cuda_launch_batch *batch, const char *word) {
    const void *address = NULL;
    memcpy((void *)&address, word, sizeof address);
    const uint64_t top = (uint64_t)(uintptr_t)address >> 40;
    return (top == (uint64_t)(uintptr_t)batch >> 40 || top == (uint64_t)(uintptr_t)&address >> 40) && top &&
           culi_allocation_of(&batch->driver, address).memory == CULI_PAGEABLE;
}

CULI_COLD uint64_t culi_mix_argument(const cuda_launch_batch *batch, uint64_t hash, const char *bytes,
                                     size_t size) {
    const size_t word = sizeof(void *);
    size_t at = 0;
    for (; size > word && at + word <= size; at += word)
        hash =
            culi_is_leftover(batch, bytes + at) ? culi_mix(hash, 0) : culi_mix_bytes(hash, bytes + at, word);
    return culi_mix_bytes(hash, bytes + at, size - at);
}

/* Returns whether the kernel's arguments could be read. */
CULI_COLD int culi_mix_kernel(const cuda_launch_batch *batch, uint64_t *hash, cudaGraphNode_t node) {
    const struct culi_driver_calls *driver = &batch->driver;
    struct culi_node_values kernel;
    size_t offset = 0, size = 0;
    if (!driver->function_parameter || driver->get_kernel_node(node, &kernel) != cudaSuccess ||
        !kernel.function)
        return 0;
    *hash = culi_mix_bytes(culi_mix(*hash, (uintptr_t)kernel.function), &kernel.sizes, sizeof kernel.sizes);
    const char *packed = NULL; /* the driver also takes the arguments as one buffer, under the tag 1 */
    for (char *const *extra = (char *const *)kernel.extra; extra && extra[0]; extra += 2)
        packed = (uintptr_t)extra[0] == 1 ? extra[1] : packed;
    for (size_t i = 0; driver->function_parameter(kernel.function, i, &offset, &size) == cudaSuccess; i++) {
        if (!kernel.values && !packed)
            return 0;
        *hash = culi_mix_argument(batch, *hash,
                                  kernel.values ? (const char *)kernel.values[i] : packed + offset, size);
    }
    return 1;
}

/* Returns whether the node is of a kind that can be compared. */
CULI_COLD int culi_mix_node(const cuda_launch_batch *batch, uint64_t *hash, cudaGraphNode_t node) {
    const enum cudaGraphNodeType type = culi_node_type(node);
    union {
        struct cudaMemcpy3DParms copy;
        struct cudaMemsetParams fill;
    } values;
    memset(&values, 0, sizeof values);
    if (type == cudaGraphNodeTypeKernel)
        return culi_mix_kernel(batch, hash, node);
    const cudaError_t status =
        type == cudaGraphNodeTypeMemcpy   ? cudaGraphMemcpyNodeGetParams(node, &values.copy)
        : type == cudaGraphNodeTypeMemset ? cudaGraphMemsetNodeGetParams(node, &values.fill)
                                          : cudaErrorNotSupported;
    *hash = culi_mix_bytes(*hash, &values, sizeof values);
    return status == cudaSuccess || type == cudaGraphNodeTypeEmpty;
}

/* Returns why the last piece cannot stand for its block; or NULL, having set `work`. */
CULI_COLD const char *culi_hash_work(cuda_launch_batch *batch, const struct culi_piece *piece,
                                     uint64_t *work) {
    if (!piece->graph)
        return "a block sends no work to the step's stream";
    if (piece->traits & CULI_STANDS_ALONE)
        return "a block allocates memory, as cuBLAS does without a workspace";
    *work = piece->shape;
    for (size_t i = 0; i < piece->node_count; i++)
        if (!culi_mix_node(batch, work, CULI_NODES(batch)[i]))
            return "a block's work cannot be compared, as with a host function, or before CUDA 12.4";
    return NULL;
}
