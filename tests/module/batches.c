/* A module's kernels in a batch's steps. */
#include "slots.h"

#include <cuda_launch_batch.h>

static cuda_launch_batch *batch;
static cudaStream_t stream;

static void set_up(void) {
    CHECK(cell());
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
}

static void run_steps(const char *symbol, int factor) {
    for (int step = 1; step <= 6; step++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
        for (int i = 0; i < 8; i++)
            CUDA_LAUNCH(store, (1, 1, 0, stream), cell(), step + i);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        check_stored(symbol, step + 7, (step + 7) * factor);
    }
}

/* The second module may get the first one's handles. */
TEST(a_graph_follows_the_slot) {
    set_up();
    for (int round = 0; round < 2; round++) {
        cuda_launch_module *module = open_fatbin();
        CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store_twice"));
        run_steps("store_twice", 2);
        CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "ops::negate"));
        run_steps("negate", -1);
        CUDA_REQUIRE(cuda_launch_module_destroy(module));
    }
    CHECK_EQUAL(cuda_launch_batch_stats(batch).rebuilds, 4);
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, 16);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

/* Returns the launch's status, which is success if it was skipped. */
static cudaError_t run_block(void) {
    cudaError_t status = cudaSuccess;
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
    CUDA_BATCH_CAPTURE_ONCE (batch, stream)
        status = CUDA_LAUNCH_TRY(store, (1, 1, 0, stream), cell(), 5);
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    return status;
}

/* After seven passes, the next would be skipped. */
static void run_blocks(const char *symbol, int result) {
    const uint64_t skipped = cuda_launch_batch_stats(batch).blocks_skipped;
    for (int step = 0; step < 7; step++) {
        CUDA_REQUIRE(run_block());
        check_stored(symbol, 5, result);
    }
    CHECK(cuda_launch_batch_stats(batch).blocks_skipped >= skipped + 2);
}

TEST(a_skipped_block_follows_the_slot_and_never_runs_a_destroyed_kernel) {
    set_up();
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store_twice"));
    run_blocks("store_twice", 10);
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "ops::negate"));
    run_blocks("negate", -5);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    CHECK_REFUSED(run_block(), cudaErrorInvalidDeviceFunction, "has been destroyed");
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(a_launch_keeps_its_kernel_when_the_slot_is_bound_later_in_the_step) {
    set_up();
    cuda_launch_module *module = open_fatbin();
    for (int step = 1; step <= 4; step++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
        CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store_twice"));
        CUDA_LAUNCH(store, (1, 1, 0, stream), cell(), step);
        CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "ops::negate"));
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        check_stored("store_twice", step, 2 * step);
    }
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(a_module_may_come_and_go_inside_a_step) {
    set_up();
    for (int step = 1; step <= 4; step++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
        cuda_launch_module *module = open_fatbin();
        CUDA_REQUIRE(cuda_launch_module_symbol(module, "table", NULL, NULL));
        CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store_twice"));
        CUDA_LAUNCH(store, (1, 1, 0, stream), cell(), step);
        CHECK_EQUAL(cuda_launch_module_destroy(module), cudaSuccess);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        check_stored("store_twice", step, 2 * step);
    }
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(a_block_follows_a_slot_that_is_bound_during_a_hold) {
    set_up();
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store_twice"));
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that the hold does not depend on the clock */
    for (int pass = 0; pass < 10; pass++) {
        if (pass == 9)
            CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "ops::negate"));
        CUDA_BATCH_CAPTURE_ONCE (batch, stream)
            CUDA_LAUNCH(store, (1, 1, 0, stream), cell(), 5);
    }
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    check_stored("negate", 5, -5);
    CHECK(cuda_launch_batch_stats(batch).blocks_skipped > 0);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}
