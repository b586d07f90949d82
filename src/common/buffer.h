/* A buffer is an array of bytes that grows as it is appended to. The other headers keep texts in it, and
 * arrays of any type. Growing may move the bytes, and the owner ends by calling free(buffer.bytes).
 *
 * Once memory has run out, a buffer takes nothing more. So its user may append many times, and check `failed`
 * only at the end. */
#pragma once
#include "core/base/workarounds.h"

/* A buffer that is all zeros is empty. */
struct culi_buffer {
    char *bytes;     /* is NULL before the first append; afterwards, a '\0' follows the bytes */
    size_t length;   /* does not count the '\0' */
    size_t capacity; /* is the size of the allocation */
    int failed;      /* whether memory has run out */
};

/* Makes room for `more` bytes and the '\0'. */
CULI_FUNCTION void culi_grow(struct culi_buffer *buffer, size_t more) {
    const size_t capacity = buffer->length * 2 + more + 256;
    char *bytes = more < SIZE_MAX / 4 ? (char *)realloc(buffer->bytes, capacity) : NULL;
    if (bytes) {
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    } else {
        buffer->failed = 1;
    }
}

/* Adds `more` bytes for the caller to fill, and returns their address. Returns NULL if memory has run out. */
CULI_FUNCTION char *culi_extend(struct culi_buffer *buffer, size_t more) {
    if (!buffer->failed && more >= buffer->capacity - buffer->length)
        culi_grow(buffer, more);
    if (buffer->failed)
        return NULL;
    char *added = buffer->bytes + buffer->length;
    buffer->length += more;
    added[more] = '\0';
    return added;
}

CULI_FUNCTION void culi_append(struct culi_buffer *buffer, const void *bytes, size_t size) {
    char *added = culi_extend(buffer, size);
    if (added && size)
        memcpy(added, bytes, size);
}

/* Appends text, as printf formats it. */
CULI_COLD CULI_PRINTF(2, 3) void culi_write(struct culi_buffer *buffer, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *added = culi_extend(buffer, size);
    va_start(values, format);
    if (added)
        vsnprintf(added, size + 1, format, values);
    va_end(values);
}

/* Empties a buffer, and keeps its memory for the next use. */
CULI_FUNCTION void culi_clear(struct culi_buffer *buffer) {
    if (buffer->bytes)
        buffer->bytes[0] = '\0';
    buffer->length = 0;
    buffer->failed = 0;
}
