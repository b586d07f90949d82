/* The hand-written launches that docs/porting.md names, and the line that replaces them. */
#include "kernels.h"

#include <check.h>
#include <standin.h>

/* CUDA 10.1 dropped these three, so they are rebuilt here on what took their place. */
static struct {
    dim3 grid, block;
    size_t shared, count;
    cudaStream_t stream;
    char bytes[64];
    void *arguments[8];
} pending;

static void cudaConfigureCall(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
    pending.grid = grid;
    pending.block = block;
    pending.shared = shared;
    pending.stream = stream;
}

static void cudaSetupArgument(const void *value, size_t size, size_t offset) {
    pending.arguments[pending.count++] = memcpy(pending.bytes + offset, value, size);
}

static void cudaLaunch(const void *kernel) {
    cudaLaunchKernel(kernel, pending.grid, pending.block, pending.arguments, pending.shared, pending.stream);
}

typedef void way(const void *handle, dim3 grid, dim3 block, cudaStream_t stream, float *x, float factor,
                 int n);

static void packed(const void *handle, dim3 grid, dim3 block, cudaStream_t stream, float *x, float factor,
                   int n) {
    void *arguments[] = {&x, &factor, &n};
    cudaLaunchKernel(handle, grid, block, arguments, 0, stream);
}

static void stepwise(const void *handle, dim3 grid, dim3 block, cudaStream_t stream, float *x, float factor,
                     int n) {
    cudaConfigureCall(grid, block, 0, stream);
    cudaSetupArgument(&x, sizeof x, 0);
    cudaSetupArgument(&factor, sizeof factor, 8);
    cudaSetupArgument(&n, sizeof n, 12);
    cudaLaunch(handle);
}

static void ported(const void *handle, dim3 grid, dim3 block, cudaStream_t stream, float *x, float factor,
                   int n) {
    (void)handle;
    CUDA_LAUNCH(scale, (grid, block, 0, stream), x, factor, n);
}

static void check_launches_scale(way *launch) {
    const void *handle = CUDA_KERNEL_HANDLE(scale);
    float x[1];
    STANDIN_DESCRIBE(handle, sizeof(float *), sizeof(float), sizeof(int));
    launch(handle, CUDA_DIM3(2, 3), CUDA_DIM3(64), cudaStreamPerThread, x, 2.5f, 100);

    const struct standin_launch *seen = standin_last();
    CHECK(seen->handle == handle && seen->stream == cudaStreamPerThread);
    CHECK(seen->grid.x == 2 && seen->grid.y == 3 && seen->block.x == 64 && seen->shared == 0);
    CHECK(*(float **)seen->arguments[0] == x);
    CHECK(*(float *)seen->arguments[1] == 2.5f);
    CHECK_EQUAL(*(int *)seen->arguments[2], 100);
}

TEST(packed_by_hand) { check_launches_scale(packed); }
TEST(set_up_step_by_step) { check_launches_scale(stepwise); }
TEST(in_one_line) { check_launches_scale(ported); }
