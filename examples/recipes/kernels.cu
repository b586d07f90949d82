#include "kernels.h"

__global__ void square(float *x, size_t n) {
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        x[i] *= x[i];
}
CUDA_KERNEL_EXPORT(square);
