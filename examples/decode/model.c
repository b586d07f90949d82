/* The decoder's host code: its own kernels, cuBLAS and an inline loop. None of it knows of batches. */
#include "model.h"
#include "kernels.h"

#include <cuda_launch_inline.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORKSPACE_BYTES = 32 << 20 };

static void require_blas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        fprintf(stderr, "cuBLAS: %s\n", cublasGetStatusName(status));
        exit(EXIT_FAILURE);
    }
}

/* y = matrix x + keep y */
static void multiply(const struct model *model, const float *matrix, int rows, int columns, const float *x,
                     float keep, float *y) {
    const float one = 1;
    require_blas(
        cublasSgemv(model->blas, CUBLAS_OP_T, columns, rows, &one, matrix, columns, x, 1, &keep, y, 1));
}

void model_embed(const struct model *model, int position) {
    CUDA_LAUNCH(embed, (1, WIDTH, 0, model->stream), model->weights->embedding, model->text->tokens, position,
                model->activations->x);
}

void model_project(const struct model *model, int layer) {
    struct activations *a = model->activations;
    CUDA_LAUNCH(normalize, (1, WIDTH, 0, model->stream), a->x, a->normed);
    multiply(model, model->weights->layers[layer].query, WIDTH, WIDTH, a->normed, 0, a->query);
    multiply(model, model->weights->layers[layer].key, WIDTH, WIDTH, a->normed, 0, a->key);
    multiply(model, model->weights->layers[layer].value, WIDTH, WIDTH, a->normed, 0, a->value);
}

void model_attend(const struct model *model, int layer, int position) {
    struct activations *a = model->activations;
    float *keys = a->keys[layer], *values = a->values[layer];
    const dim3 block = CUDA_DIM3(HEAD_WIDTH, ATTEND_WARPS);
    CUDA_LAUNCH(remember, (1, WIDTH, 0, model->stream), a->key, a->value, position, keys, values);
    CUDA_LAUNCH(attend, (HEADS, block, 0, model->stream), a->query, keys, values, position, a->attended);
}

void model_feed_forward(const struct model *model, int layer) {
    struct activations *a = model->activations;
    multiply(model, model->weights->layers[layer].mix, WIDTH, WIDTH, a->attended, 1, a->x);
    CUDA_LAUNCH(normalize, (1, WIDTH, 0, model->stream), a->x, a->normed);
    multiply(model, model->weights->layers[layer].gate, HIDDEN, WIDTH, a->normed, 0, a->gate);
    multiply(model, model->weights->layers[layer].up, HIDDEN, WIDTH, a->normed, 0, a->up);
    CUDA_LAUNCH(activate, (1, HIDDEN, 0, model->stream), a->gate, a->up);
    multiply(model, model->weights->layers[layer].down, WIDTH, HIDDEN, a->up, 1, a->x);
}

void model_layer(const struct model *model, int layer, int position) {
    model_project(model, layer);
    model_attend(model, layer, position);
    model_feed_forward(model, layer);
}

/* The token with the largest logit comes next. It stays on the device, so the host need not wait for it. */
void model_pick(const struct model *model, int position) {
    struct activations *a = model->activations;
    float *logits = a->logits, *best = &model->text->logits[position];
    int *token = &model->text->tokens[position + 1];
    CUDA_LAUNCH(normalize, (1, WIDTH, 0, model->stream), a->x, a->normed);
    multiply(model, model->weights->output, VOCABULARY, WIDTH, a->normed, 0, logits);
    CUDA_FOR_ALL((i), (VOCABULARY, model->stream), (logits, CUDA_REDUCE_AT(max, best, token)), {
        if (logits[i] > *best) {
            *best = logits[i];
            *token = (int)i;
        }
    });
}

void forward(const struct model *model, int position) {
    model_embed(model, position);
    for (int layer = 0; layer < LAYERS; layer++)
        model_layer(model, layer, position);
    model_pick(model, position);
}

void model_restart(const struct model *model, int first_token) {
    struct text text = {.tokens = {first_token}};
    for (int position = 0; position < POSITIONS; position++)
        text.logits[position] = -INFINITY;
    CUDA_REQUIRE(cudaMemcpyAsync(model->text, &text, sizeof text, cudaMemcpyHostToDevice, model->stream));
    CUDA_REQUIRE(cudaStreamSynchronize(model->stream));
}

void model_read(const struct model *model, struct text *text) {
    CUDA_REQUIRE(cudaMemcpyAsync(text, model->text, sizeof *text, cudaMemcpyDeviceToHost, model->stream));
    CUDA_REQUIRE(cudaStreamSynchronize(model->stream));
}

/* Random numbers, the same in every run, of a size that makes a product about as large as its input. */
static void make_up_weights(const struct model *model) {
    float *weights = (float *)model->weights;
    const size_t count = sizeof(struct weights) / sizeof(float);
    const float size = sqrtf(3 / (float)WIDTH);
    CUDA_FOR_ALL((i), (count, model->stream), (weights, size), {
        uint64_t bits = (uint64_t)i + 1;
        for (int turn = 0; turn < 3; turn++)
            bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15u;
        weights[i] = size * ((float)(bits >> 40) / (1 << 23) - 1);
    });
}

struct model model_create(cudaStream_t stream) {
    struct model model = {.stream = stream};
    CUDA_REQUIRE(cudaMalloc((void **)&model.weights, sizeof *model.weights));
    CUDA_REQUIRE(cudaMalloc((void **)&model.activations, sizeof *model.activations));
    CUDA_REQUIRE(cudaMalloc((void **)&model.text, sizeof *model.text));
    CUDA_REQUIRE(cudaMalloc(&model.workspace, WORKSPACE_BYTES));
    require_blas(cublasCreate(&model.blas));
    require_blas(cublasSetStream(model.blas, stream)); /* first, since it resets the workspace */
    require_blas(cublasSetWorkspace(model.blas, model.workspace, WORKSPACE_BYTES));
    make_up_weights(&model);
    model_restart(&model, 0);
    return model;
}

void model_destroy(const struct model *model) {
    CUDA_REQUIRE(cudaStreamSynchronize(model->stream));
    require_blas(cublasDestroy(model->blas));
    CUDA_REQUIRE(cudaFree(model->workspace));
    CUDA_REQUIRE(cudaFree(model->text));
    CUDA_REQUIRE(cudaFree(model->activations));
    CUDA_REQUIRE(cudaFree(model->weights));
}
