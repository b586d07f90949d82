/* What CUDA_LAUNCH_DEBUG checks before a launch.
 *
 * The parameters' sizes are compared with those of the compiled kernel, and each pointer among the arguments
 * must lead to memory that the device can reach. What cudart cannot tell is let through. */
#pragma once
#include "core/reporting/argument_text.h"

#if CUDART_VERSION >= 12040

/* Gives the size of a parameter of the compiled kernel. For an index past the last one, it returns
 * cudaErrorInvalidValue. */
CULI_COLD cudaError_t culi_compiled_size(const struct culi_plan *plan, size_t index, size_t *size) {
    size_t offset = 0;
    cudaError_t status;
    CULI_QUIETLY(status = cudaFuncGetParamInfo(plan->handle, index, &offset, size));
    return status;
}

CULI_COLD cudaError_t culi_refuse_count(struct culi_plan *plan, const char *more_or_fewer) {
    return culi_refuse(plan, cudaErrorInvalidValue,
                       "%zu parameters are declared, but the compiled kernel has %s",
                       plan->command->kernel.signature.count, more_or_fewer);
}

/* Compares the declared parameters with the compiled kernel's, in number and in size. The query that finds
 * the end of the list sets the last error, so nothing is checked while the program has an error to read. */
CULI_COLD cudaError_t culi_check_compiled(struct culi_plan *plan) {
    const struct culi_signature *declared = &plan->command->kernel.signature;
    int driver = 0;
    size_t size = 0;
    if (cudaPeekAtLastError() != cudaSuccess || cudaDriverGetVersion(&driver) != cudaSuccess ||
        driver < 12040)
        return cudaSuccess;
    for (size_t i = 0; i < declared->count; i++) {
        const cudaError_t status = culi_compiled_size(plan, i, &size);
        if (status == cudaErrorInvalidValue)
            return culi_refuse_count(plan, "fewer");
        if (status != cudaSuccess) /* the launch will meet this failure too, and explain it */
            return cudaSuccess;
        if (size != declared->parameters[i].size) {
            culi_say(culi_refuse_by_label(plan, "parameter", i),
                     " is %u bytes on the host, but %zu in the compiled kernel"
                     "\n  fix: look for a type that depends on __CUDA_ARCH__ or on the compiler",
                     declared->parameters[i].size, size);
            return cudaErrorInvalidValue;
        }
    }
    const int has_more = culi_compiled_size(plan, declared->count, &size) == cudaSuccess;
    return has_more ? culi_refuse_count(plan, "more") : cudaSuccess;
}

#else /* older toolkits cannot ask about parameters */

CULI_COLD cudaError_t culi_check_compiled(struct culi_plan *plan) {
    (void)plan;
    return cudaSuccess;
}

#endif

/* Returns whether a device can reach an address. */
CULI_COLD int culi_reaches(const char *pointer, int device) {
    struct cudaPointerAttributes memory;
    if (cudaPointerGetAttributes(&memory, pointer) != cudaSuccess)
        return 1;
    if (memory.type == cudaMemoryTypeUnregistered)
        return culi_device_attribute(cudaDevAttrPageableMemoryAccess, device);
    if (memory.devicePointer == pointer)
        return 1;
    return memory.type == cudaMemoryTypeHost &&
           culi_device_attribute(cudaDevAttrCanUseHostPointerForRegisteredMem, device);
}

CULI_COLD cudaError_t culi_check_pointers(struct culi_plan *plan) {
    const struct culi_signature *signature = &plan->command->kernel.exported->signature;
    int device = 0;
    CULI_PASS(cudaGetDevice(&device));
    for (size_t i = 0; i < signature->count; i++) {
        const char *pointer = NULL;
        if (signature->parameters[i].type & CULI_POINTER)
            memcpy((void *)&pointer, plan->command->values[i], sizeof pointer);
        /* A pointer may be one past the end of its array, so the byte before it counts too. */
        if (pointer && !culi_reaches(pointer, device) && !culi_reaches(pointer - 1, device)) {
            culi_say(culi_refuse_by_label(plan, "argument", i),
                     " is %p, which device %d cannot reach"
                     "\n  fix: pass live memory from cudaMalloc on this device, cudaMallocHost "
                     "or cudaMallocManaged",
                     (const void *)pointer, device);
            return cudaErrorInvalidValue;
        }
    }
    return cudaSuccess;
}

/* What a capture allocates has no memory behind it yet. So pointers are checked only if the launch
 * `runs_now`. */
CULI_COLD cudaError_t culi_check_launch(struct culi_plan *plan, int runs_now) {
    cudaError_t status = culi_check_compiled(plan);
    if (status == cudaSuccess && runs_now)
        CULI_QUIETLY(status = culi_check_pointers(plan));
    return status;
}
