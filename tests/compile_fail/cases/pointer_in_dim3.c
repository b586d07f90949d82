/* languages: c c++
 * error: incompatible type|must be a number */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (CUDA_DIM3(floats), 1));
#else
    CUDA_LAUNCH(idle, (CUDA_DIM3(number), 1));
#endif
}
