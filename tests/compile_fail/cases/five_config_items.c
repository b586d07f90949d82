/* languages: c c++
 * error: at_most_4_items|no matching function */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (1, 1, 0, stream, 0));
#else
    CUDA_LAUNCH(idle, (1, 1, 0, stream));
#endif
}
