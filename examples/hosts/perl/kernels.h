#include <cuda_launch.h>

CUDA_KERNEL(scale, double *values, size_t count, double factor);
