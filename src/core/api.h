/* The public names. */
#pragma once

/* major * 10000 + minor * 100 + patch. CMake reads the project's version from this line. */
#define CUDA_LAUNCH_VERSION 400

/* CUDA_KERNEL(name, parameters...), at global scope, declares a kernel to C, C++ and CUDA. It takes up to 64
 * named parameters, as in a prototype, with `*x` in place of `x[]`. */
#define CUDA_LAUNCH_DECLARE(...) CULI_DECLARE(__VA_ARGS__)

/* In one .cu file, these bind the declaration to a __global__ function with the same signature. */
#define CUDA_KERNEL_EXPORT(name) CULI_EXPORT(name, name)
#define CUDA_KERNEL_EXPORT_AS(name, ...) CULI_EXPORT(name, __VA_ARGS__)

/* CUDA_KERNEL_TYPE(type, parameters...), at global scope, defines a type whose values are kernels of that
 * signature. CUDA_KERNEL_REF(type, name) initialises one with a declared kernel. To use it, put it in
 * parentheses where a kernel's name would stand. */
#define CUDA_KERNEL_TYPE(...) \
    CULI_IF_PAREN(CULI_SECOND(__VA_ARGS__, ()), CULI_TYPE_NONE, CULI_TYPE_SOME)(__VA_ARGS__)
#define CUDA_KERNEL_REF(type, name) CULI_REF(type, name)

/* The `const void *` that cudaFuncSetAttribute and the occupancy calls take. */
#define CUDA_KERNEL_HANDLE(name) (CULI_KERNEL(name).exported->handle)

/* The same three steps for a __constant__ or __device__ variable, for cudaMemcpyToSymbol and its kin. */
#define CUDA_SYMBOL(name) CULI_EXTERN const void *CULI_SYMBOL(name)(void)
#define CUDA_SYMBOL_EXPORT(name) CULI_EXPORT_SYMBOL(name)
#define CUDA_SYMBOL_HANDLE(name) culi_symbol(CULI_SYMBOL(name)())

/* CUDA_LAUNCH_TRY(kernel, config, arguments...) launches, and returns a cudaError_t; after a failure,
 * cuda_launch_last_message() has the text. `config` is (grid, block[, shared[, stream]]) or a
 * cuda_launch_config. In a .cu file, a `kernel` that is undeclared or in parentheses is whatever chevrons
 * would take, such as a kernel pointer, an overloaded name or a template whose arguments are deduced. */
#define CUDA_LAUNCH_TRY(kernel, ...) culi_result(CULI_PACK((__VA_ARGS__), kernel))

/* Or gcc would list each macro on the way to an error. Any earlier, it would not warn of an ignored TRY. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif

/* CUDA_LAUNCH is the same as a statement, which hands a failure to CUDA_LAUNCH_ON_ERROR. */
#define CUDA_LAUNCH_KERNEL(kernel, ...) CULI_CHECK(CULI_PACK((__VA_ARGS__), kernel))

/* CUDA_REQUIRE(call) makes a call that returns cudaError_t, and hands a failure to CUDA_LAUNCH_ON_ERROR. */
#define CUDA_LAUNCH_REQUIRE(...) CULI_CHECK(CULI_REQUIRE(#__VA_ARGS__, __VA_ARGS__))

/* The same three by their short names: spelled out, since Clang's errors show each macro on the way. */
#ifndef CUDA_LAUNCH_NO_SHORT_NAMES
#define CUDA_KERNEL(...) CULI_DECLARE(__VA_ARGS__)
#define CUDA_LAUNCH(kernel, ...)                                          \
    do {                                                                  \
        const cudaError_t culi_status = CULI_PACK((__VA_ARGS__), kernel); \
        CULI_ON_FAILURE(culi_status)                                      \
    } while (0)
#define CUDA_REQUIRE(...) CULI_CHECK(CULI_REQUIRE(#__VA_ARGS__, __VA_ARGS__))
#endif

/* What a failure does: by default, print and exit. Your own definition is expanded at the failing line, so it
 * may throw, croak, goto or return; if it completes, the program goes on. It may not use break, continue or
 * these macros. `message` lasts until this thread's next failure. */
#ifndef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) culi_exit(status, message)
#endif

/* CUDA_DIM3(x[, y[, z]]) is a dim3 with 1 for what is left out. A number that an axis cannot hold becomes
 * UINT_MAX, which no launch accepts. */
#define CUDA_DIM3(...) CULI_DIM3(__VA_ARGS__)

/* CUDA_GRID_FOR(nx[, ny[, nz]]), as the grid: enough blocks for that many threads; for none, no launch.
 * CUDA_BLOCK_AUTO, as the block beside it: a size chosen by occupancy. */
#define CUDA_GRID_FOR(...) CULI_GRID_FOR(__VA_ARGS__)
#define CUDA_BLOCK_AUTO culi_block_auto()

/* CUDA_LAUNCH_CONFIG(grid, block[, shared[, stream]]) is a cuda_launch_config, whose other fields you set. */
#define CUDA_LAUNCH_CONFIG(...) CULI_WHOLE_CONFIG(CULI_CONFIG(__VA_ARGS__))

#include "core/toolkit.h"

/* All that a launch can say. Zero means default. */
typedef struct cuda_launch_config {
    dim3 grid, block; /* zero where CUDA_GRID_FOR or CUDA_BLOCK_AUTO leaves them to the launch */
    size_t shared;    /* bytes of dynamic shared memory, up to the device's limit */
    cudaStream_t stream;
    dim3 cluster;         /* blocks in a cluster */
    int cooperative;      /* the kernel may synchronise its whole grid */
    int overlap_previous; /* may start before the previous kernel ends, and must itself wait for its inputs */
    int priority;         /* as for streams: lower runs sooner */
    const cudaLaunchAttribute *attributes; /* up to 16 more, passed on as they are */
    unsigned attribute_count;

    unsigned impl_form;     /* enum culi_form */
    double impl_numbers[3]; /* CUDA_GRID_FOR's counts, or the number that did not fit */
} cuda_launch_config;
