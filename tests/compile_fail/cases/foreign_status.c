/* languages: c c++
 * error: only_a_cudaError_t|cannot convert|could not convert|no matching function */
#include "../prelude.h"

enum blas_status { blas_success, blas_failure };
enum blas_status blas_call(void);

void use(void) {
#ifdef WRONG
    CUDA_REQUIRE(blas_call());
#else
    CUDA_REQUIRE(cudaDeviceSynchronize());
#endif
}
