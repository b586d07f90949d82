/* One spelling for every dialect. Each build of this file names its test after itself, and all are linked
 * into one program. */
#include "kernels.h"

#include "check.h"
#include "standin.h"

#ifndef DIALECT
#define DIALECT any
#endif
#define TEST_OF(dialect) TEST(dialect)

TEST_OF(DIALECT) {
    const size_t sizes[] = {8, 1, 8, 8, 8};
    standin_describe(CUDA_KERNEL_HANDLE(move), 5, sizes);
    const struct point by = {1, 2};
    float out[3];
    int n = 3;
    size_t wide = 4;

    CUDA_LAUNCH(move, (n++, wide, 16, 0), by, true, 7, NULL, out);
    const struct standin_launch *last = standin_last();
    CHECK(last->grid.x == 3 && last->block.x == 4 && last->shared == 16 && n == 4);
    CHECK(((struct point *)last->arguments[0])->y == 2 && *(bool *)last->arguments[1]);
    CHECK(*(size_t *)last->arguments[2] == 7 && *(float **)last->arguments[4] == out);

    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(wide, n++), CUDA_DIM3(2, 3));
    config.priority = -1;
    CUDA_REQUIRE(CUDA_LAUNCH_TRY(idle, config));
    CHECK(last->grid.x == 2 && last->attribute_count == 1);
    CUDA_LAUNCH(idle, (CUDA_GRID_FOR(1000), CUDA_BLOCK_AUTO, 0, cudaStreamPerThread));
    CHECK(last->grid.x == 4 && last->stream == cudaStreamPerThread);
    CUDA_REQUIRE(cudaSetDevice(n-- % 2));

    CHECK(CUDA_LAUNCH_TRY(idle, (-n, 2.0)) == cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "grid.x is -4");
    CHECK(CUDA_SYMBOL_HANDLE(origin) != NULL);
}
