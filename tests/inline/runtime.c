/* What the runtime is asked for, as the stand-in sees it. */
#include "compiles.h"
#include "memory.h"
#include "standin.h"

static void fill(float *image, int64_t width, int height, cudaStream_t stream) {
    CUDA_FOR_ALL((col, row), (width, height, stream), (image, width), { image[row * width + col] = 0; });
}

TEST(once_for_each_architecture) {
    const void *handles[2] = {NULL, NULL};
    for (int i = 0; i < 4; i++) {
        CUDA_REQUIRE(cudaSetDevice(i % 2));
        fill(NULL, 1, 1, 0);
        CHECK_HAS(last_architecture(), i ? "-arch=sm_86" : "-arch=sm_90");
        CHECK(!handles[i % 2] || handles[i % 2] == standin_last()->handle);
        handles[i % 2] = standin_last()->handle;
    }
    CHECK(compiles() == 2 && handles[0] != handles[1]);
}

TEST(a_gpu_newer_than_nvrtc_gets_ptx) {
    newest_architecture = 80;
    fill(NULL, 1, 1, 0);
    CHECK_HAS(last_architecture(), "-arch=compute_80");
    CHECK_EQUAL(standin_launches(), 1);
}

TEST(a_warm_launch_is_one_call) {
    cudaStream_t stream;
    float *pixel = memory();
    standin.device_count = 1;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    fill(pixel, 1, 1, 0);
    CHECK(standin_last()->stream == cudaStreamLegacy);
    const long before = standin_calls(NULL);
    fill(pixel, 100, 20, stream);
    fill(pixel, 0, 20, stream);
    CHECK_EQUAL(standin_calls(NULL), before + 1);
    const struct standin_launch *last = standin_last();
    CHECK(last->stream == stream && *(float **)last->arguments[2] == pixel);
    CHECK(*(int64_t *)last->arguments[0] == 100 && *(int64_t *)last->arguments[1] == 20);
    CHECK_HAS(standin_kernel(last->handle)->name, "CUDA_FOR_ALL_at_line_7");
}

/* The stand-in refuses a grid or block beyond the device's limits. */
TEST(any_extents_give_a_valid_launch_that_wastes_little) {
    uint64_t seed = 3;
    for (int trial = 0; trial < 3000; trial++) {
        int64_t n[3];
        for (int axis = 0; axis < 3; axis++)
            n[axis] =
                ((int64_t)check_random(&seed, 300) << check_random(&seed, 2) * check_random(&seed, 44)) /
                    (1 + check_random(&seed, 2) * 99) +
                1;
        CUDA_FOR_ALL((x, y, z), (n[0], n[1], n[2]), (), {});
        const dim3 grid = standin_last()->grid, block = standin_last()->block;
        const int64_t sides[] = {block.x, block.y, block.z}, blocks[] = {grid.x, grid.y, grid.z};
        const bool is_large = (double)n[0] * (double)n[1] * (double)n[2] >= 1 << 19;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t threads = blocks[axis] * sides[axis];
            CHECK(sides[axis] < 2 * n[axis] && threads - sides[axis] < n[axis]);
            CHECK(threads * (is_large && axis < 2 ? 4 : 1) >= n[axis] ||
                  blocks[axis] == (axis ? 65535 : INT_MAX));
        }
        CHECK(sides[0] * sides[1] * sides[2] == 256 || (grid.x == 1 && grid.y == 1));
    }
}

/* A slot of the pool has room for so many totals and counters, and grid.h asserts the size of a block. */
TEST(any_extents_give_a_reduction_whose_totals_fit) {
    uint64_t seed = 5;
    double *sums = NULL;
    for (int trial = 0; trial < 3000; trial++) {
        int64_t n[3];
        for (int axis = 0; axis < 3; axis++)
            n[axis] =
                1 + ((int64_t)check_random(&seed, 9) << check_random(&seed, 2) * check_random(&seed, 30));
        const int kept = trial % 3;
        if (kept == 0)
            CUDA_FOR_ALL((x, y, z), (n[0], n[1], n[2]), (CUDA_REDUCE_EACH(sum, sums, x)), {});
        else if (kept == 1)
            CUDA_FOR_ALL((x, y, z), (n[0], n[1], n[2]), (CUDA_REDUCE_EACH(sum, sums, y)), {});
        else
            CUDA_FOR_ALL((x, y, z), (n[0], n[1], n[2]), (CUDA_REDUCE_EACH(sum, sums, z)), {});
        const dim3 grid = standin_last()->grid, block = standin_last()->block;
        const int64_t sides[] = {block.x, block.y, block.z}, blocks[] = {grid.x, grid.y, grid.z};
        const int64_t all = blocks[0] * blocks[1] * blocks[2];
        const bool shares_tiles = all > blocks[kept];
        CHECK_EQUAL(*(void **)standin_last()->arguments[4] != NULL, shares_tiles);
        if (shares_tiles)
            CHECK(all * sides[kept] * 8 <= CULI_EACH_BYTES && blocks[kept] <= CULI_MAX_TILES &&
                  blocks[kept] * sides[kept] >= n[kept]);
    }
}

TEST(bodies_may_use_textures_and_the_runtime) {
    const cudaTextureObject_t image = 0;
    float *out = NULL;
    CUDA_FOR_ALL((i), (1), (image, out), { out[i] = tex1Dfetch<float>(image, i); });
    CUDA_DO_ALL((b, t), (1, 1), (), { const cudaError_t status = cudaSuccess; });
    CHECK(standin_launches() == 2 && compiles() == 2);
}

static int try_fill(void) {
#undef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) return 0
    CUDA_FOR_ALL((i), (1), (), {});
    return 1;
}

TEST(a_passing_failure_is_not_kept) {
    standin.broken = cudaErrorNoDevice;
    CHECK(!try_fill());
    CHECK_HAS(cuda_launch_last_message(), "the driver sees no GPU");
    standin.broken = cudaSuccess;
    CHECK(try_fill());
}

/* clang-format off */
CUDA_DEVICE_ONLY_CODE(nested, struct outer { struct inner { int n; } in; };);
CUDA_DEVICE_ONLY_CODE(moved_out, struct inner { int n; }; struct outer { struct inner in; };);
/* clang-format on */

#undef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) (void)0

/* Each mistake is refused with its advice, and the loop that follows the advice is launched. */
TEST(the_advice_for_a_nested_struct_a_pointer_to_const_and_typeof) {
    int *y = NULL;
    const int *fixed = y;
    CUDA_FOR_ALL((i), (1), (y, nested), { y[i] = sizeof(struct inner); });
    CHECK_HAS(cuda_launch_last_message(), "if it is defined inside another struct, move it out");
    CUDA_FOR_ALL((i), (1), (fixed), { fixed[i] = 1; });
    CHECK_HAS(cuda_launch_last_message(), "capture one that does not point to const");
    CUDA_FOR_ALL((i), (1), (y), { y[i] = (typeof(*y))i; });
    CHECK_HAS(cuda_launch_last_message(), "write out the type");
    CHECK_EQUAL(standin_launches(), 0);
    CUDA_FOR_ALL((i), (1), (y, moved_out), { y[i] = sizeof(struct inner) + (int)i; });
    CHECK_EQUAL(standin_launches(), 1);
}
