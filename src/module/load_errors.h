/* Says why the driver has refused an image.
 *
 * The driver's status alone often misleads: PTX for a newer GPU is called invalid, and an image that is not
 * linked may seem to be for another GPU. So after a failure, the status is weighed together with the image's
 * kind and the log of the driver's compiler. The first cause that fits becomes the message. */
#pragma once
#include "module/image.h"
#include "module/symbols.h"

/* Returns the current device's compute capability, as 90 for 9.0; or 0 if cudart will not say. */
CULI_COLD int culi_current_capability(void) {
    int device = 0;
    return cudaGetDevice(&device) == cudaSuccess ? culi_capability(device) : 0;
}

/* Whether the image is PTX for a newer architecture than the current device's. */
CULI_COLD int culi_is_newer_ptx(const struct culi_buffer *image) {
    const char *target = strstr(image->bytes, ".target");
    const char *architecture = target ? strstr(target, "sm_") : NULL;
    return architecture && strtol(architecture + 3, NULL, 10) > culi_current_capability();
}

CULI_COLD int culi_is_known_kind(const struct culi_buffer *image) {
    const uint64_t magic = culi_magic_of(image);
    return magic == CULI_CUBIN_MAGIC || magic == CULI_FATBIN_MAGIC || strstr(image->bytes, ".target");
}

/* Whether the load has failed because the image still needs the device linker. */
CULI_COLD int culi_is_unlinked(cudaError_t status, const char *log, const struct culi_buffer *image) {
    if (status == cudaErrorSymbolNotFound || strstr(log, "Unresolved extern"))
        return 1;
    return status == cudaErrorNoKernelImageForDevice && culi_magic_of(image) == CULI_FATBIN_MAGIC &&
           (culi_member_kinds(image) & CULI_LTO_MEMBER);
}

/* Fails if the driver is too old for modules. `status` is what the load has returned. */
CULI_COLD cudaError_t culi_check_driver(struct culi_site site, cudaError_t status) {
    int version = 0;
    if (cudaDriverGetVersion(&version) != cudaSuccess || !version)
        return cudaSuccess;
    if (version >= 12040 && status != cudaErrorCallRequiresNewerDriver)
        return cudaSuccess;
    return culi_fail(site, cudaErrorInsufficientDriver,
                     "the driver supports CUDA %d.%d, which is too old for modules\n  fix: update it",
                     version / 1000, version % 1000 / 10);
}

/* Returns the status to give the caller. A `status` of success stands for an image that has no kernel. `log`
 * is that of the driver's compiler. */
CULI_COLD cudaError_t culi_explain_load(struct culi_site site, cudaError_t status, const char *log,
                                        const struct culi_buffer *image, const char *noun) {
    CULI_PASS(culi_check_driver(site, status));
    const int is_rejected = status == cudaErrorInvalidPtx || status == cudaErrorInvalidKernelImage;
    if (is_rejected && culi_is_newer_ptx(image))
        status = cudaErrorNoKernelImageForDevice;
    const int is_for_other_gpu = status == cudaErrorNoKernelImageForDevice;
    const int has_no_kernel = status == cudaSuccess;

    if (!culi_is_known_kind(image) && (is_rejected || is_for_other_gpu || has_no_kernel))
        return culi_fail(site, cudaErrorInvalidKernelImage,
                         "%s is no image that the driver knows, or is truncated inside its header"
                         "\n  fix: give CUDA source to cuda_launch_module_compile",
                         noun);
    if (has_no_kernel)
        return culi_fail(site, cudaErrorSymbolNotFound,
                         "%s holds no kernel"
                         "\n  fix: check that it is complete; list a template's instances in the options",
                         noun);
    if (culi_is_unlinked(status, log, image))
        return culi_refuse_unlinked(site, status, noun);
    if (is_for_other_gpu)
        return culi_fail(site, status, "%s has no code for this GPU\n  fix: compile it with -arch=sm_%d",
                         noun, culi_current_capability());
    if (is_rejected)
        return culi_fail(site, status, "the driver rejects %s, which may be damaged or truncated", noun);
    if (status == cudaErrorSharedObjectInitFailed && !culi_find_demangler())
        return culi_fail(site, status,
                         "%s has C++ symbols, and " CULI_DEMANGLER_LIBRARY ", which reads them, was not found"
                         "\n  fix: install it",
                         noun);
    return culi_report(site, status);
}
