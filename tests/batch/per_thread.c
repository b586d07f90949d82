/* A file that is built for the per-thread default stream calls twins of cudart's functions. */
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include "check.h"
#include "mixers.h"

TEST(stream_0_is_the_per_thread_stream) {
    cuda_launch_batch *batch = new_batch();
    uint64_t results[2][2];
    for (int batched = 0; batched < 2; batched++) {
        uint64_t *cells = new_cells();
        if (batched)
            CUDA_REQUIRE(cuda_launch_batch_begin(batch, 0));
        for (uint64_t turn = 0; turn < 100; turn++) {
            CUDA_LAUNCH(stir, (1, 32), cells, turn);
            CUDA_BATCH_CAPTURE_ONCE (batch, 0) {
                CUDA_LAUNCH(stir, (2, 32), cells, 1);
            }
            CUDA_REQUIRE(cudaMemcpyAsync(cells + 1, cells, 8, cudaMemcpyDeviceToDevice, 0));
        }
        CHECK(is_holding() == batched && !cudaMemcpy(results[batched], cells, 16, cudaMemcpyDeviceToHost));
    }
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, 0));
    CHECK(results[0][1] == results[1][1] && cuda_launch_batch_stats(batch).blocks_skipped > 80);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}
