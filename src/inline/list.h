/* Takes a loop's lists apart. */
#pragma once
#include "core/base/warnings.h"
#include "inline/api.h"

#define CULI_SPREAD(f, ...) f(__VA_ARGS__)
#define CULI_SIXTH(...) CULI_SIXTH_(__VA_ARGS__)
#define CULI_SIXTH_(a, b, c, d, e, f, ...) f
#define CULI_BY_LENGTH(list, one, two, three, more) CULI_SIXTH(CULI_SAME list, more, more, three, two, one, ~)
#define CULI_ITEMS(f, list) CULI_EACH(CULI_LENGTH list, f, CULI_SAME list)

/* Expands f_1, f_2 or f_3, by the number of indices, with the indices and then the ranges, padded with 0. */
#define CULI_BY_RANK(f, indices, ranges)                                                                     \
    CULI_SPREAD(CULI_BY_LENGTH(indices, f##_1, f##_2, f##_3, f##_3), CULI_SAME indices, CULI_SAME ranges, 0, \
                0, 0, 0)

/* SORTED(captures) gives every capture the shape (form, name, type, value, how), and leaves a blank one
 * blank. For a _VARIABLE, `how` copies it; for a _REDUCE, it is a sign in parentheses. What is _KNOWN when
 * the body compiles has texts for its name and type. The public macros give these shapes in two parentheses.
 */
#define CULI_SORTED(captures) (CULI_ITEMS(CULI_SORT, captures))
#define CULI_SORT(n, x) CULI_IF_PAREN(x, CULI_SORT_LIST, CULI_SORT_NAME)(x),
#define CULI_SORT_NAME(x) CULI_IF_PAREN(CULI_NAME_##x, , (_VARIABLE, x, , x, CULI_COPY_BARE))
#define CULI_NAME_ ()
#define CULI_SORT_LIST(x) CULI_SORT_BY(CULI_BY_LENGTH(x, CULI_SINGLE, CULI_PAIR, CULI_TRIPLE, CULI_ODD), x)
#define CULI_SORT_BY(f, x) f x
#define CULI_SINGLE(x) CULI_IF_PAREN(x, x, CULI_ODD(~))
#define CULI_PAIR(type, name) (_VARIABLE, name, type, name, CULI_COPY_PAIR)
#define CULI_TRIPLE(type, name, value) (_VARIABLE, name, type, value, CULI_COPY_TRIPLE)
#define CULI_ODD(...) CULI_WRONG(in_parentheses_a_capture_has_a_type_and_a_name_then_perhaps_a_value)
#define CULI_WRONG(words) (_KNOWN, "", "", words, 'c') /* the compiler quotes an undeclared name */

#define CULI_OP_sum ('+')
#define CULI_OP_min ('<')
#define CULI_OP_max ('>')
#define CULI_EXTREME_min CULI_OP_min
#define CULI_EXTREME_max CULI_OP_max
#define CULI_REDUCE(op, x)                                                             \
    (CULI_IF_PAREN(op, CULI_REDUCED(op, CULI_IF_PAREN(x, x, (CULI_TYPE_OF(x), x, x))), \
                   CULI_WRONG(a_reduction_is_sum_or_min_or_max_and_with_a_place_min_or_max)))
#define CULI_REDUCED(op, triple) (_REDUCE, CULI_NAME_FIRST triple, op)
#define CULI_NAME_FIRST(type, ...) CULI_FIRST(__VA_ARGS__), type, CULI_SECOND(__VA_ARGS__, __VA_ARGS__)

/* ITEMS(f, sorted) goes on by one of these. The first gives f_form(id, name, type, value, how), where `id`
 * is a name for the item's place. The second gives f_(id, name, sign), for reductions only. */
#define CULI_BY_FORM(f, n, x) CULI_VISIT(CULI_FORM, f, n, x)
#define CULI_IF_REDUCED(f, n, x) CULI_VISIT(CULI_PICK, f, n, x)
#define CULI_VISIT(by, f, n, x) CULI_IF_PAREN(x, CULI_VISIT_, CULI_NOTHING)(by, f, culi_##n, CULI_SAME x)
#define CULI_VISIT_(by, ...) by(__VA_ARGS__)
#define CULI_FORM(f, id, form, name, type, value, how) f##form(id, name, type, value, how)
#define CULI_PICK(f, id, form, name, type, value, how) CULI_IF_PAREN(how, f##_, CULI_NOTHING)(id, name, how)
