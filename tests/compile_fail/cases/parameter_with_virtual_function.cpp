/* languages: c++
 * error: no destructor or virtual */
#include "../prelude.h"

struct shape {
    virtual int sides() const;
};

#ifdef WRONG
CUDA_KERNEL(take, shape value);
#else
CUDA_KERNEL(take, shape *value);
#endif
