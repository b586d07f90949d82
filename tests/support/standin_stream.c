/* The stand-in's streams. Work runs at once, unless the stream is being captured. */
#include "standin_internal.h"

#include <pthread.h>

struct capture {
    cudaStream_t origin; /* NULL while this is unused */
    cudaGraph_t graph;
    unsigned long long id;
    int is_invalid;
    enum cudaStreamCaptureMode mode;
    pthread_t thread;
};

/* A place in a capture: the nodes that the next one follows. It lapses as that capture ends. */
struct place {
    struct capture *capture;
    unsigned long long id;
    cudaGraphNode_t last[STANDIN_EDGES];
    size_t count;
};

struct CUstream_st {
    struct place place;
    int in_use;
    unsigned flags;
    unsigned long long id;
    cudaLaunchAttributeValue attributes[cudaLaunchAttributeMemSyncDomain + 1];
};

static unsigned long long ids;

enum { STREAMS = 64 };
static struct CUstream_st streams[STREAMS];
static struct capture captures[STREAMS];
static _Thread_local struct CUstream_st per_thread, legacy;
static _Thread_local enum cudaStreamCaptureMode capture_mode;

static cudaStream_t state(cudaStream_t stream) {
    return stream == cudaStreamPerThread           ? &per_thread
           : !stream || stream == cudaStreamLegacy ? &legacy
                                                   : stream;
}

static struct capture *capture_at(const struct place *place) {
    return place->capture && place->capture->origin && place->capture->id == place->id ? place->capture
                                                                                       : NULL;
}

static enum cudaStreamCaptureStatus status_of(cudaStream_t stream) {
    const struct capture *capture = capture_at(&stream->place);
    return !capture              ? cudaStreamCaptureStatusNone
           : capture->is_invalid ? cudaStreamCaptureStatusInvalidated
                                 : cudaStreamCaptureStatusActive;
}

static cudaError_t create(cudaStream_t *stream, unsigned flags, int priority) {
    for (int i = 0; i < STREAMS; i++)
        if (!streams[i].in_use) {
            streams[i] = (struct CUstream_st){.in_use = 1, .flags = flags};
            streams[i].attributes[cudaLaunchAttributePriority].priority = priority;
            *stream = &streams[i];
            return cudaSuccess;
        }
    return cudaErrorMemoryAllocation;
}

/* Returns `status` if there was a capture. */
static cudaError_t invalidate(struct capture *capture, cudaError_t status) {
    if (capture)
        capture->is_invalid = 1;
    return capture ? status : cudaSuccess;
}

static cudaError_t invalidate_each(int (*is_hurt)(const struct capture *), cudaError_t with) {
    cudaError_t status = cudaSuccess;
    for (int i = 0; i < STREAMS; i++)
        if (captures[i].origin && is_hurt(&captures[i]))
            status = invalidate(&captures[i], with);
    return status;
}

static int is_any(const struct capture *capture) { return capture != NULL; }
static int is_blocking(const struct capture *capture) {
    return !(capture->origin->flags & cudaStreamNonBlocking);
}

static int forbids_unsafe_calls(const struct capture *capture) {
    return capture_mode != cudaStreamCaptureModeRelaxed && capture->mode != cudaStreamCaptureModeRelaxed &&
           (capture->mode == cudaStreamCaptureModeGlobal || pthread_equal(capture->thread, pthread_self()));
}

cudaError_t standin_unsafe(void) {
    return invalidate_each(forbids_unsafe_calls, cudaErrorStreamCaptureUnsupported);
}

void standin_perform(const struct standin_work *work, cudaStream_t stream) {
    if (work->kind == STANDIN_KERNEL)
        standin_run(&work->launch, stream ? stream : cudaStreamLegacy);
    else if (work->kind == STANDIN_COPY)
        memmove(work->to, work->from, work->bytes);
    else if (work->kind == STANDIN_MEMSET)
        memset(work->to, work->value, work->bytes);
}

cudaError_t standin_enqueue(cudaStream_t stream, const struct standin_work *work, cudaError_t checked) {
    struct place *place = &state(stream)->place;
    struct capture *capture = capture_at(place);
    if (state(stream) == &legacy &&
        invalidate_each(is_blocking, cudaErrorStreamCaptureImplicit) != cudaSuccess)
        return cudaErrorStreamCaptureImplicit;
    if (capture && capture->is_invalid)
        return cudaErrorStreamCaptureInvalidated;
    if (checked != cudaSuccess) {
        invalidate(capture, checked);
    } else if (capture) {
        place->last[0] = standin_append(capture->graph, work, place->last, place->count);
        place->count = 1;
    } else {
        standin_perform(work, stream);
    }
    return checked;
}

static cudaError_t wait_for(cudaStream_t stream) {
    return invalidate(capture_at(&state(stream)->place), cudaErrorStreamCaptureUnsupported) ||
                   standin_unsafe()
               ? cudaErrorStreamCaptureUnsupported
               : standin_wait();
}

static cudaError_t begin_capture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    struct capture *capture = captures;
    if (stream == &legacy || capture_at(&stream->place))
        return stream == &legacy ? cudaErrorStreamCaptureUnsupported : cudaErrorIllegalState;
    while (capture->origin)
        capture++;
    *capture = (struct capture){stream, standin_new_graph(), ++ids, 0, mode, pthread_self()};
    stream->place = (struct place){.capture = capture, .id = capture->id};
    return cudaSuccess;
}

/* As on a GPU, a stream that was forked and has no work leaves the capture in silence. */
static cudaError_t end_capture(cudaStream_t stream, cudaGraph_t *graph) {
    struct capture *capture = capture_at(&stream->place);
    if (!capture || capture->origin != stream)
        return cudaErrorIllegalState;
    const cudaError_t status = capture->is_invalid ? cudaErrorStreamCaptureInvalidated
                               : standin_ends_with(capture->graph, stream->place.last, stream->place.count)
                                   ? cudaSuccess
                                   : cudaErrorStreamCaptureUnjoined;
    if (status != cudaSuccess)
        standin_destroy_graph(capture->graph);
    *graph = status == cudaSuccess ? capture->graph : NULL;
    capture->origin = NULL;
    return status;
}

static void add_last(struct place *place, const cudaGraphNode_t *nodes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < place->count && place->last[at] != nodes[i])
            at++;
        if (at == STANDIN_EDGES)
            abort();
        place->last[at] = nodes[i];
        place->count += at == place->count;
    }
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream) { return STANDIN_CALL(create(pStream, 0, 0)); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    return STANDIN_CALL(create(pStream, flags, 0));
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority) {
    return STANDIN_CALL(create(pStream, flags, priority));
}

/* Each context has its own default streams. */
static cudaError_t identify(cudaStream_t stream, unsigned long long *id) {
    stream->id = stream->id ? stream->id : ++ids;
    *id = stream->id << 16 | (stream->in_use ? 0 : standin_context(standin_device()));
    return cudaSuccess;
}

cudaError_t cudaStreamGetId(cudaStream_t hStream, unsigned long long *streamId) {
    return STANDIN_CALL(identify(state(hStream), streamId));
}
cudaError_t cudaStreamGetPriority(cudaStream_t hStream, int *priority) {
    return STANDIN_CALL(*priority = state(hStream)->attributes[cudaLaunchAttributePriority].priority,
                        cudaSuccess);
}
cudaError_t cudaStreamGetAttribute(cudaStream_t hStream, cudaStreamAttrID attr,
                                   cudaStreamAttrValue *value_out) {
    return STANDIN_CALL(*value_out = state(hStream)->attributes[attr], cudaSuccess);
}
cudaError_t cudaStreamSetAttribute(cudaStream_t hStream, cudaStreamAttrID attr,
                                   const cudaStreamAttrValue *value) {
    return STANDIN_CALL(state(hStream)->attributes[attr] = *value, cudaSuccess);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return STANDIN_CALL(stream->in_use = 0, cudaSuccess); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return STANDIN_CALL(wait_for(stream)); }

cudaError_t cudaDeviceSynchronize(void) {
    return STANDIN_CALL(invalidate_each(is_any, cudaErrorStreamCaptureUnsupported)
                            ? cudaErrorStreamCaptureUnsupported
                            : standin_wait());
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    return STANDIN_CALL(begin_capture(state(stream), mode));
}

/* If it is made to fail, the capture still ends. */
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    const cudaError_t refusal = standin_enter(__func__) ? standin_refusal() : cudaSuccess;
    if (refusal != cudaSuccess)
        invalidate(capture_at(&state(stream)->place), refusal);
    const cudaError_t status = end_capture(state(stream), pGraph);
    return standin_leave(refusal != cudaSuccess ? refusal : status);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *pCaptureStatus) {
    return STANDIN_CALL(*pCaptureStatus = status_of(state(stream)), cudaSuccess);
}

static cudaError_t describe(cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
                            cudaGraph_t *graph, const cudaGraphNode_t **last, size_t *count) {
    *status = status_of(stream);
    if (*status != cudaStreamCaptureStatusActive)
        return cudaSuccess;
    if (id)
        *id = stream->place.id;
    if (graph)
        *graph = stream->place.capture->graph;
    if (last)
        *last = stream->place.last;
    if (count)
        *count = stream->place.count;
    return cudaSuccess;
}

static cudaError_t follow(cudaStream_t stream, const cudaGraphNode_t *nodes, size_t count, unsigned flags) {
    if (status_of(stream) != cudaStreamCaptureStatusActive)
        return cudaErrorIllegalState;
    if (flags == cudaStreamSetCaptureDependencies)
        stream->place.count = 0;
    add_last(&stream->place, nodes, count);
    return cudaSuccess;
}

/* The toolkit chooses these parameters. */
/* NOLINTBEGIN(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#if CUDART_VERSION >= 13000
#define SINCE_13(...) __VA_ARGS__,
#else
#define SINCE_13(...)
#endif

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **last,
                                     SINCE_13(const cudaGraphEdgeData **data) size_t *count) {
    return STANDIN_CALL(describe(state(stream), status, id, graph, last, count));
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *nodes,
                                                SINCE_13(const cudaGraphEdgeData *data) size_t count,
                                                unsigned flags) {
    return STANDIN_CALL(follow(state(stream), nodes, count, flags));
}

#if CUDART_VERSION >= 12080
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t *nodes, const cudaGraphEdgeData *data,
                                          size_t count, enum cudaStreamCaptureMode mode) {
    return STANDIN_CALL(cudaErrorNotSupported);
}
#endif
/* NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */

/* What a capture allocates or frees is never given back, since its graph may run again. */
cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    const cudaError_t status = cudaMalloc(devPtr, size);
    cudaThreadExchangeStreamCaptureMode(&mode);
    if (status != cudaSuccess)
        return status;
    const struct standin_work work = {.kind = STANDIN_ALLOCATE, .to = *devPtr, .bytes = size};
    return STANDIN_CALL(standin_enqueue(hStream, &work, cudaSuccess));
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream) {
    const struct standin_work work = {.kind = STANDIN_FREE, .to = devPtr};
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaError_t status =
        STANDIN_CALL(capture = status_of(state(hStream)), standin_enqueue(hStream, &work, cudaSuccess));
    cudaThreadExchangeStreamCaptureMode(&mode);
    if (status == cudaSuccess && capture == cudaStreamCaptureStatusNone)
        status = cudaFree(devPtr);
    cudaThreadExchangeStreamCaptureMode(&mode);
    return status;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode) {
    const enum cudaStreamCaptureMode previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return cudaSuccess;
}

/* The clock moves one millisecond for each kernel that has run. */
struct CUevent_st {
    long time;
    struct place place; /* where it was last recorded */
};

static cudaError_t record(cudaEvent_t event, cudaStream_t stream) {
    event->time = standin_launches();
    event->place = capture_at(&stream->place) ? stream->place : (struct place){0};
    return status_of(stream) == cudaStreamCaptureStatusInvalidated ? cudaErrorStreamCaptureInvalidated
                                                                   : cudaSuccess;
}

static cudaError_t wait_for_event(cudaStream_t stream, cudaEvent_t event) {
    struct capture *ours = capture_at(&stream->place), *its = capture_at(&event->place);
    if (event->place.capture && !its)
        return cudaErrorInvalidValue;
    if (ours && ours != its)
        return invalidate(ours, cudaErrorStreamCaptureIsolation);
    if (!ours)
        stream->place = event->place;
    add_last(&stream->place, event->place.last, event->place.count);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return STANDIN_CALL((*event = calloc(1, sizeof **event)) ? cudaSuccess : cudaErrorMemoryAllocation);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return STANDIN_CALL(free(event), cudaSuccess); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return STANDIN_CALL(record(event, state(stream)));
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    (void)flags;
    return STANDIN_CALL(wait_for_event(state(stream), event));
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return STANDIN_CALL(event->place.capture ? cudaErrorInvalidValue : standin_unsafe());
}
cudaError_t cudaEventQuery(cudaEvent_t event) {
    return standin.busy ? cudaErrorNotReady : cudaEventSynchronize(event);
}
cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    return STANDIN_CALL(*ms = (float)(end->time - start->time), cudaSuccess);
}

/* What the calls are named in a file that is built for the per-thread default stream. */
cudaError_t cudaStreamSynchronize_ptsz(cudaStream_t stream) {
    return cudaStreamSynchronize(stream ? stream : cudaStreamPerThread);
}

cudaError_t cudaEventRecord_ptsz(cudaEvent_t event, cudaStream_t stream) {
    return cudaEventRecord(event, stream);
}

cudaError_t cudaStreamIsCapturing_ptsz(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
    return cudaStreamIsCapturing(stream ? stream : cudaStreamPerThread, status);
}
