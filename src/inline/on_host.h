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

static inline void culi_check_reduced(const struct culi_code *loop, const char *name) {
    if (!culi_is_indexed(loop->text, name))
        return;
    fprintf(stderr, "%s:%d: error: " CULI_ONE_NUMBER "\n", loop->file, loop->line, name);
    exit(EXIT_FAILURE);
}

/* The toolkit's headers define this as nothing, and a body that needs shared memory must not compile. */
#ifndef __CUDACC__
#undef __shared__
#endif

/* The host's compiler has checked every body already. */
static inline int cuda_launch_inline_prepare(void) { return 0; }

/* OpenMP's own min and max will not do: under Clang, the least of infinities is FLT_MAX. */
#ifdef _OPENMP
#define CULI_OPENMP(...) CULI_DIRECTIVE(omp __VA_ARGS__)
#define CULI_EXTREME(op, beats, type)                                                          \
    CULI_OPENMP(declare reduction(op:type : omp_out = omp_in beats omp_out ? omp_in : omp_out) \
                    initializer(omp_priv = omp_orig))
#define CULI_ORDERED(type) CULI_EXTREME(culi_min, <, type) CULI_EXTREME(culi_max, >, type)
#define CULI_BOTH_SIGNS(type) CULI_ORDERED(signed type) CULI_ORDERED(unsigned type)
/* clang-format off */
CULI_BOTH_SIGNS(int) CULI_BOTH_SIGNS(long) CULI_BOTH_SIGNS(long long) CULI_ORDERED(float) CULI_ORDERED(double)
/* clang-format on */
#define CULI_OPERATOR(sign, name) name
#define CULI_CLAUSE(id, name, op) reduction(CULI_OPERATOR op : id##_total)
#define CULI_PARALLEL(loops, captures) \
    CULI_OPENMP(parallel for collapse(loops) CULI_REDUCTIONS(CULI_CLAUSE, captures))
#else
#define CULI_PARALLEL(loops, captures)
#endif

/* C would take a barrier for an undeclared function, and any pointer for any other. */
#ifdef __cplusplus
#define CULI_FORBID(warning)
#define CULI_CONVERT(type, value) value
#else
#define CULI_FORBID(warning) CULI_DIRECTIVE(GCC diagnostic error warning)
#define CULI_CONVERT(type, value)                                                                            \
    __extension__({                                                                                          \
        CULI_DIRECTIVE(GCC diagnostic push)                                                                  \
        CULI_FORBID("-Wincompatible-pointer-types") CULI_FORBID("-Wint-conversion") type culi_value = value; \
        CULI_DIRECTIVE(GCC diagnostic pop)                                                                   \
        culi_value;                                                                                          \
    })
#endif

#define CULI_FOR_ALL(indices, ranges, captures, texts, ...)                           \
    CULI_ON_HOST(CULI_RANGES_FIT(indices, ranges)                                     \
                     CULI_BY_RANK(CULI_LOOPS, indices, (captures, CULI_OPEN ranges)), \
                 int64_t, indices, captures, __VA_ARGS__)
#define CULI_DO_ALL(indices, config, captures, texts, ...)                                \
    CULI_ON_HOST(CULI_CAN_DO_ALL(indices, captures)                                       \
                     CULI_WITH_ALL(CULI_THREADS, CULI_OPEN indices, CULI_OPEN config, ~), \
                 int, indices, captures, __VA_ARGS__)

#define CULI_RANGE(x, range, most) \
    const culi_index x##_culi_end = (culi_index)culi_range((double)(range), most, __FILE__, __LINE__);
#define CULI_LOOP(x) for (culi_index x##_culi_index = 0; x##_culi_index < x##_culi_end; x##_culi_index++)
#define CULI_LOOPS_1(x, captures, nx, ...) \
    CULI_RANGE(x, nx, CULI_MAX_EXTENT) CULI_PARALLEL(1, captures) CULI_LOOP(x)
#define CULI_LOOPS_2(x, y, captures, nx, ny, ...) \
    CULI_RANGE(x, nx, CULI_MAX_EXTENT) CULI_LOOPS_1(y, captures, ny, ~) CULI_LOOP(x)
#define CULI_LOOPS_3(x, y, z, captures, nx, ny, nz, ...) \
    CULI_RANGE(x, nx, CULI_MAX_EXTENT)                   \
    CULI_RANGE(y, ny, CULI_MAX_EXTENT)                   \
    CULI_RANGE(z, nz, CULI_MAX_EXTENT) CULI_PARALLEL(2, captures) CULI_LOOP(z) CULI_LOOP(y) CULI_LOOP(x)
#define CULI_THREADS(b, t, grid, block, ...) \
    CULI_RANGE(b, grid, INT_MAX) CULI_RANGE(t, block, INT_MAX) CULI_PARALLEL(1, ()) CULI_LOOP(b) CULI_LOOP(t)

/* A reduction's total starts at the earlier value, as do the elements' copies except for a sum's. It is at
 * least an int, since gcc's sum of bools can be 2. */
#define CULI_TOTAL(id, name, op)                  \
    typedef CULI_TYPE_OF(*id##_target) id##_type; \
    if (!CULI_IS_NUMBER(id))                      \
        culi_check_reduced(&culi_loop, #name);    \
    id##_type id##_earlier = *id##_target;        \
    CULI_LET(id##_total, +id##_earlier);
#define CULI_JOIN(id, name, op)                                                   \
    id##_own = CULI_CHOOSE(CULI_IS_NUMBER(id), name, id##_own);                   \
    if (CULI_SIGN op == '+')                                                      \
        id##_total = (id##_type)(id##_total + id##_own);                          \
    else if (CULI_SIGN op == '<' ? id##_own < id##_total : id##_own > id##_total) \
        id##_total = id##_own;
#define CULI_STORE(id, name, op) *id##_target = (id##_type)id##_total;

#define CULI_INDEX_BARE(id, x, type, value) __attribute__((unused)) culi_index x = x##_culi_index;
#define CULI_OWN_BARE(id, name, type, value) __attribute__((unused)) __typeof__(id) name = id;
#define CULI_OWN_PAIR CULI_OWN_BARE
#define CULI_OWN_VALUE CULI_OWN_BARE
#define CULI_OWN_REDUCE(id, name, op, value)                                    \
    id##_type id##_own = CULI_SIGN op == '+' ? (id##_type)(-0.) : id##_earlier; \
    CULI_LET(name, CULI_CHOOSE(CULI_IS_NUMBER(id), id##_own, &id##_own));
#define CULI_OWN_TEXT CULI_SKIP

/* Each element shadows the captures with its own copies, and is a loop of one turn for `continue` to end. */
#define CULI_ON_HOST(loops, index, indices, captures, ...)                                     \
    do {                                                                                       \
        typedef index culi_index;                                                              \
        __extension__ __attribute__((cleanup(culi_check_left))) struct culi_code culi_loop = { \
            #__VA_ARGS__, __FILE__, __LINE__};                                                 \
        CULI_RULE(sizeof CULI_WITH_ALL(CULI_QUOTE, __shared__) > 1, ,                          \
                  include_the_toolkit_before_cuda_launch_inline_h)                             \
        CULI_CAPTURES(CULI_COPY, captures)                                                     \
        CULI_REDUCTIONS(CULI_TOTAL, captures)                                                  \
        loops {                                                                                \
            CULI_DIRECTIVE(GCC diagnostic push)                                                \
            CULI_HUSH("-Wshadow")                                                              \
            CULI_FORBID("-Wimplicit-function-declaration")                                     \
            CULI_CAPTURES(CULI_INDEX, CULI_SORTED(indices))                                    \
            CULI_CAPTURES(CULI_OWN, captures)                                                  \
            for (int culi_once = 1; culi_once; culi_once = 0) {                                \
                __VA_ARGS__;                                                                   \
            }                                                                                  \
            CULI_REDUCTIONS(CULI_JOIN, captures)                                               \
            CULI_DIRECTIVE(GCC diagnostic pop)                                                 \
        }                                                                                      \
        CULI_REDUCTIONS(CULI_STORE, captures)                                                  \
        culi_loop.file = NULL;                                                                 \
    } while (0)
