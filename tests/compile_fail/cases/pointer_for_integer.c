/* languages: c c++
 * error: integer from pointer|pointer to integer|cannot (convert|initialize)|invalid conversion */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpy, (1, 1), floats, 2, floats, floats);
#else
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, floats);
#endif
}
