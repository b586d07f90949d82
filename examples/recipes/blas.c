/* cuBLAS beside a kernel, and inside a batch's step, with scalars on the host and a result on the device. */
#include "kernels.h"

#include <cublas_v2.h>
#include <cuda_launch_batch.h>
#include <stdio.h>
#include <stdlib.h>

#define BLAS_REQUIRE(call) require_blas(call, #call, __FILE__, __LINE__)

static void require_blas(cublasStatus_t status, const char *call, const char *file, int line) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        fprintf(stderr, "%s:%d: error: %s failed: %s\n", file, line, call, cublasGetStatusName(status));
        exit(EXIT_FAILURE);
    }
}

static cublasHandle_t create_blas(cudaStream_t stream, void *workspace, size_t bytes) {
    cublasHandle_t blas;
    BLAS_REQUIRE(cublasCreate(&blas));
    BLAS_REQUIRE(cublasSetStream(blas, stream)); /* first, since it resets the workspace */
    BLAS_REQUIRE(cublasSetWorkspace(blas, workspace, bytes));
    return blas;
}

static void sum_on_device(cublasHandle_t blas, int n, const float *x, float *device_sum) {
    BLAS_REQUIRE(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    BLAS_REQUIRE(cublasSasum(blas, n, x, 1, device_sum));
    BLAS_REQUIRE(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
}

/* Two matrices of 2 by 2, and two vectors of 2 in each of x and y. */
struct data {
    float matrices[8], x[4], y[4], sum;
};

/* y += alpha matrices x, with alpha and beta on the host. */
static void add_products(cublasHandle_t blas, float alpha, struct data *d) {
    const float beta = 1;
    BLAS_REQUIRE(cublasSgemvStridedBatched(blas, CUBLAS_OP_N, 2, 2, &alpha, d->matrices, 2, 4, d->x, 1, 2,
                                           &beta, d->y, 1, 2, 2));
}

int main(void) {
    enum { TURNS = 1000, WORKSPACE_BYTES = 32 << 20 };
    struct data host = {.matrices = {1, 1, 1, 1, 1, 1, 1, 1}, .x = {1, 2, 3, 4}}, *d;
    void *workspace;
    cudaStream_t stream;
    cuda_launch_batch *batch;
    CUDA_REQUIRE(cudaMalloc((void **)&d, sizeof *d));
    CUDA_REQUIRE(cudaMalloc(&workspace, WORKSPACE_BYTES));
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    cublasHandle_t blas = create_blas(stream, workspace, WORKSPACE_BYTES);

    CUDA_REQUIRE(cudaMemcpyAsync(d, &host, sizeof host, cudaMemcpyHostToDevice, stream));
    CUDA_LAUNCH(square, (1, 4, 0, stream), d->x, 4);
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    for (int turn = 1; turn <= TURNS; turn++) {
        add_products(blas, (float)(turn % 10), d);
        sum_on_device(blas, 4, d->y, &d->sum);
        CUDA_LAUNCH(square, (1, 8, 0, stream), d->matrices, 8); /* which are all 1 */
    }
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    float sum = 0;
    BLAS_REQUIRE(cublasSasum(blas, 4, d->y, 1, &sum)); /* waits, since its result goes to the host */
    CUDA_REQUIRE(cudaMemcpy(&host, d, sizeof host, cudaMemcpyDeviceToHost));

    BLAS_REQUIRE(cublasDestroy(blas));
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CUDA_REQUIRE(cudaStreamDestroy(stream));
    CUDA_REQUIRE(cudaFree(workspace));
    CUDA_REQUIRE(cudaFree(d));
    const float expected = TURNS * 4.5f * 2 * (1 + 4 + 9 + 16);
    printf("the sum is %g on the device and %g on the host, and should be %g\n", host.sum, sum, expected);
    return host.sum != expected || sum != expected;
}
