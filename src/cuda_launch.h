/* cuda_launch.h: launch CUDA kernels from C and C++, typed at compile time and checked at run time.
 *
 * In a header:      CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);
 *                   CUDA_KERNEL_TYPE(axpy, int n, float a, const float *x, float *y);
 *                   CUDA_SYMBOL(weights);
 *
 * In a .cu file:    CUDA_KERNEL_EXPORT(saxpy);  or  CUDA_KERNEL_EXPORT_AS(saxpy, ops::axpy<float>);
 *                   CUDA_SYMBOL_EXPORT(weights);
 *
 * In any file:      CUDA_LAUNCH(saxpy, (blocks, 256), n, 2.0, x, y);
 *                   CUDA_REQUIRE(cudaDeviceSynchronize());
 *
 *                   cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(n), CUDA_BLOCK_AUTO);
 *                   config.cluster = CUDA_DIM3(2);
 *                   axpy chosen = CUDA_KERNEL_REF(axpy, saxpy);
 *                   if (CUDA_LAUNCH_TRY((chosen), config, n, 2.0, x, y) != cudaSuccess)
 *                       puts(cuda_launch_last_message());
 *
 *                   cudaFuncGetAttributes(&attributes, CUDA_KERNEL_HANDLE(saxpy));
 *                   cudaGetSymbolSize(&size, CUDA_SYMBOL_HANDLE(weights));
 *
 * In C:             cuda_launch_to_half(1.5f), cuda_launch_from_half(h),
 *                   cuda_launch_to_bfloat16(1.5f), cuda_launch_from_bfloat16(b)
 *
 * To define first:  CUDA_LAUNCH_ON_ERROR(status, message), to choose what a failure does
 *                   CUDA_LAUNCH_NO_SHORT_NAMES, to have only CUDA_LAUNCH_DECLARE, CUDA_LAUNCH_KERNEL and
 *                   CUDA_LAUNCH_REQUIRE for CUDA_KERNEL, CUDA_LAUNCH and CUDA_REQUIRE
 *                   CUDA_LAUNCH_NO_IMPLEMENTATION, so that files compile sooner and are smaller, and then
 *                   CUDA_LAUNCH_IMPLEMENTATION in one file of each executable or shared library
 *
 * The environment may set CUDA_LAUNCH_DEBUG, CUDA_LAUNCH_TRACE and CUDA_LAUNCH_PROFILE. The header needs C99
 * or C++11, and cudart 12.0 or later. A name that starts with `culi` or `CULI`, or holds `impl` or `v1`, is
 * private.
 *
 * The public names come next, each with its contract. An overview of a launch follows them, and then the
 * machinery. */

/* Under NVRTC, this does not include the present file. It finds a header of the same name, for device code
 * only, that cuda_launch_module.h gives to NVRTC. */
#ifdef __CUDACC_RTC__
#include <cuda_launch.h>
#endif

#ifdef __cplusplus
extern "C++" { /* undoes an includer's extern "C" */
#endif

#ifndef CUDA_LAUNCH_H
#define CUDA_LAUNCH_H

#include "core/api.h"

#include "core/overview.h"

#include "core/reporting/require.h"

#include "core/declaring/half.h"
#include "core/declaring/pack_c.h"
#include "core/declaring/pack_cu.h"

#endif /* CUDA_LAUNCH_H */

/* The rest gives commands to cudart. A file needs it only if it owns kernels: as a .cu file does, or through
 * a companion header, which defines CULI_COMPANION. */
#if !defined(CULI_HAS_LAUNCHING) && (defined(CULI_COMPANION) || defined(CUDA_LAUNCH_IMPLEMENTATION) || \
                                     (defined(__CUDACC__) && CULI_DEFINES_ENTRIES))
#define CULI_HAS_LAUNCHING

#include "core/interface.h"

#endif /* CULI_HAS_LAUNCHING */

/* This must come after all our functions. base/workarounds.h says why. */
#ifdef CULI_KEEP_STRINGS_MERGEABLE
CULI_KEEP_STRINGS_MERGEABLE;
#endif

#ifdef __cplusplus
} /* extern "C++" */
#endif
