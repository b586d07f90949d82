/* The host build: ordinary loops. */
#pragma once
#include "inline/captures.h"

static inline int64_t culi_range(double range, double most, const char *file, int line) {
    if (!(range >= 0 && range <= most)) {
        fprintf(stderr, "%s:%d: error: a range is %.17g; it must be from 0 to %.17g\n", file, line, range,
                most);
        exit(EXIT_FAILURE);
    }
    return (int64_t)range;
}

/* On a GPU, `return` ends one element. Here it would end the caller, which only OpenMP refuses. */
static inline void culi_check_left(const struct culi_code *loop) {
    if (!loop->file)
        return;
    fprintf(stderr, "%s:%d: error: a body left its loop; end an element with continue\n", loop->file,
            loop->line);
    exit(EXIT_FAILURE);
}

/* The toolkit's headers define this as nothing, and a body that needs shared memory must not compile. */
#ifndef __CUDACC__
#undef __shared__
#endif

#ifdef _OPENMP
#define CULI_PARALLEL(loops) CULI_DIRECTIVE(omp parallel for collapse(loops))
#else
#define CULI_PARALLEL(loops)
#endif
#ifdef __cplusplus
#define CULI_NO_GUESSING
#else /* or a barrier would pass for an undeclared function */
#define CULI_NO_GUESSING CULI_DIRECTIVE(GCC diagnostic error "-Wimplicit-function-declaration")
#endif
#define CULI_SIZE_OF_TEXT(...) CULI_SIZE_OF_TEXT_(__VA_ARGS__)
#define CULI_SIZE_OF_TEXT_(...) sizeof #__VA_ARGS__

#define CULI_FOR_ALL(indices, ranges, captures, texts, ...)                                           \
    CULI_ON_HOST(CULI_RANGES_FIT(indices, ranges) CULI_BY_RANK(CULI_LOOPS, indices, ranges), int64_t, \
                 indices, captures, __VA_ARGS__)
#define CULI_DO_ALL(indices, config, captures, texts, ...)                                \
    CULI_ON_HOST(CULI_TWO_INDICES(indices)                                                \
                     CULI_WITH_ALL(CULI_THREADS, CULI_OPEN indices, CULI_OPEN config, ~), \
                 int, indices, captures, __VA_ARGS__)

#define CULI_RANGE(x, range, most) \
    const culi_index x##_culi_end = (culi_index)culi_range((double)(range), most, __FILE__, __LINE__);
#define CULI_LOOP(x) for (culi_index x##_culi_index = 0; x##_culi_index < x##_culi_end; x##_culi_index++)
#define CULI_LOOPS_1(x, nx, ...) CULI_RANGE(x, nx, CULI_MAX_EXTENT) CULI_PARALLEL(1) CULI_LOOP(x)
#define CULI_LOOPS_2(x, y, nx, ny, ...) CULI_RANGE(x, nx, CULI_MAX_EXTENT) CULI_LOOPS_1(y, ny, ~) CULI_LOOP(x)
#define CULI_LOOPS_3(x, y, z, nx, ny, nz, ...) \
    CULI_RANGE(x, nx, CULI_MAX_EXTENT)         \
    CULI_RANGE(y, ny, CULI_MAX_EXTENT)         \
    CULI_RANGE(z, nz, CULI_MAX_EXTENT) CULI_PARALLEL(2) CULI_LOOP(z) CULI_LOOP(y) CULI_LOOP(x)
#define CULI_THREADS(b, t, grid, block, ...) \
    CULI_RANGE(b, grid, INT_MAX) CULI_RANGE(t, block, INT_MAX) CULI_PARALLEL(1) CULI_LOOP(b) CULI_LOOP(t)

#define CULI_OWN_INDEX(form, x, type) \
    culi_index x = x##_culi_index;    \
    (void)x;
#define CULI_OWN_COPY(form, x, type)                               \
    __typeof__(x##_culi_captured_name) x = x##_culi_captured_name; \
    (void)x;
/* Each element shadows the captures with its own copies, and is a loop of one turn for `continue` to end. */
#define CULI_ON_HOST(loops, index, indices, captures, ...)                                               \
    do {                                                                                                 \
        typedef index culi_index;                                                                        \
        __attribute__((cleanup(culi_check_left))) struct culi_code culi_loop = {"", __FILE__, __LINE__}; \
        CULI_RULE(CULI_SIZE_OF_TEXT(__shared__) > 1, include_the_toolkit_before_cuda_launch_inline_h)    \
        CULI_CAPTURES(CULI_COPY, captures)                                                               \
        loops {                                                                                          \
            CULI_DIRECTIVE(GCC diagnostic push)                                                          \
            CULI_HUSH("-Wshadow")                                                                        \
            CULI_NO_GUESSING                                                                             \
            CULI_CAPTURES(CULI_OWN_INDEX, indices)                                                       \
            CULI_CAPTURES(CULI_OWN_COPY, captures)                                                       \
            for (int culi_once = 1; culi_once; culi_once = 0) {                                          \
                __VA_ARGS__;                                                                             \
            }                                                                                            \
            CULI_DIRECTIVE(GCC diagnostic pop)                                                           \
        }                                                                                                \
        culi_loop.file = NULL;                                                                           \
    } while (0)
