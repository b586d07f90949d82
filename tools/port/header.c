/* --header: declares the kernels in a header that C can include, and exports them from their .cu files.
 * It only ever adds lines, so a header that the user has edited keeps those edits. */
#include "port.h"

#include <ctype.h>

enum { LINE_WIDTH = 100 };

/* The line after which an export is at global scope, and is compiled exactly when its kernel is. */
struct place {
    struct file *file;
    const struct token *after;
    const char *problem;
};

static const struct token *last_token(const struct file *file) {
    return file->tokens.items + file->tokens.count - 2;
}

static struct place place_of_export(const struct definition *kernel) {
    struct file *file = kernel->file;
    const struct token *end = kernel->body.first->scope->outermost->partner;
    if (!end || end->directive->branch != kernel->name->directive->branch)
        return (struct place){.problem = "its export could not stand under the same #if"};
    if (!file->includers.count && ends_with(file->path, ".cu"))
        return (struct place){file, is(end + 1, ";") ? end + 1 : end, NULL};

    for (int depth = 0; file->includers.count == 1 && depth < MAX_DEPTH; depth++) {
        const struct inclusion *includer = file->includers.items;
        if (end->directive->branch || includer->hash->directive->branch || includer->hash->scope->outermost)
            return (struct place){.problem =
                                      "its file is included, and it stands under an #if or in a block"};
        file = includer->file;
    }
    if (file->includers.count || !file->wanted || !ends_with(file->path, ".cu"))
        return (struct place){.problem = "its file is not part of exactly one of the .cu files"};
    return (struct place){file, last_token(file), NULL};
}

/* CUDA_KERNEL takes a name once for the whole program. So all kernels that go by it must be one kernel,
 * perhaps defined in several branches, and each of those needs a place for its export. A host function may
 * share it. */
static const char *problem_with_name(const struct definition *kernel) {
    const char *signature = signature_of(kernel);
    EACH (each, kernel->name->symbol->definitions) {
        const struct definition *other = *each;
        if (other->kind == DEFINES_MACRO)
            return "its name is also a macro";
        if (other->kind == DEFINES_KERNEL && other->body.first && other->file != kernel->file)
            return format("%s:%u has a kernel of the same name", other->file->label, other->name->line);
        if (other->kind == DEFINES_KERNEL && strcmp(signature, signature_of(other)) != 0)
            return format("its name is overloaded at %s:%u", other->file->label, other->name->line);
        if (other->kind == DEFINES_KERNEL && other->body.first && place_of_export(other).problem)
            return place_of_export(other).problem;
    }
    return NULL;
}

static const char *export_of(const struct definition *kernel) {
    const char *name = kernel->name->symbol->text, *qualified = name;
    for (const struct space *space = kernel->space; space; space = space->outer)
        qualified = format("%s::%s", space->name->text, qualified);
    return kernel->space ? format("CUDA_KERNEL_EXPORT_AS(%s, %s);", name, qualified)
                         : format("CUDA_KERNEL_EXPORT(%s);", name);
}

static void add_declaration(struct text *lines, const struct definition *kernel, string_list parameters) {
    const char *macro = kernel->file->project->long_names ? "CUDA_LAUNCH_DECLARE" : "CUDA_KERNEL";
    size_t line_start = lines->size;
    add(lines, format("\n%s(%s", macro, kernel->name->symbol->text));
    EACH (parameter, parameters) {
        bool wraps = lines->size - line_start + strlen(*parameter) + 3 > LINE_WIDTH;
        line_start = wraps ? lines->size + 1 : line_start;
        add(lines,
            wraps ? format(",\n%*s%s", (int)strlen(macro) + 1, "", *parameter) : format(", %s", *parameter));
    }
    add(lines, ");");
}

struct additions {
    struct text includes, declarations; /* each line comes after a line end */
};

static void add_include(struct additions *additions, const struct file *header, const char *include) {
    const char *line = format("\n#include %s", include);
    if (!strstr(additions->includes.bytes, line) &&
        !includes_name(header, pool_copy(include + 1, strlen(include) - 2)))
        add(&additions->includes, line);
}

/* Returns why the kernel is left out, or NULL. */
static const char *declare(const struct definition *kernel, struct file *header,
                           struct additions *additions) {
    struct symbol *name = kernel->name->symbol;
    if (kernel->template_head)
        return "it is a template; declare each instance and use CUDA_KERNEL_EXPORT_AS";
    const char *problem = name->unrivalled ? NULL : problem_with_name(kernel);
    if (problem)
        return problem;
    name->unrivalled = true;
    struct place place = place_of_export(kernel);
    if (!place.file)
        return place.problem;
    const char *path = path_between(directory_of(place.file->path), header->path);
    if (quoted(path) != path)
        return "the header's path cannot be written in an #include";

    if (!name->declared_in) {
        struct c_parameters parameters = spell_in_c(kernel, header);
        if (parameters.problem)
            return parameters.problem;
        EACH (include, parameters.includes)
            add_include(additions, header, *include);
        add_declaration(&additions->declarations, kernel, parameters.declarations);
        name->declared_in = header;
    }
    if (!name->exported)
        APPEND(place.file->exports, (struct export_line){place.after, export_of(kernel)});
    return NULL;
}

static const char *guard_for(const struct file *header) {
    char *guard = format("CUDA_KERNELS_IN_%s", base_name(header->path));
    for (char *at = guard; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
    return guard;
}

static void extend_header(struct file *header, struct additions additions) {
    const char *lines = format("%s%s%s", additions.includes.bytes, additions.includes.size ? "\n" : "",
                               additions.declarations.bytes);
    if (header->guard)
        insert_lines_after(header, header->guard_end->hash - 1, lines + 1);
    else if (last_token(header) > header->tokens.items)
        insert_lines_after(header, last_token(header), lines + 1);
    else
        replace(header, header->size, header->size,
                format("%s#ifndef %s\n#define %s\n%s\n\n#endif\n", header->size ? "\n" : "",
                       guard_for(header), guard_for(header), lines));
}

struct tally declare_kernels(struct file *header) {
    struct tally tally = {0};
    struct additions additions = {0};
    add(&additions.includes, "");
    if (!includes_library(header, NULL))
        add(&additions.includes, format("\n%s", library_include(header->project)));

    EACH (file, header->project->files) {
        if (!(*file)->wanted)
            continue;
        EACH (each, (*file)->kernels) {
            const struct token *name = (*each)->name;
            const struct file *declared_in = name->symbol->declared_in;
            if (name->directive->dead || (declared_in && declared_in != header) ||
                ((*each)->template_head && name->symbol->exported))
                continue;
            const char *problem = declare(*each, header, &additions);
            if (problem)
                note(*file, name->line,
                     format("%s is left out of %s: %s", name->symbol->text, header->label, problem));
            tally.left += problem != NULL;
            tally.done += !declared_in && !problem;
        }
    }
    if (tally.done)
        extend_header(header, additions);
    return tally;
}
