/* Structs that the C file and the .cu file see differently, rightly and wrongly. */
#pragma once
#include <cuda_launch.h>

#ifdef __CUDACC__
typedef float real;
#else
typedef double real;
#endif

struct step {
    real dt;
    float *out;
};

struct swapped {
#ifdef __CUDACC__
    int n;
    float *out;
#else
    float *out;
    int n;
#endif
};

/* C holds the bits where C++ has a class. */
struct with_class {
#ifdef __cplusplus
    struct scale {
        float factor;
        scale() : factor(2.5f) {}
    } scale;
#else
    float scale;
#endif
    dim3 size;
    float *out;
};

struct with_defaults {
#ifdef __cplusplus
    dim3 size = dim3(4, 4);
    float factor = 0.5f;
#else
    dim3 size;
    float factor;
#endif
    float *out;
};

CUDA_KERNEL(advance, int n, struct step step);
CUDA_KERNEL(count, struct swapped counted);
CUDA_KERNEL(use_class, struct with_class value);
CUDA_KERNEL(use_defaults, struct with_defaults value);
