/* Generated from src/ by `cmake -P cmake/Join.cmake`. Edit the parts there, not this file. */

/* cuda_launch.h: launch CUDA kernels from C and C++, typed at compile time and checked at run time.
 *
 * In a header:      CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);
 *                   CUDA_KERNEL_TYPE(axpy, int n, float a, const float *x, float *y);
 *                   CUDA_SYMBOL(weights);
 *
 * In a .cu file:    CUDA_KERNEL_EXPORT(saxpy);  or  CUDA_KERNEL_EXPORT_AS(saxpy, ops::axpy<float>);
 *                   CUDA_SYMBOL_EXPORT(weights);
 *
 * In any file:      CUDA_LAUNCH(saxpy, (blocks, 256), n, 2.0, x, y);
 *                   CUDA_REQUIRE(cudaDeviceSynchronize());
 *
 *                   cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(n), CUDA_BLOCK_AUTO);
 *                   config.cluster = CUDA_DIM3(2);
 *                   axpy chosen = CUDA_KERNEL_REF(axpy, saxpy);
 *                   if (CUDA_LAUNCH_TRY((chosen), config, n, 2.0, x, y) != cudaSuccess)
 *                       puts(cuda_launch_last_message());
 *
 *                   cudaFuncGetAttributes(&attributes, CUDA_KERNEL_HANDLE(saxpy));
 *                   cudaGetSymbolSize(&size, CUDA_SYMBOL_HANDLE(weights));
 *
 * In C:             cuda_launch_to_half(1.5f), cuda_launch_from_half(h),
 *                   cuda_launch_to_bfloat16(1.5f), cuda_launch_from_bfloat16(b)
 *
 * To define first:  CUDA_LAUNCH_ON_ERROR(status, message), to choose what a failure does
 *                   CUDA_LAUNCH_NO_SHORT_NAMES, to have only CUDA_LAUNCH_DECLARE, CUDA_LAUNCH_KERNEL and
 *                   CUDA_LAUNCH_REQUIRE for CUDA_KERNEL, CUDA_LAUNCH and CUDA_REQUIRE
 *                   CUDA_LAUNCH_NO_IMPLEMENTATION, so that .cu files compile sooner, and then
 *                   CUDA_LAUNCH_IMPLEMENTATION in one file of each executable or shared library
 *
 * CUDA_LAUNCH_VERSION is the version. The environment may set CUDA_LAUNCH_DEBUG, CUDA_LAUNCH_TRACE and
 * CUDA_LAUNCH_PROFILE. Needs C99 or C++11, and cudart 12.0 or later. A name that starts with `culi` or
 * `CULI`, or holds `impl` or `v1`, is private.
 */
#ifdef __CUDACC_RTC__ /* a module's source came here by a path; this name gives it the device's version */
#include <cuda_launch.h>
#endif

#ifdef __cplusplus
extern "C++" { /* undoes an includer's extern "C" */
#endif

#ifndef CUDA_LAUNCH_H
#define CUDA_LAUNCH_H

/* ======== core/api.h: The public names. */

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

/* ======== core/compiler.h: What differs between compilers: attributes, visibility and linking. */

/* Raised with each change of a record, so that objects of two releases cannot be mixed by mistake. Users'
 * version scripts match `cuda_launch_v1_*`, which therefore stays. */
#define CULI_VERSIONED(name) cuda_launch_v1_abi4_##name
#define CULI_LAYOUT "abi4"

#if defined(__GNUC__) || defined(__clang__)
#define CULI_ATTRIBUTES(...) __attribute__((__VA_ARGS__))
#define CULI_EXTENSION __extension__
#else
#define CULI_ATTRIBUTES(...)
#define CULI_EXTENSION
#endif
#define CULI_MUST_USE CULI_ATTRIBUTES(warn_unused_result)
#define CULI_HIDDEN CULI_ATTRIBUTES(visibility("hidden"))
#define CULI_PRINTF(format_at, values_at) CULI_ATTRIBUTES(format(printf, format_at, values_at))

/* A function of which each source file has its own, as it must if it reads stream 0. */
#define CULI_STATIC static inline CULI_ATTRIBUTES(unused)

/* Any other. In C++, the linker leaves one copy in each executable or shared library. */
#ifdef __cplusplus
#define CULI_FUNCTION inline CULI_HIDDEN CULI_ATTRIBUTES(abi_tag(CULI_LAYOUT))
#else
#define CULI_FUNCTION CULI_STATIC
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

/* For all that is off an ordinary launch's path. Optimising it would take longer than compiling the rest of a
 * small file. It may not call fgets or fread, whose fortified forms warn unless they are optimised. Its order
 * is left free, or data could land in the code section, after the assembly in which nvcc holds the kernels.
 */
#if defined(__clang__)
#define CULI_COLD CULI_FUNCTION __attribute__((noinline, minsize))
#elif defined(__GNUC__) && defined(__OPTIMIZE__)
#define CULI_COLD CULI_FUNCTION __attribute__((optimize("O0", "toplevel-reorder")))
#else
#define CULI_COLD CULI_FUNCTION
#endif

#ifdef CULI_CHECK_INVARIANTS /* as this project's own tests do */
#define CULI_INVARIANT(holds) \
    ((holds) ? (void)0 : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #holds), abort()))
#else
#define CULI_INVARIANT(holds) (void)0
#endif

/* An export is visible outside its library, and no other library's export of that name can replace it. */
#if defined(__GNUC__) && defined(__ELF__)
#define CULI_PROTECTED __attribute__((visibility("protected")))
#else
#define CULI_PROTECTED
#endif

/* nvcc 12 exports the variables of an unnamed namespace, in a way that keeps a plug-in from being unloaded.
 */
#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ < 13
#define CULI_LOCAL CULI_HIDDEN
#else
#define CULI_LOCAL
#endif

/* cudart knows a kernel by a host symbol's address, and the dynamic linker may swap in another library's
 * symbol of that name. nvcc 13 hides such symbols. Elsewhere only the assembler can, once they exist. */
#if defined(__CUDA_ARCH__) || !defined(__ELF__) || (defined(__NVCC__) && __CUDACC_VER_MAJOR__ >= 13)
#define CULI_HIDE(address)
#elif defined(__aarch64__) && defined(__clang__)
#define CULI_HIDE(address) __asm__(".hidden %c0" : : "S"(address))
#elif defined(__aarch64__) /* a managed variable is no symbol but a register, which has two names */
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
#define CULI_C_LINKAGE extern "C"
#else
#define CULI_EXTERN extern
#define CULI_C_LINKAGE
#endif

/* A function that any file may call, whether or not it has compiled the function's body. Of the files that
 * have, the linker keeps one's copy in each executable or shared library. */
#define CULI_DECLARED CULI_EXTERN CULI_HIDDEN
#define CULI_ONE_DEFINITION CULI_ATTRIBUTES(weak, visibility("hidden"))
#define CULI_DEFINED CULI_C_LINKAGE CULI_ONE_DEFINITION

/* These define a zeroed variable, whichever files define it. Of the first, each executable or shared library
 * has one. The second they have in common, unless the dynamic linker is told to keep them apart. */
#if defined(_MSC_VER) && defined(__cplusplus)
#define CULI_ONE_COPY(variable) extern "C" __declspec(selectany) variable = {}
#define CULI_SHARED_COPY CULI_ONE_COPY
#elif defined(_MSC_VER)
#define CULI_ONE_COPY(variable) __declspec(selectany) variable = {0}
#define CULI_SHARED_COPY CULI_ONE_COPY
#else
#define CULI_WEAK(seen, variable)                      \
    extern __attribute__((visibility(seen))) variable; \
    __attribute__((weak)) variable
#define CULI_ONE_COPY(variable) CULI_WEAK("hidden", variable)
#define CULI_SHARED_COPY(variable) CULI_WEAK("default", variable)
#endif

#if defined(__TINYC__) /* has no thread-local storage: one thread only */
#define CULI_PER_THREAD
#elif defined(_MSC_VER)
#define CULI_PER_THREAD __declspec(thread)
#else
#define CULI_PER_THREAD __thread
#endif

/* The same for a thread's variable; `seen` is hidden or default. A weak one would take its space once for
 * each file, from every thread's stack, and C has no other way to say COMDAT. */
#if defined(__GNUC__) && defined(__ELF__) && !defined(__CUDA_ARCH__)
#define CULI_THREAD_COPY(seen, type, name, bytes)                     \
    __asm__(CULI_COMDAT(seen, name, bytes));                          \
    extern char culi_is_large_enough[sizeof(type) <= bytes ? 1 : -1]; \
    CULI_EXTERN __attribute__((visibility(#seen))) __thread type name
#define CULI_COMDAT(seen, name, bytes)                                                                \
    ".ifndef " #name "\n.pushsection .tbss." #name ",\"awTG\",%nobits," #name ",comdat\n"             \
    ".ifc " #seen ",hidden\n.hidden " #name "\n.endif\n.weak " #name "\n.size " #name "," #bytes "\n" \
    ".balign 8\n" #name ": .zero " #bytes "\n.popsection\n.endif"
#else
#define CULI_THREAD_COPY(seen, type, name, bytes) CULI_ONE_COPY(CULI_PER_THREAD type name)
#endif

/* nvcc's kernels are assembly with a local label, which gcc's -flto may part from the code that names it.
 * Only -flto puts two files' assembly together, so the assembler can tell when to make the label global. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__ELF__) && !defined(__CUDA_ARCH__)
#ifdef __NVCC__
__asm__(".set .Lculi_kernels, 1");
#endif
__asm__(".ifdef .Lculi_file\n.ifdef .Lculi_kernels\n.globl fatbinData\n.hidden fatbinData\n.endif\n.endif\n"
        ".set .Lculi_file, 1");
#endif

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

/* ======== core/records.h: The records that pass from one source file to another. To change one, raise compiler.h's number. */

/* Where something was asked for, and what a message calls it. A plain function has no file. */
struct culi_site {
    const char *file;
    size_t line;
    const char *name;
};

/* A type is the sum of these and of the size of the number that it is or points to; 0 if nothing is known.
 * A 16-bit float has only its size, since C may hold one in an integer. */
enum {
    CULI_NUMBER_SIZE = 31, /* a mask */
    CULI_SIGNED = 32,
    CULI_UNSIGNED = 64,
    CULI_FLOATING = 128,
    CULI_POINTER = 256
};

struct culi_parameter {
    unsigned size, type;
};

/* A kernel's parameters, as one source file sees them. */
struct culi_signature {
    size_t count;
    const struct culi_parameter *parameters;
};

struct culi_command;

enum {
    CULI_IS_SLOT = 1,          /* a bind may fill it */
    CULI_WAITS_FOR_INPUTS = 2, /* the kernel is right also if it starts before the previous one ends */
};

/* A kernel as its owner publishes it: a .cu file, a slot or a module. A handle means something only to the
 * copy of cudart that registered it, and a shared library may have its own, hence the function. */
struct culi_export {
    const void *handle;
    const char *absent; /* why there is no handle, with the fix; otherwise NULL */
    unsigned flags;
    struct culi_signature signature;
    cudaError_t (*execute)(const struct culi_command *);
};

/* A kernel as its caller sees it. Declared, undeclared, bound and inline kernels are all this. */
struct culi_kernel {
    const struct culi_export *exported;
    const void *handle; /* of an undeclared kernel, whose export stands for all of its type */
    struct culi_signature signature;
    const char *labels; /* the parameter list's text; or, after a ',', the config's and the arguments' */
};

/* One launch. It lies in its maker's frame, and so does what it points to. */
struct culi_command {
    struct culi_site site;
    struct culi_kernel kernel;
    const cuda_launch_config *config;
    void *const *values;        /* the address of each argument */
    cudaStream_t stream;        /* the config's, with 0 spelled out as the caller's file means it */
    struct culi_thread *thread; /* the caller's */
};

/* The one value of a command whose kernel's address is not known. */
struct culi_chevrons {
    void (*launch)(void *const *addresses, const cudaLaunchConfig_t *); /* by the compiler's own chevrons */
    void *const *addresses;
    int loses_integer; /* one was taken for a null pointer, and is not 0 */
};

CULI_COLD struct culi_site culi_at(const char *file, size_t line, const char *name) {
    const struct culi_site site = {file, line, name};
    return site;
}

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

/* The number of arguments, from 1; 65 stands for any more than 64. A length is its digits, (tens, ones). */
#define CULI_COUNT(...) CULI_NUMBER(CULI_LENGTH(__VA_ARGS__))
#define CULI_NUMBER(length) CULI_CAT_ length
/* clang-format off */
#define CULI_LENGTH(...) CULI_LENGTH_(__VA_ARGS__, \
    (6, 4), (6, 3), (6, 2), (6, 1), (6, 0), (5, 9), (5, 8), (5, 7), (5, 6), (5, 5), (5, 4), (5, 3), (5, 2), \
    (5, 1), (5, 0), (4, 9), (4, 8), (4, 7), (4, 6), (4, 5), (4, 4), (4, 3), (4, 2), (4, 1), (4, 0), (3, 9), \
    (3, 8), (3, 7), (3, 6), (3, 5), (3, 4), (3, 3), (3, 2), (3, 1), (3, 0), (2, 9), (2, 8), (2, 7), (2, 6), \
    (2, 5), (2, 4), (2, 3), (2, 2), (2, 1), (2, 0), (1, 9), (1, 8), (1, 7), (1, 6), (1, 5), (1, 4), (1, 3), \
    (1, 2), (1, 1), (1, 0), (, 9), (, 8), (, 7), (, 6), (, 5), (, 4), (, 3), (, 2), (, 1), ~)
#define CULI_LENGTH_( \
    _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20, _21, _22, \
    _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, _37, _38, _39, _40, _41, _42, \
    _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, _59, _60, _61, _62, \
    _63, _64, n, ...) \
    CULI_SECOND(CULI_COUNTED n, (6, 5))
/* clang-format on */
#define CULI_COUNTED(...) ~, CULI_THIRD(__VA_ARGS__, (__VA_ARGS__), (6, 5), ~), /* a cast has no comma */

/* EACH(length, f, a, b, ...) is f(id, a) f(id, b) ..., each with a number of its own. It takes rows of ten,
 * and gives what is left to `o`, one of the ONES. */
#define CULI_EACH(length, f, ...) CULI_TENS length(f, CULI_ONES length, __VA_ARGS__, ~)
#define CULI_TENS(tens, ones) CULI_TENS_##tens
#define CULI_ONES(tens, ones) CULI_ONES_##ones
#define CULI_TENS_(f, o, ...) o(f, , __VA_ARGS__)
#define CULI_TENS_1(f, o, ...) CULI_TEN(f, 1, __VA_ARGS__) CULI_TENS_(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_2(f, o, ...) CULI_TEN(f, 2, __VA_ARGS__) CULI_TENS_1(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_3(f, o, ...) CULI_TEN(f, 3, __VA_ARGS__) CULI_TENS_2(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_4(f, o, ...) CULI_TEN(f, 4, __VA_ARGS__) CULI_TENS_3(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_5(f, o, ...) CULI_TEN(f, 5, __VA_ARGS__) CULI_TENS_4(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_6(f, o, ...) CULI_TEN(f, 6, __VA_ARGS__) CULI_TENS_5(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TEN(f, row, a, ...) f(row##0, a) CULI_ONES_9(f, row, __VA_ARGS__)
#define CULI_PAST_TEN(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, ...) __VA_ARGS__
#define CULI_ONES_0(f, row, ...)
#define CULI_ONES_1(f, row, a, ...) f(row##1, a)
#define CULI_ONES_2(f, row, a, ...) f(row##2, a) CULI_ONES_1(f, row, __VA_ARGS__)
#define CULI_ONES_3(f, row, a, ...) f(row##3, a) CULI_ONES_2(f, row, __VA_ARGS__)
#define CULI_ONES_4(f, row, a, ...) f(row##4, a) CULI_ONES_3(f, row, __VA_ARGS__)
#define CULI_ONES_5(f, row, a, ...) f(row##5, a) CULI_ONES_4(f, row, __VA_ARGS__)
#define CULI_ONES_6(f, row, a, ...) f(row##6, a) CULI_ONES_5(f, row, __VA_ARGS__)
#define CULI_ONES_7(f, row, a, ...) f(row##7, a) CULI_ONES_6(f, row, __VA_ARGS__)
#define CULI_ONES_8(f, row, a, ...) f(row##8, a) CULI_ONES_7(f, row, __VA_ARGS__)
#define CULI_ONES_9(f, row, a, ...) f(row##9, a) CULI_ONES_8(f, row, __VA_ARGS__)

/* ======== core/warnings.h: Turns the compiler's warnings off, or into errors, inside a macro. */

#if defined(__GNUC__) || defined(__clang__)
#define CULI_PRAGMA(...) _Pragma(#__VA_ARGS__)
#else
#define CULI_PRAGMA(...)
#endif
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

/* C only warns of a wrong pointer, and the kernel would read the wrong bytes. STRICT(type, expression) makes
 * those warnings errors in one expression; QUIET only hushes what these macros themselves provoke. */
#define CULI_STRICT(type, ...) CULI_WITH(CULI_POINTER_WARNINGS, type, __VA_ARGS__)
#define CULI_QUIET(type, ...) CULI_WITH(CULI_NOTHING, type, __VA_ARGS__)
#if defined(__cplusplus) || !(defined(__GNUC__) || defined(__clang__))
#define CULI_WITH(pragmas, type, ...) __VA_ARGS__
#else
#define CULI_WITH(pragmas, type, ...)                 \
    __extension__({                                   \
        CULI_PRAGMA(GCC diagnostic push)              \
        CULI_WARNING(ignored, "-Wshadow")             \
        CULI_OWN_NOISE()                              \
        pragmas(error) type culi_value = __VA_ARGS__; \
        CULI_PRAGMA(GCC diagnostic pop)               \
        culi_value;                                   \
    })
#endif

/* ======== core/config.h: From a config's items to a cuda_launch_config. */

/* The fields that become launch attributes, and the raw attributes after them, lie between these two offsets.
 */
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

CULI_FUNCTION int culi_is_set(dim3 axes) { return axes.x || axes.y || axes.z; }

/* What a config's form still says. A field that the caller has set since then wins. */
CULI_COLD unsigned culi_form_of(const cuda_launch_config *config) {
    const int standing =
        (config->grid.x == UINT_MAX) * CULI_UNFIT_GRID | (config->block.x == UINT_MAX) * CULI_UNFIT_BLOCK |
        (config->shared == UINT_MAX) * CULI_UNFIT_SHARED | !culi_is_set(config->grid) * CULI_COUNTED_GRID |
        !culi_is_set(config->block) * CULI_AUTO_BLOCK;
    return config->impl_form & (unsigned)standing;
}

/* Compilers quote this name when a launch has something else in the config's place. */
typedef cuda_launch_config culi_config_needs_parentheses;

/* ======== core/config_cxx.h: A config's items in C++, told apart by overloads. Each takes any type, so that a wrong one is told why. */

#ifdef __cplusplus

namespace {
namespace culi CULI_LOCAL {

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

CULI_STATIC dim3 axes(number x, number y = 1, number z = 1) {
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

CULI_STATIC cuda_launch_config config(size grid, size block, number shared = 0,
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

} // namespace culi CULI_LOCAL
} // namespace

#define CULI_WHOLE_CONFIG(...) ::culi::config<cuda_launch_config>(__VA_ARGS__)
#define CULI_CONFIG ::culi::config
#define CULI_DIM3 ::culi::axes
#define CULI_GRID_FOR ::culi::grid_for

#endif

/* ======== core/state.h: What a thread remembers, and how it hands a command to the kernel's owner. */

enum { CULI_RECENT = 8 };
enum { CULI_MODES_READ = 1, CULI_DEBUG = 2, CULI_TRACE = 4, CULI_PROFILE = 8 };

/* The file's name lasts as long as the library that launched. The kernel's may go with a plug-in. */
struct culi_recent_launch {
    const char *file;
    unsigned line;
    char name[84];
};

/* A thread has one of these in each executable or shared library. Every thread pays for it, whether or not it
 * launches, so the long message is on the heap. */
struct culi_thread {
    unsigned modes;              /* 0 until the environment has been read */
    unsigned launches;           /* counts round `recent` */
    unsigned message_key;        /* finds the message; 0 until there is one */
    cudaError_t explained;       /* the status that the message is about */
    const void *symbol;          /* the last CUDA_SYMBOL_HANDLE in the call that CUDA_REQUIRE is making */
    struct culi_plan *launching; /* the launch that this binary is giving to cudart now, or NULL */
    int is_requiring;            /* whether CUDA_REQUIRE is making a call now, and will report its failure */
    int has_wrappers;            /* whether a batch sees the calls that this binary makes to cudart */
    struct culi_recent_launch recent[CULI_RECENT];
    struct culi_recent_launch suspect; /* a loop's capture that the device cannot reach; or no file */
};

#define CULI_THREAD CULI_VERSIONED(thread)
CULI_THREAD_COPY(hidden, struct culi_thread, CULI_THREAD, 904);

/* This is all that the core knows of batches. A thread points to one of these while it has a step open. */
struct culi_step_hook {
    /* Starts the work that the step holds, unless CUDA will capture what is about to be sent to `stream`. The
     * stream is NULL if the call is not a launch. */
    void (*before_unseen_call)(cudaStream_t stream);
    int holds_work; /* whether launches are being held now, so that there is nothing to wait for */
};

#ifdef __TINYC__ /* must not meet the thread-local one of a library */
#define CULI_OPEN_STEP CULI_VERSIONED(only_open_step)
#else
#define CULI_OPEN_STEP CULI_VERSIONED(open_step)
#endif
CULI_THREAD_COPY(default, struct culi_step_hook *, CULI_OPEN_STEP, 8);

/* A batch sees the calls of a binary that was linked with its flags. Any other binary has to tell it. */
CULI_FUNCTION void culi_announce_call(cudaStream_t stream) {
    if (CULI_OPEN_STEP && !CULI_THREAD.has_wrappers)
        CULI_OPEN_STEP->before_unseen_call(stream);
}

/* A command of this thread's, to which stream 0 means what it means in this file. */
CULI_STATIC struct culi_command culi_make_command(struct culi_site site, struct culi_kernel kernel,
                                                  const cuda_launch_config *config, void *const *values) {
    const struct culi_command command = {
        site, kernel, config, values, config->stream ? config->stream : CULI_DEFAULT_STREAM, &CULI_THREAD};
    return command;
}

CULI_FUNCTION cudaError_t culi_launch(const struct culi_command *command) {
    return command->kernel.exported->execute(command);
}

/* ======== core/text.h: The thread's message, and writing it. */

enum { CULI_TEXT_SIZE = 4096 };

#if defined(__linux__) && (defined(__GNUC__) || defined(__TINYC__))

/* Sets a place that is 0, and returns what it held. */
#ifdef __TINYC__
#define CULI_CLAIM(place, value) ((place) ? (place) : ((place) = (value), 0))
#else
#define CULI_CLAIM(place, value) __sync_val_compare_and_swap(&(place), 0, value)
#endif

/* By other names, which spares each file their header. Before glibc 2.34, cudart brings them along. */
#define CULI_OF_LIBC(name) __asm__(#name) __attribute__((weak))
int culi_create_key(unsigned *key, void (*destroy)(void *)) CULI_OF_LIBC(pthread_key_create);
int culi_set_key(unsigned key, void *value) CULI_OF_LIBC(pthread_setspecific);
void *culi_get_key(unsigned key) CULI_OF_LIBC(pthread_getspecific);

#define CULI_MESSAGE_KEY CULI_VERSIONED(message_key) /* plus 1 */
CULI_ONE_COPY(unsigned CULI_MESSAGE_KEY);

/* The C library frees a message as its thread ends, which needs no code of a plug-in that may be gone. */
CULI_COLD char *culi_message_of(struct culi_thread *thread) {
    static char spare[CULI_TEXT_SIZE]; /* for threads that can get no memory */
    unsigned key = 0;
    if (!CULI_CLAIM(CULI_MESSAGE_KEY, 0) && culi_create_key(&key, free) == 0)
        (void)CULI_CLAIM(CULI_MESSAGE_KEY, key + 1);
    if (!thread->message_key)
        thread->message_key = CULI_CLAIM(CULI_MESSAGE_KEY, 0);
    key = thread->message_key;
    char *text = key ? (char *)culi_get_key(key - 1) : NULL;
    if (key && !text) {
        (void)culi_set_key(key - 1, calloc(1, CULI_TEXT_SIZE));
        text = (char *)culi_get_key(key - 1);
    }
    return text ? text : spare;
}

#else

CULI_ONE_COPY(CULI_PER_THREAD char CULI_VERSIONED(message)[CULI_TEXT_SIZE]);
#define culi_message_of(thread) ((void)(thread), CULI_VERSIONED(message))

#endif

CULI_COLD char *culi_message(void) { return culi_message_of(&CULI_THREAD); }
CULI_COLD const char *cuda_launch_last_message(void) { return culi_message(); }

/* The length of `text`, cut to `most` bytes without splitting a UTF-8 character. */
CULI_COLD int culi_clip(const char *text, size_t length, size_t most) {
    if (length <= most)
        return (int)length;
    while (most > 0 && (text[most] & 0xC0) == 0x80) /* NOLINT(clang-analyzer-security.ArrayBound) */
        most--;
    return (int)most;
}

/* Appends to a text of CULI_TEXT_SIZE bytes. One that overflows ends in "..." for good. */
CULI_COLD CULI_PRINTF(2, 0) void culi_vsay(char *text, const char *format, va_list values) {
    const size_t used = strlen(text), left = CULI_TEXT_SIZE - used;
    if ((size_t)vsnprintf(text + used, left, format, values) >= left) {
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

CULI_COLD void culi_say_place(char *text, const char *file, size_t line) {
    if (file)
        culi_say(text, "%s:%zu: ", file, line);
}

/* Starts the thread's message and returns it. `noun` comes before the site's name. */
CULI_COLD char *culi_heading(struct culi_thread *thread, cudaError_t status, struct culi_site site,
                             const char *noun) {
    const int shown = culi_clip(site.name, strlen(site.name), 600);
    char *text = culi_message_of(thread);
    thread->explained = status;
    text[0] = '\0';
    culi_say_place(text, site.file, site.line);
    culi_say(text, "error: CUDA: %s%.*s%s failed: %s (%s)", noun, shown, site.name,
             site.name[shown] ? "..." : "", cudaGetErrorName(status), cudaGetErrorString(status));
    return text;
}

/* Starts this thread's message, with a cause, and returns `status`. */
CULI_COLD CULI_PRINTF(3, 4) cudaError_t
    culi_fail(struct culi_site site, cudaError_t status, const char *cause, ...) {
    char *text = culi_heading(&CULI_THREAD, status, site, "");
    va_list values;
    va_start(values, cause);
    culi_say(text, "\n  cause: ");
    culi_vsay(text, cause, values);
    va_end(values);
    return status;
}

/* Makes a message that was kept a thread's again. */
CULI_COLD cudaError_t culi_fail_again(struct culi_thread *thread, cudaError_t status, const char *message) {
    thread->explained = status;
    snprintf(culi_message_of(thread), CULI_TEXT_SIZE, "%s", message);
    return status;
}

/* These two spell out their status, or compilers would warn of what follows a NULL. */
CULI_COLD cudaError_t culi_no_memory(struct culi_site site) {
    culi_fail(site, cudaErrorMemoryAllocation, "the host is out of memory");
    return cudaErrorMemoryAllocation;
}

CULI_COLD cudaError_t culi_refuse_null(struct culi_site site, const char *argument) {
    culi_fail(site, cudaErrorInvalidValue, "%s is NULL", argument);
    return cudaErrorInvalidValue;
}

/* ======== core/declare.h: What declaring and packing have in common in C and C++. Each language defines:
 *
 *     DECLARE_SOME(name, parameters...)
 *     TYPE_SOME(type, parameters...) and REF(type, name)
 *     KERNEL(name), the struct culi_kernel of a declared name, or of a value in parentheses
 *     PACK((config, arguments...), kernel), which makes the command and launches it */

/* The address of a kernel can be taken only in its .cu file, so the export is a function there. Data would
 * not do: a second plug-in gets the first one's symbol, and protected data does not link. */
#define CULI_EXPORT_OF(name) CULI_VERSIONED(export_of_##name)
#define CULI_GETTER(name) const struct culi_export *CULI_EXPORT_OF(name)(void)

#define CULI_SYMBOL(name) CULI_CAT(cuda_launch_v1_symbol_of_, name)

/* No parameter starts with a parenthesis, so finding the `()` means that there are none. */
#define CULI_DECLARE(...) \
    CULI_IF_PAREN(CULI_SECOND(__VA_ARGS__, ()), CULI_DECLARE_NONE, CULI_DECLARE_SOME)(__VA_ARGS__)
#define CULI_DECLARE_NONE(name) CULI_DECLARE_SOME(name, void)
#define CULI_TYPE_NONE(type) CULI_TYPE_SOME(type, void)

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
#define CULI_REFUSED(function, why)                                                             \
    CULI_COLD const struct culi_export *function(void) {                                        \
        static const struct culi_export refused = {NULL, why, 0, {0, NULL}, culi_refuse_value}; \
        return &refused;                                                                        \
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

/* ======== core/declare_cxx.h: Declaring a kernel, and packing its launch, in C++. */

#ifdef __cplusplus

/* Unnamed, so that each file keeps its own instances and with them its own default stream. */
namespace {
namespace culi CULI_LOCAL {

template <class T, bool = std::is_enum<T>::value> struct without_enum {
    typedef T type;
};
template <class T> struct without_enum<T, true> : std::underlying_type<T> {};

/* What stands for a type in a layout. The 16-bit floats are incomplete without the toolkit's header. */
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

template <class T> constexpr unsigned number_code() {
    typedef typename std::conditional<std::is_arithmetic<T>::value, T, char>::type sized;
    return std::is_floating_point<T>::value              ? sizeof(sized) + CULI_FLOATING
           : std::is_signed<T>::value                    ? sizeof(sized) + CULI_SIGNED
           : std::is_unsigned<T>::value                  ? sizeof(sized) + CULI_UNSIGNED
           : std::is_same<shape_of<T>, half_bits>::value ? sizeof(half_bits)
                                                         : 0;
}

template <class T, class Pointee = typename std::remove_cv<typename std::remove_pointer<T>::type>::type>
constexpr culi_parameter describe() {
    return {sizeof(T), std::is_pointer<T>::value && !std::is_function<Pointee>::value
                           ? CULI_POINTER + number_code<Pointee>()
                           : number_code<typename without_enum<T>::type>()};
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

/* What a launch knows before it has the arguments. The config is evaluated first, as between chevrons. */
struct launcher {
    const culi_export *exported;
    const void *handle;
    const char *labels;
    culi_site site; /* with a name already, if the kernel is a value */
    const cuda_launch_config *config;

    CULI_NOT_INLINED void place(const char *file, size_t line, const char *name,
                                const cuda_launch_config *given) {
        site = {file, line, site.name ? site.name : name};
        config = given;
    }
    CULI_NOT_INLINED cudaError_t launch(culi_signature signature, void *const *values) const {
        const culi_command command =
            culi_make_command(site, {exported, handle, signature, labels}, config, values);
        return culi_launch(&command);
    }
};

/* A class may overload &. */
#define CULI_ADDRESS(value) const_cast<char *>(&reinterpret_cast<const volatile char &>(value))

/* A kernel whose type is known. It packs through a real call, whose parameters are the kernel's. */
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
    static constexpr culi_parameter parameters[sizeof...(P) + 1] = {describe<shape_of<P>>()..., {0, 0}};

    launcher own;

    culi_kernel whole() const { return {own.exported, own.handle, {count, parameters}, own.labels}; }

    typed &at(const char *file, size_t line, const char *name, const culi_config_needs_parentheses &config) {
        own.place(file, line, name, &config);
        return *this;
    }
    CULI_NOT_INLINED cudaError_t kernel(P... values) const {
        void *addresses[] = {CULI_ADDRESS(values)..., nullptr};
        return own.launch({count, parameters}, addresses);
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

} // namespace culi CULI_LOCAL
} // namespace

/* For each declared kernel, a function of its name that finds it. Compilers quote the namespace. */
namespace culi_declared_kernels {
template <class Value> static culi::typed<typename Value::culi_function> culi_choose(const Value &value) {
    const culi_ref ref = value.culi_own;
    const culi_site site = {nullptr, 0, ref.find ? ref.name : "a kernel value"};
    return {{ref.find ? ref.find() : culi_zeroed_value(), nullptr, Value::culi_labels(), site, nullptr}};
}
} // namespace culi_declared_kernels

#define CULI_NOW_DECLARED /* see declare_cu.h */

#define CULI_DECLARE_SOME(name, ...)                                                           \
    CULI_NOW_DECLARED                                                                          \
    extern "C++" {                                                                             \
    __global__ void culi_prototype_of_##name(__VA_ARGS__);                                     \
    typedef decltype(culi_prototype_of_##name) culi_type_of_##name;                            \
    namespace culi_exports {                                                                   \
    extern "C" CULI_GETTER(name);                                                              \
    }                                                                                          \
    namespace culi_declared_kernels {                                                          \
    CULI_STATIC auto(name)(::culi::placeholder *) -> ::culi::typed<culi_type_of_##name> {      \
        return {{::culi_exports::CULI_EXPORT_OF(name)(), nullptr, #__VA_ARGS__, {}, nullptr}}; \
    }                                                                                          \
    }                                                                                          \
    CULI_ENROL(name, #__VA_ARGS__)                                                             \
    }                                                                                          \
    static_assert(culi::typed<culi_type_of_##name>::count <= 64, "a kernel takes at most 64 parameters")

#define CULI_TYPE_SOME(type, ...)                                 \
    CULI_NOW_DECLARED                                             \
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
#define CULI_KERNEL(name) (::culi_declared_kernels::CULI_MEMBER(name) name) CULI_CALLED(name).whole()

/* Follows an expression of a `typed`, and makes the call. */
#define CULI_CALL(list, name)                                                     \
    at(__FILE__, __LINE__, name, CULI_CONFIGURED(CULI_CONFIG, (CULI_FIRST list))) \
        .kernel(CULI_IF_ONE(CULI_NOTHING, CULI_ARGUMENTS, CULI_SAME list) list)
#define CULI_ARGUMENTS(config, ...) __VA_ARGS__

#ifndef __CUDACC__ /* a .cu file has its own */
#define CULI_ENROL(name, text)
#define CULI_PACK(list, name) \
    (::culi_declared_kernels::CULI_MEMBER(name) name) CULI_CALLED(name).CULI_CALL(list, #name)
#endif

#endif

/* ======== core/executor.h: Which copy of execute.h runs this file's kernels: its own, or that of CUDA_LAUNCH_IMPLEMENTATION's file. */

/* The linker quotes these names if there is no such file. */
#define CULI_ELSEWHERE(name) CULI_VERSIONED(name##_in_a_file_with_CUDA_LAUNCH_IMPLEMENTATION)
CULI_EXTERN CULI_HIDDEN cudaError_t CULI_ELSEWHERE(execute)(const struct culi_command *);
CULI_EXTERN CULI_HIDDEN cudaError_t CULI_ELSEWHERE(execute_chevrons)(const struct culi_command *);

#if defined(CUDA_LAUNCH_NO_IMPLEMENTATION) || defined(__CUDA_ARCH__) /* that pass needs only a name */
#define CULI_EXECUTOR CULI_ELSEWHERE
#else
#define CULI_EXECUTOR(name) culi_##name
#ifdef __CUDACC__
#define CULI_EXECUTES_HERE
CULI_FUNCTION cudaError_t culi_execute(const culi_command *);
CULI_COLD cudaError_t culi_execute_chevrons(const culi_command *);
#endif
#endif

/* Initialises the export of a kernel that this file's cudart knows. */
#define CULI_OWN_EXPORT(handle, count, parameters) \
    {handle, NULL, 0, {count, parameters}, CULI_EXECUTOR(execute)}

/* ======== core/declare_cu.h: What only a .cu file does: export a kernel or a variable, and launch a kernel that is not declared. */

#ifdef __CUDACC__

namespace {
namespace culi CULI_LOCAL {

/* A launch in a .cu file may name any expression, so it cannot paste tokens to find a declaration. It asks
 * named<hash("kernel")>, which CUDA_KERNEL specialises. What is plainly no identifier hashes to 0. */
constexpr uint64_t hash(const char *name, uint64_t sum = 0xCBF29CE484222325u) {
    return *name == '\0' ? sum
           : *name == ' ' || *name == '<' || *name == '('
               ? 0
               : hash(name + 1, (sum ^ static_cast<unsigned char>(*name)) * 0x100000001B3u);
}

/* Finds what has one address: a kernel, a pointer to one, or a value of a CUDA_KERNEL_TYPE. */
struct in_sight {
    template <class... P> static typed<void(P...)> find(void (*kernel)(P...), const char *labels) {
        static const culi_export any = CULI_OWN_EXPORT(nullptr, sizeof...(P), typed<void(P...)>::parameters);
        return {{&any, reinterpret_cast<const void *>(kernel), labels, {}, nullptr}};
    }
    template <class Value>
    static typed<typename Value::culi_function> find(const Value &value, const char *) {
        return culi_declared_kernels::culi_choose(value);
    }
};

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

} // namespace culi CULI_LOCAL
} // namespace

/* The overload is never used. It only makes nvcc put off judging chevrons on the name. */
#define CULI_ENROL(name, text)                                                             \
    namespace culi_declared_kernels {                                                      \
    CULI_STATIC void(name)() {}                                                            \
    }                                                                                      \
    static_assert(!culi::has_array(text, sizeof text - 1), "C cannot pack x[]: write *x"); \
    template <> struct culi::named<culi::hash(#name)> {                                    \
        typedef declared<culi_type_of_##name, ::culi_declared_kernels::name> by;           \
    };

#define CULI_PACK(list, ...) \
    CULI_PACK_IN(CULI_IF_PAREN(CULI_FIRST(__VA_ARGS__), CULI_SAME, CULI_AMONG_DECLARED), list, __VA_ARGS__)
#define CULI_PACK_IN(scope, list, ...) \
    scope(CULI_FIND((__VA_ARGS__), "," CULI_TEXT_ list, CULI_COUNT list - 1)).CULI_CALL(list, #__VA_ARGS__)
#define CULI_AMONG_DECLARED(...)                 \
    [&] {                                        \
        using namespace ::culi_declared_kernels; \
        return __VA_ARGS__;                      \
    }()
#define CULI_NAMED(kernel) ::culi::named<::culi::hash(CULI_TEXT_ kernel)>::by

/* Looking among the declared kernels can double nvcc's time for a file, so that starts with the file's first
 * declaration, which brings the definition above back. Until then the pass for the device, which has only to
 * learn which kernels are used, can be given plain chevrons. */
#if defined(__NVCC__) && defined(__GNUC__) && !defined(__clang__)
#undef CULI_NOW_DECLARED
#define CULI_NOW_DECLARED _Pragma("pop_macro(\"CULI_PACK\")")
#pragma push_macro("CULI_PACK")
#undef CULI_PACK
#ifdef __CUDA_ARCH__
#define CULI_PACK(list, ...) CULI_BARE((__VA_ARGS__), list)
#define CULI_BARE(kernel, list)                                                        \
    ((void)CULI_CONFIGURED(CULI_CONFIG, (CULI_FIRST list)),                            \
     kernel<<<1, 1>>>(CULI_IF_ONE(CULI_NOTHING, CULI_ARGUMENTS, CULI_SAME list) list), \
     culi_result(cudaSuccess))
#else
#define CULI_PACK(list, ...) CULI_PACK_IN(CULI_SAME, list, __VA_ARGS__)
#endif
#endif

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

/* ======== core/chevrons.h: Decides at compile time how a .cu file launches: by the kernel's address, or else by the compiler's own
 * chevrons. Those are for a deduced template or an overload, which has no one address, and for a launch in
 * which an address would lose something, as it does default arguments and destructors. */

#if defined(__CUDACC__) && (__cplusplus >= 201402L || defined(_MSC_VER))

/* An argument that a parameter of type P accepts, unless the parameter's type is deduced. */
template <class P> struct culi_only {
    culi_only(const culi_only &) = delete;
    operator P() const;
};

/* An integer that a pointer accepts too. */
template <class A> struct culi_maybe_null {
    operator A() const;
    template <class P> operator P *() const;
};

namespace {
namespace culi CULI_LOCAL {

template <class F, class... A>
auto test_call(int) -> decltype(std::declval<F>()(std::declval<A>()...), std::true_type());
template <class F, class... A> std::false_type test_call(...);
template <class F, class... A> using can_call = decltype(test_call<F, A...>(0));

CULI_OUT_OF_LINE cudaError_t launch_chevrons(launcher &own, bool lost, decltype(culi_chevrons::launch) launch,
                                             void **addresses) {
    static const culi_export unknown = {nullptr, nullptr, 0, {}, CULI_EXECUTOR(execute_chevrons)};
    culi_chevrons chevrons = {launch, addresses, lost};
    void *value = &chevrons;
    own = {&unknown, nullptr, "", own.site, own.config};
    return own.launch({0, nullptr}, &value);
}

/* Passing it on makes a literal 0 or NULL a mere integer. So where the kernel refuses the arguments as they
 * are, such an integer is a null pointer if the kernel refuses it whatever the others are. */
template <class A> constexpr bool may_be_null = std::is_same<A, int>::value || std::is_same<A, long>::value;

template <class Indices, class... A> struct arguments;
template <size_t... Index, class... A> struct arguments<std::index_sequence<Index...>, A...> {
    template <class Accepts, size_t At>
    using takes =
        can_call<Accepts, std::conditional_t<may_be_null<A> && Index != At, culi_maybe_null<A>, A>...>;

    template <class T> static T &passed(T &value, bool &, std::false_type) { return value; }
    template <class T> static std::nullptr_t passed(T &value, bool &lost, std::true_type) {
        lost |= value != 0;
        return nullptr;
    }
    template <class Accepts, class By> static cudaError_t with_nulls(By &by, A &...values) {
        return by.launch(
            passed(values, by.lost,
                   std::integral_constant<bool, may_be_null<A> && !takes<Accepts, Index>::value>())...);
    }

    /* The first address is the lambda's that holds the chevrons. */
    template <class Chevrons> static void unpack(void *const *addresses, const cudaLaunchConfig_t *config) {
        (*static_cast<Chevrons *>(addresses[0]))(
            *config, *static_cast<std::remove_reference_t<A> *>(addresses[Index + 1])...);
    }
};
template <class... A> using arguments_of = arguments<std::index_sequence_for<A...>, A...>;

/* Stands where a `typed` would, takes any arguments, and gives them to chevrons. */
template <class Accepts, class Chevrons> struct by_chevrons {
    Chevrons chevrons;
    launcher own;
    bool lost;

    template <class Config>
    by_chevrons &at(const char *file, size_t line, const char *name, const Config &config) {
        static_assert(
            !std::is_same<Config, auto_config>::value,
            "CUDA_BLOCK_AUTO needs the kernel's address: give all its template arguments, or cast an "
            "overload to its type");
        static_assert(std::is_base_of<cuda_launch_config, Config>::value, "a config needs parentheses");
        own.place(file, line, name, &config);
        return *this;
    }
    template <class... A> cudaError_t launch(A &&...values) {
        void *addresses[] = {&chevrons, CULI_ADDRESS(values)...};
        return launch_chevrons(own, lost, arguments_of<A...>::template unpack<Chevrons>, addresses);
    }
    template <class... A, std::enable_if_t<can_call<Accepts, A...>::value, int> = 0>
    cudaError_t kernel(A &&...values) {
        return launch(values...);
    }
    template <class... A, std::enable_if_t<!can_call<Accepts, A...>::value, int> = 0>
    cudaError_t kernel(A &&...values) {
        return arguments_of<A...>::template with_nulls<Accepts>(*this, values...);
    }
};

template <class A, class P>
using disguised = std::conditional_t<std::is_same<std::decay_t<A>, P>::value, P, const culi_only<P> &>;

/* Takes the kernel's own parameters, unless chevrons would choose otherwise for these arguments: they are
 * fewer or more, or would override a template's default. */
template <class Accepts, class Chevrons, class Typed> struct by_either;
template <class Accepts, class Chevrons, class... P>
struct by_either<Accepts, Chevrons, typed<void(P...)>> : typed<void(P...)> {
    template <class... A> static can_call<Accepts, disguised<A, P>...> agrees(int);
    template <class... A> static std::false_type agrees(long);

    Chevrons chevrons;
    by_either(const typed<void(P...)> &found, Chevrons given) : typed<void(P...)>(found), chevrons(given) {}

    by_either &at(const char *file, size_t line, const char *name,
                  const culi_config_needs_parentheses &config) {
        this->own.place(file, line, name, &config);
        return *this;
    }
    using typed<void(P...)>::kernel;
    template <class... A,
              class = std::enable_if_t<!std::is_same<void(std::decay_t<A>...), void(P...)>::value>,
              class = std::enable_if_t<!decltype(agrees<A...>(0))::value && can_call<Accepts, P...>::value>>
    cudaError_t kernel(A &&...values) {
        return by_chevrons<Accepts, Chevrons>{chevrons, this->own, false}.kernel(
            static_cast<A &&>(values)...);
    }
};

/* Takes what has one address and can be copied as bytes. The answer is whether `Count` arguments are all. */
template <int Count> struct any_kernel {
    template <class... P, class = std::enable_if_t<are_bytes<shape_of<P>...>::value>>
    static std::integral_constant<bool, Count == int(sizeof...(P))> take(void (*)(P...));
    template <class Value, class = typename Value::culi_function> static std::true_type take(const Value &);
};

/* Two lambdas that are never called: one takes the kernel's address, and one its arguments. */
template <class Takes, class Accepts> struct questions {
    template <int Count> static auto is_plain(int) -> decltype(std::declval<Takes>()(any_kernel<Count>()));
    template <int Count> static std::nullptr_t is_plain(long);
    typedef Accepts accepts;
};
template <class Takes, class Accepts> questions<Takes, Accepts> ask(Takes, Accepts) { return {}; }

constexpr bool holds(const char *text, const char *part) {
    size_t matched = 0;
    for (; *text && part[matched]; text++)
        matched = *text == part[matched] ? matched + 1 : 0;
    return !part[matched];
}

/* nvcc takes `this` in a lambda's return type for the lambda. A member or a call has one address. */
template <size_t Size> constexpr bool may_use_this(const char (&text)[Size]) {
    return holds(text, "this-") || (text[0] != '(' && text[Size - 2] == ')');
}

/* A declared name goes by its declaration. */
template <class By, bool MayUseThis, int Count> struct way {
    template <class Ask, class Find, class Chevrons> static auto choose(Ask, Find find, Chevrons) {
        return find(By());
    }
};
template <int Count> struct way<in_sight, false, Count> {
    template <class Ask> using asked = decltype(std::declval<Ask>()(0));
    template <class Ask, class Answer>
    using when =
        std::enable_if_t<std::is_same<decltype(asked<Ask>::template is_plain<Count>(0)), Answer>::value, int>;

    template <class Ask, class Find, class Chevrons, when<Ask, std::true_type> = 0>
    static auto choose(Ask, Find find, Chevrons) {
        return find(in_sight());
    }
    template <class Ask, class Find, class Chevrons, when<Ask, std::false_type> = 0>
    static auto choose(Ask, Find find, Chevrons chevrons) {
        auto found = find(in_sight());
        return by_either<typename asked<Ask>::accepts, Chevrons, decltype(found)>(found, chevrons);
    }
    template <class Ask, class Find, class Chevrons, when<Ask, std::nullptr_t> = 0>
    static auto choose(Ask, Find, Chevrons chevrons) {
        return by_chevrons<typename asked<Ask>::accepts, Chevrons>{chevrons, {}, false};
    }
};

} // namespace culi CULI_LOCAL
} // namespace

/* The arguments stay outside these lambdas, inside which nvcc allows no extended lambda. Only what a launch
 * needs of them is instantiated. The questions are never called: Clang cannot name a function whose type
 * holds chevrons. They are mutable, or nvcc would take `this` for const in them. */
/* clang-format off */
#define CULI_FIND(kernel, labels, count)                                                                  \
    ::culi::way<CULI_NAMED(kernel), ::culi::may_use_this(CULI_TEXT_ kernel),                              \
                ::culi::holds(CULI_TEXT_ kernel, "<") ? -1 : count>::choose(                              \
        [&](auto) {                                                                                       \
            return ::culi::ask(                                                                           \
                [&](auto culi_t) mutable -> decltype(culi_t.take(kernel)) {                               \
                    CULI_MENTION(kernel) ::abort();                                                       \
                },                                                                                        \
                [&](auto &&...culi_a) mutable -> decltype(kernel<<<1, 1>>>(culi_a...)) {});               \
        },                                                                                                \
        [&](auto culi_b) { return culi_b.find(kernel, labels); },                                         \
        [&](const cudaLaunchConfig_t &culi_c, auto &...culi_a) {                                          \
            _Pragma("GCC diagnostic push") CULI_WAS_A_CONSTANT                                            \
            kernel<<<culi_c.gridDim, culi_c.blockDim, culi_c.dynamicSmemBytes, culi_c.stream>>>(culi_a...); \
            _Pragma("GCC diagnostic pop")                                                                 \
        })
/* clang-format on */

/* Passing it on also hides that an argument was a constant, which converts without a warning. The pragmas
 * are written out, since through CULI_PRAGMA they do not silence Clang here. */
#define CULI_WAS_A_CONSTANT                                     \
    _Pragma("GCC diagnostic ignored \"-Wconversion\"")          \
        _Pragma("GCC diagnostic ignored \"-Wsign-conversion\"") \
            _Pragma("GCC diagnostic ignored \"-Wfloat-conversion\"")

/* If a question is the first to name a template's instance, nvcc's stub for it says `struct pixel` for a
 * struct that has only a typedef's name. This names it before. Where there is no one instance, an older nvcc
 * takes that for an error. */
#if defined(__NVCC__) && defined(__CUDA_ARCH__) && CUDART_VERSION >= 12090
#define CULI_MENTION(kernel) __attribute__((unused)) auto culi_mentioned = kernel;
#else
#define CULI_MENTION(kernel)
#endif

#elif defined(__CUDACC__) /* C++11 has no generic lambdas */

#define CULI_FIND(kernel, labels, count) CULI_NAMED(kernel)::find(kernel, labels)

#endif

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

/* ======== core/declare_c.h: Declaring a kernel, and packing its launch, in C. */

#ifndef __cplusplus

/* The preprocessor cannot pick the name out of a parameter, so each becomes the one member of a struct, a
 * field. Initialising a pack's fields converts the arguments as a call would. */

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

CULI_OUT_OF_LINE cudaError_t culi_unpack(const char *file, size_t line,
                                         const struct culi_declaration *declaration, void *pack) {
    const struct culi_site site = {file, line, declaration->name};
    void *values[64];
    for (size_t i = 0; i < declaration->signature.count; i++)
        values[i] = (char *)pack + declaration->offsets[i];
    const struct culi_command command = culi_make_command(site, culi_find(declaration), pack, values);
    return culi_launch(&command);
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

#define CULI_DECLARE_COUNTED(name, find, length, ...) \
    CULI_DECLARE_C(name, find, CULI_NUMBER(length), length, __VA_ARGS__)

/* culi_kernel_NAME() points to the declaration. The union's other members only lend types to a launch. */
#define CULI_DECLARE_C(name, find, count, length, text, ...)                                         \
    CULI_FUNCTION const union culi_kernel_##name {                                                   \
        struct culi_declaration culi_declaration;                                                    \
        void (*name)(__VA_ARGS__);                                                                   \
        struct culi_pack_of_##name {                                                                 \
            cuda_launch_config config;                                                               \
            struct {                                                                                 \
                CULI_EACH(length, CULI_FIELD, __VA_ARGS__) struct culi_end end;                      \
            } fields;                                                                                \
        } *culi_pack;                                                                                \
        CULI_TAKES(name, count) { char config_and_arguments[count + 1]; }                            \
        culi_count;                                                                                  \
        char (*culi_these_arguments)(int,                                                            \
                                     culi_config_needs_parentheses CULI_EACH(length, CULI_PARAMETER, \
                                                                             __VA_ARGS__),           \
                                     CULI_TAKES(name, count), ...);                                  \
    } *culi_kernel_##name(void) {                                                                    \
        extern CULI_GETTER(name);                                                                    \
        typedef struct culi_pack_of_##name culi_pack;                                                \
        CULI_ASSERT(count <= 64, a_kernel_takes_at_most_64_parameters);                              \
        CULI_ASSERT(1 CULI_EACH(length, CULI_FIELD_FILLED, __VA_ARGS__),                             \
                    each_parameter_needs_a_name_and_none_may_be_an_array);                           \
        CULI_ASSERT(offsetof(culi_pack, fields.end) - offsetof(culi_pack, fields) <= CULI_MAX_BYTES, \
                    the_parameters_take_more_bytes_than_the_toolkit_allows);                         \
        static const struct culi_parameter culi_sizes[] = {                                          \
            CULI_EACH(length, CULI_FIELD_SIZE, __VA_ARGS__){0, 0}};                                  \
        static const size_t culi_offsets[] = {CULI_EACH(length, CULI_FIELD_OFFSET, __VA_ARGS__)      \
                                                  offsetof(culi_pack, fields.end)};                  \
        static const union culi_kernel_##name culi_own = {                                           \
            {find, {count, culi_sizes}, culi_offsets, #name, text}};                                 \
        return &culi_own;                                                                            \
    }

#define CULI_TAKES(name, count) struct culi_##name##_takes_##count##_arguments
#define CULI_PARAMETER(n, parameter) , parameter
#define CULI_FIELD(n, parameter) \
    struct {                     \
        parameter;               \
    } field##n;
#define CULI_FIELD_SIZE(n, parameter) {sizeof((culi_pack *)0)->fields.field##n, CULI_TYPE_CODE(parameter)},
#define CULI_FIELD_FILLED(n, parameter) &&sizeof((culi_pack *)0)->fields.field##n
#define CULI_FIELD_OFFSET(n, parameter) offsetof(culi_pack, fields.field##n),

/* A parameter's `type`. A function's type sees through typedefs, and drops the name and the qualifiers. */
#define CULI_TYPE_CODE(parameter)                                                                            \
    CULI_EXTENSION _Generic((void (*)(parameter))0,                                                          \
        CULI_INTEGER_CASES(short) CULI_INTEGER_CASES(int) CULI_INTEGER_CASES(long)                           \
            CULI_INTEGER_CASES(long long) CULI_CASES(float, CULI_FLOATING) CULI_CASES(double, CULI_FLOATING) \
                CULI_CASES(long double, CULI_FLOATING) CULI_CASES(__half, 0)                                 \
                    CULI_CASES(__nv_bfloat16, 0) void (*)(void *): CULI_POINTER,                             \
        void (*)(const void *): CULI_POINTER,                                                                \
        default: 0)
#define CULI_INTEGER_CASES(type) CULI_CASES(signed type, CULI_SIGNED) CULI_CASES(unsigned type, CULI_UNSIGNED)
/* clang-format off */
#define CULI_CASES(type, flags)                                                                   \
    void (*)(type): sizeof(type) + flags, void (*)(type *): sizeof(type) + flags + CULI_POINTER, \
    void (*)(const type *): sizeof(type) + flags + CULI_POINTER,
/* clang-format on */

/* The length of a list of parameters. A lone `void` is none, unlike `void *p` and `void (*f)(int)`. */
#define CULI_PARAMETERS(...) \
    CULI_FOUND(CULI_CAT(CULI_LONE_, CULI_FIRST(__VA_ARGS__)(())), (, 0), CULI_LENGTH(__VA_ARGS__))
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
#define CULI_END(types) offsetof(__typeof__(*types->culi_pack), fields.end)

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
#define CULI_PACK(list, name)                                                                               \
    __extension__({                                                                                         \
        CULI_PRAGMA(GCC diagnostic push)                                                                    \
        CULI_WARNING(ignored, "-Wshadow")                                                                   \
        CULI_WARNING(ignored, "-Wmissing-braces")                                                           \
        CULI_OWN_NOISE()                                                                                    \
        CULI_POINTER_WARNINGS(ignored)                                                                      \
        const __auto_type culi_k = CULI_TYPES(name);                                                        \
        CULI_IF_PAREN(name, CULI_NOTHING, (void)sizeof culi_k->) name; /* for an editor to follow */        \
        const cudaError_t culi_value =                                                                      \
            culi_unpack(__FILE__, __LINE__, CULI_DECLARATION(name, culi_k, CULI_END(culi_k)),               \
                        (__typeof__ (*culi_k->culi_pack)[sizeof({                                           \
                            CULI_IF_ENOUGH(list).culi_these_arguments CULI_TRIAL(list, culi_k->culi_count); \
                            CULI_POINTER_WARNINGS(error)                                                    \
                        })]){{CULI_VALUES(list)}});                                                         \
        CULI_PRAGMA(GCC diagnostic pop)                                                                     \
        culi_value;                                                                                         \
    })

/* With too few arguments, the union gives way to a struct whose name says how many the kernel takes. */
#define CULI_IF_ENOUGH(list) \
    __builtin_choose_expr(CULI_COUNT list >= sizeof culi_k->culi_count, *culi_k, culi_k->culi_count)

#else

#define CULI_PACK(list, name)                                                                              \
    ((void)sizeof(CULI_TYPES(name)->culi_these_arguments CULI_TRIAL(list, CULI_TYPES(name)->culi_count)),  \
     culi_unpack(__FILE__, __LINE__, CULI_DECLARATION(name, CULI_TYPES(name), CULI_END(CULI_TYPES(name))), \
                 &(CULI_IF_PAREN(name, CULI_PACK_OF_VALUE, CULI_PACK_OF_NAME)(name)){CULI_VALUES(list)}))
#define CULI_PACK_OF_NAME(name) struct culi_pack_of_##name
#define CULI_PACK_OF_VALUE(value) __typeof__(*value.culi_types->culi_pack)

#endif
#endif

/* ======== core/half.h: The 16-bit floats' conversions, for C. Like the toolkit's, they round to the nearest, and ties to even. */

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
        return (__half){.bits = 0x7FFF};
    if (exponent >= 143) /* 65,536 or more */
        half = 0x7C00;
    else if (exponent >= 113)
        half = culi_shift_rounding(size - (112u << 23), 13);
    else if (exponent >= 102) /* a subnormal half */
        half = culi_shift_rounding((size & 0x7FFFFF) | 0x800000, 126 - exponent);
    return (__half){.bits = (uint16_t)((bits >> 16 & 0x8000) | half)};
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
        .bits = (uint16_t)((bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FFF : culi_shift_rounding(bits, 16))};
}

CULI_FUNCTION float cuda_launch_from_bfloat16(__nv_bfloat16 value) {
    return (union culi_float){.bits = (uint32_t)value.bits << 16}.value;
}

#endif

/* ======== core/exit.h: What a failure does by default: print, and end the process once. */

#if defined(__linux__) && defined(__GNUC__)

unsigned long culi_this_thread(void) CULI_OF_LIBC(pthread_self);
unsigned culi_sleep(unsigned seconds) __asm__("sleep");

#define CULI_EXITING CULI_VERSIONED(exiting) /* the thread that is ending the process */
CULI_SHARED_COPY(unsigned long CULI_EXITING);

/* Whether this is the process's first failure. Another thread's never returns, so that nothing goes on with
 * its unfinished results. But it cannot wait for ever, since an exit handler may be waiting for it. */
CULI_COLD int culi_is_first_to_exit(int wants_to) {
    const unsigned long self = culi_this_thread();
    const unsigned long first = CULI_CLAIM(CULI_EXITING, wants_to ? self : 0);
    if (first && first != self) {
        for (unsigned left = 30; left > 0;)
            left = culi_sleep(left);
        fputs("error: CUDA: the exit handlers have not finished 30 s after a second thread failed\n", stderr);
        fflush(NULL);
        _Exit(EXIT_FAILURE);
    }
    return !first && wants_to;
}

#else

CULI_ONE_COPY(int CULI_VERSIONED(exits));
CULI_COLD int culi_is_first_to_exit(int wants_to) { return wants_to && !CULI_VERSIONED(exits)++; }

#endif

/* Calling exit during exit is undefined. So this only prints after its own exit or cudart's shutdown. */
CULI_COLD void culi_exit(cudaError_t status, const char *message) {
    fprintf(stderr, "%s\n", message);
    if (culi_is_first_to_exit(status != cudaErrorCudartUnloading))
        exit(EXIT_FAILURE);
}

/* ======== core/runtime.h: Small questions to cudart. */

/* Returns from the calling function if a call fails. */
#define CULI_PASS(call)                          \
    do {                                         \
        const cudaError_t culi_failure = (call); \
        if (culi_failure != cudaSuccess)         \
            return culi_failure;                 \
    } while (0)

/* A device's attribute, or 0 if the runtime will not say. */
CULI_COLD int culi_ask(enum cudaDeviceAttr attribute, int device) {
    int value = 0;
    return cudaDeviceGetAttribute(&value, attribute, device) == cudaSuccess ? value : 0;
}

CULI_COLD int culi_capability(int device) {
    return culi_ask(cudaDevAttrComputeCapabilityMajor, device) * 10 +
           culi_ask(cudaDevAttrComputeCapabilityMinor, device);
}

/* Where the runtime will not say, the launch is about to fail anyway. */
CULI_COLD int culi_is_capturing(cudaStream_t stream) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(stream, &state) != cudaSuccess || state != cudaStreamCaptureStatusNone;
}

/* A query that fails sets the last error. This takes back one that was not there before. */
CULI_COLD void culi_leave_no_error(cudaError_t before) {
    if (cudaPeekAtLastError() != before)
        (void)cudaGetLastError();
}

/* Makes a call with this thread's capture mode relaxed. Otherwise a wait, an allocation or the making of a
 * graph would invalidate a capture that is under way on another stream. */
#define CULI_RELAXED(call)                                                   \
    do {                                                                     \
        enum cudaStreamCaptureMode culi_mode = cudaStreamCaptureModeRelaxed; \
        (void)cudaThreadExchangeStreamCaptureMode(&culi_mode);               \
        call;                                                                \
        (void)cudaThreadExchangeStreamCaptureMode(&culi_mode);               \
    } while (0)

CULI_COLD cudaError_t culi_wait(cudaStream_t stream) {
    cudaError_t status;
    CULI_RELAXED(status = cudaStreamSynchronize(stream));
    return status;
}

/* Drops a const without a cast that -Wcast-qual would warn of. */
CULI_FUNCTION void *culi_writable(const void *pointer) {
    return (void *)(uintptr_t)pointer; /* NOLINT(performance-no-int-to-ptr) */
}

/* Adds a word to a hash. */
CULI_FUNCTION uint64_t culi_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0xD6E8FEB86659FD93u + 1;
    return hash ^ hash >> 32;
}

/* ======== core/explain.h: The causes that any call can have. */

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
             thread->recent[0].name[0] ? "\n  this thread's last launches, newest first:" : "");
    for (unsigned age = 1; age <= CULI_RECENT; age++) {
        const struct culi_recent_launch *recent = &thread->recent[(thread->launches - age) % CULI_RECENT];
        if (!recent->name[0])
            break;
        culi_say(text, "\n    ");
        culi_say_place(text, recent->file, recent->line);
        culi_say(text, "%.*s", culi_clip(recent->name, strlen(recent->name), 80), recent->name);
    }
    if (thread->suspect.file)
        culi_say(text,
                 "\n  check: the loop at %s:%u captured %s, which points to memory that the device cannot "
                 "reach; allocate that with cudaMallocManaged or cudaMalloc",
                 thread->suspect.file, thread->suspect.line, thread->suspect.name);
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
        {cudaErrorInitializationError,
         "\n  check: whether this process is a fork of one that had started CUDA; "
         "if so, fork before the first CUDA call, or exec in the child"},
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
         "\n  fix: make that call before or after the capture"},
        {cudaErrorStreamCaptureUnjoined,
         "\n  cause: another stream joined the capture through an event, and was never joined back"
         "\n  fix: record an event on that stream, and have the captured stream wait for it"},
    };
    int driver = 0, device = 0;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].status == status)
            culi_say(text, "%s", known[i].text);

    if (culi_is_fault(status)) {
        culi_explain_fault(text, thread);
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

/* Returns the status of a call to the runtime, and explains it if it is a failure. */
CULI_COLD cudaError_t culi_report(struct culi_site site, cudaError_t status) {
    if (status != cudaSuccess) {
        const cudaError_t pending = cudaPeekAtLastError();
        culi_explain_status(culi_heading(&CULI_THREAD, status, site, ""), &CULI_THREAD, status);
        culi_leave_no_error(pending);
    }
    return status;
}

/* ======== core/require.h: CUDA_REQUIRE, and handing a failure to CUDA_LAUNCH_ON_ERROR. */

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
    char inner[CULI_TEXT_SIZE], *text = culi_message();
    if (CULI_THREAD.explained != status) {
        culi_report(culi_at(file, line, call), status);
        if (status == cudaErrorInvalidValue && (strstr(call, "ToSymbol") || strstr(call, "FromSymbol")))
            culi_explain_symbol_copy(text, CULI_THREAD.symbol);
        return status;
    }
    memcpy(inner, text, sizeof inner);
    culi_heading(&CULI_THREAD, status, culi_at(file, line, call), "");
    if (strncmp(inner, "error:", 6) != 0)
        culi_say(text, "\n  the last failure inside that call:\n%s", inner);
    else /* its heading has no line, and this one replaces it */
        culi_say(text, "%s", inner + strcspn(inner, "\n"));
    return status;
}

/* These two stand before and after the call. */
CULI_COLD void culi_expect(void) {
    culi_announce_call(NULL);
    CULI_THREAD.is_requiring = 1;
    CULI_THREAD.explained = cudaSuccess;
    CULI_THREAD.symbol = NULL;
}

CULI_COLD cudaError_t culi_require(cudaError_t status, const char *file, size_t line, const char *call) {
    CULI_THREAD.is_requiring = 0;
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

#endif /* CUDA_LAUNCH_H */

/* The rest executes commands. A file that leaves that to another compiles sooner. */
#if !defined(CULI_EXECUTES) && \
    (defined(CULI_EXECUTES_HERE) || defined(CULI_COMPANION) || defined(CUDA_LAUNCH_IMPLEMENTATION))
#define CULI_EXECUTES

/* ======== core/buffer.h: Bytes that grow, for the other headers' lists and sources. */

/* Zeros are an empty one. A '\0' follows its bytes. Once memory has run out, it takes nothing more. */
struct culi_buffer {
    char *bytes;
    size_t length, capacity;
    int failed;
};

/* Adds `length` bytes for the caller to fill, and returns them; or NULL. */
CULI_FUNCTION char *culi_extend(struct culi_buffer *buffer, size_t length) {
    if (!buffer->failed && length >= buffer->capacity - buffer->length) {
        const size_t capacity = buffer->length * 2 + length + 256;
        char *bytes = length < SIZE_MAX / 4 ? (char *)realloc(buffer->bytes, capacity) : NULL;
        buffer->failed = !bytes;
        buffer->bytes = bytes ? bytes : buffer->bytes;
        buffer->capacity = bytes ? capacity : buffer->capacity;
    }
    if (buffer->failed)
        return NULL;
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
    return buffer->bytes + buffer->length - length;
}

CULI_FUNCTION void culi_append(struct culi_buffer *buffer, const void *bytes, size_t length) {
    char *end = culi_extend(buffer, length);
    if (end && length)
        memcpy(end, bytes, length);
}

CULI_COLD CULI_PRINTF(2, 3) void culi_write(struct culi_buffer *buffer, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *end = culi_extend(buffer, length);
    va_start(values, format);
    if (end)
        vsnprintf(end, length + 1, format, values);
    va_end(values);
}

/* Keeps the memory for the next use. */
CULI_FUNCTION void culi_clear(struct culi_buffer *buffer) {
    buffer->length = 0;
    buffer->failed = 0;
}

/* ======== core/plan.h: A command on its way to the runtime, and refusing one. */

enum { CULI_MAX_ATTRIBUTES = 16 };

struct culi_plan {
    const struct culi_command *command;
    const void *handle;        /* NULL for a launch by chevrons */
    cudaLaunchConfig_t launch; /* the config, resolved as far as it has got */
    cudaLaunchAttribute attributes[CULI_MAX_ATTRIBUTES + CULI_OPTIONS_SIZE / sizeof(int)];
    char *message; /* the caller's, once the launch has been refused with a cause; otherwise NULL */
};

CULI_FUNCTION void culi_start_plan(struct culi_plan *plan, const struct culi_command *command) {
    const struct culi_kernel *kernel = &command->kernel;
    plan->command = command;
    plan->handle = kernel->handle ? kernel->handle : kernel->exported->handle;
    plan->launch.gridDim = command->config->grid;
    plan->launch.blockDim = command->config->block;
    plan->launch.dynamicSmemBytes = command->config->shared;
    plan->launch.stream = command->stream;
    plan->launch.attrs = NULL;
    plan->launch.numAttrs = 0;
    plan->message = NULL;
}

/* Starts the caller's message, with a cause, and returns `status`. */
CULI_COLD CULI_PRINTF(3, 4) cudaError_t
    culi_refuse(struct culi_plan *plan, cudaError_t status, const char *cause, ...) {
    va_list values;
    va_start(values, cause);
    plan->message = culi_heading(plan->command->thread, status, plan->command->site, "launch of ");
    culi_say(plan->message, "\n  cause: ");
    culi_vsay(plan->message, cause, values);
    va_end(values);
    return status;
}

/* The last attribute of that kind, whether it came from a field or raw; or NULL. */
CULI_COLD const cudaLaunchAttributeValue *culi_attribute(const struct culi_plan *plan,
                                                         cudaLaunchAttributeID id) {
    for (unsigned i = plan->launch.numAttrs; i-- > 0;)
        if (plan->attributes[i].id == id)
            return &plan->attributes[i].val;
    return NULL;
}

CULI_COLD dim3 culi_at_least_1(unsigned x, unsigned y, unsigned z) {
    const dim3 axes = {x + !x, y + !y, z + !z};
    return axes;
}

/* The cluster that the config gives; failing that, `own`. */
CULI_COLD dim3 culi_cluster(const struct culi_plan *plan, dim3 own) {
    const cudaLaunchAttributeValue *value = culi_attribute(plan, cudaLaunchAttributeClusterDimension);
    return value ? culi_at_least_1(value->clusterDim.x, value->clusterDim.y, value->clusterDim.z) : own;
}

CULI_COLD double culi_volume(dim3 axes) { return (double)axes.x * axes.y * axes.z; }

/* ======== core/describe.h: A launch's config in words. */

CULI_COLD void culi_say_axes(char *text, const char *what, dim3 axes) {
    culi_say(text, "%s (%u, %u, %u)", what, axes.x, axes.y, axes.z);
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
    if (culi_attribute(plan, cudaLaunchAttributeClusterDimension)) /* perhaps a raw one */
        culi_say_axes(text, ", cluster", culi_cluster(plan, config->cluster));
    culi_say(text, "%s%s", config->cooperative ? ", cooperative" : "",
             config->overlap_previous ? ", overlap_previous" : "");
    if (config->priority)
        culi_say(text, ", priority %d", config->priority);
    if (config->attribute_count)
        culi_say(text, ", attribute_count %u", config->attribute_count);
}

/* ======== core/lock.h: A mutex, and a counter that threads share. */

#ifdef _MSC_VER
typedef long culi_mutex;
CULI_EXTERN long _InterlockedExchange(long volatile *, long);
#define culi_lock(mutex) while (_InterlockedExchange(mutex, 1))
#define culi_unlock(mutex) (void)_InterlockedExchange(mutex, 0)
#else
#include <pthread.h>
typedef pthread_mutex_t culi_mutex; /* on Linux, zeros are PTHREAD_MUTEX_INITIALIZER */
#define culi_lock pthread_mutex_lock
#define culi_unlock pthread_mutex_unlock
#endif

#if defined(__TINYC__) || defined(_MSC_VER)
#define CULI_ACQUIRE(place) (place)
#define CULI_RELEASE(place, value) ((place) = (value))
#define CULI_INCREMENT(place) (++(place))
#else
#define CULI_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define CULI_RELEASE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define CULI_INCREMENT(place) __atomic_add_fetch(&(place), 1, __ATOMIC_ACQ_REL)
#endif

/* Each bind and each module's end raises this. After one, a handle or a name may mean another kernel. */
#define CULI_BINDS CULI_VERSIONED(binds)
CULI_SHARED_COPY(unsigned CULI_BINDS);

/* ======== core/memo.h: What is remembered of a kernel, since asking the runtime at each launch would be slow. */

enum culi_trait {
    CULI_KNOWN = 1,
    CULI_MAY_CLUSTER = 2,  /* the device has clusters, and the kernel has none of its own */
    CULI_MUST_CLUSTER = 4, /* it has __cluster_dims__, perhaps with no size */
    CULI_FIXED_BLOCK = 8   /* it has __block_size__, and so its grid counts clusters */
};

/* One kernel on one device. A launch works on a copy, and puts it back if it has learnt something. */
struct culi_memo {
    const void *handle;
    unsigned binds;
    int device;
    dim3 block;      /* from __block_size__; 1 x 1 x 1 for none, and zeros until it has been sought */
    unsigned traits; /* from here on, all is asked again after a failure, which it may have caused */
    dim3 cluster;
    unsigned most_threads;
    size_t shared_anyway, shared_now, shared_most; /* dynamic bytes: with no opt-in, with today's, with any */
    size_t last_shared;
    int last_resident;             /* the blocks with that many bytes that a multiprocessor holds */
    unsigned short best_block[33]; /* by that number of blocks, with 0 for no bytes */
};

/* Copies a memo into the table, or out of it if it is there. A crowded table forgets. */
CULI_COLD void culi_exchange_memo(struct culi_memo *memo, int stores) {
    static struct culi_memo memos[256];
    static culi_mutex mutex;
    const uint64_t first = culi_mix((uintptr_t)memo->handle, (unsigned)memo->device) >> 40;
    struct culi_memo *place = NULL;
    culi_lock(&mutex);
    for (unsigned probe = 0; probe < 16; probe++) {
        place = &memos[(first + probe) % (sizeof memos / sizeof *memos)];
        if (!place->handle || (place->handle == memo->handle && place->device == memo->device))
            break;
    }
    if (stores)
        *place = *memo;
    else if (place->handle == memo->handle && place->device == memo->device && place->binds == memo->binds)
        *memo = *place;
    culi_unlock(&mutex);
}

CULI_COLD void culi_remember(struct culi_memo *memo) { culi_exchange_memo(memo, 1); }

/* All that most launches need to know is that a kernel is ordinary: it has no cluster or block of its own. So
 * that they take no lock, such a kernel's key is kept in the place that this returns. */
CULI_FUNCTION uint64_t *culi_ordinary(const void *handle, unsigned binds, int device, uint64_t *key) {
    static uint64_t keys[1024];
    *key = culi_mix(culi_mix(0, (uintptr_t)handle), (uint64_t)binds << 32 | (unsigned)device);
    return &keys[*key % 1024];
}

/* No call tells a kernel's __block_size__, but a graph takes no node of any other block, save (1, 1, 1). A
 * kernel that takes both 2 and 3 threads only had its cluster set at run time. */
CULI_COLD cudaError_t culi_seek_own_block(const struct culi_plan *plan, struct culi_memo *memo) {
    struct cudaKernelNodeParams trial = {culi_writable(plan->handle),
                                         memo->cluster,
                                         {3, 1, 1},
                                         0,
                                         (void **)culi_writable((const void *)plan->command->values),
                                         NULL};
    const cudaError_t pending = cudaPeekAtLastError();
    cudaGraph_t graph = NULL;
    cudaGraphNode_t node = NULL;
    dim3 *block = &trial.blockDim;
    CULI_PASS(cudaGraphCreate(&graph, 0));
    const int takes_3 = cudaGraphAddKernelNode(&node, graph, NULL, 0, &trial) == cudaSuccess;
    for (block->z = 1; !memo->block.x && block->z <= 64; block->z++)
        for (block->y = 1; !memo->block.x && block->y * block->z <= 1024; block->y++)
            for (block->x = block->y * block->z > 1 ? 1 : 2;
                 !memo->block.x && block->x * block->y * block->z <= 1024; block->x++)
                if (cudaGraphAddKernelNode(&node, graph, NULL, 0, &trial) == cudaSuccess)
                    memo->block = *block;
    if (!memo->block.x || (takes_3 && memo->block.x != 3))
        memo->block = culi_at_least_1(0, 0, 0);
    CULI_RELAXED((void)cudaGraphDestroy(graph));
    culi_leave_no_error(pending);
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_ask_kernel(const struct culi_plan *plan, struct culi_memo *memo) {
    struct cudaFuncAttributes kernel;
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    const size_t fixed = kernel.sharedSizeBytes;
    const size_t anyway = (size_t)culi_ask(cudaDevAttrMaxSharedMemoryPerBlock, memo->device);
    const size_t most = (size_t)culi_ask(cudaDevAttrMaxSharedMemoryPerBlockOptin, memo->device);
    memo->shared_anyway = anyway > fixed ? anyway - fixed : 0;
    memo->shared_now = (size_t)kernel.maxDynamicSharedSizeBytes;
    memo->shared_most = most > fixed ? most - fixed : 0;
    memo->most_threads = (unsigned)kernel.maxThreadsPerBlock; /* reflects launch bounds and registers */
    memo->cluster =
        culi_at_least_1((unsigned)kernel.requiredClusterWidth, (unsigned)kernel.requiredClusterHeight,
                        (unsigned)kernel.requiredClusterDepth);
    if (kernel.requiredClusterWidth && !kernel.clusterDimMustBeSet && !memo->block.x)
        CULI_PASS(culi_seek_own_block(plan, memo));
    memo->traits = CULI_KNOWN;
    if (kernel.clusterDimMustBeSet)
        memo->traits |= CULI_MUST_CLUSTER;
    if (!kernel.requiredClusterWidth && culi_ask(cudaDevAttrClusterLaunch, memo->device))
        memo->traits |= CULI_MAY_CLUSTER;
    if (culi_volume(memo->block) > 1)
        memo->traits |= CULI_FIXED_BLOCK;
    uint64_t key = 0, *place = culi_ordinary(memo->handle, memo->binds, memo->device, &key);
    CULI_RELEASE(*place, kernel.requiredClusterWidth ? 0 : key);
    culi_remember(memo);
    return cudaSuccess;
}

/* Gives the memo of the plan's kernel on the current device. A `fresh` one is asked for anew. */
CULI_COLD cudaError_t culi_recall(const struct culi_plan *plan, struct culi_memo *memo, int fresh) {
    memset((void *)memo, 0, sizeof *memo);
    memo->handle = plan->handle;
    memo->binds = CULI_ACQUIRE(CULI_BINDS);
    CULI_PASS(cudaGetDevice(&memo->device));
    culi_exchange_memo(memo, 0);
    if (fresh)
        memset(&memo->traits, 0, sizeof *memo - offsetof(struct culi_memo, traits));
    return memo->traits ? cudaSuccess : culi_ask_kernel(plan, memo);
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

CULI_COLD int culi_explain_sizes(char *text, const struct culi_plan *plan,
                                 const struct cudaFuncAttributes *kernel, int device) {
    const dim3 grid = plan->launch.gridDim, block = plan->launch.blockDim;
    const double threads = culi_volume(block);
    const int most = culi_ask(cudaDevAttrMaxThreadsPerBlock, device);
    const char *allows = "this device allows",
               *other_axis = "put the long axis in x, or let each thread loop";
    const char *fewer = culi_volume(grid) <= most && culi_volume(grid) >= 32
                            ? "use a smaller block; perhaps grid and block were swapped"
                            : "use a smaller block";
    char own[96], shared[96];
    snprintf(own, sizeof own, "the kernel's __launch_bounds__ or its %d registers a thread allow",
             kernel->numRegs);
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
        {"threads per block", threads, own, (double)kernel->maxThreadsPerBlock,
         "use a smaller block or CUDA_BLOCK_AUTO, or give the kernel __launch_bounds__ of this block's size"},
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

CULI_COLD int culi_explain_own_block(char *text, dim3 block, const struct culi_memo *own) {
    if (!(own->traits & CULI_FIXED_BLOCK) || culi_volume(block) == 1 ||
        memcmp(&block, &own->block, sizeof block) == 0)
        return 0;
    culi_say_axes(text, "\n  cause: the kernel's __block_size__ requires a block of", own->block);
    culi_say(text, "\n  fix: give that block, or CUDA_BLOCK_AUTO");
    return 1;
}

CULI_COLD int culi_explain_cluster(char *text, const struct culi_plan *plan,
                                   const struct cudaFuncAttributes *kernel, const struct culi_memo *own) {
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
    if (!culi_ask(cudaDevAttrClusterLaunch, own->device)) {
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
        else if (!(own->traits & CULI_FIXED_BLOCK) && axes[i][0] % axes[i][1])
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
                                        const struct culi_memo *own) {
    const int device = own->device;
    const cudaLaunchConfig_t *launch = &plan->launch;
    const int clustered = !(own->traits & CULI_MAY_CLUSTER)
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
        culi_volume(launch->gridDim) * (own->traits & CULI_FIXED_BLOCK ? cluster : 1),
        clustered ? "at once, in such clusters, this device holds" : "at once, this device holds",
        resident * (clustered ? cluster : culi_ask(cudaDevAttrMultiProcessorCount, device)),
        "use a smaller grid, and let each block loop"};
    culi_say_broken(text, rule);
}

/* Returns whether it found something to say. CUDA 13 answers most of these mistakes with
 * cudaErrorInvalidValue; CUDA 12 has more codes for them. The kernel is asked afresh, in case a stale memo
 * was to blame. */
CULI_COLD int culi_explain_limits(const struct culi_plan *plan, cudaError_t status) {
    char *text = plan->message;
    const size_t heading = strlen(text);
    struct cudaFuncAttributes kernel;
    struct culi_memo own;
    const int is_limit = status == cudaErrorInvalidValue || status == cudaErrorInvalidConfiguration ||
                         status == cudaErrorLaunchOutOfResources || status == cudaErrorInvalidClusterSize ||
                         status == cudaErrorCooperativeLaunchTooLarge || status == cudaErrorNotSupported;
    memset(&kernel, 0, sizeof kernel);
    if (!plan->handle) {
        if (is_limit && cudaGetDevice(&own.device) == cudaSuccess &&
            !culi_explain_sizes(text, plan, &kernel, own.device))
            culi_say(text,
                     "\n  check: the kernel's launch bounds, registers and opt-in for shared memory; give "
                     "all its template arguments and arguments to be told which");
    } else if (status == cudaErrorInvalidResourceHandle) { /* the kernel or the stream */
        if (cudaFuncGetAttributes(&kernel, plan->handle) == status)
            culi_say(text, CULI_UNKNOWN_KERNEL);
    } else if (is_limit && culi_recall(plan, &own, 1) == cudaSuccess &&
               cudaFuncGetAttributes(&kernel, plan->handle) == cudaSuccess &&
               !culi_explain_sizes(text, plan, &kernel, own.device) &&
               !culi_explain_own_block(text, plan->launch.blockDim, &own) &&
               !culi_explain_cluster(text, plan, &kernel, &own) &&
               status == cudaErrorCooperativeLaunchTooLarge) {
        culi_explain_cooperative(text, plan, &own);
    }
    return strlen(text) > heading;
}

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

/* Refuses a launch with a cause that is about one argument. The caller ends the sentence. */
CULI_COLD char *culi_blame(struct culi_plan *plan, const char *noun, size_t index) {
    culi_refuse(plan, cudaErrorInvalidValue, "%s ", noun);
    culi_say_label(plan->message, &plan->command->kernel, index);
    return plan->message;
}

CULI_COLD void culi_say_value(char *text, struct culi_parameter parameter, const void *address) {
    union {
        unsigned char bytes[16];
        uint64_t integer; /* CUDA's hosts are little-endian */
        float f32;
        double f64;
    } value = {{0}};
    const size_t size = parameter.size, shown = size < sizeof value ? size : sizeof value;
    memcpy(&value, address, shown);
    if (parameter.type <= CULI_NUMBER_SIZE || size > 8) {
        for (size_t i = 0; i < shown; i++)
            culi_say(text, "%c%02x", i ? ' ' : '{', value.bytes[i]);
        culi_say(text, "%s}", shown < size ? " ..." : "");
    } else if (parameter.type & CULI_POINTER) {
        culi_say(text, "%#llx", (unsigned long long)value.integer);
    } else if (parameter.type & CULI_FLOATING) {
        culi_say(text, "%.*g", size == 4 ? 7 : 15, size == 4 ? (double)value.f32 : value.f64);
    } else {
        const uint64_t sign =
            parameter.type & CULI_SIGNED ? value.integer & (uint64_t)1 << (size * 8 - 1) : 0;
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
                     " is %u bytes on the host, but %zu in the compiled kernel"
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
        if (signature->parameters[i].type & CULI_POINTER)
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
CULI_COLD cudaError_t culi_check_launch(struct culi_plan *plan, int runs) {
    CULI_PASS(culi_check_compiled(plan));
    const cudaError_t pending = cudaPeekAtLastError();
    const cudaError_t status = runs ? culi_check_pointers(plan) : cudaSuccess;
    culi_leave_no_error(pending);
    return status;
}

/* ======== core/driver.h: The few things that only the driver can be asked. Its status codes are the runtime's. */

/* Each member has the driver's name for the function, without its `cu`. */
struct culi_driver_calls {
    cudaError_t(CUDARTAPI *CtxGetCurrent)(void **context);
    cudaError_t(CUDARTAPI *CtxGetDevice)(int *device);
    cudaError_t(CUDARTAPI *CtxGetId)(void *context, unsigned long long *id);
    cudaError_t(CUDARTAPI *DevicePrimaryCtxGetState)(int device, unsigned *flags, int *active);
    cudaError_t(CUDARTAPI *DevicePrimaryCtxRetain)(void **context, int device);
    cudaError_t(CUDARTAPI *DevicePrimaryCtxRelease)(int device);
    cudaError_t(CUDARTAPI *PointerGetAttributes)(unsigned count, const int *which, void **answers,
                                                 const void *pointer);
};

/* Sets the pointer at `function` to a function of the driver's, as it was in that version of CUDA. Before
 * CUDA 12.5, cudart gives only the variant of its own version, whose parameters may differ. So it is asked
 * just for cuGetProcAddress, which has had one form since 12.0. */
CULI_COLD cudaError_t culi_from_driver(void *function, const char *name, int version) {
    cudaError_t(CUDARTAPI * get_address)(const char *name, void **, int version, uint64_t flags, int *found);
    void *address = NULL;
#if CUDART_VERSION >= 12050
    CULI_PASS(cudaGetDriverEntryPointByVersion("cuGetProcAddress", &address, 12000, cudaEnableDefault, NULL));
#else
    CULI_PASS(cudaGetDriverEntryPoint("cuGetProcAddress", &address, cudaEnableDefault, NULL));
#endif
    if (!address)
        return cudaErrorInsufficientDriver;
    memcpy((void *)&get_address, (const void *)&address, sizeof address);
    address = NULL;
    (void)get_address(name, &address, version, 0, NULL);
    memcpy(function, (const void *)&address, sizeof address);
    return address ? cudaSuccess : cudaErrorInsufficientDriver;
}

#define CULI_FROM_DRIVER(calls, name) culi_from_driver((void *)&(calls)->name, "cu" #name, 12000)

CULI_COLD cudaError_t culi_find_driver(struct culi_driver_calls *calls) {
    CULI_PASS(CULI_FROM_DRIVER(calls, CtxGetCurrent));
    CULI_PASS(CULI_FROM_DRIVER(calls, CtxGetDevice));
    CULI_PASS(CULI_FROM_DRIVER(calls, CtxGetId));
    CULI_PASS(CULI_FROM_DRIVER(calls, DevicePrimaryCtxGetState));
    CULI_PASS(CULI_FROM_DRIVER(calls, DevicePrimaryCtxRetain));
    CULI_PASS(CULI_FROM_DRIVER(calls, DevicePrimaryCtxRelease));
    return CULI_FROM_DRIVER(calls, PointerGetAttributes);
}

/* A context of the driver's. After cudaDeviceReset, a device's context has the same handle and another id. */
struct culi_context {
    void *handle;
    unsigned long long id; /* 0 if there is no context */
    int device;
};

CULI_FUNCTION struct culi_context culi_current_context(const struct culi_driver_calls *driver) {
    struct culi_context context = {NULL, 0, 0};
    if (driver->CtxGetCurrent(&context.handle) == cudaSuccess && context.handle) {
        (void)driver->CtxGetId(context.handle, &context.id);
        (void)driver->CtxGetDevice(&context.device);
    }
    return context;
}

/* Returns the id of the context that cudart uses for a device, or 0 if there is none now. */
CULI_COLD unsigned long long culi_primary_context_id(const struct culi_driver_calls *driver, int device) {
    unsigned long long id = 0;
    void *handle = NULL;
    unsigned flags = 0;
    int active = 0;
    if (driver->DevicePrimaryCtxGetState(device, &flags, &active) == cudaSuccess && active &&
        driver->DevicePrimaryCtxRetain(&handle, device) == cudaSuccess) {
        (void)driver->CtxGetId(handle, &id);
        (void)driver->DevicePrimaryCtxRelease(device);
    }
    return id;
}

/* A context's graphs and events end with it, and touching one after that crashes. Only the current context
 * and the devices' primary ones can be asked about safely, so any other counts as gone. */
CULI_FUNCTION int culi_is_gone(const struct culi_driver_calls *driver, struct culi_context context) {
    return culi_current_context(driver).id != context.id &&
           culi_primary_context_id(driver, context.device) != context.id;
}

/* What a pointer leads into. Pools and mapped memory are virtual. */
enum culi_memory { CULI_PAGEABLE, CULI_ALLOCATED, CULI_VIRTUAL };

struct culi_allocation {
    enum culi_memory memory;
    uint64_t start;
    int is_pinned;
};

CULI_FUNCTION struct culi_allocation culi_allocation_of(const struct culi_driver_calls *driver,
                                                        const void *pointer) {
    static const int which[] = {1, 2, 11}; /* CU_POINTER_ATTRIBUTE_CONTEXT, _MEMORY_TYPE, _RANGE_START_ADDR */
    struct culi_allocation found = {CULI_PAGEABLE, 0, 0};
    void *context = NULL;
    unsigned type = 0;
    void *answers[] = {(void *)&context, &type, &found.start};
    (void)driver->PointerGetAttributes(3, which, answers, pointer);
    found.memory = !type ? CULI_PAGEABLE : context ? CULI_ALLOCATED : CULI_VIRTUAL;
    found.is_pinned = type == 1; /* CU_MEMORYTYPE_HOST */
    return found;
}

/* ======== core/profile.h: CUDA_LAUNCH_PROFILE: events around each launch, read once they have passed, and a table at exit. */

/* There is one for each source line and kernel. */
struct culi_row {
    size_t line;
    char name[200];
    unsigned long long count, timed;
    double milliseconds; /* of those that were timed */
};

struct culi_timer {
    int counts;
    cudaEvent_t start, stop; /* NULL if this launch is not timed */
    struct culi_context context;
    size_t row;
};

enum { CULI_TIMERS = 4096 }; /* launches in flight beyond these are only counted */

struct culi_profile {
    culi_mutex mutex;
    struct culi_driver_calls driver;
    struct culi_row *rows;
    size_t row_count;
    struct culi_timer *timers; /* a ring of those that have yet to be read; NULL until the first launch */
    unsigned oldest, next;
};
CULI_ONE_COPY(struct culi_profile CULI_VERSIONED(profile));

/* Finds or adds a site's row, and returns its index; or `row_count`, if there is no memory. */
CULI_COLD size_t culi_find_row(struct culi_profile *profile, const struct culi_site *site) {
    struct culi_row row = {site->line, "", 0, 0, 0};
    const char *file = site->file ? site->file : "";
    size_t index = 0;
    file += strlen(file) > 100 ? strlen(file) - 100 : 0;
    while ((*file & 0xC0) == 0x80)
        file++;
    const int used = site->file ? snprintf(row.name, sizeof row.name, "%s:%zu: ", file, site->line) : 0;
    snprintf(row.name + used, sizeof row.name - (size_t)used, "%.*s",
             culi_clip(site->name, strlen(site->name), 60), site->name);
    for (; index < profile->row_count; index++)
        if (profile->rows[index].line == row.line && strcmp(profile->rows[index].name, row.name) == 0)
            return index;
    struct culi_row *rows = (struct culi_row *)realloc(profile->rows, (index + 1) * sizeof row);
    if (rows) {
        profile->rows = rows;
        rows[profile->row_count++] = row;
    }
    return index;
}

CULI_COLD void culi_drop_timer(struct culi_timer *timer) {
    if (timer->start)
        (void)cudaEventDestroy(timer->start);
    if (timer->stop)
        (void)cudaEventDestroy(timer->stop);
    timer->start = timer->stop = NULL;
}

/* Reads the timers that have stopped, oldest first; or, at exit, waits for all of them. */
CULI_COLD void culi_read_timers(struct culi_profile *profile, int waits) {
    for (; profile->oldest != profile->next; profile->oldest++) {
        struct culi_timer *timer = &profile->timers[profile->oldest % CULI_TIMERS];
        float milliseconds = 0;
        if (culi_is_gone(&profile->driver, timer->context))
            continue;
        const cudaError_t status = waits ? cudaEventSynchronize(timer->stop) : cudaEventQuery(timer->stop);
        if (status == cudaErrorNotReady)
            return;
        if (status == cudaSuccess &&
            cudaEventElapsedTime(&milliseconds, timer->start, timer->stop) == cudaSuccess) {
            profile->rows[timer->row].timed++;
            profile->rows[timer->row].milliseconds += (double)milliseconds;
        }
        culi_drop_timer(timer);
    }
}

/* Those that were not timed count as the mean of the rest. */
CULI_COLD double culi_total(const void *of) {
    const struct culi_row *row = (const struct culi_row *)of;
    return row->timed ? row->milliseconds / (double)row->timed * (double)row->count : 0;
}

CULI_COLD int culi_longer_first(const void *a, const void *b) {
    return (culi_total(a) < culi_total(b)) - (culi_total(a) > culi_total(b));
}

CULI_COLD void culi_print_profile(void) {
    struct culi_profile *profile = &CULI_VERSIONED(profile);
    culi_lock(&profile->mutex);
    CULI_RELAXED(culi_read_timers(profile, 1));
    if (profile->rows)
        qsort(profile->rows, profile->row_count, sizeof *profile->rows, culi_longer_first);
    fprintf(stderr, "profile: CUDA: time on the device\n    total ms      count      mean us  where\n");
    for (size_t i = 0; profile->rows && i < profile->row_count; i++) {
        const struct culi_row *row = &profile->rows[i];
        fprintf(stderr, "%12.3f %10llu %12.1f  %s", culi_total(row), row->count,
                culi_total(row) * 1e3 / (double)row->count, row->name);
        fprintf(stderr, row->timed < row->count ? " (%llu of them timed)\n" : "\n", row->timed);
    }
    culi_unlock(&profile->mutex);
}

/* Does nothing unless `wanted`. An exit handler that is set after cudart's runs before it. */
CULI_COLD void culi_start_timer(struct culi_timer *timer, cudaStream_t stream, int wanted) {
    struct culi_profile *profile = &CULI_VERSIONED(profile);
    memset(timer, 0, sizeof *timer);
    if (!wanted)
        return;
    const cudaError_t pending = cudaPeekAtLastError();
    culi_lock(&profile->mutex);
    if (!profile->timers && culi_find_driver(&profile->driver) == cudaSuccess) {
        profile->timers = (struct culi_timer *)calloc(CULI_TIMERS, sizeof *timer);
        if (profile->timers)
            atexit(culi_print_profile);
    }
    timer->counts = profile->timers != NULL;
    culi_unlock(&profile->mutex);
    if (timer->counts && cudaEventCreate(&timer->start) == cudaSuccess) {
        timer->context = culi_current_context(&profile->driver);
        if (cudaEventCreate(&timer->stop) != cudaSuccess ||
            cudaEventRecord(timer->start, stream) != cudaSuccess)
            culi_drop_timer(timer);
    }
    culi_leave_no_error(pending);
}

/* `status` is the launch's. */
CULI_COLD void culi_stop_timer(struct culi_timer *timer, cudaStream_t stream, const struct culi_site *site,
                               cudaError_t status) {
    struct culi_profile *profile = &CULI_VERSIONED(profile);
    if (!timer->counts)
        return;
    const cudaError_t pending = cudaPeekAtLastError();
    const int timed = timer->stop && cudaEventRecord(timer->stop, stream) == cudaSuccess;
    culi_lock(&profile->mutex);
    CULI_RELAXED(culi_read_timers(profile, 0));
    timer->row = status == cudaSuccess ? culi_find_row(profile, site) : profile->row_count;
    if (timer->row < profile->row_count)
        profile->rows[timer->row].count++;
    if (timer->row < profile->row_count && timed && profile->next - profile->oldest < CULI_TIMERS)
        profile->timers[profile->next++ % CULI_TIMERS] = *timer;
    else
        culi_drop_timer(timer);
    culi_unlock(&profile->mutex);
    culi_leave_no_error(pending);
}

/* ======== core/modes.h: Runs a launch under what the environment asks for: a trace, debugging and a profile. */

/* Gives a resolved launch to the runtime. */
typedef cudaError_t culi_issuer(struct culi_plan *);

CULI_COLD unsigned culi_flag(const char *variable, unsigned flag) {
    const char *value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0 ? flag : 0;
}

CULI_COLD unsigned culi_modes(struct culi_thread *thread) {
    if (!thread->modes)
        thread->modes = CULI_MODES_READ | culi_flag("CUDA_LAUNCH_DEBUG", CULI_DEBUG) |
                        culi_flag("CUDA_LAUNCH_TRACE", CULI_TRACE) |
                        culi_flag("CUDA_LAUNCH_PROFILE", CULI_PROFILE);
    return thread->modes;
}

CULI_COLD void culi_trace(const struct culi_plan *plan) {
    const struct culi_site *site = &plan->command->site;
    char line[CULI_TEXT_SIZE];
    line[0] = '\0';
    culi_say_place(line, site->file, site->line);
    culi_say(line, "trace: CUDA: %s(%s", site->name, plan->handle ? "" : "...");
    culi_say_arguments(line, plan->command);
    culi_say(line, "), ");
    culi_say_config(line, plan);
    fprintf(stderr, "%s\n", line);
}

/* A launch that is captured, or that a batch holds, does not run now, so there is nothing to wait for or to
 * time. In a step, the batch times what it starts. */
CULI_COLD cudaError_t culi_issue_in_modes(struct culi_plan *plan, culi_issuer *issue) {
    const unsigned modes = culi_modes(plan->command->thread);
    cudaStream_t stream = plan->launch.stream;
    const int is_in_step = CULI_OPEN_STEP && CULI_THREAD.has_wrappers;
    const int is_held = is_in_step && CULI_OPEN_STEP->holds_work;
    const int runs = modes & (CULI_DEBUG | CULI_PROFILE) && !is_held && !culi_is_capturing(stream);
    struct culi_timer timer;
    if (modes & CULI_TRACE)
        culi_trace(plan);
    if (modes & CULI_DEBUG && runs)
        CULI_PASS(culi_wait(stream)); /* earlier work keeps its own fault */
    if (modes & CULI_DEBUG && plan->handle)
        CULI_PASS(culi_check_launch(plan, runs));
    culi_start_timer(&timer, stream, modes & CULI_PROFILE && runs && !is_in_step);
    cudaError_t status = issue(plan);
    culi_stop_timer(&timer, stream, &plan->command->site, status);
    if (status != cudaSuccess || !(modes & CULI_DEBUG && runs))
        return status;
    status = culi_wait(stream);
    if (culi_is_fault(status))
        culi_refuse(plan, status,
                    "the device faulted while this launch ran"
                    "\n  fix: run under compute-sanitizer to find the line in the kernel");
    return status;
}

/* ======== core/shared_memory.h: Static and dynamic shared memory above 48 KiB need an opt-in, for each kernel and device. */

/* It is always to the device's maximum, so that threads cannot lower each other's. */
CULI_COLD cudaError_t culi_opt_in(struct culi_memo *memo) {
    CULI_PASS(cudaFuncSetAttribute(memo->handle, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   (int)memo->shared_most));
    memo->shared_now = memo->shared_most;
    culi_remember(memo);
    return cudaSuccess;
}

/* A memo can be stale, since cudaDeviceReset undoes an opt-in. Then the launch fails, and is tried again. But
 * a failed launch invalidates a capture, so there the memo is not trusted. */
CULI_COLD cudaError_t culi_resolve_shared(const struct culi_plan *plan, struct culi_memo *memo) {
    const size_t wanted = plan->launch.dynamicSmemBytes;
    if (wanted <= memo->shared_anyway)
        return cudaSuccess;
    if (wanted > memo->shared_most)
        return cudaErrorInvalidValue; /* not left to the runtime, which takes 2^32 + 16 for 16 */
    if (wanted <= memo->shared_now && culi_is_capturing(plan->launch.stream))
        CULI_PASS(culi_ask_kernel(plan, memo));
    return wanted <= memo->shared_now ? cudaSuccess : culi_opt_in(memo);
}

/* Whether a launch failed because its kernel had lost the opt-in, which it now has again. */
CULI_COLD int culi_renews_opt_in(const struct culi_plan *plan, cudaError_t status) {
    const size_t wanted = plan->launch.dynamicSmemBytes;
    struct culi_memo memo;
    if ((status != cudaErrorInvalidValue && status != cudaErrorCooperativeLaunchTooLarge) || !wanted ||
        culi_is_capturing(plan->launch.stream) || culi_recall(plan, &memo, 1) != cudaSuccess ||
        wanted <= memo.shared_now || culi_opt_in(&memo) != cudaSuccess)
        return 0;
    (void)cudaGetLastError();
    return 1;
}

/* ======== core/fit.h: CUDA_GRID_FOR and CUDA_BLOCK_AUTO: a grid and a block that fit the work, the kernel and the device. */

/* The block size that keeps most threads resident. Among equals it takes the nearest to 256, since smaller
 * blocks spread a small grid over more of the device. */
CULI_COLD cudaError_t culi_search_block(const struct culi_plan *plan, int limit, unsigned short *best) {
    int most = -1;
    for (int size = limit < 32 ? limit : limit / 32 * 32; size > 0; size -= 32) {
        int blocks = 0;
        CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, plan->handle, size,
                                                                plan->launch.dynamicSmemBytes));
        if (blocks * size > most || (blocks * size == most && size >= 256)) {
            most = blocks * size;
            *best = (unsigned short)size;
        }
    }
    return cudaSuccess;
}

/* A shared size counts in that search only by how many blocks it lets be resident, which many share. */
CULI_COLD cudaError_t culi_count_resident(size_t shared, struct culi_memo *memo) {
    int *blocks = &memo->last_resident;
    CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, memo->handle, 1, shared));
    if (!*blocks) { /* a reset has undone the opt-in */
        CULI_PASS(culi_opt_in(memo));
        CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, memo->handle, 1, shared));
    }
    *blocks = *blocks < 32 ? *blocks : 32;
    memo->last_shared = shared;
    culi_remember(memo);
    return cudaSuccess;
}

/* Blocks for `count` threads, in whole clusters. No step can overflow: each result is a double. */
CULI_COLD double culi_cover(double count, unsigned block, unsigned cluster) {
    const uint64_t step = (uint64_t)(block ? block : 1) * cluster;
    if (count >= 1e18)
        return count * cluster / (double)step;
    const uint64_t whole = (uint64_t)count,
                   steps = whole / step + (whole % step != 0 || (double)whole < count);
    return (double)steps * cluster;
}

/* For two or three counts, a row of the block is one warp. */
CULI_COLD dim3 culi_usual_block(const double *counts, unsigned threads) {
    const unsigned warps = threads / 32, depth = counts[2] <= 1   ? 1
                                                 : warps % 4 == 0 ? 4
                                                 : warps % 2 == 0 ? 2
                                                                  : 1;
    return warps == 0 || (counts[1] <= 1 && counts[2] <= 1) ? culi_dim3(threads, 1, 1)
                                                            : culi_dim3(32, warps / depth, depth);
}

/* Where the usual block would need more grid than any device has, this starts from the least that does not,
 * and widens it to `threads`. If there is none within `most` threads, the launch's failure says why. */
CULI_COLD dim3 culi_auto_block(const double *counts, dim3 cluster, unsigned threads, unsigned most) {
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

CULI_COLD cudaError_t culi_resolve_block(struct culi_plan *plan, struct culi_memo *memo, dim3 cluster) {
    const size_t shared = plan->launch.dynamicSmemBytes;
    if (shared && shared != memo->last_shared)
        CULI_PASS(culi_count_resident(shared, memo));
    unsigned short *best = &memo->best_block[shared ? memo->last_resident : 0];
    if (!*best) {
        CULI_PASS(culi_search_block(plan, (int)memo->most_threads, best));
        culi_remember(memo);
    }
    plan->launch.blockDim =
        culi_auto_block(plan->command->config->impl_numbers, cluster, *best, memo->most_threads);
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_refuse_number(struct culi_plan *plan, const char *what, double number) {
    return culi_refuse(plan, cudaErrorInvalidValue,
                       "%s is %.17g, which %s"
                       "\n  fix: check the arithmetic that gave it",
                       what, number,
                       culi_is_within(number, DBL_MAX)    ? "does not fit in 32 bits"
                       : culi_is_within(-number, DBL_MAX) ? "is negative"
                                                          : "is not a finite number");
}

CULI_COLD cudaError_t culi_resolve_grid(struct culi_plan *plan, dim3 block, dim3 cluster) {
    static const char names[][8] = {"grid.x", "grid.y", "grid.z"};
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
CULI_COLD cudaError_t culi_fit(struct culi_plan *plan, struct culi_memo *memo, unsigned form) {
    const dim3 cluster = culi_cluster(plan, memo->cluster), own = memo->block;
    if (memo->traits & CULI_FIXED_BLOCK) {
        const dim3 threads = {own.x * cluster.x, own.y * cluster.y, own.z * cluster.z}, one = {1, 1, 1};
        plan->launch.blockDim = form & CULI_AUTO_BLOCK ? own : plan->launch.blockDim;
        return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, threads, one) : cudaSuccess;
    }
    if (form & CULI_AUTO_BLOCK)
        CULI_PASS(culi_resolve_block(plan, memo, cluster));
    return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, plan->launch.blockDim, cluster) : cudaSuccess;
}

/* culi_cover for a whole count of 32 bits; otherwise 0. */
CULI_FUNCTION unsigned culi_cover_simply(double count, unsigned block) {
    const unsigned whole = culi_axis(count);
    return block && whole - 1 < INT_MAX && whole >= count ? (whole - 1) / block + 1 : 0;
}

/* The shortcut for a config with CUDA_GRID_FOR and nothing else to resolve. Returns whether it served. */
CULI_FUNCTION int culi_fit_simply(struct culi_plan *plan) {
    const double *counts = plan->command->config->impl_numbers;
    const dim3 block = plan->launch.blockDim,
               grid = {culi_cover_simply(counts[0], block.x), culi_cover_simply(counts[1], block.y),
                       culi_cover_simply(counts[2], block.z)};
    uint64_t key = 0;
    int device = 0;
    if (culi_is_set(plan->launch.gridDim) || !grid.x || !grid.y || !grid.z ||
        cudaGetDevice(&device) != cudaSuccess)
        return 0;
    const uint64_t *place = culi_ordinary(plan->handle, CULI_ACQUIRE(CULI_BINDS), device, &key);
    if (CULI_ACQUIRE(*place) != key)
        return 0;
    plan->launch.gridDim = grid;
    return 1;
}

/* ======== core/signature.h: Compares two views of a kernel's parameters. */

/* Whether two types cannot both be right. Signs may differ, bytes may stand for anything, and between two
 * source files an integer may hold an address. */
CULI_COLD int culi_types_clash(unsigned a, unsigned b) {
    if ((a ^ b) & CULI_POINTER)
        return ((a & CULI_POINTER ? b : a) & CULI_FLOATING) != 0;
    return (a & CULI_NUMBER_SIZE) > 1 && (b & CULI_NUMBER_SIZE) > 1 &&
           (a ^ b) & (CULI_NUMBER_SIZE | CULI_FLOATING);
}

CULI_FUNCTION int culi_clashes(struct culi_parameter a, struct culi_parameter b) {
    return a.size != b.size || (a.type != b.type && a.type && culi_types_clash(a.type, b.type));
}

/* Whether the kernel is there, and its caller and its owner agree on the parameters. */
CULI_FUNCTION int culi_agrees(const struct culi_kernel *kernel) {
    const struct culi_signature here = kernel->signature, there = kernel->exported->signature;
    if (kernel->exported->absent || here.count != there.count)
        return 0;
    for (size_t i = 0; i < here.count; i++)
        if (culi_clashes(here.parameters[i], there.parameters[i]))
            return 0;
    return 1;
}

CULI_COLD void culi_say_type(char *text, unsigned type) {
    const unsigned size = type & CULI_NUMBER_SIZE;
    if (type & CULI_POINTER)
        culi_say(text, "a pointer%s", size ? " to " : "");
    if (type & CULI_FLOATING)
        culi_say(text, "%s", size == 4 ? "float" : size == 8 ? "double" : "long double");
    else if (size && !(type & (CULI_SIGNED | CULI_UNSIGNED)))
        culi_say(text, "a 16-bit float");
    else if (size)
        culi_say(text, "an integer of %u bytes", size);
}

/* Says what a parameter is `here`, which is `where`, and what it is `there`. */
CULI_COLD void culi_say_clash(char *text, struct culi_parameter here, const char *where,
                              struct culi_parameter there) {
    if (here.size != there.size) {
        culi_say(text, " is %u bytes %s, but %u", here.size, where, there.size);
        return;
    }
    culi_say(text, " is ");
    culi_say_type(text, here.type);
    culi_say(text, " %s, but ", where);
    culi_say_type(text, there.type);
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
    for (size_t i = 0; !plan->message && i < here.count; i++)
        if (culi_clashes(here.parameters[i], there.parameters[i])) {
            culi_say_clash(culi_blame(plan, "parameter", i), here.parameters[i], "in this file",
                           there.parameters[i]);
            culi_say(plan->message, " where the kernel is exported");
        }
    if (!plan->message)
        return culi_refuse(plan, cudaErrorInvalidDeviceFunction, "the kernel pointer is null");
    culi_say(plan->message, "\n  fix: build both files from the same headers, with the same -D options");
    return cudaErrorInvalidValue;
}

/* ======== core/resolve.h: Checks a launch, and turns its config into the runtime's. */

CULI_COLD cudaLaunchAttributeValue *culi_add_attribute(struct culi_plan *plan, cudaLaunchAttributeID id) {
    cudaLaunchAttribute *attribute = &plan->attributes[plan->launch.numAttrs++];
    memset(attribute, 0, sizeof *attribute);
    attribute->id = id;
    plan->launch.attrs = plan->attributes;
    return &attribute->val;
}

/* The raw attributes come first, so that they keep their indices. A cluster of one block is left out where it
 * could only do harm: on a device that has none, against the kernel's own, and in a cooperative grid that can
 * do without, since fewer blocks would fit. */
CULI_COLD cudaError_t culi_resolve_attributes(struct culi_plan *plan, unsigned traits) {
    const cuda_launch_config *config = plan->command->config;
    const dim3 cluster = culi_at_least_1(config->cluster.x, config->cluster.y, config->cluster.z);
    const int wants_one = traits & CULI_MAY_CLUSTER && (traits & CULI_MUST_CLUSTER || !config->cooperative);
    if (config->attribute_count > CULI_MAX_ATTRIBUTES || (config->attribute_count && !config->attributes))
        return culi_refuse(plan, cudaErrorInvalidValue, "attribute_count is %u; %s", config->attribute_count,
                           config->attributes ? "a config allows 16" : "but attributes is NULL");
    for (unsigned i = 0; i < config->attribute_count; i++)
        *culi_add_attribute(plan, config->attributes[i].id) = config->attributes[i].val;
    if (culi_volume(cluster) > 1 || (culi_is_set(config->cluster) && wants_one))
        memcpy(culi_add_attribute(plan, cudaLaunchAttributeClusterDimension), &cluster, sizeof cluster);
    if (config->cooperative)
        culi_add_attribute(plan, cudaLaunchAttributeCooperative)->cooperative = 1;
    if (config->overlap_previous)
        culi_add_attribute(plan, cudaLaunchAttributeProgrammaticStreamSerialization)
            ->programmaticStreamSerializationAllowed = 1;
    if (config->priority)
        culi_add_attribute(plan, cudaLaunchAttributePriority)->priority = config->priority;
    return cudaSuccess;
}

/* What culi_resolve_config returns for a sound launch with no elements to cover. It does nothing. */
#define CULI_EMPTY cudaErrorNotReady

CULI_COLD cudaError_t culi_check_numbers(struct culi_plan *plan, unsigned form) {
    static const char items[][8] = {"grid.x", "block.x", "shared"};
    const double *numbers = plan->command->config->impl_numbers;
    for (unsigned i = 0; i < 3; i++)
        if (form & (unsigned)CULI_UNFIT_GRID << i)
            return culi_refuse_number(plan, items[i], numbers[0]);
        else if (form & CULI_COUNTED_GRID && !culi_is_within(numbers[i], DBL_MAX))
            return culi_refuse_number(plan, "a count in CUDA_GRID_FOR", numbers[i]);
    const int empty = form & CULI_COUNTED_GRID && (numbers[0] <= 0 || numbers[1] <= 0 || numbers[2] <= 0);
    return empty ? CULI_EMPTY : cudaSuccess;
}

CULI_COLD cudaError_t culi_resolve_config(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const unsigned form = culi_form_of(config);
    struct culi_memo memo;
    memset((void *)&memo, 0, sizeof memo);
    if (form)
        CULI_PASS(culi_check_numbers(plan, form));
    if (form || config->shared || culi_is_set(config->cluster))
        CULI_PASS(culi_recall(plan, &memo, 0));
    if (culi_has_options(config))
        CULI_PASS(culi_resolve_attributes(plan, memo.traits));
    if (config->shared)
        CULI_PASS(culi_resolve_shared(plan, &memo));
    return form ? culi_fit(plan, &memo, form) : cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_resolve(struct culi_plan *plan, const struct culi_command *command) {
    const cuda_launch_config *config = command->config;
    culi_start_plan(plan, command);
    if (!culi_agrees(&command->kernel) || !plan->handle)
        return culi_refuse_kernel(plan);
    if (config->shared || culi_has_options(config))
        return culi_resolve_config(plan);
    return !config->impl_form || (config->impl_form == CULI_COUNTED_GRID && culi_fit_simply(plan))
               ? cudaSuccess
               : culi_resolve_config(plan);
}

/* ======== core/execute.h: The one path of every launch:
 *
 *     declare*.h    a macro packs the site, the config and the arguments into a command
 *     state.h       culi_launch gives it to the kernel's export
 *     resolve.h     the two files' signatures are compared, and the config becomes the runtime's
 *     execute.h     the runtime is called, under modes.h if the environment asks
 *     limits.h      only after a failure, the device and the kernel are asked for its cause
 *
 * The export's `execute` is this code as the kernel's own executable or shared library has it. So a host file
 * compiles only the packing, and a launch reaches the copy of cudart that knows the kernel.
 *
 * Invariants:
 * - A command's stream is never 0, since each source file has its own idea of what that means.
 * - A launch is judged by the runtime's answer to it, never by an error that was there before.
 * - A failure leaves a message about its own status with the caller's thread. */

/* Adds to the thread's list of recent launches. */
CULI_FUNCTION void culi_note(struct culi_thread *thread, const struct culi_site *site) {
    struct culi_recent_launch *recent = &thread->recent[thread->launches++ % CULI_RECENT];
    size_t length = 0;
    recent->file = site->file;
    recent->line = (unsigned)site->line;
    for (; length < sizeof recent->name - 1 && site->name[length]; length++)
        recent->name[length] = site->name[length];
    recent->name[length] = '\0';
}

/* The description comes last, so that a long list of arguments cannot push the cause out of the message. */
CULI_COLD cudaError_t culi_explain(struct culi_plan *plan, cudaError_t status) {
    const struct culi_command *command = plan->command;
    const cudaError_t pending = cudaPeekAtLastError();
    if (status == CULI_EMPTY)
        return cudaSuccess;
    if (!plan->message) {
        plan->message = culi_heading(command->thread, status, command->site, "launch of ");
        if (!culi_explain_limits(plan, status))
            culi_explain_status(plan->message, command->thread, status);
    }
    culi_leave_no_error(pending);
    CULI_INVARIANT(command->thread->explained == status);
    if (command->kernel.exported->absent)
        return status;
    culi_say(plan->message, "\n  config: ");
    culi_say_config(plan->message, plan);
    if (command->kernel.signature.count && culi_agrees(&command->kernel)) {
        culi_say(plan->message, "\n  arguments: ");
        culi_say_arguments(plan->message, command);
    }
    return status;
}

/* Takes a plan on from being resolved, with that `status`. */
CULI_FUNCTION cudaError_t culi_run(struct culi_plan *plan, cudaError_t status, culi_issuer *issue) {
    struct culi_thread *thread = plan->command->thread;
    CULI_INVARIANT(plan->launch.stream);
    if (status == cudaSuccess) {
        culi_announce_call(plan->launch.stream);
        CULI_THREAD.launching = plan;
        status = thread->modes == CULI_MODES_READ ? issue(plan) : culi_issue_in_modes(plan, issue);
        CULI_THREAD.launching = NULL;
    }
    if (status != cudaSuccess)
        return culi_explain(plan, status);
    culi_note(thread, &plan->command->site);
    return cudaSuccess;
}

/* Hands back the one attribute into which the runtime writes. */
CULI_COLD void culi_return_device_node(const struct culi_plan *plan) {
#if CUDART_VERSION >= 12040
    const cuda_launch_config *config = plan->command->config;
    cudaLaunchAttribute *given = (cudaLaunchAttribute *)culi_writable(config->attributes);
    for (unsigned i = 0; i < config->attribute_count; i++)
        if (plan->attributes[i].id == cudaLaunchAttributeDeviceUpdatableKernelNode &&
            plan->attributes[i].val.deviceUpdatableKernelNode.devNode !=
                given[i].val.deviceUpdatableKernelNode.devNode)
            given[i] = plan->attributes[i];
#endif
    (void)plan;
}

CULI_FUNCTION cudaError_t culi_issue(struct culi_plan *plan) {
    void **values = (void **)culi_writable((const void *)plan->command->values);
    cudaError_t status = cudaLaunchKernelExC(&plan->launch, plan->handle, values);
    if (status != cudaSuccess && culi_renews_opt_in(plan, status))
        status = cudaLaunchKernelExC(&plan->launch, plan->handle, values);
    if (plan->launch.numAttrs)
        culi_return_device_node(plan);
    return status;
}

CULI_FUNCTION cudaError_t culi_execute(const struct culi_command *command) {
    struct culi_plan plan;
    return culi_run(&plan, culi_resolve(&plan, command), culi_issue);
}

/* ======== core/by_chevrons.h: Executes a launch whose kernel's address is not known, by the compiler's own chevrons. */

/* Captures the chevrons on a stream of their own, and returns whether that left a node to read. */
CULI_COLD int culi_capture_chevrons(const struct culi_chevrons *chevrons, cudaLaunchConfig_t trial,
                                    cudaGraph_t *graph, struct cudaKernelNodeParams *kernel) {
    cudaGraphNode_t node = NULL;
    size_t count = 1;
    if (cudaStreamCreateWithFlags(&trial.stream, cudaStreamNonBlocking) != cudaSuccess)
        return 0;
    if (cudaStreamBeginCapture(trial.stream, cudaStreamCaptureModeRelaxed) == cudaSuccess) {
        chevrons->launch(chevrons->addresses, &trial);
        (void)cudaStreamEndCapture(trial.stream, graph);
    }
    (void)cudaStreamDestroy(trial.stream);
    return *graph && cudaGraphGetNodes(*graph, &node, &count) == cudaSuccess && count == 1 &&
           cudaGraphKernelNodeGetParams(node, kernel) == cudaSuccess;
}

/* Chevrons report only through the last error, which nothing can put back. So while an older one waits there,
 * they are captured, and their node is launched by a call that has a result. If they leave no node, they are
 * about to replace the older error anyway. */
CULI_COLD cudaError_t culi_issue_chevrons(struct culi_plan *plan) {
    const struct culi_chevrons *chevrons = (const struct culi_chevrons *)plan->command->values[0];
    struct cudaKernelNodeParams kernel;
    cudaGraph_t graph = NULL;
    cudaError_t status = cudaPeekAtLastError();
    if (status != cudaSuccess && culi_capture_chevrons(chevrons, plan->launch, &graph, &kernel)) {
        status = cudaLaunchKernelExC(&plan->launch, kernel.func, kernel.kernelParams);
    } else {
        (void)cudaGetLastError();
        chevrons->launch(chevrons->addresses, &plan->launch);
        status = cudaPeekAtLastError();
    }
    if (graph)
        CULI_RELAXED((void)cudaGraphDestroy(graph));
    return status;
}

CULI_COLD cudaError_t culi_resolve_chevrons(struct culi_plan *plan, const struct culi_command *command) {
    const cuda_launch_config *config = command->config;
    const unsigned form = culi_form_of(config);
    culi_start_plan(plan, command);
    CULI_PASS(culi_check_numbers(plan, form));
    if (((const struct culi_chevrons *)command->values[0])->loses_integer)
        return culi_refuse(plan, cudaErrorInvalidValue, "an integer other than 0 is passed for a pointer");
    if (form & CULI_AUTO_BLOCK || culi_has_options(config))
        return culi_refuse(
            plan, cudaErrorInvalidValue,
            "this config needs the kernel's address, which cannot be taken here"
            "\n  fix: give all its template arguments and all its arguments; cast an overload to its type");
    if (config->shared > UINT_MAX) /* chevrons would cut it to 32 bits */
        return cudaErrorInvalidValue;
    return form & CULI_COUNTED_GRID ? culi_resolve_grid(plan, config->block, culi_dim3(1, 1, 1))
                                    : cudaSuccess;
}

CULI_COLD cudaError_t culi_execute_chevrons(const struct culi_command *command) {
    struct culi_plan plan;
    return culi_run(&plan, culi_resolve_chevrons(&plan, command), culi_issue_chevrons);
}

/* ======== core/implementation.h: Executes the launches of the files that have CUDA_LAUNCH_NO_IMPLEMENTATION. */

#if defined(CUDA_LAUNCH_IMPLEMENTATION) && !defined(__CUDA_ARCH__)

/* Weak, since each of a program's static libraries may bring such a file. */
CULI_EXTERN CULI_ATTRIBUTES(weak)
cudaError_t CULI_ELSEWHERE(execute)(const struct culi_command *command) { return culi_execute(command); }
CULI_EXTERN CULI_ATTRIBUTES(weak)
cudaError_t CULI_ELSEWHERE(execute_chevrons)(const struct culi_command *command) {
    return culi_execute_chevrons(command);
}

#endif

#endif /* CULI_EXECUTES */

/* A file's last such attribute decides whether the linker may merge its strings with other files'. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
__attribute__((optimize("O1"))) void culi_merge_strings(void);
#endif

#ifdef __cplusplus
} /* extern "C++" */
#endif
