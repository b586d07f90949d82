/* Generated from src/ by `cmake -P cmake/Join.cmake`. Edit the parts there, not this file. */

/* cuda_launch.h: launch CUDA kernels from C and C++, typed at compile time and checked at run time.
 *
 *     kernels.h     CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);
 *
 *     kernels.cu    __global__ void saxpy(int n, float a, const float *x, float *y) { ... }
 *                   CUDA_KERNEL_EXPORT(saxpy);
 *
 *     main.c        CUDA_LAUNCH(saxpy, (blocks, 256), n, 2.0, x, y);
 *                   CUDA_REQUIRE(cudaDeviceSynchronize());
 *
 * Needs C99 or C++11, and cudart 12.0 or later. The public names come first. One that starts with `culi` or
 * `CULI`, or holds `impl` or `v1`, is private. The rest of the file follows a launch:
 *
 *     declare -> pack -> a command -> resolve -> execute -> on failure, explain
 *
 * Macros only capture the call site, the types and the values; functions do the work. A command is executed
 * through its kernel's export, so that work is compiled once, in the .cu file, and talks to the copy of
 * cudart that knows the kernel.
 */
#ifdef __CUDACC_RTC__ /* a module's source came here by a path; this name gives it the device's version */
#include <cuda_launch.h>
#endif

#ifndef CUDA_LAUNCH_H
#define CUDA_LAUNCH_H

#ifdef __cplusplus
extern "C++" { /* undoes an includer's extern "C" */
#endif

/* ======== core/api.h: The public names. */

/* major * 10000 + minor * 100 + patch. CMake reads the project's version from this line. */
#define CUDA_LAUNCH_VERSION 200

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
 * cuda_launch_config. In a .cu file, a `kernel` that is undeclared or in parentheses is any __global__
 * function or kernel pointer in sight. Where CUDA_LAUNCH_LIKE_CHEVRONS is defined, it may also be what has no
 * one address, such as an overloaded name or a template whose arguments are deduced. */
#define CUDA_LAUNCH_TRY(kernel, ...) culi_result(CULI_PACK(CULI_NOW, NULL, (__VA_ARGS__), kernel))

/* Or gcc would list each macro on the way to an error. Any earlier, it would not warn of an ignored TRY. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif

/* CUDA_LAUNCH is the same as a statement, which hands a failure to CUDA_LAUNCH_ON_ERROR. */
#define CUDA_LAUNCH_KERNEL(kernel, ...) CULI_CHECK(CULI_PACK(CULI_NOW, NULL, (__VA_ARGS__), kernel))

/* CUDA_REQUIRE(call) makes a call that returns cudaError_t, and hands a failure to CUDA_LAUNCH_ON_ERROR. */
#define CUDA_LAUNCH_REQUIRE(...) CULI_CHECK(CULI_REQUIRE(#__VA_ARGS__, __VA_ARGS__))

/* The same three by their short names: spelled out, since Clang's errors show each macro on the way. */
#ifndef CUDA_LAUNCH_NO_SHORT_NAMES
#define CUDA_KERNEL(...) CULI_DECLARE(__VA_ARGS__)
#define CUDA_LAUNCH(kernel, ...)                                                          \
    do {                                                                                  \
        const cudaError_t culi_status = CULI_PACK(CULI_NOW, NULL, (__VA_ARGS__), kernel); \
        CULI_ON_FAILURE(culi_status)                                                      \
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

/* In C, cuda_launch_to_half, cuda_launch_from_half, cuda_launch_to_bfloat16 and cuda_launch_from_bfloat16
 * convert from and to float, as the toolkit's functions do in C++. */

/* ======== core/toolkit.h: The C library and the toolkit, made fit for C. */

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

/* The toolkit defines the 16-bit floats for C++ alone. C gets their names and their layout. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#ifdef __cplusplus
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
#else
/* clang-format off */
typedef struct __half { uint16_t bits; } __half;
typedef struct __half2 { uint32_t bits; } __half2;
typedef struct __nv_bfloat16 { uint16_t bits; } __nv_bfloat16;
typedef struct __nv_bfloat162 { uint32_t bits; } __nv_bfloat162;
/* clang-format on */
#endif
/* NOLINTEND(bugprone-reserved-identifier) */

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

/* ======== core/compiler.h: What differs between compilers: attributes, visibility and diagnostics. */

#if defined(__GNUC__) || defined(__clang__)
#define CULI_FUNCTION static inline __attribute__((unused))
#define CULI_EXTENSION __extension__
#define CULI_MUST_USE __attribute__((warn_unused_result))
#define CULI_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))
#define CULI_RARELY(condition) __builtin_expect(condition, 0)
#else
#define CULI_FUNCTION static inline
#define CULI_EXTENSION
#define CULI_MUST_USE
#define CULI_PRINTF(format_at, values_at)
#define CULI_RARELY(condition) (condition)
#endif

/* For what every launch calls. Inlined, it would save nanoseconds and multiply the time of compiling. */
#if !defined(__GNUC__) || !defined(__OPTIMIZE__)
#define CULI_NOT_INLINED inline
#elif defined(__clang__)
#define CULI_NOT_INLINED __attribute__((unused, noinline))
#else
#define CULI_NOT_INLINED __attribute__((unused, noinline, noclone))
#endif
#define CULI_OUT_OF_LINE static CULI_NOT_INLINED

/* Optimising the code that explains a failure would take longer than compiling the rest of a small file. Such
 * code may not call fgets or fread, whose fortified forms warn unless they are optimised. Under nvcc the
 * attribute would reorder the output around the assembly that holds the kernels, and data could land in the
 * code section. */
#if defined(__clang__)
#define CULI_COLD static __attribute__((unused, cold, noinline))
#elif defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__CUDACC__)
#define CULI_COLD CULI_FUNCTION __attribute__((cold, optimize("O0")))
#elif defined(__GNUC__)
#define CULI_COLD CULI_OUT_OF_LINE __attribute__((cold))
#else
#define CULI_COLD CULI_FUNCTION
#endif

/* An export is visible outside its library, and no other library's export of that name can replace it. */
#if defined(__GNUC__) && defined(__ELF__)
#define CULI_PROTECTED __attribute__((visibility("protected")))
#else
#define CULI_PROTECTED
#endif

/* cudart knows a kernel by a host symbol's address, and the dynamic linker may swap in another library's
 * symbol of that name. nvcc 13 hides such symbols. Elsewhere only the assembler can, once they exist. */
#if defined(__CUDA_ARCH__) || !defined(__ELF__) || (defined(__NVCC__) && __CUDACC_VER_MAJOR__ >= 13)
#define CULI_HIDE(address)
#elif defined(__aarch64__) && defined(__clang__)
#define CULI_HIDE(address) __asm__(".hidden %c0" : : "S"(address))
#elif defined(__aarch64__) /* a managed variable's address is no symbol but a register, which has two names \
                            */
#define CULI_HIDE(address) __asm__(".ifc \"%w0\",\"%x0\"\n.hidden %x0\n.endif" : : "Sr"(address))
#elif !defined(__x86_64__)
#define CULI_HIDE(address)
#elif defined(__clang__)
#define CULI_HIDE(address) __asm__(".hidden %c0" : : "s"(address))
#else /* likewise, but here it is the register that prints the same either way */
#define CULI_HIDE(address) __asm__(".ifnc \"%p0\",\"%0\"\n.hidden %p0\n.endif" : : "X"(address))
#endif
#if defined(__CUDACC_RDC__) || defined(__CLANG_RDC__) /* otherwise a variable's symbol is local */
#define CULI_HIDE_VARIABLE CULI_HIDE
#else
#define CULI_HIDE_VARIABLE(address)
#endif

#ifdef __cplusplus
#define CULI_EXTERN extern "C"
#else
#define CULI_EXTERN extern
#endif

/* Defines a zeroed variable of which each executable or shared library has one, whichever files define it. */
#if defined(_MSC_VER) && defined(__cplusplus)
#define CULI_ONE_COPY(variable) extern "C" __declspec(selectany) variable = {}
#elif defined(_MSC_VER)
#define CULI_ONE_COPY(variable) __declspec(selectany) variable = {0}
#else
#define CULI_ONE_COPY(variable)                            \
    extern __attribute__((visibility("hidden"))) variable; \
    __attribute__((weak)) variable
#endif

#if defined(__TINYC__) /* has no thread-local storage: one thread only */
#define CULI_PER_THREAD
#define CULI_EXCHANGE(place, value) (*(place) = (value), 0)
#elif defined(_MSC_VER)
#define CULI_PER_THREAD __declspec(thread)
#define CULI_EXCHANGE _InterlockedExchange
CULI_EXTERN long _InterlockedExchange(long volatile *, long);
#else
#define CULI_PER_THREAD __thread
#define CULI_EXCHANGE(place, value) __atomic_exchange_n(place, value, __ATOMIC_ACQ_REL)
#endif

/* C only warns of a wrong pointer, and the kernel would read the wrong bytes. STRICT(type, expression) makes
 * those warnings errors in one expression; QUIET only hushes what these macros themselves provoke. */
#if defined(__cplusplus) || !(defined(__GNUC__) || defined(__clang__))
#define CULI_STRICT(type, ...) __VA_ARGS__
#define CULI_QUIET(type, ...) __VA_ARGS__
#else
#define CULI_PRAGMA(text) _Pragma(#text)
#define CULI_WARNING(level, name) CULI_PRAGMA(GCC diagnostic level name)
#define CULI_POINTER_WARNINGS(level)                    \
    CULI_WARNING(level, "-Wincompatible-pointer-types") \
    CULI_WARNING(level, "-Wint-conversion")             \
    CULI_WARNING(level, "-Wpointer-sign")               \
    CULI_QUALIFIER_WARNINGS(level)

#ifdef __clang__
#define CULI_QUALIFIER_WARNINGS(level) CULI_WARNING(level, "-Wincompatible-pointer-types-discards-qualifiers")
#define CULI_OWN_NOISE()                              \
    CULI_WARNING(ignored, "-Wunevaluated-expression") \
    CULI_WARNING(ignored, "-Wgnu-folding-constant")
#else
#define CULI_QUALIFIER_WARNINGS(level)            \
    CULI_WARNING(level, "-Wdiscarded-qualifiers") \
    CULI_WARNING(level, "-Wdiscarded-array-qualifiers")
#define CULI_OWN_NOISE()
#endif

#define CULI_WITH(pragmas, type, ...)                 \
    __extension__({                                   \
        CULI_PRAGMA(GCC diagnostic push)              \
        CULI_WARNING(ignored, "-Wshadow")             \
        CULI_OWN_NOISE()                              \
        pragmas(error) type culi_value = __VA_ARGS__; \
        CULI_PRAGMA(GCC diagnostic pop)               \
        culi_value;                                   \
    })
#define CULI_STRICT(type, ...) CULI_WITH(CULI_POINTER_WARNINGS, type, __VA_ARGS__)
#define CULI_QUIET(type, ...) CULI_WITH(CULI_NOTHING, type, __VA_ARGS__)
#endif

/* ======== core/preprocessor.h: A test for parentheses, a counter and a for-each. */

#define CULI_NOTHING(...)
#define CULI_SAME(...) __VA_ARGS__
#define CULI_CAT(a, b) CULI_CAT_(a, b)
#define CULI_CAT_(a, b) a##b
#define CULI_TEXT(...) CULI_TEXT_(__VA_ARGS__)
#define CULI_TEXT_(...) #__VA_ARGS__
#define CULI_FIRST(...) CULI_FIRST_(__VA_ARGS__, ~)
#define CULI_FIRST_(a, ...) a
#define CULI_SECOND(...) CULI_SECOND_(__VA_ARGS__, ~)
#define CULI_SECOND_(a, b, ...) b

/* `yes` if `x` starts with a parenthesis, otherwise `no`. */
#define CULI_IF_PAREN(x, yes, no) CULI_FOUND(CULI_PROBE x, yes, no)
#define CULI_PROBE(...) ~,
#define CULI_FOUND(probe, yes, no) CULI_THIRD(probe, yes, no, ~)
#define CULI_THIRD(a, b, c, ...) c

/* clang-format off */
/* The number of arguments, from 1; 65 stands for any more than 64. */
#define CULI_COUNT(...) CULI_COUNT_(__VA_ARGS__, \
    (64), (63), (62), (61), (60), (59), (58), (57), (56), (55), (54), (53), (52), (51), (50), (49), (48), \
    (47), (46), (45), (44), (43), (42), (41), (40), (39), (38), (37), (36), (35), (34), (33), (32), (31), \
    (30), (29), (28), (27), (26), (25), (24), (23), (22), (21), (20), (19), (18), (17), (16), (15), (14), \
    (13), (12), (11), (10), (9), (8), (7), (6), (5), (4), (3), (2), (1), ~)
#define CULI_COUNT_( \
    _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20, _21, _22, \
    _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, _37, _38, _39, _40, _41, _42, \
    _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, _59, _60, _61, _62, \
    _63, _64, n, ...) \
    CULI_SECOND(CULI_COUNTED n, 65)
#define CULI_COUNTED(n) ~, n
/* clang-format on */

/* EACH_n(f, a, b, ..., ~) is f(n, a) f(n - 1, b) ... */
#define CULI_EACH_0(f, ...)
#define CULI_EACH_1(f, a, ...) f(1, a)
#define CULI_EACH_2(f, a, ...) f(2, a) CULI_EACH_1(f, __VA_ARGS__)
#define CULI_EACH_3(f, a, ...) f(3, a) CULI_EACH_2(f, __VA_ARGS__)
#define CULI_EACH_4(f, a, ...) f(4, a) CULI_EACH_3(f, __VA_ARGS__)
#define CULI_EACH_5(f, a, ...) f(5, a) CULI_EACH_4(f, __VA_ARGS__)
#define CULI_EACH_6(f, a, ...) f(6, a) CULI_EACH_5(f, __VA_ARGS__)
#define CULI_EACH_7(f, a, ...) f(7, a) CULI_EACH_6(f, __VA_ARGS__)
#define CULI_EACH_8(f, a, ...) f(8, a) CULI_EACH_7(f, __VA_ARGS__)
#define CULI_EACH_9(f, a, ...) f(9, a) CULI_EACH_8(f, __VA_ARGS__)
#define CULI_EACH_10(f, a, ...) f(10, a) CULI_EACH_9(f, __VA_ARGS__)
#define CULI_EACH_11(f, a, ...) f(11, a) CULI_EACH_10(f, __VA_ARGS__)
#define CULI_EACH_12(f, a, ...) f(12, a) CULI_EACH_11(f, __VA_ARGS__)
#define CULI_EACH_13(f, a, ...) f(13, a) CULI_EACH_12(f, __VA_ARGS__)
#define CULI_EACH_14(f, a, ...) f(14, a) CULI_EACH_13(f, __VA_ARGS__)
#define CULI_EACH_15(f, a, ...) f(15, a) CULI_EACH_14(f, __VA_ARGS__)
#define CULI_EACH_16(f, a, ...) f(16, a) CULI_EACH_15(f, __VA_ARGS__)
#define CULI_EACH_17(f, a, ...) f(17, a) CULI_EACH_16(f, __VA_ARGS__)
#define CULI_EACH_18(f, a, ...) f(18, a) CULI_EACH_17(f, __VA_ARGS__)
#define CULI_EACH_19(f, a, ...) f(19, a) CULI_EACH_18(f, __VA_ARGS__)
#define CULI_EACH_20(f, a, ...) f(20, a) CULI_EACH_19(f, __VA_ARGS__)
#define CULI_EACH_21(f, a, ...) f(21, a) CULI_EACH_20(f, __VA_ARGS__)
#define CULI_EACH_22(f, a, ...) f(22, a) CULI_EACH_21(f, __VA_ARGS__)
#define CULI_EACH_23(f, a, ...) f(23, a) CULI_EACH_22(f, __VA_ARGS__)
#define CULI_EACH_24(f, a, ...) f(24, a) CULI_EACH_23(f, __VA_ARGS__)
#define CULI_EACH_25(f, a, ...) f(25, a) CULI_EACH_24(f, __VA_ARGS__)
#define CULI_EACH_26(f, a, ...) f(26, a) CULI_EACH_25(f, __VA_ARGS__)
#define CULI_EACH_27(f, a, ...) f(27, a) CULI_EACH_26(f, __VA_ARGS__)
#define CULI_EACH_28(f, a, ...) f(28, a) CULI_EACH_27(f, __VA_ARGS__)
#define CULI_EACH_29(f, a, ...) f(29, a) CULI_EACH_28(f, __VA_ARGS__)
#define CULI_EACH_30(f, a, ...) f(30, a) CULI_EACH_29(f, __VA_ARGS__)
#define CULI_EACH_31(f, a, ...) f(31, a) CULI_EACH_30(f, __VA_ARGS__)
#define CULI_EACH_32(f, a, ...) f(32, a) CULI_EACH_31(f, __VA_ARGS__)
#define CULI_EACH_33(f, a, ...) f(33, a) CULI_EACH_32(f, __VA_ARGS__)
#define CULI_EACH_34(f, a, ...) f(34, a) CULI_EACH_33(f, __VA_ARGS__)
#define CULI_EACH_35(f, a, ...) f(35, a) CULI_EACH_34(f, __VA_ARGS__)
#define CULI_EACH_36(f, a, ...) f(36, a) CULI_EACH_35(f, __VA_ARGS__)
#define CULI_EACH_37(f, a, ...) f(37, a) CULI_EACH_36(f, __VA_ARGS__)
#define CULI_EACH_38(f, a, ...) f(38, a) CULI_EACH_37(f, __VA_ARGS__)
#define CULI_EACH_39(f, a, ...) f(39, a) CULI_EACH_38(f, __VA_ARGS__)
#define CULI_EACH_40(f, a, ...) f(40, a) CULI_EACH_39(f, __VA_ARGS__)
#define CULI_EACH_41(f, a, ...) f(41, a) CULI_EACH_40(f, __VA_ARGS__)
#define CULI_EACH_42(f, a, ...) f(42, a) CULI_EACH_41(f, __VA_ARGS__)
#define CULI_EACH_43(f, a, ...) f(43, a) CULI_EACH_42(f, __VA_ARGS__)
#define CULI_EACH_44(f, a, ...) f(44, a) CULI_EACH_43(f, __VA_ARGS__)
#define CULI_EACH_45(f, a, ...) f(45, a) CULI_EACH_44(f, __VA_ARGS__)
#define CULI_EACH_46(f, a, ...) f(46, a) CULI_EACH_45(f, __VA_ARGS__)
#define CULI_EACH_47(f, a, ...) f(47, a) CULI_EACH_46(f, __VA_ARGS__)
#define CULI_EACH_48(f, a, ...) f(48, a) CULI_EACH_47(f, __VA_ARGS__)
#define CULI_EACH_49(f, a, ...) f(49, a) CULI_EACH_48(f, __VA_ARGS__)
#define CULI_EACH_50(f, a, ...) f(50, a) CULI_EACH_49(f, __VA_ARGS__)
#define CULI_EACH_51(f, a, ...) f(51, a) CULI_EACH_50(f, __VA_ARGS__)
#define CULI_EACH_52(f, a, ...) f(52, a) CULI_EACH_51(f, __VA_ARGS__)
#define CULI_EACH_53(f, a, ...) f(53, a) CULI_EACH_52(f, __VA_ARGS__)
#define CULI_EACH_54(f, a, ...) f(54, a) CULI_EACH_53(f, __VA_ARGS__)
#define CULI_EACH_55(f, a, ...) f(55, a) CULI_EACH_54(f, __VA_ARGS__)
#define CULI_EACH_56(f, a, ...) f(56, a) CULI_EACH_55(f, __VA_ARGS__)
#define CULI_EACH_57(f, a, ...) f(57, a) CULI_EACH_56(f, __VA_ARGS__)
#define CULI_EACH_58(f, a, ...) f(58, a) CULI_EACH_57(f, __VA_ARGS__)
#define CULI_EACH_59(f, a, ...) f(59, a) CULI_EACH_58(f, __VA_ARGS__)
#define CULI_EACH_60(f, a, ...) f(60, a) CULI_EACH_59(f, __VA_ARGS__)
#define CULI_EACH_61(f, a, ...) f(61, a) CULI_EACH_60(f, __VA_ARGS__)
#define CULI_EACH_62(f, a, ...) f(62, a) CULI_EACH_61(f, __VA_ARGS__)
#define CULI_EACH_63(f, a, ...) f(63, a) CULI_EACH_62(f, __VA_ARGS__)
#define CULI_EACH_64(f, a, ...) f(64, a) CULI_EACH_63(f, __VA_ARGS__)
#define CULI_EACH_65(f, ...)

/* ======== core/records.h: The records that pass from one source file to another, and the one piece of state. */

/* Files that disagree on a record must not link, so whoever changes one raises the number in these names.
 * Users' version scripts match `cuda_launch_v1_*`, which therefore stays. */
#define CULI_LAYOUT 2
#define CULI_EXPORT_OF(name) cuda_launch_v1_abi2_export_of_##name
#define CULI_THREAD culi_abi2_thread

/* Where something was asked for, and what a message calls it. A plain function has no file. */
struct culi_site {
    const char *file;
    size_t line;
    const char *name;
};

/* How to print and check a value. Only C++ can derive it, so a C declaration says BYTES. */
enum culi_kind { CULI_BYTES, CULI_SIGNED, CULI_UNSIGNED, CULI_REAL, CULI_POINTER };

struct culi_parameter {
    size_t size;
    enum culi_kind kind;
    unsigned
        number; /* the size of the standard arithmetic type that it is or points to, and these flags; or 0 */
};
enum { CULI_FLOATING = 32, CULI_POINTED_TO = 64 };

/* A kernel's parameters, as one source file sees them. */
struct culi_signature {
    size_t count;
    const struct culi_parameter *parameters;
};

struct culi_command;

/* A kernel as its owner publishes it: a .cu file, a slot or a module. A handle means something only to the
 * copy of cudart that registered it, and a shared library may have its own, hence the functions. */
struct culi_export {
    const void *handle;
    const char *absent; /* why a slot has no handle, with the fix; otherwise NULL */
    unsigned serial;    /* tells apart kernels that get the same handle one after another */
    struct culi_signature signature;
    cudaError_t(CUDARTAPI *runtime)(void); /* cudaPeekAtLastError, whose address identifies the copy */
    cudaError_t (*execute)(const struct culi_command *);
};

/* A kernel as its caller sees it. Declared, undeclared, bound and inline kernels are all this. */
struct culi_kernel {
    const struct culi_export *exported;
    const void *handle; /* of an undeclared kernel, whose export stands for all of its type */
    struct culi_signature signature;
    const char *labels; /* the parameter list's text; or, after a ',', the config's and the arguments' */
};

/* One piece of work for a stream. It points into its maker's frame. */
struct culi_command {
    struct culi_site site;
    const cuda_launch_config *config;
    void *const *values;       /* the address of each */
    struct culi_kernel kernel; /* of a launch */
    cudaStream_t default_stream;
    struct culi_thread *thread; /* the caller's */
    const char *alias;          /* for the list of recent work, where the site's text may not last; or NULL */
    int batched;                /* a submit executes it */
};

/* An answer of the runtime's that is too slow to ask for at every launch. Zeros are no answer. */
struct culi_memo {
    const void *handle;
    unsigned serial, question, answer[4];
};

enum { CULI_RECENT = 8, CULI_MEMOS = 256, CULI_TEXT_SIZE = 4096 };
enum { CULI_MODE_READ = 1, CULI_DEBUG = 2, CULI_TRACE = 4, CULI_IN_BLOCK = 8, CULI_PROFILE = 16 };

/* All the state there is: one of these per thread, in each executable or shared library. Nothing is shared
 * between threads, so nothing is locked, and no site outlives the library that holds its text. */
struct culi_thread {
    unsigned mode; /* 0 until the environment has been read */
    unsigned commands;
    struct culi_site recent[CULI_RECENT]; /* a ring */
    cudaError_t explained;                /* the status that `message` is about */
    int exiting;
    const void *symbol;            /* the last CUDA_SYMBOL_HANDLE in the call that CUDA_REQUIRE is making */
    struct culi_site block, stray; /* a batch's open block, and a launch that missed its stream */
    cudaStream_t block_stream;
    const void *waiting_batch; /* in debug mode: one that holds work, and its first command */
    struct culi_site waiting;
    size_t warned[CULI_RECENT]; /* of the launches that overtook it */
    struct culi_memo memos[CULI_MEMOS];
    struct culi_command unpacked; /* C's latest launch, and its values */
    void *values[64];
    char cause[CULI_TEXT_SIZE], message[CULI_TEXT_SIZE];
};

CULI_ONE_COPY(CULI_PER_THREAD struct culi_thread CULI_THREAD);

/* In every object of layout 1, this name is thread-local. Here it is not, so linkers refuse a mix. */
CULI_ONE_COPY(char cuda_launch_v1_thread);

CULI_OUT_OF_LINE const char *cuda_launch_last_message(void) { return CULI_THREAD.message; }

CULI_FUNCTION struct culi_site culi_at(const char *file, size_t line, const char *name) {
    const struct culi_site site = {file, line, name};
    return site;
}

/* A command of this thread's, to which stream 0 means what it means in this file. */
CULI_FUNCTION struct culi_command culi_make_command(struct culi_site site, struct culi_kernel kernel,
                                                    const cuda_launch_config *config, void *const *values) {
    const struct culi_command command = {site,         config, values, kernel, CULI_DEFAULT_STREAM,
                                         &CULI_THREAD, NULL,   0};
    return command;
}

/* Where a packed launch goes instead of to the device, as into a batch. */
typedef cudaError_t culi_sink(void *context, const struct culi_command *command);

CULI_FUNCTION cudaError_t culi_launch(const struct culi_command *command) {
    return command->kernel.exported->execute(command);
}

/* ======== core/config.h: From a config's items to a cuda_launch_config, and the table of its other fields. */

/* The fields that become launch attributes. Each is an int, or a dim3 whose zeros stand for 1. */
enum culi_option_type { CULI_FLAG, CULI_NUMBER, CULI_AXES };

struct culi_option {
    const char *name;
    size_t offset;
    enum culi_option_type type;
    cudaLaunchAttributeID attribute;
    int limits_grid; /* the runtime judges a grid by it */
};

#define CULI_FIELD(name) #name, offsetof(cuda_launch_config, name)

/* Ends with a NULL name. */
CULI_FUNCTION const struct culi_option *culi_options(void) {
    static const struct culi_option options[] = {
        {CULI_FIELD(cluster), CULI_AXES, cudaLaunchAttributeClusterDimension, 1},
        {CULI_FIELD(cooperative), CULI_FLAG, cudaLaunchAttributeCooperative, 1},
        {CULI_FIELD(overlap_previous), CULI_FLAG, cudaLaunchAttributeProgrammaticStreamSerialization, 0},
        {CULI_FIELD(priority), CULI_NUMBER, cudaLaunchAttributePriority, 0},
        {NULL, 0, CULI_FLAG, cudaLaunchAttributeIgnore, 0},
    };
    return options;
}

/* Whether a config sets an option. If so, `value` is the attribute's. */
CULI_FUNCTION int culi_read_option(const cuda_launch_config *config, const struct culi_option *option,
                                   unsigned value[3]) {
    value[1] = value[2] = 0;
    memcpy(value, (const char *)config + option->offset,
           option->type == CULI_AXES ? sizeof(dim3) : sizeof(int));
    if (option->type != CULI_AXES) {
        value[0] = option->type == CULI_FLAG ? value[0] != 0 : value[0];
        return value[0] != 0;
    }
    const int set = value[0] || value[1] || value[2];
    for (int axis = 0; axis < 3; axis++)
        value[axis] += !value[axis];
    return set;
}

/* The options, and the raw attributes after them, lie between these two offsets. */
enum {
    CULI_OPTIONS_START = offsetof(cuda_launch_config, cluster),
    CULI_OPTIONS_SIZE = offsetof(cuda_launch_config, impl_form) - CULI_OPTIONS_START
};

CULI_FUNCTION int culi_has_options(const cuda_launch_config *config) {
    static const char none[CULI_OPTIONS_SIZE] = {0};
    return memcmp((const char *)config + CULI_OPTIONS_START, none, sizeof none) != 0;
}

/* What the items leave to the launch. A number that does not fit is kept for the message, and never wraps. */
enum culi_form {
    CULI_AS_GIVEN = 0,
    CULI_UNFIT_GRID = 1,
    CULI_UNFIT_BLOCK = 2,
    CULI_UNFIT_SHARED = 4,
    CULI_COUNTED_GRID = 8,
    CULI_AUTO_BLOCK = 16
};

/* A grid or a block. It fits in two registers, and `x` is exact far beyond the largest grid. */
struct culi_item {
    double x;
    unsigned y, z;
};

/* The types of CUDA_GRID_FOR and CUDA_BLOCK_AUTO. Compilers quote the second. */
struct culi_counts {
    double x, y, z;
};
struct culi_auto_needs_grid_for {
    const void *unused; /* a pointer, so that no numbers in braces pass for this */
};

CULI_FUNCTION struct culi_counts culi_grid_for(double x, double y, double z) {
    const struct culi_counts counts = {x, y, z};
    return counts;
}

CULI_FUNCTION struct culi_auto_needs_grid_for culi_block_auto(void) {
    const struct culi_auto_needs_grid_for block = {0};
    return block;
}

/* Whether a number is from 0 to `most`. Doubles that are not negative have the order of their bits, and under
 * -ffast-math a comparison with NaN could come out either way. */
CULI_FUNCTION int culi_is_within(double number, double most) {
    uint64_t bits[2];
    memcpy(&bits[0], &number, sizeof number);
    memcpy(&bits[1], &most, sizeof most);
    return (bits[0] <= bits[1]) | !(bits[0] << 1);
}

CULI_FUNCTION dim3 culi_dim3(unsigned x, unsigned y, unsigned z) {
    const dim3 axes = {x, y, z};
    return axes;
}

CULI_FUNCTION struct culi_item culi_from_number(double number) {
    const struct culi_item item = {number, 1, 1};
    return item;
}

CULI_OUT_OF_LINE struct culi_item culi_from_dim3(dim3 axes) {
    const struct culi_item item = {(double)axes.x, axes.y, axes.z};
    return item;
}

CULI_FUNCTION int culi_is_count(double number) { return culi_is_within(number, DBL_MAX); }
CULI_FUNCTION int culi_fits(double number) { return culi_is_within(number, UINT_MAX); }
CULI_FUNCTION unsigned culi_axis(double number) { return culi_fits(number) ? (unsigned)number : UINT_MAX; }

/* An initialiser builds the result in place. Filling a variable and copying it would take twice as long. */
CULI_OUT_OF_LINE cuda_launch_config culi_config(struct culi_item grid, struct culi_item block, double shared,
                                                cudaStream_t stream) {
    const unsigned form = !culi_fits(grid.x)    ? CULI_UNFIT_GRID
                          : !culi_fits(block.x) ? CULI_UNFIT_BLOCK
                          : !culi_fits(shared)  ? CULI_UNFIT_SHARED
                                                : CULI_AS_GIVEN;
    const double unfit = form == CULI_UNFIT_GRID    ? grid.x
                         : form == CULI_UNFIT_BLOCK ? block.x
                         : form                     ? shared
                                                    : 0;
    const cuda_launch_config config = {{culi_axis(grid.x), grid.y, grid.z},
                                       {culi_axis(block.x), block.y, block.z},
                                       culi_axis(shared),
                                       stream,
                                       {0, 0, 0},
                                       0,
                                       0,
                                       0,
                                       NULL,
                                       0,
                                       form,
                                       {unfit, 0, 0}};
    return config;
}

CULI_OUT_OF_LINE cuda_launch_config culi_config_for(struct culi_counts counts, struct culi_item block,
                                                    double shared, cudaStream_t stream) {
    const struct culi_item none = {0, 0, 0};
    cuda_launch_config config = culi_config(none, block, shared, stream);
    if (!config.impl_form) {
        config.impl_form = CULI_COUNTED_GRID;
        memcpy(config.impl_numbers, &counts, sizeof counts);
    }
    return config;
}

CULI_OUT_OF_LINE cuda_launch_config culi_config_auto(struct culi_counts counts,
                                                     struct culi_auto_needs_grid_for block, double shared,
                                                     cudaStream_t stream) {
    const struct culi_item none = {0, 0, 0};
    cuda_launch_config config = culi_config_for(counts, none, shared, stream);
    (void)block;
    config.impl_form |= CULI_AUTO_BLOCK;
    return config;
}

/* What a config's form still says. A field that the caller has set since then wins. */
CULI_FUNCTION unsigned culi_form_of(const cuda_launch_config *config) {
    const dim3 grid = config->grid, block = config->block;
    if (!CULI_RARELY(config->impl_form))
        return 0;
    const int standing = (grid.x == UINT_MAX) * CULI_UNFIT_GRID | (block.x == UINT_MAX) * CULI_UNFIT_BLOCK |
                         (config->shared == UINT_MAX) * CULI_UNFIT_SHARED |
                         !(grid.x | grid.y | grid.z) * CULI_COUNTED_GRID |
                         !(block.x | block.y | block.z) * CULI_AUTO_BLOCK;
    return config->impl_form & (unsigned)standing;
}

/* Compilers quote this name when a launch has something else in the config's place. */
typedef cuda_launch_config culi_config_needs_parentheses;

/* ======== core/config_c.h: A config's items in C, told apart by _Generic. */

#ifndef __cplusplus

/* An implicit conversion to double would warn of the wide integers. And gcc's time for the constants that it
 * makes of the others grows with the square of a function's launches. */
CULI_OUT_OF_LINE struct culi_item culi_from_signed(long long number) {
    return culi_from_number((double)number);
}
CULI_OUT_OF_LINE struct culi_item culi_from_unsigned(unsigned long long number) {
    return culi_from_number((double)number);
}

/* Whatever is not listed goes to a `double` parameter, where a pointer or a struct is a hard error. tcc would
 * convert a pointer there in silence, but warns of one for an integer. */
/* clang-format off */
#ifdef __TINYC__
#define CULI_OTHER_NUMBERS \
    float: culi_from_number, double: culi_from_number, long double: culi_from_number, default: culi_from_signed
#else
#define CULI_OTHER_NUMBERS int: culi_from_signed, unsigned: culi_from_unsigned, default: culi_from_number
#endif
#define CULI_NUMBERS                                                                     \
    long: culi_from_signed, unsigned long: culi_from_unsigned,                           \
    long long: culi_from_signed, unsigned long long: culi_from_unsigned, CULI_OTHER_NUMBERS
/* clang-format on */

CULI_FUNCTION struct culi_counts culi_from_counts(struct culi_counts counts) { return counts; }
CULI_FUNCTION struct culi_auto_needs_grid_for culi_from_auto(struct culi_auto_needs_grid_for block) {
    return block;
}

#define CULI_SCALAR(item) _Generic((item), CULI_NUMBERS)(item).x
#define CULI_GRID(item) \
    _Generic((item), dim3: culi_from_dim3, struct culi_counts: culi_from_counts, CULI_NUMBERS)(item)
#define CULI_BLOCK(item)                                                                                   \
    _Generic((item), dim3: culi_from_dim3, struct culi_auto_needs_grid_for: culi_from_auto, CULI_NUMBERS)( \
        item)
#define CULI_MAKER(grid, block) \
    _Generic((grid), struct culi_counts: CULI_MAKER_FOR(block), default: culi_config)
#define CULI_MAKER_FOR(block) \
    _Generic((block), struct culi_auto_needs_grid_for: culi_config_auto, default: culi_config_for)

/* The conditional is a stream for a stream, 0 or NULL, but not for a `void *`, which C would let through. */
#define CULI_STREAM(item) \
    _Generic(1 ? (item) : (cudaStream_t)0, cudaStream_t: culi_stream, default: culi_needs_a_stream)(item)

CULI_FUNCTION cudaStream_t culi_stream(cudaStream_t stream) { return stream; }

/* Nothing converts to this parameter, and compilers quote its type. */
struct culi_a_stream_or_0 {
    char unused;
};
cudaStream_t culi_needs_a_stream(struct culi_a_stream_or_0);

/* The words are a bit-field's name, which the compiler quotes: before C11, glibc drops _Static_assert's. */
#define CULI_ASSERT(condition, words) (void)CULI_RULE_SIZE(condition, words)
#define CULI_RULE_SIZE(condition, words) sizeof(struct { unsigned words : (condition) ? 1 : -1; })

/* The commas in `(dim3){x, y, z}` split a config. That cannot compile, but the first error can say why. */
#if defined(__GNUC__) || defined(__clang__)
#define CULI_NOT_SPLIT(text)                                                               \
    CULI_ASSERT(!CULI_FOLDED(__builtin_strchr(text, '{') && !__builtin_strchr(text, '}')), \
                write_CUDA_DIM3_for_a_compound_literal)
#define CULI_FOLDED(condition) __builtin_choose_expr(__builtin_constant_p(condition), condition, 0)
#else
#define CULI_NOT_SPLIT(text) (void)0
#endif

#define CULI_WHOLE_CONFIG(config) CULI_STRICT(cuda_launch_config, config)
#define CULI_CONFIG(...) CULI_CAT(CULI_CONFIG_OF_, CULI_COUNT(__VA_ARGS__))(__VA_ARGS__)
#define CULI_CONFIG_OF_1(config) (config)
#define CULI_CONFIG_OF_2(grid, block) CULI_MAKER(grid, block)(CULI_GRID(grid), CULI_BLOCK(block), 0, NULL)
#define CULI_CONFIG_OF_3(grid, block, shared) CULI_CONFIG_OF_4(grid, block, shared, 0)
#define CULI_CONFIG_OF_4(grid, block, shared, stream) \
    (CULI_NOT_SPLIT(#grid #block),                    \
     CULI_MAKER(grid, block)(CULI_GRID(grid), CULI_BLOCK(block), CULI_SCALAR(shared), CULI_STREAM(stream)))
#define CULI_CONFIG_OF_5(...) (a_config_has_at_most_4_items)

#define CULI_AXIS(number) culi_axis(CULI_SCALAR(number))
#define CULI_DIM3(...) CULI_QUIET(dim3, culi_dim3(CULI_EACH_AXIS(CULI_AXIS, __VA_ARGS__)))
#define CULI_GRID_FOR(...) culi_grid_for(CULI_EACH_AXIS((double), __VA_ARGS__))

/* f(x), f(y), f(z), with 1 for what is left out. */
#define CULI_EACH_AXIS(f, ...) CULI_CAT(CULI_AXES_OF_, CULI_COUNT(__VA_ARGS__))(f, __VA_ARGS__)
#define CULI_AXES_OF_1(f, x) f(x), 1, 1
#define CULI_AXES_OF_2(f, x, y) f(x), f(y), 1
#define CULI_AXES_OF_3(f, x, y, z) f(x), f(y), f(z)

#endif

/* ======== core/text.h: Writing a message. */

/* The length of `text`, cut to `most` bytes without splitting a UTF-8 character. */
CULI_COLD int culi_clip(const char *text, size_t length, size_t most) {
    if (length <= most)
        return (int)length;
    while (most > 0 &&
           (text[most] & 0xC0) == 0x80) /* NOLINT(clang-analyzer-security.ArrayBound): most < length */
        most--;
    return (int)most;
}

/* Appends to a text of CULI_TEXT_SIZE bytes. One that overflows ends in "..." for good. */
CULI_COLD CULI_PRINTF(2, 0) void culi_vsay(char *text, const char *format, va_list values) {
    const size_t used = strlen(text), room = CULI_TEXT_SIZE - used;
    if ((size_t)vsnprintf(text + used, room, format, values) >= room) {
        const int kept = culi_clip(text, CULI_TEXT_SIZE, CULI_TEXT_SIZE - 4);
        memset(text + kept, '.', (size_t)(CULI_TEXT_SIZE - 1 - kept));
    }
}

CULI_COLD CULI_PRINTF(2, 3) void culi_say(char *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    culi_vsay(text, format, values);
    va_end(values);
}

CULI_COLD void culi_say_place(char *text, struct culi_site site) {
    if (site.file)
        culi_say(text, "%s:%zu: ", site.file, site.line);
}

/* Starts the thread's message and returns it. `noun` comes before the site's name. */
CULI_COLD char *culi_heading(struct culi_thread *thread, cudaError_t status, struct culi_site site,
                             const char *noun) {
    const int shown = culi_clip(site.name, strlen(site.name), 600);
    thread->explained = status;
    thread->message[0] = '\0';
    culi_say_place(thread->message, site);
    culi_say(thread->message, "error: CUDA: %s%.*s%s failed: %s (%s)", noun, shown, site.name,
             site.name[shown] ? "..." : "", cudaGetErrorName(status), cudaGetErrorString(status));
    return thread->message;
}

/* ======== core/declare.h: What declaring and packing have in common in C and C++. Each language defines:
 *
 *     DECLARE_SOME(name, parameters...)
 *     TYPE_SOME(type, parameters...) and REF(type, name)
 *     KERNEL(name), the struct culi_kernel of a declared name, or of a value in parentheses
 *     PACK(sink, context, (config, arguments...), kernel), which hands the command to the sink, if any */

/* The address of a kernel can be taken only in its .cu file, so the export is a function there. Data would
 * not do: a second plug-in gets the first one's symbol, and protected data does not link. */
#define CULI_GETTER(name) const struct culi_export *CULI_EXPORT_OF(name)(void)

#define CULI_SYMBOL(name) CULI_CAT(cuda_launch_v1_symbol_of_, name)

/* No parameter starts with a parenthesis, so finding the `()` means that there are none. */
#define CULI_DECLARE(...) \
    CULI_IF_PAREN(CULI_SECOND(__VA_ARGS__, ()), CULI_DECLARE_NONE, CULI_DECLARE_SOME)(__VA_ARGS__)
#define CULI_DECLARE_NONE(name) CULI_DECLARE_SOME(name, void)
#define CULI_TYPE_NONE(type) CULI_TYPE_SOME(type, void)

#ifdef __cplusplus /* as the sink, for none */
#define CULI_NOW nullptr
#else
#define CULI_NOW NULL
#endif

/* A kernel as C declares it. A pack is a config, and then a struct of the arguments. */
struct culi_declaration {
    const struct culi_export *(*find)(void);
    struct culi_signature signature;
    const size_t *offsets; /* in a pack: of each argument, and of their end */
    const char *name, *labels;
};

/* What a value of a CUDA_KERNEL_TYPE holds, in C and C++ alike. */
struct culi_ref {
    const struct culi_export *(*find)(void);
    const char *name;
    const struct culi_declaration *(*type)(void);
};

CULI_COLD cudaError_t culi_refuse_value(const struct culi_command *command) {
    culi_say(culi_heading(command->thread, cudaErrorInvalidDeviceFunction, command->site, "launch of "),
             "\n  cause: %s", command->kernel.exported->absent);
    return cudaErrorInvalidDeviceFunction;
}

/* These stand in for the export of a value that cannot be launched. */
#define CULI_REFUSED(function, why)                                                                   \
    CULI_FUNCTION const struct culi_export *function(void) {                                          \
        static const struct culi_export refused = {NULL, why, 0, {0, NULL}, NULL, culi_refuse_value}; \
        return &refused;                                                                              \
    }
CULI_REFUSED(culi_zeroed_value, "the kernel value is zeroed\n  fix: initialise it with CUDA_KERNEL_REF")
CULI_REFUSED(culi_foreign_value, "its type has other parameters in this file than where the value was made"
                                 "\n  fix: build both files from the same headers, with the same -D options")

/* Applies `macro` to a list's leading `(grid, block)`, and leaves the arguments behind it as they are. */
#define CULI_CONFIGURED(macro, list) CULI_APPLY(CULI_IF_PAREN(CULI_FIRST list, macro, ), CULI_SAME list)
#define CULI_APPLY(macro, ...) macro __VA_ARGS__

/* `one` if there is a single argument, otherwise `more`. */
#define CULI_IF_ONE(one, more, ...) CULI_FOUND(CULI_CAT(CULI_ONLY_, CULI_COUNT(__VA_ARGS__)), one, more)
#define CULI_ONLY_1 ~,

/* ======== core/declare_c.h: Declaring a kernel, and packing its launch, in C. */

#ifndef __cplusplus

/* The preprocessor cannot pick the name out of a parameter, so each becomes the one member of a struct, a
 * slot. Initialising a pack's slots converts the arguments as a call would. */

CULI_FUNCTION struct culi_kernel culi_find(const struct culi_declaration *declaration) {
    const struct culi_kernel kernel = {declaration->find(), NULL, declaration->signature,
                                       declaration->labels};
    return kernel;
}

/* The declaration of a value's kernel. `end` is where this file's pack ends; or 0, if there is none. */
CULI_FUNCTION struct culi_declaration culi_chosen(struct culi_ref ref, size_t end) {
    struct culi_declaration chosen = {culi_zeroed_value, {0, NULL}, NULL, "a kernel value", ""};
    if (ref.find && end && ref.type()->offsets[ref.type()->signature.count] != end) {
        chosen.find = culi_foreign_value;
    } else if (ref.find) {
        chosen = *ref.type();
        chosen.find = ref.find;
    }
    chosen.name = ref.find ? ref.name : chosen.name;
    return chosen;
}

/* The command lies with the thread so that this function needs no frame. The driver's calls already go as
 * deep as a processor predicts returns, and one more level costs a launch 1%. */
CULI_OUT_OF_LINE cudaError_t culi_unpack(culi_sink *sink, void *context, const char *file, size_t line,
                                         const struct culi_declaration *declaration, void *pack) {
    const struct culi_kernel kernel = culi_find(declaration);
    struct culi_thread *thread = &CULI_THREAD;
    for (size_t i = 0; i < declaration->signature.count; i++)
        thread->values[i] = (char *)pack + declaration->offsets[i];
    thread->unpacked =
        culi_make_command(culi_at(file, line, declaration->name), kernel, pack, thread->values);
    return sink ? sink(context, &thread->unpacked) : culi_launch(&thread->unpacked);
}

/* Ends a pack. It has a type of its own, so that an array cannot swallow the next argument. */
struct culi_end {
    char of_arguments;
};

#define CULI_DECLARE_SOME(name, ...)                                                             \
    CULI_DECLARE_COUNTED(name, CULI_EXPORT_OF(name), CULI_PARAMETERS(__VA_ARGS__), #__VA_ARGS__, \
                         __VA_ARGS__)                                                            \
    CULI_FUNCTION const struct culi_export *culi_export_of_##name(void) {                        \
        return culi_kernel_##name()->culi_declaration.find();                                    \
    }                                                                                            \
    struct culi_end

#define CULI_TYPE_SOME(type, ...)                                                             \
    CULI_DECLARE_COUNTED(type, NULL, CULI_PARAMETERS(__VA_ARGS__), #__VA_ARGS__, __VA_ARGS__) \
    CULI_FUNCTION const struct culi_declaration *culi_type_##type(void) {                     \
        return &culi_kernel_##type()->culi_declaration;                                       \
    }                                                                                         \
    typedef void (*culi_signature_of_##type)(__VA_ARGS__);                                    \
    typedef struct type {                                                                     \
        struct culi_ref culi_ref;                                                             \
        const union culi_kernel_##type *culi_types; /* never set */                           \
    } type

#define CULI_REF(type, name) \
    {{culi_export_of_##name, &#name[CULI_ZERO_IF_OF(type, name)], culi_type_##type}, NULL}
#define CULI_ZERO_IF_OF(type, name)                                                                        \
    (0 * CULI_RULE_SIZE(                                                                                   \
             CULI_EXTENSION _Generic(culi_kernel_##name()->name, culi_signature_of_##type: 1, default: 0), \
             name##_has_another_signature_than_##type))

#define CULI_DECLARE_COUNTED(name, find, count, ...) \
    CULI_DECLARE_C(name, find, count, CULI_CAT(CULI_EACH_, count), __VA_ARGS__)

/* culi_kernel_NAME() points to the declaration. The union's other members only lend types to a launch. */
#define CULI_DECLARE_C(name, find, count, each, text, ...)                                               \
    CULI_FUNCTION const union culi_kernel_##name {                                                       \
        struct culi_declaration culi_declaration;                                                        \
        void (*name)(__VA_ARGS__);                                                                       \
        struct culi_pack_of_##name {                                                                     \
            cuda_launch_config config;                                                                   \
            struct {                                                                                     \
                each(CULI_SLOT, __VA_ARGS__, ~) struct culi_end end;                                     \
            } slots;                                                                                     \
        } *culi_pack;                                                                                    \
        CULI_TAKES(name, count) { char config_and_arguments[count + 1]; }                                \
        culi_count;                                                                                      \
        char (*culi_these_arguments)(int,                                                                \
                                     culi_config_needs_parentheses each(CULI_PARAMETER, __VA_ARGS__, ~), \
                                     CULI_TAKES(name, count), ...);                                      \
    } *culi_kernel_##name(void) {                                                                        \
        extern CULI_GETTER(name);                                                                        \
        typedef struct culi_pack_of_##name culi_pack;                                                    \
        CULI_ASSERT(count <= 64, a_kernel_takes_at_most_64_parameters);                                  \
        CULI_ASSERT(1 each(CULI_SLOT_FILLED, __VA_ARGS__, ~),                                            \
                    each_parameter_needs_a_name_and_none_may_be_an_array);                               \
        CULI_ASSERT(offsetof(culi_pack, slots.end) - offsetof(culi_pack, slots) <= CULI_MAX_BYTES,       \
                    the_parameters_take_more_bytes_than_the_toolkit_allows);                             \
        static const struct culi_parameter culi_sizes[] = {                                              \
            each(CULI_SLOT_SIZE, __VA_ARGS__, ~){0, CULI_BYTES, 0}};                                     \
        static const size_t culi_offsets[] = {each(CULI_SLOT_OFFSET, __VA_ARGS__, ~)                     \
                                                  offsetof(culi_pack, slots.end)};                       \
        static const union culi_kernel_##name culi_own = {                                               \
            {find, {count, culi_sizes}, culi_offsets, #name, text}};                                     \
        return &culi_own;                                                                                \
    }

#define CULI_TAKES(name, count) struct culi_##name##_takes_##count##_arguments
#define CULI_PARAMETER(n, parameter) , parameter
#define CULI_SLOT(n, parameter) \
    struct {                    \
        parameter;              \
    } slot##n;
#define CULI_SLOT_SIZE(n, parameter) \
    {sizeof((culi_pack *)0)->slots.slot##n, CULI_BYTES, CULI_NUMBER_OF(parameter)},
#define CULI_SLOT_FILLED(n, parameter) &&sizeof((culi_pack *)0)->slots.slot##n
#define CULI_SLOT_OFFSET(n, parameter) offsetof(culi_pack, slots.slot##n),

/* A parameter's `number`. A function's type sees through typedefs, and drops the name and the qualifiers. */
#define CULI_NUMBER_OF(parameter)                                                                            \
    CULI_EXTENSION _Generic((void (*)(parameter))0,                                                          \
        CULI_INTEGER_CASES(short) CULI_INTEGER_CASES(int) CULI_INTEGER_CASES(long)                           \
            CULI_INTEGER_CASES(long long) CULI_CASES(float, CULI_FLOATING) CULI_CASES(double, CULI_FLOATING) \
                CULI_CASES(long double, CULI_FLOATING) default: 0)
#define CULI_INTEGER_CASES(type) CULI_CASES(signed type, 0) CULI_CASES(unsigned type, 0)
/* clang-format off */
#define CULI_CASES(type, flags)                                                                   \
    void (*)(type): sizeof(type) + flags, void (*)(type *): sizeof(type) + flags + CULI_POINTED_TO, \
    void (*)(const type *): sizeof(type) + flags + CULI_POINTED_TO,
/* clang-format on */

/* The number of parameters. A lone `void` is none, unlike `void *p` and `void (*f)(int)`. */
#define CULI_PARAMETERS(...) \
    CULI_FOUND(CULI_CAT(CULI_LONE_, CULI_FIRST(__VA_ARGS__)(())), 0, CULI_COUNT(__VA_ARGS__))
#define CULI_LONE_void(...) CULI_PROBE __VA_ARGS__

/* For a declared name or a value in parentheses: a pointer that has the union's type, and the declaration. */
#define CULI_TYPES(kernel) CULI_IF_PAREN(kernel, CULI_TYPES_OF_VALUE, CULI_TYPES_OF_NAME)(kernel)
#define CULI_TYPES_OF_NAME(name) (culi_kernel_##name)()
#define CULI_TYPES_OF_VALUE(value) ((__typeof__(value.culi_types))0)
#define CULI_DECLARATION(kernel, types, end) \
    CULI_IF_PAREN(kernel, CULI_OF_VALUE, CULI_OF_NAME)(kernel, types, end)
#define CULI_OF_NAME(name, types, end) &types->culi_declaration
#define CULI_OF_VALUE(value, types, end) \
    (struct culi_declaration[]) { culi_chosen(value.culi_ref, end) }
#define CULI_END(types) offsetof(__typeof__(*types->culi_pack), slots.end)

#define CULI_KERNEL(name) culi_find(CULI_DECLARATION(name, CULI_TYPES(name), 0))

/* A launch is checked by a call that is never made, and evaluated by the pack's initialiser. Neither splits
 * the arguments at their commas, so compound literals pass. The call starts with a 0, so that an argument's
 * number is its place in CUDA_LAUNCH, and it takes any config for a list of items, which is reported once. */
#define CULI_TRIAL(list, end) (0, CULI_CONFIGURED(CULI_ANY_CONFIG, list), end)
#define CULI_ANY_CONFIG(...) \
    CULI_IF_ONE(CULI_CONFIG_OF_1, *(cuda_launch_config *)0 CULI_NOTHING, __VA_ARGS__)(__VA_ARGS__)
#define CULI_VALUES(list) CULI_CONFIGURED(CULI_CONFIG, list), (struct culi_end){0}

#if defined(__GNUC__) || defined(__clang__)

/* The pack is an array of one, and the size of the call's result is that 1. So after a mistake in the call,
 * compilers skip the initialiser. Wrong pointers are left to the initialiser, which names the parameter. */
#define CULI_PACK(sink, context, list, name)                                                                 \
    __extension__({                                                                                          \
        CULI_PRAGMA(GCC diagnostic push)                                                                     \
        CULI_WARNING(ignored, "-Wshadow")                                                                    \
        CULI_WARNING(ignored, "-Wmissing-braces")                                                            \
        CULI_OWN_NOISE()                                                                                     \
        CULI_POINTER_WARNINGS(ignored)                                                                       \
        const __auto_type culi_k = CULI_TYPES(name);                                                         \
        CULI_IF_PAREN(name, CULI_NOTHING, (void)sizeof culi_k->) name; /* for an editor to follow */         \
        const cudaError_t culi_value =                                                                       \
            culi_unpack(sink, context, __FILE__, __LINE__, CULI_DECLARATION(name, culi_k, CULI_END(culi_k)), \
                        (__typeof__ (*culi_k->culi_pack)[sizeof({                                            \
                            CULI_IF_ENOUGH(list).culi_these_arguments CULI_TRIAL(list, culi_k->culi_count);  \
                            CULI_POINTER_WARNINGS(error)                                                     \
                        })]){{CULI_VALUES(list)}});                                                          \
        CULI_PRAGMA(GCC diagnostic pop)                                                                      \
        culi_value;                                                                                          \
    })

/* With too few arguments, the union gives way to a struct whose name says how many the kernel takes. */
#define CULI_IF_ENOUGH(list) \
    __builtin_choose_expr(CULI_COUNT list >= sizeof culi_k->culi_count, *culi_k, culi_k->culi_count)

#else

#define CULI_PACK(sink, context, list, name)                                                              \
    ((void)sizeof(CULI_TYPES(name)->culi_these_arguments CULI_TRIAL(list, CULI_TYPES(name)->culi_count)), \
     culi_unpack(sink, context, __FILE__, __LINE__,                                                       \
                 CULI_DECLARATION(name, CULI_TYPES(name), CULI_END(CULI_TYPES(name))),                    \
                 &(CULI_IF_PAREN(name, CULI_PACK_OF_VALUE, CULI_PACK_OF_NAME)(name)){CULI_VALUES(list)}))
#define CULI_PACK_OF_NAME(name) struct culi_pack_of_##name
#define CULI_PACK_OF_VALUE(value) __typeof__(*value.culi_types->culi_pack)

#endif
#endif

/* ======== core/config_cxx.h: A config's items in C++, told apart by overloads. Each takes any type, so that a wrong one is told why. */

#ifdef __cplusplus

namespace {
namespace culi {

template <class T> using is_number = std::is_convertible<T, double>;

template <class T> double to_double(T &value, std::true_type) { return static_cast<double>(value); }
template <class T> double to_double(T &, std::false_type) { return 0; }
template <class T> dim3 to_dim3(T &value, std::true_type) { return value; }
template <class T> dim3 to_dim3(T &, std::false_type) { return 0; }

struct number {
    double value;
    template <class T> number(T given) : value(to_double(given, is_number<T>())) {
        static_assert(is_number<T>::value, "an axis or a shared size must be a number");
    }
};

CULI_FUNCTION dim3 axes(number x, number y = 1, number z = 1) {
    return dim3(culi_axis(x.value), culi_axis(y.value), culi_axis(z.value));
}

template <class X, class Y = int, class Z = int> culi_counts grid_for(X x, Y y = 1, Z z = 1) {
    return {static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)};
}

/* What chevrons take for a grid or a block: a number, what converts to dim3, or {x, y[, z]}. */
struct size : culi_item {
    template <class T>
    using is_dim3 = std::integral_constant<bool, !is_number<T>::value && std::is_convertible<T, dim3>::value>;

    template <class T>
    size(T given)
        : culi_item(is_number<T>::value ? culi_from_number(to_double(given, is_number<T>()))
                                        : culi_from_dim3(to_dim3(given, is_dim3<T>()))) {
        static_assert(is_number<T>::value || is_dim3<T>::value,
                      "a grid is a number, a dim3 or CUDA_GRID_FOR; a block is a number, a dim3 or, beside "
                      "CUDA_GRID_FOR, CUDA_BLOCK_AUTO");
    }
    size(number nx, number ny, number nz = 1) : size(axes(nx, ny, nz)) {}
};

/* These are deduced, so that numbers in braces never pass for CUDA_GRID_FOR or for a whole config. */
template <class T> using if_counts = typename std::enable_if<std::is_same<T, culi_counts>::value, int>::type;

template <class Whole> cuda_launch_config config(const Whole &whole) { return whole; }

CULI_FUNCTION cuda_launch_config config(size grid, size block, number shared = 0,
                                        cudaStream_t stream = nullptr) {
    return culi_config(grid, block, shared.value, stream);
}
template <class Counts, if_counts<Counts> = 0>
cuda_launch_config config(Counts grid, size block, number shared = 0, cudaStream_t stream = nullptr) {
    return culi_config_for(grid, block, shared.value, stream);
}

/* Its type tells a launch by chevrons that it cannot be made. */
struct auto_config : cuda_launch_config {
    auto_config(const cuda_launch_config &whole) : cuda_launch_config(whole) {}
};
template <class Counts, if_counts<Counts> = 0>
auto_config config(Counts grid, culi_auto_needs_grid_for block, number shared = 0,
                   cudaStream_t stream = nullptr) {
    return culi_config_auto(grid, block, shared.value, stream);
}

} // namespace culi
} // namespace

#define CULI_WHOLE_CONFIG(...) ::culi::config<cuda_launch_config>(__VA_ARGS__)
#define CULI_CONFIG ::culi::config
#define CULI_DIM3 ::culi::axes
#define CULI_GRID_FOR ::culi::grid_for

#endif

/* ======== core/declare_cxx.h: Declaring a kernel, and packing its launch, in C++. */

#ifdef __cplusplus

/* Unnamed, so that each file keeps its own instances and with them its own default stream. */
namespace {
namespace culi {

template <class T, bool = std::is_enum<T>::value> struct without_enum {
    typedef T type;
};
template <class T> struct without_enum<T, true> : std::underlying_type<T> {};

template <class T> constexpr culi_kind kind() {
    return std::is_pointer<T>::value && !std::is_function<typename std::remove_pointer<T>::type>::value
               ? CULI_POINTER
           : std::is_floating_point<T>::value ? CULI_REAL
           : std::is_signed<T>::value         ? CULI_SIGNED
           : std::is_unsigned<T>::value       ? CULI_UNSIGNED
                                              : CULI_BYTES;
}

/* A parameter's `number`. Bytes have none, since they may stand for anything. */
template <class T> constexpr unsigned number_of(unsigned flags = 0) {
    typedef typename std::conditional<std::is_arithmetic<T>::value, T, char>::type known;
    return sizeof(known) > 1
               ? unsigned(sizeof(known) + std::is_floating_point<T>::value * CULI_FLOATING) + flags
               : 0;
}

/* What stands for a type in a layout. The 16-bit floats may be incomplete, until the toolkit's header is
 * read. */
template <class T> struct shape {
    typedef T type;
};
template <> struct shape<__half> : shape<struct half_bits> {};
template <> struct shape<__nv_bfloat16> : shape<half_bits> {};
template <> struct shape<__half2> : shape<struct half2_bits> {};
template <> struct shape<__nv_bfloat162> : shape<half2_bits> {};
struct half_bits {
    uint16_t bits;
};
struct half2_bits {
    uint32_t bits;
};
template <class T> using shape_of = typename shape<T>::type;

template <class T> constexpr culi_parameter describe() {
    return {sizeof(T), kind<typename without_enum<T>::type>(),
            std::is_pointer<T>::value ? number_of<typename std::remove_pointer<T>::type>(CULI_POINTED_TO)
                                      : number_of<T>()};
}

constexpr size_t round_up(size_t at, size_t step) { return (at + step - 1) / step * step; }

/* Lays parameters out as a launch does, from offset `At`. */
template <size_t At, class... P> struct laid_out : std::integral_constant<size_t, At> {};
template <size_t At, class P, class... Rest>
struct laid_out<At, P, Rest...> : laid_out<round_up(At, alignof(P)) + sizeof(P), Rest...> {};

template <bool...> struct bools;
template <bool... Each> using none = std::is_same<bools<Each..., false>, bools<false, Each...>>;

/* is_trivially_copyable would refuse __half2, which is an ordinary parameter. */
template <class... P>
using are_bytes = none<!std::is_trivially_destructible<P>::value || std::is_polymorphic<P>::value...>;

/* Packs through a real call, whose parameters are the kernel's. The config is evaluated before them, as it is
 * between chevrons. */
template <class... P> struct packer {
    culi_sink *sink;
    void *context;
    culi_command command;

    cudaError_t kernel(P... values) {
        void *addresses[] = {&reinterpret_cast<char &>(values)..., nullptr}; /* a class may overload & */
        command.values = addresses;
        const cudaError_t status = sink ? sink(context, &command) : culi_launch(&command);
        command.values = nullptr;
        return status;
    }
};

/* A kernel whose type is known. */
template <class Function> struct typed;
template <class... P> struct typed<void(P...)> {
    static constexpr size_t count = sizeof...(P);
    static_assert(
        are_bytes<shape_of<P>...>::value,
        "a kernel gets a copy of the bytes: a parameter may have no destructor or virtual functions");
    static_assert(none<std::is_reference<P>::value...>::value,
                  "a kernel's parameter may not be a reference: pass a pointer");
    static_assert(laid_out<0, shape_of<P>...>::value <= CULI_MAX_BYTES,
                  "the parameters take more bytes than the toolkit allows");
    static constexpr culi_parameter parameters[sizeof...(P) + 1] = {describe<shape_of<P>>()...,
                                                                    {0, CULI_BYTES, 0}};

    const culi_export *exported;
    const void *handle;
    const char *labels, *chosen; /* the name of a value's kernel; or NULL */

    culi_kernel kernel() const { return {exported, handle, {count, parameters}, labels}; }

    packer<P...> pack(culi_sink *sink, void *context, const char *file, size_t line, const char *name,
                      const culi_config_needs_parentheses &config) const {
        return {sink, context,
                culi_make_command(culi_at(file, line, chosen ? chosen : name), kernel(), &config, nullptr)};
    }
};
#if __cplusplus < 201703L
template <class... P> constexpr culi_parameter typed<void(P...)>::parameters[sizeof...(P) + 1];
#endif

struct placeholder;

/* A value's type as C would declare it, for a C file that launches the value. */
template <class Value, class = typename Value::culi_function> struct for_c;
template <class Value, class... P> struct for_c<Value, void(P...)> {
    size_t offsets[sizeof...(P) + 1];
    culi_declaration declaration = {
        nullptr, {sizeof...(P), typed<void(P...)>::parameters}, offsets, "", Value::culi_labels()};

    for_c() {
        const size_t alignments[] = {alignof(shape_of<P>)..., 1};
        size_t at = sizeof(cuda_launch_config);
        for (const size_t alignment : alignments)
            at = round_up(at, alignment);
        for (size_t i = 0; i <= sizeof...(P); i++) {
            offsets[i] = round_up(at, alignments[i]);
            at = offsets[i] + typed<void(P...)>::parameters[i].size;
        }
    }
    static const culi_declaration *get() {
        static const for_c own;
        return &own.declaration;
    }
};

template <class Value, class Function>
constexpr culi_ref ref(const culi_export *(*find)(), const char *name) noexcept {
    static_assert(std::is_same<typename Value::culi_function, Function>::value,
                  "the kernel has another signature than this CUDA_KERNEL_TYPE");
    return {find, name, for_c<Value>::get};
}

} // namespace culi
} // namespace

/* For each declared kernel, a function of its name that finds it. Compilers quote the namespace. */
namespace culi_declared_kernels {
template <class Value> static culi::typed<typename Value::culi_function> culi_choose(const Value &value) {
    const culi_ref ref = value.culi_own;
    return {ref.find ? ref.find() : culi_zeroed_value(), nullptr, Value::culi_labels(),
            ref.find ? ref.name : "a kernel value"};
}
} // namespace culi_declared_kernels

#define CULI_DECLARE_SOME(name, ...)                                                     \
    extern "C++" {                                                                       \
    __global__ void culi_prototype_of_##name(__VA_ARGS__);                               \
    typedef decltype(culi_prototype_of_##name) culi_type_of_##name;                      \
    namespace culi_exports {                                                             \
    extern "C" CULI_GETTER(name);                                                        \
    }                                                                                    \
    namespace culi_declared_kernels {                                                    \
    CULI_FUNCTION ::culi::typed<culi_type_of_##name>(name)(::culi::placeholder *) {      \
        return {::culi_exports::CULI_EXPORT_OF(name)(), nullptr, #__VA_ARGS__, nullptr}; \
    }                                                                                    \
    }                                                                                    \
    CULI_ENROL(name, #__VA_ARGS__)                                                       \
    }                                                                                    \
    static_assert(culi::typed<culi_type_of_##name>::count <= 64, "a kernel takes at most 64 parameters")

#define CULI_TYPE_SOME(type, ...)                                 \
    extern "C++" {                                                \
    __global__ void culi_prototype_of_##type(__VA_ARGS__);        \
    struct type {                                                 \
        typedef decltype(culi_prototype_of_##type) culi_function; \
        static const char *culi_labels() { return #__VA_ARGS__; } \
        culi_ref culi_own;                                        \
        const void *culi_types; /* C has them */                  \
    };                                                            \
    }                                                             \
    static_assert(culi::typed<type::culi_function>::count <= 64, "a kernel takes at most 64 parameters")

#define CULI_REF(type, name) \
    {::culi::ref<type, culi_type_of_##name>(::culi_exports::CULI_EXPORT_OF(name), #name), nullptr}

/* After ::culi_declared_kernels::, these make a `typed` of a declared name or a value in parentheses. */
#define CULI_MEMBER(name) CULI_IF_PAREN(name, culi_choose, )
#define CULI_CALLED(name) CULI_IF_PAREN(name, , (nullptr))
#define CULI_KERNEL(name) (::culi_declared_kernels::CULI_MEMBER(name) name) CULI_CALLED(name).kernel()

/* Follows an expression of a `typed`, and makes the call. */
#define CULI_CALL(sink, context, list, name)                                                       \
    pack(sink, context, __FILE__, __LINE__, name, CULI_CONFIGURED(CULI_CONFIG, (CULI_FIRST list))) \
        .kernel(CULI_IF_ONE(CULI_NOTHING, CULI_ARGUMENTS, CULI_SAME list) list)
#define CULI_ARGUMENTS(config, ...) __VA_ARGS__

#ifndef __CUDACC__ /* a .cu file has its own */
#define CULI_ENROL(name, text)
#define CULI_PACK(sink, context, list, name) \
    (::culi_declared_kernels::CULI_MEMBER(name) name) CULI_CALLED(name).CULI_CALL(sink, context, list, #name)
#endif

#endif

/* ======== core/half.h: The 16-bit floats' conversions, for C. They round to the nearest, and ties to even. */

#ifndef __cplusplus

union culi_float {
    float value;
    uint32_t bits;
};

CULI_FUNCTION uint32_t culi_shift_rounding(uint32_t bits, uint32_t shift) {
    return (bits + (1u << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

CULI_FUNCTION __half cuda_launch_to_half(float value) {
    const uint32_t bits = (union culi_float){value}.bits, size = bits & 0x7FFFFFFF, exponent = size >> 23;
    uint32_t half = 0;
    if (size > 0x7F800000)
        return (__half){0x7FFF};
    if (exponent >= 143) /* 65,536 or more */
        half = 0x7C00;
    else if (exponent >= 113)
        half = culi_shift_rounding(size - (112u << 23), 13);
    else if (exponent >= 102) /* a subnormal half */
        half = culi_shift_rounding((size & 0x7FFFFF) | 0x800000, 126 - exponent);
    return (__half){(uint16_t)((bits >> 16 & 0x8000) | half)};
}

CULI_FUNCTION float cuda_launch_from_half(__half half) {
    const uint32_t size = half.bits & 0x7FFFu;
    union culi_float result = {(float)size * 0x1p-24f}; /* if it is subnormal */
    if (size > 0x7C00)
        return (union culi_float){.bits = 0x7FFFFFFF}.value;
    if (size >= 0x400)
        result.bits = size == 0x7C00 ? 0x7F800000 : (size << 13) + (112u << 23);
    result.bits |= (half.bits & 0x8000u) << 16;
    return result.value;
}

CULI_FUNCTION __nv_bfloat16 cuda_launch_to_bfloat16(float value) {
    const uint32_t bits = (union culi_float){value}.bits;
    return (__nv_bfloat16){
        (uint16_t)((bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FFF : culi_shift_rounding(bits, 16))};
}

CULI_FUNCTION float cuda_launch_from_bfloat16(__nv_bfloat16 value) {
    return (union culi_float){.bits = (uint32_t)value.bits << 16}.value;
}

#endif

/* ======== core/runtime.h: Small questions to cudart. */

/* Returns from the calling function if a call fails. */
#define CULI_PASS(call)                          \
    do {                                         \
        const cudaError_t culi_failure = (call); \
        if (culi_failure != cudaSuccess)         \
            return culi_failure;                 \
    } while (0)

/* A device's attribute, or 0 if the runtime will not say. */
CULI_FUNCTION int culi_ask(enum cudaDeviceAttr attribute, int device) {
    int value = 0;
    return cudaDeviceGetAttribute(&value, attribute, device) == cudaSuccess ? value : 0;
}

CULI_FUNCTION int culi_capability(int device) {
    return culi_ask(cudaDevAttrComputeCapabilityMajor, device) * 10 +
           culi_ask(cudaDevAttrComputeCapabilityMinor, device);
}

CULI_FUNCTION int culi_devices_are_alike(void) {
    int devices = 0, alike = cudaGetDeviceCount(&devices) == cudaSuccess;
    for (int device = 1; device < devices; device++)
        alike &= culi_capability(device) == culi_capability(0);
    return alike;
}

/* Where the runtime will not say, the launch is about to fail anyway. */
CULI_FUNCTION int culi_is_capturing(cudaStream_t stream) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(stream, &state) != cudaSuccess || state != cudaStreamCaptureStatusNone;
}

/* A query that fails sets the last error. This takes back one that was not there before. */
CULI_FUNCTION void culi_leave_no_error(cudaError_t before) {
    if (cudaPeekAtLastError() != before)
        (void)cudaGetLastError();
}

/* Swaps this thread's capture mode. Unless it is relaxed, a wait invalidates other streams' captures. */
CULI_FUNCTION enum cudaStreamCaptureMode culi_capture_mode(enum cudaStreamCaptureMode mode) {
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

/* Drops a const without a cast that -Wcast-qual would warn of. */
CULI_FUNCTION void *culi_writable(const void *pointer) {
    return (void *)(uintptr_t)pointer; /* NOLINT(performance-no-int-to-ptr) */
}

/* Spreads the bits of a hash. */
CULI_FUNCTION uint64_t culi_mix(uint64_t bits) { return (bits ^ bits >> 32) * 0xD6E8FEB86659FD93u; }

/* ======== core/explain.h: The causes that any call can have. */

/* Linux marks a process that has forked and not called exec. Elsewhere this cause goes unnamed. */
CULI_FUNCTION int culi_was_forked(void) {
#ifdef __linux__
    char line[256] = "";
    FILE *file = fopen("/proc/self/stat", "r");
    if (!file)
        return 0;
    const char *field = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    for (int skipped = 0; field && skipped < 7; skipped++)
        field = strchr(field + 1, ' ');
    return field && strtoul(field, NULL, 10) & 0x40; /* PF_FORKNOEXEC */
#else
    return 0;
#endif
}

/* Whether a kernel died. Every later call in the process returns the same error. */
CULI_COLD int culi_is_fault(cudaError_t status) {
#if CUDART_VERSION >= 12080
    if (status == cudaErrorContained || status == cudaErrorTensorMemoryLeak)
        return 1;
#endif
    return status == cudaErrorIllegalAddress || status == cudaErrorLaunchTimeout ||
           status == cudaErrorAssert ||
           (status >= cudaErrorHardwareStackError && status <= cudaErrorLaunchFailure);
}

CULI_COLD void culi_explain_fault(char *text, const struct culi_thread *thread) {
    culi_say(text,
             "\n  cause: earlier work faulted on the device, so this line may be innocent"
             "\n  fix: run with CUDA_LAUNCH_DEBUG=1 to stop at the guilty launch%s",
             thread->recent[0].name ? "\n  this thread's last launches, newest first:" : "");
    for (unsigned age = 1; age <= CULI_RECENT; age++) {
        const struct culi_site site = thread->recent[(thread->commands - age) % CULI_RECENT];
        if (!site.name)
            break;
        culi_say(text, "\n    ");
        culi_say_place(text, site);
        culi_say(text, "%s", site.name);
    }
}

#define CULI_UNKNOWN_KERNEL                                                                                 \
    "\n  cause: this copy of cudart does not know the kernel"                                               \
    "\n  fix: check that it is a __global__ function; if it lives in a shared library, link both with the " \
    "shared cudart; with -rdc=true, link plug-ins with -Wl,-Bsymbolic"

#define CULI_NEEDS_NEW_PROCESS \
    "; this line is innocent, and every later call will fail too\n  fix: start a new process"
#define CULI_BAD_HARDWARE                                                                                 \
    "\n  cause: the hardware reported an error that it could not correct; this line is innocent\n  fix: " \
    "look at nvidia-smi -q, and start a new process"

CULI_COLD void culi_explain_status(char *text, const struct culi_thread *thread, cudaError_t status) {
    /* What a status means, where the runtime's own text does not say. Only one with a single meaning has a
     * cause. */
    static const struct {
        cudaError_t status;
        const char *text;
    } known[] = {
        {cudaErrorCudartUnloading, "\n  cause: the process is exiting, and cudart has already shut down"
                                   "\n  fix: make this call before main returns"},
        {cudaErrorNoDevice, "\n  cause: the driver sees no GPU"
                            "\n  fix: check nvidia-smi and CUDA_VISIBLE_DEVICES"},
        {cudaErrorInvalidDeviceFunction, CULI_UNKNOWN_KERNEL},
        {cudaErrorInvalidResourceHandle,
         "\n  check: that each stream, event and kernel in the call is alive, fit for it and of the current "
         "device; if a kernel lives in a shared library, link both with the shared cudart"},
        {cudaErrorInvalidSymbol,
         "\n  cause: this copy of cudart does not know the variable"
         "\n  fix: give CUDA_SYMBOL_HANDLE(name), never the name as a string; check that it is __device__ or "
         "__constant__; if it lives in a shared library, link both with the shared cudart"},
        {cudaErrorStubLibrary,
         "\n  cause: the libcuda that was loaded is the toolkit's stub, which is only for linking"
         "\n  fix: take the stubs folder out of LD_LIBRARY_PATH and the rpath"},
        {cudaErrorSystemDriverMismatch,
         "\n  cause: libcuda and the kernel's module are of different versions, as after an update"
         "\n  fix: reboot"},
        {cudaErrorCallRequiresNewerDriver, "\n  fix: update the driver, or build with an older toolkit"},
        {cudaErrorDevicesUnavailable,
         "\n  check: in nvidia-smi, the compute mode and which process holds the GPU"},
        {cudaErrorNotReady, "\n  cause: a query found work that has not finished, which is no failure"
                            "\n  fix: test a query's result yourself"},
        {cudaErrorContextIsDestroyed,
         "\n  check: that no stream or event in the call is older than a cudaDeviceReset"},
        {cudaErrorMpsClientTerminated, "\n  cause: the MPS server ended this client" CULI_NEEDS_NEW_PROCESS},
        {cudaErrorExternalDevice,
         "\n  cause: a device other than the GPU signalled an error" CULI_NEEDS_NEW_PROCESS},
        {cudaErrorECCUncorrectable, CULI_BAD_HARDWARE},
        {cudaErrorNvlinkUncorrectable, CULI_BAD_HARDWARE},
        {cudaErrorStreamCaptureIsolation,
         "\n  cause: a stream that is being captured waited for an event from outside the capture"
         "\n  fix: wait for it before the capture, or record it inside"},
        {cudaErrorCapturedEvent, "\n  cause: the event was last recorded in a capture, where nothing runs"
                                 "\n  fix: record it on a stream that is not being captured"},
        {cudaErrorStreamCaptureInvalidated,
         "\n  cause: an earlier failure invalidated the stream capture"
         "\n  fix: end the capture, and mend the first call that failed since cudaStreamBeginCapture"},
        {cudaErrorStreamCaptureImplicit,
         "\n  cause: the legacy default stream was used while a blocking stream is being captured"
         "\n  fix: name the stream that is being captured"},
        {cudaErrorStreamCaptureUnsupported,
         "\n  cause: a call waited for the device, or allocated or freed memory, during a stream capture"
         "\n  fix: make that call before or after the capture, or use its Async form"},
        {cudaErrorStreamCaptureUnjoined,
         "\n  cause: another stream joined the capture through an event, and was never joined back"
         "\n  fix: record an event on that stream, and have the captured stream wait for it"},
    };
    int driver = 0, device = 0;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].status == status)
            culi_say(text, "%s", known[i].text);

    if (thread->mode & CULI_IN_BLOCK)
        culi_say(text, "\n  inside: %s at %s:%zu", thread->block.name, thread->block.file,
                 thread->block.line);
    if (culi_is_fault(status)) {
        culi_explain_fault(text, thread);
    } else if (status == cudaErrorInitializationError && culi_was_forked()) {
        culi_say(text,
                 "\n  cause: this process is a fork, and CUDA cannot be used after the parent has started it"
                 "\n  fix: fork before the first CUDA call, or exec in the child");
    } else if (status == cudaErrorNoKernelImageForDevice && cudaGetDevice(&device) == cudaSuccess) {
        const int arch = culi_capability(device);
        culi_say(text,
                 "\n  cause: the kernel has no code for this GPU, whose compute capability is %d.%d"
                 "\n  fix: add -gencode arch=compute_%d,code=sm_%d (Clang: --cuda-gpu-arch=sm_%d)",
                 arch / 10, arch % 10, arch, arch, arch);
    } else if ((status == cudaErrorInsufficientDriver || status == cudaErrorUnsupportedPtxVersion) &&
               cudaDriverGetVersion(&driver) == cudaSuccess) {
        const int ptx = status == cudaErrorUnsupportedPtxVersion;
        if (!driver)
            culi_say(text,
                     "\n  cause: no NVIDIA driver was found"
                     "\n  fix: run on a machine with a GPU and its driver; give a container access to them");
        else
            culi_say(text,
                     "\n  cause: %s is newer than the driver, which supports CUDA %d.%d"
                     "\n  fix: update the driver, or build %s",
                     ptx ? "the kernel's PTX" : "this program's cudart", driver / 1000, driver % 1000 / 10,
                     ptx ? "machine code for this GPU (-arch=native)" : "with an older toolkit");
    }
}

/* ======== core/require.h: CUDA_REQUIRE, and what a failure does. */

/* Returns the status of a call to the runtime, and explains it if it is a failure. */
CULI_COLD cudaError_t culi_report(struct culi_site site, cudaError_t status) {
    if (status != cudaSuccess) {
        const cudaError_t pending = cudaPeekAtLastError();
        culi_explain_status(culi_heading(&CULI_THREAD, status, site, ""), &CULI_THREAD, status);
        culi_leave_no_error(pending);
    }
    return status;
}

/* `symbol` is NULL unless the call had a CUDA_SYMBOL_HANDLE. */
CULI_COLD void culi_explain_symbol_copy(char *text, const void *symbol) {
    size_t size = 0;
    culi_say(text, "\n  cause: the copy goes past the end of the variable");
    if (symbol && cudaGetSymbolSize(&size, symbol) == cudaSuccess)
        culi_say(text, ", which has %zu bytes", size);
    culi_say(text,
             ", or its other pointer is bad\n  fix: check the count and the offset, which are in bytes");
}

CULI_FUNCTION const void *culi_symbol(const void *handle) { return CULI_THREAD.symbol = handle; }

/* A call that failed inside this library, as a submit may, has left a better message than its status. */
CULI_COLD cudaError_t culi_explain_call(cudaError_t status, const char *file, size_t line, const char *call) {
    char inner[CULI_TEXT_SIZE];
    if (CULI_THREAD.explained != status) {
        culi_report(culi_at(file, line, call), status);
        if (status == cudaErrorInvalidValue && (strstr(call, "ToSymbol") || strstr(call, "FromSymbol")))
            culi_explain_symbol_copy(CULI_THREAD.message, CULI_THREAD.symbol);
        return status;
    }
    memcpy(inner, CULI_THREAD.message, sizeof inner);
    char *text = culi_heading(&CULI_THREAD, status, culi_at(file, line, call), "");
    if (strncmp(inner, "error:", 6) != 0)
        culi_say(text, "\n  the last failure inside that call:\n%s", inner);
    else /* its heading has no line, and this one replaces it */
        culi_say(text, "%s", inner + strcspn(inner, "\n"));
    return status;
}

CULI_FUNCTION void culi_expect(void) {
    CULI_THREAD.explained = cudaSuccess;
    CULI_THREAD.symbol = NULL;
}

CULI_FUNCTION cudaError_t culi_require(cudaError_t status, const char *file, size_t line, const char *call) {
    return status == cudaSuccess ? status : culi_explain_call(status, file, line, call);
}

CULI_FUNCTION CULI_MUST_USE cudaError_t culi_result(cudaError_t status) { return status; }

/* C lets any enum pass for any other. An int, such as the constant cudaSuccess, is compatible with the enum
 * below; another library's enum is compatible with neither. With Microsoft's ABI every enum is an int. */
#if defined(__cplusplus) || defined(_MSC_VER)
#define CULI_STATUS(...) culi_result(__VA_ARGS__)
#else
enum culi_int { CULI_NEGATIVE = -1 };
struct culi_only_a_cudaError_t {
    char unused;
};
cudaError_t culi_needs_a_status(struct culi_only_a_cudaError_t);
CULI_FUNCTION cudaError_t culi_from_int(int status) { return (cudaError_t)status; }

#define CULI_STATUS(...)                            \
    CULI_QUIET(cudaError_t, _Generic((__VA_ARGS__), \
                   cudaError_t: culi_result,        \
                   enum culi_int: culi_from_int,    \
                   default: culi_needs_a_status)((__VA_ARGS__)))
#endif

#define CULI_REQUIRE(text, ...) \
    culi_require((culi_expect(), CULI_STATUS(__VA_ARGS__)), __FILE__, __LINE__, text)

#define CULI_CHECK(...)                              \
    do {                                             \
        const cudaError_t culi_status = __VA_ARGS__; \
        CULI_ON_FAILURE(culi_status)                 \
    } while (0)
#define CULI_ON_FAILURE(status)                                   \
    if (status != cudaSuccess) {                                  \
        CUDA_LAUNCH_ON_ERROR(status, cuda_launch_last_message()); \
    }

#if defined(__linux__) && defined(__GNUC__) && (defined(__x86_64__) || defined(__aarch64__))

/* The thread that is ending the process. Unlike the other state, shared libraries have it in common. */
extern __attribute__((visibility("default"))) unsigned long cuda_launch_v1_exiting;
__attribute__((weak)) unsigned long cuda_launch_v1_exiting;

/* By other names, which spares each file their headers. */
unsigned long culi_pthread_self(void) __asm__("pthread_self");
unsigned culi_sleep(unsigned seconds) __asm__("sleep");
long culi_syscall(long number, ...) __asm__("syscall");
#ifdef __x86_64__
#define CULI_SYS_EXIT 60
#else
#define CULI_SYS_EXIT 93
#endif

/* Whether this is the process's first failure. Another thread's never returns. It waits, so that whoever
 * joins it does not go on, but not for ever, since that may be an exit handler. Then it ends, and not by
 * pthread_exit, whose unwinding a C++ frame could turn into an abort. */
CULI_COLD int culi_is_first_to_exit(void) {
    const unsigned long self = culi_pthread_self();
    const unsigned long first = __sync_val_compare_and_swap(&cuda_launch_v1_exiting, 0, self);
    if (first && first != self) {
        culi_sleep(2);
        culi_syscall(CULI_SYS_EXIT, 0);
    }
    return !first;
}

#define CULI_IS_EXITING __atomic_load_n(&cuda_launch_v1_exiting, __ATOMIC_RELAXED)

#else
#define CULI_IS_EXITING CULI_THREAD.exiting
CULI_COLD int culi_is_first_to_exit(void) { return !CULI_THREAD.exiting++; }
#endif

/* Calling exit during exit is undefined. So this only prints after its own exit or cudart's shutdown. */
CULI_COLD void culi_exit(cudaError_t status, const char *message) {
    fprintf(stderr, "%s\n", message);
    if ((status != cudaErrorCudartUnloading || CULI_IS_EXITING) && culi_is_first_to_exit())
        exit(EXIT_FAILURE);
}

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_H */

/* The rest executes commands, which only a .cu file and the companion headers do. Others compile sooner. */
#if !defined(CULI_EXECUTES) && (defined(__CUDACC__) || defined(CULI_COMPANION))
#define CULI_EXECUTES

#ifdef __cplusplus
extern "C++" {
#endif

/* ======== core/arguments.h: A launch's arguments in words. */

CULI_COLD int culi_is_name(char c) {
    return c == '_' || c == '$' || c & 0x80 || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

/* Where the list's item that starts at `at` ends. Angle brackets nest in types, but not in expressions. */
CULI_COLD const char *culi_item_end(const char *at, int types) {
    for (int depth = 0; *at && (depth > 0 || *at != ','); at++)
        depth +=
            (strchr(types ? "([{<" : "([{", *at) != NULL) - (strchr(types ? ")]}>" : ")]}", *at) != NULL);
    return at;
}

/* Says what the caller calls an argument: its parameter's name, its own text, or failing those its number. */
CULI_COLD void culi_say_label(char *text, const struct culi_kernel *kernel, size_t index) {
    const int types = *kernel->labels != ',';
    const char *at = types ? kernel->labels : culi_item_end(kernel->labels + 1, 0);
    const char *start = at, *end = at;
    size_t count = 0;
    for (; *at; count++) {
        at += strspn(at, ", ");
        const char *next = culi_item_end(at, types);
        if (count == index) {
            start = at;
            end = next;
        }
        at = next;
    }
    if (types) { /* the name ends the declaration, or else the parentheses of `(*name)` */
        const char *pointer = strstr(start, "(*"), *close = pointer ? strchr(pointer, ')') : NULL;
        const char *first = start;
        for (end = close && close < end ? close : end; end > first && end[-1] == ' ';)
            end--;
        for (start = end; start > first && culi_is_name(start[-1]);)
            start--;
        start = start == first ? end : start; /* a type alone */
    }
    if (count == kernel->signature.count && start < end)
        culi_say(text, "%.*s", culi_clip(start, (size_t)(end - start), 60), start);
    else
        culi_say(text, "#%zu", index + 1);
}

CULI_COLD void culi_say_value(char *text, struct culi_parameter type, const void *address) {
    union {
        unsigned char bytes[16];
        uint64_t integer; /* CUDA's hosts are little-endian */
        float f32;
        double f64;
    } value = {{0}};
    const size_t shown = type.size < sizeof value ? type.size : sizeof value;
    memcpy(&value, address, shown);
    if (type.kind == CULI_BYTES || type.size > 8) {
        for (size_t i = 0; i < shown; i++)
            culi_say(text, "%c%02x", i ? ' ' : '{', value.bytes[i]);
        culi_say(text, "%s}", shown < type.size ? " ..." : "");
    } else if (type.kind == CULI_REAL) {
        culi_say(text, "%.*g", type.size == 4 ? 7 : 15, type.size == 4 ? (double)value.f32 : value.f64);
    } else if (type.kind == CULI_POINTER) {
        culi_say(text, "%#llx", (unsigned long long)value.integer);
    } else {
        const uint64_t sign =
            type.kind == CULI_SIGNED ? value.integer & (uint64_t)1 << (type.size * 8 - 1) : 0;
        culi_say(text, "%s%llu", sign ? "-" : "",
                 (unsigned long long)(sign ? 2 * sign - value.integer : value.integer));
    }
}

CULI_COLD void culi_say_arguments(char *text, const struct culi_command *command) {
    const struct culi_signature *signature = &command->kernel.exported->signature;
    for (size_t i = 0; i < signature->count; i++) {
        culi_say(text, "%s", i ? ", " : "");
        culi_say_label(text, &command->kernel, i);
        culi_say(text, " = ");
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it does not tie an array to its count */
        culi_say_value(text, signature->parameters[i], command->values[i]);
    }
}

CULI_COLD void culi_say_axes(char *text, const char *what, dim3 axes) {
    culi_say(text, "%s (%u, %u, %u)", what, axes.x, axes.y, axes.z);
}

/* ======== core/driver.h: The few things that only the driver can be asked. */

/* Sets a pointer to a function of the driver's, as it was in that version. Its codes are the runtime's. */
CULI_COLD cudaError_t culi_from_driver(void *function, const char *name, unsigned version) {
    void *address = NULL;
#if CUDART_VERSION >= 12050
    CULI_PASS(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault, NULL));
#else
    if (version <= CUDART_VERSION)
        CULI_PASS(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, NULL));
#endif
    memcpy(function, &address, sizeof address);
    return address ? cudaSuccess : cudaErrorInsufficientDriver;
}

/* The runtime has no way to ask which context a stream is in, or whether a context is gone. */
struct culi_context_calls {
    cudaError_t(CUDARTAPI *of_stream)(cudaStream_t, void **);
    cudaError_t(CUDARTAPI *id)(void *, unsigned long long *);
    cudaError_t(CUDARTAPI *push)(void *);
    cudaError_t(CUDARTAPI *pop)(void **);
    cudaError_t(CUDARTAPI *of_pointer)(unsigned, int *, void **, const void *);
};

CULI_COLD cudaError_t culi_find_context_calls(struct culi_context_calls *calls) {
    CULI_PASS(culi_from_driver(&calls->id, "cuCtxGetId", 12000));
    CULI_PASS(culi_from_driver(&calls->push, "cuCtxPushCurrent", 12000));
    CULI_PASS(culi_from_driver(&calls->pop, "cuCtxPopCurrent", 12000));
    CULI_PASS(culi_from_driver(&calls->of_pointer, "cuPointerGetAttributes", 12000));
    return culi_from_driver(&calls->of_stream, "cuStreamGetCtx", 12000); /* last: it vouches for the rest */
}

/* A context. After cudaDeviceReset its handle comes back, with another id. */
struct culi_home {
    void *context;
    unsigned long long id;
};

/* The graphs and events of a context that is gone went with it, and touching one crashes. */
CULI_FUNCTION int culi_is_gone(const struct culi_context_calls *calls, struct culi_home home) {
    unsigned long long id = home.id;
    return home.context && (calls->id(home.context, &id) == cudaErrorContextIsDestroyed || id != home.id);
}

CULI_FUNCTION cudaError_t culi_find_home(struct culi_context_calls *calls, cudaStream_t stream,
                                         struct culi_home *home) {
    if (!calls->of_stream)
        CULI_PASS(culi_find_context_calls(calls));
    CULI_PASS(calls->of_stream(stream, &home->context));
    return calls->id(home->context, &home->id);
}

/* ======== core/profile.h: CUDA_LAUNCH_PROFILE: events around each command, read once they have passed, and a table at exit. */

enum { CULI_MOST_ROWS = 1024, CULI_TIMERS = 4096 };

struct culi_row {
    char name[200];
    unsigned long long count, timed;
    double milliseconds; /* of those that were timed */
};

struct culi_timer {
    cudaEvent_t start, stop; /* NULL if this command is not timed */
    struct culi_home home;
    struct culi_row *row;
    int counts;
};

struct culi_profile {
    struct culi_context_calls calls;
    struct culi_row rows[CULI_MOST_ROWS + 1]; /* a hash table, and one more for all that it has no room for */
    struct culi_timer timers[CULI_TIMERS];    /* a ring of those that have yet to be read */
    unsigned oldest, next;
};

/* The only state that threads share. It is made at the first command, and the lock is never held for long. */
CULI_ONE_COPY(struct culi_profile *culi_abi2_profile);
CULI_ONE_COPY(long culi_abi2_profile_lock);

CULI_FUNCTION void culi_lock_profile(long held) {
    while (CULI_EXCHANGE(&culi_abi2_profile_lock, held) && held)
        continue;
}

CULI_COLD struct culi_row *culi_find_row(struct culi_profile *profile, struct culi_site site,
                                         const char *noun) {
    char name[sizeof profile->rows->name];
    const char *file = site.file ? site.file : "";
    uint64_t hash = 0;
    file += strlen(file) > 100 ? strlen(file) - 100 : 0;
    while ((*file & 0xC0) == 0x80)
        file++;
    const int used = site.file ? snprintf(name, sizeof name, "%s:%zu: ", file, site.line) : 0;
    snprintf(name + used, sizeof name - (size_t)used, "%s%.*s", noun,
             culi_clip(site.name, strlen(site.name), 60), site.name);
    for (const char *at = name; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    for (unsigned probe = 0; probe < CULI_MOST_ROWS; probe++) {
        struct culi_row *row = &profile->rows[((culi_mix(hash) >> 40) + probe) % CULI_MOST_ROWS];
        if (!row->count)
            memcpy(row->name, name, sizeof name);
        if (strcmp(row->name, name) == 0)
            return row;
    }
    snprintf(profile->rows[CULI_MOST_ROWS].name, sizeof name, "all others");
    return &profile->rows[CULI_MOST_ROWS];
}

CULI_COLD void culi_drop_timer(struct culi_timer *timer) {
    if (timer->start)
        (void)cudaEventDestroy(timer->start);
    if (timer->stop)
        (void)cudaEventDestroy(timer->stop);
    timer->start = timer->stop = NULL;
}

/* Reads the timers that have stopped, oldest first; or, at exit, waits for all of them. */
CULI_COLD void culi_read_timers(struct culi_profile *profile, int wait) {
    for (; profile->oldest != profile->next; profile->oldest++) {
        struct culi_timer *timer = &profile->timers[profile->oldest % CULI_TIMERS];
        float milliseconds = 0;
        if (culi_is_gone(&profile->calls, timer->home))
            continue;
        const cudaError_t status = wait ? cudaEventSynchronize(timer->stop) : cudaEventQuery(timer->stop);
        if (status == cudaErrorNotReady)
            return;
        if (status == cudaSuccess &&
            cudaEventElapsedTime(&milliseconds, timer->start, timer->stop) == cudaSuccess) {
            timer->row->timed++;
            timer->row->milliseconds += (double)milliseconds;
        }
        culi_drop_timer(timer);
    }
}

/* Those that were not timed count as the mean of the rest. */
CULI_COLD double culi_total(const struct culi_row *row) {
    return row->timed ? row->milliseconds / (double)row->timed * (double)row->count : 0;
}

CULI_COLD void culi_print_profile(void) {
    struct culi_profile *profile = culi_abi2_profile;
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    char printed[CULI_MOST_ROWS + 1] = {0};
    culi_lock_profile(1);
    culi_read_timers(profile, 1);
    fprintf(stderr, "profile: CUDA: time on the device\n%12s %10s %12s  %s\n", "total ms", "count", "mean us",
            "where");
    for (;;) {
        const struct culi_row *row = NULL;
        for (const struct culi_row *each = profile->rows; each <= profile->rows + CULI_MOST_ROWS; each++)
            if (each->count && !printed[each - profile->rows] && (!row || culi_total(each) > culi_total(row)))
                row = each;
        if (!row)
            break;
        printed[row - profile->rows] = 1;
        fprintf(stderr, "%12.3f %10llu %12.1f  %s", culi_total(row), row->count,
                culi_total(row) * 1e3 / (double)row->count, row->name);
        if (row->timed < row->count)
            fprintf(stderr, " (%llu of them timed)", row->timed);
        fputc('\n', stderr);
    }
    culi_lock_profile(0);
    culi_capture_mode(mode);
}

/* A capture runs nothing, so nothing in one counts. An exit handler that is set after cudart's runs before
 * it. */
CULI_COLD struct culi_timer culi_start_timer(cudaStream_t stream) {
    struct culi_timer timer = {NULL, NULL, {NULL, 0}, NULL, 0};
    const cudaError_t pending = cudaPeekAtLastError();
    timer.counts = !culi_is_capturing(stream);
    culi_lock_profile(1);
    if (timer.counts && !culi_abi2_profile) {
        culi_abi2_profile = (struct culi_profile *)calloc(1, sizeof *culi_abi2_profile);
        if (culi_abi2_profile)
            atexit(culi_print_profile);
    }
    struct culi_profile *profile = culi_abi2_profile;
    timer.counts &= profile != NULL;
    const int wanted = timer.counts && profile->next - profile->oldest < CULI_TIMERS &&
                       cudaEventCreate(&timer.start) == cudaSuccess &&
                       culi_find_home(&profile->calls, cudaStreamLegacy, &timer.home) == cudaSuccess;
    culi_lock_profile(0);
    if (!wanted || cudaEventCreate(&timer.stop) != cudaSuccess ||
        cudaEventRecord(timer.start, stream) != cudaSuccess)
        culi_drop_timer(&timer);
    culi_leave_no_error(pending);
    return timer;
}

/* `status` is the command's. `noun` comes before the site's name in the table. */
CULI_COLD void culi_stop_timer(struct culi_timer timer, cudaStream_t stream, struct culi_site site,
                               const char *noun, cudaError_t status) {
    if (!timer.counts)
        return;
    const cudaError_t pending = cudaPeekAtLastError();
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    const int timed =
        status == cudaSuccess && timer.stop && cudaEventRecord(timer.stop, stream) == cudaSuccess;
    culi_lock_profile(1);
    struct culi_profile *profile = culi_abi2_profile;
    culi_read_timers(profile, 0);
    if (status == cudaSuccess) {
        timer.row = culi_find_row(profile, site, noun);
        timer.row->count++;
    }
    if (timed && profile->next - profile->oldest < CULI_TIMERS)
        profile->timers[profile->next++ % CULI_TIMERS] = timer;
    else
        culi_drop_timer(&timer);
    culi_lock_profile(0);
    culi_capture_mode(mode);
    culi_leave_no_error(pending);
}

/* ======== core/execute.h: The one path of every command: resolve it, watch it if asked, run it, and explain a failure. */

enum { CULI_MAX_ATTRIBUTES = 16 };

/* A command on its way to the runtime, with its config resolved as far as it has got. */
struct culi_plan {
    const struct culi_command *command;
    const void *handle;
    cudaLaunchConfig_t launch;
    cudaLaunchAttribute attributes[CULI_MAX_ATTRIBUTES + CULI_OPTIONS_SIZE / sizeof(int)];
    char *cause; /* the lines that follow a failure's heading, once they are known */
};

/* What is particular to one kind of command. All but the first two may be NULL. */
struct culi_verb {
    const char *noun; /* comes before the site's name in a message */
    cudaError_t (*run)(struct culi_plan *);
    void (*describe)(char *text, const struct culi_plan *); /* the lines that end a message */
    cudaError_t (*resolve)(struct culi_plan *);
    cudaError_t (*check)(struct culi_plan *); /* debug mode's own checks */
    void (*trace)(char *text, const struct culi_plan *);
    void (*find_cause)(struct culi_plan *, cudaError_t); /* where the status alone may not say */
};

CULI_FUNCTION void culi_begin(struct culi_plan *plan, const struct culi_command *command) {
    const cuda_launch_config *config = command->config;
    plan->command = command;
    plan->handle = NULL;
    plan->launch.gridDim = config->grid;
    plan->launch.blockDim = config->block;
    plan->launch.dynamicSmemBytes = config->shared;
    plan->launch.stream = config->stream ? config->stream : command->default_stream;
    plan->launch.attrs = NULL;
    plan->launch.numAttrs = 0;
    plan->cause = command->thread->cause;
    plan->cause[0] = '\0';
}

/* Gives a plan's failure its cause, and returns `status`. */
CULI_COLD CULI_PRINTF(3, 4) cudaError_t
    culi_refuse(struct culi_plan *plan, cudaError_t status, const char *cause, ...) {
    va_list values;
    va_start(values, cause);
    culi_say(plan->cause, "\n  cause: ");
    culi_vsay(plan->cause, cause, values);
    va_end(values);
    return status;
}

CULI_FUNCTION unsigned culi_flag(const char *variable, unsigned flag) {
    const char *value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0 ? flag : 0;
}

CULI_FUNCTION unsigned culi_mode(struct culi_thread *thread) {
    if (!thread->mode)
        thread->mode = CULI_MODE_READ | culi_flag("CUDA_LAUNCH_DEBUG", CULI_DEBUG) |
                       culi_flag("CUDA_LAUNCH_TRACE", CULI_TRACE) |
                       culi_flag("CUDA_LAUNCH_PROFILE", CULI_PROFILE);
    return thread->mode;
}

/* Adds to the thread's list of recent work. */
CULI_FUNCTION void culi_note(struct culi_thread *thread, struct culi_site site, const char *alias) {
    thread->recent[thread->commands++ % CULI_RECENT] =
        CULI_RARELY(alias != NULL) ? culi_at(NULL, 0, alias) : site;
}

CULI_FUNCTION cudaError_t culi_run(const struct culi_verb *verb, struct culi_plan *plan) {
    CULI_PASS(verb->run(plan));
    culi_note(plan->command->thread, plan->command->site, plan->command->alias);
    return cudaSuccess;
}

/* The same, with a timer if the profile is on. */
CULI_COLD cudaError_t culi_run_timed(const struct culi_verb *verb, struct culi_plan *plan) {
    if (!(plan->command->thread->mode & CULI_PROFILE))
        return culi_run(verb, plan);
    const struct culi_timer timer = culi_start_timer(plan->launch.stream);
    const cudaError_t status = culi_run(verb, plan);
    culi_stop_timer(timer, plan->launch.stream, plan->command->site, "", status);
    return status;
}

CULI_COLD cudaError_t culi_wait(cudaStream_t stream) {
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t status = cudaStreamSynchronize(stream);
    culi_capture_mode(mode);
    return status;
}

CULI_COLD void culi_trace(const struct culi_verb *verb, const struct culi_plan *plan) {
    char line[CULI_TEXT_SIZE] = "";
    culi_say_place(line, plan->command->site);
    culi_say(line, "trace: CUDA: %s", plan->command->site.name);
    verb->trace(line, plan);
    fprintf(stderr, "%s\n", line);
}

/* A block that was left by longjmp may have been ended by another thread. */
CULI_FUNCTION int culi_is_in_block(struct culi_thread *thread) {
    if (thread->mode & CULI_IN_BLOCK && !culi_is_capturing(thread->block_stream))
        thread->mode &= ~(unsigned)CULI_IN_BLOCK;
    return (thread->mode & CULI_IN_BLOCK) != 0;
}

/* Inside a batch's block, work for a stream outside the capture would run ahead of the block's. */
CULI_COLD cudaError_t culi_check_stream(struct culi_plan *plan) {
    struct culi_thread *thread = plan->command->thread;
    cudaStream_t stream = plan->launch.stream;
    if (!culi_is_in_block(thread) || (stream != cudaStreamLegacy && culi_is_capturing(stream)))
        return cudaSuccess;
    thread->stray = plan->command->site;
    return culi_refuse(plan, cudaErrorStreamCaptureIsolation,
                       "it is inside the block at %s:%zu, but its stream is not being captured"
                       "\n  fix: name the block's stream in the config",
                       thread->block.file, thread->block.line);
}

/* Warns, once for a line, of a launch that runs before work that was added to a batch earlier. */
CULI_COLD void culi_check_order(const struct culi_command *command) {
    struct culi_thread *thread = command->thread;
    const size_t place = (uintptr_t)command->site.file + command->site.line;
    char text[CULI_TEXT_SIZE] = "";
    if (!thread->waiting_batch || command->batched || thread->warned[place % CULI_RECENT] == place)
        return;
    thread->warned[place % CULI_RECENT] = place;
    culi_say_place(text, command->site);
    culi_say(text, "warning: CUDA: launch of %s overtakes work that waits in a batch\n  waiting: ",
             command->site.name);
    culi_say_place(text, thread->waiting);
    fprintf(stderr, "%s%s\n  fix: add it with CUDA_BATCH_ADD, or submit the batch first\n", text,
            thread->waiting.name);
}

/* A capture runs nothing, so there is nothing to wait for. */
CULI_COLD cudaError_t culi_debug(const struct culi_verb *verb, struct culi_plan *plan) {
    const int waits = !culi_is_capturing(plan->launch.stream);
    if (waits) {
        culi_check_order(plan->command);
        CULI_PASS(culi_wait(plan->launch.stream)); /* earlier work keeps its own fault */
    }
    if (verb->check)
        CULI_PASS(verb->check(plan));
    CULI_PASS(culi_run_timed(verb, plan));
    const cudaError_t status = waits ? culi_wait(plan->launch.stream) : cudaSuccess;
    if (culi_is_fault(status))
        culi_refuse(plan, status,
                    "the device faulted while this launch ran"
                    "\n  fix: run under compute-sanitizer to find the line in the kernel");
    return status;
}

/* The description comes last, so that a long list of arguments cannot push the cause out of the message. */
CULI_OUT_OF_LINE cudaError_t culi_explain(const struct culi_verb *verb, struct culi_plan *plan,
                                          cudaError_t status) {
    struct culi_thread *thread = plan->command->thread;
    const cudaError_t pending = cudaPeekAtLastError();
    if (!*plan->cause && verb->find_cause)
        verb->find_cause(plan, status);
    if (!*plan->cause)
        culi_explain_status(plan->cause, thread, status);
    culi_leave_no_error(pending);
    culi_say(culi_heading(thread, status, plan->command->site, verb->noun), "%s", plan->cause);
    if (verb->describe)
        verb->describe(thread->message, plan);
    memset(thread->memos, 0, sizeof thread->memos); /* in case a stale one was to blame */
    return status;
}

/* Runs a command under the modes that are on. The first one reads them. */
CULI_OUT_OF_LINE cudaError_t culi_watch(const struct culi_verb *verb, struct culi_plan *plan) {
    const unsigned mode = culi_mode(plan->command->thread);
    if (mode & CULI_IN_BLOCK && plan->launch.stream != plan->command->thread->block_stream)
        CULI_PASS(culi_check_stream(plan));
    if (mode & CULI_TRACE && verb->trace)
        culi_trace(verb, plan);
    return mode & CULI_DEBUG ? culi_debug(verb, plan) : culi_run_timed(verb, plan);
}

CULI_FUNCTION cudaError_t culi_execute(const struct culi_verb *verb, const struct culi_command *command) {
    struct culi_plan plan;
    culi_begin(&plan, command);
    cudaError_t status = verb->resolve ? verb->resolve(&plan) : cudaSuccess;
    if (status == cudaSuccess)
        status = CULI_RARELY(command->thread->mode != CULI_MODE_READ) ? culi_watch(verb, &plan)
                                                                      : culi_run(verb, &plan);
    return CULI_RARELY(status != cudaSuccess) ? culi_explain(verb, &plan, status) : status;
}

/* ======== core/memo.h: What is remembered of a kernel, since asking at each launch would be slow; and the first such thing, its
 * opt-in for shared memory. */

enum culi_question {
    CULI_SHARED_ANYWAY, /* dynamic bytes that need no opt-in, on any device */
    CULI_SHARED_OPTED,  /* dynamic bytes opted in to, on one device */
    CULI_OWN_CLUSTER,   /* its three axes, and enum culi_trait */
    CULI_OWN_BLOCK,     /* likewise */
    CULI_ROOM,      /* a shared size, and the blocks of that size that one device's multiprocessor holds */
    CULI_BEST_BLOCK /* plus that number of blocks: the best and the most threads, on one device */
};

/* Finds or makes this kernel's memo, and returns its answer. A crowded table forgets, which costs only asking
 * again. So an answer is good until the next call. */
CULI_FUNCTION unsigned *culi_recall(const struct culi_plan *plan, unsigned question, int device) {
    const struct culi_memo blank = {
        plan->handle, plan->command->kernel.exported->serial, question + ((unsigned)device << 16), {0}};
    const uint64_t home = culi_mix((uintptr_t)blank.handle + ((uint64_t)blank.question << 32)) >> 40;
    struct culi_memo *memo = NULL;
    for (unsigned probe = 0; probe < 16; probe++) {
        memo = &plan->command->thread->memos[(home + probe) % CULI_MEMOS];
        if (memo->handle == blank.handle && memo->serial == blank.serial && memo->question == blank.question)
            return memo->answer;
        if (!memo->handle)
            break;
    }
    *memo = blank;
    return memo->answer;
}

/* Static and dynamic shared memory above 48 KiB need an opt-in, per kernel and device. It is always to the
 * device's maximum, so threads cannot lower each other's. `raised` says whether one was needed. */
CULI_FUNCTION cudaError_t culi_opt_in(struct culi_plan *plan, int *raised) {
    struct cudaFuncAttributes kernel;
    int device = 0;
    CULI_PASS(cudaGetDevice(&device));

    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    const size_t wanted = plan->launch.dynamicSmemBytes, fixed = kernel.sharedSizeBytes;
    const size_t anyway = (size_t)culi_ask(cudaDevAttrMaxSharedMemoryPerBlock, device);
    const size_t most = (size_t)culi_ask(cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    if (fixed > most || wanted > most - fixed)
        return cudaErrorInvalidValue; /* not left to the runtime, which takes 2^32 + 16 for 16 */

    if (fixed < anyway && culi_devices_are_alike()) /* another architecture may have another static size */
        *culi_recall(plan, CULI_SHARED_ANYWAY, 0) = (unsigned)(anyway - fixed);

    size_t allowed = (size_t)kernel.maxDynamicSharedSizeBytes;
    *raised = wanted > allowed;
    if (*raised) {
        allowed = most - fixed;
        CULI_PASS(
            cudaFuncSetAttribute(plan->handle, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)allowed));
    }
    *culi_recall(plan, CULI_SHARED_OPTED, device) = (unsigned)allowed;
    return cudaSuccess;
}

/* A memo can be stale: cudaDeviceReset may undo an opt-in. Then the launch fails, is mended and tried again.
 * But a failed launch invalidates a capture, so there the memo is not trusted. */
CULI_FUNCTION cudaError_t culi_resolve_shared(struct culi_plan *plan) {
    const size_t wanted = plan->launch.dynamicSmemBytes;
    int device = 0, raised = 0;
    if (wanted <= *culi_recall(plan, CULI_SHARED_ANYWAY, 0))
        return cudaSuccess;
    CULI_PASS(cudaGetDevice(&device));
    if (wanted <= *culi_recall(plan, CULI_SHARED_OPTED, device) && !culi_is_capturing(plan->launch.stream))
        return cudaSuccess;
    return culi_opt_in(plan, &raised);
}

/* ======== core/fit.h: CUDA_GRID_FOR and CUDA_BLOCK_AUTO: a grid and a block that fit the work, the kernel and the device. */

/* The last attribute of that kind, whether it came from a field or raw; or NULL. */
CULI_FUNCTION const cudaLaunchAttributeValue *culi_attribute(const struct culi_plan *plan,
                                                             cudaLaunchAttributeID id) {
    for (unsigned i = plan->launch.numAttrs; i-- > 0;)
        if (plan->attributes[i].id == id)
            return &plan->attributes[i].val;
    return NULL;
}

CULI_FUNCTION dim3 culi_at_least_1(unsigned x, unsigned y, unsigned z) {
    return culi_dim3(x ? x : 1, y ? y : 1, z ? z : 1);
}

/* The cluster that the config gives; failing that, `own`. */
CULI_FUNCTION dim3 culi_cluster(const struct culi_plan *plan, dim3 own) {
    const cudaLaunchAttributeValue *value = culi_attribute(plan, cudaLaunchAttributeClusterDimension);
    return value ? culi_at_least_1(value->clusterDim.x, value->clusterDim.y, value->clusterDim.z) : own;
}

enum culi_trait {
    CULI_KNOWN = 1,
    CULI_MAY_CLUSTER = 2,  /* the device has clusters, and the kernel has none of its own */
    CULI_MUST_CLUSTER = 4, /* it has __cluster_dims__, perhaps with no size */
    CULI_FIXED_BLOCK = 8   /* it has __block_size__, and so its grid counts clusters */
};

/* What a kernel's own attributes ask of a launch. An axis that they leave open is 1. */
struct culi_traits {
    dim3 cluster, block;
    unsigned flags;
};

/* No call tells a kernel's __block_size__, but a graph takes no node of any other block, save (1, 1, 1). */
CULI_COLD cudaError_t culi_find_own_block(const struct culi_plan *plan, dim3 cluster, unsigned *answer) {
    struct cudaKernelNodeParams trial = {culi_writable(plan->handle),
                                         cluster,
                                         {1, 1, 1},
                                         0,
                                         (void **)culi_writable((const void *)plan->command->values),
                                         NULL};
    const cudaError_t pending = cudaPeekAtLastError();
    cudaGraph_t graph = NULL;
    cudaGraphNode_t node = NULL;
    dim3 *block = &trial.blockDim;
    int found = 0;
    CULI_PASS(cudaGraphCreate(&graph, 0));
    for (block->z = 1; !found && block->z <= 64; block->z++)
        for (block->y = 1; !found && block->y * block->z <= 1024; block->y++)
            for (block->x = block->y * block->z > 1 ? 1 : 2; !found && block->x * block->y * block->z <= 1024;
                 block->x++) {
                found = cudaGraphAddKernelNode(&node, graph, NULL, 0, &trial) == cudaSuccess;
                if (found)
                    memcpy(answer, block, sizeof *block);
            }
    *block = culi_dim3(3, 1, 1); /* a kernel that also takes this one only had its cluster set at run time */
    found &= answer[0] != 2 || cudaGraphAddKernelNode(&node, graph, NULL, 0, &trial) != cudaSuccess;
    answer[3] = (unsigned)(CULI_KNOWN + found * CULI_FIXED_BLOCK);
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    (void)cudaGraphDestroy(graph);
    culi_capture_mode(mode);
    culi_leave_no_error(pending);
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_find_own_cluster(const struct culi_plan *plan, unsigned *answer) {
    struct cudaFuncAttributes kernel;
    int device = 0;
    CULI_PASS(cudaGetDevice(&device));
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    answer[0] = (unsigned)kernel.requiredClusterWidth;
    answer[1] = (unsigned)kernel.requiredClusterHeight;
    answer[2] = (unsigned)kernel.requiredClusterDepth;
    answer[3] = (unsigned)(culi_devices_are_alike() * CULI_KNOWN +
                           (kernel.clusterDimMustBeSet != 0) * CULI_MUST_CLUSTER +
                           (!answer[0] && culi_ask(cudaDevAttrClusterLaunch, device)) * CULI_MAY_CLUSTER);
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_read_traits(const struct culi_plan *plan, struct culi_traits *traits) {
    unsigned *answer = culi_recall(plan, CULI_OWN_CLUSTER, 0);
    if (!(answer[3] & CULI_KNOWN))
        CULI_PASS(culi_find_own_cluster(plan, answer));
    traits->cluster = culi_at_least_1(answer[0], answer[1], answer[2]);
    traits->block = culi_dim3(1, 1, 1);
    traits->flags = answer[3];
    if (!answer[0] || traits->flags & CULI_MUST_CLUSTER)
        return cudaSuccess;
    answer = culi_recall(plan, CULI_OWN_BLOCK, 0);
    if (!answer[3])
        CULI_PASS(culi_find_own_block(plan, traits->cluster, answer));
    traits->flags |= answer[3];
    if (traits->flags & CULI_FIXED_BLOCK)
        traits->block = culi_at_least_1(answer[0], answer[1], answer[2]);
    return cudaSuccess;
}

/* The block size that keeps most threads resident. Among equals it takes the nearest to 256, since smaller
 * blocks spread a small grid over more of the device. */
CULI_COLD cudaError_t culi_search_block(const struct culi_plan *plan, unsigned *answer) {
    struct cudaFuncAttributes kernel;
    int most = -1, best = 0;
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    const int limit = kernel.maxThreadsPerBlock; /* reflects launch bounds and registers */
    for (int size = limit < 32 ? limit : limit / 32 * 32; size > 0; size -= 32) {
        int blocks = 0;
        CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, plan->handle, size,
                                                                plan->launch.dynamicSmemBytes));
        if (blocks * size > most || (blocks * size == most && size >= 256)) {
            most = blocks * size;
            best = size;
        }
    }
    answer[0] = (unsigned)best;
    answer[1] = (unsigned)limit;
    return cudaSuccess;
}

/* A shared size counts in that search only by how many blocks it leaves room for, so many sizes share one. */
CULI_FUNCTION cudaError_t culi_count_room(struct culi_plan *plan, int device, int *blocks) {
    const size_t shared = plan->launch.dynamicSmemBytes;
    const unsigned *last = culi_recall(plan, CULI_ROOM, device);
    int raised = 0;
    *blocks = last[0] == shared ? (int)last[1] : 0;
    if (*blocks)
        return cudaSuccess;
    CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, plan->handle, 1, shared));
    if (!*blocks) { /* a reset has undone the opt-in */
        CULI_PASS(culi_opt_in(plan, &raised));
        CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, plan->handle, 1, shared));
    }
    unsigned *answer = culi_recall(plan, CULI_ROOM, device);
    answer[0] = (unsigned)shared;
    answer[1] = (unsigned)*blocks;
    return cudaSuccess;
}

/* Blocks for `count` threads, in whole clusters. No step can overflow: each result is a double. */
CULI_FUNCTION double culi_cover(double count, unsigned block, unsigned cluster) {
    const uint64_t step = (uint64_t)(block ? block : 1) * cluster;
    if (count >= 1e18)
        return count * cluster / (double)step;
    const uint64_t whole = (uint64_t)count,
                   steps = whole / step + (whole % step != 0 || (double)whole < count);
    return (double)steps * cluster;
}

/* For two or three counts, a row of the block is one warp. */
CULI_FUNCTION dim3 culi_usual_block(const double *counts, unsigned threads) {
    const unsigned warps = threads / 32, depth = counts[2] <= 1   ? 1
                                                 : warps % 4 == 0 ? 4
                                                 : warps % 2 == 0 ? 2
                                                                  : 1;
    return warps == 0 || (counts[1] <= 1 && counts[2] <= 1) ? culi_dim3(threads, 1, 1)
                                                            : culi_dim3(32, warps / depth, depth);
}

/* Where the usual block would need more grid than any device has, this starts from the least that does not,
 * and widens it to `threads`. If there is none within `most` threads, the launch's failure says why. */
CULI_FUNCTION dim3 culi_auto_block(const double *counts, dim3 cluster, unsigned threads, unsigned most) {
    const dim3 usual = culi_usual_block(counts, threads);
    const unsigned grid[] = {INT_MAX / cluster.x * cluster.x, 65535 / cluster.y * cluster.y,
                             65535 / cluster.z * cluster.z};
    if (counts[0] <= (double)usual.x * grid[0] && counts[1] <= (double)usual.y * grid[1] &&
        counts[2] <= (double)usual.z * grid[2])
        return usual;
    const double x = culi_cover(counts[0], grid[0], 1), y = culi_cover(counts[1], grid[1], 1),
                 z = culi_cover(counts[2], grid[2], 1);
    if (x * y * z > most || z > 64)
        return usual;
    dim3 block = culi_dim3((unsigned)x, (unsigned)y, (unsigned)z);
    while (block.x < counts[0] && (block.x + 1) * block.y * block.z <= threads)
        block.x++;
    while (block.x * (block.y + 1) * block.z <= threads)
        block.y++;
    return block;
}

CULI_FUNCTION cudaError_t culi_resolve_block(struct culi_plan *plan, dim3 cluster) {
    int device = 0, room = 0;
    CULI_PASS(cudaGetDevice(&device));
    if (plan->launch.dynamicSmemBytes)
        CULI_PASS(culi_count_room(plan, device, &room));
    unsigned *answer = culi_recall(plan, CULI_BEST_BLOCK + (unsigned)room, device);
    if (!answer[0])
        CULI_PASS(culi_search_block(plan, answer));
    plan->launch.blockDim =
        culi_auto_block(plan->command->config->impl_numbers, cluster, answer[0], answer[1]);
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_refuse_number(struct culi_plan *plan, const char *what, double number) {
    return culi_refuse(plan, cudaErrorInvalidValue,
                       "%s is %.17g, which %s"
                       "\n  fix: check the arithmetic that gave it",
                       what, number,
                       culi_is_count(number)    ? "does not fit in 32 bits"
                       : culi_is_count(-number) ? "is negative"
                                                : "is not a finite number");
}

CULI_FUNCTION cudaError_t culi_resolve_grid(struct culi_plan *plan, dim3 block, dim3 cluster) {
    static const char *const names[] = {"grid.x", "grid.y", "grid.z"};
    const double *counts = plan->command->config->impl_numbers;
    const double blocks[] = {culi_cover(counts[0], block.x, cluster.x),
                             culi_cover(counts[1], block.y, cluster.y),
                             culi_cover(counts[2], block.z, cluster.z)};
    for (int axis = 0; axis < 3; axis++)
        if (blocks[axis] > UINT_MAX)
            return culi_refuse_number(plan, names[axis], blocks[axis]);
    plan->launch.gridDim = culi_dim3((unsigned)blocks[0], (unsigned)blocks[1], (unsigned)blocks[2]);
    return cudaSuccess;
}

/* Fills in what `form` leaves to the launch. */
CULI_FUNCTION cudaError_t culi_fit(struct culi_plan *plan, unsigned form) {
    struct culi_traits own;
    CULI_PASS(culi_read_traits(plan, &own));
    const dim3 cluster = culi_cluster(plan, own.cluster);
    if (own.flags & CULI_FIXED_BLOCK) {
        const dim3 threads = {own.block.x * cluster.x, own.block.y * cluster.y, own.block.z * cluster.z};
        plan->launch.blockDim = form & CULI_AUTO_BLOCK ? own.block : plan->launch.blockDim;
        return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, threads, culi_dim3(1, 1, 1)) : cudaSuccess;
    }
    if (form & CULI_AUTO_BLOCK)
        CULI_PASS(culi_resolve_block(plan, cluster));
    return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, plan->launch.blockDim, cluster) : cudaSuccess;
}

/* ======== core/resolve.h: Checks a launch, and turns its config into the runtime's. */

/* Starts a cause that is about one argument; the caller ends the sentence. */
CULI_COLD char *culi_blame(struct culi_plan *plan, const char *noun, size_t index) {
    culi_refuse(plan, cudaErrorInvalidValue, "%s ", noun);
    culi_say_label(plan->cause, &plan->command->kernel, index);
    return plan->cause;
}

/* Whether two files' views of a parameter cannot both be right. An integer may hold a pointer's address. */
CULI_FUNCTION int culi_clashes(struct culi_parameter a, struct culi_parameter b) {
    return a.size != b.size || (CULI_RARELY(a.number != b.number) && a.number && b.number &&
                                !((a.number ^ b.number) & CULI_POINTED_TO));
}

CULI_COLD void culi_say_number(char *text, unsigned number) {
    const unsigned size = number % CULI_FLOATING;
    culi_say(text, "%s", number & CULI_POINTED_TO ? "a pointer to " : "");
    if (number & CULI_FLOATING)
        culi_say(text, "%s", size == 4 ? "float" : size == 8 ? "double" : "long double");
    else
        culi_say(text, "an integer of %u bytes", size);
}

/* Says what the parameter is `here`, which is `where`, and what it is `there`. */
CULI_COLD void culi_say_clash(char *text, struct culi_parameter here, const char *where,
                              struct culi_parameter there) {
    if (here.size != there.size) {
        culi_say(text, " is %zu bytes %s, but %zu", here.size, where, there.size);
        return;
    }
    culi_say(text, " is ");
    culi_say_number(text, here.number);
    culi_say(text, " %s, but ", where);
    culi_say_number(text, there.number);
}

/* Whether the caller and the kernel's owner agree on the parameters. */
CULI_FUNCTION int culi_agrees(const struct culi_kernel *kernel) {
    const struct culi_signature here = kernel->signature, there = kernel->exported->signature;

    if (kernel->exported->absent || here.count != there.count)
        return 0;
    for (size_t i = 0; i < here.count; i++)
        if (culi_clashes(here.parameters[i], there.parameters[i]))
            return 0;
    return 1;
}

CULI_COLD cudaError_t culi_refuse_kernel(struct culi_plan *plan) {
    const struct culi_kernel *kernel = &plan->command->kernel;
    const struct culi_signature here = kernel->signature, there = kernel->exported->signature;
    if (kernel->exported->absent)
        return culi_refuse(plan, cudaErrorInvalidDeviceFunction, "%s", kernel->exported->absent);
    if (here.count != there.count)
        culi_refuse(plan, cudaErrorInvalidValue,
                    "the kernel has %zu parameters in this file, but %zu where it is exported", here.count,
                    there.count);
    for (size_t i = 0; !*plan->cause && i < here.count; i++)
        if (culi_clashes(here.parameters[i], there.parameters[i])) {
            culi_say_clash(culi_blame(plan, "parameter", i), here.parameters[i], "in this file",
                           there.parameters[i]);
            culi_say(plan->cause, " where the kernel is exported");
        }
    culi_say(plan->cause, "\n  fix: build both files from the same headers, with the same -D options");
    return cudaErrorInvalidValue;
}

CULI_FUNCTION cudaLaunchAttributeValue *culi_add_attribute(struct culi_plan *plan, cudaLaunchAttributeID id) {
    cudaLaunchAttribute *attribute = &plan->attributes[plan->launch.numAttrs++];
    memset(attribute, 0, sizeof *attribute);
    attribute->id = id;
    plan->launch.attrs = plan->attributes;
    return &attribute->val;
}

/* A cluster of one is a cluster, except where it could only do harm: on a device that has none, against the
 * kernel's own, and in a cooperative grid that can do without, since fewer blocks would fit. */
CULI_FUNCTION cudaError_t culi_wants_cluster_of_one(const struct culi_plan *plan, int *wanted) {
    struct culi_traits own;
    CULI_PASS(culi_read_traits(plan, &own));
    *wanted = own.flags & CULI_MAY_CLUSTER &&
              (own.flags & CULI_MUST_CLUSTER || !plan->command->config->cooperative);
    return cudaSuccess;
}

/* The raw attributes come first, so that they keep their indices. */
CULI_FUNCTION cudaError_t culi_resolve_attributes(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    if (config->attribute_count > CULI_MAX_ATTRIBUTES || (config->attribute_count && !config->attributes))
        return culi_refuse(plan, cudaErrorInvalidValue, "attribute_count is %u; %s", config->attribute_count,
                           config->attributes ? "a config allows 16" : "but attributes is NULL");
    for (unsigned i = 0; i < config->attribute_count; i++)
        *culi_add_attribute(plan, config->attributes[i].id) = config->attributes[i].val;
    for (const struct culi_option *option = culi_options(); option->name; option++) {
        unsigned value[3];
        int set = culi_read_option(config, option, value);
        if (set && option->type == CULI_AXES && (value[0] | value[1] | value[2]) == 1)
            CULI_PASS(culi_wants_cluster_of_one(plan, &set));
        if (set)
            memcpy(culi_add_attribute(plan, option->attribute), value, sizeof value);
    }
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_check_numbers(struct culi_plan *plan, unsigned form) {
    static const char *const items[] = {"grid.x", "block.x", "shared"};
    const double *numbers = plan->command->config->impl_numbers;
    for (unsigned i = 0; i < 3; i++)
        if (form & (unsigned)CULI_UNFIT_GRID << i)
            return culi_refuse_number(plan, items[i], numbers[0]);
        else if (form & CULI_COUNTED_GRID && !culi_is_count(numbers[i]))
            return culi_refuse_number(plan, "a count in CUDA_GRID_FOR", numbers[i]);
    return cudaSuccess;
}

/* Whether a sound launch has no elements to cover, and so does nothing. */
CULI_FUNCTION int culi_is_empty(const struct culi_command *command) {
    const double *counts = command->config->impl_numbers;
    return culi_form_of(command->config) & CULI_COUNTED_GRID &&
           (counts[0] <= 0 || counts[1] <= 0 || counts[2] <= 0) && culi_is_count(counts[0]) &&
           culi_is_count(counts[1]) && culi_is_count(counts[2]) && culi_agrees(&command->kernel);
}

CULI_FUNCTION const void *culi_handle(const struct culi_kernel *kernel) {
    return kernel->handle ? kernel->handle : kernel->exported->handle;
}

CULI_OUT_OF_LINE cudaError_t culi_resolve_config(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const unsigned form = culi_form_of(config);
    CULI_PASS(culi_check_numbers(plan, form));
    if (culi_has_options(config))
        CULI_PASS(culi_resolve_attributes(plan));
    if (config->shared)
        CULI_PASS(culi_resolve_shared(plan));
    return form ? culi_fit(plan, form) : cudaSuccess;
}

/* For a launch that is not empty. */
CULI_FUNCTION cudaError_t culi_resolve(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    if (!culi_agrees(&plan->command->kernel))
        return culi_refuse_kernel(plan);
    plan->handle = culi_handle(&plan->command->kernel);
    if (!plan->handle)
        return culi_refuse(plan, cudaErrorInvalidDeviceFunction, "the kernel pointer is null");
    const int asks_more = (config->impl_form | config->shared | (size_t)culi_has_options(config)) != 0;
    return CULI_RARELY(asks_more) ? culi_resolve_config(plan) : cudaSuccess;
}

/* ======== core/debug.h: What CUDA_LAUNCH_DEBUG checks before a launch. */

/* Compares the declaration with what the device compiler made of the kernel. */
CULI_COLD cudaError_t culi_check_compiled(struct culi_plan *plan) {
#if CUDART_VERSION >= 12040
    const struct culi_signature *declared = &plan->command->kernel.signature;
    int driver = 0;
    /* Asking overwrites the last error, so it waits until there is none. */
    if (cudaPeekAtLastError() != cudaSuccess || cudaDriverGetVersion(&driver) != cudaSuccess ||
        driver < 12040)
        return cudaSuccess;
    for (size_t i = 0; i <= declared->count; i++) {
        size_t offset = 0, size = 0;
        const cudaError_t status = cudaFuncGetParamInfo(plan->handle, i, &offset, &size);
        if (status != cudaSuccess)
            (void)cudaGetLastError();
        if (status != cudaSuccess && (status != cudaErrorInvalidValue || i == declared->count))
            break; /* the end, or a failure that the launch will meet and explain */
        if (status != cudaSuccess || i == declared->count)
            return culi_refuse(plan, cudaErrorInvalidValue,
                               "%zu parameters are declared, but the compiled kernel has %s", declared->count,
                               status == cudaSuccess ? "more" : "fewer");
        if (size != declared->parameters[i].size) {
            culi_say(culi_blame(plan, "parameter", i),
                     " is %zu bytes on the host, but %zu in the compiled kernel"
                     "\n  fix: look for a type that depends on __CUDA_ARCH__ or on the compiler",
                     declared->parameters[i].size, size);
            return cudaErrorInvalidValue;
        }
    }
#endif
    (void)plan;
    return cudaSuccess;
}

/* What the runtime cannot tell is let through. */
CULI_COLD int culi_reaches(const char *pointer, int device) {
    struct cudaPointerAttributes memory;
    if (cudaPointerGetAttributes(&memory, pointer) != cudaSuccess)
        return 1;
    if (memory.type == cudaMemoryTypeUnregistered)
        return culi_ask(cudaDevAttrPageableMemoryAccess, device);
    return memory.devicePointer == pointer ||
           (memory.type == cudaMemoryTypeHost &&
            culi_ask(cudaDevAttrCanUseHostPointerForRegisteredMem, device));
}

CULI_COLD cudaError_t culi_check_pointers(struct culi_plan *plan) {
    const struct culi_signature *signature = &plan->command->kernel.exported->signature;
    int device = 0;
    CULI_PASS(cudaGetDevice(&device));
    for (size_t i = 0; i < signature->count; i++) {
        const char *pointer = NULL;
        if (signature->parameters[i].kind == CULI_POINTER)
            memcpy(&pointer, plan->command->values[i], sizeof pointer);
        /* The byte before it vouches for a pointer that is one past the end. */
        if (pointer && !culi_reaches(pointer, device) && !culi_reaches(pointer - 1, device)) {
            culi_say(culi_blame(plan, "argument", i),
                     " is %p, which device %d cannot reach"
                     "\n  fix: pass live memory from cudaMalloc on this device, cudaMallocHost "
                     "or cudaMallocManaged",
                     (const void *)pointer, device);
            return cudaErrorInvalidValue;
        }
    }
    return cudaSuccess;
}

/* What a capture allocates has no memory behind it yet, so there the pointers go unchecked. */
CULI_COLD cudaError_t culi_check_launch(struct culi_plan *plan) {
    CULI_PASS(culi_check_compiled(plan));
    const cudaError_t pending = cudaPeekAtLastError();
    const cudaError_t status =
        culi_is_capturing(plan->launch.stream) ? cudaSuccess : culi_check_pointers(plan);
    culi_leave_no_error(pending);
    return status;
}

/* ======== core/limits.h: Finds which of the device's or the kernel's limits a failed launch broke. */

/* A rule is broken when its value is above its limit. */
struct culi_rule {
    const char *what;
    double value;
    const char *whose;
    double limit;
    const char *fix;
};

CULI_COLD int culi_say_broken(char *text, struct culi_rule rule) {
    const int broken = rule.limit > 0 && rule.value > rule.limit; /* a limit of 0 was not to be had */
    if (broken)
        culi_say(text,
                 "\n  cause: %s is %.17g; %s %.17g"
                 "\n  fix: %s",
                 rule.what, rule.value, rule.whose, rule.limit,
                 rule.value == UINT_MAX ? "look for a negative or oversized number in a dim3 or CUDA_DIM3"
                                        : rule.fix);
    return broken;
}

CULI_COLD double culi_volume(dim3 axes) { return (double)axes.x * axes.y * axes.z; }

/* Registers go to a warp in units of 256, and to a block for four warps at a time. */
CULI_COLD int culi_registers(int per_thread, int threads) {
    return (per_thread + 7) / 8 * 256 * ((threads + 127) / 128 * 4);
}

CULI_COLD int culi_explain_sizes(char *text, const struct culi_plan *plan,
                                 const struct cudaFuncAttributes *kernel, int device) {
    const dim3 grid = plan->launch.gridDim, block = plan->launch.blockDim;
    const double threads = culi_volume(block);
    const int most = culi_ask(cudaDevAttrMaxThreadsPerBlock, device);
    const int short_of_registers = culi_registers(kernel->numRegs, kernel->maxThreadsPerBlock + 1) >
                                   culi_ask(cudaDevAttrMaxRegistersPerBlock, device);
    const char *allows = "this device allows",
               *other_axis = "put the long axis in x, or let each thread loop";
    const char *fewer = culi_volume(grid) <= most && culi_volume(grid) >= 32
                            ? "use a smaller block; perhaps grid and block were swapped"
                            : "use a smaller block";
    char registers[64], shared[96];
    snprintf(registers, sizeof registers, "at %d registers a thread, this device allows", kernel->numRegs);
    snprintf(shared, sizeof shared, "shared memory (%zu bytes dynamic + %zu static)",
             plan->launch.dynamicSmemBytes, kernel->sharedSizeBytes);

    const struct culi_rule rules[] = {
        {shared, (double)plan->launch.dynamicSmemBytes + (double)kernel->sharedSizeBytes, allows,
         (double)culi_ask(cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
         "ask for less, as with smaller tiles"},
        {"grid.x", (double)grid.x, allows, (double)culi_ask(cudaDevAttrMaxGridDimX, device),
         "let each thread loop"},
        {"grid.y", (double)grid.y, allows, (double)culi_ask(cudaDevAttrMaxGridDimY, device), other_axis},
        {"grid.z", (double)grid.z, allows, (double)culi_ask(cudaDevAttrMaxGridDimZ, device), other_axis},
        {"block.x", (double)block.x, allows, (double)culi_ask(cudaDevAttrMaxBlockDimX, device), fewer},
        {"block.y", (double)block.y, allows, (double)culi_ask(cudaDevAttrMaxBlockDimY, device), fewer},
        {"block.z", (double)block.z, allows, (double)culi_ask(cudaDevAttrMaxBlockDimZ, device),
         "put the long axis in x"},
        {"threads per block", threads, allows, (double)most, fewer},
        {"threads per block", threads, registers, short_of_registers ? (double)kernel->maxThreadsPerBlock : 0,
         "use a smaller block or CUDA_BLOCK_AUTO, or cap the kernel's registers with __launch_bounds__"},
        {"threads per block", threads, "the kernel's __launch_bounds__ allow",
         (double)kernel->maxThreadsPerBlock, "use a smaller block or CUDA_BLOCK_AUTO, or raise the bounds"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (culi_say_broken(text, rules[i]))
            return 1;

    const unsigned axes[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z};
    for (int i = 0; i < 6; i++)
        if (!axes[i]) {
            culi_say(text,
                     "\n  cause: %s.%c is 0; every axis must be at least 1"
                     "\n  fix: %s",
                     i < 3 ? "grid" : "block", "xyz"[i % 3],
                     i % 3 ? "in C, `dim3 d = {n}` leaves y and z at 0; write CUDA_DIM3(n)"
                     : i   ? "give the block at least one thread"
                           : "skip the launch when there is no work, as CUDA_GRID_FOR does");
            return 1;
        }
    return 0;
}

CULI_COLD int culi_explain_own_block(char *text, dim3 block, const struct culi_traits *own) {
    if (!(own->flags & CULI_FIXED_BLOCK) || culi_volume(block) == 1 ||
        memcmp(&block, &own->block, sizeof block) == 0)
        return 0;
    culi_say_axes(text, "\n  cause: the kernel's __block_size__ requires a block of", own->block);
    culi_say(text, "\n  fix: give that block, or CUDA_BLOCK_AUTO");
    return 1;
}

CULI_COLD int culi_explain_cluster(char *text, const struct culi_plan *plan,
                                   const struct cudaFuncAttributes *kernel, const struct culi_traits *own,
                                   int device) {
    const int given = culi_attribute(plan, cudaLaunchAttributeClusterDimension) != NULL;
    const dim3 grid = plan->launch.gridDim, built = own->cluster, cluster = culi_cluster(plan, built);
    const unsigned axes[3][3] = {
        {grid.x, cluster.x, built.x}, {grid.y, cluster.y, built.y}, {grid.z, cluster.z, built.z}};
    if (!given && !kernel->requiredClusterWidth) {
        if (kernel->clusterDimMustBeSet)
            culi_say(
                text,
                "\n  cause: the kernel's __cluster_dims__ leave the cluster to the launch, which gives none"
                "\n  fix: set cluster in a cuda_launch_config");
        return kernel->clusterDimMustBeSet;
    }
    if (!culi_ask(cudaDevAttrClusterLaunch, device)) {
        culi_say(text, "\n  cause: this device has no clusters"
                       "\n  fix: leave cluster at 0 below compute capability 9.0");
        return 1;
    }
    for (int i = 0; i < 3; i++) {
        const char axis = "xyz"[i];
        if (kernel->requiredClusterWidth && axes[i][1] != axes[i][2])
            culi_say(text,
                     "\n  cause: cluster.%c is %u; the kernel's __cluster_dims__ require %u"
                     "\n  fix: leave cluster at 0",
                     axis, axes[i][1], axes[i][2]);
        else if (!(own->flags & CULI_FIXED_BLOCK) && axes[i][0] % axes[i][1])
            culi_say(text,
                     "\n  cause: grid.%c is %u, which is not a multiple of cluster.%c, %u"
                     "\n  fix: round the grid up",
                     axis, axes[i][0], axis, axes[i][1]);
        else
            continue;
        return 1;
    }
    cudaLaunchConfig_t bare = plan->launch;
    int most = 0;
    bare.numAttrs = 0;
    if (cudaOccupancyMaxPotentialClusterSize(&most, plan->handle, &bare) != cudaSuccess)
        return 0;
    const struct culi_rule rule = {
        "blocks per cluster", culi_volume(cluster), "for this kernel, this device allows", (double)most,
        kernel->nonPortableClusterSizeAllowed
            ? "use a smaller cluster"
            : "use a smaller cluster, or try cudaFuncAttributeNonPortableClusterSizeAllowed"};
    return culi_say_broken(text, rule);
}

CULI_COLD void culi_explain_cooperative(char *text, const struct culi_plan *plan,
                                        const struct culi_traits *own, int device) {
    const cudaLaunchConfig_t *launch = &plan->launch;
    const int clustered = !(own->flags & CULI_MAY_CLUSTER)
                              ? culi_ask(cudaDevAttrClusterLaunch, device)
                              : culi_attribute(plan, cudaLaunchAttributeClusterDimension) != NULL;
    const double cluster = culi_volume(culi_cluster(plan, own->cluster));
    int resident = 0;
    if (clustered)
        (void)cudaOccupancyMaxActiveClusters(&resident, plan->handle, launch);
    else
        (void)cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &resident, plan->handle, (int)culi_volume(launch->blockDim), launch->dynamicSmemBytes);
    const struct culi_rule rule = {
        "blocks in the cooperative grid",
        culi_volume(launch->gridDim) * (own->flags & CULI_FIXED_BLOCK ? cluster : 1),
        clustered ? "at once, in such clusters, this device holds" : "at once, this device holds",
        resident * (clustered ? cluster : culi_ask(cudaDevAttrMultiProcessorCount, device)),
        "use a smaller grid, and let each block loop"};
    culi_say_broken(text, rule);
}

/* CUDA 13 answers most of these mistakes with cudaErrorInvalidValue; CUDA 12 has more codes for them. */
CULI_COLD void culi_find_cause(struct culi_plan *plan, cudaError_t status) {
    char *text = plan->cause;
    struct cudaFuncAttributes kernel;
    struct culi_traits own;
    int device = 0;
    if (status == cudaErrorInvalidResourceHandle) { /* the kernel or the stream */
        if (cudaFuncGetAttributes(&kernel, plan->handle) == status)
            culi_say(text, CULI_UNKNOWN_KERNEL);
    } else if (status == cudaErrorInvalidValue || status == cudaErrorInvalidConfiguration ||
               status == cudaErrorLaunchOutOfResources || status == cudaErrorInvalidClusterSize ||
               status == cudaErrorCooperativeLaunchTooLarge || status == cudaErrorNotSupported) {
        if (cudaGetDevice(&device) == cudaSuccess &&
            cudaFuncGetAttributes(&kernel, plan->handle) == cudaSuccess &&
            !culi_explain_sizes(text, plan, &kernel, device) && culi_read_traits(plan, &own) == cudaSuccess &&
            !culi_explain_own_block(text, plan->launch.blockDim, &own) &&
            !culi_explain_cluster(text, plan, &kernel, &own, device) &&
            status == cudaErrorCooperativeLaunchTooLarge)
            culi_explain_cooperative(text, plan, &own, device);
    }
}

/* ======== core/launch.h: The verb "launch". */

CULI_FUNCTION cudaError_t culi_call_runtime(const struct culi_plan *plan) {
    return cudaLaunchKernelExC(&plan->launch, plan->handle,
                               (void **)culi_writable((const void *)plan->command->values));
}

/* Tries a failed launch again, if its kernel has lost the opt-in for shared memory. */
CULI_COLD cudaError_t culi_retry(struct culi_plan *plan, cudaError_t status) {
    int raised = 0;
    if ((status != cudaErrorInvalidValue && status != cudaErrorCooperativeLaunchTooLarge) ||
        !plan->launch.dynamicSmemBytes || culi_is_capturing(plan->launch.stream) ||
        culi_opt_in(plan, &raised) != cudaSuccess || !raised)
        return status;
    (void)cudaGetLastError();
    return culi_call_runtime(plan);
}

/* Hands back the one attribute through which the runtime answers. */
CULI_OUT_OF_LINE void culi_answer(const struct culi_plan *plan) {
#if CUDART_VERSION >= 12040
    const cuda_launch_config *config = plan->command->config;
    cudaLaunchAttribute *given = (cudaLaunchAttribute *)culi_writable(config->attributes);
    for (unsigned i = 0; i < config->attribute_count && i < plan->launch.numAttrs; i++)
        if (plan->attributes[i].id == cudaLaunchAttributeDeviceUpdatableKernelNode &&
            plan->attributes[i].val.deviceUpdatableKernelNode.devNode !=
                given[i].val.deviceUpdatableKernelNode.devNode)
            given[i] = plan->attributes[i];
#endif
    (void)plan;
}

/* A launch is judged by its own return value, never by the last error. */
CULI_FUNCTION cudaError_t culi_issue(struct culi_plan *plan) {
    const cudaError_t status = culi_call_runtime(plan);
    if (status != cudaSuccess)
        CULI_PASS(culi_retry(plan, status));
    if (plan->launch.numAttrs)
        culi_answer(plan);
    return cudaSuccess;
}

CULI_COLD void culi_say_config(char *text, const struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const cudaLaunchConfig_t *launch = &plan->launch;
    const unsigned form = culi_form_of(config);
    const double *numbers = config->impl_numbers;
    if (form & CULI_UNFIT_GRID)
        culi_say(text, "grid %.17g", numbers[0]);
    else if (form & CULI_COUNTED_GRID && !launch->gridDim.x)
        culi_say(text, "grid for (%.17g, %.17g, %.17g)", numbers[0], numbers[1], numbers[2]);
    else
        culi_say_axes(text, "grid", launch->gridDim);
    if (form & CULI_UNFIT_BLOCK)
        culi_say(text, ", block %.17g", numbers[0]);
    else if (form & CULI_AUTO_BLOCK && !launch->blockDim.x)
        culi_say(text, ", block auto");
    else
        culi_say_axes(text, ", block", launch->blockDim);
    culi_say(text, ", shared %.17g, ", form & CULI_UNFIT_SHARED ? numbers[0] : (double)config->shared);
    if (launch->stream == cudaStreamLegacy || launch->stream == cudaStreamPerThread)
        culi_say(text, "%s stream", launch->stream == cudaStreamLegacy ? "default" : "per-thread");
    else
        culi_say(text, "stream %p", (void *)launch->stream);
    for (const struct culi_option *option = culi_options(); option->name; option++) {
        unsigned value[3];
        const int set = culi_read_option(config, option, value);
        const cudaLaunchAttributeValue *resolved = culi_attribute(plan, option->attribute);
        if (option->type == CULI_AXES && resolved) { /* perhaps from a raw attribute */
            memcpy(value, resolved, sizeof value);
            culi_say(text, ", ");
            culi_say_axes(text, option->name, culi_at_least_1(value[0], value[1], value[2]));
        } else if (option->type == CULI_NUMBER && set) {
            culi_say(text, ", %s %d", option->name, (int)value[0]);
        } else if (option->type == CULI_FLAG && set) {
            culi_say(text, ", %s", option->name);
        }
    }
    if (config->attribute_count)
        culi_say(text, ", attribute_count %u", config->attribute_count);
}

CULI_COLD void culi_trace_launch(char *text, const struct culi_plan *plan) {
    culi_say(text, "(");
    culi_say_arguments(text, plan->command);
    culi_say(text, "), ");
    culi_say_config(text, plan);
}

CULI_COLD void culi_describe_launch(char *text, const struct culi_plan *plan) {
    const struct culi_kernel *kernel = &plan->command->kernel;
    if (kernel->exported->absent)
        return;
    culi_say(text, "\n  config: ");
    culi_say_config(text, plan);
    if (kernel->signature.count && culi_agrees(kernel)) {
        culi_say(text, "\n  arguments: ");
        culi_say_arguments(text, plan->command);
    }
}

CULI_FUNCTION cudaError_t culi_execute_launch(const struct culi_command *command) {
    static const struct culi_verb launch = {"launch of ",   culi_issue,        culi_describe_launch,
                                            culi_resolve,   culi_check_launch, culi_trace_launch,
                                            culi_find_cause};
    return culi_is_empty(command) ? cudaSuccess : culi_execute(&launch, command);
}

/* These initialise the export of a slot, and of a kernel that this file's cudart knows. */
#define CULI_EMPTY_EXPORT(why) {NULL, why, 1, {0, NULL}, cudaPeekAtLastError, culi_execute_launch}
#define CULI_OWN_EXPORT(handle, count, parameters) \
    {handle, NULL, 0, {count, parameters}, cudaPeekAtLastError, culi_execute_launch}

/* ======== core/by_chevrons.h: The verb "launch by chevrons", for a kernel whose address is not known. */

#ifdef __CUDACC__

/* The one value of such a command: a function that holds the chevrons, and what to give it. */
struct culi_chevrons_call {
    void (*run)(void *arguments, const cudaLaunchConfig_t &);
    void *arguments;
    bool loses_integer; /* one was taken for a null pointer, and is not 0 */
};

CULI_FUNCTION const culi_chevrons_call *culi_call_of(const struct culi_plan *plan) {
    return static_cast<const culi_chevrons_call *>(plan->command->values[0]);
}

CULI_FUNCTION cudaError_t culi_resolve_chevrons(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const unsigned form = culi_form_of(config);
    CULI_PASS(culi_check_numbers(plan, form));
    if (culi_call_of(plan)->loses_integer)
        return culi_refuse(plan, cudaErrorInvalidValue, "an integer other than 0 is passed for a pointer");
    if (form & CULI_AUTO_BLOCK || culi_has_options(config))
        return culi_refuse(
            plan, cudaErrorInvalidValue,
            "this config needs the kernel's address, which cannot be taken here"
            "\n  fix: give all its template arguments and all its arguments; cast an overload to its type");
    return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, config->block, culi_dim3(1, 1, 1))
                                    : cudaSuccess;
}

CULI_COLD int culi_breaks_device_limit(struct culi_plan *plan) {
    const struct cudaFuncAttributes unknown = {};
    int device = 0;
    return cudaGetDevice(&device) == cudaSuccess && culi_explain_sizes(plan->cause, plan, &unknown, device);
}

/* Chevrons report only through the last error, where an older one would hide the same code. The usual code is
 * taken out and provoked again afterwards. No other can be, so then what can be checked is checked first, as
 * is a shared size that chevrons would cut to 32 bits. */
CULI_FUNCTION cudaError_t culi_run_chevrons(struct culi_plan *plan) {
    const int taken_out = cudaPeekAtLastError() == cudaErrorInvalidValue;
    const cudaError_t before = taken_out ? cudaSuccess : cudaPeekAtLastError();
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    if (before != cudaSuccess)
        CULI_PASS(cudaStreamIsCapturing(plan->launch.stream, &capture));
    if (capture == cudaStreamCaptureStatusInvalidated)
        return cudaErrorStreamCaptureInvalidated;
    if ((before != cudaSuccess || plan->launch.dynamicSmemBytes > UINT_MAX) && culi_breaks_device_limit(plan))
        return cudaErrorInvalidValue;
    if (taken_out)
        (void)cudaGetLastError();
    culi_call_of(plan)->run(culi_call_of(plan)->arguments, plan->launch);
    const cudaError_t after = cudaPeekAtLastError();
    if (taken_out && after == cudaSuccess)
        (void)cudaGetDeviceCount(NULL);
    return after == before ? cudaSuccess : after;
}

CULI_COLD void culi_find_chevrons_cause(struct culi_plan *plan, cudaError_t status) {
    if ((status == cudaErrorInvalidValue || status == cudaErrorInvalidConfiguration ||
         status == cudaErrorLaunchOutOfResources) &&
        !culi_breaks_device_limit(plan))
        culi_say(plan->cause, "\n  check: the kernel's launch bounds, registers and opt-in for shared "
                              "memory; give all its template arguments and arguments to be told which");
}

CULI_COLD void culi_trace_chevrons(char *text, const struct culi_plan *plan) {
    culi_say(text, "(...), ");
    culi_say_config(text, plan);
}

CULI_FUNCTION cudaError_t culi_launch_by_chevrons(struct culi_command command, void *call) {
    static const struct culi_export unknown = {};
    static const struct culi_verb verb = {
        "launch of ", culi_run_chevrons,   culi_describe_launch,    culi_resolve_chevrons,
        NULL,         culi_trace_chevrons, culi_find_chevrons_cause};
    command.kernel.exported = &unknown;
    command.values = &call;
    return culi_is_empty(&command) ? cudaSuccess : culi_execute(&verb, &command);
}

#endif

/* ======== core/declare_cu.h: What only a .cu file does: export a kernel or a variable, and launch a kernel that is not declared. */

#ifdef __CUDACC__

namespace {
namespace culi {

/* A launch in a .cu file may name any expression, so it cannot paste tokens to find a declaration. It asks
 * named<hash("kernel")>, which CUDA_KERNEL specialises. What is plainly no identifier hashes to 0. */
constexpr uint64_t hash(const char *name, uint64_t sum = 0xCBF29CE484222325u) {
    return *name == '\0' ? sum
           : *name == ' ' || *name == '<' || *name == '('
               ? 0
               : hash(name + 1, (sum ^ static_cast<unsigned char>(*name)) * 0x100000001B3u);
}

/* Compilers quote this name for an overload, or a template that lacks arguments. */
typedef struct needs_one_address_or_CUDA_LAUNCH_LIKE_CHEVRONS {
    template <class... P> static typed<void(P...)> find(void (*kernel)(P...), const char *labels) {
        static const culi_export any = CULI_OWN_EXPORT(nullptr, sizeof...(P), typed<void(P...)>::parameters);
        return {&any, reinterpret_cast<const void *>(kernel), labels, nullptr};
    }
    template <class Value>
    static typed<typename Value::culi_function> find(const Value &value, const char *) {
        return culi_declared_kernels::culi_choose(value);
    }
} in_sight;

template <uint64_t Hash> struct named {
    typedef in_sight by;
};

/* For a declared name, whatever else goes by that name is ignored. The name always means something,
 * because a launch also looks among the declared kernels. */
template <class Function, typed<Function> (*Get)(placeholder *)> struct declared {
    static typed<Function> find(typed<Function> (*)(placeholder *), const char *) { return Get(nullptr); }
    template <class T> static typed<Function> find(const T &, const char *) { return Get(nullptr); }
};

/* Whether a parameter list holds `x[`, as opposed to `(*x)[`. It halves the text to keep the recursion
 * shallow. */
constexpr bool ends_name(const char *last) {
    return *last == ' ' ? ends_name(last - 1) : *last != ')' && *last != ']';
}
constexpr bool has_array(const char *text, size_t length) {
    return length == 1 ? text[1] == '[' && ends_name(text)
                       : has_array(text, length / 2) || has_array(text + length / 2, length - length / 2);
}

/* Stands for an argument in code that never runs. */
template <class P> P &unreached() { abort(); }

} // namespace culi
} // namespace

/* The overload is never used. It only makes nvcc put off judging chevrons on the name. */
#define CULI_ENROL(name, text)                                                             \
    namespace culi_declared_kernels {                                                      \
    CULI_FUNCTION void(name)() {}                                                          \
    }                                                                                      \
    static_assert(!culi::has_array(text, sizeof text - 1), "C cannot pack x[]: write *x"); \
    template <> struct culi::named<culi::hash(#name)> {                                    \
        typedef declared<culi_type_of_##name, ::culi_declared_kernels::name> by;           \
    };

#define CULI_PACK(sink, context, list, ...)                                         \
    CULI_FOUND(CULI_CAT(CULI_WITHOUT_, CUDA_LAUNCH_LIKE_CHEVRONS), CULI_BY_ADDRESS, \
               CULI_LIKE_CHEVRONS)((__VA_ARGS__), "," CULI_TEXT_ list)              \
        .CULI_CALL(sink, context, list, #__VA_ARGS__)
#define CULI_WITHOUT_CUDA_LAUNCH_LIKE_CHEVRONS ~,

#define CULI_BY_ADDRESS(kernel, labels) \
    CULI_IF_PAREN(CULI_FIRST kernel, ::culi::in_sight::find, CULI_BY_NAME)(kernel, labels)
#define CULI_BY_NAME(kernel, labels)                     \
    [&] {                                                \
        using namespace ::culi_declared_kernels;         \
        return CULI_NAMED(kernel)::find(kernel, labels); \
    }()
#define CULI_NAMED(kernel) ::culi::named<::culi::hash(CULI_TEXT_ kernel)>::by

/* Initialising a pointer of the declared type picks the overload and checks the signature. Only chevrons can
 * tell a kernel from a host function, so there is a pair of them, which never runs. */
#define CULI_EXPORT(name, ...) CULI_EXPORT_(name, __VA_ARGS__)
#define CULI_EXPORT_(name, ...)                                                                           \
    extern "C++" template <class... CuliP> static void culi_chevrons_of_##name(void (*)(CuliP...)) {      \
        __VA_ARGS__<<<1, 1>>>(culi::unreached<CuliP>()...);                                               \
    }                                                                                                     \
    extern "C" CULI_PROTECTED CULI_GETTER(name);                                                          \
    extern "C" CULI_GETTER(name) {                                                                        \
        typedef culi::typed<culi_type_of_##name> culi_typed;                                              \
        constexpr culi_type_of_##name *culi_address = __VA_ARGS__;                                        \
        static const culi_export culi_own = CULI_OWN_EXPORT(reinterpret_cast<const void *>(culi_address), \
                                                            culi_typed::count, culi_typed::parameters);   \
        CULI_HIDE(culi_address);                                                                          \
        if (false)                                                                                        \
            culi_chevrons_of_##name(culi_address);                                                        \
        return &culi_own;                                                                                 \
    }                                                                                                     \
    static_assert(true, "takes the semicolon")

#define CULI_EXPORT_SYMBOL(name)                                                    \
    extern "C" CULI_PROTECTED const void *CULI_SYMBOL(name)(void) {                 \
        CULI_HIDE_VARIABLE(&name);                                                  \
        return const_cast<const void *>(static_cast<const volatile void *>(&name)); \
    }                                                                               \
    static_assert(true, "takes the semicolon")

#endif

/* ======== core/chevrons.h: CUDA_LAUNCH_LIKE_CHEVRONS. Where a kernel's address cannot be taken, as of a deduced template or an
 * overload, or would lose something, as default arguments and destructors, the compiler's own chevrons make
 * the launch. */

#if defined(__CUDACC__) && (__cplusplus >= 201402L || defined(_MSC_VER))

/* An argument that a parameter of type P accepts, unless the parameter's type is deduced. */
template <class P> struct culi_only {
    culi_only(const culi_only &) = delete;
    operator P() const;
};

namespace {
namespace culi {

template <class F, class... A>
auto test_call(int) -> decltype(std::declval<F>()(std::declval<A>()...), std::true_type());
template <class F, class... A> std::false_type test_call(...);
template <class F, class... A> using can_call = decltype(test_call<F, A...>(0));

/* Forwarding makes a literal 0 or NULL a mere integer. So where the kernel refuses the arguments as they are,
 * each choice of such integers is tried as null pointers. Bit i of `Nulls` is for the ith of them. */
template <class A>
using may_be_null = std::integral_constant<bool, std::is_same<A, int>::value || std::is_same<A, long>::value>;

template <class... A> constexpr unsigned candidates(size_t before = sizeof...(A)) {
    const bool each[] = {may_be_null<A>::value..., false};
    unsigned count = 0;
    for (size_t i = 0; i < before; i++)
        count += each[i];
    return count;
}

template <class A> A &&as_given(A &value, std::false_type) { return static_cast<A &&>(value); }
template <class A> std::nullptr_t as_given(A &, std::true_type) { return nullptr; }
template <class A> bool is_lost(const A &, std::false_type) { return false; }
template <class A> bool is_lost(const A &value, std::true_type) { return value != 0; }

template <class Accepts, class Indices, class... A> struct caller;
template <class Accepts, size_t... I, class... A> struct caller<Accepts, std::index_sequence<I...>, A...> {
    template <unsigned Nulls, size_t At, class T>
    using is_null =
        std::integral_constant<bool, may_be_null<T>::value && (Nulls >> candidates<A...>(At) % 32 & 1)>;
    template <unsigned Nulls>
    using fits = can_call<Accepts, std::conditional_t<is_null<Nulls, I, A>::value, std::nullptr_t, A>...>;

    /* If none of the first 256 choices fits, 0 lets the compiler say why. */
    template <unsigned Nulls> static constexpr unsigned search(std::true_type) { return Nulls; }
    template <unsigned Nulls> static constexpr unsigned search(std::false_type) {
        constexpr unsigned next = (Nulls + 1) % 256 % (1u << candidates<A...>() % 32);
        return search<next>(std::integral_constant<bool, !next || fits<next>::value>());
    }

    template <class Chevrons>
    static cudaError_t launch(Chevrons &chevrons, culi_command command, A &...values) {
        constexpr unsigned nulls = search<0>(fits<0>());
        auto call = [&](const cudaLaunchConfig_t &config) {
            chevrons(config, as_given<A>(values, is_null<nulls, I, A>())...);
        };
        culi_chevrons_call whole = {
            [](void *it, const cudaLaunchConfig_t &config) { (*static_cast<decltype(call) *>(it))(config); },
            &call, false};
        for (const bool lost : {is_lost(values, is_null<nulls, I, A>())..., false})
            whole.loses_integer |= lost;
        return culi_launch_by_chevrons(command, &whole);
    }
};

/* Takes any arguments, and gives them to chevrons. */
template <class Accepts, class Chevrons, bool NeedsAddress> struct by_chevrons {
    Chevrons chevrons;
    culi_command command;

    template <class... A> cudaError_t kernel(A &&...values) {
        static_assert(
            !NeedsAddress,
            "CUDA_BLOCK_AUTO and CUDA_BATCH_ADD need the kernel's address: give all its template arguments "
            "and all its arguments, cast an overload to its type, or use CUDA_BATCH_CAPTURE");
        return caller<Accepts, std::index_sequence_for<A...>, A...>::launch(chevrons, command, values...);
    }
};

/* Takes what has one address: a kernel, a pointer to one, or a value of a CUDA_KERNEL_TYPE. */
struct any_type {
    template <class... P> static auto take(void (*)(P...)) -> void (*)(P...);
    template <class Value> static auto take(const Value &) -> typename Value::culi_function *;
};

template <class A, class P>
using disguised = std::conditional_t<std::is_same<std::decay_t<A>, P>::value, P, const culi_only<P> &>;

/* Takes the kernel's own parameters, unless chevrons would choose otherwise for these arguments: they are
 * fewer or more, or would override a template's default. */
template <class Accepts, class Fallback, class... P> struct by_either : packer<P...> {
    template <class... A> static can_call<Accepts, disguised<A, P>...> suits(int);
    template <class... A> static std::false_type suits(long);

    Fallback fallback;
    by_either(const packer<P...> &by_address, const Fallback &other)
        : packer<P...>(by_address), fallback(other) {}

    using packer<P...>::kernel;
    template <class... A,
              class = std::enable_if_t<can_call<Accepts, P...>::value && !decltype(suits<A...>(0))::value>>
    cudaError_t kernel(A &&...values) {
        return fallback.kernel(static_cast<A &&>(values)...);
    }
};

template <class Takes, class Accepts> struct questions {
    typedef Takes takes;
    typedef Accepts accepts;
};
template <class Takes, class Accepts> questions<Takes, Accepts> ask(Takes, Accepts) { return {}; }

template <class... P> std::enable_if_t<are_bytes<shape_of<P>...>::value> copies_bytes(void (*)(P...));

/* Stands where a `typed` would. `find` gives one, if the answers to `Ask` allow it. */
template <class Ask, class Find, class Chevrons> struct either {
    typedef decltype(std::declval<Ask>()(0)) asked;
    Find find;
    Chevrons chevrons;

    template <class Fallback, class... P>
    static by_either<typename asked::accepts, Fallback, P...> join(const packer<P...> &by_address,
                                                                   const Fallback &fallback) {
        return {by_address, fallback};
    }
    template <class Fallback, class Takes = typename asked::takes,
              class = decltype(copies_bytes(std::declval<Takes>()(any_type())))>
    auto best(culi_sink *sink, void *context, const Fallback &fallback, int) {
        const culi_site site = fallback.command.site;
        return join(
            find(in_sight()).pack(sink, context, site.file, site.line, site.name, *fallback.command.config),
            fallback);
    }
    template <class Fallback> Fallback best(culi_sink *, void *, const Fallback &fallback, long) {
        return fallback;
    }

    template <bool IsAuto = false, class Sink>
    auto pack(Sink sink, void *context, const char *file, size_t line, const char *name,
              const culi_config_needs_parentheses &config) {
        const by_chevrons<typename asked::accepts, Chevrons, IsAuto || !std::is_null_pointer<Sink>::value>
            fallback = {chevrons, culi_make_command(culi_at(file, line, name), {}, &config, nullptr)};
        return best(sink, context, fallback, 0);
    }
    template <class Sink, class Config, class = std::enable_if_t<std::is_same<Config, auto_config>::value>>
    auto pack(Sink sink, void *context, const char *file, size_t line, const char *name,
              const Config &config) {
        return pack<true>(sink, context, file, line, name, config);
    }
};

/* A declared name goes by its declaration. And in a lambda's return type nvcc takes `this` for the lambda. */
constexpr bool says_this(const char *text) {
    for (; *text; text++)
        if (text[0] == 't' && text[1] == 'h' && text[2] == 'i' && text[3] == 's' && text[4] == '-')
            return true;
    return false;
}
template <class By, bool SaysThis>
using has_address = std::integral_constant<bool, SaysThis || !std::is_same<By, in_sight>::value>;

template <class By, class Ask, class Find, class Chevrons>
auto way(std::true_type, Ask, Find find, Chevrons) {
    return find(By());
}
template <class By, class Ask, class Find, class Chevrons>
either<Ask, Find, Chevrons> way(std::false_type, Ask, Find find, Chevrons chevrons) {
    return {find, chevrons};
}

} // namespace culi
} // namespace

/* The arguments stay outside these lambdas, inside which nvcc allows no extended lambda. The two questions
 * are never called: Clang cannot name a function whose type holds chevrons. */
#define CULI_LIKE_CHEVRONS(kernel, labels)                                                                 \
    [&] {                                                                                                  \
        CULI_IF_PAREN(CULI_FIRST kernel, , using namespace ::culi_declared_kernels);                       \
        typedef CULI_NAMED(kernel) culi_by;                                                                \
        return ::culi::way<culi_by>(                                                                       \
            ::culi::has_address<culi_by, ::culi::says_this(CULI_TEXT_ kernel)>(),                          \
            [&](auto) {                                                                                    \
                return ::culi::ask([](auto culi_t) -> decltype(culi_t.take(kernel)) { abort(); },          \
                                   [](auto &&...culi_a) -> decltype(kernel<<<1, 1>>>(CULI_FORWARDED)) {}); \
            },                                                                                             \
            [&](auto culi_b) { return culi_b.find(kernel, labels); },                                      \
            [&](const cudaLaunchConfig_t &culi_c, auto &&...culi_a) {                                      \
                _Pragma("GCC diagnostic push") CULI_WAS_A_CONSTANT                                         \
                    kernel<<<culi_c.gridDim, culi_c.blockDim, culi_c.dynamicSmemBytes, culi_c.stream>>>(   \
                        CULI_FORWARDED);                                                                   \
                _Pragma("GCC diagnostic pop")                                                              \
            });                                                                                            \
    }()
/* Forwarding also hides that an argument was a constant, which converts without a warning. */
#define CULI_WAS_A_CONSTANT                                     \
    _Pragma("GCC diagnostic ignored \"-Wconversion\"")          \
        _Pragma("GCC diagnostic ignored \"-Wsign-conversion\"") \
            _Pragma("GCC diagnostic ignored \"-Wfloat-conversion\"")
#define CULI_FORWARDED static_cast<decltype(culi_a) &&>(culi_a)...

#else
#define CULI_LIKE_CHEVRONS CULI_BY_ADDRESS /* C++11 has no generic lambdas */
#endif

/* ======== core/companion.h: All that the other headers may use of this one, besides the functions below. A test holds them to it.
 *
 * To describe work: culi_site culi_at culi_kernel culi_export culi_signature culi_parameter culi_command
 * culi_kind CULI_BYTES CULI_SIGNED CULI_UNSIGNED CULI_REAL CULI_POINTER CULI_FLOATING CULI_POINTED_TO
 *
 * To declare: CULI_KERNEL CULI_GETTER CULI_OWN_EXPORT CULI_EMPTY_EXPORT CULI_PACK CULI_CHECK
 *
 * To configure: CULI_CONFIG CULI_CONFIGURED CULI_STREAM CULI_STRICT CULI_DEFAULT_STREAM CULI_MAX_ATTRIBUTES
 * culi_counts culi_dim3 culi_volume culi_is_within culi_has_options
 *
 * To execute: culi_make_command culi_launch culi_is_empty culi_handle culi_verb culi_plan culi_execute
 * culi_attribute culi_wait CULI_RECENT culi_timer culi_start_timer culi_stop_timer
 *
 * To explain: culi_refuse culi_report culi_say culi_say_place culi_say_label culi_clip culi_item_end
 * culi_is_name CULI_TEXT_SIZE culi_clashes culi_say_clash
 *
 * To ask CUDA: CULI_PASS culi_capability culi_devices_are_alike culi_is_capturing culi_capture_mode
 * culi_leave_no_error culi_from_driver culi_context_calls culi_find_home culi_home culi_is_gone
 *
 * Plumbing: CULI_FUNCTION CULI_COLD CULI_OUT_OF_LINE CULI_MUST_USE CULI_PRINTF CULI_EXTERN CULI_PROTECTED
 * CULI_ONE_COPY culi_mix culi_writable CULI_TEXT CULI_CAT CULI_COUNT CULI_ASSERT */

/* The thread's message, for more lines to be added. */
CULI_FUNCTION char *culi_message(void) { return CULI_THREAD.message; }

/* Starts the thread's message, with a cause, and returns `status`. */
CULI_COLD CULI_PRINTF(3, 4) cudaError_t
    culi_fail(struct culi_site site, cudaError_t status, const char *cause, ...) {
    va_list values;
    va_start(values, cause);
    culi_say(culi_heading(&CULI_THREAD, status, site, ""), "\n  cause: ");
    culi_vsay(CULI_THREAD.message, cause, values);
    va_end(values);
    return status;
}

CULI_COLD cudaError_t culi_no_memory(struct culi_site site) {
    culi_fail(site, cudaErrorMemoryAllocation, "the host is out of memory");
    return cudaErrorMemoryAllocation;
}

CULI_COLD cudaError_t culi_refuse_null(struct culi_site site, const char *argument) {
    culi_fail(site, cudaErrorInvalidValue, "%s is NULL", argument);
    return cudaErrorInvalidValue;
}

/* Like culi_fail, for a command, which has a line if it is a launch. */
CULI_COLD cudaError_t culi_fail_command(struct culi_site site, cudaError_t status, const char *cause) {
    culi_say(culi_heading(&CULI_THREAD, status, site, site.file ? "launch of " : ""), "\n  cause: %s", cause);
    return status;
}

/* Makes a message that was kept the thread's again. */
CULI_COLD cudaError_t culi_fail_again(cudaError_t status, const char *message) {
    CULI_THREAD.explained = status;
    snprintf(CULI_THREAD.message, CULI_TEXT_SIZE, "%s", message);
    return status;
}

/* Whether commands are traced, debugged or inside a block, and so must be executed one by one. */
CULI_FUNCTION int culi_is_watched(void) {
    return (culi_mode(&CULI_THREAD) & (CULI_DEBUG | CULI_TRACE | CULI_IN_BLOCK)) != 0;
}
CULI_FUNCTION int culi_is_profiling(void) { return (culi_mode(&CULI_THREAD) & CULI_PROFILE) != 0; }
CULI_FUNCTION int culi_is_debugging(void) { return (culi_mode(&CULI_THREAD) & CULI_DEBUG) != 0; }

/* The block that this thread is in, or NULL. */
CULI_FUNCTION const struct culi_site *culi_open_block(void) {
    return culi_is_in_block(&CULI_THREAD) ? &CULI_THREAD.block : NULL;
}

CULI_FUNCTION void culi_enter_block(struct culi_site site, cudaStream_t stream) {
    CULI_THREAD.mode = culi_mode(&CULI_THREAD) | CULI_IN_BLOCK;
    CULI_THREAD.block = site;
    CULI_THREAD.block_stream = stream;
    CULI_THREAD.stray.name = NULL;
}

/* Returns the last launch that was refused for its stream; with no name if there was none. */
CULI_FUNCTION struct culi_site culi_leave_block(void) {
    CULI_THREAD.mode &= ~(unsigned)CULI_IN_BLOCK;
    return CULI_THREAD.stray;
}

/* Tells debug mode that a batch holds this command; or, with NULL, that it holds none. */
CULI_FUNCTION void culi_set_waiting(const void *batch, const struct culi_site *site) {
    if (site && culi_is_debugging() && !CULI_THREAD.waiting_batch) {
        CULI_THREAD.waiting_batch = batch;
        CULI_THREAD.waiting = *site;
    } else if (!site && CULI_THREAD.waiting_batch == batch) {
        CULI_THREAD.waiting_batch = NULL;
    }
}

/* Tells this thread of this executable or shared library from all others. It is only ever compared. */
CULI_FUNCTION const void *culi_caller(void) { return &CULI_THREAD; }

/* Lists work that ran without being executed, as in a graph. Only the last CULI_RECENT are kept. */
CULI_FUNCTION void culi_ran(struct culi_site at, const char *alias) { culi_note(&CULI_THREAD, at, alias); }

/* Resolves a launch without running it or reporting a failure. */
CULI_FUNCTION cudaError_t culi_preview(struct culi_plan *plan, const struct culi_command *command) {
    culi_begin(plan, command);
    return culi_resolve(plan);
}

/* Whether this file's cudart can put a kernel in a graph. It would not know the handles of another copy. */
CULI_FUNCTION int culi_is_ours(const struct culi_kernel *kernel) {
    return kernel->exported->runtime == cudaPeekAtLastError && culi_agrees(kernel);
}

/* The part of a config that a graph's node cannot change, with the rest zeroed. A patch checks a new grid
 * against the device but not against the attributes, so where those limit the grid, that is all of it. */
CULI_FUNCTION cuda_launch_config culi_fixed_part(const cuda_launch_config *config) {
    cuda_launch_config fixed;
    unsigned value[3];
    for (const struct culi_option *option = culi_options(); option->name; option++)
        if (config->attribute_count || (option->limits_grid && culi_read_option(config, option, value)))
            return *config;
    memset((void *)&fixed, 0, sizeof fixed);
    memcpy((char *)&fixed + CULI_OPTIONS_START, (const char *)config + CULI_OPTIONS_START, CULI_OPTIONS_SIZE);
    return fixed;
}

/* Starts a batch or a module, whose address may reach a shared library that was built with another layout.
 * Code of layout 1 looks at nothing but `old`, where it finds a module with no kernels, or a batch that has
 * lost a launch. */
struct culi_stamp {
    const void *old[142];
    uint64_t layout;
};

#define CULI_STAMP (0xC0DA1A0C00000000u + CULI_LAYOUT)

CULI_FUNCTION void culi_put_stamp(struct culi_stamp *stamp) {
    stamp->old[8] = "\0a batch from a later cuda_launch_batch.h";
    stamp->old[105] = &stamp->old[9]; /* its latest graph, which is empty */
    stamp->layout = CULI_STAMP;
}

CULI_FUNCTION int culi_is_stamped(const struct culi_stamp *stamp) {
    return stamp->layout == CULI_STAMP && stamp->old[8];
}

CULI_FUNCTION cudaError_t culi_check_stamp(const struct culi_stamp *stamp, struct culi_site site) {
    if (culi_is_stamped(stamp))
        return cudaSuccess;
    return culi_fail(site, cudaErrorInvalidValue,
                     "code that was built with another version of this header made or used the handle"
                     "\n  fix: build every library that shares it with the same version");
}

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CULI_EXECUTES */
