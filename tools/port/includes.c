#include "includes.h"
#include "edits.h"
#include "lex.h"
#include "match.h"
#include "paths.h"

bool needs_long_names(void) {
    return symbol_for("CUDA_LAUNCH")->is_macro || symbol_for("CUDA_KERNEL")->is_macro ||
           symbol_for("CUDA_REQUIRE")->is_macro;
}

const char *library_include(void) {
    return format("%s#include <cuda_launch.h>",
                  needs_long_names() ? "#define CUDA_LAUNCH_NO_SHORT_NAMES\n" : "");
}

static bool holds_for_cuda(const struct directive *directive, const struct token *before) {
    const struct directive *branch = directive->branch;
    return (!before || directive->hash < before) &&
           (!branch || (is(branch->hash + 1, "ifdef") && is(branch->hash + 2, "__CUDACC__")));
}

bool includes_name(const struct file *file, const char *name, const struct token *before) {
    EACH (each, file->directives)
        if ((*each)->included && holds_for_cuda(*each, before) &&
            strcmp(base_name((*each)->included), base_name(name)) == 0)
            return true;
    return false;
}

bool includes_library(struct file *file, const struct token *before) {
    EACH (inclusion, file->includes) {
        struct file *included = inclusion->file;
        if (!inclusion->certain || !holds_for_cuda(inclusion->directive, before))
            continue;
        if (!included->library_known) {
            included->library_known = true; /* first, to end a cycle */
            included->has_library = includes_library(included, NULL);
        }
        if (included->has_library)
            return true;
    }
    return includes_name(file, "cuda_launch.h", before);
}

void mark_fragments(const struct file *file) {
    EACH (inclusion, file->includes) {
        struct file *included = inclusion->file;
        const struct scope *scope = inclusion->directive->scope;
        bool device = file->in_device_code || scope->device;
        if ((file->is_fragment || scope->space || scope->function) &&
            (!included->is_fragment || device > included->in_device_code)) {
            included->is_fragment = true;
            included->in_device_code = device;
            mark_fragments(included);
        }
    }
}

void require_library(struct file *file) {
    if (file->needs_library)
        return;
    file->needs_library = true;
    if (file->is_fragment || !file->wanted)
        EACH (includer, file->includers)
            require_library(includer->file);
}

/* The #define of an include guard, or NULL. */
static const struct token *guard_of(const struct file *file) {
    return file->guard_end ? skip(file->tokens.items + 1) : NULL;
}

/* Whether a macro could be one of the library's own words, such as `size` or `T`. */
static bool is_risky(const struct definition *macro) {
    const char *name = macro ? text_of(macro->name) : "_";
    return *name != '_' && (strlen(name) < 3 || strpbrk(name, "abcdefghijklmnopqrstuvwxyz"));
}

static bool has_risky_macro(struct file *file) {
    if (!file->macros_known) {
        file->macros_known = true; /* first, to end a cycle */
        EACH (each, file->directives)
            file->has_risky_macro |= is_risky((*each)->macro);
        EACH (inclusion, file->includes)
            file->has_risky_macro |= has_risky_macro(inclusion->file);
    }
    return file->has_risky_macro;
}

void require_library_above_macros(struct file *file) {
    if (has_risky_macro(file))
        require_library(file);
}

/* Where the directives that open the file end, or where they could first define a risky macro. */
static const struct token *end_of_preamble(const struct file *file) {
    const struct token *end = file->tokens.items + 1;
    while (end->kind == HASH && !(is_risky(directive_at(file, end)->macro) && end != guard_of(file)))
        end = skip(end);
    EACH (inclusion, file->includes)
        if (inclusion->directive->hash < end && has_risky_macro(inclusion->file))
            end = inclusion->directive->hash;
    return end;
}

/* Above all but a guard, and apart from what follows as far as the file's habit shows. */
static void insert_first(struct file *file, const char *lines) {
    const struct token *first = file->tokens.items + 1, *at = guard_of(file) ? skip(guard_of(file)) : first;
    if (at->kind == HASH && is(at + 1, "pragma") && is(at + 2, "once"))
        at = skip(at);
    if (at == first) {
        insert(file, first->kind == HASH ? first->begin : file->top, format("%s\n\n", lines));
    } else {
        uint32_t next = line_after(file, at - 1);
        insert_lines_after(file, at - 1,
                           format(next && strchr("\r\n", file->bytes[next]) ? "\n%s" : "%s", lines));
    }
}

/* After the last <header> of the preamble, or else before its first "header". False if it has neither. */
static bool insert_among_includes(struct file *file, const char *lines) {
    const struct token *end = end_of_preamble(file), *after = NULL, *before = NULL;
    EACH (each, file->directives) {
        const struct directive *directive = *each;
        if (directive->hash > end || directive->branch)
            continue;
        if (directive->included && !before)
            before = directive->hash;
        if (directive->hash < end &&
            ((directive->included && is(directive->hash + 2, "<")) ||
             (directive->macro && is(directive->macro->name, "CUDA_LAUNCH_ON_ERROR"))))
            after = partner(directive->hash);
    }
    if (after)
        insert_lines_after(file, after, lines);
    else if (before)
        insert(file, before->begin, format("%s\n", lines));
    return after || before;
}

/* The header includes the files that define its types. It follows the includes that come before the first
 * export, so that their macros and their `extern "C" {` still decide what those files mean. Returns
 * the line if it has to stand first. */
static const char *include_header(struct file *file, const struct file *header) {
    const struct token *limit = LAST(file->tokens), *after = NULL;
    EACH (export, file->exports)
        limit = export->after < limit ? export->after : limit;
    EACH (inclusion, file->includes)
        if (inclusion->file == header && inclusion->directive->hash < limit && !inclusion->directive->branch)
            return NULL;
    bool pending = false;
    EACH (each, file->directives) {
        pending |= (*each)->included && !(*each)->scope->function;
        if (!pending || (*each)->branch)
            continue;
        const struct token *end =
            partner((*each)->scope->outermost ? (*each)->scope->outermost : (*each)->hash);
        after = end && end <= limit && !directive_at(file, end)->branch ? end : after;
        pending = false;
    }
    const char *line = format("#include \"%s\"", path_between(directory_of(file->path), header->path));
    if (after)
        insert_lines_after(file, after, line);
    return after ? NULL : line;
}

void add_includes(struct file *file, const struct file *header) {
    /* A header that hides its launches may also be read by a compiler that has no CUDA include path. */
    bool surely_cuda = file->is_cuda || file->exports.count;
    const struct token *first = NULL;
    EACH (launch, file->launches) {
        first = first || launch->obstacle ? first : launch->open;
        surely_cuda |=
            !launch->obstacle && !directive_at(file, launch->open)->branch && !launch->scope->macro;
    }
    bool needs = file->exports.count || (file->needs_library && file->wanted && !file->is_fragment);
    const char *library = format(surely_cuda ? "%s" : "#ifdef __CUDACC__\n%s\n#endif", library_include());
    bool placed = !needs || includes_library(file, first) || insert_among_includes(file, library);
    const char *own = file->exports.count ? include_header(file, header) : NULL;
    if (!placed || own)
        insert_first(file, placed ? own : own ? format("%s\n%s", library, own) : library);
    EACH (export, file->exports)
        insert_lines_after(file, export->after, export->line);
}
