/* languages: c c++
 * error: s->x_is_no_name_so_capture_it_as_a_triple */
#include <cuda_runtime_api.h>
#if CUDART_VERSION < 12080 || !__has_include(<nvrtc.h>)
#define CUDA_LAUNCH_ON_HOST
#endif
#include <cuda_launch_inline.h>

struct series {
    float *x;
};

void use(struct series *s, int n) {
#ifdef WRONG
    CUDA_FOR_ALL((i), (8), (n, s->x), {});
#else
    CUDA_FOR_ALL((i), (8), (n, (float *, x, s->x)), {});
#endif
}
