/* A .cu file with exports, which is built into an image without DOUBLE. */
#include "include/steps.h"

template <class Step> __global__ void advance_any(char, fixed, Step step) { *step.out = (int)step.dt; }
CUDA_KERNEL_EXPORT_AS(advance, advance_any<step>);

extern "C" __global__ void fill(int *out, const real *in) { *out = (int)*in; }
CUDA_KERNEL_EXPORT(fill);

extern "C" __global__ void weigh(fixed given, float scale) { *given.out = (int)(given.weights.w * scale); }
CUDA_KERNEL_EXPORT(weigh);

/* A signature can be left of any parameters, if need be without their layouts. */
int on_the_host;
struct awkward {
    volatile int a;
    mutable int b;
};
struct with_default {
    char bytes[100];
    int *pointer = &on_the_host;
};
struct with_union {
    int a;
    union {
        int bits : 3;
        float number;
    };
};
class with_private_union {
    union {
        int bits : 3;
        float number;
    } hidden;

  public:
    with_private_union() = default;
};
struct alignas(128) aligned {
    dim3 axes;
    with_private_union inner;
};
CUDA_KERNEL(unusual, awkward a, with_default b, with_union c, aligned d, void (*e)(int));
__global__ void unusual(awkward, with_default, with_union, aligned, void (*)(int)) {}
CUDA_KERNEL_EXPORT(unusual);
