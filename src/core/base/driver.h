/* The few things that only the driver can be asked, or that it answers without touching cudart's last error.
 *
 * The program need not link with the driver, since cudart hands out its functions. Its header cannot be
 * included either, since many projects have a cuda.h of their own. The types that are needed are therefore
 * copied here, and the test batch.driver_types compares them with the originals. The driver's status codes
 * are cudart's. */
#pragma once
#include "core/base/cudart.h"
#include "core/base/lock.h"

/* These three stand side by side in several of the driver's records. */
struct culi_sizes {
    dim3 grid, block;
    unsigned shared;
};

/* This is the driver's CUDA_KERNEL_NODE_PARAMS. Either `addresses` or `extra` gives the arguments. */
struct culi_node_parameters {
    void *function;
    struct culi_sizes sizes;
    void **addresses;
    void **extra;
    void *kernel;
    void *context;
};

/* These are the driver's CU_FUNC_ATTRIBUTE_*. */
enum {
    CULI_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CULI_CLUSTER_SIZE_MUST_BE_SET = 10,
    CULI_REQUIRED_CLUSTER_WIDTH = 11
};

/* Each member has the driver's name for the function, without its `cu`. */
struct culi_driver_calls {
    cudaError_t(CUDARTAPI *CtxGetCurrent)(void **context);
    cudaError_t(CUDARTAPI *CtxGetDevice)(int *device);
    cudaError_t(CUDARTAPI *CtxGetId)(void *context, unsigned long long *id);
    cudaError_t(CUDARTAPI *DevicePrimaryCtxGetState)(int device, unsigned *flags, int *active);
    cudaError_t(CUDARTAPI *DevicePrimaryCtxRetain)(void **context, int device);
    cudaError_t(CUDARTAPI *DevicePrimaryCtxRelease)(int device);
    cudaError_t(CUDARTAPI *KernelGetFunction)(void **function, const void *kernel);
    cudaError_t(CUDARTAPI *FuncGetAttribute)(int *value, int attribute, void *function);
    cudaError_t(CUDARTAPI *FuncSetAttribute)(void *function, int attribute, int value);
    cudaError_t(CUDARTAPI *GraphAddKernelNode)(cudaGraphNode_t *, cudaGraph_t,
                                               const cudaGraphNode_t *dependencies, size_t count,
                                               const struct culi_node_parameters *);
    cudaError_t(CUDARTAPI *PointerGetAttributes)(unsigned count, const int *which, void **answers,
                                                 const void *pointer);
};

/* Sets the pointer at `function` to a function of the driver's, as it was in that version of CUDA. Before
 * CUDA 12.5, cudart gives only the variant of its own version, whose parameters may differ. So it is asked
 * just for cuGetProcAddress, which has had one form since 12.0. */
CULI_COLD cudaError_t culi_from_driver(void *function, const char *name, int version) {
    cudaError_t(CUDARTAPI * get_address)(const char *name, void **, int version, uint64_t flags, int *found);
    void *address = NULL;
#if CUDART_VERSION >= 12050
    CULI_PASS(cudaGetDriverEntryPointByVersion("cuGetProcAddress", &address, 12000, cudaEnableDefault, NULL));
#else
    CULI_PASS(cudaGetDriverEntryPoint("cuGetProcAddress", &address, cudaEnableDefault, NULL));
#endif
    if (!address)
        return cudaErrorInsufficientDriver;
    memcpy((void *)&get_address, (const void *)&address, sizeof address);
    address = NULL;
    (void)get_address(name, &address, version, 0, NULL);
    memcpy(function, (const void *)&address, sizeof address);
    return address ? cudaSuccess : cudaErrorInsufficientDriver;
}

#define CULI_FROM_DRIVER(calls, name) culi_from_driver((void *)&(calls)->name, "cu" #name, 12000)

/* Looks up each function, and stops at the first that is missing. PointerGetAttributes must stay last, since
 * culi_get_driver takes it as the sign that all have been found. */
CULI_COLD cudaError_t culi_find_driver(struct culi_driver_calls *calls) {
    CULI_PASS(CULI_FROM_DRIVER(calls, CtxGetCurrent));
    CULI_PASS(CULI_FROM_DRIVER(calls, CtxGetDevice));
    CULI_PASS(CULI_FROM_DRIVER(calls, CtxGetId));
    CULI_PASS(CULI_FROM_DRIVER(calls, DevicePrimaryCtxGetState));
    CULI_PASS(CULI_FROM_DRIVER(calls, DevicePrimaryCtxRetain));
    CULI_PASS(CULI_FROM_DRIVER(calls, DevicePrimaryCtxRelease));
    CULI_PASS(CULI_FROM_DRIVER(calls, KernelGetFunction));
    CULI_PASS(CULI_FROM_DRIVER(calls, FuncGetAttribute));
    CULI_PASS(CULI_FROM_DRIVER(calls, FuncSetAttribute));
    CULI_PASS(CULI_FROM_DRIVER(calls, GraphAddKernelNode));
    return CULI_FROM_DRIVER(calls, PointerGetAttributes);
}

/* Gives the driver's functions, which are looked up at the first call that succeeds. */
CULI_COLD cudaError_t culi_get_driver(const struct culi_driver_calls **driver) {
    static struct culi_driver_calls calls;
    static culi_mutex mutex;
    culi_lock(&mutex);
    const cudaError_t status = calls.PointerGetAttributes ? cudaSuccess : culi_find_driver(&calls);
    culi_unlock(&mutex);
    if (status == cudaSuccess)
        *driver = &calls;
    return status;
}

/* This is a context of the driver's. After cudaDeviceReset, a device's context has the same handle and
 * another id. */
struct culi_context {
    void *handle;
    unsigned long long id; /* 0 if there is no context */
    int device;
};

CULI_FUNCTION struct culi_context culi_current_context(const struct culi_driver_calls *driver) {
    struct culi_context context = {NULL, 0, 0};
    if (driver->CtxGetCurrent(&context.handle) == cudaSuccess && context.handle) {
        (void)driver->CtxGetId(context.handle, &context.id);
        (void)driver->CtxGetDevice(&context.device);
    }
    return context;
}

/* Returns the id of the context that cudart uses for a device, or 0 if there is none now. */
CULI_COLD unsigned long long culi_primary_context_id(const struct culi_driver_calls *driver, int device) {
    unsigned long long id = 0;
    void *handle = NULL;
    unsigned flags = 0;
    int active = 0;
    if (driver->DevicePrimaryCtxGetState(device, &flags, &active) != cudaSuccess || !active)
        return 0;
    if (driver->DevicePrimaryCtxRetain(&handle, device) != cudaSuccess)
        return 0;
    (void)driver->CtxGetId(handle, &id);
    (void)driver->DevicePrimaryCtxRelease(device);
    return id;
}

/* Returns whether a context has been destroyed. Its graphs and events end with it, and touching one after
 * that crashes. Only the current context and the devices' primary ones can be asked about safely, so any
 * other counts as gone. */
CULI_COLD int culi_is_gone(const struct culi_driver_calls *driver, struct culi_context context) {
    return culi_current_context(driver).id != context.id &&
           culi_primary_context_id(driver, context.device) != context.id;
}
