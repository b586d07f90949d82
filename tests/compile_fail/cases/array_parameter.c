/* languages: c cuda
 * error: flexible array|none_may_be_an_array|write \*x */
#include "../prelude.h"

#ifdef WRONG
CUDA_KERNEL(fill, float x[]);
#else
CUDA_KERNEL(fill, float *x);
#endif
