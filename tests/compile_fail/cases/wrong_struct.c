/* languages: c c++
 * error: incompatible type|cannot convert|no viable conversion */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(place, (1, 1), an_extent);
#else
    CUDA_LAUNCH(place, (1, 1), a_point);
#endif
}
