/* Finds the launches in a file's tokens. */
#include "port.h"

static bool is_three(const struct token *token, const char *angle) {
    return is(token, angle) && is(token + 1, angle) && is(token + 2, angle);
}

static bool is_operand_word(const struct token *token) {
    return token->kind == TOKEN_NAME || is_any(token, "this static_cast reinterpret_cast") ||
           (is_code(token) && is(token - 1, "##"));
}

/* Walks back over a postfix expression, such as `a.b[i]`, `::ns::k<T>` or `(*p)`. NULL if none ends here. */
static const struct token *operand_start(const struct token *token) {
    for (int steps = 0; steps < MAX_STEPS && is_code(token); steps++) {
        if (is(token, ">")) {
            token = opening_angle(token);
            if (!token)
                break;
            token--;
        } else if (is_any(token, ") ]") && token->partner) {
            const struct token *open = token->partner;
            token = open - 1;
            if (is(open, "(") && !is_operand_word(token) && !is_any(token, "> ]"))
                return open;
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
    for (int angles = 0; is_code(token) && !is_closer(token) && !is(token, ";"); token = skip(token)) {
        if (is_three(token, "<"))
            break;
        if (is_three(token, ">") && !is(token + 3, ">")) {
            if (angles < 3)
                return token;
            doubtful = token;
        }
        angles += is(token, "<") - (is(token, ">") && angles > 0);
    }
    return doubtful ? doubtful : token;
}

static bool is_hash(const struct token *token) { return token->kind == TOKEN_INERT && is(token, "#"); }

static bool follows_directive(const struct token *open) {
    return head_of(open)->directive != open->directive;
}

static void match(struct file *file, const struct token *open) {
    struct launch launch = {.first = operand_start(open - 1), .open = open, .close = closing_chevrons(open)};
    bool closed = is(launch.close, ">");
    const struct token *after = closed ? launch.close + 3 : launch.close;
    bool called = closed && is(after, "(") && after->partner;
    bool may_be_a_piece = open->scope->macro || open->directive->dead;

    if (called && launch.first) {
        launch.arguments = after;
        if (launch.first->directive != after->partner->directive || is_hash(after->partner + 1))
            launch.obstacle = OBSTACLE_DIRECTIVE;
    } else if (!may_be_a_piece && (is_hash(after) || (!launch.first && follows_directive(open)))) {
        launch.obstacle = OBSTACLE_DIRECTIVE;
    } else if (closed && is(after, "(") && !after->partner && !may_be_a_piece) {
        if (after->directive == file->tokens.items[file->tokens.count - 1].directive) {
            fail(file, open->line, "the arguments of this launch are never closed");
            return;
        }
        launch.obstacle = OBSTACLE_DIRECTIVE;
    } else if (closed || may_be_a_piece) {
        launch.obstacle = OBSTACLE_INCOMPLETE;
    } else {
        fail(file, open->line, "unbalanced chevrons: this <<< has no >>>");
        return;
    }
    APPEND(file->launches, launch);
}

void match_launches(struct file *file) {
    EACH (token, file->tokens)
        if (is_code(token) && is_three(token, "<") && !is(token - 1, "operator") && !is(token - 1, "<"))
            match(file, token);
}

/* Tells the colon of a label from that of `?:`. */
static bool ends_label(const struct token *colon) {
    const struct token *head = head_of(colon);
    return colon - head < MAX_STEPS && !find((struct range){head, colon}, "?");
}

bool starts_statement(const struct token *token) {
    const struct token *before = code_before(token);
    if (!is_code(before))
        return false;
    if (is(before, ")") && before->partner) { /* after a name, this is a macro such as FOR_EACH(i) */
        const struct token *word = before->partner - 1;
        return word->kind == TOKEN_NAME || is_any(word, "if constexpr for while switch");
    }
    return is(before, ":") ? ends_label(before) : is_any(before, "; { } else do");
}

struct range bare_kernel(struct range kernel) {
    while (kernel.first < kernel.end) {
        if (is_any(kernel.first, "* &"))
            kernel.first++;
        else if (is(kernel.first, "(") && kernel.first->partner == kernel.end - 1)
            kernel = inside(kernel.first);
        else
            break;
    }
    return kernel;
}

struct callee callee_of(struct range kernel) {
    kernel = bare_kernel(kernel);
    const struct token *start = is_empty(kernel) ? NULL : operand_start(kernel.end - 1);
    if (!start || start != kernel.first)
        return (struct callee){0};

    struct callee callee = {.angle = is(kernel.end - 1, ">") ? opening_angle(kernel.end - 1) : NULL};
    callee.name_end = callee.angle ? callee.angle : kernel.end;
    callee.name = callee.name_end - 1;
    while (callee.name - kernel.first >= 2 && is(callee.name - 1, "##"))
        callee.name -= 2;
    const struct token *link = is(callee.name - 1, "template") ? callee.name - 2 : callee.name - 1;
    if (callee.name->kind != TOKEN_NAME || is_any(link, ". ->"))
        return (struct callee){0};
    callee.qualifier = is(link, "::") ? link : NULL;
    return callee;
}
