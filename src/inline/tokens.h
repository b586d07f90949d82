/* Splits the text of a body into tokens, for both builds.
 *
 * The preprocessor has made that text: it is one line, and has no comments. A token here is a word, a number,
 * a literal, or any other single character. */
#pragma once
#include "inline/types.h"

/* After the last token comes one of length 0. */
struct culi_token {
    const char *start;
    size_t length;
};

static inline bool culi_is_digit(char c) { return c >= '0' && c <= '9'; }

static inline bool culi_is_in_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || culi_is_digit(c) || c == '_' || c == '$' ||
           (c & 0x80);
}

/* NOLINTBEGIN(clang-analyzer-security.ArrayBound): the analyser does not know where strspn stops. */

static inline const char *culi_end_of_literal(const char *at) {
    const char quote = *at++;
    for (; *at && *at != quote; at++)
        if (*at == '\\' && at[1])
            at++;
    return *at ? at + 1 : at;
}

/* Returns the end of a word. A raw string is not parsed: it and all the rest of the text become one token. */
static inline const char *culi_end_of_word(const char *at) {
    static const char *const raw_starts[] = {"R\"", "LR\"", "uR\"", "UR\"", "u8R\""};
    for (size_t i = 0; i < sizeof raw_starts / sizeof *raw_starts; i++)
        if (strncmp(at, raw_starts[i], strlen(raw_starts[i])) == 0)
            return at + strlen(at);
    while (culi_is_in_word(*at))
        at++;
    return at;
}

static inline bool culi_starts_number(const char *at) {
    return culi_is_digit(at[0]) || (at[0] == '.' && culi_is_digit(at[1]));
}

/* A number may hold a point, an exponent with a sign, and in C++ apostrophes. */
static inline const char *culi_end_of_number(const char *at) {
    while (culi_is_in_word(*at) || *at == '.' || *at == '\'' ||
           ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
        at++;
    return at;
}

/* Returns the first token of a text. */
static inline struct culi_token culi_first_token(const char *text) {
    const char *start = text + strspn(text, " ");
    const char *end = *start ? start + 1 : start;
    if (*start == '"' || *start == '\'')
        end = culi_end_of_literal(start);
    else if (culi_starts_number(start))
        end = culi_end_of_number(start);
    else if (culi_is_in_word(*start))
        end = culi_end_of_word(start);
    const struct culi_token token = {start, (size_t)(end - start)};
    return token;
}

/* NOLINTEND(clang-analyzer-security.ArrayBound) */

static inline struct culi_token culi_next_token(struct culi_token token) {
    return culi_first_token(token.start + token.length);
}

static inline bool culi_token_is(struct culi_token token, const char *text) {
    return token.length == strlen(text) && memcmp(token.start, text, token.length) == 0;
}

/* Takes an opening parenthesis or bracket, and returns the token that closes it. */
static inline struct culi_token culi_closing_token(struct culi_token token) {
    for (int depth = 0; token.length; token = culi_next_token(token)) {
        depth += *token.start == '(' || *token.start == '[';
        depth -= *token.start == ')' || *token.start == ']';
        if (depth == 0)
            break;
    }
    return token;
}
