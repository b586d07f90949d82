/* Deduces template arguments from the tokens, in the one form that is both common and certain: a parameter
 * `T *` or `const T *` that gets a pointer whose type is written in the same function. Unlike Clang's answer,
 * this holds inside templates and in every build. */
#include "port.h"

struct pointee {
    const char *name; /* NULL if it is not known */
    bool constant;
    bool builtin; /* so it hides no const, as a template's parameter may */
};

static bool is_pointer_qualifier(const struct token *token) {
    return is_any(token, "const __restrict__ __restrict");
}

/* Reads `const unsigned int *` or `ns::name const *restrict`, and nothing more involved. */
static struct pointee read_pointer_type(struct range type) {
    while (type.first < type.end && is_pointer_qualifier(type.end - 1))
        type.end--;
    if (is_empty(type) || !is(--type.end, "*"))
        return (struct pointee){0};

    struct pointee pointee = {0};
    struct text name = {0};
    for (const struct token *token = type.first; token < type.end; token++) {
        bool builtin = is_type_keyword(token), joined = !name.size || is(token, "::") || is(token - 1, "::");
        if (is(token, "const")) {
            pointee.constant = true;
            continue;
        }
        if (builtin ? name.size && !pointee.builtin
                    : !joined || !(token->kind == TOKEN_NAME || is(token, "::")))
            return (struct pointee){0};
        add(&name, format("%s%s", joined ? "" : " ", token->symbol->text));
        pointee.builtin = builtin;
    }
    pointee.name = name.bytes;
    return pointee;
}

/* The tokens before `name`, if they may declare it; otherwise an empty range. */
static struct range type_before(const struct token *name) {
    const struct token *last = name - 1, *first = name;
    while (is_any(last, "* & &&") || is_pointer_qualifier(last))
        last--;
    bool listed =
        is(last, ",") && (is(name->parent, "{") || is(name->parent - 1, "for")); /* int *a, *name; */
    bool typed = (is_word(last) && !is_any(last, "return else do delete sizeof")) || is(last, ">") ||
                 (is(last, ")") && last->partner && is_any(last->partner - 1, "decltype typeof __typeof__"));
    if (listed || typed)
        for (first = last; is_word(first - 1) || is(first - 1, "::");)
            first--;
    return (struct range){first, name};
}

/* Whatever may declare the name in the function must agree, and one such place must be in force. */
static struct pointee pointee_of_variable(const struct token *use) {
    const struct token *body = use->scope->function;
    struct pointee found = {0}, unknown = {0};
    if (!body || use->scope->macro || is_macro(use->symbol) || use - body > MAX_FUNCTION_TOKENS)
        return unknown;
    bool in_force = false;
    for (const struct token *token = head_of(body); token < use; token++) {
        if (token->symbol != use->symbol || !is_code(token) || !token->parent)
            continue;
        struct range type = type_before(token);
        if (is_empty(type) && !is(token->parent, "[")) /* which may be a capture or a structured binding */
            continue;
        struct pointee pointee = is_any(token + 1, ", ) = ;") ? read_pointer_type(type) : unknown;
        if (!pointee.name ||
            (found.name && (strcmp(found.name, pointee.name) != 0 || found.constant != pointee.constant)))
            return unknown;
        found = pointee;
        in_force |= token < body || token->parent->partner > use;
    }
    return in_force ? found : unknown;
}

/* A variable or a cast, perhaps with an offset. */
static struct pointee pointee_of_argument(struct range argument) {
    const struct token *first = argument.first, *rest = first + 1;
    if (is_empty(argument) || find(argument, "? ="))
        return (struct pointee){0};
    if (is(first, "("))
        return read_pointer_type(inside(first));

    bool cast =
        is_any(first, "static_cast reinterpret_cast const_cast") && is(rest, "<") && closing_angle(rest);
    rest = cast ? skip(closing_angle(rest) + 1) : rest;
    if (rest != argument.end && !is_any(rest, "+ -"))
        return (struct pointee){0};
    return cast ? read_pointer_type(inside(first + 1)) : pointee_of_variable(first);
}

static const char *deduce_one(const struct token *wanted, const struct definition *kernel,
                              struct range arguments) {
    parameter_list parameters = parameters_of(kernel->parameters);
    EACH (parameter, parameters) {
        struct range type = parameter->declaration, argument = take_item(&arguments, false);
        if (parameter->name && parameter->name + 1 == type.end)
            type.end--;
        struct pointee pattern = read_pointer_type(type);
        if (!pattern.name || !is(wanted, pattern.name))
            continue;
        struct pointee given = pointee_of_argument(argument);
        if (given.name && !pattern.constant)
            return format("%s%s", given.constant ? "const " : "", given.name);
        if (given.name && (given.constant || given.builtin))
            return given.name;
    }
    return NULL;
}

static bool is_deduced(const struct parameter *parameter, const struct definition *kernel) {
    return parameter->name && mentions(inside(kernel->parameters), parameter->name->symbol);
}

bool needs_deduction(const struct definition *kernel, const struct token *angle) {
    if (!angle)
        return true;
    size_t given = count_items(inside(angle), true);
    parameter_list parameters = parameters_of(kernel->template_head);
    for (size_t i = 0; i < parameters.count; i++)
        if ((i >= given || find(parameters.items[i].declaration, "...")) &&
            is_deduced(&parameters.items[i], kernel))
            return true;
    return find(inside(kernel->parameters), "auto");
}

const char *deduce(const struct definition *kernel, const struct token *angle, struct range arguments) {
    parameter_list parameters = parameters_of(kernel->template_head);
    if (may_spread(arguments) || count_items(arguments, true) != count_items(arguments, false) ||
        (angle && may_spread(inside(angle))) || find(inside(kernel->template_head), "...") ||
        find(inside(kernel->parameters), "auto"))
        return NULL;

    struct text text = {0};
    add(&text, "");
    bool defaulted = false; /* nothing can be written after a parameter that is left to its default */
    for (size_t i = angle ? count_items(inside(angle), true) : 0; i < parameters.count; i++) {
        if (!is_deduced(&parameters.items[i], kernel)) {
            defaulted = true;
            continue;
        }
        const char *type = defaulted ? NULL : deduce_one(parameters.items[i].name, kernel, arguments);
        if (!type)
            return NULL;
        add(&text, format("%s%s", i ? ", " : "", type));
    }
    return text.bytes;
}
