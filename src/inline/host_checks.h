/* What the host build checks as it runs.
 *
 * On the device, a body sees a reduction as an object that allows only the right uses. C has no such objects,
 * so on the host it sees a pointer. A loop's first run therefore reads the text of its body, and looks at
 * each use of the reduced name. A failure ends the program, since the host build has no cudaError_t to
 * return. */
#pragma once
#include "inline/overlap.h"
#include "inline/tokens.h"

/* Ends the program with a message. `place` is the loop's file and line. `subject` is the name that the words
 * are about, or "". */
__attribute__((__noreturn__)) static inline void culi_stop(const char *place, const char *subject,
                                                           const char *words) {
    fprintf(stderr, "%s: error: %s%s\n", place, subject, words);
    exit(EXIT_FAILURE);
}

static inline int64_t culi_checked_range(double range, double most, const char *place) {
    char words[128];
    if (range >= 0 && range <= most)
        return (int64_t)range;
    snprintf(words, sizeof words, "a range is %.17g; it must be from 0 to %.17g", range, most);
    culi_stop(place, "", words);
}

__attribute__((__noreturn__)) static inline void culi_stop_for_leaving(const char *place) {
    culi_stop(place, "", "a body left its loop; end an element with continue");
}

/* This is the cleanup function of `culi_unended`, so it runs however a loop's block is left. A loop that has
 * reached its end has cleared that variable. */
static inline void culi_check_ended(const char **place) {
    if (*place)
        culi_stop_for_leaving(*place);
}

/* Returns zeroed memory for `count` things, and one more. */
static inline void *culi_allocate(int64_t count, size_t size, const char *place) {
    void *memory = calloc((size_t)count + 1, size);
    if (!memory)
        culi_stop(place, "", "the host is out of memory");
    return memory;
}

/* Adds a reduction's results to the loop's list, and stops if they overlap any that are there. */
#define CULI_CHECK_RESULTS(id, name, count, are_bins)                                                   \
    culi_reduced[culi_reduced_count] = culi_span_of(#name, id, sizeof *id * (size_t)(count), are_bins); \
    if (culi_find_overlap(culi_reduced, culi_reduced_count++))                                          \
        culi_stop(culi_place, #name, " overlaps another reduction of this loop; give each its own memory");

/* ---- Uses of a reduced name ---- */

/* This is one use of a name in a body. Macros add parentheses, so those round the name are passed over. */
struct culi_use {
    const char *body;
    const char *start; /* where the use starts, with those parentheses and any spaces */
    const char *after; /* the text after it */
    int unclosed;      /* how many more parentheses open before it than close after it */
};

static inline struct culi_use culi_use_at(const char *body, const char *start, const char *end) {
    struct culi_use use = {body, start, end, 0};
    for (; use.start > body && (use.start[-1] == ' ' || use.start[-1] == '('); use.start--)
        use.unclosed += use.start[-1] == '(';
    for (; *use.after == ' ' || *use.after == ')'; use.after++)
        use.unclosed -= *use.after == ')';
    return use;
}

/* Tells whether `text` stands just before a use. */
static inline bool culi_follows(struct culi_use use, const char *text) {
    size_t unmatched = strlen(text);
    for (const char *at = use.start; unmatched && at > use.body && at[-1] == text[unmatched - 1]; at--)
        unmatched--;
    return unmatched == 0;
}

/* A rule tells whether a use is right for one kind of reduction. Only CUDA_REDUCE_EACH has an `index`. */
typedef bool culi_use_rule(struct culi_use use, const char *index);

/* A reduced pointer is used only as `*name`. */
static inline bool culi_is_dereferenced(struct culi_use use, const char *index) {
    (void)index;
    return culi_follows(use, "*") && use.unclosed <= 0 && *use.after != '[';
}

/* The results of a CUDA_REDUCE_EACH are used only as `name[index]`. */
static inline bool culi_is_subscripted_by(struct culi_use use, const char *index) {
    if (*use.after != '[')
        return false;
    const struct culi_token subscript = culi_first_token(use.after + 1 + strspn(use.after + 1, " ("));
    const char *end = subscript.start + subscript.length;
    return culi_token_is(subscript, index) && end[strspn(end, " )")] == ']';
}

/* Tells whether a use stands where a value is normally dropped, as at the start of a statement. */
static inline bool culi_is_statement(struct culi_use use) {
    static const char *const ends[] = {";", "{", "}", ")", ",", ":", "?", "&&", "||", "else", "do"};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        if (culi_follows(use, ends[i]))
            return true;
    return use.start == use.body;
}

/* A bin of a CUDA_REDUCE_ARRAY is used only with +=, -=, ++ or --, whose result is dropped. */
static inline bool culi_is_added_to(struct culi_use use, const char *index) {
    static const char *const operators[] = {"++", "--", "+=", "-="};
    (void)index;
    if (*use.after != '[')
        return false;
    if (culi_follows(use, "++") || culi_follows(use, "--"))
        return culi_is_statement(culi_use_at(use.body, use.start - 2, use.after));
    const char *next = culi_next_token(culi_closing_token(culi_first_token(use.after))).start;
    next += strspn(next, " )");
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        if (strncmp(next, operators[i], 2) == 0)
            return culi_is_statement(use);
    return false;
}

/* Tells whether each use of `name` follows the rule. A member of that name is no use. `is_checked` is the
 * loop's own static variable, and spares its later runs the search. */
static inline bool culi_uses_obey(culi_use_rule *rule, const char *body, const char *name, const char *index,
                                  int *is_checked) {
    if (__atomic_load_n(is_checked, __ATOMIC_RELAXED))
        return true;
    for (struct culi_token token = culi_first_token(body); token.length; token = culi_next_token(token)) {
        if (!culi_token_is(token, name))
            continue;
        const struct culi_use use = culi_use_at(body, token.start, token.start + token.length);
        const bool is_member = culi_follows(use, ".") || culi_follows(use, "->");
        if (!is_member && !rule(use, index))
            return false;
    }
    __atomic_store_n(is_checked, 1, __ATOMIC_RELAXED);
    return true;
}

#define CULI_CHECK_USES(id, name, rule, index, words)                                                 \
    static int id##_is_checked;                                                                       \
    if (!CULI_IS_NUMBER(id) && !culi_uses_obey(rule, culi_body_text, #name, index, &id##_is_checked)) \
        culi_stop(culi_place, #name, words);

/* ---- Subscripts of bins ---- */

#define CULI_OUT_OF_RANGE " has a subscript that is out of the range of its CUDA_REDUCE_ARRAY"

/* C cannot check a subscript. So a thread's bins have a margin on each side, which must stay zero. This
 * returns the number of bins in one margin. */
static inline int64_t culi_margin(int64_t count) { return count < 65536 ? count + 1024 : 65536; }

static inline bool culi_is_zero(const void *bytes, size_t size) {
    const unsigned char *first = (const unsigned char *)bytes;
    return *first == 0 && memcmp(first, first + 1, size - 1) == 0;
}
