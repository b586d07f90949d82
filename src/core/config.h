/* From a config's items to a cuda_launch_config, and the table of its other fields. */
#pragma once
#include "core/records.h"

/* The fields that become launch attributes. Each is an int, or a dim3 whose zeros stand for 1. */
enum culi_option_type { CULI_FLAG, CULI_NUMBER, CULI_AXES };

struct culi_option {
    const char *name;
    size_t offset;
    enum culi_option_type type;
    cudaLaunchAttributeID attribute;
    int limits_grid; /* the runtime judges a grid by it */
};

#define CULI_FIELD(name) #name, offsetof(cuda_launch_config, name)

/* Ends with a NULL name. */
CULI_FUNCTION const struct culi_option *culi_options(void) {
    static const struct culi_option options[] = {
        {CULI_FIELD(cluster), CULI_AXES, cudaLaunchAttributeClusterDimension, 1},
        {CULI_FIELD(cooperative), CULI_FLAG, cudaLaunchAttributeCooperative, 1},
        {CULI_FIELD(overlap_previous), CULI_FLAG, cudaLaunchAttributeProgrammaticStreamSerialization, 0},
        {CULI_FIELD(priority), CULI_NUMBER, cudaLaunchAttributePriority, 0},
        {NULL, 0, CULI_FLAG, cudaLaunchAttributeIgnore, 0},
    };
    return options;
}

/* Whether a config sets an option. If so, `value` is the attribute's. */
CULI_FUNCTION int culi_read_option(const cuda_launch_config *config, const struct culi_option *option,
                                   unsigned value[3]) {
    value[1] = value[2] = 0;
    memcpy(value, (const char *)config + option->offset,
           option->type == CULI_AXES ? sizeof(dim3) : sizeof(int));
    if (option->type != CULI_AXES) {
        value[0] = option->type == CULI_FLAG ? value[0] != 0 : value[0];
        return value[0] != 0;
    }
    for (int axis = 0; axis < 3; axis++)
        value[axis] += !value[axis];
    return (value[0] | value[1] | value[2]) > 1;
}

/* The options, and the raw attributes after them, lie between these two offsets. */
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
    CULI_UNFIT_GRID = 1,
    CULI_UNFIT_BLOCK = 2,
    CULI_UNFIT_SHARED = 4,
    CULI_COUNTED_GRID = 8,
    CULI_AUTO_BLOCK = 16
};

/* A grid, a block or a shared size. */
struct culi_item {
    dim3 axes;
    unsigned form;     /* as if it were the grid */
    double numbers[3]; /* exact far beyond the largest grid */
};

/* The types of CUDA_GRID_FOR and CUDA_BLOCK_AUTO. */
struct culi_counts {
    double x, y, z;
};
struct culi_auto {
    const void *unused; /* a pointer, so that no numbers in braces pass for this */
};

CULI_FUNCTION struct culi_counts culi_grid_for(double x, double y, double z) {
    const struct culi_counts counts = {x, y, z};
    return counts;
}

CULI_FUNCTION struct culi_auto culi_block_auto(void) {
    const struct culi_auto block = {0};
    return block;
}

/* Reads the exponent, because -ffast-math lets a comparison with NaN come out either way. */
CULI_FUNCTION int culi_is_finite(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (bits >> 52 & 0x7FF) != 0x7FF;
}

CULI_FUNCTION dim3 culi_dim3(unsigned x, unsigned y, unsigned z) {
    const dim3 axes = {x, y, z};
    return axes;
}

CULI_FUNCTION int culi_is_count(double number) { return culi_is_finite(number) && number >= 0; }

CULI_OUT_OF_LINE struct culi_item culi_from_number(double number) {
    const int fits = culi_is_count(number) && number <= UINT_MAX;
    const struct culi_item item = {
        {fits ? (unsigned)number : UINT_MAX, 1, 1}, fits ? 0u : (unsigned)CULI_UNFIT_GRID, {number, 0, 0}};
    return item;
}

CULI_OUT_OF_LINE struct culi_item culi_from_dim3(dim3 axes) {
    const struct culi_item item = {axes, 0, {0, 0, 0}};
    return item;
}

CULI_OUT_OF_LINE struct culi_item culi_from_counts(struct culi_counts counts) {
    const struct culi_item item = {{0, 0, 0}, CULI_COUNTED_GRID, {counts.x, counts.y, counts.z}};
    return item;
}

CULI_FUNCTION struct culi_item culi_from_auto(struct culi_auto block) {
    const struct culi_item item = {{0, 0, 0}, CULI_AUTO_BLOCK, {0, 0, 0}};
    (void)block;
    return item;
}

/* The numbers are those of the first item that does not fit, or else the grid's counts. */
CULI_OUT_OF_LINE cuda_launch_config culi_config(struct culi_item grid, struct culi_item block,
                                                struct culi_item shared, cudaStream_t stream) {
    cuda_launch_config config;
    memset((void *)&config, 0, sizeof config);
    config.grid = grid.axes;
    config.block = block.axes;
    config.shared = shared.axes.x;
    config.stream = stream;
    if (grid.form != CULI_UNFIT_GRID && (block.form | shared.form) & CULI_UNFIT_GRID) {
        grid.form = block.form == CULI_UNFIT_GRID ? CULI_UNFIT_BLOCK : CULI_UNFIT_SHARED;
        grid.numbers[0] = block.form == CULI_UNFIT_GRID ? block.numbers[0] : shared.numbers[0];
    }
    config.impl_form = grid.form | (block.form & CULI_AUTO_BLOCK);
    if (grid.form)
        memcpy(config.impl_numbers, grid.numbers, sizeof grid.numbers);
    return config;
}

/* What a config's form still says. A field that the caller has set since then wins. */
CULI_FUNCTION unsigned culi_form_of(const cuda_launch_config *config) {
    const dim3 grid = config->grid, block = config->block;
    if (!config->impl_form)
        return 0;
    const int standing = (grid.x == UINT_MAX) * CULI_UNFIT_GRID | (block.x == UINT_MAX) * CULI_UNFIT_BLOCK |
                         (config->shared == UINT_MAX) * CULI_UNFIT_SHARED |
                         !(grid.x | grid.y | grid.z) * CULI_COUNTED_GRID |
                         !(block.x | block.y | block.z) * CULI_AUTO_BLOCK;
    return config->impl_form & (unsigned)standing;
}

/* Compilers quote this name when a launch has something else in the config's place. */
typedef cuda_launch_config culi_config_needs_parentheses;
