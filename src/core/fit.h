/* CUDA_GRID_FOR and CUDA_BLOCK_AUTO: a grid and a block that fit the work, the kernel and the device. */
#pragma once
#include "core/memo.h"

/* The last attribute of that kind, whether it came from a field or raw; or NULL. */
CULI_FUNCTION const cudaLaunchAttributeValue *culi_attribute(const struct culi_plan *plan,
                                                             cudaLaunchAttributeID id) {
    for (unsigned i = plan->launch.numAttrs; i-- > 0;)
        if (plan->attributes[i].id == id)
            return &plan->attributes[i].val;
    return NULL;
}

CULI_FUNCTION dim3 culi_at_least_1(unsigned x, unsigned y, unsigned z) {
    return culi_dim3(x ? x : 1, y ? y : 1, z ? z : 1);
}

/* The cluster that the config gives; failing that, `own`. */
CULI_FUNCTION dim3 culi_cluster(const struct culi_plan *plan, dim3 own) {
    const cudaLaunchAttributeValue *value = culi_attribute(plan, cudaLaunchAttributeClusterDimension);
    return value ? culi_at_least_1(value->clusterDim.x, value->clusterDim.y, value->clusterDim.z) : own;
}

enum culi_trait {
    CULI_KNOWN = 1,
    CULI_MAY_CLUSTER = 2,  /* the device has clusters, and the kernel has none of its own */
    CULI_MUST_CLUSTER = 4, /* it has __cluster_dims__, perhaps with no size */
    CULI_FIXED_BLOCK = 8   /* it has __block_size__, and so its grid counts clusters */
};

/* What a kernel's own attributes ask of a launch. An axis that they leave open is 1. */
struct culi_traits {
    dim3 cluster, block;
    unsigned flags;
};

/* No call tells a kernel's __block_size__, but a graph takes no node of any other block, save (1, 1, 1). */
CULI_COLD cudaError_t culi_find_own_block(const struct culi_plan *plan, dim3 cluster, unsigned *answer) {
    struct cudaKernelNodeParams trial = {culi_writable(plan->handle),
                                         cluster,
                                         {1, 1, 1},
                                         0,
                                         (void **)culi_writable((const void *)plan->command->values),
                                         NULL};
    const cudaError_t pending = cudaPeekAtLastError();
    cudaGraph_t graph = NULL;
    cudaGraphNode_t node = NULL;
    dim3 *block = &trial.blockDim;
    int found = 0;
    CULI_PASS(cudaGraphCreate(&graph, 0));
    for (block->z = 1; !found && block->z <= 64; block->z++)
        for (block->y = 1; !found && block->y * block->z <= 1024; block->y++)
            for (block->x = block->y * block->z > 1 ? 1 : 2; !found && block->x * block->y * block->z <= 1024;
                 block->x++) {
                found = cudaGraphAddKernelNode(&node, graph, NULL, 0, &trial) == cudaSuccess;
                if (found)
                    memcpy(answer, block, sizeof *block);
            }
    *block = culi_dim3(3, 1, 1); /* a kernel that also takes this one only had its cluster set at run time */
    found &= answer[0] != 2 || cudaGraphAddKernelNode(&node, graph, NULL, 0, &trial) != cudaSuccess;
    answer[3] = (unsigned)(CULI_KNOWN + found * CULI_FIXED_BLOCK);
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    (void)cudaGraphDestroy(graph);
    culi_capture_mode(mode);
    culi_leave_no_error(pending);
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_find_own_cluster(const struct culi_plan *plan, unsigned *answer) {
    struct cudaFuncAttributes kernel;
    int device = 0;
    CULI_PASS(cudaGetDevice(&device));
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    answer[0] = (unsigned)kernel.requiredClusterWidth;
    answer[1] = (unsigned)kernel.requiredClusterHeight;
    answer[2] = (unsigned)kernel.requiredClusterDepth;
    answer[3] = (unsigned)(culi_devices_are_alike() * CULI_KNOWN +
                           (kernel.clusterDimMustBeSet != 0) * CULI_MUST_CLUSTER +
                           (!answer[0] && culi_ask(cudaDevAttrClusterLaunch, device)) * CULI_MAY_CLUSTER);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_read_traits(const struct culi_plan *plan, struct culi_traits *traits) {
    unsigned *answer = culi_recall(plan, CULI_OWN_CLUSTER, 0);
    if (!(answer[3] & CULI_KNOWN))
        CULI_PASS(culi_find_own_cluster(plan, answer));
    traits->cluster = culi_at_least_1(answer[0], answer[1], answer[2]);
    traits->block = culi_dim3(1, 1, 1);
    traits->flags = answer[3];
    if (!answer[0] || traits->flags & CULI_MUST_CLUSTER)
        return cudaSuccess;
    answer = culi_recall(plan, CULI_OWN_BLOCK, 0);
    if (!answer[3])
        CULI_PASS(culi_find_own_block(plan, traits->cluster, answer));
    traits->flags |= answer[3];
    if (traits->flags & CULI_FIXED_BLOCK)
        traits->block = culi_at_least_1(answer[0], answer[1], answer[2]);
    return cudaSuccess;
}

/* The block size that keeps most threads resident. Among equals it takes the nearest to 256, since smaller
 * blocks spread a small grid over more of the device. */
CULI_COLD cudaError_t culi_search_block(const struct culi_plan *plan, unsigned *answer) {
    struct cudaFuncAttributes kernel;
    int most = -1, best = 0;
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    const int limit = kernel.maxThreadsPerBlock; /* reflects launch bounds and registers */
    for (int size = limit < 32 ? limit : limit / 32 * 32; size > 0; size -= 32) {
        int blocks = 0;
        CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, plan->handle, size,
                                                                plan->launch.dynamicSmemBytes));
        if (blocks * size > most || (blocks * size == most && size >= 256)) {
            most = blocks * size;
            best = size;
        }
    }
    answer[0] = (unsigned)best;
    answer[1] = (unsigned)limit;
    return cudaSuccess;
}

/* A shared size counts in that search only by how many blocks it leaves room for, so many sizes share one. */
CULI_FUNCTION cudaError_t culi_count_room(struct culi_plan *plan, int device, int *blocks) {
    const size_t shared = plan->launch.dynamicSmemBytes;
    const unsigned *last = culi_recall(plan, CULI_ROOM, device);
    int raised = 0;
    *blocks = last[0] == shared ? (int)last[1] : 0;
    if (*blocks)
        return cudaSuccess;
    CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, plan->handle, 1, shared));
    if (!*blocks) { /* a reset has undone the opt-in */
        CULI_PASS(culi_opt_in(plan, &raised));
        CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, plan->handle, 1, shared));
    }
    unsigned *answer = culi_recall(plan, CULI_ROOM, device);
    answer[0] = (unsigned)shared;
    answer[1] = (unsigned)*blocks;
    return cudaSuccess;
}

/* Blocks for `count` threads, in whole clusters. No step can overflow: each result is a double. */
CULI_FUNCTION double culi_cover(double count, unsigned block, unsigned cluster) {
    const uint64_t step = (uint64_t)(block ? block : 1) * cluster;
    if (count >= 1e18)
        return count * cluster / (double)step;
    const uint64_t whole = (uint64_t)count,
                   steps = whole / step + (whole % step != 0 || (double)whole < count);
    return (double)steps * cluster;
}

/* For two or three counts, a row of the block is one warp. */
CULI_FUNCTION dim3 culi_usual_block(const double *counts, unsigned threads) {
    const unsigned warps = threads / 32, depth = counts[2] <= 1   ? 1
                                                 : warps % 4 == 0 ? 4
                                                 : warps % 2 == 0 ? 2
                                                                  : 1;
    return warps == 0 || (counts[1] <= 1 && counts[2] <= 1) ? culi_dim3(threads, 1, 1)
                                                            : culi_dim3(32, warps / depth, depth);
}

/* Where the usual block would need more grid than any device has, this starts from the least that does not,
 * and widens it to `threads`. If there is none within `most` threads, the launch's failure says why. */
CULI_FUNCTION dim3 culi_auto_block(const double *counts, dim3 cluster, unsigned threads, unsigned most) {
    const dim3 usual = culi_usual_block(counts, threads);
    const unsigned grid[] = {INT_MAX / cluster.x * cluster.x, 65535 / cluster.y * cluster.y,
                             65535 / cluster.z * cluster.z};
    if (counts[0] <= (double)usual.x * grid[0] && counts[1] <= (double)usual.y * grid[1] &&
        counts[2] <= (double)usual.z * grid[2])
        return usual;
    const double x = culi_cover(counts[0], grid[0], 1), y = culi_cover(counts[1], grid[1], 1),
                 z = culi_cover(counts[2], grid[2], 1);
    if (x * y * z > most || z > 64)
        return usual;
    dim3 block = culi_dim3((unsigned)x, (unsigned)y, (unsigned)z);
    while (block.x < counts[0] && (block.x + 1) * block.y * block.z <= threads)
        block.x++;
    while (block.x * (block.y + 1) * block.z <= threads)
        block.y++;
    return block;
}

CULI_FUNCTION cudaError_t culi_resolve_block(struct culi_plan *plan, dim3 cluster) {
    int device = 0, room = 0;
    CULI_PASS(cudaGetDevice(&device));
    if (plan->launch.dynamicSmemBytes)
        CULI_PASS(culi_count_room(plan, device, &room));
    unsigned *answer = culi_recall(plan, CULI_BEST_BLOCK + (unsigned)room, device);
    if (!answer[0])
        CULI_PASS(culi_search_block(plan, answer));
    plan->launch.blockDim =
        culi_auto_block(plan->command->config->impl_numbers, cluster, answer[0], answer[1]);
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_refuse_number(struct culi_plan *plan, const char *what, double number) {
    return culi_refuse(plan, cudaErrorInvalidValue,
                       "%s is %.17g, which %s"
                       "\n  fix: check the arithmetic that gave it",
                       what, number,
                       culi_is_count(number)    ? "does not fit in 32 bits"
                       : culi_is_count(-number) ? "is negative"
                                                : "is not a finite number");
}

CULI_FUNCTION cudaError_t culi_resolve_grid(struct culi_plan *plan, dim3 block, dim3 cluster) {
    static const char *const names[] = {"grid.x", "grid.y", "grid.z"};
    const double *counts = plan->command->config->impl_numbers;
    const double blocks[] = {culi_cover(counts[0], block.x, cluster.x),
                             culi_cover(counts[1], block.y, cluster.y),
                             culi_cover(counts[2], block.z, cluster.z)};
    for (int axis = 0; axis < 3; axis++)
        if (blocks[axis] > UINT_MAX)
            return culi_refuse_number(plan, names[axis], blocks[axis]);
    plan->launch.gridDim = culi_dim3((unsigned)blocks[0], (unsigned)blocks[1], (unsigned)blocks[2]);
    return cudaSuccess;
}

/* Fills in what `form` leaves to the launch. */
CULI_FUNCTION cudaError_t culi_fit(struct culi_plan *plan, unsigned form) {
    struct culi_traits own;
    CULI_PASS(culi_read_traits(plan, &own));
    const dim3 cluster = culi_cluster(plan, own.cluster);
    if (own.flags & CULI_FIXED_BLOCK) {
        const dim3 threads = {own.block.x * cluster.x, own.block.y * cluster.y, own.block.z * cluster.z};
        plan->launch.blockDim = form & CULI_AUTO_BLOCK ? own.block : plan->launch.blockDim;
        return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, threads, culi_dim3(1, 1, 1)) : cudaSuccess;
    }
    if (form & CULI_AUTO_BLOCK)
        CULI_PASS(culi_resolve_block(plan, cluster));
    return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, plan->launch.blockDim, cluster) : cudaSuccess;
}
