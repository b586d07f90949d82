/* Reductions beside each other, in graphs and in batches. */
static int refusals;
#define CUDA_LAUNCH_ON_ERROR(status, message)                         \
    ((status) == cudaErrorStreamCaptureUnsupported ? (void)refusals++ \
                                                   : check_fail(__FILE__, __LINE__, "%s", message))

#include "memory.h"

#include <cuda_launch_batch.h>

enum { STREAMS = 16 };

/* Enough for a full grid, or against the stand-in for a few blocks. */
static int elements(void) { return check_on_gpu ? 3000000 : 2500; }

/* The terms differ so widely that another order would give other bits. */
static float waited_sum(int n, int seed, cudaStream_t stream) {
    float total = 0;
    CUDA_FOR_ALL((i), (n, stream), (seed, CUDA_REDUCE(sum, total)),
                 { total += (i % 3 - 0.9f) / (1 + (i + seed) % 1009); });
    return total;
}

static void add_up(int n, int weight, long *total, cudaStream_t stream) {
    CUDA_FOR_ALL((i), (n, stream), (weight, CUDA_REDUCE(sum, total)), { *total += weight * i; });
}

static long triangle(long n) { return n * (n - 1) / 2; }

static float alone[STREAMS];

static void *repeat(void *expected) {
    const int seed = (int)((float *)expected - alone);
    cudaStream_t stream;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    for (int round = 0; round < (check_on_gpu ? 100 : 1); round++)
        CHECK(waited_sum(elements() >> seed % 8, seed, stream) == alone[seed]);
    return NULL;
}

TEST(threads_get_the_same_bits_as_alone) {
    pthread_t threads[STREAMS];
    const int count = check_on_gpu ? STREAMS : 3;
    for (int i = 0; i < count; i++)
        alone[i] = waited_sum(elements() >> i % 8, i, 0);
    CHECK(alone[0] > 0 && alone[0] != alone[1]);
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, repeat, &alone[i]), 0);
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
}

TEST(each_result_has_the_same_bits_on_every_run) {
    enum { count = 40 };
    float *first = memory(), *again = first + count;
    for (int round = 0; round < (check_on_gpu ? 20 : 2); round++) {
        float *sums = round ? again : first;
        memset(sums, 0, count * sizeof *sums);
        const int rows = elements() / 10;
        CUDA_FOR_ALL((col, row), (count, rows), (CUDA_REDUCE_EACH(sum, sums, col)),
                     { sums[col] += (row % 3 - 0.9f) / (1 + (row + col) % 1009); });
        finish();
        for (int col = 0; col < count; col++)
            CHECK(sums[col] == first[col] && sums[col] != 0);
    }
}

TEST(one_loop_on_many_streams) {
    needs_a_gpu();
    enum { many = 60 };
    const int rounds = check_on_gpu ? 50 : 1;
    long *totals, *seen = memory();
    cudaStream_t streams[many];
    CUDA_REQUIRE(cudaMalloc((void **)&totals, many * sizeof *totals));
    CUDA_REQUIRE(cudaMemset(totals, 0, many * sizeof *totals));
    for (int i = 0; i < many; i++)
        CUDA_REQUIRE(cudaStreamCreate(&streams[i]));
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < many; i++)
            add_up(20000000 >> i % 12, i, &totals[i], streams[i]);
    CUDA_REQUIRE(cudaMemcpy(seen, totals, many * sizeof *totals, cudaMemcpyDeviceToHost));
    finish();
    for (int i = 0; i < many; i++)
        CHECK_EQUAL(seen[i], triangle(20000000 >> i % 12) * i * rounds);
}

/* The lanes run beside each other, though they were given one stream. */
TEST(the_pointer_form_in_the_steps_of_a_batch) {
    const int lanes = check_on_gpu ? 8 : 2, steps = check_on_gpu ? 50 : 5;
    long *totals = memory();
    cuda_launch_batch *batch;
    cudaStream_t stream;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    for (int step = 0; step < steps; step++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        for (int lane = 0; lane < lanes; lane++) {
            cuda_launch_batch_lane(batch, (unsigned)lane);
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, lane) {
                add_up(elements() >> lane, 1000, &totals[lane], stream);
            }
            add_up(elements() >> lane, step, &totals[lane], stream);
        }
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    finish();
    for (int lane = 0; lane < lanes; lane++)
        CHECK_EQUAL(totals[lane], triangle(elements() >> lane) * (1000L * steps + triangle(steps)));
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

/* Long rows are shared among blocks, so each launch needs a slot of the pool. */
static void add_rows(int width, long *rows, int *bins, cudaStream_t stream) {
    CUDA_FOR_ALL((col, row), (width, 2, stream),
                 (CUDA_REDUCE_EACH(sum, rows, row), CUDA_REDUCE_ARRAY(sum, bins, 2)),
                 { rows[row] += col * (row + 1), bins[col % 2]++; });
}

TEST(rows_and_bins_in_a_capture_and_in_the_lanes_of_a_batch) {
    const int lanes = check_on_gpu ? 8 : 2, steps = check_on_gpu ? 50 : 2, width = elements();
    long *rows = memory();
    int *bins = (int *)(rows + 100);
    cuda_launch_batch *batch;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (size_t lane = 0; lane < (size_t)lanes; lane++)
        add_rows(width, rows + 2 * lane, bins + 2 * lane, stream);
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    CUDA_REQUIRE(cudaGraphInstantiateWithFlags(&replay, graph, 0));
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    for (int step = 0; step < steps; step++) {
        CUDA_REQUIRE(cudaGraphLaunch(replay, stream));
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        for (size_t lane = 0; lane < (size_t)lanes; lane++) {
            CUDA_REQUIRE(cuda_launch_batch_lane(batch, (unsigned)lane));
            add_rows(width, rows + 2 * lane, bins + 2 * lane, stream);
        }
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    finish();
    for (int i = 0; i < 2 * lanes; i++) {
        CHECK_EQUAL(rows[i], triangle(width) * (i % 2 + 1) * 2 * steps);
        CHECK_EQUAL(bins[i], width * 2 * steps);
    }
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CUDA_REQUIRE(cudaGraphExecDestroy(replay));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
}

/* Each loop reads what other blocks of the one before it wrote, and the host waits in the middle. */
TEST(loops_in_a_step_see_the_results_of_earlier_ones) {
    const int n = check_on_gpu ? 100000 : 600, steps = check_on_gpu ? 30 : 5;
    int *cells;
    cuda_launch_batch *batch;
    cudaStream_t stream;
    CUDA_REQUIRE(cudaMalloc((void **)&cells, 2 * (size_t)n * sizeof *cells));
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaMemsetAsync(cells, 0, 2 * (size_t)n * sizeof *cells, stream));
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    for (int step = 0; step < steps; step++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even the first steps are held */
        for (int turn = 0; turn < 20; turn++) {
            int *to = turn % 2 ? cells + n : cells, lowest = INT_MAX;
            CUDA_FOR_ALL((i), (n, stream), (n, to, (const int *restrict, from, turn % 2 ? cells : cells + n)),
                         { to[i] = __ldg(&from[n - 1 - i]) + 1; });
            if (turn == 9 && step % 8 == 4) {
                CUDA_FOR_ALL((i), (n, stream), (to, CUDA_REDUCE(min, lowest)), { lowest = to[i]; });
                CHECK_EQUAL(lowest, step * 20 + 10);
            }
        }
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    long sum = 0;
    CUDA_FOR_ALL((i), (n, stream), (cells, n, CUDA_REDUCE(sum, sum)), { sum += cells[n + i]; });
    CHECK_EQUAL(sum, 20L * steps * n);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(the_waiting_form_is_refused_in_a_capture_and_outlives_a_reset) {
    const float expected = waited_sum(1000, 0, 0);
    cudaStream_t stream;
    cudaGraph_t graph;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(waited_sum(1000, 0, stream) == 0 && refusals == 1);
    CHECK_HAS(cuda_launch_last_message(), "cause: a reduction into a number waits for the loop");
    CHECK_HAS(cuda_launch_last_message(), "fix: give CUDA_REDUCE a pointer to device memory");
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    CUDA_REQUIRE(cudaGraphDestroy(graph));

    const float large = waited_sum(elements(), 0, 0);
    CUDA_REQUIRE(cudaDeviceReset());
    const long *const other = memory();
    CHECK(waited_sum(1000, 0, 0) == expected && waited_sum(elements(), 0, 0) == large && refusals == 1);
    for (int i = 0; i < 100; i++)
        CHECK_EQUAL(other[i], 0);
}
