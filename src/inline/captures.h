/* Checks and copies the captures, for both builds. */
#pragma once
#include "inline/api.h"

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

#define CULI_MAX_EXTENT 9007199254740991. /* 2^53 - 1: an extent passes through a double */

struct culi_code {
    const char *text, *file;
    int line;
};

/* The host build cannot include cuda_launch.h, so this header has a small for-each of its own.
 * CAPTURES(f, (a, (T, b))) is f(BARE, a, ~) f(PAIR, b, T). */
#define CULI_OPEN(...) __VA_ARGS__
#define CULI_SIXTH(...) CULI_SIXTH_(__VA_ARGS__)
#define CULI_SIXTH_(a, b, c, d, e, f, ...) f
#define CULI_LENGTH(list) CULI_SIXTH(CULI_OPEN list, 5, 4, 3, 2, 1, ~)
#define CULI_IF_LIST(x, yes, no) CULI_SIXTH(CULI_SHIFT x, ~, ~, ~, yes, no, ~)
#define CULI_SHIFT(...) ~,
#define CULI_BLANK ()
#define CULI_SKIP(...)

#define CULI_CAPTURES(f, list) \
    CULI_ROWS(f, CULI_OPEN list, , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , )
#define CULI_ROWS(...) CULI_ROW(__VA_ARGS__) CULI_ROWS_3(CULI_REST(__VA_ARGS__))
#define CULI_ROWS_3(...) CULI_ROW(__VA_ARGS__) CULI_ROWS_2(CULI_REST(__VA_ARGS__))
#define CULI_ROWS_2(...) CULI_ROW(__VA_ARGS__) CULI_ROWS_1(CULI_REST(__VA_ARGS__))
#define CULI_ROWS_1(...) CULI_ROW(__VA_ARGS__) CULI_ROWS_0(CULI_REST(__VA_ARGS__))
#define CULI_ROWS_0(...) CULI_NO_MORE(__VA_ARGS__)
#define CULI_NO_MORE(f, x, ...) CULI_ITEM(CULI_TOO_MANY, x)
#define CULI_TOO_MANY(...) culi_a_body_takes_at_most_32_captures;
#define CULI_REST(f, _1, _2, _3, _4, _5, _6, _7, _8, ...) f, __VA_ARGS__
#define CULI_ROW(f, _1, _2, _3, _4, _5, _6, _7, _8, ...) \
    CULI_ITEM(f, _1)                                     \
    CULI_ITEM(f, _2)                                     \
    CULI_ITEM(f, _3) CULI_ITEM(f, _4) CULI_ITEM(f, _5) CULI_ITEM(f, _6) CULI_ITEM(f, _7) CULI_ITEM(f, _8)
#define CULI_ITEM(f, x) CULI_IF_LIST(x, CULI_PAIR, CULI_BARE)(f, x)
#define CULI_BARE(f, x) CULI_IF_LIST(x##CULI_BLANK, CULI_SKIP, f)(BARE, x, ~)
#define CULI_PAIR(f, pair) CULI_PAIR_(f, CULI_OPEN pair)
#define CULI_PAIR_(f, ...) CULI_TYPE_AND_NAME(f, __VA_ARGS__)
#define CULI_TYPE_AND_NAME(f, type, name) f(PAIR, name, type)

/* Declares a capture's copy. The pasting refuses what is no name, and a name that is listed twice. */
#define CULI_COPY(form, name, type)                                                                  \
    CULI_TYPE_OF(name) name##_culi_captured_name = name;                                             \
    CULI_RULE(!CULI_IS_ARRAY(name), name##_is_an_array_so_capture_a_pointer_to_memory_on_the_device) \
    CULI_RULE(!CULI_IS_LONG_DOUBLE(name), name##_is_a_long_double_which_a_gpu_does_not_have)         \
    CULI_RULE_FOR_##form(name, type)
#define CULI_RULE_FOR_BARE(name, type)                            \
    CULI_RULE(CULI_IS_SPELLED(name) || CULI_IS_LONG_DOUBLE(name), \
              name##_is_no_number_or_pointer_to_one_so_capture_it_as_a_pair_of_type_and_name)
#define CULI_RULE_FOR_PAIR(name, type) \
    CULI_RULE(CULI_IS(name, type), name##_does_not_have_the_type_that_its_pair_gives)
#define CULI_IS_LONG_DOUBLE(name) \
    (CULI_IS(name, long double) || CULI_IS(name, long double *) || CULI_IS(name, const long double *))

/* The types that a bare name may have, f(type, what the device calls it). "#" marks device code. */
#define CULI_NUMBER_TYPE(f, type, text) f(type, text) CULI_POINTER_TYPES(f, type, text)
#define CULI_POINTER_TYPES(f, type, text)                                                              \
    f(type *, text " *") f(const type *, "const " text " *") f(volatile type *, "volatile " text " *") \
        f(const volatile type *, "const volatile " text " *")
#define CULI_INTEGER_TYPES(f, type) \
    CULI_NUMBER_TYPE(f, signed type, "signed " #type) CULI_NUMBER_TYPE(f, unsigned type, "unsigned " #type)
#define CULI_BARE_TYPES(f, boolean)       \
    CULI_NUMBER_TYPE(f, boolean, "bool")  \
    CULI_NUMBER_TYPE(f, char, "char")     \
    CULI_NUMBER_TYPE(f, float, "float")   \
    CULI_NUMBER_TYPE(f, double, "double") \
    CULI_INTEGER_TYPES(f, char)           \
    CULI_INTEGER_TYPES(f, short)          \
    CULI_INTEGER_TYPES(f, int)            \
    CULI_INTEGER_TYPES(f, long)           \
    CULI_INTEGER_TYPES(f, long long) CULI_POINTER_TYPES(f, void, "void") f(struct culi_code, "#")

#ifndef __cplusplus

/* A comma drops qualifiers, and turns an array into a pointer. A RULE's words are a bit-field's name, which
 * the compiler quotes: before C11, glibc replaces _Static_assert with a macro that drops the message. */
#define CULI_TYPE_OF(name) __typeof__(((void)0, name))
#define CULI_IS(name, type) __builtin_types_compatible_p(CULI_TYPE_OF(name), type)
#define CULI_IS_ARRAY(name) !CULI_IS(name, __typeof__(name))
#define CULI_RULE(condition, words) (void)sizeof(struct { unsigned words : (condition) ? 1 : -1; });
#define CULI_SPELL(type, text) \
    type:                      \
    text,
#define CULI_SPELLING(name) (__extension__ _Generic(name, CULI_BARE_TYPES(CULI_SPELL, _Bool) default: ""))
#define CULI_IS_SPELLED(name) (sizeof CULI_SPELLING(name) > 1)

#else

namespace culi_inline {

template <class T> T value(T); /* unlike std::decay, drops __restrict */
template <class T> T &some();

template <class T, class = void> struct spelled {
    static constexpr const char *text() { return ""; }
};
#define CULI_SPELL(type, words)                               \
    template <> struct spelled<type> {                        \
        static constexpr const char *text() { return words; } \
    };
CULI_BARE_TYPES(CULI_SPELL, bool)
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

template <class T> struct pointee {
    static constexpr size_t size = 0;
};
template <class T> struct pointee<T *> {
    static constexpr size_t size = sizeof(typename std::conditional<std::is_object<T>::value, T, char>::type);
};

} // namespace culi_inline

#define CULI_TYPE_OF(name) decltype(::culi_inline::value(name))
#define CULI_IS(name, type) std::is_same<CULI_TYPE_OF(name), CULI_TYPE_OF(::culi_inline::some<type>())>::value
#define CULI_IS_ARRAY(name) std::is_array<typename std::remove_reference<decltype(name)>::type>::value
#define CULI_RULE(condition, words) static_assert(condition, #words);
#define CULI_SPELLING(name) ::culi_inline::spelled<CULI_TYPE_OF(name)>::text()
#define CULI_IS_SPELLED(name) (*CULI_SPELLING(name) != '\0')

#endif

/* Expands f_1, f_2 or f_3, by the number of indices, with the indices and then the ranges, padded with 0. */
#define CULI_BY_RANK(f, indices, ranges)                                                                  \
    CULI_WITH_ALL(CULI_SIXTH(CULI_OPEN indices, f##_3, f##_3, f##_3, f##_2, f##_1, ~), CULI_OPEN indices, \
                  CULI_OPEN ranges, 0, 0, 0, 0)
#define CULI_WITH_ALL(f, ...) f(__VA_ARGS__)
#define CULI_RANGES_FIT(indices, ranges)                                                            \
    CULI_RULE(CULI_LENGTH(indices) <= 3 && ((CULI_LENGTH(ranges) - CULI_LENGTH(indices)) | 1) == 1, \
              give_one_to_three_indices_and_one_extent_for_each_then_perhaps_a_stream)
#define CULI_TWO_INDICES(indices) \
    CULI_RULE(CULI_LENGTH(indices) == 2, name_two_indices_the_block_and_the_thread)

#ifdef __TINYC__
#define CULI_DIRECTIVE(text)
#else
#define CULI_DIRECTIVE(text) _Pragma(#text)
#endif
#ifdef __NVCC__
#define CULI_NVCC(text) CULI_DIRECTIVE(text)
#else
#define CULI_NVCC(text)
#endif
#define CULI_HUSH(warning) CULI_DIRECTIVE(GCC diagnostic ignored warning)

/* The host need not use what the device does. */
#define CULI_DEVICE_CODE(name, text, ...) \
    CULI_DIRECTIVE(GCC diagnostic push)   \
    CULI_HUSH("-Wunused-function")        \
    CULI_HUSH("-Wunused-variable")        \
    CULI_HUSH("-Wunused-const-variable")  \
    CULI_NVCC(nv_diagnostic push)         \
    CULI_NVCC(nv_diag_suppress 177)       \
    __VA_ARGS__                           \
    CULI_NVCC(nv_diagnostic pop)          \
    CULI_DIRECTIVE(GCC diagnostic pop)    \
    __extension__ static const struct culi_code name __attribute__((unused)) = {text, __FILE__, __LINE__}
