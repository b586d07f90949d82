/* Runs a launch under what the environment asks for: a trace, debugging and a profile. */
#pragma once
#include "core/debug.h"
#include "core/describe.h"
#include "core/explain.h"
#include "core/profile.h"

/* Gives a resolved launch to the runtime. */
typedef cudaError_t culi_issuer(struct culi_plan *);

CULI_COLD unsigned culi_flag(const char *variable, unsigned flag) {
    const char *value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0 ? flag : 0;
}

CULI_COLD unsigned culi_modes(struct culi_thread *thread) {
    if (!thread->modes)
        thread->modes = CULI_MODES_READ | culi_flag("CUDA_LAUNCH_DEBUG", CULI_DEBUG) |
                        culi_flag("CUDA_LAUNCH_TRACE", CULI_TRACE) |
                        culi_flag("CUDA_LAUNCH_PROFILE", CULI_PROFILE);
    return thread->modes;
}

CULI_COLD void culi_trace(const struct culi_plan *plan) {
    const struct culi_site *site = &plan->command->site;
    char line[CULI_TEXT_SIZE];
    line[0] = '\0';
    culi_say_place(line, site->file, site->line);
    culi_say(line, "trace: CUDA: %s(%s", site->name, plan->handle ? "" : "...");
    culi_say_arguments(line, plan->command);
    culi_say(line, "), ");
    culi_say_config(line, plan);
    fprintf(stderr, "%s\n", line);
}

/* A launch that is captured, or that a batch holds, does not run now, so there is nothing to wait for or to
 * time. In a step, the batch times what it starts. */
CULI_COLD cudaError_t culi_issue_in_modes(struct culi_plan *plan, culi_issuer *issue) {
    const unsigned modes = culi_modes(plan->command->thread);
    cudaStream_t stream = plan->launch.stream;
    const int is_in_step = CULI_OPEN_STEP && CULI_THREAD.has_wrappers;
    const int is_held = is_in_step && CULI_OPEN_STEP->holds_work;
    const int runs = modes & (CULI_DEBUG | CULI_PROFILE) && !is_held && !culi_is_capturing(stream);
    struct culi_timer timer;
    if (modes & CULI_TRACE)
        culi_trace(plan);
    if (modes & CULI_DEBUG && runs)
        CULI_PASS(culi_wait(stream)); /* earlier work keeps its own fault */
    if (modes & CULI_DEBUG && plan->handle)
        CULI_PASS(culi_check_launch(plan, runs));
    culi_start_timer(&timer, stream, modes & CULI_PROFILE && runs && !is_in_step);
    cudaError_t status = issue(plan);
    culi_stop_timer(&timer, stream, &plan->command->site, status);
    if (status != cudaSuccess || !(modes & CULI_DEBUG && runs))
        return status;
    status = culi_wait(stream);
    if (culi_is_fault(status))
        culi_refuse(plan, status,
                    "the device faulted while this launch ran"
                    "\n  fix: run under compute-sanitizer to find the line in the kernel");
    return status;
}
