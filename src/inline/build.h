/* Compiles a loop, once for each architecture. */
#pragma once
#include "inline/kernel.h"
#include "inline/reduce.h"

/* NVRTC is quicker without its declarations of textures, surfaces and the device's cudaSomething. */
CULI_COLD int culi_may_use_runtime(const char *code) {
    for (const char *at = code; (at = strstr(at, "cuda")) != NULL; at++)
        if (at[4] >= 'A' && at[4] <= 'Z')
            return 1;
    return strstr(code, "tex") || strstr(code, "surf");
}

/* Adds a fix to a message that ends with the compiler's log. */
CULI_COLD void culi_say_inline_fix(char *text) {
    static const char before[] = "error: identifier \"";
    const char *found = strstr(text, before), *strange = strstr(text, "error: unrecognized token");
    char name[128] = "";
    while (strange && *strange && !(*strange & 0x80))
        strange++;
    if (strange && *strange) {
        culi_say(text, "\n  fix: NVRTC takes only ASCII in a name, so choose another");
    } else if (found) {
        found += sizeof before - 1;
        memcpy(name, found, (size_t)culi_clip(found, strcspn(found, "\""), sizeof name - 1));
        culi_say(text,
                 "\n  fix: add %s to the captures; if it is a macro, add CUDA_CAPTURE_MACRO(%s); "
                 "if it is a type or a function, define it in a CUDA_DEVICE_ONLY_CODE and capture that",
                 name, name);
    } else if (!strstr(text, "open source file")) {
        culi_say(text, "\n  fix: a body is CUDA C++, and sees only its captures; a name that is "
                       "missing from them may mean something of CUDA's, as y0 and max do");
    }
}

/* With no `module`, it only checks the loop, and needs no GPU. */
CULI_COLD cudaError_t culi_compile_loop(const struct culi_loop *loop, struct culi_build *build,
                                        cuda_launch_module **module) {
    const char *flags[] = {"-std=c++20", NULL, NULL}; /* for C's designated initialisers */
    const cuda_launch_module_options options = {loop->site.file, flags, NULL, NULL};
    struct culi_text code = {NULL, 0, 0, 0}, source = {NULL, 0, 0, 0};
    culi_write_source(&code, loop, build);
    culi_write_prelude(&source, code.failed ? "" : code.bytes, build->reduces ? CULI_REDUCER : "",
                       loop->is_c);
    culi_append(&source, code.bytes, code.length);
    if (!code.failed && !culi_may_use_runtime(code.bytes))
        flags[1] = "--minimal";
    free(code.bytes);
    const cudaError_t status = code.failed || source.failed
                                   ? culi_no_memory(loop->site)
                                   : culi_compile(loop->site, module, source.bytes, &options);
    free(source.bytes);
    if (status == cudaErrorInvalidSource)
        culi_say_inline_fix(culi_message());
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
    build->kernel = entry->kernel;
    build->kernel.signature.parameters = build->parameters;
    return cudaSuccess;
}

#ifdef __TINYC__ /* one thread only */
#define CULI_ACQUIRE(pointer) (pointer)
#define CULI_RELEASE(pointer, value) ((pointer) = (value))
#else
#define CULI_ACQUIRE(pointer) __atomic_load_n(&(pointer), __ATOMIC_ACQUIRE)
#define CULI_RELEASE(pointer, value) __atomic_store_n(&(pointer), value, __ATOMIC_RELEASE)
#endif

CULI_FUNCTION struct culi_build *culi_find_build(struct culi_loop *loop, int capability) {
    struct culi_build *build = CULI_ACQUIRE(loop->builds);
    while (build && build->capability != capability)
        build = build->next;
    return build;
}

/* Call with the loop's lock. Where all devices are alike, later launches need not ask which is current. */
CULI_COLD cudaError_t culi_add_build(struct culi_site site, struct culi_loop *loop, int capability) {
    struct culi_build *build = (struct culi_build *)calloc(1, sizeof *build);
    if (!build)
        return culi_no_memory(site);
    const cudaError_t status = culi_fill_build(loop, build);
    if (status != cudaSuccess) {
        if (build->module)
            (void)culi_unload(build->module);
        free(build->labels.bytes);
        free(build->failure.bytes);
        free(build);
        return status;
    }
    build->capability = capability;
    build->next = loop->builds;
    CULI_RELEASE(loop->builds, build);
    if (build->module && culi_devices_are_alike())
        CULI_RELEASE(loop->for_any_device, build);
    return cudaSuccess;
}

/* The current device's build. Of threads that race here, one compiles and the rest wait for it. */
CULI_COLD cudaError_t culi_get_build(struct culi_loop *loop, const struct culi_build **build) {
    const struct culi_site site = loop->site;
    int device = 0;
    CULI_PASS(culi_report(site, cudaGetDevice(&device)));
    const int capability = culi_capability(device);
    while (!(*build = culi_find_build(loop, capability))) {
        pthread_mutex_lock(&loop->lock);
        const cudaError_t status =
            culi_find_build(loop, capability) ? cudaSuccess : culi_add_build(site, loop, capability);
        pthread_mutex_unlock(&loop->lock);
        CULI_PASS(status);
    }
    if ((*build)->module)
        return cudaSuccess;
    return culi_fail_again(cudaErrorInvalidSource, (*build)->failure.bytes);
}
