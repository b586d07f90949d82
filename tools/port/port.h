/* What the stages of cuda-launch-port share:
 *
 *   project -> lex -> directives -> outline -> match -> judge -> header -> rewrite -> diff or disk
 *
 * Nothing is preprocessed, which is how launches in macros and in inactive branches are seen. The price is
 * that the outline is an estimate, so every doubt is settled by leaving the launch alone. */
#ifndef PORT_PORT_H
#define PORT_PORT_H

#include "pool.h"

#include <clang-c/CXCompilationDatabase.h>
#include <clang-c/Index.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_FILE_MIB = 64,
    MAX_LAUNCH_TOKENS = 2048,
    /* How far a search runs before it gives up. These keep odd input linear. */
    MAX_STEPS = 512,            /* through one statement */
    MAX_FUNCTION_TOKENS = 8192, /* for a local variable */
    MAX_DEPTH = 32,             /* through definitions, namespaces or includes */
};

enum token_kind {
    TOKEN_EDGE,  /* empty: stands at each end of the file and at the end of each directive */
    TOKEN_INERT, /* in a directive, but not in a macro's body */
    TOKEN_NAME,
    TOKEN_KEYWORD,
    TOKEN_LITERAL,
    TOKEN_MARK, /* punctuation; `<<` and `>>` come as two */
};

/* Comments are not tokens: they lie in the gaps. */
struct token {
    struct symbol *symbol;
    const struct token *partner;       /* of a bracket, and between a directive's `#` and its edge */
    const struct token *parent;        /* the open bracket around it */
    const struct directive *directive; /* the latest to have begun */
    struct scope *scope;               /* a brace is in the scope that it opens or closes */
    uint32_t begin, end, line;
    uint32_t next_line; /* the offset past the first line end in the gap after it, or 0 */
    enum token_kind kind;
};

struct range {
    const struct token *first, *end;
};

struct directive {
    const struct token *hash;
    const struct token *previous;   /* the code that comes before what follows, if this branch is taken */
    const struct directive *branch; /* the #if, #elif or #else that governs what follows; a guard does not */
    const struct definition *macro; /* what a #define defines */
    const struct token *kept, *dropped; /* what the first branch and the one that ends here leave open */
    bool dead;                          /* what follows is under `#if 0` */
};

struct space {
    const struct symbol *name;
    const struct space *outer;
};

struct scope {
    struct file *file;
    const struct definition *macro; /* whose body this is in */
    const struct space *space;      /* the innermost named namespace, or NULL */
    const struct token *outermost;  /* the open brace at global scope */
    const struct token *function;   /* the open brace at namespace scope; NULL while still at that scope */
    bool device, is_class;
};

struct parameter {
    struct range declaration, fallback; /* before and after the `=` */
    const struct token *name;           /* or NULL */
};
typedef LIST(struct parameter) parameter_list;

enum definition_kind {
    DEFINES_MACRO,
    DEFINES_TYPE,
    DEFINES_VARIABLE,
    DEFINES_LOCAL, /* a variable or a parameter that only one function sees */
    DEFINES_FUNCTION,
    DEFINES_KERNEL
};

/* A definition or a mere declaration. */
struct definition {
    enum definition_kind kind;
    struct file *file;
    const struct token *name;
    const struct token *parameters;    /* the `(` of a function or a function-like macro */
    const struct token *template_head; /* the `<` after `template` */
    const struct space *space;
    struct range body;
};
typedef LIST(const struct definition *) definition_list;

/* A property that a name has by itself or takes from its definitions. */
enum trait {
    TRAIT_KERNEL = 1 << 0,      /* __global__ */
    TRAIT_DEVICE = 1 << 1,      /* __global__ or __device__ */
    TRAIT_SPREADS = 1 << 2,     /* may expand to a list */
    TRAIT_READS_ERROR = 1 << 3, /* calls cudaGetLastError */
    TRAIT_NOT_PLAIN = 1 << 4,   /* has a destructor or a virtual function */
};

/* One for each spelling, with all that the project says about it. Paths are symbols too. */
struct symbol {
    struct symbol *next;
    definition_list definitions;
    unsigned kinds;                  /* a bit for each kind among them */
    LIST(const struct token *) uses; /* of a macro */
    LIST(struct file *) files;       /* with this path or this base name */
    const struct file *declared_in;  /* by CUDA_KERNEL */
    unsigned meanings;               /* kernel bodies and renaming exports that go by it */
    bool exported, unrivalled;
    bool opened;  /* a `using` names it */
    bool aliased; /* a macro stands for this type */

    /* Answers that are worked out once. */
    unsigned traits, traits_known;
    unsigned misfit;
    bool misfit_known;
    const struct file *sighted_from, *counted_in;
    definition_list in_sight;
    unsigned overloads;    /* as Clang counts them */
    const char *c_keyword; /* what C writes before this type's name; NULL if C cannot have it */

    char text[];
};

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_DIRECTIVE,
    OBSTACLE_INCOMPLETE,
    OBSTACLE_DEVICE,
    OBSTACLE_EXPRESSION,
    OBSTACLE_FRAGMENT,
    OBSTACLE_LENGTH,
    OBSTACLE_ORDER,
    OBSTACLE_VANISHING,
    OBSTACLE_MACRO_NAME,
    OBSTACLE_PARAMETER,
    OBSTACLE_DEFAULT,
    OBSTACLE_UNQUALIFIED,
    OBSTACLE_UNSPELLABLE,
    OBSTACLE_UNKNOWN, /* from here on, types may settle it */
    OBSTACLE_OVERLOADED,
    OBSTACLE_LIBRARY_NAME,
    OBSTACLE_DEDUCED,
};

/*   ns::kernel<T>  <<< grid, block >>>  (arguments)
 *   ^first         ^open           ^close ^arguments
 * Only `open` is certain to be set in a launch that the matcher gave an obstacle. */
struct launch {
    const struct token *first, *open, *close, *arguments;
    const struct token *error_read; /* where the function goes on to ask for the last error */
    enum obstacle obstacle;
    bool parenthesise;
    bool may_have_none;             /* its arguments are a macro's __VA_ARGS__ */
    const char *cast;               /* the pointer type that picks an overload */
    const char *template_arguments; /* those that were deduced */
    const char *defaults;           /* the arguments that were left out */
    size_t default_count;
};

struct edit {
    uint32_t begin, end;
    const char *text;
    size_t order;
};

/* A CUDA_KERNEL_EXPORT that is still to be written. */
struct export_line {
    const struct token *after;
    const char *line;
};

struct inclusion {
    struct file *file;
    const struct token *hash;
    bool certain; /* and not just a file of that name */
};

typedef LIST(struct inclusion) inclusion_list;
typedef LIST(const char *) string_list;
typedef LIST(struct file *) file_list;

struct file {
    struct project *project;
    const char *path;  /* absolute, without links */
    const char *name;  /* from the working directory */
    const char *label; /* the name, quoted for messages */
    const char *bytes; /* ends in a NUL and holds no other; NULL until loaded */
    uint32_t size;
    uint32_t top; /* the offset past a byte-order mark and any comments that stand apart from the code */
    const char *line_end;
    bool wanted; /* may be changed; other files are read only for what they declare */
    bool queued, is_new;

    LIST(struct token) tokens;
    LIST(const struct directive *) directives;
    const struct directive *guard, *guard_end; /* the #define and the #endif of an include guard */
    inclusion_list includes, includers;
    const struct file *seen_by; /* see look_from */

    bool has_flags;
    string_list flags, include_path;
    const char *standard; /* the -std flag, or NULL */

    definition_list kernels; /* those with a body */
    LIST(struct launch) launches;
    LIST(struct export_line) exports;
    bool read_as_c, library_known, has_library; /* answers that are worked out once */
    LIST(struct edit) edits;
};

struct project {
    CXIndex index;
    struct symbol **symbols;
    size_t symbol_count, bucket_count;
    file_list files;
    const char *directory; /* the working one */
    char **flags;          /* those after `--`, or NULL */
    CXCompilationDatabase database;
    bool long_names; /* the project has a CUDA_LAUNCH, CUDA_KERNEL or CUDA_REQUIRE of its own */
    bool failed;
};

/* symbols.c */
struct symbol *intern(struct project *project, const char *text, size_t size);
struct symbol *symbol_for(struct project *project, const char *text);
struct definition *define(struct file *file, enum definition_kind kind, const struct token *name);
static inline bool is_defined_as(const struct symbol *symbol, enum definition_kind kind) {
    return symbol->kinds >> kind & 1;
}
static inline bool is_macro(const struct symbol *symbol) { return is_defined_as(symbol, DEFINES_MACRO); }
bool has_trait(const struct token *token, enum trait trait);
bool range_has_trait(struct range range, enum trait trait);
bool may_spread(struct range list); /* whether the compiler may count more or fewer items than it shows */

/* tokens.c: ways to get about. None leaves the file's tokens. */
static inline bool is(const struct token *token, const char *text) {
    return token->symbol->text[0] == text[0] && strcmp(token->symbol->text, text) == 0;
}
static inline bool is_code(const struct token *token) { return token->kind > TOKEN_INERT; }
static inline bool is_word(const struct token *token) {
    return token->kind == TOKEN_NAME || token->kind == TOKEN_KEYWORD;
}
static inline bool is_empty(struct range range) { return range.first == range.end; }
bool among(const char *text, const char *words); /* `words` are parted by single spaces */
bool is_any(const struct token *token, const char *words);
bool is_opener(const struct token *token);
bool is_closer(const struct token *token);
bool is_type_keyword(const struct token *token);
bool is_directive(const struct directive *directive, const char *words);
bool is_pragma_once(const struct directive *directive);
const struct token *skip(const struct token *token);      /* the next token, past a group that this opens */
const struct token *skip_back(const struct token *token); /* and the reverse */
const struct token *code_before(const struct token *token);
const struct token *head_of(const struct token *token);       /* where its statement or declaration begins */
const struct token *closing_angle(const struct token *open);  /* or NULL */
const struct token *opening_angle(const struct token *close); /* or NULL */
struct range inside(const struct token *open); /* of a bracket or an angle; empty if unclosed */
/* Takes the item before the next comma off `list`. With `angles`, commas between `<` and `>` do not count. */
struct range take_item(struct range *list, bool angles);
size_t count_items(struct range list, bool angles);
const struct token *find(struct range range, const char *words); /* outside brackets; or NULL */
bool mentions(struct range range, const struct symbol *name);

/* parameters.c */
parameter_list parameters_of(const struct token *open);      /* of a function's `(` or a template's `<` */
const char *signature_of(const struct definition *function); /* equal only for one function */
bool takes_plain_values(const struct definition *kernel);

/* macros.c */
bool is_macro_parameter(const struct token *token);
bool can_follow_uses(const struct definition *macro); /* false if that would take long */
/* The argument that `use` gives for `token`, if that is one of its macro's parameters. */
bool argument_for(const struct token *token, const struct token *use, struct range *argument);
bool may_vanish(const struct token *token); /* whether it may expand to nothing */

/* report.c: all of it goes to stderr. */
const char *quoted(const char *name); /* as Git quotes a path, where it needs to be */
void note(const struct file *file, uint32_t line, const char *message);
void fail(struct file *file, uint32_t line, const char *message); /* line 0: the whole file */
const char *explain(enum obstacle obstacle);

/* paths.c */
const char *base_name(const char *path);
const char *directory_of(const char *path);
const char *path_between(const char *directory, const char *path); /* both are absolute */
bool ends_with(const char *text, const char *end);
bool is_cuda_name(const char *path);

/* disk.c */
bool load(struct file *file);
bool save(file_list files); /* each is replaced whole or not at all, and none unless all could be written */

/* project.c */
void add_path(struct project *project, const char *path);           /* a file, or a directory to search */
struct file *add_header(struct project *project, const char *path); /* which need not exist; or NULL */
void read_project(struct project *project);                         /* runs every stage up to the matcher */
const char *included_name(const struct directive *directive);       /* or NULL if it is no #include */
void look_from(struct file *viewer); /* sets seen_by in each file that is compiled together with it */

/* flags.c */
bool open_database(struct project *project, const char *directory); /* NULL: look for one */
void find_flags(struct file *file);

/* lex.c, directives.c, outline.c. An outline needs the macros of every file. */
void lex(struct file *file);
void read_directives(struct file *file);
void outline(struct file *file);
bool declares_variable(const struct token *name);

/* match.c */
void match_launches(struct file *file);
bool starts_statement(const struct token *token);

/* The `ns::name<T>` of a launch. `name` is NULL if the kernel is any other expression. */
struct callee {
    const struct token *qualifier;       /* the last `::`, or NULL */
    const struct token *name, *name_end; /* several tokens only if they are pasted */
    const struct token *angle;           /* the `<` of its template arguments, or NULL */
};
struct callee callee_of(struct range kernel);
struct range bare_kernel(struct range kernel); /* without the parentheses, `*` and `&` around it */

/* judge.c, kernels.c, types.c */
void judge_launches(struct file *file);
enum obstacle judge_kernel(struct launch *launch);
void consult_types(struct file *file);

/* deduce.c: `angle` opens the template arguments that the launch gives, or is NULL. NULL: cannot tell. */
bool needs_deduction(const struct definition *kernel, const struct token *angle);
const char *deduce(const struct definition *kernel, const struct token *angle, struct range arguments);

/* type_spelling.c: each gives NULL where the text would not be safe. */
const char *spell_deduced(struct project *project, CXCursor call, CXCursor kernel, const struct token *angle);
const char *spell_pointer_type(struct project *project, CXCursor call, CXCursor kernel,
                               const struct token *angle);

/* parse.c */
enum language { LANGUAGE_C, LANGUAGE_CUDA };
CXTranslationUnit parse(const struct file *file, enum language language, const char **error); /* or NULL */
const char *keep_string(CXString string);

/* header.c, c_spelling.c */
struct tally {
    size_t done, left;
};
struct tally declare_kernels(struct file *header);

struct c_parameters {
    string_list declarations;
    string_list includes; /* what those need, with their quotes or angles */
    const char *problem;  /* or NULL */
};
struct c_parameters spell_in_c(const struct definition *kernel, const struct file *header);

/* rewrite.c, edits.c, diff.c */
void rewrite(struct file *file, const struct file *header);
const char *library_include(const struct project *project);
bool includes_name(const struct file *file, const char *name);
/* By itself or through another file. `before` may be NULL. */
bool includes_library(struct file *file, const struct token *before);
void replace(struct file *file, uint32_t begin, uint32_t end, const char *text); /* `\n` is a line end */
void insert_lines_after(struct file *file, const struct token *token, const char *lines);
struct text edited(struct file *file); /* sorts the edits, which may touch but not overlap */
void print_diff(struct file *file, FILE *out);

#endif
