/* Finds the project's files, and follows their includes. */
#include "port.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The one record for an absolute path. */
static struct file *file_at(struct project *project, const char *path) {
    struct symbol *symbol = symbol_for(project, path);
    if (!symbol->files.count) {
        struct file *file = pool_new(sizeof *file);
        const char *name = path_between(project->directory, symbol->text);
        *file = (struct file){.project = project, .path = symbol->text, .name = name, .label = quoted(name)};
        APPEND(symbol->files, file);
        struct symbol *base = symbol_for(project, base_name(path));
        APPEND(base->files, file);
    }
    return symbol->files.items[0];
}

/* A copy of the library within the project is not the project's code. */
static bool is_library(const char *path) {
    return among(base_name(path),
                 "cuda_launch.h cuda_launch_batch.h cuda_launch_inline.h cuda_launch_module.h");
}

static void enqueue(struct file *file) {
    if (!file->queued && !is_library(file->path))
        APPEND(file->project->files, file);
    file->queued = true;
}

static void fail_path(struct project *project, const char *path, int error) {
    fail(&(struct file){.project = project, .label = quoted(path), .wanted = true}, 0, strerror(error));
}

static int by_name(const FTSENT **a, const FTSENT **b) { return strcmp((*a)->fts_name, (*b)->fts_name); }

/* Files of other kinds are only noted: they are read if a CUDA file includes them. */
void add_path(struct project *project, const char *path) {
    char root[PATH_MAX];
    FTS *walk =
        realpath(path, root) ? fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name) : NULL;
    if (!walk) {
        fail_path(project, path, errno);
        return;
    }
    for (FTSENT *entry; (entry = fts_read(walk));) {
        bool named = entry->fts_level == FTS_ROOTLEVEL;
        if (!named && (entry->fts_name[0] == '.' || strcmp(entry->fts_name, "CMakeFiles") == 0)) {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
            fail_path(project, path_between(project->directory, entry->fts_path), entry->fts_errno);
        } else if (entry->fts_info == FTS_F || (named && entry->fts_info == FTS_DEFAULT)) {
            struct file *file = file_at(project, entry->fts_path);
            file->wanted = true;
            if (named || is_cuda_name(file->path))
                enqueue(file);
        }
    }
    fts_close(walk);
}

struct file *add_header(struct project *project, const char *path) {
    char real[PATH_MAX];
    bool exists = realpath(path, real);
    if (!exists && (errno != ENOENT || !realpath(directory_of(path), real))) {
        fail_path(project, path, errno);
        return NULL;
    }
    struct file *header = file_at(project, exists ? real : format("%s/%s", real, base_name(path)));
    header->wanted = true;
    header->is_new = !exists;
    header->bytes = exists ? NULL : "";
    if (is_library(header->path) || ends_with(header->path, ".cu") || ends_with(header->path, ".c"))
        fail(header, 0, "--header takes the name of a header of your own, such as kernels.h");
    enqueue(header);
    return header;
}

const char *included_name(const struct directive *directive) {
    const struct token *open = directive->hash + 2;
    if (!is_directive(directive, "include") || !(is(open, "<") || open->symbol->text[0] == '"'))
        return NULL;
    if (!is(open, "<"))
        return pool_copy(open->symbol->text + 1, strcspn(open->symbol->text + 1, "\""));
    struct text name = {0};
    add(&name, "");
    for (const struct token *token = open + 1; token->kind != TOKEN_EDGE && !is(token, ">"); token++)
        add(&name, token->symbol->text);
    return name.bytes;
}

static void link_files(struct file *includer, const struct token *hash, struct file *included, bool certain) {
    APPEND(includer->includes, (struct inclusion){included, hash, certain});
    APPEND(included->includers, (struct inclusion){includer, hash, certain});
    enqueue(included);
}

static bool link_from(const char *directory, const char *name, struct file *includer,
                      const struct token *hash) {
    char real[PATH_MAX];
    struct stat status;
    if (!realpath(name[0] == '/' ? name : format("%s/%s", directory, name), real) ||
        stat(real, &status) != 0 || S_ISDIR(status.st_mode))
        return false;
    link_files(includer, hash, file_at(includer->project, real), true);
    return true;
}

/* Where the include path is unknown, any of the project's files with that name may be the one. */
static void follow_include(struct file *file, const struct token *hash, const char *name) {
    bool angled = is(hash + 2, "<");
    if (!angled && link_from(directory_of(file->path), name, file, hash))
        return;
    EACH (directory, file->include_path)
        if (link_from(*directory, name, file, hash))
            return;
    const struct symbol *base = symbol_for(file->project, base_name(name));
    EACH (namesake, base->files) /* <vector> is not the program of that name */
        if ((*namesake)->wanted && strchr(base->text, '.') &&
            ends_with((*namesake)->path, format("/%s", name)))
            link_files(file, hash, *namesake, base->files.count == 1);
}

static void read_file(struct file *file) {
    if (!file->bytes && !load(file))
        return;
    lex(file);
    read_directives(file);
    find_flags(file);
    EACH (directive, file->directives) {
        const char *name = included_name(*directive);
        if (name)
            follow_include(file, (*directive)->hash, name);
    }
}

void read_project(struct project *project) {
    for (size_t i = 0; i < project->files.count; i++) /* the list grows */
        read_file(project->files.items[i]);
    EACH (file, project->files) {
        outline(*file);
        if ((*file)->wanted)
            match_launches(*file);
    }
}

void look_from(struct file *viewer) {
    file_list files = {0};
    APPEND(files, viewer);
    viewer->seen_by = viewer;
    for (int upward = 1; upward >= 0; upward--) /* to all that include it, then to all that those include */
        for (size_t i = 0; i < files.count; i++) {
            inclusion_list links = upward ? files.items[i]->includers : files.items[i]->includes;
            EACH (link, links)
                if (link->file->seen_by != viewer) {
                    link->file->seen_by = viewer;
                    APPEND(files, link->file);
                }
        }
}
