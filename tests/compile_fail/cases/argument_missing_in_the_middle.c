/* languages: c c++
 * error: saxpy_takes_4_arguments|expected 4, have 3|expects 4 arguments, 3 */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpy, (1, 1), 1, floats, floats);
#else
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, floats);
#endif
}
