/* A while node, and the kernel that ends each of its turns by deciding on the next. */
#pragma once
#include "batch/verbs.h"

struct culi_until {
    const int *go_on;
    uint64_t most_turns;
};

struct culi_condition {
    struct culi_until until; /* what the node holds */
    void *library, *kernel;
    unsigned long long handle;
    cudaGraphNode_t node;
};

#if CUDART_VERSION >= 12080

/* Each graph loads its own copy, and so has its own count of turns, which the last turn sets back to 0. */
#define CULI_CONDITION_PTX                                                                                 \
    ".version 8.0\n.target sm_52\n.address_size 64\n"                                                      \
    ".extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);\n"                      \
    ".global .u64 turns;\n"                                                                                \
    ".visible .entry cuda_launch_batch_go_on(.param .u64 handle, .param .u64 go_on, .param .u64 most) {\n" \
    "    .reg .pred again;\n    .reg .b32 flag;\n    .reg .b64 done, given;\n"                             \
    "    ld.global.u64 done, [turns];\n    add.u64 done, done, 1;\n"                                       \
    "    ld.param.u64 given, [most];\n    setp.lt.u64 again, done, given;\n"                               \
    "    ld.param.u64 given, [go_on];\n    ld.volatile.b32 flag, [given];\n"                               \
    "    setp.ne.and.b32 again, flag, 0, again;\n"                                                         \
    "    selp.b64 done, done, 0, again;\n    st.global.u64 [turns], done;\n"                               \
    "    ld.param.u64 given, [handle];\n    selp.b32 flag, 1, 0, again;\n"                                 \
    "    call.uni cudaGraphSetConditional, (given, flag);\n    ret;\n}\n"

/* Adds the while node to an empty graph, and gives its body. */
CULI_COLD cudaError_t culi_add_while(struct culi_condition *condition, cudaGraph_t graph, cudaGraph_t *body) {
    cudaLibrary_t library = NULL;
    cudaKernel_t kernel = NULL;
    cudaGraphNode_t node = NULL;
    CULI_PASS(cudaGraphConditionalHandleCreate(&condition->handle, graph, 1, cudaGraphCondAssignDefault));
    CULI_PASS(cudaLibraryLoadData(&library, CULI_CONDITION_PTX, NULL, NULL, 0, NULL, NULL, 0));
    condition->library = library;
    CULI_PASS(cudaLibraryGetKernel(&kernel, library, "cuda_launch_batch_go_on"));
    condition->kernel = kernel;

    /* C++ cannot declare one of these without naming all that its union holds. */
    struct cudaGraphNodeParams *values = (struct cudaGraphNodeParams *)calloc(1, sizeof *values);
    if (!values)
        return cudaErrorMemoryAllocation;
    values->type = cudaGraphNodeTypeConditional;
    values->conditional.handle = condition->handle;
    values->conditional.type = cudaGraphCondTypeWhile;
    values->conditional.size = 1;
#if CUDART_VERSION >= 13000
    const cudaError_t status = cudaGraphAddNode(&node, graph, NULL, NULL, 0, values);
#else
    const cudaError_t status = cudaGraphAddNode(&node, graph, NULL, 0, values);
#endif
    *body = status == cudaSuccess ? values->conditional.phGraph_out[0] : NULL;
    free(values);
    return status;
}

/* This waits for the loop to end. */
CULI_FUNCTION void culi_free_condition(const struct culi_condition *condition) {
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    if (condition->library)
        (void)cudaLibraryUnload((cudaLibrary_t)condition->library);
    culi_capture_mode(mode);
}

#else

#define culi_add_while(condition, graph, body) cudaErrorNotSupported
#define culi_free_condition(condition) (void)0

#endif

CULI_FUNCTION cudaError_t culi_put_condition(struct culi_condition *condition, struct culi_until until,
                                             const struct culi_place *place) {
    void *arguments[] = {&condition->handle, (void *)&until.go_on, &until.most_turns};
    const struct cudaKernelNodeParams values = {condition->kernel, {1, 1, 1}, {1, 1, 1}, 0, arguments, NULL};
    condition->until = until;
    if (place->exec)
        return cudaGraphExecKernelNodeSetParams(place->exec, condition->node, &values);
    CULI_PASS(cudaGraphAddKernelNode(&condition->node, place->source, place->after, place->count, &values));
    return culi_inherit(condition->node, place->setting);
}
