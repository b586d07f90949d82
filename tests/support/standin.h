/* A stand-in for cudart and the driver, so that launches and batches can be tested without a GPU.
 *
 * Real compiled kernels link against it. It checks their launches by the rules of two made-up devices: device
 * 0 has an H100's limits, and device 1 has compute capability 8.6, with less shared memory and no clusters.
 * It runs no device code. A test may give a kernel a body that runs on the host, where the "device" memory
 * lies too.
 *
 * By default each piece of work runs at its call. With an `order_seed`, work is queued, and runs only when
 * something waits for it, in a random order among those that streams, events and graphs allow. A missing
 * dependency then shows as a wrong result. */
#ifndef STANDIN_H
#define STANDIN_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* With STANDIN_OPTIONAL, an object also links against cudart, and uses these only where !check_on_gpu. */
#ifdef STANDIN_OPTIONAL
#define STANDIN_API __attribute__((weak))
#else
#define STANDIN_API
#endif

enum { STANDIN_DEVICES = 2, STANDIN_PARAMETERS = 65, STANDIN_ATTRIBUTES = 20 };

/* One launch, as it reached the device. The stream is never 0: the default is spelled out. */
struct standin_launch {
    const void *handle;
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
    int device;
    unsigned attribute_count;
    cudaLaunchAttribute attributes[STANDIN_ATTRIBUTES];
    void *arguments[STANDIN_PARAMETERS]; /* copies, of the sizes that the test gave for the kernel */
};

/* What the real runtime reads from a kernel's image. A test fills in what it needs. */
struct standin_kernel {
    const void *handle;
    const char *name; /* mangled */
    size_t parameter_count, sizes[STANDIN_PARAMETERS];
    int registers, launch_bounds;
    size_t static_shared[STANDIN_DEVICES];
    unsigned cluster_width;                      /* from __cluster_dims__ */
    int opted_in[STANDIN_DEVICES];               /* cudaFuncAttributeMaxDynamicSharedMemorySize, or 0 */
    cudaError_t unloadable;                      /* what any use of it returns */
    cudaError_t fault;                           /* what the next wait finds after it has run */
    long long duration;                          /* on the device, in nanoseconds of standin_time */
    void (*body)(const struct standin_launch *); /* runs on the host in its place */
};

struct standin_settings {
    int generation;     /* 12 or 13: whose error codes a bad launch gets */
    int driver_version; /* as cudaDriverGetVersion gives it */
    int device_count;
    int pageable_access;           /* devices can address any host memory */
    cudaError_t broken;            /* what every call returns, as with no driver or after a fault */
    long failing_call;             /* the call at which standin_calls(NULL) reaches this fails, with: */
    cudaError_t failing_with;      /* by default cudaErrorMemoryAllocation */
    int busy;                      /* no event has passed, until it is waited for */
    unsigned long long order_seed; /* if it is not 0, work is queued */
    long long launch_time;         /* what a launch or a graph's launch takes on the host, in nanoseconds */
};
extern STANDIN_API struct standin_settings standin;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" /* to C++, the function hides the struct */
STANDIN_API struct standin_kernel *standin_kernel(const void *handle); /* NULL if it was never registered */
#pragma GCC diagnostic pop
STANDIN_API struct standin_kernel *standin_describe(const void *handle, size_t count, const size_t *sizes);
#define STANDIN_DESCRIBE(handle, ...) \
    standin_describe(handle, sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t), (size_t[]){__VA_ARGS__})

STANDIN_API const struct standin_launch *standin_last(void); /* this thread's */
STANDIN_API long standin_launches(void); /* kernels run, directly or from a graph, by all threads */
STANDIN_API long standin_calls(const char *function); /* NULL for any function */
STANDIN_API long standin_live_graphs(void);           /* graphs and executable graphs not yet destroyed */

/* A clock that only launches, waits and standin_pass_time move. The devices do one piece of work at a time.
 */
STANDIN_API long long standin_time(void);
STANDIN_API void standin_pass_time(long long nanoseconds);

/* For a kernel's body: leaves a fault for the next wait to find. */
STANDIN_API void standin_raise(cudaError_t fault);

/* The last attribute of that kind, or NULL. */
STANDIN_API const cudaLaunchAttributeValue *standin_attribute(const struct standin_launch *launch,
                                                              cudaLaunchAttributeID id);

#ifdef __cplusplus
}
#endif

#endif
