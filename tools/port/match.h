/* Finds the parts of a launch. */
#pragma once
#include "outline.h"

/*   ns::kernel<T>  <<< grid, block >>>  (arguments)
 *   ^first         ^open           ^close */
struct launch {
    const struct scope *scope;
    const struct token *first, *open, *close; /* with an obstacle, `first` may be NULL */
    const struct token *wrapper;              /* the macro that takes it as a statement, or NULL */
    const char *obstacle;                     /* why it stays, or NULL */
    bool hidden;                              /* a local variable has the kernel's name */
};

void match_launch(const struct scope *scope, const struct token *open); /* if one opens there */
static inline struct range arguments_of(const struct launch *launch) { return inside(launch->close + 3); }
struct range
extent_of(const struct launch *launch); /* with any parentheses that only shield its commas from a macro */
