/* Follows what a file includes, and adds the lines that its launches and exports need. */
#pragma once
#include "directives.h"

struct inclusion {
    struct file *file;
    const struct directive *directive;
    bool certain; /* and not just a file of that name */
};

struct export_line {
    const struct token *after;
    const char *line;
};

bool needs_long_names(void); /* the project has a CUDA_LAUNCH, CUDA_KERNEL or CUDA_REQUIRE of its own */
const char *library_include(void);
bool includes_name(const struct file *file, const char *name,
                   const struct token *before);                       /* `before` or NULL */
bool includes_library(struct file *file, const struct token *before); /* also through another file */
void mark_fragments(const struct file *file); /* the files that it includes in a namespace or a function */
void require_library(struct file *file);      /* of a fragment, or else of those that include it */
void add_includes(struct file *file, const struct file *header);

/* A file that this one includes is about to include the library, which this one's macros must not rewrite. */
void require_library_above_macros(struct file *file);
