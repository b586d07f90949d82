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

/* A step of `length` launches. Every `shape` is another one. */
static cudaError_t step(cuda_launch_batch *batch, uint64_t *cells, int shape, int length, uint64_t value) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1);
    config.priority = -shape;
    for (int i = 0; i < length; i++)
        CUDA_BATCH_ADD(batch, stir, config, cells, value);
    return cuda_launch_batch_submit(batch, 0);
}

TEST(shapes_that_alternate_each_keep_a_graph) {
    prepare_mixers();
    cuda_launch_batch *batch = new_batch();
    uint64_t *cells = new_cells();
    for (int i = 0; i < 80; i++)
        CUDA_REQUIRE(step(batch, cells, i % 8, 3, 0));
    CHECK(cuda_launch_batch_stats(batch).rebuilds == 8 && cuda_launch_batch_stats(batch).replays == 64);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CHECK_EQUAL(standin_live_graphs(), 0);
}

TEST(no_graph_is_built_where_it_would_not_pay) {
    prepare_mixers();
    cuda_launch_batch *batch = new_batch();
    uint64_t *cells = new_cells();
    for (int i = 0; i < 100; i++) {
        CUDA_REQUIRE(step(batch, cells, i, 3, 0)); /* never repeats */
        CUDA_REQUIRE(step(batch, cells, 0, 1, 0)); /* one launch */
    }
    CHECK_EQUAL(cuda_launch_batch_stats(batch).rebuilds, 0);
    for (int i = 0; i < 3000; i++) /* each shape goes away just as it has earned a graph */
        CUDA_REQUIRE(step(batch, cells, 100 + i / 3, 3, 0));
    CHECK(cuda_launch_batch_stats(batch).rebuilds <= 10);
    const uint64_t replays = cuda_launch_batch_stats(batch).replays;
    for (int i = 0; i < 100; i++)
        CUDA_REQUIRE(step(batch, cells, 0, 3, 0));
    CHECK(cuda_launch_batch_stats(batch).replays >= replays + 90);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(each_device_has_its_own_graph) {
    prepare_mixers();
    cuda_launch_batch *batch = new_batch();
    uint64_t *cells = new_cells();
    for (int i = 0; i < 10; i++) {
        CUDA_REQUIRE(cudaSetDevice(i % 2));
        CUDA_REQUIRE(step(batch, cells, 0, 2, 0));
        CHECK_EQUAL(standin_last()->device, i % 2);
    }
    CHECK(cuda_launch_batch_stats(batch).rebuilds == 2 && cuda_launch_batch_stats(batch).replays == 6);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(an_attribute_that_no_node_can_have_runs_directly) {
    prepare_mixers();
    cuda_launch_batch *batch = new_batch();
    uint64_t *cells = new_cells();
    const cudaLaunchAttribute event = {.id = cudaLaunchAttributeProgrammaticEvent};
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1);
    config.attributes = &event;
    config.attribute_count = 1;
    for (int i = 0; i < 200; i++) {
        CUDA_BATCH_ADD(batch, stir, (1, 1), cells, 0);
        CUDA_BATCH_ADD(batch, stir, config, cells, 0);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, 0));
        CHECK(standin_attribute(standin_last(), event.id));
    }
    CHECK(cuda_launch_batch_stats(batch).replays == 0 && standin_calls("cudaGraphCreate") < 10);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(a_million_submits_allocate_nothing) {
    cuda_launch_batch *batch = new_batch();
    long warm = 0, graphs = 0;
    for (long i = 0; i < 1000000; i++) {
        CUDA_REQUIRE(step(batch, NULL, (int)(i % 2), 2, (uint64_t)i / 1000));
        if (i == 10) {
            warm = allocations;
            graphs = standin_live_graphs();
        }
    }
    CHECK(allocations == warm && standin_live_graphs() == graphs && standin_launches() == 2000000);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(nor_do_blocks_and_lanes) {
    cuda_launch_batch *batch = new_batch();
    cudaStream_t stream;
    long warm = 0, graphs = 0;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    for (int i = 0; i < 20000; i++) {
        cuda_launch_batch_lane(batch, (unsigned)i);
        CUDA_BATCH_CAPTURE (batch, stream) {
            CUDA_LAUNCH(stir, (1, 1, 0, stream), NULL, 0);
        }
        cuda_launch_batch_lane(batch, (unsigned)i + 1);
        CUDA_BATCH_CAPTURE_ONCE (batch, stream, i % 5) {
            CUDA_LAUNCH(stir, (1, 1, 0, stream), NULL, 0);
        }
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        warm = i == 10 ? allocations : warm;
        graphs = i == 10 ? standin_live_graphs() : graphs;
    }
    CHECK(allocations == warm && standin_live_graphs() == graphs && standin_launches() == 40000);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CHECK_EQUAL(standin_live_graphs(), 0);
}

TEST(each_stream_has_its_own_graph_with_what_the_stream_gives_a_launch) {
    cuda_launch_batch *batch = new_batch();
    cudaStream_t streams[12];
    cudaStreamAttrValue window = {.accessPolicyWindow.num_bytes = 64};
    const cudaStreamAttrValue remote = {.memSyncDomain = cudaLaunchMemSyncDomainRemote};
    for (int i = 0; i < 12; i++)
        CUDA_REQUIRE(cudaStreamCreateWithPriority(&streams[i], 0, -1 - i));
    CUDA_REQUIRE(cudaStreamSetAttribute(streams[11], cudaLaunchAttributeMemSyncDomain, &remote));
    for (int i = 0; i < 12 * 6; i++) {
        window.accessPolicyWindow.num_bytes = i < 12 * 3 ? 64 : 128;
        CUDA_REQUIRE(cudaStreamSetAttribute(streams[11], cudaLaunchAttributeAccessPolicyWindow, &window));
        CUDA_BATCH_ADD(batch, stir, (1, 1), NULL, 0);
        CUDA_BATCH_ADD(batch, stir, (1, 1), NULL, 0);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, streams[i % 12]));
    }
    const struct standin_launch *last = standin_last();
    CHECK_EQUAL(cuda_launch_batch_stats(batch).rebuilds, 13);
    CHECK_EQUAL(standin_attribute(last, cudaLaunchAttributePriority)->priority, -12);
    CHECK_EQUAL(standin_attribute(last, cudaLaunchAttributeAccessPolicyWindow)->accessPolicyWindow.num_bytes,
                128);
    CHECK_EQUAL(standin_attribute(last, cudaLaunchAttributeMemSyncDomain)->memSyncDomain,
                remote.memSyncDomain);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(memory_grows_linearly) {
    for (int length = 100; length <= 10000; length *= 10) {
        cuda_launch_batch *batch = new_batch();
        bytes_asked = 0;
        for (int i = 0; i < 4; i++)
            CUDA_REQUIRE(step(batch, NULL, 0, length, 0));
        CHECK(cuda_launch_batch_stats(batch).replays == 2 && bytes_asked < 1300 * (size_t)length);
        CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    }
}

enum { ACTIONS = 5 };

/* Does the first `count` of a step's actions, in a batch or, with none, plainly. */
static void act(cuda_launch_batch *batch, uint64_t *cells, uint64_t value, int count) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(100 * (value + 1)), CUDA_BLOCK_AUTO, 60000);
    config.overlap_previous = config.priority = -1;
    for (int i = 0; i < count; i++)
        if (i == 2)
            (void)(batch ? cuda_launch_batch_copy(batch, cells + 1, cells, 8)
                         : cudaMemcpyAsync(cells + 1, cells, 8, cudaMemcpyDeviceToDevice, 0));
        else if (i == 3)
            (void)(batch ? cuda_launch_batch_memset(batch, cells, (int)value, 2)
                         : cudaMemsetAsync(cells, (int)value, 2, 0));
        else if (batch)
            CUDA_BATCH_ADD(batch, stir, config, cells, value);
        else
            CUDA_LAUNCH(stir, config, cells, value);
}

/* Runs six steps with one failure set up, and checks that exactly the launches that the messages own up to
 * ran, and that nothing leaked. Returns how many submits failed, or -1 if the failure was never reached. */
static int survive(long *failing, long (*so_far)(void), long offset) {
    uint64_t *cells = new_cells(), *expected = new_cells();
    cuda_launch_batch *batch = new_batch();
    int ran[6], failures = 0;
    *failing = so_far() + offset;
    for (uint64_t i = 0; i < 6; i++) {
        act(batch, cells, i, ACTIONS);
        const cudaError_t status = cuda_launch_batch_submit(batch, 0);
        const char *said = strstr(cuda_launch_last_message(), "batch: launched the ");
        CHECK(status == cudaSuccess || (status == cudaErrorMemoryAllocation && said));
        ran[i] =
            status == cudaSuccess ? ACTIONS : (int)strtol(said + strlen("batch: launched the "), NULL, 10);
        failures += status != cudaSuccess;
    }
    const int reached = so_far() >= *failing;
    *failing = 0;
    for (uint64_t i = 0; i < 6; i++)
        act(NULL, expected, i, ran[i]);
    CHECK(memcmp(cells, expected, 16) == 0 && failures <= 1);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CHECK_EQUAL(standin_live_graphs(), 0);
    CUDA_REQUIRE(cudaFree(cells));
    CUDA_REQUIRE(cudaFree(expected));
    return reached ? failures : -1;
}

static void fail_each(long *failing, long (*so_far)(void), int at_least) {
    int outcomes[2] = {0, 0}, failures;
    prepare_mixers();
    for (long offset = 1; (failures = survive(failing, so_far, offset)) >= 0; offset++)
        outcomes[failures]++;
    CHECK(outcomes[0] >= at_least && outcomes[1] >= at_least); /* some are hidden by launching directly */
}

static long allocations_so_far(void) { return allocations; }
static long calls_so_far(void) { return standin_calls(NULL); }

TEST(each_allocation_may_fail) {
    fail_each(&failing_allocation, allocations_so_far, 3);
    cuda_launch_batch *batch;
    failing_allocation = allocations + 1;
    CHECK(cuda_launch_batch_create(&batch) == cudaErrorMemoryAllocation && !batch);
}

TEST(each_runtime_call_may_fail) { fail_each(&standin.failing_call, calls_so_far, 10); }

TEST(a_grid_that_an_attribute_limits_is_never_patched) {
    cuda_launch_batch *batch = new_batch();
    for (int i = 0; i < 5; i++) {
        cuda_launch_config config = CUDA_LAUNCH_CONFIG(i < 4 ? 1 : 2, 1);
        config.cooperative = 1;
        CUDA_BATCH_ADD(batch, stir, config, NULL, 0);
        CUDA_BATCH_ADD(batch, stir, config, NULL, 0);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, 0));
    }
    CHECK(cuda_launch_batch_stats(batch).replays == 2 && cuda_launch_batch_stats(batch).patches == 0);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(a_transfer_is_set_at_every_replay) {
    cuda_launch_batch *batch = new_batch();
    uint64_t *cells = new_cells();
    for (int i = 0; i < 6; i++) {
        cuda_launch_batch_memset(batch, cells, 0, 8);
        cuda_launch_batch_copy(batch, cells + 1, cells, 8);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, 0));
    }
    CHECK_EQUAL(standin_calls("cudaGraphExecMemsetNodeSetParams"), 3);
    CHECK_EQUAL(standin_calls("cudaGraphExecMemcpyNodeSetParams1D"), 3);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}
