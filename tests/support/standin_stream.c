/* The stand-in's streams, stream captures and events.
 *
 * A stream remembers the ticket of its last work, and queues the next work after that. An event holds such a
 * ticket too, and a stream that waits for the event joins the two.
 *
 * During a capture, a stream adds nodes to the capture's graph instead. It then has a place in that graph
 * where it had a ticket, and an event carries the place to another stream, which so enters the capture. A
 * call that CUDA forbids during a capture fails and invalidates the capture, as it does on a GPU. */
#include "standin_internal.h"

#include <pthread.h>

struct capture {
    cudaStream_t origin; /* the stream that began it; NULL while this entry is unused */
    cudaGraph_t graph;
    unsigned long long id;
    int is_invalid;
    enum cudaStreamCaptureMode mode;
    pthread_t thread; /* that began it */
};

/* A place is the set of nodes that a stream's next captured node will follow. It means nothing once that
 * capture has ended. */
struct place {
    struct capture *capture;
    unsigned long long id; /* of the capture, whose entry may since have been used again */
    cudaGraphNode_t last[STANDIN_EDGES];
    size_t count;
};

struct CUstream_st {
    struct place place;
    standin_ticket last; /* the stream's next work must follow this */
    int device;
    int is_default; /* the legacy stream, or a thread's own */
    unsigned flags;
    unsigned long long id;
    cudaLaunchAttributeValue attributes[cudaLaunchAttributeMemSyncDomain + 1];
    cudaStream_t older; /* the next in the list that starts at `newest` */
};

static unsigned long long ids; /* the last that a stream or a capture was given */

enum { CAPTURES = 64 };
static struct capture captures[CAPTURES];
static cudaStream_t newest, legacy[STANDIN_DEVICES];
static _Thread_local cudaStream_t per_thread[STANDIN_DEVICES];
static _Thread_local enum cudaStreamCaptureMode capture_mode;

/* A stream is never freed, since its work may still be queued. */
static cudaError_t create(cudaStream_t *stream, unsigned flags) {
    *stream = standin_must(calloc(1, sizeof **stream));
    **stream = (struct CUstream_st){.device = standin_device(), .flags = flags, .id = ++ids, .older = newest};
    newest = *stream;
    return cudaSuccess;
}

/* Returns the record of a stream. A created stream's handle points to it. For 0, cudaStreamLegacy and
 * cudaStreamPerThread it is the current device's, which is made at its first use. */
static cudaStream_t record_of(cudaStream_t stream) {
    if (stream && stream != cudaStreamLegacy && stream != cudaStreamPerThread)
        return stream;
    cudaStream_t *own = &(stream == cudaStreamPerThread ? per_thread : legacy)[standin_device()];
    if (!*own)
        create(own, cudaStreamDefault);
    (*own)->is_default = 1;
    return *own;
}

static int is_legacy(cudaStream_t stream) { return stream == legacy[stream->device]; }

/* Returns the capture that a place is in, or NULL if there is none or it has ended. */
static struct capture *capture_at(const struct place *place) {
    struct capture *capture = place->capture;
    return capture && capture->origin && capture->id == place->id ? capture : NULL;
}

static enum cudaStreamCaptureStatus status_of(cudaStream_t stream) {
    const struct capture *capture = capture_at(&stream->place);
    if (!capture)
        return cudaStreamCaptureStatusNone;
    return capture->is_invalid ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

/* Invalidates a capture, and returns `status`. If the capture is NULL, it returns success. */
static cudaError_t invalidate(struct capture *capture, cudaError_t status) {
    if (!capture)
        return cudaSuccess;
    capture->is_invalid = 1;
    return status;
}

/* Invalidates each capture for which `is_hurt` is true. It returns `with` if there was one. */
static cudaError_t invalidate_each(int (*is_hurt)(const struct capture *), cudaError_t with) {
    cudaError_t status = cudaSuccess;
    for (int i = 0; i < CAPTURES; i++)
        if (captures[i].origin && is_hurt(&captures[i]))
            status = invalidate(&captures[i], with);
    return status;
}

static int is_any(const struct capture *capture) { return capture != NULL; }
static int is_blocking(const struct capture *capture) {
    return !(capture->origin->flags & cudaStreamNonBlocking) && capture->origin->device == standin_device();
}

static int forbids_unsafe_calls(const struct capture *capture) {
    if (capture_mode == cudaStreamCaptureModeRelaxed || capture->mode == cudaStreamCaptureModeRelaxed)
        return 0;
    const int are_both_global =
        capture_mode == cudaStreamCaptureModeGlobal && capture->mode == cudaStreamCaptureModeGlobal;
    return are_both_global || pthread_equal(capture->thread, pthread_self());
}

cudaError_t standin_unsafe(void) {
    return invalidate_each(forbids_unsafe_calls, cudaErrorStreamCaptureUnsupported);
}

int standin_is_capturing(cudaStream_t stream) { return capture_at(&record_of(stream)->place) != NULL; }

/* The legacy stream is in order with each blocking stream of its device. */
static int are_in_order(cudaStream_t a, cudaStream_t b) {
    const int both_block = !((a->flags | b->flags) & cudaStreamNonBlocking);
    return a->device == b->device && both_block && (is_legacy(a) || is_legacy(b));
}

/* Returns a ticket for all that a stream's next work must follow. */
static standin_ticket front_of(cudaStream_t stream) {
    standin_ticket front = stream->last;
    for (cudaStream_t other = newest; other && standin.order_seed; other = other->older) {
        const standin_ticket both[] = {front, other->last};
        if (other != stream && other->last && are_in_order(stream, other))
            front = standin_join(both, 2);
    }
    return front;
}

/* The legacy stream cannot be used while a blocking stream is being captured. */
static cudaError_t check_legacy(cudaStream_t stream) {
    return is_legacy(stream) ? invalidate_each(is_blocking, cudaErrorStreamCaptureImplicit) : cudaSuccess;
}

cudaError_t standin_enqueue(cudaStream_t stream, const struct standin_work *work, cudaError_t checked) {
    cudaStream_t own = record_of(stream);
    cudaStream_t handle = stream ? stream : cudaStreamLegacy;
    struct place *place = &own->place;
    struct capture *capture = capture_at(place);
    if (check_legacy(own) != cudaSuccess)
        return cudaErrorStreamCaptureImplicit;
    if (capture && capture->is_invalid)
        return cudaErrorStreamCaptureInvalidated;
    if (checked == cudaSuccess && work->kind == STANDIN_KERNEL && own->device != standin_device())
        checked = cudaErrorInvalidResourceHandle;
    if (checked != cudaSuccess) {
        invalidate(capture, checked);
    } else if (capture) {
        place->last[0] = standin_append(capture->graph, work, place->last, place->count);
        place->count = 1;
    } else {
        const standin_ticket front = front_of(own);
        standin_pass_time(standin.launch_time);
        own->last = work->child ? standin_queue_graph(work->child, handle, front)
                                : standin_queue(work, handle, &front, 1);
    }
    return checked;
}

/* Returns an error if a capture forbids a wait for the stream, and invalidates that capture. */
static cudaError_t check_wait(cudaStream_t stream) {
    if (invalidate(capture_at(&stream->place), cudaErrorStreamCaptureUnsupported) || standin_unsafe())
        return cudaErrorStreamCaptureUnsupported;
    return check_legacy(stream);
}

/* A wait for the legacy stream covers the blocking streams' work too. A wait for any other stream covers only
 * its own last work, and so not what the legacy stream has been sent since. */
cudaError_t standin_synchronize(cudaStream_t stream) {
    const cudaError_t status = check_wait(record_of(stream));
    if (status != cudaSuccess)
        return status;
    standin_finish(is_legacy(record_of(stream)) ? front_of(record_of(stream)) : record_of(stream)->last);
    standin_wait_until_idle();
    return standin_find_fault();
}

/* Only the clock can make a stream seem busy. Otherwise a query runs the stream's queued work, as a wait
 * does. Each query takes an eighth of `launch_time`, so polling moves the clock. */
static cudaError_t query(cudaStream_t stream) {
    const cudaError_t status = check_wait(record_of(stream));
    standin_pass_time(standin.launch_time / 8);
    return status == cudaSuccess && standin_is_busy() ? cudaErrorNotReady : standin_synchronize(stream);
}

static cudaError_t begin_capture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    struct capture *capture = captures;
    if (is_legacy(stream))
        return cudaErrorStreamCaptureUnsupported;
    if (capture_at(&stream->place))
        return cudaErrorIllegalState;
    while (capture < captures + CAPTURES && capture->origin)
        capture++;
    if (capture == captures + CAPTURES)
        abort();
    *capture = (struct capture){stream, standin_new_graph(), ++ids, 0, mode, pthread_self()};
    stream->place = (struct place){.capture = capture, .id = capture->id};
    return cudaSuccess;
}

/* The work of each stream that entered the capture must have been joined to the origin. As on a GPU, a stream
 * that added no work need not be. */
static cudaError_t end_capture(cudaStream_t stream, cudaGraph_t *graph) {
    struct capture *capture = capture_at(&stream->place);
    if (!capture || capture->origin != stream)
        return cudaErrorIllegalState;
    if (capture->mode != cudaStreamCaptureModeRelaxed && !pthread_equal(capture->thread, pthread_self()))
        return cudaErrorStreamCaptureWrongThread;
    cudaError_t status = cudaSuccess;
    if (capture->is_invalid)
        status = cudaErrorStreamCaptureInvalidated;
    else if (!standin_ends_with(capture->graph, stream->place.last, stream->place.count))
        status = cudaErrorStreamCaptureUnjoined;
    if (status != cudaSuccess)
        standin_destroy_graph(capture->graph);
    *graph = status == cudaSuccess ? capture->graph : NULL;
    capture->origin = NULL;
    return status;
}

/* Adds to a place those of the nodes that it does not yet have. */
static void add_last(struct place *place, const cudaGraphNode_t *nodes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < place->count && place->last[at] != nodes[i])
            at++;
        if (at == STANDIN_EDGES)
            abort();
        place->last[at] = nodes[i];
        if (at == place->count)
            place->count++;
    }
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream) {
    return STANDIN_CALL(create(pStream, cudaStreamDefault));
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    return STANDIN_CALL(create(pStream, flags));
}

/* A reset gives a device new default streams, so their ids include the context's. */
static cudaError_t identify(cudaStream_t stream, unsigned long long *id) {
    *id = stream->id << 16 | (stream->is_default ? standin_context(standin_device()) : 0);
    return cudaSuccess;
}

cudaError_t cudaStreamGetId(cudaStream_t hStream, unsigned long long *streamId) {
    return STANDIN_CALL(identify(record_of(hStream), streamId));
}
cudaError_t cudaStreamGetPriority(cudaStream_t hStream, int *priority) {
    return STANDIN_CALL(*priority = record_of(hStream)->attributes[cudaLaunchAttributePriority].priority,
                        cudaSuccess);
}
cudaError_t cudaStreamGetFlags(cudaStream_t hStream, unsigned *flags) {
    return STANDIN_CALL(*flags = record_of(hStream)->flags, cudaSuccess);
}
cudaError_t cudaStreamGetAttribute(cudaStream_t hStream, cudaStreamAttrID attr,
                                   cudaStreamAttrValue *value_out) {
    return STANDIN_CALL(*value_out = record_of(hStream)->attributes[attr], cudaSuccess);
}
cudaError_t cudaStreamSetAttribute(cudaStream_t hStream, cudaStreamAttrID attr,
                                   const cudaStreamAttrValue *value) {
    return STANDIN_CALL(record_of(hStream)->attributes[attr] = *value, cudaSuccess);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return STANDIN_CALL(invalidate(capture_at(&stream->place), cudaErrorStreamCaptureUnsupported));
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return STANDIN_CALL(standin_synchronize(stream)); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return STANDIN_CALL(query(stream)); }

static cudaError_t synchronize_device(void) {
    if (invalidate_each(is_any, cudaErrorStreamCaptureUnsupported))
        return cudaErrorStreamCaptureUnsupported;
    standin_finish_all();
    standin_wait_until_idle();
    return standin_find_fault();
}

cudaError_t cudaDeviceSynchronize(void) { return STANDIN_CALL(synchronize_device()); }

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData) {
    const struct standin_work work = {.kind = STANDIN_CALLBACK, .callback = fn, .to = userData};
    return STANDIN_CALL(standin_enqueue(stream, &work, cudaSuccess));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    return STANDIN_CALL(begin_capture(record_of(stream), mode));
}

/* If it is made to fail, the capture still ends. */
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    const cudaError_t refusal = standin_enter(__func__) ? standin_refusal() : cudaSuccess;
    if (refusal != cudaSuccess)
        invalidate(capture_at(&record_of(stream)->place), refusal);
    const cudaError_t status = end_capture(record_of(stream), pGraph);
    return standin_leave(refusal != cudaSuccess ? refusal : status);
}

/* Asking about the legacy stream while a blocking one is being captured is an error, but breaks nothing. */
static cudaError_t is_capturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
    for (int i = 0; i < CAPTURES && is_legacy(stream); i++)
        if (captures[i].origin && is_blocking(&captures[i]))
            return cudaErrorStreamCaptureImplicit;
    *status = status_of(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *pCaptureStatus) {
    return STANDIN_CALL(is_capturing(record_of(stream), pCaptureStatus));
}

cudaError_t standin_capture_info(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                 unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **last,
                                 size_t *count) {
    const struct place *place = &record_of(stream)->place;
    *status = status_of(record_of(stream));
    if (*status != cudaStreamCaptureStatusActive)
        return cudaSuccess;
    *graph = place->capture->graph;
    if (id)
        *id = place->id;
    if (last) {
        *last = place->last;
        *count = place->count;
    }
    return cudaSuccess;
}

static cudaError_t update_dependencies(cudaStream_t stream, const cudaGraphNode_t *nodes, size_t count,
                                       unsigned flags) {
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

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *nodes,
                                                SINCE_13(const cudaGraphEdgeData *data) size_t count,
                                                unsigned flags) {
    return STANDIN_CALL(update_dependencies(record_of(stream), nodes, count, flags));
}

#if CUDART_VERSION >= 12080
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t *nodes, const cudaGraphEdgeData *data,
                                          size_t count, enum cudaStreamCaptureMode mode) {
    return STANDIN_CALL(cudaErrorNotSupported);
}
#endif
/* NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode) {
    const enum cudaStreamCaptureMode previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return cudaSuccess;
}

/* Events do not use standin_time. Between two of them, one millisecond passes for each kernel that
 * has run. */
struct CUevent_st {
    long time;             /* in milliseconds */
    standin_ticket ticket; /* the work that it follows */
    struct place place;    /* where it was last recorded, if that was in a capture */
};

static cudaError_t record_event(cudaEvent_t event, cudaStream_t stream) {
    if (check_legacy(stream) != cudaSuccess)
        return cudaErrorStreamCaptureImplicit;
    event->time = standin_launches();
    stream->last = front_of(stream);
    event->ticket = stream->last;
    event->place = capture_at(&stream->place) ? stream->place : (struct place){0};
    return status_of(stream) == cudaStreamCaptureStatusInvalidated ? cudaErrorStreamCaptureInvalidated
                                                                   : cudaSuccess;
}

static cudaError_t wait_for_event(cudaStream_t stream, cudaEvent_t event) {
    struct capture *of_stream = capture_at(&stream->place);
    struct capture *of_event = capture_at(&event->place);
    if (event->place.capture && !of_event) /* it was recorded in a capture that has ended */
        return cudaErrorInvalidValue;
    if (of_stream && of_stream != of_event)
        return invalidate(of_stream, cudaErrorStreamCaptureIsolation);
    if (!of_stream && !of_event) {
        const standin_ticket both[] = {front_of(stream), event->ticket};
        stream->last = standin_join(both, 2);
        return check_legacy(stream);
    }
    if (!of_stream) /* the stream enters the capture */
        stream->place = event->place;
    add_last(&stream->place, event->place.last, event->place.count);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return STANDIN_CALL((*event = calloc(1, sizeof **event)) ? cudaSuccess : cudaErrorMemoryAllocation);
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    (void)flags;
    return cudaEventCreate(event);
}

/* The event is freed even if the call fails, as after a fault, so that a leak checker does not blame the
 * library. */
cudaError_t cudaEventDestroy(cudaEvent_t event) {
    free(event);
    return STANDIN_CALL(cudaSuccess);
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return STANDIN_CALL(record_event(event, record_of(stream)));
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    (void)flags;
    return STANDIN_CALL(wait_for_event(record_of(stream), event));
}

static cudaError_t synchronize_event(cudaEvent_t event) {
    const cudaError_t status = event->place.capture ? cudaErrorInvalidValue : standin_unsafe();
    if (status != cudaSuccess)
        return status;
    standin_finish(event->ticket);
    return standin_find_fault();
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) { return STANDIN_CALL(synchronize_event(event)); }
cudaError_t cudaEventQuery(cudaEvent_t event) {
    return standin.busy ? cudaErrorNotReady : cudaEventSynchronize(event);
}
cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    return STANDIN_CALL(*ms = (float)(end->time - start->time), cudaSuccess);
}
