/* cuda_launch_inline.h: a kernel written where it is used, as the body of a loop, with no nvcc.
 *
 * Loops:            CUDA_FOR_ALL((i), (n), (a, x, y), { y[i] += a * x[i]; });
 *                   CUDA_DO_ALL((block, thread), (blocks, 256), (y), { y[block * 256 + thread] = 0; });
 *
 * Captures:         n, (struct point *, points), (float *, x, s->x),
 *                   CUDA_CAPTURE_MACRO(AT(x, y)), CUDA_CAPTURE_CONSTANT(Q),
 *
 * Reductions:       CUDA_REDUCE(sum, total), CUDA_REDUCE_AT(max, best, where),
 *                   CUDA_REDUCE_EACH(sum, totals, row), CUDA_REDUCE_ARRAY(sum, bins, 256)
 *
 * To capture:       CUDA_DEVICE_CODE(helpers, static int square(int v) { return v * v; });
 *                   CUDA_DEVICE_ONLY_CODE(warp, static int lane(void) { return threadIdx.x % 32; });
 *
 * To compile now:   CUDA_REQUIRE(cuda_launch_inline_prepare());
 *
 * To define first:  CUDA_LAUNCH_INLINE_FLAGS, as this file's options for NVRTC, such as "-lineinfo"
 *                   CUDA_LAUNCH_ON_HOST, for ordinary loops that need no toolkit and can use OpenMP
 *
 * NVRTC compiles a body when its line is first reached. Needs CUDA 12.8 or later, NVRTC and POSIX threads.
 */
#ifndef CUDA_LAUNCH_INLINE_H
#define CUDA_LAUNCH_INLINE_H

#include "inline/api.h"
#include "inline/overview.h"

#ifndef CUDA_LAUNCH_ON_HOST
#include "cuda_launch_module.h"
#if CUDA_LAUNCH_VERSION != 0 /* the join writes the version here */
#error \
    "cuda_launch_inline.h and cuda_launch.h are of different versions: copy all the headers from one release"
#endif
#endif

#ifdef __cplusplus
extern "C++" {
#endif

#include "inline/captures.h"
#include "inline/overlap.h"
#include "inline/tokens.h"

#ifdef CUDA_LAUNCH_ON_HOST
#include "inline/on_host.h"
#elif defined(CULI_NO_NVRTC)
#error "cuda_launch_inline.h needs nvrtc.h, or CUDA_LAUNCH_ON_HOST"
#elif CULI_HAS_GLIBC && CUDART_VERSION >= 12080
#include "inline/on_gpu.h"
#endif

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_INLINE_H */
