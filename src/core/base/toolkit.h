/* The headers of the C library and of the toolkit.
 *
 * Few are included, so that few names are taken from the program. A C file may have a global called `time` or
 * `index`. */
#pragma once

#ifdef __cplusplus
#include <type_traits>
#endif
#ifdef __CUDACC__
#include <utility>
#endif

#include <float.h>
#include <limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* glibc and the toolkit do not know tcc. The first defines __attribute__ away for it, and the second drops
 * the alignment of types such as float4. Either would change a struct's layout in silence. The test is
 * compilers.tcc. */
#ifdef __TINYC__
#undef __attribute__
#define __align__(n) __attribute__((aligned(n)))
#define __location__(where)
#define CUDARTAPI
#define CUDARTAPI_CDECL
#include <device_types.h>
#undef __builtin_align__
#define __builtin_align__(n) __align__(n)
#endif

#if defined(__GNUC__) && !defined(__CUDACC__) /* the toolkit's headers are not quite standard C or C++ */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
#include <cuda_runtime_api.h>
#pragma GCC diagnostic pop
#else
#include <cuda_runtime_api.h>
#endif

#ifdef __TINYC__
typedef char culi_include_this_before_the_toolkit[__alignof__(float4) == 16 ? 1 : -1];
#endif

#if CUDART_VERSION < 12000
#error "cuda_launch.h needs CUDA 12.0 or later"
#elif defined(_MSVC_TRADITIONAL) && _MSVC_TRADITIONAL && !defined(__clang__)
#error "cuda_launch.h needs the standard preprocessor: add /Zc:preprocessor"
#endif

/* The toolkit allows a kernel's parameters this many bytes. */
#define CULI_MAX_BYTES (CUDART_VERSION < 12010 ? 4096 : 32764)

/* This is what stream 0 means in the file that is being compiled. */
#ifdef __CUDART_API_PER_THREAD_DEFAULT_STREAM
#define CULI_DEFAULT_STREAM cudaStreamPerThread
#else
#define CULI_DEFAULT_STREAM cudaStreamLegacy
#endif
