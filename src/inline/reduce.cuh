/* Device code for reductions. Joining the headers makes it a string.
 *
 * A thread combines its elements, a block its threads, and the block that finishes last the blocks, each in a
 * fixed order. So a result does not depend on timing.
 *
 * Blocks meet in a room of the kernel's own memory, which the first block claims under a key that is unique
 * to the launch. Rooms handed out by the host would not do: a graph runs on any stream, at any time. There
 * are as many as a device runs kernels at once. Like CUB's scan, this relies on the first block starting
 * first. */
#pragma once
#include "inline/prelude.cuh"

constexpr unsigned culi_rooms = 128, culi_most_blocks = 2048, culi_warps = 8;
static __device__ unsigned long long culi_owners[culi_rooms];
static __device__ unsigned culi_arrived[culi_rooms];

__device__ inline unsigned culi_thread() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ inline unsigned culi_block() {
    return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}
__device__ inline unsigned culi_blocks() { return gridDim.x * gridDim.y * gridDim.z; }

/* What a body sees of a reduction through a pointer. It cannot be indexed, or passed on as a pointer. */
template <class T> struct culi_reduced_pointer {
    T &number;
    __device__ T &operator*() const { return number; }
};

/* One reduced variable in one thread. A place has the sign '@', and goes by how the value before it compared.
 */
template <int id, char sign, class T> struct culi_reduction {
    T earlier, *result, start = sign == '+' ? T(-0.f) : earlier, total = start, more = start;

    __device__ void add(bool &wins, bool &ties) {
        if constexpr (sign == '<' || sign == '>')
            wins = sign == '<' ? more < total : more > total, ties = more == total;
        if constexpr (sign == '+')
            total = T(total + more);
        else if (wins || (sign == '@' && ties && more < total))
            total = more;
    }
    __device__ static T &of_warp(unsigned warp) {
        __shared__ T all[culi_warps];
        return all[warp];
    }
    __device__ static T &of_block(unsigned room, unsigned block) {
        static T all[culi_rooms][culi_most_blocks];
        return all[room][block];
    }
};

/* Adds `more` to the totals, and leaves it ready to be an element's own copy. */
template <class... R> __device__ void culi_add(R &...each) {
    bool wins = false, ties = false;
    ((each.add(wins, ties), each.more = each.start), ...);
}

/* Leaves the block's totals in its first thread. */
template <class... R> __device__ void culi_add_threads(R &...each) {
    for (unsigned gap = 16; gap > 0; gap /= 2) {
        ((each.more = decltype(each.more)(__shfl_down_sync(~0u, each.total, gap))), ...);
        culi_add(each...);
    }
    if (culi_thread() % 32 == 0)
        ((each.of_warp(culi_thread() / 32) = each.total), ...);
    __syncthreads();
    for (unsigned warp = 1; warp < culi_warps && culi_thread() == 0; warp++) {
        ((each.more = each.of_warp(warp)), ...);
        culi_add(each...);
    }
}

/* Publishes this block's totals. If it is the last to do so, it can then read the others'. */
__device__ inline bool culi_arrives_last(unsigned room) {
    const unsigned last = culi_blocks() - 1;
    unsigned before = 0;
#if __CUDA_ARCH__ >= 700
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(&culi_arrived[room]), "r"(last)
                 : "memory");
#else
    __threadfence();
    before = atomicInc(&culi_arrived[room], last);
    __threadfence();
#endif
    return before == last;
}

template <class Body, int rank, class... R>
__device__ void culi_reduce(Body body, culi_extents<rank> extents, R &...each) {
    __shared__ unsigned room;
    const unsigned t = culi_thread();
    unsigned long long key = 0;
    asm("mov.u64 %0, %%gridid;" : "=l"(key));
    key = key << 48 ^ ((unsigned long long)each.result, ...);
    /* Trying again before the elements would split the warp, whose parts would then take turns. */
    const bool claims = culi_blocks() > 1 && culi_block() == 0 && t == 0;
    unsigned long long holder = claims ? atomicCAS(&culi_owners[0], 0, key) : 0;
    /* With more work between loads, more of them have to be in flight. */
    constexpr int depth = rank == 1 && sizeof...(R) > 1 ? 8 : 4;
    culi_each_element<depth>([&](auto... indices) { body(indices...), culi_add(each...); }, extents);
    for (unsigned tried = 1; holder; tried++)
        holder = atomicCAS(&culi_owners[tried % culi_rooms], 0, key);

    const volatile unsigned long long &owner = culi_owners[t % culi_rooms];
    bool found = culi_blocks() > 1 && t < culi_rooms && owner == key;
    culi_add_threads(each...);
    if (culi_blocks() > 1) {
        for (;; found = t < culi_rooms && owner == key) {
            if (found)
                room = t;
            if (__syncthreads_or(found))
                break;
        }
        if (t == 0)
            ((each.of_block(room, culi_block()) = each.total), ...);
        if (!__syncthreads_or(t == 0 && culi_arrives_last(room)))
            return;
        ((each.total = each.start), ...);
        for (unsigned block = t; block < culi_blocks(); block += 32 * culi_warps) {
            ((each.more = each.of_block(room, block)), ...);
            culi_add(each...);
        }
        culi_add_threads(each...);
        if (t == 0)
            atomicExch(&culi_owners[room], 0);
    }
    if (t == 0) {
        ((each.more = each.earlier), ...);
        culi_add(each...);
        ((*each.result = each.total), ...);
    }
}
