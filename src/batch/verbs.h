/* For each kind of command: how to execute it, and how to put it in a graph. */
#pragma once
#include "batch/block.h"
#include "batch/step.h"

/* A command's place in a graph. While there is no `exec` it becomes a new node, and afterwards a patch. */
struct culi_place {
    cudaGraph_t source;
    cudaGraphExec_t exec;
    cudaGraphNode_t *node;
    const cudaGraphNode_t *after; /* the nodes that it follows */
    size_t count;
    int may_overlap; /* that is one kernel, on a device with programmatic edges */
    const struct culi_setting *setting;
};

/* Launches */

/* Gives a new kernel node the stream's attributes, and then its own. */
CULI_FUNCTION cudaError_t culi_dress(const struct culi_place *place, const struct culi_plan *plan) {
    CULI_PASS(culi_inherit(*place->node, place->setting));
    for (const cudaLaunchAttribute *at = plan->attributes; at < plan->attributes + plan->launch.numAttrs;
         at++) {
        if (culi_value_size(at->id) == sizeof at->val)
            return cudaErrorNotSupported;
        if (culi_value_size(at->id) && at->id != cudaLaunchAttributeProgrammaticStreamSerialization)
            CULI_PASS(cudaGraphKernelNodeSetAttribute(*place->node, at->id, &at->val));
    }
    return cudaSuccess;
}

/* Adds a kernel: with a programmatic edge, if it asks for one and can have one. */
CULI_FUNCTION cudaError_t culi_add_kernel_node(const struct culi_place *place, const struct culi_plan *plan,
                                               const struct cudaKernelNodeParams *values) {
#if CUDART_VERSION >= 12040
    const cudaLaunchAttributeValue *overlap =
        culi_attribute(plan, cudaLaunchAttributeProgrammaticStreamSerialization);
    if (overlap && overlap->programmaticStreamSerializationAllowed && place->may_overlap) {
        const cudaGraphEdgeData edge = {
            cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic, {0}};
        CULI_PASS(cudaGraphAddKernelNode(place->node, place->source, NULL, 0, values));
#if CUDART_VERSION >= 13000
        return cudaGraphAddDependencies(place->source, place->after, place->node, &edge, 1);
#else
        return cudaGraphAddDependencies_v2(place->source, place->after, place->node, &edge, 1);
#endif
    }
#endif
    (void)plan;
    return cudaGraphAddKernelNode(place->node, place->source, place->after, place->count, values);
}

CULI_FUNCTION cudaError_t culi_put_launch(const struct culi_command *command,
                                          const struct culi_place *place) {
    struct culi_plan plan;
    CULI_PASS(culi_preview(&plan, command));
    const struct cudaKernelNodeParams values = {culi_writable(plan.handle),
                                                plan.launch.gridDim,
                                                plan.launch.blockDim,
                                                (unsigned)plan.launch.dynamicSmemBytes,
                                                (void **)culi_writable((const void *)command->values),
                                                NULL};
    if (place->exec)
        return cudaGraphExecKernelNodeSetParams(place->exec, *place->node, &values);
    CULI_PASS(culi_add_kernel_node(place, &plan, &values));
    return culi_dress(place, &plan);
}

/* Copies and memsets */

/* The one value of either. It has no padding, so memcmp compares two. */
struct culi_transfer {
    void *to;
    const void *from;
    size_t bytes, value;
};

CULI_FUNCTION const struct culi_transfer *culi_transfer_of(const struct culi_command *command) {
    return (const struct culi_transfer *)command->values[0];
}

CULI_FUNCTION cudaError_t culi_run_copy(struct culi_plan *plan) {
    const struct culi_transfer *copy = culi_transfer_of(plan->command);
    return cudaMemcpyAsync(copy->to, copy->from, copy->bytes, cudaMemcpyDeviceToDevice, plan->launch.stream);
}

CULI_COLD void culi_describe_copy(char *text, const struct culi_plan *plan) {
    const struct culi_transfer *copy = culi_transfer_of(plan->command);
    culi_say(text, "\n  copy: %zu bytes to %p from %p", copy->bytes, copy->to, copy->from);
}

CULI_COLD void culi_find_transfer_cause(struct culi_plan *plan, cudaError_t status) {
    const struct culi_transfer *transfer = culi_transfer_of(plan->command);
    const void *const ends[] = {transfer->to, transfer->from ? transfer->from : transfer->to};
    struct cudaPointerAttributes memory;
    for (int i = 0; status == cudaErrorInvalidValue && i < 2; i++)
        if (cudaPointerGetAttributes(&memory, ends[i]) == cudaSuccess &&
            memory.type == cudaMemoryTypeUnregistered) {
            culi_refuse(plan, status,
                        "`%s` is pageable host memory, or none at all"
                        "\n  fix: use memory from cudaMalloc, cudaMallocHost or cudaMallocManaged",
                        i ? "from" : "to");
            return;
        }
}

CULI_FUNCTION cudaError_t culi_put_copy(const struct culi_command *command, const struct culi_place *place) {
    const struct culi_transfer *copy = culi_transfer_of(command);
    if (place->exec)
        return cudaGraphExecMemcpyNodeSetParams1D(place->exec, *place->node, copy->to, copy->from,
                                                  copy->bytes, cudaMemcpyDeviceToDevice);
    return cudaGraphAddMemcpyNode1D(place->node, place->source, place->after, place->count, copy->to,
                                    copy->from, copy->bytes, cudaMemcpyDeviceToDevice);
}

CULI_FUNCTION cudaError_t culi_run_memset(struct culi_plan *plan) {
    const struct culi_transfer *fill = culi_transfer_of(plan->command);
    return cudaMemsetAsync(fill->to, (int)fill->value, fill->bytes, plan->launch.stream);
}

CULI_COLD void culi_describe_memset(char *text, const struct culi_plan *plan) {
    const struct culi_transfer *fill = culi_transfer_of(plan->command);
    culi_say(text, "\n  memset: %zu bytes to %p", fill->bytes, fill->to);
}

CULI_FUNCTION cudaError_t culi_put_memset(const struct culi_command *command,
                                          const struct culi_place *place) {
    const struct culi_transfer *fill = culi_transfer_of(command);
    const struct cudaMemsetParams values = {fill->to, 0, (unsigned)fill->value, 1, fill->bytes, 1};
    if (place->exec)
        return cudaGraphExecMemsetNodeSetParams(place->exec, *place->node, &values);
    return cudaGraphAddMemsetNode(place->node, place->source, place->after, place->count, &values);
}

/* Blocks */

struct culi_captured {
    struct culi_block *block;
    uint64_t version;
};

CULI_FUNCTION struct culi_block *culi_block_of(const void *value) {
    return ((const struct culi_captured *)value)->block;
}

CULI_FUNCTION cudaError_t culi_run_block(struct culi_plan *plan) {
    return culi_launch_block(culi_block_of(plan->command->values[0]), plan->launch.stream);
}

CULI_FUNCTION cudaError_t culi_put_block(const struct culi_command *command, const struct culi_place *place) {
    cudaGraph_t graph = culi_block_of(command->values[0])->graph;
    if (place->exec)
        return cudaGraphExecChildGraphNodeSetParams(place->exec, *place->node, graph);
    return cudaGraphAddChildGraphNode(place->node, place->source, place->after, place->count, graph);
}

/* The table */

struct culi_batch_verb {
    struct culi_verb verb; /* a launch has its export's */
    cudaError_t (*put)(const struct culi_command *, const struct culi_place *);
    int put_every_time; /* its node is tied to allocations, and an address may be freed and given out again */
};

CULI_FUNCTION const struct culi_batch_verb *culi_verb_of(const struct culi_kept *kept) {
    static const struct culi_batch_verb verbs[] = {
        {{"", NULL, NULL, NULL, NULL, NULL, NULL}, culi_put_launch, 0},
        {{"", culi_run_copy, culi_describe_copy, NULL, NULL, NULL, culi_find_transfer_cause},
         culi_put_copy,
         1},
        {{"", culi_run_memset, culi_describe_memset, NULL, NULL, NULL, culi_find_transfer_cause},
         culi_put_memset,
         1},
        {{"", culi_run_block, NULL, NULL, NULL, NULL, NULL}, culi_put_block, 0},
    };
    return &verbs[kept->work];
}

CULI_FUNCTION cudaError_t culi_execute_kept(const struct culi_kept *kept,
                                            const struct culi_command *command) {
    if (command->config->stream)
        return culi_fail_command(command->site, cudaErrorInvalidValue,
                                 "a config in a batch names a stream"
                                 "\n  fix: give the stream to cuda_launch_batch_submit instead");
    return kept->work == CULI_A_LAUNCH ? culi_launch(command)
                                       : culi_execute(&culi_verb_of(kept)->verb, command);
}
