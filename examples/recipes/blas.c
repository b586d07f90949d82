/* A kernel squares four numbers, and cuBLAS adds them up. */
#include "kernels.h"

#include <cublas_v2.h>
#include <stdio.h>
#include <stdlib.h>

#define BLAS_REQUIRE(call) require_blas(call, #call, __FILE__, __LINE__)

static void require_blas(cublasStatus_t status, const char *call, const char *file, int line) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        fprintf(stderr, "%s:%d: error: %s failed: %s\n", file, line, call, cublasGetStatusName(status));
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    const float numbers[4] = {1, 2, 3, 4};
    float *x, sum = 0;
    cublasHandle_t blas;
    BLAS_REQUIRE(cublasCreate(&blas));
    CUDA_REQUIRE(cudaMalloc((void **)&x, sizeof numbers));
    CUDA_REQUIRE(cudaMemcpy(x, numbers, sizeof numbers, cudaMemcpyHostToDevice));
    CUDA_LAUNCH(square, (1, 4), x, 4);
    BLAS_REQUIRE(cublasSasum(blas, 4, x, 1, &sum));
    BLAS_REQUIRE(cublasDestroy(blas));
    CUDA_REQUIRE(cudaFree(x));
    printf("the squares add up to %g\n", sum);
    return sum != 30;
}
