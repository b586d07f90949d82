/* Capturing a block. */
#pragma once
#include "batch/batch.h"
#include "batch/watch.h"

CULI_FUNCTION void culi_add_block(cuda_launch_batch *batch, struct culi_site site, struct culi_block *block) {
    static const struct culi_parameter type = {sizeof(struct culi_captured), CULI_BYTES, 0};
    struct culi_captured value = {block, block->version};
    batch->block_home = block->home;
    if (!block->empty)
        culi_keep_value(&batch->open, CULI_A_BLOCK, site, &value, &type);
}

CULI_FUNCTION cudaError_t culi_check_block(cuda_launch_batch *batch, struct culi_site site,
                                           cudaStream_t stream) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    if (stream == cudaStreamLegacy)
        return culi_fail(site, cudaErrorStreamCaptureUnsupported,
                         "the stream is 0, which cannot be captured"
                         "\n  fix: use a stream from cudaStreamCreate, in the block too");
    CULI_PASS(culi_check_reset(batch, site));
    CULI_PASS(culi_report(site, cudaStreamIsCapturing(stream, &state)));
    if (state != cudaStreamCaptureStatusNone)
        return culi_fail(site, cudaErrorIllegalState,
                         "the stream is already being captured"
                         "\n  fix: inside a capture of your own, run the block's code plainly");
    return culi_report(site, culi_identify(&batch->calls, &batch->setting, stream));
}

/* Starts the capture, unless the block's earlier work will do. Debug mode runs a ONCE block again, as if it
 * were a plain one. The capture forbids this thread's unsafe calls, such as a cudaFree that would come early.
 */
CULI_FUNCTION cudaError_t culi_start_capture(cuda_launch_batch *batch, cudaStream_t stream,
                                             struct culi_site site, const void *where,
                                             const struct culi_key *keys) {
    struct culi_capture_state capture = {NULL, NULL, site, stream, NULL};
    CULI_PASS(culi_check_block(batch, site, stream));
    struct culi_block_name name = {where, batch->setting.stream, 0};
    capture.block = keys ? culi_find_block(&batch->blocks, name, keys) : NULL;
    if (capture.block && capture.block->graph) {
        capture.first = capture.block;
        if (!culi_is_debugging()) {
            culi_add_block(batch, site, capture.block);
            return cudaSuccess;
        }
    }
    if (!keys || capture.first) {
        name.place = ++batch->blocks.places;
        capture.block = culi_find_block(&batch->blocks, name, NULL);
    }
    if (!capture.block)
        return culi_no_memory(site);
    capture.block->home = batch->setting.home;
    CULI_PASS(culi_report(site, cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal)));
    capture.trap = culi_is_debugging() ? culi_set_trap() : NULL;
    batch->capture = capture;
    culi_enter_block(site, stream);
    return cudaSuccess;
}

/* Returns the batch if the block's code is to run. The outer one of two nested blocks goes on capturing, so
 * that the rest of its work does not run. A block that meets itself was left by longjmp. */
CULI_FUNCTION cuda_launch_batch *culi_begin_block(cuda_launch_batch *batch, cudaStream_t stream,
                                                  const char *file, size_t line, const char *macro,
                                                  const void *where, const struct culi_key *keys) {
    const struct culi_site site = culi_at(file, line, macro), *outer = culi_open_block();
    if (outer && batch && culi_is_stamped(&batch->stamp) &&
        (outer->file != file || outer->line != line || !batch->capture.block)) {
        culi_defer(&batch->open, site,
                   culi_fail(site, cudaErrorIllegalState,
                             "the block at %s:%zu is still open, and blocks do not nest"
                             "\n  fix: inside a block, run this code plainly",
                             outer->file, outer->line));
        return NULL;
    }
    if (culi_use(batch, macro) != cudaSuccess || batch->open.failure != cudaSuccess)
        return NULL;
    const cudaError_t status =
        culi_start_capture(batch, stream ? stream : CULI_DEFAULT_STREAM, site, where, keys);
    if (status != cudaSuccess)
        culi_defer(&batch->open, site, status);
    return batch->capture.block ? batch : NULL;
}

/* A plain copy reads or fills pageable memory at the call, and a captured one whenever the graph runs. */
CULI_FUNCTION cudaError_t culi_check_copy(const cuda_launch_batch *batch, struct culi_nodes nodes,
                                          cudaGraphNode_t node, uint64_t *topology) {
    const struct culi_site site = batch->capture.site;
    struct cudaMemcpy3DParms copy;
    CULI_PASS(culi_report(site, cudaGraphMemcpyNodeGetParams(node, &copy)));
    const void *const ends[] = {copy.srcPtr.ptr, copy.dstPtr.ptr};
    for (int i = 0; i < 2; i++) {
        const unsigned memory = culi_memory_of(&batch->calls, ends[i]);
        *topology = culi_mix(*topology + memory);
        const int on_device = copy.kind == cudaMemcpyDeviceToDevice ||
                              copy.kind == (i ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
        if (ends[i] && memory == CULI_PAGEABLE && !on_device && !culi_is_scratch(nodes, ends[i]))
            return culi_fail(
                site, cudaErrorInvalidValue,
                "it copies %s pageable host memory at %p, which would happen only when the batch runs"
                "\n  fix: use memory from cudaMallocHost, or copy outside the batch",
                i ? "to" : "from", ends[i]);
    }
    return cudaSuccess;
}

/* An update to another cluster, or to none, succeeds and leaves the old one in place. */
CULI_FUNCTION uint64_t culi_hash_cluster(uint64_t hash, cudaGraphNode_t node) {
    cudaLaunchAttributeValue value;
    if (cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &value) != cudaSuccess)
        return hash;
    return culi_mix(culi_mix(culi_mix(hash + value.clusterDim.x) + value.clusterDim.y) + value.clusterDim.z);
}

/* Checks a captured graph, and makes it the block's. */
CULI_FUNCTION cudaError_t culi_adopt(cuda_launch_batch *batch, struct culi_block *block, cudaGraph_t graph) {
    const struct culi_site site = batch->capture.site;
    struct culi_blocks *blocks = &batch->blocks;
    struct culi_block *first = batch->capture.first;
    struct culi_nodes nodes = {NULL, 0};
    uint64_t topology = 1;
    int alone = 0;
    CULI_PASS(culi_report(site, cudaGraphGetNodes(graph, NULL, &nodes.count)));
    nodes.each = blocks->nodes = (cudaGraphNode_t *)culi_make_room((void *)blocks->nodes, &blocks->node_room,
                                                                   nodes.count, sizeof(cudaGraphNode_t));
    if (blocks->node_room < nodes.count)
        return culi_no_memory(site);
    if (nodes.count)
        CULI_PASS(culi_report(site, cudaGraphGetNodes(graph, nodes.each, &nodes.count)));
    for (size_t i = 0; i < nodes.count; i++) {
        const enum cudaGraphNodeType type = culi_type_of(nodes.each[i]);
        topology = culi_mix(topology + type);
        if (type == cudaGraphNodeTypeKernel)
            topology = culi_hash_cluster(topology, nodes.each[i]);
        alone |= type > cudaGraphNodeTypeEmpty;
        if (type == cudaGraphNodeTypeMemcpy)
            CULI_PASS(culi_check_copy(batch, nodes, nodes.each[i], &topology));
    }
    if (first && !first->warned && !culi_same_work(&batch->calls, first->graph, nodes)) {
        first->warned = 1;
        fprintf(stderr,
                "%s:%zu: warning: CUDA: the work of %s has changed, but its keys have not"
                "\n  fix: make a key of each value that the block depends on, or use CUDA_BATCH_CAPTURE\n",
                site.file, site.line, site.name);
    }
    culi_destroy(NULL, block->graph);
    block->graph = graph;
    block->version = ++blocks->versions;
    block->topology = (unsigned)(topology >> 32);
    block->empty = !nodes.count;
    block->alone = alone;
    return cudaSuccess;
}

/* `last` is the runtime's last error from inside the block. Another library's calls do not set it. */
CULI_COLD cudaError_t culi_explain_block(struct culi_site site, cudaError_t status, cudaError_t last,
                                         struct culi_site stray) {
    if (stray.name) {
        culi_fail(site, cudaErrorStreamCaptureIsolation,
                  "a launch in it went to a stream that is not being captured: ");
        culi_say_place(culi_message(), stray);
        culi_say(culi_message(), "%s\n  fix: name the block's stream in the config", stray.name);
        return cudaErrorStreamCaptureIsolation;
    }
    if (status != cudaErrorStreamCaptureInvalidated)
        return culi_report(site, status);
    if (last == cudaErrorStreamCaptureUnsupported || last == cudaErrorStreamCaptureImplicit)
        return culi_report(site, last);
    return culi_fail(
        site, status,
        "a call in it failed, used stream 0, or waited for the device, as one that returns a result does"
        "\n  fix: check each call's status; give a library the block's stream, and device memory for "
        "results");
}

CULI_FUNCTION cuda_launch_batch *culi_end_block(cuda_launch_batch *batch) {
    const struct culi_site site = batch->capture.site;
    const cudaError_t last = cudaPeekAtLastError();
    struct culi_block *block = batch->capture.block;
    struct culi_site stray;
    cudaGraph_t graph = NULL;
    if (!block) /* it has failed already */
        return NULL;
    cudaError_t status = culi_end_capture(&batch->capture, &graph, &stray);
    if (status != cudaSuccess || stray.name)
        status = culi_explain_block(site, status, last, stray);
    else if (batch->open.failure != cudaSuccess)
        status = batch->open.failure;
    else
        status = culi_adopt(batch, block, graph);
    if (status == cudaSuccess) {
        culi_add_block(batch, site, block);
    } else {
        culi_destroy(NULL, graph);
        culi_defer(&batch->open, site, status);
    }
    return NULL;
}

/* Where the compiler can, a block that is left early ends its capture at once. If the thread is in no block
 * by then, the batch may have been destroyed. */
CULI_FUNCTION void culi_left_block(cuda_launch_batch *const *batch) {
    if (*batch && culi_open_block())
        (void)culi_use(*batch, "");
}

#ifdef __cplusplus
namespace {
struct culi_guard {
    cuda_launch_batch *batch;
    ~culi_guard() { culi_left_block(&batch); }
};
} // namespace
#define CULI_BLOCK_LOOP(begin)                                      \
    for (culi_guard culi_capturing = {begin}; culi_capturing.batch; \
         culi_capturing.batch = culi_end_block(culi_capturing.batch))
#else
#if defined(__GNUC__) || defined(__clang__)
#define CULI_ON_LEAVING __attribute__((cleanup(culi_left_block)))
#else
#define CULI_ON_LEAVING
#endif
#define CULI_BLOCK_LOOP(begin)                                                                        \
    for (cuda_launch_batch *culi_capturing CULI_ON_LEAVING = CULI_STRICT(cuda_launch_batch *, begin); \
         culi_capturing; culi_capturing = culi_end_block(culi_capturing))
#endif

#define CULI_BLOCK_SITE(suffix) __FILE__, __LINE__, "CUDA_BATCH_CAPTURE" suffix, CULI_WHERE

/* WHERE is an address that no other block has, even on the same line or in the same template. */
#ifdef __cplusplus

template <class... Key>
static cuda_launch_batch *culi_begin_once(cuda_launch_batch *batch, cudaStream_t stream, const char *file,
                                          size_t line, const char *macro, const void *where, Key... key) {
    const culi_key keys[] = {{&reinterpret_cast<const char &>(key), sizeof key}..., {nullptr, 0}};
    (void)sizeof(::culi::typed<void(Key...)>); /* a std::string's bytes are not its value */
    return culi_begin_block(batch, stream, file, line, macro, where, keys);
}

#define CULI_WHERE         \
    [] {                   \
        static char where; \
        return &where;     \
    }()
#define CULI_BLOCK_STREAM(stream) stream
#define CULI_ONCE(batch, stream, ...) \
    CULI_BLOCK_LOOP(culi_begin_once(batch, stream, CULI_BLOCK_SITE("_ONCE"), __VA_ARGS__))

#else

#if defined(__GNUC__) || defined(__clang__)
#define CULI_WHERE              \
    __extension__({             \
        static char culi_where; \
        &culi_where;            \
    })
#else
#define CULI_WHERE __FILE__ CULI_TEXT(__LINE__ __COUNTER__)
#endif
#define CULI_BLOCK_STREAM CULI_STREAM
#define CULI_ONCE(batch, stream, ...)                                                      \
    CULI_BLOCK_LOOP(culi_begin_block(batch, CULI_STREAM(stream), CULI_BLOCK_SITE("_ONCE"), \
                                     CULI_KEYS(CULI_COUNT(__VA_ARGS__), __VA_ARGS__)))
#define CULI_KEYS(count, ...)                                 \
    (CULI_ASSERT(count <= 64, a_block_takes_at_most_63_keys), \
     (const struct culi_key[]){CULI_CAT(CULI_EACH_, count)(CULI_KEY, __VA_ARGS__, ~){NULL, 0}})
#define CULI_KEY(n, key) {(__typeof__(((void)0, key))[1]){key}, sizeof(__typeof__(((void)0, key)))},

#endif
