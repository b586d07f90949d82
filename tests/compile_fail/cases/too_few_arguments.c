/* languages: c c++ cuda
 * error: too few arguments|no match(ing function)? for call|cannot be called */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats);
#else
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, floats);
#endif
}
