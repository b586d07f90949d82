/* The 16-bit floats' conversions, for C. Like the toolkit's, they round to the nearest, and ties to even. */
#pragma once
#include "core/compiler.h"
#include "core/toolkit.h"

#ifndef __cplusplus

union culi_float {
    float value;
    uint32_t bits;
};

CULI_FUNCTION uint32_t culi_shift_rounding(uint32_t bits, uint32_t shift) {
    return (bits + (1u << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

CULI_FUNCTION __half cuda_launch_to_half(float value) {
    const uint32_t bits = (union culi_float){value}.bits, size = bits & 0x7FFFFFFF, exponent = size >> 23;
    uint32_t half = 0;
    if (size > 0x7F800000)
        return (__half){.bits = 0x7FFF};
    if (exponent >= 143) /* 65,536 or more */
        half = 0x7C00;
    else if (exponent >= 113)
        half = culi_shift_rounding(size - (112u << 23), 13);
    else if (exponent >= 102) /* a subnormal half */
        half = culi_shift_rounding((size & 0x7FFFFF) | 0x800000, 126 - exponent);
    return (__half){.bits = (uint16_t)((bits >> 16 & 0x8000) | half)};
}

CULI_FUNCTION float cuda_launch_from_half(__half half) {
    const uint32_t size = half.bits & 0x7FFFu;
    union culi_float result = {(float)size * 0x1p-24f}; /* if it is subnormal */
    if (size > 0x7C00)
        return (union culi_float){.bits = 0x7FFFFFFF}.value;
    if (size >= 0x400)
        result.bits = size == 0x7C00 ? 0x7F800000 : (size << 13) + (112u << 23);
    result.bits |= (half.bits & 0x8000u) << 16;
    return result.value;
}

CULI_FUNCTION __nv_bfloat16 cuda_launch_to_bfloat16(float value) {
    const uint32_t bits = (union culi_float){value}.bits;
    return (__nv_bfloat16){
        .bits = (uint16_t)((bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FFF : culi_shift_rounding(bits, 16))};
}

CULI_FUNCTION float cuda_launch_from_bfloat16(__nv_bfloat16 value) {
    return (union culi_float){.bits = (uint32_t)value.bits << 16}.value;
}

#endif
