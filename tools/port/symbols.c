/* The table of spellings, and the traits that names take from their definitions. */
#include "port.h"

static struct symbol **bucket_for(const struct project *project, const char *text, size_t size) {
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619U;
    return &project->symbols[hash % project->bucket_count];
}

static void link_symbol(const struct project *project, struct symbol *symbol) {
    struct symbol **bucket = bucket_for(project, symbol->text, strlen(symbol->text));
    symbol->next = *bucket;
    *bucket = symbol;
}

static void grow_table(struct project *project) {
    struct symbol **old = project->symbols;
    size_t old_count = project->bucket_count;
    project->bucket_count = 2 * old_count + 255;
    project->symbols = pool_new(project->bucket_count * sizeof(struct symbol *));
    for (size_t i = 0; i < old_count; i++)
        for (struct symbol *symbol = old[i], *next; symbol; symbol = next) {
            next = symbol->next;
            link_symbol(project, symbol);
        }
}

struct symbol *intern(struct project *project, const char *text, size_t size) {
    if (project->symbol_count == project->bucket_count)
        grow_table(project);
    for (struct symbol *symbol = *bucket_for(project, text, size); symbol; symbol = symbol->next)
        if (strncmp(symbol->text, text, size) == 0 && !symbol->text[size])
            return symbol;

    struct symbol *symbol = pool_new(sizeof *symbol + size + 1);
    memcpy(symbol->text, text, size);
    link_symbol(project, symbol);
    project->symbol_count++;
    return symbol;
}

struct symbol *symbol_for(struct project *project, const char *text) {
    return intern(project, text, strlen(text));
}

struct definition *define(struct file *file, enum definition_kind kind, const struct token *name) {
    struct definition *definition = pool_new(sizeof *definition);
    *definition = (struct definition){.kind = kind, .file = file, .name = name};
    APPEND(name->symbol->definitions, definition);
    name->symbol->kinds |= 1U << kind;
    return definition;
}

static bool has_by_itself(const struct token *token, enum trait trait) {
    switch (trait) {
    case TRAIT_KERNEL:
        return is(token, "__global__");
    case TRAIT_DEVICE:
        return is(token, "__global__") || is(token, "__device__");
    case TRAIT_SPREADS:
        return is_any(token, ", ... __VA_ARGS__");
    case TRAIT_READS_ERROR: /* the third is from the helpers of NVIDIA's samples */
        return is_any(token, "cudaGetLastError cudaPeekAtLastError getLastCudaError");
    case TRAIT_NOT_PLAIN:
        return is(token, "virtual") ||
               (is(token, "~") && token[1].kind == TOKEN_NAME && is(token + 2, "(")) ||
               (is(token - 1, "::") &&
                is_any(token, "string vector device_vector shared_ptr unique_ptr function"));
    }
    return false;
}

/* The part of a definition that hands a trait on to its name. */
static struct range source_of(const struct definition *definition, enum trait trait) {
    struct range body = definition->body;
    bool qualifier = trait == TRAIT_KERNEL || trait == TRAIT_DEVICE;
    if (definition->kind ==
        DEFINES_MACRO) /* a macro that defines a whole kernel qualifies nothing after it */
        return (struct range){qualifier ? head_of(body.end) : body.first, body.end};
    if ((definition->kind == DEFINES_TYPE && trait == TRAIT_NOT_PLAIN) ||
        (definition->kind == DEFINES_FUNCTION && trait == TRAIT_READS_ERROR))
        return body;
    return (struct range){0};
}

static bool is_pointed_to(const struct token *type) {
    const struct token *angle = is(type + 1, "<") ? closing_angle(type + 1) : NULL;
    const struct token *next = (angle ? angle : type) + 1;
    return is(is(next, "const") ? next + 1 : next, "*");
}

static bool search(struct range range, enum trait trait, int depth);

static bool inherits(struct symbol *symbol, enum trait trait, int depth) {
    if (!(symbol->traits_known & trait) && depth < MAX_DEPTH) {
        symbol->traits_known |= trait; /* first, to end a cycle */
        EACH (definition, symbol->definitions)
            if (search(source_of(*definition, trait), trait, depth + 1))
                symbol->traits |= trait;
    }
    return symbol->traits & trait;
}

static bool search(struct range range, enum trait trait, int depth) {
    bool looks_inside = trait == TRAIT_READS_ERROR || trait == TRAIT_NOT_PLAIN;
    for (const struct token *token = range.first; token < range.end;) {
        bool found = is_code(token) && (has_by_itself(token, trait) || inherits(token->symbol, trait, depth));
        if (found && !(trait == TRAIT_NOT_PLAIN && token->kind == TOKEN_NAME && is_pointed_to(token)))
            return true;
        /* What stands in parentheses is not a member, a qualifier or an item of the list. */
        bool enter = is(token, "(") ? trait == TRAIT_READS_ERROR : looks_inside && is_code(token);
        token = enter ? token + 1 : skip(token);
    }
    return false;
}

bool range_has_trait(struct range range, enum trait trait) { return search(range, trait, 0); }

bool has_trait(const struct token *token, enum trait trait) {
    return search((struct range){token, token + 1}, trait, 0);
}

bool may_spread(struct range list) {
    for (const struct token *token = list.first; token < list.end; token = skip(token))
        if (!is(token, ",") && has_trait(token, TRAIT_SPREADS))
            return true;
    return false;
}
