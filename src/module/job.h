/* Runs NVRTC once.
 *
 * A job is all the input of a run, and an outcome is all its output. Both are plain data, so cache.h can make
 * a key of the one, and keep the other on disk. NVRTC is given nothing but the job and the built-in headers
 * of includes.h. */
#pragma once
#include "module/float_traps.h"
#include "module/includes.h"

#ifndef CULI_NO_NVRTC

/* Whoever adds a field here must add it to culi_make_key in cache.h, or the cache will give stale code. */
struct culi_job {
    const char *source;
    const char *file_name;          /* what the log calls the source; `#include "x.h"` looks beside it */
    const char *const *flags;       /* all of NVRTC's options, and then NULL */
    const char *const *expressions; /* for nvrtcAddNameExpression, and then NULL; or NULL for none */
};

/* An outcome that is all zeros is empty. */
struct culi_outcome {
    nvrtcResult result;         /* the first failure of any of NVRTC's calls, or NVRTC_SUCCESS */
    struct culi_buffer log;     /* the compiler's messages */
    struct culi_buffer image;   /* a cubin, or PTX if the architecture is a virtual one */
    struct culi_buffer symbols; /* a list of texts: each expression, followed by its symbol */
};

/* Frees an outcome's memory, and leaves it empty. */
CULI_COLD void culi_release_outcome(struct culi_outcome *outcome) {
    free(outcome->log.bytes);
    free(outcome->image.bytes);
    free(outcome->symbols.bytes);
    memset(outcome, 0, sizeof *outcome);
}

CULI_COLD const char *culi_log_of(const struct culi_outcome *outcome) {
    return outcome->log.length ? outcome->log.bytes : "";
}

/* Counts the texts before a list's NULL. */
CULI_COLD int culi_count_texts(const char *const *list) {
    int count = 0;
    while (list && list[count])
        count++;
    return count;
}

/* Appends a text's address, and not its characters. A buffer that is filled in this way becomes an array such
 * as NVRTC takes, so the text must outlive it. */
CULI_COLD void culi_append_pointer(struct culi_buffer *pointers, const char *text) {
    culi_append(pointers, (const void *)&text, sizeof text);
}

/* Adds an option to a buffer of pointers. `value` is NULL, unless the option takes it as a second word. */
CULI_COLD void culi_add_flag(struct culi_buffer *flags, const char *flag, const char *value) {
    culi_append_pointer(flags, flag);
    if (value)
        culi_append_pointer(flags, value);
}

/* Ends a buffer of pointers with NULL, and returns it as an array. Returns NULL if memory has run out. */
CULI_COLD const char *const *culi_end_list(struct culi_buffer *pointers) {
    culi_append_pointer(pointers, NULL);
    return pointers->failed ? NULL : (const char *const *)(void *)pointers->bytes;
}

CULI_COLD nvrtcResult culi_create_program(nvrtcProgram *program, const struct culi_job *job) {
    const char *names[CULI_BUILT_IN_HEADERS], *texts[CULI_BUILT_IN_HEADERS];
    for (int i = 0; i < CULI_BUILT_IN_HEADERS; i++) {
        names[i] = culi_built_in_header(i).name;
        texts[i] = culi_built_in_header(i).text;
    }
    nvrtcResult result =
        nvrtcCreateProgram(program, job->source, job->file_name, CULI_BUILT_IN_HEADERS, texts, names);
    const int count = culi_count_texts(job->expressions);
    for (int i = 0; i < count && result == NVRTC_SUCCESS; i++)
        result = nvrtcAddNameExpression(*program, job->expressions[i]);
    return result;
}

/* Gets the cubin. For a virtual architecture, such as compute_90, NVRTC makes none, so this gets the PTX. */
CULI_COLD nvrtcResult culi_take_image(nvrtcProgram program, struct culi_buffer *image) {
    size_t size = 0;
    nvrtcResult result = nvrtcGetCUBINSize(program, &size);
    const int is_cubin = size > 0;
    if (result == NVRTC_SUCCESS && !is_cubin)
        result = nvrtcGetPTXSize(program, &size);
    if (result != NVRTC_SUCCESS)
        return result;
    if (!culi_extend(image, size))
        return NVRTC_ERROR_OUT_OF_MEMORY;
    return is_cubin ? nvrtcGetCUBIN(program, image->bytes) : nvrtcGetPTX(program, image->bytes);
}

CULI_COLD nvrtcResult culi_take_symbols(nvrtcProgram program, const char *const *expressions,
                                        struct culi_buffer *symbols) {
    for (int i = 0; expressions && expressions[i]; i++) {
        const char *symbol = "";
        const nvrtcResult result = nvrtcGetLoweredName(program, expressions[i], &symbol);
        if (result != NVRTC_SUCCESS)
            return result;
        culi_append_text(symbols, expressions[i]);
        culi_append_text(symbols, symbol);
    }
    return symbols->failed ? NVRTC_ERROR_OUT_OF_MEMORY : NVRTC_SUCCESS;
}

/* Runs the job without the cache. The outcome must be empty. */
CULI_COLD void culi_run_nvrtc(const struct culi_job *job, struct culi_outcome *outcome) {
    struct culi_float_environment environment;
    nvrtcProgram program = NULL;
    size_t log_size = 0;
    CULI_INVARIANT(!outcome->log.length && !outcome->image.length);
    culi_suspend_float_traps(&environment);
    nvrtcResult result = culi_create_program(&program, job);
    if (result == NVRTC_SUCCESS)
        result = nvrtcCompileProgram(program, culi_count_texts(job->flags), job->flags);
    if (nvrtcGetProgramLogSize(program, &log_size) == NVRTC_SUCCESS && culi_extend(&outcome->log, log_size))
        (void)nvrtcGetProgramLog(program, outcome->log.bytes);
    if (result == NVRTC_SUCCESS)
        result = culi_take_image(program, &outcome->image);
    if (result == NVRTC_SUCCESS)
        result = culi_take_symbols(program, job->expressions, &outcome->symbols);
    outcome->result = result;
    (void)nvrtcDestroyProgram(&program);
    culi_restore_float_traps(&environment);
}

#endif /* NVRTC */
