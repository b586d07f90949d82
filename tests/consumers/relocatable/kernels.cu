#include "kernels.h"

__device__ float multiply_add(float a, float x, float y); /* in maths.cu */

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < n)
        y[i] = multiply_add(a, x[i], y[i]);
}
CUDA_KERNEL_EXPORT(saxpy);
