#include "observe.h"

#include <standin.h>
#include <stdio.h>

static cudaStream_t own_stream;
static long printed;

static void print_launch(const struct standin_launch *launch) {
    const struct standin_kernel *kernel = standin_kernel(launch->handle);
    const dim3 grid = launch->grid, block = launch->block;
    printf("%s grid %u,%u,%u block %u,%u,%u shared %zu stream %p", kernel->name, grid.x, grid.y, grid.z,
           block.x, block.y, block.z, launch->shared,
           launch->stream == own_stream ? NULL : (void *)launch->stream);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        for (size_t byte = 0; byte < kernel->sizes[i]; byte++)
            printf("%s%02x", byte ? "" : " ", ((const unsigned char *)launch->arguments[i])[byte]);
    putchar('\n');
    printed++;
}

void observe_kernel(const void *handle, size_t count, const size_t *sizes) {
    standin_describe(handle, count, sizes)->body = print_launch;
}

int main(void) {
    if (cudaStreamCreate(&own_stream) != cudaSuccess)
        return 1;
    launch_everything(own_stream);
    if (printed > 0 && printed == standin_launches() && cudaGetLastError() == cudaSuccess)
        return cudaStreamDestroy(own_stream) != cudaSuccess;
    fprintf(stderr, "a launch failed, or its kernel was not observed\n");
    return 1;
}
