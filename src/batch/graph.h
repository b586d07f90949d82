/* Building a step's graph, and patching it. */
#pragma once
#include "batch/loop.h"
#include "batch/shape.h"

struct culi_graph {
    uint64_t shape, last_used, replays;
    struct culi_setting setting;
    int put_every_time;
    unsigned passed_over; /* steps that were too large to patch */
    cudaGraph_t source;   /* its nodes name those of `exec` */
    cudaGraphExec_t exec;
    cudaGraphNode_t *nodes;
    struct culi_step step; /* the values that `exec` holds */
    struct culi_condition condition;
};

CULI_FUNCTION void culi_free_graph(struct culi_graph *graph, const struct culi_context_calls *calls) {
    if (!culi_is_gone(calls, graph->setting.home))
        culi_destroy(graph->exec, graph->source);
    culi_free_condition(&graph->condition);
    free((void *)graph->nodes);
    culi_free_step(&graph->step);
    memset(graph, 0, sizeof *graph);
}

/* Gives node `i` the values of command `i`. */
CULI_FUNCTION cudaError_t culi_put(const struct culi_open_step *open, struct culi_graph *graph, size_t i,
                                   struct culi_place place, cudaStream_t stream) {
    const struct culi_kept *kept = &open->step.commands[i];
    cuda_launch_config config;
    const struct culi_command command = culi_revive(open, kept, &config, stream);
    place.node = &graph->nodes[i];
    graph->put_every_time |= culi_verb_of(kept)->put_every_time;
    return culi_verb_of(kept)->put(&command, &place);
}

/* The last nodes of the section before, and of each branch of this one. */
struct culi_front {
    unsigned section;
    size_t count;
    cudaGraphNode_t before[CULI_BRANCHES], last[CULI_BRANCHES];
};

CULI_FUNCTION void culi_end_section(struct culi_front *front) {
    front->count = 0;
    for (int branch = 0; branch < CULI_BRANCHES; branch++)
        if (front->last[branch])
            front->before[front->count++] = front->last[branch];
    memset((void *)front->last, 0, sizeof front->last);
}

CULI_FUNCTION cudaError_t culi_add_nodes(const struct culi_open_step *open, struct culi_graph *graph,
                                         struct culi_until until, cudaStream_t stream) {
    struct culi_place place = {graph->source, NULL, NULL, NULL, 0, 0, &graph->setting};
    struct culi_front front = {0, 0, {NULL}, {NULL}};
    int device = 0;
    CULI_PASS(cudaGetDevice(&device));
    const int has_programmatic_edges = culi_capability(device) >= 90;
    if (until.go_on)
        CULI_PASS(culi_add_while(&graph->condition, graph->source, &place.source));
    for (size_t i = 0; i < open->step.count; i++) {
        const struct culi_kept *kept = &open->step.commands[i];
        if (kept->section != front.section)
            culi_end_section(&front);
        front.section = kept->section;
        cudaGraphNode_t *last = &front.last[kept->branch];
        place.after = *last ? last : front.before;
        place.count = *last ? 1 : front.count;
        place.may_overlap = has_programmatic_edges && place.count == 1 && culi_has_options(&kept->config) &&
                            culi_type_of(*place.after) == cudaGraphNodeTypeKernel;
        CULI_PASS(culi_put(open, graph, i, place, stream));
        *last = graph->nodes[i];
    }
    culi_end_section(&front);
    place.after = front.before;
    place.count = front.count;
    return until.go_on ? culi_put_condition(&graph->condition, until, &place) : cudaSuccess;
}

CULI_FUNCTION void *culi_copy_of(const void *bytes, size_t size) {
    void *copy = malloc(size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

CULI_FUNCTION cudaError_t culi_build_graph(const struct culi_open_step *open, struct culi_graph *graph,
                                           struct culi_until until, cudaStream_t stream) {
    const struct culi_step *step = &open->step;
    graph->step = *step;
    graph->step.commands =
        (struct culi_kept *)culi_copy_of(step->commands, step->count * sizeof *step->commands);
    graph->step.bytes = (unsigned char *)culi_copy_of(step->bytes, step->size);
    graph->nodes = (cudaGraphNode_t *)malloc(step->count * sizeof(cudaGraphNode_t));
    if (!graph->step.commands || !graph->step.bytes || !graph->nodes)
        return cudaErrorMemoryAllocation;
    CULI_PASS(cudaGraphCreate(&graph->source, 0));
    CULI_PASS(culi_add_nodes(open, graph, until, stream));
    return culi_instantiate(&graph->exec, graph->source);
}

/* A struct's padding can make equal values differ, which costs a patch and nothing else. */
CULI_FUNCTION int culi_has_changed(const struct culi_step *now, const struct culi_step *then, size_t i) {
    const size_t offset = now->commands[i].offset;
    return memcmp(now->bytes + offset, then->bytes + offset, culi_bytes_of(now, i)) != 0 ||
           !culi_same_config(&now->commands[i].config, &then->commands[i].config);
}

/* A patch costs three times as much for each byte as a launch does, so past 6 KB a launch it loses. Now and
 * then one is made anyway, in case the values have settled. */
CULI_FUNCTION int culi_is_worth_patching(const struct culi_step *step, struct culi_graph *graph) {
    const size_t most = step->count * 6000;
    size_t changed = 0;
    for (size_t i = 0; step->size > most && changed <= most && i < step->count; i++)
        changed += culi_has_changed(step, &graph->step, i) ? culi_bytes_of(step, i) : 0;
    return changed <= most || ++graph->passed_over % 32 == 0;
}

CULI_FUNCTION cudaError_t culi_patch(const struct culi_open_step *open, struct culi_graph *graph,
                                     struct culi_until until, cudaStream_t stream, uint64_t *patches) {
    const struct culi_place place = {graph->source, graph->exec, NULL, NULL, 0, 0, &graph->setting};
    const struct culi_step *step = &open->step;
    for (size_t i = 0; i < step->count; i++) {
        const struct culi_kept *now = &step->commands[i];
        const int changed = culi_has_changed(step, &graph->step, i);
        if (changed || culi_verb_of(now)->put_every_time)
            CULI_PASS(culi_put(open, graph, i, place, stream));
        if (changed) {
            memcpy(graph->step.bytes + now->offset, step->bytes + now->offset, culi_bytes_of(step, i));
            ++*patches;
        }
        graph->step.commands[i] = *now;
    }
    const int same_end =
        memcmp((const void *)&until, (const void *)&graph->condition.until, sizeof until) == 0;
    return same_end ? cudaSuccess : culi_put_condition(&graph->condition, until, &place);
}
