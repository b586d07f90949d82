/* The four items of a config, and the numbers that must not wrap. */
#include "echo.h"
#include "kernels.h"

#include <math.h>

static void check_echo(dim3 grid, dim3 block, unsigned shared) {
    const struct echo *echo = echo_read();
    CHECK(echo->grid[0] == grid.x && echo->grid[1] == grid.y && echo->grid[2] == grid.z);
    CHECK(echo->block[0] == block.x && echo->block[1] == block.y && echo->block[2] == block.z);
    CHECK_EQUAL(echo->shared, shared);
}

TEST(numbers_of_every_type) {
    echo_prepare();
    const struct {
        unsigned field : 4;
    } bits = {9};
    CUDA_LAUNCH(nothing, ((char)2, 3ULL, (short)16));
    check_echo((dim3){2, 1, 1}, (dim3){3, 1, 1}, 16);
    CUDA_LAUNCH(nothing, (ceil(1000 / 256.0), 2.75f, 32.0));
    check_echo((dim3){4, 1, 1}, (dim3){2, 1, 1}, 32);
    CUDA_LAUNCH(nothing, (bits.field, green, sizeof(double), NULL));
    check_echo((dim3){9, 1, 1}, (dim3){7, 1, 1}, 8);
}

TEST(dim3s_and_whole_configs) {
    echo_prepare();
    const dim3 grid = CUDA_DIM3(2, 3, 4);
    CUDA_LAUNCH(nothing, (grid, CUDA_DIM3(5, 6), 0, cudaStreamPerThread));
    check_echo((dim3){2, 3, 4}, (dim3){5, 6, 1}, 0);

    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_DIM3(7), 8);
    CUDA_LAUNCH(nothing, config);
    check_echo((dim3){7, 1, 1}, (dim3){8, 1, 1}, 0);
    config.shared = 48;
    CUDA_LAUNCH(wrapped, (config), 1);
    check_echo((dim3){7, 1, 1}, (dim3){8, 1, 1}, 48);
    CUDA_LAUNCH(wrapped, CUDA_LAUNCH_CONFIG(3, 4), 1);
    check_echo((dim3){3, 1, 1}, (dim3){4, 1, 1}, 0);
    CUDA_LAUNCH(wrapped, (cuda_launch_config){.grid = grid, .block = {1, 2, 3}}, 1);
    check_echo(grid, (dim3){1, 2, 3}, 0);
}

#define CHECK_REFUSED(config, cause)                            \
    do {                                                        \
        CHECK(CUDA_LAUNCH_TRY(nothing, config) != cudaSuccess); \
        CHECK_HAS(cuda_launch_last_message(), cause);           \
    } while (0)

TEST(a_number_that_does_not_fit_never_wraps) {
    echo_prepare();
    const long long wraps_to_1 = (1LL << 32) + 1;
    CHECK_REFUSED((-1, 1), "grid.x is -1, which is negative");
    CHECK_REFUSED((1 - (1LL << 32), 1), "grid.x is -4294967295, which is negative");
    CHECK_REFUSED((wraps_to_1, 1), "grid.x is 4294967297, which does not fit in 32 bits");
    CHECK_REFUSED((1, (size_t)wraps_to_1), "block.x is 4294967297, which does not fit");
    CHECK_REFUSED((1, -0.5), "block.x is -0.5, which is negative");
    CHECK_REFUSED((NAN, 1), "nan, which is not a finite number");
    CHECK_REFUSED((1, INFINITY), "block.x is inf, which is not a finite number");
    CHECK_REFUSED((4294967297.0, 1), "grid.x is 4294967297, which does not fit");
    CHECK_REFUSED((wraps_to_1 - 1, 1), "grid.x is 4294967296, which does not fit");
    CHECK_REFUSED((-1, -2, -3), "grid.x is -1");
    CHECK_REFUSED((1, -2, -3), "block.x is -2");
    CHECK_REFUSED((1, 1, -16), "shared is -16, which is negative");
    CHECK_REFUSED((1, 1, wraps_to_1 + 15), "shared is 4294967312, which does not fit");
    CHECK_REFUSED((CUDA_DIM3(1, wraps_to_1), 1), "negative or oversized number in a dim3 or CUDA_DIM3");
    CHECK_REFUSED((1, CUDA_DIM3(1, -1, -1)), "block.y is 4294967295");
    CHECK_REFUSED((CUDA_GRID_FOR(5), -1), "block.x is -1");

    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1);
    config.shared = (size_t)wraps_to_1 + 15;
    CHECK_REFUSED(config, "shared memory (4294967312 bytes dynamic + 0 static)");
    CHECK_EQUAL(echo_read()->runs, 0);
}
