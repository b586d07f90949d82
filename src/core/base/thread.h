/* What a thread remembers: its last message, its last launches, and the environment's modes.
 *
 * Each binary has its own state for each thread. It is too large for thread-local storage, which the C
 * library takes out of every thread's stack, and which each C file would define again. So it is allocated at
 * the thread's first launch, and found through a pthread key. A state is never freed while its binary is
 * loaded: when its thread ends, it waits for the next new thread. */
#pragma once
#include "core/base/records.h"

enum { CULI_TEXT_SIZE = 4096, CULI_RECENT_LAUNCHES = 8 };

enum culi_mode { CULI_MODES_ARE_READ = 1, CULI_DEBUG = 2, CULI_TRACE = 4, CULI_PROFILE = 8 };

struct culi_recent_launch {
    const char *file; /* lasts as long as the binary that launched */
    unsigned line;
    char name[84]; /* is a copy, since the kernel's plug-in may be unloaded */
};

struct culi_thread {
    /* These two are valid for any thread, and so are kept when this state passes to a new one. Each is NULL
     * until it is needed. */
    struct culi_facts *facts; /* the table of kernel_facts.h */
    const struct culi_driver_calls *driver;

    /* culi_take_record zeroes all from `modes` on for a new thread. */
    unsigned modes;              /* flags of enum culi_mode; 0 until the environment has been read */
    struct culi_plan *launching; /* the launch that this binary is giving to cudart now, or NULL */

    /* This is set while CUDA_REQUIRE makes a call, so that a batch leaves it to report any failure. */
    int is_requiring;
    const void *symbol; /* the last CUDA_SYMBOL_HANDLE in that call, or NULL */

    unsigned launch_count;
    struct culi_recent_launch recent[CULI_RECENT_LAUNCHES]; /* a ring, indexed by that count */

    /* This is a loop that has captured a pointer which the device cannot reach, and `name` is the pointer's.
     * A message about a fault mentions it. `file` is NULL if there is none. */
    struct culi_recent_launch suspect;

    cudaError_t explained; /* the status that the message is about */
    char message[CULI_TEXT_SIZE];
};

/* Returns the calling thread's state. It never fails. */
#define culi_this_thread CULI_ENTRY_NAME(thread)
CULI_DECLARED struct culi_thread *culi_this_thread(void);

#if CULI_DEFINES_ENTRIES && CULI_HAS_GLIBC

/* This is a thread's state, as an element of the binary's list of them. */
struct culi_thread_record {
    struct culi_thread thread;
    struct culi_thread_record *next;
    int is_taken; /* atomic: a living thread has it */
};

/* The first three members are atomic. */
struct culi_threads {
    unsigned key_plus_1; /* 0 until there is a key */
    struct culi_thread_record *records;
    int is_closed;          /* the key has been deleted */
    int process_is_exiting; /* our atexit handler has run */
};

#define CULI_THREADS CULI_VERSIONED(threads)
CULI_ONE_COPY(struct culi_threads CULI_THREADS);

/* The C library calls this as a thread ends. */
CULI_COLD void culi_give_back_record(void *record) {
    CULI_RELEASE(((struct culi_thread_record *)record)->is_taken, 0);
}

CULI_COLD void culi_note_exit(void) { CULI_THREADS.process_is_exiting = 1; }

/* Of threads that race to make the key, all but one delete theirs again. */
CULI_COLD void culi_make_thread_key(void) {
    unsigned key = 0;
    if (!culi_pthread_key_create || !culi_pthread_key_delete || !culi_pthread_setspecific ||
        !culi_pthread_getspecific)
        return;
    if (culi_pthread_key_create(&key, culi_give_back_record) != 0)
        return;
    if (CULI_REPLACE(CULI_THREADS.key_plus_1, 0, key + 1))
        (void)atexit(culi_note_exit);
    else
        (void)culi_pthread_key_delete(key);
}

/* Returns a record that no living thread has, or NULL if there is no memory. */
CULI_COLD struct culi_thread_record *culi_take_record(void) {
    struct culi_thread_record *record = CULI_ACQUIRE(CULI_THREADS.records);
    for (; record; record = record->next) {
        if (CULI_REPLACE(record->is_taken, 0, 1)) {
            memset((char *)&record->thread + offsetof(struct culi_thread, modes), 0,
                   sizeof record->thread - offsetof(struct culi_thread, modes));
            return record;
        }
    }
    record = (struct culi_thread_record *)calloc(1, sizeof *record);
    if (!record)
        return NULL;
    record->is_taken = 1;
    do
        record->next = CULI_ACQUIRE(CULI_THREADS.records);
    while (!CULI_REPLACE(CULI_THREADS.records, record->next, record));
    return record;
}

/* NOLINTBEGIN(clang-analyzer-core.CallAndMessage): there is a key only if its weak functions all exist. */

/* Gives a state to a thread that has none. If there is no key or no memory, it returns a spare one, which all
 * such threads share without a lock. */
CULI_COLD struct culi_thread *culi_set_up_thread(void) {
    static struct culi_thread spare; /* serves any thread that cannot have its own */
    if (!CULI_ACQUIRE(CULI_THREADS.key_plus_1) && !CULI_ACQUIRE(CULI_THREADS.is_closed))
        culi_make_thread_key();
    const unsigned key_plus_1 = CULI_ACQUIRE(CULI_THREADS.key_plus_1);
    struct culi_thread_record *record = key_plus_1 ? culi_take_record() : NULL;
    if (!record)
        return &spare;
    if (culi_pthread_setspecific(key_plus_1 - 1, record) == 0)
        return &record->thread;
    culi_give_back_record(record);
    return &spare;
}

CULI_DEFINED struct culi_thread *culi_this_thread(void) {
    const unsigned key_plus_1 = CULI_ACQUIRE(CULI_THREADS.key_plus_1);
    struct culi_thread_record *record =
        key_plus_1 ? (struct culi_thread_record *)culi_pthread_getspecific(key_plus_1 - 1) : NULL;
    return record ? &record->thread : culi_set_up_thread();
}

/* NOLINTEND(clang-analyzer-core.CallAndMessage) */

/* Returns whether this thread is inside exit, as it is in a handler after main has returned. */
CULI_COLD int culi_is_inside_exit(void) {
    void *frames[256];
    int is_inside = 0;
    const int count = culi_backtrace(frames, 256);
    for (int i = 0; i < count; i++) /* exit never returns, so its return address lies just past its end */
        frames[i] = (char *)frames[i] - 1;
    char **names = count ? culi_backtrace_symbols(frames, count) : NULL;
    for (int i = 0; names && i < count; i++)
        is_inside |= strstr(names[i], "(exit+") != NULL;
    free((void *)names);
    return is_inside;
}

/* This runs when the binary is unloaded, and when the process exits. A plug-in that is unloaded must give
 * back its memory and its key, of which a process has only 1,024. At an exit both must be kept, since other
 * threads may still be running.
 *
 * The order tells the two apart: an exit runs culi_note_exit before this destructor, and dlclose runs it
 * after. But if the first launch came before main, an exit may run it after too. So the stack is searched for
 * exit as well. */
__attribute__((__destructor__)) static void culi_close_threads(void) {
    const unsigned key_plus_1 = CULI_THREADS.key_plus_1;
    if (CULI_THREADS.process_is_exiting || (key_plus_1 && culi_is_inside_exit()))
        return;
    CULI_RELEASE(CULI_THREADS.is_closed, 1);
    CULI_RELEASE(CULI_THREADS.key_plus_1, 0);
    if (key_plus_1)
        (void)culi_pthread_key_delete(key_plus_1 - 1);
    while (CULI_THREADS.records) {
        struct culi_thread_record *record = CULI_THREADS.records;
        CULI_THREADS.records = record->next;
        free(record->thread.facts);
        free(record);
    }
}

#elif CULI_DEFINES_ENTRIES

#ifdef _MSC_VER
CULI_ONE_COPY(__declspec(thread) struct culi_thread CULI_VERSIONED(thread));
#else /* tcc has no thread-local storage, so its programs may have only one thread */
CULI_ONE_COPY(struct culi_thread CULI_VERSIONED(thread));
#endif
CULI_DEFINED struct culi_thread *culi_this_thread(void) { return &CULI_VERSIONED(thread); }

#endif
