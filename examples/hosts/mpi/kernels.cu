#include "kernels.h"

__global__ void add_squares(unsigned long long *sum, unsigned long long first, unsigned long long count) {
    const unsigned long long i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count)
        atomicAdd(sum, (first + i) * (first + i));
}
CUDA_KERNEL_EXPORT(add_squares);
