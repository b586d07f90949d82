/* What a failure does by default: print, and end the process once. */
#pragma once
#include "core/text.h"

#if defined(__linux__) && defined(__GNUC__)

unsigned long culi_this_thread(void) CULI_OF_LIBC(pthread_self);
unsigned culi_sleep(unsigned seconds) __asm__("sleep");

#define CULI_EXITING CULI_VERSIONED(exiting) /* the thread that is ending the process */
CULI_SHARED_COPY(unsigned long CULI_EXITING);

/* Whether this is the process's first failure. Another thread's never returns, so that nothing goes on with
 * its unfinished results. But it cannot wait for ever, since an exit handler may be waiting for it. */
CULI_COLD int culi_is_first_to_exit(int wants_to) {
    const unsigned long self = culi_this_thread();
    const unsigned long first = CULI_CLAIM(CULI_EXITING, wants_to ? self : 0);
    if (first && first != self) {
        for (unsigned left = 30; left > 0;)
            left = culi_sleep(left);
        fputs("error: CUDA: the exit handlers have not finished 30 s after a second thread failed\n", stderr);
        fflush(NULL);
        _Exit(EXIT_FAILURE);
    }
    return !first && wants_to;
}

#else

CULI_ONE_COPY(int CULI_VERSIONED(exits));
CULI_COLD int culi_is_first_to_exit(int wants_to) { return wants_to && !CULI_VERSIONED(exits)++; }

#endif

/* Calling exit during exit is undefined. So this only prints after its own exit or cudart's shutdown. */
CULI_COLD void culi_exit(cudaError_t status, const char *message) {
    fprintf(stderr, "%s\n", message);
    if (culi_is_first_to_exit(status != cudaErrorCudartUnloading))
        exit(EXIT_FAILURE);
}
