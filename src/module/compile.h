/* Makes a module of source text.
 *
 * The options become a job for NVRTC, whose outcome the cache may already have. An option that becomes one of
 * the job's flags is in the cache's key with no more work. A source goes through up to three passes:
 *
 *     1. The first goes without the toolkit's headers, which are slow to read and change the types of
 *        <stdint.h>.
 *     2. If a header is then missing, the second has the toolkit's folders too.
 *     3. A third asks for the types of any kernel whose symbol does not spell them. If the source needs the
 *        toolkit's headers, this one is also tried without them first.
 *
 * culi_run_compiler makes the first two, and culi_ask_for_types the third. Each job goes to culi_run_job in
 * cache.h, which calls culi_run_nvrtc in job.h unless it has the outcome. Inline kernels enter at
 * culi_compile, and so skip the third pass. */
#pragma once
#include "module/cache.h"
#include "module/load.h"

#ifndef CULI_NO_NVRTC

/* Writes the flag for the current device's architecture. A device that NVRTC does not know gets PTX for the
 * nearest older one that it does. Without a device the source is only being checked, so any architecture will
 * do. */
CULI_COLD void culi_say_architecture(char flag[CULI_TEXT_SIZE]) {
    enum { most_known = 64, without_device = 90 };
    int known[most_known]; /* in ascending order */
    int count = 0, device = 0;
    const int capability = cudaGetDevice(&device) == cudaSuccess ? culi_capability(device) : without_device;
    if (nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count < 1 || count > most_known ||
        nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        count = 0;
    while (count && known[count - 1] > capability)
        count--;
    const int nearest = count ? known[count - 1] : capability;
    culi_say(flag, "-arch=%s_%d", nearest == capability ? "sm" : "compute", nearest);
}

/* Turns the options into NVRTC's flags, after our own. `flags` gets only pointers, so the caller lends
 * `architecture`, an empty text, to hold the flag for the current device.
 *
 * Our own flags do this:
 *
 *     -w                            Warnings are off. They would be shown only beside an error, and could
 *                                   push it out of the message.
 *                                   A warning that --diag-error turns into an error is still reported.
 *     -default-device               A function without __host__ or __device__ is a device function.
 *     --device-int128               Device code may use __int128.
 *     --modify-stack-limit=false    NVRTC does not raise the process's limit on the stack.
 *
 * Every job of a module starts with these flags, so this is the place for a new option. */
CULI_COLD void culi_add_options(struct culi_buffer *flags, const cuda_launch_module_options *options,
                                char architecture[CULI_TEXT_SIZE]) {
    static const char *const ours[] = {"-w", "-default-device", "--device-int128",
                                       "--modify-stack-limit=false"};
    int has_architecture = 0;
    culi_append(flags, (const void *)ours, sizeof ours);
    for (const char *const *flag = options->flags; flag && *flag; flag++) {
        culi_add_flag(flags, *flag, NULL);
        const char *text = culi_skip_blanks(*flag); /* as NVRTC does */
        if (culi_has_prefix(text, "-arch") || culi_has_prefix(text, "--gpu-architecture"))
            has_architecture = 1;
    }
    if (!has_architecture) {
        culi_say_architecture(architecture);
        culi_add_flag(flags, architecture, NULL);
    }
    for (const char *const *folder = options->include_paths; folder && *folder; folder++)
        culi_add_flag(flags, "-I", *folder);
}

/* Runs a job with a buffer of flags, to which the caller may add more afterwards. */
CULI_COLD void culi_run_with_flags(struct culi_job job, struct culi_buffer *flags,
                                   struct culi_outcome *outcome) {
    job.flags = culi_end_list(flags);
    if (!job.flags) {
        outcome->result = NVRTC_ERROR_OUT_OF_MEMORY;
        return;
    }
    culi_run_job(&job, outcome);
    flags->length -= sizeof *job.flags; /* takes the NULL off again */
}

CULI_COLD int culi_misses_header(const struct culi_outcome *outcome) {
    return outcome->result == NVRTC_ERROR_COMPILATION && strstr(culi_log_of(outcome), "open source file");
}

/* Compiles a source, and compiles it again with the toolkit's headers if a header was missing. `extra_flag`
 * may be NULL. */
CULI_COLD void culi_run_compiler(const char *source, const cuda_launch_module_options *options,
                                 const char *extra_flag, struct culi_outcome *outcome) {
    const struct culi_job job = {source, options->file_name ? options->file_name : "source", NULL,
                                 options->instances};
    char architecture[CULI_TEXT_SIZE] = "", runtime[CULI_TEXT_SIZE], cccl[CULI_TEXT_SIZE];
    struct culi_buffer flags = {NULL, 0, 0, 0};
    culi_add_options(&flags, options, architecture);
    if (extra_flag)
        culi_add_flag(&flags, extra_flag, NULL);
    culi_run_with_flags(job, &flags, outcome);
    if (culi_misses_header(outcome)) {
        if (culi_find_toolkit_folder(runtime, CULI_RUNTIME_HEADER))
            culi_add_flag(&flags, "-I", runtime);
        if (culi_find_toolkit_folder(cccl, CULI_CCCL_HEADER))
            culi_add_flag(&flags, "-I", cccl);
        culi_run_with_flags(job, &flags, outcome);
    }
    free(flags.bytes);
}

CULI_COLD cudaError_t culi_status_of_nvrtc(nvrtcResult result) {
    if (result == NVRTC_ERROR_COMPILATION)
        return cudaErrorInvalidSource;
    if (result == NVRTC_ERROR_INVALID_OPTION)
        return cudaErrorInvalidValue;
    return result == NVRTC_ERROR_OUT_OF_MEMORY ? cudaErrorMemoryAllocation : cudaErrorUnknown;
}

/* Names those of the toolkit's headers that are not installed, or returns NULL. */
CULI_COLD const char *culi_missing_toolkit_headers(void) {
    char folder[CULI_TEXT_SIZE];
    if (!culi_find_toolkit_folder(folder, CULI_RUNTIME_HEADER))
        return "cuda_fp16.h and its kin";
    return culi_find_toolkit_folder(folder, CULI_CCCL_HEADER) ? NULL : "CUB and cuda/std";
}

CULI_COLD cudaError_t culi_explain_compiler(struct culi_site site, const struct culi_outcome *outcome) {
    const cudaError_t status = culi_status_of_nvrtc(outcome->result);
    const char *missing = culi_misses_header(outcome) ? culi_missing_toolkit_headers() : NULL;
    culi_fail(site, status, "%s",
              status == cudaErrorInvalidSource ? "the device code does not compile"
                                               : nvrtcGetErrorString(outcome->result));
    culi_say_log(culi_log_of(outcome));
    if (missing)
        culi_say(culi_message(),
                 "\n  check: the toolkit's headers (%s) are not installed beside NVRTC; if the source needs "
                 "one, install them or give their folder in include_paths",
                 missing);
    return status;
}

/* Compiles a source and loads it. If `module` is NULL, this only checks the source, and needs no GPU. */
CULI_COLD cudaError_t culi_compile(struct culi_site site, cuda_launch_module **module, const char *source,
                                   const cuda_launch_module_options *options) {
    struct culi_outcome outcome;
    cudaError_t status = cudaSuccess;
    int device = 0;
    if (module)
        CULI_PASS(culi_report(site, cudaGetDevice(&device)));
    memset(&outcome, 0, sizeof outcome);
    culi_run_compiler(source, options, NULL, &outcome);
    if (outcome.result != NVRTC_SUCCESS)
        status = culi_explain_compiler(site, &outcome);
    else if (module)
        status = culi_load(site, module, &outcome.image, &outcome.symbols, "the compiler's output");
    culi_release_outcome(&outcome);
    return status;
}

/* ---- Types that a symbol hides ----
 *
 * The symbol of an extern "C" kernel spells no types, and a template's may spell `T::value_type`. So the
 * template culi_same_types is put after the source, and NVRTC's front end reads both. For each such kernel,
 * NVRTC is asked for the symbol of the template's instance that has the kernel's own type:
 *
 *     the kernel        extern "C" __global__ void fill(float *p, int n)
 *     the expression    static_cast<decltype(+fill)>(culi_same_types)
 *     its symbol        that of culi_same_types<float *, int>(float *, int)
 *
 * The `+` turns the kernel into a pointer, and the cast picks the instance. */
#define CULI_TYPES_TEMPLATE "template <class... culi_P> __global__ void culi_same_types(culi_P...) {}"
#define CULI_TYPES_INSTANCE "static_cast<decltype(+%s)>(culi_same_types)"

/* Whether to ask NVRTC for a kernel's types. That takes an expression that means this kernel alone: the name
 * of an extern "C" kernel, or an instance that the options list. */
CULI_COLD int culi_needs_types(const struct culi_entry *entry) {
    return !entry->has_types && (entry->is_listed || !culi_is_mangled(entry->symbol));
}

/* `answers` has an expression and a symbol for each kernel that needed types, in the kernels' order. */
CULI_COLD void culi_take_types(cuda_launch_module *module, const struct culi_buffer *answers) {
    const char *symbol = NULL;
    for (size_t i = 0; i < module->entry_count; i++)
        if (culi_needs_types(&module->entries[i])) {
            const char *expression = culi_next_text(answers, symbol);
            symbol = culi_next_text(answers, expression);
            culi_read_types(&module->entries[i], symbol);
        }
}

/* Fills in the types that the kernels' symbols hide. If NVRTC cannot answer, the kernels keep what their own
 * symbols tell. */
CULI_COLD void culi_ask_for_types(cuda_launch_module *module, const char *source,
                                  cuda_launch_module_options options) {
    struct culi_buffer text = {NULL, 0, 0, 0}, expressions = text, pointers = text;
    struct culi_outcome outcome;
    memset(&outcome, 0, sizeof outcome);
    for (size_t i = 0; i < module->entry_count; i++)
        if (culi_needs_types(&module->entries[i]))
            culi_write(&expressions, CULI_TYPES_INSTANCE "%c", module->entries[i].name, '\0');
    for (const char *each = culi_next_text(&expressions, NULL); each;
         each = culi_next_text(&expressions, each))
        culi_append_pointer(&pointers, each);
    options.instances = culi_end_list(&pointers);
    culi_write(&text, "%s\n\n" CULI_TYPES_TEMPLATE "\n", source);
    if (expressions.length && !expressions.failed && options.instances && !text.failed) {
        culi_run_compiler(text.bytes, &options, "--fdevice-syntax-only", &outcome);
        if (outcome.result == NVRTC_SUCCESS)
            culi_take_types(module, &outcome.symbols);
    }
    culi_release_outcome(&outcome);
    free(pointers.bytes);
    free(expressions.bytes);
    free(text.bytes);
}

CULI_FUNCTION cudaError_t cuda_launch_module_compile(cuda_launch_module **module, const char *source,
                                                     const cuda_launch_module_options *options) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_compile");
    const cuda_launch_module_options defaults = {NULL, NULL, NULL, NULL};
    CULI_PASS(culi_clear_module(site, module));
    if (!source)
        return culi_refuse_null(site, "the source");
    CULI_PASS(culi_check_encoding(site, source, "the source"));
    source = culi_skip_byte_order_mark(source);
    if (!source[strspn(source, " \t\r\n")])
        return culi_fail(site, cudaErrorInvalidSource, "the source is empty");
    if (!options)
        options = &defaults;
    const cudaError_t status = culi_compile(site, module, source, options);
    if (*module)
        culi_ask_for_types(*module, source, *options);
    return status;
}

#endif /* NVRTC */
