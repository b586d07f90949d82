#include "edits.h"
#include "lex.h"

#include <stdlib.h>

void replace(struct file *file, uint32_t begin, uint32_t end, const char *text) {
    if (!*text && file->edits.count && LAST(file->edits)->end == begin && LAST(file->edits)->begin < begin)
        LAST(file->edits)->end = end;
    else if (*text || begin < end) {
        struct edit edit = {begin, end, text, file->edits.count};
        APPEND(file->edits, edit);
    }
}

void insert(struct file *file, uint32_t at, const char *text) {
    for (const char *line_end; (line_end = strchr(text, '\n')); text = line_end + 1)
        replace(file, at, at, format("%s%s", pool_copy(text, (size_t)(line_end - text)), file->line_end));
    replace(file, at, at, text);
}

void insert_lines_after(struct file *file, const struct token *token, const char *lines) {
    if (line_after(file, token))
        insert(file, line_after(file, token), format("%s\n", lines));
    else if (token + 1 == LAST(file->tokens)) /* the file ends without a line end, and still will */
        insert(file, file->size, format("\n%s", lines));
    else
        insert(file, end_of(file, token), format("\n%s\n", lines));
}

static int by_position(const void *left, const void *right) {
    const struct edit *a = left, *b = right;
    if (a->begin != b->begin || a->end != b->end)
        return (a->begin != b->begin ? a->begin < b->begin : a->end < b->end) ? -1 : 1;
    return a->order < b->order ? -1 : a->order > b->order;
}

void sort_edits(struct file *file) {
    qsort(file->edits.items, file->edits.count, sizeof(struct edit), by_position);
}

void print_edited(const struct file *file, FILE *out) {
    uint32_t done = 0;
    EACH (edit, file->edits) {
        fwrite(file->bytes + done, 1, edit->begin - done, out);
        fputs(edit->text, out);
        done = edit->end;
    }
    fputs(file->bytes + done, out);
}
