/* Makes the grid of a CUDA_FOR_ALL, and with it chooses the variant.
 *
 * A block has at most 256 threads, which fit at any number of registers. A loop without reductions gets
 * enough blocks to cover its extents. The blocks of a reduction cost more, since each has totals to combine,
 * so there are only enough of them to fill a device. reduce.cuh says what a group and a tile are.
 *
 * The thresholds here are tuned for speed, unless a comment calls one a limit. None depends on the device. To
 * change one of a reduction's is to change the order in which floats are added, and so a sum's last bits. */
#pragma once
#include "inline/pool.h"
#include "inline/variant.h"

enum {
    CULI_BLOCK_SIZE = 256,   /* elements.cuh and reductions.cuh have the same number */
    CULI_MAX_BLOCK_Z = 64,   /* CUDA's limit */
    CULI_MAX_GRID_Y = 65535, /* CUDA's limit, also for z */

    /* These two bound a block's bins. With what reduce.cuh needs, they are within the 48 KiB of shared memory
     * that every block may have. */
    CULI_BIN_BYTES = 40 << 10,
    CULI_MAX_BIN_COPIES = 16
};

/* This is one launch of a CUDA_FOR_ALL. */
struct culi_loop_layout {
    int64_t extents[3]; /* 1 for each axis that the loop does not have */
    double elements;    /* their product */
    unsigned block[3], grid[3];
    unsigned shared; /* in bytes */
    struct culi_variant variant;
};

/* Returns the least power of two that covers an extent, but no more than `most`, which is a power of two. */
CULI_FUNCTION unsigned culi_side_for(double extent, unsigned most) {
    unsigned side = 1;
    while (side < extent && side < most)
        side *= 2;
    return side;
}

CULI_FUNCTION int64_t culi_divide_up(int64_t count, int64_t divisor) {
    return (count + divisor - 1) / divisor;
}

CULI_FUNCTION unsigned culi_at_most(int64_t count, unsigned most) {
    return count < most ? (unsigned)count : most;
}

CULI_FUNCTION unsigned culi_larger(unsigned a, unsigned b) { return a > b ? a : b; }

/* Tells whether every captured pointer is aligned for the load of a vector. */
CULI_FUNCTION bool culi_are_aligned(const struct culi_loop *loop, void *const *addresses) {
    for (size_t i = 0; loop->captures[i].kind; i++)
        if (loop->captures[i].pointee_size && (uintptr_t)culi_pointer_at(addresses[i]) % CULI_VECTOR_BYTES)
            return false;
    return true;
}

/* ---- Loops without reductions ---- */

/* Shapes a block for a loop that wants so many threads along each axis. The block is four warps wide if the
 * other axes can fill it. A thin axis gives its threads to the others. */
CULI_FUNCTION void culi_shape_loop_block(unsigned block[3], const int64_t threads[3]) {
    enum { four_warps = 128 };
    const unsigned rest = CULI_BLOCK_SIZE / culi_side_for((double)threads[0], four_warps);
    block[1] = culi_side_for((double)threads[1], rest);
    block[2] = culi_side_for((double)threads[2], culi_at_most(rest / block[1], CULI_MAX_BLOCK_Z));
    block[0] = culi_side_for((double)threads[0], CULI_BLOCK_SIZE / block[1] / block[2]);
}

/* Chooses the variant, the block and the grid of a loop without reductions.
 *
 * A large loop is unrolled along y, unless it has only a few rows, and each is long enough for one turn of a
 * whole block. Its grid must cover the axes other than the inner one. Where CUDA's limits do not allow that,
 * the loop is treated as a small one, whose threads stride along every axis. */
CULI_FUNCTION void culi_lay_out_elements(struct culi_loop_layout *layout, const struct culi_loop *loop,
                                         struct culi_occasion occasion) {
    enum { many_rows = 16, long_row = CULI_BLOCK_SIZE * (int)CULI_UNROLLED_ELEMENTS };
    const int64_t *extents = layout->extents;
    int64_t threads[3] = {extents[0], extents[1], extents[2]};
    occasion.long_axis = extents[1] < many_rows && extents[0] >= long_row ? 0 : 1;
    if (extents[2] > CULI_MAX_GRID_Y || (occasion.long_axis > 0 && extents[0] > INT_MAX))
        occasion.is_large = false;
    layout->variant = culi_choose_variant(loop, occasion);

    const struct culi_variant *variant = &layout->variant;
    threads[variant->inner_axis] =
        culi_divide_up(extents[variant->inner_axis], (int64_t)variant->runs * variant->run_length);
    if (variant->inner_axis == 0)
        layout->block[0] = CULI_BLOCK_SIZE;
    else
        culi_shape_loop_block(layout->block, threads);
    for (int axis = 0; axis < 3; axis++)
        layout->grid[axis] = culi_at_most(culi_divide_up(threads[axis], layout->block[axis]),
                                          axis ? (int)CULI_MAX_GRID_Y : INT_MAX);
}

/* ---- Reductions ---- */

/* Returns at least the size of a reduction's Total in operations.cuh. The generated source asserts that. A
 * 16-bit float is added as a float, and a value with its place takes at most two words of 8 bytes. */
CULI_FUNCTION unsigned culi_total_size(const struct culi_captured *reduction) {
    if (culi_has_place(reduction))
        return 2 * sizeof(uint64_t);
    return culi_larger((unsigned)reduction->size, sizeof(float));
}

/* Adds up those sizes for one kind of capture. */
CULI_FUNCTION unsigned culi_size_of_totals(const struct culi_loop *loop, enum culi_capture_kind kind) {
    unsigned size = 0;
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (capture->kind == kind && culi_is_reduction(capture))
            size += culi_total_size(capture);
    return size;
}

/* Returns how many of a block's threads work on one result of a CUDA_REDUCE_EACH, and so belong to one group.
 *
 * If x is kept, a warp should lie along x, since memory does. The group gets enough threads to fill a device,
 * but at most what that warp leaves of the block.
 *
 * Otherwise the group itself lies along x, and gets the largest of three counts: enough to fill a device,
 * enough to leave each thread about 64 elements, and enough to read a whole sector of memory. Short rows
 * lower the last count, unless z is kept, where it also holds the block within CULI_MAX_BLOCK_Z. */
CULI_FUNCTION unsigned culi_threads_for_each(const struct culi_loop_layout *layout, int kept) {
    enum {
        threads_of_a_device = 1024 * CULI_BLOCK_SIZE, /* about as many as a large device runs at once */
        warp = 32,
        elements_of_a_thread = 64,
        sector = 8 /* the floats in the 32 bytes that memory delivers together */
    };
    const double results = (double)layout->extents[kept];
    const double width = (double)layout->extents[0];
    const double threads =
        layout->elements < (double)threads_of_a_device ? layout->elements : (double)threads_of_a_device;
    if (kept == 0)
        return culi_side_for(threads / results, CULI_BLOCK_SIZE / culi_side_for(width, warp));

    const unsigned to_fill = culi_side_for(threads / results, CULI_BLOCK_SIZE);
    const unsigned to_share_work =
        culi_side_for(layout->elements / results / (double)elements_of_a_thread, CULI_BLOCK_SIZE);
    const unsigned for_sectors = kept == 2 ? (unsigned)sector : culi_side_for(width / (double)sector, sector);
    return culi_larger(culi_larger(to_fill, to_share_work), for_sectors);
}

/* Shapes the block of a reduction. A group's threads go to the reduced axes in their order, and any that are
 * left over go to the first of those. The kept axis gets the rest of the block. */
CULI_FUNCTION void culi_shape_reducing_block(struct culi_loop_layout *layout, int kept) {
    unsigned left = CULI_BLOCK_SIZE;
    if (kept != CULI_NO_AXIS) {
        left = culi_threads_for_each(layout, kept);
        layout->block[kept] = CULI_BLOCK_SIZE / left;
    }
    for (int axis = 0; axis < 3; axis++) {
        if (axis == kept)
            continue;
        layout->block[axis] = culi_side_for((double)layout->extents[axis],
                                            axis == 2 ? culi_at_most(left, CULI_MAX_BLOCK_Z) : left);
        left /= layout->block[axis];
    }
    layout->block[kept == 0 ? 1 : 0] *= left;
    CULI_INVARIANT(layout->block[0] * layout->block[1] * layout->block[2] == CULI_BLOCK_SIZE);
}

/* Returns the most blocks that a reduction should have, and for whose totals a slot of the pool has room.
 * More blocks keep a device busier, but each has totals to combine. A block with bins must add them all to
 * the user's, so a short body with bins gets fewer. */
CULI_FUNCTION unsigned culi_most_blocks(const struct culi_loop_layout *layout, const struct culi_loop *loop) {
    enum {
        usual_blocks = 512,
        many_elements = 1 << 21,

        /* This is a limit too. A slot has a counter for each shared tile, which has two blocks or more. */
        many_blocks = 2 * CULI_MAX_TILES,

        blocks_with_bins = 256,
        many_elements_with_bins = 1 << 24
    };
    const unsigned size =
        culi_size_of_totals(loop, CULI_REDUCED_NUMBER) + culi_size_of_totals(loop, CULI_REDUCED_POINTER);
    unsigned wanted = layout->elements > (double)many_elements ? many_blocks : usual_blocks;
    if (culi_find_capture(loop, CULI_REDUCED_ARRAY) && !culi_seems_long(loop))
        wanted = layout->elements > (double)many_elements_with_bins ? usual_blocks : blocks_with_bins;
    return size ? culi_at_most(CULI_WHOLE_BYTES / size, wanted) : wanted;
}

/* Sets the grid along the kept axis, and returns how many blocks may share each tile.
 *
 * Sharing costs a trip through the pool, so each block must be left a few elements for each thread, and the
 * slot must hold a row of totals for each block that shares. A grid that shares has at most `most`
 * blocks, so tiles are shared only if no block has two of them, as reduce.cuh needs.
 *
 * A grid that shares nothing may exceed `most` if all the loop's reductions are CUDA_REDUCE_EACH, since its
 * blocks then have no totals to combine with each other. */
CULI_FUNCTION unsigned culi_lay_out_tiles(struct culi_loop_layout *layout, const struct culi_loop *loop,
                                          int kept, unsigned most) {
    enum { least_elements_of_a_block = 4 * CULI_BLOCK_SIZE };
    const bool has_other_kind = culi_reduces_whole(loop) || culi_find_capture(loop, CULI_REDUCED_ARRAY);
    const int64_t tiles = culi_divide_up(layout->extents[kept], layout->block[kept]);
    layout->grid[kept] = culi_at_most(tiles, has_other_kind ? most : (unsigned)CULI_MAX_GRID_Y);

    const int64_t row_size =
        (int64_t)layout->grid[kept] * layout->block[kept] * culi_size_of_totals(loop, CULI_REDUCED_EACH);
    CULI_INVARIANT(row_size > 0);
    const double worthwhile = layout->elements / (double)tiles / (double)least_elements_of_a_block;
    unsigned sharing = culi_at_most(CULI_EACH_BYTES / row_size, most / layout->grid[kept]);
    if (worthwhile < sharing)
        sharing = (unsigned)worthwhile;
    return sharing > 1 ? sharing : 1;
}

/* Returns how many copies of an array's bins a block should keep, which is a power of two; or 0 if not even
 * one copy, of `size` bytes, fits into `room`.
 *
 * Copies let a warp's threads add to one bin at once. But a block must clear and add up every copy, so they
 * are doubled only while it has many more elements than bins. They leave half of the room to later arrays. */
CULI_FUNCTION unsigned culi_copies_of_bins(int64_t count, int64_t size, int64_t room,
                                           double elements_per_block) {
    enum { elements_per_bin_to_double = 8 };
    if (size > room)
        return 0;
    unsigned copies = 1;
    while (copies < CULI_MAX_BIN_COPIES && 2 * size * copies <= room / 2 &&
           (double)elements_per_bin_to_double * (double)count * copies <= elements_per_block)
        copies *= 2;
    return copies;
}

/* Gives shared memory to each CUDA_REDUCE_ARRAY that fits, and returns whether all do. It fills in the struct
 * culi_bins that follows each array among the arguments. Each array has a spare bin for wrong subscripts, and
 * is padded so that the next is aligned for any type of bin. */
CULI_FUNCTION bool culi_lay_out_bins(struct culi_loop_layout *layout, const struct culi_loop *loop,
                                     void *const *addresses) {
    enum { alignment = sizeof(uint64_t) };
    const double elements_per_block =
        layout->elements / (layout->grid[0] * layout->grid[1] * layout->grid[2]);
    bool all_fit = true;
    for (size_t i = 0; loop->captures[i].kind; i++) {
        if (loop->captures[i].kind != CULI_REDUCED_ARRAY)
            continue;
        struct culi_bins *bins = (struct culi_bins *)addresses[i + 1];
        const int64_t unpadded = (bins->count + 1) * (int64_t)loop->captures[i].size;
        const int64_t size = culi_divide_up(unpadded, alignment) * alignment;
        const int64_t room = CULI_BIN_BYTES - (int64_t)layout->shared;
        all_fit &= size <= room;
        bins->offset = layout->shared;
        bins->copies = culi_copies_of_bins(bins->count, size, room, elements_per_block);
        layout->shared += (unsigned)size * bins->copies;
    }
    return all_fit;
}

/* Chooses the block, the grid and the variant of a loop with reductions. The reduced axes take the blocks in
 * their order. The inner axis is the one along which a thread then has the most elements. */
CULI_FUNCTION void culi_lay_out_reduction(struct culi_loop_layout *layout, const struct culi_loop *loop,
                                          struct culi_occasion occasion, void *const *addresses) {
    const int kept = culi_kept_axis(loop);
    const int run_length = culi_run_length(loop, occasion);
    unsigned blocks_left = culi_most_blocks(layout, loop);
    int64_t most_turns = 0;
    culi_shape_reducing_block(layout, kept);
    if (kept != CULI_NO_AXIS)
        blocks_left = culi_lay_out_tiles(layout, loop, kept, blocks_left);
    for (int axis = 0; axis < 3; axis++) {
        if (axis == kept)
            continue;
        const int64_t blocks =
            culi_divide_up(layout->extents[axis], (int64_t)layout->block[axis] * run_length);
        layout->grid[axis] = culi_at_most(blocks, blocks_left);
        blocks_left /= layout->grid[axis];
        const int64_t turns = culi_divide_up(blocks, layout->grid[axis]);
        if (turns > most_turns) {
            most_turns = turns;
            occasion.long_axis = axis;
        }
    }
    occasion.bins_fit = culi_lay_out_bins(layout, loop, addresses);
    layout->variant = culi_choose_variant(loop, occasion);
}

/* Tells whether any result is made of several blocks' totals. */
CULI_FUNCTION bool culi_needs_pool(const struct culi_loop_layout *layout, const struct culi_loop *loop) {
    const int kept = culi_kept_axis(loop);
    const uint64_t blocks = (uint64_t)layout->grid[0] * layout->grid[1] * layout->grid[2];
    if (culi_reduces_whole(loop))
        return blocks > 1;
    return kept != CULI_NO_AXIS && blocks > layout->grid[kept];
}

/* Completes a layout that has its extents, none of which is 0. `addresses` has the address of each
 * capture. */
CULI_FUNCTION void culi_lay_out(struct culi_loop_layout *layout, const struct culi_loop *loop,
                                void *const *addresses) {
    layout->elements = 1;
    layout->shared = 0;
    for (int axis = 0; axis < 3; axis++) {
        layout->elements *= (double)layout->extents[axis];
        layout->block[axis] = layout->grid[axis] = 1;
    }
    const struct culi_occasion occasion = {layout->elements >= (double)CULI_LARGE_LOOP,
                                           culi_are_aligned(loop, addresses), true, 0};
    if (culi_has_reductions(loop))
        culi_lay_out_reduction(layout, loop, occasion, addresses);
    else
        culi_lay_out_elements(layout, loop, occasion);
}
