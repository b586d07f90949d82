/* Kernels as values. C, C++ and a .cu file each compile this. */
#include "kernels.h"

#include <cuda_launch_batch.h>

#include "echo.h"

CUDA_KERNEL_TYPE(takes_int, int value);
CUDA_KERNEL_TYPE(takes_nothing);
CUDA_KERNEL_TYPE(takes_records, char first, struct padded padded, struct wide wide, union either either,
                 float4 vector);

struct choice {
    int id;
    takes_int kernel;
};

static const struct choice choices[] = {{10, CUDA_KERNEL_REF(takes_int, overloaded_int)},
                                        {13, CUDA_KERNEL_REF(takes_int, wrapped)}};

static void check_received(int id, int value) {
    size_t at = 0;
    CHECK_EQUAL(echo_read()->kernel, id);
    CHECK_ARGUMENT(echo_read(), at, int, value);
}

static void use_values(void) {
    static const takes_nothing idle = CUDA_KERNEL_REF(takes_nothing, nothing);
    static struct choice zeroed;
    const char seven = 7;
    int next = 0;
    cuda_launch_batch *batch;
    cudaStream_t stream;
    echo_prepare();

    CUDA_LAUNCH((choices[next++].kernel), (1, 1), seven);
    check_received(10, 7);
    CUDA_LAUNCH((next == 1 ? choices[1].kernel : choices[0].kernel), (1, 1), 8);
    check_received(13, 8);
    CUDA_LAUNCH((idle), (1, 1));
    CHECK_EQUAL(echo_read()->kernel, 1);
    CHECK(CUDA_KERNEL_HANDLE((choices[1].kernel)) == CUDA_KERNEL_HANDLE(wrapped));

    CHECK(CUDA_LAUNCH_TRY((choices[0].kernel), (1, 2000), 9) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "launch of overloaded_int failed");
    CHECK_HAS(cuda_launch_last_message(), "value = 9");
    CHECK_EQUAL(CUDA_LAUNCH_TRY((zeroed.kernel), (1, 1), 1), cudaErrorInvalidDeviceFunction);
    CHECK_HAS(cuda_launch_last_message(), "the kernel value is zeroed");
    CHECK(!CUDA_KERNEL_HANDLE((zeroed.kernel)));

    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    for (int step = 0; step < 12; step++) {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
        CUDA_LAUNCH((idle), (1, 1, 0, stream));
        CUDA_LAUNCH((choices[step / 6].kernel), (1, 1, 0, stream), step);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        check_received(choices[step / 6].id, step);
    }
    CHECK(cuda_launch_batch_stats(batch).replays > 0);
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
    const cudaError_t status = CUDA_LAUNCH_TRY((zeroed.kernel), (1, 1, 0, stream), 1);
    const cudaError_t submitted = cuda_launch_batch_submit(batch, stream);
    CHECK_EQUAL(status ? status : submitted, cudaErrorInvalidDeviceFunction);
    CHECK_HAS(cuda_launch_last_message(), "the kernel value is zeroed");
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

#ifdef __cplusplus
extern "C" {
#endif
void launch_from_c(takes_records kernel);
void launch_from_cxx(takes_int kernel);
#ifdef __cplusplus
}
#endif
