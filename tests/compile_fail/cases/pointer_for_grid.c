/* languages: c c++
 * error: incompatible type|a block is a number */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (floats, 1));
#else
    CUDA_LAUNCH(idle, (number, 1));
#endif
}
