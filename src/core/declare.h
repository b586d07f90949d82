/* What declaring and packing have in common in C and C++. Each language defines:
 *
 *     DECLARE_SOME(name, parameters...)
 *     TYPE_SOME(type, parameters...) and REF(type, name)
 *     KERNEL(name), the struct culi_kernel of a declared name, or of a value in parentheses
 *     PACK((config, arguments...), kernel), which makes the command and launches it */
#pragma once
#include "core/preprocessor.h"
#include "core/text.h"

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
