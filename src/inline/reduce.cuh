/* Runs a loop that has reductions, and combines the totals of its threads.
 *
 * The threads whose elements go into one result are a group. For CUDA_REDUCE, the whole grid is one group.
 * For CUDA_REDUCE_EACH, a group is the threads that have the same position along the kept axis, which is that
 * of the index it names. A block may hold parts of several such groups, whose results are called its tile.
 *
 * A group's result is made in three stages. Each has a fixed order, so the bits never depend on timing.
 *
 *     1. Each thread adds up its own elements.
 *
 *     2. In each block, the group's threads pass their totals to the first of them: by shuffles inside a
 *        warp, and through shared memory between warps. If the group has no other block, that thread
 *        writes the result.
 *
 *     3. Otherwise the thread stores the block's total in device memory, and the block counts itself as
 *        arrived. The block that arrives last then knows that all totals are there. Its threads share them
 *        out, stage 2 is repeated, and its first thread writes the result. No block waits for an arrival.
 *
 * Stage 3 needs memory that no other running kernel uses. The host cannot hand that out, since a captured
 * launch may run at any time, on any stream. So each launch claims a slot of the device's pool for itself.
 * Its first block writes a key into a free entry of `owners`, with a compare-and-swap. It tries entry 0
 * before its elements, and if that was taken, it tries the others after them. The other blocks know the same
 * key, and once they have done their elements they wait until they see it. The last block of the grid to
 * arrive frees the entry.
 *
 * That wait is the only one between blocks. It ends because there are as many slots as a device runs kernels,
 * and because the first block is the first to start. CUDA does not promise that order, but CUB's scan relies
 * on it too.
 *
 * Two launches that run at once must have different keys, or they would mix up their counters. The key is
 * made of the launch's number and the address of its result. The number alone would not do, since kernels of
 * different graphs can have the same one. Two launches that write to one address at once are the user's
 * race. */
#pragma once
#include "inline/pool.cuh"
#include "inline/reductions.cuh"

/* ---- Groups ---- */

/* Numbers the threads of a block, or the blocks of a grid, through all axes but `skipped`. If that is -1, no
 * axis is skipped. */
template <int skipped, class Place, class Size>
__device__ unsigned culi_number_without(const Place &place, const Size &size) {
    unsigned number = skipped == 2 ? 0 : place.z;
    number = skipped == 1 ? number : number * size.y + place.y;
    return skipped == 0 ? number : number * size.x + place.x;
}

template <int skipped, class Size> __device__ unsigned culi_count_without(const Size &size) {
    return (skipped == 0 ? 1 : size.x) * (skipped == 1 ? 1 : size.y) * (skipped == 2 ? 1 : size.z);
}

/* This is a group, as one of its threads sees it. */
struct culi_group {
    unsigned thread;   /* this thread's number among the group's threads in this block */
    unsigned threads;  /* their count */
    unsigned block;    /* this block's number among the group's blocks */
    unsigned blocks;   /* their count */
    unsigned tile = 0; /* this block's position along the kept axis */
    unsigned id = 0;   /* the group's number among the grid's groups */
    unsigned ids = 1;  /* their count */

    /* The sides of a block are powers of two, so each axis has its own bits of culi_thread(). A group's
     * threads differ only in these bits, which are those of the axes that are not kept. */
    unsigned thread_bits = culi_block_size - 1;
};

template <int kept> __device__ culi_group culi_find_group() {
    culi_group group = {culi_number_without<kept>(threadIdx, blockDim), culi_count_without<kept>(blockDim),
                        culi_number_without<kept>(blockIdx, gridDim), culi_count_without<kept>(gridDim)};
    if constexpr (kept >= 0) {
        const unsigned lowest_bit = (kept > 0 ? blockDim.x : 1) * (kept > 1 ? blockDim.y : 1);
        group.tile = culi_along<kept>(blockIdx);
        group.id = unsigned(culi_place_in_grid<kept>());
        group.ids = unsigned(culi_threads_in_grid<kept>());
        group.thread_bits -= (culi_along<kept>(blockDim) - 1) * lowest_bit;
    }
    return group;
}

/* ---- Stage 2: the threads of a block ---- */

/* Unrolling this stage shortens a small loop. Inside the loop over tiles, it would take registers that the
 * body's loads need. */
constexpr int culi_steps_unrolled = culi_kept_axis < 0 ? 8 : 1;

template <class Total> __device__ Total culi_shuffle_down(Total total, unsigned lanes) {
    unsigned words[(sizeof total + 3) / 4] = {};
    memcpy(words, &total, sizeof total);
    for (unsigned &word : words)
        word = __shfl_down_sync(~0u, word, lanes);
    memcpy(&total, words, sizeof total);
    return total;
}

/* The generated kernel checks this against what the host has allowed for. */
template <class Reduction> constexpr size_t culi_total_size = sizeof(typename Reduction::Total);

/* Returns shared memory with room for a total from each thread. The reductions use it one after another. No
 * total is larger than two words of 8 bytes. */
__device__ inline void *culi_totals_of_threads() {
    __shared__ uint64_t totals[2 * culi_block_size];
    return totals;
}

/* Leaves the block's total for each group in the group's first thread. Every thread of the block must call
 * this. The low five bits of `thread_bits` tell which lanes of a warp are in one group, and there is a
 * shuffle for each that is set. The higher bits tell which warps the group spans. */
template <class Reduction>
__device__ void culi_combine_threads(Reduction &reduction, const culi_group &group) {
#pragma unroll culi_steps_unrolled
    for (unsigned lanes = 16; lanes > 0; lanes /= 2)
        if (group.thread_bits & lanes)
            reduction.add(culi_shuffle_down(reduction.total, lanes));
    if (group.thread_bits < 32)
        return;
    auto *const mine = (typename Reduction::Total *)culi_totals_of_threads() + culi_thread();
    *mine = reduction.total;
    __syncthreads();

    if (group.thread == 0) {
#pragma unroll culi_steps_unrolled
        for (unsigned distance = 32; distance < culi_block_size; distance += 32)
            if ((distance & group.thread_bits) == distance)
                reduction.add(mine[distance]);
    }
    __syncthreads();
}

/* ---- Stage 3: the blocks of a grid ---- */

/* This is a launch's claim to a slot, of which each thread has a copy. If no group has more than one block,
 * `pool` is null and nothing is claimed. */
struct culi_claim {
    culi_pool *pool;
    unsigned long long key = 0;
    unsigned long long rival = 0; /* in the grid's first thread: the key that was in the way, or 0 */
    unsigned slot = 0;

    /* Makes the key, with the launch's number in the 16 bits that an address leaves free. The grid's first
     * thread tries entry 0. It does not use the answer until after its elements, which hide the delay. */
    __device__ void begin(const void *result) {
        asm("mov.u64 %0, %%gridid;" : "=l"(key));
        key = key << 48 ^ (unsigned long long)result;
        if (pool && culi_number_without<-1>(blockIdx, gridDim) == 0 && culi_thread() == 0)
            rival = atomicCAS(&pool->owners[0], 0, key);
    }

    /* Tells whether the entry with this thread's number holds the key, so that a block looks at all entries
     * at once. If the grid's first thread has no slot yet, it first goes round the entries until it gets
     * one. */
    __device__ bool sees_key() {
        for (unsigned tried = 1; rival; tried++)
            rival = atomicCAS(&pool->owners[tried % culi_slot_count], 0, key);
        const volatile unsigned long long *owners = pool->owners;
        return culi_thread() < culi_slot_count && owners[culi_thread()] == key;
    }

    /* Returns the slot, once a thread of the block has seen the key. Every thread of the block must call
     * this. `is_seen` is what sees_key() has last said to this thread. */
    __device__ culi_pool_slot &wait_for_slot(bool is_seen) {
        __shared__ unsigned found;
        for (;; is_seen = sees_key()) {
            if (is_seen)
                found = culi_thread();
            if (__syncthreads_or(is_seen))
                break;
        }
        slot = found;
        return pool->slots[slot];
    }

    /* Frees the slot. Only the last block to arrive calls this, so no other is still using the slot. */
    __device__ void end() {
        if (pool && culi_thread() == 0)
            atomicExch(&pool->owners[slot], 0);
    }
};

/* Publishes what this block has stored, counts the block, and tells all its threads whether it was the last.
 * The last one can then read what the others have stored. The increment wraps round, so the last one has also
 * set the counter back to 0. */
__device__ inline bool culi_arrives_last(unsigned *arrivals, unsigned blocks) {
    unsigned before = 0;
    __syncthreads();
    if (culi_thread() == 0) {
#if __CUDA_ARCH__ >= 700
        asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                     : "=r"(before)
                     : "l"(arrivals), "r"(blocks - 1)
                     : "memory");
#else
        __threadfence();
        before = atomicInc(arrivals, blocks - 1);
        __threadfence();
#endif
    }
    return __syncthreads_or(before == blocks - 1);
}

/* In a slot, each reduction has a table of totals, with a row for each of a group's blocks and a column for
 * each group. This returns the group's column, and moves `tables` on to the next table. */
template <class Reduction> __device__ auto *culi_next_table(char *&tables, const culi_group &group) {
    auto *const table = (typename Reduction::Total *)tables;
    tables += (sizeof *table * group.blocks * group.ids + 7) / 8 * 8;
    return table + group.id;
}

template <class Reduction>
__device__ void culi_store_total(const Reduction &reduction, char *&tables, const culi_group &group) {
    auto *const column = culi_next_table<Reduction>(tables, group);
    const unsigned row_start = group.block * group.ids;
    if (group.thread == 0)
        column[row_start] = reduction.total;
}

/* Adds up the totals of a group's blocks. A thread loads four at a time, so that their delays overlap. */
template <class Reduction>
__device__ void culi_combine_blocks(Reduction &reduction, char *&tables, const culi_group &group) {
    const auto *const column = culi_next_table<Reduction>(tables, group);
    reduction.total = reduction.nothing();
#pragma unroll 1
    for (unsigned block = group.thread; block < group.blocks;) {
        typename Reduction::Total totals[4];
        for (auto &total : totals) {
            const unsigned row_start = block * group.ids;
            total = block < group.blocks ? column[row_start] : reduction.nothing();
            block += group.threads;
        }
        for (const auto &total : totals)
            reduction.add(total);
    }
    culi_combine_threads(reduction, group);
}

/* ---- The whole loop ---- */

/* Calls `step` for each reduction of that scope. */
template <culi_scope scope, class Step, class... Reductions>
__device__ void culi_for_scope(Step step, Reductions &...reductions) {
    const auto step_if_in_scope = [&]<class Reduction>(Reduction &reduction) {
        if constexpr (Reduction::scope == scope)
            step(reduction);
    };
    (step_if_in_scope(reductions), ...);
}

/* Does stages 2 and 3 for the reductions of one scope. Returns whether this block has the group's result. */
template <culi_scope scope, class... Reductions>
__device__ bool culi_combine(const culi_group &group, culi_claim &claim, Reductions &...reductions) {
    const bool has_stage_3 = claim.pool && group.blocks > 1;
    const bool is_seen = has_stage_3 && claim.sees_key(); /* stage 2 hides the delay of this first look */
    culi_for_scope<scope>([&](auto &reduction) { culi_combine_threads(reduction, group); }, reductions...);
    if (!has_stage_3)
        return true;

    constexpr bool is_whole = scope == culi_scope::whole;
    culi_pool_slot &slot = claim.wait_for_slot(is_seen);
    char *to_store = is_whole ? slot.whole_totals : slot.each_totals;
    char *to_load = to_store;
    culi_for_scope<scope>([&](auto &reduction) { culi_store_total(reduction, to_store, group); },
                          reductions...);
    if (!culi_arrives_last(is_whole ? &slot.arrivals : &slot.tile_arrivals[group.tile], group.blocks))
        return false;
    culi_for_scope<scope>([&](auto &reduction) { culi_combine_blocks(reduction, to_load, group); },
                          reductions...);
    return true;
}

/* Takes the block through its tiles. If groups have several blocks, grid.h has given each block just one
 * tile, so no counter or table is used twice. A thread beyond the extent has no elements, but the others need
 * it at their barriers. */
template <int kept, class Visit, class... Reductions>
__device__ void culi_run_tiles(Visit visit, culi_point extents, culi_claim &claim,
                               Reductions &...reductions) {
    const culi_group group = culi_find_group<kept>();
    const int64_t extent = extents.culi_along[kept];
    const unsigned in_tile = culi_along<kept>(threadIdx);
#pragma unroll 1
    for (int64_t index = culi_place_in_grid<kept>(); index - in_tile < extent;
         index += culi_threads_in_grid<kept>()) {
        const bool is_inside = index < extent;
        if (is_inside) {
            culi_point at = {};
            at.culi_along[kept] = index;
            culi_for_scope<culi_scope::each>([&](auto &reduction) { reduction.begin(index); }, reductions...);
            culi_walk<culi_rank - 1>(at, extents, visit);
        }
        const bool has_result = culi_combine<culi_scope::each>(group, claim, reductions...);
        if (has_result && is_inside && group.thread == 0)
            culi_for_scope<culi_scope::each>([](auto &reduction) { reduction.write(); }, reductions...);
    }
}

/* Runs the body of a CUDA_FOR_ALL that has reductions. `result` is the address of one of its results, for the
 * key. If there is a slot, the whole grid arrives even without a CUDA_REDUCE, since the last block has to
 * free it. */
template <class Body, class... Reductions>
__device__ void culi_run_reductions(Body body, culi_point extents, culi_pool *pool, const void *result,
                                    Reductions &...reductions) {
    const auto visit = [&](culi_point at, bool ends_turn) {
        body(at);
        (reductions.end_element(), ...);
        if (ends_turn)
            (reductions.end_turn(), ...);
    };
    culi_claim claim = {pool};
    claim.begin(result);
    culi_for_scope<culi_scope::array>([](auto &reduction) { reduction.begin(); }, reductions...);
    if constexpr (culi_kept_axis < 0)
        culi_walk<culi_rank - 1>({}, extents, visit);
    else
        culi_run_tiles<culi_kept_axis>(visit, extents, claim, reductions...);
    culi_for_scope<culi_scope::array>([](auto &reduction) { reduction.write(); }, reductions...);

    if (!culi_combine<culi_scope::whole>(culi_find_group<-1>(), claim, reductions...))
        return;
    if (culi_thread() == 0)
        culi_for_scope<culi_scope::whole>([](auto &reduction) { reduction.write(); }, reductions...);
    claim.end();
}
