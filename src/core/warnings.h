/* Turns the compiler's warnings off, or into errors, inside a macro. */
#pragma once
#include "core/preprocessor.h"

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
