/* languages: cuda
 * error: write \*x */
#include "../prelude.h"

#ifdef WRONG
CUDA_KERNEL(fill, bool x[1], int n);
#else
CUDA_KERNEL(fill, bool (*x)[1], int n);
#endif
