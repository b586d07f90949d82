/* languages: c c++
 * error: incompatible type|too many arguments|no match(ing function)? for call */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(place, (1, 1), 1, 2);
#else
    CUDA_LAUNCH(place, (1, 1), a_point);
#endif
}
