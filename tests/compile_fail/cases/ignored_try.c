/* languages: c c++
 * error: warn_unused_result */
#include "../prelude.h"

#pragma GCC diagnostic error "-Wunused-result"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH_TRY(idle, (1, 1));
#else
    number = CUDA_LAUNCH_TRY(idle, (1, 1)) == cudaSuccess;
#endif
}
