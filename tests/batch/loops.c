/* Lanes, and loops that the device ends. */
#define _POSIX_C_SOURCE 200809L
#include "fixture.h"

/* Each lane copies what came before it and adds to that, and what comes after reads them all. */
TEST(lanes_keep_their_own_order_between_what_comes_before_and_after) {
    start();
    u64 *cells = (u64 *)new_cells();
    for (u64 step = 1; step <= 6; step++) {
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
    CHECK_EQUAL(STATS.replays, 4);
}

TEST(unseen_calls_keep_their_order_across_lanes) {
    start();
    uint64_t *workspace = new_cells(), expected = 0x0101010101010101;
    for (int step = 0; step < 5; step++) {
        BEGIN();
        for (unsigned lane = 0; lane < 8; lane++) {
            CUDA_REQUIRE(cuda_launch_batch_lane(batch, lane));
            count((int)lane);
            CHECK(!stir_unseen(stream, workspace, lane));
            expected = mixed(expected, lane);
        }
        SUBMIT();
    }
    CUDA_REQUIRE(cudaMemcpyAsync(&counts[9], workspace, 8, cudaMemcpyDeviceToHost, stream));
    CHECK(counted(9) == expected && STATS.replays == 5 && cudaGetLastError() == cudaSuccess);
}

static int *flag(void) { return (int *)&counts[9]; }

static u64 turns(int wanted, uint64_t most) {
    static uint64_t *cells;
    cells = cells ? cells : new_cells();
    *flag() = wanted;
    counts[0] = counts[1] = 0;
    CUDA_REQUIRE(cuda_launch_batch_begin_while(batch, stream, flag(), most));
    CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0));
    CUDA_REQUIRE(cudaMemsetAsync(cells, 0, 8, stream));
    count(0);
    CUDA_REQUIRE(cuda_launch_batch_lane(batch, 1));
    CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
        count(1);
    }
    CUDA_LAUNCH(count_down, (1, 1, 0, stream), flag());
    SUBMIT();
    const u64 done = counted(0);
    CHECK_EQUAL(counts[1], done);
    return done;
}

static void check_loops(int on_device) {
    CHECK_EQUAL(turns(50, 1000), 50);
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
    start();
    check_loops(check_on_gpu && CUDART_VERSION >= 12080);
}

TEST(and_so_it_does_on_stream_0) {
    start_on_stream_0();
    check_loops(check_on_gpu && CUDART_VERSION >= 12080);
}

TEST(and_in_debug_mode) {
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    start();
    check_loops(0);
}

TEST(a_loop_may_stand_inside_another_batchs_step) {
    start_on_stream_0();
    cuda_launch_batch *inner = new_batch();
    *flag() = 5;
    BEGIN();
    hold();
    CUDA_REQUIRE(cuda_launch_batch_begin_while(inner, 0, flag(), 100));
    count(0);
    CUDA_LAUNCH(count_down, (1, 1), flag());
    CUDA_REQUIRE(cuda_launch_batch_submit(inner, 0));
    hold();
    SUBMIT();
    CHECK_EQUAL(counted(0), 2 * RUN + 5);
    CUDA_REQUIRE(cuda_launch_batch_destroy(inner));
}

TEST(a_flag_that_the_device_cannot_reach_opens_no_step) {
    int on_host = 1;
    start();
    CHECK_EQUAL(cuda_launch_batch_begin_while(batch, stream, NULL, 100), cudaErrorInvalidValue);
    if (!device_attribute(cudaDevAttrPageableMemoryAccess))
        CHECK_EQUAL(cuda_launch_batch_begin_while(batch, stream, &on_host, 100), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "which the device cannot reach");
    CHECK_EQUAL(cuda_launch_batch_submit(batch, stream), cudaErrorIllegalState);
}

TEST(a_bad_launch_in_a_turn_fails_at_its_call_and_the_loop_does_not_run) {
    start();
    *flag() = 1;
    CUDA_REQUIRE(cuda_launch_batch_begin_while(batch, stream, flag(), 100));
    count(0);
    CHECK(CUDA_LAUNCH_TRY(bump, (1, 2000, 0, stream), counts) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "block.x is 2000");
    CHECK(cuda_launch_batch_submit(batch, stream) != cudaSuccess);
    CHECK_EQUAL(counted(0), 0);
}

enum { WAIT, ALLOCATE, DOWNLOAD, OTHER_STREAM, UNREPEATABLES };

static cudaError_t cannot_be_repeated(int which, uint64_t *cells) {
    void *scratch = NULL;
    if (which == WAIT)
        return cudaStreamSynchronize(stream);
    if (which == ALLOCATE)
        return cudaMalloc(&scratch, 8);
    if (which == DOWNLOAD)
        return cudaMemcpy(&scratch, cells, 8, cudaMemcpyDeviceToHost);
    return CUDA_LAUNCH_TRY(stir_first, (1, 1), cells, 0);
}

TEST(a_call_that_cannot_be_repeated_is_refused_where_it_is_made) {
    static const char *const names[] = {"cudaStreamSynchronize", "cudaMalloc", "cudaMemcpy",
                                        "another stream"};
    start();
    uint64_t *cells = new_cells();
    for (int which = 0; which < UNREPEATABLES; which++) {
        counts[0] = 0;
        *flag() = 5;
        CUDA_REQUIRE(cuda_launch_batch_begin_while(batch, stream, flag(), 100));
        count(0);
        CHECK_EQUAL(cannot_be_repeated(which, cells), cudaErrorStreamCaptureUnsupported);
        CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(__LINE__ - 3));
        CHECK_HAS(cuda_launch_last_message(), names[which]);
        CHECK_HAS(cuda_launch_last_message(), "write the loop on the host");
        CHECK(cuda_launch_batch_submit(batch, stream) != cudaSuccess && counted(0) == 0);

        BEGIN();
        while (counted(9)) {
            count(0);
            CHECK_EQUAL(cannot_be_repeated(which, cells), cudaSuccess);
            CUDA_LAUNCH(count_down, (1, 1, 0, stream), flag());
        }
        SUBMIT();
        CHECK_EQUAL(counts[0], 5);
    }
}

TEST(a_turn_that_was_left_with_no_submit_does_not_run) {
    start();
    *flag() = 1;
    CUDA_REQUIRE(cuda_launch_batch_begin_while(batch, stream, flag(), 100));
    count(0);
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaErrorIllegalState);
    CHECK_HAS(cuda_launch_last_message(), "its loop has not run");
    CHECK_EQUAL(counted(0), 0);
}

TEST(a_turn_may_clear_a_flag_in_managed_memory) {
    int *go_on = NULL;
    start_on_stream_0();
    CUDA_REQUIRE(cudaMallocManaged((void **)&go_on, sizeof *go_on, cudaMemAttachGlobal));
    *go_on = 1;
    CUDA_REQUIRE(cuda_launch_batch_begin_while(batch, 0, go_on, 100));
    CUDA_REQUIRE(cudaMemset(go_on, 0, sizeof *go_on));
    count(0);
    SUBMIT();
    CHECK(counted(0) == 1 && *go_on == 0);
}
