/* What the core tells this thread's open steps: each launch, and each call inside CUDA_REQUIRE. */
#pragma once
#include "batch/calls.h"
#include "batch/step.h"

#define CULI_EACH_OPEN_BATCH(batch)                                       \
    for (cuda_launch_batch *batch = culi_batch_of(CULI_OPEN_STEP); batch; \
         batch = culi_batch_of(batch->step.outer))
#define culi_batch_of(hooks) ((cuda_launch_batch *)(void *)(hooks))

#define CULI_USES_ANOTHER_STREAM "a block sends work to another stream than the step's"

/* Blocking streams are in order with the legacy stream, whose work no capture can hold. */
CULI_COLD cudaError_t culi_launch_between_steps(const struct culi_command *command) {
    CULI_EACH_OPEN_BATCH (batch)
        culi_pause(batch, 0);
    const cudaError_t status = command->kernel.exported->execute(command);
    CULI_EACH_OPEN_BATCH (batch)
        culi_resume(batch);
    return status;
}

/* The list is a shortcut, and any launch is right in the capture. Another library may be unloaded before the
 * submit, another cudart has to resolve its own kernels, and a trace is printed in the order of execution. */
CULI_FUNCTION int culi_may_list(const struct culi_command *command) {
    return command->thread == &CULI_THREAD && command->kernel.exported->runtime == cudaPeekAtLastError &&
           !command->config->attribute_count &&
           command->kernel.signature.count <= CULI_MOST_LISTED_ARGUMENTS &&
           !(command->thread->modes & CULI_TRACE);
}

/* Ending a capture that has been invalidated makes the step fail, with the best account of it. */
CULI_COLD void culi_notice_break(cuda_launch_batch *batch) {
    if (culi_capture_of(batch, batch->step.stream).state == cudaStreamCaptureStatusInvalidated)
        culi_cut_piece(batch);
}

/* Returns whether the step has dealt with a launch: by listing it, or by having failed. Once something has
 * been captured, the launches after it are captured too, which keeps their order. */
CULI_FUNCTION int culi_offer_launch(cuda_launch_batch *batch, const struct culi_command *command) {
    struct culi_step *step = &batch->step;
    struct culi_plan plan;
    if (!step->is_captured)
        return 0;
    const struct culi_capture capture = culi_capture_of(batch, command->stream);
    if (capture.state == cudaStreamCaptureStatusInvalidated) {
        culi_notice_break(batch);
    } else if (capture.state == cudaStreamCaptureStatusNone || capture.id != step->capture) {
        step->why_no_skip = CULI_USES_ANOTHER_STREAM;
        return 0;
    } else if (command->stream == step->stream && step->failure == cudaSuccess && !capture.count &&
               !step->recording && culi_may_list(command) && culi_resolve(&plan, command) == cudaSuccess) {
        culi_add_launch(batch, &plan);
        return 1;
    }
    return step->failure != cudaSuccess;
}

CULI_FUNCTION int culi_take_launch(const struct culi_command *command, cudaError_t *status) {
    if (command->stream == cudaStreamLegacy) {
        *status = culi_launch_between_steps(command);
        return 1;
    }
    CULI_EACH_OPEN_BATCH (batch)
        if (culi_offer_launch(batch, command)) {
            *status = culi_failure_of(batch, command->thread);
            return 1;
        }
    return 0;
}

/* The node that was captured last on the step's stream, or NULL. */
CULI_FUNCTION cudaGraphNode_t culi_last_node(const cuda_launch_batch *batch) {
    const struct culi_capture capture = culi_capture_of(batch, batch->step.stream);
    return capture.count == 1 ? *capture.last : NULL;
}

CULI_FUNCTION void culi_before_step_call(const char *text) {
    const enum culi_call call = culi_classify(text);
    CULI_EACH_OPEN_BATCH (batch)
        if (call >= CULI_ORDERED_CALL)
            culi_pause(batch, call >= CULI_WAITING_CALL);
        else if (call == CULI_COPY_CALL && batch->step.is_captured)
            batch->step.before_copy = culi_last_node(batch);
}

/* Only its node tells what memory a copy uses. If plain code would be done with that now, so must we be. */
CULI_FUNCTION void culi_finish_copy(cuda_launch_batch *batch) {
    cudaGraphNode_t node = culi_last_node(batch);
    uint64_t shape = 0;
    if (!node || node == batch->step.before_copy) {
        batch->step.why_no_skip = CULI_USES_ANOTHER_STREAM;
    } else if (culi_node_type(node) == cudaGraphNodeTypeMemcpy &&
               culi_is_blocking_copy(batch, 0, node, &shape)) {
        batch->step.awaited = node;
        culi_pause(batch, 1);
        culi_resume(batch);
    }
}

/* Where a call has broken a capture, or met a broken one, the step knows better what went wrong. */
CULI_FUNCTION cudaError_t culi_after_step_call(const char *text, cudaError_t status,
                                               struct culi_thread *thread) {
    const enum culi_call call = culi_classify(text);
    const int of_capture = status >= cudaErrorStreamCaptureUnsupported && status <= cudaErrorCapturedEvent;
    const cuda_launch_batch *failed = NULL;
    CULI_EACH_OPEN_BATCH (batch) {
        const struct culi_step *step = &batch->step;
        if (call == CULI_ORDERED_CALL || call == CULI_WAITING_CALL)
            culi_resume(batch);
        else if (step->is_captured && of_capture)
            culi_notice_break(batch);
        else if (step->is_captured && call == CULI_COPY_CALL && status == cudaSuccess)
            culi_finish_copy(batch);
        failed = step->failure != cudaSuccess ? batch : failed;
    }
    return failed && (status == cudaSuccess || of_capture) ? culi_failure_of(failed, thread) : status;
}
