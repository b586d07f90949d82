/* cuda_launch_batch.h: run many small kernels at the speed of a CUDA graph, with two lines round unchanged
 * code.
 *
 *     cuda_launch_batch *batch;
 *     CUDA_REQUIRE(cuda_launch_batch_create(&batch));
 *     CUDA_REQUIRE(cuda_launch_batch_begin(batch, 0));
 *     for (int position = 0; position < length; position++)
 *         forward(model, position);
 *     CUDA_REQUIRE(cuda_launch_batch_submit(batch, 0));
 *     CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
 *
 * Link with `cc @cuda_launch_batch.flags`, or with CMake's target cuda_launch::batch. The flags let the batch
 * see the program's calls of cudart. It needs Linux with glibc, and gcc or Clang for the host.
 *
 * The public names come next, each with its contract. An overview follows them, and then the machinery.
 */
#ifndef CUDA_LAUNCH_BATCH_H
#define CUDA_LAUNCH_BATCH_H

#define CULI_COMPANION
#include "cuda_launch.h"

#if CUDA_LAUNCH_VERSION != 0 /* the join writes the version here */
#error \
    "cuda_launch_batch.h and cuda_launch.h are of different versions: copy all the headers from one release"
#endif
#if !CULI_HAS_GLIBC
#error "cuda_launch_batch.h needs Linux, and gcc or Clang for the host"
#endif

#ifdef __cplusplus
extern "C++" { /* undoes an includer's extern "C" */
#endif

#include "batch/api.h"

#include "batch/overview.h"

#include "batch/block_macro.h"

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_BATCH_H */

/* The rest is the machinery. With CUDA_LAUNCH_NO_IMPLEMENTATION, a file leaves it to one that defines
 * CUDA_LAUNCH_IMPLEMENTATION and includes this header. The pass that compiles device code has no use for it.
 */
#if !defined(CULI_HAS_BATCH_MACHINERY) && !defined(__CUDA_ARCH__) && \
    (!defined(CUDA_LAUNCH_NO_IMPLEMENTATION) || defined(CUDA_LAUNCH_IMPLEMENTATION))
#define CULI_HAS_BATCH_MACHINERY

#ifdef __cplusplus
extern "C++" {
#endif

#include "batch/wrapped_calls.h"

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CULI_HAS_BATCH_MACHINERY */
