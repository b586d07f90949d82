#include "header.h"
#include "c_spelling.h"
#include "edits.h"
#include "includes.h"
#include "parameters.h"
#include "paths.h"

#include <ctype.h>

enum { LINE_WIDTH = 100 };

/* The line after which an export is at global scope, and is compiled exactly when its kernel is. */
struct place {
    struct file *file;
    const struct token *after;
    const char *problem;
};

static struct place place_of_export(const struct definition *kernel) {
    struct file *file = kernel->scope->file;
    const struct token *end =
        partner(kernel->scope->outermost ? kernel->scope->outermost : kernel->body.first);
    const struct directive *branch = directive_at(file, kernel->name)->branch;
    if (!end || directive_at(file, end)->branch != branch)
        return (struct place){.problem = "its export could not stand under the same #if"};
    if (!file->includers.count && ends_with(file->path, ".cu"))
        return (struct place){file, is(end + 1, ";") ? end + 1 : end, NULL};

    for (int depth = 0; file->includers.count == 1 && depth < MAX_DEPTH; depth++) {
        const struct inclusion *includer = file->includers.items;
        if (branch || includer->directive->branch || includer->directive->scope->outermost)
            return (struct place){.problem =
                                      "its file is included, and it stands under an #if or in a block"};
        file = includer->file;
    }
    if (file->includers.count || !file->wanted || !ends_with(file->path, ".cu"))
        return (struct place){.problem = "its file is not part of exactly one of the .cu files"};
    return (struct place){file, LAST(file->tokens) - 1, NULL};
}

/* CUDA_KERNEL takes a name once for the whole program. So all kernels that go by it must be one kernel,
 * perhaps defined in several branches, and each of those needs a place for its export. */
static const char *problem_with_name(const struct definition *kernel) {
    if (symbol_of(kernel->name)->is_macro)
        return "its name is also a macro";
    EACH (each, symbol_of(kernel->name)->definitions) {
        const struct definition *other = *each;
        if (other->kind != DEFINES_KERNEL)
            continue;
        if (other->body.first && other->scope->file != kernel->scope->file)
            return format("%s has a kernel of the same name", place_of(other->scope->file, other->name));
        if (other != kernel && strcmp(signature_of(kernel), signature_of(other)) != 0)
            return format("its name is overloaded at %s", place_of(other->scope->file, other->name));
        if (other->body.first && place_of_export(other).problem)
            return place_of_export(other).problem;
    }
    return NULL;
}

static void add_declaration(struct text *lines, const char *name, string_list parameters) {
    const char *macro = needs_long_names() ? "CUDA_LAUNCH_DECLARE" : "CUDA_KERNEL";
    size_t line_start = lines->size;
    add(lines, format("\n%s(%s", macro, name));
    EACH (parameter, parameters) {
        bool wraps = lines->size - line_start + strlen(*parameter) + 3 > LINE_WIDTH;
        line_start = wraps ? lines->size + 1 : line_start;
        add(lines, wraps ? format(",\n%*s", (int)strlen(macro) + 1, "") : ", ");
        add(lines, *parameter);
    }
    add(lines, ");");
}

/* Returns why the kernel is left out, or NULL. Each line of the two texts comes after a line end. */
static const char *declare(const struct definition *kernel, struct file *header, struct text *includes,
                           struct text *declarations) {
    struct symbol *name = symbol_of(kernel->name);
    if (kernel->is_template)
        return "it is a template; declare each instance and use CUDA_KERNEL_EXPORT_AS";
    const char *problem = name->fit_to_declare ? NULL : problem_with_name(kernel), *space = kernel->space;
    struct place place = place_of_export(kernel);
    if (problem || !place.file)
        return problem ? problem : place.problem;
    name->fit_to_declare = true;
    const char *path = path_between(directory_of(place.file->path), header->path);
    if (quoted(path) != path)
        return "the header's path cannot be written in an #include";

    if (!name->declared_in) {
        struct c_parameters parameters = spell_in_c(kernel, header);
        if (parameters.problem)
            return parameters.problem;
        EACH (include, parameters.includes)
            if (!strstr(includes->bytes, *include) &&
                !includes_name(header, pool_copy(*include + 1, strlen(*include) - 2), NULL))
                add(includes, format("\n#include %s", *include));
        add_declaration(declarations, name->text, parameters.declarations);
        name->declared_in = header;
    }
    const char *line = *space ? format("CUDA_KERNEL_EXPORT_AS(%s, %s%s);", name->text, space, name->text)
                              : format("CUDA_KERNEL_EXPORT(%s);", name->text);
    if (!name->exported)
        APPEND(place.file->exports, (struct export_line){place.after, line});
    return NULL;
}

static void extend_header(struct file *header, const char *lines) {
    char *guard = format("CUDA_KERNELS_IN_%s", base_name(header->path));
    for (char *at = guard; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
    if (header->tokens.count > 2)
        insert_lines_after(header, (header->guard_end ? header->guard_end->hash : LAST(header->tokens)) - 1,
                           lines + 1);
    else
        insert(header, header->size,
               format("%s#ifndef %s\n#define %s\n%s\n\n#endif\n", header->size ? "\n" : "", guard, guard,
                      lines));
}

struct tally declare_kernels(file_list files, struct file *header) {
    struct tally tally = {0};
    struct text includes = {0}, declarations = {0};
    add(&includes, includes_library(header, NULL) ? "" : format("\n%s", library_include()));
    EACH (file, files)
        EACH (kernel, (*file)->kernels) {
            const struct symbol *name = symbol_of((*kernel)->name);
            const struct file *declared_in = name->declared_in;
            if (!(*file)->wanted || directive_at(*file, (*kernel)->name)->dead ||
                (declared_in && declared_in != header) || ((*kernel)->is_template && name->exported))
                continue;
            const char *problem = declare(*kernel, header, &includes, &declarations);
            if (problem)
                note(*file, (*kernel)->name,
                     format("%s is left out of %s: %s", name->text, quoted(header->name), problem));
            tally.left += problem != NULL;
            tally.done += !declared_in && !problem;
        }
    if (tally.done)
        extend_header(header,
                      format("%s%s%s", includes.bytes, includes.size ? "\n" : "", declarations.bytes));
    return tally;
}
