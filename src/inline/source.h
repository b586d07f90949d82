/* Writes the source of a loop's kernel.
 *
 * The body becomes a function whose parameters are the indices and the captures, so that it sees nothing
 * else. The kernel hands that function to the device code of the .cuh files, which calls it for each element.
 * For this loop, at line 7 of main.c:
 *
 *     CUDA_FOR_ALL((col, row), (width, height), (x, width, CUDA_REDUCE_EACH(sum, totals, row)),
 *                  { totals[row] += x[row * width + col]; });
 *
 * the source is as follows, apart from its #line directives and its static assertions:
 *
 *     constexpr int culi_rank = 2, culi_kept_axis = 1, culi_inner_axis = 0, culi_runs = 4, ...;
 *     ... the .cuh files that the loop needs ...
 *     namespace culi_dialect { ... C's maths functions ...
 *     namespace culi_user { ... captured constants, macros and device code ...
 *
 *     static __device__ __forceinline__ culi_end_of_element culi_body(int64_t col, int64_t row,
 *             const culi_type<const float *> x, const culi_type<signed int> width,
 *             const culi_reduced_each<float> totals) {
 *         for (bool culi_is_done = false;; culi_is_done = true) {
 *             if (culi_is_done) return {};
 *             { totals[row] += x[row * width + col]; }
 *         }
 *     }
 *
 *     extern "C" __global__ void __launch_bounds__(256, 6) CUDA_FOR_ALL_at_line_7(
 *             int64_t culi_extent_0, int64_t culi_extent_1,
 *             culi_type<const float *> culi_0, culi_type<signed int> culi_1, float *culi_2,
 *             culi_pool *culi_shared_pool) {
 *         culi_wait_for_inputs(culi_extent_0);
 *         culi_each<float, culi_sum<float, float>> culi_reduction_2{{}, culi_2};
 *         culi_run_reductions([&](culi_point culi_at) {
 *             culi_body(culi_at.culi_along[0], culi_at.culi_along[1], culi_0, culi_1,
 *                       {culi_view(culi_reduction_2)});
 *         }, {culi_extent_0, culi_extent_1, 1}, culi_shared_pool, culi_2, culi_reduction_2);
 *         culi_check_subscripts(culi_reduction_2, "the subscript of totals is row", __FILE__, __LINE__);
 *     }
 *     } }
 *
 * A parameter is numbered by its capture's position in the list. The user's macros are in force in the
 * kernel, so each name there has our prefix. */
#pragma once
#include "inline/dialect.h"
#include "inline/grid.h"

/* Returns a capture's type as the user wrote it, or else as the device spells it. */
CULI_COLD const char *culi_type_of(const struct culi_captured *capture) {
    return *capture->text ? capture->text : capture->spelling;
}

/* Returns a capture's position in its loop's list. */
CULI_COLD size_t culi_number_of(const struct culi_loop *loop, const struct culi_captured *capture) {
    return (size_t)(capture - loop->captures);
}

/* Writes a comma, unless a list has only just been opened. */
CULI_COLD void culi_write_comma(struct culi_buffer *source) {
    if (source->length && source->bytes[source->length - 1] != '(')
        culi_write(source, ", ");
}

/* ---- The library's device code ---- */

/* Writes the constants of settings.cuh, and the device files that the loop needs. The join replaces each
 * empty string and its comment with the text of that file. */
CULI_COLD void culi_write_library(struct culi_buffer *source, const struct culi_loop *loop,
                                  const struct culi_variant *variant) {
    const char *const helpers = __extension__ "" /* quote inline/helpers.cuh */;
    const char *const elements = __extension__ "" /* quote inline/elements.cuh */;
    const char *const operations = __extension__ "" /* quote inline/operations.cuh */;
    const char *const reductions = __extension__ "" /* quote inline/reductions.cuh */;
    const char *const reduce = __extension__ "" /* quote inline/reduce.cuh */;
    culi_write(source,
               "constexpr int culi_rank = %d, culi_kept_axis = %d, "
               "culi_inner_axis = %d, culi_runs = %d, culi_run_length = %d;\n",
               loop->rank, culi_kept_axis(loop), variant->inner_axis, variant->runs, variant->run_length);
    culi_write(source,
               "constexpr bool culi_reduces = %d, culi_grid_covers = %d, culi_bins_are_shared = %d;\n",
               culi_has_reductions(loop), variant->grid_covers, variant->bins_are_shared);
    culi_write(source, "#include <float.h>\n#include <limits.h>\n#include <math.h>\n%s%s", CULI_STDINT_H,
               helpers);
    if (loop->rank)
        culi_write(source, "%s", elements);
    if (culi_has_reductions(loop)) {
        culi_write_pool_types(source);
        culi_write(source, "%s%s%s", operations, reductions, reduce);
    }
}

/* ---- The body ---- */

CULI_COLD void culi_write_body_parameter(struct culi_buffer *source, const struct culi_captured *capture) {
    const char *type = culi_type_of(capture);
    if (capture->kind == CULI_VARIABLE)
        culi_write(source, ", const culi_type<%s> %s", type, capture->name);
    else if (capture->kind == CULI_REDUCED_NUMBER)
        culi_write(source, ", %s &%s", type, capture->name);
    else if (capture->kind == CULI_REDUCED_POINTER)
        culi_write(source, ", const culi_reduced_pointer<%s> %s", type, capture->name);
    else if (capture->kind == CULI_REDUCED_EACH)
        culi_write(source, ", const culi_reduced_each<%s> %s", type, capture->name);
    else if (capture->kind == CULI_REDUCED_ARRAY)
        culi_write(source, ", const culi_reduced_array<%s> %s", type, capture->name);
}

CULI_COLD void culi_write_size_checks(struct culi_buffer *source, const struct culi_loop *loop) {
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (capture->kind == CULI_VARIABLE)
            culi_write(source,
                       "static_assert(sizeof(%s) == %zu && culi_points_to<decltype(%s), %zu>, "
                       "\"the host and the device give the type of %s different sizes\");",
                       capture->name, capture->size, capture->name, capture->pointee_size, capture->name);
}

/* Writes the function culi_body. The user's statements stand in a loop that runs once, so that `continue`
 * ends them.
 *
 * In an ordinary loop, a `break` or a `return` would end all the later elements too, which a CUDA_FOR_ALL
 * cannot do. So its function has a return type, and returns only from the top of that loop. A `return` then
 * lacks a value, and a `break` runs off the function's end, and compile.h makes errors of both. */
CULI_COLD void culi_write_body(struct culi_buffer *source, const struct culi_loop *loop) {
    const int line = (int)loop->site.line;
    culi_write_file_and_line(source, loop->site.file, line);
    culi_write(source, "static __device__ __forceinline__ %s culi_body(",
               loop->rank ? "culi_end_of_element" : "void");
    for (int axis = 0; axis < 3 && loop->indices[axis]; axis++)
        culi_write(source, "%s%s %s", axis ? ", " : "", loop->rank ? "int64_t" : "int", loop->indices[axis]);
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        culi_write_body_parameter(source, capture);
    culi_write(source, ") {\n#line %d\n", line);
    culi_write_size_checks(source, loop);
    culi_write(source, "%s",
               loop->rank
                   ? "for (bool culi_is_done = false;; culi_is_done = true) { if (culi_is_done) return {};"
                   : "do {");
    const struct culi_code body = {loop->body, loop->site.file, line, loop->dialect.packing};
    culi_write_code(source, loop, &body);
    culi_write(source, "%s }", loop->rank ? ";}" : ";} while (0);");
}

/* ---- Reductions ---- */

/* Writes a reduction's class from operations.cuh. A 16-bit float is combined as a float, and is the only type
 * whose name starts with an underscore. */
CULI_COLD void culi_write_operation(struct culi_buffer *source, const struct culi_captured *reduction) {
    const char *number = reduction->spelling;
    const char *wide = *number == '_' ? "float" : number;
    const int is_max = reduction->operation == CULI_MAX;
    if (reduction->operation == CULI_SUM)
        culi_write(source, "culi_sum<%s, %s>", number, wide);
    else if (culi_has_place(reduction))
        culi_write(source, "culi_extreme_at<%s, %s, %d, %s>", number, wide, is_max, reduction[1].spelling);
    else
        culi_write(source, "culi_extreme<%s, %s, %d>", number, wide, is_max);
}

/* Writes the earlier value of a reduced number or place, and the address for its result. */
CULI_COLD void culi_write_earlier_and_result(struct culi_buffer *source, const struct culi_loop *loop,
                                             const struct culi_captured *capture) {
    const size_t number = culi_number_of(loop, capture);
    if (capture->kind == CULI_REDUCED_NUMBER)
        culi_write(source, "culi_%zu, (%s *)&culi_results[%zu], ", number, capture->spelling, number);
    else
        culi_write(source, "*culi_%zu, culi_%zu, ", number, number);
}

/* Declares a reduction's object from reductions.cuh. */
CULI_COLD void culi_write_reduction(struct culi_buffer *source, const struct culi_loop *loop,
                                    const struct culi_captured *reduction) {
    const size_t number = culi_number_of(loop, reduction);
    if (reduction->kind == CULI_REDUCED_ARRAY) {
        culi_write(source, "culi_array<%s> culi_reduction_%zu{culi_%zu, culi_%zu}; ", reduction->spelling,
                   number, number, number + 1);
        return;
    }
    if (reduction->kind == CULI_REDUCED_EACH) {
        culi_write(source, "culi_each<%s, ", reduction->spelling);
        culi_write_operation(source, reduction);
        culi_write(source, "> culi_reduction_%zu{{}, culi_%zu}; ", number, number);
    } else {
        culi_write(source, "culi_whole<");
        culi_write_operation(source, reduction);
        culi_write(source, "> culi_reduction_%zu{{", number);
        culi_write_earlier_and_result(source, loop, reduction);
        if (culi_has_place(reduction))
            culi_write_earlier_and_result(source, loop, reduction + 1);
        culi_write(source, "}}; ");
    }
    culi_write(source, "static_assert(culi_total_size<decltype(culi_reduction_%zu)> <= %u); ", number,
               culi_total_size(reduction));
}

/* Writes the arguments of culi_run_reductions that follow the extents: the pool, an address for the launch's
 * key, and the reductions. The key marks the launch's slot of the pool, as reduce.cuh describes, so the
 * address must be that of a result which no other running launch writes. Bins will not do, since launches may
 * share them; but a loop that has only bins needs neither the pool nor a key. */
CULI_COLD void culi_write_reducing_arguments(struct culi_buffer *source, const struct culi_loop *loop) {
    const struct culi_captured *pointer = culi_find_capture(loop, CULI_REDUCED_POINTER);
    pointer = pointer ? pointer : culi_find_capture(loop, CULI_REDUCED_EACH);
    if (culi_find_capture(loop, CULI_REDUCED_NUMBER))
        culi_write(source, ", culi_shared_pool, culi_results");
    else if (pointer)
        culi_write(source, ", culi_shared_pool, culi_%zu", culi_number_of(loop, pointer));
    else
        culi_write(source, ", nullptr, nullptr");
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (culi_is_reduction(capture))
            culi_write(source, ", culi_reduction_%zu", culi_number_of(loop, capture));
}

/* The device prints these words as those of an assertion that has failed. */
CULI_COLD void culi_write_subscript_checks(struct culi_buffer *source, const struct culi_loop *loop) {
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++) {
        if (capture->kind != CULI_REDUCED_EACH && capture->kind != CULI_REDUCED_ARRAY)
            continue;
        culi_write(
            source,
            "culi_check_subscripts(culi_reduction_%zu, \"the subscript of %s is %s\", __FILE__, __LINE__); ",
            culi_number_of(loop, capture), capture->name,
            capture->kind == CULI_REDUCED_EACH ? loop->indices[capture->constant]
                                               : "within the count of its CUDA_REDUCE_ARRAY");
    }
}

/* ---- The kernel ---- */

CULI_COLD void culi_write_kernel_parameter(struct culi_buffer *source, const struct culi_captured *capture,
                                           const struct culi_variant *variant) {
    if (capture->kind == CULI_VARIABLE)
        culi_write(source, "culi_type<%s> %s", culi_type_of(capture),
                   variant->uses_restrict && capture->pointee_size ? "__restrict__ " : "");
    else if (capture->kind == CULI_BIN_COUNT)
        culi_write(source, "culi_bins ");
    else
        culi_write(source, "%s %s", capture->spelling, culi_is_pointer(capture) ? "*" : "");
}

CULI_COLD void culi_write_kernel_parameters(struct culi_buffer *source, const struct culi_loop *loop,
                                            const struct culi_variant *variant) {
    for (int axis = 0; axis < loop->rank; axis++) {
        culi_write_comma(source);
        culi_write(source, "int64_t culi_extent_%d", axis);
    }
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++) {
        if (!culi_is_parameter(capture))
            continue;
        culi_write_comma(source);
        culi_write_kernel_parameter(source, capture, variant);
        culi_write(source, "culi_%zu", culi_number_of(loop, capture));
    }
    if (culi_has_reductions(loop))
        culi_write(source, ", culi_pool *culi_shared_pool");
    if (culi_find_capture(loop, CULI_REDUCED_NUMBER))
        culi_write(source, ", uint64_t *culi_results");
}

/* Writes what the kernel gives the body for a capture. The braces turn a reference into a
 * culi_reduced_pointer if the body takes one, and otherwise do nothing. */
CULI_COLD void culi_write_body_argument(struct culi_buffer *source, const struct culi_captured *capture,
                                        size_t number, const struct culi_variant *variant) {
    if (capture->kind == CULI_VARIABLE && variant->is_aligned && capture->pointee_size)
        culi_write(source, ", culi_aligned(culi_%zu)", number);
    else if (capture->kind == CULI_VARIABLE)
        culi_write(source, ", culi_%zu", number);
    else if (capture->operation == CULI_PLACE)
        culi_write(source, ", {culi_view_place(culi_reduction_%zu)}", number - 1);
    else if (culi_is_reduction(capture))
        culi_write(source, ", {culi_view(culi_reduction_%zu)}", number);
}

/* Writes the lambda that runs the body for one element, or in one thread. */
CULI_COLD void culi_write_visit(struct culi_buffer *source, const struct culi_loop *loop,
                                const struct culi_variant *variant) {
    if (loop->rank)
        culi_write(source, "[&](culi_point culi_at) { culi_body(");
    else
        culi_write(source,
                   "[&](int culi_in_grid, int culi_in_block) { culi_body(culi_in_grid, culi_in_block");
    for (int axis = 0; axis < loop->rank; axis++) {
        culi_write_comma(source);
        culi_write(source, "culi_at.culi_along[%d]", axis);
    }
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        culi_write_body_argument(source, capture, culi_number_of(loop, capture), variant);
    culi_write(source, "); }");
}

CULI_COLD void culi_write_for_all(struct culi_buffer *source, const struct culi_loop *loop,
                                  const struct culi_variant *variant) {
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (culi_is_reduction(capture))
            culi_write_reduction(source, loop, capture);
    culi_write(source, "%s(", culi_has_reductions(loop) ? "culi_run_reductions" : "culi_run_elements");
    culi_write_visit(source, loop, variant);
    culi_write(source, ", {culi_extent_0, %s, %s}", loop->rank > 1 ? "culi_extent_1" : "1",
               loop->rank > 2 ? "culi_extent_2" : "1");
    if (culi_has_reductions(loop))
        culi_write_reducing_arguments(source, loop);
    culi_write(source, "); ");
    culi_write_subscript_checks(source, loop);
}

/* Tells whether the kernel starts with culi_wait_for_inputs, so that a batch may start it early. A load
 * through a restrict pointer may move above that wait. So such a kernel has none, and starts only after the
 * one before it has ended. */
CULI_FUNCTION bool culi_waits_for_inputs(const struct culi_loop *loop, const struct culi_variant *variant) {
    return loop->rank && !variant->uses_restrict;
}

/* A profiler shows this name. */
CULI_COLD void culi_write_kernel_name(struct culi_buffer *text, const struct culi_loop *loop) {
    culi_write(text, "%s_at_line_%zu", loop->site.name, loop->site.line);
}

/* Left to itself, the compiler saves registers in a CUDA_REDUCE_EACH by waiting for each load before it
 * starts the next. With launch bounds of six blocks on a multiprocessor, it starts all the loads at once.
 * Those bounds also limit a thread's registers, and a long body would spill, so only a brief one gets
 * them. */
CULI_COLD const char *culi_launch_bounds_of(const struct culi_loop *loop) {
    enum { longest_brief_body = 200 };
    const bool is_brief = strlen(loop->body) <= longest_brief_body && !culi_seems_long(loop) &&
                          !culi_find_capture(loop, CULI_DEVICE_CODE);
    return is_brief && culi_kept_axis(loop) != CULI_NO_AXIS ? "__launch_bounds__(256, 6) " : "";
}

/* The kernel is one line, which is the loop's. */
CULI_COLD void culi_write_kernel(struct culi_buffer *source, const struct culi_loop *loop,
                                 const struct culi_variant *variant) {
    culi_write(source, "\n#line %zu\nextern \"C\" __global__ void %s", loop->site.line,
               culi_launch_bounds_of(loop));
    culi_write_kernel_name(source, loop);
    culi_write(source, "(");
    culi_write_kernel_parameters(source, loop, variant);
    culi_write(source, ") { %s",
               culi_waits_for_inputs(loop, variant) ? "culi_wait_for_inputs(culi_extent_0); " : "");
    if (loop->rank) {
        culi_write_for_all(source, loop, variant);
    } else {
        culi_write(source, "culi_run_thread(");
        culi_write_visit(source, loop, variant);
        culi_write(source, "); ");
    }
    culi_write(source, "}\n");
}

/* Writes the whole source. `text` is what culi_gather_text gives. The last braces close the namespaces that
 * culi_write_dialect has opened. */
CULI_COLD void culi_write_source(struct culi_buffer *source, const struct culi_loop *loop,
                                 const struct culi_variant *variant, const char *text) {
    culi_write_library(source, loop, variant);
    if (loop->rank)
        culi_refuse_in_device_code(source);
    culi_write_dialect(source, loop, text);
    culi_write_definitions(source, loop);
    if (loop->rank)
        culi_refuse_in_body(source);
    culi_write_body(source, loop);
    culi_write_kernel(source, loop, variant);
    culi_write(source, "} }\n");
}
