/* Finds a file's scopes, declarations and launches. The macros of every file must have been read. Nothing is
 * preprocessed, which is how launches in macros and in inactive branches are seen. */
#pragma once
#include "file.h"

struct scope {
    struct file *file;
    struct scope *outer;
    const struct definition *macro;                   /* whose body this is in */
    const char *space;                                /* such as "a::b::"; NULL at global scope */
    const struct token *brace, *function, *outermost; /* its own, and those at namespace and global scope */
    bool device, is_class;
};

struct site {
    const struct token *token;
    const struct scope *scope;
};

enum definition_kind { DEFINES_MACRO, DEFINES_ALIAS, DEFINES_TAG, DEFINES_FUNCTION, DEFINES_KERNEL };

struct definition {
    enum definition_kind kind;
    const struct token *template; /* its `<`, or NULL */
    const struct scope *scope;
    const char *space;                     /* of a function */
    const struct token *name, *parameters; /* the latter is a `(`, or NULL */
    struct range body;                     /* for a tag, it starts at the keyword */
};

struct definition *define(const struct scope *scope, enum definition_kind kind, const struct token *name);
void outline(struct file *file);
