/* Finds a module's kernels and variables by what the source calls them. */
#pragma once
#include "module/mangled.h"

#define CULI_ANONYMOUS "_GLOBAL__N"

/* Adds a mangled symbol's name, without the compiler's own for an anonymous namespace or a file's scope. */
CULI_COLD void culi_add_name(struct culi_buffer *pairs, const char *symbol) {
    const char *at = strncmp(symbol, "_Z", 2) == 0 ? symbol + 2 + (symbol[2] == 'N') : NULL, *part;
    const size_t start = pairs->length;
    for (size_t length; at && (part = culi_identifier(&at, &length)); at = symbol[2] == 'N' ? at : NULL)
        if (strncmp(part, CULI_ANONYMOUS, 10) != 0 && strncmp(part, "_INTERNAL_", 10) != 0)
            culi_write(pairs, "%s%.*s", pairs->length > start ? "::" : "", (int)length, part);
    if (pairs->length > start)
        culi_write(pairs, "%c%s%c", 0, symbol, 0);
}

/* The driver lists no variables, and a static one's symbol cannot be guessed, so the image is searched. */
CULI_COLD void culi_add_static_variables(struct culi_buffer *pairs, const struct culi_buffer *image) {
    const char *end = image->bytes + image->length;
    for (const char *at = image->bytes; (at = (const char *)memchr(at, '_', (size_t)(end - at))) != NULL;
         at++) {
        char symbol[512];
        size_t length = 0;
        if (strncmp(at, "_ZN", 3) != 0 ||
            strncmp(at + 3 + strspn(at + 3, CULI_DIGITS), "_INTERNAL_", 10) != 0)
            continue;
        for (; length < sizeof symbol - 1 && culi_is_name(at[length]); length++)
            symbol[length] = at[length];
        symbol[length] = '\0';
        if (symbol[length - 1] == 'E') /* a function's goes on to its parameters */
            culi_add_name(pairs, symbol);
    }
}

/* Orders entries or names, both of which start with a text. Spaces do not count. */
CULI_FUNCTION int culi_compare_texts(const void *left, const void *right) {
    for (const char *a = *(const char *const *)left, *b = *(const char *const *)right;; a++, b++) {
        while (*a == ' ' || *a == '\t')
            a++;
        while (*b == ' ' || *b == '\t')
            b++;
        if (*a != *b || !*a)
            return *a - *b;
    }
}

CULI_FUNCTION struct culi_entry *culi_entry_of(const cuda_launch_module *module, const char *symbol) {
    return (struct culi_entry *)bsearch(&symbol, module->entries, module->entry_count,
                                        sizeof *module->entries, culi_compare_texts);
}

/* The module's pairs already hold the options' instances. */
CULI_COLD cudaError_t culi_make_table(cuda_launch_module *module, const struct culi_buffer *image) {
    struct culi_buffer names = {NULL, 0, 0, 0}, *pairs = &module->pairs;
    for (size_t i = 0; i < module->entry_count; i++)
        culi_add_name(pairs, module->entries[i].symbol);
    culi_add_static_variables(pairs, image);
    for (size_t at = 0; !pairs->failed && at < pairs->length; module->name_count++) {
        const struct culi_name name = {pairs->bytes + at, strchr(pairs->bytes + at, '\0') + 1};
        culi_append(&names, &name, sizeof name);
        at += strlen(name.text) + strlen(name.symbol) + 2;
    }
    const int failed = !culi_extend(&names, 0) || pairs->failed;
    module->names = (struct culi_name *)(void *)names.bytes;
    if (failed)
        return cudaErrorMemoryAllocation;
    qsort(module->names, module->name_count, sizeof *module->names, culi_compare_texts);
    qsort(module->entries, module->entry_count, sizeof *module->entries, culi_compare_texts);
    for (size_t i = 0; i < module->name_count; i++) {
        struct culi_entry *entry = culi_entry_of(module, module->names[i].symbol);
        if (entry && !strchr(entry->name, '<')) /* an instance's says more */
            entry->name = module->names[i].text;
    }
    return cudaSuccess;
}

/* The symbol that goes by `name`; NULL if none does, or several. One in an anonymous namespace gives way to
 * one outside. With a `message`, it lists them there. */
CULI_FUNCTION const char *culi_symbol_of(const cuda_launch_module *module, const char *name, char *message) {
    const struct culi_name *first = module->names, *end = first + module->name_count;
    const struct culi_name *at = (const struct culi_name *)bsearch(&name, first, module->name_count,
                                                                   sizeof *first, culi_compare_texts);
    const char *found[2] = {NULL, NULL}; /* outside, and inside */
    int several[2] = {0, 0};
    while (at && at > first && culi_compare_texts(&name, at - 1) == 0)
        at--;
    for (; at && at < end && culi_compare_texts(&name, at) == 0; at++) {
        const int inside = strstr(at->symbol, CULI_ANONYMOUS) != NULL;
        several[inside] |= found[inside] && strcmp(found[inside], at->symbol) != 0;
        found[inside] = at->symbol;
        if (message && !strstr(message, at->symbol))
            culi_say(message, "\n    %s", at->symbol);
    }
    return several[!found[0]] ? NULL : found[!found[0]];
}

CULI_COLD cudaError_t culi_refuse_name(struct culi_site site, const cuda_launch_module *module,
                                       const char *name, int of_kernel) {
    char symbols[CULI_TEXT_SIZE] = "";
    const int several = !culi_symbol_of(module, name, symbols) && *symbols;
    culi_fail(site, cudaErrorSymbolNotFound, "the module has %s %s called \"%.*s\"",
              several ? "more than one" : "no", of_kernel ? "kernel" : "variable",
              culi_clip(name, strlen(name), 600), name);
    if (several || of_kernel)
        culi_say(culi_message(), "\n  fix: %suse one of these symbols:%s",
                 strchr(name, '<') ? "list it in the options' instances, or " : "", several ? symbols : "");
    for (size_t i = 0; of_kernel && !several && i < module->entry_count; i++)
        culi_say(culi_message(), "\n    %s", module->entries[i].symbol);
    return cudaErrorSymbolNotFound;
}

/* The kernel with that symbol or name; or NULL, and a message for cudaErrorSymbolNotFound. */
CULI_FUNCTION const struct culi_entry *culi_find_entry(struct culi_site site,
                                                       const cuda_launch_module *module, const char *name) {
    const struct culi_entry *entry = culi_entry_of(module, name);
    const char *symbol = entry ? NULL : culi_symbol_of(module, name, NULL);
    entry = symbol ? culi_entry_of(module, symbol) : entry;
    if (!entry)
        culi_refuse_name(site, module, name, 1);
    return entry;
}
