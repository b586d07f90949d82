/* Questions about streams and captures, in the spelling of each toolkit. */
#pragma once
#include "batch/records.h"

#if CUDART_VERSION >= 13000
#define CULI_NO_EDGE_DATA NULL,
#else
#define CULI_NO_EDGE_DATA
#endif

struct culi_capture {
    enum cudaStreamCaptureStatus state;
    unsigned long long id;
    cudaGraph_t graph;
    const cudaGraphNode_t *last; /* the nodes that the stream's next work would follow */
    size_t count;
};

/* Each launch asks this, and the driver answers in a third of the runtime's time. */
CULI_FUNCTION struct culi_capture culi_capture_of(const cuda_launch_batch *batch, cudaStream_t stream) {
    struct culi_capture now = {cudaStreamCaptureStatusNone, 0, NULL, NULL, 0};
    if (batch->driver.capture_info(stream, &now.state, &now.id, &now.graph, &now.last, &now.count) !=
        cudaSuccess)
        now.state = cudaStreamCaptureStatusInvalidated;
    return now;
}

/* Makes a captured stream's next work follow these nodes. */
CULI_FUNCTION cudaError_t culi_follow(cudaStream_t stream, cudaGraphNode_t *nodes, size_t count) {
    return cudaStreamUpdateCaptureDependencies(stream, nodes, CULI_NO_EDGE_DATA count,
                                               cudaStreamSetCaptureDependencies);
}

/* `data` takes 8 bytes for each edge. */
CULI_FUNCTION cudaError_t culi_get_edges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                                         void *data, size_t *count) {
#if CUDART_VERSION >= 13000
    return cudaGraphGetEdges(graph, from, to, (cudaGraphEdgeData *)data, count);
#elif CUDART_VERSION >= 12030
    return cudaGraphGetEdges_v2(graph, from, to, (cudaGraphEdgeData *)data, count);
#else
    (void)data;
    return cudaGraphGetEdges(graph, from, to, count);
#endif
}

CULI_FUNCTION enum cudaGraphNodeType culi_node_type(cudaGraphNode_t node) {
    enum cudaGraphNodeType type = cudaGraphNodeTypeCount;
    (void)cudaGraphNodeGetType(node, &type);
    return type;
}

/* It may be NULL. */
CULI_FUNCTION void culi_destroy_graph(cudaGraph_t graph) {
    if (graph)
        CULI_RELAXED((void)cudaGraphDestroy(graph));
}

CULI_FUNCTION uint64_t culi_mix_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = culi_mix(hash, word);
    }
    return hash;
}

/* Hashes what a graph's nodes take from the stream as they are made. Its id is part of that, since launches
 * of one graph take turns even on different streams. */
CULI_FUNCTION cudaError_t culi_read_setting(struct culi_step *step) {
    struct {
        unsigned long long id;
        int priority;
        cudaLaunchAttributeValue window, domain, map;
    } setting;
    memset(&setting, 0, sizeof setting);
    CULI_PASS(cudaStreamGetId(step->stream, &setting.id));
    CULI_PASS(cudaStreamGetPriority(step->stream, &setting.priority));
    CULI_PASS(cudaStreamGetAttribute(step->stream, cudaLaunchAttributeAccessPolicyWindow, &setting.window));
    CULI_PASS(cudaStreamGetAttribute(step->stream, cudaLaunchAttributeMemSyncDomain, &setting.domain));
    CULI_PASS(cudaStreamGetAttribute(step->stream, cudaLaunchAttributeMemSyncDomainMap, &setting.map));
    step->setting = culi_mix_bytes(0, &setting, sizeof setting);
    return cudaSuccess;
}

#if defined(__linux__) && defined(__GNUC__)

/* The start of <link.h>'s dl_phdr_info. That header declares it only under _GNU_SOURCE. */
struct culi_loader_info {
    const void *address, *name, *headers;
    unsigned short header_count;
    unsigned long long loads, unloads;
};
typedef int culi_visitor(const struct culi_loader_info *, size_t, void *);
int culi_visit_libraries(culi_visitor *visit, void *unused) __asm__("dl_iterate_phdr");

CULI_FUNCTION int culi_count_unloads(const struct culi_loader_info *info, size_t size, void *unused) {
    (void)size, (void)unused;
    return (int)(info->unloads % INT_MAX) + 1;
}
#define CULI_UNLOADS (unsigned)culi_visit_libraries(culi_count_unloads, NULL)

#else
#define CULI_UNLOADS 0u
#endif

/* What each graph and recording depends on besides its work. After a bind, or the end of a module or a
 * plug-in, the same address may be another kernel's. */
CULI_FUNCTION uint64_t culi_setting_of(const struct culi_step *step) {
    const uint64_t code = (uint64_t)CULI_UNLOADS << 32 | CULI_ACQUIRE(CULI_BINDS);
    return culi_mix(culi_mix(step->setting, step->context.id), code);
}
