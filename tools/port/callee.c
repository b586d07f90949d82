#include "callee.h"
#include "parameters.h"
#include "traits.h"

/* Only literals are copied: a name might mean something else at the launch. */
static const char *defaults_of(const struct definition *kernel, struct range arguments) {
    const char *text = "";
    parameter_list parameters = parameters_of(kernel);
    EACH(parameter, parameters) {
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

const char *defaults_for_bare_kernel(const struct launch *launch) {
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
    EACH(each, name->definitions) {
        if ((*each)->kind != DEFINES_KERNEL || !find(inside((*each)->parameters), "="))
            continue;
        const char *defaults = defaults_of(*each, arguments_of(launch));
        if (!defaults || (agreed && strcmp(agreed, defaults) != 0))
            return NULL;
        agreed = defaults;
    }
    return agreed ? agreed : "";
}
