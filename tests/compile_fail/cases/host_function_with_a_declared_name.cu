/* languages: cuda
 * error: host function call cannot be configured|non-global function */
#include "../prelude.h"

CUDA_KERNEL(scale, float factor);
__global__ void scale_kernel(float) {}
CUDA_KERNEL_EXPORT_AS(scale, scale_kernel);

void scale(double factor) {
#ifdef WRONG
    CUDA_LAUNCH(scale, (1, 1), factor);
#else
    CUDA_LAUNCH(scale_kernel, (1, 1), factor);
#endif
}
