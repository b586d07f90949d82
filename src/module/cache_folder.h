/* The cache's folder: where it is, whether to trust it, and how its files are read, written and dropped.
 *
 * A file is written under a temporary name and then renamed. So processes share the folder without a lock,
 * and a reader sees a whole file or none.
 *
 * The cache holds code that will run, so the folder and each file must be this user's alone. Both are checked
 * once they are open, and files are reached through the open folder, so nothing can be swapped in after its
 * check.
 *
 * A file's name is 16 hexadecimal digits and ".culi". Its first digit puts it in one of 16 groups, each with
 * its share of the size. A writer then has only its own group to look through. Files with other names are
 * never touched. */
#pragma once
#include "module/files.h"
#include "module/text.h"

#define CULI_CACHE_SUFFIX ".culi"

enum {
    CULI_CACHE_NAME_SIZE = 64,
    CULI_GROUP_BYTES = 64 << 20,      /* so the whole cache holds at most 1 GiB */
    CULI_LEAST_FILE_BYTES = 128 << 10 /* a smaller file counts as this much, which bounds their number */
};

/* Writes the folder's path, and returns whether there is one. CUDA_LAUNCH_CACHE=0 turns the cache off. A
 * set-user-ID program has no cache either, since its environment is another user's. */
CULI_COLD int culi_cache_path(char path[CULI_TEXT_SIZE]) {
    const char *chosen = culi_secure_getenv("CUDA_LAUNCH_CACHE");
    const char *caches = culi_secure_getenv("XDG_CACHE_HOME");
    const char *home = culi_secure_getenv("HOME");
    path[0] = '\0';
    if (chosen && *chosen)
        culi_say(path, "%s", chosen);
    else if (caches && *caches == '/')
        culi_say(path, "%s/cuda-launch", caches);
    else if (home && *home == '/')
        culi_say(path, "%s/.cache/cuda-launch", home);
    const int is_cut_short = strlen(path) == CULI_TEXT_SIZE - 1;
    return *path && !is_cut_short && strcmp(path, "0") != 0;
}

/* Makes a folder and its missing parents, but only inside folders that belong to this user or to root. After
 * a sudo that keeps HOME, root would otherwise leave a ~/.cache that its user cannot write to. */
CULI_COLD void culi_make_folders(const char *path) {
    unsigned parent_owner = culi_geteuid();
    size_t length = 0;
    while (path[length]) {
        struct culi_file_status status;
        char folder[CULI_TEXT_SIZE] = "";
        length += 1 + strcspn(path + length + 1, "/");
        culi_say(folder, "%.*s", (int)length, path);
        if (culi_get_status(&status, CULI_AT_FDCWD, folder) == 0)
            parent_owner = status.owner;
        else if (parent_owner == culi_geteuid() || parent_owner == 0)
            (void)culi_mkdirat(CULI_AT_FDCWD, folder, 0700);
    }
}

/* Gives the status of an open file, and returns whether this user owns it and no other can write to it. */
CULI_COLD int culi_is_private(struct culi_file_status *status, int descriptor) {
    enum { written_by_group_or_others = 022 };
    return culi_get_status(status, descriptor, "") == 0 && status->owner == culi_geteuid() &&
           !(status->mode & written_by_group_or_others);
}

/* Returns the open folder, or NULL if there is to be no cache. */
CULI_COLD struct culi_folder *culi_open_cache(void) {
    struct culi_file_status status;
    char path[CULI_TEXT_SIZE];
    if (!culi_cache_path(path))
        return NULL;
    struct culi_folder *folder = culi_opendir(path);
    if (!folder) {
        culi_make_folders(path);
        folder = culi_opendir(path);
    }
    if (folder && !culi_is_private(&status, culi_dirfd(folder))) {
        (void)culi_closedir(folder);
        return NULL;
    }
    return folder;
}

CULI_COLD void culi_name_cache_file(char name[CULI_CACHE_NAME_SIZE], uint64_t number) {
    snprintf(name, CULI_CACHE_NAME_SIZE, "%016llx" CULI_CACHE_SUFFIX, (unsigned long long)number);
}

/* Whether a name is that of a file of the cache, or of a temporary one. */
CULI_COLD int culi_is_cache_file(const char *name) {
    const size_t length = strlen(name);
    return length < CULI_CACHE_NAME_SIZE && strspn(name, "0123456789abcdef") == 16 &&
           culi_has_suffix(name, name + length, CULI_CACHE_SUFFIX);
}

/* Makes a stream of an open file. If that fails, the file is closed. */
CULI_COLD FILE *culi_stream_of(int descriptor, const char *mode) {
    FILE *file = descriptor < 0 ? NULL : culi_fdopen(descriptor, mode);
    if (file)
        (void)setvbuf(file, NULL, _IONBF, 0); /* it is read or written in one piece */
    else if (descriptor >= 0)
        (void)culi_close(descriptor);
    return file;
}

/* Reads the file whose name is made of `number`, and returns whether it could and may be read. O_NONBLOCK
 * keeps a FIFO of that name from blocking the open. */
CULI_COLD int culi_read_cache_file(struct culi_buffer *bytes, struct culi_folder *folder, uint64_t number) {
    struct culi_file_status status;
    char name[CULI_CACHE_NAME_SIZE];
    culi_name_cache_file(name, number);
    const int descriptor = culi_openat(culi_dirfd(folder), name, CULI_O_CLOEXEC | CULI_O_NONBLOCK);
    FILE *file = culi_stream_of(descriptor, "rb");
    if (!file)
        return 0;
    const int is_read = culi_is_private(&status, descriptor) && culi_is_regular(&status) &&
                        status.size <= CULI_GROUP_BYTES && culi_read_bytes(bytes, file, status.size) == 0;
    fclose(file);
    return is_read;
}

/* This is what culi_trim_group needs to know of a file. */
struct culi_cache_file {
    int64_t last_use;                /* in seconds; most file systems note a read only once a day */
    uint64_t size;                   /* in bytes, and at least CULI_LEAST_FILE_BYTES */
    char name[CULI_CACHE_NAME_SIZE]; /* within the cache's folder */
};

CULI_COLD int culi_compare_newest_first(const void *left, const void *right) {
    const int64_t a = ((const struct culi_cache_file *)left)->last_use;
    const int64_t b = ((const struct culi_cache_file *)right)->last_use;
    return (a < b) - (a > b);
}

/* Fills `files` with a struct culi_cache_file for each file of the group that `newest` is in. That one counts
 * as the newest, whatever the clock says. */
CULI_COLD void culi_list_group(struct culi_buffer *files, struct culi_folder *folder, const char *newest) {
    for (const struct culi_folder_entry *entry = culi_readdir(folder); entry; entry = culi_readdir(folder)) {
        struct culi_file_status status;
        if (entry->name[0] != newest[0] || !culi_is_cache_file(entry->name) ||
            culi_get_status(&status, culi_dirfd(folder), entry->name) != 0)
            continue;
        struct culi_cache_file file = {status.modified.seconds, status.size, ""};
        if (status.accessed.seconds > file.last_use)
            file.last_use = status.accessed.seconds;
        if (strcmp(entry->name, newest) == 0)
            file.last_use = INT64_MAX;
        if (file.size < CULI_LEAST_FILE_BYTES)
            file.size = CULI_LEAST_FILE_BYTES;
        memcpy(file.name, entry->name, strlen(entry->name));
        culi_append(files, &file, sizeof file);
    }
}

/* Keeps a group within its share, after the file `newest` has been written to it. The files are counted in
 * order of use, most recent first, and each one that no longer fits is removed. A temporary file that a
 * killed process has left goes the same way. */
CULI_COLD void culi_trim_group(struct culi_folder *folder, const char *newest) {
    struct culi_buffer list = {NULL, 0, 0, 0};
    culi_list_group(&list, folder, newest);
    struct culi_cache_file *files = (struct culi_cache_file *)(void *)list.bytes;
    const size_t count = list.length / sizeof *files;
    if (!files)
        return;
    qsort(files, count, sizeof *files, culi_compare_newest_first);
    uint64_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (files[i].size <= CULI_GROUP_BYTES - kept)
            kept += files[i].size;
        else
            (void)culi_unlinkat(culi_dirfd(folder), files[i].name, 0);
    free(files);
}

/* Whether a file of this size may be written. A write beyond the process's RLIMIT_FSIZE would not just fail,
 * but end the program with SIGXFSZ. */
CULI_COLD int culi_may_write(size_t size) {
    uint64_t limits[2] = {0, 0};
    return size <= CULI_GROUP_BYTES && culi_getrlimit(CULI_RLIMIT_FSIZE, limits) == 0 && size <= limits[0];
}

/* Writes the file whose name is made of `number`. If anything fails, the folder stays as it was. */
CULI_COLD void culi_write_cache_file(struct culi_folder *folder, uint64_t number,
                                     const struct culi_buffer *bytes) {
    const int at = culi_dirfd(folder);
    char name[CULI_CACHE_NAME_SIZE], temporary[CULI_CACHE_NAME_SIZE];
    if (!culi_may_write(bytes->length))
        return;
    culi_name_cache_file(name, number);

    /* An address on the stack tells this thread from the process's others. */
    snprintf(temporary, sizeof temporary, "%.16s-%d-%p" CULI_CACHE_SUFFIX, name, culi_getpid(), (void *)name);
    const int descriptor =
        culi_openat(at, temporary, CULI_O_WRONLY | CULI_O_CREAT | CULI_O_EXCL | CULI_O_CLOEXEC, 0600);
    if (descriptor < 0)
        return;
    FILE *file = culi_stream_of(descriptor, "wb");
    const int is_written = file && fwrite(bytes->bytes, 1, bytes->length, file) == bytes->length;
    const int is_closed = file && fclose(file) == 0;
    if (is_written && is_closed && culi_renameat(at, temporary, at, name) == 0)
        culi_trim_group(folder, name);
    else
        (void)culi_unlinkat(at, temporary, 0);
}
