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
CULI_FUNCTION int culi_ask(enum cudaDeviceAttr attribute, int device) {
    int value = 0;
    return cudaDeviceGetAttribute(&value, attribute, device) == cudaSuccess ? value : 0;
}

CULI_FUNCTION int culi_capability(int device) {
    return culi_ask(cudaDevAttrComputeCapabilityMajor, device) * 10 +
           culi_ask(cudaDevAttrComputeCapabilityMinor, device);
}

CULI_FUNCTION int culi_devices_are_alike(void) {
    int devices = 0, alike = cudaGetDeviceCount(&devices) == cudaSuccess;
    for (int device = 1; device < devices; device++)
        alike &= culi_capability(device) == culi_capability(0);
    return alike;
}

/* Where the runtime will not say, the launch is about to fail anyway. */
CULI_FUNCTION int culi_is_capturing(cudaStream_t stream) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(stream, &state) != cudaSuccess || state != cudaStreamCaptureStatusNone;
}

/* A query that fails sets the last error. This takes back one that was not there before. */
CULI_FUNCTION void culi_leave_no_error(cudaError_t before) {
    if (cudaPeekAtLastError() != before)
        (void)cudaGetLastError();
}

/* Swaps this thread's capture mode. Unless it is relaxed, a wait invalidates other streams' captures. */
CULI_FUNCTION enum cudaStreamCaptureMode culi_capture_mode(enum cudaStreamCaptureMode mode) {
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

/* Drops a const without a cast that -Wcast-qual would warn of. */
CULI_FUNCTION void *culi_writable(const void *pointer) {
    return (void *)(uintptr_t)pointer; /* NOLINT(performance-no-int-to-ptr) */
}

/* Spreads the bits of a hash. */
CULI_FUNCTION uint64_t culi_mix(uint64_t bits) { return (bits ^ bits >> 32) * 0xD6E8FEB86659FD93u; }
