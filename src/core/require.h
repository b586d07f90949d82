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

/* A call that failed inside this library, as a submit may, has left a better message than its status. */
CULI_COLD cudaError_t culi_explain_call(cudaError_t status, const char *file, size_t line, const char *call) {
    char inner[CULI_TEXT_SIZE];
    if (CULI_THREAD.explained != status)
        return culi_report(culi_at(file, line, call), status);
    memcpy(inner, CULI_THREAD.message, sizeof inner);
    char *text = culi_heading(&CULI_THREAD, status, culi_at(file, line, call), "");
    if (strncmp(inner, "error:", 6) != 0)
        culi_say(text, "\n  the last failure inside that call:\n%s", inner);
    else /* its heading has no line, and this one replaces it */
        culi_say(text, "%s", inner + strcspn(inner, "\n"));
    return status;
}

CULI_FUNCTION void culi_expect(void) { CULI_THREAD.explained = cudaSuccess; }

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

/* Calling exit during exit is undefined. So this only prints after its own exit or cudart's shutdown. */
CULI_COLD void culi_exit(cudaError_t status, const char *message) {
    fprintf(stderr, "%s\n", message);
    if (status == cudaErrorCudartUnloading || CULI_THREAD.exiting)
        return;
    CULI_THREAD.exiting = 1;
    exit(EXIT_FAILURE);
}
