/* What a failure does, and what counts as one. */
#include "echo.h"
#include "kernels.h"

enum { LAUNCH_LINE = __LINE__ + 1 };
static void fail_to_launch(void) { CUDA_LAUNCH(scale, (0, 1), 7, 0.5); }

TEST(by_default_a_failed_launch_prints_and_exits) {
    const struct check_child *child = check_run_child(fail_to_launch);
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK(strstr(child->errors, check_format("%s:%d: error: CUDA: launch of scale failed: cudaErrorInvalid",
                                             __FILE__, LAUNCH_LINE)) == child->errors);
}

enum { REQUIRE_LINE = __LINE__ + 1 };
static void fail_a_call(void) { CUDA_REQUIRE(cudaSetDevice(INT_MAX % 1000)); }

TEST(by_default_a_failed_call_prints_its_own_text_and_exits) {
    const struct check_child *child = check_run_child(fail_a_call);
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK_HAS(child->errors,
              check_format(
                  "%s:%d: error: CUDA: cudaSetDevice(INT_MAX %% 1000) failed: cudaErrorInvalidDevice (%s)\n",
                  __FILE__, REQUIRE_LINE, cudaGetErrorString(cudaErrorInvalidDevice)));
}

static void try_and_fail(void) {
    CHECK(*cuda_launch_last_message() == '\0');
    CHECK(CUDA_LAUNCH_TRY(nothing, (0, 1)) != cudaSuccess);
    CUDA_LAUNCH(nothing, (1, 1));
    CHECK_HAS(cuda_launch_last_message(), "grid.x is 0");
}

TEST(try_prints_nothing_and_its_message_lasts) {
    const struct check_child *child = check_run_child(try_and_fail);
    CHECK(child->exit_status == 0 && child->errors[0] == '\0');
}

TEST(a_stale_last_error_neither_fails_a_launch_nor_is_lost) {
    echo_prepare();
    CUDA_LAUNCH(nothing, (1, 1, 65536)); /* the runtime clears the last error when a kernel opts in */
    for (int shared = 0; shared <= 65536; shared += 32768) {
        CHECK_EQUAL(cudaSetDevice(999), cudaErrorInvalidDevice);
        CHECK_EQUAL(CUDA_LAUNCH_TRY(nothing, (1, 1, shared)), cudaSuccess);
        CHECK_EQUAL(CUDA_LAUNCH_TRY(nothing, (CUDA_GRID_FOR(9), CUDA_BLOCK_AUTO, shared)), cudaSuccess);
        CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
    }
    CHECK_EQUAL(echo_read()->runs, 7);
}

#undef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) return status

static cudaError_t launch_twice(int first_grid) {
    CUDA_LAUNCH(nothing, (first_grid, 1));
    CUDA_LAUNCH(nothing, (1, 1));
    return cudaSuccess;
}

#undef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) (failures++, text = (message), line = __LINE__)

TEST(a_policy_may_return_or_carry_on) {
    echo_prepare();
    CHECK_EQUAL(launch_twice(-1), cudaErrorInvalidValue);
    CHECK_EQUAL(echo_read()->runs, 0);
    CHECK_EQUAL(launch_twice(1), cudaSuccess);

    int failures = 0, line = 0;
    const char *text = "";
    CUDA_REQUIRE(cudaErrorNotSupported);
    CHECK(failures == 1 && line == __LINE__ - 1);
    CHECK_HAS(text, "error: CUDA: cudaErrorNotSupported failed");

    CUDA_REQUIRE(CUDA_LAUNCH_TRY(nothing, (-1, 1)));
    CHECK_HAS(text, "cause: grid.x is -1");
    CUDA_REQUIRE(cudaErrorInvalidValue); /* the same status, but not that launch's */
    CHECK_LACKS(text, "cause");
}

#undef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) goto failed

TEST(a_policy_may_jump) {
    CUDA_LAUNCH(nothing, (1, 0));
    check_fail(__FILE__, __LINE__, "the launch went on");
failed:
    CHECK_HAS(cuda_launch_last_message(), "block.x is 0");
}
