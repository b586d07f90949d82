/* Compiles, and must not link. */
#include <cuda_launch.h>

CUDA_KERNEL(never_exported, int n);

int main(void) { return CUDA_LAUNCH_TRY(never_exported, (1, 1), 0) != cudaSuccess; }
