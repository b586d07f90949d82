/* cuda_launch_batch.h: run a loop's GPU work at the speed of a CUDA graph, with two lines around unchanged
 * code.
 *
 *     cuda_launch_batch *batch;
 *     CUDA_REQUIRE(cuda_launch_batch_create(&batch));
 *     for (int token = 0; token < tokens; token++) {
 *         CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
 *         forward(model, token, stream);
 *         CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
 *     }
 *     CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
 *
 * What lies between the two lines is a step. It gives the result that it gives without them, or an error.
 *
 * In a step:        cuda_launch_batch_lane(batch, lane);  cuda_launch_batch_join(batch);
 *                   CUDA_BATCH_CAPTURE_ONCE(batch, stream, keys...) { ... }
 *
 * To end a step:    cuda_launch_batch_submit_while(batch, stream, go_on, most_turns);
 *
 * At any time:      cuda_launch_batch_counters counters = cuda_launch_batch_stats(batch);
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
#include "batch/batch.h"

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_BATCH_H */
