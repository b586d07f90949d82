/* A module, its kernels and its slots; and what all of its parts need. */
#pragma once
#include "core/buffer.h"
#include "core/driver.h"
#include "core/execute.h"
#include "module/api.h"

/* One of a module's kernels. It does not change after loading, so calls need no lock. */
struct culi_entry {
    struct culi_export kernel;
    struct culi_parameter *parameters;
    const char *symbol; /* the driver's */
};

/* A name that a kernel or a variable goes by. Of those that have the same name, the highest rank gets it. */
struct culi_name {
    const char *text, *symbol;
    const struct culi_entry *entry; /* NULL for a variable */
    int rank, ambiguous;
};

struct culi_slot {
    struct culi_export kernel;
    struct culi_slot *next, **previous; /* in the module's list, while bound */
    struct culi_parameter parameters[64];
};

struct cuda_launch_module {
    cudaLibrary_t library;
    unsigned count, places;
    struct culi_entry *entries;
    struct culi_slot *slots;
    char *names;             /* "name\0symbol\0" for each, then "\0" */
    struct culi_name *table; /* the same, hashed into `places` places */
    char log[2040];          /* the driver may assemble PTX, and write here, long after the load */
};
