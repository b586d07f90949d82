/* How a function of the batch, module and inline headers fails.
 *
 * It writes a message into the calling thread's state, where cuda_launch_last_message() finds it, and returns
 * the status. culi_fail starts the message, and culi_say(culi_message(), ...) adds to it. A `site` is what
 * the message's heading names: the public function or the kernel, and its file and line if those are
 * known. */
#pragma once
#include "core/interface.h"

/* Starts this thread's message, and returns `status`. `cause` is a printf format. */
CULI_COLD CULI_PRINTF(3, 4) cudaError_t
    culi_fail(struct culi_site site, cudaError_t status, const char *cause, ...) {
    char *text = culi_heading(culi_this_thread(), status, site, "");
    va_list values;
    va_start(values, cause);
    culi_say(text, "\n  cause: ");
    culi_vsay(text, cause, values);
    va_end(values);
    return status;
}

/* Gives a thread a message that was saved from an earlier failure, and returns `status`. */
CULI_COLD cudaError_t culi_fail_again(struct culi_thread *thread, cudaError_t status, const char *message) {
    thread->explained = status;
    snprintf(thread->message, sizeof thread->message, "%s", message);
    return status;
}

/* These two return a constant, and not culi_fail's result, so that the compiler's warnings can tell that they
 * never return cudaSuccess. */
CULI_COLD cudaError_t culi_no_memory(struct culi_site site) {
    culi_fail(site, cudaErrorMemoryAllocation, "the host is out of memory");
    return cudaErrorMemoryAllocation;
}

CULI_COLD cudaError_t culi_refuse_null(struct culi_site site, const char *argument) {
    culi_fail(site, cudaErrorInvalidValue, "%s is NULL", argument);
    return cudaErrorInvalidValue;
}
