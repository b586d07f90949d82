/* All that the other headers may use of this one, besides the functions below. A test holds them to it.
 *
 * To describe work: culi_site culi_at culi_kernel culi_export culi_signature culi_parameter culi_command
 * culi_kind CULI_BYTES CULI_SIGNED CULI_UNSIGNED CULI_REAL CULI_POINTER CULI_FLOATING CULI_POINTED_TO
 *
 * To declare: CULI_KERNEL CULI_GETTER CULI_OWN_EXPORT CULI_EMPTY_EXPORT CULI_PACK CULI_CHECK
 *
 * To configure: CULI_CONFIG CULI_CONFIGURED CULI_STREAM CULI_STRICT CULI_DEFAULT_STREAM CULI_MAX_ATTRIBUTES
 * culi_counts culi_dim3 culi_volume culi_is_within culi_has_options
 *
 * To execute: culi_make_command culi_launch culi_is_empty culi_handle culi_verb culi_plan culi_execute
 * culi_attribute culi_wait CULI_RECENT culi_timer culi_start_timer culi_stop_timer
 *
 * To explain: culi_refuse culi_report culi_say culi_say_place culi_say_label culi_clip culi_item_end
 * culi_is_name CULI_TEXT_SIZE culi_clashes culi_say_clash
 *
 * To ask CUDA: CULI_PASS culi_capability culi_devices_are_alike culi_is_capturing culi_capture_mode
 * culi_leave_no_error culi_from_driver culi_context_calls culi_find_home culi_home culi_is_gone
 *
 * Plumbing: CULI_FUNCTION CULI_COLD CULI_OUT_OF_LINE CULI_MUST_USE CULI_PRINTF CULI_EXTERN CULI_PROTECTED
 * CULI_ONE_COPY culi_mix culi_writable CULI_TEXT CULI_CAT CULI_COUNT CULI_ASSERT */
#pragma once
#include "core/chevrons.h"
#include "core/declare_c.h"
#include "core/require.h"

/* The thread's message, for more lines to be added. */
CULI_FUNCTION char *culi_message(void) { return CULI_THREAD.message; }

/* Starts the thread's message, with a cause, and returns `status`. */
CULI_COLD CULI_PRINTF(3, 4) cudaError_t
    culi_fail(struct culi_site site, cudaError_t status, const char *cause, ...) {
    va_list values;
    va_start(values, cause);
    culi_say(culi_heading(&CULI_THREAD, status, site, ""), "\n  cause: ");
    culi_vsay(CULI_THREAD.message, cause, values);
    va_end(values);
    return status;
}

CULI_COLD cudaError_t culi_no_memory(struct culi_site site) {
    culi_fail(site, cudaErrorMemoryAllocation, "the host is out of memory");
    return cudaErrorMemoryAllocation;
}

CULI_COLD cudaError_t culi_refuse_null(struct culi_site site, const char *argument) {
    culi_fail(site, cudaErrorInvalidValue, "%s is NULL", argument);
    return cudaErrorInvalidValue;
}

/* Like culi_fail, for a command, which has a line if it is a launch. */
CULI_COLD cudaError_t culi_fail_command(struct culi_site site, cudaError_t status, const char *cause) {
    culi_say(culi_heading(&CULI_THREAD, status, site, site.file ? "launch of " : ""), "\n  cause: %s", cause);
    return status;
}

/* Makes a message that was kept the thread's again. */
CULI_COLD cudaError_t culi_fail_again(cudaError_t status, const char *message) {
    CULI_THREAD.explained = status;
    snprintf(CULI_THREAD.message, CULI_TEXT_SIZE, "%s", message);
    return status;
}

/* Whether commands are traced, debugged or inside a block, and so must be executed one by one. */
CULI_FUNCTION int culi_is_watched(void) {
    return (culi_mode(&CULI_THREAD) & (CULI_DEBUG | CULI_TRACE | CULI_IN_BLOCK)) != 0;
}
CULI_FUNCTION int culi_is_profiling(void) { return (culi_mode(&CULI_THREAD) & CULI_PROFILE) != 0; }
CULI_FUNCTION int culi_is_debugging(void) { return (culi_mode(&CULI_THREAD) & CULI_DEBUG) != 0; }

/* The block that this thread is in, or NULL. */
CULI_FUNCTION const struct culi_site *culi_open_block(void) {
    return culi_is_in_block(&CULI_THREAD) ? &CULI_THREAD.block : NULL;
}

CULI_FUNCTION void culi_enter_block(struct culi_site site, cudaStream_t stream) {
    CULI_THREAD.mode = culi_mode(&CULI_THREAD) | CULI_IN_BLOCK;
    CULI_THREAD.block = site;
    CULI_THREAD.block_stream = stream;
    CULI_THREAD.stray.name = NULL;
}

/* Returns the last launch that was refused for its stream; with no name if there was none. */
CULI_FUNCTION struct culi_site culi_leave_block(void) {
    CULI_THREAD.mode &= ~(unsigned)CULI_IN_BLOCK;
    return CULI_THREAD.stray;
}

/* Tells debug mode that a batch holds this command; or, with NULL, that it holds none. */
CULI_FUNCTION void culi_set_waiting(const void *batch, const struct culi_site *site) {
    if (site && culi_is_debugging() && !CULI_THREAD.waiting_batch) {
        CULI_THREAD.waiting_batch = batch;
        CULI_THREAD.waiting = *site;
    } else if (!site && CULI_THREAD.waiting_batch == batch) {
        CULI_THREAD.waiting_batch = NULL;
    }
}

/* Tells this thread of this executable or shared library from all others. It is only ever compared. */
CULI_FUNCTION const void *culi_caller(void) { return &CULI_THREAD; }

/* Lists work that ran without being executed, as in a graph. Only the last CULI_RECENT are kept. */
CULI_FUNCTION void culi_ran(struct culi_site at, const char *alias) { culi_note(&CULI_THREAD, at, alias); }

/* Resolves a launch without running it or reporting a failure. */
CULI_FUNCTION cudaError_t culi_preview(struct culi_plan *plan, const struct culi_command *command) {
    culi_begin(plan, command);
    return culi_resolve(plan);
}

/* Whether this file's cudart can put a kernel in a graph. It would not know the handles of another copy. */
CULI_FUNCTION int culi_is_ours(const struct culi_kernel *kernel) {
    return kernel->exported->runtime == cudaPeekAtLastError && culi_agrees(kernel);
}

/* The part of a config that a graph's node cannot change, with the rest zeroed. A patch checks a new grid
 * against the device but not against the attributes, so where those limit the grid, that is all of it. */
CULI_FUNCTION cuda_launch_config culi_fixed_part(const cuda_launch_config *config) {
    cuda_launch_config fixed;
    unsigned value[3];
    for (const struct culi_option *option = culi_options(); option->name; option++)
        if (config->attribute_count || (option->limits_grid && culi_read_option(config, option, value)))
            return *config;
    memset((void *)&fixed, 0, sizeof fixed);
    memcpy((char *)&fixed + CULI_OPTIONS_START, (const char *)config + CULI_OPTIONS_START, CULI_OPTIONS_SIZE);
    return fixed;
}

/* Starts a batch or a module, whose address may reach a shared library that was built with another layout.
 * Code of layout 1 looks at nothing but `old`, where it finds a module with no kernels, or a batch that has
 * lost a launch. */
struct culi_stamp {
    const void *old[142];
    uint64_t layout;
};

#define CULI_STAMP (0xC0DA1A0C00000000u + CULI_LAYOUT)

CULI_FUNCTION void culi_put_stamp(struct culi_stamp *stamp) {
    stamp->old[8] = "\0a batch from a later cuda_launch_batch.h";
    stamp->old[105] = &stamp->old[9]; /* its latest graph, which is empty */
    stamp->layout = CULI_STAMP;
}

CULI_FUNCTION int culi_is_stamped(const struct culi_stamp *stamp) {
    return stamp->layout == CULI_STAMP && stamp->old[8];
}

CULI_FUNCTION cudaError_t culi_check_stamp(const struct culi_stamp *stamp, struct culi_site site) {
    if (culi_is_stamped(stamp))
        return cudaSuccess;
    return culi_fail(site, cudaErrorInvalidValue,
                     "code that was built with another version of this header made or used the handle"
                     "\n  fix: build every library that shares it with the same version");
}
