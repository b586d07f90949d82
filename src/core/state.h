/* What a thread remembers, and how it hands a command to a batch's open step or to the kernel's owner. */
#pragma once
#include "core/records.h"

enum { CULI_RECENT = 8 };
enum { CULI_MODES_READ = 1, CULI_DEBUG = 2, CULI_TRACE = 4, CULI_PROFILE = 8 };

/* The file's name lasts as long as the library that launched. The kernel's may go with a plug-in. */
struct culi_recent_launch {
    const char *file;
    unsigned line;
    char name[84];
};

/* A thread has one of these in each executable or shared library. Every thread pays for it, whether or not it
 * launches, so the long message is on the heap. */
struct culi_thread {
    unsigned modes;        /* 0 until the environment has been read */
    unsigned launches;     /* counts round `recent` */
    unsigned message_key;  /* finds the message; 0 until there is one */
    cudaError_t explained; /* the status that the message is about */
    const void *symbol;    /* the last CUDA_SYMBOL_HANDLE in the call that CUDA_REQUIRE is making */
    struct culi_recent_launch recent[CULI_RECENT];
    struct culi_recent_launch suspect; /* a loop's capture that the device cannot reach; or no file */
};

#define CULI_THREAD CULI_VERSIONED(thread)
CULI_THREAD_COPY(hidden, struct culi_thread, CULI_THREAD, 888);

/* All that this header knows of batches: while a thread has a step open, it tells these functions of each
 * launch, and of each call that may wait. `call` is the call's text. */
struct culi_step_hooks {
    int (*takes)(const struct culi_command *, cudaError_t *status); /* if so, the launch is not executed */
    void (*before)(const char *call);
    cudaError_t (*after)(const char *call, cudaError_t status, struct culi_thread *);
};

#ifdef __TINYC__ /* must not meet the thread-local one of a library */
#define CULI_OPEN_STEP CULI_VERSIONED(only_open_step)
#else
#define CULI_OPEN_STEP CULI_VERSIONED(open_step)
#endif
CULI_THREAD_COPY(default, struct culi_step_hooks *, CULI_OPEN_STEP, 8);

CULI_COLD void culi_before_call(const char *call) {
    if (CULI_OPEN_STEP)
        CULI_OPEN_STEP->before(call);
}

/* Returns the call's status, or the failure of the work that was handed over for it. */
CULI_COLD cudaError_t culi_after_call(const char *call, cudaError_t status) {
    return CULI_OPEN_STEP ? CULI_OPEN_STEP->after(call, status, &CULI_THREAD) : status;
}

/* A command of this thread's, to which stream 0 means what it means in this file. */
CULI_STATIC struct culi_command culi_make_command(struct culi_site site, struct culi_kernel kernel,
                                                  const cuda_launch_config *config, void *const *values) {
    const struct culi_command command = {
        site, kernel, config, values, config->stream ? config->stream : CULI_DEFAULT_STREAM, &CULI_THREAD};
    return command;
}

CULI_FUNCTION cudaError_t culi_launch(const struct culi_command *command) {
    cudaError_t status = cudaSuccess;
    if (CULI_OPEN_STEP && CULI_OPEN_STEP->takes(command, &status))
        return status;
    return command->kernel.exported->execute(command);
}
