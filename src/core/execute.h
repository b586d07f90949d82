/* The one path of every command: resolve it, watch it if asked, run it, and explain a failure. */
#pragma once
#include "core/config.h"
#include "core/explain.h"
#include "core/profile.h"

enum { CULI_MAX_ATTRIBUTES = 16 };

/* A command on its way to the runtime, with its config resolved as far as it has got. */
struct culi_plan {
    const struct culi_command *command;
    const void *handle;
    cudaLaunchConfig_t launch;
    cudaLaunchAttribute attributes[CULI_MAX_ATTRIBUTES + CULI_OPTIONS_SIZE / sizeof(int)];
    char *cause; /* the lines that follow a failure's heading, once they are known */
};

/* What is particular to one kind of command. All but the first two may be NULL. */
struct culi_verb {
    const char *noun; /* comes before the site's name in a message */
    cudaError_t (*run)(struct culi_plan *);
    void (*describe)(char *text, const struct culi_plan *); /* the lines that end a message */
    cudaError_t (*resolve)(struct culi_plan *);
    cudaError_t (*check)(struct culi_plan *); /* debug mode's own checks */
    void (*trace)(char *text, const struct culi_plan *);
    void (*find_cause)(struct culi_plan *, cudaError_t); /* where the status alone may not say */
};

CULI_FUNCTION void culi_begin(struct culi_plan *plan, const struct culi_command *command) {
    const cuda_launch_config *config = command->config;
    plan->command = command;
    plan->handle = NULL;
    plan->launch.gridDim = config->grid;
    plan->launch.blockDim = config->block;
    plan->launch.dynamicSmemBytes = config->shared;
    plan->launch.stream = config->stream ? config->stream : command->default_stream;
    plan->launch.attrs = NULL;
    plan->launch.numAttrs = 0;
    plan->cause = command->thread->cause;
    plan->cause[0] = '\0';
}

/* Gives a plan's failure its cause, and returns `status`. */
CULI_COLD CULI_PRINTF(3, 4) cudaError_t
    culi_refuse(struct culi_plan *plan, cudaError_t status, const char *cause, ...) {
    va_list values;
    va_start(values, cause);
    culi_say(plan->cause, "\n  cause: ");
    culi_vsay(plan->cause, cause, values);
    va_end(values);
    return status;
}

CULI_FUNCTION unsigned culi_flag(const char *variable, unsigned flag) {
    const char *value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0 ? flag : 0;
}

CULI_FUNCTION unsigned culi_mode(struct culi_thread *thread) {
    if (!thread->mode)
        thread->mode = CULI_MODE_READ | culi_flag("CUDA_LAUNCH_DEBUG", CULI_DEBUG) |
                       culi_flag("CUDA_LAUNCH_TRACE", CULI_TRACE) |
                       culi_flag("CUDA_LAUNCH_PROFILE", CULI_PROFILE);
    return thread->mode;
}

/* Adds to the thread's list of recent work. */
CULI_FUNCTION void culi_note(struct culi_thread *thread, struct culi_site site, const char *alias) {
    thread->recent[thread->commands++ % CULI_RECENT] =
        CULI_RARELY(alias != NULL) ? culi_at(NULL, 0, alias) : site;
}

CULI_FUNCTION cudaError_t culi_run(const struct culi_verb *verb, struct culi_plan *plan) {
    CULI_PASS(verb->run(plan));
    culi_note(plan->command->thread, plan->command->site, plan->command->alias);
    return cudaSuccess;
}

/* The same, with a timer if the profile is on. */
CULI_COLD cudaError_t culi_run_timed(const struct culi_verb *verb, struct culi_plan *plan) {
    if (!(plan->command->thread->mode & CULI_PROFILE))
        return culi_run(verb, plan);
    const struct culi_timer timer = culi_start_timer(plan->launch.stream);
    const cudaError_t status = culi_run(verb, plan);
    culi_stop_timer(timer, plan->launch.stream, plan->command->site, "", status);
    return status;
}

CULI_COLD cudaError_t culi_wait(cudaStream_t stream) {
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t status = cudaStreamSynchronize(stream);
    culi_capture_mode(mode);
    return status;
}

CULI_COLD void culi_trace(const struct culi_verb *verb, const struct culi_plan *plan) {
    char line[CULI_TEXT_SIZE] = "";
    culi_say_place(line, plan->command->site);
    culi_say(line, "trace: CUDA: %s", plan->command->site.name);
    verb->trace(line, plan);
    fprintf(stderr, "%s\n", line);
}

/* A block that was left by longjmp may have been ended by another thread. */
CULI_FUNCTION int culi_is_in_block(struct culi_thread *thread) {
    if (thread->mode & CULI_IN_BLOCK && !culi_is_capturing(thread->block_stream))
        thread->mode &= ~(unsigned)CULI_IN_BLOCK;
    return (thread->mode & CULI_IN_BLOCK) != 0;
}

/* Inside a batch's block, work for a stream outside the capture would run ahead of the block's. */
CULI_COLD cudaError_t culi_check_stream(struct culi_plan *plan) {
    struct culi_thread *thread = plan->command->thread;
    cudaStream_t stream = plan->launch.stream;
    if (!culi_is_in_block(thread) || (stream != cudaStreamLegacy && culi_is_capturing(stream)))
        return cudaSuccess;
    thread->stray = plan->command->site;
    return culi_refuse(plan, cudaErrorStreamCaptureIsolation,
                       "it is inside the block at %s:%zu, but its stream is not being captured"
                       "\n  fix: name the block's stream in the config",
                       thread->block.file, thread->block.line);
}

/* Warns, once for a line, of a launch that runs before work that was added to a batch earlier. */
CULI_COLD void culi_check_order(const struct culi_command *command) {
    struct culi_thread *thread = command->thread;
    const size_t place = (uintptr_t)command->site.file + command->site.line;
    char text[CULI_TEXT_SIZE] = "";
    if (!thread->waiting_batch || command->batched || thread->warned[place % CULI_RECENT] == place)
        return;
    thread->warned[place % CULI_RECENT] = place;
    culi_say_place(text, command->site);
    culi_say(text, "warning: CUDA: launch of %s overtakes work that waits in a batch\n  waiting: ",
             command->site.name);
    culi_say_place(text, thread->waiting);
    fprintf(stderr, "%s%s\n  fix: add it with CUDA_BATCH_ADD, or submit the batch first\n", text,
            thread->waiting.name);
}

/* A capture runs nothing, so there is nothing to wait for. */
CULI_COLD cudaError_t culi_debug(const struct culi_verb *verb, struct culi_plan *plan) {
    const int waits = !culi_is_capturing(plan->launch.stream);
    if (waits) {
        culi_check_order(plan->command);
        CULI_PASS(culi_wait(plan->launch.stream)); /* earlier work keeps its own fault */
    }
    if (verb->check)
        CULI_PASS(verb->check(plan));
    CULI_PASS(culi_run_timed(verb, plan));
    const cudaError_t status = waits ? culi_wait(plan->launch.stream) : cudaSuccess;
    if (culi_is_fault(status))
        culi_refuse(plan, status,
                    "the device faulted while this launch ran"
                    "\n  fix: run under compute-sanitizer to find the line in the kernel");
    return status;
}

/* The description comes last, so that a long list of arguments cannot push the cause out of the message. */
CULI_OUT_OF_LINE cudaError_t culi_explain(const struct culi_verb *verb, struct culi_plan *plan,
                                          cudaError_t status) {
    struct culi_thread *thread = plan->command->thread;
    const cudaError_t pending = cudaPeekAtLastError();
    if (!*plan->cause && verb->find_cause)
        verb->find_cause(plan, status);
    if (!*plan->cause)
        culi_explain_status(plan->cause, thread, status);
    culi_leave_no_error(pending);
    culi_say(culi_heading(thread, status, plan->command->site, verb->noun), "%s", plan->cause);
    if (verb->describe)
        verb->describe(thread->message, plan);
    memset(thread->memos, 0, sizeof thread->memos); /* in case a stale one was to blame */
    return status;
}

/* Runs a command under the modes that are on. The first one reads them. */
CULI_OUT_OF_LINE cudaError_t culi_watch(const struct culi_verb *verb, struct culi_plan *plan) {
    const unsigned mode = culi_mode(plan->command->thread);
    if (mode & CULI_IN_BLOCK && plan->launch.stream != plan->command->thread->block_stream)
        CULI_PASS(culi_check_stream(plan));
    if (mode & CULI_TRACE && verb->trace)
        culi_trace(verb, plan);
    return mode & CULI_DEBUG ? culi_debug(verb, plan) : culi_run_timed(verb, plan);
}

CULI_FUNCTION cudaError_t culi_execute(const struct culi_verb *verb, const struct culi_command *command) {
    struct culi_plan plan;
    culi_begin(&plan, command);
    cudaError_t status = verb->resolve ? verb->resolve(&plan) : cudaSuccess;
    if (status == cudaSuccess)
        status = CULI_RARELY(command->thread->mode != CULI_MODE_READ) ? culi_watch(verb, &plan)
                                                                      : culi_run(verb, &plan);
    return CULI_RARELY(status != cudaSuccess) ? culi_explain(verb, &plan, status) : status;
}
