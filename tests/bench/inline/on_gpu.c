/* Inline kernels against kernels that nvcc built, CUB and cuBLAS, and their first launch against bare NVRTC.
 */
#define _POSIX_C_SOURCE 200809L
#include "peers.h"
#include "timing.h"

#include <cublas_v2.h>
#include <cuda_launch_inline.h>

enum { BIG = 256 << 20, SMALL = 1024, LAUNCHES = 100, FIRSTS = 15, SIDE = 4096, SCRATCH = 1 << 20 };
static const float a = 2;
static float *x, *y;
static cudaStream_t stream;

static void with_nvcc(int n) { CUDA_LAUNCH(saxpy, ((n + 255) / 256, 256, 0, stream), n, a, x, y); }
static void with_for_all(int n) {
    CUDA_FOR_ALL((i), (n, stream), (a, x, y), { y[i] += a * x[i]; });
}
static void with_restrict(int n) {
    CUDA_FOR_ALL((i), (n, stream), (a, (const float *restrict, from, x), (float *restrict, to, y)),
                 { to[i] += a * from[i]; });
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

static float *total, *pinned, waited;
static void *scratch;
static cublasHandle_t blas;

/* The peers overwrite their result, so these pay for zeroing theirs. */
static void our_sum(int n) {
    CUDA_REQUIRE(cudaMemsetAsync(total, 0, sizeof *total, stream));
    CUDA_FOR_ALL((i), (n, stream), (x, CUDA_REDUCE(sum, total)), { *total += x[i]; });
}
static void our_dot(int n) {
    CUDA_REQUIRE(cudaMemsetAsync(total, 0, sizeof *total, stream));
    CUDA_FOR_ALL((i), (n, stream), (x, y, CUDA_REDUCE(sum, total)), { *total += x[i] * y[i]; });
}
static void peer_sum(int n) { CUDA_REQUIRE(cub_sum(scratch, SCRATCH, x, total, n, stream)); }
static void peer_dot(int n) {
    if (cublasSdot(blas, n, x, 1, y, 1, total) != CUBLAS_STATUS_SUCCESS)
        abort();
}

/* `total` has room for a place after the value. */
static void our_argmax(int n) {
    int64_t *where = (int64_t *)(void *)total + 1;
    CUDA_REQUIRE(cudaMemsetAsync(total, 0, sizeof *total, stream));
    CUDA_FOR_ALL((i), (n, stream), (x, CUDA_REDUCE_AT(max, total, where)), {
        if (x[i] > *total)
            *total = x[i], *where = i;
    });
}
static void peer_argmax(int n) {
    CUDA_REQUIRE(cub_argmax(scratch, SCRATCH, x, total, (int64_t *)(void *)total + 1, n, stream));
}

/* Both add to the earlier total. */
static void our_square(int unused) {
    const int side = 1023;
    CUDA_FOR_ALL((col, row), (side, side, stream), (x, side, CUDA_REDUCE(sum, total)),
                 { *total += x[row * side + col]; });
    (void)unused;
}
static void peer_square(int unused) {
    CUDA_LAUNCH(add_square, (CUDA_DIM3(32, 16), CUDA_DIM3(32, 8), 0, stream), 1023, x, total);
    (void)unused;
}

static double our_waiting_sum(int round) {
    const double start = seconds();
    float sum = 0;
    CUDA_FOR_ALL((i), (1000, stream), (x, CUDA_REDUCE(sum, sum)), { sum += x[i]; });
    waited = sum;
    return (void)round, seconds() - start;
}

static double peer_waiting_sum(int round) {
    const double start = seconds();
    peer_sum(1000);
    CUDA_REQUIRE(cudaMemcpyAsync(pinned, total, sizeof *total, cudaMemcpyDeviceToHost, stream));
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    return (void)round, seconds() - start;
}

/* A stencil's size is fixed. */
static void our_stencil(int unused) {
    const int side = SIDE;
    CUDA_FOR_ALL((col, row), (side - 2, side - 2, stream), (x, y, side), {
        const int64_t i = (row + 1) * side + col + 1;
        y[i] = 0.2f * (x[i] + x[i - 1] + x[i + 1] + x[i - side] + x[i + side]);
    });
    (void)unused;
}

static void our_stencil_with_restrict(int unused) {
    const int side = SIDE;
    CUDA_FOR_ALL((col, row), (side - 2, side - 2, stream),
                 ((const float *restrict, from, x), (float *restrict, to, y), side), {
                     const int64_t i = (row + 1) * side + col + 1;
                     to[i] = 0.2f * (from[i] + from[i - 1] + from[i + 1] + from[i - side] + from[i + side]);
                 });
    (void)unused;
}

static void peer_stencil(int unused) {
    CUDA_LAUNCH(stencil, (CUDA_GRID_FOR(SIDE >> 2, SIDE - 2), CUDA_DIM3(64, 4), 0, stream), SIDE, x, y);
    (void)unused;
}

static void (*our_launch)(int), (*peer_launch)(int);

/* The host's time for one launch. */
static double time_launches(void (*launch)(int)) {
    const double start = seconds();
    for (int i = 0; i < LAUNCHES; i++)
        launch(SMALL);
    const double end = seconds();
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    return (end - start) / (double)LAUNCHES;
}

static int in_flight = 10;

static double time_kernel(void (*launch)(int)) {
    const double start = seconds();
    for (int i = 0; i < in_flight; i++)
        launch(BIG);
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    return (seconds() - start) / in_flight;
}

/* Replays leave out the host's time, which can hide a short kernel's. */
static cudaGraphExec_t replays[2];
static void our_replay(int unused) { CUDA_REQUIRE(((void)unused, cudaGraphLaunch(replays[0], stream))); }
static void peer_replay(int unused) { CUDA_REQUIRE(((void)unused, cudaGraphLaunch(replays[1], stream))); }

static cudaGraphExec_t record(void (*launch)(int)) {
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < LAUNCHES; i++)
        launch(BIG);
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    CUDA_REQUIRE(cudaGraphInstantiateWithFlags(&replay, graph, 0));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
    return replay;
}

static double our_launches(int round) { return (void)round, time_launches(our_launch); }
static double peer_launches(int round) { return (void)round, time_launches(peer_launch); }
static double our_kernel(int round) { return (void)round, time_kernel(our_launch); }
static double peer_kernel(int round) { return (void)round, time_kernel(peer_launch); }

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

/* First checks that both leave the same `count` floats at `result`, but for rounding. */
static void compare_kernels(const char *what, void (*ours)(int), void (*peer)(int), float *result,
                            size_t count) {
    static float results[2][SIDE * SIDE];
    for (int side = 0; side < 2; side++) {
        CUDA_REQUIRE(cudaMemsetAsync(result, 0x40, count * sizeof *result, stream));
        (side ? peer : ours)(BIG);
        CUDA_REQUIRE(cudaMemcpy(results[side], result, count * sizeof *result, cudaMemcpyDeviceToHost));
    }
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(results[0][i] - results[1][i]) <= 1e-4f * results[1][i])) {
            printf("%s: element %zu is %g, not %g\n", what, i, results[0][i], results[1][i]);
            exit(EXIT_FAILURE);
        }
    our_launch = ours;
    peer_launch = peer;
    compare(what, our_kernel, peer_kernel, 41, 1e6, "us");
}

static void compare_with_libraries(void) {
    CUDA_REQUIRE(cudaMalloc(&scratch, SCRATCH));
    CUDA_REQUIRE(cudaMalloc((void **)&total, 2 * sizeof(int64_t)));
    CUDA_REQUIRE(cudaMallocHost((void **)&pinned, sizeof *pinned));
    if (cublasCreate(&blas) || cublasSetStream(blas, stream) ||
        cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE))
        abort();
    compare_kernels("sum of 2^28 / cub::DeviceReduce", our_sum, peer_sum, total, 1);
    compare_kernels("dot product of 2^28 / cublasSdot", our_dot, peer_dot, total, 1);
    compare_kernels("largest of 2^28 with its place / CUB's ArgMax", our_argmax, peer_argmax, total, 4);
    in_flight = LAUNCHES;
    compare_kernels("sum of 1023 x 1023 / nvcc's with atomicAdd", our_square, peer_square, total, 1);
    in_flight = 10;
    replays[0] = record(our_square);
    replays[1] = record(peer_square);
    our_launch = our_replay;
    peer_launch = peer_replay;
    compare("the same, replayed from a graph", our_kernel, peer_kernel, 21, 1e6 / (double)LAUNCHES, "us");
    compare("waiting sum of 1,000 / CUB and a copy", our_waiting_sum, peer_waiting_sum, MAX_ROUNDS, 1e6,
            "us");
    if (waited != *pinned)
        abort();
}

static void compare_with_restrict(void) {
    printf("the arrays lie %s\n", x + BIG == y || y + BIG == x ? "back to back" : "apart");
    compare_kernels("with restrict: stencil / nvcc's", our_stencil_with_restrict, peer_stencil, y,
                    (size_t)SIDE * SIDE);
    compare_kernels("with restrict: saxpy of 2^28 / nvcc's", with_restrict, with_nvcc, y,
                    (size_t)SIDE * SIDE);
}

int main(void) {
    struct cudaDeviceProp device;
    setenv("CUDA_CACHE_DISABLE", "1", 0); /* a first launch is to compile; set it to 0 to time the cache */
    setenv("CUDA_LAUNCH_CACHE", "0", 0);
    CUDA_REQUIRE(cudaGetDeviceProperties(&device, 0));
    printf("%s, CUDA %d.%d\n", device.name, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    snprintf(architecture, sizeof architecture, "-arch=sm_%d%d", device.major, device.minor);
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaMalloc((void **)&x, BIG * sizeof *x));
    CUDA_REQUIRE(cudaMalloc((void **)&y, BIG * sizeof *y));
    check_each_way();
    compare_with_libraries();
    compare_kernels("stencil / nvcc's", our_stencil, peer_stencil, y, (size_t)SIDE * SIDE);

    void (*const ways[])(int) = {with_for_all, with_do_all, with_two_indices, with_nvcc};
    const char *const names[] = {"CUDA_FOR_ALL", "CUDA_DO_ALL", "2-D CUDA_FOR_ALL", "(noise) nvcc's"};
    for (int i = 0; i < 4; i++) {
        char what[64];
        our_launch = ways[i];
        peer_launch = with_nvcc;
        snprintf(what, sizeof what, "%s warm launch / CUDA_LAUNCH", names[i]);
        compare(what, our_launches, peer_launches, MAX_ROUNDS, 1e6, "us");
        snprintf(what, sizeof what, "%s saxpy of 2^28 / nvcc's", names[i]);
        compare(what, our_kernel, peer_kernel, 21, 1e3, "ms");
    }
    compare("first launch / bare NVRTC", our_first, peer_first, FIRSTS, 1e3, "ms");
    compare_with_restrict();
    return 0;
}
