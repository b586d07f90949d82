/* Against the stand-in: which graphs are kept, memory, devices, an old driver, and a failure at each call. */
#include "check.h"
#include "mixers.h"
#include "standin.h"

static cuda_launch_batch *batch;
static cudaStream_t stream = cudaStreamPerThread;
static uint64_t *cells;

static void start(void) {
    prepare_mixers();
    standin.order_seed = 0;
    cells = new_cells();
    batch = new_batch();
}

/* Opens a step that holds from its first launch. */
static void begin(void) {
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0));
}

static void submit(void) { CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream)); }

/* A step of `length` launches. Every `shape` is another one. */
static void step(int shape, int length, uint64_t value) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1, 0, stream);
    config.priority = -shape;
    begin();
    for (int i = 0; i < length; i++)
        CUDA_LAUNCH(stir, config, cells, value);
    submit();
}

static void check_and_destroy(uint64_t rebuilds, uint64_t replays) {
    CHECK_EQUAL(cuda_launch_batch_stats(batch).rebuilds, rebuilds);
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, replays);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CHECK_EQUAL(standin_live_graphs(), 0);
}

/* In these counts, a shape's first step teaches the batch its kernel, and its second is the first sighting.
 */
TEST(shapes_that_alternate_each_keep_a_graph) {
    start();
    for (int i = 0; i < 150; i++)
        step(i % 15, 3, 0);
    check_and_destroy(15, 120);
}

TEST(shapes_that_never_repeat_get_none_and_evict_none) {
    start();
    for (int i = 1; i <= 200; i++) {
        step(i, 3, 0);
        step(0, 2, 0);
    }
    check_and_destroy(1, 198);
}

TEST(each_stream_has_its_own_graph) {
    cudaStream_t streams[12];
    start();
    for (int i = 0; i < 12; i++)
        CUDA_REQUIRE(cudaStreamCreate(&streams[i]));
    for (int i = 0; i < 12 * 5; i++) {
        stream = streams[i % 12];
        step(0, 3, 0);
    }
    check_and_destroy(12, 36);
}

static void launch_and_check_device(int device) {
    for (int i = 0; i < 5; i++)
        CUDA_LAUNCH(stir, (1, 1, 0, stream), cells, 0);
    CHECK(is_holding());
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CHECK_EQUAL(standin_last()->device, device);
}

TEST(a_step_follows_the_current_device_even_if_that_changes_unseen) {
    start();
    begin();
    for (int i = 0; i < 12; i++) {
        int current = -1;
        CUDA_LAUNCH(stir, (1, 1, 0, stream), cells, 0);
        CUDA_REQUIRE(i < 6 ? cudaSetDevice(i % 2) : __real_cudaSetDevice(i % 2));
        launch_and_check_device(i % 2);
        CHECK(cudaGetDevice(&current) == cudaSuccess && current == i % 2);
    }
    submit();
    CHECK(standin_launches() == 72 && cuda_launch_batch_stats(batch).launches_in_graphs > 20);
}

TEST(a_launch_on_another_devices_stream_fails_at_its_call) {
    start();
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    begin();
    launch_and_check_device(0);
    CUDA_REQUIRE(cudaSetDevice(1));
    CHECK_EQUAL(CUDA_LAUNCH_TRY(stir, (1, 1, 0, stream), cells, 0), cudaErrorInvalidResourceHandle);
    submit();
}

/* The stand-in's update, like the driver's promise, does not cover edges. */
TEST(captures_that_differ_only_in_their_edges_do_not_share_a_graph) {
    cudaStream_t side;
    cudaEvent_t event;
    start();
    CHECK(!cudaStreamCreate(&side) && !cudaEventCreate(&event));
    step(0, 1, 0);
    for (int forks = 0; forks < 2; forks++) {
        begin();
        CUDA_LAUNCH(stir, (1, 1, 0, stream), cells, 0);
        CHECK(!__real_cudaEventRecord(event, stream) && !__real_cudaStreamWaitEvent(side, event, 0));
        CHECK(!stir_unseen(forks ? side : stream, cells, 0) && !stir_unseen(stream, cells, 0));
        CHECK(!__real_cudaEventRecord(event, side) && !__real_cudaStreamWaitEvent(stream, event, 0));
        submit();
    }
    CUDA_REQUIRE(cudaEventDestroy(event));
    check_and_destroy(2, 2);
}

TEST(a_driver_that_tells_no_parameters_has_the_launches_captured) {
    uint64_t expected = 0x0101010101010101;
    standin.driver_version = 12030;
    start();
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    for (uint64_t i = 0; i < 500; i++) {
        CUDA_BATCH_CAPTURE_ONCE (batch, stream, i % 2 ? i : 0) {
            CUDA_LAUNCH(stir_first, (1, 1), cells, i % 2 ? i : 0);
        }
        expected = mixed(expected, i % 2 ? i : 0);
    }
    submit();
    CHECK(*cells == expected && cuda_launch_batch_stats(batch).launches_in_graphs > 450);
    CHECK_HAS(cuda_launch_batch_stats(batch).why_no_skip, "older than CUDA 12.4");
}

TEST(a_step_of_any_length_takes_bounded_memory) {
    start();
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    for (int round = 0; round < 10; round++) {
        bytes_allocated = 0;
        for (uint64_t i = 0; i < 4800; i++)
            CUDA_LAUNCH(stir, (1, 1, 0, stream), cells, i);
        CHECK(round == 0 || bytes_allocated == 0);
        CHECK(standin_live_graphs() <= 8);
    }
    submit();
    CHECK_EQUAL(standin_launches(), 48000);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

/* Each step has an unseen library that frees its last allocation, and keeps a new one. */
TEST(a_graph_that_leaves_memory_behind_is_not_destroyed) {
    void *kept = NULL;
    long live[2];
    start();
    for (int step = 0; step < 2; step++) {
        void *old = kept;
        begin();
        for (int i = 0; i < 3; i++)
            CUDA_LAUNCH(stir, (1, 1, 0, stream), cells, 1);
        CHECK(!__real_cudaMallocAsync(&kept, 1 << 20, stream));
        CHECK(!old || !__real_cudaFreeAsync(old, stream));
        submit();
        CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
        live[step] = standin_live_graphs();
        batch = new_batch();
    }
    CHECK(live[0] > 0 && live[1] == 2 * live[0]);
}

enum { ACTIONS = 6 };

static cudaError_t act(int which, uint64_t *on, uint64_t value) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1 + value, 32, 0, stream);
    config.overlap_previous = config.priority = -1;
    if (which == 2)
        return cudaMemcpyAsync(on + 1, on, 8, cudaMemcpyDeviceToDevice, stream);
    if (which == 3)
        return cudaMemsetAsync(on, (int)value, 2, stream);
    return which == 4 ? stir_unseen(stream, on, value) : CUDA_LAUNCH_TRY(stir, config, on, value);
}

/* Does the first `count` of a step's actions, up to one that fails. */
static cudaError_t act_up_to(int count, uint64_t *on, uint64_t value) {
    cudaError_t status = cudaSuccess;
    for (int i = 0; i < count && status == cudaSuccess; i++)
        status = act(i, on, value);
    return status;
}

static cudaError_t try_step(int count, uint64_t value) {
    cudaError_t acted = cudaSuccess;
    begin();
    CUDA_BATCH_CAPTURE_ONCE (batch, stream, count == ACTIONS ? 0 : value) {
        acted = act_up_to(count, cells, count == ACTIONS ? 0 : value);
    }
    const cudaError_t submitted = cuda_launch_batch_submit(batch, stream);
    return acted == cudaSuccess ? submitted : acted;
}

/* Runs eight steps with one failure set up. Each must do all of its work; or report a failure, having done
 * the first part of it. Returns how many failed, or -1 if the failure was never reached. */
static int survive(long *failing, long (*so_far)(void), long offset, int count) {
    uint64_t *expected = new_cells(), before[2];
    int failures = 0;
    batch = new_batch();
    for (uint64_t i = 0; i < 8; i++) {
        const long begun = so_far();
        memcpy(before, cells, sizeof before);
        *failing = offset > 0 ? begun + offset : 0;
        const cudaError_t status = try_step(count, i);
        *failing = 0;
        offset -= so_far() - begun;
        failures += status != cudaSuccess;
        int done = count + 1;
        do {
            done--;
            CHECK(done >= 0 && (done == count || status != cudaSuccess));
            memcpy(expected, before, sizeof before);
            CUDA_REQUIRE(act_up_to(done, expected, count == ACTIONS ? 0 : i));
        } while (memcmp(cells, expected, sizeof before) != 0);
    }
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CHECK(standin_live_graphs() == 0 && failures <= 1);
    CUDA_REQUIRE(cudaFree(expected));
    return offset <= 0 ? failures : -1;
}

static void fail_each(long *failing, long (*so_far)(void), int at_least) {
    int outcomes[2] = {0, 0}, failures;
    start();
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    for (int count = ACTIONS - 2; count <= ACTIONS; count++)
        for (long offset = 1; (failures = survive(failing, so_far, offset, count)) >= 0; offset++)
            outcomes[failures]++;
    CHECK(outcomes[0] >= at_least && outcomes[1] >= at_least); /* most are hidden by launching directly */
}

static long allocations_so_far(void) { return allocations; }
static long calls_so_far(void) { return standin_calls(NULL); }

TEST(each_allocation_may_fail) {
    CHECK(*cuda_launch_last_message() == '\0'); /* its memory is not the batch's */
    fail_each(&failing_allocation, allocations_so_far, 3);
    failing_allocation = allocations + 1;
    CHECK(cuda_launch_batch_create(&batch) == cudaErrorMemoryAllocation && !batch);
}

TEST(each_call_of_cuda_may_fail) { fail_each(&standin.failing_call, calls_so_far, 10); }
