/* The names of C99 that are not numbers to compare with the host's. This is C++03. */
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define HOLDS(test) (void)sizeof(char[(test) ? 1 : -1])
#define WHEN_RUN(test) *out = (test) ? *out : __LINE__;
#if __cplusplus < 201103
#define REAL_HOLDS WHEN_RUN
#else
#define REAL_HOLDS(test) static_assert(test, "");
#endif

#if !true || false || !defined(bool) || !__bool_true_false_are_defined || !defined(NULL) || DECIMAL_DIG != 17
#error
#endif
#if !defined(FP_FAST_FMA) || !defined(FP_FAST_FMAF) || !defined(NAN) || FP_ILOGB0 >= 0 || !FP_ILOGBNAN
#error
#endif
#if FP_NAN + FP_INFINITE + FP_ZERO + FP_SUBNORMAL + FP_NORMAL != 10 || math_errhandling || FLT_ROUNDS != 1
#error
#endif

template <class T> char exactly(T *, T *);
template <class T> T *address(T);
#define IS(type, value) (void)sizeof(exactly((type *)0, address(value)));

/* A function takes doubles or integers, and its twin floats. */
#define ONE(name) IS(double, name(1.)) IS(double, name(1)) IS(float, name##f(1))
#define WHOLE(type, name) IS(type, name(1.)) IS(type, name(1)) IS(type, name##f(1))
#define MORE(name, ...) \
    IS(double, name(1., __VA_ARGS__)) IS(double, name(1, __VA_ARGS__)) IS(float, name##f(1, __VA_ARGS__))

struct nested {
    char a;
    struct {
        double b[3];
    } inner;
};

static void check_the_rest(int *out) {
    /* clang-format off */
    ONE(acos) ONE(asin) ONE(atan) ONE(cos) ONE(sin) ONE(tan) ONE(acosh) ONE(asinh) ONE(atanh) ONE(cosh) ONE(sinh)
    ONE(tanh) ONE(exp) ONE(exp2) ONE(expm1) ONE(log) ONE(log10) ONE(log1p) ONE(log2) ONE(logb) ONE(cbrt) ONE(fabs)
    ONE(sqrt) ONE(erf) ONE(erfc) ONE(lgamma) ONE(tgamma) ONE(ceil) ONE(floor) ONE(nearbyint) ONE(rint) ONE(round)
    ONE(trunc) WHOLE(int, ilogb) WHOLE(long, lrint) WHOLE(long, lround) WHOLE(long long, llrint)
    WHOLE(long long, llround) MORE(atan2, 1) MORE(hypot, 1) MORE(pow, 1.f) MORE(fmod, 1) MORE(remainder, 1)
    MORE(copysign, 1) MORE(nextafter, 1) MORE(fdim, 1) MORE(fmax, 1) MORE(fmin, 1) MORE(fma, 1, 1.f) MORE(ldexp, 1)
    MORE(scalbn, 1) MORE(scalbln, 1) MORE(frexp, out) MORE(remquo, 1, out) IS(double, modf(1, (double *)0))
    IS(float, modff(1, (float *)0)) IS(double, nan("")) IS(float, nanf("")) IS(int, printf(""))
    IS(float, float_t()) IS(double, double_t())
    IS(float, INFINITY) IS(float, NAN) IS(float, HUGE_VALF) IS(double, HUGE_VAL) IS(size_t, offsetof(nested, a))

    HOLDS(offsetof(nested, inner.b[2]) == 24 && sizeof(_Bool) == 1);
    WHEN_RUN(isinf(INFINITY) && isinf(HUGE_VAL) && HUGE_VALF > 0 && isnan(NAN) && isfinite(1.) && signbit(-0.f))
    WHEN_RUN(fpclassify(FLT_MIN / 2) == FP_SUBNORMAL && fpclassify(DBL_MIN) == FP_NORMAL && !isnormal(DBL_MIN / 2))
    WHEN_RUN(fpclassify(0.) == FP_ZERO && fpclassify(NAN) == FP_NAN && fpclassify(HUGE_VAL) == FP_INFINITE)
    WHEN_RUN(isless(1, 2.) && islessequal(2., 2) && isgreater(2., 1) && isgreaterequal(2., 2) && isnormal(FLT_MIN))
    WHEN_RUN(islessgreater(1., 2) && !islessgreater(NAN, 1) && isunordered(1, NAN) && !isunordered(1., 2))
    WHEN_RUN(ilogb(0) == FP_ILOGB0 && ilogb(NAN) == FP_ILOGBNAN && llround(9007199254740991LL) == 9007199254740991LL)
    WHEN_RUN(((unsigned __int128)UINT64_MAX * (*out + 8)) >> 64 == 7)
    /* clang-format on */

    int asked = 0;
    assert(++asked);
#define NDEBUG
#include <assert.h>
    assert(++asked && no such code);
#undef NDEBUG
#include <assert.h>
    assert(++asked);
    WHEN_RUN(asked == 2)
}
