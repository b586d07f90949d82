/* Starts a turn's tasks as a loop.
 *
 * From CUDA 12.8 on, the loop is a graph with one while node. Its body is the turn, and after that a kernel
 * of ours, which counts the turn, reads the program's flag, and tells the while node whether to go on. If
 * there can be no such graph, the host runs the loop, and reads the flag after each turn. */
#pragma once
#include "batch/start.h"

#if CUDART_VERSION >= 12080

struct culi_condition_arguments {
    unsigned long long condition; /* the while node's handle */
    const int *go_on;
    void *turns_done; /* a uint64_t on the device */
    uint64_t most_turns;
};

/* A C file cannot hold a kernel, so this one is PTX. In CUDA C++ its body would be:
 *
 *     cudaGraphSetConditional(condition, ++*turns_done < most_turns && *go_on);
 *
 * It is loaded once and never unloaded, since either waits for all that runs on the device. */
CULI_FUNCTION void *culi_condition_kernel(void) {
    static const char ptx[] =
        ".version 8.0\n"
        ".target sm_52\n"
        ".address_size 64\n"
        ".extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);\n"
        ".visible .entry cuda_launch_batch_go_on(.param .u64 condition, .param .u64 go_on,\n"
        "                                        .param .u64 turns_done, .param .u64 most_turns) {\n"
        "    .reg .pred again;\n"
        "    .reg .b32 flag;\n"
        "    .reg .b64 done, given;\n"
        "    ld.param.u64 given, [turns_done];\n"
        "    ld.u64 done, [given];\n"
        "    add.u64 done, done, 1;\n"
        "    st.u64 [given], done;\n"
        "    ld.param.u64 given, [most_turns];\n"
        "    setp.lt.u64 again, done, given;\n"
        "    ld.param.u64 given, [go_on];\n"
        "    ld.volatile.b32 flag, [given];\n"
        "    setp.ne.and.b32 again, flag, 0, again;\n"
        "    ld.param.u64 given, [condition];\n"
        "    selp.b32 flag, 1, 0, again;\n"
        "    call.uni cudaGraphSetConditional, (given, flag);\n"
        "    ret;\n"
        "}\n";
    cudaLibrary_t library = NULL;
    culi_lock(&CULI_LOOPS.mutex);
    if (!CULI_LOOPS.condition_kernel &&
        cudaLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0) == cudaSuccess)
        (void)cudaLibraryGetKernel(&CULI_LOOPS.condition_kernel, library, "cuda_launch_batch_go_on");
    void *kernel = CULI_LOOPS.condition_kernel;
    culi_unlock(&CULI_LOOPS.mutex);
    return kernel;
}

/* Ends the hold's list with the condition's launch. Its arguments are set once there is a while node. */
CULI_FUNCTION int culi_add_condition(cuda_launch_batch *batch) {
    struct culi_task model;
    memset((void *)&model, 0, sizeof model);
    model.shape.kind = CULI_LAUNCH_TASK;
    model.shape.starts_section = 1;
    model.shape.is_rigid = 1;
    model.values.function = culi_condition_kernel();
    model.values.sizes.grid = culi_dim3(1, 1, 1);
    model.values.sizes.block = culi_dim3(1, 1, 1);
    model.arguments_size = sizeof(struct culi_condition_arguments);
    model.site = batch->step.site;
    return model.values.function && culi_add_task(&batch->hold.list, &model);
}

/* Writes the arguments of the condition's launch, which is the hold's last task. */
CULI_FUNCTION void culi_set_condition(cuda_launch_batch *batch, const struct culi_graph *graph,
                                      void *turns_done) {
    const struct culi_list *list = &batch->hold.list;
    const struct culi_condition_arguments arguments = {graph->condition, batch->step.go_on, turns_done,
                                                       batch->step.most_turns};
    memcpy(culi_arguments_of(list, culi_task_at(list, culi_task_count(list) - 1)), &arguments,
           sizeof arguments);
}

/* Gives a graph a new source with one while node, and sets `body` to that node's empty body. */
CULI_FUNCTION cudaError_t culi_add_while_node(struct culi_graph *graph, cudaGraph_t *body) {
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
    const cudaError_t status = cudaGraphAddNode(&node, graph->source, CULI_DEPENDENCIES(NULL, 0), values);
    if (status == cudaSuccess)
        *body = values->conditional.phGraph_out[0];
    free(values);
    return status;
}

CULI_FUNCTION cudaError_t culi_build_loop(cuda_launch_batch *batch, struct culi_graph *graph,
                                          void *turns_done) {
    cudaStream_t stream = batch->hold.claim.stream;
    cudaGraph_t body = NULL;
    culi_free_graph(batch, graph);
    graph->context = batch->hold.context;
    CULI_PASS(culi_add_while_node(graph, &body));
    culi_set_condition(batch, graph, turns_done);
    CULI_PASS(cudaStreamBeginCaptureToGraph(stream, body, NULL, NULL, 0, cudaStreamCaptureModeRelaxed));
    const cudaError_t added = culi_add_nodes(batch, graph);
    CULI_PASS(cudaStreamEndCapture(stream, &body));
    CULI_PASS(added);
    return culi_instantiate(batch, graph);
}

/* Patches or builds the loop's graph, and launches it. The hold's list must end with the condition's launch.
 * `turns_done` is device memory for the count of turns. */
CULI_FUNCTION cudaError_t culi_launch_loop(cuda_launch_batch *batch, void *turns_done) {
    cudaStream_t stream = culi_target_stream(batch);
    struct culi_graph *graph = culi_find_graph(batch, culi_hash_hold(&batch->hold).kernels);
    culi_set_condition(batch, graph, turns_done);
    if (!culi_patch_graph(batch, graph)) {
        const cudaError_t status = culi_build_loop(batch, graph, turns_done);
        if (status != cudaSuccess) {
            culi_free_graph(batch, graph);
            return status;
        }
    }
    CULI_PASS(cudaMemsetAsync(turns_done, 0, sizeof(uint64_t), stream));
    CULI_PASS(culi_launch_graph(batch, graph));
    batch->counters.launches_in_graphs--; /* the condition's launch is not the program's */
    culi_note_running_loop(batch, stream);
    return cudaSuccess;
}

/* Returns why the host has to run the loop, or CULI_NO_REASON once the device has it. */
CULI_FUNCTION enum culi_reason culi_loop_on_device(cuda_launch_batch *batch) {
    const size_t task_count = culi_task_count(&batch->hold.list);
    cudaStream_t stream = culi_target_stream(batch);
    cudaError_t status = cudaErrorNotSupported;
    void *turns_done = NULL;
    culi_destroy_retired_graphs(batch);
    if (culi_add_condition(batch) && cudaMallocAsync(&turns_done, sizeof(uint64_t), stream) == cudaSuccess) {
        status = culi_launch_loop(batch, turns_done);
        (void)cudaFreeAsync(turns_done, stream);
    }
    culi_truncate_list(batch, &batch->hold.list, task_count);
    return status == cudaSuccess ? CULI_NO_REASON : CULI_REFUSED_BY_CUDA;
}

#else

CULI_FUNCTION enum culi_reason culi_loop_on_device(cuda_launch_batch *batch) {
    (void)batch;
    return CULI_NO_DEVICE_LOOP;
}

#endif

CULI_FUNCTION cudaError_t culi_loop_on_host(cuda_launch_batch *batch) {
    const struct culi_step *step = &batch->step;
    cudaStream_t stream = culi_target_stream(batch);
    int go_on = 1;
    for (uint64_t turn = 1; go_on; turn++) {
        CULI_PASS(culi_start_tasks(batch));
        if (turn == step->most_turns)
            break;
        CULI_PASS(culi_report(step->site,
                              cudaMemcpyAsync(&go_on, step->go_on, sizeof go_on, cudaMemcpyDefault, stream)));
        CULI_PASS(culi_report(step->site, cudaStreamSynchronize(stream)));
    }
    return cudaSuccess;
}

/* Starts a turn's tasks as a loop, on the device if it can, and otherwise on the host. After a failure, the
 * thread's message is about it. */
CULI_FUNCTION cudaError_t culi_start_loop(cuda_launch_batch *batch) {
    int has_capture = 0;
    if (batch->step.most_turns == 0 || batch->step.failure != cudaSuccess)
        return cudaSuccess;
    if (batch->step.most_turns == 1)
        return culi_start_tasks(batch);
    enum culi_reason reason = culi_why_no_graph(batch, &has_capture);
    if (reason == CULI_NO_REASON)
        reason = culi_loop_on_device(batch);
    if (reason == CULI_NO_REASON)
        return cudaSuccess;
    const cudaError_t status = culi_loop_on_host(batch);
    batch->step.why_host_looped = reason;
    return status;
}
