#include "saxpy.h"

__global__ void saxpy(int n, float a, const float *x, float *y) {
    const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < n)
        y[i] += a * x[i];
}
CUDA_KERNEL_EXPORT(saxpy);

void saxpy_by_chevrons(int launches, int blocks, cudaStream_t stream, int n, float a, const float *x,
                       float *y) {
    for (int i = 0; i < launches; i++) {
        saxpy<<<unsigned(blocks), 256, 0, stream>>>(n, a, x, y);
        if (cudaGetLastError() != cudaSuccess)
            abort();
    }
}
