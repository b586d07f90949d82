/* Reads a file's status and its bytes, and makes the digest by which the cache tells whether bytes have
 * changed. These functions leave no message. */
#pragma once
#include "common/buffer.h"
#include "core/base/cudart.h"
#include "module/system.h"

/* Calls statx, and returns 0 or an errno. `folder` is the descriptor of the folder in which a relative path
 * starts, or CULI_AT_FDCWD. If `path` is empty, the status is that of the descriptor's own file. */
CULI_COLD int culi_get_status(struct culi_file_status *status, int folder, const char *path) {
    memset(status, 0, sizeof *status);
    return culi_statx(folder, path, CULI_AT_EMPTY_PATH, CULI_STATX_BASIC_STATS, status) == 0 ? 0 : errno;
}

CULI_COLD int culi_is_regular(const struct culi_file_status *status) {
    return (status->mode & CULI_S_IFMT) == CULI_S_IFREG;
}

/* Appends the next `size` bytes of a file to `text`. Returns 0, or an errno. */
CULI_FUNCTION int culi_read_bytes(struct culi_buffer *text, FILE *file, size_t size) {
    char *bytes = culi_extend(text, size);
    if (!bytes)
        return ENOMEM;
    return fread(bytes, 1, size, file) == size ? 0 : EIO;
}

/* Returns a file's size, and goes back to its start; or returns -1 and sets errno. It reads a byte first,
 * because fopen and fseek succeed on a folder too. */
CULI_COLD long culi_measure_file(FILE *file) {
    if ((fgetc(file) == EOF && ferror(file)) || fseek(file, 0, SEEK_END) != 0)
        return -1;
    const long size = ftell(file);
    return size >= 0 && fseek(file, 0, SEEK_SET) == 0 ? size : -1;
}

/* Appends a whole file to `text`. Returns 0, or an errno. */
CULI_COLD int culi_read_file(struct culi_buffer *text, const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno;
    const long size = culi_measure_file(file);
    const int error_number = size < 0 ? errno : culi_read_bytes(text, file, (size_t)size);
    fclose(file);
    return error_number;
}

/* Returns a hash that any accidental change of the bytes changes. Each word is mixed twice, since after one
 * round a change in the next word could cancel a change in this one. */
CULI_FUNCTION uint64_t culi_digest(const char *bytes, size_t length) {
    uint64_t hash = length;
    uint64_t word = 0;
    size_t done = 0;
    for (; length - done >= sizeof word; done += sizeof word) {
        memcpy(&word, bytes + done, sizeof word);
        hash = culi_mix(culi_mix(hash, word), 0);
    }
    word = 0;
    if (done < length)
        memcpy(&word, bytes + done, length - done);
    return culi_mix(culi_mix(hash, word), 0);
}
