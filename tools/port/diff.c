/* Prints a file's edits as a unified diff. They say where the changes are, so nothing is searched for. */
#include "port.h"

enum { CONTEXT = 3 };

/* Line i runs from starts[i] to starts[i + 1]. As in Git, only LF ends a line. */
struct lines {
    const char *bytes;
    LIST(size_t) starts;
    size_t count, cursor;
};

/* Lines [begin, end) on each side. */
struct change {
    size_t old_begin, old_end, new_begin, new_end;
};
typedef LIST(struct change) change_list;

static struct lines split(const char *bytes, size_t size) {
    struct lines lines = {.bytes = bytes};
    for (size_t at = 0; at < size; at += strcspn(bytes + at, "\n") + 1)
        APPEND(lines.starts, at);
    lines.count = lines.starts.count;
    APPEND(lines.starts, size);
    return lines;
}

/* The line that holds `offset`, or the count at the end of the text. Offsets must not decrease. */
static size_t line_at(struct lines *lines, size_t offset) {
    while (lines->cursor < lines->count && lines->starts.items[lines->cursor + 1] <= offset)
        lines->cursor++;
    return lines->cursor;
}

static size_t line_size(const struct lines *lines, size_t line) {
    return lines->starts.items[line + 1] - lines->starts.items[line];
}

static bool same_line(const struct lines *old, size_t i, const struct lines *new, size_t j) {
    return line_size(old, i) == line_size(new, j) &&
           memcmp(old->bytes + old->starts.items[i], new->bytes + new->starts.items[j], line_size(old, i)) ==
               0;
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static change_list find_changes(const struct file *file, struct lines *old, struct lines *new) {
    change_list changes = {0};
    size_t added = 0, removed = 0, last_line = old->count ? old->count - 1 : 0;
    for (const struct edit *edit = file->edits.items, *end = edit + file->edits.count; edit < end;) {
        struct change change = {.old_begin = least(line_at(old, edit->begin), last_line)};
        change.new_begin = line_at(new, old->starts.items[change.old_begin] + added - removed);
        do { /* take in every edit on these lines or the next */
            change.old_end = least(line_at(old, edit->end) + 1, old->count);
            added += strlen(edit->text);
            removed += edit->end - edit->begin;
            edit++;
        } while (edit < end && line_at(old, edit->begin) <= change.old_end);
        change.new_end = line_at(new, old->starts.items[change.old_end] + added - removed);

        while (change.old_begin < change.old_end && change.new_begin < change.new_end) {
            if (same_line(old, change.old_end - 1, new, change.new_end - 1))
                change.old_end--, change.new_end--;
            else if (same_line(old, change.old_begin, new, change.new_begin))
                change.old_begin++, change.new_begin++;
            else
                break;
        }
        APPEND(changes, change);
    }
    return changes;
}

static void print_lines(FILE *out, char mark, const struct lines *lines, size_t begin, size_t end) {
    for (size_t line = begin; line < end; line++) {
        fputc(mark, out);
        fwrite(lines->bytes + lines->starts.items[line], 1, line_size(lines, line), out);
        if (lines->bytes[lines->starts.items[line + 1] - 1] != '\n')
            fputs("\n\\ No newline at end of file\n", out);
    }
}

static void print_hunk(FILE *out, const struct change *first, const struct change *last,
                       const struct lines *old, const struct lines *new) {
    size_t before = least(first->old_begin, CONTEXT), after = least(old->count - last->old_end, CONTEXT);
    size_t old_count = before + last->old_end - first->old_begin + after;
    fprintf(out, "@@ -%zu,%zu +%zu,%zu @@\n", first->old_begin - before + (old_count > 0), old_count,
            first->new_begin - before + 1, before + last->new_end - first->new_begin + after);
    size_t done = first->old_begin - before;
    for (const struct change *change = first; change <= last; done = change++->old_end) {
        print_lines(out, ' ', old, done, change->old_begin);
        print_lines(out, '-', old, change->old_begin, change->old_end);
        print_lines(out, '+', new, change->new_begin, change->new_end);
    }
    print_lines(out, ' ', old, done, done + after);
}

void print_diff(struct file *file, FILE *out) {
    struct text text = edited(file);
    struct lines old = split(file->bytes, file->size), new = split(text.bytes, text.size);
    change_list changes = find_changes(file, &old, &new);

    const char *tab = strchr(file->name, ' ') ? "\t" : ""; /* marks where such a name ends */
    fprintf(out, "--- %s%s\n+++ %s%s\n", file->is_new ? "/dev/null" : quoted(format("a/%s", file->name)), tab,
            quoted(format("b/%s", file->name)), tab);
    for (size_t first = 0, last = 0; first < changes.count; first = ++last) {
        while (last + 1 < changes.count &&
               changes.items[last + 1].old_begin <= changes.items[last].old_end + CONTEXT + CONTEXT)
            last++;
        print_hunk(out, &changes.items[first], &changes.items[last], &old, &new);
    }
}
