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
 * Needs C99 or C++11, and cudart 12.0 or later. Section 1 is the interface. A name that holds `impl` or `v1`
 * is private. The other sections follow a launch:
 *
 *     declare (5) -> pack (6) -> configure (7) -> launch (8) -> on failure, explain (9)
 *
 * Macros only capture the call site, the types and the values; functions do the work. Everything but the
 * ordinary launch is reached through the kernel's export, so it is compiled once, in the .cu file, and it
 * talks to the copy of cudart that knows the kernel.
 */
#ifndef CUDA_LAUNCH_H
#define CUDA_LAUNCH_H

/* 1. Interface ------------------------------------------------------------------------------------------ */

/* CUDA_KERNEL(name, parameters...), at global scope, declares a kernel to C, C++ and CUDA. It takes up to 64
 * named parameters, as in a prototype, with `*x` in place of `x[]`. */
#define CUDA_LAUNCH_DECLARE(...) CUDA_LAUNCH_IMPL_DECLARE(__VA_ARGS__)

/* In one .cu file, these bind the declaration to a __global__ function with the same signature. */
#define CUDA_KERNEL_EXPORT(name) CUDA_LAUNCH_IMPL_EXPORT(name, name)
#define CUDA_KERNEL_EXPORT_AS(name, ...) CUDA_LAUNCH_IMPL_EXPORT(name, __VA_ARGS__)

/* The `const void *` that cudaFuncSetAttribute and the occupancy calls take. */
#define CUDA_KERNEL_HANDLE(name) (CUDA_LAUNCH_IMPL_CAT(cuda_launch_v1_export_of_, name)()->handle)

/* The same three steps for a __constant__ or __device__ variable, for cudaMemcpyToSymbol and its kin. */
#define CUDA_SYMBOL(name) CUDA_LAUNCH_IMPL_EXTERN const void *CUDA_LAUNCH_IMPL_SYMBOL(name)(void)
#define CUDA_SYMBOL_EXPORT(name) CUDA_LAUNCH_IMPL_EXPORT_SYMBOL(name)
#define CUDA_SYMBOL_HANDLE(name) CUDA_LAUNCH_IMPL_SYMBOL(name)()

/* CUDA_LAUNCH(kernel, config, arguments...) launches, and hands a failure to CUDA_LAUNCH_ON_ERROR. `config`
 * is (grid, block[, shared[, stream]]) or a cuda_launch_config. In a .cu file, a `kernel` that is undeclared
 * or in parentheses is any __global__ function or kernel pointer in sight. */
#define CUDA_LAUNCH_KERNEL(kernel, ...) \
    CUDA_LAUNCH_IMPL_CHECK(CUDA_LAUNCH_IMPL_CALL(cuda_launch_impl_launch, NULL, (kernel), __VA_ARGS__))

/* The same as an expression: returns the cudaError_t and prints nothing. See cuda_launch_last_message(). */
#define CUDA_LAUNCH_TRY(kernel, ...) \
    cuda_launch_impl_result(CUDA_LAUNCH_IMPL_CALL(cuda_launch_impl_launch, NULL, (kernel), __VA_ARGS__))

/* CUDA_REQUIRE(call) makes a call that returns cudaError_t, and hands a failure to CUDA_LAUNCH_ON_ERROR. */
#define CUDA_LAUNCH_REQUIRE(...)                                                                    \
    CUDA_LAUNCH_IMPL_CHECK(                                                                         \
        cuda_launch_impl_require((cuda_launch_impl_expect(), CUDA_LAUNCH_IMPL_STATUS(__VA_ARGS__)), \
                                 CUDA_LAUNCH_IMPL_HERE, #__VA_ARGS__))

#ifndef CUDA_LAUNCH_NO_SHORT_NAMES
#define CUDA_KERNEL CUDA_LAUNCH_DECLARE
#define CUDA_LAUNCH CUDA_LAUNCH_KERNEL
#define CUDA_REQUIRE CUDA_LAUNCH_REQUIRE
#endif

/* What a failure does: by default, print and exit. Your own definition is expanded at the failing line, so it
 * may throw, croak, goto or return; if it completes, the program goes on. It may not use break, continue or
 * these macros. `message` lasts until this thread's next failure. */
#ifndef CUDA_LAUNCH_ON_ERROR
#define CUDA_LAUNCH_ON_ERROR(status, message) cuda_launch_impl_exit(status, message)
#endif

/* CUDA_DIM3(x[, y[, z]]) is a dim3 with 1 for what is left out. A number that an axis cannot hold becomes
 * UINT_MAX, which no launch accepts. */
#define CUDA_DIM3(...) CUDA_LAUNCH_IMPL_DIM3(__VA_ARGS__)

/* CUDA_GRID_FOR(nx[, ny[, nz]]), as the grid: enough blocks for that many threads; for none, no launch.
 * CUDA_BLOCK_AUTO, as the block beside it: a size chosen by occupancy. */
#define CUDA_GRID_FOR(...) CUDA_LAUNCH_IMPL_GRID_FOR(__VA_ARGS__)
#define CUDA_BLOCK_AUTO cuda_launch_impl_block_auto()

/* CUDA_LAUNCH_CONFIG(grid, block[, shared[, stream]]) is a cuda_launch_config, whose other fields you set. */
#define CUDA_LAUNCH_CONFIG(...) \
    CUDA_LAUNCH_IMPL_STRICT(cuda_launch_config, CUDA_LAUNCH_IMPL_CONFIG(__VA_ARGS__))

/* 2. Compilers and the toolkit -------------------------------------------------------------------------- */

#ifdef __cplusplus
extern "C++" { /* undoes an includer's extern "C" */
#include <type_traits>
#endif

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
typedef char cuda_launch_impl_include_this_before_the_toolkit[__alignof__(float4) == 16 ? 1 : -1];
#endif

#if CUDART_VERSION < 12000
#error "cuda_launch.h needs CUDA 12.0 or later"
#elif defined(_MSVC_TRADITIONAL) && _MSVC_TRADITIONAL && !defined(__clang__)
#error "cuda_launch.h needs the standard preprocessor: add /Zc:preprocessor"
#endif

#define CUDA_LAUNCH_IMPL_MAX_BYTES (CUDART_VERSION < 12010 ? 4096 : 32764) /* of a kernel's parameters */

/* Each source file decides what stream 0 means, so 0 never leaves the file as 0. */
#ifdef __CUDART_API_PER_THREAD_DEFAULT_STREAM
#define CUDA_LAUNCH_IMPL_DEFAULT_STREAM cudaStreamPerThread
#else
#define CUDA_LAUNCH_IMPL_DEFAULT_STREAM cudaStreamLegacy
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

#if defined(__GNUC__) || defined(__clang__)
#define CUDA_LAUNCH_IMPL_FUNCTION static inline __attribute__((unused))
#define CUDA_LAUNCH_IMPL_MUST_USE __attribute__((warn_unused_result))
#define CUDA_LAUNCH_IMPL_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))
#define CUDA_LAUNCH_IMPL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#else
#define CUDA_LAUNCH_IMPL_FUNCTION static inline
#define CUDA_LAUNCH_IMPL_MUST_USE
#define CUDA_LAUNCH_IMPL_PRINTF(format_at, values_at)
#define CUDA_LAUNCH_IMPL_LIKELY(condition) (condition)
#endif

/* Optimising the code that explains a failure would take longer than compiling the rest of a small file. Such
 * code may not call fgets or fread, whose fortified forms warn unless they are optimised. Under nvcc the
 * attribute would reorder the output around the assembly that holds the kernels, and data could land in the
 * code section. */
#if defined(__clang__)
#define CUDA_LAUNCH_IMPL_COLD static __attribute__((unused, cold, noinline))
#elif defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__CUDACC__)
#define CUDA_LAUNCH_IMPL_COLD CUDA_LAUNCH_IMPL_FUNCTION __attribute__((cold, optimize("O0")))
#elif defined(__GNUC__)
#define CUDA_LAUNCH_IMPL_COLD CUDA_LAUNCH_IMPL_FUNCTION __attribute__((cold))
#else
#define CUDA_LAUNCH_IMPL_COLD CUDA_LAUNCH_IMPL_FUNCTION
#endif

/* The ordinary launch is inlined, so that the tests of a config's constant fields fold away. */
#if defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define CUDA_LAUNCH_IMPL_FOLDED __attribute__((always_inline))
#else
#define CUDA_LAUNCH_IMPL_FOLDED
#endif
#define CUDA_LAUNCH_IMPL_HOT CUDA_LAUNCH_IMPL_FUNCTION CUDA_LAUNCH_IMPL_FOLDED

/* An export is visible outside its library, and no other library's export of that name can replace it. */
#if defined(__GNUC__) && defined(__ELF__)
#define CUDA_LAUNCH_IMPL_PROTECTED __attribute__((visibility("protected")))
#else
#define CUDA_LAUNCH_IMPL_PROTECTED
#endif

/* cudart knows a kernel by a host symbol's address, and the dynamic linker may swap in another library's
 * symbol of that name. nvcc 13 hides such symbols. Elsewhere only the assembler can, once they are defined.
 */
#if defined(__CUDA_ARCH__) || !defined(__ELF__) || (defined(__NVCC__) && __CUDACC_VER_MAJOR__ >= 13)
#define CUDA_LAUNCH_IMPL_HIDE(address)
#elif defined(__aarch64__)
#define CUDA_LAUNCH_IMPL_HIDE(address) __asm__(".hidden %c0" : : "S"(address))
#elif !defined(__x86_64__)
#define CUDA_LAUNCH_IMPL_HIDE(address)
#elif defined(__clang__)
#define CUDA_LAUNCH_IMPL_HIDE(address) __asm__(".hidden %c0" : : "s"(address))
#else /* a managed variable's address is no symbol but a register, which prints the same either way */
#define CUDA_LAUNCH_IMPL_HIDE(address) __asm__(".ifnc \"%p0\",\"%0\"\n.hidden %p0\n.endif" : : "X"(address))
#endif
#if defined(__CUDACC_RDC__) || defined(__CLANG_RDC__) /* otherwise a variable's symbol is local */
#define CUDA_LAUNCH_IMPL_HIDE_VARIABLE CUDA_LAUNCH_IMPL_HIDE
#else
#define CUDA_LAUNCH_IMPL_HIDE_VARIABLE(address)
#endif

#ifdef __cplusplus
#define CUDA_LAUNCH_IMPL_EXTERN extern "C"
#else
#define CUDA_LAUNCH_IMPL_EXTERN extern
#endif

/* C only warns of a wrong pointer, and the kernel would read the wrong bytes. STRICT(type, expression) makes
 * those warnings errors in one expression; QUIET only hushes what these macros themselves provoke. */
#if defined(__cplusplus) || !(defined(__GNUC__) || defined(__clang__))
#define CUDA_LAUNCH_IMPL_STRICT(type, ...) __VA_ARGS__
#define CUDA_LAUNCH_IMPL_QUIET(type, ...) __VA_ARGS__
#else
/* clang-format off */
#define CUDA_LAUNCH_IMPL_PRAGMA(text) _Pragma(#text)
#define CUDA_LAUNCH_IMPL_ERROR(warning) CUDA_LAUNCH_IMPL_PRAGMA(GCC diagnostic error warning)
#define CUDA_LAUNCH_IMPL_IGNORE(warning) CUDA_LAUNCH_IMPL_PRAGMA(GCC diagnostic ignored warning)
#ifdef __clang__
#define CUDA_LAUNCH_IMPL_OWN_ERRORS CUDA_LAUNCH_IMPL_ERROR("-Wincompatible-pointer-types-discards-qualifiers")
#define CUDA_LAUNCH_IMPL_OWN_NOISE CUDA_LAUNCH_IMPL_IGNORE("-Wunevaluated-expression")
#else
#define CUDA_LAUNCH_IMPL_OWN_ERRORS                                                                          \
    CUDA_LAUNCH_IMPL_ERROR("-Wdiscarded-qualifiers") CUDA_LAUNCH_IMPL_ERROR("-Wdiscarded-array-qualifiers")
#define CUDA_LAUNCH_IMPL_OWN_NOISE
#endif
#define CUDA_LAUNCH_IMPL_WITH(pragmas, type, ...)                                                            \
    __extension__({                                                                                          \
        CUDA_LAUNCH_IMPL_PRAGMA(GCC diagnostic push)                                                         \
        CUDA_LAUNCH_IMPL_IGNORE("-Wshadow") CUDA_LAUNCH_IMPL_OWN_NOISE pragmas()                             \
        type cuda_launch_impl_value = __VA_ARGS__;                                                           \
        CUDA_LAUNCH_IMPL_PRAGMA(GCC diagnostic pop)                                                          \
        cuda_launch_impl_value;                                                                              \
    })
#define CUDA_LAUNCH_IMPL_STRICT_PRAGMAS()                                                                    \
    CUDA_LAUNCH_IMPL_ERROR("-Wincompatible-pointer-types") CUDA_LAUNCH_IMPL_ERROR("-Wint-conversion")        \
    CUDA_LAUNCH_IMPL_ERROR("-Wpointer-sign") CUDA_LAUNCH_IMPL_OWN_ERRORS                                     \
    CUDA_LAUNCH_IMPL_IGNORE("-Wmissing-braces")
#define CUDA_LAUNCH_IMPL_STRICT(type, ...) CUDA_LAUNCH_IMPL_WITH(CUDA_LAUNCH_IMPL_STRICT_PRAGMAS, type, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_QUIET(type, ...) CUDA_LAUNCH_IMPL_WITH(CUDA_LAUNCH_IMPL_NOTHING, type, __VA_ARGS__)
/* clang-format on */
#endif

/* 3. The preprocessor: a test for parentheses, a counter and a for-each --------------------------------- */

#define CUDA_LAUNCH_IMPL_NOTHING(...)
#define CUDA_LAUNCH_IMPL_SAME(...) __VA_ARGS__
#define CUDA_LAUNCH_IMPL_CAT(a, b) CUDA_LAUNCH_IMPL_CAT_(a, b)
#define CUDA_LAUNCH_IMPL_CAT_(a, b) a##b
#define CUDA_LAUNCH_IMPL_TEXT(...) CUDA_LAUNCH_IMPL_TEXT_(__VA_ARGS__)
#define CUDA_LAUNCH_IMPL_TEXT_(...) #__VA_ARGS__
#define CUDA_LAUNCH_IMPL_FIRST(...) CUDA_LAUNCH_IMPL_FIRST_(__VA_ARGS__, ~)
#define CUDA_LAUNCH_IMPL_FIRST_(a, ...) a
#define CUDA_LAUNCH_IMPL_SECOND(...) CUDA_LAUNCH_IMPL_SECOND_(__VA_ARGS__, ~)
#define CUDA_LAUNCH_IMPL_SECOND_(a, b, ...) b

/* `yes` if `x` starts with a parenthesis, otherwise `no`. */
#define CUDA_LAUNCH_IMPL_IF_PAREN(x, yes, no) CUDA_LAUNCH_IMPL_FOUND(CUDA_LAUNCH_IMPL_PROBE x, yes, no)
#define CUDA_LAUNCH_IMPL_PROBE(...) ~,
#define CUDA_LAUNCH_IMPL_FOUND(probe, yes, no) CUDA_LAUNCH_IMPL_THIRD(probe, yes, no, ~)
#define CUDA_LAUNCH_IMPL_THIRD(a, b, c, ...) c

/* clang-format off */

/* The number of arguments, from 1; 65 stands for any more than 64. */
#define CUDA_LAUNCH_IMPL_COUNT(...) CUDA_LAUNCH_IMPL_COUNT_(__VA_ARGS__, \
    (64), (63), (62), (61), (60), (59), (58), (57), (56), (55), (54), (53), (52), (51), (50), (49), (48), \
    (47), (46), (45), (44), (43), (42), (41), (40), (39), (38), (37), (36), (35), (34), (33), (32), (31), \
    (30), (29), (28), (27), (26), (25), (24), (23), (22), (21), (20), (19), (18), (17), (16), (15), (14), \
    (13), (12), (11), (10), (9), (8), (7), (6), (5), (4), (3), (2), (1), ~)
#define CUDA_LAUNCH_IMPL_COUNT_( \
    _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20, _21, _22, \
    _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, _37, _38, _39, _40, _41, _42, \
    _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, _59, _60, _61, _62, \
    _63, _64, n, ...) \
    CUDA_LAUNCH_IMPL_SECOND(CUDA_LAUNCH_IMPL_COUNTED n, 65)
#define CUDA_LAUNCH_IMPL_COUNTED(n) ~, n

/* EACH_n(f, a, b, ..., ~) is f(n, a) f(n - 1, b) ... */
#define CUDA_LAUNCH_IMPL_EACH_0(f, ...)
#define CUDA_LAUNCH_IMPL_EACH_1(f, a, ...) f(1, a)
#define CUDA_LAUNCH_IMPL_EACH_2(f, a, ...) f(2, a) CUDA_LAUNCH_IMPL_EACH_1(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_3(f, a, ...) f(3, a) CUDA_LAUNCH_IMPL_EACH_2(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_4(f, a, ...) f(4, a) CUDA_LAUNCH_IMPL_EACH_3(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_5(f, a, ...) f(5, a) CUDA_LAUNCH_IMPL_EACH_4(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_6(f, a, ...) f(6, a) CUDA_LAUNCH_IMPL_EACH_5(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_7(f, a, ...) f(7, a) CUDA_LAUNCH_IMPL_EACH_6(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_8(f, a, ...) f(8, a) CUDA_LAUNCH_IMPL_EACH_7(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_9(f, a, ...) f(9, a) CUDA_LAUNCH_IMPL_EACH_8(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_10(f, a, ...) f(10, a) CUDA_LAUNCH_IMPL_EACH_9(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_11(f, a, ...) f(11, a) CUDA_LAUNCH_IMPL_EACH_10(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_12(f, a, ...) f(12, a) CUDA_LAUNCH_IMPL_EACH_11(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_13(f, a, ...) f(13, a) CUDA_LAUNCH_IMPL_EACH_12(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_14(f, a, ...) f(14, a) CUDA_LAUNCH_IMPL_EACH_13(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_15(f, a, ...) f(15, a) CUDA_LAUNCH_IMPL_EACH_14(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_16(f, a, ...) f(16, a) CUDA_LAUNCH_IMPL_EACH_15(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_17(f, a, ...) f(17, a) CUDA_LAUNCH_IMPL_EACH_16(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_18(f, a, ...) f(18, a) CUDA_LAUNCH_IMPL_EACH_17(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_19(f, a, ...) f(19, a) CUDA_LAUNCH_IMPL_EACH_18(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_20(f, a, ...) f(20, a) CUDA_LAUNCH_IMPL_EACH_19(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_21(f, a, ...) f(21, a) CUDA_LAUNCH_IMPL_EACH_20(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_22(f, a, ...) f(22, a) CUDA_LAUNCH_IMPL_EACH_21(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_23(f, a, ...) f(23, a) CUDA_LAUNCH_IMPL_EACH_22(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_24(f, a, ...) f(24, a) CUDA_LAUNCH_IMPL_EACH_23(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_25(f, a, ...) f(25, a) CUDA_LAUNCH_IMPL_EACH_24(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_26(f, a, ...) f(26, a) CUDA_LAUNCH_IMPL_EACH_25(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_27(f, a, ...) f(27, a) CUDA_LAUNCH_IMPL_EACH_26(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_28(f, a, ...) f(28, a) CUDA_LAUNCH_IMPL_EACH_27(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_29(f, a, ...) f(29, a) CUDA_LAUNCH_IMPL_EACH_28(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_30(f, a, ...) f(30, a) CUDA_LAUNCH_IMPL_EACH_29(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_31(f, a, ...) f(31, a) CUDA_LAUNCH_IMPL_EACH_30(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_32(f, a, ...) f(32, a) CUDA_LAUNCH_IMPL_EACH_31(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_33(f, a, ...) f(33, a) CUDA_LAUNCH_IMPL_EACH_32(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_34(f, a, ...) f(34, a) CUDA_LAUNCH_IMPL_EACH_33(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_35(f, a, ...) f(35, a) CUDA_LAUNCH_IMPL_EACH_34(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_36(f, a, ...) f(36, a) CUDA_LAUNCH_IMPL_EACH_35(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_37(f, a, ...) f(37, a) CUDA_LAUNCH_IMPL_EACH_36(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_38(f, a, ...) f(38, a) CUDA_LAUNCH_IMPL_EACH_37(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_39(f, a, ...) f(39, a) CUDA_LAUNCH_IMPL_EACH_38(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_40(f, a, ...) f(40, a) CUDA_LAUNCH_IMPL_EACH_39(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_41(f, a, ...) f(41, a) CUDA_LAUNCH_IMPL_EACH_40(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_42(f, a, ...) f(42, a) CUDA_LAUNCH_IMPL_EACH_41(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_43(f, a, ...) f(43, a) CUDA_LAUNCH_IMPL_EACH_42(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_44(f, a, ...) f(44, a) CUDA_LAUNCH_IMPL_EACH_43(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_45(f, a, ...) f(45, a) CUDA_LAUNCH_IMPL_EACH_44(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_46(f, a, ...) f(46, a) CUDA_LAUNCH_IMPL_EACH_45(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_47(f, a, ...) f(47, a) CUDA_LAUNCH_IMPL_EACH_46(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_48(f, a, ...) f(48, a) CUDA_LAUNCH_IMPL_EACH_47(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_49(f, a, ...) f(49, a) CUDA_LAUNCH_IMPL_EACH_48(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_50(f, a, ...) f(50, a) CUDA_LAUNCH_IMPL_EACH_49(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_51(f, a, ...) f(51, a) CUDA_LAUNCH_IMPL_EACH_50(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_52(f, a, ...) f(52, a) CUDA_LAUNCH_IMPL_EACH_51(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_53(f, a, ...) f(53, a) CUDA_LAUNCH_IMPL_EACH_52(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_54(f, a, ...) f(54, a) CUDA_LAUNCH_IMPL_EACH_53(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_55(f, a, ...) f(55, a) CUDA_LAUNCH_IMPL_EACH_54(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_56(f, a, ...) f(56, a) CUDA_LAUNCH_IMPL_EACH_55(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_57(f, a, ...) f(57, a) CUDA_LAUNCH_IMPL_EACH_56(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_58(f, a, ...) f(58, a) CUDA_LAUNCH_IMPL_EACH_57(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_59(f, a, ...) f(59, a) CUDA_LAUNCH_IMPL_EACH_58(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_60(f, a, ...) f(60, a) CUDA_LAUNCH_IMPL_EACH_59(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_61(f, a, ...) f(61, a) CUDA_LAUNCH_IMPL_EACH_60(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_62(f, a, ...) f(62, a) CUDA_LAUNCH_IMPL_EACH_61(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_63(f, a, ...) f(63, a) CUDA_LAUNCH_IMPL_EACH_62(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_64(f, a, ...) f(64, a) CUDA_LAUNCH_IMPL_EACH_63(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EACH_65(f, ...)

/* clang-format on */

/* 4. Records -------------------------------------------------------------------------------------------- */

/* These cross from one source file to another. Whoever changes one renames every `v1`, so that objects built
 * from different versions of this header fail to link. */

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

    unsigned impl_form;     /* cuda_launch_impl_form flags */
    double impl_numbers[3]; /* CUDA_GRID_FOR's counts, or the number that did not fit */
} cuda_launch_config;

enum cuda_launch_impl_form {
    CUDA_LAUNCH_IMPL_UNFIT_GRID = 1,
    CUDA_LAUNCH_IMPL_UNFIT_BLOCK = 2,
    CUDA_LAUNCH_IMPL_UNFIT_SHARED = 4,
    CUDA_LAUNCH_IMPL_COUNTED_GRID = 8,
    CUDA_LAUNCH_IMPL_AUTO_BLOCK = 16
};

/* How to print and check a value. Only C++ can derive it, so a C declaration says BYTES. */
enum cuda_launch_impl_kind {
    CUDA_LAUNCH_IMPL_BYTES,
    CUDA_LAUNCH_IMPL_SIGNED,
    CUDA_LAUNCH_IMPL_UNSIGNED,
    CUDA_LAUNCH_IMPL_REAL,
    CUDA_LAUNCH_IMPL_POINTER
};

struct cuda_launch_impl_parameter {
    size_t size;
    enum cuda_launch_impl_kind kind;
};

/* A kernel's parameters, as one source file sees them. */
struct cuda_launch_impl_signature {
    uint64_t layout; /* 1 + the sum of their LAYOUT terms: one comparison checks every size */
    size_t count;
    const struct cuda_launch_impl_parameter *parameters;
};

/* The term of the nth parameter from the end. Its weight is scrambled so that no two changes cancel. */
#define CUDA_LAUNCH_IMPL_LAYOUT(n, size) \
    ((size) * CUDA_LAUNCH_IMPL_MIX(CUDA_LAUNCH_IMPL_MIX((n) * 0x9E3779B97F4A7C15u)))
#define CUDA_LAUNCH_IMPL_MIX(x) (((x) ^ (x) >> 32) * 0xD6E8FEB86659FD93u)

struct cuda_launch_impl_call;

/* What an export publishes. A handle means something only to the copy of cudart that registered it, and a
 * shared library may have a copy of its own, so the functions here are the exporter's. */
struct cuda_launch_impl_kernel {
    const void *handle;
    unsigned serial; /* tells apart kernels that get the same handle one after another */
    struct cuda_launch_impl_signature signature;
    cudaError_t(CUDARTAPI *runtime)(void); /* cudaPeekAtLastError, whose address identifies the copy */
    cudaError_t(CUDARTAPI *launch)(const cudaLaunchConfig_t *, const void *, void **);
    cudaError_t (*launch_carefully)(const struct cuda_launch_impl_call *, cudaError_t);
};

/* One launch. Every way to run a kernel takes this record. */
struct cuda_launch_impl_call {
    const struct cuda_launch_impl_kernel *kernel;
    const void *handle; /* overrides the kernel's, for one that is undeclared */
    const struct cuda_launch_impl_signature *declared; /* the caller's view */
    const cuda_launch_config *config;
    void **arguments;
    const char *site;   /* "file:line\0kernel", in static storage */
    const char *labels; /* the parameter list's text; or, after a ',', the config's and the arguments' */
    cudaStream_t default_stream;
    struct cuda_launch_impl_thread *thread; /* the caller's */
};

/* An answer of the runtime's that is too slow to ask for at every launch. 0 is no answer. */
struct cuda_launch_impl_memo {
    const void *handle;
    unsigned serial, question, shared, answer;
};

enum { CUDA_LAUNCH_IMPL_RECENT = 8, CUDA_LAUNCH_IMPL_MEMOS = 128, CUDA_LAUNCH_IMPL_TEXT_SIZE = 4096 };
enum { CUDA_LAUNCH_IMPL_MODE_READ = 1, CUDA_LAUNCH_IMPL_DEBUG = 2, CUDA_LAUNCH_IMPL_TRACE = 4 };

/* All the state there is: one of these per thread, in each executable or shared library. Nothing is shared
 * between threads, so nothing is locked, and no site outlives the library that holds its text. */
struct cuda_launch_impl_thread {
    unsigned mode; /* 0 until the environment has been read */
    unsigned launches;
    const char *recent[CUDA_LAUNCH_IMPL_RECENT]; /* their sites, in a ring */
    cudaError_t explained;                       /* the status that `message` is about */
    int exiting;
    struct cuda_launch_impl_memo memos[CUDA_LAUNCH_IMPL_MEMOS];
    char message[CUDA_LAUNCH_IMPL_TEXT_SIZE];
};

#ifdef __cplusplus
extern "C" {
#endif
#if defined(__TINYC__) /* has no thread-local storage: one thread only */
#define cuda_launch_v1_thread cuda_launch_v1_only_thread
__attribute__((weak, visibility("hidden"))) struct cuda_launch_impl_thread cuda_launch_v1_thread;
#elif defined(_MSC_VER)
__declspec(selectany) __declspec(thread) struct cuda_launch_impl_thread cuda_launch_v1_thread = {
    0, 0, {0}, cudaSuccess, 0, {{0, 0, 0, 0, 0}}, {0}};
#else
extern __attribute__((visibility("hidden"))) __thread struct cuda_launch_impl_thread cuda_launch_v1_thread;
__attribute__((weak)) __thread struct cuda_launch_impl_thread cuda_launch_v1_thread;
#endif
#ifdef __cplusplus
}
#endif

/* This thread's latest failure, or "" if it has had none. */
CUDA_LAUNCH_IMPL_FUNCTION const char *cuda_launch_last_message(void) { return cuda_launch_v1_thread.message; }

#define CUDA_LAUNCH_IMPL_HERE __FILE__ ":" CUDA_LAUNCH_IMPL_TEXT(__LINE__)
#define CUDA_LAUNCH_IMPL_SITE(...) CUDA_LAUNCH_IMPL_HERE "\0" #__VA_ARGS__

CUDA_LAUNCH_IMPL_HOT struct cuda_launch_impl_call
cuda_launch_impl_record(const struct cuda_launch_impl_kernel *kernel, const void *handle,
                        const struct cuda_launch_impl_signature *declared, const cuda_launch_config *config,
                        void **arguments, const char *site, const char *labels) {
    const struct cuda_launch_impl_call call = {kernel,
                                               handle,
                                               declared,
                                               config,
                                               arguments,
                                               site,
                                               labels,
                                               CUDA_LAUNCH_IMPL_DEFAULT_STREAM,
                                               &cuda_launch_v1_thread};
    return call;
}

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t
cuda_launch_impl_launch_carefully(const struct cuda_launch_impl_call *call, cudaError_t tried);

/* Initialises a cuda_launch_impl_kernel that this file's cudart knows. The rest is its signature. */
#define CUDA_LAUNCH_IMPL_KERNEL(handle, ...) \
    {handle, 0, __VA_ARGS__, cudaPeekAtLastError, cudaLaunchKernelExC, cuda_launch_impl_launch_carefully}

/* 5. Declare and export --------------------------------------------------------------------------------- */

/* The address of a kernel can be taken only in its .cu file, so the export is a function there. Data would
 * not do: a second plug-in gets the first one's symbol, and protected data does not link. */
#define CUDA_LAUNCH_IMPL_GETTER(name) \
    const struct cuda_launch_impl_kernel *cuda_launch_v1_export_of_##name(void)

#define CUDA_LAUNCH_IMPL_SYMBOL(name) CUDA_LAUNCH_IMPL_CAT(cuda_launch_v1_symbol_of_, name)

/* Follows the last argument. It has a type of its own, so that in C an array cannot swallow the next
 * argument. */
struct cuda_launch_impl_end {
    char of_arguments;
};

/* No parameter starts with a parenthesis, so finding the `()` means that there are none. */
#define CUDA_LAUNCH_IMPL_DECLARE(...)                                                                  \
    CUDA_LAUNCH_IMPL_IF_PAREN(CUDA_LAUNCH_IMPL_SECOND(__VA_ARGS__, ()), CUDA_LAUNCH_IMPL_DECLARE_NONE, \
                              CUDA_LAUNCH_IMPL_DECLARE_SOME)(__VA_ARGS__)
#define CUDA_LAUNCH_IMPL_DECLARE_NONE(name) CUDA_LAUNCH_IMPL_DECLARE_SOME(name, void)

#ifndef __cplusplus

/* The preprocessor cannot pick the name out of a parameter, so each becomes the one member of a struct, a
 * slot. Initialising the slots converts the arguments as a call would, and a slot's address is its value's.
 */

#define CUDA_LAUNCH_IMPL_DECLARE_SOME(name, ...) \
    CUDA_LAUNCH_IMPL_DECLARE_C(name, CUDA_LAUNCH_IMPL_PARAMETERS(__VA_ARGS__), #__VA_ARGS__, __VA_ARGS__, ~)
#define CUDA_LAUNCH_IMPL_DECLARE_C(name, count, ...) \
    CUDA_LAUNCH_IMPL_DECLARE_C_(name, count, CUDA_LAUNCH_IMPL_CAT(CUDA_LAUNCH_IMPL_EACH_, count), __VA_ARGS__)

/* clang-format off */
#define CUDA_LAUNCH_IMPL_DECLARE_C_(name, count, each, text, ...)                                            \
    CUDA_LAUNCH_IMPL_GETTER(name);                                                    \
    int cuda_launch_impl_call_of_##name(cuda_launch_config each(CUDA_LAUNCH_IMPL_PARAMETER, __VA_ARGS__));   \
    struct cuda_launch_impl_slots_of_##name {                                                                \
        each(CUDA_LAUNCH_IMPL_SLOT, __VA_ARGS__)                                                             \
        struct cuda_launch_impl_end end;                                                                     \
    };                                                                                                       \
    struct cuda_launch_impl_pack_of_##name {                                                                 \
        cuda_launch_config config;                                                                           \
        struct cuda_launch_impl_slots_of_##name slots;                                                       \
    };                                                                                                       \
    struct cuda_launch_impl_store_of_##name { \
        void *addresses[count + !count]; \
        struct cuda_launch_impl_slots_of_##name slots; \
    }; \
    CUDA_LAUNCH_IMPL_HOT struct cuda_launch_impl_call cuda_launch_impl_record_of_##name(                     \
        const struct cuda_launch_impl_pack_of_##name *cuda_launch_impl_pack, \
        struct cuda_launch_impl_store_of_##name *cuda_launch_impl_store, const char *cuda_launch_impl_site) {                                                                 \
        static const struct cuda_launch_impl_parameter cuda_launch_impl_sizes[] = {                          \
            each(CUDA_LAUNCH_IMPL_SLOT_SIZE, __VA_ARGS__) {0, CUDA_LAUNCH_IMPL_BYTES}};                      \
        static const struct cuda_launch_impl_signature cuda_launch_impl_declared = {                         \
            1 each(CUDA_LAUNCH_IMPL_SLOT_LAYOUT, __VA_ARGS__), count, cuda_launch_impl_sizes};               \
        struct cuda_launch_impl_rules {                                                                      \
            unsigned a_kernel_takes_at_most_64_parameters : count <= 64 ? 1 : -1;                            \
            unsigned each_parameter_needs_a_name_and_none_may_be_an_array :                                  \
                1 each(CUDA_LAUNCH_IMPL_SLOT_FILLED, __VA_ARGS__) ? 1 : -1;                                  \
            unsigned the_parameters_take_more_bytes_than_the_toolkit_allows :                                \
                offsetof(struct cuda_launch_impl_slots_of_##name, end) <= CUDA_LAUNCH_IMPL_MAX_BYTES ? 1 : -1; \
        };                                                                                                   \
        each(CUDA_LAUNCH_IMPL_SLOT_ADDRESS, __VA_ARGS__)                                                     \
        return cuda_launch_impl_record(cuda_launch_v1_export_of_##name(), NULL, &cuda_launch_impl_declared,  \
                                       &cuda_launch_impl_pack->config, cuda_launch_impl_store->addresses,           \
                                       cuda_launch_impl_site, text);                                         \
    }                                                                                                        \
    struct cuda_launch_impl_end

#define CUDA_LAUNCH_IMPL_PARAMETER(n, parameter) , parameter
#define CUDA_LAUNCH_IMPL_SLOT(n, parameter) struct { parameter; } slot##n;
#define CUDA_LAUNCH_IMPL_SIZEOF(n) sizeof cuda_launch_impl_pack->slots.slot##n
#define CUDA_LAUNCH_IMPL_SLOT_SIZE(n, parameter) {CUDA_LAUNCH_IMPL_SIZEOF(n), CUDA_LAUNCH_IMPL_BYTES},
#define CUDA_LAUNCH_IMPL_SLOT_LAYOUT(n, parameter) + CUDA_LAUNCH_IMPL_LAYOUT(n, CUDA_LAUNCH_IMPL_SIZEOF(n))
#define CUDA_LAUNCH_IMPL_SLOT_FILLED(n, parameter) && CUDA_LAUNCH_IMPL_SIZEOF(n)
#define CUDA_LAUNCH_IMPL_SLOT_ADDRESS(n, parameter)                                                          \
    cuda_launch_impl_store->addresses[sizeof cuda_launch_impl_store->addresses / sizeof(void *) - n] = \
        memcpy(&cuda_launch_impl_store->slots.slot##n, &cuda_launch_impl_pack->slots.slot##n, CUDA_LAUNCH_IMPL_SIZEOF(n));

/* The number of parameters. A lone `void` is none, unlike `void *p` and `void (*f)(int)`. */
#define CUDA_LAUNCH_IMPL_PARAMETERS(...)                                                                     \
    CUDA_LAUNCH_IMPL_FOUND(CUDA_LAUNCH_IMPL_CAT(CUDA_LAUNCH_IMPL_LONE_, CUDA_LAUNCH_IMPL_FIRST(__VA_ARGS__) (())), \
                           0, CUDA_LAUNCH_IMPL_COUNT(__VA_ARGS__))
#define CUDA_LAUNCH_IMPL_LONE_void(...) CUDA_LAUNCH_IMPL_PROBE __VA_ARGS__
/* clang-format on */

#else /* C++ */

/* Unnamed, so that each file keeps its own instances and with them its own default stream. */
namespace {
namespace cuda_launch_impl {

template <class T, bool = std::is_enum<T>::value> struct without_enum {
    typedef T type;
};
template <class T> struct without_enum<T, true> : std::underlying_type<T> {};

template <class T> constexpr cuda_launch_impl_kind kind() {
    return std::is_pointer<T>::value && !std::is_function<typename std::remove_pointer<T>::type>::value
               ? CUDA_LAUNCH_IMPL_POINTER
           : std::is_floating_point<T>::value ? CUDA_LAUNCH_IMPL_REAL
           : std::is_signed<T>::value         ? CUDA_LAUNCH_IMPL_SIGNED
           : std::is_unsigned<T>::value       ? CUDA_LAUNCH_IMPL_UNSIGNED
                                              : CUDA_LAUNCH_IMPL_BYTES;
}

/* Lays parameters out as a launch does, from offset `At`. */
template <size_t At, class... P> struct laid_out {
    static constexpr size_t end = At;
    static constexpr uint64_t layout = 1;
};
template <size_t At, class P, class... Rest> struct laid_out<At, P, Rest...> {
    /* is_trivially_copyable would refuse __half2, which is an ordinary parameter. */
    static_assert(
        std::is_trivially_destructible<P>::value && !std::is_polymorphic<P>::value,
        "a kernel gets a copy of the bytes: a parameter may have no destructor or virtual functions");
    static_assert(!std::is_reference<P>::value,
                  "a kernel's parameter may not be a reference: pass a pointer");
    typedef laid_out<(At + alignof(P) - 1) / alignof(P) * alignof(P) + sizeof(P), Rest...> rest;
    static constexpr size_t end = rest::end;
    static constexpr uint64_t layout = rest::layout + CUDA_LAUNCH_IMPL_LAYOUT(sizeof...(Rest) + 1, sizeof(P));
};

template <class Function> struct typed;
template <class... P> struct typed<void(P...)> {
    static_assert(laid_out<0, P...>::end <= CUDA_LAUNCH_IMPL_MAX_BYTES,
                  "the parameters take more bytes than the toolkit allows");
    static constexpr size_t count = sizeof...(P);
    static constexpr cuda_launch_impl_parameter parameters[sizeof...(P) + 1] = {
        {sizeof(P), kind<typename without_enum<P>::type>()}..., {0, CUDA_LAUNCH_IMPL_BYTES}};
    static const cuda_launch_impl_signature signature;
    static constexpr cuda_launch_impl_signature describe() noexcept {
        return {laid_out<0, P...>::layout, count, parameters};
    }

    /* One kernel of this type. */
    const cuda_launch_impl_kernel *kernel;
    const void *handle;
    const char *labels;
};
#if __cplusplus < 201703L
template <class... P> constexpr cuda_launch_impl_parameter typed<void(P...)>::parameters[sizeof...(P) + 1];
#endif
template <class... P> const cuda_launch_impl_signature typed<void(P...)>::signature = describe();

#ifdef __CUDACC__

/* A launch in a .cu file may name any expression, so it cannot paste tokens to find a declaration. It asks
 * named<hash("kernel")>, which CUDA_KERNEL specialises. What is plainly no identifier hashes to 0. */
constexpr uint64_t hash(const char *name, uint64_t sum = 0xCBF29CE484222325u) {
    return *name == '\0' ? sum
           : *name == ' ' || *name == '<' || *name == '('
               ? 0
               : hash(name + 1, (sum ^ static_cast<unsigned char>(*name)) * 0x100000001B3u);
}

struct in_sight {
    template <class... P> static typed<void(P...)> find(void (*kernel)(P...), const char *labels) {
        static const cuda_launch_impl_kernel any =
            CUDA_LAUNCH_IMPL_KERNEL(nullptr, typed<void(P...)>::describe());
        return {&any, reinterpret_cast<const void *>(kernel), labels};
    }
};

template <uint64_t Hash> struct named {
    typedef in_sight by;
};

/* For a declared name, whatever else goes by that name is ignored. So that the name always means something,
 * CUDA_KERNEL adds an overload that takes a `placeholder`, in a namespace where only a launch looks. */
struct placeholder;
template <class Function, typed<Function> (*Get)()> struct declared {
    static typed<Function> find(void (*)(placeholder *), const char *) { return Get(); }
    template <class T> static typed<Function> find(const T &, const char *) { return Get(); }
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

#endif

} // namespace cuda_launch_impl
} // namespace

namespace cuda_launch_impl_names {}

/* clang-format off */
#define CUDA_LAUNCH_IMPL_DECLARE_SOME(name, ...)                                                             \
    extern "C" CUDA_LAUNCH_IMPL_GETTER(name);                                         \
    extern "C++" {                                                                                           \
    __global__ void cuda_launch_impl_prototype_of_##name(__VA_ARGS__);                                       \
    typedef decltype(cuda_launch_impl_prototype_of_##name) cuda_launch_impl_type_of_##name;                  \
    CUDA_LAUNCH_IMPL_FUNCTION cuda_launch_impl::typed<cuda_launch_impl_type_of_##name>                       \
    cuda_launch_impl_find_of_##name() { return {cuda_launch_v1_export_of_##name(), nullptr, #__VA_ARGS__}; } \
    CUDA_LAUNCH_IMPL_ENROL(name, #__VA_ARGS__)                                                               \
    }                                                                                                        \
    static_assert(cuda_launch_impl::typed<cuda_launch_impl_type_of_##name>::count <= 64,                     \
                  "a kernel takes at most 64 parameters")

#ifndef __CUDACC__
#define CUDA_LAUNCH_IMPL_ENROL(name, text)
#else
#define CUDA_LAUNCH_IMPL_ENROL(name, text)                                                                   \
    static_assert(!cuda_launch_impl::has_array(text, sizeof text - 1), "C cannot pack x[]: write *x");       \
    namespace cuda_launch_impl_names { CUDA_LAUNCH_IMPL_FUNCTION void name(cuda_launch_impl::placeholder *) {} }                         \
    template <> struct cuda_launch_impl::named<cuda_launch_impl::hash(#name)>                                \
        { typedef declared<cuda_launch_impl_type_of_##name, cuda_launch_impl_find_of_##name> by; };

/* Initialising a pointer of the declared type picks the overload and checks the signature. Only chevrons can
 * tell a kernel from a host function, so there is a pair of them, which never runs. */
#define CUDA_LAUNCH_IMPL_EXPORT(name, ...) CUDA_LAUNCH_IMPL_EXPORT_(name, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_EXPORT_(name, ...)                                                                  \
    extern "C++" template <class... CudaLaunchImplP>                                                         \
    static void cuda_launch_impl_chevrons_of_##name(void (*)(CudaLaunchImplP...)) {                          \
        __VA_ARGS__<<<1, 1>>>(cuda_launch_impl::unreached<CudaLaunchImplP>()...);                     \
    }                                                                                                        \
    extern "C" CUDA_LAUNCH_IMPL_PROTECTED CUDA_LAUNCH_IMPL_GETTER(name) {                                    \
        constexpr cuda_launch_impl_type_of_##name *cuda_launch_impl_address = __VA_ARGS__;                   \
        static const cuda_launch_impl_kernel cuda_launch_impl_export = CUDA_LAUNCH_IMPL_KERNEL(              \
            reinterpret_cast<const void *>(cuda_launch_impl_address),                                        \
            cuda_launch_impl::typed<cuda_launch_impl_type_of_##name>::describe());                           \
        CUDA_LAUNCH_IMPL_HIDE(cuda_launch_impl_address);                                                     \
        if (false)                                                                                           \
            cuda_launch_impl_chevrons_of_##name(cuda_launch_impl_address);                                   \
        return &cuda_launch_impl_export;                                                                     \
    }                                                                                                        \
    static_assert(true, "takes the semicolon")

#define CUDA_LAUNCH_IMPL_EXPORT_SYMBOL(name)                                                                 \
    extern "C" CUDA_LAUNCH_IMPL_PROTECTED const void *CUDA_SYMBOL_HANDLE(name) {                             \
        CUDA_LAUNCH_IMPL_HIDE_VARIABLE(&name);                                                               \
        return const_cast<const void *>(static_cast<const volatile void *>(&name));                          \
    }                                                                                                        \
    static_assert(true, "takes the semicolon")
#endif
/* clang-format on */

#endif /* C++ */

/* 6. Pack ----------------------------------------------------------------------------------------------- */

/* CALL(sink, context, (kernel), config, arguments...) packs a launch and returns sink(context, call). */

/* Turns a leading `(grid, block)` into a config, and leaves the arguments behind it as they are. */
#define CUDA_LAUNCH_IMPL_CONFIGURED(...)                                                           \
    CUDA_LAUNCH_IMPL_APPLY(                                                                        \
        CUDA_LAUNCH_IMPL_IF_PAREN(CUDA_LAUNCH_IMPL_FIRST(__VA_ARGS__), CUDA_LAUNCH_IMPL_CONFIG, ), \
        __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_APPLY(macro, ...) macro __VA_ARGS__

#ifndef __cplusplus

/* The call under sizeof checks the count and the types, and the pack's initialiser evaluates. Neither splits
 * the arguments at their commas, so compound literals pass. The runtime is given the addresses of a copy, the
 * store, which lets the compiler keep the pack's config out of memory. */
/* clang-format off */
#define CUDA_LAUNCH_IMPL_CALL(sink, context, kernel, ...)                                                    \
    CUDA_LAUNCH_IMPL_CALL_C(sink, context, CUDA_LAUNCH_IMPL_SAME kernel, CUDA_LAUNCH_IMPL_CONFIGURED(__VA_ARGS__))
#define CUDA_LAUNCH_IMPL_CALL_C(...) CUDA_LAUNCH_IMPL_STRICT(cudaError_t, CUDA_LAUNCH_IMPL_CALL_C_(__VA_ARGS__))
#define CUDA_LAUNCH_IMPL_CALL_C_(sink, context, name, ...)                                                   \
    ((void)sizeof((cuda_launch_impl_call_of_##name)(__VA_ARGS__)),                                           \
     sink(context, cuda_launch_impl_record_of_##name(                                                        \
                       &(struct cuda_launch_impl_pack_of_##name){__VA_ARGS__, (struct cuda_launch_impl_end){0}}, \
                       &(struct cuda_launch_impl_store_of_##name){.addresses = {0}}, CUDA_LAUNCH_IMPL_SITE(name))))
/* clang-format on */

#else /* C++ */

namespace {
namespace cuda_launch_impl {

typedef cudaError_t sink(void *context, cuda_launch_impl_call call);

/* Packs through a real call, whose parameters are the kernel's. The config is evaluated before them, as it is
 * between chevrons. */
template <sink *Sink, class... P> struct packer {
    void *context;
    typed<void(P...)> target;
    const char *site;
    const cuda_launch_config &config;

    CUDA_LAUNCH_IMPL_FOLDED cudaError_t operator()(P... values, cuda_launch_impl_end) const {
        void *addresses[] = {&reinterpret_cast<char &>(values)..., nullptr}; /* a class may overload & */
        return Sink(context, cuda_launch_impl_record(target.kernel, target.handle, &target.signature, &config,
                                                     addresses, site, target.labels));
    }
};

template <sink *Sink, class... P>
CUDA_LAUNCH_IMPL_HOT packer<Sink, P...> pack(void *context, typed<void(P...)> target, const char *site,
                                             const cuda_launch_config &config) {
    return {context, target, site, config};
}

} // namespace cuda_launch_impl
} // namespace

/* clang-format off */
#define CUDA_LAUNCH_IMPL_CALL(sink, context, kernel, ...)                                                    \
    ::cuda_launch_impl::pack<sink>(context, CUDA_LAUNCH_IMPL_FIND(kernel, "," #__VA_ARGS__),                 \
                                   CUDA_LAUNCH_IMPL_SITE kernel,                                             \
                                   CUDA_LAUNCH_IMPL_CONFIGURED(CUDA_LAUNCH_IMPL_FIRST(__VA_ARGS__)))         \
        (CUDA_LAUNCH_IMPL_ARGUMENTS(__VA_ARGS__, cuda_launch_impl_end()))
#define CUDA_LAUNCH_IMPL_ARGUMENTS(config, ...) __VA_ARGS__

#ifndef __CUDACC__
#define CUDA_LAUNCH_IMPL_FIND(kernel, labels) CUDA_LAUNCH_IMPL_CAT(cuda_launch_impl_find_of_, CUDA_LAUNCH_IMPL_SAME kernel)()
#else
#define CUDA_LAUNCH_IMPL_FIND(kernel, labels)                                                                \
    CUDA_LAUNCH_IMPL_IF_PAREN(CUDA_LAUNCH_IMPL_FIRST kernel, CUDA_LAUNCH_IMPL_IN_SIGHT, CUDA_LAUNCH_IMPL_BY_NAME)(kernel, labels)
#define CUDA_LAUNCH_IMPL_IN_SIGHT(kernel, labels) ::cuda_launch_impl::in_sight::find(kernel, labels)
#define CUDA_LAUNCH_IMPL_BY_NAME(kernel, labels)                                                             \
    [&] {                                                                                                    \
        using namespace ::cuda_launch_impl_names;                                                            \
        return ::cuda_launch_impl::named< ::cuda_launch_impl::hash(CUDA_LAUNCH_IMPL_TEXT_ kernel)>::by::find(kernel, labels); \
    }()
#endif
/* clang-format on */

#endif /* C++ */

/* 7. Configure ------------------------------------------------------------------------------------------ */

/* A config's item. A number that does not fit is kept for the message, and never wraps. */
struct cuda_launch_impl_size {
    dim3 axes;
    unsigned unfit;
    double given;
};

struct cuda_launch_impl_counts {
    double x, y, z; /* exact far beyond the largest grid */
};

struct cuda_launch_impl_auto {
    const void *unused; /* a pointer, so that no numbers in braces pass for this */
};

CUDA_LAUNCH_IMPL_HOT dim3 cuda_launch_impl_dim3(unsigned x, unsigned y, unsigned z) {
    const dim3 axes = {x, y, z};
    return axes;
}

CUDA_LAUNCH_IMPL_HOT struct cuda_launch_impl_size cuda_launch_impl_from_dim3(dim3 axes) {
    const struct cuda_launch_impl_size size = {axes, 0, 0};
    return size;
}

CUDA_LAUNCH_IMPL_HOT struct cuda_launch_impl_size cuda_launch_impl_number(int fits, unsigned value,
                                                                          double given) {
    const struct cuda_launch_impl_size size = {{fits ? value : UINT_MAX, 1, 1}, !fits, given};
    return size;
}

CUDA_LAUNCH_IMPL_HOT struct cuda_launch_impl_size cuda_launch_impl_from_signed(long long number) {
    return cuda_launch_impl_number(number >= 0 && number <= UINT_MAX, (unsigned)number, (double)number);
}

CUDA_LAUNCH_IMPL_HOT struct cuda_launch_impl_size cuda_launch_impl_from_unsigned(unsigned long long number) {
    return cuda_launch_impl_number(number <= UINT_MAX, (unsigned)number, (double)number);
}

/* Reads the exponent, because -ffast-math lets a comparison with NaN come out either way. */
CUDA_LAUNCH_IMPL_HOT int cuda_launch_impl_is_finite(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (bits >> 52 & 0x7FF) != 0x7FF;
}

CUDA_LAUNCH_IMPL_HOT struct cuda_launch_impl_size cuda_launch_impl_from_real(double number) {
    const int fits = cuda_launch_impl_is_finite(number) && number >= 0 && number <= UINT_MAX;
    return cuda_launch_impl_number(fits, fits ? (unsigned)number : 0, number);
}

CUDA_LAUNCH_IMPL_HOT struct cuda_launch_impl_counts cuda_launch_impl_grid_for(double x, double y, double z) {
    const struct cuda_launch_impl_counts counts = {x, y, z};
    return counts;
}

CUDA_LAUNCH_IMPL_HOT struct cuda_launch_impl_auto cuda_launch_impl_block_auto(void) {
    const struct cuda_launch_impl_auto block = {0};
    return block;
}

CUDA_LAUNCH_IMPL_HOT cuda_launch_config cuda_launch_impl_config(struct cuda_launch_impl_size grid,
                                                                struct cuda_launch_impl_size block,
                                                                struct cuda_launch_impl_size shared,
                                                                cudaStream_t stream) {
    const unsigned form = grid.unfit     ? CUDA_LAUNCH_IMPL_UNFIT_GRID
                          : block.unfit  ? CUDA_LAUNCH_IMPL_UNFIT_BLOCK
                          : shared.unfit ? CUDA_LAUNCH_IMPL_UNFIT_SHARED
                                         : 0;
    const double number = grid.unfit ? grid.given : block.unfit ? block.given : shared.given;
    const cuda_launch_config config = {grid.axes, block.axes, shared.axes.x, stream, {0, 0, 0}, 0, 0, 0, NULL,
                                       0,         form,       {number, 0, 0}};
    return config;
}

CUDA_LAUNCH_IMPL_HOT cuda_launch_config cuda_launch_impl_config_for(struct cuda_launch_impl_counts counts,
                                                                    struct cuda_launch_impl_size block,
                                                                    struct cuda_launch_impl_size shared,
                                                                    cudaStream_t stream) {
    cuda_launch_config config =
        cuda_launch_impl_config(cuda_launch_impl_from_unsigned(0), block, shared, stream);
    config.grid = cuda_launch_impl_dim3(0, 0, 0);
    if (!config.impl_form) {
        config.impl_form = CUDA_LAUNCH_IMPL_COUNTED_GRID;
        config.impl_numbers[0] = counts.x;
        config.impl_numbers[1] = counts.y;
        config.impl_numbers[2] = counts.z;
    }
    return config;
}

CUDA_LAUNCH_IMPL_HOT cuda_launch_config cuda_launch_impl_config_auto(struct cuda_launch_impl_counts counts,
                                                                     struct cuda_launch_impl_auto block,
                                                                     struct cuda_launch_impl_size shared,
                                                                     cudaStream_t stream) {
    cuda_launch_config config = cuda_launch_impl_config_for(
        counts, cuda_launch_impl_from_dim3(cuda_launch_impl_dim3(0, 0, 0)), shared, stream);
    (void)block;
    config.impl_form |= CUDA_LAUNCH_IMPL_AUTO_BLOCK;
    return config;
}

#ifndef __cplusplus

CUDA_LAUNCH_IMPL_HOT struct cuda_launch_impl_counts
cuda_launch_impl_from_counts(struct cuda_launch_impl_counts counts) {
    return counts;
}

CUDA_LAUNCH_IMPL_HOT struct cuda_launch_impl_auto
cuda_launch_impl_from_auto(struct cuda_launch_impl_auto block) {
    return block;
}

/* clang-format off */

/* Whatever is not listed goes to a `double` parameter, where a pointer or a struct is a hard error. tcc would
 * convert a pointer there in silence, but warns of one for an integer. */
#ifdef __TINYC__
#define CUDA_LAUNCH_IMPL_OTHER_NUMBERS                                                                       \
    float: cuda_launch_impl_from_real, double: cuda_launch_impl_from_real,                                   \
    long double: cuda_launch_impl_from_real, default: cuda_launch_impl_from_signed
#else
#define CUDA_LAUNCH_IMPL_OTHER_NUMBERS default: cuda_launch_impl_from_real
#endif
#define CUDA_LAUNCH_IMPL_NUMBERS                                                                             \
    int: cuda_launch_impl_from_signed, unsigned: cuda_launch_impl_from_unsigned,                             \
    long: cuda_launch_impl_from_signed, unsigned long: cuda_launch_impl_from_unsigned,                       \
    long long: cuda_launch_impl_from_signed, unsigned long long: cuda_launch_impl_from_unsigned,             \
    CUDA_LAUNCH_IMPL_OTHER_NUMBERS
#define CUDA_LAUNCH_IMPL_NUMBER(x) _Generic((x), CUDA_LAUNCH_IMPL_NUMBERS)(x)
#define CUDA_LAUNCH_IMPL_SIZE(x)                                                                             \
    _Generic((x), dim3: cuda_launch_impl_from_dim3, struct cuda_launch_impl_counts: cuda_launch_impl_from_counts, \
             struct cuda_launch_impl_auto: cuda_launch_impl_from_auto, CUDA_LAUNCH_IMPL_NUMBERS)(x)

/* The conditional is a stream for a stream, 0 or NULL, but not for a `void *`, which C would let through. */
#define CUDA_LAUNCH_IMPL_STREAM(x) _Generic(1 ? (x) : (cudaStream_t)0, cudaStream_t: (x))

#define CUDA_LAUNCH_IMPL_CONFIG(...) \
    CUDA_LAUNCH_IMPL_CAT(CUDA_LAUNCH_IMPL_CONFIG_OF_, CUDA_LAUNCH_IMPL_COUNT(__VA_ARGS__))(__VA_ARGS__)
#define CUDA_LAUNCH_IMPL_CONFIG_OF_1(config) (config)
#define CUDA_LAUNCH_IMPL_CONFIG_OF_2(grid, block) CUDA_LAUNCH_IMPL_CONFIG_OF_4(grid, block, 0, 0)
#define CUDA_LAUNCH_IMPL_CONFIG_OF_3(grid, block, shared) CUDA_LAUNCH_IMPL_CONFIG_OF_4(grid, block, shared, 0)
#define CUDA_LAUNCH_IMPL_CONFIG_OF_4(grid, block, shared, stream)                                            \
    _Generic((grid), default: cuda_launch_impl_config,                                                       \
             struct cuda_launch_impl_counts: _Generic((block), default: cuda_launch_impl_config_for,         \
                                                      struct cuda_launch_impl_auto: cuda_launch_impl_config_auto)) \
    (CUDA_LAUNCH_IMPL_SIZE(grid), CUDA_LAUNCH_IMPL_SIZE(block), CUDA_LAUNCH_IMPL_NUMBER(shared),             \
     CUDA_LAUNCH_IMPL_STREAM(stream))

#define CUDA_LAUNCH_IMPL_CONFIG_OF_5(...) (a_config_has_at_most_4_items)

#define CUDA_LAUNCH_IMPL_AXIS(number) CUDA_LAUNCH_IMPL_NUMBER(number).axes.x
#define CUDA_LAUNCH_IMPL_DIM3(...)                                                                           \
    CUDA_LAUNCH_IMPL_QUIET(dim3, cuda_launch_impl_dim3(CUDA_LAUNCH_IMPL_AXES(CUDA_LAUNCH_IMPL_AXIS, __VA_ARGS__)))
#define CUDA_LAUNCH_IMPL_GRID_FOR(...) cuda_launch_impl_grid_for(CUDA_LAUNCH_IMPL_AXES((double), __VA_ARGS__))

/* f(x), f(y), f(z), with 1 for what is left out. */
#define CUDA_LAUNCH_IMPL_AXES(f, ...)                                                                        \
    CUDA_LAUNCH_IMPL_CAT(CUDA_LAUNCH_IMPL_AXES_OF_, CUDA_LAUNCH_IMPL_COUNT(__VA_ARGS__))(f, __VA_ARGS__)
#define CUDA_LAUNCH_IMPL_AXES_OF_1(f, x) f(x), 1, 1
#define CUDA_LAUNCH_IMPL_AXES_OF_2(f, x, y) f(x), f(y), 1
#define CUDA_LAUNCH_IMPL_AXES_OF_3(f, x, y, z) f(x), f(y), f(z)
/* clang-format on */

#else /* C++ */

namespace {
namespace cuda_launch_impl {

struct number : cuda_launch_impl_size {
    template <class T, class = typename std::enable_if<std::is_convertible<T, double>::value>::type>
    CUDA_LAUNCH_IMPL_FOLDED number(T value)
        : cuda_launch_impl_size(
              !std::is_integral<T>::value || sizeof value > sizeof(long long)
                  ? cuda_launch_impl_from_real(static_cast<double>(value))
              : std::is_signed<T>::value
                  ? cuda_launch_impl_from_signed(static_cast<long long>(value))
                  : cuda_launch_impl_from_unsigned(static_cast<unsigned long long>(value))) {}
};

CUDA_LAUNCH_IMPL_HOT dim3 axes(number x, number y = 1, number z = 1) {
    return dim3(x.axes.x, y.axes.x, z.axes.x);
}

template <class X, class Y = int, class Z = int> cuda_launch_impl_counts grid_for(X x, Y y = 1, Z z = 1) {
    return {static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)};
}

/* What chevrons take for a grid or a block: a number, what converts to dim3, or {x, y[, z]}. */
struct size : cuda_launch_impl_size {
    template <class T, typename std::enable_if<std::is_convertible<T, double>::value, int>::type = 0>
    CUDA_LAUNCH_IMPL_FOLDED size(T value) : cuda_launch_impl_size(number(value)) {}
    template <class T, typename std::enable_if<!std::is_convertible<T, double>::value &&
                                                   std::is_convertible<T, dim3>::value,
                                               int>::type = 0>
    CUDA_LAUNCH_IMPL_FOLDED size(T value) : cuda_launch_impl_size(cuda_launch_impl_from_dim3(value)) {}
    size(number x, number y, number z = 1) : size(cuda_launch_impl::axes(x, y, z)) {}
};

/* These are deduced, so that numbers in braces never pass for CUDA_GRID_FOR or for a whole config. */
template <class T>
using if_counts = typename std::enable_if<std::is_same<T, cuda_launch_impl_counts>::value, int>::type;

template <class Whole,
          typename std::enable_if<std::is_convertible<Whole, cuda_launch_config>::value, int>::type = 0>
CUDA_LAUNCH_IMPL_HOT cuda_launch_config config(const Whole &whole) {
    return whole;
}
CUDA_LAUNCH_IMPL_HOT cuda_launch_config config(size grid, size block, number shared = 0,
                                               cudaStream_t stream = nullptr) {
    return cuda_launch_impl_config(grid, block, shared, stream);
}
template <class Counts, if_counts<Counts> = 0>
CUDA_LAUNCH_IMPL_HOT cuda_launch_config config(Counts grid, size block, number shared = 0,
                                               cudaStream_t stream = nullptr) {
    return cuda_launch_impl_config_for(grid, block, shared, stream);
}
template <class Counts, if_counts<Counts> = 0>
CUDA_LAUNCH_IMPL_HOT cuda_launch_config config(Counts grid, cuda_launch_impl_auto block, number shared = 0,
                                               cudaStream_t stream = nullptr) {
    return cuda_launch_impl_config_auto(grid, block, shared, stream);
}

} // namespace cuda_launch_impl
} // namespace

#define CUDA_LAUNCH_IMPL_CONFIG(...) ::cuda_launch_impl::config(__VA_ARGS__)
#define CUDA_LAUNCH_IMPL_DIM3(...) ::cuda_launch_impl::axes(__VA_ARGS__)
#define CUDA_LAUNCH_IMPL_GRID_FOR(...) ::cuda_launch_impl::grid_for(__VA_ARGS__)

#endif /* C++ */

/* 8. Launch --------------------------------------------------------------------------------------------- */

CUDA_LAUNCH_IMPL_HOT void cuda_launch_impl_note(struct cuda_launch_impl_thread *thread, const char *site) {
    thread->recent[thread->launches++ % CUDA_LAUNCH_IMPL_RECENT] = site;
}

CUDA_LAUNCH_IMPL_HOT const void *cuda_launch_impl_handle(const struct cuda_launch_impl_call *call) {
    return call->handle ? call->handle : call->kernel->handle;
}

CUDA_LAUNCH_IMPL_HOT cudaLaunchConfig_t cuda_launch_impl_basics(const struct cuda_launch_impl_call *call) {
    const cuda_launch_config *config = call->config;
    const cudaLaunchConfig_t basics = {config->grid,   config->block,
                                       config->shared, config->stream ? config->stream : call->default_stream,
                                       NULL,           0};
    return basics;
}

CUDA_LAUNCH_IMPL_HOT int cuda_launch_impl_is_ordinary(const cuda_launch_config *config) {
    return !(config->impl_form | config->shared | config->attribute_count | config->cluster.x |
             config->cluster.y | config->cluster.z) &&
           !(config->cooperative | config->overlap_previous | config->priority);
}

/* Field by field: a config that is ever copied whole is first built in memory, on every path. */
CUDA_LAUNCH_IMPL_HOT void cuda_launch_impl_copy_config(cuda_launch_config *to,
                                                       const cuda_launch_config *from) {
    to->grid = cuda_launch_impl_dim3(from->grid.x, from->grid.y, from->grid.z);
    to->block = cuda_launch_impl_dim3(from->block.x, from->block.y, from->block.z);
    to->shared = from->shared;
    to->stream = from->stream;
    to->cluster = cuda_launch_impl_dim3(from->cluster.x, from->cluster.y, from->cluster.z);
    to->cooperative = from->cooperative;
    to->overlap_previous = from->overlap_previous;
    to->priority = from->priority;
    to->attributes = from->attributes;
    to->attribute_count = from->attribute_count;
    to->impl_form = from->impl_form;
    to->impl_numbers[0] = from->impl_numbers[0];
    to->impl_numbers[1] = from->impl_numbers[1];
    to->impl_numbers[2] = from->impl_numbers[2];
}

/* Hands an ordinary launch over after all. It is rebuilt from what the caller has in memory anyway, so that
 * the caller keeps nothing in registers for the sake of this path. */
CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_detour(const struct cuda_launch_impl_kernel *kernel,
                                                          const void *handle,
                                                          const struct cuda_launch_impl_signature *declared,
                                                          const cudaLaunchConfig_t *basics, void **arguments,
                                                          const char *site, const char *labels,
                                                          cudaError_t tried) {
    const cuda_launch_config config = {
        basics->gridDim, basics->blockDim, 0, basics->stream, {0, 0, 0}, 0, 0, 0, NULL, 0, 0, {0, 0, 0}};
    const struct cuda_launch_impl_call call =
        cuda_launch_impl_record(kernel, handle, declared, &config, arguments, site, labels);
    return kernel->launch_carefully(&call, tried);
}

/* The ordinary launch: one runtime call, judged by its own return value. Anything else, and any failure, goes
 * to the exporter's cuda_launch_impl_launch_carefully. */
CUDA_LAUNCH_IMPL_HOT cudaError_t cuda_launch_impl_launch(void *unused, struct cuda_launch_impl_call call) {
    const cuda_launch_config *config = call.config;
    (void)unused;
    if (!CUDA_LAUNCH_IMPL_LIKELY(cuda_launch_impl_is_ordinary(config))) {
        /* A copy, so that on the ordinary path neither the call nor its config needs to exist in memory. To
         * gcc's alias analysis a union is one object, which keeps a function with many launches quick to
         * compile. */
        union {
            char unset;
            struct {
                struct cuda_launch_impl_call call;
                cuda_launch_config config;
            } of;
        } copy = {0};
        cuda_launch_impl_copy_config(&copy.of.config, config);
        copy.of.call = call;
        copy.of.call.config = &copy.of.config;
        return call.kernel->launch_carefully(&copy.of.call, cudaSuccess);
    }
    const cudaLaunchConfig_t basics = cuda_launch_impl_basics(&call);
    cudaError_t status = cudaSuccess;
    if (CUDA_LAUNCH_IMPL_LIKELY(call.thread->mode == CUDA_LAUNCH_IMPL_MODE_READ &&
                                call.kernel->signature.layout == call.declared->layout)) {
        status = call.kernel->launch(&basics, cuda_launch_impl_handle(&call), call.arguments);
        if (CUDA_LAUNCH_IMPL_LIKELY(status == cudaSuccess)) {
            cuda_launch_impl_note(call.thread, call.site);
            return status;
        }
    }
    return cuda_launch_impl_detour(call.kernel, call.handle, call.declared, &basics, call.arguments,
                                   call.site, call.labels, status);
}

enum { CUDA_LAUNCH_IMPL_MAX_ATTRIBUTES = 16 };

/* A call on its way to the runtime, with its config resolved as far as it has got. */
struct cuda_launch_impl_plan {
    const struct cuda_launch_impl_call *call;
    const void *handle;
    int explained; /* the thread's message already gives the cause */
    cudaLaunchConfig_t launch;
    cudaLaunchAttribute attributes[CUDA_LAUNCH_IMPL_MAX_ATTRIBUTES + 4];
};

/* From section 9. `refuse` starts the message, with a cause, and returns `status`. */
CUDA_LAUNCH_IMPL_COLD CUDA_LAUNCH_IMPL_PRINTF(3, 4) cudaError_t
    cuda_launch_impl_refuse(struct cuda_launch_impl_plan *plan, cudaError_t status, const char *cause, ...);
CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_refuse_number(struct cuda_launch_impl_plan *plan,
                                                                 const char *what, double number);
CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_refuse_layout(struct cuda_launch_impl_plan *plan);
CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_launch_watched(struct cuda_launch_impl_plan *plan);
CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_explain_launch(struct cuda_launch_impl_plan *plan,
                                                           cudaError_t status);

#define CUDA_LAUNCH_IMPL_PASS(call)                          \
    do {                                                     \
        const cudaError_t cuda_launch_impl_failure = (call); \
        if (cuda_launch_impl_failure != cudaSuccess)         \
            return cuda_launch_impl_failure;                 \
    } while (0)

CUDA_LAUNCH_IMPL_FUNCTION unsigned cuda_launch_impl_flag(const char *variable, unsigned flag) {
    const char *value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0 ? flag : 0;
}

CUDA_LAUNCH_IMPL_FUNCTION unsigned cuda_launch_impl_mode(struct cuda_launch_impl_thread *thread) {
    if (!thread->mode)
        thread->mode = CUDA_LAUNCH_IMPL_MODE_READ |
                       cuda_launch_impl_flag("CUDA_LAUNCH_DEBUG", CUDA_LAUNCH_IMPL_DEBUG) |
                       cuda_launch_impl_flag("CUDA_LAUNCH_TRACE", CUDA_LAUNCH_IMPL_TRACE);
    return thread->mode;
}

/* A device's attribute, or 0 if the runtime will not say. */
CUDA_LAUNCH_IMPL_FUNCTION int cuda_launch_impl_ask(enum cudaDeviceAttr attribute, int device) {
    int value = 0;
    return cudaDeviceGetAttribute(&value, attribute, device) == cudaSuccess ? value : 0;
}

CUDA_LAUNCH_IMPL_FUNCTION int cuda_launch_impl_capability(int device) {
    return cuda_launch_impl_ask(cudaDevAttrComputeCapabilityMajor, device) * 10 +
           cuda_launch_impl_ask(cudaDevAttrComputeCapabilityMinor, device);
}

/* Where the runtime will not say, the launch is about to fail anyway. */
CUDA_LAUNCH_IMPL_FUNCTION int cuda_launch_impl_is_capturing(cudaStream_t stream) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(stream, &state) != cudaSuccess || state != cudaStreamCaptureStatusNone;
}

enum cuda_launch_impl_question {
    CUDA_LAUNCH_IMPL_SHARED_ANYWAY, /* dynamic bytes that need no opt-in, on any device */
    CUDA_LAUNCH_IMPL_SHARED_OPTED,  /* dynamic bytes opted in to, on one device */
    CUDA_LAUNCH_IMPL_BEST_BLOCK,    /* on one device, for one shared size */
    CUDA_LAUNCH_IMPL_QUESTIONS
};

/* Finds or makes this kernel's memo. A crowded table forgets, which costs only asking again. */
CUDA_LAUNCH_IMPL_FUNCTION unsigned *cuda_launch_impl_recall(const struct cuda_launch_impl_plan *plan,
                                                            enum cuda_launch_impl_question topic, int device,
                                                            size_t shared) {
    const struct cuda_launch_impl_memo blank = {plan->handle, plan->call->kernel->serial,
                                                (unsigned)device * CUDA_LAUNCH_IMPL_QUESTIONS + topic,
                                                (unsigned)shared, 0};
    const uint64_t key = (uintptr_t)blank.handle + blank.question + ((uint64_t)blank.shared << 32);
    const uint64_t home = CUDA_LAUNCH_IMPL_MIX(key) >> 40;
    struct cuda_launch_impl_memo *memo = NULL;
    for (unsigned probe = 0; probe < 16; probe++) {
        memo = &plan->call->thread->memos[(home + probe) % CUDA_LAUNCH_IMPL_MEMOS];
        if (memo->handle == blank.handle && memo->serial == blank.serial &&
            memo->question == blank.question && memo->shared == blank.shared)
            return &memo->answer;
        if (!memo->handle)
            break;
    }
    *memo = blank;
    return &memo->answer;
}

/* Static and dynamic shared memory above 48 KiB need an opt-in, per kernel and device. It is always to the
 * device's maximum, so threads cannot lower each other's. `raised` says whether one was needed. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_opt_in(struct cuda_launch_impl_plan *plan,
                                                              int *raised) {
    struct cudaFuncAttributes kernel;
    int device = 0, devices = 0, alike = 1;
    CUDA_LAUNCH_IMPL_PASS(cudaGetDevice(&device));
    CUDA_LAUNCH_IMPL_PASS(cudaGetDeviceCount(&devices));
    CUDA_LAUNCH_IMPL_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    const size_t wanted = plan->launch.dynamicSmemBytes, fixed = kernel.sharedSizeBytes;
    const size_t anyway = (size_t)cuda_launch_impl_ask(cudaDevAttrMaxSharedMemoryPerBlock, device);
    const size_t most = (size_t)cuda_launch_impl_ask(cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    if (fixed > most || wanted > most - fixed)
        return cudaErrorInvalidValue; /* not left to the runtime, which takes 2^32 + 16 for 16 */

    for (int other = 0; other < devices; other++) /* another architecture may have another static size */
        alike &= cuda_launch_impl_capability(other) == cuda_launch_impl_capability(device);
    if (alike && fixed < anyway)
        *cuda_launch_impl_recall(plan, CUDA_LAUNCH_IMPL_SHARED_ANYWAY, 0, 0) = (unsigned)(anyway - fixed);

    size_t allowed = (size_t)kernel.maxDynamicSharedSizeBytes;
    *raised = wanted > allowed;
    if (*raised) {
        allowed = most - fixed;
        CUDA_LAUNCH_IMPL_PASS(
            cudaFuncSetAttribute(plan->handle, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)allowed));
    }
    *cuda_launch_impl_recall(plan, CUDA_LAUNCH_IMPL_SHARED_OPTED, device, 0) = (unsigned)allowed;
    return cudaSuccess;
}

/* A memo can be stale: cudaDeviceReset may undo an opt-in. Then the launch fails, is mended and tried again.
 * But a failed launch invalidates a capture, so there the memo is not trusted. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_resolve_shared(struct cuda_launch_impl_plan *plan) {
    const size_t wanted = plan->launch.dynamicSmemBytes;
    int device = 0, raised = 0;
    if (!wanted || wanted <= *cuda_launch_impl_recall(plan, CUDA_LAUNCH_IMPL_SHARED_ANYWAY, 0, 0))
        return cudaSuccess;
    CUDA_LAUNCH_IMPL_PASS(cudaGetDevice(&device));
    if (wanted <= *cuda_launch_impl_recall(plan, CUDA_LAUNCH_IMPL_SHARED_OPTED, device, 0) &&
        !cuda_launch_impl_is_capturing(plan->launch.stream))
        return cudaSuccess;
    return cuda_launch_impl_opt_in(plan, &raised);
}

/* The block size that keeps most threads resident. Among equals it takes the nearest to 256, since smaller
 * blocks spread a small grid over more of the device. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_search_block(struct cuda_launch_impl_plan *plan,
                                                                    unsigned *best) {
    struct cudaFuncAttributes kernel;
    int most = -1, raised = 0;
    if (plan->launch.dynamicSmemBytes) /* without the opt-in, every occupancy is 0 */
        CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_opt_in(plan, &raised));
    CUDA_LAUNCH_IMPL_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    const int limit = kernel.maxThreadsPerBlock; /* reflects launch bounds and registers */
    for (int size = limit < 32 ? limit : limit / 32 * 32; size > 0; size -= 32) {
        int blocks = 0;
        CUDA_LAUNCH_IMPL_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, plan->handle, size,
                                                                            plan->launch.dynamicSmemBytes));
        if (blocks * size > most || (blocks * size == most && size >= 256)) {
            most = blocks * size;
            *best = (unsigned)size;
        }
    }
    return cudaSuccess;
}

/* For two or three counts, a row of the block is one warp. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_resolve_block(struct cuda_launch_impl_plan *plan) {
    const double *counts = plan->call->config->impl_numbers;
    const size_t shared = plan->launch.dynamicSmemBytes;
    int device = 0;
    CUDA_LAUNCH_IMPL_PASS(cudaGetDevice(&device));
    unsigned threads = *cuda_launch_impl_recall(plan, CUDA_LAUNCH_IMPL_BEST_BLOCK, device, shared);
    if (!threads) {
        CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_search_block(plan, &threads));
        *cuda_launch_impl_recall(plan, CUDA_LAUNCH_IMPL_BEST_BLOCK, device, shared) = threads;
    }
    const unsigned warps = threads / 32, depth = counts[2] <= 1   ? 1
                                                 : warps % 4 == 0 ? 4
                                                 : warps % 2 == 0 ? 2
                                                                  : 1;
    plan->launch.blockDim = warps == 0 || (counts[1] <= 1 && counts[2] <= 1)
                                ? cuda_launch_impl_dim3(threads, 1, 1)
                                : cuda_launch_impl_dim3(32, warps / depth, depth);
    return cudaSuccess;
}

/* Blocks for `count` threads, in whole clusters. No step can overflow: each result is a double. */
CUDA_LAUNCH_IMPL_FUNCTION double cuda_launch_impl_cover(double count, unsigned block, unsigned cluster) {
    const uint64_t step = (uint64_t)(block ? block : 1) * cluster;
    if (count >= 1e18)
        return count * cluster / (double)step;
    const uint64_t whole = (uint64_t)count,
                   steps = whole / step + (whole % step != 0 || (double)whole < count);
    return (double)steps * cluster;
}

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_resolve_grid(struct cuda_launch_impl_plan *plan,
                                                                    dim3 cluster) {
    static const char *const names[] = {"grid.x", "grid.y", "grid.z"};
    const double *counts = plan->call->config->impl_numbers;
    const dim3 block = plan->launch.blockDim;
    const double blocks[] = {cuda_launch_impl_cover(counts[0], block.x, cluster.x),
                             cuda_launch_impl_cover(counts[1], block.y, cluster.y),
                             cuda_launch_impl_cover(counts[2], block.z, cluster.z)};
    for (int axis = 0; axis < 3; axis++)
        if (blocks[axis] > UINT_MAX)
            return cuda_launch_impl_refuse_number(plan, names[axis], blocks[axis]);
    plan->launch.gridDim =
        cuda_launch_impl_dim3((unsigned)blocks[0], (unsigned)blocks[1], (unsigned)blocks[2]);
    return cudaSuccess;
}

CUDA_LAUNCH_IMPL_FUNCTION cudaLaunchAttributeValue *
cuda_launch_impl_add_attribute(struct cuda_launch_impl_plan *plan, cudaLaunchAttributeID id) {
    cudaLaunchAttribute *attribute = &plan->attributes[plan->launch.numAttrs++];
    memset(attribute, 0, sizeof *attribute);
    attribute->id = id;
    plan->launch.attrs = plan->attributes;
    return &attribute->val;
}

/* The last attribute of that kind, whether it came from a field or raw; or NULL. */
CUDA_LAUNCH_IMPL_FUNCTION const cudaLaunchAttributeValue *
cuda_launch_impl_attribute(const struct cuda_launch_impl_plan *plan, cudaLaunchAttributeID id) {
    for (unsigned i = plan->launch.numAttrs; i-- > 0;)
        if (plan->attributes[i].id == id)
            return &plan->attributes[i].val;
    return NULL;
}

CUDA_LAUNCH_IMPL_FUNCTION dim3 cuda_launch_impl_at_least_1(unsigned x, unsigned y, unsigned z) {
    return cuda_launch_impl_dim3(x ? x : 1, y ? y : 1, z ? z : 1);
}

CUDA_LAUNCH_IMPL_FUNCTION dim3 cuda_launch_impl_cluster(const struct cuda_launch_impl_plan *plan) {
    const cudaLaunchAttributeValue *value =
        cuda_launch_impl_attribute(plan, cudaLaunchAttributeClusterDimension);
    return value ? cuda_launch_impl_at_least_1(value->clusterDim.x, value->clusterDim.y, value->clusterDim.z)
                 : cuda_launch_impl_dim3(1, 1, 1);
}

/* The raw attributes come first, so that they keep their indices. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t
cuda_launch_impl_resolve_attributes(struct cuda_launch_impl_plan *plan) {
    const cuda_launch_config *config = plan->call->config;
    const dim3 cluster = cuda_launch_impl_at_least_1(config->cluster.x, config->cluster.y, config->cluster.z);
    if (config->attribute_count > CUDA_LAUNCH_IMPL_MAX_ATTRIBUTES ||
        (config->attribute_count && !config->attributes))
        return cuda_launch_impl_refuse(plan, cudaErrorInvalidValue, "attribute_count is %u; %s",
                                       config->attribute_count,
                                       config->attributes ? "a config allows 16" : "but attributes is NULL");
    for (unsigned i = 0; i < config->attribute_count; i++)
        *cuda_launch_impl_add_attribute(plan, config->attributes[i].id) = config->attributes[i].val;
    if ((cluster.x | cluster.y | cluster.z) > 1) {
        cudaLaunchAttributeValue *value =
            cuda_launch_impl_add_attribute(plan, cudaLaunchAttributeClusterDimension);
        value->clusterDim.x = cluster.x;
        value->clusterDim.y = cluster.y;
        value->clusterDim.z = cluster.z;
    }
    if (config->cooperative)
        cuda_launch_impl_add_attribute(plan, cudaLaunchAttributeCooperative)->cooperative = 1;
    if (config->overlap_previous)
        cuda_launch_impl_add_attribute(plan, cudaLaunchAttributeProgrammaticStreamSerialization)
            ->programmaticStreamSerializationAllowed = 1;
    if (config->priority)
        cuda_launch_impl_add_attribute(plan, cudaLaunchAttributePriority)->priority = config->priority;
    return cudaSuccess;
}

CUDA_LAUNCH_IMPL_FUNCTION void cuda_launch_impl_begin(struct cuda_launch_impl_plan *plan,
                                                      const struct cuda_launch_impl_call *call) {
    plan->call = call;
    plan->handle = cuda_launch_impl_handle(call);
    plan->explained = 0;
    plan->launch = cuda_launch_impl_basics(call);
}

CUDA_LAUNCH_IMPL_HOT int cuda_launch_impl_is_counted(const cuda_launch_config *config) {
    return config->impl_form & CUDA_LAUNCH_IMPL_COUNTED_GRID &&
           !(config->grid.x | config->grid.y | config->grid.z);
}

/* What a config's form still says. A field that the caller has set since then wins. */
CUDA_LAUNCH_IMPL_FUNCTION unsigned cuda_launch_impl_form_of(const cuda_launch_config *config) {
    const dim3 block = config->block;
    return config->impl_form &
           ((config->grid.x == UINT_MAX ? (unsigned)CUDA_LAUNCH_IMPL_UNFIT_GRID : 0u) |
            (block.x == UINT_MAX ? (unsigned)CUDA_LAUNCH_IMPL_UNFIT_BLOCK : 0u) |
            (config->shared == UINT_MAX ? (unsigned)CUDA_LAUNCH_IMPL_UNFIT_SHARED : 0u) |
            (cuda_launch_impl_is_counted(config) ? (unsigned)CUDA_LAUNCH_IMPL_COUNTED_GRID : 0u) |
            (block.x | block.y | block.z ? 0u : (unsigned)CUDA_LAUNCH_IMPL_AUTO_BLOCK));
}

CUDA_LAUNCH_IMPL_HOT int cuda_launch_impl_is_count(double number) {
    return cuda_launch_impl_is_finite(number) && number >= 0;
}

/* Whether a sound call has no elements to cover, and so does nothing. */
CUDA_LAUNCH_IMPL_HOT int cuda_launch_impl_is_empty(const struct cuda_launch_impl_call *call) {
    const double *counts = call->config->impl_numbers;
    return cuda_launch_impl_is_counted(call->config) &&
           (counts[0] <= 0 || counts[1] <= 0 || counts[2] <= 0) && cuda_launch_impl_is_count(counts[0]) &&
           cuda_launch_impl_is_count(counts[1]) && cuda_launch_impl_is_count(counts[2]) &&
           call->kernel->signature.layout == call->declared->layout;
}

/* Checks a call that is not empty, and turns its config into the runtime's. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_resolve(struct cuda_launch_impl_plan *plan) {
    const cuda_launch_config *config = plan->call->config;
    const unsigned form = cuda_launch_impl_form_of(config);
    const int counted = cuda_launch_impl_is_counted(config);
    if (plan->call->kernel->signature.layout != plan->call->declared->layout)
        return cuda_launch_impl_refuse_layout(plan);
    if (!plan->handle)
        return cudaErrorInvalidDeviceFunction;
    if (form & (CUDA_LAUNCH_IMPL_UNFIT_GRID | CUDA_LAUNCH_IMPL_UNFIT_BLOCK | CUDA_LAUNCH_IMPL_UNFIT_SHARED))
        return cuda_launch_impl_refuse_number(plan,
                                              form & CUDA_LAUNCH_IMPL_UNFIT_GRID    ? "grid.x"
                                              : form & CUDA_LAUNCH_IMPL_UNFIT_BLOCK ? "block.x"
                                                                                    : "shared",
                                              config->impl_numbers[0]);
    for (int axis = 0; counted && axis < 3; axis++)
        if (!cuda_launch_impl_is_count(config->impl_numbers[axis]))
            return cuda_launch_impl_refuse_number(plan, "a count in CUDA_GRID_FOR",
                                                  config->impl_numbers[axis]);
    CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_resolve_attributes(plan));
    CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_resolve_shared(plan));
    if (form & CUDA_LAUNCH_IMPL_AUTO_BLOCK)
        CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_resolve_block(plan));
    return counted ? cuda_launch_impl_resolve_grid(plan, cuda_launch_impl_cluster(plan)) : cudaSuccess;
}

/* Drops a const without a cast that -Wcast-qual would warn of. */
CUDA_LAUNCH_IMPL_FUNCTION void *cuda_launch_impl_writable(const void *pointer) {
    return (void *)(uintptr_t)pointer; /* NOLINT(performance-no-int-to-ptr) */
}

CUDA_LAUNCH_IMPL_FUNCTION cudaError_t cuda_launch_impl_issue(struct cuda_launch_impl_plan *plan) {
    const struct cuda_launch_impl_call *call = plan->call;
    cudaError_t status = cudaLaunchKernelExC(&plan->launch, plan->handle, call->arguments);
    int raised = 0;
    if ((status == cudaErrorInvalidValue || status == cudaErrorCooperativeLaunchTooLarge) &&
        plan->launch.dynamicSmemBytes && !cuda_launch_impl_is_capturing(plan->launch.stream) &&
        cuda_launch_impl_opt_in(plan, &raised) == cudaSuccess && raised) {
        (void)cudaGetLastError();
        status = cudaLaunchKernelExC(&plan->launch, plan->handle, call->arguments);
    }
    CUDA_LAUNCH_IMPL_PASS(status);
    cuda_launch_impl_note(call->thread, call->site);
#if CUDART_VERSION >= 12040 /* the one attribute through which the runtime answers */
    for (unsigned i = 0; i < call->config->attribute_count; i++)
        if (plan->attributes[i].id == cudaLaunchAttributeDeviceUpdatableKernelNode &&
            plan->attributes[i].val.deviceUpdatableKernelNode.devNode !=
                call->config->attributes[i].val.deviceUpdatableKernelNode.devNode) {
            cudaLaunchAttribute *given =
                (cudaLaunchAttribute *)cuda_launch_impl_writable(call->config->attributes);
            given[i] = plan->attributes[i];
        }
#endif
    return cudaSuccess;
}

/* Any launch at all. If `tried` is a failure, the ordinary launch has met it, and only explaining is left. */
CUDA_LAUNCH_IMPL_FUNCTION cudaError_t
cuda_launch_impl_launch_carefully(const struct cuda_launch_impl_call *call, cudaError_t tried) {
    struct cuda_launch_impl_plan plan;
    if (cuda_launch_impl_is_empty(call))
        return cudaSuccess;
    cuda_launch_impl_begin(&plan, call);
    cudaError_t status = tried != cudaSuccess ? tried : cuda_launch_impl_resolve(&plan);
    if (status == cudaSuccess)
        status = cuda_launch_impl_mode(call->thread) == CUDA_LAUNCH_IMPL_MODE_READ
                     ? cuda_launch_impl_issue(&plan)
                     : cuda_launch_impl_launch_watched(&plan);
    if (status != cudaSuccess)
        cuda_launch_impl_explain_launch(&plan, status);
    return status;
}

/* 9. Explain -------------------------------------------------------------------------------------------- */

/* 9.1 Text */

/* The length of `text`, cut to `most` bytes without splitting a UTF-8 character. */
CUDA_LAUNCH_IMPL_COLD int cuda_launch_impl_clip(const char *text, size_t length, size_t most) {
    if (length <= most)
        return (int)length;
    while (most > 0 &&
           (text[most] & 0xC0) == 0x80) /* NOLINT(clang-analyzer-security.ArrayBound): most < length */
        most--;
    return (int)most;
}

/* Appends to a text of CUDA_LAUNCH_IMPL_TEXT_SIZE bytes. One that overflows ends in "..." for good. */
CUDA_LAUNCH_IMPL_COLD CUDA_LAUNCH_IMPL_PRINTF(2, 0) void cuda_launch_impl_vsay(char *text, const char *format,
                                                                               va_list values) {
    const size_t used = strlen(text), room = CUDA_LAUNCH_IMPL_TEXT_SIZE - used;
    if ((size_t)vsnprintf(text + used, room, format, values) >= room) {
        const int kept =
            cuda_launch_impl_clip(text, CUDA_LAUNCH_IMPL_TEXT_SIZE, CUDA_LAUNCH_IMPL_TEXT_SIZE - 4);
        memset(text + kept, '.', (size_t)(CUDA_LAUNCH_IMPL_TEXT_SIZE - 1 - kept));
    }
}

CUDA_LAUNCH_IMPL_COLD CUDA_LAUNCH_IMPL_PRINTF(2, 3) void cuda_launch_impl_say(char *text, const char *format,
                                                                              ...) {
    va_list values;
    va_start(values, format);
    cuda_launch_impl_vsay(text, format, values);
    va_end(values);
}

/* Starts the thread's message and returns it. `where` is "file:line", or "" for a plain function. */
CUDA_LAUNCH_IMPL_COLD char *cuda_launch_impl_heading(struct cuda_launch_impl_thread *thread,
                                                     cudaError_t status, const char *where, const char *verb,
                                                     const char *what) {
    const int shown = cuda_launch_impl_clip(what, strlen(what), 600);
    thread->explained = status;
    thread->message[0] = '\0';
    cuda_launch_impl_say(thread->message, "%s%serror: CUDA: %s%.*s%s failed: %s (%s)", where,
                         *where ? ": " : "", verb, shown, what, what[shown] ? "..." : "",
                         cudaGetErrorName(status), cudaGetErrorString(status));
    return thread->message;
}

CUDA_LAUNCH_IMPL_COLD const char *cuda_launch_impl_kernel_name(const char *site) {
    return site + strlen(site) + 1;
}

/* 9.2 Causes that any call can have */

/* Linux marks a process that has forked and not called exec. Elsewhere this cause goes unnamed. */
CUDA_LAUNCH_IMPL_FUNCTION int cuda_launch_impl_was_forked(void) {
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
CUDA_LAUNCH_IMPL_COLD int cuda_launch_impl_is_fault(cudaError_t status) {
#if CUDART_VERSION >= 12080
    if (status == cudaErrorContained || status == cudaErrorTensorMemoryLeak)
        return 1;
#endif
    return status == cudaErrorIllegalAddress || status == cudaErrorLaunchTimeout ||
           status == cudaErrorAssert ||
           (status >= cudaErrorHardwareStackError && status <= cudaErrorLaunchFailure);
}

CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_explain_fault(struct cuda_launch_impl_thread *thread) {
    cuda_launch_impl_say(thread->message,
                         "\n  cause: earlier work faulted on the device, so this line may be innocent"
                         "\n  fix: run with CUDA_LAUNCH_DEBUG=1 to stop at the guilty launch%s",
                         thread->recent[0] ? "\n  this thread's last launches, newest first:" : "");
    for (unsigned age = 1; age <= CUDA_LAUNCH_IMPL_RECENT; age++) {
        const char *site = thread->recent[(thread->launches - age) % CUDA_LAUNCH_IMPL_RECENT];
        if (site)
            cuda_launch_impl_say(thread->message, "\n    %s%s%s", site, *site ? ": " : "",
                                 cuda_launch_impl_kernel_name(site));
    }
}

#define CUDA_LAUNCH_IMPL_UNKNOWN_KERNEL                                                                     \
    "\n  cause: this copy of cudart does not know the kernel"                                               \
    "\n  fix: check that it is a __global__ function; if it lives in a shared library, link both with the " \
    "shared cudart; with -rdc=true, link plug-ins with -Wl,-Bsymbolic"

CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_explain_status(struct cuda_launch_impl_thread *thread,
                                                           cudaError_t status) {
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
        {cudaErrorInvalidDeviceFunction, CUDA_LAUNCH_IMPL_UNKNOWN_KERNEL},
        {cudaErrorInvalidResourceHandle,
         "\n  check: that each stream, event and kernel in the call is alive, fit for it and of the current "
         "device; if a kernel lives in a shared library, link both with the shared cudart"},
        {cudaErrorInvalidSymbol, "\n  cause: this copy of cudart does not know the variable"
                                 "\n  fix: check that it is __device__ or __constant__; if it lives in a "
                                 "shared library, link both with the shared cudart"},
        {cudaErrorStreamCaptureInvalidated,
         "\n  cause: an earlier failure invalidated the stream capture"
         "\n  fix: end the capture, and mend the first call that failed since cudaStreamBeginCapture"},
        {cudaErrorStreamCaptureImplicit,
         "\n  cause: the legacy default stream was used while a blocking stream is being captured"
         "\n  fix: name the capturing stream, or create it with cudaStreamNonBlocking"},
    };
    char *text = thread->message;
    int driver = 0, device = 0;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].status == status)
            cuda_launch_impl_say(text, "%s", known[i].text);

    if (cuda_launch_impl_is_fault(status)) {
        cuda_launch_impl_explain_fault(thread);
    } else if (status == cudaErrorInitializationError && cuda_launch_impl_was_forked()) {
        cuda_launch_impl_say(
            text, "\n  cause: this process is a fork, and CUDA cannot be used after the parent has started it"
                  "\n  fix: fork before the first CUDA call, or exec in the child");
    } else if (status == cudaErrorNoKernelImageForDevice && cudaGetDevice(&device) == cudaSuccess) {
        const int arch = cuda_launch_impl_capability(device);
        cuda_launch_impl_say(
            text,
            "\n  cause: the kernel has no code for this GPU, whose compute capability is %d.%d"
            "\n  fix: add -gencode arch=compute_%d,code=sm_%d (Clang: --cuda-gpu-arch=sm_%d)",
            arch / 10, arch % 10, arch, arch, arch);
    } else if ((status == cudaErrorInsufficientDriver || status == cudaErrorUnsupportedPtxVersion) &&
               cudaDriverGetVersion(&driver) == cudaSuccess) {
        const int ptx = status == cudaErrorUnsupportedPtxVersion;
        if (!driver)
            cuda_launch_impl_say(
                text, "\n  cause: no NVIDIA driver was found"
                      "\n  fix: run on a machine with a GPU and its driver; give a container access to them");
        else
            cuda_launch_impl_say(text,
                                 "\n  cause: %s is newer than the driver, which supports CUDA %d.%d"
                                 "\n  fix: update the driver, or build %s",
                                 ptx ? "the kernel's PTX" : "this program's cudart", driver / 1000,
                                 driver % 1000 / 10,
                                 ptx ? "machine code for this GPU (-arch=native)" : "with an older toolkit");
    }
}

/* A query that fails sets the last error. This takes back one that was not there before. */
CUDA_LAUNCH_IMPL_FUNCTION void cuda_launch_impl_leave_no_error(cudaError_t before) {
    if (cudaPeekAtLastError() != before)
        (void)cudaGetLastError();
}

/* 9.3 A launch in words */

CUDA_LAUNCH_IMPL_COLD int cuda_launch_impl_is_name(char c) {
    return c == '_' || c == '$' || c & 0x80 || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

/* Where the list's item that starts at `at` ends. Angle brackets nest in types, but not in expressions. */
CUDA_LAUNCH_IMPL_COLD const char *cuda_launch_impl_item_end(const char *at, int types) {
    for (int depth = 0; *at && (depth > 0 || *at != ','); at++)
        depth +=
            (strchr(types ? "([{<" : "([{", *at) != NULL) - (strchr(types ? ")]}>" : ")]}", *at) != NULL);
    return at;
}

/* Says what the caller calls an argument: its parameter's name, its own text, or failing those its number. */
CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_say_label(char *text, const struct cuda_launch_impl_call *call,
                                                      size_t index) {
    const int types = *call->labels != ',';
    const char *at = types ? call->labels : cuda_launch_impl_item_end(call->labels + 1, 0);
    const char *start = at, *end = at;
    size_t count = 0;
    for (; *at; count++) {
        at += strspn(at, ", ");
        const char *next = cuda_launch_impl_item_end(at, types);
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
        for (start = end; start > first && cuda_launch_impl_is_name(start[-1]);)
            start--;
        start = start == first ? end : start; /* a type alone */
    }
    if (count == call->declared->count && start < end)
        cuda_launch_impl_say(text, "%.*s", cuda_launch_impl_clip(start, (size_t)(end - start), 60), start);
    else
        cuda_launch_impl_say(text, "#%zu", index + 1);
}

CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_say_value(char *text, struct cuda_launch_impl_parameter type,
                                                      const void *address) {
    union {
        unsigned char bytes[16];
        uint64_t integer; /* CUDA's hosts are little-endian */
        float f32;
        double f64;
    } value = {{0}};
    const size_t shown = type.size < sizeof value ? type.size : sizeof value;
    memcpy(&value, address, shown);
    if (type.kind == CUDA_LAUNCH_IMPL_BYTES || type.size > 8) {
        for (size_t i = 0; i < shown; i++)
            cuda_launch_impl_say(text, "%c%02x", i ? ' ' : '{', value.bytes[i]);
        cuda_launch_impl_say(text, "%s}", shown < type.size ? " ..." : "");
    } else if (type.kind == CUDA_LAUNCH_IMPL_REAL) {
        cuda_launch_impl_say(text, "%.*g", type.size == 4 ? 7 : 15,
                             type.size == 4 ? (double)value.f32 : value.f64);
    } else if (type.kind == CUDA_LAUNCH_IMPL_POINTER) {
        cuda_launch_impl_say(text, "%#llx", (unsigned long long)value.integer);
    } else {
        const uint64_t sign =
            type.kind == CUDA_LAUNCH_IMPL_SIGNED ? value.integer & (uint64_t)1 << (type.size * 8 - 1) : 0;
        cuda_launch_impl_say(text, "%s%llu", sign ? "-" : "",
                             (unsigned long long)(sign ? 2 * sign - value.integer : value.integer));
    }
}

CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_say_arguments(char *text,
                                                          const struct cuda_launch_impl_call *call) {
    const struct cuda_launch_impl_signature *signature = &call->kernel->signature;
    for (size_t i = 0; i < signature->count; i++) {
        cuda_launch_impl_say(text, "%s", i ? ", " : "");
        cuda_launch_impl_say_label(text, call, i);
        cuda_launch_impl_say(text, " = ");
        cuda_launch_impl_say_value(text, signature->parameters[i], call->arguments[i]);
    }
}

CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_say_axes(char *text, const char *what, dim3 axes) {
    cuda_launch_impl_say(text, "%s (%u, %u, %u)", what, axes.x, axes.y, axes.z);
}

CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_say_config(char *text, const struct cuda_launch_impl_plan *plan) {
    const cuda_launch_config *config = plan->call->config;
    const cudaLaunchConfig_t *launch = &plan->launch;
    const unsigned form = cuda_launch_impl_form_of(config);
    const double *numbers = config->impl_numbers;
    if (form & CUDA_LAUNCH_IMPL_UNFIT_GRID)
        cuda_launch_impl_say(text, "grid %.17g", numbers[0]);
    else if (form & CUDA_LAUNCH_IMPL_COUNTED_GRID && !launch->gridDim.x)
        cuda_launch_impl_say(text, "grid for (%.17g, %.17g, %.17g)", numbers[0], numbers[1], numbers[2]);
    else
        cuda_launch_impl_say_axes(text, "grid", launch->gridDim);
    if (form & CUDA_LAUNCH_IMPL_UNFIT_BLOCK)
        cuda_launch_impl_say(text, ", block %.17g", numbers[0]);
    else if (form & CUDA_LAUNCH_IMPL_AUTO_BLOCK && !launch->blockDim.x)
        cuda_launch_impl_say(text, ", block auto");
    else
        cuda_launch_impl_say_axes(text, ", block", launch->blockDim);
    cuda_launch_impl_say(text, ", shared %.17g, ",
                         form & CUDA_LAUNCH_IMPL_UNFIT_SHARED ? numbers[0] : (double)config->shared);
    if (launch->stream == cudaStreamLegacy || launch->stream == cudaStreamPerThread)
        cuda_launch_impl_say(text, "%s stream",
                             launch->stream == cudaStreamLegacy ? "default" : "per-thread");
    else
        cuda_launch_impl_say(text, "stream %p", (void *)launch->stream);
    if (cuda_launch_impl_attribute(plan, cudaLaunchAttributeClusterDimension))
        cuda_launch_impl_say_axes(text, ", cluster", cuda_launch_impl_cluster(plan));
    cuda_launch_impl_say(text, "%s%s", config->cooperative ? ", cooperative" : "",
                         config->overlap_previous ? ", overlap_previous" : "");
    if (config->priority)
        cuda_launch_impl_say(text, ", priority %d", config->priority);
    if (config->attribute_count)
        cuda_launch_impl_say(text, ", attribute_count %u", config->attribute_count);
}

/* 9.4 Causes that only a launch can have */

CUDA_LAUNCH_IMPL_COLD char *cuda_launch_impl_launch_heading(struct cuda_launch_impl_plan *plan,
                                                            cudaError_t status) {
    const char *site = plan->call->site;
    plan->explained = 1;
    return cuda_launch_impl_heading(plan->call->thread, status, site, "launch of ",
                                    cuda_launch_impl_kernel_name(site));
}

CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_refuse(struct cuda_launch_impl_plan *plan,
                                                          cudaError_t status, const char *cause, ...) {
    char *text = cuda_launch_impl_launch_heading(plan, status);
    va_list values;
    va_start(values, cause);
    cuda_launch_impl_say(text, "\n  cause: ");
    cuda_launch_impl_vsay(text, cause, values);
    va_end(values);
    return status;
}

/* Starts a cause that is about one argument; the caller ends the sentence. */
CUDA_LAUNCH_IMPL_COLD char *cuda_launch_impl_blame(struct cuda_launch_impl_plan *plan, const char *noun,
                                                   size_t index) {
    char *text = plan->call->thread->message;
    cuda_launch_impl_refuse(plan, cudaErrorInvalidValue, "%s ", noun);
    cuda_launch_impl_say_label(text, plan->call, index);
    return text;
}

CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_refuse_number(struct cuda_launch_impl_plan *plan,
                                                                 const char *what, double number) {
    return cuda_launch_impl_refuse(plan, cudaErrorInvalidValue,
                                   "%s is %.17g, which %s"
                                   "\n  fix: check the arithmetic that gave it",
                                   what, number,
                                   !cuda_launch_impl_is_finite(number) ? "is not a finite number"
                                   : number < 0                        ? "is negative"
                                                                       : "does not fit in 32 bits");
}

CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_refuse_layout(struct cuda_launch_impl_plan *plan) {
    const struct cuda_launch_impl_signature *here = plan->call->declared,
                                            *there = &plan->call->kernel->signature;
    size_t i = 0;
    while (here->count == there->count && i + 1 < here->count &&
           here->parameters[i].size == there->parameters[i].size)
        i++;
    if (here->count != there->count)
        cuda_launch_impl_refuse(plan, cudaErrorInvalidValue,
                                "the kernel has %zu parameters in this file, but %zu where it is exported",
                                here->count, there->count);
    else
        cuda_launch_impl_say(cuda_launch_impl_blame(plan, "parameter", i),
                             " is %zu bytes in this file, but %zu where the kernel is exported",
                             here->parameters[i].size, there->parameters[i].size);
    cuda_launch_impl_say(plan->call->thread->message,
                         "\n  fix: build both files from the same headers, with the same -D options");
    return cudaErrorInvalidValue;
}

/* A rule is broken when its value is above its limit. */
struct cuda_launch_impl_rule {
    const char *what;
    double value;
    const char *whose;
    double limit;
    const char *fix;
};

CUDA_LAUNCH_IMPL_COLD int cuda_launch_impl_say_broken(char *text, struct cuda_launch_impl_rule rule) {
    const int broken = rule.limit > 0 && rule.value > rule.limit; /* a limit of 0 was not to be had */
    if (broken)
        cuda_launch_impl_say(text,
                             "\n  cause: %s is %.17g; %s %.17g"
                             "\n  fix: %s",
                             rule.what, rule.value, rule.whose, rule.limit,
                             rule.value == UINT_MAX
                                 ? "look for a negative or oversized number in a dim3 or CUDA_DIM3"
                                 : rule.fix);
    return broken;
}

CUDA_LAUNCH_IMPL_COLD double cuda_launch_impl_volume(dim3 axes) { return (double)axes.x * axes.y * axes.z; }

/* Registers go to a warp in units of 256, and to a block for four warps at a time. */
CUDA_LAUNCH_IMPL_COLD int cuda_launch_impl_registers(int per_thread, int threads) {
    return (per_thread + 7) / 8 * 256 * ((threads + 127) / 128 * 4);
}

CUDA_LAUNCH_IMPL_COLD int cuda_launch_impl_explain_sizes(char *text, const struct cuda_launch_impl_plan *plan,
                                                         const struct cudaFuncAttributes *kernel,
                                                         int device) {
    const dim3 grid = plan->launch.gridDim, block = plan->launch.blockDim;
    const double threads = cuda_launch_impl_volume(block);
    const int most = cuda_launch_impl_ask(cudaDevAttrMaxThreadsPerBlock, device);
    const int short_of_registers =
        cuda_launch_impl_registers(kernel->numRegs, kernel->maxThreadsPerBlock + 1) >
        cuda_launch_impl_ask(cudaDevAttrMaxRegistersPerBlock, device);
    const char *allows = "this device allows",
               *other_axis = "put the long axis in x, or let each thread loop";
    const char *fewer = cuda_launch_impl_volume(grid) <= most && cuda_launch_impl_volume(grid) >= 32
                            ? "use a smaller block; perhaps grid and block were swapped"
                            : "use a smaller block";
    char registers[64], shared[96];
    snprintf(registers, sizeof registers, "at %d registers a thread, this device allows", kernel->numRegs);
    snprintf(shared, sizeof shared, "shared memory (%zu bytes dynamic + %zu static)",
             plan->launch.dynamicSmemBytes, kernel->sharedSizeBytes);

    /* clang-format off */
    const struct cuda_launch_impl_rule rules[] = {
        {shared, (double)plan->launch.dynamicSmemBytes + (double)kernel->sharedSizeBytes, allows,
            (double)cuda_launch_impl_ask(cudaDevAttrMaxSharedMemoryPerBlockOptin, device), "ask for less, as with smaller tiles"},
        {"grid.x", (double)grid.x, allows, (double)cuda_launch_impl_ask(cudaDevAttrMaxGridDimX, device), "let each thread loop"},
        {"grid.y", (double)grid.y, allows, (double)cuda_launch_impl_ask(cudaDevAttrMaxGridDimY, device), other_axis},
        {"grid.z", (double)grid.z, allows, (double)cuda_launch_impl_ask(cudaDevAttrMaxGridDimZ, device), other_axis},
        {"block.x", (double)block.x, allows, (double)cuda_launch_impl_ask(cudaDevAttrMaxBlockDimX, device), fewer},
        {"block.y", (double)block.y, allows, (double)cuda_launch_impl_ask(cudaDevAttrMaxBlockDimY, device), fewer},
        {"block.z", (double)block.z, allows, (double)cuda_launch_impl_ask(cudaDevAttrMaxBlockDimZ, device), "put the long axis in x"},
        {"threads per block", threads, allows, (double)most, fewer},
        {"threads per block", threads, registers, short_of_registers ? (double)kernel->maxThreadsPerBlock : 0,
            "use a smaller block or CUDA_BLOCK_AUTO, or cap the kernel's registers with __launch_bounds__"},
        {"threads per block", threads, "the kernel's __launch_bounds__ allow", (double)kernel->maxThreadsPerBlock,
            "use a smaller block or CUDA_BLOCK_AUTO, or raise the bounds"},
    };
    /* clang-format on */
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (cuda_launch_impl_say_broken(text, rules[i]))
            return 1;

    const unsigned axes[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z};
    for (int i = 0; i < 6; i++)
        if (!axes[i]) {
            cuda_launch_impl_say(text,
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

CUDA_LAUNCH_IMPL_COLD int cuda_launch_impl_explain_cluster(char *text,
                                                           const struct cuda_launch_impl_plan *plan,
                                                           const struct cudaFuncAttributes *kernel,
                                                           int device) {
    const int given = cuda_launch_impl_attribute(plan, cudaLaunchAttributeClusterDimension) != NULL;
    const dim3 grid = plan->launch.gridDim, asked = cuda_launch_impl_cluster(plan);
    const dim3 built = cuda_launch_impl_at_least_1((unsigned)kernel->requiredClusterWidth,
                                                   (unsigned)kernel->requiredClusterHeight,
                                                   (unsigned)kernel->requiredClusterDepth);
    const dim3 cluster = given ? asked : built;
    const unsigned axes[3][3] = {
        {grid.x, cluster.x, built.x}, {grid.y, cluster.y, built.y}, {grid.z, cluster.z, built.z}};
    if (!given && !kernel->requiredClusterWidth)
        return 0;
    if (!cuda_launch_impl_ask(cudaDevAttrClusterLaunch, device)) {
        cuda_launch_impl_say(text, "\n  cause: this device has no clusters"
                                   "\n  fix: leave cluster at 0 below compute capability 9.0");
        return 1;
    }
    for (int i = 0; i < 3; i++) {
        const char axis = "xyz"[i];
        if (kernel->requiredClusterWidth && axes[i][1] != axes[i][2])
            cuda_launch_impl_say(text,
                                 "\n  cause: cluster.%c is %u; the kernel's __cluster_dims__ require %u"
                                 "\n  fix: leave cluster at 0",
                                 axis, axes[i][1], axes[i][2]);
        else if (axes[i][0] % axes[i][1])
            cuda_launch_impl_say(text,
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
    const struct cuda_launch_impl_rule rule = {
        "blocks per cluster", cuda_launch_impl_volume(cluster), "for this kernel, this device allows",
        (double)most,
        kernel->nonPortableClusterSizeAllowed
            ? "use a smaller cluster"
            : "use a smaller cluster, or try cudaFuncAttributeNonPortableClusterSizeAllowed"};
    return cuda_launch_impl_say_broken(text, rule);
}

CUDA_LAUNCH_IMPL_COLD void
cuda_launch_impl_explain_cooperative(char *text, const struct cuda_launch_impl_plan *plan, int device) {
    int resident = 0;
    if (cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, plan->handle,
                                                      (int)cuda_launch_impl_volume(plan->launch.blockDim),
                                                      plan->launch.dynamicSmemBytes) != cudaSuccess)
        return;
    const struct cuda_launch_impl_rule rule = {
        "blocks in the cooperative grid", cuda_launch_impl_volume(plan->launch.gridDim),
        "at once, this device holds",
        (double)resident * cuda_launch_impl_ask(cudaDevAttrMultiProcessorCount, device),
        "use a smaller grid, and let each block loop"};
    cuda_launch_impl_say_broken(text, rule);
}

/* CUDA 13 answers most of these mistakes with cudaErrorInvalidValue; CUDA 12 has more codes for them. */
CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_find_cause(struct cuda_launch_impl_plan *plan,
                                                       cudaError_t status) {
    char *text = cuda_launch_impl_launch_heading(plan, status);
    struct cudaFuncAttributes kernel;
    int device = 0;
    if (status == cudaErrorInvalidResourceHandle) { /* the kernel or the stream */
        if (cudaFuncGetAttributes(&kernel, plan->handle) == status)
            cuda_launch_impl_say(text, CUDA_LAUNCH_IMPL_UNKNOWN_KERNEL);
    } else if (status == cudaErrorInvalidValue || status == cudaErrorInvalidConfiguration ||
               status == cudaErrorLaunchOutOfResources || status == cudaErrorInvalidClusterSize ||
               status == cudaErrorCooperativeLaunchTooLarge || status == cudaErrorNotSupported) {
        if (cudaGetDevice(&device) == cudaSuccess &&
            cudaFuncGetAttributes(&kernel, plan->handle) == cudaSuccess &&
            !cuda_launch_impl_explain_sizes(text, plan, &kernel, device) &&
            !cuda_launch_impl_explain_cluster(text, plan, &kernel, device) &&
            status == cudaErrorCooperativeLaunchTooLarge)
            cuda_launch_impl_explain_cooperative(text, plan, device);
    } else {
        cuda_launch_impl_explain_status(plan->call->thread, status);
    }
}

/* The arguments come last, so that a long list cannot push the cause out of the message. */
CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_explain_launch(struct cuda_launch_impl_plan *plan,
                                                           cudaError_t status) {
    const struct cuda_launch_impl_call *call = plan->call;
    char *text = call->thread->message;
    const cudaError_t pending = cudaPeekAtLastError();
    if (!plan->handle && !plan->explained)
        cuda_launch_impl_refuse(plan, status, "the kernel pointer is null");
    if (!plan->explained)
        cuda_launch_impl_find_cause(plan, status);
    cuda_launch_impl_leave_no_error(pending);
    cuda_launch_impl_say(text, "\n  config: ");
    cuda_launch_impl_say_config(text, plan);
    if (call->declared->count && call->declared->layout == call->kernel->signature.layout) {
        cuda_launch_impl_say(text, "\n  arguments: ");
        cuda_launch_impl_say_arguments(text, call);
    }
    memset(call->thread->memos, 0, sizeof call->thread->memos); /* in case a stale one was to blame */
}

/* 9.5 CUDA_LAUNCH_DEBUG and CUDA_LAUNCH_TRACE */

/* Compares the declaration with what the device compiler made of the kernel. */
CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_check_compiled(struct cuda_launch_impl_plan *plan) {
#if CUDART_VERSION >= 12040
    const struct cuda_launch_impl_signature *declared = plan->call->declared;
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
            return cuda_launch_impl_refuse(plan, cudaErrorInvalidValue,
                                           "%zu parameters are declared, but the compiled kernel has %s",
                                           declared->count, status == cudaSuccess ? "more" : "fewer");
        if (size != declared->parameters[i].size) {
            cuda_launch_impl_say(cuda_launch_impl_blame(plan, "parameter", i),
                                 " is %zu bytes on the host, but %zu in the compiled kernel"
                                 "\n  fix: look for a type that depends on __CUDA_ARCH__ or on the compiler",
                                 declared->parameters[i].size, size);
            return cudaErrorInvalidValue;
        }
    }
#else
    (void)plan;
#endif
    return cudaSuccess;
}

/* What the runtime cannot tell is let through. */
CUDA_LAUNCH_IMPL_COLD int cuda_launch_impl_reaches(const char *pointer, int device) {
    struct cudaPointerAttributes memory;
    if (cudaPointerGetAttributes(&memory, pointer) != cudaSuccess)
        return 1;
    if (memory.type == cudaMemoryTypeUnregistered)
        return cuda_launch_impl_ask(cudaDevAttrPageableMemoryAccess, device);
    return memory.devicePointer == pointer ||
           (memory.type == cudaMemoryTypeHost &&
            cuda_launch_impl_ask(cudaDevAttrCanUseHostPointerForRegisteredMem, device));
}

CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_check_pointers(struct cuda_launch_impl_plan *plan) {
    const struct cuda_launch_impl_signature *signature = &plan->call->kernel->signature;
    int device = 0;
    CUDA_LAUNCH_IMPL_PASS(cudaGetDevice(&device));
    for (size_t i = 0; i < signature->count; i++) {
        const char *pointer = NULL;
        if (signature->parameters[i].kind == CUDA_LAUNCH_IMPL_POINTER)
            memcpy(&pointer, plan->call->arguments[i], sizeof pointer);
        /* The byte before it vouches for a pointer that is one past the end. */
        if (pointer && !cuda_launch_impl_reaches(pointer, device) &&
            !cuda_launch_impl_reaches(pointer - 1, device)) {
            cuda_launch_impl_say(cuda_launch_impl_blame(plan, "argument", i),
                                 " is %p, which device %d cannot reach"
                                 "\n  fix: pass live memory from cudaMalloc on this device, cudaMallocHost "
                                 "or cudaMallocManaged",
                                 (const void *)pointer, device);
            return cudaErrorInvalidValue;
        }
    }
    return cudaSuccess;
}

/* Swaps this thread's capture mode. Unless it is relaxed, a wait invalidates the captures of other streams.
 */
CUDA_LAUNCH_IMPL_FUNCTION enum cudaStreamCaptureMode
cuda_launch_impl_capture_mode(enum cudaStreamCaptureMode mode) {
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_wait(cudaStream_t stream) {
    const enum cudaStreamCaptureMode mode = cuda_launch_impl_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t status = cudaStreamSynchronize(stream);
    cuda_launch_impl_capture_mode(mode);
    return status;
}

CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_trace(const struct cuda_launch_impl_plan *plan) {
    const char *site = plan->call->site;
    char line[CUDA_LAUNCH_IMPL_TEXT_SIZE] = "";
    cuda_launch_impl_say(line, "%s%strace: CUDA: %s(", site, *site ? ": " : "",
                         cuda_launch_impl_kernel_name(site));
    cuda_launch_impl_say_arguments(line, plan->call);
    cuda_launch_impl_say(line, "), ");
    cuda_launch_impl_say_config(line, plan);
    fprintf(stderr, "%s\n", line);
}

/* A capture runs nothing, and what it allocates has no memory behind it yet: no wait, no pointer check. */
CUDA_LAUNCH_IMPL_COLD cudaError_t cuda_launch_impl_launch_watched(struct cuda_launch_impl_plan *plan) {
    const unsigned mode = plan->call->thread->mode;
    if (mode & CUDA_LAUNCH_IMPL_TRACE)
        cuda_launch_impl_trace(plan);
    if (mode & CUDA_LAUNCH_IMPL_DEBUG)
        CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_check_compiled(plan));
    if (!(mode & CUDA_LAUNCH_IMPL_DEBUG) || cuda_launch_impl_is_capturing(plan->launch.stream))
        return cuda_launch_impl_issue(plan);

    CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_wait(plan->launch.stream)); /* earlier work keeps its own fault */
    const cudaError_t pending = cudaPeekAtLastError();
    cudaError_t status = cuda_launch_impl_check_pointers(plan);
    cuda_launch_impl_leave_no_error(pending);
    CUDA_LAUNCH_IMPL_PASS(status);
    CUDA_LAUNCH_IMPL_PASS(cuda_launch_impl_issue(plan));
    status = cuda_launch_impl_wait(plan->launch.stream);
    if (cuda_launch_impl_is_fault(status))
        cuda_launch_impl_refuse(plan, status,
                                "the device faulted while this launch ran"
                                "\n  fix: run under compute-sanitizer to find the line in the kernel");
    return status;
}

/* 9.6 CUDA_REQUIRE, and what a failure does */

/* A call that fails inside this library, as a batch's submit may, has left a better message than its status.
 */
CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_explain_call(cudaError_t status, const char *where,
                                                         const char *call) {
    struct cuda_launch_impl_thread *thread = &cuda_launch_v1_thread;
    char inner[CUDA_LAUNCH_IMPL_TEXT_SIZE];
    const int nested = thread->explained == status;
    memcpy(inner, thread->message, sizeof inner);
    char *text = cuda_launch_impl_heading(thread, status, where, "", call);
    if (!nested) {
        const cudaError_t pending = cudaPeekAtLastError();
        cuda_launch_impl_explain_status(thread, status);
        cuda_launch_impl_leave_no_error(pending);
    } else if (strncmp(inner, "error:", 6) != 0) {
        cuda_launch_impl_say(text, "\n  the last failure inside that call:\n%s", inner);
    } else { /* its heading has no line, and this one replaces it */
        cuda_launch_impl_say(text, "%s", inner + strcspn(inner, "\n"));
    }
}

CUDA_LAUNCH_IMPL_HOT void cuda_launch_impl_expect(void) { cuda_launch_v1_thread.explained = cudaSuccess; }

CUDA_LAUNCH_IMPL_HOT cudaError_t cuda_launch_impl_require(cudaError_t status, const char *where,
                                                          const char *call) {
    if (status != cudaSuccess)
        cuda_launch_impl_explain_call(status, where, call);
    return status;
}

CUDA_LAUNCH_IMPL_HOT CUDA_LAUNCH_IMPL_MUST_USE cudaError_t cuda_launch_impl_result(cudaError_t status) {
    return status;
}

/* C lets any enum pass for any other. An int, such as the constant cudaSuccess, is compatible with the enum
 * below; another library's enum is compatible with neither. With Microsoft's ABI every enum is an int. */
#if defined(__cplusplus) || defined(_MSC_VER)
#define CUDA_LAUNCH_IMPL_STATUS(...) cuda_launch_impl_result(__VA_ARGS__)
#else
enum cuda_launch_impl_int { CUDA_LAUNCH_IMPL_NEGATIVE = -1 };
#define CUDA_LAUNCH_IMPL_STATUS(...)                                          \
    CUDA_LAUNCH_IMPL_QUIET(cudaError_t, (cudaError_t) _Generic((__VA_ARGS__), \
                               cudaError_t: (__VA_ARGS__),                    \
                               enum cuda_launch_impl_int: (__VA_ARGS__)))
#endif

#define CUDA_LAUNCH_IMPL_CHECK(...)                                                    \
    do {                                                                               \
        const cudaError_t cuda_launch_impl_status = __VA_ARGS__;                       \
        if (cuda_launch_impl_status != cudaSuccess) {                                  \
            CUDA_LAUNCH_ON_ERROR(cuda_launch_impl_status, cuda_launch_last_message()); \
        }                                                                              \
    } while (0)

/* Calling exit during exit is undefined. So it only prints once cudart has shut down, or after its own exit.
 */
CUDA_LAUNCH_IMPL_COLD void cuda_launch_impl_exit(cudaError_t status, const char *message) {
    fprintf(stderr, "%s\n", message);
    if (status == cudaErrorCudartUnloading || cuda_launch_v1_thread.exiting)
        return;
    cuda_launch_v1_thread.exiting = 1;
    exit(EXIT_FAILURE);
}

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_H */
