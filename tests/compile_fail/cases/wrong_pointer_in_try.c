/* languages: c c++
 * error: incompatible pointer|no match(ing function)? for call */
#include "../prelude.h"

extern cudaError_t status;

void use(void) {
#ifdef WRONG
    status = CUDA_LAUNCH_TRY(saxpy, (1, 1), 1, 2, doubles, floats);
#else
    status = CUDA_LAUNCH_TRY(saxpy, (1, 1), 1, 2, floats, floats);
#endif
}
