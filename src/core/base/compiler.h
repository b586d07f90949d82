/* How the library's functions and variables are defined, so that any number of files can include them.
 *
 * By default, each file compiles the functions that it uses. In C they are static. In C++ they are inline, so
 * the linker keeps one copy in each binary. A variable is weak, and the linker keeps one of those too.
 *
 * Under CUDA_LAUNCH_NO_IMPLEMENTATION, a file only declares the entries, which are the functions that the
 * macros call. All the other functions are then unused, and are not compiled. The file that has
 * CUDA_LAUNCH_IMPLEMENTATION defines the entries for its whole binary. */
#pragma once
#include "core/base/toolkit.h"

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
