/* What a bind learns from the exports in an image. This file has DOUBLE, and the image does not. */
#define DOUBLE
#include "include/steps.h"
#include "slots.h"

CUDA_KERNEL_SLOT(advance);
CUDA_KERNEL_SLOT(fill);
CUDA_KERNEL_SLOT(weigh);

CUDA_KERNEL(fill_floats, int *out, const float *in);
CUDA_KERNEL_SLOT(fill_floats);
CUDA_KERNEL(weigh_by_int, struct fixed fixed, int scale);
CUDA_KERNEL_SLOT(weigh_by_int);

static cuda_launch_module *open_exports(void) {
    cuda_launch_module *module;
    CUDA_REQUIRE(cuda_launch_module_open(&module, "exports.fatbin"));
    return module;
}

TEST(an_exported_extern_c_kernel_has_its_types_checked) {
    cuda_launch_module *module = open_exports();
    CHECK_REFUSED(CUDA_KERNEL_BIND(fill, module, "fill"), cudaErrorInvalidValue,
                  "parameter in is a pointer to double in the declaration, but a pointer to float in");
    CHECK_REFUSED(CUDA_KERNEL_BIND(weigh_by_int, module, "weigh"), cudaErrorInvalidValue,
                  "parameter scale is an integer of 4 bytes in the declaration, but float in");
    CUDA_REQUIRE(CUDA_KERNEL_BIND(fill_floats, module, "fill"));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(an_exported_kernel_has_its_structs_checked) {
    cuda_launch_module *module = open_exports();
    CHECK_REFUSED(CUDA_KERNEL_BIND(advance, module, "advance_any<step>"), cudaErrorInvalidValue,
                  "parameter step is laid out differently near byte");
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(reading_a_signature_spares_a_capture_and_a_pending_error) {
    cuda_launch_module *module = open_exports();
    const struct fixed fixed = {cell(), 1, {0, 0, 0, 4}};
    cudaStream_t stream;
    cudaGraph_t graph;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CHECK_EQUAL(cudaSetDevice(-1), cudaErrorInvalidDevice);
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(weigh, module, "weigh"));
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
    CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
    CUDA_LAUNCH(weigh, (1, 1), fixed, 2.5);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    CHECK(check_on_gpu ? *cell() == 10 : *(const float *)standin_last()->arguments[1] == 2.5f);
}
