/* A while node, and the kernel that ends each of its turns by deciding on the next. */
#pragma once
#include "batch/list.h"
#include "batch/retire.h"

#if CUDART_VERSION >= 12080

#define CULI_CONDITION_PTX                                                                                \
    ".version 8.0\n.target sm_52\n.address_size 64\n"                                                     \
    ".extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);\n"                     \
    ".visible .entry cuda_launch_batch_go_on(.param .u64 handle, .param .u64 go_on, .param .u64 turns,\n" \
    "                                        .param .u64 most) {\n"                                       \
    "    .reg .pred again;\n    .reg .b32 flag;\n    .reg .b64 done, given;\n"                            \
    "    ld.param.u64 given, [turns];\n    ld.u64 done, [given];\n"                                       \
    "    add.u64 done, done, 1;\n    st.u64 [given], done;\n"                                             \
    "    ld.param.u64 given, [most];\n    setp.lt.u64 again, done, given;\n"                              \
    "    ld.param.u64 given, [go_on];\n    ld.volatile.b32 flag, [given];\n"                              \
    "    setp.ne.and.b32 again, flag, 0, again;\n"                                                        \
    "    ld.param.u64 given, [handle];\n    selp.b32 flag, 1, 0, again;\n"                                \
    "    call.uni cudaGraphSetConditional, (given, flag);\n    ret;\n}\n"

/* It is loaded once and never unloaded, since either waits for all that runs on the device. */
CULI_COLD const void *culi_condition_kernel(void) {
    struct culi_while_state *loops = &CULI_VERSIONED(while_state);
    cudaLibrary_t library = NULL;
    culi_lock(&loops->mutex);
    if (!loops->condition &&
        cudaLibraryLoadData(&library, CULI_CONDITION_PTX, NULL, NULL, 0, NULL, NULL, 0) == cudaSuccess)
        (void)cudaLibraryGetKernel(&loops->condition, library, "cuda_launch_batch_go_on");
    const void *kernel = loops->condition;
    culi_unlock(&loops->mutex);
    return kernel;
}

/* Gives a new graph one while node, and starts to capture its body. */
CULI_COLD cudaError_t culi_begin_while(struct culi_graph *graph, cudaStream_t stream) {
    cudaGraphNode_t node = NULL;
    CULI_PASS(cudaGraphCreate(&graph->source, 0));
    CULI_PASS(
        cudaGraphConditionalHandleCreate(&graph->condition, graph->source, 1, cudaGraphCondAssignDefault));

    /* C++ cannot declare one of these without naming all that its union holds. */
    struct cudaGraphNodeParams *values = (struct cudaGraphNodeParams *)calloc(1, sizeof *values);
    if (!values)
        return cudaErrorMemoryAllocation;
    values->type = cudaGraphNodeTypeConditional;
    values->conditional.handle = graph->condition;
    values->conditional.type = cudaGraphCondTypeWhile;
    values->conditional.size = 1;
    cudaError_t status = cudaGraphAddNode(&node, graph->source, NULL, CULI_NO_EDGE_DATA 0, values);
    if (status == cudaSuccess)
        status = cudaStreamBeginCaptureToGraph(stream, values->conditional.phGraph_out[0], NULL, NULL, 0,
                                               cudaStreamCaptureModeRelaxed);
    free(values);
    return status;
}

#else

#define culi_condition_kernel() NULL
#define culi_begin_while(graph, stream) cudaErrorNotSupported

#endif

/* Ends the list with the condition, whose first argument waits for a graph. `turns` is on the device. */
CULI_COLD void culi_add_condition(cuda_launch_batch *batch, const void *kernel, void *turns) {
    static const struct culi_parameter words[] = {{8, 0}, {8, 0}, {8, 0}, {8, 0}};
    static const struct culi_export exported = CULI_OWN_EXPORT(NULL, 4, words);
    const struct culi_kernel condition = {&exported, kernel, {4, words}, ""};
    const cuda_launch_config config = culi_config(culi_from_number(1), culi_from_number(1), 0, NULL);
    uint64_t handle = 0;
    void *const values[] = {&handle, (void *)&batch->step.go_on, (void *)&turns, &batch->step.most_turns};
    const struct culi_command command = {batch->step.site, condition,          &config,
                                         values,           batch->step.stream, &CULI_THREAD};
    struct culi_plan plan;
    culi_start_plan(&plan, &command);
    culi_leave_lanes(&batch->step);
    culi_add_launch(batch, &plan);
}

CULI_FUNCTION void culi_aim_condition(cuda_launch_batch *batch, const struct culi_graph *graph,
                                      struct culi_span span) {
    if (span.loops)
        memcpy(batch->values.bytes + span.end[-1].offset + sizeof(struct culi_sizes), &graph->condition,
               sizeof graph->condition);
}
