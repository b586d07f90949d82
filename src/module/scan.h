/* Finds the names of the headers that a text may include.
 *
 * NVRTC does not say which headers it has read, so the cache reads the texts itself. It takes each <name> or
 * "name" that follows the word `include`, even in a comment or under an #if that is false. A name too many
 * costs a little time. A name too few would give stale code, so where a macro hides a name, the scan says
 * that it cannot tell. */
#pragma once
#include "module/text.h"

/* Steps over blanks and comments, within a directive. */
CULI_COLD const char *culi_skip_blanks(const char *at) {
    at += strspn(at, " \t\f\v");
    while (culi_has_prefix(at, "/*") && strstr(at + 2, "*/")) {
        at = strstr(at + 2, "*/") + 2;
        at += strspn(at, " \t\f\v");
    }
    return at;
}

/* Whether a word of a text may be the name of a directive. It may if a `#` comes before it at the start of
 * its line. The `#` may be spelled as the digraph `%:` or as a trigraph. It also may if a comment ends before
 * it, since the start of the line is then not known. */
CULI_COLD int culi_may_be_directive(const char *text, const char *word) {
    const char *start = word;
    while (start > text && strchr(" \t\f\v#%:?=", start[-1]))
        start--;
    if (culi_has_suffix(text, start, "*/"))
        return 1;
    const int starts_line = start == text || start[-1] == '\n' || start[-1] == '\r';
    return starts_line && culi_skip_blanks(start) != word;
}

/* Whether `at` is on a line that defines __has_include, or a macro with HAS_INCLUDE in its name. There the
 * argument is the macro's own parameter, and hides no header. */
CULI_COLD int culi_defines_has_include(const char *text, const char *at) {
    char macro[64] = "";
    while (at > text && at[-1] != '\n')
        at--;
    (void)sscanf(at, " # define %63[^(\n ]", macro);
    return strstr(macro, "has_include") || strstr(macro, "HAS_INCLUDE");
}

/* Whether `at` is the end of a #define, or of a flag that starts with -D. If __has_include stands there, it
 * gets a new name, by which the scan would not know it. */
CULI_COLD int culi_ends_definition(const char *text, const char *at) {
    char first = '\0';
    if (*at && *at != '\r' && *at != '\n' && !culi_has_prefix(at, "//"))
        return 0;
    while (at > text && at[-1] != '\n')
        at--;
    return culi_has_prefix(at, "-D") || sscanf(at, " # define %c", &first) == 1;
}

/* If `at` is the start of <name> or "name", adds `<name` or `"name` to a list of texts, and returns 1. */
CULI_COLD int culi_take_header_name(struct culi_buffer *names, const char *at) {
    if (*at != '<' && *at != '"')
        return 0;
    const size_t length = 1 + strcspn(at + 1, *at == '<' ? ">\r\n" : "\"\r\n");
    culi_write(names, "%.*s%c", (int)length, at, '\0');
    return 1;
}

/* Adds the names in #include and #include_next. Returns 0 if a macro hides one. */
CULI_COLD int culi_scan_directives(struct culi_buffer *names, const char *text) {
    int are_all_named = 1;
    for (const char *word = strstr(text, "include"); word; word = strstr(word + 1, "include")) {
        const char *end = word + strlen(culi_has_prefix(word, "include_next") ? "include_next" : "include");
        if (culi_is_name(*end) || culi_take_header_name(names, culi_skip_blanks(end)))
            continue;
        if (culi_may_be_directive(text, word))
            are_all_named = 0;
    }
    return are_all_named;
}

/* Adds the names that are given to __has_include, or to a macro that wraps it, as CCCL's _CCCL_HAS_INCLUDE
 * does. Those are found by `part`, which is "has_include" or "HAS_INCLUDE". Returns 0 if a macro hides a
 * name. */
CULI_COLD int culi_scan_has_includes(struct culi_buffer *names, const char *text, const char *part) {
    int are_all_named = 1;
    for (const char *found = strstr(text, part); found; found = strstr(found + 1, part)) {
        const char *end = found;
        while (culi_is_name(*end))
            end++;
        end = culi_skip_blanks(end);
        const int is_hidden = *end == '(' ? !culi_take_header_name(names, culi_skip_blanks(end + 1))
                                          : culi_ends_definition(text, end);
        if (is_hidden && !culi_defines_has_include(text, found))
            are_all_named = 0;
    }
    return are_all_named;
}

/* Whether a text cannot be cached, whatever it includes. That is so if it uses the clock, or has the trigraph
 * for a backslash, which could join lines without the scan seeing it. */
CULI_COLD int culi_forbids_caching(const char *text) {
    static const char *const words[] = {"__DATE__", "__TIME__", "__TIMESTAMP__", "?\?/", NULL};
    return culi_holds_any(text, words);
}

/* Adds each header that a text may include to a list of texts, as `<name` or `"name`. Returns 0 if a macro
 * hides any. This changes the text: it joins the lines that end in a backslash. */
CULI_COLD int culi_scan_text(struct culi_buffer *names, char *text) {
    culi_remove_all(text, "\\\r\n");
    culi_remove_all(text, "\\\n");
    const char *start = culi_skip_byte_order_mark(text);
    int are_all_named = culi_scan_directives(names, start);
    are_all_named &= culi_scan_has_includes(names, start, "has_include");
    are_all_named &= culi_scan_has_includes(names, start, "HAS_INCLUDE");
    return are_all_named;
}
