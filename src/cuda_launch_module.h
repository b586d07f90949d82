/* cuda_launch_module.h: kernels from CUDA source, or from a PTX, cubin or fatbin image, with no nvcc.
 *
 * In one host file:  CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);
 *                    CUDA_KERNEL_SLOT(saxpy);
 *
 * To make a module:  cuda_launch_module *module;
 *                    cuda_launch_module_options options = {.file_name = "saxpy.cu"};
 *                    CUDA_REQUIRE(cuda_launch_module_compile(&module, source, &options));
 *                or  CUDA_REQUIRE(cuda_launch_module_open(&module, "saxpy.fatbin"));
 *                or  CUDA_REQUIRE(cuda_launch_module_load(&module, image, size));
 *
 * To use it:         CUDA_REQUIRE(CUDA_KERNEL_BIND(saxpy, module, "saxpy"));
 *                    CUDA_LAUNCH(saxpy, (blocks, 256), n, 2.0, x, y);
 *                    CUDA_REQUIRE(cuda_launch_module_call(module, "saxpy", config, 4, addresses, sizes));
 *                    CUDA_REQUIRE(cuda_launch_module_symbol(module, "weights", &address, &size));
 *                    CUDA_REQUIRE(cuda_launch_module_destroy(module));
 *
 * Needs cudart 12.8 or later. Only a program that calls cuda_launch_module_compile needs NVRTC. What that
 * compiles is kept on disk, in the folder that CUDA_LAUNCH_CACHE names or else in ~/.cache/cuda-launch. */
#ifndef CUDA_LAUNCH_MODULE_H
#define CUDA_LAUNCH_MODULE_H

#define CULI_COMPANION
#include "cuda_launch.h"

#if CUDA_LAUNCH_VERSION != 0 /* the join writes the version here */
#error \
    "cuda_launch_module.h and cuda_launch.h are of different versions: copy all the headers from one release"
#endif
#if !CULI_HAS_GLIBC
#error "cuda_launch_module.h and cuda_launch_inline.h need Linux, and gcc or Clang for the host"
#elif CUDART_VERSION < 12080
#error "cuda_launch_module.h and cuda_launch_inline.h need CUDA 12.8 or later"
#else

#ifdef __cplusplus
extern "C++" { /* undoes an includer's extern "C" */
#endif

#include "module/api.h"
#include "module/overview.h"

#include "module/bind.h"
#include "module/call.h"
#include "module/compile.h"
#include "module/variables.h"

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA 12.8 */
#endif /* CUDA_LAUNCH_MODULE_H */
