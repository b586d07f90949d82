/* Takes a loop's lists apart, for both builds.
 *
 * The user writes a capture in one of several ways. CULI_AS_ITEMS rewrites each as an item in parentheses,
 * whose first word is its form:
 *
 *     (_VARIABLE, name, type, value, copier)   a name, a pair or a triple; `copier` is a macro of captures.h
 *     (_KNOWN, "name", "text", value, kind)    a macro or a constant
 *     (_REDUCE, name, type, value, op)
 *     (_REDUCE_AT, name, type, value, op, place_name, place_type, place_value)
 *     (_REDUCE_EACH, name, type, value, op, index)
 *     (_REDUCE_ARRAY, name, type, value, count)
 *
 * A loop's macro then goes through the items several times, once for each step of its work. For a step called
 * CULI_COPY, an item of the first form becomes CULI_COPY_VARIABLE(id, name, type, value, copier). The `id` is
 * an identifier such as culi_3, which is the item's own, and from which its variables get their names. */
#pragma once
#include "core/base/warnings.h"
#include "inline/api.h"

/* Calls a macro after its arguments have been expanded, so that one argument can become several. */
#define CULI_SPREAD(f, ...) f(__VA_ARGS__)

/* Picks one of four words by the length of a list in parentheses, which may have up to five entries. */
#define CULI_BY_LENGTH(list, one, two, three, more) CULI_SIXTH(CULI_SAME list, more, more, three, two, one, ~)
#define CULI_SIXTH(...) CULI_SIXTH_(__VA_ARGS__)
#define CULI_SIXTH_(a, b, c, d, e, f, ...) f

/* Expands f(number, item) for each item of a list in parentheses. */
#define CULI_ITEMS(f, list) CULI_EACH(CULI_LENGTH list, f, CULI_SAME list)

/* Expands f_1, f_2 or f_3, by the number of indices. Its arguments are the indices, then the ranges, and then
 * zeros, of which the first stands for a stream that the user has left out. */
#define CULI_BY_RANK(f, indices, ranges)                                                                     \
    CULI_SPREAD(CULI_BY_LENGTH(indices, f##_1, f##_2, f##_3, f##_3), CULI_SAME indices, CULI_SAME ranges, 0, \
                0, 0, 0)

/* ---- From captures to items ---- */

/* A blank capture stays blank. A public macro such as CUDA_REDUCE has made its item already, and has put it
 * in a second pair of parentheses, so that it is a list of one. */
#define CULI_AS_ITEMS(captures) (CULI_ITEMS(CULI_REWRITE, captures))
#define CULI_REWRITE(n, capture) CULI_IF_PAREN(capture, CULI_REWRITE_LIST, CULI_REWRITE_NAME)(capture),
#define CULI_REWRITE_NAME(name) CULI_IF_PAREN(CULI_BLANK_##name, , (_VARIABLE, name, , name, CULI_COPY_BARE))
#define CULI_BLANK_ ()
#define CULI_REWRITE_LIST(list) \
    CULI_REWRITE_BY(CULI_BY_LENGTH(list, CULI_SINGLE, CULI_PAIR, CULI_TRIPLE, CULI_ODD), list)
#define CULI_REWRITE_BY(f, list) f list
#define CULI_SINGLE(item) CULI_IF_PAREN(item, item, CULI_ODD(~))
#define CULI_PAIR(type, name) (_VARIABLE, name, type, name, CULI_COPY_PAIR)
#define CULI_TRIPLE(type, name, value) (_VARIABLE, name, type, value, CULI_COPY_TRIPLE)
#define CULI_ODD(...) CULI_WRONG(in_parentheses_a_capture_has_a_type_and_a_name_then_perhaps_a_value)

/* A mistake becomes a constant whose value is an undeclared name, which the compiler quotes. */
#define CULI_WRONG(words) (_KNOWN, "", "", words, CULI_CONSTANT)

/* A known `op` expands to something in parentheses, and any other stays a word. */
#define CULI_OP_sum (CULI_SUM)
#define CULI_OP_min (CULI_MIN)
#define CULI_OP_max (CULI_MAX)
#define CULI_EXTREME_min CULI_OP_min
#define CULI_EXTREME_max CULI_OP_max
#define CULI_ARRAY_OP_sum CULI_OP_sum

/* Makes the item of a reduction, or of a mistake if `op` is not known. */
#define CULI_REDUCTION(op, form, variable, ...)          \
    (CULI_IF_PAREN(                                      \
        op, (form, CULI_REDUCED(variable), __VA_ARGS__), \
        CULI_WRONG(a_reduction_is_sum_or_min_or_max_and_with_a_place_min_or_max_and_of_an_array_sum)))

/* Gives the name, the type and the value of a reduced variable. The user has written it as a name, a pair or
 * a triple. */
#define CULI_REDUCED(variable) \
    CULI_NAME_FIRST(CULI_IF_PAREN(variable, variable, (CULI_TYPE_OF(variable), variable)))
#define CULI_NAME_FIRST(list) CULI_NAME_FIRST_ list
#define CULI_NAME_FIRST_(type, ...) CULI_FIRST(__VA_ARGS__), type, CULI_SECOND(__VA_ARGS__, __VA_ARGS__)

/* A place and a count of bins are parameters of the kernel too. Their macros add this blank to the list, so
 * that they count towards the 32 captures. */
#define CULI_SECOND_CAPTURE

/* ---- From items to steps ---- */

/* A step is used with CULI_ITEMS, and needs a macro for every form. It is defined like this:
 *
 *     #define CULI_COPY(n, item) CULI_BY_FORM(CULI_COPY, n, item) */
#define CULI_BY_FORM(step, n, item) \
    CULI_IF_PAREN(item, CULI_OPEN_ITEM, CULI_NOTHING)(step, culi_##n, CULI_SAME item)
#define CULI_OPEN_ITEM(...) CULI_TAKE_STEP(__VA_ARGS__)
#define CULI_TAKE_STEP(step, id, form, ...) step##form(id, __VA_ARGS__)
