/* Writing a thread's message.
 *
 * A message is a heading, and then lines that start with "cause:", "fix:" or "check:". A launch's ends with
 * its config and its arguments. It is built by appending to a text of a fixed size, so writing one cannot
 * fail. */
#pragma once
#include "core/base/thread.h"

/* Returns the calling thread's message. */
CULI_FUNCTION char *culi_message(void) { return culi_this_thread()->message; }

CULI_COLD const char *cuda_launch_last_message(void) { return culi_message(); }

/* Returns whether a byte of UTF-8 is not the first of its character. */
CULI_COLD int culi_continues_character(char c) { return (c & 0xC0) == 0x80; }

/* Returns how much to show of a text of `size` bytes: at most `most`, and no part of a character. */
CULI_COLD int culi_clip(const char *text, size_t size, size_t most) {
    if (size <= most)
        return (int)size;
    while (most > 0 && culi_continues_character(text[most])) /* NOLINT(clang-analyzer-security.ArrayBound) */
        most--;
    return (int)most;
}

/* These append to a text of CULI_TEXT_SIZE bytes. A text that overflows is filled to its end with at least
 * three dots, so that nothing more can be appended. */
CULI_COLD CULI_PRINTF(2, 0) void culi_vsay(char *text, const char *format, va_list values) {
    const size_t used = strlen(text);
    const size_t left = CULI_TEXT_SIZE - used;
    if ((size_t)vsnprintf(text + used, left, format, values) < left)
        return;
    const int kept = culi_clip(text, CULI_TEXT_SIZE, CULI_TEXT_SIZE - sizeof "...");
    memset(text + kept, '.', (size_t)(CULI_TEXT_SIZE - 1 - kept));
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

/* Starts a thread's message about a status, and returns it. `noun` is "launch of " or empty, as in
 *
 *     main.c:12: error: CUDA: launch of scale failed: cudaErrorInvalidValue (invalid argument)
 */
CULI_COLD char *culi_heading(struct culi_thread *thread, cudaError_t status, struct culi_site site,
                             const char *noun) {
    const int shown = culi_clip(site.name, strlen(site.name), 600);
    char *text = thread->message;
    CULI_INVARIANT(status != cudaSuccess);
    thread->explained = status;
    text[0] = '\0';
    culi_say_place(text, site.file, site.line);
    culi_say(text, "error: CUDA: %s%.*s%s failed: %s (%s)", noun, shown, site.name,
             site.name[shown] ? "..." : "", cudaGetErrorName(status), cudaGetErrorString(status));
    return text;
}
