/* A module's table of names, in which a call finds its kernel in constant time. */
#pragma once
#include "module/names.h"

CULI_FUNCTION int culi_same_but_for_spaces(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " \t");
        b += strspn(b, " \t");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* The place that holds a name, or the empty one where it would go. */
CULI_FUNCTION struct culi_name *culi_look_up(const cuda_launch_module *module, const char *name) {
    uint64_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = *at == ' ' || *at == '\t' ? hash : culi_mix(hash, (unsigned char)*at);
    for (hash >>= 32;; hash++) {
        struct culi_name *place = &module->table[hash % module->places];
        if (!place->text || strcmp(place->text, name) == 0 || culi_same_but_for_spaces(place->text, name))
            return place;
    }
}

CULI_COLD void culi_enter(const cuda_launch_module *module, struct culi_name name) {
    struct culi_name *place = culi_look_up(module, name.text);
    if (name.rank > place->rank)
        *place = name;
    else if (name.rank == place->rank && strcmp(name.symbol, place->symbol) != 0)
        place->ambiguous = 1;
}

/* The driver lists no variables, and a static one's symbol cannot be guessed, so the image is searched. */
CULI_COLD void culi_add_static_variables(struct culi_buffer *names, const struct culi_buffer *image) {
    const char *end = image->bytes + image->length;
    char symbol[512];
    for (const char *at = image->bytes; (at = (const char *)memchr(at, '_', (size_t)(end - at))) != NULL;
         at++)
        if (strncmp(at, "_ZN", 3) == 0 &&
            strncmp(at + 3 + strspn(at + 3, "0123456789"), "_INTERNAL_", 10) == 0) {
            size_t length = 0;
            for (; length < sizeof symbol - 1 && culi_is_name(at[length]); length++)
                symbol[length] = at[length];
            symbol[length] = '\0';
            if (symbol[length - 1] == 'E') /* a function's goes on to its parameters */
                culi_add_source_name(names, symbol);
        }
}

/* From the highest rank: a kernel's symbol, its name, its name in an anonymous namespace, a variable's name.
 */
CULI_COLD cudaError_t culi_make_table(cuda_launch_module *module, const struct culi_buffer *image,
                                      const struct culi_buffer *instances) {
    struct culi_buffer names = {NULL, 0, 0, 0};
    culi_append(&names, instances ? instances->bytes : NULL, instances ? instances->length : 0);
    for (unsigned i = 0; i < module->count; i++)
        culi_add_source_name(&names, module->entries[i].symbol);
    culi_add_static_variables(&names, image);
    module->names = names.bytes;
    module->places = 2 * module->count + 1;
    for (size_t i = 0; i < names.length; i++)
        module->places += !names.bytes[i];
    module->table = (struct culi_name *)calloc(module->places, sizeof *module->table);
    if (names.failed || !module->table)
        return cudaErrorMemoryAllocation;

    for (unsigned i = 0; i < module->count; i++) {
        const struct culi_entry *entry = &module->entries[i];
        const struct culi_name name = {entry->symbol, entry->symbol, entry, 4, 0};
        culi_enter(module, name);
    }
    for (const char *at = names.bytes, *symbol; *at; at = symbol + strlen(symbol) + 1) {
        symbol = at + strlen(at) + 1;
        const struct culi_entry *entry = culi_look_up(module, symbol)->entry;
        const struct culi_name name = {at, symbol, entry,
                                       !entry                         ? 1
                                       : strstr(symbol, "_GLOBAL__N") ? 2
                                                                      : 3,
                                       0};
        culi_enter(module, name);
    }
    return cudaSuccess;
}
