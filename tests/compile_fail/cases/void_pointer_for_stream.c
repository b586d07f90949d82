/* languages: c c++
 * error: a_stream_or_0|pointer from integer|integer to pointer|type mismatch|no matching function */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (1, 1, 0, (void *)floats));
#else
    CUDA_LAUNCH(idle, (1, 1, 0, NULL));
#endif
}
