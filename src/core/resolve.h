/* Checks a launch, and turns its config into the runtime's. */
#pragma once
#include "core/fit.h"
#include "core/signature.h"

CULI_COLD cudaLaunchAttributeValue *culi_add_attribute(struct culi_plan *plan, cudaLaunchAttributeID id) {
    cudaLaunchAttribute *attribute = &plan->attributes[plan->launch.numAttrs++];
    memset(attribute, 0, sizeof *attribute);
    attribute->id = id;
    plan->launch.attrs = plan->attributes;
    return &attribute->val;
}

/* The raw attributes come first, so that they keep their indices. A cluster of one block is left out where it
 * could only do harm: on a device that has none, against the kernel's own, and in a cooperative grid that can
 * do without, since fewer blocks would fit. */
CULI_COLD cudaError_t culi_resolve_attributes(struct culi_plan *plan, unsigned traits) {
    const cuda_launch_config *config = plan->command->config;
    const dim3 cluster = culi_at_least_1(config->cluster.x, config->cluster.y, config->cluster.z);
    const int wants_one = traits & CULI_MAY_CLUSTER && (traits & CULI_MUST_CLUSTER || !config->cooperative);
    if (config->attribute_count > CULI_MAX_ATTRIBUTES || (config->attribute_count && !config->attributes))
        return culi_refuse(plan, cudaErrorInvalidValue, "attribute_count is %u; %s", config->attribute_count,
                           config->attributes ? "a config allows 16" : "but attributes is NULL");
    for (unsigned i = 0; i < config->attribute_count; i++)
        *culi_add_attribute(plan, config->attributes[i].id) = config->attributes[i].val;
    if (culi_volume(cluster) > 1 || (culi_is_set(config->cluster) && wants_one))
        memcpy(culi_add_attribute(plan, cudaLaunchAttributeClusterDimension), &cluster, sizeof cluster);
    if (config->cooperative)
        culi_add_attribute(plan, cudaLaunchAttributeCooperative)->cooperative = 1;
    if (config->overlap_previous)
        culi_add_attribute(plan, cudaLaunchAttributeProgrammaticStreamSerialization)
            ->programmaticStreamSerializationAllowed = 1;
    if (config->priority)
        culi_add_attribute(plan, cudaLaunchAttributePriority)->priority = config->priority;
    return cudaSuccess;
}

/* What culi_resolve_config returns for a sound launch with no elements to cover. It does nothing. */
#define CULI_EMPTY cudaErrorNotReady

CULI_COLD cudaError_t culi_check_numbers(struct culi_plan *plan, unsigned form) {
    static const char items[][8] = {"grid.x", "block.x", "shared"};
    const double *numbers = plan->command->config->impl_numbers;
    for (unsigned i = 0; i < 3; i++)
        if (form & (unsigned)CULI_UNFIT_GRID << i)
            return culi_refuse_number(plan, items[i], numbers[0]);
        else if (form & CULI_COUNTED_GRID && !culi_is_within(numbers[i], DBL_MAX))
            return culi_refuse_number(plan, "a count in CUDA_GRID_FOR", numbers[i]);
    const int empty = form & CULI_COUNTED_GRID && (numbers[0] <= 0 || numbers[1] <= 0 || numbers[2] <= 0);
    return empty ? CULI_EMPTY : cudaSuccess;
}

CULI_COLD cudaError_t culi_resolve_config(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const unsigned form = culi_form_of(config);
    struct culi_memo memo;
    memset((void *)&memo, 0, sizeof memo);
    if (form)
        CULI_PASS(culi_check_numbers(plan, form));
    if (form || config->shared || culi_is_set(config->cluster))
        CULI_PASS(culi_recall(plan, &memo, 0));
    if (culi_has_options(config))
        CULI_PASS(culi_resolve_attributes(plan, memo.traits));
    if (config->shared)
        CULI_PASS(culi_resolve_shared(plan, &memo));
    return form ? culi_fit(plan, &memo, form) : cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_resolve(struct culi_plan *plan, const struct culi_command *command) {
    const cuda_launch_config *config = command->config;
    culi_start_plan(plan, command);
    if (!culi_agrees(&command->kernel) || !plan->handle)
        return culi_refuse_kernel(plan);
    if (config->shared || culi_has_options(config))
        return culi_resolve_config(plan);
    return !config->impl_form || (config->impl_form == CULI_COUNTED_GRID && culi_fit_simply(plan))
               ? cudaSuccess
               : culi_resolve_config(plan);
}
