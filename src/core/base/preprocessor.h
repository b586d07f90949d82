/* What the macros need of the preprocessor: a test for parentheses, a count of arguments, and a for-each.
 *
 * The test and the count work by shifting arguments. Something that may expand to an extra comma is put
 * before a list of answers, and a macro then picks the answer at a fixed place. A name that ends in an
 * underscore is a second step, which lets the arguments of the first be expanded. */
#pragma once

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

/* If the list was short enough, `n` is a pair of digits such as (1, 2), and this puts it in the second place.
 * Otherwise `n` is the user's 65th argument, and the answer is (6, 5). That argument may start with a cast,
 * which is told from a pair by having no comma. */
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

/* CULI_IF_ONE(one, more, list...) gives `one` if the list has a single element, and otherwise `more`. */
#define CULI_IF_ONE(one, more, ...) CULI_FOUND(CULI_CAT(CULI_ONLY_, CULI_COUNT(__VA_ARGS__)), one, more)
#define CULI_ONLY_1 ~,
