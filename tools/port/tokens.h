/* Tokens, and ways to get about in them. None leaves the file's tokens. Comments lie in the gaps. */
#pragma once
#include "symbols.h"

/* How far a search runs, through one statement and through definitions. These keep odd input linear. */
enum { MAX_STEPS = 512, MAX_DEPTH = 32 };

/* An edge is empty, and stands at each end of the file and at the end of each directive. What is in a
 * directive, but not in a macro's body, is inert. `<<` and `>>` come as two marks. */
enum token_kind {
    EDGE,
    HASH,
    OPEN_ROUND,
    CLOSE_ROUND,
    OPEN_SQUARE,
    CLOSE_SQUARE,
    OPEN_CURLY,
    CLOSE_CURLY,
    INERT,
    NAME,
    KEYWORD,
    LITERAL,
    MARK
};

/* Tokens are most of the program's memory. The kinds before INERT are their own symbols' numbers, which frees
 * `value` for the distance to the partner: the other bracket, or the other end of the directive. */
struct token {
    unsigned begin : 27, kind : 4, spaced : 1;
    int32_t value;
};

struct range {
    const struct token *first, *end;
};

static inline struct symbol *symbol_of(const struct token *token) {
    return symbols.all.items[token->kind < INERT ? (int32_t)token->kind : token->value];
}
static inline const char *text_of(const struct token *token) { return symbol_of(token)->text; }
static inline bool is(const struct token *token, const char *text) {
    return *text_of(token) == *text && strcmp(text_of(token), text) == 0;
}
static inline bool is_any(const struct token *token, const char *words) {
    return among(text_of(token), words);
}
static inline bool is_code(const struct token *token) { return token->kind > HASH && token->kind != INERT; }
static inline bool is_word(const struct token *token) {
    return token->kind == NAME || token->kind == KEYWORD;
}
static inline bool is_bracket(const struct token *token) { return token->kind > HASH && token->kind < INERT; }
static inline bool is_opener(const struct token *token) { return is_bracket(token) && token->kind % 2 == 0; }
static inline bool is_closer(const struct token *token) { return is_bracket(token) && token->kind % 2 == 1; }
static inline bool is_empty(struct range range) { return range.first >= range.end; }

const struct token *partner(const struct token *token);     /* or NULL */
const struct token *skip(const struct token *token);        /* the next token, past a group that this opens */
const struct token *head_of(const struct token *token);     /* where its statement or declaration begins */
const struct token *other_angle(const struct token *angle); /* or NULL */
struct range inside(const struct token *open);              /* empty if the bracket is never closed */
struct range take_item(struct range *list);                 /* up to a comma outside brackets and angles */
const struct token *find(struct range range, const char *words); /* outside brackets; or NULL */
bool mentions(struct range range, const struct symbol *name);
