/* Loops in a .cu file, where __shared__ means something to the host's compiler too. */
#include "memory.h"

#include <cuda_fp16.h>

CUDA_DEVICE_CODE(mirroring, static int opposite(int t) { return 63 - t; });

#define IN_ONE_BLOCK(...) CUDA_DO_ALL((b, t), (1, 64), __VA_ARGS__)

TEST(loops_in_a_cu_file) {
    needs_a_gpu();
    int *out = static_cast<int *>(memory());
    const float4 v = {1, 2, 3, 4};
    IN_ONE_BLOCK((out, mirroring), {
        __shared__ int mirror[64];
        mirror[t] = t;
        __syncthreads();
        out[t] = mirror[opposite(t)];
    });
    CUDA_FOR_ALL((i), (64), (out, (float4, v)), { out[i] += static_cast<int>(v.w); });
    finish();
    for (int t = 0; t < 64; t++)
        CHECK_EQUAL(out[t], 67 - t);
}

TEST(halves_and_a_reduction_through_a_pointer) {
    needs_a_gpu();
    float *total = static_cast<float *>(memory());
    half *const values = reinterpret_cast<half *>(total + 1);
    values[0] = values[9] = 1.25f;
    CUDA_FOR_ALL((i), (10), ((const half *, x, values), CUDA_REDUCE(sum, total)),
                 { *total += float(x[i] + x[i]); });
    finish();
    CHECK(*total == 5);
}

template <class T> static T triangle(int n) {
    T sum = 0;
    CUDA_FOR_ALL((i), (n), (CUDA_REDUCE(sum, sum)), { sum += i; });
    return sum;
}

TEST(a_reduction_of_a_templates_type) {
    CHECK_EQUAL(triangle<int>(10), 45);
    CHECK(triangle<double>(5) == 10);
}
