/* Gives each thread its elements.
 *
 * A thread starts at its own place in the grid, and strides along each axis by the size of the grid, so any
 * grid serves any extents. The loop along one axis is the innermost, and is unrolled so that its loads can
 * overlap. One turn of it takes `culi_runs` runs of `culi_run_length` adjacent elements. With 4 runs of 1 and
 * a block of 256 threads, thread 0 takes the elements 0, 256, 512 and 768. With 1 run of 16 it takes 0 to 15.
 * variant.h chooses these numbers. */
#pragma once
#include "inline/helpers.cuh"
#include "inline/settings.cuh"

/* This is an element's indices, or a loop's extents. */
struct culi_point {
    int64_t culi_along[3];
};

/* Returns one axis of threadIdx, blockDim, blockIdx or gridDim. */
template <int axis, class Axes> __device__ unsigned culi_along(const Axes &axes) {
    const unsigned all[] = {axes.x, axes.y, axes.z};
    return all[axis];
}

template <int axis> __device__ int64_t culi_place_in_grid() {
    return int64_t(culi_along<axis>(blockIdx)) * culi_along<axis>(blockDim) + culi_along<axis>(threadIdx);
}

template <int axis> __device__ int64_t culi_threads_in_grid() {
    return int64_t(culi_along<axis>(gridDim)) * culi_along<axis>(blockDim);
}

/* Walks the inner axis. `run` is the number of the thread's first run. A turn takes `runs` runs that lie
 * `gap` runs apart, and then moves on by `step` runs. What is left after the last whole turn goes one run at
 * a time, and at last one element at a time.
 *
 * The asm hides how `run` grows. Otherwise the compiler keeps each of the body's addresses in registers, and
 * fewer threads fit on the device. */
template <int runs, class Visit>
__device__ void culi_take_turns(int64_t run, int64_t gap, int64_t step, int64_t extent, Visit visit) {
    const int64_t whole_runs = int64_t(uint64_t(extent) / culi_run_length);
#pragma unroll 1
    for (; run + (runs - 1) * gap < whole_runs; run += step) {
        asm volatile("" : "+l"(run));
#pragma unroll
        for (int k = 0; k < runs * culi_run_length; k++)
            visit((run + k / culi_run_length * gap) * culi_run_length + k % culi_run_length,
                  k + 1 == runs * culi_run_length);
    }
    if constexpr (runs > 1) {
        culi_take_turns<1>(run, gap, gap, extent, visit);
    } else if constexpr (culi_run_length > 1) {
#pragma unroll 1
        for (int64_t index = run * culi_run_length; index < extent; index++)
            visit(index, true);
    }
}

/* Chooses how far apart a thread's runs lie. A reduction has few blocks, and its runs lie a whole grid apart,
 * so that a small loop still uses all of them. In any other loop they lie a block apart, so that a block
 * takes one unbroken stretch. Such a loop has several runs only along x, and grid.h then gives it blocks of
 * 256 by 1. */
template <class Visit> __device__ void culi_walk_inner_axis(int64_t extent, Visit visit) {
    const int64_t threads = culi_threads_in_grid<culi_inner_axis>();
    if constexpr (culi_reduces || culi_runs == 1)
        culi_take_turns<culi_runs>(culi_place_in_grid<culi_inner_axis>(), threads, culi_runs * threads,
                                   extent, visit);
    else
        culi_take_turns<culi_runs>(int64_t(blockIdx.x) * 256 * culi_runs + threadIdx.x, 256,
                                   culi_runs * threads, extent, visit);
}

/* Visits this thread's elements, with a loop for each axis from `axis` down to 0, and inside them all the
 * loop of the inner axis. `visit` also learns whether an element ends a turn. `at` has the indices that are
 * fixed, among them that of any kept axis. The asm has the purpose that it has in culi_take_turns. */
template <int axis, class Visit> __device__ void culi_walk(culi_point at, culi_point extents, Visit visit) {
    if constexpr (axis < 0) {
        culi_walk_inner_axis(extents.culi_along[culi_inner_axis], [&](int64_t index, bool ends_turn) {
            at.culi_along[culi_inner_axis] = index;
            visit(at, ends_turn);
        });
    } else if constexpr (axis == culi_inner_axis || axis == culi_kept_axis) {
        culi_walk<axis - 1>(at, extents, visit);
    } else {
#pragma unroll 1
        for (int64_t index = culi_place_in_grid<axis>(); index < extents.culi_along[axis];
             index += culi_threads_in_grid<axis>()) {
            asm volatile("" : "+l"(index));
            at.culi_along[axis] = index;
            culi_walk<axis - 1>(at, extents, visit);
            if constexpr (culi_grid_covers)
                break;
        }
    }
}

/* Runs the body of a CUDA_FOR_ALL that has no reduction. */
template <class Body> __device__ void culi_run_elements(Body body, culi_point extents) {
    culi_walk<culi_rank - 1>({}, extents, [&](culi_point at, bool) { body(at); });
}
