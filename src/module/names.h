/* Reads names and types from mangled symbols and from declarations' text. */
#pragma once
#include "module/records.h"

/* Steps over one part of a mangled name, as "3ops", and gives its text. NULL if there is none. */
CULI_COLD const char *culi_name_part(const char **at, size_t *length) {
    const char *digits = *at + (**at == 'L'), *text = digits + strspn(digits, "0123456789");
    *length = text > digits ? strtoul(digits, NULL, 10) : 0;
    if (!*length || *length > strlen(text))
        return NULL;
    *at = text + *length;
    return text;
}

/* Steps over "_Z" or "_ZN"; NULL if `symbol` is not mangled. */
CULI_COLD const char *culi_name_start(const char *symbol) {
    return strncmp(symbol, "_Z", 2) == 0 ? symbol + 2 + (symbol[2] == 'N') : NULL;
}

/* Adds a pair to a module's names: what the source calls a mangled symbol, and the symbol. The compiler's own
 * names for an anonymous namespace, and for the scope of static variables, are left out. */
CULI_COLD void culi_add_source_name(struct culi_buffer *names, const char *symbol) {
    const char *at = culi_name_start(symbol), *part;
    const size_t start = names->length;
    size_t length = 0;
    while (at && (part = culi_name_part(&at, &length))) {
        if (strncmp(part, "_GLOBAL__N", 10) == 0 || strncmp(part, "_INTERNAL_", 10) == 0)
            continue;
        culi_append(names, "::", names->length > start ? 2 : 0);
        culi_append(names, part, length);
        at = symbol[2] == 'N' ? at : NULL;
    }
    if (names->length > start) {
        culi_append(names, "", 1);
        culi_append(names, symbol, strlen(symbol) + 1);
    }
}

/* The symbol of a variable in a namespace, unless it is static. */
CULI_COLD void culi_mangle(struct culi_buffer *symbol, const char *name) {
    char digits[24];
    culi_append(symbol, "_ZN", 3);
    for (size_t length; *name; name += length + strspn(name + length, ":")) {
        length = strcspn(name, ":");
        culi_append(symbol, digits, (size_t)snprintf(digits, sizeof digits, "%zu", length));
        culi_append(symbol, name, length);
    }
    culi_append(symbol, "E", 1);
}

/* An image records only sizes, but a mangled symbol also spells the types. This reads their kinds as far as
 * they are plain: numbers, named types and pointers to those. The rest stay BYTES. */
CULI_COLD void culi_read_kinds(const struct culi_entry *entry) {
    const char *at = culi_name_start(entry->symbol);
    size_t length = 0;
    if (!at || !culi_name_part(&at, &length))
        return;
    if (entry->symbol[2] == 'N') {
        while (culi_name_part(&at, &length))
            continue;
        if (*at++ != 'E')
            return;
    }
    for (size_t i = 0; i < entry->kernel.signature.count; i++) {
        const int pointer = *at == 'P';
        at += (size_t)pointer + strspn(at + pointer, "KVr");
        const int deeper = *at == 'P';
        at += strspn(at, "PKVr");
        const char letter = *at;
        if (letter && strchr("vbcahstijlmxyfd", letter))
            at++;
        else if (letter == 'S' && at[strspn(at, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_')
            at = strchr(at, '_') + 1; /* a type that came before */
        else if (!culi_name_part(&at, &length))
            return;
        const size_t size = strchr("st", letter)    ? 2
                            : strchr("ijf", letter) ? 4
                            : strchr("lm", letter)  ? sizeof(long)
                            : strchr("xyd", letter) ? 8
                                                    : 0;
        const unsigned kind = strchr("fd", letter)     ? CULI_FLOATING
                              : strchr("silx", letter) ? CULI_SIGNED
                                                       : CULI_UNSIGNED;
        entry->parameters[i].type =
            (size && !deeper ? (unsigned)size + kind : 0) + (pointer ? CULI_POINTER : 0);
    }
}

/* Whether a parameter's text spells out a pointer. C has no other way to tell one to a struct. */
CULI_COLD int culi_spells_pointer(const char *at, const char *end) {
    at += strcspn(at, "*(<");
    return at < end && *at == '*';
}
