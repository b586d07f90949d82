/* What only a GPU shows of a batch: where its work runs, beside what, and from C++. */
#include "check.h"
#include "mixers.h"

#include <cooperative_groups.h>
#include <cuda.h>
#include <thread>

namespace {

cuda_launch_batch *batch;
cudaStream_t stream;
int *cells; /* pinned */

void start() {
    batch = new_batch();
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA_REQUIRE(cudaMallocHost(&cells, 4096));
    memset(cells, 0, 4096);
}

void submit_and_wait(cudaStream_t on = stream) {
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, on));
    CUDA_REQUIRE(cudaStreamSynchronize(on));
}

__global__ void add(int *to, int amount) { atomicAdd_system(to, amount); }

/* Waits about a second for `*arrived` to reach `all`, and counts a success. */
__global__ void gather(int *arrived, int all, int *met) {
    atomicAdd(arrived, 1);
    for (const long long begun = clock64(); clock64() - begun < 2000000000;)
        if (*static_cast<volatile int *>(arrived) >= all) {
            atomicAdd_system(met, 1);
            return;
        }
}

int *zeroed() {
    int *memory = reinterpret_cast<int *>(new_cells());
    CUDA_REQUIRE(cudaMemset(memory, 0, 4096));
    CUDA_LAUNCH(add, (1, 1), memory, 0); /* loading a kernel waits for those that are running */
    CUDA_LAUNCH(gather, (1, 1), memory + 1, 1, memory + 2);
    CUDA_REQUIRE(cudaDeviceSynchronize());
    return memory;
}

} // namespace

TEST(streams_run_side_by_side) {
    start();
    cudaStream_t streams[4];
    int *arrived = zeroed();
    for (cudaStream_t &each : streams)
        CUDA_REQUIRE(cudaStreamCreate(&each));
    for (int round = 1; round <= 12; round++) {
        for (cudaStream_t each : streams) {
            if (round <= 6) {
                CUDA_BATCH_ADD(batch, add, (1, 1), cells + 1, 1);
                CUDA_BATCH_ADD(batch, gather, (1, 1), arrived, 4 * round, cells);
            } else {
                CUDA_BATCH_CAPTURE (batch, each) {
                    gather<<<1, 1, 0, each>>>(arrived, 4 * round, cells);
                }
            }
            CUDA_REQUIRE(cuda_launch_batch_submit(batch, each));
        }
        CUDA_REQUIRE(cudaDeviceSynchronize());
        CHECK_EQUAL(cells[0], 4 * round);
    }
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, 16);
}

TEST(lanes_do_run_side_by_side_in_a_graph) {
    start();
    int *arrived = zeroed();
    for (int step = 1; step <= 4; step++) {
        for (unsigned lane = 0; lane < 3; lane++) {
            cuda_launch_batch_lane(batch, lane * 13);
            CUDA_BATCH_ADD(batch, gather, (1, 1), arrived, step < 3 ? 0 : 3 * step, cells);
        }
        submit_and_wait();
    }
    CHECK_EQUAL(cells[0], 12);
}

#if CUDART_VERSION >= 12080
static __global__ void note_processor(int *seen) {
    unsigned processor;
    asm("mov.u32 %0, %%smid;" : "=r"(processor));
    seen[processor] = 1;
}

static void *driver(const char *name) {
    void *function = nullptr;
    CUDA_REQUIRE(cudaGetDriverEntryPointByVersion(name, &function, 12050, cudaEnableDefault));
    CHECK(function);
    return function;
}
#define DRIVER(name, ...) \
    CHECK_EQUAL(reinterpret_cast<decltype(&name)>(driver(#name))(__VA_ARGS__), CUDA_SUCCESS)

TEST(a_green_contexts_stream_keeps_its_processors) {
    start();
    CUdevResource all, part, rest;
    CUdevResourceDesc description;
    CUgreenCtx context;
    cudaStream_t green;
    unsigned parts = 1;

    DRIVER(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
    DRIVER(cuDevSmResourceSplitByCount, &part, &parts, &all, &rest, 0, 8);
    DRIVER(cuDevResourceGenerateDesc, &description, &part, 1);
    DRIVER(cuGreenCtxCreate, &context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    DRIVER(cuGreenCtxStreamCreate, &green, context, CU_STREAM_NON_BLOCKING, 0);
    cells[1000] = 1;
    for (int step = 0; step < 14; step++) {
        const bool everywhere = step < 4;
        cudaStream_t on = everywhere ? stream : green;
        memset(cells, 0, 2048);
        CUDA_BATCH_ADD(batch, note_processor, (4000 + step, 256), cells);
        CUDA_BATCH_CAPTURE (batch, on) {
            note_processor<<<unsigned(4000 + step), 256, 0, on>>>(cells);
        }
        CUDA_REQUIRE(cuda_launch_batch_submit_while(batch, on, cells + 1000, step < 10 ? 1 : 16));
        CUDA_REQUIRE(cudaStreamSynchronize(on));
        unsigned used = 0;
        for (int i = 0; i < 512; i++)
            used += unsigned(cells[i]);
        CHECK(used > 0 && (used > part.sm.smCount) == everywhere);
    }
    CHECK(cuda_launch_batch_stats(batch).replays >= 10);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}
#endif

/* Each block dawdles, and the first notes how many of any launch's began before it. */
static __global__ void queue_up(int *ticket, int *place) {
    const int mine = threadIdx.x ? 0 : atomicAdd(ticket, 1);
    if (!threadIdx.x && !blockIdx.x)
        *place = mine;
    for (const long long begun = clock64(); clock64() - begun < 200000;)
        continue;
}

TEST(a_replay_has_its_streams_priority_domain_and_window) {
    start();
    enum { blocks = 30000 };
    cudaStream_t urgent;
    cudaStreamAttrValue window = {}, remote = {};
    int least, greatest, *ticket = zeroed();
    CUDA_REQUIRE(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    CUDA_REQUIRE(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, greatest));
    window.accessPolicyWindow = {ticket, 4096, 1, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
    remote.memSyncDomain = cudaLaunchMemSyncDomainRemote;
    CUDA_REQUIRE(cudaStreamSetAttribute(urgent, cudaLaunchAttributeAccessPolicyWindow, &window));
    CUDA_REQUIRE(cudaStreamSetAttribute(urgent, cudaLaunchAttributeMemSyncDomain, &remote));
    cuda_launch_config own_priority = CUDA_LAUNCH_CONFIG(1, 1);
    own_priority.priority = greatest;
    for (int step = 0; step < 5; step++) {
        CUDA_REQUIRE(cudaMemsetAsync(ticket, 0, 4, stream));
        CUDA_LAUNCH(queue_up, (blocks, 1024, 0, stream), ticket, cells);
        CUDA_BATCH_ADD(batch, add, own_priority, cells + 3, 1);
        CUDA_BATCH_ADD(batch, queue_up, (1, 1024), ticket, cells + 1);
        CUDA_BATCH_CAPTURE (batch, urgent) {
            queue_up<<<1, 1024, 0, urgent>>>(ticket, cells + 2);
        }
        submit_and_wait(urgent);
        CUDA_REQUIRE(cudaDeviceSynchronize());
        CHECK(step < 3 || (cells[1] < blocks / 2 && cells[2] < blocks / 2));
    }
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, 3);
}

TEST(copies_that_alternate_between_kinds_of_memory_keep_their_graphs) {
    start();
    int *kinds[2] = {zeroed()};
    CUDA_REQUIRE(cudaMallocAsync(&kinds[1], 4, stream));
    for (int step = 0; step < 200; step++) {
        CUDA_BATCH_ADD(batch, add, (1, 1), cells, 1);
        cuda_launch_batch_copy(batch, kinds[step % 2], cells, 4);
        cuda_launch_batch_copy(batch, cells + 1, kinds[step % 2], 4);
        submit_and_wait();
        CHECK_EQUAL(cells[1], step + 1);
    }
    CHECK(cuda_launch_batch_stats(batch).replays == 196 && cudaGetLastError() == cudaSuccess);
}

TEST(a_block_may_fork_but_must_join) {
    start();
    cudaStream_t side;
    cudaEvent_t event;
    CUDA_REQUIRE(cudaStreamCreate(&side));
    CUDA_REQUIRE(cudaEventCreate(&event));
    for (int step = 1; step <= 7; step++) {
        CUDA_BATCH_ADD(batch, add, (1, 1), cells, 1);
        CUDA_BATCH_CAPTURE (batch, stream) {
            CUDA_REQUIRE(cudaEventRecord(event, stream));
            CUDA_REQUIRE(cudaStreamWaitEvent(side, event));
            CUDA_LAUNCH(add, (1, 1, 0, side), cells + 1, step);
            if (step == 6)
                continue; /* ends the block */
            CUDA_REQUIRE(cudaEventRecord(event, side));
            CUDA_REQUIRE(cudaStreamWaitEvent(stream, event));
        }
        CHECK_EQUAL(cuda_launch_batch_submit(batch, stream),
                    step == 6 ? cudaErrorStreamCaptureUnjoined : cudaSuccess);
    }
    CHECK_HAS(cuda_launch_last_message(), "was never joined back\n  fix: ");
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CHECK(cells[0] == 7 && cells[1] == 28 - 6);
}

TEST(blocks_that_allocate_are_right_also_in_a_loop) {
    start();
    const auto work = [](int amount) {
        int *scratch;
        CUDA_REQUIRE(cudaMallocAsync(&scratch, 4, stream));
        CUDA_REQUIRE(cudaMemcpyAsync(scratch, cells, 4, cudaMemcpyDefault, stream));
        add<<<1, 1, 0, stream>>>(scratch, amount);
        CUDA_REQUIRE(cudaMemcpyAsync(cells, scratch, 4, cudaMemcpyDeviceToHost, stream));
        CUDA_REQUIRE(cudaFreeAsync(scratch, stream));
    };
    for (int step = 1; step <= 6; step++) {
        cells[1] = 3;
        CUDA_BATCH_CAPTURE (batch, stream) {
            work(step);
        }
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            work(100);
        }
        CUDA_BATCH_ADD(batch, count_down, (1, 1), cells + 1);
        CUDA_REQUIRE(cuda_launch_batch_submit_while(batch, stream, cells + 1, 100));
        CUDA_REQUIRE(cudaStreamSynchronize(stream));
    }
    CHECK(cells[0] == 3 * 621 && cuda_launch_batch_stats(batch).replays == 0);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

static __device__ void note_cluster(int *size) {
#if __CUDA_ARCH__ >= 900
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*size));
#else
    *size = 0;
#endif
}
static __global__ void any_cluster(int *size) { note_cluster(size); }
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define IN_PAIRS __cluster_dims__(2, 1, 1)
#else
#define IN_PAIRS
#endif
static __global__ void IN_PAIRS own_cluster(int *size) { note_cluster(size); }

static __global__ void meet_everyone(int *met) {
    const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    if (blockDim.x == 32 && grid.is_valid()) /* which says nothing of a launch that is not cooperative */
        grid.sync();
    *met = blockDim.x == 32 ? grid.is_valid() : 2;
}

TEST(a_launch_in_a_block_does_not_keep_the_attributes_of_the_one_before) {
    start();
    const auto launch = [](int way, int *result) {
        cuda_launch_config config = CUDA_LAUNCH_CONFIG(4, way == 4 ? 64 : 32, 0, stream);
        config.cluster.x = way == 1 ? 4 : way == 5 ? 2 : 0;
        config.cooperative = way == 3;
        CUDA_LAUNCH((way < 2 || way == 5 ? any_cluster
                     : way == 2          ? own_cluster
                                         : meet_everyone),
                    config, result);
    };
    for (int pair = 0; pair < 72; pair++) {
        for (int step = 0; step < 6; step++) {
            const int way = step < 4 ? pair % 6 : pair / 6 % 6;
            launch(way, cells);
            if (pair >= 36) /* then the block is a child of the step's graph */
                CUDA_BATCH_ADD(batch, add, (1, 1), cells + 2, 1);
            CUDA_BATCH_CAPTURE (batch, stream) {
                launch(way, cells + 1);
            }
            submit_and_wait();
            if (cells[0] != cells[1])
                check_fail(__FILE__, __LINE__, "pair %d, step %d: %d, not %d", pair, step, cells[1],
                           cells[0]);
        }
        CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
        batch = new_batch();
    }
}

TEST(freeing_in_a_block_is_refused) {
    start();
    int *memory = zeroed();
    CUDA_BATCH_CAPTURE (batch, stream) {
        add<<<1, 1, 0, stream>>>(memory, 1);
        (void)cudaFree(memory);
    }
    CHECK(cuda_launch_batch_submit(batch, stream) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "allocated or freed memory");
}

template <int Amount> static void add_once() {
    CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
        add<<<1, 1, 0, stream>>>(cells, Amount);
    }
}

TEST(templates_and_exceptions) {
    start();
    add_once<1>();
    add_once<10>();
    try {
        CUDA_BATCH_CAPTURE (batch, stream) {
            add<<<1, 1, 0, stream>>>(cells, 100);
            throw 1;
        }
    } catch (int) {
        CUDA_REQUIRE(cudaStreamSynchronize(stream));
    }
    CHECK_EQUAL(cuda_launch_batch_submit(batch, stream), cudaErrorIllegalState);
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CHECK_EQUAL(cells[0], 11);
}

#if CUDART_VERSION >= 12080
TEST(the_host_does_not_wait_for_a_loop_and_a_destroy_does_not_cut_it_short) {
    start();
    volatile int *shared = cells;
    shared[0] = 1;
    CUDA_BATCH_ADD(batch, add, (1, 1), cells + 1, 1);
    CUDA_REQUIRE(cuda_launch_batch_submit_while(batch, stream, cells, 1000000));
    while (shared[1] < 100)
        continue;
    shared[0] = 0;
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CHECK(cells[1] < 1000000);

    cells[0] = 1;
    cells[1] = 0;
    CUDA_BATCH_ADD(batch, add, (1, 1), cells + 1, 1);
    CUDA_REQUIRE(cuda_launch_batch_submit_while(batch, stream, cells, 5000));
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CHECK_EQUAL(cells[1], 5000);
}
#endif

TEST(the_advice_for_stream_0_in_a_capture_is_to_name_the_stream) {
    start();
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK_EQUAL(CUDA_LAUNCH_TRY(add, (1, 1), cells, 1), cudaErrorStreamCaptureImplicit);
    CHECK_HAS(cuda_launch_last_message(), "fix: name the stream that is being captured\n");
}

TEST(debug_mode_catches_stream_0_unless_another_thread_might_use_it) {
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    start();
    const auto stray = [] {
        CUDA_BATCH_CAPTURE (batch, stream) {
            add<<<1, 1>>>(cells, 1);
        }
        return cuda_launch_batch_submit(batch, stream);
    };
    CHECK_EQUAL(stray(), cudaErrorStreamCaptureImplicit);
    CHECK_HAS(cuda_launch_last_message(), "fix: name the stream");
    std::thread([&] { CHECK_EQUAL(stray(), cudaSuccess); }).join();
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CHECK_EQUAL(cells[0], 1);
}

static int change;

static void forget_a_key() {
    start();
    for (int step = 0; step < 4; step++) {
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            add<<<1, change == 1 ? unsigned(1 + step) : 1, 0, stream>>>(cells, change == 2 ? step : 1);
            CUDA_REQUIRE(cudaMemsetAsync(cells + 1, change == 3 ? step : 0, 4, stream));
            CUDA_REQUIRE(
                cudaMemcpyAsync(cells + (change == 4 ? 2 + step : 2), cells, 4, cudaMemcpyDefault, stream));
            if (change == 5 && step)
                add<<<1, 1, 0, stream>>>(cells + 9, 1);
        }
        submit_and_wait();
    }
    CHECK_EQUAL(cells[0], change == 1 ? 10 : change == 2 ? 6 : 4);
}

TEST(debug_mode_runs_a_once_block_every_time_and_warns_if_it_changed) {
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    for (change = 0; change <= 5; change++) {
        const struct check_child *child = check_run_child(forget_a_key);
        const char *warning = strstr(child->errors, "has changed, but its keys have not");
        CHECK_EQUAL(child->exit_status, 0);
        CHECK_EQUAL(warning != nullptr, change > 0 && (change != 2 || CUDART_VERSION >= 12040));
        CHECK(!warning || !strstr(warning, "warning"));
    }
}
