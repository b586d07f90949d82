/* Loads an image, and learns its kernels. */
#pragma once
#include "module/image.h"
#include "module/table.h"

#include <errno.h>

/* What is asked of the driver, whose codes are the runtime's. The runtime loads lazily, and says of an image
 * that it cannot use only that it has no kernels. And the only way to count parameters is to ask for one too
 * many, which in the runtime would replace an error that the program has yet to collect. */
struct culi_driver {
    cudaError_t(CUDARTAPI *load_now)(void **, cudaLibrary_t);
    cudaError_t(CUDARTAPI *name)(const char **, cudaKernel_t);
    cudaError_t(CUDARTAPI *parameter)(cudaKernel_t, size_t, size_t *, size_t *);
};

CULI_COLD cudaError_t culi_read_entry(struct culi_entry *entry, struct culi_driver driver,
                                      cudaKernel_t handle) {
    const struct culi_export kernel = CULI_OWN_EXPORT(handle, 0, NULL);
    struct culi_signature *signature = &entry->kernel.signature;
    size_t offset = 0, count = 0, size = 0;
    cudaError_t status;
    CULI_PASS(driver.name(&entry->symbol, handle));
    while ((status = driver.parameter(handle, count, &offset, &size)) == cudaSuccess)
        count++;
    if (status != cudaErrorInvalidValue)
        return status;
    entry->parameters = (struct culi_parameter *)calloc(count + 1, sizeof *entry->parameters);
    if (!entry->parameters)
        return cudaErrorMemoryAllocation;
    entry->kernel = kernel;
    signature->count = count;
    signature->parameters = entry->parameters;
    for (size_t i = 0; i < count; i++) {
        CULI_PASS(driver.parameter(handle, i, &offset, &size));
        entry->parameters[i].size = (unsigned)size;
    }
    culi_read_kinds(entry);
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_read_module(cuda_launch_module *module, const char *image) {
    enum cudaJitOption options[] = {cudaJitErrorLogBuffer, cudaJitErrorLogBufferSizeBytes};
    void *values[] = {module->log, NULL};
    const uintptr_t room = sizeof module->log - 1;
    struct culi_driver driver;
    void *loaded = NULL;
    unsigned count = 0;
    memcpy(&values[1], &room, sizeof room); /* the runtime takes this number in place of a pointer */
    CULI_PASS(cudaFree(NULL));              /* gives this thread the context that the driver needs */
    CULI_PASS(culi_from_driver(&driver.load_now, "cuLibraryGetModule", 12040));
    CULI_PASS(culi_from_driver(&driver.name, "cuKernelGetName", 12040));
    CULI_PASS(culi_from_driver(&driver.parameter, "cuKernelGetParamInfo", 12040));
    CULI_PASS(cudaLibraryLoadData(&module->library, image, options, values, 2, NULL, NULL, 0));
    CULI_PASS(driver.load_now(&loaded, module->library));
    CULI_PASS(cudaLibraryGetKernelCount(&count, module->library));
    if (!count)
        return cudaSuccess;

    cudaKernel_t *handles = (cudaKernel_t *)calloc(count, sizeof(cudaKernel_t));
    module->entries = (struct culi_entry *)calloc(count, sizeof *module->entries);
    cudaError_t status = handles && module->entries ? cudaSuccess : cudaErrorMemoryAllocation;
    if (status == cudaSuccess)
        status = cudaLibraryEnumerateKernels(handles, count, module->library);
    for (unsigned i = 0; status == cudaSuccess && i < count; i++, module->count++)
        status = culi_read_entry(&module->entries[i], driver, handles[i]);
    free(handles);
    return status;
}

/* The capture mode is relaxed, here and for loading, so that a capture under way stays valid. */
CULI_COLD cudaError_t culi_unload(cuda_launch_module *module) {
    cudaError_t status = cudaSuccess;
    if (module->library)
        CULI_RELAXED(status = cudaLibraryUnload(module->library));
    CULI_INCREMENT(CULI_BINDS);
    for (unsigned i = 0; i < module->count; i++)
        free(module->entries[i].parameters);
    free(module->entries);
    free(module->names);
    free(module->table);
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

/* The driver calls PTX for a later GPU invalid, as it does PTX that is damaged. */
CULI_COLD int culi_is_for_later_gpu(const char *ptx) {
    const char *target = strstr(ptx, ".target"), *arch = target ? strstr(target, "sm_") : NULL;
    int device = 0;
    return arch && cudaGetDevice(&device) == cudaSuccess &&
           strtol(arch + 3, NULL, 10) > culi_capability(device);
}

/* A `status` of success is for an image with no kernel. */
CULI_COLD cudaError_t culi_explain_load(struct culi_site site, cudaError_t status, const char *log,
                                        const struct culi_buffer *image, int compiled_here,
                                        const char *noun) {
    int driver = 0, device = 0;
    if (status == cudaErrorInvalidPtx && culi_is_for_later_gpu(image->bytes))
        status = cudaErrorNoKernelImageForDevice;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver &&
        (driver < 12040 || status == cudaErrorCallRequiresNewerDriver))
        return culi_fail(site, cudaErrorInsufficientDriver,
                         "the driver supports CUDA %d.%d, which is too old for modules"
                         "\n  fix: update it to one that supports CUDA %d.%d",
                         driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
                         CUDART_VERSION % 1000 / 10);
    if (status == cudaErrorNoKernelImageForDevice && compiled_here && cudaGetDevice(&device) == cudaSuccess)
        return culi_fail(site, status,
                         "the source was compiled for another architecture than this GPU's, which is sm_%d"
                         "\n  fix: take -arch out of the options' flags",
                         culi_capability(device));
    if (status == cudaErrorSymbolNotFound || strstr(log, "Unresolved extern") ||
        (status == cudaErrorNoKernelImageForDevice && culi_field(image, 0, 4) == CULI_FATBIN &&
         culi_entry_kinds(image) & CULI_LTO_ENTRY))
        return culi_refuse_unlinked(site, status, noun);
    if (status == cudaSuccess)
        return culi_fail(site, cudaErrorSymbolNotFound,
                         "%s holds no kernel"
                         "\n  fix: check that it is complete; list a template's instances in the options",
                         noun);
    if (status == cudaErrorInvalidPtx || status == cudaErrorInvalidKernelImage)
        return culi_fail(site, status, "the driver rejects %s, which may be damaged or truncated", noun);
    return culi_report(site, status);
}

/* `noun` is what a message calls the image. Only one that was compiled here has `instances`. */
CULI_COLD cudaError_t culi_load(struct culi_site site, cuda_launch_module **result,
                                const struct culi_buffer *image, const struct culi_buffer *instances,
                                const char *noun) {
    if (image->failed)
        return culi_no_memory(site);
    if (!image->bytes || !image->length)
        return culi_fail(site, cudaErrorInvalidKernelImage, "%s is empty", noun);
    if (instances && !*image->bytes) /* all that NVRTC gives with -dlto */
        return culi_refuse_unlinked(site, cudaErrorInvalidKernelImage, noun);
    CULI_PASS(culi_check_image(site, image, noun));
    cuda_launch_module *module = (cuda_launch_module *)calloc(1, sizeof *module);
    if (!module)
        return culi_no_memory(site);
    cudaError_t status;
    CULI_RELAXED(status = culi_read_module(module, culi_skip_mark(image->bytes)));
    if (status == cudaSuccess)
        status = culi_make_table(module, image, instances);
    if (status == cudaSuccess && module->count) {
        *result = module;
        return status;
    }
    status = culi_explain_load(site, status, module->log, image, instances != NULL, noun);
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
