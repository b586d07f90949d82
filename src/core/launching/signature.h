/* Compares the caller's view of a kernel's parameters with the owner's.
 *
 * The two were compiled apart, perhaps with different macros. They must agree on the number of parameters,
 * and on each one's size. Type codes and layouts are compared where both sides have them, and only a
 * contradiction counts, so that no right program is refused. */
#pragma once
#include "core/declaring/layout.h"
#include "core/reporting/argument_text.h"

/* Returns whether two type codes cannot both be right. Signs may differ, a one-byte type such as char may
 * stand for any other, and between two source files an integer may hold an address. */
CULI_COLD int culi_types_clash(unsigned a, unsigned b) {
    if ((a & CULI_POINTER) != (b & CULI_POINTER)) {
        const unsigned number = a & CULI_POINTER ? b : a;
        return (number & CULI_FLOATING) != 0;
    }
    const unsigned a_size = a & CULI_NUMBER_SIZE;
    const unsigned b_size = b & CULI_NUMBER_SIZE;
    if (a_size <= 1 || b_size <= 1)
        return 0;
    return a_size != b_size || (a & CULI_FLOATING) != (b & CULI_FLOATING);
}

/* Returns how many bytes of layout.h's sample start at `bytes`, of which there are `size`. An integer member
 * shows as many as it is wide. */
CULI_COLD size_t culi_sample_width(const unsigned char *bytes, size_t size) {
    size_t width = 0;
    while (width < size && width < 8 && bytes[width] == (unsigned char)(CULI_SAMPLE >> 8 * width))
        width++;
    return width;
}

/* Returns whether each of two bytes has a bit that the other lacks. Mere inequality proves nothing, since C++
 * leaves some members zero that C fills, and such a member may be a bit-field. */
CULI_COLD int culi_bytes_clash(unsigned char a, unsigned char b) { return (a & ~b) && (b & ~a); }

/* Returns whether two layouts contradict each other from their first byte on. A single byte proves nothing:
 * it may be a bool or a default dim3's 1, or hold bit-fields of which one file sampled more. So two bytes in
 * a row must clash, or an integer must be wider in one layout than in the other. */
CULI_COLD int culi_layouts_clash_at(const unsigned char *a, const unsigned char *b, size_t size) {
    if (size >= 2 && culi_bytes_clash(a[0], b[0]) && culi_bytes_clash(a[1], b[1]))
        return 1;
    const size_t a_width = culi_sample_width(a, size);
    const size_t b_width = culi_sample_width(b, size);
    /* An odd width is no integer's. It is a 1 that proves nothing, or bit-fields that match by chance. */
    const int are_integers = a_width >= 2 && b_width >= 2 && a_width % 2 == 0 && b_width % 2 == 0;
    return are_integers && a_width != b_width;
}

/* Returns the offset at which two layouts first contradict each other, or else their size. It skips each 8
 * bytes that are equal in both or zero in one, as most are. */
CULI_COLD size_t culi_first_clash(const void *a_layout, const void *b_layout, size_t size) {
    const unsigned char *a = (const unsigned char *)a_layout;
    const unsigned char *b = (const unsigned char *)b_layout;
    for (size_t word = 0; word < size; word += 8) {
        const size_t end = size - word < 8 ? size : word + 8;
        uint64_t a_word = 0;
        uint64_t b_word = 0;
        memcpy(&a_word, a + word, end - word);
        memcpy(&b_word, b + word, end - word);
        if (a_word == b_word || !a_word || !b_word)
            continue;
        for (size_t at = word; at < end; at++)
            if (a[at] != 0 && culi_layouts_clash_at(a + at, b + at, size - at))
                return at;
    }
    return size;
}

/* Returns whether two views of a parameter contradict each other: in size, in layout or in type. */
CULI_COLD int culi_clashes(struct culi_parameter a, struct culi_parameter b) {
    if (a.size != b.size)
        return 1;
    if (a.layout && b.layout)
        return a.layout != b.layout && culi_first_clash(a.layout, b.layout, a.size) < a.size;
    return a.type != b.type && a.type && culi_types_clash(a.type, b.type);
}

/* Most parameters are equal in all that can be compared, and need no closer look. */
CULI_FUNCTION int culi_is_plainly_same(const struct culi_parameter *a, const struct culi_parameter *b) {
    return a->size == b->size && (a->type == b->type || !a->type) && (a->layout == b->layout || !b->layout);
}

/* Returns whether the kernel is there, and its caller and its owner agree on its parameters. */
CULI_NOT_COPIED int culi_agrees(const struct culi_kernel *kernel) {
    const struct culi_signature here = kernel->signature;
    const struct culi_signature there = kernel->exported->signature;
    if (kernel->exported->absent || here.count != there.count)
        return 0;
    for (size_t i = 0; i < here.count; i++)
        if (!culi_is_plainly_same(&here.parameters[i], &there.parameters[i]) &&
            culi_clashes(here.parameters[i], there.parameters[i]))
            return 0;
    return 1;
}

CULI_COLD void culi_say_type(char *text, unsigned type) {
    const unsigned size = type & CULI_NUMBER_SIZE;
    if (type & CULI_POINTER)
        culi_say(text, "a pointer%s", size ? " to " : "");
    if (type & CULI_FLOATING && size == sizeof(float))
        culi_say(text, "float");
    else if (type & CULI_FLOATING)
        culi_say(text, "%sdouble", size == sizeof(double) ? "" : "long ");
    else if (type & (CULI_SIGNED | CULI_UNSIGNED))
        culi_say(text, "an integer of %u bytes", size);
    else if (size)
        culi_say(text, "a 16-bit float");
}

/* Says how two views of a parameter differ. The text already ends with the parameter's name, and the caller
 * adds where the second view is from. With "in this file" as `where`, the middle line is this function's:
 *
 *     parameter n
 *     is 8 bytes in this file, but 4
 *     where the kernel is exported
 */
CULI_COLD void culi_say_clash(char *text, struct culi_parameter here, const char *where,
                              struct culi_parameter there) {
    if (here.size != there.size) {
        culi_say(text, " is %u bytes %s, but %u", here.size, where, there.size);
    } else if (here.layout && there.layout) {
        culi_say(text, " is laid out differently near byte %zu %s and",
                 culi_first_clash(here.layout, there.layout, here.size), where);
    } else {
        culi_say(text, " is ");
        culi_say_type(text, here.type);
        culi_say(text, " %s, but ", where);
        culi_say_type(text, there.type);
    }
}

/* Refuses a launch whose kernel is not there, or whose signatures disagree. */
CULI_COLD cudaError_t culi_refuse_kernel(struct culi_plan *plan) {
    const struct culi_kernel *kernel = &plan->command->kernel;
    const struct culi_signature here = kernel->signature;
    const struct culi_signature there = kernel->exported->signature;
    if (kernel->exported->absent)
        return culi_refuse(plan, cudaErrorInvalidDeviceFunction, "%s", kernel->exported->absent);
    if (culi_agrees(kernel))
        return culi_refuse(plan, cudaErrorInvalidDeviceFunction, "the kernel pointer is null");
    if (here.count != there.count) {
        culi_refuse(plan, cudaErrorInvalidValue,
                    "the kernel has %zu parameters in this file, but %zu where it is exported", here.count,
                    there.count);
    } else {
        size_t i = 0;
        while (!culi_clashes(here.parameters[i], there.parameters[i]))
            i++;
        culi_say_clash(culi_refuse_by_label(plan, "parameter", i), here.parameters[i], "in this file",
                       there.parameters[i]);
        culi_say(plan->message, " where the kernel is exported");
    }
    culi_say(plan->message, "\n  fix: build both files from the same headers, with the same -D options");
    return cudaErrorInvalidValue;
}
