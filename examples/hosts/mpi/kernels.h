#include <cuda_launch.h>

CUDA_KERNEL(add_squares, unsigned long long *sum, unsigned long long first, unsigned long long count);
