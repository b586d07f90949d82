/* The C library and the toolkit, made fit for C. */
#pragma once
#include "core/compiler.h"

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

/* To a compiler that they do not know, glibc defines __attribute__ away and the toolkit drops its types'
 * alignment. Either would change a struct's layout in silence. */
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

#define CULI_MAX_BYTES (CUDART_VERSION < 12010 ? 4096 : 32764) /* of a kernel's parameters */

/* Each source file decides what stream 0 means, so 0 never leaves the file as 0. */
#ifdef __CUDART_API_PER_THREAD_DEFAULT_STREAM
#define CULI_DEFAULT_STREAM cudaStreamPerThread
#else
#define CULI_DEFAULT_STREAM cudaStreamLegacy
#endif

/* The toolkit defines the 16-bit floats for C++ alone. C gets their names and their layout. `(__half){1.5f}`
 * would make the bits 1, so only `{.bits = ...}` may initialise one. */
#ifdef __cplusplus
#define CULI_HALF(name, bits_type) struct name
#elif defined(__clang__) || defined(__TINYC__)
#define CULI_HALF(name, bits_type)                                \
    typedef struct name {                                         \
        __extension__ struct { /* an empty one takes no number */ \
        } use_cuda_launch_to_half;                                \
        bits_type bits;                                           \
    } name
#else
#ifdef __GNUC__
#pragma GCC diagnostic error "-Wdesignated-init"
#endif
#define CULI_HALF(name, bits_type)                         \
    typedef struct CULI_ATTRIBUTES(designated_init) name { \
        bits_type bits;                                    \
    } name
#endif
/* NOLINTBEGIN(bugprone-reserved-identifier) */
CULI_HALF(__half, uint16_t);
CULI_HALF(__half2, uint32_t);
CULI_HALF(__nv_bfloat16, uint16_t);
CULI_HALF(__nv_bfloat162, uint32_t);
/* NOLINTEND(bugprone-reserved-identifier) */
