#include "lex.h"

#include <ctype.h>

static bool is_one_of(char c, const char *set) { return c && strchr(set, c); }

static bool is_no_break_space(const char *at) { return at[0] == '\xc2' && at[1] == '\xa0'; }

static bool is_letter(const char *at) {
    return *at & 0x80 ? !is_no_break_space(at) : isalnum((unsigned char)*at) || *at == '_' || *at == '$';
}

static size_t line_end_size(const char *at) { return *at == '\r' ? 1U + (at[1] == '\n') : *at == '\n'; }

/* Passes over each backslash at the end of a line, with that line end. */
static const char *unspliced(const char *at) {
    for (const char *end; *at == '\\' && line_end_size(end = at + 1 + strspn(at + 1, " \t"));)
        at = end + line_end_size(end);
    return at;
}

static const char *after(const char *at) { return unspliced(at + 1); }

/* Passes over blanks and comments, up to a token, a line end, or a comment that is never closed. */
static const char *past_blanks(const char *at) {
    for (;; at++) {
        at = unspliced(at);
        if (*at == '/' && *after(at) == '/') {
            while (*at && !line_end_size(at))
                at = after(at);
            return at;
        }
        if (*at == '/' && *after(at) == '*') {
            const char *star = strchr(after(at) + 1, '*');
            while (star && *after(star) != '/')
                star = strchr(star + 1, '*');
            if (!star)
                return at;
            at = after(star);
        } else if (is_no_break_space(at)) {
            at++;
        } else if (*at != ' ' && *at != '\t' && *at != '\f' && *at != '\v' && *at != '\x1a') {
            return at;
        }
    }
}

/* Each of these returns the last byte of the token at `at`. A lone quote, as in prose, ends with its line. */
static const char *scan_quoted(const char *at) {
    const char quote = *at;
    for (bool escaped = false; *after(at) && !line_end_size(after(at)); escaped = !escaped && *at == '\\') {
        at = after(at);
        if (*at == quote && !escaped)
            break;
    }
    return at;
}

static const char *scan_number(const char *at) {
    for (const char *next;; at = next) {
        next = after(at);
        if (!is_letter(next) && *next != '.' && !(*next == '\'' && is_letter(after(next))) &&
            !(is_one_of(*next, "+-") && is_one_of(*at, "eEpP")))
            return at;
    }
}

static const char *scan_word(const char *at) {
    while (is_letter(after(at)))
        at = after(at);
    return at;
}

static const char *scan_mark(const char *at) {
    const char *next = after(at);
    if (*at == '.' && *next == '.' && *after(next) == '.')
        return after(next);
    bool two = *next == '=' ? is_one_of(*at, "<>=!+-*/%&|^") : *next == *at && is_one_of(*at, ":#&|+-");
    return two || (*at == '-' && *next == '>') ? next : at;
}

/* NULL if it is never closed. Splices do not count between the quotes. */
static const char *scan_raw(const char *quote) {
    size_t size = 0;
    while (size <= 16 && !strchr("()\\ \t\r\n", quote[size + 1]))
        size++;
    if (size > 16 || quote[size + 1] != '(')
        return scan_quoted(quote);
    for (const char *at = quote + size + 1; (at = strchr(at + 1, ')'));)
        if (strncmp(at + 1, quote + 1, size) == 0 && at[size + 1] == '"')
            return at + size + 1;
    return NULL;
}

static struct symbol *spell(const char *at, const char *last) {
    if (at == last || !memchr(at, '\\', (size_t)(last - at)))
        return intern(at, (size_t)(last - at) + 1);
    struct text text = {0};
    for (; at <= last; at = after(at))
        add_bytes(&text, at, 1);
    return intern(text.bytes, text.size);
}

static void push(struct file *file, const char *at, unsigned kind, uint32_t value, bool spaced) {
    unsigned begin = (unsigned)(at - file->bytes);
    APPEND(file->tokens,
           (struct token){begin & 0x7ffffff, kind & 15, spaced, kind < INERT ? 0 : (int32_t)value});
}

/* Returns the byte after the token. */
static const char *read_token(struct file *file, const char *at, bool starts_line, bool spaced) {
    bool number = isdigit((unsigned char)*(*at == '.' ? after(at) : at)), quote = *at == '"' || *at == '\'';
    unsigned kind = number || quote ? LITERAL : is_letter(at) ? NAME : MARK;
    const char *last = (number         ? scan_number
                        : quote        ? scan_quoted
                        : kind == NAME ? scan_word
                                       : scan_mark)(at);
    if (kind == NAME && *after(last) == '"' && among(spell(at, last)->text, "R LR uR UR u8R")) {
        kind = LITERAL;
        last = scan_raw(after(last));
    }
    const char *problem = !last                             ? "this raw string is never closed"
                          : *at == '/' && *after(at) == '*' ? "this comment is never closed"
                          : *at == '\033'                   ? "a terminal's escape code stands in the code"
                                                            : NULL;
    if (problem) {
        fail(file, &(struct token){.begin = (unsigned)(at - file->bytes) & 0x7ffffff}, problem);
        return file->bytes + file->size;
    }
    const struct symbol *symbol = spell(at, last);
    if (symbol->number < INERT && (symbol->number != HASH || starts_line))
        kind = symbol->number;
    push(file, at, symbol->is_keyword ? KEYWORD : kind, symbol->number, spaced);
    return last + 1;
}

void lex(struct file *file) {
    const char *at = file->bytes + strcspn(file->bytes, "\r\n");
    file->line_end = *at ? pool_copy(at, line_end_size(at)) : "\n";
    for (; *at; at += strcspn(at, "\r\n"))
        APPEND(file->lines, (uint32_t)((at += line_end_size(at)) - file->bytes));

    file->top = strncmp(file->bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    push(file, file->bytes, EDGE, symbol_for("")->number, false);
    for (const char *line = file->bytes + file->top; *line; line = at + line_end_size(at)) {
        size_t first = file->tokens.count;
        for (const char *end = line; at = past_blanks(end), *at && !line_end_size(at);)
            end = read_token(file, at, file->tokens.count == first, at != unspliced(end) || end == line);
        if (file->tokens.count > first && file->tokens.items[first].kind == HASH)
            push(file, at, EDGE, 0, true);
        if (file->tokens.count == 1 && line + strspn(line, " \t") == at)
            file->top = (uint32_t)(at + line_end_size(at) - file->bytes);
    }
    push(file, file->bytes + file->size, EDGE, 0, true);
}

uint32_t end_of(const struct file *file, const struct token *token) {
    const char *end = file->bytes + token->begin;
    for (const char *text = text_of(token); *text; text++)
        end = unspliced(end) + 1;
    return (uint32_t)(end - file->bytes);
}

uint32_t line_after(const struct file *file, const struct token *token) {
    const char *at = past_blanks(file->bytes + end_of(file, token));
    return line_end_size(at) ? (uint32_t)(at + line_end_size(at) - file->bytes) : 0;
}
