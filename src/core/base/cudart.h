/* Small helpers round cudart.
 *
 * The library asks cudart things that the program has not asked. Two side effects of that must not reach the
 * program: a query that fails sets the thread's last error, and some calls break a stream capture that is
 * under way. CULI_QUIETLY and CULI_RELAXED undo one each. */
#pragma once
#include "core/base/workarounds.h"

/* Returns from the calling function if a call fails. */
#define CULI_PASS(call)                          \
    do {                                         \
        const cudaError_t culi_failure = (call); \
        if (culi_failure != cudaSuccess)         \
            return culi_failure;                 \
    } while (0)

/* Runs a statement, and clears any last error that it has set. If that has replaced an error which the
 * program had yet to read, the older one is lost, since cudart has no call that sets it. So a launch that
 * succeeds must make no query that is expected to fail. */
#define CULI_QUIETLY(statement)                                 \
    do {                                                        \
        const cudaError_t culi_pending = cudaPeekAtLastError(); \
        statement;                                              \
        if (cudaPeekAtLastError() != culi_pending)              \
            (void)cudaGetLastError();                           \
    } while (0)

/* Runs a statement with this thread's capture mode relaxed. Otherwise a wait, an allocation or the destroying
 * of a graph could invalidate a capture that is under way on another stream. */
#define CULI_RELAXED(statement)                                              \
    do {                                                                     \
        enum cudaStreamCaptureMode culi_mode = cudaStreamCaptureModeRelaxed; \
        (void)cudaThreadExchangeStreamCaptureMode(&culi_mode);               \
        statement;                                                           \
        (void)cudaThreadExchangeStreamCaptureMode(&culi_mode);               \
    } while (0)

/* Returns 0 if cudart will not say. */
CULI_COLD int culi_device_attribute(enum cudaDeviceAttr attribute, int device) {
    int value = 0;
    return cudaDeviceGetAttribute(&value, attribute, device) == cudaSuccess ? value : 0;
}

/* Returns a device's compute capability as in an architecture's name: 90 for 9.0. */
CULI_COLD int culi_capability(int device) {
    return culi_device_attribute(cudaDevAttrComputeCapabilityMajor, device) * 10 +
           culi_device_attribute(cudaDevAttrComputeCapabilityMinor, device);
}

/* A stream that cudart will not answer for counts as capturing, so that nothing waits for it. */
CULI_COLD int culi_is_capturing(cudaStream_t stream) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(stream, &state) != cudaSuccess || state != cudaStreamCaptureStatusNone;
}

CULI_COLD cudaError_t culi_wait_for_stream(cudaStream_t stream) {
    cudaError_t status = cudaSuccess;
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
