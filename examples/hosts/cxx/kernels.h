#include <cuda_launch.h>

CUDA_KERNEL(affine_f32, float *values, size_t count, float a, float b);
CUDA_KERNEL(affine_i64, int64_t *values, size_t count, int64_t a, int64_t b);
