/* Writes the user's text for the device. */
#pragma once
#include "inline/records.h"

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
