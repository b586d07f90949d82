#define CUDA_LAUNCH_ON_ERROR(status, message) return message
#include "plugin.h"

#include "kernels.h"

const identifier plugin_kernel = CUDA_KERNEL_REF(identifier, identify);

plugin_function plugin_run;

const char *plugin_run(struct plugin_report *report) {
    int *out = NULL;
    CUDA_REQUIRE(cudaMalloc((void **)&out, 2 * sizeof *out));
    CUDA_LAUNCH(identify, (1, 1), &out[0]);
    CUDA_LAUNCH(identify_instance, (1, 1), &out[1]);
    CUDA_REQUIRE(cudaMemcpy(report->identities, out, 2 * sizeof *out, cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cudaFree(out));
    CUDA_REQUIRE(cudaMemcpyFromSymbol(&report->identities[2], CUDA_SYMBOL_HANDLE(identity), sizeof(int), 0,
                                      cudaMemcpyDeviceToHost));
    report->handles[0] = CUDA_KERNEL_HANDLE(identify);
    report->handles[1] = CUDA_KERNEL_HANDLE(identify_instance);
    report->handles[2] = CUDA_SYMBOL_HANDLE(identity);
    return NULL;
}
