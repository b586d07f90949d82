/* One symbol for each spelling, with all that the project says about it. File names are symbols too. */
#pragma once
#include "pool.h"

struct symbol {
    uint32_t number, children[4];          /* the table is a tree, branching on the text's hash */
    LIST(struct definition *) definitions; /* and mere declarations */
    LIST(struct site) uses;                /* of a macro */
    struct file *file;                     /* the latest with this base name */
    struct c_type *in_c;                   /* once it has been met as a type */
    const struct file *declared_in;        /* by CUDA_KERNEL */
    const struct token *local;             /* the latest variable of this name, */
    const struct file *local_in;           /* and its file */
    unsigned names_offered;                /* for kernels of this name that are left out of the header */
    unsigned char traits, traits_known, misfit;
    bool is_keyword, is_macro, is_empty_macro, is_kernel, has_body, misfit_known, exported, fit_to_declare;
    bool ambiguous;  /* it may stand for something else than one kernel */
    bool is_dim3;    /* It is dim3 or an alias of it. Only --header sets this. */
    bool holds_dim3; /* It is a struct of the toolkit with dim3 members. Only --header sets this. */
    char text[];
};

extern struct symbol_table {
    LIST(struct symbol *) all;
    struct symbol *by_byte[256]; /* most tokens are one byte long */
} symbols;

struct symbol *intern(const char *text, size_t size);
static inline struct symbol *symbol_for(const char *text) { return intern(text, strlen(text)); }
