/* Checks and copies the captures, for both builds. */
#pragma once
#include "inline/list.h"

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
