/* languages: cuda
 * error: no (instance|matching).*(CUDA_LAUNCH_LIKE_CHEVRONS|'find') */
#include "../prelude.h"

template <class T> __global__ void deduced(T) {}

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(deduced, (1, 1), 1);
#else
#define CUDA_LAUNCH_LIKE_CHEVRONS
    CUDA_LAUNCH(deduced, (1, 1), 1);
#endif
}
