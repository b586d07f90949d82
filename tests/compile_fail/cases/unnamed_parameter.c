/* languages: c
 * error: needs_a_name */
#include "../prelude.h"

#ifdef WRONG
CUDA_KERNEL(fill, int n, float);
#else
CUDA_KERNEL(fill, int n, float value);
#endif
