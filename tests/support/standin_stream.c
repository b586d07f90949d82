/* The stand-in's streams. Work runs at once, unless the stream is being captured. */
#include "standin_internal.h"

struct CUstream_st {
    enum cudaStreamCaptureStatus capture;
    cudaGraph_t graph;
    int in_use, priority;
    unsigned long long id;
    cudaLaunchAttributeValue attributes[cudaLaunchAttributeMemSyncDomain + 1];
};

static unsigned long long ids;

enum { STREAMS = 64 };
static struct CUstream_st streams[STREAMS];
static _Thread_local struct CUstream_st per_thread, legacy;
static _Thread_local enum cudaStreamCaptureMode capture_mode;

static cudaStream_t state(cudaStream_t stream) {
    return stream == cudaStreamPerThread           ? &per_thread
           : !stream || stream == cudaStreamLegacy ? &legacy
                                                   : stream;
}

static cudaError_t create(cudaStream_t *stream, int priority) {
    for (int i = 0; i < STREAMS; i++)
        if (!streams[i].in_use) {
            streams[i] = (struct CUstream_st){.in_use = 1, .priority = priority};
            *stream = &streams[i];
            return cudaSuccess;
        }
    return cudaErrorMemoryAllocation;
}

static cudaError_t invalidate(cudaStream_t stream) {
    if (stream->capture == cudaStreamCaptureStatusNone)
        return cudaSuccess;
    stream->capture = cudaStreamCaptureStatusInvalidated;
    return cudaErrorStreamCaptureUnsupported;
}

static cudaError_t invalidate_all(void) {
    cudaError_t status = cudaSuccess;
    for (int i = 0; i < STREAMS; i++)
        if (invalidate(&streams[i]) != cudaSuccess)
            status = cudaErrorStreamCaptureUnsupported;
    return status;
}

cudaError_t standin_unsafe(void) {
    return capture_mode == cudaStreamCaptureModeRelaxed ? cudaSuccess : invalidate_all();
}

void standin_perform(const struct standin_work *work, cudaStream_t stream) {
    if (work->kind == STANDIN_KERNEL)
        standin_run(&work->launch, stream ? stream : cudaStreamLegacy);
    else if (work->kind == STANDIN_COPY)
        memmove(work->to, work->from, work->bytes);
    else
        memset(work->to, work->value, work->bytes);
}

cudaError_t standin_enqueue(cudaStream_t stream, const struct standin_work *work, cudaError_t checked) {
    cudaStream_t own = state(stream);
    if (own->capture == cudaStreamCaptureStatusInvalidated)
        return cudaErrorStreamCaptureInvalidated;
    if (checked != cudaSuccess)
        invalidate(own);
    else if (own->capture == cudaStreamCaptureStatusActive)
        standin_append(own->graph, work);
    else
        standin_perform(work, stream);
    return checked;
}

static cudaError_t wait_for(cudaStream_t stream) {
    return invalidate(state(stream)) || standin_unsafe() ? cudaErrorStreamCaptureUnsupported : standin_wait();
}

static cudaError_t end_capture(cudaStream_t stream, cudaGraph_t *graph) {
    const int valid = stream->capture == cudaStreamCaptureStatusActive;
    if (!valid)
        standin_destroy_graph(stream->graph);
    stream->capture = cudaStreamCaptureStatusNone;
    *graph = valid ? stream->graph : NULL;
    return valid ? cudaSuccess : cudaErrorStreamCaptureInvalidated;
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream) { return STANDIN_CALL(create(pStream, 0)); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority) {
    (void)flags;
    return STANDIN_CALL(create(pStream, priority));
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
    return STANDIN_CALL(*priority = state(hStream)->priority, cudaSuccess);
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
    return STANDIN_CALL(invalidate_all() ? cudaErrorStreamCaptureUnsupported : standin_wait());
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    (void)mode;
    return STANDIN_CALL(state(stream)->graph = standin_new_graph(),
                        state(stream)->capture = cudaStreamCaptureStatusActive, cudaSuccess);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    return STANDIN_CALL(end_capture(state(stream), pGraph));
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *pCaptureStatus) {
    return STANDIN_CALL(*pCaptureStatus = state(stream)->capture, cudaSuccess);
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
};

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return STANDIN_CALL((*event = calloc(1, sizeof **event)) ? cudaSuccess : cudaErrorMemoryAllocation);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return STANDIN_CALL(free(event), cudaSuccess); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return STANDIN_CALL(event->time = standin_launches(), invalidate(state(stream)));
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return STANDIN_CALL((void)event, standin_unsafe()); }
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
