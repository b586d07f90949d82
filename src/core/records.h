/* The records that pass from one source file to another, and the one piece of state. */
#pragma once
#include "core/api.h"
#include "core/compiler.h"
#include "core/preprocessor.h"

/* Files that disagree on a record must not link, so whoever changes one raises the number in these names.
 * Users' version scripts match `cuda_launch_v1_*`, which therefore stays. */
#define CULI_LAYOUT 2
#define CULI_EXPORT_OF(name) cuda_launch_v1_abi2_export_of_##name
#define CULI_THREAD culi_abi2_thread

/* Where something was asked for, and what a message calls it. A plain function has no file. */
struct culi_site {
    const char *file;
    size_t line;
    const char *name;
};

/* How to print and check a value. Only C++ can derive it, so a C declaration says BYTES. */
enum culi_kind { CULI_BYTES, CULI_SIGNED, CULI_UNSIGNED, CULI_REAL, CULI_POINTER };

struct culi_parameter {
    size_t size;
    enum culi_kind kind;
    unsigned
        number; /* the size of the standard arithmetic type that it is or points to, and these flags; or 0 */
};
enum { CULI_FLOATING = 32, CULI_POINTED_TO = 64 };

/* A kernel's parameters, as one source file sees them. */
struct culi_signature {
    size_t count;
    const struct culi_parameter *parameters;
};

struct culi_command;

/* A kernel as its owner publishes it: a .cu file, a slot or a module. A handle means something only to the
 * copy of cudart that registered it, and a shared library may have its own, hence the functions. */
struct culi_export {
    const void *handle;
    const char *absent; /* why a slot has no handle, with the fix; otherwise NULL */
    unsigned serial;    /* tells apart kernels that get the same handle one after another */
    struct culi_signature signature;
    cudaError_t(CUDARTAPI *runtime)(void); /* cudaPeekAtLastError, whose address identifies the copy */
    cudaError_t (*execute)(const struct culi_command *);
};

/* A kernel as its caller sees it. Declared, undeclared, bound and inline kernels are all this. */
struct culi_kernel {
    const struct culi_export *exported;
    const void *handle; /* of an undeclared kernel, whose export stands for all of its type */
    struct culi_signature signature;
    const char *labels; /* the parameter list's text; or, after a ',', the config's and the arguments' */
};

/* One piece of work for a stream. It points into its maker's frame. */
struct culi_command {
    struct culi_site site;
    const cuda_launch_config *config;
    void *const *values;       /* the address of each */
    struct culi_kernel kernel; /* of a launch */
    cudaStream_t default_stream;
    struct culi_thread *thread; /* the caller's */
    const char *alias;          /* for the list of recent work, where the site's text may not last; or NULL */
    int batched;                /* a submit executes it */
};

/* An answer of the runtime's that is too slow to ask for at every launch. Zeros are no answer. */
struct culi_memo {
    const void *handle;
    unsigned serial, question, answer[4];
};

enum { CULI_RECENT = 8, CULI_MEMOS = 256, CULI_TEXT_SIZE = 4096 };
enum { CULI_MODE_READ = 1, CULI_DEBUG = 2, CULI_TRACE = 4, CULI_IN_BLOCK = 8, CULI_PROFILE = 16 };

/* All the state there is: one of these per thread, in each executable or shared library. Nothing is shared
 * between threads, so nothing is locked, and no site outlives the library that holds its text. */
struct culi_thread {
    unsigned mode; /* 0 until the environment has been read */
    unsigned commands;
    struct culi_site recent[CULI_RECENT]; /* a ring */
    cudaError_t explained;                /* the status that `message` is about */
    int exiting;
    const void *symbol;            /* the last CUDA_SYMBOL_HANDLE in the call that CUDA_REQUIRE is making */
    struct culi_site block, stray; /* a batch's open block, and a launch that missed its stream */
    cudaStream_t block_stream;
    const void *waiting_batch; /* in debug mode: one that holds work, and its first command */
    struct culi_site waiting;
    size_t warned[CULI_RECENT]; /* of the launches that overtook it */
    struct culi_memo memos[CULI_MEMOS];
    struct culi_command unpacked; /* C's latest launch, and its values */
    void *values[64];
    char cause[CULI_TEXT_SIZE], message[CULI_TEXT_SIZE];
};

CULI_ONE_COPY(CULI_PER_THREAD struct culi_thread CULI_THREAD);

/* In every object of layout 1, this name is thread-local. Here it is not, so linkers refuse a mix. */
CULI_ONE_COPY(char cuda_launch_v1_thread);

CULI_OUT_OF_LINE const char *cuda_launch_last_message(void) { return CULI_THREAD.message; }

CULI_FUNCTION struct culi_site culi_at(const char *file, size_t line, const char *name) {
    const struct culi_site site = {file, line, name};
    return site;
}

/* A command of this thread's, to which stream 0 means what it means in this file. */
CULI_FUNCTION struct culi_command culi_make_command(struct culi_site site, struct culi_kernel kernel,
                                                    const cuda_launch_config *config, void *const *values) {
    const struct culi_command command = {site,         config, values, kernel, CULI_DEFAULT_STREAM,
                                         &CULI_THREAD, NULL,   0};
    return command;
}

/* Where a packed launch goes instead of to the device, as into a batch. */
typedef cudaError_t culi_sink(void *context, const struct culi_command *command);

CULI_FUNCTION cudaError_t culi_launch(const struct culi_command *command) {
    return command->kernel.exported->execute(command);
}
