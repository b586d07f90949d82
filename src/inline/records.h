/* A loop, its captures and its kernels. */
#pragma once
#include "inline/captures.h"
#include "module/companion.h"

#include <pthread.h>

/* A kernel's are the extents, the rows of a block, the captured variables, and where awaited results go. */
enum { CULI_MOST_PARAMETERS = 3 + 1 + 32 + 1 };

/* The form is 'b' for a bare name, 'p' for a pair or a triple, 'm' for a macro, or a reduction's sign. A list
 * of these ends with a form of 0. */
struct culi_capture {
    char form;
    const char *name, *text; /* the text is a type, or a macro's expansion */
    const char *spelling;    /* the device's name for the type; or "" */
    size_t size, pointee_size;
    const struct culi_code *code; /* if it is device code */
};

/* A site's kernel for one architecture, or why there is none. It lasts as long as the process. */
struct culi_build {
    struct culi_build *next;
    int capability, reduces;
    cuda_launch_module *module;
    struct culi_text labels, failure;
    struct culi_export kernel;
    struct culi_parameter parameters[CULI_MOST_PARAMETERS];
    uint64_t results; /* a bit for each parameter that is a reduced number */
};

/* One loop in the user's source, in static storage. */
struct culi_loop {
    struct culi_site site;
    const char *texts[3]; /* of the indices, the captures and the body */
    const struct culi_capture *captures;
    size_t rank; /* the number of extents; 0 for CUDA_DO_ALL */
    int is_c;    /* it may be compiled from a file in the other language */
    /* The lock is held while compiling. The builds are read without it, and only ever added to. */
    pthread_mutex_t lock;
    struct culi_build *builds, *for_any_device;
};
#define CULI_NOT_BUILT PTHREAD_MUTEX_INITIALIZER, NULL, NULL
