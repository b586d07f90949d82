/* What a source can include. */
#include "include/kernels.h"
#include "slots.h"

#include <math.h>

static char source[1 << 16];

__attribute__((format(printf, 1, 2))) static void add(const char *format, ...) {
    const size_t used = strlen(source);
    va_list values;
    va_start(values, format);
    CHECK(used + (size_t)vsnprintf(source + used, sizeof source - used, format, values) < sizeof source);
    va_end(values);
}

/* These hold the device to the host's own headers: an integer's value, size and sign, in code and in #if. */
#define INTEGER(name) \
    add_integer(#name, (unsigned long long)(name), sizeof(__typeof__(name)), (name) * 0 - 1 < 1)
static void add_integer(const char *name, unsigned long long value, size_t size, int is_signed) {
    add("#if (%s) != %lluULL || ((%s) * 0 - 1 < 1) != %d\n#error %s\n#endif\n", name, value, name, is_signed,
        name);
    add("HOLDS((unsigned long long)(%s) == %lluULL && sizeof(%s) == %zu && ((%s) * 0 - 1 < 1) == %d);\n",
        name, value, name, size, name, is_signed);
}
#define RANGE(name) (INTEGER(name##_MIN), INTEGER(name##_MAX))
#define TYPE(name) \
    add("HOLDS(sizeof(%s) == %zu && ((%s)-1 < 1) == %d);\n", #name, sizeof(name), #name, (name) - 1 < 1)
#define FAMILY(lower, upper) (TYPE(lower##_t), TYPE(u##lower##_t), RANGE(upper), INTEGER(U##upper##_MAX))
#define WIDTH(n)                                                                                   \
    (FAMILY(int##n, INT##n), FAMILY(int_least##n, INT_LEAST##n), FAMILY(int_fast##n, INT_FAST##n), \
     INTEGER(INT##n##_C(100)), INTEGER(UINT##n##_C(200)))
#define REAL(name)                                                                      \
    add("REAL_HOLDS(%s == %.17g && sizeof(%s) == %zu)\n", #name, (double)(name), #name, \
        sizeof(__typeof__(name)))
#define FORMAT(F)                                                                         \
    (INTEGER(F##_MANT_DIG), INTEGER(F##_DIG), INTEGER(F##_MIN_EXP), INTEGER(F##_MAX_EXP), \
     INTEGER(F##_MIN_10_EXP), INTEGER(F##_MAX_10_EXP), REAL(F##_MIN), REAL(F##_MAX), REAL(F##_EPSILON))

static void add_numbers(void) {
    WIDTH(8), WIDTH(16), WIDTH(32), WIDTH(64), FAMILY(intptr, INTPTR), FAMILY(intmax, INTMAX);
    INTEGER(INTMAX_C(1)), INTEGER(UINTMAX_C(1)), INTEGER(SIZE_MAX), TYPE(size_t), TYPE(ptrdiff_t),
        TYPE(wchar_t);
    RANGE(PTRDIFF), RANGE(SIG_ATOMIC), RANGE(WCHAR), RANGE(WINT);
    RANGE(CHAR), RANGE(SCHAR), RANGE(SHRT), RANGE(INT), RANGE(LONG), RANGE(LLONG);
    INTEGER(UCHAR_MAX), INTEGER(USHRT_MAX), INTEGER(UINT_MAX), INTEGER(ULONG_MAX), INTEGER(ULLONG_MAX);
    INTEGER(CHAR_BIT), INTEGER(MB_LEN_MAX), INTEGER(EOF), INTEGER(MATH_ERRNO), INTEGER(MATH_ERREXCEPT);
    INTEGER(FLT_RADIX), INTEGER(FLT_EVAL_METHOD), FORMAT(FLT), FORMAT(DBL);
}

/* The kernel k stores 0, or the line of a check that is false. The compiler folds most of them. */
static void check_c99(const char *dialect, const char *first) {
    const cuda_launch_module_options options = {.flags = (const char *[]){dialect, NULL},
                                                .include_paths = (const char *[]){"my headers", NULL}};
    source[0] = '\0';
    add("%s\n#include \"c99.h\"\n__global__ void k(int *out, int) {\n*out = 0;\n", first);
    add_numbers();
    add("check_the_rest(out);\n}\n");
    check_source(source, &options, 0);
}

TEST(every_name_of_c99_in_every_dialect) {
    static const char *const dialects[] = {"-std=c++03", "-std=c++11", "-std=c++14", "-std=c++17",
                                           "-std=c++20"};
    for (size_t i = 0; i < sizeof dialects / sizeof *dialects; i++)
        check_c99(dialects[i], "");
    const cuda_launch_module_options latest = {.flags = (const char *[]){"-std=c++23", NULL}};
    cuda_launch_module *module;
    if (cuda_launch_module_compile(&module, "no kernel", &latest) != cudaErrorInvalidValue) /* it is known */
        check_c99("-std=c++23", "");
}

TEST(the_same_beside_the_toolkit_s_headers) {
    check_c99("-std=c++11", "#include <cuda_fp16.h>");
    check_c99("-std=c++17", "#include <cuda/std/cstdint>");
}

TEST(the_toolkit_changes_nothing_for_a_source_without_it) {
    check_source("#include <stdint.h>\n__global__ void k(int *p, int v) { long *n = (int64_t *)0; *p = v; }",
                 NULL, 4);
}

TEST(the_toolkit_s_headers_are_found) {
    check_source("#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n#include <cooperative_groups.h>\n"
                 "#include <cub/block/block_reduce.cuh>\n#include \"my headers/standard.h\"\n"
                 "__global__ void k(int *p, int v) {\n"
                 "    *p = int(__half(v) * __half(2)) + int(__nv_bfloat16(v)) + standard(v) +\n"
                 "         cub::BlockReduce<int, 1>().Sum(cooperative_groups::this_thread_block().size()); }",
                 NULL, 8 + 4 + 200 + 1);
}

/* Where NVRTC seems to be. */
static const char *moved_nvrtc;
int real_dladdr(const void *address, const char *file[4]) __asm__("__real_dladdr");
int wrapped_dladdr(const void *address, const char *file[4]) __asm__("__wrap_dladdr");
int wrapped_dladdr(const void *address, const char *file[4]) {
    *file = moved_nvrtc;
    return moved_nvrtc ? 1 : real_dladdr(address, file);
}

TEST(headers_in_cuda_12_s_wheels_on_debian_and_nowhere) {
    const char *text = "#include <cuda_fp16.h>\n#include <cub/version.cuh>\n"
                       "__global__ void k(int *p, int v) { *p = v + runtime + cccl; }";
    cuda_launch_module *module;
    moved_nvrtc = "usr/lib/x86_64-linux-gnu/nvrtc";
    check_source(check_format("#include <stdint.h>\n%s", text), NULL, 304);
    moved_nvrtc = "link to nvrtc";
    check_source(text, NULL, 34);
    CHECK_REFUSED(cuda_launch_module_compile(&module, "#include <absent.h>", NULL), cudaErrorInvalidSource,
                  "absent.h");
    CHECK_LACKS(cuda_launch_last_message(), "not installed");
    moved_nvrtc = "bare/lib/nvrtc";
    CHECK_REFUSED(cuda_launch_module_compile(&module, text, NULL), cudaErrorInvalidSource,
                  "the toolkit's headers (cuda_fp16.h and its kin) are not installed");
}

TEST(a_project_s_header_wins_and_may_include_ours) {
    const cuda_launch_module_options listed = {.include_paths = (const char *[]){"my headers/own", NULL}},
                                     flagged = {.flags = (const char *[]){"-Imy headers/own", NULL}},
                                     system = {.include_paths = (const char *[]){"/usr/include", NULL}};
    const char *text = "#include \"math.h\"\n__global__ void k(int *p, int v) { *p = times_pi(v); }";
    check_source(text, &listed, 12);
    check_source(text, &flagged, 12);
    check_source("#include <math.h>\n__global__ void k(int *p, int v) { *p = v * M_E; }", &system, 10);
}

TEST(a_source_includes_the_project_s_kernels_h) {
    const cuda_launch_module_options options = {.include_paths =
                                                    (const char *[]){"my headers", "library", NULL}};
    const char *text =
        "%s\n#include \"kernels.h\"\nstatic_assert(sizeof(struct job) == %zu);\n"
        "__constant__ int bias;\nCUDA_SYMBOL_EXPORT(bias);\n"
        "__global__ void k(int *p, %s v) { *p = v + CUDA_LAUNCH_VERSION; }\nCUDA_KERNEL_EXPORT(k);";
    static const char *const firsts[] = {"", "#include <cuda_fp16.h>",
                                         "#include \"../library/cuda_launch.h\""};
    for (size_t i = 0; i < sizeof firsts / sizeof *firsts; i++)
        check_source(check_format(text, firsts[i], sizeof(struct job), "int32_t"), &options,
                     4 + CUDA_LAUNCH_VERSION);
    cuda_launch_module *module;
    CHECK_REFUSED(
        cuda_launch_module_compile(&module, check_format(text, "", sizeof(struct job), "float"), &options),
        cudaErrorInvalidSource, "CUDA_KERNEL_EXPORT(k)");
}
