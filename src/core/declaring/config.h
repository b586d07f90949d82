/* From a launch's items to a cuda_launch_config.
 *
 * A grid, a block or a shared size may be any kind of number, and a wrong one must not wrap round into one
 * that CUDA accepts. So each travels as a double, which holds every valid value exactly. config_c.h and
 * config_cxx.h turn the user's items into these doubles, and call one of the three makers below.
 *
 * A maker cannot fail. What it cannot settle, it notes in the config's form for the launch: a number that
 * does not fit, CUDA_GRID_FOR and CUDA_BLOCK_AUTO. */
#pragma once
#include "core/base/records.h"
#include "core/base/warnings.h"

/* These are the flags of a config's form. At most one number is unfit, and it is kept in impl_unfit. */
enum culi_form {
    CULI_AS_GIVEN = 0,
    CULI_UNFIT_GRID = 1,
    CULI_UNFIT_BLOCK = 2,
    CULI_UNFIT_SHARED = 4,
    CULI_COUNTED_GRID = 8, /* impl_numbers has the counts of CUDA_GRID_FOR */
    CULI_AUTO_BLOCK = 16
};

/* This is a grid or a block, as the user gave it. Only x can come from a bare number, which may be of any
 * size. y and z come from a dim3. */
struct culi_item {
    double x;
    unsigned y, z;
};

/* This is the type of CUDA_GRID_FOR. */
struct culi_counts {
    double x, y, z;
};

/* This is the type of CUDA_BLOCK_AUTO. Compilers quote its name when it stands beside an ordinary grid. */
struct culi_auto_needs_grid_for {
    const void *unused; /* is a pointer, so that no numbers in braces pass for this struct */
};

/* Compilers quote this name when a launch has something else in the config's place. */
typedef cuda_launch_config culi_config_needs_parentheses;

CULI_FUNCTION struct culi_counts culi_grid_for(double x, double y, double z) {
    const struct culi_counts counts = {x, y, z};
    return counts;
}

CULI_FUNCTION struct culi_auto_needs_grid_for culi_block_auto(void) {
    const struct culi_auto_needs_grid_for block = {NULL};
    return block;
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

/* Returns whether a number is from 0 to `most`. Under -ffast-math, a comparison with NaN could come out
 * either way. So the bits are compared, which for doubles that are not negative have the same order. */
CULI_FUNCTION int culi_is_within(double number, double most) {
    const uint64_t negative_zero = (uint64_t)1 << 63;
    uint64_t bits = 0;
    uint64_t most_bits = 0;
    memcpy(&bits, &number, sizeof bits);
    memcpy(&most_bits, &most, sizeof most_bits);
    return bits <= most_bits || bits == negative_zero;
}

CULI_FUNCTION int culi_fits_unsigned(double number) { return culi_is_within(number, UINT_MAX); }

/* Returns UINT_MAX, which no launch accepts, for a number that does not fit. */
CULI_FUNCTION unsigned culi_axis(double number) {
    return culi_fits_unsigned(number) ? (unsigned)number : UINT_MAX;
}

/* ---- The makers ---- */

/* Makes the config (grid, block, shared, stream). The initialiser lists every field in its order, since C++11
 * has no designators, and would give a dim3 that is left out the value 1. */
CULI_OUT_OF_LINE cuda_launch_config culi_config(struct culi_item grid, struct culi_item block, double shared,
                                                cudaStream_t stream) {
    cuda_launch_config config = {{culi_axis(grid.x), grid.y, grid.z},
                                 {culi_axis(block.x), block.y, block.z},
                                 culi_axis(shared),
                                 stream,
                                 {0, 0, 0},     /* cluster */
                                 0,             /* cooperative */
                                 0,             /* overlap_previous */
                                 0,             /* priority */
                                 NULL,          /* attributes */
                                 0,             /* attribute_count */
                                 CULI_AS_GIVEN, /* impl_form */
                                 {0, 0, 0},     /* impl_numbers */
                                 0 /* impl_unfit */};
    if (!culi_fits_unsigned(grid.x)) {
        config.impl_form = CULI_UNFIT_GRID;
        config.impl_unfit = grid.x;
    } else if (!culi_fits_unsigned(block.x)) {
        config.impl_form = CULI_UNFIT_BLOCK;
        config.impl_unfit = block.x;
    } else if (!culi_fits_unsigned(shared)) {
        config.impl_form = CULI_UNFIT_SHARED;
        config.impl_unfit = shared;
    }
    return config;
}

/* Makes the config (CUDA_GRID_FOR(...), block, shared, stream). */
CULI_OUT_OF_LINE cuda_launch_config culi_config_for(struct culi_counts counts, struct culi_item block,
                                                    double shared, cudaStream_t stream) {
    const struct culi_item no_grid = {0, 0, 0};
    cuda_launch_config config = culi_config(no_grid, block, shared, stream);
    config.impl_form |= CULI_COUNTED_GRID;
    memcpy(config.impl_numbers, &counts, sizeof counts);
    return config;
}

/* Makes the config (CUDA_GRID_FOR(...), CUDA_BLOCK_AUTO, shared, stream). */
CULI_OUT_OF_LINE cuda_launch_config culi_config_auto(struct culi_counts counts,
                                                     struct culi_auto_needs_grid_for block, double shared,
                                                     cudaStream_t stream) {
    const struct culi_item no_block = {0, 0, 0};
    cuda_launch_config config = culi_config_for(counts, no_block, shared, stream);
    (void)block;
    config.impl_form |= CULI_AUTO_BLOCK;
    return config;
}

/* ---- Reading a config ---- */

CULI_FUNCTION int culi_is_set(dim3 axes) { return axes.x || axes.y || axes.z; }

/* Returns whether a config has any option or raw attribute. An option that is missing here is ignored by most
 * launches, which then never reach culi_resolve_options. */
CULI_FUNCTION int culi_has_options(const cuda_launch_config *config) {
    return culi_is_set(config->cluster) || config->cooperative || config->overlap_previous ||
           config->priority || config->attribute_count;
}

/* Returns the flags of a config's form that still hold. A maker leaves UINT_MAX in a field whose number did
 * not fit, and zeros in a grid or a block that the launch is to choose. If the field has another value now,
 * the program has set it since, and its flag is dropped. */
CULI_COLD unsigned culi_form_of(const cuda_launch_config *config) {
    unsigned overridden = 0;
    if (config->grid.x != UINT_MAX)
        overridden |= CULI_UNFIT_GRID;
    if (config->block.x != UINT_MAX)
        overridden |= CULI_UNFIT_BLOCK;
    if (config->shared != UINT_MAX)
        overridden |= CULI_UNFIT_SHARED;
    if (culi_is_set(config->grid))
        overridden |= CULI_COUNTED_GRID;
    if (culi_is_set(config->block))
        overridden |= CULI_AUTO_BLOCK;
    return config->impl_form & ~overridden;
}
