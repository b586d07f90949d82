/* languages: c c++
 * error: incompatible type|must be a number */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (1, 1, stream));
#else
    CUDA_LAUNCH(idle, (1, 1, 0, stream));
#endif
}
