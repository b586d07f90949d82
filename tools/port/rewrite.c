#include "rewrite.h"
#include "edits.h"
#include "includes.h"
#include "lex.h"
#include "match.h"
#include "parameters.h"
#include "traits.h"

/* Only literals are copied: a name might mean something else at the launch. */
static const char *defaults_of(const struct definition *kernel, struct range arguments) {
    const char *text = "";
    parameter_list parameters = parameters_of(kernel);
    EACH (parameter, parameters) {
        struct range given = take_item(&arguments), value = parameter->fallback;
        if (has_trait(given, TRAIT_COMMA))
            return NULL;
        if (!is_empty(given))
            continue;
        const struct token *literal = is_any(value.first, "- +") ? value.first + 1 : value.first;
        if (literal + 1 != value.end || strchr(text_of(literal), '\n') ||
            (literal->kind != LITERAL && !is_any(literal, "true false nullptr NULL")))
            return NULL;
        text = format("%s, %s%s", text, literal > value.first ? text_of(value.first) : "", text_of(literal));
    }
    return text;
}

/* CUDA_LAUNCH must mean what the chevrons meant. Returns the default arguments to write out for that, each
 * after ", "; or NULL if the kernel needs parentheses. */
static const char *defaults_for_bare_kernel(const struct launch *launch) {
    const struct definition *macro = launch->scope->macro;
    const struct symbol *name = symbol_of(launch->first);
    if (has_trait((struct range){launch->first, launch->open}, TRAIT_COMMA))
        return NULL;
    for (const struct token *token = launch->first; macro && token < launch->open; token = skip(token))
        if (token->kind == NAME &&
            mentions((struct range){macro->name + 1, macro->body.first}, symbol_of(token)))
            return NULL; /* the argument may bring a comma, or any name */
    if (launch->first + 1 != launch->open || !(name->is_kernel || name->declared_in))
        return "";

    /* A bare name stands for the kernel that CUDA_KERNEL declares under it, which has no defaults. */
    bool doubtful = name->ambiguous || (macro && name->local) || name->definitions.count > MAX_STEPS;
    if (launch->hidden || !name->declared_in || doubtful)
        return launch->hidden || name->declared_in ? NULL : "";
    const char *agreed = NULL;
    EACH (each, name->definitions) {
        if ((*each)->kind != DEFINES_KERNEL || !find(inside((*each)->parameters), "="))
            continue;
        const char *defaults = defaults_of(*each, arguments_of(launch));
        if (!defaults || (agreed && strcmp(agreed, defaults) != 0))
            return NULL;
        agreed = defaults;
    }
    return agreed ? agreed : "";
}

/* Replaces the gap before `token`, unless it holds a comment or a line end. */
static void set_gap(struct file *file, const struct token *token, const char *text) {
    uint32_t begin = end_of(file, token - 1);
    if (begin + strspn(file->bytes + begin, " \t") >= token->begin)
        replace(file, begin, token->begin, text);
}

static void set_tokens(struct file *file, const struct token *first, int count, const char *gap,
                       const char *text) {
    for (const struct token *token = first; token < first + count; token++) {
        set_gap(file, token, token == first ? gap : "");
        replace(file, token->begin, end_of(file, token), token == first ? text : "");
    }
}

void rewrite_launches(struct file *file) {
    const char *bare = needs_long_names() ? " CUDA_LAUNCH_KERNEL(" : " CUDA_LAUNCH(",
               *wrapped = format("%s(", bare);
    EACH (launch, file->launches) {
        if (launch->obstacle)
            continue;
        const struct token *first = launch->first;
        const char *defaults = defaults_for_bare_kernel(launch);
        bool joins = is_word(first - 1) && !first->spaced; /* else(*pointer) */
        struct range extent = extent_of(launch);
        if (extent.first < first) { /* a statement cannot stand in parentheses, and now needs no shield */
            replace(file, extent.first->begin, end_of(file, extent.first), "");
            set_gap(file, first, "");
            set_tokens(file, extent.end - 1, 1, "", "");
        }
        insert(file, first->begin, (defaults ? bare : wrapped) + !joins);
        insert(file, end_of(file, launch->open - 1), defaults ? "," : "),");
        set_tokens(file, launch->open, 3, " ", "(");
        if (launch->open + 3 < launch->close)
            set_gap(file, launch->open + 3, "");

        struct range arguments = arguments_of(launch);
        bool any = !is_empty(arguments),
             same_line = line_of(file, launch->close) == line_of(file, launch->close + 3);
        set_tokens(file, launch->close, 4, "", any ? ")," : ")");
        set_gap(file, arguments.first, any && same_line ? " " : "");
        if (arguments.first + 1 == arguments.end && is(arguments.first, "__VA_ARGS__") &&
            launch->scope->macro && !is(launch->scope->macro->name + 2, "..."))
            insert(file, arguments.first->begin, "##");
        if (defaults)
            insert(file, any ? end_of(file, arguments.end - 1) : arguments.end->begin, defaults);
    }
}
