#include "kernels.h"

__global__ void scale(double *values, size_t count, double factor) {
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count)
        values[i] *= factor;
}
CUDA_KERNEL_EXPORT(scale);
