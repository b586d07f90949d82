/* The public functions: a batch's life, and the opening and closing of its steps.
 *
 * An ordinary begin makes no call to CUDA. It only enters the step in its thread's list, where the wrappers
 * find it. The submit hands over whatever is still held, and takes the step out of the list. */
#pragma once
#include "batch/blocks.h"

/* glibc's way to have a function called when a thread ends, or calls exit. It runs before the thread's state
 * in the driver is destroyed, and before cudart's exit handler. It also keeps our code loaded until then. */
int culi_at_thread_exit(void (*function)(void *), void *argument,
                        void *binary) __asm__("__cxa_thread_atexit_impl");

/* Takes a step out of its thread's list. Steps need not end in the order of their beginning. */
CULI_FUNCTION void culi_unlink_step(cuda_launch_batch *batch, enum culi_step_state state) {
    struct culi_batch_thread *thread = batch->step.thread;
    cuda_launch_batch **link = &thread->steps;
    while (*link != batch)
        link = &(*link)->step.outer;
    *link = batch->step.outer;
    batch->step.state = state;
    if (!thread->steps) {
        CULI_OPEN_STEP = NULL;
        CULI_COUNT_DOWN(CULI_BATCH_PROCESS.threads_in_steps);
    }
}

/* Ends the hold of a step that will never be submitted. An ordinary step's work is started, as plain code
 * would have done. A turn may still lack the kernel that ends its loop, and so is dropped. */
CULI_FUNCTION void culi_end_unsubmitted_hold(cuda_launch_batch *batch) {
    culi_end_hold(batch, culi_is_turn(batch) ? NULL : culi_start_tasks);
}

/* Ends the thread's open steps, when the thread or the process is about to end. Held work is started, as
 * plain code would have done. A failure that no call has returned is printed, since the program may be ending
 * because its own check saw a library's call fail, and only our message has the cause. */
CULI_FUNCTION void culi_abandon_steps(void *unused) {
    struct culi_batch_thread *thread = &CULI_BATCH_THREAD;
    (void)unused;
    while (thread->steps && !thread->is_busy) {
        cuda_launch_batch *batch = thread->steps;
        const struct culi_step *step = &batch->step;
        if (thread->holder == batch)
            culi_end_unsubmitted_hold(batch);
        /* CUDA gives this error after a fork, and it is the parent that will report the step. */
        const int is_forked_child = step->failure == cudaErrorInitializationError;
        if (step->failure != cudaSuccess && !step->failure_was_told && !is_forked_child)
            fprintf(stderr, "%s\n", batch->message);
        culi_unlink_step(batch, CULI_STEP_ABANDONED);
    }
}

CULI_FUNCTION void culi_open_step(cuda_launch_batch *batch, cudaStream_t stream, struct culi_site site) {
    struct culi_batch_thread *thread = &CULI_BATCH_THREAD;
    struct culi_step *step = &batch->step;
    static char in_this_binary; /* its address tells glibc which binary to keep loaded */
    if (!thread->has_exit_handler)
        thread->has_exit_handler = culi_at_thread_exit(culi_abandon_steps, NULL, &in_this_binary) == 0;
    culi_count_thread(thread);
    if (!thread->steps)
        CULI_COUNT_UP(CULI_BATCH_PROCESS.threads_in_steps);
    memset(step, 0, sizeof *step);
    step->state = CULI_STEP_OPEN;
    step->thread = thread;
    step->outer = thread->steps;
    step->site = site;
    step->site.name = "the batch's step";
    step->stream = stream;
    thread->steps = batch;
    thread->for_core.before_unseen_call = culi_before_unseen_call;
    CULI_OPEN_STEP = &thread->for_core;
}

/* Starts the step's held work, closes the step, and returns its failure. If the step is inside another on the
 * same stream, it is that one which holds its work, and which knows whether any was lost. */
CULI_FUNCTION cudaError_t culi_close_step(cuda_launch_batch *batch) {
    cuda_launch_batch *holder = batch->step.thread->holder;
    if (holder == batch && culi_is_turn(batch))
        culi_end_hold(batch, culi_start_loop);
    else if (holder && !culi_is_turn(holder) && culi_takes_stream(&holder->step, batch->step.stream))
        culi_end_hold(holder, culi_start_tasks);
    culi_end_run(&batch->rhythm);
    culi_unlink_step(batch, CULI_STEP_CLOSED);
    cuda_launch_batch *outer = culi_step_for(batch->step.thread, batch->step.stream);
    return culi_tell_failure(outer && batch->step.failure == cudaSuccess ? outer : batch);
}

/* Checks that this thread has a step of the batch open. */
CULI_FUNCTION cudaError_t culi_check_open(const cuda_launch_batch *batch, const char *function) {
    const struct culi_site site = {NULL, 0, function};
    if (!batch)
        return culi_refuse_null(site, "the batch");
    if (batch->step.state != CULI_STEP_OPEN)
        return culi_fail(site, cudaErrorIllegalState,
                         "no step is open\n  fix: call cuda_launch_batch_begin before the step's work");
    if (batch->step.thread != &CULI_BATCH_THREAD)
        return culi_fail(
            site, cudaErrorStreamCaptureWrongThread,
            "another thread has a step open, since %s:%zu\n  fix: submit on the thread that began",
            batch->step.site.file, batch->step.site.line);
    return cudaSuccess;
}

/* Closes and reports a step that was left with no submit. Another thread's open step is left as it is. */
CULI_FUNCTION cudaError_t culi_check_closed(cuda_launch_batch *batch, struct culi_site site) {
    if (batch->step.state == CULI_STEP_CLOSED)
        return cudaSuccess;
    if (batch->step.state == CULI_STEP_OPEN) {
        CULI_PASS(culi_check_open(batch, site.name));
        if (batch->step.thread->holder == batch)
            culi_end_unsubmitted_hold(batch);
        CULI_PASS(culi_close_step(batch));
    }
    batch->step.state = CULI_STEP_CLOSED;
    return culi_fail(site, cudaErrorIllegalState,
                     "the step that began at %s:%zu was never submitted, so %s"
                     "\n  fix: call cuda_launch_batch_submit on each way out of the step",
                     batch->step.site.file, batch->step.site.line,
                     culi_is_turn(batch) ? "its loop has not run" : "some of its work may have started late");
}

CULI_DEFINED_ONCE cudaError_t culi_begin_step(cuda_launch_batch *batch, cudaStream_t stream,
                                              cudaStream_t default_stream, const char *file, size_t line) {
    const struct culi_site site = {file, line, "cuda_launch_batch_begin"};
    if (!batch)
        return culi_refuse_null(site, "the batch");
    CULI_PASS(culi_check_closed(batch, site));
    culi_open_step(batch, stream ? stream : default_stream, site);
    batch->step.is_on_stream_0 = !stream || stream == cudaStreamLegacy;
    return cudaSuccess;
}

/* Begins the one hold of a turn that has just been opened. */
CULI_FUNCTION cudaError_t culi_hold_turn(cuda_launch_batch *batch, struct culi_site site) {
    CULI_PASS(culi_report(site, culi_need_driver(batch)));
    culi_update_libraries(&batch->step.thread->libraries);
    const enum culi_reason reason = culi_begin_hold(batch);
    if (reason == CULI_NO_REASON)
        return cudaSuccess;
    return culi_fail(site, cudaErrorStreamCaptureUnsupported, "the turn cannot be held, because %s",
                     reason == CULI_REFUSED_BY_CUDA ? "CUDA refused to capture its stream"
                                                    : culi_reason_text(reason));
}

CULI_DEFINED_ONCE cudaError_t culi_begin_turn(cuda_launch_batch *batch, cudaStream_t stream,
                                              cudaStream_t default_stream, const int *go_on,
                                              uint64_t most_turns, const char *file, size_t line) {
    const struct culi_site site = {file, line, "cuda_launch_batch_begin_while"};
    struct cudaPointerAttributes memory;
    if (!batch)
        return culi_refuse_null(site, "the batch");
    CULI_PASS(culi_check_closed(batch, site));
    if (go_on)
        CULI_PASS(culi_report(site, cudaPointerGetAttributes(&memory, go_on)));
    if (!go_on || !memory.devicePointer)
        return culi_fail(site, cudaErrorInvalidValue,
                         "go_on is %p, which the device cannot reach"
                         "\n  fix: pass an int from cudaMalloc, cudaMallocHost or cudaMallocManaged",
                         (const void *)go_on);
    culi_hand_over("another loop");
    if (culi_failed_step(&CULI_BATCH_THREAD))
        return culi_tell_failure(culi_failed_step(&CULI_BATCH_THREAD));
    culi_open_step(batch, stream ? stream : default_stream, site);
    batch->step.go_on = (const int *)memory.devicePointer;
    batch->step.most_turns = most_turns;
    const cudaError_t status = culi_hold_turn(batch, site);
    if (status != cudaSuccess)
        culi_unlink_step(batch, CULI_STEP_CLOSED);
    return status;
}

CULI_DEFINED_ONCE cudaError_t cuda_launch_batch_submit(cuda_launch_batch *batch, cudaStream_t stream) {
    const struct culi_site site = {NULL, 0, "cuda_launch_batch_submit"};
    /* A submit in an exit handler comes after culi_abandon_steps, which has started the work already. */
    if (batch && batch->step.state == CULI_STEP_ABANDONED && !culi_is_turn(batch)) {
        batch->step.state = CULI_STEP_CLOSED;
        return culi_tell_failure(batch);
    }
    CULI_PASS(culi_check_open(batch, site.name));
    if (culi_takes_stream(&batch->step, stream ? stream : cudaStreamLegacy))
        return culi_close_step(batch);
    return culi_fail(site, cudaErrorInvalidValue,
                     "the step that began at %s:%zu is on another stream, and is still open"
                     "\n  fix: give the submit the stream that the begin had",
                     batch->step.site.file, batch->step.site.line);
}

/* Prepares for a change of lane. What CUDA has recorded so far belongs to the lane that is being left, and so
 * becomes a task now. A block that changes lanes cannot be recorded. */
CULI_FUNCTION cudaError_t culi_before_lane_change(cuda_launch_batch *batch, const char *function) {
    CULI_PASS(culi_check_open(batch, function));
    if (batch->step.block_state != CULI_OUTSIDE_BLOCK)
        batch->step.block_state = CULI_RECORDING_SPOILT;
    if (batch->step.thread->holder == batch)
        culi_split_capture(batch);
    return cudaSuccess;
}

/* The calls of a static library cannot be told from the program's, and they may share a workspace. So with
 * such a library, all lanes are one. */
CULI_DEFINED_ONCE cudaError_t cuda_launch_batch_lane(cuda_launch_batch *batch, unsigned lane) {
    CULI_PASS(culi_before_lane_change(batch, "cuda_launch_batch_lane"));
    struct culi_libraries *libraries = &batch->step.thread->libraries;
    if (batch->step.lanes.count == 0)
        culi_update_libraries(libraries);
    culi_enter_lane(&batch->step.lanes, libraries->are_static ? 0 : lane);
    return cudaSuccess;
}

CULI_DEFINED_ONCE cudaError_t cuda_launch_batch_join(cuda_launch_batch *batch) {
    CULI_PASS(culi_before_lane_change(batch, "cuda_launch_batch_join"));
    culi_leave_lanes(&batch->step.lanes);
    return cudaSuccess;
}

CULI_DEFINED_ONCE cudaError_t cuda_launch_batch_create(cuda_launch_batch **batch) {
    const struct culi_site site = {NULL, 0, "cuda_launch_batch_create"};
    if (!batch)
        return culi_refuse_null(site, "the batch");
    *batch = (cuda_launch_batch *)calloc(1, sizeof **batch);
    if (!*batch)
        return culi_no_memory(site);
    culi_init_payoff(&(*batch)->payoff);
    (*batch)->why_paused = CULI_DOES_NOT_PAY;
    return cudaSuccess;
}

/* Frees what a batch has of CUDA's. A batch that has never looked for the driver has nothing. */
CULI_FUNCTION void culi_free_graphs(cuda_launch_batch *batch) {
    if (!culi_has_batch_driver(&batch->driver))
        return;
    const struct culi_own_calls before = culi_begin_own_calls();
    for (size_t i = 0; i < CULI_GRAPHS; i++)
        culi_free_graph(batch, &batch->graphs[i]);
    culi_map_clear(&batch->blocks, culi_forget_recording, batch);
    culi_destroy_marker(batch, &batch->marker);
    culi_destroy_marker(batch, &batch->per_thread_marker);
    culi_end_own_calls(before);
}

CULI_DEFINED_ONCE cudaError_t cuda_launch_batch_destroy(cuda_launch_batch *batch) {
    const struct culi_site site = {NULL, 0, "cuda_launch_batch_destroy"};
    if (!batch)
        return cudaSuccess;
    const cudaError_t status = culi_check_closed(batch, site);
    if (batch->step.state == CULI_STEP_OPEN) /* on another thread */
        return status;
    culi_free_graphs(batch);
    culi_map_clear(&batch->blocks, NULL, NULL);
    culi_map_clear(&batch->kernels, NULL, NULL);
    culi_free_list(batch, &batch->hold.list);
    free(batch->block_key.bytes);
    free(batch->block_work.bytes);
    free(batch->nodes.bytes);
    free(batch->edges.bytes);
    free(batch);
    return status;
}

CULI_FUNCTION const char *culi_why_step_had_no_graph(const struct culi_step *step) {
    if (step->why_host_looped != CULI_NO_REASON)
        return culi_reason_text(step->why_host_looped);
    if (step->has_launched_graph || !step->thread)
        return "";
    if (step->last_reason == CULI_NO_REASON)
        return "the step made no launch on its stream, or it is inside another step";
    return culi_reason_text(step->last_reason);
}

CULI_DEFINED_ONCE cuda_launch_batch_counters cuda_launch_batch_stats(const cuda_launch_batch *batch) {
    cuda_launch_batch_counters counters = {0, 0, 0, 0, 0, 0, "", "", 0, ""};
    if (!batch)
        return counters;
    const uint64_t *by_reason = batch->direct_launches_by_reason;
    int commonest = CULI_NO_REASON;
    for (int reason = 0; reason < CULI_REASON_COUNT; reason++)
        if (by_reason[reason] > by_reason[commonest])
            commonest = reason;
    counters = batch->counters;
    counters.why_no_graph = culi_why_step_had_no_graph(&batch->step);
    counters.why_no_skip = batch->step.why_no_skip ? batch->step.why_no_skip : "";
    counters.why_direct = culi_reason_text((enum culi_reason)commonest);
    return counters;
}
