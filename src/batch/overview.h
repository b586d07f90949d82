/* How a batch works.
 *
 * A launch costs the host a few microseconds, and so does the launch of a whole graph. A batch therefore
 * holds launches back, and starts many of them as one graph. The rest of this header is about doing that
 * without changing the program's result, and only while it is faster. It uses these words:
 *
 *     step        All that a thread does between a begin and its submit.
 *     wrapper     Our function in the place of one of cudart's. The linker's --wrap sends each call to it.
 *     unseen      Said of a call that passes no wrapper, as those inside cuBLAS do.
 *     task        A launch, a memset or a copy that is being held back, with a copy of its arguments.
 *     hold        The time during which a step has tasks that have not been started. Throughout a hold, the
 *                 step's stream is in a stream capture, so that CUDA records or refuses each unseen call.
 *     capture     What CUDA recorded in that way. It becomes one task.
 *     hand over   To end a hold, by starting its tasks. A graph is used if the same tasks have come before.
 *     plain       Said of a call that is passed on to cudart at once, as if there were no batch.
 *     cut         To hand over because the hold is long enough. The next hold may begin at once.
 *     shape       What two lists of tasks must have in common for one graph to serve both.
 *     patch       To give a node of such a graph another task's kernel, sizes or arguments.
 *     setting     The context, and the stream with its attributes. A graph serves only one setting.
 *     precedent   A plain launch that CUDA accepted, by which similar launches are known to be sound.
 *     rigid       Said of a launch with a cluster or a cooperative grid. A patch changes only its arguments.
 *     run         The launches between two plain calls or submits.
 *     pause       A time in which a batch begins no hold by itself, because holding has not paid.
 *     marker      An event of ours, which tells how far the GPU has come.
 *     claim       A hold's entry in the process's list, which keeps other threads off its stream.
 *     turn        A step that cuda_launch_batch_begin_while opened. It is one hold, which the device repeats.
 *     block       The body of a CUDA_BATCH_CAPTURE_ONCE. The tasks that are kept of it are its recording.
 *     pass        One time that the program comes to a block, whether the block then runs or is skipped.
 *
 * A call goes through these parts:
 *
 *     wrapped_calls.h   Its wrapper says what kind of call it is.
 *     route.h           A launch on a step's stream may become a task. Any other call has the tasks handed
 *                       over first, and is then plain.
 *     policy.h          A hold begins if it is safe and if it pays, and it is cut when it is long enough.
 *     kernels.h         A launch that has a precedent becomes a task. copies.h does so for the other work.
 *     hold.h            At the hand-over, the hold's stream capture ends.
 *     start.h           The tasks are started, as a graph or one by one.
 *     graphs.h          A graph of the same shape is patched with the tasks' values, and launched.
 *
 * These always hold:
 *
 * - A thread has at most one hold, and that ends before the thread makes any plain call.
 * - A launch becomes a task only if CUDA is known to accept it, so that a bad one fails at its own call.
 * - Each task comes before all that the hold's stream capture has recorded so far.
 * - Times and hashes decide only how work is started. What work is started is decided by comparing bytes.
 * - A step fails only if some of its work was lost, or if a skipped block turns out to have changed. The
 *   wrappers then refuse all of the thread's launches, memsets and copies. */
#pragma once
