/* The smallest whole program: a kernel stores 42, and C reads it back. */
#include "kernels.h"

#include <stdio.h>

int main(void) {
    int *on_device, answer = 0;
    CUDA_REQUIRE(cudaMalloc((void **)&on_device, sizeof answer));
    CUDA_LAUNCH(store, (1, 1), on_device, 42);
    CUDA_REQUIRE(cudaMemcpy(&answer, on_device, sizeof answer, cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cudaFree(on_device));
    printf("%d %s 42\n", answer, answer == 42 ? "==" : "!=");
    return answer != 42;
}
