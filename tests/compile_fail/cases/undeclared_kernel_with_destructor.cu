/* languages: cuda
 * error: no destructor or virtual */
#include "../prelude.h"

struct owner {
    __host__ __device__ ~owner() {}
};
__global__ void by_value(owner);
__global__ void by_pointer(owner *);

void use(void) {
#ifdef WRONG
    CUDA_LAUNCH(by_value, (1, 1), owner());
#else
    CUDA_LAUNCH(by_pointer, (1, 1), nullptr);
#endif
}
