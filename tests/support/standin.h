/* A stand-in for cudart and the driver, so that the library can be tested without a GPU. check.h says how to
 * write a test, and this header is how a test sets the stand-in up and asks what it saw.
 *
 * Real compiled kernels link against it. It checks their launches by the rules of two made-up devices: device
 * 0 has an H100's limits, and device 1 has compute capability 8.6, with less shared memory and no clusters.
 * "Device" memory is the host's, so a test can read it directly.
 *
 * It runs no device code, and learns only a compiled kernel's handle and name. A test gives it the sizes of
 * the parameters with STANDIN_DESCRIBE, or else no arguments are recorded. A test may also give the kernel a
 * body, which is a host function that runs once for each launch. Bodies and streams' callbacks run under the
 * stand-in's lock, and so must not call CUDA.
 *
 * By default each piece of work runs at its call. With an `order_seed`, work is queued, and runs only when
 * something waits for it, in a random order among those that streams, events and graphs allow. A missing
 * dependency then shows as a wrong result.
 *
 * The stand-in has only the functions that the tests need. A missing one is an undefined reference, unless
 * the program has the batch's linker flags and the batch wraps that function. Then the program links, and the
 * call crashes at address 0. There are none of the _ptsz and _ptds functions, which a file calls if it is
 * built for the per-thread default stream. To add a function of cudart:
 *
 * 1. Define it with the toolkit's parameter names, in the file for its subject. standin_internal.h lists the
 *    files. If the oldest supported toolkit lacks it, put it inside an #if on CUDART_VERSION.
 * 2. Make its body `return STANDIN_CALL(...)`, which counts the call, takes the lock and lets a test make it
 *    fail. What is inside may call the standin_ functions, but none of cudart's.
 * 3. If it puts work on a stream, pass that to standin_enqueue, as cudaMemsetAsync does. If a stream capture
 *    forbids it, ask standin_unsafe first, as cudaMalloc does.
 * 4. If it returns a new error, add that to cudaGetErrorName.
 * 5. Use it in a test that also runs on a GPU, which shows that the stand-in does as CUDA does.
 *
 * A function of the driver's is a row of the table in standin_driver.c instead. */
#ifndef STANDIN_H
#define STANDIN_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* add_check defines STANDIN_OPTIONAL for files that are also linked against cudart. The names below are then
 * weak, and are null in that program. */
#ifdef STANDIN_OPTIONAL
#define STANDIN_API __attribute__((weak))
#else
#define STANDIN_API
#endif

enum {
    STANDIN_DEVICES = 2,
    STANDIN_PARAMETERS = 65, /* the most that a kernel may have */
    STANDIN_ATTRIBUTES = 20  /* the most that a launch may have */
};

/* This is one launch, as it reached the device. */
struct standin_launch {
    const void *handle; /* of the kernel */
    dim3 grid, block;
    size_t shared;       /* bytes of dynamic shared memory */
    cudaStream_t stream; /* never 0, which becomes cudaStreamLegacy */
    int device;
    unsigned attribute_count;
    cudaLaunchAttribute attributes[STANDIN_ATTRIBUTES];
    void *arguments[STANDIN_PARAMETERS]; /* copies, of the sizes that the test gave for the kernel */
};

/* This is what the real runtime would read from a kernel's image, and how the kernel behaves. A test fills in
 * what it needs. */
struct standin_kernel {
    const void *handle;
    const char *name; /* mangled */
    size_t parameter_count;
    size_t sizes[STANDIN_PARAMETERS];            /* of the parameters */
    int registers;                               /* for each thread; 32 at first */
    int launch_bounds;                           /* the most threads in a block, or 0 */
    size_t static_shared[STANDIN_DEVICES];       /* bytes of static shared memory */
    unsigned cluster_width;                      /* from __cluster_dims__, or 0 */
    int opted_in[STANDIN_DEVICES];               /* cudaFuncAttributeMaxDynamicSharedMemorySize, or 0 */
    cudaError_t unloadable;                      /* if it is set, any use of the kernel returns it */
    cudaError_t fault;                           /* if it is set, each run passes it to standin_raise */
    long long duration;                          /* on the device, in nanoseconds of standin_time */
    void (*body)(const struct standin_launch *); /* runs on the host in the kernel's place, or is NULL */
};

/* A test changes these in the variable `standin`. */
struct standin_settings {
    int generation;      /* a bad launch gets the error codes of this major version of CUDA, 12 or 13 */
    int driver_version;  /* as cudaDriverGetVersion gives it */
    int device_count;    /* at most STANDIN_DEVICES */
    int pageable_access; /* whether the devices say that they can address any host memory */
    cudaError_t broken;  /* if it is set, calls return it, as with no driver or after a fault */

    /* The call that brings standin_calls(NULL) to `failing_call` does nothing, and returns `failing_with`,
     * which is cudaErrorMemoryAllocation at first. */
    long failing_call;
    cudaError_t failing_with;

    int busy;                      /* if it is set, cudaEventQuery says that no event is ready */
    unsigned long long order_seed; /* if it is not 0, work is queued */
    long long launch_time;         /* what it takes the host to put work on a stream, in nanoseconds */
};
extern STANDIN_API struct standin_settings standin;

/* Returns a kernel's record, or NULL if the handle was never registered. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" /* to C++, the function hides the struct */
STANDIN_API struct standin_kernel *standin_kernel(const void *handle);
#pragma GCC diagnostic pop

/* Sets the sizes of a kernel's parameters, and returns its record. The macro is for C, and takes the sizes as
 * its further arguments. */
STANDIN_API struct standin_kernel *standin_describe(const void *handle, size_t count, const size_t *sizes);
#define STANDIN_DESCRIBE(handle, ...) \
    standin_describe(handle, sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t), (size_t[]){__VA_ARGS__})

/* Returns the last launch that this thread has run. Queued work is run by the thread that waits for it. */
STANDIN_API const struct standin_launch *standin_last(void);

/* Returns how many kernels have run, directly or from a graph, in all threads. */
STANDIN_API long standin_launches(void);

/* Returns how often a function of cudart has been called. The runtime's launches all count as
 * cudaLaunchKernelExC, cudaEventQuery as cudaEventSynchronize, and cudaEventCreateWithFlags as
 * cudaEventCreate. With NULL, it returns the total, which includes some calls of the driver. Functions that
 * cannot be made to fail, such as cudaGetLastError, are mostly not counted. */
STANDIN_API long standin_calls(const char *function);

/* Returns how many graphs and executable graphs have not been destroyed. */
STANDIN_API long standin_live_graphs(void);

/* This clock is in nanoseconds. By it, the kernels of all streams and devices run one after another, each for
 * its `duration`. A wait for a stream or the device moves it to the end of the last kernel, but a wait for an
 * event does not. Otherwise only `launch_time` and standin_pass_time move it. */
STANDIN_API long long standin_time(void);
STANDIN_API void standin_pass_time(long long nanoseconds);

/* A kernel's body calls this to fault. The next wait returns the fault, and then so does each later call. */
STANDIN_API void standin_raise(cudaError_t fault);

/* Returns the value of a launch's last attribute of that kind, or NULL if it has none. */
STANDIN_API const cudaLaunchAttributeValue *standin_attribute(const struct standin_launch *launch,
                                                              cudaLaunchAttributeID id);

#ifdef __cplusplus
}
#endif

#endif
