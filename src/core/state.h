/* What a thread remembers, and how it hands a command to the kernel's owner. */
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
    unsigned modes;              /* 0 until the environment has been read */
    unsigned launches;           /* counts round `recent` */
    unsigned message_key;        /* finds the message; 0 until there is one */
    cudaError_t explained;       /* the status that the message is about */
    const void *symbol;          /* the last CUDA_SYMBOL_HANDLE in the call that CUDA_REQUIRE is making */
    struct culi_plan *launching; /* the launch that this binary is giving to cudart now, or NULL */
    int is_requiring;            /* whether CUDA_REQUIRE is making a call now, and will report its failure */
    int has_wrappers;            /* whether a batch sees the calls that this binary makes to cudart */
    struct culi_recent_launch recent[CULI_RECENT];
    struct culi_recent_launch suspect; /* a loop's capture that the device cannot reach; or no file */
};

#define CULI_THREAD CULI_VERSIONED(thread)
CULI_THREAD_COPY(hidden, struct culi_thread, CULI_THREAD, 904);

/* This is all that the core knows of batches. A thread points to one of these while it has a step open. */
struct culi_step_hook {
    /* Starts the work that the step holds, unless CUDA will capture what is about to be sent to `stream`. The
     * stream is NULL if the call is not a launch. */
    void (*before_unseen_call)(cudaStream_t stream);
    int holds_work; /* whether launches are being held now, so that there is nothing to wait for */
};

#ifdef __TINYC__ /* must not meet the thread-local one of a library */
#define CULI_OPEN_STEP CULI_VERSIONED(only_open_step)
#else
#define CULI_OPEN_STEP CULI_VERSIONED(open_step)
#endif
CULI_THREAD_COPY(default, struct culi_step_hook *, CULI_OPEN_STEP, 8);

/* A batch sees the calls of a binary that was linked with its flags. Any other binary has to tell it. */
CULI_FUNCTION void culi_announce_call(cudaStream_t stream) {
    if (CULI_OPEN_STEP && !CULI_THREAD.has_wrappers)
        CULI_OPEN_STEP->before_unseen_call(stream);
}

/* A command of this thread's, to which stream 0 means what it means in this file. */
CULI_STATIC struct culi_command culi_make_command(struct culi_site site, struct culi_kernel kernel,
                                                  const cuda_launch_config *config, void *const *values) {
    const struct culi_command command = {
        site, kernel, config, values, config->stream ? config->stream : CULI_DEFAULT_STREAM, &CULI_THREAD};
    return command;
}

CULI_FUNCTION cudaError_t culi_launch(const struct culi_command *command) {
    return command->kernel.exported->execute(command);
}
