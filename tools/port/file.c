#include "file.h"
#include "paths.h"

#include <stdio.h>

bool failed;

static size_t count_up_to(offset_list offsets, uint32_t offset) {
    size_t low = 0;
    for (size_t high = offsets.count; low < high;)
        if (offsets.items[(low + high) / 2] <= offset)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low;
}

struct directive *directive_at(const struct file *file, const struct token *token) {
    return file->directives.items[count_up_to(file->directive_starts, token->begin)];
}

uint32_t line_at(const struct file *file, uint32_t offset) {
    return (uint32_t)count_up_to(file->lines, offset) + 1;
}

uint32_t line_of(const struct file *file, const struct token *token) { return line_at(file, token->begin); }

const char *place_of(const struct file *file, const struct token *token) {
    return token ? format("%s:%u", quoted(file->name), line_of(file, token)) : quoted(file->name);
}

void note(const struct file *file, const struct token *token, const char *message) {
    fprintf(stderr, "%s: %s\n", place_of(file, token), message);
}

bool fail(const struct file *file, const struct token *token, const char *message) {
    note(file, token, format(file->wanted ? "error: %s" : "note: not read: %s", message));
    failed |= file->wanted;
    return false;
}
