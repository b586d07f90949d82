/* CUDA_REQUIRE, and handing a failure to CUDA_LAUNCH_ON_ERROR.
 *
 * CUDA_REQUIRE(call) comes to
 *
 *     const cudaError_t status = culi_after_call((culi_before_call(), call), "main.c", 12, "call");
 *     if (status != cudaSuccess) { CUDA_LAUNCH_ON_ERROR(status, cuda_launch_last_message()); }
 *
 * The first function tells the library that a failure in the call will be reported. The second writes the
 * message. */
#pragma once
#include "core/base/step_hook.h"
#include "core/base/warnings.h"
#include "core/reporting/exit.h"
#include "core/reporting/status.h"

/* CUDA_SYMBOL_HANDLE passes through this, so that a failed copy can tell the variable's size. */
CULI_FUNCTION const void *culi_note_symbol(const void *handle) {
    culi_this_thread()->symbol = handle;
    return handle;
}

/* `symbol` is NULL unless the call had a CUDA_SYMBOL_HANDLE. */
CULI_COLD void culi_explain_symbol_copy(char *text, const void *symbol) {
    size_t size = 0;
    culi_say(text, "\n  cause: the copy goes past the end of the variable");
    if (symbol && cudaGetSymbolSize(&size, symbol) == cudaSuccess)
        culi_say(text, ", which has %zu bytes", size);
    culi_say(text,
             ", or its other pointer is bad\n  fix: check the count and the offset, which are in bytes");
}

/* The call has failed inside this library, which has left a message. This puts the call's own heading on top.
 * An inner heading that has no file and line is dropped. */
CULI_COLD void culi_explain_inner_failure(struct culi_thread *thread, cudaError_t status,
                                          struct culi_site site) {
    char inner[CULI_TEXT_SIZE];
    memcpy(inner, thread->message, sizeof inner);
    char *text = culi_heading(thread, status, site, "");
    if (strncmp(inner, "error:", strlen("error:")) == 0)
        culi_say(text, "%s", inner + strcspn(inner, "\n"));
    else
        culi_say(text, "\n  the last failure inside that call:\n%s", inner);
}

/* Writes the message about a failed CUDA_REQUIRE. The site's name is the call's text. culi_before_call has
 * cleared `explained`, so if that holds this status, the message was written during the call. */
CULI_COLD void culi_explain_call(cudaError_t status, struct culi_site site) {
    struct culi_thread *thread = culi_this_thread();
    if (thread->explained == status) {
        culi_explain_inner_failure(thread, status, site);
        return;
    }
    culi_report(site, status);
    if (status == cudaErrorInvalidValue && (strstr(site.name, "ToSymbol") || strstr(site.name, "FromSymbol")))
        culi_explain_symbol_copy(thread->message, thread->symbol);
}

#define culi_before_call CULI_ENTRY_NAME(before_call)
#define culi_after_call CULI_ENTRY_NAME(after_call)
CULI_DECLARED void culi_before_call(void);
CULI_DECLARED cudaError_t culi_after_call(cudaError_t status, const char *file, size_t line,
                                          const char *call);

#if CULI_DEFINES_ENTRIES

CULI_DEFINED CULI_UNOPTIMISED void culi_before_call(void) {
    struct culi_thread *thread = culi_this_thread();
    culi_announce_call(NULL);
    thread->is_requiring = 1;
    thread->explained = cudaSuccess;
    thread->symbol = NULL;
}

CULI_DEFINED CULI_UNOPTIMISED cudaError_t culi_after_call(cudaError_t status, const char *file, size_t line,
                                                          const char *call) {
    culi_this_thread()->is_requiring = 0;
    if (status != cudaSuccess)
        culi_explain_call(status, culi_at(file, line, call));
    return status;
}

#endif

/* A status passes through this where the program must not ignore it. */
CULI_FUNCTION CULI_MUST_USE cudaError_t culi_result(cudaError_t status) { return status; }

/* CULI_STATUS takes a cudaError_t or a plain int, and refuses another library's status, although C lets any
 * enum pass for any other. The int is needed since in C a constant such as cudaSuccess is one.
 *
 * A _Generic case of `int` would also match each enum that has a negative value. So the case is enum
 * culi_int, which is compatible with int but with no other enum. With Microsoft's ABI, every enum is an int,
 * and nothing can be refused. */
#if defined(__cplusplus) || defined(_MSC_VER)
#define CULI_STATUS(...) culi_result(__VA_ARGS__)
#else
enum culi_int { CULI_NEGATIVE = -1 };
CULI_FUNCTION cudaError_t culi_from_int(int status) { return (cudaError_t)status; }

/* Nothing converts to this function's parameter, and compilers quote its type. */
struct culi_only_a_cudaError_t {
    char unused;
};
cudaError_t culi_needs_a_status(struct culi_only_a_cudaError_t);

#define CULI_STATUS(...)                            \
    CULI_QUIET(cudaError_t, _Generic((__VA_ARGS__), \
                   cudaError_t: culi_result,        \
                   enum culi_int: culi_from_int,    \
                   default: culi_needs_a_status)((__VA_ARGS__)))
#endif

#define CULI_REQUIRE(text, ...) \
    culi_after_call((culi_before_call(), CULI_STATUS(__VA_ARGS__)), __FILE__, __LINE__, text)

/* This is a statement that hands a failed status to CUDA_LAUNCH_ON_ERROR. */
#define CULI_CHECK(...)                              \
    do {                                             \
        const cudaError_t culi_status = __VA_ARGS__; \
        CULI_ON_FAILURE(culi_status)                 \
    } while (0)
#define CULI_ON_FAILURE(status)                                   \
    if (status != cudaSuccess) {                                  \
        CUDA_LAUNCH_ON_ERROR(status, cuda_launch_last_message()); \
    }
