/* A host file that was built with other types than the .cu file, and has macros of its own by our names. */
#define CUDA_LAUNCH_NO_SHORT_NAMES
#define CUDA_KERNEL 1
#define CUDA_LAUNCH 2
#define CUDA_REQUIRE 3
#include <cuda_launch_batch.h>

#include "echo.h"

CUDA_LAUNCH_DECLARE(scale, int n, double factor);
CUDA_LAUNCH_DECLARE(saxpy, int n, const float *x, float a, float *y);
CUDA_LAUNCH_DECLARE(wrapped, int value, int extra);
CUDA_LAUNCH_DECLARE(untyped, int low, int high);
CUDA_LAUNCH_DECLARE(nothing);

TEST(a_parameter_of_another_size_is_refused) {
    echo_prepare();
    CUDA_LAUNCH_KERNEL(nothing, (1, 1)); /* so that what follows could take the ordinary path */
    CHECK_EQUAL(CUDA_LAUNCH_TRY(scale, (1, 1), 1, 2), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(),
              "parameter factor is 8 bytes in this file, but 4 where the kernel is exported");
    CHECK_EQUAL(CUDA_LAUNCH_TRY(saxpy, (1, 1), 1, NULL, 2, NULL), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "parameter x is 8 bytes in this file, but 4");
    CHECK_EQUAL(CUDA_LAUNCH_TRY(wrapped, (1, 1), 1, 2), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "the kernel has 2 parameters in this file, but 1");
    CHECK_EQUAL(CUDA_LAUNCH_TRY(wrapped, (CUDA_GRID_FOR(0), 1), 1, 2), cudaErrorInvalidValue);
    CHECK_EQUAL(echo_read()->runs, 1);
}

void launch_untyped(cudaStream_t stream); /* as kernels.h declares it, with NULL */

TEST(also_where_a_graph_holds_the_same_bytes) {
    cuda_launch_batch *batch;
    cudaStream_t stream;
    echo_prepare();
    CUDA_LAUNCH_REQUIRE(cudaStreamCreate(&stream));
    CUDA_LAUNCH_REQUIRE(cuda_launch_batch_create(&batch));
    for (int step = 0; step < 5; step++) {
        cudaError_t status = cudaSuccess;
        CUDA_LAUNCH_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CUDA_LAUNCH_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
        launch_untyped(stream);
        if (step < 4)
            launch_untyped(stream);
        else
            status = CUDA_LAUNCH_TRY(untyped, (1, 1, 0, stream), 0, 0);
        const cudaError_t submitted = cuda_launch_batch_submit(batch, stream);
        CHECK_EQUAL(status ? status : submitted, step < 4 ? cudaSuccess : cudaErrorInvalidValue);
    }
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, 2);
    CUDA_LAUNCH_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(the_long_names_leave_the_short_ones_alone) {
    echo_prepare();
    CUDA_LAUNCH_KERNEL(nothing, (CUDA_LAUNCH, CUDA_REQUIRE + CUDA_KERNEL));
    CUDA_LAUNCH_REQUIRE(cudaDeviceSynchronize());
    CHECK(echo_read()->grid[0] == 2 && echo_read()->block[0] == 4);
}
