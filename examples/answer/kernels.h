#pragma once
#include <cuda_launch.h>

CUDA_KERNEL(store, int *where, int value);
