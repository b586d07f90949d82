/* Structs that the C file and the .cu file see differently, rightly and wrongly. */
#pragma once
#include <cuda_launch.h>
#include <stdbool.h>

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

/* C spends three of its samples on the dim3 and C++ one, so they end at different bit-fields of one byte. */
struct cut_off {
    dim3 size;
    float weights[59];
    unsigned on : 1;
    bool fast : 1;
    unsigned level : 4;
};

#ifdef __cplusplus
struct view {
    view() = default;
    /* NOLINTNEXTLINE(bugprone-forwarding-reference-overload): that is what is tested */
    template <class Range> constexpr view(Range &&range) : first(range.data()) {}
    float *first;
};
struct with_view {
    view values;
};
CUDA_KERNEL(use_view, with_view value);
#endif

CUDA_KERNEL(use_cut_off, struct cut_off value);
CUDA_KERNEL(advance, int n, struct step step);
CUDA_KERNEL(count, struct swapped counted);
CUDA_KERNEL(use_class, struct with_class value);
CUDA_KERNEL(use_defaults, struct with_defaults value);

/* Padding gives both files' parameters the same end. */
CUDA_KERNEL(scale, real factor, float *out);
CUDA_KERNEL_TYPE(scaler, real factor, float *out);
#ifdef __cplusplus
extern "C"
#endif
    scaler chosen_scaler(void);
