/* With a GPU, cuda_launch_inline_prepare() leaves nothing for a first launch to wait for. */
#define _POSIX_C_SOURCE 200809L
#include "compiles.h"
#include "memory.h"

/* The first kernel ends only when the others have. Were one of them still to be loaded, it would give up. */
TEST(a_first_launch_runs_beside_another_kernel) {
    volatile int *flags = memory();
    int count = 0;
    cudaStream_t busy, other;
    CUDA_REQUIRE(cudaStreamCreate(&busy));
    CUDA_REQUIRE(cudaStreamCreate(&other));
    CUDA_REQUIRE(cuda_launch_inline_prepare());
    const int prepared = compiles();
    CUDA_FOR_ALL((i), (1, busy), (flags), {
        for (const long long start = clock64(); !flags[0] && clock64() - start < 5000000000;)
            ;
        flags[1] = flags[0];
    });
    CUDA_FOR_ALL((i), (100000, other), (CUDA_REDUCE(sum, count)), { count++; });
    for (int n = 1; n <= 1 << 20; n <<= 10) /* each shape has a variant of its own */
        CUDA_FOR_ALL((x, y), (n, (double)(1 << 20) / n, other), (), {});
    CUDA_DO_ALL((b, t), (1, 1, 0, other), (flags, count), { flags[0] = count; });
    CUDA_REQUIRE(cuda_launch_inline_prepare());
    CHECK_EQUAL(compiles(), prepared);
    finish();
    CHECK_EQUAL(flags[1], 100000);
}
