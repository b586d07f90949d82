#include "kernels.h"

#ifndef IDENTITY
#define IDENTITY 1
#endif

/* Nothing here is static: the dynamic linker may confuse only names that are global. */
__device__ int identity = IDENTITY;
CUDA_SYMBOL_EXPORT(identity);

__global__ void identify(int *out) { *out = IDENTITY; }
CUDA_KERNEL_EXPORT(identify);

template <class T> __global__ void identify_as(T *out) { *out = IDENTITY; }
CUDA_KERNEL_EXPORT_AS(identify_instance, identify_as<int>);

__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }
CUDA_KERNEL_EXPORT(append);

void append_in_the_library(int *number, cudaStream_t stream) {
    CUDA_LAUNCH(append, (1, 1, 0, stream), number, 7);
    append<<<1, 1, 0, stream>>>(number, 8);
}
