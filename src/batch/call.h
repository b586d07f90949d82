/* A call of cudart, as its wrapper describes it.
 *
 * A wrapper makes one of these records, and has one of the functions below fill in what kind of call it is.
 * They are the second column of the table in wrapped_calls.h. A stream is given by the address of the
 * wrapper's parameter, so that the call can be sent to the stream that is being captured.
 *
 * For a new row, take the first of these that fits:
 *
 *     culi_changes_kernels     It may change which launches CUDA accepts, or how it runs them.
 *     culi_on_all_streams      It waits for the device, must follow several streams, or takes away
 *                              something that held work may use, other than a stream.
 *     culi_as_capturable       It is a memset or a copy that takes a stream, and that CUDA can capture.
 *     culi_on_stream           It takes a stream.
 *     culi_on_default_stream   It takes no stream, but is in order with stream 0, as cudaMemcpy2D is.
 *     culi_on_no_stream        It follows no work, but CUDA forbids it to a thread that is capturing.
 *
 * If none fits, the function needs no row, and is listed in tests/batch/unwrapped.txt instead.
 *
 * Outside a turn, a call of any of these kinds ends its own thread's hold. The kind decides which holds of
 * other threads it waits for. The other functions below are for calls that a batch must understand in full,
 * such as a launch or the creation of a stream. */
#pragma once
#include "batch/records.h"

/* The work that a call sends to its stream, as far as a batch could hold it. */
enum culi_work {
    CULI_NO_WORK,
    CULI_LAUNCH_WORK,
    CULI_MEMSET_WORK,
    CULI_COPY_WORK,
    CULI_CAPTURABLE_WORK /* any other memset or copy; only a turn holds it, by letting CUDA capture it */
};

/* What becomes of a call. route.h decides that, unless the function that describes the call has done so. */
enum culi_route {
    CULI_UNDECIDED,
    CULI_PASSED_ON,  /* the real function is called, and the batch does nothing before or after it */
    CULI_PLAIN_CALL, /* the real function is called, after a hand-over */
    CULI_CAPTURED,   /* the real function is called on the stream that is being captured */
    CULI_ANSWERED    /* the real function is not called: the work is a task now, or has been refused */
};

struct culi_call {
    const char *name;
    enum culi_scope scope;
    enum culi_work work;
    cudaStream_t stream;           /* never 0: the default is spelled out as the caller's file means it */
    cudaStream_t *stream_argument; /* NULL if the function has no such parameter */

    /* These describe a launch. */
    const void *kernel;
    void **arguments;
    cudaLaunchConfig_t config;
    int is_cooperative;

    /* These describe a memset or a copy. */
    void *to;
    const void *from;
    size_t size;
    int value;
    enum cudaMemcpyKind direction;

    /* These are set on the call's way through route.h. */
    enum culi_route route;
    cudaError_t status;       /* that the wrapper returns */
    int made_thread_busy;     /* so culi_leave must clear the thread's is_busy */
    cuda_launch_batch *batch; /* whose step is on the call's stream, if the call has work */
    enum culi_reason reason;  /* why that step did not hold it */
    unsigned *under_way;      /* the counter that keeps other threads from starting a hold, or NULL */
    int is_timed;             /* the host's time for the call is measured, from `began` */
    culi_time began;
    struct culi_timer timer; /* for CUDA_LAUNCH_PROFILE */
};

/* Every wrapper calls these, so inlining them would multiply the code and the time of compiling it. */
#define CULI_FOR_WRAPPERS static __attribute__((unused, noinline))

CULI_FOR_WRAPPERS void culi_init_call(struct culi_call *call, const char *name, cudaStream_t default_stream) {
    memset((void *)call, 0, sizeof *call);
    call->name = name;
    call->stream = default_stream;
}

/* These say what a call must come after; see culi_scope. A row need not say whether the call blocks the host,
 * since route.h finds that out by timing it. */
CULI_FUNCTION void culi_on_no_stream(struct culi_call *call) { call->scope = CULI_NO_STREAM; }
CULI_FUNCTION void culi_on_default_stream(struct culi_call *call) { call->scope = CULI_ONE_STREAM; }
CULI_FUNCTION void culi_on_all_streams(struct culi_call *call) { call->scope = CULI_ALL_STREAMS; }
CULI_FUNCTION void culi_changes_kernels(struct culi_call *call) { call->scope = CULI_ALL_KERNELS; }

/* `stream` is NULL for a function that always uses the default stream. */
CULI_FOR_WRAPPERS void culi_on_stream(struct culi_call *call, cudaStream_t *stream) {
    call->scope = CULI_ONE_STREAM;
    call->stream_argument = stream;
    if (stream && *stream)
        call->stream = *stream;
}

CULI_FUNCTION void culi_as_capturable(struct culi_call *call, cudaStream_t *stream) {
    culi_on_stream(call, stream);
    call->work = CULI_CAPTURABLE_WORK;
}

CULI_FUNCTION void culi_as_memset(struct culi_call *call, void *to, int value, size_t size,
                                  cudaStream_t *stream) {
    culi_on_stream(call, stream);
    call->work = CULI_MEMSET_WORK;
    call->to = to;
    call->value = value;
    call->size = size;
}

CULI_FUNCTION void culi_as_copy(struct culi_call *call, void *to, const void *from, size_t size,
                                enum cudaMemcpyKind direction, cudaStream_t *stream) {
    culi_on_stream(call, stream);
    call->work = CULI_COPY_WORK;
    call->to = to;
    call->from = from;
    call->size = size;
    call->direction = direction;
}

CULI_FUNCTION void culi_as_launch(struct culi_call *call, const void *kernel, dim3 grid, dim3 block,
                                  void **arguments, size_t shared, cudaStream_t *stream) {
    culi_on_stream(call, stream);
    call->work = CULI_LAUNCH_WORK;
    call->kernel = kernel;
    call->arguments = arguments;
    call->config.gridDim = grid;
    call->config.blockDim = block;
    call->config.dynamicSmemBytes = shared;
}

CULI_FUNCTION void culi_as_cooperative_launch(struct culi_call *call, const void *kernel, dim3 grid,
                                              dim3 block, void **arguments, size_t shared,
                                              cudaStream_t *stream) {
    culi_as_launch(call, kernel, grid, block, arguments, shared, stream);
    call->is_cooperative = 1;
}

/* A call may have to be sent to another stream, but the caller's config is const. So the wrapper's parameter
 * is pointed at a copy. */
CULI_FUNCTION void culi_as_launch_with_config(struct culi_call *call, const cudaLaunchConfig_t **config,
                                              const void *kernel, void **arguments) {
    if (!*config)
        return; /* cudart will refuse it */
    call->config = **config;
    *config = &call->config;
    culi_on_stream(call, &call->config.stream);
    call->work = CULI_LAUNCH_WORK;
    call->kernel = kernel;
    call->arguments = arguments;
}

/* Notes whether the new stream is a blocking one, since such a stream is in order with stream 0. */
CULI_FUNCTION void culi_creates_stream(struct culi_call *call, unsigned flags) {
    culi_on_no_stream(call);
    if (!(flags & cudaStreamNonBlocking))
        CULI_STORE(CULI_BATCH_PROCESS.has_blocking_stream, 1);
}

/* Returns the batch whose hold a call of the program's would end, or NULL. */
CULI_FUNCTION cuda_launch_batch *culi_holder(void) {
    return CULI_BATCH_THREAD.is_busy ? NULL : CULI_BATCH_THREAD.holder;
}

/* Many programs set the same device again before each piece of work. That need not end a hold. */
CULI_FUNCTION void culi_sets_device(struct culi_call *call, int device) {
    const cuda_launch_batch *holder = culi_holder();
    culi_on_no_stream(call);
    if (holder && holder->hold.context.device == device)
        call->route = CULI_PASSED_ON;
}

/* Describes cudaStreamIsCapturing, from which the program must not learn of the hold's stream capture. CUDA
 * would report it for the held stream, and, if that is a blocking one, for the legacy stream. For those two
 * the answer is given here. A question about any other stream is passed on, and the hold goes on. */
CULI_FUNCTION void culi_asks_if_capturing(struct culi_call *call, cudaStream_t stream,
                                          enum cudaStreamCaptureStatus *status) {
    const cuda_launch_batch *holder = culi_holder();
    cudaStream_t asked = stream ? stream : call->stream;
    call->route = CULI_PASSED_ON;
    if (!holder || !status)
        return;
    if (asked == holder->hold.claim.stream || (asked == cudaStreamLegacy && holder->hold.claim.is_blocking)) {
        *status = cudaStreamCaptureStatusNone;
        call->route = CULI_ANSWERED;
    }
}
