/* Launches from C through the header that cases/header.case writes. */
#include "kernels.h"

#include <check.h>
#include <standin.h>

#define ARGUMENT(type, index) (*(type *)standin_last()->arguments[index])

TEST(mended_parameters_arrive) {
    float x[1];
    double z[2][3];
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(arrays), sizeof(void *), sizeof(void *), sizeof(void *),
                     sizeof(void *));
    CUDA_LAUNCH(arrays, (1, 1), x, NULL, z, NULL);
    CHECK(ARGUMENT(float *, 0) == x);
    CHECK(ARGUMENT(void *, 2) == z);

    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(defaults), sizeof(int), sizeof(bool));
    CUDA_LAUNCH(defaults, (1, 1), 7, 256);
    CHECK_EQUAL(ARGUMENT(int, 0), 7);
    CHECK_EQUAL(ARGUMENT(unsigned char, 1), 1);
}

TEST(the_projects_own_types_arrive) {
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(structs), sizeof(void *), sizeof(struct range), sizeof(enum mode),
                     sizeof(void *));
    CUDA_LAUNCH(structs, (1, 1), NULL, (struct range){3, 4}, EXACT, NULL);
    CHECK_EQUAL(ARGUMENT(struct range, 1).high, 4);
    CHECK_EQUAL(ARGUMENT(enum mode, 2), EXACT);
}

TEST(a_pointer_with_a_kernels_name_stays_the_pointer) {
    launch_from_cuda();
    CHECK(standin_last()->handle == CUDA_KERNEL_HANDLE(nested));
}

TEST(every_kernel_is_exported) {
    const void *handles[] = {
        CUDA_KERNEL_HANDLE(included),  CUDA_KERNEL_HANDLE(none),     CUDA_KERNEL_HANDLE(unnamed),
        CUDA_KERNEL_HANDLE(qualified), CUDA_KERNEL_HANDLE(renamed),  CUDA_KERNEL_HANDLE(linked),
        CUDA_KERNEL_HANDLE(either),    CUDA_KERNEL_HANDLE(toolkits), CUDA_KERNEL_HANDLE(aliases)};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        CHECK(standin_kernel(handles[i]));
}
