/* Runs the host file of cases/included.case, which is linked either as CUDA or as C. */
#include "kernels.h"

#include <check.h>
#include <standin.h>

void launch_all(void);

TEST(each_included_kernel_is_exported_and_launched) {
    const void *const handles[] = {CUDA_KERNEL_HANDLE(k), CUDA_KERNEL_HANDLE(inner), CUDA_KERNEL_HANDLE(part),
                                   CUDA_KERNEL_HANDLE(apart)};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        STANDIN_DESCRIBE(handles[i], sizeof(int));
    launch_all();
    CHECK_EQUAL(standin_launches(), 4);
    CHECK(standin_last()->handle == CUDA_KERNEL_HANDLE(apart));
    CHECK_EQUAL(*(int *)standin_last()->arguments[0], 4);
}
