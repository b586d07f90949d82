/* Building a step's graph, and patching it. */
#pragma once
#include "batch/shape.h"
#include "batch/verbs.h"

struct culi_graph {
    uint64_t shape, last_used, replays;
    int device, put_every_time;
    unsigned flags;     /* for the instantiation */
    cudaGraph_t source; /* its nodes name those of `exec` */
    cudaGraphExec_t exec;
    cudaGraphNode_t *nodes;
    struct culi_step step; /* the values that `exec` holds */
};

/* Destroying and instantiating a graph would invalidate any capture, unless the thread's mode is relaxed. */
CULI_FUNCTION void culi_free_graph(struct culi_graph *graph) {
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    if (graph->exec)
        (void)cudaGraphExecDestroy(graph->exec);
    if (graph->source)
        (void)cudaGraphDestroy(graph->source);
    culi_capture_mode(mode);
    free((void *)graph->nodes);
    culi_free_step(&graph->step);
    memset(graph, 0, sizeof *graph);
}

/* Gives node `i` the values of command `i`. */
CULI_FUNCTION cudaError_t culi_put(const struct culi_open_step *open, struct culi_graph *graph, size_t i,
                                   cudaStream_t stream) {
    const struct culi_kept *kept = &open->step.commands[i];
    const int may_overlap = !graph->exec && i > 0 && kept[-1].work == CULI_A_LAUNCH &&
                            culi_has_options(&kept->config) && culi_capability(graph->device) >= 90;
    const struct culi_place place = {graph->source,    graph->exec,
                                     &graph->nodes[i], i ? &graph->nodes[i - 1] : NULL,
                                     may_overlap,      &graph->flags};
    cuda_launch_config config;
    const struct culi_command command = culi_revive(open, kept, &config, stream);
    graph->put_every_time |= culi_verb_of(kept)->put_every_time;
    return culi_verb_of(kept)->put(&command, &place);
}

CULI_FUNCTION void *culi_copy_of(const void *bytes, size_t size) {
    void *copy = malloc(size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

CULI_FUNCTION cudaError_t culi_build_graph(const struct culi_open_step *open, struct culi_graph *graph,
                                           cudaStream_t stream) {
    const struct culi_step *step = &open->step;
    cudaGraphExec_t exec = NULL;
    graph->step = *step;
    graph->step.commands =
        (struct culi_kept *)culi_copy_of(step->commands, step->count * sizeof *step->commands);
    graph->step.bytes = (unsigned char *)culi_copy_of(step->bytes, step->size);
    graph->nodes = (cudaGraphNode_t *)malloc(step->count * sizeof(cudaGraphNode_t));
    if (!graph->step.commands || !graph->step.bytes || !graph->nodes)
        return cudaErrorMemoryAllocation;
    CULI_PASS(cudaGraphCreate(&graph->source, 0));
    for (size_t i = 0; i < step->count; i++)
        CULI_PASS(culi_put(open, graph, i, stream));
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t status = cudaGraphInstantiateWithFlags(&exec, graph->source, graph->flags);
    culi_capture_mode(mode);
    CULI_PASS(status);
    graph->exec = exec;

    return cudaSuccess;
}

/* A struct's padding can make equal values differ, which costs a patch and nothing else. */
CULI_FUNCTION cudaError_t culi_patch(const struct culi_open_step *open, struct culi_graph *graph,
                                     cudaStream_t stream, uint64_t *patches) {
    for (size_t i = 0; i < open->step.count; i++) {
        const struct culi_kept *now = &open->step.commands[i];
        struct culi_kept *then = &graph->step.commands[i];
        const unsigned char *values = open->step.bytes + now->offset;
        unsigned char *held = graph->step.bytes + now->offset;
        const size_t size = culi_bytes_of(&open->step, i);
        const int changed = memcmp(values, held, size) != 0 || !culi_same_config(&now->config, &then->config);
        if (changed || culi_verb_of(now)->put_every_time)
            CULI_PASS(culi_put(open, graph, i, stream));
        if (changed) {
            memcpy(held, values, size);
            ++*patches;
        }
        *then = *now;
    }
    return cudaSuccess;
}
