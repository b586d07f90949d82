/* Compiles one variant of a loop, as a module.
 *
 * The headers of the 16-bit floats slow NVRTC down, and so do its built-in declarations of textures and of
 * the runtime. Few loops need either, so each is left out unless the loop's text shows signs of it. */
#pragma once
#include "inline/advice.h"
#include "inline/source.h"

/* These warnings of NVRTC's mean that the code would be wrong: a missing return (117, 940), a wrong format
 * for printf (181, 224 to 226), and an attribute that is ignored (1097, 1835, 1866). */
#define CULI_WRONG_CODE_IS_AN_ERROR "--diag-error=117,940,181,224,225,226,1097,1835,1866"

CULI_COLD bool culi_mentions_halves(const char *text) {
    return strstr(text, "__half") || strstr(text, "2half") || strstr(text, "bfloat16");
}

/* Tells whether the text may need what NVRTC's --minimal leaves out. A header that a flag includes may need
 * anything. */
CULI_COLD bool culi_may_need_runtime(const char *text) {
    static const char *const signs[] = {"cuda",       "CUDA",   "CU_",    "tex1D",  "tex2D",       "tex3D",
                                        "texCubemap", "surf1D", "surf2D", "surf3D", "surfCubemap", "include"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (strstr(text, signs[i]))
            return true;
    return false;
}

/* Lists NVRTC's flags for a loop, and ends the list with NULL. C's designated initialisers need C++20. */
CULI_COLD void culi_list_loop_flags(struct culi_buffer *flags, const struct culi_loop *loop,
                                    const char *text) {
    if (!culi_may_need_runtime(text))
        culi_add_flag(flags, "--minimal", NULL);
    culi_add_flag(flags, "-std=c++20", CULI_WRONG_CODE_IS_AN_ERROR);
    for (const char *const *flag = loop->flags; *flag; flag++)
        culi_add_flag(flags, *flag, NULL);
    culi_add_flag(flags, NULL, NULL);
}

/* Refuses a variable in captured device code that is not const, since the device's copy of it would never see
 * what the host assigns.
 *
 * To find one, this compiles the source again without -default-device. NVRTC then names each such variable.
 * It objects to the functions too, so only its log matters. CULI_ONLY_CHECK turns on an #error at the
 * source's end, which spares NVRTC the rest of its work. */
CULI_COLD cudaError_t culi_check_variables(const struct culi_loop *loop, const char *source,
                                           const char *const *loop_flags) {
    const struct culi_job job = {source, loop->site.file, NULL, NULL};
    struct culi_buffer flags = {NULL, 0, 0, 0};
    struct culi_outcome outcome;
    memset(&outcome, 0, sizeof outcome);
    culi_add_flag(&flags, "-w", "--modify-stack-limit=false");
    culi_add_flag(&flags, "-DCULI_ONLY_CHECK", NULL);
    for (const char *const *flag = loop_flags; *flag; flag++)
        culi_add_flag(&flags, *flag, NULL);
    culi_run_with_flags(job, &flags, &outcome);
    const char *complaint = strstr(culi_log_of(&outcome), "is considered a host variable");
    const char *statement = complaint ? strchr(complaint, '\n') : NULL;
    if (statement)
        culi_fail(loop->site, cudaErrorInvalidSource,
                  "the device's copy of this variable would never see what the host assigns:\n  %.*s"
                  "\n  fix: make it const; "
                  "or define it outside that code, capture it, and pass it to the functions that need it",
                  (int)strcspn(statement + 1, "\n"), statement + 1);
    culi_release_outcome(&outcome);
    free(flags.bytes);
    return statement ? cudaErrorInvalidSource : cudaSuccess;
}

/* Writes a variant's source and compiles it. `text` is what culi_gather_text gives. The headers of the 16-bit
 * floats come first, so that the check of variables can leave them out. */
CULI_COLD cudaError_t culi_compile_with_text(const struct culi_loop *loop, const struct culi_variant *variant,
                                             const char *text, cuda_launch_module **module) {
    struct culi_buffer source = {NULL, 0, 0, 0}, flags = source;
    const char *const halves =
        culi_mentions_halves(text) ? "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n" : "";
    culi_write(&source, "%s", halves);
    culi_write_source(&source, loop, variant, text);
    culi_write(&source, "#ifdef CULI_ONLY_CHECK\n#error\n#endif\n");
    culi_list_loop_flags(&flags, loop, text);

    const cuda_launch_module_options options = {loop->site.file, (const char *const *)(void *)flags.bytes,
                                                NULL, NULL};
    cudaError_t status = source.failed || flags.failed
                             ? culi_no_memory(loop->site)
                             : culi_compile(loop->site, module, source.bytes, &options);
    if (status == cudaErrorInvalidSource)
        culi_say_advice(culi_message());
    if (status == cudaSuccess && culi_find_capture(loop, CULI_DEVICE_CODE))
        status = culi_check_variables(loop, source.bytes + strlen(halves), options.flags);
    free(flags.bytes);
    free(source.bytes);
    return status;
}

/* If `module` is NULL, this only checks the loop, and needs no GPU. The caller unloads any module, also after
 * a failure. */
CULI_COLD cudaError_t culi_compile_loop(const struct culi_loop *loop, const struct culi_variant *variant,
                                        cuda_launch_module **module) {
    struct culi_buffer text = {NULL, 0, 0, 0};
    culi_gather_text(&text, loop);
    const cudaError_t status =
        text.failed ? culi_no_memory(loop->site) : culi_compile_with_text(loop, variant, text.bytes, module);
    free(text.bytes);
    return status;
}
