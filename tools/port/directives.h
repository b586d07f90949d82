/* Reads a file's directives, and pairs its brackets through every branch of its conditionals. */
#pragma once
#include "file.h"

struct directive {
    const struct token *hash;
    const char *included;           /* the file that an #include names */
    const struct definition *macro; /* what a #define defines */
    const struct token *previous;   /* the code that comes before what follows, if this branch is taken */
    const struct directive *branch; /* the #if, #elif or #else that governs what follows; a guard does not */
    const struct scope *scope;
    bool dead, hidden_from_c; /* what follows is under `#if 0`; or under that or `#ifdef __cplusplus` */
};

void read_directives(struct file *file);
