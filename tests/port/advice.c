/* Launches from C through the lines that cases/by_hand.case prints. */
#include "kernels.h"

#include <check.h>
#include <standin.h>

TEST(each_line_declares_its_own_kernel) {
    float single[1];
    double twice[1];
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(fill_1), sizeof(void *), sizeof(bool));
    CUDA_LAUNCH(fill_1, (1, 1), single, true);
    CHECK(*(float **)standin_last()->arguments[0] == single);

    CUDA_LAUNCH(clear_1, (1, 1), single, 1);
    const void *first = standin_last()->handle;
    CUDA_LAUNCH(clear_2, (1, 1), twice, 1);
    CHECK(standin_last()->handle != first);
}
