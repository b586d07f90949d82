/* The causes that any call of cudart can have.
 *
 * cudart's own text for a status seldom says what to do. Where a status has one likely cause, the message
 * gives it, with a fix. Where it has several, the message says what to check. */
#pragma once
#include "core/base/cudart.h"
#include "core/reporting/message.h"

/* Returns whether a status says that a kernel died, after which every call in the process returns it. The
 * range is the statuses from 714 to 719, such as an illegal instruction or a misaligned address. */
CULI_COLD int culi_is_fault(cudaError_t status) {
#if CUDART_VERSION >= 12080
    if (status == cudaErrorContained || status == cudaErrorTensorMemoryLeak)
        return 1;
#endif
    return status == cudaErrorIllegalAddress || status == cudaErrorLaunchTimeout ||
           status == cudaErrorAssert ||
           (status >= cudaErrorHardwareStackError && status <= cudaErrorLaunchFailure);
}

CULI_COLD void culi_explain_fault(char *text, const struct culi_thread *thread) {
    culi_say(text, "\n  cause: earlier work faulted on the device, so this line may be innocent"
                   "\n  fix: run with CUDA_LAUNCH_DEBUG=1 to stop at the guilty launch");
    if (thread->recent[0].name[0])
        culi_say(text, "\n  this thread's last launches, newest first:");
    for (unsigned age = 1; age <= CULI_RECENT_LAUNCHES; age++) {
        const struct culi_recent_launch *recent =
            &thread->recent[(thread->launch_count - age) % CULI_RECENT_LAUNCHES];
        if (!recent->name[0])
            break;
        culi_say(text, "\n    ");
        culi_say_place(text, recent->file, recent->line);
        culi_say(text, "%.*s", culi_clip(recent->name, strlen(recent->name), 80), recent->name);
    }
    if (thread->suspect.file)
        culi_say(text,
                 "\n  check: the loop at %s:%u captured %s, which points to memory that the device cannot "
                 "reach; allocate that with cudaMallocManaged or cudaMalloc",
                 thread->suspect.file, thread->suspect.line, thread->suspect.name);
}

#define CULI_UNKNOWN_KERNEL                                                                                 \
    "\n  cause: this copy of cudart does not know the kernel"                                               \
    "\n  fix: check that it is a __global__ function; if it lives in a shared library, link both with the " \
    "shared cudart; with -rdc=true, link plug-ins with -Wl,-Bsymbolic"

#define CULI_NEEDS_NEW_PROCESS \
    "; this line is innocent, and every later call will fail too\n  fix: start a new process"
#define CULI_BAD_HARDWARE                                                                                 \
    "\n  cause: the hardware reported an error that it could not correct; this line is innocent\n  fix: " \
    "look at nvidia-smi -q, and start a new process"

/* Explains a status whose text is always the same. */
CULI_COLD void culi_explain_from_table(char *text, cudaError_t status) {
    static const struct {
        cudaError_t status;
        const char *text;
    } known[] = {
        {cudaErrorCudartUnloading, "\n  cause: the process is exiting, and cudart has already shut down"
                                   "\n  fix: make this call before main returns"},
        {cudaErrorNoDevice, "\n  cause: the driver sees no GPU"
                            "\n  fix: check nvidia-smi and CUDA_VISIBLE_DEVICES"},
        {cudaErrorInitializationError,
         "\n  check: whether this process is a fork of one that had started CUDA; "
         "if so, fork before the first CUDA call, or exec in the child"},
        {cudaErrorInvalidDeviceFunction, CULI_UNKNOWN_KERNEL},
        {cudaErrorInvalidResourceHandle,
         "\n  check: that each stream, event and kernel in the call is alive, fit for it and of the current "
         "device; if a kernel lives in a shared library, link both with the shared cudart"},
        {cudaErrorInvalidSymbol,
         "\n  cause: this copy of cudart does not know the variable"
         "\n  fix: give CUDA_SYMBOL_HANDLE(name), never the name as a string; check that it is __device__ or "
         "__constant__; if it lives in a shared library, link both with the shared cudart"},
        {cudaErrorStubLibrary,
         "\n  cause: the libcuda that was loaded is the toolkit's stub, which is only for linking"
         "\n  fix: take the stubs folder out of LD_LIBRARY_PATH and the rpath"},
        {cudaErrorSystemDriverMismatch,
         "\n  cause: libcuda and the kernel's module are of different versions, as after an update"
         "\n  fix: reboot"},
        {cudaErrorCallRequiresNewerDriver, "\n  fix: update the driver, or build with an older toolkit"},
        {cudaErrorDevicesUnavailable,
         "\n  check: in nvidia-smi, the compute mode and which process holds the GPU"},
        {cudaErrorNotReady, "\n  cause: a query found work that has not finished, which is no failure"
                            "\n  fix: test a query's result yourself"},
        {cudaErrorContextIsDestroyed,
         "\n  check: that no stream or event in the call is older than a cudaDeviceReset"},
        {cudaErrorMpsClientTerminated, "\n  cause: the MPS server ended this client" CULI_NEEDS_NEW_PROCESS},
        {cudaErrorExternalDevice,
         "\n  cause: a device other than the GPU signalled an error" CULI_NEEDS_NEW_PROCESS},
        {cudaErrorECCUncorrectable, CULI_BAD_HARDWARE},
        {cudaErrorNvlinkUncorrectable, CULI_BAD_HARDWARE},
        {cudaErrorStreamCaptureIsolation,
         "\n  cause: a stream that is being captured waited for an event from outside the capture"
         "\n  fix: wait for it before the capture, or record it inside"},
        {cudaErrorCapturedEvent, "\n  cause: the event was last recorded in a capture, where nothing runs"
                                 "\n  fix: record it on a stream that is not being captured"},
        {cudaErrorStreamCaptureInvalidated,
         "\n  cause: an earlier failure invalidated the stream capture"
         "\n  fix: end the capture, and mend the first call that failed since cudaStreamBeginCapture"},
        {cudaErrorStreamCaptureImplicit,
         "\n  cause: the legacy default stream was used while a blocking stream is being captured"
         "\n  fix: name the stream that is being captured"},
        {cudaErrorStreamCaptureUnsupported,
         "\n  cause: a call waited for the device, or allocated or freed memory, during a stream capture"
         "\n  fix: make that call before or after the capture"},
        {cudaErrorStreamCaptureUnjoined,
         "\n  cause: another stream joined the capture through an event, and was never joined back"
         "\n  fix: record an event on that stream, and have the captured stream wait for it"},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].status == status)
            culi_say(text, "%s", known[i].text);
}

CULI_COLD void culi_explain_missing_code(char *text) {
    int device = 0;
    if (cudaGetDevice(&device) != cudaSuccess)
        return;
    const int arch = culi_capability(device);
    culi_say(text,
             "\n  cause: the kernel has no code for this GPU, whose compute capability is %d.%d"
             "\n  fix: add -gencode arch=compute_%d,code=sm_%d (Clang: --cuda-gpu-arch=sm_%d)",
             arch / 10, arch % 10, arch, arch, arch);
}

/* `what` is too new for the driver, and `how` is the way to build that avoids it. */
CULI_COLD void culi_explain_old_driver(char *text, const char *what, const char *how) {
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess)
        return;
    if (driver == 0)
        culi_say(text,
                 "\n  cause: no NVIDIA driver was found"
                 "\n  fix: run on a machine with a GPU and its driver; give a container access to them");
    else
        culi_say(text,
                 "\n  cause: %s is newer than the driver, which supports CUDA %d.%d"
                 "\n  fix: update the driver, or build %s",
                 what, driver / 1000, driver % 1000 / 10, how);
}

/* Adds whatever is known about a status to a message. */
CULI_COLD void culi_explain_status(char *text, const struct culi_thread *thread, cudaError_t status) {
    if (culi_is_fault(status))
        culi_explain_fault(text, thread);
    else if (status == cudaErrorNoKernelImageForDevice)
        culi_explain_missing_code(text);
    else if (status == cudaErrorInsufficientDriver)
        culi_explain_old_driver(text, "this program's cudart", "with an older toolkit");
    else if (status == cudaErrorUnsupportedPtxVersion)
        culi_explain_old_driver(text, "the kernel's PTX", "machine code for this GPU (-arch=native)");
    else
        culi_explain_from_table(text, status);
}

/* Returns the status of a call of cudart. If it is a failure, this thread's message is about it. */
CULI_COLD cudaError_t culi_report(struct culi_site site, cudaError_t status) {
    if (status == cudaSuccess)
        return status;
    struct culi_thread *thread = culi_this_thread();
    char *text = culi_heading(thread, status, site, "");
    CULI_QUIETLY(culi_explain_status(text, thread, status));
    return status;
}
