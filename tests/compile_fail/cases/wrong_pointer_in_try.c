/* languages: c c++
 * error: incompatible pointer|cannot (convert|initialize)|invalid conversion */
#include "../prelude.h"

extern cudaError_t status;

void use(void) {
#ifdef WRONG
    status = CUDA_LAUNCH_TRY(saxpy, (1, 1), 1, 2, doubles, floats);
#else
    status = CUDA_LAUNCH_TRY(saxpy, (1, 1), 1, 2, floats, floats);
#endif
}
