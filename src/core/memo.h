/* What is remembered of a kernel, since asking the runtime at each launch would be slow. */
#pragma once
#include "core/lock.h"
#include "core/plan.h"

enum culi_trait {
    CULI_KNOWN = 1,
    CULI_MAY_CLUSTER = 2,  /* the device has clusters, and the kernel has none of its own */
    CULI_MUST_CLUSTER = 4, /* it has __cluster_dims__, perhaps with no size */
    CULI_FIXED_BLOCK = 8   /* it has __block_size__, and so its grid counts clusters */
};

/* One kernel on one device. A launch works on a copy, and puts it back if it has learnt something. */
struct culi_memo {
    const void *handle;
    unsigned binds;
    int device;
    dim3 block;      /* from __block_size__; 1 x 1 x 1 for none, and zeros until it has been sought */
    unsigned traits; /* from here on, all is asked again after a failure, which it may have caused */
    dim3 cluster;
    unsigned most_threads;
    size_t shared_anyway, shared_now, shared_most; /* dynamic bytes: with no opt-in, with today's, with any */
    size_t last_shared;
    int last_resident;             /* the blocks with that many bytes that a multiprocessor holds */
    unsigned short best_block[33]; /* by that number of blocks, with 0 for no bytes */
};

/* Copies a memo into the table, or out of it if it is there. A crowded table forgets. */
CULI_COLD void culi_exchange_memo(struct culi_memo *memo, int stores) {
    static struct culi_memo memos[256];
    static culi_mutex mutex;
    const uint64_t first = culi_mix((uintptr_t)memo->handle, (unsigned)memo->device) >> 40;
    struct culi_memo *place = NULL;
    culi_lock(&mutex);
    for (unsigned probe = 0; probe < 16; probe++) {
        place = &memos[(first + probe) % (sizeof memos / sizeof *memos)];
        if (!place->handle || (place->handle == memo->handle && place->device == memo->device))
            break;
    }
    if (stores)
        *place = *memo;
    else if (place->handle == memo->handle && place->device == memo->device && place->binds == memo->binds)
        *memo = *place;
    culi_unlock(&mutex);
}

CULI_COLD void culi_remember(struct culi_memo *memo) { culi_exchange_memo(memo, 1); }

/* All that most launches need to know is that a kernel is ordinary: it has no cluster or block of its own. So
 * that they take no lock, such a kernel's key is kept in the place that this returns. */
CULI_FUNCTION uint64_t *culi_ordinary(const void *handle, unsigned binds, int device, uint64_t *key) {
    static uint64_t keys[1024];
    *key = culi_mix(culi_mix(0, (uintptr_t)handle), (uint64_t)binds << 32 | (unsigned)device);
    return &keys[*key % 1024];
}

/* No call tells a kernel's __block_size__, but a graph takes no node of any other block, save (1, 1, 1). A
 * kernel that takes both 2 and 3 threads only had its cluster set at run time. */
CULI_COLD cudaError_t culi_seek_own_block(const struct culi_plan *plan, struct culi_memo *memo) {
    struct cudaKernelNodeParams trial = {culi_writable(plan->handle),
                                         memo->cluster,
                                         {3, 1, 1},
                                         0,
                                         (void **)culi_writable((const void *)plan->command->values),
                                         NULL};
    const cudaError_t pending = cudaPeekAtLastError();
    cudaGraph_t graph = NULL;
    cudaGraphNode_t node = NULL;
    dim3 *block = &trial.blockDim;
    CULI_PASS(cudaGraphCreate(&graph, 0));
    const int takes_3 = cudaGraphAddKernelNode(&node, graph, NULL, 0, &trial) == cudaSuccess;
    for (block->z = 1; !memo->block.x && block->z <= 64; block->z++)
        for (block->y = 1; !memo->block.x && block->y * block->z <= 1024; block->y++)
            for (block->x = block->y * block->z > 1 ? 1 : 2;
                 !memo->block.x && block->x * block->y * block->z <= 1024; block->x++)
                if (cudaGraphAddKernelNode(&node, graph, NULL, 0, &trial) == cudaSuccess)
                    memo->block = *block;
    if (!memo->block.x || (takes_3 && memo->block.x != 3))
        memo->block = culi_at_least_1(0, 0, 0);
    CULI_RELAXED((void)cudaGraphDestroy(graph));
    culi_leave_no_error(pending);
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_ask_kernel(const struct culi_plan *plan, struct culi_memo *memo) {
    struct cudaFuncAttributes kernel;
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    const size_t fixed = kernel.sharedSizeBytes;
    const size_t anyway = (size_t)culi_ask(cudaDevAttrMaxSharedMemoryPerBlock, memo->device);
    const size_t most = (size_t)culi_ask(cudaDevAttrMaxSharedMemoryPerBlockOptin, memo->device);
    memo->shared_anyway = anyway > fixed ? anyway - fixed : 0;
    memo->shared_now = (size_t)kernel.maxDynamicSharedSizeBytes;
    memo->shared_most = most > fixed ? most - fixed : 0;
    memo->most_threads = (unsigned)kernel.maxThreadsPerBlock; /* reflects launch bounds and registers */
    memo->cluster =
        culi_at_least_1((unsigned)kernel.requiredClusterWidth, (unsigned)kernel.requiredClusterHeight,
                        (unsigned)kernel.requiredClusterDepth);
    if (kernel.requiredClusterWidth && !kernel.clusterDimMustBeSet && !memo->block.x)
        CULI_PASS(culi_seek_own_block(plan, memo));
    memo->traits = CULI_KNOWN;
    if (kernel.clusterDimMustBeSet)
        memo->traits |= CULI_MUST_CLUSTER;
    if (!kernel.requiredClusterWidth && culi_ask(cudaDevAttrClusterLaunch, memo->device))
        memo->traits |= CULI_MAY_CLUSTER;
    if (culi_volume(memo->block) > 1)
        memo->traits |= CULI_FIXED_BLOCK;
    uint64_t key = 0, *place = culi_ordinary(memo->handle, memo->binds, memo->device, &key);
    CULI_RELEASE(*place, kernel.requiredClusterWidth ? 0 : key);
    culi_remember(memo);
    return cudaSuccess;
}

/* Gives the memo of the plan's kernel on the current device. A `fresh` one is asked for anew. */
CULI_COLD cudaError_t culi_recall(const struct culi_plan *plan, struct culi_memo *memo, int fresh) {
    memset((void *)memo, 0, sizeof *memo);
    memo->handle = plan->handle;
    memo->binds = CULI_ACQUIRE(CULI_BINDS);
    CULI_PASS(cudaGetDevice(&memo->device));
    culi_exchange_memo(memo, 0);
    if (fresh)
        memset(&memo->traits, 0, sizeof *memo - offsetof(struct culi_memo, traits));
    return memo->traits ? cudaSuccess : culi_ask_kernel(plan, memo);
}
