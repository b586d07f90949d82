/* A program with 50 loops. It prints the milliseconds from its first loop to the end of its last, once CUDA
 * has started. second_start.py runs it. */
#define _POSIX_C_SOURCE 200809L
#include <cuda_launch_inline.h>
#include <time.h>

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

#define LOOP(k) CUDA_FOR_ALL((i), (n), (x), { x[i] = x[i] * 0.5f + k##.0f; })
#define TEN_LOOPS(tens) \
    LOOP(tens##0);      \
    LOOP(tens##1);      \
    LOOP(tens##2);      \
    LOOP(tens##3);      \
    LOOP(tens##4);      \
    LOOP(tens##5);      \
    LOOP(tens##6);      \
    LOOP(tens##7);      \
    LOOP(tens##8);      \
    LOOP(tens##9)

int main(void) {
    const size_t n = 1000;
    float *x, last = 0;
    CUDA_REQUIRE(cudaMalloc((void **)&x, n * sizeof *x));
    CUDA_REQUIRE(cudaMemset(x, 0, n * sizeof *x));
    CUDA_REQUIRE(cudaDeviceSynchronize());

    const double start = milliseconds();
    TEN_LOOPS(1);
    TEN_LOOPS(2);
    TEN_LOOPS(3);
    TEN_LOOPS(4);
    TEN_LOOPS(5);
    CUDA_REQUIRE(cudaDeviceSynchronize());
    const double end = milliseconds();

    CUDA_REQUIRE(cudaMemcpy(&last, x + n - 1, sizeof last, cudaMemcpyDeviceToHost));
    printf("%f %g\n", end - start, last);
    CUDA_REQUIRE(cudaFree(x));
}
