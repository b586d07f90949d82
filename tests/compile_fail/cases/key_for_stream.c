/* languages: c
 * error: a_stream_or_0|pointer from integer|integer to pointer|type mismatch */
#include "../prelude.h"

#include <cuda_launch_batch.h>

void use(cuda_launch_batch *batch) {
#ifdef WRONG
    CUDA_BATCH_CAPTURE_ONCE (batch, number) {
    }
#else
    CUDA_BATCH_CAPTURE_ONCE (batch, stream, number) {
    }
#endif
}
