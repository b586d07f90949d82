/* What the cases draw on. */
#include <cuda_launch.h>

struct point {
    int x, y;
};
struct extent {
    int width, height;
};

CUDA_KERNEL(idle);
CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);
CUDA_KERNEL(place, struct point where);

extern int number;
extern float *floats;
extern const float *constants;
extern double *doubles;
extern cudaStream_t stream;
extern struct point a_point;
extern struct extent an_extent;
