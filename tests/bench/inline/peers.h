/* What nvcc builds, for inline kernels to be measured against. */
#include <cuda_launch.h>

CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);

/* A thread does four columns of a row. The side must be a multiple of 4. */
CUDA_KERNEL(stencil, int side, const float *__restrict x, float *__restrict y);

/* Adds a square's values to `total`, in no fixed order. Blocks are 32 by 8 threads. */
CUDA_KERNEL(add_square, int side, const float *x, float *total);

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t cub_sum(void *scratch, size_t bytes, const float *x, float *sum, int n, cudaStream_t stream);
cudaError_t cub_argmax(void *scratch, size_t bytes, const float *x, float *best, int64_t *where, int n,
                       cudaStream_t stream);

#ifdef __cplusplus
}
#endif
