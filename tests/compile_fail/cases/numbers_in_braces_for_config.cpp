/* languages: c++
 * error: no matching function */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, ({16, 16}));
#else
    CUDA_LAUNCH(idle, ({16, 16}, 256));
#endif
}
