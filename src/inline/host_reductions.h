/* Reductions in the host build.
 *
 * They have the rules that operations.cuh gives for the device, except that a float is added as a double. The
 * body works on a copy that starts afresh for each element. That copy is added to a total of the thread's,
 * the threads' totals are added in the order of the threads, and the outcome is added to the earlier value,
 * or replaces it. Each form of reduction has a macro for each of these steps:
 *
 *     CULI_BEGIN_LOOP      declares the types, and the total of the whole loop
 *     CULI_BEGIN_THREAD    declares the thread's total
 *     CULI_BEGIN_ELEMENT   declares the copy, and what the body sees under the reduced name
 *     CULI_END_ELEMENT     adds the copy to the thread's total
 *     CULI_END_THREAD      adds that to the loop's total
 *     CULI_END_LOOP        writes the result */
#pragma once
#include "inline/captures.h"
#include "inline/host_checks.h"

/* ---- What a body sees ---- */

/* Each language defines these macros:
 *
 *     CULI_WIDE(id)                  is the type of a total
 *     CULI_SHOW(id, name)            declares `name` for the body, as a view of the element's copy
 *     CULI_TAKE_BACK(id, name)       puts what the body did to `name` into that copy
 *     CULI_SHOW_BINS(id, name)       declares `name` for the body, as a view of the thread's bins
 *     CULI_CHECK_POINTER(id, name)   checks the uses of a reduced pointer, unless its type does */
#ifdef __cplusplus

template <class Number> struct culi_reduced_pointer {
    Number &number;
    Number &operator*() const { return number; }
};

template <class Number> struct culi_reduced_array {
    Number *bins;
    int64_t count;
    const char *place, *name;
    template <class Integer> Number &operator[](Integer subscript) const {
        if (static_cast<uint64_t>(subscript) >= static_cast<uint64_t>(count))
            culi_stop(place, name, CULI_OUT_OF_RANGE);
        return bins[subscript];
    }
};

template <bool is_number, class Number>
using culi_shown = typename std::conditional<is_number, Number &, const culi_reduced_pointer<Number>>::type;
template <class Number>
using culi_wide = typename std::conditional<std::is_integral<Number>::value, Number, double>::type;

#define CULI_WIDE(id) culi_wide<id##_number>
#define CULI_SHOW(id, name) \
    __attribute__((__unused__)) culi_shown<CULI_IS_NUMBER(id), id##_number> name{id##_own};
#define CULI_TAKE_BACK(id, name)
#define CULI_SHOW_BINS(id, name)                                                                           \
    __attribute__((__unused__)) const culi_reduced_array<id##_wide> name{id##_bins, id##_size, culi_place, \
                                                                         #name};
#define CULI_CHECK_POINTER(id, name)

#else

#define CULI_WIDE(id) __typeof__(__builtin_choose_expr(CULI_IS(*id, float), 0., (id##_number)0))

/* C has no references, so the body gets a second copy of a number, which is taken back after it. A pointer is
 * shown as one to volatile, which no ordinary function takes. */
#define CULI_SHOW(id, name)                                                                         \
    __attribute__((__unused__)) __typeof__(__builtin_choose_expr(CULI_IS_NUMBER(id), id##_own,      \
                                                                 (volatile id##_number *)0)) name = \
        __builtin_choose_expr(CULI_IS_NUMBER(id), id##_own, (volatile id##_number *)&id##_own);
#define CULI_TAKE_BACK(id, name) id##_own = __builtin_choose_expr(CULI_IS_NUMBER(id), name, id##_own);
#define CULI_SHOW_BINS(id, name) __attribute__((__unused__)) id##_wide *const name = id##_bins;
#define CULI_CHECK_POINTER(id, name)                                                      \
    CULI_CHECK_USES(id, name, culi_is_dereferenced, "",                                   \
                    " is a reduced pointer, which leads to one number and has only `*`; " \
                    "for an array, use CUDA_REDUCE_EACH or CUDA_REDUCE_ARRAY")

#endif

/* ---- Totals ---- */

enum culi_verdict { CULI_WORSE, CULI_ALIKE, CULI_BETTER };

static inline bool culi_is_nan(double value) { return __builtin_isnan(value); }

/* Tells how `a` stands against `b` in a min or a max. The macro compares them in their own type, since a
 * double does not hold every integer, and never compares a NaN, which could trap. A NaN is better than a
 * number, unless the earlier value is a NaN too. */
#define CULI_IS_LESS(a, b) (!culi_is_nan((double)(a)) && !culi_is_nan((double)(b)) && (a) < (b))
#define CULI_WEIGH(op, a, b, earlier) \
    culi_weigh(op, CULI_IS_LESS(a, b), CULI_IS_LESS(b, a), (double)(a), (double)(b), (double)(earlier))

static inline enum culi_verdict culi_weigh(enum culi_operation op, bool is_less, bool is_greater, double a,
                                           double b, double earlier) {
    if (is_less || is_greater)
        return is_greater == (op == CULI_MAX) ? CULI_BETTER : CULI_WORSE;
    if (culi_is_nan(a) == culi_is_nan(b))
        return CULI_ALIKE;
    return culi_is_nan(a) != culi_is_nan(earlier) ? CULI_BETTER : CULI_WORSE;
}

static inline bool culi_wins(enum culi_verdict verdict, bool has_lower_place) {
    return verdict == CULI_BETTER || (verdict == CULI_ALIKE && has_lower_place);
}

/* A total counts once an element has been added to it. For a min or a max, that is an element whose body has
 * changed its copy. A total whose bytes are all zero is empty, so calloc can make an array of them. */
#define CULI_DECLARE_TOTAL(id, place_type) \
    typedef CULI_TYPE_OF(*id) id##_number; \
    typedef CULI_WIDE(id) id##_wide;       \
    typedef struct {                       \
        id##_wide culi_value;              \
        bool culi_counts;                  \
        place_type culi_where;             \
    } id##_total;

/* Minus zero is the one number that changes no float that it is added to. */
#define CULI_EMPTY_TOTAL(id) {(id##_wide)(-0.), false, 0}
#define CULI_FRESH_COPY(id, op, earlier) (op == CULI_SUM ? (id##_number)(-0.) : earlier)

/* Adds the total `more` to `total`. */
#define CULI_ADD_TOTAL(id, op, total, more, earlier)                                                        \
    if (op == CULI_SUM) {                                                                                   \
        total.culi_value = (id##_wide)(total.culi_value + more.culi_value);                                 \
        total.culi_counts |= more.culi_counts;                                                              \
    } else if (more.culi_counts &&                                                                          \
               (!total.culi_counts || culi_wins(CULI_WEIGH(op, more.culi_value, total.culi_value, earlier), \
                                                more.culi_where < total.culi_where))) {                     \
        total = more;                                                                                       \
    }

/* Adds an element's copy to `total`. `has_moved` says whether the body has changed the place, `where`. */
#define CULI_ADD_COPY(id, op, total, copy, earlier, where, has_moved)                                \
    const id##_total id##_more = {                                                                   \
        (id##_wide)copy,                                                                             \
        op == CULI_SUM || has_moved || CULI_WEIGH(op, copy, earlier, earlier) != CULI_ALIKE, where}; \
    CULI_ADD_TOTAL(id, op, total, id##_more, earlier)

/* What the body has chosen for a min or a max replaces the earlier value. */
#define CULI_WRITE_TOTAL(id, op, result, total) \
    if (total.culi_counts)                      \
        result = (id##_number)(op == CULI_SUM ? (id##_wide)result + total.culi_value : total.culi_value);

/* ---- CUDA_REDUCE ---- */

#define CULI_BEGIN_NUMBER(id, name, place_type) \
    CULI_DECLARE_TOTAL(id, place_type)          \
    CULI_CHECK_POINTER(id, name)                \
    CULI_CHECK_RESULTS(id, name, 1, false)      \
    const id##_number id##_earlier = *id;       \
    id##_total id##_of_loop = CULI_EMPTY_TOTAL(id);

#define CULI_BEGIN_LOOP_REDUCE(id, name, ...) CULI_BEGIN_NUMBER(id, name, char)
#define CULI_BEGIN_THREAD_REDUCE(id, ...) id##_total id##_of_thread = CULI_EMPTY_TOTAL(id);
#define CULI_BEGIN_ELEMENT_REDUCE(id, name, type, value, op)      \
    id##_number id##_own = CULI_FRESH_COPY(id, op, id##_earlier); \
    CULI_SHOW(id, name)
#define CULI_END_ELEMENT_REDUCE(id, name, type, value, op) \
    CULI_TAKE_BACK(id, name)                               \
    CULI_ADD_COPY(id, op, id##_of_thread, id##_own, id##_earlier, 0, false)
#define CULI_END_THREAD_REDUCE(id, name, type, value, op) \
    CULI_ADD_TOTAL(id, op, id##_of_loop, id##_of_thread, id##_earlier)
#define CULI_END_LOOP_REDUCE(id, name, type, value, op) CULI_WRITE_TOTAL(id, op, *id, id##_of_loop)

/* ---- CUDA_REDUCE_AT, whose place has the id followed by _at ---- */

#define CULI_BEGIN_LOOP_REDUCE_AT(id, name, type, value, op, place_name, ...) \
    typedef CULI_TYPE_OF(*id##_at) id##_at_number;                            \
    const id##_at_number id##_at_earlier = *id##_at;                          \
    CULI_CHECK_RESULTS(id##_at, place_name, 1, false)                         \
    CULI_CHECK_POINTER(id##_at, place_name)                                   \
    CULI_BEGIN_NUMBER(id, name, id##_at_number)
#define CULI_BEGIN_THREAD_REDUCE_AT CULI_BEGIN_THREAD_REDUCE
#define CULI_BEGIN_ELEMENT_REDUCE_AT(id, name, type, value, op, place_name, ...) \
    CULI_BEGIN_ELEMENT_REDUCE(id, name, type, value, op)                         \
    id##_at_number id##_at_own = id##_at_earlier;                                \
    CULI_SHOW(id##_at, place_name)
#define CULI_END_ELEMENT_REDUCE_AT(id, name, type, value, op, place_name, ...) \
    CULI_TAKE_BACK(id, name)                                                   \
    CULI_TAKE_BACK(id##_at, place_name)                                        \
    CULI_ADD_COPY(id, op, id##_of_thread, id##_own, id##_earlier, id##_at_own, id##_at_own != id##_at_earlier)
#define CULI_END_THREAD_REDUCE_AT(id, name, type, value, op, ...) \
    CULI_END_THREAD_REDUCE(id, name, type, value, op)
#define CULI_END_LOOP_REDUCE_AT(id, name, type, value, op, ...) \
    if (id##_of_loop.culi_counts)                               \
        *id##_at = id##_of_loop.culi_where;                     \
    CULI_WRITE_TOTAL(id, op, *id, id##_of_loop)

/* ---- CUDA_REDUCE_EACH ---- */

/* The copies and the totals are arrays, with an entry for each value of the index. A thread notes which
 * stretch of them it has used, since the rest has not even been paged in. */
#define CULI_INDEX_OF(index) index##_culi_index
#define CULI_EXTENT_OF(index) index##_culi_extent
#define CULI_NEW_ARRAY(type, count) (type *)culi_allocate(count, sizeof(type), culi_place)

/* A copy is zero outside its own element. If it is not, the body has changed the index, or has hidden it
 * behind a variable of the same name. */
#define CULI_CHECK_UNUSED(is_unused, name, index) \
    if (!(is_unused))                             \
        culi_stop(culi_place, #name, CULI_WRONG_SUBSCRIPT(index));
#define CULI_WRONG_SUBSCRIPT(index) \
    " is reduced for each " #index ", so its subscript must be that index itself"

#define CULI_BEGIN_LOOP_REDUCE_EACH(id, name, type, value, op, index)                      \
    CULI_DECLARE_TOTAL(id, char)                                                           \
    CULI_CHECK_USES(id, name, culi_is_subscripted_by, #index, CULI_WRONG_SUBSCRIPT(index)) \
    CULI_CHECK_RESULTS(id, name, CULI_EXTENT_OF(index), false)                             \
    id##_total *const id##_of_loop = CULI_NEW_ARRAY(id##_total, CULI_EXTENT_OF(index));
#define CULI_BEGIN_THREAD_REDUCE_EACH(id, name, type, value, op, index)                   \
    id##_total *const id##_of_thread = CULI_NEW_ARRAY(id##_total, CULI_EXTENT_OF(index)); \
    id##_number *const id##_copies = CULI_NEW_ARRAY(id##_number, CULI_EXTENT_OF(index));  \
    culi_index id##_first = CULI_EXTENT_OF(index), id##_last = -1;
#define CULI_BEGIN_ELEMENT_REDUCE_EACH(id, name, type, value, op, index) \
    const culi_index id##_k = CULI_INDEX_OF(index);                      \
    CULI_CHECK_UNUSED(!(bool)id##_copies[id##_k], name, index)           \
    id##_copies[id##_k] = CULI_FRESH_COPY(id, op, id[id##_k]);           \
    __attribute__((__unused__)) id##_number *const name = id##_copies;
#define CULI_END_ELEMENT_REDUCE_EACH(id, name, type, value, op, index)                       \
    id##_first = id##_k < id##_first ? id##_k : id##_first;                                  \
    id##_last = id##_k > id##_last ? id##_k : id##_last;                                     \
    CULI_ADD_COPY(id, op, id##_of_thread[id##_k], id##_copies[id##_k], id[id##_k], 0, false) \
    id##_copies[id##_k] = 0;
#define CULI_END_THREAD_REDUCE_EACH(id, name, type, value, op, index)                                       \
    CULI_CHECK_UNUSED(culi_is_zero(id##_copies, (size_t)(CULI_EXTENT_OF(index) + 1) * sizeof(id##_number)), \
                      name, index)                                                                          \
    for (culi_index culi_nth = id##_first; culi_nth <= id##_last; culi_nth++) {                             \
        CULI_ADD_TOTAL(id, op, id##_of_loop[culi_nth], id##_of_thread[culi_nth], id[culi_nth])              \
    }                                                                                                       \
    __builtin_free(id##_of_thread);                                                                         \
    __builtin_free(id##_copies);
#define CULI_END_LOOP_REDUCE_EACH(id, name, type, value, op, index)               \
    for (culi_index culi_nth = 0; culi_nth < CULI_EXTENT_OF(index); culi_nth++) { \
        CULI_WRITE_TOTAL(id, op, id[culi_nth], id##_of_loop[culi_nth])            \
    }                                                                             \
    __builtin_free(id##_of_loop);

/* ---- CUDA_REDUCE_ARRAY ---- */

/* The body adds straight into bins that are its thread's own. */
#define CULI_BEGIN_LOOP_REDUCE_ARRAY(id, name, ...)                                                 \
    typedef CULI_TYPE_OF(*id) id##_number;                                                          \
    typedef CULI_WIDE(id) id##_wide;                                                                \
    CULI_CHECK_USES(id, name, culi_is_added_to, "",                                                 \
                    " is a reduced array, so a body can only add to its bins, by +=, -=, ++ or --") \
    const culi_index id##_size = culi_checked_range(id##_count, CULI_MAX_EXTENT, culi_place);       \
    CULI_CHECK_RESULTS(id, name, id##_size, true)                                                   \
    const culi_index id##_margin = culi_margin(id##_size);
#define CULI_BEGIN_THREAD_REDUCE_ARRAY(id, ...)                                            \
    id##_wide *const id##_memory = CULI_NEW_ARRAY(id##_wide, id##_size + 2 * id##_margin); \
    id##_wide *const id##_bins = id##_memory + id##_margin;
#define CULI_BEGIN_ELEMENT_REDUCE_ARRAY(id, name, ...) CULI_SHOW_BINS(id, name)
#define CULI_END_ELEMENT_REDUCE_ARRAY CULI_NOTHING
#define CULI_END_THREAD_REDUCE_ARRAY(id, name, ...)                                    \
    if (!culi_is_zero(id##_memory, (size_t)id##_margin * sizeof(id##_wide)) ||         \
        !culi_is_zero(id##_bins + id##_size, (size_t)id##_margin * sizeof(id##_wide))) \
        culi_stop(culi_place, #name, CULI_OUT_OF_RANGE);                               \
    for (culi_index culi_nth = 0; culi_nth < id##_size; culi_nth++)                    \
        id[culi_nth] = (id##_number)((id##_wide)id[culi_nth] + id##_bins[culi_nth]);   \
    __builtin_free(id##_memory);
#define CULI_END_LOOP_REDUCE_ARRAY CULI_NOTHING

/* ---- The steps, and the captures that are not reduced ---- */

#define CULI_BEGIN_LOOP(n, item) CULI_BY_FORM(CULI_BEGIN_LOOP, n, item)
#define CULI_BEGIN_THREAD(n, item) CULI_BY_FORM(CULI_BEGIN_THREAD, n, item)
#define CULI_BEGIN_ELEMENT(n, item) CULI_BY_FORM(CULI_BEGIN_ELEMENT, n, item)
#define CULI_END_ELEMENT(n, item) CULI_BY_FORM(CULI_END_ELEMENT, n, item)
#define CULI_END_THREAD(n, item) CULI_BY_FORM(CULI_END_THREAD, n, item)
#define CULI_END_LOOP(n, item) CULI_BY_FORM(CULI_END_LOOP, n, item)

#define CULI_BEGIN_LOOP_VARIABLE CULI_NOTHING
#define CULI_BEGIN_THREAD_VARIABLE CULI_NOTHING
#define CULI_BEGIN_ELEMENT_VARIABLE(id, name, ...) __attribute__((__unused__)) const __typeof__(id) name = id;
#define CULI_END_ELEMENT_VARIABLE CULI_NOTHING
#define CULI_END_THREAD_VARIABLE CULI_NOTHING
#define CULI_END_LOOP_VARIABLE CULI_NOTHING

#define CULI_BEGIN_LOOP_KNOWN CULI_NOTHING
#define CULI_BEGIN_THREAD_KNOWN CULI_NOTHING
#define CULI_BEGIN_ELEMENT_KNOWN CULI_NOTHING
#define CULI_END_ELEMENT_KNOWN CULI_NOTHING
#define CULI_END_THREAD_KNOWN CULI_NOTHING
#define CULI_END_LOOP_KNOWN CULI_NOTHING
