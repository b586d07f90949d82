/* Compiles the code behind inline loops, for the tests that have some. */
#define CUDA_LAUNCH_IMPLEMENTATION
#include <cuda_launch_inline.h>
