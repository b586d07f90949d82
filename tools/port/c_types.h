/* Finds how C can name a type: one of the toolkit's, of the C library's, or of the project's. */
#pragma once
#include "file.h"

struct c_type {
    const char *text, *problem; /* one of them is NULL */
    string_list lines;          /* that must come first, such as an #include */
};

bool is_type_keyword(const struct token *token);
struct c_type type_in_c(const struct token *name, const struct file *header);
void add_piece(struct text *declaration, const char *piece); /* with a space, where one belongs */
