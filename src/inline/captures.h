/* Checks a loop's lists at compile time, and copies its captures, for both builds.
 *
 * Each capture is evaluated once, into a variable that has the item's id for a name. For a reduction, that
 * variable is a pointer to the reduced number or numbers. */
#pragma once
#include "inline/types.h"

/* An extent passes through a double, which is exact up to 2^53. */
#define CULI_MAX_EXTENT 9007199254740991.

enum { CULI_MAX_CAPTURES = 32 };

enum culi_operation {
    CULI_NOT_REDUCED,
    CULI_SUM,
    CULI_MIN,
    CULI_MAX,
    CULI_PLACE /* the `where` of a CUDA_REDUCE_AT */
};

/* ---- The loop as a whole ---- */

#define CULI_CHECK_FOR_ALL(indices, ranges, captures)                                                       \
    CULI_RULE(CULI_COUNT indices <= 3 &&                                                                    \
                  (CULI_COUNT ranges == CULI_COUNT indices || CULI_COUNT ranges == CULI_COUNT indices + 1), \
              , give_one_to_three_indices_and_one_extent_for_each_then_perhaps_a_stream)                    \
    enum { CULI_ITEMS(CULI_NAME_AXIS, indices) culi_kept_axes = 0 CULI_ITEMS(CULI_KEPT, captures) };        \
    CULI_RULE((culi_kept_axes & (culi_kept_axes - 1)) == 0, ,                                               \
              each_CUDA_REDUCE_EACH_of_a_loop_must_name_the_same_index_so_write_two_loops)

/* Each index gets an enumerator, whose value is its axis. If a CUDA_REDUCE_EACH names something that is no
 * index, the compiler quotes the enumerator's name as undeclared. */
#define CULI_NAME_AXIS(n, index) CULI_AXIS_OF(index),
#define CULI_AXIS_OF(index) culi_the_loop_needs_an_index_called_##index

/* This step gives a bit for the axis of each CUDA_REDUCE_EACH. */
#define CULI_KEPT(n, item) CULI_BY_FORM(CULI_KEPT, n, item)
#define CULI_KEPT_VARIABLE CULI_NOTHING
#define CULI_KEPT_KNOWN CULI_NOTHING
#define CULI_KEPT_REDUCE CULI_NOTHING
#define CULI_KEPT_REDUCE_AT CULI_NOTHING
#define CULI_KEPT_REDUCE_EACH(id, name, type, value, op, index) | 1 << CULI_AXIS_OF(index)
#define CULI_KEPT_REDUCE_ARRAY CULI_NOTHING

#define CULI_CHECK_DO_ALL(indices, captures)                                        \
    CULI_RULE(CULI_COUNT indices == 2, , name_two_indices_the_block_and_the_thread) \
    CULI_ITEMS(CULI_UNREDUCED, captures)

/* This step refuses each reduction. */
#define CULI_UNREDUCED(n, item) CULI_BY_FORM(CULI_UNREDUCED, n, item)
#define CULI_UNREDUCED_VARIABLE CULI_NOTHING
#define CULI_UNREDUCED_KNOWN CULI_NOTHING
#define CULI_UNREDUCED_REDUCE(id, name, ...) CULI_RULE(0, name, _is_reduced_which_needs_CUDA_FOR_ALL)
#define CULI_UNREDUCED_REDUCE_AT CULI_UNREDUCED_REDUCE
#define CULI_UNREDUCED_REDUCE_EACH CULI_UNREDUCED_REDUCE
#define CULI_UNREDUCED_REDUCE_ARRAY CULI_UNREDUCED_REDUCE

/* This step copies each capture. The list of items ends with a comma, so its count is one too high. */
#define CULI_COPY_ALL(captures)                                                                 \
    CULI_RULE(CULI_COUNT captures <= CULI_MAX_CAPTURES + 1, , a_body_takes_at_most_32_captures) \
    CULI_ITEMS(CULI_COPY, captures)
#define CULI_COPY(n, item) CULI_BY_FORM(CULI_COPY, n, item)

/* ---- Variables and constants ---- */

/* Nothing is copied. This only checks for an integer constant, since nothing else can be an enumerator's
 * value. */
#define CULI_COPY_KNOWN(id, name, text, value, kind) enum { id = (value) % 1 };

#define CULI_COPY_VARIABLE(id, name, type, value, copier) \
    copier(id, name, type, value) CULI_CHECK_CAPTURE(id, name)

#define CULI_COPY_BARE(id, name, type, value)                       \
    CULI_COPY_VALUE(id, name, value)                                \
    CULI_RULE(CULI_IS_SPELLED(id) || CULI_IS_LONG_DOUBLE(id), name, \
              _is_no_number_or_pointer_to_one_so_capture_it_as_a_pair_with_a_type_from_CUDA_DEVICE_CODE)

#define CULI_COPY_PAIR(id, name, type, value)                                          \
    CULI_COPY_VALUE(id, name, value)                                                   \
    CULI_RULE(CULI_IS(value, type), name, _does_not_have_the_type_that_its_pair_gives) \
    CULI_RULE(!CULI_IS_REFERENCE(type), name, _is_copied_so_its_type_cannot_be_a_reference)

#define CULI_COPY_TRIPLE(id, name, type, value)           \
    CULI_TYPEDEF(type, id##_type)                         \
    id##_type id##_value = CULI_STRICT(id##_type, value); \
    CULI_COPY_PAIR(id, name, type, id##_value)

/* A triple's pointer is restrict if its type says so. Any other goes by its variable's declaration. */
#define CULI_COPY_VALUE(id, name, value)                 \
    CULI_REFUSE_ARRAY(name, value)                       \
    enum { id##_is_restrict = CULI_IS_RESTRICT(value) }; \
    CULI_TYPE_OF(value) id = value;

#define CULI_REFUSE_ARRAY(name, value) \
    CULI_RULE(!CULI_IS_ARRAY(value), name, _is_an_array_so_capture_a_pointer_to_memory_on_the_device)

#define CULI_CHECK_CAPTURE(id, name)                                                                   \
    CULI_RULE(CULI_IS_NAME(#name), name, _is_no_name_so_capture_it_as_a_triple_of_type_name_and_value) \
    CULI_RULE(!CULI_IS_LONG_DOUBLE(id), name, _is_a_long_double_which_a_gpu_does_not_have)
#define CULI_IS_LONG_DOUBLE(x) \
    (CULI_IS(x, long double) || CULI_IS(x, long double *) || CULI_IS(x, const long double *))

/* ---- Reductions ---- */

/* Tells whether the user has given a number, and not a pointer. It asks about a pointer to the given type,
 * since a pointer to a number has a spelling, and a pointer to a pointer has none. */
#define CULI_IS_NUMBER(id) CULI_IS_SPELLED((id##_type *)0)

#define CULI_COPY_REDUCE(id, name, type, value, op)                                           \
    CULI_TYPEDEF(type, id##_type)                                                             \
    CULI_RULE(CULI_IS(value, id##_type), name, _does_not_have_the_type_that_its_triple_gives) \
    CULI_REFUSE_ARRAY(name, value)                                                            \
    CULI_TYPE_OF(CULI_POINTER_TO(CULI_IS_NUMBER(id), value))                                  \
    id = CULI_POINTER_TO(CULI_IS_NUMBER(id), value);                                          \
    CULI_CHECK_CAPTURE(id, name)                                                              \
    CULI_RULE(CULI_IS_SPELLED(id) && !CULI_IS(id, void *), name,                              \
              _is_reduced_so_it_must_be_a_number_or_a_pointer_to_one_so_reduce_each_member_as_a_triple)

#define CULI_COPY_REDUCE_AT(id, name, type, value, op, place_name, place_type, place_value) \
    CULI_COPY_REDUCE(id, name, type, value, op)                                             \
    CULI_COPY_REDUCE(id##_at, place_name, place_type, place_value, op)                      \
    CULI_RULE(!CULI_IS(*id##_at, float) && !CULI_IS(*id##_at, double), place_name,          \
              _is_a_place_so_it_must_be_an_integer)

#define CULI_COPY_REDUCE_EACH(id, name, type, value, op, index) \
    CULI_COPY_REDUCE(id, name, type, value, op)                 \
    CULI_RULE(!CULI_IS_NUMBER(id), name, _holds_many_results_so_it_must_be_a_pointer)

/* A device has no atomic addition for a narrower integer, and a 16-bit float would soon stop growing. */
#define CULI_COPY_REDUCE_ARRAY(id, name, type, value, count)                           \
    CULI_COPY_REDUCE_EACH(id, name, type, value, ~, ~)                                 \
    CULI_RULE(sizeof *id >= 4, name, _is_too_narrow_for_bins_so_use_an_int_or_a_float) \
    const double id##_count = (double)(count);

/* ---- CUDA_DEVICE_CODE ---- */

#ifdef __NVCC__
#define CULI_NVCC CULI_PRAGMA
#else
#define CULI_NVCC(text)
#endif

/* These are errors on the device, so the host's copy of a body or a function has them too. */
#define CULI_FORBID_WRONG_CODE \
    CULI_FORBID("-Wformat")    \
    CULI_FORBID("-Wreturn-type")

/* Defines the code for the host, which need not use all that the device does. nvcc's warning 177 is about
 * what is unused. */
#define CULI_HOST_COPY(...)                \
    CULI_PUSH_WARNINGS                     \
    CULI_IGNORE("-Wunused-function")       \
    CULI_IGNORE("-Wunused-variable")       \
    CULI_IGNORE("-Wunused-const-variable") \
    CULI_FORBID_WRONG_CODE                 \
    CULI_NVCC(nv_diagnostic push)          \
    CULI_NVCC(nv_diag_suppress 177)        \
    __VA_ARGS__                            \
    CULI_NVCC(nv_diagnostic pop)           \
    CULI_POP_WARNINGS

/* Defines a struct whose alignment shows any #pragma pack that is in force here. */
#define CULI_SHOW_PACKING(tag)   \
    struct tag {                 \
        long double culi_widest; \
    };

/* Defines `name` as the code's text. */
#define CULI_DEVICE_COPY(name, text)                 \
    CULI_SHOW_PACKING(culi_packing_of_##name)        \
    __extension__ static const struct culi_code name \
        __attribute__((__unused__)) = {text, __FILE__, __LINE__, __alignof__(struct culi_packing_of_##name)}
