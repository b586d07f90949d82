/* Changes to a file are kept as a list of edits to its bytes, so that all other bytes stay. */
#include "port.h"

#include <stdlib.h>

void replace(struct file *file, uint32_t begin, uint32_t end, const char *text) {
    struct text native = {0};
    for (const char *line_end; (line_end = strchr(text, '\n')); text = line_end + 1) {
        add_bytes(&native, text, (size_t)(line_end - text));
        add(&native, file->line_end);
    }
    if (native.bytes)
        add(&native, text);
    struct edit edit = {begin, end, native.bytes ? native.bytes : text, file->edits.count};
    APPEND(file->edits, edit);
}

void insert_lines_after(struct file *file, const struct token *token, const char *lines) {
    if (token->next_line) {
        replace(file, token->next_line, token->next_line, format("%s\n", lines));
    } else { /* code follows on the line, or the file ends without a line end, and still will */
        bool last = token + 2 == file->tokens.items + file->tokens.count;
        uint32_t at = last ? file->size : token->end;
        replace(file, at, at, format(last ? "\n%s" : "\n%s\n", lines));
    }
}

static int by_position(const void *left, const void *right) {
    const struct edit *a = left, *b = right;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return a->order < b->order ? -1 : a->order > b->order;
}

struct text edited(struct file *file) {
    if (file->edits.count)
        qsort(file->edits.items, file->edits.count, sizeof *file->edits.items, by_position);
    struct text text = {0};
    uint32_t done = 0;
    EACH (edit, file->edits) {
        add_bytes(&text, file->bytes + done, edit->begin - done);
        add(&text, edit->text);
        done = edit->end;
    }
    add_bytes(&text, file->bytes + done, file->size - done);
    return text;
}
