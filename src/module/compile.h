/* Compiles source with NVRTC. */
#pragma once
#include "module/includes.h"
#include "module/load.h"

#ifndef CULI_NO_NVRTC

/* The device's own architecture; or for a device that is newer than NVRTC, the newest PTX. */
CULI_COLD void culi_arch_flag(char *flag, size_t size, int capability) {
    int known[64], count = 0;
    if (nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count < 1 || count > 64 ||
        nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        count = 0;
    while (count && known[count - 1] > capability)
        count--;
    const int nearest = count ? known[count - 1] : capability;
    snprintf(flag, size, "-arch=%s_%d", nearest == capability ? "sm" : "compute", nearest);
}

CULI_COLD size_t culi_list_length(const char *const *list) {
    size_t length = 0;
    while (list && list[length])
        length++;
    return length;
}

/* Warnings are off: they are shown only beside an error, which they could push out of the message. */
CULI_COLD nvrtcResult culi_run_compiler(nvrtcProgram program, const cuda_launch_module_options *options,
                                        int capability, const struct culi_toolkit *toolkit) {
    const size_t given = culi_list_length(options->flags), paths = culi_list_length(options->include_paths);
    const char **flags = (const char **)malloc((given + 2 * paths + 9) * sizeof *flags);
    char arch[32];
    int count = 0, has_arch = 0;
    if (!flags)
        return NVRTC_ERROR_OUT_OF_MEMORY;
    flags[count++] = "-w";
    flags[count++] = "-default-device";
    flags[count++] = "--device-int128";
    flags[count++] = "--modify-stack-limit=false";
    for (size_t i = 0; options->flags && i < given; i++) {
        const char *flag = flags[count++] = options->flags[i];
        has_arch |= strncmp(flag, "-arch", 5) == 0 || strncmp(flag, "--gpu-architecture", 18) == 0;
    }
    for (size_t i = 0; options->include_paths && i < paths; i++) {
        flags[count++] = "-I";
        flags[count++] = options->include_paths[i];
    }
    for (size_t i = 0; i < 2; i++)
        if (*toolkit->folders[i]) {
            flags[count++] = "-I";
            flags[count++] = toolkit->folders[i];
        }
    culi_arch_flag(arch, sizeof arch, capability);
    if (!has_arch)
        flags[count++] = arch;
    const nvrtcResult result = nvrtcCompileProgram(program, count, flags);
    free((void *)flags);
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
        culi_append(symbols, *instances, strlen(*instances) + 1);
        culi_append(symbols, symbol, strlen(symbol) + 1);
    }
    return symbols->failed ? NVRTC_ERROR_OUT_OF_MEMORY : result;
}

CULI_COLD const char *culi_read_log(nvrtcProgram program, struct culi_buffer *log) {
    size_t size = 0;
    const int read = nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS && culi_extend(log, size) &&
                     nvrtcGetProgramLog(program, log->bytes) == NVRTC_SUCCESS;
    return read ? log->bytes : "";
}

CULI_COLD int culi_misses_header(nvrtcProgram program) {
    struct culi_buffer log = {NULL, 0, 0, 0};
    const int misses = strstr(culi_read_log(program, &log), "open source file") != NULL;
    free(log.bytes);
    return misses;
}

CULI_COLD cudaError_t culi_explain_compiler(struct culi_site site, nvrtcProgram program, nvrtcResult result,
                                            const struct culi_toolkit *toolkit) {
    const cudaError_t status = result == NVRTC_ERROR_COMPILATION      ? cudaErrorInvalidSource
                               : result == NVRTC_ERROR_INVALID_OPTION ? cudaErrorInvalidValue
                               : result == NVRTC_ERROR_OUT_OF_MEMORY  ? cudaErrorMemoryAllocation
                                                                      : cudaErrorUnknown;
    struct culi_buffer log = {NULL, 0, 0, 0};
    if (result == NVRTC_ERROR_COMPILATION)
        culi_fail(site, status, "the device code does not compile");
    else
        culi_fail(site, status, "NVRTC gave %s", nvrtcGetErrorString(result));
    culi_say_log(culi_read_log(program, &log));
    if (culi_misses_header(program) && !(*toolkit->folders[0] && *toolkit->folders[1]))
        culi_say(culi_message(),
                 "\n  check: the toolkit's headers (%s) are not installed beside NVRTC; if the source needs "
                 "one, install them or give their folder in include_paths",
                 *toolkit->folders[0] ? "CUB and cuda/std" : "cuda_fp16.h and its kin");
    free(log.bytes);
    return status;
}

/* With no `module`, it only checks the source, and needs no GPU. */
CULI_COLD cudaError_t culi_compile(struct culi_site site, cuda_launch_module **module, const char *source,
                                   const cuda_launch_module_options *options) {
    struct culi_buffer image = {NULL, 0, 0, 0}, symbols = {NULL, 0, 0, 0};
    struct culi_toolkit toolkit = {{"", ""}};
    nvrtcProgram program = NULL;
    int device = 0;
    const cudaError_t found = cudaGetDevice(&device);
    if (module)
        CULI_PASS(culi_report(site, found));
    const int capability = found == cudaSuccess ? culi_capability(device) : 90;
    nvrtcResult result = culi_create_program(&program, source, options->file_name);
    for (const char *const *at = options->instances; result == NVRTC_SUCCESS && at && *at; at++)
        result = nvrtcAddNameExpression(program, *at);
    if (result == NVRTC_SUCCESS)
        result = culi_run_compiler(program, options, capability, &toolkit);
    /* Only a source that needs the toolkit gets it, since that slows <stdint.h> and changes its types. */
    if (result == NVRTC_ERROR_COMPILATION && culi_misses_header(program)) {
        culi_find_toolkit(&toolkit);
        result = culi_run_compiler(program, options, capability, &toolkit);
    }
    if (result == NVRTC_SUCCESS)
        result = culi_collect(program, options->instances, &image, &symbols);
    const cudaError_t status = result != NVRTC_SUCCESS
                                   ? culi_explain_compiler(site, program, result, &toolkit)
                               : module ? culi_load(site, module, &image, &symbols, "the compiler's output")
                                        : cudaSuccess;
    free(symbols.bytes);
    free(image.bytes);
    nvrtcDestroyProgram(&program);
    return status;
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
    return culi_compile(site, module, source, options ? options : &defaults);
}

#endif /* NVRTC */
