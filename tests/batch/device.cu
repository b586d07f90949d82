/* What only a GPU shows of a batch: where its work runs, beside what, and from C++. */
#include "check.h"
#include "mixers.h"

#include <cooperative_groups.h>
#include <cuda.h>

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

void begin(cudaStream_t on = stream) { CUDA_REQUIRE(cuda_launch_batch_begin(batch, on)); }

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
            begin(each);
            if (round <= 6) {
                CUDA_LAUNCH(add, (1, 1, 0, each), cells + 1, 1);
                CUDA_LAUNCH(gather, (1, 1, 0, each), arrived, 4 * round, cells);
            } else {
                gather<<<1, 1, 0, each>>>(arrived, 4 * round, cells);
            }
            CUDA_REQUIRE(cuda_launch_batch_submit(batch, each));
        }
        CUDA_REQUIRE(cudaDeviceSynchronize());
        CHECK_EQUAL(cells[0], 4 * round);
    }
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, 16 + 24);
}

TEST(lanes_do_run_side_by_side_in_a_graph) {
    start();
    int *arrived = zeroed();
    for (int step = 1; step <= 5; step++) {
        begin();
        for (unsigned lane = 0; lane < 3; lane++) {
            CUDA_REQUIRE(cuda_launch_batch_lane(batch, lane * 13));
            if (step == 5)
                gather<<<1, 1, 0, stream>>>(arrived, 3 * step, cells);
            else
                CUDA_LAUNCH(gather, (1, 1, 0, stream), arrived, step < 3 ? 0 : 3 * step, cells);
        }
        submit_and_wait();
    }
    CHECK_EQUAL(cells[0], 15);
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
        begin(on);
        CUDA_LAUNCH(note_processor, (4000 + step, 256, 0, on), cells);
        note_processor<<<unsigned(4000 + step), 256, 0, on>>>(cells);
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
    cuda_launch_config own_priority = CUDA_LAUNCH_CONFIG(1, 1, 0, urgent);
    own_priority.priority = greatest;
    for (int step = 0; step < 5; step++) {
        CUDA_REQUIRE(cudaMemsetAsync(ticket, 0, 4, stream));
        CUDA_LAUNCH(queue_up, (blocks, 1024, 0, stream), ticket, cells);
        begin(urgent);
        CUDA_LAUNCH(add, own_priority, cells + 3, 1);
        CUDA_LAUNCH(queue_up, (1, 1024, 0, urgent), ticket, cells + 1);
        queue_up<<<1, 1024, 0, urgent>>>(ticket, cells + 2);
        submit_and_wait(urgent);
        CUDA_REQUIRE(cudaDeviceSynchronize());
        CHECK(step < 3 || (cells[1] < blocks / 2 && cells[2] < blocks / 2));
    }
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, 5);
}

TEST(copies_that_alternate_between_kinds_of_memory_keep_their_graphs) {
    start();
    int *kinds[2] = {zeroed()};
    CUDA_REQUIRE(cudaMallocAsync(&kinds[1], 4, stream));
    for (int step = 0; step < 200; step++) {
        begin();
        CUDA_LAUNCH(add, (1, 1, 0, stream), cells, 1);
        CUDA_REQUIRE(cudaMemcpyAsync(kinds[step % 2], cells, 4, cudaMemcpyDefault, stream));
        CUDA_REQUIRE(cudaMemcpyAsync(cells + 1, kinds[step % 2], 4, cudaMemcpyDefault, stream));
        submit_and_wait();
        CHECK_EQUAL(cells[1], step + 1);
    }
    CHECK(cuda_launch_batch_stats(batch).rebuilds == 2 && cudaGetLastError() == cudaSuccess);
}

TEST(a_step_that_allocates_is_right_also_as_a_loop) {
    start();
    const auto work = [](int amount) {
        int *scratch = nullptr;
        CHECK_EQUAL(cudaMallocAsync(&scratch, 4, stream), cudaSuccess);
        CHECK_EQUAL(cudaMemcpyAsync(scratch, cells, 4, cudaMemcpyDefault, stream), cudaSuccess);
        add<<<1, 1, 0, stream>>>(scratch, amount);
        CUDA_REQUIRE(cudaMemcpyAsync(cells, scratch, 4, cudaMemcpyDeviceToHost, stream));
        CHECK_EQUAL(cudaFreeAsync(scratch, stream), cudaSuccess);
    };
    for (int step = 1; step <= 6; step++) {
        cells[1] = 3;
        begin();
        work(step);
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            work(100);
        }
        CUDA_LAUNCH(count_down, (1, 1, 0, stream), cells + 1);
        CUDA_REQUIRE(cuda_launch_batch_submit_while(batch, stream, cells + 1, 100));
        CUDA_REQUIRE(cudaStreamSynchronize(stream));
    }
    CHECK_EQUAL(cells[0], 3 * 621);
    CHECK_HAS(cuda_launch_batch_stats(batch).why_no_graph, "allocates memory");
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(what_a_step_allocates_may_outlive_it) {
    start();
    int *kept[6] = {};
    for (int step = 0; step < 6; step++) {
        begin();
        CHECK_EQUAL(cudaMallocAsync(&kept[step], 4, stream), cudaSuccess);
        CHECK_EQUAL(cudaMemsetAsync(kept[step], 0, 4, stream), cudaSuccess);
        add<<<1, 1, 0, stream>>>(kept[step], step);
        submit_and_wait();
    }
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    for (int step = 0; step < 6; step++) {
        CUDA_REQUIRE(cudaMemcpy(cells, kept[step], 4, cudaMemcpyDeviceToHost));
        CHECK_EQUAL(cells[0], step);
        CUDA_REQUIRE(cudaFreeAsync(kept[step], stream));
    }
}

TEST(events_inside_require_time_a_part_of_a_step) {
    start();
    cudaEvent_t events[2];
    float milliseconds = 0;
    int *ticket = zeroed();
    for (cudaEvent_t &event : events)
        CUDA_REQUIRE(cudaEventCreate(&event));
    begin();
    CUDA_REQUIRE(cudaEventRecord(events[0], stream));
    CUDA_LAUNCH(queue_up, (1, 1, 0, stream), ticket, cells);
    CUDA_REQUIRE(cudaEventRecord(events[1], stream));
    submit_and_wait();
    CUDA_REQUIRE(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
    CHECK(milliseconds > 0.05F);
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

TEST(a_captured_launch_does_not_keep_the_attributes_of_the_one_before) {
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
            begin();
            if (pair >= 36) /* then what is captured is a child of the step's graph */
                CUDA_LAUNCH(add, (1, 1, 0, stream), cells + 2, 1);
            add<<<1, 1, 0, stream>>>(cells + 2, 1);
            launch(way, cells + 1);
            submit_and_wait();
            if (cells[0] != cells[1])
                check_fail(__FILE__, __LINE__, "pair %d, step %d: %d, not %d", pair, step, cells[1],
                           cells[0]);
        }
        CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
        batch = new_batch();
    }
}

template <int Amount> static void add_once() {
    CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
        add<<<1, 1, 0, stream>>>(cells, Amount);
    }
}

TEST(templates_and_exceptions) {
    start();
    for (int step = 0; step < 4; step++) {
        begin();
        add_once<1>();
        add_once<10>();
        submit_and_wait();
    }
    try {
        begin();
        add<<<1, 1, 0, stream>>>(cells, 100);
        throw 1;
    } catch (int) {
        CHECK_EQUAL(cuda_launch_batch_begin(batch, stream), cudaErrorIllegalState);
    }
    CHECK_EQUAL(cudaStreamSynchronize(stream), cudaSuccess);
    CHECK_EQUAL(cells[0], 144);
}

#if CUDART_VERSION >= 12080
TEST(the_host_does_not_wait_for_a_loop_and_a_destroy_does_not_cut_it_short) {
    start();
    volatile int *shared = cells;
    shared[0] = 1;
    begin();
    CUDA_LAUNCH(add, (1, 1, 0, stream), cells + 1, 1);
    CUDA_REQUIRE(cuda_launch_batch_submit_while(batch, stream, cells, 1000000));
    while (shared[1] < 100)
        continue;
    shared[0] = 0;
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CHECK(cells[1] < 1000000);

    cells[0] = 1;
    cells[1] = 0;
    begin();
    CUDA_LAUNCH(add, (1, 1, 0, stream), cells + 1, 1);
    CUDA_REQUIRE(cuda_launch_batch_submit_while(batch, stream, cells, 5000));
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CHECK_EQUAL(cells[1], 5000);
}

TEST(neither_a_submit_nor_a_destroy_waits_for_another_batchs_loop) {
    start();
    enum { most = 20000 };
    cuda_launch_batch *other = new_batch();
    cudaStream_t beside;
    volatile int *shared = cells;
    int *ticket = zeroed();
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&beside, cudaStreamNonBlocking));
    for (int destroys = 0; destroys < 2; destroys++) {
        shared[0] = 1;
        shared[1] = 0;
        begin();
        CUDA_LAUNCH(queue_up, (1, 1, 0, stream), ticket, cells + 4);
        CUDA_LAUNCH(add, (1, 1, 0, stream), cells + 1, 1);
        CUDA_REQUIRE(cuda_launch_batch_submit_while(batch, stream, cells, most));
        if (destroys) {
            CUDA_REQUIRE(cuda_launch_batch_destroy(other));
        } else {
            CUDA_REQUIRE(cuda_launch_batch_begin(other, beside));
            CUDA_LAUNCH(add, (1, 1, 0, beside), cells + 3, 1);
            CUDA_REQUIRE(cuda_launch_batch_submit_while(other, beside, cells + 2, 100));
        }
        CHECK_EQUAL(shared[1] < most ? -1 : destroys, -1);
        shared[0] = 0;
        CUDA_REQUIRE(cudaDeviceSynchronize());
    }
    CHECK_EQUAL(cells[3], 1);
}
#endif

TEST(the_advice_for_stream_0_in_a_capture_is_to_name_the_stream) {
    start();
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK_EQUAL(CUDA_LAUNCH_TRY(add, (1, 1), cells, 1), cudaErrorStreamCaptureImplicit);
    CHECK_HAS(cuda_launch_last_message(), "fix: name the stream that is being captured\n");
}
