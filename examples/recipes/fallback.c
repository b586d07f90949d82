#include "fallback.h"

#define CUDA_LAUNCH_ON_ERROR(status, message) goto clean_up
#include "kernels.h"

static int square_on_gpu(const float *in, float *out, size_t n) {
    float *x = NULL;
    int done = 0;
    CUDA_REQUIRE(cudaMalloc((void **)&x, n * sizeof *x));
    CUDA_REQUIRE(cudaMemcpy(x, in, n * sizeof *x, cudaMemcpyHostToDevice));
    CUDA_LAUNCH(square, (CUDA_GRID_FOR(n), 256), x, n);
    CUDA_REQUIRE(cudaMemcpy(out, x, n * sizeof *x, cudaMemcpyDeviceToHost));
    done = 1;
clean_up:
    cudaFree(x);
    return done;
}

const char *square_all(const float *in, float *out, size_t n) {
    if (square_on_gpu(in, out, n))
        return NULL;
    for (size_t i = 0; i < n; i++)
        out[i] = in[i] * in[i];
    return cuda_launch_last_message();
}
