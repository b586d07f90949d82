#include "traits.h"
#include "outline.h"

static const char *const words[] = {
    [TRAIT_KERNEL] = "__global__",
    [TRAIT_DEVICE] = "__global__ __device__",
    [TRAIT_COMMA] = ", ... __VA_ARGS__",
    [TRAIT_READS_ERROR] = "cudaGetLastError cudaPeekAtLastError getLastCudaError", /* NVIDIA's samples' */
};

static bool search(struct range range, enum trait trait, int depth);

static bool inherits(struct symbol *symbol, enum trait trait, int depth) {
    if (symbol->traits_known & trait || depth == MAX_DEPTH)
        return symbol->traits & trait;
    symbol->traits_known |= (unsigned char)trait; /* first, to end a cycle */
    bool found = among(symbol->text, words[trait]);
    EACH (each, symbol->definitions) {
        struct range body = (*each)->body;
        if ((*each)->kind == DEFINES_MACRO && trait <= TRAIT_DEVICE)
            body.first =
                head_of(body.end); /* a macro that defines a whole kernel qualifies nothing after it */
        if ((*each)->kind == DEFINES_MACRO ||
            ((*each)->kind == DEFINES_FUNCTION && trait == TRAIT_READS_ERROR))
            found |= search(body, trait, depth + 1);
    }
    symbol->traits |= (unsigned char)(found ? trait : 0);
    return found;
}

static bool search(struct range range, enum trait trait, int depth) {
    for (const struct token *token = range.first; token < range.end;) {
        if (is_code(token) && inherits(symbol_of(token), trait, depth))
            return true;
        /* Only parentheses shield a comma from the preprocessor. */
        bool enters = trait == TRAIT_READS_ERROR || (trait == TRAIT_COMMA && token->kind != OPEN_ROUND);
        token = enters ? token + 1 : skip(token);
    }
    return false;
}

bool has_trait(struct range range, enum trait trait) { return search(range, trait, 0); }
