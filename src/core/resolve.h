/* Checks a launch, and turns its config into the runtime's. */
#pragma once
#include "core/arguments.h"
#include "core/fit.h"

/* Starts a cause that is about one argument; the caller ends the sentence. */
CULI_COLD char *culi_blame(struct culi_plan *plan, const char *noun, size_t index) {
    culi_refuse(plan, cudaErrorInvalidValue, "%s ", noun);
    culi_say_label(plan->cause, &plan->command->kernel, index);
    return plan->cause;
}

/* Whether two files' views of a parameter cannot both be right. An integer may hold a pointer's address. */
CULI_FUNCTION int culi_clashes(struct culi_parameter a, struct culi_parameter b) {
    return a.size != b.size || (CULI_RARELY(a.number != b.number) && a.number && b.number &&
                                !((a.number ^ b.number) & CULI_POINTED_TO));
}

CULI_COLD void culi_say_number(char *text, unsigned number) {
    const unsigned size = number % CULI_FLOATING;
    culi_say(text, "%s", number & CULI_POINTED_TO ? "a pointer to " : "");
    if (number & CULI_FLOATING)
        culi_say(text, "%s", size == 4 ? "float" : size == 8 ? "double" : "long double");
    else
        culi_say(text, "an integer of %u bytes", size);
}

/* Says what the parameter is `here`, which is `where`, and what it is `there`. */
CULI_COLD void culi_say_clash(char *text, struct culi_parameter here, const char *where,
                              struct culi_parameter there) {
    if (here.size != there.size) {
        culi_say(text, " is %zu bytes %s, but %zu", here.size, where, there.size);
        return;
    }
    culi_say(text, " is ");
    culi_say_number(text, here.number);
    culi_say(text, " %s, but ", where);
    culi_say_number(text, there.number);
}

/* Whether the caller and the kernel's owner agree on the parameters. */
CULI_FUNCTION int culi_agrees(const struct culi_kernel *kernel) {
    const struct culi_signature here = kernel->signature, there = kernel->exported->signature;

    if (kernel->exported->absent || here.count != there.count)
        return 0;
    for (size_t i = 0; i < here.count; i++)
        if (culi_clashes(here.parameters[i], there.parameters[i]))
            return 0;
    return 1;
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
    for (size_t i = 0; !*plan->cause && i < here.count; i++)
        if (culi_clashes(here.parameters[i], there.parameters[i])) {
            culi_say_clash(culi_blame(plan, "parameter", i), here.parameters[i], "in this file",
                           there.parameters[i]);
            culi_say(plan->cause, " where the kernel is exported");
        }
    culi_say(plan->cause, "\n  fix: build both files from the same headers, with the same -D options");
    return cudaErrorInvalidValue;
}

CULI_FUNCTION cudaLaunchAttributeValue *culi_add_attribute(struct culi_plan *plan, cudaLaunchAttributeID id) {
    cudaLaunchAttribute *attribute = &plan->attributes[plan->launch.numAttrs++];
    memset(attribute, 0, sizeof *attribute);
    attribute->id = id;
    plan->launch.attrs = plan->attributes;
    return &attribute->val;
}

/* A cluster of one is a cluster, except where it could only do harm: on a device that has none, against the
 * kernel's own, and in a cooperative grid that can do without, since fewer blocks would fit. */
CULI_FUNCTION cudaError_t culi_wants_cluster_of_one(const struct culi_plan *plan, int *wanted) {
    struct culi_traits own;
    CULI_PASS(culi_read_traits(plan, &own));
    *wanted = own.flags & CULI_MAY_CLUSTER &&
              (own.flags & CULI_MUST_CLUSTER || !plan->command->config->cooperative);
    return cudaSuccess;
}

/* The raw attributes come first, so that they keep their indices. */
CULI_FUNCTION cudaError_t culi_resolve_attributes(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    if (config->attribute_count > CULI_MAX_ATTRIBUTES || (config->attribute_count && !config->attributes))
        return culi_refuse(plan, cudaErrorInvalidValue, "attribute_count is %u; %s", config->attribute_count,
                           config->attributes ? "a config allows 16" : "but attributes is NULL");
    for (unsigned i = 0; i < config->attribute_count; i++)
        *culi_add_attribute(plan, config->attributes[i].id) = config->attributes[i].val;
    for (const struct culi_option *option = culi_options(); option->name; option++) {
        unsigned value[3];
        int set = culi_read_option(config, option, value);
        if (set && option->type == CULI_AXES && (value[0] | value[1] | value[2]) == 1)
            CULI_PASS(culi_wants_cluster_of_one(plan, &set));
        if (set)
            memcpy(culi_add_attribute(plan, option->attribute), value, sizeof value);
    }
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_check_numbers(struct culi_plan *plan, unsigned form) {
    static const char *const items[] = {"grid.x", "block.x", "shared"};
    const double *numbers = plan->command->config->impl_numbers;
    for (unsigned i = 0; i < 3; i++)
        if (form & (unsigned)CULI_UNFIT_GRID << i)
            return culi_refuse_number(plan, items[i], numbers[0]);
        else if (form & CULI_COUNTED_GRID && !culi_is_count(numbers[i]))
            return culi_refuse_number(plan, "a count in CUDA_GRID_FOR", numbers[i]);
    return cudaSuccess;
}

/* Whether a sound launch has no elements to cover, and so does nothing. */
CULI_FUNCTION int culi_is_empty(const struct culi_command *command) {
    const double *counts = command->config->impl_numbers;
    return culi_form_of(command->config) & CULI_COUNTED_GRID &&
           (counts[0] <= 0 || counts[1] <= 0 || counts[2] <= 0) && culi_is_count(counts[0]) &&
           culi_is_count(counts[1]) && culi_is_count(counts[2]) && culi_agrees(&command->kernel);
}

CULI_FUNCTION const void *culi_handle(const struct culi_kernel *kernel) {
    return kernel->handle ? kernel->handle : kernel->exported->handle;
}

CULI_OUT_OF_LINE cudaError_t culi_resolve_config(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const unsigned form = culi_form_of(config);
    CULI_PASS(culi_check_numbers(plan, form));
    if (culi_has_options(config))
        CULI_PASS(culi_resolve_attributes(plan));
    if (config->shared)
        CULI_PASS(culi_resolve_shared(plan));
    return form ? culi_fit(plan, form) : cudaSuccess;
}

/* For a launch that is not empty. */
CULI_FUNCTION cudaError_t culi_resolve(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    if (!culi_agrees(&plan->command->kernel))
        return culi_refuse_kernel(plan);
    plan->handle = culi_handle(&plan->command->kernel);
    if (!plan->handle)
        return culi_refuse(plan, cudaErrorInvalidDeviceFunction, "the kernel pointer is null");
    const int asks_more = (config->impl_form | config->shared | (size_t)culi_has_options(config)) != 0;
    return CULI_RARELY(asks_more) ? culi_resolve_config(plan) : cudaSuccess;
}
