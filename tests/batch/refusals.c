/* Each refusal names its cause and its line, and its advice leads to the right result. */
#include "fixture.h"

#include <setjmp.h>

static void check_refused(cudaError_t status, int line, const char *cause, const char *fix) {
    CHECK(status != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(line));
    CHECK_HAS(cuda_launch_last_message(), cause);
    CHECK_HAS(cuda_launch_last_message(), fix);
    (void)cudaGetLastError();
}

/* Does a call bare, or as each of the two pieces of advice would have it. */
enum way { BARE, REQUIRED, BETWEEN_STEPS };
#define CALL(way, ...)                 \
    do {                               \
        if ((way) == BETWEEN_STEPS)    \
            SUBMIT();                  \
        if ((way) == REQUIRED)         \
            CUDA_REQUIRE(__VA_ARGS__); \
        else                           \
            (void)(__VA_ARGS__);       \
        if ((way) == BETWEEN_STEPS)    \
            BEGIN();                   \
    } while (0)

TEST(a_wait) {
    start();
    for (enum way way = BARE; way <= BETWEEN_STEPS; way++)
        for (int step = 0; step < 8; step++) {
            const u64 before = counted(0);
            const int line = __LINE__ + 1;
            BEGIN();
            count(0);
            count(0);
            if (step % 2)
                CALL(way, cudaStreamSynchronize(stream));
            else
                CALL(way, cudaDeviceSynchronize());
            CHECK_EQUAL(counts[0], before + (way == BARE ? 0 : 2));
            const cudaError_t status = cuda_launch_batch_submit(batch, stream);
            if (way == BARE)
                check_refused(status, line, "it waited", "fix: put CUDA's calls inside CUDA_REQUIRE");
            else
                CHECK_EQUAL(status, cudaSuccess);
        }
}

TEST(the_next_launch_reports_it_already) {
    start();
    BEGIN();
    CHECK(cudaStreamSynchronize(stream) != cudaSuccess);
    for (int i = 0; i < 2; i++)
        check_refused(CUDA_LAUNCH_TRY(bump, (1, 1, 0, stream), counts), __LINE__ - 3, "it waited", "fix: ");
    CHECK(cuda_launch_batch_submit(batch, stream) != cudaSuccess && counted(0) == 0);
}

/* The host reuses its variable at once, with steps in flight. */
TEST(a_copy_with_ordinary_host_memory) {
    start();
    u64 *on_device = (u64 *)new_cells(), staged[40];
    for (enum way way = BARE; way <= BETWEEN_STEPS; way++)
        for (u64 step = 0; step < 40; step++) {
            u64 token = step;
            const int line = __LINE__ + 1;
            BEGIN();
            CALL(way, cudaMemcpyAsync(on_device, &token, 8, cudaMemcpyHostToDevice, stream));
            token = 0;
            CUDA_LAUNCH(bump, (1, 1, 0, stream), on_device);
            CALL(way, cudaMemcpyAsync(&staged[step], on_device, 8, cudaMemcpyDeviceToHost, stream));
            CHECK(way == BARE || staged[step] == step + 1);
            staged[step] = 0;
            const cudaError_t status = cuda_launch_batch_submit(batch, stream);
            if (way == BARE)
                check_refused(status, line, "ordinary host memory", "fix: put that call inside CUDA_REQUIRE");
            else
                CHECK_EQUAL(status, cudaSuccess);
        }
}

TEST(a_copy_between_two_pinned_buffers_is_done_at_the_call_too) {
    start();
    BEGIN();
    count(0);
    CUDA_REQUIRE(cudaMemcpyAsync(&counts[1], &counts[0], 8, cudaMemcpyDefault, stream));
    CHECK_EQUAL(counts[1], 1);
    SUBMIT();
}

TEST(a_later_required_copy_does_not_vouch_for_a_bare_one) {
    start();
    cudaStream_t other;
    u64 *on_device = (u64 *)new_cells(), token = 1;
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    BEGIN();
    CHECK_EQUAL(cudaMemcpyAsync(on_device, &token, 8, cudaMemcpyHostToDevice, stream), cudaSuccess);
    CUDA_REQUIRE(cudaMemcpyAsync(on_device + 1, on_device + 2, 8, cudaMemcpyDeviceToDevice, other));
    check_refused(cuda_launch_batch_submit(batch, stream), __LINE__ - 3, "ordinary host memory", "fix: ");
}

TEST(allocating_and_freeing) {
    start();
    for (enum way way = check_on_gpu ? BARE : REQUIRED; way <= BETWEEN_STEPS; way++) {
        u64 *old = (u64 *)new_cells(), *fresh = NULL;
        const int line = __LINE__ + 1;
        BEGIN();
        CUDA_LAUNCH(bump, (1, 1, 0, stream), old);
        CUDA_REQUIRE(cudaMemcpyAsync(counts, old, 8, cudaMemcpyDeviceToHost, stream));
        CALL(way, cudaFree(old));
        CALL(way, cudaMalloc((void **)&fresh, 8));
        const cudaError_t status = cuda_launch_batch_submit(batch, stream);
        if (way == BARE)
            check_refused(status, line, "allocated or freed memory",
                          "fix: put CUDA's calls inside CUDA_REQUIRE");
        else
            CHECK(status == cudaSuccess && fresh && counted(0) == 0x0101010101010102);
        counts[0] = 0;
    }
}

TEST(a_fork_that_is_not_joined) {
    start();
    cudaStream_t side;
    cudaEvent_t event;
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
    CUDA_REQUIRE(cudaEventCreate(&event));
    for (enum way way = BARE; way <= REQUIRED; way++) {
        const int line = __LINE__ + 1;
        BEGIN();
        CUDA_LAUNCH(poke, (1, 1, 0, stream), (int *)counts, 10);
        CALL(way, cudaEventRecord(event, stream));
        CALL(way, cudaStreamWaitEvent(side, event, 0));
        CUDA_LAUNCH(bump, (1, 1, 0, side), counts);
        const cudaError_t status = cuda_launch_batch_submit(batch, stream);
        if (way == BARE)
            check_refused(status, line, "had not joined",
                          "fix: put each cudaEventRecord and cudaStreamWaitEvent inside");
        CUDA_REQUIRE(cudaDeviceSynchronize());
        CHECK(way == BARE || (status == cudaSuccess && counts[0] == 11));
    }
    CUDA_REQUIRE(cudaEventDestroy(event));
}

TEST(an_event_from_before_the_step) {
    start();
    cudaStream_t side;
    cudaEvent_t event;
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
    CUDA_REQUIRE(cudaEventCreate(&event));
    for (enum way way = BARE; way <= REQUIRED; way++) {
        CUDA_LAUNCH(poke, (1, 1, 0, side), (int *)counts, 10);
        CUDA_REQUIRE(cudaEventRecord(event, side));
        const int line = __LINE__ + 1;
        BEGIN();
        CALL(way, cudaStreamWaitEvent(stream, event, 0));
        (void)!CUDA_LAUNCH_TRY(bump, (1, 1, 0, stream), counts);
        const cudaError_t status = cuda_launch_batch_submit(batch, stream);
        if (way == BARE)
            check_refused(status, line, "for an event", "fix: put CUDA's calls inside CUDA_REQUIRE");
        else
            CHECK(status == cudaSuccess && counted(0) == 11);
    }
    CUDA_REQUIRE(cudaEventDestroy(event));
}

TEST(the_legacy_stream) {
    start();
    check_refused(cuda_launch_batch_begin(batch, 0), __LINE__, "legacy default stream",
                  "from cudaStreamCreate");
    CHECK_HAS(cuda_launch_last_message(),
              "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"); /* per_thread.c follows it */
    BEGIN();
    CUDA_LAUNCH(poke, (1, 1, 0, stream), (int *)counts, 10);
    CUDA_LAUNCH(bump, (1, 1), counts);
    count(0);
    SUBMIT();
    CHECK_EQUAL(counted(0), 12);

    BEGIN();
    stir_by_chevrons(0, new_cells(), 1);
    check_refused(cuda_launch_batch_submit(batch, stream), __LINE__ - 2, "used the legacy stream",
                  "give them the step's stream");
}

static jmp_buf outside;
enum { LEFT_LINE = __LINE__ + 2 };
static void leave(int by_jump) {
    BEGIN();
    count(0);
    CUDA_REQUIRE(cudaMemcpyAsync(new_cells(), counts, 8, cudaMemcpyHostToDevice, stream));
    count(0);
    if (by_jump)
        longjmp(outside, 1);
}

TEST(a_step_that_is_never_submitted) {
    start();
    leave(0);
    check_refused(cuda_launch_batch_begin(batch, stream), LEFT_LINE, "never submitted",
                  "fix: call cuda_launch_batch_submit");
    CHECK_EQUAL(counted(0), 2);
    leave(0);
    SUBMIT();
    CHECK_EQUAL(counted(0), 4);
    if (!setjmp(outside))
        leave(1);
    check_refused(cuda_launch_batch_destroy(batch), LEFT_LINE, "never submitted",
                  "fix: call cuda_launch_batch_submit");
    CHECK_EQUAL(counted(0), 6);
}

TEST(its_stream_may_be_destroyed_before_its_batch) {
    start();
    leave(0);
    CUDA_REQUIRE(cudaStreamDestroy(stream));
    CHECK_EQUAL(counts[0], 2);
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaErrorIllegalState);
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
