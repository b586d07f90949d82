/* Prints a file's sorted edits as a unified diff. As in Git, only LF ends a line. */
#pragma once
#include "edits.h"

void print_diff(const struct file *file, FILE *out);
