/* Small questions to cudart. */
#pragma once
#include "core/compiler.h"
#include "core/toolkit.h"

/* Returns from the calling function if a call fails. */
#define CULI_PASS(call)                          \
    do {                                         \
        const cudaError_t culi_failure = (call); \
        if (culi_failure != cudaSuccess)         \
            return culi_failure;                 \
    } while (0)

/* A device's attribute, or 0 if the runtime will not say. */
CULI_COLD int culi_ask(enum cudaDeviceAttr attribute, int device) {
    int value = 0;
    return cudaDeviceGetAttribute(&value, attribute, device) == cudaSuccess ? value : 0;
}

CULI_COLD int culi_capability(int device) {
    return culi_ask(cudaDevAttrComputeCapabilityMajor, device) * 10 +
           culi_ask(cudaDevAttrComputeCapabilityMinor, device);
}

/* Where the runtime will not say, the launch is about to fail anyway. */
CULI_COLD int culi_is_capturing(cudaStream_t stream) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(stream, &state) != cudaSuccess || state != cudaStreamCaptureStatusNone;
}

/* A query that fails sets the last error. This takes back one that was not there before. */
CULI_COLD void culi_leave_no_error(cudaError_t before) {
    if (cudaPeekAtLastError() != before)
        (void)cudaGetLastError();
}

/* Makes a call with this thread's capture mode relaxed. Otherwise a wait, an allocation or the making of a
 * graph would invalidate a capture that is under way on another stream. */
#define CULI_RELAXED(call)                                                   \
    do {                                                                     \
        enum cudaStreamCaptureMode culi_mode = cudaStreamCaptureModeRelaxed; \
        (void)cudaThreadExchangeStreamCaptureMode(&culi_mode);               \
        call;                                                                \
        (void)cudaThreadExchangeStreamCaptureMode(&culi_mode);               \
    } while (0)

CULI_COLD cudaError_t culi_wait(cudaStream_t stream) {
    cudaError_t status;
    CULI_RELAXED(status = cudaStreamSynchronize(stream));
    return status;
}

/* Drops a const without a cast that -Wcast-qual would warn of. */
CULI_FUNCTION void *culi_writable(const void *pointer) {
    return (void *)(uintptr_t)pointer; /* NOLINT(performance-no-int-to-ptr) */
}

/* Adds a word to a hash. */
CULI_FUNCTION uint64_t culi_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0xD6E8FEB86659FD93u + 1;
    return hash ^ hash >> 32;
}
