/* The wrappers that do not fit the table in wrapped_calls.h.
 *
 * A row of that table needs a function of cudart's that has parameters and a public declaration. This file
 * wraps the functions that lack either, those that tell the last error, and a few of the C library's.
 * cuda_launch_batch.flags gets each name that is spelled out after __wrap_ in this file, and each row of
 * CULI_WRAP_NO_PARAMETERS. */
#pragma once
#include "batch/wrapper.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */

/* Each begin calls this, so that a link without the flags fails; see CULI_WITH_FLAGS in api.h. */
CULI_WRAPPER void __wrap_cuda_launch_batch_needs_the_link_flags_in_cuda_launch_batch_flags(void);
CULI_C_LINKAGE void __wrap_cuda_launch_batch_needs_the_link_flags_in_cuda_launch_batch_flags(void) {}

/* The core tells from this function's address that the batch sees this binary's calls. */
CULI_WRAPPER void __wrap_cuda_launch_v1_has_batch_flags(void);
CULI_C_LINKAGE void __wrap_cuda_launch_v1_has_batch_flags(void) {}

/* ---- Functions with no parameters ---- */

CULI_FUNCTION cudaError_t culi_call_with_no_arguments(cudaError_t (*real_function)(void), const char *name,
                                                      enum culi_scope scope) {
    struct culi_call call;
    culi_init_call(&call, name, cudaStreamLegacy);
    call.scope = scope;
    if (culi_enter(&call))
        call.status = real_function();
    return culi_leave(&call);
}

#define CULI_WRAP_NO_PARAMETERS(name, scope)                             \
    CULI_REAL cudaError_t __real_##name(void);                           \
    CULI_WRAPPER cudaError_t __wrap_##name(void);                        \
    CULI_C_LINKAGE cudaError_t __wrap_##name(void) {                     \
        return culi_call_with_no_arguments(__real_##name, #name, scope); \
    }

CULI_WRAP_NO_PARAMETERS(cudaDeviceSynchronize, CULI_ALL_STREAMS)
CULI_WRAP_NO_PARAMETERS(cudaCtxResetPersistingL2Cache, CULI_ALL_STREAMS)
CULI_WRAP_NO_PARAMETERS(cudaDeviceReset, CULI_ALL_KERNELS)
CULI_WRAP_NO_PARAMETERS(cudaProfilerStart, CULI_ALL_STREAMS)
CULI_WRAP_NO_PARAMETERS(cudaProfilerStop, CULI_ALL_STREAMS)
#if CUDART_VERSION < 13000
CULI_WRAP_NO_PARAMETERS(cudaThreadSynchronize, CULI_ALL_STREAMS)
CULI_WRAP_NO_PARAMETERS(cudaThreadExit, CULI_ALL_KERNELS)
#endif

/* ---- The last error ---- */

/* Chevrons report only through the last error, so that must tell of our refusals too. cudart's own is the
 * newer of the two, since it is cleared whenever ours is set. */
CULI_REAL cudaError_t __real_cudaPeekAtLastError(void);
CULI_WRAPPER cudaError_t __wrap_cudaPeekAtLastError(void);
CULI_C_LINKAGE cudaError_t __wrap_cudaPeekAtLastError(void) {
    const cudaError_t status = __real_cudaPeekAtLastError();
    return status != cudaSuccess || CULI_BATCH_THREAD.is_busy ? status : CULI_BATCH_THREAD.last_error;
}

CULI_REAL cudaError_t __real_cudaGetLastError(void);
CULI_WRAPPER cudaError_t __wrap_cudaGetLastError(void);
CULI_C_LINKAGE cudaError_t __wrap_cudaGetLastError(void) {
    const cudaError_t status = __real_cudaGetLastError();
    const cudaError_t ours = CULI_BATCH_THREAD.last_error;
    if (CULI_BATCH_THREAD.is_busy)
        return status;
    CULI_BATCH_THREAD.last_error = cudaSuccess;
    return status != cudaSuccess ? status : ours;
}

/* ---- The C library ---- */

/* A new library could call CUDA unseen, so the hold ends, and the next one looks at the libraries again. A
 * static cudart calls dlopen and dlclose while it starts, when it must not be called itself. These two
 * wrappers therefore hand over through the binary that began the hold, whose cudart has started. */
CULI_REAL void *__real_dlopen(const char *path, int flags);
CULI_WRAPPER void *__wrap_dlopen(const char *path, int flags);
CULI_C_LINKAGE void *__wrap_dlopen(const char *path, int flags) {
    if (culi_holder() && !culi_is_turn(culi_holder()))
        culi_holder()->hold.hand_over("dlopen");
    return __real_dlopen(path, flags);
}

/* The hold may have launches of the library's kernels. */
CULI_REAL int __real_dlclose(void *library);
CULI_WRAPPER int __wrap_dlclose(void *library);
CULI_C_LINKAGE int __wrap_dlclose(void *library) {
    if (culi_holder())
        culi_holder()->hold.hand_over("dlclose");
    return __real_dlclose(library);
}

/* When a library's call fails, the program's own check may call abort or fail an assert. Neither runs an exit
 * handler, so these two wrappers end the thread's steps, which prints the cause of a step's failure. */
CULI_REAL __attribute__((noreturn)) void __real_abort(void);
CULI_WRAPPER __attribute__((noreturn)) void __wrap_abort(void);
CULI_C_LINKAGE void __wrap_abort(void) {
    culi_abandon_steps(NULL);
    __real_abort();
}

CULI_REAL __attribute__((noreturn)) void __real___assert_fail(const char *, const char *, unsigned,
                                                              const char *);
CULI_WRAPPER __attribute__((noreturn)) void __wrap___assert_fail(const char *, const char *, unsigned,
                                                                 const char *);
CULI_C_LINKAGE void __wrap___assert_fail(const char *condition, const char *file, unsigned line,
                                         const char *function) {
    culi_abandon_steps(NULL);
    __real___assert_fail(condition, file, line, function);
}

/* ---- Chevrons ---- */

/* nvcc 13 compiles chevrons to calls of these two functions, which no public header declares. Their first
 * parameter is a cudaKernel_t. */
#define CULI_WRAP_CHEVRONS(wrapper, real, default_stream)                                                  \
    CULI_DEFINE_WRAPPER(wrapper, real, "a launch", default_stream,                                         \
                        culi_as_launch(&call, p1, p2, p3, p4, p5, &p6), const void *, dim3, dim3, void **, \
                        size_t, cudaStream_t)
CULI_WRAP_CHEVRONS(__wrap___cudaLaunchKernel, __real___cudaLaunchKernel, cudaStreamLegacy)
CULI_WRAP_CHEVRONS(__wrap___cudaLaunchKernel_ptsz, __real___cudaLaunchKernel_ptsz, cudaStreamPerThread)

/* NOLINTEND(bugprone-reserved-identifier) */
