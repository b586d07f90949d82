/* languages: cuda
 * error: host function call cannot be configured|non-global function */
#include "../prelude.h"

void on_host(point) {}
__global__ void on_device(point) {}

#ifdef WRONG
CUDA_KERNEL_EXPORT_AS(place, on_host);
#else
CUDA_KERNEL_EXPORT_AS(place, on_device);
#endif
