/* Compares two views of a kernel's parameters. */
#pragma once
#include "core/arguments.h"

/* Whether two types cannot both be right. Signs may differ, bytes may stand for anything, and between two
 * source files an integer may hold an address. */
CULI_COLD int culi_types_clash(unsigned a, unsigned b) {
    if ((a ^ b) & CULI_POINTER)
        return ((a & CULI_POINTER ? b : a) & CULI_FLOATING) != 0;
    return (a & CULI_NUMBER_SIZE) > 1 && (b & CULI_NUMBER_SIZE) > 1 &&
           (a ^ b) & (CULI_NUMBER_SIZE | CULI_FLOATING);
}

CULI_FUNCTION int culi_clashes(struct culi_parameter a, struct culi_parameter b) {
    return a.size != b.size || (a.type != b.type && a.type && culi_types_clash(a.type, b.type));
}

/* Whether the kernel is there, and its caller and its owner agree on the parameters. */
CULI_FUNCTION int culi_agrees(const struct culi_kernel *kernel) {
    const struct culi_signature here = kernel->signature, there = kernel->exported->signature;
    if (kernel->exported->absent || here.count != there.count)
        return 0;
    for (size_t i = 0; i < here.count; i++)
        if (culi_clashes(here.parameters[i], there.parameters[i]))
            return 0;
    return 1;
}

CULI_COLD void culi_say_type(char *text, unsigned type) {
    const unsigned size = type & CULI_NUMBER_SIZE;
    if (type & CULI_POINTER)
        culi_say(text, "a pointer%s", size ? " to " : "");
    if (type & CULI_FLOATING)
        culi_say(text, "%s", size == 4 ? "float" : size == 8 ? "double" : "long double");
    else if (size && !(type & (CULI_SIGNED | CULI_UNSIGNED)))
        culi_say(text, "a 16-bit float");
    else if (size)
        culi_say(text, "an integer of %u bytes", size);
}

/* Says what a parameter is `here`, which is `where`, and what it is `there`. */
CULI_COLD void culi_say_clash(char *text, struct culi_parameter here, const char *where,
                              struct culi_parameter there) {
    if (here.size != there.size) {
        culi_say(text, " is %u bytes %s, but %u", here.size, where, there.size);
        return;
    }
    culi_say(text, " is ");
    culi_say_type(text, here.type);
    culi_say(text, " %s, but ", where);
    culi_say_type(text, there.type);
}

CULI_COLD cudaError_t culi_refuse_kernel(struct culi_plan *plan) {
    const struct culi_kernel *kernel = &plan->command->kernel;
    const struct culi_signature here = kernel->signature, there = kernel->exported->signature;
    if (kernel->exported->absent)
        return culi_refuse(plan, cudaErrorInvalidDeviceFunction, "%s", kernel->exported->absent);
    if (here.count != there.count)
        culi_refuse(plan, cudaErrorInvalidValue,
                    "the kernel has %zu parameters in this file, but %zu where it is exported", here.count,
                    there.count);
    for (size_t i = 0; !plan->message && i < here.count; i++)
        if (culi_clashes(here.parameters[i], there.parameters[i])) {
            culi_say_clash(culi_blame(plan, "parameter", i), here.parameters[i], "in this file",
                           there.parameters[i]);
            culi_say(plan->message, " where the kernel is exported");
        }
    if (!plan->message)
        return culi_refuse(plan, cudaErrorInvalidDeviceFunction, "the kernel pointer is null");
    culi_say(plan->message, "\n  fix: build both files from the same headers, with the same -D options");
    return cudaErrorInvalidValue;
}
