/* languages: c c++
 * error: idle_takes_0_arguments|expected 0, have 1|expects 0 arguments, 1 */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, (1, 1), 0);
#else
    CUDA_LAUNCH(idle, (1, 1));
#endif
}
