/* The stand-in's graphs. It takes chains only, and aborts if a node does not follow the one before it. */
#include "standin_internal.h"

struct CUgraphNode_st {
    struct standin_work work;
    size_t index;
    int follows; /* has its edge from the node before */
};

struct CUgraph_st {
    cudaGraphNode_t *nodes;
    size_t count, capacity;
    int device;
};

struct CUgraphExec_st {
    struct CUgraph_st own;
};

static long live_graphs;

long standin_live_graphs(void) { return live_graphs; }

static void *must(void *allocated) {
    if (!allocated)
        abort();
    return allocated;
}

static void assign(cudaGraphNode_t node, const struct standin_work *work) {
    standin_release(&node->work.launch);
    node->work = *work;
    standin_copy(&node->work.launch, &work->launch);
}

cudaGraph_t standin_new_graph(void) {
    cudaGraph_t graph = must(calloc(1, sizeof *graph));
    graph->device = standin_device();
    live_graphs++;
    return graph;
}

cudaGraphNode_t standin_append(cudaGraph_t graph, const struct standin_work *work) {
    if (graph->count == graph->capacity) {
        graph->capacity = 2 * graph->capacity + 4;
        graph->nodes = must(realloc(graph->nodes, graph->capacity * sizeof(cudaGraphNode_t)));
    }
    cudaGraphNode_t node = graph->nodes[graph->count] = must(calloc(1, sizeof *node));
    assign(node, work);
    node->index = graph->count++;
    node->follows = 1;
    return node;
}

static cudaError_t destroy(cudaGraph_t graph) {
    for (size_t i = 0; i < graph->count; i++) {
        standin_release(&graph->nodes[i]->work.launch);
        free(graph->nodes[i]);
    }
    free(graph->nodes);
    free(graph);
    live_graphs--;
    return cudaSuccess;
}

static cudaError_t add(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
                       const struct standin_work *work, cudaError_t checked) {
    if (checked == cudaSuccess) {
        *node = standin_append(graph, work);
        (*node)->follows = count == 1 && after[0]->index + 1 == (*node)->index;
    }
    return checked;
}

/* Like the real one, it cannot change a node's kind or attributes, and reads the node in the original graph.
 */
static cudaError_t update(cudaGraphExec_t exec, cudaGraphNode_t node, struct standin_work *work,
                          cudaError_t checked) {
    cudaGraphNode_t own = exec->own.nodes[node->index];
    if (checked != cudaSuccess || own->work.kind != work->kind)
        return cudaErrorInvalidValue;
    work->launch.attribute_count = own->work.launch.attribute_count;
    memcpy(work->launch.attributes, own->work.launch.attributes, sizeof work->launch.attributes);
    assign(own, work);
    return cudaSuccess;
}

static cudaError_t instantiate(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags) {
    if (standin_unsafe() != cudaSuccess)
        return cudaErrorStreamCaptureUnsupported;
    *exec = (cudaGraphExec_t)standin_new_graph();
    for (size_t i = 0; i < graph->count; i++) {
        if (i > 0 && !graph->nodes[i]->follows)
            abort();
        struct standin_launch *launch = &standin_append(&(*exec)->own, &graph->nodes[i]->work)->work.launch;
        for (unsigned a = 0; a < launch->attribute_count; a++)
            if (launch->attributes[a].id == cudaLaunchAttributePriority &&
                !(flags & cudaGraphInstantiateFlagUseNodePriority))
                launch->attributes[a].id = cudaLaunchAttributeIgnore;
    }
    return cudaSuccess;
}

static cudaError_t replay(cudaGraph_t graph, cudaStream_t stream) {
    cudaError_t status = graph->device == standin_device() ? cudaSuccess : cudaErrorInvalidValue;
    for (size_t i = 0; i < graph->count && status == cudaSuccess; i++)
        status = standin_enqueue(stream, &graph->nodes[i]->work, cudaSuccess);
    return status;
}

static cudaError_t set_attribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                 const cudaLaunchAttributeValue *value) {
    struct standin_launch *launch = &node->work.launch;
    launch->attributes[launch->attribute_count++] = (cudaLaunchAttribute){.id = id, .val = *value};
    return standin_check(launch);
}

static cudaError_t kernel_work(struct standin_work *work, const struct cudaKernelNodeParams *node) {
    const cudaLaunchConfig_t config = {node->gridDim, node->blockDim, node->sharedMemBytes, NULL, NULL, 0};
    work->kind = STANDIN_KERNEL;
    return standin_prepare(&work->launch, &config, node->func, node->kernelParams);
}

static struct standin_work memset_work(const struct cudaMemsetParams *node) {
    return (struct standin_work){
        .kind = STANDIN_MEMSET, .to = node->dst, .value = (int)node->value, .bytes = node->width};
}

cudaError_t cudaGraphCreate(cudaGraph_t *pGraph, unsigned flags) {
    (void)flags;
    return STANDIN_CALL(*pGraph = standin_new_graph(), cudaSuccess);
}

/* Destroying is never made to fail, since nothing could be done about it. */
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    standin_enter(__func__);
    return standin_leave(destroy(graph));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    standin_enter(__func__);
    return standin_leave(standin_unsafe() ? cudaErrorStreamCaptureUnsupported : destroy(&graphExec->own));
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

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t hGraphExec, cudaGraphNode_t node,
                                             const struct cudaKernelNodeParams *pNodeParams) {
    struct standin_work work = {0};
    return STANDIN_CALL(update(hGraphExec, node, &work, kernel_work(&work, pNodeParams)));
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t hNode, cudaKernelNodeAttrID attr,
                                            const cudaKernelNodeAttrValue *value) {
    return STANDIN_CALL(set_attribute(hNode, attr, value));
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                                     const cudaGraphNode_t *pDependencies, size_t numDependencies, void *dst,
                                     const void *src, size_t count, enum cudaMemcpyKind kind) {
    const struct standin_work work = {.kind = STANDIN_COPY, .to = dst, .from = src, .bytes = count};
    (void)kind;
    return STANDIN_CALL(
        add(pGraphNode, graph, pDependencies, numDependencies, &work, standin_check_memory(&work)));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t hGraphExec, cudaGraphNode_t node, void *dst,
                                               const void *src, size_t count, enum cudaMemcpyKind kind) {
    struct standin_work work = {.kind = STANDIN_COPY, .to = dst, .from = src, .bytes = count};
    (void)kind;
    return STANDIN_CALL(update(hGraphExec, node, &work, standin_check_memory(&work)));
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                                   const cudaGraphNode_t *pDependencies, size_t numDependencies,
                                   const struct cudaMemsetParams *pMemsetParams) {
    const struct standin_work work = memset_work(pMemsetParams);
    return STANDIN_CALL(
        add(pGraphNode, graph, pDependencies, numDependencies, &work, standin_check_memory(&work)));
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t hGraphExec, cudaGraphNode_t node,
                                             const struct cudaMemsetParams *pNodeParams) {
    struct standin_work work = memset_work(pNodeParams);
    return STANDIN_CALL(update(hGraphExec, node, &work, standin_check_memory(&work)));
}

#if CUDART_VERSION >= 12030
#if CUDART_VERSION < 13000
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#endif

/* A programmatic edge shows in the record of a launch as the attribute that it stands for. */
static cudaError_t link(cudaGraphNode_t from, cudaGraphNode_t to, const cudaGraphEdgeData *edge) {
    to->follows = from->index + 1 == to->index;
    if (!edge || edge->type != cudaGraphDependencyTypeProgrammatic)
        return cudaSuccess;
    if (from->work.kind != STANDIN_KERNEL || to->work.kind != STANDIN_KERNEL)
        return cudaErrorInvalidValue;
    return set_attribute(to, cudaLaunchAttributeProgrammaticStreamSerialization,
                         &(cudaLaunchAttributeValue){.programmaticStreamSerializationAllowed = 1});
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to, const cudaGraphEdgeData *edgeData,
                                     size_t numDependencies) {
    (void)graph;
    return STANDIN_CALL(numDependencies == 1 ? link(*from, *to, edgeData) : cudaErrorNotSupported);
}
#endif
