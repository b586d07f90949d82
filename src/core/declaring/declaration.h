/* What declaring a kernel and packing its launch have in common in C and C++.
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
#pragma once
#include "core/base/preprocessor.h"
#include "core/declaring/half.h"
#include "core/declaring/layout.h"
#include "core/reporting/message.h"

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
