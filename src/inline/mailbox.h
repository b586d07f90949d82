/* The wait for a reduction into numbers. */
#pragma once
#include "inline/records.h"

/* A page of pinned memory, in which a kernel leaves a word for each parameter. The memory is the heap's, so a
 * reset only unpins it. It stays pinned at an exit, since unpinning waits for every running kernel. */
struct culi_mailbox {
    struct culi_mailbox *next;
    char holds_a_page[2 * 4096];
};

/* There are as many as threads have waited at once. With NULL this takes one, if there is any. */
CULI_FUNCTION struct culi_mailbox *culi_idle_mailbox(struct culi_mailbox *given) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct culi_mailbox *idle;
    pthread_mutex_lock(&lock);
    struct culi_mailbox *const first = idle;
    if (given)
        given->next = first;
    idle = given || !first ? given : first->next;
    pthread_mutex_unlock(&lock);
    return first;
}

CULI_FUNCTION char *culi_page_of(struct culi_mailbox *box) {
    return box->holds_a_page + -(uintptr_t)box->holds_a_page % 4096;
}

CULI_COLD void culi_free_mailboxes(void) {
    for (struct culi_mailbox *box; (box = culi_idle_mailbox(NULL)) != NULL; free(box))
        (void)cudaHostUnregister(culi_page_of(box));
}

CULI_FUNCTION cudaError_t culi_pin(void *page, void **on_device) {
    struct cudaPointerAttributes memory;
    cudaError_t status = cudaPointerGetAttributes(&memory, page);
    if (status == cudaSuccess && memory.type == cudaMemoryTypeUnregistered)
        CULI_RELAXED(status =
                         cudaHostRegister(page, 4096, cudaHostRegisterPortable | cudaHostRegisterMapped));
    return status == cudaSuccess ? cudaHostGetDevicePointer(on_device, page, 0) : status;
}

/* The values of the reduced numbers are the user's own variables. */
CULI_FUNCTION cudaError_t culi_launch_and_wait(const struct culi_build *build,
                                               const struct culi_command *command,
                                               struct culi_arguments *given) {
    const size_t last = build->kernel.signature.count - 1;
    given->values[last] = (void *)&given->mailbox;
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    CULI_PASS(culi_report(command->site, cudaStreamIsCapturing(command->stream, &capture)));
    if (capture != cudaStreamCaptureStatusNone)
        return culi_fail(command->site, cudaErrorStreamCaptureUnsupported,
                         "a reduction into a number waits for the loop, but captured work runs only later"
                         "\n  fix: give CUDA_REDUCE a pointer to device memory");
    struct culi_mailbox *box = culi_idle_mailbox(NULL);
    if (!box && getenv("NV_SANITIZER_INJECTION_PORT_BASE")) /* compute-sanitizer would report a leak */
        (void)atexit(culi_free_mailboxes);
    box = box ? box : (struct culi_mailbox *)calloc(1, sizeof *box);
    if (!box)
        return culi_no_memory(command->site);
    char *page = culi_page_of(box);
    cudaError_t status = culi_report(command->site, culi_pin(page, &given->mailbox));
    if (status == cudaSuccess)
        status = culi_launch(command);
    if (status == cudaSuccess)
        status = culi_report(command->site, culi_wait_for_stream(command->stream));
    for (size_t i = 0; status == cudaSuccess && i < last; i++)
        if (build->results >> i & 1)
            memcpy(given->values[i], page + i * sizeof(uint64_t), build->parameters[i].size);
    culi_idle_mailbox(box);
    return status;
}
