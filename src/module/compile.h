/* Compiles source with NVRTC. */
#pragma once
#include "module/includes.h"
#include "module/load.h"

#ifndef CULI_NO_NVRTC

#define CULI_OF_RUNTIME "cuda_fp16.h" /* one header from each of the toolkit's two folders */
#define CULI_OF_CCCL "cub/version.cuh"

/* The device's own architecture; or for a device that is newer than NVRTC, the newest PTX. */
CULI_COLD void culi_say_arch(char *flag) {
    int known[64], count = 0, device = 0;
    const int capability = cudaGetDevice(&device) == cudaSuccess ? culi_capability(device) : 90;
    if (nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count < 1 || count > 64 ||
        nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        count = 0;
    while (count && known[count - 1] > capability)
        count--;
    const int nearest = count ? known[count - 1] : capability;
    culi_say(flag, "-arch=%s_%d", nearest == capability ? "sm" : "compute", nearest);
}

CULI_COLD void culi_add_flag(struct culi_buffer *flags, const char *flag, const char *value) {
    const char *const both[] = {flag, value};
    culi_append(flags, both, value ? sizeof both : sizeof flag);
}

CULI_COLD nvrtcResult culi_run_with(nvrtcProgram program, const struct culi_buffer *flags,
                                    struct culi_buffer *log) {
    size_t size = 0;
    if (flags->failed)
        return NVRTC_ERROR_OUT_OF_MEMORY;
    const nvrtcResult result = nvrtcCompileProgram(program, (int)(flags->length / sizeof(char *)),
                                                   (const char *const *)(void *)flags->bytes);
    culi_clear(log);
    if (nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS && culi_extend(log, size))
        (void)nvrtcGetProgramLog(program, log->bytes);
    return result;
}

CULI_COLD int culi_misses_header(const struct culi_buffer *log) {
    return log->length && strstr(log->bytes, "open source file");
}

/* Warnings are off: they are shown only beside an error, which they could push out of the message. Only a
 * source that needs the toolkit gets it, since that slows <stdint.h> and changes its types. */
CULI_COLD nvrtcResult culi_run_compiler(nvrtcProgram program, const cuda_launch_module_options *options,
                                        const char *extra, struct culi_buffer *log) {
    const char *const always[] = {"-w", "-default-device", "--device-int128", "--modify-stack-limit=false",
                                  extra};
    char arch[CULI_TEXT_SIZE] = "", runtime[CULI_TEXT_SIZE], cccl[CULI_TEXT_SIZE];
    struct culi_buffer flags = {NULL, 0, 0, 0};
    culi_append(&flags, always, sizeof always - (extra ? 0 : sizeof extra));
    culi_say_arch(arch);
    for (const char *const *at = options->flags; at && *at; at++) {
        culi_add_flag(&flags, *at, NULL);
        if (strncmp(*at, "-arch", 5) == 0 || strncmp(*at, "--gpu-architecture", 18) == 0)
            *arch = '\0';
    }
    if (*arch)
        culi_add_flag(&flags, arch, NULL);
    for (const char *const *at = options->include_paths; at && *at; at++)
        culi_add_flag(&flags, "-I", *at);
    nvrtcResult result = culi_run_with(program, &flags, log);
    if (result == NVRTC_ERROR_COMPILATION && culi_misses_header(log)) {
        if (culi_find_folder(runtime, CULI_OF_RUNTIME))
            culi_add_flag(&flags, "-I", runtime);
        if (culi_find_folder(cccl, CULI_OF_CCCL))
            culi_add_flag(&flags, "-I", cccl);
        result = culi_run_with(program, &flags, log);
    }
    free(flags.bytes);
    return result;
}

/* Takes the cubin, or PTX where the architecture is a virtual one, and the instances' symbols. */
CULI_COLD nvrtcResult culi_collect(nvrtcProgram program, const char *const *instances,
                                   struct culi_buffer *image, struct culi_buffer *symbols) {
    size_t size = 0;
    nvrtcResult result = nvrtcGetCUBINSize(program, &size);
    const int cubin = size > 0;
    if (result == NVRTC_SUCCESS && !cubin)
        result = nvrtcGetPTXSize(program, &size);
    if (result == NVRTC_SUCCESS && culi_extend(image, size))
        result = cubin ? nvrtcGetCUBIN(program, image->bytes) : nvrtcGetPTX(program, image->bytes);
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it forgets the list's NULL at a call to NVRTC */
    for (; result == NVRTC_SUCCESS && instances && *instances; instances++) {
        const char *symbol = "";
        result = nvrtcGetLoweredName(program, *instances, &symbol);
        culi_write(symbols, "%s%c%s%c", *instances, 0, symbol, 0);
    }
    return symbols->failed ? NVRTC_ERROR_OUT_OF_MEMORY : result;
}

CULI_COLD cudaError_t culi_explain_compiler(struct culi_site site, nvrtcResult result,
                                            const struct culi_buffer *log) {
    const cudaError_t status = result == NVRTC_ERROR_COMPILATION      ? cudaErrorInvalidSource
                               : result == NVRTC_ERROR_INVALID_OPTION ? cudaErrorInvalidValue
                               : result == NVRTC_ERROR_OUT_OF_MEMORY  ? cudaErrorMemoryAllocation
                                                                      : cudaErrorUnknown;
    char folder[CULI_TEXT_SIZE];
    const int has_runtime = culi_find_folder(folder, CULI_OF_RUNTIME);
    culi_fail(site, status, "%s",
              result == NVRTC_ERROR_COMPILATION ? "the device code does not compile"
                                                : nvrtcGetErrorString(result));
    culi_say_log(log->length ? log->bytes : "");
    if (culi_misses_header(log) && !(has_runtime && culi_find_folder(folder, CULI_OF_CCCL)))
        culi_say(culi_message(),
                 "\n  check: the toolkit's headers (%s) are not installed beside NVRTC; if the source needs "
                 "one, install them or give their folder in include_paths",
                 has_runtime ? "CUB and cuda/std" : "cuda_fp16.h and its kin");
    return status;
}

/* With no `module`, it only checks the source, and needs no GPU. */
CULI_COLD cudaError_t culi_compile(struct culi_site site, cuda_launch_module **module, const char *source,
                                   const cuda_launch_module_options *options) {
    struct culi_buffer image = {NULL, 0, 0, 0}, symbols = image, log = image;
    nvrtcProgram program = NULL;
    int device = 0;
    if (module)
        CULI_PASS(culi_report(site, cudaGetDevice(&device)));
    nvrtcResult result = culi_create_program(&program, source, options->file_name);
    for (const char *const *at = options->instances; result == NVRTC_SUCCESS && at && *at; at++)
        result = nvrtcAddNameExpression(program, *at);
    if (result == NVRTC_SUCCESS)
        result = culi_run_compiler(program, options, NULL, &log);
    if (result == NVRTC_SUCCESS)
        result = culi_collect(program, options->instances, &image, &symbols);
    const cudaError_t status = result != NVRTC_SUCCESS ? culi_explain_compiler(site, result, &log)
                               : module ? culi_load(site, module, &image, &symbols, "the compiler's output")
                                        : cudaSuccess;
    free(log.bytes);
    free(symbols.bytes);
    free(image.bytes);
    nvrtcDestroyProgram(&program);
    return status;
}

/* Writes the expression for a kernel's twin, if its own symbol hides a type and it has a name to go by. */
CULI_COLD int culi_name_twin(struct culi_buffer *twin, const struct culi_entry *entry) {
    culi_clear(twin);
    if (!entry->has_types && (entry->name == entry->symbol || strchr(entry->name, '<')))
        culi_write(twin, "static_cast<decltype(+%s)>(culi_twin)", entry->name);
    return twin->length != 0;
}

/* The symbol of an extern "C" kernel spells no types, and a template's may spell `T::value_type`. So NVRTC's
 * front end reads the source again, for the symbols of twins with the same parameters. */
CULI_COLD void culi_ask_types(cuda_launch_module *module, const char *source,
                              const cuda_launch_module_options *options) {
    struct culi_buffer text = {NULL, 0, 0, 0}, log = text;
    nvrtcProgram program = NULL;
    const char *symbol = NULL;
    int asked = 0;
    culi_write(&text, "%s\n\ntemplate <class... culi_P> __global__ void culi_twin(culi_P...) {}\n", source);
    if (!text.failed && culi_create_program(&program, text.bytes, options->file_name) == NVRTC_SUCCESS)
        for (size_t i = 0; i < module->entry_count; i++)
            asked |= culi_name_twin(&text, &module->entries[i]) &&
                     nvrtcAddNameExpression(program, text.bytes) == NVRTC_SUCCESS;
    if (asked && culi_run_compiler(program, options, "--fdevice-syntax-only", &log) == NVRTC_SUCCESS)
        for (size_t i = 0; i < module->entry_count; i++)
            if (culi_name_twin(&text, &module->entries[i]) &&
                nvrtcGetLoweredName(program, text.bytes, &symbol) == NVRTC_SUCCESS)
                culi_read_types(&module->entries[i], symbol);
    free(log.bytes);
    free(text.bytes);
    nvrtcDestroyProgram(&program);
}

CULI_FUNCTION cudaError_t cuda_launch_module_compile(cuda_launch_module **module, const char *source,
                                                     const cuda_launch_module_options *options) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_compile");
    const cuda_launch_module_options defaults = {NULL, NULL, NULL, NULL};
    if (module)
        *module = NULL;
    if (!module || !source)
        return culi_refuse_null(site, module ? "the source" : "the module's address");
    CULI_PASS(culi_check_encoding(site, source, "the source"));
    source = culi_skip_mark(source);
    if (!source[strspn(source, " \t\r\n")])
        return culi_fail(site, cudaErrorInvalidSource, "the source is empty");
    CULI_PASS(culi_compile(site, module, source, options ? options : &defaults));
    culi_ask_types(*module, source, options ? options : &defaults);
    return cudaSuccess;
}

#endif /* NVRTC */
