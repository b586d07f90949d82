#include <cuda_launch.h>

CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);
