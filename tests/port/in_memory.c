#include "in_memory.h"

#include <stdlib.h>

static struct file *add_file(struct project *project, const char *path, const char *text) {
    struct file *file = pool_new(sizeof *file);
    *file =
        (struct file){.project = project, .path = path, .name = path + 1, .label = path + 1, .wanted = true};
    file->bytes = text;
    file->size = (uint32_t)strlen(text);
    APPEND(project->files, file);
    lex(file);
    read_directives(file);
    outline(file);
    return file;
}

static void print_diff_to_nowhere(struct file *file) {
    char *diff;
    size_t size;
    FILE *out = open_memstream(&diff, &size);
    if (!out)
        abort();
    print_diff(file, out);
    fclose(out);
    free(diff);
}

struct ported port_text(const char *text, bool with_header) {
    static CXIndex index;
    index = index ? index : clang_createIndex(0, 0);
    struct project *project = pool_new(sizeof *project);
    project->index = index;
    struct file *file = add_file(project, "/text.cu", text);
    struct file *header = with_header ? add_file(project, "/kernels.h", "") : NULL;

    struct ported result = {0};
    match_launches(file);
    if (project->failed)
        return result;
    judge_launches(file);
    if (header)
        declare_kernels(header);
    rewrite(file, header);
    print_diff_to_nowhere(file);

    result.text = edited(file).bytes;
    EACH (launch, file->launches)
        *(launch->obstacle ? &result.launches.left : &result.launches.done) += 1;
    return result;
}
