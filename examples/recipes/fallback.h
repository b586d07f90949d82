/* A library that never exits: whatever goes wrong with the GPU, it does the work on the CPU. */
#pragma once
#include <stddef.h>

/* Squares `in` into `out`, which must not overlap it. Returns NULL if the GPU did the work, or else why not.
 */
const char *square_all(const float *in, float *out, size_t n);
