/* Finds two reductions of one loop whose results share memory, for both builds.
 *
 * Each would start from the same earlier value, and the one that is written last would undo the other. Bins
 * are only ever added to, so they may overlap other bins. */
#pragma once
#include "inline/types.h"

/* This is the memory of one reduction's results. */
struct culi_results_span {
    const char *name;
    uintptr_t start, end;
    bool has_bins;
};

static inline struct culi_results_span culi_span_of(const char *name, const volatile void *start, size_t size,
                                                    bool has_bins) {
    const struct culi_results_span span = {name, (uintptr_t)start, (uintptr_t)start + size, has_bins};
    return span;
}

/* Returns a span before spans[last] that must not overlap that one and does, or NULL. */
static inline const struct culi_results_span *culi_find_overlap(const struct culi_results_span *spans,
                                                                size_t last) {
    for (size_t i = 0; i < last; i++) {
        const uintptr_t start = spans[i].start > spans[last].start ? spans[i].start : spans[last].start;
        const uintptr_t end = spans[i].end < spans[last].end ? spans[i].end : spans[last].end;
        if (start < end && !(spans[i].has_bins && spans[last].has_bins))
            return &spans[i];
    }
    return NULL;
}
