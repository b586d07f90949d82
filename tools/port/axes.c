/* The statements are read in order, with the set of axes that are sure to have a value. An assignment adds to
 * the set. After `if` and `else`, the set is what both branches leave. After a loop or a switch, it is what
 * it was before, since the body may not run. Any other mention of the variable is a use, also one that takes
 * its address.
 *
 * Whatever is in doubt counts as not set, because an initialiser is harmless advice. That holds for an
 * assignment under another #if, within a larger expression, or beyond the limits that keep odd input linear.
 */
#include "axes.h"
#include "directives.h"

enum { MAX_TOKENS = 8 * MAX_STEPS };

struct walk {
    const struct file *file;
    const struct token *name; /* This is the variable's name in its declaration. */
    const char *member;       /* This member of the variable is the dim3, or NULL if the variable is. */
    const struct token *at;   /* This is the next token to read. */
    const struct token *end;  /* The walk stops before this token. */
    struct axes found;        /* This is the result so far. */
};

unsigned axis_named(const struct token *token) {
    if (is(token, "x"))
        return AXIS_X;
    if (is(token, "y"))
        return AXIS_Y;
    return is(token, "z") ? AXIS_Z : 0;
}

/* Returns the axes that a mention of the dim3 at `token` is sure to set, and records those that it uses. */
static unsigned read_mention(struct walk *walk, const struct token *token, unsigned given) {
    if (token->kind != NAME || symbol_of(token) != symbol_of(walk->name) || is_any(token - 1, ". -> ::"))
        return 0;
    const struct token *after = token + 1;
    if (walk->member) {
        if (!is(after, ".") || !is(after + 1, walk->member))
            return 0;
        after += 2;
    }
    unsigned axes = ALL_AXES;
    if (is(after, ".") && axis_named(after + 1)) {
        axes = axis_named(after + 1);
        after += 2;
    }
    if (!is(after, "=")) {
        walk->found.used_unset |= axes & ~given;
        return 0;
    }
    walk->found.assigned |= axes;
    const struct directive *branch = directive_at(walk->file, token)->branch;
    return branch == directive_at(walk->file, walk->name)->branch ? axes : 0;
}

/* Reads up to `end`, and returns the axes that are set there. So do the functions below, each for what it
 * reads. */
static unsigned read_expression(struct walk *walk, const struct token *end, unsigned given) {
    unsigned pending = 0; /* An assignment takes effect only after its right side has been read. */
    bool optional = false;
    const struct token *group_end = walk->at;
    for (; walk->at < end && walk->at < walk->end; walk->at++) {
        const struct token *token = walk->at;
        unsigned assigned = read_mention(walk, token, given);
        if (token < group_end)
            continue;
        group_end = skip(token);
        optional |= is_any(token, "? && ||");
        if (!optional)
            pending |= assigned;
        if (is(token, ",")) {
            given |= pending;
            optional = false;
        }
    }
    return given | pending;
}

/* A statement ends after its `;`, or after the block of a macro such as FOR_EACH(i) { ... }. */
static const struct token *end_of_simple_statement(const struct walk *walk) {
    for (const struct token *token = walk->at; token < walk->end; token = skip(token)) {
        if (is(token, "}"))
            return token > walk->at ? token : token + 1;
        if (is(token, ";") || (is(token, "{") && is(token - 1, ")") && !is_any(skip(token), "; ,")))
            return skip(token);
    }
    return walk->end;
}

static void pass_directives(struct walk *walk) {
    while (walk->at < walk->end && walk->at->kind == HASH)
        walk->at = skip(walk->at);
}

static unsigned read_statement(struct walk *walk, unsigned given, int depth);

/* A jump may arrive at a label, so only the axes that were set before the block are sure there. */
static unsigned read_statements(struct walk *walk, const struct token *end, unsigned given, int depth) {
    const unsigned on_entry = given;
    for (pass_directives(walk); walk->at < end && walk->at < walk->end; pass_directives(walk)) {
        bool is_label = is_any(walk->at, "case default") || (walk->at->kind == NAME && is(walk->at + 1, ":"));
        const struct token *colon = is_label ? find((struct range){walk->at, walk->end}, ":") : NULL;
        if (colon) {
            walk->at = colon + 1;
            given = on_entry;
        } else {
            given = read_statement(walk, given, depth);
        }
    }
    return given;
}

/* Reads the keyword of an `if`, a loop or a switch, and the parentheses after it. */
static unsigned read_head(struct walk *walk, unsigned given) {
    walk->at += is(walk->at + 1, "constexpr") ? 2 : 1;
    return is(walk->at, "(") ? read_expression(walk, skip(walk->at), given) : given;
}

static unsigned read_if(struct walk *walk, unsigned given, int depth) {
    given = read_head(walk, given);
    unsigned if_true = read_statement(walk, given, depth + 1);
    pass_directives(walk);
    if (walk->at >= walk->end || !is(walk->at, "else"))
        return given;
    walk->at++;
    return if_true & read_statement(walk, given, depth + 1);
}

static unsigned read_statement(struct walk *walk, unsigned given, int depth) {
    pass_directives(walk);
    const struct token *first = walk->at;
    if (first >= walk->end)
        return given;
    if (depth >= MAX_STEPS) {
        walk->at = walk->end;
        walk->found.used_unset |= ALL_AXES & ~given;
        return given;
    }
    if (is(first, "{") && partner(first)) {
        walk->at++;
        given = read_statements(walk, partner(first), given, depth + 1);
        walk->at += walk->at == partner(first);
        return given;
    }
    if (is(first, "if"))
        return read_if(walk, given, depth);
    if (is_any(first, "for while switch do")) {
        if (is(first, "do"))
            walk->at++;
        else
            read_head(walk, given);
        read_statement(walk, given, depth + 1);
        return given;
    }
    given = read_expression(walk, end_of_simple_statement(walk), given);
    bool leaves = is_any(first, "return break continue") && depth > 0;
    return leaves ? ALL_AXES : given; /* The code after a branch that leaves is reached only by the other. */
}

struct axes follow_axes(const struct file *file, const struct token *name, const char *member,
                        struct range code, unsigned given) {
    bool too_long = code.end - code.first > MAX_TOKENS;
    struct walk walk = {file, name, member, code.first, too_long ? code.first + MAX_TOKENS : code.end, {0}};
    given = read_statements(&walk, walk.end, given, 0);
    if (too_long)
        walk.found.used_unset |= ALL_AXES & ~given;
    return walk.found;
}
