/* Turns launches into CUDA_LAUNCH. Only the chevrons and the blanks beside them go. */
#pragma once
#include "file.h"

void rewrite_launches(struct file *file);
