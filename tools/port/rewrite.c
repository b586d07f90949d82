#include "rewrite.h"
#include "callee.h"
#include "edits.h"
#include "includes.h"
#include "lex.h"

/* Replaces the gap before `token`, unless it holds a comment or a line end. */
static void set_gap(struct file *file, const struct token *token, const char *text) {
    uint32_t begin = end_of(file, token - 1);
    if (begin + strspn(file->bytes + begin, " \t") >= token->begin)
        replace(file, begin, token->begin, text);
}

static void set_tokens(struct file *file, const struct token *first, int count, const char *gap,
                       const char *text) {
    for (const struct token *token = first; token < first + count; token++) {
        set_gap(file, token, token == first ? gap : "");
        replace(file, token->begin, end_of(file, token), token == first ? text : "");
    }
}

void rewrite_launches(struct file *file) {
    const char *bare = needs_long_names() ? " CUDA_LAUNCH_KERNEL(" : " CUDA_LAUNCH(",
               *wrapped = format("%s(", bare);
    EACH(launch, file->launches) {
        if (launch->obstacle)
            continue;
        const struct token *first = launch->first;
        const char *defaults = defaults_for_bare_kernel(launch);
        bool joins = is_word(first - 1) && !first->spaced; /* else(*pointer) */
        insert(file, first->begin, (defaults ? bare : wrapped) + !joins);
        insert(file, end_of(file, launch->open - 1), defaults ? "," : "),");
        set_tokens(file, launch->open, 3, " ", "(");
        if (launch->open + 3 < launch->close)
            set_gap(file, launch->open + 3, "");

        struct range arguments = arguments_of(launch);
        bool any = !is_empty(arguments),
             same_line = line_of(file, launch->close) == line_of(file, launch->close + 3);
        set_tokens(file, launch->close, 4, "", any ? ")," : ")");
        set_gap(file, arguments.first, any && same_line ? " " : "");
        if (arguments.first + 1 == arguments.end && is(arguments.first, "__VA_ARGS__") &&
            launch->scope->macro && !is(launch->scope->macro->name + 2, "..."))
            insert(file, arguments.first->begin, "##");
        if (defaults)
            insert(file, any ? end_of(file, arguments.end - 1) : arguments.end->begin, defaults);
    }
}
