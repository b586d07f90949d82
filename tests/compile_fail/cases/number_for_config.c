/* languages: c c++
 * error: config_needs_parentheses */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, 256);
#else
    CUDA_LAUNCH(idle, (1, 256));
#endif
}
