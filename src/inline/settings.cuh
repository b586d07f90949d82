/* The constants that differ from one compiled kernel to the next.
 *
 * source.h writes them at the top of each kernel's source. This file is not shipped: its values are only a
 * sample, with which the other device files can be read and checked alone. */
#pragma once

constexpr int culi_rank = 2;                 /* the number of indices */
constexpr bool culi_reduces = true;          /* whether the loop has any reduction */
constexpr int culi_kept_axis = 1;            /* the index that CUDA_REDUCE_EACH names, or -1 */
constexpr int culi_inner_axis = 0;           /* the axis along which a thread's loop is unrolled */
constexpr int culi_runs = 4;                 /* the runs that a thread takes in one turn of that loop */
constexpr int culi_run_length = 1;           /* the adjacent elements in a run */
constexpr bool culi_grid_covers = false;     /* whether each element has a thread along the other axes */
constexpr bool culi_bins_are_shared = false; /* whether each CUDA_REDUCE_ARRAY fits in shared memory */

/* These are the same for every kernel, and come from pool.h. */
constexpr unsigned culi_whole_bytes = 32768, culi_each_bytes = 98304, culi_most_tiles = 1024;
