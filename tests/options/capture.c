/* Launches inside the user's own stream capture. */
#include "check.h"
#include "kernels.h"

TEST(first_launches_of_every_kind_inside_a_capture) {
    prepare();
    for (int life = 0; life < 2; life++) {
        cudaStream_t stream;
        cudaGraph_t graph;
        cudaGraphExec_t exec;
        u64 *counter;
        CUDA_REQUIRE(cudaMallocHost((void **)&counter, sizeof *counter));
        *counter = 0;
        CUDA_REQUIRE(cudaStreamCreate(&stream));
        CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        CUDA_LAUNCH(bump, (1, 1, 60000, stream), counter);
        CUDA_LAUNCH(fill_both, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO, 40000, stream), 40000);
        CHECK(CUDA_LAUNCH_TRY(bump, (-1, 1, 0, stream), counter) !=
              cudaSuccess); /* never reaches the stream */
        CHECK(CUDA_LAUNCH_TRY(bump, (1, 1, 1 << 20, stream), counter) != cudaSuccess);
        CUDA_LAUNCH(bump, (1, 1, 0, stream), counter);
        CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
        CHECK_EQUAL(*counter, 0);

        CUDA_REQUIRE(cudaGraphInstantiateWithFlags(&exec, graph, 0));
        for (int replay = 0; replay < 3; replay++)
            CUDA_REQUIRE(cudaGraphLaunch(exec, stream));
        CUDA_REQUIRE(cudaStreamSynchronize(stream));
        CHECK_EQUAL(*counter, 6);
        CUDA_REQUIRE(cudaGraphExecDestroy(exec));
        CUDA_REQUIRE(cudaGraphDestroy(graph));
        CUDA_REQUIRE(cudaDeviceReset());
    }
}

/* From per_thread.c, which is built for the per-thread default stream. */
cudaError_t bump_on_the_files_default_stream(u64 *counter, size_t shared);

TEST(stream_0_is_the_calling_files) {
    prepare();
    cudaGraph_t graph;
    u64 *counter;
    CUDA_REQUIRE(cudaMallocHost((void **)&counter, sizeof *counter));
    *counter = 0;
    CUDA_REQUIRE(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    for (size_t i = 0; i < 3; i++)
        CUDA_REQUIRE(bump_on_the_files_default_stream(counter, i / 2 * 16));
    CUDA_REQUIRE(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
    CUDA_LAUNCH(bump, (1, 1), counter);
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CHECK_EQUAL(*counter, 1); /* the others were captured */
}
