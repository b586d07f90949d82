/* In C++, dim3's constructor puts 1 in each axis that is not given. C has no constructor. There, such an axis
 * is garbage in a local variable without an initialiser, and 0 in a static variable and after short braces.
 * These forms compile in both languages, so each gets a note that says what to write. A call of the
 * constructor does not compile as C, and the compiler will list those, so they share one note.
 *
 * Nothing is edited, since the tool cannot know which host code is to become C. */
#include "dim3.h"
#include "axes.h"
#include "directives.h"
#include "outline.h"
#include "traits.h"

/* These structs of the toolkit have the dim3 members gridDim and blockDim. */
static const char *const config_types[] = {"cudaLaunchConfig_t", "cudaKernelNodeParams",
                                           "cudaKernelNodeParamsV2", "cudaLaunchParams"};

/* One variable of a declaration. */
struct variable {
    const struct scope *scope;       /* The declaration stands in this scope. */
    const struct token *name;        /* A `[` follows this for an array. */
    const struct token *initialiser; /* This is the `=`, `(` or `{` that opens it, or NULL. */
    const struct token *end;         /* This is the `,` or `;` after it. */
    bool is_static;                  /* It outlives any call of a function. */
};

/* The calls of dim3's constructor that have been met. */
struct constructions {
    struct site first; /* The note stands here. */
    size_t count;      /* The note gives this number. */
};

/* Returns the name that `typedef`, `using` or `#define` gives to the type at `type`, or NULL. */
static const struct token *alias_at(const struct file *file, const struct token *type) {
    const struct token *before = type - 1;
    while (is_any(before, "struct const ::"))
        before--;
    if (is(before, "typedef") && type[1].kind == NAME && is_any(type + 2, "; ,"))
        return type + 1;
    if (is(before, "=") && before[-1].kind == NAME && is(before - 2, "using") && is(type + 1, ";"))
        return before - 1;
    const struct definition *macro = directive_at(file, type)->macro;
    if (macro && !macro->parameters && macro->body.first == before + 1 && macro->body.end == type + 1)
        return macro->name;
    return NULL;
}

/* Returns whether the file has an alias of dim3 that was not yet known. */
static bool mark_aliases(const struct file *file) {
    bool found = false;
    EACH (token, file->tokens) {
        const struct token *alias =
            token->kind == NAME && symbol_of(token)->is_dim3 ? alias_at(file, token) : NULL;
        if (alias && !symbol_of(alias)->is_dim3) {
            symbol_of(alias)->is_dim3 = true;
            found = true;
        }
    }
    return found;
}

void find_dim3_types(file_list files) {
    symbol_for("dim3")->is_dim3 = true;
    for (size_t i = 0; i < sizeof config_types / sizeof *config_types; i++)
        symbol_for(config_types[i])->holds_dim3 = true;
    bool found = true;
    for (int round = 0; found && round < MAX_DEPTH; round++) {
        found = false;
        EACH (file, files)
            found |= mark_aliases(*file);
    }
}

/* Returns a set of axes that is not empty in words, such as "y and z". */
static const char *axes_in_words(unsigned axes) {
    static const char *const words[] = {"", "x", "y", "x and y", "z", "x and z", "y and z", "x, y and z"};
    return words[axes];
}

/* Returns the axes that a dim3's braces give. */
static unsigned axes_in_braces(const struct token *open) {
    unsigned given = 0, next = AXIS_X;
    for (struct range list = inside(open); !is_empty(list) && given != ALL_AXES; next <<= 1) {
        struct range item = take_item(&list);
        if (is(item.first, "."))
            next = axis_named(item.first + 1);
        given |= next & ALL_AXES;
    }
    return given;
}

/* Returns an example of braces that keep the given axes and have 1 in the others. */
static const char *full_braces(unsigned given) {
    return format("{%s, %s, %s}", given & AXIS_X ? "x" : "1", given & AXIS_Y ? "y" : "1",
                  given & AXIS_Z ? "z" : "1");
}

/* Whether each element of an array has all its axes, from braces of its own or from a call. */
static bool is_full_array(const struct variable *array) {
    if (!array->initialiser || !is(array->initialiser + 1, "{"))
        return false;
    size_t count = 0;
    for (struct range list = inside(array->initialiser + 1); !is_empty(list); count++) {
        const struct token *first = take_item(&list).first;
        bool is_call = (is(first, "CUDA_DIM3") || symbol_of(first)->is_dim3) && is_opener(first + 1);
        if (!is_call && !(is(first, "{") && axes_in_braces(first) == ALL_AXES))
            return false;
    }
    struct range bound = inside(array->name + 1);
    return is_empty(bound) || (bound.first + 1 == bound.end && is(bound.first, format("%zu", count)));
}

/* Returns the code in which a local variable can be named, from the end of its declarator on. */
static struct range rest_of_scope(const struct variable *variable) {
    const struct scope *scope = variable->scope;
    const struct token *end = scope->macro ? scope->macro->body.end : LAST(scope->file->tokens);
    if (scope->brace && partner(scope->brace))
        end = partner(scope->brace);
    return (struct range){variable->end, end};
}

/* Returns the axes that C may leave without their 1 where the variable is used. */
static unsigned missing_axes(const struct variable *variable, unsigned given) {
    bool is_local = variable->scope->function || variable->scope->macro;
    if (!is_local || given == ALL_AXES)
        return ALL_AXES & ~given;
    struct axes axes =
        follow_axes(variable->scope->file, variable->name, NULL, rest_of_scope(variable), given);
    return axes.used_unset | (ALL_AXES & ~given & ~axes.assigned);
}

static void note_needs_axes(const struct variable *variable, const char *why) {
    const char *name = text_of(variable->name);
    note(variable->scope->file, variable->name, format("note: %s needs all three axes in C, %s", name, why));
}

static void check_braces(const struct variable *variable, const struct token *open) {
    unsigned given = axes_in_braces(open);
    unsigned missing = missing_axes(variable, given);
    if (!missing)
        return;
    bool is_counted = true; /* A macro among the items may stand for several. */
    for (struct range list = inside(open); !is_empty(list);)
        is_counted &= !has_trait(take_item(&list), TRAIT_COMMA);
    if (is_counted)
        note_needs_axes(variable, format("where these braces leave %s at 0, not 1; write %s",
                                         axes_in_words(missing), full_braces(given)));
    else
        note_needs_axes(variable,
                        "where braces leave 0, not 1, in any that they lack; give them three numbers");
}

static void check_without_initialiser(const struct variable *variable) {
    unsigned missing = missing_axes(variable, 0);
    if (missing)
        note_needs_axes(variable,
                        format("where %s may be %s, not 1; write dim3 %s = {1, 1, 1}", axes_in_words(missing),
                               variable->is_static ? "0" : "garbage", text_of(variable->name)));
}

/* A config is often cleared or filled through its address, so only a member that is set in part is suspect.
 */
static void check_config(const struct variable *variable) {
    static const char *const members[] = {"gridDim", "blockDim"};
    const struct file *file = variable->scope->file;
    if (!variable->scope->function || variable->scope->is_class)
        return;
    const struct token *equals = variable->initialiser;
    if (equals && is(equals, "=") && !is(equals + 1, "{"))
        return; /* A copy has the axes of its original. */
    for (size_t i = 0; i < sizeof members / sizeof *members; i++) {
        struct axes axes = follow_axes(file, variable->name, members[i], rest_of_scope(variable), 0);
        if (axes.assigned && axes.assigned != ALL_AXES)
            note(file, variable->name,
                 format("note: %s.%s needs all three axes in C, where no constructor puts 1 in %s; assign "
                        "CUDA_DIM3(...) to it",
                        text_of(variable->name), members[i], axes_in_words(ALL_AXES & ~axes.assigned)));
    }
}

static void add_construction(struct constructions *constructions, const struct scope *scope,
                             const struct token *token) {
    if (!constructions->count)
        constructions->first = (struct site){token, scope};
    constructions->count++;
}

/* Whether the initialiser calls the constructor without naming it, as in `dim3 grid(2)` and `dim3 grid = 2`.
 */
static bool is_constructed(const struct variable *variable) {
    const struct token *open = variable->initialiser;
    if (is(open, "="))
        return open[1].kind == LITERAL;
    if (is(open, "{"))
        return true;
    /* Parentheses may also declare a function, whose parameters start with a type. */
    bool in_function = variable->scope->function && !variable->scope->is_class;
    return open[1].kind == LITERAL ||
           (open[1].kind == NAME && (in_function || symbol_of(open + 1)->is_macro));
}

static void check_variable(const struct variable *variable, struct constructions *constructions) {
    const struct token *initialiser = variable->initialiser;
    if (initialiser && is_constructed(variable)) {
        add_construction(constructions, variable->scope, variable->name);
    } else if (initialiser && is(initialiser, "(")) {
        return; /* This declares a function. */
    } else if (variable->scope->is_class) {
        note_needs_axes(variable,
                        "where a member does not start as 1, 1, 1; set it with CUDA_DIM3(...) wherever "
                        "its struct is made");
    } else if (is(variable->name + 1, "[")) {
        if (!is_full_array(variable))
            note_needs_axes(variable, "for each element; write braces such as {x, 1, 1} for every one");
    } else if (!initialiser) {
        check_without_initialiser(variable);
    } else if (is(initialiser + 1, "{")) {
        check_braces(variable, initialiser + 1);
    }
}

/* Returns the `,` or `;` that ends a declarator, or NULL if this is not a declaration of variables. */
static const struct token *end_of_declarator(const struct token *token) {
    for (int steps = 0; steps < MAX_STEPS && is_code(token) && !is_closer(token); steps++) {
        if (is_any(token, ", ;"))
            return token;
        if (is(token, "(") && is_word(token - 1) && is(skip(token), "{"))
            return NULL; /* A function's body follows. */
        token = is(token, "<") && other_angle(token) ? other_angle(token) : skip(token);
    }
    return NULL;
}

/* Checks each variable that a declaration with this type makes. Parameters are their callers' business. */
static void check_declaration(struct site type, struct constructions *constructions) {
    struct range head = {head_of(type.token), type.token};
    bool in_parentheses = is(head.first - 1, "(") && !is(head.first - 2, "for");
    if (in_parentheses || find(head, "typedef using extern __device__ __constant__ __shared__ __managed__"))
        return;
    struct variable variable = {.scope = type.scope, .end = type.token};
    variable.is_static = find(head, "static") || !(type.scope->function || type.scope->macro);
    do {
        const struct token *first = variable.end + 1;
        while (is_any(first, "const volatile"))
            first++;
        variable.end = first->kind == NAME || is_any(first, "* &") ? end_of_declarator(first) : NULL;
        if (!variable.end || first->kind != NAME || !is_any(first + 1, "= ( { [ , ;"))
            continue;
        variable.name = first;
        variable.initialiser = find((struct range){first, variable.end}, "= ( {");
        if (symbol_of(type.token)->is_dim3)
            check_variable(&variable, constructions);
        else
            check_config(&variable);
    } while (variable.end && is(variable.end, ","));
}

static void check_use(struct site use, struct constructions *constructions) {
    const struct token *token = use.token;
    bool is_dim3 = symbol_of(token)->is_dim3;
    if (is_dim3 && is(token + 1, ")") && is(token + 2, "{") && partner(token + 1)) {
        /* After a name, these are a function's parameters and its body, and not a compound literal. */
        unsigned given = partner(token + 1)[-1].kind == NAME ? ALL_AXES : axes_in_braces(token + 2);
        if (given != ALL_AXES)
            note(
                use.scope->file, token,
                format(
                    "note: this dim3 needs all three axes in C, where its braces leave %s at 0, not 1; write "
                    "CUDA_DIM3(...)",
                    axes_in_words(ALL_AXES & ~given)));
    } else if (is_dim3 && is_any(token + 1, "( {") && !is(token + 2, "*") && !is(token - 1, "->")) {
        add_construction(constructions, use.scope, token);
    } else {
        check_declaration(use, constructions);
    }
}

void note_dim3_uses(file_list files) {
    struct constructions constructions = {0};
    EACH (file, files) {
        if (!(*file)->wanted || (*file)->in_device_code)
            continue;
        EACH (use, (*file)->dim3_uses)
            if (!use->scope->device && !directive_at(*file, use->token)->hidden_from_c)
                check_use(*use, &constructions);
    }
    if (constructions.count)
        note(constructions.first.scope->file, constructions.first.token,
             format("note: C lacks dim3's constructor (%zu %s); in C, write dim3 d = CUDA_DIM3(x, y), or {x, "
                    "y, 1} "
                    "for a static variable",
                    constructions.count,
                    constructions.count > 1 ? "calls, of which this is the first" : "call"));
}
