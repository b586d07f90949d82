/* Reads a body's text, and writes it for the device. */
#pragma once
#include "inline/records.h"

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
