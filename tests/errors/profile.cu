/* CUDA_LAUNCH_PROFILE. The stand-in's clock gives every kernel a millisecond. */
#include <cuda_launch_batch.h>

#include "check.h"
#include "echo.cuh"

#include <thread>

static __device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static __global__ void linger(int milliseconds) {
    const unsigned long long end = nanoseconds() + 1000000ull * unsigned(milliseconds);
    while (nanoseconds() < end)
        continue;
}

static void start() {
    CHECK(setenv("CUDA_LAUNCH_PROFILE", "1", 1) == 0);
    echo_describe<1>(linger);
    linger<<<1, 1>>>(0); /* loads it */
}

struct row {
    double total, mean;
    long count;
    const char *at;
};

static row find_row(const char *table, const char *where) {
    CHECK_HAS(table, where);
    const char *line = strstr(table, where);
    while (line[-1] != '\n')
        line--;
    char *rest;
    const double total = strtod(line, &rest);
    const long count = strtol(rest, &rest, 10);
    return {total, strtod(rest, nullptr), count, line};
}

enum { FIRST_LINE = __LINE__ + 6 };
static void known_work() {
    cuda_launch_batch *batch;
    start();
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    for (int step = 0; step < 10; step++) {
        CUDA_LAUNCH(linger, (1, 1), 1);
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, cudaStreamPerThread));
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
        for (int i = 0; i < 3; i++)
            CUDA_LAUNCH(linger, (1, 1, 0, cudaStreamPerThread), 1);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, cudaStreamPerThread));
    }
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(kernels_of_known_duration) {
    const check_child *child = check_run_child(known_work);
    const row plain = find_row(child->errors, check_format(":%d: linger\n", FIRST_LINE));
    const row batch = find_row(child->errors, check_format(":%d: the batch's step\n", FIRST_LINE + 1));
    CHECK(child->exit_status == 0 && plain.count == 10 && batch.count == 8 && batch.at < plain.at);
    CHECK(plain.mean > 990 && plain.mean < 1500 && plain.total > 9.9 && plain.total < 15);
    CHECK(batch.mean > 2990 && batch.mean < 4500);
}

static void threads_a_capture_and_a_reset() {
    const auto launch = [] {
        for (int i = 0; i < 3000; i++)
            CUDA_LAUNCH(linger, (1, 1), 0);
    };
    cudaStream_t stream;
    cudaGraph_t graph;
    start();
    std::thread other(launch);
    launch();
    other.join();
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CUDA_LAUNCH((linger), (1, 1, 0, stream), 0);
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
    CUDA_REQUIRE(cudaStreamDestroy(stream));
    CUDA_REQUIRE(cudaDeviceReset());
}

TEST(only_work_that_runs_is_counted) {
    const check_child *child = check_run_child(threads_a_capture_and_a_reset);
    CHECK(child->exit_status == 0 && find_row(child->errors, ": linger").count == 6000);
    CHECK_LACKS(child->errors, "(linger)");
}
