/* Succeeds if there is a GPU to run on, and otherwise says why there is none. */
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess || count == 0)
        printf("no usable GPU: %s\n", cudaGetErrorName(status));
    return status != cudaSuccess || count == 0;
}
