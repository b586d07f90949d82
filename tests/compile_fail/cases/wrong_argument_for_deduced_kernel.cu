/* languages: cuda
 * error: no (instance|matching).*deduced */
#include "../prelude.h"

template <class T> __global__ void deduced(T *) {}

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(deduced, (1, 1), 1.5);
#else
    CUDA_LAUNCH(deduced, (1, 1), floats);
#endif
}
