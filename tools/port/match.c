#include "match.h"
#include "directives.h"

static bool is_three(const struct token *token, const char *angle) {
    return is(token, angle) && is(token + 1, angle) && is(token + 2, angle);
}

static bool is_operand_word(const struct token *token) {
    return token->kind == NAME || (is_code(token) && is(token - 1, "##"));
}

/* Walks back over a postfix expression, such as `a.b[i]`, `::ns::k<T>` or `(*p)`. NULL if none ends here. */
static const struct token *operand_start(const struct token *token) {
    for (int steps = 0; steps < MAX_STEPS && is_code(token); steps++) {
        if (is(token, ">") && other_angle(token)) {
            token = other_angle(token) - 1;
        } else if (is_closer(token) && token->kind != CLOSE_CURLY && partner(token)) {
            const struct token *open = partner(token);
            token = open - 1;
            if (is(open, "(") && !is_operand_word(token) && !is_any(token, "> ]"))
                return is(open + 1, ")") ? NULL : open; /* the former calls a lambda */
        } else if (is_operand_word(token)) {
            const struct token *link = is(token - 1, "template") ? token - 2 : token - 1;
            if (!is_any(link, ":: . -> ##"))
                return token;
            if (is(link, "::") && !is_operand_word(link - 1) && !is(link - 1, ">"))
                return link;
            token = link - 1;
        } else {
            break;
        }
    }
    return NULL;
}

/* Returns the first `>` of the closing chevrons, or else the token at which the search had to stop.
 * `f<a<b<c>>>(x)` ends like a launch, so after three `<` a later ending is preferred. */
static const struct token *closing_chevrons(const struct token *open) {
    const struct token *token = open + 3, *doubtful = NULL;
    for (int angles = 0; is_code(token) && !is_closer(token) && !is(token, ";") && !is_three(token, "<");
         token = skip(token)) {
        if (is_three(token, ">") && !is(token + 3, ">")) {
            if (angles < 3)
                return token;
            doubtful = token;
        }
        angles += is(token, "<") - (is(token, ">") && angles > 0);
    }
    return doubtful ? doubtful : token;
}

static bool is_hidden(const struct scope *scope, const struct token *name) {
    const struct symbol *symbol = symbol_of(name);
    return symbol->local_in == scope->file && scope->function && symbol->local >= head_of(scope->function);
}

void match_launch(const struct scope *scope, const struct token *open) {
    if (!is_three(open, "<") || is_any(open - 1, "operator <"))
        return;
    struct file *file = scope->file;
    struct launch launch = {.scope = scope,
                            .first = operand_start(open - 1),
                            .open = open,
                            .close = closing_chevrons(open),
                            .hidden = is_hidden(scope, open - 1)};
    bool closed = is(launch.close, ">"), may_be_a_piece = scope->macro || directive_at(file, open)->dead;
    const struct token *after = closed ? launch.close + 3 : launch.close;
    bool called = closed && is(after, "("), split;

    if (called && partner(after) && launch.first)
        split = directive_at(file, launch.first) != directive_at(file, partner(after)) ||
                skip(after)->kind == HASH;
    else if (called && !partner(after))
        split = !may_be_a_piece && directive_at(file, after) != *LAST(file->directives);
    else
        split = !may_be_a_piece &&
                (after->kind == HASH ||
                 (!launch.first && directive_at(file, head_of(open) - 1) != directive_at(file, open)));

    if (split)
        launch.obstacle = "a preprocessor directive stands inside the launch";
    else if (!may_be_a_piece && !closed)
        fail(file, open, "unbalanced chevrons: this <<< has no >>>");
    else if (!may_be_a_piece && called && !partner(after))
        fail(file, open, "the arguments of this launch are never closed");
    else if (!called || !partner(after) || !launch.first)
        launch.obstacle = "the kernel or the arguments do not stand beside the chevrons";
    APPEND(file->launches, launch);
}

struct range extent_of(const struct launch *launch) {
    struct range all = {launch->first, arguments_of(launch).end + 1};
    bool shielded =
        is(all.first - 1, "(") && partner(all.first - 1) == all.end && is_any(all.first - 2, "( ,");
    return (struct range){all.first - shielded, all.end + shielded};
}
