/* A loop compiles once and with its file's flags, however it is first reached, and leaves nothing to an exit.
 */
#define _POSIX_C_SOURCE 200809L
#include "compiles.h"
#include "memory.h"

#include <unistd.h>

static void count_up(int *counter, cudaStream_t stream) {
    CUDA_FOR_ALL((i), (10, stream), (counter), { atomicAdd(counter, 1); });
}

static pthread_barrier_t start;

static void *race(void *counter) {
    pthread_barrier_wait(&start);
    for (int i = 0; i < 5; i++)
        count_up(counter, 0);
    return NULL;
}

TEST(threads_that_race_compile_once) {
    pthread_t threads[8];
    int *counter = memory();
    CHECK_EQUAL(pthread_barrier_init(&start, NULL, 8), 0);
    for (int i = 0; i < 8; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, race, counter), 0);
    for (int i = 0; i < 8; i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
    CHECK_EQUAL(compiles(), 1);
    finish();
    CHECK_EQUAL(*counter, 400);
}

TEST(first_reached_in_a_capture_then_after_a_reset) {
    int *counter = memory();
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    count_up(counter, stream);
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    CUDA_REQUIRE(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    for (int i = 0; i < 3; i++)
        CUDA_REQUIRE(cudaGraphLaunch(exec, stream));
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CHECK_EQUAL(*counter, 30);
    CUDA_REQUIRE(cudaGraphExecDestroy(exec));
    CUDA_REQUIRE(cudaGraphDestroy(graph));

    CUDA_REQUIRE(cudaDeviceReset());
    CUDA_REQUIRE(cudaMallocHost((void **)&counter, sizeof *counter));
    *counter = 0;
    count_up(counter, 0);
    CHECK_EQUAL(compiles(), 1);
    finish();
    CHECK_EQUAL(*counter, 10);
}

static void reduce_and_exit_beside_a_kernel(void) {
    long sum = 0;
    CUDA_FOR_ALL((i), (1000), (CUDA_REDUCE(sum, sum)), { sum += i; });
    CHECK_EQUAL(sum, 499500);
    CUDA_DO_ALL((b, t), (1, 1), (), {
        for (const long long start = clock64(); clock64() - start < 100000000000;) /* about a minute */
            ;
    });
    alarm(20);
    exit(0);
}

TEST(an_exit_after_a_reduction_waits_for_no_kernel) {
    if (!check_on_gpu)
        check_leave_to_gpu();
    CHECK_EQUAL(check_run_child(reduce_and_exit_beside_a_kernel)->exit_status, 0);
}

#undef CUDA_LAUNCH_INLINE_FLAGS
#define CUDA_LAUNCH_INLINE_FLAGS "--use_fast_math", "-lineinfo", "-DFROM_A_FLAG=7"

/* Fast math flushes a subnormal number to zero. */
TEST(flags_reach_the_compiler) {
    needs_a_gpu();
    float *out = memory();
    const float tiny = FLT_MIN;
    CUDA_FOR_ALL((i), (1), (out, tiny), { out[0] = FROM_A_FLAG, out[1] = tiny * 0.25f; });
    finish();
    CHECK(out[0] == 7 && out[1] == 0);
}
