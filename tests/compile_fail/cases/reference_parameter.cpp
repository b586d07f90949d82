/* languages: c++
 * error: may not be a reference */
#include "../prelude.h"

#ifdef WRONG
CUDA_KERNEL(take, const float &value);
#else
CUDA_KERNEL(take, const float *value);
#endif
