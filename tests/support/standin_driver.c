/* The driver's functions that the stand-in hands out, and the runtime's that only a GPU gives a meaning. */
#include "standin_internal.h"

#include <stdint.h>

static char contexts[STANDIN_DEVICES];

static cudaError_t context_state(int device, unsigned *flags, int *active) {
    *flags = 0;
    *active = device < standin.device_count;
    return cudaSuccess;
}

static cudaError_t retain_context(void **context, int device) {
    *context = &contexts[device];
    return cudaSuccess;
}

static cudaError_t release_context(int device) {
    return device < standin.device_count ? cudaSuccess : cudaErrorInvalidDevice;
}

static cudaError_t context_id(const char *context, unsigned long long *id) {
    *id = standin_context((int)(context - contexts));
    return cudaSuccess;
}

/* It knows only the questions that the library asks: the context, the type and the allocation's start. */
static cudaError_t describe_pointer(unsigned count, const int *questions, void **answers,
                                    const void *pointer) {
    const char *start = pointer;
    if (count != 3 || questions[0] != 1 || questions[1] != 2 || questions[2] != 11)
        abort();
    struct cudaPointerAttributes memory = {0};
    const cudaError_t status = cudaPointerGetAttributes(&memory, pointer);
    standin_enter(__func__);
    for (size_t stride = (size_t)1 << 31; memory.type && stride; stride /= 2) {
        char *lower = (char *)((uintptr_t)start - stride); /* NOLINT(performance-no-int-to-ptr) */
        const struct standin_work fill = {.kind = STANDIN_MEMSET, .to = lower, .bytes = stride + 1};
        start = standin_check_memory(&fill) == cudaSuccess ? lower : start;
    }
    *(void **)answers[0] = memory.type ? contexts : NULL;
    *(unsigned *)answers[1] = memory.type == cudaMemoryTypeManaged ? cudaMemoryTypeDevice : memory.type;
    *(const void **)answers[2] = memory.type ? start : NULL;
    standin_leave(cudaSuccess);
    return status;
}

static cudaError_t capture_info(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **last,
                                size_t *count) {
#if CUDART_VERSION >= 13000
    return cudaStreamGetCaptureInfo(stream, status, id, graph, last, NULL, count);
#else
    return cudaStreamGetCaptureInfo(stream, status, id, graph, last, count);
#endif
}

static cudaError_t find(const char *symbol, void **address) {
    static const struct {
        const char *symbol;
        standin_function *function;
    } known[] = {
        {"cuDevicePrimaryCtxGetState", (standin_function *)context_state},
        {"cuDevicePrimaryCtxRetain", (standin_function *)retain_context},
        {"cuDevicePrimaryCtxRelease", (standin_function *)release_context},
        {"cuCtxGetId", (standin_function *)context_id},
        {"cuPointerGetAttributes", (standin_function *)describe_pointer},
        {"cuStreamGetCaptureInfo", (standin_function *)capture_info},
        {"cuFuncGetParamInfo", (standin_function *)standin_parameter},
        {"cuGraphKernelNodeGetParams", (standin_function *)standin_get_kernel_node},
        {"cuGraphExecKernelNodeSetParams", (standin_function *)standin_set_kernel_node},
    };
    standin_function *function = NULL;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(symbol, known[i].symbol) == 0)
            function = known[i].function;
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
