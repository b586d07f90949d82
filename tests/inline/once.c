/* A loop compiles once, however it is first reached. */
#define _POSIX_C_SOURCE 200809L
#include "compiles.h"
#include "memory.h"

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
