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
 * The captures, up to 32, are all that the body uses from outside. Each is the name of a number or of a
 * pointer to one, the name of a CUDA_DEVICE_CODE, or `(type, name)`. Every element gets copies of its own.
 * The body is CUDA code as written: this file's macros mean nothing in it. `continue` ends one element. */

/* CUDA_FOR_ALL((x[, y[, z]]), (one extent for each[, stream]), (captures), body) runs the body for each
 * element. The indices are int64_t, and neighbouring threads have neighbouring x. */
#define CUDA_FOR_ALL(indices, ranges, captures, ...) \
    CULI_FOR_ALL(indices, ranges, captures, (#indices, #captures, #__VA_ARGS__), __VA_ARGS__)

/* CUDA_DO_ALL((block, thread), config, (captures), body) runs the body in each thread of a launch, where it
 * may use threadIdx, shared memory and barriers. The indices are ints, which count through all three axes. */
#define CUDA_DO_ALL(indices, config, captures, ...) \
    CULI_DO_ALL(indices, config, captures, (#indices, #captures, #__VA_ARGS__), __VA_ARGS__)

/* CUDA_DEVICE_CODE(name, definitions) defines functions, types and constants here, and again on the device
 * for each body that captures `name`. A body gets them in the order of its captures. */
#define CUDA_DEVICE_CODE(name, ...) CULI_DEVICE_CODE(name, #__VA_ARGS__, __VA_ARGS__)

#ifndef CUDA_LAUNCH_ON_HOST
#include "cuda_launch_module.h"
#endif

#ifdef __cplusplus
extern "C++" {
#endif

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

/* The toolkit's headers define this as nothing, and a body that needs shared memory must not compile. */
#ifndef __CUDACC__
#undef __shared__
#endif

#ifdef _OPENMP
#define CULI_PARALLEL(loops) CULI_DIRECTIVE(omp parallel for collapse(loops))
#else
#define CULI_PARALLEL(loops)
#endif
#ifdef __cplusplus
#define CULI_NO_GUESSING
#else /* or a barrier would pass for an undeclared function */
#define CULI_NO_GUESSING CULI_DIRECTIVE(GCC diagnostic error "-Wimplicit-function-declaration")
#endif
#define CULI_SIZE_OF_TEXT(...) CULI_SIZE_OF_TEXT_(__VA_ARGS__)
#define CULI_SIZE_OF_TEXT_(...) sizeof #__VA_ARGS__

#define CULI_FOR_ALL(indices, ranges, captures, texts, ...)                                           \
    CULI_ON_HOST(CULI_RANGES_FIT(indices, ranges) CULI_BY_RANK(CULI_LOOPS, indices, ranges), int64_t, \
                 indices, captures, __VA_ARGS__)
#define CULI_DO_ALL(indices, config, captures, texts, ...)                                \
    CULI_ON_HOST(CULI_TWO_INDICES(indices)                                                \
                     CULI_WITH_ALL(CULI_THREADS, CULI_OPEN indices, CULI_OPEN config, ~), \
                 int, indices, captures, __VA_ARGS__)

#define CULI_RANGE(x, range, most) \
    const culi_index x##_culi_end = (culi_index)culi_range((double)(range), most, __FILE__, __LINE__);
#define CULI_LOOP(x) for (culi_index x##_culi_index = 0; x##_culi_index < x##_culi_end; x##_culi_index++)
#define CULI_LOOPS_1(x, nx, ...) CULI_RANGE(x, nx, CULI_MAX_EXTENT) CULI_PARALLEL(1) CULI_LOOP(x)
#define CULI_LOOPS_2(x, y, nx, ny, ...) CULI_RANGE(x, nx, CULI_MAX_EXTENT) CULI_LOOPS_1(y, ny, ~) CULI_LOOP(x)
#define CULI_LOOPS_3(x, y, z, nx, ny, nz, ...) \
    CULI_RANGE(x, nx, CULI_MAX_EXTENT)         \
    CULI_RANGE(y, ny, CULI_MAX_EXTENT)         \
    CULI_RANGE(z, nz, CULI_MAX_EXTENT) CULI_PARALLEL(2) CULI_LOOP(z) CULI_LOOP(y) CULI_LOOP(x)
#define CULI_THREADS(b, t, grid, block, ...) \
    CULI_RANGE(b, grid, INT_MAX) CULI_RANGE(t, block, INT_MAX) CULI_PARALLEL(1) CULI_LOOP(b) CULI_LOOP(t)

#define CULI_OWN_INDEX(form, x, type) \
    culi_index x = x##_culi_index;    \
    (void)x;
#define CULI_OWN_COPY(form, x, type)                               \
    __typeof__(x##_culi_captured_name) x = x##_culi_captured_name; \
    (void)x;
/* Each element shadows the captures with its own copies, and is a loop of one turn for `continue` to end. */
#define CULI_ON_HOST(loops, index, indices, captures, ...)                                               \
    do {                                                                                                 \
        typedef index culi_index;                                                                        \
        __attribute__((cleanup(culi_check_left))) struct culi_code culi_loop = {"", __FILE__, __LINE__}; \
        CULI_RULE(CULI_SIZE_OF_TEXT(__shared__) > 1, include_the_toolkit_before_cuda_launch_inline_h)    \
        CULI_CAPTURES(CULI_COPY, captures)                                                               \
        loops {                                                                                          \
            CULI_DIRECTIVE(GCC diagnostic push)                                                          \
            CULI_HUSH("-Wshadow")                                                                        \
            CULI_NO_GUESSING                                                                             \
            CULI_CAPTURES(CULI_OWN_INDEX, indices)                                                       \
            CULI_CAPTURES(CULI_OWN_COPY, captures)                                                       \
            for (int culi_once = 1; culi_once; culi_once = 0) {                                          \
                __VA_ARGS__;                                                                             \
            }                                                                                            \
            CULI_DIRECTIVE(GCC diagnostic pop)                                                           \
        }                                                                                                \
        culi_loop.file = NULL;                                                                           \
    } while (0)

#elif defined(CULI_NO_NVRTC)
#error "cuda_launch_inline.h needs nvrtc.h, or CUDA_LAUNCH_ON_HOST"
#elif CUDART_VERSION >= 12080

/* ======== inline/source.h: Writes the source of a loop's kernel. */

#include <pthread.h>

enum { CULI_MAX_CAPTURES = 32, CULI_MAX_RANK = 3 };

/* A list of these ends with a size of 0. */
struct culi_capture {
    const char *type; /* "#" for device code; NULL for a pair, whose type is in the list's text */
    size_t size, pointee_size;
};

/* A site's kernel for one architecture, or why there is none. It lasts as long as the process. */
struct culi_build {
    struct culi_build *next;
    int capability;
    cuda_launch_module *module;
    struct culi_text labels, failure;
    struct culi_export kernel;
    struct culi_parameter parameters[CULI_MAX_RANK + CULI_MAX_CAPTURES];
};

/* One loop in the user's source, in static storage. */
struct culi_loop {
    struct culi_site site;
    const char *texts[3]; /* of the indices, the captures and the body */
    const struct culi_capture *captures;
    size_t rank; /* the number of extents, which come first among the parameters; 0 for CUDA_DO_ALL */
    /* The lock is held while compiling. The builds are read without it, and only ever added to. */
    pthread_mutex_t lock;
    struct culi_build *builds, *for_any_device;
};
#define CULI_NOT_BUILT PTHREAD_MUTEX_INITIALIZER, NULL, NULL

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

/* What comes before `code`. Of <math.h>'s overloads it takes only those that are named, since all of them add
 * a tenth to the time of compiling. And a C file may have names that C++ reserves. */
CULI_COLD void culi_write_prelude(struct culi_text *source, const char *code) {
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
    /* In a namespace, the user's `max` hides CUDA's rather than clashing with it. */
    culi_write(source, "namespace culi_user {\n");
#ifndef __cplusplus
    culi_write(source, "#define _Bool bool\n#define _Static_assert static_assert\n"
                       "#define _Alignas alignas\n#define _Alignof alignof\n#define register\n");
    static const char *const reserved[] = {
        "new",     "delete",  "class",    "this",     "template", "private",  "public", "protected",
        "virtual", "friend",  "operator", "using",    "try",      "catch",    "throw",  "typename",
        "export",  "mutable", "concept",  "requires", "explicit", "namespace"};
    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++)
        culi_write(source, "#define %s %s_\n", reserved[i], reserved[i]);
#endif
}

/* The parts of a kernel that each capture adds to. */
struct culi_parts {
    struct culi_text checks, body_parameters, kernel_parameters, arguments;
};

/* `item` is the capture's text, "name" or "(type, name)". */
CULI_COLD void culi_add_capture(struct culi_parts *parts, struct culi_build *build,
                                const struct culi_capture *capture, const char *item, const char *end) {
    const char *type = capture->type ? capture->type : item + 1;
    const char *type_end = culi_item_end(type, 1), *name = capture->type ? item : type_end + 1;
    while (end > name && !culi_is_name(end[-1]))
        end--;
    name += strspn(name, " ");
    const int type_length = (int)(type_end - type), name_length = (int)(end - name);
    /* A name cannot simply follow a type such as `T (*)[4]`. */
    const int wrapped = memchr(type, '(', (size_t)type_length) != NULL;
    const char *open = wrapped ? "culi_type<" : "", *close = wrapped ? ">" : "";
    const size_t index = build->kernel.signature.count++;
    build->parameters[index].size = capture->size;
    build->parameters[index].kind = culi_spelled_kind(type, type_end);

    culi_write(&build->labels, ",%.*s", name_length, name);
    culi_write(&parts->body_parameters, ", %s%.*s%s %.*s", open, type_length, type, close, name_length, name);
    culi_write(&parts->kernel_parameters, ", %s%.*s%s culi_%zu", open, type_length, type, close, index);
    culi_write(&parts->arguments, ", culi_%zu", index);
    culi_write(&parts->checks, "static_assert(sizeof(%.*s) == %zu", name_length, name, capture->size);
    if (capture->pointee_size > 1)
        culi_write(&parts->checks, " && sizeof(*%.*s) == %zu", name_length, name, capture->pointee_size);
    culi_write(&parts->checks, ", \"the host and the device give the type of %.*s different sizes\"); ",
               name_length, name);
}

/* The kernel finds its indices and calls the body. A grid has limits, so for elements it strides. */
CULI_COLD void culi_write_kernel(struct culi_text *source, const struct culi_loop *loop,
                                 const struct culi_parts *parts) {
    const struct culi_text *parameters = &parts->kernel_parameters;
    culi_write(source, "\nextern \"C\" __global__ void %s_at_line_%zu(%s) {\n", loop->site.name,
               loop->site.line, parameters->bytes + (parameters->length > 0));
    for (size_t axis = loop->rank; axis-- > 0;) {
        const char x = "xyz"[axis];
        culi_write(source,
                   "#pragma unroll 1\nfor (int64_t %c = int64_t(blockIdx.%c) * blockDim.%c + threadIdx.%c; "
                   "%c < culi_%zu; %c += int64_t(gridDim.%c) * blockDim.%c)\n",
                   x, x, x, x, x, axis, x, x, x);
    }
    if (!loop->rank) /* reading four more indices would cost a short kernel 2.5%; the asm keeps the branch */
        culi_write(source, "int b = blockIdx.x, t = threadIdx.x;\n"
                           "if ((gridDim.y | gridDim.z | blockDim.y | blockDim.z) > 1) {\n"
                           "asm volatile(\"\");\n"
                           "b += gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);\n"
                           "t += blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);\n}\n");
    static const char *const indices[] = {"b, t", "x", "x, y", "x, y, z"};
    culi_write(source, "culi_body(%s%s);\n}\n}\n", indices[loop->rank], parts->arguments.bytes);
}

/* Writes all that follows the prelude, and gives `build` its parameters and their labels. The captured device
 * code lies before `code`. The body is a function, so that each element has its own copies, and inside that a
 * loop, so that `continue` ends it. */
CULI_COLD void culi_write_source(struct culi_text *source, const struct culi_loop *loop, void *const *code,
                                 struct culi_build *build) {
    const struct culi_code body = {loop->texts[2], loop->site.file, (int)loop->site.line};
    struct culi_parts parts;
    struct culi_text *const each[] = {&parts.checks, &parts.body_parameters, &parts.kernel_parameters,
                                      &parts.arguments};
    memset(&parts, 0, sizeof parts);
    for (size_t i = 0; i < 4; i++)
        culi_extend(each[i], 0);
    culi_write(&build->labels, ",");
    for (const char *name = loop->texts[0]; *name && *name != ')'; name += strcspn(name, ",)")) {
        name += 1 + strspn(name + 1, " ");
        const int length = (int)strcspn(name, " ,)");
        culi_write(&parts.body_parameters, ", %s %.*s", loop->rank ? "int64_t" : "int", length, name);
        if (loop->rank)
            culi_write(&build->labels, ",extent of %.*s", length, name);
    }
    for (size_t axis = 0; axis < loop->rank; axis++) {
        culi_write(&parts.kernel_parameters, ", int64_t culi_%zu", axis);
        build->parameters[axis].size = sizeof(int64_t);
        build->parameters[axis].kind = CULI_SIGNED;
    }
    build->kernel.signature.count = loop->rank;

    const char *at = loop->texts[1] + 1;
    for (const struct culi_capture *capture = loop->captures; capture->size; capture++) {
        const char *item = at + strspn(at, ", ");
        at = culi_item_end(item, 0);
        if (capture->type && *capture->type == '#')
            culi_write_code(source, (const struct culi_code *)*--code);
        else
            culi_add_capture(&parts, build, capture, item, at);
    }
    for (size_t i = 0; i < 4; i++)
        source->failed |= each[i]->failed | build->labels.failed;
    if (loop->rank) /* a thread may have no element, or several */
        culi_write(source, "\n#define __syncthreads() static_assert(0, \"a barrier needs CUDA_DO_ALL\")"
                           "\n#undef __shared__"
                           "\n#define __shared__ static_assert(0, \"shared memory needs CUDA_DO_ALL\");");
    if (!source->failed) {
        culi_write_place(source, &body);
        culi_write(source, "static __device__ __forceinline__ void culi_body(%s) {",
                   parts.body_parameters.bytes + 2);
        culi_write(source, "\n#line %d\n%s do {", body.line, parts.checks.bytes);
        culi_write_code(source, &body);
        culi_write(source, ";} while (0); }\n#line %d", body.line);
        culi_write_kernel(source, loop, &parts);
    }
    for (size_t i = 0; i < 4; i++)
        free(each[i]->bytes);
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
    const char *found = strstr(text, before);
    char name[128] = "";
    if (found) {
        found += sizeof before - 1;
        memcpy(name, found, (size_t)culi_clip(found, strcspn(found, "\""), sizeof name - 1));
        culi_say(text,
                 "\n  fix: add %s to the captures; if it is a function, a type or a macro, "
                 "define it in a CUDA_DEVICE_CODE and capture that",
                 name);
    } else {
        culi_say(text, "\n  fix: a body is CUDA C++, and sees only its captures; a name that is "
                       "missing from them may mean something of CUDA's, as y0 and max do");
    }
}

/* Succeeds also where the body is wrong: that is kept in the build, since trying again would not help. */
CULI_COLD cudaError_t culi_compile_loop(const struct culi_loop *loop, void *const *device_code,
                                        struct culi_build *build) {
    const char *flags[] = {"-std=c++20", NULL, NULL}; /* for C's designated initialisers */
    const cuda_launch_module_options options = {loop->site.file, flags, NULL, NULL};
    const struct culi_site site = loop->site;
    struct culi_text code = {NULL, 0, 0, 0}, source = {NULL, 0, 0, 0};
    culi_write_source(&code, loop, device_code, build);
    culi_write_prelude(&source, code.failed ? "" : code.bytes);
    culi_append(&source, code.bytes, code.length);
    if (!code.failed && !culi_may_use_runtime(code.bytes))
        flags[1] = "--minimal";
    free(code.bytes);
    const cudaError_t status = code.failed || source.failed
                                   ? culi_no_memory(site)
                                   : culi_compile(site, &build->module, source.bytes, &options);
    free(source.bytes);
    if (status == cudaErrorInvalidSource) {
        culi_say_inline_fix(culi_message());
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
CULI_COLD cudaError_t culi_add_build(struct culi_site site, struct culi_loop *loop, void *const *device_code,
                                     int capability) {
    int devices = 0, alike = 1;
    CULI_PASS(culi_report(site, cudaGetDeviceCount(&devices)));
    for (int device = 0; device < devices; device++)
        alike &= culi_capability(device) == capability;
    struct culi_build *build = (struct culi_build *)calloc(1, sizeof *build);
    if (!build)
        return culi_no_memory(site);
    const cudaError_t status = culi_compile_loop(loop, device_code, build);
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
    if (alike && build->module)
        CULI_RELEASE(loop->for_any_device, build);
    return cudaSuccess;
}

/* The current device's build. Of threads that race here, one compiles and the rest wait for it. */
CULI_COLD cudaError_t culi_get_build(struct culi_loop *loop, void *const *device_code,
                                     const struct culi_build **build) {
    const struct culi_site site = loop->site;
    int device = 0;
    CULI_PASS(culi_report(site, cudaGetDevice(&device)));
    const int capability = culi_capability(device);
    while (!(*build = culi_find_build(loop, capability))) {
        pthread_mutex_lock(&loop->lock);
        const cudaError_t status = culi_find_build(loop, capability)
                                       ? cudaSuccess
                                       : culi_add_build(site, loop, device_code, capability);
        pthread_mutex_unlock(&loop->lock);
        CULI_PASS(status);
    }
    if ((*build)->module)
        return cudaSuccess;
    return culi_fail_again(cudaErrorInvalidSource, (*build)->failure.bytes);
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

/* `arguments` has the kernel's at its start, and just before `end`, last first, the captured device code. */
CULI_OUT_OF_LINE cudaError_t culi_run_loop(struct culi_loop *loop, void **arguments, void **end,
                                           cuda_launch_config config) {
    const struct culi_build *build = CULI_ACQUIRE(loop->for_any_device);
    if (!build)
        CULI_PASS(culi_get_build(loop, end, &build));
    const struct culi_kernel kernel = {&build->kernel, NULL, build->kernel.signature, build->labels.bytes};
    const struct culi_command command = culi_make_command(loop->site, kernel, &config, arguments);
    const double *counts = config.impl_numbers;
    if (!loop->rank && ((config.grid.y | config.grid.z) > 1 || counts[1] > 1 || counts[2] > 1) &&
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

/* A block has up to 256 threads, which fit at any number of registers. It is a warp wide where the other axes
 * can fill it, and thin axes give their threads to the rest. */
CULI_FUNCTION dim3 culi_shape_block(const int64_t *extents) {
    const unsigned rest = 256 / culi_side(extents[0], 32);
    const unsigned y = culi_side(extents[1], rest);
    const unsigned z = culi_side(extents[2], rest / y < 64 ? rest / y : 64);
    return culi_dim3(culi_side(extents[0], 256 / y / z), y, z);
}

CULI_FUNCTION unsigned culi_blocks_for(int64_t extent, unsigned side, unsigned most) {
    return extent >= (int64_t)side * most ? most : (unsigned)((extent + side - 1) / side);
}

CULI_OUT_OF_LINE cudaError_t culi_for_all(struct culi_loop *loop, void **arguments, void **end,
                                          struct culi_counts counts, cudaStream_t stream) {
    const double given[] = {counts.x, counts.y, counts.z};
    int64_t extents[3];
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
    const dim3 block = loop->rank == 1 ? culi_dim3(256, 1, 1) : culi_shape_block(extents);
    const dim3 grid =
        culi_dim3(culi_blocks_for(extents[0], block.x, INT_MAX), culi_blocks_for(extents[1], block.y, 65535),
                  culi_blocks_for(extents[2], block.z, 65535));
    for (size_t axis = 0; axis < loop->rank; axis++)
        arguments[axis] = &extents[axis];
    const cudaError_t status =
        culi_run_loop(loop, arguments, end, CUDA_LAUNCH_CONFIG(grid, block, 0, stream));
    memset((void *)arguments, 0, loop->rank * sizeof *arguments); /* or compilers see them dangle */
    return status;
}

#if defined(__cplusplus)
#define CULI_POINTEE_SIZE(name) ::culi_inline::pointee<CULI_TYPE_OF(name)>::size
#define CULI_ONLY_STREAM(stream) (stream)
#define CULI_ADDRESS(copy) &reinterpret_cast<char &>(copy)
#define CULI_BYTES_ONLY(form, name, type) (void)sizeof(::culi::typed<void(CULI_TYPE_OF(name))>);
#else
#ifdef __TINYC__
#define CULI_POINTEE_SIZE(name) 0
#define CULI_ADDRESS(copy) (void *)&copy /* its comma keeps a const */
#else                                    /* 5 is the class of pointers */
#define CULI_POINTEE_SIZE(name) \
    (__extension__ sizeof *__builtin_choose_expr(__builtin_classify_type(name) == 5, name, ""))
#define CULI_ADDRESS(copy) &copy
#endif
#define CULI_ONLY_STREAM(stream) CULI_STRICT(cudaStream_t, CULI_STREAM(stream))
#define CULI_BYTES_ONLY(form, name, type)
#endif

#define CULI_DESCRIBE(form, name, type) CULI_DESCRIBE_##form(name),
#define CULI_DESCRIBE_BARE(name) {CULI_SPELLING(name), sizeof(CULI_TYPE_OF(name)), 0}
#define CULI_DESCRIBE_PAIR(name) {NULL, sizeof(CULI_TYPE_OF(name)), CULI_POINTEE_SIZE(name)}
#define CULI_PLACE(form, name, type)                                               \
    culi_arguments[CULI_IS(name, struct culi_code) ? --culi_back : culi_front++] = \
        CULI_ADDRESS(name##_culi_captured_name);

/* Declares the loop's record and the captures' copies, and makes `run(loop, arguments, end, ...)`. */
#define CULI_ON_GPU(run, macro, rank, captures, texts, ...)                                                  \
    CULI_CAPTURES(CULI_COPY, captures)                                                                       \
    CULI_CAPTURES(CULI_BYTES_ONLY, captures)                                                                 \
    static const struct culi_capture culi_captures[] = {CULI_CAPTURES(CULI_DESCRIBE, captures){NULL, 0, 0}}; \
    __extension__ static struct culi_loop culi_this = {                                                      \
        {__FILE__, __LINE__, macro}, {CULI_OPEN texts}, culi_captures, rank, CULI_NOT_BUILT};                \
    enum { culi_room = rank + sizeof culi_captures / sizeof *culi_captures };                                \
    void *culi_arguments[culi_room] = {NULL};                                                                \
    __attribute__((unused)) size_t culi_front = rank, culi_back = culi_room;                                 \
    CULI_CAPTURES(CULI_PLACE, captures)                                                                      \
    CULI_CHECK(run(&culi_this, culi_arguments, culi_arguments + culi_room, __VA_ARGS__));

#define CULI_DO_ALL(indices, config, captures, texts, ...)                                   \
    do {                                                                                     \
        CULI_TWO_INDICES(indices)                                                            \
        CULI_ON_GPU(culi_run_loop, "CUDA_DO_ALL", 0, captures, texts,                        \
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
