#include "kernels.h"

__global__ void store(int *out, int value) { *out = value; }
CUDA_KERNEL_EXPORT(store);
