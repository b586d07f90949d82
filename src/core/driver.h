/* The few things that only the driver can be asked. Its status codes are the runtime's. */
#pragma once
#include "core/lock.h"
#include "core/runtime.h"

struct culi_sizes {
    dim3 grid, block;
    unsigned shared;
};

/* The driver's CUDA_KERNEL_NODE_PARAMS. The runtime's has no context, and no kernel of another library's. */
struct culi_node_values {
    void *function;
    struct culi_sizes sizes;
    void *const *values;
    void *extra, *kernel, *context;
};

/* A function that the driver lacks is NULL. */
struct culi_driver_calls {
    cudaError_t(CUDARTAPI *context_state)(int device, unsigned *flags, int *active);
    cudaError_t(CUDARTAPI *retain_context)(void **context, int device);
    cudaError_t(CUDARTAPI *release_context)(int device);
    cudaError_t(CUDARTAPI *context_id)(void *context, unsigned long long *id);
    cudaError_t(CUDARTAPI *pointer_attributes)(unsigned count, const int *which, void **answers,
                                               const void *);
    cudaError_t(CUDARTAPI *capture_info)(cudaStream_t, enum cudaStreamCaptureStatus *, unsigned long long *id,
                                         cudaGraph_t *, const cudaGraphNode_t **last, size_t *count);
    cudaError_t(CUDARTAPI *get_kernel_node)(cudaGraphNode_t, struct culi_node_values *);
    cudaError_t(CUDARTAPI *set_kernel_node)(cudaGraphExec_t, cudaGraphNode_t,
                                            const struct culi_node_values *);
    cudaError_t(CUDARTAPI *function_parameter)(void *function, size_t index, size_t *offset, size_t *size);
};

/* Sets a pointer to a function of the driver's, as it was in that version. */
CULI_COLD cudaError_t culi_from_driver(void *function, const char *name, unsigned version) {
    void *address = NULL;
#if CUDART_VERSION >= 12050
    CULI_PASS(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault, NULL));
#else
    if (version <= CUDART_VERSION)
        CULI_PASS(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, NULL));
#endif
    memcpy(function, &address, sizeof address);
    return address ? cudaSuccess : cudaErrorInsufficientDriver;
}

CULI_COLD cudaError_t culi_find_driver(struct culi_driver_calls *calls) {
    int version = 0;
    CULI_PASS(cudaDriverGetVersion(&version));
    if (version >= 12040)
        (void)culi_from_driver(&calls->function_parameter, "cuFuncGetParamInfo", 12040);
    CULI_PASS(culi_from_driver(&calls->context_state, "cuDevicePrimaryCtxGetState", 12000));
    CULI_PASS(culi_from_driver(&calls->retain_context, "cuDevicePrimaryCtxRetain", 12000));
    CULI_PASS(culi_from_driver(&calls->release_context, "cuDevicePrimaryCtxRelease", 12000));
    CULI_PASS(culi_from_driver(&calls->context_id, "cuCtxGetId", 12000));
    CULI_PASS(culi_from_driver(&calls->pointer_attributes, "cuPointerGetAttributes", 12000));
    CULI_PASS(culi_from_driver(&calls->capture_info, "cuStreamGetCaptureInfo", 12000));
    CULI_PASS(culi_from_driver(&calls->get_kernel_node, "cuGraphKernelNodeGetParams", 12000));
    return culi_from_driver(&calls->set_kernel_node, "cuGraphExecKernelNodeSetParams", 12000);
}

/* A device's primary context. After cudaDeviceReset it has another id. */
struct culi_context {
    int device;
    unsigned long long id; /* 0 while there is none */
};

CULI_COLD struct culi_context culi_context_of(const struct culi_driver_calls *driver, int device) {
    struct culi_context found = {device, 0};
    void *context = NULL;
    unsigned flags = 0;
    int active = 0;
    if (driver->context_state(device, &flags, &active) == cudaSuccess && active &&
        driver->retain_context(&context, device) == cudaSuccess) {
        (void)driver->context_id(context, &found.id);
        (void)driver->release_context(device);
    }
    return found;
}

/* The graphs and events of a context that is gone went with it, and touching one crashes. */
CULI_COLD int culi_is_gone(const struct culi_driver_calls *driver, struct culi_context context) {
    return culi_context_of(driver, context.device).id != context.id;
}

/* What a pointer leads into. Pools and mapped memory are virtual. */
enum culi_memory { CULI_PAGEABLE, CULI_ALLOCATED, CULI_VIRTUAL };

struct culi_allocation {
    enum culi_memory memory;
    uint64_t start;
    int is_pinned;
};

CULI_FUNCTION struct culi_allocation culi_allocation_of(const struct culi_driver_calls *driver,
                                                        const void *pointer) {
    static const int which[] = {1, 2, 11}; /* CU_POINTER_ATTRIBUTE_CONTEXT, _MEMORY_TYPE, _RANGE_START_ADDR */
    struct culi_allocation found = {CULI_PAGEABLE, 0, 0};
    void *context = NULL;
    unsigned type = 0;
    void *answers[] = {(void *)&context, &type, &found.start};
    (void)driver->pointer_attributes(3, which, answers, pointer);
    found.memory = !type ? CULI_PAGEABLE : context ? CULI_ALLOCATED : CULI_VIRTUAL;
    found.is_pinned = type == 1; /* CU_MEMORYTYPE_HOST */
    return found;
}
