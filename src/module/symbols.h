/* Reads a kernel's name and its parameters' types from its symbol.
 *
 * libstdc++'s __cxa_demangle turns a symbol into a declaration:
 *
 *     _ZN3ops4fillIfLi3EEEvPT_PKd      void ops::fill<float, 3>(float*, double const*)
 *
 * That is taken apart from its end, since a template's return type can be any expression. The library is
 * loaded at the first symbol that needs it, so a program need not link it. */
#pragma once
#include "module/records.h"
#include "module/text.h"

#define CULI_DEMANGLER_LIBRARY "libstdc++.so.6"

typedef char *culi_demangler(const char *symbol, char *buffer, size_t *size, int *status);

/* Returns NULL if libstdc++ is not installed. */
CULI_COLD culi_demangler *culi_find_demangler(void) {
    culi_demangler *demangle = NULL;
    (void)culi_from_library((void *)&demangle, CULI_DEMANGLER_LIBRARY, "__cxa_demangle");
    return demangle;
}

CULI_COLD int culi_is_mangled(const char *symbol) { return culi_has_prefix(symbol, "_Z"); }

/* Returns the declaration that a symbol stands for, which the caller frees; or NULL. Anonymous namespaces are
 * left out, as they are in the source. */
CULI_COLD char *culi_demangle(const char *symbol) {
    culi_demangler *demangle = culi_is_mangled(symbol) ? culi_find_demangler() : NULL;
    char *declaration = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
    if (declaration)
        culi_remove_all(declaration, "(anonymous namespace)::");
    return declaration;
}

/* A part of a declaration. */
struct culi_piece {
    const char *start, *end;
};

CULI_COLD int culi_piece_ends_with(struct culi_piece piece, const char *suffix) {
    return culi_has_suffix(piece.start, piece.end, suffix);
}

/* Tells what the character at `at` does to the depth of template arguments, for a reader that goes backwards
 * from `end`. Returns 1 for a `>` that closes such arguments, -1 for a `<` that opens them, and otherwise 0.
 *
 * The demangler writes an operator's operands in parentheses, as in `(1)<<(3)` and `(8)>>(1)`. So a `<` is a
 * bracket only after a name, and a `>` only if no `(` follows. */
CULI_COLD int culi_angle_at(const char *at, const char *end) {
    if (*at == '<')
        return culi_is_name(at[-1]) || at[-1] == ']' ? -1 : 0;
    const char *next = at + strspn(at, ">=");
    return *at == '>' && (next >= end || *next != '(');
}

/* Returns the `(` or `<` that matches the piece's last character, or the piece's start if none does. */
CULI_COLD const char *culi_opening_bracket(struct culi_piece piece) {
    int parentheses = 0, angles = 0;
    for (const char *at = piece.end - 1; at > piece.start; at--) {
        if (*at == ')')
            parentheses++;
        else if (*at == '(')
            parentheses--;
        else if (!parentheses)
            angles += culi_angle_at(at, piece.end);
        if (!parentheses && !angles)
            return at;
    }
    return piece.start;
}

/* Returns what follows the last `separator` that is outside any brackets; or the whole piece. */
CULI_COLD struct culi_piece culi_last_part(struct culi_piece piece, char separator) {
    struct culi_piece rest = piece;
    while (rest.end > rest.start && rest.end[-1] != separator)
        if (rest.end[-1] == ')' || rest.end[-1] == '>')
            rest.end = culi_opening_bracket(rest);
        else
            rest.end--;
    piece.start = rest.end;
    return piece;
}

/* These are the pieces of a declaration such as `void ops::fill<float, 3>(float*)`. */
struct culi_declaration_pieces {
    struct culi_piece name;       /* `ops::fill` */
    struct culi_piece arguments;  /* `<float, 3>`; empty unless it is a template's instance */
    struct culi_piece parameters; /* `float*`; empty for a variable */
};

CULI_COLD struct culi_declaration_pieces culi_take_apart(const char *declaration) {
    struct culi_piece rest = {declaration, declaration + strlen(declaration)};
    struct culi_declaration_pieces pieces = {rest, {rest.end, rest.end}, {rest.end, rest.end}};
    if (culi_piece_ends_with(rest, ")")) {
        pieces.parameters.end = rest.end - 1;
        rest.end = culi_opening_bracket(rest);
        pieces.parameters.start = rest.end + 1;
    }
    pieces.arguments.end = rest.end;
    if (culi_piece_ends_with(rest, ">"))
        rest.end = culi_opening_bracket(rest);
    pieces.arguments.start = rest.end;
    pieces.name = culi_last_part(rest, ' ');
    return pieces;
}

/* Returns the type code of an arithmetic type, such as `unsigned int`, or 0 for any other type.
 * core/base/records.h defines type codes. */
CULI_COLD unsigned culi_code_of_number(struct culi_piece type) {
    static const struct {
        const char *text;
        unsigned code;
    } numbers[] = {
        {"float", 4 + CULI_FLOATING},
        {"double", 8 + CULI_FLOATING},
        {"bool", 1 + CULI_UNSIGNED},
        {"char", 1 + CULI_SIGNED},
        {"signed char", 1 + CULI_SIGNED},
        {"unsigned char", 1 + CULI_UNSIGNED},
        {"short", 2 + CULI_SIGNED},
        {"unsigned short", 2 + CULI_UNSIGNED},
        {"int", 4 + CULI_SIGNED},
        {"unsigned int", 4 + CULI_UNSIGNED},
        {"long", 8 + CULI_SIGNED},
        {"unsigned long", 8 + CULI_UNSIGNED},
        {"long long", 8 + CULI_SIGNED},
        {"unsigned long long", 8 + CULI_UNSIGNED},
        {"__int128", 16 + CULI_SIGNED},
        {"unsigned __int128", 16 + CULI_UNSIGNED},
        {"__half", 2},
        {"__nv_bfloat16", 2},
    };
    const size_t length = (size_t)(type.end - type.start);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (strlen(numbers[i].text) == length && memcmp(numbers[i].text, type.start, length) == 0)
            return numbers[i].code;
    return 0;
}

/* Takes the qualifiers off the end of a type, where the demangler writes them. */
CULI_COLD struct culi_piece culi_unqualified(struct culi_piece type) {
    static const char *const qualifiers[] = {" restrict", " volatile", " const"};
    for (size_t i = 0; i < sizeof qualifiers / sizeof *qualifiers; i++)
        if (culi_piece_ends_with(type, qualifiers[i]))
            type.end -= strlen(qualifiers[i]);
    return type;
}

/* A pointer to a function or an array has its star inside, as in `int (*)(float)` and `int (* const) [3]`.
 * This cuts such a type off before the `)` that follows the star, which gives `int (*` and `int (* const`.
 * The leftmost such `)` outside any template's arguments is taken. Any other type is returned whole. */
CULI_COLD struct culi_piece culi_up_to_declarator(struct culi_piece type) {
    struct culi_piece rest = type;
    while (rest.end > rest.start) {
        const struct culi_piece inside = {rest.start, rest.end - 1};
        if (rest.end[-1] == ')' && culi_piece_ends_with(culi_unqualified(inside), "*"))
            type = inside;
        rest.end = rest.end[-1] == '>' ? culi_opening_bracket(rest) : rest.end - 1;
    }
    return type;
}

/* Returns the type code of a parameter. A pointer to a member, as in `int S::*`, is no pointer. */
CULI_COLD unsigned culi_code_of_type(struct culi_piece parameter) {
    struct culi_piece type = culi_unqualified(culi_up_to_declarator(parameter));
    if (!culi_piece_ends_with(type, "*") || culi_piece_ends_with(type, "::*"))
        return culi_code_of_number(type);
    type.end--;
    return CULI_POINTER + culi_code_of_number(culi_unqualified(type));
}

/* Whether a parameter of a template may be a number in disguise, as `typename T::value_type` and
 * `decltype(T() + 1)` may. */
CULI_COLD int culi_may_hide_type(struct culi_piece type) {
    for (const char *at = type.start; at < type.end; at++)
        if (culi_has_prefix(at, "::") || culi_has_prefix(at, "decltype"))
            return 1;
    return 0;
}

/* Takes the last parameter off a list, and returns it. Where a template's pack is empty, the demangler may
 * leave a comma too many. */
CULI_COLD struct culi_piece culi_take_parameter(struct culi_piece *list) {
    struct culi_piece parameter = culi_last_part(*list, ',');
    list->end = parameter.start;
    while (culi_piece_ends_with(*list, ",") || culi_piece_ends_with(*list, " "))
        list->end--;
    if (*parameter.start == ' ')
        parameter.start++;
    return parameter;
}

/* Gives an entry's parameters the types that `symbol` spells. If it does not spell as many as the driver has
 * counted, the entry stays as it is. */
CULI_COLD void culi_read_types(struct culi_entry *entry, const char *symbol) {
    char *declaration = culi_demangle(symbol);
    if (!declaration)
        return;
    const struct culi_declaration_pieces pieces = culi_take_apart(declaration);
    const int is_template = pieces.arguments.start < pieces.arguments.end;
    struct culi_piece list = pieces.parameters;
    size_t count = 0;
    for (; list.start < list.end; count++)
        (void)culi_take_parameter(&list);
    if (count == entry->kernel.signature.count) {
        entry->has_types = 1;
        list = pieces.parameters;
        for (size_t i = count; i-- > 0;) {
            const struct culi_piece type = culi_take_parameter(&list);
            entry->parameters[i].type = culi_code_of_type(type);
            if (is_template && culi_may_hide_type(type))
                entry->has_types = 0;
        }
    }
    free(declaration);
}
