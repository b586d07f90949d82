/* What one launch costs the host, beside chevrons and the driver's own call. */
#include "measure.h"
#include "saxpy.h"

#include <cuda.h>

enum { LAUNCHES = 100, ROUNDS = 1001 };
int blocks = 4, n = 1024; /* not static, so that they are not constants */
static float a = 2, *x, *y;
static cudaStream_t stream;
static cudaFunction_t function;

static void chevrons(void) { saxpy_by_chevrons(LAUNCHES, blocks, stream, n, a, x, y); }

static void driver(void) {
    void *arguments[] = {&n, &a, &x, &y};
    for (int i = 0; i < LAUNCHES; i++)
        if (cuLaunchKernel(function, (unsigned)blocks, 1, 1, 256, 1, 1, 0, stream, arguments, NULL) !=
            CUDA_SUCCESS)
            abort();
}

static void by_hand(void) {
    void *arguments[] = {&n, &a, &x, &y};
    const void *handle = CUDA_KERNEL_HANDLE(saxpy);
    for (int i = 0; i < LAUNCHES; i++)
        if (cudaLaunchKernel(handle, CUDA_DIM3(blocks), CUDA_DIM3(256), arguments, 0, stream) != cudaSuccess)
            abort();
}

static void by_hand_with_config(void) {
    void *arguments[] = {&n, &a, &x, &y};
    const void *handle = CUDA_KERNEL_HANDLE(saxpy);
    const cudaLaunchConfig_t config = {CUDA_DIM3(blocks), CUDA_DIM3(256), 0, stream, NULL, 0};
    for (int i = 0; i < LAUNCHES; i++)
        if (cudaLaunchKernelExC(&config, handle, arguments) != cudaSuccess)
            abort();
}

#define WAY(name, config)                           \
    static void name(void) {                        \
        for (int i = 0; i < LAUNCHES; i++)          \
            CUDA_LAUNCH(saxpy, config, n, a, x, y); \
    }
WAY(ordinary, (blocks, 256, 0, stream))
WAY(counted, (CUDA_GRID_FOR(n), 256, 0, stream))
WAY(automatic, (CUDA_GRID_FOR(n), CUDA_BLOCK_AUTO, 0, stream))
WAY(small_shared, (blocks, 256, 1024, stream))
WAY(large_shared, (blocks, 256, 65536, stream))

CUDA_KERNEL_TYPE(axpy, int n, float a, const float *x, float *y);
axpy chosen = CUDA_KERNEL_REF(axpy, saxpy);

static void by_value(void) {
    for (int i = 0; i < LAUNCHES; i++)
        CUDA_LAUNCH((chosen), (blocks, 256, 0, stream), n, a, x, y);
}

static void many_sizes(void) {
    static int turn;
    for (int i = 0; i < LAUNCHES; i++)
        CUDA_LAUNCH(saxpy, (CUDA_GRID_FOR(n), CUDA_BLOCK_AUTO, 16 + turn++ % 1000 * 16, stream), n, a, x, y);
}

int main(void) {
    struct way ways[] = {
        {.name = "chevrons, cudaGetLastError", .run = chevrons},
        {.name = "cuLaunchKernel", .run = driver},
        {.name = "cudaLaunchKernel", .run = by_hand},
        {.name = "cudaLaunchKernelExC", .run = by_hand_with_config},
        {.name = "CUDA_LAUNCH", .run = ordinary},
        {.name = "CUDA_LAUNCH, timed again", .run = ordinary},
        {.name = "of a kernel value", .run = by_value},
        {.name = "with CUDA_GRID_FOR", .run = counted},
        {.name = "and CUDA_BLOCK_AUTO", .run = automatic},
        {.name = "and 1,000 shared sizes", .run = many_sizes},
        {.name = "with 1 KiB shared", .run = small_shared},
        {.name = "with 64 KiB shared", .run = large_shared},
    };
    const int count = sizeof ways / sizeof *ways;
    print_hardware();
    CUDA_REQUIRE(cudaMalloc((void **)&x, 2 * (size_t)n * sizeof *x));
    CUDA_REQUIRE(cudaMemset(x, 0x3C, 2 * (size_t)n * sizeof *x));
    y = x + n;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaGetFuncBySymbol(&function, CUDA_KERNEL_HANDLE(saxpy)));

    measure(ways, count, ROUNDS);
    printf("%-28s %8s %10s %9s\n", "way", "host ns", "/ chevrons", "/ driver");
    for (int i = 0; i < count; i++)
        printf("%-28s %8.0f %10.3f %9.3f\n", ways[i].name, ways[i].host / (double)LAUNCHES,
               ways[i].host / ways[0].host, ways[i].host / ways[1].host);
    return 0;
}
