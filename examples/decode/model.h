/* A small transformer decoder with made-up weights. It sends its work to one stream, and a failure exits. */
#pragma once
#include <cublas_v2.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { LAYERS = 8, HEADS = 8, HEAD_WIDTH = 32, WIDTH = HEADS * HEAD_WIDTH, HIDDEN = 2 * WIDTH };
enum { VOCABULARY = 2048, POSITIONS = 256 };

/* A matrix has a row for each output. */
struct weights {
    float embedding[VOCABULARY * WIDTH];
    struct {
        float query[WIDTH * WIDTH], key[WIDTH * WIDTH], value[WIDTH * WIDTH], mix[WIDTH * WIDTH];
        float gate[HIDDEN * WIDTH], up[HIDDEN * WIDTH], down[WIDTH * HIDDEN];
    } layers[LAYERS];
    float output[VOCABULARY * WIDTH];
};

struct activations {
    float x[WIDTH], normed[WIDTH], query[WIDTH], key[WIDTH], value[WIDTH], attended[WIDTH];
    float gate[HIDDEN], up[HIDDEN], logits[VOCABULARY];
    float keys[LAYERS][POSITIONS * WIDTH], values[LAYERS][POSITIONS * WIDTH]; /* of each position so far */
};

/* The step for position p reads tokens[p]. It writes tokens[p + 1], and that token's logit in logits[p]. */
struct text {
    int tokens[POSITIONS + 1];
    float logits[POSITIONS];
};

/* The pointers lead to device memory. */
struct model {
    cudaStream_t stream;
    cublasHandle_t blas;
    void *workspace;
    struct weights *weights;
    struct activations *activations;
    struct text *text;
};

struct model model_create(cudaStream_t stream);
void model_destroy(const struct model *model);

/* Starts a new text. Then call forward for each position in turn, from 0 to at most POSITIONS - 1. */
void model_restart(const struct model *model, int first_token);
void forward(const struct model *model, int position);

/* Waits for the stream, and copies the text to the host. */
void model_read(const struct model *model, struct text *text);

/* What forward is made of. */
void model_embed(const struct model *model, int position);
void model_layer(const struct model *model, int layer, int position);
void model_pick(const struct model *model, int position);

/* What a layer is made of. The first and the last send the same work at every position. */
void model_project(const struct model *model, int layer);
void model_attend(const struct model *model, int layer, int position);
void model_feed_forward(const struct model *model, int layer);

#ifdef __cplusplus
}
#endif
