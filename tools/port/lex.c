/* Turns a file into tokens with Clang's lexer. */
#include "port.h"

#include <err.h>

enum { CHUNK_BYTES = 1 << 18 }; /* libclang keeps two copies of all the tokens that it is asked for */

struct lexer {
    struct file *file;
    uint32_t done, line; /* how far the file has been read */
    bool line_is_blank, in_directive;
};

static uint32_t line_end_size(const char *at) { return *at == '\r' ? 1U + (at[1] == '\n') : *at == '\n'; }

/* A backslash at the end of a line, with that line end. */
static uint32_t splice_size(const char *at) {
    if (*at != '\\')
        return 0;
    uint32_t size = 1 + (uint32_t)strspn(at + 1, " \t");
    return line_end_size(at + size) ? size + line_end_size(at + size) : 0;
}

static struct token *last_token(const struct lexer *lexer) {
    return &lexer->file->tokens.items[lexer->file->tokens.count - 1];
}

static void push(struct lexer *lexer, enum token_kind kind, uint32_t begin, uint32_t end, const char *text,
                 size_t size) {
    struct symbol *symbol = intern(lexer->file->project, text, size);
    APPEND(lexer->file->tokens,
           (struct token){.symbol = symbol, .kind = kind, .begin = begin, .end = end, .line = lexer->line});
}

static void push_edge(struct lexer *lexer, uint32_t at) { push(lexer, TOKEN_EDGE, at, at, "", 0); }

static void end_line(struct lexer *lexer) {
    if (lexer->in_directive)
        push_edge(lexer, last_token(lexer)->end);
    if (!last_token(lexer)->next_line)
        last_token(lexer)->next_line = lexer->done;
    if (lexer->line_is_blank && lexer->file->tokens.count == 1)
        lexer->file->top = lexer->done;
    lexer->in_directive = false;
    lexer->line_is_blank = true;
}

/* A line end counts for the preprocessor only in white space, and only without a backslash. */
static void read_to(struct lexer *lexer, uint32_t end, bool white_space) {
    while (lexer->done < end) {
        const char *at = lexer->file->bytes + lexer->done;
        uint32_t splice = splice_size(at), line_end = line_end_size(at);
        lexer->done += splice + line_end ? splice + line_end : 1;
        lexer->line += splice || line_end;
        if (line_end && white_space)
            end_line(lexer);
    }
}

static void take_token(struct lexer *lexer, CXTokenKind kind, uint32_t begin, uint32_t end) {
    static const enum token_kind kinds[] = {[CXToken_Punctuation] = TOKEN_MARK,
                                            [CXToken_Keyword] = TOKEN_KEYWORD,
                                            [CXToken_Identifier] = TOKEN_NAME,
                                            [CXToken_Literal] = TOKEN_LITERAL};
    const char *bytes = lexer->file->bytes;
    while (begin < end && splice_size(bytes + begin)) /* Clang counts these as part of the token */
        begin += splice_size(bytes + begin);
    read_to(lexer, begin, true);
    lexer->line_is_blank = false;

    struct text text = {0};
    if (kind != CXToken_Comment && memchr(bytes + begin, '\\', end - begin))
        for (uint32_t at = begin; at < end; at += splice_size(bytes + at) ? splice_size(bytes + at) : 1)
            add_bytes(&text, bytes + at, !splice_size(bytes + at));
    const char *spelling = text.bytes ? text.bytes : bytes + begin;
    size_t size = text.bytes ? text.size : end - begin;

    if (size == 2 && (memcmp(spelling, "<<", 2) == 0 || memcmp(spelling, ">>", 2) == 0)) {
        push(lexer, TOKEN_MARK, begin, begin + 1, spelling, 1);
        push(lexer, TOKEN_MARK, end - 1, end, spelling, 1);
    } else if (kind != CXToken_Comment && size > 0) {
        bool starts_line = last_token(lexer)->next_line || lexer->file->tokens.count == 1;
        bool hash = starts_line && size == 1 && *spelling == '#';
        lexer->in_directive |= hash;
        push(lexer, hash ? TOKEN_INERT : kinds[kind], begin, end, spelling, size);
    }
    read_to(lexer, end, false);
}

/* libclang lexes only what it has parsed, and a parse is slow and wants every header. So the text is given
 * after a Ctrl-Z, where Microsoft's dialect ends a file, and the lexer is then pointed past that byte. */
static CXTranslationUnit open_unparsed(const struct file *file) {
    static const char *const options[] = {"-std=gnu++17", "-fms-extensions", "-nostdinc", "-undef"};
    struct CXUnsavedFile source = {"port.cpp", format("\x1a%s", file->bytes), file->size + 1UL};
    CXTranslationUnit unit = clang_parseTranslationUnit(file->project->index, source.Filename, options,
                                                        sizeof options / sizeof *options, &source, 1, 0);
    if (!unit)
        errx(EXIT_TROUBLE, "%s: libclang could not start", file->label);
    return unit;
}

static uint32_t offset_of(CXSourceLocation location) {
    unsigned offset;
    clang_getSpellingLocation(location, NULL, NULL, NULL, &offset);
    return offset - 1;
}

void lex(struct file *file) {
    const char *first_end = file->bytes + strcspn(file->bytes, "\r\n");
    file->line_end = *first_end ? pool_copy(first_end, line_end_size(first_end)) : "\n";
    file->top = strncmp(file->bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    struct lexer lexer = {.file = file, .done = file->top, .line = 1};
    push_edge(&lexer, 0);

    CXTranslationUnit unit = open_unparsed(file);
    CXFile source = clang_getFile(unit, "port.cpp");
    for (unsigned count = 1; count > 0 && lexer.done < file->size;) {
        uint32_t end = file->size - lexer.done > CHUNK_BYTES ? lexer.done + CHUNK_BYTES : file->size;
        CXSourceRange chunk = clang_getRange(clang_getLocationForOffset(unit, source, lexer.done + 1),
                                             clang_getLocationForOffset(unit, source, end + 1));
        CXToken *tokens;
        clang_tokenize(unit, chunk, &tokens, &count);
        for (unsigned i = 0; i < count; i++) {
            CXSourceRange extent = clang_getTokenExtent(unit, tokens[i]);
            take_token(&lexer, clang_getTokenKind(tokens[i]), offset_of(clang_getRangeStart(extent)),
                       offset_of(clang_getRangeEnd(extent)));
        }
        clang_disposeTokens(unit, tokens, count);
    }
    clang_disposeTranslationUnit(unit);

    read_to(&lexer, file->size, true);
    if (lexer.in_directive)
        push_edge(&lexer, last_token(&lexer)->end);
    push_edge(&lexer, file->size);
}
