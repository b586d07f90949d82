/* CUDA_GRID_FOR and CUDA_BLOCK_AUTO: a grid and a block that fit the work, the kernel and the device. */
#pragma once
#include "core/shared_memory.h"

/* The block size that keeps most threads resident. Among equals it takes the nearest to 256, since smaller
 * blocks spread a small grid over more of the device. */
CULI_COLD cudaError_t culi_search_block(const struct culi_plan *plan, int limit, unsigned short *best) {
    int most = -1;
    for (int size = limit < 32 ? limit : limit / 32 * 32; size > 0; size -= 32) {
        int blocks = 0;
        CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, plan->handle, size,
                                                                plan->launch.dynamicSmemBytes));
        if (blocks * size > most || (blocks * size == most && size >= 256)) {
            most = blocks * size;
            *best = (unsigned short)size;
        }
    }
    return cudaSuccess;
}

/* A shared size counts in that search only by how many blocks it lets be resident, which many share. */
CULI_COLD cudaError_t culi_count_resident(size_t shared, struct culi_memo *memo) {
    int *blocks = &memo->last_resident;
    CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, memo->handle, 1, shared));
    if (!*blocks) { /* a reset has undone the opt-in */
        CULI_PASS(culi_opt_in(memo));
        CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, memo->handle, 1, shared));
    }
    *blocks = *blocks < 32 ? *blocks : 32;
    memo->last_shared = shared;
    culi_remember(memo);
    return cudaSuccess;
}

/* Blocks for `count` threads, in whole clusters. No step can overflow: each result is a double. */
CULI_COLD double culi_cover(double count, unsigned block, unsigned cluster) {
    const uint64_t step = (uint64_t)(block ? block : 1) * cluster;
    if (count >= 1e18)
        return count * cluster / (double)step;
    const uint64_t whole = (uint64_t)count,
                   steps = whole / step + (whole % step != 0 || (double)whole < count);
    return (double)steps * cluster;
}

/* For two or three counts, a row of the block is one warp. */
CULI_COLD dim3 culi_usual_block(const double *counts, unsigned threads) {
    const unsigned warps = threads / 32, depth = counts[2] <= 1   ? 1
                                                 : warps % 4 == 0 ? 4
                                                 : warps % 2 == 0 ? 2
                                                                  : 1;
    return warps == 0 || (counts[1] <= 1 && counts[2] <= 1) ? culi_dim3(threads, 1, 1)
                                                            : culi_dim3(32, warps / depth, depth);
}

/* Where the usual block would need more grid than any device has, this starts from the least that does not,
 * and widens it to `threads`. If there is none within `most` threads, the launch's failure says why. */
CULI_COLD dim3 culi_auto_block(const double *counts, dim3 cluster, unsigned threads, unsigned most) {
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

CULI_COLD cudaError_t culi_resolve_block(struct culi_plan *plan, struct culi_memo *memo, dim3 cluster) {
    const size_t shared = plan->launch.dynamicSmemBytes;
    if (shared && shared != memo->last_shared)
        CULI_PASS(culi_count_resident(shared, memo));
    unsigned short *best = &memo->best_block[shared ? memo->last_resident : 0];
    if (!*best) {
        CULI_PASS(culi_search_block(plan, (int)memo->most_threads, best));
        culi_remember(memo);
    }
    plan->launch.blockDim =
        culi_auto_block(plan->command->config->impl_numbers, cluster, *best, memo->most_threads);
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_refuse_number(struct culi_plan *plan, const char *what, double number) {
    return culi_refuse(plan, cudaErrorInvalidValue,
                       "%s is %.17g, which %s"
                       "\n  fix: check the arithmetic that gave it",
                       what, number,
                       culi_is_within(number, DBL_MAX)    ? "does not fit in 32 bits"
                       : culi_is_within(-number, DBL_MAX) ? "is negative"
                                                          : "is not a finite number");
}

CULI_COLD cudaError_t culi_resolve_grid(struct culi_plan *plan, dim3 block, dim3 cluster) {
    static const char names[][8] = {"grid.x", "grid.y", "grid.z"};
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
CULI_COLD cudaError_t culi_fit(struct culi_plan *plan, struct culi_memo *memo, unsigned form) {
    const dim3 cluster = culi_cluster(plan, memo->cluster), own = memo->block;
    if (memo->traits & CULI_FIXED_BLOCK) {
        const dim3 threads = {own.x * cluster.x, own.y * cluster.y, own.z * cluster.z}, one = {1, 1, 1};
        plan->launch.blockDim = form & CULI_AUTO_BLOCK ? own : plan->launch.blockDim;
        return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, threads, one) : cudaSuccess;
    }
    if (form & CULI_AUTO_BLOCK)
        CULI_PASS(culi_resolve_block(plan, memo, cluster));
    return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, plan->launch.blockDim, cluster) : cudaSuccess;
}

/* culi_cover for a whole count of 32 bits; otherwise 0. */
CULI_FUNCTION unsigned culi_cover_simply(double count, unsigned block) {
    const unsigned whole = culi_axis(count);
    return block && whole - 1 < INT_MAX && whole >= count ? (whole - 1) / block + 1 : 0;
}

/* The shortcut for a config with CUDA_GRID_FOR and nothing else to resolve. Returns whether it served. */
CULI_FUNCTION int culi_fit_simply(struct culi_plan *plan) {
    const double *counts = plan->command->config->impl_numbers;
    const dim3 block = plan->launch.blockDim,
               grid = {culi_cover_simply(counts[0], block.x), culi_cover_simply(counts[1], block.y),
                       culi_cover_simply(counts[2], block.z)};
    uint64_t key = 0;
    int device = 0;
    if (culi_is_set(plan->launch.gridDim) || !grid.x || !grid.y || !grid.z ||
        cudaGetDevice(&device) != cudaSuccess)
        return 0;
    const uint64_t *place = culi_ordinary(plan->handle, CULI_ACQUIRE(CULI_BINDS), device, &key);
    if (CULI_ACQUIRE(*place) != key)
        return 0;
    plan->launch.gridDim = grid;
    return 1;
}
