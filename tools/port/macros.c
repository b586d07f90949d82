/* Relates the parameters of a macro to the arguments at its uses. */
#include "port.h"

bool is_macro_parameter(const struct token *token) {
    const struct definition *macro = token->scope->macro;
    return macro && macro->parameters &&
           (is(token, "__VA_ARGS__") || mentions(inside(macro->parameters), token->symbol));
}

bool can_follow_uses(const struct definition *macro) {
    const struct symbol *name = macro->name->symbol;
    return name->definitions.count <= MAX_DEPTH || name->uses.count <= MAX_STEPS;
}

bool argument_for(const struct token *token, const struct token *use, struct range *argument) {
    struct range parameters = inside(token->scope->macro->parameters), arguments = inside(use + 1);
    while (!is_empty(parameters)) {
        struct range parameter = take_item(&parameters, false);
        *argument = find(parameter, "...") ? arguments : take_item(&arguments, false);
        if (is(parameter.first, "...") ? is(token, "__VA_ARGS__") : parameter.first->symbol == token->symbol)
            return true;
    }
    return false;
}

static bool is_empty_macro(const struct symbol *name) {
    if (is_macro(name))
        EACH (definition, name->definitions)
            if ((*definition)->kind == DEFINES_MACRO && is_empty((*definition)->body))
                return true;
    return false;
}

static bool may_be_empty(struct range argument) {
    const struct token *only = argument.first + 1 == argument.end ? argument.first : NULL;
    return is_empty(argument) || (only && (is_empty_macro(only->symbol) || is(only, "__VA_ARGS__")));
}

bool may_vanish(const struct token *token) {
    if (!is_macro_parameter(token))
        return is_empty_macro(token->symbol);
    if (!can_follow_uses(token->scope->macro))
        return true;
    struct range argument;
    EACH (use, token->scope->macro->name->symbol->uses)
        if (!is(*use + 1, "(") || !argument_for(token, *use, &argument) || may_be_empty(argument))
            return true;
    return false;
}
