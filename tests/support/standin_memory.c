/* The stand-in's memory, copies and memsets.
 *
 * All memory is the host's. A list says which kind of CUDA memory each allocation stands for, and on which
 * device. cudaMallocAsync allocates at the call, and cudaFreeAsync frees in the stream's order. */
#define _DEFAULT_SOURCE
#include "standin_internal.h"

#include <stdint.h>

static struct allocation {
    struct allocation *next;
    size_t bytes;
    enum cudaMemoryType type;
    int device;
    unsigned long long id;
    _Alignas(16) char start[];
} *allocations;

static cudaError_t allocate(void **pointer, size_t bytes, enum cudaMemoryType type) {
    static unsigned long long ids;
    if (bytes > UINT32_MAX) /* so that a test can run out of memory without using any */
        return cudaErrorMemoryAllocation;
    struct allocation *made = calloc(1, sizeof *made + bytes);
    if (!made)
        return cudaErrorMemoryAllocation;
    *made = (struct allocation){allocations, bytes, type, standin_device(), ++ids};
    allocations = made;
    *pointer = made->start;
    return cudaSuccess;
}

cudaError_t standin_free(void *pointer) {
    for (struct allocation **link = &allocations; *link; link = &(*link)->next)
        if ((*link)->start == pointer) {
            struct allocation *found = *link;
            *link = found->next;
            explicit_bzero(found->start, found->bytes); /* so that work which comes too late goes wrong */
            free(found);
            return cudaSuccess;
        }
    return pointer ? cudaErrorInvalidValue : cudaSuccess;
}

/* Returns the allocation that has all of those bytes, or NULL. */
static const struct allocation *holding(const void *pointer, size_t bytes) {
    for (const struct allocation *at = allocations; at; at = at->next)
        if (bytes <= at->bytes && (uintptr_t)pointer - (uintptr_t)at->start <= at->bytes - bytes)
            return at;
    return NULL;
}

/* These are the addresses that were given to cudaHostRegister. An entry counts only while its context is
 * still its device's, so a reset unregisters it. Entries are not used again. */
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

struct standin_allocation standin_allocation_at(const void *pointer) {
    const struct allocation *found = holding(pointer, 1);
    if (!found)
        return (struct standin_allocation){0};
    return (struct standin_allocation){found->start, found->bytes, found->type, found->device, found->id};
}

static cudaError_t allocate_now(void **pointer, size_t bytes, enum cudaMemoryType type) {
    const cudaError_t status = standin_unsafe();
    return status == cudaSuccess ? allocate(pointer, bytes, type) : status;
}

static cudaError_t free_now(void *pointer) {
    const cudaError_t status = standin_unsafe();
    if (status != cudaSuccess)
        return status;
    standin_finish_all();
    return standin_free(pointer);
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return STANDIN_CALL(allocate_now(devPtr, size, cudaMemoryTypeDevice));
}
cudaError_t cudaMallocHost(void **ptr, size_t size) {
    return STANDIN_CALL(allocate_now(ptr, size, cudaMemoryTypeHost));
}
cudaError_t cudaFree(void *devPtr) { return STANDIN_CALL(free_now(devPtr)); }
cudaError_t cudaFreeHost(void *ptr) { return STANDIN_CALL(free_now(ptr)); }

static cudaError_t allocate_in_stream(void **pointer, size_t bytes, cudaStream_t stream) {
    const cudaError_t status = allocate(pointer, bytes, cudaMemoryTypeDevice);
    if (status != cudaSuccess)
        return status;
    const struct standin_work work = {.kind = STANDIN_ALLOCATE, .to = *pointer, .bytes = bytes};
    return standin_enqueue(stream, &work, cudaSuccess);
}

cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream) {
    return STANDIN_CALL(allocate_in_stream(devPtr, size, hStream));
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream) {
    const struct standin_work work = {.kind = STANDIN_FREE, .to = devPtr};
    return STANDIN_CALL(standin_enqueue(hStream, &work, cudaSuccess));
}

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
    return STANDIN_CALL(allocate_now(devPtr, size, cudaMemoryTypeManaged));
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr) {
    return STANDIN_CALL(describe(attributes, ptr));
}

static int is_on_device(const void *pointer) {
    return standin_allocation_at(pointer).type == cudaMemoryTypeDevice;
}

/* As on a GPU, a copy within device memory returns before it has run. So does an asynchronous copy between
 * device memory and pinned or managed memory. Any other copy waits for its stream. */
static cudaError_t copy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                        cudaStream_t stream, int is_async) {
    const struct standin_work work = {.kind = STANDIN_COPY, .to = to, .from = from, .bytes = bytes};
    const int are_allocated = holding(to, bytes) && holding(from, bytes);
    const int device_ends = is_on_device(to) + is_on_device(from);
    const int returns_early = device_ends == 2 || (is_async && are_allocated && device_ends == 1);
    const int is_valid = kind != cudaMemcpyDeviceToDevice || are_allocated;
    const cudaError_t status = standin_enqueue(stream, &work, is_valid ? cudaSuccess : cudaErrorInvalidValue);
    if (status != cudaSuccess || returns_early || standin_is_capturing(stream))
        return status;
    return standin_synchronize(stream);
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
    return STANDIN_CALL(copy(dst, src, count, kind, cudaStreamLegacy, 0));
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return STANDIN_CALL(copy(dst, src, count, kind, stream, 1));
}

/* For each __device__ variable, the compiler makes one on the host, whose address is the symbol. That one
 * serves as the variable here. It is in no allocation, and its size is not known. */
cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t count, size_t offset,
                                 enum cudaMemcpyKind kind) {
    return STANDIN_CALL(copy(dst, (const char *)symbol + offset, count, kind, cudaStreamLegacy, 0));
}

cudaError_t cudaGetSymbolAddress(void **devPtr, const void *symbol) {
    return STANDIN_CALL(memcpy(devPtr, &symbol, sizeof symbol), cudaSuccess);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
    (void)symbol;
    return STANDIN_CALL(*size = 0, cudaErrorInvalidSymbol);
}

static cudaError_t fill(void *to, int value, size_t bytes, cudaStream_t stream) {
    const struct standin_work work = {.kind = STANDIN_MEMSET, .to = to, .value = value, .bytes = bytes};
    return standin_enqueue(stream, &work, holding(to, bytes) ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count) {
    return STANDIN_CALL(fill(devPtr, value, count, cudaStreamLegacy));
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    return STANDIN_CALL(fill(devPtr, value, count, stream));
}

/* It knows only rows that lie end to end. */
cudaError_t cudaMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
    return STANDIN_CALL(pitch == width ? fill(devPtr, value, width * height, stream) : cudaErrorNotSupported);
}
