/* languages: cuda
 * error: cannot (be used to )?initialize */
#include "../prelude.h"

__global__ void saxpy(int, float, const float *, float *) {}
__global__ void daxpy(int, double, const float *, float *) {}

#ifdef WRONG
CUDA_KERNEL_EXPORT_AS(saxpy, daxpy);
#else
CUDA_KERNEL_EXPORT(saxpy);
#endif
