/* CUDA_REQUIRE, and handing a failure to CUDA_LAUNCH_ON_ERROR. */
#pragma once
#include "core/exit.h"
#include "core/explain.h"
#include "core/warnings.h"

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
    char inner[CULI_TEXT_SIZE], *text = culi_message();
    if (CULI_THREAD.explained != status) {
        culi_report(culi_at(file, line, call), status);
        if (status == cudaErrorInvalidValue && (strstr(call, "ToSymbol") || strstr(call, "FromSymbol")))
            culi_explain_symbol_copy(text, CULI_THREAD.symbol);
        return status;
    }
    memcpy(inner, text, sizeof inner);
    culi_heading(&CULI_THREAD, status, culi_at(file, line, call), "");
    if (strncmp(inner, "error:", 6) != 0)
        culi_say(text, "\n  the last failure inside that call:\n%s", inner);
    else /* its heading has no line, and this one replaces it */
        culi_say(text, "%s", inner + strcspn(inner, "\n"));
    return status;
}

/* These two stand before and after the call. */
CULI_COLD void culi_expect(void) {
    culi_announce_call(NULL);
    CULI_THREAD.is_requiring = 1;
    CULI_THREAD.explained = cudaSuccess;
    CULI_THREAD.symbol = NULL;
}

CULI_COLD cudaError_t culi_require(cudaError_t status, const char *file, size_t line, const char *call) {
    CULI_THREAD.is_requiring = 0;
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
