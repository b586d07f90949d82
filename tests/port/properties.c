/* However a launch is laid out, the same tokens come out, and no comment or line end is lost. */
#include "in_memory.h"

#include <check.h>

enum { FILES = 150, LAUNCHES = 20 };

#define PICK(seed, choices) (choices)[check_random(seed, sizeof(choices) / sizeof *(choices))]

/* A space in these parts stands for a gap, which may be empty. */
static const struct {
    const char *before, *after;
} kernels[] = {{"k", "k"},
               {":: k", "::k"},
               {"n :: j", "n::j"},
               {"t < int , 2 >", "(t<int,2>)"},
               {"t < a < b < int > > >", "t<a<b<int>>>"},
               {"t < int , ( 4 >> 1 ) >", "(t<int,(4>>1)>)"},
               {"( * p )", "(*p)"},
               {"table [ i + 1 ]", "table[i+1]"},
               {"s -> member", "s->member"}},
  places[] = {{"", ""},           {"if ( x )", ""},  {"if ( x ) { } else\t", ""}, {"for ( ; ; )", ""},
              {"{ label :", "}"}, {"[ & ] {", "} ;"}};
static const char *const items[] = {"1",     "n >> 2",         "1 << n",        "a < b",
                                    "a > b", "dim3 ( x , y )", "{ 1 , 2 }",     "f < a < b < c > > > ( 0 )",
                                    "'>'",   "\">>>(\"",       "R\"(\")>>>)\"", "v [ 0 ]"};
static const char *const comments[] = {"/*k<<<1,1>>>();*/", "/*\xe9\"*/", "//>>>('"};

struct sample {
    uint64_t *seed;
    const char *line_end;
    bool in_macro;
    struct text source, expected; /* the latter has no white space or comments */
};

static void add_gap(struct sample *sample) {
    static const char *const blanks[] = {"", "", "", " ", " ", "\t", "  "};
    for (uint32_t kind; (kind = check_random(sample->seed, 12)) < 3;) {
        const char *comment = comments[check_random(sample->seed, sample->in_macro ? 2 : 3)];
        add(&sample->source, kind == 0 ? comment : sample->in_macro || kind == 1 ? "\\" : "");
        add(&sample->source, kind > 0 || comment[1] == '/' ? sample->line_end : "");
    }
    add(&sample->source, PICK(sample->seed, blanks));
}

static void add_part(struct sample *sample, const char *before, const char *after) {
    for (; *before; before++)
        if (*before == ' ')
            add_gap(sample);
        else
            add_bytes(&sample->source, before, 1);
    add_gap(sample);
    for (; *after; after++)
        add_bytes(&sample->expected, after, *after != ' ' && *after != '\t');
}

static void add_items(struct sample *sample, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const char *item = format("%s%s", i ? ", " : "", PICK(sample->seed, items));
        add_part(sample, item, item);
    }
}

static void add_launch(struct sample *sample) {
    const __typeof__(*kernels) kernel = PICK(sample->seed, kernels), place = PICK(sample->seed, places);
    uint32_t arguments = check_random(sample->seed, 4);
    sample->in_macro = check_random(sample->seed, 4) == 0;
    if (sample->in_macro) {
        add(&sample->source, "#define M() ");
        add(&sample->expected, "#defineM()");
    }
    add_part(sample, place.before, place.before);
    add_part(sample, format("%s%s", *kernel.before == ':' ? "\t" : "", kernel.before),
             format("CUDA_LAUNCH(%s,", kernel.after));
    add_part(sample, check_random(sample->seed, 2) ? "<<<" : "<< <", "(");
    add_items(sample, 2 + check_random(sample->seed, 3));
    add_part(sample, check_random(sample->seed, 2) ? ">>> (" : ">> > (", arguments ? ")," : ")");
    add_items(sample, arguments);
    add_part(sample, ") ;", ");");
    add_part(sample, place.after, place.after);
    add(&sample->source, format(";%s", sample->line_end));
    add(&sample->expected, ";");
}

/* Parts a text into its code, and its comments and line ends. It knows only the comments above. */
static void sift(const char *text, struct text *code, struct text *rest) {
    while (*text) {
        size_t size = strchr("\r\n\\", *text) != NULL;
        for (size_t i = 0; i < sizeof comments / sizeof *comments; i++)
            size += strncmp(text, comments[i], strlen(comments[i])) == 0 ? strlen(comments[i]) : 0;
        add_bytes(rest, text, size);
        add_bytes(code, text, !size && *text != ' ' && *text != '\t');
        text += size ? size : 1;
    }
}

static void check_sample(uint64_t seed) {
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    struct sample sample = {.seed = &seed, .line_end = PICK(&seed, line_ends)};
    const char *head = format("#include <cuda_launch.h>%s"
                              "__global__ void k(int); namespace n { __global__ void j(); }"
                              "template <class T, int N = 1> __global__ void t(); void host(void (*p)()) {%s",
                              sample.line_end, sample.line_end);
    for (int i = 0; i < LAUNCHES; i++)
        add_launch(&sample);

    struct ported once = port_text(format("%s%s}", head, sample.source.bytes), false);
    CHECK_EQUAL(once.launches.done, LAUNCHES);
    CHECK(strncmp(once.text, head, strlen(head)) == 0);

    struct text code = {0}, rest = {0}, old_code = {0}, old_rest = {0};
    sift(once.text + strlen(head), &code, &rest);
    sift(sample.source.bytes, &old_code, &old_rest);
    CHECK_HAS(code.bytes, format("%s}", sample.expected.bytes));
    CHECK_EQUAL(code.size, sample.expected.size + 1);
    CHECK(strcmp(rest.bytes, old_rest.bytes) == 0);

    struct ported twice = port_text(once.text, false);
    CHECK_EQUAL(twice.launches.done + twice.launches.left, 0);
    CHECK(strcmp(twice.text, once.text) == 0);
    pool_release();
}

TEST(layout_changes_nothing) {
    for (uint64_t seed = 1; seed <= FILES; seed++)
        check_sample(seed);
}

TEST(a_dim3_is_followed_through_any_depth_of_statements) {
    struct text text = {0};
    add(&text, "void f() { dim3 grid; ");
    for (int i = 0; i < 100000; i++)
        add(&text, "do ");
    add(&text, "k<<<grid, 1>>>(); }");
    CHECK_EQUAL(port_text(text.bytes, true).launches.done, 1);
    pool_release();
}

TEST(launches_nest) {
    struct text text = {0};
    add(&text, "void f() {");
    for (int i = 0; i < 2 * 2000; i++)
        add(&text, i < 2000 ? "k<<<1, 1>>>([] {" : "});");
    struct ported result = port_text(text.bytes, false);
    CHECK_EQUAL(result.launches.done, 2000);
    CHECK(!strstr(result.text, "<<<"));
    pool_release();
}
