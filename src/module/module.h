/* A module is a cudaLibrary_t, and what is known of its kernels. The parts follow a kernel:
 *
 *     compile.h    NVRTC makes an image of a source, which may include what includes.h offers
 *     image.h      an image that would mislead the driver is refused
 *     load.h       the driver loads it, and tells each kernel's symbol and its parameters' sizes
 *     mangled.h    the symbol tells their types, and the kernel's name in the source
 *     table.h      a name leads to a symbol, and that to a kernel
 *     bind.h       the kernel's export is copied into a slot, or launched as it is
 *
 * Invariants:
 * - Once a module is made, only its list of slots changes. So launches and calls need no lock.
 * - A slot has a handle only while it is bound, and only then is it in a module's list.
 * - The count of binds is raised whenever a slot or a handle may come to mean another kernel. */
#pragma once
#include "common/buffer.h"
#include "common/failure.h"
#include "core/interface.h"
#include "module/api.h"

/* One of a module's kernels. */
struct culi_entry {
    const char *symbol; /* the driver's */
    const char *name;   /* in the source, or else the symbol */
    struct culi_export kernel;
    struct culi_parameter *parameters;
    int has_types; /* its symbol spells them all out */
};

/* What a source calls a kernel or a variable. */
struct culi_name {
    const char *text, *symbol;
};

struct culi_slot {
    struct culi_export kernel;
    struct culi_slot *next, **previous;
    const char *destroyed; /* the slot's own text, which outlasts a plug-in that destroys the module */
    struct culi_parameter parameters[64]; /* as the binder declared them */
};

struct cuda_launch_module {
    cudaLibrary_t library;
    size_t entry_count, name_count;
    struct culi_entry *entries; /* sorted by symbol */
    struct culi_name *names;    /* sorted by text */
    struct culi_buffer pairs;   /* "text\0symbol\0" for each name */
    struct culi_slot *slots;
    enum cudaJitOption jit_options[2]; /* the driver may assemble PTX, and use these, long after the load */
    void *jit_values[2];
    char log[2040];
};
