/* CUDA_BATCH_CAPTURE_ONCE. Under each set of keys, a block is recorded at its 1st, 2nd, 4th, 8th pass and so
 * on, and compared with the first recording. While all agree, it is skipped at the other passes. */
#pragma once
#include "batch/compare.h"
#include "batch/step.h"

struct culi_key {
    const void *bytes; /* NULL ends a list */
    size_t size;
};

/* The variable of a block's `for`. */
struct culi_pass {
    int runs;
    cuda_launch_batch *recorder; /* NULL if it runs as plain code */
};

enum { CULI_MOST_RECORDINGS = 4096 }; /* beyond these, a submit keeps only those of its own step */

/* Finds or makes one; NULL with no memory. Steps repeat, so the search goes on from the last one found. */
CULI_FUNCTION struct culi_recording *culi_find_recording(cuda_launch_batch *batch, const void *where,
                                                         const struct culi_key *keys) {
    const size_t count = batch->recording_count;
    uint64_t name = culi_mix(culi_setting_of(&batch->step), (uintptr_t)where);
    for (; keys->bytes; keys++)
        name = culi_mix_bytes(name, keys->bytes, keys->size);
    for (size_t tried = 0; tried < count; tried++)
        if (batch->recordings[++batch->last_found % count].name == name)
            return &batch->recordings[batch->last_found % count];
    const struct culi_recording fresh = {name, 0, 0, 0, 0, NULL, batch->step.context, {NULL, 0, 0, 0, 0}};
    struct culi_recording *all =
        (struct culi_recording *)realloc(batch->recordings, (count + 1) * sizeof fresh);
    if (!all)
        return NULL;
    batch->recordings = all;
    all[batch->recording_count++] = fresh;
    return &all[count];
}

/* Forgets the recordings that were last used before step `oldest`. */
CULI_COLD void culi_forget_recordings(cuda_launch_batch *batch, uint64_t oldest) {
    struct culi_recording *all = batch->recordings;
    size_t kept = 0;
    CULI_INVARIANT(!batch->tasks.length);
    for (size_t i = 0; i < batch->recording_count; i++)
        if (all[i].last_step >= oldest)
            all[kept++] = all[i];
        else if (!culi_is_gone(&batch->driver, all[i].context))
            culi_destroy_graph(all[i].piece.graph);
    batch->recording_count = kept;
}

/* A block inside another is part of the outer one's work. */
CULI_FUNCTION struct culi_pass culi_begin_pass(cuda_launch_batch *batch, cudaStream_t stream,
                                               struct culi_site site, const void *where,
                                               const struct culi_key *keys) {
    struct culi_pass pass = {1, NULL};
    if (!batch || !batch->step.chain || batch->step.recording)
        return pass;
    struct culi_step *step = &batch->step;
    const int is_held = stream == step->stream && step->is_captured && step->failure == cudaSuccess;
    struct culi_recording *recording = is_held ? culi_find_recording(batch, where, keys) : NULL;
    const char *why = "a block's stream is not the step's, or the step is running as plain code";
    if (recording) {
        recording->last_step = batch->steps;
        recording->passes++;
        why = recording->why_no_skip;
    }
    if (why) {
        batch->counters.why_no_skip = why;
    } else if (recording->passes & (recording->passes - 1) && !(culi_modes(&CULI_THREAD) & CULI_DEBUG)) {
        culi_cut_if_captured(batch);
        culi_add_piece(batch, recording->piece);
        recording->was_skipped = 1;
        pass.runs = 0;
    } else {
        culi_cut_piece(batch);
        step->recording = recording;
        step->block = site;
        step->why_no_skip = NULL;
        pass.recorder = batch;
    }
    ++*(pass.runs ? &batch->counters.blocks_recorded : &batch->counters.blocks_skipped);
    return pass;
}

CULI_COLD void culi_end_recording(cuda_launch_batch *batch) {
    struct culi_step *step = &batch->step;
    struct culi_recording *recording = step->recording;
    const int was_captured = step->is_captured;
    struct culi_piece piece = culi_release_stream(batch);
    uint64_t work = 0;
    const char *why = step->why_no_skip ? step->why_no_skip : culi_hash_work(batch, &piece, &work);
    if (!why && recording->piece.graph && work != recording->work)
        why = "a block's work differs under equal keys, as with cuRAND or a forgotten key";
    if (step->failure != cudaSuccess) {
        recording->passes--;
    } else if (why) {
        recording->why_no_skip = batch->counters.why_no_skip = why;
        if (recording->was_skipped)
            culi_fail_step(
                batch, step->block, cudaErrorIllegalState,
                "its work has changed while its keys have not, so steps that skipped it may be wrong"
                "\n  fix: make a key of each value that it depends on, or take the macro away");
    } else if (recording->piece.graph) {
        culi_destroy_graph(piece.graph);
        piece = recording->piece;
    } else {
        piece.traits |= CULI_BORROWED;
        recording->piece = piece;
        recording->work = work;
    }
    culi_add_piece(batch, piece);
    step->recording = NULL;
    if (was_captured)
        culi_hold_stream(batch);
}

CULI_STATIC struct culi_pass culi_begin_block(cuda_launch_batch *batch, cudaStream_t stream, const char *file,
                                              size_t line, const void *where, const struct culi_key *keys) {
    const struct culi_site site = {file, line, "CUDA_BATCH_CAPTURE_ONCE"};
    const struct culi_pass pass =
        culi_begin_pass(batch, stream ? stream : CULI_DEFAULT_STREAM, site, where, keys);
    if (pass.recorder)
        culi_clear_stack();
    return pass;
}

/* The block may have submitted its own step. */
CULI_FUNCTION void culi_end_block(struct culi_pass *pass) {
    if (pass->recorder && pass->recorder->step.recording)
        culi_end_recording(pass->recorder);
    pass->runs = 0;
}

#define CULI_FOR_PASS(begin) \
    for (struct culi_pass culi_block = begin; culi_block.runs; culi_end_block(&culi_block))

/* WHERE is an address that no other block has, even on the same line or in the same template. */
#ifdef __cplusplus

template <class... Key>
static culi_pass culi_begin_once(cuda_launch_batch *batch, cudaStream_t stream, const char *file, size_t line,
                                 const void *where, Key... key) {
    const culi_key keys[] = {{CULI_ADDRESS(key), sizeof key}..., {nullptr, 0}};
    (void)sizeof(::culi::typed<void(Key...)>); /* a std::string's bytes are not its value */
    return culi_begin_block(batch, stream, file, line, where, keys);
}

#define CULI_WHERE         \
    [] {                   \
        static char where; \
        return &where;     \
    }()
#define CULI_ONCE(batch, stream, ...) \
    CULI_FOR_PASS(culi_begin_once(batch, stream, __FILE__, __LINE__, CULI_WHERE, __VA_ARGS__))

#else

#if defined(__GNUC__) || defined(__clang__)
#define CULI_WHERE              \
    __extension__({             \
        static char culi_where; \
        &culi_where;            \
    })
#else
#define CULI_WHERE __FILE__ CULI_TEXT(__LINE__ __COUNTER__)
#endif
#define CULI_ONCE(batch, stream, ...)                                                                  \
    CULI_FOR_PASS(                                                                                     \
        CULI_STRICT(struct culi_pass, culi_begin_block(batch, CULI_STREAM(stream), __FILE__, __LINE__, \
                                                       CULI_WHERE, CULI_KEYS(__VA_ARGS__))))
#define CULI_KEYS(...)                                                          \
    (CULI_ASSERT(CULI_COUNT(__VA_ARGS__) <= 64, a_block_takes_at_most_63_keys), \
     (const struct culi_key[]){CULI_EACH(CULI_LENGTH(__VA_ARGS__), CULI_KEY, __VA_ARGS__){NULL, 0}})
#define CULI_KEY(n, key) {(__typeof__(((void)0, key))[1]){key}, sizeof(__typeof__(((void)0, key)))},

#endif
