/* Makes a module of an image.
 *
 * The image is checked, and the driver loads it. The driver then lists the kernels, and tells each one's
 * symbol and the sizes of its parameters, from which its entry is made. Last comes the table of names. All
 * three public ways to make a module end in culi_load.
 *
 * The driver's functions are declared here with cudart's types. Its CUresult has the same numbers as
 * cudaError_t for the statuses that are tested. */
#pragma once
#include "module/files.h"
#include "module/float_traps.h"
#include "module/load_errors.h"
#include "module/names.h"
#include "module/unload.h"

/* Appends a struct culi_parameter for each of a kernel's parameters, with its size alone. The only way to
 * count them is to ask for one too many. In cudart, that failure would replace an error that the program has
 * yet to read, so the driver is asked. */
CULI_COLD cudaError_t culi_read_parameters(struct culi_buffer *parameters, cudaKernel_t handle) {
    cudaError_t(CUDARTAPI * get_parameter)(cudaKernel_t, size_t index, size_t *offset, size_t *size);
    CULI_PASS(culi_from_driver((void *)&get_parameter, "cuKernelGetParamInfo", 12040));
    for (size_t i = 0; !parameters->failed; i++) {
        size_t offset = 0, size = 0;
        const cudaError_t status = get_parameter(handle, i, &offset, &size);
        if (status != cudaSuccess)
            return status == cudaErrorInvalidValue ? cudaSuccess : status;
        const struct culi_parameter parameter = {(unsigned)size, 0, NULL};
        culi_append(parameters, &parameter, sizeof parameter);
    }
    return cudaErrorMemoryAllocation;
}

CULI_COLD cudaError_t culi_read_entry(struct culi_entry *entry, cudaKernel_t handle) {
    cudaError_t(CUDARTAPI * get_name)(const char **, cudaKernel_t);
    struct culi_buffer parameters = {NULL, 0, 0, 0};
    CULI_PASS(culi_from_driver((void *)&get_name, "cuKernelGetName", 12040));
    CULI_PASS(get_name(&entry->symbol, handle));
    if (culi_is_mangled(entry->symbol) && !culi_find_demangler())
        return cudaErrorSharedObjectInitFailed; /* culi_explain_load says that libstdc++ is missing */
    const cudaError_t status = culi_read_parameters(&parameters, handle);
    entry->parameters = (struct culi_parameter *)(void *)parameters.bytes;
    CULI_PASS(status);

    const size_t count = parameters.length / sizeof *entry->parameters;
    const struct culi_export kernel = {
        handle, NULL, CULI_IS_OF_MODULE, {count, entry->parameters}, culi_execute};
    entry->kernel = kernel;
    entry->name = entry->symbol;
    entry->has_types = count == 0;
    culi_read_types(entry, entry->symbol);
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_read_entries(cuda_launch_module *module) {
    unsigned count = 0;
    CULI_PASS(cudaLibraryGetKernelCount(&count, module->library));
    if (!count)
        return cudaSuccess;
    cudaKernel_t *handles = (cudaKernel_t *)calloc(count, sizeof(cudaKernel_t));
    module->entries = (struct culi_entry *)calloc(count, sizeof *module->entries);
    cudaError_t status = cudaErrorMemoryAllocation;
    if (handles && module->entries) {
        module->entry_count = count;
        status = cudaLibraryEnumerateKernels(handles, count, module->library);
    }
    for (unsigned i = 0; i < count && status == cudaSuccess; i++)
        status = culi_read_entry(&module->entries[i], handles[i]);
    free((void *)handles);
    return status;
}

/* cudart loads lazily, so an image that it cannot use would only seem to have no kernels. The driver is made
 * to load the image now, which gives the real error. */
CULI_COLD cudaError_t culi_load_library(cuda_launch_module *module, const char *image) {
    cudaError_t(CUDARTAPI * load_now)(void **, cudaLibrary_t);
    struct culi_jit_options *jit = &module->jit;
    const uintptr_t log_size = sizeof jit->log - 1;
    void *loaded = NULL;
    jit->options[0] = cudaJitErrorLogBuffer;
    jit->values[0] = jit->log;
    jit->options[1] = cudaJitErrorLogBufferSizeBytes;
    memcpy((void *)&jit->values[1], &log_size, sizeof log_size); /* the number takes the place of a pointer */
    CULI_PASS(cudaFree(NULL)); /* gives this thread the context that the driver needs */
    CULI_PASS(culi_from_driver((void *)&load_now, "cuLibraryGetModule", 12040));
    CULI_PASS(culi_from_driver((void *)&module->graphs.get_capture, "cuStreamGetCaptureInfo", 12000));
    CULI_PASS(culi_from_driver((void *)&module->get_variable, "cuLibraryGetGlobal", 12040));
    CULI_PASS(cudaLibraryLoadData(&module->library, image, jit->options, jit->values, 2, NULL, NULL, 0));
    return load_now(&loaded, module->library);
}

/* Success with no entries means that the image has no kernel. */
CULI_COLD cudaError_t culi_fill_module(cuda_launch_module *module, const struct culi_buffer *image) {
    CULI_PASS(culi_load_library(module, culi_skip_byte_order_mark(image->bytes)));
    CULI_PASS(culi_read_entries(module));
    return module->entry_count ? culi_make_names(module, image) : cudaSuccess;
}

/* Makes a module of an image, or leaves a message. `noun` is what the message calls the image. If NVRTC has
 * made the image, `instances` is a list of texts: each of the options' instances, followed by its symbol.
 * Otherwise it is NULL. */
CULI_COLD cudaError_t culi_load(struct culi_site site, cuda_launch_module **result,
                                const struct culi_buffer *image, const struct culi_buffer *instances,
                                const char *noun) {
    struct culi_float_environment environment;
    cudaError_t status = cudaSuccess;
    if (image->failed || !image->bytes)
        return culi_no_memory(site);
    if (instances && !*image->bytes) /* with -dlto, NVRTC gives an empty text */
        return culi_refuse_unlinked(site, cudaErrorInvalidKernelImage, noun);
    CULI_PASS(culi_check_image(site, image, noun));
    cuda_launch_module *module = (cuda_launch_module *)calloc(1, sizeof *module);
    if (!module)
        return culi_no_memory(site);
    if (instances)
        culi_append(&module->name_texts, instances->bytes, instances->length);

    culi_unload_retired();
    culi_suspend_float_traps(&environment);
    CULI_RELAXED(status = culi_fill_module(module, image));
    culi_restore_float_traps(&environment);
    if (status == cudaSuccess && module->entry_count) {
        *result = module;
        return cudaSuccess;
    }
    status = culi_explain_load(site, status, module->jit.log, image, noun);
    culi_say_log(module->jit.log);
    (void)culi_unload(module);
    return status;
}

/* Sets `*module` to NULL, in case the function that is to make it fails. */
CULI_COLD cudaError_t culi_clear_module(struct culi_site site, cuda_launch_module **module) {
    if (!module)
        return culi_refuse_null(site, "the module's address");
    *module = NULL;
    return cudaSuccess;
}

/* The driver gets a copy, which is aligned and ends in the '\0' that PTX needs. */
CULI_FUNCTION cudaError_t cuda_launch_module_load(cuda_launch_module **module, const void *image,
                                                  size_t size) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_load");
    struct culi_buffer copy = {NULL, 0, 0, 0};
    CULI_PASS(culi_clear_module(site, module));
    if (!image)
        return culi_refuse_null(site, "the image");
    culi_append(&copy, image, size);
    const cudaError_t status = culi_load(site, module, &copy, NULL, "the image");
    free(copy.bytes);
    return status;
}

CULI_FUNCTION cudaError_t cuda_launch_module_open(cuda_launch_module **module, const char *path) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_open");
    struct culi_buffer image = {NULL, 0, 0, 0};
    cudaError_t status = cudaSuccess;
    CULI_PASS(culi_clear_module(site, module));
    if (!path)
        return culi_refuse_null(site, "the path");
    const int error_number = culi_read_file(&image, path);
    if (error_number && !image.failed)
        status = culi_fail(site, cudaErrorFileNotFound, "cannot read %s: %s", path, strerror(error_number));
    else
        status = culi_load(site, module, &image, NULL, path);
    free(image.bytes);
    return status;
}
