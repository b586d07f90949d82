/* The public names. */
#pragma once
#include "core/companion.h"

typedef struct cuda_launch_batch cuda_launch_batch;

/* Totals since the batch was created. Copies, memsets and blocks count as launches. */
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

/* CUDA_BATCH_CAPTURE(batch, stream) { ... } runs the block. What it sends to `stream` becomes the batch's
 * next command, and runs at the submit. It may not wait for the device, use the batch or be left early. */
#define CUDA_BATCH_CAPTURE(batch, stream) \
    CULI_BLOCK_LOOP(culi_begin_block(batch, CULI_BLOCK_STREAM(stream), CULI_BLOCK_SITE(""), NULL))

/* CUDA_BATCH_CAPTURE_ONCE(batch, stream, keys...) { ... } is the same, but skips the block and reuses its
 * work if this line has been reached with that stream and these keys. They are compared as bytes. */
#define CUDA_BATCH_CAPTURE_ONCE(batch, ...) CULI_ONCE(batch, __VA_ARGS__, 0)

CULI_FUNCTION cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch);

/* These add a copy and a memset, of device or pinned memory. The submit repeats a failure of theirs. */
CULI_FUNCTION cudaError_t cuda_launch_batch_copy(cuda_launch_batch *batch, void *to, const void *from,
                                                 size_t bytes);
CULI_FUNCTION cudaError_t cuda_launch_batch_memset(cuda_launch_batch *batch, void *to, int value,
                                                   size_t bytes);

/* What is added after `lane` goes to that lane. A lane keeps its own order and may run beside others, after
 * all that was added outside a lane. `join` leaves the lanes, and what follows waits for them. So does a
 * submit. */
CULI_FUNCTION cudaError_t cuda_launch_batch_lane(cuda_launch_batch *batch, unsigned lane);
CULI_FUNCTION cudaError_t cuda_launch_batch_join(cuda_launch_batch *batch);

/* Runs what was added, in order, on `stream`, and empties the batch. It returns the first failure: all that
 * came before that one was launched, and nothing after it. */
CULI_FUNCTION CULI_MUST_USE cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch,
                                                                 cudaStream_t stream);

/* The same, and again for as long as the device's `*go_on` is not zero, at most `most_turns` times in all. */
CULI_FUNCTION CULI_MUST_USE cudaError_t cuda_launch_batch_submit_while(cuda_launch_batch *batch,
                                                                       cudaStream_t stream, const int *go_on,
                                                                       uint64_t most_turns);

CULI_FUNCTION cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch);

/* Frees the batch; what is in flight still runs. If launches were added and never submitted, it says so with
 * cudaErrorIllegalState. */
CULI_FUNCTION cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch);
