#include "header.h"
#include "c_check.h"
#include "c_spelling.h"
#include "edits.h"
#include "includes.h"
#include "parameters.h"
#include "paths.h"
#include "units.h"

#include <ctype.h>

enum { LINE_WIDTH = 100 };

/* The line after which an export is at global scope, and is compiled exactly when its kernel is. */
struct place {
    struct file *file;
    const struct token *after;
    const char *problem;
};

/* Returns why an export in this file would not be compiled once for a program and at global scope, or NULL.
 */
static const char *problem_with_file(struct file *file) {
    const struct reach *reach = reach_of(file);
    if (reach->in_block)
        return "its file is included in a block, so put the export after that block";
    bool compiled = false;
    const struct file *shared = NULL; /* This unit has no main, so it may be linked with any other. */
    EACH (unit, reach->units) {
        bool is_cu = ends_with((*unit)->path, ".cu");
        compiled |= is_cu;
        if (!shared && reach->units.count > 1 && !defines_main(*unit))
            shared = *unit;
    }
    if (!compiled)
        return "its file is not part of a .cu file, so put the export in one that includes it";
    if (shared) {
        const struct file *other = reach->units.items[reach->units.items[0] == shared ? 1 : 0];
        return format("its file is part of both %s and %s, so put the export in just one .cu file",
                      quoted(shared->name), quoted(other->name));
    }
    if (is_read_twice(file))
        return "its file is included twice and has no guard, so put the export after one #include";
    return NULL;
}

/* Returns the .cu file that alone and always includes a header, if that file stays CUDA. Otherwise returns
 * NULL. */
static struct file *owner_of(struct file *file) {
    for (int depth = 0; file->includers.count == 1 && depth < MAX_DEPTH; depth++) {
        const struct inclusion *includer = file->includers.items;
        if (includer->directive->branch)
            return NULL;
        file = includer->file;
        if (ends_with(file->path, ".cu"))
            return file->wanted && !is_host_file(file) ? file : NULL;
    }
    return NULL;
}

/* Returns the last token of the file that its include guard covers. */
static const struct token *last_guarded(const struct file *file) {
    return (file->guard_end ? file->guard_end->hash : LAST(file->tokens)) - 1;
}

/* An export follows its kernel, so that the two stay together when the files that include them become C. A
 * header that has an owner is the exception: without exports, it can still be included by a second file. */
static struct place place_of_export(const struct definition *kernel) {
    struct file *file = kernel->scope->file;
    const struct token *end =
        partner(kernel->scope->outermost ? kernel->scope->outermost : kernel->body.first);
    const struct directive *branch = directive_at(file, kernel->name)->branch;
    if (!end || directive_at(file, end)->branch != branch)
        return (struct place){.problem = "its export could not stand under the same #if"};
    const char *problem = problem_with_file(file);
    if (problem)
        return (struct place){.problem = problem};

    if (!ends_with(file->path, ".cu")) {
        /* The #if may hide the kernel from a compiler that could not read the library either. */
        if (branch)
            return (struct place){.problem = "it stands under an #if in a header, so put the export in a .cu "
                                             "file, under the same #if"};
        struct file *owner = owner_of(file);
        if (owner)
            return (struct place){owner, last_guarded(owner), NULL};
    }
    return (struct place){file, is(end + 1, ";") ? end + 1 : end, NULL};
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
        insert_lines_after(header, last_guarded(header), lines + 1);
    else
        insert(header, header->size,
               format("%s#ifndef %s\n#define %s\n%s\n\n#endif\n", header->size ? "\n" : "", guard, guard,
                      lines));
}

/* Says what has to take the place of each #include that keeps a host file from becoming C. */
static void note_included_kernels(const struct file *file, const struct file *header) {
    EACH (inclusion, file->includes) {
        struct file *included = inclusion->file;
        bool is_cu = ends_with(included->path, ".cu");
        if (inclusion->directive->dead || included == header || !(included->wanted || is_cu) ||
            !leads_to_kernels(included) || reads_as_c(included))
            continue;
        struct text text = {0};
        add(&text, format("note: C cannot include the kernels of %s; when this file becomes C, include %s "
                          "instead, and ",
                          quoted(included->name), quoted(header->name)));
        add(&text,
            format(is_cu ? "compile %s by itself" : "include %s from one .cu file", quoted(included->name)));
        add(&text, ", with what it needs from above this line");
        if (!included->wanted)
            add(&text, "; name it in a run, or its kernels are not declared");
        note(file, inclusion->directive->hash, text.bytes);
    }
}

/* Returns the first #include by which a file comes to one with exports, or NULL. */
static const struct directive *first_way_to_exports(const struct file *file, file_list exporters) {
    const struct directive *first = NULL;
    EACH (exporter, exporters)
        EACH (way, reach_of(*exporter)->ways)
            if (way->file == file && (!first || way->directive->hash < first->hash))
                first = way->directive;
    return first;
}

/* An included file with exports brings the header along, and with it the headers that define the kernels'
 * types. If one of those is included later on in `extern "C" {`, its guard makes that block come too late. */
static void note_late_blocks(const struct file *file, const struct file *header, string_list needed,
                             file_list exporters) {
    EACH (inclusion, file->includes) {
        const struct token *hash = inclusion->directive->hash;
        if (!inclusion->directive->scope->outermost || inclusion->directive->dead)
            continue;
        const char *path = path_between(directory_of(header->path), inclusion->file->path);
        const char *line = format("#include \"%s\"", path);
        bool is_needed = false;
        EACH (each, needed)
            is_needed |= strcmp(*each, line) == 0;
        const struct directive *first = is_needed ? first_way_to_exports(file, exporters) : NULL;
        if (first && first->hash < hash)
            note(file, hash,
                 format("note: %s now includes %s first, through %s; move this block above its #include",
                        quoted(first->included), quoted(inclusion->file->name), quoted(header->name)));
    }
}

/* Looks after the files that include kernels, once the exports have their places. */
static void tend_includers(file_list files, const struct file *header, string_list needed) {
    file_list exporters = {0};
    EACH (file, files)
        if ((*file)->exports.count)
            APPEND(exporters, *file);
    EACH (exporter, exporters)
        EACH (unit, reach_of(*exporter)->units)
            require_library_above_macros(*unit);
    EACH (file, files) {
        if (!(*file)->wanted)
            continue;
        if (is_host_file(*file))
            note_included_kernels(*file, header);
        note_late_blocks(*file, header, needed, exporters);
    }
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
    tend_includers(files, header, needed);
    add_needed_lines(&includes, needed, header);
    if (tally.done)
        extend_header(header,
                      format("%s%s%s", includes.bytes, includes.size ? "\n" : "", declarations.bytes));
    return tally;
}
