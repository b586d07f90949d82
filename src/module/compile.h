/* Compiles source with NVRTC. */
#pragma once
#include "module/device_headers.h"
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

/* The folder of the NVRTC in use, which is the file that holds its texts; or "". Unlike dladdr, this needs no
 * other library, and sees through links. */
CULI_FUNCTION const char *culi_nvrtc_folder(char *line, int size) {
    const uintptr_t inside = (uintptr_t)nvrtcGetErrorString(NVRTC_SUCCESS);
    FILE *maps = fopen("/proc/self/maps", "r");
    char *path = NULL;
    if (!maps)
        return "";
    while (!path && fgets(line, size, maps)) {
        char *end = line;
        if (strtoull(line, &end, 16) <= inside && *end == '-' && inside < strtoull(end + 1, NULL, 16))
            path = strchr(line, '/');
    }
    fclose(maps);
    if (path)
        *strrchr(path, '/') = '\0';
    return path ? path : "";
}

/* Lists, as flags, where headers lie beside NVRTC: in a toolkit, conda or CUDA 13's wheels; in CUDA 12's. */
enum { CULI_TOOLKIT_PATHS = 4 };
CULI_COLD void culi_find_toolkit(struct culi_text *flags) {
    static const char *const paths[CULI_TOOLKIT_PATHS] = {
        "/../include", "/../include/cccl", "/../../cuda_runtime/include", "/../../cuda_cccl/include"};
    char line[4096];
    const char *folder = culi_nvrtc_folder(line, sizeof line);
    for (size_t i = 0; *folder && i < CULI_TOOLKIT_PATHS; i++) {
        culi_append(flags, "-I", 2);
        culi_append(flags, folder, strlen(folder));
        culi_append(flags, paths[i], strlen(paths[i]) + 1);
    }
}

CULI_COLD size_t culi_list_length(const char *const *list) {
    size_t length = 0;
    while (list && list[length])
        length++;
    return length;
}

/* Warnings are off: they are shown only beside an error, which they could push out of the message. */
CULI_COLD nvrtcResult culi_run_compiler(nvrtcProgram program, const cuda_launch_module_options *options,
                                        int capability, const struct culi_text *toolkit) {
    const size_t given = culi_list_length(options->flags), paths = culi_list_length(options->include_paths);
    const char **flags = (const char **)malloc((given + 2 * paths + CULI_TOOLKIT_PATHS + 4) * sizeof *flags);
    char arch[32];
    int count = 0, has_arch = 0;
    if (!flags)
        return NVRTC_ERROR_OUT_OF_MEMORY;
    flags[count++] = "-w";
    flags[count++] = "-default-device";
    flags[count++] = "--modify-stack-limit=false";
    for (size_t i = 0; options->flags && i < given; i++) {
        const char *flag = flags[count++] = options->flags[i];
        has_arch |= strncmp(flag, "-arch", 5) == 0 || strncmp(flag, "--gpu-architecture", 18) == 0;
    }
    for (size_t i = 0; options->include_paths && i < paths; i++) {
        flags[count++] = "-I";
        flags[count++] = options->include_paths[i];
    }
    for (size_t at = 0; at < toolkit->length; at += strlen(toolkit->bytes + at) + 1)
        flags[count++] = toolkit->bytes + at;
    culi_arch_flag(arch, sizeof arch, capability);
    if (!has_arch)
        flags[count++] = arch;
    const nvrtcResult result = nvrtcCompileProgram(program, count, flags);
    free((void *)flags);
    return result;
}

/* Gives the log of the last compile, and whether it is about a header that was not found. */
CULI_COLD int culi_read_log(nvrtcProgram program, struct culi_text *log) {
    size_t size = 0;
    log->length = 0;
    return nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS && culi_extend(log, size) &&
           nvrtcGetProgramLog(program, log->bytes) == NVRTC_SUCCESS && strstr(log->bytes, "open source file");
}

/* Takes the cubin, or PTX where the architecture is a virtual one, and the instances' symbols. */
CULI_COLD nvrtcResult culi_collect(nvrtcProgram program, const char *const *instances,
                                   struct culi_text *image, struct culi_text *symbols) {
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

CULI_COLD cudaError_t culi_explain_compiler(struct culi_site site, nvrtcProgram program, nvrtcResult result) {
    const cudaError_t status = result == NVRTC_ERROR_COMPILATION      ? cudaErrorInvalidSource
                               : result == NVRTC_ERROR_INVALID_OPTION ? cudaErrorInvalidValue
                               : result == NVRTC_ERROR_OUT_OF_MEMORY  ? cudaErrorMemoryAllocation
                                                                      : cudaErrorUnknown;
    struct culi_text log = {NULL, 0, 0, 0};
    if (result == NVRTC_ERROR_COMPILATION)
        culi_fail(site, status, "the device code does not compile");
    else
        culi_fail(site, status, "NVRTC gave %s", nvrtcGetErrorString(result));
    culi_read_log(program, &log);
    culi_say_log(log.length ? log.bytes : "");
    free(log.bytes);
    return status;
}

/* With no `module`, it only checks the source, and needs no GPU. */
CULI_COLD cudaError_t culi_compile(struct culi_site site, cuda_launch_module **module, const char *source,
                                   const cuda_launch_module_options *options) {
    static const char *const names[] = {"stdint.h",  "limits.h", "float.h", "math.h",
                                        "stdbool.h", "stddef.h", "stdio.h", "assert.h"};
    static const char *const headers[] = {
        /* Where the toolkit's C++ library is in reach, its own int64_t would clash with ours. */
        ("#pragma once\n#if __has_include(<cuda/std/cstdint>)\n#include "
         "<cuda/std/cstdint>\n#else\n" CULI_STDINT_H "#endif\n"),
        CULI_LIMITS_H,
        CULI_FLOAT_H,
        ("#pragma once\n" CULI_MATH_H CULI_MATH_OVERLOADS),
        "",
        "",
        "",
        ""};
    struct culi_text image = {NULL, 0, 0, 0}, symbols = image, toolkit = image, log = image;
    nvrtcProgram program = NULL;
    int device = 0;
    const cudaError_t found = cudaGetDevice(&device);
    if (module)
        CULI_PASS(culi_report(site, found));
    const int capability = found == cudaSuccess ? culi_capability(device) : 90;
    nvrtcResult result =
        nvrtcCreateProgram(&program, source, options->file_name ? options->file_name : "source",
                           sizeof names / sizeof *names, headers, names);
    for (const char *const *at = options->instances; result == NVRTC_SUCCESS && at && *at; at++)
        result = nvrtcAddNameExpression(program, *at);
    if (result == NVRTC_SUCCESS)
        result = culi_run_compiler(program, options, capability, &toolkit);
    /* Only a source that needs the toolkit gets it, since that slows <stdint.h> and changes its types. */
    if (result == NVRTC_ERROR_COMPILATION && culi_read_log(program, &log)) {
        culi_find_toolkit(&toolkit);
        result = toolkit.failed ? NVRTC_ERROR_OUT_OF_MEMORY
                                : culi_run_compiler(program, options, capability, &toolkit);
    }
    if (result == NVRTC_SUCCESS)
        result = culi_collect(program, options->instances, &image, &symbols);
    const cudaError_t status = result != NVRTC_SUCCESS ? culi_explain_compiler(site, program, result)
                               : module ? culi_load(site, module, &image, "the compiler's output")
                                        : cudaSuccess;
    if (module && *module)
        (*module)->instances = symbols.bytes;
    else
        free(symbols.bytes);
    free(toolkit.bytes);
    free(log.bytes);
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
