/* A config's items in C, told apart by _Generic. */
#pragma once
#include "core/config.h"

#ifndef __cplusplus

/* An implicit conversion to double would warn of the wide integers. And gcc's time for the constants that it
 * makes of the others grows with the square of a function's launches. */
CULI_OUT_OF_LINE struct culi_item culi_from_signed(long long number) {
    return culi_from_number((double)number);
}
CULI_OUT_OF_LINE struct culi_item culi_from_unsigned(unsigned long long number) {
    return culi_from_number((double)number);
}

/* Whatever is not listed goes to a `double` parameter, where a pointer or a struct is a hard error. tcc would
 * convert a pointer there in silence, but warns of one for an integer. */
/* clang-format off */
#ifdef __TINYC__
#define CULI_OTHER_NUMBERS \
    float: culi_from_number, double: culi_from_number, long double: culi_from_number, default: culi_from_signed
#else
#define CULI_OTHER_NUMBERS int: culi_from_signed, unsigned: culi_from_unsigned, default: culi_from_number
#endif
#define CULI_NUMBERS                                                                     \
    long: culi_from_signed, unsigned long: culi_from_unsigned,                           \
    long long: culi_from_signed, unsigned long long: culi_from_unsigned, CULI_OTHER_NUMBERS
/* clang-format on */

CULI_FUNCTION struct culi_counts culi_from_counts(struct culi_counts counts) { return counts; }
CULI_FUNCTION struct culi_auto_needs_grid_for culi_from_auto(struct culi_auto_needs_grid_for block) {
    return block;
}

#define CULI_SCALAR(item) _Generic((item), CULI_NUMBERS)(item).x
#define CULI_GRID(item) \
    _Generic((item), dim3: culi_from_dim3, struct culi_counts: culi_from_counts, CULI_NUMBERS)(item)
#define CULI_BLOCK(item)                                                                                   \
    _Generic((item), dim3: culi_from_dim3, struct culi_auto_needs_grid_for: culi_from_auto, CULI_NUMBERS)( \
        item)
#define CULI_MAKER(grid, block) \
    _Generic((grid), struct culi_counts: CULI_MAKER_FOR(block), default: culi_config)
#define CULI_MAKER_FOR(block) \
    _Generic((block), struct culi_auto_needs_grid_for: culi_config_auto, default: culi_config_for)

/* The conditional is a stream for a stream, 0 or NULL, but not for a `void *`, which C would let through. */
#define CULI_STREAM(item) \
    _Generic(1 ? (item) : (cudaStream_t)0, cudaStream_t: culi_stream, default: culi_needs_a_stream)(item)

CULI_FUNCTION cudaStream_t culi_stream(cudaStream_t stream) { return stream; }

/* Nothing converts to this parameter, and compilers quote its type. */
struct culi_a_stream_or_0 {
    char unused;
};
cudaStream_t culi_needs_a_stream(struct culi_a_stream_or_0);

/* The words are a bit-field's name, which the compiler quotes: before C11, glibc drops _Static_assert's. */
#define CULI_ASSERT(condition, words) (void)CULI_RULE_SIZE(condition, words)
#define CULI_RULE_SIZE(condition, words) sizeof(struct { unsigned words : (condition) ? 1 : -1; })

/* The commas in `(dim3){x, y, z}` split a config. That cannot compile, but the first error can say why. */
#if defined(__GNUC__) || defined(__clang__)
#define CULI_NOT_SPLIT(text)                                                               \
    CULI_ASSERT(!CULI_FOLDED(__builtin_strchr(text, '{') && !__builtin_strchr(text, '}')), \
                write_CUDA_DIM3_for_a_compound_literal)
#define CULI_FOLDED(condition) __builtin_choose_expr(__builtin_constant_p(condition), condition, 0)
#else
#define CULI_NOT_SPLIT(text) (void)0
#endif

#define CULI_WHOLE_CONFIG(config) CULI_STRICT(cuda_launch_config, config)
#define CULI_CONFIG(...) CULI_CAT(CULI_CONFIG_OF_, CULI_COUNT(__VA_ARGS__))(__VA_ARGS__)
#define CULI_CONFIG_OF_1(config) (config)
#define CULI_CONFIG_OF_2(grid, block) CULI_MAKER(grid, block)(CULI_GRID(grid), CULI_BLOCK(block), 0, NULL)
#define CULI_CONFIG_OF_3(grid, block, shared) CULI_CONFIG_OF_4(grid, block, shared, 0)
#define CULI_CONFIG_OF_4(grid, block, shared, stream) \
    (CULI_NOT_SPLIT(#grid #block),                    \
     CULI_MAKER(grid, block)(CULI_GRID(grid), CULI_BLOCK(block), CULI_SCALAR(shared), CULI_STREAM(stream)))
#define CULI_CONFIG_OF_5(...) (a_config_has_at_most_4_items)

#define CULI_AXIS(number) culi_axis(CULI_SCALAR(number))
#define CULI_DIM3(...) CULI_QUIET(dim3, culi_dim3(CULI_EACH_AXIS(CULI_AXIS, __VA_ARGS__)))
#define CULI_GRID_FOR(...) culi_grid_for(CULI_EACH_AXIS((double), __VA_ARGS__))

/* f(x), f(y), f(z), with 1 for what is left out. */
#define CULI_EACH_AXIS(f, ...) CULI_CAT(CULI_AXES_OF_, CULI_COUNT(__VA_ARGS__))(f, __VA_ARGS__)
#define CULI_AXES_OF_1(f, x) f(x), 1, 1
#define CULI_AXES_OF_2(f, x, y) f(x), f(y), 1
#define CULI_AXES_OF_3(f, x, y, z) f(x), f(y), f(z)

#endif
