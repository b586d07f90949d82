/* The one path of every launch:
 *
 *     declare*.h    a macro packs the site, the config and the arguments into a command
 *     state.h       culi_launch gives it to the kernel's export
 *     resolve.h     the two files' signatures are compared, and the config becomes the runtime's
 *     execute.h     the runtime is called, under modes.h if the environment asks
 *     limits.h      only after a failure, the device and the kernel are asked for its cause
 *
 * The export's `execute` is this code as the kernel's own executable or shared library has it. So a host file
 * compiles only the packing, and a launch reaches the copy of cudart that knows the kernel.
 *
 * Invariants:
 * - A command's stream is never 0, since each source file has its own idea of what that means.
 * - A launch is judged by the runtime's answer to it, never by an error that was there before.
 * - A failure leaves a message about its own status with the caller's thread. */
#pragma once
#include "core/executor.h"
#include "core/limits.h"
#include "core/modes.h"
#include "core/resolve.h"

/* Adds to the thread's list of recent launches. */
CULI_FUNCTION void culi_note(struct culi_thread *thread, const struct culi_site *site) {
    struct culi_recent_launch *recent = &thread->recent[thread->launches++ % CULI_RECENT];
    size_t length = 0;
    recent->file = site->file;
    recent->line = (unsigned)site->line;
    for (; length < sizeof recent->name - 1 && site->name[length]; length++)
        recent->name[length] = site->name[length];
    recent->name[length] = '\0';
}

/* The description comes last, so that a long list of arguments cannot push the cause out of the message. */
CULI_COLD cudaError_t culi_explain(struct culi_plan *plan, cudaError_t status) {
    const struct culi_command *command = plan->command;
    const cudaError_t pending = cudaPeekAtLastError();
    if (status == CULI_EMPTY)
        return cudaSuccess;
    if (!plan->message) {
        plan->message = culi_heading(command->thread, status, command->site, "launch of ");
        if (!culi_explain_limits(plan, status))
            culi_explain_status(plan->message, command->thread, status);
    }
    culi_leave_no_error(pending);
    CULI_INVARIANT(command->thread->explained == status);
    if (command->kernel.exported->absent)
        return status;
    culi_say(plan->message, "\n  config: ");
    culi_say_config(plan->message, plan);
    if (command->kernel.signature.count && culi_agrees(&command->kernel)) {
        culi_say(plan->message, "\n  arguments: ");
        culi_say_arguments(plan->message, command);
    }
    return status;
}

/* Takes a plan on from being resolved, with that `status`. */
CULI_FUNCTION cudaError_t culi_run(struct culi_plan *plan, cudaError_t status, culi_issuer *issue) {
    struct culi_thread *thread = plan->command->thread;
    CULI_INVARIANT(plan->launch.stream);
    if (status == cudaSuccess) {
        culi_announce_call(plan->launch.stream);
        CULI_THREAD.launching = plan;
        status = thread->modes == CULI_MODES_READ ? issue(plan) : culi_issue_in_modes(plan, issue);
        CULI_THREAD.launching = NULL;
    }
    if (status != cudaSuccess)
        return culi_explain(plan, status);
    culi_note(thread, &plan->command->site);
    return cudaSuccess;
}

/* Hands back the one attribute into which the runtime writes. */
CULI_COLD void culi_return_device_node(const struct culi_plan *plan) {
#if CUDART_VERSION >= 12040
    const cuda_launch_config *config = plan->command->config;
    cudaLaunchAttribute *given = (cudaLaunchAttribute *)culi_writable(config->attributes);
    for (unsigned i = 0; i < config->attribute_count; i++)
        if (plan->attributes[i].id == cudaLaunchAttributeDeviceUpdatableKernelNode &&
            plan->attributes[i].val.deviceUpdatableKernelNode.devNode !=
                given[i].val.deviceUpdatableKernelNode.devNode)
            given[i] = plan->attributes[i];
#endif
    (void)plan;
}

CULI_FUNCTION cudaError_t culi_issue(struct culi_plan *plan) {
    void **values = (void **)culi_writable((const void *)plan->command->values);
    cudaError_t status = cudaLaunchKernelExC(&plan->launch, plan->handle, values);
    if (status != cudaSuccess && culi_renews_opt_in(plan, status))
        status = cudaLaunchKernelExC(&plan->launch, plan->handle, values);
    if (plan->launch.numAttrs)
        culi_return_device_node(plan);
    return status;
}

CULI_FUNCTION cudaError_t culi_execute(const struct culi_command *command) {
    struct culi_plan plan;
    return culi_run(&plan, culi_resolve(&plan, command), culi_issue);
}
