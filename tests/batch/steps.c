/* What a step promises about graphs, failures, captures, the stats and debugging. */
#define _POSIX_C_SOURCE 200809L
#include "fixture.h"

static void run_steps(int steps) {
    for (int step = 0; step < steps; step++) {
        BEGIN();
        hold();
        SUBMIT();
    }
}

/* Runs steps until each is one graph. */
static void warm_up(void) {
    run_steps(4);
    CHECK_EQUAL(*STATS.why_no_graph, '\0');
}

TEST(the_stats_count_each_launch_once) {
    start_on_stream_0();
    run_steps(10);
    CHECK_EQUAL(counted(0), 10 * RUN);
    CHECK(STATS.replays == 8 && STATS.rebuilds == 1 && STATS.patches == 0);
    CHECK(STATS.launches_in_graphs == 8 * (u64)RUN && STATS.direct_launches == 2 * (u64)RUN);
    CHECK_HAS(STATS.why_direct, "had not yet repeated");
    CHECK_EQUAL(*STATS.why_no_graph, '\0');
}

TEST(only_changes_are_patched) {
    start();
    for (int step = 0; step < 10; step++) {
        BEGIN();
        hold();
        CUDA_LAUNCH(bounded, (step < 8 ? 1 : 5, 2, step < 9 ? 0 : 100, stream), 0, 7, 0);
        SUBMIT();
    }
    CHECK(STATS.rebuilds == 1 && STATS.patches == 2);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch)); /* with steps in flight */
    CHECK_EQUAL(counted(0), 10 * RUN);
}

TEST(the_lines_may_stand_round_a_loop_of_one_launch) {
    start_on_stream_0();
    uint64_t *cells = new_cells(), expected = 0x0101010101010101, found = 0;
    BEGIN();
    for (uint64_t turn = 0; turn < 5000; turn++) {
        CUDA_LAUNCH(stir_first, (1, 1), cells, turn);
        expected = mixed(expected, turn);
    }
    CUDA_REQUIRE(cudaMemcpy(&found, cells, sizeof found, cudaMemcpyDeviceToHost));
    SUBMIT();
    CHECK(found == expected && STATS.launches_in_graphs > 4700 && STATS.rebuilds <= 3);
}

TEST(kernels_in_an_order_that_never_repeats_share_a_graph) {
    start();
    uint64_t *cells = new_cells(), *expected = new_cells(), found[2];
    for (int batched = 0; batched < 2; batched++) {
        uint64_t seed = 1;
        if (batched)
            BEGIN();
        for (uint64_t turn = 0; turn < 3000; turn++)
            if (check_random(&seed, 2))
                CUDA_LAUNCH(stir_first, (1, 1, 0, stream), batched ? cells : expected, turn);
            else
                CUDA_LAUNCH(stir, (2, 32, 0, stream), batched ? cells : expected, turn);
        CUDA_REQUIRE(
            cudaMemcpyAsync(&found[batched], batched ? cells : expected, 8, cudaMemcpyDefault, stream));
    }
    SUBMIT();
    CHECK(found[0] == found[1] && STATS.launches_in_graphs > 2500 && STATS.rebuilds <= 3);
}

TEST(the_stats_say_why_a_step_had_no_graph) {
    cudaStream_t other;
    start();
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    BEGIN();
    SUBMIT();
    CHECK_HAS(STATS.why_no_graph, "no launch");
    BEGIN();
    for (int i = 0; i < 20; i++) {
        count(0);
        CUDA_REQUIRE(cudaStreamSynchronize(stream));
    }
    SUBMIT();
    CHECK_HAS(STATS.why_no_graph, "fix: wait less often");
    BEGIN();
    for (int i = 0; i < 30; i++)
        CUDA_LAUNCH(bump, (1, 1, 0, other), &counts[1]);
    SUBMIT();
    CHECK_HAS(STATS.why_direct, "fix: give the begin their stream");
    CHECK(STATS.direct_launches == 50 && STATS.launches_in_graphs == 0 && STATS.replays == 0);
    stream = other;
    warm_up();
}

TEST(a_blocking_stream_keeps_stream_0_plain) {
    cudaStream_t blocking;
    start_on_stream_0();
    warm_up();
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&blocking, cudaStreamNonBlocking)); /* as the stats advise */
    warm_up();
    BEGIN();
    hold();
    CUDA_REQUIRE(cudaStreamCreate(&blocking));
    for (int i = 0; i < 100; i++)
        count(0);
    CHECK(!is_holding());
    SUBMIT();
    CHECK_HAS(STATS.why_direct, "fix: create each stream with cudaStreamNonBlocking");
}

TEST(every_option_runs_in_a_graph) {
    start();
    need_hopper();
    uint64_t *cells[2] = {new_cells(), new_cells()};
    cuda_launch_config configs[5];
    for (int i = 0; i < 5; i++)
        configs[i] = CUDA_LAUNCH_CONFIG(4, 32, i == 0 ? 100000 : 0, stream);
    configs[1].cluster.x = 2;
    configs[2].cooperative = 1;
    configs[3].priority = -1;
    configs[4].overlap_previous = 1;
    for (uint64_t step = 0; step < 12; step++) {
        const int batched = step >= 6;
        if (batched)
            BEGIN();
        for (int i = 0; i < 10; i++)
            CUDA_LAUNCH(stir, configs[i % 5], cells[batched], step % 6);
        CUDA_LAUNCH(stir, (CUDA_GRID_FOR(0), 32, 0, stream), cells[batched], step);
        if (batched)
            SUBMIT();
        CUDA_REQUIRE(cudaMemcpyAsync(&counts[batched], cells[batched], 8, cudaMemcpyDefault, stream));
    }
    CHECK(counted(0) == counts[1] && STATS.launches_in_graphs == 30 && STATS.patches == 20);
}

TEST(overlap_previous_is_a_programmatic_edge) {
    start();
    need_hopper();
    unsigned *flags = (unsigned *)new_cells();
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1, 0, stream);
    config.overlap_previous = 1;
    CUDA_LAUNCH(follow, (1, 1), flags); /* loading a kernel waits for those that are running */
    for (int step = 0; step < 5; step++) {
        CUDA_REQUIRE(cudaDeviceSynchronize());
        CUDA_REQUIRE(cudaMemsetAsync(flags, 0, sizeof *flags, stream));
        BEGIN();
        hold();
        CUDA_LAUNCH(lead, (1, 1, 0, stream), flags);
        CUDA_LAUNCH(follow, config, flags);
        SUBMIT();
        CUDA_REQUIRE(cudaDeviceSynchronize());
        CHECK_EQUAL(check_on_gpu ? collect().overlapped : standin_last()->attribute_count,
                    *STATS.why_no_graph || CUDART_VERSION >= 12030);
    }
    CHECK_EQUAL(*STATS.why_no_graph, '\0');
}

TEST(a_bad_launch_fails_at_its_own_call_and_the_step_goes_on) {
    start();
    cuda_launch_config good = CUDA_LAUNCH_CONFIG(1, 1, 0, stream), cooperative = good, too_many = good;
    cooperative.cooperative = 1;
    cuda_launch_config too_large = cooperative;
    too_large.grid.x = 900000;
    too_many.attribute_count = 1;
    const struct {
        cuda_launch_config config;
        const char *cause;
    } mistakes[] = {
        {CUDA_LAUNCH_CONFIG(1, BOUND + 1, 0, stream), "a thread allow 96"},
        {CUDA_LAUNCH_CONFIG(CUDA_DIM3(1, 70000), 1, 0, stream), "grid.y is 70000"},
        {CUDA_LAUNCH_CONFIG(0, 1, 0, stream), "grid.x is 0"},
        {CUDA_LAUNCH_CONFIG(1, 1, 1 << 20, stream), "shared memory (1048576 bytes"},
        {too_large, "blocks in the cooperative grid is 900000"},
        {too_many, "attributes is NULL"},
    };
    enum { MISTAKES = sizeof mistakes / sizeof *mistakes };
    BEGIN();
    for (size_t i = 0; i < MISTAKES; i++) {
        hold();
        CUDA_LAUNCH(bounded, good, 0, 7, 0);
        CUDA_LAUNCH(bounded, cooperative, 0, 7, 0);
        hold();
        CHECK(CUDA_LAUNCH_TRY(bounded, mistakes[i].config, 0, 7, 0) != cudaSuccess);
        CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(__LINE__ - 1));
        CHECK_HAS(cuda_launch_last_message(), mistakes[i].cause);
        (void)cudaGetLastError();
    }
    SUBMIT();
    CHECK_EQUAL(counted(0), 2 * RUN * MISTAKES);
}

/* CUDA_LAUNCH would raise the limit again, so these launches are bare. */
static cudaError_t launch_with_shared(size_t bytes) {
    u64 *where = &counts[1];
    void *arguments[] = {(void *)&where};
    return cudaLaunchKernel(CUDA_KERNEL_HANDLE(bump), CUDA_DIM3(1), CUDA_DIM3(1), arguments, bytes, stream);
}

TEST(a_kernels_limit_counts_as_it_is_at_the_launch) {
    const enum cudaFuncAttribute limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
    start();
    BEGIN();
    hold();
    CHECK(launch_with_shared(60000) != cudaSuccess);
    for (int i = 0; i < 3; i++) {
        CUDA_REQUIRE(cudaFuncSetAttribute(CUDA_KERNEL_HANDLE(bump), limit, 60000));
        CUDA_REQUIRE(launch_with_shared(60000));
    }
    CHECK(is_holding());
    CUDA_REQUIRE(cudaFuncSetAttribute(CUDA_KERNEL_HANDLE(bump), limit, 50000));
    hold();
    CHECK(launch_with_shared(60000) != cudaSuccess);
    SUBMIT();
    CHECK_EQUAL(counted(1), 3);
}

TEST(a_grid_that_does_not_fit_the_cluster_fails_at_its_call) {
    start();
    need_hopper();
    BEGIN();
    for (int turn = 0; turn < 6; turn++) {
        cuda_launch_config config = CUDA_LAUNCH_CONFIG(turn < 5 ? 2 + turn % 2 * 2 : 3, 1, 0, stream);
        config.cluster.x = in_pairs_has_clusters() ? 0 : 2;
        hold();
        CHECK_EQUAL(CUDA_LAUNCH_TRY(in_pairs, config) == cudaSuccess, turn < 5);
    }
    CHECK_HAS(cuda_launch_last_message(), "grid.x is 3, which is not a multiple of cluster.x, 2");
    SUBMIT();
}

TEST(an_error_that_is_yet_to_be_read_outlasts_a_batchs_own_calls) {
    start();
    CHECK_EQUAL(cudaSetDevice(999), cudaErrorInvalidDevice);
    warm_up();
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CHECK_EQUAL(cudaPeekAtLastError(), cudaErrorInvalidDevice);
    CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
    CHECK_EQUAL(cudaGetLastError(), cudaSuccess);
}

TEST(a_copy_follows_its_memory) {
    start();
    uint64_t *cells = NULL;
    for (int step = 0; step < 8; step++) {
        CUDA_REQUIRE(cudaFree(cells));
        cells = new_cells(); /* very likely at the same address */
        BEGIN();
        hold();
        CUDA_REQUIRE(cudaMemsetAsync(cells, 7 + step / 2, 8, stream));
        CUDA_REQUIRE(cudaMemcpyAsync(cells + 1, cells, 8, cudaMemcpyDeviceToDevice, stream));
        CUDA_REQUIRE(cudaMemcpyAsync(&counts[1 + step], cells + 1, 8, cudaMemcpyDeviceToHost, stream));
        SUBMIT();
        CHECK(counted(1 + step) == 0x0101010101010101 * (u64)(7 + step / 2));
    }
    CHECK(STATS.replays == 6 && STATS.rebuilds == 1);
}

TEST(a_graph_is_built_anew_after_a_change_of_the_stream_or_of_a_limit) {
    const cudaStreamAttrValue urgent = {.priority = -1};
    start();
    warm_up();
    CUDA_REQUIRE(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
    warm_up();
    CHECK_EQUAL(STATS.rebuilds, 2);
    if (cudaStreamSetAttribute(stream, cudaLaunchAttributePriority, &urgent) != cudaSuccess)
        check_skip("this driver cannot change a stream's priority");
    warm_up();
    CHECK_EQUAL(STATS.rebuilds, 3);
}

static void six_steps(cuda_launch_batch *each) {
    for (int step = 0; step < 6; step++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(each, 0));
        for (int i = 0; i < RUN; i++)
            CUDA_LAUNCH(touch, (1, 1), 0, NULL, 0);
        CUDA_BATCH_CAPTURE_ONCE (each, 0) {
            CUDA_LAUNCH(touch, (1, 1), 0, NULL, 0);
        }
        CUDA_REQUIRE(cuda_launch_batch_submit(each, 0));
    }
    CHECK_EQUAL(*cuda_launch_batch_stats(each).why_no_graph, '\0');
}

TEST(a_batch_and_an_open_step_outlive_a_reset) {
    start_on_stream_0();
    cuda_launch_batch *destroyed = new_batch();
    six_steps(batch);
    six_steps(destroyed);
    BEGIN();
    hold();
    CUDA_REQUIRE(cudaDeviceReset());
    SUBMIT();
    CUDA_REQUIRE(cuda_launch_batch_destroy(destroyed));
    six_steps(batch);
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

static void check_graph_adds(cudaGraph_t graph, u64 amount) {
    cudaGraphExec_t exec;
    const u64 before = counted(0);
    CUDA_REQUIRE(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    CUDA_REQUIRE(cudaGraphLaunch(exec, stream));
    CHECK_EQUAL(counted(0), before + amount);
    CUDA_REQUIRE(cudaGraphExecDestroy(exec));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
}

TEST(the_program_may_capture_the_steps_stream_itself) {
    cudaGraph_t graph;
    start();
    BEGIN();
    hold();
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 40; i++)
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            count(0);
        }
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    hold();
    CHECK_EQUAL(counted(0), 2 * RUN);
    check_graph_adds(graph, 40);
    SUBMIT();
    CHECK_HAS(STATS.why_direct, "capturing the step's stream itself");
}

TEST(a_step_does_no_harm_to_a_capture_of_another_stream) {
    cudaStream_t other;
    cudaGraph_t graph;
    start();
    count(0); /* loads the kernel */
    CUDA_REQUIRE(cudaStreamCreate(&other));
    CUDA_REQUIRE(cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal));
    run_steps(40);
    CUDA_LAUNCH(bump, (1, 1, 0, other), counts);
    CHECK(STATS.replays > 30);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CUDA_REQUIRE(cudaStreamEndCapture(other, &graph));
    check_graph_adds(graph, 1);
}

TEST(steps_of_two_batches_may_overlap_and_nest) {
    start();
    cuda_launch_batch *second = new_batch(), *inner = new_batch();
    cudaStream_t other;
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    for (u64 step = 1; step <= 5; step++) {
        BEGIN();
        CUDA_REQUIRE(cuda_launch_batch_begin(second, other));
        CUDA_REQUIRE(cuda_launch_batch_begin(inner, stream));
        hold();
        CUDA_REQUIRE(cuda_launch_batch_submit(inner, stream));
        CHECK_EQUAL(counts[2], 0);
        for (int i = 0; i < RUN; i++)
            CUDA_LAUNCH(bump, (1, 1, 0, other), &counts[1]);
        SUBMIT();
        CUDA_REQUIRE(cuda_launch_batch_submit(second, other));
    }
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CHECK(counts[0] == 5 * (u64)RUN && counts[1] == 5 * (u64)RUN);
    CHECK(STATS.replays == 3 && cuda_launch_batch_stats(second).replays == 3);
    CHECK_HAS(cuda_launch_batch_stats(inner).why_no_graph, "inside another step");
    CUDA_REQUIRE(cuda_launch_batch_destroy(second));
    CUDA_REQUIRE(cuda_launch_batch_destroy(inner));
}

TEST(an_inner_steps_submit_starts_its_work_too) {
    start();
    cuda_launch_batch *inner = new_batch();
    BEGIN();
    CUDA_REQUIRE(cuda_launch_batch_begin(inner, stream));
    hold();
    CUDA_REQUIRE(cuda_launch_batch_submit(inner, stream));
    CHECK(__real_cudaStreamSynchronize(stream) == cudaSuccess && counts[0] == RUN);
    SUBMIT();
    CUDA_REQUIRE(cuda_launch_batch_destroy(inner));
}

/* The host runs far ahead of the fault, as far as the batch lets it. */
TEST(a_fault_is_an_error_that_lists_the_last_launches) {
    cudaError_t status = cudaSuccess;
    start();
    BEGIN();
    for (int turn = 0; turn < 1000000 && status == cudaSuccess; turn++)
        status = CUDA_LAUNCH_TRY(poke, (1, 1, 0, stream), turn == 3000 ? NULL : (int *)counts, 0);
    const int line = __LINE__ - 1;
    CHECK_EQUAL(status, cudaErrorIllegalAddress);
    CHECK_HAS(cuda_launch_last_message(), check_format("newest first:\n    %s:%d: poke\n", __FILE__, line));
    CHECK_EQUAL(cuda_launch_batch_submit(batch, stream), cudaErrorIllegalAddress);
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaSuccess);
}

TEST(debug_mode_stops_at_the_guilty_launch) {
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    start();
    BEGIN();
    for (int turn = 0; turn <= 50; turn++)
        CHECK_EQUAL(CUDA_LAUNCH_TRY(poke, (1, 1, 0, stream), turn < 50 ? (int *)counts : NULL, turn),
                    turn < 50 ? cudaSuccess : cudaErrorIllegalAddress);
    CHECK_HAS(cuda_launch_last_message(), "the device faulted while this launch ran");
    CHECK_HAS(cuda_launch_last_message(), "where = 0, value = 50");
}

static void five_steps(void) {
    start();
    run_steps(5);
    CHECK(STATS.replays > 0);
}

TEST(trace_mode_shows_each_launch_once) {
    CHECK(setenv("CUDA_LAUNCH_TRACE", "1", 1) == 0);
    const struct check_child *child = check_run_child(five_steps);
    int lines = 0;
    for (const char *at = child->errors; (at = strstr(at + 1, ": trace: "));)
        lines++;
    CHECK(child->exit_status == EXIT_SUCCESS && lines == 5 * RUN);
}

TEST(an_inner_steps_submit_reports_work_that_the_outer_step_lost) {
    start();
    cuda_launch_batch *inner = new_batch();
    BEGIN();
    CUDA_REQUIRE(cuda_launch_batch_begin(inner, stream));
    hold();
    CHECK(__real_cudaStreamSynchronize(stream) != cudaSuccess);
    CHECK_EQUAL(cuda_launch_batch_submit(inner, stream), cudaErrorStreamCaptureInvalidated);
    CHECK_EQUAL(cuda_launch_batch_submit(batch, stream), cudaErrorStreamCaptureInvalidated);
    CUDA_REQUIRE(cuda_launch_batch_destroy(inner));
}

TEST(a_wait_for_the_per_thread_stream_covers_work_that_was_started_on_stream_0) {
    start_on_stream_0();
    stream = cudaStreamPerThread;
    BEGIN();
    for (int i = 0; i < RUN; i++)
        CUDA_LAUNCH(bump, (1, 1, 0, i % 2 ? cudaStreamPerThread : cudaStreamLegacy), &counts[0]);
    CHECK(is_holding());
    CHECK_EQUAL(counted(0), RUN);
    SUBMIT();
}
