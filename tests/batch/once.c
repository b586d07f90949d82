/* CUDA_BATCH_CAPTURE_ONCE skips only what it has seen to repeat. */
#define _POSIX_C_SOURCE 200809L
#include "fixture.h"

#include <dlfcn.h>

#if CUDART_VERSION >= 12040
TEST(a_block_is_recorded_twice_and_then_checked_at_growing_intervals) {
    start();
    uint64_t ran = 0;
    for (int step = 1; step <= 40; step++) {
        BEGIN();
        count(9);
        for (int key = 0; key < 3; key++)
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, key, 1.5) {
                ran |= (uint64_t)1 << step;
                count(key);
            }
        SUBMIT();
    }
    CHECK(ran == (1ULL << 1 | 1ULL << 2 | 1ULL << 4 | 1ULL << 8 | 1ULL << 16 | 1ULL << 32));
    CHECK(counted(0) == 40 && counts[1] == 40 && counts[2] == 40 && counts[9] == 40);
    CHECK(STATS.blocks_recorded == 18 && STATS.blocks_skipped == 102 && !*STATS.why_no_skip);
    CHECK(STATS.replays == 40 && STATS.rebuilds == 1 && STATS.patches == 0);
}

enum { GRID, ARGUMENT, KERNEL, FILL, TARGET, LENGTH, CHANGES };

static void work(int change, int now, uint64_t *cells) {
    CUDA_REQUIRE(cudaMemsetAsync(cells, change == FILL ? now : 0, 8, stream));
    CUDA_LAUNCH(stir, (change == GRID ? 1 + now : 1, 32, 0, stream), cells,
                (uint64_t)(change == ARGUMENT ? now : 0));
    stir_undeclared(stream, change == KERNEL && now ? 2 : 1, cells, 0);
    CUDA_REQUIRE(
        cudaMemcpyAsync(&counts[change == TARGET ? now : 0], cells, 8, cudaMemcpyDeviceToHost, stream));
    if (change == LENGTH && now)
        count(0);
}

static u64 result(int change, int now) {
    const u64 value = counted(change == TARGET ? now : 0);
    memset(counts, 0, 4096);
    return value;
}

TEST(work_that_differs_under_equal_keys_goes_on_being_run) {
    start();
    uint64_t *cells = new_cells();
    for (int change = 0; change < CHANGES; change++)
        for (int step = 0; step < 6; step++) {
            work(change, step, cells);
            const u64 expected = result(change, step);
            BEGIN();
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, change) {
                work(change, step, cells);
            }
            SUBMIT();
            CHECK(result(change, step) == expected && STATS.blocks_skipped == 0);
            CHECK_EQUAL(strstr(STATS.why_no_skip, "differs under equal keys") != NULL, step > 0);
        }
}

TEST(a_difference_after_a_skip_is_an_error_and_a_key_mends_it) {
    start();
    uint64_t *cells = new_cells();
    for (int has_key = 0; has_key < 2; has_key++)
        for (int change = 0; change < CHANGES; change++)
            for (int step = 1; step <= 10; step++) {
                const int now = step >= 8;
                work(change, now, cells);
                const u64 expected = result(change, now);
                BEGIN();
                const int line = __LINE__ + 1;
                CUDA_BATCH_CAPTURE_ONCE (batch, stream, change, has_key, has_key && now) {
                    work(change, now, cells);
                }
                const int fails = step == 8 && !has_key;
                CHECK_EQUAL(cuda_launch_batch_submit(batch, stream),
                            fails ? cudaErrorIllegalState : cudaSuccess);
                CHECK(result(change, now) == expected || fails);
                if (fails) {
                    CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(line));
                    CHECK_HAS(cuda_launch_last_message(), "fix: make a key of each value");
                }
            }
}

static int passes(int steps) {
    int ran = 0;
    for (int step = 0; step < steps; step++) {
        BEGIN();
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            ran++;
            count(0);
        }
        SUBMIT();
    }
    return ran;
}

TEST(after_a_library_is_unloaded_a_block_is_recorded_anew) {
    start();
    CHECK_EQUAL(passes(5), 3);
    void *library = dlopen("libanl.so.1", RTLD_NOW);
    CHECK(library && dlclose(library) == 0);
    CHECK_EQUAL(passes(2), 2);
    CHECK_EQUAL(counted(0), 7);
}

TEST(debug_mode_checks_each_pass) {
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    start();
    CHECK(passes(7) == 7 && counted(0) == 7);
}

TEST(beyond_the_bound_old_keys_are_forgotten) {
    start();
    CHECK_EQUAL(passes(2), 2);
    for (int key = 0; key < 4200; key++) {
        BEGIN();
        CUDA_BATCH_CAPTURE_ONCE (batch, stream, key) {
            count(0);
        }
        SUBMIT();
    }
    CHECK(passes(1) == 1 && counted(0) == 4203);
    CHECK(check_on_gpu || standin_live_graphs() < 200);
}

TEST(a_block_inside_another_is_part_of_it) {
    start();
    int ran = 0;
    for (int step = 0; step < 3; step++) {
        BEGIN();
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            count(0);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
            CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
                ran++;
                count(0);
            }
#pragma GCC diagnostic pop
        }
        SUBMIT();
    }
    CHECK(ran == 2 && counted(0) == 6);
}
#endif

static void hinder(int how, cudaStream_t other) {
    void *scratch = NULL;
    if (how == 0)
        CUDA_REQUIRE(cudaStreamSynchronize(stream));
    else if (how == 1)
        CHECK(!cudaMallocAsync(&scratch, 8, stream) && !cudaFreeAsync(scratch, stream));
    else if (how == 2)
        CUDA_LAUNCH(bump, (1, 1, 0, other), &counts[1]);
    else if (how == 3)
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, 1));
}

TEST(what_a_recording_would_miss_is_never_skipped) {
    static const char *const reasons[] = {"waits", "allocates", "another stream", "lanes", "no work"};
    cudaStream_t other;
    start();
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    for (int how = 0; how < 5; how++)
        for (int step = 0; step < 5; step++) {
            BEGIN();
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, how) {
                if (how < 4)
                    count(0);
                hinder(how, other);
            }
            SUBMIT();
            CHECK_HAS(STATS.why_no_skip, reasons[how]);
        }
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CHECK(counts[0] == 20 && counts[1] == 5 && STATS.blocks_skipped == 0 && STATS.blocks_recorded == 25);
}

TEST(a_block_may_end_by_forking) {
    cudaStream_t side;
    cudaEvent_t event;
    start();
    CHECK(!cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking) && !cudaEventCreate(&event));
    for (int step = 0; step < 5; step++) {
        BEGIN();
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            CUDA_LAUNCH(poke, (1, 1, 0, stream), (int *)counts, 10);
            CUDA_REQUIRE(cudaEventRecord(event, stream));
            CUDA_REQUIRE(cudaStreamWaitEvent(side, event, 0));
        }
        CUDA_LAUNCH(bump, (1, 1, 0, side), counts);
        SUBMIT();
        CHECK(cudaDeviceSynchronize() == cudaSuccess && counts[0] == 11);
    }
    CUDA_REQUIRE(cudaEventDestroy(event));
}

TEST(a_block_that_is_left_is_an_error) {
    start();
    for (int step = 0; step < 6; step++) {
        BEGIN();
        const int line = __LINE__ + 1;
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            count(0);
            if (step < 3)
                break;
        }
        CHECK_EQUAL(cuda_launch_batch_submit(batch, stream), step < 3 ? cudaErrorIllegalState : cudaSuccess);
        CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(line));
    }
    CHECK_EQUAL(counted(0), 3);
}

TEST(outside_a_step_a_block_is_plain_code) {
    start();
    for (int i = 0; i < 4; i++)
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            count(0);
        }
    CHECK_EQUAL(counted(0), 4);
}
