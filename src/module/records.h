/* The records of a module and of a slot.
 *
 * A module owns its entries, its table of names, and a binding for each pair of a slot and a kernel that has
 * been bound. A slot is a static variable of the program's, and points to one binding at a time. */
#pragma once
#include "common/buffer.h"
#include "common/failure.h"
#include "module/system.h"

/* An entry is one of a module's kernels. */
struct culi_entry {
    const char *symbol;                /* belongs to the driver; is first, for culi_compare_texts */
    const char *name;                  /* is what the source calls the kernel, or else `symbol` itself */
    struct culi_export kernel;         /* has the compiled kernel's own signature */
    struct culi_parameter *parameters; /* is the array that this signature points to, which the entry owns */
    int has_types;                     /* whether the type of each parameter is known */
    int is_listed;                     /* whether `name` is one of the options' instances */
};

/* This is a row of a module's table of names. A kernel or a variable may have several names, and several
 * kernels may share one. */
struct culi_name {
    const char *text;   /* is the name; is first, for culi_compare_texts */
    const char *symbol; /* is what the name stands for */
};

/* A binding is the export that a slot gives while it is bound to one kernel. Launches read it without a lock,
 * so only `is_current` ever changes. */
struct culi_binding {
    /* This has the kernel's handle and the declaration's signature. It is first, so that culi_binding_of can
     * go from the export to the binding. */
    struct culi_export kernel;

    struct culi_slot *slot;     /* is the one slot that may point to this binding */
    cuda_launch_module *module; /* owns the binding; is NULL in the two bindings inside a slot */
    struct culi_binding *next;  /* is the next in the module's list */

    /* This says whether a bind has pointed the slot here, and the slot still points here. Otherwise `slot`
     * must not be followed, since it may have been in a plug-in that is now unloaded. */
    int is_current;
};

struct culi_slot {
    struct culi_binding *current; /* is read and written atomically */

    /* This refuses a launch before the first bind. Its name has our prefix because CUDA_KERNEL_SLOT spells it
     * in the program's file, where a plain name could be a macro. */
    struct culi_binding culi_never_bound;

    struct culi_binding destroyed; /* refuses a launch once the module has gone */
    culi_mutex lock;               /* keeps two binds apart */
};

/* This is what unload.h needs to keep a module loaded for the graphs that have captured its kernels. */
struct culi_graph_users {
    /* This is the driver's cuStreamGetCaptureInfo. */
    cudaError_t(CUDARTAPI *get_capture)(cudaStream_t, enum cudaStreamCaptureStatus *, unsigned long long *id,
                                        cudaGraph_t *, const cudaGraphNode_t **, size_t *);

    /* The module and each of those graphs have a reference to this. It is NULL until the first capture. */
    cudaUserObject_t object;

    struct culi_semaphore gone; /* is posted when the last reference goes */
    int is_uncounted;           /* whether a graph got no reference, so that the module must stay for ever */
};

/* These are the options of cudaLibraryLoadData. The module keeps them, because the driver uses them again if
 * it assembles the PTX for another device long after the load. */
struct culi_jit_options {
    enum cudaJitOption options[2]; /* name the log's address and its size */
    void *values[2];               /* are that address and that size */
    char log[2040];                /* gets the errors of the driver's compiler */
};

struct cuda_launch_module {
    cudaLibrary_t library;
    struct culi_entry *entries; /* sorted by symbol */
    size_t entry_count;
    struct culi_name *names; /* sorted by text */
    size_t name_count;
    struct culi_buffer name_texts; /* holds the texts of `names`: each name, followed by its symbol */
    struct culi_jit_options jit;

    /* This is the driver's cuLibraryGetGlobal. */
    cudaError_t(CUDARTAPI *get_variable)(void **address, size_t *size, cudaLibrary_t, const char *symbol);

    culi_mutex lock; /* guards the next two */
    struct culi_binding *bindings;
    struct culi_graph_users graphs;

    cuda_launch_module *next_retired; /* is the next in unload.h's list of retired modules */
};
