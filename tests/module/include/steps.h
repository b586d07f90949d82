/* A project's header, whose kernels depend on a macro. The struct has the same size either way. */
#include <cuda_launch.h>

#ifdef DOUBLE
typedef double real;
#else
typedef float real;
#endif

struct step {
    real dt;
    int *out;
};
struct fixed {
    int *out;
    short count;
    float4 weights;
};

CUDA_KERNEL(advance, char flag, struct fixed fixed, struct step step);
CUDA_KERNEL(fill, int *out, const real *in);
CUDA_KERNEL(weigh, struct fixed fixed, float scale);
