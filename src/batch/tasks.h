/* Lists of tasks: adding to one, comparing two tasks, and sending a task to a stream.
 *
 * A list owns its tasks' arguments, and has a reference to each of their captures. It so depends on nothing
 * in the caller's frame. The hold has a list, and so does each graph and each recorded block. */
#pragma once
#include "batch/own_calls.h"

CULI_FUNCTION size_t culi_task_count(const struct culi_list *list) {
    return list->tasks.length / sizeof(struct culi_task);
}

CULI_FUNCTION struct culi_task *culi_task_at(const struct culi_list *list, size_t index) {
    CULI_INVARIANT(index < culi_task_count(list));
    return (struct culi_task *)(void *)list->tasks.bytes + index;
}

CULI_FUNCTION char *culi_arguments_of(const struct culi_list *list, const struct culi_task *task) {
    return list->arguments.bytes + task->arguments_at;
}

/* Drops a reference to a capture, and frees it with the last one. Destroying a graph lets CUDA reuse the
 * memory that the graph allocated, even if the library that asked for it has not freed it. A graph that keeps
 * memory is therefore not destroyed, and lasts as long as its context. */
CULI_FUNCTION void culi_release_capture(const cuda_launch_batch *batch, struct culi_capture *capture) {
    capture->references--;
    if (capture->references > 0)
        return;
    if (!capture->keeps_memory && !culi_is_gone(&batch->driver.common, capture->context)) {
        if (capture->exec)
            (void)cudaGraphExecDestroy(capture->exec);
        (void)cudaGraphDestroy(capture->graph);
    }
    free(capture->shape.bytes);
    free(capture);
}

/* Drops all but the first `count` tasks. */
CULI_FUNCTION void culi_truncate_list(const cuda_launch_batch *batch, struct culi_list *list, size_t count) {
    const size_t old_count = culi_task_count(list);
    if (count < old_count)
        list->arguments.length = culi_task_at(list, count)->arguments_at;
    for (size_t i = count; i < old_count; i++)
        if (culi_task_at(list, i)->capture)
            culi_release_capture(batch, culi_task_at(list, i)->capture);
    list->tasks.length = count * sizeof(struct culi_task);
}

CULI_FUNCTION void culi_free_list(const cuda_launch_batch *batch, struct culi_list *list) {
    culi_truncate_list(batch, list, 0);
    free(list->tasks.bytes);
    free(list->arguments.bytes);
    memset(list, 0, sizeof *list);
}

/* Adds a copy of a task, with room for its arguments, and returns it. With no memory, returns NULL and leaves
 * the list as it was. */
CULI_FUNCTION struct culi_task *culi_add_task(struct culi_list *list, const struct culi_task *model) {
    const size_t arguments_at = list->arguments.length;
    struct culi_task *task = NULL;
    if (culi_extend(&list->arguments, model->arguments_size))
        task = (struct culi_task *)(void *)culi_extend(&list->tasks, sizeof *task);
    if (!task) {
        list->arguments.length = arguments_at;
        list->arguments.failed = 0;
        list->tasks.failed = 0;
        return NULL;
    }
    memcpy((void *)task, model, sizeof *task);
    task->arguments_at = arguments_at;
    if (task->capture)
        task->capture->references++;
    return task;
}

/* Adds copies of the tasks of `from`, from index `first` on. Returns 0 if memory ran out on the way. */
CULI_FUNCTION int culi_add_tasks(struct culi_list *to, const struct culi_list *from, size_t first) {
    for (size_t i = first; i < culi_task_count(from); i++) {
        const struct culi_task *model = culi_task_at(from, i);
        const struct culi_task *task = culi_add_task(to, model);
        if (!task)
            return 0;
        memcpy(culi_arguments_of(to, task), culi_arguments_of(from, model), model->arguments_size);
    }
    return 1;
}

/* Whether the node of one task can be patched to do the other. */
CULI_FUNCTION int culi_same_shape(const struct culi_task *a, const struct culi_task *b) {
    if (memcmp(&a->shape, &b->shape, sizeof a->shape) != 0)
        return 0;
    if (a->shape.is_rigid)
        return memcmp(&a->values, &b->values, sizeof a->values) == 0;
    return a->capture == b->capture || (a->capture->has_unseen_work == b->capture->has_unseen_work &&
                                        culi_same_bytes(&a->capture->shape, &b->capture->shape));
}

/* Whether the tasks at that index of two lists do the same work, given that they have the same shape. */
CULI_FUNCTION int culi_same_values(const struct culi_list *a_list, const struct culi_list *b_list,
                                   size_t index) {
    const struct culi_task *a = culi_task_at(a_list, index);
    const struct culi_task *b = culi_task_at(b_list, index);
    return a->capture == b->capture && memcmp(&a->values, &b->values, sizeof a->values) == 0 &&
           a->arguments_size == b->arguments_size &&
           memcmp(culi_arguments_of(a_list, a), culi_arguments_of(b_list, b), a->arguments_size) == 0;
}

/* A launch's arguments as the driver takes them. At most one of the first two members is set. */
struct culi_driver_arguments {
    void **addresses; /* of each argument; the caller frees this */
    void **extra;     /* points to `words`, which give all the arguments as one buffer */
    void *words[5];
    size_t size;
};

CULI_FUNCTION void *culi_extra_word(enum culi_extra_tag tag) {
    return (void *)(uintptr_t)tag; /* NOLINT(performance-no-int-to-ptr) */
}

/* Lists the address of each of a task's arguments. A cooperative launch needs that, because in a capture or a
 * graph the driver refuses one whose arguments are one buffer. */
CULI_FUNCTION cudaError_t culi_list_addresses(const cuda_launch_batch *batch, const struct culi_task *task,
                                              struct culi_driver_arguments *arguments) {
    size_t offset = 0;
    size_t size = 0;
    const size_t most_arguments = task->arguments_size; /* since each has a byte or more */
    arguments->addresses = (void **)calloc(most_arguments, sizeof(void *));
    if (!arguments->addresses)
        return cudaErrorMemoryAllocation;
    for (size_t i = 0; offset + size < task->arguments_size; i++) {
        CULI_PASS(batch->driver.FuncGetParamInfo(task->values.function, i, &offset, &size));
        arguments->addresses[i] = culi_arguments_of(&batch->hold.list, task) + offset;
    }
    return cudaSuccess;
}

/* Fills in `arguments` for a task of the hold. */
CULI_FUNCTION cudaError_t culi_fill_driver_arguments(const cuda_launch_batch *batch,
                                                     const struct culi_task *task,
                                                     struct culi_driver_arguments *arguments) {
    arguments->addresses = NULL;
    arguments->extra = NULL;
    if (task->arguments_size == 0)
        return cudaSuccess;
    if (task->shape.options.cooperative)
        return culi_list_addresses(batch, task, arguments);
    arguments->size = task->arguments_size;
    arguments->words[0] = culi_extra_word(CULI_EXTRA_BUFFER);
    arguments->words[1] = culi_arguments_of(&batch->hold.list, task);
    arguments->words[2] = culi_extra_word(CULI_EXTRA_BUFFER_SIZE);
    arguments->words[3] = &arguments->size;
    arguments->words[4] = culi_extra_word(CULI_EXTRA_END);
    arguments->extra = arguments->words;
    return cudaSuccess;
}

/* A launch task has at most one attribute for each of the options in culi_options. */
enum { CULI_MOST_TASK_ATTRIBUTES = 4 };

/* Adds an attribute to a config, and returns its zeroed value for the caller to fill. */
CULI_FUNCTION cudaLaunchAttributeValue *culi_next_attribute(struct culi_driver_config *config,
                                                            cudaLaunchAttributeID id) {
    CULI_INVARIANT(config->attribute_count < CULI_MOST_TASK_ATTRIBUTES);
    cudaLaunchAttribute *attribute = &config->attributes[config->attribute_count];
    config->attribute_count++;
    memset(attribute, 0, sizeof *attribute);
    attribute->id = id;
    return &attribute->val;
}

/* Turns a task's options back into attributes, and launches it through the driver. Each launch task passes
 * here, whether it is started by itself or captured as a graph's node. */
CULI_FUNCTION cudaError_t culi_send_launch(const cuda_launch_batch *batch, const struct culi_task *task,
                                           cudaStream_t stream, int may_overlap) {
    const struct culi_options *options = &task->shape.options;
    cudaLaunchAttribute attributes[CULI_MOST_TASK_ATTRIBUTES];
    struct culi_driver_config config = {task->values.sizes, stream, attributes, 0};
    struct culi_driver_arguments arguments;
    if (culi_is_set(options->cluster))
        memcpy(culi_next_attribute(&config, cudaLaunchAttributeClusterDimension), &options->cluster,
               sizeof(dim3));
    if (options->cooperative)
        culi_next_attribute(&config, cudaLaunchAttributeCooperative)->cooperative = 1;
    if (options->has_priority)
        culi_next_attribute(&config, cudaLaunchAttributePriority)->priority = options->priority;
    if (may_overlap)
        culi_next_attribute(&config, cudaLaunchAttributeProgrammaticStreamSerialization)
            ->programmaticStreamSerializationAllowed = 1;
    cudaError_t status = culi_fill_driver_arguments(batch, task, &arguments);
    if (status == cudaSuccess)
        status = batch->driver.LaunchKernelEx(&config, task->values.function, arguments.addresses,
                                              arguments.extra);
    free((void *)arguments.addresses);
    return status;
}

/* Sends a task of the hold to a stream, which runs it or records it. The task is not a capture. With
 * `may_overlap`, a kernel may start before the one before it has ended. */
CULI_FUNCTION cudaError_t culi_send_task(const cuda_launch_batch *batch, const struct culi_task *task,
                                         cudaStream_t stream, int may_overlap) {
    const struct culi_values *values = &task->values;
    CULI_INVARIANT(task->shape.kind != CULI_CAPTURE_TASK);
    if (task->shape.kind == CULI_MEMSET_TASK)
        return cudaMemsetAsync(values->to, values->value, values->size, stream);
    if (task->shape.kind == CULI_COPY_TASK)
        return cudaMemcpyAsync(values->to, values->from, values->size, cudaMemcpyDefault, stream);
    return culi_send_launch(batch, task, stream, may_overlap);
}

/* Returns how many kernels a task launches. */
CULI_FUNCTION size_t culi_launches_in(const struct culi_task *task) {
    if (task->capture)
        return task->capture->kernel_count;
    return task->shape.kind == CULI_LAUNCH_TASK;
}
