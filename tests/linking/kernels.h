/* Every build of kernels.cu has the same names, and differs only in the IDENTITY that it reports. */
#include <cuda_launch.h>

CUDA_KERNEL(identify, int *out);
CUDA_KERNEL(identify_instance, int *out);
CUDA_SYMBOL(identity);
