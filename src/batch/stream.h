/* What a stream gives the work that is launched on it. A graph's nodes get none of it unless they are told.
 */
#pragma once
#include "batch/api.h"

/* A copy's node cannot be patched from one of these kinds to another. Pools and mapped memory are virtual. */
enum culi_memory { CULI_PAGEABLE, CULI_ALLOCATED, CULI_VIRTUAL };

CULI_FUNCTION unsigned culi_memory_of(const struct culi_context_calls *calls, const void *pointer) {
    int questions[] = {1, 2}; /* CU_POINTER_ATTRIBUTE_CONTEXT and _MEMORY_TYPE */
    void *context = NULL;
    unsigned type = 0;
    void *answers[] = {(void *)&context, &type};
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it misses that the calls have been loaded */
    (void)calls->of_pointer(2, questions, answers, pointer);
    return !type ? CULI_PAGEABLE : context ? CULI_ALLOCATED : CULI_VIRTUAL;
}

/* All that a graph depends on besides its step. It has no padding, so memcmp compares two. */
struct culi_setting {
    unsigned long long stream; /* its id: launches of one graph take turns, even on different streams */
    struct culi_home home;
    int priority, loops;
    cudaLaunchAttributeValue window, domain, domain_map;
};

/* Renews what no stream can change. That takes one question, if it is the same stream as before. */
CULI_FUNCTION cudaError_t culi_identify(struct culi_context_calls *calls, struct culi_setting *setting,
                                        cudaStream_t stream) {
    unsigned long long id = 0;
    CULI_PASS(cudaStreamGetId(stream, &id));
    if (id == setting->stream && setting->home.context)
        return cudaSuccess;
    struct culi_home home = {NULL, 0};
    memset(setting, 0, sizeof *setting);
    CULI_PASS(culi_find_home(calls, stream, &home));
    CULI_PASS(cudaStreamGetPriority(stream, &setting->priority));
    setting->stream = id;
    setting->home = home;
    return cudaSuccess;
}

/* Renews the rest, which only a step that may run as a graph needs. */
CULI_FUNCTION cudaError_t culi_read_setting(struct culi_setting *setting, cudaStream_t stream) {
    CULI_PASS(cudaStreamGetAttribute(stream, cudaLaunchAttributeAccessPolicyWindow, &setting->window));
    CULI_PASS(cudaStreamGetAttribute(stream, cudaLaunchAttributeMemSyncDomain, &setting->domain));
    return cudaStreamGetAttribute(stream, cudaLaunchAttributeMemSyncDomainMap, &setting->domain_map);
}

/* Gives a kernel's node what the stream would have given its launch. */
CULI_FUNCTION cudaError_t culi_inherit(cudaGraphNode_t node, const struct culi_setting *setting) {
    cudaLaunchAttributeValue priority;
    priority.priority = setting->priority;
    if (setting->priority)
        CULI_PASS(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributePriority, &priority));
    if (setting->window.accessPolicyWindow.num_bytes)
        CULI_PASS(
            cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeAccessPolicyWindow, &setting->window));
    if (setting->domain.memSyncDomain != cudaLaunchMemSyncDomainDefault)
        CULI_PASS(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeMemSyncDomain, &setting->domain));
    return cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeMemSyncDomainMap, &setting->domain_map);
}

/* Instantiating and destroying a graph would invalidate any capture, unless the thread's mode is relaxed. */
CULI_FUNCTION cudaError_t culi_instantiate(cudaGraphExec_t *exec, cudaGraph_t graph) {
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t status =
        cudaGraphInstantiateWithFlags(exec, graph, cudaGraphInstantiateFlagUseNodePriority);
    culi_capture_mode(mode);
    *exec = status == cudaSuccess ? *exec : NULL;
    return status;
}

/* Either may be NULL. */
CULI_FUNCTION void culi_destroy(cudaGraphExec_t exec, cudaGraph_t graph) {
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    if (exec)
        (void)cudaGraphExecDestroy(exec);
    if (graph)
        (void)cudaGraphDestroy(graph);
    culi_capture_mode(mode);
}

CULI_FUNCTION enum cudaGraphNodeType culi_type_of(cudaGraphNode_t node) {
    enum cudaGraphNodeType type = cudaGraphNodeTypeCount;
    (void)cudaGraphNodeGetType(node, &type);
    return type;
}
