#pragma once
#include <cuda_launch.h>

CUDA_KERNEL(square, float *x, size_t n);
