#include <cuda_launch.h>

CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);

#ifdef __cplusplus
extern "C"
#endif
    void saxpy_by_chevrons(int launches, int blocks, cudaStream_t stream, int n, float a, const float *x,
                           float *y);
