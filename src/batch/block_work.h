/* Describes a block's captured work as bytes, so that two of its recordings can be compared.
 *
 * The launches, memsets and copies that pass our wrappers are described exactly, where they become tasks.
 * This part is for what CUDA recorded, which is mostly libraries' work. A library's kernel often takes a
 * struct with bytes that the library never sets, and which hold whatever was on the stack. Two measures keep
 * those from looking like a difference: the stack is cleared before each recording, and a word inside a
 * struct is left out if it is an address in the host's own memory, which the library's calls leave there and
 * no kernel could use. */
#pragma once
#include "batch/capture.h"

/* Zeroes the 32 KiB of stack below the caller, in which the block's calls are about to have their frames. */
static __attribute__((unused, noinline)) void culi_clear_stack(void) {
    volatile uint64_t stack[4096];
    for (size_t i = 0; i < sizeof stack / sizeof *stack; i++)
        stack[i] = 0;
}

/* Whether a word is an address in the host's pageable memory. Asking the driver takes time, so it is asked
 * only about a word that looks like one. An address in the heap has the same top bits as the batch. One on
 * the stack or in a library has the same as a local variable. */
CULI_FUNCTION int culi_is_host_address(const cuda_launch_batch *batch, const void *word) {
    const unsigned low_bits = 40;
    const uintptr_t top = (uintptr_t)word >> low_bits;
    if (top == 0 || (top != (uintptr_t)batch >> low_bits && top != (uintptr_t)&word >> low_bits))
        return 0;
    return culi_allocation_at(&batch->driver, word).kind == CULI_PAGEABLE_MEMORY;
}

/* Adds an argument's bytes to the description. An argument that is larger than a pointer is taken for a
 * struct, and each host address in it is replaced with zeros. */
CULI_FUNCTION void culi_describe_argument(cuda_launch_batch *batch, const char *bytes, size_t size) {
    char *copy = culi_extend(&batch->block_work, size);
    const void *word = NULL;
    if (!copy)
        return;
    memcpy(copy, bytes, size);
    for (size_t at = 0; size > sizeof word && at + sizeof word <= size; at += sizeof word) {
        memcpy((void *)&word, bytes + at, sizeof word);
        if (culi_is_host_address(batch, word))
            memset(copy + at, 0, sizeof word);
    }
}

/* Returns the one buffer that holds a node's arguments, or NULL if it has them by their addresses. */
CULI_FUNCTION const char *culi_packed_arguments(const struct culi_node_parameters *kernel) {
    for (void *const *word = kernel->extra; word && (uintptr_t)word[0] != CULI_EXTRA_END; word += 2)
        if ((uintptr_t)word[0] == CULI_EXTRA_BUFFER)
            return (const char *)word[1];
    return NULL;
}

/* These three return whether the work could be read. */
CULI_FUNCTION int culi_describe_kernel_node(cuda_launch_batch *batch, cudaGraphNode_t node) {
    const struct culi_batch_driver *driver = &batch->driver;
    struct culi_node_parameters kernel;
    size_t offset = 0;
    size_t size = 0;
    if (!driver->FuncGetParamInfo || driver->GraphKernelNodeGetParams(node, &kernel) != cudaSuccess ||
        !kernel.function)
        return 0;
    culi_append(&batch->block_work, (const void *)&kernel.function, sizeof kernel.function);
    culi_append(&batch->block_work, &kernel.sizes, sizeof kernel.sizes);
    const char *packed = culi_packed_arguments(&kernel);
    for (size_t i = 0; driver->FuncGetParamInfo(kernel.function, i, &offset, &size) == cudaSuccess; i++) {
        if (!kernel.addresses && !packed)
            return 0;
        culi_describe_argument(batch, kernel.addresses ? (const char *)kernel.addresses[i] : packed + offset,
                               size);
    }
    return 1;
}

CULI_FUNCTION int culi_describe_node(cuda_launch_batch *batch, cudaGraphNode_t node) {
    const enum cudaGraphNodeType type = culi_node_type(batch, node);
    cudaError_t status = cudaSuccess;
    union {
        struct cudaMemcpy3DParms copy;
        struct cudaMemsetParams memset;
    } values;
    if (type == cudaGraphNodeTypeKernel)
        return culi_describe_kernel_node(batch, node);
    memset(&values, 0, sizeof values);
    if (type == cudaGraphNodeTypeMemcpy)
        status = cudaGraphMemcpyNodeGetParams(node, &values.copy);
    else if (type == cudaGraphNodeTypeMemset)
        status = cudaGraphMemsetNodeGetParams(node, &values.memset);
    culi_append(&batch->block_work, &values, sizeof values);
    return status == cudaSuccess;
}

CULI_FUNCTION int culi_describe_capture(cuda_launch_batch *batch, const struct culi_capture *capture) {
    cudaGraphNode_t *nodes = NULL;
    CULI_INVARIANT(!capture->is_unusual);
    if (culi_list_nodes(batch, capture, &nodes) != cudaSuccess)
        return 0;
    culi_append(&batch->block_work, capture->shape.bytes, capture->shape.length);
    for (size_t i = 0; i < capture->node_count; i++)
        if (!culi_describe_node(batch, nodes[i]))
            return 0;
    return 1;
}
