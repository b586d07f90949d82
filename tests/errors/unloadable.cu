/* Built for an architecture that the test's GPU is not. */
#include <cuda_launch.h>

#include "check.h"

static __global__ void foreign() {}

TEST(no_code_for_this_gpu) {
    cudaDeviceProp device;
    CUDA_REQUIRE(cudaGetDeviceProperties(&device, 0));
    if (device.major == 7)
        check_skip("the kernel was built for compute capability 7.5, as this GPU is");
    for (int shared = 0; shared < 32; shared += 16) {
        CHECK(CUDA_LAUNCH_TRY(foreign, (1, 1, shared)) != cudaSuccess);
        CHECK_HAS(cuda_launch_last_message(),
                  check_format("fix: add -gencode arch=compute_%d%d,", device.major, device.minor));
    }
}

TEST(no_device) {
    CHECK(setenv("CUDA_VISIBLE_DEVICES", "", 1) == 0);
    CHECK_EQUAL(CUDA_LAUNCH_TRY(foreign, (1, 1)), cudaErrorNoDevice);
    CHECK_HAS(cuda_launch_last_message(), "cause: the driver sees no GPU");
}
