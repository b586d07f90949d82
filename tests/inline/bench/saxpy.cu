#include "saxpy.h"

__global__ void saxpy(int n, float a, const float *x, float *y) {
    const int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < n)
        y[i] += a * x[i];
}
CUDA_KERNEL_EXPORT(saxpy);
