/* Modules from images, good and bad. This program is linked without NVRTC. */
#include "slots.h"

static void check_runs(cuda_launch_module *module, int value) {
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store_twice"));
    CUDA_LAUNCH(store, (1, 1), cell(), value);
    check_stored("store_twice", value, 2 * value);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(every_kind_of_image_runs_from_a_file_and_from_memory) {
    for (int i = 0; i < 3; i++) {
        const char *path = i == 0 ? "images.ptx" : i == 1 ? "images.fatbin" : image_path(1, "cubin");
        cuda_launch_module *module;
        CUDA_REQUIRE(cuda_launch_module_open(&module, path));
        check_runs(module, 10 + i);

        /* Misaligned, followed by no terminator, and gone before the first launch. */
        size_t size;
        const char *image = read_whole(path, &size);
        char *copy = malloc(size + 2);
        CHECK(copy);
        memcpy(copy + 1, image, size);
        copy[size + 1] = '{';
        CUDA_REQUIRE(cuda_launch_module_load(&module, copy + 1, size));
        memset(copy, '{', size);
        free(copy);
        check_runs(module, 20 + i);
    }
}

TEST(ptx_as_editors_save_it) {
    static char saved[1 << 20] = "\xEF\xBB\xBF";
    size_t size, length = 3;
    const char *ptx = read_whole("images.ptx", &size);
    for (size_t i = 0; i < size; i++) {
        if (ptx[i] == '\n')
            saved[length++] = '\r';
        saved[length++] = ptx[i];
    }
    cuda_launch_module *module;
    CUDA_REQUIRE(cuda_launch_module_load(&module, saved, length + 1)); /* as sizeof gives it */
    check_runs(module, 3);
    CHECK_REFUSED(cuda_launch_module_load(&module, "\xFF\xFE.\0v\0", 6), cudaErrorInvalidSource,
                  "the image is UTF-16 text");
}

TEST(files_that_hold_no_image) {
    const cudaError_t bad = cudaErrorInvalidKernelImage;
    cuda_launch_module *module = open_fatbin(), *const earlier = module;
    CHECK_REFUSED(cuda_launch_module_open(&module, "no such %s.ptx"), cudaErrorFileNotFound,
                  "cannot read no such %s.ptx: No such file");
    CHECK(!module);
    CHECK_REFUSED(cuda_launch_module_open(&module, "."), cudaErrorFileNotFound, "Is a directory");
    CHECK_REFUSED(cuda_launch_module_open(&module, "empty.cubin"), bad, "empty.cubin is empty");
    CHECK_REFUSED(cuda_launch_module_open(&module, "/bin/sh"), bad, "holds code for the host");
    CHECK_REFUSED(cuda_launch_module_load(&module, "", 0), bad, "the image is empty");
    CHECK_REFUSED(cuda_launch_module_load(&module, "__global__ void f() {}", 22), bad,
                  "give CUDA source to cuda_launch_module_compile");
    CHECK_REFUSED(cuda_launch_module_load(&module, NULL, 9), cudaErrorInvalidValue, "the image is NULL");
    CHECK_REFUSED(cuda_launch_module_open(&module, NULL), cudaErrorInvalidValue, "the path is NULL");
    CHECK_REFUSED(cuda_launch_module_open(NULL, "images.ptx"), cudaErrorInvalidValue, "address is NULL");
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    check_runs(earlier, 4);
}

TEST(truncated_images) {
    cuda_launch_module *module;
    size_t size;
    uint64_t seed = 5;
    for (int i = 0; i < 2; i++) {
        const char *image = read_whole(i ? "images.fatbin" : image_path(1, "cubin"), &size);
        for (size_t trial = 1; trial < 500; trial++) {
            const size_t kept = trial < 100   ? trial
                                : trial < 200 ? size + 99 - trial
                                              : 1 + check_random(&seed, (uint32_t)size - 1);
            CHECK_REFUSED(cuda_launch_module_load(&module, image, kept), cudaErrorInvalidKernelImage,
                          "truncated");
        }
    }
    const char *ptx = read_whole("images.ptx", &size);
    CHECK_REFUSED(cuda_launch_module_load(&module, ptx, (size_t)(strstr(ptx, "ret;") - ptx)),
                  cudaErrorInvalidPtx, "damaged or truncated");
    CHECK_HAS(cuda_launch_last_message(), "ptxas");
    CHECK_REFUSED(cuda_launch_module_load(&module, ptx, (size_t)(strstr(ptx, ".visible") - ptx)),
                  cudaErrorSymbolNotFound, "the image holds no kernel");
    CHECK_REFUSED(cuda_launch_module_load(&module, ptx, 20), cudaErrorInvalidKernelImage, "truncated");
}

TEST(images_that_end_in_zeros) {
    const char *const paths[] = {"images.fatbin", "compressed.fatbin", "images_90.cubin"};
    cuda_launch_module *module;
    size_t size;
    for (int i = 0; i < 3; i++) {
        char *image = read_whole(paths[i], &size);
        for (size_t kept = size - 32; kept >= 64; kept -= kept > 1000 ? 61 : 1) {
            memset(image + kept, 0, size - kept);
            CHECK_REFUSED(cuda_launch_module_load(&module, image, size), cudaErrorInvalidKernelImage,
                          i < 2 ? "is a damaged fatbin" : "is a damaged cubin");
        }
    }
    char *image = read_whole("images.fatbin", &size);
    memset(image + size, 0, 100); /* beyond the end, they do no harm */
    CUDA_REQUIRE(cuda_launch_module_load(&module, image, size + 100));
    check_runs(module, 7);
    memset(image + 24, 0xFF, 8); /* the first entry's size */
    CHECK_REFUSED(cuda_launch_module_load(&module, image, size), cudaErrorInvalidKernelImage, "damaged");
}

TEST(images_that_are_not_linked) {
    const char *const cause = "is not linked: it was built with -rdc or -dlto";
    cuda_launch_module *module;
    CHECK_REFUSED(cuda_launch_module_open(&module, "unlinked.ptx"), cudaErrorInvalidPtx, cause);
    CHECK_REFUSED(cuda_launch_module_open(&module, "lto.fatbin"), cudaErrorNoKernelImageForDevice, cause);
    CHECK_REFUSED(cuda_launch_module_load(&module, "\xED\x43\x4E\x7F", 4), cudaErrorInvalidKernelImage,
                  cause);
    if (check_on_gpu) /* it is compressed */
        CHECK_REFUSED(cuda_launch_module_open(&module, "unlinked.fatbin"), cudaErrorSymbolNotFound, cause);
}

TEST(images_for_another_architecture) {
    cuda_launch_module *module;
    size_t size;
    CHECK_REFUSED(cuda_launch_module_open(&module, image_path(0, "cubin")), cudaErrorNoKernelImageForDevice,
                  "no code for this GPU\n  fix: compile it with -arch=sm_");
    CHECK_REFUSED(cuda_launch_module_open(&module, image_path(0, "fatbin")), cudaErrorNoKernelImageForDevice,
                  "no code for this GPU");
    char *ptx = read_whole("images.ptx", &size), *target = strstr(ptx, ".target sm_75\n");
    CHECK(target);
    memcpy(target - 1, ".target sm_990", 14); /* NOLINT(bugprone-not-null-terminated-result) */
    CHECK_REFUSED(cuda_launch_module_load(&module, ptx, size), cudaErrorNoKernelImageForDevice,
                  "no code for this GPU");
    check_runs(open_fatbin(), 5);
}

TEST(a_pending_error_and_a_capture_both_survive) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    int *out = cell();
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CHECK_EQUAL(cudaSetDevice(-1), cudaErrorInvalidDevice);
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "ops::negate"));
    CUDA_LAUNCH(store, (1, 1, 0, stream), out, 6);
    CUDA_REQUIRE(cuda_launch_module_destroy(open_fatbin()));
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
    CUDA_REQUIRE(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    CUDA_REQUIRE(cudaGraphLaunch(exec, stream));
    check_stored("negate", 6, -6);
    CUDA_REQUIRE(cudaGraphExecDestroy(exec));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}
