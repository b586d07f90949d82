/* What a module and a slot hold. */
#pragma once
#include "common/buffer.h"
#include "common/failure.h"
#include "module/system.h"

/* An entry is one of a module's kernels. */
struct culi_entry {
    const char *symbol;                /* as the driver has it; first, since entries are sorted by it */
    const char *name;                  /* as the source has it, or else the symbol */
    struct culi_export kernel;         /* has the compiled kernel's own signature */
    struct culi_parameter *parameters; /* that signature's */
    int has_types;                     /* whether the type of each parameter is known */
    int is_listed;                     /* whether `name` is one of the options' instances */
};

/* A kernel or a variable may have several names, and several kernels may share one. */
struct culi_name {
    const char *text; /* first, since names are sorted by it */
    const char *symbol;
};

/* A binding is the export that a slot gives while it is bound to one kernel. Launches read it without a lock,
 * so only `is_current` ever changes. */
struct culi_binding {
    struct culi_export
        kernel; /* has the declaration's signature; first, so that a launch can find the binding */
    struct culi_slot *slot;
    cuda_launch_module *module; /* owns the binding; NULL for the two that a slot has of its own */
    struct culi_binding *next;  /* in the module's list */
    int is_current; /* whether the slot points to it; if not, the slot may have gone with a plug-in */
};

struct culi_slot {
    struct culi_binding *current;         /* atomic */
    struct culi_binding culi_never_bound; /* refuses a launch; a macro names it, hence the prefix */
    struct culi_binding destroyed;        /* refuses a launch once the module has gone */
    culi_mutex lock;                      /* keeps two binds apart */
};

/* These are what graphs.h needs to keep a module for the graphs that have its kernels. */
struct culi_graph_users {
    cudaError_t(CUDARTAPI *get_capture)(cudaStream_t, enum cudaStreamCaptureStatus *, unsigned long long *id,
                                        cudaGraph_t *, const cudaGraphNode_t **,
                                        size_t *); /* cuStreamGetCaptureInfo */
    cudaUserObject_t
        object; /* the module and each such graph have a reference to it; NULL before the first */
    struct culi_semaphore gone; /* is posted when the last reference goes */
    int is_uncounted; /* whether a graph could not be given a reference, so that the module must stay */
};

/* The driver may assemble PTX for another device long after the load, and it then uses these again. */
struct culi_jit_options {
    enum cudaJitOption options[2];
    void *values[2];
    char log[2040];
};

struct cuda_launch_module {
    cudaLibrary_t library;
    struct culi_entry *entries; /* sorted by symbol */
    size_t entry_count;
    struct culi_name *names; /* sorted by text */
    size_t name_count;
    struct culi_buffer name_texts; /* what `names` points into: a list of each name, followed by its symbol */
    struct culi_jit_options jit;

    /* This is the driver's cuLibraryGetGlobal. */
    cudaError_t(CUDARTAPI *get_variable)(void **address, size_t *size, cudaLibrary_t, const char *symbol);

    culi_mutex lock; /* guards the next two */
    struct culi_binding *bindings;
    struct culi_graph_users graphs;
    cuda_launch_module *next_retired; /* in the list of those that are destroyed, but still in a graph */
};
