/* Makes the user's text mean on the device what it means in its own file, or not compile.
 *
 * NVRTC compiles C++, with its own idea of `char` and of NDEBUG, and a body may come from a C file. These
 * functions write the macros and declarations that make up the difference. The user's code stands in the
 * namespace culi_user, inside culi_dialect. So the functions here hide CUDA's, and a function of the user's
 * called `max` hides both. */
#pragma once
#include "inline/text.h"

/* Tells whether a token may give a character above 127, which is negative if `char` is signed. That is a
 * character's literal, or a string that is subscripted. Any hexadecimal escape may be such a character, and
 * so may an octal escape that starts with 2 or 3. */
CULI_COLD bool culi_is_high_character(struct culi_token token) {
    const bool is_subscripted_string = *token.start == '"' && *culi_next_token(token).start == '[';
    if (*token.start != '\'' && !is_subscripted_string)
        return false;
    for (const char *at = token.start; at < token.start + token.length; at++)
        if ((at[0] & 0x80) || (at[0] == '\\' && (at[1] == 'x' || at[1] == '2' || at[1] == '3')))
            return true;
    return false;
}

CULI_COLD bool culi_is_sign(struct culi_token token) {
    return culi_token_is(token, "signed") || culi_token_is(token, "unsigned");
}

CULI_COLD bool culi_depends_on_sign_of_char(const char *text) {
    bool follows_sign = false;
    for (struct culi_token token = culi_first_token(text); token.length; token = culi_next_token(token)) {
        if (culi_token_is(token, "char") && !follows_sign && !culi_is_sign(culi_next_token(token)))
            return true;
        if (culi_token_is(token, "CHAR_MIN") || culi_token_is(token, "CHAR_MAX") ||
            culi_is_high_character(token))
            return true;
        follows_sign = culi_is_sign(token);
    }
    return false;
}

/* Tells whether a token is a literal such as 1e-18L. In a hexadecimal number, `e` is only a digit. */
CULI_COLD bool culi_is_long_double(struct culi_token token) {
    if (!culi_starts_number(token.start) || !strchr("lL", token.start[token.length - 1]))
        return false;
    const bool is_hexadecimal = token.start[1] == 'x' || token.start[1] == 'X';
    return strcspn(token.start, is_hexadecimal ? "pP" : ".eE") < token.length;
}

CULI_COLD bool culi_has_long_double(const char *text) {
    for (struct culi_token token = culi_first_token(text); token.length; token = culi_next_token(token))
        if (culi_is_long_double(token))
            return true;
    return false;
}

/* Writes the maths functions whose meaning is not CUDA's:
 *
 * - In C, abs takes an int. It would cut off a float's fraction, which nobody means, so that is refused.
 * - In C without <tgmath.h>, each function of c_maths.cuh takes doubles.
 * - Otherwise pow of a float and an int is a double, where CUDA's is a float. */
CULI_COLD void culi_write_maths(struct culi_buffer *source, struct culi_dialect dialect) {
    const char *const c_maths = __extension__ "" /* quote inline/c_maths.cuh */;
    if (dialect.is_c)
        culi_write(source, "template <class T> __device__ int abs(T x) {\n"
                           "static_assert(culi_is_integer<decltype(+x)>, \"in C, abs takes an int\");\n"
                           "return ::abs(int(x)); }\n");
    if (dialect.is_c && !dialect.has_tgmath)
        culi_write(source, "%s", c_maths);
    else
        culi_write(source, "template <class A, class B> __device__ auto pow(A a, B b) {\n"
                           "using Both = decltype(culi_as_floating(a) + culi_as_floating(b));\n"
                           "return ::pow(Both(a), Both(b)); }\n");
}

/* A C file may use the keywords of C++ as names. */
CULI_COLD void culi_write_c_keywords(struct culi_buffer *source) {
    static const char *const only_in_cxx[] = {
        "new",     "delete",  "class",    "this",     "template", "private",  "public", "protected",
        "virtual", "friend",  "operator", "using",    "try",      "catch",    "throw",  "typename",
        "export",  "mutable", "concept",  "requires", "explicit", "namespace"};
    culi_write(source, "#define _Bool bool\n#define _Static_assert static_assert\n"
                       "#define _Alignas alignas\n#define _Alignof alignof\n#define register\n");
    for (size_t i = 0; i < sizeof only_in_cxx / sizeof *only_in_cxx; i++)
        culi_write(source, "#define %s %s_\n", only_in_cxx[i], only_in_cxx[i]);
}

/* A captured macro is fully expanded, so it holds what the host's headers have made of INFINITY, isnan and
 * their like. This maps those builtins back to the standard names, and defines __extension__ and offsetof. A
 * macro of <tgmath.h> cannot be mapped back, and is left as one undefined name for which advice.h has a
 * fix. */
CULI_COLD void culi_write_builtins(struct culi_buffer *source) {
    static const char *const definitions[] = {"__builtin_inff() INFINITY",
                                              "__builtin_huge_valf() INFINITY",
                                              "__builtin_inf() HUGE_VAL",
                                              "__builtin_huge_val() HUGE_VAL",
                                              "__builtin_nanf(payload) NAN",
                                              "__builtin_isnan isnan",
                                              "__builtin_isinf_sign isinf",
                                              "__builtin_isfinite isfinite",
                                              "__builtin_signbit signbit",
                                              "__builtin_tgmath(...) __builtin_tgmath",
                                              "__extension__",
                                              "offsetof(type, member) ((size_t)&((type *)0)->member)",
                                              "__builtin_offsetof offsetof"};
    for (size_t i = 0; i < sizeof definitions / sizeof *definitions; i++)
        culi_write(source, "#define %s\n", definitions[i]);
}

/* Opens the two namespaces, and defines the macros under which the user's text compiles. `text` is what
 * culi_gather_text gives.
 *
 * - __nocommon__ is what text.h has made of __shared__.
 * - The device would take a `long double` for a double. The macro for `double` makes it an error. */
CULI_COLD void culi_write_dialect(struct culi_buffer *source, const struct culi_loop *loop,
                                  const char *text) {
    const struct culi_dialect dialect = loop->dialect;
    if (strcmp(dialect.ndebug, "NDEBUG") != 0)
        culi_write(source, "#undef NDEBUG\n#define NDEBUG\n#undef assert\n#define assert(...) ((void)0)\n");
    culi_write(source, "namespace culi_dialect {\n");
    culi_write_maths(source, dialect);
    culi_write(source, "namespace culi_user {\n"
                       "#define restrict __restrict__\n#define __nocommon__ shared\n"
                       "#define double decltype(0.)\n");
    culi_write_builtins(source);
    if (dialect.is_c)
        culi_write_c_keywords(source);
    culi_write_file_and_line(source, loop->site.file, (int)loop->site.line);
    if (culi_has_long_double(text))
        culi_write(source, "static_assert(false, \"a number with the suffix L is a long double\");");
    if (culi_depends_on_sign_of_char(text))
        culi_write(
            source,
            "static_assert((char(-1) < 0) == %d, \"char has another sign on the device than in this file\");",
            dialect.char_is_signed);
    culi_write_file_and_line(source, loop->site.file, (int)loop->site.line);
}

/* ---- What CUDA_FOR_ALL refuses ----
 *
 * A thread of such a loop may have no element, or several, so threads that wait for each other would hang.
 * Each function that waits becomes CULI_REFUSE. In captured device code, that is a call of a function which
 * does not exist, and is an error only if the body reaches it. In the body it is an error at once, so that
 * the compiler quotes the statement. */

CULI_COLD void culi_refuse_in_device_code(struct culi_buffer *source) {
    static const char *const barriers[] = {"__syncthreads",    "__syncthreads_count", "__syncthreads_and",
                                           "__syncthreads_or", "__barrier_sync",      "__barrier_sync_count"};
    static const char *const collectives[] = {"__syncwarp",        "__all_sync",        "__any_sync",
                                              "__uni_sync",        "__ballot_sync",     "__match_any_sync",
                                              "__match_all_sync",  "__shfl_sync",       "__shfl_up_sync",
                                              "__shfl_down_sync",  "__shfl_xor_sync",   "__reduce_add_sync",
                                              "__reduce_min_sync", "__reduce_max_sync", "__reduce_and_sync",
                                              "__reduce_or_sync",  "__reduce_xor_sync"};
    culi_write(source,
               "extern \"C\" void a_barrier_needs_CUDA_DO_ALL(), a_warp_collective_needs_CUDA_DO_ALL();\n"
               "#define CULI_REFUSE(function, what) (function##_needs_CUDA_DO_ALL(), 0)\n");
    for (size_t i = 0; i < sizeof barriers / sizeof *barriers; i++)
        culi_write(source, "#define %s(...) CULI_REFUSE(a_barrier, \"a barrier\")\n", barriers[i]);
    for (size_t i = 0; i < sizeof collectives / sizeof *collectives; i++)
        culi_write(source, "#define %s(...) CULI_REFUSE(a_warp_collective, \"a warp's collective\")\n",
                   collectives[i]);
}

/* Makes each refusal an error at once, and refuses shared memory too. The last macro is for a __shared__ that
 * text.h has turned into an attribute. There the refusal must be an attribute too, so it becomes the argument
 * of `aligned`, and the lambda returns 8 to be a valid alignment. */
CULI_COLD void culi_refuse_in_body(struct culi_buffer *source) {
    culi_write(source,
               "#undef CULI_REFUSE\n"
               "#define CULI_REFUSE(function, what) "
               "[] { static_assert(0, what \" needs CUDA_DO_ALL\"); return 8; }()\n"
               "#undef __shared__\n#define __shared__ CULI_REFUSE(, \"shared memory\");\n"
               "#undef __nocommon__\n#define __nocommon__ aligned(CULI_REFUSE(, \"shared memory\"))\n");
}
