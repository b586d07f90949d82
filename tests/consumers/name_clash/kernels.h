#ifdef __cplusplus
extern "C" {
#endif

#include "cuda.h"

#define CUDA_LAUNCH_NO_SHORT_NAMES
#include <cuda_launch.h>

CUDA_LAUNCH_DECLARE(store, int *out, int value);

#ifdef __cplusplus
}
#endif
