/* Reads a file's directives, and pairs its brackets through every branch of its conditionals. */
#include "port.h"

/* What each branch of a conditional starts from. */
struct position {
    const struct token *open, *previous;
};

struct conditional {
    const struct directive *before;
    struct position start;
    struct position end; /* of the first live branch: the code after #endif goes on from there */
};

struct reader {
    struct file *file;
    struct position position;
    const struct directive *latest;
    LIST(struct conditional) conditionals;
};

/* Returns the bracket that is open after `token`. A closer of the wrong kind stays single. */
static const struct token *pair(struct file *file, struct token *token, const struct token *open) {
    token->parent = open;
    if (is_opener(token))
        return token;
    if (!open || !is(token, is(open, "(") ? ")" : is(open, "[") ? "]" : "}"))
        return open;
    token->partner = open;
    file->tokens.items[open - file->tokens.items].partner = token;
    return token->parent = open->parent;
}

static const struct definition *read_macro(struct file *file, struct token *name, struct token *edge) {
    struct definition *macro = define(file, DEFINES_MACRO, name);
    const struct token *open = NULL;
    for (struct token *token = name + 1; token < edge; token++)
        open = pair(file, token, open);
    if (is(name + 1, "(") && name[1].begin == name->end)
        macro->parameters = name + 1;
    macro->body = (struct range){macro->parameters ? skip(name + 1) : name + 1, edge};

    file->project->long_names |= is_any(name, "CUDA_LAUNCH CUDA_KERNEL CUDA_REQUIRE");
    if (!macro->parameters && !is_empty(macro->body))
        edge[-1].symbol->aliased = true;
    return macro;
}

/* `#ifndef NAME` and `#define NAME`, or the same with `!defined`, at the top of the file. */
static bool opens_guard(const struct file *file, const struct token *hash) {
    const struct token *edge = hash->partner, *name = is(edge - 1, ")") ? edge - 2 : edge - 1;
    bool tests = is(hash + 1, "ifndef") || (is(hash + 1, "if") && is(hash + 2, "!") && edge - hash <= 7);
    return hash == file->tokens.items + 1 && tests && is(edge + 1, "#") && is(edge + 2, "define") &&
           edge[3].symbol == name->symbol;
}

static void follow_conditional(struct reader *reader, struct directive *directive) {
    struct file *file = reader->file;
    const struct token *hash = directive->hash;
    if (is_directive(directive, "if ifdef ifndef")) {
        APPEND(reader->conditionals, (struct conditional){reader->latest, reader->position, {0}});
        directive->dead |= is(hash + 2, "0") && hash + 3 == hash->partner;
        if (!opens_guard(file, hash))
            directive->branch = directive;
    } else if (reader->conditionals.count && is_directive(directive, "else elif elifdef elifndef endif")) {
        struct conditional *conditional = &reader->conditionals.items[reader->conditionals.count - 1];
        bool ends = is_directive(directive, "endif");
        if (!conditional->end.previous && !directive->dead)
            conditional->end = reader->position;
        directive->kept = conditional->end.open;
        directive->dropped = directive->dead ? NULL : reader->position.open;
        reader->position = ends && conditional->end.previous ? conditional->end : conditional->start;
        if (ends && !directive->branch && !is(hash->partner + 1, "#") && !is_code(hash->partner + 1)) {
            file->guard = file->directives.items[1];
            file->guard_end = directive;
        }
        directive->branch = ends ? conditional->before->branch : directive;
        directive->dead = conditional->before->dead;
        reader->conditionals.count -= ends;
    }
}

/* Returns the directive's edge. */
static struct token *read_directive(struct reader *reader, struct token *hash) {
    struct token *edge = hash;
    while (edge->kind != TOKEN_EDGE)
        edge++;
    hash->partner = edge;
    edge->partner = hash;

    struct directive *directive = pool_new(sizeof *directive);
    *directive =
        (struct directive){.hash = hash, .branch = reader->latest->branch, .dead = reader->latest->dead};
    APPEND(reader->file->directives, directive);
    if (is(hash + 1, "define") && is_word(hash + 2))
        directive->macro = read_macro(reader->file, hash + 2, edge);
    follow_conditional(reader, directive);
    directive->previous = reader->position.previous;
    reader->latest = directive;

    const struct token *body = directive->macro ? directive->macro->body.first : edge;
    for (struct token *token = hash; token <= edge; token++) {
        token->directive = directive;
        token->parent = token < body || token == edge ? reader->position.open : token->parent;
        token->kind = token < body ? TOKEN_INERT : token->kind;
    }
    return edge;
}

void read_directives(struct file *file) {
    struct directive *none = pool_new(sizeof *none);
    none->previous = file->tokens.items;
    struct reader reader = {.file = file, .position.previous = none->previous, .latest = none};
    EACH (token, file->tokens) {
        if (token->kind == TOKEN_INERT) {
            token = read_directive(&reader, token);
            continue;
        }
        token->directive = reader.latest;
        reader.position = (struct position){pair(file, token, reader.position.open), token};
    }
}
