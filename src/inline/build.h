/* Keeps a loop's compiled kernels, one for each variant and kind of device that has been needed.
 *
 * A build is never changed or freed once it is in its loop's list, so a launch finds it without a lock if all
 * devices have one compute capability. Otherwise each launch takes the loop's lock. A failure is not kept,
 * and the next launch tries again. */
#pragma once
#include "inline/compile.h"

/* ---- The kernel's signature, with which a message shows the arguments ---- */

/* Returns the kind of type by which a message shows a capture's value, or 0 if there is none for it. */
CULI_COLD unsigned culi_type_code_of(const struct culi_captured *capture) {
    const char *spelling = capture->spelling;
    if (culi_is_pointer(capture))
        return CULI_POINTER;
    if (strcmp(spelling, "float") == 0 || strcmp(spelling, "double") == 0)
        return CULI_FLOATING;
    if (strncmp(spelling, "signed", strlen("signed")) == 0 || (CHAR_MIN < 0 && strcmp(spelling, "char") == 0))
        return CULI_SIGNED;
    const bool is_integer = *spelling && *spelling != '_'; /* neither a struct nor a 16-bit float */
    return is_integer ? (unsigned)CULI_UNSIGNED : 0;
}

CULI_COLD void culi_add_parameter(struct culi_build *build, size_t size, unsigned type, const char *prefix,
                                  const char *name) {
    const struct culi_parameter parameter = {(unsigned)size, type, NULL};
    build->parameters[build->kernel.signature.count++] = parameter;
    culi_write(&build->labels, ",%s%s", prefix, name);
}

/* Fills in the kernel's signature and its labels. The core expects the labels as one text, such as
 * "config,x,y". A loop has no text for its config, so the labels start with a comma. The first write makes
 * the text exist even if there is no parameter. */
CULI_COLD void culi_describe_parameters(struct culi_build *build, const struct culi_loop *loop) {
    build->kernel.signature.count = 0;
    build->kernel.signature.parameters = build->parameters;
    culi_write(&build->labels, "%s", "");
    for (int axis = 0; axis < loop->rank; axis++)
        culi_add_parameter(build, sizeof(int64_t), CULI_SIGNED, "extent of ", loop->indices[axis]);
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (culi_is_parameter(capture))
            culi_add_parameter(build, culi_is_pointer(capture) ? sizeof(void *) : capture->size,
                               culi_type_code_of(capture), capture->kind == CULI_BIN_COUNT ? "count of " : "",
                               capture->name);
    if (culi_has_reductions(loop))
        culi_add_parameter(build, sizeof(void *), CULI_POINTER, "", "pool");
    if (culi_find_capture(loop, CULI_REDUCED_NUMBER))
        culi_add_parameter(build, sizeof(void *), CULI_POINTER, "", "results");
}

/* ---- Making a build ---- */

CULI_COLD cudaError_t culi_find_loop_kernel(struct culi_build *build, const struct culi_loop *loop) {
    struct culi_buffer name = {NULL, 0, 0, 0};
    culi_write_kernel_name(&name, loop);
    if (name.failed) {
        free(name.bytes);
        return culi_no_memory(loop->site);
    }
    const struct culi_entry *entry =
        build->module ? culi_find_entry(loop->site, build->module, name.bytes) : NULL;
    free(name.bytes);
    if (!entry)
        return cudaErrorSymbolNotFound;
    build->kernel = entry->kernel;
    return cudaSuccess;
}

/* Compiles and loads a build. Asking for the attributes makes the driver load the kernel now. It also shows
 * whether the file's flags have chosen an architecture below 9.0, where a kernel cannot wait for its
 * inputs. */
CULI_COLD cudaError_t culi_fill_build(struct culi_build *build, const struct culi_loop *loop) {
    struct cudaFuncAttributes attributes;
    CULI_PASS(culi_compile_loop(loop, &build->variant, &build->module));
    CULI_PASS(culi_find_loop_kernel(build, loop));
    CULI_PASS(culi_report(loop->site, cudaFuncGetAttributes(&attributes, build->kernel.handle)));
    if (culi_waits_for_inputs(loop, &build->variant) && attributes.ptxVersion >= 90)
        build->kernel.flags |= CULI_WAITS_FOR_INPUTS;
    culi_describe_parameters(build, loop);
    return build->labels.failed ? culi_no_memory(loop->site) : cudaSuccess;
}

CULI_COLD bool culi_all_devices_have(int capability) {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess)
        return false;
    for (int device = 0; device < count; device++)
        if (culi_capability(device) != capability)
            return false;
    return true;
}

/* Call this with the loop's lock. */
CULI_COLD cudaError_t culi_add_build(const struct culi_loop *loop, const struct culi_variant *variant,
                                     int capability) {
    struct culi_build *build = (struct culi_build *)calloc(1, sizeof *build);
    if (!build)
        return culi_no_memory(loop->site);
    build->variant = *variant;
    build->capability = capability;
    build->suits_every_device = culi_all_devices_have(capability);
    build->next = loop->builds->first;
    const cudaError_t status = culi_fill_build(build, loop);
    if (status == cudaSuccess) {
        CULI_RELEASE(loop->builds->first, build);
        return status;
    }
    if (build->module)
        (void)culi_unload(build->module);
    free(build->labels.bytes);
    free(build);
    return status;
}

/* ---- Finding one ---- */

/* Returns NULL if there is none. A capability of 0 finds only a build that suits every device. */
CULI_FUNCTION const struct culi_build *culi_find_build(const struct culi_loop *loop,
                                                       const struct culi_variant *variant, int capability) {
    for (const struct culi_build *build = CULI_ACQUIRE(loop->builds->first); build; build = build->next)
        if ((build->suits_every_device || build->capability == capability) &&
            culi_is_same_variant(&build->variant, variant))
            return build;
    return NULL;
}

/* Of threads that race here, one compiles and the others wait for it. */
CULI_COLD cudaError_t culi_build_for_current_device(const struct culi_loop *loop,
                                                    const struct culi_variant *variant,
                                                    const struct culi_build **build) {
    int device = 0;
    CULI_PASS(culi_report(loop->site, cudaGetDevice(&device)));
    const int capability = culi_capability(device);
    *build = culi_find_build(loop, variant, capability);
    if (*build)
        return cudaSuccess;
    culi_lock(&loop->builds->lock);
    const cudaError_t status =
        culi_find_build(loop, variant, capability) ? cudaSuccess : culi_add_build(loop, variant, capability);
    culi_unlock(&loop->builds->lock);
    *build = culi_find_build(loop, variant, capability);
    CULI_INVARIANT(*build || status != cudaSuccess);
    return status;
}

/* Gives the current device's build of a variant, and compiles it if need be. */
CULI_FUNCTION cudaError_t culi_get_build(const struct culi_loop *loop, const struct culi_variant *variant,
                                         const struct culi_build **build) {
    *build = culi_find_build(loop, variant, 0);
    return *build ? cudaSuccess : culi_build_for_current_device(loop, variant, build);
}
