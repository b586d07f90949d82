/* languages: c lines: 180
 * error: write_CUDA_DIM3 */
#include "../prelude.h"

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(idle, ((dim3){2, 2, 1}, 256));
#else
    CUDA_LAUNCH(idle, (((dim3){2, 2, 1}), (dim3){256}, 0));
#endif
}
