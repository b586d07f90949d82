/* Tells whether C can include a header, by looking for C++ in the branches that C would read. */
#pragma once
#include "file.h"

bool reads_as_c(struct file *file);
