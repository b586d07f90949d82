/* Tells how a file reaches the compiler: which translation units it is part of, and in what way. */
#pragma once
#include "includes.h"

struct reach {
    file_list units;             /* These files are included by none, and are this file or lead to it. */
    LIST(struct inclusion) ways; /* These are the #include lines that lead to it, each with its own file. */
    bool in_block;               /* One of those lines stands between braces. */
};

const struct reach *reach_of(struct file *file);
bool is_read_twice(struct file *file); /* Some translation unit holds its text more than once. */
bool defines_main(const struct file *file);
bool leads_to_kernels(struct file *file); /* It defines a kernel, or includes a file that leads to one. */

/* A host file is a .cu file with host functions and no kernel of its own, so all of it may become C. */
bool is_host_file(const struct file *file);
