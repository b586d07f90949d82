/* What nvcc builds, for inline kernels to be measured against. */
#include <cuda_launch.h>

CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);

/* A thread does four columns of a row. The side must be a multiple of 4. */
CUDA_KERNEL(stencil, int side, const float *__restrict x, float *__restrict y);

#ifdef __cplusplus
extern "C"
#endif
    cudaError_t cub_sum(void *scratch, size_t bytes, const float *x, float *sum, int n, cudaStream_t stream);
