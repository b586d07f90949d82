/* The public names. */
#pragma once
#include "core/companion.h"

typedef struct cuda_launch_batch cuda_launch_batch;

/* Totals since the batch was created. Copies and memsets count as launches. */
typedef struct cuda_launch_batch_counters {
    uint64_t replays;         /* submits that ran as a graph */
    uint64_t patches;         /* launches whose values had changed, in those */
    uint64_t rebuilds;        /* graphs built */
    uint64_t direct_launches; /* launches made one by one */
} cuda_launch_batch_counters;

/* CUDA_BATCH_ADD(batch, kernel, config, arguments...) is checked like CUDA_LAUNCH. It copies the arguments
 * and runs nothing. Its config names no stream. A failure waits for the submit. */
#define CUDA_BATCH_ADD(batch, kernel, ...) \
    (void)CULI_PACK(culi_add_launch, culi_batch(batch), (__VA_ARGS__), kernel)

CULI_FUNCTION cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch);

/* These add a copy within device memory, and a memset. Their result may be ignored: the submit repeats it. */
CULI_FUNCTION cudaError_t cuda_launch_batch_copy(cuda_launch_batch *batch, void *to, const void *from,
                                                 size_t bytes);
CULI_FUNCTION cudaError_t cuda_launch_batch_memset(cuda_launch_batch *batch, void *to, int value,
                                                   size_t bytes);

/* Runs what was added, in order, on `stream`, and empties the batch. It returns the first failure: all that
 * came before that one was launched, and nothing after it. */
CULI_FUNCTION CULI_MUST_USE cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch,
                                                                 cudaStream_t stream);

CULI_FUNCTION cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch);

/* Frees the batch; what is in flight still runs. If launches were added and never submitted, it says so with
 * cudaErrorIllegalState. */
CULI_FUNCTION cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch);
