/* languages: c c++
 * error: auto_needs_grid_for|beside CUDA_GRID_FOR */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (4, CUDA_BLOCK_AUTO));
#else
    CUDA_LAUNCH(idle, (CUDA_GRID_FOR(4), CUDA_BLOCK_AUTO));
#endif
}
