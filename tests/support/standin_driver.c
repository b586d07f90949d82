/* The driver's functions that the stand-in hands out, and the runtime's that only a GPU gives a meaning. */
#include "standin_internal.h"

static char contexts[STANDIN_DEVICES];

static cudaError_t context_of(cudaStream_t stream, void **context) {
    (void)stream;
    *context = &contexts[standin_device()];
    return cudaSuccess;
}

static cudaError_t context_id(const char *context, unsigned long long *id) {
    *id = standin_context((int)(context - contexts));
    return cudaSuccess;
}

static cudaError_t switch_context(void *context) { return context ? cudaSuccess : cudaErrorInvalidValue; }

/* It knows only the question that a batch asks: the context, and then the type. */
static cudaError_t describe_pointer(unsigned count, const int *questions, void **answers,
                                    const void *pointer) {
    if (count != 2 || questions[0] != 1 || questions[1] != 2)
        abort();
    return STANDIN_CALL(*(void **)answers[0] = contexts,
                        *(unsigned *)answers[1] = (unsigned)standin_is_allocated(pointer), cudaSuccess);
}

static cudaError_t find(const char *symbol, void **address) {
    standin_function *function = strcmp(symbol, "cuStreamGetCtx") == 0 ? (standin_function *)context_of
                                 : strcmp(symbol, "cuCtxGetId") == 0   ? (standin_function *)context_id
                                 : strncmp(symbol, "cuCtxP", 6) == 0   ? (standin_function *)switch_context
                                 : strcmp(symbol, "cuPointerGetAttributes") == 0
                                     ? (standin_function *)describe_pointer
                                     : NULL;
#if CUDART_VERSION >= 12080
    function = function ? function : standin_library_function(symbol);
#endif
    memcpy((void *)address, (const void *)&function, sizeof function);
    return cudaSuccess;
}

/* The toolkit chooses these parameters. */
/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr, unsigned cudaVersion,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *driverStatus) {
    return STANDIN_CALL(find(symbol, funcPtr));
}
extern __typeof__(cudaGetDriverEntryPointByVersion) cudaGetDriverEntryPointByVersion_ptsz
    __attribute__((alias("cudaGetDriverEntryPointByVersion")));
#else
cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **funcPtr, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *driverStatus) {
    return STANDIN_CALL(find(symbol, funcPtr));
}
extern __typeof__(cudaGetDriverEntryPoint) cudaGetDriverEntryPoint_ptsz
    __attribute__((alias("cudaGetDriverEntryPoint")));
#endif

#define UNSUPPORTED(function, ...) \
    cudaError_t function(__VA_ARGS__) { return STANDIN_CALL(cudaErrorNotSupported); }

UNSUPPORTED(cudaGraphKernelNodeGetParams, cudaGraphNode_t node, struct cudaKernelNodeParams *pNodeParams)
UNSUPPORTED(cudaGraphMemsetNodeGetParams, cudaGraphNode_t node, struct cudaMemsetParams *pNodeParams)
UNSUPPORTED(cudaGraphMemAllocNodeGetParams, cudaGraphNode_t node, struct cudaMemAllocNodeParams *params_out)
#if CUDART_VERSION >= 12080
UNSUPPORTED(cudaLibraryGetKernel, cudaKernel_t *pKernel, cudaLibrary_t library, const char *name)
UNSUPPORTED(cudaGraphConditionalHandleCreate, cudaGraphConditionalHandle *pHandle_out, cudaGraph_t graph,
            unsigned defaultLaunchValue, unsigned flags)
#if CUDART_VERSION >= 13000
UNSUPPORTED(cudaGraphAddNode, cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
            const cudaGraphNode_t *pDependencies, const cudaGraphEdgeData *dependencyData,
            size_t numDependencies, struct cudaGraphNodeParams *nodeParams)
#else
UNSUPPORTED(cudaGraphAddNode, cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
            const cudaGraphNode_t *pDependencies, size_t numDependencies,
            struct cudaGraphNodeParams *nodeParams)
#endif
#endif
/* NOLINTEND(misc-unused-parameters) */
