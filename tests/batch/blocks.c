/* CUDA_BATCH_CAPTURE_ONCE skips only what it has seen to repeat. */
#define _POSIX_C_SOURCE 200809L
#include "fixture.h"

#include <dlfcn.h>

/* Returns how often the block's code ran. */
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

TEST(a_block_is_skipped_once_it_has_repeated_and_is_checked_at_every_16th_pass) {
    start_on_stream_0();
    CHECK_EQUAL(passes(4), 4);
    for (int i = 0; i < 5; i++)
        CHECK_EQUAL(passes(16), 1);
    CHECK(counted(0) == 84 && STATS.blocks_recorded == 9 && STATS.blocks_skipped == 75 &&
          !*STATS.why_no_skip);
}

TEST(a_block_is_recorded_again_when_its_memory_has_been_allocated_again) {
    start();
    uint64_t *cells = NULL;
    for (int allocation = 0; allocation < 3; allocation++) {
        CUDA_REQUIRE(cudaFree(cells));
        cells = new_cells(); /* very likely at the same address */
        for (int step = 0; step < 8; step++) {
            int ran = 0;
            counts[0] = 0;
            BEGIN();
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, cells) {
                ran = 1;
                CUDA_REQUIRE(cudaMemsetAsync(cells, 1, 8, stream));
                CUDA_REQUIRE(cudaMemcpyAsync(&counts[0], cells, 8, cudaMemcpyDeviceToHost, stream));
            }
            SUBMIT();
            CHECK(counted(0) == 0x0101010101010101 && (ran || step > 0));
        }
    }
    CHECK(STATS.blocks_skipped > 8);
}

enum { GRID, ARGUMENT, KERNEL, FILL, TARGET, LENGTH, UNSEEN, CHANGES };

static void work(int change, int now, uint64_t *cells) {
    CUDA_REQUIRE(cudaMemsetAsync(cells, change == FILL ? now : 0, 8, stream));
    CUDA_LAUNCH(stir, (change == GRID ? 1 + now : 1, 32, 0, stream), cells,
                (uint64_t)(change == ARGUMENT ? now : 0));
    if (change == KERNEL && now % 2)
        CUDA_LAUNCH(stir_first, (1, 32, 0, stream), cells + 1, 0);
    else
        CUDA_LAUNCH(stir, (1, 32, 0, stream), cells, 0);
    CHECK(!stir_unseen(stream, cells, (uint64_t)(change == UNSEEN ? now : 0)));
    CUDA_REQUIRE(
        cudaMemcpyAsync(&counts[change == TARGET ? now : 0], cells, 8, cudaMemcpyDeviceToHost, stream));
    if (change == LENGTH && now % 2)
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
    for (int change = 0; change < CHANGES; change++) {
        for (int step = 0; step < 8; step++) {
            work(change, step, cells);
            const u64 expected = result(change, step);
            BEGIN();
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, change) {
                work(change, step, cells);
            }
            SUBMIT();
            CHECK(result(change, step) == expected && STATS.blocks_skipped == 0);
        }
        CHECK_HAS(STATS.why_no_skip, "differs under equal keys");
    }
}

/* Returns the number of steps from the change until the error, or 0 if there was none. */
static int change_late(int change, int has_key, uint64_t *cells) {
    for (int step = -100; step <= 40; step++) {
        const int now = step > 0;
        work(change, now, cells);
        const u64 expected = result(change, now);
        BEGIN();
        CUDA_BATCH_CAPTURE_ONCE (batch, stream, change, has_key, has_key && now) {
            work(change, now, cells);
        }
        if (cuda_launch_batch_submit(batch, stream) != cudaSuccess) {
            CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(__LINE__ - 4));
            CHECK_HAS(cuda_launch_last_message(), "fix: make a key of each value");
            (void)result(change, now);
            return step;
        }
        CHECK(result(change, now) == expected || (now && !has_key));
    }
    return 0;
}

TEST(a_difference_after_a_skip_is_soon_an_error_and_a_key_mends_it) {
    start();
    uint64_t *cells = new_cells();
    for (int change = 0; change < CHANGES; change++) {
        const int late = change_late(change, 0, cells);
        CHECK(late >= 1 && late <= 17); /* a new kernel's first launch takes one more pass */
        CHECK_EQUAL(change_late(change, 1, cells), 0);
    }
}

/* A check that passed over words which look like the host's addresses would miss this. */
TEST(a_struct_is_compared_exactly) {
    start();
    uint64_t *cells = new_cells();
    for (uint64_t step = 0; step < 20; step++) {
        struct salt salt;
        memset(&salt, 0, sizeof salt);
        salt.large = (uintptr_t)&salt + step;
        BEGIN();
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            CHECK(!stir_unseen(stream, cells, 0));
            CUDA_LAUNCH(fold, (1, 1, 0, stream), cells, cells, salt);
        }
        SUBMIT();
    }
    CHECK_EQUAL(STATS.blocks_skipped, 0);
}

struct quaternion {
    float w, x, y, z;
};

TEST(keys_are_compared_as_bytes) {
    const struct quaternion there_and_back[] = {{.5f, .5f, .5f, .5f}, {.5f, -.5f, -.5f, -.5f}};
    start();
    for (int step = 0; step < 10; step++) {
        BEGIN();
        for (int i = 0; i < 2; i++)
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, there_and_back[i]) {
                count(i);
            }
        SUBMIT();
    }
    CHECK(counted(0) == 10 && counts[1] == 10 && STATS.blocks_skipped >= 10);
}

TEST(after_a_library_is_unloaded_a_block_is_recorded_anew) {
    start();
    CHECK_EQUAL(passes(6), 4);
    void *library = dlopen("libanl.so.1", RTLD_NOW);
    CHECK(library && dlclose(library) == 0);
    CHECK_EQUAL(passes(5), 3);
    CHECK_EQUAL(counted(0), 11);
}

TEST(debug_mode_runs_and_checks_each_pass) {
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    start();
    CHECK(passes(9) == 9 && counted(0) == 9 && !*STATS.why_no_skip);
    BEGIN();
    for (int pass = 0; pass < 9; pass++)
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            count(pass == 7);
        }
    SUBMIT();
    CHECK_HAS(STATS.why_no_skip, "differs under equal keys");
}

TEST(keys_that_never_repeat_take_bounded_memory) {
    start();
    CHECK_EQUAL(passes(6), 4);
    BEGIN();
    for (int key = 0; key < 9000; key++)
        CUDA_BATCH_CAPTURE_ONCE (batch, stream, key) {
            count(0);
        }
    SUBMIT();
    CHECK(passes(1) == 1 && counted(0) == 9007 && STATS.launches_in_graphs > 8000);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(a_block_inside_another_is_part_of_it) {
    start();
    int ran = 0;
    for (int step = 0; step < 8; step++) {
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
    CHECK(ran == 4 && counted(0) == 16);
}

enum { WAITS, ALLOCATES, LAUNCHES_ELSEWHERE, FILLS_ELSEWHERE, CHANGES_LANE, DOES_NOTHING, HINDRANCES };

static void hinder(int how, cudaStream_t other, uint64_t *cells) {
    void *scratch = NULL;
    if (how != DOES_NOTHING)
        count(0);
    if (how == WAITS)
        CHECK(!cudaStreamSynchronize(stream));
    else if (how == ALLOCATES)
        CHECK(!cudaMallocAsync(&scratch, 8, stream) && !cudaFreeAsync(scratch, stream));
    else if (how == LAUNCHES_ELSEWHERE)
        stir_by_chevrons(other, 1, cells, 0);
    else if (how == FILLS_ELSEWHERE)
        CHECK(!cudaMemsetAsync(cells, 0, 8, other));
    else if (how == CHANGES_LANE)
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, 1));
}

TEST(what_a_recording_would_miss_is_never_skipped) {
    cudaStream_t other;
    start();
    uint64_t *cells = new_cells();
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    for (int how = 0; how < HINDRANCES; how++) {
        for (int step = 0; step < 8; step++) {
            BEGIN();
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, how) {
                hinder(how, other, cells);
            }
            SUBMIT();
        }
        CHECK_HAS(STATS.why_no_skip, how == DOES_NOTHING ? "no work" : "a recording cannot have");
    }
    CHECK(counted(0) == 8 * (u64)DOES_NOTHING && STATS.blocks_skipped == 0);
}

static void return_from_block(void) {
    CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
        count(1);
        return;
    }
}

TEST(a_block_may_be_left_early_or_submit_its_step) {
    start();
    for (int step = 0; step < 10; step++) {
        BEGIN();
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            count(0);
            break;
        }
        return_from_block();
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            count(2);
            SUBMIT();
        }
    }
    CHECK(counted(0) == 10 && counts[1] == 10 && counts[2] == 10 && STATS.blocks_skipped >= 10);
}

TEST(outside_a_step_a_block_is_plain_code) {
    start();
    for (int i = 0; i < 8; i++)
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            count(0);
        }
    CHECK_EQUAL(counted(0), 8);
}

/* The work that is held before a block does not count towards the block's limit. */
TEST(a_block_is_skipped_up_to_its_limit_and_run_beyond_it) {
    start();
    u64 expected = 0;
    BEGIN();
    for (int length = 4090; length <= 4100; length += 10) {
        const uint64_t skipped = STATS.blocks_skipped;
        for (int pass = 0; pass < 20; pass++) {
            for (int i = 0; i < 2 * pass; i++)
                count(0);
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, length) {
                for (int i = 0; i < length; i++)
                    count(0);
            }
            expected += (u64)(2 * pass + length);
        }
        CHECK_EQUAL(STATS.blocks_skipped > skipped, length < 4096);
    }
    SUBMIT();
    CHECK_HAS(STATS.why_no_skip, "fix: split it");
    CHECK_EQUAL(counted(0), expected);
}
