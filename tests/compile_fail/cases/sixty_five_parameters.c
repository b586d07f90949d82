/* languages: c c++
 * error: at.most.64.parameters */
#include "../prelude.h"

#define EIGHT(p) int p##0, int p##1, int p##2, int p##3, int p##4, int p##5, int p##6, int p##7
#define SIXTY_FOUR EIGHT(a), EIGHT(b), EIGHT(c), EIGHT(d), EIGHT(e), EIGHT(f), EIGHT(g), EIGHT(h)

#ifdef WRONG
CUDA_KERNEL(many, SIXTY_FOUR, int last);
#else
CUDA_KERNEL(many, SIXTY_FOUR);
#endif
