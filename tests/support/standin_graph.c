/* The stand-in's graphs. An executable graph is a copy of its source, and its launch queues each node. */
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
    cudaUserObject_t objects[STANDIN_USER_OBJECTS]; /* it has one reference to each */
    size_t object_count;
};

struct CUuserObject_st {
    void *data;
    cudaHostFn_t destroy;
    unsigned references;
};

struct CUgraphExec_st {
    struct CUgraph_st own;
};

static long live_graphs;
static cudaGraph_t newest; /* as a driver does, it keeps hold of those that a reset has orphaned */

long standin_live_graphs(void) { return live_graphs; }

cudaUserObject_t standin_new_user_object(void *data, cudaHostFn_t destroy) {
    cudaUserObject_t object = standin_must(malloc(sizeof *object));
    *object = (struct CUuserObject_st){data, destroy, 1};
    return object;
}

cudaError_t standin_retain_user_object(cudaGraph_t graph, cudaUserObject_t object) {
    for (size_t i = 0; i < graph->object_count; i++)
        if (graph->objects[i] == object)
            return cudaSuccess;
    if (graph->object_count == STANDIN_USER_OBJECTS)
        return cudaErrorMemoryAllocation;
    graph->objects[graph->object_count++] = object;
    object->references++;
    return cudaSuccess;
}

void standin_release_user_object(cudaUserObject_t object) {
    if (--object->references)
        return;
    object->destroy(object->data);
    free(object);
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
    cudaGraph_t graph = standin_must(calloc(1, sizeof *graph));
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
        graph->nodes = standin_must(realloc(graph->nodes, graph->capacity * sizeof(cudaGraphNode_t)));
    }
    cudaGraphNode_t node = graph->nodes[graph->count] = standin_must(calloc(1, sizeof *node));
    assign(node, work);
    node->index = graph->count++;
    for (; node->count < count; node->count++)
        node->after[node->count] = after[node->count]->index;
    return node;
}

int standin_ends_with(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count) {
    char *is_covered = standin_must(calloc(graph->count + 1, 1));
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
    for (size_t i = 0; i < graph->object_count; i++)
        (void)standin_retain_user_object(copy, graph->objects[i]);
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
    for (size_t i = 0; i < graph->object_count; i++)
        standin_release_user_object(graph->objects[i]);
    cudaGraph_t *link = &newest;
    while (*link != graph)
        link = &(*link)->older;
    *link = graph->older;
    free(graph->nodes);
    free(graph);
    live_graphs--;
    return cudaSuccess;
}

cudaError_t standin_add_node(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                             size_t count, const struct standin_work *work, cudaError_t checked) {
    if (checked == cudaSuccess)
        *node = standin_append(graph, work, after, count);
    return checked;
}

/* Like the real one, it cannot change a node's kind or attributes, and reads the node in the original graph.
 */
cudaError_t standin_patch(cudaGraphExec_t exec, cudaGraphNode_t node, struct standin_work *work,
                          cudaError_t checked) {
    cudaGraphNode_t own = exec->own.nodes[node->index];
    if (checked != cudaSuccess || own->work.kind != work->kind ||
        (work->child && work->child->count != own->work.child->count))
        return cudaErrorInvalidValue;
    if (work->child) { /* nor does it promise to compare a child's edges, so it keeps the old ones */
        for (size_t i = 0; i < work->child->count; i++)
            assign(own->work.child->nodes[i], &work->child->nodes[i]->work);
        return cudaSuccess;
    }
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

/* A node's edges all come from older nodes, so the nodes are queued in the order of their making. */
standin_ticket standin_queue_graph(cudaGraph_t graph, cudaStream_t stream, standin_ticket start) {
    static const struct standin_work nothing = {.kind = STANDIN_NOTHING};
    standin_ticket *tickets = standin_must(calloc(graph->count + 1, sizeof *tickets));
    for (size_t i = 0; i < graph->count; i++) {
        const struct CUgraphNode_st *node = graph->nodes[i];
        standin_ticket after[STANDIN_EDGES + 1] = {start};
        for (size_t edge = 0; edge < node->count; edge++)
            after[edge + 1] = tickets[node->after[edge]];
        if (node->work.child)
            tickets[i] = standin_queue_graph(node->work.child, stream,
                                             standin_queue(&nothing, stream, after, node->count + 1));
        else if (node->work.kind ==
                 STANDIN_FREE) /* the graph may run again, so its memory is never given back */
            tickets[i] = standin_queue(&nothing, stream, after, node->count + 1);
        else
            tickets[i] = standin_queue(&node->work, stream, after, node->count + 1);
    }
    tickets[graph->count] = start;
    const standin_ticket end = standin_queue(&nothing, stream, tickets, graph->count + 1);
    free(tickets);
    return end;
}

static cudaError_t launch_graph(cudaGraph_t graph, cudaStream_t stream) {
    const struct standin_work work = {.kind = STANDIN_CHILD, .child = graph};
    const int is_current = graph->context == standin_context(standin_device());
    return standin_enqueue(stream, &work, is_current ? cudaSuccess : cudaErrorInvalidValue);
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
    return STANDIN_CALL(launch_graph(&graphExec->own, stream));
}
STANDIN_TWIN(cudaGraphLaunch);

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                                   const cudaGraphNode_t *pDependencies, size_t numDependencies,
                                   const struct cudaKernelNodeParams *pNodeParams) {
    struct standin_work work = {0};
    return STANDIN_CALL(standin_add_node(pGraphNode, graph, pDependencies, numDependencies, &work,
                                         kernel_work(&work, pNodeParams)));
}

const struct standin_work *standin_work_of(cudaGraphNode_t node) { return &node->work; }

enum cudaGraphNodeType standin_node_type(cudaGraphNode_t node) {
    static const enum cudaGraphNodeType types[] = {
        cudaGraphNodeTypeKernel,   cudaGraphNodeTypeMemcpy,  cudaGraphNodeTypeMemset, cudaGraphNodeTypeGraph,
        cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree, cudaGraphNodeTypeHost,   cudaGraphNodeTypeEmpty};
    return types[node->work.kind];
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                                       const cudaGraphNode_t *pDependencies, size_t numDependencies,
                                       cudaGraph_t childGraph) {
    const struct standin_work work = {.kind = STANDIN_CHILD, .child = childGraph};
    return STANDIN_CALL(standin_add_node(pGraphNode, graph, pDependencies, numDependencies, &work,
                                         graph ? check_child(childGraph) : cudaErrorInvalidValue));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t hGraphExec, cudaGraphNode_t node,
                                                 cudaGraph_t childGraph) {
    struct standin_work work = {.kind = STANDIN_CHILD, .child = childGraph};
    return STANDIN_CALL(standin_patch(hGraphExec, node, &work, cudaSuccess));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t hGraphExec, cudaGraphNode_t node, void *dst,
                                               const void *src, size_t count, enum cudaMemcpyKind kind) {
    struct standin_work work = {.kind = STANDIN_COPY, .to = dst, .from = src, .bytes = count};
    (void)kind;
    return STANDIN_CALL(standin_patch(hGraphExec, node, &work, cudaSuccess));
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t hGraphExec, cudaGraphNode_t node,
                                             const struct cudaMemsetParams *pNodeParams) {
    struct standin_work work = {.kind = STANDIN_MEMSET,
                                .to = pNodeParams->dst,
                                .value = (int)pNodeParams->value,
                                .bytes = pNodeParams->width};
    return STANDIN_CALL(standin_patch(hGraphExec, node, &work, cudaSuccess));
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *numNodes) {
    for (size_t i = 0; nodes && i < graph->count && i < *numNodes; i++)
        nodes[i] = graph->nodes[i];
    return STANDIN_CALL(*numNodes = graph->count, cudaSuccess);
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

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *pNodeParams) {
    struct standin_launch *launch = &node->work.launch;
    *pNodeParams = (struct cudaKernelNodeParams){
        NULL, launch->grid, launch->block, (unsigned)launch->shared, launch->arguments, NULL};
    memcpy((void *)&pNodeParams->func, (const void *)&launch->handle, sizeof launch->handle);
    return STANDIN_CALL(cudaSuccess);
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
