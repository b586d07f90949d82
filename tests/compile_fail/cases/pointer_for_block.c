/* languages: c c++
 * error: incompatible type|a block is a number */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (1, floats));
#else
    CUDA_LAUNCH(idle, (1, number));
#endif
}
