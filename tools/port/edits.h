/* Changes to a file are kept as a list of edits to its bytes, so that all other bytes stay. */
#pragma once
#include "file.h"

#include <stdio.h>

struct edit {
    uint32_t begin, end;
    const char *text;
    size_t order;
};

void replace(struct file *file, uint32_t begin, uint32_t end, const char *text);
void insert(struct file *file, uint32_t at, const char *text); /* `\n` is the file's line end */
void insert_lines_after(struct file *file, const struct token *token, const char *lines);
void sort_edits(struct file *file); /* they may touch but not overlap */
void print_edited(const struct file *file, FILE *out);
