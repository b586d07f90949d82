/* Decides which launches stand where CUDA_LAUNCH may: as a whole statement, in host code. */
#include "port.h"

enum misfit { IN_DEVICE_CODE = 1 << 0, STARTS_MID_STATEMENT = 1 << 1, ENDS_MID_STATEMENT = 1 << 2 };

static unsigned misfit_of(const struct token *first, const struct token *last, int depth);

/* What a macro's body inherits from all the places that use it. */
static unsigned misfit_of_uses(const struct definition *macro, int depth) {
    const unsigned unseen = STARTS_MID_STATEMENT | ENDS_MID_STATEMENT;
    struct symbol *name = macro->name->symbol;
    if (depth == MAX_DEPTH)
        return unseen;
    if (!name->misfit_known) {
        name->misfit_known = true;
        EACH (each, name->uses) {
            const struct token *use = *each;
            if (!macro->parameters)
                name->misfit |= misfit_of(use, use, depth + 1);
            else
                name->misfit |= is(use + 1, "(") ? misfit_of(use, skip(use + 1) - 1, depth + 1) : unseen;
        }
    }
    return name->misfit;
}

static unsigned misfit_of(const struct token *first, const struct token *last, int depth) {
    const struct definition *macro = first->scope->macro;
    unsigned inherited = macro ? misfit_of_uses(macro, depth) : 0;
    unsigned misfit = first->scope->device ? IN_DEVICE_CODE : inherited & IN_DEVICE_CODE;
    if (macro && first == macro->body.first)
        misfit |= inherited & STARTS_MID_STATEMENT;
    else if (!starts_statement(first))
        misfit |= STARTS_MID_STATEMENT;
    if (macro && last + 1 == macro->body.end)
        misfit |= inherited & ENDS_MID_STATEMENT;
    else if (!is(last + 1, ";"))
        misfit |= ENDS_MID_STATEMENT;
    return misfit;
}

/* Whether the file's text lands in a namespace or a function, where no header can be included. */
static bool is_fragment(const struct file *file) {
    EACH (includer, file->includers)
        if (includer->hash->scope->space || includer->hash->scope->function)
            return true;
    return false;
}

static enum obstacle judge_place(const struct launch *launch) {
    unsigned misfit = misfit_of(launch->first, launch->arguments->partner, 0);
    return misfit & IN_DEVICE_CODE ? OBSTACLE_DEVICE : misfit ? OBSTACLE_EXPRESSION : OBSTACLE_NONE;
}

/* Whether `changing` assigns to, or steps, a name that `other` holds. */
static bool interferes(struct range changing, struct range other) {
    for (const struct token *token = changing.first; token < changing.end; token++) {
        if (!is_any(token, "++ -- = += -= *= /= %= &= |= ^= <<= >>=") ||
            (is(token, "=") && is(token - 1, "[")))
            continue;
        const struct token *target =
            is(token - 1, "]") || is(token - 1, ")") ? skip_back(token - 1) : token - 1;
        if (mentions(other, target->kind == TOKEN_NAME ? target->symbol : token[1].symbol))
            return true;
    }
    return false;
}

static enum obstacle judge_arguments(struct launch *launch) {
    /* Chevrons evaluate the config before the arguments, and CUDA_LAUNCH promises no order. */
    struct range config = {launch->open + 3, launch->close}, arguments = inside(launch->arguments);
    if (arguments.end - config.first > MAX_LAUNCH_TOKENS)
        return OBSTACLE_LENGTH;
    if (interferes(config, arguments) || interferes(arguments, config))
        return OBSTACLE_ORDER;
    if (arguments.first + 1 != arguments.end)
        return OBSTACLE_NONE;

    /* With nothing after it, the comma that follows the config must go, as `, ##__VA_ARGS__` lets it. */
    const struct definition *macro = launch->open->scope->macro;
    launch->may_have_none = is(arguments.first, "__VA_ARGS__") && macro && macro->parameters &&
                            count_items(inside(macro->parameters), false) > 1;
    return !launch->may_have_none && may_vanish(arguments.first) ? OBSTACLE_VANISHING : OBSTACLE_NONE;
}

static bool share_a_body(const struct token *a, const struct token *b) {
    return a->scope->macro == b->scope->macro &&
           (a->scope->macro || a->scope->function == b->scope->function);
}

/* The last error stays set until it is read, so any later read in the function would have seen a failure. */
static void find_error_reads(struct file *file) {
    const struct token *token = file->tokens.items, *end = token + file->tokens.count;
    EACH (launch, file->launches) {
        if (launch->obstacle)
            continue;
        token = token > launch->open ? token : launch->open;
        while (token < end && !(token->kind == TOKEN_NAME && has_trait(token, TRAIT_READS_ERROR)))
            token++;
        if (token < end && share_a_body(token, launch->open))
            launch->error_read = token;
    }
}

void judge_launches(struct file *file) {
    if (!file->launches.count)
        return;
    look_from(file);
    bool fragment = is_fragment(file);
    EACH (launch, file->launches) {
        if (!launch->obstacle)
            launch->obstacle = fragment ? OBSTACLE_FRAGMENT : judge_place(launch);
        if (!launch->obstacle)
            launch->obstacle = judge_arguments(launch);
        if (!launch->obstacle)
            launch->obstacle = judge_kernel(launch);
    }
    if (file->has_flags)
        consult_types(file);
    find_error_reads(file);
}
