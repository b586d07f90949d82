/* Keeps the outcomes of NVRTC's jobs on disk, so that a program's second start compiles nothing.
 *
 * A job's key is all that NVRTC is given, and what tells this NVRTC from another. The digest of the key names
 * a file, which holds:
 *
 *     the key         It is compared byte for byte, so two jobs with one digest are never confused.
 *     a result        This one byte says whether the job has succeeded.
 *     dependencies    These are the headers that the job may read. They must still be the same.
 *     the outcome     This is the job's log, its image and its symbols.
 *     a digest        It covers all of the above, and shows any damage.
 *
 * A compile error is kept too, since some are steps on the way: a source is tried without the toolkit's
 * headers before it is tried with them.
 *
 * Nothing here can fail. Whatever goes wrong, the job is compiled. */
#pragma once
#include "module/cache_folder.h"
#include "module/dependencies.h"
#include "module/toolkit_folders.h"

#ifndef CULI_NO_NVRTC

/* Whoever changes a file's layout, or what scan.h and dependencies.h find, must raise this number. It starts
 * each key, so older files are then not used. A new flag is in the key, and by itself needs no new number. */
#define CULI_CACHE_FORMAT "cuda-launch cache 1"

/* ---- Fields ---- */

/* Appends a field to a file's bytes. A field is its length in 8 bytes, and then its bytes. */
CULI_COLD void culi_put_field(struct culi_buffer *file, const void *bytes, uint64_t length) {
    culi_append(file, &length, sizeof length);
    culi_append(file, bytes, length);
}

/* Appends the field at `*at` to `field`, and steps over it. Returns 0 if the file has none there. */
CULI_COLD int culi_get_field(struct culi_buffer *field, const struct culi_buffer *file, size_t *at) {
    uint64_t length = 0;
    if (file->length - *at < sizeof length)
        return 0;
    memcpy(&length, file->bytes + *at, sizeof length);
    *at += sizeof length;
    if (file->length - *at < length)
        return 0;
    culi_append(field, file->bytes + *at, length);
    *at += length;
    return !field->failed;
}

/* ---- The key ---- */

/* Adds an array of texts to the key. Their count comes first, so that two arrays cannot run into each
 * other. */
CULI_COLD void culi_put_texts(struct culi_buffer *key, const char *const *texts) {
    const int count = culi_count_texts(texts);
    culi_append(key, &count, sizeof count);
    for (int i = 0; i < count; i++)
        culi_append_text(key, texts[i]);
}

/* Adds what tells this NVRTC from another, and returns whether that could be found. nvrtcVersion is the same
 * for all updates of a release, so the size and the time of NVRTC's file are added too. If NVRTC is linked
 * statically, dladdr gives only argv[0], which may be a bare name, and the file is the program's own. */
CULI_COLD int culi_put_compiler(struct culi_buffer *key) {
    struct culi_file_status status;
    const char *path = culi_nvrtc_path();
    int major = 0, minor = 0;
    if (!path || nvrtcVersion(&major, &minor) != NVRTC_SUCCESS)
        return 0;
    if (culi_get_status(&status, CULI_AT_FDCWD, strchr(path, '/') ? path : "/proc/self/exe") != 0)
        return 0;
    culi_write(key, "NVRTC %d.%d of %llu bytes, from %lld.%u%c", major, minor,
               (unsigned long long)status.size, (long long)status.modified.seconds,
               status.modified.nanoseconds, '\0');
    return 1;
}

/* Whether NVRTC is told to read or write files that are not headers, such as a precompiled header or a table
 * of times. */
CULI_COLD int culi_uses_other_files(const struct culi_job *job) {
    static const char *const options[] = {"-pch", "-time", "-optf", "-options-file", NULL};
    for (const char *const *flag = job->flags; *flag; flag++) {
        const char *text = culi_skip_blanks(*flag);
        const int is_folder_or_macro = *text != '-' || text[1] == 'I' || text[1] == 'D';
        if (!is_folder_or_macro && culi_holds_any(text, options))
            return 1;
    }
    return 0;
}

/* Whether the image will have line numbers. NVRTC then writes the working folder into it, as the place where
 * a debugger or a profiler is to look for the source. */
CULI_COLD int culi_records_working_folder(const struct culi_job *job) {
    static const char *const options[] = {"-lineinfo", "--generate-line-info", "-G", "--device-debug"};
    for (const char *const *flag = job->flags; *flag; flag++)
        for (size_t i = 0; i < sizeof options / sizeof *options; i++)
            if (culi_has_prefix(culi_skip_blanks(*flag), options[i]))
                return 1;
    return 0;
}

/* Adds the working folder to the key, and returns whether it could be found. */
CULI_COLD int culi_put_working_folder(struct culi_buffer *key) {
    char *folder = culi_realpath(".", NULL);
    if (!folder)
        return 0;
    culi_append_text(key, folder);
    free(folder);
    return 1;
}

/* Writes a job's key, which has every field of the job. Returns 0 if the job cannot be cached, as when NVRTC
 * takes more options from the environment. */
CULI_COLD int culi_make_key(struct culi_buffer *key, const struct culi_job *job) {
    culi_append_text(key, CULI_CACHE_FORMAT);
    if (getenv("NVRTC_APPEND_FLAGS") || culi_uses_other_files(job) || !culi_put_compiler(key))
        return 0;
    for (int i = 0; i < CULI_BUILT_IN_HEADERS; i++) {
        const struct culi_header header = culi_built_in_header(i);
        const uint64_t digest = culi_digest(header.text, strlen(header.text));
        culi_append_text(key, header.name);
        culi_append(key, &digest, sizeof digest);
    }
    culi_append_text(key, job->file_name);
    culi_put_texts(key, job->flags);
    if (culi_records_working_folder(job) && !culi_put_working_folder(key))
        return 0;
    culi_put_texts(key, job->expressions);
    culi_append_text(key, job->source);
    return !key->failed;
}

/* ---- Files ---- */

/* Takes the digest off the end of a file's bytes, and returns whether it is that of the rest. */
CULI_COLD int culi_take_off_digest(struct culi_buffer *file) {
    uint64_t digest = 0;
    if (file->length < sizeof digest)
        return 0;
    file->length -= sizeof digest;
    memcpy(&digest, file->bytes + file->length, sizeof digest);
    return digest == culi_digest(file->bytes, file->length);
}

/* Reads the outcome from a file's bytes. Returns 0 if the file is damaged, has another key, or depends on a
 * header that has changed. The outcome may then be partly filled. */
CULI_COLD int culi_unpack_outcome(struct culi_outcome *outcome, struct culi_buffer *file,
                                  const struct culi_buffer *key) {
    struct culi_buffer dependencies = {NULL, 0, 0, 0};
    size_t at = key->length;
    if (!culi_take_off_digest(file) || file->length <= key->length ||
        memcmp(file->bytes, key->bytes, key->length) != 0)
        return 0;
    const char has_succeeded = file->bytes[at];
    at += sizeof has_succeeded;
    outcome->result = has_succeeded ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
    const int is_read =
        culi_get_field(&dependencies, file, &at) && culi_get_field(&outcome->log, file, &at) &&
        culi_get_field(&outcome->image, file, &at) && culi_get_field(&outcome->symbols, file, &at);
    const int holds = is_read && culi_are_unchanged(&dependencies);
    free(dependencies.bytes);
    return holds;
}

CULI_COLD void culi_pack_outcome(struct culi_buffer *file, const struct culi_buffer *key,
                                 const struct culi_buffer *dependencies, const struct culi_outcome *outcome) {
    const char has_succeeded = (char)(outcome->result == NVRTC_SUCCESS);
    culi_append(file, key->bytes, key->length);
    culi_append(file, &has_succeeded, 1);
    culi_put_field(file, dependencies->bytes, dependencies->length);
    culi_put_field(file, outcome->log.bytes, outcome->log.length);
    culi_put_field(file, outcome->image.bytes, outcome->image.length);
    culi_put_field(file, outcome->symbols.bytes, outcome->symbols.length);
    const uint64_t digest = culi_digest(file->bytes, file->length);
    culi_append(file, &digest, sizeof digest);
}

/* Whether the same job would end the same way again, so that its outcome may be kept. It would after a
 * success, a mistake in the source, or a missing header. It might not after a lack of memory, or a header
 * that exists but could not be opened. NVRTC's log tells the two kinds of header apart:
 *
 *     cannot open source file "x.h"
 *     cannot open source file "x.h": Too many open files
 *
 * Only the second has a reason after the name. */
CULI_COLD int culi_is_repeatable(const struct culi_outcome *outcome) {
    const char *log = culi_log_of(outcome);
    if (outcome->result != NVRTC_ERROR_COMPILATION)
        return outcome->result == NVRTC_SUCCESS;
    const char *unopened = strstr(log, "open source file \"");
    if (unopened)
        return !strstr(unopened, "\": ");
    return strstr(log, "): error") || strstr(log, "#error directive");
}

/* Runs NVRTC, and writes the outcome to the cache if it may be kept. The headers are listed before the
 * compile and checked after it, in case one is edited meanwhile. */
CULI_COLD void culi_run_and_keep(struct culi_folder *folder, const struct culi_buffer *key,
                                 const struct culi_job *job, struct culi_outcome *outcome) {
    struct culi_buffer dependencies = {NULL, 0, 0, 0}, file = dependencies;
    const int is_complete = culi_list_dependencies(&dependencies, job);
    culi_run_nvrtc(job, outcome);
    if (is_complete && culi_is_repeatable(outcome) && culi_are_unchanged(&dependencies))
        culi_pack_outcome(&file, key, &dependencies, outcome);
    if (file.length && !file.failed)
        culi_write_cache_file(folder, culi_digest(key->bytes, key->length), &file);
    free(file.bytes);
    free(dependencies.bytes);
}

/* Replaces `outcome` with the job's, from the cache or from NVRTC. */
CULI_COLD void culi_run_job(const struct culi_job *job, struct culi_outcome *outcome) {
    struct culi_buffer key = {NULL, 0, 0, 0}, file = key;
    struct culi_folder *folder = culi_open_cache();
    CULI_INVARIANT(job->source && job->file_name && job->flags);
    culi_release_outcome(outcome);
    if (!folder || !culi_make_key(&key, job)) {
        culi_run_nvrtc(job, outcome);
    } else if (!culi_read_cache_file(&file, folder, culi_digest(key.bytes, key.length)) ||
               !culi_unpack_outcome(outcome, &file, &key)) {
        culi_release_outcome(outcome);
        culi_run_and_keep(folder, &key, job, outcome);
    }
    if (folder)
        (void)culi_closedir(folder);
    free(file.bytes);
    free(key.bytes);
}

#endif /* NVRTC */
