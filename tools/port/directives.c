#include "directives.h"
#include "outline.h"

struct position {
    uint32_t open; /* the innermost open bracket in `brackets`, where 0 is none */
    const struct token *previous;
};

struct bracket {
    uint32_t token, outer;
};

struct conditional {
    const struct directive *before;
    struct position start, end; /* the code after #endif goes on from the end of the first live branch */
    bool taken_by_c;
};

struct reader {
    struct file *file;
    struct position position;
    LIST(struct bracket) brackets; /* none is ever removed, since a later branch may go back to it */
    LIST(struct conditional) conditionals;
};

static void link_tokens(struct token *first, struct token *last) {
    first->value = (int32_t)(last - first);
    last->value = -first->value;
}

/* Returns the bracket that is open after `token`. A closer of the wrong kind stays single. */
static uint32_t pair(struct reader *reader, struct token *token, uint32_t open) {
    struct token *tokens = reader->file->tokens.items;
    if (is_opener(token)) {
        APPEND(reader->brackets, (struct bracket){(uint32_t)(token - tokens), open});
        return (uint32_t)reader->brackets.count - 1;
    }
    struct bracket bracket = reader->brackets.items[open];
    if (!open || token->kind != tokens[bracket.token].kind + 1)
        return open;
    link_tokens(tokens + bracket.token, token);
    return bracket.outer;
}

static const struct definition *read_macro(struct reader *reader, struct token *name, struct token *edge) {
    uint32_t open = 0;
    for (struct token *token = name + 1; token < edge; token++)
        open = pair(reader, token, open);
    struct definition *macro = define(NEW(struct scope, .file = reader->file), DEFINES_MACRO, name);
    macro->parameters = is(name + 1, "(") && !name[1].spaced ? name + 1 : NULL;
    macro->body = (struct range){macro->parameters ? skip(name + 1) : name + 1, edge};
    symbol_of(name)->is_macro = true;
    symbol_of(name)->is_empty_macro |= is_empty(macro->body);
    return macro;
}

static const char *included_name(const struct token *open) {
    if (!is(open, "<"))
        return *text_of(open) == '"' ? pool_copy(text_of(open) + 1, strcspn(text_of(open) + 1, "\"")) : NULL;
    struct text name = {0};
    for (open++; open->kind != EDGE && !is(open, ">"); open++)
        add(&name, text_of(open));
    return name.bytes;
}

/* `#ifndef NAME` and `#define NAME`, or the same with `!defined`, at the top of the file. */
static bool opens_guard(const struct file *file, const struct token *hash) {
    const struct token *edge = partner(hash), *name = is(edge - 1, ")") ? edge - 2 : edge - 1;
    bool tests = is(hash + 1, "ifndef") || (is(hash + 1, "if") && is(hash + 2, "!") && edge - hash <= 7);
    return hash == file->tokens.items + 1 && tests && is(edge + 1, "#") && is(edge + 2, "define") &&
           symbol_of(edge + 3) == symbol_of(name);
}

static void follow_conditional(struct reader *reader, struct directive *directive) {
    struct file *file = reader->file;
    const struct token *hash = directive->hash, *edge = partner(hash);
    bool opens = is_any(hash + 1, "if ifdef ifndef"), ends = is(hash + 1, "endif");
    if (opens)
        APPEND(reader->conditionals,
               (struct conditional){*LAST(file->directives), reader->position, {0}, false});
    else if (!reader->conditionals.count || !is_any(hash + 1, "else elif elifdef elifndef endif"))
        return;
    struct conditional *conditional = LAST(reader->conditionals);
    if (!opens && !conditional->end.previous && !directive->dead)
        conditional->end = reader->position;
    reader->position = ends && conditional->end.previous ? conditional->end : conditional->start;
    if (ends && !directive->branch && edge + 1 == LAST(file->tokens))
        file->guard_end = directive;

    struct range test = {hash + 1, edge};
    bool never = !ends && is(hash + 2, "0") && hash + 3 == edge, negated = find(test, "! ifndef elifndef");
    bool for_cxx = !ends && find(test, "__cplusplus __CUDACC__ __CUDA_ARCH__ __NVCC__");
    directive->branch = ends || opens_guard(file, hash) ? conditional->before->branch : directive;
    directive->dead = conditional->before->dead || never;
    directive->hidden_from_c = conditional->before->hidden_from_c || never || (for_cxx && !negated) ||
                               (!ends && conditional->taken_by_c);
    conditional->taken_by_c |= for_cxx && negated;
    reader->conditionals.count -= ends;
}

/* Returns the directive's edge. */
static struct token *read_directive(struct reader *reader, struct token *hash) {
    struct file *file = reader->file;
    struct token *edge = hash;
    while (edge->kind != EDGE)
        edge++;
    link_tokens(hash, edge);

    const struct directive *last = *LAST(file->directives);
    struct directive *directive = NEW(struct directive, .hash = hash, .branch = last->branch,
                                      .dead = last->dead, .hidden_from_c = last->hidden_from_c);
    if (is(hash + 1, "define") && is_word(hash + 2))
        directive->macro = read_macro(reader, hash + 2, edge);
    directive->included = is(hash + 1, "include") ? included_name(hash + 2) : NULL;
    file->once |= is(hash + 1, "pragma") && is(hash + 2, "once");
    follow_conditional(reader, directive);
    directive->previous = reader->position.previous;
    APPEND(file->directives, directive);
    APPEND(file->directive_starts, hash->begin);

    for (struct token *token = hash + 1; token < (directive->macro ? directive->macro->body.first : edge);
         token++)
        *token = (struct token){token->begin, INERT, token->spaced, (int32_t)symbol_of(token)->number};
    return edge;
}

void read_directives(struct file *file) {
    struct token *start = file->tokens.items;
    struct reader reader = {.file = file, .position.previous = start};
    APPEND(reader.brackets, (struct bracket){0});
    APPEND(file->directives, NEW(struct directive, .hash = start, .previous = start));
    EACH (token, file->tokens)
        if (token->kind == HASH)
            token = read_directive(&reader, token);
        else
            reader.position = (struct position){pair(&reader, token, reader.position.open), token};
}
