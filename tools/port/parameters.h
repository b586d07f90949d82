/* Takes a function's parameters apart. */
#pragma once
#include "outline.h"

struct parameter {
    struct range declaration, fallback; /* before and after the `=` */
    const struct token *name;           /* or NULL */
};
typedef LIST(struct parameter) parameter_list;

parameter_list parameters_of(const struct definition *function);
string_list template_parameters_of(const struct definition *function); /* their names */
const char *signature_of(const struct definition *function);           /* equal only for one function */
