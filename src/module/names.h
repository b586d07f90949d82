/* Finds a module's kernels and variables by what the source calls them.
 *
 * The driver knows only symbols. So a module has a table from names to symbols, which is made once as it is
 * loaded, and is searched by bisection. */
#pragma once
#include "module/symbols.h"

/* ---- Making the table ---- */

/* nvcc puts a variable that is static or in an anonymous namespace into a namespace of its own, whose name
 * starts with this. */
#define CULI_FILE_SCOPE "_INTERNAL_"

/* Adds a symbol's names to a list, each followed by the symbol. A template's instance has two: `fill` and
 * `fill<float, 3>`. */
CULI_COLD void culi_add_names(struct culi_buffer *texts, const char *symbol) {
    char *declaration = culi_demangle(symbol);
    if (!declaration)
        return;
    const struct culi_declaration_pieces pieces = culi_take_apart(declaration);
    const char *name = pieces.name.start;
    const char *scope_end = strstr(name, "::");
    if (culi_has_prefix(name, CULI_FILE_SCOPE) && scope_end && scope_end < pieces.name.end)
        name = scope_end + 2;
    const int length = (int)strcspn(name, "[<("); /* an ABI tag is in square brackets */
    const int arguments_length = (int)(pieces.arguments.end - pieces.arguments.start);
    culi_write(texts, "%.*s%c", length, name, '\0');
    culi_append_text(texts, symbol);
    if (arguments_length) {
        culi_write(texts, "%.*s%.*s%c", length, name, arguments_length, pieces.arguments.start, '\0');
        culi_append_text(texts, symbol);
    }
    free(declaration);
}

/* Adds the names of the variables in a CULI_FILE_SCOPE namespace. The driver lists no variables, and the rest
 * of that namespace's name cannot be guessed. So the image's bytes are searched for symbols of the form
 * _ZN<length>_INTERNAL_...E. */
CULI_COLD void culi_add_static_variables(struct culi_buffer *texts, const struct culi_buffer *image) {
    const char *end = image->bytes + image->length;
    const char *at = (const char *)memchr(image->bytes, '_', image->length);
    for (; at; at = (const char *)memchr(at + 1, '_', (size_t)(end - at - 1))) {
        char symbol[512];
        size_t length = 0;
        if (!culi_has_prefix(at, "_ZN") ||
            !culi_has_prefix(at + 3 + strspn(at + 3, "0123456789"), CULI_FILE_SCOPE))
            continue;
        while (length < sizeof symbol - 1 && culi_is_name(at[length]))
            length++;
        memcpy(symbol, at, length);
        symbol[length] = '\0';
        if (culi_has_suffix(symbol, symbol + length, "E")) /* a function's symbol goes on to its parameters */
            culi_add_names(texts, symbol);
    }
}

/* Compares two entries or two names for qsort and bsearch, by the pointer to a text with which both structs
 * start. Blanks are skipped, so `fill<float,3>` equals `fill<float, 3>`. */
CULI_FUNCTION int culi_compare_texts(const void *left, const void *right) {
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    for (;; a++, b++) {
        while (*a == ' ' || *a == '\t')
            a++;
        while (*b == ' ' || *b == '\t')
            b++;
        if (*a != *b || !*a)
            return *a - *b;
    }
}

/* Returns the kernel with that symbol, or NULL. */
CULI_FUNCTION struct culi_entry *culi_entry_of(const cuda_launch_module *module, const char *symbol) {
    return (struct culi_entry *)bsearch((const void *)&symbol, module->entries, module->entry_count,
                                        sizeof *module->entries, culi_compare_texts);
}

/* Gives an entry the name by which messages call it, unless it has one. The options' instances are offered
 * first, and so win. `entry` is NULL for a variable's name. */
CULI_COLD void culi_name_entry(struct culi_entry *entry, const char *name, int is_listed) {
    if (entry && entry->name == entry->symbol) {
        entry->name = name;
        entry->is_listed = is_listed;
    }
}

/* Sorts the entries and makes the table. The module's `name_texts` already hold the options' instances. */
CULI_COLD cudaError_t culi_make_names(cuda_launch_module *module, const struct culi_buffer *image) {
    struct culi_buffer *texts = &module->name_texts;
    const size_t listed_length = texts->length;
    qsort(module->entries, module->entry_count, sizeof *module->entries, culi_compare_texts);
    for (size_t i = 0; i < module->entry_count; i++)
        culi_add_names(texts, module->entries[i].symbol);
    culi_add_static_variables(texts, image);
    if (texts->failed)
        return cudaErrorMemoryAllocation;

    struct culi_buffer names = {NULL, 0, 0, 0};
    struct culi_name name = {culi_next_text(texts, NULL), NULL};
    for (; name.text; name.text = culi_next_text(texts, name.symbol)) {
        name.symbol = culi_next_text(texts, name.text);
        culi_append(&names, &name, sizeof name);
        const int is_listed = name.text < texts->bytes + listed_length;
        culi_name_entry(culi_entry_of(module, name.symbol), name.text, is_listed);
    }
    (void)culi_extend(&names, 0); /* qsort and bsearch take no NULL, even for no names */
    module->names = (struct culi_name *)(void *)names.bytes;
    module->name_count = names.length / sizeof name;
    if (names.failed)
        return cudaErrorMemoryAllocation;
    qsort(module->names, module->name_count, sizeof name, culi_compare_texts);
    return cudaSuccess;
}

/* ---- Searching it ---- */

/* These are the rows of the table that have one text. */
struct culi_matches {
    const struct culi_name *first;
    size_t count;
};

CULI_FUNCTION struct culi_matches culi_find_matches(const cuda_launch_module *module, const char *name) {
    const struct culi_name *end = module->names + module->name_count;
    const void *key = (const void *)&name;
    struct culi_matches matches = {NULL, 0};
    matches.first = (const struct culi_name *)bsearch(key, module->names, module->name_count, sizeof *end,
                                                      culi_compare_texts);
    if (!matches.first)
        return matches;
    while (matches.first > module->names && culi_compare_texts(key, matches.first - 1) == 0)
        matches.first--;
    while (matches.first + matches.count < end && culi_compare_texts(key, matches.first + matches.count) == 0)
        matches.count++;
    return matches;
}

CULI_FUNCTION int culi_is_anonymous(const char *symbol) { return strstr(symbol, "_GLOBAL__N") != NULL; }

/* Returns the one symbol that has a name, or NULL if there is none or several. One in an anonymous namespace
 * gives way to one outside. */
CULI_FUNCTION const char *culi_symbol_of(const cuda_launch_module *module, const char *name) {
    const struct culi_matches matches = culi_find_matches(module, name);
    const char *found = NULL;
    int are_all_anonymous = 1;
    for (size_t i = 0; i < matches.count; i++)
        if (!culi_is_anonymous(matches.first[i].symbol))
            are_all_anonymous = 0;
    for (size_t i = 0; i < matches.count; i++) {
        const char *symbol = matches.first[i].symbol;
        if (!are_all_anonymous && culi_is_anonymous(symbol))
            continue;
        if (found && strcmp(found, symbol) != 0)
            return NULL;
        found = symbol;
    }
    return found;
}

enum culi_sought { CULI_SOUGHT_KERNEL, CULI_SOUGHT_VARIABLE };

/* Leaves the message for a name that means nothing, or more than one thing. It lists the symbols that share
 * the name, or for a missing kernel those of all kernels. */
CULI_COLD cudaError_t culi_refuse_name(struct culi_site site, const cuda_launch_module *module,
                                       const char *name, enum culi_sought sought) {
    const struct culi_matches matches = culi_find_matches(module, name);
    const int is_ambiguous = matches.count && !culi_symbol_of(module, name);
    culi_fail(site, cudaErrorSymbolNotFound, "the module has %s %s called \"%.*s\"",
              is_ambiguous ? "more than one" : "no", sought == CULI_SOUGHT_KERNEL ? "kernel" : "variable",
              culi_clip(name, strlen(name), 600), name);
    if (!is_ambiguous && sought == CULI_SOUGHT_VARIABLE)
        return cudaErrorSymbolNotFound;

    char symbols[CULI_TEXT_SIZE] = "";
    const size_t count = is_ambiguous ? matches.count : module->entry_count;
    for (size_t i = 0; i < count; i++) {
        const char *symbol = is_ambiguous ? matches.first[i].symbol : module->entries[i].symbol;
        if (!is_ambiguous || !strstr(symbols, symbol)) /* the table may have a row twice */
            culi_say(symbols, "\n    %s", symbol);
    }
    culi_say(culi_message(), "\n  fix: %suse one of these symbols:%s",
             strchr(name, '<') ? "list it in the options' instances, or " : "", symbols);
    return cudaErrorSymbolNotFound;
}

/* Returns the kernel with that symbol or name. Otherwise it returns NULL, and leaves a message for
 * cudaErrorSymbolNotFound. */
CULI_FUNCTION const struct culi_entry *culi_find_entry(struct culi_site site,
                                                       const cuda_launch_module *module, const char *name) {
    const struct culi_entry *entry = culi_entry_of(module, name);
    const char *symbol = entry ? NULL : culi_symbol_of(module, name);
    if (symbol)
        entry = culi_entry_of(module, symbol);
    if (!entry)
        culi_refuse_name(site, module, name, CULI_SOUGHT_KERNEL);
    return entry;
}
