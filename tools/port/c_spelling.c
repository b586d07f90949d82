#include "c_spelling.h"
#include "c_types.h"
#include "directives.h"
#include "parameters.h"

enum { MAX_PARAMETERS = 64 };

/* Another file's macro, or a word that only C reserves, must not be a parameter's name. */
static const char *name_for(const struct parameter *parameter, size_t number,
                            const struct definition *kernel) {
    const char *name = parameter->name ? text_of(parameter->name) : format("arg%zu", number);
    for (bool own = parameter->name;; name = format("%s_", name), own = false) {
        const struct symbol *symbol = symbol_for(name);
        if (!symbol->is_macro && !among(name, "restrict I complex") &&
            (own || !mentions(inside(kernel->parameters), symbol)))
            return name;
    }
}

/* Where the name stands or would stand: before `[`, at the end of `(*)`, or last. */
static const struct token *name_place(const struct parameter *parameter) {
    const struct token *bracket = find(parameter->declaration, "( [");
    if (parameter->name || !bracket)
        return parameter->name ? parameter->name : parameter->declaration.end;
    return is(bracket, "(") ? inside(bracket).end : bracket;
}

static const char *as_written(struct range range) {
    struct text text = {0};
    add(&text, "");
    for (const struct token *token = range.first; token < range.end; token++)
        add(&text, format(token > range.first && token->spaced ? " %s" : "%s", text_of(token)));
    return text.bytes;
}

static const char *give_up(struct c_parameters *result, const char *problem,
                           const struct parameter *parameter, const char *name) {
    result->problem = result->problem ? result->problem : problem;
    return format(parameter->name || find(parameter->declaration, "( [") ? "%s" : "%s %s",
                  as_written(parameter->declaration), name);
}

static bool is_template_parameter(const struct definition *kernel, const struct token *name) {
    string_list names = template_parameters_of(kernel);
    EACH (each, names)
        if (is(name, *each))
            return true;
    return false;
}

static const char *spell_type(struct c_parameters *result, const struct token *name,
                              const struct definition *kernel, const struct file *header) {
    if (is_template_parameter(kernel, name))
        return text_of(name);
    struct c_type type = type_in_c(name, header);
    result->problem = result->problem ? result->problem : type.problem;
    EACH (line, type.lines)
        APPEND(result->lines, *line);
    return type.problem ? text_of(name) : type.text;
}

static const char *spell_parameter(struct c_parameters *result, const struct parameter *parameter,
                                   const char *name, const struct definition *kernel,
                                   const struct file *header) {
    struct text text = {0};
    const struct token *place = name_place(parameter), *end = parameter->declaration.end;
    bool typed = false; /* the declaration, or the parameter of a function pointer, has its type */
    for (const struct token *token = parameter->declaration.first; token <= end; token++) {
        if (token == place) {
            token += parameter->name != NULL;
            bool array = is(token, "[");
            token = array ? skip(token) : token;
            add_piece(&text, format(!array ? "%s" : is(token, "[") ? "(*%s)" : "*%s", name));
        }
        if (token >= end)
            break;

        if (token < place && is(token, "[")) {
            return give_up(result, "a parameter has an attribute, or is an array of function pointers",
                           parameter, name);
        } else if (is(token, "std") && is(token + 1, "::")) {
            token++;
        } else if (is_any(token, "const volatile * ( ) [ ] ,") || token->kind == LITERAL) {
            typed &= !is_any(token, "( ,");
            add_piece(&text, text_of(token));
        } else if (is_any(token, "__restrict__ __restrict") && is(token - 1, "*") && is(token + 1, "*")) {
            add_piece(&text, "__restrict");
        } else if (is_any(token, "struct union enum __restrict__ __restrict __grid_constant__")) {
            continue;
        } else if (is(token - 1, "[") && token->kind == NAME && is(token + 1, "]")) {
            result->problem = result->problem ? result->problem : "an array's bound is not a number";
            add_piece(&text, text_of(token));
        } else if (!is_word(token) || is_any(token + 1, ":: <") || is(token - 1, "[")) {
            return give_up(result, "a parameter has a C++ type", parameter, name);
        } else if (is_type_keyword(token) || !(typed || is(token - 1, "*"))) {
            add_piece(&text, spell_type(result, token, kernel, header));
            typed = true;
        } else if (token < place && !is(token - 1, "*")) { /* after `*` it is a macro for restrict */
            return give_up(result, format("%s is not a type that C knows", text_of(token)), parameter, name);
        }
    }
    return text.bytes ? text.bytes : name;
}

struct c_parameters spell_in_c(const struct definition *kernel, const struct file *header) {
    struct c_parameters result = {0};
    parameter_list parameters = parameters_of(kernel);
    if (parameters.count > MAX_PARAMETERS)
        result.problem = format("it has more than %d parameters", MAX_PARAMETERS);
    if (directive_at(kernel->scope->file, kernel->name) !=
        directive_at(kernel->scope->file, partner(kernel->parameters)))
        result.problem = "a preprocessor directive stands among its parameters";
    result.complete = !result.problem;
    for (size_t i = 0; i < parameters.count && result.complete; i++) {
        const char *name = name_for(&parameters.items[i], i + 1, kernel);
        APPEND(result.declarations, spell_parameter(&result, &parameters.items[i], name, kernel, header));
    }
    return result;
}
