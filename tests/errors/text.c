/* Against the stand-in: the message's exact form, and the causes that one good GPU cannot show. */
#include "check.h"
#include "kernels.h"
#include "standin.h"

TEST(the_whole_message) {
    float *pointer;
    memcpy(&pointer, &(uint64_t){0x7f00}, sizeof pointer);
    const int line = __LINE__ + 1;
    CHECK(CUDA_LAUNCH_TRY(touch, (CUDA_DIM3(1, 70000), 256, 16), INT_MIN, pointer, 0.1) != cudaSuccess);
    CHECK(strcmp(cuda_launch_last_message(),
                 check_format(
                     "%s:%d: error: CUDA: launch of touch failed: cudaErrorInvalidValue (invalid argument)\n"
                     "  cause: grid.y is 70000; this device allows 65535\n"
                     "  fix: put the long axis in x, or let each thread loop\n"
                     "  config: grid (1, 70000, 1), block (256, 1, 1), shared 16, default stream\n"
                     "  arguments: n = -2147483648, unused = 0x7f00, x = 0.1",
                     __FILE__, line)) == 0);
}

static const char *failure(cudaError_t status) {
    CHECK_EQUAL(CUDA_LAUNCH_TRY(meet, (1, 1)), status);
    CHECK_EQUAL(CUDA_LAUNCH_TRY(meet, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO, 16)), status);
    CHECK_EQUAL(cudaPeekAtLastError(), status);
    return cuda_launch_last_message();
}

TEST(no_code_for_this_gpu) {
    CUDA_REQUIRE(cudaSetDevice(1));
    standin_kernel(CUDA_KERNEL_HANDLE(meet))->unloadable = cudaErrorNoKernelImageForDevice;
    CHECK_HAS(failure(cudaErrorNoKernelImageForDevice),
              "compute capability is 8.6\n  fix: add -gencode arch=compute_86,code=sm_86");
}

TEST(ptx_newer_than_the_driver) {
    standin.driver_version = 12040;
    standin_kernel(CUDA_KERNEL_HANDLE(meet))->unloadable = cudaErrorUnsupportedPtxVersion;
    CHECK_HAS(failure(cudaErrorUnsupportedPtxVersion),
              "the kernel's PTX is newer than the driver, which supports CUDA 12.4");
}

TEST(no_driver_an_old_driver_and_no_device) {
    standin.broken = cudaErrorInsufficientDriver;
    standin.driver_version = 0;
    CHECK_HAS(failure(standin.broken), "cause: no NVIDIA driver was found");
    standin.driver_version = 11080;
    CHECK_HAS(failure(standin.broken), "cudart is newer than the driver, which supports CUDA 11.8");
    standin.broken = cudaErrorNoDevice;
    CHECK_HAS(failure(standin.broken), "cause: the driver sees no GPU");
}

TEST(errors_that_last_say_so) {
    const cudaError_t statuses[] = {cudaErrorMpsClientTerminated, cudaErrorExternalDevice,
                                    cudaErrorECCUncorrectable, cudaErrorNvlinkUncorrectable};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++) {
        standin.broken = statuses[i];
        CHECK_HAS(failure(standin.broken), "this line is innocent");
        CHECK_HAS(cuda_launch_last_message(), "start a new process");
    }
}

TEST(a_kernel_that_this_cudart_does_not_know) {
    standin_kernel(CUDA_KERNEL_HANDLE(meet))->handle = NULL;
    CHECK_HAS(failure(cudaErrorInvalidResourceHandle), "cause: this copy of cudart does not know the kernel");
    standin.generation = 12;
    CHECK_HAS(failure(cudaErrorInvalidDeviceFunction), "cause: this copy of cudart does not know the kernel");
}

TEST(a_cause_that_was_not_found_is_not_named) {
    const cudaError_t statuses[] = {
        cudaErrorInvalidValue,         cudaErrorInvalidResourceHandle,     cudaErrorInvalidClusterSize,
        cudaErrorLaunchOutOfResources, cudaErrorCooperativeLaunchTooLarge, cudaErrorUnknown};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++) {
        standin.failing_with = statuses[i];
        standin.failing_call = standin_calls(NULL) + 1;
        CHECK_EQUAL(CUDA_LAUNCH_TRY(meet, (1, 1)), statuses[i]);
        CHECK_LACKS(cuda_launch_last_message(), "cause");
    }
}

TEST(a_query_that_fails_while_explaining_changes_nothing) {
    for (long query = 1; query < 20; query++) {
        standin.failing_call = standin_calls(NULL) + 1 + query;
        CHECK_EQUAL(CUDA_LAUNCH_TRY(meet, (CUDA_DIM3(1, 70000), 1)), cudaErrorInvalidValue);
        CHECK(cudaGetLastError() != standin.failing_with);
        CHECK(!strstr(cuda_launch_last_message(), "cause") ||
              strstr(cuda_launch_last_message(), "cause: grid.y is 70000"));
        standin.failing_call = 0;
    }
}

#undef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) (void)0

static cudaError_t fail(const char *text) { return *text ? cudaErrorInvalidValue : cudaSuccess; }

TEST(user_text_stays_text) {
    CUDA_REQUIRE(fail("100%s %n %d"));
    CHECK_HAS(cuda_launch_last_message(), "fail(\"100%s %n %d\") failed");
}

/* Whole UTF-8 characters, of which these tests use one: the euro sign. */
static void check_whole_characters(const char *text) {
    for (; *text; text += *text & 0x80 ? 3 : 1)
        CHECK(!(*text & 0x80) || strncmp(text, "\xE2\x82\xAC", 3) == 0);
}

TEST(long_text_is_cut_between_characters) {
    static char text[9000];
    for (size_t shift = 0; shift < 3; shift++) {
        memset(text, 'x', shift);
        for (size_t at = shift; at + 4 < sizeof text; at += 3)
            memcpy(text + at, "\xE2\x82\xAC", 4);

        /* No macro could be given text this long, so these go where the macros go. */
        culi_explain_call(cudaErrorNoDevice, culi_at("here", 1, text));
        check_whole_characters(cuda_launch_last_message());
        CHECK_HAS(cuda_launch_last_message(), "... failed: cudaErrorNoDevice");

        culi_explain_call(cudaErrorIllegalAddress, culi_at(text, 1, "call()"));
        const size_t length = strlen(cuda_launch_last_message());
        check_whole_characters(cuda_launch_last_message());
        CHECK(length < 4096 && strcmp(cuda_launch_last_message() + length - 3, "...") == 0);
    }
}

/* A kernel value's name lies in the plug-in that made it, and may be gone before the fault is found. */
TEST(a_recent_launch_outlasts_its_name) {
    char name[] = "of_a_plugin";
    const cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1);
    const struct culi_command command =
        culi_make_command(culi_at("a.c", 1, name), CULI_KERNEL(meet), &config, NULL);
    CHECK_EQUAL(culi_launch(&command), cudaSuccess);
    memset(name, '?', sizeof name - 1);
    CUDA_REQUIRE(cudaErrorIllegalAddress);
    CHECK_HAS(cuda_launch_last_message(), "newest first:\n    a.c:1: of_a_plugin");
}
