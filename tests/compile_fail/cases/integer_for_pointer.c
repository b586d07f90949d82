/* languages: c c++
 * error: pointer from integer|integer to pointer|invalid conversion|no match(ing function)? for call */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, number, floats);
#else
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, floats);
#endif
}
