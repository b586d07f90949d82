/* Chooses how a loop is unrolled.
 *
 * A device starts blocks too slowly to be kept busy by a short body with one element for each thread. So in a
 * large loop a thread takes several elements, and in a reduction it always does. That is right for any body,
 * since the compiler keeps the order of accesses that may overlap. With the user's `restrict`, it can also
 * start the loads of all those elements at once. */
#pragma once
#include "inline/records.h"

enum {
    /* A loop is large from this many elements. With four to a thread, its threads still fill a device. */
    CULI_LARGE_LOOP = 1 << 19,

    /* A thread takes this many elements in one turn of its unrolled loop, unless it loads them as vectors. */
    CULI_UNROLLED_ELEMENTS = 4,

    /* One instruction can load this many bytes, from an address that is a multiple of it. */
    CULI_VECTOR_BYTES = 16
};

/* This is all that a variant depends on, besides the loop. prepare.h tries each combination. */
struct culi_occasion {
    bool is_large;
    bool is_aligned; /* every captured pointer is a multiple of 16 */
    bool bins_fit;   /* into shared memory, for each CUDA_REDUCE_ARRAY */
    int long_axis;   /* the axis along which unrolling would pay most */
};

/* Tells whether the user has promised, with `restrict`, that the captured arrays do not overlap. In C, what a
 * restrict pointer leads to may still be reached through another that was computed from it. So the promise
 * counts only if every captured pointer makes it, and no captured struct might hold a pointer. */
CULI_FUNCTION bool culi_is_promised_apart(const struct culi_loop *loop) {
    bool has_promise = false;
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++) {
        if (capture->kind != CULI_VARIABLE)
            continue;
        const bool is_plain_pointer = capture->pointee_size && !capture->is_restrict;
        const bool may_hold_pointer = !capture->pointee_size && !*capture->spelling;
        if (is_plain_pointer || may_hold_pointer)
            return false;
        has_promise |= capture->is_restrict;
    }
    return has_promise;
}

/* Guesses whether a body has much work of its own, and so gains little from being copied many times. */
CULI_FUNCTION bool culi_seems_long(const struct culi_loop *loop) {
    return strstr(loop->body, "for (") || strstr(loop->body, "for(") || strstr(loop->body, "while");
}

/* A warp's load of single bytes or halves leaves most of the memory's width unused, and a reduction gains
 * from wider loads of floats too. This returns how many adjacent elements a thread should take so that the
 * compiler can load a vector at once, or 1. The compiler does that only if it can tell the arrays apart. */
CULI_FUNCTION int culi_adjacent_elements(const struct culi_loop *loop) {
    const size_t widest_that_gains = culi_has_reductions(loop) ? 4 : 2;
    size_t widest = 0, pointers = 0;
    if (loop->rank != 1 || culi_kept_axis(loop) != CULI_NO_AXIS)
        return 1;
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++) {
        pointers += capture->pointee_size != 0;
        widest = capture->pointee_size > widest ? capture->pointee_size : widest;
    }
    const bool are_apart = pointers == 1 || culi_is_promised_apart(loop);
    if (!widest || widest > widest_that_gains || !are_apart || culi_seems_long(loop))
        return 1;
    return CULI_VECTOR_BYTES / (int)widest;
}

CULI_FUNCTION int culi_run_length(const struct culi_loop *loop, struct culi_occasion occasion) {
    return occasion.is_large && occasion.is_aligned ? culi_adjacent_elements(loop) : 1;
}

/* This is the variant of a small loop, in which a thread has one element unless the grid's limits give it
 * more. Its inner axis is y if the loop has one. */
CULI_FUNCTION struct culi_variant culi_plain_variant(const struct culi_loop *loop) {
    const struct culi_variant variant = {loop->rank > 1 ? 1 : 0, 1, 1, false, false, false, false};
    return variant;
}

/* This is the variant of a large loop without reductions. Unrolled along x, a thread's elements lie a block
 * apart, so that a warp's are adjacent. Unrolled along y, a thread takes adjacent rows, which a stencil reads
 * again. */
CULI_FUNCTION struct culi_variant culi_large_variant(const struct culi_loop *loop,
                                                     struct culi_occasion occasion) {
    struct culi_variant variant = culi_plain_variant(loop);
    variant.grid_covers = true;
    variant.uses_restrict = culi_is_promised_apart(loop);
    if (loop->rank > 1 && occasion.long_axis > 0) {
        variant.run_length = CULI_UNROLLED_ELEMENTS;
        return variant;
    }
    variant.inner_axis = 0;
    variant.run_length = culi_run_length(loop, occasion);
    variant.is_aligned = variant.run_length > 1;
    variant.runs = variant.is_aligned ? 1 : (int)CULI_UNROLLED_ELEMENTS;
    return variant;
}

/* Returns `axis` if a reduction can be unrolled along it, and otherwise the first axis that is not kept. A
 * loop whose only index is kept gets axis 1, whose extent is 1. */
CULI_FUNCTION int culi_reduced_axis(const struct culi_loop *loop, int axis) {
    const int kept = culi_kept_axis(loop);
    if (axis != kept && axis < loop->rank)
        return axis;
    return kept == 0 ? 1 : 0;
}

CULI_FUNCTION struct culi_variant culi_reducing_variant(const struct culi_loop *loop,
                                                        struct culi_occasion occasion) {
    struct culi_variant variant = culi_plain_variant(loop);
    variant.inner_axis = culi_reduced_axis(loop, occasion.long_axis);
    variant.run_length = culi_run_length(loop, occasion);
    variant.is_aligned = variant.run_length > 1;
    variant.uses_restrict = occasion.is_large && culi_is_promised_apart(loop);
    variant.bins_are_shared = occasion.bins_fit && culi_find_capture(loop, CULI_REDUCED_ARRAY);
    if (variant.inner_axis < loop->rank)
        variant.runs = variant.is_aligned || culi_seems_long(loop) ? 2 : (int)CULI_UNROLLED_ELEMENTS;
    return variant;
}

CULI_FUNCTION struct culi_variant culi_choose_variant(const struct culi_loop *loop,
                                                      struct culi_occasion occasion) {
    if (culi_has_reductions(loop))
        return culi_reducing_variant(loop, occasion);
    return occasion.is_large && loop->rank ? culi_large_variant(loop, occasion) : culi_plain_variant(loop);
}

CULI_FUNCTION bool culi_is_same_variant(const struct culi_variant *a, const struct culi_variant *b) {
    return a->inner_axis == b->inner_axis && a->runs == b->runs && a->run_length == b->run_length &&
           a->grid_covers == b->grid_covers && a->is_aligned == b->is_aligned &&
           a->uses_restrict == b->uses_restrict && a->bins_are_shared == b->bins_are_shared;
}
