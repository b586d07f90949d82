/* CUDA_GRID_FOR and CUDA_BLOCK_AUTO: a grid and a block that fit the work, the kernel and the device.
 *
 * The block comes first. Its number of threads is the one that keeps most of them on the device, and its
 * shape follows the counts. The grid then covers the counts in whole blocks and whole clusters. Counts are
 * doubles, so that no step can overflow. */
#pragma once
#include "core/launching/kernel_facts.h"

/* ---- The grid ---- */

/* Returns how many blocks of `block` threads cover `count` threads along one axis, rounded up to a multiple
 * of `cluster`. The count may have a fraction, which needs a thread too. */
CULI_COLD double culi_cover(double count, unsigned block, unsigned cluster) {
    const uint64_t step = (uint64_t)(block ? block : 1) * cluster;
    if (count >= 1e18) /* far beyond any grid, so that it need not be exact */
        return count * cluster / (double)step;
    const uint64_t whole = (uint64_t)(int64_t)count;
    const uint64_t threads = (double)(int64_t)whole < count ? whole + 1 : whole;
    const uint64_t steps = threads / step + (threads % step != 0);
    return (double)(int64_t)steps * cluster;
}

/* Refuses a number that is no valid axis, size or count. */
CULI_COLD cudaError_t culi_refuse_number(struct culi_plan *plan, const char *what, double number) {
    const char *fault = "is not a finite number";
    if (culi_is_within(number, DBL_MAX))
        fault = "does not fit in 32 bits";
    else if (culi_is_within(-number, DBL_MAX))
        fault = "is negative";
    return culi_refuse(plan, cudaErrorInvalidValue,
                       "%s is %.17g, which %s"
                       "\n  fix: check the arithmetic that gave it",
                       what, number, fault);
}

CULI_COLD cudaError_t culi_resolve_grid(struct culi_plan *plan, dim3 block, dim3 cluster) {
    static const char names[][8] = {"grid.x", "grid.y", "grid.z"};
    const double *counts = plan->command->config->impl_numbers;
    const unsigned threads[] = {block.x, block.y, block.z};
    const unsigned clustered[] = {cluster.x, cluster.y, cluster.z};
    unsigned grid[3];
    for (int axis = 0; axis < 3; axis++) {
        const double blocks = culi_cover(counts[axis], threads[axis], clustered[axis]);
        if (blocks > UINT_MAX)
            return culi_refuse_number(plan, names[axis], blocks);
        grid[axis] = (unsigned)blocks;
    }
    plan->launch.gridDim = culi_dim3(grid[0], grid[1], grid[2]);
    return cudaSuccess;
}

/* ---- The block's number of threads ---- */

/* Finds the block's size that keeps most threads resident on a multiprocessor. It tries each multiple of a
 * warp, from `limit` down. Smaller blocks spread a small grid over more of the device, so among equals it
 * takes the smallest that has at least 256 threads. If all of them have fewer, it takes the largest. */
CULI_COLD cudaError_t culi_search_threads(const struct culi_plan *plan, int limit, unsigned short *best) {
    int most_resident = -1;
    int found = 0;
    for (int threads = limit < 32 ? limit : limit / 32 * 32; threads > 0; threads -= 32) {
        int blocks = 0;
        CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, plan->handle, threads,
                                                                plan->launch.dynamicSmemBytes));
        const int resident = blocks * threads;
        if (resident > most_resident || (resident == most_resident && threads >= 256)) {
            most_resident = resident;
            found = threads;
        }
    }
    *best = (unsigned short)found;
    return cudaSuccess;
}

/* Notes in the facts how many blocks with `shared` bytes a multiprocessor holds. The search above depends on
 * the bytes only through that number, so all the sizes that give the same number share one result. */
CULI_COLD cudaError_t culi_count_resident(size_t shared, struct culi_facts *facts) {
    int blocks = 0;
    CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, facts->handle, 1, shared));
    facts->last_resident = blocks < CULI_MOST_RESIDENT ? blocks : CULI_MOST_RESIDENT;
    facts->last_shared = shared;
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_best_threads(const struct culi_plan *plan, struct culi_facts *facts,
                                        unsigned *threads) {
    const size_t shared = plan->launch.dynamicSmemBytes;
    if (shared && shared != facts->last_shared)
        CULI_PASS(culi_count_resident(shared, facts));
    unsigned short *best = &facts->best_threads[shared ? facts->last_resident : 0];
    if (!*best)
        CULI_PASS(culi_search_threads(plan, (int)facts->most_threads, best));
    *threads = *best;
    return cudaSuccess;
}

/* ---- The block's shape ---- */

/* Gives `threads` a shape. For one count, the block is a single row. For two or three, each row is one warp,
 * and for three, the block is up to four deep. */
CULI_COLD dim3 culi_preferred_block(const double *counts, unsigned threads) {
    const unsigned warps = threads / 32;
    unsigned depth = counts[2] > 1 ? 4 : 1;
    if (warps == 0 || (counts[1] <= 1 && counts[2] <= 1))
        return culi_dim3(threads, 1, 1);
    while (warps % depth != 0)
        depth /= 2;
    return culi_dim3(32, warps / depth, depth);
}

/* Returns the block for CUDA_BLOCK_AUTO, which is nearly always the preferred one.
 *
 * But with that block, a very large count may need a longer grid than any device has. Then this takes the
 * smallest block with which the grid fits, and widens it towards `threads`. If even that block is too large
 * for the kernel, it returns the preferred one, and the launch's failure says why. */
CULI_COLD dim3 culi_shape_block(const double *counts, dim3 cluster, unsigned threads, unsigned most_threads) {
    const dim3 preferred = culi_preferred_block(counts, threads);
    const dim3 most_grid = {INT_MAX / cluster.x * cluster.x, 65535 / cluster.y * cluster.y,
                            65535 / cluster.z * cluster.z};
    if (counts[0] <= (double)preferred.x * most_grid.x && counts[1] <= (double)preferred.y * most_grid.y &&
        counts[2] <= (double)preferred.z * most_grid.z)
        return preferred;
    const double x = culi_cover(counts[0], most_grid.x, 1);
    const double y = culi_cover(counts[1], most_grid.y, 1);
    const double z = culi_cover(counts[2], most_grid.z, 1);
    if (x * y * z < 1 || x * y * z > most_threads || z > 64)
        return preferred;
    dim3 block = culi_dim3((unsigned)x, (unsigned)y, (unsigned)z);
    while (block.x < counts[0] && (block.x + 1) * block.y * block.z <= threads)
        block.x++;
    while (block.x * (block.y + 1) * block.z <= threads)
        block.y++;
    return block;
}

/* ---- Both ---- */

/* Fills in what `form` leaves to the launch. */
CULI_COLD cudaError_t culi_fit(struct culi_plan *plan, struct culi_facts *facts, unsigned form) {
    const int has_own_block = (facts->traits & CULI_FIXED_BLOCK) != 0;
    dim3 cluster = culi_cluster_or(plan, facts->cluster);
    if (form & CULI_AUTO_BLOCK && has_own_block) {
        plan->launch.blockDim = facts->block;
    } else if (form & CULI_AUTO_BLOCK) {
        unsigned threads = 0;
        CULI_PASS(culi_best_threads(plan, facts, &threads));
        plan->launch.blockDim =
            culi_shape_block(plan->command->config->impl_numbers, cluster, threads, facts->most_threads);
    }
    if (!(form & CULI_COUNTED_GRID))
        return cudaSuccess;
    dim3 block = plan->launch.blockDim;
    if (has_own_block) { /* then each element of the grid is a whole cluster */
        block = culi_dim3(facts->block.x * cluster.x, facts->block.y * cluster.y, facts->block.z * cluster.z);
        cluster = culi_dim3(1, 1, 1);
    }
    return culi_resolve_grid(plan, block, cluster);
}

/* ---- The usual case ----
 *
 * The code above is not optimised, which saves each .cu file a tenth of a second. The next two functions are
 * an optimised path for most launches with CUDA_GRID_FOR: those of a kernel with no cluster or block of its
 * own, with whole counts of 31 bits, and with CUDA_BLOCK_AUTO only for one count. */

/* Returns what culi_cover would for a whole count from 1 to INT_MAX. For any other count, or a block of 0, it
 * returns 0. */
CULI_NOT_COPIED unsigned culi_cover_usual(double count, unsigned block) {
    const unsigned threads = culi_axis(count);
    const int is_usual = block > 0 && threads >= 1 && threads <= INT_MAX && threads >= count;
    return is_usual ? (threads - 1) / block + 1 : 0;
}

/* Returns whether it has resolved the plan. The config has no options and no shared memory. */
CULI_FUNCTION int culi_fit_usual(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const double *counts = config->impl_numbers;
    const int is_auto =
        config->impl_form == (CULI_COUNTED_GRID | CULI_AUTO_BLOCK) && !culi_is_set(config->block);
    const int is_counted = (config->impl_form == CULI_COUNTED_GRID || is_auto) && !culi_is_set(config->grid);
    const int has_work = counts[0] * counts[1] * counts[2] >= 1;
    int device = 0;
    if (!is_counted || !has_work || !plan->owner_thread->facts || cudaGetDevice(&device) != cudaSuccess)
        return 0;
    const struct culi_facts *facts = culi_place_of(plan->owner_thread->facts, plan->handle, device);
    if (!culi_facts_apply(facts, plan->handle, device) || !(facts->traits & CULI_NO_OWN_SIZES))
        return 0;
    const dim3 block = is_auto ? culi_dim3(facts->best_threads[0], 1, 1) : config->block;
    const dim3 grid = {culi_cover_usual(counts[0], block.x), culi_cover_usual(counts[1], block.y),
                       culi_cover_usual(counts[2], block.z)};
    if (!grid.x || !grid.y || !grid.z || (is_auto && (grid.y > 1 || grid.z > 1)))
        return 0;
    plan->launch.gridDim = grid;
    plan->launch.blockDim = block;
    return 1;
}
