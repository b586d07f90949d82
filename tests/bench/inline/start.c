/* Runs 50 loops once each, and prints the seconds that took. CUDA has started before. start.py compares that
 * with CuPy. */
#define _POSIX_C_SOURCE 200809L
#include "timing.h"

#include <cuda_launch_inline.h>

#define LOOP(number) CUDA_FOR_ALL((i), (1024), (y), { y[i] = 0.5f * y[i] + (number); });
#define FIVE(from) LOOP(from) LOOP(from + 1) LOOP(from + 2) LOOP(from + 3) LOOP(from + 4)
#define TEN(from) FIVE(from) FIVE(from + 5)

int main(void) {
    float *y, last = 0;
    CUDA_REQUIRE(cudaMalloc((void **)&y, 1024 * sizeof *y));
    CUDA_REQUIRE(cudaMemset(y, 0, 1024 * sizeof *y));
    CUDA_REQUIRE(cudaDeviceSynchronize());
    const double start = seconds();
    TEN(0) TEN(10) TEN(20) TEN(30) TEN(40) CUDA_REQUIRE(cudaDeviceSynchronize());
    printf("%f\n", seconds() - start);
    CUDA_REQUIRE(cudaMemcpy(&last, y, sizeof last, cudaMemcpyDeviceToHost));
    return last == 96 ? EXIT_SUCCESS : EXIT_FAILURE;
}
