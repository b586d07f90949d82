/* A loop, its captures and its kernels. */
#pragma once
#include "inline/captures.h"
#include "module/bind.h"
#include "module/compile.h"

#include <pthread.h>

/* A kernel's are the extents, the captured variables, and where awaited results go. */
enum { CULI_MOST_PARAMETERS = 3 + 32 + 1 };

/* An index or a capture. The form is 'e' for an index with an extent, 't' for a block's or a thread's, 'v'
 * for a variable, 'n' for a reduced number, 'p' for a reduced pointer, 'd' for device code, 'm' for a macro
 * and 'c' for a constant. A list of these ends with a form of 0. */
struct culi_captured {
    char form, sign;
    const char *name, *text; /* the text is a type as the user wrote it, a macro's expansion, or "" */
    const char *spelling;    /* the device's name for the type, or for a reduced number's; or "" */
    size_t size;             /* as a parameter of the kernel; 0 if it is none */
    size_t pointee_size;     /* 0 unless it is a pointer */
    const struct culi_code *code;
    uint64_t constant;
};

/* One launch's. The macro gives the address of each captured variable, and the launch adds the others. */
struct culi_arguments {
    void *values[CULI_MOST_PARAMETERS], *mailbox;
    int64_t extents[3];
};

/* The unrolled variant is for large loops whose arrays cannot overlap. */
enum culi_variant { CULI_PLAIN, CULI_UNROLLED };

/* One kernel of a loop. It lasts as long as the process. */
struct culi_build {
    const struct culi_build *next;
    int capability;
    enum culi_variant variant;
    cuda_launch_module *module;
    struct culi_buffer labels;
    struct culi_export kernel;
    struct culi_parameter parameters[CULI_MOST_PARAMETERS];
    int reduces;
    uint64_t results; /* a bit for each parameter that is a reduced number */
};

/* One loop in the user's source, in static storage. */
struct culi_loop {
    struct culi_site site;
    const char *body;
    const struct culi_captured *captures;
    const char *const *flags; /* for NVRTC; the first is --minimal */
    size_t rank;              /* the number of extents; 0 for CUDA_DO_ALL */
    int is_c;                 /* it may be compiled from a file in the other language */
    pthread_mutex_t lock;     /* for the list of builds; held while compiling */
    const struct culi_build *builds, *for_any_device[2];
};
#define CULI_NOT_BUILT \
    PTHREAD_MUTEX_INITIALIZER, NULL, { NULL, NULL }
