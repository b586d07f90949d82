#include "c_check.h"
#include "includes.h"
#include "outline.h"
#include "paths.h"

/* C needs `struct` before a name that is only a tag. */
static bool is_bare_tag(const struct token *name) {
    bool tag = false;
    EACH (definition, symbol_of(name)->definitions) {
        if ((*definition)->kind <= DEFINES_ALIAS)
            return false;
        tag |= (*definition)->kind == DEFINES_TAG;
    }
    return tag && !is_any(name - 1, "struct union enum ) . ->") &&
           (name[1].kind == NAME || is(name + 1, "*"));
}

/* What only C++ has among a struct's members or a function's parameters. */
static bool has_cxx_members(const struct token *open) {
    struct range all = inside(open);
    for (const struct token *token = all.first; token < all.end; token = skip(token))
        if (is_any(token, "= & && static") ||
            (is(open, "{") && token->kind == NAME && !symbol_of(token)->is_macro &&
             (is(token + 1, "(") ? !is(token + 2, "*")
                                 : is(token + 1, "{") && !is_any(token - 1, "struct union enum"))))
            return true;
    return false;
}

static bool is_cxx(const struct token *token, bool global) {
    if (is_any(token, "class template namespace using operator virtual public private constexpr nullptr auto "
                      ":: static_cast reinterpret_cast __global__ __device__ __constant__ half half2"))
        return !symbol_of(token)->is_macro;
    if (is_any(token, "struct union enum")) {
        const struct token *next =
            token[1].kind == KEYWORD && is(token + 2, "(") ? skip(token + 2) : token + 1;
        next += next->kind == NAME;
        return is(next, ":") || (is(next, "{") && !is(token, "enum") && has_cxx_members(next));
    }
    return (is(token, "extern") && token[1].kind == LITERAL) ||
           (token->kind == NAME &&
            (is_bare_tag(token) ||
             (global && is(token + 1, "(") && is_word(token - 1) && has_cxx_members(token + 1))));
}

bool reads_as_c(struct file *file) {
    if (file->c_known || !file->tokens.count)
        return file->is_c || !file->tokens.count; /* the library is not read */
    file->c_known = file->is_c = true;            /* first, to end a cycle */
    const struct token *block_end = file->tokens.items;
    for (const struct token *token = block_end; token < LAST(file->tokens);
         token = token->kind == HASH ? skip(token) : token + 1) {
        const struct directive *directive = directive_at(file, token);
        const char *name = token->kind == HASH ? directive->included : NULL;
        if (directive->hidden_from_c)
            continue;
        block_end = is(token, "{") && token >= block_end ? skip(token) : block_end;
        file->uses_bool |= is(token, "bool");
        file->is_c &= name ? (ends_with(name, ".h") || symbol_for(base_name(name))->file) &&
                                 !among(name, "cooperative_groups.h curand_kernel.h mma.h") &&
                                 strncmp(name, "thrust/", 7) != 0
                           : !is_cxx(token, token >= block_end);
    }
    EACH (inclusion, file->includes)
        if (!inclusion->directive->hidden_from_c) {
            file->is_c = reads_as_c(inclusion->file) && file->is_c;
            file->uses_bool |= inclusion->file->uses_bool;
        }
    return file->is_c;
}
