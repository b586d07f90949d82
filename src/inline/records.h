/* A loop, its captures and its kernels. */
#pragma once
#include "inline/captures.h"
#include "module/bind.h"
#include "module/compile.h"

/* A kernel's are the extents, the captured variables, and where awaited results go. */
enum { CULI_MOST_PARAMETERS = 3 + 32 + 1 };

/* The form is 'v' for a variable, 'd' for device code, 'm' for a macro, 'c' for a constant, or a reduction's
 * sign. A list of these ends with a form of 0. */
struct culi_captured {
    char form;
    const char *name, *text; /* the text is a pair's or a triple's type, or a macro's expansion */
    const char *spelling;    /* the device's name for the type, or for a reduced number's; or "" */
    size_t size;             /* as a parameter of the kernel; 0 if it is none */
    size_t pointee_size;     /* 0 unless it is a pointer */
    const struct culi_code *code;
    unsigned long long constant;
};

/* The unrolled variant is for large loops whose arrays cannot overlap. */
enum culi_variant { CULI_PLAIN, CULI_UNROLLED };

/* One kernel of a loop, or why there is none. It lasts as long as the process. */
struct culi_build {
    struct culi_build *next;
    int capability;
    enum culi_variant variant;
    cuda_launch_module *module;
    struct culi_buffer labels, failure;
    struct culi_export kernel;
    struct culi_parameter parameters[CULI_MOST_PARAMETERS];
    int reduces;
    uint64_t results; /* a bit for each parameter that is a reduced number */
};

/* One loop in the user's source, in static storage. */
struct culi_loop {
    struct culi_site site;
    const char *indices, *body;
    const struct culi_captured *captures;
    const char *const *flags; /* for NVRTC; the first is --minimal */
    size_t rank;              /* the number of extents; 0 for CUDA_DO_ALL */
    int is_c;                 /* it may be compiled from a file in the other language */
    pthread_mutex_t lock;     /* held while compiling */
    struct culi_build *builds, *for_any_device[2];
};

CULI_FUNCTION int culi_is_reduced(const struct culi_captured *capture) {
    return capture->size && capture->form != 'v';
}
