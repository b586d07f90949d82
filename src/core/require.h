/* CUDA_REQUIRE, and what a failure does. */
#pragma once
#include "core/explain.h"

/* Returns the status of a call to the runtime, and explains it if it is a failure. */
CULI_COLD cudaError_t culi_report(struct culi_site site, cudaError_t status) {
    if (status != cudaSuccess) {
        const cudaError_t pending = cudaPeekAtLastError();
        culi_explain_status(culi_heading(&CULI_THREAD, status, site, ""), &CULI_THREAD, status);
        culi_leave_no_error(pending);
    }
    return status;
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

CULI_FUNCTION const void *culi_symbol(const void *handle) { return CULI_THREAD.symbol = handle; }

/* A call that failed inside this library, as a submit may, has left a better message than its status. */
CULI_COLD cudaError_t culi_explain_call(cudaError_t status, const char *file, size_t line, const char *call) {
    char inner[CULI_TEXT_SIZE];
    if (CULI_THREAD.explained != status) {
        culi_report(culi_at(file, line, call), status);
        if (status == cudaErrorInvalidValue && (strstr(call, "ToSymbol") || strstr(call, "FromSymbol")))
            culi_explain_symbol_copy(CULI_THREAD.message, CULI_THREAD.symbol);
        return status;
    }
    memcpy(inner, CULI_THREAD.message, sizeof inner);
    char *text = culi_heading(&CULI_THREAD, status, culi_at(file, line, call), "");
    if (strncmp(inner, "error:", 6) != 0)
        culi_say(text, "\n  the last failure inside that call:\n%s", inner);
    else /* its heading has no line, and this one replaces it */
        culi_say(text, "%s", inner + strcspn(inner, "\n"));
    return status;
}

CULI_FUNCTION void culi_expect(void) {
    CULI_THREAD.explained = cudaSuccess;
    CULI_THREAD.symbol = NULL;
}

CULI_FUNCTION cudaError_t culi_require(cudaError_t status, const char *file, size_t line, const char *call) {
    return status == cudaSuccess ? status : culi_explain_call(status, file, line, call);
}

CULI_FUNCTION CULI_MUST_USE cudaError_t culi_result(cudaError_t status) { return status; }

/* C lets any enum pass for any other. An int, such as the constant cudaSuccess, is compatible with the enum
 * below; another library's enum is compatible with neither. With Microsoft's ABI every enum is an int. */
#if defined(__cplusplus) || defined(_MSC_VER)
#define CULI_STATUS(...) culi_result(__VA_ARGS__)
#else
enum culi_int { CULI_NEGATIVE = -1 };
struct culi_only_a_cudaError_t {
    char unused;
};
cudaError_t culi_needs_a_status(struct culi_only_a_cudaError_t);
CULI_FUNCTION cudaError_t culi_from_int(int status) { return (cudaError_t)status; }

#define CULI_STATUS(...)                            \
    CULI_QUIET(cudaError_t, _Generic((__VA_ARGS__), \
                   cudaError_t: culi_result,        \
                   enum culi_int: culi_from_int,    \
                   default: culi_needs_a_status)((__VA_ARGS__)))
#endif

#define CULI_REQUIRE(text, ...) \
    culi_require((culi_expect(), CULI_STATUS(__VA_ARGS__)), __FILE__, __LINE__, text)

#define CULI_CHECK(...)                              \
    do {                                             \
        const cudaError_t culi_status = __VA_ARGS__; \
        CULI_ON_FAILURE(culi_status)                 \
    } while (0)
#define CULI_ON_FAILURE(status)                                   \
    if (status != cudaSuccess) {                                  \
        CUDA_LAUNCH_ON_ERROR(status, cuda_launch_last_message()); \
    }

#if defined(__linux__) && defined(__GNUC__) && (defined(__x86_64__) || defined(__aarch64__))

/* The thread that is ending the process. Unlike the other state, shared libraries have it in common. */
extern __attribute__((visibility("default"))) unsigned long cuda_launch_v1_exiting;
__attribute__((weak)) unsigned long cuda_launch_v1_exiting;

/* By other names, which spares each file their headers. */
unsigned long culi_pthread_self(void) __asm__("pthread_self");
unsigned culi_sleep(unsigned seconds) __asm__("sleep");
long culi_syscall(long number, ...) __asm__("syscall");
#ifdef __x86_64__
#define CULI_SYS_EXIT 60
#else
#define CULI_SYS_EXIT 93
#endif

/* Whether this is the process's first failure. Another thread's never returns. It waits, so that whoever
 * joins it does not go on, but not for ever, since that may be an exit handler. Then it ends, and not by
 * pthread_exit, whose unwinding a C++ frame could turn into an abort. */
CULI_COLD int culi_is_first_to_exit(void) {
    const unsigned long self = culi_pthread_self();
    const unsigned long first = __sync_val_compare_and_swap(&cuda_launch_v1_exiting, 0, self);
    if (first && first != self) {
        culi_sleep(2);
        culi_syscall(CULI_SYS_EXIT, 0);
    }
    return !first;
}

#define CULI_IS_EXITING __atomic_load_n(&cuda_launch_v1_exiting, __ATOMIC_RELAXED)

#else
#define CULI_IS_EXITING CULI_THREAD.exiting
CULI_COLD int culi_is_first_to_exit(void) { return !CULI_THREAD.exiting++; }
#endif

/* Calling exit during exit is undefined. So this only prints after its own exit or cudart's shutdown. */
CULI_COLD void culi_exit(cudaError_t status, const char *message) {
    fprintf(stderr, "%s\n", message);
    if ((status != cudaErrorCudartUnloading || CULI_IS_EXITING) && culi_is_first_to_exit())
        exit(EXIT_FAILURE);
}
