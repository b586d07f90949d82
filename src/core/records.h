/* The records that pass from one source file to another. To change one, raise compiler.h's number. */
#pragma once
#include "core/api.h"
#include "core/compiler.h"

/* Where something was asked for, and what a message calls it. A plain function has no file. */
struct culi_site {
    const char *file;
    size_t line;
    const char *name;
};

/* A type is the sum of these and of the size of the number that it is or points to; 0 if nothing is known.
 * A 16-bit float has only its size, since C may hold one in an integer. */
enum {
    CULI_NUMBER_SIZE = 31, /* a mask */
    CULI_SIGNED = 32,
    CULI_UNSIGNED = 64,
    CULI_FLOATING = 128,
    CULI_POINTER = 256
};

struct culi_parameter {
    unsigned size, type;
};

/* A kernel's parameters, as one source file sees them. */
struct culi_signature {
    size_t count;
    const struct culi_parameter *parameters;
};

struct culi_command;

enum {
    CULI_IS_SLOT = 1,          /* a bind may fill it */
    CULI_WAITS_FOR_INPUTS = 2, /* the kernel is right also if it starts before the previous one ends */
};

/* A kernel as its owner publishes it: a .cu file, a slot or a module. A handle means something only to the
 * copy of cudart that registered it, and a shared library may have its own, hence the function. */
struct culi_export {
    const void *handle;
    const char *absent; /* why there is no handle, with the fix; otherwise NULL */
    unsigned flags;
    struct culi_signature signature;
    cudaError_t (*execute)(const struct culi_command *);
};

/* A kernel as its caller sees it. Declared, undeclared, bound and inline kernels are all this. */
struct culi_kernel {
    const struct culi_export *exported;
    const void *handle; /* of an undeclared kernel, whose export stands for all of its type */
    struct culi_signature signature;
    const char *labels; /* the parameter list's text; or, after a ',', the config's and the arguments' */
};

/* One launch. It lies in its maker's frame, and so does what it points to. */
struct culi_command {
    struct culi_site site;
    struct culi_kernel kernel;
    const cuda_launch_config *config;
    void *const *values;        /* the address of each argument */
    cudaStream_t stream;        /* the config's, with 0 spelled out as the caller's file means it */
    struct culi_thread *thread; /* the caller's */
};

/* The one value of a command whose kernel's address is not known. */
struct culi_chevrons {
    void (*launch)(void *const *addresses, const cudaLaunchConfig_t *); /* by the compiler's own chevrons */
    void *const *addresses;
    int loses_integer; /* one was taken for a null pointer, and is not 0 */
};

CULI_COLD struct culi_site culi_at(const char *file, size_t line, const char *name) {
    const struct culi_site site = {file, line, name};
    return site;
}
