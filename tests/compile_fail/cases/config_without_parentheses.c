/* languages: c c++
 * error: config_needs_parentheses */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpy, 4, 256, 1, 2, floats, floats);
#else
    CUDA_LAUNCH(saxpy, (4, 256), 1, 2, floats, floats);
#endif
}
