/* What differs between compilers: attributes, visibility and diagnostics. */
#pragma once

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
