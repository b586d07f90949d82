/* Calls that cannot be put off behave as in plain code while work is being held, however they are spelled. */
#define _POSIX_C_SOURCE 200809L
#include "fixture.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <time.h>

#define gpuEventRecord cudaEventRecord /* a project's layer over CUDA and HIP */

TEST(a_renamed_event_orders_another_stream_and_serves_after_the_step) {
    cudaError_t (*const wait_for)(cudaStream_t, cudaEvent_t, unsigned) = cudaStreamWaitEvent;
    cudaStream_t copies;
    cudaEvent_t done;
    start();
    CHECK(!cudaStreamCreateWithFlags(&copies, cudaStreamNonBlocking) && !cudaEventCreate(&done));
    for (u64 step = 1; step <= 20; step++) {
        BEGIN();
        hold();
        CHECK(!gpuEventRecord(done, stream) && !wait_for(copies, done, 0));
        CUDA_LAUNCH(bump, (1, 1, 0, copies), counts);
        CHECK(!gpuEventRecord(done, copies));
        SUBMIT();
        CHECK(!cudaEventSynchronize(done) && counts[0] == step * (RUN + 1));
    }
    CHECK(STATS.replays > 10 && !cudaEventDestroy(done));
}

TEST(memory_from_a_stream_outlives_its_step) {
    uint64_t *last = NULL;
    start();
    for (int step = 1; step <= 20; step++) {
        uint64_t *next = NULL;
        BEGIN();
        hold();
        CHECK(!cudaMallocAsync((void **)&next, (size_t)(1 + step % 3) << 16, stream) &&
              !cudaMemsetAsync(next, step, 8, stream));
        hold();
        CHECK(!last || !cudaMemcpyAsync(&counts[step], last, 1, cudaMemcpyDeviceToHost, stream));
        CHECK(!last || !cudaFreeAsync(last, stream));
        SUBMIT();
        last = next;
    }
    for (int step = 2; step <= 20; step++)
        CHECK_EQUAL(counted(step), step - 1);
}

TEST(a_copy_with_ordinary_host_memory_is_done_at_its_call) {
    start();
    u64 *on_device = (u64 *)new_cells();
    BEGIN();
    for (u64 turn = 0; turn < 20; turn++) {
        u64 token = turn;
        hold();
        CHECK(!cudaMemcpyAsync(on_device, &token, 8, cudaMemcpyHostToDevice, stream));
        token = 0;
        hold();
        CUDA_LAUNCH(bump, (1, 1, 0, stream), on_device);
        CHECK(!cudaMemcpyAsync(&token, on_device, 8, cudaMemcpyDeviceToHost, stream) && token == turn + 1);
    }
    hold();
    CHECK(!cudaMemcpyAsync(&counts[1], &counts[0], 8, cudaMemcpyDefault, stream) &&
          counts[1] == 41 * (u64)RUN);
    SUBMIT();
}

static void CUDART_CB post(void *semaphore) { sem_post(semaphore); }

TEST(the_host_may_wait_for_a_callback) {
    struct timespec limit;
    sem_t called;
    start();
    if (!check_on_gpu)
        standin.order_seed = 0; /* a queue would run only in a wait of CUDA's */
    CHECK(sem_init(&called, 0, 0) == 0 && clock_gettime(CLOCK_REALTIME, &limit) == 0);
    limit.tv_sec += 20;
    BEGIN();
    hold();
    CHECK(!cudaLaunchHostFunc(stream, post, &called));
    CHECK(sem_timedwait(&called, &limit) == 0 && counts[0] == RUN);
    SUBMIT();
}

TEST(the_stream_may_be_destroyed_inside_the_step) {
    start();
    BEGIN();
    hold();
    CHECK(!cudaStreamDestroy(stream) && !is_holding());
    SUBMIT();
    CHECK(!cudaDeviceSynchronize() && counts[0] == RUN);
}

TEST(loading_or_unloading_a_library_ends_the_hold) {
    start();
    BEGIN();
    hold();
    void *library = dlopen("libanl.so.1", RTLD_NOW);
    CHECK(library && !is_holding());
    hold();
    CHECK(dlclose(library) == 0 && !is_holding());
    SUBMIT();
    CHECK_EQUAL(counted(0), 2 * RUN);
}

/* ---- Unseen calls, as a library makes them ---- */

static void check_refused(cudaError_t status, int line, const char *cause, const char *fix) {
    CHECK(status != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(line));
    CHECK_HAS(cuda_launch_last_message(), cause);
    CHECK_HAS(cuda_launch_last_message(), fix);
    (void)cudaGetLastError();
}

TEST(an_unseen_wait_fails_the_step_and_nothing_runs_after_it) {
    start();
    BEGIN();
    hold();
    CHECK(__real_cudaStreamSynchronize(stream) != cudaSuccess);
    const int line = __LINE__ - 3;
    check_refused(CUDA_LAUNCH_TRY(bump, (1, 1, 0, stream), counts), line, "refused a library's call",
                  "fix: ");
    check_refused(CUDA_LAUNCH_TRY(bump, (1, 1), counts), line, "refused a library's call", "fix: ");
    stir_by_chevrons(stream, 1, NULL, 0);
    CHECK_EQUAL(cudaGetLastError(), cudaErrorStreamCaptureInvalidated);
    CHECK(cudaDeviceSynchronize() != cudaSuccess && counts[0] == RUN);
    check_refused(cuda_launch_batch_submit(batch, stream), line, "waited",
                  "submit before the library's call");

    BEGIN();
    hold();
    SUBMIT();
    CHECK(__real_cudaStreamSynchronize(stream) == cudaSuccess && counts[0] == 2 * (u64)RUN);
}

TEST(unseen_work_on_stream_0_is_refused_and_on_the_steps_stream_keeps_its_place) {
    start_on_stream_0();
    uint64_t *cells = new_cells(), found = 0;
    BEGIN();
    hold();
    CHECK(stir_unseen(0, cells, 1) != cudaSuccess);
    check_refused(cuda_launch_batch_submit(batch, 0), __LINE__ - 3, "used stream 0",
                  "give the library the step's stream");

    stream = cudaStreamPerThread;
    BEGIN();
    for (uint64_t i = 0; i < 100; i++) {
        CUDA_LAUNCH(stir_first, (1, 1), cells, i);
        CHECK(stir_unseen(stream, cells, i) == cudaSuccess);
    }
    SUBMIT();
    uint64_t expected = 0x0101010101010101;
    for (uint64_t i = 0; i < 200; i++)
        expected = mixed(expected, i / 2);
    CHECK(!cudaMemcpy(&found, cells, 8, cudaMemcpyDeviceToHost) && found == expected &&
          STATS.launches_in_graphs > 150);
}

TEST(an_unseen_copy_with_ordinary_host_memory_fails_the_step) {
    start();
    u64 *on_device = (u64 *)new_cells(), token = 1;
    BEGIN();
    hold();
    CHECK(!__real_cudaMemcpyAsync(on_device, &token, 8, cudaMemcpyHostToDevice, stream));
    check_refused(cuda_launch_batch_submit(batch, stream), __LINE__ - 3, "ordinary host memory",
                  "fix: submit before");
    CHECK_EQUAL(counted(0), RUN);
}

TEST(unseen_memory_that_outlives_a_hold_is_not_reused) {
    uint64_t *kept = NULL, *scratch = NULL;
    start();
    BEGIN();
    hold();
    CHECK(!__real_cudaMallocAsync((void **)&kept, 1 << 20, stream));
    CHECK(!cudaMemsetAsync(kept, 7, 8, stream));
    for (int i = 0; i < 100; i++)
        count(0);
    SUBMIT();
    CHECK_HAS(STATS.why_direct, "fix: call cublasSetWorkspace");
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));

    batch = new_batch();
    BEGIN();
    hold();
    CHECK(!__real_cudaMallocAsync((void **)&scratch, 1 << 20, stream));
    CHECK(!stir_unseen(stream, scratch, 1) && !__real_cudaFreeAsync(scratch, stream));
    SUBMIT();
    CUDA_REQUIRE(cudaMemcpyAsync(&counts[1], kept, 8, cudaMemcpyDeviceToHost, stream));
    CHECK(counted(1) == 0x0707070707070707);
}

enum ending { BY_EXIT, BY_ABORT, BY_A_CALL };
static enum ending ending;

enum { OWN_CHECK_LINE = __LINE__ + 3 };
static void fail_own_check(void) {
    start();
    BEGIN();
    hold();
    CHECK(__real_cudaStreamSynchronize(stream) != cudaSuccess);
    if (ending == BY_A_CALL && cudaStreamSynchronize(stream) != cudaSuccess)
        _Exit(3);
    if (ending == BY_ABORT)
        abort();
    exit(3);
}

TEST(the_cause_is_printed_even_if_the_programs_own_check_ends_it) {
    for (ending = BY_EXIT; ending <= BY_A_CALL; ending++) {
        const struct check_child *child = check_run_child(fail_own_check);
        CHECK_EQUAL(child->exit_status, ending == BY_ABORT ? 128 + 6 : 3);
        CHECK_HAS(child->errors, CHECK_PLACE(OWN_CHECK_LINE));
        CHECK_HAS(child->errors, "submit before the library's call");
        CHECK_LACKS(strstr(child->errors, "cause:") + 1, "cause:");
    }
}

static void exit_while_holding(void) {
    start();
    BEGIN();
    hold();
}

TEST(a_program_may_end_inside_a_step) {
    const struct check_child *child = check_run_child(exit_while_holding);
    CHECK(child->exit_status == 0 && !*child->errors);
}

/* ---- Mistakes with the batch itself ---- */

enum { LEFT_LINE = __LINE__ + 2 };
static void leave(void) {
    BEGIN();
    hold();
}

TEST(a_step_that_is_never_submitted) {
    start();
    leave();
    check_refused(cuda_launch_batch_begin(batch, stream), LEFT_LINE, "never submitted",
                  "fix: call cuda_launch_batch_submit");
    CHECK(!is_holding() && counted(0) == RUN);
    leave();
    SUBMIT();
    leave();
    check_refused(cuda_launch_batch_destroy(batch), LEFT_LINE, "never submitted",
                  "fix: call cuda_launch_batch_submit");
    CHECK_EQUAL(counted(0), 3 * RUN);
}

TEST(a_call_with_no_step_no_batch_or_the_wrong_stream) {
    start();
    CHECK_EQUAL(cuda_launch_batch_submit(batch, stream), cudaErrorIllegalState);
    CHECK_HAS(cuda_launch_last_message(), "fix: call cuda_launch_batch_begin");
    CHECK_EQUAL(cuda_launch_batch_lane(batch, 0), cudaErrorIllegalState);
    BEGIN();
    count(0);
    check_refused(cuda_launch_batch_submit(batch, 0), __LINE__ - 2, "on another stream",
                  "fix: give the submit the stream");
    SUBMIT();
    CHECK_EQUAL(counted(0), 1);
    CHECK_EQUAL(cuda_launch_batch_begin(NULL, stream), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "the batch is NULL");
    CHECK_EQUAL(cuda_launch_batch_submit(NULL, stream), cudaErrorInvalidValue);
    CHECK(cuda_launch_batch_destroy(NULL) == cudaSuccess && !*cuda_launch_batch_stats(NULL).why_no_graph);
}
