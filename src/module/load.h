/* Loads an image, and learns its kernels. */
#pragma once
#include "module/image.h"
#include "module/table.h"

#include <errno.h>

/* The driver is asked, since the only way to count parameters is to ask for one too many. In the runtime,
 * that would replace an error that the program has yet to collect. */
CULI_COLD cudaError_t culi_read_entry(struct culi_entry *entry, cudaKernel_t handle) {
    cudaError_t(CUDARTAPI * get_name)(const char **, cudaKernel_t);
    cudaError_t(CUDARTAPI * get_parameter)(cudaKernel_t, size_t, size_t *, size_t *);
    struct culi_buffer parameters = {NULL, 0, 0, 0};
    size_t count = 0, offset = 0, size = 0;
    cudaError_t status;
    CULI_PASS(culi_from_driver(&get_name, "cuKernelGetName", 12040));
    CULI_PASS(culi_from_driver(&get_parameter, "cuKernelGetParamInfo", 12040));
    CULI_PASS(get_name(&entry->symbol, handle));
    for (; (status = get_parameter(handle, count, &offset, &size)) == cudaSuccess; count++) {
        const struct culi_parameter parameter = {(unsigned)size, 0, NULL};
        culi_append(&parameters, &parameter, sizeof parameter);
    }
    entry->parameters = (struct culi_parameter *)(void *)parameters.bytes;
    if (parameters.failed || status != cudaErrorInvalidValue)
        return parameters.failed ? cudaErrorMemoryAllocation : status;
    const struct culi_export kernel = {
        handle, NULL, CULI_IS_OF_MODULE, {count, entry->parameters}, culi_execute};
    entry->kernel = kernel;
    entry->name = entry->symbol;
    culi_read_types(entry, entry->symbol);
    return cudaSuccess;
}

/* The runtime loads lazily, and says of an image that it cannot use only that it has no kernels. So the
 * driver is made to load it now. */
CULI_COLD cudaError_t culi_read_module(cuda_launch_module *module, const char *image) {
    cudaError_t(CUDARTAPI * load_now)(void **, cudaLibrary_t);
    const uintptr_t log_size = sizeof module->log - 1;
    void *loaded = NULL;
    unsigned count = 0;
    module->jit_options[0] = cudaJitErrorLogBuffer;
    module->jit_options[1] = cudaJitErrorLogBufferSizeBytes;
    module->jit_values[0] = module->log;
    memcpy(&module->jit_values[1], &log_size, sizeof log_size); /* a number in place of a pointer */
    CULI_PASS(cudaFree(NULL)); /* gives this thread the context that the driver needs */
    CULI_PASS(culi_from_driver(&load_now, "cuLibraryGetModule", 12040));
    CULI_PASS(cudaLibraryLoadData(&module->library, image, module->jit_options, module->jit_values, 2, NULL,
                                  NULL, 0));
    CULI_PASS(load_now(&loaded, module->library));
    CULI_PASS(cudaLibraryGetKernelCount(&count, module->library));
    if (!count)
        return cudaSuccess;

    cudaKernel_t *handles = (cudaKernel_t *)calloc(count, sizeof(cudaKernel_t));
    module->entries = (struct culi_entry *)calloc(count, sizeof *module->entries);
    cudaError_t status = handles && module->entries
                             ? cudaLibraryEnumerateKernels(handles, count, module->library)
                             : cudaErrorMemoryAllocation;
    for (unsigned i = 0; status == cudaSuccess && i < count; i++)
        status = culi_read_entry(&module->entries[module->entry_count++], handles[i]);
    free(handles);
    return status;
}

/* Waits for running kernels. The next module may get this one's handles. */
CULI_COLD cudaError_t culi_unload(cuda_launch_module *module) {
    cudaError_t status = cudaSuccess;
    CULI_INVARIANT(!module->slots);
    culi_count_bind();
    if (module->library)
        CULI_RELAXED(status = cudaLibraryUnload(module->library));
    for (size_t i = 0; i < module->entry_count; i++)
        free(module->entries[i].parameters);
    free(module->entries);
    free(module->names);
    free(module->pairs.bytes);
    free(module);
    return status;
}

/* Says as much of a compiler's log as leaves room for a fix. */
CULI_COLD void culi_say_log(const char *log) {
    char *text = culi_message();
    while (*log && strlen(text) < CULI_TEXT_SIZE - 1024) {
        const size_t length = strcspn(log, "\r\n");
        if (length)
            culi_say(text, "\n    %.*s%s", culi_clip(log, length, 500), log, length > 500 ? "..." : "");
        log += length + (log[length] != '\0');
    }
    culi_say(text, "%s", *log ? "\n    ..." : "");
}

/* A `status` of success is for an image with no kernel. */
CULI_COLD cudaError_t culi_explain_load(struct culi_site site, cudaError_t status, const char *log,
                                        const struct culi_buffer *image, const char *noun) {
    const uint64_t magic = culi_field(image, 0, 4);
    const char *target = strstr(image->bytes, ".target"), *arch = target ? strstr(target, "sm_") : NULL;
    int driver = 0, device = 0;
    const int capability = cudaGetDevice(&device) == cudaSuccess ? culi_capability(device) : 0;
    const int rejected = status == cudaErrorInvalidPtx || status == cudaErrorInvalidKernelImage;
    if (rejected && arch && strtol(arch + 3, NULL, 10) > capability) /* the driver calls that invalid too */
        status = cudaErrorNoKernelImageForDevice;
    const int misfits = status == cudaErrorNoKernelImageForDevice;
    const int is_unknown = magic != CULI_ELF && magic != CULI_FATBIN && !target;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver &&
        (driver < 12040 || status == cudaErrorCallRequiresNewerDriver))
        return culi_fail(site, cudaErrorInsufficientDriver,
                         "the driver supports CUDA %d.%d, which is too old for modules\n  fix: update it",
                         driver / 1000, driver % 1000 / 10);
    if (is_unknown && (rejected || misfits || status == cudaSuccess))
        return culi_fail(site, cudaErrorInvalidKernelImage,
                         "%s is no image that the driver knows, or is truncated inside its header"
                         "\n  fix: give CUDA source to cuda_launch_module_compile",
                         noun);
    if (status == cudaErrorSymbolNotFound || strstr(log, "Unresolved extern") ||
        (misfits && magic == CULI_FATBIN && culi_entry_kinds(image) & CULI_LTO_ENTRY))
        return culi_fail(site, status, CULI_UNLINKED, noun);
    if (status == cudaSuccess)
        return culi_fail(site, cudaErrorSymbolNotFound,
                         "%s holds no kernel"
                         "\n  fix: check that it is complete; list a template's instances in the options",
                         noun);
    if (misfits)
        return culi_fail(site, status, "%s has no code for this GPU\n  fix: compile it with -arch=sm_%d",
                         noun, capability);
    if (rejected)
        return culi_fail(site, status, "the driver rejects %s, which may be damaged or truncated", noun);
    return culi_report(site, status);
}

/* `noun` is what a message calls the image. Only one that was compiled here has `instances`, as pairs. */
CULI_COLD cudaError_t culi_load(struct culi_site site, cuda_launch_module **result,
                                const struct culi_buffer *image, const struct culi_buffer *instances,
                                const char *noun) {
    cudaError_t status;
    if (image->failed || !image->bytes)
        return culi_no_memory(site);
    if (instances && !*image->bytes) /* all that NVRTC gives with -dlto */
        return culi_fail(site, cudaErrorInvalidKernelImage, CULI_UNLINKED, noun);
    CULI_PASS(culi_check_image(site, image, noun));
    cuda_launch_module *module = (cuda_launch_module *)calloc(1, sizeof *module);
    if (!module)
        return culi_no_memory(site);
    if (instances)
        culi_append(&module->pairs, instances->bytes, instances->length);
    CULI_RELAXED(status = culi_read_module(module, culi_skip_mark(image->bytes)));
    if (status == cudaSuccess && module->entry_count)
        status = culi_make_table(module, image);
    if (status == cudaSuccess && module->entry_count) {
        *result = module;
        return status;
    }
    status = culi_explain_load(site, status, module->log, image, noun);
    culi_say_log(module->log);
    (void)culi_unload(module);
    return status;
}

/* Loads a copy, which is aligned and, as PTX must be, terminated. */
CULI_FUNCTION cudaError_t cuda_launch_module_load(cuda_launch_module **module, const void *image,
                                                  size_t size) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_load");
    struct culi_buffer copy = {NULL, 0, 0, 0};
    if (module)
        *module = NULL;
    if (!module || !image)
        return culi_refuse_null(site, module ? "the image" : "the module's address");
    culi_append(&copy, image, size);
    const cudaError_t status = culi_load(site, module, &copy, NULL, "the image");
    free(copy.bytes);
    return status;
}

/* Returns 0, or an errno. The first read tells a directory from a file. */
CULI_FUNCTION int culi_read_file(struct culi_buffer *text, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return errno;
    const long size = (fgetc(file) == EOF && ferror(file)) || fseek(file, 0, SEEK_END) ? -1 : ftell(file);
    int error = size < 0 || fseek(file, 0, SEEK_SET) ? errno : 0;
    char *bytes = size < 0 || error ? NULL : culi_extend(text, (size_t)size);
    if (bytes && fread(bytes, 1, (size_t)size, file) != (size_t)size)
        error = EIO;
    fclose(file);
    return error;
}

CULI_FUNCTION cudaError_t cuda_launch_module_open(cuda_launch_module **module, const char *path) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_open");
    struct culi_buffer image = {NULL, 0, 0, 0};
    if (module)
        *module = NULL;
    if (!module || !path)
        return culi_refuse_null(site, module ? "the path" : "the module's address");
    const int error = culi_read_file(&image, path);
    const cudaError_t status =
        error ? culi_fail(site, cudaErrorFileNotFound, "cannot read %s: %s", path, strerror(error))
              : culi_load(site, module, &image, NULL, path);
    free(image.bytes);
    return status;
}
