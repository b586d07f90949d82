#include "halves.h" /* before the types are complete */

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "echo.cuh"

__global__ void take_halves(__half by_value, const __half *in, __nv_bfloat16 other, float2 *complex) {
    echo_back(1, by_value, in, other, complex);
}
CUDA_KERNEL_EXPORT(take_halves);

__global__ void honest(const __half *in, float2 *complex) { echo_back(2, in, complex); }
CUDA_KERNEL(honest, const __half *in, float2 *complex);
CUDA_KERNEL_EXPORT(honest);

CUDA_KERNEL(mistaken, const __half *in, float2 *complex);
CUDA_KERNEL_EXPORT_AS(mistaken, honest);

void echo_prepare(void) {
    echo_describe<1>(take_halves);
    echo_describe<2>(honest);
}

uint16_t toolkit_to(int bfloat, float value) {
    return bfloat ? __nv_bfloat16_raw(__float2bfloat16(value)).x : __half_raw(__float2half(value)).x;
}

float toolkit_from(int bfloat, uint16_t bits) {
    return bfloat ? __bfloat162float(__nv_bfloat16_raw{bits}) : __half2float(__half_raw{bits});
}
