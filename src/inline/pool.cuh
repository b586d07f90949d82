/* The memory in which the blocks of a reduction exchange their totals. reduce.cuh says how it is used. */
#pragma once
#include "inline/settings.cuh"

/* A device runs at most this many kernels at once, so each can have a slot. */
constexpr unsigned culi_slot_count = 128;

/* The counters are 0 whenever the slot is free. Each table of totals is padded to a multiple of 8 bytes, so
 * each array has 256 spare bytes, which is 8 for each of 32 captures. */
struct culi_pool_slot {
    unsigned arrivals;                       /* the blocks that have done all their elements */
    unsigned tile_arrivals[culi_most_tiles]; /* the blocks that have stored their totals for a tile */
    alignas(128) char whole_totals[culi_whole_bytes + 256];
    alignas(128) char each_totals[culi_each_bytes + 256];
};

struct culi_pool {
    unsigned long long owners[culi_slot_count]; /* the key of the launch that has each slot, or 0 */
    culi_pool_slot slots[culi_slot_count];
};
