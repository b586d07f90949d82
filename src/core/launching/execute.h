/* The path of every launch, on the owner's side.
 *
 * culi_execute resolves a command, and issues it: gives it to cudart. A launch that succeeds is noted among
 * the thread's recent ones, in case it faults later. One that fails is explained. */
#pragma once
#include "core/declaring/export.h"
#include "core/launching/modes.h"
#include "core/launching/resolve.h"
#include "core/reporting/limits.h"

CULI_FUNCTION void culi_note_launch(struct culi_thread *thread, const struct culi_site *site) {
    struct culi_recent_launch *recent = &thread->recent[thread->launch_count % CULI_RECENT_LAUNCHES];
    size_t size = 0;
    thread->launch_count++;
    recent->file = site->file;
    recent->line = (unsigned)site->line;
    for (; size < sizeof recent->name - 1 && site->name[size]; size++)
        recent->name[size] = site->name[size];
    recent->name[size] = '\0';
}

CULI_COLD void culi_find_cause(struct culi_plan *plan, cudaError_t status) {
    const struct culi_command *command = plan->command;
    plan->message = culi_heading(command->thread, status, command->site, "launch of ");
    if (!culi_explain_limits(plan, status))
        culi_explain_status(plan->message, command->thread, status);
}

/* Completes the message about a failed launch, and returns `status`. The config and the arguments come last,
 * so that a long list of them cannot push the cause out of the message. */
CULI_COLD cudaError_t culi_explain_launch(struct culi_plan *plan, cudaError_t status) {
    const struct culi_command *command = plan->command;
    if (!plan->message)
        CULI_QUIETLY(culi_find_cause(plan, status));
    CULI_INVARIANT(command->thread->explained == status);
    if (command->kernel.exported->absent) /* with no kernel, the config and the arguments do not matter */
        return status;
    culi_say(plan->message, "\n  config: ");
    culi_say_config(plan->message, plan);
    if (command->kernel.signature.count && culi_agrees(&command->kernel)) {
        culi_say(plan->message, "\n  arguments: ");
        culi_say_arguments(plan->message, command);
    }
    return status;
}

/* Issues a plan, and explains any failure. `status` is the result of resolving the plan, and if that is a
 * failure, nothing is issued. While cudart is being called, a batch can find the plan in the owner's
 * state. */
CULI_FUNCTION cudaError_t culi_issue_or_explain(struct culi_plan *plan, cudaError_t status,
                                                culi_issuer *issue) {
    struct culi_thread *caller = plan->command->thread;
    if (status != cudaSuccess)
        return culi_explain_launch(plan, status);
    if (plan->is_empty)
        return cudaSuccess;
    culi_announce_call(plan->launch.stream);
    plan->owner_thread->launching = plan;
    const int has_no_modes = caller->modes == CULI_MODES_ARE_READ;
    status = has_no_modes ? issue(plan) : culi_issue_in_modes(plan, issue);
    plan->owner_thread->launching = NULL;
    if (status != cudaSuccess)
        return culi_explain_launch(plan, status);
    culi_note_launch(caller, &plan->command->site);
    return cudaSuccess;
}

/* cudart writes a node's handle into a cudaLaunchAttributeDeviceUpdatableKernelNode, but it was given the
 * plan's copy. This copies the handle back to the program's array. No other attribute is written, so any
 * other array may be in read-only memory. */
CULI_COLD void culi_return_device_node(const struct culi_plan *plan) {
#if CUDART_VERSION >= 12040
    const cuda_launch_config *config = plan->command->config;
    cudaLaunchAttribute *given = (cudaLaunchAttribute *)culi_writable(config->attributes);
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const cudaLaunchAttribute *used = &plan->attributes[i];
        if (used->id == cudaLaunchAttributeDeviceUpdatableKernelNode &&
            used->val.deviceUpdatableKernelNode.devNode != given[i].val.deviceUpdatableKernelNode.devNode)
            given[i] = *used;
    }
#endif
    (void)plan;
}

CULI_FUNCTION cudaError_t culi_issue(struct culi_plan *plan) {
    void **values = (void **)culi_writable((const void *)plan->command->values);
    const cudaError_t status = cudaLaunchKernelExC(&plan->launch, plan->handle, values);
    if (plan->launch.numAttrs)
        culi_return_device_node(plan);
    return status;
}

CULI_DECLARED cudaError_t culi_execute(const struct culi_command *command);

#if CULI_DEFINES_ENTRIES
CULI_DEFINED cudaError_t culi_execute(const struct culi_command *command) {
    struct culi_plan plan;
    const cudaError_t status = culi_resolve(&plan, command);
    return culi_issue_or_explain(&plan, status, culi_issue);
}
#endif
