/* Records the blocks of CUDA_BATCH_CAPTURE_ONCE, checks them, and skips them.
 *
 * A block is known by its place in the source, its stream and its keys. Each time that the program comes to
 * it is a pass. The first pass is ordinary code, so that keys which never repeat cost only a look-up. After
 * that, the block is recorded: it runs inside a hold, and its tasks are kept, along with a description of
 * them. Once two recordings agree, a pass adds the kept tasks to the hold, and the block's code is skipped.
 * Every 16th pass is still recorded and compared, since the program may have forgotten a key. */
#pragma once
#include "batch/block_macro.h"
#include "batch/block_work.h"
#include "batch/route.h"

enum { CULI_AGREEMENTS_FOR_A_SKIP = 2, CULI_PASSES_BETWEEN_CHECKS = 16 };

/* What a block has done under one set of keys. */
struct culi_block {
    /* This grows with each pass, and says when a check is due. Blocks start at different numbers, so that
     * their checks are spread out. */
    uint64_t phase;

    /* These are copied from the hold in which the block was last recorded. */
    int uses_legacy_stream, uses_per_thread_stream;

    unsigned agreements;          /* recordings in a row that were equal */
    int was_skipped;              /* so a difference now means that earlier results may be wrong */
    const char *why_no_skip;      /* once this is set, the block is ordinary code for good */
    struct culi_list list;        /* the tasks of its first recording */
    struct culi_buffer work;      /* their description */
    struct culi_setting *setting; /* under which they were recorded */
    culi_time host_time;          /* that the block's code took the last time */
};

/* Frees a block's recording. `value` is the block, in the type that culi_map_clear gives. */
CULI_FUNCTION void culi_forget_recording(cuda_launch_batch *batch, void *value) {
    struct culi_block *block = (struct culi_block *)value;
    culi_free_list(batch, &block->list);
    free(block->work.bytes);
    free(block->setting);
    memset(&block->work, 0, sizeof block->work);
    block->setting = NULL;
    block->agreements = 0;
}

/* Returns the block. At its first pass, this files it and returns NULL, and a full map is cleared for it.
 * `place` is an address that no other block has. */
CULI_FUNCTION struct culi_block *culi_find_block(cuda_launch_batch *batch, const void *place,
                                                 cudaStream_t stream, const struct culi_key *keys) {
    struct culi_buffer *key = &batch->block_key;
    culi_clear(key);
    culi_append(key, (const void *)&place, sizeof place);
    culi_append(key, (const void *)&stream, sizeof(cudaStream_t));
    for (; keys->bytes; keys++)
        culi_append(key, keys->bytes, keys->size);
    if (key->failed)
        return NULL;
    struct culi_block *block = (struct culi_block *)culi_map_find(&batch->blocks, key->bytes, key->length);
    if (block)
        return block;
    if (batch->blocks.count >= CULI_MOST_MAP_ITEMS) {
        const struct culi_own_calls before = culi_begin_own_calls();
        culi_map_clear(&batch->blocks, culi_forget_recording, batch);
        culi_end_own_calls(before);
    }
    block = (struct culi_block *)culi_map_add(&batch->blocks, key->bytes, key->length, sizeof *block);
    if (block)
        block->phase = batch->blocks.count;
    return NULL;
}

/* Adds a block's kept tasks to the hold. Returns 0, having added none, if there is no memory. */
CULI_FUNCTION int culi_add_recording(cuda_launch_batch *batch, const struct culi_block *block) {
    struct culi_list *list = &batch->hold.list;
    const size_t first = culi_task_count(list);
    if (!culi_add_tasks(list, &block->list, 0)) {
        culi_truncate_list(batch, list, first);
        return 0;
    }
    for (size_t i = first; i < culi_task_count(list); i++)
        culi_place_task(batch, culi_task_at(list, i));
    return 1;
}

/* Adds the block's kept tasks to the hold, if they can be trusted and no check is due. Returns whether it
 * did. */
CULI_FUNCTION int culi_skip_block(cuda_launch_batch *batch, struct culi_block *block) {
    const size_t nodes_before = batch->hold.node_count;
    if (block->agreements < CULI_AGREEMENTS_FOR_A_SKIP || block->phase % CULI_PASSES_BETWEEN_CHECKS == 0 ||
        culi_is_debugging())
        return 0;
    if (!culi_add_recording(batch, block))
        return 0;
    const size_t nodes = batch->hold.node_count - nodes_before;
    culi_count_launches(batch, nodes);
    batch->hold.saved += block->host_time + (culi_time)nodes * culi_saved_by_capturing(&batch->payoff);
    if (block->uses_per_thread_stream)
        culi_note_stream(&batch->hold, cudaStreamPerThread);
    block->was_skipped = 1;
    return 1;
}

/* Gets a hold whose stream capture is empty, so that a block's tasks are apart from what came before it. */
CULI_FUNCTION int culi_need_hold_for_block(cuda_launch_batch *batch, cudaStream_t stream) {
    /* If a slot has been bound since the hold began, a recording may have the wrong kernel. */
    if (batch->step.thread->holder == batch && batch->hold.setting.changes != culi_changes_to_kernels())
        culi_end_hold(batch, culi_start_tasks);
    batch->step.block_state = CULI_BLOCK_ASKS;
    culi_notice_plain_calls(batch);
    const enum culi_reason reason = culi_need_hold(batch, stream);
    batch->step.block_state = CULI_OUTSIDE_BLOCK;
    if (reason != CULI_NO_REASON)
        batch->step.why_no_skip = culi_reason_text(reason);
    else if (batch->hold.capture_info.has_work)
        culi_split_capture(batch);
    return batch->step.thread->holder == batch;
}

/* Whether a block's recording, if it has one, was made under another setting or with memory that has been
 * freed since. */
CULI_FUNCTION int culi_is_outdated(const cuda_launch_batch *batch, const struct culi_block *block) {
    if (!block->setting)
        return 0;
    return !culi_is_same_setting(block->setting, &batch->hold.setting) ||
           !culi_has_same_allocations(batch, &block->list);
}

/* Decides whether a block that has been seen before is skipped, recorded or run as ordinary code. */
CULI_FUNCTION void culi_skip_or_record(cuda_launch_batch *batch, cudaStream_t stream,
                                       struct culi_pass *pass) {
    struct culi_block *block = pass->block;
    if (block->why_no_skip) {
        batch->step.why_no_skip = block->why_no_skip;
        return;
    }
    if (!culi_need_hold_for_block(batch, block->uses_legacy_stream ? cudaStreamLegacy : stream))
        return;
    if (culi_is_outdated(batch, block)) {
        const struct culi_own_calls before = culi_begin_own_calls();
        culi_forget_recording(batch, block);
        culi_end_own_calls(before);
        block->was_skipped = 0;
    }
    block->phase++;
    if (culi_skip_block(batch, block)) {
        pass->culi_runs = 0;
        culi_end_hold_after_block(batch);
        return;
    }
    batch->step.block_state = CULI_RECORDING;
    batch->step.nodes_before_block = batch->hold.node_count;
    culi_clear(&batch->block_work);
    pass->batch = batch;
    pass->first_task = culi_task_count(&batch->hold.list);
    pass->began = culi_now();
}

/* Begins a pass, and says in the result whether the block's code is to run. It is ordinary code outside a
 * step, and in a turn, whose code runs only once anyway. So is a block inside one that is being recorded,
 * since it is part of that one's work. */
CULI_DEFINED_ONCE struct culi_pass culi_begin_pass(cuda_launch_batch *batch, cudaStream_t stream,
                                                   const char *file, size_t line, const void *place,
                                                   const struct culi_key *keys) {
    struct culi_pass pass = {1, NULL, NULL, {file, line, "CUDA_BATCH_CAPTURE_ONCE"}, 0, 0};
    if (!stream && batch) /* the block's own launches decide which of the two default streams 0 is */
        stream = culi_is_default_stream(batch->step.stream) ? batch->step.stream : cudaStreamLegacy;
    const struct culi_batch_thread *thread = &CULI_BATCH_THREAD;
    if (!batch || batch->step.state != CULI_STEP_OPEN || batch->step.thread != thread ||
        batch->step.block_state != CULI_OUTSIDE_BLOCK)
        return pass;
    if (culi_step_for(thread, stream) != batch)
        batch->step.why_no_skip = "a block's stream is not the step's, or the step is inside another";
    else if (!culi_is_turn(batch) && batch->step.failure == cudaSuccess)
        pass.block = culi_find_block(batch, place, stream, keys);
    if (pass.block)
        culi_skip_or_record(batch, stream, &pass);
    if (pass.culi_runs)
        batch->counters.blocks_recorded++;
    else
        batch->counters.blocks_skipped++;
    if (pass.batch)
        culi_clear_stack();
    return pass;
}

/* Completes the description of what a block has just sent. Returns why that can never be skipped, or NULL. */
CULI_FUNCTION const char *culi_describe_recording(cuda_launch_batch *batch, const struct culi_pass *pass) {
    const struct culi_list *list = &batch->hold.list;
    if (culi_task_count(list) == pass->first_task)
        return "a block sends no work to the step's stream";
    for (size_t i = pass->first_task; i < culi_task_count(list); i++) {
        const struct culi_capture *capture = culi_task_at(list, i)->capture;
        if (capture && capture->is_unusual)
            return culi_reason_text(CULI_LIBRARY_ALLOCATES);
        if (capture && !culi_describe_capture(batch, capture))
            return "a block's work cannot be read, as with a driver older than CUDA 12.4";
    }
    if (pass->block->setting && !batch->block_work.failed &&
        !culi_same_bytes(&batch->block_work, &pass->block->work))
        return "a block's work differs under equal keys, as with cuRAND or a forgotten key";
    return NULL;
}

/* Keeps the tasks that a block has just sent. A later recording that agrees leaves the first in place. */
CULI_FUNCTION void culi_keep_recording(cuda_launch_batch *batch, const struct culi_pass *pass) {
    struct culi_block *block = pass->block;
    if (!block->setting) {
        block->setting = (struct culi_setting *)malloc(sizeof *block->setting);
        culi_append(&block->work, batch->block_work.bytes, batch->block_work.length);
        if (!block->setting || block->work.failed ||
            !culi_add_tasks(&block->list, &batch->hold.list, pass->first_task)) {
            culi_forget_recording(batch, block);
            return;
        }
        memcpy(block->setting, &batch->hold.setting, sizeof *block->setting);
    }
    if (block->agreements < CULI_AGREEMENTS_FOR_A_SKIP)
        block->agreements++;
    block->uses_legacy_stream = batch->hold.uses_legacy_stream;
    block->uses_per_thread_stream = batch->hold.uses_per_thread_stream;
    block->host_time = culi_now() - pass->began;
}

/* Notes that a block will never be skipped again. If it has been, the program's promise was broken. */
CULI_FUNCTION void culi_give_up_block(cuda_launch_batch *batch, const struct culi_pass *pass,
                                      const char *why) {
    culi_forget_recording(batch, pass->block);
    pass->block->why_no_skip = why;
    batch->step.why_no_skip = why;
    if (!pass->block->was_skipped)
        return;
    culi_hand_over("a block");
    culi_fail_step(batch,
                   culi_fail(pass->site, cudaErrorIllegalState,
                             "its work has changed while its keys have not, so passes that skipped it may be "
                             "wrong"
                             "\n  fix: make a key of each value that it depends on, and clear the padding of "
                             "any struct that it passes to a kernel; or take the macro away"));
}

/* Ends a pass that was being recorded. The recording is kept, or is to be tried again, or is given up. */
CULI_FUNCTION void culi_end_recording(cuda_launch_batch *batch, const struct culi_pass *pass) {
    struct culi_step *step = &batch->step;
    if (step->block_state == CULI_RECORDING)
        culi_split_capture(batch);
    const enum culi_block_state state = step->block_state;
    step->block_state = CULI_OUTSIDE_BLOCK;
    if (state == CULI_RECORDING_INTERRUPTED || step->failure != cudaSuccess || batch->block_work.failed) {
        pass->block->agreements = 0;
        return;
    }
    const struct culi_own_calls before = culi_begin_own_calls();
    const char *why = "a block waits, uses another stream, changes lanes, or makes another call that a "
                      "recording cannot have";
    if (state == CULI_RECORDING_TOO_LONG)
        why = "a block makes more than 4,096 calls; fix: split it into smaller blocks";
    else if (state == CULI_RECORDING)
        why = culi_describe_recording(batch, pass);
    if (why)
        culi_give_up_block(batch, pass, why);
    else if (!batch->block_work.failed)
        culi_keep_recording(batch, pass);
    culi_end_own_calls(before);
}

/* Is called when a block's `for` statement is left, by whatever way. The block may have submitted its step or
 * destroyed its batch, so the batch is first sought among those that are still open. */
CULI_DEFINED_ONCE void culi_end_pass(const struct culi_pass *pass) {
    for (cuda_launch_batch *batch = pass->batch ? CULI_BATCH_THREAD.steps : NULL; batch;
         batch = batch->step.outer)
        if (batch == pass->batch && batch->step.block_state != CULI_OUTSIDE_BLOCK) {
            culi_end_recording(batch, pass);
            culi_end_hold_after_block(batch);
        }
}
