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

__global__ void stir_first(uint64_t *cells, uint64_t by) { *cells = mixed(*cells, by); }
CUDA_KERNEL_EXPORT(stir_first);

__global__ void count_down(int *left) { --*left; }
CUDA_KERNEL_EXPORT(count_down);

void stir_by_chevrons(cudaStream_t stream, unsigned threads, uint64_t *cells, uint64_t by) {
    stir<<<3, threads, 0, stream>>>(cells, by);
}

template <int Times> __global__ void stir_times(uint64_t *cells, uint64_t by) {
    for (int i = 0; i < Times; i++)
        *cells = mixed(*cells, by);
}

const void *stir_undeclared(cudaStream_t stream, int times, uint64_t *cells, uint64_t by) {
    void (*kernel)(uint64_t *, uint64_t) = times == 1 ? stir_times<1> : stir_times<2>;
    CUDA_LAUNCH(kernel, (1, 1, 0, stream), cells, by);
    return reinterpret_cast<const void *>(kernel);
}
