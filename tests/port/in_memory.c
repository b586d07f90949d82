#include "in_memory.h"

#include <diff.h>
#include <stdlib.h>

/* The directory does not exist, so no relative include is found. */
static struct file *add_file(struct project *project, const char *name, const char *text) {
    return APPEND(project->files,
                  NEW(struct file, .path = format("/dev/null/%s", name), .name = name, .bytes = text,
                      .size = (uint32_t)strlen(text), .wanted = true, .is_cuda = true));
}

static const char *printed(void (*print)(const struct file *, FILE *), const struct file *file) {
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    if (!out)
        abort();
    print(file, out);
    fclose(out);
    const char *kept = pool_copy(bytes, size);
    free(bytes);
    return kept;
}

struct ported port_text(const char *text, bool with_header) {
    symbols = (struct symbol_table){0};
    failed = false;
    struct project project = {.directory = "/"};
    const struct file *file = add_file(&project, "text.cu", text);
    project.header = with_header ? add_file(&project, "kernels.h", "") : NULL;
    if (!port(&project))
        return (struct ported){0};
    EACH (changed, project.changed)
        printed(print_diff, *changed);
    return (struct ported){printed(print_edited, file), project.launches, file};
}
