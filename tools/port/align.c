#include "align.h"
#include "directives.h"
#include "edits.h"
#include "lex.h"
#include "match.h"

enum { TAB_WIDTH = 8, SLACK = 2 }; /* a line that was aligned by hand may be off by SLACK columns */

struct aligner {
    struct file *file;
    size_t sorted;       /* the edits from here on are the aligner's own */
    uint32_t moved_line; /* where the latest line that it moved starts, */
    int moved_by;        /* and by how many columns */
};

static int advance(int column, const char *text, size_t size) {
    for (const char *end = text + size; text < end; text++)
        if (*text == '\n' || *text == '\r')
            column = 0;
        else
            column += *text == '\t' ? TAB_WIDTH - column % TAB_WIDTH : (*text & 0xc0) != 0x80;
    return column;
}

static uint32_t line_start(const struct file *file, uint32_t offset) {
    uint32_t line = line_at(file, offset);
    return line > 1 ? file->lines.items[line - 2] : 0;
}

static int old_column(const struct file *file, uint32_t offset) {
    uint32_t start = line_start(file, offset);
    return advance(0, file->bytes + start, offset - start);
}

static int new_column(const struct aligner *aligner, uint32_t offset) {
    const struct file *file = aligner->file;
    uint32_t done = line_start(file, offset);
    int column = 0, moved = done == aligner->moved_line ? aligner->moved_by : 0;
    size_t low = 0;
    for (size_t high = aligner->sorted; low < high;)
        if (file->edits.items[(low + high) / 2].begin < done)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    for (; low < aligner->sorted && file->edits.items[low].end <= offset; low++) {
        const struct edit *edit = &file->edits.items[low];
        column = advance(column, file->bytes + done, edit->begin - done);
        column = advance(column, edit->text, strlen(edit->text));
        done = edit->end;
    }
    return advance(column, file->bytes + done, offset - done) + moved;
}

/* Where the blanks that end at `end` begin, if they are spaces. */
static uint32_t spaces_before(const struct file *file, uint32_t end) {
    while (end && file->bytes[end - 1] == ' ')
        end--;
    return end;
}

/* The first byte that is no blank, of each line that starts between the tokens. Empty lines do not count. */
static offset_list continuations(const struct file *file, struct range range) {
    offset_list found = {0};
    for (const struct token *token = range.first + 1; token < range.end; token++)
        for (uint32_t line = line_at(file, end_of(file, token - 1)); line < line_of(file, token); line++) {
            uint32_t start = file->lines.items[line - 1];
            start += (uint32_t)strspn(file->bytes + start, " \t");
            if (!strchr("\r\n\\", file->bytes[start]))
                APPEND(found, start);
        }
    return found;
}

/* Lines that stand under a list's first item move with it. Those with a hanging indent stay. */
static void realign_list(struct aligner *aligner, struct range list) {
    struct file *file = aligner->file;
    uint32_t anchor = list.first->begin;
    if (is_empty(list) || line_of(file, list.first - 1) != line_of(file, list.first) ||
        anchor - line_start(file, anchor) > MAX_STEPS)
        return;
    offset_list lines = continuations(file, list);
    int column = old_column(file, anchor), shift = new_column(aligner, anchor) - column;
    EACH (line, lines)
        if (old_column(file, *line) < column - SLACK || *line == line_start(file, *line))
            return;
    EACH (line, lines) {
        uint32_t begin = spaces_before(file, *line);
        int width = (int)(*line - begin), wanted = width + shift > 0 ? width + shift : 0;
        if (begin == *line) /* an edit that covers a byte comes before whatever is inserted after that byte */
            replace(file, begin - 1, *line, wanted ? format("\t%*s", wanted, "") : "\t");
        else
            replace(file, begin, *line, format("%*s", wanted, ""));
        aligner->moved_line = line_start(file, *line);
        aligner->moved_by = wanted - width;
    }
}

/* If spaces put all the backslashes of a macro in one column, they stay in one. */
static void realign_backslashes(const struct aligner *aligner, const struct token *hash) {
    struct file *file = aligner->file;
    offset_list backslashes = {0};
    int column = 0, needed = 0;
    for (const struct token *token = hash + 1; token <= partner(hash); token++)
        for (uint32_t line = line_at(file, end_of(file, token - 1)); line < line_of(file, token); line++) {
            uint32_t at = file->lines.items[line - 1] - 1;
            while (strchr("\r\n", file->bytes[at]))
                at--;
            if (file->bytes[at] != '\\' || file->bytes[at - 1] != ' ' ||
                (column && column != old_column(file, at)))
                return;
            column = old_column(file, at);
            int end = new_column(aligner, spaces_before(file, at));
            needed = end >= needed ? end + 1 : needed;
            APPEND(backslashes, at);
        }
    column = needed > column ? needed : column;
    EACH (at, backslashes) {
        uint32_t begin = spaces_before(file, *at);
        int width = column - new_column(aligner, begin);
        if (width != (int)(*at - begin))
            replace(file, begin, *at, format("%*s", width, ""));
    }
}

void realign(struct file *file) {
    sort_edits(file);
    struct aligner aligner = {file, file->edits.count, 0, 0};
    const struct token *done = file->tokens.items; /* a launch within another moves with that one */
    EACH (launch, file->launches) {
        if (launch->obstacle || launch->first < done)
            continue;
        const struct token *angle = find((struct range){launch->first, launch->open}, "<");
        if (angle)
            realign_list(&aligner, (struct range){angle + 1, launch->open - 1});
        realign_list(&aligner, (struct range){launch->open + 3, launch->close});
        realign_list(&aligner, arguments_of(launch));
        done = arguments_of(launch).end;
    }

    sort_edits(file);
    aligner = (struct aligner){file, file->edits.count, 0, 0};
    const struct definition *macro = NULL;
    EACH (launch, file->launches)
        if (!launch->obstacle && launch->scope->macro && launch->scope->macro != macro) {
            macro = launch->scope->macro;
            realign_backslashes(&aligner, directive_at(file, macro->name)->hash);
        }
    sort_edits(file);
}
