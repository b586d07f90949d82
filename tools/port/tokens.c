#include "tokens.h"

const struct token *partner(const struct token *token) {
    return token->kind < INERT && token->value ? token + token->value : NULL;
}

const struct token *skip(const struct token *token) {
    return token + (token->kind < INERT && token->value > 0 ? token->value : 0) + 1;
}

static const struct token *skip_back(const struct token *token) {
    return token + (token->kind < INERT && token->value < 0 ? token->value : 0) - 1;
}

const struct token *head_of(const struct token *token) {
    const struct token *before = token - 1;
    for (int steps = 0; steps < MAX_STEPS; steps++, before = skip_back(before)) {
        bool ends_directive = before->kind == EDGE && partner(before);
        if (!ends_directive && (!is_code(before) || is_opener(before) || is(before, ";") || is(before, "}")))
            break;
    }
    return before + 1;
}

static int angle_step(const struct token *token) {
    if (!is(token, "<"))
        return -is(token, ">");
    return !(is(token + 1, "<") && !token[1].spaced) && !(is(token - 1, "<") && !token->spaced); /* a shift */
}

const struct token *other_angle(const struct token *angle) {
    bool onward = is(angle, "<");
    const struct token *token = angle;
    for (int depth = angle_step(angle), steps = 0; depth; depth += angle_step(token)) {
        token = onward ? skip(token) : skip_back(token);
        if (++steps > MAX_STEPS || !is_code(token) || (onward ? is_closer : is_opener)(token) ||
            is(token, ";"))
            return NULL;
    }
    return token == angle ? NULL : token;
}

struct range inside(const struct token *open) {
    return (struct range){open + 1, is_opener(open) && partner(open) ? partner(open) : open + 1};
}

struct range take_item(struct range *list) {
    const struct token *first = list->first, *end = first;
    while (end < list->end && !is(end, ","))
        end = is(end, "<") && other_angle(end) ? other_angle(end) : skip(end);
    list->first = end < list->end ? end + 1 : list->end;
    return (struct range){first, end < list->end ? end : list->end};
}

const struct token *find(struct range range, const char *words) {
    for (const struct token *token = range.first; token < range.end; token = skip(token))
        if (is_any(token, words))
            return token;
    return NULL;
}

bool mentions(struct range range, const struct symbol *name) {
    while (!is_empty(range) && symbol_of(range.first) != name)
        range.first++;
    return !is_empty(range);
}
