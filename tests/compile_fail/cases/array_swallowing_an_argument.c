/* languages: c
 * error: incompatible type */
#include "../prelude.h"

typedef _Bool two_flags[2];
CUDA_KERNEL(with_array, two_flags flags, int n);
CUDA_KERNEL(with_pointer, two_flags *flags, int n);

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(with_array, (1, 1), NULL, 1);
#else
    CUDA_LAUNCH(with_pointer, (1, 1), NULL, 1);
#endif
}
