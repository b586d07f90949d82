/* The stand-in's graphs. Of the nodes that may run, it runs the newest, so that a missing edge shows. */
#include "standin_internal.h"

struct CUgraphNode_st {
    struct standin_work work;
    size_t index;
    size_t after[STANDIN_EDGES], count; /* the indices of the nodes that it follows */
};

struct CUgraph_st {
    cudaGraphNode_t *nodes;
    size_t count, capacity;
    unsigned long long context;
    cudaGraph_t older;
};

struct CUgraphExec_st {
    struct CUgraph_st own;
};

static long live_graphs;
static cudaGraph_t newest; /* as a driver does, it keeps hold of those that a reset has orphaned */

long standin_live_graphs(void) { return live_graphs; }

static void *must(void *allocated) {
    if (!allocated)
        abort();
    return allocated;
}

static cudaGraph_t clone(cudaGraph_t graph);

static void assign(cudaGraphNode_t node, const struct standin_work *work) {
    standin_release(&node->work.launch);
    if (node->work.child)
        standin_destroy_graph(node->work.child);
    node->work = *work;
    node->work.child = work->child ? clone(work->child) : NULL;
    standin_copy(&node->work.launch, &work->launch);
}

cudaGraph_t standin_new_graph(void) {
    cudaGraph_t graph = must(calloc(1, sizeof *graph));
    graph->context = standin_context(standin_device());
    graph->older = newest;
    newest = graph;
    live_graphs++;
    return graph;
}

cudaGraphNode_t standin_append(cudaGraph_t graph, const struct standin_work *work,
                               const cudaGraphNode_t *after, size_t count) {
    if (graph->count == graph->capacity) {
        graph->capacity = 2 * graph->capacity + 4;
        graph->nodes = must(realloc(graph->nodes, graph->capacity * sizeof(cudaGraphNode_t)));
    }
    cudaGraphNode_t node = graph->nodes[graph->count] = must(calloc(1, sizeof *node));
    assign(node, work);
    node->index = graph->count++;
    for (; node->count < count; node->count++)
        node->after[node->count] = after[node->count]->index;
    return node;
}

int standin_ends_with(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count) {
    char *is_covered = must(calloc(graph->count + 1, 1));
    for (size_t i = 0; i < count; i++)
        is_covered[nodes[i]->index] = 1;
    for (size_t i = 0; i < graph->count; i++)
        for (size_t edge = 0; edge < graph->nodes[i]->count; edge++)
            is_covered[graph->nodes[i]->after[edge]] = 1;
    const int all = strlen(is_covered) == graph->count;
    free(is_covered);
    return all;
}

static cudaGraph_t clone(cudaGraph_t graph) {
    cudaGraph_t copy = standin_new_graph();
    for (size_t i = 0; i < graph->count; i++) {
        cudaGraphNode_t node = standin_append(copy, &graph->nodes[i]->work, NULL, 0);
        memcpy(node->after, graph->nodes[i]->after, sizeof node->after);
        node->count = graph->nodes[i]->count;
    }
    return copy;
}

/* Like the real one, it crashes on a graph whose device has been reset. */
cudaError_t standin_destroy_graph(cudaGraph_t graph) {
    if (graph->context != standin_context(0) && graph->context != standin_context(1))
        abort();
    for (size_t i = 0; i < graph->count; i++) {
        assign(graph->nodes[i], &(struct standin_work){0});
        free(graph->nodes[i]);
    }
    cudaGraph_t *link = &newest;
    while (*link != graph)
        link = &(*link)->older;
    *link = graph->older;
    free(graph->nodes);
    free(graph);
    live_graphs--;
    return cudaSuccess;
}

static cudaError_t add(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
                       const struct standin_work *work, cudaError_t checked) {
    if (checked == cudaSuccess)
        *node = standin_append(graph, work, after, count);
    return checked;
}

/* Like the real one, it cannot change a node's kind or attributes, and reads the node in the original graph.
 */
static cudaError_t update(cudaGraphExec_t exec, cudaGraphNode_t node, struct standin_work *work,
                          cudaError_t checked) {
    cudaGraphNode_t own = exec->own.nodes[node->index];
    if (checked != cudaSuccess || own->work.kind != work->kind ||
        (work->child && work->child->count != own->work.child->count))
        return cudaErrorInvalidValue;
    work->launch.attribute_count = own->work.launch.attribute_count;
    memcpy(work->launch.attributes, own->work.launch.attributes, sizeof work->launch.attributes);
    assign(own, work);
    return cudaSuccess;
}

static cudaError_t instantiate(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags) {
    if (standin_unsafe() != cudaSuccess)
        return cudaErrorStreamCaptureUnsupported;
    *exec = (cudaGraphExec_t)clone(graph);
    for (size_t i = 0; i < graph->count; i++) {
        struct standin_launch *launch = &(*exec)->own.nodes[i]->work.launch;
        for (unsigned a = 0; a < launch->attribute_count; a++)
            if (launch->attributes[a].id == cudaLaunchAttributePriority &&
                !(flags & cudaGraphInstantiateFlagUseNodePriority))
                launch->attributes[a].id = cudaLaunchAttributeIgnore;
    }
    return cudaSuccess;
}

static cudaError_t replay(cudaGraph_t graph, cudaStream_t stream);

static cudaError_t run_after_its_edges(cudaGraph_t graph, size_t index, char *done, cudaStream_t stream) {
    const struct CUgraphNode_st *node = graph->nodes[index];
    cudaError_t status = cudaSuccess;
    if (done[index])
        return status;
    done[index] = 1;
    for (size_t i = node->count; i-- > 0 && status == cudaSuccess;)
        status = run_after_its_edges(graph, node->after[i], done, stream);
    return status != cudaSuccess ? status
           : node->work.child    ? replay(node->work.child, stream)
                                 : standin_enqueue(stream, &node->work, cudaSuccess);
}

static cudaError_t replay(cudaGraph_t graph, cudaStream_t stream) {
    cudaError_t status =
        graph->context == standin_context(standin_device()) ? cudaSuccess : cudaErrorInvalidValue;
    char *done = must(calloc(graph->count + 1, 1));
    for (size_t i = graph->count; i-- > 0 && status == cudaSuccess;)
        status = run_after_its_edges(graph, i, done, stream);
    free(done);
    return status;
}

static cudaError_t update_all(cudaGraphExec_t exec, cudaGraph_t graph) {
    for (size_t i = 0; i < graph->count && exec->own.count == graph->count; i++)
        assign(exec->own.nodes[i], &graph->nodes[i]->work);
    return exec->own.count == graph->count ? cudaSuccess : cudaErrorGraphExecUpdateFailure;
}

static cudaError_t kernel_work(struct standin_work *work, const struct cudaKernelNodeParams *node) {
    const cudaLaunchConfig_t config = {node->gridDim, node->blockDim, node->sharedMemBytes, NULL, NULL, 0};
    work->kind = STANDIN_KERNEL;
    return standin_prepare(&work->launch, &config, node->func, node->kernelParams);
}

static cudaError_t check_child(cudaGraph_t child) {
    for (size_t i = 0; i < child->count; i++)
        if (child->nodes[i]->work.kind >= STANDIN_ALLOCATE)
            return cudaErrorNotSupported;
    return cudaSuccess;
}

cudaError_t cudaGraphCreate(cudaGraph_t *pGraph, unsigned flags) {
    (void)flags;
    return STANDIN_CALL(*pGraph = standin_new_graph(), cudaSuccess);
}

/* Destroying is never made to fail, since nothing could be done about it. */
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    standin_enter(__func__);
    return standin_leave(standin_destroy_graph(graph));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    standin_enter(__func__);
    return standin_leave(standin_unsafe() ? cudaErrorStreamCaptureUnsupported
                                          : standin_destroy_graph(&graphExec->own));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags) {
    return STANDIN_CALL(instantiate(pGraphExec, graph, flags));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    return STANDIN_CALL(replay(&graphExec->own, stream));
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                                   const cudaGraphNode_t *pDependencies, size_t numDependencies,
                                   const struct cudaKernelNodeParams *pNodeParams) {
    struct standin_work work = {0};
    return STANDIN_CALL(
        add(pGraphNode, graph, pDependencies, numDependencies, &work, kernel_work(&work, pNodeParams)));
}

cudaError_t standin_parameter(const void *function, size_t index, size_t *offset, size_t *size) {
    const struct standin_kernel *kernel = standin_kernel(function);
    *offset = 0;
    *size = index < kernel->parameter_count ? kernel->sizes[index] : 0;
    return *size ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t standin_get_kernel_node(cudaGraphNode_t node, struct standin_kernel_node *values) {
    struct standin_launch *launch = &node->work.launch;
    *values = (struct standin_kernel_node){.function = launch->handle,
                                           .grid = launch->grid,
                                           .block = launch->block,
                                           .shared = (unsigned)launch->shared,
                                           .values = launch->arguments};
    return cudaSuccess;
}

cudaError_t standin_set_kernel_node(cudaGraphExec_t exec, cudaGraphNode_t node,
                                    const struct standin_kernel_node *values) {
    const cudaLaunchConfig_t config = {values->grid, values->block, values->shared, NULL, NULL, 0};
    struct standin_work work = {.kind = STANDIN_KERNEL};
    return STANDIN_CALL(
        update(exec, node, &work, standin_prepare(&work.launch, &config, values->function, values->values)));
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                                       const cudaGraphNode_t *pDependencies, size_t numDependencies,
                                       cudaGraph_t childGraph) {
    const struct standin_work work = {.kind = STANDIN_CHILD, .child = childGraph};
    return STANDIN_CALL(
        add(pGraphNode, graph, pDependencies, numDependencies, &work, check_child(childGraph)));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t hGraphExec, cudaGraphNode_t node,
                                                 cudaGraph_t childGraph) {
    struct standin_work work = {.kind = STANDIN_CHILD, .child = childGraph};
    return STANDIN_CALL(update(hGraphExec, node, &work, cudaSuccess));
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t hGraphExec, cudaGraph_t hGraph,
                                cudaGraphExecUpdateResultInfo *resultInfo) {
    (void)resultInfo;
    return STANDIN_CALL(update_all(hGraphExec, hGraph));
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *numNodes) {
    for (size_t i = 0; nodes && i < graph->count && i < *numNodes; i++)
        nodes[i] = graph->nodes[i];
    return STANDIN_CALL(*numNodes = graph->count, cudaSuccess);
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *pType) {
    static const enum cudaGraphNodeType types[] = {cudaGraphNodeTypeKernel,   cudaGraphNodeTypeMemcpy,
                                                   cudaGraphNodeTypeMemset,   cudaGraphNodeTypeGraph,
                                                   cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree};
    return STANDIN_CALL(*pType = types[node->work.kind], cudaSuccess);
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t hNode, cudaKernelNodeAttrID attr,
                                            cudaKernelNodeAttrValue *value_out) {
    const cudaLaunchAttributeValue *value = standin_attribute(&hNode->work.launch, attr);
    return STANDIN_CALL(*value_out = value ? *value : (cudaLaunchAttributeValue){0}, cudaSuccess);
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, struct cudaMemcpy3DParms *pNodeParams) {
    *pNodeParams = (struct cudaMemcpy3DParms){
        .dstPtr.ptr = node->work.to, .extent.width = node->work.bytes, .kind = cudaMemcpyDefault};
    return STANDIN_CALL(
        memcpy((void *)&pNodeParams->srcPtr.ptr, (const void *)&node->work.from, sizeof(void *)),
        cudaSuccess);
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, struct cudaMemsetParams *pNodeParams) {
    return STANDIN_CALL(pNodeParams->dst = node->work.to, pNodeParams->value = (unsigned)node->work.value,
                        pNodeParams->width = node->work.bytes, cudaSuccess);
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, struct cudaMemAllocNodeParams *params_out) {
    return STANDIN_CALL(params_out->dptr = node->work.to, params_out->bytesize = node->work.bytes,
                        cudaSuccess);
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void *dptr_out) {
    return STANDIN_CALL(*(void **)dptr_out = node->work.to, cudaSuccess);
}

/* A kernel with "library" in its name stands for one that another copy of cudart has registered. */
cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *pNodeParams) {
    struct standin_launch *launch = &node->work.launch;
    *pNodeParams = (struct cudaKernelNodeParams){
        NULL, launch->grid, launch->block, (unsigned)launch->shared, launch->arguments, NULL};
    memcpy((void *)&pNodeParams->func, (const void *)&launch->handle, sizeof launch->handle);
    return STANDIN_CALL(strstr(standin_kernel(launch->handle)->name, "library")
                            ? cudaErrorInvalidDeviceFunction
                            : cudaSuccess);
}

#if CUDART_VERSION < 12030
cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                              size_t *numEdges) {
#else
#if CUDART_VERSION < 13000
#define cudaGraphGetEdges cudaGraphGetEdges_v2
#endif
cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                              cudaGraphEdgeData *edgeData, size_t *numEdges) {
    (void)edgeData;
#endif
    size_t count = 0;
    for (size_t i = 0; i < graph->count; i++)
        for (size_t edge = 0; edge < graph->nodes[i]->count; edge++, count++)
            if (from) {
                from[count] = graph->nodes[graph->nodes[i]->after[edge]];
                to[count] = graph->nodes[i];
            }
    return STANDIN_CALL(*numEdges = count, cudaSuccess);
}
