/* cuda_launch.h: launch CUDA kernels from C and C++, typed at compile time and checked at run time.
 *
 *     kernels.h     CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);
 *
 *     kernels.cu    __global__ void saxpy(int n, float a, const float *x, float *y) { ... }
 *                   CUDA_KERNEL_EXPORT(saxpy);
 *
 *     main.c        CUDA_LAUNCH(saxpy, (blocks, 256), n, 2.0, x, y);
 *                   CUDA_REQUIRE(cudaDeviceSynchronize());
 *
 * Needs C99 or C++11, and cudart 12.0 or later. The public names come first. One that starts with `culi` or
 * `CULI`, or holds `impl` or `v1`, is private. The rest of the file follows a launch:
 *
 *     declare -> pack -> a command -> resolve -> execute -> on failure, explain
 *
 * Macros only capture the call site, the types and the values; functions do the work. A command is executed
 * through its kernel's export, so that work is compiled once, in the .cu file, and talks to the copy of
 * cudart that knows the kernel.
 */
#ifdef __CUDACC_RTC__ /* a module's source came here by a path; this name gives it the device's version */
#include <cuda_launch.h>
#endif

#ifndef CUDA_LAUNCH_H
#define CUDA_LAUNCH_H

#ifdef __cplusplus
extern "C++" { /* undoes an includer's extern "C" */
#endif

#include "core/api.h"
#include "core/declare_c.h"
#include "core/declare_cxx.h"
#include "core/half.h"
#include "core/require.h"

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_H */

/* The rest executes commands, which only a .cu file and the companion headers do. Others compile sooner. */
#if !defined(CULI_EXECUTES) && (defined(__CUDACC__) || defined(CULI_COMPANION))
#define CULI_EXECUTES

#ifdef __cplusplus
extern "C++" {
#endif

#include "core/companion.h"

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CULI_EXECUTES */
