/* Follows a local dim3 through the statements after its declaration, to see which axes they set. */
#pragma once
#include "file.h"

enum axis { AXIS_X = 1, AXIS_Y = 2, AXIS_Z = 4, ALL_AXES = 7 };

/* Each field is a set of axes. */
struct axes {
    unsigned assigned;   /* Some statement sets these. */
    unsigned used_unset; /* These may be used before any statement has set them. */
};

unsigned axis_named(const struct token *token); /* It returns 0 for a token that is not x, y or z. */

/* The dim3 is the variable `name`, or that variable's `member` if this is not NULL. `code` is the rest of its
 * scope, and `given` holds the axes that its initialiser sets. */
struct axes follow_axes(const struct file *file, const struct token *name, const char *member,
                        struct range code, unsigned given);
