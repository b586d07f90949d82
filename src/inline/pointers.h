/* What the driver knows of a launch's captured pointers. `values` has the address of each variable. */
#pragma once
#include "inline/records.h"

/* What a pointer leads into. Pools and mapped memory are virtual. */
enum culi_memory { CULI_PAGEABLE, CULI_ALLOCATED, CULI_VIRTUAL };

struct culi_allocation {
    enum culi_memory memory;
    uint64_t start;
    int is_pinned;
};

CULI_FUNCTION struct culi_allocation culi_allocation_of(const struct culi_driver_calls *driver,
                                                        const void *pointer) {
    static const int which[] = {1, 2, 11}; /* CU_POINTER_ATTRIBUTE_CONTEXT, _MEMORY_TYPE, _RANGE_START_ADDR */
    struct culi_allocation found = {CULI_PAGEABLE, 0, 0};
    void *context = NULL;
    unsigned type = 0;
    void *answers[] = {(void *)&context, &type, &found.start};
    (void)driver->PointerGetAttributes(3, which, answers, pointer);
    found.memory = !type ? CULI_PAGEABLE : context ? CULI_ALLOCATED : CULI_VIRTUAL;
    found.is_pinned = type == 1; /* CU_MEMORYTYPE_HOST */
    return found;
}

/* A struct, a byte or a 64-bit integer in memory may hold an address, and so be a second way into an array. A
 * reduction is unrolled anyway. */
CULI_COLD int culi_can_unroll(const struct culi_loop *loop) {
    for (const struct culi_captured *each = loop->captures; each->form; each++)
        if (each->sign || (each->size && !*each->spelling) || each->pointee_size == 1 ||
            (each->pointee_size && (strstr(each->spelling, "long") || strstr(each->spelling, "volatile"))))
            return 0;
    return loop->rank > 0;
}

/* Whether each pointer leads into an allocation of its own. So must an integer that turns out to be an
 * address. Pooled and mapped memory can have several addresses, or run on into its neighbour. A pointer to an
 * allocation's start may also be the end of the one before it, and so counts for both. */
CULI_COLD int culi_are_apart(const struct culi_captured *each, void *const *values) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct culi_driver_calls driver;
    uint64_t starts[2 * CULI_MOST_PARAMETERS];
    size_t count = 0;
    pthread_mutex_lock(&lock);
    const int can_ask = driver.PointerGetAttributes || culi_find_driver(&driver) == cudaSuccess;
    pthread_mutex_unlock(&lock);
    for (; can_ask && each->form; values += each->size != 0, each++) {
        const char *pointer = NULL;
        if (each->pointee_size || (each->form == 'v' && strstr(each->spelling, "long")))
            memcpy((void *)&pointer, *values, sizeof pointer);
        if ((uintptr_t)pointer <= 1)
            continue;
        const struct culi_allocation found = culi_allocation_of(&driver, pointer),
                                     before = culi_allocation_of(&driver, pointer - 1);
        if (found.memory == CULI_PAGEABLE && before.memory == CULI_PAGEABLE && !each->pointee_size)
            continue;
        for (size_t i = 0; i < count; i++)
            if (starts[i] == found.start || starts[i] == before.start)
                return 0;
        if (found.memory != CULI_ALLOCATED)
            return 0;
        starts[count++] = found.start;
        if (before.memory != CULI_PAGEABLE)
            starts[count++] = before.start;
    }
    return can_ask;
}

/* A body need not use a pointer, so one that the device cannot reach is only noted, for a fault's message.
 * The driver maps 2 MiB at a time, and is asked once about each such range. */
CULI_FUNCTION void culi_note_unreachable(const struct culi_loop *loop, void *const *values) {
    static uintptr_t reachable[1021];
    for (const struct culi_captured *each = loop->captures; each->form; values += each->size != 0, each++) {
        const char *pointer = NULL;
        if (each->pointee_size)
            memcpy((void *)&pointer, *values, sizeof pointer);
        const uintptr_t range = (uintptr_t)pointer >> 21;
        if (!range || CULI_ACQUIRE(reachable[range % 1021]) == range)
            continue;
        int device = 0;
        if (cudaGetDevice(&device) != cudaSuccess || culi_reaches(pointer, device) ||
            culi_reaches(pointer - 1, device)) {
            CULI_RELEASE(reachable[range % 1021], range);
            continue;
        }
        culi_this_thread()->suspect.file = loop->site.file;
        culi_this_thread()->suspect.line = (unsigned)loop->site.line;
        snprintf(culi_this_thread()->suspect.name, sizeof culi_this_thread()->suspect.name, "%s", each->name);
    }
}
