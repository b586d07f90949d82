/* languages: c c++
 * error: culi_kernel_number|number.*culi_declared_kernels */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(number ? idle : place, (1, 1));
#else
    CUDA_LAUNCH(idle, (1, 1));
#endif
}
