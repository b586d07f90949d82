/* Unchanged calls of cuBLAS, cuFFT and cuSPARSE, and inline kernels, give the same bits in a block. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"

#include <cublas_v2.h>
#include <cuda_launch_batch.h>
#include <cuda_launch_inline.h>
#include <cufft.h>
#include <cusparse.h>

enum { N = 256, SIZE = N * N, STEPS = 6, WORKSPACE = 32 << 20 };
enum way { PLAIN, CAPTURED, ONCE };

static cudaStream_t stream;
static cublasHandle_t blas;
static cufftHandle fft;
static cusparseHandle_t sparse;
static cusparseSpMatDescr_t reversal;
static cusparseDnVecDescr_t from, to;
static float *a, *x, *y, *scalars, *buffer;
static const float one = 1, zero = 0, small = 1e-3f;

static void start(int with_workspace) {
    int *indices;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaMalloc((void **)&a, (4 * (size_t)SIZE) * sizeof *a + 2 * (size_t)WORKSPACE));
    CUDA_REQUIRE(cudaMalloc((void **)&indices, (2 * N + 1) * sizeof *indices));
    x = a + SIZE;
    y = x + SIZE;
    scalars = y + SIZE;
    buffer = scalars + SIZE;
    CUDA_FOR_ALL((i), (N + 1), (indices), {
        indices[i] = (int)i;
        if (i < 256)
            indices[257 + i] = 255 - (int)i;
    });
    CHECK(!cublasCreate(&blas) && !cublasSetStream(blas, stream));
    CHECK(!with_workspace || !cublasSetWorkspace(blas, (char *)buffer + WORKSPACE, WORKSPACE));
    CHECK(!cufftPlan1d(&fft, N, CUFFT_C2C, 1) && !cufftSetStream(fft, stream));
    CHECK(!cusparseCreate(&sparse) && !cusparseSetStream(sparse, stream));
    CHECK(!cusparseCreateCsr(&reversal, N, N, N, indices, indices + N + 1, a, CUSPARSE_INDEX_32I,
                             CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    CHECK(!cusparseCreateDnVec(&from, N, x, CUDA_R_32F) && !cusparseCreateDnVec(&to, N, y, CUDA_R_32F));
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
    CHECK(!cusparseSpMV(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, reversal, from, &one, to, CUDA_R_32F,
                        CUSPARSE_SPMV_CSR_ALG2, buffer));
    CHECK(!cublasSaxpy(blas, SIZE, &small, y, 1, x, 1) && !cublasSscal(blas, N, &small, x, 1));
    CHECK(!cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    CHECK(!cublasSdot(blas, SIZE, x, 1, y, 1, scalars) && !cublasSnrm2(blas, SIZE, x, 1, scalars + 1));
    CHECK(!cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
    CUDA_FOR_ALL((i), (SIZE, stream), (x, scalars), { x[i] += sinf(scalars[i % 2]) / 8; });
}

static uint64_t run(enum way way, int forget_the_key, float *result) {
    cuda_launch_batch *batch;
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    CUDA_FOR_ALL((i), (4 * SIZE, stream), (a), { a[i] = sinf((float)i); });
    for (int step = 0; step < STEPS; step++) {
        litter(step);
        for (int i = 0; i < 2; i++) {
            const int row = (i + step) % 3;
            if (way == PLAIN)
                work(row);
            if (way == CAPTURED)
                CUDA_BATCH_CAPTURE (batch, stream) {
                    work(row);
                }
            if (way == ONCE)
                CUDA_BATCH_CAPTURE_ONCE (batch, stream, forget_the_key ? 0 : row) {
                    work(row);
                }
        }
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    CUDA_REQUIRE(cudaMemcpy(result, x, SIZE * sizeof *x, cudaMemcpyDeviceToHost));
    const uint64_t replays = cuda_launch_batch_stats(batch).replays;
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    return replays;
}

static float plain[SIZE], batched[SIZE];

static void compare(int with_workspace) {
    start(with_workspace);
    run(PLAIN, 0, plain);
    CHECK(isfinite(plain[0]) && plain[0] != plain[1]);
    for (enum way way = CAPTURED; way <= ONCE; way++) {
        const uint64_t replays = run(way, 0, batched);
        CHECK(memcmp((void *)plain, (void *)batched, sizeof plain) == 0);
        CHECK(!with_workspace || getenv("CUDA_LAUNCH_DEBUG") || replays == STEPS - 2);
    }
}

static void with_a_workspace(void) { compare(1); }
static void without_one(void) { compare(0); }

TEST(with_a_workspace_they_join_the_steps_graph) { with_a_workspace(); }
TEST(without_one_they_allocate_and_are_right) { without_one(); }

static void forget_the_key(void) {
    start(0);
    run(ONCE, 1, batched);
}

TEST(debug_mode_warns_of_a_changed_pointer_and_of_nothing_else) {
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    for (int i = 0; i < 2; i++) {
        const struct check_child *child = check_run_child(i ? with_a_workspace : without_one);
        CHECK_LACKS(child->errors, "CUDA");
        CHECK_EQUAL(child->exit_status, 0);
    }
    CHECK_HAS(check_run_child(forget_the_key)->errors, "has changed, but its keys have not");
}

TEST(a_call_that_returns_a_result_is_told_so) {
    cuda_launch_batch *batch;
    float result = 0;
    start(1);
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    CUDA_BATCH_CAPTURE (batch, stream) {
        (void)cublasSdot(blas, SIZE, x, 1, y, 1, &result);
    }
    CHECK(cuda_launch_batch_submit(batch, stream) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "device memory for results");
}
