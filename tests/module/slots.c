#include "slots.h"

CUDA_KERNEL_SLOT(store);
CUDA_KERNEL_SLOT(other);
CUDA_KERNEL_SLOT(wide);
CUDA_KERNEL_SLOT(nothing);
CUDA_KERNEL_SLOT(mixed);

int *cell(void) {
    static int *memory;
    if (!memory)
        CUDA_REQUIRE(cudaMallocHost((void **)&memory, 2 * sizeof *memory));
    return memory;
}

void check_stored(const char *symbol, int value, int result) {
    if (check_on_gpu) {
        CUDA_REQUIRE(cudaDeviceSynchronize());
        CHECK_EQUAL(*cell(), result);
        *cell() = 0;
        return;
    }
    const struct standin_launch *last = standin_last();
    CHECK(last->handle);
    CHECK_HAS(standin_kernel(last->handle)->name, symbol);
    CHECK(*(int *const *)last->arguments[0] == cell());
    CHECK_EQUAL(*(const int *)last->arguments[1], value);
}

const char *image_path(int fits, const char *kind) {
    int major = 0, minor = 0;
    CUDA_REQUIRE(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    CUDA_REQUIRE(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0));
    return check_format("images_%d.%s", fits ? major * 10 + minor : major == 7 ? 90 : 75, kind);
}

char *read_whole(const char *path, size_t *size) {
    static char bytes[1 << 20];
    FILE *file = fopen(path, "rb");
    CHECK(file);
    *size = fread(bytes, 1, sizeof bytes - 1, file);
    CHECK(feof(file));
    fclose(file);
    bytes[*size] = '\0';
    return bytes;
}

cuda_launch_module *open_fatbin(void) {
    cuda_launch_module *module;
    CUDA_REQUIRE(cuda_launch_module_open(&module, "images.fatbin"));
    return module;
}
