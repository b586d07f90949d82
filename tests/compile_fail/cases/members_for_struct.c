/* languages: c c++
 * error: incompatible type|have 2 arguments|expects 1 argument, 2 */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(place, (1, 1), 1, 2);
#else
    CUDA_LAUNCH(place, (1, 1), a_point);
#endif
}
