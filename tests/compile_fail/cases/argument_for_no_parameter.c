/* languages: c c++
 * error: too many arguments|no match(ing function)? for call */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (1, 1), 0);
#else
    CUDA_LAUNCH(idle, (1, 1));
#endif
}
