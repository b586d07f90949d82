/* Brings back the results of reductions into variables of the host's.
 *
 * The kernel writes them into a page of pinned memory, which has a word for each capture, and the host reads
 * that once it has waited. A page serves one waiting launch at a time, and then goes into a list of idle
 * ones. It comes from the heap, and not from CUDA, so a reset of the device only unpins it, and its next
 * launch pins it again. It is left pinned at an exit, since unpinning waits for every running kernel. */
#pragma once
#include "inline/records.h"

enum { CULI_PAGE_SIZE = 4096 };

struct culi_result_page {
    struct culi_result_page *next;
    char bytes[2 * CULI_PAGE_SIZE]; /* the page is the aligned part of these */
};

struct culi_idle_pages {
    culi_mutex lock;
    struct culi_result_page *first;
};

#define CULI_IDLE_PAGES CULI_VERSIONED(idle_pages)
CULI_ONE_COPY(struct culi_idle_pages CULI_IDLE_PAGES);

CULI_FUNCTION char *culi_start_of_page(struct culi_result_page *page) {
    return page->bytes + -(uintptr_t)page->bytes % CULI_PAGE_SIZE;
}

/* Returns NULL if none is idle. */
CULI_FUNCTION struct culi_result_page *culi_take_idle_page(void) {
    culi_lock(&CULI_IDLE_PAGES.lock);
    struct culi_result_page *page = CULI_IDLE_PAGES.first;
    if (page)
        CULI_IDLE_PAGES.first = page->next;
    culi_unlock(&CULI_IDLE_PAGES.lock);
    return page;
}

CULI_FUNCTION void culi_give_back_page(struct culi_result_page *page) {
    culi_lock(&CULI_IDLE_PAGES.lock);
    page->next = CULI_IDLE_PAGES.first;
    CULI_IDLE_PAGES.first = page;
    culi_unlock(&CULI_IDLE_PAGES.lock);
}

CULI_COLD void culi_free_idle_pages(void) {
    for (struct culi_result_page *page = culi_take_idle_page(); page; page = culi_take_idle_page()) {
        (void)cudaHostUnregister(culi_start_of_page(page));
        free(page);
    }
}

/* Returns an idle page or a new one, or NULL if there is no memory. compute-sanitizer would report a pinned
 * page as a leak, so under it the pages are freed at the exit. The sanitizer is recognised by an environment
 * variable that it sets. */
CULI_FUNCTION struct culi_result_page *culi_take_page(void) {
    struct culi_result_page *page = culi_take_idle_page();
    if (page)
        return page;
    if (getenv("NV_SANITIZER_INJECTION_PORT_BASE"))
        (void)atexit(culi_free_idle_pages);
    return (struct culi_result_page *)calloc(1, sizeof *page);
}

/* Pins a page unless it is pinned, and gives the device's address for it. */
CULI_FUNCTION cudaError_t culi_pin_page(struct culi_result_page *page, void **on_device) {
    char *start = culi_start_of_page(page);
    struct cudaPointerAttributes memory;
    cudaError_t status = cudaPointerGetAttributes(&memory, start);
    if (status == cudaSuccess && memory.type == cudaMemoryTypeUnregistered)
        CULI_RELAXED(status = cudaHostRegister(start, CULI_PAGE_SIZE,
                                               cudaHostRegisterPortable | cudaHostRegisterMapped));
    return status == cudaSuccess ? cudaHostGetDevicePointer(on_device, start, 0) : status;
}

/* The address of a reduced number is that of the user's own variable. */
CULI_FUNCTION void culi_copy_results(const struct culi_loop *loop, void *const *addresses,
                                     struct culi_result_page *page) {
    for (size_t i = 0; loop->captures[i].kind; i++)
        if (loop->captures[i].kind == CULI_REDUCED_NUMBER)
            memcpy(addresses[i], culi_start_of_page(page) + i * sizeof(uint64_t), loop->captures[i].size);
}

/* Launches a loop that reduces into numbers, waits for it, and copies the results. `results` points to the
 * command's last argument, which is set here. `addresses` has the address of each capture. */
CULI_FUNCTION cudaError_t culi_launch_and_wait(const struct culi_command *command, void **results,
                                               const struct culi_loop *loop, void *const *addresses) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    culi_announce_call(NULL);
    CULI_PASS(culi_report(loop->site, cudaStreamIsCapturing(command->stream, &capture)));
    if (capture != cudaStreamCaptureStatusNone)
        return culi_fail(loop->site, cudaErrorStreamCaptureUnsupported,
                         "a reduction into a number waits for the loop, but captured work runs only later"
                         "\n  fix: give CUDA_REDUCE a pointer to device memory");
    struct culi_result_page *page = culi_take_page();
    if (!page)
        return culi_no_memory(loop->site);
    cudaError_t status = culi_report(loop->site, culi_pin_page(page, results));
    if (status == cudaSuccess)
        status = culi_launch(command);
    if (status == cudaSuccess)
        status = culi_report(loop->site, culi_wait_for_stream(command->stream));
    if (status == cudaSuccess)
        culi_copy_results(loop, addresses, page);
    culi_give_back_page(page);
    return status;
}
