/* Generated from src/ by `cmake -P cmake/Join.cmake`. Edit the parts there, not this file. */

/* cuda_launch_inline.h: a kernel written where it is used, as the body of a loop, with no nvcc.
 *
 *     CUDA_FOR_ALL((i), (n), (a, x, y), { y[i] += a * x[i]; });
 *
 * The body's text is kept, and NVRTC compiles it when the line is first reached. That needs CUDA 12.8 or
 * later, NVRTC and POSIX threads. With CUDA_LAUNCH_ON_HOST defined, the same lines are ordinary loops, which
 * need no toolkit and run in parallel under OpenMP.
 *
 * The public names come first, then the captures, which both builds share, then the host build and the GPU
 * build.
 */
#ifndef CUDA_LAUNCH_INLINE_H
#define CUDA_LAUNCH_INLINE_H

/* ======== inline/api.h: The public names. */

/* Both loops are statements, and read: (index names), (their ranges), (captures), body.
 *
 * The body is CUDA code as written, in which `continue` ends one element. It sees only its captures, up to
 * 32, and every element gets copies of its own. A capture is one of:
 *
 *     name                   a number, a pointer to one, or device code
 *     (type, name)           a variable of any other type
 *     (type, name, value)    any expression, under a name
 *     CUDA_CAPTURE_MACRO(name)
 *     CUDA_REDUCE(op, variable) */

/* CUDA_FOR_ALL((x[, y[, z]]), (one extent for each[, stream]), (captures), body) runs the body for each
 * element. The indices are int64_t, and neighbouring threads have neighbouring x. */
#define CUDA_FOR_ALL(indices, ranges, captures, ...) \
    CULI_FOR_ALL(indices, ranges, CULI_SORTED(captures), (#indices, #captures, #__VA_ARGS__), __VA_ARGS__)

/* CUDA_DO_ALL((block, thread), config, (captures), body) runs the body in each thread of a launch, where it
 * may use threadIdx, shared memory and barriers. The indices are ints, which count through all three axes. */
#define CUDA_DO_ALL(indices, config, captures, ...) \
    CULI_DO_ALL(indices, config, CULI_SORTED(captures), (#indices, #captures, #__VA_ARGS__), __VA_ARGS__)

/* A capture of CUDA_FOR_ALL; `op` is sum, min or max. Each element updates a copy of the variable, and the
 * copies are combined with its earlier value. For a number the loop waits. For a pointer to device memory the
 * body updates `*variable`, and the loop does not wait. */
#define CUDA_REDUCE(op, variable) CULI_REDUCE(CULI_OP_##op, variable)

/* A capture that gives the device a macro without parameters, fully expanded. */
#define CUDA_CAPTURE_MACRO(name) ((_TEXT, #name, CULI_QUOTE(name), ))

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
#endif

#ifdef __cplusplus
extern "C++" {
#endif

/* ======== inline/list.h: Takes a loop's lists apart. The host build cannot include cuda_launch.h, so this has its own for-each. */

#define CULI_OPEN(...) __VA_ARGS__
#define CULI_SKIP(...)
#define CULI_QUOTE(...) #__VA_ARGS__
#define CULI_WITH_ALL(f, ...) f(__VA_ARGS__)
#define CULI_SIXTH(...) CULI_SIXTH_(__VA_ARGS__)
#define CULI_SIXTH_(a, b, c, d, e, f, ...) f
#define CULI_LENGTH(list) CULI_SIXTH(CULI_OPEN list, 5, 4, 3, 2, 1, ~)
#define CULI_IF_LIST(x, yes, no) CULI_SIXTH(CULI_SHIFT x, ~, ~, ~, yes, no, ~)
#define CULI_SHIFT(...) ~,

/* Expands f_1, f_2 or f_3, by the number of indices, with the indices and then the ranges, padded with 0. */
#define CULI_BY_RANK(f, indices, ranges)                                                                  \
    CULI_WITH_ALL(CULI_SIXTH(CULI_OPEN indices, f##_3, f##_3, f##_3, f##_2, f##_1, ~), CULI_OPEN indices, \
                  CULI_OPEN ranges, 0, 0, 0, 0)

/* ITEMS(g, f, list) is g(f, id, item) for the first 32 items, blank ones too; `id` is a name for its place.
 * The 33rd goes to g_EXTRA. */
#define CULI_ITEMS(g, f, list) \
    CULI_ROWS_a(g, f, CULI_OPEN list, , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , )
#define CULI_ROWS_a(g, f, ...) CULI_ROW(g, f, culi_a, __VA_ARGS__) CULI_ROWS_b(g, f, CULI_REST(__VA_ARGS__))
#define CULI_ROWS_b(g, f, ...) CULI_ROW(g, f, culi_b, __VA_ARGS__) CULI_ROWS_c(g, f, CULI_REST(__VA_ARGS__))
#define CULI_ROWS_c(g, f, ...) CULI_ROW(g, f, culi_c, __VA_ARGS__) CULI_ROWS_d(g, f, CULI_REST(__VA_ARGS__))
#define CULI_ROWS_d(g, f, ...) CULI_ROW(g, f, culi_d, __VA_ARGS__) CULI_LAST(g, f, CULI_REST(__VA_ARGS__))
#define CULI_LAST(...) CULI_LAST_(__VA_ARGS__)
#define CULI_LAST_(g, f, x, ...) g##_EXTRA(f, ~, x)
#define CULI_REST(_1, _2, _3, _4, _5, _6, _7, _8, ...) __VA_ARGS__
#define CULI_ROW(g, f, id, _1, _2, _3, _4, _5, _6, _7, _8, ...)                                     \
    g(f, id##1, _1) g(f, id##2, _2) g(f, id##3, _3) g(f, id##4, _4) g(f, id##5, _5) g(f, id##6, _6) \
        g(f, id##7, _7) g(f, id##8, _8)

/* SORTED(captures) gives every capture the shape (form, name, type, value). That happens once, so that a
 * mistake is reported once. The forms are _BARE, _PAIR, _VALUE, _REDUCE, whose type is its operator, and
 * _TEXT, which has no variable: a macro's name and expansion, or a rule that fails. */
#define CULI_SORTED(captures) (CULI_ITEMS(CULI_SORT, ~, captures))
#define CULI_SORT(f, id, x) CULI_IF_LIST(x, CULI_SORT_LIST, CULI_SORT_NAME)(x),
#define CULI_SORT_EXTRA(f, id, x) \
    CULI_IF_ANY(CULI_SORT(f, id, x) CULI_WRONG(a_body_takes_at_most_32_captures), )
#define CULI_IF_ANY(...) CULI_IF_LIST(__VA_ARGS__)
#define CULI_SORT_NAME(x) CULI_IF_NAMED(_BARE, x, ~, ~)
#define CULI_SORT_LIST(x)                                                                              \
    CULI_WITH_ALL(CULI_SIXTH(CULI_OPEN x, CULI_ODD, CULI_ODD, CULI_TRIPLE, CULI_PAIR, CULI_SINGLE, ~), \
                  CULI_OPEN x)
#define CULI_IF_NAMED(form, name, type, value) CULI_IF_LIST(CULI_NAME_##name, , (form, name, type, value))
#define CULI_NAME_ () /* a blank stays blank */
#define CULI_SINGLE(x) CULI_IF_LIST(x, x, CULI_ODD(~))
#define CULI_PAIR(type, name) CULI_IF_NAMED(_PAIR, name, type, ~)
#define CULI_TRIPLE(type, name, value) CULI_IF_NAMED(_VALUE, name, type, value)
#define CULI_ODD(...) CULI_WRONG(in_parentheses_a_capture_has_a_type_and_a_name_then_perhaps_a_value)
#define CULI_WRONG(words) (_TEXT, "", "", CULI_RULE(0, , words))

#define CULI_REDUCE(op, variable) \
    (CULI_IF_LIST(op, CULI_IF_NAMED(_REDUCE, variable, op, ~), CULI_WRONG(a_reduction_is_sum_or_min_or_max)))
#define CULI_OP_sum ('+', +) /* its sign here, and its name in OpenMP */
#define CULI_OP_min ('<', culi_min)
#define CULI_OP_max ('>', culi_max)
#define CULI_SIGN(sign, name) sign

/* Of a sorted list, CAPTURES gives f_form(id, name, type, value), and REDUCTIONS f(id, name, op). */
#define CULI_CAPTURES(f, sorted) CULI_ITEMS(CULI_VISIT, f, sorted)
#define CULI_VISIT(f, id, x) CULI_IF_LIST(x, CULI_VISIT_, CULI_SKIP)(f, id, CULI_OPEN x)
#define CULI_VISIT_(...) CULI_BY_FORM(__VA_ARGS__)
#define CULI_BY_FORM(f, id, form, name, type, value) f##form(id, name, type, value)
#define CULI_VISIT_EXTRA CULI_VISIT

#define CULI_REDUCTIONS(f, sorted) CULI_ITEMS(CULI_PICK, f, sorted)
#define CULI_PICK(f, id, x) CULI_IF_LIST(x, CULI_PICK_, CULI_SKIP)(f, id, CULI_OPEN x)
#define CULI_PICK_(...) CULI_BY_OP(__VA_ARGS__)
#define CULI_BY_OP(f, id, form, name, op, value) CULI_IF_LIST(op, f, CULI_SKIP)(id, name, op)
#define CULI_PICK_EXTRA CULI_SKIP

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

struct culi_code {
    const char *text, *file;
    int line;
};

/* A reduced pointer leads to the element's own copy of one number, so any index but 0 would be lost. */
#define CULI_ONE_NUMBER "%s is reduced, so it points to one number; for an array, use atomicAdd"
static inline int culi_is_indexed(const char *body, const char *name) {
    for (const char *at = body; (at = strstr(at, name)) != NULL; at++) {
        const char *after = at + strlen(name) + strspn(at + strlen(name), " ");
        const int is_member = at - body > 1 && (at[-1] == '.' || strncmp(at - 2, "->", 2) == 0);
        if ((at == body || strchr(" {}()[,;:?=<>+-*/%&|^!~", at[-1])) && !is_member && *after == '[' &&
            strncmp(after, "[0]", 3) != 0)
            return 1;
    }
    return 0;
}

/* Declares a capture's copy, called `id`. A reduction also gets the address of its number. */
#define CULI_COPY_BARE(id, name, type, value)                       \
    CULI_COPY_VARIABLE(id, name)                                    \
    CULI_RULE(CULI_IS_SPELLED(id) || CULI_IS_LONG_DOUBLE(id), name, \
              _is_no_number_or_pointer_to_one_so_capture_it_as_a_pair_of_type_and_name)
#define CULI_COPY_PAIR(id, name, type, value) \
    CULI_COPY_VARIABLE(id, name)              \
    CULI_RULE(CULI_IS(id, type), name, _does_not_have_the_type_that_its_pair_gives)
#define CULI_COPY_VALUE(id, name, type, value)             \
    typedef __typeof__(type) id##_type;                    \
    id##_type id##_value = CULI_CONVERT(id##_type, value); \
    CULI_LET(id, id##_value);                              \
    CULI_RULES_FOR_ALL(id, name)
#define CULI_COPY_REDUCE(id, name, op, value)                         \
    CULI_COPY_VARIABLE(id, name)                                      \
    CULI_RULE(CULI_IS_REDUCIBLE(id) || CULI_IS_LONG_DOUBLE(id), name, \
              _is_reduced_so_it_must_be_a_number_or_a_pointer_to_one) \
    CULI_LET(id##_target,                                             \
             CULI_CHOOSE(CULI_IS_NUMBER(id), &name, CULI_CHOOSE(CULI_IS_REDUCIBLE(id), id, (int *)0)));
#define CULI_COPY_TEXT(id, name, text, rule) rule

#define CULI_LET(id, value) CULI_TYPE_OF(value) id = value
#define CULI_COPY_VARIABLE(id, name) \
    CULI_LET(id, name);              \
    CULI_RULES_FOR_ALL(id, name)     \
    CULI_RULE(!CULI_IS_ARRAY(name), name, _is_an_array_so_capture_a_pointer_to_memory_on_the_device)
#define CULI_RULES_FOR_ALL(id, name)                                                                   \
    CULI_RULE(CULI_IS_NAME(#name), name, _is_no_name_so_capture_it_as_a_triple_of_type_name_and_value) \
    CULI_RULE(!CULI_IS_LONG_DOUBLE(id), name, _is_a_long_double_which_a_gpu_does_not_have)
#define CULI_IS_LONG_DOUBLE(x) \
    (CULI_IS(x, long double) || CULI_IS(x, long double *) || CULI_IS(x, const long double *))
#define CULI_IS_NUMBER(x) CULI_IS_SPELLED(&(x))
#define CULI_IS_REDUCIBLE(x) (CULI_IS_SPELLED(x) && !CULI_IS(x, void *))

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
#define CULI_IS_ARRAY(name) !CULI_IS(name, __typeof__(name))
#define CULI_CHOOSE __builtin_choose_expr
#define CULI_SPELL(type, text) \
    type:                      \
    text,
#define CULI_SPELLING(name) (__extension__ _Generic(name, CULI_BARE_TYPES(CULI_SPELL, _Bool) default: ""))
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
template <class A, class B> A choose(std::true_type, A a, B) { return a; }
template <class A, class B> B choose(std::false_type, A, B b) { return b; }

constexpr bool is_name(const char *at, bool first) {
    return !*at || ((*at == '_' || *at == '$' || *at == '\\' || *at & 0x80 ||
                     (*at >= '0' && *at <= '9' && !first) || ((*at | 32) >= 'a' && (*at | 32) <= 'z')) &&
                    is_name(at + 1, false));
}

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

} // namespace culi_inline

#define CULI_TYPE_OF(name) decltype(::culi_inline::value(name))
#define CULI_IS(name, type) std::is_same<CULI_TYPE_OF(name), CULI_TYPE_OF(::culi_inline::some<type>())>::value
#define CULI_IS_ARRAY(name) std::is_array<typename std::remove_reference<decltype(name)>::type>::value
#define CULI_CHOOSE(condition, a, b) ::culi_inline::choose(std::integral_constant<bool, condition>(), a, b)
#define CULI_RULE(condition, subject, words) static_assert(condition, #subject #words);
#define CULI_IS_NAME(text) ::culi_inline::is_name(text, true)
#define CULI_SPELLING(name) ::culi_inline::spelled<CULI_TYPE_OF(name)>::text()
#define CULI_IS_SPELLED(name) (*CULI_SPELLING(name) != '\0')

#endif

#define CULI_RANGES_FIT(indices, ranges)                                                              \
    CULI_RULE(CULI_LENGTH(indices) <= 3 && ((CULI_LENGTH(ranges) - CULI_LENGTH(indices)) | 1) == 1, , \
              give_one_to_three_indices_and_one_extent_for_each_then_perhaps_a_stream)
#define CULI_CAN_DO_ALL(indices, captures)                                            \
    CULI_RULE(CULI_LENGTH(indices) == 2, , name_two_indices_the_block_and_the_thread) \
    CULI_REDUCTIONS(CULI_NO_REDUCTION, captures)
#define CULI_NO_REDUCTION(id, name, op) CULI_RULE(0, name, _is_reduced_which_needs_CUDA_FOR_ALL)

#ifdef __TINYC__
#define CULI_DIRECTIVE(...)
#else
#define CULI_DIRECTIVE(...) _Pragma(#__VA_ARGS__)
#endif
#ifdef __NVCC__
#define CULI_NVCC(text) CULI_DIRECTIVE(text)
#else
#define CULI_NVCC(text)
#endif
#define CULI_HUSH(warning) CULI_DIRECTIVE(GCC diagnostic ignored warning)

/* The host need not use what the device does. */
#define CULI_HOST_COPY(...)              \
    CULI_DIRECTIVE(GCC diagnostic push)  \
    CULI_HUSH("-Wunused-function")       \
    CULI_HUSH("-Wunused-variable")       \
    CULI_HUSH("-Wunused-const-variable") \
    CULI_NVCC(nv_diagnostic push)        \
    CULI_NVCC(nv_diag_suppress 177)      \
    __VA_ARGS__                          \
    CULI_NVCC(nv_diagnostic pop)         \
    CULI_DIRECTIVE(GCC diagnostic pop)
#define CULI_DEVICE_COPY(name, text) \
    __extension__ static const struct culi_code name __attribute__((unused)) = {text, __FILE__, __LINE__}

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
static inline void culi_check_left(const struct culi_code *loop) {
    if (!loop->file)
        return;
    fprintf(stderr, "%s:%d: error: a body left its loop; end an element with continue\n", loop->file,
            loop->line);
    exit(EXIT_FAILURE);
}

static inline void culi_check_reduced(const struct culi_code *loop, const char *name) {
    if (!culi_is_indexed(loop->text, name))
        return;
    fprintf(stderr, "%s:%d: error: " CULI_ONE_NUMBER "\n", loop->file, loop->line, name);
    exit(EXIT_FAILURE);
}

/* The toolkit's headers define this as nothing, and a body that needs shared memory must not compile. */
#ifndef __CUDACC__
#undef __shared__
#endif

/* The host's compiler has checked every body already. */
static inline int cuda_launch_inline_prepare(void) { return 0; }

/* OpenMP's own min and max will not do: under Clang, the least of infinities is FLT_MAX. */
#ifdef _OPENMP
#define CULI_OPENMP(...) CULI_DIRECTIVE(omp __VA_ARGS__)
#define CULI_EXTREME(op, beats, type)                                                          \
    CULI_OPENMP(declare reduction(op:type : omp_out = omp_in beats omp_out ? omp_in : omp_out) \
                    initializer(omp_priv = omp_orig))
#define CULI_ORDERED(type) CULI_EXTREME(culi_min, <, type) CULI_EXTREME(culi_max, >, type)
#define CULI_BOTH_SIGNS(type) CULI_ORDERED(signed type) CULI_ORDERED(unsigned type)
/* clang-format off */
CULI_BOTH_SIGNS(int) CULI_BOTH_SIGNS(long) CULI_BOTH_SIGNS(long long) CULI_ORDERED(float) CULI_ORDERED(double)
/* clang-format on */
#define CULI_OPERATOR(sign, name) name
#define CULI_CLAUSE(id, name, op) reduction(CULI_OPERATOR op : id##_total)
#define CULI_PARALLEL(loops, captures) \
    CULI_OPENMP(parallel for collapse(loops) CULI_REDUCTIONS(CULI_CLAUSE, captures))
#else
#define CULI_PARALLEL(loops, captures)
#endif

/* C would take a barrier for an undeclared function, and any pointer for any other. */
#ifdef __cplusplus
#define CULI_FORBID(warning)
#define CULI_CONVERT(type, value) value
#else
#define CULI_FORBID(warning) CULI_DIRECTIVE(GCC diagnostic error warning)
#define CULI_CONVERT(type, value)                                                                            \
    __extension__({                                                                                          \
        CULI_DIRECTIVE(GCC diagnostic push)                                                                  \
        CULI_FORBID("-Wincompatible-pointer-types") CULI_FORBID("-Wint-conversion") type culi_value = value; \
        CULI_DIRECTIVE(GCC diagnostic pop)                                                                   \
        culi_value;                                                                                          \
    })
#endif

#define CULI_FOR_ALL(indices, ranges, captures, texts, ...)                           \
    CULI_ON_HOST(CULI_RANGES_FIT(indices, ranges)                                     \
                     CULI_BY_RANK(CULI_LOOPS, indices, (captures, CULI_OPEN ranges)), \
                 int64_t, indices, captures, __VA_ARGS__)
#define CULI_DO_ALL(indices, config, captures, texts, ...)                                \
    CULI_ON_HOST(CULI_CAN_DO_ALL(indices, captures)                                       \
                     CULI_WITH_ALL(CULI_THREADS, CULI_OPEN indices, CULI_OPEN config, ~), \
                 int, indices, captures, __VA_ARGS__)

#define CULI_RANGE(x, range, most) \
    const culi_index x##_culi_end = (culi_index)culi_range((double)(range), most, __FILE__, __LINE__);
#define CULI_LOOP(x) for (culi_index x##_culi_index = 0; x##_culi_index < x##_culi_end; x##_culi_index++)
#define CULI_LOOPS_1(x, captures, nx, ...) \
    CULI_RANGE(x, nx, CULI_MAX_EXTENT) CULI_PARALLEL(1, captures) CULI_LOOP(x)
#define CULI_LOOPS_2(x, y, captures, nx, ny, ...) \
    CULI_RANGE(x, nx, CULI_MAX_EXTENT) CULI_LOOPS_1(y, captures, ny, ~) CULI_LOOP(x)
#define CULI_LOOPS_3(x, y, z, captures, nx, ny, nz, ...) \
    CULI_RANGE(x, nx, CULI_MAX_EXTENT)                   \
    CULI_RANGE(y, ny, CULI_MAX_EXTENT)                   \
    CULI_RANGE(z, nz, CULI_MAX_EXTENT) CULI_PARALLEL(2, captures) CULI_LOOP(z) CULI_LOOP(y) CULI_LOOP(x)
#define CULI_THREADS(b, t, grid, block, ...) \
    CULI_RANGE(b, grid, INT_MAX) CULI_RANGE(t, block, INT_MAX) CULI_PARALLEL(1, ()) CULI_LOOP(b) CULI_LOOP(t)

/* A reduction's total starts at the earlier value, as do the elements' copies except for a sum's. It is at
 * least an int, since gcc's sum of bools can be 2. */
#define CULI_TOTAL(id, name, op)                  \
    typedef CULI_TYPE_OF(*id##_target) id##_type; \
    if (!CULI_IS_NUMBER(id))                      \
        culi_check_reduced(&culi_loop, #name);    \
    id##_type id##_earlier = *id##_target;        \
    CULI_LET(id##_total, +id##_earlier);
#define CULI_JOIN(id, name, op)                                                   \
    id##_own = CULI_CHOOSE(CULI_IS_NUMBER(id), name, id##_own);                   \
    if (CULI_SIGN op == '+')                                                      \
        id##_total = (id##_type)(id##_total + id##_own);                          \
    else if (CULI_SIGN op == '<' ? id##_own < id##_total : id##_own > id##_total) \
        id##_total = id##_own;
#define CULI_STORE(id, name, op) *id##_target = (id##_type)id##_total;

#define CULI_INDEX_BARE(id, x, type, value) __attribute__((unused)) culi_index x = x##_culi_index;
#define CULI_OWN_BARE(id, name, type, value) __attribute__((unused)) __typeof__(id) name = id;
#define CULI_OWN_PAIR CULI_OWN_BARE
#define CULI_OWN_VALUE CULI_OWN_BARE
#define CULI_OWN_REDUCE(id, name, op, value)                                    \
    id##_type id##_own = CULI_SIGN op == '+' ? (id##_type)(-0.) : id##_earlier; \
    CULI_LET(name, CULI_CHOOSE(CULI_IS_NUMBER(id), id##_own, &id##_own));
#define CULI_OWN_TEXT CULI_SKIP

/* Each element shadows the captures with its own copies, and is a loop of one turn for `continue` to end. */
#define CULI_ON_HOST(loops, index, indices, captures, ...)                                     \
    do {                                                                                       \
        typedef index culi_index;                                                              \
        __extension__ __attribute__((cleanup(culi_check_left))) struct culi_code culi_loop = { \
            #__VA_ARGS__, __FILE__, __LINE__};                                                 \
        CULI_RULE(sizeof CULI_WITH_ALL(CULI_QUOTE, __shared__) > 1, ,                          \
                  include_the_toolkit_before_cuda_launch_inline_h)                             \
        CULI_CAPTURES(CULI_COPY, captures)                                                     \
        CULI_REDUCTIONS(CULI_TOTAL, captures)                                                  \
        loops {                                                                                \
            CULI_DIRECTIVE(GCC diagnostic push)                                                \
            CULI_HUSH("-Wshadow")                                                              \
            CULI_FORBID("-Wimplicit-function-declaration")                                     \
            CULI_CAPTURES(CULI_INDEX, CULI_SORTED(indices))                                    \
            CULI_CAPTURES(CULI_OWN, captures)                                                  \
            for (int culi_once = 1; culi_once; culi_once = 0) {                                \
                __VA_ARGS__;                                                                   \
            }                                                                                  \
            CULI_REDUCTIONS(CULI_JOIN, captures)                                               \
            CULI_DIRECTIVE(GCC diagnostic pop)                                                 \
        }                                                                                      \
        CULI_REDUCTIONS(CULI_STORE, captures)                                                  \
        culi_loop.file = NULL;                                                                 \
    } while (0)

#elif defined(CULI_NO_NVRTC)
#error "cuda_launch_inline.h needs nvrtc.h, or CUDA_LAUNCH_ON_HOST"
#elif CUDART_VERSION >= 12080

/* ======== inline/records.h: A loop, its captures and its kernels. */

#include <pthread.h>

/* A kernel's are the extents, the rows of a block, the captured variables, and where awaited results go. */
enum { CULI_MOST_PARAMETERS = 3 + 1 + 32 + 1 };

/* The form is 'b' for a bare name, 'p' for a pair or a triple, 'm' for a macro, or a reduction's sign. A list
 * of these ends with a form of 0. */
struct culi_capture {
    char form;
    const char *name, *text; /* the text is a type, or a macro's expansion */
    const char *spelling;    /* the device's name for the type; or "" */
    size_t size, pointee_size;
    const struct culi_code *code; /* if it is device code */
};

/* A site's kernel for one architecture, or why there is none. It lasts as long as the process. */
struct culi_build {
    struct culi_build *next;
    int capability, reduces;
    cuda_launch_module *module;
    struct culi_text labels, failure;
    struct culi_export kernel;
    struct culi_parameter parameters[CULI_MOST_PARAMETERS];
    uint64_t results; /* a bit for each parameter that is a reduced number */
};

/* One loop in the user's source, in static storage. */
struct culi_loop {
    struct culi_site site;
    const char *texts[3]; /* of the indices, the captures and the body */
    const struct culi_capture *captures;
    size_t rank; /* the number of extents; 0 for CUDA_DO_ALL */
    int is_c;    /* it may be compiled from a file in the other language */
    /* The lock is held while compiling. The builds are read without it, and only ever added to. */
    pthread_mutex_t lock;
    struct culi_build *builds, *for_any_device;
};
#define CULI_NOT_BUILT PTHREAD_MUTEX_INITIALIZER, NULL, NULL

/* ======== inline/source.h: Reads a body's text, and writes it for the device. */

/* A host file's __shared__ is defined as nothing. A body that came through a macro of the user's has been
 * expanded, and would compile without it and be wrong. So it leaves a mark, which is turned back below. */
#ifndef __CUDACC__
#undef __shared__
#define __shared__ __attribute__((__unused__, )) /* NOLINT(bugprone-reserved-identifier) */
#endif

CULI_COLD CULI_PRINTF(2, 3) void culi_write(struct culi_text *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *end = culi_extend(text, length);
    va_start(values, format);
    if (end)
        vsnprintf(end, length + 1, format, values);
    va_end(values);
}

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

/* Copies the item of a list that follows the parenthesis or comma at `at`, and returns where it ends. Blank
 * items are skipped. `item` may be where the list is. */
CULI_COLD const char *culi_next_item(char *item, const char *at) {
    const char *const start = *at ? at + 1 + strspn(at + 1, ", ") : at;
    at = start;
    for (int depth = 0; *at && (depth || !strchr(",)", *at)); at = culi_token_end(at))
        depth += (*at == '(') - (*at == ')');
    const size_t length = (size_t)culi_clip(start, (size_t)(at - start), CULI_TEXT_SIZE - 1);
    memmove(item, start, length);
    item[length - (length && item[length - 1] == ' ')] = '\0';
    return at;
}

CULI_COLD void culi_write_place(struct culi_text *source, const struct culi_code *code) {
    culi_write(source, "\n#line %d \"", code->line);
    for (const unsigned char *at = (const unsigned char *)code->file; *at; at++)
        culi_write(source, *at < ' ' || *at == '"' || *at == '\\' ? "\\%03o" : "%c", *at);
    culi_write(source, "\"\n");
}

/* The preprocessor has made the code one line. Giving each statement its own, all with the macro's number,
 * lets the compiler quote just the one that is wrong. */
CULI_COLD void culi_write_code(struct culi_text *source, const struct culi_code *code) {
    static const char mark[] = CULI_TEXT(__shared__);
    int depth = 0;
    culi_write_place(source, code);
    for (const char *at = code->text, *end; *at; at = end) {
        const int shared = strncmp(at, mark, sizeof mark - 1) == 0;
        if ((strncmp(at, "long double", 11) == 0 || strncmp(at, "double long", 11) == 0) &&
            !culi_is_name(at[11])) /* NVRTC would read the host's bytes as a double */
            culi_write(source, "\n#line %d\n#error a GPU has no long double\n", code->line);
        end = shared ? at + sizeof mark - 1 : culi_token_end(at);
        culi_write(source, "%.*s", shared ? INT_MAX : (int)(end - at), shared ? "__shared__" : at);
        depth += (*at == '(') - (*at == ')');
        if (!depth && strchr(";{}", *at))
            culi_write(source, "\n#line %d\n", code->line);
    }
}

/* C has keywords of its own, and a C file may have names that C++ reserves. */
CULI_COLD void culi_write_names_of_c(struct culi_text *source) {
    culi_write(source, "#define _Bool bool\n#define _Static_assert static_assert\n"
                       "#define _Alignas alignas\n#define _Alignof alignof\n#define register\n");
    static const char *const reserved[] = {
        "new",     "delete",  "class",    "this",     "template", "private",  "public", "protected",
        "virtual", "friend",  "operator", "using",    "try",      "catch",    "throw",  "typename",
        "export",  "mutable", "concept",  "requires", "explicit", "namespace"};
    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++)
        culi_write(source, "#define %s %s_\n", reserved[i], reserved[i]);
}

/* What comes before `code`. Of <math.h>'s overloads it takes only those that are named, since all of them add
 * a tenth to the time of compiling. */
CULI_COLD void culi_write_prelude(struct culi_text *source, const char *code, const char *helpers, int is_c) {
    culi_write(source,
               "#include <float.h>\n#include <limits.h>\n%s%s#define restrict __restrict__\n"
               "template <class T> using culi_type = T;\n",
               CULI_STDINT_H, CULI_MATH_H);
    for (const char *at = CULI_MATH_OVERLOADS, *end; (end = strchr(at, ')')) != NULL; at = end + 1) {
        const char *open = strchr(at, '(');
        char name[16] = "";
        memcpy(name, open + 1, strcspn(open + 1, ",)"));
        if (strstr(code, name))
            culi_write(source, "%.*s\n", (int)(end + 1 - at), at);
    }
    if (strstr(code, "min") || strstr(code, "max")) /* for an index and an int, CUDA's own are ambiguous */
        culi_write(source, "template <class A, class B> auto min(A a, B b) -> decltype(a + b)\n"
                           "{ return b < a ? b : a; }\n"
                           "template <class A, class B> auto max(A a, B b) -> decltype(a + b)\n"
                           "{ return b > a ? b : a; }\n");
    if (strstr(code, "__builtin_")) /* what the host's INFINITY, HUGE_VAL and NAN expand to */
        culi_write(source, "#define __builtin_inff() INFINITY\n#define __builtin_huge_valf() INFINITY\n"
                           "#define __builtin_inf() HUGE_VAL\n#define __builtin_huge_val() HUGE_VAL\n"
                           "#define __builtin_nanf(payload) NAN\n");
    if (strstr(code, "__half") || strstr(code, "2half"))
        culi_write(source, "#include <cuda_fp16.h>\n");
    if (strstr(code, "bfloat16"))
        culi_write(source, "#include <cuda_bf16.h>\n");
    /* In a namespace, the user's `max` hides CUDA's rather than clashing with it. */
    culi_write(source, "%snamespace culi_user {\n", helpers);
    if (is_c)
        culi_write_names_of_c(source);
}

CULI_COLD int culi_is_token(const char *at, const char *token) {
    return culi_token_end(at) == at + strlen(token) && strncmp(at, token, strlen(token)) == 0;
}

/* Whether `at` starts with an operator that changes the variable before it. */
CULI_COLD int culi_is_assignment(const char *at) {
    const size_t signs = strspn(at += strspn(at, " "), "+-*/%&|^<>");
    const int compares = signs == 1 ? *at == '<' || *at == '>' : at[1] == '=' && !signs;
    return (at[signs] == '=' && !compares) || strncmp(at, "++", 2) == 0 || strncmp(at, "--", 2) == 0;
}

/* A copy's value is lost if the last statement that mentions it assigns to it. In a body with a loop, any
 * other statement may yet read it. */
CULI_COLD void culi_warn_if_lost(const struct culi_loop *loop, const char *name) {
    int starts = 1, signs = 0, assigning = 0, lost = 0, is_read = 0, loops = 0;
    for (const char *at = loop->texts[2]; *(at += strspn(at, " ")); at = culi_token_end(at)) {
        if (culi_is_token(at, name) && !assigning) {
            lost = assigning = starts && (signs == 2 || culi_is_assignment(culi_token_end(at)));
            is_read |= !lost;
        }
        loops |= culi_is_token(at, "for") || culi_is_token(at, "while");
        assigning &= *at != ';';
        signs = starts && (*at == '+' || *at == '-') ? signs + 1 : 0; /* of a ++ or -- before the name */
        starts = signs || strchr(";{})", *at) || culi_is_token(at, "else");
    }
    if (lost && !(loops && is_read))
        fprintf(stderr,
                "%s:%zu: warning: CUDA: %s assigns to its copy of %s, and the value is lost"
                "\n  fix: capture CUDA_REDUCE(sum, %s), or min or max; or write through a pointer\n",
                loop->site.file, loop->site.line, loop->site.name, name, name);
}

/* ======== inline/kernel.h: Writes a loop's kernel. */

/* The pieces of the source that captures add to. */
struct culi_pieces {
    const struct culi_loop *loop;
    struct culi_build *build;
    struct culi_text macros, code, checks, names, parameters, call, totals, total_names;
};

/* Adds a parameter to the kernel, and returns its index. */
CULI_COLD size_t culi_add_parameter(struct culi_pieces *to, const char *type, size_t size,
                                    const char *label) {
    const size_t index = to->build->kernel.signature.count++;
    to->build->parameters[index].size = size;
    to->build->parameters[index].kind = culi_spelled_kind(type, type + strlen(type));
    culi_write(&to->build->labels, ",%s", label);
    culi_write(&to->parameters, "%s%s culi_%zu", index ? ", " : "", type, index);
    return index;
}

/* The type's plain spelling is there for the prelude to see: a pair may call a __half anything. */
CULI_COLD void culi_add_variable(struct culi_pieces *to, const struct culi_capture *capture) {
    const char *name = capture->name;
    char type[CULI_TEXT_SIZE] = ""; /* a name cannot simply follow one such as `T (*)[4]` */
    culi_say(type, strchr(capture->text, '(') ? "culi_type<%s>" : "%s", capture->text);
    culi_write(&to->call, ", culi_%zu", culi_add_parameter(to, type, capture->size, name));
    culi_write(&to->names, ", %s %s", type, name);
    culi_write(&to->checks, "/* %s */ static_assert(sizeof(%s) == %zu", capture->spelling, name,
               capture->size);
    if (capture->pointee_size > 1)
        culi_write(&to->checks, " && sizeof(*%s) == %zu", name, capture->pointee_size);
    culi_write(&to->checks, ", \"the host and the device give the type of %s different sizes\"); ", name);
    if (culi_is_debugging() && *capture->spelling && !strchr(capture->spelling, '*'))
        culi_warn_if_lost(to->loop, name);
}

CULI_COLD void culi_add_reduction(struct culi_pieces *to, const struct culi_capture *capture) {
    const char *type = capture->spelling;
    const size_t i = culi_add_parameter(to, type, capture->size, capture->name);
    const int length = (int)strcspn(type, "*"), is_pointer = type[length] != '\0';
    culi_write(&to->call, ", culi_total_%zu.element()", i);
    culi_write(&to->names, ", %s %s %s", type, is_pointer ? "const" : "&", capture->name);
    culi_write(&to->total_names, ", culi_total_%zu", i);
    culi_write(&to->totals, "culi_tally<%zu, '%c', %.*s> culi_total_%zu", i, capture->form, length, type, i);
    if (is_pointer && culi_is_indexed(to->loop->texts[2], capture->name))
        culi_write(&to->macros, "#error " CULI_ONE_NUMBER "\n", capture->name);
    if (is_pointer)
        culi_write(&to->totals, "{culi_%zu, culi_%zu};\n", i, i);
    else
        culi_write(&to->totals, "{&culi_%zu, (%s *)(culi_results + %zu)};\n", i, type, i);
    to->build->results |= (uint64_t)!is_pointer << i;
    to->build->reduces = 1;
}

CULI_COLD void culi_add_macro(struct culi_pieces *to, const char *name, const char *text) {
    if (strcmp(name, text) == 0)
        culi_write(&to->macros,
                   "#error %s is no macro without parameters: capture a variable by its name, "
                   "and make a macro with parameters a function in a CUDA_DEVICE_ONLY_CODE\n",
                   name);
    culi_write(&to->macros, "#undef %s\n#define %s %s\n", name, name, text);
}

/* Names and types are read from the list's text, where, as in the body, no macro has replaced them; unless a
 * macro stands for several captures, or for none. */
CULI_COLD void culi_add_captures(struct culi_pieces *to) {
    const struct culi_capture *each = to->loop->captures;
    const char *at = to->loop->texts[1];
    char item[CULI_TEXT_SIZE], type[CULI_TEXT_SIZE];
    for (at = culi_next_item(item, at); *item && each->form; each++)
        at = culi_next_item(item, at);
    at = *item || each->form ? "" : to->loop->texts[1];
    for (each = to->loop->captures; each->form; each++) {
        struct culi_capture capture = *each;
        at = culi_next_item(item, at);
        if (capture.form == 'b' && *item) {
            capture.name = item;
        } else if (capture.form == 'p' && *item == '(') {
            culi_next_item(item, culi_next_item(type, item));
            capture.name = item;
            capture.text = type;
        }
        if (capture.code)
            culi_write_code(&to->code, capture.code);
        else if (capture.form == 'm')
            culi_add_macro(to, capture.name, capture.text);
        else if (strchr("+<>", capture.form))
            culi_add_reduction(to, &capture);
        else
            culi_add_variable(to, &capture);
    }
    culi_write(&to->call, ");\n");
    if (to->build->results)
        culi_write(&to->macros, "#define culi_results culi_%zu\n",
                   culi_add_parameter(to, "uint64_t *", sizeof(uint64_t *), "results"));
}

CULI_COLD void culi_add_indices(struct culi_pieces *to) {
    static const char *const indices[] = {"b, t", "x", "x, culi_opaque(y)", "x, culi_opaque(y), z"};
    const size_t rank = to->loop->rank;
    char label[CULI_TEXT_SIZE + 10] = "extent of ", *name = label + 10;
    culi_write(&to->call, "culi_body(%s", indices[rank]);
    culi_write(&to->build->labels, ",");
    for (const char *at = culi_next_item(name, to->loop->texts[0]); *name; at = culi_next_item(name, at)) {
        culi_write(&to->names, ", %s %s", rank ? "int64_t" : "int", name);
        if (rank)
            culi_add_parameter(to, "int64_t", sizeof(int64_t), label);
    }
    if (rank > 1)
        culi_add_parameter(to, "int64_t", sizeof(int64_t), "rows of a block");
}

/* clang-format off */
/* Reading four more indices would cost a short kernel 2.5%; the asm keeps the branch. */
#define CULI_BLOCK_AND_THREAD \
    "int b = blockIdx.x, t = threadIdx.x;\n" \
    "if ((gridDim.y | gridDim.z | blockDim.y | blockDim.z) > 1) {\n" \
    "    asm volatile(\"\");\n" \
    "    b += gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);\n" \
    "    t += blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);\n" \
    "}\n"

/* Without this asm, the compiler keeps each of the body's addresses in registers, and fewer threads fit. */
#define CULI_STRIDES \
    "#define culi_opaque(a) [](int64_t v) { asm volatile(\"\" : \"+l\"(v)); return v; }(a)\n" \
    "#define culi_first(a) int64_t(blockIdx.a) * blockDim.a + threadIdx.a\n" \
    "#define culi_stride(a) int64_t(gridDim.a) * blockDim.a\n" \
    "#define culi_for(a, end) _Pragma(\"unroll 1\") for (int64_t a = culi_first(a); a < end; a += culi_stride(a))\n"

/* In CUDA_FOR_ALL a thread may have no element, or several. A helper's barrier is refused if it is called. */
#define CULI_BEFORE_HELPERS \
    "extern \"C\" void a_barrier_needs_CUDA_DO_ALL();\n#define __syncthreads a_barrier_needs_CUDA_DO_ALL\n"
#define CULI_BEFORE_ELEMENT \
    "\n#undef __syncthreads\n#define __syncthreads() static_assert(0, \"a barrier needs CUDA_DO_ALL\")" \
    "\n#undef __shared__\n#define __shared__ static_assert(0, \"shared memory needs CUDA_DO_ALL\");"
/* clang-format on */

/* A grid has limits, so it strides in x and z. In y each block has a run of rows. The innermost loop of a
 * reduction does four elements a turn, so that their loads overlap. */
CULI_COLD void culi_write_loops(struct culi_text *source, size_t rank, int reduces, const char *call) {
    const char a = rank > 1 ? 'y' : 'x';
    culi_write(source, CULI_STRIDES "%s", rank == 3 ? "culi_for(z, culi_2) " : "");
    if (rank > 1)
        culi_write(source,
                   "culi_for(x, culi_0) { int64_t y = blockIdx.y * culi_%zu, culi_bound = y + culi_%zu;\n"
                   "int64_t culi_step = blockDim.y;\n"
                   "y += threadIdx.y, culi_bound = culi_bound < culi_1 ? culi_bound : culi_1;\n",
                   rank, rank);
    else
        culi_write(source, "{ int64_t x = culi_first(x), culi_bound = culi_0, culi_step = culi_stride(x);\n");
    if (reduces)
        culi_write(source,
                   "#pragma unroll 1\nwhile (%c + 3 * culi_step < culi_bound)\n"
                   "#pragma unroll\nfor (int culi_k = 0; culi_k < 4; culi_k++, %c += culi_step) %s",
                   a, a, call);
    culi_write(source, "#pragma unroll 1\nfor (; %c < culi_bound; %c += culi_step) %s}\n", a, a, call);
}

/* The body is a function, so that each element has its own copies, and inside that a loop, so that `continue`
 * ends it. The kernel finds its indices and calls it. */
CULI_COLD void culi_write_kernel(struct culi_text *source, const struct culi_pieces *from) {
    const struct culi_loop *loop = from->loop;
    const struct culi_code body = {loop->texts[2], loop->site.file, (int)loop->site.line};
    const int reduces = from->build->reduces;
    culi_write_place(source, &body);
    culi_write(source, "%s%s%s%s", loop->rank ? CULI_BEFORE_HELPERS : "", from->macros.bytes,
               from->code.bytes, loop->rank ? CULI_BEFORE_ELEMENT : "");
    culi_write_place(source, &body);
    culi_write(source, "static __device__ __forceinline__ void culi_body(%s) {", from->names.bytes + 2);
    culi_write(source, "\n#line %d\n%s do {", body.line, from->checks.bytes);
    culi_write_code(source, &body);
    culi_write(source, ";} while (0); }\n#line %d\n", body.line);
    culi_write(source, "extern \"C\" __global__ void %s_at_line_%d(%s) {\n", loop->site.name, body.line,
               from->parameters.bytes);
    if (reduces)
        culi_write(source, "%sauto culi_key = culi_claim(%s);\n", from->totals.bytes,
                   from->total_names.bytes + 2);
    if (loop->rank)
        culi_write_loops(source, loop->rank, reduces, from->call.bytes);
    else
        culi_write(source, CULI_BLOCK_AND_THREAD "%s", from->call.bytes);
    if (reduces)
        culi_write(source, "culi_finish(culi_key%s);\n", from->total_names.bytes);
    culi_write(source, "}\n}\n");
}

/* Writes all that follows the prelude, and gives `build` its parameters and their labels. */
CULI_COLD void culi_write_source(struct culi_text *source, const struct culi_loop *loop,
                                 struct culi_build *build) {
    const struct culi_text none = {NULL, 0, 0, 0};
    struct culi_pieces all = {loop, build, none, none, none, none, none, none, none, none};
    struct culi_text *const each[] = {&all.macros,     &all.code, &all.checks, &all.names,
                                      &all.parameters, &all.call, &all.totals, &all.total_names};
    culi_add_indices(&all);
    culi_add_captures(&all);
    for (size_t i = 0; i < sizeof each / sizeof *each; i++)
        source->failed |= !culi_extend(each[i], 0) || build->labels.failed;
    if (!source->failed)
        culi_write_kernel(source, &all);
    for (size_t i = 0; i < sizeof each / sizeof *each; i++)
        free(each[i]->bytes);
}

/* ======== inline/reduce.h: Reductions: the device's code for them, and the wait for their results. */

#define CULI_REDUCING_BLOCKS 2048

/* A thread combines its elements, a block its threads, and the block that finishes last the blocks, each in a
 * fixed order. So a result does not depend on timing.
 *
 * Blocks meet in a room of the kernel's own memory, which the first block claims under a key that is unique
 * to the launch. Rooms handed out by the host would not do: a graph runs on any stream, at any time. There
 * are as many as a device runs kernels at once. Like CUB's scan, this relies on the first block starting
 * first. */
/* clang-format off */
#define CULI_REDUCER \
    "enum { culi_rooms = 128, culi_blocks = " CULI_TEXT(CULI_REDUCING_BLOCKS) " };\n" \
    "__device__ unsigned long long culi_owners[culi_rooms];\n" \
    "__device__ unsigned culi_arrived[culi_rooms];\n" \
    "unsigned culi_tid() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }\n" \
    "unsigned culi_bid() { return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z); }\n" \
    "unsigned culi_grid() { return gridDim.x * gridDim.y * gridDim.z; }\n" \
    "template <int id, char sign, class T> struct culi_tally {\n" \
    "    const T *earlier;\n" \
    "    T *result, start = sign == '+' ? T(-0.f) : *earlier, value = start;\n" \
    "    void add(T v) { value = sign == '+' ? T(value + v) : (sign == '<' ? v < value : v > value) ? v : value; }\n" \
    "    struct copy {\n" \
    "        culi_tally &total;\n" \
    "        T own = total.start;\n" \
    "        operator T &() { return own; }\n" \
    "        operator T *() { return &own; }\n" \
    "        ~copy() { total.add(own); }\n" \
    "    };\n" \
    "    copy element() { return {*this}; }\n" \
    "    void add_threads() {\n" \
    "        __shared__ T warps[8];\n" \
    "        for (int gap = 16; gap > 0; gap /= 2) add(T(__shfl_down_sync(~0u, value, gap)));\n" \
    "        if (culi_tid() % 32 == 0) warps[culi_tid() / 32] = value;\n" \
    "        __syncthreads();\n" \
    "        if (culi_tid() == 0) for (int warp = 1; warp < 8; warp++) add(warps[warp]);\n" \
    "    }\n" \
    "    static T *partials(int room) { static T all[culi_rooms][culi_blocks]; return all[room]; }\n" \
    "    void add_blocks(int room) {\n" \
    "        value = start;\n" \
    "        for (unsigned b = culi_tid(); b < culi_grid(); b += 256) add(partials(room)[b]);\n" \
    "        add_threads();\n" \
    "    }\n" \
    "};\n" \
    "template <class R, class... Rest> unsigned long long culi_claim(R &first, Rest &...) {\n" \
    "    unsigned long long key = 0;\n" \
    "    asm(\"mov.u64 %0, %%gridid;\" : \"=l\"(key));\n" \
    "    key = key << 48 ^ (size_t)first.result;\n" \
    "    if (culi_grid() > 1 && culi_bid() == 0 && culi_tid() == 0)\n" \
    "        for (int room = 0; atomicCAS(&culi_owners[room], 0, key);) room = (room + 1) % culi_rooms;\n" \
    "    return key;\n" \
    "}\n" \
    "template <class... R> void culi_finish(unsigned long long key, R &...totals) {\n" \
    "    const unsigned t = culi_tid();\n" \
    "    (totals.add_threads(), ...);\n" \
    "    if (culi_grid() > 1) {\n" \
    "        __shared__ int room;\n" \
    "        const volatile unsigned long long *owners = culi_owners;\n" \
    "        bool found = false, last = false;\n" \
    "        while (!__syncthreads_or(found))\n" \
    "            if ((found = t < culi_rooms && owners[t] == key)) room = t;\n" \
    "        if (t == 0) {\n" \
    "            ((totals.partials(room)[culi_bid()] = totals.value), ...);\n" \
    "            __threadfence();\n" \
    "            last = atomicInc(&culi_arrived[room], culi_grid() - 1) == culi_grid() - 1;\n" \
    "            __threadfence();\n" \
    "        }\n" \
    "        if (!__syncthreads_or(last)) return;\n" \
    "        (totals.add_blocks(room), ...);\n" \
    "        __threadfence();\n" \
    "        if (t == 0) atomicExch(&culi_owners[room], 0);\n" \
    "    }\n" \
    "    if (t == 0) ((totals.add(*totals.earlier), *totals.result = totals.value), ...);\n" \
    "}\n"
/* clang-format on */

/* Pinned memory, in which a kernel leaves the results that the host waits for: a slot for each parameter. */
struct culi_mailbox {
    struct culi_mailbox *next;
    struct culi_context_calls calls;
    struct culi_home home;
    uint64_t *slots;
};

/* A file keeps as many as threads have waited at once. With NULL this takes one, if there is any. */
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

/* Or compute-sanitizer would report a leak. */
CULI_COLD void culi_free_mailboxes(void) {
    for (struct culi_mailbox *box; (box = culi_idle_mailbox(NULL)) != NULL; free(box))
        if (!culi_is_gone(&box->calls, box->home))
            (void)cudaFreeHost(box->slots);
}

CULI_COLD cudaError_t culi_pin(struct culi_mailbox *box) {
    CULI_PASS(culi_find_home(&box->calls, cudaStreamLegacy, &box->home));
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t status =
        cudaMallocHost((void **)&box->slots, CULI_MOST_PARAMETERS * sizeof *box->slots);
    culi_capture_mode(mode);
    return status;
}

/* A reset takes a mailbox's memory away. */
CULI_FUNCTION cudaError_t culi_take_mailbox(struct culi_site site, struct culi_mailbox **box) {
    *box = culi_idle_mailbox(NULL);
    if (*box && !culi_is_gone(&(*box)->calls, (*box)->home))
        return cudaSuccess;
    if (!*box && atexit(culi_free_mailboxes) == 0)
        *box = (struct culi_mailbox *)calloc(1, sizeof **box);
    if (!*box)
        return culi_no_memory(site);
    const cudaError_t status = culi_report(site, culi_pin(*box));
    if (status != cudaSuccess)
        free(*box);
    return status;
}

/* Launches a loop that reduces into numbers, whose `arguments` are the user's own variables. */
CULI_OUT_OF_LINE cudaError_t culi_launch_and_wait(const struct culi_build *build,
                                                  const struct culi_command *command, void **arguments) {
    cudaStream_t stream = command->config->stream ? command->config->stream : CULI_DEFAULT_STREAM;
    const size_t last = build->kernel.signature.count - 1;
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusActive;
    struct culi_mailbox *box = NULL;
    if (!culi_open_block())
        CULI_PASS(culi_report(command->site, cudaStreamIsCapturing(stream, &capture)));
    if (capture != cudaStreamCaptureStatusNone)
        return culi_fail(command->site, cudaErrorStreamCaptureUnsupported,
                         "a reduction into a number waits for the loop, but captured work runs only later"
                         "\n  fix: give CUDA_REDUCE a pointer to device memory");
    CULI_PASS(culi_take_mailbox(command->site, &box));
    arguments[last] = (void *)&box->slots;
    cudaError_t status = culi_launch(command);
    if (status == cudaSuccess)
        status = culi_report(command->site, culi_wait(stream));
    for (size_t i = 0; status == cudaSuccess && i < last; i++)
        if (build->results >> i & 1)
            memcpy(arguments[i], &box->slots[i], build->parameters[i].size);
    culi_idle_mailbox(box);
    return status;
}

/* ======== inline/build.h: Compiles a loop, once for each architecture. */

/* NVRTC is quicker without its declarations of textures, surfaces and the device's cudaSomething. */
CULI_COLD int culi_may_use_runtime(const char *code) {
    for (const char *at = code; (at = strstr(at, "cuda")) != NULL; at++)
        if (at[4] >= 'A' && at[4] <= 'Z')
            return 1;
    return strstr(code, "tex") || strstr(code, "surf");
}

/* Adds a fix to a message that ends with the compiler's log. */
CULI_COLD void culi_say_inline_fix(char *text) {
    static const char before[] = "error: identifier \"";
    const char *found = strstr(text, before), *strange = strstr(text, "error: unrecognized token");
    char name[128] = "";
    while (strange && *strange && !(*strange & 0x80))
        strange++;
    if (strange && *strange) {
        culi_say(text, "\n  fix: NVRTC takes only ASCII in a name, so choose another");
    } else if (found) {
        found += sizeof before - 1;
        memcpy(name, found, (size_t)culi_clip(found, strcspn(found, "\""), sizeof name - 1));
        culi_say(text,
                 "\n  fix: add %s to the captures; if it is a macro, add CUDA_CAPTURE_MACRO(%s); "
                 "if it is a type or a function, define it in a CUDA_DEVICE_ONLY_CODE and capture that",
                 name, name);
    } else if (!strstr(text, "open source file")) {
        culi_say(text, "\n  fix: a body is CUDA C++, and sees only its captures; a name that is "
                       "missing from them may mean something of CUDA's, as y0 and max do");
    }
}

/* With no `module`, it only checks the loop, and needs no GPU. */
CULI_COLD cudaError_t culi_compile_loop(const struct culi_loop *loop, struct culi_build *build,
                                        cuda_launch_module **module) {
    const char *flags[] = {"-std=c++20", NULL, NULL}; /* for C's designated initialisers */
    const cuda_launch_module_options options = {loop->site.file, flags, NULL, NULL};
    struct culi_text code = {NULL, 0, 0, 0}, source = {NULL, 0, 0, 0};
    culi_write_source(&code, loop, build);
    culi_write_prelude(&source, code.failed ? "" : code.bytes, build->reduces ? CULI_REDUCER : "",
                       loop->is_c);
    culi_append(&source, code.bytes, code.length);
    if (!code.failed && !culi_may_use_runtime(code.bytes))
        flags[1] = "--minimal";
    free(code.bytes);
    const cudaError_t status = code.failed || source.failed
                                   ? culi_no_memory(loop->site)
                                   : culi_compile(loop->site, module, source.bytes, &options);
    free(source.bytes);
    if (status == cudaErrorInvalidSource)
        culi_say_inline_fix(culi_message());
    return status;
}

/* Succeeds also where the body is wrong: that is kept in the build, since trying again would not help. */
CULI_COLD cudaError_t culi_fill_build(const struct culi_loop *loop, struct culi_build *build) {
    const struct culi_site site = loop->site;
    const cudaError_t status = culi_compile_loop(loop, build, &build->module);
    if (status == cudaErrorInvalidSource) {
        culi_write(&build->failure, "%s", culi_message());
        return build->failure.failed ? status : cudaSuccess;
    }
    CULI_PASS(status);

    char name[64];
    snprintf(name, sizeof name, "%s_at_line_%zu", site.name, site.line);
    const struct culi_entry *entry = culi_find_entry(site, build->module, name);
    if (!entry)
        return cudaErrorSymbolNotFound;
    build->kernel = entry->kernel;
    build->kernel.signature.parameters = build->parameters;
    return cudaSuccess;
}

#ifdef __TINYC__ /* one thread only */
#define CULI_ACQUIRE(pointer) (pointer)
#define CULI_RELEASE(pointer, value) ((pointer) = (value))
#else
#define CULI_ACQUIRE(pointer) __atomic_load_n(&(pointer), __ATOMIC_ACQUIRE)
#define CULI_RELEASE(pointer, value) __atomic_store_n(&(pointer), value, __ATOMIC_RELEASE)
#endif

CULI_FUNCTION struct culi_build *culi_find_build(struct culi_loop *loop, int capability) {
    struct culi_build *build = CULI_ACQUIRE(loop->builds);
    while (build && build->capability != capability)
        build = build->next;
    return build;
}

/* Call with the loop's lock. Where all devices are alike, later launches need not ask which is current. */
CULI_COLD cudaError_t culi_add_build(struct culi_site site, struct culi_loop *loop, int capability) {
    struct culi_build *build = (struct culi_build *)calloc(1, sizeof *build);
    if (!build)
        return culi_no_memory(site);
    const cudaError_t status = culi_fill_build(loop, build);
    if (status != cudaSuccess) {
        if (build->module)
            (void)culi_unload(build->module);
        free(build->labels.bytes);
        free(build->failure.bytes);
        free(build);
        return status;
    }
    build->capability = capability;
    build->next = loop->builds;
    CULI_RELEASE(loop->builds, build);
    if (build->module && culi_devices_are_alike())
        CULI_RELEASE(loop->for_any_device, build);
    return cudaSuccess;
}

/* The current device's build. Of threads that race here, one compiles and the rest wait for it. */
CULI_COLD cudaError_t culi_get_build(struct culi_loop *loop, const struct culi_build **build) {
    const struct culi_site site = loop->site;
    int device = 0;
    CULI_PASS(culi_report(site, cudaGetDevice(&device)));
    const int capability = culi_capability(device);
    while (!(*build = culi_find_build(loop, capability))) {
        pthread_mutex_lock(&loop->lock);
        const cudaError_t status =
            culi_find_build(loop, capability) ? cudaSuccess : culi_add_build(site, loop, capability);
        pthread_mutex_unlock(&loop->lock);
        CULI_PASS(status);
    }
    if ((*build)->module)
        return cudaSuccess;
    return culi_fail_again(cudaErrorInvalidSource, (*build)->failure.bytes);
}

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
#define CULI_ENLIST(record)                                                                                  \
    static struct culi_loop *culi_listed __attribute__((section("culi_loops"), used CULI_RETAIN)) = &record; \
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
CULI_COLD cudaError_t culi_load_loop(struct culi_loop *loop) {
    const struct culi_build *build = NULL;
    struct cudaFuncAttributes attributes;
    CULI_PASS(culi_get_build(loop, &build));
    return culi_report(loop->site, cudaFuncGetAttributes(&attributes, build->kernel.handle));
}

/* Fails only for what is not the loop's own fault. */
CULI_COLD cudaError_t culi_prepare_loop(struct culi_loop *loop, struct culi_findings *findings) {
    struct culi_build unused;
    int device = 0;
    memset(&unused, 0, sizeof unused);
    const cudaError_t status =
        cudaGetDevice(&device) == cudaSuccess ? culi_load_loop(loop) : culi_compile_loop(loop, &unused, NULL);
    free(unused.labels.bytes);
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

/* The places come first, so that long messages cannot push them out. */
CULI_COLD cudaError_t cuda_launch_inline_prepare(void) {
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

/* ======== inline/on_gpu.h: The GPU build: launches a loop's kernel. */

/* CUDA_DO_ALL's block index is an int. One axis cannot overflow it, but two can. */
CULI_COLD cudaError_t culi_check_blocks(const struct culi_command *command) {
    struct culi_plan plan;
    if (culi_is_empty(command) || culi_preview(&plan, command) != cudaSuccess ||
        plan.launch.gridDim.x > INT_MAX || culi_volume(plan.launch.gridDim) <= INT_MAX)
        return cudaSuccess; /* any other mistake is the launch's to explain */
    culi_say(plan.cause,
             "the grid has %.17g blocks, more than an int can count"
             "\n  fix: use CUDA_FOR_ALL, or let each thread loop",
             culi_volume(plan.launch.gridDim));
    return culi_fail_command(command->site, cudaErrorInvalidValue, plan.cause);
}

CULI_FUNCTION cudaError_t culi_need_build(struct culi_loop *loop, const struct culi_build **build) {
    *build = CULI_ACQUIRE(loop->for_any_device);
    return *build ? cudaSuccess : culi_get_build(loop, build);
}

CULI_FUNCTION struct culi_command culi_loop_command(struct culi_site site, const struct culi_build *build,
                                                    const cuda_launch_config *config, void **arguments) {
    const struct culi_kernel kernel = {&build->kernel, NULL, build->kernel.signature, build->labels.bytes};
    return culi_make_command(site, kernel, config, arguments);
}

CULI_OUT_OF_LINE cudaError_t culi_do_all(struct culi_loop *loop, void **arguments,
                                         cuda_launch_config config) {
    const struct culi_build *build;
    CULI_PASS(culi_need_build(loop, &build));
    const struct culi_command command = culi_loop_command(loop->site, build, &config, arguments);
    const double *counts = config.impl_numbers;
    if (((config.grid.y | config.grid.z) > 1 || counts[1] > 1 || counts[2] > 1) &&
        (double)config.grid.x * config.grid.y * config.grid.z + counts[0] * counts[1] * counts[2] > INT_MAX)
        CULI_PASS(culi_check_blocks(&command));
    return culi_launch(&command);
}

/* The power of two that covers `extent`, up to `most`. */
CULI_FUNCTION unsigned culi_side(int64_t extent, unsigned most) {
    while (most / 2 >= extent && most > 1)
        most /= 2;
    return most;
}

/* A block has up to 256 threads, which fit at any number of registers. It is two warps wide where the other
 * axes can fill it, and thin axes give their threads to the rest. */
CULI_FUNCTION dim3 culi_shape_block(const int64_t *extents) {
    const unsigned rest = 256 / culi_side(extents[0], 64);
    const unsigned y = culi_side(extents[1], rest);
    const unsigned z = culi_side(extents[2], rest / y < 64 ? rest / y : 64);
    return culi_dim3(culi_side(extents[0], 256 / y / z), y, z);
}

CULI_FUNCTION unsigned culi_blocks_for(int64_t extent, int64_t side, unsigned most) {
    const int64_t blocks = (extent + side - 1) / side;
    return blocks > most ? most : (unsigned)blocks;
}

/* Also puts the rows of a block after the extents. A device starts blocks too slowly for a short body, so in
 * a large image a thread takes four rows. A reduction has few blocks, and they are whole. */
CULI_FUNCTION cuda_launch_config culi_config_over(int64_t *extents, size_t rank, int reduces,
                                                  cudaStream_t stream) {
    const unsigned most = reduces ? CULI_REDUCING_BLOCKS : INT_MAX;
    if (rank == 1)
        return CUDA_LAUNCH_CONFIG(culi_blocks_for(extents[0], 256, most), 256, 0, stream);
    const int large = (double)extents[0] * (double)extents[1] * (double)extents[2] >= 1 << 22;
    dim3 block = culi_shape_block(extents), grid;
    block.x = reduces ? 256 / block.y / block.z : block.x;
    grid.x = culi_blocks_for(extents[0], block.x, most);
    grid.z = culi_blocks_for(extents[2], block.z, reduces ? most / grid.x : 65535);
    const int64_t most_rows = (int64_t)block.y * (reduces ? most / grid.x / grid.z : 65535);
    const int64_t turns = (extents[1] + most_rows - 1) / most_rows;
    extents[rank] = block.y * (large && turns < 4 ? 4 : turns);
    grid.y = culi_blocks_for(extents[1], extents[rank], 65535);
    return CUDA_LAUNCH_CONFIG(grid, block, 0, stream);
}

CULI_OUT_OF_LINE cudaError_t culi_for_all(struct culi_loop *loop, void **arguments, struct culi_counts counts,
                                          cudaStream_t stream) {
    const double given[] = {counts.x, counts.y, counts.z};
    int64_t extents[4];
    for (size_t axis = 0; axis < 3; axis++) {
        if (!culi_is_within(given[axis], CULI_MAX_EXTENT))
            return culi_fail(loop->site, cudaErrorInvalidValue,
                             "extent #%zu is %.17g; it must be at least 0, and below 2^53"
                             "\n  fix: check the arithmetic that gave it",
                             axis + 1, given[axis]);
        extents[axis] = (int64_t)given[axis];
    }
    if (!extents[0] || !extents[1] || !extents[2])
        return cudaSuccess;
    const struct culi_build *build;
    CULI_PASS(culi_need_build(loop, &build));
    const cuda_launch_config config = culi_config_over(extents, loop->rank, build->reduces, stream);
    const struct culi_command command = culi_loop_command(loop->site, build, &config, arguments);
    for (size_t i = 0; i < loop->rank + (loop->rank > 1); i++)
        arguments[i] = &extents[i];
    const cudaError_t status =
        build->results ? culi_launch_and_wait(build, &command, arguments) : culi_launch(&command);
    memset((void *)arguments, 0, (loop->rank + 1) * sizeof *arguments); /* or compilers see them dangle */
    return status;
}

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
#define CULI_IS_REFERENCE(type) std::is_reference<type>::value
#define CULI_CODE_OF(id, name) CULI_IS(id, culi_code) ? ::culi_inline::code(name) : nullptr
#define CULI_POINTEE_SIZE(name) ::culi_inline::pointee<CULI_TYPE_OF(name)>::size
#define CULI_ONLY_STREAM(stream) (stream)
#define CULI_ADDRESS(copy) &reinterpret_cast<char &>(copy)
#define CULI_BYTES_ONLY(id) (void)sizeof(::culi::typed<void(CULI_TYPE_OF(id))>);
#else
#define CULI_IN_C 1
#define CULI_IS_REFERENCE(type) 0
#define CULI_CODE_OF(id, name) &CULI_CHOOSE(CULI_IS(id, struct culi_code), name, *(const struct culi_code *)0)
#ifdef __TINYC__
#define CULI_POINTEE_SIZE(name) 0
#define CULI_ADDRESS(copy) (void *)&copy /* its comma keeps a const */
#else                                    /* 5 is the class of pointers */
#define CULI_POINTEE_SIZE(name) \
    (__extension__ sizeof *__builtin_choose_expr(__builtin_classify_type(name) == 5, name, ""))
#define CULI_ADDRESS(copy) &copy
#endif
#define CULI_ONLY_STREAM(stream) CULI_STRICT(cudaStream_t, CULI_STREAM(stream))
#define CULI_BYTES_ONLY(id)
#endif
#define CULI_CONVERT CULI_STRICT

#define CULI_DESCRIBE(form, id, name, text, pointee_size, code) \
    {form, #name, text, CULI_SPELLING(id), sizeof(__typeof__(id)), pointee_size, code},
#define CULI_DESCRIBE_BARE(id, name, type, value) \
    CULI_DESCRIBE('b', id, name, CULI_SPELLING(id), 0, CULI_CODE_OF(id, name))
#define CULI_DESCRIBE_PAIR(id, name, type, value) \
    CULI_DESCRIBE('p', id, name, #type, CULI_POINTEE_SIZE(id), NULL)
#define CULI_DESCRIBE_VALUE CULI_DESCRIBE_PAIR
#define CULI_DESCRIBE_REDUCE(id, name, op, value) CULI_DESCRIBE(CULI_SIGN op, id, name, "", 0, NULL)
#define CULI_DESCRIBE_TEXT(id, name, text, rule) {'m', name, text, "", 0, 0, NULL},

/* The declaration refuses a name that is listed twice. A reduction needs the variable, not its copy. */
#define CULI_PLACE(id, name, address)                 \
    __attribute__((unused)) int culi_captured_##name; \
    CULI_BYTES_ONLY(id)                               \
    culi_arguments[culi_count] = address;             \
    culi_count += !CULI_IS(id, struct culi_code);
#define CULI_PLACE_BARE(id, name, type, value) CULI_PLACE(id, name, CULI_ADDRESS(id))
#define CULI_PLACE_PAIR(id, name, type, value)                                              \
    CULI_RULE(!CULI_IS_REFERENCE(type), name, _is_copied_so_its_type_cannot_be_a_reference) \
    CULI_PLACE(id, name, CULI_ADDRESS(id))
#define CULI_PLACE_VALUE CULI_PLACE_PAIR
#define CULI_PLACE_REDUCE(id, name, op, value)                            \
    (void)sizeof(*id##_target = *id##_target); /* it must not be const */ \
    CULI_PLACE(id, name, CULI_CHOOSE(CULI_IS_NUMBER(id), (void *)id##_target, &id))
#define CULI_PLACE_TEXT CULI_SKIP

/* Declares the loop's record and the captures' copies, and makes `run(loop, arguments, ...)`. */
#define CULI_ON_GPU(run, macro, rank, captures, texts, ...)                                              \
    CULI_CAPTURES(CULI_COPY, captures)                                                                   \
    static const struct culi_capture culi_captures[] = {                                                 \
        CULI_CAPTURES(CULI_DESCRIBE, captures){0, NULL, NULL, NULL, 0, 0, NULL}};                        \
    __extension__ static struct culi_loop culi_this = {                                                  \
        {__FILE__, __LINE__, macro}, {CULI_OPEN texts}, culi_captures, rank, CULI_IN_C, CULI_NOT_BUILT}; \
    CULI_ENLIST(culi_this)                                                                               \
    void *culi_arguments[CULI_MOST_PARAMETERS];                                                          \
    __attribute__((unused)) size_t culi_count = rank + (rank > 1);                                       \
    CULI_CAPTURES(CULI_PLACE, captures)                                                                  \
    CULI_CHECK(run(&culi_this, culi_arguments, __VA_ARGS__));

#define CULI_DO_ALL(indices, config, captures, texts, ...)                                   \
    do {                                                                                     \
        CULI_CAN_DO_ALL(indices, captures)                                                   \
        CULI_ON_GPU(culi_do_all, "CUDA_DO_ALL", 0, captures, texts,                          \
                    CULI_STRICT(cuda_launch_config, CULI_CONFIGURED(CULI_CONFIG, (config)))) \
    } while (0)

#define CULI_FOR_ALL(indices, ranges, captures, texts, ...)                              \
    do {                                                                                 \
        CULI_RANGES_FIT(indices, ranges)                                                 \
        CULI_ON_GPU(culi_for_all, "CUDA_FOR_ALL", CULI_LENGTH(indices), captures, texts, \
                    CULI_BY_RANK(CULI_RANGES, indices, ranges))                          \
    } while (0)
#define CULI_RANGES_1(x, nx, stream, ...) CUDA_GRID_FOR(nx), CULI_ONLY_STREAM(stream)
#define CULI_RANGES_2(x, y, nx, ny, stream, ...) CUDA_GRID_FOR(nx, ny), CULI_ONLY_STREAM(stream)
#define CULI_RANGES_3(x, y, z, nx, ny, nz, stream, ...) CUDA_GRID_FOR(nx, ny, nz), CULI_ONLY_STREAM(stream)

#endif

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_INLINE_H */
