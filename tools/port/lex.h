/* Turns a file's bytes into tokens, as C++17 does before it runs any directive. */
#pragma once
#include "file.h"

void lex(struct file *file);
uint32_t end_of(const struct file *file, const struct token *token);
uint32_t line_after(const struct file *file,
                    const struct token *token); /* 0 unless the token ends its line */
