/* Asks the host's compiler about the type of a capture, for both builds.
 *
 * C has _Generic and gcc's builtins for that, and C++ has templates. Each language defines the same macros,
 * none of which evaluates x:
 *
 *     CULI_TYPE_OF(x)        the type of a copy of x, which has no qualifiers
 *     CULI_IS(x, type)       whether that is this type
 *     CULI_SPELLING(x)       what the device calls that type, or "" if it is not in CULI_BARE_TYPES
 *     CULI_IS_SPELLED(x)     whether it has such a spelling
 *     CULI_IS_ARRAY(x)       whether x is an array
 *     CULI_IS_RESTRICT(x)    whether x is a pointer that is declared restrict
 *     CULI_POINTEE_SIZE(x)   the size of what x points to, which is 1 for void; or 0 if x is no pointer
 *     CULI_IS_NAME("x")      whether the text is an identifier
 *
 * CULI_RULE(condition, subject, words) is a static assertion, whose message is its last two arguments joined.
 * The words are written as one identifier, since old C can show them only as the name of a field. */
#pragma once
#include "inline/list.h"

#ifdef __cplusplus
#include <type_traits>
#endif

/* A body may use these on the device, so the host's copy of it may too. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* This is the type of a CUDA_DEVICE_CODE's name. */
struct culi_code {
    const char *text, *file;
    int line;
    int packing; /* the most alignment that #pragma pack allows where the code stands */
};

/* A capture that is a bare name may have these types. Each is given to `f` with what the device calls it. */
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
    CULI_HALF_TYPES(f) CULI_POINTER_TYPES(f, void, "void") f(struct culi_code, "culi_code")
#define CULI_NUMBER_TYPE(f, type, text) f(type, text) CULI_POINTER_TYPES(f, type, text)
#define CULI_POINTER_TYPES(f, type, text)                                                              \
    f(type *, text " *") f(const type *, "const " text " *") f(volatile type *, "volatile " text " *") \
        f(const volatile type *, "const volatile " text " *")
#define CULI_INTEGER_TYPES(f, type) \
    CULI_NUMBER_TYPE(f, signed type, "signed " #type) CULI_NUMBER_TYPE(f, unsigned type, "unsigned " #type)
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

#define CULI_IN_C 1

/* A comma drops qualifiers, and turns an array into a pointer. */
#define CULI_TYPE_OF(x) __typeof__(((void)0, x))
#define CULI_IS(x, type) __builtin_types_compatible_p(CULI_TYPE_OF(x), type)
#define CULI_TYPEDEF(type, name) typedef __typeof__(type) name;
#define CULI_IS_REFERENCE(type) 0
#define CULI_IS_ARRAY(x) !CULI_IS(x, __typeof__(x))

#define CULI_SPELLING(x) (__extension__ _Generic(x, CULI_BARE_TYPES(CULI_SPELL) default: ""))
#define CULI_SPELL(type, text) __typeof__(type) : text,
#define CULI_IS_SPELLED(x) (sizeof CULI_SPELLING(x) > 1)

#define CULI_IS_POINTER(x) (__builtin_classify_type(x) == __builtin_classify_type((void *)0))
#define CULI_AS_POINTER(x) __builtin_choose_expr(CULI_IS_POINTER(x), x, (char *)0)
#define CULI_POINTEE_SIZE(x) (CULI_IS_POINTER(x) * __extension__ sizeof *CULI_AS_POINTER(x))

/* Naming `restrict` is an error for some types. So this asks whether x has a qualifier that is none of the
 * other three. */
#define CULI_IS_RESTRICT(x) \
    __extension__ CULI_HAS_FOURTH_QUALIFIER(__typeof__(CULI_AS_POINTER(x)), CULI_TYPE_OF(CULI_AS_POINTER(x)))
#define CULI_HAS_FOURTH_QUALIFIER(declared, plain)                                       \
    (!__builtin_types_compatible_p(const volatile declared *, const volatile plain *) && \
     !__builtin_types_compatible_p(const volatile declared *, const volatile _Atomic plain *))

/* Gives the address of x if it is a number, and otherwise x itself. The branch that is not chosen must
 * compile too, and a pointer may be an expression that has no address; hence the inner choice. */
#define CULI_POINTER_TO(is_number, x) \
    __builtin_choose_expr(is_number, &__builtin_choose_expr(is_number, x, *(int *)0), x)

/* Before C11, glibc may replace _Static_assert with a macro that drops the message. The compiler does quote
 * the name of a bit-field whose width is negative. */
#ifdef _Static_assert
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

/* These two are only declared, for decltype. Unlike std::decay, the first drops __restrict. */
template <class T> T culi_copy_of(T);
template <class T> T &culi_some();

template <class A, class B> constexpr bool culi_are_same() { return std::is_same<A, B>::value; }
template <class T> constexpr bool culi_is_reference() { return std::is_reference<T>::value; }
template <class T> constexpr bool culi_is_array() {
    return std::is_array<typename std::remove_reference<T>::type>::value;
}

template <class T> struct culi_restricted : std::false_type {};
template <class T> struct culi_restricted<T *__restrict> : std::true_type {};
template <class T> struct culi_restricted<T *const __restrict> : std::true_type {};

/* A reference to a restrict pointer promises nothing, since two of them may be one pointer. */
template <class T> constexpr bool culi_is_restrict() { return culi_restricted<T>::value; }

template <class T> struct culi_pointee {
    static constexpr size_t culi_size = 0;
};
template <class T> struct culi_pointee<T *> {
    static constexpr size_t culi_size =
        sizeof(typename std::conditional<std::is_object<T>::value, T, char>::type);
};

template <bool> struct culi_is_number {};
template <class T> T *culi_pointer_to(culi_is_number<true>, T &number) { return &number; }
template <class T> T culi_pointer_to(culi_is_number<false>, T pointer) { return pointer; }

/* A backslash or a high bit is part of a character that is not ASCII. */
constexpr bool culi_is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c == '\\' ||
           (c & 0x80);
}
constexpr bool culi_is_rest_of_name(const char *rest) {
    return !*rest ||
           ((culi_is_letter(*rest) || (*rest >= '0' && *rest <= '9')) && culi_is_rest_of_name(rest + 1));
}
constexpr bool culi_is_identifier(const char *text) {
    return culi_is_letter(*text) && culi_is_rest_of_name(text);
}

template <class T, class = void> struct culi_spelled {
    static constexpr const char *culi_text = "";
};
#define CULI_SPELL(type, words)                         \
    template <> struct culi_spelled<type> {             \
        static constexpr const char *culi_text = words; \
    };
CULI_BARE_TYPES(CULI_SPELL)
CULI_NUMBER_TYPE(CULI_SPELL, wchar_t, "wchar_t")
CULI_NUMBER_TYPE(CULI_SPELL, char16_t, "char16_t")
CULI_NUMBER_TYPE(CULI_SPELL, char32_t, "char32_t")
#ifdef __cpp_char8_t
CULI_NUMBER_TYPE(CULI_SPELL, char8_t, "char8_t")
#endif

/* A plain enum is spelled as the type that it has in arithmetic, which is usually int even if its underlying
 * type is unsigned. One that is narrower than an int is spelled as its underlying type, to keep its size. */
template <class T>
struct culi_spelled<
    T, typename std::enable_if<std::is_enum<T>::value && std::is_convertible<T, int>::value>::type>
    : culi_spelled<typename std::conditional<sizeof(T) < sizeof(int), typename std::underlying_type<T>::type,
                                             decltype(+culi_some<T>())>::type> {};

} // namespace culi_inline

#define CULI_IN_C 0
#define CULI_TYPE_OF(x) decltype(::culi_inline::culi_copy_of(x))
#define CULI_IS(x, type) \
    (::culi_inline::culi_are_same<CULI_TYPE_OF(x), CULI_TYPE_OF(::culi_inline::culi_some<type>())>())

/* C's form would not do here, since in a template nvcc garbles __typeof__(decltype(x)). */
#define CULI_TYPEDEF(type, name) using name = type;

#define CULI_IS_REFERENCE(type) ::culi_inline::culi_is_reference<type>()
#define CULI_IS_ARRAY(x) ::culi_inline::culi_is_array<decltype(x)>()
#define CULI_SPELLING(x) ::culi_inline::culi_spelled<CULI_TYPE_OF(x)>::culi_text
#define CULI_IS_SPELLED(x) (*CULI_SPELLING(x) != '\0')
#define CULI_POINTEE_SIZE(x) ::culi_inline::culi_pointee<CULI_TYPE_OF(x)>::culi_size
#define CULI_IS_RESTRICT(x) ::culi_inline::culi_is_restrict<decltype(x)>()
#define CULI_POINTER_TO(is_number, x) \
    ::culi_inline::culi_pointer_to(::culi_inline::culi_is_number<is_number>(), x)
#define CULI_RULE(condition, subject, words) static_assert(condition, #subject #words);
#define CULI_IS_NAME(text) ::culi_inline::culi_is_identifier(text)

#endif
