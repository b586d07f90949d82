/* Takes a loop's lists apart. */
#pragma once
#include "core/preprocessor.h"
#include "inline/api.h"

#define CULI_SPREAD(f, ...) f(__VA_ARGS__)
#define CULI_SIXTH(...) CULI_SIXTH_(__VA_ARGS__)
#define CULI_SIXTH_(a, b, c, d, e, f, ...) f
#define CULI_BY_LENGTH(list, one, two, three, more) CULI_SIXTH(CULI_SAME list, more, more, three, two, one, ~)
#define CULI_ITEMS(f, list) CULI_SPREAD(CULI_CAT(CULI_EACH_, CULI_COUNT list), f, CULI_SAME list, ~)

/* Expands f_1, f_2 or f_3, by the number of indices, with the indices and then the ranges, padded with 0. */
#define CULI_BY_RANK(f, indices, ranges)                                                                     \
    CULI_SPREAD(CULI_BY_LENGTH(indices, f##_1, f##_2, f##_3, f##_3), CULI_SAME indices, CULI_SAME ranges, 0, \
                0, 0, 0)

/* SORTED(captures) gives every capture the shape (form, name, type, value, op), and leaves a blank one blank.
 * That happens once, so that a mistake is reported once. The public macros give theirs in two parentheses. */
#define CULI_SORTED(captures) (CULI_ITEMS(CULI_SORT, captures))
#define CULI_SORT(n, x) CULI_IF_PAREN(x, CULI_SORT_LIST, CULI_SORT_NAME)(x),
#define CULI_SORT_NAME(x) CULI_IF_PAREN(CULI_NAME_##x, , (_BARE, x, ~, x, ~))
#define CULI_NAME_ ()
#define CULI_SORT_LIST(x) CULI_SORT_BY(CULI_BY_LENGTH(x, CULI_SINGLE, CULI_PAIR, CULI_TRIPLE, CULI_ODD), x)
#define CULI_SORT_BY(f, x) f x
#define CULI_SINGLE(x) CULI_IF_PAREN(x, x, CULI_ODD(~))
#define CULI_PAIR(type, name) (_PAIR, name, type, name, ~)
#define CULI_TRIPLE(type, name, value) (_VALUE, name, type, value, ~)
#define CULI_ODD(...) (_WRONG, in_parentheses_a_capture_has_a_type_and_a_name_then_perhaps_a_value, ~, ~, ~)

/* An operator is a sign in parentheses. That of a place is '@'. */
#define CULI_OP_sum ('+')
#define CULI_OP_min ('<')
#define CULI_OP_max ('>')
#define CULI_EXTREME_min CULI_OP_min
#define CULI_EXTREME_max CULI_OP_max
#define CULI_REDUCE(op, x)                                                             \
    (CULI_IF_PAREN(op, CULI_REDUCED(op, CULI_IF_PAREN(x, x, (CULI_TYPE_OF(x), x, x))), \
                   (_WRONG, a_reduction_is_sum_or_min_or_max_and_with_a_place_min_or_max, ~, ~, ~)))
#define CULI_REDUCED(op, triple) (_REDUCE, CULI_NAME_FIRST triple, op)
#define CULI_NAME_FIRST(type, name, value) name, type, value

/* For each item of a sorted list, ITEMS(f, sorted) may go on by one of these. The first gives
 * f_form(id, name, type, value, op), where `id` is a name for the item's place. The second gives
 * f(id, name, op), for reductions only. */
#define CULI_BY_FORM(f, n, x) CULI_IF_PAREN(x, CULI_FORM, CULI_NOTHING)(f, culi_##n, CULI_SAME x)
#define CULI_FORM(...) CULI_FORM_(__VA_ARGS__)
#define CULI_FORM_(f, id, form, name, type, value, op) f##form(id, name, type, value, op)

#define CULI_IF_REDUCED(f, n, x) CULI_IF_PAREN(x, CULI_PICK, CULI_NOTHING)(f, culi_##n, CULI_SAME x)
#define CULI_PICK(...) CULI_PICK_(__VA_ARGS__)
#define CULI_PICK_(f, id, form, name, type, value, op) CULI_IF_PAREN(op, f, CULI_NOTHING)(id, name, op)
