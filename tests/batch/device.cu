/* What only a GPU shows of a batch: where its work runs, beside what, and from C++. */
#include "check.h"
#include "mixers.h"

#include <cooperative_groups.h>
#include <cuda.h>
#include <malloc.h>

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

/* Opens a step that holds from its first launch, as a lane does. */
void begin(cudaStream_t on = stream) {
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, on));
    CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0));
}

void begin_while(const int *go_on, uint64_t most_turns, cudaStream_t on = stream) {
    CUDA_REQUIRE(cuda_launch_batch_begin_while(batch, on, go_on, most_turns));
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
            begin(each);
            CUDA_LAUNCH(add, (1, 1, 0, each), cells + 1, 1);
            gather<<<1, 1, 0, each>>>(arrived, 4 * round, cells);
            CUDA_REQUIRE(cuda_launch_batch_submit(batch, each));
        }
        CUDA_REQUIRE(cudaDeviceSynchronize());
        CHECK_EQUAL(cells[0], 4 * round);
    }
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, 4 * 10);
}

TEST(lanes_do_run_side_by_side_in_a_graph) {
    start();
    int *arrived = zeroed();
    for (int step = 1; step <= 5; step++) {
        begin();
        for (unsigned lane = 0; lane < 3; lane++) {
            CUDA_REQUIRE(cuda_launch_batch_lane(batch, lane * 13));
            gather<<<1, 1, 0, stream>>>(arrived, step < 3 ? 0 : 3 * step, cells);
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
        if (step < 10)
            begin(on);
        else
            begin_while(cells + 1000, 16, on);
        CUDA_LAUNCH(note_processor, (4000 + step, 256, 0, on), cells);
        note_processor<<<unsigned(4000 + step), 256, 0, on>>>(cells);
        submit_and_wait(on);
        unsigned used = 0;
        for (int i = 0; i < 512; i++)
            used += unsigned(cells[i]);
        CHECK(used > 0 && (used > part.sm.smCount) == everywhere);
    }
    CHECK(cuda_launch_batch_stats(batch).replays >= 9);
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
    CHECK_EQUAL(cuda_launch_batch_stats(batch).replays, 3);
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
    CHECK(cuda_launch_batch_stats(batch).rebuilds <= 2 && cudaGetLastError() == cudaSuccess);
}

TEST(a_turn_with_unseen_allocations_is_repeated_by_the_host) {
    start();
    for (int step = 1; step <= 6; step++) {
        void *scratch = nullptr;
        cells[1] = 3;
        begin_while(cells + 1, 100);
        CHECK(!__real_cudaMallocAsync(&scratch, 4, stream));
        CHECK(!__real_cudaMemcpyAsync(scratch, cells, 4, cudaMemcpyDefault, stream));
        add<<<1, 1, 0, stream>>>(static_cast<int *>(scratch), step);
        CHECK(!__real_cudaMemcpyAsync(cells, scratch, 4, cudaMemcpyDeviceToHost, stream));
        CHECK(!__real_cudaFreeAsync(scratch, stream));
        CUDA_LAUNCH(count_down, (1, 1, 0, stream), cells + 1);
        submit_and_wait();
    }
    CHECK_EQUAL(cells[0], 3 * 21);
    CHECK_HAS(cuda_launch_batch_stats(batch).why_no_graph, "allocates memory");
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

/* Each of these adds 1, and needs something of its own from the driver. */
static __global__ void with_local_memory(int *to, int stride) {
    volatile int many[3000];
    int wrong = 0;
    for (int i = 0; i < 3000; i++)
        many[i] = i;
    for (int i = 0; i < 3000; i += stride)
        wrong += many[i] != i;
    *to += 1 - wrong;
}

static __global__ void with_shared_memory(int *to, int index) {
    __shared__ volatile int many[9000];
    many[8999 - index] = 1;
    *to += many[8999 - index];
}

static __global__ void with_the_heap(int *to, int size) {
    void *memory = malloc(size_t(size));
    *to += memory != nullptr;
    free(memory);
}

static __global__ void with_nothing() {}

TEST(a_shared_graph_takes_kernels_of_any_needs) {
    start();
    void (*const kernels[])(int *, int) = {add, with_shared_memory, with_local_memory, with_the_heap};
    uint64_t seed = 1;
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    for (int i = 0; i < 3000; i++) {
        const unsigned choice = check_random(&seed, i < 2000 ? 2 : 5);
        if (choice == 4)
            with_nothing<<<1, 1, 0, stream>>>();
        kernels[choice % 4]<<<1, 1, 0, stream>>>(cells, 1);
    }
    submit_and_wait();
    CHECK(cells[0] == 3000 && cuda_launch_batch_stats(batch).launches_in_graphs > 2500);
}

static __device__ __noinline__ int descend(int depth) { // NOLINT(misc-no-recursion)
    volatile int frame[16];
    frame[depth % 16] = depth;
    return depth ? descend(depth - 1) + frame[depth % 16] : 0;
}

static __global__ void recurse(int *sum, int depth) { atomicAdd_system(sum, descend(depth)); }

TEST(a_graph_gets_a_stack_limit_that_is_raised_later) {
    start();
    for (int step = 0; step < 12; step++) {
        if (step == 6)
            CUDA_REQUIRE(cudaDeviceSetLimit(cudaLimitStackSize, 16384));
        begin();
        for (int i = 0; i < 2; i++)
            recurse<<<1, 256, 0, stream>>>(cells, step < 6 ? 2 : 100);
        submit_and_wait();
    }
    CHECK(cells[0] == 12 * 256 * (3 + 5050) && cuda_launch_batch_stats(batch).replays == 8);
}

static __device__ int on_device;

/* unwrapped.txt says that these are harmless. */
TEST(calls_with_no_wrapper_leave_a_hold_intact) {
    start();
    cudaDeviceProp properties;
    cudaFuncAttributes attributes;
    cudaPointerAttributes memory;
    cudaMemPool_t pool;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    uint64_t threshold = 0;
    size_t size = 0;
    void *address = nullptr;
    int number = 0;
    begin();
    for (int i = 0; i < 3; i++)
        add<<<1, 1, 0, stream>>>(cells, 1);
    CHECK(!cudaGetDeviceProperties(&properties, 0) && !cudaDeviceGetLimit(&size, cudaLimitStackSize));
    CHECK(!cudaFuncGetAttributes(&attributes, with_local_memory) &&
          !cudaPointerGetAttributes(&memory, cells));
    CHECK(!cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, with_the_heap, 32, 0));
    CHECK(!cudaGetSymbolAddress(&address, on_device) && !cudaGetSymbolSize(&size, on_device));
    CHECK(!cudaHostGetDevicePointer(&address, cells, 0) &&
          !cudaDeviceGetStreamPriorityRange(&number, &number));
    CHECK(!cudaEventCreate(&event) && !cudaEventDestroy(event));
    CHECK(!cudaGraphCreate(&graph, 0) && !cudaGraphAddEmptyNode(&node, graph, nullptr, 0));
    CHECK(!cudaDeviceGetDefaultMemPool(&pool, 0));
    add<<<1, 1, 0, stream>>>(cells, 1);
    CHECK(is_holding());
    CHECK(!cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold,
                                   &threshold)); /* a capture would refuse this one */
    submit_and_wait();
    CHECK_EQUAL(cells[0], 4);
}

TEST(a_batch_may_be_destroyed_after_its_context) {
    CUcontext context;
    decltype(&cuCtxDestroy) destroy = nullptr;
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = nullptr;
    CUDA_REQUIRE(culi_from_driver(static_cast<void *>(&create), "cuCtxCreate", 11000));
    CUDA_REQUIRE(culi_from_driver(static_cast<void *>(&destroy), "cuCtxDestroy", 12000));
    CHECK_EQUAL(create(&context, 0, 0), CUDA_SUCCESS);
    start();
    for (int step = 0; step < 40; step++) {
        begin();
        add<<<1, 1, 0, stream>>>(cells, 1);
        add<<<1, 1, 0, stream>>>(cells, 1);
        submit_and_wait();
    }
    CHECK(cells[0] == 80 && cuda_launch_batch_stats(batch).replays > 30);
    CHECK_EQUAL(destroy(context), CUDA_SUCCESS);
    CHECK_EQUAL(cuda_launch_batch_destroy(batch), cudaSuccess);
}

TEST(events_time_a_part_of_a_step) {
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
#if defined(__NVCC__) && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900)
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

/* Launches in one of six ways, each of which leaves another number in `result`. */
static void launch_with_attributes(int way, int *result) {
    void (*const kernels[])(int *) = {any_cluster,   any_cluster,   own_cluster,
                                      meet_everyone, meet_everyone, any_cluster};
    const unsigned clusters[] = {0, 4, 0, 0, 0, 2};
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(4, way == 4 ? 64 : 32, 0, stream);
    config.cluster.x = clusters[way];
    config.cooperative = way == 3;
    CUDA_LAUNCH((kernels[way]), config, result);
}

TEST(a_launch_does_not_keep_the_attributes_of_the_one_before) {
    start();
    uint64_t *scratch = new_cells();
    for (int pair = 0; pair < 72; pair++) {
        for (int step = 0; step < 7; step++) {
            const int way = step < 4 ? pair % 6 : pair / 6 % 6;
            launch_with_attributes(way, cells);
            begin();
            add<<<1, 1, 0, stream>>>(cells + 2, 1);
            if (pair >= 36) /* then the launch goes into the capture */
                CHECK(!stir_unseen(stream, scratch, 0));
            launch_with_attributes(way, cells + 1);
            submit_and_wait();
            if (cells[0] != cells[1])
                check_fail(__FILE__, __LINE__, "pair %d, step %d: %d, not %d", pair, step, cells[1],
                           cells[0]);
        }
        CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
        batch = new_batch();
    }
}

TEST(a_cluster_that_is_set_between_two_launches_applies_to_the_second) {
    start();
    begin();
    for (int turn = 0; turn < 4; turn++) {
        for (int i = 0; i < 4; i++)
            any_cluster<<<4, 32, 0, stream>>>(cells + turn);
        CHECK(is_holding());
        CUDA_REQUIRE(
            cudaFuncSetAttribute(any_cluster, cudaFuncAttributeRequiredClusterWidth, turn % 2 ? 4 : 2));
        CUDA_REQUIRE(cudaFuncSetAttribute(any_cluster, cudaFuncAttributeRequiredClusterHeight, 1));
        CUDA_REQUIRE(cudaFuncSetAttribute(any_cluster, cudaFuncAttributeRequiredClusterDepth, 1));
    }
    submit_and_wait();
    CHECK(cells[0] == 1 && cells[1] == 2 && cells[2] == 4 && cells[3] == 2);
}

TEST(a_launch_with_an_event_is_plain) {
    start();
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeProgrammaticEvent;
    CUDA_REQUIRE(cudaEventCreateWithFlags(&attribute.val.programmaticEvent.event, cudaEventDisableTiming));
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1, 0, stream);
    config.attributes = &attribute;
    config.attribute_count = 1;
    begin();
    for (int i = 0; i < 20; i++)
        CUDA_LAUNCH(add, config, cells, 1);
    submit_and_wait();
    CHECK(cells[0] == 20 && !cudaEventSynchronize(attribute.val.programmaticEvent.event));
    CHECK_HAS(cuda_launch_batch_stats(batch).why_direct, "an attribute other than");
}

template <int Amount> static void add_once() {
    CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
        add<<<1, 1, 0, stream>>>(cells, Amount);
    }
}

TEST(templates_and_exceptions) {
    start();
    for (int step = 0; step < 8; step++) {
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
    CHECK_EQUAL(cells[0], 188);
}

#if CUDART_VERSION >= 12080
TEST(the_host_does_not_wait_for_a_loop_and_a_destroy_does_not_cut_it_short) {
    start();
    volatile int *shared = cells;
    shared[0] = 1;
    begin_while(cells, 1000000);
    CUDA_LAUNCH(add, (1, 1, 0, stream), cells + 1, 1);
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    while (shared[1] < 100)
        continue;
    shared[0] = 0;
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CHECK(cells[1] < 1000000);

    cells[0] = 1;
    cells[1] = 0;
    begin_while(cells, 5000);
    CUDA_LAUNCH(add, (1, 1, 0, stream), cells + 1, 1);
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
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
        begin_while(cells, most);
        CUDA_LAUNCH(queue_up, (1, 1, 0, stream), ticket, cells + 4);
        CUDA_LAUNCH(add, (1, 1, 0, stream), cells + 1, 1);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        if (destroys) {
            CUDA_REQUIRE(cuda_launch_batch_destroy(other));
        } else {
            CUDA_REQUIRE(cuda_launch_batch_begin_while(other, beside, cells + 2, 100));
            CUDA_LAUNCH(add, (1, 1, 0, beside), cells + 3, 1);
            CUDA_REQUIRE(cuda_launch_batch_submit(other, beside));
        }
        CHECK_EQUAL(shared[1] < most ? -1 : destroys, -1);
        shared[0] = 0;
        CUDA_REQUIRE(cudaDeviceSynchronize());
    }
    CHECK_EQUAL(cells[3], 1);
}

TEST(batches_that_are_destroyed_while_their_loops_run_leave_nothing_behind) {
    size_t used = 0;
    start();
    cells[0] = 1;
    for (int solve = 0; solve < 300; solve++) {
        if (solve == 100)
            used = mallinfo2().uordblks;
        begin_while(cells, 50);
        CUDA_LAUNCH(add, (1, 1, 0, stream), cells + 1, 1);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
        CUDA_REQUIRE(cudaStreamSynchronize(stream));
        batch = new_batch();
    }
    CHECK(cells[1] == 300 * 50 && mallinfo2().uordblks < used + (2 << 20));
}
#endif

TEST(the_advice_for_stream_0_in_a_capture_is_to_name_the_stream) {
    start();
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK_EQUAL(CUDA_LAUNCH_TRY(add, (1, 1), cells, 1), cudaErrorStreamCaptureImplicit);
    CHECK_HAS(cuda_launch_last_message(), "fix: name the stream that is being captured\n");
}

static __global__ void wait_for_host(const volatile int *is_open) {
    while (!*is_open)
        continue;
}

TEST(many_steps_may_be_submitted_behind_a_kernel_that_waits_for_the_host) {
    start();
    for (int step = 0; step < 100; step++) {
        if (step == 10) {
            test_clock = CLOCK_RUNS_FAST;
            wait_for_host<<<1, 1, 0, stream>>>(cells + 1);
        }
        begin();
        add<<<1, 1, 0, stream>>>(cells, 1);
        add<<<1, 1, 0, stream>>>(cells, 1);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    __atomic_store_n(cells + 1, 1, __ATOMIC_SEQ_CST);
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CHECK_EQUAL(cells[0], 200);
}

static __global__ void add_slowly(int *cell) {
    for (const long long begun = clock64(); clock64() - begun < 4000000;)
        continue;
    ++*cell;
}

TEST(a_wait_for_either_default_stream_covers_its_held_work) {
    start();
    for (int step = 0; step < 12; step++) {
        cudaStream_t last = step % 2 ? cudaStreamLegacy : cudaStreamPerThread;
        cudaStream_t other = step % 2 ? cudaStreamPerThread : cudaStreamLegacy;
        begin(step % 4 < 2 ? last : other);
        add<<<1, 1, 0, other>>>(cells + 1, 1);
        add_slowly<<<1, 1, 0, last>>>(cells);
        submit_and_wait(last);
        CHECK_EQUAL(cells[0], step + 1);
    }
    CHECK(cuda_launch_batch_stats(batch).launches_in_graphs > 0);
}
