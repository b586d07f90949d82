/* The macros behave like statements and functions. */
#include "echo.h"
#include "kernels.h"

static cudaError_t succeed(int *calls) {
    ++*calls;
    return cudaSuccess;
}

TEST(everything_is_evaluated_once) {
    echo_prepare();
    int n[14] = {0};
    cudaStream_t streams[1] = {NULL};
    const cuda_launch_config configs[1] = {CUDA_LAUNCH_CONFIG(++n[0], 1)};
    CUDA_LAUNCH(scale, (++n[1], ++n[2], ++n[3] << 4, streams[n[4]++]), ++n[5], (float)++n[6]);
    CUDA_LAUNCH(scale, (CUDA_GRID_FOR(++n[7], ++n[8]), CUDA_DIM3(++n[9], ++n[10])), 1, 1);
    CUDA_REQUIRE(CUDA_LAUNCH_TRY(nothing, configs[n[11]++]));
    CUDA_REQUIRE(succeed(&n[12] + n[13]++));
    for (int i = 0; i < 14; i++)
        CHECK_EQUAL(n[i], 1);
    CHECK_EQUAL(echo_read()->runs, 3);
}

TEST(unbraced_bodies_and_common_names) {
    echo_prepare();
    const int err = 1, e = 2, status = 3, args = 4, config = 5, call = 6, message = 7, kernel = 8;
    for (int turn = 0; turn < 3; turn++)
        if (turn == 0)
            CUDA_LAUNCH(nothing, (1, 1));
        else if (turn == 1)
            CUDA_REQUIRE(cudaDeviceSynchronize());
        else
            CUDA_LAUNCH(scale, (err + e, status + args), config * call * message, (float)kernel);
    const struct echo *echo = echo_read();
    size_t at = 0;
    CHECK(echo->runs == 2 && echo->grid[0] == 3 && echo->block[0] == 7);
    CHECK_ARGUMENT(echo, at, int, 210);
    CHECK_ARGUMENT(echo, at, float, 8);
}
