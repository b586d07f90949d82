/* --header: declares the kernels in a header that C can include, and exports them from their files.
 * It only ever adds lines, so a header that the user has edited keeps those edits. */
#pragma once
#include "file.h"

struct tally {
    size_t done, left;
};

struct tally declare_kernels(file_list files, struct file *header);
