/* On a GPU: a kernel's own attributes count, plainly, in a capture and in a batch. */
#include "check.h"

#include <cuda_launch_batch.h>

struct tally {
    unsigned inside, threads, cluster;
};

static __device__ void visit(dim3 n, tally *out) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
                   z = blockIdx.z * blockDim.z + threadIdx.z;
    atomicAdd(&out->inside, x < n.x && y < n.y && z < n.z);
    atomicAdd(&out->threads, 1);
#if __CUDA_ARCH__ >= 900
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(out->cluster));
#endif
}

#if defined(__NVCC__) && CUDART_VERSION >= 13000 && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900)
#define OWN(...) __VA_ARGS__
#else
#define OWN(...)
#endif

__global__ void plain(dim3 n, tally *out) { visit(n, out); }
__global__ void set_later(dim3 n, tally *out) { visit(n, out); }
__global__ void OWN(__block_size__((128, 1, 1))) row(dim3 n, tally *out) { visit(n, out); }
__global__ void OWN(__block_size__((8, 4, 2), (2, 1, 1))) boxes(dim3 n, tally *out) { visit(n, out); }
__global__ void OWN(__cluster_dims__(4)) fours(dim3 n, tally *out) { visit(n, out); }
__global__ void OWN(__cluster_dims__()) any_cluster(dim3 n, tally *out) { visit(n, out); }

static tally *out;

static void prepare() {
    cudaFuncAttributes attributes;
    CUDA_REQUIRE(cudaFuncGetAttributes(&attributes, fours));
    if (!attributes.requiredClusterWidth)
        check_skip("it needs nvcc 13, and kernels built for compute capability 9.0 or later");
    CUDA_REQUIRE(cudaMallocManaged(&out, sizeof *out));
    *out = {};
}

static void check_tally(unsigned inside, unsigned threads, unsigned cluster) {
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CHECK_EQUAL(out->inside, inside);
    CHECK_EQUAL(out->threads, threads);
    CHECK_EQUAL(out->cluster, cluster);
    *out = {};
}

/* The capture comes first, so that it is there that the kernel is asked. */
static void check_covers(void (*kernel)(dim3, tally *), cuda_launch_config config, dim3 n, unsigned threads,
                         unsigned cluster) {
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cuda_launch_batch *batch;
    CUDA_REQUIRE(cudaStreamCreate(&config.stream));
    CUDA_REQUIRE(cudaStreamBeginCapture(config.stream, cudaStreamCaptureModeGlobal));
    CUDA_LAUNCH(kernel, config, n, out);
    CUDA_REQUIRE(cudaStreamEndCapture(config.stream, &graph));
    CUDA_REQUIRE(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    CUDA_REQUIRE(cudaGraphLaunch(exec, config.stream));
    check_tally(n.x * n.y * n.z, threads, cluster);

    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    for (int step = 0; step < 4; step++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, config.stream));
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
        CUDA_LAUNCH(kernel, config, n, out);
        CUDA_LAUNCH(kernel, config, n, out);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, config.stream));
        check_tally(2 * n.x * n.y * n.z, 2 * threads, cluster);
    }
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, 2);
    CHECK_EQUAL(cudaGetLastError(), cudaSuccess);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(a_block_of_its_own) {
    prepare();
    check_covers(row, CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(1000), CUDA_BLOCK_AUTO), 1000, 1024, 1);
    check_covers(row, CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(1000), 1), 1000, 1024, 1);
    check_covers(boxes, CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(17, 5, 3), CUDA_BLOCK_AUTO), dim3(17, 5, 3),
                 32 * 8 * 4, 2);
}

TEST(seeking_that_block_keeps_a_pending_error) {
    prepare();
    CHECK_EQUAL(cudaSetDevice(999), cudaErrorInvalidDevice);
    CUDA_LAUNCH(boxes, (CUDA_GRID_FOR(17, 5, 3), CUDA_BLOCK_AUTO), dim3(17, 5, 3), out);
    CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
    check_tally(17 * 5 * 3, 32 * 8 * 4, 2);
}

TEST(a_cluster_of_its_own) {
    prepare();
    check_covers(fours, CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(1000), 200), 1000, 1600, 4);
    for (const cudaFuncAttribute axis :
         {cudaFuncAttributeRequiredClusterHeight, cudaFuncAttributeRequiredClusterDepth,
          cudaFuncAttributeRequiredClusterWidth})
        CUDA_REQUIRE(
            cudaFuncSetAttribute(set_later, axis, axis == cudaFuncAttributeRequiredClusterWidth ? 2 : 1));
    check_covers(set_later, CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(1000), 200), 1000, 1200, 2);
}

TEST(a_cluster_of_one) {
    prepare();
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(5, 200);
    config.cluster.x = 1;
    check_covers(any_cluster, config, 1000, 1000, 1);
}

TEST(a_long_thin_range) {
    prepare();
    CUDA_LAUNCH(plain, (CUDA_GRID_FOR(3, 600000), CUDA_BLOCK_AUTO), dim3(3, 600000), out);
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CHECK_EQUAL(out->inside, 1800000);
}

TEST(a_launch_against_them_is_told_why) {
    prepare();
    CHECK(CUDA_LAUNCH_TRY(boxes, (3, 64), 1, out) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "cause: the kernel's __block_size__ requires a block of (8, 4, 2)");
    CHECK(CUDA_LAUNCH_TRY(any_cluster, (1, 1), 1, out) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "leave the cluster to the launch");

    for (const unsigned size : {0u, 8u}) {
        const auto kernel = size ? plain : fours;
        cuda_launch_config config = CUDA_LAUNCH_CONFIG(1 << 20, 32);
        config.cooperative = 1;
        config.cluster.x = size;
        CHECK(CUDA_LAUNCH_TRY(kernel, config, 1, out) != cudaSuccess);
        CHECK_HAS(cuda_launch_last_message(), "in such clusters, this device holds ");
        config.grid.x = unsigned(strtoul(strstr(cuda_launch_last_message(), "holds ") + 6, nullptr, 10));
        CHECK_EQUAL(CUDA_LAUNCH_TRY(kernel, config, 1, out), cudaSuccess);
        config.grid.x += size ? size : 4;
        CHECK_EQUAL(CUDA_LAUNCH_TRY(kernel, config, 1, out), cudaErrorCooperativeLaunchTooLarge);
    }
}
