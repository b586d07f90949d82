/* Unchanged calls of cuBLAS, cuFFT and cuRAND, and inline kernels, give the same bits in a step. */
#include "check.h"
#include "mixers.h"

#include <cublas_v2.h>
#include <cuda_launch_inline.h>
#include <cufft.h>
#include <curand.h>

enum { N = 256, SIZE = N * N, STEPS = 40, WORKSPACE = 32 << 20 };
enum way { PLAIN, STEP, ONCE };

static cudaStream_t stream;
static cublasHandle_t blas;
static cufftHandle fft;
static float *a, *x, *y, *scalars, *buffer;
static const float one = 1, zero = 0, small = 1e-3f;

static void start(int with_workspace) {
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaMalloc((void **)&a, (4 * (size_t)SIZE) * sizeof *a + 2 * (size_t)WORKSPACE));
    x = a + SIZE;
    y = x + SIZE;
    scalars = y + SIZE;
    buffer = scalars + SIZE;
    CHECK(!cublasCreate(&blas) && !cublasSetStream(blas, stream));
    CHECK(!with_workspace || !cublasSetWorkspace(blas, (char *)buffer + WORKSPACE, WORKSPACE));
    CHECK(!cufftPlan1d(&fft, N, CUFFT_C2C, 1) && !cufftSetStream(fft, stream));
}

/* Leaves other bytes on the stack each time, for a library's structs to pick up. */
__attribute__((noinline)) static void litter(int step) {
    const void *volatile stack[8192];
    for (size_t i = 0; i < 8192; i++)
        stack[i] = step % 2 ? (const void *)(a + step + i) : (const void *)&step;
    (void)stack[0];
}

static void work(int row) {
    CHECK(!cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, N, N, N, &small, a, N, x, N, &zero, y, N));
    CHECK(!cublasSgemv(blas, CUBLAS_OP_T, N, N, &small, y, N, a + (size_t)row * N, 1, &one, x, 1));
    CHECK(!cufftExecC2C(fft, (cufftComplex *)x, (cufftComplex *)y, CUFFT_FORWARD));
    CHECK(!cublasSaxpy(blas, SIZE, &small, y, 1, x, 1) && !cublasSscal(blas, N, &small, x, 1));
    CHECK(!cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    CHECK(!cublasSdot(blas, SIZE, x, 1, y, 1, scalars) && !cublasSnrm2(blas, SIZE, x, 1, scalars + 1));
    CHECK(!cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
    CUDA_FOR_ALL((i), (SIZE, stream), (x, scalars), { x[i] += sinf(scalars[i % 2]) / 8; });
}

static cuda_launch_batch_counters run(enum way way, int forget_the_key, float *result) {
    cuda_launch_batch *batch = new_batch();
    CUDA_FOR_ALL((i), (4 * SIZE, stream), (a), { a[i] = sinf((float)i); });
    for (int step = 0; step < STEPS; step++) {
        if (way != PLAIN)
            CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        for (int i = 0; i < 10; i++)
            CUDA_FOR_ALL((k), (N, stream), (x), { x[k] += 0.1f; });
        for (int i = 0; i < 2; i++) {
            const int row = (i + 2 * step) % 3;
            litter(step);
            CUDA_BATCH_CAPTURE_ONCE (way == ONCE ? batch : NULL, stream, forget_the_key ? 0 : row) {
                work(row);
            }
        }
        if (way != PLAIN)
            CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    CUDA_REQUIRE(cudaMemcpy(result, x, SIZE * sizeof *x, cudaMemcpyDeviceToHost));
    const cuda_launch_batch_counters counters = cuda_launch_batch_stats(batch);
    printf("way %d: %d replays, %d skips; %s; %s\n", way, (int)counters.replays, (int)counters.blocks_skipped,
           counters.why_no_graph, counters.why_no_skip);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    return counters;
}

static float plain[SIZE], batched[SIZE];

static cuda_launch_batch_counters compare(enum way way, int forget_the_key) {
    const cuda_launch_batch_counters counters = run(way, forget_the_key, batched);
    run(PLAIN, 0, plain);
    CHECK(isfinite(plain[0]) && plain[0] != plain[1]);
    CHECK(memcmp((void *)plain, (void *)batched, sizeof plain) == 0);
    return counters;
}

TEST(with_a_workspace_they_go_in_graphs_and_can_be_skipped) {
    start(1);
    run(PLAIN, 0, plain); /* loads the libraries' kernels */
    CHECK(compare(STEP, 0).replays > STEPS - 5);
    const cuda_launch_batch_counters once = compare(ONCE, 0);
    CHECK(once.replays > STEPS - 5 && once.blocks_skipped > STEPS && !*once.why_no_skip);
    CHECK_HAS(compare(ONCE, 1).why_no_skip, "differs under equal keys");
}

TEST(without_one_they_are_right_and_the_stats_say_what_it_cost) {
    start(0);
    CHECK_HAS(compare(STEP, 0).why_direct, "fix: call cublasSetWorkspace");
    const cuda_launch_batch_counters once = compare(ONCE, 0);
    CHECK_HAS(once.why_direct, "fix: call cublasSetWorkspace");
    CHECK_HAS(once.why_no_skip, "fix: call cublasSetWorkspace");
}

/* The kernels stay on stream 0 in both runs. */
TEST(on_stream_0_they_are_plain_and_the_stats_lead_to_the_gain) {
    float found = 0;
    cuda_launch_batch *batch = new_batch();
    CHECK(!cudaMalloc((void **)&x, N * sizeof *x) && !cudaMemset(x, 0, N * sizeof *x) &&
          !cublasCreate(&blas));
    for (int follows_advice = 0; follows_advice < 2; follows_advice++) {
        stream = follows_advice ? cudaStreamPerThread : NULL;
        CHECK(!cublasSetStream(blas, stream));
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        for (int turn = 0; turn < 200; turn++) {
            CUDA_FOR_ALL((i), (1), (x), { x[0] = 1; });
            CHECK(!cublasSaxpy(blas, 1, &one, x, 1, x + 1, 1));
        }
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        CHECK_EQUAL(cuda_launch_batch_stats(batch).launches_in_graphs > 300, follows_advice);
        CHECK_HAS(cuda_launch_batch_stats(batch).why_direct, "fix: give each library cudaStreamPerThread");
    }
    CHECK(!cudaMemcpy(&found, x + 1, sizeof found, cudaMemcpyDeviceToHost) && found == 400);
}

TEST(a_host_scalar_that_is_no_key_is_noticed) {
    cuda_launch_batch *batch = new_batch();
    start(1);
    CUDA_FOR_ALL((i), (4 * SIZE, stream), (a, CUDA_CAPTURE_CONSTANT(SIZE)), { a[i] = i < 2 * SIZE; });
    for (int step = 1; step <= 10; step++) {
        const float alpha = (float)step;
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            CHECK(!cublasSgemv(blas, CUBLAS_OP_N, N, N, &alpha, a, N, x, 1, &one, y, 1));
        }
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    CUDA_REQUIRE(cudaMemcpy(batched, y, sizeof *y, cudaMemcpyDeviceToHost));
    CHECK(batched[0] == (float)(55 * N));
}

/* A generator's first call sets it up, which CUDA may refuse during a hold. The runs that are not cold follow
 * the advice. */
TEST(random_numbers_are_those_of_plain_calls) {
    const curandRngType_t kinds[] = {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_PHILOX4_32_10,
                                     CURAND_RNG_PSEUDO_MRG32K3A};
    start(1);
    for (int i = 0; i < 3 * 3 * 2; i++) {
        const enum way way = (enum way)(i % 3);
        const int is_cold = i >= 9;
        cuda_launch_batch *batch = new_batch();
        curandGenerator_t generator;
        cudaError_t status = cudaSuccess;
        CHECK(!curandCreateGenerator(&generator, kinds[i / 3 % 3]) && !curandSetStream(generator, stream));
        for (int step = 0; step < 10 && status == cudaSuccess; step++) {
            const int is_step = way != PLAIN && (step > 0 || is_cold);
            if (is_step)
                CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
            for (int launch = 0; launch < 12; launch++)
                CUDA_FOR_ALL((k), (1, stream), (x), { x[k] = 0; });
            CUDA_BATCH_CAPTURE_ONCE (way == ONCE ? batch : NULL, stream) {
                (void)curandGenerateUniform(generator, x, 4096);
            }
            status = is_step ? cuda_launch_batch_submit(batch, stream) : cudaSuccess;
            CUDA_REQUIRE(
                cudaMemcpy(&(way == PLAIN ? plain : batched)[step], x, sizeof *x, cudaMemcpyDeviceToHost));
        }
        printf("generator %d, way %d, cold %d: %s\n", i / 3 % 3, way, is_cold, cudaGetErrorName(status));
        if (status != cudaSuccess)
            CHECK(is_cold && strstr(cuda_launch_last_message(), "submit before the library's call"));
        else
            CHECK(way == PLAIN || memcmp((void *)plain, (void *)batched, 10 * sizeof *plain) == 0);
        CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    }
}

TEST(a_call_that_returns_a_result_goes_between_two_steps) {
    cuda_launch_batch *batch = new_batch();
    float result = 0;
    start(1);
    for (int follows_advice = 0; follows_advice < 2; follows_advice++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        for (int launch = 0; launch < 12; launch++)
            CUDA_FOR_ALL((i), (SIZE, stream), (x), { x[i] = 2; });
        CHECK(is_holding());
        if (follows_advice)
            CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        (void)cublasSdot(blas, SIZE, x, 1, x, 1, &result);
        if (follows_advice)
            CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CHECK_EQUAL(cuda_launch_batch_submit(batch, stream) == cudaSuccess, follows_advice);
        CHECK_HAS(cuda_launch_last_message(), "submit before the library's call and begin again after it");
    }
    CHECK(result == (float)(4 * SIZE));
}
