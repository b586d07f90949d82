/* Inline kernels against a kernel that nvcc built, and their first launch against bare NVRTC. */
#define _POSIX_C_SOURCE 200809L
#include "saxpy.h"
#include "timing.h"

#include <cuda_launch_inline.h>

enum { BIG = 256 << 20, SMALL = 1024, LAUNCHES = 100, FIRSTS = 15 };
static const float a = 2;
static float *x, *y;
static cudaStream_t stream;

static void with_nvcc(int n) { CUDA_LAUNCH(saxpy, ((n + 255) / 256, 256, 0, stream), n, a, x, y); }
static void with_for_all(int n) {
    CUDA_FOR_ALL((i), (n, stream), (a, x, y), { y[i] += a * x[i]; });
}
static void with_do_all(int n) {
    CUDA_DO_ALL((b, t), ((n + 255) / 256, 256, 0, stream), (n, a, x, y), {
        const int i = b * blockDim.x + t;
        if (i < n)
            y[i] += a * x[i];
    });
}

static void with_two_indices(int n) {
    const int rows = n / 32;
    CUDA_FOR_ALL((col, row), (32, rows, stream), (a, x, y), { y[row * 32 + col] += a * x[row * 32 + col]; });
}

static void (*our_launch)(int);

/* The host's time for one launch. */
static double time_launches(void (*launch)(int)) {
    const double start = seconds();
    for (int i = 0; i < LAUNCHES; i++)
        launch(SMALL);
    const double end = seconds();
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    return (end - start) / (double)LAUNCHES;
}

static double time_kernel(void (*launch)(int)) {
    const double start = seconds();
    for (int i = 0; i < 10; i++)
        launch(BIG);
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    return (seconds() - start) / 10;
}

static double our_launches(int round) { return (void)round, time_launches(our_launch); }
static double peer_launches(int round) { return (void)round, time_launches(with_nvcc); }
static double our_kernel(int round) { return (void)round, time_kernel(our_launch); }
static double peer_kernel(int round) { return (void)round, time_kernel(with_nvcc); }

/* Each round reaches a loop that has not run yet. */
static double our_first(int round) {
#define FIRST(number)    \
    if (round == number) \
    CUDA_FOR_ALL((i), (SMALL, stream), (a, x, y), { y[i] += a * x[i] + number; })
#define THREE_FIRSTS(from) \
    FIRST(from);           \
    FIRST(from + 1);       \
    FIRST(from + 2)
    const double start = seconds();
    THREE_FIRSTS(0);
    THREE_FIRSTS(3);
    THREE_FIRSTS(6);
    THREE_FIRSTS(9);
    THREE_FIRSTS(12);
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    return seconds() - start;
}

static char architecture[32];

static double peer_first(int round) {
    static char source[512], cubin[1 << 16];
    const char *flags[] = {architecture};
    nvrtcProgram program;
    cudaLibrary_t library;
    cudaKernel_t kernel;
    size_t size = 0;
    int n = SMALL;
    float scale = a;
    void *arguments[] = {&n, &scale, &x, &y};
    snprintf(source, sizeof source,
             "extern \"C\" __global__ void saxpy(int n, float a, const float *x, float *y) {"
             "int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] += a * x[i] + %d; }",
             round);
    const double start = seconds();
    if (nvrtcCreateProgram(&program, source, NULL, 0, NULL, NULL) || nvrtcCompileProgram(program, 1, flags) ||
        nvrtcGetCUBINSize(program, &size) || size > sizeof cubin || nvrtcGetCUBIN(program, cubin) ||
        nvrtcDestroyProgram(&program))
        abort();
    CUDA_REQUIRE(cudaLibraryLoadData(&library, cubin, NULL, NULL, 0, NULL, NULL, 0));
    CUDA_REQUIRE(cudaLibraryGetKernel(&kernel, library, "saxpy"));
    CUDA_REQUIRE(cudaLaunchKernel(kernel, CUDA_DIM3(SMALL / 256), CUDA_DIM3(256), arguments, 0, stream));
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    return seconds() - start;
}

static void check_each_way(void) {
    float last;
    CUDA_FOR_ALL((i), (BIG, stream), (x, y), { x[i] = i % 1021, y[i] = i % 7; });
    with_nvcc(BIG);
    with_for_all(BIG);
    with_do_all(BIG);
    with_two_indices(BIG);
    CUDA_REQUIRE(cudaMemcpy(&last, y + BIG - 1, sizeof last, cudaMemcpyDeviceToHost));
    if (last != (BIG - 1) % 1021 * 8 + (BIG - 1) % 7)
        abort();
}

int main(void) {
    struct cudaDeviceProp device;
    setenv("CUDA_CACHE_DISABLE", "1", 0); /* a first launch is to compile; set it to 0 to time the cache */
    CUDA_REQUIRE(cudaGetDeviceProperties(&device, 0));
    printf("%s, CUDA %d.%d\n", device.name, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    snprintf(architecture, sizeof architecture, "-arch=sm_%d%d", device.major, device.minor);
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaMalloc((void **)&x, BIG * sizeof *x));
    CUDA_REQUIRE(cudaMalloc((void **)&y, BIG * sizeof *y));
    check_each_way();

    void (*const ways[])(int) = {with_for_all, with_do_all, with_two_indices, with_nvcc};
    const char *const names[] = {"CUDA_FOR_ALL", "CUDA_DO_ALL", "2-D CUDA_FOR_ALL", "(noise) nvcc's"};
    for (int i = 0; i < 4; i++) {
        char what[64];
        our_launch = ways[i];
        snprintf(what, sizeof what, "%s warm launch / CUDA_LAUNCH", names[i]);
        compare(what, our_launches, peer_launches, MAX_ROUNDS, 1e6, "us");
        snprintf(what, sizeof what, "%s saxpy of 2^28 / nvcc's", names[i]);
        compare(what, our_kernel, peer_kernel, 21, 1e3, "ms");
    }
    compare("first launch / bare NVRTC", our_first, peer_first, FIRSTS, 1e3, "ms");
    return 0;
}
