/* cuSPARSE's analysis crashes the solve if it was captured, so with cuSPARSE only a block is held. */
#include "check.h"
#include "mixers.h"

#include <cuda_launch_inline.h>
#include <cusparse.h>

TEST(an_analysis_is_plain_and_a_product_in_a_block_is_skipped) {
    enum { N = 5000 };
    const cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    const float one = 1;
    cuda_launch_batch *batch = new_batch();
    cudaStream_t stream = cudaStreamPerThread;
    cusparseHandle_t handle;
    cusparseSpMatDescr_t identity;
    cusparseDnVecDescr_t x, y;
    cusparseSpSVDescr_t solver;
    float *values, found = 0;
    int *indices;
    void *buffer;
    CHECK(!cudaMalloc((void **)&indices, (N + 1) * sizeof(int)) &&
          !cudaMalloc((void **)&values, 3 * sizeof(float[N])));
    CHECK(!cudaMalloc(&buffer, 8 << 20) && !cusparseCreate(&handle) && !cusparseSetStream(handle, stream));
    CHECK(!cusparseCreateCsr(&identity, N, N, N, indices, indices, values, CUSPARSE_INDEX_32I,
                             CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    CHECK(!cusparseCreateDnVec(&x, N, values + N, CUDA_R_32F) &&
          !cusparseCreateDnVec(&y, N, values + N + N, CUDA_R_32F));
    CHECK(!cusparseSpSV_createDescr(&solver));

    CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    for (int turn = 0; turn < 50; turn++) {
        CUDA_FOR_ALL((i), (N + 1, stream), (indices), { indices[i] = (int)i; });
        CUDA_FOR_ALL((i), (3 * N, stream), (values), { values[i] = 1; });
    }
    size_t bytes = 0;
    CHECK(!cusparseSpSV_bufferSize(handle, plain, &one, identity, x, y, CUDA_R_32F, CUSPARSE_SPSV_ALG_DEFAULT,
                                   solver, &bytes));
    CHECK(bytes <= 4 << 20);
    CHECK(!cusparseSpSV_analysis(handle, plain, &one, identity, x, y, CUDA_R_32F, CUSPARSE_SPSV_ALG_DEFAULT,
                                 solver, buffer));
    CHECK(!cusparseSpSV_solve(handle, plain, &one, identity, x, y, CUDA_R_32F, CUSPARSE_SPSV_ALG_DEFAULT,
                              solver));
    CHECK_HAS(cuda_launch_batch_stats(batch).why_direct, "fix: put the work that is safe to capture in");
    for (int turn = 0; turn < 50; turn++) {
        CUDA_BATCH_CAPTURE_ONCE (batch, stream) {
            CHECK(!cusparseSpMV(handle, plain, &one, identity, x, &one, y, CUDA_R_32F, CUSPARSE_SPMV_CSR_ALG2,
                                (char *)buffer + (4 << 20)));
        }
        CHECK(!is_holding());
    }
    CUDA_REQUIRE(cudaMemcpy(&found, values + N + N, sizeof found, cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    CHECK(found == 51 && cuda_launch_batch_stats(batch).blocks_skipped > 40);
}
