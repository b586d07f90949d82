/* What only a GPU does: shared memory, barriers, atomics, and more elements than a grid holds. */
#include "memory.h"

static void sum(const int *in, int blocks, unsigned long long *total) {
    CUDA_DO_ALL((b, t), (blocks, 256), (in, total), {
        __shared__ int partial[256];
        partial[t] = in[b * 256 + t];
        for (int half = 128; half > 0; half /= 2) {
            __syncthreads();
            if (t < half)
                partial[t] += partial[t + half];
        }
        if (threadIdx.x == 0)
            atomicAdd(total, partial[0]);
    });
}

/* Its arguments are expanded before CUDA_DO_ALL sees them. */
#define IN_ONE_BLOCK(...) CUDA_DO_ALL((b, t), (1, 64), __VA_ARGS__)

TEST(block_reduction_and_shared_memory) {
    needs_a_gpu();
    enum { blocks = 300, n = blocks * 256 };
    unsigned long long *total = memory(), expected = 0;
    int *in = (int *)(total + 1), *out = in + n;
    uint64_t seed = 2;
    for (int i = 0; i < n; i++) {
        in[i] = (int)check_random(&seed, 1000000);
        expected += (unsigned)in[i];
    }
    sum(in, blocks, total);
    IN_ONE_BLOCK((out), {
        __shared__ int mirror[64];
        mirror[t] = t;
        __syncthreads();
        out[t] = mirror[63 - t];
    });
    CUDA_DO_ALL((b, t), (1, 64, 60000), (out), {
        extern __shared__ int dynamic[];
        dynamic[14900 + t] = t;
        __syncthreads();
        _Pragma("unroll") for (int k = 0; k < 2; k++) out[64 + t] += dynamic[14963 - t];
    });
    finish();
    CHECK_EQUAL(*total, expected);
    for (int t = 0; t < 64; t++)
        CHECK(out[t] == 63 - t && out[64 + t] == 2 * (63 - t));
}

TEST(configs_with_three_axes) {
    int *out = memory();
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_DIM3(2, 3, 4), CUDA_DIM3(5, 6, 7));
    config.priority = -1;
    CUDA_DO_ALL((b, t), config, (out), { out[b * 210 + t] = 1 + blockIdx.z * 100 + threadIdx.y; });
    CUDA_DO_ALL((b, t), (CUDA_GRID_FOR(1000), CUDA_BLOCK_AUTO), (out), {
        if (b * blockDim.x + t >= 1000)
            return;
        atomicAdd(&out[6000], 1);
    });
    finish();
    for (int i = 0; i < 24 * 210; i++)
        CHECK_EQUAL(out[i], 1 + i / 210 / 6 * 100 + i % 210 / 5 % 6);
    CHECK_EQUAL(out[6000], 1000);
}

TEST(indices_past_32_bits_and_past_the_grid) {
    needs_a_gpu();
    const int64_t n = (INT64_C(1) << 32) + 77, rows = 600000, layers = 70000;
    unsigned long long *out = memory();
    int copy = 0;
    CUDA_FOR_ALL((i), (n), (out, n), {
        if (i >= n - 100 || i < 0)
            atomicAdd(&out[0], i);
    });
    CUDA_FOR_ALL((x, y), (32, rows), (out, copy), {
        if (++copy != 1 || (x == 31 && y % 1000 == 999))
            atomicAdd(&out[1], y);
    });
    CUDA_FOR_ALL((x, y, z), (32, 8, layers), (out), {
        if (x == 31 && y == 7 && z % 1000 == 999)
            atomicAdd(&out[2], z);
    });
    finish();
    CHECK_EQUAL(out[0], 100 * n - 5050);
    CHECK_EQUAL(out[1], 600 * 601 / 2 * 1000 - 600);
    CHECK_EQUAL(out[2], 70 * 71 / 2 * 1000 - 70);
}
