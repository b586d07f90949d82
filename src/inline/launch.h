/* The path of a loop on the GPU:
 *
 *     on_gpu.h      a macro describes the loop in static storage, and lists its captures' addresses
 *     pointers.h    for a large loop, the driver says whether the arrays can overlap
 *     build.h       the first launch of a variant compiles what source.h writes, round prelude.cuh
 *     launch.h      the extents become a grid, and the command goes to culi_launch like any other
 *     mailbox.h     a reduction into a number waits for its result
 *
 * Invariants:
 * - The kernel's parameters are the indices and captures that have a size, then any mailbox.
 * - A reduction, and an unrolled loop with one index, have blocks of 256 threads. */
#pragma once
#include "core/interface.h"
#include "inline/build.h"
#include "inline/mailbox.h"
#include "inline/pointers.h"

#define CULI_LARGE_LOOP 4194304. /* elements; a quarter as many threads still fill any device */

CULI_FUNCTION cudaError_t culi_need_build(struct culi_loop *loop, enum culi_variant variant,
                                          const struct culi_build **build) {
    *build = CULI_ACQUIRE(loop->for_any_device[variant]);
    return *build ? cudaSuccess : culi_get_build(loop, variant, build);
}

CULI_STATIC struct culi_command culi_loop_command(const struct culi_loop *loop,
                                                  const struct culi_build *build,
                                                  const cuda_launch_config *config, void *const *values) {
    const struct culi_kernel kernel = {&build->kernel, NULL, build->kernel.signature, build->labels.bytes + 1,
                                       CULI_ARGUMENT_LIST};
    culi_note_unreachable(loop, values);
    return culi_make_command(loop->site, kernel, config, values);
}

/* CUDA_DO_ALL's block index is an int. Any other mistake is the launch's to explain. */
CULI_COLD cudaError_t culi_check_blocks(const struct culi_command *command) {
    struct culi_plan plan;
    if (culi_resolve(&plan, command) != cudaSuccess || plan.is_empty || plan.launch.gridDim.x > INT_MAX ||
        culi_volume(plan.launch.gridDim) <= INT_MAX)
        return cudaSuccess;
    return culi_refuse(&plan, cudaErrorInvalidValue,
                       "the grid has %.17g blocks, more than an int can count"
                       "\n  fix: use CUDA_FOR_ALL, or let each thread loop",
                       culi_volume(plan.launch.gridDim));
}

/* The macros call these two entries, with a stream that is not 0. */
#define culi_run_do_all CULI_ENTRY_NAME(do_all)
#define culi_run_for_all CULI_ENTRY_NAME(for_all)
CULI_DECLARED cudaError_t culi_run_do_all(struct culi_loop *, struct culi_arguments *, cuda_launch_config);
CULI_DECLARED cudaError_t culi_run_for_all(struct culi_loop *, struct culi_arguments *, struct culi_counts,
                                           cudaStream_t);

CULI_OUT_OF_LINE cudaError_t culi_do_all(struct culi_loop *loop, struct culi_arguments *given,
                                         cuda_launch_config config) {
    config.stream = culi_own_stream(config.stream);
    return culi_run_do_all(loop, given, config);
}

CULI_OUT_OF_LINE cudaError_t culi_for_all(struct culi_loop *loop, struct culi_arguments *given,
                                          struct culi_counts counts, cudaStream_t stream) {
    return culi_run_for_all(loop, given, counts, culi_own_stream(stream));
}

#if CULI_DEFINES_ENTRIES

CULI_DEFINED cudaError_t culi_run_do_all(struct culi_loop *loop, struct culi_arguments *given,
                                         cuda_launch_config config) {
    const struct culi_build *build;
    CULI_PASS(culi_need_build(loop, CULI_PLAIN, &build));
    const struct culi_command command = culi_loop_command(loop, build, &config, given->values);
    if ((config.grid.y | config.grid.z) > 1 || config.impl_numbers[1] > 1 || config.impl_numbers[2] > 1)
        CULI_PASS(culi_check_blocks(&command));
    return culi_launch(&command);
}

/* The power of two that covers `extent`, up to `most`. */
CULI_FUNCTION unsigned culi_side(int64_t extent, unsigned most) {
    while (most / 2 >= extent && most > 1)
        most /= 2;
    return most;
}

CULI_FUNCTION unsigned culi_blocks_for(int64_t extent, int64_t side, unsigned most) {
    const int64_t blocks = (extent + side - 1) / side;
    return blocks > most ? most : (unsigned)blocks;
}

/* A block has up to 256 threads, which fit at any number of registers. It is four warps wide where the other
 * axes can fill it, and thin axes give their threads to the rest. A device starts blocks too slowly for a
 * short body, so in a large image a thread takes four rows. The blocks of a reduction cost more still. */
CULI_FUNCTION cuda_launch_config culi_config_over(const int64_t *n, size_t rank, double elements,
                                                  const struct culi_build *build, cudaStream_t stream) {
    const unsigned most = !build->reduces ? INT_MAX : elements > 1 << 21 ? 2048 : 512;
    if (rank == 1)
        return CUDA_LAUNCH_CONFIG(culi_blocks_for(n[0], build->variant == CULI_UNROLLED ? 1024 : 256, most),
                                  256, 0, stream);
    const int64_t rows = elements >= CULI_LARGE_LOOP && !build->reduces ? (n[1] + 3) / 4 : n[1];
    const unsigned rest = 256 / culi_side(n[0], 128);
    dim3 block, grid;
    block.y = culi_side(rows, rest);
    block.z = culi_side(n[2], rest / block.y < 64 ? rest / block.y : 64);
    block.x = culi_side(build->reduces ? 256 : n[0], 256 / block.y / block.z);
    grid.x = culi_blocks_for(n[0], block.x, most);
    grid.z = culi_blocks_for(n[2], block.z, build->reduces ? most / grid.x : 65535);
    grid.y = culi_blocks_for(rows, block.y, build->reduces ? most / grid.x / grid.z : 65535);
    CULI_INVARIANT(!build->reduces || block.x * block.y * block.z == 256);
    return CUDA_LAUNCH_CONFIG(grid, block, 0, stream);
}

CULI_DEFINED cudaError_t culi_run_for_all(struct culi_loop *loop, struct culi_arguments *given,
                                          struct culi_counts counts, cudaStream_t stream) {
    const double asked[] = {counts.x, counts.y, counts.z};
    for (size_t axis = 0; axis < 3; axis++) {
        if (!culi_is_within(asked[axis], CULI_MAX_EXTENT))
            return culi_fail(loop->site, cudaErrorInvalidValue,
                             "extent #%zu is %.17g; it must be at least 0, and below 2^53"
                             "\n  fix: check the arithmetic that gave it",
                             axis + 1, asked[axis]);
        given->extents[axis] = (int64_t)asked[axis];
        if (axis < loop->rank)
            given->values[axis] = &given->extents[axis];
    }
    if (!given->extents[0] || !given->extents[1] || !given->extents[2])
        return cudaSuccess;
    const double elements = counts.x * counts.y * counts.z;
    const int fits_a_grid = counts.x <= INT_MAX && counts.z <= 65535;
    const int unrolls = elements >= CULI_LARGE_LOOP && fits_a_grid && culi_can_unroll(loop) &&
                        culi_are_apart(loop->captures, given->values);
    const struct culi_build *build;
    CULI_PASS(culi_need_build(loop, unrolls ? CULI_UNROLLED : CULI_PLAIN, &build));
    const cuda_launch_config config = culi_config_over(given->extents, loop->rank, elements, build, stream);
    const struct culi_command command = culi_loop_command(loop, build, &config, given->values);
    if (!build->results)
        return culi_launch(&command);
    culi_announce_call(NULL);
    return culi_launch_and_wait(build, &command, given);
}

#endif
