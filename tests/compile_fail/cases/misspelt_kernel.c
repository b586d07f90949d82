/* languages: c c++
 * error: culi_kernel_saxpi|saxpi.*culi_declared_kernels */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(saxpi, (1, 1), 1, 2, floats, floats);
#else
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, floats, floats);
#endif
}
