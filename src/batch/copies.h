/* Knows which memsets and copies may be held, and turns those into tasks.
 *
 * One may be held if CUDA is sure to accept it, and if plain code would return before it has run. That is so
 * if it stays inside allocations of the current device. An asynchronous copy may have pinned memory at one
 * end. With any other memory, plain code may be done with the host's bytes when the call returns, and the
 * program may rely on that. */
#pragma once
#include "batch/call.h"
#include "batch/tasks.h"

/* Whether a copy between these two kinds of memory returns before it has run, and has been given a direction
 * that fits them. */
CULI_FUNCTION int culi_is_asynchronous_copy(const struct culi_call *call, enum culi_memory_kind to,
                                            enum culi_memory_kind from) {
    const int is_async = call->stream_argument != NULL;
    enum cudaMemcpyKind direction = cudaMemcpyDeviceToDevice;
    if (to == CULI_DEVICE_MEMORY && from == CULI_PINNED_MEMORY && is_async)
        direction = cudaMemcpyHostToDevice;
    else if (to == CULI_PINNED_MEMORY && from == CULI_DEVICE_MEMORY && is_async)
        direction = cudaMemcpyDeviceToHost;
    else if (to != CULI_DEVICE_MEMORY || from != CULI_DEVICE_MEMORY)
        return 0;
    return call->direction == direction || call->direction == cudaMemcpyDefault;
}

/* Whether `size` bytes lie inside an allocation, and that is not on another device than `device`. */
CULI_FUNCTION int culi_fits_allocation(struct culi_allocation_info allocation, size_t size, int device) {
    return size > 0 && size <= allocation.bytes_left &&
           (allocation.kind != CULI_DEVICE_MEMORY || allocation.device == device);
}

/* Fills in the task for a memset or a copy. Returns 0 if it may not be held. */
CULI_FUNCTION int culi_make_memset_or_copy_task(cuda_launch_batch *batch, const struct culi_call *call,
                                                struct culi_task *task) {
    const int is_copy = call->work == CULI_COPY_WORK;
    const int is_async = call->stream_argument != NULL;
    const int surely_waits = is_copy && !is_async && call->direction != cudaMemcpyDeviceToDevice &&
                             call->direction != cudaMemcpyDefault;
    int device = 0;
    if (surely_waits || culi_need_driver(batch) != cudaSuccess ||
        batch->driver.common.CtxGetDevice(&device) != cudaSuccess)
        return 0;
    const struct culi_allocation_info to = culi_allocation_at(&batch->driver, call->to);
    if (!culi_fits_allocation(to, call->size, device))
        return 0;
    memset((void *)task, 0, sizeof *task);
    task->site = batch->step.site;
    task->shape.to_kind = to.kind;
    task->shape.to_is_virtual = to.is_virtual;
    task->values.to = call->to;
    task->values.to_id = to.id;
    task->values.size = call->size;
    if (!is_copy) {
        task->shape.kind = CULI_MEMSET_TASK;
        task->values.value = (unsigned char)call->value;
        /* A turn has no plain calls to fall back on, so it holds a memset of managed memory too. */
        return to.kind == CULI_DEVICE_MEMORY || (to.kind == CULI_MANAGED_MEMORY && culi_is_turn(batch));
    }
    const struct culi_allocation_info from = culi_allocation_at(&batch->driver, call->from);
    task->shape.kind = CULI_COPY_TASK;
    task->shape.from_kind = from.kind;
    task->shape.from_is_virtual = from.is_virtual;
    task->values.from = call->from;
    task->values.from_id = from.id;
    return culi_fits_allocation(from, call->size, device) &&
           culi_is_asynchronous_copy(call, to.kind, from.kind);
}

/* Whether a list's memsets and copies still have the allocations with which they were held. A new allocation
 * may have the address of a freed one, and a graph's node must then be patched. */
CULI_FUNCTION int culi_has_same_allocations(const cuda_launch_batch *batch, const struct culi_list *list) {
    for (size_t i = 0; i < culi_task_count(list); i++) {
        const struct culi_task *task = culi_task_at(list, i);
        const struct culi_values *values = &task->values;
        const int is_copy = task->shape.kind == CULI_COPY_TASK;
        if (!is_copy && task->shape.kind != CULI_MEMSET_TASK)
            continue;
        if (culi_allocation_at(&batch->driver, values->to).id != values->to_id)
            return 0;
        if (is_copy && culi_allocation_at(&batch->driver, values->from).id != values->from_id)
            return 0;
    }
    return 1;
}
