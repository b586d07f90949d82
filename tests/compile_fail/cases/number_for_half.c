/* languages: c unless: __GNUC__ >= 13 || __clang_major__ >= 17
 * error: designated_init|initializer for aggregate with no elements */
#include "../prelude.h"

CUDA_KERNEL(takes_half, __half value);

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(takes_half, (1, 1), (__half){1.5f});
#else
    CUDA_LAUNCH(takes_half, (1, 1), cuda_launch_to_half(1.5f));
#endif
}
