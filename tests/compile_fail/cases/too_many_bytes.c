/* languages: c c++
 * error: more.bytes.than.the.toolkit.allows */
#include "../prelude.h"

struct most {
    char bytes[CUDART_VERSION < 12010 ? 4096 : 32764];
};

#ifdef WRONG
CUDA_KERNEL(big, struct most most, char last);
#else
CUDA_KERNEL(big, struct most most);
#endif
