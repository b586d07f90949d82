/* Starting a step's tasks: deciding between a graph and direct launches, and then acting on that. A graph is
 * only ever a shortcut: if anything about it fails, the tasks go one by one, and that reports the failure. */
#pragma once
#include "batch/graph.h"

/* Building a node costs about two launches and a replay saves most of one, so a shape must first repeat. */
enum { CULI_SIGHTINGS_FOR_A_GRAPH = 3, CULI_SIGHTINGS_AFTER_A_REFUSAL = 32 };

/* Counts a sighting of the span's shape. A new shape takes the place of the one that was seen longest ago. */
CULI_FUNCTION struct culi_graph *culi_sight(cuda_launch_batch *batch, struct culi_span span) {
    struct culi_graph *graph = batch->graphs, *stalest = graph, *const end = graph + CULI_GRAPHS;
    uint64_t shape = culi_mix(culi_setting_of(&batch->step), (unsigned)span.loops);
    for (const struct culi_task *task = span.first; task != span.end; task++)
        shape = culi_mix(shape, task->shape);
    for (; graph != end && graph->shape != shape; graph++)
        stalest = graph->last_used < stalest->last_used ? graph : stalest;
    if (graph == end) {
        graph = stalest;
        culi_free_graph(batch, graph);
        graph->shape = shape;
        graph->sightings = 0;
    }
    graph->last_used = ++batch->clock;
    graph->sightings += graph->sightings < CULI_SIGHTINGS_FOR_A_GRAPH;
    return graph;
}

/* A piece can run only as a graph anyway, and a long loop repeats by itself. */
CULI_FUNCTION int culi_pays_at_once(const struct culi_step *step, struct culi_span span) {
    while (span.first != span.end && !span.first->piece.graph)
        span.first++;
    return span.first != span.end || (span.loops && step->most_turns >= 16);
}

#define CULI_REFUSED_BY_CUDA "CUDA refused a graph of the step"

/* Returns why a span is to run without a graph; or NULL. */
CULI_FUNCTION const char *culi_why_no_graph(const struct culi_step *step, struct culi_span span,
                                            const struct culi_graph *graph) {
    if (culi_modes(&CULI_THREAD) & (CULI_DEBUG | CULI_TRACE))
        return "debug or trace mode is on";
    if (span.end - span.first == 1 && !span.first->piece.graph)
        return step->why_split ? step->why_split : "the step has only one launch";
    if (graph->sightings < 0)
        return CULI_REFUSED_BY_CUDA;
    if (!graph->exec && graph->sightings < CULI_SIGHTINGS_FOR_A_GRAPH && !culi_pays_at_once(step, span))
        return "the step's kernels, in this order, have not yet repeated";
    return NULL;
}

/* Makes a graph hold the span, and launches it. After a failure, nothing has been started. */
CULI_FUNCTION cudaError_t culi_replay(cuda_launch_batch *batch, struct culi_graph *graph,
                                      struct culi_span span) {
    const struct culi_step *step = &batch->step;
    const cudaError_t pending = cudaPeekAtLastError();
    struct culi_timer timer;
    const int is_current = graph->exec && !(span.first->piece.traits & CULI_KEEPS_MEMORY) &&
                           culi_patch_graph(batch, graph, span) == cudaSuccess;
    cudaError_t status = is_current ? cudaSuccess : culi_build_graph(batch, graph, span);
    if (status == cudaSuccess) {
        culi_start_timer(&timer, step->stream, (culi_modes(&CULI_THREAD) & CULI_PROFILE) != 0);
        status = cudaGraphLaunch(graph->exec, step->stream);
        culi_stop_timer(&timer, step->stream, &step->site, status);
    }
    culi_leave_no_error(pending);
    if (status != cudaSuccess) {
        culi_free_graph(batch, graph);
        graph->sightings = -CULI_SIGHTINGS_AFTER_A_REFUSAL;
        return status;
    }
    batch->step.has_replayed = 1;
    if (is_current && span.end - span.first > CULI_RECENT)
        span.first = span.end - CULI_RECENT;
    for (; is_current && span.first != span.end; span.first++) /* a captured launch was noted at its call */
        if (!span.first->piece.graph)
            culi_note(&CULI_THREAD, &span.first->site);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_start_piece(cuda_launch_batch *batch, struct culi_task *task) {
    const struct culi_span lone = {task, task + 1, 0};
    const struct culi_step *step = &batch->step;
    CULI_PASS(culi_report(step->site, culi_replay(batch, culi_sight(batch, lone), lone)));
    const cudaError_t status = culi_modes(&CULI_THREAD) & CULI_DEBUG ? culi_wait(step->stream) : cudaSuccess;
    if (!culi_is_fault(status))
        return culi_report(step->site, status);
    return culi_fail(step->site, status,
                     "the device faulted while work that it had captured ran"
                     "\n  fix: to stop at the guilty launch, run without the begin and the submit");
}

/* Returns why the span has not been started; or NULL. */
CULI_FUNCTION const char *culi_try_graph(cuda_launch_batch *batch, struct culi_span span) {
    struct culi_graph *graph = culi_sight(batch, span);
    const char *why = culi_why_no_graph(&batch->step, span, graph);
    if (why)
        return why;
    return culi_replay(batch, graph, span) == cudaSuccess ? NULL : CULI_REFUSED_BY_CUDA;
}

CULI_FUNCTION cudaError_t culi_start_span(cuda_launch_batch *batch, struct culi_span span) {
    const char *why = culi_try_graph(batch, span);
    if (!why)
        return cudaSuccess;
    if (!*batch->counters.why_no_graph)
        batch->counters.why_no_graph = why;
    for (struct culi_task *task = span.first; task != span.end; task++) {
        CULI_PASS(task->piece.graph ? culi_start_piece(batch, task)
                                    : culi_execute_task(batch, task, task->config.overlap_previous));
        batch->counters.direct_launches += !task->piece.graph;
    }
    return cudaSuccess;
}

#define CULI_ALLOCATES "the step allocates memory, as cuBLAS does without a workspace, and so ran in parts"

/* A piece that stands alone cuts the list into spans. */
CULI_FUNCTION cudaError_t culi_start_tasks(cuda_launch_batch *batch) {
    const struct culi_span all = culi_all_tasks(batch);
    struct culi_span span = {all.first, all.first, 0};
    for (; span.first != all.end; span.first = span.end) {
        span.end++;
        while (span.end != all.end &&
               !((span.first->piece.traits | span.end->piece.traits) & CULI_STANDS_ALONE))
            span.end++;
        if (span.end != all.end)
            batch->counters.why_no_graph = CULI_ALLOCATES;
        CULI_PASS(culi_start_span(batch, span));
    }
    return cudaSuccess;
}
