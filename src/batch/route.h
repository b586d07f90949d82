/* Decides what becomes of each wrapped call.
 *
 * A wrapper calls culi_enter, then the real function if culi_enter says so, and then culi_leave. Work on the
 * stream of one of the thread's steps is offered to that step. Every other call, and all work that the step
 * does not take, is plain: the thread's hold is handed over, other threads' holds are waited for, and the
 * call is made as it stands. */
#pragma once
#include "batch/copies.h"
#include "batch/kernels.h"
#include "batch/policy.h"

/* The two default streams are in order with each other, so a step on either takes the work of both. */
CULI_FUNCTION int culi_takes_stream(const struct culi_step *step, cudaStream_t stream) {
    return stream == step->stream || (culi_is_default_stream(stream) && culi_is_default_stream(step->stream));
}

/* Returns the step that takes this thread's work on `stream`, or NULL. Of nested steps, the outermost sees
 * the most and so takes it. During a turn, no other step takes anything. */
CULI_FUNCTION cuda_launch_batch *culi_step_for(const struct culi_batch_thread *thread, cudaStream_t stream) {
    cuda_launch_batch *found = NULL;
    if (thread->holder && culi_is_turn(thread->holder))
        return culi_takes_stream(&thread->holder->step, stream) ? thread->holder : NULL;
    for (cuda_launch_batch *batch = thread->steps; batch; batch = batch->step.outer)
        if (culi_takes_stream(&batch->step, stream))
            found = batch;
    return found;
}

/* Returns the newest of the thread's open steps that has failed, or NULL. */
CULI_FUNCTION cuda_launch_batch *culi_failed_step(const struct culi_batch_thread *thread) {
    cuda_launch_batch *batch = thread->steps;
    while (batch && batch->step.failure == cudaSuccess)
        batch = batch->step.outer;
    return batch;
}

/* Makes a call return `status`, and makes that the last error. The thread's message must be about it already.
 *
 * That message has to reach the user. If a CUDA_LAUNCH is making the call, the message is given to it, and is
 * copied if that launch stands in another binary, which has its own state for this thread. If a CUDA_REQUIRE
 * is making the call, it will report the message. A program's own check knows nothing of the message, so then
 * it is printed here. `is_news` is 0 if the program has been told of this failure before, and nothing is
 * printed. */
CULI_FUNCTION void culi_fail_call(struct culi_call *call, cudaError_t status, int is_news) {
    struct culi_plan *plan = culi_this_thread()->launching;
    call->status = status;
    (void)cudaGetLastError();
    CULI_BATCH_THREAD.last_error = status;
    if (plan) {
        if (plan->command->thread != culi_this_thread())
            (void)culi_fail_again(plan->command->thread, status, culi_message());
        plan->message = plan->command->thread->message;
    } else if (is_news && !culi_this_thread()->is_requiring) {
        fprintf(stderr, "%s\n", culi_message());
    }
}

/* Makes a call return the failure of a step. */
CULI_FUNCTION void culi_fail_with_step(struct culi_call *call, cuda_launch_batch *failed) {
    const int is_news = !failed->step.failure_was_told;
    culi_fail_call(call, culi_tell_failure(failed), is_news);
}

/* ---- Work that a step takes ---- */

/* Adds a task to the description of the block that is being recorded. The allocations' ids are left out,
 * since memory that is allocated again at one address is no change of the work. */
CULI_FUNCTION void culi_describe_task(cuda_launch_batch *batch, const struct culi_task *task) {
    culi_append(&batch->block_work, &task->shape, sizeof task->shape);
    culi_append(&batch->block_work, &task->values, offsetof(struct culi_values, to_id));
    culi_append(&batch->block_work, culi_arguments_of(&batch->hold.list, task), task->arguments_size);
}

/* Keeps the task that has just been added to the hold's list. The list is started before whatever is in the
 * stream capture. So if CUDA has recorded unseen work there, the task would overtake it, and is moved from
 * the list to the end of the capture. Returns 0, having dropped the task, if CUDA refuses that. */
CULI_FUNCTION int culi_keep_task(cuda_launch_batch *batch, struct culi_task *task) {
    struct culi_hold *hold = &batch->hold;
    if (batch->step.block_state == CULI_RECORDING)
        culi_describe_task(batch, task);
    if (!hold->capture_info.has_work) {
        culi_place_task(batch, task);
        hold->saved += batch->payoff.launch_time;
        return 1;
    }
    const cudaError_t status = culi_send_task(batch, task, hold->claim.stream, 0);
    hold->seen_in_capture++;
    hold->kernels_in_capture = culi_mix(hold->kernels_in_capture, (uintptr_t)task->values.function);
    culi_truncate_list(batch, &hold->list, culi_task_count(&hold->list) - 1);
    return status == cudaSuccess;
}

/* Has the real function called on the stream that is being captured. Returns 0 if the function takes no
 * stream, or if the capture is broken. */
CULI_FUNCTION int culi_route_into_capture(cuda_launch_batch *batch, struct culi_call *call) {
    if (!call->stream_argument || !culi_refresh_capture_info(batch))
        return 0;
    culi_note_stream(&batch->hold, call->stream);
    *call->stream_argument = batch->hold.claim.stream;
    batch->hold.seen_in_capture++;
    call->route = CULI_CAPTURED;
    return 1;
}

/* Counts a call's work, and makes sure of a hold for it. Returns 0, with the reason in the call, if there is
 * none. */
CULI_FUNCTION int culi_need_hold_for_call(cuda_launch_batch *batch, struct culi_call *call) {
    call->batch = batch;
    culi_count_launches(batch, 1);
    call->reason = culi_need_hold(batch, call->stream);
    return call->reason == CULI_NO_REASON;
}

/* Lets a task stand for the call. If `task` is NULL or cannot be kept, the call is left to be plain. */
CULI_FUNCTION void culi_answer_with_task(cuda_launch_batch *batch, struct culi_call *call,
                                         struct culi_task *task) {
    if (task && culi_keep_task(batch, task))
        call->route = CULI_ANSWERED;
    else
        call->reason = CULI_REFUSED_BY_CUDA;
}

/* These two offer a call's work to the step on its stream. They set the call's route if the step takes it. A
 * launch that cannot be a task is recorded by CUDA instead, if this is a turn or if the driver is too old to
 * list its parameters. */
CULI_FUNCTION void culi_offer_launch(cuda_launch_batch *batch, struct culi_call *call) {
    struct culi_task *task = NULL;
    if (!culi_need_hold_for_call(batch, call))
        return;
    call->reason = culi_add_launch(batch, call, &task);
    if (task)
        culi_answer_with_task(batch, call, task);
    else if (culi_is_turn(batch) || call->reason == CULI_OLD_DRIVER)
        (void)culi_route_into_capture(batch, call);
    else if (call->reason == CULI_NEW_KERNEL && batch->step.block_state == CULI_RECORDING)
        batch->step.block_state = CULI_RECORDING_INTERRUPTED;
}

CULI_FUNCTION void culi_offer_memset_or_copy(cuda_launch_batch *batch, struct culi_call *call) {
    struct culi_task model;
    const int can_be_task =
        call->work != CULI_CAPTURABLE_WORK && culi_make_memset_or_copy_task(batch, call, &model);
    if (can_be_task && culi_need_hold_for_call(batch, call))
        culi_answer_with_task(batch, call, culi_add_task(&batch->hold.list, &model));
    else if (!can_be_task && culi_is_turn(batch))
        (void)culi_route_into_capture(batch, call);
}

/* Offers a call to a step. If none takes it, the held work is started. After a step has failed, new work is
 * refused. */
CULI_FUNCTION void culi_route_in_step(struct culi_batch_thread *thread, struct culi_call *call) {
    const int has_work = call->work != CULI_NO_WORK;
    cuda_launch_batch *batch =
        has_work && !culi_failed_step(thread) ? culi_step_for(thread, call->stream) : NULL;
    if (batch && call->work == CULI_LAUNCH_WORK)
        culi_offer_launch(batch, call);
    else if (batch)
        culi_offer_memset_or_copy(batch, call);
    if (call->route != CULI_UNDECIDED)
        return;
    const int is_in_turn = thread->holder && culi_is_turn(thread->holder);
    culi_hand_over(call->work == CULI_LAUNCH_WORK && !batch ? "a launch on another stream" : call->name);
    cuda_launch_batch *failed = culi_failed_step(thread);
    if (failed && (has_work || is_in_turn)) {
        culi_fail_with_step(call, failed);
        call->route = CULI_ANSWERED;
    }
}

/* ---- Plain calls ---- */

/* A plain call that takes longer than this has waited for the GPU. */
enum { CULI_LEAST_WAIT = 6 * CULI_MICROSECOND };

/* Counts a thread, once, among those that use CUDA. The count does not fall when the thread ends. */
CULI_FUNCTION void culi_count_thread(struct culi_batch_thread *thread) {
    if (!thread->is_counted)
        CULI_COUNT_UP(CULI_BATCH_PROCESS.thread_count);
    thread->is_counted = 1;
}

/* Returns whether the call may be made, which it may not if another thread's hold is in its way. */
CULI_FUNCTION int culi_wait_for_other_threads(struct culi_call *call) {
    struct culi_site step = {NULL, 0, NULL};
    if (call->scope == CULI_NO_STREAM)
        return 1;
    call->under_way = culi_wait_for_holds(call->scope, call->stream, &step);
    if (call->under_way)
        return 1;
    culi_fail(culi_at(NULL, 0, call->name), cudaErrorTimeout,
              "it must follow work that another thread's step, open since %s:%zu, "
              "has held for %d s without a call to CUDA"
              "\n  fix: submit that step before its thread waits for this one; "
              "or give the step a stream from cudaStreamCreateWithFlags with cudaStreamNonBlocking, "
              "and keep other threads to streams of their own",
              step.file, step.line, (int)CULI_PATIENCE_SECONDS);
    culi_fail_call(call, cudaErrorTimeout, 1);
    return 0;
}

/* Whether a launch that is plain for this reason may soon be followed by a hold. Only such a launch is timed,
 * since its time serves only to judge holds. */
CULI_FUNCTION int culi_hold_may_follow(enum culi_reason reason) {
    return reason == CULI_WARMING_UP || reason == CULI_GPU_IS_UNTRIED || reason == CULI_DOES_NOT_PAY;
}

/* Waits for other threads' holds, and starts the call's timers. A launch that a step did not hold is timed to
 * learn what a launch costs. The first few other calls after a hand-over are timed to see if they wait. */
CULI_FUNCTION void culi_begin_plain_call(struct culi_batch_thread *thread, struct culi_call *call) {
    call->route = culi_wait_for_other_threads(call) ? CULI_PLAIN_CALL : CULI_ANSWERED;
    if (call->route == CULI_ANSWERED)
        return;
    if (call->batch) {
        call->is_timed = call->work == CULI_LAUNCH_WORK && culi_hold_may_follow(call->reason);
    } else {
        thread->plain_calls++;
        call->is_timed = thread->calls_to_time > 0;
    }
    if (thread->steps && culi_this_thread()->launching && culi_is_profiling() &&
        !culi_is_capturing(call->stream))
        culi_start_timer(&call->timer, call->stream);
    if (call->is_timed)
        call->began = culi_now();
}

/* Learns what it can from a launch that a step did not hold, and that CUDA has accepted. */
CULI_FUNCTION void culi_learn_from_launch(cuda_launch_batch *batch, const struct culi_call *call) {
    if (call->is_timed)
        culi_note_launch_time(&batch->payoff, culi_now() - call->began);
    if (call->reason == CULI_NEW_KERNEL || call->reason == CULI_GPU_IS_UNTRIED) {
        const struct culi_own_calls before = culi_begin_own_calls();
        if (call->reason == CULI_NEW_KERNEL)
            culi_add_precedent(batch, call);
        else
            culi_check_gpu_keeps_up(batch, call->stream);
        culi_end_own_calls(before);
    }
    culi_count_direct(batch, call->reason, 1);
}

/* Takes the time of a call that followed a hand-over. Once one has waited for the GPU, no more are timed. */
CULI_FUNCTION void culi_note_wait(struct culi_batch_thread *thread, culi_time duration) {
    thread->calls_to_time--;
    if (duration > CULI_LEAST_WAIT) {
        thread->waited = duration;
        thread->calls_to_time = 0;
    }
}

CULI_FUNCTION void culi_end_plain_call(struct culi_batch_thread *thread, struct culi_call *call) {
    const int has_launched = call->work == CULI_LAUNCH_WORK && call->status == cudaSuccess;
    if (call->is_timed && !call->batch)
        culi_note_wait(thread, culi_now() - call->began);
    if (call->timer.is_counted)
        culi_stop_timer(&call->timer, call->stream, &culi_this_thread()->launching->command->site,
                        call->status);
    if (has_launched && call->batch)
        culi_learn_from_launch(call->batch, call);
    else if (has_launched && thread->steps)
        culi_count_direct(thread->steps, CULI_OTHER_STREAM, 1);
    if (call->scope == CULI_ALL_KERNELS)
        CULI_COUNT_UP(CULI_BATCH_PROCESS.kernel_changes);
    if (call->under_way)
        CULI_COUNT_DOWN(*call->under_way);

    /* The call has been made, so that the program can clean up. It returns the step's failure all the same,
     * or a wait would report success for work that never ran. */
    cuda_launch_batch *failed = call->scope == CULI_NO_STREAM ? NULL : culi_failed_step(thread);
    if (failed)
        culi_fail_with_step(call, failed);
}

/* A call that fails breaks the stream capture, and what that had recorded is lost. The caller gets CUDA's own
 * status, as in plain code, and the step fails too. */
CULI_FUNCTION void culi_end_captured_call(cuda_launch_batch *holder, const struct culi_call *call) {
    if (call->status == cudaSuccess)
        return;
    culi_fail_step(holder,
                   culi_fail(holder->step.site, call->status,
                             "a call of %s in it failed, and the work that was being held is lost"
                             "\n  fix: check that call's result, or make it by CUDA_LAUNCH to be told why",
                             call->name));
    culi_end_hold(holder, NULL);
    culi_this_thread()->explained = cudaSuccess; /* the call's own failure is yet to be explained */
}

/* ---- The two ends of a wrapper ---- */

/* Returns whether the real function is to be called. */
CULI_FOR_WRAPPERS int culi_enter(struct culi_call *call) {
    struct culi_batch_thread *thread = &CULI_BATCH_THREAD;
    if (call->route == CULI_UNDECIDED && thread->is_busy)
        call->route = CULI_PASSED_ON;
    if (call->route == CULI_UNDECIDED) {
        thread->is_busy = 1;
        call->made_thread_busy = 1;
        culi_count_thread(thread);
        if (thread->steps)
            culi_route_in_step(thread, call);
        if (call->route == CULI_UNDECIDED)
            culi_begin_plain_call(thread, call);
    }
    return call->route != CULI_ANSWERED;
}

/* Returns the call's status. */
CULI_FOR_WRAPPERS cudaError_t culi_leave(struct culi_call *call) {
    struct culi_batch_thread *thread = &CULI_BATCH_THREAD;
    if (call->route == CULI_PLAIN_CALL)
        culi_end_plain_call(thread, call);
    else if (call->route == CULI_CAPTURED)
        culi_end_captured_call(thread->holder, call);
    if (call->made_thread_busy)
        thread->is_busy = 0;
    return call->status;
}

/* The core calls this in a binary that has no wrappers: before a launch with its stream, and before a
 * CUDA_REQUIRE with NULL. A launch on the held stream is left for CUDA to capture. So is any call in a turn,
 * which CUDA records or refuses. Anything else has the hold handed over first.
 *
 * A call that is not left to a hold ends the run, as a plain call does. The exception is a launch on a step's
 * stream other than the legacy one, since a later hold could capture such a launch. */
CULI_FUNCTION void culi_before_unseen_call(cudaStream_t stream) {
    struct culi_batch_thread *thread = &CULI_BATCH_THREAD;
    const cuda_launch_batch *holder = culi_holder();
    if (holder && (culi_is_turn(holder) || stream == holder->hold.claim.stream))
        return;
    if (holder)
        culi_hand_over("an unseen call");
    cuda_launch_batch *batch = stream ? culi_step_for(thread, stream) : NULL;
    if (batch)
        culi_count_direct(batch, CULI_LIBRARY_HAS_NO_FLAGS, 1);
    if (!batch || stream == cudaStreamLegacy)
        thread->plain_calls++;
}
