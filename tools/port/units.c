/* A program may hold a kernel's export only once, so --header has to know how often a file is compiled. The
 * tool sees no build, and takes each file that no other file includes for a translation unit. An #include
 * under
 * `#if 0` does not count, and one under any other condition does. Each answer is worked out once for a file.
 */
#include "units.h"
#include "outline.h"
#include "paths.h"

const struct reach *reach_of(struct file *file) {
    if (file->reach)
        return file->reach;
    struct reach *reach = pool_new(sizeof *reach);
    file_list found = {0};
    APPEND(found, file);
    file->reached_from = file;
    for (size_t i = 0; i < found.count; i++) {
        bool included = false;
        EACH (includer, found.items[i]->includers) {
            if (includer->directive->dead)
                continue;
            included = true;
            APPEND(reach->ways, *includer);
            reach->in_block |= includer->directive->scope->outermost != NULL;
            if (includer->file->reached_from != file)
                APPEND(found, includer->file);
            includer->file->reached_from = file;
        }
        if (!included)
            APPEND(reach->units, found.items[i]);
    }
    file->reach = reach;
    return reach;
}

/* Returns how often all the translation units together hold the file's text. */
static size_t count_copies(struct file *file) {
    if (file->once || file->guard_end)
        return reach_of(file)->units.count;
    if (file->copies)
        return file->copies;
    file->copies = 1; /* This ends a cycle, and is the answer for a file that none includes. */
    size_t copies = 0;
    EACH (includer, file->includers)
        if (!includer->directive->dead)
            copies += count_copies(includer->file);
    if (copies)
        file->copies = copies < UINT32_MAX ? (uint32_t)copies : UINT32_MAX;
    return file->copies;
}

bool is_read_twice(struct file *file) { return count_copies(file) > reach_of(file)->units.count; }

bool defines_main(const struct file *file) {
    EACH (each, symbol_for("main")->definitions)
        if ((*each)->kind == DEFINES_FUNCTION && (*each)->body.first && (*each)->scope->file == file)
            return true;
    return false;
}

static bool defines_kernels(const struct file *file) {
    EACH (kernel, file->kernels)
        if (!directive_at(file, (*kernel)->name)->dead)
            return true;
    return false;
}

bool leads_to_kernels(struct file *file) {
    if (file->kernels_known)
        return file->has_kernels;
    file->kernels_known = true; /* This comes first, to end a cycle. */
    file->has_kernels = defines_kernels(file);
    EACH (inclusion, file->includes)
        if (!inclusion->directive->dead && leads_to_kernels(inclusion->file))
            file->has_kernels = true;
    return file->has_kernels;
}

bool is_host_file(const struct file *file) {
    return ends_with(file->path, ".cu") && file->has_host_function && !defines_kernels(file);
}
