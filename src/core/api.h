/* The public names, each with its contract.
 *
 * Three macros have both a short name and a long one. Their contracts use the short name, and stand above the
 * definition of the long one:
 *
 *     CUDA_KERNEL    CUDA_LAUNCH_DECLARE
 *     CUDA_LAUNCH    CUDA_LAUNCH_KERNEL
 *     CUDA_REQUIRE   CUDA_LAUNCH_REQUIRE
 */
#pragma once

/* The version is major * 10000 + minor * 100 + patch. CMake reads the project's version from this line. */
#define CUDA_LAUNCH_VERSION 400

/* CUDA_KERNEL(name, parameters...) stands at global scope, and declares a kernel to C, C++ and CUDA. It takes
 * up to 64 named parameters, as in a prototype, with `*x` in place of `x[]`. */
#define CUDA_LAUNCH_DECLARE(...) CULI_DECLARE(__VA_ARGS__)

/* In one .cu file, these tie the declaration to a __global__ function with the same signature. */
#define CUDA_KERNEL_EXPORT(name) CULI_EXPORT(name, name)
#define CUDA_KERNEL_EXPORT_AS(name, ...) CULI_EXPORT(name, __VA_ARGS__)

/* CUDA_KERNEL_TYPE(type, parameters...), at global scope, defines a type whose values are kernels of that
 * signature. CUDA_KERNEL_REF(type, name) initialises such a value with a declared kernel. To use the value,
 * put it in parentheses where a kernel's name would stand. */
#define CUDA_KERNEL_TYPE(...) \
    CULI_IF_PAREN(CULI_SECOND(__VA_ARGS__, ()), CULI_DEFINE_TYPE_VOID, CULI_DEFINE_TYPE)(__VA_ARGS__)
#define CUDA_KERNEL_REF(type, name) CULI_REF(type, name)

/* CUDA_KERNEL_HANDLE(name) is the `const void *` that cudaFuncSetAttribute and the occupancy calls take. */
#define CUDA_KERNEL_HANDLE(name) culi_handle_of(CULI_KERNEL(name))

/* A __constant__ or __device__ variable is declared and exported in the same way. Its handle is what
 * cudaMemcpyToSymbol and its kin take. */
#define CUDA_SYMBOL(name) CULI_EXTERN const void *CULI_SYMBOL(name)(void)
#define CUDA_SYMBOL_EXPORT(name) CULI_EXPORT_SYMBOL(name)
#define CUDA_SYMBOL_HANDLE(name) culi_note_symbol(CULI_SYMBOL(name)())

/* CUDA_LAUNCH_TRY(kernel, config, arguments...) launches, and returns a cudaError_t. After a failure,
 * cuda_launch_last_message() has the text. `config` is (grid, block[, shared[, stream]]) or a
 * cuda_launch_config. In a .cu file, `kernel` may be a kernel pointer, and from C++14 on also an overloaded
 * name or a template whose arguments are deduced. If it holds a comma, put it in parentheses. */
#define CUDA_LAUNCH_TRY(kernel, ...) culi_result(CULI_PACK((__VA_ARGS__), kernel))

/* This makes gcc treat the rest as a system header. Otherwise it would print three lines for each of our
 * macros on the way to a user's mistake. CUDA_LAUNCH_TRY stands before this point, so that gcc still warns if
 * its result is ignored. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif

/* CUDA_LAUNCH(kernel, config, arguments...) is a statement that launches as CUDA_LAUNCH_TRY does, and hands a
 * failure to CUDA_LAUNCH_ON_ERROR. */
#define CUDA_LAUNCH_KERNEL(kernel, ...) CULI_CHECK(CULI_PACK((__VA_ARGS__), kernel))

/* CUDA_REQUIRE(call) makes a call that returns cudaError_t, and hands a failure to CUDA_LAUNCH_ON_ERROR. */
#define CUDA_LAUNCH_REQUIRE(...) CULI_CHECK(CULI_REQUIRE(#__VA_ARGS__, __VA_ARGS__))

/* These are the short names of three macros above. They repeat those definitions, since each further level of
 * macros would make Clang's errors three lines longer. */
#ifndef CUDA_LAUNCH_NO_SHORT_NAMES
#define CUDA_KERNEL(...) CULI_DECLARE(__VA_ARGS__)
#define CUDA_LAUNCH(kernel, ...)                                          \
    do {                                                                  \
        const cudaError_t culi_status = CULI_PACK((__VA_ARGS__), kernel); \
        CULI_ON_FAILURE(culi_status)                                      \
    } while (0)
#define CUDA_REQUIRE(...) CULI_CHECK(CULI_REQUIRE(#__VA_ARGS__, __VA_ARGS__))
#endif

/* By default, a failure prints its message and exits, unless the process is exiting already. Your own
 * definition is expanded at the failing line, so it may throw, goto or return. If it completes, the program
 * goes on. It may not use break, continue or this library's macros. `message` lasts until this thread's next
 * failure. */
#ifndef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) culi_exit(status, message)
#endif

/* CUDA_DIM3(x[, y[, z]]) is a dim3 with 1 for what is left out. A number that an axis cannot hold becomes
 * UINT_MAX, which no launch accepts. */
#define CUDA_DIM3(...) CULI_DIM3(__VA_ARGS__)

/* As the grid, CUDA_GRID_FOR(nx[, ny[, nz]]) gives enough blocks for that many threads. If a count is 0,
 * nothing is launched. As the block beside it, CUDA_BLOCK_AUTO gives the size that keeps most threads on the
 * device. */
#define CUDA_GRID_FOR(...) CULI_GRID_FOR(__VA_ARGS__)
#define CUDA_BLOCK_AUTO culi_block_auto()

/* CUDA_LAUNCH_CONFIG(grid, block[, shared[, stream]]) is a cuda_launch_config, whose other fields you set. */
#define CUDA_LAUNCH_CONFIG(...) CULI_WHOLE_CONFIG(CULI_CONFIG(__VA_ARGS__))

/* const char *cuda_launch_last_message(void) returns the text of this thread's last failure, or "". */

/* C also gets the types __half, __half2, __nv_bfloat16 and __nv_bfloat162. cuda_launch_to_half(float) and
 * cuda_launch_from_half(__half) convert as the toolkit does, and so do the two for bfloat16. */

#include "core/base/toolkit.h"

/* A config has all that a launch can say, beside its kernel and its arguments. Zero means the default. */
typedef struct cuda_launch_config {
    dim3 grid, block; /* zero where CUDA_GRID_FOR or CUDA_BLOCK_AUTO leaves them to the launch */
    size_t shared;    /* bytes of dynamic shared memory, up to the device's limit */
    cudaStream_t stream;
    dim3 cluster;         /* blocks in a cluster */
    int cooperative;      /* the kernel may synchronise its whole grid */
    int overlap_previous; /* may start before the previous kernel ends, and must itself wait for its inputs */
    int priority;         /* as for streams: lower runs sooner */

    /* These are up to 16 raw launch attributes, which are passed on to cudart. If one asks for a node that
     * the device can update, the launch writes that node into it. */
    const cudaLaunchAttribute *attributes;
    unsigned attribute_count;

    unsigned impl_form;     /* private: flags of enum culi_form */
    double impl_numbers[3]; /* private: CUDA_GRID_FOR's counts */
    double impl_unfit;      /* private: a number that did not fit in its field */
} cuda_launch_config;
