/* Slots and binds in C++, beside a kernel that is exported. */
#include "slots.h"

typedef float real;
CUDA_KERNEL(exported, int *out, int value);
CUDA_KERNEL(from_cpp, int *out, real value);

__global__ void exported(int *out, int value) { *out = value; }
CUDA_KERNEL_EXPORT(exported);
CUDA_KERNEL_SLOT(from_cpp);

TEST(cpp_binds_its_own_slots_and_those_of_c) {
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store_twice"));
    CUDA_LAUNCH(store, (1, 1), cell(), 8);
    check_stored("store_twice", 8, 16);

    CHECK_REFUSED(CUDA_KERNEL_BIND(from_cpp, module, "ops::negate"), cudaErrorInvalidValue,
                  "value is float in the declaration, but an integer");
    CUDA_REQUIRE(CUDA_KERNEL_BIND(from_cpp, module, "ops::truncate"));
    CUDA_LAUNCH(from_cpp, (1, 1), cell(), 2.5f);
    check_stored("truncate", 0x40200000, 2);

    CHECK_REFUSED(CUDA_KERNEL_BIND(exported, module, "store"), cudaErrorInvalidValue,
                  "exported is exported by a .cu file");
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}
