/* The host build's macros, which are ordinary loops.
 *
 * The body is compiled where it stands. Each element hides the captured variables behind constant copies of
 * the same names, so that the body can do to them only what it could on the device. With OpenMP, the
 * outermost index is shared among threads. */
#pragma once
#include "inline/host_reductions.h"

#ifdef _OPENMP
#include <omp.h>
#endif

/* The toolkit's headers define this as nothing, and a body that needs shared memory must not compile. */
#ifndef __CUDACC__
#undef __shared__
#endif

/* The host's compiler has checked every body already. */
static inline int cuda_launch_inline_prepare(void) { return 0; }

/* ---- min and max ---- */

/* As on the device, they convert as `+` does, and pass over a NaN. `beats` is < or >. */
#define CULI_PICK(a, beats, b) (b beats a || culi_is_nan((double)a) ? b : a)

#ifdef __cplusplus

/* The first parameter, which is no type, leaves max<float>(a, b) to the standard library. */
#define CULI_DEFINE_PICK(name, beats)                                            \
    template <int = 0, class A, class B> auto(name)(A a, B b)->decltype(a + b) { \
        typedef decltype(a + b) Both;                                            \
        return CULI_PICK(Both(a), beats, Both(b));                               \
    }
CULI_DEFINE_PICK(min, <)
CULI_DEFINE_PICK(max, >)

#else

#define CULI_PICK_ONCE(both, a, beats, b)                  \
    __extension__({                                        \
        CULI_PUSH_WARNINGS                                 \
        CULI_IGNORE("-Wshadow")                            \
        const both culi_a = (both)(a), culi_b = (both)(b); \
        CULI_POP_WARNINGS                                  \
        CULI_PICK(culi_a, beats, culi_b);                  \
    })
#if !defined(min) && !defined(max)
#define min(a, b) CULI_PICK_ONCE(__typeof__((a) + (b)), a, <, b)
#define max(a, b) CULI_PICK_ONCE(__typeof__((a) + (b)), a, >, b)
#endif

#endif

/* ---- Extents and indices ---- */

#define CULI_EXTENT(index, range, most)      \
    const culi_index CULI_EXTENT_OF(index) = \
        (culi_index)culi_checked_range((double)(range), most, culi_place);
#define CULI_EXTENTS_1(x, nx, ...) CULI_EXTENT(x, nx, CULI_MAX_EXTENT)
#define CULI_EXTENTS_2(x, y, nx, ny, ...) CULI_EXTENTS_1(x, nx, ~) CULI_EXTENTS_1(y, ny, ~)
#define CULI_EXTENTS_3(x, y, z, nx, ny, nz, ...) CULI_EXTENTS_2(x, y, nx, ny, ~) CULI_EXTENTS_1(z, nz, ~)
#define CULI_GRID_AND_BLOCK(b, t, grid, block, ...) \
    CULI_EXTENT(b, grid, __INT_MAX__) CULI_EXTENT(t, block, __INT_MAX__)

#ifdef _OPENMP
#define CULI_OPENMP(...) CULI_PRAGMA(omp __VA_ARGS__)

/* The block after this runs in each thread, one after another, in the order of their numbers. */
#define CULI_IN_THREAD_ORDER                                                \
    CULI_OPENMP(for ordered schedule(static, 1) nowait)                     \
    for (int culi_turn = 0; culi_turn < omp_get_num_threads(); culi_turn++) \
    CULI_OPENMP(ordered)
#else
#define CULI_OPENMP(...)
#define CULI_IN_THREAD_ORDER
#endif

#define CULI_LOOP(x) \
    for (culi_index CULI_INDEX_OF(x) = 0; CULI_INDEX_OF(x) < CULI_EXTENT_OF(x); CULI_INDEX_OF(x)++)
#define CULI_FOR_LOOPS_1(x, ...) CULI_OPENMP(for schedule(static) nowait) CULI_LOOP(x)
#define CULI_FOR_LOOPS_2(x, y, ...) CULI_FOR_LOOPS_1(y, ~) CULI_LOOP(x)
#define CULI_SHARE_TWO_LOOPS CULI_OPENMP(for schedule(static) nowait collapse(2))
#define CULI_FOR_LOOPS_3(x, y, z, ...) CULI_SHARE_TWO_LOOPS CULI_LOOP(z) CULI_LOOP(y) CULI_LOOP(x)

#define CULI_SHOW_INDEX(n, index) __attribute__((__unused__)) culi_index index = CULI_INDEX_OF(index);

/* ---- The loops ---- */

/* C would only warn of a barrier, as an undeclared function, and of a reduced pointer that is passed on, as
 * one that loses its `volatile`. Both must be errors. */
#ifdef __cplusplus
#define CULI_FORBID_IN_BODY CULI_FORBID_WRONG_CODE
#else
#define CULI_FORBID_IN_BODY \
    CULI_FORBID_WRONG_CODE CULI_FORBID("-Wimplicit-function-declaration") CULI_QUALIFIER_WARNINGS(CULI_FORBID)
#endif

#define CULI_FOR_ALL(indices, ranges, captures, text, ...)                                                   \
    CULI_ON_HOST(CULI_CHECK_FOR_ALL(indices, ranges, captures), CULI_BY_RANK(CULI_EXTENTS, indices, ranges), \
                 CULI_BY_RANK(CULI_FOR_LOOPS, indices, (~)), int64_t, true, indices, captures, __VA_ARGS__)

#define CULI_DO_ALL(indices, config, captures, text, ...)                                               \
    CULI_ON_HOST(CULI_CHECK_DO_ALL(indices, captures),                                                  \
                 CULI_SPREAD(CULI_GRID_AND_BLOCK, CULI_SAME indices, CULI_SAME config, ~),              \
                 CULI_SPREAD(CULI_FOR_LOOPS_2, CULI_SECOND indices, CULI_FIRST indices, ~), int, false, \
                 indices, captures, __VA_ARGS__)

/* The body stands in a loop that runs once, which `continue` ends. A `break` leaves `culi_turns_left` set,
 * and a `return` or a `goto` leaves `culi_unended` set. The rule about __shared__ fails if a header of the
 * toolkit's has defined it as nothing again. `checks`, `extents` and `loops` are code. `culi_place` is the
 * loop's file and line, for messages, and has nothing to do with a CUDA_REDUCE_AT. */
/* clang-format off */
#define CULI_ON_HOST(checks, extents, loops, index_type, refuses_break, indices, captures, ...)              \
    do {                                                                                                     \
        typedef index_type culi_index;                                                                       \
        const char *const culi_place = __FILE__ ":" CULI_TEXT(__LINE__);                                     \
        __attribute__((__cleanup__(culi_check_ended))) const char *culi_unended = culi_place;                \
        __attribute__((__unused__)) const char *const culi_body_text = __extension__ CULI_TEXT(__VA_ARGS__); \
        CULI_RULE(sizeof CULI_TEXT(__shared__) > 1, , include_the_toolkit_before_cuda_launch_inline_h)       \
        checks                                                                                               \
        CULI_COPY_ALL(captures)                                                                              \
        extents                                                                                              \
        __attribute__((__unused__)) struct culi_results_span culi_reduced[CULI_MAX_CAPTURES];                        \
        __attribute__((__unused__)) size_t culi_reduced_count = 0;                                           \
        CULI_ITEMS(CULI_BEGIN_LOOP, captures)                                                                \
        CULI_OPENMP(parallel) {                                                                              \
            CULI_ITEMS(CULI_BEGIN_THREAD, captures)                                                          \
            loops {                                                                                          \
                CULI_PUSH_WARNINGS                                                                           \
                CULI_IGNORE("-Wshadow")                                                                      \
                CULI_FORBID_IN_BODY                                                                          \
                CULI_ITEMS(CULI_SHOW_INDEX, indices)                                                         \
                CULI_ITEMS(CULI_BEGIN_ELEMENT, captures)                                                     \
                int culi_turns_left = 1;                                                                     \
                for (; culi_turns_left; culi_turns_left = 0) {                                               \
                    __VA_ARGS__;                                                                             \
                }                                                                                            \
                if (refuses_break && culi_turns_left)                                                        \
                    culi_stop_for_leaving(culi_place);                                                       \
                CULI_ITEMS(CULI_END_ELEMENT, captures)                                                       \
                CULI_POP_WARNINGS                                                                            \
            }                                                                                                \
            if (0 CULI_ITEMS(CULI_OR_REDUCED, captures)) {                                                   \
                CULI_IN_THREAD_ORDER { CULI_ITEMS(CULI_END_THREAD, captures) }                               \
            }                                                                                                \
        }                                                                                                    \
        CULI_ITEMS(CULI_END_LOOP, captures)                                                                  \
        culi_unended = NULL;                                                                                 \
    } while (0)
/* clang-format on */

/* This step gives `| 1` for each reduction. */
#define CULI_OR_REDUCED(n, item) CULI_BY_FORM(CULI_OR_REDUCED, n, item)
#define CULI_OR_REDUCED_VARIABLE CULI_NOTHING
#define CULI_OR_REDUCED_KNOWN CULI_NOTHING
#define CULI_OR_REDUCED_REDUCE(...) | 1
#define CULI_OR_REDUCED_REDUCE_AT CULI_OR_REDUCED_REDUCE
#define CULI_OR_REDUCED_REDUCE_EACH CULI_OR_REDUCED_REDUCE
#define CULI_OR_REDUCED_REDUCE_ARRAY CULI_OR_REDUCED_REDUCE
