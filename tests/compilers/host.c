/* A host for compilers that cannot build the harness, which needs constructors. */
#include "kernels.h"

static int failures;
static struct seen *seen;

static void expect(int holds, int line) {
    if (!holds)
        printf("%s:%d: failed\n", __FILE__, line);
    failures += !holds;
}
#define EXPECT(...) expect(__VA_ARGS__, __LINE__)

static struct seen take(void) {
    struct seen copy;
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CUDA_REQUIRE(cudaMemcpy(&copy, seen, sizeof copy, cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cudaMemset(seen, 0, sizeof copy));
    return copy;
}

static int ran(unsigned grid_x, unsigned grid_y, unsigned block_x, unsigned block_y) {
    const struct seen s = take();
    return s.right == FIELDS && s.grid.x == grid_x && s.grid.y == grid_y && s.block.x == block_x &&
           s.block.y == block_y;
}

static const struct mixed m = {'m', {1, 2, 3, 4}, {5, 6, -7}, {0.5, 0.25}, {.bits = 0x3C00}, {10, 11}};
static const struct wide w = {'w', {12}};
static const float4 v = {5, 6, 7, 8};
#define ARGUMENTS seen, 'c', m, 256, v, GREEN, w, 3, -(1LL << 40) /* 256 and 3 need converting */

int main(void) {
    const size_t layout[] = LAYOUT;
    for (size_t i = 0; i < sizeof layout / sizeof *layout; i++)
        if (layout[i] != layout_by_nvcc(i)) {
            printf("item %zu of LAYOUT is %zu here, but %zu to nvcc\n", i, layout[i], layout_by_nvcc(i));
            failures++;
        }

    cudaStream_t stream = 0;
    prepare_standin();
    CUDA_REQUIRE(cudaMalloc((void **)&seen, sizeof *seen));
    CUDA_REQUIRE(cudaStreamCreate(&stream));

    for (unsigned blocks = 1; blocks <= 2; blocks++) { /* a thread's first launch takes another path */
        CUDA_LAUNCH(inspect, (blocks, 32), ARGUMENTS);
        EXPECT(ran(blocks, 1, 32, 1));
    }
    CUDA_LAUNCH(inspect, (CUDA_DIM3(2, 3), CUDA_DIM3(4, 5), 50000, stream), ARGUMENTS);
    EXPECT(ran(2, 3, 4, 5));
    CUDA_LAUNCH(inspect, (CUDA_GRID_FOR(100, 7), CUDA_DIM3(32, 2)), ARGUMENTS);
    EXPECT(ran(4, 4, 32, 2));
    CUDA_LAUNCH(inspect, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO), ARGUMENTS);
    EXPECT(take().right == FIELDS);
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(3.0, (size_t)64);
    config.cooperative = 1;
    CUDA_LAUNCH(inspect, config, ARGUMENTS);
    EXPECT(ran(3, 1, 64, 1));

    unsigned evaluations = 0;
    CUDA_LAUNCH(inspect, (++evaluations, 1), ARGUMENTS + 0LL * ++evaluations);
    EXPECT(take().right == FIELDS && evaluations == 2);

    EXPECT(CUDA_LAUNCH_TRY(inspect, (1, 2048), ARGUMENTS) != cudaSuccess);
    EXPECT(strstr(cuda_launch_last_message(), "block.x is 2048") != NULL);
    EXPECT(strstr(cuda_launch_last_message(), "f = 3, n = -1099511627776") != NULL);
    EXPECT(CUDA_LAUNCH_TRY(inspect, (-1, 1), ARGUMENTS) != cudaSuccess);
    EXPECT(strstr(cuda_launch_last_message(), "grid.x is -1") != NULL);
    EXPECT(take().right == 0);
    return failures != 0;
}
