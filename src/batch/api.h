/* The public names. */
#pragma once
#include "core/buffer.h"
#include "core/declare_c.h"
#include "core/declare_cxx.h"
#include "core/execute.h"
#include "core/require.h"

typedef struct cuda_launch_batch cuda_launch_batch;

/* Totals since the batch was created, and two sentences about its last step. */
typedef struct cuda_launch_batch_counters {
    uint64_t replays;         /* submits that ran as a graph */
    uint64_t patches;         /* launches and captured stretches that had to be updated in a graph */
    uint64_t rebuilds;        /* graphs built */
    uint64_t direct_launches; /* launches made one by one */
    uint64_t blocks_recorded; /* times that a CUDA_BATCH_CAPTURE_ONCE block's code ran */
    uint64_t blocks_skipped;  /* and that it did not */
    const char *why_no_graph; /* "" if the step ran as a graph */
    const char *why_no_skip;  /* "" unless one of its blocks cannot be skipped */
} cuda_launch_batch_counters;

CULI_FUNCTION cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch);

/* Opens a step: all that this thread sends to `stream` until the submit belongs to it, in order. It returns a
 * cudaError_t, and is a macro so that the step's errors can name its line. */
#define cuda_launch_batch_begin(batch, stream) \
    culi_result(CULI_STRICT(cudaError_t, culi_begin_step(batch, stream, __FILE__, __LINE__)))

/* Closes the step, and starts its work. After a failure, nothing that follows it in the step is started. */
CULI_STATIC CULI_MUST_USE cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch, cudaStream_t stream);

/* The same, and again for as long as the device's `*go_on` is not zero, at most `most_turns` times in all. */
CULI_STATIC CULI_MUST_USE cudaError_t cuda_launch_batch_submit_while(cuda_launch_batch *batch,
                                                                     cudaStream_t stream, const int *go_on,
                                                                     uint64_t most_turns);

/* What follows `lane` goes to that lane. A lane keeps its own order and may run beside others, after all that
 * came before the lanes. `join` leaves the lanes, and what follows waits for them. So does a submit. */
CULI_FUNCTION cudaError_t cuda_launch_batch_lane(cuda_launch_batch *batch, unsigned lane);
CULI_FUNCTION cudaError_t cuda_launch_batch_join(cuda_launch_batch *batch);

/* CUDA_BATCH_CAPTURE_ONCE(batch, stream, keys...) { ... } promises that the block sends the same work to
 * `stream` whenever its keys have the same bytes. Once that has been seen, its code is skipped. */
#define CUDA_BATCH_CAPTURE_ONCE(batch, ...) CULI_ONCE(batch, __VA_ARGS__, 0)

CULI_FUNCTION cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch);

/* Frees the batch; what is in flight still runs. A step that is still open is submitted, and reported with
 * cudaErrorIllegalState. */
CULI_FUNCTION cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch);
