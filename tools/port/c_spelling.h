/* Writes a kernel's parameters as C needs them. */
#pragma once
#include "outline.h"

struct c_parameters {
    string_list declarations, includes; /* the latter with their quotes or angles */
    const char *problem;                /* or NULL */
};

struct c_parameters spell_in_c(const struct definition *kernel, const struct file *header);
