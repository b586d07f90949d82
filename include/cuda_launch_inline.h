/* cuda_launch_inline.h: a kernel written where it is used, as the body of a loop, with no nvcc.
 *
 *     CUDA_FOR_ALL((i), (n), (a, x, y), { y[i] += a * x[i]; });
 *
 * The body's text is kept, and NVRTC compiles it when the line is first reached. That needs CUDA 12.8 or
 * later, NVRTC and POSIX threads. With CUDA_LAUNCH_ON_HOST defined, the same lines are ordinary loops, which
 * need no toolkit and run in parallel under OpenMP.
 *
 * Section 1 is the interface, 2 checks and copies the captures for both builds, 3 is the host build, and 4
 * and 5 are the GPU build.
 */
#ifndef CUDA_LAUNCH_INLINE_H
#define CUDA_LAUNCH_INLINE_H

/* 1. Interface ------------------------------------------------------------------------------------------ */

/* Both loops are statements, and read: (index names), (their ranges), (captures), body.
 *
 * The captures, up to 32, are all that the body uses from outside. Each is the name of a number or of a
 * pointer to one, the name of a CUDA_DEVICE_CODE, or `(type, name)`. Every element gets copies of its own.
 * The body is CUDA code as written: this file's macros mean nothing in it. `continue` ends one element. */

/* CUDA_FOR_ALL((x[, y[, z]]), (one extent for each[, stream]), (captures), body) runs the body for each
 * element. The indices are int64_t, and neighbouring threads have neighbouring x. */
#define CUDA_FOR_ALL(indices, ranges, captures, ...) \
    CUDA_LAUNCH_IMPL_FOR_ALL(indices, ranges, captures, (#indices, #captures, #__VA_ARGS__), __VA_ARGS__)

/* CUDA_DO_ALL((block, thread), config, (captures), body) runs the body in each thread of a launch, where it
 * may use threadIdx, shared memory and barriers. The indices are ints, which count through all three axes. */
#define CUDA_DO_ALL(indices, config, captures, ...) \
    CUDA_LAUNCH_IMPL_DO_ALL(indices, config, captures, (#indices, #captures, #__VA_ARGS__), __VA_ARGS__)

/* CUDA_DEVICE_CODE(name, definitions) defines functions, types and constants here, and again on the device
 * for each body that captures `name`. A body gets them in the order of its captures. */
#define CUDA_DEVICE_CODE(name, ...) CUDA_LAUNCH_IMPL_DEVICE_CODE(name, #__VA_ARGS__, __VA_ARGS__)

/* 2. Captures ------------------------------------------------------------------------------------------- */

#ifndef CUDA_LAUNCH_ON_HOST
#include "cuda_launch_module.h"
#include <pthread.h>
#endif

#ifdef __cplusplus
extern "C++" {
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

#define CUDA_LAUNCH_IMPL_MAX_EXTENT 9007199254740991. /* 2^53 - 1: an extent passes through a double */

struct cuda_launch_impl_code {
    const char *text, *file;
    int line;
};

/* clang-format off */

/* The host build cannot include cuda_launch.h, so this header has a small for-each of its own.
 * CAPTURES(f, (a, (T, b))) is f(BARE, a, ~) f(PAIR, b, T). */
#define CUDA_LAUNCH_IMPL_OPEN(...) __VA_ARGS__
#define CUDA_LAUNCH_IMPL_SIXTH(...) CUDA_LAUNCH_IMPL_SIXTH_(__VA_ARGS__)
#define CUDA_LAUNCH_IMPL_SIXTH_(a, b, c, d, e, f, ...) f
#define CUDA_LAUNCH_IMPL_LENGTH(list) CUDA_LAUNCH_IMPL_SIXTH(CUDA_LAUNCH_IMPL_OPEN list, 5, 4, 3, 2, 1, ~)
#define CUDA_LAUNCH_IMPL_IF_LIST(x, yes, no) CUDA_LAUNCH_IMPL_SIXTH(CUDA_LAUNCH_IMPL_SHIFT x, ~, ~, ~, yes, no, ~)
#define CUDA_LAUNCH_IMPL_SHIFT(...) ~,
#define CUDA_LAUNCH_IMPL_BLANK ()
#define CUDA_LAUNCH_IMPL_SKIP(...)

#define CUDA_LAUNCH_IMPL_CAPTURES(f, list) \
    CUDA_LAUNCH_IMPL_ROWS(f, CUDA_LAUNCH_IMPL_OPEN list, , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , )
#define CUDA_LAUNCH_IMPL_ROWS(...) CUDA_LAUNCH_IMPL_ROW(__VA_ARGS__) CUDA_LAUNCH_IMPL_ROWS_3(CUDA_LAUNCH_IMPL_REST(__VA_ARGS__))
#define CUDA_LAUNCH_IMPL_ROWS_3(...) CUDA_LAUNCH_IMPL_ROW(__VA_ARGS__) CUDA_LAUNCH_IMPL_ROWS_2(CUDA_LAUNCH_IMPL_REST(__VA_ARGS__))
#define CUDA_LAUNCH_IMPL_ROWS_2(...) CUDA_LAUNCH_IMPL_ROW(__VA_ARGS__) CUDA_LAUNCH_IMPL_ROWS_1(CUDA_LAUNCH_IMPL_REST(__VA_ARGS__))
#define CUDA_LAUNCH_IMPL_ROWS_1(...) CUDA_LAUNCH_IMPL_ROW(__VA_ARGS__) CUDA_LAUNCH_IMPL_ROWS_0(CUDA_LAUNCH_IMPL_REST(__VA_ARGS__))
#define CUDA_LAUNCH_IMPL_ROWS_0(...) CUDA_LAUNCH_IMPL_NO_MORE(__VA_ARGS__)
#define CUDA_LAUNCH_IMPL_NO_MORE(f, x, ...) CUDA_LAUNCH_IMPL_ITEM(CUDA_LAUNCH_IMPL_TOO_MANY, x)
#define CUDA_LAUNCH_IMPL_TOO_MANY(...) cuda_launch_impl_a_body_takes_at_most_32_captures;
#define CUDA_LAUNCH_IMPL_REST(f, _1, _2, _3, _4, _5, _6, _7, _8, ...) f, __VA_ARGS__
#define CUDA_LAUNCH_IMPL_ROW(f, _1, _2, _3, _4, _5, _6, _7, _8, ...)                                         \
    CUDA_LAUNCH_IMPL_ITEM(f, _1) CUDA_LAUNCH_IMPL_ITEM(f, _2) CUDA_LAUNCH_IMPL_ITEM(f, _3) CUDA_LAUNCH_IMPL_ITEM(f, _4) \
    CUDA_LAUNCH_IMPL_ITEM(f, _5) CUDA_LAUNCH_IMPL_ITEM(f, _6) CUDA_LAUNCH_IMPL_ITEM(f, _7) CUDA_LAUNCH_IMPL_ITEM(f, _8)
#define CUDA_LAUNCH_IMPL_ITEM(f, x) CUDA_LAUNCH_IMPL_IF_LIST(x, CUDA_LAUNCH_IMPL_PAIR, CUDA_LAUNCH_IMPL_BARE)(f, x)
#define CUDA_LAUNCH_IMPL_BARE(f, x) CUDA_LAUNCH_IMPL_IF_LIST(x##CUDA_LAUNCH_IMPL_BLANK, CUDA_LAUNCH_IMPL_SKIP, f)(BARE, x, ~)
#define CUDA_LAUNCH_IMPL_PAIR(f, pair) CUDA_LAUNCH_IMPL_PAIR_(f, CUDA_LAUNCH_IMPL_OPEN pair)
#define CUDA_LAUNCH_IMPL_PAIR_(f, ...) CUDA_LAUNCH_IMPL_TYPE_AND_NAME(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_TYPE_AND_NAME(f, type, name) f(PAIR, name, type)

/* Declares a capture's copy. The pasting refuses what is no name, and a name that is listed twice. */
#define CUDA_LAUNCH_IMPL_COPY(form, name, type)                                                              \
    CUDA_LAUNCH_IMPL_TYPE_OF(name) name##_impl_captured_name = name;                                         \
    CUDA_LAUNCH_IMPL_RULE(!CUDA_LAUNCH_IMPL_IS_ARRAY(name), name##_is_an_array_so_capture_a_pointer_to_memory_on_the_device) \
    CUDA_LAUNCH_IMPL_RULE(!CUDA_LAUNCH_IMPL_IS_LONG_DOUBLE(name), name##_is_a_long_double_which_a_gpu_does_not_have) \
    CUDA_LAUNCH_IMPL_RULE_FOR_##form(name, type)
#define CUDA_LAUNCH_IMPL_RULE_FOR_BARE(name, type)                                                           \
    CUDA_LAUNCH_IMPL_RULE(CUDA_LAUNCH_IMPL_IS_SPELLED(name) || CUDA_LAUNCH_IMPL_IS_LONG_DOUBLE(name),        \
                          name##_is_no_number_or_pointer_to_one_so_capture_it_as_a_pair_of_type_and_name)
#define CUDA_LAUNCH_IMPL_RULE_FOR_PAIR(name, type)                                                           \
    CUDA_LAUNCH_IMPL_RULE(CUDA_LAUNCH_IMPL_IS(name, type), name##_does_not_have_the_type_that_its_pair_gives)
#define CUDA_LAUNCH_IMPL_IS_LONG_DOUBLE(name)                                                                \
    (CUDA_LAUNCH_IMPL_IS(name, long double) || CUDA_LAUNCH_IMPL_IS(name, long double *) ||                   \
     CUDA_LAUNCH_IMPL_IS(name, const long double *))

/* The types that a bare name may have, f(type, what the device calls it). "#" marks device code. */
#define CUDA_LAUNCH_IMPL_NUMBER_TYPE(f, type, text) f(type, text) CUDA_LAUNCH_IMPL_POINTER_TYPES(f, type, text)
#define CUDA_LAUNCH_IMPL_POINTER_TYPES(f, type, text)                                                        \
    f(type *, text " *") f(const type *, "const " text " *") f(volatile type *, "volatile " text " *")       \
    f(const volatile type *, "const volatile " text " *")
#define CUDA_LAUNCH_IMPL_INTEGER_TYPES(f, type)                                                              \
    CUDA_LAUNCH_IMPL_NUMBER_TYPE(f, signed type, "signed " #type) CUDA_LAUNCH_IMPL_NUMBER_TYPE(f, unsigned type, "unsigned " #type)
#define CUDA_LAUNCH_IMPL_BARE_TYPES(f, boolean)                                                              \
    CUDA_LAUNCH_IMPL_NUMBER_TYPE(f, boolean, "bool") CUDA_LAUNCH_IMPL_NUMBER_TYPE(f, char, "char")           \
    CUDA_LAUNCH_IMPL_NUMBER_TYPE(f, float, "float") CUDA_LAUNCH_IMPL_NUMBER_TYPE(f, double, "double")        \
    CUDA_LAUNCH_IMPL_INTEGER_TYPES(f, char) CUDA_LAUNCH_IMPL_INTEGER_TYPES(f, short) CUDA_LAUNCH_IMPL_INTEGER_TYPES(f, int) \
    CUDA_LAUNCH_IMPL_INTEGER_TYPES(f, long) CUDA_LAUNCH_IMPL_INTEGER_TYPES(f, long long)                     \
    CUDA_LAUNCH_IMPL_POINTER_TYPES(f, void, "void") f(struct cuda_launch_impl_code, "#")

#ifndef __cplusplus

/* A comma drops qualifiers, and turns an array into a pointer. A RULE's words are a bit-field's name, which
 * the compiler quotes: before C11, glibc replaces _Static_assert with a macro that drops the message. */
#define CUDA_LAUNCH_IMPL_TYPE_OF(name) __typeof__(((void)0, name))
#define CUDA_LAUNCH_IMPL_IS(name, type) __builtin_types_compatible_p(CUDA_LAUNCH_IMPL_TYPE_OF(name), type)
#define CUDA_LAUNCH_IMPL_IS_ARRAY(name) !CUDA_LAUNCH_IMPL_IS(name, __typeof__(name))
#define CUDA_LAUNCH_IMPL_RULE(condition, words) (void)sizeof(struct { unsigned words : (condition) ? 1 : -1; });
#define CUDA_LAUNCH_IMPL_SPELL(type, text) type: text,
#define CUDA_LAUNCH_IMPL_SPELLING(name) \
    (__extension__ _Generic(name, CUDA_LAUNCH_IMPL_BARE_TYPES(CUDA_LAUNCH_IMPL_SPELL, _Bool) default: ""))
#define CUDA_LAUNCH_IMPL_IS_SPELLED(name) (sizeof CUDA_LAUNCH_IMPL_SPELLING(name) > 1)

#else

namespace cuda_launch_impl_inline {

template <class T> T value(T); /* unlike std::decay, drops __restrict */
template <class T> T &some();

template <class T, class = void> struct spelled { static constexpr const char *text() { return ""; } };
#define CUDA_LAUNCH_IMPL_SPELL(type, words) \
    template <> struct spelled<type> { static constexpr const char *text() { return words; } };
CUDA_LAUNCH_IMPL_BARE_TYPES(CUDA_LAUNCH_IMPL_SPELL, bool)
CUDA_LAUNCH_IMPL_NUMBER_TYPE(CUDA_LAUNCH_IMPL_SPELL, wchar_t, "wchar_t")
CUDA_LAUNCH_IMPL_NUMBER_TYPE(CUDA_LAUNCH_IMPL_SPELL, char16_t, "char16_t")
CUDA_LAUNCH_IMPL_NUMBER_TYPE(CUDA_LAUNCH_IMPL_SPELL, char32_t, "char32_t")
#ifdef __cpp_char8_t
CUDA_LAUNCH_IMPL_NUMBER_TYPE(CUDA_LAUNCH_IMPL_SPELL, char8_t, "char8_t")
#endif

/* A plain enum goes as what it is in arithmetic, an int, though its underlying type may be unsigned. */
template <class T>
struct spelled<T, typename std::enable_if<std::is_enum<T>::value && std::is_convertible<T, int>::value>::type>
    : spelled<typename std::conditional<sizeof(T) < sizeof(int), typename std::underlying_type<T>::type,
                                        decltype(+some<T>())>::type> {};

template <class T> struct pointee { static constexpr size_t size = 0; };
template <class T> struct pointee<T *> {
    static constexpr size_t size = sizeof(typename std::conditional<std::is_object<T>::value, T, char>::type);
};

} // namespace cuda_launch_impl_inline

#define CUDA_LAUNCH_IMPL_TYPE_OF(name) decltype(::cuda_launch_impl_inline::value(name))
#define CUDA_LAUNCH_IMPL_IS(name, type) \
    std::is_same<CUDA_LAUNCH_IMPL_TYPE_OF(name), CUDA_LAUNCH_IMPL_TYPE_OF(::cuda_launch_impl_inline::some<type>())>::value
#define CUDA_LAUNCH_IMPL_IS_ARRAY(name) std::is_array<typename std::remove_reference<decltype(name)>::type>::value
#define CUDA_LAUNCH_IMPL_RULE(condition, words) static_assert(condition, #words);
#define CUDA_LAUNCH_IMPL_SPELLING(name) ::cuda_launch_impl_inline::spelled<CUDA_LAUNCH_IMPL_TYPE_OF(name)>::text()
#define CUDA_LAUNCH_IMPL_IS_SPELLED(name) (*CUDA_LAUNCH_IMPL_SPELLING(name) != '\0')

#endif

/* Expands f_1, f_2 or f_3, by the number of indices, with the indices and then the ranges, padded with 0. */
#define CUDA_LAUNCH_IMPL_BY_RANK(f, indices, ranges)                                                         \
    CUDA_LAUNCH_IMPL_WITH_ALL(CUDA_LAUNCH_IMPL_SIXTH(CUDA_LAUNCH_IMPL_OPEN indices, f##_3, f##_3, f##_3, f##_2, f##_1, ~), \
                              CUDA_LAUNCH_IMPL_OPEN indices, CUDA_LAUNCH_IMPL_OPEN ranges, 0, 0, 0, 0)
#define CUDA_LAUNCH_IMPL_WITH_ALL(f, ...) f(__VA_ARGS__)
#define CUDA_LAUNCH_IMPL_RANGES_FIT(indices, ranges)                                                         \
    CUDA_LAUNCH_IMPL_RULE(CUDA_LAUNCH_IMPL_LENGTH(indices) <= 3 &&                                           \
                          ((CUDA_LAUNCH_IMPL_LENGTH(ranges) - CUDA_LAUNCH_IMPL_LENGTH(indices)) | 1) == 1,   \
                          give_one_to_three_indices_and_one_extent_for_each_then_perhaps_a_stream)
#define CUDA_LAUNCH_IMPL_TWO_INDICES(indices) \
    CUDA_LAUNCH_IMPL_RULE(CUDA_LAUNCH_IMPL_LENGTH(indices) == 2, name_two_indices_the_block_and_the_thread)

#ifdef __TINYC__
#define CUDA_LAUNCH_IMPL_DIRECTIVE(text)
#else
#define CUDA_LAUNCH_IMPL_DIRECTIVE(text) _Pragma(#text)
#endif
#ifdef __NVCC__
#define CUDA_LAUNCH_IMPL_NVCC(text) CUDA_LAUNCH_IMPL_DIRECTIVE(text)
#else
#define CUDA_LAUNCH_IMPL_NVCC(text)
#endif
#define CUDA_LAUNCH_IMPL_HUSH(warning) CUDA_LAUNCH_IMPL_DIRECTIVE(GCC diagnostic ignored warning)

/* The host need not use what the device does. */
#define CUDA_LAUNCH_IMPL_DEVICE_CODE(name, text, ...)                                                        \
    CUDA_LAUNCH_IMPL_DIRECTIVE(GCC diagnostic push) CUDA_LAUNCH_IMPL_HUSH("-Wunused-function")               \
    CUDA_LAUNCH_IMPL_HUSH("-Wunused-variable") CUDA_LAUNCH_IMPL_HUSH("-Wunused-const-variable")              \
    CUDA_LAUNCH_IMPL_NVCC(nv_diagnostic push) CUDA_LAUNCH_IMPL_NVCC(nv_diag_suppress 177)                    \
    __VA_ARGS__                                                                                              \
    CUDA_LAUNCH_IMPL_NVCC(nv_diagnostic pop) CUDA_LAUNCH_IMPL_DIRECTIVE(GCC diagnostic pop)                  \
    __extension__ static const struct cuda_launch_impl_code name __attribute__((unused)) = {text, __FILE__, __LINE__}

/* clang-format on */

#ifdef CUDA_LAUNCH_ON_HOST

/* 3. The host build ------------------------------------------------------------------------------------- */

static inline int64_t cuda_launch_impl_range(double range, double most, const char *file, int line) {
    if (!(range >= 0 && range <= most)) {
        fprintf(stderr, "%s:%d: error: a range is %.17g; it must be from 0 to %.17g\n", file, line, range,
                most);
        exit(EXIT_FAILURE);
    }
    return (int64_t)range;
}

/* On a GPU, `return` ends one element. Here it would end the caller, which only OpenMP refuses. */
static inline void cuda_launch_impl_check_left(const struct cuda_launch_impl_code *loop) {
    if (!loop->file)
        return;
    fprintf(stderr, "%s:%d: error: a body left its loop; end an element with continue\n", loop->file,
            loop->line);
    exit(EXIT_FAILURE);
}

/* The toolkit's headers define this as nothing, and a body that needs shared memory must not compile. */
#ifndef __CUDACC__
#undef __shared__
#endif

/* clang-format off */
#ifdef _OPENMP
#define CUDA_LAUNCH_IMPL_PARALLEL(loops) CUDA_LAUNCH_IMPL_DIRECTIVE(omp parallel for collapse(loops))
#else
#define CUDA_LAUNCH_IMPL_PARALLEL(loops)
#endif
#ifdef __cplusplus
#define CUDA_LAUNCH_IMPL_NO_GUESSING
#else /* or a barrier would pass for an undeclared function */
#define CUDA_LAUNCH_IMPL_NO_GUESSING CUDA_LAUNCH_IMPL_DIRECTIVE(GCC diagnostic error "-Wimplicit-function-declaration")
#endif
#define CUDA_LAUNCH_IMPL_SIZE_OF_TEXT(...) CUDA_LAUNCH_IMPL_SIZE_OF_TEXT_(__VA_ARGS__)
#define CUDA_LAUNCH_IMPL_SIZE_OF_TEXT_(...) sizeof #__VA_ARGS__

#define CUDA_LAUNCH_IMPL_FOR_ALL(indices, ranges, captures, texts, ...)                                      \
    CUDA_LAUNCH_IMPL_ON_HOST(CUDA_LAUNCH_IMPL_RANGES_FIT(indices, ranges) CUDA_LAUNCH_IMPL_BY_RANK(          \
        CUDA_LAUNCH_IMPL_LOOPS, indices, ranges), int64_t, indices, captures, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_DO_ALL(indices, config, captures, texts, ...)                                       \
    CUDA_LAUNCH_IMPL_ON_HOST(CUDA_LAUNCH_IMPL_TWO_INDICES(indices) CUDA_LAUNCH_IMPL_WITH_ALL(                \
        CUDA_LAUNCH_IMPL_THREADS, CUDA_LAUNCH_IMPL_OPEN indices, CUDA_LAUNCH_IMPL_OPEN config, ~), int, indices, captures, __VA_ARGS__)

#define CUDA_LAUNCH_IMPL_RANGE(x, range, most) \
    const cuda_launch_impl_index x##_impl_end = \
        (cuda_launch_impl_index)cuda_launch_impl_range((double)(range), most, __FILE__, __LINE__);
#define CUDA_LAUNCH_IMPL_LOOP(x) \
    for (cuda_launch_impl_index x##_impl_index = 0; x##_impl_index < x##_impl_end; x##_impl_index++)
#define CUDA_LAUNCH_IMPL_LOOPS_1(x, nx, ...) \
    CUDA_LAUNCH_IMPL_RANGE(x, nx, CUDA_LAUNCH_IMPL_MAX_EXTENT) CUDA_LAUNCH_IMPL_PARALLEL(1) CUDA_LAUNCH_IMPL_LOOP(x)
#define CUDA_LAUNCH_IMPL_LOOPS_2(x, y, nx, ny, ...) \
    CUDA_LAUNCH_IMPL_RANGE(x, nx, CUDA_LAUNCH_IMPL_MAX_EXTENT) CUDA_LAUNCH_IMPL_LOOPS_1(y, ny, ~) CUDA_LAUNCH_IMPL_LOOP(x)
#define CUDA_LAUNCH_IMPL_LOOPS_3(x, y, z, nx, ny, nz, ...)                                                \
    CUDA_LAUNCH_IMPL_RANGE(x, nx, CUDA_LAUNCH_IMPL_MAX_EXTENT) CUDA_LAUNCH_IMPL_RANGE(y, ny, CUDA_LAUNCH_IMPL_MAX_EXTENT) \
    CUDA_LAUNCH_IMPL_RANGE(z, nz, CUDA_LAUNCH_IMPL_MAX_EXTENT) \
    CUDA_LAUNCH_IMPL_PARALLEL(2) CUDA_LAUNCH_IMPL_LOOP(z) CUDA_LAUNCH_IMPL_LOOP(y) CUDA_LAUNCH_IMPL_LOOP(x)
#define CUDA_LAUNCH_IMPL_THREADS(b, t, grid, block, ...)                                                     \
    CUDA_LAUNCH_IMPL_RANGE(b, grid, INT_MAX) CUDA_LAUNCH_IMPL_RANGE(t, block, INT_MAX)                       \
    CUDA_LAUNCH_IMPL_PARALLEL(1) CUDA_LAUNCH_IMPL_LOOP(b) CUDA_LAUNCH_IMPL_LOOP(t)

#define CUDA_LAUNCH_IMPL_OWN_INDEX(form, x, type) cuda_launch_impl_index x = x##_impl_index; (void)x;
#define CUDA_LAUNCH_IMPL_OWN_COPY(form, x, type) \
    __typeof__(x##_impl_captured_name) x = x##_impl_captured_name; (void)x;
/* Each element shadows the captures with copies of its own, and is a loop of one turn for `continue` to end. */
#define CUDA_LAUNCH_IMPL_ON_HOST(loops, index, indices, captures, ...)                                       \
    do {                                                                                                     \
        typedef index cuda_launch_impl_index;                                                                \
        __attribute__((cleanup(cuda_launch_impl_check_left)))                                                \
        struct cuda_launch_impl_code cuda_launch_impl_loop = {"", __FILE__, __LINE__};                       \
        CUDA_LAUNCH_IMPL_RULE(CUDA_LAUNCH_IMPL_SIZE_OF_TEXT(__shared__) > 1, include_the_toolkit_before_cuda_launch_inline_h) \
        CUDA_LAUNCH_IMPL_CAPTURES(CUDA_LAUNCH_IMPL_COPY, captures)                                           \
        loops {                                                                                              \
            CUDA_LAUNCH_IMPL_DIRECTIVE(GCC diagnostic push) CUDA_LAUNCH_IMPL_HUSH("-Wshadow") CUDA_LAUNCH_IMPL_NO_GUESSING \
            CUDA_LAUNCH_IMPL_CAPTURES(CUDA_LAUNCH_IMPL_OWN_INDEX, indices)                                   \
            CUDA_LAUNCH_IMPL_CAPTURES(CUDA_LAUNCH_IMPL_OWN_COPY, captures)                                   \
            for (int cuda_launch_impl_once = 1; cuda_launch_impl_once; cuda_launch_impl_once = 0) { __VA_ARGS__; } \
            CUDA_LAUNCH_IMPL_DIRECTIVE(GCC diagnostic pop)                                                   \
        }                                                                                                    \
        cuda_launch_impl_loop.file = NULL;                                                                   \
    } while (0)
/* clang-format on */

#elif defined(CUDA_LAUNCH_IMPL_NO_NVRTC)
#error "cuda_launch_inline.h needs nvrtc.h, or CUDA_LAUNCH_ON_HOST"
#elif CUDART_VERSION >= 12080

/* 4. From a body to a kernel ---------------------------------------------------------------------------- */

enum { CUDA_LAUNCH_IMPL_MAX_CAPTURES = 32, CUDA_LAUNCH_IMPL_MAX_RANK = 3 };

/* A list of these ends with a size of 0. */
struct cuda_launch_impl_capture {
    const char *type; /* "#" for device code; NULL for a pair, whose type is in the list's text */
    size_t size, pointee_size;
};

/* A site's kernel for one architecture, or why there is none. It lasts as long as the process. */
struct cuda_launch_impl_build {
    struct cuda_launch_impl_build *next;
    int capability;
    cuda_launch_module *module;
    struct cuda_launch_impl_text labels, failure;
    struct cuda_launch_impl_kernel kernel;
    struct cuda_launch_impl_parameter parameters[CUDA_LAUNCH_IMPL_MAX_RANK + CUDA_LAUNCH_IMPL_MAX_CAPTURES];
};

/* One loop in the user's source, in static storage. */
struct cuda_launch_impl_loop {
    const char *site; /* as a call's */
    const char *indices, *capture_list;
    const struct cuda_launch_impl_capture *captures;
    struct cuda_launch_impl_code body;
    size_t rank; /* the number of extents, which come first among the parameters; 0 for CUDA_DO_ALL */
    /* The lock is held while compiling. The builds are read without it, and only ever added to. */
    pthread_mutex_t lock;
    struct cuda_launch_impl_build *builds, *for_any_device;
};

/* A host file's __shared__ is defined as nothing. A body that came through a macro of the user's has been
 * expanded, and would compile without it and be wrong. So it leaves a mark, which is turned back below. */
#ifndef __CUDACC__
#undef __shared__
#define __shared__ __attribute__((__unused__, )) /* NOLINT(bugprone-reserved-identifier) */
#endif

CUDA_LAUNCH_IMPL_COLD
CUDA_LAUNCH_IMPL_PRINTF(2, 3)
void cuda_launch_impl_write(struct cuda_launch_impl_text *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *end = cuda_launch_impl_extend(text, length);
    va_start(values, format);
    if (end)
        vsnprintf(end, length + 1, format, values);
    va_end(values);
}

/* Where the token at `at` ends, as far as splitting statements needs. A raw string takes the rest. */
CUDA_LAUNCH_IMPL_COLD const char *cuda_launch_impl_token_end(const char *at) {
    const char first = *at++;
    if (first == '"' || first == '\'') {
        while (*at && *at != first)
            at += *at == '\\' && at[1] ? 2 : 1;
        return at + (*at != '\0');
    }
    while (cuda_launch_impl_is_name(first) &&
           (cuda_launch_impl_is_name(*at) || (*at == '\'' && first >= '0' && first <= '9')))
        at++;
    return at[-1] == 'R' && *at == '"' ? at + strlen(at) : at;
}

CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_write_place(struct cuda_launch_impl_text *source,
                                                        const struct cuda_launch_impl_code *code) {
    cuda_launch_impl_write(source, "\n#line %d \"", code->line);
    for (const unsigned char *at = (const unsigned char *)code->file; *at; at++)
        cuda_launch_impl_write(source, *at < ' ' || *at == '"' || *at == '\\' ? "\\%03o" : "%c", *at);
    cuda_launch_impl_write(source, "\"\n");
}

/* The preprocessor has made the code one line. Giving each statement its own, all with the macro's number,
 * lets the compiler quote just the one that is wrong. */
CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_write_code(struct cuda_launch_impl_text *source,
                                                       const struct cuda_launch_impl_code *code) {
    static const char mark[] = CUDA_LAUNCH_IMPL_TEXT(__shared__);
    int depth = 0;
    cuda_launch_impl_write_place(source, code);
    for (const char *at = code->text, *end; *at; at = end) {
        const int shared = strncmp(at, mark, sizeof mark - 1) == 0;
        if ((strncmp(at, "long double", 11) == 0 || strncmp(at, "double long", 11) == 0) &&
            !cuda_launch_impl_is_name(at[11])) /* NVRTC would read the host's bytes as a double */
            cuda_launch_impl_write(source, "\n#line %d\n#error a GPU has no long double\n", code->line);
        end = shared ? at + sizeof mark - 1 : cuda_launch_impl_token_end(at);
        cuda_launch_impl_write(source, "%.*s", shared ? INT_MAX : (int)(end - at),
                               shared ? "__shared__" : at);
        depth += (*at == '(') - (*at == ')');
        if (!depth && strchr(";{}", *at))
            cuda_launch_impl_write(source, "\n#line %d\n", code->line);
    }
}

/* What comes before `code`. Of <math.h>'s overloads it takes only those that are named, since all of them add
 * a tenth to the time of compiling. And a C file may have names that C++ reserves. */
CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_write_prelude(struct cuda_launch_impl_text *source,
                                                          const char *code) {
    cuda_launch_impl_write(source,
                           "#include <float.h>\n#include <limits.h>\n%s%s#define restrict __restrict__\n"
                           "template <class T> using cuda_launch_impl_type = T;\n",
                           CUDA_LAUNCH_IMPL_STDINT_H, CUDA_LAUNCH_IMPL_MATH_H);
    for (const char *at = CUDA_LAUNCH_IMPL_MATH_OVERLOADS, *end; (end = strchr(at, ')')) != NULL;
         at = end + 1) {
        const char *open = strchr(at, '(');
        char name[16] = "";
        memcpy(name, open + 1, strcspn(open + 1, ",)"));
        if (strstr(code, name))
            cuda_launch_impl_write(source, "%.*s\n", (int)(end + 1 - at), at);
    }
    /* In a namespace, the user's `max` hides CUDA's rather than clashing with it. */
    cuda_launch_impl_write(source, "namespace cuda_launch_impl_user {\n");
#ifndef __cplusplus
    cuda_launch_impl_write(source, "#define _Bool bool\n#define _Static_assert static_assert\n"
                                   "#define _Alignas alignas\n#define _Alignof alignof\n#define register\n");
    static const char *const reserved[] = {
        "new",     "delete",  "class",    "this",     "template", "private",  "public", "protected",
        "virtual", "friend",  "operator", "using",    "try",      "catch",    "throw",  "typename",
        "export",  "mutable", "concept",  "requires", "explicit", "namespace"};
    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++)
        cuda_launch_impl_write(source, "#define %s %s_\n", reserved[i], reserved[i]);
#endif
}

/* The parts of a kernel that each capture adds to. */
struct cuda_launch_impl_parts {
    struct cuda_launch_impl_text checks, body_parameters, kernel_parameters, arguments;
};

/* `item` is the capture's text, "name" or "(type, name)". */
CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_add_capture(struct cuda_launch_impl_parts *parts,
                                                        struct cuda_launch_impl_build *build,
                                                        const struct cuda_launch_impl_capture *capture,
                                                        const char *item, const char *end) {
    const char *type = capture->type ? capture->type : item + 1;
    const char *type_end = cuda_launch_impl_item_end(type, 1), *name = capture->type ? item : type_end + 1;
    while (end > name && !cuda_launch_impl_is_name(end[-1]))
        end--;
    name += strspn(name, " ");
    const int type_length = (int)(type_end - type), name_length = (int)(end - name);
    /* A name cannot simply follow a type such as `T (*)[4]`. */
    const int wrapped = memchr(type, '(', (size_t)type_length) != NULL;
    const char *open = wrapped ? "cuda_launch_impl_type<" : "", *close = wrapped ? ">" : "";
    const size_t index = build->kernel.signature.count++;
    build->parameters[index].size = capture->size;
    build->parameters[index].kind = cuda_launch_impl_spelled_kind(type, type_end);

    cuda_launch_impl_write(&build->labels, ",%.*s", name_length, name);
    cuda_launch_impl_write(&parts->body_parameters, ", %s%.*s%s %.*s", open, type_length, type, close,
                           name_length, name);
    cuda_launch_impl_write(&parts->kernel_parameters, ", %s%.*s%s cuda_launch_impl_%zu", open, type_length,
                           type, close, index);
    cuda_launch_impl_write(&parts->arguments, ", cuda_launch_impl_%zu", index);
    cuda_launch_impl_write(&parts->checks, "static_assert(sizeof(%.*s) == %zu", name_length, name,
                           capture->size);
    if (capture->pointee_size > 1)
        cuda_launch_impl_write(&parts->checks, " && sizeof(*%.*s) == %zu", name_length, name,
                               capture->pointee_size);
    cuda_launch_impl_write(&parts->checks,
                           ", \"the host and the device give the type of %.*s different sizes\"); ",
                           name_length, name);
}

/* The kernel finds its indices and calls the body. A grid has limits, so for elements it strides. */
CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_write_kernel(struct cuda_launch_impl_text *source,
                                                         const struct cuda_launch_impl_loop *loop,
                                                         const struct cuda_launch_impl_parts *parts) {
    const struct cuda_launch_impl_text *parameters = &parts->kernel_parameters;
    cuda_launch_impl_write(source, "\nextern \"C\" __global__ void %s_at_line_%d(%s) {\n",
                           cuda_launch_impl_kernel_name(loop->site), loop->body.line,
                           parameters->bytes + (parameters->length > 0));
    for (size_t axis = loop->rank; axis-- > 0;) {
        const char x = "xyz"[axis];
        cuda_launch_impl_write(
            source,
            "#pragma unroll 1\nfor (int64_t %c = int64_t(blockIdx.%c) * blockDim.%c + threadIdx.%c; "
            "%c < cuda_launch_impl_%zu; %c += int64_t(gridDim.%c) * blockDim.%c)\n",
            x, x, x, x, x, axis, x, x, x);
    }
    if (!loop->rank) /* reading four more indices would cost a short kernel 2.5%; the asm keeps the branch */
        cuda_launch_impl_write(source, "int b = blockIdx.x, t = threadIdx.x;\n"
                                       "if ((gridDim.y | gridDim.z | blockDim.y | blockDim.z) > 1) {\n"
                                       "asm volatile(\"\");\n"
                                       "b += gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);\n"
                                       "t += blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);\n}\n");
    static const char *const indices[] = {"b, t", "x", "x, y", "x, y, z"};
    cuda_launch_impl_write(source, "cuda_launch_impl_body(%s%s);\n}\n}\n", indices[loop->rank],
                           parts->arguments.bytes);
}

/* Writes all that follows the prelude, and gives `build` its parameters and their labels. The captured device
 * code lies before `code`. The body is a function, so that each element has its own copies, and inside that a
 * loop, so that `continue` ends it. */
CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_write_source(struct cuda_launch_impl_text *source,
                                                         const struct cuda_launch_impl_loop *loop,
                                                         void *const *code,
                                                         struct cuda_launch_impl_build *build) {
    struct cuda_launch_impl_parts parts;
    struct cuda_launch_impl_text *const each[] = {&parts.checks, &parts.body_parameters,
                                                  &parts.kernel_parameters, &parts.arguments};
    memset(&parts, 0, sizeof parts);
    for (size_t i = 0; i < 4; i++)
        cuda_launch_impl_extend(each[i], 0);
    cuda_launch_impl_write(&build->labels, ",");
    for (const char *name = loop->indices; *name && *name != ')'; name += strcspn(name, ",)")) {
        name += 1 + strspn(name + 1, " ");
        const int length = (int)strcspn(name, " ,)");
        cuda_launch_impl_write(&parts.body_parameters, ", %s %.*s", loop->rank ? "int64_t" : "int", length,
                               name);
        if (loop->rank)
            cuda_launch_impl_write(&build->labels, ",extent of %.*s", length, name);
    }
    for (size_t axis = 0; axis < loop->rank; axis++) {
        cuda_launch_impl_write(&parts.kernel_parameters, ", int64_t cuda_launch_impl_%zu", axis);
        build->parameters[axis].size = sizeof(int64_t);
        build->parameters[axis].kind = CUDA_LAUNCH_IMPL_SIGNED;
    }
    build->kernel.signature.count = loop->rank;

    const char *at = loop->capture_list + 1;
    for (const struct cuda_launch_impl_capture *capture = loop->captures; capture->size; capture++) {
        const char *item = at + strspn(at, ", ");
        at = cuda_launch_impl_item_end(item, 0);
        if (capture->type && *capture->type == '#')
            cuda_launch_impl_write_code(source, (const struct cuda_launch_impl_code *)*--code);
        else
            cuda_launch_impl_add_capture(&parts, build, capture, item, at);
    }
    for (size_t i = 0; i < 4; i++)
        source->failed |= each[i]->failed | build->labels.failed;
    if (loop->rank) /* a thread may have no element, or several */
        cuda_launch_impl_write(source,
                               "\n#define __syncthreads() static_assert(0, \"a barrier needs CUDA_DO_ALL\")"
                               "\n#undef __shared__"
                               "\n#define __shared__ static_assert(0, \"shared memory needs CUDA_DO_ALL\");");
    if (!source->failed) {
        cuda_launch_impl_write_place(source, &loop->body);
        cuda_launch_impl_write(source, "static __device__ __forceinline__ void cuda_launch_impl_body(%s) {",
                               parts.body_parameters.bytes + 2);
        cuda_launch_impl_write(source, "\n#line %d\n%s do {", loop->body.line, parts.checks.bytes);
        cuda_launch_impl_write_code(source, &loop->body);
        cuda_launch_impl_write(source, ";} while (0); }\n#line %d", loop->body.line);
        cuda_launch_impl_write_kernel(source, loop, &parts);
    }
    for (size_t i = 0; i < 4; i++)
        free(each[i]->bytes);
}

/* NVRTC is quicker without its declarations of textures, surfaces and the device's cudaSomething. */
CUDA_LAUNCH_IMPL_COLD int cuda_launch_impl_may_use_runtime(const char *code) {
    for (const char *at = code; (at = strstr(at, "cuda")) != NULL; at++)
        if (at[4] >= 'A' && at[4] <= 'Z')
            return 1;
    return strstr(code, "tex") || strstr(code, "surf");
}

/* Adds a fix to a message that ends with the compiler's log. */
CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_say_inline_fix(char *text) {
    static const char before[] = "error: identifier \"";
    const char *found = strstr(text, before);
    char name[128] = "";
    if (found) {
        found += sizeof before - 1;
        memcpy(name, found, (size_t)cuda_launch_impl_clip(found, strcspn(found, "\""), sizeof name - 1));
        cuda_launch_impl_say(text,
                             "\n  fix: add %s to the captures; if it is a function, a type or a macro, "
                             "define it in a CUDA_DEVICE_CODE and capture that",
                             name);
    } else {
        cuda_launch_impl_say(text, "\n  fix: a body is CUDA C++, and sees only its captures; a name that is "
                                   "missing from them may mean something of CUDA's, as y0 and max do");
    }
}

/* Succeeds also where the body is wrong: that is kept in the build, since trying again would not help. */
CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_compile_loop(const struct cuda_launch_impl_loop *loop,
                                                                void *const *device_code,
                                                                struct cuda_launch_impl_build *build) {
    const char *flags[] = {"-std=c++20", NULL, NULL}; /* for C's designated initialisers */
    const cuda_launch_module_options options = {loop->body.file, flags, NULL, NULL};
    const struct cuda_launch_impl_task task = {loop->site, cuda_launch_impl_kernel_name(loop->site)};
    struct cuda_launch_impl_text code = {NULL, 0, 0, 0}, source = {NULL, 0, 0, 0};
    cuda_launch_impl_write_source(&code, loop, device_code, build);
    cuda_launch_impl_write_prelude(&source, code.failed ? "" : code.bytes);
    cuda_launch_impl_append(&source, code.bytes, code.length);
    if (!code.failed && !cuda_launch_impl_may_use_runtime(code.bytes))
        flags[1] = "--minimal";
    free(code.bytes);
    const cudaError_t status = code.failed || source.failed
                                   ? cuda_launch_impl_no_memory(task)
                                   : cuda_launch_impl_compile(task, &build->module, source.bytes, &options);
    free(source.bytes);
    if (status == cudaErrorInvalidSource) {
        cuda_launch_impl_say_inline_fix(cuda_launch_v1_thread.message);
        cuda_launch_impl_write(&build->failure, "%s", cuda_launch_v1_thread.message);
        return build->failure.failed ? status : cudaSuccess;
    }
    CUDA_LAUNCH_IMPL_PASS(status);

    char name[64];
    snprintf(name, sizeof name, "%s_at_line_%d", task.what, loop->body.line);
    const struct cuda_launch_impl_entry *entry = cuda_launch_impl_find_entry(task, build->module, name);
    if (!entry)
        return cudaErrorSymbolNotFound;
    build->kernel = entry->kernel;
    build->kernel.signature.parameters = build->parameters;
    return cudaSuccess;
}

#ifdef __TINYC__ /* one thread only */
#define CUDA_LAUNCH_IMPL_ACQUIRE(pointer) (pointer)
#define CUDA_LAUNCH_IMPL_RELEASE(pointer, value) ((pointer) = (value))
#else
#define CUDA_LAUNCH_IMPL_ACQUIRE(pointer) __atomic_load_n(&(pointer), __ATOMIC_ACQUIRE)
#define CUDA_LAUNCH_IMPL_RELEASE(pointer, value) __atomic_store_n(&(pointer), value, __ATOMIC_RELEASE)
#endif

CUDA_LAUNCH_IMPL_FUNCTION struct cuda_launch_impl_build *
cuda_launch_impl_find_build(struct cuda_launch_impl_loop *loop, int capability) {
    struct cuda_launch_impl_build *build = CUDA_LAUNCH_IMPL_ACQUIRE(loop->builds);
    while (build && build->capability != capability)
        build = build->next;
    return build;
}

/* Call with the loop's lock. Where all devices are alike, later launches need not ask which is current. */
CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_add_build(struct cuda_launch_impl_task task,
                                                             struct cuda_launch_impl_loop *loop,
                                                             void *const *device_code, int capability) {
    int devices = 0, alike = 1;
    CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_report(task, cudaGetDeviceCount(&devices)));
    for (int device = 0; device < devices; device++)
        alike &= cuda_launch_impl_capability(device) == capability;
    struct cuda_launch_impl_build *build = (struct cuda_launch_impl_build *)calloc(1, sizeof *build);
    if (!build)
        return cuda_launch_impl_no_memory(task);
    const cudaError_t status = cuda_launch_impl_compile_loop(loop, device_code, build);
    if (status != cudaSuccess) {
        if (build->module)
            (void)cuda_launch_impl_unload(build->module);
        free(build->labels.bytes);
        free(build->failure.bytes);
        free(build);
        return status;
    }
    build->capability = capability;
    build->next = loop->builds;
    CUDA_LAUNCH_IMPL_RELEASE(loop->builds, build);
    if (alike && build->module)
        CUDA_LAUNCH_IMPL_RELEASE(loop->for_any_device, build);
    return cudaSuccess;
}

/* The current device's build. Of threads that race here, one compiles and the rest wait for it. */
CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_get_build(struct cuda_launch_impl_loop *loop,
                                                             void *const *device_code,
                                                             const struct cuda_launch_impl_build **build) {
    const struct cuda_launch_impl_task task = {loop->site, cuda_launch_impl_kernel_name(loop->site)};
    int device = 0;
    CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_report(task, cudaGetDevice(&device)));
    const int capability = cuda_launch_impl_capability(device);
    while (!(*build = cuda_launch_impl_find_build(loop, capability))) {
        pthread_mutex_lock(&loop->lock);
        const cudaError_t status = cuda_launch_impl_find_build(loop, capability)
                                       ? cudaSuccess
                                       : cuda_launch_impl_add_build(task, loop, device_code, capability);
        pthread_mutex_unlock(&loop->lock);
        CUDA_LAUNCH_IMPL_PASS(status);
    }
    if ((*build)->module)
        return cudaSuccess;
    cuda_launch_v1_thread.explained = cudaErrorInvalidSource;
    memcpy(cuda_launch_v1_thread.message, (*build)->failure.bytes, (*build)->failure.length + 1);
    return cudaErrorInvalidSource;
}

/* 5. Launch --------------------------------------------------------------------------------------------- */

/* CUDA_DO_ALL's block index is an int. One axis cannot overflow it, but two can. */
CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_check_blocks(struct cuda_launch_impl_call call,
                                                                cuda_launch_config config) {
    struct cuda_launch_impl_plan plan;
    call.config = &config;
    cuda_launch_impl_begin(&plan, &call);
    if (cuda_launch_impl_is_empty(&call) || cuda_launch_impl_resolve(&plan) != cudaSuccess ||
        plan.launch.gridDim.x > INT_MAX || cuda_launch_impl_volume(plan.launch.gridDim) <= INT_MAX)
        return cudaSuccess; /* any other mistake is the launch's to explain */
    return cuda_launch_impl_refuse(&plan, cudaErrorInvalidValue,
                                   "the grid has %.17g blocks, more than an int can count"
                                   "\n  fix: use CUDA_FOR_ALL, or let each thread loop",
                                   cuda_launch_impl_volume(plan.launch.gridDim));
}

/* `arguments` has the kernel's at its start, and just before `end`, last first, the captured device code.
 * Like the ordinary launch, these functions are inlined, so that a constant rank and config fold away. */
CUDA_LAUNCH_IMPL_HOT cudaError_t cuda_launch_impl_run_loop(struct cuda_launch_impl_loop *loop, size_t rank,
                                                           void **arguments, void **end,
                                                           cuda_launch_config config) {
    const struct cuda_launch_impl_build *build = CUDA_LAUNCH_IMPL_ACQUIRE(loop->for_any_device);
    if (!CUDA_LAUNCH_IMPL_LIKELY(build))
        CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_get_build(loop, end, &build));
    const struct cuda_launch_impl_signature *signature = &build->kernel.signature;
    const char *labels = build->labels.bytes;
    const double *counts = config.impl_numbers;
    if (!rank && ((config.grid.y | config.grid.z) > 1 || counts[1] > 1 || counts[2] > 1) &&
        (double)config.grid.x * config.grid.y * config.grid.z + counts[0] * counts[1] * counts[2] > INT_MAX)
        CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_check_blocks(
            cuda_launch_impl_record(&build->kernel, NULL, signature, NULL, arguments, loop->site, labels),
            config));
    return cuda_launch_impl_launch(NULL, cuda_launch_impl_record(&build->kernel, NULL, signature, &config,
                                                                 arguments, loop->site, labels));
}

/* The power of two that covers `extent`, up to `most`. */
CUDA_LAUNCH_IMPL_FUNCTION unsigned cuda_launch_impl_side(int64_t extent, unsigned most) {
    while (most / 2 >= extent && most > 1)
        most /= 2;
    return most;
}

/* A block has up to 256 threads, which fit at any number of registers. It is a warp wide where the other axes
 * can fill it, and thin axes give their threads to the rest. */
CUDA_LAUNCH_IMPL_FUNCTION dim3 cuda_launch_impl_shape_block(const int64_t *extents) {
    const unsigned rest = 256 / cuda_launch_impl_side(extents[0], 32);
    const unsigned y = cuda_launch_impl_side(extents[1], rest);
    const unsigned z = cuda_launch_impl_side(extents[2], rest / y < 64 ? rest / y : 64);
    return cuda_launch_impl_dim3(cuda_launch_impl_side(extents[0], 256 / y / z), y, z);
}

CUDA_LAUNCH_IMPL_HOT unsigned cuda_launch_impl_blocks(int64_t extent, unsigned side, unsigned most) {
    return extent >= (int64_t)side * most ? most : (unsigned)((extent + side - 1) / side);
}

CUDA_LAUNCH_IMPL_HOT int cuda_launch_impl_is_extent(double number) {
    return cuda_launch_impl_is_finite(number) && number >= 0 && number <= CUDA_LAUNCH_IMPL_MAX_EXTENT;
}

CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_refuse_extents(const char *site, double x, double y,
                                                                  double z) {
    const struct cuda_launch_impl_task task = {site, cuda_launch_impl_kernel_name(site)};
    const double extents[] = {x, y, z};
    const int axis = !cuda_launch_impl_is_extent(x) ? 0 : !cuda_launch_impl_is_extent(y) ? 1 : 2;
    return cuda_launch_impl_fail(task, cudaErrorInvalidValue,
                                 "extent #%d is %.17g; it must be at least 0, and below 2^53"
                                 "\n  fix: check the arithmetic that gave it",
                                 axis + 1, extents[axis]);
}

CUDA_LAUNCH_IMPL_HOT cudaError_t cuda_launch_impl_for_all(struct cuda_launch_impl_loop *loop, size_t rank,
                                                          void **arguments, void **end,
                                                          struct cuda_launch_impl_counts counts,
                                                          cudaStream_t stream) {
    if (!cuda_launch_impl_is_extent(counts.x) || !cuda_launch_impl_is_extent(counts.y) ||
        !cuda_launch_impl_is_extent(counts.z))
        return cuda_launch_impl_refuse_extents(loop->site, counts.x, counts.y, counts.z);
    int64_t extents[] = {(int64_t)counts.x, (int64_t)counts.y, (int64_t)counts.z};
    if (!extents[0] || !extents[1] || !extents[2])
        return cudaSuccess;
    const dim3 block = rank == 1 ? cuda_launch_impl_dim3(256, 1, 1) : cuda_launch_impl_shape_block(extents);
    const dim3 grid = cuda_launch_impl_dim3(cuda_launch_impl_blocks(extents[0], block.x, INT_MAX),
                                            cuda_launch_impl_blocks(extents[1], block.y, 65535),
                                            cuda_launch_impl_blocks(extents[2], block.z, 65535));
    for (size_t axis = 0; axis < rank; axis++)
        arguments[axis] = &extents[axis];
    return cuda_launch_impl_run_loop(loop, rank, arguments, end,
                                     cuda_launch_impl_config(cuda_launch_impl_from_dim3(grid),
                                                             cuda_launch_impl_from_dim3(block),
                                                             cuda_launch_impl_from_unsigned(0), stream));
}

/* clang-format off */
#if defined(__cplusplus)
#define CUDA_LAUNCH_IMPL_POINTEE_SIZE(name) ::cuda_launch_impl_inline::pointee<CUDA_LAUNCH_IMPL_TYPE_OF(name)>::size
#define CUDA_LAUNCH_IMPL_ONLY_STREAM(stream) (stream)
#define CUDA_LAUNCH_IMPL_ADDRESS(copy) &reinterpret_cast<char &>(copy)
#define CUDA_LAUNCH_IMPL_BYTES_ONLY(form, name, type) \
    (void)::cuda_launch_impl::laid_out<0, CUDA_LAUNCH_IMPL_TYPE_OF(name)>::end;
#else
#ifdef __TINYC__
#define CUDA_LAUNCH_IMPL_POINTEE_SIZE(name) 0
#define CUDA_LAUNCH_IMPL_ADDRESS(copy) (void *)&copy /* its comma keeps a const */
#else /* 5 is the class of pointers */
#define CUDA_LAUNCH_IMPL_POINTEE_SIZE(name) \
    (__extension__ sizeof *__builtin_choose_expr(__builtin_classify_type(name) == 5, name, ""))
#define CUDA_LAUNCH_IMPL_ADDRESS(copy) &copy
#endif
#define CUDA_LAUNCH_IMPL_ONLY_STREAM(stream) CUDA_LAUNCH_IMPL_STRICT(cudaStream_t, CUDA_LAUNCH_IMPL_STREAM(stream))
#define CUDA_LAUNCH_IMPL_BYTES_ONLY(form, name, type)
#endif

#define CUDA_LAUNCH_IMPL_DESCRIBE(form, name, type) CUDA_LAUNCH_IMPL_DESCRIBE_##form(name),
#define CUDA_LAUNCH_IMPL_DESCRIBE_BARE(name) {CUDA_LAUNCH_IMPL_SPELLING(name), sizeof(CUDA_LAUNCH_IMPL_TYPE_OF(name)), 0}
#define CUDA_LAUNCH_IMPL_DESCRIBE_PAIR(name) {NULL, sizeof(CUDA_LAUNCH_IMPL_TYPE_OF(name)), CUDA_LAUNCH_IMPL_POINTEE_SIZE(name)}
#define CUDA_LAUNCH_IMPL_PLACE(form, name, type)                                                             \
    cuda_launch_impl_arguments[CUDA_LAUNCH_IMPL_IS(name, struct cuda_launch_impl_code) ? --cuda_launch_impl_back \
        : cuda_launch_impl_front++] = CUDA_LAUNCH_IMPL_ADDRESS(name##_impl_captured_name);

/* Declares the loop's record and the captures' copies, and makes `run(loop, rank, arguments, end, ...)`. */
#define CUDA_LAUNCH_IMPL_ON_GPU(run, macro, rank, captures, texts, ...) \
    CUDA_LAUNCH_IMPL_ON_GPU_(run, macro, rank, captures, CUDA_LAUNCH_IMPL_OPEN texts, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_ON_GPU_(...) CUDA_LAUNCH_IMPL_STATEMENTS(__VA_ARGS__)
#define CUDA_LAUNCH_IMPL_STATEMENTS(run, macro, rank, captures, indices_text, captures_text, body_text, ...) \
    CUDA_LAUNCH_IMPL_CAPTURES(CUDA_LAUNCH_IMPL_COPY, captures)                                               \
    CUDA_LAUNCH_IMPL_CAPTURES(CUDA_LAUNCH_IMPL_BYTES_ONLY, captures)                                         \
    static const struct cuda_launch_impl_capture cuda_launch_impl_captures[] = {                             \
        CUDA_LAUNCH_IMPL_CAPTURES(CUDA_LAUNCH_IMPL_DESCRIBE, captures) {NULL, 0, 0}};                        \
    __extension__ static struct cuda_launch_impl_loop cuda_launch_impl_this = {                              \
        CUDA_LAUNCH_IMPL_HERE "\0" macro, indices_text, captures_text, cuda_launch_impl_captures,            \
        {body_text, __FILE__, __LINE__}, rank, PTHREAD_MUTEX_INITIALIZER, NULL, NULL};                       \
    enum { cuda_launch_impl_room = rank + sizeof cuda_launch_impl_captures / sizeof *cuda_launch_impl_captures }; \
    void *cuda_launch_impl_arguments[cuda_launch_impl_room] = {NULL};                                        \
    __attribute__((unused)) size_t cuda_launch_impl_front = rank, cuda_launch_impl_back = cuda_launch_impl_room; \
    CUDA_LAUNCH_IMPL_CAPTURES(CUDA_LAUNCH_IMPL_PLACE, captures)                                              \
    CUDA_LAUNCH_IMPL_CHECK(run(&cuda_launch_impl_this, rank, cuda_launch_impl_arguments,                     \
                               cuda_launch_impl_arguments + cuda_launch_impl_room, __VA_ARGS__));

#define CUDA_LAUNCH_IMPL_DO_ALL(indices, config, captures, texts, ...)                                       \
    do {                                                                                                     \
        CUDA_LAUNCH_IMPL_TWO_INDICES(indices)                                                                \
        CUDA_LAUNCH_IMPL_ON_GPU(cuda_launch_impl_run_loop, "CUDA_DO_ALL", 0, captures, texts,                \
                                CUDA_LAUNCH_IMPL_STRICT(cuda_launch_config, CUDA_LAUNCH_IMPL_CONFIGURED(config))) \
    } while (0)

#define CUDA_LAUNCH_IMPL_FOR_ALL(indices, ranges, captures, texts, ...)                                      \
    do {                                                                                                     \
        CUDA_LAUNCH_IMPL_RANGES_FIT(indices, ranges)                                                         \
        CUDA_LAUNCH_IMPL_ON_GPU(cuda_launch_impl_for_all, "CUDA_FOR_ALL", CUDA_LAUNCH_IMPL_LENGTH(indices), captures, \
                                texts, CUDA_LAUNCH_IMPL_BY_RANK(CUDA_LAUNCH_IMPL_RANGES, indices, ranges))   \
    } while (0)
#define CUDA_LAUNCH_IMPL_RANGES_1(x, nx, stream, ...) CUDA_GRID_FOR(nx), CUDA_LAUNCH_IMPL_ONLY_STREAM(stream)
#define CUDA_LAUNCH_IMPL_RANGES_2(x, y, nx, ny, stream, ...) CUDA_GRID_FOR(nx, ny), CUDA_LAUNCH_IMPL_ONLY_STREAM(stream)
#define CUDA_LAUNCH_IMPL_RANGES_3(x, y, z, nx, ny, nz, stream, ...) \
    CUDA_GRID_FOR(nx, ny, nz), CUDA_LAUNCH_IMPL_ONLY_STREAM(stream)
/* clang-format on */

#endif /* the GPU build */

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_INLINE_H */
