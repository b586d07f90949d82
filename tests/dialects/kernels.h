#ifdef __cplusplus
extern "C" {
#endif

#include <cuda_launch.h>
#include <stdbool.h>

struct point {
    float x, y;
};

CUDA_KERNEL(idle);
CUDA_KERNEL(move, const struct point by, bool twice, size_t count, const __half *weights,
            float *__restrict__ out);
CUDA_KERNEL(declared_but_never_launched, void (*function)(void));
CUDA_SYMBOL(origin);

#ifdef __cplusplus
}
#endif
