/* How a launch works.
 *
 * C cannot name a kernel: its address means something only in its own .cu file, and only to the copy of
 * cudart that is linked with that file. So the .cu file publishes the kernel, together with a function that
 * launches it. The host file converts the arguments, and calls that function. The rest of this header uses
 * these words:
 *
 *     binary      An executable or a shared library. Each may have its own cudart.
 *     chevrons    The compiler's own launch, kernel<<<grid, block>>>(arguments).
 *     owner       What has a kernel: a .cu file, or a module.
 *     export      The record in which an owner publishes a kernel.
 *     signature   The sizes and types of a kernel's parameters, as one source file sees them.
 *     layout      A sample of a struct parameter, from which two files can tell that they disagree about it.
 *     item        One of the up to four values in a launch's parentheses: grid, block, shared, stream.
 *     option      A further field of a config, such as its cluster, which becomes a launch attribute.
 *                 The config's own array of cudaLaunchAttribute holds its raw attributes.
 *     form        What a config leaves to the launch, such as CUDA_GRID_FOR.
 *     command     One launch as the caller asks for it: its line, kernel, config and arguments.
 *     plan        A command on its way to cudart, with its config as far as that has been resolved.
 *     facts       What cudart has told about a kernel, and is not asked again.
 *     entry       A function that the macros call, and that CUDA_LAUNCH_NO_IMPLEMENTATION leaves to one file.
 *
 * Three more headers, the companions, build on this one. A few of their words occur here:
 *
 *     module      Kernels that are loaded at run time. A bind ties one of them to a declared name's slot.
 *     loop        A kernel that is written inline. It captures the variables that it uses.
 *     batch       What holds launches back, to start them as a graph. It does that during a step.
 *
 * A launch goes through three folders, which stand on a fourth, base/:
 *
 *     declaring/   The macros check the launch at compile time, and pack it into a command.
 *     launching/   The owner's code compares the two signatures, resolves the config, and calls cudart.
 *     reporting/   After a failure, the device and the kernel are asked for a cause, which is put into words.
 *
 * A launch that gives its grid and its block as numbers, and has no dynamic shared memory and no cluster,
 * makes one call of cudart and takes no lock, unless it needs chevrons or the environment asks for a trace,
 * debugging or a profile.
 *
 * These always hold:
 *
 * - A command's stream is never 0, since each source file has its own idea of what that means.
 * - A launch is judged by cudart's answer to it. One that succeeds leaves an older error as it was.
 * - A failure leaves a message about its own status with the caller's thread, in the caller's binary.
 * - A macro expands only to keywords, to CUDA's names and to names with our prefix, so that no macro of the
 *   program's can change it. */
#pragma once
