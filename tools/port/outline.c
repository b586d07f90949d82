/* Finds a file's scopes, and what it declares, from the tokens alone. */
#include "port.h"

static const struct space *enter_space(const struct space *outer, const struct token *name) {
    struct space *space = pool_new(sizeof *space);
    *space = (struct space){name->symbol, outer};
    return space;
}

/* The namespace of `a::b::name`. A class counts as one. */
static const struct space *space_of(const struct token *name) {
    const struct token *first = name;
    while (is(first - 1, "::") && first[-2].kind == TOKEN_NAME)
        first -= 2;
    const struct space *space = name->scope->space;
    for (; first < name; first += 2)
        space = enter_space(space, first);
    return space;
}

static bool is_attribute(const struct token *name) {
    return is_any(name, "__attribute__ __launch_bounds__ __cluster_dims__ __maxnreg__ __align__");
}

static struct definition *read_function(struct file *file, const struct token *name) {
    const struct token *before = code_before(name), *after = skip(name + 1);
    bool typed = is_word(before) || is_any(before, "* & > ) ] ::");
    bool decorates =
        is(after, "void") || (after->kind == TOKEN_NAME && is(after + 1, "(") && !is_attribute(after));
    if (!typed || decorates || is_attribute(name) || !name[1].partner)
        return NULL;

    struct range head = {head_of(name), name};
    const struct token *keyword = find(head, "template");
    if (keyword && (!is(keyword + 1, "<") || is(keyword + 2, ">")))
        return NULL; /* an instance of a template is no new function */
    struct definition *function =
        define(file, range_has_trait(head, TRAIT_KERNEL) ? DEFINES_KERNEL : DEFINES_FUNCTION, name);
    function->parameters = name + 1;
    function->template_head = keyword ? keyword + 1 : NULL;
    function->space = space_of(name);
    return function;
}

/* `T name =`, `T *name,`, `(*name)(`: enough to tell a kernel pointer from a kernel declared out of sight. */
bool declares_variable(const struct token *name) {
    const struct token *type = name - 1;
    if (!is_any(name + 1, "= ; , ) [ { : >"))
        return false;
    while (is_any(type, "* & && const"))
        type--;
    if (is(type, "(") && type + 1 < name)
        return is(skip(type), "(") && (is(type - 1, "void") || is(type - 1, "auto"));
    return type->kind == TOKEN_NAME || is(type, "auto") || is(type, ">") ||
           (is(type, ")") && type->partner && is(type->partner - 1, "decltype"));
}

static struct range statement_from(const struct token *first) {
    struct range range = {first, first};
    for (int steps = 0; steps < MAX_STEPS && is_code(range.end) && !is(range.end, ";"); steps++)
        range.end = skip(range.end);
    return range;
}

static void define_type(struct file *file, const struct token *name, struct range body) {
    if (name->kind != TOKEN_NAME)
        return;
    struct definition *type = define(file, DEFINES_TYPE, name);
    type->body = body;
}

/* An alias within a class or a function has a name such as `T` or `type`, which means nothing outside. */
static void define_alias(const struct token *keyword, const struct token *name, struct range body) {
    if (!keyword->scope->function)
        define_type(keyword->scope->file, name, body);
}

static void read_typedef(const struct token *keyword) {
    struct range all = statement_from(keyword + 1);
    const struct token *group = find(all, "(");
    define_alias(keyword, group && is(group + 1, "*") ? group + 2 : all.end - 1, all);
}

static void read_using(const struct token *keyword) {
    struct range all = statement_from(keyword + 1);
    if (all.end - all.first > 2 && is(keyword + 2, "="))
        define_alias(keyword, keyword + 1, (struct range){keyword + 3, all.end});
    else
        for (const struct token *token = all.first; token < all.end; token = skip(token))
            token->symbol->opened = true;
}

static void read_class(struct file *file, const struct token *keyword) {
    const struct token *name = keyword + 1;
    if (is_attribute(name) || is(name, "alignas"))
        name = skip(name + 1);
    if (name->kind != TOKEN_NAME || !is_any(name + 1, "{ : final <"))
        return;
    const struct token *brace = find(statement_from(name), "{");
    if (brace)
        define_type(file, name, (struct range){name + 1, skip(brace)});
}

/* What an earlier run, or the user, has already declared and exported. */
static void read_library_macro(struct file *file, const struct token *name) {
    if (is(name, "CUDA_LAUNCH_DECLARE") || (is(name, "CUDA_KERNEL") && !is_macro(name->symbol))) {
        name[2].symbol->declared_in = file;
    } else if (is(name, "CUDA_KERNEL_EXPORT") || is(name, "CUDA_KERNEL_EXPORT_AS")) {
        struct range arguments = inside(name + 1);
        name[2].symbol->meanings += arguments.end[-1].symbol != name[2].symbol;
        for (const struct token *token = arguments.first; token < arguments.end; token = skip(token))
            token->symbol->exported = true;
    }
}

/* `function` is the latest that was declared: the brace may open its body. */
static struct scope *open_scope(const struct token *brace, struct definition *function) {
    const struct scope *outer = brace->scope;
    struct range head = {head_of(brace), brace};
    struct scope *scope = pool_new(sizeof *scope);
    *scope = *outer;
    scope->outermost = outer->outermost ? outer->outermost : brace;

    const struct token *keyword = outer->function ? NULL : find(head, "namespace");
    if (keyword) {
        for (const struct token *name = keyword + 1; name < brace && !is(keyword - 1, "inline");
             name = skip(name))
            if (name->kind == TOKEN_NAME)
                scope->space = enter_space(scope->space, name);
        return scope;
    }
    if (brace[-1].kind == TOKEN_LITERAL && is(brace - 2, "extern"))
        return scope;

    scope->function = outer->function ? outer->function : brace;
    scope->is_class = find(head, "struct class union") && !is(brace - 1, ")");
    scope->device |= range_has_trait(head, TRAIT_DEVICE);
    if (is(head.first - 1, "}") && is_any(head.first, ", {")) /* after `member{...}` in a constructor */
        scope->device |= head.first[-1].scope->device;
    if (function && !outer->function && !outer->macro && function->name >= head.first) {
        function->body = (struct range){brace, skip(brace)};
        scope->space = function->space;
        if (function->kind == DEFINES_KERNEL) {
            function->name->symbol->meanings++;
            APPEND(outer->file->kernels, function);
        }
    }
    return scope;
}

/* Returns the function that the word declares, if it does. */
static struct definition *read_word(struct file *file, const struct token *word) {
    if (is_macro(word->symbol))
        APPEND(word->symbol->uses, word);

    if (word->kind == TOKEN_KEYWORD) {
        if (is(word, "typedef"))
            read_typedef(word);
        else if (is(word, "using"))
            read_using(word);
        else if (is_any(word, "struct class union enum"))
            read_class(file, word);
    } else if (is(word + 1, "(")) {
        read_library_macro(file, word);
        if (!word->scope->function && !word->scope->macro && (!word->parent || is(word->parent, "{")))
            return read_function(file, word);
    } else if (declares_variable(word)) {
        const struct scope *scope = word->scope;
        bool local = word->parent && (is(word->parent, "(") || (scope->function && !scope->is_class));
        define(file, local && !scope->macro ? DEFINES_LOCAL : DEFINES_VARIABLE, word);
    }
    return NULL;
}

static struct scope *new_root(struct file *file, const struct definition *macro) {
    struct scope *scope = pool_new(sizeof *scope);
    *scope = (struct scope){.file = file, .macro = macro};
    return scope;
}

void outline(struct file *file) {
    struct scope *global = new_root(file, NULL), *macro_root = global;
    struct definition *function = NULL;
    EACH (token, file->tokens) {
        const struct definition *macro = token->directive->macro;
        bool in_macro = macro && token >= macro->body.first && token < macro->body.end;
        if (in_macro && token == macro->body.first)
            macro_root = new_root(file, macro);
        token->scope = token->parent ? token->parent->scope : in_macro ? macro_root : global;

        const struct directive *directive = token->directive;
        if (!is_code(token)) { /* a function may have one head in each branch, and be device code in any */
            if (directive->kept && directive->dropped && directive->kept->scope->function)
                directive->kept->scope->device |= directive->dropped->scope->device;
        } else if (is(token, "{")) {
            token->scope = open_scope(token, function);
        } else if (is(token, "}") && token->partner) {
            token->scope = token->partner->scope;
        } else if (is_word(token)) {
            struct definition *declared = read_word(file, token);
            function = declared ? declared : function;
        }
    }
}
