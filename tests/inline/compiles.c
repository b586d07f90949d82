#include "compiles.h"

#include <nvrtc.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int count;
static _Thread_local char architecture[32];
int newest_architecture;

static _Thread_local char source[1 << 16];

const char *last_source(void) { return source; }
int compiles(void) { return count; }
const char *last_architecture(void) { return architecture; }

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
nvrtcResult __real_nvrtcCompileProgram(nvrtcProgram program, int flag_count, const char *const *flags);
nvrtcResult __wrap_nvrtcCompileProgram(nvrtcProgram program, int flag_count, const char *const *flags) {
    count++;
    snprintf(architecture, sizeof architecture, "%s", flags[flag_count - 1]);
    return __real_nvrtcCompileProgram(program, flag_count, flags);
}

__typeof__(nvrtcCreateProgram) __real_nvrtcCreateProgram;
nvrtcResult __wrap_nvrtcCreateProgram(nvrtcProgram *program, const char *text, const char *name, int headers,
                                      const char *const *texts, const char *const *names) {
    snprintf(source, sizeof source, "%s", text);
    return __real_nvrtcCreateProgram(program, text, name, headers, texts, names);
}

nvrtcResult __real_nvrtcGetSupportedArchs(int *architectures);
nvrtcResult __wrap_nvrtcGetSupportedArchs(int *architectures) {
    int known = 0;
    nvrtcGetNumSupportedArchs(&known);
    const nvrtcResult result = __real_nvrtcGetSupportedArchs(architectures);
    for (int i = 0; newest_architecture && i < known; i++)
        architectures[i] = architectures[i] > newest_architecture ? newest_architecture : architectures[i];
    return result;
}
/* NOLINTEND(bugprone-reserved-identifier) */
