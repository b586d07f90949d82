/* languages: cuda
 * error: need the kernel's address */
#define CUDA_LAUNCH_LIKE_CHEVRONS
#include "../prelude.h"

#include <cuda_launch_batch.h>

template <class T> __global__ void deduced(T) {}

void use(cuda_launch_batch *batch) {
#ifdef WRONG
    CUDA_BATCH_ADD(batch, deduced, (1, 1), 1);
#else
    CUDA_BATCH_ADD(batch, deduced<int>, (1, 1), 1);
#endif
}
