/* What a failure does by default: it prints its message, and ends the process once.
 *
 * C allows only one call of exit. So the first thread that fails makes it, and the exit handlers run. A later
 * failure in one of those handlers only prints. A later failure on another thread prints, and never returns,
 * so that nothing goes on with its unfinished results. */
#pragma once
#include "core/reporting/message.h"

#define culi_exit CULI_ENTRY_NAME(exit)
CULI_DECLARED void culi_exit(cudaError_t status, const char *message);

#if CULI_DEFINES_ENTRIES && CULI_HAS_GLIBC

/* This is the thread that has called exit for a failure, or zeros. Both members are atomic. */
struct culi_exiting {
    unsigned long thread; /* from pthread_self, which stays the same in a child that the thread forks */
    long id;              /* from gettid, as /proc knows the thread */
};
#define CULI_EXITING CULI_VERSIONED(exiting)
CULI_SHARED_COPY(struct culi_exiting CULI_EXITING);

/* This is set by a failure in an exit handler, if the program had called exit itself or returned from main.
 * It has then chosen a status already, perhaps 0, and exit may not be called again. */
#define CULI_FAILED_IN_EXIT CULI_VERSIONED(failed_in_exit)
CULI_ONE_COPY(int CULI_FAILED_IN_EXIT);

/* These are Linux's numbers of three system calls. */
#ifdef __x86_64__
enum { CULI_SYS_EXIT = 60, CULI_SYS_GETTID = 186, CULI_SYS_FUTEX = 202 };
#elif defined(__aarch64__)
enum { CULI_SYS_EXIT = 93, CULI_SYS_GETTID = 178, CULI_SYS_FUTEX = 98 };
#else /* each call then fails, and no join is seen */
enum { CULI_SYS_EXIT = -1, CULI_SYS_GETTID = -1, CULI_SYS_FUTEX = -1 };
#endif

/* After such a failure, this replaces the program's status with EXIT_FAILURE. It runs after the exit handlers
 * and the binary's other destructors. */
__attribute__((__destructor__(101))) static void culi_replace_exit_status(void) {
    if (CULI_FAILED_IN_EXIT) {
        (void)fflush(NULL);
        _Exit(EXIT_FAILURE);
    }
}

/* Returns whether the thread `joiner` is in pthread_join for the thread `joined`. glibc then waits on a futex
 * that holds the latter's id. */
CULI_COLD int culi_is_joining(long joiner, long joined) {
    char text[128];
    snprintf(text, sizeof text, "/proc/self/task/%ld/syscall", joiner);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    const int is_read = fscanf(file, "%127[^\n]", text) == 1;
    (void)fclose(file);
    char *rest = text;
    long fields[4]; /* the call's number, and then the futex's address, operation and value */
    for (int i = 0; i < 4; i++)
        fields[i] = strtol(rest, &rest, 0);
    return is_read && fields[0] == CULI_SYS_FUTEX && fields[3] == joined;
}

/* Waits for another thread to end the process. If one of its exit handlers joins this thread, this thread
 * ends, and runs no more of the program's code. A handler may also wait for it in a way that cannot be seen,
 * so the wait has a limit. */
CULI_COLD __attribute__((__noreturn__)) void culi_wait_for_exit(void) {
    const long self = culi_syscall(CULI_SYS_GETTID);
    for (int hundredths = 0; hundredths < 3000; hundredths++) {
        if (culi_is_joining(CULI_ACQUIRE(CULI_EXITING.id), self))
            (void)culi_syscall(CULI_SYS_EXIT, 0);
        (void)culi_usleep(10000);
    }
    fputs("error: CUDA: the exit handlers have not finished 30 s after a second thread failed\n", stderr);
    (void)fflush(NULL);
    _Exit(EXIT_FAILURE);
}

/* Prints the message, and then does one of these:
 *
 *     The first thread to fail    calls exit, or returns if it is inside exit already.
 *     That thread again           returns, since it is in an exit handler.
 *     Any other thread            waits for the process to end.
 *
 * cudaErrorCudartUnloading never counts as the first failure, since the process is already ending. */
CULI_DEFINED CULI_UNOPTIMISED void culi_exit(cudaError_t status, const char *message) {
    const unsigned long self = culi_pthread_self();
    const int is_harmless = status == cudaErrorCudartUnloading;
    fprintf(stderr, "%s\n", message);
    if (!is_harmless && CULI_REPLACE(CULI_EXITING.thread, 0, self)) {
        CULI_RELEASE(CULI_EXITING.id, culi_syscall(CULI_SYS_GETTID));
        if (!culi_is_inside_exit())
            exit(EXIT_FAILURE);
        CULI_FAILED_IN_EXIT = 1;
    }
    const unsigned long exiting = CULI_ACQUIRE(CULI_EXITING.thread);
    if (exiting && exiting != self)
        culi_wait_for_exit();
}

#elif CULI_DEFINES_ENTRIES

CULI_ONE_COPY(int CULI_VERSIONED(has_exited));

CULI_DEFINED void culi_exit(cudaError_t status, const char *message) {
    fprintf(stderr, "%s\n", message);
    if (status == cudaErrorCudartUnloading || CULI_VERSIONED(has_exited))
        return;
    CULI_VERSIONED(has_exited) = 1;
    exit(EXIT_FAILURE);
}

#endif
