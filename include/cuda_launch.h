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
 *                   CUDA_LAUNCH_NO_IMPLEMENTATION, so that files compile sooner and are smaller, and then
 *                   CUDA_LAUNCH_IMPLEMENTATION in one file of each executable or shared library
 *
 * The environment may set CUDA_LAUNCH_DEBUG, CUDA_LAUNCH_TRACE and CUDA_LAUNCH_PROFILE. The header needs C99
 * or C++11, and cudart 12.0 or later. A name that starts with `culi` or `CULI`, or holds `impl` or `v1`, is
 * private.
 *
 * The public names come next, each with its contract. An overview of a launch follows them, and then the
 * machinery. */

/* Under NVRTC, this does not include the present file. It finds a header of the same name, for device code
 * only, that cuda_launch_module.h gives to NVRTC. */
#ifdef __CUDACC_RTC__
#include <cuda_launch.h>
#endif

#ifdef __cplusplus
extern "C++" { /* undoes an includer's extern "C" */
#endif

#ifndef CUDA_LAUNCH_H
#define CUDA_LAUNCH_H

/* ======== core/api.h: The public names, each with its contract.
 *
 * Three macros have both a short name and a long one. Their contracts use the short name, and stand above the
 * definition of the long one:
 *
 *     CUDA_KERNEL    CUDA_LAUNCH_DECLARE
 *     CUDA_LAUNCH    CUDA_LAUNCH_KERNEL
 *     CUDA_REQUIRE   CUDA_LAUNCH_REQUIRE
 */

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

/* ======== core/base/toolkit.h: The headers of the C library and of the toolkit.
 *
 * Few are included, so that few names are taken from the program. A C file may have a global called `time` or
 * `index`. */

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

/* ======== core/overview.h: How a launch works.
 *
 * C cannot name a kernel: its address means something only in its own .cu file, and only to the copy of
 * cudart that is linked with that file. So the .cu file publishes the kernel, together with a function that
 * launches it. The host file converts the arguments, and calls that function. The rest of this header uses
 * these words:
 *
 *     binary      An executable or a shared library. Each may have its own cudart.
 *     chevrons    The compiler's own launch, kernel<<<grid, block>>>(arguments).
 *     owner       What has a kernel: a .cu file, or a module.
 *     export      The record in which an owner publishes a kernel.
 *     signature   The sizes and types of a kernel's parameters, as one source file sees them.
 *     layout      A sample of a struct parameter, from which two files can tell that they disagree about it.
 *     item        One of the up to four values in a launch's parentheses: grid, block, shared, stream.
 *     option      A further field of a config, such as its cluster, which becomes a launch attribute.
 *                 The config's own array of cudaLaunchAttribute holds its raw attributes.
 *     form        What a config leaves to the launch, such as CUDA_GRID_FOR.
 *     command     One launch as the caller asks for it: its line, kernel, config and arguments.
 *     plan        A command on its way to cudart, with its config as far as that has been resolved.
 *     facts       What cudart has told about a kernel, and is not asked again.
 *     entry       A function that the macros call, and that CUDA_LAUNCH_NO_IMPLEMENTATION leaves to one file.
 *
 * Three more headers, the companions, build on this one. A few of their words occur here:
 *
 *     module      Kernels that are loaded at run time. A bind ties one of them to a declared name's slot.
 *     loop        A kernel that is written inline. It captures the variables that it uses.
 *     batch       What holds launches back, to start them as a graph. It does that during a step.
 *
 * A launch goes through three folders, which stand on a fourth, base/:
 *
 *     declaring/   The macros check the launch at compile time, and pack it into a command.
 *     launching/   The owner's code compares the two signatures, resolves the config, and calls cudart.
 *     reporting/   After a failure, the device and the kernel are asked for a cause, which is put into words.
 *
 * A launch that gives its grid and its block as numbers, and has no dynamic shared memory and no cluster,
 * makes one call of cudart and takes no lock, unless it needs chevrons or the environment asks for a trace,
 * debugging or a profile.
 *
 * These always hold:
 *
 * - A command's stream is never 0, since each source file has its own idea of what that means.
 * - A launch is judged by cudart's answer to it. One that succeeds leaves an older error as it was.
 * - A failure leaves a message about its own status with the caller's thread, in the caller's binary.
 * - A macro expands only to keywords, to CUDA's names and to names with our prefix, so that no macro of the
 *   program's can change it. */

/* ======== core/base/compiler.h: How the library's functions and variables are defined, so that any number of files can include them.
 *
 * By default, each file compiles the functions that it uses. In C they are static. In C++ they are inline, so
 * the linker keeps one copy in each binary. A variable is weak, and the linker keeps one of those too.
 *
 * Under CUDA_LAUNCH_NO_IMPLEMENTATION, a file only declares the entries, which are the functions that the
 * macros call. All the other functions are then unused, and are not compiled. The file that has
 * CUDA_LAUNCH_IMPLEMENTATION defines the entries for its whole binary. */

/* The 4 in these two is raised with each change of a record in records.h, so that objects of two releases
 * cannot be mixed by mistake. The `v1` never changes, since users' version scripts match
 * `cuda_launch_v1_*`. */
#define CULI_VERSIONED(name) cuda_launch_v1_abi4_##name
#define CULI_ABI_TAG "abi4"

#if defined(__GNUC__) || defined(__clang__)
#define CULI_ATTRIBUTES(...) __attribute__((__VA_ARGS__))
#define CULI_EXTENSION __extension__
#else
#define CULI_ATTRIBUTES(...)
#define CULI_EXTENSION
#endif
#define CULI_MUST_USE CULI_ATTRIBUTES(__warn_unused_result__)
#define CULI_PRINTF(format_at, values_at) CULI_ATTRIBUTES(__format__(__printf__, format_at, values_at))

/* A hidden symbol stays inside its binary. A protected one is visible outside, and no other library's symbol
 * of that name can replace it. */
#define CULI_HIDDEN CULI_ATTRIBUTES(__visibility__("hidden"))
#if defined(__GNUC__) && defined(__ELF__)
#define CULI_PROTECTED __attribute__((__visibility__("protected")))
#else
#define CULI_PROTECTED
#endif

#ifdef __cplusplus
#define CULI_EXTERN extern "C"
#define CULI_C_LINKAGE extern "C"
#else
#define CULI_EXTERN extern
#define CULI_C_LINKAGE
#endif

/* ---- Functions ----
 *
 * Each function starts with one of these. The last two are in workarounds.h.
 *
 *     CULI_FUNCTION      The usual kind.
 *     CULI_STATIC        Each file has its own copy, as it must if the function reads stream 0.
 *     CULI_OUT_OF_LINE   Likewise, and it is not inlined into the program's code.
 *     CULI_DEFINED       An entry.
 *     CULI_COLD          A CULI_FUNCTION that is not worth the time of optimising it.
 *     CULI_NOT_COPIED    A CULI_FUNCTION that is optimised once, and not inside each caller.
 */

#define CULI_STATIC static inline CULI_ATTRIBUTES(__unused__)

#ifdef __cplusplus
#define CULI_FUNCTION inline CULI_HIDDEN CULI_ATTRIBUTES(__abi_tag__(CULI_ABI_TAG))
#else
#define CULI_FUNCTION CULI_STATIC
#endif

/* This keeps a function that the macros call from being inlined, which would save nanoseconds and multiply
 * the time of compiling. Where nothing is optimised, nothing is inlined anyway, and `inline` only stops the
 * warning about an unused function. */
#if !defined(__GNUC__) || !defined(__OPTIMIZE__)
#define CULI_NOT_INLINED inline CULI_ATTRIBUTES(__unused__)
#elif defined(__clang__)
#define CULI_NOT_INLINED __attribute__((__unused__, __noinline__))
#else
#define CULI_NOT_INLINED __attribute__((__unused__, __noinline__, __noclone__))
#endif
#define CULI_OUT_OF_LINE static CULI_NOT_INLINED

/* Several files of one binary may have such a definition, as each of its static libraries may bring one. */
#define CULI_ONE_DEFINITION CULI_ATTRIBUTES(__weak__, __visibility__("hidden"))

/* These declare and define a function of which a binary has one copy, however many of its files define it. */
#define CULI_DECLARED_ONCE CULI_EXTERN CULI_HIDDEN
#define CULI_DEFINED_ONCE CULI_C_LINKAGE CULI_ONE_DEFINITION

/* An entry has a CULI_DECLARED prototype, and a CULI_DEFINED body inside `#if CULI_DEFINES_ENTRIES`. The pass
 * that compiles device code needs no bodies. CULI_SHARES_ENTRIES says that the entries are external
 * functions, which one file defines for its whole binary. */
#if defined(CUDA_LAUNCH_IMPLEMENTATION) && !defined(__CUDA_ARCH__)
#define CULI_DEFINES_ENTRIES 1
#define CULI_SHARES_ENTRIES 1
#elif defined(CUDA_LAUNCH_NO_IMPLEMENTATION) || defined(__CUDA_ARCH__)
#define CULI_DEFINES_ENTRIES 0
#define CULI_SHARES_ENTRIES 1
#else
#define CULI_DEFINES_ENTRIES 1
#define CULI_SHARES_ENTRIES 0
#endif

#if CULI_SHARES_ENTRIES
#define CULI_DECLARED CULI_DECLARED_ONCE
#define CULI_DEFINED CULI_DEFINED_ONCE
#else
#define CULI_DECLARED CULI_FUNCTION
#define CULI_DEFINED CULI_FUNCTION
#endif

/* The most used entries have such a name, so that the linker's complaint says what is missing. */
#define CULI_ENTRY_NAME(name) CULI_VERSIONED(name##_in_a_file_with_CUDA_LAUNCH_IMPLEMENTATION)

/* ---- Variables ---- */

/* These define a zeroed variable, in whichever files they stand. Each binary has its own of the first kind.
 * The binaries of a process share one of the second kind, unless the dynamic linker is told to keep them
 * apart. */
#if defined(_MSC_VER) && defined(__cplusplus)
#define CULI_ONE_COPY(variable) extern "C" __declspec(selectany) variable = {}
#define CULI_SHARED_COPY CULI_ONE_COPY
#elif defined(_MSC_VER)
#define CULI_ONE_COPY(variable) __declspec(selectany) variable = {0}
#define CULI_SHARED_COPY CULI_ONE_COPY
#else
#define CULI_WEAK(seen, variable)                          \
    extern __attribute__((__visibility__(seen))) variable; \
    __attribute__((__weak__)) variable
#define CULI_ONE_COPY(variable) CULI_WEAK("hidden", variable)
#define CULI_SHARED_COPY(variable) CULI_WEAK("default", variable)
#endif

/* With gcc or Clang on Linux, the library has atomics, and is told when a thread ends or a plug-in is
 * unloaded. tcc and MSVC get plainer code. */
#if defined(__linux__) && defined(__GNUC__)
#define CULI_HAS_GLIBC 1
#define CULI_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define CULI_RELEASE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/* Gives `place` the value if it holds `old`, and returns whether it did. */
#define CULI_REPLACE(place, old, value) __sync_bool_compare_and_swap(&(place), old, value)
#else
#define CULI_HAS_GLIBC 0
#endif

/* This project's tests define CULI_CHECK_INVARIANTS. */
#ifdef CULI_CHECK_INVARIANTS
#define CULI_INVARIANT(holds) \
    ((holds) ? (void)0 : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #holds), abort()))
#else
#define CULI_INVARIANT(holds) (void)0
#endif

/* ======== core/base/workarounds.h: What the library does only because of a toolchain's fault or cost.
 *
 * Each section names the compiler, says what a user would see without it, and gives the test or the benchmark
 * that shows it. None of them changes what a launch does. */

/* ---- Time of compiling ---- */

/* gcc 12 takes longer to optimise the code that explains failures than to compile the rest of a small .cu
 * file. So a function that most launches do not call is CULI_COLD, and gcc leaves it unoptimised.
 * tests/bench/cu_cost.py shows the gain.
 *
 * Such a function may not call fgets or fread, whose fortified forms warn unless they are optimised; the test
 * is compilers.fortified. Without "toplevel-reorder", data could land in the code section, after the assembly
 * in which nvcc holds the kernels. */
#if defined(__clang__)
#define CULI_UNOPTIMISED __attribute__((__noinline__, __minsize__))
#elif defined(__GNUC__) && defined(__OPTIMIZE__)
#define CULI_UNOPTIMISED __attribute__((__optimize__("O0", "toplevel-reorder")))
#else
#define CULI_UNOPTIMISED
#endif
#define CULI_COLD CULI_FUNCTION CULI_UNOPTIMISED

/* Any other function is optimised. If it has several callers, this keeps it from being optimised again
 * inside each. */
#if defined(__GNUC__) && defined(__OPTIMIZE__) && defined(__cplusplus)
#define CULI_NOT_COPIED CULI_FUNCTION __attribute__((__noinline__))
#else
#define CULI_NOT_COPIED CULI_FUNCTION
#endif

/* gcc 12 lets the last `optimize` attribute in a file decide whether the linker may merge that file's strings
 * with those of other files. After CULI_COLD, each .cu file would add its own copy of all our messages to the
 * program. So the header ends with this declaration. tests/bench/cu_cost.py shows the size. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#define CULI_KEEP_STRINGS_MERGEABLE __attribute__((__optimize__("O1"))) void culi_never_defined(void)
#endif

/* In a .cu file, a launch looks for its kernel among the declared ones too, and nvcc 13 can take twice as
 * long over a file for that. A file with no CUDA_KERNEL need not look. tests/bench/cu_cost.py shows the gain.
 *
 * A macro cannot define another macro, but it can pop one with a pragma. So the definition of
 * CULI_IF_ANY_DECLARED that gives `yes` is pushed, and replaced by one that gives `no`. Each declaration
 * expands CULI_NOTE_DECLARATION, which pops the first definition, and pushes it again for the next
 * declaration. */
#define CULI_IF_ANY_DECLARED(yes, no) yes
#if defined(__NVCC__) && defined(__GNUC__)
#pragma push_macro("CULI_IF_ANY_DECLARED")
#undef CULI_IF_ANY_DECLARED
#define CULI_IF_ANY_DECLARED(yes, no) no
#define CULI_NOTE_DECLARATION \
    _Pragma("pop_macro(\"CULI_IF_ANY_DECLARED\")") _Pragma("push_macro(\"CULI_IF_ANY_DECLARED\")")
#else
#define CULI_NOTE_DECLARATION
#endif

/* ---- Kernels in shared libraries ---- */

/* nvcc 12 exports the variables of an unnamed namespace, in a way that keeps a plug-in from ever being
 * unloaded. So our namespace has this attribute. The tests are linking.*.plugins, under CUDA 12.0. */
#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ < 13
#define CULI_LOCAL CULI_HIDDEN
#else
#define CULI_LOCAL
#endif

/* cudart knows a kernel by the address of a host symbol. nvcc 12 and Clang 22 leave that symbol visible, so
 * of two plug-ins that each have a kernel `scale`, the second would launch the first one's. Once a symbol
 * exists, only the assembler can hide it. The tests are linking.*.plugins.
 *
 * Under gcc the operand may be a register, as it is for a managed variable, and a register must not be
 * hidden. The `.ifc` and the `.ifnc` tell a symbol from a register by printing the operand in two ways. */
#if defined(__CUDA_ARCH__) || !defined(__ELF__) || (defined(__NVCC__) && __CUDACC_VER_MAJOR__ >= 13)
#define CULI_HIDE(address)
#elif defined(__aarch64__) && defined(__clang__)
#define CULI_HIDE(address) __asm__(".hidden %c0" : : "S"(address))
#elif defined(__aarch64__)
#define CULI_HIDE(address) __asm__(".ifc \"%w0\",\"%x0\"\n.hidden %x0\n.endif" : : "Sr"(address))
#elif !defined(__x86_64__)
#define CULI_HIDE(address)
#elif defined(__clang__)
#define CULI_HIDE(address) __asm__(".hidden %c0" : : "s"(address))
#else
#define CULI_HIDE(address) __asm__(".ifnc \"%p0\",\"%0\"\n.hidden %p0\n.endif" : : "X"(address))
#endif

/* A __device__ variable has a global symbol only with relocatable device code. */
#if defined(__CUDACC_RDC__) || defined(__CLANG_RDC__)
#define CULI_HIDE_VARIABLE CULI_HIDE
#else
#define CULI_HIDE_VARIABLE(address)
#endif

/* ---- Attributes that Clang ignores ---- */

/* Clang 22 accepts these two attributes of a kernel, and leaves them out of the code. The kernel would then
 * run without its cluster or its block, and nothing would say so. This makes any use of such a kernel an
 * error. The test is compile_fail.ignored_cluster_dims. */
#if defined(__clang__) && defined(__CUDA__) && !defined(__NVCC__)
#undef __cluster_dims__
#undef __block_size__
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define __cluster_dims__(...) \
    __attribute__((           \
        __unavailable__("Clang ignores __cluster_dims__; delete it, and set the config's cluster")))
#define __block_size__(...) \
    __attribute__((         \
        __unavailable__("Clang ignores __block_size__; delete it, and give the block in the config")))
/* NOLINTEND(bugprone-reserved-identifier) */
#endif

/* ---- Link-time optimisation ---- */

/* nvcc 12 and 13 hold a file's kernels in assembly under the local label fatbinData. gcc's -flto may put the
 * code that names it in another partition, and the link then fails with an undefined fatbinData. Only -flto
 * brings the assembly of two files together, so the label is made global where the assembler meets this text
 * for the second time. The tests are linking.host_lto. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__ELF__) && !defined(__CUDA_ARCH__)
#ifdef __NVCC__
__asm__(".set .Lculi_kernels, 1");
#endif
__asm__(".ifdef .Lculi_file\n.ifdef .Lculi_kernels\n.globl fatbinData\n.hidden fatbinData\n.endif\n.endif\n"
        ".set .Lculi_file, 1");
#endif

/* ---- Chevrons inside a lambda ---- */

/* If a lambda's return type is the first to name a template's instance, and a template argument is a struct
 * with only a typedef's name, nvcc 13 writes `struct pixel` into its stub, which does not compile.
 * CULI_MENTION names the instance earlier. Where the kernel has no one instance, nvcc takes that for an error
 * if it is older than 12.9 or its host compiler is Clang. The test is templates_on_unnamed_structs in
 * tests/launch/forms.cu. */
#if defined(__NVCC__) && defined(__CUDA_ARCH__) && CUDART_VERSION >= 12090 && !defined(__clang__)
#define CULI_MENTION(kernel) __attribute__((__unused__)) auto culi_mentioned = kernel;
#else
#define CULI_MENTION(kernel)
#endif

/* Between chevrons, a constant converts to a narrower parameter with no warning. Passed on through a lambda
 * it is no constant, and gcc and Clang would warn. Clang 22 heeds these pragmas there only if they are
 * written out. The test is forms, with -Werror. */
#define CULI_ALLOW_NARROWING                                    \
    _Pragma("GCC diagnostic ignored \"-Wconversion\"")          \
        _Pragma("GCC diagnostic ignored \"-Wsign-conversion\"") \
            _Pragma("GCC diagnostic ignored \"-Wfloat-conversion\"")

/* ---- An axis that C never set ---- */

/* gcc 12 to 14 report an uninitialised value at the place where the code that reads it is spelled, and say
 * nothing if that is in a system header, as any installed header is. The line marker makes the next few lines
 * an ordinary header's. The name of the macro's parameter is what gcc then shows. config_c.h uses the macro.
 * The test is compile_fail.unset_axis. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__cplusplus) && __INCLUDE_LEVEL__ > 0
/* clang-format off */
#pragma GCC system_header
# 580 __FILE__
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wuninitialized"
#pragma GCC diagnostic error "-Wmaybe-uninitialized"
#define CULI_READ_AXES(a_dim3_needs_all_three_axes) \
    culi_read_axes(a_dim3_needs_all_three_axes.x, a_dim3_needs_all_three_axes.y, a_dim3_needs_all_three_axes.z)
#pragma GCC diagnostic pop
#pragma GCC system_header
/* clang-format on */
#endif

/* ---- The C library ---- */

/* glibc's <pthread.h>, <unistd.h> and <execinfo.h> would take names such as `time`, `clock` and `sync` from
 * every C file that launches. So the few functions that such a file needs are declared under names of ours.
 * The test is parts.names.c.
 *
 * Some are weak, and may be NULL: before glibc 2.34 they are in libpthread, which only cudart may have
 * brought along. */
#if CULI_HAS_GLIBC
#define CULI_FROM_LIBC(name) __asm__(#name)
#define CULI_WEAKLY_FROM_LIBC(name) __asm__(#name) __attribute__((__weak__))
int culi_pthread_key_create(unsigned *key, void (*destroy)(void *)) CULI_WEAKLY_FROM_LIBC(pthread_key_create);
int culi_pthread_key_delete(unsigned key) CULI_WEAKLY_FROM_LIBC(pthread_key_delete);
int culi_pthread_setspecific(unsigned key, const void *value) CULI_WEAKLY_FROM_LIBC(pthread_setspecific);
void *culi_pthread_getspecific(unsigned key) CULI_WEAKLY_FROM_LIBC(pthread_getspecific);
unsigned long culi_pthread_self(void) CULI_FROM_LIBC(pthread_self);
int culi_usleep(unsigned microseconds) CULI_FROM_LIBC(usleep);
long culi_syscall(long number, ...) CULI_FROM_LIBC(syscall);
int culi_backtrace(void **frames, int most) CULI_FROM_LIBC(backtrace);
char **culi_backtrace_symbols(void *const *frames, int count) CULI_FROM_LIBC(backtrace_symbols);
#endif

/* ======== core/base/step_hook.h: All that the core knows of batches.
 *
 * A batch may be holding work that the program has sent. It sees each call of cudart in a binary that was
 * linked with the batch's linker flags. Any other binary has to tell it of each launch and each CUDA_REQUIRE,
 * so that the held work can be started first. */

/* A thread points to one of these while it has a step open. */
struct culi_step_hook {
    /* Starts the held work, unless CUDA will capture what is about to be sent to `stream`. The stream is NULL
     * if the call is not a launch. */
    void (*before_unseen_call)(cudaStream_t stream);
    int holds_work; /* whether launches are being held now, so that there is nothing to wait for */
};

#if CULI_HAS_GLIBC

#define CULI_OPEN_STEP CULI_VERSIONED(open_step)
CULI_SHARED_COPY(__thread struct culi_step_hook *CULI_OPEN_STEP);

/* Nothing defines this function. The batch's flags turn it into its wrapper, and without them its address is
 * NULL. */
CULI_EXTERN __attribute__((__weak__)) void cuda_launch_v1_has_batch_flags(void);

/* Returns the thread's open step if that sees this binary's calls by itself, and otherwise NULL. */
CULI_FUNCTION const struct culi_step_hook *culi_watching_step(void) {
    return cuda_launch_v1_has_batch_flags ? CULI_OPEN_STEP : NULL;
}

/* Tells any open step of a coming call, if this binary lacks the flags. */
CULI_FUNCTION void culi_announce_call(cudaStream_t stream) {
    if (!cuda_launch_v1_has_batch_flags && CULI_OPEN_STEP)
        CULI_OPEN_STEP->before_unseen_call(stream);
}

#else

CULI_FUNCTION const struct culi_step_hook *culi_watching_step(void) { return NULL; }
CULI_FUNCTION void culi_announce_call(cudaStream_t stream) { (void)stream; }

#endif

/* ======== core/base/preprocessor.h: What the macros need of the preprocessor: a test for parentheses, a count of arguments, and a for-each.
 *
 * The test and the count work by shifting arguments. Something that may expand to an extra comma is put
 * before a list of answers, and a macro then picks the answer at a fixed place. A name that ends in an
 * underscore is a second step, which lets the arguments of the first be expanded. */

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

/* CULI_IF_PAREN gives `yes` if `x` starts with a parenthesis, and otherwise `no`. Only a parenthesis makes
 * CULI_PROBE a call, and so adds a comma. */
#define CULI_IF_PAREN(x, yes, no) CULI_FOUND(CULI_PROBE x, yes, no)
#define CULI_PROBE(...) ~,
#define CULI_FOUND(probe, yes, no) CULI_THIRD(probe, yes, no, ~)
#define CULI_THIRD(a, b, c, ...) c

/* CULI_COUNT gives the number of its arguments, which is at least 1. Any number above 64 is given as 65.
 * CULI_LENGTH gives the same number as its two digits, such as (1, 2) or (, 7), which is the form that
 * CULI_EACH takes. */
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

/* If the list was short enough, `n` is a pair of digits such as (1, 2), and this puts it in the second place.
 * Otherwise `n` is the user's 65th argument, and the answer is (6, 5). That argument may start with a cast,
 * which is told from a pair by having no comma. */
#define CULI_COUNTED(...) ~, CULI_THIRD(__VA_ARGS__, (__VA_ARGS__), (6, 5), ~),

/* CULI_EACH(length, f, a, b, c) gives f(3, a) f(2, b) f(1, c). The first argument of `f` is a number that no
 * other element gets. A long list is taken ten at a time, and `o` is the CULI_ONES macro for what is then
 * left. */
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

/* CULI_IF_ONE(one, more, list...) gives `one` if the list has a single element, and otherwise `more`. */
#define CULI_IF_ONE(one, more, ...) CULI_FOUND(CULI_CAT(CULI_ONLY_, CULI_COUNT(__VA_ARGS__)), one, more)
#define CULI_ONLY_1 ~,

/* ======== core/base/warnings.h: Turns the compiler's warnings off, or into errors, inside a macro.
 *
 * C only warns of a wrong pointer, and a kernel would then read the wrong bytes. So the macros make those
 * warnings errors for the user's arguments, and silence the ones that the macros themselves provoke. */

/* The pragma's words are turned into a string at once, so a macro called `error` cannot change them. */
#if defined(__GNUC__) || defined(__clang__)
#define CULI_PRAGMA(...) _Pragma(#__VA_ARGS__)
#else
#define CULI_PRAGMA(...)
#endif
#define CULI_PUSH_WARNINGS CULI_PRAGMA(GCC diagnostic push)
#define CULI_POP_WARNINGS CULI_PRAGMA(GCC diagnostic pop)
#define CULI_IGNORE(warning) CULI_PRAGMA(GCC diagnostic ignored warning)
#define CULI_FORBID(warning) CULI_PRAGMA(GCC diagnostic error warning)

/* In these, `treat` is CULI_IGNORE or CULI_FORBID. */
#define CULI_POINTER_WARNINGS(treat)                                                        \
    treat("-Wincompatible-pointer-types") treat("-Wint-conversion") treat("-Wpointer-sign") \
        CULI_QUALIFIER_WARNINGS(treat)
#ifdef __clang__
#define CULI_QUALIFIER_WARNINGS(treat) treat("-Wincompatible-pointer-types-discards-qualifiers")
#define CULI_IGNORE_OWN_WARNINGS \
    CULI_IGNORE("-Wshadow") CULI_IGNORE("-Wunevaluated-expression") CULI_IGNORE("-Wgnu-folding-constant")
#else
#define CULI_QUALIFIER_WARNINGS(treat) treat("-Wdiscarded-qualifiers") treat("-Wdiscarded-array-qualifiers")
#define CULI_IGNORE_OWN_WARNINGS CULI_IGNORE("-Wshadow")
#endif

/* A struct's sample, as declaring/layout.h describes it, gives an integer to members of every type, and has
 * no inner braces. These are the warnings that this provokes. */
#ifdef __clang__
#define CULI_IGNORE_SAMPLES_WARNINGS CULI_IGNORE("-Weverything") CULI_IGNORE("-Wint-conversion")
#else
#define CULI_IGNORE_SAMPLES_WARNINGS  \
    CULI_IGNORE("-Wint-conversion")   \
    CULI_IGNORE("-Woverflow")         \
    CULI_IGNORE("-Wconversion")       \
    CULI_IGNORE("-Wfloat-conversion") \
    CULI_IGNORE("-Wmissing-braces")   \
    CULI_IGNORE("-Wmissing-field-initializers") CULI_IGNORE("-Wdesignated-init") CULI_IGNORE("-Wc++-compat")
#endif

/* Both of these are the expression's value, which has that type. In CULI_STRICT a wrong pointer is an error.
 * CULI_QUIET only silences our own warnings. */
#define CULI_STRICT(type, ...) CULI_WITH_WARNINGS(CULI_POINTER_WARNINGS, type, __VA_ARGS__)
#define CULI_QUIET(type, ...) CULI_WITH_WARNINGS(CULI_NOTHING, type, __VA_ARGS__)
#if defined(__cplusplus) || !(defined(__GNUC__) || defined(__clang__))
#define CULI_WITH_WARNINGS(warnings, type, ...) __VA_ARGS__
#else
#define CULI_WITH_WARNINGS(warnings, type, ...)              \
    __extension__({                                          \
        CULI_PUSH_WARNINGS                                   \
        CULI_IGNORE_OWN_WARNINGS                             \
        warnings(CULI_FORBID) type culi_value = __VA_ARGS__; \
        CULI_POP_WARNINGS                                    \
        culi_value;                                          \
    })
#endif

/* ======== core/base/records.h: The records that pass from one source file to another.
 *
 * The caller of a launch and the kernel's owner are compiled apart, perhaps by different compilers. They
 * share these records, and also cuda_launch_config, culi_thread, culi_step_hook, culi_declaration and
 * culi_ref. Whoever changes one of them after a release must raise the number in CULI_VERSIONED and in
 * CULI_ABI_TAG. */

/* A site is where something was asked for, and what a message calls it. */
struct culi_site {
    const char *file; /* NULL for a plain function, which does not know its caller */
    size_t line;
    const char *name;
};

/* A type code describes a number, or a pointer to one. It is the number's size in bytes plus these flags. A
 * 16-bit float has no flag, since C may hold one in an integer. The code 0 says that nothing is known. */
enum culi_type_flag {
    CULI_NUMBER_SIZE = 31, /* the mask of the size */
    CULI_SIGNED = 32,
    CULI_UNSIGNED = 64,
    CULI_FLOATING = 128,
    CULI_POINTER = 256
};

struct culi_parameter {
    unsigned size;      /* in bytes */
    unsigned type;      /* a type code */
    const void *layout; /* `size` bytes, as layout.h describes them; or NULL */
};

enum { CULI_MAX_PARAMETERS = 64 }; /* of a declared kernel */

struct culi_signature {
    size_t count;
    const struct culi_parameter *parameters;
};

enum culi_export_flag {
    CULI_IS_SLOT = 1,          /* a bind may fill the export */
    CULI_WAITS_FOR_INPUTS = 2, /* the kernel is right even if it starts before the previous one ends */
    CULI_IS_OF_MODULE = 4      /* the handle is a cudaKernel_t, and not the address of a host function */
};

struct culi_command;

/* This is a kernel as its owner publishes it. A handle means something only to the copy of cudart that knows
 * the kernel, and `execute` calls that copy. */
struct culi_export {
    const void *handle;
    const char *absent; /* why there is no handle, with the fix; otherwise NULL */
    unsigned flags;     /* of enum culi_export_flag */
    struct culi_signature signature;
    cudaError_t (*execute)(const struct culi_command *);
};

/* A message calls an argument by its label, which is cut out of one of these kinds of text. */
enum culi_label_kind {
    CULI_PARAMETER_LIST, /* as in a declaration: "int n, float *x" */
    CULI_ARGUMENT_LIST   /* as in a launch, with the config first: "(4, 256), n + 1, x" */
};

/* This is a kernel as its caller sees it, whether it is declared, undeclared, bound or inline. */
struct culi_kernel {
    const struct culi_export *exported;

    /* All the undeclared kernels of one type share an export, so the address of such a kernel is here. For
     * any other kernel this is NULL, and the export has the handle. */
    const void *handle;

    struct culi_signature signature; /* as the caller's file sees it */
    const char *labels;              /* the text from which a message takes the arguments' labels */
    enum culi_label_kind label_kind;
};

/* A command lies in its caller's frame, as its config and its values may. So it lasts only for the launch. */
struct culi_command {
    struct culi_site site;
    struct culi_kernel kernel;
    const cuda_launch_config *config;
    void *const *values;        /* the address of each argument */
    cudaStream_t stream;        /* the config's, with 0 spelled out as the caller's file means it */
    struct culi_thread *thread; /* the caller's */
};

/* If a kernel's address is not known, its command's only value is one of these. */
struct culi_chevrons {
    void (*launch)(void *const *addresses, const cudaLaunchConfig_t *); /* has the compiler's own chevrons */
    void *const *addresses;                                             /* of all that `launch` needs */
    int loses_integer; /* an integer other than 0 was given for a pointer, and would become null */
};

CULI_FUNCTION struct culi_site culi_at(const char *file, size_t line, const char *name) {
    const struct culi_site site = {file, line, name};
    return site;
}

/* Each bind, and each module's end, raises this count. After one, a handle may mean another kernel, so
 * whatever was remembered of it is stale. */
#if CULI_HAS_GLIBC
CULI_SHARED_COPY(unsigned CULI_VERSIONED(binds));
CULI_FUNCTION unsigned culi_bind_count(void) { return CULI_ACQUIRE(CULI_VERSIONED(binds)); }
CULI_FUNCTION void culi_count_bind(void) { (void)__sync_fetch_and_add(&CULI_VERSIONED(binds), 1); }
#else
CULI_FUNCTION unsigned culi_bind_count(void) { return 0; }
#endif

CULI_FUNCTION const void *culi_handle_of(struct culi_kernel kernel) { return kernel.exported->handle; }

/* ======== core/base/thread.h: What a thread remembers: its last message, its last launches, and the environment's modes.
 *
 * Each binary has its own state for each thread. It is too large for thread-local storage, which the C
 * library takes out of every thread's stack, and which each C file would define again. So it is allocated at
 * the thread's first launch, and found through a pthread key. A state is never freed while its binary is
 * loaded: when its thread ends, it waits for the next new thread. */

enum { CULI_TEXT_SIZE = 4096, CULI_RECENT_LAUNCHES = 8 };

enum culi_mode { CULI_MODES_ARE_READ = 1, CULI_DEBUG = 2, CULI_TRACE = 4, CULI_PROFILE = 8 };

struct culi_recent_launch {
    const char *file; /* lasts as long as the binary that launched */
    unsigned line;
    char name[84]; /* is a copy, since the kernel's plug-in may be unloaded */
};

struct culi_thread {
    /* These two are valid for any thread, and so are kept when this state passes to a new one. Each is NULL
     * until it is needed. */
    struct culi_facts *facts; /* the table of kernel_facts.h */
    const struct culi_driver_calls *driver;

    /* culi_take_record zeroes all from `modes` on for a new thread. */
    unsigned modes;              /* flags of enum culi_mode; 0 until the environment has been read */
    struct culi_plan *launching; /* the launch that this binary is giving to cudart now, or NULL */

    /* This is set while CUDA_REQUIRE makes a call, so that a batch leaves it to report any failure. */
    int is_requiring;
    const void *symbol; /* the last CUDA_SYMBOL_HANDLE in that call, or NULL */

    unsigned launch_count;
    struct culi_recent_launch recent[CULI_RECENT_LAUNCHES]; /* a ring, indexed by that count */

    /* This is a loop that has captured a pointer which the device cannot reach, and `name` is the pointer's.
     * A message about a fault mentions it. `file` is NULL if there is none. */
    struct culi_recent_launch suspect;

    cudaError_t explained; /* the status that the message is about */
    char message[CULI_TEXT_SIZE];
};

/* Returns the calling thread's state. It never fails. */
#define culi_this_thread CULI_ENTRY_NAME(thread)
CULI_DECLARED struct culi_thread *culi_this_thread(void);

#if CULI_DEFINES_ENTRIES && CULI_HAS_GLIBC

/* This is a thread's state, as an element of the binary's list of them. */
struct culi_thread_record {
    struct culi_thread thread;
    struct culi_thread_record *next;
    int is_taken; /* atomic: a living thread has it */
};

/* The first three members are atomic. */
struct culi_threads {
    unsigned key_plus_1; /* 0 until there is a key */
    struct culi_thread_record *records;
    int is_closed;          /* the key has been deleted */
    int process_is_exiting; /* our atexit handler has run */
};

#define CULI_THREADS CULI_VERSIONED(threads)
CULI_ONE_COPY(struct culi_threads CULI_THREADS);

/* The C library calls this as a thread ends. */
CULI_COLD void culi_give_back_record(void *record) {
    CULI_RELEASE(((struct culi_thread_record *)record)->is_taken, 0);
}

CULI_COLD void culi_note_exit(void) { CULI_THREADS.process_is_exiting = 1; }

/* Of threads that race to make the key, all but one delete theirs again. */
CULI_COLD void culi_make_thread_key(void) {
    unsigned key = 0;
    if (!culi_pthread_key_create || !culi_pthread_key_delete || !culi_pthread_setspecific ||
        !culi_pthread_getspecific)
        return;
    if (culi_pthread_key_create(&key, culi_give_back_record) != 0)
        return;
    if (CULI_REPLACE(CULI_THREADS.key_plus_1, 0, key + 1))
        (void)atexit(culi_note_exit);
    else
        (void)culi_pthread_key_delete(key);
}

/* Returns a record that no living thread has, or NULL if there is no memory. */
CULI_COLD struct culi_thread_record *culi_take_record(void) {
    struct culi_thread_record *record = CULI_ACQUIRE(CULI_THREADS.records);
    for (; record; record = record->next) {
        if (CULI_REPLACE(record->is_taken, 0, 1)) {
            memset((char *)&record->thread + offsetof(struct culi_thread, modes), 0,
                   sizeof record->thread - offsetof(struct culi_thread, modes));
            return record;
        }
    }
    record = (struct culi_thread_record *)calloc(1, sizeof *record);
    if (!record)
        return NULL;
    record->is_taken = 1;
    do
        record->next = CULI_ACQUIRE(CULI_THREADS.records);
    while (!CULI_REPLACE(CULI_THREADS.records, record->next, record));
    return record;
}

/* NOLINTBEGIN(clang-analyzer-core.CallAndMessage): there is a key only if its weak functions all exist. */

/* Gives a state to a thread that has none. If there is no key or no memory, it returns a spare one, which all
 * such threads share without a lock. */
CULI_COLD struct culi_thread *culi_set_up_thread(void) {
    static struct culi_thread spare; /* serves any thread that cannot have its own */
    if (!CULI_ACQUIRE(CULI_THREADS.key_plus_1) && !CULI_ACQUIRE(CULI_THREADS.is_closed))
        culi_make_thread_key();
    const unsigned key_plus_1 = CULI_ACQUIRE(CULI_THREADS.key_plus_1);
    struct culi_thread_record *record = key_plus_1 ? culi_take_record() : NULL;
    if (!record)
        return &spare;
    if (culi_pthread_setspecific(key_plus_1 - 1, record) == 0)
        return &record->thread;
    culi_give_back_record(record);
    return &spare;
}

CULI_DEFINED struct culi_thread *culi_this_thread(void) {
    const unsigned key_plus_1 = CULI_ACQUIRE(CULI_THREADS.key_plus_1);
    struct culi_thread_record *record =
        key_plus_1 ? (struct culi_thread_record *)culi_pthread_getspecific(key_plus_1 - 1) : NULL;
    return record ? &record->thread : culi_set_up_thread();
}

/* NOLINTEND(clang-analyzer-core.CallAndMessage) */

/* Returns whether this thread is inside exit, as it is in a handler after main has returned. */
CULI_COLD int culi_is_inside_exit(void) {
    void *frames[256];
    int is_inside = 0;
    const int count = culi_backtrace(frames, 256);
    for (int i = 0; i < count; i++) /* exit never returns, so its return address lies just past its end */
        frames[i] = (char *)frames[i] - 1;
    char **names = count ? culi_backtrace_symbols(frames, count) : NULL;
    for (int i = 0; names && i < count; i++)
        is_inside |= strstr(names[i], "(exit+") != NULL;
    free((void *)names);
    return is_inside;
}

/* This runs when the binary is unloaded, and when the process exits. A plug-in that is unloaded must give
 * back its memory and its key, of which a process has only 1,024. At an exit both must be kept, since other
 * threads may still be running.
 *
 * The order tells the two apart: an exit runs culi_note_exit before this destructor, and dlclose runs it
 * after. But if the first launch came before main, an exit may run it after too. So the stack is searched for
 * exit as well. */
__attribute__((__destructor__)) static void culi_close_threads(void) {
    const unsigned key_plus_1 = CULI_THREADS.key_plus_1;
    if (CULI_THREADS.process_is_exiting || (key_plus_1 && culi_is_inside_exit()))
        return;
    CULI_RELEASE(CULI_THREADS.is_closed, 1);
    CULI_RELEASE(CULI_THREADS.key_plus_1, 0);
    if (key_plus_1)
        (void)culi_pthread_key_delete(key_plus_1 - 1);
    while (CULI_THREADS.records) {
        struct culi_thread_record *record = CULI_THREADS.records;
        CULI_THREADS.records = record->next;
        free(record->thread.facts);
        free(record);
    }
}

#elif CULI_DEFINES_ENTRIES

#ifdef _MSC_VER
CULI_ONE_COPY(__declspec(thread) struct culi_thread CULI_VERSIONED(thread));
#else /* tcc has no thread-local storage, so its programs may have only one thread */
CULI_ONE_COPY(struct culi_thread CULI_VERSIONED(thread));
#endif
CULI_DEFINED struct culi_thread *culi_this_thread(void) { return &CULI_VERSIONED(thread); }

#endif

/* ======== core/reporting/message.h: Writing a thread's message.
 *
 * A message is a heading, and then lines that start with "cause:", "fix:" or "check:". A launch's ends with
 * its config and its arguments. It is built by appending to a text of a fixed size, so writing one cannot
 * fail. */

/* Returns the calling thread's message. */
CULI_FUNCTION char *culi_message(void) { return culi_this_thread()->message; }

CULI_COLD const char *cuda_launch_last_message(void) { return culi_message(); }

/* Returns whether a byte of UTF-8 is not the first of its character. */
CULI_COLD int culi_continues_character(char c) { return (c & 0xC0) == 0x80; }

/* Returns how much to show of a text of `size` bytes: at most `most`, and no part of a character. */
CULI_COLD int culi_clip(const char *text, size_t size, size_t most) {
    if (size <= most)
        return (int)size;
    while (most > 0 && culi_continues_character(text[most])) /* NOLINT(clang-analyzer-security.ArrayBound) */
        most--;
    return (int)most;
}

/* These append to a text of CULI_TEXT_SIZE bytes. A text that overflows is filled to its end with at least
 * three dots, so that nothing more can be appended. */
CULI_COLD CULI_PRINTF(2, 0) void culi_vsay(char *text, const char *format, va_list values) {
    const size_t used = strlen(text);
    const size_t left = CULI_TEXT_SIZE - used;
    if ((size_t)vsnprintf(text + used, left, format, values) < left)
        return;
    const int kept = culi_clip(text, CULI_TEXT_SIZE, CULI_TEXT_SIZE - sizeof "...");
    memset(text + kept, '.', (size_t)(CULI_TEXT_SIZE - 1 - kept));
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

/* Starts a thread's message about a status, and returns it. `noun` is "launch of " or empty, as in
 *
 *     main.c:12: error: CUDA: launch of scale failed: cudaErrorInvalidValue (invalid argument)
 */
CULI_COLD char *culi_heading(struct culi_thread *thread, cudaError_t status, struct culi_site site,
                             const char *noun) {
    const int shown = culi_clip(site.name, strlen(site.name), 600);
    char *text = thread->message;
    CULI_INVARIANT(status != cudaSuccess);
    thread->explained = status;
    text[0] = '\0';
    culi_say_place(text, site.file, site.line);
    culi_say(text, "error: CUDA: %s%.*s%s failed: %s (%s)", noun, shown, site.name,
             site.name[shown] ? "..." : "", cudaGetErrorName(status), cudaGetErrorString(status));
    return text;
}

/* ======== core/reporting/exit.h: What a failure does by default: it prints its message, and ends the process once.
 *
 * C allows only one call of exit. So the first thread that fails makes it, and the exit handlers run. A later
 * failure in one of those handlers only prints. A later failure on another thread prints, and never returns,
 * so that nothing goes on with its unfinished results. */

#define culi_exit CULI_ENTRY_NAME(exit)
CULI_DECLARED void culi_exit(cudaError_t status, const char *message);

#if CULI_DEFINES_ENTRIES && CULI_HAS_GLIBC

/* This is the thread that has called exit for a failure, or zeros. Both members are atomic. */
struct culi_exiting {
    unsigned long thread; /* from pthread_self, which stays the same in a child that the thread forks */
    long id;              /* from gettid, as /proc knows the thread */
};
#define CULI_EXITING CULI_VERSIONED(exiting)
CULI_SHARED_COPY(struct culi_exiting CULI_EXITING);

/* This is set by a failure in an exit handler, if the program had called exit itself or returned from main.
 * It has then chosen a status already, perhaps 0, and exit may not be called again. */
#define CULI_FAILED_IN_EXIT CULI_VERSIONED(failed_in_exit)
CULI_ONE_COPY(int CULI_FAILED_IN_EXIT);

/* These are Linux's numbers of three system calls. */
#ifdef __x86_64__
enum { CULI_SYS_EXIT = 60, CULI_SYS_GETTID = 186, CULI_SYS_FUTEX = 202 };
#elif defined(__aarch64__)
enum { CULI_SYS_EXIT = 93, CULI_SYS_GETTID = 178, CULI_SYS_FUTEX = 98 };
#else /* each call then fails, and no join is seen */
enum { CULI_SYS_EXIT = -1, CULI_SYS_GETTID = -1, CULI_SYS_FUTEX = -1 };
#endif

/* After such a failure, this replaces the program's status with EXIT_FAILURE. It runs after the exit handlers
 * and the binary's other destructors. */
__attribute__((__destructor__(101))) static void culi_replace_exit_status(void) {
    if (CULI_FAILED_IN_EXIT) {
        (void)fflush(NULL);
        _Exit(EXIT_FAILURE);
    }
}

/* Returns whether the thread `joiner` is in pthread_join for the thread `joined`. glibc then waits on a futex
 * that holds the latter's id. */
CULI_COLD int culi_is_joining(long joiner, long joined) {
    char text[128];
    snprintf(text, sizeof text, "/proc/self/task/%ld/syscall", joiner);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    const int is_read = fscanf(file, "%127[^\n]", text) == 1;
    (void)fclose(file);
    char *rest = text;
    long fields[4]; /* the call's number, and then the futex's address, operation and value */
    for (int i = 0; i < 4; i++)
        fields[i] = strtol(rest, &rest, 0);
    return is_read && fields[0] == CULI_SYS_FUTEX && fields[3] == joined;
}

/* Waits for another thread to end the process. If one of its exit handlers joins this thread, this thread
 * ends, and runs no more of the program's code. A handler may also wait for it in a way that cannot be seen,
 * so the wait has a limit. */
CULI_COLD __attribute__((__noreturn__)) void culi_wait_for_exit(void) {
    const long self = culi_syscall(CULI_SYS_GETTID);
    for (int hundredths = 0; hundredths < 3000; hundredths++) {
        if (culi_is_joining(CULI_ACQUIRE(CULI_EXITING.id), self))
            (void)culi_syscall(CULI_SYS_EXIT, 0);
        (void)culi_usleep(10000);
    }
    fputs("error: CUDA: the exit handlers have not finished 30 s after a second thread failed\n", stderr);
    (void)fflush(NULL);
    _Exit(EXIT_FAILURE);
}

/* Prints the message, and then does one of these:
 *
 *     The first thread to fail    calls exit, or returns if it is inside exit already.
 *     That thread again           returns, since it is in an exit handler.
 *     Any other thread            waits for the process to end.
 *
 * cudaErrorCudartUnloading never counts as the first failure, since the process is already ending. */
CULI_DEFINED CULI_UNOPTIMISED void culi_exit(cudaError_t status, const char *message) {
    const unsigned long self = culi_pthread_self();
    const int is_harmless = status == cudaErrorCudartUnloading;
    fprintf(stderr, "%s\n", message);
    if (!is_harmless && CULI_REPLACE(CULI_EXITING.thread, 0, self)) {
        CULI_RELEASE(CULI_EXITING.id, culi_syscall(CULI_SYS_GETTID));
        if (!culi_is_inside_exit())
            exit(EXIT_FAILURE);
        CULI_FAILED_IN_EXIT = 1;
    }
    const unsigned long exiting = CULI_ACQUIRE(CULI_EXITING.thread);
    if (exiting && exiting != self)
        culi_wait_for_exit();
}

#elif CULI_DEFINES_ENTRIES

CULI_ONE_COPY(int CULI_VERSIONED(has_exited));

CULI_DEFINED void culi_exit(cudaError_t status, const char *message) {
    fprintf(stderr, "%s\n", message);
    if (status == cudaErrorCudartUnloading || CULI_VERSIONED(has_exited))
        return;
    CULI_VERSIONED(has_exited) = 1;
    exit(EXIT_FAILURE);
}

#endif

/* ======== core/base/cudart.h: Small helpers round cudart.
 *
 * The library asks cudart things that the program has not asked. Two side effects of that must not reach the
 * program: a query that fails sets the thread's last error, and some calls break a stream capture that is
 * under way. CULI_QUIETLY and CULI_RELAXED undo one each. */

/* Returns from the calling function if a call fails. */
#define CULI_PASS(call)                          \
    do {                                         \
        const cudaError_t culi_failure = (call); \
        if (culi_failure != cudaSuccess)         \
            return culi_failure;                 \
    } while (0)

/* Runs a statement, and clears any last error that it has set. If that has replaced an error which the
 * program had yet to read, the older one is lost, since cudart has no call that sets it. So a launch that
 * succeeds must make no query that is expected to fail. */
#define CULI_QUIETLY(statement)                                 \
    do {                                                        \
        const cudaError_t culi_pending = cudaPeekAtLastError(); \
        statement;                                              \
        if (cudaPeekAtLastError() != culi_pending)              \
            (void)cudaGetLastError();                           \
    } while (0)

/* Runs a statement with this thread's capture mode relaxed. Otherwise a wait, an allocation or the destroying
 * of a graph could invalidate a capture that is under way on another stream. */
#define CULI_RELAXED(statement)                                              \
    do {                                                                     \
        enum cudaStreamCaptureMode culi_mode = cudaStreamCaptureModeRelaxed; \
        (void)cudaThreadExchangeStreamCaptureMode(&culi_mode);               \
        statement;                                                           \
        (void)cudaThreadExchangeStreamCaptureMode(&culi_mode);               \
    } while (0)

/* Returns 0 if cudart will not say. */
CULI_COLD int culi_device_attribute(enum cudaDeviceAttr attribute, int device) {
    int value = 0;
    return cudaDeviceGetAttribute(&value, attribute, device) == cudaSuccess ? value : 0;
}

/* Returns a device's compute capability as in an architecture's name: 90 for 9.0. */
CULI_COLD int culi_capability(int device) {
    return culi_device_attribute(cudaDevAttrComputeCapabilityMajor, device) * 10 +
           culi_device_attribute(cudaDevAttrComputeCapabilityMinor, device);
}

/* A stream that cudart will not answer for counts as capturing, so that nothing waits for it. */
CULI_COLD int culi_is_capturing(cudaStream_t stream) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(stream, &state) != cudaSuccess || state != cudaStreamCaptureStatusNone;
}

CULI_COLD cudaError_t culi_wait_for_stream(cudaStream_t stream) {
    cudaError_t status = cudaSuccess;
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

/* ======== core/reporting/status.h: The causes that any call of cudart can have.
 *
 * cudart's own text for a status seldom says what to do. Where a status has one likely cause, the message
 * gives it, with a fix. Where it has several, the message says what to check. */

/* Returns whether a status says that a kernel died, after which every call in the process returns it. The
 * range is the statuses from 714 to 719, such as an illegal instruction or a misaligned address. */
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
    culi_say(text, "\n  cause: earlier work faulted on the device, so this line may be innocent"
                   "\n  fix: run with CUDA_LAUNCH_DEBUG=1 to stop at the guilty launch");
    if (thread->recent[0].name[0])
        culi_say(text, "\n  this thread's last launches, newest first:");
    for (unsigned age = 1; age <= CULI_RECENT_LAUNCHES; age++) {
        const struct culi_recent_launch *recent =
            &thread->recent[(thread->launch_count - age) % CULI_RECENT_LAUNCHES];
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

/* Explains a status whose text is always the same. */
CULI_COLD void culi_explain_from_table(char *text, cudaError_t status) {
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
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].status == status)
            culi_say(text, "%s", known[i].text);
}

CULI_COLD void culi_explain_missing_code(char *text) {
    int device = 0;
    if (cudaGetDevice(&device) != cudaSuccess)
        return;
    const int arch = culi_capability(device);
    culi_say(text,
             "\n  cause: the kernel has no code for this GPU, whose compute capability is %d.%d"
             "\n  fix: add -gencode arch=compute_%d,code=sm_%d (Clang: --cuda-gpu-arch=sm_%d)",
             arch / 10, arch % 10, arch, arch, arch);
}

/* `what` is too new for the driver, and `how` is the way to build that avoids it. */
CULI_COLD void culi_explain_old_driver(char *text, const char *what, const char *how) {
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess)
        return;
    if (driver == 0)
        culi_say(text,
                 "\n  cause: no NVIDIA driver was found"
                 "\n  fix: run on a machine with a GPU and its driver; give a container access to them");
    else
        culi_say(text,
                 "\n  cause: %s is newer than the driver, which supports CUDA %d.%d"
                 "\n  fix: update the driver, or build %s",
                 what, driver / 1000, driver % 1000 / 10, how);
}

/* Adds whatever is known about a status to a message. */
CULI_COLD void culi_explain_status(char *text, const struct culi_thread *thread, cudaError_t status) {
    if (culi_is_fault(status))
        culi_explain_fault(text, thread);
    else if (status == cudaErrorNoKernelImageForDevice)
        culi_explain_missing_code(text);
    else if (status == cudaErrorInsufficientDriver)
        culi_explain_old_driver(text, "this program's cudart", "with an older toolkit");
    else if (status == cudaErrorUnsupportedPtxVersion)
        culi_explain_old_driver(text, "the kernel's PTX", "machine code for this GPU (-arch=native)");
    else
        culi_explain_from_table(text, status);
}

/* Returns the status of a call of cudart. If it is a failure, this thread's message is about it. */
CULI_COLD cudaError_t culi_report(struct culi_site site, cudaError_t status) {
    if (status == cudaSuccess)
        return status;
    struct culi_thread *thread = culi_this_thread();
    char *text = culi_heading(thread, status, site, "");
    CULI_QUIETLY(culi_explain_status(text, thread, status));
    return status;
}

/* ======== core/reporting/require.h: CUDA_REQUIRE, and handing a failure to CUDA_LAUNCH_ON_ERROR.
 *
 * CUDA_REQUIRE(call) comes to
 *
 *     const cudaError_t status = culi_after_call((culi_before_call(), call), "main.c", 12, "call");
 *     if (status != cudaSuccess) { CUDA_LAUNCH_ON_ERROR(status, cuda_launch_last_message()); }
 *
 * The first function tells the library that a failure in the call will be reported. The second writes the
 * message. */

/* CUDA_SYMBOL_HANDLE passes through this, so that a failed copy can tell the variable's size. */
CULI_FUNCTION const void *culi_note_symbol(const void *handle) {
    culi_this_thread()->symbol = handle;
    return handle;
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

/* The call has failed inside this library, which has left a message. This puts the call's own heading on top.
 * An inner heading that has no file and line is dropped. */
CULI_COLD void culi_explain_inner_failure(struct culi_thread *thread, cudaError_t status,
                                          struct culi_site site) {
    char inner[CULI_TEXT_SIZE];
    memcpy(inner, thread->message, sizeof inner);
    char *text = culi_heading(thread, status, site, "");
    if (strncmp(inner, "error:", strlen("error:")) == 0)
        culi_say(text, "%s", inner + strcspn(inner, "\n"));
    else
        culi_say(text, "\n  the last failure inside that call:\n%s", inner);
}

/* Writes the message about a failed CUDA_REQUIRE. The site's name is the call's text. culi_before_call has
 * cleared `explained`, so if that holds this status, the message was written during the call. */
CULI_COLD void culi_explain_call(cudaError_t status, struct culi_site site) {
    struct culi_thread *thread = culi_this_thread();
    if (thread->explained == status) {
        culi_explain_inner_failure(thread, status, site);
        return;
    }
    culi_report(site, status);
    if (status == cudaErrorInvalidValue && (strstr(site.name, "ToSymbol") || strstr(site.name, "FromSymbol")))
        culi_explain_symbol_copy(thread->message, thread->symbol);
}

#define culi_before_call CULI_ENTRY_NAME(before_call)
#define culi_after_call CULI_ENTRY_NAME(after_call)
CULI_DECLARED void culi_before_call(void);
CULI_DECLARED cudaError_t culi_after_call(cudaError_t status, const char *file, size_t line,
                                          const char *call);

#if CULI_DEFINES_ENTRIES

CULI_DEFINED CULI_UNOPTIMISED void culi_before_call(void) {
    struct culi_thread *thread = culi_this_thread();
    culi_announce_call(NULL);
    thread->is_requiring = 1;
    thread->explained = cudaSuccess;
    thread->symbol = NULL;
}

CULI_DEFINED CULI_UNOPTIMISED cudaError_t culi_after_call(cudaError_t status, const char *file, size_t line,
                                                          const char *call) {
    culi_this_thread()->is_requiring = 0;
    if (status != cudaSuccess)
        culi_explain_call(status, culi_at(file, line, call));
    return status;
}

#endif

/* A status passes through this where the program must not ignore it. */
CULI_FUNCTION CULI_MUST_USE cudaError_t culi_result(cudaError_t status) { return status; }

/* CULI_STATUS takes a cudaError_t or a plain int, and refuses another library's status, although C lets any
 * enum pass for any other. The int is needed since in C a constant such as cudaSuccess is one.
 *
 * A _Generic case of `int` would also match each enum that has a negative value. So the case is enum
 * culi_int, which is compatible with int but with no other enum. With Microsoft's ABI, every enum is an int,
 * and nothing can be refused. */
#if defined(__cplusplus) || defined(_MSC_VER)
#define CULI_STATUS(...) culi_result(__VA_ARGS__)
#else
enum culi_int { CULI_NEGATIVE = -1 };
CULI_FUNCTION cudaError_t culi_from_int(int status) { return (cudaError_t)status; }

/* Nothing converts to this function's parameter, and compilers quote its type. */
struct culi_only_a_cudaError_t {
    char unused;
};
cudaError_t culi_needs_a_status(struct culi_only_a_cudaError_t);

#define CULI_STATUS(...)                            \
    CULI_QUIET(cudaError_t, _Generic((__VA_ARGS__), \
                   cudaError_t: culi_result,        \
                   enum culi_int: culi_from_int,    \
                   default: culi_needs_a_status)((__VA_ARGS__)))
#endif

#define CULI_REQUIRE(text, ...) \
    culi_after_call((culi_before_call(), CULI_STATUS(__VA_ARGS__)), __FILE__, __LINE__, text)

/* This is a statement that hands a failed status to CUDA_LAUNCH_ON_ERROR. */
#define CULI_CHECK(...)                              \
    do {                                             \
        const cudaError_t culi_status = __VA_ARGS__; \
        CULI_ON_FAILURE(culi_status)                 \
    } while (0)
#define CULI_ON_FAILURE(status)                                   \
    if (status != cudaSuccess) {                                  \
        CUDA_LAUNCH_ON_ERROR(status, cuda_launch_last_message()); \
    }

/* ======== core/declaring/half.h: The 16-bit floats, which the toolkit defines only for C++.
 *
 * C gets their names and their layout, and conversions that round as the toolkit's do: to the nearest, and
 * ties to even. */

/* `(__half){1.5f}` must not make the bits 1. Where the compiler has _Float16 and __bf16, the first member has
 * that type, and the value is right. An older compiler refuses all but `{.bits = ...}`: Clang and tcc since
 * an empty struct takes no number, and gcc by an attribute. gcc's warning for that attribute is an error for
 * the rest of the including file, since the initialisers stand there. */
#if defined(__cplusplus)
#define CULI_HALF(name, bits_type, numbers) struct name
#elif defined(__FLT16_MAX__) && (__GNUC__ >= 13 || __clang_major__ >= 17)
#define CULI_HALF(name, bits_type, numbers) \
    __extension__ typedef struct name {     \
        union {                             \
            numbers;                        \
            bits_type bits;                 \
        };                                  \
    } name
#elif defined(__clang__) || defined(__TINYC__)
#define CULI_HALVES_TAKE_NO_NUMBER
#define CULI_HALF(name, bits_type, numbers) \
    typedef struct name {                   \
        __extension__ struct {              \
        } use_cuda_launch_to_half;          \
        bits_type bits;                     \
    } name
#else
#ifdef __GNUC__
#pragma GCC diagnostic error "-Wdesignated-init"
#endif
#define CULI_HALF(name, bits_type, numbers)                    \
    typedef struct CULI_ATTRIBUTES(__designated_init__) name { \
        bits_type bits;                                        \
    } name
#endif
/* NOLINTBEGIN(bugprone-reserved-identifier) */
CULI_HALF(__half, uint16_t, _Float16 impl_number);
CULI_HALF(__half2, uint32_t, _Float16 impl_numbers[2]);
CULI_HALF(__nv_bfloat16, uint16_t, __bf16 impl_number);
CULI_HALF(__nv_bfloat162, uint32_t, __bf16 impl_numbers[2]);
/* NOLINTEND(bugprone-reserved-identifier) */

#ifndef __cplusplus

/* A float has a sign, 8 bits of exponent with a bias of 127, and 23 bits of fraction. A half has 5 with a
 * bias of 15, and 10. A bfloat16 is the upper half of a float. */
enum {
    CULI_FLOAT_MAGNITUDE = 0x7FFFFFFF, /* all but the sign; also the NaN that the toolkit gives */
    CULI_FLOAT_INFINITY = 0x7F800000,
    CULI_FLOAT_LEAST_NORMAL = 0x800000,
    CULI_HALF_SIGN = 0x8000,
    CULI_HALF_MAGNITUDE = 0x7FFF, /* likewise, for a half and for a bfloat16 */
    CULI_HALF_INFINITY = 0x7C00,
    CULI_HALF_LEAST_NORMAL = 0x400,
    CULI_BIAS_DIFFERENCE = (127 - 15) << 23 /* in a float's bits */
};

union culi_float {
    float value;
    uint32_t bits;
};

/* Divides by a power of two, with ties to even. */
CULI_FUNCTION uint32_t culi_shift_rounding(uint32_t bits, uint32_t shift) {
    const uint32_t just_below_half = (1u << (shift - 1)) - 1;
    const uint32_t is_odd = bits >> shift & 1;
    return (bits + just_below_half + is_odd) >> shift;
}

CULI_FUNCTION __half cuda_launch_to_half(float value) {
    const uint32_t bits = (union culi_float){value}.bits;
    const uint32_t magnitude = bits & CULI_FLOAT_MAGNITUDE;
    const int exponent = (int)(magnitude >> 23) - 127;
    const uint32_t significand = magnitude % CULI_FLOAT_LEAST_NORMAL + CULI_FLOAT_LEAST_NORMAL;
    uint32_t rounded = 0;
    if (magnitude > CULI_FLOAT_INFINITY)
        return (__half){.bits = CULI_HALF_MAGNITUDE};
    if (exponent >= 16)
        rounded = CULI_HALF_INFINITY;
    else if (exponent >= -14)
        rounded = culi_shift_rounding(magnitude - CULI_BIAS_DIFFERENCE, 23 - 10);
    else if (exponent >= -25) /* a subnormal half counts in units of 2^-24 */
        rounded = culi_shift_rounding(significand, (uint32_t)(23 - 24 - exponent));
    return (__half){.bits = (uint16_t)((bits >> 16 & CULI_HALF_SIGN) | rounded)};
}

CULI_FUNCTION float cuda_launch_from_half(__half number) {
    const uint32_t magnitude = number.bits & (uint32_t)CULI_HALF_MAGNITUDE;
    union culi_float result;
    if (magnitude > CULI_HALF_INFINITY)
        return (union culi_float){.bits = CULI_FLOAT_MAGNITUDE}.value;
    if (magnitude == CULI_HALF_INFINITY)
        result.bits = CULI_FLOAT_INFINITY;
    else if (magnitude >= CULI_HALF_LEAST_NORMAL)
        result.bits = (magnitude << (23 - 10)) + CULI_BIAS_DIFFERENCE;
    else
        result.value = (float)magnitude * 0x1p-24f;
    result.bits |= (number.bits & (uint32_t)CULI_HALF_SIGN) << 16;
    return result.value;
}

CULI_FUNCTION __nv_bfloat16 cuda_launch_to_bfloat16(float value) {
    const uint32_t bits = (union culi_float){value}.bits;
    if ((bits & CULI_FLOAT_MAGNITUDE) > CULI_FLOAT_INFINITY)
        return (__nv_bfloat16){.bits = CULI_HALF_MAGNITUDE};
    return (__nv_bfloat16){.bits = (uint16_t)culi_shift_rounding(bits, 16)};
}

CULI_FUNCTION float cuda_launch_from_bfloat16(__nv_bfloat16 number) {
    return (union culi_float){.bits = (uint32_t)number.bits << 16}.value;
}

#endif

/* ======== core/declaring/config.h: From a launch's items to a cuda_launch_config.
 *
 * A grid, a block or a shared size may be any kind of number, and a wrong one must not wrap round into one
 * that CUDA accepts. So each travels as a double, which holds every valid value exactly. config_c.h and
 * config_cxx.h turn the user's items into these doubles, and call one of the three makers below.
 *
 * A maker cannot fail. What it cannot settle, it notes in the config's form for the launch: a number that
 * does not fit, CUDA_GRID_FOR and CUDA_BLOCK_AUTO. */

/* These are the flags of a config's form. At most one number is unfit, and it is kept in impl_unfit. */
enum culi_form {
    CULI_AS_GIVEN = 0,
    CULI_UNFIT_GRID = 1,
    CULI_UNFIT_BLOCK = 2,
    CULI_UNFIT_SHARED = 4,
    CULI_COUNTED_GRID = 8, /* impl_numbers has the counts of CUDA_GRID_FOR */
    CULI_AUTO_BLOCK = 16
};

/* This is a grid or a block, as the user gave it. Only x can come from a bare number, which may be of any
 * size. y and z come from a dim3. */
struct culi_item {
    double x;
    unsigned y, z;
};

/* This is the type of CUDA_GRID_FOR. */
struct culi_counts {
    double x, y, z;
};

/* This is the type of CUDA_BLOCK_AUTO. Compilers quote its name when it stands beside an ordinary grid. */
struct culi_auto_needs_grid_for {
    const void *unused; /* is a pointer, so that no numbers in braces pass for this struct */
};

/* Compilers quote this name when a launch has something else in the config's place. */
typedef cuda_launch_config culi_config_needs_parentheses;

CULI_FUNCTION struct culi_counts culi_grid_for(double x, double y, double z) {
    const struct culi_counts counts = {x, y, z};
    return counts;
}

CULI_FUNCTION struct culi_auto_needs_grid_for culi_block_auto(void) {
    const struct culi_auto_needs_grid_for block = {NULL};
    return block;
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

/* Returns whether a number is from 0 to `most`. Under -ffast-math, a comparison with NaN could come out
 * either way. So the bits are compared, which for doubles that are not negative have the same order. */
CULI_FUNCTION int culi_is_within(double number, double most) {
    const uint64_t negative_zero = (uint64_t)1 << 63;
    uint64_t bits = 0;
    uint64_t most_bits = 0;
    memcpy(&bits, &number, sizeof bits);
    memcpy(&most_bits, &most, sizeof most_bits);
    return bits <= most_bits || bits == negative_zero;
}

CULI_FUNCTION int culi_fits_unsigned(double number) { return culi_is_within(number, UINT_MAX); }

/* Returns UINT_MAX, which no launch accepts, for a number that does not fit. */
CULI_FUNCTION unsigned culi_axis(double number) {
    return culi_fits_unsigned(number) ? (unsigned)number : UINT_MAX;
}

/* ---- The makers ---- */

/* Makes the config (grid, block, shared, stream). The initialiser lists every field in its order, since C++11
 * has no designators, and would give a dim3 that is left out the value 1. */
CULI_OUT_OF_LINE cuda_launch_config culi_config(struct culi_item grid, struct culi_item block, double shared,
                                                cudaStream_t stream) {
    cuda_launch_config config = {{culi_axis(grid.x), grid.y, grid.z},
                                 {culi_axis(block.x), block.y, block.z},
                                 culi_axis(shared),
                                 stream,
                                 {0, 0, 0},     /* cluster */
                                 0,             /* cooperative */
                                 0,             /* overlap_previous */
                                 0,             /* priority */
                                 NULL,          /* attributes */
                                 0,             /* attribute_count */
                                 CULI_AS_GIVEN, /* impl_form */
                                 {0, 0, 0},     /* impl_numbers */
                                 0 /* impl_unfit */};
    if (!culi_fits_unsigned(grid.x)) {
        config.impl_form = CULI_UNFIT_GRID;
        config.impl_unfit = grid.x;
    } else if (!culi_fits_unsigned(block.x)) {
        config.impl_form = CULI_UNFIT_BLOCK;
        config.impl_unfit = block.x;
    } else if (!culi_fits_unsigned(shared)) {
        config.impl_form = CULI_UNFIT_SHARED;
        config.impl_unfit = shared;
    }
    return config;
}

/* Makes the config (CUDA_GRID_FOR(...), block, shared, stream). */
CULI_OUT_OF_LINE cuda_launch_config culi_config_for(struct culi_counts counts, struct culi_item block,
                                                    double shared, cudaStream_t stream) {
    const struct culi_item no_grid = {0, 0, 0};
    cuda_launch_config config = culi_config(no_grid, block, shared, stream);
    config.impl_form |= CULI_COUNTED_GRID;
    memcpy(config.impl_numbers, &counts, sizeof counts);
    return config;
}

/* Makes the config (CUDA_GRID_FOR(...), CUDA_BLOCK_AUTO, shared, stream). */
CULI_OUT_OF_LINE cuda_launch_config culi_config_auto(struct culi_counts counts,
                                                     struct culi_auto_needs_grid_for block, double shared,
                                                     cudaStream_t stream) {
    const struct culi_item no_block = {0, 0, 0};
    cuda_launch_config config = culi_config_for(counts, no_block, shared, stream);
    (void)block;
    config.impl_form |= CULI_AUTO_BLOCK;
    return config;
}

/* ---- Reading a config ---- */

CULI_FUNCTION int culi_is_set(dim3 axes) { return axes.x || axes.y || axes.z; }

/* Returns whether a config has any option or raw attribute. An option that is missing here is ignored by most
 * launches, which then never reach culi_resolve_options. */
CULI_FUNCTION int culi_has_options(const cuda_launch_config *config) {
    return culi_is_set(config->cluster) || config->cooperative || config->overlap_previous ||
           config->priority || config->attribute_count;
}

/* Returns the flags of a config's form that still hold. A maker leaves UINT_MAX in a field whose number did
 * not fit, and zeros in a grid or a block that the launch is to choose. If the field has another value now,
 * the program has set it since, and its flag is dropped. */
CULI_COLD unsigned culi_form_of(const cuda_launch_config *config) {
    unsigned overridden = 0;
    if (config->grid.x != UINT_MAX)
        overridden |= CULI_UNFIT_GRID;
    if (config->block.x != UINT_MAX)
        overridden |= CULI_UNFIT_BLOCK;
    if (config->shared != UINT_MAX)
        overridden |= CULI_UNFIT_SHARED;
    if (culi_is_set(config->grid))
        overridden |= CULI_COUNTED_GRID;
    if (culi_is_set(config->block))
        overridden |= CULI_AUTO_BLOCK;
    return config->impl_form & ~overridden;
}

/* ======== core/declaring/config_c.h: A launch's items in C.
 *
 * _Generic picks a function for each item, by the item's type, and then a maker of config.h. The functions'
 * parameters do the checking: an item of the wrong kind goes to one that cannot take it. So
 *
 *     (blocks, CUDA_DIM3(16, 16))
 *
 * with an int `blocks` comes to
 *
 *     culi_config(culi_from_signed(blocks), culi_from_dim3(culi_dim3(16, 16, 1)), 0, NULL) */

#ifndef __cplusplus

/* ---- Rules ---- */

/* These compile only if the condition holds. CULI_ASSERT is a void expression, and CULI_RULE_SIZE is a
 * constant. `words` is the complaint, written as one identifier. It names a bit-field whose width would be
 * negative, and so the compiler quotes it. A _Static_assert would not do, since before C11 glibc drops its
 * text. */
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

/* C++ gives each axis of a dim3 the value 1, and C leaves it as the stack had it. gcc notices an axis that
 * was never set, but only where the code reads that axis by its name. So CULI_CHECK_AXES reads all three, and
 * makes gcc's warning an error.
 *
 * An item with a side effect must not be evaluated again, so it is not checked. Such an item is recognised
 * by `0 * item.z`, which gcc takes for a constant only if the item has no side effect. */
#ifdef CULI_READ_AXES
#define CULI_READ_IF_DIM3(item)                                                               \
    __extension__({                                                                           \
        enum { culi_is_dim3 = _Generic((item), dim3: 1, default: 0) };                        \
        CULI_PUSH_WARNINGS                                                                    \
        CULI_FORBID("-Wuninitialized")                                                        \
        CULI_FORBID("-Wmaybe-uninitialized")                                                  \
        __builtin_choose_expr(culi_is_dim3 && __builtin_constant_p(0 * CULI_AS_DIM3(item).z), \
                              CULI_READ_AXES(CULI_AS_DIM3(item)), (void)0);                   \
        CULI_POP_WARNINGS                                                                     \
    })
#define CULI_AS_DIM3(item) __builtin_choose_expr(culi_is_dim3, (item), *(dim3 *)0)

/* The check repeats its item, and a compiler reports a mistake in the item once for each copy. CUDA_DIM3 and
 * CUDA_GRID_FOR need no check, so they are spared it. They are recognised by their expansions, which start
 * with `((void)0,` for that purpose. */
#define CULI_CHECK_AXES(item) CULI_SECOND(CULI_CHECK_UNLESS_COMMA item, CULI_READ_IF_DIM3)(item)
#define CULI_CHECK_UNLESS_COMMA(...) ~, CULI_IF_ONE(CULI_READ_IF_DIM3, (void)0 CULI_NOTHING, __VA_ARGS__),

/* gcc must believe that this uses its arguments. */
__attribute__((__unused__, __noipa__)) static void culi_read_axes(unsigned x, unsigned y, unsigned z) {
    (void)x, (void)y, (void)z;
}
#else
#define CULI_CHECK_AXES(item) (void)0
#endif

/* ---- Items ---- */

/* Integers have functions of their own, since compilers would warn of an implicit conversion from a 64-bit
 * one to double. */
CULI_OUT_OF_LINE struct culi_item culi_from_signed(long long number) {
    return culi_from_number((double)number);
}
CULI_OUT_OF_LINE struct culi_item culi_from_unsigned(unsigned long long number) {
    return culi_from_number((double)number);
}

CULI_FUNCTION struct culi_counts culi_from_counts(struct culi_counts counts) { return counts; }
CULI_FUNCTION struct culi_auto_needs_grid_for culi_from_auto(struct culi_auto_needs_grid_for block) {
    return block;
}

/* These are the cases of a _Generic that takes any number. Whatever is not listed goes to a `double`
 * parameter, where a pointer or a struct is a hard error. tcc would convert a pointer there in silence, but
 * warns of one for an integer. */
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

#define CULI_SCALAR(item) _Generic((item), CULI_NUMBERS)(item).x
#define CULI_GRID(item) \
    _Generic((item), dim3: culi_from_dim3, struct culi_counts: culi_from_counts, CULI_NUMBERS)(item)
#define CULI_BLOCK(item)                                                                                   \
    _Generic((item), dim3: culi_from_dim3, struct culi_auto_needs_grid_for: culi_from_auto, CULI_NUMBERS)( \
        item)

/* This takes a stream, 0 or NULL, for which the conditional has a stream's type. Any other `void *` gives it
 * the type `void *`, and is refused. */
#define CULI_STREAM(item) \
    _Generic(1 ? (item) : (cudaStream_t)0, cudaStream_t: culi_stream, default: culi_needs_a_stream)(item)

CULI_FUNCTION cudaStream_t culi_stream(cudaStream_t stream) { return stream; }

/* Nothing converts to this function's parameter, and compilers quote its type. */
struct culi_a_stream_or_0 {
    char unused;
};
cudaStream_t culi_needs_a_stream(struct culi_a_stream_or_0);

/* ---- Configs ---- */

#define CULI_MAKER(grid, block) \
    _Generic((grid), struct culi_counts: CULI_MAKER_FOR(block), default: culi_config)
#define CULI_MAKER_FOR(block) \
    _Generic((block), struct culi_auto_needs_grid_for: culi_config_auto, default: culi_config_for)

/* CULI_CONFIG takes a list of items, or one whole config. CUDA_LAUNCH_CONFIG wraps it in CULI_WHOLE_CONFIG,
 * which makes a wrong pointer an error, as a launch does for itself. */
#define CULI_WHOLE_CONFIG(config) CULI_STRICT(cuda_launch_config, config)
#define CULI_CONFIG(...) CULI_CAT(CULI_CONFIG_OF_, CULI_COUNT(__VA_ARGS__))(__VA_ARGS__)
#define CULI_CONFIG_OF_1(config) (config)
#define CULI_CONFIG_OF_2(grid, block)               \
    (CULI_CHECK_AXES(grid), CULI_CHECK_AXES(block), \
     CULI_MAKER(grid, block)(CULI_GRID(grid), CULI_BLOCK(block), 0, NULL))
#define CULI_CONFIG_OF_3(grid, block, shared) CULI_CONFIG_OF_4(grid, block, shared, 0)
#define CULI_CONFIG_OF_4(grid, block, shared, stream)                             \
    (CULI_NOT_SPLIT(#grid #block), CULI_CHECK_AXES(grid), CULI_CHECK_AXES(block), \
     CULI_MAKER(grid, block)(CULI_GRID(grid), CULI_BLOCK(block), CULI_SCALAR(shared), CULI_STREAM(stream)))
#define CULI_CONFIG_OF_5(...) (a_config_has_at_most_4_items)

/* ---- CUDA_DIM3 and CUDA_GRID_FOR ---- */

#define CULI_AXIS(number) culi_axis(CULI_SCALAR(number))
#define CULI_DIM3(...) ((void)0, CULI_QUIET(dim3, culi_dim3(CULI_EACH_AXIS(CULI_AXIS, __VA_ARGS__))))
#define CULI_GRID_FOR(...) ((void)0, culi_grid_for(CULI_EACH_AXIS((double), __VA_ARGS__)))

/* This gives f(x), f(y), f(z), with 1 for an axis that is left out. */
#define CULI_EACH_AXIS(f, ...) CULI_CAT(CULI_AXES_OF_, CULI_COUNT(__VA_ARGS__))(f, __VA_ARGS__)
#define CULI_AXES_OF_1(f, x) f(x), 1, 1
#define CULI_AXES_OF_2(f, x, y) f(x), f(y), 1
#define CULI_AXES_OF_3(f, x, y, z) f(x), f(y), f(z)

#endif

/* ======== core/declaring/layout.h: Samples a struct, so that two files can tell that they disagree about it.
 *
 * Neither C nor C++ can list a struct's members. But an initialiser without inner braces gives its values to
 * the scalars in their order, through nested structs and arrays, and to the first member of a union. So each
 * file initialises a constant of the parameter's type, with the same large integer for each of its first 64
 * scalars. The constant's bytes are the parameter's layout:
 *
 *     struct { float dt; float *out; }     7b d6 9e 5e 00 00 00 00  01 72 a3 c5 97 3d 6b 4f
 *     struct { double dt; float *out; }    dd 68 f1 65 cf da d3 43  01 72 a3 c5 97 3d 6b 4f
 *
 * C++ cannot give that integer to a pointer, to an enum or to a class such as __half, and leaves them zero.
 * So a zero says nothing, and signature.h looks only for bytes that contradict each other. A struct has no
 * layout if a member's default constructor does any work.
 *
 * Modules give this part to NVRTC too, without its include. So it needs nothing but dim3, which NVRTC has
 * built in. */

/* Its lowest byte is 1, which is what a bool and a default dim3 hold. The others are irregular, so that
 * bit-fields cannot imitate them. */
#define CULI_SAMPLE 0x4F6B3D97C5A37201LL

#define CULI_SAMPLED_SCALARS 64
#define CULI_8_TIMES(x) x, x, x, x, x, x, x, x
#define CULI_FOR_EACH_SCALAR(x)                                                                           \
    CULI_8_TIMES(x), CULI_8_TIMES(x), CULI_8_TIMES(x), CULI_8_TIMES(x), CULI_8_TIMES(x), CULI_8_TIMES(x), \
        CULI_8_TIMES(x), CULI_8_TIMES(x)

#if defined(__cplusplus) && (defined(__GNUC__) || defined(__CUDACC_RTC__))

/* The namespace is unnamed, or the linker would keep only one file's sample of a struct. */
namespace {
namespace culi_sampling {

enum kind {
    CULI_AGGREGATE_MEMBER, /* is filled scalar by scalar */
    CULI_NUMBER_MEMBER,    /* gets the sample */
    CULI_OPAQUE_MEMBER,    /* is left as zeros */
    CULI_UNKNOWN_MEMBER    /* has a constructor that may write anything, so the whole struct has no layout */
};

template <kind Kind> struct is_of {
    static constexpr kind get() { return Kind; }
};
template <class T, bool = __is_aggregate(T)> struct kind_of : is_of<CULI_AGGREGATE_MEMBER> {};

/* A class that can be constructed from a stranger has a constructor that takes anything. That constructor
 * would take any_scalar, below, too. */
struct stranger {};
template <class T>
struct kind_of<T, false>
    : is_of<__is_trivially_constructible(T) && !__is_constructible(T, stranger) ? CULI_OPAQUE_MEMBER
                                                                                : CULI_UNKNOWN_MEMBER> {};
#define CULI_HAS_KIND(type, its_kind) \
    template <> struct kind_of<type> : is_of<its_kind> {}
#define CULI_ARE_NUMBERS(integer)                      \
    CULI_HAS_KIND(signed integer, CULI_NUMBER_MEMBER); \
    CULI_HAS_KIND(unsigned integer, CULI_NUMBER_MEMBER)
CULI_ARE_NUMBERS(char);
CULI_ARE_NUMBERS(short);
CULI_ARE_NUMBERS(int);
CULI_ARE_NUMBERS(long);
CULI_ARE_NUMBERS(long long);
CULI_HAS_KIND(float, CULI_NUMBER_MEMBER);
CULI_HAS_KIND(double, CULI_NUMBER_MEMBER);
CULI_HAS_KIND(::dim3, CULI_OPAQUE_MEMBER);

template <kind Actual, kind Wanted> struct only_if {};
template <kind Wanted> struct only_if<Wanted, Wanted> {
    typedef int type;
};

/* This stands for the integer in the initialiser. It converts to no aggregate, so the compiler offers it to
 * the aggregate's first member. */
struct any_scalar {
    template <class T, typename only_if<kind_of<T>::get(), CULI_NUMBER_MEMBER>::type = 0>
    constexpr operator T() const && {
        return static_cast<T>(CULI_SAMPLE);
    }
    template <class T, typename only_if<kind_of<T>::get(), CULI_OPAQUE_MEMBER>::type = 0>
    constexpr operator T() const && {
        return T();
    }
    template <class T, typename only_if<kind_of<T>::get(), CULI_UNKNOWN_MEMBER>::type = 0>
    operator T() && = delete;
};

/* The array takes the values that the parameter has no use for. */
template <class T> struct sampled {
    T parameter;
    bool rest[CULI_SAMPLED_SCALARS];
};

#ifndef __CUDACC_RTC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Woverflow"
#endif

/* The first of these exists only if the initialiser compiles, and is a constant. */
template <class T, bool = sampled<T>{CULI_FOR_EACH_SCALAR(any_scalar())}.rest[0]>
constexpr bool initialises(int) {
    return true;
}
template <class T> constexpr bool initialises(long) { return false; }

/* A struct with a reference, whose sample would hold an address, has no standard layout. */
template <class T, bool = __is_aggregate(T) && __is_standard_layout(T)> struct can_sample {
    static constexpr bool value = false;
};
template <class T> struct can_sample<T, true> {
    static constexpr bool value = initialises<T>(0);
};

/* layout_of<T>::address() is the layout of a parameter of type T, or null. */
template <class T, bool = can_sample<T>::value> struct layout_of {
    static constexpr const void *address() { return nullptr; }
};
template <class T> struct layout_of<T, true> {
    static constexpr sampled<T> sample{CULI_FOR_EACH_SCALAR(any_scalar())};
    static constexpr const void *address() { return &sample; }
};
#if __cplusplus < 201703L
template <class T> constexpr sampled<T> layout_of<T, true>::sample;
#endif

#ifndef __CUDACC_RTC__
#pragma GCC diagnostic pop
#endif

} // namespace culi_sampling
} // namespace

#elif defined(__cplusplus)

namespace culi_sampling {
template <class T> struct layout_of {
    static constexpr const void *address() { return nullptr; }
};
} // namespace culi_sampling

#endif

/* ======== core/declaring/declaration.h: What declaring a kernel and packing its launch have in common in C and C++.
 *
 * A declaration gives a file the kernel's types, and the name of a function that returns the kernel's export.
 * A launch converts its arguments to those types, makes a command, and gives it to the export. pack_c.h does
 * that for C, pack_cxx.h for C++, and pack_cu.h for a .cu file. Each language defines these macros:
 *
 *     CULI_DECLARE_SOME(name, parameters...)      CUDA_KERNEL, with at least one parameter or `void`
 *     CULI_DEFINE_TYPE(type, parameters...)       CUDA_KERNEL_TYPE, likewise
 *     CULI_REF(type, name)                        CUDA_KERNEL_REF
 *     CULI_KERNEL(name)                           the struct culi_kernel of a name, or of a (value)
 *     CULI_PACK((config, arguments...), kernel)   makes the command, launches it, and is its status
 */

/* ---- Declarations ---- */

/* CUDA_KERNEL_EXPORT defines this function. A variable would not do: a second plug-in with a kernel of that
 * name would get the first one's, and a protected variable does not link. */
#define CULI_EXPORT_OF(name) CULI_VERSIONED(export_of_##name)
#define CULI_GETTER(name) const struct culi_export *CULI_EXPORT_OF(name)(void)

#define CULI_SYMBOL(name) CULI_CAT(cuda_launch_v1_symbol_of_, name)

/* This sends a declaration with no parameters to CULI_DECLARE_VOID. A `()` is appended to the arguments. No
 * parameter starts with a parenthesis, so if the second argument does, there was only the name. */
#define CULI_DECLARE(...) \
    CULI_IF_PAREN(CULI_SECOND(__VA_ARGS__, ()), CULI_DECLARE_VOID, CULI_DECLARE_SOME)(__VA_ARGS__)
#define CULI_DECLARE_VOID(name) CULI_DECLARE_SOME(name, void)
#define CULI_DEFINE_TYPE_VOID(type) CULI_DEFINE_TYPE(type, void)

/* This is a kernel as C declares it. C packs a launch into one struct, which holds the config and then the
 * arguments. */
struct culi_declaration {
    const struct culi_export *(*find_export)(void);
    struct culi_signature signature;
    const size_t *offsets; /* in a pack: of each argument, and then of their end */
    const char *name;
    const char *labels; /* the text of the parameter list */
};

/* ---- Values of a CUDA_KERNEL_TYPE ---- */

/* This is what such a value holds, in C and C++ alike. */
struct culi_ref {
    const struct culi_export *(*find_export)(void); /* NULL in a zeroed value */
    const char *name;
    const struct culi_declaration *(*type)(void); /* gives the type as the file that made the value saw it */
};

CULI_COLD cudaError_t culi_refuse_value(const struct culi_command *command) {
    char *text = culi_heading(command->thread, cudaErrorInvalidDeviceFunction, command->site, "launch of ");
    culi_say(text, "\n  cause: %s", command->kernel.exported->absent);
    return cudaErrorInvalidDeviceFunction;
}

/* These two stand in for the export of a value that cannot be launched. The first is for a value that was
 * never set, and the second for one whose type another file saw differently. */
CULI_COLD const struct culi_export *culi_zeroed_value(void) {
    static const struct culi_export refused = {
        NULL,
        "the kernel value is zeroed\n  fix: initialise it with CUDA_KERNEL_REF",
        0,
        {0, NULL},
        culi_refuse_value};
    return &refused;
}

CULI_COLD const struct culi_export *culi_mismatched_value(void) {
    static const struct culi_export refused = {
        NULL,
        "its type has other parameters in this file than where the value was made"
        "\n  fix: build both files from the same headers, with the same -D options",
        0,
        {0, NULL},
        culi_refuse_value};
    return &refused;
}

/* ---- Launches ---- */

/* CULI_CONFIGURED(f, ((4, 256), n, x)) gives f(4, 256), n, x. If the list starts with a whole config, and not
 * with items in parentheses, it gives config, n, x. */
#define CULI_CONFIGURED(macro, list) CULI_APPLY(CULI_IF_PAREN(CULI_FIRST list, macro, ), CULI_SAME list)
#define CULI_APPLY(macro, ...) macro __VA_ARGS__

/* Returns a stream, with 0 spelled out as the file that is being compiled means it. */
CULI_STATIC cudaStream_t culi_own_stream(cudaStream_t stream) {
    return stream ? stream : CULI_DEFAULT_STREAM;
}

/* Returns a command of the calling thread's. */
CULI_STATIC struct culi_command culi_make_command(struct culi_site site, struct culi_kernel kernel,
                                                  const cuda_launch_config *config, void *const *values) {
    const struct culi_command command = {
        site, kernel, config, values, culi_own_stream(config->stream), culi_this_thread()};
    return command;
}

/* Gives a command to the kernel's owner. */
CULI_FUNCTION cudaError_t culi_launch(const struct culi_command *command) {
    return command->kernel.exported->execute(command);
}

/* ======== core/declaring/pack_c.h: Declaring a kernel, and packing its launch, in C.
 *
 * The preprocessor cannot split `const float *x` into a type and a name. But it can make that text the one
 * member of a struct, which we call a field. A pack is a config and a field for each parameter. Initialising
 * it converts the arguments as a call would, and its offsets then give their addresses. So
 *
 *     CUDA_KERNEL(scale, float a, float *x);
 *
 * comes to this, beside its checks:
 *
 *     struct culi_pack_of_scale {
 *         cuda_launch_config culi_config;
 *         struct {
 *             struct { float a; } culi_field2;
 *             struct { float *x; } culi_field1;
 *             struct culi_end culi_end;
 *         } culi_fields;
 *     };
 *     union culi_kernel_scale {
 *         struct culi_declaration culi_declaration;
 *         struct culi_pack_of_scale *culi_pack;
 *         struct culi_scale_takes_2_arguments { char culi_config_and_arguments[3]; } culi_count;
 *         char (*culi_these_arguments)(int, cuda_launch_config, float a, float *x,
 *                                      struct culi_scale_takes_2_arguments, ...);
 *     };
 *     static const union culi_kernel_scale *culi_kernel_scale(void) { ... }
 *
 * The function returns a constant that holds the declaration. The union's other members are never set, and
 * only lend their types to a launch. Then
 *
 *     CUDA_LAUNCH_TRY(scale, (4, 256), 2.0, x)
 *
 * comes to
 *
 *     const union culi_kernel_scale *k = culi_kernel_scale();
 *     (void)sizeof k->culi_these_arguments(0, config, 2.0, x, k->culi_count);
 *     culi_unpack("main.c", 12, &k->culi_declaration, &(struct culi_pack_of_scale){config, 2.0, x, end});
 *
 * The call inside the sizeof is never made. It checks the number and the kinds of the arguments, about which
 * an initialiser is lax. Neither it nor the initialiser splits the arguments at their commas, so a compound
 * literal passes. */

#ifndef __cplusplus

/* ---- At run time ---- */

CULI_FUNCTION const struct culi_export *culi_find_export(const struct culi_declaration *declaration) {
    return declaration->find_export();
}

CULI_FUNCTION struct culi_kernel culi_find_kernel(const struct culi_declaration *declaration) {
    const struct culi_kernel kernel = {culi_find_export(declaration), NULL, declaration->signature,
                                       declaration->labels, CULI_PARAMETER_LIST};
    return kernel;
}

/* A launch knows only the C type of a value, and cannot reach this file's declaration from it. So that type
 * holds the sum of the parameters' sizes, as the length of an array. The sum starts at 1, since no array may
 * be empty. This function makes the same sum of a signature. */
#define CULI_ADD_SIZE(n, parameter) +sizeof(struct { parameter; })
CULI_FUNCTION size_t culi_sum_of_sizes(struct culi_signature signature) {
    size_t sum = 1;
    for (size_t i = 0; i < signature.count; i++)
        sum += signature.parameters[i].size;
    return sum;
}

/* Returns the declaration of a value's kernel. `pack_end` is where the arguments end in this file's pack, or
 * 0 if nothing is being packed. The offsets come from the file that made the value, so if its pack ends
 * elsewhere or its sizes have another sum, the launch is refused. */
CULI_FUNCTION struct culi_declaration culi_declaration_of(struct culi_ref ref, size_t sizes,
                                                          size_t pack_end) {
    struct culi_declaration declaration = {culi_zeroed_value, {0, NULL}, NULL, "a kernel value", ""};
    if (!ref.find_export)
        return declaration;
    const struct culi_declaration *type = ref.type();
    if (pack_end &&
        (type->offsets[type->signature.count] != pack_end || culi_sum_of_sizes(type->signature) != sizes)) {
        declaration.find_export = culi_mismatched_value;
    } else {
        declaration = *type;
        declaration.find_export = ref.find_export;
    }
    declaration.name = ref.name;
    return declaration;
}

/* Launches a pack. */
CULI_OUT_OF_LINE cudaError_t culi_unpack(const char *file, size_t line,
                                         const struct culi_declaration *declaration, void *pack) {
    const struct culi_site site = {file, line, declaration->name};
    const cuda_launch_config *config = pack;
    void *values[CULI_MAX_PARAMETERS];
    CULI_INVARIANT(declaration->signature.count <= CULI_MAX_PARAMETERS);
    for (size_t i = 0; i < declaration->signature.count; i++)
        values[i] = (char *)pack + declaration->offsets[i];
    const struct culi_command command =
        culi_make_command(site, culi_find_kernel(declaration), config, values);
    return culi_launch(&command);
}

/* ---- Declaring ---- */

/* This ends a pack. It has a type of its own, so that an array in the last field cannot swallow it. */
struct culi_end {
    char of_arguments;
};

/* The `struct culi_end` takes the user's semicolon. */
#define CULI_DECLARE_SOME(name, ...)                                                             \
    CULI_DECLARE_COUNTED(name, CULI_EXPORT_OF(name), CULI_PARAMETERS(__VA_ARGS__), #__VA_ARGS__, \
                         __VA_ARGS__)                                                            \
    CULI_FUNCTION const struct culi_export *culi_export_of_##name(void) {                        \
        return culi_find_export(&culi_kernel_##name()->culi_declaration);                        \
    }                                                                                            \
    struct culi_end

/* A type is declared like a kernel that has no export. */
#define CULI_DEFINE_TYPE(type, ...)                                                                    \
    CULI_DECLARE_COUNTED(type, NULL, CULI_PARAMETERS(__VA_ARGS__), #__VA_ARGS__, __VA_ARGS__)          \
    CULI_FUNCTION const struct culi_declaration *culi_type_##type(void) {                              \
        return &culi_kernel_##type()->culi_declaration;                                                \
    }                                                                                                  \
    typedef void (*culi_signature_of_##type)(__VA_ARGS__);                                             \
    typedef struct type {                                                                              \
        struct culi_ref culi_ref;                                                                      \
        const struct {                                                                                 \
            const union culi_kernel_##type *culi_types;                                                \
            char (*culi_sizes)[1 CULI_EACH(CULI_PARAMETERS(__VA_ARGS__), CULI_ADD_SIZE, __VA_ARGS__)]; \
        } *culi_lent; /* is never set, and only lends these types */                                   \
    } type

/* CULI_ZERO_IF_OF is 0 if the kernel has the type's signature, and otherwise does not compile. It stands as
 * an index into the kernel's name, since the whole must be a constant initialiser. */
#define CULI_REF(type, name) \
    {{culi_export_of_##name, &#name[CULI_ZERO_IF_OF(type, name)], culi_type_##type}, NULL}
#define CULI_ZERO_IF_OF(type, name)                                                                        \
    (0 * CULI_RULE_SIZE(                                                                                   \
             CULI_EXTENSION _Generic(culi_kernel_##name()->name, culi_signature_of_##type: 1, default: 0), \
             name##_has_another_signature_than_##type))

/* This gives the length of a list of parameters, in the form of CULI_LENGTH. A lone `void` counts as none. It
 * becomes `CULI_LONE_void(())`, which expands and adds a comma, while `void *p` becomes `CULI_LONE_void
 * *p(())`, which does not. */
#define CULI_PARAMETERS(...) \
    CULI_FOUND(CULI_CAT(CULI_LONE_, CULI_FIRST(__VA_ARGS__)(())), (, 0), CULI_LENGTH(__VA_ARGS__))
#define CULI_LONE_void(...) CULI_PROBE __VA_ARGS__

/* CULI_DECLARE_C defines the union and the function that the top of this file shows. The union is defined
 * inside the function's return type. Its member that has the kernel's own name lends the kernel's type to
 * CULI_REF.
 *
 *     getter   The function that returns the export, or NULL for a type.
 *     count    The number of parameters.
 *     digits   The same number, in the form of CULI_LENGTH.
 *     text     The parameter list as a string.
 */
#define CULI_DECLARE_COUNTED(name, getter, digits, ...) \
    CULI_DECLARE_C(name, getter, CULI_NUMBER(digits), digits, __VA_ARGS__)
#define CULI_DECLARE_C(name, getter, count, digits, text, ...)                                       \
    CULI_FUNCTION const union culi_kernel_##name {                                                   \
        struct culi_declaration culi_declaration;                                                    \
        void (*name)(__VA_ARGS__);                                                                   \
        struct culi_pack_of_##name {                                                                 \
            cuda_launch_config culi_config;                                                          \
            struct {                                                                                 \
                CULI_EACH(digits, CULI_FIELD, __VA_ARGS__) struct culi_end culi_end;                 \
            } culi_fields;                                                                           \
        } *culi_pack;                                                                                \
        CULI_TAKES(name, count) { char culi_config_and_arguments[count + 1]; }                       \
        culi_count;                                                                                  \
        char (*culi_these_arguments)(int,                                                            \
                                     culi_config_needs_parentheses CULI_EACH(digits, CULI_PARAMETER, \
                                                                             __VA_ARGS__),           \
                                     CULI_TAKES(name, count), ...);                                  \
    } *culi_kernel_##name(void) {                                                                    \
        extern CULI_GETTER(name);                                                                    \
        typedef struct culi_pack_of_##name culi_pack;                                                \
        CULI_ASSERT(count <= CULI_MAX_PARAMETERS, a_kernel_takes_at_most_64_parameters);             \
        CULI_ASSERT(1 CULI_EACH(digits, CULI_AND_NOT_EMPTY, __VA_ARGS__),                            \
                    each_parameter_needs_a_name_and_none_may_be_an_array);                           \
        CULI_ASSERT(offsetof(culi_pack, culi_fields.culi_end) - offsetof(culi_pack, culi_fields) <=  \
                        CULI_MAX_BYTES,                                                              \
                    the_parameters_take_more_bytes_than_the_toolkit_allows);                         \
        CULI_SAMPLES(digits, __VA_ARGS__)                                                            \
        static const struct culi_parameter culi_parameters[] = {                                     \
            CULI_EACH(digits, CULI_DESCRIBE_FIELD, __VA_ARGS__){0, 0, NULL}};                        \
        static const size_t culi_offsets[] = {CULI_EACH(digits, CULI_FIELD_OFFSET, __VA_ARGS__)      \
                                                  offsetof(culi_pack, culi_fields.culi_end)};        \
        static const union culi_kernel_##name culi_own = {                                           \
            {getter, {count, culi_parameters}, culi_offsets, #name, text}};                          \
        return &culi_own;                                                                            \
    }

/* Compilers quote this type when a launch has too few or too many arguments. */
#define CULI_TAKES(name, count) struct culi_##name##_takes_##count##_arguments

/* CULI_EACH applies these to each parameter. */
#define CULI_PARAMETER(n, parameter) , parameter
#define CULI_FIELD(n, parameter) \
    struct {                     \
        parameter;               \
    } culi_field##n;
#define CULI_FIELD_OF(n) ((culi_pack *)0)->culi_fields.culi_field##n
/* A parameter with no name declares no member, so its field has the size 0. */
#define CULI_AND_NOT_EMPTY(n, parameter) &&sizeof CULI_FIELD_OF(n)
#define CULI_FIELD_OFFSET(n, parameter) offsetof(culi_pack, culi_fields.culi_field##n),
#define CULI_DESCRIBE_FIELD(n, parameter) {sizeof CULI_FIELD_OF(n), culi_code##n, CULI_LAYOUT(n)},

/* CULI_SAMPLES defines each parameter's type code, and the constant that layout.h describes. The initialiser
 * breaks several rules on purpose. Only a parameter with no type code can be a struct, and the compiler drops
 * the others' constants. Where half.h gives the 16-bit floats an empty member, which would refuse the sample,
 * C has no layouts. */
#if defined(__GNUC__) && !defined(CULI_HALVES_TAKE_NO_NUMBER)
#define CULI_SAMPLES(digits, ...)                      \
    CULI_EACH(digits, CULI_DEFINE_CODE, __VA_ARGS__)   \
    CULI_PUSH_WARNINGS                                 \
    CULI_IGNORE_SAMPLES_WARNINGS                       \
    CULI_EACH(digits, CULI_DEFINE_SAMPLE, __VA_ARGS__) \
    CULI_POP_WARNINGS
#define CULI_DEFINE_SAMPLE(n, parameter)         \
    static const struct {                        \
        __typeof__(CULI_FIELD_OF(n)) culi_field; \
        _Bool culi_rest[CULI_SAMPLED_SCALARS];   \
    } culi_sample##n = {CULI_FOR_EACH_SCALAR(CULI_SAMPLE)};
#define CULI_LAYOUT(n) culi_code##n ? NULL : (const void *)&culi_sample##n
#else
#define CULI_SAMPLES(digits, ...) CULI_EACH(digits, CULI_DEFINE_CODE, __VA_ARGS__)
#define CULI_LAYOUT(n) NULL
#endif
#define CULI_DEFINE_CODE(n, parameter) enum { culi_code##n = CULI_TYPE_CODE(parameter) };

/* This gives a parameter's type code. A function's type sees through typedefs, and drops the parameter's name
 * and qualifiers. */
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

/* ---- Launching ---- */

/* A launch's kernel is a declared name, or a value in parentheses. For either, CULI_TYPES is a pointer that
 * has the union's type, and CULI_DECLARATION is the address of the declaration. */
#define CULI_TYPES(kernel) CULI_IF_PAREN(kernel, CULI_TYPES_OF_VALUE, CULI_TYPES_OF_NAME)(kernel)
#define CULI_TYPES_OF_NAME(name) (culi_kernel_##name)()
#define CULI_TYPES_OF_VALUE(value) ((__typeof__(value.culi_lent->culi_types))0)
#define CULI_DECLARATION(kernel, types, pack_end) \
    CULI_IF_PAREN(kernel, CULI_OF_VALUE, CULI_OF_NAME)(kernel, types, pack_end)
#define CULI_OF_NAME(name, types, pack_end) &types->culi_declaration
#define CULI_OF_VALUE(value, types, pack_end)                                              \
    (struct culi_declaration[]) {                                                          \
        culi_declaration_of(value.culi_ref, sizeof *value.culi_lent->culi_sizes, pack_end) \
    }
#define CULI_PACK_END(types) offsetof(__typeof__(*types->culi_pack), culi_fields.culi_end)

#define CULI_KERNEL(name) culi_find_kernel(CULI_DECLARATION(name, CULI_TYPES(name), 0))

/* These are the arguments of the call that is never made. They start with a 0, so that the number which a
 * compiler gives an argument is its place in CUDA_LAUNCH. A list of items is replaced by any config, so that
 * a wrong item is reported only once, by the initialiser. */
#define CULI_TRIAL(list, end) (0, CULI_CONFIGURED(CULI_ANY_CONFIG, list), end)
#define CULI_ANY_CONFIG(...) \
    CULI_IF_ONE(CULI_CONFIG_OF_1, *(cuda_launch_config *)0 CULI_NOTHING, __VA_ARGS__)(__VA_ARGS__)

/* These are the values of the pack's initialiser. */
#define CULI_VALUES(list) CULI_CONFIGURED(CULI_CONFIG, list), (struct culi_end){0}

#if defined(__GNUC__) || defined(__clang__)

/* This is the launch that the top of this file shows. The line with `sizeof culi_k->` only lets an editor
 * follow the kernel's name to its declaration.
 *
 * The pack is written as an array of one pack. The array's bound is the sizeof of the call that is never
 * made, which returns a char. After a mistake in that call the array has no valid type, so compilers skip its
 * initialiser, and do not report the mistake twice.
 *
 * Wrong pointers are the exception. Their warnings are off for the call, and errors for the initialiser,
 * where the compiler names the parameter. */
#define CULI_PACK(list, name)                                                                               \
    __extension__({                                                                                         \
        CULI_PUSH_WARNINGS                                                                                  \
        CULI_IGNORE_OWN_WARNINGS                                                                            \
        CULI_IGNORE("-Wmissing-braces")                                                                     \
        CULI_POINTER_WARNINGS(CULI_IGNORE)                                                                  \
        const __auto_type culi_k = CULI_TYPES(name);                                                        \
        CULI_IF_PAREN(name, CULI_NOTHING, (void)sizeof culi_k->) name;                                      \
        const cudaError_t culi_value =                                                                      \
            culi_unpack(__FILE__, __LINE__, CULI_DECLARATION(name, culi_k, CULI_PACK_END(culi_k)),          \
                        (__typeof__ (*culi_k->culi_pack)[sizeof({                                           \
                            CULI_IF_ENOUGH(list).culi_these_arguments CULI_TRIAL(list, culi_k->culi_count); \
                            CULI_POINTER_WARNINGS(CULI_FORBID)                                              \
                        })]){{CULI_VALUES(list)}});                                                         \
        CULI_POP_WARNINGS                                                                                   \
        culi_value;                                                                                         \
    })

/* With too few arguments, the union gives way to the struct whose name says how many the kernel takes. That
 * has no member to call, and so the compiler quotes it. */
#define CULI_IF_ENOUGH(list) \
    __builtin_choose_expr(CULI_COUNT list >= sizeof culi_k->culi_count, *culi_k, culi_k->culi_count)

#else

#define CULI_PACK(list, name)                                                                             \
    ((void)sizeof(CULI_TYPES(name)->culi_these_arguments CULI_TRIAL(list, CULI_TYPES(name)->culi_count)), \
     culi_unpack(__FILE__, __LINE__,                                                                      \
                 CULI_DECLARATION(name, CULI_TYPES(name), CULI_PACK_END(CULI_TYPES(name))),               \
                 &(CULI_IF_PAREN(name, CULI_PACK_OF_VALUE, CULI_PACK_OF_NAME)(name)){CULI_VALUES(list)}))
#define CULI_PACK_OF_NAME(name) struct culi_pack_of_##name
#define CULI_PACK_OF_VALUE(value) __typeof__(*value.culi_lent->culi_types->culi_pack)

#endif
#endif

/* ======== core/declaring/device_sample.h: Decides whether a struct's sample can be a variable on the device.
 *
 * These three kinds of struct get no layout in an image:
 *
 * - One that has a union, or a class that may hide one. If a union starts with a bit-field, nvcc 13.0 ends
 *   with an internal error.
 * - One that has more scalars than are sampled. The rest may have default values, such as a host's address.
 * - One whose copy is no constant, as with a volatile member.
 *
 * To find the first two kinds, the struct is initialised again as in layout.h, with an array of marks after
 * it, and from values of the type no_union. A union refuses such a value, so the initialiser does not
 * compile. A struct with too many scalars uses them all up, so the first mark is not reached. The test is
 * layouts.random. */

#ifdef __CUDA_ARCH__

namespace {
namespace culi_sampling {

enum class mark { CULI_UNREACHED, CULI_REACHED };

/* This is like kind_of in layout.h, for that initialiser. A union counts as unknown, and so does a class that
 * is no aggregate, since it may hide one. */
template <class T, bool = __is_aggregate(T)>
struct role_of : is_of<__is_union(T) ? CULI_UNKNOWN_MEMBER : CULI_AGGREGATE_MEMBER> {};
template <class T>
struct role_of<T, false> : is_of<__is_union(T) || __is_class(T) ? CULI_UNKNOWN_MEMBER : CULI_OPAQUE_MEMBER> {
};
template <> struct role_of<::dim3> : is_of<CULI_OPAQUE_MEMBER> {};
struct no_union {
    template <class T, typename only_if<role_of<T>::get(), CULI_OPAQUE_MEMBER>::type = 0>
    constexpr operator T() const {
        return T();
    }
    template <class T, typename only_if<role_of<T>::get(), CULI_UNKNOWN_MEMBER>::type = 0>
    operator T() const = delete;
    constexpr operator mark() const { return mark::CULI_REACHED; }
};
template <class T> struct marked {
    T parameter;
    mark rest[CULI_SAMPLED_SCALARS];
};

#ifndef __CUDACC_RTC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#endif
template <class T, mark First = marked<T>{CULI_FOR_EACH_SCALAR(no_union())}.rest[0],
          bool = sampled<T>(layout_of<T>::sample).rest[0]>
constexpr bool suits_device(int) {
    return First == mark::CULI_REACHED && __is_trivially_copyable(T);
}
template <class T> constexpr bool suits_device(long) { return false; }
#ifndef __CUDACC_RTC__
#pragma GCC diagnostic pop
#endif

template <class T, bool = can_sample<T>::value> struct can_record {
    static constexpr bool value = false;
};
template <class T> struct can_record<T, true> {
    static constexpr bool value = suits_device<T>(0);
};

} // namespace culi_sampling
} // namespace

#endif

/* ======== core/declaring/image_signature.h: Leaves a declaration's signature in the device code, for a bind to read.
 *
 * A .cu file may be built into an image, and loaded as a module. The symbol of an extern "C" kernel then
 * tells the bind no types, and no symbol tells it a struct's layout. So each export leaves a constant in the
 * image, with a record for each parameter. module/image_signature.h reads it.
 *
 * The constant is a static variable of a device function that nothing calls. A variable outside a function
 * would need a twin in the host's code, to be registered at each start of the program.
 *
 * This part uses nothing of the standard library, since modules give it to NVRTC too. */

#ifdef __CUDA_ARCH__

namespace {
namespace culi_sampling {

/* A type that is incomplete here, as a 16-bit float may be, gets the size 0 and no layout. */
template <class T, class = void> struct size_and_layout_of {
    static constexpr unsigned size = 0;
    static constexpr bool has_layout = false;
};
template <class T> struct size_and_layout_of<T, decltype(void(sizeof(T)))> {
    static constexpr unsigned size = sizeof(T);
    static constexpr bool has_layout = can_record<T>::value;
};

/* A record starts with these. The offsets count from its own start. */
struct record_head {
    unsigned size, type;
    unsigned layout_at; /* 0 if there is no layout */
    unsigned next_at;   /* 0 in the record that ends the list */
};

template <class T, bool = size_and_layout_of<T>::has_layout> struct record {
    record_head head;
    __host__ __device__ static constexpr record make(unsigned type, unsigned next_at) {
        return {{size_and_layout_of<T>::size, type, 0, next_at}};
    }
};
template <class T> struct record<T, true> {
    record_head head;
    sampled<T> sample;
    static constexpr unsigned layout_at = alignof(T) > sizeof(record_head) ? alignof(T) : sizeof(record_head);
    __host__ __device__ static constexpr record make(unsigned type, unsigned next_at) {
        return {{sizeof(T), type, layout_at, next_at}, layout_of<T>::sample};
    }
};

/* Code<T>::value is the type code of T. */
template <template <class> class Code, class Function> struct culi_record_list {
    record_head end;
    __host__ __device__ static constexpr culi_record_list culi_make() { return {{0, 0, 0, 0}}; }
};
template <template <class> class Code, class First, class... Rest>
struct culi_record_list<Code, void(First, Rest...)> {
    typedef culi_record_list<Code, void(Rest...)> others;
    record<First> first;
    others rest;
    static constexpr unsigned rest_at =
        (sizeof(record<First>) + alignof(others) - 1) / alignof(others) * alignof(others);
    __host__ __device__ static constexpr culi_record_list culi_make() {
        return {record<First>::make(Code<First>::value, rest_at), others::culi_make()};
    }
};

} // namespace culi_sampling
} // namespace

#define CULI_LEAVE_SIGNATURE(name, code, ...)                                                \
    extern "C" __device__ __attribute__((__used__)) const void *culi_signature_of_##name() { \
        static __device__ auto culi_records =                                                \
            ::culi_sampling::culi_record_list<code, __VA_ARGS__>::culi_make();               \
        return &culi_records;                                                                \
    }

#else
#define CULI_LEAVE_SIGNATURE(name, code, ...)
#endif

/* ======== core/declaring/config_cxx.h: A launch's items in C++.
 *
 * The items are the arguments of culi_make_config, whose overloads call the makers of config.h. Each
 * parameter's type converts from any type at all, so that a wrong item meets a static_assert that says what
 * is wanted, and not a list of overloads.
 *
 * The library's C++ stands in an unnamed namespace, so that each file keeps its own instances, and with them
 * its own meaning of stream 0. A name that a macro expands to has our prefix even there. */

#ifdef __cplusplus

namespace {
namespace culi CULI_LOCAL {

template <class T> using is_number = std::is_convertible<T, double>;
template <class T>
using is_dim3 = std::integral_constant<bool, !is_number<T>::value && std::is_convertible<T, dim3>::value>;

/* The second of each pair lets a wrong item compile, so that the static_assert is its only error. */
template <class T> double to_double(T &value, std::true_type) { return static_cast<double>(value); }
template <class T> double to_double(T &, std::false_type) { return 0; }
template <class T> culi_item to_item(T &value, std::true_type /* is_dim3 */) { return culi_from_dim3(value); }
template <class T> culi_item to_item(T &value, std::false_type) {
    return culi_from_number(to_double(value, is_number<T>()));
}

struct number {
    double value;
    template <class T> number(T given) : value(to_double(given, is_number<T>())) {
        static_assert(is_number<T>::value, "an axis or a shared size must be a number");
    }
};

CULI_STATIC dim3 culi_make_dim3(number x, number y = 1, number z = 1) {
    return dim3(culi_axis(x.value), culi_axis(y.value), culi_axis(z.value));
}

template <class X, class Y = int, class Z = int> culi_counts culi_make_counts(X x, Y y = 1, Z z = 1) {
    return {static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)};
}

/* This takes what chevrons take for a grid or a block: a number, what converts to dim3, or {x, y[, z]}. */
struct grid_or_block : culi_item {
    template <class T> grid_or_block(T given) : culi_item(to_item(given, is_dim3<T>())) {
        static_assert(is_number<T>::value || is_dim3<T>::value,
                      "a grid is a number, a dim3 or CUDA_GRID_FOR; a block is a number, a dim3 or, beside "
                      "CUDA_GRID_FOR, CUDA_BLOCK_AUTO");
    }
    grid_or_block(number nx, number ny, number nz = 1) : grid_or_block(culi_make_dim3(nx, ny, nz)) {}
};

/* A config with CUDA_BLOCK_AUTO has this type, so that a launch by chevrons can refuse it at compile time. */
struct auto_config : cuda_launch_config {
    auto_config(const cuda_launch_config &whole) : cuda_launch_config(whole) {}
};

/* A whole config and CUDA_GRID_FOR have deduced types, so that numbers in braces never pass for either. */
template <class T> using if_counts = typename std::enable_if<std::is_same<T, culi_counts>::value, int>::type;

template <class Whole> cuda_launch_config culi_make_config(const Whole &whole) { return whole; }

CULI_STATIC cuda_launch_config culi_make_config(grid_or_block grid, grid_or_block block, number shared = 0,
                                                cudaStream_t stream = nullptr) {
    return culi_config(grid, block, shared.value, stream);
}

template <class Counts, if_counts<Counts> = 0>
cuda_launch_config culi_make_config(Counts grid, grid_or_block block, number shared = 0,
                                    cudaStream_t stream = nullptr) {
    return culi_config_for(grid, block, shared.value, stream);
}

template <class Counts, if_counts<Counts> = 0>
auto_config culi_make_config(Counts grid, culi_auto_needs_grid_for block, number shared = 0,
                             cudaStream_t stream = nullptr) {
    return culi_config_auto(grid, block, shared.value, stream);
}

} // namespace culi CULI_LOCAL
} // namespace

#define CULI_WHOLE_CONFIG(...) ::culi::culi_make_config<cuda_launch_config>(__VA_ARGS__)
#define CULI_CONFIG ::culi::culi_make_config
#define CULI_DIM3 ::culi::culi_make_dim3
#define CULI_GRID_FOR ::culi::culi_make_counts

#endif

/* ======== core/declaring/pack_cxx.h: Declaring a kernel, and packing its launch, in C++.
 *
 * C++ can take a function's type apart, so the pack is a real call whose parameters are the kernel's. A
 * declaration defines a function of the kernel's name, in a namespace of ours, that returns an object to make
 * this call on. So
 *
 *     CUDA_KERNEL(scale, float a, float *x);
 *
 * comes to
 *
 *     __global__ void culi_prototype_of_scale(float a, float *x);
 *     typedef decltype(culi_prototype_of_scale) culi_type_of_scale;
 *     namespace culi_declared_kernels {
 *     static culi_typed<void(float, float *)> scale(culi_placeholder) { ... }
 *     }
 *
 * and
 *
 *     CUDA_LAUNCH_TRY(scale, (4, 256), 2.0, x)
 *
 * comes to
 *
 *     culi_declared_kernels::scale({})
 *         .culi_with_config("main.cpp", 12, "scale", culi_make_config(4, 256))
 *         .culi_launch_with(2.0, x)
 *
 * The config has a call of its own so that, as between chevrons, it is evaluated before the arguments. */

#ifdef __cplusplus

namespace {
namespace culi CULI_LOCAL {

/* ---- A parameter's description ---- */

/* shape_of<T> is a type with the size and the alignment of T. That is T itself, except for the 16-bit floats,
 * which are incomplete without the toolkit's header. */
struct half_bits {
    uint16_t bits;
};
struct half2_bits {
    uint32_t bits;
};
template <class T> struct shape {
    typedef T type;
};
template <> struct shape<__half> : shape<half_bits> {};
template <> struct shape<__nv_bfloat16> : shape<half_bits> {};
template <> struct shape<__half2> : shape<half2_bits> {};
template <> struct shape<__nv_bfloat162> : shape<half2_bits> {};
template <class T> using shape_of = typename shape<T>::type;

/* number_code<T>::value is the type code of a number, and 0 for any other type. */
template <class T, bool = std::is_arithmetic<T>::value>
struct number_code : std::integral_constant<unsigned, std::is_same<shape_of<T>, half_bits>::value ? 2 : 0> {};
template <class T> struct number_code<T, true> {
    static constexpr unsigned sign = std::is_signed<T>::value ? CULI_SIGNED : CULI_UNSIGNED;
    static constexpr unsigned value =
        sizeof(T) + (std::is_floating_point<T>::value ? unsigned(CULI_FLOATING) : sign);
};

/* type_code<T>::value also covers enums, and pointers to data. */
template <class T, bool = std::is_enum<T>::value> struct type_code : number_code<T> {};
template <class T> struct type_code<T, true> : number_code<typename std::underlying_type<T>::type> {};
template <class T> struct type_code<T *, false> {
    static constexpr unsigned if_data = CULI_POINTER + number_code<typename std::remove_cv<T>::type>::value;
    static constexpr unsigned value = std::is_function<T>::value ? 0 : if_data;
};

/* A signature has layouts only if the kernel is declared, since only then can two files disagree about it. */
template <class T, bool WithLayout> struct layout_if {
    static constexpr const void *address() { return nullptr; }
};
template <class T> struct layout_if<T, true> : culi_sampling::layout_of<T> {};

template <class T, bool WithLayout> constexpr culi_parameter describe() {
    typedef std::integral_constant<bool, std::is_class<T>::value || std::is_union<T>::value> is_struct;
    typedef layout_if<T, (WithLayout && is_struct::value && std::is_same<T, shape_of<T>>::value)> layout;
    return {sizeof(shape_of<T>), type_code<T>::value, layout::address()};
}

/* The list has one element to spare, since C++ allows no empty array. */
template <bool WithLayouts, class... P> struct described {
    static constexpr culi_parameter parameters[sizeof...(P) + 1] = {describe<P, WithLayouts>()...,
                                                                    {0, 0, nullptr}};
    static constexpr culi_signature signature() { return {sizeof...(P), parameters}; }
};
#if __cplusplus < 201703L
template <bool WithLayouts, class... P>
constexpr culi_parameter described<WithLayouts, P...>::parameters[sizeof...(P) + 1];
#endif

/* ---- The rules for parameters ---- */

constexpr size_t round_up(size_t at, size_t step) { return (at + step - 1) / step * step; }

/* This is where parameters end, if they are laid out as a launch does it, from the offset `At`. */
template <size_t At, class... P> struct end_of : std::integral_constant<size_t, At> {};
template <size_t At, class P, class... Rest>
struct end_of<At, P, Rest...> : end_of<round_up(At, alignof(P)) + sizeof(P), Rest...> {};

/* The two lists are equal only if each element is false. C++11 has no fold expressions. */
template <bool...> struct bools;
template <bool... Each> using none_of = std::is_same<bools<Each..., false>, bools<false, Each...>>;

/* This says whether values can be copied as bytes. std::is_trivially_copyable would refuse __half2, which is
 * an ordinary parameter. */
template <class... P>
using are_bytes = none_of<!std::is_trivially_destructible<P>::value || std::is_polymorphic<P>::value...>;

/* ---- Launching ---- */

/* These give an object's address, and the object at an address. A class may overload &. A variable may be
 * __restrict__, and then gcc and nvcc convert between its address and `void *` only by way of an integer. */
/* NOLINTBEGIN(performance-no-int-to-ptr) */
template <class T> void *culi_address_of(T &value) {
    return reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(__builtin_addressof(value)));
}
template <class T> T &object_at(void *address) {
    return *reinterpret_cast<T *>(reinterpret_cast<uintptr_t>(address));
}
/* NOLINTEND(performance-no-int-to-ptr) */

/* This is what a launch knows before it has its arguments. */
struct launcher {
    culi_kernel kernel;
    culi_site site; /* has a name from the start if the kernel is a value */
    const cuda_launch_config *config;

    CULI_NOT_INLINED void place(const char *file, size_t line, const char *name,
                                const cuda_launch_config *given) {
        site = {file, line, site.name ? site.name : name};
        config = given;
    }
    CULI_NOT_INLINED cudaError_t launch(void *const *values) const {
        const culi_command command = culi_make_command(site, kernel, config, values);
        return culi_launch(&command);
    }
};

/* This is not a member of culi_typed. If it were, Clang would follow a failed static_assert of that class
 * with a second error, where the count is used. */
template <class... P> constexpr size_t culi_count_parameters(void (*)(P...)) { return sizeof...(P); }

/* This is a launch of a kernel whose type is known. */
template <class Function> struct culi_typed;
template <class... P> struct culi_typed<void(P...)> {
    static_assert(
        are_bytes<shape_of<P>...>::value,
        "a kernel gets a copy of the bytes: a parameter may have no destructor or virtual functions");
    static_assert(none_of<std::is_reference<P>::value...>::value,
                  "a kernel's parameter may not be a reference: pass a pointer");
    static_assert(end_of<0, shape_of<P>...>::value <= CULI_MAX_BYTES,
                  "the parameters take more bytes than the toolkit allows");

    launcher own;

    static constexpr culi_signature culi_declared_signature() { return described<true, P...>::signature(); }

    culi_kernel culi_record() const { return own.kernel; }

    culi_typed &culi_with_config(const char *file, size_t line, const char *name,
                                 const culi_config_needs_parentheses &config) {
        own.place(file, line, name, &config);
        return *this;
    }

    CULI_NOT_INLINED cudaError_t culi_launch_with(P... values) const {
        void *addresses[] = {culi_address_of(values)..., nullptr};
        return own.launch(addresses);
    }
};

/* Starts the launch of a declared kernel. The first argument is null, and only gives the type. `labels` is
 * the text of the parameter list. */
template <class... P>
CULI_NOT_INLINED culi_typed<void(P...)> culi_from_export(void (*)(P...), const culi_export *exported,
                                                         const char *labels) {
    return {
        {{exported, nullptr, described<true, P...>::signature(), labels, CULI_PARAMETER_LIST}, {}, nullptr}};
}

/* A declared kernel's function takes this type, so that no call with the program's arguments can match it. */
enum class culi_placeholder {};

/* ---- Values of a CUDA_KERNEL_TYPE ---- */

/* A C file may launch a value that C++ has made. This gives it the value's type as C would declare it. */
template <class Value, class = typename Value::culi_function> struct declaration_for_c;
template <class Value, class... P> struct declaration_for_c<Value, void(P...)> {
    size_t offsets[sizeof...(P) + 1];
    culi_declaration declaration = {nullptr, described<true, P...>::signature(), offsets, "",
                                    Value::culi_labels()};

    /* The arguments follow the config, in a struct that is as aligned as the most aligned of them. */
    declaration_for_c() {
        const size_t alignments[] = {alignof(shape_of<P>)..., 1};
        size_t at = sizeof(cuda_launch_config);
        for (const size_t alignment : alignments)
            at = round_up(at, alignment);
        for (size_t i = 0; i <= sizeof...(P); i++) {
            offsets[i] = round_up(at, alignments[i]);
            at = offsets[i] + declaration.signature.parameters[i].size;
        }
    }
    static const culi_declaration *get() {
        static const declaration_for_c only;
        return &only.declaration;
    }
};

template <class Value, class Function>
constexpr culi_ref culi_make_ref(const culi_export *(*find_export)(), const char *name) noexcept {
    static_assert(std::is_same<typename Value::culi_function, Function>::value,
                  "the kernel has another signature than this CUDA_KERNEL_TYPE");
    return {find_export, name, declaration_for_c<Value>::get};
}

} // namespace culi CULI_LOCAL
} // namespace

/* Each declared kernel has a function of its name here. Compilers quote the namespace when a launch names a
 * kernel that is not declared. */
namespace culi_declared_kernels {
template <class Value>
static culi::culi_typed<typename Value::culi_function> culi_of_value(const Value &value) {
    const culi_ref ref = value.culi_own;
    const culi_export *exported = ref.find_export ? ref.find_export() : culi_zeroed_value();
    auto typed = culi::culi_from_export(static_cast<typename Value::culi_function *>(nullptr), exported,
                                        Value::culi_labels());
    typed.own.site.name = ref.find_export ? ref.name : "a kernel value";
    return typed;
}
} // namespace culi_declared_kernels

/* The prototype is __global__, since only such a function may have a __grid_constant__ parameter. */
#define CULI_DECLARE_SOME(name, ...)                                                              \
    CULI_NOTE_DECLARATION                                                                         \
    extern "C++" {                                                                                \
    __global__ void culi_prototype_of_##name(__VA_ARGS__);                                        \
    typedef decltype(culi_prototype_of_##name) culi_type_of_##name;                               \
    namespace culi_exports {                                                                      \
    extern "C" CULI_GETTER(name);                                                                 \
    }                                                                                             \
    namespace culi_declared_kernels {                                                             \
    CULI_STATIC auto(name)(::culi::culi_placeholder) -> ::culi::culi_typed<culi_type_of_##name> { \
        return ::culi::culi_from_export(static_cast<culi_type_of_##name *>(nullptr),              \
                                        ::culi_exports::CULI_EXPORT_OF(name)(), #__VA_ARGS__);    \
    }                                                                                             \
    }                                                                                             \
    CULI_DECLARE_FOR_CU(name, #__VA_ARGS__)                                                       \
    }                                                                                             \
    static_assert(::culi::culi_count_parameters(static_cast<culi_type_of_##name *>(nullptr)) <=   \
                      CULI_MAX_PARAMETERS,                                                        \
                  "a kernel takes at most 64 parameters")

#define CULI_DEFINE_TYPE(type, ...)                                                                 \
    CULI_NOTE_DECLARATION                                                                           \
    extern "C++" {                                                                                  \
    __global__ void culi_prototype_of_##type(__VA_ARGS__);                                          \
    struct type {                                                                                   \
        typedef decltype(culi_prototype_of_##type) culi_function;                                   \
        static const char *culi_labels() { return #__VA_ARGS__; }                                   \
        culi_ref culi_own;                                                                          \
        const void *culi_lent; /* only C uses this */                                               \
    };                                                                                              \
    }                                                                                               \
    static_assert(sizeof(::culi::culi_typed<type::culi_function>) &&                                \
                      ::culi::culi_count_parameters(static_cast<type::culi_function *>(nullptr)) <= \
                          CULI_MAX_PARAMETERS,                                                      \
                  "a kernel takes at most 64 parameters")

#define CULI_REF(type, name) \
    {::culi::culi_make_ref<type, culi_type_of_##name>(::culi_exports::CULI_EXPORT_OF(name), #name), nullptr}

/* These let one macro take both a declared name and a value in parentheses. In the namespace
 * culi_declared_kernels, `(CULI_IF_VALUE(k) k) CULI_IF_NAME(k)` gives a culi_typed in either case:
 *
 *     for scale      (scale)(culi_placeholder())
 *     for (chosen)   (culi_of_value(chosen))
 */
#define CULI_IF_VALUE(name) CULI_IF_PAREN(name, culi_of_value, )
#define CULI_IF_NAME(name) CULI_IF_PAREN(name, , (::culi::culi_placeholder()))

#define CULI_KERNEL(name) (::culi_declared_kernels::CULI_IF_VALUE(name) name) CULI_IF_NAME(name).culi_record()

/* This follows a culi_typed and a dot, and makes the launch. */
#define CULI_CALL(list, name)                                                                   \
    culi_with_config(__FILE__, __LINE__, name, CULI_CONFIGURED(CULI_CONFIG, (CULI_FIRST list))) \
        .culi_launch_with(CULI_IF_ONE(CULI_NOTHING, CULI_ARGUMENTS, CULI_SAME list) list)
#define CULI_ARGUMENTS(config, ...) __VA_ARGS__

#ifndef __CUDACC__ /* pack_cu.h has these for a .cu file */
#define CULI_DECLARE_FOR_CU(name, text)
#define CULI_PACK(list, name) \
    (::culi_declared_kernels::CULI_IF_VALUE(name) name) CULI_IF_NAME(name).CULI_CALL(list, #name)
#endif

#endif

/* ======== core/declaring/export.h: Publishing a kernel or a variable from its .cu file.
 *
 * An export holds the kernel's address, this file's view of its signature, and culi_execute as this binary
 * has it. Through that function, a launch from any binary reaches the copy of cudart that knows the kernel by
 * that address. */

/* launching/ defines these two entries. They are declared here, since a file may lack that folder. */
#define culi_execute CULI_ENTRY_NAME(execute)
#define culi_execute_chevrons CULI_ENTRY_NAME(execute_chevrons)

#ifdef __CUDACC__

CULI_DECLARED cudaError_t culi_execute(const culi_command *);
CULI_DECLARED cudaError_t culi_execute_chevrons(const culi_command *);

namespace {
namespace culi CULI_LOCAL {

/* These stand for a body and for an argument in code that never runs. */
[[noreturn]] inline void culi_never() { abort(); }
template <class P> P &culi_unreached() { culi_never(); }

/* This is type_code under a name with our prefix, as a macro needs. */
template <class T> struct culi_type_code : type_code<T> {};

} // namespace culi CULI_LOCAL
} // namespace

/* Initialising a pointer of the declared type picks the overload, and checks the signature. Only chevrons can
 * tell a kernel from a host function, so there is a pair of them, which never runs. */
#define CULI_EXPORT(name, ...) CULI_EXPORT_(name, __VA_ARGS__)
#define CULI_EXPORT_(name, ...)                                                                \
    extern "C++" template <class... culi_parameters>                                           \
    static void culi_chevrons_of_##name(void (*)(culi_parameters...)) {                        \
        __VA_ARGS__<<<1, 1>>>(::culi::culi_unreached<culi_parameters>()...);                   \
    }                                                                                          \
    CULI_LEAVE_SIGNATURE(name, ::culi::culi_type_code, culi_type_of_##name)                    \
    extern "C" CULI_PROTECTED CULI_GETTER(name);                                               \
    extern "C" CULI_GETTER(name) {                                                             \
        constexpr culi_type_of_##name *culi_address = __VA_ARGS__;                             \
        static const culi_export culi_own = {                                                  \
            reinterpret_cast<const void *>(culi_address), nullptr, 0,                          \
            ::culi::culi_typed<culi_type_of_##name>::culi_declared_signature(), culi_execute}; \
        CULI_HIDE(culi_address);                                                               \
        if (false)                                                                             \
            culi_chevrons_of_##name(culi_address);                                             \
        return &culi_own;                                                                      \
    }                                                                                          \
    static_assert(true, "takes the semicolon")

#define CULI_EXPORT_SYMBOL(name)                                                    \
    extern "C" CULI_PROTECTED const void *CULI_SYMBOL(name)(void) {                 \
        CULI_HIDE_VARIABLE(&name);                                                  \
        return const_cast<const void *>(static_cast<const volatile void *>(&name)); \
    }                                                                               \
    static_assert(true, "takes the semicolon")

#endif

/* ======== core/declaring/by_chevrons.h: Launches in a .cu file that may need the compiler's own chevrons.
 *
 * A template whose arguments are deduced, or an overloaded name, has no one address. And a launch by address
 * would lose a default argument or a parameter's destructor. For these, pack_cu.h writes three lambdas round
 * the user's kernel:
 *
 *     Chevrons   launches it with any config and any arguments.
 *     Accepts    is never called, but can be called with just those arguments that its chevrons accept.
 *     Calls      is the same for a plain call, without chevrons.
 *
 * The classes here stand where a culi_typed would. Their command holds the first lambda in place of a kernel,
 * and unknown_address.h calls it. */

#if defined(__CUDACC__) && (__cplusplus >= 201402L || defined(_MSC_VER))

/* This is an argument that a parameter of type P accepts, unless the parameter's type is deduced. */
template <class P> struct culi_undeducible {
    culi_undeducible(const culi_undeducible &) = delete;
    operator P() const;
};

/* This stands for an argument of type A in a trial call. It converts to whatever A does, except to P. If A is
 * an integer it converts to pointers too, since the user may have written a literal 0. */
template <class A, class P> struct culi_all_but {
    template <class Other,
              class = std::enable_if_t<(std::is_convertible<A, Other>::value ||
                                        (std::is_integral<A>::value && std::is_pointer<Other>::value)) &&
                                       !std::is_same<Other, P>::value>>
    operator Other() const;
};

/* This is an integer that a pointer accepts too. */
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

/* A literal 0 or NULL converts to a pointer. But once a template has passed it on, it is a mere int or long,
 * and no longer does. as_literal gives such an argument that conversion back, for a trial. */
template <class A> constexpr bool may_be_null = std::is_same<A, int>::value || std::is_same<A, long>::value;
template <class A> using as_literal = std::conditional_t<may_be_null<A>, culi_maybe_null<A>, A>;

CULI_OUT_OF_LINE cudaError_t launch_chevrons(launcher &own, culi_chevrons chevrons) {
    static const culi_export no_address = {nullptr, nullptr, 0, {}, culi_execute_chevrons};
    void *value = &chevrons;
    own.kernel = {&no_address, nullptr, {}, "", CULI_PARAMETER_LIST};
    return own.launch(&value);
}

/* This has what needs both the arguments' types and their indices. */
template <class Indices, class... A> struct indexed_arguments;
template <size_t... Index, class... A> struct indexed_arguments<std::index_sequence<Index...>, A...> {
    /* This says whether the kernel accepts the argument at `At` as an integer, while each other integer may
     * pass for a null pointer. If it does not, that argument was a null pointer. */
    template <class Accepts, size_t At>
    using takes_as_it_is = can_call<Accepts, std::conditional_t<Index == At, A, as_literal<A>>...>;

    /* These turn an integer that was a null pointer into nullptr, and note if it is not 0 after all. */
    template <class T> static T &restore(T &value, bool &, std::false_type /* was_null */) { return value; }
    template <class T> static std::nullptr_t restore(T &value, bool &loses_integer, std::true_type) {
        loses_integer |= value != 0;
        return nullptr;
    }

    template <class Accepts, class Launch>
    static cudaError_t launch_with_nulls(Launch &launch, A &...values) {
        return launch.launch(restore(
            values, launch.loses_integer,
            std::integral_constant<bool, may_be_null<A> && !takes_as_it_is<Accepts, Index>::value>())...);
    }

    /* The first address is that of the Chevrons, and the arguments' follow. */
    template <class Chevrons>
    static void call_chevrons(void *const *addresses, const cudaLaunchConfig_t *config) {
        Chevrons &chevrons = *static_cast<Chevrons *>(addresses[0]);
        chevrons(config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream,
                 object_at<std::remove_reference_t<A>>(addresses[Index + 1])...);
    }
};
template <class... A> using arguments = indexed_arguments<std::index_sequence_for<A...>, A...>;

/* This takes any arguments, and gives them to the chevrons. */
template <class Accepts, class Chevrons> struct always_by_chevrons {
    Chevrons chevrons;
    launcher own;
    bool loses_integer; /* an integer that is not 0 was taken for a null pointer */

    template <class Config>
    always_by_chevrons &culi_with_config(const char *file, size_t line, const char *name,
                                         const Config &config) {
        static_assert(
            !std::is_same<Config, auto_config>::value,
            "CUDA_BLOCK_AUTO needs the kernel's address: give all its template arguments, or cast an "
            "overload to its type");
        static_assert(std::is_base_of<cuda_launch_config, Config>::value, "a config needs parentheses");
        own.place(file, line, name, &config);
        return *this;
    }

    template <class... A> cudaError_t launch(A &&...values) {
        void *addresses[] = {&chevrons, culi_address_of(values)...};
        return launch_chevrons(own,
                               {arguments<A...>::template call_chevrons<Chevrons>, addresses, loses_integer});
    }

    template <class... A, std::enable_if_t<can_call<Accepts, A...>::value, int> = 0>
    cudaError_t culi_launch_with(A &&...values) {
        return launch(values...);
    }
    template <class... A, std::enable_if_t<!can_call<Accepts, A...>::value, int> = 0>
    cudaError_t culi_launch_with(A &&...values) {
        return arguments<A...>::template launch_with_nulls<Accepts>(*this, values...);
    }
};

/* This launches a typed kernel, unless its `Rule` says that chevrons may do otherwise with the arguments. */
template <class Rule, class Typed, class Chevrons> struct perhaps_by_chevrons : Typed {
    Chevrons chevrons;
    perhaps_by_chevrons(const Typed &typed, Chevrons given) : Typed(typed), chevrons(given) {}

    perhaps_by_chevrons &culi_with_config(const char *file, size_t line, const char *name,
                                          const culi_config_needs_parentheses &config) {
        this->own.place(file, line, name, &config);
        return *this;
    }

    using Typed::culi_launch_with;
    template <class... A, class = std::enable_if_t<Rule::template needs_chevrons<A...>::value>>
    cudaError_t culi_launch_with(A &&...values) {
        return always_by_chevrons<typename Rule::accepts, Chevrons>{chevrons, this->own, false}
            .culi_launch_with(static_cast<A &&>(values)...);
    }
};

template <class Rule, class Typed, class Chevrons>
perhaps_by_chevrons<Rule, Typed, Chevrons> with_rule(const Typed &typed, Chevrons chevrons) {
    return {typed, chevrons};
}

/* ---- The rules ----
 *
 * A rule's needs_chevrons<A...> says whether a perhaps_by_chevrons must use the chevrons. A is the arguments'
 * types, and P is the typed kernel's parameters. */

template <bool Value> using truth = std::integral_constant<bool, Value>;
template <class A, class P> using is_exact = std::is_same<std::decay_t<A>, P>;

/* This is for a kernel with one address. Chevrons launch something else if the arguments are fewer or more
 * than its parameters. They also do if an argument overrides a template's default: for `template <int Size,
 * class T = float> k(T)`, the address of k<4> takes a float, but chevrons given a double launch k<4, double>.
 *
 * To find both cases, a trial call replaces each argument that needs a conversion with a culi_undeducible.
 * The chevrons are needed if that call does not compile, while one with the parameters' own types does. */
template <class Accepts, class Typed> struct unless_address_agrees;
template <class Accepts, class... P> struct unless_address_agrees<Accepts, culi_typed<void(P...)>> {
    typedef Accepts accepts;
    template <class A, class Parameter>
    using disguised =
        std::conditional_t<is_exact<A, Parameter>::value, Parameter, const culi_undeducible<Parameter> &>;
    template <class... A> static can_call<Accepts, disguised<A, P>...> agrees(int);
    template <class... A> static std::false_type agrees(long);

    template <bool AllAreExact, class... A> struct verdict : std::false_type {};
    template <class... A>
    struct verdict<false, A...> : truth<!decltype(agrees<A...>(0))::value && can_call<Accepts, P...>::value> {
    };
    template <class... A>
    using needs_chevrons = verdict<std::is_same<void(std::decay_t<A>...), void(P...)>::value, A...>;
};

/* This is for a declared name that is also functions of other types. Chevrons launch one of those if it
 * accepts the arguments.
 *
 * A host function that accepts them counts too. nvcc's host compiler resolves the name again, cannot tell a
 * kernel from a host function, and so would call that function. Sending the launch to the chevrons makes it a
 * compile error instead. */
template <class Probes> struct if_accepted {
    typedef typename Probes::accepts accepts;
    template <class... A>
    struct is_accepted
        : truth<can_call<accepts, A...>::value || can_call<typename Probes::calls, A...>::value> {};
    template <class... A>
    struct needs_chevrons : truth<is_accepted<A...>::value || is_accepted<as_literal<A>...>::value> {};
};

/* This is for a declared name that is also a template. Only arguments of just the declared types are sure to
 * choose the declared instance. */
template <class Probes, class Typed> struct unless_exact;
template <class Probes, class... P> struct unless_exact<Probes, culi_typed<void(P...)>> {
    typedef typename Probes::accepts accepts;
    template <class... A>
    struct needs_chevrons : truth<!std::is_same<void(std::decay_t<A>...), void(P...)>::value &&
                                  if_accepted<Probes>::template needs_chevrons<A...>::value> {};
};

/* This is for a declared name that is overloaded. Another overload can win only if it has another type for an
 * argument that needs a conversion. So each such argument in turn is replaced by one that converts to
 * anything but its declared type. */
template <class Probes, class Typed> struct if_another_overload_accepts;
template <class Probes, class... P> struct if_another_overload_accepts<Probes, culi_typed<void(P...)>> {
    typedef typename Probes::accepts accepts;
    typedef if_accepted<Probes> any_overload;

    template <class Indices, class... A> struct verdict;
    template <size_t... Index, class... A> struct verdict<std::index_sequence<Index...>, A...> {
        template <size_t At, class Stranger>
        using accepts_at =
            typename any_overload::template needs_chevrons<std::conditional_t<Index == At, Stranger, A>...>;
        static constexpr bool value =
            !none_of<(!is_exact<A, P>::value && accepts_at<Index, culi_all_but<A, P>>::value)...>::value;
    };

    template <class... A>
    struct needs_chevrons
        : std::conditional_t<sizeof...(A) == sizeof...(P), verdict<std::index_sequence_for<A...>, A...>,
                             typename any_overload::template needs_chevrons<A...>> {};
};

} // namespace culi CULI_LOCAL
} // namespace

#endif

/* ======== core/declaring/kernel_kind.h: Finds out at compile time what the kernel of a launch in a .cu file is.
 *
 * It may be any expression: a function, a pointer, a template, several overloads, or a declared name that is
 * also any of those. C++ cannot name the type of an overloaded name, but it can pass the name to a function.
 * So the expression is given to a table of overloads, which we call a classifier, and the overload that takes
 * it tells its kind.
 *
 * pack_cu.h reads the expression with `using namespace culi_declared_kernels`. A declared name is therefore
 * always overloaded with the function that pack_cxx.h has put there, which we call its getter. */

#ifdef __CUDACC__

namespace {
namespace culi CULI_LOCAL {

/* ---- Finding a declaration ---- */

/* A macro cannot paste an expression into a name, so a declaration is found by the hash of the kernel's text.
 * What is plainly no identifier has the hash 0. */
constexpr bool ends_identifier(char c) { return c == ' ' || c == '<' || c == '('; }
constexpr uint64_t hash_from(const char *name, uint64_t sum);
constexpr uint64_t hash_on(const char *name, uint64_t sum) {
    return ends_identifier(*name)
               ? 0
               : hash_from(name + 1, (sum ^ static_cast<unsigned char>(*name)) * 0x100000001B3u);
}
constexpr uint64_t hash_from(const char *name, uint64_t sum) { return *name ? hash_on(name, sum) : sum; }
constexpr uint64_t culi_hash(const char *name) { return hash_from(name, 0xCBF29CE484222325u); }

/* CUDA_KERNEL specialises culi_by_hash for the hash of its name. Its culi_declaration is then a
 * culi_declared, which has the kernel's type and its getter. For any other hash it is not_declared. */
struct not_declared {};
template <class Function> using getter = culi_typed<Function> (*)(culi_placeholder);
template <class Function, getter<Function> Get> struct culi_declared {};
template <uint64_t Hash> struct culi_by_hash {
    typedef not_declared culi_declaration;
};

/* ---- The classifier ---- */

enum class kernel_kind {
    one_address,             /* it has one address, and the launch has an argument for each parameter */
    one_address_perhaps,     /* it has one address, but the count differs, or it has template arguments */
    no_address,              /* it is overloaded, or its template arguments must be deduced */
    declared_only,           /* it is declared, and is nothing else */
    declared_and_defined,    /* it is declared, and is also one function of the declared type */
    declared_and_overloaded, /* it is declared, and is also several functions, one of that type */
    declared_and_template,   /* likewise, but there is a template among them */
    declared_and_other       /* it is declared, and is also functions of other types only */
};
template <kernel_kind Value> using is = std::integral_constant<kernel_kind, Value>;
template <bool Condition> using only_if = typename std::enable_if<Condition>::type;

/* Each overload has one of these as its second parameter, and is given the classifier itself there. Of those
 * that can take the expression, the one with the highest rank wins. */
template <int Level> struct rank : rank<Level - 1> {};
template <> struct rank<0> {};

/* `Count` is the number of the launch's arguments, or -1 if the kernel has template arguments. If no overload
 * takes the expression, it has no address. */
template <class Declaration, int Count> struct culi_classifier : rank<5> {
    template <class... P, class = only_if<are_bytes<shape_of<P>...>::value>>
    static is<Count == int(sizeof...(P)) ? kernel_kind::one_address : kernel_kind::one_address_perhaps>
    culi_kind_of(void (*)(P...), rank<0>);
    template <class Value, class = typename Value::culi_function>
    static is<kernel_kind::one_address> culi_kind_of(const Value &, rank<0>);
};

/* For a name that was declared as `k(int)`, these find:
 *
 *     rank 5   only `void k(int)` beside the getter
 *     rank 4   the getter alone
 *     rank 3   `void k(int)` and, say, `void k(double)`
 *     rank 2   `template <class T> void k(T)`
 *     rank 1   `void k(double)` only
 *
 * The first three rely on a rule of C++: a type is deduced from an overloaded name only if no template has
 * that name, and just one of its functions fits the pattern. If none of the five fits, something in an inner
 * scope hides the declaration, and the overloads above apply. */
template <class... Declared, getter<void(Declared...)> Get, int Count>
struct culi_classifier<culi_declared<void(Declared...), Get>, Count> : culi_classifier<not_declared, Count> {
    typedef void function(Declared...);

    template <class... P, class = only_if<std::is_same<void(P...), function>::value>>
    static is<kernel_kind::declared_and_defined> culi_kind_of(void (*)(P...), rank<5>);

    template <class Result, class... P,
              class = only_if<std::is_same<Result (*)(P...), getter<function>>::value>>
    static is<kernel_kind::declared_only> culi_kind_of(Result (*)(P...), rank<4>);

    template <class Result, class = only_if<std::is_void<Result>::value>>
    static is<kernel_kind::declared_and_overloaded> culi_kind_of(Result (*)(Declared...), rank<3>);

    static is<kernel_kind::declared_and_template> culi_kind_of(function *, rank<2>);
    static is<kernel_kind::declared_and_other> culi_kind_of(getter<function>, rank<1>);
    using culi_classifier<not_declared, Count>::culi_kind_of;
};

} // namespace culi CULI_LOCAL
} // namespace

/* This is the declaration that a launch's kernel names, or else not_declared. `kernel` is in parentheses,
 * since it may hold commas. */
#define CULI_DECLARATION_OF(kernel) \
    ::culi::culi_by_hash<::culi::culi_hash(CULI_TEXT_ kernel)>::culi_declaration

#endif

/* ======== core/declaring/pack_cu.h: Packing a launch in a .cu file, where it must start the kernel that chevrons would start.
 *
 * There the kernel may be any expression, and need not be declared. The macro cannot know what it is, so it
 * wraps it in generic lambdas, and lets templates find out. Only the lambdas that a launch turns out to need
 * are instantiated. So
 *
 *     CUDA_LAUNCH_TRY(scale, (4, 256), 2.0, x)
 *
 * comes to
 *
 *     culi_chooser<...>::culi_choose(
 *         lambdas that ask what `scale` is, and which arguments its chevrons accept,
 *         [&](auto finder) { return finder.culi_find(scale, "(4, 256), 2.0, x"); },
 *         [&](config, auto &...arguments) { scale<<<config>>>(arguments...); })
 *     .culi_with_config("main.cu", 12, "scale", culi_make_config(4, 256))
 *     .culi_launch_with(2.0, x)
 *
 * The chooser returns one of three objects:
 *
 * - Usually, the kernel has one address, and it is a culi_typed of pack_cxx.h.
 * - If it has no one address, it is an always_by_chevrons.
 * - If the answer depends on the arguments, it is a perhaps_by_chevrons.
 *
 * A declared kernel need not be defined in this file. So the expression is read with `using namespace
 * culi_declared_kernels`, and its name then always means something. The declared kernel's export is launched
 * only if chevrons would find nothing else under that name. */

#ifdef __CUDACC__

namespace {
namespace culi CULI_LOCAL {

/* culi_has_array returns whether a parameter list holds `x[`, as opposed to `(*x)[`. It halves the text, to
 * keep the recursion shallow. ends_name is given the character before a bracket, and returns whether a name
 * ends there. */
constexpr bool ends_name(const char *last) {
    return *last == ' ' ? ends_name(last - 1) : *last != ')' && *last != ']';
}
constexpr bool culi_has_array(const char *text, size_t size) {
    return size == 1 ? text[1] == '[' && ends_name(text)
                     : culi_has_array(text, size / 2) || culi_has_array(text + size / 2, size - size / 2);
}

/* ---- Finders ---- */

/* Each of these has a function culi_find, which makes a culi_typed of the kernel's expression. Its second
 * argument is the text of the launch's config and arguments. */

/* This takes what has one address: a kernel, a pointer to one, or a value of a CUDA_KERNEL_TYPE. One export
 * stands for all the kernels of a type, and the command has the address. */
struct address_finder {
    template <class... P>
    static CULI_NOT_INLINED culi_typed<void(P...)> culi_find(void (*kernel)(P...), const char *labels) {
        static const culi_export any = {nullptr, nullptr, 0, described<false, P...>::signature(),
                                        culi_execute};
        return {{{&any, reinterpret_cast<const void *>(kernel), any.signature, labels, CULI_ARGUMENT_LIST},
                 {},
                 nullptr}};
    }
    template <class Value>
    static culi_typed<typename Value::culi_function> culi_find(const Value &value, const char *) {
        return culi_declared_kernels::culi_of_value(value);
    }
};

/* This takes a declared name that is also a kernel of the declared type. If that kernel is the exported one,
 * the export is used, since it has the other file's signature. */
template <class Function, getter<Function> Get> struct declared_address_finder {
    static CULI_NOT_INLINED culi_typed<Function> culi_find(Function *kernel, const char *labels) {
        const culi_typed<Function> declared = Get({});
        if (declared.own.kernel.exported->handle == reinterpret_cast<const void *>(kernel))
            return declared;
        return address_finder::culi_find(kernel, labels);
    }
};

#if __cplusplus >= 201402L || defined(_MSC_VER)

/* ---- Probes ---- */

/* This holds the types of three lambdas that are never called. `Classify` gives the kernel's expression to a
 * classifier. The other two are the Accepts and the Calls of by_chevrons.h. */
template <class Classify, class Accepts, class Calls> struct probes {
    typedef Classify classify;
    typedef Accepts accepts;
    typedef Calls calls;
};
template <class Classify, class Accepts, class Calls>
probes<Classify, Accepts, Calls> culi_probes(Classify, Accepts, Calls) {
    return {};
}

/* The type that this returns is the classifier's verdict, or no_address if none of its overloads fits. */
template <class Classify, class Classifier>
auto answer(int) -> decltype(std::declval<Classify>()(Classifier()));
template <class Classify, class Classifier> is<kernel_kind::no_address> answer(long);

/* ---- How each kind is launched ---- */

/* Each `make` returns the object that takes the launch's config and arguments. `find` is a lambda that gives
 * the kernel's expression to a finder. */
template <kernel_kind Value, class Declaration> struct launch_of;

template <class Declaration> struct launch_of<kernel_kind::one_address, Declaration> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &find, Chevrons &) {
        return find(address_finder());
    }
};

template <class Declaration> struct launch_of<kernel_kind::one_address_perhaps, Declaration> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &find, Chevrons &chevrons) {
        typedef unless_address_agrees<typename Probes::accepts, decltype(find(address_finder()))> rule;
        return with_rule<rule>(find(address_finder()), chevrons);
    }
};

template <class Declaration> struct launch_of<kernel_kind::no_address, Declaration> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &, Chevrons &chevrons) {
        return always_by_chevrons<typename Probes::accepts, Chevrons>{chevrons, {}, false};
    }
};

template <class Function, getter<Function> Get>
struct launch_of<kernel_kind::declared_only, culi_declared<Function, Get>> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &, Chevrons &) {
        return Get({});
    }
};

/* Only chevrons can tell a kernel from a host function, so here they are compiled, and never run. Of nvcc's
 * passes, one is enough. */
template <class... P, getter<void(P...)> Get>
struct launch_of<kernel_kind::declared_and_defined, culi_declared<void(P...), Get>> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &find, Chevrons &chevrons) {
#if defined(__CUDA_ARCH__) || !defined(__NVCC__)
        if (false)
            chevrons(1, 1, 0, nullptr, culi_unreached<P>()...);
#endif
        (void)chevrons;
        return find(declared_address_finder<void(P...), Get>());
    }
};

template <class Declaration> struct launch_of<kernel_kind::declared_and_overloaded, Declaration> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &find, Chevrons &chevrons) {
        const auto typed =
            launch_of<kernel_kind::declared_and_defined, Declaration>::template make<Probes>(find, chevrons);
        return with_rule<if_another_overload_accepts<Probes, std::decay_t<decltype(typed)>>>(typed, chevrons);
    }
};

template <class Declaration> struct launch_of<kernel_kind::declared_and_template, Declaration> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &find, Chevrons &chevrons) {
        const auto typed =
            launch_of<kernel_kind::declared_and_defined, Declaration>::template make<Probes>(find, chevrons);
        return with_rule<unless_exact<Probes, std::decay_t<decltype(typed)>>>(typed, chevrons);
    }
};

template <class Function, getter<Function> Get>
struct launch_of<kernel_kind::declared_and_other, culi_declared<Function, Get>> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &, Chevrons &chevrons) {
        return with_rule<if_accepted<Probes>>(Get({}), chevrons);
    }
};

/* ---- Choosing ---- */

/* `GetProbes` is a lambda that returns the probes. */
template <class Declaration, bool MayUseThis, int Count> struct culi_chooser {
    template <class GetProbes, class Find, class Chevrons>
    static auto culi_choose(GetProbes, Find find, Chevrons chevrons) {
        typedef decltype(std::declval<GetProbes>()(0)) probes;
        typedef decltype(answer<typename probes::classify, culi_classifier<Declaration, Count>>(0)) kind;
        return launch_of<kind::value, Declaration>::template make<probes>(find, chevrons);
    }
};

/* nvcc takes `this` in a lambda's return type for the lambda itself, so an expression that may use it cannot
 * be classified. A member or a call has one address anyway. */
template <class Declaration, int Count> struct culi_chooser<Declaration, true, Count> {
    template <class GetProbes, class Find, class Chevrons>
    static auto culi_choose(GetProbes, Find find, Chevrons) {
        return find(address_finder());
    }
};

/* Returns whether a text contains a part. A character that breaks a match does not start the next one, so
 * "this-" is not found in "tthis-". That is enough for a keyword and for a single character. */
constexpr bool culi_contains(const char *text, const char *part) {
    size_t matched = 0;
    for (; *text && part[matched]; text++)
        matched = *text == part[matched] ? matched + 1 : 0;
    return !part[matched];
}

/* Returns whether a kernel's text has `this->`, or is a call, which may be of a member function. */
template <size_t Size> constexpr bool culi_may_use_this(const char (&text)[Size]) {
    const bool is_call = text[0] != '(' && text[Size - 2] == ')';
    return is_call || culi_contains(text, "this-");
}

/* The launch's arguments stay outside these lambdas, since nvcc allows no extended lambda inside them. The
 * probes stand in a lambda of their own that is never called, since Clang cannot name a function whose type
 * holds chevrons. They are mutable, or nvcc would take `this` for const in them. */
/* clang-format off */
#define CULI_FIND(kernel, labels, count)                                                                   \
    ::culi::culi_chooser<CULI_DECLARATION_OF(kernel), ::culi::culi_may_use_this(CULI_TEXT_ kernel),        \
                         ::culi::culi_contains(CULI_TEXT_ kernel, "<") ? -1 : count>::culi_choose(         \
        [&](auto) {                                                                                        \
            return ::culi::culi_probes(                                                                    \
                [&](auto culi_judge) mutable                                                               \
                    -> decltype(culi_judge.culi_kind_of(kernel, culi_judge)) {                             \
                    CULI_MENTION(kernel) ::culi::culi_never();                                             \
                },                                                                                         \
                [&](auto &&...culi_values) mutable -> decltype(kernel<<<1, 1>>>(culi_values...)) {},       \
                CULI_IF_ANY_DECLARED([&](auto &&...culi_values) mutable                                    \
                                         -> decltype(void(kernel(culi_values...))) {}, 0));                \
        },                                                                                                 \
        [&](auto culi_finder) { return culi_finder.culi_find(kernel, labels); },                           \
        [&](dim3 culi_grid, dim3 culi_block, size_t culi_shared, cudaStream_t culi_stream,                 \
            auto &...culi_values) {                                                                        \
            _Pragma("GCC diagnostic push") CULI_ALLOW_NARROWING                                            \
            kernel<<<culi_grid, culi_block, culi_shared, culi_stream>>>(culi_values...);                   \
            _Pragma("GCC diagnostic pop")                                                                  \
        })
/* clang-format on */

#else

/* C++11 has no generic lambdas, and so no launch by chevrons. The expression is classified at once, and its
 * kind picks a finder. */
template <kernel_kind Value, class Declaration> struct culi_finder_for : address_finder {
    static_assert(Value == kernel_kind::one_address || Value == kernel_kind::one_address_perhaps,
                  "a declared name that is overloaded needs C++14: use that, or launch a kernel value");
};
template <class Function, getter<Function> Get>
struct culi_finder_for<kernel_kind::declared_only, culi_declared<Function, Get>> {
    static culi_typed<Function> culi_find(getter<Function> get, const char *) { return get({}); }
};
template <class Function, getter<Function> Get>
struct culi_finder_for<kernel_kind::declared_and_defined, culi_declared<Function, Get>>
    : declared_address_finder<Function, Get> {};

template <class Answer, class Declaration> using culi_finder = culi_finder_for<Answer::value, Declaration>;

#define CULI_FIND(kernel, labels, count) CULI_FIND_IN(kernel, labels, CULI_DECLARATION_OF(kernel))
#define CULI_FIND_IN(kernel, labels, declaration)                                       \
    ::culi::culi_finder<decltype(::culi::culi_classifier<declaration, 0>::culi_kind_of( \
                            kernel, ::culi::culi_classifier<declaration, 0>())),        \
                        declaration>::culi_find(kernel, labels)

#endif

} // namespace culi CULI_LOCAL
} // namespace

/* This is the part of CUDA_KERNEL that only a .cu file has. The function is an overload of the kernel's
 * getter, and is never called. It makes nvcc put off judging chevrons on the name until it has their
 * arguments. */
#define CULI_DECLARE_FOR_CU(name, text)                                                                     \
    namespace culi_declared_kernels {                                                                       \
    CULI_STATIC int(name)(::culi::culi_placeholder, int, ...) { return 0; }                                 \
    }                                                                                                       \
    static_assert(!::culi::culi_has_array(text, sizeof text - 1), "C cannot pack x[]: write *x");           \
    template <> struct culi::culi_by_hash<::culi::culi_hash(#name)> {                                       \
        typedef ::culi::culi_declared<culi_type_of_##name, ::culi_declared_kernels::name> culi_declaration; \
    };

/* A kernel that the user has put in parentheses is not looked for among the declared ones. */
#define CULI_PACK_AMONG_DECLARED(list, ...) \
    CULI_PACK_IN(CULI_IF_PAREN(CULI_FIRST(__VA_ARGS__), CULI_SAME, CULI_AMONG_DECLARED), list, __VA_ARGS__)
#define CULI_PACK_IN(scope, list, ...) \
    scope(CULI_FIND((__VA_ARGS__), CULI_TEXT_ list, CULI_COUNT list - 1)).CULI_CALL(list, #__VA_ARGS__)
#define CULI_AMONG_DECLARED(...)                 \
    [&] {                                        \
        using namespace ::culi_declared_kernels; \
        return __VA_ARGS__;                      \
    }()

/* While no kernel is declared, a launch is simpler. The pass that compiles device code has then only to learn
 * which kernels are used, which plain chevrons tell it. */
#ifdef __CUDA_ARCH__
#define CULI_PACK_UNDECLARED(list, ...) CULI_PLAIN_CHEVRONS((__VA_ARGS__), list)
#define CULI_PLAIN_CHEVRONS(kernel, list)                                              \
    ((void)CULI_CONFIGURED(CULI_CONFIG, (CULI_FIRST list)),                            \
     kernel<<<1, 1>>>(CULI_IF_ONE(CULI_NOTHING, CULI_ARGUMENTS, CULI_SAME list) list), \
     culi_result(cudaSuccess))
#else
#define CULI_PACK_UNDECLARED(list, ...) CULI_PACK_IN(CULI_SAME, list, __VA_ARGS__)
#endif

#define CULI_PACK(list, ...) \
    CULI_IF_ANY_DECLARED(CULI_PACK_AMONG_DECLARED, CULI_PACK_UNDECLARED)(list, __VA_ARGS__)

#endif

#endif /* CUDA_LAUNCH_H */

/* The rest gives commands to cudart. A file needs it only if it owns kernels: as a .cu file does, or through
 * a companion header, which defines CULI_COMPANION. */
#if !defined(CULI_HAS_LAUNCHING) && (defined(CULI_COMPANION) || defined(CUDA_LAUNCH_IMPLEMENTATION) || \
                                     (defined(__CUDACC__) && CULI_DEFINES_ENTRIES))
#define CULI_HAS_LAUNCHING

/* ======== core/base/lock.h: A mutex. One that is all zeros is unlocked, so a static one needs no initialiser. */

#ifdef _MSC_VER

/* This is Windows' SRWLOCK. The functions are declared as <windows.h> declares them, which is not ours to
 * include. */
typedef void *culi_mutex;
struct _RTL_SRWLOCK;
CULI_EXTERN __declspec(dllimport) void __stdcall AcquireSRWLockExclusive(struct _RTL_SRWLOCK *);
CULI_EXTERN __declspec(dllimport) void __stdcall ReleaseSRWLockExclusive(struct _RTL_SRWLOCK *);
CULI_FUNCTION void culi_lock(culi_mutex *mutex) { AcquireSRWLockExclusive((struct _RTL_SRWLOCK *)mutex); }
CULI_FUNCTION void culi_unlock(culi_mutex *mutex) { ReleaseSRWLockExclusive((struct _RTL_SRWLOCK *)mutex); }

#else

#include <pthread.h>
typedef pthread_mutex_t culi_mutex;
CULI_FUNCTION void culi_lock(culi_mutex *mutex) { (void)pthread_mutex_lock(mutex); }
CULI_FUNCTION void culi_unlock(culi_mutex *mutex) { (void)pthread_mutex_unlock(mutex); }

#endif

/* ======== core/base/driver.h: The few things that only the driver can be asked, or that it answers without touching cudart's last error.
 *
 * The program need not link with the driver, since cudart hands out its functions. Its header cannot be
 * included either, since many projects have a cuda.h of their own. The types that are needed are therefore
 * copied here, and the test batch.driver_types compares them with the originals. The driver's status codes
 * are cudart's. */

/* These three stand side by side in several of the driver's records. */
struct culi_sizes {
    dim3 grid, block;
    unsigned shared;
};

/* This is the driver's CUDA_KERNEL_NODE_PARAMS. Either `addresses` or `extra` gives the arguments. */
struct culi_node_parameters {
    void *function;
    struct culi_sizes sizes;
    void **addresses;
    void **extra;
    void *kernel;
    void *context;
};

/* These are the driver's CU_FUNC_ATTRIBUTE_*. */
enum {
    CULI_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CULI_CLUSTER_SIZE_MUST_BE_SET = 10,
    CULI_REQUIRED_CLUSTER_WIDTH = 11
};

/* Each member has the driver's name for the function, without its `cu`. */
struct culi_driver_calls {
    cudaError_t(CUDARTAPI *CtxGetCurrent)(void **context);
    cudaError_t(CUDARTAPI *CtxGetDevice)(int *device);
    cudaError_t(CUDARTAPI *CtxGetId)(void *context, unsigned long long *id);
    cudaError_t(CUDARTAPI *DevicePrimaryCtxGetState)(int device, unsigned *flags, int *active);
    cudaError_t(CUDARTAPI *DevicePrimaryCtxRetain)(void **context, int device);
    cudaError_t(CUDARTAPI *DevicePrimaryCtxRelease)(int device);
    cudaError_t(CUDARTAPI *KernelGetFunction)(void **function, const void *kernel);
    cudaError_t(CUDARTAPI *FuncGetAttribute)(int *value, int attribute, void *function);
    cudaError_t(CUDARTAPI *FuncSetAttribute)(void *function, int attribute, int value);
    cudaError_t(CUDARTAPI *GraphAddKernelNode)(cudaGraphNode_t *, cudaGraph_t,
                                               const cudaGraphNode_t *dependencies, size_t count,
                                               const struct culi_node_parameters *);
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

/* Looks up each function, and stops at the first that is missing. PointerGetAttributes must stay last, since
 * culi_get_driver takes it as the sign that all have been found. */
CULI_COLD cudaError_t culi_find_driver(struct culi_driver_calls *calls) {
    CULI_PASS(CULI_FROM_DRIVER(calls, CtxGetCurrent));
    CULI_PASS(CULI_FROM_DRIVER(calls, CtxGetDevice));
    CULI_PASS(CULI_FROM_DRIVER(calls, CtxGetId));
    CULI_PASS(CULI_FROM_DRIVER(calls, DevicePrimaryCtxGetState));
    CULI_PASS(CULI_FROM_DRIVER(calls, DevicePrimaryCtxRetain));
    CULI_PASS(CULI_FROM_DRIVER(calls, DevicePrimaryCtxRelease));
    CULI_PASS(CULI_FROM_DRIVER(calls, KernelGetFunction));
    CULI_PASS(CULI_FROM_DRIVER(calls, FuncGetAttribute));
    CULI_PASS(CULI_FROM_DRIVER(calls, FuncSetAttribute));
    CULI_PASS(CULI_FROM_DRIVER(calls, GraphAddKernelNode));
    return CULI_FROM_DRIVER(calls, PointerGetAttributes);
}

/* Gives the driver's functions, which are looked up at the first call that succeeds. */
CULI_COLD cudaError_t culi_get_driver(const struct culi_driver_calls **driver) {
    static struct culi_driver_calls calls;
    static culi_mutex mutex;
    culi_lock(&mutex);
    const cudaError_t status = calls.PointerGetAttributes ? cudaSuccess : culi_find_driver(&calls);
    culi_unlock(&mutex);
    if (status == cudaSuccess)
        *driver = &calls;
    return status;
}

/* This is a context of the driver's. After cudaDeviceReset, a device's context has the same handle and
 * another id. */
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
    if (driver->DevicePrimaryCtxGetState(device, &flags, &active) != cudaSuccess || !active)
        return 0;
    if (driver->DevicePrimaryCtxRetain(&handle, device) != cudaSuccess)
        return 0;
    (void)driver->CtxGetId(handle, &id);
    (void)driver->DevicePrimaryCtxRelease(device);
    return id;
}

/* Returns whether a context has been destroyed. Its graphs and events end with it, and touching one after
 * that crashes. Only the current context and the devices' primary ones can be asked about safely, so any
 * other counts as gone. */
CULI_COLD int culi_is_gone(const struct culi_driver_calls *driver, struct culi_context context) {
    return culi_current_context(driver).id != context.id &&
           culi_primary_context_id(driver, context.device) != context.id;
}

/* ======== core/launching/plan.h: A plan: a command on its way to cudart.
 *
 * It starts as a copy of the config. Each later step may fill in more of it, or refuse the launch with a
 * cause. A failure that leaves no cause is explained afterwards. */

/* A config has up to 16 raw attributes, and each of its four options may become one more. */
enum { CULI_MAX_RAW_ATTRIBUTES = 16, CULI_MAX_ATTRIBUTES = CULI_MAX_RAW_ATTRIBUTES + 4 };

struct culi_plan {
    const struct culi_command *command;

    /* This is the thread's state in the owner's binary. It differs from command->thread if the caller is in
     * another binary. */
    struct culi_thread *owner_thread;

    const void *handle;                                  /* NULL for a launch by chevrons */
    cudaLaunchConfig_t launch;                           /* the config, as far as it has been resolved */
    cudaLaunchAttribute attributes[CULI_MAX_ATTRIBUTES]; /* what launch.attrs points to */
    int is_empty;  /* a count of CUDA_GRID_FOR is 0, so there is nothing to launch */
    char *message; /* the caller's, once the launch has been refused with a cause; otherwise NULL */
};

CULI_FUNCTION void culi_start_plan(struct culi_plan *plan, const struct culi_command *command) {
    const struct culi_kernel *kernel = &command->kernel;
    CULI_INVARIANT(command->stream && command->thread);
    plan->command = command;
    plan->owner_thread = culi_this_thread();
    plan->handle = kernel->handle ? kernel->handle : kernel->exported->handle;
    plan->launch.gridDim = command->config->grid;
    plan->launch.blockDim = command->config->block;
    plan->launch.dynamicSmemBytes = command->config->shared;
    plan->launch.stream = command->stream;
    plan->launch.attrs = NULL;
    plan->launch.numAttrs = 0;
    plan->is_empty = 0;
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

/* Gives the driver's handle of the plan's kernel, in the current context. */
CULI_COLD cudaError_t culi_driver_function(const struct culi_plan *plan,
                                           const struct culi_driver_calls *driver, void **function) {
    if (plan->command->kernel.exported->flags & CULI_IS_OF_MODULE)
        return driver->KernelGetFunction(function, plan->handle);
    cudaFunction_t found = NULL;
    const cudaError_t status = cudaGetFuncBySymbol(&found, plan->handle);
    *function = found;
    return status;
}

/* Returns the plan's last attribute of that kind, whether it came from an option or was raw; or NULL. */
CULI_COLD const cudaLaunchAttributeValue *culi_find_attribute(const struct culi_plan *plan,
                                                              cudaLaunchAttributeID id) {
    for (unsigned i = plan->launch.numAttrs; i > 0; i--)
        if (plan->attributes[i - 1].id == id)
            return &plan->attributes[i - 1].val;
    return NULL;
}

/* Returns a cluster's dimensions, in which an axis of 0 means 1. */
CULI_COLD dim3 culi_cluster_dims(unsigned x, unsigned y, unsigned z) {
    return culi_dim3(x ? x : 1, y ? y : 1, z ? z : 1);
}

/* Returns the cluster that the plan gives, or else `otherwise`. */
CULI_COLD dim3 culi_cluster_or(const struct culi_plan *plan, dim3 otherwise) {
    const cudaLaunchAttributeValue *value = culi_find_attribute(plan, cudaLaunchAttributeClusterDimension);
    return value ? culi_cluster_dims(value->clusterDim.x, value->clusterDim.y, value->clusterDim.z)
                 : otherwise;
}

CULI_COLD double culi_volume(dim3 axes) { return (double)axes.x * axes.y * axes.z; }

/* ======== core/reporting/argument_text.h: A launch's arguments in words, such as `n = 1000, x = 0x7f2c40000000`.
 *
 * An argument's label is cut out of the text that the macro kept: the parameter's name if the kernel is
 * declared, and otherwise the argument as it was written. Where commas make that uncertain, the label is a
 * number. The value is shown as its type code says, or else as bytes. */

/* This is a part of a longer text. */
struct culi_span {
    const char *start, *end;
};

/* Returns whether a character may be part of an identifier. */
CULI_COLD int culi_is_name(char c) {
    const int is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    const int is_beyond_ascii = (c & 0x80) != 0;
    return is_letter || is_beyond_ascii || (c >= '0' && c <= '9') || c == '_' || c == '$';
}

/* Returns the comma, or the end of the text, that ends a list's element. Angle brackets nest in parameters,
 * but not in arguments. */
CULI_COLD const char *culi_element_end(const char *at, enum culi_label_kind kind) {
    const char *opening = kind == CULI_PARAMETER_LIST ? "([{<" : "([{";
    const char *closing = kind == CULI_PARAMETER_LIST ? ")]}>" : ")]}";
    int depth = 0;
    for (; *at && (depth > 0 || *at != ','); at++) {
        if (strchr(opening, *at))
            depth++;
        else if (strchr(closing, *at))
            depth--;
    }
    return at;
}

/* Returns a parameter's name. That is its last word, as in `float *x`, or the last word in the parentheses,
 * as in `float (*rows)[4]`. A parameter of one word, such as `int`, has an empty name. */
CULI_COLD struct culi_span culi_name_in(struct culi_span parameter) {
    const char *pointer = strstr(parameter.start, "(*");
    const char *closing = pointer ? strchr(pointer, ')') : NULL;
    struct culi_span name = parameter;
    if (closing && closing < parameter.end)
        name.end = closing;
    while (name.end > parameter.start && name.end[-1] == ' ')
        name.end--;
    name.start = name.end;
    while (name.start > parameter.start && culi_is_name(name.start[-1]))
        name.start--;
    if (name.start == parameter.start)
        name.start = name.end;
    return name;
}

/* Returns an argument's label, which is empty if the text has another number of elements than the kernel has
 * parameters. */
CULI_COLD struct culi_span culi_label_of(const struct culi_kernel *kernel, size_t index) {
    const enum culi_label_kind kind = kernel->label_kind;
    const struct culi_span none = {kernel->labels, kernel->labels};
    struct culi_span label = none;
    const char *at = kernel->labels;
    size_t count = 0;
    if (kind == CULI_ARGUMENT_LIST) /* its first element is the config */
        at = culi_element_end(at, kind);
    for (; *at; count++) {
        const char *start = at + strspn(at, ", ");
        at = culi_element_end(start, kind);
        if (count == index) {
            label.start = start;
            label.end = at;
        }
    }
    if (count != kernel->signature.count)
        return none;
    return kind == CULI_PARAMETER_LIST ? culi_name_in(label) : label;
}

CULI_COLD void culi_say_label(char *text, const struct culi_kernel *kernel, size_t index) {
    const struct culi_span label = culi_label_of(kernel, index);
    if (label.start < label.end)
        culi_say(text, "%.*s", culi_clip(label.start, (size_t)(label.end - label.start), 60), label.start);
    else
        culi_say(text, "#%zu", index + 1);
}

/* Refuses a launch with a cause that starts with a noun and an argument's label. Returns the message, in
 * which the caller ends the sentence. */
CULI_COLD char *culi_refuse_by_label(struct culi_plan *plan, const char *noun, size_t index) {
    culi_refuse(plan, cudaErrorInvalidValue, "%s ", noun);
    culi_say_label(plan->message, &plan->command->kernel, index);
    return plan->message;
}

CULI_COLD void culi_say_bytes(char *text, const unsigned char *bytes, size_t size) {
    const size_t shown = size < 16 ? size : 16;
    for (size_t i = 0; i < shown; i++)
        culi_say(text, "%c%02x", i ? ' ' : '{', bytes[i]);
    culi_say(text, "%s}", shown < size ? " ..." : "");
}

CULI_COLD void culi_say_value(char *text, struct culi_parameter parameter, const void *address) {
    union {
        unsigned long long integer; /* holds a narrower one too, since CUDA's hosts are little-endian */
        float as_float;
        double as_double;
    } value = {0};
    const int is_number_or_pointer = (parameter.type & ~(unsigned)CULI_NUMBER_SIZE) != 0;
    if (!is_number_or_pointer || parameter.size > sizeof value) {
        culi_say_bytes(text, (const unsigned char *)address, parameter.size);
        return;
    }
    memcpy(&value, address, parameter.size);
    const unsigned long long sign_bit = 1ULL << (parameter.size * 8 - 1);
    if (parameter.type & CULI_POINTER)
        culi_say(text, "%#llx", value.integer);
    else if (parameter.type & CULI_FLOATING && parameter.size == sizeof(float))
        culi_say(text, "%.7g", (double)value.as_float);
    else if (parameter.type & CULI_FLOATING)
        culi_say(text, "%.15g", value.as_double);
    else if (parameter.type & CULI_SIGNED && value.integer & sign_bit)
        culi_say(text, "-%llu", 2 * sign_bit - value.integer);
    else
        culi_say(text, "%llu", value.integer);
}

CULI_COLD void culi_say_arguments(char *text, const struct culi_command *command) {
    const struct culi_signature *signature = &command->kernel.exported->signature;
    for (size_t i = 0; i < signature->count; i++) {
        if (i > 0)
            culi_say(text, ", ");
        culi_say_label(text, &command->kernel, i);
        culi_say(text, " = ");
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it does not tie an array to its count */
        culi_say_value(text, signature->parameters[i], command->values[i]);
    }
}

/* ======== core/launching/debug.h: What CUDA_LAUNCH_DEBUG checks before a launch.
 *
 * The parameters' sizes are compared with those of the compiled kernel, and each pointer among the arguments
 * must lead to memory that the device can reach. What cudart cannot tell is let through. */

#if CUDART_VERSION >= 12040

/* Gives the size of a parameter of the compiled kernel. For an index past the last one, it returns
 * cudaErrorInvalidValue. */
CULI_COLD cudaError_t culi_compiled_size(const struct culi_plan *plan, size_t index, size_t *size) {
    size_t offset = 0;
    cudaError_t status;
    CULI_QUIETLY(status = cudaFuncGetParamInfo(plan->handle, index, &offset, size));
    return status;
}

CULI_COLD cudaError_t culi_refuse_count(struct culi_plan *plan, const char *more_or_fewer) {
    return culi_refuse(plan, cudaErrorInvalidValue,
                       "%zu parameters are declared, but the compiled kernel has %s",
                       plan->command->kernel.signature.count, more_or_fewer);
}

/* Compares the declared parameters with the compiled kernel's, in number and in size. The query that finds
 * the end of the list sets the last error, so nothing is checked while the program has an error to read. */
CULI_COLD cudaError_t culi_check_compiled(struct culi_plan *plan) {
    const struct culi_signature *declared = &plan->command->kernel.signature;
    int driver = 0;
    size_t size = 0;
    if (cudaPeekAtLastError() != cudaSuccess || cudaDriverGetVersion(&driver) != cudaSuccess ||
        driver < 12040)
        return cudaSuccess;
    for (size_t i = 0; i < declared->count; i++) {
        const cudaError_t status = culi_compiled_size(plan, i, &size);
        if (status == cudaErrorInvalidValue)
            return culi_refuse_count(plan, "fewer");
        if (status != cudaSuccess) /* the launch will meet this failure too, and explain it */
            return cudaSuccess;
        if (size != declared->parameters[i].size) {
            culi_say(culi_refuse_by_label(plan, "parameter", i),
                     " is %u bytes on the host, but %zu in the compiled kernel"
                     "\n  fix: look for a type that depends on __CUDA_ARCH__ or on the compiler",
                     declared->parameters[i].size, size);
            return cudaErrorInvalidValue;
        }
    }
    const int has_more = culi_compiled_size(plan, declared->count, &size) == cudaSuccess;
    return has_more ? culi_refuse_count(plan, "more") : cudaSuccess;
}

#else /* older toolkits cannot ask about parameters */

CULI_COLD cudaError_t culi_check_compiled(struct culi_plan *plan) {
    (void)plan;
    return cudaSuccess;
}

#endif

/* Returns whether a device can reach an address. */
CULI_COLD int culi_reaches(const char *pointer, int device) {
    struct cudaPointerAttributes memory;
    if (cudaPointerGetAttributes(&memory, pointer) != cudaSuccess)
        return 1;
    if (memory.type == cudaMemoryTypeUnregistered)
        return culi_device_attribute(cudaDevAttrPageableMemoryAccess, device);
    if (memory.devicePointer == pointer)
        return 1;
    return memory.type == cudaMemoryTypeHost &&
           culi_device_attribute(cudaDevAttrCanUseHostPointerForRegisteredMem, device);
}

CULI_COLD cudaError_t culi_check_pointers(struct culi_plan *plan) {
    const struct culi_signature *signature = &plan->command->kernel.exported->signature;
    int device = 0;
    CULI_PASS(cudaGetDevice(&device));
    for (size_t i = 0; i < signature->count; i++) {
        const char *pointer = NULL;
        if (signature->parameters[i].type & CULI_POINTER)
            memcpy((void *)&pointer, plan->command->values[i], sizeof pointer);
        /* A pointer may be one past the end of its array, so the byte before it counts too. */
        if (pointer && !culi_reaches(pointer, device) && !culi_reaches(pointer - 1, device)) {
            culi_say(culi_refuse_by_label(plan, "argument", i),
                     " is %p, which device %d cannot reach"
                     "\n  fix: pass live memory from cudaMalloc on this device, cudaMallocHost "
                     "or cudaMallocManaged",
                     (const void *)pointer, device);
            return cudaErrorInvalidValue;
        }
    }
    return cudaSuccess;
}

/* What a capture allocates has no memory behind it yet. So pointers are checked only if the launch
 * `runs_now`. */
CULI_COLD cudaError_t culi_check_launch(struct culi_plan *plan, int runs_now) {
    cudaError_t status = culi_check_compiled(plan);
    if (status == cudaSuccess && runs_now)
        CULI_QUIETLY(status = culi_check_pointers(plan));
    return status;
}

/* ======== core/launching/profile.h: CUDA_LAUNCH_PROFILE: the device's time for each line that launches.
 *
 * A timer is a pair of events round a launch. Nothing waits for it. It joins a queue, from which each later
 * launch reads those that have stopped, and adds their times to a table. An exit handler reads the rest, and
 * prints the table. */

/* The table has a row for each source line and kernel. */
struct culi_row {
    size_t line;              /* is compared before the name, to find a row sooner */
    char name[200];           /* as it is printed: "file:line: kernel" */
    unsigned long long count; /* of launches */
    unsigned long long timed; /* those of them whose timers have been read */
    double milliseconds;      /* the sum of those */
};

struct culi_timer {
    int is_counted;              /* whether the launch goes into the table at all */
    cudaEvent_t start, stop;     /* NULL if it is only counted */
    struct culi_context context; /* which the events belong to */
    size_t row;                  /* its index in the table */
};

enum { CULI_TIMERS = 4096 }; /* launches in flight beyond these are only counted */

struct culi_profile {
    culi_mutex mutex; /* guards all the rest */
    const struct culi_driver_calls *driver;
    struct culi_row *rows;
    size_t row_count;
    struct culi_timer *timers; /* the queue, as a ring; NULL until the first launch */
    unsigned oldest, next;     /* these only grow, and index the ring modulo its size */
};
#define CULI_THE_PROFILE CULI_VERSIONED(profile)
CULI_ONE_COPY(struct culi_profile CULI_THE_PROFILE);

/* ---- The table ---- */

/* A row's name has the last 100 bytes of the file's name, and the first 60 of the kernel's. */
CULI_COLD struct culi_row culi_empty_row(const struct culi_site *site) {
    struct culi_row row = {site->line, "", 0, 0, 0};
    size_t used = 0;
    if (site->file) {
        const size_t size = strlen(site->file);
        const char *file = size > 100 ? site->file + size - 100 : site->file;
        while (culi_continues_character(*file))
            file++;
        used = (size_t)snprintf(row.name, sizeof row.name, "%s:%zu: ", file, site->line);
    }
    snprintf(row.name + used, sizeof row.name - used, "%.*s", culi_clip(site->name, strlen(site->name), 60),
             site->name);
    return row;
}

/* Finds or adds a site's row, and gives its index. Returns 0 if there is no memory. */
CULI_COLD int culi_find_row(struct culi_profile *profile, const struct culi_site *site, size_t *index) {
    const struct culi_row row = culi_empty_row(site);
    for (*index = 0; *index < profile->row_count; ++*index)
        if (profile->rows[*index].line == row.line && strcmp(profile->rows[*index].name, row.name) == 0)
            return 1;
    struct culi_row *rows = (struct culi_row *)realloc(profile->rows, (profile->row_count + 1) * sizeof row);
    if (!rows)
        return 0;
    profile->rows = rows;
    rows[profile->row_count++] = row;
    return 1;
}

/* Returns a row's total time. Launches that were not timed count as the mean of the rest. */
CULI_COLD double culi_total_time(const struct culi_row *row) {
    return row->timed ? row->milliseconds / (double)row->timed * (double)row->count : 0;
}

CULI_COLD int culi_longer_first(const void *a, const void *b) {
    const double a_total = culi_total_time((const struct culi_row *)a);
    const double b_total = culi_total_time((const struct culi_row *)b);
    return (a_total < b_total) - (a_total > b_total);
}

CULI_COLD void culi_print_row(const struct culi_row *row) {
    const double total = culi_total_time(row);
    fprintf(stderr, "%12.3f %10llu %12.1f  %s", total, row->count, total * 1e3 / (double)row->count,
            row->name);
    if (row->timed < row->count)
        fprintf(stderr, " (%llu of them timed)", row->timed);
    fputc('\n', stderr);
}

/* ---- The queue ---- */

CULI_COLD void culi_destroy_events(struct culi_timer *timer) {
    if (timer->start)
        (void)cudaEventDestroy(timer->start);
    if (timer->stop)
        (void)cudaEventDestroy(timer->stop);
    timer->start = NULL;
    timer->stop = NULL;
}

/* Reads the timers that have stopped, oldest first. If it `waits`, that is all of them. */
CULI_COLD void culi_read_timers(struct culi_profile *profile, int waits) {
    for (; profile->oldest != profile->next; profile->oldest++) {
        struct culi_timer *timer = &profile->timers[profile->oldest % CULI_TIMERS];
        float milliseconds = 0;
        if (culi_is_gone(profile->driver, timer->context))
            continue;
        const cudaError_t status = waits ? cudaEventSynchronize(timer->stop) : cudaEventQuery(timer->stop);
        if (status == cudaErrorNotReady)
            return;
        if (status == cudaSuccess &&
            cudaEventElapsedTime(&milliseconds, timer->start, timer->stop) == cudaSuccess) {
            profile->rows[timer->row].timed++;
            profile->rows[timer->row].milliseconds += (double)milliseconds;
        }
        culi_destroy_events(timer);
    }
}

CULI_COLD void culi_print_profile(void) {
    struct culi_profile *profile = &CULI_THE_PROFILE;
    culi_lock(&profile->mutex);
    CULI_RELAXED(culi_read_timers(profile, 1));
    fprintf(stderr, "profile: CUDA: time on the device\n    total ms      count      mean us  where\n");
    if (profile->rows) {
        qsort(profile->rows, profile->row_count, sizeof *profile->rows, culi_longer_first);
        for (size_t i = 0; i < profile->row_count; i++)
            culi_print_row(&profile->rows[i]);
    }
    culi_unlock(&profile->mutex);
}

/* Returns whether the profile is ready. Its exit handler is set after a call of cudart, and so runs before
 * cudart's own. */
CULI_COLD int culi_open_profile(struct culi_profile *profile) {
    culi_lock(&profile->mutex);
    if (!profile->timers && culi_get_driver(&profile->driver) == cudaSuccess) {
        profile->timers = (struct culi_timer *)calloc(CULI_TIMERS, sizeof *profile->timers);
        if (profile->timers)
            (void)atexit(culi_print_profile);
    }
    const int is_ready = profile->timers != NULL;
    culi_unlock(&profile->mutex);
    return is_ready;
}

CULI_COLD void culi_record_start(struct culi_timer *timer, cudaStream_t stream) {
    timer->is_counted = culi_open_profile(&CULI_THE_PROFILE);
    if (!timer->is_counted || cudaEventCreate(&timer->start) != cudaSuccess)
        return;
    timer->context = culi_current_context(CULI_THE_PROFILE.driver);
    if (cudaEventCreate(&timer->stop) != cudaSuccess || cudaEventRecord(timer->start, stream) != cudaSuccess)
        culi_destroy_events(timer);
}

CULI_COLD void culi_record_stop(struct culi_timer *timer, cudaStream_t stream, const struct culi_site *site,
                                cudaError_t status) {
    struct culi_profile *profile = &CULI_THE_PROFILE;
    const int is_timed = timer->stop && cudaEventRecord(timer->stop, stream) == cudaSuccess;
    culi_lock(&profile->mutex);
    CULI_RELAXED(culi_read_timers(profile, 0));
    const int has_row = status == cudaSuccess && culi_find_row(profile, site, &timer->row);
    if (has_row)
        profile->rows[timer->row].count++;
    if (has_row && is_timed && profile->next - profile->oldest < CULI_TIMERS)
        profile->timers[profile->next++ % CULI_TIMERS] = *timer;
    else
        culi_destroy_events(timer);
    culi_unlock(&profile->mutex);
}

/* ---- Timing a launch ---- */

CULI_COLD void culi_start_timer(struct culi_timer *timer, cudaStream_t stream) {
    memset(timer, 0, sizeof *timer);
    CULI_QUIETLY(culi_record_start(timer, stream));
}

/* `status` is the launch's. A timer that is not counted is ignored. */
CULI_COLD void culi_stop_timer(struct culi_timer *timer, cudaStream_t stream, const struct culi_site *site,
                               cudaError_t status) {
    if (timer->is_counted)
        CULI_QUIETLY(culi_record_stop(timer, stream, site, status));
}

/* ======== core/reporting/config_text.h: A launch's config in words, such as `grid (4, 1, 1), block (256, 1, 1), shared 0, default stream`.
 *
 * It shows the plan as far as that was resolved, and otherwise what the program asked for. */

CULI_COLD void culi_say_axes(char *text, const char *what, dim3 axes) {
    culi_say(text, "%s (%u, %u, %u)", what, axes.x, axes.y, axes.z);
}

CULI_COLD void culi_say_sizes(char *text, const struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const cudaLaunchConfig_t *launch = &plan->launch;
    const unsigned form = culi_form_of(config);
    const double *numbers = config->impl_numbers;
    if (form & CULI_UNFIT_GRID)
        culi_say(text, "grid %.17g", config->impl_unfit);
    else if (form & CULI_COUNTED_GRID && !launch->gridDim.x)
        culi_say(text, "grid for (%.17g, %.17g, %.17g)", numbers[0], numbers[1], numbers[2]);
    else
        culi_say_axes(text, "grid", launch->gridDim);
    if (form & CULI_UNFIT_BLOCK)
        culi_say(text, ", block %.17g", config->impl_unfit);
    else if (form & CULI_AUTO_BLOCK && !launch->blockDim.x)
        culi_say(text, ", block auto");
    else
        culi_say_axes(text, ", block", launch->blockDim);
    culi_say(text, ", shared %.17g", form & CULI_UNFIT_SHARED ? config->impl_unfit : (double)config->shared);
}

CULI_COLD void culi_say_stream(char *text, cudaStream_t stream) {
    if (stream == cudaStreamLegacy)
        culi_say(text, ", default stream");
    else if (stream == cudaStreamPerThread)
        culi_say(text, ", per-thread stream");
    else
        culi_say(text, ", stream %p", (void *)stream);
}

CULI_COLD void culi_say_config(char *text, const struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    culi_say_sizes(text, plan);
    culi_say_stream(text, plan->launch.stream);
    if (culi_is_set(config->cluster) || culi_find_attribute(plan, cudaLaunchAttributeClusterDimension))
        culi_say_axes(text, ", cluster", culi_cluster_or(plan, config->cluster));
    if (config->cooperative)
        culi_say(text, ", cooperative");
    if (config->overlap_previous)
        culi_say(text, ", overlap_previous");
    if (config->priority)
        culi_say(text, ", priority %d", config->priority);
    if (config->attribute_count)
        culi_say(text, ", attribute_count %u", config->attribute_count);
}

/* ======== core/launching/modes.h: Issues a launch under what the environment asks for: a trace, debugging and a profile.
 *
 * Each thread reads the environment at its first launch. With none of the three, its later launches do not
 * come here. */

/* A function of this type gives a resolved launch to cudart. */
typedef cudaError_t culi_issuer(struct culi_plan *);

/* Returns `mode` if a variable of the environment is set, and is neither empty nor 0. */
CULI_COLD unsigned culi_mode_if_set(const char *variable, unsigned mode) {
    const char *value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0 ? mode : 0;
}

/* Returns a thread's flags of enum culi_mode. */
CULI_COLD unsigned culi_modes(struct culi_thread *thread) {
    if (!thread->modes)
        thread->modes = CULI_MODES_ARE_READ | culi_mode_if_set("CUDA_LAUNCH_DEBUG", CULI_DEBUG) |
                        culi_mode_if_set("CUDA_LAUNCH_TRACE", CULI_TRACE) |
                        culi_mode_if_set("CUDA_LAUNCH_PROFILE", CULI_PROFILE);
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

/* A launch that is captured, or that a batch holds, does not run now. There is then nothing to wait for or to
 * time. */
CULI_COLD int culi_runs_now(cudaStream_t stream) {
    const struct culi_step_hook *step = culi_watching_step();
    return !(step && step->holds_work) && !culi_is_capturing(stream);
}

/* Issues a plan, between a timer's events if it `is_profiled`. In a step, the batch times what it starts, so
 * no timer is needed here. */
CULI_COLD cudaError_t culi_issue_timed(struct culi_plan *plan, culi_issuer *issue, int is_profiled) {
    struct culi_timer timer;
    if (!is_profiled || culi_watching_step())
        return issue(plan);
    culi_start_timer(&timer, plan->launch.stream);
    const cudaError_t status = issue(plan);
    culi_stop_timer(&timer, plan->launch.stream, &plan->command->site, status);
    return status;
}

/* Waits for the launch's stream, and returns its status. If that is a fault, the message gives `cause`. */
CULI_COLD cudaError_t culi_wait_for_fault(struct culi_plan *plan, const char *cause) {
    const cudaError_t status = culi_wait_for_stream(plan->launch.stream);
    if (culi_is_fault(status))
        culi_refuse(plan, status, "%s\n  fix: run under compute-sanitizer to find the line in the kernel",
                    cause);
    return status;
}

CULI_COLD cudaError_t culi_issue_in_modes(struct culi_plan *plan, culi_issuer *issue) {
    const unsigned modes = culi_modes(plan->command->thread);
    const int runs_now = modes & (CULI_DEBUG | CULI_PROFILE) && culi_runs_now(plan->launch.stream);
    const int waits = modes & CULI_DEBUG && runs_now;
    if (modes & CULI_TRACE)
        culi_trace(plan);
    if (waits)
        CULI_PASS(culi_wait_for_fault(
            plan, "earlier work that no CUDA_LAUNCH started has faulted, so this line may be innocent"));
    if (modes & CULI_DEBUG && plan->handle)
        CULI_PASS(culi_check_launch(plan, runs_now));
    CULI_PASS(culi_issue_timed(plan, issue, modes & CULI_PROFILE && runs_now));
    return waits ? culi_wait_for_fault(plan, "the device faulted while this launch ran") : cudaSuccess;
}

/* ======== core/launching/kernel_facts.h: What is remembered of a kernel, since asking cudart at each launch would be slow.
 *
 * Only a launch that has shared memory or a cluster, or that leaves its grid or its block to the library,
 * needs these facts. Each thread has its own table of them, so it takes no lock. After a failure they are
 * learnt anew, in case a stale one was to blame. */

enum culi_trait {
    CULI_MAY_CLUSTER = 1,  /* the device has clusters, and the kernel has none of its own */
    CULI_MUST_CLUSTER = 2, /* the kernel has __cluster_dims__, perhaps with no size */
    CULI_FIXED_BLOCK = 4,  /* it has a __block_size__, and so its grid counts clusters */
    CULI_NO_OWN_SIZES = 8  /* it has no cluster and no block of its own */
};

/* A multiprocessor holds at most this many blocks. */
enum { CULI_MOST_RESIDENT = 32 };

/* These are the facts about one kernel on one device. */
struct culi_facts {
    const void *handle; /* NULL in a free place of the table */
    int device;
    unsigned bind_count; /* as it was when they were learnt */

    unsigned traits;       /* flags of enum culi_trait */
    dim3 cluster;          /* the kernel's own; 1 x 1 x 1 for none */
    dim3 block;            /* its __block_size__; 1 x 1 x 1 for none, and zeros if it has not been sought */
    unsigned most_threads; /* in a block, given its launch bounds and its registers */
    size_t shared_without_opt_in; /* the dynamic shared bytes that need no opt-in */

    /* These serve a launch that needs the opt-in. */
    void *function;                /* the driver's handle, or NULL */
    unsigned long long context_id; /* of the context that it belongs to */

    /* These serve CUDA_BLOCK_AUTO, and are filled as it needs them. */
    size_t last_shared; /* the dynamic shared bytes of the last such launch that had any */
    int last_resident;  /* how many blocks with that many bytes a multiprocessor holds */

    /* This has the best number of threads in a block, or 0 where it has not been sought. A launch with
     * dynamic shared memory uses the element at `last_resident`, and any other uses the first. */
    unsigned short best_threads[CULI_MOST_RESIDENT + 1];
};

/* ---- The table ---- */

/* The table is a hash table of a fixed size, with linear probing. Its key is the handle and the device. */
enum { CULI_FACTS_PLACES = 256, CULI_FACTS_PROBES = 16 };

/* Returns the place of a kernel's facts, or else a free one. In a crowded table, it returns another kernel's,
 * which may be replaced. */
CULI_NOT_COPIED struct culi_facts *culi_place_of(struct culi_facts *table, const void *handle, int device) {
    const uint64_t first = culi_mix((uintptr_t)handle, (unsigned)device) >> 40;
    struct culi_facts *place = NULL;
    for (unsigned probe = 0; probe < CULI_FACTS_PROBES; probe++) {
        place = &table[(first + probe) % CULI_FACTS_PLACES];
        if (!place->handle || (place->handle == handle && place->device == device))
            break;
    }
    return place;
}

/* Returns whether facts are about this kernel and device, and no bind has made them stale. */
CULI_FUNCTION int culi_facts_apply(const struct culi_facts *facts, const void *handle, int device) {
    return facts->handle == handle && facts->device == device && facts->bind_count == culi_bind_count();
}

/* Makes a thread's table if it has none. Returns 0 if there is no memory. */
CULI_COLD int culi_ensure_facts_table(struct culi_thread *thread) {
#ifdef _MSC_VER /* there nothing could free the table at the thread's end */
    static
        __declspec(thread) uint64_t table[CULI_FACTS_PLACES * sizeof(struct culi_facts) / sizeof(uint64_t)];
    thread->facts = (struct culi_facts *)(void *)table;
#else
    if (!thread->facts)
        thread->facts = (struct culi_facts *)calloc(CULI_FACTS_PLACES, sizeof *thread->facts);
#endif
    return thread->facts != NULL;
}

/* ---- Learning them ---- */

/* This tries blocks on a graph that never runs. */
struct culi_block_trial {
    const struct culi_driver_calls *driver;
    cudaGraph_t graph;
    struct culi_node_parameters node;
};

/* Returns whether the graph takes a node of the kernel with that block. The driver is asked, since each
 * refusal by cudart would replace an error that the program has yet to read. */
CULI_COLD int culi_takes_block(struct culi_block_trial *trial, dim3 block) {
    cudaGraphNode_t node = NULL;
    trial->node.sizes.block = block;
    return trial->driver->GraphAddKernelNode(&node, trial->graph, NULL, 0, &trial->node) == cudaSuccess;
}

/* Returns the first block of more than one thread that the kernel takes, or else 1 x 1 x 1. */
CULI_COLD dim3 culi_first_block_taken(struct culi_block_trial *trial) {
    for (unsigned z = 1; z <= 64; z++)
        for (unsigned y = 1; y * z <= 1024; y++)
            for (unsigned x = 1; x * y * z <= 1024; x++)
                if (x * y * z > 1 && culi_takes_block(trial, culi_dim3(x, y, z)))
                    return culi_dim3(x, y, z);
    return culi_dim3(1, 1, 1);
}

/* Finds a kernel's __block_size__, which no call tells. A graph takes a node of such a kernel only with that
 * block or with 1 x 1 x 1, so blocks are tried until one is taken. A kernel that takes both 2 and 3 threads
 * has no __block_size__, and needs no search. */
CULI_COLD cudaError_t culi_seek_own_block(const struct culi_plan *plan, struct culi_facts *facts) {
    struct culi_block_trial trial;
    memset((void *)&trial, 0, sizeof trial);
    CULI_PASS(culi_get_driver(&trial.driver));
    CULI_PASS(culi_driver_function(plan, trial.driver, &trial.node.function));
    trial.node.sizes.grid = facts->cluster;
    trial.node.addresses = (void **)culi_writable((const void *)plan->command->values);
    CULI_PASS(cudaGraphCreate(&trial.graph, 0));
    const int takes_any =
        culi_takes_block(&trial, culi_dim3(2, 1, 1)) && culi_takes_block(&trial, culi_dim3(3, 1, 1));
    facts->block = takes_any ? culi_dim3(1, 1, 1) : culi_first_block_taken(&trial);
    CULI_RELAXED((void)cudaGraphDestroy(trial.graph));
    return cudaSuccess;
}

CULI_COLD unsigned culi_traits_of(const struct cudaFuncAttributes *kernel, const struct culi_facts *facts) {
    unsigned traits = 0;
    if (kernel->clusterDimMustBeSet)
        traits |= CULI_MUST_CLUSTER;
    if (!kernel->requiredClusterWidth)
        traits |= CULI_NO_OWN_SIZES;
    if (!kernel->requiredClusterWidth && culi_device_attribute(cudaDevAttrClusterLaunch, facts->device))
        traits |= CULI_MAY_CLUSTER;
    if (culi_volume(facts->block) > 1)
        traits |= CULI_FIXED_BLOCK;
    return traits;
}

/* Asks cudart about the plan's kernel on a device, and fills its place. A __block_size__ is slow to find and
 * never changes, so one that is known is kept. */
CULI_COLD cudaError_t culi_learn_facts(const struct culi_plan *plan, int device, struct culi_facts *place) {
    struct cudaFuncAttributes kernel;
    struct culi_facts facts;
    memset((void *)&facts, 0, sizeof facts);
    facts.handle = plan->handle;
    facts.device = device;
    facts.bind_count = culi_bind_count();
    if (culi_facts_apply(place, plan->handle, device))
        facts.block = place->block;
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    const size_t per_block = (size_t)culi_device_attribute(cudaDevAttrMaxSharedMemoryPerBlock, device);
    facts.shared_without_opt_in = per_block > kernel.sharedSizeBytes ? per_block - kernel.sharedSizeBytes : 0;
    facts.most_threads = (unsigned)kernel.maxThreadsPerBlock;
    facts.cluster =
        culi_cluster_dims((unsigned)kernel.requiredClusterWidth, (unsigned)kernel.requiredClusterHeight,
                          (unsigned)kernel.requiredClusterDepth);
    /* A __block_size__ shows as a required cluster without __cluster_dims__. So does a cluster that the
     * program has set with cudaFuncSetAttribute, and only a trial tells the two apart. */
    const int may_have_own_block = kernel.requiredClusterWidth && !kernel.clusterDimMustBeSet;
    if (may_have_own_block && !culi_is_set(facts.block))
        CULI_PASS(culi_seek_own_block(plan, &facts));
    facts.traits = culi_traits_of(&kernel, &facts);
    *place = facts;
    return cudaSuccess;
}

enum culi_freshness { CULI_AS_REMEMBERED, CULI_LEARNT_ANEW };

/* Gives the facts about the plan's kernel on the current device. They last until the thread's next launch. */
CULI_COLD cudaError_t culi_get_facts(const struct culi_plan *plan, enum culi_freshness freshness,
                                     struct culi_facts **facts) {
    int device = 0;
    CULI_INVARIANT(plan->handle);
    CULI_PASS(cudaGetDevice(&device));
    if (!culi_ensure_facts_table(plan->owner_thread))
        return cudaErrorMemoryAllocation;
    *facts = culi_place_of(plan->owner_thread->facts, plan->handle, device);
    if (freshness == CULI_AS_REMEMBERED && culi_facts_apply(*facts, plan->handle, device))
        return cudaSuccess;
    return culi_learn_facts(plan, device, *facts);
}

/* ======== core/launching/fit.h: CUDA_GRID_FOR and CUDA_BLOCK_AUTO: a grid and a block that fit the work, the kernel and the device.
 *
 * The block comes first. Its number of threads is the one that keeps most of them on the device, and its
 * shape follows the counts. The grid then covers the counts in whole blocks and whole clusters. Counts are
 * doubles, so that no step can overflow. */

/* ---- The grid ---- */

/* Returns how many blocks of `block` threads cover `count` threads along one axis, rounded up to a multiple
 * of `cluster`. The count may have a fraction, which needs a thread too. */
CULI_COLD double culi_cover(double count, unsigned block, unsigned cluster) {
    const uint64_t step = (uint64_t)(block ? block : 1) * cluster;
    if (count >= 1e18) /* far beyond any grid, so that it need not be exact */
        return count * cluster / (double)step;
    const uint64_t whole = (uint64_t)(int64_t)count;
    const uint64_t threads = (double)(int64_t)whole < count ? whole + 1 : whole;
    const uint64_t steps = threads / step + (threads % step != 0);
    return (double)(int64_t)steps * cluster;
}

/* Refuses a number that is no valid axis, size or count. */
CULI_COLD cudaError_t culi_refuse_number(struct culi_plan *plan, const char *what, double number) {
    const char *fault = "is not a finite number";
    if (culi_is_within(number, DBL_MAX))
        fault = "does not fit in 32 bits";
    else if (culi_is_within(-number, DBL_MAX))
        fault = "is negative";
    return culi_refuse(plan, cudaErrorInvalidValue,
                       "%s is %.17g, which %s"
                       "\n  fix: check the arithmetic that gave it",
                       what, number, fault);
}

CULI_COLD cudaError_t culi_resolve_grid(struct culi_plan *plan, dim3 block, dim3 cluster) {
    static const char names[][8] = {"grid.x", "grid.y", "grid.z"};
    const double *counts = plan->command->config->impl_numbers;
    const unsigned threads[] = {block.x, block.y, block.z};
    const unsigned clustered[] = {cluster.x, cluster.y, cluster.z};
    unsigned grid[3];
    for (int axis = 0; axis < 3; axis++) {
        const double blocks = culi_cover(counts[axis], threads[axis], clustered[axis]);
        if (blocks > UINT_MAX)
            return culi_refuse_number(plan, names[axis], blocks);
        grid[axis] = (unsigned)blocks;
    }
    plan->launch.gridDim = culi_dim3(grid[0], grid[1], grid[2]);
    return cudaSuccess;
}

/* ---- The block's number of threads ---- */

/* Finds the block's size that keeps most threads resident on a multiprocessor. It tries each multiple of a
 * warp, from `limit` down. Smaller blocks spread a small grid over more of the device, so among equals it
 * takes the smallest that has at least 256 threads. If all of them have fewer, it takes the largest. */
CULI_COLD cudaError_t culi_search_threads(const struct culi_plan *plan, int limit, unsigned short *best) {
    int most_resident = -1;
    int found = 0;
    for (int threads = limit < 32 ? limit : limit / 32 * 32; threads > 0; threads -= 32) {
        int blocks = 0;
        CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, plan->handle, threads,
                                                                plan->launch.dynamicSmemBytes));
        const int resident = blocks * threads;
        if (resident > most_resident || (resident == most_resident && threads >= 256)) {
            most_resident = resident;
            found = threads;
        }
    }
    *best = (unsigned short)found;
    return cudaSuccess;
}

/* Notes in the facts how many blocks with `shared` bytes a multiprocessor holds. The search above depends on
 * the bytes only through that number, so all the sizes that give the same number share one result. */
CULI_COLD cudaError_t culi_count_resident(size_t shared, struct culi_facts *facts) {
    int blocks = 0;
    CULI_PASS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, facts->handle, 1, shared));
    facts->last_resident = blocks < CULI_MOST_RESIDENT ? blocks : CULI_MOST_RESIDENT;
    facts->last_shared = shared;
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_best_threads(const struct culi_plan *plan, struct culi_facts *facts,
                                        unsigned *threads) {
    const size_t shared = plan->launch.dynamicSmemBytes;
    if (shared && shared != facts->last_shared)
        CULI_PASS(culi_count_resident(shared, facts));
    unsigned short *best = &facts->best_threads[shared ? facts->last_resident : 0];
    if (!*best)
        CULI_PASS(culi_search_threads(plan, (int)facts->most_threads, best));
    *threads = *best;
    return cudaSuccess;
}

/* ---- The block's shape ---- */

/* Gives `threads` a shape. For one count, the block is a single row. For two or three, each row is one warp,
 * and for three, the block is up to four deep. */
CULI_COLD dim3 culi_preferred_block(const double *counts, unsigned threads) {
    const unsigned warps = threads / 32;
    unsigned depth = counts[2] > 1 ? 4 : 1;
    if (warps == 0 || (counts[1] <= 1 && counts[2] <= 1))
        return culi_dim3(threads, 1, 1);
    while (warps % depth != 0)
        depth /= 2;
    return culi_dim3(32, warps / depth, depth);
}

/* Returns the block for CUDA_BLOCK_AUTO, which is nearly always the preferred one.
 *
 * But with that block, a very large count may need a longer grid than any device has. Then this takes the
 * smallest block with which the grid fits, and widens it towards `threads`. If even that block is too large
 * for the kernel, it returns the preferred one, and the launch's failure says why. */
CULI_COLD dim3 culi_shape_block(const double *counts, dim3 cluster, unsigned threads, unsigned most_threads) {
    const dim3 preferred = culi_preferred_block(counts, threads);
    const dim3 most_grid = {INT_MAX / cluster.x * cluster.x, 65535 / cluster.y * cluster.y,
                            65535 / cluster.z * cluster.z};
    if (counts[0] <= (double)preferred.x * most_grid.x && counts[1] <= (double)preferred.y * most_grid.y &&
        counts[2] <= (double)preferred.z * most_grid.z)
        return preferred;
    const double x = culi_cover(counts[0], most_grid.x, 1);
    const double y = culi_cover(counts[1], most_grid.y, 1);
    const double z = culi_cover(counts[2], most_grid.z, 1);
    if (x * y * z < 1 || x * y * z > most_threads || z > 64)
        return preferred;
    dim3 block = culi_dim3((unsigned)x, (unsigned)y, (unsigned)z);
    while (block.x < counts[0] && (block.x + 1) * block.y * block.z <= threads)
        block.x++;
    while (block.x * (block.y + 1) * block.z <= threads)
        block.y++;
    return block;
}

/* ---- Both ---- */

/* Fills in what `form` leaves to the launch. */
CULI_COLD cudaError_t culi_fit(struct culi_plan *plan, struct culi_facts *facts, unsigned form) {
    const int has_own_block = (facts->traits & CULI_FIXED_BLOCK) != 0;
    dim3 cluster = culi_cluster_or(plan, facts->cluster);
    if (form & CULI_AUTO_BLOCK && has_own_block) {
        plan->launch.blockDim = facts->block;
    } else if (form & CULI_AUTO_BLOCK) {
        unsigned threads = 0;
        CULI_PASS(culi_best_threads(plan, facts, &threads));
        plan->launch.blockDim =
            culi_shape_block(plan->command->config->impl_numbers, cluster, threads, facts->most_threads);
    }
    if (!(form & CULI_COUNTED_GRID))
        return cudaSuccess;
    dim3 block = plan->launch.blockDim;
    if (has_own_block) { /* then each element of the grid is a whole cluster */
        block = culi_dim3(facts->block.x * cluster.x, facts->block.y * cluster.y, facts->block.z * cluster.z);
        cluster = culi_dim3(1, 1, 1);
    }
    return culi_resolve_grid(plan, block, cluster);
}

/* ---- The usual case ----
 *
 * The code above is not optimised, which saves each .cu file a tenth of a second. The next two functions are
 * an optimised path for most launches with CUDA_GRID_FOR: those of a kernel with no cluster or block of its
 * own, with whole counts of 31 bits, and with CUDA_BLOCK_AUTO only for one count. */

/* Returns what culi_cover would for a whole count from 1 to INT_MAX. For any other count, or a block of 0, it
 * returns 0. */
CULI_NOT_COPIED unsigned culi_cover_usual(double count, unsigned block) {
    const unsigned threads = culi_axis(count);
    const int is_usual = block > 0 && threads >= 1 && threads <= INT_MAX && threads >= count;
    return is_usual ? (threads - 1) / block + 1 : 0;
}

/* Returns whether it has resolved the plan. The config has no options and no shared memory. */
CULI_FUNCTION int culi_fit_usual(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const double *counts = config->impl_numbers;
    const int is_auto =
        config->impl_form == (CULI_COUNTED_GRID | CULI_AUTO_BLOCK) && !culi_is_set(config->block);
    const int is_counted = (config->impl_form == CULI_COUNTED_GRID || is_auto) && !culi_is_set(config->grid);
    const int has_work = counts[0] * counts[1] * counts[2] >= 1;
    int device = 0;
    if (!is_counted || !has_work || !plan->owner_thread->facts || cudaGetDevice(&device) != cudaSuccess)
        return 0;
    const struct culi_facts *facts = culi_place_of(plan->owner_thread->facts, plan->handle, device);
    if (!culi_facts_apply(facts, plan->handle, device) || !(facts->traits & CULI_NO_OWN_SIZES))
        return 0;
    const dim3 block = is_auto ? culi_dim3(facts->best_threads[0], 1, 1) : config->block;
    const dim3 grid = {culi_cover_usual(counts[0], block.x), culi_cover_usual(counts[1], block.y),
                       culi_cover_usual(counts[2], block.z)};
    if (!grid.x || !grid.y || !grid.z || (is_auto && (grid.y > 1 || grid.z > 1)))
        return 0;
    plan->launch.gridDim = grid;
    plan->launch.blockDim = block;
    return 1;
}

/* ======== core/launching/shared_memory.h: The opt-in that a kernel needs, on each device, for more than 48 KiB of shared memory.
 *
 * Before each such launch, the driver is asked for the kernel's limit, which is raised if it is too low. The
 * limit is not remembered, since cudaDeviceReset or the program itself may have lowered it. Nor can the
 * launch simply be tried first and repeated: its failure would replace the last error, and invalidate any
 * capture. */

/* Returns the driver's handle of the kernel, or NULL. It is slow to find, so it is remembered for as long as
 * its context lasts. That of an undeclared kernel is asked for each time, since the address may now belong to
 * another plug-in. */
CULI_COLD void *culi_remembered_function(const struct culi_plan *plan, struct culi_facts *facts) {
    const struct culi_driver_calls *driver = plan->owner_thread->driver;
    unsigned long long context_id = 0;
    if (driver->CtxGetId(NULL, &context_id) != cudaSuccess)
        return NULL;
    if (facts->function && facts->context_id == context_id && !plan->command->kernel.handle)
        return facts->function;
    facts->context_id = context_id;
    if (culi_driver_function(plan, driver, &facts->function) != cudaSuccess)
        facts->function = NULL;
    return facts->function;
}

/* Returns the kernel's present limit on dynamic shared bytes, or 0 if the driver will not say. */
CULI_COLD size_t culi_shared_limit(const struct culi_plan *plan, struct culi_facts *facts) {
    struct culi_thread *owner = plan->owner_thread;
    int limit = 0;
    if (!owner->driver && culi_get_driver(&owner->driver) != cudaSuccess)
        return 0;
    void *function = culi_remembered_function(plan, facts);
    if (function)
        (void)owner->driver->FuncGetAttribute(&limit, CULI_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
    return (size_t)limit;
}

/* cudaFuncSetAttribute clears the last error even when it succeeds. So while the program has one to read, the
 * driver is told instead. */
CULI_COLD cudaError_t culi_set_shared_limit(const struct culi_plan *plan, int limit) {
    const struct culi_driver_calls *driver = plan->owner_thread->driver;
    void *function = NULL;
    if (!driver || cudaPeekAtLastError() == cudaSuccess)
        return cudaFuncSetAttribute(plan->handle, cudaFuncAttributeMaxDynamicSharedMemorySize, limit);
    CULI_PASS(culi_driver_function(plan, driver, &function));
    return driver->FuncSetAttribute(function, CULI_MAX_DYNAMIC_SHARED_SIZE_BYTES, limit);
}

/* Raises the kernel's limit. It goes to the device's maximum, so that threads cannot lower each other's. A
 * launch that wants more fails here, since cudart would cut its size to 32 bits, and might accept that.
 * limits.h finds the cause afterwards. */
CULI_COLD cudaError_t culi_opt_in(const struct culi_plan *plan) {
    const size_t wanted = plan->launch.dynamicSmemBytes;
    struct cudaFuncAttributes kernel;
    int device = 0;
    int most = 0;
    CULI_PASS(cudaGetDevice(&device));
    CULI_PASS(cudaFuncGetAttributes(&kernel, plan->handle));
    if (wanted <= (size_t)kernel.maxDynamicSharedSizeBytes)
        return cudaSuccess;
    CULI_PASS(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
    const int most_dynamic = most - (int)kernel.sharedSizeBytes;
    if (most_dynamic < 0 || wanted > (size_t)most_dynamic)
        return cudaErrorInvalidValue;
    return culi_set_shared_limit(plan, most_dynamic);
}

CULI_COLD cudaError_t culi_resolve_shared(const struct culi_plan *plan, struct culi_facts *facts) {
    return plan->launch.dynamicSmemBytes <= culi_shared_limit(plan, facts) ? cudaSuccess : culi_opt_in(plan);
}

/* ======== core/launching/signature.h: Compares the caller's view of a kernel's parameters with the owner's.
 *
 * The two were compiled apart, perhaps with different macros. They must agree on the number of parameters,
 * and on each one's size. Type codes and layouts are compared where both sides have them, and only a
 * contradiction counts, so that no right program is refused. */

/* Returns whether two type codes cannot both be right. Signs may differ, a one-byte type such as char may
 * stand for any other, and between two source files an integer may hold an address. */
CULI_COLD int culi_types_clash(unsigned a, unsigned b) {
    if ((a & CULI_POINTER) != (b & CULI_POINTER)) {
        const unsigned number = a & CULI_POINTER ? b : a;
        return (number & CULI_FLOATING) != 0;
    }
    const unsigned a_size = a & CULI_NUMBER_SIZE;
    const unsigned b_size = b & CULI_NUMBER_SIZE;
    if (a_size <= 1 || b_size <= 1)
        return 0;
    return a_size != b_size || (a & CULI_FLOATING) != (b & CULI_FLOATING);
}

/* Returns how many bytes of layout.h's sample start at `bytes`, of which there are `size`. An integer member
 * shows as many as it is wide. */
CULI_COLD size_t culi_sample_width(const unsigned char *bytes, size_t size) {
    size_t width = 0;
    while (width < size && width < 8 && bytes[width] == (unsigned char)(CULI_SAMPLE >> 8 * width))
        width++;
    return width;
}

/* Returns whether each of two bytes has a bit that the other lacks. Mere inequality proves nothing, since C++
 * leaves some members zero that C fills, and such a member may be a bit-field. */
CULI_COLD int culi_bytes_clash(unsigned char a, unsigned char b) { return (a & ~b) && (b & ~a); }

/* Returns whether two layouts contradict each other from their first byte on. A single byte proves nothing:
 * it may be a bool or a default dim3's 1, or hold bit-fields of which one file sampled more. So two bytes in
 * a row must clash, or an integer must be wider in one layout than in the other. */
CULI_COLD int culi_layouts_clash_at(const unsigned char *a, const unsigned char *b, size_t size) {
    if (size >= 2 && culi_bytes_clash(a[0], b[0]) && culi_bytes_clash(a[1], b[1]))
        return 1;
    const size_t a_width = culi_sample_width(a, size);
    const size_t b_width = culi_sample_width(b, size);
    /* An odd width is no integer's. It is a 1 that proves nothing, or bit-fields that match by chance. */
    const int are_integers = a_width >= 2 && b_width >= 2 && a_width % 2 == 0 && b_width % 2 == 0;
    return are_integers && a_width != b_width;
}

/* Returns the offset at which two layouts first contradict each other, or else their size. It skips each 8
 * bytes that are equal in both or zero in one, as most are. */
CULI_COLD size_t culi_first_clash(const void *a_layout, const void *b_layout, size_t size) {
    const unsigned char *a = (const unsigned char *)a_layout;
    const unsigned char *b = (const unsigned char *)b_layout;
    for (size_t word = 0; word < size; word += 8) {
        const size_t end = size - word < 8 ? size : word + 8;
        uint64_t a_word = 0;
        uint64_t b_word = 0;
        memcpy(&a_word, a + word, end - word);
        memcpy(&b_word, b + word, end - word);
        if (a_word == b_word || !a_word || !b_word)
            continue;
        for (size_t at = word; at < end; at++)
            if (a[at] != 0 && culi_layouts_clash_at(a + at, b + at, size - at))
                return at;
    }
    return size;
}

/* Returns whether two views of a parameter contradict each other: in size, in layout or in type. */
CULI_COLD int culi_clashes(struct culi_parameter a, struct culi_parameter b) {
    if (a.size != b.size)
        return 1;
    if (a.layout && b.layout)
        return a.layout != b.layout && culi_first_clash(a.layout, b.layout, a.size) < a.size;
    return a.type != b.type && a.type && culi_types_clash(a.type, b.type);
}

/* Most parameters are equal in all that can be compared, and need no closer look. */
CULI_FUNCTION int culi_is_plainly_same(const struct culi_parameter *a, const struct culi_parameter *b) {
    return a->size == b->size && (a->type == b->type || !a->type) && (a->layout == b->layout || !b->layout);
}

/* Returns whether the kernel is there, and its caller and its owner agree on its parameters. */
CULI_NOT_COPIED int culi_agrees(const struct culi_kernel *kernel) {
    const struct culi_signature here = kernel->signature;
    const struct culi_signature there = kernel->exported->signature;
    if (kernel->exported->absent || here.count != there.count)
        return 0;
    for (size_t i = 0; i < here.count; i++)
        if (!culi_is_plainly_same(&here.parameters[i], &there.parameters[i]) &&
            culi_clashes(here.parameters[i], there.parameters[i]))
            return 0;
    return 1;
}

CULI_COLD void culi_say_type(char *text, unsigned type) {
    const unsigned size = type & CULI_NUMBER_SIZE;
    if (type & CULI_POINTER)
        culi_say(text, "a pointer%s", size ? " to " : "");
    if (type & CULI_FLOATING && size == sizeof(float))
        culi_say(text, "float");
    else if (type & CULI_FLOATING)
        culi_say(text, "%sdouble", size == sizeof(double) ? "" : "long ");
    else if (type & (CULI_SIGNED | CULI_UNSIGNED))
        culi_say(text, "an integer of %u bytes", size);
    else if (size)
        culi_say(text, "a 16-bit float");
}

/* Says how two views of a parameter differ. The text already ends with the parameter's name, and the caller
 * adds where the second view is from. With "in this file" as `where`, the middle line is this function's:
 *
 *     parameter n
 *     is 8 bytes in this file, but 4
 *     where the kernel is exported
 */
CULI_COLD void culi_say_clash(char *text, struct culi_parameter here, const char *where,
                              struct culi_parameter there) {
    if (here.size != there.size) {
        culi_say(text, " is %u bytes %s, but %u", here.size, where, there.size);
    } else if (here.layout && there.layout) {
        culi_say(text, " is laid out differently near byte %zu %s and",
                 culi_first_clash(here.layout, there.layout, here.size), where);
    } else {
        culi_say(text, " is ");
        culi_say_type(text, here.type);
        culi_say(text, " %s, but ", where);
        culi_say_type(text, there.type);
    }
}

/* Refuses a launch whose kernel is not there, or whose signatures disagree. */
CULI_COLD cudaError_t culi_refuse_kernel(struct culi_plan *plan) {
    const struct culi_kernel *kernel = &plan->command->kernel;
    const struct culi_signature here = kernel->signature;
    const struct culi_signature there = kernel->exported->signature;
    if (kernel->exported->absent)
        return culi_refuse(plan, cudaErrorInvalidDeviceFunction, "%s", kernel->exported->absent);
    if (culi_agrees(kernel))
        return culi_refuse(plan, cudaErrorInvalidDeviceFunction, "the kernel pointer is null");
    if (here.count != there.count) {
        culi_refuse(plan, cudaErrorInvalidValue,
                    "the kernel has %zu parameters in this file, but %zu where it is exported", here.count,
                    there.count);
    } else {
        size_t i = 0;
        while (!culi_clashes(here.parameters[i], there.parameters[i]))
            i++;
        culi_say_clash(culi_refuse_by_label(plan, "parameter", i), here.parameters[i], "in this file",
                       there.parameters[i]);
        culi_say(plan->message, " where the kernel is exported");
    }
    culi_say(plan->message, "\n  fix: build both files from the same headers, with the same -D options");
    return cudaErrorInvalidValue;
}

/* ======== core/launching/resolve.h: Checks a command, and turns its config into cudart's.
 *
 * The signatures are compared at every launch. A config that has only a grid, a block and a stream needs
 * nothing more. Otherwise its numbers are checked, its options become attributes, the kernel is given its
 * shared memory, and the block and the grid are fitted, in that order, since each step uses those before
 * it. */

/* ---- Options ---- */

/* Adds an attribute, and returns its value for the caller to set. */
CULI_COLD cudaLaunchAttributeValue *culi_add_attribute(struct culi_plan *plan, cudaLaunchAttributeID id) {
    CULI_INVARIANT(plan->launch.numAttrs < CULI_MAX_ATTRIBUTES);
    cudaLaunchAttribute *attribute = &plan->attributes[plan->launch.numAttrs++];
    memset(attribute, 0, sizeof *attribute);
    attribute->id = id;
    plan->launch.attrs = plan->attributes;
    return &attribute->val;
}

/* Adds the config's cluster as an attribute. A cluster of several blocks is always added. A cluster of one
 * block is left out if the device has no clusters, or the kernel has its own. It is also left out of a
 * cooperative launch, where it would let fewer blocks fit, unless the kernel must be given a cluster. */
CULI_COLD void culi_resolve_cluster(struct culi_plan *plan, unsigned traits) {
    const cuda_launch_config *config = plan->command->config;
    const dim3 cluster = culi_cluster_dims(config->cluster.x, config->cluster.y, config->cluster.z);
    const int keeps_single_block =
        traits & CULI_MAY_CLUSTER && (traits & CULI_MUST_CLUSTER || !config->cooperative);
    if (culi_volume(cluster) > 1 || keeps_single_block)
        memcpy(&culi_add_attribute(plan, cudaLaunchAttributeClusterDimension)->clusterDim, &cluster,
               sizeof cluster);
}

/* Gives the plan the config's raw attributes, and then one for each option that is set. The raw ones come
 * first, so that culi_return_device_node finds each at its old index.
 *
 * `traits` are the kernel's flags of enum culi_trait. They are sure to have been asked for only if the config
 * has a cluster. An option that needs them too must be added to `needs_facts` in culi_resolve_config. */
CULI_COLD cudaError_t culi_resolve_options(struct culi_plan *plan, unsigned traits) {
    const cuda_launch_config *config = plan->command->config;
    if (config->attribute_count > CULI_MAX_RAW_ATTRIBUTES || (config->attribute_count && !config->attributes))
        return culi_refuse(plan, cudaErrorInvalidValue, "attribute_count is %u; %s", config->attribute_count,
                           config->attributes ? "a config allows 16" : "but attributes is NULL");
    for (unsigned i = 0; i < config->attribute_count; i++)
        *culi_add_attribute(plan, config->attributes[i].id) = config->attributes[i].val;
    if (culi_is_set(config->cluster))
        culi_resolve_cluster(plan, traits);
    if (config->cooperative)
        culi_add_attribute(plan, cudaLaunchAttributeCooperative)->cooperative = 1;
    if (config->overlap_previous)
        culi_add_attribute(plan, cudaLaunchAttributeProgrammaticStreamSerialization)
            ->programmaticStreamSerializationAllowed = 1;
    if (config->priority)
        culi_add_attribute(plan, cudaLaunchAttributePriority)->priority = config->priority;
    return cudaSuccess;
}

/* ---- Numbers ---- */

/* Refuses a grid, a block or a shared size that did not fit in its field, and a count of CUDA_GRID_FOR that
 * is negative or not finite. If a count is 0, it marks the plan as empty. */
CULI_COLD cudaError_t culi_check_numbers(struct culi_plan *plan, unsigned form) {
    const cuda_launch_config *config = plan->command->config;
    const double *numbers = config->impl_numbers;
    if (form & CULI_UNFIT_GRID)
        return culi_refuse_number(plan, "grid.x", config->impl_unfit);
    if (form & CULI_UNFIT_BLOCK)
        return culi_refuse_number(plan, "block.x", config->impl_unfit);
    if (form & CULI_UNFIT_SHARED)
        return culi_refuse_number(plan, "shared", config->impl_unfit);
    if (!(form & (CULI_COUNTED_GRID | CULI_AUTO_BLOCK)))
        return cudaSuccess;
    for (int axis = 0; axis < 3; axis++) {
        if (!culi_is_within(numbers[axis], DBL_MAX))
            return culi_refuse_number(plan, "a count in CUDA_GRID_FOR", numbers[axis]);
        if (numbers[axis] <= 0 && form & CULI_COUNTED_GRID)
            plan->is_empty = 1;
    }
    return cudaSuccess;
}

/* ---- The whole ---- */

/* Resolves any config, by the steps that the top of this file lists. */
CULI_COLD cudaError_t culi_resolve_config(struct culi_plan *plan) {
    const cuda_launch_config *config = plan->command->config;
    const unsigned form = culi_form_of(config);
    struct culi_facts *facts = NULL;
    CULI_PASS(culi_check_numbers(plan, form));
    if (plan->is_empty)
        return cudaSuccess;
    const int needs_facts = form || config->shared || culi_is_set(config->cluster);
    if (!needs_facts)
        return culi_resolve_options(plan, 0);
    CULI_PASS(culi_get_facts(plan, CULI_AS_REMEMBERED, &facts));
    if (culi_has_options(config))
        CULI_PASS(culi_resolve_options(plan, facts->traits));
    if (config->shared > facts->shared_without_opt_in)
        CULI_PASS(culi_resolve_shared(plan, facts));
    return form ? culi_fit(plan, facts, form) : cudaSuccess;
}

/* Makes a plan of a command. The most common configs are settled here, in optimised code, and the rest go to
 * culi_resolve_config. */
CULI_FUNCTION cudaError_t culi_resolve(struct culi_plan *plan, const struct culi_command *command) {
    const cuda_launch_config *config = command->config;
    culi_start_plan(plan, command);
    if (!culi_agrees(&command->kernel) || !plan->handle)
        return culi_refuse_kernel(plan);
    if (config->shared || culi_has_options(config))
        return culi_resolve_config(plan);
    if (config->impl_form == CULI_AS_GIVEN || culi_fit_usual(plan))
        return cudaSuccess;
    return culi_resolve_config(plan);
}

/* ======== core/reporting/limits.h: Finds which of the device's or the kernel's limits a failed launch broke.
 *
 * CUDA 13 answers nearly all of these mistakes with cudaErrorInvalidValue. So after a failure, the limits are
 * asked for, and compared with the plan one by one. Each function here returns whether it has added to the
 * message, and the first that does ends the search. */

/* A rule is broken when its value is above its limit. The message then reads
 *
 *     cause: <what> is <value>; <limit_text> <limit>
 */
struct culi_rule {
    const char *what;
    double value;
    const char *limit_text;
    double limit; /* 0 if cudart would not tell it */
    const char *fix;
};

CULI_COLD int culi_say_broken(char *text, struct culi_rule rule) {
    const int broken = rule.limit > 0 && rule.value > rule.limit;
    if (broken)
        culi_say(text,
                 "\n  cause: %s is %.17g; %s %.17g"
                 "\n  fix: %s",
                 rule.what, rule.value, rule.limit_text, rule.limit,
                 rule.value == UINT_MAX ? "look for a negative or oversized number in a dim3 or CUDA_DIM3"
                                        : rule.fix);
    return broken;
}

CULI_COLD int culi_explain_zero_axis(char *text, dim3 grid, dim3 block) {
    const char *in_c = "in C, `dim3 d = {n}` leaves y and z at 0; write CUDA_DIM3(n)";
    const struct {
        const char *name;
        unsigned value;
        const char *fix;
    } axes[] = {
        {"grid.x", grid.x, "skip the launch when there is no work, as CUDA_GRID_FOR does"},
        {"grid.y", grid.y, in_c},
        {"grid.z", grid.z, in_c},
        {"block.x", block.x, "give the block at least one thread"},
        {"block.y", block.y, in_c},
        {"block.z", block.z, in_c},
    };
    for (size_t i = 0; i < sizeof axes / sizeof *axes; i++) {
        if (axes[i].value == 0) {
            culi_say(text, "\n  cause: %s is 0; every axis must be at least 1\n  fix: %s", axes[i].name,
                     axes[i].fix);
            return 1;
        }
    }
    return 0;
}

CULI_COLD int culi_explain_sizes(char *text, const struct culi_plan *plan,
                                 const struct cudaFuncAttributes *kernel, int device) {
    const dim3 grid = plan->launch.gridDim;
    const dim3 block = plan->launch.blockDim;
    const double threads = culi_volume(block);
    const int most = culi_device_attribute(cudaDevAttrMaxThreadsPerBlock, device);
    const char *allows = "this device allows";
    const char *other_axis = "put the long axis in x, or let each thread loop";
    const int grid_looks_like_block = culi_volume(grid) <= most && culi_volume(grid) >= 32;
    const char *fewer = grid_looks_like_block ? "use a smaller block; perhaps grid and block were swapped"
                                              : "use a smaller block";
    char kernel_allows[96];
    char shared[96];
    snprintf(kernel_allows, sizeof kernel_allows,
             "the kernel's __launch_bounds__ or its %d registers a thread allow", kernel->numRegs);
    snprintf(shared, sizeof shared, "shared memory (%zu bytes dynamic + %zu static)",
             plan->launch.dynamicSmemBytes, kernel->sharedSizeBytes);

    const struct culi_rule rules[] = {
        {shared, (double)plan->launch.dynamicSmemBytes + (double)kernel->sharedSizeBytes, allows,
         (double)culi_device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
         "ask for less, as with smaller tiles"},
        {"grid.x", (double)grid.x, allows, (double)culi_device_attribute(cudaDevAttrMaxGridDimX, device),
         "let each thread loop"},
        {"grid.y", (double)grid.y, allows, (double)culi_device_attribute(cudaDevAttrMaxGridDimY, device),
         other_axis},
        {"grid.z", (double)grid.z, allows, (double)culi_device_attribute(cudaDevAttrMaxGridDimZ, device),
         other_axis},
        {"block.x", (double)block.x, allows, (double)culi_device_attribute(cudaDevAttrMaxBlockDimX, device),
         fewer},
        {"block.y", (double)block.y, allows, (double)culi_device_attribute(cudaDevAttrMaxBlockDimY, device),
         fewer},
        {"block.z", (double)block.z, allows, (double)culi_device_attribute(cudaDevAttrMaxBlockDimZ, device),
         "put the long axis in x"},
        {"threads per block", threads, allows, (double)most, fewer},
        {"threads per block", threads, kernel_allows, (double)kernel->maxThreadsPerBlock,
         "use a smaller block or CUDA_BLOCK_AUTO, or give the kernel __launch_bounds__ of this block's size"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (culi_say_broken(text, rules[i]))
            return 1;
    return culi_explain_zero_axis(text, grid, block);
}

/* A kernel with a __block_size__ takes only that block, or 1 x 1 x 1. */
CULI_COLD int culi_explain_own_block(char *text, dim3 block, const struct culi_facts *facts) {
    if (!(facts->traits & CULI_FIXED_BLOCK) || culi_volume(block) == 1 ||
        memcmp(&block, &facts->block, sizeof block) == 0)
        return 0;
    culi_say_axes(text, "\n  cause: the kernel's __block_size__ requires a block of", facts->block);
    culi_say(text, "\n  fix: give that block, or CUDA_BLOCK_AUTO");
    return 1;
}

/* Compares each axis of the cluster with the kernel's own, if it has one, and with the grid. */
CULI_COLD int culi_explain_cluster_axes(char *text, const struct culi_plan *plan,
                                        const struct culi_facts *facts, int has_own) {
    const dim3 used = culi_cluster_or(plan, facts->cluster);
    const unsigned grid[] = {plan->launch.gridDim.x, plan->launch.gridDim.y, plan->launch.gridDim.z};
    const unsigned cluster[] = {used.x, used.y, used.z};
    const unsigned own[] = {facts->cluster.x, facts->cluster.y, facts->cluster.z};
    for (int i = 0; i < 3; i++) {
        const char axis = "xyz"[i];
        if (has_own && cluster[i] != own[i]) {
            culi_say(text,
                     "\n  cause: cluster.%c is %u; the kernel's __cluster_dims__ require %u"
                     "\n  fix: leave cluster at 0",
                     axis, cluster[i], own[i]);
            return 1;
        }
        if (!(facts->traits & CULI_FIXED_BLOCK) && grid[i] % cluster[i] != 0) {
            culi_say(text,
                     "\n  cause: grid.%c is %u, which is not a multiple of cluster.%c, %u"
                     "\n  fix: round the grid up",
                     axis, grid[i], axis, cluster[i]);
            return 1;
        }
    }
    return 0;
}

CULI_COLD int culi_explain_cluster_size(char *text, const struct culi_plan *plan,
                                        const struct cudaFuncAttributes *kernel,
                                        const struct culi_facts *facts) {
    cudaLaunchConfig_t without_cluster = plan->launch;
    int most = 0;
    without_cluster.numAttrs = 0;
    if (cudaOccupancyMaxPotentialClusterSize(&most, plan->handle, &without_cluster) != cudaSuccess)
        return 0;
    const struct culi_rule rule = {
        "blocks per cluster", culi_volume(culi_cluster_or(plan, facts->cluster)),
        "for this kernel, this device allows", (double)most,
        kernel->nonPortableClusterSizeAllowed
            ? "use a smaller cluster"
            : "use a smaller cluster, or try cudaFuncAttributeNonPortableClusterSizeAllowed"};
    return culi_say_broken(text, rule);
}

CULI_COLD int culi_explain_cluster(char *text, const struct culi_plan *plan,
                                   const struct cudaFuncAttributes *kernel, const struct culi_facts *facts) {
    const int has_own = kernel->requiredClusterWidth != 0;
    const int has_any = has_own || culi_find_attribute(plan, cudaLaunchAttributeClusterDimension);
    if (!has_any && kernel->clusterDimMustBeSet) {
        culi_say(text,
                 "\n  cause: the kernel's __cluster_dims__ leave the cluster to the launch, which gives none"
                 "\n  fix: set cluster in a cuda_launch_config");
        return 1;
    }
    if (!has_any)
        return 0;
    if (!culi_device_attribute(cudaDevAttrClusterLaunch, facts->device)) {
        culi_say(text, "\n  cause: this device has no clusters"
                       "\n  fix: leave cluster at 0 below compute capability 9.0");
        return 1;
    }
    return culi_explain_cluster_axes(text, plan, facts, has_own) ||
           culi_explain_cluster_size(text, plan, kernel, facts);
}

/* All the blocks of a cooperative grid must be on the device at once. This compares their number with how
 * many fit there. */
CULI_COLD int culi_explain_cooperative(char *text, const struct culi_plan *plan,
                                       const struct culi_facts *facts) {
    const cudaLaunchConfig_t *launch = &plan->launch;
    const double cluster = culi_volume(culi_cluster_or(plan, facts->cluster));
    const int has_own_cluster =
        !(facts->traits & CULI_MAY_CLUSTER) && culi_device_attribute(cudaDevAttrClusterLaunch, facts->device);
    const int is_given_cluster =
        facts->traits & CULI_MAY_CLUSTER && culi_find_attribute(plan, cudaLaunchAttributeClusterDimension);
    struct culi_rule rule = {"blocks in the cooperative grid", culi_volume(launch->gridDim),
                             "at once, this device holds", 0, "use a smaller grid, and let each block loop"};
    int resident = 0;
    if (facts->traits & CULI_FIXED_BLOCK) /* then the grid counts clusters */
        rule.value *= cluster;
    if (has_own_cluster || is_given_cluster) {
        (void)cudaOccupancyMaxActiveClusters(&resident, plan->handle, launch);
        rule.limit_text = "at once, in such clusters, this device holds";
        rule.limit = resident * cluster;
    } else {
        (void)cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &resident, plan->handle, (int)culi_volume(launch->blockDim), launch->dynamicSmemBytes);
        rule.limit = (double)resident * culi_device_attribute(cudaDevAttrMultiProcessorCount, facts->device);
    }
    return culi_say_broken(text, rule);
}

/* Compares the plan with the device's limits and the kernel's. The facts are learnt anew, in case a stale one
 * was to blame. */
CULI_COLD int culi_explain_kernel_limits(const struct culi_plan *plan, cudaError_t status, int device) {
    char *text = plan->message;
    struct cudaFuncAttributes kernel;
    struct culi_facts *facts = NULL;
    if (culi_get_facts(plan, CULI_LEARNT_ANEW, &facts) != cudaSuccess ||
        cudaFuncGetAttributes(&kernel, plan->handle) != cudaSuccess)
        return 0;
    return culi_explain_sizes(text, plan, &kernel, device) ||
           culi_explain_own_block(text, plan->launch.blockDim, facts) ||
           culi_explain_cluster(text, plan, &kernel, facts) ||
           (status == cudaErrorCooperativeLaunchTooLarge && culi_explain_cooperative(text, plan, facts));
}

/* For a launch by chevrons, only the device's limits are known. */
CULI_COLD int culi_explain_device_limits(const struct culi_plan *plan, int device) {
    struct cudaFuncAttributes unknown;
    memset(&unknown, 0, sizeof unknown);
    if (!culi_explain_sizes(plan->message, plan, &unknown, device))
        culi_say(plan->message,
                 "\n  check: the kernel's launch bounds, registers and opt-in for shared memory; give "
                 "all its template arguments and arguments to be told which");
    return 1;
}

/* cudaErrorInvalidResourceHandle may be about the kernel or about the stream. It is about the kernel if a
 * query of that gets the same answer. */
CULI_COLD int culi_explain_handle(const struct culi_plan *plan) {
    struct cudaFuncAttributes kernel;
    if (!plan->handle || cudaFuncGetAttributes(&kernel, plan->handle) != cudaErrorInvalidResourceHandle)
        return 0;
    culi_say(plan->message, CULI_UNKNOWN_KERNEL);
    return 1;
}

CULI_COLD int culi_explain_limits(const struct culi_plan *plan, cudaError_t status) {
    const int is_limit = status == cudaErrorInvalidValue || status == cudaErrorInvalidConfiguration ||
                         status == cudaErrorLaunchOutOfResources || status == cudaErrorInvalidClusterSize ||
                         status == cudaErrorCooperativeLaunchTooLarge || status == cudaErrorNotSupported;
    int device = 0;
    CULI_INVARIANT(plan->message);
    if (status == cudaErrorInvalidResourceHandle)
        return culi_explain_handle(plan);
    if (!is_limit || cudaGetDevice(&device) != cudaSuccess)
        return 0;
    return plan->handle ? culi_explain_kernel_limits(plan, status, device)
                        : culi_explain_device_limits(plan, device);
}

/* ======== core/launching/execute.h: The path of every launch, on the owner's side.
 *
 * culi_execute resolves a command, and issues it: gives it to cudart. A launch that succeeds is noted among
 * the thread's recent ones, in case it faults later. One that fails is explained. */

CULI_FUNCTION void culi_note_launch(struct culi_thread *thread, const struct culi_site *site) {
    struct culi_recent_launch *recent = &thread->recent[thread->launch_count % CULI_RECENT_LAUNCHES];
    size_t size = 0;
    thread->launch_count++;
    recent->file = site->file;
    recent->line = (unsigned)site->line;
    for (; size < sizeof recent->name - 1 && site->name[size]; size++)
        recent->name[size] = site->name[size];
    recent->name[size] = '\0';
}

CULI_COLD void culi_find_cause(struct culi_plan *plan, cudaError_t status) {
    const struct culi_command *command = plan->command;
    plan->message = culi_heading(command->thread, status, command->site, "launch of ");
    if (!culi_explain_limits(plan, status))
        culi_explain_status(plan->message, command->thread, status);
}

/* Completes the message about a failed launch, and returns `status`. The config and the arguments come last,
 * so that a long list of them cannot push the cause out of the message. */
CULI_COLD cudaError_t culi_explain_launch(struct culi_plan *plan, cudaError_t status) {
    const struct culi_command *command = plan->command;
    if (!plan->message)
        CULI_QUIETLY(culi_find_cause(plan, status));
    CULI_INVARIANT(command->thread->explained == status);
    if (command->kernel.exported->absent) /* with no kernel, the config and the arguments do not matter */
        return status;
    culi_say(plan->message, "\n  config: ");
    culi_say_config(plan->message, plan);
    if (command->kernel.signature.count && culi_agrees(&command->kernel)) {
        culi_say(plan->message, "\n  arguments: ");
        culi_say_arguments(plan->message, command);
    }
    return status;
}

/* Issues a plan, and explains any failure. `status` is the result of resolving the plan, and if that is a
 * failure, nothing is issued. While cudart is being called, a batch can find the plan in the owner's
 * state. */
CULI_FUNCTION cudaError_t culi_issue_or_explain(struct culi_plan *plan, cudaError_t status,
                                                culi_issuer *issue) {
    struct culi_thread *caller = plan->command->thread;
    if (status != cudaSuccess)
        return culi_explain_launch(plan, status);
    if (plan->is_empty)
        return cudaSuccess;
    culi_announce_call(plan->launch.stream);
    plan->owner_thread->launching = plan;
    const int has_no_modes = caller->modes == CULI_MODES_ARE_READ;
    status = has_no_modes ? issue(plan) : culi_issue_in_modes(plan, issue);
    plan->owner_thread->launching = NULL;
    if (status != cudaSuccess)
        return culi_explain_launch(plan, status);
    culi_note_launch(caller, &plan->command->site);
    return cudaSuccess;
}

/* cudart writes a node's handle into a cudaLaunchAttributeDeviceUpdatableKernelNode, but it was given the
 * plan's copy. This copies the handle back to the program's array. No other attribute is written, so any
 * other array may be in read-only memory. */
CULI_COLD void culi_return_device_node(const struct culi_plan *plan) {
#if CUDART_VERSION >= 12040
    const cuda_launch_config *config = plan->command->config;
    cudaLaunchAttribute *given = (cudaLaunchAttribute *)culi_writable(config->attributes);
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const cudaLaunchAttribute *used = &plan->attributes[i];
        if (used->id == cudaLaunchAttributeDeviceUpdatableKernelNode &&
            used->val.deviceUpdatableKernelNode.devNode != given[i].val.deviceUpdatableKernelNode.devNode)
            given[i] = *used;
    }
#endif
    (void)plan;
}

CULI_FUNCTION cudaError_t culi_issue(struct culi_plan *plan) {
    void **values = (void **)culi_writable((const void *)plan->command->values);
    const cudaError_t status = cudaLaunchKernelExC(&plan->launch, plan->handle, values);
    if (plan->launch.numAttrs)
        culi_return_device_node(plan);
    return status;
}

CULI_DECLARED cudaError_t culi_execute(const struct culi_command *command);

#if CULI_DEFINES_ENTRIES
CULI_DEFINED cudaError_t culi_execute(const struct culi_command *command) {
    struct culi_plan plan;
    const cudaError_t status = culi_resolve(&plan, command);
    return culi_issue_or_explain(&plan, status, culi_issue);
}
#endif

/* ======== core/launching/unknown_address.h: Executes a launch whose kernel's address is not known, by the compiler's own chevrons.
 *
 * The command comes from by_chevrons.h. Nothing can be asked about its kernel, so only those configs are
 * taken that chevrons have, and CUDA_GRID_FOR. Otherwise the path is that of execute.h. */

CULI_FUNCTION const struct culi_chevrons *culi_chevrons_of(const struct culi_plan *plan) {
    return (const struct culi_chevrons *)plan->command->values[0];
}

/* Captures the chevrons on a stream of their own, and returns the graph; or NULL. */
CULI_COLD cudaGraph_t culi_capture_chevrons(const struct culi_plan *plan) {
    const struct culi_chevrons *chevrons = culi_chevrons_of(plan);
    cudaLaunchConfig_t trial = plan->launch;
    cudaGraph_t graph = NULL;
    if (cudaStreamCreateWithFlags(&trial.stream, cudaStreamNonBlocking) != cudaSuccess)
        return NULL;
    if (cudaStreamBeginCapture(trial.stream, cudaStreamCaptureModeRelaxed) == cudaSuccess) {
        chevrons->launch(chevrons->addresses, &trial);
        (void)cudaStreamEndCapture(trial.stream, &graph);
    }
    (void)cudaStreamDestroy(trial.stream);
    return graph;
}

/* Gives the parameters of the one node that captured chevrons leave. Returns 0 if they have left none. */
CULI_COLD int culi_get_captured_node(cudaGraph_t graph, struct cudaKernelNodeParams *kernel) {
    cudaGraphNode_t node = NULL;
    size_t count = 1;
    return cudaGraphGetNodes(graph, &node, &count) == cudaSuccess && count == 1 &&
           cudaGraphKernelNodeGetParams(node, kernel) == cudaSuccess;
}

/* Launches by chevrons, and returns their status.
 *
 * Chevrons report only through the last error, so that must be clear before them. If it holds an error that
 * the program has yet to read, clearing it would lose that error. Then the chevrons are only captured, which
 * tells the kernel's address and arguments, and cudaLaunchKernelExC launches those. If the capture leaves no
 * node, the chevrons are going to fail and replace the older error anyway, so they are run as usual. */
CULI_COLD cudaError_t culi_issue_chevrons(struct culi_plan *plan) {
    const struct culi_chevrons *chevrons = culi_chevrons_of(plan);
    cudaGraph_t graph = cudaPeekAtLastError() == cudaSuccess ? NULL : culi_capture_chevrons(plan);
    struct cudaKernelNodeParams kernel;
    cudaError_t status;
    if (graph && culi_get_captured_node(graph, &kernel)) {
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
    if (plan->is_empty)
        return cudaSuccess;
    if (culi_chevrons_of(plan)->loses_integer)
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

CULI_DECLARED cudaError_t culi_execute_chevrons(const struct culi_command *command);

#if CULI_DEFINES_ENTRIES
CULI_DEFINED CULI_UNOPTIMISED cudaError_t culi_execute_chevrons(const struct culi_command *command) {
    struct culi_plan plan;
    const cudaError_t status = culi_resolve_chevrons(&plan, command);
    return culi_issue_or_explain(&plan, status, culi_issue_chevrons);
}
#endif

/* ======== core/interface.h: What the companions use of the core.
 *
 * They use base/ as the core's own folders do. Of those folders they use only the names below, and the test
 * parts.interface holds them to that. What only they need is in common/. This part also brings in launching/.
 *
 * To check their macros' arguments:
 *
 *     CULI_ASSERT, CULI_CHECK, CULI_CONFIG, CULI_CONFIGURED, CULI_GETTER, CULI_KERNEL, CULI_STREAM,
 *     culi_address_of, culi_counts, culi_result, culi_typed
 *
 * To launch:
 *
 *     culi_dim3, culi_execute, culi_is_set, culi_is_within, culi_launch, culi_make_command, culi_own_stream,
 *     culi_plan, culi_refuse, culi_resolve, culi_volume
 *
 * To compare signatures:
 *
 *     culi_clashes, culi_element_end, culi_say_clash, culi_say_label
 *
 * To leave a signature in an image, and find it:
 *
 *     CULI_LEAVE_SIGNATURE, culi_signature_of_
 *
 * To report a failure:
 *
 *     culi_clip, culi_heading, culi_is_fault, culi_is_name, culi_message, culi_report, culi_say, culi_vsay
 *
 * To debug and to profile:
 *
 *     culi_modes, culi_reaches, culi_start_timer, culi_stop_timer, culi_timer
 */

#endif /* CULI_HAS_LAUNCHING */

/* This must come after all our functions. base/workarounds.h says why. */
#ifdef CULI_KEEP_STRINGS_MERGEABLE
CULI_KEEP_STRINGS_MERGEABLE;
#endif

#ifdef __cplusplus
} /* extern "C++" */
#endif
