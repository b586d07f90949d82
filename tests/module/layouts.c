/* A source that includes the project's header, with and without the macro that this file has. */
#define DOUBLE
#include "include/steps.h"
#include "slots.h"

CUDA_KERNEL_SLOT(advance);

static cudaError_t bind_advance(const char *define, const char *dialect, const char *name) {
    const cuda_launch_module_options options = {.flags = (const char *[]){define, dialect, NULL},
                                                .include_paths = (const char *[]){"my headers", NULL}};
    const char *source = check_format("#include \"steps.h\"\n"
                                      "__global__ void %s(char, fixed, step step) { *step.out = step.dt; }",
                                      name);
    cuda_launch_module *module;
    CUDA_REQUIRE(cuda_launch_module_compile(&module, source, &options));
    const cudaError_t status = CUDA_KERNEL_BIND(advance, module, name);
    if (status == cudaSuccess) {
        CUDA_LAUNCH(advance, (1, 1), 0, (struct fixed){0}, (struct step){7.5, cell()});
        CUDA_REQUIRE(cudaDeviceSynchronize());
        CHECK(check_on_gpu ? *cell() == 7 : *(const double *)standin_last()->arguments[2] == 7.5);
    }
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    return status;
}

TEST(a_struct_of_another_layout_is_refused) {
    static const char *const dialects[] = {"-std=c++11", "-std=c++17", "-std=c++20"};
    for (size_t i = 0; i < sizeof dialects / sizeof *dialects; i++) {
        CHECK_REFUSED(bind_advance("-DSINGLE", dialects[i], "advance"), cudaErrorInvalidValue,
                      "parameter step is laid out differently near byte");
        CHECK_HAS(cuda_launch_last_message(), "in the declaration and in the compiled kernel _Z7advance");
        CUDA_REQUIRE(bind_advance("-DDOUBLE", dialects[i], "advance"));
    }
    CHECK_REFUSED(bind_advance("-DSINGLE", NULL, "renamed"), cudaErrorInvalidValue,
                  "parameter step is laid out");
    CUDA_REQUIRE(bind_advance("-DDOUBLE", "-std=c++03", "advance"));
}

TEST(a_source_s_macros_do_not_reach_into_our_headers) {
    const char *source = "#define T float\n#define size 3\n#define value @\n#define type @\n#define first @\n"
                         "#include <cuda_launch.h>\n"
                         "struct row { T a[size]; }; CUDA_KERNEL(k, row r); __global__ void k(row) {}";
    cuda_launch_module *module;
    CUDA_REQUIRE(cuda_launch_module_compile(&module, source, NULL));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}
