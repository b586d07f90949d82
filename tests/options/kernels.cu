#include "kernels.h"

#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
#define HOPPER 0
#else
#define HOPPER 1
#endif

#if HOPPER && defined(__NVCC__)
#define PAIRS __cluster_dims__(2, 1, 1)
#else
#define PAIRS
#endif

__device__ struct seen seen;
__constant__ int weights[4];
CUDA_SYMBOL_EXPORT(seen);
CUDA_SYMBOL_EXPORT(weights);

/* The first thread of each row of a block speaks for the row, so that a huge grid stays quick. */
static __device__ void count(u64 nx, u64 ny, u64 nz) {
    const u64 x = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    const u64 y = u64(blockIdx.y) * blockDim.y + threadIdx.y, z = u64(blockIdx.z) * blockDim.z + threadIdx.z;
    if (threadIdx.x == 0 && x < nx && y < ny && z < nz)
        atomicAdd(&seen.threads, nx - x < blockDim.x ? nx - x : blockDim.x);
    if (x == nx - 1 && y == ny - 1 && z == nz - 1) {
        const dim3 grid = gridDim, block = blockDim;
        memcpy(seen.grid, &grid, sizeof grid);
        memcpy(seen.block, &block, sizeof block);
    }
}

__global__ void visit(u64 nx, u64 ny, u64 nz) { count(nx, ny, nz); }
__global__ void __launch_bounds__(BOUND) bounded(u64 nx, u64 ny, u64 nz) { count(nx, ny, nz); }

__global__ void hungry(u64 n, float *spill) {
    count(n, 1, 1);
    if (!spill)
        return;
    volatile float *memory = spill;
    float held[150];
#pragma unroll
    for (int i = 0; i < 150; i++)
        held[i] = memory[i];
#pragma unroll
    for (int i = 0; i < 150; i++)
        memory[i] = held[149 - i];
}

static __device__ void fill(volatile unsigned char *memory, unsigned bytes) {
    for (unsigned i = threadIdx.x; i < bytes; i += blockDim.x)
        memory[i] = static_cast<unsigned char>(i % 251);
    __syncthreads();
    u64 right = 0;
    for (unsigned i = blockDim.x - 1 - threadIdx.x; i < bytes; i += blockDim.x)
        right += memory[i] == i % 251;
    atomicAdd(&seen.threads, right);
}

extern __shared__ unsigned char dynamic[];

__global__ void fill_shared(unsigned bytes) { fill(dynamic, bytes); }

__global__ void fill_both(unsigned bytes) {
    __shared__ unsigned char fixed[STATIC_BYTES];
    fill(fixed, STATIC_BYTES);
    fill(dynamic, bytes);
}

__global__ void in_cluster() {
#if HOPPER && defined(__CUDA_ARCH__)
    __shared__ unsigned rank;
    unsigned blocks, address, next;
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(blocks));
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(next));
    rank = next;
    next = (next + 1) % blocks;
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(address)
        : "r"(unsigned(__cvta_generic_to_shared(&rank))), "r"(next));
    unsigned neighbour;
    asm volatile("ld.shared::cluster.u32 %0, [%1];" : "=r"(neighbour) : "r"(address) : "memory");
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    atomicAdd(&seen.threads, neighbour == next);
    seen.cluster = blocks;
#endif
}

__global__ void PAIRS in_pairs() {}

int in_pairs_has_clusters(void) {
#ifdef __NVCC__
    return 1;
#else
    return 0;
#endif
}

__global__ void meet() {
    const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    if (!grid.is_valid())
        return;
    if (threadIdx.x == 0)
        atomicAdd(&seen.index_sum, 1);
    grid.sync();
    if (threadIdx.x == 0 && atomicAdd(&seen.index_sum, 0) == gridDim.x)
        atomicAdd(&seen.threads, 1);
}

__global__ void lead(unsigned *flag) {
#if HOPPER && defined(__CUDA_ARCH__)
    asm volatile("griddepcontrol.launch_dependents;");
#endif
    for (const long long start = clock64(); clock64() - start < 400000000 && !atomicAdd(flag, 0);)
        continue;
    seen.overlapped = atomicAdd(flag, 0);
}

__global__ void follow(unsigned *flag) {
    atomicExch(flag, 1);
#if HOPPER && defined(__CUDA_ARCH__)
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

__global__ void queue(unsigned *ticket, unsigned *place) {
    if (threadIdx.x == 0) {
        const unsigned mine = atomicAdd(ticket, 1);
        if (place && blockIdx.x == 0)
            *place = mine;
    }
    for (const long long start = clock64(); clock64() - start < 2000000;)
        continue;
}

__global__ void weigh(int *out) { *out = weights[0] + weights[1] + weights[2] + weights[3]; }

__global__ void add_halves(const __half *a, const __nv_bfloat16 *b, __half2 pair, float *out) {
    *out = __half2float(*a) + __bfloat162float(*b) + __low2float(pair) * __high2float(pair);
}

__global__ void poke(int *where, int value) { *where = value; }
__global__ void touch(int, const float *, double) {}
__global__ void bump(u64 *counter) { atomicAdd(counter, 1); }
__global__ void misbuilt(int, two_faced) {}

CUDA_KERNEL_EXPORT(visit);
CUDA_KERNEL_EXPORT(bounded);
CUDA_KERNEL_EXPORT(hungry);
CUDA_KERNEL_EXPORT(fill_shared);
CUDA_KERNEL_EXPORT(fill_both);
CUDA_KERNEL_EXPORT(in_cluster);
CUDA_KERNEL_EXPORT(in_pairs);
CUDA_KERNEL_EXPORT(meet);
CUDA_KERNEL_EXPORT(lead);
CUDA_KERNEL_EXPORT(follow);
CUDA_KERNEL_EXPORT(queue);
CUDA_KERNEL_EXPORT(weigh);
CUDA_KERNEL_EXPORT(add_halves);
CUDA_KERNEL_EXPORT(poke);
CUDA_KERNEL_EXPORT(touch);
CUDA_KERNEL_EXPORT(bump);
CUDA_KERNEL_EXPORT(misbuilt);
