/* The opt-in that a kernel needs, on each device, for more than 48 KiB of shared memory.
 *
 * Before each such launch, the driver is asked for the kernel's limit, which is raised if it is too low. The
 * limit is not remembered, since cudaDeviceReset or the program itself may have lowered it. Nor can the
 * launch simply be tried first and repeated: its failure would replace the last error, and invalidate any
 * capture. */
#pragma once
#include "core/launching/kernel_facts.h"

/* Returns the driver's handle of the kernel, or NULL. It is slow to find, so it is remembered for as long as
 * its context lasts. That of an undeclared kernel is asked for each time, since the address may now belong to
 * another plug-in. */
CULI_COLD void *culi_remembered_function(const struct culi_plan *plan, struct culi_facts *facts) {
    const struct culi_driver_calls *driver = plan->owner_thread->driver;
    unsigned long long context_id = 0;
    if (driver->CtxGetId(NULL, &context_id) != cudaSuccess)
        return NULL;
    if (facts->function && facts->context_id == context_id && !plan->command->kernel.handle)
        return facts->function;
    facts->context_id = context_id;
    if (culi_driver_function(plan, driver, &facts->function) != cudaSuccess)
        facts->function = NULL;
    return facts->function;
}

/* Returns the kernel's present limit on dynamic shared bytes, or 0 if the driver will not say. */
CULI_COLD size_t culi_shared_limit(const struct culi_plan *plan, struct culi_facts *facts) {
    struct culi_thread *owner = plan->owner_thread;
    int limit = 0;
    if (!owner->driver && culi_get_driver(&owner->driver) != cudaSuccess)
        return 0;
    void *function = culi_remembered_function(plan, facts);
    if (function)
        (void)owner->driver->FuncGetAttribute(&limit, CULI_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
    return (size_t)limit;
}

/* cudaFuncSetAttribute clears the last error even when it succeeds. So while the program has one to read, the
 * driver is told instead. */
CULI_COLD cudaError_t culi_set_shared_limit(const struct culi_plan *plan, int limit) {
    const struct culi_driver_calls *driver = plan->owner_thread->driver;
    void *function = NULL;
    if (!driver || cudaPeekAtLastError() == cudaSuccess)
        return cudaFuncSetAttribute(plan->handle, cudaFuncAttributeMaxDynamicSharedMemorySize, limit);
    CULI_PASS(culi_driver_function(plan, driver, &function));
    return driver->FuncSetAttribute(function, CULI_MAX_DYNAMIC_SHARED_SIZE_BYTES, limit);
}

/* Raises the kernel's limit. It goes to the device's maximum, so that threads cannot lower each other's. A
 * launch that wants more fails here, since cudart would cut its size to 32 bits, and might accept that.
 * limits.h finds the cause afterwards. */
CULI_COLD cudaError_t culi_opt_in(const struct culi_plan *plan) {
    const size_t wanted = plan->launch.dynamicSmemBytes;
    struct cudaFuncAttributes kernel;
    int device = 0;
    int most = 0;
    CULI_PASS(cudaGetDevice(&device));
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    if (wanted <= (size_t)kernel.maxDynamicSharedSizeBytes)
        return cudaSuccess;
    CULI_PASS(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
    const int most_dynamic = most - (int)kernel.sharedSizeBytes;
    if (most_dynamic < 0 || wanted > (size_t)most_dynamic)
        return cudaErrorInvalidValue;
    return culi_set_shared_limit(plan, most_dynamic);
}

CULI_COLD cudaError_t culi_resolve_shared(const struct culi_plan *plan, struct culi_facts *facts) {
    return plan->launch.dynamicSmemBytes <= culi_shared_limit(plan, facts) ? cudaSuccess : culi_opt_in(plan);
}
