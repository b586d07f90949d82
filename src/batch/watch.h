/* What CUDA_LAUNCH_DEBUG checks of a block. */
#pragma once
#include "batch/stream.h"

#ifdef __linux__
#include <dirent.h>
#endif

/* Whether this is the program's only thread. The driver's own have names that start with "cuda". */
CULI_FUNCTION int culi_is_only_thread(void) {
    int threads = 0;
#ifdef __linux__
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks)) != NULL;) {
        char path[300], name[32] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
        FILE *file = task->d_name[0] != '.' ? fopen(path, "r") : NULL;
        if (!file)
            continue;
        threads += !fgets(name, sizeof name, file) || strncmp(name, "cuda", 4) != 0 || !strchr("-0", name[4]);
        fclose(file);
    }
    if (tasks)
        closedir(tasks);
#endif
    return threads == 1;
}

/* Beside a non-blocking stream's capture, work on stream 0 runs at once and in silence. While a blocking
 * stream is captured too, it fails instead, but in every thread. Returns that stream, or NULL. */
CULI_COLD cudaStream_t culi_set_trap(void) {
    cudaStream_t trap = NULL;
    if (!culi_is_only_thread() || cudaStreamCreate(&trap) != cudaSuccess)
        return NULL;
    if (cudaStreamBeginCapture(trap, cudaStreamCaptureModeRelaxed) == cudaSuccess)
        return trap;
    (void)cudaStreamDestroy(trap);
    return NULL;
}

/* A captured graph's nodes, in the order of their making. */
struct culi_nodes {
    cudaGraphNode_t *each;
    size_t count;
};

/* The driver's CUDA_KERNEL_NODE_PARAMS. The runtime refuses to describe another library's kernel. */
struct culi_kernel_node {
    void *function;
    unsigned sizes[7];
    char **arguments;
    void *extra, *kernel, *context;
};

struct culi_comparison {
    struct culi_nodes graphs[2];
    const struct culi_context_calls *calls;
    cudaError_t(CUDARTAPI *describe)(cudaGraphNode_t, struct culi_kernel_node *);
    cudaError_t(CUDARTAPI *parameter)(void *, size_t, size_t *, size_t *); /* NULL before CUDA 12.4 */
};

/* Whether an address lies in what a graph allocates, which is elsewhere at each capture, and which the driver
 * does not know until the graph runs. */
CULI_COLD int culi_is_scratch(struct culi_nodes nodes, const void *address) {
    struct cudaMemAllocNodeParams memory;
    for (size_t i = 0; i < nodes.count; i++)
        if (culi_type_of(nodes.each[i]) == cudaGraphNodeTypeMemAlloc &&
            cudaGraphMemAllocNodeGetParams(nodes.each[i], &memory) == cudaSuccess &&
            (uintptr_t)address - (uintptr_t)memory.dptr <= memory.bytesize)
            return 1;
    return 0;
}

/* A library's structs may hold bytes that it never set, so of those only the pointers are compared. */
CULI_COLD int culi_same_value(const struct culi_comparison *both, const void *a, const void *b, size_t size,
                              int only_pointers) {
    for (size_t at = 0; at < size; at += sizeof(void *)) {
        const size_t width = size - at < sizeof(void *) ? size - at : sizeof(void *);
        const void *words[2] = {NULL, NULL};
        memcpy((void *)&words[0], (const char *)a + at, width);
        memcpy((void *)&words[1], (const char *)b + at, width);
        if (words[0] != words[1] && !culi_is_scratch(both->graphs[0], words[0]) &&
            !culi_is_scratch(both->graphs[1], words[1]) &&
            (!only_pointers ||
             (culi_memory_of(both->calls, words[0]) && culi_memory_of(both->calls, words[1]))))
            return 0;
    }
    return 1;
}

CULI_COLD int culi_same_kernel(const struct culi_comparison *both, cudaGraphNode_t first,
                               cudaGraphNode_t second) {
    struct culi_kernel_node a, b;
    struct cudaKernelNodeParams ours;
    size_t offset = 0, size = 0;
    if (both->describe(first, &a) != cudaSuccess || both->describe(second, &b) != cudaSuccess)
        return 1;
    if (a.function != b.function || memcmp(a.sizes, b.sizes, sizeof a.sizes) != 0)
        return 0;
    if (!both->parameter || !a.arguments || !b.arguments)
        return 1;
    const int foreign = cudaGraphKernelNodeGetParams(first, &ours) != cudaSuccess;
    for (size_t i = 0; both->parameter(a.function, i, &offset, &size) == cudaSuccess; i++)
        if (!culi_same_value(both, a.arguments[i], b.arguments[i], size, foreign && size > sizeof(void *)))
            return 0;
    return 1;
}

CULI_COLD int culi_same_node(const struct culi_comparison *both, cudaGraphNode_t first,
                             cudaGraphNode_t second) {
    const enum cudaGraphNodeType type = culi_type_of(first);
    union {
        struct cudaMemcpy3DParms copy;
        struct cudaMemsetParams fill;
    } a, b;
    memset(&a, 0, sizeof a);
    memset(&b, 0, sizeof b);
    if (type != culi_type_of(second))
        return 0;
    if (type == cudaGraphNodeTypeKernel)
        return culi_same_kernel(both, first, second);
    if (type == cudaGraphNodeTypeMemcpy && cudaGraphMemcpyNodeGetParams(first, &a.copy) == cudaSuccess)
        (void)cudaGraphMemcpyNodeGetParams(second, &b.copy);
    if (type == cudaGraphNodeTypeMemset && cudaGraphMemsetNodeGetParams(first, &a.fill) == cudaSuccess)
        (void)cudaGraphMemsetNodeGetParams(second, &b.fill);
    return culi_same_value(both, &a, &b, sizeof a, 0);
}

/* What cannot be compared counts as the same. */
CULI_COLD int culi_same_work(const struct culi_context_calls *calls, cudaGraph_t first,
                             struct culi_nodes second) {
    struct culi_comparison both = {{{NULL, 0}, second}, calls, NULL, NULL};
    const cudaError_t pending = cudaPeekAtLastError();
    size_t count = second.count;
    int same = cudaGraphGetNodes(first, NULL, &count) != cudaSuccess || count == second.count;
    cudaGraphNode_t *nodes = (cudaGraphNode_t *)calloc(second.count + 1, sizeof(cudaGraphNode_t));
    if (same && nodes && cudaGraphGetNodes(first, nodes, &count) == cudaSuccess && count == second.count &&
        culi_from_driver(&both.describe, "cuGraphKernelNodeGetParams", 12000) == cudaSuccess) {
        (void)culi_from_driver(&both.parameter, "cuFuncGetParamInfo", 12040);
        both.graphs[0].each = nodes;
        both.graphs[0].count = count;
        for (size_t i = 0; same && i < second.count; i++)
            same = culi_same_node(&both, nodes[i], second.each[i]);
    }
    free((void *)nodes);
    culi_leave_no_error(pending);
    return same;
}
