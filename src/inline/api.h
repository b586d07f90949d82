/* The public names. */
#pragma once

/* CUDA_FOR_ALL((x[, y[, z]]), (one extent for each[, stream]), (captures), body) runs the body for each
 * element. The indices are int64_t, and the first should be the one along which memory is contiguous. The
 * body sees only its captures, of which there may be 32, as constants. `continue` ends one element.
 *
 * If every captured pointer is declared `restrict`, a large loop relies on that, and is faster. */
#define CUDA_FOR_ALL(indices, ranges, captures, ...) \
    CULI_FOR_ALL(indices, ranges, CULI_AS_ITEMS(captures), #__VA_ARGS__, __VA_ARGS__)

/* CUDA_DO_ALL((block, thread), config, (captures), body) runs the body in each thread of a launch, where it
 * may use threadIdx, shared memory, barriers and a warp's collectives. The indices are ints, which count
 * through all three axes. */
#define CUDA_DO_ALL(indices, config, captures, ...) \
    CULI_DO_ALL(indices, config, CULI_AS_ITEMS(captures), #__VA_ARGS__, __VA_ARGS__)

/* These are captures of CUDA_FOR_ALL, in which `op` is sum, min or max. Each element updates a copy of the
 * variable, and the copies are combined with its earlier value. For a number, the loop waits. For a pointer
 * to device memory, the body updates `*variable`, and the loop does not wait. Of equal values, the lowest
 * `where` wins. */
#define CUDA_REDUCE(op, variable) CULI_REDUCTION(CULI_OP_##op, _REDUCE, variable, CULI_OP_##op)
#define CUDA_REDUCE_AT(op, value, where)                                                          \
    CULI_REDUCTION(CULI_EXTREME_##op, _REDUCE_AT, value, CULI_EXTREME_##op, CULI_REDUCED(where)), \
        CULI_SECOND_CAPTURE

/* This reduces into results[index], in device memory, for each value of one of the loop's indices. */
#define CUDA_REDUCE_EACH(op, results, index) \
    CULI_REDUCTION(CULI_OP_##op, _REDUCE_EACH, results, CULI_OP_##op, index)

/* This lets the body use +=, -=, ++ and -- on any of `count` numbers in device memory. `op` is sum. */
#define CUDA_REDUCE_ARRAY(op, bins, count) \
    CULI_REDUCTION(CULI_ARRAY_OP_##op, _REDUCE_ARRAY, bins, count), CULI_SECOND_CAPTURE

/* These capture a macro or an integer constant, which goes into the kernel's source. Write a macro's name and
 * parameters as its #define does. */
#define CUDA_CAPTURE_MACRO(macro) ((_KNOWN, #macro, CULI_TEXT(macro), 0, CULI_MACRO))
#define CUDA_CAPTURE_CONSTANT(name) ((_KNOWN, #name, CULI_SPELLING(+(name)), name, CULI_CONSTANT))

/* These define functions, types and constants for each body that captures `name`, in the order of its
 * captures. The first also defines them here. The host never compiles the second. */
#define CUDA_DEVICE_CODE(name, ...) CULI_HOST_COPY(__VA_ARGS__) CULI_DEVICE_COPY(name, #__VA_ARGS__)
#define CUDA_DEVICE_ONLY_CODE(name, ...) CULI_DEVICE_COPY(name, #__VA_ARGS__)

/* cudaError_t cuda_launch_inline_prepare(void) compiles every loop of this executable or shared library, and
 * if there is a GPU, loads them on the current one. The message lists each loop that does not compile. */

/* For a system header, gcc does not list each macro on the way to an error. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif
