/* The built-in headers, which NVRTC is handed as texts with each source. There are three kinds:
 *
 *     C's      <stdint.h> and its kin have the texts in device_headers.h.
 *     C++'s    <type_traits> and its kin include the toolkit's <cuda/std/...>, and put its names in std.
 *     ours     "cuda_launch.h" and the others are stand-ins, so that a source can include the header in
 *              which the project declares its kernels.
 *
 * The texts are in the cache's key, so a change to one needs no new CULI_CACHE_FORMAT. */
#pragma once
#include "module/device_headers.h"
#include "module/text.h"

#ifndef CULI_NO_NVRTC

/* clang-format off */
/* This stands in for cuda_launch.h. CUDA_KERNEL leaves its signature in the image, so that a bind can compare
 * the layouts of structs. culi_no_code makes each type code in it 0, which means unknown. CUDA_KERNEL_EXPORT
 * only checks that the kernel has the declared parameters. */
#define CULI_LAUNCH_H \
    "#pragma once\n" \
    "#define CUDA_LAUNCH_H\n" \
    "#define CULI_HAS_LAUNCHING\n" \
    CULI_AS_ON_HOST(CUDA_LAUNCH_VERSION) \
    "#include <float.h>\n" \
    "#include <limits.h>\n" \
    "#include <stddef.h>\n" \
    "#include <stdint.h>\n" \
    "struct __half; struct __half2; struct __nv_bfloat16; struct __nv_bfloat162; struct cuda_launch_config;\n" \
    "#if __cplusplus >= 201103\n" \
    "#include <culi_layout.h>\n" \
    "#include <culi_device_sample.h>\n" \
    "#include <culi_signature.h>\n" \
    "template <class> struct culi_no_code { static constexpr unsigned culi_value = 0; };\n" \
    "#else\n" \
    "#define CULI_LEAVE_SIGNATURE(...)\n" \
    "#endif\n" \
    "#define CULI_DECLARE(name, ...) __global__ void culi_prototype_of_##name(__VA_ARGS__);" \
    " CULI_LEAVE_SIGNATURE(name, culi_no_code, decltype(culi_prototype_of_##name)) struct culi_takes_semicolon\n" \
    "#define CULI_EXPORT(name, ...)" \
    " static_assert(sizeof static_cast<decltype(&culi_prototype_of_##name)>(__VA_ARGS__), \"\")\n" \
    "#define CUDA_LAUNCH_DECLARE(...) CULI_DECLARE(__VA_ARGS__)\n" \
    "#ifndef CUDA_LAUNCH_NO_SHORT_NAMES\n" \
    "#define CUDA_KERNEL CUDA_LAUNCH_DECLARE\n" \
    "#endif\n" \
    "#define CUDA_KERNEL_EXPORT(name) CULI_EXPORT(name, name)\n" \
    "#define CUDA_KERNEL_EXPORT_AS(name, ...) CULI_EXPORT(name, __VA_ARGS__)\n" \
    "#define CUDA_KERNEL_TYPE(type, ...) struct type { const void *culi_own[4]; }\n" \
    "#define CUDA_SYMBOL(name)\n" \
    "#define CUDA_SYMBOL_EXPORT(name)\n"

/* This makes the row of a built-in header that gives way to a project's own header of that name.
 *
 * NVRTC looks among the built-in headers first, which would hide the project's. So the text starts by looking
 * for <./name>, which is the same file on disk, but matches no built-in name. While the project's header is
 * being read, CULI_OWN_id is defined, so that it gets ours if it includes its own name. If <gnu-versions.h>
 * can be found, the host's C library is on the include path. NVRTC cannot compile that, so ours is used.
 *
 * `id` is the name as an identifier. `otherwise` is the rest of the #if, from an #else or an #elif on. */
#define CULI_UNLESS_PROJECT_HAS(id, name, otherwise) \
    {name, "#if __has_include(<./" name ">) && !__has_include(<gnu-versions.h>) && !defined(CULI_OWN_" #id ")\n" \
           "#define CULI_OWN_" #id "\n" \
           "#include <./" name ">\n" \
           "#undef CULI_OWN_" #id "\n" \
           otherwise "\n" \
           "#endif\n"}

/* These make the rows of the standard headers:
 *
 *     CULI_C_HEADER(math, text)     <math.h> is that text, with a guard.
 *     CULI_CXX_HEADER(array)        <array> is <cuda/std/array>.
 *     CULI_C_HEADER_OF_CXX(math)    <cmath> is <cuda/std/cmath>, and then <math.h>.
 *
 * Each gives way to a project's own. */
#define CULI_C_HEADER(id, text) \
    CULI_UNLESS_PROJECT_HAS(id, #id ".h", "#elif !defined(CULI_HAS_" #id ")\n#define CULI_HAS_" #id "\n" text)
#define CULI_ELSE_CUDA_STD(name) "#else\n#include <cuda/std/" name ">\nnamespace std { using namespace cuda::std; }\n"
#define CULI_CXX_HEADER(id) CULI_UNLESS_PROJECT_HAS(id, #id, CULI_ELSE_CUDA_STD(#id))
#define CULI_C_HEADER_OF_CXX(id) \
    CULI_UNLESS_PROJECT_HAS(c##id, "c" #id, CULI_ELSE_CUDA_STD("c" #id) "#include <" #id ".h>")

/* This is <stdint.h>. If the toolkit's headers are on the include path, and support the source's version of
 * C++, it takes the integer types from them, since two definitions would clash. */
#define CULI_STDINT_H_BESIDE_TOOLKIT \
    "#if __has_include(<cuda/std/cstdint>) && __cplusplus >= (__CUDACC_VER_MAJOR__ < 13 ? 201103 : 201703)\n" \
    CULI_TOOLKIT_INTEGERS \
    "#else\n" \
    CULI_OWN_INTEGERS \
    "#endif\n" \
    CULI_INTEGER_LIMITS

struct culi_header {
    const char *name, *text;
};
enum { CULI_BUILT_IN_HEADERS = 36 }; /* the number of rows below */

/* Returns a row of the table of built-in headers. A header whose name starts with culi_ is a piece of
 * another, split off because C99 allows a string only 4,095 characters. The join replaces each empty text
 * that is marked `quote` with the code of that file. */
CULI_COLD struct culi_header culi_built_in_header(int index) {
    static const struct culi_header headers[] = {
        CULI_UNLESS_PROJECT_HAS(assert, "assert.h", "#else\n" CULI_ASSERT_H), /* may be included again */
        CULI_C_HEADER(float, CULI_FLOAT_H),
        CULI_C_HEADER(limits, CULI_LIMITS_H),
        CULI_C_HEADER(math, CULI_MATH_H "#include <culi_math.h>"),
        CULI_C_HEADER(stdbool, CULI_STDBOOL_H),
        CULI_C_HEADER(stddef, CULI_STDDEF_H),
        CULI_C_HEADER(stdint, CULI_STDINT_H_BESIDE_TOOLKIT),
        CULI_C_HEADER(stdio, "#define EOF (-1)"),
        {"culi_math.h", CULI_MATH_OVERLOADS},

        CULI_C_HEADER_OF_CXX(assert), CULI_C_HEADER_OF_CXX(float), CULI_C_HEADER_OF_CXX(limits),
        CULI_C_HEADER_OF_CXX(math), CULI_C_HEADER_OF_CXX(stddef), CULI_C_HEADER_OF_CXX(stdint),
        CULI_CXX_HEADER(array), CULI_CXX_HEADER(bit), CULI_CXX_HEADER(complex), CULI_CXX_HEADER(concepts),
        CULI_CXX_HEADER(cstdlib), CULI_CXX_HEADER(functional), CULI_CXX_HEADER(initializer_list),
        CULI_CXX_HEADER(iterator), CULI_CXX_HEADER(limits), CULI_CXX_HEADER(numeric), CULI_CXX_HEADER(optional),
        CULI_CXX_HEADER(span), CULI_CXX_HEADER(tuple), CULI_CXX_HEADER(type_traits), CULI_CXX_HEADER(utility),

        {"cuda_launch.h", CULI_LAUNCH_H},
        {"cuda_launch_batch.h", "#include <cuda_launch.h>\nstruct cuda_launch_batch;"},
        {"cuda_launch_module.h", "#include <cuda_launch.h>\nstruct cuda_launch_module;"},
        {"culi_layout.h", "" /* quote core/declaring/layout.h */},
        {"culi_device_sample.h", "" /* quote core/declaring/device_sample.h */},
        {"culi_signature.h", "" /* quote core/declaring/image_signature.h */},
    };
    /* clang-format on */
    CULI_INVARIANT(sizeof headers / sizeof *headers == CULI_BUILT_IN_HEADERS);
    return headers[index];
}

#endif /* NVRTC */
