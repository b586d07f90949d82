/* The texts of C's headers, for device code.
 *
 * NVRTC has no C library. These texts give it the part of one that makes sense on a GPU. Their types have the
 * host's sizes, so that a struct means the same on both sides, and they compile in any dialect from C++03 on.
 * What NVRTC has built in, such as size_t, NULL and sqrtf, is not repeated. */
#pragma once
#include "core/base/preprocessor.h"
#include "module/api.h"

/* clang-format off */
/* This gives the device a macro with the value that it has on the host. */
#define CULI_AS_ON_HOST(name) "#define " #name " " CULI_TEXT(name) "\n"

/* ---- <stdint.h> ---- */

/* This is the width of the host's int_fast16_t and int_fast32_t. */
#if INT_FAST32_MAX > INT_MAX
#define CULI_FAST_BITS "64"
#else
#define CULI_FAST_BITS "32"
#endif

/* Most of the types are other names for those of an exact width. This gives `macro` the middle of each such
 * name, as in int_least8_t and INT_LEAST8_MAX, and the width. */
#define CULI_EACH_ALIAS(macro) \
    macro("_least8", "_LEAST8", "8") macro("_least16", "_LEAST16", "16") macro("_least32", "_LEAST32", "32") \
    macro("_least64", "_LEAST64", "64") macro("_fast8", "_FAST8", "8") macro("_fast64", "_FAST64", "64") \
    macro("_fast16", "_FAST16", CULI_FAST_BITS) macro("_fast32", "_FAST32", CULI_FAST_BITS) \
    macro("ptr", "PTR", "64") macro("max", "MAX", "64")
#define CULI_ALIAS_TYPES(lower, upper, bits) \
    "typedef int" bits "_t int" lower "_t; typedef uint" bits "_t uint" lower "_t;\n"
#define CULI_ALIAS_LIMITS(lower, upper, bits) \
    "#define INT" upper "_MIN INT" bits "_MIN\n#define INT" upper "_MAX INT" bits "_MAX\n" \
    "#define UINT" upper "_MAX UINT" bits "_MAX\n"

/* These define the two types of one width, their limits, and their macros for constants, such as INT8_C. */
#define CULI_EXACT_TYPES(bits, type) "typedef signed " type " int" bits "_t; typedef unsigned " type " uint" bits "_t;\n"
#define CULI_EXACT_LIMITS(bits, most, unsigned_most) \
    "#define INT" bits "_MAX INT" bits "_C(" most ")\n#define INT" bits "_MIN (-INT" bits "_MAX - 1)\n" \
    "#define UINT" bits "_MAX UINT" bits "_C(" unsigned_most ")\n"
#define CULI_CONSTANTS(bits, suffix, unsigned_suffix) \
    "#define INT" bits "_C(n) n" suffix "\n#define UINT" bits "_C(n) n" unsigned_suffix "\n"

/* These are the types for a source that does not use the toolkit's headers. */
#define CULI_OWN_INTEGERS \
    CULI_EXACT_TYPES("8", "char") CULI_EXACT_TYPES("16", "short") CULI_EXACT_TYPES("32", "int") \
    CULI_EXACT_TYPES("64", "long") CULI_EACH_ALIAS(CULI_ALIAS_TYPES) \
    CULI_CONSTANTS("64", "##L", "##UL")

/* The toolkit's C++ library defines the same types, and its int64_t would clash with ours. Its fast types are
 * narrower than the host's, which would shift a struct's members, so macros hide them. */
#define CULI_TOOLKIT_INTEGERS "#include <cuda/std/cstdint>\n" CULI_CONSTANTS("64", "##LL", "##ULL") \
    "#define int_fast16_t int" CULI_FAST_BITS "_t\n#define uint_fast16_t uint" CULI_FAST_BITS "_t\n" \
    "#define int_fast32_t int" CULI_FAST_BITS "_t\n#define uint_fast32_t uint" CULI_FAST_BITS "_t\n"

#define CULI_INTEGER_LIMITS \
    CULI_CONSTANTS("8", "", "") CULI_CONSTANTS("16", "", "") CULI_CONSTANTS("32", "", "##U") \
    CULI_EXACT_LIMITS("8", "127", "255") CULI_EXACT_LIMITS("16", "32767", "65535") \
    CULI_EXACT_LIMITS("32", "2147483647", "4294967295") \
    CULI_EXACT_LIMITS("64", "9223372036854775807", "18446744073709551615") \
    CULI_EACH_ALIAS(CULI_ALIAS_LIMITS) "#define INTMAX_C INT64_C\n#define UINTMAX_C UINT64_C\n" \
    "#define SIZE_MAX UINT64_MAX\n#define PTRDIFF_MIN INT64_MIN\n#define PTRDIFF_MAX INT64_MAX\n" \
    CULI_AS_ON_HOST(WCHAR_MIN) CULI_AS_ON_HOST(WCHAR_MAX) CULI_AS_ON_HOST(WINT_MIN) CULI_AS_ON_HOST(WINT_MAX) \
    "#define SIG_ATOMIC_MIN INT32_MIN\n#define SIG_ATOMIC_MAX INT32_MAX\n"

/* This is the <stdint.h> that inline kernels put in their source. That of modules is in includes.h. */
#define CULI_STDINT_H CULI_OWN_INTEGERS CULI_INTEGER_LIMITS

/* ---- <limits.h> ---- */

#define CULI_LIMITS_H \
    "#define CHAR_BIT 8\n" CULI_AS_ON_HOST(CHAR_MIN) CULI_AS_ON_HOST(CHAR_MAX) CULI_AS_ON_HOST(MB_LEN_MAX) \
    "#define SCHAR_MIN (-128)\n#define SCHAR_MAX 127\n#define UCHAR_MAX 255\n" \
    "#define SHRT_MIN (-32768)\n#define SHRT_MAX 32767\n#define USHRT_MAX 65535\n" \
    "#define INT_MIN (-INT_MAX - 1)\n#define INT_MAX 2147483647\n#define UINT_MAX 4294967295U\n" \
    "#define LONG_MIN (-LONG_MAX - 1)\n" CULI_AS_ON_HOST(LONG_MAX) "#define ULONG_MAX (LONG_MAX * 2UL + 1)\n" \
    "#define LLONG_MIN (-LLONG_MAX - 1)\n#define LLONG_MAX 9223372036854775807LL\n#define ULLONG_MAX (~0ULL)\n"

/* ---- <float.h> ---- */

#define CULI_FLOAT_MIN "1.17549435e-38f"
#define CULI_DOUBLE_MIN "2.2250738585072014e-308"
#define CULI_FLOAT_H \
    "#define FLT_RADIX 2\n#define FLT_ROUNDS 1\n#define FLT_EVAL_METHOD 0\n#define DECIMAL_DIG 17\n" \
    "#define FLT_MIN " CULI_FLOAT_MIN "\n#define FLT_MAX 3.40282347e38f\n#define FLT_EPSILON 1.19209290e-7f\n" \
    "#define FLT_MANT_DIG 24\n#define FLT_MIN_EXP (-125)\n#define FLT_MAX_EXP 128\n" \
    "#define FLT_DIG 6\n#define FLT_MIN_10_EXP (-37)\n#define FLT_MAX_10_EXP 38\n" \
    "#define DBL_MIN " CULI_DOUBLE_MIN "\n#define DBL_MAX 1.7976931348623157e308\n" \
    "#define DBL_EPSILON 2.2204460492503131e-16\n" \
    "#define DBL_MANT_DIG 53\n#define DBL_MIN_EXP (-1021)\n#define DBL_MAX_EXP 1024\n" \
    "#define DBL_DIG 15\n#define DBL_MIN_10_EXP (-307)\n#define DBL_MAX_10_EXP 308\n"

/* ---- <stdbool.h>, <stddef.h> and <assert.h> ---- */

#define CULI_STDBOOL_H "#define _Bool bool\n#define bool bool\n#define true true\n#define false false\n" \
    "#define __bool_true_false_are_defined 1\n"

#define CULI_STDDEF_H "#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))\n"

/* NVRTC's own assert heeds NDEBUG only as a flag, and not as a #define in the source. */
#define CULI_ASSERT_H "#undef assert\n#ifdef NDEBUG\n#define assert(test) ((void)0)\n#else\n" \
    "#define assert(test) ((test) ? (void)0 : __assertfail(#test, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))\n" \
    "#endif\n"

/* ---- <math.h> ---- */

#define CULI_MATH_CONSTANTS \
    "typedef float float_t; typedef double double_t;\n" \
    "#define INFINITY __builtin_bit_cast(float, 0x7F800000)\n#define HUGE_VALF INFINITY\n" \
    "#define NAN __builtin_bit_cast(float, 0x7FC00000)\n#define HUGE_VAL double(INFINITY)\n" \
    "#define M_E 2.718281828459045235\n#define M_LOG2E 1.442695040888963407\n" \
    "#define M_LOG10E 0.4342944819032518277\n#define M_LN2 0.6931471805599453094\n" \
    "#define M_LN10 2.302585092994045684\n#define M_PI 3.141592653589793238\n" \
    "#define M_PI_2 (M_PI / 2)\n#define M_PI_4 (M_PI / 4)\n#define M_1_PI 0.3183098861837906715\n" \
    "#define M_2_PI (M_1_PI * 2)\n#define M_2_SQRTPI 1.128379167095512574\n" \
    "#define M_SQRT2 1.414213562373095049\n#define M_SQRT1_2 (M_SQRT2 / 2)\n" \
    "#define FP_NAN 0\n#define FP_INFINITE 1\n#define FP_ZERO 2\n#define FP_SUBNORMAL 3\n#define FP_NORMAL 4\n" \
    "#define FP_ILOGB0 (-2147483647 - 1)\n#define FP_ILOGBNAN FP_ILOGB0\n#define FP_FAST_FMA 1\n" \
    "#define FP_FAST_FMAF 1\n#define MATH_ERRNO 1\n#define MATH_ERREXCEPT 2\n#define math_errhandling 0\n"

/* In C, sqrt(i) converts an integer to double. Between NVRTC's overloads for float and double, that call is
 * ambiguous. So each function gets a template too, which takes what those do not match exactly:
 *
 *     template <class X> __device__ double sqrt(X x) { return sqrt(double(x)); }
 *
 * The device's macros below make these templates, by the form of the function's parameters. CULI_IF(valid, T)
 * is the return type T if the expression `valid` compiles, which leaves types such as __half to their own
 * overloads. For example, `X() % 1` compiles only for an integer. In C++03, CULI_IF is always T. */
#define CULI_MATH_TEMPLATE_MACROS \
    "#if __cplusplus < 201103\n" \
    "#define CULI_IF(valid, T) __device__ T\n" \
    "#else\n" \
    "#define CULI_IF(valid, T) __device__ decltype(void(valid), (T)0)\n" \
    "#endif\n" \
    "#define CULI_X_TO(f, T) template <class X> CULI_IF(X() % 1, T) f(X x) { return f(double(x)); }\n" \
    "#define CULI_X(f) CULI_X_TO(f, double)\n" \
    "#define CULI_X_AND(f, N) template <class X>" \
    " CULI_IF(X() % 1, double) f(X x, N n) { return f(double(x), n); }\n" \
    "#define CULI_XY(f) template <class X, class Y>" \
    " CULI_IF(X() * 1. * Y(), double) f(X x, Y y) { return f(double(x), double(y)); }\n" \
    "#define CULI_XY_AND(f, N) template <class X, class Y>" \
    " CULI_IF(X() * 1. * Y(), double) f(X x, Y y, N n) { return f(double(x), double(y), n); }\n" \
    "#define CULI_XYZ(f) template <class X, class Y, class Z>" \
    " CULI_IF(X() * 1. * Y() * Z(), double) f(X x, Y y, Z z) { return f(double(x), double(y), double(z)); }\n" \
    "#define CULI_COMPARISON(f, test) template <class X, class Y> __device__ bool f(X x, Y y) { return test; }\n"

#define CULI_MATH_H CULI_MATH_CONSTANTS CULI_MATH_TEMPLATE_MACROS

/* This applies those macros to each function, and then defines the comparisons, fpclassify and isnormal,
 * which NVRTC lacks. */
#define CULI_MATH_OVERLOADS \
    "CULI_X(acos) CULI_X(asin) CULI_X(atan) CULI_X(cos) CULI_X(sin) CULI_X(tan)\n" \
    "CULI_X(acosh) CULI_X(asinh) CULI_X(atanh) CULI_X(cosh) CULI_X(sinh) CULI_X(tanh)\n" \
    "CULI_X(exp) CULI_X(exp2) CULI_X(expm1) CULI_X(log) CULI_X(log10) CULI_X(log1p) CULI_X(log2) CULI_X(logb)\n" \
    "CULI_X(cbrt) CULI_X(fabs) CULI_X(sqrt) CULI_X(erf) CULI_X(erfc) CULI_X(lgamma) CULI_X(tgamma)\n" \
    "CULI_X(ceil) CULI_X(floor) CULI_X(nearbyint) CULI_X(rint) CULI_X(round) CULI_X(trunc)\n" \
    "CULI_X_TO(ilogb, int) CULI_X_TO(lrint, long) CULI_X_TO(lround, long)\n" \
    "CULI_X_TO(llrint, long long) CULI_X_TO(llround, long long)\n" \
    "CULI_X_AND(ldexp, int) CULI_X_AND(scalbn, int) CULI_X_AND(scalbln, long) CULI_X_AND(frexp, int *)\n" \
    "CULI_XY(atan2) CULI_XY(hypot) CULI_XY(pow) CULI_XY(fmod) CULI_XY(remainder) CULI_XY(copysign)\n" \
    "CULI_XY(nextafter) CULI_XY(fdim) CULI_XY(fmax) CULI_XY(fmin) CULI_XY_AND(remquo, int *) CULI_XYZ(fma)\n" \
    "CULI_COMPARISON(isless, x < y) CULI_COMPARISON(islessequal, x <= y)\n" \
    "CULI_COMPARISON(isgreater, x > y) CULI_COMPARISON(isgreaterequal, x >= y)\n" \
    "CULI_COMPARISON(islessgreater, x < y || x > y) CULI_COMPARISON(isunordered, x != x || y != y)\n" \
    "template <class X> __device__ int fpclassify(X x) {\n" \
    "    if (isnan(x)) return FP_NAN;\n" \
    "    if (isinf(x)) return FP_INFINITE;\n" \
    "    if (!x) return FP_ZERO;\n" \
    "    return fabs(x) < (sizeof x == 4 ? " CULI_FLOAT_MIN " : " CULI_DOUBLE_MIN ") ? FP_SUBNORMAL : FP_NORMAL;\n" \
    "}\n" \
    "template <class X> __device__ bool isnormal(X x) { return fpclassify(x) == FP_NORMAL; }\n"
/* clang-format on */
