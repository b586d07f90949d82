#include "peers.h"

#include <cub/device/device_reduce.cuh>

__global__ void saxpy(int n, float a, const float *x, float *y) {
    const int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < n)
        y[i] += a * x[i];
}
CUDA_KERNEL_EXPORT(saxpy);

__global__ void stencil(int side, const float *__restrict x, float *__restrict y) {
    const int col = (int)(blockIdx.x * blockDim.x + threadIdx.x) * 4;
    const int row = (int)(blockIdx.y * blockDim.y + threadIdx.y) + 1, i = row * side + col;
    if (col >= side || row >= side - 1)
        return;
    const float4 up = *(const float4 *)&x[i - side], at = *(const float4 *)&x[i],
                 down = *(const float4 *)&x[i + side];
    const float4 mean = {
        0.2f * (at.x + x[i - 1] + at.y + up.x + down.x), 0.2f * (at.y + at.x + at.z + up.y + down.y),
        0.2f * (at.z + at.y + at.w + up.z + down.z), 0.2f * (at.w + at.z + x[i + 4] + up.w + down.w)};
    if (col > 0 && col + 4 < side) {
        *(float4 *)&y[i] = mean;
        return;
    }
    if (col > 0)
        y[i] = mean.x;
    y[i + 1] = mean.y;
    y[i + 2] = mean.z;
    if (col + 4 < side)
        y[i + 3] = mean.w;
}
CUDA_KERNEL_EXPORT(stencil);

__global__ void add_square(int side, const float *x, float *total) {
    __shared__ float warps[8];
    const int col = (int)(blockIdx.x * 32 + threadIdx.x);
    float sum = 0;
    for (int row = (int)(blockIdx.y * 8 + threadIdx.y); col < side && row < side; row += (int)gridDim.y * 8)
        sum += x[row * side + col];
    for (unsigned gap = 16; gap > 0; gap /= 2)
        sum += __shfl_down_sync(~0u, sum, gap);
    if (threadIdx.x == 0)
        warps[threadIdx.y] = sum;
    __syncthreads();
    if (threadIdx.x == 0 && threadIdx.y == 0) {
        for (int warp = 1; warp < 8; warp++)
            sum += warps[warp];
        atomicAdd(total, sum);
    }
}
CUDA_KERNEL_EXPORT(add_square);

cudaError_t cub_argmax(void *scratch, size_t bytes, const float *x, float *best, int64_t *where, int n,
                       cudaStream_t stream) {
    return cub::DeviceReduce::ArgMax(scratch, bytes, x, best, where, n, stream);
}

cudaError_t cub_sum(void *scratch, size_t bytes, const float *x, float *sum, int n, cudaStream_t stream) {
    return cub::DeviceReduce::Sum(scratch, bytes, x, sum, n, stream);
}
