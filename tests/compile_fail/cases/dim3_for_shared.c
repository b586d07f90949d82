/* languages: c c++
 * error: incompatible type|must be a number */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (1, 1, CUDA_DIM3(4)));
#else
    CUDA_LAUNCH(idle, (1, 1, 4));
#endif
}
