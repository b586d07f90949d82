/* What differs between compilers: attributes, visibility and linking. */
#pragma once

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
