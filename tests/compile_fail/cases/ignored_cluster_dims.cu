/* languages: cuda unless: defined(__NVCC__)
 * error: Clang ignores __cluster_dims__; delete it, and set the config's cluster */
#include <cuda_launch.h>

#ifndef __NVCC__
__global__ void __cluster_dims__(2, 1, 1) in_pairs() {}
#endif
__global__ void plain() {}

void use() {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(4, 32);
    config.cluster.x = 2;
#ifdef WRONG
    CUDA_LAUNCH(in_pairs, (4, 32));
#else
    CUDA_LAUNCH(plain, config);
#endif
}
