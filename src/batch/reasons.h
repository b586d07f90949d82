/* Why a launch in a step was made by itself, and not in a graph.
 *
 * Each function that decides against a hold or a graph returns one of these. The batch counts the launches
 * under each reason, and cuda_launch_batch_stats shows the sentence of the commonest. */
#pragma once
#include "batch/api.h"

enum culi_reason {
    CULI_NO_REASON, /* nothing speaks against holding the launch */
    CULI_WARMING_UP,
    CULI_SHORT_RUNS,
    CULI_GPU_IS_UNTRIED,
    CULI_GPU_IS_BEHIND,
    CULI_DOES_NOT_PAY,
    CULI_NEW_KERNEL,
    CULI_NEW_SHAPE,
    CULI_UNUSUAL_ATTRIBUTE,
    CULI_OLD_DRIVER,
    CULI_OTHER_STREAM,
    CULI_BLOCKING_STREAM,
    CULI_LIBRARY_ON_STREAM_0,
    CULI_FRAGILE_LIBRARY,
    CULI_LIBRARY_ALLOCATES,
    CULI_LIBRARY_HAS_NO_FLAGS,
    CULI_SECOND_THREAD,
    CULI_THREAD_HAD_TO_WAIT,
    CULI_MANY_THREADS,
    CULI_IN_USERS_CAPTURE,
    CULI_DEBUG_MODE,
    CULI_NO_DEVICE_LOOP,
    CULI_REFUSED_BY_CUDA,
    CULI_REASON_COUNT
};

CULI_FUNCTION const char *culi_reason_text(enum culi_reason reason) {
    switch (reason) {
    case CULI_WARMING_UP:
        return "a batch's first few hundred launches are plain, since a graph would cost more than they do; "
               "fix: keep one batch for the whole run";
    case CULI_SHORT_RUNS:
        return "only a few launches come between two waits, submits or other calls; "
               "fix: wait less often, and put the begin and the submit round the whole loop";
    case CULI_GPU_IS_UNTRIED:
        return "the batch was finding out whether the GPU keeps up with the launches";
    case CULI_GPU_IS_BEHIND:
        return "the kernels take longer than their launches, so there is nothing to gain";
    case CULI_DOES_NOT_PAY:
        return "holding the launches back was tried, and saved no time";
    case CULI_NEW_KERNEL:
        return "a kernel's first launch with each block and stream is plain, so that CUDA can check it; "
               "fix: keep the same streams, and set a kernel's attributes only once";
    case CULI_NEW_SHAPE:
        return "the launches had not yet repeated, and so had no graph";
    case CULI_UNUSUAL_ATTRIBUTE:
        return "a launch has an attribute other than a cluster, a priority, cooperative or overlap_previous";
    case CULI_OLD_DRIVER:
        return "the driver is older than CUDA 12.4, and does not tell a kernel's parameters; fix: update it";
    case CULI_OTHER_STREAM:
        return "the launches are on another stream than the step's; fix: give the begin their stream";
    case CULI_BLOCKING_STREAM:
        return "the program has a blocking stream, whose work could overtake what is held for stream 0; "
               "fix: create each stream with cudaStreamNonBlocking";
    case CULI_LIBRARY_ON_STREAM_0:
        return "a shared library that can call CUDA, such as cuBLAS, is loaded, and CUDA would refuse its "
               "work on stream 0 while launches are held; fix: give each library cudaStreamPerThread, as "
               "with cublasSetStream, and pass that stream to the begin and the submit";
    case CULI_FRAGILE_LIBRARY:
        return "cuSPARSE or NCCL is loaded, and some of their calls go wrong while launches are held; "
               "fix: put the work that is safe to capture in CUDA_BATCH_CAPTURE_ONCE blocks";
    case CULI_LIBRARY_ALLOCATES:
        return "a library's work cannot be kept in a graph, as when cuBLAS allocates memory for lack of a "
               "workspace; fix: call cublasSetWorkspace after cublasSetStream";
    case CULI_LIBRARY_HAS_NO_FLAGS:
        return "the kernels are in a shared library that was linked without the batch's flags; "
               "fix: link it with them, and include cuda_launch_batch.h in one of its files";
    case CULI_SECOND_THREAD:
        return "a second thread uses CUDA, and the step's stream is a default or a blocking one; "
               "fix: give the step and its work a stream that was created with cudaStreamNonBlocking";
    case CULI_THREAD_HAD_TO_WAIT:
        return "another thread used the step's stream or the whole device; "
               "fix: let each thread keep to its own streams, and not call cudaDeviceSynchronize or cudaFree";
    case CULI_MANY_THREADS:
        return "many threads are in steps at once, and would only wait for each other inside the driver; "
               "fix: send the work from fewer threads";
    case CULI_IN_USERS_CAPTURE:
        return "the program is capturing the step's stream itself";
    case CULI_DEBUG_MODE:
        return "CUDA_LAUNCH_DEBUG is set";
    case CULI_NO_DEVICE_LOOP:
        return "a loop on the device needs CUDA 12.8, so the host ran it";
    case CULI_REFUSED_BY_CUDA:
        return "CUDA refused a graph of the launches";
    case CULI_NO_REASON:
    case CULI_REASON_COUNT:
        break;
    }
    return "";
}
