#include "parameters.h"

static bool is_decoration(const struct token *token) {
    return is_any(token, "const volatile __restrict__ __restrict __grid_constant__ struct union enum");
}

/* The last identifier that follows a type, as in `const T *x[]` and `float (*f)(int)`. */
static const struct token *declared_name(struct range declaration) {
    const struct token *name = NULL;
    bool typed = false;
    for (const struct token *token = declaration.first; token < declaration.end; token = skip(token)) {
        if (is(token, "(") && is_any(token + 1, "* &"))
            return inside(token).end[-1].kind == NAME ? inside(token).end - 1 : NULL;
        if (is(token, "<") && other_angle(token))
            token = other_angle(token);
        else if (token->kind == NAME && !is_decoration(token))
            name = typed && !is(token - 1, "::") && !is_any(token + 1, ":: < *") ? token : NULL;
        typed |= !is_decoration(token);
    }
    return name;
}

parameter_list parameters_of(const struct definition *function) {
    parameter_list parameters = {0};
    struct range list = inside(function->parameters);
    while (!is_empty(list) && !(list.first + 1 == list.end && is(list.first, "void"))) {
        struct range all = take_item(&list);
        const struct token *equals = find(all, "=");
        struct range declaration = {all.first, equals ? equals : all.end};
        APPEND(parameters, (struct parameter){declaration,
                                              {equals ? equals + 1 : all.end, all.end},
                                              declared_name(declaration)});
    }
    return parameters;
}

string_list template_parameters_of(const struct definition *function) {
    string_list names = {0};
    const struct token *end = function->template ? other_angle(function->template) : NULL;
    for (struct range list = {end ? function->template + 1 : NULL, end}; end && !is_empty(list);) {
        struct range all = take_item(&list);
        const struct token *equals = find(all, "="), *name = (equals ? equals : all.end) - 1;
        if (name > all.first && name->kind == NAME)
            APPEND(names, text_of(name));
    }
    return names;
}

/* Leaves out what two declarations may differ in: names, defaults, outer qualifiers, and `[]` for `*`. */
const char *signature_of(const struct definition *function) {
    struct text text = {0};
    add(&text, format("%d %s(", function->template != NULL, function->space));
    parameter_list parameters = parameters_of(function);
    EACH (parameter, parameters) {
        struct range type = parameter->declaration;
        const struct token *own = type.first; /* qualifiers from here on are the parameter's own */
        for (const struct token *token = type.first; token < type.end; token++)
            own = is_any(token, "* & [ >") ? token : own;
        for (const struct token *token = type.first; token < type.end; token++) {
            bool decays = token == own && is(token, "[") && !is_closer(token - 1);
            if (token != parameter->name && !((token >= own || is(token, "struct")) && is_decoration(token)))
                add(&text, decays ? "*" : text_of(token));
            token = decays ? skip(token) - 1 : token;
        }
        add(&text, ",");
    }
    return text.bytes;
}
