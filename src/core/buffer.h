/* Bytes that grow, for the other headers' lists and sources. */
#pragma once
#include "core/compiler.h"
#include "core/toolkit.h"

/* Zeros are an empty one. A '\0' follows its bytes. Once memory has run out, it takes nothing more. */
struct culi_buffer {
    char *bytes;
    size_t length, capacity;
    int failed;
};

/* Adds `length` bytes for the caller to fill, and returns them; or NULL. */
CULI_FUNCTION char *culi_extend(struct culi_buffer *buffer, size_t length) {
    if (!buffer->failed && length >= buffer->capacity - buffer->length) {
        const size_t capacity = buffer->length * 2 + length + 256;
        char *bytes = length < SIZE_MAX / 4 ? (char *)realloc(buffer->bytes, capacity) : NULL;
        buffer->failed = !bytes;
        buffer->bytes = bytes ? bytes : buffer->bytes;
        buffer->capacity = bytes ? capacity : buffer->capacity;
    }
    if (buffer->failed)
        return NULL;
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
    return buffer->bytes + buffer->length - length;
}

CULI_FUNCTION void culi_append(struct culi_buffer *buffer, const void *bytes, size_t length) {
    char *end = culi_extend(buffer, length);
    if (end && length)
        memcpy(end, bytes, length);
}

CULI_COLD CULI_PRINTF(2, 3) void culi_write(struct culi_buffer *buffer, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *end = culi_extend(buffer, length);
    va_start(values, format);
    if (end)
        vsnprintf(end, length + 1, format, values);
    va_end(values);
}

/* Keeps the memory for the next use. */
CULI_FUNCTION void culi_clear(struct culi_buffer *buffer) {
    buffer->length = 0;
    buffer->failed = 0;
}
