/* A launch's items in C.
 *
 * _Generic picks a function for each item, by the item's type, and then a maker of config.h. The functions'
 * parameters do the checking: an item of the wrong kind goes to one that cannot take it. So
 *
 *     (blocks, CUDA_DIM3(16, 16))
 *
 * with an int `blocks` comes to
 *
 *     culi_config(culi_from_signed(blocks), culi_from_dim3(culi_dim3(16, 16, 1)), 0, NULL) */
#pragma once
#include "core/declaring/config.h"

#ifndef __cplusplus

/* ---- Rules ---- */

/* These compile only if the condition holds. CULI_ASSERT is a void expression, and CULI_RULE_SIZE is a
 * constant. `words` is the complaint, written as one identifier. It names a bit-field whose width would be
 * negative, and so the compiler quotes it. A _Static_assert would not do, since before C11 glibc drops its
 * text. */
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

/* C++ gives each axis of a dim3 the value 1, and C leaves it as the stack had it. gcc notices an axis that
 * was never set, but only where the code reads that axis by its name. So CULI_CHECK_AXES reads all three, and
 * makes gcc's warning an error.
 *
 * An item with a side effect must not be evaluated again, so it is not checked. Such an item is recognised
 * by `0 * item.z`, which gcc takes for a constant only if the item has no side effect. */
#ifdef CULI_READ_AXES
#define CULI_READ_IF_DIM3(item)                                                               \
    __extension__({                                                                           \
        enum { culi_is_dim3 = _Generic((item), dim3: 1, default: 0) };                        \
        CULI_PUSH_WARNINGS                                                                    \
        CULI_FORBID("-Wuninitialized")                                                        \
        CULI_FORBID("-Wmaybe-uninitialized")                                                  \
        __builtin_choose_expr(culi_is_dim3 && __builtin_constant_p(0 * CULI_AS_DIM3(item).z), \
                              CULI_READ_AXES(CULI_AS_DIM3(item)), (void)0);                   \
        CULI_POP_WARNINGS                                                                     \
    })
#define CULI_AS_DIM3(item) __builtin_choose_expr(culi_is_dim3, (item), *(dim3 *)0)

/* The check repeats its item, and a compiler reports a mistake in the item once for each copy. CUDA_DIM3 and
 * CUDA_GRID_FOR need no check, so they are spared it. They are recognised by their expansions, which start
 * with `((void)0,` for that purpose. */
#define CULI_CHECK_AXES(item) CULI_SECOND(CULI_CHECK_UNLESS_COMMA item, CULI_READ_IF_DIM3)(item)
#define CULI_CHECK_UNLESS_COMMA(...) ~, CULI_IF_ONE(CULI_READ_IF_DIM3, (void)0 CULI_NOTHING, __VA_ARGS__),

/* gcc must believe that this uses its arguments. */
__attribute__((__unused__, __noipa__)) static void culi_read_axes(unsigned x, unsigned y, unsigned z) {
    (void)x, (void)y, (void)z;
}
#else
#define CULI_CHECK_AXES(item) (void)0
#endif

/* ---- Items ---- */

/* Integers have functions of their own, since compilers would warn of an implicit conversion from a 64-bit
 * one to double. */
CULI_OUT_OF_LINE struct culi_item culi_from_signed(long long number) {
    return culi_from_number((double)number);
}
CULI_OUT_OF_LINE struct culi_item culi_from_unsigned(unsigned long long number) {
    return culi_from_number((double)number);
}

CULI_FUNCTION struct culi_counts culi_from_counts(struct culi_counts counts) { return counts; }
CULI_FUNCTION struct culi_auto_needs_grid_for culi_from_auto(struct culi_auto_needs_grid_for block) {
    return block;
}

/* These are the cases of a _Generic that takes any number. Whatever is not listed goes to a `double`
 * parameter, where a pointer or a struct is a hard error. tcc would convert a pointer there in silence, but
 * warns of one for an integer. */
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

#define CULI_SCALAR(item) _Generic((item), CULI_NUMBERS)(item).x
#define CULI_GRID(item) \
    _Generic((item), dim3: culi_from_dim3, struct culi_counts: culi_from_counts, CULI_NUMBERS)(item)
#define CULI_BLOCK(item)                                                                                   \
    _Generic((item), dim3: culi_from_dim3, struct culi_auto_needs_grid_for: culi_from_auto, CULI_NUMBERS)( \
        item)

/* This takes a stream, 0 or NULL, for which the conditional has a stream's type. Any other `void *` gives it
 * the type `void *`, and is refused. */
#define CULI_STREAM(item) \
    _Generic(1 ? (item) : (cudaStream_t)0, cudaStream_t: culi_stream, default: culi_needs_a_stream)(item)

CULI_FUNCTION cudaStream_t culi_stream(cudaStream_t stream) { return stream; }

/* Nothing converts to this function's parameter, and compilers quote its type. */
struct culi_a_stream_or_0 {
    char unused;
};
cudaStream_t culi_needs_a_stream(struct culi_a_stream_or_0);

/* ---- Configs ---- */

#define CULI_MAKER(grid, block) \
    _Generic((grid), struct culi_counts: CULI_MAKER_FOR(block), default: culi_config)
#define CULI_MAKER_FOR(block) \
    _Generic((block), struct culi_auto_needs_grid_for: culi_config_auto, default: culi_config_for)

/* CULI_CONFIG takes a list of items, or one whole config. CUDA_LAUNCH_CONFIG wraps it in CULI_WHOLE_CONFIG,
 * which makes a wrong pointer an error, as a launch does for itself. */
#define CULI_WHOLE_CONFIG(config) CULI_STRICT(cuda_launch_config, config)
#define CULI_CONFIG(...) CULI_CAT(CULI_CONFIG_OF_, CULI_COUNT(__VA_ARGS__))(__VA_ARGS__)
#define CULI_CONFIG_OF_1(config) (config)
#define CULI_CONFIG_OF_2(grid, block)               \
    (CULI_CHECK_AXES(grid), CULI_CHECK_AXES(block), \
     CULI_MAKER(grid, block)(CULI_GRID(grid), CULI_BLOCK(block), 0, NULL))
#define CULI_CONFIG_OF_3(grid, block, shared) CULI_CONFIG_OF_4(grid, block, shared, 0)
#define CULI_CONFIG_OF_4(grid, block, shared, stream)                             \
    (CULI_NOT_SPLIT(#grid #block), CULI_CHECK_AXES(grid), CULI_CHECK_AXES(block), \
     CULI_MAKER(grid, block)(CULI_GRID(grid), CULI_BLOCK(block), CULI_SCALAR(shared), CULI_STREAM(stream)))
#define CULI_CONFIG_OF_5(...) (a_config_has_at_most_4_items)

/* ---- CUDA_DIM3 and CUDA_GRID_FOR ---- */

#define CULI_AXIS(number) culi_axis(CULI_SCALAR(number))
#define CULI_DIM3(...) ((void)0, CULI_QUIET(dim3, culi_dim3(CULI_EACH_AXIS(CULI_AXIS, __VA_ARGS__))))
#define CULI_GRID_FOR(...) ((void)0, culi_grid_for(CULI_EACH_AXIS((double), __VA_ARGS__)))

/* This gives f(x), f(y), f(z), with 1 for an axis that is left out. */
#define CULI_EACH_AXIS(f, ...) CULI_CAT(CULI_AXES_OF_, CULI_COUNT(__VA_ARGS__))(f, __VA_ARGS__)
#define CULI_AXES_OF_1(f, x) f(x), 1, 1
#define CULI_AXES_OF_2(f, x, y) f(x), f(y), 1
#define CULI_AXES_OF_3(f, x, y, z) f(x), f(y), f(z)

#endif
