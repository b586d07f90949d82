/* Every header that this toolkit and this compiler allow. */
#if defined(__linux__) && defined(__GNUC__)

#include <cuda_launch_batch.h>
#if CUDART_VERSION >= 12080
#include <cuda_launch_inline.h>
#include <cuda_launch_module.h>
#endif

#else /* the others get the core only, and here compile all of that */

#define CUDA_LAUNCH_IMPLEMENTATION
#include <cuda_launch.h>

#endif
