/* languages: c c++
 * error: incompatible type|no match(ing function)? for call */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, 256);
#else
    CUDA_LAUNCH(idle, (1, 256));
#endif
}
