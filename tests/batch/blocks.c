/* Captured blocks, lanes and loops: what runs, in which order, and what each mistake is told. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include "kernels.h"
#include "mixers.h"
#include "standin.h"

#include <setjmp.h>

static cuda_launch_batch *batch;
static cudaStream_t stream;
static u64 *counts; /* pinned */

static void start(void) {
    prepare();
    prepare_mixers();
    batch = new_batch();
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaMallocHost((void **)&counts, 10000 * sizeof *counts));
    memset(counts, 0, 10000 * sizeof *counts);
}

static void count(int which) { CUDA_LAUNCH(bump, (1, 1, 0, stream), &counts[which]); }

static void submit_and_wait(void) {
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
}

TEST(a_block_runs_at_the_submit_in_its_place_and_may_differ_each_time) {
    start();
    u64 expected = 0;
    for (int step = 0; step < 24; step++) {
        CUDA_BATCH_ADD(batch, bump, (1, 1), &counts[0]);
        CUDA_BATCH_CAPTURE (batch, stream) {
            CUDA_REQUIRE(cudaMemcpyAsync(&counts[1 + step], counts, 8, cudaMemcpyDefault, stream));
            for (int i = 0; i < step / 8; i++)
                count(0);
        }
        CUDA_BATCH_CAPTURE (batch, stream) {
        }
        CUDA_BATCH_ADD(batch, bump, (1, 1), &counts[0]);
        CUDA_REQUIRE(cudaStreamSynchronize(stream));
        CHECK_EQUAL(counts[0], expected);
        submit_and_wait();
        CHECK_EQUAL(counts[1 + step], expected + 1);
        expected += 2 + (u64)step / 8;
    }
    CHECK(counts[0] == expected && cuda_launch_batch_stats(batch).replays == 18);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(once_skips_the_code_for_keys_that_it_has_seen) {
    start();
    int runs[4] = {0}, evaluated = 0;
    for (int step = 0; step < 5; step++) {
        for (int key = 0; key < 600; key++)
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, (evaluated++, key % 30), (double)(key - key % 30)) {
                runs[0]++;
                count(key);
            }
        /* clang-format off */
        CUDA_BATCH_CAPTURE_ONCE(batch, stream) { runs[1]++; count(600); } CUDA_BATCH_CAPTURE_ONCE(batch, stream) { count(601); }
        /* clang-format on */
        CUDA_BATCH_CAPTURE_ONCE (batch, stream, step % 2) {
            runs[2]++;
            count(602 + step % 2);
        }
        submit_and_wait();
    }
    CHECK(runs[0] == 600 && runs[1] == 1 && runs[2] == 2 && evaluated == 3000);
    for (int i = 0; i < 602; i++)
        CHECK_EQUAL(counts[i], 5);
    CHECK(counts[602] == 3 && counts[603] == 2 && cuda_launch_batch_stats(batch).replays == 3);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(beyond_the_bound_old_keys_are_forgotten) {
    start();
    int runs = 0;
    for (int step = 0; step < 100; step++) {
        for (int i = 0; i < 100; i++)
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, i ? step % 50 * 100 + i : 0) {
                runs += !i;
                count(i ? step % 50 * 100 + i : 0);
            }
        submit_and_wait();
        CHECK(check_on_gpu || standin_live_graphs() < 2 * 4096 + 1000);
    }
    CHECK(runs == 1 && counts[0] == 100); /* one that each step uses stays */
    for (int i = 0; i < 5000; i++)
        CHECK(i % 100 == 0 || counts[i] == 2);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

#undef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) (void)0

static int line;
static jmp_buf outside;
#define BLOCK(stream) \
    line = __LINE__;  \
    CUDA_BATCH_CAPTURE (batch, stream)

static void waits(void) {
    BLOCK (stream) {
        count(1);
        CUDA_REQUIRE(cudaStreamSynchronize(stream));
        CHECK_HAS(cuda_launch_last_message(),
                  check_format("inside: CUDA_BATCH_CAPTURE at %s:%d", __FILE__, line));
    }
}

static void on_stream_0(void) {
    BLOCK (0) {
        check_fail(__FILE__, __LINE__, "this must not be reached");
    }
}

static void from_pageable(void) {
    const u64 value = 1;
    BLOCK (stream) {
        CUDA_REQUIRE(cudaMemcpyAsync(&counts[1], &value, 8, cudaMemcpyDefault, stream));
    }
}

static void to_pageable(void) {
    static u64 value;
    uint64_t *cells = new_cells();
    BLOCK (stream) {
        CUDA_REQUIRE(cudaMemcpyAsync(&value, cells, 8, cudaMemcpyDeviceToHost, stream));
    }
}

static void inner(void) {
    BLOCK (stream) {
        check_fail(__FILE__, __LINE__, "this must not be reached");
    }
}

static void nests(void) {
    CUDA_BATCH_CAPTURE (batch, stream) {
        count(1);
        inner();
        count(1);
    }
}

static void stray_to(cudaStream_t other) {
    BLOCK (stream) {
        count(1);
        CHECK(CUDA_LAUNCH_TRY(bump, (1, 1, 0, other), &counts[1]) != cudaSuccess);
        CHECK_HAS(cuda_launch_last_message(), check_format("inside the block at %s:%d", __FILE__, line));
    }
}

static void strays_to_0(void) { stray_to(0); }
static void strays(void) { stray_to(cudaStreamPerThread); }

static int way_out;

static void leaves(void) {
    if (setjmp(outside))
        return;
    BLOCK (stream) {
        count(1);
        if (way_out == 0)
            break;
        if (way_out == 1)
            return;
        if (way_out == 2)
            goto out;
        if (way_out == 3)
            longjmp(outside, 1);
        cuda_launch_batch_join(batch);
    }
out:;
}

static void check_mistake(void (*mistake)(void), const char *cause) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusActive;
    const u64 before = counts[0];
    CUDA_BATCH_ADD(batch, bump, (1, 1), &counts[0]);
    mistake();
    CUDA_BATCH_ADD(batch, bump, (1, 1), &counts[1]);
    CHECK(cudaStreamIsCapturing(stream, &state) == cudaSuccess && state == cudaStreamCaptureStatusNone);
    CUDA_BATCH_CAPTURE (batch, stream) {
        count(1);
    }
    CHECK(cuda_launch_batch_submit(batch, stream) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(),
              check_format("%s:%d: error: CUDA: CUDA_BATCH_CAPTURE failed", __FILE__, line));
    CHECK_HAS(cuda_launch_last_message(), cause);
    CHECK_HAS(cuda_launch_last_message(), "\n  fix: ");
    CHECK_HAS(cuda_launch_last_message(), "launched the 1 before this one");

    CUDA_BATCH_CAPTURE (batch, stream) {
        count(0);
    }
    CHECK(cuda_launch_batch_submit(batch, stream) == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess);
    CHECK(counts[0] == before + 2 && counts[1] == 0);
}

TEST(each_mistake_has_its_line_and_stops_the_step_there) {
    start();
    check_mistake(waits, "a call waited for the device");
    check_mistake(on_stream_0, "the stream is 0");
    check_mistake(from_pageable, "copies from pageable host memory");
    check_mistake(to_pageable, "copies to pageable host memory");
    check_mistake(nests, "blocks do not nest");
    check_mistake(strays_to_0, "went to a stream that is not being captured");
    check_mistake(strays, "went to a stream that is not being captured");
    for (way_out = 0; way_out < 5; way_out++)
        check_mistake(leaves, "left before its end, or the batch was used inside it");
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaSuccess);
}

TEST(a_block_that_is_left_frees_its_stream_and_is_not_forgotten) {
    start();
    for (way_out = 0; way_out < 4; way_out++) {
        leaves();
        CHECK(way_out == 3 || cudaStreamSynchronize(stream) == cudaSuccess);
        leaves(); /* after a longjmp, this is the batch's next use */
        CHECK_EQUAL(cudaStreamSynchronize(stream), cudaSuccess);
        CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaErrorIllegalState);
        CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(line));
        batch = new_batch();
    }
    CUDA_BATCH_CAPTURE (batch, stream) {
        CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaErrorIllegalState);
        return;
    }
    check_fail(__FILE__, __LINE__, "this must not be reached");
}

/* Each lane copies what came before it, twice over, and what comes after reads them all. */
TEST(lanes_keep_their_own_order_between_what_comes_before_and_after) {
    start();
    for (u64 step = 1; step <= 5; step++) {
        CUDA_BATCH_ADD(batch, bump, (1, 1), &counts[0]);
        for (unsigned i = 0; i < 80; i++) {
            cuda_launch_batch_lane(batch, UINT_MAX - i % 40 * 4096);
            if (i < 40)
                cuda_launch_batch_copy(batch, &counts[1 + i], &counts[0], 8);
            else
                CUDA_BATCH_ADD(batch, bump, (1, 1), &counts[1 + i % 40]);
        }
        cuda_launch_batch_join(batch);
        for (unsigned i = 0; i < 2; i++) { /* lanes may follow lanes */
            cuda_launch_batch_lane(batch, i);
            cuda_launch_batch_copy(batch, &counts[100 + 40 * i], &counts[1], 40 * sizeof *counts);
        }
        submit_and_wait();
        for (int i = 0; i < 80; i++)
            CHECK_EQUAL(counts[100 + i], step + 1);
    }
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, 3);
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaSuccess);
}

static u64 turns(int wanted, uint64_t most) {
    int *left = (int *)&counts[9];
    *left = wanted;
    counts[0] = counts[1] = 0;
    cuda_launch_batch_lane(batch, 0);
    CUDA_BATCH_CAPTURE (batch, stream) {
        count(0);
    }
    cuda_launch_batch_lane(batch, 1);
    CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
        count(1);
    }
    CUDA_BATCH_ADD(batch, count_down, (1, 1), left);
    CHECK_EQUAL(cuda_launch_batch_submit_while(batch, stream, left, most), cudaSuccess);
    CHECK(cudaStreamSynchronize(stream) == cudaSuccess && counts[0] == counts[1]);
    return counts[0];
}

static void check_loops(int on_device) {
    start();
    CHECK_EQUAL(turns(50, 1000), 50);
    const cuda_launch_batch_counters first = cuda_launch_batch_stats(batch);
    CHECK_EQUAL(first.replays + first.direct_launches / 3, on_device ? 1 : 50);
    CHECK_EQUAL(turns(50, 20), 20);
    CHECK_EQUAL(turns(50, 50), 50);
    CHECK_EQUAL(turns(1, UINT64_MAX), 1);
    CHECK_EQUAL(turns(-1, 3), 3);
    CHECK_EQUAL(turns(50, 1), 1);
    CHECK_EQUAL(turns(50, 0), 0);
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaSuccess);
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
    cuda_launch_config too_large = CUDA_LAUNCH_CONFIG(900000, 32);
    too_large.cooperative = *flag = 1;
    CUDA_BATCH_ADD(batch, bump, (1, 1), &counts[0]);
    CHECK_EQUAL(cuda_launch_batch_submit_while(batch, stream, NULL, 100), cudaErrorInvalidValue);
    if (!device_attribute(cudaDevAttrPageableMemoryAccess))
        CHECK_EQUAL(cuda_launch_batch_submit_while(batch, stream, &on_host, 100), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "which the device cannot reach; the batch keeps its work");
    CUDA_BATCH_ADD(batch, meet, too_large);
    CHECK(cuda_launch_batch_submit_while(batch, stream, flag, 100) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "blocks in the cooperative grid is 900000");
    CHECK(cudaStreamSynchronize(stream) == cudaSuccess && counts[0] == 1);
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaSuccess);
}
