/* How a module works.
 *
 * A module is a cudaLibrary_t, together with what is known of its kernels. The rest of this header uses these
 * words:
 *
 *     image      Compiled code: PTX, a cubin or a fatbin.
 *     symbol     What the driver calls a kernel or a variable, such as _ZN3ops6negateEPii.
 *     name       What the source calls it, such as ops::negate.
 *     instance   An item of the options' `instances`, such as ops::sum<float, 256>.
 *     entry      A module's record of one kernel.
 *     export     The record by which a launch finds a declared kernel: its handle and its signature.
 *     slot       What CUDA_KERNEL_SLOT defines. It takes the place of a .cu file's export.
 *     binding    The export that a slot gives while it is bound to one kernel.
 *     layout     A sample of a struct parameter's bytes, which shows where its members lie.
 *     job        All the input of one run of NVRTC.
 *     outcome    All the output of that run: an image, or a log of errors.
 *     retired    A module that is destroyed, but stays loaded because a graph has its kernels.
 *
 * A kernel goes through these parts:
 *
 *     compile.h    A source and its options become jobs. The source may include what includes.h offers.
 *     cache.h      A job's outcome is read from disk, or else job.h runs NVRTC.
 *     image.h      An image that would mislead the driver is refused.
 *     load.h       The driver loads the image, and tells each kernel's symbol and its parameters' sizes.
 *     symbols.h    The symbol tells the kernel's name and its parameters' types.
 *     names.h      A name leads to a symbol, and that to an entry.
 *     bind.h       The entry is checked against a declaration, with the help of image_signature.h.
 *     slots.h      The slot points to a binding for that kernel, which is launched as any export is.
 *     call.h       An entry can also be launched without a declaration.
 *     unload.h     A module that is destroyed is unloaded, once no graph has its kernels.
 *
 * These always hold:
 *
 * - A module's entries and names do not change once it is made, so finding a kernel takes no lock.
 * - The count of binds (culi_count_bind) is raised whenever a slot or a handle may come to mean another
 *   kernel. The core and batches then forget what they have remembered about kernels.
 * - The cache decides only how long a compile takes, and never what it gives. So whatever changes the
 *   compiled code reaches NVRTC through a struct culi_job, all of which is in the cache's key. */
#pragma once
