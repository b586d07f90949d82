/* languages: cuda
 * error: needs the kernel's address */
#include "../prelude.h"

template <class T> __global__ void deduced(T) {}

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(deduced, (CUDA_GRID_FOR(9), CUDA_BLOCK_AUTO), 1);
#else
    CUDA_LAUNCH(deduced<int>, (CUDA_GRID_FOR(9), CUDA_BLOCK_AUTO), 1);
#endif
}
