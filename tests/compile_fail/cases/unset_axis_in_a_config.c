/* languages: c unless: defined(__clang__)
 * error: 'block.y' is used uninitialized */
#include "../prelude.h"

cuda_launch_config use(void) {
#ifdef WRONG
    dim3 block;
#else
    dim3 block = CUDA_DIM3(1);
#endif
    block.x = 32;
    block.z = 1;
    return CUDA_LAUNCH_CONFIG(1, block, 0, stream);
}
