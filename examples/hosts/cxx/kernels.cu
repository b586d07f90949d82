#include "kernels.h"

template <class T> __global__ void affine(T *values, size_t count, T a, T b) {
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count)
        values[i] = a * values[i] + b;
}
CUDA_KERNEL_EXPORT_AS(affine_f32, affine<float>);
CUDA_KERNEL_EXPORT_AS(affine_i64, affine<int64_t>);
