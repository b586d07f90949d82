#include "peers.h"

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_histogram.cuh>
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

template <class Operation> __device__ float across_block(float value, Operation operation) {
    using Reduce = cub::BlockReduce<float, 512>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ float result;
    value = Reduce(storage).Reduce(value, operation);
    if (threadIdx.x == 0)
        result = value;
    __syncthreads();
    return result;
}

__global__ void softmax(int width, const float *__restrict x, float *__restrict y) {
    const size_t first = size_t{blockIdx.x} * (size_t)width;
    const float4 none = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    float4 own[5];
    float top = -INFINITY, sum = 0;
    for (unsigned k = 0; k < 5; k++) {
        const unsigned col = (k * 512 + threadIdx.x) * 4;
        own[k] = col < (unsigned)width ? *(const float4 *)&x[first + col] : none;
    }
    for (const float4 &v : own)
        top = fmaxf(fmaxf(top, fmaxf(v.x, v.y)), fmaxf(v.z, v.w));
    top = across_block(top, [](float a, float b) { return fmaxf(a, b); });
    for (float4 &v : own) {
        v = {expf(v.x - top), expf(v.y - top), expf(v.z - top), expf(v.w - top)};
        sum += v.x + v.y + v.z + v.w;
    }
    const float scale = 1 / across_block(sum, [](float a, float b) { return a + b; });
    for (unsigned k = 0; k < 5; k++) {
        const unsigned col = (k * 512 + threadIdx.x) * 4;
        if (col < (unsigned)width)
            *(float4 *)&y[first + col] = {own[k].x * scale, own[k].y * scale, own[k].z * scale,
                                          own[k].w * scale};
    }
}
CUDA_KERNEL_EXPORT(softmax);

__global__ void brighten(int vectors, const uint4 *__restrict from, uint4 *__restrict to) {
    const int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    const unsigned tens = 0x0A0A0A0A;
    if (i >= vectors)
        return;
    const uint4 v = from[i];
    to[i] = {__vaddus4(v.x, tens), __vaddus4(v.y, tens), __vaddus4(v.z, tens), __vaddus4(v.w, tens)};
}
CUDA_KERNEL_EXPORT(brighten);

__device__ unsigned char grey_of(unsigned colour) {
    return (unsigned char)((77 * (colour & 255) + 150 * (colour >> 8 & 255) + 29 * (colour >> 16 & 255)) >>
                           8);
}

__global__ void to_grey(int vectors, const uint4 *__restrict colours, uchar4 *__restrict grey) {
    const int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i >= vectors)
        return;
    const uint4 v = colours[i];
    grey[i] = {grey_of(v.x), grey_of(v.y), grey_of(v.z), grey_of(v.w)};
}
CUDA_KERNEL_EXPORT(to_grey);

__global__ void fill(int vectors, float4 *y, float value) {
    const int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < vectors)
        y[i] = {value, value, value, value};
}
CUDA_KERNEL_EXPORT(fill);

__global__ void stencil_3d(int side, const float *__restrict x, float *__restrict y) {
    const int at = (int)(blockIdx.x * blockDim.x + threadIdx.x), row = side + 2, layer = row * row;
    if (at >= side * side)
        return;
    const int first = ((int)blockIdx.y * 4 + 1) * layer + (at / side + 1) * row + at % side + 1;
    for (int k = 0; k < 4; k++) {
        const int i = first + k * layer;
        y[i] = 0.125f * (x[i] + x[i - 1] + x[i + 1] + x[i - row] + x[i + row] + x[i - layer] + x[i + layer]);
    }
}
CUDA_KERNEL_EXPORT(stencil_3d);

cudaError_t cub_histogram(void *scratch, size_t bytes, const unsigned char *pixels, int *bins, int n,
                          cudaStream_t stream) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, pixels, bins, 257, 0, 256, n, stream);
}

cudaError_t cub_argmax(void *scratch, size_t bytes, const float *x, float *best, int64_t *where, int n,
                       cudaStream_t stream) {
    return cub::DeviceReduce::ArgMax(scratch, bytes, x, best, where, n, stream);
}

cudaError_t cub_sum(void *scratch, size_t bytes, const float *x, float *sum, int n, cudaStream_t stream) {
    return cub::DeviceReduce::Sum(scratch, bytes, x, sum, n, stream);
}
