/* A launch that succeeds leaves an error that the program has yet to read, whatever it had to learn first. */
#include "check.h"
#include "kernels.h"

#define CHECK_KEEPS_ERROR(...)                                   \
    do {                                                         \
        CHECK_EQUAL(cudaSetDevice(999), cudaErrorInvalidDevice); \
        CUDA_LAUNCH(__VA_ARGS__);                                \
        CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice); \
        CUDA_REQUIRE(cudaDeviceSynchronize());                   \
    } while (0)

TEST(a_first_opt_in_and_one_that_a_reset_undid) {
    CHECK_KEEPS_ERROR(fill_shared, (1, 32, 60000), 0);
    CUDA_REQUIRE(cudaDeviceReset());
    CHECK_KEEPS_ERROR(fill_shared, (1, 32, 60000), 0);
    CUDA_REQUIRE(cudaDeviceReset());
    CHECK_KEEPS_ERROR(fill_shared, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO, 70000), 0);
}

TEST(an_opt_in_that_the_program_lowered) {
    CHECK_KEEPS_ERROR(fill_shared, (1, 32, 60000), 0);
    CUDA_REQUIRE(cudaFuncSetAttribute(CUDA_KERNEL_HANDLE(fill_shared),
                                      cudaFuncAttributeMaxDynamicSharedMemorySize, 50000));
    CHECK_KEEPS_ERROR(fill_shared, (1, 32, 60000), 0);
}
