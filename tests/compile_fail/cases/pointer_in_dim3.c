/* languages: c c++
 * error: incompatible type|could not convert|no viable conversion */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (CUDA_DIM3(floats), 1));
#else
    CUDA_LAUNCH(idle, (CUDA_DIM3(number), 1));
#endif
}
