/* languages: c
 * error: incompatible type */
#include "../prelude.h"

CUDA_KERNEL(takes_half, __half value);

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(takes_half, (1, 1), 1.5f);
#else
    CUDA_LAUNCH(takes_half, (1, 1), cuda_launch_to_half(1.5f));
#endif
}
