/* The stand-in's driver functions, and a few functions of cudart that must link but always fail.
 *
 * The library does not link with the driver, but asks cudart for its functions by name. So they are static
 * here, and the table in get_address gives their names. Those that do not use STANDIN_DRIVER_CALL are not
 * counted and cannot be made to fail, except that describe_pointer is counted. They take their structs and
 * constants from cuda.h, so a test goes wrong if the library's own copy of one differs. */
#include "standin_internal.h"

#include <cuda.h>
#include <stdint.h>

/* ---- Contexts. Each device has its primary one, and there are no others. ---- */

/* A context's handle is the address of one of these. */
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

static cudaError_t current_context(void **context) { return retain_context(context, standin_device()); }

static cudaError_t set_context(const char *context) {
    standin_set_device((int)(context - contexts));
    return cudaSuccess;
}

static cudaError_t context_device(int *device) {
    *device = standin_device();
    return cudaSuccess;
}

static cudaError_t context_id(const char *context, unsigned long long *id) {
    *id = standin_context(context ? (int)(context - contexts) : standin_device());
    return cudaSuccess;
}

/* ---- Memory ---- */

static cudaError_t answer(CUpointer_attribute question, void *answer, struct standin_allocation found) {
    const int is_managed = found.type == cudaMemoryTypeManaged;
    switch (question) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(void **)answer = found.start ? contexts : NULL;
        return cudaSuccess;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)answer = is_managed ? CU_MEMORYTYPE_DEVICE : (unsigned)found.type;
        return cudaSuccess;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)answer = (unsigned)is_managed;
        return cudaSuccess;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)answer = found.device;
        return cudaSuccess;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        *(unsigned long long *)answer = found.id;
        return cudaSuccess;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(uintptr_t *)answer = (uintptr_t)found.start;
        return cudaSuccess;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)answer = found.bytes;
        return cudaSuccess;
    default:
        abort();
    }
}

static cudaError_t describe_pointer(unsigned count, const CUpointer_attribute *questions, void **answers,
                                    const void *pointer) {
    standin_enter(__func__);
    for (unsigned i = 0; i < count; i++)
        answer(questions[i], answers[i], standin_allocation_at(pointer));
    return standin_leave_driver(cudaSuccess);
}

/* ---- Kernels. A kernel's CUkernel and CUfunction are both the runtime's handle of it. ---- */

static cudaError_t kernel_function(const void **function, const void *kernel) {
    return STANDIN_DRIVER_CALL(*function = kernel,
                               standin_kernel(kernel) ? cudaSuccess : cudaErrorInvalidValue);
}

static cudaError_t read_attribute(int *value, CUfunction_attribute attribute, const void *function) {
    struct cudaFuncAttributes all = {0};
    const cudaError_t status = standin_kernel_attributes(&all, function);
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        *value = all.maxDynamicSharedSizeBytes;
    else if (attribute == CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET)
        *value = all.clusterDimMustBeSet;
    else if (attribute == CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)
        *value = all.requiredClusterWidth;
    else
        abort();
    return status;
}

static cudaError_t function_attribute(int *value, CUfunction_attribute attribute, const void *function) {
    return STANDIN_DRIVER_CALL(read_attribute(value, attribute, function));
}

static cudaError_t set_function_attribute(const void *function, CUfunction_attribute attribute, int value) {
    return STANDIN_DRIVER_CALL(standin_set_attribute(function, (enum cudaFuncAttribute)attribute, value));
}

/* Alignments are not known here, so each parameter starts at a multiple of 16 bytes. */
static cudaError_t parameter(const void *function, size_t index, size_t *offset, size_t *size) {
    const struct standin_kernel *kernel = standin_kernel(function);
    if (index >= kernel->parameter_count)
        return cudaErrorInvalidValue;
    *offset = 0;
    for (size_t i = 0; i < index; i++)
        *offset += (kernel->sizes[i] + 15) / 16 * 16;
    *size = kernel->sizes[index];
    return cudaSuccess;
}

static int is_cooperative(const cudaLaunchConfig_t *config) {
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (config->attrs[i].id == cudaLaunchAttributeCooperative && config->attrs[i].val.cooperative)
            return 1;
    return 0;
}

/* Returns the buffer of arguments in `extra`, which must be {tag, buffer, tag, &size, NULL}. The buffer must
 * have at least `needed` bytes. */
static char *buffer_of(void **extra, size_t needed) {
    if (!extra || (uintptr_t)extra[0] != CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT ||
        (uintptr_t)extra[2] != CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT || extra[4] || *(size_t *)extra[3] < needed)
        abort();
    return extra[1];
}

/* Makes a launch into work, and checks it. The driver takes the arguments either as the addresses in `given`,
 * or as one buffer in `extra`. CUDA refuses a cooperative launch with `extra` during a stream capture. The
 * stand-in refuses it outside a capture too. */
static cudaError_t unpack(struct standin_work *work, const cudaLaunchConfig_t *config, const void *function,
                          void **given, void **extra) {
    void *addresses[STANDIN_PARAMETERS];
    size_t offset = 0, size = 0;
    if (extra && is_cooperative(config))
        return cudaErrorInvalidValue;
    for (size_t i = 0; !given && parameter(function, i, &offset, &size) == cudaSuccess; i++)
        addresses[i] = buffer_of(extra, offset + size) + offset;
    work->kind = STANDIN_KERNEL;
    return standin_prepare(&work->launch, config, function, given ? given : addresses);
}

static cudaError_t launch(const CUlaunchConfig *given, const void *function, void **addresses, void **extra) {
    const cudaLaunchConfig_t config = {{given->gridDimX, given->gridDimY, given->gridDimZ},
                                       {given->blockDimX, given->blockDimY, given->blockDimZ},
                                       given->sharedMemBytes,
                                       given->hStream,
                                       (cudaLaunchAttribute *)given->attrs,
                                       given->numAttrs};
    struct standin_work work = {0};
    return STANDIN_DRIVER_CALL(
        standin_enqueue(config.stream, &work, unpack(&work, &config, function, addresses, extra)));
}

/* ---- Graphs ---- */

static cudaError_t capture_info(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **last,
                                size_t *count) {
    return STANDIN_DRIVER_CALL(standin_capture_info(stream, status, id, graph, last, count));
}

static cudaError_t node_type(cudaGraphNode_t node, enum cudaGraphNodeType *type) {
    *type = standin_node_type(node);
    return cudaSuccess;
}

static cudaError_t node_attribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                  cudaLaunchAttributeValue *value) {
    const cudaLaunchAttributeValue *found = standin_attribute(&standin_work_of(node)->launch, id);
    *value = found ? *found : (cudaLaunchAttributeValue){0};
    return cudaSuccess;
}

static cudaError_t get_kernel_node(cudaGraphNode_t node, CUDA_KERNEL_NODE_PARAMS *values) {
    const struct standin_launch *own = &standin_work_of(node)->launch;
    const void *const arguments = (const void *)own->arguments;
    *values = (CUDA_KERNEL_NODE_PARAMS){.gridDimX = own->grid.x,
                                        .gridDimY = own->grid.y,
                                        .gridDimZ = own->grid.z,
                                        .blockDimX = own->block.x,
                                        .blockDimY = own->block.y,
                                        .blockDimZ = own->block.z,
                                        .sharedMemBytes = (unsigned)own->shared};
    memcpy((void *)&values->func, (const void *)&own->handle, sizeof own->handle);
    memcpy((void *)&values->kernelParams, (const void *)&arguments, sizeof arguments);
    return cudaSuccess;
}

static cudaError_t unpack_node(struct standin_work *work, const CUDA_KERNEL_NODE_PARAMS *values) {
    const cudaLaunchConfig_t config = {.gridDim = {values->gridDimX, values->gridDimY, values->gridDimZ},
                                       .blockDim = {values->blockDimX, values->blockDimY, values->blockDimZ},
                                       .dynamicSmemBytes = values->sharedMemBytes};
    return unpack(work, &config, values->func, values->kernelParams, values->extra);
}

static cudaError_t set_kernel_node(cudaGraphExec_t exec, cudaGraphNode_t node,
                                   const CUDA_KERNEL_NODE_PARAMS *values) {
    struct standin_work work = {0};
    return STANDIN_DRIVER_CALL(standin_patch(exec, node, &work, unpack_node(&work, values)));
}

static cudaError_t add_kernel_node(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *dependencies, size_t count,
                                   const CUDA_KERNEL_NODE_PARAMS *values) {
    struct standin_work work = {0};
    return STANDIN_DRIVER_CALL(
        standin_add_node(node, graph, dependencies, count, &work, unpack_node(&work, values)));
}

/* ---- Finding them ---- */

/* This is cuGetProcAddress. A row offers a function to a caller that asks for a version from `since` up to,
 * but not including, `until`. In other versions it is missing, or has other parameters. */
static cudaError_t get_address(const char *symbol, void **address, int version, uint64_t flags, int *found) {
    static const struct {
        const char *symbol;
        standin_function *function;
        int since, until;
    } known[] = {
#define OFFER(symbol, function, since, until) {#symbol, (standin_function *)function, since, until}
        OFFER(cuGetProcAddress, get_address, 12000, 99999),
        OFFER(cuDevicePrimaryCtxGetState, context_state, 0, 99999),
        OFFER(cuDevicePrimaryCtxRetain, retain_context, 0, 99999),
        OFFER(cuDevicePrimaryCtxRelease, release_context, 0, 99999),
        OFFER(cuCtxGetCurrent, current_context, 0, 99999),
        OFFER(cuCtxSetCurrent, set_context, 0, 99999),
        OFFER(cuCtxGetDevice, context_device, 0, 13000),
        OFFER(cuCtxGetId, context_id, 12000, 99999),
        OFFER(cuPointerGetAttributes, describe_pointer, 0, 99999),
        OFFER(cuKernelGetFunction, kernel_function, 12000, 99999),
        OFFER(cuFuncGetAttribute, function_attribute, 0, 99999),
        OFFER(cuFuncSetAttribute, set_function_attribute, 0, 99999),
        OFFER(cuFuncGetParamInfo, parameter, 12040, 99999),
        OFFER(cuLaunchKernelEx, launch, 0, 99999),
        OFFER(cuStreamGetCaptureInfo, capture_info, 0, 12030),
        OFFER(cuGraphAddKernelNode, add_kernel_node, 12000, 99999),
        OFFER(cuGraphNodeGetType, node_type, 0, 99999),
        OFFER(cuGraphKernelNodeGetAttribute, node_attribute, 0, 99999),
        OFFER(cuGraphKernelNodeGetParams, get_kernel_node, 12000, 99999),
        OFFER(cuGraphExecKernelNodeSetParams, set_kernel_node, 12000, 99999),
    };
    standin_function *function = NULL;
    (void)flags, (void)found;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(symbol, known[i].symbol) == 0 && version >= known[i].since && version < known[i].until &&
            standin.driver_version >= known[i].since)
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
    return STANDIN_CALL(get_address(symbol, funcPtr, (int)cudaVersion, 0, NULL));
}
#else
cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **funcPtr, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *driverStatus) {
    return STANDIN_CALL(get_address(symbol, funcPtr, CUDART_VERSION, 0, NULL));
}
#endif

/* A batch's device loop needs these, so they must link. Since they fail, the host repeats the
 * loop instead. */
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
