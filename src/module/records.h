/* A module, its kernels and its slots; and what all of its parts need. */
#pragma once
#include "module/api.h"

/* One of a module's kernels. It does not change after loading, so calls need no lock. */
struct culi_entry {
    struct culi_export kernel;
    struct culi_parameter *parameters;
    const char *symbol; /* the driver's */
};

/* A name that a kernel or a variable goes by. Of those that have the same name, the highest rank gets it. */
struct culi_name {
    const char *text, *symbol;
    const struct culi_entry *entry; /* NULL for a variable */
    int rank, ambiguous;
};

/* An export's serial is 0 and a slot's never is, which is how a bind tells them apart. */
struct culi_slot {
    struct culi_export kernel;
    struct culi_slot *next, **previous; /* in the module's list, while bound */
    struct culi_parameter parameters[64];
};

/* A text that grows. Once memory has run out, it takes nothing more. */
struct culi_text {
    char *bytes;
    size_t length, room;
    int failed;
};

struct cuda_launch_module {
    struct culi_stamp stamp;
    cudaLibrary_t library;
    unsigned count, places;
    struct culi_entry *entries;
    struct culi_slot *slots;
    char *names;             /* "name\0symbol\0" for each, then "\0" */
    struct culi_name *table; /* the same, hashed into `places` places */
    char log[2040];          /* the driver may assemble PTX, and write here, long after the load */
};

/* Makes room for `length` more bytes and a terminator, and returns where they go; or NULL. */
CULI_COLD char *culi_extend(struct culi_text *text, size_t length) {
    if (!text->failed && length >= text->room - text->length) {
        const size_t room = text->length * 2 + length + 256;
        char *bytes = length < SIZE_MAX / 4 ? (char *)realloc(text->bytes, room) : NULL;
        text->failed = !bytes;
        text->bytes = bytes ? bytes : text->bytes;
        text->room = room;
    }
    if (text->failed)
        return NULL;
    text->length += length;
    text->bytes[text->length] = '\0';
    return text->bytes + text->length - length;
}

CULI_COLD void culi_append(struct culi_text *text, const void *bytes, size_t length) {
    char *end = culi_extend(text, length);
    if (end && length)
        memcpy(end, bytes, length);
}
