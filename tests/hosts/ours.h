/* Every header that this toolkit and this compiler allow. */
#include <cuda_launch.h>
#if defined(__linux__) && defined(__GNUC__)
#include <cuda_launch_batch.h>
#endif

#if CUDART_VERSION >= 12080
#include <cuda_launch_inline.h>
#include <cuda_launch_module.h>
#endif
