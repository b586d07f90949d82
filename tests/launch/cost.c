/* What the library asks of the runtime: nothing at load time, and one call for an ordinary launch. */
#include "check.h"
#include "kernels.h"
#include "standin.h"

#include <pthread.h>

TEST(one_runtime_call_a_launch) {
    CHECK_EQUAL(standin_calls(NULL), 0);
    CUDA_LAUNCH(saxpy, (4, 256), 1000, 2, NULL, NULL);
    CHECK_EQUAL(standin_calls(NULL), 1);
    CUDA_LAUNCH(saxpy, (CUDA_GRID_FOR(1000), 256), 1000, 2, NULL, NULL); /* learns the kernel's cluster */
    const long learnt = standin_calls(NULL);
    const long devices = standin_calls("cudaGetDevice");
    for (int i = 0; i < 10; i++) {
        CUDA_LAUNCH(saxpy, (4, 256), 1000, 2, NULL, NULL);
        CUDA_LAUNCH(saxpy, (CUDA_GRID_FOR(1000), 256), 1000, 2, NULL, NULL);
    }
    CHECK(standin_calls(NULL) == learnt + 30 && standin_launches() == 22);
    CHECK_EQUAL(standin_calls("cudaGetDevice"), devices + 10); /* what was learnt is of one device */

    CUDA_LAUNCH(nothing, (1, 1, 1024)); /* learns the kernel's static size */
    const long before = standin_calls(NULL);
    CUDA_LAUNCH(nothing, (1, 1, 49152));
    CHECK_EQUAL(standin_calls(NULL), before + 2);
}

static void *launch_and_fail(void *unused) {
    CUDA_LAUNCH(nothing, (CUDA_GRID_FOR(1000), CUDA_BLOCK_AUTO));
    CHECK(CUDA_LAUNCH_TRY(nothing, (2, 2000)) != cudaSuccess);
    CUDA_LAUNCH(nothing, (CUDA_GRID_FOR(1000), CUDA_BLOCK_AUTO));
    return unused;
}

/* A cluster that was set at run time looks like that of a __block_size__, which only trials can find. */
TEST(a_block_size_is_sought_once_by_threads_that_follow_each_other) {
    CUDA_REQUIRE(cudaFuncSetAttribute(CUDA_KERNEL_HANDLE(nothing), cudaFuncAttributeRequiredClusterWidth, 2));
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, launch_and_fail, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
    CHECK_EQUAL(standin_calls("cudaGraphCreate"), 1);
}
