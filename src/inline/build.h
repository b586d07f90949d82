/* Compiles a loop, once for each architecture and variant. */
#pragma once
#include "inline/advice.h"
#include "inline/source.h"

/* The device's copy of a variable would never see what the host assigns. Without -default-device, NVRTC names
 * each one that is not const; it objects to functions too, and the #error spares it the rest of its work. */
CULI_COLD cudaError_t culi_check_variables(struct culi_site site, struct culi_buffer *source) {
    const char *const flags[] = {"-w", "-std=c++20", "--minimal", "--modify-stack-limit=false"};
    struct culi_buffer log = {NULL, 0, 0, 0};
    nvrtcProgram program = NULL;
    size_t size = 0;
    culi_write(source, "#error\n");
    if (culi_create_program(&program, source->bytes, site.file) == NVRTC_SUCCESS &&
        nvrtcCompileProgram(program, 4, flags) && nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS &&
        culi_extend(&log, size))
        (void)nvrtcGetProgramLog(program, log.bytes);
    nvrtcDestroyProgram(&program);
    const char *found = log.length ? strstr(log.bytes, "is considered a host variable") : NULL;
    const char *statement = found ? found + strcspn(found, "\n") : NULL;
    if (found)
        culi_fail(
            site, cudaErrorInvalidSource,
            "captured device code defines a variable, whose copy on the device would never see what the "
            "host assigns:\n  %.*s\n  fix: make it const; or define it outside that code, capture it, and "
            "pass it to the functions that need it",
            (int)strcspn(statement + !!*statement, "\n"), statement + !!*statement);
    free(log.bytes);
    return found ? cudaErrorInvalidSource : cudaSuccess;
}

/* The first try goes without the headers of the 16-bit floats, and without NVRTC's declarations of textures
 * and the runtime, which few bodies need and all would pay for. With no `module`, this needs no GPU. */
CULI_COLD cudaError_t culi_compile_source(const struct culi_loop *loop, const char *source, int has_halves,
                                          cuda_launch_module **module) {
    cuda_launch_module_options options = {loop->site.file, loop->flags, NULL, NULL};
    struct culi_buffer whole = {NULL, 0, 0, 0};
    if (!has_halves) {
        const cudaError_t status = culi_compile(loop->site, module, source, &options);
        if (status != cudaErrorInvalidSource)
            return status;
        const char *log = culi_message();
        has_halves = strstr(log, "__half") || strstr(log, "2half") || strstr(log, "bfloat16");
    }
    options.flags++;
    culi_write(&whole, "%s%s", has_halves ? "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n" : "", source);
    const cudaError_t status =
        whole.failed ? culi_no_memory(loop->site) : culi_compile(loop->site, module, whole.bytes, &options);
    free(whole.bytes);
    if (status == cudaErrorInvalidSource)
        culi_say_advice(culi_message());
    return status;
}

CULI_COLD cudaError_t culi_compile_loop(const struct culi_loop *loop, struct culi_build *build,
                                        cuda_launch_module **module) {
    struct culi_buffer source = {NULL, 0, 0, 0};
    int has_halves = 0, has_code = 0;
    for (const struct culi_captured *each = loop->captures; each->form; each++) {
        has_halves |= strstr(each->spelling, "__") != NULL;
        has_code |= each->form == 'd';
    }
    culi_write_source(&source, loop, build);
    cudaError_t status = source.failed ? culi_no_memory(loop->site)
                                       : culi_compile_source(loop, source.bytes, has_halves, module);
    if (status == cudaSuccess && has_code)
        status = culi_check_variables(loop->site, &source);
    free(source.bytes);
    return status;
}

/* Succeeds also where the body is wrong: that is kept in the build, since trying again would not help. */
CULI_COLD cudaError_t culi_fill_build(const struct culi_loop *loop, struct culi_build *build) {
    const struct culi_site site = loop->site;
    const cudaError_t status = culi_compile_loop(loop, build, &build->module);
    if (status == cudaErrorInvalidSource) {
        culi_write(&build->failure, "%s", culi_message());
        return build->failure.failed ? status : cudaSuccess;
    }
    CULI_PASS(status);

    char name[64];
    snprintf(name, sizeof name, "%s_at_line_%zu", site.name, site.line);
    const struct culi_entry *entry = culi_find_entry(site, build->module, name);
    if (!entry)
        return cudaErrorSymbolNotFound;
    CULI_INVARIANT(entry->kernel.signature.count == build->kernel.signature.count);
    build->kernel = entry->kernel;
    build->kernel.signature.parameters = build->parameters;
    struct cudaFuncAttributes attributes; /* a flag may have chosen an older architecture than the device's */
    CULI_PASS(culi_report(site, cudaFuncGetAttributes(&attributes, build->kernel.handle)));
    if (loop->rank && build->variant == CULI_PLAIN && attributes.ptxVersion >= 90)
        build->kernel.flags |= CULI_WAITS_FOR_INPUTS;
    return cudaSuccess;
}

/* The builds are read without the lock, and only ever added to. */
CULI_COLD struct culi_build *culi_find_build(struct culi_loop *loop, int capability,
                                             enum culi_variant variant) {
    struct culi_build *build = CULI_ACQUIRE(loop->builds);
    while (build && (build->capability != capability || build->variant != variant))
        build = build->next;
    return build;
}

/* Call with the loop's lock. Where all devices are alike, later launches need not ask which is current. */
CULI_COLD cudaError_t culi_add_build(struct culi_loop *loop, int capability, enum culi_variant variant) {
    struct culi_build *build = (struct culi_build *)calloc(1, sizeof *build);
    if (!build)
        return culi_no_memory(loop->site);
    build->capability = capability;
    build->variant = variant;
    build->next = loop->builds;
    const cudaError_t status = culi_fill_build(loop, build);
    if (status != cudaSuccess) {
        if (build->module)
            (void)culi_unload(build->module);
        free(build->labels.bytes);
        free(build->failure.bytes);
        free(build);
        return status;
    }
    CULI_RELEASE(loop->builds, build);
    int unlike = 0;
    if (build->failure.length || cudaGetDeviceCount(&unlike) != cudaSuccess)
        return cudaSuccess;
    while (unlike && culi_capability(unlike - 1) == capability)
        unlike--;
    if (!unlike)
        CULI_RELEASE(loop->for_any_device[variant], build);
    return cudaSuccess;
}

/* The current device's build. Of threads that race here, one compiles and the rest wait for it. */
CULI_COLD cudaError_t culi_get_build(struct culi_loop *loop, enum culi_variant variant,
                                     const struct culi_build **build) {
    int device = 0;
    CULI_PASS(culi_report(loop->site, cudaGetDevice(&device)));
    const int capability = culi_capability(device);
    while (!(*build = culi_find_build(loop, capability, variant))) {
        pthread_mutex_lock(&loop->lock);
        const cudaError_t status = culi_find_build(loop, capability, variant)
                                       ? cudaSuccess
                                       : culi_add_build(loop, capability, variant);
        pthread_mutex_unlock(&loop->lock);
        CULI_PASS(status);
    }
    if ((*build)->failure.length)
        return culi_fail_again(&CULI_THREAD, cudaErrorInvalidSource, (*build)->failure.bytes);
    return cudaSuccess;
}
