/* The stand-in's memory: the host's, with a list of what was allocated how. */
#include "standin_internal.h"

#include <stdint.h>

static struct allocation {
    struct allocation *next;
    size_t bytes;
    enum cudaMemoryType type;
    int device;
    _Alignas(16) char start[];
} *allocations;

static cudaError_t allocate(void **pointer, size_t bytes, enum cudaMemoryType type) {
    struct allocation *made = bytes >> 32 ? NULL : calloc(1, sizeof *made + bytes);
    if (!made)
        return cudaErrorMemoryAllocation;
    *made = (struct allocation){allocations, bytes, type, standin_device()};
    allocations = made;
    *pointer = made->start;
    return cudaSuccess;
}

static cudaError_t release(void *pointer) {
    for (struct allocation **link = &allocations; *link; link = &(*link)->next)
        if ((*link)->start == pointer) {
            struct allocation *found = *link;
            *link = found->next;
            free(found);
            return cudaSuccess;
        }
    return pointer ? cudaErrorInvalidValue : cudaSuccess;
}

static const struct allocation *holding(const void *pointer, size_t bytes) {
    for (const struct allocation *at = allocations; at; at = at->next)
        if (bytes <= at->bytes && (uintptr_t)pointer - (uintptr_t)at->start <= at->bytes - bytes)
            return at;
    return NULL;
}

/* Registered pages, each with the context whose end unregisters it. */
static struct {
    const void *page;
    int device;
    unsigned long long context;
} registered[64];

static cudaError_t add_registered(const void *page) {
    static size_t count;
    if (count == sizeof registered / sizeof *registered)
        return cudaErrorMemoryAllocation;
    registered[count].page = page;
    registered[count].device = standin_device();
    registered[count++].context = standin_context(standin_device());
    return cudaSuccess;
}

static cudaError_t remove_registered(const void *page) {
    for (size_t i = 0; i < sizeof registered / sizeof *registered; i++)
        if (registered[i].page == page)
            registered[i].context = 0;
    return cudaSuccess;
}

static int is_registered(const void *page) {
    for (size_t i = 0; i < sizeof registered / sizeof *registered && registered[i].page; i++)
        if (registered[i].page == page && registered[i].context == standin_context(registered[i].device))
            return 1;
    return 0;
}

static cudaError_t describe(struct cudaPointerAttributes *attributes, const void *pointer) {
    const struct allocation *found = holding(pointer, 1);
    memset(attributes, 0, sizeof *attributes);
    if (is_registered(pointer))
        attributes->type = cudaMemoryTypeHost;
    if (found) {
        attributes->type = found->type;
        attributes->device = found->device;
        if (found->type != cudaMemoryTypeDevice || found->device == standin_device())
            memcpy(&attributes->devicePointer, &pointer, sizeof pointer);
    }
    return cudaSuccess;
}

int standin_is_allocated(const void *pointer) { return holding(pointer, 1) != NULL; }

cudaError_t standin_check_memory(const struct standin_work *work) {
    const int known =
        holding(work->to, work->bytes) && (work->kind == STANDIN_MEMSET || holding(work->from, work->bytes));
    return known ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return STANDIN_CALL(allocate(devPtr, size, cudaMemoryTypeDevice));
}
cudaError_t cudaMallocHost(void **ptr, size_t size) {
    return STANDIN_CALL(allocate(ptr, size, cudaMemoryTypeHost));
}
cudaError_t cudaFree(void *devPtr) { return STANDIN_CALL(release(devPtr)); }
cudaError_t cudaFreeHost(void *ptr) { return STANDIN_CALL(release(ptr)); }

cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned flags) {
    (void)size, (void)flags;
    return STANDIN_CALL(is_registered(ptr) ? cudaErrorHostMemoryAlreadyRegistered : add_registered(ptr));
}

cudaError_t cudaHostUnregister(void *ptr) {
    return STANDIN_CALL(is_registered(ptr) ? remove_registered(ptr) : cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaHostGetDevicePointer(void **pDevice, void *pHost, unsigned flags) {
    (void)flags;
    return STANDIN_CALL(*pDevice = pHost, is_registered(pHost) ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags) {
    (void)flags;
    return STANDIN_CALL(allocate(devPtr, size, cudaMemoryTypeManaged));
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr) {
    return STANDIN_CALL(describe(attributes, ptr));
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
    (void)kind;
    return STANDIN_CALL(memcpy(dst, src, count), standin_wait());
}

/* A variable's host shadow serves as the variable. */
cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t count, size_t offset,
                                 enum cudaMemcpyKind kind) {
    return cudaMemcpy(dst, (const char *)symbol + offset, count, kind);
}

cudaError_t cudaGetSymbolAddress(void **devPtr, const void *symbol) {
    return STANDIN_CALL(memcpy(devPtr, &symbol, sizeof symbol), cudaSuccess);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count) {
    return STANDIN_CALL(memset(devPtr, value, count), cudaSuccess);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    const struct standin_work work = {.kind = STANDIN_COPY, .to = dst, .from = src, .bytes = count};
    return STANDIN_CALL(standin_enqueue(
        stream, &work, kind == cudaMemcpyDeviceToDevice ? standin_check_memory(&work) : cudaSuccess));
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    const struct standin_work work = {.kind = STANDIN_MEMSET, .to = devPtr, .value = value, .bytes = count};
    return STANDIN_CALL(standin_enqueue(stream, &work, standin_check_memory(&work)));
}
