/* Generated from src/ by `cmake -P cmake/Join.cmake`. Edit the parts there, not this file. */

/* cuda_launch_inline.h: a kernel written where it is used, as the body of a loop, with no nvcc.
 *
 * Loops:            CUDA_FOR_ALL((i), (n), (a, x, y), { y[i] += a * x[i]; });
 *                   CUDA_DO_ALL((block, thread), (blocks, 256), (y), { y[block * 256 + thread] = 0; });
 *
 * Captures:         n, (struct point *, points), (float *, x, s->x),
 *                   CUDA_CAPTURE_MACRO(AT(x, y)), CUDA_CAPTURE_CONSTANT(Q),
 *                   CUDA_REDUCE(sum, total), CUDA_REDUCE_AT(max, best, where)
 *
 * To capture:       CUDA_DEVICE_CODE(helpers, static int square(int v) { return v * v; });
 *                   CUDA_DEVICE_ONLY_CODE(warp, static int lane(void) { return threadIdx.x % 32; });
 *
 * To compile now:   CUDA_REQUIRE(cuda_launch_inline_prepare());
 *
 * To define first:  CUDA_LAUNCH_INLINE_FLAGS, as this file's options for NVRTC, such as "-lineinfo"
 *                   CUDA_LAUNCH_ON_HOST, for ordinary loops that need no toolkit and can use OpenMP
 *
 * NVRTC compiles a body when its line is first reached. Needs CUDA 12.8 or later, NVRTC and POSIX threads.
 */
#ifndef CUDA_LAUNCH_INLINE_H
#define CUDA_LAUNCH_INLINE_H

/* ======== inline/api.h: The public names. */

/* CUDA_FOR_ALL((x[, y[, z]]), (one extent for each[, stream]), (captures), body) runs the body for each
 * element. The indices are int64_t, and neighbouring threads have neighbouring x. The body sees only its
 * captures, up to 32, as constants; `continue` ends one element. */
#define CUDA_FOR_ALL(indices, ranges, captures, ...) \
    CULI_FOR_ALL(indices, ranges, CULI_SORTED(captures), #__VA_ARGS__, __VA_ARGS__)

/* CUDA_DO_ALL((block, thread), config, (captures), body) runs the body in each thread of a launch, where it
 * may use threadIdx, shared memory and barriers. The indices are ints, which count through all three axes. */
#define CUDA_DO_ALL(indices, config, captures, ...) \
    CULI_DO_ALL(indices, config, CULI_SORTED(captures), #__VA_ARGS__, __VA_ARGS__)

/* Captures of CUDA_FOR_ALL; `op` is sum, min or max. Each element updates a copy of the variable, and the
 * copies are combined with its earlier value. For a number the loop waits. For a pointer to device memory the
 * body updates `*variable`, and the loop does not wait. Of equal values, the lowest `where` wins. */
#define CUDA_REDUCE(op, variable) CULI_REDUCE(CULI_OP_##op, variable)
#define CUDA_REDUCE_AT(op, value, where) CULI_REDUCE(CULI_EXTREME_##op, value), CULI_REDUCE(('@'), where)

/* Captures that are known when the body compiles. Write a macro's name and parameters as its #define does. */
#define CUDA_CAPTURE_MACRO(macro) ((_KNOWN, #macro, CULI_TEXT(macro), 0, 'm'))
#define CUDA_CAPTURE_CONSTANT(name) ((_KNOWN, #name, CULI_SPELLING(+(name)), name, 'c'))

/* These define functions, types and constants for each body that captures `name`, in the order of its
 * captures. The first also defines them here. The host never compiles the second. */
#define CUDA_DEVICE_CODE(name, ...) CULI_HOST_COPY(__VA_ARGS__) CULI_DEVICE_COPY(name, #__VA_ARGS__)
#define CUDA_DEVICE_ONLY_CODE(name, ...) CULI_DEVICE_COPY(name, #__VA_ARGS__)

/* cudaError_t cuda_launch_inline_prepare(void) compiles every loop of this executable or shared library, and
 * if there is a GPU, loads them on the current one. The message lists each loop that does not compile. */

/* Or gcc would list each macro on the way to an error. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif

#ifndef CUDA_LAUNCH_ON_HOST
#include "cuda_launch_module.h"
#if CUDA_LAUNCH_VERSION != 400
#error \
    "cuda_launch_inline.h and cuda_launch.h are of different versions: copy all the headers from one release"
#endif
#endif

#ifdef __cplusplus
extern "C++" {
#endif

/* ======== core/base/preprocessor.h: What the macros need of the preprocessor: a test for parentheses, a count of arguments, and a for-each.
 *
 * The test and the count work by shifting arguments. Something that may expand to an extra comma is put
 * before a list of answers, and a macro then picks the answer at a fixed place. A name that ends in an
 * underscore is a second step, which lets the arguments of the first be expanded. */

#define CULI_NOTHING(...)
#define CULI_SAME(...) __VA_ARGS__
#define CULI_CAT(a, b) CULI_CAT_(a, b)
#define CULI_CAT_(a, b) a##b
#define CULI_TEXT(...) CULI_TEXT_(__VA_ARGS__)
#define CULI_TEXT_(...) #__VA_ARGS__
#define CULI_FIRST(...) CULI_FIRST_(__VA_ARGS__, ~)
#define CULI_FIRST_(a, ...) a
#define CULI_SECOND(...) CULI_SECOND_(__VA_ARGS__, ~)
#define CULI_SECOND_(a, b, ...) b

/* CULI_IF_PAREN gives `yes` if `x` starts with a parenthesis, and otherwise `no`. Only a parenthesis makes
 * CULI_PROBE a call, and so adds a comma. */
#define CULI_IF_PAREN(x, yes, no) CULI_FOUND(CULI_PROBE x, yes, no)
#define CULI_PROBE(...) ~,
#define CULI_FOUND(probe, yes, no) CULI_THIRD(probe, yes, no, ~)
#define CULI_THIRD(a, b, c, ...) c

/* CULI_COUNT gives the number of its arguments, which is at least 1. Any number above 64 is given as 65.
 * CULI_LENGTH gives the same number as its two digits, such as (1, 2) or (, 7), which is the form that
 * CULI_EACH takes. */
#define CULI_COUNT(...) CULI_NUMBER(CULI_LENGTH(__VA_ARGS__))
#define CULI_NUMBER(length) CULI_CAT_ length
/* clang-format off */
#define CULI_LENGTH(...) CULI_LENGTH_(__VA_ARGS__, \
    (6, 4), (6, 3), (6, 2), (6, 1), (6, 0), (5, 9), (5, 8), (5, 7), (5, 6), (5, 5), (5, 4), (5, 3), (5, 2), \
    (5, 1), (5, 0), (4, 9), (4, 8), (4, 7), (4, 6), (4, 5), (4, 4), (4, 3), (4, 2), (4, 1), (4, 0), (3, 9), \
    (3, 8), (3, 7), (3, 6), (3, 5), (3, 4), (3, 3), (3, 2), (3, 1), (3, 0), (2, 9), (2, 8), (2, 7), (2, 6), \
    (2, 5), (2, 4), (2, 3), (2, 2), (2, 1), (2, 0), (1, 9), (1, 8), (1, 7), (1, 6), (1, 5), (1, 4), (1, 3), \
    (1, 2), (1, 1), (1, 0), (, 9), (, 8), (, 7), (, 6), (, 5), (, 4), (, 3), (, 2), (, 1), ~)
#define CULI_LENGTH_( \
    _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20, _21, _22, \
    _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, _37, _38, _39, _40, _41, _42, \
    _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, _59, _60, _61, _62, \
    _63, _64, n, ...) \
    CULI_SECOND(CULI_COUNTED n, (6, 5))
/* clang-format on */

/* A real count is a pair of digits, such as (1, 2). Anything else in the place of `n` is the user's 65th
 * argument, which may start with a cast. */
#define CULI_COUNTED(...) ~, CULI_THIRD(__VA_ARGS__, (__VA_ARGS__), (6, 5), ~),

/* CULI_EACH(length, f, a, b, c) gives f(3, a) f(2, b) f(1, c). The first argument of `f` is a number that no
 * other element gets. A long list is taken ten at a time, and `o` is the CULI_ONES macro for what is then
 * left. */
#define CULI_EACH(length, f, ...) CULI_TENS length(f, CULI_ONES length, __VA_ARGS__, ~)
#define CULI_TENS(tens, ones) CULI_TENS_##tens
#define CULI_ONES(tens, ones) CULI_ONES_##ones
#define CULI_TENS_(f, o, ...) o(f, , __VA_ARGS__)
#define CULI_TENS_1(f, o, ...) CULI_TEN(f, 1, __VA_ARGS__) CULI_TENS_(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_2(f, o, ...) CULI_TEN(f, 2, __VA_ARGS__) CULI_TENS_1(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_3(f, o, ...) CULI_TEN(f, 3, __VA_ARGS__) CULI_TENS_2(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_4(f, o, ...) CULI_TEN(f, 4, __VA_ARGS__) CULI_TENS_3(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_5(f, o, ...) CULI_TEN(f, 5, __VA_ARGS__) CULI_TENS_4(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_6(f, o, ...) CULI_TEN(f, 6, __VA_ARGS__) CULI_TENS_5(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TEN(f, row, a, ...) f(row##0, a) CULI_ONES_9(f, row, __VA_ARGS__)
#define CULI_PAST_TEN(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, ...) __VA_ARGS__
#define CULI_ONES_0(f, row, ...)
#define CULI_ONES_1(f, row, a, ...) f(row##1, a)
#define CULI_ONES_2(f, row, a, ...) f(row##2, a) CULI_ONES_1(f, row, __VA_ARGS__)
#define CULI_ONES_3(f, row, a, ...) f(row##3, a) CULI_ONES_2(f, row, __VA_ARGS__)
#define CULI_ONES_4(f, row, a, ...) f(row##4, a) CULI_ONES_3(f, row, __VA_ARGS__)
#define CULI_ONES_5(f, row, a, ...) f(row##5, a) CULI_ONES_4(f, row, __VA_ARGS__)
#define CULI_ONES_6(f, row, a, ...) f(row##6, a) CULI_ONES_5(f, row, __VA_ARGS__)
#define CULI_ONES_7(f, row, a, ...) f(row##7, a) CULI_ONES_6(f, row, __VA_ARGS__)
#define CULI_ONES_8(f, row, a, ...) f(row##8, a) CULI_ONES_7(f, row, __VA_ARGS__)
#define CULI_ONES_9(f, row, a, ...) f(row##9, a) CULI_ONES_8(f, row, __VA_ARGS__)

/* CULI_IF_ONE gives `one` if there is a single argument after `more`, and otherwise `more`. */
#define CULI_IF_ONE(one, more, ...) CULI_FOUND(CULI_CAT(CULI_ONLY_, CULI_COUNT(__VA_ARGS__)), one, more)
#define CULI_ONLY_1 ~,

/* ======== core/base/warnings.h: Turns the compiler's warnings off, or into errors, inside a macro.
 *
 * C only warns of a wrong pointer, and a kernel would then read the wrong bytes. So the macros make those
 * warnings errors for the user's arguments, and silence the ones that the macros themselves provoke. */

/* The pragma's words are turned into a string at once, so a macro called `error` cannot change them. */
#if defined(__GNUC__) || defined(__clang__)
#define CULI_PRAGMA(...) _Pragma(#__VA_ARGS__)
#else
#define CULI_PRAGMA(...)
#endif
#define CULI_PUSH_WARNINGS CULI_PRAGMA(GCC diagnostic push)
#define CULI_POP_WARNINGS CULI_PRAGMA(GCC diagnostic pop)
#define CULI_IGNORE(warning) CULI_PRAGMA(GCC diagnostic ignored warning)
#define CULI_FORBID(warning) CULI_PRAGMA(GCC diagnostic error warning)

/* In these, `treat` is CULI_IGNORE or CULI_FORBID. */
#define CULI_POINTER_WARNINGS(treat)                                                        \
    treat("-Wincompatible-pointer-types") treat("-Wint-conversion") treat("-Wpointer-sign") \
        CULI_QUALIFIER_WARNINGS(treat)
#ifdef __clang__
#define CULI_QUALIFIER_WARNINGS(treat) treat("-Wincompatible-pointer-types-discards-qualifiers")
#define CULI_IGNORE_OWN_WARNINGS \
    CULI_IGNORE("-Wshadow") CULI_IGNORE("-Wunevaluated-expression") CULI_IGNORE("-Wgnu-folding-constant")
#else
#define CULI_QUALIFIER_WARNINGS(treat) treat("-Wdiscarded-qualifiers") treat("-Wdiscarded-array-qualifiers")
#define CULI_IGNORE_OWN_WARNINGS CULI_IGNORE("-Wshadow")
#endif

/* The sample of a parameter gives an integer to members of every type, without braces. */
#ifdef __clang__
#define CULI_IGNORE_SAMPLES_WARNINGS CULI_IGNORE("-Weverything") CULI_IGNORE("-Wint-conversion")
#else
#define CULI_IGNORE_SAMPLES_WARNINGS  \
    CULI_IGNORE("-Wint-conversion")   \
    CULI_IGNORE("-Woverflow")         \
    CULI_IGNORE("-Wconversion")       \
    CULI_IGNORE("-Wfloat-conversion") \
    CULI_IGNORE("-Wmissing-braces")   \
    CULI_IGNORE("-Wmissing-field-initializers") CULI_IGNORE("-Wdesignated-init") CULI_IGNORE("-Wc++-compat")
#endif

/* Both of these are the expression's value, which has that type. In CULI_STRICT a wrong pointer is an error.
 * CULI_QUIET only silences our own warnings. */
#define CULI_STRICT(type, ...) CULI_WITH_WARNINGS(CULI_POINTER_WARNINGS, type, __VA_ARGS__)
#define CULI_QUIET(type, ...) CULI_WITH_WARNINGS(CULI_NOTHING, type, __VA_ARGS__)
#if defined(__cplusplus) || !(defined(__GNUC__) || defined(__clang__))
#define CULI_WITH_WARNINGS(warnings, type, ...) __VA_ARGS__
#else
#define CULI_WITH_WARNINGS(warnings, type, ...)              \
    __extension__({                                          \
        CULI_PUSH_WARNINGS                                   \
        CULI_IGNORE_OWN_WARNINGS                             \
        warnings(CULI_FORBID) type culi_value = __VA_ARGS__; \
        CULI_POP_WARNINGS                                    \
        culi_value;                                          \
    })
#endif

/* ======== inline/list.h: Takes a loop's lists apart. */

#define CULI_SPREAD(f, ...) f(__VA_ARGS__)
#define CULI_SIXTH(...) CULI_SIXTH_(__VA_ARGS__)
#define CULI_SIXTH_(a, b, c, d, e, f, ...) f
#define CULI_BY_LENGTH(list, one, two, three, more) CULI_SIXTH(CULI_SAME list, more, more, three, two, one, ~)
#define CULI_ITEMS(f, list) CULI_EACH(CULI_LENGTH list, f, CULI_SAME list)

/* Expands f_1, f_2 or f_3, by the number of indices, with the indices and then the ranges, padded with 0. */
#define CULI_BY_RANK(f, indices, ranges)                                                                     \
    CULI_SPREAD(CULI_BY_LENGTH(indices, f##_1, f##_2, f##_3, f##_3), CULI_SAME indices, CULI_SAME ranges, 0, \
                0, 0, 0)

/* SORTED(captures) gives every capture the shape (form, name, type, value, how), and leaves a blank one
 * blank. For a _VARIABLE, `how` copies it; for a _REDUCE, it is a sign in parentheses. What is _KNOWN when
 * the body compiles has texts for its name and type. The public macros give these shapes in two parentheses.
 */
#define CULI_SORTED(captures) (CULI_ITEMS(CULI_SORT, captures))
#define CULI_SORT(n, x) CULI_IF_PAREN(x, CULI_SORT_LIST, CULI_SORT_NAME)(x),
#define CULI_SORT_NAME(x) CULI_IF_PAREN(CULI_NAME_##x, , (_VARIABLE, x, , x, CULI_COPY_BARE))
#define CULI_NAME_ ()
#define CULI_SORT_LIST(x) CULI_SORT_BY(CULI_BY_LENGTH(x, CULI_SINGLE, CULI_PAIR, CULI_TRIPLE, CULI_ODD), x)
#define CULI_SORT_BY(f, x) f x
#define CULI_SINGLE(x) CULI_IF_PAREN(x, x, CULI_ODD(~))
#define CULI_PAIR(type, name) (_VARIABLE, name, type, name, CULI_COPY_PAIR)
#define CULI_TRIPLE(type, name, value) (_VARIABLE, name, type, value, CULI_COPY_TRIPLE)
#define CULI_ODD(...) CULI_WRONG(in_parentheses_a_capture_has_a_type_and_a_name_then_perhaps_a_value)
#define CULI_WRONG(words) (_KNOWN, "", "", words, 'c') /* the compiler quotes an undeclared name */

#define CULI_OP_sum ('+')
#define CULI_OP_min ('<')
#define CULI_OP_max ('>')
#define CULI_EXTREME_min CULI_OP_min
#define CULI_EXTREME_max CULI_OP_max
#define CULI_REDUCE(op, x)                                                             \
    (CULI_IF_PAREN(op, CULI_REDUCED(op, CULI_IF_PAREN(x, x, (CULI_TYPE_OF(x), x, x))), \
                   CULI_WRONG(a_reduction_is_sum_or_min_or_max_and_with_a_place_min_or_max)))
#define CULI_REDUCED(op, triple) (_REDUCE, CULI_NAME_FIRST triple, op)
#define CULI_NAME_FIRST(type, ...) CULI_FIRST(__VA_ARGS__), type, CULI_SECOND(__VA_ARGS__, __VA_ARGS__)

/* ITEMS(f, sorted) goes on by one of these. The first gives f_form(id, name, type, value, how), where `id`
 * is a name for the item's place. The second gives f_(id, name, sign), for reductions only. */
#define CULI_BY_FORM(f, n, x) CULI_VISIT(CULI_FORM, f, n, x)
#define CULI_IF_REDUCED(f, n, x) CULI_VISIT(CULI_PICK, f, n, x)
#define CULI_VISIT(by, f, n, x) CULI_IF_PAREN(x, CULI_VISIT_, CULI_NOTHING)(by, f, culi_##n, CULI_SAME x)
#define CULI_VISIT_(by, ...) by(__VA_ARGS__)
#define CULI_FORM(f, id, form, name, type, value, how) f##form(id, name, type, value, how)
#define CULI_PICK(f, id, form, name, type, value, how) CULI_IF_PAREN(how, f##_, CULI_NOTHING)(id, name, how)

/* ======== inline/captures.h: Checks and copies the captures, for both builds. */

#ifdef __cplusplus
#include <type_traits>
#endif

/* What a body may use on the device, so that the host's copy of it may too. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CULI_MAX_EXTENT 9007199254740991. /* 2^53 - 1: an extent passes through a double */

/* Text for the device, with the most alignment that #pragma pack allows where it stands. */
struct culi_code {
    const char *text, *file;
    int line, packing;
};

/* Declares a capture's copy, called `id`. A reduction's is the address of its number. */
#define CULI_COPY(n, x) CULI_BY_FORM(CULI_COPY, n, x)
#define CULI_COPY_KNOWN(id, name, text, value, form) enum { id = (value) % 1 };
#define CULI_COPY_VARIABLE(id, name, type, value, how) how(id, name, type, value) CULI_RULES_FOR_ALL(id, name)
#define CULI_COPY_BARE(id, name, type, value)                       \
    CULI_LET_UNLESS_ARRAY(id, name, value, value)                   \
    CULI_RULE(CULI_IS_SPELLED(id) || CULI_IS_LONG_DOUBLE(id), name, \
              _is_no_number_or_pointer_to_one_so_capture_it_as_a_pair_with_a_type_from_CUDA_DEVICE_CODE)
#define CULI_COPY_PAIR(id, name, type, value)                                          \
    CULI_LET_UNLESS_ARRAY(id, name, value, value)                                      \
    CULI_RULE(CULI_IS(value, type), name, _does_not_have_the_type_that_its_pair_gives) \
    CULI_RULE(!CULI_IS_REFERENCE(type), name, _is_copied_so_its_type_cannot_be_a_reference)
#define CULI_COPY_TRIPLE(id, name, type, value)           \
    CULI_TYPEDEF(type, id##_type)                         \
    id##_type id##_value = CULI_STRICT(id##_type, value); \
    CULI_COPY_PAIR(id, name, type, id##_value)
#define CULI_COPY_REDUCE(id, name, type, value, sign)                                                   \
    CULI_TYPEDEF(type, id##_type)                                                                       \
    CULI_RULE(CULI_IS(value, id##_type), name, _does_not_have_the_type_that_its_triple_gives)           \
    CULI_LET_UNLESS_ARRAY(id, name, value, CULI_TARGET(CULI_IS_NUMBER(id), value))                      \
    CULI_RULES_FOR_ALL(id, name)                                                                        \
    CULI_RULE(CULI_IS_SPELLED(id) && !CULI_IS(id, void *), name,                                        \
              _is_reduced_so_it_must_be_a_number_or_a_pointer_to_one_so_reduce_each_member_as_a_triple) \
    CULI_RULE(sign != '@' || !(CULI_IS(*id, float) || CULI_IS(*id, double)), name,                      \
              _is_a_place_so_it_must_be_an_integer)

#define CULI_LET_UNLESS_ARRAY(id, name, value, copy)                                                  \
    CULI_RULE(!CULI_IS_ARRAY(value), name, _is_an_array_so_capture_a_pointer_to_memory_on_the_device) \
    CULI_TYPE_OF(copy) id = copy;
#define CULI_RULES_FOR_ALL(id, name)                                                                   \
    CULI_RULE(CULI_IS_NAME(#name), name, _is_no_name_so_capture_it_as_a_triple_of_type_name_and_value) \
    CULI_RULE(!CULI_IS_LONG_DOUBLE(id), name, _is_a_long_double_which_a_gpu_does_not_have)
#define CULI_IS_LONG_DOUBLE(x) \
    (CULI_IS(x, long double) || CULI_IS(x, long double *) || CULI_IS(x, const long double *))
#define CULI_IS_NUMBER(id) CULI_IS_SPELLED((id##_type *)0)

/* The types that a bare name may have, f(type, what the device calls it). "#" marks device code. */
#define CULI_NUMBER_TYPE(f, type, text) f(type, text) CULI_POINTER_TYPES(f, type, text)
#define CULI_POINTER_TYPES(f, type, text)                                                              \
    f(type *, text " *") f(const type *, "const " text " *") f(volatile type *, "volatile " text " *") \
        f(const volatile type *, "const volatile " text " *")
#define CULI_INTEGER_TYPES(f, type) \
    CULI_NUMBER_TYPE(f, signed type, "signed " #type) CULI_NUMBER_TYPE(f, unsigned type, "unsigned " #type)
#define CULI_BARE_TYPES(f)                \
    CULI_NUMBER_TYPE(f, bool, "bool")     \
    CULI_NUMBER_TYPE(f, char, "char")     \
    CULI_NUMBER_TYPE(f, float, "float")   \
    CULI_NUMBER_TYPE(f, double, "double") \
    CULI_INTEGER_TYPES(f, char)           \
    CULI_INTEGER_TYPES(f, short)          \
    CULI_INTEGER_TYPES(f, int)            \
    CULI_INTEGER_TYPES(f, long)           \
    CULI_INTEGER_TYPES(f, long long)      \
    CULI_HALF_TYPES(f) CULI_POINTER_TYPES(f, void, "void") f(struct culi_code, "#")
#ifdef CUDA_LAUNCH_H
#define CULI_HALF_TYPES(f)                              \
    CULI_NUMBER_TYPE(f, __half, "__half")               \
    CULI_NUMBER_TYPE(f, __half2, "__half2")             \
    CULI_NUMBER_TYPE(f, __nv_bfloat16, "__nv_bfloat16") \
    CULI_NUMBER_TYPE(f, __nv_bfloat162, "__nv_bfloat162")
#else
#define CULI_HALF_TYPES(f)
#endif

#ifndef __cplusplus

/* A comma drops qualifiers, and turns an array into a pointer. */
#define CULI_TYPE_OF(name) __typeof__(((void)0, name))
#define CULI_IS(name, type) __builtin_types_compatible_p(CULI_TYPE_OF(name), type)
#define CULI_TYPEDEF(type, name) typedef __typeof__(type) name;
#define CULI_IS_REFERENCE(type) 0
#define CULI_IS_ARRAY(name) !CULI_IS(name, __typeof__(name))
#define CULI_TARGET(is_number, x) \
    __builtin_choose_expr(is_number, &__builtin_choose_expr(is_number, x, *(int *)0), x)
#define CULI_SPELL(type, text) __typeof__(type) : text,
#define CULI_SPELLING(name) (__extension__ _Generic(name, CULI_BARE_TYPES(CULI_SPELL) default: ""))
#define CULI_IS_SPELLED(name) (sizeof CULI_SPELLING(name) > 1)

/* Before C11, glibc may replace _Static_assert with a macro that drops the message. */
#if defined(_Static_assert) || defined(__TINYC__)
#define CULI_RULE(condition, subject, words) (void)sizeof(struct { unsigned words : (condition) ? 1 : -1; });
#define CULI_IS_NAME(text) 1
#else
#define CULI_RULE(condition, subject, words) __extension__ _Static_assert(condition, #subject #words);
#define CULI_IS_NAME(text)                                                                              \
    (__builtin_memcmp(text, "0", 1) < 0 || __builtin_memcmp(text, "9", 1) > 0) &&                       \
        !__builtin_strchr(text, '-') && !__builtin_strchr(text, '.') && !__builtin_strchr(text, '[') && \
        !__builtin_strchr(text, '(') && !__builtin_strchr(text, ' ')
#endif

#else

namespace culi_inline {

template <class T> T value(T); /* unlike std::decay, drops __restrict */
template <class T> T &some();
template <class T> T *target(std::true_type, T &number) { return &number; }
template <class T> T target(std::false_type, T pointer) { return pointer; }

constexpr bool is_name(const char *at, bool first) {
    return !*at || ((*at == '_' || *at == '$' || *at == '\\' || *at & 0x80 ||
                     (*at >= '0' && *at <= '9' && !first) || ((*at | 32) >= 'a' && (*at | 32) <= 'z')) &&
                    is_name(at + 1, false));
}

template <class T, class = void> struct spelled {
    static constexpr const char *text = "";
};
#define CULI_SPELL(type, words)                    \
    template <> struct spelled<type> {             \
        static constexpr const char *text = words; \
    };
CULI_BARE_TYPES(CULI_SPELL)
CULI_NUMBER_TYPE(CULI_SPELL, wchar_t, "wchar_t")
CULI_NUMBER_TYPE(CULI_SPELL, char16_t, "char16_t")
CULI_NUMBER_TYPE(CULI_SPELL, char32_t, "char32_t")
#ifdef __cpp_char8_t
CULI_NUMBER_TYPE(CULI_SPELL, char8_t, "char8_t")
#endif

/* A plain enum goes as what it is in arithmetic, an int, though its underlying type may be unsigned. */
template <class T>
struct spelled<T, typename std::enable_if<std::is_enum<T>::value && std::is_convertible<T, int>::value>::type>
    : spelled<typename std::conditional<sizeof(T) < sizeof(int), typename std::underlying_type<T>::type,
                                        decltype(+some<T>())>::type> {};

} // namespace culi_inline

#define CULI_TYPE_OF(name) decltype(::culi_inline::value(name))
#define CULI_IS(name, type) std::is_same<CULI_TYPE_OF(name), CULI_TYPE_OF(::culi_inline::some<type>())>::value
#define CULI_TYPEDEF(type, name) using name = type; /* nvcc garbles a template's __typeof__(decltype) */
#define CULI_IS_REFERENCE(type) std::is_reference<type>::value
#define CULI_IS_ARRAY(name) std::is_array<typename std::remove_reference<decltype(name)>::type>::value
#define CULI_TARGET(is_number, x) ::culi_inline::target(std::integral_constant<bool, is_number>(), x)
#define CULI_RULE(condition, subject, words) static_assert(condition, #subject #words);
#define CULI_IS_NAME(text) ::culi_inline::is_name(text, true)
#define CULI_SPELLING(name) ::culi_inline::spelled<CULI_TYPE_OF(name)>::text
#define CULI_IS_SPELLED(name) (*CULI_SPELLING(name) != '\0')

#endif

#define CULI_COPY_ALL(captures)                                                  \
    CULI_RULE(CULI_COUNT captures <= 32 + 1, , a_body_takes_at_most_32_captures) \
    CULI_ITEMS(CULI_COPY, captures)
#define CULI_RANGES_FIT(indices, ranges)                                                        \
    CULI_RULE(CULI_COUNT indices <= 3 && ((CULI_COUNT ranges - CULI_COUNT indices) | 1) == 1, , \
              give_one_to_three_indices_and_one_extent_for_each_then_perhaps_a_stream)
#define CULI_CAN_DO_ALL(indices, captures)                                          \
    CULI_RULE(CULI_COUNT indices == 2, , name_two_indices_the_block_and_the_thread) \
    CULI_ITEMS(CULI_UNREDUCED, captures)
#define CULI_UNREDUCED(n, x) CULI_IF_REDUCED(CULI_UNREDUCED, n, x)
#define CULI_UNREDUCED_(id, name, op) CULI_RULE(0, name, _is_reduced_which_needs_CUDA_FOR_ALL)

#ifdef __NVCC__
#define CULI_NVCC(text) CULI_PRAGMA(text)
#else
#define CULI_NVCC(text)
#endif

/* The host need not use what the device does. */
#define CULI_HOST_COPY(...)                \
    CULI_PUSH_WARNINGS                     \
    CULI_IGNORE("-Wunused-function")       \
    CULI_IGNORE("-Wunused-variable")       \
    CULI_IGNORE("-Wunused-const-variable") \
    CULI_NVCC(nv_diagnostic push)          \
    CULI_NVCC(nv_diag_suppress 177)        \
    __VA_ARGS__                            \
    CULI_NVCC(nv_diagnostic pop)           \
    CULI_POP_WARNINGS
#define CULI_DEVICE_COPY(name, text)                 \
    struct culi_packing_of_##name {                  \
        long double widest;                          \
    };                                               \
    __extension__ static const struct culi_code name \
        __attribute__((unused)) = {text, __FILE__, __LINE__, __alignof__(struct culi_packing_of_##name)}

#ifdef CUDA_LAUNCH_ON_HOST

/* ======== inline/on_host.h: The host build: ordinary loops. */

static inline int64_t culi_range(double range, double most, const char *file, int line) {
    if (!(range >= 0 && range <= most)) {
        fprintf(stderr, "%s:%d: error: a range is %.17g; it must be from 0 to %.17g\n", file, line, range,
                most);
        exit(EXIT_FAILURE);
    }
    return (int64_t)range;
}

/* On a GPU, `return` ends one element. Here it would end the caller, which only OpenMP refuses. */
static inline void culi_check_left(const char **place) {
    if (!*place)
        return;
    fprintf(stderr, "%s: error: a body left its loop; end an element with continue\n", *place);
    exit(EXIT_FAILURE);
}

/* The toolkit's headers define this as nothing, and a body that needs shared memory must not compile. */
#ifndef __CUDACC__
#undef __shared__
#endif

/* The host's compiler has checked every body already. */
static inline int cuda_launch_inline_prepare(void) { return 0; }

#ifdef _OPENMP
#define CULI_OPENMP(...) CULI_PRAGMA(omp __VA_ARGS__)
#else
#define CULI_OPENMP(...)
#endif

/* As on the device, min and max convert as `+` does, and pass over a NaN. */
#define CULI_UNLESS(a, beaten, b) (b beaten a || isnan((double)a) ? b : a)

#ifdef __cplusplus

/* The `int` leaves max<float>(a, b) to the standard library. */
#define CULI_EXTREME(name, beaten)                                               \
    template <int = 0, class A, class B> auto(name)(A a, B b)->decltype(a + b) { \
        typedef decltype(a + b) both;                                            \
        return CULI_UNLESS(both(a), beaten, both(b));                            \
    }
CULI_EXTREME(min, <)
CULI_EXTREME(max, >)

/* What a body sees of a reduction: its own copy of a number, or something that has only `*`. */
template <class T> struct culi_reduced_pointer {
    T &number;
    T &operator*() const { return number; }
};
#define CULI_SHOW(id, name)                                      \
    typename std::conditional<CULI_IS_NUMBER(id), id##_number &, \
                              const culi_reduced_pointer<id##_number>>::type name{id##_own};
#define CULI_TAKE_BACK(id, name)
#define CULI_FORBID_MISTAKES

#else

#define CULI_EXTREME(both, a, beaten, b)                   \
    __extension__({                                        \
        CULI_PUSH_WARNINGS                                 \
        CULI_IGNORE("-Wshadow")                            \
        const both culi_a = (both)(a), culi_b = (both)(b); \
        CULI_POP_WARNINGS                                  \
        CULI_UNLESS(culi_a, beaten, culi_b);               \
    })
#if !defined(min) && !defined(max)
#define min(a, b) CULI_EXTREME(__typeof__((a) + (b)), a, <, b)
#define max(a, b) CULI_EXTREME(__typeof__((a) + (b)), a, >, b)
#endif

/* C has no type with only `*`. The nearest is a pointer to volatile, which no ordinary function takes. */
#define CULI_SHOW(id, name)                                                                           \
    __typeof__(__builtin_choose_expr(CULI_IS_NUMBER(id), id##_own, (volatile id##_number *)0)) name = \
        __builtin_choose_expr(CULI_IS_NUMBER(id), id##_own, (volatile id##_number *)&id##_own);
#define CULI_TAKE_BACK(id, name) id##_own = __builtin_choose_expr(CULI_IS_NUMBER(id), name, id##_own);

/* C would take a barrier for an undeclared function, and any pointer for any other. */
#define CULI_FORBID_MISTAKES                       \
    CULI_FORBID("-Wimplicit-function-declaration") \
    CULI_QUALIFIER_WARNINGS(CULI_FORBID)

#endif

#define CULI_FOR_ALL(indices, ranges, captures, text, ...)                                  \
    CULI_ON_HOST(CULI_RANGES_FIT(indices, ranges) CULI_BY_RANK(CULI_ENDS, indices, ranges), \
                 CULI_BY_RANK(CULI_LOOPS, indices, (~)), int64_t, indices, captures, __VA_ARGS__)
#define CULI_DO_ALL(indices, config, captures, text, ...)                                             \
    CULI_ON_HOST(CULI_CAN_DO_ALL(indices, captures)                                                   \
                     CULI_SPREAD(CULI_SIZES, CULI_SAME indices, CULI_SAME config, ~),                 \
                 CULI_SPREAD(CULI_LOOPS_2, CULI_SECOND indices, CULI_FIRST indices, ~), int, indices, \
                 captures, __VA_ARGS__)

#define CULI_END_OF(x, range, most) \
    const culi_index x##_culi_end = (culi_index)culi_range((double)(range), most, __FILE__, __LINE__);
#define CULI_SIZES(b, t, grid, block, ...) CULI_END_OF(b, grid, INT_MAX) CULI_END_OF(t, block, INT_MAX)
#define CULI_ENDS_1(x, nx, ...) CULI_END_OF(x, nx, CULI_MAX_EXTENT)
#define CULI_ENDS_2(x, y, nx, ny, ...) CULI_ENDS_1(x, nx, ~) CULI_ENDS_1(y, ny, ~)
#define CULI_ENDS_3(x, y, z, nx, ny, nz, ...) CULI_ENDS_2(x, y, nx, ny, ~) CULI_ENDS_1(z, nz, ~)

#define CULI_LOOP(x) for (culi_index x##_culi_index = 0; x##_culi_index < x##_culi_end; x##_culi_index++)
#define CULI_LOOPS_1(x, ...) CULI_OPENMP(for nowait) CULI_LOOP(x)
#define CULI_LOOPS_2(x, y, ...) CULI_LOOPS_1(y, ~) CULI_LOOP(x)
#define CULI_LOOPS_3(x, y, z, ...) CULI_OPENMP(for nowait collapse(2)) CULI_LOOP(z) CULI_LOOP(y) CULI_LOOP(x)

/* An element's copy of a reduction is added to its thread's total, and that to the variable. A place follows
 * its value in the list, and goes by how that compared. */
#define CULI_ADD(id, op, total, more)                                                                    \
    if (op != '@')                                                                                       \
        culi_wins = op == '<' ? more < total : more > total, culi_ties = more <= total && more >= total; \
    if (op == '+')                                                                                       \
        total = (id##_number)(total + more);                                                             \
    else if (culi_wins || (op == '@' && culi_ties && more < total))                                      \
        total = more;
#define CULI_START(n, x) CULI_IF_REDUCED(CULI_START, n, x)
#define CULI_START_(id, name, op)          \
    typedef CULI_TYPE_OF(*id) id##_number; \
    const id##_number id##_start = op == '+' ? (id##_number)(-0.) : *id;
#define CULI_TOTAL(n, x) CULI_IF_REDUCED(CULI_TOTAL, n, x)
#define CULI_TOTAL_(id, name, op) id##_number id##_total = id##_start;
#define CULI_ADD_ELEMENT(n, x) CULI_IF_REDUCED(CULI_ADD_ELEMENT, n, x)
#define CULI_ADD_ELEMENT_(id, name, op) CULI_TAKE_BACK(id, name) CULI_ADD(id, op, id##_total, id##_own)
#define CULI_ADD_THREAD(n, x) CULI_IF_REDUCED(CULI_ADD_THREAD, n, x)
#define CULI_ADD_THREAD_(id, name, op) CULI_ADD(id, op, *id, id##_total)

#define CULI_INDEX(n, x) __attribute__((unused)) culi_index x = x##_culi_index;
#define CULI_OWN(n, x) CULI_BY_FORM(CULI_OWN, n, x)
#define CULI_OWN_VARIABLE(id, name, type, value, how) __attribute__((unused)) const __typeof__(id) name = id;
#define CULI_OWN_REDUCE(id, name, type, value, op) \
    id##_number id##_own = id##_start;             \
    __attribute__((unused)) CULI_SHOW(id, name)
#define CULI_OWN_KNOWN CULI_NOTHING

/* Each element shadows the captures with its own copies, and is a loop of one turn for `continue` to end. */
#define CULI_ON_HOST(ends, loops, index, indices, captures, ...)                                             \
    do {                                                                                                     \
        typedef index culi_index;                                                                            \
        __attribute__((cleanup(culi_check_left))) const char *culi_place = __FILE__ ":" CULI_TEXT(__LINE__); \
        CULI_RULE(sizeof CULI_TEXT(__shared__) > 1, , include_the_toolkit_before_cuda_launch_inline_h)       \
        CULI_COPY_ALL(captures)                                                                              \
        ends CULI_ITEMS(CULI_START, captures) CULI_OPENMP(parallel) {                                        \
            __attribute__((unused)) bool culi_wins = false, culi_ties = false;                               \
            CULI_ITEMS(CULI_TOTAL, captures)                                                                 \
            loops {                                                                                          \
                CULI_PUSH_WARNINGS                                                                           \
                CULI_IGNORE("-Wshadow")                                                                      \
                CULI_FORBID_MISTAKES                                                                         \
                CULI_ITEMS(CULI_INDEX, indices)                                                              \
                CULI_ITEMS(CULI_OWN, captures)                                                               \
                for (int culi_once = 1; culi_once; culi_once = 0) {                                          \
                    __VA_ARGS__;                                                                             \
                }                                                                                            \
                CULI_ITEMS(CULI_ADD_ELEMENT, captures)                                                       \
                CULI_POP_WARNINGS                                                                            \
            }                                                                                                \
            CULI_OPENMP(critical) { CULI_ITEMS(CULI_ADD_THREAD, captures) }                                  \
        }                                                                                                    \
        culi_place = NULL;                                                                                   \
    } while (0)

#elif defined(CULI_NO_NVRTC)
#error "cuda_launch_inline.h needs nvrtc.h, or CUDA_LAUNCH_ON_HOST"
#elif CULI_HAS_GLIBC && CUDART_VERSION >= 12080

/* ======== inline/records.h: A loop, its captures and its kernels. */

#include <pthread.h>

/* A kernel's are the extents, the captured variables, and where awaited results go. */
enum { CULI_MOST_PARAMETERS = 3 + 32 + 1 };

/* An index or a capture. The form is 'e' for an index with an extent, 't' for a block's or a thread's, 'v'
 * for a variable, 'n' for a reduced number, 'p' for a reduced pointer, 'd' for device code, 'm' for a macro
 * and 'c' for a constant. A list of these ends with a form of 0. */
struct culi_captured {
    char form, sign;
    const char *name, *text; /* the text is a type as the user wrote it, a macro's expansion, or "" */
    const char *spelling;    /* the device's name for the type, or for a reduced number's; or "" */
    size_t size;             /* as a parameter of the kernel; 0 if it is none */
    size_t pointee_size;     /* 0 unless it is a pointer */
    const struct culi_code *code;
    uint64_t constant;
};

/* One launch's. The macro gives the address of each captured variable, and the launch adds the others. */
struct culi_arguments {
    void *values[CULI_MOST_PARAMETERS], *mailbox;
    int64_t extents[3];
};

/* The unrolled variant is for large loops whose arrays cannot overlap. */
enum culi_variant { CULI_PLAIN, CULI_UNROLLED };

/* One kernel of a loop. It lasts as long as the process. */
struct culi_build {
    const struct culi_build *next;
    int capability;
    enum culi_variant variant;
    cuda_launch_module *module;
    struct culi_buffer labels;
    struct culi_export kernel;
    struct culi_parameter parameters[CULI_MOST_PARAMETERS];
    int reduces;
    uint64_t results; /* a bit for each parameter that is a reduced number */
};

/* One loop in the user's source, in static storage. */
struct culi_loop {
    struct culi_site site;
    const char *body;
    const struct culi_captured *captures;
    const char *const *flags; /* for NVRTC; the first is --minimal */
    size_t rank;              /* the number of extents; 0 for CUDA_DO_ALL */
    int is_c;                 /* it may be compiled from a file in the other language */
    pthread_mutex_t lock;     /* for the list of builds; held while compiling */
    const struct culi_build *builds, *for_any_device[2];
};
#define CULI_NOT_BUILT \
    PTHREAD_MUTEX_INITIALIZER, NULL, { NULL, NULL }

/* ======== inline/advice.h: Adds a fix to a message that ends with the compiler's log. */

#define CULI_DEFINE_IT \
    "put its definition in a CUDA_DEVICE_CODE(name, ...), and add that name to the captures"
#define CULI_IS_A_FUNCTION \
    "add @ to the captures; or, to use CUDA's function as a value, first store it in a pointer of its type"

/* What follows an undefined name in the statement that is quoted below it, and so what the name can be. */
CULI_COLD const char *culi_advice_for_name(const char *error) {
    const char *statement = strchr(error, '\n'), *below = statement ? strchr(statement + 1, '\n') : NULL;
    const size_t column = below ? strspn(below + 1, " ") + 1 : 0;
    const char *next = below && below[column] == '^' && statement + column < below ? statement + column : "";
    while (culi_is_name(*next))
        next++;
    next += strspn(next, " ");
    if (culi_is_name(*next))
        return "the device does not know the type @; " CULI_DEFINE_IT;
    if (*next == '(')
        return "if @ is a macro, capture it with the parameters of its #define, as in "
               "CUDA_CAPTURE_MACRO(@(a, b)); "
               "if it is a function, " CULI_DEFINE_IT;
    return "add @ to the captures; if it is a macro, add CUDA_CAPTURE_MACRO(@); if it is an enumerator, add "
           "CUDA_CAPTURE_CONSTANT(@); if it is a type, " CULI_DEFINE_IT;
}

/* The advice is for the first error that has any. In it, @ is the name that the error quotes. */
CULI_COLD void culi_say_advice(char *text) {
    static const struct {
        const char *words, *advice;
    } known[] = {
        {"error: identifier \"", NULL},
        {"which instance of overloaded function \"", CULI_IS_A_FUNCTION},
        {"\" matches the required type", CULI_IS_A_FUNCTION},
        {"incomplete type", "the device does not know that type; " CULI_DEFINE_IT},
        {"different sizes", "give the type one definition, in a CUDA_DEVICE_CODE"},
        {"the value of parameter \"", "if @ is an enumerator, capture it as CUDA_CAPTURE_CONSTANT(@)"},
        {"\" is not a macro as",
         "if @ has parameters, write them as its #define does, as in CUDA_CAPTURE_MACRO(@(a, b)); "
         "if it is an enumerator, write CUDA_CAPTURE_CONSTANT(@); if it is a variable, write just @"},
        {"modifiable lvalue", "captures are const, since a write to one would be lost; to get a result out, "
                              "capture it with CUDA_REDUCE; to work on it, make a local copy"},
        {"argument of type \"const ",
         "captures are const; pass a local copy, or let the function take a pointer to const"},
        {"const culi_reduced_pointer<",
         "a reduced pointer leads to one number, and has only `*`; for an array, "
         "capture the pointer by its name and use atomicAdd"},
        {"culi_reduction<", "this type has no reduction; reduce a float for each of its members"},
        {"invalid combination of type specifiers", "a GPU has no long double, so use double"},
        {"unrecognized token", "NVRTC takes only ASCII in a name, so choose another"},
    };
    const char *first = NULL, *advice = NULL;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const char *found = strstr(text, known[i].words);
        if (found && (!first || found < first)) {
            first = found;
            advice = known[i].advice ? known[i].advice : culi_advice_for_name(found);
        }
    }
    if (!first)
        return;
    while (first[-1] != '\n')
        first--;
    const char *error = strstr(first, "): "), *quote = strchr(error ? error : first, '"');
    char name[128] = "";
    if (quote)
        memcpy(name, quote + 1, (size_t)culi_clip(quote + 1, strcspn(quote + 1, "\""), sizeof name - 1));
    culi_say(text, "\n  fix: ");
    for (; *advice; advice++)
        culi_say(text, "%.*s", *advice == '@' ? INT_MAX : 1, *advice == '@' ? name : advice);
}

/* ======== inline/text.h: Writes the user's text for the device. */

/* The toolkit defines a host file's __shared__ as nothing. A body that came through a macro of the user's has
 * been expanded, and would compile without it and be wrong. This means as little, and the device turns it
 * back. */
#ifndef __CUDACC__
#undef __shared__
#define __shared__ __attribute__((__nocommon__)) /* NOLINT(bugprone-reserved-identifier) */
#endif

enum { CULI_UNPACKED = 16 };

/* Where the token at `at` ends, as far as splitting statements needs. A raw string takes the rest. */
CULI_COLD const char *culi_token_end(const char *at) {
    const char first = *at++;
    if (first == '"' || first == '\'') {
        while (*at && *at != first)
            at += *at == '\\' && at[1] ? 2 : 1;
        return at + (*at != '\0');
    }
    while (culi_is_name(first) && (culi_is_name(*at) || (*at == '\'' && first >= '0' && first <= '9')))
        at++;
    return at[-1] == 'R' && *at == '"' ? at + strlen(at) : at;
}

CULI_COLD void culi_write_place(struct culi_buffer *source, const struct culi_code *code) {
    culi_write(source, "\n#line %d \"", code->line);
    for (const unsigned char *at = (const unsigned char *)code->file; *at; at++)
        culi_write(source, *at < ' ' || *at == '"' || *at == '\\' ? "\\%03o" : "%c", *at);
    culi_write(source, "\"\n");
}

/* The preprocessor has made the text one line. Giving each statement its own, all with the macro's number,
 * lets the compiler quote just the one that is wrong. */
CULI_COLD void culi_write_code(struct culi_buffer *source, const struct culi_code *code) {
    int depth = 0;
    if (code->packing < CULI_UNPACKED)
        culi_write(source, "\n#pragma pack(push, %d)", code->packing);
    culi_write_place(source, code);
    for (const char *at = code->text, *end; *at; at = end) {
        end = culi_token_end(at);
        culi_append(source, at, (size_t)(end - at));
        depth += (*at == '(') - (*at == ')');
        if (!depth && strchr(";{}", *at))
            culi_write(source, "\n#line %d\n", code->line);
    }
    culi_write(source, "%s\n", code->packing < CULI_UNPACKED ? "\n#pragma pack(pop)" : "");
}

/* `head` is the name, with any parameters. What is no macro expands to itself. */
CULI_COLD void culi_write_macro(struct culi_buffer *source, const char *head, const char *text) {
    const int length = (int)(culi_token_end(head) - head);
    if (strcmp(head, text) == 0)
        culi_write(source, "#error \"%.*s\" is not a macro as it was captured\n", length, head);
    culi_write(source, "#undef %.*s\n#define %.*s%s %s\n", length, head, length, head,
               head + length + strspn(head + length, " "), text);
}

/* What the host's words mean here. A `long double` would get the host's bytes as a double, so it must not
 * compile. In a namespace, the user's `max` hides CUDA's rather than clashing with it. */
CULI_COLD void culi_write_dialect(struct culi_buffer *source, int is_c) {
    static const char *const reserved[] = {
        "new",     "delete",  "class",    "this",     "template", "private",  "public", "protected",
        "virtual", "friend",  "operator", "using",    "try",      "catch",    "throw",  "typename",
        "export",  "mutable", "concept",  "requires", "explicit", "namespace"};
    culi_write(source, "#define restrict __restrict__\n#define __nocommon__ shared\n"
                       "#define __builtin_inff() INFINITY\n#define __builtin_huge_valf() INFINITY\n"
                       "#define __builtin_inf() HUGE_VAL\n#define __builtin_huge_val() HUGE_VAL\n"
                       "#define __builtin_nanf(payload) NAN\n#define double decltype(0.)\n"
                       "namespace culi_user {\n");
    if (is_c)
        culi_write(source, "#define _Bool bool\n#define _Static_assert static_assert\n"
                           "#define _Alignas alignas\n#define _Alignof alignof\n#define register\n");
    for (size_t i = 0; is_c && i < sizeof reserved / sizeof *reserved; i++)
        culi_write(source, "#define %s %s_\n", reserved[i], reserved[i]);
}

/* ======== inline/source.h: Writes a loop's source. The body is a function, so that it sees nothing else, and inside that a loop, so
 * that `continue` ends it. The kernel finds its indices and calls it. */

CULI_COLD int culi_has(const struct culi_loop *loop, const char *forms) {
    const struct culi_captured *each = loop->captures;
    while (each->form && !strchr(forms, each->form))
        each++;
    return each->form != 0;
}

/* Writes `pattern` for each capture of those forms, without the comma that would start a list. In it, $n is
 * the name, $t the type, $o a reduction's sign, $* a reduced pointer's star, and $r any pointer's `restrict`;
 * $i is the index of the parameter, $s its size, $p that of what it points to, and $c a constant. */
CULI_COLD void culi_write_each(struct culi_buffer *source, const struct culi_loop *loop, const char *forms,
                               const char *pattern) {
    static const char keys[] = "nto*rispc";
    size_t i = 0;
    for (const struct culi_captured *each = loop->captures; each->form; i += each->size != 0, each++) {
        const char sign[] = {each->sign, '\0'},
                   *at = strchr(forms, each->form) && !source->failed ? pattern : "";
        const char *texts[] = {each->name, *each->text ? each->text : each->spelling, sign,
                               each->form == 'p' ? "*" : "", each->pointee_size ? "restrict" : ""};
        const unsigned long long numbers[] = {i, each->size, each->pointee_size, each->constant};
        for (at += *at == ',' && source->bytes[source->length - 1] == '('; *at; at += 1 + (*at == '$')) {
            const ptrdiff_t key = *at == '$' ? strchr(keys, at[1]) - keys : -1;
            if (key < 0)
                culi_append(source, at, 1);
            else if (key < 5)
                culi_write(source, "%s", texts[key]);
            else
                culi_write(source, "%llu", numbers[key - 5]);
        }
    }
}

/* In CUDA_FOR_ALL a thread may have no element, or several. A helper's barrier is refused if it is called. */
CULI_COLD void culi_write_body(struct culi_buffer *source, const struct culi_loop *loop) {
    const struct culi_code body = {loop->body, loop->site.file, (int)loop->site.line, CULI_UNPACKED};
    if (loop->rank)
        culi_write(source, "extern \"C\" void a_barrier_needs_CUDA_DO_ALL();\n"
                           "#define __syncthreads a_barrier_needs_CUDA_DO_ALL");
    culi_write_place(source, &body);
    culi_write_each(source, loop, "c", "constexpr auto $n = ($t)$cu;\n");
    for (const struct culi_captured *each = loop->captures; each->form; each++)
        if (each->form == 'm')
            culi_write_macro(source, each->name, each->text);
    for (const struct culi_captured *each = loop->captures; each->form; each++)
        if (each->form == 'd')
            culi_write_code(source, each->code);
    if (loop->rank)
        culi_write(source,
                   "#define CULI_REFUSE(what) static_assert(0, what \" needs CUDA_DO_ALL\");\n"
                   "#undef __syncthreads\n#define __syncthreads() CULI_REFUSE(\"a barrier\")\n"
                   "#undef __shared__\n#define __shared__ CULI_REFUSE(\"shared memory\")\n"
                   "#undef __nocommon__\n#define __nocommon__ aligned([] { __shared__ return 8; }())");
    culi_write_place(source, &body);
    culi_write(source, "static __device__ __forceinline__ void culi_body(");
    culi_write_each(source, loop, "et", loop->rank ? ", int64_t $n" : ", int $n");
    culi_write_each(source, loop, "v", ", const culi_type<$t> $n");
    culi_write_each(source, loop, "n", ", $t &$n");
    culi_write_each(source, loop, "p", ", const culi_reduced_pointer<$t> $n");
    culi_write(source, ") {");
    culi_write_place(source, &body);
    culi_write_each(source, loop, "v",
                    "static_assert(sizeof($n) == $s && culi_points_to<decltype($n), $p>, "
                    "\"the host and the device give the type of $n different sizes\");");
    culi_write(source, "do {");
    culi_write_code(source, &body);
    culi_write(source, ";} while (0); }\n");
}

/* Loads through `restrict` may move above a wait, so an unrolled kernel has none, and starts as usual. */
CULI_COLD void culi_write_kernel(struct culi_buffer *source, const struct culi_loop *loop, int unrolled) {
    culi_write(source, "extern \"C\" __global__ void %s_at_line_%zu(", loop->site.name, loop->site.line);
    culi_write_each(source, loop, "evnp",
                    unrolled ? ", culi_type<$t> $r culi_$i" : ", culi_type<$t> $*culi_$i");
    culi_write(source, "%s) {\n%s", culi_has(loop, "n") ? ", uint64_t *culi_out" : "",
               loop->rank && !unrolled ? "culi_wait_for_inputs(culi_0);\n" : "");
    culi_write_each(source, loop, "n",
                    "culi_reduction<$i, '$o', $t> culi_r$i{culi_$i, ($t *)(culi_out + $i)};\n");
    culi_write_each(source, loop, "p", "culi_reduction<$i, '$o', $t> culi_r$i{*culi_$i, culi_$i};\n");
    culi_write(source, "%s([&](auto... culi_i) { culi_body(culi_i...",
               !loop->rank            ? "culi_each_thread"
               : unrolled             ? "culi_each_run"
               : culi_has(loop, "np") ? "culi_reduce"
                                      : "culi_each_element");
    culi_write_each(source, loop, "v", ", culi_$i");
    culi_write_each(source, loop, "n", ", culi_r$i.more");
    culi_write_each(source, loop, "p", ", {culi_r$i.more}");
    culi_write(source, "); }, culi_extents<%zu>{", loop->rank);
    culi_write_each(source, loop, "e", "culi_$i, ");
    culi_write(source, "}");
    culi_write_each(source, loop, "np", ", culi_r$i");
    culi_write(source, ");\n}\n}\n#ifdef CULI_STOP\n#error\n#endif\n");
}

CULI_COLD void culi_write_source(struct culi_buffer *source, const struct culi_loop *loop,
                                 enum culi_variant variant) {
    const char *const prelude = __extension__
        "template <class A, class B> __device__ auto min(A a, B b) -> decltype(a + b) {\n"
        "    return b < a || isnan(double(a)) ? b : a;\n"
        "}\n"
        "template <class A, class B> __device__ auto max(A a, B b) -> decltype(a + b) {\n"
        "    return b > a || isnan(double(a)) ? b : a;\n"
        "}\n"
        "template <int> struct culi_never;\n"
        "template <int n> using culi_overload = void(culi_never<n> *);\n"
        "#define CULI_LONE_FUNCTIONS acosf, acoshf, all, any, asinf, asinhf, atan2f, atanf, atanhf, ballot, cbrtf, ceilf, clock, clock64, copysignf, cosf, coshf, cospif, dadd, dmul, dsub, erfcf, erfcinvf, erfcxf, erff, erfinvf, exp10f, exp2f, expf, expm1f, fabsf, fdimf, fdivide, fdividef, floorf, fmaf, fmaxf, fminf, fmodf, free, frexpf, hypotf, ilogbf, j0f, j1f, jnf, labs, ldexpf, lgammaf, llabs, llmax, llmin, llrintf, llroundf, log10f, log1pf, log2f, logbf, logf, lrintf, lroundf, malloc, memcpy, memset, modff, nan, nanf, nearbyintf, nextafterf, norm, norm3d, norm3df, norm4d, norm4df, normcdff, normcdfinvf, normf, powf, printf, rcbrtf, remainderf, remquof, rhypot, rhypotf, rintf, rnorm, rnorm3d, rnorm3df, rnorm4d, rnorm4df, rnormf, roundf, rsqrtf, scalblnf, scalbnf, sincosf, sincospif, sinf, sinhf, sinpif, sqrtf, tanf, tanhf, tgammaf, truncf, ullmax, ullmin, umax, umin, y0f, y1f, ynf\n"
        "__device__ culi_overload<1> CULI_LONE_FUNCTIONS;\n"
        "__device__ culi_overload<2> CULI_LONE_FUNCTIONS;\n"
        "template <class T> using culi_type = T;\n"
        "template <class T, size_t size>\n"
        "constexpr bool culi_points_to = size <= 1 || requires(T p) { requires sizeof *p == size; };\n"
        "template <int rank> struct culi_extents {\n"
        "    int64_t x, y, z;\n"
        "};\n"
        "template <class Body> __device__ void culi_each_thread(Body body, culi_extents<0>) {\n"
        "    unsigned b = blockIdx.x, t = threadIdx.x;\n"
        "    if ((gridDim.y | gridDim.z | blockDim.y | blockDim.z) > 1) {\n"
        "        asm volatile(\"\");\n"
        "        b += gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);\n"
        "        t += blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);\n"
        "    }\n"
        "    body(int(b), int(t));\n"
        "}\n"
        "__device__ inline void culi_wait_for_inputs(int64_t &extent) {\n"
        "#if __CUDA_ARCH__ >= 900\n"
        "    asm volatile(\"griddepcontrol.wait;\" : \"+l\"(extent) : : \"memory\");\n"
        "    if (gridDim.x * gridDim.y * gridDim.z <= 1024)\n"
        "        asm volatile(\"griddepcontrol.launch_dependents;\");\n"
        "#endif\n"
        "}\n"
        "template <int depth, class Body>\n"
        "__device__ void culi_stride(int64_t at, int64_t gap, int64_t threads, int64_t end, Body body) {\n"
        "#pragma unroll 1\n"
        "    for (; depth > 1 && at + (depth - 1) * gap < end; at += depth * threads) {\n"
        "        asm volatile(\"\" : \"+l\"(at));\n"
        "#pragma unroll\n"
        "        for (int k = 0; k < depth; k++)\n"
        "            body(at + k * gap);\n"
        "    }\n"
        "#pragma unroll 1\n"
        "    for (; at < end; at += gap) {\n"
        "        asm volatile(\"\" : \"+l\"(at));\n"
        "        body(at);\n"
        "    }\n"
        "}\n"
        "#define CULI_INDEX(axis) (int64_t(blockIdx.axis) * blockDim.axis + threadIdx.axis)\n"
        "#define CULI_SPAN(axis) (int64_t(gridDim.axis) * blockDim.axis)\n"
        "#define CULI_ALONG(axis) CULI_INDEX(axis), CULI_SPAN(axis), CULI_SPAN(axis), n.axis\n"
        "template <int depth = 1, int rank, class Body>\n"
        "__device__ void culi_each_element(Body body, culi_extents<rank> n) {\n"
        "    if constexpr (rank == 1)\n"
        "        culi_stride<depth>(CULI_ALONG(x), body);\n"
        "    else if constexpr (rank == 2)\n"
        "        culi_stride<1>(CULI_ALONG(x),\n"
        "                       [&](int64_t x) { culi_stride<depth>(CULI_ALONG(y), [&](int64_t y) { body(x, y); }); });\n"
        "    else\n"
        "        culi_stride<1>(CULI_ALONG(z), [&](int64_t z) {\n"
        "            culi_each_element<depth>([&](int64_t x, int64_t y) { body(x, y, z); }, culi_extents<2>{n.x, n.y});\n"
        "        });\n"
        "}\n"
        "template <int rank, class Body> __device__ void culi_each_run(Body body, culi_extents<rank> n) {\n"
        "    const int64_t x = CULI_INDEX(x), z = CULI_INDEX(z);\n"
        "    if constexpr (rank == 1)\n"
        "        culi_stride<4>(int64_t(blockIdx.x) * 1024 + threadIdx.x, 256, CULI_SPAN(x), n.x, body);\n"
        "    else if constexpr (rank == 2)\n"
        "        culi_stride<4>(CULI_INDEX(y) * 4, 1, CULI_SPAN(y), x < n.x ? n.y : 0, [&](int64_t y) { body(x, y); });\n"
        "    else\n"
        "        culi_stride<4>(CULI_INDEX(y) * 4, 1, CULI_SPAN(y), x < n.x && z < n.z ? n.y : 0,\n"
        "                       [&](int64_t y) { body(x, y, z); });\n"
        "}\n";
    const char *const reducer = __extension__
        "constexpr unsigned culi_rooms = 128, culi_most_blocks = 2048, culi_warps = 8;\n"
        "static __device__ unsigned long long culi_owners[culi_rooms];\n"
        "static __device__ unsigned culi_arrived[culi_rooms];\n"
        "__device__ inline unsigned culi_thread() {\n"
        "    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);\n"
        "}\n"
        "__device__ inline unsigned culi_block() {\n"
        "    return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);\n"
        "}\n"
        "__device__ inline unsigned culi_blocks() { return gridDim.x * gridDim.y * gridDim.z; }\n"
        "template <class T> struct culi_reduced_pointer {\n"
        "    T &number;\n"
        "    __device__ T &operator*() const { return number; }\n"
        "};\n"
        "template <int id, char sign, class T> struct culi_reduction {\n"
        "    T earlier, *result, start = sign == '+' ? T(-0.f) : earlier, total = start, more = start;\n"
        "    __device__ void add(bool &wins, bool &ties) {\n"
        "        if constexpr (sign == '<' || sign == '>')\n"
        "            wins = sign == '<' ? more < total : more > total, ties = more == total;\n"
        "        if constexpr (sign == '+')\n"
        "            total = T(total + more);\n"
        "        else if (wins || (sign == '@' && ties && more < total))\n"
        "            total = more;\n"
        "    }\n"
        "    __device__ static T &of_warp(unsigned warp) {\n"
        "        __shared__ T all[culi_warps];\n"
        "        return all[warp];\n"
        "    }\n"
        "    __device__ static T &of_block(unsigned room, unsigned block) {\n"
        "        static T all[culi_rooms][culi_most_blocks];\n"
        "        return all[room][block];\n"
        "    }\n"
        "};\n"
        "template <class... R> __device__ void culi_add(R &...each) {\n"
        "    bool wins = false, ties = false;\n"
        "    ((each.add(wins, ties), each.more = each.start), ...);\n"
        "}\n"
        "template <class... R> __device__ void culi_add_threads(R &...each) {\n"
        "    for (unsigned gap = 16; gap > 0; gap /= 2) {\n"
        "        ((each.more = decltype(each.more)(__shfl_down_sync(~0u, each.total, gap))), ...);\n"
        "        culi_add(each...);\n"
        "    }\n"
        "    if (culi_thread() % 32 == 0)\n"
        "        ((each.of_warp(culi_thread() / 32) = each.total), ...);\n"
        "    __syncthreads();\n"
        "    for (unsigned warp = 1; warp < culi_warps && culi_thread() == 0; warp++) {\n"
        "        ((each.more = each.of_warp(warp)), ...);\n"
        "        culi_add(each...);\n"
        "    }\n"
        "}\n"
        "__device__ inline bool culi_arrives_last(unsigned room) {\n"
        "    const unsigned last = culi_blocks() - 1;\n"
        "    unsigned before = 0;\n"
        "#if __CUDA_ARCH__ >= 700\n"
        "    asm volatile(\"atom.acq_rel.gpu.inc.u32 %0, [%1], %2;\"\n"
        "                 : \"=r\"(before)\n"
        "                 : \"l\"(&culi_arrived[room]), \"r\"(last)\n"
        "                 : \"memory\");\n"
        "#else\n"
        "    __threadfence();\n"
        "    before = atomicInc(&culi_arrived[room], last);\n"
        "    __threadfence();\n"
        "#endif\n"
        "    return before == last;\n"
        "}\n"
        "template <class Body, int rank, class... R>\n"
        "__device__ void culi_reduce(Body body, culi_extents<rank> extents, R &...each) {\n"
        "    __shared__ unsigned room;\n"
        "    const unsigned t = culi_thread();\n"
        "    unsigned long long key = 0;\n"
        "    asm(\"mov.u64 %0, %%gridid;\" : \"=l\"(key));\n"
        "    key = key << 48 ^ ((unsigned long long)each.result, ...);\n"
        "    const bool claims = culi_blocks() > 1 && culi_block() == 0 && t == 0;\n"
        "    unsigned long long holder = claims ? atomicCAS(&culi_owners[0], 0, key) : 0;\n"
        "    constexpr int depth = rank == 1 && sizeof...(R) > 1 ? 8 : 4;\n"
        "    culi_each_element<depth>([&](auto... indices) { body(indices...), culi_add(each...); }, extents);\n"
        "    for (unsigned tried = 1; holder; tried++)\n"
        "        holder = atomicCAS(&culi_owners[tried % culi_rooms], 0, key);\n"
        "    const volatile unsigned long long &owner = culi_owners[t % culi_rooms];\n"
        "    bool found = culi_blocks() > 1 && t < culi_rooms && owner == key;\n"
        "    culi_add_threads(each...);\n"
        "    if (culi_blocks() > 1) {\n"
        "        for (;; found = t < culi_rooms && owner == key) {\n"
        "            if (found)\n"
        "                room = t;\n"
        "            if (__syncthreads_or(found))\n"
        "                break;\n"
        "        }\n"
        "        if (t == 0)\n"
        "            ((each.of_block(room, culi_block()) = each.total), ...);\n"
        "        if (!__syncthreads_or(t == 0 && culi_arrives_last(room)))\n"
        "            return;\n"
        "        ((each.total = each.start), ...);\n"
        "        for (unsigned block = t; block < culi_blocks(); block += 32 * culi_warps) {\n"
        "            ((each.more = each.of_block(room, block)), ...);\n"
        "            culi_add(each...);\n"
        "        }\n"
        "        culi_add_threads(each...);\n"
        "        if (t == 0)\n"
        "            atomicExch(&culi_owners[room], 0);\n"
        "    }\n"
        "    if (t == 0) {\n"
        "        ((each.more = each.earlier), ...);\n"
        "        culi_add(each...);\n"
        "        ((*each.result = each.total), ...);\n"
        "    }\n"
        "}\n";
    culi_write(source, "#include <float.h>\n#include <limits.h>\n#include <math.h>\n%s%s%s", CULI_STDINT_H,
               prelude, culi_has(loop, "np") ? reducer : "");
    culi_write_dialect(source, loop->is_c);
    culi_write_body(source, loop);
    culi_write_kernel(source, loop, variant == CULI_UNROLLED);
}

/* ======== inline/build.h: Compiles a loop, once for each architecture and variant. */

/* The device's copy of a variable would never see what the host assigns. Without -default-device, NVRTC names
 * each one that is not const; it objects to functions too, and CULI_STOP spares it the rest of its work. */
CULI_COLD cudaError_t culi_check_variables(const struct culi_loop *loop, const char *source) {
    const char *const own[] = {"-w", "--modify-stack-limit=false", "-DCULI_STOP"};
    const struct culi_job job = {source, loop->site.file, NULL, NULL};
    struct culi_buffer flags = {NULL, 0, 0, 0};
    struct culi_outcome outcome;
    memset(&outcome, 0, sizeof outcome);
    culi_append(&flags, own, sizeof own);
    for (const char *const *at = loop->flags; *at; at++)
        culi_add_flag(&flags, *at, NULL);
    culi_run_with_flags(job, &flags, &outcome);
    const char *found = strstr(culi_log_of(&outcome), "is considered a host variable");
    found = found ? strchr(found, '\n') : NULL;
    if (found)
        culi_fail(
            loop->site, cudaErrorInvalidSource,
            "the device's copy of this variable would never see what the host assigns:\n  %.*s\n  fix: make "
            "it const; or define it outside that code, capture it, and pass it to the functions that need it",
            (int)strcspn(found + 1, "\n"), found + 1);
    culi_release_outcome(&outcome);
    free(flags.bytes);
    return found ? cudaErrorInvalidSource : cudaSuccess;
}

/* The first try goes without the headers of the 16-bit floats, and without NVRTC's declarations of textures
 * and the runtime, which few bodies need and all would pay for. With no `module`, this needs no GPU. */
CULI_COLD cudaError_t culi_compile_loop(const struct culi_loop *loop, enum culi_variant variant,
                                        cuda_launch_module **module) {
    static const char halves[] = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n";
    cuda_launch_module_options options = {loop->site.file, loop->flags, NULL, NULL};
    struct culi_buffer source = {NULL, 0, 0, 0};
    size_t skipped = sizeof halves - 1;
    culi_write(&source, "%s", halves);
    culi_write_source(&source, loop, variant);
    cudaError_t status = source.failed ? culi_no_memory(loop->site)
                                       : culi_compile(loop->site, module, source.bytes + skipped, &options);
    if (status == cudaErrorInvalidSource) {
        const char *log =
            culi_message(); /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the thread keeps it */
        int has_halves = strstr(log, "__half") || strstr(log, "2half") || strstr(log, "bfloat16");
        for (const struct culi_captured *each = loop->captures; each->form; each++)
            has_halves |= strstr(each->spelling, "__") != NULL;
        options.flags++;
        status = culi_compile(loop->site, module, source.bytes + (has_halves ? 0 : skipped), &options);
    }
    if (status == cudaErrorInvalidSource)
        culi_say_advice(culi_message());
    if (status == cudaSuccess && culi_has(loop, "d"))
        status = culi_check_variables(loop, source.bytes + skipped);
    free(source.bytes);
    return status;
}

/* The parameters' types are only for a message to show their values. */
CULI_COLD void culi_add_parameters(struct culi_build *build, const struct culi_captured *each) {
    struct culi_parameter *next = build->parameters;
    culi_write(&build->labels, ",");
    for (; each->form; each++) {
        const char first = *each->spelling;
        const unsigned number = first == 'f' || first == 'd' ? CULI_FLOATING
                                : first == 's'               ? CULI_SIGNED
                                                             : CULI_UNSIGNED;
        if (!each->size)
            continue;
        culi_write(&build->labels, ",%s%s", each->form == 'e' ? "extent of " : "", each->name);
        build->results |= (uint64_t)(each->form == 'n') << (next - build->parameters);
        next->size = (unsigned)each->size;
        next++->type = each->pointee_size ? (unsigned)CULI_POINTER : first && first != '_' ? number : 0;
    }
    culi_write(&build->labels, "%s", build->results ? ",results" : "");
    next->size = sizeof(void *);
    next->type = CULI_POINTER;
    CULI_INVARIANT(build->kernel.signature.count == (size_t)(next - build->parameters) + !!build->results);
    build->kernel.signature.parameters = build->parameters;
}

CULI_COLD cudaError_t culi_fill_build(const struct culi_loop *loop, struct culi_build *build) {
    struct cudaFuncAttributes attributes;
    char name[64];
    snprintf(name, sizeof name, "%s_at_line_%zu", loop->site.name, loop->site.line);
    CULI_PASS(culi_compile_loop(loop, build->variant, &build->module));
    const struct culi_entry *entry = build->module ? culi_find_entry(loop->site, build->module, name) : NULL;
    if (!entry)
        return cudaErrorSymbolNotFound;
    build->kernel = entry->kernel;
    CULI_PASS(culi_report(loop->site, cudaFuncGetAttributes(&attributes, build->kernel.handle)));
    if (loop->rank && build->variant == CULI_PLAIN && attributes.ptxVersion >= 90) /* flags may lower it */
        build->kernel.flags |= CULI_WAITS_FOR_INPUTS;
    build->reduces = culi_has(loop, "np");
    culi_add_parameters(build, loop->captures);
    return build->labels.failed ? culi_no_memory(loop->site) : cudaSuccess;
}

/* Call with the loop's lock. */
CULI_COLD cudaError_t culi_add_build(struct culi_loop *loop, int capability, enum culi_variant variant) {
    struct culi_build *build = (struct culi_build *)calloc(1, sizeof *build);
    if (!build)
        return culi_no_memory(loop->site);
    build->capability = capability;
    build->variant = variant;
    build->next = loop->builds;
    const cudaError_t status = culi_fill_build(loop, build);
    if (status == cudaSuccess) {
        loop->builds = build;
        return status;
    }
    if (build->module)
        (void)culi_unload(build->module);
    free(build->labels.bytes);
    free(build);
    return status;
}

/* The current device's build. Of threads that race here, one compiles and the rest wait for it. Where all
 * devices are alike, later launches need not ask which is current. */
CULI_COLD cudaError_t culi_get_build(struct culi_loop *loop, enum culi_variant variant,
                                     const struct culi_build **found) {
    int device = 0, unlike = 0;
    CULI_PASS(culi_report(loop->site, cudaGetDevice(&device)));
    CULI_PASS(culi_report(loop->site, cudaGetDeviceCount(&unlike)));
    const int capability = culi_capability(device);
    while (unlike && culi_capability(unlike - 1) == capability)
        unlike--;
    pthread_mutex_lock(&loop->lock);
    const struct culi_build *build = loop->builds;
    while (build && (build->capability != capability || build->variant != variant))
        build = build->next;
    const cudaError_t status = build ? cudaSuccess : culi_add_build(loop, capability, variant);
    *found = build ? build : loop->builds;
    if (status == cudaSuccess && !unlike)
        CULI_RELEASE(loop->for_any_device[variant], *found);
    pthread_mutex_unlock(&loop->lock);
    return status;
}

/* ======== inline/mailbox.h: The wait for a reduction into numbers. */

/* A page of pinned memory, in which a kernel leaves a word for each parameter. The memory is the heap's, so a
 * reset only unpins it. It stays pinned at an exit, since unpinning waits for every running kernel. */
struct culi_mailbox {
    struct culi_mailbox *next;
    char holds_a_page[2 * 4096];
};

/* There are as many as threads have waited at once. With NULL this takes one, if there is any. */
CULI_FUNCTION struct culi_mailbox *culi_idle_mailbox(struct culi_mailbox *given) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct culi_mailbox *idle;
    pthread_mutex_lock(&lock);
    struct culi_mailbox *const first = idle;
    if (given)
        given->next = first;
    idle = given || !first ? given : first->next;
    pthread_mutex_unlock(&lock);
    return first;
}

CULI_FUNCTION char *culi_page_of(struct culi_mailbox *box) {
    return box->holds_a_page + -(uintptr_t)box->holds_a_page % 4096;
}

CULI_COLD void culi_free_mailboxes(void) {
    for (struct culi_mailbox *box; (box = culi_idle_mailbox(NULL)) != NULL; free(box))
        (void)cudaHostUnregister(culi_page_of(box));
}

CULI_FUNCTION cudaError_t culi_pin(void *page, void **on_device) {
    struct cudaPointerAttributes memory;
    cudaError_t status = cudaPointerGetAttributes(&memory, page);
    if (status == cudaSuccess && memory.type == cudaMemoryTypeUnregistered)
        CULI_RELAXED(status =
                         cudaHostRegister(page, 4096, cudaHostRegisterPortable | cudaHostRegisterMapped));
    return status == cudaSuccess ? cudaHostGetDevicePointer(on_device, page, 0) : status;
}

/* The values of the reduced numbers are the user's own variables. */
CULI_FUNCTION cudaError_t culi_launch_and_wait(const struct culi_build *build,
                                               const struct culi_command *command,
                                               struct culi_arguments *given) {
    const size_t last = build->kernel.signature.count - 1;
    given->values[last] = (void *)&given->mailbox;
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    CULI_PASS(culi_report(command->site, cudaStreamIsCapturing(command->stream, &capture)));
    if (capture != cudaStreamCaptureStatusNone)
        return culi_fail(command->site, cudaErrorStreamCaptureUnsupported,
                         "a reduction into a number waits for the loop, but captured work runs only later"
                         "\n  fix: give CUDA_REDUCE a pointer to device memory");
    struct culi_mailbox *box = culi_idle_mailbox(NULL);
    if (!box && getenv("NV_SANITIZER_INJECTION_PORT_BASE")) /* compute-sanitizer would report a leak */
        (void)atexit(culi_free_mailboxes);
    box = box ? box : (struct culi_mailbox *)calloc(1, sizeof *box);
    if (!box)
        return culi_no_memory(command->site);
    char *page = culi_page_of(box);
    cudaError_t status = culi_report(command->site, culi_pin(page, &given->mailbox));
    if (status == cudaSuccess)
        status = culi_launch(command);
    if (status == cudaSuccess)
        status = culi_report(command->site, culi_wait_for_stream(command->stream));
    for (size_t i = 0; status == cudaSuccess && i < last; i++)
        if (build->results >> i & 1)
            memcpy(given->values[i], page + i * sizeof(uint64_t), build->parameters[i].size);
    culi_idle_mailbox(box);
    return status;
}

/* ======== inline/pointers.h: What the driver knows of a launch's captured pointers. `values` has the address of each variable. */

/* What a pointer leads into. Pools and mapped memory are virtual. */
enum culi_memory { CULI_PAGEABLE, CULI_ALLOCATED, CULI_VIRTUAL };

struct culi_allocation {
    enum culi_memory memory;
    uint64_t start;
    int is_pinned;
};

CULI_FUNCTION struct culi_allocation culi_allocation_of(const struct culi_driver_calls *driver,
                                                        const void *pointer) {
    static const int which[] = {1, 2, 11}; /* CU_POINTER_ATTRIBUTE_CONTEXT, _MEMORY_TYPE, _RANGE_START_ADDR */
    struct culi_allocation found = {CULI_PAGEABLE, 0, 0};
    void *context = NULL;
    unsigned type = 0;
    void *answers[] = {(void *)&context, &type, &found.start};
    (void)driver->PointerGetAttributes(3, which, answers, pointer);
    found.memory = !type ? CULI_PAGEABLE : context ? CULI_ALLOCATED : CULI_VIRTUAL;
    found.is_pinned = type == 1; /* CU_MEMORYTYPE_HOST */
    return found;
}

/* A struct, a byte or a 64-bit integer in memory may hold an address, and so be a second way into an array. A
 * reduction is unrolled anyway. */
CULI_COLD int culi_can_unroll(const struct culi_loop *loop) {
    for (const struct culi_captured *each = loop->captures; each->form; each++)
        if (each->sign || (each->size && !*each->spelling) || each->pointee_size == 1 ||
            (each->pointee_size && (strstr(each->spelling, "long") || strstr(each->spelling, "volatile"))))
            return 0;
    return loop->rank > 0;
}

/* Whether each pointer leads into an allocation of its own. So must an integer that turns out to be an
 * address. Pooled and mapped memory can have several addresses, or run on into its neighbour. A pointer to an
 * allocation's start may also be the end of the one before it, and so counts for both. */
CULI_COLD int culi_are_apart(const struct culi_captured *each, void *const *values) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct culi_driver_calls driver;
    uint64_t starts[2 * CULI_MOST_PARAMETERS];
    size_t count = 0;
    pthread_mutex_lock(&lock);
    const int can_ask = driver.PointerGetAttributes || culi_find_driver(&driver) == cudaSuccess;
    pthread_mutex_unlock(&lock);
    for (; can_ask && each->form; values += each->size != 0, each++) {
        const char *pointer = NULL;
        if (each->pointee_size || (each->form == 'v' && strstr(each->spelling, "long")))
            memcpy((void *)&pointer, *values, sizeof pointer);
        if ((uintptr_t)pointer <= 1)
            continue;
        const struct culi_allocation found = culi_allocation_of(&driver, pointer),
                                     before = culi_allocation_of(&driver, pointer - 1);
        if (found.memory == CULI_PAGEABLE && before.memory == CULI_PAGEABLE && !each->pointee_size)
            continue;
        for (size_t i = 0; i < count; i++)
            if (starts[i] == found.start || starts[i] == before.start)
                return 0;
        if (found.memory != CULI_ALLOCATED)
            return 0;
        starts[count++] = found.start;
        if (before.memory != CULI_PAGEABLE)
            starts[count++] = before.start;
    }
    return can_ask;
}

/* A body need not use a pointer, so one that the device cannot reach is only noted, for a fault's message.
 * The driver maps 2 MiB at a time, and is asked once about each such range. */
CULI_FUNCTION void culi_note_unreachable(const struct culi_loop *loop, void *const *values) {
    static uintptr_t reachable[1021];
    for (const struct culi_captured *each = loop->captures; each->form; values += each->size != 0, each++) {
        const char *pointer = NULL;
        if (each->pointee_size)
            memcpy((void *)&pointer, *values, sizeof pointer);
        const uintptr_t range = (uintptr_t)pointer >> 21;
        if (!range || CULI_ACQUIRE(reachable[range % 1021]) == range)
            continue;
        int device = 0;
        if (cudaGetDevice(&device) != cudaSuccess || culi_reaches(pointer, device) ||
            culi_reaches(pointer - 1, device)) {
            CULI_RELEASE(reachable[range % 1021], range);
            continue;
        }
        culi_this_thread()->suspect.file = loop->site.file;
        culi_this_thread()->suspect.line = (unsigned)loop->site.line;
        snprintf(culi_this_thread()->suspect.name, sizeof culi_this_thread()->suspect.name, "%s", each->name);
    }
}

/* ======== inline/launch.h: The path of a loop on the GPU:
 *
 *     on_gpu.h      a macro describes the loop in static storage, and lists its captures' addresses
 *     pointers.h    for a large loop, the driver says whether the arrays can overlap
 *     build.h       the first launch of a variant compiles what source.h writes, round prelude.cuh
 *     launch.h      the extents become a grid, and the command goes to culi_launch like any other
 *     mailbox.h     a reduction into a number waits for its result
 *
 * Invariants:
 * - The kernel's parameters are the indices and captures that have a size, then any mailbox.
 * - A reduction, and an unrolled loop with one index, have blocks of 256 threads. */

#define CULI_LARGE_LOOP 4194304. /* elements; a quarter as many threads still fill any device */

CULI_FUNCTION cudaError_t culi_need_build(struct culi_loop *loop, enum culi_variant variant,
                                          const struct culi_build **build) {
    *build = CULI_ACQUIRE(loop->for_any_device[variant]);
    return *build ? cudaSuccess : culi_get_build(loop, variant, build);
}

CULI_STATIC struct culi_command culi_loop_command(const struct culi_loop *loop,
                                                  const struct culi_build *build,
                                                  const cuda_launch_config *config, void *const *values) {
    const struct culi_kernel kernel = {&build->kernel, NULL, build->kernel.signature, build->labels.bytes + 1,
                                       CULI_ARGUMENT_LIST};
    culi_note_unreachable(loop, values);
    return culi_make_command(loop->site, kernel, config, values);
}

/* CUDA_DO_ALL's block index is an int. Any other mistake is the launch's to explain. */
CULI_COLD cudaError_t culi_check_blocks(const struct culi_command *command) {
    struct culi_plan plan;
    if (culi_resolve(&plan, command) != cudaSuccess || plan.is_empty || plan.launch.gridDim.x > INT_MAX ||
        culi_volume(plan.launch.gridDim) <= INT_MAX)
        return cudaSuccess;
    return culi_refuse(&plan, cudaErrorInvalidValue,
                       "the grid has %.17g blocks, more than an int can count"
                       "\n  fix: use CUDA_FOR_ALL, or let each thread loop",
                       culi_volume(plan.launch.gridDim));
}

/* The macros call these two entries, with a stream that is not 0. */
#define culi_run_do_all CULI_ENTRY_NAME(do_all)
#define culi_run_for_all CULI_ENTRY_NAME(for_all)
CULI_DECLARED cudaError_t culi_run_do_all(struct culi_loop *, struct culi_arguments *, cuda_launch_config);
CULI_DECLARED cudaError_t culi_run_for_all(struct culi_loop *, struct culi_arguments *, struct culi_counts,
                                           cudaStream_t);

CULI_OUT_OF_LINE cudaError_t culi_do_all(struct culi_loop *loop, struct culi_arguments *given,
                                         cuda_launch_config config) {
    config.stream = culi_own_stream(config.stream);
    return culi_run_do_all(loop, given, config);
}

CULI_OUT_OF_LINE cudaError_t culi_for_all(struct culi_loop *loop, struct culi_arguments *given,
                                          struct culi_counts counts, cudaStream_t stream) {
    return culi_run_for_all(loop, given, counts, culi_own_stream(stream));
}

#if CULI_DEFINES_ENTRIES

CULI_DEFINED cudaError_t culi_run_do_all(struct culi_loop *loop, struct culi_arguments *given,
                                         cuda_launch_config config) {
    const struct culi_build *build;
    CULI_PASS(culi_need_build(loop, CULI_PLAIN, &build));
    const struct culi_command command = culi_loop_command(loop, build, &config, given->values);
    if ((config.grid.y | config.grid.z) > 1 || config.impl_numbers[1] > 1 || config.impl_numbers[2] > 1)
        CULI_PASS(culi_check_blocks(&command));
    return culi_launch(&command);
}

/* The power of two that covers `extent`, up to `most`. */
CULI_FUNCTION unsigned culi_side(int64_t extent, unsigned most) {
    while (most / 2 >= extent && most > 1)
        most /= 2;
    return most;
}

CULI_FUNCTION unsigned culi_blocks_for(int64_t extent, int64_t side, unsigned most) {
    const int64_t blocks = (extent + side - 1) / side;
    return blocks > most ? most : (unsigned)blocks;
}

/* A block has up to 256 threads, which fit at any number of registers. It is four warps wide where the other
 * axes can fill it, and thin axes give their threads to the rest. A device starts blocks too slowly for a
 * short body, so in a large image a thread takes four rows. The blocks of a reduction cost more still. */
CULI_FUNCTION cuda_launch_config culi_config_over(const int64_t *n, size_t rank, double elements,
                                                  const struct culi_build *build, cudaStream_t stream) {
    const unsigned most = !build->reduces ? INT_MAX : elements > 1 << 21 ? 2048 : 512;
    if (rank == 1)
        return CUDA_LAUNCH_CONFIG(culi_blocks_for(n[0], build->variant == CULI_UNROLLED ? 1024 : 256, most),
                                  256, 0, stream);
    const int64_t rows = elements >= CULI_LARGE_LOOP && !build->reduces ? (n[1] + 3) / 4 : n[1];
    const unsigned rest = 256 / culi_side(n[0], 128);
    dim3 block, grid;
    block.y = culi_side(rows, rest);
    block.z = culi_side(n[2], rest / block.y < 64 ? rest / block.y : 64);
    block.x = culi_side(build->reduces ? 256 : n[0], 256 / block.y / block.z);
    grid.x = culi_blocks_for(n[0], block.x, most);
    grid.z = culi_blocks_for(n[2], block.z, build->reduces ? most / grid.x : 65535);
    grid.y = culi_blocks_for(rows, block.y, build->reduces ? most / grid.x / grid.z : 65535);
    CULI_INVARIANT(!build->reduces || block.x * block.y * block.z == 256);
    return CUDA_LAUNCH_CONFIG(grid, block, 0, stream);
}

CULI_DEFINED cudaError_t culi_run_for_all(struct culi_loop *loop, struct culi_arguments *given,
                                          struct culi_counts counts, cudaStream_t stream) {
    const double asked[] = {counts.x, counts.y, counts.z};
    for (size_t axis = 0; axis < 3; axis++) {
        if (!culi_is_within(asked[axis], CULI_MAX_EXTENT))
            return culi_fail(loop->site, cudaErrorInvalidValue,
                             "extent #%zu is %.17g; it must be at least 0, and below 2^53"
                             "\n  fix: check the arithmetic that gave it",
                             axis + 1, asked[axis]);
        given->extents[axis] = (int64_t)asked[axis];
        if (axis < loop->rank)
            given->values[axis] = &given->extents[axis];
    }
    if (!given->extents[0] || !given->extents[1] || !given->extents[2])
        return cudaSuccess;
    const double elements = counts.x * counts.y * counts.z;
    const int fits_a_grid = counts.x <= INT_MAX && counts.z <= 65535;
    const int unrolls = elements >= CULI_LARGE_LOOP && fits_a_grid && culi_can_unroll(loop) &&
                        culi_are_apart(loop->captures, given->values);
    const struct culi_build *build;
    CULI_PASS(culi_need_build(loop, unrolls ? CULI_UNROLLED : CULI_PLAIN, &build));
    const cuda_launch_config config = culi_config_over(given->extents, loop->rank, elements, build, stream);
    const struct culi_command command = culi_loop_command(loop, build, &config, given->values);
    if (!build->results)
        return culi_launch(&command);
    culi_announce_call(NULL);
    return culi_launch_and_wait(build, &command, given);
}

#endif

/* ======== inline/prepare.h: Finds every loop of this executable or shared library, and compiles it ahead of its first launch. */

/* C lists its loops in a section, whose ends the linker names. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
extern struct culi_loop *__start_culi_loops[] __attribute__((weak, visibility("hidden")));
extern struct culi_loop *__stop_culi_loops[] __attribute__((weak, visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

/* In a template or an inline function, C++ cannot. It links its loops together as the program starts. */
struct culi_link {
    struct culi_loop *loop;
    const struct culi_link *next;
};
CULI_ONE_COPY(const struct culi_link *culi_links);

#ifdef __cplusplus
template <class Site> __attribute__((constructor)) static void culi_enlist() {
    static const culi_link link = {Site::loop(), culi_links};
    culi_links = &link;
}
#define CULI_ENLIST(record)                                   \
    struct culi_here {                                        \
        static culi_loop *loop() noexcept { return &record; } \
    };                                                        \
    (void)&culi_enlist<culi_here>;                            \
    CULI_KEEP_STATICS
#else
#define CULI_ENLIST(record)                                                                           \
    static struct culi_loop *culi_enlisted __attribute__((section("culi_loops"), used CULI_RETAIN)) = \
        &record;                                                                                      \
    CULI_KEEP_STATICS
#endif

/* Without a label, Clang leaves out the statics of a branch that is never taken. */
#define CULI_KEEP_STATICS    \
    __extension__({          \
        __label__ culi_kept; \
        goto culi_kept;      \
    culi_kept:;              \
    });
#if (defined(__clang__) && __clang_major__ >= 13) || (defined(__GNUC__) && __GNUC__ >= 11)
#define CULI_RETAIN , retain /* or --gc-sections may drop it */
#else
#define CULI_RETAIN
#endif

/* What is wrong with the loops so far. */
struct culi_findings {
    size_t bad;
    char places[CULI_TEXT_SIZE], messages[CULI_TEXT_SIZE];
};

/* The driver may put off loading a kernel until it is asked about it. */
CULI_COLD cudaError_t culi_load_loop(struct culi_loop *loop, enum culi_variant variant) {
    const struct culi_build *build = NULL;
    struct cudaFuncAttributes attributes;
    CULI_PASS(culi_get_build(loop, variant, &build));
    return culi_report(loop->site, cudaFuncGetAttributes(&attributes, build->kernel.handle));
}

/* Fails only for what is not the loop's own fault. */
CULI_COLD cudaError_t culi_prepare_loop(struct culi_loop *loop, struct culi_findings *findings) {
    int device = 0;
    const int has_gpu = cudaGetDevice(&device) == cudaSuccess;
    cudaError_t status =
        has_gpu ? culi_load_loop(loop, CULI_PLAIN) : culi_compile_loop(loop, CULI_PLAIN, NULL);
    if (status == cudaSuccess && has_gpu && culi_can_unroll(loop))
        status = culi_load_loop(loop, CULI_UNROLLED);
    if (status != cudaErrorInvalidSource)
        return status;
    findings->bad++;
    culi_say(findings->places, "\n    %s:%zu", loop->site.file, loop->site.line);
    culi_say(findings->messages, "\n%s", culi_message());
    return cudaSuccess;
}

/* Each file that uses an inline function links its loops. */
CULI_COLD int culi_is_linked_again(const struct culi_link *link) {
    const struct culi_link *later = link->next;
    while (later && later->loop != link->loop)
        later = later->next;
    return later != NULL;
}

CULI_DECLARED cudaError_t cuda_launch_inline_prepare(void);

#if CULI_DEFINES_ENTRIES

/* The places come first, so that long messages cannot push them out. */
CULI_DEFINED CULI_UNOPTIMISED cudaError_t cuda_launch_inline_prepare(void) {
    struct culi_findings findings = {0, "", ""};
    for (struct culi_loop **at = __start_culi_loops; (uintptr_t)at < (uintptr_t)__stop_culi_loops; at++)
        CULI_PASS(culi_prepare_loop(*at, &findings));
    for (const struct culi_link *link = culi_links; link; link = link->next)
        if (link->loop->site.file && !culi_is_linked_again(link)) /* `if constexpr` may leave a loop empty */
            CULI_PASS(culi_prepare_loop(link->loop, &findings));
    if (!findings.bad)
        return cudaSuccess;
    return culi_fail(culi_at(NULL, 0, "cuda_launch_inline_prepare"), cudaErrorInvalidSource,
                     "%zu %s not compile:%s%s", findings.bad, findings.bad > 1 ? "loops do" : "loop does",
                     findings.places, findings.messages);
}

#endif

/* ======== inline/on_gpu.h: The GPU build's macros: they describe a loop, and launch it. */

#ifndef CUDA_LAUNCH_INLINE_FLAGS
#define CUDA_LAUNCH_INLINE_FLAGS NULL
#endif

#if defined(__cplusplus)
namespace culi_inline {

template <class T> struct pointee {
    static constexpr size_t size = 0;
};
template <class T> struct pointee<T *> {
    static constexpr size_t size = sizeof(typename std::conditional<std::is_object<T>::value, T, char>::type);
};
template <class T> constexpr const culi_code *code(const T &) { return nullptr; }
constexpr const culi_code *code(const culi_code &named) { return &named; }

} // namespace culi_inline

#define CULI_IN_C 0
#define CULI_CODE_OF(id, name) CULI_IS(id, culi_code) ? ::culi_inline::code(name) : nullptr
#define CULI_POINTEE_SIZE(name) ::culi_inline::pointee<CULI_TYPE_OF(name)>::size
#define CULI_ONLY_STREAM(stream) (stream)
#define CULI_ADDRESS_OF ::culi::culi_address_of
#define CULI_BYTES_ONLY(id) (void)sizeof(::culi::culi_typed<void(CULI_TYPE_OF(id))>);
#else
#define CULI_IN_C 1
#define CULI_CODE_OF(id, name) \
    &__builtin_choose_expr(CULI_IS(id, struct culi_code), name, *(const struct culi_code *)0)
#ifdef __TINYC__
#define CULI_POINTEE_SIZE(name) CULI_IS_SPELLED(name) && !CULI_IS_SPELLED(&name)
#define CULI_ADDRESS_OF(copy) (void *)&copy /* its comma keeps a const */
#else                                       /* 5 is the class of pointers */
#define CULI_POINTEE_SIZE(name)             \
    ((__builtin_classify_type(name) == 5) * \
     __extension__ sizeof *__builtin_choose_expr(__builtin_classify_type(name) == 5, name, ""))
#define CULI_ADDRESS_OF(copy) &copy
#endif
#define CULI_ONLY_STREAM(stream) CULI_STRICT(cudaStream_t, CULI_STREAM(stream))
#define CULI_BYTES_ONLY(id)
#endif

#define CULI_DESCRIBE(n, x) CULI_BY_FORM(CULI_DESCRIBE, n, x)
#define CULI_DESCRIPTION(...) {__VA_ARGS__},
#define CULI_DESCRIBE_EXTENT(n, x) {'e', 0, #x, "", "signed long", sizeof(int64_t), 0, NULL, 0},
#define CULI_DESCRIBE_THREAD(n, x) {'t', 0, #x, "", "", 0, 0, NULL, 0},
#define CULI_DESCRIBE_KNOWN(id, name, text, value, form) \
    {form, 0, name, text, "", 0, 0, NULL, (uint64_t)(value)},
#define CULI_DESCRIBE_VARIABLE(id, name, type, value, how)                                              \
    CULI_DESCRIPTION(CULI_IS(id, struct culi_code) ? 'd' : 'v', 0, #name, #type, CULI_SPELLING(id),     \
                     CULI_IS(id, struct culi_code) ? 0 : sizeof(__typeof__(id)), CULI_POINTEE_SIZE(id), \
                     CULI_CODE_OF(id, value), 0)
#define CULI_DESCRIBE_REDUCE(id, name, type, value, sign)                                                    \
    CULI_DESCRIPTION(CULI_IS_NUMBER(id) ? 'n' : 'p', sign, #name, "", CULI_SPELLING(*id), sizeof(id##_type), \
                     CULI_IS_NUMBER(id) ? 0 : sizeof *id, NULL, 0)

/* The declaration refuses a name that is listed twice. A reduced number is passed itself, not its copy. */
#define CULI_PLACE(n, x) CULI_BY_FORM(CULI_PLACE, n, x)
#define CULI_PLACE_KNOWN CULI_NOTHING
#define CULI_PLACE_VARIABLE(id, name, type, value, how) CULI_PLACE_AT(id, name, CULI_ADDRESS_OF(id))
#define CULI_PLACE_REDUCE(id, name, type, value, sign)  \
    (void)sizeof(*id = *id); /* it must not be const */ \
    CULI_PLACE_AT(id, name, CULI_IS_NUMBER(id) ? (void *)id : (void *)&id)
#define CULI_PLACE_AT(id, name, address)              \
    __attribute__((unused)) int culi_captured_##name; \
    CULI_BYTES_ONLY(id)                               \
    culi_given.values[culi_count] = address;          \
    culi_count += !CULI_IS(id, struct culi_code);

/* Makes `run(loop, arguments, ...)`. C's designated initialisers need C++20. */
#define CULI_ON_GPU(run, macro, rank, indices, captures, text, ...)                                      \
    CULI_COPY_ALL(captures)                                                                              \
    static const struct culi_captured culi_captures[] = {                                                \
        indices CULI_ITEMS(CULI_DESCRIBE, captures){0, 0, NULL, NULL, NULL, 0, 0, NULL, 0}};             \
    static const char *const culi_flags[] = {"--minimal", "-std=c++20", CUDA_LAUNCH_INLINE_FLAGS, NULL}; \
    __extension__ static struct culi_loop culi_this = {                                                  \
        {__FILE__, __LINE__, macro}, text, culi_captures, culi_flags, rank, CULI_IN_C, CULI_NOT_BUILT};  \
    CULI_ENLIST(culi_this)                                                                               \
    struct culi_arguments culi_given;                                                                    \
    __attribute__((unused)) size_t culi_count = rank;                                                    \
    CULI_ITEMS(CULI_PLACE, captures)                                                                     \
    CULI_CHECK(run(&culi_this, &culi_given, __VA_ARGS__));

#define CULI_DO_ALL(indices, config, captures, text, ...)                                               \
    do {                                                                                                \
        CULI_CAN_DO_ALL(indices, captures)                                                              \
        CULI_ON_GPU(culi_do_all, "CUDA_DO_ALL", 0, CULI_ITEMS(CULI_DESCRIBE_THREAD, indices), captures, \
                    text, CULI_STRICT(cuda_launch_config, CULI_CONFIGURED(CULI_CONFIG, (config))))      \
    } while (0)

#define CULI_FOR_ALL(indices, ranges, captures, text, ...)                     \
    do {                                                                       \
        CULI_RANGES_FIT(indices, ranges)                                       \
        CULI_ON_GPU(culi_for_all, "CUDA_FOR_ALL", CULI_COUNT indices,          \
                    CULI_ITEMS(CULI_DESCRIBE_EXTENT, indices), captures, text, \
                    CULI_BY_RANK(CULI_RANGES, indices, ranges))                \
    } while (0)
#define CULI_RANGES_1(x, nx, stream, ...) CUDA_GRID_FOR(nx), CULI_ONLY_STREAM(stream)
#define CULI_RANGES_2(x, y, nx, ny, stream, ...) CUDA_GRID_FOR(nx, ny), CULI_ONLY_STREAM(stream)
#define CULI_RANGES_3(x, y, z, nx, ny, nz, stream, ...) CUDA_GRID_FOR(nx, ny, nz), CULI_ONLY_STREAM(stream)

#endif

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_INLINE_H */
