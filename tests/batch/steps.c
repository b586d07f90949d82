/* What a step promises about graphs, failures, captures and debugging. */
#define _POSIX_C_SOURCE 200809L
#include "fixture.h"

#include <pthread.h>

enum { MIDDLE_LINE = __LINE__ + 4 };
static cudaError_t step_around(cuda_launch_config middle) {
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, middle.stream = stream));
    count(0);
    const cudaError_t at_the_call = CUDA_LAUNCH_TRY(bounded, middle, 0, 7, 0);
    if (at_the_call == cudaSuccess)
        count(0);
    const cudaError_t at_the_submit = cuda_launch_batch_submit(batch, stream);
    return at_the_call != cudaSuccess ? at_the_call : at_the_submit;
}

static cudaError_t good_step(void) { return step_around(CUDA_LAUNCH_CONFIG(1, 1)); }

#define CHECK_COUNTERS(replayed, patched, built, direct)                        \
    (CHECK_EQUAL(STATS.replays, replayed), CHECK_EQUAL(STATS.patches, patched), \
     CHECK_EQUAL(STATS.rebuilds, built), CHECK_EQUAL(STATS.direct_launches, direct))

TEST(a_shape_earns_a_graph_and_only_changes_are_patched) {
    start();
    for (int step = 0; step < 10; step++) {
        CUDA_REQUIRE(good_step());
        CHECK_EQUAL(*STATS.why_no_graph != '\0', step < 2);
    }
    CHECK_COUNTERS(8, 0, 1, 6);
    CUDA_REQUIRE(step_around(CUDA_LAUNCH_CONFIG(5, 2)));
    CUDA_REQUIRE(step_around(CUDA_LAUNCH_CONFIG(5, 2)));
    CUDA_REQUIRE(step_around(CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(999), CUDA_BLOCK_AUTO, 70000)));
    CHECK_COUNTERS(11, 2, 1, 6);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch)); /* with steps in flight */
    CHECK_EQUAL(counted(0), 26);
}

TEST(the_stats_say_why_a_step_had_no_graph) {
    void *scratch;
    start();
    BEGIN();
    SUBMIT();
    CHECK_HAS(STATS.why_no_graph, "no work");
    CUDA_REQUIRE(good_step());
    CHECK_HAS(STATS.why_no_graph, "not yet repeated");
    BEGIN();
    count(0);
    SUBMIT();
    CHECK_HAS(STATS.why_no_graph, "only one launch");
    BEGIN();
    count(0);
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    count(0);
    SUBMIT();
    CHECK_HAS(STATS.why_no_graph, "such as a wait");
    BEGIN();
    count(0);
    CHECK(cudaMallocAsync(&scratch, 8, stream) == cudaSuccess &&
          cudaFreeAsync(scratch, stream) == cudaSuccess);
    SUBMIT();
    CHECK_HAS(STATS.why_no_graph, "allocates memory");
    CHECK(counted(0) == 6 && STATS.replays == 0);
}

TEST(every_option_runs_in_a_graph) {
    start();
    need_hopper();
    uint64_t *cells = new_cells();
    cuda_launch_config configs[5];
    for (int i = 0; i < 5; i++)
        configs[i] = CUDA_LAUNCH_CONFIG(4, 32, i == 0 ? 100000 : 0, stream);
    configs[1].cluster.x = 2;
    configs[2].cooperative = 1;
    configs[3].priority = -1;
    configs[4].overlap_previous = 1;
    for (uint64_t step = 0; step < 5; step++) {
        BEGIN();
        for (int i = 0; i < 5; i++)
            CUDA_LAUNCH(stir, configs[i], cells, step);
        CUDA_LAUNCH(stir, (CUDA_GRID_FOR(0), 32, 0, stream), cells, step);
        CUDA_LAUNCH(meet, configs[2]);
        SUBMIT();
    }
    CHECK_COUNTERS(3, 10, 1, 12);
    if (check_on_gpu) /* only the first launch of `meet` finds exactly one arrival a block */
        CHECK_EQUAL(collect().index_sum, 5 * 4);
}

TEST(overlap_previous_is_a_programmatic_edge) {
    start();
    need_hopper();
    unsigned *flags = (unsigned *)new_cells();
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1, 0, stream);
    config.overlap_previous = 1;
    CUDA_LAUNCH(follow, (1, 1), flags); /* loading a kernel waits for those that are running */
    for (int step = 0; step < 4; step++) {
        CUDA_REQUIRE(cudaMemsetAsync(flags, 0, sizeof *flags, stream));
        BEGIN();
        CUDA_LAUNCH(lead, (1, 1, 0, stream), flags);
        CUDA_LAUNCH(follow, config, flags);
        SUBMIT();
        CHECK_EQUAL(check_on_gpu ? collect().overlapped : standin_last()->attribute_count,
                    step < 2 || CUDART_VERSION >= 12030);
    }
    CHECK_COUNTERS(2, 0, 1, 4);
}

TEST(a_failure_has_its_own_line_and_stops_the_step_there) {
    start();
    cuda_launch_config too_large = CUDA_LAUNCH_CONFIG(900000, 32), too_many = CUDA_LAUNCH_CONFIG(1, 1);
    too_large.cooperative = 1;
    too_many.attribute_count = 1;
    const struct {
        cuda_launch_config config;
        const char *cause;
    } mistakes[] = {
        {CUDA_LAUNCH_CONFIG(1, BOUND + 1), "a thread allow 96"},
        {CUDA_LAUNCH_CONFIG(CUDA_DIM3(1, 70000), 1), "grid.y is 70000"},
        {CUDA_LAUNCH_CONFIG(-1, 1), "grid.x is -1"},
        {CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(0, -1), 1), "a count in CUDA_GRID_FOR is -1"},
        {CUDA_LAUNCH_CONFIG(1, 1, 1 << 20), "shared memory (1048576 bytes"},
        {too_large, "blocks in the cooperative grid is 900000"},
        {too_many, "attributes is NULL"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        const uint64_t replays = STATS.replays;
        while (STATS.replays < replays + 2)
            CUDA_REQUIRE(good_step());
        const u64 before = counted(0);
        CHECK(step_around(mistakes[i].config) != cudaSuccess);
        CHECK_HAS(cuda_launch_last_message(),
                  check_format("%s:%d: error: CUDA: launch of bounded failed", __FILE__, MIDDLE_LINE));
        CHECK_HAS(cuda_launch_last_message(), mistakes[i].cause);
        CHECK_EQUAL(counted(0), before + 1);
    }
}

TEST(a_patch_keeps_the_kernels_own_cluster_rule) {
    start();
    need_hopper();
    for (int step = 0; step < 6; step++) {
        cuda_launch_config config = CUDA_LAUNCH_CONFIG(step < 5 ? 2 + 2 * step : 3, 1, 0, stream);
        config.cluster.x = in_pairs_has_clusters() ? 0 : 2;
        BEGIN();
        count(0);
        CUDA_LAUNCH(in_pairs, config);
        CHECK_EQUAL(cuda_launch_batch_submit(batch, stream) == cudaSuccess, step < 5);
    }
    CHECK_HAS(cuda_launch_last_message(), "grid.x is 3, which is not a multiple of cluster.x, 2");
    CHECK_EQUAL(counted(0), 6);
}

TEST(a_copy_follows_its_memory) {
    start();
    uint64_t *cells = NULL, value = 0;
    for (int step = 0; step < 6; step++) {
        CUDA_REQUIRE(cudaFree(cells));
        cells = new_cells(); /* very likely at the same address */
        BEGIN();
        CUDA_REQUIRE(cudaMemsetAsync(cells, 7, 8, stream));
        CUDA_REQUIRE(cudaMemcpyAsync(cells + 1, cells, 8, cudaMemcpyDeviceToDevice, stream));
        SUBMIT();
        CUDA_REQUIRE(cudaMemcpy(&value, cells + 1, 8, cudaMemcpyDeviceToHost));
        CHECK(value == 0x0707070707070707);
    }
    CHECK_EQUAL(STATS.replays, 6);
}

TEST(a_stream_whose_priority_changes_gets_a_new_graph) {
    const cudaStreamAttrValue urgent = {.priority = -1};
    start();
    for (int step = 0; step < 8; step++) {
        if (step == 4 && cudaStreamSetAttribute(stream, cudaLaunchAttributePriority, &urgent) != cudaSuccess)
            check_skip("this driver cannot change a stream's priority");
        CUDA_REQUIRE(good_step());
    }
    CHECK_COUNTERS(4, 0, 2, 12);
}

static void four_steps(cuda_launch_batch *each) {
    for (int step = 0; step < 4; step++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(each, cudaStreamPerThread));
        CUDA_LAUNCH(touch, (1, 1, 0, cudaStreamPerThread), 0, NULL, 0);
        CUDA_BATCH_CAPTURE_ONCE (each, cudaStreamPerThread) {
            CUDA_LAUNCH(touch, (1, 1, 0, cudaStreamPerThread), 0, NULL, 0);
        }
        CUDA_REQUIRE(cuda_launch_batch_submit(each, cudaStreamPerThread));
    }
    CUDA_REQUIRE(cudaDeviceSynchronize());
}

TEST(a_batch_outlives_a_reset) {
    start();
    cuda_launch_batch *destroyed = new_batch();
    four_steps(batch);
    four_steps(destroyed);
    CUDA_REQUIRE(cudaDeviceReset());
    CUDA_REQUIRE(cuda_launch_batch_destroy(destroyed));
    four_steps(batch);
    const int skips =
        CUDART_VERSION >= 12040; /* or the block turns into plain code, and so into a new shape */
    CHECK_EQUAL(STATS.replays, skips ? 8 : 4);
    CHECK_EQUAL(STATS.rebuilds, skips ? 2 : 4);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(inside_a_capture_a_step_is_plain_code_and_beside_one_it_does_no_harm) {
    start();
    cudaStream_t other;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CUDA_REQUIRE(cudaStreamCreate(&other));
    CUDA_REQUIRE(cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal));
    for (int step = 0; step < 4; step++)
        CUDA_REQUIRE(good_step());
    for (int step = 0; step < 5; step++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, other));
        CUDA_LAUNCH(bump, (1, 1, 60000, other), counts);
        CUDA_BATCH_CAPTURE_ONCE (batch, other) {
            CUDA_LAUNCH(bump, (1, 1, 0, other), counts);
        }
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, other));
    }
    CHECK_HAS(STATS.why_no_graph, "inside another capture");
    CHECK_COUNTERS(2, 0, 1, 6);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CUDA_REQUIRE(cudaStreamEndCapture(other, &graph));
    CHECK_EQUAL(counted(0), 8);
    CUDA_REQUIRE(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    CUDA_REQUIRE(cudaGraphLaunch(exec, stream));
    CHECK_EQUAL(counted(0), 18);
    CUDA_REQUIRE(cudaGraphExecDestroy(exec));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
}

TEST(steps_of_two_batches_may_overlap_and_nest) {
    start();
    cuda_launch_batch *second = new_batch(), *inner = new_batch();
    cudaStream_t other;
    CUDA_REQUIRE(cudaStreamCreate(&other));
    for (u64 step = 1; step <= 5; step++) {
        BEGIN();
        CUDA_REQUIRE(cuda_launch_batch_begin(second, other));
        for (int i = 0; i < 2; i++) {
            CUDA_REQUIRE(cuda_launch_batch_begin(inner, stream));
            count(0);
            CUDA_REQUIRE(cuda_launch_batch_submit(inner, stream));
            CUDA_LAUNCH(bump, (1, 1, 0, other), &counts[1]);
        }
        if (step == 5) {
            CUDA_REQUIRE(cudaDeviceSynchronize());
            CHECK(counts[0] == 10 && counts[1] == 10);
        }
        SUBMIT();
        CUDA_REQUIRE(cuda_launch_batch_submit(second, other));
    }
    CHECK(STATS.replays == 3 && cuda_launch_batch_stats(second).replays == 3);
    CUDA_REQUIRE(cuda_launch_batch_destroy(second));
    CUDA_REQUIRE(cuda_launch_batch_destroy(inner));
}

TEST(undeclared_kernels_of_one_signature_are_told_apart) {
    start();
    uint64_t *cells = new_cells(), expected = 0x0101010101010101, value;
    for (int step = 0; step < 12; step++) {
        const int times = 1 + step % 2;
        BEGIN();
        stir_undeclared(stream, 1, cells, 5);
        const void *handle = stir_undeclared(stream, times, cells, 5);
        SUBMIT();
        CHECK(check_on_gpu || standin_last()->handle == handle);
        for (int i = 0; i <= times; i++)
            expected = mixed(expected, 5);
    }
    CUDA_REQUIRE(cudaMemcpy(&value, cells, sizeof value, cudaMemcpyDeviceToHost));
    CHECK(!check_on_gpu || value == expected);
    CHECK_COUNTERS(8, 0, 2, 8);
}

TEST(a_fault_lists_launches_that_ran_in_a_graph) {
    start();
    for (int step = 0; step < 8; step++) {
        BEGIN();
        count(0);
        CUDA_LAUNCH(poke, (1, 1, 0, stream), step < 7 ? (int *)counts : NULL, 0);
        SUBMIT();
    }
    const int poke_line = __LINE__ - 3;
    CHECK_EQUAL(cudaStreamSynchronize(stream), cudaErrorIllegalAddress);
    CHECK_EQUAL(CUDA_LAUNCH_TRY(bump, (1, 1), counts), cudaErrorIllegalAddress);
    CHECK_HAS(cuda_launch_last_message(),
              check_format("newest first:\n    %s:%d: poke\n", __FILE__, poke_line));
}

static void *from_another_thread(void *unused) {
    CHECK_EQUAL(cuda_launch_batch_submit(batch, stream), cudaErrorStreamCaptureWrongThread);
    CHECK_HAS(cuda_launch_last_message(), "fix: submit on the thread that began");
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaErrorStreamCaptureWrongThread);
    CUDA_LAUNCH(poke, (1, 1, 0, stream), (int *)counts, 10);
    return unused;
}

TEST(another_thread_keeps_the_streams_order_but_cannot_close_the_step) {
    pthread_t thread;
    start();
    BEGIN();
    count(0);
    CHECK(pthread_create(&thread, NULL, from_another_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
    count(0);
    SUBMIT();
    CHECK_EQUAL(counted(0), 11);
}

TEST(debug_mode_goes_launch_by_launch) {
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    start();
    for (int step = 0; step < 6; step++) {
        BEGIN();
        CUDA_LAUNCH(poke, (1, 1, 0, stream), step < 5 ? (int *)counts : NULL, step);
        count(0);
        CHECK_EQUAL(cuda_launch_batch_submit(batch, stream),
                    step < 5 ? cudaSuccess : cudaErrorIllegalAddress);
    }
    CHECK_HAS(cuda_launch_last_message(), "the device faulted while this launch ran");
    CHECK_HAS(cuda_launch_last_message(), "where = 0, value = 5");
}

TEST(and_blames_the_step_for_what_it_captured) {
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    start();
    BEGIN();
    CUDA_REQUIRE(cudaMemsetAsync(counts, 0, 8, stream));
    CUDA_LAUNCH(poke, (1, 1, 0, stream), NULL, 0);
    CHECK_EQUAL(cuda_launch_batch_submit(batch, stream), cudaErrorIllegalAddress);
    CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(__LINE__ - 4));
}

static void five_steps_and_a_failure(void) {
    start();
    for (int step = 0; step < 5; step++)
        CUDA_REQUIRE(good_step());
    CUDA_REQUIRE(step_around(CUDA_LAUNCH_CONFIG(-1, 1)));
}

TEST(trace_mode_shows_each_launch_once) {
    CHECK(setenv("CUDA_LAUNCH_TRACE", "1", 1) == 0);
    const struct check_child *child = check_run_child(five_steps_and_a_failure);
    int lines = 0;
    for (const char *at = child->errors; (at = strstr(at + 1, ": trace: "));)
        lines++;
    CHECK(child->exit_status == EXIT_FAILURE && lines == 16);
    CHECK_HAS(child->errors, check_format("\n%s:%d: error: CUDA: launch of bounded", __FILE__, MIDDLE_LINE));
}
