/* languages: c c++
 * error: integer from pointer|pointer to integer|invalid conversion|no match(ing function)? for call */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpy, (1, 1), floats, 2, floats, floats);
#else
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, floats);
#endif
}
