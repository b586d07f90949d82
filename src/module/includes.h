/* What a source can include: the headers that NVRTC is handed, and the toolkit's. */
#pragma once
#include "module/device_headers.h"
#include "module/records.h"

#ifndef CULI_NO_NVRTC

/* clang-format off */
/* What a header of kernels needs of cuda_launch.h. An export only checks the signature. */
#define CULI_LAUNCH_H "#pragma once\n#define CUDA_LAUNCH_H\n#define CULI_EXECUTES\n" \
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

/* The folder of the NVRTC in use, which is the file that holds its texts; or "". Unlike dladdr, this needs no
 * other library, and sees through links. */
CULI_FUNCTION const char *culi_nvrtc_folder(char *line, int size) {
    const uintptr_t inside = (uintptr_t)nvrtcGetErrorString(NVRTC_SUCCESS);
    FILE *maps = fopen("/proc/self/maps", "r");
    char *path = NULL;
    if (!maps)
        return "";
    while (!path && fgets(line, size, maps)) {
        char *end = line;
        if (strtoull(line, &end, 16) <= inside && *end == '-' && inside < strtoull(end + 1, NULL, 16))
            path = strchr(line, '/');
    }
    fclose(maps);
    if (path)
        *strrchr(path, '/') = '\0';
    return path ? path : "";
}

/* The folders of the runtime's headers and of CCCL's; "" for one that is not installed. */
struct culi_toolkit {
    char folders[2][1024];
};

/* They lie beside NVRTC: in a toolkit, conda or CUDA 13's wheels; or last, in CUDA 12's wheels. */
CULI_COLD void culi_find_toolkit(struct culi_toolkit *toolkit) {
    static const char *const known[] = {"cuda_fp16.h", "cub/version.cuh"};
    static const char *const places[] = {"include", "include/cccl", "../cuda_runtime/include",
                                         "../cuda_cccl/include"};
    char line[1024], path[sizeof *toolkit->folders];
    const char *nvrtc = culi_nvrtc_folder(line, sizeof line);
    for (size_t part = 0; part < 2; part++)
        for (size_t i = 0; i < sizeof places / sizeof *places && !*toolkit->folders[part]; i++) {
            const int length = snprintf(path, sizeof path, "%s/../%s/%s", nvrtc, places[i], known[part]);
            FILE *file = *nvrtc && length < (int)sizeof path ? fopen(path, "r") : NULL;
            if (file && fclose(file) == 0)
                memcpy(toolkit->folders[part], path, (size_t)length - strlen(known[part]) - 1);
        }
}

#endif /* NVRTC */
