/* Compiles a loop, once for each architecture and variant. */
#pragma once
#include "inline/advice.h"
#include "inline/source.h"

/* The device's copy of a variable would never see what the host assigns. Without -default-device, NVRTC names
 * each one that is not const; it objects to functions too, and CULI_STOP spares it the rest of its work. */
CULI_COLD cudaError_t culi_check_variables(const struct culi_loop *loop, const char *source) {
    const char *const own[] = {"-w", "--modify-stack-limit=false", "-DCULI_STOP"};
    const struct culi_job job = {source, loop->site.file, NULL, NULL};
    struct culi_buffer flags = {NULL, 0, 0, 0};
    struct culi_outcome outcome;
    memset(&outcome, 0, sizeof outcome);
    culi_append(&flags, own, sizeof own);
    for (const char *const *at = loop->flags; *at; at++)
        culi_add_flag(&flags, *at, NULL);
    culi_run_with_flags(job, &flags, &outcome);
    const char *found = strstr(culi_log_of(&outcome), "is considered a host variable");
    found = found ? strchr(found, '\n') : NULL;
    if (found)
        culi_fail(
            loop->site, cudaErrorInvalidSource,
            "the device's copy of this variable would never see what the host assigns:\n  %.*s\n  fix: make "
            "it const; or define it outside that code, capture it, and pass it to the functions that need it",
            (int)strcspn(found + 1, "\n"), found + 1);
    culi_release_outcome(&outcome);
    free(flags.bytes);
    return found ? cudaErrorInvalidSource : cudaSuccess;
}

/* The first try goes without the headers of the 16-bit floats, and without NVRTC's declarations of textures
 * and the runtime, which few bodies need and all would pay for. With no `module`, this needs no GPU. */
CULI_COLD cudaError_t culi_compile_loop(const struct culi_loop *loop, enum culi_variant variant,
                                        cuda_launch_module **module) {
    static const char halves[] = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n";
    cuda_launch_module_options options = {loop->site.file, loop->flags, NULL, NULL};
    struct culi_buffer source = {NULL, 0, 0, 0};
    size_t skipped = sizeof halves - 1;
    culi_write(&source, "%s", halves);
    culi_write_source(&source, loop, variant);
    cudaError_t status = source.failed ? culi_no_memory(loop->site)
                                       : culi_compile(loop->site, module, source.bytes + skipped, &options);
    if (status == cudaErrorInvalidSource) {
        const char *log =
            culi_message(); /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the thread keeps it */
        int has_halves = strstr(log, "__half") || strstr(log, "2half") || strstr(log, "bfloat16");
        for (const struct culi_captured *each = loop->captures; each->form; each++)
            has_halves |= strstr(each->spelling, "__") != NULL;
        options.flags++;
        status = culi_compile(loop->site, module, source.bytes + (has_halves ? 0 : skipped), &options);
    }
    if (status == cudaErrorInvalidSource)
        culi_say_advice(culi_message());
    if (status == cudaSuccess && culi_has(loop, "d"))
        status = culi_check_variables(loop, source.bytes + skipped);
    free(source.bytes);
    return status;
}

/* The parameters' types are only for a message to show their values. */
CULI_COLD void culi_add_parameters(struct culi_build *build, const struct culi_captured *each) {
    struct culi_parameter *next = build->parameters;
    culi_write(&build->labels, ",");
    for (; each->form; each++) {
        const char first = *each->spelling;
        const unsigned number = first == 'f' || first == 'd' ? CULI_FLOATING
                                : first == 's'               ? CULI_SIGNED
                                                             : CULI_UNSIGNED;
        if (!each->size)
            continue;
        culi_write(&build->labels, ",%s%s", each->form == 'e' ? "extent of " : "", each->name);
        build->results |= (uint64_t)(each->form == 'n') << (next - build->parameters);
        next->size = (unsigned)each->size;
        next++->type = each->pointee_size ? (unsigned)CULI_POINTER : first && first != '_' ? number : 0;
    }
    culi_write(&build->labels, "%s", build->results ? ",results" : "");
    next->size = sizeof(void *);
    next->type = CULI_POINTER;
    CULI_INVARIANT(build->kernel.signature.count == (size_t)(next - build->parameters) + !!build->results);
    build->kernel.signature.parameters = build->parameters;
}

CULI_COLD cudaError_t culi_fill_build(const struct culi_loop *loop, struct culi_build *build) {
    struct cudaFuncAttributes attributes;
    char name[64];
    snprintf(name, sizeof name, "%s_at_line_%zu", loop->site.name, loop->site.line);
    CULI_PASS(culi_compile_loop(loop, build->variant, &build->module));
    const struct culi_entry *entry = build->module ? culi_find_entry(loop->site, build->module, name) : NULL;
    if (!entry)
        return cudaErrorSymbolNotFound;
    build->kernel = entry->kernel;
    CULI_PASS(culi_report(loop->site, cudaFuncGetAttributes(&attributes, build->kernel.handle)));
    if (loop->rank && build->variant == CULI_PLAIN && attributes.ptxVersion >= 90) /* flags may lower it */
        build->kernel.flags |= CULI_WAITS_FOR_INPUTS;
    build->reduces = culi_has(loop, "np");
    culi_add_parameters(build, loop->captures);
    return build->labels.failed ? culi_no_memory(loop->site) : cudaSuccess;
}

/* Call with the loop's lock. */
CULI_COLD cudaError_t culi_add_build(struct culi_loop *loop, int capability, enum culi_variant variant) {
    struct culi_build *build = (struct culi_build *)calloc(1, sizeof *build);
    if (!build)
        return culi_no_memory(loop->site);
    build->capability = capability;
    build->variant = variant;
    build->next = loop->builds;
    const cudaError_t status = culi_fill_build(loop, build);
    if (status == cudaSuccess) {
        loop->builds = build;
        return status;
    }
    if (build->module)
        (void)culi_unload(build->module);
    free(build->labels.bytes);
    free(build);
    return status;
}

/* The current device's build. Of threads that race here, one compiles and the rest wait for it. Where all
 * devices are alike, later launches need not ask which is current. */
CULI_COLD cudaError_t culi_get_build(struct culi_loop *loop, enum culi_variant variant,
                                     const struct culi_build **found) {
    int device = 0, unlike = 0;
    CULI_PASS(culi_report(loop->site, cudaGetDevice(&device)));
    CULI_PASS(culi_report(loop->site, cudaGetDeviceCount(&unlike)));
    const int capability = culi_capability(device);
    while (unlike && culi_capability(unlike - 1) == capability)
        unlike--;
    pthread_mutex_lock(&loop->lock);
    const struct culi_build *build = loop->builds;
    while (build && (build->capability != capability || build->variant != variant))
        build = build->next;
    const cudaError_t status = build ? cudaSuccess : culi_add_build(loop, capability, variant);
    *found = build ? build : loop->builds;
    if (status == cudaSuccess && !unlike)
        CULI_RELEASE(loop->for_any_device[variant], *found);
    pthread_mutex_unlock(&loop->lock);
    return status;
}
