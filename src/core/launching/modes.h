/* Issues a launch under what the environment asks for: a trace, debugging and a profile.
 *
 * Each thread reads the environment at its first launch. With none of the three, its later launches do not
 * come here. */
#pragma once
#include "core/base/step_hook.h"
#include "core/launching/debug.h"
#include "core/launching/profile.h"
#include "core/reporting/config_text.h"
#include "core/reporting/status.h"

/* A function of this type gives a resolved launch to cudart. */
typedef cudaError_t culi_issuer(struct culi_plan *);

/* Returns `mode` if a variable of the environment is set, and is neither empty nor 0. */
CULI_COLD unsigned culi_mode_if_set(const char *variable, unsigned mode) {
    const char *value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0 ? mode : 0;
}

/* Returns a thread's flags of enum culi_mode. */
CULI_COLD unsigned culi_modes(struct culi_thread *thread) {
    if (!thread->modes)
        thread->modes = CULI_MODES_ARE_READ | culi_mode_if_set("CUDA_LAUNCH_DEBUG", CULI_DEBUG) |
                        culi_mode_if_set("CUDA_LAUNCH_TRACE", CULI_TRACE) |
                        culi_mode_if_set("CUDA_LAUNCH_PROFILE", CULI_PROFILE);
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

/* A launch that is captured, or that a batch holds, does not run now. There is then nothing to wait for or to
 * time. */
CULI_COLD int culi_runs_now(cudaStream_t stream) {
    const struct culi_step_hook *step = culi_watching_step();
    return !(step && step->holds_work) && !culi_is_capturing(stream);
}

/* Issues a plan, between a timer's events if it `is_profiled`. In a step, the batch times what it starts, so
 * no timer is needed here. */
CULI_COLD cudaError_t culi_issue_timed(struct culi_plan *plan, culi_issuer *issue, int is_profiled) {
    struct culi_timer timer;
    if (!is_profiled || culi_watching_step())
        return issue(plan);
    culi_start_timer(&timer, plan->launch.stream);
    const cudaError_t status = issue(plan);
    culi_stop_timer(&timer, plan->launch.stream, &plan->command->site, status);
    return status;
}

/* Waits for the launch's stream, and returns its status. If that is a fault, the message gives `cause`. */
CULI_COLD cudaError_t culi_wait_for_fault(struct culi_plan *plan, const char *cause) {
    const cudaError_t status = culi_wait_for_stream(plan->launch.stream);
    if (culi_is_fault(status))
        culi_refuse(plan, status, "%s\n  fix: run under compute-sanitizer to find the line in the kernel",
                    cause);
    return status;
}

CULI_COLD cudaError_t culi_issue_in_modes(struct culi_plan *plan, culi_issuer *issue) {
    const unsigned modes = culi_modes(plan->command->thread);
    const int runs_now = modes & (CULI_DEBUG | CULI_PROFILE) && culi_runs_now(plan->launch.stream);
    const int waits = modes & CULI_DEBUG && runs_now;
    if (modes & CULI_TRACE)
        culi_trace(plan);
    if (waits)
        CULI_PASS(culi_wait_for_fault(
            plan, "earlier work that no CUDA_LAUNCH started has faulted, so this line may be innocent"));
    if (modes & CULI_DEBUG && plan->handle)
        CULI_PASS(culi_check_launch(plan, runs_now));
    CULI_PASS(culi_issue_timed(plan, issue, modes & CULI_PROFILE && runs_now));
    return waits ? culi_wait_for_fault(plan, "the device faulted while this launch ran") : cudaSuccess;
}
