/* A project's header, which the host and a module's source both include. */
#include <cuda_launch.h>
#include <cuda_launch_batch.h>
#include <cuda_launch_module.h>

CUDA_KERNEL_TYPE(step, float *x);
struct job {
    int_fast16_t count;
    step first;
};

CUDA_KERNEL(k, int *out, int32_t value);
CUDA_KERNEL(no_parameters);
CUDA_KERNEL(halves, size_t n, const __half *x, __nv_bfloat16 y, struct job job, float4 v);
CUDA_SYMBOL(bias);

cudaError_t run_all(cuda_launch_module *module, cuda_launch_batch *batch, cudaStream_t stream);
