#include "symbols.h"

struct symbol_table symbols;

/* Those that would otherwise be taken for the name of a kernel, a function, a type or a variable. */
static const char keywords[] =
    "alignas alignof auto bool case catch char class const constexpr decltype default delete do double else "
    "enum extern float for goto if inline int long namespace new noexcept operator return short signed "
    "sizeof static static_assert struct switch template throw typedef typename union unsigned using void "
    "volatile while __attribute__ __launch_bounds__ __cluster_dims__ __maxnreg__ __align__";

static struct symbol *find_or_add(const char *text, size_t size) {
    uint32_t hash = 0, *link = NULL;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)text[i]) * 2654435761U;
    for (uint32_t number = 0; symbols.all.count && (!link || number); number = *link, hash <<= 2) {
        struct symbol *symbol = symbols.all.items[number];
        if (symbol->text[0] == (size ? *text : 0) && !strncmp(symbol->text, text, size) &&
            !symbol->text[size])
            return symbol;
        link = &symbol->children[hash >> 30];
    }
    struct symbol *symbol = pool_new(sizeof *symbol + size + 1);
    memcpy(symbol->text, text, size);
    symbol->number = (uint32_t)symbols.all.count;
    symbol->is_keyword = among(symbol->text, keywords);
    if (link)
        *link = symbol->number;
    return APPEND(symbols.all, symbol);
}

struct symbol *intern(const char *text, size_t size) {
    for (size_t i = symbols.all.count; i < 8; i++) /* in the order of `enum token_kind` */
        find_or_add(&" #()[]{}"[i], i > 0);
    if (size != 1)
        return find_or_add(text, size);
    struct symbol **known = &symbols.by_byte[(unsigned char)*text];
    return *known ? *known : (*known = find_or_add(text, size));
}
