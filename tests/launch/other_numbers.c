/* A host file whose types have the .cu file's sizes, but not always its meanings. */
#include <cuda_launch.h>

#include "echo.h"

typedef double real;
CUDA_KERNEL(sum_f32, const real *in);
CUDA_KERNEL(scale, int n, int factor);
CUDA_KERNEL(saxpy, unsigned n, float a, const void *x, unsigned char *y);
CUDA_KERNEL(untyped, double *pointer);
CUDA_KERNEL(overloaded, float *value);
CUDA_KERNEL(callback, uint64_t function, double context, uint64_t rows);

TEST(another_arithmetic_type_is_refused) {
    echo_prepare();
    CHECK_EQUAL(CUDA_LAUNCH_TRY(sum_f32, (1, 1), NULL), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(),
              "parameter in is a pointer to double in this file, but a pointer to float where");
    CHECK_EQUAL(CUDA_LAUNCH_TRY(scale, (1, 1), 1, 2), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(),
              "parameter factor is an integer of 4 bytes in this file, but float where");
    CHECK_EQUAL(echo_read()->runs, 0);
}

TEST(a_double_holds_no_address) {
    echo_prepare();
    CHECK_EQUAL(CUDA_LAUNCH_TRY(overloaded, (1, 1), NULL), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "value is a pointer to float in this file, but double where");
    CHECK_EQUAL(CUDA_LAUNCH_TRY(callback, (1, 1), 0, 0, 0), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "context is double in this file, but a pointer where");
    CHECK_EQUAL(echo_read()->runs, 0);
}

TEST(signs_bytes_and_void_are_honest) {
    echo_prepare();
    CUDA_LAUNCH(saxpy, (1, 1), 1, 2, NULL, NULL);
    CUDA_LAUNCH(untyped, (1, 1), NULL);
    CHECK_EQUAL(echo_read()->runs, 2);
}
