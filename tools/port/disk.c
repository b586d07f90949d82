#include "disk.h"
#include "edits.h"
#include "paths.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_MIB = 64 }; /* a token has 27 bits for its offset */

bool load(struct file *file) {
    struct stat status;
    if (stat(file->path, &status) != 0)
        return fail(file, NULL, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(file, NULL, "not a regular file");
    if (status.st_size > (off_t)MAX_FILE_MIB << 20)
        return fail(file, NULL, format("larger than %d MiB", MAX_FILE_MIB));

    FILE *stream = fopen(file->path, "rb");
    if (!stream)
        return fail(file, NULL, strerror(errno));
    size_t size = (size_t)status.st_size;
    char *bytes = pool_new(size + 1);
    bool whole = fread(bytes, 1, size, stream) == size;
    fclose(stream);
    if (!whole)
        return fail(file, NULL, "could not be read to its end");
    if (strlen(bytes) != size)
        return fail(file, NULL, "holds NUL bytes: it is binary, or UTF-16 that should be saved as UTF-8");
    file->bytes = bytes;
    file->size = (uint32_t)size;
    return true;
}

static bool copy_permissions(const struct file *file, int descriptor) {
    if (file->is_new) {
        mode_t mask = umask(0);
        umask(mask);
        return fchmod(descriptor, 0666 & ~mask) == 0;
    }
    /* Only root may give a file away, and in a container only to an owner that it knows. Others may still
     * keep its group. */
    struct stat status;
    return stat(file->path, &status) == 0 &&
           (fchown(descriptor, status.st_uid, status.st_gid) == 0 ||
            fchown(descriptor, (uid_t)-1, status.st_gid) == 0 || errno == EPERM || errno == EINVAL) &&
           fchmod(descriptor, status.st_mode & 07777) == 0;
}

/* Writes the new text beside the file, and returns that draft's path or NULL. */
static const char *write_draft(struct file *file) {
    char *draft = format("%s/.cuda-launch-port.XXXXXX", directory_of(file->path));
    int descriptor = mkstemp(draft);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (stream)
        print_edited(file, stream);
    bool written = stream && !ferror(stream) && fflush(stream) == 0 && copy_permissions(file, descriptor) &&
                   fsync(descriptor) == 0;
    if (!written)
        fail(file, NULL, format("cannot be written: %s", strerror(errno)));
    if (stream)
        fclose(stream);
    if (!written && descriptor >= 0)
        unlink(draft);
    return written ? draft : NULL;
}

bool save(file_list files) {
    /* For good: the program is about to end, and a signal now would leave drafts or half a project. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);

    string_list drafts = {0};
    EACH (file, files) {
        const char *draft = write_draft(*file);
        if (!draft)
            break;
        APPEND(drafts, draft);
    }
    bool saved = drafts.count == files.count;
    for (size_t i = 0; i < drafts.count; i++) {
        if (saved && rename(drafts.items[i], files.items[i]->path) != 0)
            saved = fail(files.items[i], NULL, format("cannot be replaced: %s", strerror(errno)));
        if (!saved)
            unlink(drafts.items[i]);
    }
    return saved;
}
