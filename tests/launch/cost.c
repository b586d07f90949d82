/* What the library asks of the runtime: nothing at load time, and one call for an ordinary launch. */
#include "check.h"
#include "kernels.h"
#include "standin.h"

TEST(one_runtime_call_a_launch) {
    standin.device_count = 1;
    CHECK_EQUAL(standin_calls(NULL), 0);
    CUDA_LAUNCH(saxpy, (4, 256), 1000, 2, NULL, NULL);
    CHECK_EQUAL(standin_calls(NULL), 1);
    CUDA_LAUNCH(saxpy, (CUDA_GRID_FOR(1000), 256), 1000, 2, NULL, NULL); /* learns the kernel's cluster */
    const long learnt = standin_calls(NULL);
    for (int i = 0; i < 10; i++) {
        CUDA_LAUNCH(saxpy, (4, 256), 1000, 2, NULL, NULL);
        CUDA_LAUNCH(saxpy, (CUDA_GRID_FOR(1000), 256), 1000, 2, NULL, NULL);
    }
    CHECK(standin_calls(NULL) == learnt + 20 && standin_launches() == 22);

    CUDA_LAUNCH(nothing, (1, 1, 1024)); /* learns the kernel's static size */
    const long before = standin_calls(NULL);
    CUDA_LAUNCH(nothing, (1, 1, 49152));
    CHECK_EQUAL(standin_calls(NULL), before + 1);
}
