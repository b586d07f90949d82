/* NVRTC has no C library. These texts give device code the part of it that makes sense there, with the host's
 * types, in any dialect from C++03. What NVRTC has built in, such as size_t, NULL and sqrtf, is not repeated.
 */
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
#define CULI_AS_ON_HOST(name) "#define " #name " " CULI_TEXT(name) "\n"

/* Gives `macro` each of <stdint.h>'s other names for a type, in lower and upper case, and the type's width. */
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
#define CULI_EXACT_TYPES(bits, type) "typedef signed " type " int" bits "_t; typedef unsigned " type " uint" bits "_t;\n"
#define CULI_EXACT_LIMITS(bits, most, unsigned_most) \
    "#define INT" bits "_MAX INT" bits "_C(" most ")\n#define INT" bits "_MIN (-INT" bits "_MAX - 1)\n" \
    "#define UINT" bits "_MAX UINT" bits "_C(" unsigned_most ")\n"
#define CULI_CONSTANTS(bits, suffix, unsigned_suffix) \
    "#define INT" bits "_C(n) n" suffix "\n#define UINT" bits "_C(n) n" unsigned_suffix "\n"

#define CULI_OWN_INTEGERS \
    CULI_EXACT_TYPES("8", "char") CULI_EXACT_TYPES("16", "short") CULI_EXACT_TYPES("32", "int") \
    CULI_EXACT_TYPES("64", CULI_INT64) CULI_EACH_ALIAS(CULI_ALIAS_TYPES) \
    CULI_CONSTANTS("64", "##" CULI_INT64_SUFFIX, "##U" CULI_INT64_SUFFIX)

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

#define CULI_STDINT_H CULI_OWN_INTEGERS CULI_INTEGER_LIMITS

#define CULI_LIMITS_H \
    "#define CHAR_BIT 8\n" CULI_AS_ON_HOST(CHAR_MIN) CULI_AS_ON_HOST(CHAR_MAX) CULI_AS_ON_HOST(MB_LEN_MAX) \
    "#define SCHAR_MIN (-128)\n#define SCHAR_MAX 127\n#define UCHAR_MAX 255\n" \
    "#define SHRT_MIN (-32768)\n#define SHRT_MAX 32767\n#define USHRT_MAX 65535\n" \
    "#define INT_MIN (-INT_MAX - 1)\n#define INT_MAX 2147483647\n#define UINT_MAX 4294967295U\n" \
    "#define LONG_MIN (-LONG_MAX - 1)\n" CULI_AS_ON_HOST(LONG_MAX) "#define ULONG_MAX (LONG_MAX * 2UL + 1)\n" \
    "#define LLONG_MIN (-LLONG_MAX - 1)\n#define LLONG_MAX 9223372036854775807LL\n#define ULLONG_MAX (~0ULL)\n"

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

#define CULI_STDBOOL_H "#define _Bool bool\n#define bool bool\n#define true true\n#define false false\n" \
    "#define __bool_true_false_are_defined 1\n"

#define CULI_STDDEF_H "#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))\n"

/* NVRTC's own assert heeds NDEBUG only as a flag. */
#define CULI_ASSERT_H "#undef assert\n#ifdef NDEBUG\n#define assert(test) ((void)0)\n#else\n" \
    "#define assert(test) ((test) ? (void)0 : __assertfail(#test, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))\n" \
    "#endif\n"

#define CULI_MATH_H "typedef float float_t; typedef double double_t;\n" \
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
    "#define FP_FAST_FMAF 1\n#define MATH_ERRNO 1\n#define MATH_ERREXCEPT 2\n#define math_errhandling 0\n" \
    "#define IMPL_CLASS(f) template <class X> __device__ int f(X x) { return isnan(x) ? FP_NAN : isinf(x) ?" \
    " FP_INFINITE : !x ? FP_ZERO : fabs(x) < (sizeof x == 4 ? " CULI_FLOAT_MIN " : " CULI_DOUBLE_MIN ") ?" \
    " FP_SUBNORMAL : FP_NORMAL; }\n" \
    "#define IMPL_NORMAL(f) IMPL_CLASS(f##_class)" \
    " template <class X> __device__ bool f(X x) { return f##_class(x) == FP_NORMAL; }\n" \
    "#define IMPL_COMPARE(f, test) template <class X, class Y> __device__ bool f(X x, Y y) { return test; }\n" \
    "#if __cplusplus < 201103\n#define IMPL_IF(valid, T) __device__ T\n" \
    "#else\n#define IMPL_IF(valid, T) __device__ decltype(void(valid), (T)0)\n#endif\n" \
    "#define IMPL_TO(f, T) template <class X> IMPL_IF(X() % 1, T) f(X x) { return f(double(x)); }\n" \
    "#define IMPL_1(f) IMPL_TO(f, double)\n" \
    "#define IMPL_WITH(f, N) template <class X> IMPL_IF(X() % 1, double) f(X x, N n) { return f(double(x), n); }\n" \
    "#define IMPL_2(f) template <class X, class Y> IMPL_IF(X() * 1. * Y(), double) f(X x, Y y)" \
    " { return f(double(x), double(y)); }\n" \
    "#define IMPL_2_WITH(f, N) template <class X, class Y> IMPL_IF(X() * 1. * Y(), double) f(X x, Y y, N n)" \
    " { return f(double(x), double(y), n); }\n" \
    "#define IMPL_3(f) template <class X, class Y, class Z> IMPL_IF(X() * 1. * Y() * Z(), double) f(X x, Y y, Z z)" \
    " { return f(double(x), double(y), double(z)); }\n"

/* The rest of <math.h>, as items `MACRO(function...)`. In C, sqrt(i) converts an integer to double. Between
 * NVRTC's overloads it is ambiguous, until a template takes whatever they do not match exactly. */
#define CULI_MATH_OVERLOADS \
    "IMPL_1(acos) IMPL_1(asin) IMPL_1(atan) IMPL_1(cos) IMPL_1(sin) IMPL_1(tan) IMPL_1(acosh) IMPL_1(asinh) " \
    "IMPL_1(atanh) IMPL_1(cosh) IMPL_1(sinh) IMPL_1(tanh) IMPL_1(exp) IMPL_1(exp2) IMPL_1(expm1) IMPL_1(log) " \
    "IMPL_1(log10) IMPL_1(log1p) IMPL_1(log2) IMPL_1(logb) IMPL_TO(ilogb, int) IMPL_1(cbrt) IMPL_1(fabs) " \
    "IMPL_1(sqrt) IMPL_1(erf) IMPL_1(erfc) IMPL_1(lgamma) IMPL_1(tgamma) IMPL_1(ceil) IMPL_1(floor) " \
    "IMPL_1(nearbyint) IMPL_1(rint) IMPL_TO(lrint, long) IMPL_TO(llrint, long long) IMPL_1(round) " \
    "IMPL_TO(lround, long) IMPL_TO(llround, long long) IMPL_1(trunc) IMPL_WITH(ldexp, int) " \
    "IMPL_WITH(scalbn, int) IMPL_WITH(scalbln, long) IMPL_WITH(frexp, int *) IMPL_2(atan2) IMPL_2(hypot) " \
    "IMPL_2(pow) IMPL_2(fmod) IMPL_2(remainder) IMPL_2_WITH(remquo, int *) IMPL_2(copysign) IMPL_2(nextafter) " \
    "IMPL_2(fdim) IMPL_2(fmax) IMPL_2(fmin) IMPL_3(fma) IMPL_CLASS(fpclassify) IMPL_NORMAL(isnormal) " \
    "IMPL_COMPARE(isless, x < y) IMPL_COMPARE(islessequal, x <= y) IMPL_COMPARE(isgreater, x > y) " \
    "IMPL_COMPARE(isgreaterequal, x >= y) IMPL_COMPARE(islessgreater, x < y || x > y) " \
    "IMPL_COMPARE(isunordered, x != x || y != y)"
/* clang-format on */
