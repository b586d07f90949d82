#include "kernels.h"

enum { own = CUDA_LAUNCH(CUDA_KERNEL) + CUDA_REQUIRE(1) };
_Static_assert(own == 321, "the project's macros keep their meaning");

int main(void) {
    int *out = NULL, value = 0;
    CUDA_LAUNCH_REQUIRE(cudaMalloc((void **)&out, sizeof *out));
    CUDA_LAUNCH_KERNEL(store, (1, 1), out, own);
    CUDA_LAUNCH_REQUIRE(cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost));
    return value != 321;
}
