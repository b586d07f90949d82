/* A step's list of tasks: adding to it, its lanes, and making a launch in it a command again. */
#pragma once
#include "batch/capture.h"

enum { CULI_MOST_LISTED_ARGUMENTS = 72 }; /* a launch with more is left to the capture */

CULI_FUNCTION struct culi_span culi_all_tasks(const cuda_launch_batch *batch) {
    struct culi_task *first = (struct culi_task *)(void *)batch->tasks.bytes;
    const size_t count = batch->tasks.length / sizeof(struct culi_task);
    const struct culi_span all = {first, count ? &first[count] : first, 0};
    return all;
}

/* The first lanes of a section get a branch each, and the rest are dealt out among those. */
CULI_FUNCTION void culi_enter_lane(struct culi_step *step, unsigned lane) {
    step->starts_section |= !step->lane_count;
    for (step->branch = 0; step->branch < step->lane_count; step->branch++)
        if (step->lanes[step->branch] == lane)
            return;
    if (step->lane_count < CULI_BRANCHES)
        step->lanes[step->lane_count++] = lane;
    else
        step->branch = lane % CULI_BRANCHES;
}

CULI_FUNCTION void culi_leave_lanes(struct culi_step *step) {
    step->starts_section |= step->lane_count != 0;
    step->branch = step->lane_count = 0;
}

/* Appends a task with `size` bytes of values, for the caller to fill. With no memory, the step fails. */
CULI_FUNCTION struct culi_task *culi_add_task(cuda_launch_batch *batch, size_t size, uint64_t shape) {
    struct culi_step *step = &batch->step;
    struct culi_task *task = culi_extend(&batch->values, size)
                                 ? (struct culi_task *)(void *)culi_extend(&batch->tasks, sizeof *task)
                                 : NULL;
    if (!task) {
        culi_defer(batch, culi_no_memory(step->site));
        return NULL;
    }
    task->shape = culi_mix(shape, (uint64_t)size << 8 | step->branch << 1 | (unsigned)step->starts_section);
    task->end = batch->values.length;
    task->offset = task->end - size;
    task->starts_section = step->starts_section;
    task->branch = step->branch;
    step->starts_section = 0;
    return task;
}

/* Takes over the piece's graph, unless that is borrowed. */
CULI_FUNCTION void culi_add_piece(cuda_launch_batch *batch, struct culi_piece piece) {
    const uint64_t shape = culi_mix(piece.shape, piece.traits & ~(unsigned)CULI_BORROWED);
    struct culi_task *task = NULL;
    if (piece.graph && batch->step.failure == cudaSuccess)
        task = culi_add_task(batch, sizeof piece.version, shape);
    if (task) {
        task->piece = piece;
        memcpy(batch->values.bytes + task->offset, &piece.version, sizeof piece.version);
    } else if (!(piece.traits & CULI_BORROWED)) {
        culi_destroy_graph(piece.graph);
    }
}

/* A patch is not checked against a cluster or a cooperative grid, so with those the sizes count too. */
CULI_COLD uint64_t culi_mix_options(uint64_t shape, const cuda_launch_config *config,
                                    const struct culi_sizes *sizes) {
    if (config->cooperative || culi_is_set(config->cluster))
        shape = culi_mix_bytes(shape, sizes, sizeof *sizes);
    return culi_mix_bytes(shape, (const char *)config + CULI_OPTIONS_START,
                          offsetof(cuda_launch_config, attributes) - CULI_OPTIONS_START);
}

/* Copies a resolved launch out of its maker's frame. */
CULI_FUNCTION void culi_add_launch(cuda_launch_batch *batch, const struct culi_plan *plan) {
    const struct culi_command *command = plan->command;
    const struct culi_signature signature = command->kernel.signature;
    const struct culi_sizes sizes = {plan->launch.gridDim, plan->launch.blockDim,
                                     (unsigned)plan->launch.dynamicSmemBytes};
    uint64_t shape = culi_mix(0, (uintptr_t)plan->handle);
    size_t size = sizeof sizes;
    for (size_t i = 0; i < signature.count; i++)
        size += signature.parameters[i].size;
    if (culi_has_options(command->config))
        shape = culi_mix_options(shape, command->config, &sizes);
    struct culi_task *task = culi_add_task(batch, size, shape);
    if (!task)
        return;
    memset(&task->piece, 0, sizeof task->piece);
    task->site = command->site;
    task->kernel = command->kernel;
    task->kernel.handle = plan->handle; /* a slot may be bound again before the submit */
    task->config = *command->config;
    char *at = batch->values.bytes + task->offset;
    memcpy(at, &sizes, sizeof sizes);
    at += sizeof sizes;
    for (size_t i = 0; i < signature.count; at += signature.parameters[i++].size)
        memcpy(at, command->values[i], signature.parameters[i].size);
}

CULI_FUNCTION void culi_find_arguments(const cuda_launch_batch *batch, const struct culi_task *task,
                                       void **values) {
    const struct culi_signature signature = task->kernel.signature;
    char *at = batch->values.bytes + task->offset + sizeof(struct culi_sizes);
    CULI_INVARIANT(!task->piece.graph && signature.count <= CULI_MOST_LISTED_ARGUMENTS);
    for (size_t i = 0; i < signature.count; at += signature.parameters[i++].size)
        values[i] = at;
}

/* Gives a launch to the stream, which runs it or captures it. */
CULI_FUNCTION cudaError_t culi_execute_task(const cuda_launch_batch *batch, const struct culi_task *task,
                                            int overlaps) {
    void *values[CULI_MOST_LISTED_ARGUMENTS];
    cuda_launch_config config = task->config;
    const struct culi_command command = {task->site, task->kernel,       &config,
                                         values,     batch->step.stream, &CULI_THREAD};
    config.overlap_previous = overlaps;
    culi_find_arguments(batch, task, values);
    return task->kernel.exported->execute(&command);
}

CULI_FUNCTION void culi_drop_tasks(cuda_launch_batch *batch) {
    const struct culi_span all = culi_all_tasks(batch);
    for (const struct culi_task *task = all.first; task != all.end; task++)
        if (!(task->piece.traits & CULI_BORROWED))
            culi_destroy_graph(task->piece.graph);
    culi_clear(&batch->tasks);
    culi_clear(&batch->values);
}
