/* Finds the project's files and what they include, and runs the stages on them. */
#pragma once
#include "header.h"

struct project {
    const char *directory; /* the working one */
    file_list files, changed;
    struct file *header; /* that of --header, or NULL */
    struct tally launches, kernels;
};

void add_path(struct project *project, const char *path);   /* a file, or a directory to search */
void add_header(struct project *project, const char *path); /* which need not exist */
bool port(struct project *project); /* makes the edits, but not on the disk; false after an error */
