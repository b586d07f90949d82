/* languages: c c++
 * error: incompatible type|a block is a number */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (4, CUDA_GRID_FOR(4)));
#else
    CUDA_LAUNCH(idle, (CUDA_GRID_FOR(4), 4));
#endif
}
