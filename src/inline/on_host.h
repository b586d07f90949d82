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
static inline void culi_check_left(const char **place) {
    if (!*place)
        return;
    fprintf(stderr, "%s: error: a body left its loop; end an element with continue\n", *place);
    exit(EXIT_FAILURE);
}

/* The toolkit's headers define this as nothing, and a body that needs shared memory must not compile. */
#ifndef __CUDACC__
#undef __shared__
#endif

/* The host's compiler has checked every body already. */
static inline int cuda_launch_inline_prepare(void) { return 0; }

#ifdef _OPENMP
#define CULI_OPENMP(...) CULI_PRAGMA(omp __VA_ARGS__)
#else
#define CULI_OPENMP(...)
#endif

/* As on the device, min and max convert as `+` does, and pass over a NaN. */
#define CULI_UNLESS(a, beaten, b) (b beaten a || isnan((double)a) ? b : a)

#ifdef __cplusplus

/* The `int` leaves max<float>(a, b) to the standard library. */
#define CULI_EXTREME(name, beaten)                                               \
    template <int = 0, class A, class B> auto(name)(A a, B b)->decltype(a + b) { \
        typedef decltype(a + b) both;                                            \
        return CULI_UNLESS(both(a), beaten, both(b));                            \
    }
CULI_EXTREME(min, <)
CULI_EXTREME(max, >)

/* What a body sees of a reduction: its own copy of a number, or something that has only `*`. */
template <class T> struct culi_reduced_pointer {
    T &number;
    T &operator*() const { return number; }
};
#define CULI_SHOW(id, name)                                      \
    typename std::conditional<CULI_IS_NUMBER(id), id##_number &, \
                              const culi_reduced_pointer<id##_number>>::type name{id##_own};
#define CULI_TAKE_BACK(id, name)
#define CULI_FORBID_MISTAKES

#else

#define CULI_EXTREME(both, a, beaten, b)                   \
    __extension__({                                        \
        CULI_PUSH_WARNINGS                                 \
        CULI_IGNORE("-Wshadow")                            \
        const both culi_a = (both)(a), culi_b = (both)(b); \
        CULI_POP_WARNINGS                                  \
        CULI_UNLESS(culi_a, beaten, culi_b);               \
    })
#if !defined(min) && !defined(max)
#define min(a, b) CULI_EXTREME(__typeof__((a) + (b)), a, <, b)
#define max(a, b) CULI_EXTREME(__typeof__((a) + (b)), a, >, b)
#endif

/* C has no type with only `*`. The nearest is a pointer to volatile, which no ordinary function takes. */
#define CULI_SHOW(id, name)                                                                           \
    __typeof__(__builtin_choose_expr(CULI_IS_NUMBER(id), id##_own, (volatile id##_number *)0)) name = \
        __builtin_choose_expr(CULI_IS_NUMBER(id), id##_own, (volatile id##_number *)&id##_own);
#define CULI_TAKE_BACK(id, name) id##_own = __builtin_choose_expr(CULI_IS_NUMBER(id), name, id##_own);

/* C would take a barrier for an undeclared function, and any pointer for any other. */
#define CULI_FORBID_MISTAKES                       \
    CULI_FORBID("-Wimplicit-function-declaration") \
    CULI_QUALIFIER_WARNINGS(CULI_FORBID)

#endif

#define CULI_FOR_ALL(indices, ranges, captures, text, ...)                                  \
    CULI_ON_HOST(CULI_RANGES_FIT(indices, ranges) CULI_BY_RANK(CULI_ENDS, indices, ranges), \
                 CULI_BY_RANK(CULI_LOOPS, indices, (~)), int64_t, indices, captures, __VA_ARGS__)
#define CULI_DO_ALL(indices, config, captures, text, ...)                                             \
    CULI_ON_HOST(CULI_CAN_DO_ALL(indices, captures)                                                   \
                     CULI_SPREAD(CULI_SIZES, CULI_SAME indices, CULI_SAME config, ~),                 \
                 CULI_SPREAD(CULI_LOOPS_2, CULI_SECOND indices, CULI_FIRST indices, ~), int, indices, \
                 captures, __VA_ARGS__)

#define CULI_END_OF(x, range, most) \
    const culi_index x##_culi_end = (culi_index)culi_range((double)(range), most, __FILE__, __LINE__);
#define CULI_SIZES(b, t, grid, block, ...) CULI_END_OF(b, grid, INT_MAX) CULI_END_OF(t, block, INT_MAX)
#define CULI_ENDS_1(x, nx, ...) CULI_END_OF(x, nx, CULI_MAX_EXTENT)
#define CULI_ENDS_2(x, y, nx, ny, ...) CULI_ENDS_1(x, nx, ~) CULI_ENDS_1(y, ny, ~)
#define CULI_ENDS_3(x, y, z, nx, ny, nz, ...) CULI_ENDS_2(x, y, nx, ny, ~) CULI_ENDS_1(z, nz, ~)

#define CULI_LOOP(x) for (culi_index x##_culi_index = 0; x##_culi_index < x##_culi_end; x##_culi_index++)
#define CULI_LOOPS_1(x, ...) CULI_OPENMP(for nowait) CULI_LOOP(x)
#define CULI_LOOPS_2(x, y, ...) CULI_LOOPS_1(y, ~) CULI_LOOP(x)
#define CULI_LOOPS_3(x, y, z, ...) CULI_OPENMP(for nowait collapse(2)) CULI_LOOP(z) CULI_LOOP(y) CULI_LOOP(x)

/* An element's copy of a reduction is added to its thread's total, and that to the variable. A place follows
 * its value in the list, and goes by how that compared. */
#define CULI_ADD(id, op, total, more)                                                                    \
    if (op != '@')                                                                                       \
        culi_wins = op == '<' ? more < total : more > total, culi_ties = more <= total && more >= total; \
    if (op == '+')                                                                                       \
        total = (id##_number)(total + more);                                                             \
    else if (culi_wins || (op == '@' && culi_ties && more < total))                                      \
        total = more;
#define CULI_START(n, x) CULI_IF_REDUCED(CULI_START, n, x)
#define CULI_START_(id, name, op)          \
    typedef CULI_TYPE_OF(*id) id##_number; \
    const id##_number id##_start = op == '+' ? (id##_number)(-0.) : *id;
#define CULI_TOTAL(n, x) CULI_IF_REDUCED(CULI_TOTAL, n, x)
#define CULI_TOTAL_(id, name, op) id##_number id##_total = id##_start;
#define CULI_ADD_ELEMENT(n, x) CULI_IF_REDUCED(CULI_ADD_ELEMENT, n, x)
#define CULI_ADD_ELEMENT_(id, name, op) CULI_TAKE_BACK(id, name) CULI_ADD(id, op, id##_total, id##_own)
#define CULI_ADD_THREAD(n, x) CULI_IF_REDUCED(CULI_ADD_THREAD, n, x)
#define CULI_ADD_THREAD_(id, name, op) CULI_ADD(id, op, *id, id##_total)

#define CULI_INDEX(n, x) __attribute__((unused)) culi_index x = x##_culi_index;
#define CULI_OWN(n, x) CULI_BY_FORM(CULI_OWN, n, x)
#define CULI_OWN_VARIABLE(id, name, type, value, how) __attribute__((unused)) const __typeof__(id) name = id;
#define CULI_OWN_REDUCE(id, name, type, value, op) \
    id##_number id##_own = id##_start;             \
    __attribute__((unused)) CULI_SHOW(id, name)
#define CULI_OWN_KNOWN CULI_NOTHING

/* Each element shadows the captures with its own copies, and is a loop of one turn for `continue` to end. */
#define CULI_ON_HOST(ends, loops, index, indices, captures, ...)                                             \
    do {                                                                                                     \
        typedef index culi_index;                                                                            \
        __attribute__((cleanup(culi_check_left))) const char *culi_place = __FILE__ ":" CULI_TEXT(__LINE__); \
        CULI_RULE(sizeof CULI_TEXT(__shared__) > 1, , include_the_toolkit_before_cuda_launch_inline_h)       \
        CULI_COPY_ALL(captures)                                                                              \
        ends CULI_ITEMS(CULI_START, captures) CULI_OPENMP(parallel) {                                        \
            __attribute__((unused)) bool culi_wins = false, culi_ties = false;                               \
            CULI_ITEMS(CULI_TOTAL, captures)                                                                 \
            loops {                                                                                          \
                CULI_PUSH_WARNINGS                                                                           \
                CULI_IGNORE("-Wshadow")                                                                      \
                CULI_FORBID_MISTAKES                                                                         \
                CULI_ITEMS(CULI_INDEX, indices)                                                              \
                CULI_ITEMS(CULI_OWN, captures)                                                               \
                for (int culi_once = 1; culi_once; culi_once = 0) {                                          \
                    __VA_ARGS__;                                                                             \
                }                                                                                            \
                CULI_ITEMS(CULI_ADD_ELEMENT, captures)                                                       \
                CULI_POP_WARNINGS                                                                            \
            }                                                                                                \
            CULI_OPENMP(critical) { CULI_ITEMS(CULI_ADD_THREAD, captures) }                                  \
        }                                                                                                    \
        culi_place = NULL;                                                                                   \
    } while (0)
