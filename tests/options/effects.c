/* On a GPU: each option's kernel proves that it took effect. */
#include "check.h"
#include "kernels.h"

static void *zeroed(size_t bytes) {
    void *memory;
    CUDA_REQUIRE(cudaMalloc(&memory, bytes));
    CUDA_REQUIRE(cudaMemset(memory, 0, bytes));
    CUDA_REQUIRE(cudaDeviceSynchronize());
    return memory;
}

TEST(grid_for_covers_each_element_with_no_spare_block) {
    const u64 shapes[][3] = {{1, 1, 1}, {256, 1, 1}, {257, 1, 1}, {100, 33, 1}, {17, 9, 5}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        for (int automatic = 0; automatic < 2; automatic++) {
            const u64 *n = shapes[i];
            if (automatic)
                CUDA_LAUNCH(visit, (CUDA_GRID_FOR(n[0], n[1], n[2]), CUDA_BLOCK_AUTO), n[0], n[1], n[2]);
            else
                CUDA_LAUNCH(visit, (CUDA_GRID_FOR(n[0], n[1], n[2]), CUDA_DIM3(16, 4, 2)), n[0], n[1], n[2]);
            const struct seen seen = collect();
            CHECK_EQUAL(seen.threads, n[0] * n[1] * n[2]);
            for (int axis = 0; axis < 3; axis++)
                CHECK_EQUAL(seen.grid[axis], (n[axis] + seen.block[axis] - 1) / seen.block[axis]);
        }
    const u64 beyond_32_bits = (1ULL << 32) + 5;
    CUDA_LAUNCH(visit, (CUDA_GRID_FOR(beyond_32_bits), 1024), beyond_32_bits, 1, 1);
    CHECK_EQUAL(collect().threads, beyond_32_bits);
}

TEST(block_auto_respects_bounds_registers_and_shared_memory) {
    CUDA_LAUNCH(bounded, (CUDA_GRID_FOR(5000), CUDA_BLOCK_AUTO), 5000, 1, 1);
    struct seen seen = collect();
    CHECK(seen.threads == 5000 && seen.block[0] <= BOUND);

    struct cudaFuncAttributes kernel;
    CUDA_REQUIRE(cudaFuncGetAttributes(&kernel, CUDA_KERNEL_HANDLE(hungry)));
    CUDA_LAUNCH(hungry, (CUDA_GRID_FOR(5000), CUDA_BLOCK_AUTO), 5000, NULL);
    seen = collect();
    CHECK(kernel.maxThreadsPerBlock < 1024 && seen.threads == 5000 &&
          (int)seen.block[0] <= kernel.maxThreadsPerBlock);

    /* Only one such block fits on a multiprocessor, so it must be as large as can be. */
    CUDA_LAUNCH(
        visit,
        (CUDA_GRID_FOR(5000), CUDA_BLOCK_AUTO, device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)),
        5000, 1, 1);
    CHECK_EQUAL(collect().block[0], 1024);
}

TEST(clusters_share_memory) {
    need_hopper();
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(9), 1);
    config.cluster.x = 4;
    CUDA_LAUNCH(in_cluster, config);
    const struct seen seen = collect();
    CHECK(seen.cluster == 4 && seen.threads == 12);
}

TEST(raw_attributes_take_effect) {
    need_hopper();
    const cudaLaunchAttribute cluster = {.id = cudaLaunchAttributeClusterDimension,
                                         .val.clusterDim = {1, 2, 1}};
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_DIM3(3, 2), 1);
    config.attributes = &cluster;
    config.attribute_count = 1;
    CUDA_LAUNCH(in_cluster, config);
    const struct seen seen = collect();
    CHECK(seen.cluster == 2 && seen.threads == 6);
}

TEST(a_cooperative_grid_synchronises) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(device_attribute(cudaDevAttrMultiProcessorCount), 64);
    CUDA_LAUNCH(meet, config);
    CHECK_EQUAL(collect().threads, 0);
    config.cooperative = 1;
    CUDA_LAUNCH(meet, config);
    CHECK_EQUAL(collect().threads, config.grid.x);
}

TEST(overlap_previous_starts_before_the_previous_kernel_ends) {
    need_hopper();
    cudaStream_t stream;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1, 0, stream);
    for (config.overlap_previous = 0; config.overlap_previous < 2; config.overlap_previous++) {
        unsigned *flag = zeroed(sizeof *flag);
        CUDA_LAUNCH(lead, (1, 1, 0, stream), flag);
        CUDA_LAUNCH(follow, config, flag);
        CHECK_EQUAL(collect().overlapped, config.overlap_previous);
    }
}

TEST(priority_jumps_the_queue) {
    cudaStream_t streams[2];
    int least, greatest;
    CUDA_REQUIRE(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    for (int i = 0; i < 2; i++)
        CUDA_REQUIRE(cudaStreamCreate(&streams[i]));
    const unsigned crowd = 400 * (unsigned)device_attribute(cudaDevAttrMultiProcessorCount);
    for (int urgent = 0; urgent < 2; urgent++) {
        unsigned *counters = zeroed(2 * sizeof *counters), place;
        cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1024, 0, streams[1]);
        config.priority = urgent ? greatest : 0;
        CUDA_LAUNCH(queue, (crowd, 1024, 0, streams[0]), counters, NULL);
        CUDA_LAUNCH(queue, config, counters, counters + 1);
        CUDA_REQUIRE(cudaMemcpy(&place, counters + 1, sizeof place, cudaMemcpyDeviceToHost));
        CHECK_EQUAL(place < crowd / 2, urgent);
    }
}

TEST(all_of_the_shared_memory_is_usable) {
    const unsigned most = (unsigned)device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    for (int life = 0; life < 2; life++) {
        CUDA_LAUNCH(fill_shared, (1, 256, most), most);
        CHECK_EQUAL(collect().threads, most);
        CUDA_LAUNCH(fill_both, (1, 256, 40000), 40000); /* over 48 KiB only with the static part */
        CHECK_EQUAL(collect().threads, 40000 + STATIC_BYTES);
        CUDA_LAUNCH(fill_both, (1, 256, most - STATIC_BYTES), most - STATIC_BYTES);
        CHECK_EQUAL(collect().threads, most);
        CUDA_REQUIRE(cudaDeviceReset());
    }
}

TEST(symbols_reach_constant_memory) {
    const int weights[] = {1, 20, 300, 4000};
    int *out = zeroed(sizeof *out), sum;
    CUDA_REQUIRE(
        cudaMemcpyToSymbol(CUDA_SYMBOL_HANDLE(weights), weights, sizeof weights, 0, cudaMemcpyHostToDevice));
    CUDA_LAUNCH(weigh, (1, 1), out);
    CUDA_REQUIRE(cudaMemcpy(&sum, out, sizeof sum, cudaMemcpyDeviceToHost));
    CHECK_EQUAL(sum, 4321);
}

TEST(half_and_bfloat16_from_c) {
    struct values {
        __half half;
        __nv_bfloat16 brain;
        float sum;
    } values = {{.bits = 0x3E00}, {.bits = 0x4120}, 0}, *on_device = zeroed(sizeof values); /* 1.5 and 10 */
    CUDA_REQUIRE(cudaMemcpy(on_device, &values, sizeof values, cudaMemcpyHostToDevice));
    CUDA_LAUNCH(add_halves, (1, 1), &on_device->half, &on_device->brain, (__half2){.bits = 0x42004000},
                &on_device->sum); /* 2, 3 */
    CUDA_REQUIRE(cudaMemcpy(&values, on_device, sizeof values, cudaMemcpyDeviceToHost));
    CHECK(values.sum == 17.5f);
}

#if CUDART_VERSION >= 12040
TEST(an_attribute_that_answers_gets_its_answer) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaLaunchAttribute updatable = {.id = cudaLaunchAttributeDeviceUpdatableKernelNode,
                                     .val.deviceUpdatableKernelNode = {1, NULL}};
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1, 0, stream);
    config.attributes = &updatable;
    config.attribute_count = 1;
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CUDA_LAUNCH(visit, config, 1, 1, 1);
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    CHECK(updatable.val.deviceUpdatableKernelNode.devNode != NULL);
}
#endif

#undef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) (void)0

TEST(a_bad_copy_to_a_symbol_names_its_cause) {
    int five[5] = {0};
    CUDA_REQUIRE(cudaMemcpyToSymbol("weights", five, 4, 0, cudaMemcpyHostToDevice));
    CHECK_HAS(cuda_launch_last_message(), "never the name as a string");
    CUDA_REQUIRE(
        cudaMemcpyToSymbol(CUDA_SYMBOL_HANDLE(weights), five, sizeof five, 0, cudaMemcpyHostToDevice));
    CHECK_HAS(cuda_launch_last_message(), "past the end of the variable, which has 16 bytes");
    CUDA_REQUIRE(cudaMemcpyFromSymbolAsync(five, CUDA_SYMBOL_HANDLE(seen), 8, 48, cudaMemcpyDeviceToHost, 0));
    CHECK_HAS(cuda_launch_last_message(), "which has 48 bytes");
}
