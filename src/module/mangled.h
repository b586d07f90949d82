/* Reads symbols as the Itanium C++ ABI mangles them: `void ops::add(const float *, const float *)` is
 * _ZN3ops3addEPKfS1_. A type that came before is a number, as S1_ is, so each type's place is noted on the
 * way. At what a kernel for C hardly has, such as a lambda or a decltype, the reader gives up. */
#pragma once
#include "module/module.h"

#define CULI_DIGITS "0123456789"
enum { CULI_MAX_SEEN = 256, CULI_MAX_ARGUMENTS = 128 };

struct culi_reader {
    const char *at;                            /* NULL once it has given up */
    const char *seen[CULI_MAX_SEEN];           /* what S_, S0_, S1_ and so on stand for */
    const char *arguments[CULI_MAX_ARGUMENTS]; /* and T_, T0_, T1_; a kernel's one pack comes last */
    size_t seen_count, argument_count, pack, depth;
};

/* Steps over one identifier, as "3ops", and gives its text. NULL if there is none. */
CULI_COLD const char *culi_identifier(const char **at, size_t *length) {
    const char *digits = *at + (**at == 'L'), *text = digits + strspn(digits, CULI_DIGITS);
    *length = text > digits ? strtoul(digits, NULL, 10) : 0;
    *at = *length && *length <= strlen(text) ? text + *length : NULL;
    return *at ? text : NULL;
}

/* Steps over the S_ or T0_ at `*at`, and gives its index; or stays, and gives SIZE_MAX. */
CULI_COLD size_t culi_index(const char **at, char letter) {
    const char *digits = *at + 1;
    const size_t length = **at == letter ? strspn(digits, CULI_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ") : 0;
    if (**at != letter || digits[length] != '_')
        return SIZE_MAX;
    *at = digits + length + 1;
    return length ? (size_t)strtoul(digits, NULL, letter == 'S' ? 36 : 10) % INT_MAX + 1 : 0;
}

/* Steps over the first of the blank-separated `words` that comes next, if one does. */
CULI_COLD int culi_take(struct culi_reader *reader, const char *words) {
    for (const char *end = words; reader->at && *end; words = end + 1) {
        end = words + strcspn(words, " ");
        if (strncmp(reader->at, words, (size_t)(end - words)) == 0) {
            reader->at += end - words;
            return 1;
        }
    }
    return 0;
}

CULI_COLD void culi_see(struct culi_reader *reader, const char *type) {
    if (reader->seen_count < CULI_MAX_SEEN)
        reader->seen[reader->seen_count++] = type;
}

CULI_COLD void culi_skip_type(struct culi_reader *reader);

/* Steps over types, or a template's arguments, and the E that ends them. The kernel's own are kept. */
CULI_COLD void culi_skip_list(struct culi_reader *reader, int keeps) {
    while (reader->at && !culi_take(reader, "E"))
        if (keeps && reader->pack == SIZE_MAX && culi_take(reader, "J")) {
            reader->pack = reader->argument_count;
            culi_skip_list(reader, keeps);
            reader->at = reader->at && *reader->at == 'E' ? reader->at : NULL;
        } else {
            if (keeps && reader->argument_count < CULI_MAX_ARGUMENTS)
                reader->arguments[reader->argument_count++] = reader->at;
            culi_skip_type(reader);
        }
}

/* Each start of a name counts as seen, and so does the whole if it is a type's. Returns whether it ends in a
 * template's arguments. */
CULI_COLD int culi_skip_name(struct culi_reader *reader, int is_type) {
    const int nested = culi_take(reader, "N");
    int is_template = 0;
    (void)culi_take(reader, "St");
    for (int more = 1; more && reader->at;) {
        const char *part = reader->at;
        size_t length;
        const int is_old = culi_take(reader, "Sa Sb Ss") || culi_index(&reader->at, 'S') != SIZE_MAX;
        is_template = !is_old && culi_take(reader, "I");
        if (is_template)
            culi_skip_list(reader, !reader->depth);
        else if (!is_old && culi_index(&reader->at, 'T') == SIZE_MAX)
            while (culi_identifier(&reader->at, &length) && culi_take(reader, "B")) /* an ABI tag */
                continue;
        more = nested ? !culi_take(reader, "E") : reader->at && *reader->at == 'I';
        if (!is_old && (more || is_type))
            culi_see(reader, nested && *part != 'T' ? "N" : part);
    }
    return is_template;
}

/* Steps over operators and their operands, such as N + 1 or is_real<T>::value, and the `end`. */
CULI_COLD void culi_skip_expression(struct culi_reader *reader, const char *end) {
    for (size_t length; reader->at && !culi_take(reader, end);)
        if (*reader->at == 'L' || culi_take(reader, "st"))
            culi_skip_type(reader);
        else if (culi_take(reader, "I"))
            culi_skip_list(reader, 0);
        else if (culi_take(reader, "sr"))
            culi_skip_expression(reader, "E");
        else if (culi_index(&reader->at, 'T') == SIZE_MAX &&
                 !culi_take(reader, "aa ad an dv eq ge gt le ls lt mi ml ne ng nt oo or pl qu rm rs"))
            (void)culi_identifier(&reader->at, &length);
}

/* Or any other argument of a template. */
CULI_COLD void culi_skip_type(struct culi_reader *reader) {
    const char *start = reader->at;
    if (!start || ++reader->depth > 100) {
        reader->at = NULL;
    } else if (culi_take(reader, "F KF")) {
        culi_skip_list(reader, 0);
        culi_see(reader, start);
    } else if (culi_take(reader, "P R O Dp rVK rV rK VK r V K M A")) {
        if (*start == 'M')
            culi_skip_type(reader);
        else if (*start == 'A' && !strchr("Tadmpls", *reader->at))
            reader->at = strchr(start, '_') ? strchr(start, '_') + 1 : NULL;
        else if (*start == 'A')
            culi_skip_expression(reader, "_");
        culi_skip_type(reader);
        culi_see(reader, start);
    } else if (culi_take(reader, "L_Z")) {
        (void)culi_skip_name(reader, 0);
        culi_skip_list(reader, 0);
    } else if (culi_take(reader, "L")) {
        culi_skip_type(reader);
        reader->at = reader->at && strchr(reader->at, 'E') ? strchr(reader->at, 'E') + 1 : NULL;
    } else if (culi_take(reader, "X")) {
        culi_skip_expression(reader, "E");
    } else if (culi_take(reader, "J")) {
        culi_skip_list(reader, 0);
    } else if (!culi_take(reader, "a b c d e f g h i j l m n o s t v w x y z Di Dn Ds Du")) {
        (void)culi_skip_name(reader, 1);
    }
    reader->depth--;
}

/* What the S_ or T_ at `at` stands for, or else `at`. Of a pack, that is one `element`. */
CULI_COLD const char *culi_stands_for(const struct culi_reader *reader, const char *at, size_t element) {
    const char *end = at;
    const size_t seen = culi_index(&end, 'S'), argument = end == at ? culi_index(&end, 'T') : SIZE_MAX;
    const size_t index = argument + (argument == reader->pack ? element : 0);
    if (end == at || *end == 'I')
        return at;
    return seen < reader->seen_count                                ? reader->seen[seen]
           : argument != SIZE_MAX && index < reader->argument_count ? reader->arguments[index]
                                                                    : "N";
}

/* The code of a type. A name may be a template's typedef, so in a template it clears `*is_sure`. */
CULI_COLD unsigned culi_type_at(const struct culi_reader *reader, const char *at, size_t element,
                                int *is_sure) {
    static const char letters[] = "fdacsilxnbhtjmyo";
    static const unsigned char sizes[] = {4, 8, 1, 1, 2, 4, sizeof(long), 8, 16, 1, 1, 2, 4, sizeof(long),
                                          8, 16};
    int pointers = 0;
    for (int steps = 0; steps < 100; steps++) { /* only a damaged symbol goes round */
        pointers += *at == 'P';
        at = *at && strchr("PrVK", *at) ? at + 1 : culi_stands_for(reader, at, element);
    }
    const char *letter = *at && pointers < 2 ? strchr(letters, *at) : NULL;
    const size_t i = letter ? (size_t)(letter - letters) : 0;
    const unsigned kind = i < 2 ? CULI_FLOATING : i < 9 ? CULI_SIGNED : CULI_UNSIGNED;
    const int is_half =
        pointers < 2 && (strncmp(at, "6__half", 7) == 0 || strncmp(at, "13__nv_bfloat16", 15) == 0);
    *is_sure &= *at != 'N' || !reader->argument_count;
    return (letter ? sizes[i] + kind : is_half ? 2 : 0) + (pointers ? CULI_POINTER : 0);
}

/* Gives an entry's parameters the types that `symbol` spells. */
CULI_COLD void culi_read_types(struct culi_entry *entry, const char *symbol) {
    struct culi_reader reader = {symbol, {NULL}, {NULL}, 0, 0, SIZE_MAX, 0};
    const size_t count = entry->kernel.signature.count;
    size_t done = 0;
    if (!culi_take(&reader, "_Z"))
        reader.at = NULL;
    if (culi_skip_name(&reader, 0))
        culi_skip_type(&reader); /* a template's return type */
    entry->has_types = 1;
    for (const char *type = reader.at; culi_skip_type(&reader), reader.at; type = reader.at) {
        const char *whole = *type == 'S' ? culi_stands_for(&reader, type, 0) : type;
        const int expands = reader.pack != SIZE_MAX && strncmp(whole, "Dp", 2) == 0;
        for (size_t i = 0; i < (expands ? reader.argument_count - reader.pack : 1) && done < count; i++)
            entry->parameters[done++].type =
                culi_type_at(&reader, expands ? whole + 2 : type, i, &entry->has_types);
    }
    entry->has_types &= done == count;
}
