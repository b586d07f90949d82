#pragma once
#include <cuda_launch.h>

enum { ATTEND_WARPS = 32 };

/* Each of these takes one block, with a thread for each element. */
CUDA_KERNEL(embed, const float *embedding, const int *tokens, int position, float *x);
CUDA_KERNEL(normalize, const float *x, float *normed);
CUDA_KERNEL(remember, const float *key, const float *value, int position, float *keys, float *values);
CUDA_KERNEL(activate, const float *gate, float *up);

/* This takes a block for each head, of HEAD_WIDTH by ATTEND_WARPS threads. */
CUDA_KERNEL(attend, const float *query, const float *keys, const float *values, int position, float *out);
