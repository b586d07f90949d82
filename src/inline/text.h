/* Writes the user's own text into a kernel's source: a body, device code or a macro.
 *
 * The preprocessor has made each text one line. Here it is cut into statements again, between #line
 * directives, so that an error of NVRTC's names the user's file and line, and quotes only the statement that
 * is wrong. */
#pragma once
#include "inline/records.h"
#include "inline/tokens.h"

/* In a host file, the toolkit defines __shared__ as nothing. A body that comes through a macro of the user's
 * is expanded before it is quoted, so it would lose the word, and still compile. So __shared__ becomes an
 * attribute that is harmless on the host, and dialect.h turns that back into `shared` for the device. */
#ifndef __CUDACC__
#undef __shared__
#define __shared__ __attribute__((__nocommon__)) /* NOLINT(bugprone-reserved-identifier) */
#endif

/* This is the `packing` of code that stands under no #pragma pack. */
enum { CULI_UNPACKED = 16 };

/* Makes the compiler take what follows for the user's line. */
CULI_COLD void culi_write_file_and_line(struct culi_buffer *source, const char *file, int line) {
    culi_write(source, "\n#line %d \"", line);
    for (const unsigned char *at = (const unsigned char *)file; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '\\')
            culi_write(source, "\\%03o", *at);
        else
            culi_append(source, at, 1);
    }
    culi_write(source, "\"\n");
}

/* Returns the first token that a word stands for: that of a captured macro, or else the word itself. */
CULI_COLD struct culi_token culi_expand(const struct culi_loop *loop, struct culi_token word) {
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++) {
        const struct culi_token name = culi_first_token(capture->name);
        if (capture->kind == CULI_MACRO && name.length == word.length &&
            memcmp(name.start, word.start, word.length) == 0)
            return culi_first_token(capture->text);
    }
    return word;
}

/* Tells whether attributes start at this token, and one of them changes a struct's layout. */
CULI_COLD bool culi_changes_layout(struct culi_token token) {
    while (culi_token_is(token, "__attribute__")) {
        const struct culi_token end = culi_closing_token(culi_next_token(token));
        for (; token.start < end.start; token = culi_next_token(token))
            if (culi_token_is(token, "packed") || culi_token_is(token, "__packed__") ||
                culi_token_is(token, "aligned") || culi_token_is(token, "__aligned__"))
                return true;
        token = culi_next_token(end);
    }
    return culi_token_is(token, "__align__");
}

CULI_COLD bool culi_starts_type(struct culi_token token) {
    return culi_token_is(token, "struct") || culi_token_is(token, "union") || culi_token_is(token, "enum") ||
           culi_token_is(token, "class");
}

/* This follows the braces of a text, to tell a type's from a block's. A brace may be a type's if a word such
 * as `struct` stands before it in the same statement. */
struct culi_braces {
    uint64_t may_be_types; /* a bit for each open brace, of which the lowest is the innermost */
    bool follows_type_word;
};

/* Takes the next token, and tells whether it may close the definition of a type. */
CULI_COLD bool culi_closes_type(struct culi_braces *braces, const struct culi_loop *loop,
                                struct culi_token token) {
    const char first = *token.start;
    const bool closes_type = first == '}' && (braces->may_be_types & 1);
    if (first == '{')
        braces->may_be_types = braces->may_be_types << 1 | braces->follows_type_word;
    else if (first == '}')
        braces->may_be_types >>= 1;
    if (first == '{' || first == '}' || first == ';')
        braces->follows_type_word = false;
    else if (culi_starts_type(culi_expand(loop, token)))
        braces->follows_type_word = true;
    return closes_type;
}

/* Gives each statement a line of its own, and numbers them all `line`. NVRTC 13.0 ignores an attribute after
 * a struct's closing brace, and not always with a warning, so that is refused here. */
CULI_COLD void culi_write_statements(struct culi_buffer *source, const struct culi_loop *loop,
                                     const char *text, int line) {
    int depth = 0; /* of parentheses, inside which a semicolon ends no statement */
    struct culi_braces braces = {0, false};
    for (struct culi_token token = culi_first_token(text); token.length; token = culi_next_token(token)) {
        const char first = *token.start;
        culi_append(source, text, (size_t)(token.start - text) + token.length);
        text = token.start + token.length;
        depth += (first == '(') - (first == ')');
        const bool closes_type = culi_closes_type(&braces, loop, token);
        if (closes_type && culi_changes_layout(culi_expand(loop, culi_next_token(token))))
            culi_write(source,
                       "\n#line %d\n#error the device would ignore the attribute after a closing brace\n",
                       line);
        if (depth == 0 && (first == ';' || first == '{' || first == '}'))
            culi_write(source, "\n#line %d\n", line);
    }
}

/* Writes a body or device code, under the #pragma pack that is in force where it stands. */
CULI_COLD void culi_write_code(struct culi_buffer *source, const struct culi_loop *loop,
                               const struct culi_code *code) {
    const bool is_packed = code->packing < CULI_UNPACKED;
    if (is_packed)
        culi_write(source, "\n#pragma pack(push, %d)", code->packing);
    culi_write_file_and_line(source, code->file, code->line);
    culi_write_statements(source, loop, code->text, code->line);
    if (is_packed)
        culi_write(source, "\n#pragma pack(pop)");
    culi_write(source, "\n#line %d\n", code->line);
}

/* Defines a captured macro. If the host had no such macro, its expansion is the same as its name, and that is
 * made an error. */
CULI_COLD void culi_write_macro(struct culi_buffer *source, const struct culi_captured *macro) {
    const struct culi_token name = culi_first_token(macro->name);
    const int length = (int)name.length;
    const char *parameters = culi_next_token(name).start;
    if (strcmp(macro->name, macro->text) == 0)
        culi_write(source, "#error \"%.*s\" is not a macro as it was captured\n", length, name.start);
    culi_write(source, "#undef %.*s\n#define %.*s%s %s\n", length, name.start, length, name.start, parameters,
               macro->text);
}

/* Writes the captured constants, then the macros, and then the device code. Each may use those before it. */
CULI_COLD void culi_write_definitions(struct culi_buffer *source, const struct culi_loop *loop) {
    const struct culi_captured *capture;
    for (capture = loop->captures; capture->kind; capture++)
        if (capture->kind == CULI_CONSTANT)
            culi_write(source, "constexpr auto %s = (%s)%lluu;\n", capture->name, capture->text,
                       (unsigned long long)capture->constant);
    for (capture = loop->captures; capture->kind; capture++)
        if (capture->kind == CULI_MACRO)
            culi_write_macro(source, capture);
    for (capture = loop->captures; capture->kind; capture++)
        if (capture->kind == CULI_DEVICE_CODE)
            culi_write_code(source, loop, capture->code);
}

/* Puts together all the text that a loop brings to its kernel, so that it can be searched. */
CULI_COLD void culi_gather_text(struct culi_buffer *text, const struct culi_loop *loop) {
    for (const char *const *flag = loop->flags; *flag; flag++)
        if (strncmp(*flag, "-D", 2) == 0 || strstr(*flag, "include"))
            culi_write(text, "%s ; ", *flag);
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        culi_write(text, "%s ; %s ; %s ; ", capture->spelling, capture->text,
                   capture->kind == CULI_DEVICE_CODE ? capture->code->text : "");
    culi_write(text, "%s", loop->body);
}
