/* Decodes one text plainly, and again with a batch's two lines round the same code. The tokens must agree. */
#include "model.h"

#include <cuda_launch_batch.h>
#include <cuda_launch_inline.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FIRST_TOKEN = 42, RUNS = 5 };

static void decode_plainly(const struct model *model) {
    for (int position = 0; position < POSITIONS; position++)
        forward(model, position);
}

static void decode_batched(const struct model *model, cuda_launch_batch *batch, cudaStream_t stream) {
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    for (int position = 0; position < POSITIONS; position++)
        forward(model, position);
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
}

static double seconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Decodes with the batch, if there is one, and returns the seconds that it took. */
static double decode(const struct model *model, cuda_launch_batch *batch, struct text *text) {
    model_restart(model, FIRST_TOKEN);
    const double start = seconds();
    if (batch)
        decode_batched(model, batch, model->stream);
    else
        decode_plainly(model);
    model_read(model, text);
    return seconds() - start;
}

static void report(const char *name, double time, const struct text *text) {
    printf("%-8s %4.0f us a token:", name, time * 1e6 / (double)POSITIONS);
    for (int position = 0; position < 8; position++)
        printf(" %d", text->tokens[position]);
    printf(" ... %d\n", text->tokens[POSITIONS]);
}

int main(void) {
    CUDA_REQUIRE(cuda_launch_inline_prepare()); /* compiles the inline loops, even without a GPU */
    int devices = 0;
    const cudaError_t status = cudaGetDeviceCount(&devices);
    if (status != cudaSuccess) {
        printf("The decoder was NOT run, plainly or in a batch: there is no usable GPU (%s).\n",
               cudaGetErrorName(status));
        return EXIT_FAILURE;
    }

    cudaStream_t stream;
    cuda_launch_batch *batch;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    const struct model model = model_create(stream);

    /* The last run's times are shown. The first also loads the kernels and builds the graph. */
    struct text plain, batched;
    double plain_time = 0, batched_time = 0;
    int equal = 1;
    for (int run = 0; run < RUNS && equal; run++) {
        plain_time = decode(&model, NULL, &plain);
        batched_time = decode(&model, batch, &batched);
        equal = memcmp(plain.tokens, batched.tokens, sizeof plain.tokens) == 0;
    }
    report("plain", plain_time, &plain);
    report("batched", batched_time, &batched);
    printf("The tokens %s. The batch is %.1f times as fast.\n", equal ? "are equal" : "DIFFER",
           plain_time / batched_time);

    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    model_destroy(&model);
    CUDA_REQUIRE(cudaStreamDestroy(stream));
    return equal ? EXIT_SUCCESS : EXIT_FAILURE;
}
