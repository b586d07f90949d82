/* What nvcc builds, for inline kernels to be measured against. */
#include <cuda_launch.h>

CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);

/* A thread does four columns of a row. The side must be a multiple of 4. */
CUDA_KERNEL(stencil, int side, const float *__restrict x, float *__restrict y);

/* Adds a square's values to `total`, in no fixed order. Blocks are 32 by 8 threads. */
CUDA_KERNEL(add_square, int side, const float *x, float *total);

/* A block of 512 threads keeps a row in its registers. The width must be a multiple of 4, up to 10,240. */
CUDA_KERNEL(softmax, int width, const float *__restrict x, float *__restrict y);

/* In these three, a thread does 16 bytes of the first array. */
CUDA_KERNEL(brighten, int vectors, const uint4 *__restrict from, uint4 *__restrict to);
CUDA_KERNEL(to_grey, int vectors, const uint4 *__restrict colours, uchar4 *__restrict grey);
CUDA_KERNEL(fill, int vectors, float4 *y, float value);

/* A thread does four layers of the interior of a cube, whose side must be a multiple of 4. The arrays have a
 * border. */
CUDA_KERNEL(stencil_3d, int side, const float *__restrict x, float *__restrict y);

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t cub_sum(void *scratch, size_t bytes, const float *x, float *sum, int n, cudaStream_t stream);
cudaError_t cub_argmax(void *scratch, size_t bytes, const float *x, float *best, int64_t *where, int n,
                       cudaStream_t stream);
cudaError_t cub_histogram(void *scratch, size_t bytes, const unsigned char *pixels, int *bins, int n,
                          cudaStream_t stream);

#ifdef __cplusplus
}
#endif
