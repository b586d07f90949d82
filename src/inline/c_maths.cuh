/* C's maths functions, for a loop in a C file.
 *
 * NVRTC compiles C++, where exp of a float is a float. In C it is a double. dialect.h puts these in a
 * namespace round the user's code, where they hide CUDA's overloads. They are templates, because the name of
 * a template has no value. So a forgotten capture called `y0` or `round` does not compile. */
#pragma once
#include "inline/helpers.cuh"

#define CULI_OF_ONE(name) \
    template <int = 0> __device__ auto name(double x) { return ::name(x); }
#define CULI_OF_TWO(name, First, Second) \
    template <int = 0> __device__ auto name(First x, Second y) { return ::name(x, y); }
#define CULI_OF_THREE(name, Third) \
    template <int = 0> __device__ auto name(double x, double y, Third z) { return ::name(x, y, z); }

/* clang-format off */
CULI_OF_ONE(acos) CULI_OF_ONE(acosh) CULI_OF_ONE(asin) CULI_OF_ONE(asinh) CULI_OF_ONE(atan) CULI_OF_ONE(atanh)
CULI_OF_ONE(cbrt) CULI_OF_ONE(ceil) CULI_OF_ONE(cos) CULI_OF_ONE(cosh) CULI_OF_ONE(erf) CULI_OF_ONE(erfc)
CULI_OF_ONE(exp) CULI_OF_ONE(exp10) CULI_OF_ONE(exp2) CULI_OF_ONE(expm1) CULI_OF_ONE(fabs) CULI_OF_ONE(floor)
CULI_OF_ONE(ilogb) CULI_OF_ONE(j0) CULI_OF_ONE(j1) CULI_OF_ONE(lgamma) CULI_OF_ONE(llrint)
CULI_OF_ONE(llround) CULI_OF_ONE(log) CULI_OF_ONE(log10) CULI_OF_ONE(log1p) CULI_OF_ONE(log2)
CULI_OF_ONE(logb) CULI_OF_ONE(lrint) CULI_OF_ONE(lround) CULI_OF_ONE(nearbyint) CULI_OF_ONE(rint)
CULI_OF_ONE(round) CULI_OF_ONE(sin) CULI_OF_ONE(sinh) CULI_OF_ONE(sqrt) CULI_OF_ONE(tan) CULI_OF_ONE(tanh)
CULI_OF_ONE(tgamma) CULI_OF_ONE(trunc) CULI_OF_ONE(y0) CULI_OF_ONE(y1)
CULI_OF_TWO(atan2, double, double) CULI_OF_TWO(copysign, double, double) CULI_OF_TWO(fdim, double, double)
CULI_OF_TWO(fmax, double, double) CULI_OF_TWO(fmin, double, double) CULI_OF_TWO(fmod, double, double)
CULI_OF_TWO(hypot, double, double) CULI_OF_TWO(nextafter, double, double) CULI_OF_TWO(pow, double, double)
CULI_OF_TWO(remainder, double, double) CULI_OF_TWO(frexp, double, int *) CULI_OF_TWO(ldexp, double, int)
CULI_OF_TWO(modf, double, double *) CULI_OF_TWO(scalbln, double, long) CULI_OF_TWO(scalbn, double, int)
CULI_OF_TWO(jn, int, double) CULI_OF_TWO(yn, int, double)
CULI_OF_THREE(fma, double) CULI_OF_THREE(remquo, int *)
