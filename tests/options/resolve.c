/* Against the stand-in: what reaches the runtime, and how often it is asked. */
#include "check.h"
#include "kernels.h"
#include "standin.h"

static int is(dim3 axes, unsigned x, unsigned y, unsigned z) {
    return axes.x == x && axes.y == y && axes.z == z;
}

TEST(grid_for_rounds_up_exactly) {
    uint64_t seed = 3;
    for (int i = 0; i < 2000; i++) {
        const u64 block = 1 + check_random(&seed, 1024),
                  blocks = 1 + check_random(&seed, i % 2 ? INT_MAX : 9);
        const u64 count = blocks * block - (i % 3 ? check_random(&seed, (uint32_t)block) : 0);
        CUDA_LAUNCH(meet, (CUDA_GRID_FOR(count), block));
        CHECK(is(standin_last()->grid, (unsigned)blocks, 1, 1));
    }
    CUDA_LAUNCH(meet, (CUDA_GRID_FOR(INT_MAX, 65535 * 2, 7), CUDA_DIM3(256, 2, 2)));
    CHECK(is(standin_last()->grid, 1 << 23, 65535, 4));
    CUDA_LAUNCH(meet, (CUDA_GRID_FOR(256.5, 0.5), 256));
    CHECK(is(standin_last()->grid, 2, 1, 1));
}

TEST(grid_for_refuses_what_no_grid_covers) {
    CHECK(CUDA_LAUNCH_TRY(meet, (CUDA_GRID_FOR(INT_MAX * 1024ULL + 1), 1024)) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "grid.x is 2147483648; this device allows 2147483647");
    CHECK(CUDA_LAUNCH_TRY(meet, (CUDA_GRID_FOR(((1ULL << 32) + 1) * 256), 256)) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "grid.x is 4294967297, which does not fit");
    CHECK(CUDA_LAUNCH_TRY(meet, (CUDA_GRID_FOR(1, UINT64_MAX), 256)) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "grid.y is 1.8446744073709552e+19, which does not fit");
    CHECK(CUDA_LAUNCH_TRY(meet, (CUDA_GRID_FOR(0, -4), 256)) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "a count in CUDA_GRID_FOR is -4, which is negative");
    CHECK(CUDA_LAUNCH_TRY(meet, (CUDA_GRID_FOR(5), 0)) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "block.x is 0");
    CHECK_EQUAL(standin_launches(), 0);
}

TEST(no_elements_no_launch_no_error) {
    CUDA_LAUNCH(meet, (CUDA_GRID_FOR(0), 256));
    CUDA_LAUNCH(meet, (CUDA_GRID_FOR(9, 9, 0), CUDA_BLOCK_AUTO, 60000));
    CHECK_EQUAL(standin_calls(NULL), 0);
}

TEST(a_field_that_is_set_later_counts) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(1000), CUDA_BLOCK_AUTO);
    config.block = CUDA_DIM3(100);
    CUDA_LAUNCH(meet, config);
    CHECK(is(standin_last()->grid, 10, 1, 1) && is(standin_last()->block, 100, 1, 1));
    config.grid = CUDA_DIM3(3);
    CUDA_LAUNCH(meet, config);
    CHECK(is(standin_last()->grid, 3, 1, 1));

    config = CUDA_LAUNCH_CONFIG(1, -1);
    config.block.x = 2;
    CUDA_LAUNCH(meet, config);
    CHECK_EQUAL(standin_last()->block.x, 2);

    config = CUDA_LAUNCH_CONFIG(1, 1, -1);
    config.shared = 16;
    CUDA_LAUNCH(meet, config);
    CHECK_EQUAL(standin_last()->shared, 16);
}

TEST(half_a_grid_or_block_is_refused_and_not_dropped) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(1000), 256);
    config.grid.y = 8;
    CHECK(CUDA_LAUNCH_TRY(meet, config) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "grid.x is 0");
    config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(1000), CUDA_BLOCK_AUTO);
    config.block.y = 4;
    CHECK(CUDA_LAUNCH_TRY(meet, config) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "block.x is 0");
}

#if CUDART_VERSION >= 12040
TEST(constant_attributes_are_not_written_to) {
    static const cudaLaunchAttribute off = {.id = cudaLaunchAttributeDeviceUpdatableKernelNode};
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1);
    config.attributes = &off;
    config.attribute_count = 1;
    CHECK_EQUAL(CUDA_LAUNCH_TRY(meet, config), cudaSuccess);
}
#endif

TEST(block_auto_searches_once_for_each_kernel_device_and_shared_size) {
    prepare();
    long searched = 0;
    for (int turn = 0; turn < 3; turn++) {
        for (int device = 0; device < 2; device++) {
            CUDA_REQUIRE(cudaSetDevice(device));
            CUDA_LAUNCH(visit, (CUDA_GRID_FOR(1000 + turn), CUDA_BLOCK_AUTO), 1, 1, 1);
            CHECK(is(standin_last()->block, 256, 1, 1));
            CUDA_LAUNCH(visit, (CUDA_GRID_FOR(64, 64), CUDA_BLOCK_AUTO), 1, 1, 1);
            CHECK(is(standin_last()->block, 32, 8, 1) && is(standin_last()->grid, 2, 8, 1));
            CUDA_LAUNCH(visit, (CUDA_GRID_FOR(64, 64, 64), CUDA_BLOCK_AUTO), 1, 1, 1);
            CHECK(is(standin_last()->block, 32, 2, 4));
            CUDA_LAUNCH(visit, (CUDA_GRID_FOR(1000), CUDA_BLOCK_AUTO, 100000), 1, 1, 1);
            CHECK(is(standin_last()->block, 1024, 1, 1));
            CUDA_LAUNCH(bounded, (CUDA_GRID_FOR(1000), CUDA_BLOCK_AUTO), 1, 1, 1); /* the same signature */
            CHECK(standin_last()->block.x <= BOUND);
            CUDA_LAUNCH(hungry, (CUDA_GRID_FOR(1000), CUDA_BLOCK_AUTO), 1, NULL);
            CHECK(is(standin_last()->block, 384, 1, 1));
        }
        searched = searched ? searched : standin_calls("cudaOccupancyMaxActiveBlocksPerMultiprocessor");
        CHECK_EQUAL(standin_calls("cudaOccupancyMaxActiveBlocksPerMultiprocessor"), searched);
    }
}

TEST(block_auto_fits_bounds_below_a_warp) {
    standin_kernel(CUDA_KERNEL_HANDLE(meet))->launch_bounds = 20;
    CUDA_LAUNCH(meet, (CUDA_GRID_FOR(100, 3), CUDA_BLOCK_AUTO));
    CHECK(is(standin_last()->block, 20, 1, 1) && is(standin_last()->grid, 5, 3, 1));
}

TEST(fields_become_attributes) {
    const cudaLaunchAttribute raw[17] = {
        {.id = cudaLaunchAttributeMemSyncDomain, .val.memSyncDomain = cudaLaunchMemSyncDomainRemote}};
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_DIM3(4, 2), 32);
    CUDA_LAUNCH(meet, config);
    CHECK_EQUAL(standin_last()->attribute_count, 0);

    config.grid.z = config.cluster.z = 2;
    CUDA_LAUNCH(meet, config);
    CHECK_EQUAL(standin_last()->attribute_count, 1);
    CHECK_EQUAL(standin_last()->attributes[0].val.clusterDim.z, 2);

    config.cluster = (dim3){.y = 2};
    config.cooperative = config.overlap_previous = 5;
    config.priority = -3;
    config.attributes = raw;
    config.attribute_count = 16;
    CUDA_LAUNCH(meet, config);
    const struct standin_launch *last = standin_last();
    const cudaLaunchAttributeValue *cluster = standin_attribute(last, cudaLaunchAttributeClusterDimension);
    CHECK(cluster->clusterDim.x == 1 && cluster->clusterDim.y == 2 && cluster->clusterDim.z == 1);
    CHECK_EQUAL(standin_attribute(last, cudaLaunchAttributeCooperative)->cooperative, 1);
    CHECK_EQUAL(standin_attribute(last, cudaLaunchAttributeProgrammaticStreamSerialization)
                    ->programmaticStreamSerializationAllowed,
                1);
    CHECK_EQUAL(standin_attribute(last, cudaLaunchAttributePriority)->priority, -3);
    CHECK_EQUAL(standin_attribute(last, cudaLaunchAttributeMemSyncDomain)->memSyncDomain,
                cudaLaunchMemSyncDomainRemote);

    config.attribute_count = 17;
    CHECK(CUDA_LAUNCH_TRY(meet, config) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "attribute_count is 17; a config allows 16");
    config.attributes = NULL;
    config.attribute_count = 1;
    CHECK(CUDA_LAUNCH_TRY(meet, config) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "attributes is NULL");
}

TEST(the_opt_in_is_made_once_for_each_kernel_and_device) {
    prepare();
    for (int turn = 0; turn < 10; turn++)
        for (int device = 0; device < 2; device++) {
            CUDA_REQUIRE(cudaSetDevice(device));
            CUDA_LAUNCH(fill_shared, (1, 1, 50000 + turn), 0);
            CUDA_LAUNCH(fill_both, (1, 1, 49152 - STATIC_BYTES + turn), 0);
        }
    CHECK(standin_calls("cudaFuncSetAttribute") == 4 && standin_calls("cudaLaunchKernelExC") == 40);
    CHECK(standin_calls("cudaFuncGetAttributes") <= 8);
}

TEST(an_opt_in_that_a_reset_undid_is_made_again) {
    CUDA_LAUNCH(meet, (1, 1, 60000));
    CUDA_REQUIRE(cudaDeviceReset());
    CUDA_LAUNCH(meet, (1, 1, 60000));
    CHECK(standin_launches() == 2 && cudaGetLastError() == cudaSuccess);
}

TEST(static_size_may_differ_between_devices) {
    cudaStream_t stream;
    cudaGraph_t graph;
    standin_kernel(CUDA_KERNEL_HANDLE(meet))->static_shared[1] = 20000;
    CUDA_LAUNCH(meet, (1, 1, 40000));
    CUDA_REQUIRE(cudaSetDevice(1));
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CUDA_LAUNCH(meet, (1, 1, 40000, stream));
    CHECK_EQUAL(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    CUDA_REQUIRE(cudaGraphDestroy(graph));
}

TEST(a_field_that_is_set_later_replaces_only_its_own_item) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(1000), CUDA_BLOCK_AUTO, -1);
    config.shared = 1024;
    CUDA_LAUNCH(meet, config);
    CHECK(standin_last()->grid.x * standin_last()->block.x >= 1000 && standin_last()->shared == 1024);
    config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(0, 1e6), CUDA_BLOCK_AUTO);
    config.grid = CUDA_DIM3(3);
    CUDA_LAUNCH(meet, config);
    CHECK(standin_launches() == 2 && standin_last()->grid.x == 3);
}

TEST(more_shared_sizes_than_can_be_remembered) {
    for (int shared = 1; shared < 1000; shared++) {
        CUDA_LAUNCH(meet, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO, shared % 2 ? shared : 200000 + shared));
        CHECK_EQUAL(standin_last()->block.x, shared % 2 ? 256 : 1024);
    }
}

TEST(many_shared_sizes_cost_one_question_each) {
    for (int turn = 0; turn < 2; turn++) {
        const long before = standin_calls("cudaOccupancyMaxActiveBlocksPerMultiprocessor");
        for (int i = 1; i <= 1000; i++)
            CUDA_LAUNCH(meet, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO, 48L * i));
        CHECK(!turn || standin_calls("cudaOccupancyMaxActiveBlocksPerMultiprocessor") == before + 1000);
    }
}

TEST(block_auto_fits_wherever_a_block_does) {
    uint64_t seed = 5;
    standin_kernel(CUDA_KERNEL_HANDLE(meet))->launch_bounds = 512;
    for (int i = 0; i < 2000; i++) {
        const u64 least[] = {1 + check_random(&seed, 4), 1 + check_random(&seed, i % 2 ? 600 : 12),
                             1 + check_random(&seed, i % 2 ? 1 : 70)};
        const u64 n[] = {(least[0] - 1) * INT_MAX + 3, least[1] * 65535 - check_random(&seed, 65535),
                         least[2] * 65535 - check_random(&seed, 65535)};
        const int exists = least[0] * least[1] * least[2] <= 512 && least[2] <= 64;
        CHECK_EQUAL(CUDA_LAUNCH_TRY(meet, (CUDA_GRID_FOR(n[0], n[1], n[2]), CUDA_BLOCK_AUTO)) == cudaSuccess,
                    exists);
        const dim3 grid = standin_last()->grid, block = standin_last()->block;
        CHECK(!exists || ((u64)grid.x * block.x >= n[0] && (u64)grid.y * block.y >= n[1] &&
                          (u64)grid.z * block.z >= n[2]));
    }
}

static unsigned clusters_given(const void *kernel) {
    CHECK(standin_last()->handle == kernel);
    return standin_attribute(standin_last(), cudaLaunchAttributeClusterDimension) != NULL;
}

TEST(a_cluster_of_one_counts_unless_it_can_only_do_harm) {
    prepare();
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(3), 1);
    config.cluster.x = 1;
    CUDA_LAUNCH(meet, config);
    CHECK_EQUAL(clusters_given(CUDA_KERNEL_HANDLE(meet)), 1);
    CUDA_LAUNCH(in_pairs, config);
    CHECK(!clusters_given(CUDA_KERNEL_HANDLE(in_pairs)) && standin_last()->grid.x == 4);
    config.cooperative = 1;
    CUDA_LAUNCH(meet, config);
    CHECK_EQUAL(clusters_given(CUDA_KERNEL_HANDLE(meet)), 0);
    config.cooperative = 0;
    CUDA_REQUIRE(cudaSetDevice(1));
    CUDA_LAUNCH(meet, config);
    CHECK_EQUAL(clusters_given(CUDA_KERNEL_HANDLE(meet)), 0);
}

TEST(grid_for_covers_whole_clusters_on_every_axis) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(1, 3, 5), 1);
    config.cluster = CUDA_DIM3(2, 2, 2);
    CUDA_LAUNCH(meet, config);
    CHECK(is(standin_last()->grid, 2, 4, 6));
}

TEST(a_failure_forgets_what_may_have_caused_it) {
    const cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(1000), CUDA_BLOCK_AUTO);
    CUDA_LAUNCH(meet, config);
    standin_kernel(CUDA_KERNEL_HANDLE(meet))->launch_bounds = 64;
    CHECK(CUDA_LAUNCH_TRY(meet, config) != cudaSuccess);
    CHECK_EQUAL(CUDA_LAUNCH_TRY(meet, config), cudaSuccess);
}

TEST(a_message_shows_every_field_that_is_set) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(0, 1);
    config.cluster.z = 2;
    config.cooperative = config.overlap_previous = 1;
    config.priority = -3;
    CHECK(CUDA_LAUNCH_TRY(meet, config) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(),
              "stream, cluster (1, 1, 2), cooperative, overlap_previous, priority -3");
}
