/* What is remembered of a kernel, since asking at each launch would be slow; and the first such thing, its
 * opt-in for shared memory. */
#pragma once
#include "core/execute.h"

enum culi_question {
    CULI_SHARED_ANYWAY, /* dynamic bytes that need no opt-in, on any device */
    CULI_SHARED_OPTED,  /* dynamic bytes opted in to, on one device */
    CULI_OWN_CLUSTER,   /* its three axes, and enum culi_trait */
    CULI_OWN_BLOCK,     /* likewise */
    CULI_ROOM,      /* a shared size, and the blocks of that size that one device's multiprocessor holds */
    CULI_BEST_BLOCK /* plus that number of blocks: the best and the most threads, on one device */
};

/* Finds or makes this kernel's memo, and returns its answer. A crowded table forgets, which costs only asking
 * again. So an answer is good until the next call. */
CULI_FUNCTION unsigned *culi_recall(const struct culi_plan *plan, unsigned question, int device) {
    const struct culi_memo blank = {
        plan->handle, plan->command->kernel.exported->serial, question + ((unsigned)device << 16), {0}};
    const uint64_t home = culi_mix((uintptr_t)blank.handle + ((uint64_t)blank.question << 32)) >> 40;
    struct culi_memo *memo = NULL;
    for (unsigned probe = 0; probe < 16; probe++) {
        memo = &plan->command->thread->memos[(home + probe) % CULI_MEMOS];
        if (memo->handle == blank.handle && memo->serial == blank.serial && memo->question == blank.question)
            return memo->answer;
        if (!memo->handle)
            break;
    }
    *memo = blank;
    return memo->answer;
}

/* Static and dynamic shared memory above 48 KiB need an opt-in, per kernel and device. It is always to the
 * device's maximum, so threads cannot lower each other's. `raised` says whether one was needed. */
CULI_FUNCTION cudaError_t culi_opt_in(struct culi_plan *plan, int *raised) {
    struct cudaFuncAttributes kernel;
    int device = 0;
    CULI_PASS(cudaGetDevice(&device));

    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    const size_t wanted = plan->launch.dynamicSmemBytes, fixed = kernel.sharedSizeBytes;
    const size_t anyway = (size_t)culi_ask(cudaDevAttrMaxSharedMemoryPerBlock, device);
    const size_t most = (size_t)culi_ask(cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    if (fixed > most || wanted > most - fixed)
        return cudaErrorInvalidValue; /* not left to the runtime, which takes 2^32 + 16 for 16 */

    if (fixed < anyway && culi_devices_are_alike()) /* another architecture may have another static size */
        *culi_recall(plan, CULI_SHARED_ANYWAY, 0) = (unsigned)(anyway - fixed);

    size_t allowed = (size_t)kernel.maxDynamicSharedSizeBytes;
    *raised = wanted > allowed;
    if (*raised) {
        allowed = most - fixed;
        CULI_PASS(
            cudaFuncSetAttribute(plan->handle, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)allowed));
    }
    *culi_recall(plan, CULI_SHARED_OPTED, device) = (unsigned)allowed;
    return cudaSuccess;
}

/* A memo can be stale: cudaDeviceReset may undo an opt-in. Then the launch fails, is mended and tried again.
 * But a failed launch invalidates a capture, so there the memo is not trusted. */
CULI_FUNCTION cudaError_t culi_resolve_shared(struct culi_plan *plan) {
    const size_t wanted = plan->launch.dynamicSmemBytes;
    int device = 0, raised = 0;
    if (wanted <= *culi_recall(plan, CULI_SHARED_ANYWAY, 0))
        return cudaSuccess;
    CULI_PASS(cudaGetDevice(&device));
    if (wanted <= *culi_recall(plan, CULI_SHARED_OPTED, device) && !culi_is_capturing(plan->launch.stream))
        return cudaSuccess;
    return culi_opt_in(plan, &raised);
}
