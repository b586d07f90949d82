/* Other threads keep working beside a step, or get an error that names it. */
#define _POSIX_C_SOURCE 200809L
#include "fixture.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_int is_done;
static cudaError_t status_of_thread;
static char message_of_thread[4096];

static void on_thread(void *(*function)(void *)) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void *copy_on_stream_0(void *unused) {
    status_of_thread = CUDA_LAUNCH_TRY(bump, (1, 1), &counts[1]);
    snprintf(message_of_thread, sizeof message_of_thread, "%s", cuda_launch_last_message());
    CHECK_EQUAL(cudaGetLastError(), status_of_thread);
    if (status_of_thread == cudaSuccess)
        CUDA_REQUIRE(cudaMemcpy(&counts[2], &counts[0], 8, cudaMemcpyDefault));
    is_done = 1;
    return unused;
}

TEST(a_second_thread_follows_the_held_work_and_then_stream_0_is_plain) {
    pthread_t thread;
    start_on_stream_0();
    BEGIN();
    hold();
    CHECK(pthread_create(&thread, NULL, copy_on_stream_0, NULL) == 0);
    while (!is_done)
        count(3);
    CHECK(pthread_join(thread, NULL) == 0 && status_of_thread == cudaSuccess && counts[2] == RUN);
    for (int i = 0; i < 20; i++)
        count(0);
    CHECK(!is_holding());
    SUBMIT();
}

TEST(a_thread_that_waits_in_vain_gets_an_error_that_names_the_step) {
    start_on_stream_0();
    BEGIN();
    hold();
    test_clock = CLOCK_RUNS_FAST;
    on_thread(copy_on_stream_0);
    CHECK_EQUAL(status_of_thread, cudaErrorTimeout);
    CHECK_HAS(message_of_thread, CHECK_PLACE(__LINE__ - 5));
    CHECK_HAS(message_of_thread, "fix: submit that step before");
    CHECK_HAS(message_of_thread, "cudaStreamNonBlocking");
    SUBMIT();
    on_thread(copy_on_stream_0);
    CHECK(status_of_thread == cudaSuccess && counts[2] == RUN);
}

TEST(a_non_blocking_stream_is_held_beside_a_thread_on_stream_0) {
    start_on_stream_0();
    on_thread(copy_on_stream_0);
    BEGIN();
    for (int i = 0; i < 20; i++)
        count(0);
    SUBMIT();
    CHECK_HAS(STATS.why_direct,
              "fix: give the step and its work a stream that was created with cudaStreamNonBlocking");
    CHECK_EQUAL(counted(0), 20);

    CUDA_REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    BEGIN();
    hold();
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    hold();
    on_thread(copy_on_stream_0);
    CHECK(status_of_thread == cudaSuccess && is_holding());
    SUBMIT();
}

static void *try_to_close(void *unused) {
    CHECK_EQUAL(cuda_launch_batch_submit(batch, stream), cudaErrorStreamCaptureWrongThread);
    CHECK_HAS(cuda_launch_last_message(), "fix: submit on the thread that began");
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaErrorStreamCaptureWrongThread);
    return unused;
}

TEST(another_thread_cannot_close_the_step) {
    start();
    BEGIN();
    hold();
    on_thread(try_to_close);
    SUBMIT();
    CHECK_EQUAL(counted(0), RUN);
}

static void *end_inside_step(void *unused) {
    BEGIN();
    hold();
    return unused;
}

static void *begin_again(void *unused) {
    CHECK_EQUAL(cuda_launch_batch_begin(batch, stream), cudaErrorIllegalState);
    CHECK_HAS(cuda_launch_last_message(), "never submitted");
    BEGIN();
    hold();
    SUBMIT();
    return unused;
}

TEST(a_thread_may_end_inside_a_step) {
    start();
    on_thread(end_inside_step);
    CHECK_EQUAL(counted(0), RUN);
    on_thread(begin_again);
    CHECK_EQUAL(counted(0), 2 * RUN);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

enum { THREADS = 3, THREAD_STEPS = 150 };
static unsigned stream_flags;
static atomic_int running;

/* Every tenth step is a loop on the device, which has to be held whatever the other threads do. */
static void *run_own_steps(void *counter) {
    cuda_launch_batch *own = new_batch();
    cudaStream_t on;
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&on, stream_flags));
    for (int step = 0; step < THREAD_STEPS; step++) {
        const int loops = step % 10 == 9;
        if (loops)
            CUDA_REQUIRE(cuda_launch_batch_begin_while(own, on, (int *)&counts[9], RUN));
        else
            CUDA_REQUIRE(cuda_launch_batch_begin(own, on));
        for (int i = 0; i < (loops ? 1 : RUN); i++)
            CUDA_LAUNCH(bump, (1, 1, 0, on), counter);
        CUDA_REQUIRE(cuda_launch_batch_submit(own, on));
    }
    CUDA_REQUIRE(cuda_launch_batch_destroy(own));
    running--;
    return NULL;
}

static void check_threads_beside_device_wide_calls(unsigned flags) {
    pthread_t threads[THREADS];
    u64 copied = 0;
    start_on_stream_0();
    u64 *on_device = (u64 *)new_cells();
    stream_flags = flags;
    counts[9] = 1;
    running = THREADS;
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, run_own_steps, &counts[i]) == 0);
    for (int call = 0; running; call++)
        CHECK_EQUAL(call % 2 ? cudaDeviceSynchronize()
                             : cudaMemcpy(&copied, on_device, 8, cudaMemcpyDeviceToHost),
                    cudaSuccess);
    CUDA_REQUIRE(cudaDeviceSynchronize());
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0 && counts[i] == (u64)THREAD_STEPS * RUN);
}

TEST(threads_with_blocking_streams_beside_device_wide_calls) {
    check_threads_beside_device_wide_calls(cudaStreamDefault);
}
TEST(threads_with_non_blocking_streams_beside_device_wide_calls) {
    check_threads_beside_device_wide_calls(cudaStreamNonBlocking);
}

static void *fill_on_own_stream(void *cells) {
    cudaStream_t own;
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
    CUDA_REQUIRE(cudaMemsetAsync(cells, 0, 8, own));
    CUDA_REQUIRE(cudaStreamSynchronize(own));
    return NULL;
}

TEST(a_thread_on_its_own_stream_does_not_wait_for_stream_0) {
    pthread_t thread;
    start_on_stream_0();
    uint64_t *cells = new_cells();
    BEGIN();
    hold();
    CHECK(pthread_create(&thread, NULL, fill_on_own_stream, cells) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(is_holding());
    SUBMIT();
    CHECK_EQUAL(counted(0), RUN);
}

static void *wait_for_device(void *unused) {
    CUDA_REQUIRE(cudaDeviceSynchronize());
    is_done = 1;
    return unused;
}

TEST(holding_goes_on_some_time_after_a_thread_has_had_to_wait) {
    pthread_t thread;
    start();
    BEGIN();
    hold();
    CHECK(pthread_create(&thread, NULL, wait_for_device, NULL) == 0);
    while (!is_done)
        count(1);
    CHECK(pthread_join(thread, NULL) == 0);
    count(1);
    CHECK(!is_holding());
    test_time += 1000000000;
    for (int i = 0; i < RUN; i++)
        count(1);
    CHECK(is_holding());
    SUBMIT();
}

static void submit_at_exit(void) {
    _Exit(cuda_launch_batch_submit(batch, stream) == cudaSuccess && counted(0) == RUN ? 7 : 1);
}

static void exit_inside_step(void) {
    start();
    CHECK(atexit(submit_at_exit) == 0);
    BEGIN();
    hold();
    exit(0);
}

TEST(an_exit_handler_may_submit) { CHECK_EQUAL(check_run_child(exit_inside_step)->exit_status, 7); }
