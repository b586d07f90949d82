#include "outline.h"
#include "directives.h"
#include "match.h"
#include "traits.h"

struct definition *define(const struct scope *scope, enum definition_kind kind, const struct token *name) {
    return APPEND(symbol_of(name)->definitions,
                  NEW(struct definition, .kind = kind, .scope = scope, .name = name));
}

/* The namespaces that `a::b` names within `space`. */
static const char *enter_spaces(const char *space, struct range names) {
    space = space ? space : "";
    for (const struct token *name = names.first; name < names.end; name = skip(name))
        if (name->kind == NAME && strlen(space) < MAX_STEPS)
            space = format("%s%s::", space, text_of(name));
    return space;
}

static struct definition *read_function(const struct scope *scope, const struct token *name) {
    const struct token *after = skip(name + 1);
    bool typed = is_word(name - 1) || name[-1].kind == EDGE || is_any(name - 1, "* & > ) ] ::");
    if (!typed || !partner(name + 1) || is(after, "void") || (after->kind == NAME && is(after + 1, "(")))
        return NULL; /* in the last two cases, this is a macro before the function's name */
    struct range head = {head_of(name), name};
    const struct token *keyword = find(head, "template");
    if (keyword && (!is(keyword + 1, "<") || is(keyword + 2, ">")))
        return NULL; /* an instance of a template is no new function */

    bool kernel = has_trait(head, TRAIT_KERNEL);
    struct definition *function = define(scope, kernel ? DEFINES_KERNEL : DEFINES_FUNCTION, name);
    function->parameters = name + 1;
    function->template = keyword ? keyword + 1 : NULL;
    for (head.first = name; is(head.first - 1, "::") && head.first[-2].kind == NAME;)
        head.first -= 2;
    function->space = enter_spaces(scope->space, head);
    symbol_of(name)->is_kernel |= kernel;
    symbol_of(name)->ambiguous |= kernel ? function->template != NULL : scope->space != NULL;
    return function;
}

/* `T name =`, `T *name,`, `(*name)(`: enough to tell when a pointer hides a kernel of the same name. */
static bool declares_variable(const struct token *name) {
    const struct token *type = name - 1;
    while (is(type, "*") || *text_of(type) == '&' || is(type, "const"))
        type--;
    if (is(type, "("))
        return type + 1 < name && is(skip(type), "(") && is_any(type - 1, "void auto");
    return (type->kind == NAME || is(type, "auto") || is(type, ">") ||
            (is(type, ")") && partner(type) && is(partner(type) - 1, "decltype"))) &&
           is_any(name + 1, "= ; , ) [ { : >");
}

static void read_type(const struct scope *scope, const struct token *keyword) {
    struct range all = {keyword + 1, keyword + 1};
    for (int steps = 0; steps < MAX_STEPS && is_code(all.end) && !is(all.end, ";"); steps++)
        all.end = skip(all.end);
    const struct token *name =
        all.first->kind == KEYWORD && is(keyword + 2, "(") ? skip(keyword + 2) : all.first;
    if (is(keyword, "typedef")) {
        for (const struct token *token = all.first; token < all.end; token = skip(token)) {
            name = is(token, "(") && is(token + 1, "*") ? token + 2 : token;
            if (name->kind == NAME && (name > token || is_any(name + 1, "; , [ __attribute__")))
                define(scope, DEFINES_ALIAS, name)->body = all;
        }
    } else if (name->kind == NAME && is(keyword, "using") && is(name + 1, "=")) {
        define(scope, DEFINES_ALIAS, name)->body = (struct range){name + 2, all.end};
    } else if (name->kind == NAME && is_any(name + 1, "{ : final")) {
        define(scope, DEFINES_TAG, name)->body = (struct range){keyword, all.end};
    }
}

/* What an earlier run, or the user, has already declared and exported. */
static void read_library_macro(struct file *file, const struct token *name) {
    if (is(name, "CUDA_LAUNCH_DECLARE") || (is(name, "CUDA_KERNEL") && !symbol_of(name)->is_macro)) {
        symbol_of(name + 2)->declared_in = file;
    } else if (is(name, "CUDA_KERNEL_EXPORT") || is(name, "CUDA_KERNEL_EXPORT_AS")) {
        struct range arguments = inside(name + 1);
        symbol_of(name + 2)->ambiguous |= symbol_of(arguments.end - 1) != symbol_of(name + 2);
        for (const struct token *token = arguments.first; token < arguments.end; token = skip(token))
            symbol_of(token)->exported = true;
    }
}

/* `function` is the latest that was declared: the brace may open its body. */
static struct scope *open_scope(struct scope *outer, const struct token *brace, struct definition *function) {
    struct range head = {head_of(brace), brace};
    struct scope *scope = memcpy(pool_new(sizeof *scope), outer, sizeof *scope);
    scope->outer = outer;
    scope->brace = brace;
    scope->outermost = outer->outermost ? outer->outermost : brace;

    const struct token *keyword = outer->function ? NULL : find(head, "namespace");
    scope->space = keyword ? enter_spaces(outer->space, (struct range){keyword, brace}) : outer->space;
    if (keyword || (brace[-1].kind == LITERAL && is(brace - 2, "extern")))
        return scope;

    scope->function = outer->function ? outer->function : brace;
    scope->is_class = !is(brace - 1, ")") && find(head, "struct class union");
    scope->device |= has_trait(head, TRAIT_DEVICE);
    for (int i = 0;
         i < MAX_DEPTH && is(head.first - 1, "}") && partner(head.first - 1) && is_any(head.first, ", {");
         i++) {
        head.end = partner(head.first - 1); /* of `member{...}` in a constructor */
        head.first = head_of(head.end);
        scope->device |= has_trait(head, TRAIT_DEVICE);
    }
    if (function && !outer->function && function->name >= head.first && !function->body.first) {
        function->body = (struct range){brace, skip(brace)};
        outer->file->has_host_function |= !scope->device;
        if (function->kind == DEFINES_KERNEL) {
            symbol_of(function->name)->ambiguous |= symbol_of(function->name)->has_body;
            symbol_of(function->name)->has_body = true;
            APPEND(outer->file->kernels, function);
        }
    }
    return scope;
}

/* Returns the function that the name declares, if it does. */
static struct definition *read_name(const struct scope *scope, const struct token *name,
                                    bool in_parentheses) {
    struct symbol *symbol = symbol_of(name);
    if (symbol->is_dim3 || symbol->holds_dim3)
        APPEND(scope->file->dim3_uses, (struct site){name, scope});
    if (name[1].kind == OPEN_ROUND) {
        read_library_macro(scope->file, name);
        symbol->ambiguous |= scope->is_class;
        return scope->function || scope->macro || in_parentheses ? NULL : read_function(scope, name);
    }
    if (declares_variable(name)) {
        symbol->ambiguous |= scope->macro || (!in_parentheses && (!scope->function || scope->is_class));
        symbol->local = name;
        symbol->local_in = scope->file;
    }
    return NULL;
}

static void walk(struct scope *scope, struct range range);

/* A function may have a head in each branch. One brace finds a partner, but any makes it device code. */
static struct scope *pass_directive(struct scope *scope, struct directive *directive) {
    bool was_dead = directive_at(scope->file, directive->hash - 1)->dead;
    while (scope->brace && !partner(scope->brace) &&
           is_any(directive->hash + 1, "else elif elifdef elifndef endif")) {
        scope->outer->device |= scope->device && scope->outer->function && !was_dead;
        scope = scope->outer;
    }
    directive->scope = scope;
    if (directive->macro)
        walk(NEW(struct scope, .file = scope->file, .macro = directive->macro), directive->macro->body);
    return scope;
}

static void walk(struct scope *scope, struct range range) {
    struct definition *function = NULL;
    const struct token *group_end = range.first; /* of the outermost parentheses */
    for (const struct token *token = range.first; token < range.end; token++) {
        if (is_word(token) && symbol_of(token)->is_macro)
            APPEND(symbol_of(token)->uses, (struct site){token, scope});
        if (token->kind == HASH) {
            scope = pass_directive(scope, directive_at(scope->file, token));
            token = partner(token);
        } else if (token->kind == OPEN_ROUND && token >= group_end) {
            group_end = skip(token);
        } else if (token->kind == OPEN_CURLY) {
            scope = open_scope(scope, token, function);
        } else if (token->kind == CLOSE_CURLY) {
            while (scope->brace && partner(scope->brace) && partner(scope->brace) <= token)
                scope = scope->outer;
        } else if (token->kind == NAME) {
            struct definition *declared = read_name(scope, token, token < group_end);
            function = declared ? declared : function;
        } else if (token->kind == KEYWORD && !scope->function &&
                   is_any(token, "typedef using struct class union enum")) {
            read_type(scope, token);
        } else if (is(token, "<") && scope->file->wanted) {
            match_launch(scope, token);
        }
    }
}

void outline(struct file *file) {
    walk(NEW(struct scope, .file = file), (struct range){file->tokens.items, LAST(file->tokens)});
}
