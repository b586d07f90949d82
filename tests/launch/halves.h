#include <cuda_launch.h>

CUDA_KERNEL(take_halves, __half by_value, const __half *in, __nv_bfloat16 other, float2 *complex);

#ifdef __cplusplus
extern "C" {
#endif
/* The toolkit's conversions, on bits. */
uint16_t toolkit_to(int bfloat, float value);
float toolkit_from(int bfloat, uint16_t bits);
#ifdef __cplusplus
}
#endif
