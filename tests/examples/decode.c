/* The example's decoder computes what a plain one on the CPU does, and a batch changes no bit of it. */
#include <check.h>
#include <cuda_launch_batch.h>
#include <math.h>
#include <model.h>

enum { COMPARED = 40 }; /* enough positions for a warp of `attend` to take a second one */

static struct weights weights;

static float dot(const float *a, const float *b, size_t count) {
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_product(const float *matrix, size_t rows, size_t columns, const float *x, float *y) {
    for (size_t row = 0; row < rows; row++)
        y[row] += dot(matrix + row * columns, x, columns);
}

static void normalize(const float *x, float *normed) {
    const float size = sqrtf(dot(x, x, WIDTH) / (float)WIDTH);
    for (int i = 0; i < WIDTH; i++)
        normed[i] = x[i] / size;
}

static void attend_on_cpu(int layer, int position, float *x) {
    static float keys[LAYERS][POSITIONS][WIDTH], values[LAYERS][POSITIONS][WIDTH];
    float normed[WIDTH], query[WIDTH] = {0}, attended[WIDTH] = {0};
    normalize(x, normed);
    add_product(weights.layers[layer].query, WIDTH, WIDTH, normed, query);
    add_product(weights.layers[layer].key, WIDTH, WIDTH, normed, keys[layer][position]);
    add_product(weights.layers[layer].value, WIDTH, WIDTH, normed, values[layer][position]);
    for (int head = 0; head < WIDTH; head += HEAD_WIDTH) {
        float shares[POSITIONS], total = 0;
        for (int past = 0; past <= position; past++) {
            shares[past] = expf(dot(query + head, keys[layer][past] + head, HEAD_WIDTH) / sqrtf(HEAD_WIDTH));
            total += shares[past];
        }
        for (int past = 0; past <= position; past++)
            for (int i = head; i < head + HEAD_WIDTH; i++)
                attended[i] += shares[past] / total * values[layer][past][i];
    }
    add_product(weights.layers[layer].mix, WIDTH, WIDTH, attended, x);
}

static void feed_forward_on_cpu(int layer, float *x) {
    float normed[WIDTH], gate[HIDDEN] = {0}, up[HIDDEN] = {0};
    normalize(x, normed);
    add_product(weights.layers[layer].gate, HIDDEN, WIDTH, normed, gate);
    add_product(weights.layers[layer].up, HIDDEN, WIDTH, normed, up);
    for (int i = 0; i < HIDDEN; i++)
        up[i] *= gate[i] / (1 + expf(-gate[i]));
    add_product(weights.layers[layer].down, WIDTH, HIDDEN, up, x);
}

static void forward_on_cpu(int token, int position, float *logits) {
    float x[WIDTH], normed[WIDTH];
    for (int i = 0; i < WIDTH; i++)
        x[i] = weights.embedding[token * WIDTH + i] + sinf((float)(position * (i + 1)) / 64);
    for (int layer = 0; layer < LAYERS; layer++) {
        attend_on_cpu(layer, position, x);
        feed_forward_on_cpu(layer, x);
    }
    normalize(x, normed);
    add_product(weights.output, VOCABULARY, WIDTH, normed, logits);
}

static struct text decode(const struct model *model, int first_token, cuda_launch_batch *batch) {
    struct text text;
    model_restart(model, first_token);
    for (int position = 0; position < POSITIONS; position++) {
        if (batch)
            CUDA_REQUIRE(cuda_launch_batch_begin(batch, model->stream));
        forward(model, position);
        if (batch)
            CUDA_REQUIRE(cuda_launch_batch_submit(batch, model->stream));
    }
    model_read(model, &text);
    return text;
}

TEST(it_agrees_with_the_cpu) {
    const struct model model = model_create(cudaStreamPerThread);
    const struct text text = decode(&model, 7, NULL);
    CUDA_REQUIRE(cudaMemcpy(&weights, model.weights, sizeof weights, cudaMemcpyDeviceToHost));
    for (int position = 0; position < COMPARED; position++) {
        float logits[VOCABULARY] = {0}, best = -INFINITY;
        forward_on_cpu(text.tokens[position], position, logits);
        for (int token = 0; token < VOCABULARY; token++)
            best = fmaxf(best, logits[token]);
        CHECK(fabsf(text.logits[position] - best) < 1e-3f);
        CHECK(fabsf(logits[text.tokens[position + 1]] - best) < 1e-3f);
    }
    model_destroy(&model);
}

TEST(its_tokens_vary) {
    const struct model model = model_create(cudaStreamPerThread);
    const struct text text = decode(&model, 7, NULL);
    int seen[VOCABULARY] = {0}, different = 0;
    for (int position = 0; position < POSITIONS; position++)
        different += !seen[text.tokens[position]]++;
    CHECK(different > POSITIONS / 2);
    model_destroy(&model);
}

TEST(a_batch_replays_it_and_changes_no_bit) {
    const struct model model = model_create(cudaStreamPerThread);
    cuda_launch_batch *batch;
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    const struct text batched = decode(&model, 7, batch), plain = decode(&model, 7, NULL);
    for (int position = 0; position < POSITIONS; position++) {
        CHECK_EQUAL(batched.tokens[position + 1], plain.tokens[position + 1]);
        CHECK(batched.logits[position] == plain.logits[position]);
    }
    CHECK(cuda_launch_batch_stats(batch).replays > POSITIONS / 2);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    model_destroy(&model);
}
