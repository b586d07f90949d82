/* --header: points out each dim3 in host code that means something else in C. */
#pragma once
#include "file.h"

void find_dim3_types(file_list files); /* This runs before the outline, which then lists their uses. */
void note_dim3_uses(file_list files);
