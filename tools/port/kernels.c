/* Decides from the declarations in sight whether a launch names one kernel. Chevrons are a call, which picks
 * an overload, deduces template arguments and fills in defaults; CUDA_LAUNCH has only the name. */
#include "port.h"

enum {
    MAX_IN_SIGHT = 16,
    MAX_FORWARDING = 2, /* macros through which a kernel's name is followed */
};

/* A kernel's name, after any macro's arguments have been put in. */
struct reference {
    struct symbol *name;
    const struct token *qualifier, *angle;
    const struct token *site; /* where the name is looked up */
};

static bool has_defaults(const struct definition *function) {
    return function->kind == DEFINES_KERNEL && find(inside(function->parameters), "=");
}

static bool adds_nothing(const struct definition *definition, const struct definition *known) {
    if (definition->kind != known->kind || has_defaults(definition))
        return false;
    return definition->kind < DEFINES_FUNCTION || strcmp(signature_of(definition), signature_of(known)) == 0;
}

/* The distinct meanings that a name has for `viewer`, up to MAX_IN_SIGHT. */
static definition_list in_sight(struct symbol *name, const struct file *viewer) {
    if (name->sighted_from == viewer)
        return name->in_sight;
    name->sighted_from = viewer;
    name->in_sight.count = 0;
    EACH (definition, name->definitions) {
        bool skipped = (*definition)->file->seen_by != viewer || name->in_sight.count == MAX_IN_SIGHT;
        for (size_t i = 0; !skipped && i < name->in_sight.count; i++)
            skipped = adds_nothing(*definition, name->in_sight.items[i]);
        if (!skipped)
            APPEND(name->in_sight, *definition);
    }
    return name->in_sight;
}

static bool is_visible(const struct definition *function, struct reference reference) {
    const struct symbol *space = function->space ? function->space->name : NULL;
    if (space && space->opened)
        return true;
    if (reference.qualifier)
        return space == (reference.qualifier[-1].kind == TOKEN_NAME ? reference.qualifier[-1].symbol : NULL);
    const struct space *around = reference.site->scope->space;
    for (int depth = 0; around && around->name != space && depth < MAX_DEPTH; depth++)
        around = around->outer;
    return !space || around || reference.site->scope->macro;
}

/* Whether a call could find it in its namespace through the type of an argument. */
static bool is_found_by_argument(const struct definition *function) {
    struct range parameters = inside(function->parameters);
    for (const struct token *token = parameters.first; token < parameters.end; token++)
        if (is_defined_as(token->symbol, DEFINES_TYPE))
            return true;
    return function->template_head;
}

/* Only literals are copied: a name might mean something else at the launch. */
static bool add_literal(struct text *text, struct range value) {
    const struct token *literal = is_any(value.first, "- +") ? value.first + 1 : value.first;
    if (literal + 1 != value.end ||
        (literal->kind != TOKEN_LITERAL && !is_any(literal, "true false nullptr NULL")))
        return false;
    add(text, format("%s%s%s", text->size ? ", " : "", literal > value.first ? value.first->symbol->text : "",
                     literal->symbol->text));
    return true;
}

static enum obstacle fill_in_defaults(struct launch *launch, const struct definition *kernel, bool shared) {
    struct range arguments = inside(launch->arguments);
    parameter_list parameters = parameters_of(kernel->parameters);
    size_t given = count_items(arguments, true);
    if (kernel->parameters->directive != kernel->parameters->partner->directive)
        return OBSTACLE_DEFAULT;
    if (given >= parameters.count && !may_spread(arguments))
        return OBSTACLE_NONE;
    if (shared || may_spread(arguments) || given != count_items(arguments, false))
        return OBSTACLE_DEFAULT;

    struct text text = {0};
    for (size_t i = given; i < parameters.count; i++)
        if (!add_literal(&text, parameters.items[i].fallback))
            return OBSTACLE_DEFAULT;
    launch->defaults = text.bytes;
    launch->default_count = parameters.count - given;
    return OBSTACLE_NONE;
}

static bool may_be_local(struct reference reference) {
    const struct token *site = reference.site, *body = site->scope->function;
    if (!body || site->scope->macro || site - body > MAX_FUNCTION_TOKENS)
        return true;
    for (const struct token *token = head_of(body); token < site; token++)
        if (token->symbol == reference.name && declares_variable(token))
            return true;
    return false;
}

struct meaning {
    const struct definition *function; /* the declaration with the defaults, if one has them */
    bool variable, overloaded, rival_defaults, by_argument;
};

static struct meaning look_up(struct reference reference, definition_list candidates, bool only_visible) {
    struct meaning meaning = {.overloaded = candidates.count == MAX_IN_SIGHT};
    EACH (each, candidates) {
        const struct definition *candidate = *each;
        if (candidate->kind == DEFINES_VARIABLE ||
            (candidate->kind == DEFINES_LOCAL && may_be_local(reference)))
            meaning.variable = !reference.angle;
        if (candidate->kind < DEFINES_FUNCTION || (reference.angle && !candidate->template_head))
            continue;
        if (only_visible && !is_visible(candidate, reference)) {
            meaning.by_argument |= !reference.qualifier && is_found_by_argument(candidate);
            continue;
        }
        if (meaning.function) {
            meaning.overloaded |= strcmp(signature_of(candidate), signature_of(meaning.function)) != 0;
            meaning.rival_defaults |= has_defaults(candidate) && has_defaults(meaning.function);
        }
        if (!meaning.function || has_defaults(candidate))
            meaning.function = candidate;
    }
    return meaning;
}

/* Overloads in system headers, which are not read. Those of <math.h> are in sight of every CUDA file. */
static bool has_library_overload(struct project *project, struct reference reference) {
    static const char math[] =
        "abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exit "
        "exp exp2 expm1 fabs floor fma fmax fmin fmod free hypot isfinite isinf isnan lerp "
        "lgamma log log10 log1p log2 max min pow remainder rint round signbit sin sincos "
        "sinh sqrt sync tan tanh tgamma trunc";
    static const char algorithms[] =
        "accumulate advance apply arg begin clamp conj copy copy_if copy_n count count_if data distance end "
        "equal "
        "exchange exclusive_scan fill fill_n find find_if for_each forward gather gcd generate get imag "
        "inclusive_scan inner_product iota lcm lower_bound max_element merge min_element minmax move next "
        "norm "
        "partial_sum partition polar prev real reduce remove replace reverse rotate sample scatter search "
        "sequence "
        "shuffle size sort swap transform transform_reduce unique upper_bound visit";
    bool opened = symbol_for(project, "std")->opened || symbol_for(project, "thrust")->opened;
    if (reference.qualifier && reference.qualifier[-1].kind == TOKEN_NAME)
        return false;
    return among(reference.name->text, math) || (opened && among(reference.name->text, algorithms));
}

static enum obstacle judge_reference(struct launch *launch, struct reference reference) {
    if (is_macro(reference.name))
        return OBSTACLE_MACRO_NAME;
    definition_list candidates = in_sight(reference.name, launch->open->scope->file);
    struct meaning meaning = look_up(reference, candidates, true);
    if (meaning.by_argument && !meaning.variable)
        return OBSTACLE_UNQUALIFIED;
    if (!meaning.function && !meaning.variable) /* the launch compiles, so an alias or a macro lets it see */
        meaning = look_up(reference, candidates, false);

    /* A bare name would stand for the kernel that CUDA_KERNEL declares under it. */
    bool bare = !reference.qualifier && !reference.angle;
    if (bare &&
        (meaning.variable ? is_defined_as(reference.name, DEFINES_KERNEL) || reference.name->declared_in
                          : reference.name->declared_in && reference.name->meanings > 1))
        launch->parenthesise = true;

    const struct definition *kernel = meaning.function;
    if (meaning.overloaded)
        return OBSTACLE_OVERLOADED;
    if (!kernel || kernel->kind != DEFINES_KERNEL)
        return meaning.variable ? OBSTACLE_NONE : OBSTACLE_UNKNOWN;
    if (!takes_plain_values(kernel) ||
        (reference.angle && range_has_trait(inside(reference.angle), TRAIT_NOT_PLAIN)))
        return OBSTACLE_PARAMETER;
    bool shared = meaning.variable || meaning.rival_defaults || reference.site != launch->first;
    if (has_defaults(kernel) && fill_in_defaults(launch, kernel, shared))
        return OBSTACLE_DEFAULT;
    if (kernel->template_head && needs_deduction(kernel, reference.angle)) {
        bool extensible = !shared && (reference.angle || launch->open[-1].kind == TOKEN_NAME);
        launch->template_arguments =
            extensible ? deduce(kernel, reference.angle, inside(launch->arguments)) : NULL;
        if (!launch->template_arguments)
            return OBSTACLE_DEDUCED;
    }
    return has_library_overload(kernel->file->project, reference) ? OBSTACLE_LIBRARY_NAME : OBSTACLE_NONE;
}

static enum obstacle judge_callee(struct launch *launch, struct callee callee, const struct token *site,
                                  int depth);

static enum obstacle judge_use(struct launch *launch, struct callee callee, const struct token *use,
                               int depth) {
    struct range argument;
    if (!is(use + 1, "(") || depth == MAX_FORWARDING)
        return OBSTACLE_MACRO_NAME;
    if (callee.name + 1 == callee.name_end && argument_for(callee.name, use, &argument)) {
        struct callee given = callee_of(argument);
        given.angle = given.angle ? given.angle : callee.angle;
        given.qualifier = given.qualifier ? given.qualifier : callee.qualifier;
        return given.name ? judge_callee(launch, given, use, depth + 1) : OBSTACLE_MACRO_NAME;
    }

    struct text pasted = {0};
    for (const struct token *piece = callee.name; piece < callee.name_end; piece += 2) {
        if (!argument_for(piece, use, &argument))
            argument = (struct range){piece, piece + 1};
        if (argument.first + 1 != argument.end ||
            (argument.first != piece && is_macro_parameter(argument.first)))
            return OBSTACLE_MACRO_NAME;
        add(&pasted, argument.first->symbol->text);
    }
    struct symbol *name = intern(use->scope->file->project, pasted.bytes, pasted.size);
    return judge_reference(launch, (struct reference){name, callee.qualifier, callee.angle, use});
}

/* Where a macro's parameter names the kernel, every use of the macro has to pass. */
static enum obstacle judge_callee(struct launch *launch, struct callee callee, const struct token *site,
                                  int depth) {
    if (callee.name + 1 == callee.name_end && !is_macro_parameter(callee.name))
        return judge_reference(launch,
                               (struct reference){callee.name->symbol, callee.qualifier, callee.angle, site});

    const struct definition *macro = callee.name->scope->macro;
    enum obstacle obstacle = OBSTACLE_MACRO_NAME; /* unless a use shows otherwise */
    if (!macro || !macro->parameters || !can_follow_uses(macro))
        return obstacle;
    EACH (use, macro->name->symbol->uses) {
        if ((*use)->scope->file->seen_by != launch->open->scope->file)
            continue;
        obstacle = judge_use(launch, callee, *use, depth);
        if (obstacle)
            break;
    }
    return obstacle;
}

/* An element, a member or a result is a pointer, which has one type. A macro's result may be anything. */
static enum obstacle judge_expression(const struct launch *launch) {
    const struct token *last = bare_kernel((struct range){launch->first, launch->open}).end - 1;
    const struct token *called = is(last, ")") && last->partner ? last->partner - 1 : NULL;
    if (!called || called < launch->first || called->kind != TOKEN_NAME || is_any(called - 1, ". ->"))
        return OBSTACLE_NONE;
    if (is_macro(called->symbol))
        return OBSTACLE_MACRO_NAME;
    return is_defined_as(called->symbol, DEFINES_FUNCTION) ? OBSTACLE_NONE : OBSTACLE_UNKNOWN;
}

enum obstacle judge_kernel(struct launch *launch) {
    struct range kernel = {launch->first, launch->open};
    for (const struct token *token = kernel.first; token < kernel.end;) /* only parentheses shield a comma */
        if (is(token, "("))
            token = skip(token);
        else
            launch->parenthesise |= has_trait(token++, TRAIT_SPREADS);

    struct callee callee = callee_of(kernel);
    return callee.name ? judge_callee(launch, callee, launch->first, 0) : judge_expression(launch);
}
