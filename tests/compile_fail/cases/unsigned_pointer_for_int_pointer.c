/* languages: c c++
 * error: signedness|different sign|cannot (convert|initialize)|invalid conversion */
#include "../prelude.h"

CUDA_KERNEL(count, int *total);

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(count, (1, 1), (unsigned *)&number);
#else
    CUDA_LAUNCH(count, (1, 1), &number);
#endif
}
