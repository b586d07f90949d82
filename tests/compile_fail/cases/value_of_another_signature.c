/* languages: c c++ cuda
 * error: another.signature */
#include "../prelude.h"

CUDA_KERNEL(halve, float *x);
CUDA_KERNEL(halve_doubles, double *x);
CUDA_KERNEL_TYPE(unary, float *x);

#ifdef WRONG
unary chosen = CUDA_KERNEL_REF(unary, halve_doubles);
#else
unary chosen = CUDA_KERNEL_REF(unary, halve);
#endif
