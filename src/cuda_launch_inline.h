/* cuda_launch_inline.h: a kernel written where it is used, as the body of a loop, with no nvcc.
 *
 *     CUDA_FOR_ALL((i), (n), (a, x, y), { y[i] += a * x[i]; });
 *
 * The body's text is kept, and NVRTC compiles it when the line is first reached. That needs CUDA 12.8 or
 * later, NVRTC and POSIX threads. With CUDA_LAUNCH_ON_HOST defined, the same lines are ordinary loops, which
 * need no toolkit and run in parallel under OpenMP.
 *
 * The public names come first, then the captures, which both builds share, then the host build and the GPU
 * build.
 */
#ifndef CUDA_LAUNCH_INLINE_H
#define CUDA_LAUNCH_INLINE_H

#include "inline/api.h"

#ifndef CUDA_LAUNCH_ON_HOST
#include "cuda_launch_module.h"
#endif

#ifdef __cplusplus
extern "C++" {
#endif

#include "inline/captures.h"

#ifdef CUDA_LAUNCH_ON_HOST
#include "inline/on_host.h"
#elif defined(CULI_NO_NVRTC)
#error "cuda_launch_inline.h needs nvrtc.h, or CUDA_LAUNCH_ON_HOST"
#elif CUDART_VERSION >= 12080
#include "inline/on_gpu.h"
#endif

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_INLINE_H */
