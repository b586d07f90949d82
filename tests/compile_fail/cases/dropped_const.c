/* languages: c c++
 * error: discards|invalid conversion|no match(ing function)? for call */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, constants);
#else
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, constants, floats);
#endif
}
