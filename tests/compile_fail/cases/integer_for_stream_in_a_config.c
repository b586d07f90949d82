/* languages: c c++
 * error: a_stream_or_0|pointer from integer|integer to pointer|type mismatch|no matching function */
#include "../prelude.h"

extern cuda_launch_config config;

void use(void) {
#ifdef WRONG
    config = CUDA_LAUNCH_CONFIG(1, 1, 0, number);
#else
    config = CUDA_LAUNCH_CONFIG(1, 1, 0, stream);
#endif
}
