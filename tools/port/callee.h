/* How CUDA_LAUNCH must be given a launch's kernel, so that it means what the chevrons meant. */
#pragma once
#include "match.h"

/* The default arguments to write out, each after ", "; or NULL if the kernel needs parentheses. */
const char *defaults_for_bare_kernel(const struct launch *launch);
