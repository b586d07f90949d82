/* Checks a command, and turns its config into cudart's.
 *
 * The signatures are compared at every launch. A config that has only a grid, a block and a stream needs
 * nothing more. Otherwise its numbers are checked, its options become attributes, the kernel is given its
 * shared memory, and the block and the grid are fitted, in that order, since each step uses those before
 * it. */
#pragma once
#include "core/launching/fit.h"
#include "core/launching/shared_memory.h"
#include "core/launching/signature.h"

/* ---- Options ---- */

/* Adds an attribute, and returns its value for the caller to set. */
CULI_COLD cudaLaunchAttributeValue *culi_add_attribute(struct culi_plan *plan, cudaLaunchAttributeID id) {
    CULI_INVARIANT(plan->launch.numAttrs < CULI_MAX_ATTRIBUTES);
    cudaLaunchAttribute *attribute = &plan->attributes[plan->launch.numAttrs++];
    memset(attribute, 0, sizeof *attribute);
    attribute->id = id;
    plan->launch.attrs = plan->attributes;
    return &attribute->val;
}

/* Adds the config's cluster as an attribute. A cluster of several blocks is always added. A cluster of one
 * block is left out if the device has no clusters, or the kernel has its own. It is also left out of a
 * cooperative launch, where it would let fewer blocks fit, unless the kernel must be given a cluster. */
CULI_COLD void culi_resolve_cluster(struct culi_plan *plan, unsigned traits) {
    const cuda_launch_config *config = plan->command->config;
    const dim3 cluster = culi_cluster_dims(config->cluster.x, config->cluster.y, config->cluster.z);
    const int keeps_single_block =
        traits & CULI_MAY_CLUSTER && (traits & CULI_MUST_CLUSTER || !config->cooperative);
    if (culi_volume(cluster) > 1 || keeps_single_block)
        memcpy(&culi_add_attribute(plan, cudaLaunchAttributeClusterDimension)->clusterDim, &cluster,
               sizeof cluster);
}

/* Gives the plan the config's raw attributes, and then one for each option that is set. The raw ones come
 * first, so that culi_return_device_node finds each at its old index.
 *
 * `traits` are the kernel's flags of enum culi_trait. They are sure to have been asked for only if the config
 * has a cluster. An option that needs them too must be added to `needs_facts` in culi_resolve_config. */
CULI_COLD cudaError_t culi_resolve_options(struct culi_plan *plan, unsigned traits) {
    const cuda_launch_config *config = plan->command->config;
    if (config->attribute_count > CULI_MAX_RAW_ATTRIBUTES || (config->attribute_count && !config->attributes))
        return culi_refuse(plan, cudaErrorInvalidValue, "attribute_count is %u; %s", config->attribute_count,
                           config->attributes ? "a config allows 16" : "but attributes is NULL");
    for (unsigned i = 0; i < config->attribute_count; i++)
        *culi_add_attribute(plan, config->attributes[i].id) = config->attributes[i].val;
    if (culi_is_set(config->cluster))
        culi_resolve_cluster(plan, traits);
    if (config->cooperative)
        culi_add_attribute(plan, cudaLaunchAttributeCooperative)->cooperative = 1;
    if (config->overlap_previous)
        culi_add_attribute(plan, cudaLaunchAttributeProgrammaticStreamSerialization)
            ->programmaticStreamSerializationAllowed = 1;
    if (config->priority)
        culi_add_attribute(plan, cudaLaunchAttributePriority)->priority = config->priority;
    return cudaSuccess;
}

/* ---- Numbers ---- */

/* Refuses a grid, a block or a shared size that did not fit in its field, and a count of CUDA_GRID_FOR that
 * is negative or not finite. If a count is 0, it marks the plan as empty. */
CULI_COLD cudaError_t culi_check_numbers(struct culi_plan *plan, unsigned form) {
    const cuda_launch_config *config = plan->command->config;
    const double *numbers = config->impl_numbers;
    if (form & CULI_UNFIT_GRID)
        return culi_refuse_number(plan, "grid.x", config->impl_unfit);
    if (form & CULI_UNFIT_BLOCK)
        return culi_refuse_number(plan, "block.x", config->impl_unfit);
    if (form & CULI_UNFIT_SHARED)
        return culi_refuse_number(plan, "shared", config->impl_unfit);
    if (!(form & (CULI_COUNTED_GRID | CULI_AUTO_BLOCK)))
        return cudaSuccess;
    for (int axis = 0; axis < 3; axis++) {
        if (!culi_is_within(numbers[axis], DBL_MAX))
            return culi_refuse_number(plan, "a count in CUDA_GRID_FOR", numbers[axis]);
        if (numbers[axis] <= 0 && form & CULI_COUNTED_GRID)
            plan->is_empty = 1;
    }
    return cudaSuccess;
}

/* ---- The whole ---- */

/* Resolves any config, by the steps that the top of this file lists. */
CULI_COLD cudaError_t culi_resolve_config(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const unsigned form = culi_form_of(config);
    struct culi_facts *facts = NULL;
    CULI_PASS(culi_check_numbers(plan, form));
    if (plan->is_empty)
        return cudaSuccess;
    const int needs_facts = form || config->shared || culi_is_set(config->cluster);
    if (!needs_facts)
        return culi_resolve_options(plan, 0);
    CULI_PASS(culi_get_facts(plan, CULI_AS_REMEMBERED, &facts));
    if (culi_has_options(config))
        CULI_PASS(culi_resolve_options(plan, facts->traits));
    if (config->shared > facts->shared_without_opt_in)
        CULI_PASS(culi_resolve_shared(plan, facts));
    return form ? culi_fit(plan, facts, form) : cudaSuccess;
}

/* Makes a plan of a command. The most common configs are settled here, in optimised code, and the rest go to
 * culi_resolve_config. */
CULI_FUNCTION cudaError_t culi_resolve(struct culi_plan *plan, const struct culi_command *command) {
    const cuda_launch_config *config = command->config;
    culi_start_plan(plan, command);
    if (!culi_agrees(&command->kernel) || !plan->handle)
        return culi_refuse_kernel(plan);
    if (config->shared || culi_has_options(config))
        return culi_resolve_config(plan);
    if (config->impl_form == CULI_AS_GIVEN || culi_fit_usual(plan))
        return cudaSuccess;
    return culi_resolve_config(plan);
}
