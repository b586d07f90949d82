/* cuda_launch_batch.h: run a loop's launches at the speed of a CUDA graph, with the results of plain
 * launches.
 *
 *     cuda_launch_batch *batch;
 *     CUDA_REQUIRE(cuda_launch_batch_create(&batch));
 *     for (int step = 0; step < steps; step++) {
 *         CUDA_BATCH_ADD(batch, flux, (grid, block), u, f);
 *         CUDA_BATCH_ADD(batch, update, (grid, block), u, f, dt(step));
 *         CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
 *     }
 *     CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
 *
 * What was added between two submits is a step. Its shape is what a graph cannot change: the kernels, their
 * order, lanes and attributes, and the stream. A shape that keeps coming back gets a graph, which remembers
 * the step that it last ran, so that the next one patches only what differs.
 *
 * A graph is only ever a shortcut. If anything about it fails, the step is launched directly, and that is the
 * one place where a failure is reported.
 *
 * One thread uses a batch at a time; separate batches are independent.
 */
#ifndef CUDA_LAUNCH_BATCH_H
#define CUDA_LAUNCH_BATCH_H

#define CULI_COMPANION
#include "cuda_launch.h"

#ifdef __cplusplus
extern "C++" {
#endif

#include "batch/api.h"
#include "batch/capture.h"
#include "batch/submit.h"

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_BATCH_H */
