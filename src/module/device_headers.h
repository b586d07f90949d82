/* NVRTC has no C library. These headers give device code the part of it that makes sense there, with the
 * host's types. What NVRTC has built in, such as size_t, NULL, printf and sqrtf, is not repeated. */
#pragma once
#include "module/api.h"

/* clang-format off */
#if LONG_MAX > INT_MAX
#define CULI_INT64 "long"
#define CULI_INT64_SUFFIX "L"
#else
#define CULI_INT64 "long long"
#define CULI_INT64_SUFFIX "LL"
#endif
#if INT_FAST32_MAX > INT_MAX
#define CULI_FAST_BITS "64"
#else
#define CULI_FAST_BITS "32"
#endif
#define CULI_INTEGER(bits, type, suffix, unsigned_suffix, most, unsigned_most) \
    "typedef signed " type " int" bits "_t; typedef unsigned " type " uint" bits "_t;\n" \
    "#define INT" bits "_C(n) n" suffix "\n#define UINT" bits "_C(n) n" unsigned_suffix "\n" \
    "#define INT" bits "_MAX INT" bits "_C(" most ")\n#define INT" bits "_MIN (-INT" bits "_MAX - 1)\n" \
    "#define UINT" bits "_MAX UINT" bits "_C(" unsigned_most ")\n" \
    CULI_ALIAS("_least" bits, "_LEAST" bits, bits)
#define CULI_ALIAS(lower, upper, bits) \
    "typedef int" bits "_t int" lower "_t; typedef uint" bits "_t uint" lower "_t;\n" \
    "#define INT" upper "_MIN INT" bits "_MIN\n#define INT" upper "_MAX INT" bits "_MAX\n" \
    "#define UINT" upper "_MAX UINT" bits "_MAX\n"

#define CULI_STDINT_H \
    CULI_INTEGER("8", "char", "", "", "127", "255") \
    CULI_INTEGER("16", "short", "", "", "32767", "65535") \
    CULI_INTEGER("32", "int", "", "##U", "2147483647", "4294967295") \
    CULI_INTEGER("64", CULI_INT64, "##" CULI_INT64_SUFFIX, \
                             "##U" CULI_INT64_SUFFIX, "9223372036854775807", "18446744073709551615") \
    CULI_ALIAS("_fast8", "_FAST8", "8") CULI_ALIAS("_fast64", "_FAST64", "64") \
    CULI_ALIAS("_fast16", "_FAST16", CULI_FAST_BITS) \
    CULI_ALIAS("_fast32", "_FAST32", CULI_FAST_BITS) \
    CULI_ALIAS("ptr", "PTR", "64") CULI_ALIAS("max", "MAX", "64") \
    "#define SIZE_MAX UINT64_MAX\n#define PTRDIFF_MIN INT64_MIN\n#define PTRDIFF_MAX INT64_MAX\n"

#define CULI_LIMITS_H "#pragma once\n" \
    "#define CHAR_BIT 8\n#define CHAR_MIN (char(-1) < 0 ? -128 : 0)\n#define CHAR_MAX (CHAR_MIN + 255)\n" \
    "#define SCHAR_MIN (-128)\n#define SCHAR_MAX 127\n#define UCHAR_MAX 255\n" \
    "#define SHRT_MIN (-32768)\n#define SHRT_MAX 32767\n#define USHRT_MAX 65535\n" \
    "#define INT_MIN (-INT_MAX - 1)\n#define INT_MAX 2147483647\n#define UINT_MAX 4294967295U\n" \
    "#define LONG_MIN (-LONG_MAX - 1)\n#define LONG_MAX long(~0UL >> 1)\n#define ULONG_MAX (~0UL)\n" \
    "#define LLONG_MIN (-LLONG_MAX - 1)\n#define LLONG_MAX 9223372036854775807LL\n#define ULLONG_MAX (~0ULL)\n"

#define CULI_FLOAT_H "#pragma once\n#define FLT_RADIX 2\n" \
    "#define FLT_MIN 0x1p-126f\n#define FLT_MAX 0x1.fffffep127f\n#define FLT_EPSILON 0x1p-23f\n" \
    "#define DBL_MIN 0x1p-1022\n#define DBL_MAX 0x1.fffffffffffffp1023\n#define DBL_EPSILON 0x1p-52\n" \
    "#define FLT_MANT_DIG 24\n#define DBL_MANT_DIG 53\n#define FLT_DIG 6\n#define DBL_DIG 15\n"

#define CULI_MATH_H \
    "#define INFINITY __builtin_bit_cast(float, 0x7F800000)\n#define HUGE_VALF INFINITY\n" \
    "#define NAN __builtin_bit_cast(float, 0x7FC00000)\n#define HUGE_VAL double(INFINITY)\n" \
    "#define M_E 2.718281828459045235\n#define M_LOG2E 1.442695040888963407\n" \
    "#define M_LOG10E 0.4342944819032518277\n#define M_LN2 0.6931471805599453094\n" \
    "#define M_LN10 2.302585092994045684\n#define M_PI 3.141592653589793238\n" \
    "#define M_PI_2 (M_PI / 2)\n#define M_PI_4 (M_PI / 4)\n#define M_1_PI 0.3183098861837906715\n" \
    "#define M_2_PI (M_1_PI * 2)\n#define M_2_SQRTPI 1.128379167095512574\n" \
    "#define M_SQRT2 1.414213562373095049\n#define M_SQRT1_2 (M_SQRT2 / 2)\n" \
    "#define FP_NAN 0\n#define FP_INFINITE 1\n#define FP_ZERO 2\n#define FP_SUBNORMAL 3\n#define FP_NORMAL 4\n" \
    "#define IMPL_CLASS(f) template <class X> __device__ int f(X x) { return isnan(x) ? FP_NAN : isinf(x) ?" \
    " FP_INFINITE : !x ? FP_ZERO : fabs(x) < (sizeof x == 4 ? 0x1p-126 : 0x1p-1022) ? FP_SUBNORMAL : FP_NORMAL; }\n" \
    "#define IMPL_NORMAL(f) IMPL_CLASS(f##_class)" \
    " template <class X> __device__ bool f(X x) { return f##_class(x) == FP_NORMAL; }\n" \
    "#define IMPL_COMPARE(f, test) template <class X, class Y> __device__ bool f(X x, Y y) { return test; }\n" \
    "#define IMPL_1(f) template <class X> __device__ auto f(X x) -> decltype(x % 1, f(0.))" \
    " { return f(double(x)); }\n" \
    "#define IMPL_SCALE(f) template <class X> __device__ auto f(X x, int n) -> decltype(x % 1, 0.)" \
    " { return f(double(x), n); }\n" \
    "#define IMPL_2(f) template <class X, class Y> __device__ auto f(X x, Y y) -> decltype(x * 1. * y)" \
    " { return f(double(x), double(y)); }\n" \
    "#define IMPL_3(f) template <class X, class Y, class Z> __device__ auto f(X x, Y y, Z z)" \
    " -> decltype(x * 1. * y * z) { return f(double(x), double(y), double(z)); }\n"

/* The rest of <math.h>, as items `MACRO(function...)`. In C, sqrt(i) converts an integer to double. Between
 * NVRTC's overloads it is ambiguous, until a template takes whatever they do not match exactly. */
#define CULI_MATH_OVERLOADS \
    "IMPL_1(acos) IMPL_1(asin) IMPL_1(atan) IMPL_1(cos) IMPL_1(sin) IMPL_1(tan) IMPL_1(acosh) IMPL_1(asinh) " \
    "IMPL_1(atanh) IMPL_1(cosh) IMPL_1(sinh) IMPL_1(tanh) IMPL_1(exp) IMPL_1(exp2) IMPL_1(expm1) IMPL_1(log) " \
    "IMPL_1(log10) IMPL_1(log1p) IMPL_1(log2) IMPL_1(logb) IMPL_1(ilogb) IMPL_1(cbrt) IMPL_1(fabs) " \
    "IMPL_1(sqrt) IMPL_1(erf) IMPL_1(erfc) IMPL_1(lgamma) IMPL_1(tgamma) IMPL_1(ceil) IMPL_1(floor) " \
    "IMPL_1(nearbyint) IMPL_1(rint) IMPL_1(lrint) IMPL_1(llrint) IMPL_1(round) IMPL_1(lround) " \
    "IMPL_1(llround) IMPL_1(trunc) IMPL_SCALE(ldexp) IMPL_SCALE(scalbn) IMPL_2(atan2) IMPL_2(hypot) " \
    "IMPL_2(pow) IMPL_2(fmod) IMPL_2(remainder) IMPL_2(copysign) IMPL_2(nextafter) IMPL_2(fdim) " \
    "IMPL_2(fmax) IMPL_2(fmin) IMPL_3(fma) IMPL_CLASS(fpclassify) IMPL_NORMAL(isnormal) " \
    "IMPL_COMPARE(isless, x < y) IMPL_COMPARE(islessequal, x <= y) IMPL_COMPARE(isgreater, x > y) " \
    "IMPL_COMPARE(isgreaterequal, x >= y) IMPL_COMPARE(islessgreater, x < y || x > y) " \
    "IMPL_COMPARE(isunordered, x != x || y != y)"
/* clang-format on */
