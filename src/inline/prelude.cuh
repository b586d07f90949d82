/* Device code that comes before every loop's. Joining the headers makes it a string. */
#pragma once
#include <stdint.h>

/* For an index and an int, CUDA's own are ambiguous. */
template <class A, class B> __device__ auto min(A a, B b) -> decltype(a + b) {
    return b < a || isnan(double(a)) ? b : a;
}
template <class A, class B> __device__ auto max(A a, B b) -> decltype(a + b) {
    return b > a || isnan(double(a)) ? b : a;
}

/* A forgotten capture called `norm` would be CUDA's function, and so true. An overloaded function can be
 * called but has no value, so each that has no overload gets some. */
template <int> struct culi_never;
template <int n> using culi_overload = void(culi_never<n> *);
#define CULI_LONE_FUNCTIONS                                                                                 \
    acosf, acoshf, all, any, asinf, asinhf, atan2f, atanf, atanhf, ballot, cbrtf, ceilf, clock, clock64,    \
        copysignf, cosf, coshf, cospif, dadd, dmul, dsub, erfcf, erfcinvf, erfcxf, erff, erfinvf, exp10f,   \
        exp2f, expf, expm1f, fabsf, fdimf, fdivide, fdividef, floorf, fmaf, fmaxf, fminf, fmodf, free,      \
        frexpf, hypotf, ilogbf, j0f, j1f, jnf, labs, ldexpf, lgammaf, llabs, llmax, llmin, llrintf,         \
        llroundf, log10f, log1pf, log2f, logbf, logf, lrintf, lroundf, malloc, memcpy, memset, modff, nan,  \
        nanf, nearbyintf, nextafterf, norm, norm3d, norm3df, norm4d, norm4df, normcdff, normcdfinvf, normf, \
        powf, printf, rcbrtf, remainderf, remquof, rhypot, rhypotf, rintf, rnorm, rnorm3d, rnorm3df,        \
        rnorm4d, rnorm4df, rnormf, roundf, rsqrtf, scalblnf, scalbnf, sincosf, sincospif, sinf, sinhf,      \
        sinpif, sqrtf, tanf, tanhf, tgammaf, truncf, ullmax, ullmin, umax, umin, y0f, y1f, ynf
__device__ culi_overload<1> CULI_LONE_FUNCTIONS;
__device__ culi_overload<2> CULI_LONE_FUNCTIONS;

/* A name cannot simply follow a type such as `T (*)[4]`. */
template <class T> using culi_type = T;

/* A size of 1 may be void's. */
template <class T, size_t size>
constexpr bool culi_points_to = size <= 1 || requires(T p) { requires sizeof *p == size; };

template <int rank> struct culi_extents {
    int64_t x, y, z;
};

/* Reading four more indices would cost a short kernel 2.5%; the asm keeps the branch. */
template <class Body> __device__ void culi_each_thread(Body body, culi_extents<0>) {
    unsigned b = blockIdx.x, t = threadIdx.x;
    if ((gridDim.y | gridDim.z | blockDim.y | blockDim.z) > 1) {
        asm volatile("");
        b += gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
        t += blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    }
    body(int(b), int(t));
}

/* Waits for the last kernel of a batch, and lets the next start. Every load depends on the extent. Many
 * blocks would queue up to send that signal. */
__device__ inline void culi_wait_for_inputs(int64_t &extent) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" : "+l"(extent) : : "memory");
    if (gridDim.x * gridDim.y * gridDim.z <= 1024)
        asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* A grid has limits, so a thread strides along each axis. In a turn it takes `depth` elements, `gap` apart,
 * whose loads can overlap. Without the asm, the compiler keeps each of the body's addresses in registers, and
 * fewer threads fit. */
template <int depth, class Body>
__device__ void culi_stride(int64_t at, int64_t gap, int64_t threads, int64_t end, Body body) {
#pragma unroll 1
    for (; depth > 1 && at + (depth - 1) * gap < end; at += depth * threads) {
        asm volatile("" : "+l"(at));
#pragma unroll
        for (int k = 0; k < depth; k++)
            body(at + k * gap);
    }
#pragma unroll 1
    for (; at < end; at += gap) {
        asm volatile("" : "+l"(at));
        body(at);
    }
}

#define CULI_INDEX(axis) (int64_t(blockIdx.axis) * blockDim.axis + threadIdx.axis)
#define CULI_SPAN(axis) (int64_t(gridDim.axis) * blockDim.axis)
#define CULI_ALONG(axis) CULI_INDEX(axis), CULI_SPAN(axis), CULI_SPAN(axis), n.axis

template <int depth = 1, int rank, class Body>
__device__ void culi_each_element(Body body, culi_extents<rank> n) {
    if constexpr (rank == 1)
        culi_stride<depth>(CULI_ALONG(x), body);
    else if constexpr (rank == 2)
        culi_stride<1>(CULI_ALONG(x),
                       [&](int64_t x) { culi_stride<depth>(CULI_ALONG(y), [&](int64_t y) { body(x, y); }); });
    else
        culi_stride<1>(CULI_ALONG(z), [&](int64_t z) {
            culi_each_element<depth>([&](int64_t x, int64_t y) { body(x, y, z); }, culi_extents<2>{n.x, n.y});
        });
}

/* In an unrolled loop, a block has a run of elements, or a thread a run of rows. The grid covers x and z. */
template <int rank, class Body> __device__ void culi_each_run(Body body, culi_extents<rank> n) {
    const int64_t x = CULI_INDEX(x), z = CULI_INDEX(z);
    if constexpr (rank == 1)
        culi_stride<4>(int64_t(blockIdx.x) * 1024 + threadIdx.x, 256, CULI_SPAN(x), n.x, body);
    else if constexpr (rank == 2)
        culi_stride<4>(CULI_INDEX(y) * 4, 1, CULI_SPAN(y), x < n.x ? n.y : 0, [&](int64_t y) { body(x, y); });
    else
        culi_stride<4>(CULI_INDEX(y) * 4, 1, CULI_SPAN(y), x < n.x && z < n.z ? n.y : 0,
                       [&](int64_t y) { body(x, y, z); });
}
