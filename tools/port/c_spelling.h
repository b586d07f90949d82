/* Writes a kernel's parameters as C needs them. */
#pragma once
#include "outline.h"

struct c_parameters {
    string_list declarations, lines; /* the latter must come first, such as an #include */
    const char *problem;             /* or NULL */
    bool complete;                   /* each has a declaration, if only as it was written */
};

struct c_parameters spell_in_c(const struct definition *kernel, const struct file *header);
