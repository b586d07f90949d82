#include "project.h"
#include "align.h"
#include "dim3.h"
#include "disk.h"
#include "includes.h"
#include "judge.h"
#include "lex.h"
#include "match.h"
#include "paths.h"
#include "rewrite.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A copy of the library within the project is not the project's code. */
static const char library[] = "cuda_launch.h cuda_launch_batch.h cuda_launch_inline.h cuda_launch_module.h";

/* The one record for an absolute path. */
static struct file *file_at(const struct project *project, const char *path) {
    struct symbol *whole = symbol_for(path), *base = symbol_for(base_name(path));
    if (!whole->file)
        base->file = whole->file =
            NEW(struct file, .path = whole->text, .name = path_between(project->directory, path),
                .namesake = base->file, .is_cuda = ends_with(path, ".cu") || ends_with(path, ".cuh"));
    return whole->file;
}

static void enqueue(struct project *project, struct file *file) {
    if (!file->queued && !among(base_name(file->path), library))
        APPEND(project->files, file);
    file->queued = true;
}

static void fail_path(const char *name) {
    fail(&(struct file){.name = name, .wanted = true}, NULL, strerror(errno));
}

/* Files of other kinds are only noted: they are read if a CUDA file includes them. */
static void search(struct project *project, const char *path, bool named) {
    struct stat status;
    struct dirent **entries = NULL;
    int count = lstat(path, &status) != 0 ? -1
                : S_ISDIR(status.st_mode) ? scandir(path, &entries, NULL, alphasort)
                                          : 0;
    if (count < 0) {
        fail_path(path_between(project->directory, path));
    } else if (S_ISREG(status.st_mode) || (named && !S_ISDIR(status.st_mode))) {
        struct file *file = file_at(project, path);
        file->wanted = true;
        if (named || file->is_cuda)
            enqueue(project, file);
    }
    for (int i = 0; i < count; free(entries[i++]))
        if (entries[i]->d_name[0] != '.' && strcmp(entries[i]->d_name, "CMakeFiles") != 0)
            search(project, format("%s/%s", path[1] ? path : "", entries[i]->d_name), false);
    free(entries);
}

void add_path(struct project *project, const char *path) {
    char real[PATH_MAX];
    if (realpath(path, real))
        search(project, real, true);
    else
        fail_path(path);
}

void add_header(struct project *project, const char *path) {
    char real[PATH_MAX];
    bool exists = realpath(path, real);
    if (!exists && (errno != ENOENT || !realpath(directory_of(path), real))) {
        fail_path(path);
        return;
    }
    struct file *header = project->header =
        file_at(project, exists ? real : format("%s/%s", real, base_name(path)));
    header->wanted = true;
    header->is_new = !exists;
    header->bytes = exists ? NULL : "";
    if (among(base_name(header->path), library) || ends_with(header->path, ".cu") ||
        ends_with(header->path, ".c"))
        fail(header, NULL, "--header takes the name of a header of your own, such as kernels.h");
    enqueue(project, header);
}

static void link_files(struct project *project, struct file *includer, struct inclusion inclusion) {
    APPEND(includer->includes, inclusion);
    APPEND(inclusion.file->includers, (struct inclusion){includer, inclusion.directive, inclusion.certain});
    enqueue(project, inclusion.file);
}

/* The include path is unknown, so if the file is not beside its includer, any of that name may be the one. */
static void follow_include(struct project *project, struct file *file, const struct directive *directive) {
    const char *name = directive->included;
    char real[PATH_MAX];
    struct stat status;
    if (!is(directive->hash + 2, "<") &&
        realpath(*name == '/' ? name : format("%s/%s", directory_of(file->path), name), real) &&
        stat(real, &status) == 0 && !S_ISDIR(status.st_mode)) {
        link_files(project, file, (struct inclusion){file_at(project, real), directive, true});
        return;
    }
    struct file *latest = strchr(base_name(name), '.') ? symbol_for(base_name(name))->file : NULL;
    for (struct file *other = latest; other; other = other->namesake) /* but <vector> is not a program */
        if (other->wanted && ends_with(other->path, format("/%s", name)))
            link_files(project, file, (struct inclusion){other, directive, !latest->namesake});
}

static void read_files(struct project *project) {
    for (size_t i = 0; i < project->files.count; i++) { /* the list grows */
        struct file *file = project->files.items[i];
        if (!file->bytes && !load(file))
            file->bytes = "";
        lex(file);
        read_directives(file);
        EACH (directive, file->directives)
            if ((*directive)->included)
                follow_include(project, file, *directive);
    }
    if (project->header)
        find_dim3_types(project->files);
    EACH (file, project->files)
        outline(*file);
    EACH (file, project->files)
        mark_fragments(*file);
}

bool port(struct project *project) {
    read_files(project);
    if (failed)
        return false;
    judge_launches(project->files);
    EACH (file, project->files) {
        EACH (launch, (*file)->launches) {
            *(launch->obstacle ? &project->launches.left : &project->launches.done) += 1;
            if (!launch->obstacle)
                require_library(*file);
        }
    }
    if (project->header) {
        project->kernels = declare_kernels(project->files, project->header);
        note_dim3_uses(project->files);
    }
    EACH (file, project->files) {
        add_includes(*file, project->header);
        rewrite_launches(*file);
        if ((*file)->edits.count)
            realign(APPEND(project->changed, *file));
    }
    return true;
}
