/* What a source can include: the headers that NVRTC is handed, and the toolkit's. */
#pragma once
#include "module/device_headers.h"
#include "module/module.h"

#ifndef CULI_NO_NVRTC

/* clang-format off */
/* What a header of kernels needs of cuda_launch.h. An export only checks the signature. */
#define CULI_LAUNCH_H "#pragma once\n#define CUDA_LAUNCH_H\n#define CULI_HAS_LAUNCHING\n" \
    CULI_AS_ON_HOST(CUDA_LAUNCH_VERSION) \
    "#include <float.h>\n#include <limits.h>\n#include <stddef.h>\n#include <stdint.h>\n" \
    "struct __half; struct __half2; struct __nv_bfloat16; struct __nv_bfloat162; struct cuda_launch_config;\n" \
    "#define IMPL_DECLARE(name, ...) __global__ void culi_prototype_of_##name(__VA_ARGS__)\n" \
    "#define IMPL_EXPORT(name, ...)" \
    " static_assert(sizeof static_cast<decltype(&culi_prototype_of_##name)>(__VA_ARGS__), \"\")\n" \
    "#define CUDA_LAUNCH_DECLARE(...) IMPL_DECLARE(__VA_ARGS__)\n" \
    "#ifndef CUDA_LAUNCH_NO_SHORT_NAMES\n#define CUDA_KERNEL CUDA_LAUNCH_DECLARE\n#endif\n" \
    "#define CUDA_KERNEL_EXPORT(name) IMPL_EXPORT(name, name)\n" \
    "#define CUDA_KERNEL_EXPORT_AS(name, ...) IMPL_EXPORT(name, __VA_ARGS__)\n" \
    "#define CUDA_KERNEL_TYPE(type, ...) struct type { const void *culi_own[4]; }\n" \
    "#define CUDA_SYMBOL(name)\n#define CUDA_SYMBOL_EXPORT(name)\n"

/* NVRTC looks among our headers first, and by their exact text, so "./" reaches the include path. A project's
 * header there wins, and gets ours if it includes its own name. The host's C library does not win. */
#define CULI_UNLESS_OWN(id, name, text) \
    {name, "#if __has_include(<./" name ">) && !__has_include(<gnu-versions.h>) && !defined(CULI_OWN_" #id ")\n" \
           "#define CULI_OWN_" #id "\n#include <./" name ">\n#undef CULI_OWN_" #id "\n" text "\n#endif\n"}
#define CULI_C(id, text) CULI_UNLESS_OWN(id, #id ".h", "#elif !defined(CULI_HAS_" #id ")\n#define CULI_HAS_" #id "\n" text)
#define CULI_STD(name) "#else\n#include <cuda/std/" name ">\nnamespace std { using namespace cuda::std; }\n"
#define CULI_CXX(id) CULI_UNLESS_OWN(id, #id, CULI_STD(#id))
#define CULI_CXX_AND_C(id) CULI_UNLESS_OWN(c##id, "c" #id, CULI_STD("c" #id) "#include <" #id ".h>")
#define CULI_TOOLKIT_TAKES_DIALECT "__cplusplus >= (__CUDACC_VER_MAJOR__ < 13 ? 201103 : 201703)"

CULI_COLD nvrtcResult culi_create_program(nvrtcProgram *program, const char *source, const char *name) {
    static const struct culi_header { const char *name, *text; } headers[] = {
        CULI_C(stdint, "#if __has_include(<cuda/std/cstdint>) && " CULI_TOOLKIT_TAKES_DIALECT "\n"
                       CULI_TOOLKIT_INTEGERS "#else\n" CULI_OWN_INTEGERS "#endif\n" CULI_INTEGER_LIMITS),
        CULI_C(limits, CULI_LIMITS_H), CULI_C(float, CULI_FLOAT_H), CULI_C(stdbool, CULI_STDBOOL_H),
        CULI_C(stddef, CULI_STDDEF_H), CULI_C(stdio, "#define EOF (-1)"),
        CULI_UNLESS_OWN(assert, "assert.h", "#else\n" CULI_ASSERT_H),
        CULI_C(math, CULI_MATH_H "#include <culi_math.h>"), /* C99 limits the length of a string */
        {"culi_math.h", CULI_MATH_OVERLOADS},
        CULI_CXX_AND_C(assert), CULI_CXX_AND_C(float), CULI_CXX_AND_C(limits), CULI_CXX_AND_C(math),
        CULI_CXX_AND_C(stddef), CULI_CXX_AND_C(stdint), CULI_CXX(cstdlib), CULI_CXX(array), CULI_CXX(bit),
        CULI_CXX(complex), CULI_CXX(concepts), CULI_CXX(functional), CULI_CXX(initializer_list),
        CULI_CXX(iterator), CULI_CXX(limits), CULI_CXX(numeric), CULI_CXX(optional), CULI_CXX(span),
        CULI_CXX(tuple), CULI_CXX(type_traits), CULI_CXX(utility),
        {"cuda_launch.h", CULI_LAUNCH_H},
        {"cuda_launch_batch.h", "#include <cuda_launch.h>\nstruct cuda_launch_batch;"},
        {"cuda_launch_module.h", "#include <cuda_launch.h>\nstruct cuda_launch_module;"}};
    /* clang-format on */
    enum { count = sizeof headers / sizeof *headers };
    const char *names[count], *texts[count];
    for (int i = 0; i < count; i++) {
        names[i] = headers[i].name;
        texts[i] = headers[i].text;
    }
    return nvrtcCreateProgram(program, source, name ? name : "source", count, texts, names);
}

#ifdef __linux__ /* by other names, since glibc declares them only on request */
int culi_dladdr(const void *address, const char *file_and_more[4]) __asm__("dladdr") CULI_ATTRIBUTES(weak);
char *culi_realpath(const char *path, char *resolved) __asm__("realpath");

/* Finds the folder that holds one of the toolkit's headers. It lies beside the NVRTC in use: in a toolkit,
 * conda or CUDA 13's wheels; in CUDA 12's wheels; or one level further up, as on Debian. */
CULI_COLD int culi_find_folder(char folder[CULI_TEXT_SIZE], const char *header) {
    static const char *const places[] = {
        "include",    "include/cccl",   "../cuda_runtime/include", "../cuda_cccl/include",
        "../include", "../include/cccl"};
    const char *library[4] = {NULL};
    char *nvrtc =
        culi_dladdr(nvrtcGetErrorString(NVRTC_SUCCESS), library) ? culi_realpath(*library, NULL) : NULL;
    FILE *file = NULL;
    for (size_t i = 0; nvrtc && !file && i < sizeof places / sizeof *places; i++) {
        *folder = '\0';
        culi_say(folder, "%.*s/../%s/%s", (int)(strrchr(nvrtc, '/') - nvrtc), nvrtc, places[i], header);
        file = fopen(folder, "r");
        folder[strlen(folder) - strlen(header) - 1] = '\0';
    }
    free(nvrtc);
    return file && fclose(file) == 0;
}
#else
#define culi_find_folder(folder, header) (*(folder) = '\0')
#endif

#endif /* NVRTC */
