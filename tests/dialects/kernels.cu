#include "kernels.h"

__global__ void idle() {}
__global__ void move(const point, bool, size_t, const __half *, float *__restrict__) {}
__constant__ point origin;

CUDA_KERNEL_EXPORT(idle);
CUDA_KERNEL_EXPORT(move);
CUDA_SYMBOL_EXPORT(origin);
