/* A file with all that the stages learn about it, and the messages about it, which go to stderr. */
#pragma once
#include "tokens.h"

typedef LIST(uint32_t) offset_list;
typedef LIST(struct file *) file_list;

struct file {
    const char *path;      /* absolute, without links */
    const char *name;      /* from the working directory */
    struct file *namesake; /* the one before with the same base name */
    const char *bytes;     /* ends in a NUL and holds no other; NULL until loaded */
    const char *line_end;  /* the first that it holds */
    uint32_t size, top; /* `top` is past a byte-order mark and any comments that stand apart from the code */
    bool wanted;        /* may be changed; other files are read only for what they declare */
    bool queued, is_new, is_cuda, once, is_fragment, in_device_code, needs_library;
    bool library_known, has_library, c_known, is_c, uses_bool; /* answers that are worked out once */
    bool macros_known, has_risky_macro;
    bool kernels_known, has_kernels; /* These keep the answer of leads_to_kernels. */
    bool has_host_function;          /* It defines a function that is not device code. */
    uint32_t copies;                 /* The compiler reads its text this often, or 0 if not yet counted. */
    const struct reach *reach;       /* This keeps the answer of reach_of. */
    const struct file *reached_from; /* The latest search of reach_of to come here began at that file. */

    LIST(struct token) tokens;
    LIST(struct directive *) directives; /* the first stands for the start of the file */
    offset_list lines, directive_starts;
    const struct directive *guard_end; /* the #endif of an include guard */
    LIST(struct inclusion) includes, includers;
    LIST(const struct definition *) kernels; /* those with a body */
    LIST(struct launch) launches;
    LIST(struct export_line) exports;
    LIST(struct site) dim3_uses; /* Each names a type that is or holds a dim3. */
    LIST(struct edit) edits;
};

extern bool failed; /* an error was reported */

struct directive *directive_at(const struct file *file, const struct token *token); /* the latest to begin */
const char *place_of(const struct file *file, const struct token *token);           /* name:line, or name */
uint32_t line_at(const struct file *file, uint32_t offset);                         /* from 1 */
uint32_t line_of(const struct file *file, const struct token *token);
void note(const struct file *file, const struct token *token, const char *message);
bool fail(const struct file *file, const struct token *token, const char *message); /* returns false */
