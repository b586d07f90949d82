/* languages: c++
 * error: no destructor or virtual */
#include "../prelude.h"

struct owner {
    ~owner();
};

#ifdef WRONG
CUDA_KERNEL(take, owner value);
#else
CUDA_KERNEL(take, owner *value);
#endif
