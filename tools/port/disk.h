/* Reads files, and replaces them so that no failure leaves half of one. */
#pragma once
#include "file.h"

bool load(struct file *file);
bool save(file_list files); /* none is replaced unless all could be written */
