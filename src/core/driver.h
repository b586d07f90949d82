/* The few things that only the driver can be asked. Its status codes are the runtime's. */
#pragma once
#include "core/lock.h"
#include "core/runtime.h"

/* Each member has the driver's name for the function, without its `cu`. */
struct culi_driver_calls {
    cudaError_t(CUDARTAPI *CtxGetCurrent)(void **context);
    cudaError_t(CUDARTAPI *CtxGetDevice)(int *device);
    cudaError_t(CUDARTAPI *CtxGetId)(void *context, unsigned long long *id);
    cudaError_t(CUDARTAPI *DevicePrimaryCtxGetState)(int device, unsigned *flags, int *active);
    cudaError_t(CUDARTAPI *DevicePrimaryCtxRetain)(void **context, int device);
    cudaError_t(CUDARTAPI *DevicePrimaryCtxRelease)(int device);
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

CULI_COLD cudaError_t culi_find_driver(struct culi_driver_calls *calls) {
    CULI_PASS(CULI_FROM_DRIVER(calls, CtxGetCurrent));
    CULI_PASS(CULI_FROM_DRIVER(calls, CtxGetDevice));
    CULI_PASS(CULI_FROM_DRIVER(calls, CtxGetId));
    CULI_PASS(CULI_FROM_DRIVER(calls, DevicePrimaryCtxGetState));
    CULI_PASS(CULI_FROM_DRIVER(calls, DevicePrimaryCtxRetain));
    CULI_PASS(CULI_FROM_DRIVER(calls, DevicePrimaryCtxRelease));
    return CULI_FROM_DRIVER(calls, PointerGetAttributes);
}

/* A context of the driver's. After cudaDeviceReset, a device's context has the same handle and another id. */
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
    if (driver->DevicePrimaryCtxGetState(device, &flags, &active) == cudaSuccess && active &&
        driver->DevicePrimaryCtxRetain(&handle, device) == cudaSuccess) {
        (void)driver->CtxGetId(handle, &id);
        (void)driver->DevicePrimaryCtxRelease(device);
    }
    return id;
}

/* A context's graphs and events end with it, and touching one after that crashes. Only the current context
 * and the devices' primary ones can be asked about safely, so any other counts as gone. */
CULI_FUNCTION int culi_is_gone(const struct culi_driver_calls *driver, struct culi_context context) {
    return culi_current_context(driver).id != context.id &&
           culi_primary_context_id(driver, context.device) != context.id;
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
    (void)driver->PointerGetAttributes(3, which, answers, pointer);
    found.memory = !type ? CULI_PAGEABLE : context ? CULI_ALLOCATED : CULI_VIRTUAL;
    found.is_pinned = type == 1; /* CU_MEMORYTYPE_HOST */
    return found;
}
