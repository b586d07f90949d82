/* A plug-in with a slot of its own. */
#include <cuda_launch_module.h>

CUDA_KERNEL(plugged, int *out, int value);
CUDA_KERNEL_SLOT(plugged);

cudaError_t bind_plugged(cuda_launch_module *module);
cudaError_t bind_plugged(cuda_launch_module *module) { return CUDA_KERNEL_BIND(plugged, module, "store"); }
