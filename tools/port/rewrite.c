/* Turns launches into CUDA_LAUNCH, and adds the includes. Only the chevrons and the blanks beside them go. */
#include "port.h"

static void insert(struct file *file, uint32_t at, const char *text) { replace(file, at, at, text); }

/* Replaces the gap before `token`, unless it holds a comment or a line end. */
static void set_gap(struct file *file, const struct token *token, const char *text) {
    uint32_t begin = token[-1].end;
    if (begin + strspn(file->bytes + begin, " \t") >= token->begin)
        replace(file, begin, token->begin, text);
}

static void set_token(struct file *file, const struct token *token, const char *gap, const char *text) {
    set_gap(file, token, gap);
    replace(file, token->begin, token->end, text);
}

static void rewrite_kernel(struct file *file, const struct launch *launch) {
    const struct token *first = launch->first, *last = launch->open - 1;
    const char *deduced = launch->template_arguments;
    const char *before = "", *after = "";
    if (launch->cast) {
        before = format("(static_cast<%s>(", launch->cast);
        after = "))";
    } else if (launch->parenthesise || (deduced && strchr(deduced, ','))) {
        before = "(";
        after = ")";
    }
    bool joins = is_word(first - 1) && first[-1].end == first->begin; /* else(*pointer) */
    const char *macro = file->project->long_names ? "CUDA_LAUNCH_KERNEL" : "CUDA_LAUNCH";
    insert(file, first->begin, format("%s%s(%s", joins ? " " : "", macro, before));

    if (deduced) {
        const struct token *angle = callee_of((struct range){first, launch->open}).angle;
        insert(file, angle ? inside(angle).end->begin : last->end, angle ? deduced : format("<%s>", deduced));
    }
    insert(file, last->end, format("%s,", after));
}

static void rewrite_launch(struct file *file, const struct launch *launch) {
    rewrite_kernel(file, launch);

    set_token(file, launch->open, " ", "(");
    set_token(file, launch->open + 1, "", "");
    set_token(file, launch->open + 2, "", "");
    if (launch->open + 3 < launch->close)
        set_gap(file, launch->open + 3, "");

    struct range arguments = inside(launch->arguments);
    bool any = !is_empty(arguments) || launch->defaults;
    set_token(file, launch->close, "", any ? ")," : ")");
    set_token(file, launch->close + 1, "", "");
    set_token(file, launch->close + 2, "", "");
    set_token(file, launch->arguments, "", "");
    set_gap(file, arguments.first, any && launch->close->line == launch->arguments->line ? " " : "");
    if (launch->may_have_none)
        insert(file, arguments.first->begin, "##");
    if (launch->defaults && is_empty(arguments))
        insert(file, arguments.end->begin, launch->defaults);
    else if (launch->defaults)
        insert(file, arguments.end[-1].end, format(", %s", launch->defaults));
}

const char *library_include(const struct project *project) {
    return project->long_names ? "#define CUDA_LAUNCH_NO_SHORT_NAMES\n#include <cuda_launch.h>"
                               : "#include <cuda_launch.h>";
}

static bool holds_for_cuda(const struct directive *directive) {
    const struct directive *branch = directive->branch;
    return !branch || (is_directive(branch, "ifdef") && is(branch->hash + 2, "__CUDACC__"));
}

static bool is_include_of(const struct directive *directive, const char *name) {
    const char *included = included_name(directive);
    return included && holds_for_cuda(directive) && strcmp(base_name(included), base_name(name)) == 0;
}

bool includes_name(const struct file *file, const char *name) {
    EACH (directive, file->directives)
        if (is_include_of(*directive, name))
            return true;
    return false;
}

bool includes_library(struct file *file, const struct token *before) {
    EACH (directive, file->directives)
        if ((!before || (*directive)->hash < before) && is_include_of(*directive, "cuda_launch.h"))
            return true;
    EACH (inclusion, file->includes) {
        struct file *included = inclusion->file;
        if (!inclusion->certain || (before && inclusion->hash > before) ||
            !holds_for_cuda(inclusion->hash->directive))
            continue;
        if (!included->library_known) {
            included->library_known = true; /* first, to end a cycle */
            included->has_library = includes_library(included, NULL);
        }
        if (included->has_library)
            return true;
    }
    return false;
}

/* At the very top, where none of the file's own macros can reach into the library. */
static void insert_first(struct file *file, const char *lines) {
    const struct token *first = file->tokens.items + 1, *at = first;
    if (file->guard)
        at = skip(file->guard->hash);
    if (at->kind == TOKEN_INERT && is_pragma_once(at->directive))
        at = skip(at);
    if (at->directive->macro && is(at->directive->macro->name, "CUDA_LAUNCH_ON_ERROR"))
        at = skip(at);

    if (at > first)
        insert_lines_after(file, at - 1, lines);
    else
        insert(file, first->kind == TOKEN_INERT ? first->begin : file->top, format("%s\n", lines));
}

/* The header includes the files that define its types. It follows the includes that come before `limit`, so
 * that their macros and their `extern "C" {` still decide what those files mean. */
static const struct token *end_of_includes(const struct file *file, const struct token *limit) {
    const struct token *end = NULL;
    bool pending = false;
    for (const struct token *token = file->tokens.items + 1; token <= limit; token++) {
        const struct token *block = token->scope->outermost;
        bool ends_directive = token->kind == TOKEN_EDGE;
        pending |= ends_directive && is_directive(token->directive, "include") && !token->scope->function;
        if (pending && !token->directive->branch && (block ? token == block->partner : ends_directive)) {
            end = token;
            pending = false;
        }
    }
    return end;
}

static void add_exports(struct file *file, const struct file *header) {
    const struct token *first = file->exports.items[0].after;
    EACH (export, file->exports)
        first = export->after < first ? export->after : first;
    bool included = false;
    EACH (inclusion, file->includes)
        included |=
            inclusion->file == header && inclusion->hash < first && !inclusion->hash->directive->branch;

    const char *line = format("#include \"%s\"", path_between(directory_of(file->path), header->path));
    const struct token *after = end_of_includes(file, first);
    if (!included && after)
        insert_lines_after(file, after, line);
    else if (!included)
        insert_first(file, line);
    EACH (export, file->exports)
        insert_lines_after(file, export->after, export->line);
}

void rewrite(struct file *file, const struct file *header) {
    const struct launch *first = NULL;
    bool surely_cuda = is_cuda_name(file->path);
    EACH (launch, file->launches) {
        if (launch->obstacle)
            continue;
        first = first ? first : launch;
        surely_cuda |= !launch->open->directive->branch && !launch->open->scope->macro;
    }

    /* A header that hides its launches may also be read by a compiler that has no CUDA include path. */
    if ((first || file->exports.count) && !includes_library(file, first ? first->open : NULL))
        insert_first(file, format(surely_cuda ? "%s" : "#ifdef __CUDACC__\n%s\n#endif",
                                  library_include(file->project)));
    if (file->exports.count)
        add_exports(file, header);
    EACH (launch, file->launches)
        if (!launch->obstacle)
            rewrite_launch(file, launch);
}
