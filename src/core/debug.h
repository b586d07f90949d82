/* What CUDA_LAUNCH_DEBUG checks before a launch. */
#pragma once
#include "core/arguments.h"

/* Compares the declaration with what the device compiler made of the kernel. */
CULI_COLD cudaError_t culi_check_compiled(struct culi_plan *plan) {
#if CUDART_VERSION >= 12040
    const struct culi_signature *declared = &plan->command->kernel.signature;
    int driver = 0;
    /* Asking overwrites the last error, so it waits until there is none. */
    if (cudaPeekAtLastError() != cudaSuccess || cudaDriverGetVersion(&driver) != cudaSuccess ||
        driver < 12040)
        return cudaSuccess;
    for (size_t i = 0; i <= declared->count; i++) {
        size_t offset = 0, size = 0;
        const cudaError_t status = cudaFuncGetParamInfo(plan->handle, i, &offset, &size);
        if (status != cudaSuccess)
            (void)cudaGetLastError();
        if (status != cudaSuccess && (status != cudaErrorInvalidValue || i == declared->count))
            break; /* the end, or a failure that the launch will meet and explain */
        if (status != cudaSuccess || i == declared->count)
            return culi_refuse(plan, cudaErrorInvalidValue,
                               "%zu parameters are declared, but the compiled kernel has %s", declared->count,
                               status == cudaSuccess ? "more" : "fewer");
        if (size != declared->parameters[i].size) {
            culi_say(culi_blame(plan, "parameter", i),
                     " is %u bytes on the host, but %zu in the compiled kernel"
                     "\n  fix: look for a type that depends on __CUDA_ARCH__ or on the compiler",
                     declared->parameters[i].size, size);
            return cudaErrorInvalidValue;
        }
    }
#endif
    (void)plan;
    return cudaSuccess;
}

/* What the runtime cannot tell is let through. */
CULI_COLD int culi_reaches(const char *pointer, int device) {
    struct cudaPointerAttributes memory;
    if (cudaPointerGetAttributes(&memory, pointer) != cudaSuccess)
        return 1;
    if (memory.type == cudaMemoryTypeUnregistered)
        return culi_ask(cudaDevAttrPageableMemoryAccess, device);
    return memory.devicePointer == pointer ||
           (memory.type == cudaMemoryTypeHost &&
            culi_ask(cudaDevAttrCanUseHostPointerForRegisteredMem, device));
}

CULI_COLD cudaError_t culi_check_pointers(struct culi_plan *plan) {
    const struct culi_signature *signature = &plan->command->kernel.exported->signature;
    int device = 0;
    CULI_PASS(cudaGetDevice(&device));
    for (size_t i = 0; i < signature->count; i++) {
        const char *pointer = NULL;
        if (signature->parameters[i].type & CULI_POINTER)
            memcpy(&pointer, plan->command->values[i], sizeof pointer);
        /* The byte before it vouches for a pointer that is one past the end. */
        if (pointer && !culi_reaches(pointer, device) && !culi_reaches(pointer - 1, device)) {
            culi_say(culi_blame(plan, "argument", i),
                     " is %p, which device %d cannot reach"
                     "\n  fix: pass live memory from cudaMalloc on this device, cudaMallocHost "
                     "or cudaMallocManaged",
                     (const void *)pointer, device);
            return cudaErrorInvalidValue;
        }
    }
    return cudaSuccess;
}

/* What a capture allocates has no memory behind it yet, so there the pointers go unchecked. */
CULI_COLD cudaError_t culi_check_launch(struct culi_plan *plan, int runs) {
    CULI_PASS(culi_check_compiled(plan));
    const cudaError_t pending = cudaPeekAtLastError();
    const cudaError_t status = runs ? culi_check_pointers(plan) : cudaSuccess;
    culi_leave_no_error(pending);
    return status;
}
