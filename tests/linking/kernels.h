/* Every build of kernels.cu has the same names, and differs only in the IDENTITY that it reports. */
#include <cuda_launch.h>

CUDA_KERNEL(identify, int *out);
CUDA_KERNEL(identify_instance, int *out);
CUDA_KERNEL(append, int *number, int digit);
CUDA_SYMBOL(identity);

#ifdef __cplusplus
extern "C" {
#endif
/* Appends a 7 by CUDA_LAUNCH, and then an 8 by chevrons. */
__attribute__((visibility("default"))) void append_in_the_library(int *number, cudaStream_t stream);
#ifdef __cplusplus
}
#endif
