/* From a config's items to a cuda_launch_config. */
#pragma once
#include "core/records.h"
#include "core/warnings.h"

/* The fields that become launch attributes, and the raw attributes after them, lie between these two offsets.
 */
enum {
    CULI_OPTIONS_START = offsetof(cuda_launch_config, cluster),
    CULI_OPTIONS_SIZE = offsetof(cuda_launch_config, impl_form) - CULI_OPTIONS_START
};

CULI_FUNCTION int culi_has_options(const cuda_launch_config *config) {
    static const char none[CULI_OPTIONS_SIZE] = {0};
    return memcmp((const char *)config + CULI_OPTIONS_START, none, sizeof none) != 0;
}

/* What the items leave to the launch. A number that does not fit is kept for the message, and never wraps. */
enum culi_form {
    CULI_AS_GIVEN = 0,
    CULI_UNFIT_GRID = 1,
    CULI_UNFIT_BLOCK = 2,
    CULI_UNFIT_SHARED = 4,
    CULI_COUNTED_GRID = 8,
    CULI_AUTO_BLOCK = 16
};

/* A grid or a block. It fits in two registers, and `x` is exact far beyond the largest grid. */
struct culi_item {
    double x;
    unsigned y, z;
};

/* The types of CUDA_GRID_FOR and CUDA_BLOCK_AUTO. Compilers quote the second. */
struct culi_counts {
    double x, y, z;
};
struct culi_auto_needs_grid_for {
    const void *unused; /* a pointer, so that no numbers in braces pass for this */
};

CULI_FUNCTION struct culi_counts culi_grid_for(double x, double y, double z) {
    const struct culi_counts counts = {x, y, z};
    return counts;
}

CULI_FUNCTION struct culi_auto_needs_grid_for culi_block_auto(void) {
    const struct culi_auto_needs_grid_for block = {0};
    return block;
}

/* Whether a number is from 0 to `most`. Doubles that are not negative have the order of their bits, and under
 * -ffast-math a comparison with NaN could come out either way. */
CULI_FUNCTION int culi_is_within(double number, double most) {
    uint64_t bits[2];
    memcpy(&bits[0], &number, sizeof number);
    memcpy(&bits[1], &most, sizeof most);
    return (bits[0] <= bits[1]) | !(bits[0] << 1);
}

CULI_FUNCTION dim3 culi_dim3(unsigned x, unsigned y, unsigned z) {
    const dim3 axes = {x, y, z};
    return axes;
}

CULI_FUNCTION struct culi_item culi_from_number(double number) {
    const struct culi_item item = {number, 1, 1};
    return item;
}

CULI_OUT_OF_LINE struct culi_item culi_from_dim3(dim3 axes) {
    const struct culi_item item = {(double)axes.x, axes.y, axes.z};
    return item;
}

CULI_FUNCTION int culi_fits(double number) { return culi_is_within(number, UINT_MAX); }
CULI_FUNCTION unsigned culi_axis(double number) { return culi_fits(number) ? (unsigned)number : UINT_MAX; }

/* An initialiser builds the result in place. Filling a variable and copying it would take twice as long. */
CULI_OUT_OF_LINE cuda_launch_config culi_config(struct culi_item grid, struct culi_item block, double shared,
                                                cudaStream_t stream) {
    const unsigned form = !culi_fits(grid.x)    ? CULI_UNFIT_GRID
                          : !culi_fits(block.x) ? CULI_UNFIT_BLOCK
                          : !culi_fits(shared)  ? CULI_UNFIT_SHARED
                                                : CULI_AS_GIVEN;
    const double unfit = form == CULI_UNFIT_GRID    ? grid.x
                         : form == CULI_UNFIT_BLOCK ? block.x
                         : form                     ? shared
                                                    : 0;
    const cuda_launch_config config = {{culi_axis(grid.x), grid.y, grid.z},
                                       {culi_axis(block.x), block.y, block.z},
                                       culi_axis(shared),
                                       stream,
                                       {0, 0, 0},
                                       0,
                                       0,
                                       0,
                                       NULL,
                                       0,
                                       form,
                                       {unfit, 0, 0}};
    return config;
}

CULI_OUT_OF_LINE cuda_launch_config culi_config_for(struct culi_counts counts, struct culi_item block,
                                                    double shared, cudaStream_t stream) {
    const struct culi_item none = {0, 0, 0};
    cuda_launch_config config = culi_config(none, block, shared, stream);
    if (!config.impl_form) {
        config.impl_form = CULI_COUNTED_GRID;
        memcpy(config.impl_numbers, &counts, sizeof counts);
    }
    return config;
}

CULI_OUT_OF_LINE cuda_launch_config culi_config_auto(struct culi_counts counts,
                                                     struct culi_auto_needs_grid_for block, double shared,
                                                     cudaStream_t stream) {
    const struct culi_item none = {0, 0, 0};
    cuda_launch_config config = culi_config_for(counts, none, shared, stream);
    (void)block;
    config.impl_form |= CULI_AUTO_BLOCK;
    return config;
}

CULI_FUNCTION int culi_is_set(dim3 axes) { return axes.x || axes.y || axes.z; }

/* What a config's form still says. A field that the caller has set since then wins. */
CULI_COLD unsigned culi_form_of(const cuda_launch_config *config) {
    const int standing =
        (config->grid.x == UINT_MAX) * CULI_UNFIT_GRID | (config->block.x == UINT_MAX) * CULI_UNFIT_BLOCK |
        (config->shared == UINT_MAX) * CULI_UNFIT_SHARED | !culi_is_set(config->grid) * CULI_COUNTED_GRID |
        !culi_is_set(config->block) * CULI_AUTO_BLOCK;
    return config->impl_form & (unsigned)standing;
}

/* Compilers quote this name when a launch has something else in the config's place. */
typedef cuda_launch_config culi_config_needs_parentheses;
