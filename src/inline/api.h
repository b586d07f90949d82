/* The public names. */
#pragma once

/* Both loops are statements, and read: (index names), (their ranges), (captures), body.
 *
 * The body is CUDA code as written, in which `continue` ends one element. It sees only its captures, up to
 * 32, and every element gets copies of its own. A capture is one of:
 *
 *     name                   a number, a pointer to one, or device code
 *     (type, name)           a variable of any other type
 *     (type, name, value)    any expression, under a name
 *     CUDA_CAPTURE_MACRO(name)
 *     CUDA_REDUCE(op, variable) */

/* CUDA_FOR_ALL((x[, y[, z]]), (one extent for each[, stream]), (captures), body) runs the body for each
 * element. The indices are int64_t, and neighbouring threads have neighbouring x. */
#define CUDA_FOR_ALL(indices, ranges, captures, ...) \
    CULI_FOR_ALL(indices, ranges, CULI_SORTED(captures), (#indices, #captures, #__VA_ARGS__), __VA_ARGS__)

/* CUDA_DO_ALL((block, thread), config, (captures), body) runs the body in each thread of a launch, where it
 * may use threadIdx, shared memory and barriers. The indices are ints, which count through all three axes. */
#define CUDA_DO_ALL(indices, config, captures, ...) \
    CULI_DO_ALL(indices, config, CULI_SORTED(captures), (#indices, #captures, #__VA_ARGS__), __VA_ARGS__)

/* A capture of CUDA_FOR_ALL; `op` is sum, min or max. Each element updates a copy of the variable, and the
 * copies are combined with its earlier value. For a number the loop waits. For a pointer to device memory the
 * body updates `*variable`, and the loop does not wait. */
#define CUDA_REDUCE(op, variable) CULI_REDUCE(CULI_OP_##op, variable)

/* A capture that gives the device a macro without parameters, fully expanded. */
#define CUDA_CAPTURE_MACRO(name) ((_TEXT, #name, CULI_QUOTE(name), ))

/* These define functions, types and constants for each body that captures `name`, in the order of its
 * captures. The first also defines them here. The host never compiles the second. */
#define CUDA_DEVICE_CODE(name, ...) CULI_HOST_COPY(__VA_ARGS__) CULI_DEVICE_COPY(name, #__VA_ARGS__)
#define CUDA_DEVICE_ONLY_CODE(name, ...) CULI_DEVICE_COPY(name, #__VA_ARGS__)

/* cudaError_t cuda_launch_inline_prepare(void) compiles every loop of this executable or shared library, and
 * if there is a GPU, loads them on the current one. The message lists each loop that does not compile. */

/* Or gcc would list each macro on the way to an error. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif
