/* languages: c c++ cuda
 * error: incompatible pointer|is incompatible with|cannot (convert|initialize)|invalid conversion */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, doubles, floats);
#else
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, floats);
#endif
}
