/* Decides when a step begins a hold, and when it cuts one.
 *
 * A hold begins at a launch, if three things are true. It must be safe, which depends on the stream, the
 * other threads and the libraries that are loaded. Enough launches must be expected to follow. And holding
 * must be paying, as payoff.h judges. Lanes and blocks are the program's own request for a hold, and skip
 * some of this.
 *
 * A hold is cut when it is long enough, and the next one may begin at once. Short holds get the GPU going
 * early, which matters to a program that will soon wait. Long ones leave fewer gaps between graphs. */
#pragma once
#include "batch/hold.h"

enum {
    /* A batch's first launches are plain. This many take about as long as building the first graph. */
    CULI_WARM_UP_LAUNCHES = 256,

    /* After a streak of this many launches, the program's next wait is taken to be far off. */
    CULI_LONG_STREAK = 1024,

    /* If more threads than this are in steps, none of them begins a hold by itself. A hold would slow the
     * other threads down, and its own payoff does not show that. */
    CULI_MOST_THREADS = 4,

    /* A hold begins only if the run is expected to have this many launches. */
    CULI_LEAST_RUN_BEFORE_WAIT = 8, /* if the program may wait soon */
    CULI_LEAST_RUN = 2,             /* if its next wait is far off */

    /* A hold is cut at this many nodes. culi_cut_length chooses among the first three. Many loops have a
     * number of launches that divides 120. Each long hold of such a loop is then alike, and one graph serves
     * all. */
    CULI_SHORT_CUT = 16,
    CULI_MIDDLE_CUT = 48,
    CULI_LONG_CUT = 120,
    CULI_CUT_IN_LANES = 512,
    CULI_CUT_IN_BLOCK = 4096,

    /* A hold is also cut after this long a gap between two launches, since the host has work of its own. */
    CULI_LONG_GAP = 100 * CULI_MICROSECOND,

    /* The GPU keeps up if a stream is idle this soon after a launch. */
    CULI_PROMPT_FINISH = 30 * CULI_MICROSECOND
};

CULI_FUNCTION void culi_end_run(struct culi_rhythm *rhythm) {
    if (rhythm->run > 0)
        rhythm->last_run = rhythm->run;
    rhythm->run = 0;
}

/* Catches up with the plain calls that the thread has made since the batch last looked. */
CULI_FUNCTION void culi_notice_plain_calls(cuda_launch_batch *batch) {
    struct culi_batch_thread *thread = batch->step.thread;
    struct culi_rhythm *rhythm = &batch->rhythm;
    if (rhythm->plain_calls == thread->plain_calls)
        return;
    rhythm->plain_calls = thread->plain_calls;
    culi_end_run(rhythm);
    rhythm->last_streak = rhythm->streak;
    rhythm->streak = 0;
    rhythm->cheap_holds = 0;
    if (thread->waited > 0)
        culi_settle(&batch->payoff, thread->waited);
    thread->waited = 0;
}

CULI_FUNCTION void culi_count_launches(cuda_launch_batch *batch, uint64_t count) {
    culi_notice_plain_calls(batch);
    batch->rhythm.launches += count;
    batch->rhythm.run += count;
    batch->rhythm.streak += count;
}

CULI_FUNCTION int culi_wait_is_far_off(const struct culi_rhythm *rhythm) {
    return rhythm->streak >= CULI_LONG_STREAK || rhythm->last_streak >= CULI_LONG_STREAK;
}

/* Whether unseen work could overtake what is held for `stream`. A library's work on a blocking stream must
 * follow the legacy stream's, but during a hold CUDA neither records nor refuses it. */
CULI_FUNCTION int culi_could_be_overtaken(cudaStream_t stream) {
    return stream == cudaStreamLegacy && CULI_LOAD(CULI_BATCH_PROCESS.has_blocking_stream);
}

/* Returns why it would be unsafe to hold work for `stream`, as far as that is known without asking CUDA. */
CULI_FUNCTION enum culi_reason culi_why_unsafe(const cuda_launch_batch *batch, cudaStream_t stream) {
    if (batch->why_never_again != CULI_NO_REASON)
        return batch->why_never_again;
    if (batch->step.is_on_stream_0 && batch->step.thread->libraries.may_call_cuda)
        return CULI_LIBRARY_ON_STREAM_0;
    if (culi_could_be_overtaken(stream))
        return CULI_BLOCKING_STREAM;
    if (CULI_LOAD(CULI_BATCH_PROCESS.thread_count) > 1) {
        const struct culi_claim *last = &batch->hold.claim; /* which has learnt its stream's flags */
        if (culi_is_default_stream(stream) || (last->stream == stream && last->is_blocking))
            return CULI_SECOND_THREAD;
    }
    return CULI_NO_REASON;
}

/* Returns why work may be held only in a block or a turn. */
CULI_FUNCTION enum culi_reason culi_why_only_blocks(const cuda_launch_batch *batch) {
    if (batch->step.thread->libraries.are_fragile)
        return CULI_FRAGILE_LIBRARY;
    return culi_is_debugging() ? CULI_DEBUG_MODE : CULI_NO_REASON;
}

/* Each pause clears gpu_keeps_up, so testing that first spares most launches a look at the clock. */
CULI_FUNCTION int culi_is_paused(const cuda_launch_batch *batch) {
    return !batch->payoff.gpu_keeps_up && culi_now() < batch->payoff.paused_until;
}

/* Returns why a hold that nobody asked for would not be worth it. */
CULI_FUNCTION enum culi_reason culi_why_not_worth_it(const cuda_launch_batch *batch) {
    const struct culi_rhythm *rhythm = &batch->rhythm;
    const uint64_t least_run = culi_wait_is_far_off(rhythm) ? CULI_LEAST_RUN : CULI_LEAST_RUN_BEFORE_WAIT;
    const enum culi_reason reason = culi_why_only_blocks(batch);
    if (reason != CULI_NO_REASON)
        return reason;
    if (CULI_LOAD(CULI_BATCH_PROCESS.threads_in_steps) > CULI_MOST_THREADS)
        return CULI_MANY_THREADS;
    if (rhythm->launches < CULI_WARM_UP_LAUNCHES)
        return CULI_WARMING_UP;
    if (rhythm->run <= least_run && rhythm->last_run < least_run)
        return CULI_SHORT_RUNS;
    if (culi_is_paused(batch))
        return batch->why_paused;
    return batch->payoff.gpu_keeps_up ? CULI_NO_REASON : CULI_GPU_IS_UNTRIED;
}

/* Returns why no hold should begin for work on `stream`. Each hold must be safe, and one that neither lanes
 * nor a block have asked for must also be worth it.
 *
 * Lanes save time on the GPU, where payoff.h cannot see it, so they are held even during a pause. They are
 * not if each launch is followed by a plain call, since a hold would then have only one task. */
CULI_FUNCTION enum culi_reason culi_why_not_hold(const cuda_launch_batch *batch, cudaStream_t stream) {
    const enum culi_reason reason = culi_why_unsafe(batch, stream);
    if (reason != CULI_NO_REASON)
        return reason;
    /* culi_prepare_graph gives CULI_SHORT_RUNS for a hold of one task. */
    const int launches_come_singly = batch->rhythm.run == 1 && batch->step.last_reason == CULI_SHORT_RUNS;
    if (batch->step.lanes.count > 0 && !launches_come_singly && culi_why_only_blocks(batch) == CULI_NO_REASON)
        return CULI_NO_REASON;
    if (batch->step.block_state != CULI_OUTSIDE_BLOCK)
        return culi_is_paused(batch) ? batch->why_paused : CULI_NO_REASON;
    return culi_why_not_worth_it(batch);
}

/* Polls the stream for a moment after a plain launch. Holding may begin only if the stream becomes idle in
 * that time. Holding long kernels would gain nothing, and would keep them from running beside the host's own
 * work. */
CULI_FUNCTION void culi_check_gpu_keeps_up(cuda_launch_batch *batch, cudaStream_t stream) {
    const culi_time began = culi_now();
    if (culi_user_is_capturing(stream)) {
        batch->why_paused = CULI_IN_USERS_CAPTURE;
    } else {
        cudaError_t status = cudaErrorNotReady;
        while (status == cudaErrorNotReady && culi_now() - began < CULI_PROMPT_FINISH)
            status = cudaStreamQuery(stream);
        batch->payoff.gpu_keeps_up = status == cudaSuccess;
        /* If the GPU keeps up, no pause begins here, and the reason is kept for one that payoff.h begins. */
        batch->why_paused = status == cudaSuccess ? CULI_DOES_NOT_PAY : CULI_GPU_IS_BEHIND;
    }
    if (!batch->payoff.gpu_keeps_up)
        culi_pause_holding(&batch->payoff, CULI_PROMPT_FINISH);
}

/* After a wait the GPU is idle, so the first hold is short. If that one was cheap for the host, the host is
 * now ahead of the GPU, and has time for a longer one. */
CULI_FUNCTION size_t culi_cut_length(const struct culi_rhythm *rhythm) {
    if (culi_wait_is_far_off(rhythm) || rhythm->cheap_holds > 1)
        return CULI_LONG_CUT;
    return rhythm->cheap_holds == 1 ? CULI_MIDDLE_CUT : CULI_SHORT_CUT;
}

/* Cuts a hold that is long enough. It was cheap if the host had to neither record nor patch much of it. */
CULI_FUNCTION void culi_cut_hold(cuda_launch_batch *batch) {
    const uint64_t patches_before = batch->counters.patches;
    const int has_recorded = batch->hold.capture_info.has_work;
    if (batch->step.block_state == CULI_RECORDING)
        batch->step.block_state = CULI_RECORDING_INTERRUPTED;
    culi_end_hold(batch, culi_start_tasks);
    if (!has_recorded && batch->counters.patches - patches_before < batch->hold.node_count / 2)
        batch->rhythm.cheap_holds++;
}

/* Whether the hold has that many nodes. CUDA walks through a capture's nodes to count them, so a long hold
 * asks only at every eighth call. */
CULI_FUNCTION int culi_has_nodes(const struct culi_hold *hold, size_t count) {
    size_t captured = 0;
    if (hold->capture_info.has_work && (count == CULI_SHORT_CUT || hold->seen_in_capture % 8 == 0))
        (void)cudaGraphGetNodes(hold->capture_info.graph, NULL, &captured);
    return hold->node_count + captured >= count;
}

/* Notes the time of a call, and returns whether the hold should be cut before it. The hold's capture_info
 * must be fresh. A cut spoils a block's recording, so that is cut only when it is far too long. */
CULI_FUNCTION int culi_note_call_and_check_length(cuda_launch_batch *batch) {
    struct culi_hold *hold = &batch->hold;
    if (batch->step.block_state == CULI_RECORDING) {
        if (culi_has_nodes(hold, batch->step.nodes_before_block + CULI_CUT_IN_BLOCK))
            batch->step.block_state = CULI_RECORDING_TOO_LONG;
        return batch->step.block_state == CULI_RECORDING_TOO_LONG;
    }
    if (CULI_LOAD(hold->claim.is_wanted))
        return 1;
    if (batch->step.lanes.count > 0)
        return culi_has_nodes(hold, CULI_CUT_IN_LANES);
    const culi_time call_before = hold->last_call;
    hold->last_call = culi_now();
    return hold->last_call - call_before > CULI_LONG_GAP ||
           culi_has_nodes(hold, culi_cut_length(&batch->rhythm));
}

/* Begins a hold if nothing speaks against it. The loaded libraries are looked at last, since that takes a
 * lock. */
CULI_FUNCTION enum culi_reason culi_consider_hold(cuda_launch_batch *batch, cudaStream_t stream) {
    enum culi_reason reason = culi_why_not_hold(batch, stream);
    if (reason != CULI_NO_REASON)
        return reason;
    culi_update_libraries(&batch->step.thread->libraries);
    reason = culi_why_not_hold(batch, stream);
    return reason != CULI_NO_REASON ? reason : culi_begin_hold(batch);
}

/* Makes sure that the batch has a hold which can take more work for `stream`, or returns why it has not. On
 * the way, a hold may be handed over, and that may fail the step. */
CULI_FUNCTION enum culi_reason culi_need_hold(cuda_launch_batch *batch, cudaStream_t stream) {
    const struct culi_batch_thread *thread = batch->step.thread;
    if (thread->holder && thread->holder != batch)
        culi_hand_over("the work of another step");
    else if (thread->holder && !culi_refresh_capture_info(batch))
        culi_hand_over("a change of context");
    else if (thread->holder && !culi_is_turn(batch) &&
             (culi_could_be_overtaken(stream) || culi_note_call_and_check_length(batch)))
        culi_cut_hold(batch);
    if (!thread->holder) {
        if (batch->step.failure != cudaSuccess)
            return CULI_REFUSED_BY_CUDA;
        const enum culi_reason reason = culi_consider_hold(batch, stream);
        if (reason != CULI_NO_REASON)
            return reason;
    }
    culi_note_stream(&batch->hold, stream);
    return CULI_NO_REASON;
}

/* Is called after a block. Where work may be held only in blocks, this ends the hold that the block asked
 * for. Elsewhere the hold goes on. */
CULI_FUNCTION void culi_end_hold_after_block(cuda_launch_batch *batch) {
    if (batch->step.thread->holder == batch && !culi_is_turn(batch) &&
        batch->step.block_state == CULI_OUTSIDE_BLOCK && culi_why_only_blocks(batch) != CULI_NO_REASON)
        culi_end_hold(batch, culi_start_tasks);
}
