/* Takes parameter lists apart. */
#include "port.h"

static bool is_qualifier(const struct token *token) {
    return is_any(token, "const volatile __restrict__ __restrict __grid_constant__");
}

/* The last identifier that follows a type, as in `const T *x[]` and `float (*f)(int)`. */
static const struct token *declared_name(struct range declaration) {
    const struct token *name = NULL;
    bool typed = false;
    for (const struct token *token = declaration.first; token < declaration.end; token = skip(token)) {
        if (is(token, "(") && is_any(token + 1, "* &")) {
            const struct token *last = inside(token).end - 1;
            return last->kind == TOKEN_NAME ? last : NULL;
        }
        if (is(token, "<") && closing_angle(token))
            token = closing_angle(token);
        else if (token->kind == TOKEN_NAME && !is_qualifier(token))
            name = typed && !is(token - 1, "::") && !is_any(token + 1, ":: < *") ? token : NULL;
        typed |= !is_qualifier(token) && !is_any(token, "struct union enum");
    }
    return name;
}

parameter_list parameters_of(const struct token *open) {
    parameter_list parameters = {0};
    struct range list = inside(open);
    if (list.first + 1 == list.end && is(list.first, "void"))
        return parameters;
    while (!is_empty(list)) {
        struct range all = take_item(&list, true);
        const struct token *equals = find(all, "=");
        struct range declaration = {all.first, equals ? equals : all.end};
        struct range fallback = {equals ? equals + 1 : all.end, all.end};
        APPEND(parameters, (struct parameter){declaration, fallback, declared_name(declaration)});
    }
    return parameters;
}

/* Leaves out what two declarations of one function may differ in: names, defaults, the parameter's own
 * qualifiers, and `[]` for `*`. */
static void add_types(struct text *text, const struct token *open) {
    parameter_list parameters = parameters_of(open);
    EACH (parameter, parameters) {
        struct range type = parameter->declaration;
        const struct token *own = type.first; /* qualifiers from here on are the parameter's own */
        for (const struct token *token = type.first; token < type.end; token++)
            own = is_any(token, "* & [ >") ? token : own;

        for (const struct token *token = type.first; token < type.end; token++) {
            if (token == parameter->name || (token >= own && is_qualifier(token)) || is(token, "struct"))
                continue;
            bool decays = token == own && is(token, "[") && !is_closer(token - 1);
            add(text, decays ? "*" : is(token, "class") ? "typename" : token->symbol->text);
            add(text, " ");
            token = decays ? skip(token) - 1 : token;
        }
        add(text, ",");
    }
}

const char *signature_of(const struct definition *function) {
    struct text text = {0};
    add(&text, function->kind == DEFINES_KERNEL ? "kernel " : "host ");
    for (const struct space *space = function->space; space && text.size < MAX_STEPS; space = space->outer)
        add(&text, format("%s::", space->name->text));
    if (function->template_head)
        add_types(&text, function->template_head);
    add(&text, "(");
    add_types(&text, function->parameters);
    return text.bytes;
}

bool takes_plain_values(const struct definition *kernel) {
    parameter_list parameters = parameters_of(kernel->parameters);
    EACH (parameter, parameters) {
        struct range type = {parameter->declaration.first,
                             parameter->name ? parameter->name : parameter->declaration.end};
        if (find(type, "& &&") ||
            (!find(parameter->declaration, "* [") && range_has_trait(type, TRAIT_NOT_PLAIN)))
            return false;
    }
    return true;
}
