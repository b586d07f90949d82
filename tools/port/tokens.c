/* Ways to get about in a file's tokens. */
#include "port.h"

bool among(const char *text, const char *words) {
    size_t size = strlen(text);
    for (const char *at = words; size && (at = strstr(at, text)); at++)
        if ((at == words || at[-1] == ' ') && (at[size] == ' ' || !at[size]))
            return true;
    return false;
}

bool is_any(const struct token *token, const char *words) { return among(token->symbol->text, words); }

bool is_opener(const struct token *token) { return is(token, "(") || is(token, "[") || is(token, "{"); }

bool is_closer(const struct token *token) { return is(token, ")") || is(token, "]") || is(token, "}"); }

bool is_type_keyword(const struct token *token) {
    return is_any(token, "void bool char short int long signed unsigned float double");
}

bool is_directive(const struct directive *directive, const char *words) {
    return is_any(directive->hash + 1, words);
}

const struct token *skip(const struct token *token) {
    return (token->partner && token->partner > token ? token->partner : token) + 1;
}

const struct token *skip_back(const struct token *token) {
    return (token->partner && token->partner < token ? token->partner : token) - 1;
}

const struct token *code_before(const struct token *token) {
    const struct token *before = token - 1;
    return before->kind == TOKEN_EDGE ? before->directive->previous : before;
}

const struct token *head_of(const struct token *token) {
    const struct token *before = token - 1;
    for (int steps = 0; steps < MAX_STEPS; steps++, before = skip_back(before)) {
        bool ends_directive = before->kind == TOKEN_EDGE && before->partner;
        if (!ends_directive && (!is_code(before) || is_opener(before) || is(before, ";") || is(before, "}")))
            break;
    }
    return before + 1;
}

static bool is_shift(const struct token *angle) {
    return (is(angle + 1, "<") && angle[1].begin == angle->end) ||
           (is(angle - 1, "<") && angle[-1].end == angle->begin);
}

static int angle_step(const struct token *token) {
    return is(token, ">") ? -1 : is(token, "<") && !is_shift(token);
}

const struct token *closing_angle(const struct token *open) {
    const struct token *token = open + 1;
    for (int depth = 1, steps = 0; steps < MAX_STEPS; steps++, token = skip(token)) {
        if (!is_code(token) || is_closer(token) || is(token, ";"))
            break;
        depth += angle_step(token);
        if (depth == 0)
            return token;
    }
    return NULL;
}

const struct token *opening_angle(const struct token *close) {
    const struct token *token = close - 1;
    for (int depth = -1, steps = 0; steps < MAX_STEPS; steps++, token = skip_back(token)) {
        if (!is_code(token) || is_opener(token) || is(token, ";"))
            break;
        depth += angle_step(token);
        if (depth == 0)
            return token;
    }
    return NULL;
}

struct range inside(const struct token *open) {
    const struct token *close = is(open, "<") ? closing_angle(open) : open->partner;
    return (struct range){open + 1, close ? close : open + 1};
}

struct range take_item(struct range *list, bool angles) {
    struct range item = {list->first, list->first};
    while (item.end < list->end && !is(item.end, ",")) {
        const struct token *close = angles && angle_step(item.end) > 0 ? closing_angle(item.end) : NULL;
        item.end = close && close < list->end ? close + 1 : skip(item.end);
    }
    if (item.end > list->end)
        item.end = list->end;
    list->first = item.end < list->end ? item.end + 1 : list->end;
    return item;
}

size_t count_items(struct range list, bool angles) {
    size_t count = 0;
    for (; !is_empty(list); count++)
        take_item(&list, angles);
    return count;
}

const struct token *find(struct range range, const char *words) {
    for (const struct token *token = range.first; token < range.end; token = skip(token))
        if (is_any(token, words))
            return token;
    return NULL;
}

bool is_pragma_once(const struct directive *directive) {
    return is_directive(directive, "pragma") && is(directive->hash + 2, "once");
}

bool mentions(struct range range, const struct symbol *name) {
    for (const struct token *token = range.first; token < range.end; token++)
        if (token->symbol == name)
            return true;
    return false;
}
