/* A batch, its stream, and counters that both the host and the kernels reach. */
#ifndef FIXTURE_H
#define FIXTURE_H

#include "check.h"
#include "kernels.h"
#include "mixers.h"
#include "standin.h"

static cuda_launch_batch *batch;
static cudaStream_t stream;
static u64 *counts;

#define BEGIN() CHECK_EQUAL(cuda_launch_batch_begin(batch, stream), cudaSuccess)
#define SUBMIT() CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream))
#define STATS cuda_launch_batch_stats(batch)

static inline void start_on_stream_0(void) {
    prepare();
    prepare_mixers();
    batch = new_batch();
    CUDA_REQUIRE(cudaMallocHost((void **)&counts, 4096));
    memset(counts, 0, 4096);
}

static inline void start(void) {
    start_on_stream_0();
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
}

static inline void count(int which) { CUDA_LAUNCH(bump, (1, 1, 0, stream), &counts[which]); }

/* Adds RUN to counts[0], by enough launches that the last are being held. */
enum { RUN = 12 };
static inline void hold(void) {
    for (int i = 0; i < RUN; i++)
        count(0);
    CHECK(is_holding());
}

static inline u64 counted(int which) {
    CHECK_EQUAL(cudaStreamSynchronize(stream), cudaSuccess);
    return counts[which];
}

#endif
