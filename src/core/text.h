/* The thread's message, and writing it. */
#pragma once
#include "core/state.h"

enum { CULI_TEXT_SIZE = 4096 };

#if defined(__linux__) && (defined(__GNUC__) || defined(__TINYC__))

/* Sets a place that is 0, and returns what it held. */
#ifdef __TINYC__
#define CULI_CLAIM(place, value) ((place) ? (place) : ((place) = (value), 0))
#else
#define CULI_CLAIM(place, value) __sync_val_compare_and_swap(&(place), 0, value)
#endif

/* By other names, which spares each file their header. Before glibc 2.34, cudart brings them along. */
#define CULI_OF_LIBC(name) __asm__(#name) __attribute__((weak))
int culi_create_key(unsigned *key, void (*destroy)(void *)) CULI_OF_LIBC(pthread_key_create);
int culi_set_key(unsigned key, void *value) CULI_OF_LIBC(pthread_setspecific);
void *culi_get_key(unsigned key) CULI_OF_LIBC(pthread_getspecific);

#define CULI_MESSAGE_KEY CULI_VERSIONED(message_key) /* plus 1 */
CULI_ONE_COPY(unsigned CULI_MESSAGE_KEY);

/* The C library frees a message as its thread ends, which needs no code of a plug-in that may be gone. */
CULI_COLD char *culi_message_of(struct culi_thread *thread) {
    static char spare[CULI_TEXT_SIZE]; /* for threads that can get no memory */
    unsigned key = 0;
    if (!CULI_CLAIM(CULI_MESSAGE_KEY, 0) && culi_create_key(&key, free) == 0)
        (void)CULI_CLAIM(CULI_MESSAGE_KEY, key + 1);
    if (!thread->message_key)
        thread->message_key = CULI_CLAIM(CULI_MESSAGE_KEY, 0);
    key = thread->message_key;
    char *text = key ? (char *)culi_get_key(key - 1) : NULL;
    if (key && !text) {
        (void)culi_set_key(key - 1, calloc(1, CULI_TEXT_SIZE));
        text = (char *)culi_get_key(key - 1);
    }
    return text ? text : spare;
}

#else

CULI_ONE_COPY(CULI_PER_THREAD char CULI_VERSIONED(message)[CULI_TEXT_SIZE]);
#define culi_message_of(thread) ((void)(thread), CULI_VERSIONED(message))

#endif

CULI_COLD char *culi_message(void) { return culi_message_of(&CULI_THREAD); }
CULI_COLD const char *cuda_launch_last_message(void) { return culi_message(); }

/* The length of `text`, cut to `most` bytes without splitting a UTF-8 character. */
CULI_COLD int culi_clip(const char *text, size_t length, size_t most) {
    if (length <= most)
        return (int)length;
    while (most > 0 && (text[most] & 0xC0) == 0x80) /* NOLINT(clang-analyzer-security.ArrayBound) */
        most--;
    return (int)most;
}

/* Appends to a text of CULI_TEXT_SIZE bytes. One that overflows ends in "..." for good. */
CULI_COLD CULI_PRINTF(2, 0) void culi_vsay(char *text, const char *format, va_list values) {
    const size_t used = strlen(text), left = CULI_TEXT_SIZE - used;
    if ((size_t)vsnprintf(text + used, left, format, values) >= left) {
        const int kept = culi_clip(text, CULI_TEXT_SIZE, CULI_TEXT_SIZE - 4);
        memset(text + kept, '.', (size_t)(CULI_TEXT_SIZE - 1 - kept));
    }
}

CULI_COLD CULI_PRINTF(2, 3) void culi_say(char *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    culi_vsay(text, format, values);
    va_end(values);
}

CULI_COLD void culi_say_place(char *text, const char *file, size_t line) {
    if (file)
        culi_say(text, "%s:%zu: ", file, line);
}

/* Starts the thread's message and returns it. `noun` comes before the site's name. */
CULI_COLD char *culi_heading(struct culi_thread *thread, cudaError_t status, struct culi_site site,
                             const char *noun) {
    const int shown = culi_clip(site.name, strlen(site.name), 600);
    char *text = culi_message_of(thread);
    thread->explained = status;
    text[0] = '\0';
    culi_say_place(text, site.file, site.line);
    culi_say(text, "error: CUDA: %s%.*s%s failed: %s (%s)", noun, shown, site.name,
             site.name[shown] ? "..." : "", cudaGetErrorName(status), cudaGetErrorString(status));
    return text;
}

/* Starts this thread's message, with a cause, and returns `status`. */
CULI_COLD CULI_PRINTF(3, 4) cudaError_t
    culi_fail(struct culi_site site, cudaError_t status, const char *cause, ...) {
    char *text = culi_heading(&CULI_THREAD, status, site, "");
    va_list values;
    va_start(values, cause);
    culi_say(text, "\n  cause: ");
    culi_vsay(text, cause, values);
    va_end(values);
    return status;
}

/* Makes a message that was kept a thread's again. */
CULI_COLD cudaError_t culi_fail_again(struct culi_thread *thread, cudaError_t status, const char *message) {
    thread->explained = status;
    snprintf(culi_message_of(thread), CULI_TEXT_SIZE, "%s", message);
    return status;
}

/* These two spell out their status, or compilers would warn of what follows a NULL. */
CULI_COLD cudaError_t culi_no_memory(struct culi_site site) {
    culi_fail(site, cudaErrorMemoryAllocation, "the host is out of memory");
    return cudaErrorMemoryAllocation;
}

CULI_COLD cudaError_t culi_refuse_null(struct culi_site site, const char *argument) {
    culi_fail(site, cudaErrorInvalidValue, "%s is NULL", argument);
    return cudaErrorInvalidValue;
}
