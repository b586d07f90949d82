/* Launches kernels that are in a library, which may have a copy of cudart of its own. */
#include "check.h"
#include "kernels.h"

#include <cuda_launch_batch.h>

static int *allocate(void) {
    int *out = NULL;
    CUDA_REQUIRE(cudaMalloc((void **)&out, sizeof *out));
    CUDA_REQUIRE(cudaMemset(out, 0, sizeof *out));
    return out;
}

/* The stand-in runs no device code, but it does refuse a kernel that another copy of it registered. */
static void check_written(int *out, cudaStream_t stream) {
    int value = 0;
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CUDA_REQUIRE(cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cudaMemset(out, 0, sizeof *out));
    CHECK_EQUAL(value, check_on_gpu ? 1 : 0);
}

static void launches(void) {
    int *out = allocate();
    for (int round = 0; round < 2; round++) { /* a thread's first launch takes another path than the rest */
        CHECK_EQUAL(CUDA_LAUNCH_TRY(identify, (1, 1), out), cudaSuccess);
        check_written(out, 0);
        CHECK_EQUAL(CUDA_LAUNCH_TRY(identify_instance, (1, 1), out), cudaSuccess);
        check_written(out, 0);
    }
}

static void options_reach_the_runtime_that_knows_the_kernel(void) {
    int *out = allocate();
    CHECK_EQUAL(CUDA_LAUNCH_TRY(identify, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO, 50000), out), cudaSuccess);
    check_written(out, 0);
}

static void a_stream_of_the_callers_serves(void) {
    int *out = allocate();
    cudaStream_t stream = cudaStreamPerThread; /* two copies of the stand-in share no other */
    if (check_on_gpu)
        CUDA_REQUIRE(cudaStreamCreate(&stream));
    CHECK_EQUAL(CUDA_LAUNCH_TRY(identify, (1, 1, 0, stream), out), cudaSuccess);
    check_written(out, stream);
}

static void a_failure_is_explained_to_the_caller(void) {
    const cudaError_t status = CUDA_LAUNCH_TRY(identify, (1, 2048), allocate());
    CHECK(status != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(__LINE__ - 2));
    CHECK_HAS(cuda_launch_last_message(), "block.x is 2048");
}

static cudaError_t refusal;
#undef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) refusal = status

static int has_two_runtimes(void) {
    const char *runtimes = getenv("RUNTIMES");
    return runtimes && strcmp(runtimes, "2") == 0;
}

/* Two copies of the stand-in, unlike two of cudart, do not see each other's captures. */
static void check_replayed(const cuda_launch_batch *batch) {
    if (getenv("LIBRARY_HAS_NO_FLAGS"))
        CHECK_HAS(cuda_launch_batch_stats(batch).why_direct, "fix: link it with them");
    else
        CHECK_EQUAL(cuda_launch_batch_stats(batch).replays > 0, check_on_gpu || !has_two_runtimes());
}

static void a_batch_makes_graphs_of_the_librarys_kernels(void) {
    cuda_launch_batch *batch = NULL;
    int *out = allocate();
    CHECK_EQUAL(cuda_launch_batch_create(&batch), cudaSuccess);
    CHECK_EQUAL(cudaSetDevice(999), cudaErrorInvalidDevice); /* a graph that was given up would clear this */
    for (int step = 0; step < 4; step++) {
        CHECK_EQUAL(cuda_launch_batch_begin(batch, cudaStreamPerThread), cudaSuccess);
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
        CUDA_LAUNCH(identify, (1, 1, 0, cudaStreamPerThread), out);
        CUDA_LAUNCH(identify, (1, 1, 0, cudaStreamPerThread), out);
        CHECK_EQUAL(cuda_launch_batch_submit(batch, cudaStreamPerThread), cudaSuccess);
        check_written(out, 0);
    }
    CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
    check_replayed(batch);
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaSuccess);
}

static void a_step_keeps_the_order_of_launches_from_both_sides(void) {
    cuda_launch_batch *batch = NULL;
    int *number = allocate(), result = 0;
    CHECK_EQUAL(cuda_launch_batch_create(&batch), cudaSuccess);
    for (int step = 1; step < 6; step++) {
        CHECK_EQUAL(cudaMemset(number, 0, sizeof *number), cudaSuccess);
        CHECK_EQUAL(cuda_launch_batch_begin(batch, cudaStreamPerThread), cudaSuccess);
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
        CHECK_EQUAL(CUDA_LAUNCH_TRY(append, (1, 1, 0, cudaStreamPerThread), number, step), cudaSuccess);
        append_in_the_library(number, cudaStreamPerThread);
        CHECK_EQUAL(CUDA_LAUNCH_TRY(append, (1, 1, 0, cudaStreamPerThread), number, 9), cudaSuccess);
        CHECK_EQUAL(cuda_launch_batch_submit(batch, cudaStreamPerThread), cudaSuccess);
        CHECK_EQUAL(cudaMemcpy(&result, number, sizeof result, cudaMemcpyDeviceToHost), cudaSuccess);
        CHECK_EQUAL(result, check_on_gpu ? step * 1000 + 789 : 0);
    }
    check_replayed(batch);
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaSuccess);
}

static void check_refused_only_if(int expected) {
    CHECK_EQUAL(refusal != cudaSuccess, expected);
    if (refusal != cudaSuccess)
        CHECK_HAS(cuda_launch_last_message(), "link both with the shared cudart");
}

static void a_kernel_handle_serves_or_is_refused_with_the_cause(void) {
    struct cudaFuncAttributes attributes = {0};
    CUDA_REQUIRE(cudaFuncGetAttributes(&attributes, CUDA_KERNEL_HANDLE(identify)));
    check_refused_only_if(has_two_runtimes());
    CHECK(refusal != cudaSuccess || attributes.maxThreadsPerBlock == 1024);
}

static void a_symbol_handle_serves_or_is_refused_with_the_cause(void) {
    int value = 0;
    refusal = cudaSuccess;
    CUDA_REQUIRE(
        cudaMemcpyFromSymbol(&value, CUDA_SYMBOL_HANDLE(identity), sizeof value, 0, cudaMemcpyDeviceToHost));
    check_refused_only_if(check_on_gpu && has_two_runtimes()); /* the stand-in keeps no list of variables */
    CHECK(!check_on_gpu || refusal != cudaSuccess || value == 1);
}

/* One process for all: there are many builds of this file, and starting CUDA takes longer than the rest. */
TEST(library) {
    launches();
    options_reach_the_runtime_that_knows_the_kernel();
    a_stream_of_the_callers_serves();
    a_failure_is_explained_to_the_caller();
    a_batch_makes_graphs_of_the_librarys_kernels();
    a_step_keeps_the_order_of_launches_from_both_sides();
    a_kernel_handle_serves_or_is_refused_with_the_cause();
    a_symbol_handle_serves_or_is_refused_with_the_cause();
}
