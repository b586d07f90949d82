#include "kernels.h"

__global__ void store(int *where, int value) { *where = value; }
CUDA_KERNEL_EXPORT(store);
