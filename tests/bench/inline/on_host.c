/* The host build against the loops that one would write by hand. */
#define _POSIX_C_SOURCE 200809L
#include "timing.h"

#include <cuda_launch_inline.h>

#ifdef _OPENMP
#define PARALLEL _Pragma("omp parallel for")
#define PARALLEL_SUM _Pragma("omp parallel for reduction(+ : sum)")
#else
#define PARALLEL_SUM
#define PARALLEL
#endif

/* So that the compiler knows as little of the arguments as it would in a library. */
#define APART __attribute__((noinline, aligned(64)))

enum { SIDE = 512, N = SIDE * SIDE };
static float input[N], output[N];
static volatile int side = SIDE;

APART void saxpy_inline(int n, float a, const float *x, float *y) {
    CUDA_FOR_ALL((i), (n), (a, x, y), { y[i] += a * x[i]; });
}

APART void saxpy_by_hand(int n, float a, const float *x, float *y) {
    PARALLEL
    for (int i = 0; i < n; i++)
        y[i] += a * x[i];
}

APART void tiles_inline(int n, float a, const float *x, float *y) {
    const int threads = side, tiles = n / threads;
    CUDA_DO_ALL((b, t), (tiles, threads), (a, x, y, threads),
                { y[b * threads + t] += a * x[b * threads + t]; });
}

APART void tiles_by_hand(int n, float a, const float *x, float *y) {
    const int threads = side;
    PARALLEL
    for (int b = 0; b < n / threads; b++)
        for (int t = 0; t < threads; t++)
            y[b * threads + t] += a * x[b * threads + t];
}

APART void stencil_inline(int n, float a, const float *x, float *y) {
    const int64_t width = side, height = n / width;
    CUDA_FOR_ALL((col, row), (width - 2, height - 2), (a, x, y, width), {
        const int64_t i = (row + 1) * width + col + 1;
        y[i] = a * (x[i - 1] + x[i + 1] + x[i - width] + x[i + width]);
    });
}

APART void stencil_by_hand(int n, float a, const float *x, float *y) {
    const int64_t width = side;
    PARALLEL
    for (int64_t row = 1; row < n / width - 1; row++)
        for (int64_t col = 1; col < width - 1; col++) {
            const int64_t i = row * width + col;
            y[i] = a * (x[i - 1] + x[i + 1] + x[i - width] + x[i + width]);
        }
}

/* The inputs are small whole numbers, so any order gives the same sum. */
APART void sum_inline(int n, float a, const float *x, float *y) {
    float sum = 0;
    CUDA_FOR_ALL((i), (n), (x, CUDA_REDUCE(sum, sum)), { sum += x[i]; });
    *y = a * sum;
}

APART void sum_by_hand(int n, float a, const float *x, float *y) {
    float sum = 0;
    PARALLEL_SUM
    for (int i = 0; i < n; i++)
        sum += x[i];
    *y = a * sum;
}

typedef void loop(int, float, const float *, float *);
static loop *our_loop, *peer_loop;

static double time_loop(loop *run) {
    const double start = seconds();
    for (int i = 0; i < 10; i++)
        run(side * side, 0.25f, input, output);
    return (seconds() - start) / 10;
}

static double ours(int round) { return (void)round, time_loop(our_loop); }
static double peer(int round) { return (void)round, time_loop(peer_loop); }

static void compare_loops(const char *what, loop *our, loop *their) {
    static float expected[N];
    for (int i = 0; i < N; i++)
        input[i] = output[i] = expected[i] = (float)(i % 101);
    our(N, 0.25f, input, output);
    their(N, 0.25f, input, expected);
    for (int i = 0; i < N; i++)
        if (output[i] != expected[i]) {
            printf("%s: element %d is wrong\n", what, i);
            exit(EXIT_FAILURE);
        }
    our_loop = our;
    peer_loop = their;
    compare(what, ours, peer, 301, 1e6, "us");
}

int main(void) {
    compare_loops("CUDA_FOR_ALL saxpy / by hand", saxpy_inline, saxpy_by_hand);
    compare_loops("CUDA_DO_ALL saxpy / by hand", tiles_inline, tiles_by_hand);
    compare_loops("CUDA_FOR_ALL 2-D stencil / by hand", stencil_inline, stencil_by_hand);
    compare_loops("CUDA_FOR_ALL sum / by hand", sum_inline, sum_by_hand);
    return 0;
}
