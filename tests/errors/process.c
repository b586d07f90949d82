/* Failures that come from the state of the process: faults, captures, forks and shutdown. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include "kernels.h"

/* From elsewhere.cpp. */
const char *poke_null_elsewhere(void);

static void fault_and_wait(void) {
    prepare();
    for (int i = 0; i < 20; i++)
        CUDA_LAUNCH(touch, (1, 1), i, NULL, 0);
    fprintf(stderr, "[%s]\n", poke_null_elsewhere());
    CUDA_REQUIRE(cudaDeviceSynchronize());
}

TEST(a_fault_lists_the_last_launches_from_any_file) {
    const struct check_child *child = check_run_child(fault_and_wait);
    const char *text = child->errors;
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK_HAS(text, "cudaDeviceSynchronize() failed: cudaErrorIllegalAddress");
    CHECK_HAS(text, "this line may be innocent");
    CHECK_HAS(text, check_format("newest first:\n    %.*s: poke\n    %s:", (int)strcspn(text + 1, "]"),
                                 text + 1, __FILE__));
    int listed = 0;
    for (const char *at = text; (at = strstr(at + 1, ": touch\n"));)
        listed++;
    CHECK_EQUAL(listed, 7);
}

TEST(a_launch_after_a_fault_is_not_blamed) {
    prepare();
    poke_null_elsewhere();
    CHECK_EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    for (int shared = 0; shared < 100000; shared += 60000) {
        CHECK_EQUAL(CUDA_LAUNCH_TRY(touch, (1, 1, shared), 0, NULL, 0), cudaErrorIllegalAddress);
        CHECK_HAS(cuda_launch_last_message(), "this line may be innocent");
        CHECK_HAS(cuda_launch_last_message(), ": poke\n  config:");
    }
}

TEST(an_invalidated_capture) {
    prepare();
    cudaStream_t stream;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(CUDA_LAUNCH_TRY(meet, (1, 2000, 0, stream)) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "block.x is 2000");
    CHECK(cudaStreamSynchronize(stream) !=
          cudaSuccess); /* in CUDA 12 that launch alone does not invalidate it */
    CHECK_EQUAL(CUDA_LAUNCH_TRY(meet, (1, 1, 0, stream)), cudaErrorStreamCaptureInvalidated);
    CHECK_HAS(cuda_launch_last_message(), "cause: an earlier failure invalidated the stream capture");
}

TEST(explaining_leaves_another_streams_capture_alone) {
    prepare();
    cudaStream_t captured, other;
    cudaGraph_t graph;
    CUDA_REQUIRE(cudaStreamCreate(&captured));
    CUDA_REQUIRE(cudaStreamCreate(&other));
    CUDA_REQUIRE(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(900000, 256, 0, other);
    config.cooperative = 1;
    CHECK(CUDA_LAUNCH_TRY(meet, config) != cudaSuccess);
    config.cooperative = 0;
    config.cluster.x = 9;
    CHECK(CUDA_LAUNCH_TRY(meet, config) != cudaSuccess);
    CHECK_EQUAL(cudaStreamEndCapture(captured, &graph), cudaSuccess);
    CUDA_REQUIRE(cudaGraphDestroy(graph));
}

static void launch(void) { CUDA_LAUNCH(meet, (1, 1)); }

TEST(use_after_fork) {
    launch();
    const struct check_child *child = check_run_child(launch);
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK_HAS(child->errors, "check: whether this process is a fork");
}

static void clean_up(void) {
    launch();
    CUDA_REQUIRE(cudaDeviceSynchronize());
    fputs("cleaned up\n", stderr);
}

static void clean_up_too_late(void) {
    CHECK(atexit(clean_up) == 0);
    launch();
}

TEST(a_call_during_shutdown_keeps_a_clean_exit_clean) {
    const struct check_child *child = check_run_child(clean_up_too_late);
    CHECK_EQUAL(child->exit_status, 0);
    CHECK_HAS(child->errors, "cause: the process is exiting");
    CHECK_HAS(child->errors, "cleaned up");
}

static void fail_and_clean_up(void) {
    prepare();
    launch();
    CHECK(atexit(clean_up) == 0);
    poke_null_elsewhere();
    CUDA_REQUIRE(cudaDeviceSynchronize());
}

TEST(a_failure_during_our_exit_does_not_exit_again) {
    const struct check_child *child = check_run_child(fail_and_clean_up);
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK_HAS(child->errors, "cleaned up");
}
