/* languages: c c++
 * error: pointer from integer|integer to pointer|cannot (convert|initialize)|invalid conversion */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, number, floats);
#else
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, floats);
#endif
}
