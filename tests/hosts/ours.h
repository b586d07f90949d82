/* Every header that this toolkit allows. */
#include <cuda_launch.h>
#include <cuda_launch_batch.h>

#if CUDART_VERSION >= 12080
#include <cuda_launch_inline.h>
#include <cuda_launch_module.h>
#endif
