/* A host file that was built with other types than the .cu file, and has macros of its own by our names. */
#define CUDA_LAUNCH_NO_SHORT_NAMES
#define CUDA_KERNEL 1
#define CUDA_LAUNCH 2
#define CUDA_REQUIRE 3
#include <cuda_launch.h>

#include "echo.h"

CUDA_LAUNCH_DECLARE(scale, int n, double factor);
CUDA_LAUNCH_DECLARE(saxpy, int n, const float *x, float a, float *y);
CUDA_LAUNCH_DECLARE(wrapped, int value, int extra);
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
    CHECK_EQUAL(echo_read()->runs, 1);
}

TEST(the_long_names_leave_the_short_ones_alone) {
    echo_prepare();
    CUDA_LAUNCH_KERNEL(nothing, (CUDA_LAUNCH, CUDA_REQUIRE + CUDA_KERNEL));
    CUDA_LAUNCH_REQUIRE(cudaDeviceSynchronize());
    CHECK(echo_read()->grid[0] == 2 && echo_read()->block[0] == 4);
}
