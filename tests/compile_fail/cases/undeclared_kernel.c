/* languages: c c++ cuda
 * error: idel */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idel, (1, 1));
#else
    CUDA_LAUNCH(idle, (1, 1));
#endif
}
