/* The tokens of awkward texts, with a bar after each. A directive ends in an empty one. */
#include "in_memory.h"

#include <check.h>
#include <lex.h>

static const char *tokens_of(const char *text) {
    struct ported ported = port_text(text, false);
    if (!ported.text)
        return "an error";
    const char *list = "";
    for (const struct token *token = ported.file->tokens.items + 1; token < LAST(ported.file->tokens);
         token++)
        list =
            format("%s%s|", list, pool_copy(text + token->begin, end_of(ported.file, token) - token->begin));
    return list;
}

#define CHECK_TOKENS(text, expected) CHECK_HAS(format("^%s$", tokens_of(text)), "^" expected "$")

TEST(raw_strings) {
    CHECK_TOKENS("R\"(a\"b)\" c", "R\"(a\"b)\"|c|");
    CHECK_TOKENS("u8R\"x()\" // \n#if)x\"c", "u8R\"x()\" // \n#if)x\"|c|");
    CHECK_TOKENS("LR\"(\\)\" uR\"()\" UR\"\"()\"\"", "LR\"(\\)\"|uR\"()\"|UR\"\"()\"\"|");
    CHECK_TOKENS("R\"(a)\\\n\" )\" b", "R\"(a)\\\n\" )\"|b|");
    CHECK_TOKENS("R\"0123456789abcdef(\")0123456789abcdef\"", "R\"0123456789abcdef(\")0123456789abcdef\"|");
    CHECK_TOKENS("FOOR\"(\" R \"(\"", "FOOR|\"(\"|R|\"(\"|");
    CHECK_TOKENS("R\"x(a)\"", "an error");
    pool_release();
}

TEST(line_splices) {
    CHECK_TOKENS("a\\\nb \\\r\nc\\ \t\rd\\\n", "a\\\nb|c\\ \t\rd|");
    CHECK_TOKENS("// a \\\nb\nc", "c|");
    CHECK_TOKENS("/\\\n* a *\\\n/ b /\\\n/ c", "b|");
    CHECK_TOKENS("\"a\\\\\n\"b\" c", "\"a\\\\\n\"b\"|c|");
    CHECK_TOKENS("a:\\\n:b-\\\n>c", "a|:\\\n:|b|-\\\n>|c|");
    CHECK_TOKENS("#if \\\n a\nb", "#|if|a||b|");
    CHECK_TOKENS("R\\\n\"(\")\" \\", "R\\\n\"(\")\"|\\|");
    CHECK_HAS(port_text("__dev\\\nice__ void f() { k<<<1, 1>>>(); }", false).text, "k<<<");
    pool_release();
}

TEST(numbers_and_digit_separators) {
    CHECK_TOKENS("1'000,0xFF'ffu,'a'", "1'000|,|0xFF'ffu|,|'a'|");
    CHECK_TOKENS("1.e-3f+.5-0x1p+2", "1.e-3f|+|.5|-|0x1p+2|");
    CHECK_TOKENS("u8'a' 1'\\\n0 case 1:'\"'", "u8|'a'|1'\\\n0|case|1|:|'\"'|");
    pool_release();
}

TEST(quotes_and_comments) {
    CHECK_TOKENS("'\\'' \"\\\\\" \"/*\" a", "'\\''|\"\\\\\"|\"/*\"|a|");
    CHECK_TOKENS("it's /* prose\na", "it|'s /* prose|a|");
    CHECK_TOKENS("/*/ a **/ b /**/ c // d\re", "b|c|e|");
    CHECK_TOKENS("/* \n */ # a /* \n */ b\nc # d", "#|a|b||c|#|d|");
    CHECK_TOKENS("a /* b", "an error");
    pool_release();
}

TEST(marks_and_names) {
    CHECK_TOKENS("a<<b>>c<=d...e##f", "a|<|<|b|>|>|c|<=|d|...|e|##|f|");
    CHECK_TOKENS("\xef\xbb\xbf$a\xc3\xbc\f\vb", "$a\xc3\xbc|b|");
    pool_release();
}
