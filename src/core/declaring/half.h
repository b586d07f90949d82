/* The 16-bit floats, which the toolkit defines only for C++.
 *
 * C gets their names and their layout, and conversions that round as the toolkit's do: to the nearest, and
 * ties to even. */
#pragma once
#include "core/base/compiler.h"

/* `(__half){1.5f}` must not make the bits 1. Where the compiler has _Float16 and __bf16, the first member has
 * that type, and the value is right. An older compiler refuses all but `{.bits = ...}`: Clang and tcc since
 * an empty struct takes no number, and gcc by an attribute. gcc's warning for that attribute is an error for
 * the rest of the including file, since the initialisers stand there. */
#if defined(__cplusplus)
#define CULI_HALF(name, bits_type, numbers) struct name
#elif defined(__FLT16_MAX__) && (__GNUC__ >= 13 || __clang_major__ >= 17)
#define CULI_HALF(name, bits_type, numbers) \
    __extension__ typedef struct name {     \
        union {                             \
            numbers;                        \
            bits_type bits;                 \
        };                                  \
    } name
#elif defined(__clang__) || defined(__TINYC__)
#define CULI_HALVES_TAKE_NO_NUMBER
#define CULI_HALF(name, bits_type, numbers) \
    typedef struct name {                   \
        __extension__ struct {              \
        } use_cuda_launch_to_half;          \
        bits_type bits;                     \
    } name
#else
#ifdef __GNUC__
#pragma GCC diagnostic error "-Wdesignated-init"
#endif
#define CULI_HALF(name, bits_type, numbers)                    \
    typedef struct CULI_ATTRIBUTES(__designated_init__) name { \
        bits_type bits;                                        \
    } name
#endif
/* NOLINTBEGIN(bugprone-reserved-identifier) */
CULI_HALF(__half, uint16_t, _Float16 impl_number);
CULI_HALF(__half2, uint32_t, _Float16 impl_numbers[2]);
CULI_HALF(__nv_bfloat16, uint16_t, __bf16 impl_number);
CULI_HALF(__nv_bfloat162, uint32_t, __bf16 impl_numbers[2]);
/* NOLINTEND(bugprone-reserved-identifier) */

#ifndef __cplusplus

/* A float has a sign, 8 bits of exponent with a bias of 127, and 23 bits of fraction. A half has 5 with a
 * bias of 15, and 10. A bfloat16 is the upper half of a float. */
enum {
    CULI_FLOAT_MAGNITUDE = 0x7FFFFFFF, /* all but the sign; also the NaN that the toolkit gives */
    CULI_FLOAT_INFINITY = 0x7F800000,
    CULI_FLOAT_LEAST_NORMAL = 0x800000,
    CULI_HALF_SIGN = 0x8000,
    CULI_HALF_MAGNITUDE = 0x7FFF, /* likewise, for a half and for a bfloat16 */
    CULI_HALF_INFINITY = 0x7C00,
    CULI_HALF_LEAST_NORMAL = 0x400,
    CULI_BIAS_DIFFERENCE = (127 - 15) << 23 /* in a float's bits */
};

union culi_float {
    float value;
    uint32_t bits;
};

/* Divides by a power of two, with ties to even. */
CULI_FUNCTION uint32_t culi_shift_rounding(uint32_t bits, uint32_t shift) {
    const uint32_t just_below_half = (1u << (shift - 1)) - 1;
    const uint32_t is_odd = bits >> shift & 1;
    return (bits + just_below_half + is_odd) >> shift;
}

CULI_FUNCTION __half cuda_launch_to_half(float value) {
    const uint32_t bits = (union culi_float){value}.bits;
    const uint32_t magnitude = bits & CULI_FLOAT_MAGNITUDE;
    const int exponent = (int)(magnitude >> 23) - 127;
    const uint32_t significand = magnitude % CULI_FLOAT_LEAST_NORMAL + CULI_FLOAT_LEAST_NORMAL;
    uint32_t rounded = 0;
    if (magnitude > CULI_FLOAT_INFINITY)
        return (__half){.bits = CULI_HALF_MAGNITUDE};
    if (exponent >= 16)
        rounded = CULI_HALF_INFINITY;
    else if (exponent >= -14)
        rounded = culi_shift_rounding(magnitude - CULI_BIAS_DIFFERENCE, 23 - 10);
    else if (exponent >= -25) /* a subnormal half counts in units of 2^-24 */
        rounded = culi_shift_rounding(significand, (uint32_t)(23 - 24 - exponent));
    return (__half){.bits = (uint16_t)((bits >> 16 & CULI_HALF_SIGN) | rounded)};
}

CULI_FUNCTION float cuda_launch_from_half(__half number) {
    const uint32_t magnitude = number.bits & (uint32_t)CULI_HALF_MAGNITUDE;
    union culi_float result;
    if (magnitude > CULI_HALF_INFINITY)
        return (union culi_float){.bits = CULI_FLOAT_MAGNITUDE}.value;
    if (magnitude == CULI_HALF_INFINITY)
        result.bits = CULI_FLOAT_INFINITY;
    else if (magnitude >= CULI_HALF_LEAST_NORMAL)
        result.bits = (magnitude << (23 - 10)) + CULI_BIAS_DIFFERENCE;
    else
        result.value = (float)magnitude * 0x1p-24f;
    result.bits |= (number.bits & (uint32_t)CULI_HALF_SIGN) << 16;
    return result.value;
}

CULI_FUNCTION __nv_bfloat16 cuda_launch_to_bfloat16(float value) {
    const uint32_t bits = (union culi_float){value}.bits;
    if ((bits & CULI_FLOAT_MAGNITUDE) > CULI_FLOAT_INFINITY)
        return (__nv_bfloat16){.bits = CULI_HALF_MAGNITUDE};
    return (__nv_bfloat16){.bits = (uint16_t)culi_shift_rounding(bits, 16)};
}

CULI_FUNCTION float cuda_launch_from_bfloat16(__nv_bfloat16 number) {
    return (union culi_float){.bits = (uint32_t)number.bits << 16}.value;
}

#endif
