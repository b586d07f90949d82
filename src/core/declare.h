/* What declaring and packing have in common in C and C++. Each language defines:
 *
 *     DECLARE_SOME(name, parameters...)
 *     KERNEL(name), a declared kernel's struct culi_kernel
 *     PACK(sink, context, (config, arguments...), kernel), which hands the command to the sink, if any */
#pragma once
#include "core/records.h"

/* The address of a kernel can be taken only in its .cu file, so the export is a function there. Data would
 * not do: a second plug-in gets the first one's symbol, and protected data does not link. */
#define CULI_GETTER(name) const struct culi_export *CULI_EXPORT_OF(name)(void)

#define CULI_SYMBOL(name) CULI_CAT(cuda_launch_v1_symbol_of_, name)

/* No parameter starts with a parenthesis, so finding the `()` means that there are none. */
#define CULI_DECLARE(...) \
    CULI_IF_PAREN(CULI_SECOND(__VA_ARGS__, ()), CULI_DECLARE_NONE, CULI_DECLARE_SOME)(__VA_ARGS__)
#define CULI_DECLARE_NONE(name) CULI_DECLARE_SOME(name, void)

/* Applies `macro` to a list's leading `(grid, block)`, and leaves the arguments behind it as they are. */
#define CULI_CONFIGURED(macro, list) CULI_APPLY(CULI_IF_PAREN(CULI_FIRST list, macro, ), CULI_SAME list)
#define CULI_APPLY(macro, ...) macro __VA_ARGS__

/* `one` if there is a single argument, otherwise `more`. */
#define CULI_IF_ONE(one, more, ...) CULI_FOUND(CULI_CAT(CULI_ONLY_, CULI_COUNT(__VA_ARGS__)), one, more)
#define CULI_ONLY_1 ~,
