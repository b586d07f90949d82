/* What a batch promises about graphs, failures, captures and debugging. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include "kernels.h"
#include "mixers.h"
#include "standin.h"

#include <pthread.h>

static cuda_launch_batch *batch;
static cudaStream_t stream;
static u64 *counter;

static void start(void) {
    prepare();
    prepare_mixers();
    batch = new_batch();
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaMallocHost((void **)&counter, sizeof *counter));
    *counter = 0;
}

static u64 counted(void) {
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    return *counter;
}

enum { MIDDLE_LINE = __LINE__ + 3 };
static cudaError_t step_around(cuda_launch_config middle) {
    CUDA_BATCH_ADD(batch, bump, (1, 1), counter);
    CUDA_BATCH_ADD(batch, bounded, middle, 0, 7, 0);
    CUDA_BATCH_ADD(batch, bump, (1, 1), counter);
    return cuda_launch_batch_submit(batch, stream);
}

static cudaError_t good_step(void) { return step_around(CUDA_LAUNCH_CONFIG(1, 1)); }

static void check_counters(int replays, int patches, int rebuilds, int direct_launches) {
    const cuda_launch_batch_counters counters = cuda_launch_batch_stats(batch);
    CHECK_EQUAL(counters.replays, replays);
    CHECK_EQUAL(counters.patches, patches);
    CHECK_EQUAL(counters.rebuilds, rebuilds);
    CHECK_EQUAL(counters.direct_launches, direct_launches);
}

TEST(a_shape_earns_a_graph_and_only_changes_are_patched) {
    start();
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    check_counters(0, 0, 0, 0);
    for (int step = 0; step < 10; step++)
        CUDA_REQUIRE(good_step());
    check_counters(8, 0, 1, 6);
    CUDA_REQUIRE(step_around(CUDA_LAUNCH_CONFIG(5, 2)));
    CUDA_REQUIRE(step_around(CUDA_LAUNCH_CONFIG(5, 2)));
    CUDA_REQUIRE(step_around(CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(999), CUDA_BLOCK_AUTO, 70000)));
    check_counters(11, 2, 1, 6);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch)); /* with steps in flight */
    CHECK_EQUAL(counted(), 26);
}

TEST(every_option_runs_in_a_graph) {
    start();
    need_hopper();
    uint64_t *cells = new_cells();
    cuda_launch_config configs[5];
    for (int i = 0; i < 5; i++)
        configs[i] = CUDA_LAUNCH_CONFIG(4, 32, i == 0 ? 100000 : 0);
    configs[1].cluster.x = 2;
    configs[2].cooperative = 1;
    configs[3].priority = -1;
    configs[4].overlap_previous = 1;
    for (uint64_t step = 0; step < 5; step++) {
        for (int i = 0; i < 5; i++)
            CUDA_BATCH_ADD(batch, stir, configs[i], cells, step);
        CUDA_BATCH_ADD(batch, stir, (CUDA_GRID_FOR(0), 32), cells, step);
        cuda_launch_batch_memset(batch, cells, (int)step, 8);
        cuda_launch_batch_copy(batch, cells + 1 + step, cells, 8);
        cuda_launch_batch_copy(batch, NULL, NULL, 0);
        CUDA_BATCH_ADD(batch, meet, configs[2]);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    check_counters(3, 14, 1, 16);
    if (check_on_gpu) /* only the first launch of `meet` finds exactly one arrival a block */
        CHECK_EQUAL(collect().index_sum, 5 * 4);
}

TEST(overlap_previous_is_a_programmatic_edge) {
    start();
    need_hopper();
    unsigned *flag = (unsigned *)new_cells();
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1);
    config.overlap_previous = 1;
    CUDA_LAUNCH(follow, (1, 1), flag); /* loading a kernel waits for those that are running */
    for (int step = 0; step < 4; step++) {
        cuda_launch_batch_memset(batch, flag, 0, sizeof *flag);
        CUDA_BATCH_ADD(batch, lead, (1, 1), flag);
        CUDA_BATCH_ADD(batch, follow, config, flag);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        CHECK_EQUAL(check_on_gpu ? collect().overlapped : standin_last()->attribute_count,
                    step < 2 || CUDART_VERSION >= 12040);
    }
    check_counters(2, 0, 1, 6);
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
        {CUDA_LAUNCH_CONFIG(1, BOUND + 1), "the kernel's __launch_bounds__ allow 96"},
        {CUDA_LAUNCH_CONFIG(CUDA_DIM3(1, 70000), 1), "grid.y is 70000"},
        {CUDA_LAUNCH_CONFIG(-1, 1), "grid.x is -1"},
        {CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(0, -1), 1), "a count in CUDA_GRID_FOR is -1"},
        {CUDA_LAUNCH_CONFIG(1, 1, 1 << 20), "shared memory (1048576 bytes"},
        {CUDA_LAUNCH_CONFIG(1, 1, 0, stream), "a config in a batch names a stream"},
        {CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(0), 1, 0, stream), "a config in a batch names a stream"},
        {too_large, "blocks in the cooperative grid is 900000"},
        {too_many, "attributes is NULL"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        const uint64_t replays = cuda_launch_batch_stats(batch).replays;
        while (cuda_launch_batch_stats(batch).replays < replays + 10)
            CUDA_REQUIRE(good_step());
        const u64 before = counted();
        CHECK(step_around(mistakes[i].config) != cudaSuccess);
        CHECK_HAS(cuda_launch_last_message(),
                  check_format("%s:%d: error: CUDA: launch of bounded failed", __FILE__, MIDDLE_LINE));
        CHECK_HAS(cuda_launch_last_message(), mistakes[i].cause);
        CHECK_HAS(cuda_launch_last_message(), "batch: launched the 1 before this one, and none after it");
        CHECK_EQUAL(counted(), before + 1);
    }
}

TEST(a_patch_keeps_the_kernels_own_cluster_rule) {
    start();
    need_hopper();
    for (int step = 0; step < 6; step++) {
        cuda_launch_config config = CUDA_LAUNCH_CONFIG(step < 5 ? 2 + 2 * step : 3, 1);
        config.cluster.x = in_pairs_has_clusters() ? 0 : 2;
        CUDA_BATCH_ADD(batch, bump, (1, 1), counter);
        CUDA_BATCH_ADD(batch, in_pairs, config);
        CHECK_EQUAL(cuda_launch_batch_submit(batch, stream) == cudaSuccess, step < 5);
    }
    CHECK_HAS(cuda_launch_last_message(), "grid.x is 3, which is not a multiple of cluster.x, 2");
    CHECK_EQUAL(counted(), 6);
}

TEST(a_transfer_follows_its_memory) {
    start();
    uint64_t *cells = NULL, value = 0;
    for (int step = 0; step < 6; step++) {
        CUDA_REQUIRE(cudaFree(cells));
        cells = new_cells(); /* very likely at the same address */
        cuda_launch_batch_memset(batch, cells, 0x107, 8);
        cuda_launch_batch_copy(batch, cells + 1, cells, 8);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, 0));
        CUDA_REQUIRE(cudaMemcpy(&value, cells + 1, 8, cudaMemcpyDeviceToHost));
        CHECK(value == 0x0707070707070707);
    }
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, 4);
    cuda_launch_batch_memset(batch, cells, 0, 8);
    cuda_launch_batch_copy(batch, cells + 1, cells, (size_t)1 << 30);
    CHECK_EQUAL(cuda_launch_batch_submit(batch, 0), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "cuda_launch_batch_copy failed");
    CHECK_HAS(cuda_launch_last_message(), "copy: 1073741824 bytes to");
}

TEST(a_copy_takes_pinned_memory_and_names_pageable_memory) {
    start();
    u64 *cells = (u64 *)new_cells(), pageable = 0;
    for (u64 step = 0; step < 5; step++) {
        *counter = step;
        cuda_launch_batch_copy(batch, cells, counter, 8);
        CUDA_BATCH_ADD(batch, bump, (1, 1), cells);
        cuda_launch_batch_copy(batch, counter, cells, 8);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        CHECK_EQUAL(counted(), step + 1);
    }
    check_counters(3, 0, 1, 6);
    cuda_launch_batch_copy(batch, cells, &pageable, 8);
    if (cuda_launch_batch_submit(batch, stream) != cudaSuccess)
        CHECK_HAS(cuda_launch_last_message(), "cause: `from` is pageable host memory");
    else
        CHECK(device_attribute(cudaDevAttrPageableMemoryAccess));
}

TEST(the_unused_bytes_of_a_raw_attribute_do_not_count) {
    start();
    for (int step = 0; step < 10; step++) {
        cudaLaunchAttribute raw;
        cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1);
        memset(&raw, step, sizeof raw);
        raw.id = cudaLaunchAttributePriority;
        raw.val.priority = -1;
        config.attributes = &raw;
        config.attribute_count = 1;
        CUDA_REQUIRE(step_around(config));
    }
    check_counters(8, 0, 1, 6);
}

#if CUDART_VERSION >= 12010
TEST(large_arguments_go_directly_while_they_change) {
    start();
    static struct bulk bulk;
    for (int step = 0; step < 60; step++) {
        bulk.values[0] = step < 20 ? step : 20;
        CUDA_BATCH_ADD(batch, take_bulk, (1, 1), bulk, (int *)counter);
        CUDA_BATCH_ADD(batch, take_bulk, (1, 1), bulk, (int *)counter);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        CHECK(!check_on_gpu || counted() == (u64)bulk.values[0]);
        CHECK(step != 20 || cuda_launch_batch_stats(batch).replays == 1);
    }
    CHECK(cuda_launch_batch_stats(batch).replays > 20 && cuda_launch_batch_stats(batch).patches == 2);
}
#endif

static void repeat_on_stream_0(cuda_launch_batch *each) {
    for (int step = 0; step < 4; step++) {
        CUDA_BATCH_ADD(each, touch, (1, 1), 0, NULL, 0);
        CUDA_BATCH_ADD(each, touch, (1, 1), 0, NULL, 0);
        CUDA_REQUIRE(cuda_launch_batch_submit(each, 0));
    }
}

TEST(a_reset_is_reported_and_survived) {
    start();
    cuda_launch_batch *destroyed = new_batch(), *with_block = new_batch(), *without_graphs = new_batch();
    repeat_on_stream_0(batch);
    repeat_on_stream_0(destroyed);
    CUDA_BATCH_CAPTURE (with_block, stream) {
        CUDA_LAUNCH(bump, (1, 1, 0, stream), counter);
    }
    CUDA_REQUIRE(cuda_launch_batch_submit(with_block, stream));
    CUDA_REQUIRE(cudaDeviceReset());

    CHECK_EQUAL(cuda_launch_batch_destroy(destroyed), cudaErrorContextIsDestroyed);
    CHECK_HAS(cuda_launch_last_message(), "as after cudaDeviceReset");
    repeat_on_stream_0(without_graphs); /* and the context is back */
    CHECK_EQUAL(cuda_launch_batch_destroy(with_block), cudaErrorContextIsDestroyed);
    CUDA_BATCH_ADD(batch, touch, (1, 1), 0, NULL, 0);
    CHECK_EQUAL(cuda_launch_batch_submit(batch, 0), cudaErrorContextIsDestroyed);
    repeat_on_stream_0(batch);
    check_counters(4, 0, 2, 8);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CUDA_REQUIRE(cuda_launch_batch_destroy(without_graphs));
}

enum { WAITING_LINE = __LINE__ + 4 };
static void overtake(void) {
    start();
    for (int step = 0; step < 3; step++) {
        CUDA_BATCH_ADD(batch, bump, (1, 1), counter);
        CUDA_LAUNCH(touch, (1, 1, 0, stream), 0, NULL, 0);
        CUDA_BATCH_CAPTURE (batch, stream) {
            CUDA_LAUNCH(bump, (1, 1, 0, stream), counter);
        }
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        CUDA_LAUNCH(bump, (1, 1, 0, stream), counter);
    }
}

TEST(debug_mode_warns_once_of_a_launch_that_overtakes) {
    CHECK(check_run_child(overtake)->errors[0] == '\0');
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    const struct check_child *child = check_run_child(overtake);
    CHECK_EQUAL(child->exit_status, 0);
    CHECK(strcmp(child->errors,
                 check_format(
                     "%s:%d: warning: CUDA: launch of touch overtakes work that waits in a batch\n"
                     "  waiting: %s:%d: bump\n  fix: add it with CUDA_BATCH_ADD, or submit the batch first\n",
                     __FILE__, WAITING_LINE + 1, __FILE__, WAITING_LINE)) == 0);
}

TEST(submitting_inside_and_beside_a_capture) {
    start();
    cudaStream_t other;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CUDA_REQUIRE(cudaStreamCreate(&other));
    CUDA_REQUIRE(cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal));
    for (int step = 0; step < 4; step++) /* builds a graph while another stream is captured */
        CUDA_REQUIRE(good_step());
    for (int step = 0; step < 5; step++) {
        CUDA_BATCH_ADD(batch, bump, (1, 1), counter);
        CUDA_BATCH_ADD(batch, bump, (1, 1, 60000), counter);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, other));
    }
    check_counters(2, 0, 1, 16);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CUDA_REQUIRE(cudaStreamEndCapture(other, &graph));
    CHECK_EQUAL(counted(), 8);
    CUDA_REQUIRE(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    CUDA_REQUIRE(cudaGraphLaunch(exec, stream));
    CHECK_EQUAL(counted(), 18);
    CUDA_REQUIRE(cudaGraphExecDestroy(exec));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
}

const void *add_undeclared(cuda_launch_batch *to, int which, uint64_t *cells, uint64_t by);

TEST(undeclared_kernels_of_one_signature_are_told_apart) {
    start();
    uint64_t *cells = new_cells(), expected = 0x0101010101010101, value;
    for (int step = 0; step < 12; step++) {
        const int which = 1 + step % 2;
        add_undeclared(batch, 1, cells, 5);
        const void *handle = add_undeclared(batch, which, cells, 5);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, 0));
        CHECK(check_on_gpu || standin_last()->handle == handle);
        for (int i = 0; i <= which; i++)
            expected = mixed(expected, 5);
    }
    CUDA_REQUIRE(cudaMemcpy(&value, cells, sizeof value, cudaMemcpyDeviceToHost));
    CHECK(!check_on_gpu || value == expected);
    check_counters(8, 0, 2, 8);
}

TEST(a_fault_lists_launches_that_ran_in_a_graph) {
    start();
    for (int step = 0; step < 8; step++) {
        CUDA_BATCH_ADD(batch, bump, (1, 1), counter);
        CUDA_BATCH_ADD(batch, poke, (1, 1), step < 7 ? (int *)counter : NULL, 0);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    const int poke_line = __LINE__ - 3;
    CHECK_EQUAL(cudaStreamSynchronize(stream), cudaErrorIllegalAddress);
    CHECK_EQUAL(good_step(), cudaErrorIllegalAddress);
    CHECK_HAS(cuda_launch_last_message(),
              check_format("newest first:\n    %s:%d: poke\n", __FILE__, poke_line));
}

static void *add_two(void *unused) {
    CUDA_BATCH_ADD(batch, bump, (1, 1), counter);
    CUDA_BATCH_ADD(batch, bump, (1, 1), counter);
    return unused;
}

/* Another thread stands for a plug-in, which might be unloaded: each has a state of its own. */
TEST(a_fault_does_not_read_the_text_of_whoever_else_filled_the_batch) {
    start();
    for (int step = 0; step < 3; step++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, add_two, NULL) == 0 && pthread_join(thread, NULL) == 0);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    CHECK_EQUAL(counted(), 6);
    CUDA_LAUNCH(poke, (1, 1), NULL, 0);
    CHECK(cudaDeviceSynchronize() != cudaSuccess && good_step() != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "\n    a batch that another thread or library filled");
    CHECK_LACKS(cuda_launch_last_message(), ": bump\n");
}

TEST(debug_mode_goes_launch_by_launch) {
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    start();
    for (int step = 0; step < 6; step++) {
        CUDA_BATCH_ADD(batch, poke, (1, 1), step < 5 ? (int *)counter : NULL, step);
        CUDA_BATCH_ADD(batch, bump, (1, 1), counter);
        CHECK_EQUAL(cuda_launch_batch_submit(batch, stream),
                    step < 5 ? cudaSuccess : cudaErrorIllegalAddress);
    }
    CHECK_HAS(cuda_launch_last_message(), "the device faulted while this launch ran");
    CHECK_HAS(cuda_launch_last_message(), "where = 0, value = 5");
}

static void five_steps_and_a_failure(void) {
    start();
    for (int step = 0; step < 5; step++)
        CUDA_REQUIRE(good_step());
    CUDA_REQUIRE(step_around(CUDA_LAUNCH_CONFIG(-1, 1)));
}

TEST(trace_mode_goes_launch_by_launch_and_require_shows_the_launch) {
    CHECK(setenv("CUDA_LAUNCH_TRACE", "1", 1) == 0);
    const struct check_child *child = check_run_child(five_steps_and_a_failure);
    int lines = 0;
    for (const char *at = child->errors; (at = strstr(at + 1, ": trace: "));)
        lines++;
    CHECK(child->exit_status == EXIT_FAILURE && lines == 16);
    CHECK_HAS(child->errors, check_format("\n%s:%d: error: CUDA: launch of bounded", __FILE__, MIDDLE_LINE));
}

TEST(unsubmitted_work_and_null_batches_are_reported) {
    start();
    const int line = __LINE__ + 1;
    CUDA_BATCH_ADD(batch, bump, (1, 1), counter);
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaErrorIllegalState);
    CHECK_HAS(cuda_launch_last_message(),
              check_format("never submitted, starting with bump at %s:%d", __FILE__, line));
    CHECK_EQUAL(counted(), 0);

    batch = NULL;
    CHECK_EQUAL(good_step(), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "the batch is NULL");
    CHECK_EQUAL(cuda_launch_batch_memset(batch, counter, 0, 1), cudaErrorInvalidValue);
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaSuccess);
}
