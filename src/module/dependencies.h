/* Lists the files on which a job depends, and later tells whether they are still the same.
 *
 * NVRTC looks for a header in each include folder, and for "name" first beside the file that includes it.
 * Every such path is listed, whether or not it leads to a file, since a new file there could take the place
 * of an old one. The files that exist are scanned in their turn.
 *
 * A file is the same if its bytes have the same digest. To spare reading the toolkit's megabytes at each
 * start, it also counts as the same if the file system says that nobody has touched it. */
#pragma once
#include "module/files.h"
#include "module/job.h"
#include "module/scan.h"

#ifndef CULI_NO_NVRTC

enum {
    CULI_MAX_PATHS = 20000, /* a job with more is not cached */
    CULI_COARSEST_TICK = 2  /* in seconds; the times of some file systems advance in steps this long */
};

/* This is what a path leads to. A folder counts as absent, since NVRTC would look further. */
enum culi_presence { CULI_ABSENT, CULI_PRESENT, CULI_UNREADABLE };

/* A stamp is the part of a file's status that shows a change without a read. `changed` is the ctime, which a
 * program cannot set back. Two changes within one tick of the file system's clock may leave the same
 * stamp. */
struct culi_stamp {
    uint64_t inode, size;
    struct culi_file_time changed;
};

/* A list of dependencies has one of these for each path, followed by the path and a '\0'. */
struct culi_dependency {
    uint64_t presence;       /* an enum culi_presence */
    uint64_t digest;         /* of the file's bytes; 0 if they are listed under another path */
    struct culi_stamp stamp; /* zeros if the file was changed too recently to go by it */
};

CULI_COLD enum culi_presence culi_get_stamp(struct culi_stamp *stamp, const char *path) {
    struct culi_file_status status;
    const int error_number = culi_get_status(&status, CULI_AT_FDCWD, path);
    stamp->inode = status.inode;
    stamp->size = status.size;
    stamp->changed = status.changed;
    if (error_number == ENOENT || error_number == ENOTDIR || error_number == ENAMETOOLONG ||
        (status.mode & CULI_S_IFMT) == CULI_S_IFDIR)
        return CULI_ABSENT;
    return !error_number && culi_is_regular(&status) ? CULI_PRESENT : CULI_UNREADABLE;
}

/* ---- Checking a list ---- */

/* Whether a path still leads to what it did when `then` was recorded. */
CULI_COLD int culi_is_unchanged(const struct culi_dependency *then, const char *path) {
    struct culi_buffer text = {NULL, 0, 0, 0};
    struct culi_stamp stamp;
    if (culi_get_stamp(&stamp, path) != then->presence)
        return 0;
    if (then->presence == CULI_ABSENT || memcmp(&stamp, &then->stamp, sizeof stamp) == 0)
        return 1;
    const int is_same =
        culi_read_file(&text, path) == 0 && culi_digest(text.bytes, text.length) == then->digest;
    free(text.bytes);
    return is_same;
}

CULI_COLD int culi_are_unchanged(const struct culi_buffer *dependencies) {
    size_t at = 0;
    while (at + sizeof(struct culi_dependency) < dependencies->length) {
        struct culi_dependency then;
        const char *path = dependencies->bytes + at + sizeof then;
        memcpy(&then, dependencies->bytes + at, sizeof then);
        if (!culi_is_unchanged(&then, path))
            return 0;
        at += sizeof then + strlen(path) + 1;
    }
    return 1;
}

/* ---- Making a list ---- */

/* This is the state of culi_list_dependencies. `paths` is its queue: scanning a file adds to the end. */
struct culi_search {
    struct culi_buffer folders;             /* a list of texts: the include folders, each with its slash */
    struct culi_buffer paths;               /* a list of texts: the paths so far, each once */
    struct culi_buffer digests;             /* the uint64_t digest of each text given to culi_is_new_path */
    char is_scanned[CULI_BUILT_IN_HEADERS]; /* whether each built-in header has been scanned */
    int is_complete;                        /* cleared once the job may depend on more than is found */
};

/* Notes a path, and returns whether it is met for the first time. */
CULI_COLD int culi_is_new_path(struct culi_search *search, const char *path) {
    const uint64_t digest = culi_digest(path, strlen(path));
    const uint64_t *known = (const uint64_t *)(void *)search->digests.bytes;
    const size_t count = search->digests.length / sizeof digest;
    for (size_t i = 0; i < count; i++)
        if (known[i] == digest)
            return 0;
    culi_append(&search->digests, &digest, sizeof digest);
    if (count >= CULI_MAX_PATHS)
        search->is_complete = 0;
    return 1;
}

/* Adds `folder` followed by `name` to the paths. `folder` is a text of `length` characters. */
CULI_COLD void culi_add_path(struct culi_search *search, const char *folder, size_t length,
                             const char *name) {
    char path[CULI_TEXT_SIZE] = "";
    culi_say(path, "%.*s%s", (int)length, folder, name);
    if (culi_is_new_path(search, path))
        culi_append_text(&search->paths, path);
    if (search->paths.failed)
        search->is_complete = 0;
}

/* Adds each file in a folder and in the folders below it. The folder's path ends in a slash. */
CULI_COLD void culi_add_folder(struct culi_search *search, const char *path) {
    struct culi_folder *folder = culi_opendir(path);
    if (!folder) {
        search->is_complete = 0;
        return;
    }
    for (const struct culi_folder_entry *entry = culi_readdir(folder); entry; entry = culi_readdir(folder)) {
        struct culi_file_status status;
        char below[CULI_TEXT_SIZE] = "";
        if (entry->name[0] == '.')
            continue;
        culi_say(below, "%s%s/", path, entry->name);
        const int is_folder =
            culi_get_status(&status, CULI_AT_FDCWD, below) == 0; /* a file fails, by the slash */
        if (is_folder)
            culi_add_folder(search, below);
        else
            culi_add_path(search, path, strlen(path), entry->name);
    }
    (void)culi_closedir(folder);
}

/* Deals with an `#include MACRO` in `text`, which is the file at `path`. In general the macro could name any
 * file, so the job is not cached.
 *
 * Thrust is an exception, since CUB includes it. Its macros name only the host's <memory_resource> and the
 * headers of its back ends, so every file under thrust/system/ is added. */
CULI_COLD void culi_add_hidden_header(struct culi_search *search, const char *text, const char *path) {
    const char *thrust = NULL;
    char back_ends[CULI_TEXT_SIZE] = "";
    for (const char *at = strstr(path, "/thrust/"); at; at = strstr(at + 1, "/thrust/"))
        thrust = at;
    if (!thrust || !strstr(text, "THRUST_")) {
        search->is_complete = 0;
        return;
    }
    culi_say(back_ends, "%.*s/thrust/system/", (int)(thrust - path), path);
    if (culi_is_new_path(search, back_ends))
        culi_add_folder(search, back_ends);
}

CULI_COLD void culi_add_includes(struct culi_search *search, const char *text, const char *path);

/* Adds each path at which NVRTC may look for a header. For a "name", `includer` is the including file's path,
 * and for a <name> it is NULL. A built-in header has no path, so its text is scanned at once. */
CULI_COLD void culi_add_header(struct culi_search *search, const char *name, const char *includer) {
    if (*name == '/') {
        culi_add_path(search, "", 0, name);
        return;
    }
    if (includer) {
        const char *slash = strrchr(includer, '/');
        culi_add_path(search, includer, slash ? (size_t)(slash + 1 - includer) : 0, name);
    }
    for (const char *folder = culi_next_text(&search->folders, NULL); folder;
         folder = culi_next_text(&search->folders, folder))
        culi_add_path(search, folder, strlen(folder), name);
    for (int i = 0; i < CULI_BUILT_IN_HEADERS; i++)
        if (!search->is_scanned[i] && strcmp(name, culi_built_in_header(i).name) == 0) {
            search->is_scanned[i] = 1;
            culi_add_includes(search, culi_built_in_header(i).text, name);
        }
}

/* Adds the paths for each header that a text includes. `path` is the text's own. */
CULI_COLD void culi_add_includes(struct culi_search *search, const char *text, const char *path) {
    struct culi_buffer copy = {NULL, 0, 0, 0}, names = copy;
    culi_append_text(&copy, text);
    const int are_all_named = !copy.failed && culi_scan_text(&names, copy.bytes);
    if (copy.failed || names.failed || culi_forbids_caching(copy.bytes))
        search->is_complete = 0;
    else if (!are_all_named)
        culi_add_hidden_header(search, text, path);
    for (const char *name = culi_next_text(&names, NULL); name; name = culi_next_text(&names, name)) {
        const int is_quoted = name[0] == '"';
        culi_add_header(search, name + 1, is_quoted ? path : NULL);
    }
    free(names.bytes);
    free(copy.bytes);
}

/* If the flag at `flags` is this option, writes its value and returns 1. NVRTC takes the value from the next
 * flag, or from the same one after a `=` or nothing. It ignores blanks round either. */
CULI_COLD int culi_get_option(char value[CULI_TEXT_SIZE], const char *const *flags, const char *option) {
    const char *flag = culi_skip_blanks(flags[0]);
    if (!culi_has_prefix(flag, option))
        return 0;
    const char *start = culi_skip_blanks(flag + strlen(option));
    if (*start == '=')
        start = culi_skip_blanks(start + 1);
    else if (!*start && flags[1])
        start = culi_skip_blanks(flags[1]);
    size_t length = strlen(start);
    while (length && (start[length - 1] == ' ' || start[length - 1] == '\t'))
        length--;
    value[0] = '\0';
    culi_say(value, "%.*s", (int)length, start);
    return 1;
}

/* Takes the include folders from a job's flags, and then the headers that the flags include. */
CULI_COLD void culi_read_flags(struct culi_search *search, const struct culi_job *job) {
    char value[CULI_TEXT_SIZE];
    for (const char *const *flag = job->flags; *flag; flag++)
        if (culi_get_option(value, flag, "-I") || culi_get_option(value, flag, "--include-path"))
            culi_write(&search->folders, "%s%s%c", value, *value ? "/" : "", '\0');
    for (const char *const *flag = job->flags; *flag; flag++) {
        culi_add_includes(search, *flag, job->file_name); /* a macro's definition may have a __has_include */
        if (culi_get_option(value, flag, "-include") || culi_get_option(value, flag, "--pre-include")) {
            culi_add_header(search, value, "");             /* in the working folder */
            culi_add_header(search, value, job->file_name); /* beside the source */
        }
    }
    if (search->folders.failed)
        search->is_complete = 0;
}

/* Notes the file at `path`, and returns whether it is met for the first time. One file may have many paths,
 * as a/../b/x.h is b/x.h, and scanning it again for each might never end. So a file is known by the real path
 * of its folder and by its own name. */
CULI_COLD int culi_is_new_file(struct culi_search *search, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char text[CULI_TEXT_SIZE] = "";
    culi_say(text, "%.*s.", (int)(name - path), path);
    char *folder = culi_realpath(text, NULL);
    if (!folder)
        return 1;
    text[0] = '\0';

    /* Files are noted in the same set as paths. The line end keeps the two apart, since no path has one. */
    culi_say(text, "%s\n%s", folder, name);
    free(folder);
    return culi_is_new_path(search, text);
}

/* Takes a file's digest, and adds what it includes to the search. A file that has only just changed could
 * change again with the same stamp, so its stamp is dropped. A file with a '\0' in it cannot be scanned. */
CULI_COLD void culi_read_dependency(struct culi_dependency *dependency, struct culi_search *search,
                                    const char *path) {
    struct culi_buffer text = {NULL, 0, 0, 0};
    int64_t now[2] = {0, 0};
    (void)culi_read_clock(CULI_CLOCK_REALTIME, now);
    if (dependency->stamp.changed.seconds >= now[0] - CULI_COARSEST_TICK)
        memset(&dependency->stamp, 0, sizeof dependency->stamp);
    if (culi_read_file(&text, path) == 0 && text.bytes && strlen(text.bytes) == text.length) {
        dependency->digest = culi_digest(text.bytes, text.length);
        culi_add_includes(search, text.bytes, path);
    } else {
        search->is_complete = 0;
    }
    free(text.bytes);
}

/* Appends the record of one path to the list. A file that was read under another path gets only its stamp,
 * which shows that this path still leads to it. */
CULI_COLD void culi_add_dependency(struct culi_buffer *dependencies, struct culi_search *search,
                                   const char *path) {
    struct culi_dependency dependency;
    memset(&dependency, 0, sizeof dependency);
    dependency.presence = culi_get_stamp(&dependency.stamp, path);
    if (dependency.presence == CULI_UNREADABLE)
        search->is_complete = 0;
    else if (dependency.presence == CULI_PRESENT && culi_is_new_file(search, path))
        culi_read_dependency(&dependency, search, path);
    culi_append(dependencies, &dependency, sizeof dependency);
    culi_append_text(dependencies, path);
}

/* Fills `dependencies` for a job, and returns whether the list is complete. If it is not, the job cannot be
 * cached. */
CULI_COLD int culi_list_dependencies(struct culi_buffer *dependencies, const struct culi_job *job) {
    struct culi_search search;
    memset(&search, 0, sizeof search);
    search.is_complete = 1;
    culi_read_flags(&search, job);
    culi_add_includes(&search, job->source, job->file_name);
    size_t done = 0;
    while (search.is_complete && done < search.paths.length) {
        char path[CULI_TEXT_SIZE] = ""; /* a copy, since the list moves as it grows */
        culi_say(path, "%s", search.paths.bytes + done);
        done += strlen(path) + 1;
        culi_add_dependency(dependencies, &search, path);
    }
    free(search.folders.bytes);
    free(search.paths.bytes);
    free(search.digests.bytes);
    return search.is_complete && !dependencies->failed;
}

#endif /* NVRTC */
