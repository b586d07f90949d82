#include "diff.h"
#include "paths.h"

enum { CONTEXT = 3 };

/* The start of the line that is `count` before the one with `at`. */
static const char *lines_back(const struct file *file, const char *at, int count) {
    while (at > file->bytes && (at[-1] != '\n' || count-- > 0))
        at--;
    return at;
}

static const char *lines_on(const char *at, int count) {
    while (*at && count > 0)
        count -= *at++ == '\n';
    return at;
}

/* Returns how many there are. Without a hunk, it only counts. */
static size_t add_lines(struct text *hunk, const char *mark, const char *at, const char *end) {
    size_t count = 0;
    for (const char *next; at < end; at = next, count++) {
        next = lines_on(at, 1);
        if (hunk) {
            add(hunk, mark);
            add_bytes(hunk, at, (size_t)(next - at));
            add(hunk, next[-1] == '\n' ? "" : "\n\\ No newline at end of file\n");
        }
    }
    return count;
}

/* Takes the edits on a run of lines that starts at `at`, and gives their new text. Returns the run's end. */
static const char *take_run(const struct file *file, const struct edit **edit, const char *at,
                            struct text *new) {
    const char *end = at, *reach = at;
    for (new->size = 0;
         *edit <= LAST(file->edits) && (!new->size || file->bytes + (*edit)->begin < reach || !*reach);
         ++*edit) {
        add_bytes(new, at, (size_t)(file->bytes + (*edit)->begin - at));
        add(new, (*edit)->text);
        at = file->bytes + (*edit)->end;
        if (at < end)
            continue;
        bool whole_lines = lines_back(file, at, 0) == at && new->size && new->bytes[new->size - 1] == '\n';
        end = whole_lines ? at : lines_on(at, 1);
        reach = lines_on(end, 1);
    }
    add_bytes(new, at, (size_t)(end - at));
    return end;
}

void print_diff(const struct file *file, FILE *out) {
    const char *tab = strchr(file->name, ' ') ? "\t" : ""; /* marks where such a name ends */
    fprintf(out, "--- %s%s\n+++ %s%s\n", file->is_new ? "/dev/null" : quoted(format("a/%s", file->name)), tab,
            quoted(format("b/%s", file->name)), tab);
    struct text hunk = {0}, run = {0};
    const char *at = file->bytes;
    size_t old_line = 1, new_line = 1;
    for (const struct edit *edit = file->edits.items; edit <= LAST(file->edits); hunk.size = 0) {
        const char *start = lines_back(file, file->bytes + edit->begin, CONTEXT);
        size_t passed = add_lines(NULL, "", at, start), kept = 0, removed = 0, added = 0;
        at = start;
        do {
            start = lines_back(file, file->bytes + edit->begin, 0);
            kept += add_lines(&hunk, " ", at, start);
            at = take_run(file, &edit, start, &run);
            removed += add_lines(&hunk, "-", start, at);
            added += add_lines(&hunk, "+", run.bytes, run.bytes + run.size);
        } while (edit <= LAST(file->edits) &&
                 lines_back(file, file->bytes + edit->begin, CONTEXT) <= lines_on(at, CONTEXT));
        kept += add_lines(&hunk, " ", at, lines_on(at, CONTEXT));
        at = lines_on(at, CONTEXT);
        fprintf(out, "@@ -%zu,%zu +%zu,%zu @@\n%s", old_line + passed - !file->size, kept + removed,
                new_line + passed, kept + added, hunk.bytes);
        old_line += passed + kept + removed;
        new_line += passed + kept + added;
    }
}
