/* languages: c c++ cuda
 * error: incompatible pointer|cannot be called|no match(ing function)? for call */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, doubles, floats);
#else
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, floats);
#endif
}
