/* Launches a loop.
 *
 * The macros reach the two entry points here, with the address of each capture's copy. Each finds the build,
 * lists the kernel's arguments, and gives the core a command like any other. Once a loop has its build, a
 * launch without reductions usually makes one call to cudart. */
#pragma once
#include "core/interface.h"
#include "inline/build.h"
#include "inline/overlap.h"
#include "inline/pointers.h"
#include "inline/results.h"

/* These are the entry points, which all files of a binary may share. The caller has replaced a stream of 0
 * with the default stream that its own file means. */
#define culi_launch_do_all CULI_ENTRY_NAME(do_all)
#define culi_launch_for_all CULI_ENTRY_NAME(for_all)
CULI_DECLARED cudaError_t culi_launch_do_all(const struct culi_loop *, void *const *addresses,
                                             cuda_launch_config);
CULI_DECLARED cudaError_t culi_launch_for_all(const struct culi_loop *, void *const *addresses,
                                              struct culi_counts, cudaStream_t);

/* The macros call these two, of which each file has its own copy, since it has its own idea of stream 0. */
CULI_OUT_OF_LINE cudaError_t culi_do_all(const struct culi_loop *loop, void *const *addresses,
                                         cuda_launch_config config) {
    config.stream = culi_own_stream(config.stream);
    return culi_launch_do_all(loop, addresses, config);
}

CULI_OUT_OF_LINE cudaError_t culi_for_all(const struct culi_loop *loop, void *const *addresses,
                                          struct culi_counts extents, cudaStream_t stream) {
    return culi_launch_for_all(loop, addresses, extents, culi_own_stream(stream));
}

/* Makes the argument for a count of bins. A count that is out of range becomes -1, which the launch
 * refuses. */
CULI_FUNCTION struct culi_bins culi_count_bins(double count) {
    const struct culi_bins bins = {culi_is_within(count, CULI_MAX_EXTENT) ? (int64_t)count : -1, 0, 0};
    return bins;
}

#if CULI_DEFINES_ENTRIES

/* This has the address of each argument of a loop's kernel. */
struct culi_arguments {
    void *values[CULI_MAX_LOOP_PARAMETERS];
    size_t count;
};

CULI_FUNCTION void culi_add_argument(struct culi_arguments *arguments, void *address) {
    arguments->values[arguments->count++] = address;
}

CULI_FUNCTION void culi_add_captures(struct culi_arguments *arguments, const struct culi_loop *loop,
                                     void *const *addresses) {
    culi_note_unreachable(loop, addresses);
    for (size_t i = 0; loop->captures[i].kind; i++)
        if (culi_is_parameter(&loop->captures[i]))
            culi_add_argument(arguments, addresses[i]);
}

CULI_STATIC struct culi_command culi_loop_command(const struct culi_loop *loop,
                                                  const struct culi_build *build,
                                                  const cuda_launch_config *config,
                                                  const struct culi_arguments *arguments) {
    const struct culi_kernel kernel = {&build->kernel, NULL, build->kernel.signature, build->labels.bytes,
                                       CULI_ARGUMENT_LIST};
    CULI_INVARIANT(arguments->count == kernel.signature.count);
    return culi_make_command(loop->site, kernel, config, arguments->values);
}

/* ---- CUDA_DO_ALL ---- */

/* Refuses a grid whose blocks an int cannot count, since the body's index of a block is one. Any other
 * mistake in the config is the launch's to explain. */
CULI_COLD cudaError_t culi_check_block_count(const struct culi_command *command) {
    struct culi_plan plan;
    if (culi_resolve(&plan, command) != cudaSuccess || plan.is_empty)
        return cudaSuccess;
    const double blocks = culi_volume(plan.launch.gridDim);
    if (blocks <= INT_MAX || plan.launch.gridDim.x > INT_MAX)
        return cudaSuccess;
    return culi_refuse(&plan, cudaErrorInvalidValue,
                       "the grid has %.17g blocks, more than an int can count"
                       "\n  fix: use CUDA_FOR_ALL, or let each thread loop",
                       blocks);
}

/* A CUDA_GRID_FOR keeps its counts in `impl_numbers`. */
CULI_FUNCTION bool culi_has_several_axes(const cuda_launch_config *config) {
    return config->grid.y > 1 || config->grid.z > 1 || config->impl_numbers[1] > 1 ||
           config->impl_numbers[2] > 1;
}

CULI_DEFINED cudaError_t culi_launch_do_all(const struct culi_loop *loop, void *const *addresses,
                                            cuda_launch_config config) {
    const struct culi_variant variant = culi_plain_variant(loop);
    const struct culi_build *build = NULL;
    struct culi_arguments arguments;
    CULI_PASS(culi_get_build(loop, &variant, &build));
    arguments.count = 0;
    culi_add_captures(&arguments, loop, addresses);
    const struct culi_command command = culi_loop_command(loop, build, &config, &arguments);
    if (culi_has_several_axes(&config))
        CULI_PASS(culi_check_block_count(&command));
    return culi_launch(&command);
}

/* ---- CUDA_FOR_ALL ---- */

CULI_FUNCTION cudaError_t culi_read_extents(int64_t extents[3], const struct culi_loop *loop,
                                            struct culi_counts counts) {
    const double given[] = {counts.x, counts.y, counts.z};
    for (int axis = 0; axis < 3; axis++) {
        if (!culi_is_within(given[axis], CULI_MAX_EXTENT)) {
            culi_fail(loop->site, cudaErrorInvalidValue,
                      "extent #%d is %.17g; it must be at least 0, and below 2^53"
                      "\n  fix: check the arithmetic that gave it",
                      axis + 1, given[axis]);
            return cudaErrorInvalidValue;
        }
        extents[axis] = (int64_t)given[axis];
    }
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_check_bin_counts(const struct culi_loop *loop, void *const *addresses) {
    for (size_t i = 0; loop->captures[i].kind; i++)
        if (loop->captures[i].kind == CULI_BIN_COUNT && ((const struct culi_bins *)addresses[i])->count < 0)
            return culi_fail(loop->site, cudaErrorInvalidValue,
                             "the count of %s must be at least 0, and below 2^53"
                             "\n  fix: check the arithmetic that gave it",
                             loop->captures[i].name);
    return cudaSuccess;
}

/* `address` points to the capture's entry in the launch's addresses. A count of bins is the next entry. */
CULI_FUNCTION struct culi_results_span culi_span_of_results(const struct culi_captured *capture,
                                                            void *const *address, const int64_t extents[3]) {
    const bool has_bins = capture->kind == CULI_REDUCED_ARRAY;
    int64_t count = 1;
    if (has_bins)
        count = ((const struct culi_bins *)address[1])->count;
    else if (capture->kind == CULI_REDUCED_EACH)
        count = extents[capture->constant];
    const void *start = capture->kind == CULI_REDUCED_NUMBER ? *address : culi_pointer_at(*address);
    return culi_span_of(capture->name, start, capture->size * (size_t)count, has_bins);
}

CULI_FUNCTION cudaError_t culi_check_overlaps(const struct culi_loop *loop, void *const *addresses,
                                              const int64_t extents[3]) {
    struct culi_results_span spans[CULI_MAX_CAPTURES];
    size_t count = 0;
    for (size_t i = 0; loop->captures[i].kind; i++) {
        if (loop->captures[i].operation == CULI_NOT_REDUCED)
            continue;
        spans[count] = culi_span_of_results(&loop->captures[i], &addresses[i], extents);
        const struct culi_results_span *other = culi_find_overlap(spans, count++);
        if (other)
            return culi_fail(loop->site, cudaErrorInvalidValue,
                             "the reductions %s and %s overlap, so one would undo the other"
                             "\n  fix: give each its own memory, or use one reduction for both",
                             other->name, loop->captures[i].name);
    }
    return cudaSuccess;
}

/* Lists the arguments in the order of culi_write_kernel_parameters, and launches the kernel. */
CULI_STATIC cudaError_t culi_launch_layout(const struct culi_loop *loop, void *const *addresses,
                                           struct culi_loop_layout *layout, cudaStream_t stream) {
    const struct culi_build *build = NULL;
    void *pool = NULL, *results = NULL;
    const bool waits = culi_find_capture(loop, CULI_REDUCED_NUMBER) != NULL;
    CULI_PASS(culi_get_build(loop, &layout->variant, &build));
    if (culi_needs_pool(layout, loop))
        CULI_PASS(culi_get_pool(loop->site, build->capability, &pool));

    struct culi_arguments arguments;
    arguments.count = 0;
    for (int axis = 0; axis < loop->rank; axis++)
        culi_add_argument(&arguments, &layout->extents[axis]);
    culi_add_captures(&arguments, loop, addresses);
    if (culi_has_reductions(loop))
        culi_add_argument(&arguments, (void *)&pool);
    if (waits)
        culi_add_argument(&arguments, (void *)&results);

    const dim3 grid = culi_dim3(layout->grid[0], layout->grid[1], layout->grid[2]);
    const dim3 block = culi_dim3(layout->block[0], layout->block[1], layout->block[2]);
    const cuda_launch_config config = CUDA_LAUNCH_CONFIG(grid, block, layout->shared, stream);
    const struct culi_command command = culi_loop_command(loop, build, &config, &arguments);
    return waits ? culi_launch_and_wait(&command, &results, loop, addresses) : culi_launch(&command);
}

CULI_DEFINED cudaError_t culi_launch_for_all(const struct culi_loop *loop, void *const *addresses,
                                             struct culi_counts extents, cudaStream_t stream) {
    struct culi_loop_layout layout;
    CULI_PASS(culi_read_extents(layout.extents, loop, extents));
    CULI_PASS(culi_check_bin_counts(loop, addresses));
    CULI_PASS(culi_check_overlaps(loop, addresses, layout.extents));
    if (!layout.extents[0] || !layout.extents[1] || !layout.extents[2])
        return cudaSuccess;
    culi_lay_out(&layout, loop, addresses);
    return culi_launch_layout(loop, addresses, &layout, stream);
}

#endif
