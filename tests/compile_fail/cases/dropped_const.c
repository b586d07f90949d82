/* languages: c c++
 * error: discards|cannot (convert|initialize)|invalid conversion */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, constants);
#else
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, constants, floats);
#endif
}
