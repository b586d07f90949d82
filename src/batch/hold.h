/* Begins a hold, and ends it.
 *
 * A hold claims its stream against other threads, and then puts the stream into a capture. The capture is in
 * thread-local mode, so CUDA records the unseen work on that stream, and refuses the thread's unseen calls
 * that would come too early, such as a wait or a cudaFree. The legacy stream cannot be captured. A hold for
 * it captures the per-thread stream, and while that lasts, CUDA refuses unseen work on the legacy one.
 *
 * At the end, what CUDA has recorded becomes the last task. The tasks are then started or dropped, the claim
 * is withdrawn, and payoff.h is told what the hold has saved and cost. */
#pragma once
#include "batch/loop.h"

/* Returns a number that grows whenever a kernel may have been changed, bound anew or unloaded. */
CULI_FUNCTION unsigned long long culi_changes_to_kernels(void) {
    return CULI_BATCH_THREAD.libraries.unloads + CULI_LOAD(CULI_BATCH_PROCESS.kernel_changes) +
           culi_bind_count();
}

/* Reads what the stream gives to its launches now. */
CULI_FUNCTION cudaError_t culi_read_setting(cuda_launch_batch *batch) {
    struct culi_hold *hold = &batch->hold;
    struct culi_setting *setting = &hold->setting;
    cudaStream_t stream = hold->claim.stream;
    memset(setting, 0, sizeof *setting);
    CULI_PASS(cudaStreamGetId(stream, &setting->stream_id));
    CULI_PASS(cudaStreamGetPriority(stream, &setting->priority));
    CULI_PASS(cudaStreamGetAttribute(stream, cudaLaunchAttributeAccessPolicyWindow, &setting->window));
    CULI_PASS(cudaStreamGetAttribute(stream, cudaLaunchAttributeMemSyncDomain, &setting->domain));
    CULI_PASS(cudaStreamGetAttribute(stream, cudaLaunchAttributeMemSyncDomainMap, &setting->domain_map));
    hold->context = culi_current_context(&batch->driver.common);
    setting->context_id = hold->context.id;
    setting->changes = culi_changes_to_kernels();
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_begin_capture(cuda_launch_batch *batch) {
    struct culi_hold *hold = &batch->hold;
    CULI_PASS(cudaStreamBeginCapture(hold->claim.stream, cudaStreamCaptureModeThreadLocal));
    hold->capture_info = culi_capture_info_of(&batch->driver, hold->claim.stream);
    hold->capture_id = hold->capture_info.id;
    hold->seen_in_capture = 0;
    hold->kernels_in_capture = 0;
    return cudaSuccess;
}

/* Whether a stream capture of the program's own is in the way of a hold on `stream`. */
CULI_FUNCTION int culi_user_is_capturing(cudaStream_t stream) {
    /* CUDA answers with an error for the legacy stream while any blocking stream is being captured. */
    return culi_is_capturing(culi_is_default_stream(stream) ? cudaStreamLegacy : stream);
}

/* Claims the step's stream and begins to capture it, or returns why not. */
CULI_FUNCTION enum culi_reason culi_claim_and_capture(cuda_launch_batch *batch) {
    struct culi_claim *claim = &batch->hold.claim;
    unsigned flags = cudaStreamDefault;
    claim->stream = culi_is_default_stream(batch->step.stream) ? cudaStreamPerThread : batch->step.stream;
    claim->site = batch->step.site;
    if (claim->stream != cudaStreamPerThread) {
        if (culi_is_capturing(claim->stream)) /* asking for the flags could break that capture */
            return CULI_IN_USERS_CAPTURE;
        if (cudaStreamGetFlags(claim->stream, &flags) != cudaSuccess)
            return CULI_REFUSED_BY_CUDA;
    }
    claim->is_blocking = !(flags & cudaStreamNonBlocking);
    if (!(culi_is_turn(batch) ? culi_wait_for_claim(claim) : culi_try_claim(claim)))
        return claim->is_blocking ? CULI_SECOND_THREAD : CULI_THREAD_HAD_TO_WAIT;
    enum culi_reason reason = CULI_NO_REASON;
    if (claim->stream == cudaStreamPerThread && culi_user_is_capturing(claim->stream))
        reason = CULI_IN_USERS_CAPTURE;
    else if (culi_read_setting(batch) != cudaSuccess || culi_begin_capture(batch) != cudaSuccess)
        reason = CULI_REFUSED_BY_CUDA;
    if (reason != CULI_NO_REASON)
        culi_withdraw_claim(claim);
    return reason;
}

CULI_FUNCTION void culi_set_holder(cuda_launch_batch *batch) {
    CULI_BATCH_THREAD.holder = batch;
    CULI_BATCH_THREAD.for_core.holds_work = batch != NULL;
}

/* Notes that the hold has work that was meant for `stream`. */
CULI_FUNCTION void culi_note_stream(struct culi_hold *hold, cudaStream_t stream) {
    if (stream == cudaStreamLegacy)
        hold->uses_legacy_stream = 1;
    if (stream == cudaStreamPerThread)
        hold->uses_per_thread_stream = 1;
}

CULI_FUNCTION void culi_hand_over(const char *call);

/* Begins a hold, or returns why that is not possible now. */
CULI_FUNCTION enum culi_reason culi_begin_hold(cuda_launch_batch *batch) {
    struct culi_hold *hold = &batch->hold;
    CULI_INVARIANT(!CULI_BATCH_THREAD.holder && culi_task_count(&hold->list) == 0);
    if (culi_need_driver(batch) != cudaSuccess)
        return CULI_REFUSED_BY_CUDA;
    hold->began = culi_now();
    const struct culi_own_calls before = culi_begin_own_calls();
    const enum culi_reason reason = culi_claim_and_capture(batch);
    culi_end_own_calls(before);
    if (reason != CULI_NO_REASON)
        return reason;
    culi_set_holder(batch);
    hold->uses_legacy_stream = 0;
    hold->uses_per_thread_stream = 0;
    culi_note_stream(hold, batch->step.stream);
    hold->node_count = 0;
    hold->last_call = culi_now();
    hold->hand_over = culi_hand_over;
    hold->saved = 0;
    hold->cost = hold->last_call - hold->began;
    hold->excused = 0;
    return CULI_NO_REASON;
}

/* Takes a new look at the hold's stream capture, and returns whether it is still the one that we began. It is
 * not if CUDA has refused an unseen call and so broken it. Nor is it if the hold is on cudaStreamPerThread
 * and an unseen call has made another context current, since that name then means another stream. */
CULI_FUNCTION int culi_refresh_capture_info(cuda_launch_batch *batch) {
    struct culi_hold *hold = &batch->hold;
    hold->capture_info = culi_capture_info_of(&batch->driver, hold->claim.stream);
    return hold->capture_info.status == cudaStreamCaptureStatusActive &&
           hold->capture_info.id == hold->capture_id;
}

/* Makes a graph that CUDA has recorded the hold's next task, unless it is empty. The task takes it over. */
CULI_FUNCTION cudaError_t culi_add_capture(cuda_launch_batch *batch, cudaGraph_t graph) {
    struct culi_hold *hold = &batch->hold;
    struct culi_task model;
    size_t node_count = 0;
    cudaError_t status = cudaGraphGetNodes(graph, NULL, &node_count);
    struct culi_capture *capture = node_count ? (struct culi_capture *)calloc(1, sizeof *capture) : NULL;
    if (!capture) {
        (void)cudaGraphDestroy(graph);
        return node_count ? cudaErrorMemoryAllocation : status;
    }
    culi_note_stream(hold, hold->claim.stream);
    capture->references = 1;
    capture->graph = graph;
    capture->context = hold->context;
    capture->node_count = node_count;
    capture->kernels_hash = hold->kernels_in_capture;
    capture->has_unseen_work = node_count != hold->seen_in_capture;
    status = culi_examine_capture(batch, capture);
    if (status == cudaSuccess && batch->step.failure == cudaSuccess) {
        memset((void *)&model, 0, sizeof model);
        model.shape.kind = CULI_CAPTURE_TASK;
        model.capture = capture;
        model.site = batch->step.site;
        struct culi_task *task = culi_add_task(&hold->list, &model);
        if (task)
            culi_place_task(batch, task);
        else
            status = cudaErrorMemoryAllocation;
    }
    culi_release_capture(batch, capture);
    hold->saved += (culi_time)node_count * culi_saved_by_capturing(&batch->payoff);
    return status;
}

/* Ends the stream capture, and makes a task of what it has recorded. If CUDA has broken the capture, that
 * work is lost, and the step fails. */
CULI_FUNCTION void culi_end_capture(cuda_launch_batch *batch) {
    cudaGraph_t graph = NULL;
    cudaError_t status = cudaStreamEndCapture(batch->hold.claim.stream, &graph);
    if (status == cudaSuccess)
        status = culi_add_capture(batch, graph);
    if (status == cudaErrorStreamCaptureInvalidated || status == cudaErrorStreamCaptureUnjoined)
        culi_fail(
            batch->step.site, status,
            "CUDA refused a library's call while the batch was holding work, because the call used stream 0 "
            "or an event, waited for the device, or allocated or freed memory; or a library on another "
            "thread waited for the whole device, as cublasDestroy does"
            "\n  fix: give the library the step's stream; if the call must wait or allocate, as cublasSdot "
            "into host memory does, submit before the library's call and begin again after it");
    else
        culi_report(batch->step.site, status);
    culi_fail_step(batch, status);
}

/* A starter is culi_start_tasks, which runs a hold's tasks once, or culi_start_loop, which repeats them.
 * After a failure, the thread's message is about it. */
typedef cudaError_t culi_starter(cuda_launch_batch *batch);

/* After a hand-over, the program's next few calls are timed, to see whether one of them waits for the GPU. */
enum { CULI_CALLS_TO_TIME = 8 };

/* A hold that has kept another thread waiting is taken to have lost this much. */
enum { CULI_COST_OF_A_WAITING_THREAD = 1000 * CULI_MICROSECOND };

/* Work for the per-thread stream may just have been started on the legacy one. A wait for the per-thread
 * stream would miss it, unless that stream is told to wait for it. */
CULI_FUNCTION void culi_keep_per_thread_stream_behind(cuda_launch_batch *batch) {
    if (!batch->hold.uses_legacy_stream || !batch->hold.uses_per_thread_stream)
        return;
    culi_set_marker(batch, &batch->per_thread_marker, cudaStreamLegacy);
    if (batch->per_thread_marker.event)
        (void)cudaStreamWaitEvent(cudaStreamPerThread, batch->per_thread_marker.event, 0);
    else
        (void)cudaStreamSynchronize(cudaStreamLegacy);
}

/* Finishes a hold whose capture has ended. If `start` is NULL, the tasks are dropped. */
CULI_FUNCTION void culi_finish_hold(cuda_launch_batch *batch, culi_starter *start) {
    struct culi_hold *hold = &batch->hold;
    if (start && culi_task_count(&hold->list) > 0)
        culi_replace_failure(batch, start(batch));
    culi_keep_per_thread_stream_behind(batch);
    culi_truncate_list(batch, &hold->list, 0);
    culi_withdraw_claim(&hold->claim);
    culi_set_holder(NULL);
    if (CULI_LOAD(hold->claim.is_wanted)) {
        CULI_STORE(hold->claim.is_wanted, 0);
        culi_pause_holding(&batch->payoff, CULI_COST_OF_A_WAITING_THREAD);
        batch->why_paused = CULI_THREAD_HAD_TO_WAIT;
    }
    if (batch->step.block_state == CULI_RECORDING)
        batch->step.block_state = CULI_RECORDING_SPOILT;
}

/* Ends the batch's hold, in the context in which it began. If `start` is NULL, the tasks are dropped. */
CULI_FUNCTION void culi_end_hold(cuda_launch_batch *batch, culi_starter *start) {
    struct culi_hold *hold = &batch->hold;
    const culi_time began = culi_now();
    const struct culi_own_calls before = culi_begin_own_calls();
    void *current = NULL;
    CULI_INVARIANT(CULI_BATCH_THREAD.holder == batch);
    (void)batch->driver.common.CtxGetCurrent(&current);
    if (current != hold->context.handle)
        (void)batch->driver.CtxSetCurrent(hold->context.handle);
    culi_end_capture(batch);
    culi_finish_hold(batch, start);
    if (current != hold->context.handle)
        (void)batch->driver.CtxSetCurrent(current);
    culi_end_own_calls(before);
    if (!culi_is_turn(batch)) {
        const culi_time ended = culi_now();
        hold->cost += ended - began - hold->excused;
        culi_note_hold(&batch->payoff, hold->saved - hold->cost, ended - hold->began);
        CULI_BATCH_THREAD.calls_to_time = CULI_CALLS_TO_TIME;
    }
}

/* Refuses a call that a turn cannot have. The loop would be wrong without it, so none of the loop runs. */
CULI_FUNCTION void culi_refuse_in_turn(cuda_launch_batch *batch, const char *call) {
    culi_end_hold(batch, NULL);
    culi_fail_step(
        batch, culi_fail(batch->step.site, cudaErrorStreamCaptureUnsupported,
                         "it is a turn of a loop on the device, which cannot repeat %s; a turn may have "
                         "only launches, and asynchronous memsets and copies, on its own stream"
                         "\n  fix: make that call before the begin or after the submit, or write the loop "
                         "on the host, inside cuda_launch_batch_begin",
                         call));
}

/* Makes way for a plain call, by starting whatever the thread holds. A turn cannot make way, and fails with a
 * message that quotes `call`. */
CULI_FUNCTION void culi_hand_over(const char *call) {
    cuda_launch_batch *holder = CULI_BATCH_THREAD.holder;
    if (holder && culi_is_turn(holder))
        culi_refuse_in_turn(holder, call);
    else if (holder)
        culi_end_hold(holder, culi_start_tasks);
}

/* Makes a task of what has been recorded so far, so that the next task can follow it in the list. The hold
 * goes on, unless that fails. */
CULI_FUNCTION void culi_split_capture(cuda_launch_batch *batch) {
    if (!culi_refresh_capture_info(batch)) {
        culi_hand_over("a change of context");
        return;
    }
    if (!batch->hold.capture_info.has_work)
        return;
    const struct culi_own_calls before = culi_begin_own_calls();
    culi_end_capture(batch);
    if (batch->step.failure == cudaSuccess)
        culi_fail_step(batch, culi_report(batch->step.site, culi_begin_capture(batch)));
    if (batch->step.failure != cudaSuccess)
        culi_finish_hold(batch, culi_is_turn(batch) ? NULL : culi_start_tasks);
    culi_end_own_calls(before);
}
