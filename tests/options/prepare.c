#include "check.h"
#include "kernels.h"
#include "standin.h"

static void bump_on_host(const struct standin_launch *launch) { ++**(u64 **)launch->arguments[0]; }

static void poke_on_host(const struct standin_launch *launch) {
    int *where = *(int **)launch->arguments[0];
    if (where)
        *where = *(int *)launch->arguments[1];
    else
        standin_raise(cudaErrorIllegalAddress);
}

void prepare(void) {
    if (check_on_gpu)
        return;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(visit), 8, 8, 8);
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(bounded), 8, 8, 8)->launch_bounds = BOUND;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(hungry), 8, 8)->registers = 168;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(fill_shared), 4);
    struct standin_kernel *both = STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(fill_both), 4);
    both->static_shared[0] = both->static_shared[1] = STATIC_BYTES;
    standin_kernel(CUDA_KERNEL_HANDLE(in_pairs))->cluster_width = 2;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(poke), 8, 4)->body = poke_on_host;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(touch), 4, 8, 8);
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(bump), 8)->body = bump_on_host;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(misbuilt), 4, 8);
}

struct seen collect(void) {
    struct seen seen;
    void *address;
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CUDA_REQUIRE(
        cudaMemcpyFromSymbol(&seen, CUDA_SYMBOL_HANDLE(seen), sizeof seen, 0, cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cudaGetSymbolAddress(&address, CUDA_SYMBOL_HANDLE(seen)));
    CUDA_REQUIRE(cudaMemset(address, 0, sizeof seen));
    CUDA_REQUIRE(cudaDeviceSynchronize());
    return seen;
}

int device_attribute(enum cudaDeviceAttr attribute) {
    int device = 0, value = 0;
    CUDA_REQUIRE(cudaGetDevice(&device));
    CUDA_REQUIRE(cudaDeviceGetAttribute(&value, attribute, device));
    return value;
}

void need_hopper(void) {
    struct cudaFuncAttributes kernel;
    CUDA_REQUIRE(cudaFuncGetAttributes(&kernel, CUDA_KERNEL_HANDLE(in_cluster)));
    if (check_on_gpu && kernel.ptxVersion < 90)
        check_skip("it needs kernels built for, and a GPU of, compute capability 9.0 or later");
}
