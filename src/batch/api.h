/* The public names of cuda_launch_batch.h, each with its contract. */
#pragma once
#include "common/buffer.h"
#include "common/failure.h"
#include "core/interface.h"

/* A batch keeps the graphs that it has built for work that repeats. One thread uses it at a time, with any
 * streams. */
typedef struct cuda_launch_batch cuda_launch_batch;

/* Makes an empty batch. This makes no call to CUDA. */
CULI_DECLARED_ONCE cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch);

/* Frees the batch. Work that has been started still runs. A step that is still open is submitted first, and
 * is reported with cudaErrorIllegalState. */
CULI_DECLARED_ONCE cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch);

/* cudaError_t cuda_launch_batch_begin(cuda_launch_batch *batch, cudaStream_t stream)
 *
 * Opens a step. Until the submit, the batch may hold back what this thread sends to `stream`, and start it
 * later in a graph. The result is that of plain code. This is a macro so that the step's errors can name its
 * line. */
#define cuda_launch_batch_begin(batch, stream) \
    CULI_WITH_FLAGS(culi_begin_step(batch, stream, CULI_DEFAULT_STREAM, __FILE__, __LINE__))

/* cudaError_t cuda_launch_batch_begin_while(cuda_launch_batch *batch, cudaStream_t stream, const int *go_on,
 *                                           uint64_t most_turns)
 *
 * Opens a step that is one turn of a loop on the device. From the submit on, the turn runs again and again
 * until it leaves 0 in `*go_on`, and at most `most_turns` times. The device must be able to reach `go_on`. A
 * turn may have launches, memsets and copies on `stream`. Any other call is refused, and then the loop does
 * not run. */
#define cuda_launch_batch_begin_while(batch, stream, go_on, most_turns) \
    CULI_WITH_FLAGS(                                                    \
        culi_begin_turn(batch, stream, CULI_DEFAULT_STREAM, go_on, most_turns, __FILE__, __LINE__))

/* Closes the step. When this returns, all of the step's work has been started, as it would have been in plain
 * code. If some of it was lost, this returns the cause, and no later launch has been started. */
CULI_DECLARED_ONCE CULI_MUST_USE cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch,
                                                                      cudaStream_t stream);

/* The work that follows goes to that lane. A lane keeps its own order and may run beside the other lanes,
 * after all the work that came before the first of them. */
CULI_DECLARED_ONCE cudaError_t cuda_launch_batch_lane(cuda_launch_batch *batch, unsigned lane);

/* Leaves the lanes, as a submit does too. The work that follows waits for all of them. */
CULI_DECLARED_ONCE cudaError_t cuda_launch_batch_join(cuda_launch_batch *batch);

/* CUDA_BATCH_CAPTURE_ONCE(batch, stream, keys...) { ... }
 *
 * Promises that the block sends the same work to `stream`, and does nothing else that matters, whenever its
 * keys have the same bytes. Once the batch has seen that to be so, it may start the work without running the
 * code. */
#define CUDA_BATCH_CAPTURE_ONCE(batch, ...) CULI_ONCE(batch, __VA_ARGS__, 0)

/* The numbers are totals since the batch was created. Each sentence is "" if there is nothing to explain. */
typedef struct cuda_launch_batch_counters {
    uint64_t replays;            /* steps in which a graph was launched */
    uint64_t patches;            /* nodes of a graph that were given new values */
    uint64_t rebuilds;           /* graphs that were built */
    uint64_t direct_launches;    /* launches in a step that were made one by one */
    uint64_t blocks_recorded;    /* times that a CUDA_BATCH_CAPTURE_ONCE block ran its code in a step */
    uint64_t blocks_skipped;     /* times that it was skipped */
    const char *why_no_graph;    /* why the last step launched no graph */
    const char *why_no_skip;     /* why a block of the last step cannot be skipped */
    uint64_t launches_in_graphs; /* launches that went in a graph, those of libraries too */
    const char *why_direct;      /* the reason for most of the direct launches, and what to do about it */
} cuda_launch_batch_counters;

CULI_DECLARED_ONCE cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch);

/* The two macros above call these. `default_stream` is what stream 0 means in the caller's file. */
CULI_DECLARED_ONCE cudaError_t culi_begin_step(cuda_launch_batch *batch, cudaStream_t stream,
                                               cudaStream_t default_stream, const char *file, size_t line);
CULI_DECLARED_ONCE cudaError_t culi_begin_turn(cuda_launch_batch *batch, cudaStream_t stream,
                                               cudaStream_t default_stream, const int *go_on,
                                               uint64_t most_turns, const char *file, size_t line);

/* Nothing defines this function. The flags turn a call of it into a call of its wrapper, so a link without
 * them fails at the program's begin, and the linker quotes the name. */
CULI_EXTERN void cuda_launch_batch_needs_the_link_flags_in_cuda_launch_batch_flags(void);
#define CULI_WITH_FLAGS(begin)                                                        \
    culi_result((cuda_launch_batch_needs_the_link_flags_in_cuda_launch_batch_flags(), \
                 CULI_STRICT(cudaError_t, begin)))
