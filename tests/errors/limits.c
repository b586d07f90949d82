/* Each rule at its limit and one past it. The stand-in runs them on both its devices, with the error codes of
 * both toolkit generations. */
#include "check.h"
#include "kernels.h"
#include "standin.h"

/* Explaining keeps the runtime's status, and leaves no other error behind. */
#define CHECK_REFUSED(launch, ...)                                                      \
    do {                                                                                \
        const cudaError_t status = launch, left = cudaGetLastError();                   \
        CHECK(status != cudaSuccess && (left == status || left == cudaSuccess));        \
        CHECK_HAS(cuda_launch_last_message(), cudaGetErrorName(status));                \
        CHECK_HAS(cuda_launch_last_message(), check_format("\n  cause: " __VA_ARGS__)); \
        CHECK_HAS(cuda_launch_last_message(), "\n  fix: ");                             \
    } while (0)

#define EVERYWHERE(name)             \
    static void name(void);          \
    TEST(name) { everywhere(name); } \
    static void name(void)

static void everywhere(void (*test)(void)) {
    prepare();
    for (int i = 0; i < (check_on_gpu ? 1 : 4); i++) {
        if (!check_on_gpu)
            standin.generation = 12 + i / 2;
        CUDA_REQUIRE(cudaSetDevice(i % 2));
        test();
    }
}

static cudaError_t launch(dim3 grid, dim3 block) { return CUDA_LAUNCH_TRY(touch, (grid, block), 1, NULL, 2); }
static const dim3 one = {1, 1, 1};

static dim3 along(int axis, unsigned size) {
    return (dim3){axis == 0 ? size : 1, axis == 1 ? size : 1, axis == 2 ? size : 1};
}

EVERYWHERE(each_axis) {
    const unsigned grids[] = {2147483647, 65535, 65535}, blocks[] = {1024, 1024, 64};
    for (int axis = 0; axis < 3; axis++) {
        const char name = "xyz"[axis];
        CUDA_REQUIRE(launch(along(axis, grids[axis]), one));
        CHECK_REFUSED(launch(along(axis, grids[axis] + 1), one), "grid.%c is %u; this device allows %u\n",
                      name, grids[axis] + 1, grids[axis]);
        CUDA_REQUIRE(launch(one, along(axis, blocks[axis])));
        CHECK_REFUSED(launch(one, along(axis, blocks[axis] + 1)), "block.%c is %u; this device allows %u\n",
                      name, blocks[axis] + 1, blocks[axis]);
        CHECK_REFUSED(launch(along(axis, 0), one), "grid.%c is 0", name);
        CHECK_REFUSED(launch(one, along(axis, 0)), "block.%c is 0", name);
    }
    CHECK_REFUSED(launch((dim3){.x = 7}, one), "grid.y is 0");
    CHECK_HAS(cuda_launch_last_message(), "write CUDA_DIM3(n)");
}

EVERYWHERE(threads_per_block) {
    CUDA_REQUIRE(launch(one, CUDA_DIM3(32, 32)));
    CHECK_REFUSED(launch(one, CUDA_DIM3(25, 41)), "threads per block is 1025; this device allows 1024\n");
    CHECK_LACKS(cuda_launch_last_message(), "swapped");
    CHECK_REFUSED(launch(CUDA_DIM3(256), CUDA_DIM3(4000)), "block.x is 4000");
    CHECK_HAS(cuda_launch_last_message(), "perhaps grid and block were swapped");
}

EVERYWHERE(launch_bounds) {
    struct cudaFuncAttributes kernel;
    CUDA_REQUIRE(cudaFuncGetAttributes(&kernel, CUDA_KERNEL_HANDLE(bounded)));
    CUDA_LAUNCH(bounded, (1, BOUND), 0, 0, 0);
    CHECK_REFUSED(
        CUDA_LAUNCH_TRY(bounded, (1, BOUND + 1), 0, 0, 0),
        "threads per block is 97; the kernel's __launch_bounds__ or its %d registers a thread allow 96\n",
        kernel.numRegs);
}

EVERYWHERE(registers) {
    struct cudaFuncAttributes kernel;
    CUDA_REQUIRE(cudaFuncGetAttributes(&kernel, CUDA_KERNEL_HANDLE(hungry)));
    const int most = kernel.maxThreadsPerBlock;
    CUDA_LAUNCH(hungry, (1, most), 0, NULL);
    CHECK_REFUSED(
        CUDA_LAUNCH_TRY(hungry, (1, most + 1), 0, NULL),
        "threads per block is %d; the kernel's __launch_bounds__ or its %d registers a thread allow %d\n",
        most + 1, kernel.numRegs, most);
}

EVERYWHERE(shared_memory) {
    const int most = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin), dynamic = most - STATIC_BYTES;
    CUDA_LAUNCH(fill_both, (1, 32, dynamic), 0);
    CHECK_REFUSED(CUDA_LAUNCH_TRY(fill_both, (1, 32, dynamic + 1), 0),
                  "shared memory (%d bytes dynamic + 16384 static) is %d; this device allows %d\n",
                  dynamic + 1, most + 1, most);
    CHECK_REFUSED(CUDA_LAUNCH_TRY(fill_both, (CUDA_GRID_FOR(9), CUDA_BLOCK_AUTO, dynamic + 1), 0),
                  "shared memory");
}

static cuda_launch_config clustered(dim3 grid, dim3 cluster) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(grid, 1);
    config.cluster = cluster;
    return config;
}

EVERYWHERE(clusters) {
    if (!device_attribute(cudaDevAttrClusterLaunch)) {
        CHECK_REFUSED(CUDA_LAUNCH_TRY(in_cluster, clustered(CUDA_DIM3(2), CUDA_DIM3(2))),
                      "this device has no clusters");
        return;
    }
    need_hopper();
    CUDA_LAUNCH(in_cluster, clustered(CUDA_DIM3(8), CUDA_DIM3(8)));
    CHECK_REFUSED(CUDA_LAUNCH_TRY(in_cluster, clustered(CUDA_DIM3(9), CUDA_DIM3(9))),
                  "blocks per cluster is 9; for this kernel, this device allows 8\n");
    CHECK_REFUSED(CUDA_LAUNCH_TRY(in_cluster, clustered(CUDA_DIM3(4, 5), CUDA_DIM3(2, 2))),
                  "grid.y is 5, which is not a multiple of cluster.y, 2\n");
    if (check_on_gpu && !in_pairs_has_clusters())
        return;
    CUDA_LAUNCH(in_pairs, (4, 1));
    CHECK_REFUSED(CUDA_LAUNCH_TRY(in_pairs, (5, 1)),
                  "grid.x is 5, which is not a multiple of cluster.x, 2\n");
    CHECK_REFUSED(CUDA_LAUNCH_TRY(in_pairs, clustered(CUDA_DIM3(4), CUDA_DIM3(4))),
                  "cluster.x is 4; the kernel's __cluster_dims__ require 2\n");
}

EVERYWHERE(cooperative_grids) {
    int resident = 0;
    CUDA_REQUIRE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, CUDA_KERNEL_HANDLE(meet), 256, 0));
    const int most = resident * device_attribute(cudaDevAttrMultiProcessorCount);
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(most, 256);
    config.cooperative = 1;
    CUDA_LAUNCH(meet, config);
    config.grid.x++;
    CHECK_REFUSED(CUDA_LAUNCH_TRY(meet, config),
                  "blocks in the cooperative grid is %d; at once, this device holds %d\n", most + 1, most);
}
