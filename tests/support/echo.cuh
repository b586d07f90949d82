/* The kernels' side of echo.h. One .cu file of a program includes this, and gives each kernel an id:
 *
 *     __global__ void scale(float *x, int n) { echo_back(7, x, n); }
 *     void echo_prepare(void) { echo_describe<7>(scale); }
 *
 * Nothing here uses cuda_launch.h, so that a fault in the library cannot hide itself. */
#include "echo.h"
#include "standin.h"

#include <cuda_runtime.h>

__device__ struct echo echoed;

/* It returns a value only so that echo_back can call it in a list. */
__device__ __attribute__((noinline)) inline int echo_append(const void *value, size_t size) {
    memcpy(echoed.bytes + echoed.size, value, size);
    echoed.size += unsigned(size);
    return 0;
}

/* Starts a new echo in the grid's first thread, and returns whether this is that thread. */
__device__ __attribute__((noinline)) inline bool echo_begin(unsigned id) {
    if (blockIdx.x | blockIdx.y | blockIdx.z | threadIdx.x | threadIdx.y | threadIdx.z)
        return false;
    const unsigned axes[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
    for (int i = 0; i < 3; i++) {
        echoed.grid[i] = axes[i];
        echoed.block[i] = axes[3 + i];
    }
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(echoed.shared));
    echoed.runs++;
    echoed.kernel = id;
    echoed.size = 0;
    return true;
}

template <class... P> __device__ void echo_back(unsigned id, const P &...values) {
    if (echo_begin(id)) {
        const int in_order[] = {0, echo_append(&values, sizeof(P))...}; // NOLINT(bugprone-sizeof-expression)
        (void)in_order;
    }
}

static struct echo echo_on_host;

/* Does a kernel's work against the stand-in. */
inline void echo_record(unsigned id, const struct standin_launch *launch) {
    const struct standin_kernel *kernel = standin_kernel(launch->handle);
    const dim3 grid = launch->grid, block = launch->block;
    struct echo &echo = echo_on_host;
    echo = {echo.runs + 1,
            id,
            {grid.x, grid.y, grid.z},
            {block.x, block.y, block.z},
            unsigned(launch->shared),
            0,
            {}};
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        memcpy(echo.bytes + echo.size, launch->arguments[i], kernel->sizes[i]);
        echo.size += unsigned(kernel->sizes[i]);
    }
}

/* Tells the stand-in the sizes of a kernel's parameters, and gives the kernel its body. */
template <unsigned Id, class... P> void echo_describe(void (*kernel)(P...)) {
    const size_t sizes[] = {sizeof(P)..., 0}; // NOLINT(bugprone-sizeof-expression)
    if (!check_on_gpu)
        standin_describe(reinterpret_cast<const void *>(kernel), sizeof...(P), sizes)->body =
            [](const struct standin_launch *launch) { echo_record(Id, launch); };
}

extern "C" const struct echo *echo_read(void) {
    if (check_on_gpu) {
        CHECK_EQUAL(cudaDeviceSynchronize(), cudaSuccess);
        CHECK_EQUAL(cudaMemcpyFromSymbol(&echo_on_host, echoed, sizeof echoed), cudaSuccess);
    }
    return &echo_on_host;
}
