/* languages: c c++
 * error: incompatible type|no matching function */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (floats, 1));
#else
    CUDA_LAUNCH(idle, (number, 1));
#endif
}
