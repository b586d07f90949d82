/* How an inline kernel works.
 *
 * A loop's macro turns its body into a string, and notes the name and the type of each capture. When the line
 * is first reached, those become the source of a kernel, which NVRTC compiles as a module. From then on a
 * loop is a launch like any other. The rest of this header uses these words:
 *
 *     loop        One CUDA_FOR_ALL or CUDA_DO_ALL in the user's source.
 *     capture     An entry in a loop's list of what its body may use.
 *     element     One combination of a loop's indices, for which the body runs once.
 *     axis        The position of an index in its list: 0 for the first, which goes with threadIdx.x.
 *     rank        The number of a CUDA_FOR_ALL's indices. A CUDA_DO_ALL has rank 0.
 *     kept axis   The axis of the index that a CUDA_REDUCE_EACH names. The other axes are reduced away.
 *     inner axis  The axis along which a thread's own loop is unrolled.
 *     turn        One pass of that unrolled loop. It takes one or more runs of adjacent elements.
 *     variant     One way to unroll a loop. The extents and the pointers of each launch choose one.
 *     occasion    The facts about a launch by which its variant is chosen.
 *     build       A loop's compiled kernel, for one variant and one kind of device.
 *     total       A part of a reduction's result: what one thread or one block has so far.
 *     place       The `where` of a CUDA_REDUCE_AT.
 *     group       The threads whose elements go into one result.
 *     tile        The results of a CUDA_REDUCE_EACH on which a block works at one time.
 *     pool        The device memory in which blocks exchange their totals. A launch claims one slot of it.
 *
 * Apart from that, the user's program is either a GPU build or, with CUDA_LAUNCH_ON_HOST, a host build. Both
 * take the lists apart with list.h, and check and copy the captures with captures.h. The host build then goes
 * on in on_host.h. The GPU build goes through these parts:
 *
 *     on_gpu.h    The macro describes the loop in static storage, and lists the addresses of its captures.
 *     variant.h   A variant is chosen, and grid.h makes a grid for it.
 *     source.h    The first time, the variant's source is written. That file shows a whole kernel.
 *     build.h     That is compiled and loaded, and kept for as long as the process lasts.
 *     launch.h    The command goes to the core. pool.h and results.h add the memory that reductions need.
 *
 * These always hold:
 *
 * - A variant decides only speed, and the order in which a sum is added up. The one thing that it may take on
 *   trust is the user's `restrict`.
 * - A kernel's parameters are the extents, the captured and reduced variables, and then what reductions need.
 * - A loop with a reduction has blocks of 256 threads, whose sides are powers of two.
 * - A reduction's grid depends only on the launch's arguments, so the same launch gives the same bits. Bins
 *   of floats are the exception, since threads add to them atomically, in any order. */
#pragma once
