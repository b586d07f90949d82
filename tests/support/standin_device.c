/* The stand-in's lock, errors and devices.
 *
 * Each call passes through standin_enter, which counts it and decides whether it is to fail. As in cudart, a
 * thread has its own last error and current device, and a kernel's fault is hidden until the next wait. */
#define _XOPEN_SOURCE 700
#include "standin_internal.h"

#include <pthread.h>
#include <unistd.h>

struct standin_settings standin = {.generation = 13,
                                   .driver_version = 13000,
                                   .device_count = STANDIN_DEVICES,
                                   .failing_with = cudaErrorMemoryAllocation};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The first entry with no function ends the list. */
enum { MOST_FUNCTIONS = 255 };
static struct {
    const char *function;
    long count;
} calls[MOST_FUNCTIONS + 1];
static long all_calls;

static pid_t owner;             /* the process that made the first call; a forked child's calls fail */
static cudaError_t first_fault; /* that a kernel has raised */
static unsigned resets[STANDIN_DEVICES];
static _Thread_local cudaError_t last_error;
static _Thread_local int current_device;

void *standin_must(void *allocated) {
    if (!allocated)
        abort();
    return allocated;
}

static void shut_down(void) { standin.broken = cudaErrorCudartUnloading; }

cudaError_t standin_refusal(void) {
    if (owner != getpid())
        return cudaErrorInitializationError;
    if (standin.broken != cudaSuccess)
        return standin.broken;
    return all_calls == standin.failing_call ? standin.failing_with : cudaSuccess;
}

/* Like cudart, the stand-in starts at the first call. So it has shut down by the time that an exit handler
 * runs which was registered before that call. */
int standin_enter(const char *function) {
    pthread_mutex_lock(&lock);
    if (!owner) {
        owner = getpid();
        atexit(shut_down);
    }
    size_t i = 0;
    while (calls[i].function && calls[i].function != function)
        i++;
    if (i == MOST_FUNCTIONS)
        abort();
    calls[i].function = function;
    calls[i].count++;
    all_calls++;
    return standin_refusal() != cudaSuccess;
}

cudaError_t standin_leave_driver(cudaError_t status) {
    pthread_mutex_unlock(&lock);
    return status;
}

void standin_clear_last_error(void) { last_error = cudaSuccess; }

cudaError_t standin_leave(cudaError_t status) {
    pthread_mutex_unlock(&lock);
    if (status != cudaSuccess && status != cudaErrorNotReady)
        last_error = status;
    return status;
}

long standin_calls(const char *function) {
    for (size_t i = 0; function && calls[i].function; i++)
        if (strcmp(calls[i].function, function) == 0)
            return calls[i].count;
    return function ? 0 : all_calls;
}

void standin_raise(cudaError_t fault) {
    if (first_fault == cudaSuccess)
        first_fault = fault;
}

cudaError_t standin_find_fault(void) {
    if (first_fault != cudaSuccess)
        standin.broken = first_fault;
    return first_fault;
}

cudaError_t cudaPeekAtLastError(void) { return standin.broken != cudaSuccess ? standin.broken : last_error; }

cudaError_t cudaGetLastError(void) {
    const cudaError_t status = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return status;
}

/* An error that is not listed here is called cudaErrorUnknown. */
const char *cudaGetErrorName(cudaError_t error) {
    /* clang-format off */
#define NAME(name) case name: return #name
    switch (error) {
        NAME(cudaSuccess); NAME(cudaErrorInvalidValue); NAME(cudaErrorMemoryAllocation);
        NAME(cudaErrorInitializationError); NAME(cudaErrorCudartUnloading); NAME(cudaErrorInvalidConfiguration);
        NAME(cudaErrorInvalidSymbol); NAME(cudaErrorInsufficientDriver); NAME(cudaErrorInvalidDeviceFunction);
        NAME(cudaErrorNoDevice); NAME(cudaErrorInvalidDevice); NAME(cudaErrorNoKernelImageForDevice);
        NAME(cudaErrorUnsupportedPtxVersion); NAME(cudaErrorInvalidResourceHandle); NAME(cudaErrorIllegalAddress);
        NAME(cudaErrorLaunchOutOfResources); NAME(cudaErrorCooperativeLaunchTooLarge); NAME(cudaErrorNotSupported);
        NAME(cudaErrorStreamCaptureUnsupported); NAME(cudaErrorStreamCaptureInvalidated);
        NAME(cudaErrorInvalidClusterSize); NAME(cudaErrorInvalidKernelImage); NAME(cudaErrorSymbolNotFound);
        NAME(cudaErrorFileNotFound); NAME(cudaErrorInvalidSource); NAME(cudaErrorInvalidPtx); NAME(cudaErrorIllegalState);
        NAME(cudaErrorContextIsDestroyed); NAME(cudaErrorStreamCaptureIsolation); NAME(cudaErrorTimeout);
        default: return "cudaErrorUnknown";
    }
    /* clang-format on */
}

const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorInvalidValue ? "invalid argument" : "the stand-in's error";
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    *driverVersion = standin.driver_version;
    return cudaSuccess;
}

static int limit(enum cudaDeviceAttr attribute, int device) {
    const struct {
        enum cudaDeviceAttr attribute;
        int value[STANDIN_DEVICES];
    } limits[] = {
        {cudaDevAttrComputeCapabilityMajor, {9, 8}},
        {cudaDevAttrComputeCapabilityMinor, {0, 6}},
        {cudaDevAttrMaxGridDimX, {2147483647, 2147483647}},
        {cudaDevAttrMaxGridDimY, {65535, 65535}},
        {cudaDevAttrMaxGridDimZ, {65535, 65535}},
        {cudaDevAttrMaxBlockDimX, {1024, 1024}},
        {cudaDevAttrMaxBlockDimY, {1024, 1024}},
        {cudaDevAttrMaxBlockDimZ, {64, 64}},
        {cudaDevAttrMaxThreadsPerBlock, {1024, 1024}},
        {cudaDevAttrMaxThreadsPerMultiProcessor, {2048, 1536}},
        {cudaDevAttrMaxRegistersPerBlock, {65536, 65536}},
        {cudaDevAttrMaxSharedMemoryPerBlock, {49152, 49152}},
        {cudaDevAttrMaxSharedMemoryPerBlockOptin, {232448, 101376}},
        {cudaDevAttrMultiProcessorCount, {132, 84}},
        {cudaDevAttrClusterLaunch, {1, 0}},
        {cudaDevAttrPageableMemoryAccess, {standin.pageable_access, standin.pageable_access}},
    };
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if (limits[i].attribute == attribute)
            return limits[i].value[device];
    return 0;
}

unsigned long long standin_context(int device) {
    return 1 + (unsigned)device + STANDIN_DEVICES * resets[device];
}
int standin_device(void) { return current_device; }
void standin_set_device(int device) { current_device = device; }
int standin_limit(enum cudaDeviceAttr attribute) { return limit(attribute, current_device); }

static int exists(int device) { return device >= 0 && device < standin.device_count; }

cudaError_t cudaGetDeviceCount(int *count) {
    return STANDIN_CALL(count ? (*count = standin.device_count, cudaSuccess) : cudaErrorInvalidValue);
}
cudaError_t cudaGetDevice(int *device) { return STANDIN_CALL(*device = current_device, cudaSuccess); }
/* Memory, streams and events outlive a reset here, though they do not on a GPU. */
cudaError_t cudaDeviceReset(void) {
    return STANDIN_CALL(standin_finish_all(), standin_forget_opt_ins(), resets[current_device]++,
                        cudaSuccess);
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) {
    (void)limit, (void)value;
    return STANDIN_CALL(standin_unsafe());
}

cudaError_t cudaSetDevice(int device) {
    return STANDIN_CALL(exists(device) ? (current_device = device, cudaSuccess) : cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    return STANDIN_CALL(exists(device) ? (*value = limit(attr, device), cudaSuccess)
                                       : cudaErrorInvalidDevice);
}
