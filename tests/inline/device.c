/* What only a GPU does: shared memory, barriers, atomics, and more elements than a grid holds. */
#include "compiles.h"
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

CUDA_DEVICE_ONLY_CODE(warp, static float neighbour(float v) { return __shfl_down_sync(~0u, v, 1); });
CUDA_DEVICE_ONLY_CODE(lanes, static float shrunk(float v) { return v * rsqrtf(4 << 2 * (threadIdx.x % 2)); });

TEST(functions_that_only_the_device_has) {
    needs_a_gpu();
    float *out = memory();
    CUDA_DO_ALL((b, t), (1, 32), (out, warp, lanes), { out[t] = neighbour(shrunk(t)); });
    finish();
    CHECK(fabsf(out[2] - 0.75f) < 1e-5f && fabsf(out[3] - 2) < 1e-5f);
}

TEST(sixteen_bit_floats) {
    needs_a_gpu();
    __half *h = memory(), largest = cuda_launch_to_half(-1);
    __nv_bfloat16 *b = (__nv_bfloat16 *)(h + 2000), *total = b + 2000;
    const __half scale = cuda_launch_to_half(1.5f);
    const __nv_bfloat16 step = cuda_launch_to_bfloat16(0.5f);
    CUDA_FOR_ALL((i), (2000), (h, scale, CUDA_REDUCE(max, largest)),
                 { largest = h[i] = __half(i % 100) * scale + scale; });
    CUDA_FOR_ALL((i), (20), (b, step, CUDA_REDUCE(sum, total)),
                 { *total += b[i] = __float2bfloat16(i) * step; });
    finish();
    CHECK(cuda_launch_from_half(h[3]) == 6 && cuda_launch_from_half(largest) == 150);
    CHECK(cuda_launch_from_bfloat16(b[3]) == 1.5f && cuda_launch_from_bfloat16(*total) == 95);
}

/* A thread's share is 2,048, and a __nv_bfloat16 stops growing at 256. */
TEST(sixteen_bit_floats_are_added_as_floats) {
    needs_a_gpu();
    __nv_bfloat16 *rows = memory(), total = cuda_launch_to_bfloat16(0);
    const int before = compiles();
    CUDA_FOR_ALL((i, j), (1 << 29, 2), (CUDA_REDUCE(sum, total), CUDA_REDUCE_EACH(sum, rows, j)),
                 { total += 1, rows[j] += 1; });
    CHECK(compiles() - before <= 3); /* the pool, and the loop without the toolkit's folders and with them */
    finish();
    CHECK(cuda_launch_from_bfloat16(total) == 0x1p30f && cuda_launch_from_bfloat16(rows[1]) == 0x1p29f);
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

/* In a large loop a thread takes several rows. */
TEST(each_element_of_a_large_image_once) {
    const int shapes[][3] = {{2051, 2047, 1}, {3, 1400003, 1}, {130, 181, 183}};
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
        const int nx = shapes[k][0], ny = shapes[k][1], nz = shapes[k][2];
        char *seen = memory();
        if (nz == 1)
            CUDA_FOR_ALL((x, y), (nx, ny), (seen, nx), { seen[y * nx + x]++; });
        else
            CUDA_FOR_ALL((x, y, z), (nx, ny, nz), (seen, nx, ny), { seen[(z * ny + y) * nx + x]++; });
        finish();
        CHECK_EQUAL(strspn(seen, "\1"), nx * ny * nz);
        CHECK(!memchr(seen + (size_t)nx * (size_t)ny * (size_t)nz, 1, 100000));
    }
}

TEST(indices_past_32_bits_and_past_the_grid) {
    needs_a_gpu();
    const int64_t n = (INT64_C(1) << 32) + 77, rows = 3000000, layers = 70000;
    unsigned long long *out = memory();
    CUDA_FOR_ALL((i), (n), (out, n), {
        if (i >= n - 100 || i < 0)
            atomicAdd(&out[0], i);
    });
    CUDA_FOR_ALL((x, y), (32, rows), (out), {
        if (x == 31 && y % 1000 == 999)
            atomicAdd(&out[1], y);
    });
    CUDA_FOR_ALL((x, y, z), (32, 8, layers), (out), {
        if (x == 31 && y == 7 && z % 1000 == 999)
            atomicAdd(&out[2], z);
    });
    int64_t count = 0, top = 0;
    CUDA_FOR_ALL((i), (n), (CUDA_REDUCE(sum, count), CUDA_REDUCE(max, top)), { count++, top = i; });
    finish();
    CHECK(count == n && top == n - 1);
    CHECK_EQUAL(out[0], 100 * n - 5050);
    CHECK_EQUAL(out[1], 3000L * 3001 / 2 * 1000 - 3000);
    CHECK_EQUAL(out[2], 70 * 71 / 2 * 1000 - 70);
}
