/* Keeps lines aligned after the launches have been rewritten. It changes only blanks. */
#pragma once
#include "file.h"

void realign(struct file *file); /* leaves the edits sorted */
