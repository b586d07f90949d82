/* Helpers for text: searching it, keeping a list of texts in a buffer, checking its encoding, and quoting a
 * compiler's log.
 *
 * Throughout this folder, a function that is called culi_say_something appends to a text of CULI_TEXT_SIZE
 * bytes, as the core's culi_say does, and cuts it short if it is full. That text need not be a message. */
#pragma once
#include "common/buffer.h"
#include "common/failure.h"

CULI_COLD int culi_has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether the text from `start` to `end` ends with `suffix`. */
CULI_COLD int culi_has_suffix(const char *start, const char *end, const char *suffix) {
    const size_t length = strlen(suffix);
    return (size_t)(end - start) >= length && memcmp(end - length, suffix, length) == 0;
}

/* Whether a text holds any of the `words`, which end with NULL. */
CULI_COLD int culi_holds_any(const char *text, const char *const *words) {
    for (size_t i = 0; words[i]; i++)
        if (strstr(text, words[i]))
            return 1;
    return 0;
}

/* Removes each `part` from a text. */
CULI_COLD void culi_remove_all(char *text, const char *part) {
    char *kept = strstr(text, part);
    const char *found = kept;
    while (found) {
        const char *rest = found + strlen(part);
        found = strstr(rest, part);
        const size_t length = found ? (size_t)(found - rest) : strlen(rest) + 1;
        memmove(kept, rest, length);
        kept += length;
    }
}

/* Appends a text with its '\0'. A buffer that is filled in this way is called a list of texts. */
CULI_COLD void culi_append_text(struct culi_buffer *list, const char *text) {
    culi_append(list, text, strlen(text) + 1);
}

/* Returns the text that follows `text` in a list of texts, or the first one if `text` is NULL. Returns NULL
 * at the end. */
CULI_COLD const char *culi_next_text(const struct culi_buffer *list, const char *text) {
    const size_t next = text ? (size_t)(text - list->bytes) + strlen(text) + 1 : 0;
    return next < list->length ? list->bytes + next : NULL;
}

/* Some editors start a file of UTF-8 with a byte order mark. */
CULI_COLD const char *culi_skip_byte_order_mark(const char *text) {
    return culi_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text;
}

/* Refuses a text that starts with the byte order mark of UTF-16. `noun` is what the message calls the
 * text. */
CULI_COLD cudaError_t culi_check_encoding(struct culi_site site, const char *text, const char *noun) {
    if (culi_has_prefix(text, "\xFF\xFE") || culi_has_prefix(text, "\xFE\xFF"))
        return culi_fail(site, cudaErrorInvalidSource, "%s is UTF-16 text\n  fix: save it as UTF-8", noun);
    return cudaSuccess;
}

/* Adds to the message as much of a compiler's log as leaves room for a fix. */
CULI_COLD void culi_say_log(const char *log) {
    enum { room_for_fix = 1024, longest_line = 500 };
    char *text = culi_message();
    while (*log && strlen(text) < (size_t)CULI_TEXT_SIZE - room_for_fix) {
        const size_t length = strcspn(log, "\r\n");
        if (length)
            culi_say(text, "\n    %.*s%s", culi_clip(log, length, longest_line), log,
                     length > longest_line ? "..." : "");
        log += length;
        if (*log)
            log++;
    }
    if (*log)
        culi_say(text, "\n    ...");
}
