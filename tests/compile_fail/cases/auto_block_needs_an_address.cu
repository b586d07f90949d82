/* languages: cuda
 * error: need the kernel's address */
#define CUDA_LAUNCH_LIKE_CHEVRONS
#include "../prelude.h"

template <class T> __global__ void deduced(T) {}

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(deduced, (CUDA_GRID_FOR(9), CUDA_BLOCK_AUTO), 1);
#else
    CUDA_LAUNCH(deduced<int>, (CUDA_GRID_FOR(9), CUDA_BLOCK_AUTO), 1);
#endif
}
