/* languages: c c++
 * error: incompatible type|no matching function */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (1, floats));
#else
    CUDA_LAUNCH(idle, (1, number));
#endif
}
