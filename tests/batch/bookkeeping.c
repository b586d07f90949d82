/* Against the stand-in: the policy for graphs, memory, and a failure injected at each call. */
#include "check.h"
#include "standin.h"

#include <stdio.h>
#include <stdlib.h>

static long allocations, failing_allocation;
static size_t bytes_asked;

static int may_allocate(size_t bytes) {
    bytes_asked += bytes;
    return ++allocations != failing_allocation;
}

/* The header's functions are static, so this file's copy of them allocates through these. */
#define malloc(size) (may_allocate(size) ? malloc(size) : NULL)
#define calloc(count, size) (may_allocate((count) * (size)) ? calloc(count, size) : NULL)
#define realloc(old, size) (may_allocate(size) ? realloc(old, size) : NULL)
#include "mixers.h"

static cuda_launch_batch *batch;
static cudaStream_t stream = cudaStreamPerThread;

/* A step of `length` launches. Every `shape` is another one. */
static void step(int shape, int length, uint64_t value) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1, 0, stream);
    config.priority = -shape;
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    for (int i = 0; i < length; i++)
        CUDA_LAUNCH(stir, config, NULL, value);
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
}

static void check_and_destroy(uint64_t rebuilds, uint64_t replays) {
    CHECK_EQUAL(cuda_launch_batch_stats(batch).rebuilds, rebuilds);
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, replays);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CHECK_EQUAL(standin_live_graphs(), 0);
}

TEST(shapes_that_alternate_each_keep_a_graph) {
    batch = new_batch();
    for (int i = 0; i < 300; i++)
        step(i % 30, 3, 0);
    check_and_destroy(30, 240);
}

TEST(shapes_that_never_repeat_get_none_and_evict_none) {
    batch = new_batch();
    for (int i = 1; i <= 200; i++) {
        step(i, 3, 0);
        step(0, 1, 0);
        step(0, 2, 0);
    }
    check_and_destroy(1, 198);
}

TEST(each_device_has_its_own_graph_whichever_is_current_at_the_submit) {
    batch = new_batch();
    for (int i = 0; i < 10; i++) {
        CUDA_REQUIRE(cudaSetDevice(i % 2));
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CUDA_LAUNCH(stir, (1, 1, 0, stream), NULL, 0);
        CUDA_LAUNCH(stir, (1, 1, 0, stream), NULL, 0);
        CUDA_REQUIRE(cudaSetDevice(1 - i % 2));
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        int current = -1;
        CHECK(cudaGetDevice(&current) == cudaSuccess && current == 1 - i % 2 &&
              standin_last()->device == i % 2);
    }
    check_and_destroy(2, 6);
}

TEST(each_stream_has_its_own_graph_for_each_of_its_settings) {
    cudaStream_t streams[12];
    batch = new_batch();
    for (int i = 0; i < 12; i++)
        CUDA_REQUIRE(cudaStreamCreate(&streams[i]));
    for (int i = 0; i < 12 * 6; i++) {
        const int later = i >= 12 * 3;
        const cudaStreamAttrValue window = {.accessPolicyWindow.num_bytes = later ? 64 : 128};
        const cudaStreamAttrValue domain = {.memSyncDomain = later ? cudaLaunchMemSyncDomainRemote : 0};
        CUDA_REQUIRE(cudaStreamSetAttribute(streams[10], cudaLaunchAttributeMemSyncDomain, &domain));
        CUDA_REQUIRE(cudaStreamSetAttribute(streams[11], cudaLaunchAttributeAccessPolicyWindow, &window));
        stream = streams[i % 12];
        step(0, 2, 0);
    }
    check_and_destroy(14, 10 * 4 + 2 * 2);
}

TEST(a_grid_that_an_attribute_limits_is_never_patched) {
    batch = new_batch();
    for (int i = 0; i < 5; i++) {
        cuda_launch_config config = CUDA_LAUNCH_CONFIG(i < 4 ? 1 : 2, 1, 0, stream);
        config.cooperative = 1;
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CUDA_LAUNCH(stir, config, NULL, 0);
        CUDA_LAUNCH(stir, config, NULL, 0);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    check_and_destroy(1, 2);
}

/* The stand-in's update, like the driver's promise, does not cover edges. */
TEST(pieces_that_differ_only_in_their_edges_do_not_share_a_graph) {
    cudaStream_t side;
    cudaEvent_t event;
    batch = new_batch();
    CHECK(!cudaStreamCreate(&side) && !cudaEventCreate(&event));
    for (int forks = 0; forks < 2; forks++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CHECK(!cudaEventRecord(event, stream) && !cudaStreamWaitEvent(side, event, 0));
        stir_by_chevrons(forks ? side : stream, NULL, 0);
        stir_by_chevrons(stream, NULL, 0);
        CHECK(!cudaEventRecord(event, side) && !cudaStreamWaitEvent(stream, event, 0));
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    CUDA_REQUIRE(cudaEventDestroy(event));
    check_and_destroy(2, 2);
}

TEST(memory_that_a_step_keeps_is_allocated_by_a_new_graph_each_time) {
    void *kept = NULL;
    batch = new_batch();
    for (int i = 0; i < 6; i++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CHECK(!cudaMallocAsync(&kept, 8, stream) && (i < 3 || !cudaFreeAsync(kept, stream)));
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    check_and_destroy(3 + 1, 6);
}

TEST(a_long_run_allocates_nothing) {
    long warm = 0, graphs = 0;
    batch = new_batch();
    for (int i = 0; i < 20000; i++) {
        step(i % 2, 2, (uint64_t)i / 100);
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, (unsigned)i));
        stir_by_chevrons(stream, NULL, 0);
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, (unsigned)i + 1));
        CUDA_BATCH_CAPTURE_ONCE (batch, stream, i % 5) {
            CUDA_LAUNCH(stir, (1, 1, 0, stream), NULL, 0);
        }
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        warm = i == 10 ? allocations : warm;
        graphs = i == 10 ? standin_live_graphs() : graphs;
    }
    CHECK(allocations == warm && standin_live_graphs() == graphs && standin_launches() == 80000);
    const int skips =
        CUDART_VERSION >= 12040; /* or the block turns into plain code, and so into a new shape */
    check_and_destroy(skips ? 3 : 4, 40000 - 4);
}

TEST(memory_grows_linearly) {
    for (int length = 100; length <= 10000; length *= 10) {
        batch = new_batch();
        bytes_asked = 0;
        for (int i = 0; i < 4; i++)
            step(0, length, 0);
        CHECK(bytes_asked < 1300 * (size_t)length);
        check_and_destroy(1, 2);
    }
}

enum { ACTIONS = 5 };

/* Does the first `count` of a step's actions, up to one that fails. */
static cudaError_t act(uint64_t *cells, uint64_t value, int count) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1 + value, 32, 0, stream);
    cudaError_t status = cudaSuccess;
    config.overlap_previous = config.priority = -1;
    for (int i = 0; i < count && status == cudaSuccess; i++)
        status = i == 2   ? cudaMemcpyAsync(cells + 1, cells, 8, cudaMemcpyDeviceToDevice, stream)
                 : i == 3 ? cudaMemsetAsync(cells, (int)value, 2, stream)
                          : CUDA_LAUNCH_TRY(stir, config, cells, value);
    return status;
}

/* Runs six steps with one failure set up. Each must do all of its work; or report a failure, having done the
 * first part of it. Returns how many failed, or -1 if the failure was never reached. */
static int survive(long *failing, long (*so_far)(void), long offset, int count) {
    uint64_t *cells = new_cells(), *expected = new_cells(), before[2];
    int failures = 0;
    batch = new_batch();
    for (uint64_t i = 0; i < 6; i++) {
        const long begun = so_far();
        memcpy(before, cells, sizeof before);
        *failing = offset > 0 ? begun + offset : 0;
        cudaError_t status = cuda_launch_batch_begin(batch, stream);
        if (status == cudaSuccess) {
            const cudaError_t acted = act(cells, i, count);
            status = cuda_launch_batch_submit(batch, stream);
            status = acted == cudaSuccess ? status : acted;
        }
        *failing = 0;
        offset -= so_far() - begun;
        failures += status != cudaSuccess;
        int done = count + 1;
        do {
            done--;
            CHECK(done >= 0 && (done == count || status != cudaSuccess));
            memcpy(expected, before, sizeof before);
            CUDA_REQUIRE(act(expected, i, done));
        } while (memcmp(cells, expected, sizeof before) != 0);
    }
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CHECK(standin_live_graphs() == 0 && failures <= 1);
    CUDA_REQUIRE(cudaFree(cells));
    CUDA_REQUIRE(cudaFree(expected));
    return offset <= 0 ? failures : -1;
}

static void fail_each(long *failing, long (*so_far)(void), int at_least) {
    int outcomes[2] = {0, 0}, failures;
    prepare_mixers();
    for (int count = 2; count <= ACTIONS; count += ACTIONS - 2)
        for (long offset = 1; (failures = survive(failing, so_far, offset, count)) >= 0; offset++)
            outcomes[failures]++;
    CHECK(outcomes[0] >= at_least && outcomes[1] >= at_least); /* some are hidden by launching directly */
}

static long allocations_so_far(void) { return allocations; }
static long calls_so_far(void) { return standin_calls(NULL); }

TEST(each_allocation_may_fail) {
    CHECK(*cuda_launch_last_message() == '\0'); /* its memory is not the batch's */
    fail_each(&failing_allocation, allocations_so_far, 3);
    failing_allocation = allocations + 1;
    CHECK(cuda_launch_batch_create(&batch) == cudaErrorMemoryAllocation && !batch);
}

TEST(each_runtime_call_may_fail) { fail_each(&standin.failing_call, calls_so_far, 10); }
