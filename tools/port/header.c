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
 * perhaps defined in several branches. */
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
    }
    return NULL;
}

static const char *problem_with_places(const struct symbol *name) {
    EACH (each, name->definitions)
        if ((*each)->kind == DEFINES_KERNEL && (*each)->body.first && place_of_export(*each).problem)
            return place_of_export(*each).problem;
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

/* Adds those that the header lacks, each once: <headers>, then "headers", then declarations. */
static void add_needed_lines(struct text *text, string_list lines, const struct file *header) {
    for (const char *ending = ">\";"; *ending; ending++)
        EACH (line, lines) {
            const char *name = strpbrk(*line, "<\"");
            if ((*line)[strlen(*line) - 1] == *ending && !strstr(text->bytes, *line) &&
                !(name && includes_name(header, pool_copy(name + 1, strlen(name) - 2), NULL)))
                add(text, format("\n%s", *line));
        }
}

static const char *export_of(const struct definition *kernel, const char *name) {
    struct text target = {0};
    add(&target, format("%s%s", kernel->space, text_of(kernel->name)));
    string_list parameters = template_parameters_of(kernel);
    EACH (each, parameters)
        add(&target, format("%s%s%s", each == parameters.items ? "<" : ", ", *each,
                            each == LAST(parameters) ? ">" : ""));
    return strcmp(name, target.bytes) == 0 ? format("CUDA_KERNEL_EXPORT(%s);", name)
                                           : format("CUDA_KERNEL_EXPORT_AS(%s, %s);", name, target.bytes);
}

/* The kernel's own name, or a numbered one if that does not stand for just this kernel. */
static const char *free_name(const struct definition *kernel) {
    struct symbol *own = symbol_of(kernel->name), *name = own;
    while (name == own ? kernel->template || problem_with_name(kernel)
                       : name->definitions.count || name->declared_in)
        name = symbol_for(format("%s_%u", own->text, ++own->names_offered));
    return name->text;
}

static void leave_out(const struct definition *kernel, const struct file *header, const char *problem) {
    struct text text = {0};
    add(&text, format("%s is left out of %s: %s", text_of(kernel->name), quoted(header->name), problem));
    struct c_parameters parameters = spell_in_c(kernel, header);
    if (parameters.complete) {
        const char *name = free_name(kernel);
        add(&text, kernel->template     ? ". For each instance, fill in:"
                   : parameters.problem ? ". Once C can read these types, write:"
                                        : ". By hand:");
        struct text lines = {0};
        add(&lines, "");
        add_needed_lines(&lines, parameters.lines, header);
        add_declaration(&lines, name, parameters.declarations);
        add(&lines, format("\n%s", export_of(kernel, name)));
        for (const char *at = lines.bytes; *at; at++)
            add(&text, *at == '\n' ? "\n    " : iscntrl((unsigned char)*at) ? "?" : format("%c", *at));
    }
    note(kernel->scope->file, kernel->name, text.bytes);
}

/* Returns why the kernel is left out, or NULL. Each line of the text comes after a line end. */
static const char *declare(const struct definition *kernel, struct file *header, string_list *needed,
                           struct text *declarations) {
    struct symbol *name = symbol_of(kernel->name);
    if (kernel->template)
        return "it is a template";
    const char *problem = name->fit_to_declare ? NULL : problem_with_name(kernel);
    problem = problem || name->fit_to_declare ? problem : problem_with_places(name);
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
        EACH (line, parameters.lines)
            APPEND(*needed, *line);
        add_declaration(declarations, name->text, parameters.declarations);
        name->declared_in = header;
    }
    if (!name->exported)
        APPEND(place.file->exports, (struct export_line){place.after, export_of(kernel, name->text)});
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
    string_list needed = {0};
    struct text includes = {0}, declarations = {0};
    add(&includes, includes_library(header, NULL) ? "" : format("\n%s", library_include()));
    EACH (file, files)
        EACH (kernel, (*file)->kernels) {
            const struct symbol *name = symbol_of((*kernel)->name);
            const struct file *declared_in = name->declared_in;
            if (!(*file)->wanted || directive_at(*file, (*kernel)->name)->dead ||
                (declared_in && declared_in != header) || ((*kernel)->template && name->exported))
                continue;
            const char *problem = declare(*kernel, header, &needed, &declarations);
            if (problem)
                leave_out(*kernel, header, problem);
            tally.left += problem != NULL;
            tally.done += !declared_in && !problem;
        }
    add_needed_lines(&includes, needed, header);
    if (tally.done)
        extend_header(header,
                      format("%s%s%s", includes.bytes, includes.size ? "\n" : "", declarations.bytes));
    return tally;
}
