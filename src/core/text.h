/* Writing a message. */
#pragma once
#include "core/records.h"

/* The length of `text`, cut to `most` bytes without splitting a UTF-8 character. */
CULI_COLD int culi_clip(const char *text, size_t length, size_t most) {
    if (length <= most)
        return (int)length;
    while (most > 0 &&
           (text[most] & 0xC0) == 0x80) /* NOLINT(clang-analyzer-security.ArrayBound): most < length */
        most--;
    return (int)most;
}

/* Appends to a text of CULI_TEXT_SIZE bytes. One that overflows ends in "..." for good. */
CULI_COLD CULI_PRINTF(2, 0) void culi_vsay(char *text, const char *format, va_list values) {
    const size_t used = strlen(text), room = CULI_TEXT_SIZE - used;
    if ((size_t)vsnprintf(text + used, room, format, values) >= room) {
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

CULI_COLD void culi_say_place(char *text, struct culi_site site) {
    if (site.file)
        culi_say(text, "%s:%zu: ", site.file, site.line);
}

/* Starts the thread's message and returns it. `noun` comes before the site's name. */
CULI_COLD char *culi_heading(struct culi_thread *thread, cudaError_t status, struct culi_site site,
                             const char *noun) {
    const int shown = culi_clip(site.name, strlen(site.name), 600);
    thread->explained = status;
    thread->message[0] = '\0';
    culi_say_place(thread->message, site);
    culi_say(thread->message, "error: CUDA: %s%.*s%s failed: %s (%s)", noun, shown, site.name,
             site.name[shown] ? "..." : "", cudaGetErrorName(status), cudaGetErrorString(status));
    return thread->message;
}
