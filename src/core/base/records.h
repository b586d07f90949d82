/* The records that pass from one source file to another.
 *
 * The caller of a launch and the kernel's owner are compiled apart, perhaps by different compilers. They
 * share these records, and also cuda_launch_config, culi_thread, culi_step_hook, culi_declaration and
 * culi_ref. Whoever changes one of them after a release must raise the number in CULI_VERSIONED and in
 * CULI_ABI_TAG. */
#pragma once
#include "core/api.h"
#include "core/base/workarounds.h"

/* A site is where something was asked for, and what a message calls it. */
struct culi_site {
    const char *file; /* NULL for a plain function, which does not know its caller */
    size_t line;
    const char *name;
};

/* A type code describes a number, or a pointer to one. It is the number's size in bytes plus these flags. A
 * 16-bit float has no flag, since C may hold one in an integer. The code 0 says that nothing is known. */
enum culi_type_flag {
    CULI_NUMBER_SIZE = 31, /* the mask of the size */
    CULI_SIGNED = 32,
    CULI_UNSIGNED = 64,
    CULI_FLOATING = 128,
    CULI_POINTER = 256
};

struct culi_parameter {
    unsigned size;      /* in bytes */
    unsigned type;      /* a type code */
    const void *layout; /* `size` bytes, as layout.h describes them; or NULL */
};

enum { CULI_MAX_PARAMETERS = 64 }; /* of a declared kernel */

struct culi_signature {
    size_t count;
    const struct culi_parameter *parameters;
};

enum culi_export_flag {
    CULI_IS_SLOT = 1,          /* a bind may fill the export */
    CULI_WAITS_FOR_INPUTS = 2, /* the kernel is right even if it starts before the previous one ends */
    CULI_IS_OF_MODULE = 4      /* the handle is a cudaKernel_t, and not the address of a host function */
};

struct culi_command;

/* This is a kernel as its owner publishes it. A handle means something only to the copy of cudart that knows
 * the kernel, and `execute` calls that copy. */
struct culi_export {
    const void *handle;
    const char *absent; /* why there is no handle, with the fix; otherwise NULL */
    unsigned flags;     /* of enum culi_export_flag */
    struct culi_signature signature;
    cudaError_t (*execute)(const struct culi_command *);
};

/* A message calls an argument by its label, which is cut out of one of these kinds of text. */
enum culi_label_kind {
    CULI_PARAMETER_LIST, /* as in a declaration: "int n, float *x" */
    CULI_ARGUMENT_LIST   /* as in a launch, with the config first: "(4, 256), n + 1, x" */
};

/* This is a kernel as its caller sees it, whether it is declared, undeclared, bound or inline. */
struct culi_kernel {
    const struct culi_export *exported;

    /* All the undeclared kernels of one type share an export, so the address of such a kernel is here. For
     * any other kernel this is NULL, and the export has the handle. */
    const void *handle;

    struct culi_signature signature; /* as the caller's file sees it */
    const char *labels;              /* the text from which a message takes the arguments' labels */
    enum culi_label_kind label_kind;
};

/* A command lies in its caller's frame, as its config and its values may. So it lasts only for the launch. */
struct culi_command {
    struct culi_site site;
    struct culi_kernel kernel;
    const cuda_launch_config *config;
    void *const *values;        /* the address of each argument */
    cudaStream_t stream;        /* the config's, with 0 spelled out as the caller's file means it */
    struct culi_thread *thread; /* the caller's */
};

/* If a kernel's address is not known, its command's only value is one of these. */
struct culi_chevrons {
    void (*launch)(void *const *addresses, const cudaLaunchConfig_t *); /* has the compiler's own chevrons */
    void *const *addresses;                                             /* of all that `launch` needs */
    int loses_integer; /* an integer other than 0 was given for a pointer, and would become null */
};

CULI_FUNCTION struct culi_site culi_at(const char *file, size_t line, const char *name) {
    const struct culi_site site = {file, line, name};
    return site;
}

/* Each bind, and each module's end, raises this count. After one, a handle may mean another kernel, so
 * whatever was remembered of it is stale. */
#if CULI_HAS_GLIBC
CULI_SHARED_COPY(unsigned CULI_VERSIONED(binds));
CULI_FUNCTION unsigned culi_bind_count(void) { return CULI_ACQUIRE(CULI_VERSIONED(binds)); }
CULI_FUNCTION void culi_count_bind(void) { (void)__sync_fetch_and_add(&CULI_VERSIONED(binds), 1); }
#else
CULI_FUNCTION unsigned culi_bind_count(void) { return 0; }
#endif

CULI_FUNCTION const void *culi_handle_of(struct culi_kernel kernel) { return kernel.exported->handle; }
