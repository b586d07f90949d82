/* An open step's capture: holding the stream in it, cutting pieces from it, and handing work to the GPU. */
#pragma once
#include "batch/loop.h"
#include "batch/piece.h"

/* In this mode CUDA refuses the thread's calls that would come too early, such as a wait or a cudaFree. */
CULI_FUNCTION void culi_hold_stream(cuda_launch_batch *batch) {
    struct culi_step *step = &batch->step;
    CULI_INVARIANT(!step->is_captured && !step->pauses);
    const cudaError_t status = cudaStreamBeginCapture(step->stream, cudaStreamCaptureModeThreadLocal);
    culi_check_call(batch, status);
    step->is_captured = status == cudaSuccess;
    step->capture = culi_capture_of(batch, step->stream).id;
}

/* Ends the capture, and returns what it held. After a failure that is nothing. */
CULI_FUNCTION struct culi_piece culi_release_stream(cuda_launch_batch *batch) {
    struct culi_step *step = &batch->step;
    struct culi_piece piece = {NULL, 0, 0, 0, 0};
    if (!step->is_captured)
        return piece;
    step->is_captured = 0;
    const cudaError_t status = cudaStreamEndCapture(step->stream, &piece.graph);
    if (status == cudaErrorStreamCaptureUnjoined)
        culi_fail_step(batch, step->site, status,
                       "another stream was forked from it by an event, and had not joined it again"
                       "\n  fix: put each cudaEventRecord and cudaStreamWaitEvent inside CUDA_REQUIRE");
    else if (status == cudaErrorStreamCaptureInvalidated)
        culi_fail_step(batch, step->site, status,
                       "a call in it failed, or did what cannot be put off: it waited for the device or for "
                       "an event, allocated or freed memory, or used the legacy stream"
                       "\n  fix: put CUDA's calls inside CUDA_REQUIRE, and give them the step's stream; if a "
                       "library makes the call, as cuRAND does at its first use, submit before the library's "
                       "call and begin again after it");
    else
        culi_check_call(batch, status == cudaSuccess ? culi_examine(batch, &piece) : status);
    if (step->failure != cudaSuccess || !piece.node_count) {
        culi_destroy_graph(status == cudaSuccess ? piece.graph : NULL);
        piece.graph = NULL;
    }
    return piece;
}

/* Makes what has been captured a task, and captures on. */
CULI_FUNCTION void culi_cut_piece(cuda_launch_batch *batch) {
    culi_add_piece(batch, culi_release_stream(batch));
    culi_hold_stream(batch);
}

/* Makes way for another task. Cutting for nothing would drop a stream that has just been forked. */
CULI_FUNCTION void culi_cut_if_captured(cuda_launch_batch *batch) {
    if (batch->step.is_captured && culi_capture_of(batch, batch->step.stream).count)
        culi_cut_piece(batch);
}

/* The step's code may have left another device current. Returns that one. */
CULI_FUNCTION int culi_switch_device(int device) {
    int current = device;
    if (cudaGetDevice(&current) == cudaSuccess && current != device)
        (void)cudaSetDevice(device);
    return current;
}

CULI_FUNCTION void culi_start_all(cuda_launch_batch *batch) {
    struct culi_step *step = &batch->step;
    if (!batch->tasks.length || (step->go_on && (!step->most_turns || step->failure != cudaSuccess)))
        return;
    const cudaError_t status = step->most_turns > 1 ? culi_start_loop(batch) : culi_start_tasks(batch);
    if (status != cudaSuccess) {
        step->failure = cudaSuccess; /* this one comes earlier in the step */
        culi_say(culi_message(), "\n  batch: the step's work before this was started, and none after it");
        culi_defer(batch, status);
    }
}

/* Ends the capture, and starts all that the step holds. If the host `waits` too, a stream that had been
 * forked and has now left the capture cannot get ahead. */
CULI_FUNCTION void culi_hand_over(cuda_launch_batch *batch, int waits) {
    struct culi_step *step = &batch->step;
    if (!step->is_captured && !batch->tasks.length)
        return;
    const int device = culi_switch_device(step->context.device);
    culi_add_piece(batch, culi_release_stream(batch));
    CULI_RELAXED(culi_start_all(batch));
    culi_drop_tasks(batch);
    step->awaited = NULL;
    if (waits)
        culi_check_call(batch, culi_wait(step->stream));
    (void)culi_switch_device(device);
}

/* Between these two the step is plain code. They nest. */
CULI_COLD void culi_pause(cuda_launch_batch *batch, int waits) {
    batch->step.why_no_skip = "a block waits, or makes another call that cannot be recorded";
    if (!batch->step.why_split)
        batch->step.why_split = "a call that cannot be put off, such as a wait, cut the step into parts";
    batch->step.pauses++;
    culi_hand_over(batch, waits);
}

CULI_FUNCTION void culi_resume(cuda_launch_batch *batch) {
    struct culi_step *step = &batch->step;
    step->pauses -= step->pauses > 0;
    if (step->pauses || step->is_captured)
        return;
    const int device = culi_switch_device(step->context.device);
    culi_check_call(batch, culi_read_setting(step));
    culi_hold_stream(batch);
    (void)culi_switch_device(device);
}
