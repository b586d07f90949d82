/* Modules from source text. */
#include "slots.h"

CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);
CUDA_KERNEL_SLOT(saxpy);

static void run_saxpy(int n, const float *x, float *y) {
    const char *source = "__global__ void saxpy(int n, float a, const float *x, float *y) {\n"
                         "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                         "    if (i < n)\n"
                         "        y[i] += a * x[i];\n"
                         "}\n";
    cuda_launch_module *module;
    CUDA_REQUIRE(cuda_launch_module_compile(&module, source, NULL));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(saxpy, module, "saxpy"));
    CUDA_LAUNCH(saxpy, (CUDA_GRID_FOR(n), 256), n, 2.0, x, y);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(saxpy_from_a_string) {
    enum { n = 1000 };
    float *x;
    CUDA_REQUIRE(cudaMallocHost((void **)&x, sizeof(float[2 * n])));
    for (int i = 0; i < 2 * n; i++)
        x[i] = (float)i;
    run_saxpy(n, x, x + n);
    for (int i = 0; check_on_gpu && i < n; i++)
        CHECK(x[n + i] == (float)(n + 3 * i));
    CHECK(check_on_gpu || (standin_last()->grid.x == 4 && *(float *)standin_last()->arguments[1] == 2));
    CUDA_REQUIRE(cudaFreeHost(x));
}

void check_source(const char *source, const cuda_launch_module_options *options, int result) {
    cuda_launch_module *module;
    CUDA_REQUIRE(cuda_launch_module_compile(&module, source, options));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "k"));
    CUDA_LAUNCH(store, (1, 1), cell(), 4);
    check_stored("k", 4, result);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(source_made_at_run_time_and_as_editors_save_it) {
    for (int factor = 2; factor < 4; factor++)
        check_source(check_format("__global__ void k(int *p, int v) { *p = v * %d; }", factor), NULL,
                     4 * factor);
    check_source("\xEF\xBB\xBF#include <stdint.h>\r\n#include <math.h>\r\n#include <stdio.h>\r\n"
                 "#define ROOT(v) \\\r\n sqrt(v)\r\n"
                 "static int32_t root(int v) { return ROOT(v); } // caf\xC3\xA9\r\n"
                 "static __global__ void k(int *p, int v) { *p = root(v); }",
                 NULL, 2);
    const cuda_launch_module_options as_ptx = {.flags = (const char *[]){"-arch=compute_75", NULL}};
    check_source("__global__ void k(int *p, int v) { *p = v + __CUDA_ARCH__; }", &as_ptx, 754);
    const cuda_launch_module_options with_blank = {.flags = (const char *[]){" -arch=compute_75", NULL}};
    check_source("static_assert(__CUDA_ARCH__ == 750); __global__ void k(int *p, int v) { *p = v; }",
                 &with_blank, 4);
}

TEST(flags_include_paths_and_instances) {
    const char *source = "#include \"offset.h\"\n"
                         "namespace ops { template <class T, int N> __global__ void scale(T *p, T v) {\n"
                         "    *p = v * N + offset + EXTRA; } }";
    const cuda_launch_module_options options = {
        .flags = (const char *[]){"-DEXTRA=1000", NULL},
        .include_paths = (const char *[]){"my headers", NULL},
        .instances = (const char *[]){"ops::scale<int, 2>", "ops::scale<int, 3>", NULL},
    };
    cuda_launch_module *module;
    CUDA_REQUIRE(cuda_launch_module_compile(&module, source, &options));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "ops::scale<int, 3>"));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(other, module, "ops::scale<int,2>"));
    CUDA_LAUNCH(store, (1, 1), cell(), 5);
    check_stored("Li3E", 5, 1115);
    CUDA_LAUNCH(other, (1, 1), cell(), 5);
    check_stored("Li2E", 5, 1110);
    CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, "ops::scale<int, 4>"), cudaErrorSymbolNotFound,
                  "list it in the options' instances");
    CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, "ops::scale"), cudaErrorSymbolNotFound, "more than one");
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(the_c_headers_beside_the_toolkit_s) {
    const cuda_launch_module_options options = {
        .include_paths = (const char *[]){TOOLKIT_INCLUDE, TOOLKIT_INCLUDE "/cccl", NULL}};
    check_source(
        "#include <stdint.h>\n#include <limits.h>\n#include <float.h>\n#include <math.h>\n"
        "#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n#include <cuda/std/limits>\n"
        "__global__ void k(int32_t *p, int v) { *p = __half2int_rn(sqrt(uint64_t(v))) + UINT8_MAX; }",
        &options, 257);
}

static void check_wrong(const char *source, cuda_launch_module_options options, cudaError_t status,
                        const char *cause) {
    cuda_launch_module *module;
    CHECK_REFUSED(cuda_launch_module_compile(&module, source, &options), status, cause);
    CHECK(!module);
}

TEST(mistakes_in_source) {
    const cuda_launch_module_options none = {0}, named = {.file_name = "my %s.cu"};
    const char *good = "__global__ void k() {}";
    check_wrong("__global__ void k(int *p) {\n *p = 1 %d\n}", named, cudaErrorInvalidSource,
                "my %s.cu(2): error: identifier \"d\" is undefined");
    check_wrong("#include \"absent.h\"", none, cudaErrorInvalidSource, "absent.h");
    check_wrong(" \r\n", none, cudaErrorInvalidSource, "the source is empty");
    check_wrong("\xFF\xFE_", none, cudaErrorInvalidSource, "UTF-16");
    check_wrong(NULL, none, cudaErrorInvalidValue, "the source is NULL");
    check_wrong("template <int> __global__ void k() {}", none, cudaErrorSymbolNotFound,
                "list a template's instances");
    check_wrong(good, (cuda_launch_module_options){.flags = (const char *[]){"--fast", NULL}},
                cudaErrorInvalidValue, "--fast");
    check_wrong(good, (cuda_launch_module_options){.instances = (const char *[]){"absent<1>", NULL}},
                cudaErrorInvalidSource, "\"absent\" is undefined");

    static char many[10000];
    for (size_t i = 0, length = 0; i < 90; i++)
        length += (size_t)sprintf(many + length, "__device__ int a%zu = missing_%zu;\n", i, i);
    check_wrong(many, none, cudaErrorInvalidSource, "\"missing_0\" is undefined");
    CHECK_HAS(cuda_launch_last_message(), "\n    ...");
}

TEST(a_source_compiled_for_another_architecture) {
    const char *flags[] = {strstr(image_path(0, "cubin"), "75") ? "-arch=sm_75" : "-arch=sm_90", NULL};
    check_wrong("__global__ void k() {}", (cuda_launch_module_options){.flags = flags},
                cudaErrorNoKernelImageForDevice, "has no code for this GPU");
    flags[0] = strstr(cuda_launch_last_message(), "-arch=");
    check_source("__global__ void k(int *p, int v) { *p = v; }",
                 &(cuda_launch_module_options){.flags = flags}, 4);
}

TEST(a_source_compiled_for_a_later_link) {
    const char *source = "extern __device__ int f(); __global__ void k(int *p) { *p = f(); }";
    check_wrong(source, (cuda_launch_module_options){.flags = (const char *[]){"-rdc=true", NULL}},
                cudaErrorSymbolNotFound, "is not linked");
    check_wrong(source, (cuda_launch_module_options){.flags = (const char *[]){"-dlto", NULL}},
                cudaErrorInvalidKernelImage, "is not linked");
}

TEST(variables_of_a_source) {
    const cuda_launch_module_options options = {.instances = (const char *[]){"&ops::zero<double>", NULL}};
    cuda_launch_module *module;
    size_t size;
    CUDA_REQUIRE(cuda_launch_module_compile(
        &module,
        "namespace ops { template <class T> __device__ T zero; }\n"
        "namespace { __constant__ short n[3]; __global__ void k(int *p, int v) { *p = n[v]; } }",
        &options));
    CUDA_REQUIRE(cuda_launch_module_symbol(module, "&ops::zero<double>", NULL, &size));
    CHECK_EQUAL(size, 8);
    CUDA_REQUIRE(cuda_launch_module_symbol(module, "n", NULL, &size));
    CHECK_EQUAL(size, 6);
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "k"));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

/* As inline loops are checked. */
TEST(a_source_can_be_checked_without_a_driver) {
    const struct culi_site site = culi_at(NULL, 0, "check");
    const cuda_launch_module_options none = {0};
    if (!check_on_gpu)
        standin.broken = cudaErrorInsufficientDriver;
    CUDA_REQUIRE(culi_compile(site, NULL, "__global__ void k(double *p) { atomicAdd(p, 1); }", &none));
    CHECK_REFUSED(culi_compile(site, NULL, "__global__ void k() { x; }", &none), cudaErrorInvalidSource,
                  "\"x\" is undefined");
}
