/* languages: c unless: defined(__clang__)
 * error: 'grid.z' (is|may be) used uninitialized */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    dim3 grid;
#else
    dim3 grid = CUDA_DIM3(1);
#endif
    grid.x = 4;
    grid.y = 2;
    for (int turn = 0; turn < number; turn++)
        CUDA_LAUNCH(idle, (grid, 32));
}
