/* y += a * x on the GPU, checked against the CPU. */
#include "kernels.h"

enum { n = 1000000 };
static float host_x[n], host_y[n];

int main(void) {
    for (int i = 0; i < n; i++) {
        host_x[i] = (float)i;
        host_y[i] = (float)(i % 7);
    }
    float *x, *y;
    CUDA_REQUIRE(cudaMalloc((void **)&x, sizeof host_x));
    CUDA_REQUIRE(cudaMalloc((void **)&y, sizeof host_y));
    CUDA_REQUIRE(cudaMemcpy(x, host_x, sizeof host_x, cudaMemcpyHostToDevice));
    CUDA_REQUIRE(cudaMemcpy(y, host_y, sizeof host_y, cudaMemcpyHostToDevice));

    const int blocks = (n + 255) / 256;
    CUDA_LAUNCH(saxpy, (blocks, 256), n, 2.0, x, y);
    CUDA_REQUIRE(cudaDeviceSynchronize());

    CUDA_REQUIRE(cudaMemcpy(host_y, y, sizeof host_y, cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cudaFree(x));
    CUDA_REQUIRE(cudaFree(y));
    int right = 0;
    for (int i = 0; i < n; i++)
        right += host_y[i] == (float)(2 * i + i % 7);
    printf("%d of %d elements are right\n", right, n);
    return right != n;
}
