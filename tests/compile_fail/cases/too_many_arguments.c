/* languages: c c++
 * error: too many arguments|no match(ing function)? for call */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, floats, 3);
#else
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, floats);
#endif
}
