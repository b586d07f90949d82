/* The stand-in's graphs and user objects.
 *
 * A graph is a list of nodes, each with a copy of its work and the indices of the older nodes that it
 * follows. An executable graph is a copy of its source, so a node has the same index in both. A graph's
 * launch queues each of its nodes. */
#include "standin_internal.h"

struct CUgraphNode_st {
    struct standin_work work;
    size_t index;
    size_t after[STANDIN_EDGES], count; /* the indices of the nodes that it follows */
};

struct CUgraph_st {
    cudaGraphNode_t *nodes;
    size_t count, capacity;
    unsigned long long context;                     /* in which it was made */
    cudaGraph_t older;                              /* the next in the list that starts at `newest` */
    cudaUserObject_t objects[STANDIN_USER_OBJECTS]; /* it has one reference to each */
    size_t object_count;
};

struct CUuserObject_st {
    void *data;
    cudaHostFn_t destroy;
    unsigned references;
};

struct CUgraphExec_st {
    struct CUgraph_st own; /* is the only member, so that a graph can be cast to this */
};

static long live_graphs;

/* All live graphs are in this list. One that a reset has orphaned cannot be destroyed, and the list keeps a
 * leak checker from reporting it. */
static cudaGraph_t newest;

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

/* Frees a node's work, and gives it a copy of other work, with its own arguments and child graph. */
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
    if (count > STANDIN_EDGES)
        abort();
    node->count = count;
    for (size_t i = 0; i < count; i++)
        node->after[i] = after[i]->index;
    return node;
}

int standin_ends_with(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count) {
    char *is_covered = standin_must(calloc(graph->count + 1, 1));
    for (size_t i = 0; i < count; i++)
        is_covered[nodes[i]->index] = 1;
    for (size_t i = 0; i < graph->count; i++)
        for (size_t edge = 0; edge < graph->nodes[i]->count; edge++)
            is_covered[graph->nodes[i]->after[edge]] = 1;
    const int all = !memchr(is_covered, 0, graph->count);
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

/* Like CUDA, it crashes on a graph whose device has been reset. */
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

/* As in CUDA, a patch cannot change a node's kind or attributes, and the source graph must still exist, since
 * `node` is read. A patch of a child graph replaces each node's work and keeps the old edges, because CUDA
 * does not promise to notice that the new edges differ. */
cudaError_t standin_patch(cudaGraphExec_t exec, cudaGraphNode_t node, struct standin_work *work,
                          cudaError_t checked) {
    cudaGraphNode_t own = exec->own.nodes[node->index];
    if (checked != cudaSuccess || own->work.kind != work->kind ||
        (work->child && work->child->count != own->work.child->count))
        return cudaErrorInvalidValue;
    if (work->child) {
        for (size_t i = 0; i < work->child->count; i++)
            assign(own->work.child->nodes[i], &work->child->nodes[i]->work);
        return cudaSuccess;
    }
    work->launch.attribute_count = own->work.launch.attribute_count;
    memcpy(work->launch.attributes, own->work.launch.attributes, sizeof work->launch.attributes);
    assign(own, work);
    return cudaSuccess;
}

/* As in CUDA, the kernels' priorities are dropped unless a flag asks for them. */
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
    standin_ticket *tickets = standin_must(calloc(graph->count + 1, sizeof *tickets));
    for (size_t i = 0; i < graph->count; i++) {
        const struct CUgraphNode_st *node = graph->nodes[i];
        standin_ticket after[STANDIN_EDGES + 1] = {start};
        for (size_t edge = 0; edge < node->count; edge++)
            after[edge + 1] = tickets[node->after[edge]];
        if (node->work.child)
            tickets[i] = standin_queue_graph(node->work.child, stream, standin_join(after, node->count + 1));
        else if (node->work.kind == STANDIN_FREE) /* the graph may run again, so it keeps its memory */
            tickets[i] = standin_join(after, node->count + 1);
        else
            tickets[i] = standin_queue(&node->work, stream, after, node->count + 1);
    }
    tickets[graph->count] = start;
    const standin_ticket end = standin_join(tickets, graph->count + 1);
    free(tickets);
    return end;
}

static cudaError_t launch_graph(cudaGraph_t graph, cudaStream_t stream) {
    const struct standin_work work = {.kind = STANDIN_CHILD, .child = graph};
    const int is_current = graph->context == standin_context(standin_device());
    return standin_enqueue(stream, &work, is_current ? cudaSuccess : cudaErrorInvalidValue);
}

/* CUDA refuses a child graph that allocates or frees. The stand-in also refuses one with a callback. */
static cudaError_t check_child(cudaGraph_t child) {
    for (size_t i = 0; i < child->count; i++) {
        const enum standin_kind kind = child->nodes[i]->work.kind;
        if (kind == STANDIN_ALLOCATE || kind == STANDIN_FREE || kind == STANDIN_CALLBACK)
            return cudaErrorNotSupported;
    }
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

const struct standin_work *standin_work_of(cudaGraphNode_t node) { return &node->work; }

enum cudaGraphNodeType standin_node_type(cudaGraphNode_t node) {
    static const enum cudaGraphNodeType types[] = {
        [STANDIN_KERNEL] = cudaGraphNodeTypeKernel,     [STANDIN_COPY] = cudaGraphNodeTypeMemcpy,
        [STANDIN_MEMSET] = cudaGraphNodeTypeMemset,     [STANDIN_CHILD] = cudaGraphNodeTypeGraph,
        [STANDIN_ALLOCATE] = cudaGraphNodeTypeMemAlloc, [STANDIN_FREE] = cudaGraphNodeTypeMemFree,
        [STANDIN_CALLBACK] = cudaGraphNodeTypeHost,     [STANDIN_NOTHING] = cudaGraphNodeTypeEmpty};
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

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void *dptr_out) {
    return STANDIN_CALL(*(void **)dptr_out = node->work.to, cudaSuccess);
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *pNodeParams) {
    struct standin_launch *launch = &node->work.launch;
    *pNodeParams = (struct cudaKernelNodeParams){
        NULL, launch->grid, launch->block, (unsigned)launch->shared, launch->arguments, NULL};
    memcpy((void *)&pNodeParams->func, (const void *)&launch->handle, sizeof launch->handle);
    return STANDIN_CALL(cudaSuccess);
}

/* The form with edge data came in CUDA 12.3, and took over the plain name in CUDA 13. */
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
            if (from && count < *numEdges) {
                from[count] = graph->nodes[graph->nodes[i]->after[edge]];
                to[count] = graph->nodes[i];
            }
    return STANDIN_CALL(*numEdges = count, cudaSuccess);
}
