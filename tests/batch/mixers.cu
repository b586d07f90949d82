#include "mixers.h"

/* Waits for its inputs, as a kernel that may overlap must, and returns a summary of how it was launched. */
static __device__ uint64_t begin() {
    unsigned shared, cluster = 1;
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(cluster));
#endif
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared));
    return mixed(mixed(mixed(gridDim.x, blockDim.x), shared), cluster);
}

__global__ void stir(uint64_t *cells, uint64_t by) {
    const uint64_t how = begin();
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < CELLS; i += gridDim.x * blockDim.x)
        cells[i] = mixed(cells[i], by + how);
}
CUDA_KERNEL_EXPORT(stir);

__global__ void fold(uint64_t *cells, const uint64_t *other, salt salt) {
    const uint64_t how = begin();
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < CELLS; i += gridDim.x * blockDim.x)
        cells[i] = mixed(cells[i], other[CELLS - 1 - i] + salt.large * uint64_t(salt.small) + how);
}
CUDA_KERNEL_EXPORT(fold);

__global__ void take_bulk(bulk bulk, int *first) { *first = bulk.values[0]; }
CUDA_KERNEL_EXPORT(take_bulk);

__global__ void count_down(int *left) { --*left; }
CUDA_KERNEL_EXPORT(count_down);

/* A launch that only C++ can add. */
template <int Times> __global__ void stir_times(uint64_t *cells, uint64_t by) {
    for (int i = 0; i < Times; i++)
        *cells = mixed(*cells, by);
}

extern "C" const void *add_undeclared(cuda_launch_batch *batch, int which, uint64_t *cells, uint64_t by) {
    void (*kernel)(uint64_t *, uint64_t) = which == 1 ? stir_times<1> : stir_times<2>;
    CUDA_BATCH_ADD(batch, kernel, (1, 1), cells, by);
    return reinterpret_cast<const void *>(kernel);
}
