/* languages: c c++ lines: 120
 * error: redefinition of.*idle */
#include "../prelude.h"

#ifdef WRONG
CUDA_KERNEL(idle);
#endif
