/* The verb "launch". */
#pragma once
#include "core/debug.h"
#include "core/limits.h"

CULI_FUNCTION cudaError_t culi_call_runtime(const struct culi_plan *plan) {
    return cudaLaunchKernelExC(&plan->launch, plan->handle,
                               (void **)culi_writable((const void *)plan->command->values));
}

/* Tries a failed launch again, if its kernel has lost the opt-in for shared memory. */
CULI_COLD cudaError_t culi_retry(struct culi_plan *plan, cudaError_t status) {
    int raised = 0;
    if ((status != cudaErrorInvalidValue && status != cudaErrorCooperativeLaunchTooLarge) ||
        !plan->launch.dynamicSmemBytes || culi_is_capturing(plan->launch.stream) ||
        culi_opt_in(plan, &raised) != cudaSuccess || !raised)
        return status;
    (void)cudaGetLastError();
    return culi_call_runtime(plan);
}

/* Hands back the one attribute through which the runtime answers. */
CULI_OUT_OF_LINE void culi_answer(const struct culi_plan *plan) {
#if CUDART_VERSION >= 12040
    const cuda_launch_config *config = plan->command->config;
    cudaLaunchAttribute *given = (cudaLaunchAttribute *)culi_writable(config->attributes);
    for (unsigned i = 0; i < config->attribute_count && i < plan->launch.numAttrs; i++)
        if (plan->attributes[i].id == cudaLaunchAttributeDeviceUpdatableKernelNode &&
            plan->attributes[i].val.deviceUpdatableKernelNode.devNode !=
                given[i].val.deviceUpdatableKernelNode.devNode)
            given[i] = plan->attributes[i];
#endif
    (void)plan;
}

/* A launch is judged by its own return value, never by the last error. */
CULI_FUNCTION cudaError_t culi_issue(struct culi_plan *plan) {
    const cudaError_t status = culi_call_runtime(plan);
    if (status != cudaSuccess)
        CULI_PASS(culi_retry(plan, status));
    if (plan->launch.numAttrs)
        culi_answer(plan);
    return cudaSuccess;
}

CULI_COLD void culi_say_config(char *text, const struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const cudaLaunchConfig_t *launch = &plan->launch;
    const unsigned form = culi_form_of(config);
    const double *numbers = config->impl_numbers;
    if (form & CULI_UNFIT_GRID)
        culi_say(text, "grid %.17g", numbers[0]);
    else if (form & CULI_COUNTED_GRID && !launch->gridDim.x)
        culi_say(text, "grid for (%.17g, %.17g, %.17g)", numbers[0], numbers[1], numbers[2]);
    else
        culi_say_axes(text, "grid", launch->gridDim);
    if (form & CULI_UNFIT_BLOCK)
        culi_say(text, ", block %.17g", numbers[0]);
    else if (form & CULI_AUTO_BLOCK && !launch->blockDim.x)
        culi_say(text, ", block auto");
    else
        culi_say_axes(text, ", block", launch->blockDim);
    culi_say(text, ", shared %.17g, ", form & CULI_UNFIT_SHARED ? numbers[0] : (double)config->shared);
    if (launch->stream == cudaStreamLegacy || launch->stream == cudaStreamPerThread)
        culi_say(text, "%s stream", launch->stream == cudaStreamLegacy ? "default" : "per-thread");
    else
        culi_say(text, "stream %p", (void *)launch->stream);
    for (const struct culi_option *option = culi_options(); option->name; option++) {
        unsigned value[3];
        const int set = culi_read_option(config, option, value);
        const cudaLaunchAttributeValue *resolved = culi_attribute(plan, option->attribute);
        if (option->type == CULI_AXES && resolved) { /* perhaps from a raw attribute */
            memcpy(value, resolved, sizeof value);
            culi_say(text, ", ");
            culi_say_axes(text, option->name, culi_at_least_1(value[0], value[1], value[2]));
        } else if (option->type == CULI_NUMBER && set) {
            culi_say(text, ", %s %d", option->name, (int)value[0]);
        } else if (option->type == CULI_FLAG && set) {
            culi_say(text, ", %s", option->name);
        }
    }
    if (config->attribute_count)
        culi_say(text, ", attribute_count %u", config->attribute_count);
}

CULI_COLD void culi_trace_launch(char *text, const struct culi_plan *plan) {
    culi_say(text, "(");
    culi_say_arguments(text, plan->command);
    culi_say(text, "), ");
    culi_say_config(text, plan);
}

CULI_COLD void culi_describe_launch(char *text, const struct culi_plan *plan) {
    const struct culi_kernel *kernel = &plan->command->kernel;
    if (kernel->exported->absent)
        return;
    culi_say(text, "\n  config: ");
    culi_say_config(text, plan);
    if (kernel->signature.count && culi_agrees(kernel)) {
        culi_say(text, "\n  arguments: ");
        culi_say_arguments(text, plan->command);
    }
}

CULI_FUNCTION cudaError_t culi_execute_launch(const struct culi_command *command) {
    static const struct culi_verb launch = {"launch of ",   culi_issue,        culi_describe_launch,
                                            culi_resolve,   culi_check_launch, culi_trace_launch,
                                            culi_find_cause};
    return culi_is_empty(command) ? cudaSuccess : culi_execute(&launch, command);
}

/* These initialise the export of a slot, and of a kernel that this file's cudart knows. */
#define CULI_EMPTY_EXPORT(why) {NULL, why, 1, {0, NULL}, cudaPeekAtLastError, culi_execute_launch}
#define CULI_OWN_EXPORT(handle, count, parameters) \
    {handle, NULL, 0, {count, parameters}, cudaPeekAtLastError, culi_execute_launch}
