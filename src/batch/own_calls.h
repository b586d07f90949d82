/* Lets a batch call cudart without the program noticing.
 *
 * Between culi_begin_own_calls and culi_end_own_calls, three things are different. The wrappers pass each
 * call straight on. The thread's capture mode is relaxed, or else building a graph would break a stream
 * capture of the program's. And a call that fails does not change what cudaGetLastError will tell the
 * program. */
#pragma once
#include "batch/records.h"

/* What is put back afterwards. */
struct culi_own_calls {
    int was_busy;
    enum cudaStreamCaptureMode capture_mode;
    cudaError_t last_error;
};

CULI_FUNCTION struct culi_own_calls culi_begin_own_calls(void) {
    struct culi_own_calls before = {CULI_BATCH_THREAD.is_busy, cudaStreamCaptureModeRelaxed, cudaSuccess};
    CULI_BATCH_THREAD.is_busy = 1;
    before.last_error = cudaPeekAtLastError();
    (void)cudaThreadExchangeStreamCaptureMode(&before.capture_mode);
    return before;
}

/* cudart cannot be given an error back, so one that was overwritten is kept for our cudaGetLastError. */
CULI_FUNCTION void culi_end_own_calls(struct culi_own_calls before) {
    (void)cudaThreadExchangeStreamCaptureMode(&before.capture_mode);
    if (cudaPeekAtLastError() != before.last_error) {
        (void)cudaGetLastError();
        if (before.last_error != cudaSuccess)
            CULI_BATCH_THREAD.last_error = before.last_error;
    }
    CULI_BATCH_THREAD.is_busy = before.was_busy;
}

/* Finds the driver's functions, unless the batch has them. It looks only when it first needs them, so that a
 * step of a few launches costs nothing. */
CULI_FUNCTION cudaError_t culi_need_driver(cuda_launch_batch *batch) {
    if (culi_has_batch_driver(&batch->driver))
        return cudaSuccess;
    const struct culi_own_calls before = culi_begin_own_calls();
    const cudaError_t status = culi_find_batch_driver(&batch->driver);
    culi_end_own_calls(before);
    return status;
}
