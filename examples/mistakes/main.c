/* Makes three mistakes on purpose, and prints what is said of each. Run it with CUDA_LAUNCH_DEBUG=1 too. */
#include "../saxpy/kernels.h"

static int failures;

#undef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) (failures++, printf("%s\n\n", message))

int main(void) {
    const int n = 1000;
    float *x = NULL;
    CUDA_REQUIRE(cudaMalloc((void **)&x, 2 * (size_t)n * sizeof *x));
    if (failures)
        return EXIT_FAILURE;
    float *y = x + n;

    const dim3 tall = CUDA_DIM3(1, 70000);
    CUDA_LAUNCH(saxpy, (tall, 256), n, 2.0, x, y);
    printf("CUDA alone says: %s\n\n", cudaGetErrorString(cudaGetLastError()));

    const dim3 flat = {.x = 4};
    if (CUDA_LAUNCH_TRY(saxpy, (flat, 256), n, 2.0, x, y) != cudaSuccess)
        failures += puts(cuda_launch_last_message()) >= 0;
    puts("");

    CUDA_LAUNCH(saxpy, (4, 256), n, 2.0, NULL, y);
    CUDA_REQUIRE(cudaDeviceSynchronize());
    return failures >= 3 ? EXIT_SUCCESS : EXIT_FAILURE;
}
