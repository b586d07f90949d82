/* The library of docs/recipes.md gives the right answer, and says why if the CPU made it. */
#include <check.h>
#include <fallback.h>
#include <kernels.h>
#include <standin.h>

enum { COUNT = 300 };

static const char *checked_squares(void) {
    float in[COUNT], out[COUNT] = {0};
    for (int i = 0; i < COUNT; i++)
        in[i] = (float)i + 2;
    const char *why_not = square_all(in, out, COUNT);
    for (int i = 0; i < COUNT; i++)
        CHECK(out[i] == (float)((i + 2) * (i + 2)));
    return why_not ? why_not : "the GPU did it";
}

static void square_on_host(const struct standin_launch *launch) {
    float *x = *(float **)launch->arguments[0];
    for (size_t i = 0; i < *(size_t *)launch->arguments[1]; i++)
        x[i] *= x[i];
}

static struct standin_kernel *described(void) {
    return STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(square), sizeof(float *), sizeof(size_t));
}

TEST(with_a_gpu) {
    if (!check_on_gpu)
        described()->body = square_on_host;
    CHECK_HAS(checked_squares(), "the GPU did it");
}

TEST(without_a_driver) {
    if (check_on_gpu)
        return;
    standin.broken = cudaErrorInsufficientDriver;
    CHECK_HAS(checked_squares(), "cudaErrorInsufficientDriver");
}

TEST(without_code_for_the_gpu) {
    if (check_on_gpu)
        return;
    described()->unloadable = cudaErrorNoKernelImageForDevice;
    CHECK_HAS(checked_squares(), "launch of square failed");
    CHECK_EQUAL(standin_calls("cudaFree"), 1);
}

TEST(after_a_fault) {
    if (check_on_gpu)
        return;
    described()->fault = cudaErrorIllegalAddress;
    CHECK_HAS(checked_squares(), "cudaErrorIllegalAddress");
}
