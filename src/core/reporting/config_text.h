/* A launch's config in words, such as `grid (4, 1, 1), block (256, 1, 1), shared 0, default stream`.
 *
 * It shows the plan as far as that was resolved, and otherwise what the program asked for. */
#pragma once
#include "core/launching/plan.h"

CULI_COLD void culi_say_axes(char *text, const char *what, dim3 axes) {
    culi_say(text, "%s (%u, %u, %u)", what, axes.x, axes.y, axes.z);
}

CULI_COLD void culi_say_sizes(char *text, const struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const cudaLaunchConfig_t *launch = &plan->launch;
    const unsigned form = culi_form_of(config);
    const double *numbers = config->impl_numbers;
    if (form & CULI_UNFIT_GRID)
        culi_say(text, "grid %.17g", config->impl_unfit);
    else if (form & CULI_COUNTED_GRID && !launch->gridDim.x)
        culi_say(text, "grid for (%.17g, %.17g, %.17g)", numbers[0], numbers[1], numbers[2]);
    else
        culi_say_axes(text, "grid", launch->gridDim);
    if (form & CULI_UNFIT_BLOCK)
        culi_say(text, ", block %.17g", config->impl_unfit);
    else if (form & CULI_AUTO_BLOCK && !launch->blockDim.x)
        culi_say(text, ", block auto");
    else
        culi_say_axes(text, ", block", launch->blockDim);
    culi_say(text, ", shared %.17g", form & CULI_UNFIT_SHARED ? config->impl_unfit : (double)config->shared);
}

CULI_COLD void culi_say_stream(char *text, cudaStream_t stream) {
    if (stream == cudaStreamLegacy)
        culi_say(text, ", default stream");
    else if (stream == cudaStreamPerThread)
        culi_say(text, ", per-thread stream");
    else
        culi_say(text, ", stream %p", (void *)stream);
}

CULI_COLD void culi_say_config(char *text, const struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    culi_say_sizes(text, plan);
    culi_say_stream(text, plan->launch.stream);
    if (culi_is_set(config->cluster) || culi_find_attribute(plan, cudaLaunchAttributeClusterDimension))
        culi_say_axes(text, ", cluster", culi_cluster_or(plan, config->cluster));
    if (config->cooperative)
        culi_say(text, ", cooperative");
    if (config->overlap_previous)
        culi_say(text, ", overlap_previous");
    if (config->priority)
        culi_say(text, ", priority %d", config->priority);
    if (config->attribute_count)
        culi_say(text, ", attribute_count %u", config->attribute_count);
}
