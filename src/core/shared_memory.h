/* Static and dynamic shared memory above 48 KiB need an opt-in, for each kernel and device. */
#pragma once
#include "core/memo.h"

/* It is always to the device's maximum, so that threads cannot lower each other's. */
CULI_COLD cudaError_t culi_opt_in(struct culi_memo *memo) {
    CULI_PASS(cudaFuncSetAttribute(memo->handle, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   (int)memo->shared_most));
    memo->shared_now = memo->shared_most;
    culi_remember(memo);
    return cudaSuccess;
}

/* A memo can be stale, since cudaDeviceReset undoes an opt-in. Then the launch fails, and is tried again. But
 * a failed launch invalidates a capture, so there the memo is not trusted. */
CULI_COLD cudaError_t culi_resolve_shared(const struct culi_plan *plan, struct culi_memo *memo) {
    const size_t wanted = plan->launch.dynamicSmemBytes;
    if (wanted <= memo->shared_anyway)
        return cudaSuccess;
    if (wanted > memo->shared_most)
        return cudaErrorInvalidValue; /* not left to the runtime, which takes 2^32 + 16 for 16 */
    if (wanted <= memo->shared_now && culi_is_capturing(plan->launch.stream))
        CULI_PASS(culi_ask_kernel(plan, memo));
    return wanted <= memo->shared_now ? cudaSuccess : culi_opt_in(memo);
}

/* Whether a launch failed because its kernel had lost the opt-in, which it now has again. */
CULI_COLD int culi_renews_opt_in(const struct culi_plan *plan, cudaError_t status) {
    const size_t wanted = plan->launch.dynamicSmemBytes;
    struct culi_memo memo;
    if ((status != cudaErrorInvalidValue && status != cudaErrorCooperativeLaunchTooLarge) || !wanted ||
        culi_is_capturing(plan->launch.stream) || culi_recall(plan, &memo, 1) != cudaSuccess ||
        wanted <= memo.shared_now || culi_opt_in(&memo) != cudaSuccess)
        return 0;
    (void)cudaGetLastError();
    return 1;
}
