/* Turns the compiler's warnings off, or into errors, inside a macro.
 *
 * C only warns of a wrong pointer, and a kernel would then read the wrong bytes. So the macros make those
 * warnings errors for the user's arguments, and silence the ones that the macros themselves provoke. */
#pragma once
#include "core/base/preprocessor.h"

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
