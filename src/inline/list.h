/* Takes a loop's lists apart. The host build cannot include cuda_launch.h, so this has its own for-each. */
#pragma once
#include "inline/api.h"

#define CULI_OPEN(...) __VA_ARGS__
#define CULI_SKIP(...)
#define CULI_QUOTE(...) #__VA_ARGS__
#define CULI_WITH_ALL(f, ...) f(__VA_ARGS__)
#define CULI_SIXTH(...) CULI_SIXTH_(__VA_ARGS__)
#define CULI_SIXTH_(a, b, c, d, e, f, ...) f
#define CULI_LENGTH(list) CULI_SIXTH(CULI_OPEN list, 5, 4, 3, 2, 1, ~)
#define CULI_IF_LIST(x, yes, no) CULI_SIXTH(CULI_SHIFT x, ~, ~, ~, yes, no, ~)
#define CULI_SHIFT(...) ~,

/* Expands f_1, f_2 or f_3, by the number of indices, with the indices and then the ranges, padded with 0. */
#define CULI_BY_RANK(f, indices, ranges)                                                                  \
    CULI_WITH_ALL(CULI_SIXTH(CULI_OPEN indices, f##_3, f##_3, f##_3, f##_2, f##_1, ~), CULI_OPEN indices, \
                  CULI_OPEN ranges, 0, 0, 0, 0)

/* ITEMS(g, f, list) is g(f, id, item) for the first 32 items, blank ones too; `id` is a name for its place.
 * The 33rd goes to g_EXTRA. */
#define CULI_ITEMS(g, f, list) \
    CULI_ROWS_a(g, f, CULI_OPEN list, , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , )
#define CULI_ROWS_a(g, f, ...) CULI_ROW(g, f, culi_a, __VA_ARGS__) CULI_ROWS_b(g, f, CULI_REST(__VA_ARGS__))
#define CULI_ROWS_b(g, f, ...) CULI_ROW(g, f, culi_b, __VA_ARGS__) CULI_ROWS_c(g, f, CULI_REST(__VA_ARGS__))
#define CULI_ROWS_c(g, f, ...) CULI_ROW(g, f, culi_c, __VA_ARGS__) CULI_ROWS_d(g, f, CULI_REST(__VA_ARGS__))
#define CULI_ROWS_d(g, f, ...) CULI_ROW(g, f, culi_d, __VA_ARGS__) CULI_LAST(g, f, CULI_REST(__VA_ARGS__))
#define CULI_LAST(...) CULI_LAST_(__VA_ARGS__)
#define CULI_LAST_(g, f, x, ...) g##_EXTRA(f, ~, x)
#define CULI_REST(_1, _2, _3, _4, _5, _6, _7, _8, ...) __VA_ARGS__
#define CULI_ROW(g, f, id, _1, _2, _3, _4, _5, _6, _7, _8, ...)                                     \
    g(f, id##1, _1) g(f, id##2, _2) g(f, id##3, _3) g(f, id##4, _4) g(f, id##5, _5) g(f, id##6, _6) \
        g(f, id##7, _7) g(f, id##8, _8)

/* SORTED(captures) gives every capture the shape (form, name, type, value). That happens once, so that a
 * mistake is reported once. The forms are _BARE, _PAIR, _VALUE, _REDUCE, whose type is its operator, and
 * _TEXT, which has no variable: a macro's name and expansion, or a rule that fails. */
#define CULI_SORTED(captures) (CULI_ITEMS(CULI_SORT, ~, captures))
#define CULI_SORT(f, id, x) CULI_IF_LIST(x, CULI_SORT_LIST, CULI_SORT_NAME)(x),
#define CULI_SORT_EXTRA(f, id, x) \
    CULI_IF_ANY(CULI_SORT(f, id, x) CULI_WRONG(a_body_takes_at_most_32_captures), )
#define CULI_IF_ANY(...) CULI_IF_LIST(__VA_ARGS__)
#define CULI_SORT_NAME(x) CULI_IF_NAMED(_BARE, x, ~, ~)
#define CULI_SORT_LIST(x)                                                                              \
    CULI_WITH_ALL(CULI_SIXTH(CULI_OPEN x, CULI_ODD, CULI_ODD, CULI_TRIPLE, CULI_PAIR, CULI_SINGLE, ~), \
                  CULI_OPEN x)
#define CULI_IF_NAMED(form, name, type, value) CULI_IF_LIST(CULI_NAME_##name, , (form, name, type, value))
#define CULI_NAME_ () /* a blank stays blank */
#define CULI_SINGLE(x) CULI_IF_LIST(x, x, CULI_ODD(~))
#define CULI_PAIR(type, name) CULI_IF_NAMED(_PAIR, name, type, ~)
#define CULI_TRIPLE(type, name, value) CULI_IF_NAMED(_VALUE, name, type, value)
#define CULI_ODD(...) CULI_WRONG(in_parentheses_a_capture_has_a_type_and_a_name_then_perhaps_a_value)
#define CULI_WRONG(words) (_TEXT, "", "", CULI_RULE(0, , words))

#define CULI_REDUCE(op, variable) \
    (CULI_IF_LIST(op, CULI_IF_NAMED(_REDUCE, variable, op, ~), CULI_WRONG(a_reduction_is_sum_or_min_or_max)))
#define CULI_OP_sum ('+', +) /* its sign here, and its name in OpenMP */
#define CULI_OP_min ('<', culi_min)
#define CULI_OP_max ('>', culi_max)
#define CULI_SIGN(sign, name) sign

/* Of a sorted list, CAPTURES gives f_form(id, name, type, value), and REDUCTIONS f(id, name, op). */
#define CULI_CAPTURES(f, sorted) CULI_ITEMS(CULI_VISIT, f, sorted)
#define CULI_VISIT(f, id, x) CULI_IF_LIST(x, CULI_VISIT_, CULI_SKIP)(f, id, CULI_OPEN x)
#define CULI_VISIT_(...) CULI_BY_FORM(__VA_ARGS__)
#define CULI_BY_FORM(f, id, form, name, type, value) f##form(id, name, type, value)
#define CULI_VISIT_EXTRA CULI_VISIT

#define CULI_REDUCTIONS(f, sorted) CULI_ITEMS(CULI_PICK, f, sorted)
#define CULI_PICK(f, id, x) CULI_IF_LIST(x, CULI_PICK_, CULI_SKIP)(f, id, CULI_OPEN x)
#define CULI_PICK_(...) CULI_BY_OP(__VA_ARGS__)
#define CULI_BY_OP(f, id, form, name, op, value) CULI_IF_LIST(op, f, CULI_SKIP)(id, name, op)
#define CULI_PICK_EXTRA CULI_SKIP
