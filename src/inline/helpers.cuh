/* Device code that every loop has: functions for the body, and helpers for the generated kernel.
 *
 * The join turns each .cuh file into a string, and source.h puts those that a loop needs before its body. */
#pragma once
#include <stdint.h>

/* CUDA's own min and max are ambiguous for an index and an int. These convert their arguments as `+` does,
 * and pass over a NaN. */
template <class A, class B> __device__ auto min(A a, B b) -> decltype(a + b) {
    return b < a || isnan(double(a)) ? b : a;
}
template <class A, class B> __device__ auto max(A a, B b) -> decltype(a + b) {
    return b > a || isnan(double(a)) ? b : a;
}

/* If a body forgets to capture a variable called `norm`, the name means CUDA's function, and `if (norm)`
 * compiles. A function with overloads can be called, but has no value. So each function that has no overload
 * is given two, which no call can match. printf is left out, since NVRTC checks its format only while it has
 * none. */
template <int> struct culi_never;
template <int n> using culi_overload = void(culi_never<n> *);
#define CULI_LONE_FUNCTIONS                                                                                  \
    acosf, acoshf, all, any, asinf, asinhf, atan2f, atanf, atanhf, ballot, cbrtf, ceilf, clock, clock64,     \
        copysignf, cosf, coshf, cospif, dadd, dmul, dsub, erfcf, erfcinvf, erfcxf, erff, erfinvf, exp10f,    \
        exp2f, expf, expm1f, fabsf, fdimf, fdivide, fdividef, floorf, fmaf, fmaxf, fminf, fmodf, free,       \
        frexpf, hypotf, ilogbf, j0f, j1f, jnf, labs, ldexpf, lgammaf, llabs, llmax, llmin, llrintf,          \
        llroundf, log10f, log1pf, log2f, logbf, logf, lrintf, lroundf, malloc, memcpy, memset, modff, nan,   \
        nanf, nearbyintf, nextafterf, norm, norm3d, norm3df, norm4d, norm4df, normcdff, normcdfinvf, normf,  \
        powf, rcbrtf, remainderf, remquof, rhypot, rhypotf, rintf, rnorm, rnorm3d, rnorm3df, rnorm4d,        \
        rnorm4df, rnormf, roundf, rsqrtf, scalblnf, scalbnf, sincosf, sincospif, sinf, sinhf, sinpif, sqrtf, \
        tanf, tanhf, tgammaf, truncf, ullmax, ullmin, umax, umin, y0f, y1f, ynf
__device__ culi_overload<1> CULI_LONE_FUNCTIONS;
__device__ culi_overload<2> CULI_LONE_FUNCTIONS;

/* This is a capture's type without `restrict`, which only a variant may rely on. A name can follow it even if
 * the type is `T (*)[4]`. */
template <class T> struct culi_unrestricted {
    using Type = T;
};
template <class T> struct culi_unrestricted<T *__restrict__> : culi_unrestricted<T *> {};
template <class T> struct culi_unrestricted<T *const __restrict__> : culi_unrestricted<T *> {};
template <class T> using culi_type = typename culi_unrestricted<T>::Type;

/* Tells whether a pointer leads to something of the size that the host sees. The host gives 0 for what is no
 * pointer, and 1 for void. */
template <class T, size_t size>
constexpr bool culi_points_to = size <= 1 || requires(T p) { requires sizeof *p == size; };

template <class T> constexpr bool culi_is_integer = T(0.5) != 0.5;

/* A maths function of C++ takes any number but a float as a double. These are only declared, for decltype. */
__device__ float culi_as_floating(float);
template <class T> __device__ double culi_as_floating(T);

/* Tells the compiler what the host has checked, so that it can join a thread's adjacent loads into one. */
template <class T> __device__ T *culi_aligned(T *pointer) {
    return (T *)__builtin_assume_aligned((const void *)pointer, 16);
}

/* The body of a CUDA_FOR_ALL returns this, which makes a bare `return` in it an error. */
struct culi_end_of_element {};

/* Runs the body of a CUDA_DO_ALL. Reading all three axes of threadIdx, blockIdx, blockDim and gridDim would
 * cost a short kernel 2.5%, so the usual launch, which has one axis, takes a short way. The asm stops the
 * compiler from removing that branch. */
template <class Body> __device__ void culi_run_thread(Body body) {
    unsigned block = blockIdx.x, thread = threadIdx.x;
    if ((gridDim.y | gridDim.z | blockDim.y | blockDim.z) > 1) {
        asm volatile("");
        block += gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
        thread += blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    }
    body(int(block), int(thread));
}

/* In a batch, a kernel may start while the one before it is still running. This waits for that one's end, and
 * then signals that the next one may start. The asm claims to change the extent, on which every element
 * depends, so no load can move above it. A large grid sends no signal, since its blocks would queue up to do
 * so, and the next kernel then starts as this one ends. */
__device__ inline void culi_wait_for_inputs(int64_t &extent) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" : "+l"(extent) : : "memory");
    if (gridDim.x * gridDim.y * gridDim.z <= 1024)
        asm volatile("griddepcontrol.launch_dependents;");
#endif
}
