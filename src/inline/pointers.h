/* Notes a captured pointer that leads to memory which the device cannot reach.
 *
 * A body need not use every pointer, so such a pointer is no error. If a kernel faults later, the message
 * names it. The driver maps memory 2 MiB at a time, so a small table remembers each such range that was
 * reachable, and spares most launches the question. */
#pragma once
#include "inline/records.h"

/* A pointer may be one past the end of an array, so it also passes if the byte before it is reachable. NULL
 * passes too, with all of the first range. */
CULI_FUNCTION bool culi_seems_reachable(const char *pointer) {
    enum { range_bits = 21, remembered = 1021 };
    static uintptr_t reachable_ranges[remembered]; /* atomic; a range's entry is chosen by its remainder */
    const uintptr_t range = (uintptr_t)pointer >> range_bits;
    int device = 0;
    if (!range || CULI_ACQUIRE(reachable_ranges[range % remembered]) == range)
        return true;
    if (cudaGetDevice(&device) == cudaSuccess && !culi_reaches(pointer, device) &&
        !culi_reaches(pointer - 1, device))
        return false;
    CULI_RELEASE(reachable_ranges[range % remembered], range);
    return true;
}

/* Notes the last unreachable pointer as this thread's suspect. `addresses` has the address of each
 * capture. */
CULI_FUNCTION void culi_note_unreachable(const struct culi_loop *loop, void *const *addresses) {
    for (size_t i = 0; loop->captures[i].kind; i++) {
        if (!culi_is_pointer(&loop->captures[i]) || culi_seems_reachable(culi_pointer_at(addresses[i])))
            continue;
        struct culi_recent_launch *suspect = &culi_this_thread()->suspect;
        suspect->file = loop->site.file;
        suspect->line = (unsigned)loop->site.line;
        snprintf(suspect->name, sizeof suspect->name, "%s", loop->captures[i].name);
    }
}
