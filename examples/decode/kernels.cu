#include "kernels.h"
#include "model.h"

static_assert(HEAD_WIDTH == 32, "a warp works on one head");

static __device__ float warp_sum(float value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0u, value, distance);
    return value;
}

/* The token's row, plus waves that tell the position. */
__global__ void embed(const float *embedding, const int *tokens, int position, float *x) {
    const int i = int(threadIdx.x);
    x[i] = embedding[tokens[position] * WIDTH + i] + sinf(float(position * (i + 1)) / 64);
}
CUDA_KERNEL_EXPORT(embed);

/* Divides by the root of the mean square. */
__global__ void normalize(const float *x, float *normed) {
    __shared__ float sums[WIDTH / 32];
    const unsigned i = threadIdx.x;
    const float sum = warp_sum(x[i] * x[i]);
    if (i % 32 == 0)
        sums[i / 32] = sum;
    __syncthreads();
    float total = 0;
    for (const float part : sums)
        total += part;
    normed[i] = x[i] * rsqrtf(total / float(WIDTH));
}
CUDA_KERNEL_EXPORT(normalize);

__global__ void remember(const float *key, const float *value, int position, float *keys, float *values) {
    const int i = int(threadIdx.x);
    keys[position * WIDTH + i] = key[i];
    values[position * WIDTH + i] = value[i];
}
CUDA_KERNEL_EXPORT(remember);

/* SwiGLU. */
__global__ void activate(const float *gate, float *up) {
    const unsigned i = threadIdx.x;
    up[i] *= gate[i] / (1 + expf(-gate[i]));
}
CUDA_KERNEL_EXPORT(activate);

/* The warps share out the positions so far. Queries and keys come from normalized vectors, so a score is
 * small, and the softmax need not subtract the largest. */
__global__ void attend(const float *query, const float *keys, const float *values, int position, float *out) {
    __shared__ float sums[ATTEND_WARPS][HEAD_WIDTH], totals[ATTEND_WARPS];
    const int lane = int(threadIdx.x), warp = int(threadIdx.y), i = int(blockIdx.x) * HEAD_WIDTH + lane;
    float sum = 0, total = 0;
    for (int past = warp; past <= position; past += ATTEND_WARPS) {
        const float weight = expf(warp_sum(query[i] * keys[past * WIDTH + i]) * rsqrtf(HEAD_WIDTH));
        sum += weight * values[past * WIDTH + i];
        total += weight;
    }
    sums[warp][lane] = sum;
    if (lane == 0)
        totals[warp] = total;
    __syncthreads();
    if (warp > 0)
        return;
    for (int other = 1; other < ATTEND_WARPS; other++) {
        sum += sums[other][lane];
        total += totals[other];
    }
    out[i] = sum / total;
}
CUDA_KERNEL_EXPORT(attend);
