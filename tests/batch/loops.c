/* Lanes, and loops that the device ends. */
#define _POSIX_C_SOURCE 200809L
#include "fixture.h"

/* Each lane copies what came before it and adds to that, and what comes after reads them all. */
TEST(lanes_keep_their_own_order_between_what_comes_before_and_after) {
    start();
    u64 *cells = (u64 *)new_cells();
    for (u64 step = 1; step <= 5; step++) {
        BEGIN();
        count(0);
        for (unsigned i = 0; i < 80; i++) {
            CUDA_REQUIRE(cuda_launch_batch_lane(batch, UINT_MAX - i % 40 * 4096));
            if (i < 40)
                CUDA_REQUIRE(cudaMemcpyAsync(&cells[i], counts, 8, cudaMemcpyDefault, stream));
            else
                CUDA_LAUNCH(bump, (1, 1, 0, stream), &cells[i % 40]);
        }
        CUDA_REQUIRE(cuda_launch_batch_join(batch));
        for (unsigned i = 0; i < 2; i++) { /* lanes may follow lanes */
            CUDA_REQUIRE(cuda_launch_batch_lane(batch, i));
            CUDA_REQUIRE(
                cudaMemcpyAsync(&counts[100 + 40 * i], cells, 40 * sizeof *cells, cudaMemcpyDefault, stream));
        }
        SUBMIT();
        for (int i = 0; i < 80; i++)
            CHECK_EQUAL(counted(100 + i), step + 1);
    }
    CHECK_EQUAL(STATS.replays, 5);
}

/* The stand-in runs the last lane first, unless something keeps it from that. */
TEST(a_librarys_calls_keep_their_order_across_lanes) {
    if (check_on_gpu)
        return; /* libraries.c has a real one */
    start();
    uint64_t *workspace = new_cells(), expected = *workspace;
    BEGIN();
    for (unsigned lane = 0; lane < 3; lane++) {
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, lane));
        CUDA_REQUIRE(cudaMemsetAsync(&counts[lane], 0, 8, stream));
        CUDA_LAUNCH(library_stir, (1, 1, 0, stream), workspace, lane);
        expected = mixed(expected, lane);
    }
    SUBMIT();
    CHECK(*workspace == expected && cudaGetLastError() == cudaSuccess);
}

static u64 turns(int wanted, uint64_t most) {
    int *left = (int *)&counts[9];
    *left = wanted;
    counts[0] = counts[1] = 0;
    BEGIN();
    CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0));
    CUDA_REQUIRE(cudaMemsetAsync(&counts[5], 0, 8, stream));
    count(0);
    CUDA_REQUIRE(cuda_launch_batch_lane(batch, 1));
    CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
        count(1);
    }
    CUDA_LAUNCH(count_down, (1, 1, 0, stream), left);
    CUDA_REQUIRE(cuda_launch_batch_submit_while(batch, stream, left, most));
    const u64 done = counted(0);
    CHECK_EQUAL(counts[1], done);
    return done;
}

static void check_loops(int on_device) {
    start();
    CHECK_EQUAL(turns(50, 1000), 50);
    CHECK_EQUAL(STATS.replays, on_device);
    CHECK_EQUAL(*STATS.why_no_graph == '\0', on_device);
    CHECK_EQUAL(turns(50, 20), 20);
    CHECK_EQUAL(turns(50, 50), 50);
    CHECK_EQUAL(turns(1, UINT64_MAX), 1);
    CHECK_EQUAL(turns(-1, 3), 3);
    CHECK(!on_device || (STATS.replays == 5 && STATS.rebuilds == 1));
    CHECK_EQUAL(turns(50, 1), 1);
    CHECK_EQUAL(turns(50, 0), 0);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(a_loop_runs_until_the_flag_is_zero_or_the_turns_are_up) {
    check_loops(check_on_gpu && CUDART_VERSION >= 12080);
}

TEST(and_so_it_does_in_debug_mode) {
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    check_loops(0);
}

TEST(a_loop_that_is_refused_or_fails) {
    start();
    int on_host = 1, *flag = (int *)&counts[9];
    cuda_launch_config too_large = CUDA_LAUNCH_CONFIG(900000, 32, 0, stream);
    too_large.cooperative = *flag = 1;
    BEGIN();
    count(0);
    CHECK_EQUAL(cuda_launch_batch_submit_while(batch, stream, NULL, 100), cudaErrorInvalidValue);
    if (!device_attribute(cudaDevAttrPageableMemoryAccess))
        CHECK_EQUAL(cuda_launch_batch_submit_while(batch, stream, &on_host, 100), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "which the device cannot reach; the step is still open");
    CUDA_LAUNCH(meet, too_large);
    CHECK(cuda_launch_batch_submit_while(batch, stream, flag, 100) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "blocks in the cooperative grid is 900000");
    CHECK_EQUAL(counted(0), 1);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

static void turn_that_waits(int *left) {
    count(0);
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CUDA_LAUNCH(count_down, (1, 1, 0, stream), left);
}

TEST(a_step_that_waits_is_a_loop_only_on_the_host) {
    start();
    int *left = (int *)&counts[9];
    *left = 5;
    BEGIN();
    turn_that_waits(left);
    CHECK(cuda_launch_batch_submit_while(batch, stream, left, 100) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(__LINE__ - 3));
    CHECK_HAS(cuda_launch_last_message(), "fix: write the loop on the host");
    for (counts[0] = 0; counted(9);) {
        BEGIN();
        turn_that_waits(left);
        SUBMIT();
    }
    CHECK_EQUAL(counts[0], 5);
}
