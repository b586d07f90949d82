/* This program has a function by cuBLAS's name, as it would with cuBLAS linked statically. Such a library's
 * launches pass the wrappers like the program's own, and may share one workspace. */
#include "fixture.h"

int cublasCreate_v2(void);
int cublasCreate_v2(void) { return 0; }

TEST(all_lanes_are_one) {
    start();
    uint64_t *workspace = new_cells(), expected = *workspace;
    for (int step = 0; step < 5; step++) {
        BEGIN();
        for (unsigned lane = 0; lane < 8; lane++) {
            CUDA_REQUIRE(cuda_launch_batch_lane(batch, lane));
            CUDA_LAUNCH(stir_first, (1, 1, 0, stream), workspace, lane);
            expected = mixed(expected, lane);
        }
        SUBMIT();
    }
    CHECK(!cudaDeviceSynchronize() && *workspace == expected && STATS.replays == 3);
}
