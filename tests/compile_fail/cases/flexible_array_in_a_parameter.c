/* languages: c unless: defined(__clang__) && __clang_major__ < 17
 * error: flexible array member|aggregate with no elements */
#include "../prelude.h"

struct list {
    int count;
    float items[];
};

#ifdef WRONG
CUDA_KERNEL(walk, struct list list);
#else
CUDA_KERNEL(walk, const struct list *list);
#endif
