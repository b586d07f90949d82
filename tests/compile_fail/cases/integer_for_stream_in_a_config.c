/* languages: c c++
 * error: not compatible with any|pointer from integer|integer to pointer|invalid conversion|type mismatch|no
 * matching function */
#include "../prelude.h"

extern cuda_launch_config config;

void use(void) {
#ifdef WRONG
    config = CUDA_LAUNCH_CONFIG(1, 1, 0, number);
#else
    config = CUDA_LAUNCH_CONFIG(1, 1, 0, stream);
#endif
}
