/* How a row of the table in wrapped_calls.h becomes a wrapper.
 *
 * With --wrap=NAME, the linker sends each call of NAME in the link to __wrap_NAME, and a call of __real_NAME
 * to the real function. A row has the function's name, a statement that describes the call, and the
 * parameters' types. The parameters are called p1, p2 and so on. So this row:
 *
 *     CULI_WRAP(cudaStreamDestroy, culi_on_stream(&call, &p1), cudaStream_t)
 *
 * gives this function:
 *
 *     cudaError_t __wrap_cudaStreamDestroy(cudaStream_t p1) {
 *         struct culi_call call;
 *         culi_init_call(&call, "cudaStreamDestroy", cudaStreamLegacy);
 *         culi_on_stream(&call, &p1);
 *         if (culi_enter(&call))
 *             call.status = __real_cudaStreamDestroy(p1);
 *         return culi_leave(&call);
 *     }
 *
 * A wrapper is weak and hidden, so each executable or shared library keeps one copy of its own. The real
 * function is declared weak too, because no __real_NAME exists in a link without the flags. That link
 * then reports only the missing symbol of CULI_WITH_FLAGS, whose name says what to do, and not hundreds. */
#pragma once
#include "batch/step.h"

#define CULI_WRAPPER CULI_EXTERN __attribute__((used)) CULI_ONE_DEFINITION
#define CULI_REAL CULI_EXTERN __attribute__((weak))

/* In a file that is built for the per-thread default stream, the toolkit's header renames many functions to
 * twins that end in _ptsz or _ptds. CULI_WRAP_TWINS takes that ending as its second argument, and wraps
 * both functions. In the twin's wrapper, stream 0 means cudaStreamPerThread. */
#define CULI_WRAP(name, describe, ...)                     \
    CULI_CHECK_SIGNATURE(name, __wrap_##name, __VA_ARGS__) \
    CULI_DEFINE_WRAPPER(__wrap_##name, __real_##name, #name, cudaStreamLegacy, describe, __VA_ARGS__)
#define CULI_WRAP_TWINS(name, twin, describe, ...)                                                      \
    CULI_CHECK_SIGNATURE(name, __wrap_##name, __VA_ARGS__)                                              \
    CULI_DEFINE_WRAPPER(__wrap_##name, __real_##name, #name, cudaStreamLegacy, describe, __VA_ARGS__)   \
    CULI_DEFINE_WRAPPER(__wrap_##name##twin, __real_##name##twin, #name, cudaStreamPerThread, describe, \
                        __VA_ARGS__)

#define CULI_DEFINE_WRAPPER(wrapper, real, text, default_stream, describe, ...)          \
    CULI_REAL cudaError_t real(__VA_ARGS__);                                             \
    CULI_WRAPPER cudaError_t wrapper(__VA_ARGS__);                                       \
    CULI_C_LINKAGE cudaError_t wrapper(CULI_NUMBERED(CULI_TYPE_AND_NAME, __VA_ARGS__)) { \
        struct culi_call call;                                                           \
        culi_init_call(&call, text, default_stream);                                     \
        describe;                                                                        \
        if (culi_enter(&call))                                                           \
            call.status = real(CULI_NUMBERED(CULI_NAME_ALONE, __VA_ARGS__));             \
        return culi_leave(&call);                                                        \
    }

/* Has the compiler compare a row with the toolkit's declaration. Under the per-thread default stream, some of
 * the names in the table are not declared. */
#if defined(__CUDART_API_PER_THREAD_DEFAULT_STREAM)
#define CULI_CHECK_SIGNATURE(name, wrapper, ...)
#elif defined(__cplusplus)
#define CULI_CHECK_SIGNATURE(name, wrapper, ...)                                \
    static_assert(sizeof(static_cast<cudaError_t (*)(__VA_ARGS__)>(&name)) > 0, \
                  "the row matches the toolkit");
#else
#define CULI_CHECK_SIGNATURE(name, wrapper, ...) extern __typeof__(name) wrapper;
#endif

/* CULI_NUMBERED(f, A, B, C) is f(A, p1), f(B, p2), f(C, p3). */
#define CULI_TYPE_AND_NAME(type, name) type name
#define CULI_NAME_ALONE(type, name) name
#define CULI_NUMBERED(f, ...) CULI_CAT(CULI_NUMBERED_, CULI_COUNT(__VA_ARGS__))(f, __VA_ARGS__)
#define CULI_NUMBERED_1(f, a) f(a, p1)
#define CULI_NUMBERED_2(f, a, b) CULI_NUMBERED_1(f, a), f(b, p2)
#define CULI_NUMBERED_3(f, a, b, c) CULI_NUMBERED_2(f, a, b), f(c, p3)
#define CULI_NUMBERED_4(f, a, b, c, d) CULI_NUMBERED_3(f, a, b, c), f(d, p4)
#define CULI_NUMBERED_5(f, a, b, c, d, e) CULI_NUMBERED_4(f, a, b, c, d), f(e, p5)
#define CULI_NUMBERED_6(f, a, b, c, d, e, g) CULI_NUMBERED_5(f, a, b, c, d, e), f(g, p6)
#define CULI_NUMBERED_7(f, a, b, c, d, e, g, h) CULI_NUMBERED_6(f, a, b, c, d, e, g), f(h, p7)
#define CULI_NUMBERED_8(f, a, b, c, d, e, g, h, i) CULI_NUMBERED_7(f, a, b, c, d, e, g, h), f(i, p8)
#define CULI_NUMBERED_9(f, a, b, c, d, e, g, h, i, j) CULI_NUMBERED_8(f, a, b, c, d, e, g, h, i), f(j, p9)
