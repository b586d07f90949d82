#include "judge.h"
#include "directives.h"
#include "match.h"
#include "traits.h"

enum misfit { IN_DEVICE_CODE = 1, STARTS_MID_STATEMENT = 2, ENDS_MID_STATEMENT = 4 };

static bool starts_statement(const struct file *file, const struct token *token) {
    const struct token *before = token[-1].kind == EDGE ? directive_at(file, token - 1)->previous : token - 1;
    if (!is_code(before))
        return true;                        /* the file is included in a function */
    if (is(before, ")") && partner(before)) /* after a name, this is a macro such as FOR_EACH(i) */
        return partner(before)[-1].kind == NAME ||
               is_any(partner(before) - 1, "if constexpr for while switch");
    if (is(before, ":")) /* of a label, or of `?:` */
        return !find((struct range){head_of(before), before}, "?");
    return is_any(before, "; { } else do") || symbol_of(before)->is_macro ||
           (is(before, "]") && is(before - 1, "]"));
}

/* A macro's body inherits from all the places that use the macro. */
static unsigned misfit_of(const struct scope *scope, struct range code, int depth) {
    const struct definition *macro = scope->macro;
    struct symbol *name = macro ? symbol_of(macro->name) : NULL;
    if (name && !name->misfit_known) {
        name->misfit_known = true;
        EACH (use, name->uses) {
            struct range call = {use->token, macro->parameters ? skip(use->token + 1) : use->token + 1};
            bool unseen = depth == MAX_DEPTH || (macro->parameters && !is(use->token + 1, "("));
            name->misfit |= (unsigned char)(unseen ? STARTS_MID_STATEMENT | ENDS_MID_STATEMENT
                                                   : misfit_of(use->scope, call, depth + 1));
        }
    }
    unsigned inherited = name ? name->misfit : 0;
    unsigned misfit = scope->device || (!macro && scope->file->in_device_code) ? IN_DEVICE_CODE
                                                                               : inherited & IN_DEVICE_CODE;
    if (macro && code.first == macro->body.first)
        misfit |= inherited & STARTS_MID_STATEMENT;
    else if (!starts_statement(scope->file, code.first))
        misfit |= STARTS_MID_STATEMENT;
    if (macro && code.end == macro->body.end)
        return misfit | (inherited & ENDS_MID_STATEMENT);
    return is(code.end, ";") ? misfit : misfit | ENDS_MID_STATEMENT;
}

/* An empty argument would leave a comma after the config. `, ##__VA_ARGS__` drops that comma, but only in a
 * macro that also has a named parameter. */
static bool may_vanish(const struct definition *macro, const struct token *argument) {
    bool rest = is(argument, "__VA_ARGS__");
    size_t position = 0;
    const struct token *parameter = macro && macro->parameters ? macro->parameters + 1 : NULL;
    for (; parameter && parameter < macro->body.first; parameter += 2, position++)
        if (rest ? is(parameter, "...") : symbol_of(parameter) == symbol_of(argument))
            break;
    if (!parameter || parameter >= macro->body.first || (rest && position))
        return symbol_of(argument)->is_empty_macro;
    const struct symbol *name = symbol_of(macro->name);
    if (name->definitions.count > MAX_DEPTH && name->uses.count > MAX_STEPS)
        return true; /* too many to follow */
    EACH (use, name->uses) {
        struct range given = inside(use->token + 1);
        for (size_t i = 0; i < position; i++)
            take_item(&given);
        if (is_empty(given) || is_any(given.first, ", __VA_ARGS__") || symbol_of(given.first)->is_empty_macro)
            return true;
    }
    return false;
}

/* The name by which a macro's body knows an argument, or NULL. `...` counts only if the argument is all of
 * it. */
static const struct symbol *parameter_for(const struct definition *macro, size_t position, bool last) {
    struct range list = {macro->parameters + 1, macro->body.first - 1};
    const struct token *parameter = list.first;
    for (; position && parameter < list.end; parameter++)
        position -= is(parameter, ",");
    if (parameter >= list.end || (!last && (is(parameter, "...") || is(parameter + 1, "..."))))
        return NULL;
    return is(parameter, "...") ? symbol_for("__VA_ARGS__") : symbol_of(parameter);
}

/* Whether the macro only runs that argument as a statement, or quotes it. Within parentheses it might reach
 * another macro, already expanded and with bare commas. */
static bool runs_as_statement(const struct definition *macro, const struct symbol *parameter) {
    struct scope scope = {.file = macro->scope->file, .macro = macro};
    if (!parameter || macro->body.end - macro->body.first > MAX_STEPS)
        return false;
    int depth = 0;
    for (const struct token *token = macro->body.first; token < macro->body.end; token++) {
        depth += is(token, "(") - is(token, ")");
        if (symbol_of(token) == parameter && !is(token - 1, "#") &&
            (depth || misfit_of(&scope, (struct range){token, token + 1}, 0)))
            return false;
    }
    return true;
}

/* For `check((kernel<<<1, 1>>>()))`, the token `check`, if all its definitions take a statement there. */
static const struct token *wrapper_of(const struct launch *launch) {
    struct range extent = extent_of(launch);
    const struct token *open = head_of(extent.first) - 1;
    if (!is(open, "(") || !is_any(extent.first - 1, "( ,") || !is_any(extent.end, ", )"))
        return NULL;
    const struct symbol *name = symbol_of(open - 1);
    if (!name->is_macro || name->definitions.count > MAX_DEPTH)
        return NULL;
    size_t position = 0;
    for (const struct token *token = open + 1; token < extent.first;
         token = is(token, "(") ? skip(token) : token + 1)
        position += is(token, ",");
    EACH (each, name->definitions)
        if ((*each)->kind == DEFINES_MACRO &&
            (!(*each)->parameters ||
             !runs_as_statement(*each, parameter_for(*each, position, is(extent.end, ")")))))
            return NULL;
    return open - 1;
}

static const char *obstacle_of(struct launch *launch) {
    /* CUDA_LAUNCH names the kernel in a lambda's return type, where nvcc takes neither of these. */
    for (const struct token *token = launch->first; token < launch->open; token++)
        if ((is(token, "this") && !is(token + 1, "->")) || (is(token, "[") && is_any(token - 1, "( , ? :")))
            return "the kernel's expression holds a lambda, or `this` without `->`";
    struct range arguments = arguments_of(launch);
    unsigned misfit = misfit_of(launch->scope, (struct range){launch->first, arguments.end + 1}, 0);
    if (misfit & IN_DEVICE_CODE)
        return "the launch is in device code";
    launch->wrapper = misfit ? wrapper_of(launch) : NULL;
    if (misfit && !launch->wrapper)
        return "the launch is used as an expression, and CUDA_LAUNCH is a statement";
    if (arguments.first + 1 == arguments.end && may_vanish(launch->scope->macro, arguments.first))
        return "the arguments are a macro or a macro's parameter that may be empty";
    return NULL;
}

/* Whether `changing` assigns to, or steps, a name that `other` holds. */
static bool changes(struct range changing, struct range other) {
    for (const struct token *token = changing.first; token < changing.end; token++)
        if (token->kind == MARK && is_any(token, "++ -- = += -= *= /= %= &= |= ^=") && !is(token - 1, "[") &&
            mentions(other, symbol_of(token[-1].kind == NAME ? token - 1 : token + 1)))
            return true;
    return false;
}

static bool reads_error(const struct token *token) {
    return token->kind == NAME && has_trait((struct range){token, token + 1}, TRAIT_READS_ERROR);
}

/* The last error stays set until it is read, so any later read in the function would have seen the launch's.
 * `next` keeps the search's place from one launch of a file to the following. */
static bool is_checked(const struct launch *launch, const struct token **next) {
    const struct scope *scope = launch->scope;
    const struct token *end = scope->macro      ? scope->macro->body.end
                              : scope->function ? skip(scope->function)
                                                : *next;
    *next = *next > launch->open ? *next : launch->open;
    while (*next < end && !reads_error(*next))
        ++*next;
    return *next < end || (launch->wrapper && reads_error(launch->wrapper));
}

static void note_order(const struct launch *launch) {
    struct range config = {launch->open + 3, launch->close}, arguments = arguments_of(launch);
    if (arguments.end - config.first < MAX_STEPS &&
        (changes(config, arguments) || changes(arguments, config)))
        note(launch->scope->file, launch->first,
             "note: the config and the arguments share a variable that one of them changes; only C++17 "
             "keeps their order");
}

void judge_launches(file_list files) {
    const struct launch *first_checked = NULL;
    size_t checked = 0;
    EACH (file, files) {
        const struct token *next = (*file)->tokens.items;
        EACH (launch, (*file)->launches) {
            launch->obstacle = launch->obstacle ? launch->obstacle : obstacle_of(launch);
            if (launch->obstacle) {
                note(*file, launch->first ? launch->first : launch->open, launch->obstacle);
                continue;
            }
            note_order(launch);
            if (is_checked(launch, &next) && !checked++)
                first_checked = launch;
        }
    }
    if (first_checked)
        note(
            first_checked->scope->file, first_checked->first,
            format("note: a failed launch now stops the program before cudaGetLastError can see it (%zu %s); "
                   "where the code recovers, use CUDA_LAUNCH_TRY",
                   checked, checked > 1 ? "launches, of which this is the first" : "launch"));
}
